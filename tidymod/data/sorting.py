"""Sorting of integer codes."""

from collections import deque
from collections.abc import Sequence

import numpy as np

_WORD_BITS = 64


def argsort_codes(codes: np.ndarray, bound: int) -> np.ndarray:
    """Return the indices of a stable sort of `codes`, which are all below `bound`."""
    if bound <= 2**16:
        return np.argsort(codes.astype(np.uint16), kind="stable")
    return argsort_keys([(codes, bound)], len(codes))


def argsort_keys(keys: Sequence[tuple[np.ndarray, int]], row_count: int) -> np.ndarray:
    """Return the indices of a stable lexicographic sort by `keys`, which are pairs of codes and their bound.

    The rows are sorted by as many leading bits of the keys as fit into a word. Only the rows that are
    still tied are sorted again by the following bits.
    """
    pending_keys = deque((codes, int(bound - 1).bit_length()) for codes, bound in keys)
    order, prefixes = _sort_by_leading_bits(pending_keys, slice(None), np.zeros(row_count, dtype=np.uint64))
    tied_indices = None  # indices into `order`
    while pending_keys:
        starts_run = np.ones(len(prefixes) + 1, dtype=bool)
        np.not_equal(prefixes[1:], prefixes[:-1], out=starts_run[1:-1])
        ties = np.flatnonzero(~(starts_run[:-1] & starts_run[1:]))
        if not len(ties):
            break
        tied_indices = ties if tied_indices is None else tied_indices[ties]
        rows, run_numbers = order[tied_indices], np.cumsum(starts_run[ties], dtype=np.uint64)
        tie_order, prefixes = _sort_by_leading_bits(pending_keys, rows, run_numbers)
        order[tied_indices] = rows[tie_order]
    return order


def _sort_by_leading_bits(
    pending_keys: deque[tuple[np.ndarray, int]], rows: np.ndarray | slice, words: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Append the leading bits of the keys at `rows` to the ascending `words`, and sort them in place.

    `pending_keys` holds codes with their number of unused low bits, and loses the bits that are used.
    Return the stable order and the sorted words.
    """
    index_bits = len(words).bit_length()
    free_bits = _WORD_BITS - index_bits - (int(words[-1]).bit_length() if len(words) else 0)
    while pending_keys and free_bits:
        codes, bit_count = pending_keys.popleft()
        used_bits = min(bit_count, free_bits)
        if used_bits < bit_count:
            pending_keys.appendleft((codes, bit_count - used_bits))
        digits = np.right_shift(codes[rows], bit_count - used_bits, dtype=np.uint64, casting="unsafe")
        digits &= 2**used_bits - 1
        words <<= used_bits
        words |= digits
        free_bits -= used_bits
    # `sort` is several times faster than `argsort`, so each index is packed into the word's low bits.
    indices = np.arange(len(words), dtype=np.uint64)
    words <<= index_bits
    words |= indices
    words.sort()
    np.bitwise_and(words, 2**index_bits - 1, out=indices)
    words >>= index_bits
    return indices.view(np.int64), words


def encode_floats(values: np.ndarray, descending: bool = False) -> tuple[np.ndarray, int]:
    """Return codes that sort like the float64 `values`, with NaN last, and their bound."""
    # Either operation also turns -0.0 into 0.0.
    bits = (0.0 - values if descending else 0.0 + values).view(np.int64)
    # The bits of floats sort as unsigned integers once the sign bit, or all bits if negative, are flipped.
    flipped_bits = bits >> (_WORD_BITS - 1)
    flipped_bits |= np.iinfo(np.int64).min
    bits ^= flipped_bits
    codes = bits.view(np.uint64)
    codes[np.isnan(values)] = 2**_WORD_BITS - 1
    return codes, 2**_WORD_BITS
