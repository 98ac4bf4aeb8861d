"""N-grams and skip-grams of token lists. Only the distinct n-grams become strings."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate, chain, product

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError
from tidymod.data.pandas_interop import STRING_DTYPE
from tidymod.data.token_lists import TokenLists, concatenate_rows, encode_tokens, make_vocabulary

MAX_NGRAM_SIZE = 50
MAX_NGRAM_COUNT = 500_000_000
_MAX_PATTERN_COUNT = 1_000

type Pattern = tuple[int, ...]  # the distance from an n-gram's first token to each of its other tokens


def list_patterns(min_size: int, max_size: int, max_skip: int = 0) -> list[Pattern]:
    """Return the patterns of each size, which skip at most `max_skip` tokens between neighbours."""
    sizes = range(min_size, max_size + 1)
    if sum((max_skip + 1) ** (size - 1) for size in sizes) > _MAX_PATTERN_COUNT:
        raise ArgumentError(
            f"`n`={max_size} and `k`={max_skip} give more than {_MAX_PATTERN_COUNT:,} skip-grams for each "
            "word. Lower one of them."
        )
    gaps = range(1, max_skip + 2)
    return [tuple(accumulate(choice)) for size in sizes for choice in product(gaps, repeat=size - 1)]


def _count_following_tokens(tokens: TokenLists, patterns: Sequence[Pattern]) -> np.ndarray:
    """Return the number of later tokens in the same row, for each token."""
    if (ngram_count := len(tokens.codes) * len(patterns)) > MAX_NGRAM_COUNT:
        raise DataError(f"The step would make {ngram_count:,} n-grams; the limit is {MAX_NGRAM_COUNT:,}.")
    return np.repeat(tokens.offsets[1:] - 1, tokens.lengths) - np.arange(len(tokens.codes))


def _join_words(words: pd.Index, code_columns: Sequence[np.ndarray], delimiter: str) -> pd.Index:
    """Return the text of each n-gram. With pyarrow, no Python string exists until a step reads one."""
    with suppress(ImportError, UnicodeEncodeError):  # Arrow cannot store a lone surrogate
        import pyarrow as pa
        import pyarrow.compute as pc

        arrow_words, separator = pa.array(words, pa.large_string()), pa.scalar(delimiter, pa.large_string())
        texts = pc.binary_join_element_wise(*map(arrow_words.take, code_columns), separator)
        return pd.Index(pd.array(texts, dtype=STRING_DTYPE), copy=False)
    word_columns = [words.to_numpy()[codes].tolist() for codes in code_columns]
    return make_vocabulary(map(delimiter.join, zip(*word_columns, strict=True)))


def _encode_pattern(
    tokens: TokenLists, following_counts: np.ndarray, pattern: Pattern, delimiter: str
) -> tuple[np.ndarray, np.ndarray, pd.Index]:
    """Return the start index and the code of each n-gram with `pattern`, and the text of each code."""
    starts = np.flatnonzero(following_counts >= max(pattern, default=0))
    words = tokens.vocabulary
    if not pattern:
        return starts, tokens.codes[starts], words
    keys, key_bound = tokens.codes[starts].astype(np.int64), len(words)
    for distance in pattern:
        if key_bound * len(words) >= 2**63:  # renumber the keys before they overflow
            keys, key_bound = pd.factorize(keys)[0], len(keys)
        keys, key_bound = keys * len(words) + tokens.codes[starts + distance], key_bound * len(words)
    codes, distinct_keys = pd.factorize(keys)
    start_by_code = np.empty(len(distinct_keys), np.intp)
    start_by_code[codes] = starts
    code_columns = [tokens.codes[start_by_code + distance] for distance in (0, *pattern)]
    return starts, codes.astype(np.int32), _join_words(words, code_columns, delimiter)


def _merge_ambiguous_ngrams(ngrams: TokenLists, tokens: TokenLists, delimiter: str) -> TokenLists:
    """Merge equal texts, such as "a_b" + "c" and "a" + "b_c", unless the delimiter rules them out."""
    is_unambiguous = len(delimiter) == 1 and delimiter not in "".join(tokens.vocabulary.tolist())
    return ngrams if is_unambiguous else ngrams.merge_equal_tokens()


def build_ngrams_by_size(tokens: TokenLists, patterns: Sequence[Pattern], delimiter: str) -> TokenLists:
    """Return each row's n-grams, by size and then by position. No token is missing, no pattern skips."""
    following_counts, parts = _count_following_tokens(tokens, patterns), []
    for pattern in patterns:
        starts, codes, texts = _encode_pattern(tokens, following_counts, pattern, delimiter)
        parts.append(TokenLists(np.searchsorted(starts, tokens.offsets), codes, texts))
    return _merge_ambiguous_ngrams(concatenate_rows(parts), tokens, delimiter)


def build_ngrams_by_position(tokens: TokenLists, patterns: Sequence[Pattern], delimiter: str) -> TokenLists:
    """Return each row's n-grams, ordered by position and then by pattern. No token may be missing."""
    following_counts = _count_following_tokens(tokens, patterns)
    code_matrix = np.full((len(tokens.codes), len(patterns)), -1, np.int32)
    texts_by_pattern: list[pd.Index] = []
    for index, pattern in enumerate(patterns):
        starts, codes, texts = _encode_pattern(tokens, following_counts, pattern, delimiter)
        code_matrix[starts, index] = codes + sum(map(len, texts_by_pattern))
        texts_by_pattern.append(texts)
    lookup, vocabulary = encode_tokens(chain.from_iterable(texts.to_numpy() for texts in texts_by_pattern))
    indices = np.flatnonzero(code_matrix >= 0)
    offsets = np.searchsorted(indices, tokens.offsets * len(patterns))
    return TokenLists(offsets, lookup[code_matrix.ravel()[indices]], vocabulary)
