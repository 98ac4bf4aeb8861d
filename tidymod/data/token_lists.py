"""`TokenLists`, a list of tokens for each row, stored as offsets and integer codes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count, pairwise

import numpy as np
import pandas as pd

from tidymod.data.index_ranges import concatenate_ranges

MISSING_CODE = -1  # as an index it selects the last entry, which lookup arrays reserve for it
_BLOCK_ROW_COUNT = 2**14  # bounds the temporary index arrays of `take`


def make_vocabulary(tokens: Iterable[str] | np.ndarray) -> pd.Index:
    """Return `tokens` as an index, which builds its hash table once for all lookups."""
    array = tokens if isinstance(tokens, np.ndarray) else np.fromiter(tokens, object)
    return pd.Index(array, dtype=object, copy=False)


def encode_tokens(tokens: Iterable[str | None]) -> tuple[np.ndarray, pd.Index]:
    """Return the code of each token, and the distinct tokens in order of appearance. None is missing."""
    code_by_token: dict[str | None, int] = defaultdict(count().__next__, {None: MISSING_CODE})
    codes = np.fromiter(map(code_by_token.__getitem__, tokens), np.int32)
    del code_by_token[None]
    return codes, make_vocabulary(code_by_token)  # type: ignore[arg-type]


def _find_tokens(vocabulary: pd.Index, tokens: Sequence[str | None]) -> np.ndarray:
    """Return the code of each of `tokens`, or -1."""
    try:  # with another dtype, the index would build a new hash table for each lookup
        return vocabulary.get_indexer(pd.Index(tokens, dtype=vocabulary.dtype))
    except UnicodeEncodeError:  # the vocabulary of n-grams is in Arrow, which cannot store a lone surrogate
        return vocabulary.astype(object).get_indexer(pd.Index(tokens, dtype=object))


def to_offsets(lengths: np.ndarray | Sequence[int]) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


class TokenLists:
    """Row i holds the tokens `vocabulary[codes[offsets[i]:offsets[i + 1]]]`. It is never modified.

    As in R, a missing text is a row with one missing token. The vocabulary may hold tokens that no row uses,
    such as those of assessment rows, so a step must learn only from `codes`.
    """

    def __init__(self, offsets: np.ndarray, codes: np.ndarray, vocabulary: pd.Index) -> None:
        self.offsets, self.codes, self.vocabulary = offsets, codes, vocabulary

    @classmethod
    def from_lists(cls, rows: Iterable[Sequence[str | None]]) -> TokenLists:
        """Encode `rows`. If it is an iterator, only one row's strings are in memory at a time."""
        lengths: list[int] = []

        def record_length(row: Sequence[str | None]) -> Sequence[str | None]:
            lengths.append(len(row))
            return row

        codes, vocabulary = encode_tokens(chain.from_iterable(map(record_length, rows)))
        return cls(to_offsets(lengths), codes, vocabulary)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def copy(self) -> TokenLists:
        return self

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def to_lists(self) -> list[list[str | None]]:
        tokens = np.append(self.vocabulary.to_numpy(), [None]).take(self.codes)
        return [tokens[start:stop].tolist() for start, stop in pairwise(self.offsets.tolist())]

    def find_missing_rows(self) -> np.ndarray:
        is_missing = self.lengths == 1
        is_missing[is_missing] = self.codes[self.offsets[:-1][is_missing]] == MISSING_CODE
        return is_missing

    def take(self, rows: np.ndarray) -> TokenLists:
        """Return the rows at the indices `rows`."""
        if not len(rows):
            return TokenLists.from_lists([])  # a schema must not retain the training vocabulary
        lengths = self.lengths
        offsets = to_offsets(lengths[rows])
        codes = np.empty(offsets[-1], np.int32)
        starts = self.offsets[:-1]
        for first in range(0, len(rows), _BLOCK_ROW_COUNT):
            block = rows[first : first + _BLOCK_ROW_COUNT]
            indices = concatenate_ranges(starts[block], lengths[block])
            codes[offsets[first] : offsets[first + len(block)]] = self.codes[indices]
        return TokenLists(offsets, codes, self.vocabulary)

    def append_missing_row(self) -> TokenLists:
        """Return the rows followed by a missing row, which the row index -1 then selects."""
        codes = np.append(self.codes, np.int32(MISSING_CODE))
        return TokenLists(np.append(self.offsets, len(codes)), codes, self.vocabulary)

    def fill_empty_rows(self) -> TokenLists:
        """Return the rows, with a missing row in place of each empty one."""
        return self.append_missing_row().take(np.where(self.lengths > 0, np.arange(len(self)), -1))

    def expand_tokens(self, replacements: TokenLists) -> TokenLists:
        """Replace each token with code i by the tokens in row i of `replacements`."""
        expanded = replacements.take(self.codes)
        return TokenLists(expanded.offsets[self.offsets], expanded.codes, expanded.vocabulary)

    def filter_tokens(self, is_kept: np.ndarray) -> TokenLists:
        """Keep the tokens whose code is True in `is_kept`, whose last entry is for the missing token."""
        indices = np.flatnonzero(is_kept[self.codes])
        return TokenLists(np.searchsorted(indices, self.offsets), self.codes[indices], self.vocabulary)

    def map_vocabulary(self, new_tokens: Iterable[str | None]) -> TokenLists:
        """Replace each entry of the vocabulary by the corresponding one of `new_tokens`, which may repeat."""
        lookup, vocabulary = encode_tokens(chain(new_tokens, [None]))
        return TokenLists(self.offsets, lookup[self.codes], vocabulary)

    def merge_equal_tokens(self) -> TokenLists:
        return self.map_vocabulary(self.vocabulary.tolist())

    def match_vocabulary(self, tokens: Sequence[str | None]) -> np.ndarray:
        """Return the index in the distinct `tokens` of each code, or -1. The last entry is for None."""
        codes = _find_tokens(self.vocabulary, tokens)
        indices = np.flatnonzero(codes >= 0)
        lookup = np.full(len(self.vocabulary) + 1, -1, np.int32)
        lookup[codes[indices]] = indices
        if None in tokens:
            lookup[MISSING_CODE] = tokens.index(None)
        return lookup

    def count_tokens(self) -> np.ndarray:
        """Return the number of occurrences of each code. The last entry is for the missing token."""
        return np.roll(np.bincount(self.codes + 1, minlength=len(self.vocabulary) + 1), -1)

    def name_missing_token(self) -> TokenLists:
        """Return the rows with the text "NA" for each missing token, as R's n-grams and hashes read it."""
        if not (self.codes == MISSING_CODE).any():
            return self
        lookup, vocabulary = encode_tokens([*self.vocabulary.tolist(), "NA"])
        return TokenLists(self.offsets, lookup[self.codes], vocabulary)


def concatenate_rows(parts: Sequence[TokenLists]) -> TokenLists:
    """Return, for each row, its tokens in each of `parts` in turn.

    The vocabularies are concatenated too, so call `merge_equal_tokens` unless they are disjoint.
    """
    if len(parts) == 1:
        return parts[0]
    offsets = np.sum([part.offsets for part in parts], axis=0)
    codes, starts, first_code = np.empty(offsets[-1], np.int32), offsets[:-1], 0
    for part in parts:
        part_codes = np.where(part.codes == MISSING_CODE, MISSING_CODE, part.codes + first_code)
        codes[concatenate_ranges(starts, part.lengths)] = part_codes
        starts, first_code = starts + part.lengths, first_code + len(part.vocabulary)
    return TokenLists(offsets, codes, make_vocabulary(np.concatenate([part.vocabulary for part in parts])))
