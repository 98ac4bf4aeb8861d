"""Sampling algorithms that reproduce R's draws from the same 32-bit random words."""

import sys
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from tidymod.core.errors import ArgumentError

# Importing numba takes a second, so it is deferred until one large draw or many small ones.
_MIN_COMPILED_DRAW_COUNT = 50_000
_MAX_INTERPRETED_DRAW_COUNT = 1_000_000
_MAX_INTERPRETED_WITH_NUMBA = 20_000  # once numba is imported, a cached kernel loads in milliseconds
_CALL_COST = 200  # the fixed cost of an interpreted call and of its refill through NumPy, in draws
_interpreted_draw_count = 0
# Masking an index with this changes no value, and spares numba the check for a negative index.
_INDEX_MASK = 2**31 - 1

KEY_LENGTH = 624  # words in the Mersenne Twister's state
_twister_lock = threading.Lock()


def draw_from_pool(words: Any, pool: Any, size: int, drawn: Any, filled_count: int) -> tuple[int, int]:
    """Fill `drawn` from index `filled_count` with successive samples of `size` items without replacement.

    Only the upper 16 bits of each word are used. Return the new `filled_count` and the number of words used.
    """
    n, total, used_word_count = len(pool), len(drawn), 0
    while filled_count < total:
        remaining_count = n - filled_count % size
        span = 1
        while span < remaining_count:
            span *= 2
        bit_mask, words_per_attempt = span - 1, 2 if span > 32768 else 1
        # The bit mask is valid until the pool has halved or the sample is complete.
        slots = drawn[filled_count : filled_count + remaining_count - max(span // 2, n - size)]
        unused_words, slot_count, word_index = words[used_word_count:], 0, 0
        # Slots are selected first and removed afterwards, so that a rejection causes no branch misprediction.
        while slot_count < len(slots) and word_index + 2 <= len(unused_words):
            value = unused_words[word_index & _INDEX_MASK] >> 16
            if words_per_attempt == 2:
                value = value << 16 | unused_words[(word_index + 1) & _INDEX_MASK] >> 16
            word_index += words_per_attempt
            value &= bit_mask
            slots[slot_count & _INDEX_MASK] = value
            slot_count += slot_count < remaining_count - value
        for index in range(slot_count):
            slot = slots[index] & _INDEX_MASK
            slots[index] = pool[slot]
            pool[slot] = pool[(remaining_count - 1 - index) & _INDEX_MASK]
        filled_count += slot_count
        used_word_count += word_index
        if slot_count < len(slots):
            break
        if filled_count % size == 0 and filled_count < total:
            if size * 8 < n:  # a slot changes only after its original item is drawn
                for index in range(filled_count - size, filled_count):
                    pool[drawn[index]] = drawn[index]
            else:
                for item in range(n):
                    pool[item] = item
    return filled_count, used_word_count


def resolve_pop_indices(pop_indices: Any, sizes: Any) -> None:
    """Replace `pop_indices`, the arguments of successive `list.pop` calls, by the items' original indices.

    `sizes` is a Fenwick tree of the remaining items, whose length is a power of two. `list.pop` is quadratic.
    """
    for pop_number in range(len(pop_indices)):
        rank, original_index, step = pop_indices[pop_number], 0, len(sizes) // 2
        while step:
            size = sizes[original_index + step]
            is_skipped = size <= rank
            sizes[original_index + step] = size - 1 + is_skipped
            rank -= size * is_skipped
            original_index += step * is_skipped
            step //= 2
        pop_indices[pop_number] = original_index


def find_accepted_indices(values: Any, n: int, width: int, starts: Any) -> tuple[int, int]:
    """Fill `starts` with the indices of the `values` below `n`, skipping one extra word after each.

    Return the number of `starts` filled and the number of words used.
    """
    filled_count = used_word_count = 0
    while filled_count < len(starts) and used_word_count < len(values):
        starts[filled_count], accepted = used_word_count, values[used_word_count] < n
        filled_count += accepted
        used_word_count += width + accepted
    return filled_count, used_word_count


def fill_twister_words(key: np.ndarray, mixed: np.ndarray, words: np.ndarray) -> None:
    """Fill each row of 624 `words` with Mersenne Twister output, three times faster than NumPy does.

    `mixed` is a work array of the length of `key`.
    """
    for row in range(len(words)):
        for index in range(623):
            combined_bits = key[index] & 0x80000000 | key[index + 1] & 0x7FFFFFFF
            mixed[index] = combined_bits >> 1 ^ -(combined_bits & 1) & 0x9908B0DF
        for index in range(227):
            key[index] = key[index + 397] ^ mixed[index]
        for index in range(227):
            key[index + 227] = key[index] ^ mixed[index + 227]
        for index in range(169):
            key[index + 454] = key[index + 227] ^ mixed[index + 454]
        combined_bits = key[623] & 0x80000000 | key[0] & 0x7FFFFFFF
        key[623] = key[396] ^ combined_bits >> 1 ^ -(combined_bits & 1) & 0x9908B0DF
        for index in range(624):
            word = np.uint32(key[index] ^ key[index] >> 11)
            word = np.uint32(word ^ word << 7 & 0x9D2C5680)
            word = np.uint32(word ^ word << 15 & 0xEFC60000)
            words[row, index] = word ^ word >> 18


@cache
def _compile_kernel(kernel: Callable[..., Any]) -> Callable[..., Any]:
    from tidymod.core.jit import compile_cached

    return compile_cached(nogil=True)(kernel)


@cache
def _get_shared_twister() -> Any:
    """Return the one NumPy generator that all streams use, because constructing one takes 0.2 ms."""
    return np.random.MT19937(0)


def _should_compile() -> bool:
    has_numba = "numba" in sys.modules
    return _interpreted_draw_count >= (
        _MAX_INTERPRETED_WITH_NUMBA if has_numba else _MAX_INTERPRETED_DRAW_COUNT
    )


def generate_words(key: np.ndarray, words: np.ndarray) -> None:
    """Fill `words`, whose length is a multiple of `KEY_LENGTH`, and advance the twister's `key` in place."""
    if _should_compile():
        _compile_kernel(fill_twister_words)(key, np.empty_like(key), words.reshape(-1, KEY_LENGTH))
        return
    with _twister_lock:
        twister = _get_shared_twister()
        twister.state = {"bit_generator": "MT19937", "state": {"key": key.tolist(), "pos": KEY_LENGTH}}
        words[:] = twister.random_raw(len(words))
        key[:] = twister.state["state"]["key"]


def select_kernel(kernel: Callable[..., Any], draw_count: int, draw_cost: int = 1) -> Callable[..., Any]:
    """Return `kernel` compiled by numba, or interpreted while the total of `draw_count` is small.

    `draw_cost` is the interpreted time of one draw, relative to that of `draw_from_pool`.
    """
    global _interpreted_draw_count
    _interpreted_draw_count += _CALL_COST + (
        draw_count * draw_cost if draw_count < _MIN_COMPILED_DRAW_COUNT else _MAX_INTERPRETED_DRAW_COUNT
    )
    if _should_compile():
        return _compile_kernel(kernel)
    # Indexing a memoryview returns Python integers, which are several times faster than NumPy scalars.
    return lambda *args: kernel(*(arg.data if isinstance(arg, np.ndarray) else arg for arg in args))


def compute_popped_indices(pop_indices: np.ndarray, count: int) -> np.ndarray:
    """Return the original indices of the items popped at `pop_indices` from a list of `count` items."""
    nodes, original_indices = np.arange(1 << count.bit_length(), dtype=np.int32), pop_indices.astype(np.intp)
    draw_count = (
        len(pop_indices) * count.bit_length() // 4
    )  # four levels of the tree cost about one plain draw
    select_kernel(resolve_pop_indices, draw_count)(original_indices, nodes & -nodes)
    return original_indices


def normalize_weights(weights: Any, n: int, min_positive_count: int) -> np.ndarray:
    """Validate sampling weights and normalize them to probabilities."""
    prob = np.asarray(weights, dtype=float)
    if prob.shape != (n,) or not np.isfinite(prob).all() or (prob < 0).any():
        raise ArgumentError(f"Sampling weights must be {n:,} finite numbers, none of them negative.")
    if (positive_count := np.count_nonzero(prob)) < max(min_positive_count, 1):
        raise ArgumentError(
            f"The sample needs {min_positive_count:,} weights above zero, but there are {positive_count:,}."
        )
    return prob / prob.cumsum()[-1]


def _argsort_descending(prob: np.ndarray) -> np.ndarray:
    """Return the indices that sort `prob` in descending order, with ties ordered as by R's heapsort."""
    order = np.argsort(-prob)
    if np.diff(prob[order]).all():
        return order
    weight, heap = prob.tolist(), list(range(len(prob)))

    def sift_down(item: int, slot: int, end: int) -> None:
        while (child := 2 * slot + 1) < end:
            if child + 1 < end and weight[heap[child]] > weight[heap[child + 1]]:
                child += 1
            if weight[item] <= weight[heap[child]]:
                break
            heap[slot], slot = heap[child], child
        heap[slot] = item

    for slot in reversed(range(len(heap) // 2)):
        sift_down(heap[slot], slot, len(heap))
    for end in range(len(heap) - 1, 0, -1):
        item, heap[end] = heap[end], heap[0]
        sift_down(item, 0, end)
    return np.array(heap)


def sample_by_inversion(prob: np.ndarray, uniforms: np.ndarray, replace: bool) -> np.ndarray:
    """Return one weighted draw for each of `uniforms`, by inverting the cumulative probabilities."""
    order = _argsort_descending(prob)
    weights = prob[order]
    if replace:
        return order[np.searchsorted(weights.cumsum()[:-1], uniforms)]
    # Block totals reduce the cost of a draw to the square root of the number of items.
    width = int(len(weights) ** 0.5) + 1
    blocks = np.concatenate([weights, np.zeros(-len(weights) % width)]).reshape(-1, width)
    totals = blocks.sum(axis=1)
    drawn = np.empty(len(uniforms), dtype=np.intp)
    for draw_index, uniform in enumerate(uniforms.tolist()):
        cumulative_totals = totals.cumsum()
        target = uniform * cumulative_totals[-1]
        block = cumulative_totals.searchsorted(target)
        cumulative_weights = blocks[block].cumsum()
        slot = cumulative_weights.searchsorted(
            min(target - (cumulative_totals[block - 1] if block else 0.0), cumulative_weights[-1])
        )
        drawn[draw_index] = block * width + slot
        blocks[block, slot] = 0.0
        totals[block] = blocks[block].sum()
    return order[drawn]


def sample_by_alias(prob: np.ndarray, cells: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """Return one weighted draw with replacement for each cell and uniform, by Walker's alias method."""
    if not np.ptp(prob):
        return cells
    n = len(prob)
    scaled = prob * n
    queue = [*np.flatnonzero(scaled < 1).tolist(), *np.flatnonzero(scaled >= 1)[::-1].tolist()]
    thresholds, alias, donor = scaled.tolist(), list(range(n)), int(np.count_nonzero(scaled < 1))
    for item in queue[:-1] if donor else ():
        if donor == n:
            break
        alias[item] = queue[donor]
        thresholds[queue[donor]] += thresholds[item] - 1
        donor += thresholds[queue[donor]] < 1
    return np.where(uniforms < np.array(thresholds)[cells], cells, np.array(alias)[cells])
