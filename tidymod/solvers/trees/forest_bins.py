"""Sums a node's rows by their distinct values in one column, in ascending order and without sorting.

The node marks the ranks that it holds in a bit set, whose bits give the order.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray, uint64

from tidymod.solvers.trees.bits import count_bits, find_lowest_bit
from tidymod.solvers.trees.jit import compile_inlined

# A row in the bag: its outcome is `amount` in the sum numbered `slot`, which is its class.
BAG_ENTRY = np.dtype([("amount", "f8"), ("copies", "f8"), ("row", "u4"), ("slot", "u4")])
TABLE_SIZE = 4096  # a table with a row for each of this many ranks stays in the processor's cache
_SMALL_NODE_SIZE = 32  # up to this many draws are ranked by comparing every pair
# The bits of 64 ranks, first as they are being marked and then complete, and the bin of the lowest.
_RANK_WORD = np.dtype([("pending", "u8"), ("bits", "u8"), ("first_bin", "u8")])
# Unsigned indices need no check for wraparound.
_ZERO, _ONE, _SIX, _LOW_BITS = uint64(0), uint64(1), uint64(6), uint64(63)


class Bins(NamedTuple):
    sums: ndarray  # each bin's rows, then its sums
    ranks: ndarray  # each bin's rank
    table: ndarray  # laid out as `sums`, with a row for each rank; zero between calls
    table_words: ndarray  # a bit for each row of `table` that is in use


class RankSet(NamedTuple):
    """The buffers of `fill_bins_by_counting`."""

    keys: ndarray  # each draw's rank; a small node's ranks within the node start at _SMALL_NODE_SIZE
    words: ndarray
    pages: ndarray  # a bit for each word that is not zero


def allocate_bins(row_count: int, rank_count: int, sum_count: int) -> tuple[Bins, RankSet | None]:
    bins = Bins(
        np.empty((rank_count + 1, sum_count + 1)),
        np.empty(rank_count + 1, np.uint32),
        np.zeros((min(rank_count + 1, TABLE_SIZE), sum_count + 1)),
        np.zeros(TABLE_SIZE // 64, np.uint64),
    )
    if rank_count < TABLE_SIZE:
        return bins, None
    keys = np.zeros(row_count + 2 * _SMALL_NODE_SIZE, np.uint32)
    words = np.zeros(rank_count // 64 + 1, _RANK_WORD)
    return bins, RankSet(keys, words, np.zeros(rank_count // 4096 + 1, np.uint64))


@compile_inlined
def fill_bins_by_table(draws: ndarray, ranks: ndarray, rank_count: int, bins: Bins) -> np.int64:
    """Fill the bins and return their count, for a `rank_count` below TABLE_SIZE."""
    sums, bin_ranks, table, words = bins
    marks = bin_count = _ZERO
    for draw in draws:
        rank = uint64(ranks[draw.row])
        table[rank, 0] += draw.copies
        table[rank, draw.slot] += draw.amount
        if rank_count < 64:
            marks |= _ONE << rank
        else:
            words[rank >> _SIX] |= _ONE << (rank & _LOW_BITS)
            marks |= _ONE << (rank >> _SIX)
    if rank_count < 64:
        words[0], marks = marks, _ONE
    while marks:
        word = find_lowest_bit(marks)
        marks &= marks - _ONE
        bits, words[word] = words[word], _ZERO
        while bits:
            rank = bin_ranks[bin_count] = (word << _SIX) + find_lowest_bit(bits)
            bits &= bits - _ONE
            sums[bin_count, 0], sums[bin_count, 1] = table[rank, 0], table[rank, 1]
            table[rank, 0] = table[rank, 1] = 0.0
            for k in range(uint64(2), uint64(sums.shape[1])):
                sums[bin_count, k], table[rank, k] = table[rank, k], 0.0
            bin_count += _ONE
    return np.int64(bin_count)


@compile_inlined
def fill_bins_by_counting(draws: ndarray, ranks: ndarray, bins: Bins, rank_set: RankSet) -> np.int64:
    """As `fill_bins_by_table`, for any ranks. A rank's bin is the number of set bits below its own."""
    sums, bin_ranks, (keys, words, pages) = bins.sums, bins.ranks, rank_set
    draw_count, bin_count = uint64(len(draws)), _ZERO
    for i in range(draw_count):  # a separate loop, so that the cache misses overlap
        keys[i] = ranks[draws[i].row]
    if draw_count <= _SMALL_NODE_SIZE:  # the ranks within the node fit one word
        bits = _ZERO
        for i in range(draw_count):
            code = _ZERO
            for j in range(draw_count):
                code += uint64(keys[j] < keys[i])
            keys[_SMALL_NODE_SIZE + i] = code
            bits |= _ONE << code
        words[0].bits, words[0].first_bin, bin_count = bits, _ZERO, count_bits(bits)
        codes = keys[_SMALL_NODE_SIZE:]
    else:
        codes = keys
        for i in range(draw_count):
            index = keys[i] >> _SIX
            words[index].pending |= _ONE << (keys[i] & _LOW_BITS)
            pages[index >> _SIX] |= _ONE << (index & _LOW_BITS)
        for page in range(uint64(len(pages))):
            marks, pages[page] = pages[page], _ZERO
            while marks:
                word = words[(page << _SIX) + find_lowest_bit(marks)]
                marks &= marks - _ONE
                word.pending, word.bits, word.first_bin = _ZERO, word.pending, bin_count
                bin_count += count_bits(word.bits)
    for i in range(bin_count * uint64(sums.shape[1])):
        sums[0, i] = 0.0  # runs on into the following rows
    for i in range(draw_count):
        draw, word = draws[i], words[codes[i] >> _SIX]
        index = word.first_bin + count_bits(word.bits & (_ONE << (codes[i] & _LOW_BITS)) - _ONE)
        bin_ranks[index] = keys[i]
        sums[index, 0] += draw.copies
        sums[index, draw.slot] += draw.amount
    return np.int64(bin_count)
