"""Sparse matrices of token counts, with a row for each text, and their weightings."""

from itertools import repeat
from typing import Any

import numpy as np

from tidymod.data.token_lists import TokenLists

type CountMatrix = Any  # a SciPy csc_array; SciPy is imported on first use

# The MurmurHash3 seeds with which the columns and signs equal R's.
_COLUMN_SEED, _SIGN_SEED = 3120602769, 79193439


def count_by_row(
    tokens: TokenLists, column_by_code: np.ndarray, column_count: int, amounts: np.ndarray | None = None
) -> CountMatrix:
    """Return the counts. A token adds its entry of `amounts`, or 1, to its column, unless that is -1."""
    from scipy.sparse import csr_array

    is_counted = column_by_code >= 0
    if not is_counted[tokens.codes].all():
        tokens = tokens.filter_tokens(is_counted)
    values = np.ones(len(tokens.codes), np.int32) if amounts is None else amounts[tokens.codes]
    offsets = tokens.offsets.astype(np.int32) if len(values) < 2**31 else tokens.offsets
    rows = csr_array((values, column_by_code[tokens.codes], offsets), shape=(len(tokens), column_count))
    counts = rows.tocsc()  # the conversion sorts each column, so summing the duplicates takes linear time
    counts.sum_duplicates()
    counts.eliminate_zeros()
    return counts.astype(np.float64)


def count_vocabulary(tokens: TokenLists, vocabulary: tuple[str, ...]) -> CountMatrix:
    return count_by_row(tokens, tokens.match_vocabulary(vocabulary), len(vocabulary))


def count_hashes(tokens: TokenLists, column_count: int, signed: bool) -> CountMatrix:
    from sklearn.utils import murmurhash3_32

    tokens = tokens.name_missing_token()
    words = [word.encode(errors="replace") for word in tokens.vocabulary.tolist()]

    def hash_words(seed: int) -> np.ndarray:
        return np.fromiter(map(murmurhash3_32, words, repeat(seed)), np.int32, len(words))

    columns = hash_words(_COLUMN_SEED).view(np.uint32) % column_count
    signs = np.where(hash_words(_SIGN_SEED) < 0, -1, 1).astype(np.int32) if signed else None
    return count_by_row(tokens, columns.astype(np.int32), column_count, signs)


def normalize_rows(counts: CountMatrix, norm: str) -> None:
    """Divide each row of `counts`, in place, by its "l1", "l2" or "max" norm. "none" changes nothing."""
    if norm == "none":
        return
    rows, row_count = counts.indices, counts.shape[0]
    if norm == "max":
        norms = np.zeros(row_count)
        np.maximum.at(norms, rows, counts.data)
    elif norm == "l1":
        norms = np.bincount(rows, counts.data, row_count)
    else:
        norms = np.sqrt(np.bincount(rows, counts.data**2, row_count))
    counts.data /= norms[rows]
