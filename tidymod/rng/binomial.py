"""Binomial draws by the two algorithms of Kachitvichyanukul and Schmeiser (1988), which R also uses."""

import math
from itertools import pairwise
from typing import Any

import numpy as np

from tidymod.rng.sampling import select_kernel
from tidymod.rng.stream import draw_uniforms, fill_from_words

_MIN_REJECTION_MEAN = 30
_MAX_INVERSION_COUNT = 110  # a search that passes this count restarts with a new uniform
_INTERPRETED_DRAW_COST = 4  # relative to one draw of `sample`


def draw_by_inversion(words: Any, sizes: Any, probs: Any, drawn: Any) -> tuple[int, int]:
    """Fill `drawn` by sequential search (BINV). Return the numbers of draws completed and of words used."""
    filled_count = used_word_count = 0
    n, p, zero_mass, odds = 0.0, 0.0, 1.0, 0.0
    while filled_count < len(drawn) and used_word_count < len(words):
        if sizes[filled_count] != n or probs[filled_count] != p:
            n, p = sizes[filled_count], probs[filled_count]
            zero_mass, odds = (1 - p) ** n, p / (1 - p)
        uniform, mass, count = max(float(words[used_word_count]), 0.5) / 2**32, zero_mass, 0
        used_word_count += 1
        while uniform >= mass and count <= _MAX_INVERSION_COUNT:
            uniform -= mass
            count += 1
            mass *= odds * (n + 1) / count - odds
        drawn[filled_count] = count
        filled_count += uniform < mass
    return filled_count, used_word_count


def draw_by_rejection(words: Any, sizes: Any, probs: Any, drawn: Any) -> tuple[int, int]:
    """Fill `drawn` by rejection (BTPE). Return the numbers of draws completed and of words used.

    The envelope is a triangle, two parallelograms and two exponential tails, with cumulative areas p1 to p4.
    """

    # Nested, so that numba compiles it with the kernel and the interpreted kernel needs no numba.
    def is_accepted(v: float, count: int, mode: int, n: float, p: float) -> bool:
        """Whether `v` is at most the mass at `count`, relative to the mass at `mode`."""
        distance, variance, odds = abs(count - mode), n * p * (1 - p), p / (1 - p)
        if distance <= 20 or distance >= variance / 2 - 1:
            ratio = 1.0
            for index in range(min(count, mode) + 1, max(count, mode) + 1):
                ratio *= odds * (n + 1) / index - odds
            return v <= ratio if count >= mode else v * ratio <= 1
        log_v, log_ratio = math.log(v), -distance * distance / (2 * variance)
        margin = distance / variance * ((distance * (distance / 3 + 0.625) + 1 / 6) / variance + 0.5)
        if abs(log_v - log_ratio) <= margin:
            # Stirling's series, whose four corrections are all added, as in the publication and in R.
            x1, f1, z, w = count + 1.0, mode + 1.0, n - mode + 1, n - count + 1
            log_ratio = (mode + 0.5) * math.log(f1 / x1) + (z - 0.5) * math.log(z / w)
            log_ratio += (count - mode) * math.log(w * odds / x1)
            for x in (x1, f1, z, w):
                log_ratio += 1 / (12 * x) - 1 / (360 * x**3) + 1 / (1260 * x**5)
        return log_v <= log_ratio

    filled_count = used_word_count = mode = 0
    n = p = center = c = left = right = left_rate = right_rate = p1 = p2 = p3 = p4 = 0.0
    while filled_count < len(drawn) and used_word_count + 2 <= len(words):
        if sizes[filled_count] != n or probs[filled_count] != p:
            n, p = sizes[filled_count], probs[filled_count]
            q, peak = 1 - p, n * p + p
            mode = math.floor(peak)
            p1 = math.floor(2.195 * math.sqrt(n * p * q) - 4.6 * q) + 0.5
            center, c = mode + 0.5, 0.134 + 20.5 / (15.3 + mode)
            left, right = center - p1, center + p1
            left_slope, right_slope = (peak - left) / (peak - left * p), (right - peak) / (right * q)
            left_rate, right_rate = left_slope * (1 + left_slope / 2), right_slope * (1 + right_slope / 2)
            p2 = p1 * (1 + 2 * c)
            p3 = p2 + c / left_rate
            p4 = p3 + c / right_rate
        u = max(float(words[used_word_count]), 0.5) / 2**32 * p4
        v = max(float(words[used_word_count + 1]), 0.5) / 2**32
        used_word_count += 2
        if u <= p1:
            drawn[filled_count] = int(center - p1 * v + u)
            filled_count += 1
            continue
        if u <= p2:
            x = left + (u - p1) / c
            count, v = int(x), v * c + 1 - abs(center - x) / p1
        elif u <= p3:
            count, v = int(left + math.log(v) / left_rate), v * (u - p2) * left_rate
        else:
            count, v = int(right - math.log(v) / right_rate), v * (u - p3) * right_rate
        if not (0 <= count <= n and 0 < v <= 1):
            continue
        drawn[filled_count] = count
        filled_count += is_accepted(v, count, mode, n, p)
    return filled_count, used_word_count


def _draw_run(count: int, sizes: Any, probs: Any, uses_rejection: bool) -> np.ndarray:
    """Return `count` draws by one algorithm. `sizes` and `probs` (up to 0.5) are floats or arrays."""
    if isinstance(sizes, float) and sizes == 1:  # inversion takes one comparison, so it needs no kernel
        return (draw_uniforms(count) >= 1 - probs).astype(np.int64)
    kernel, words_per_draw = (draw_by_rejection, 3) if uses_rejection else (draw_by_inversion, 1)
    parameters, counts = np.empty((2, count)), np.empty(count, dtype=np.int64)
    parameters[0], parameters[1] = sizes, probs
    selected_kernel = select_kernel(kernel, count, _INTERPRETED_DRAW_COST)
    fill_from_words(selected_kernel, [parameters[0], parameters[1], counts], words_per_draw)
    return counts


def _draw_identical(count: int, size: float, prob: float) -> np.ndarray:
    smaller_prob = min(prob, 1 - prob)
    mean = size * smaller_prob
    counts = (
        _draw_run(count, size, smaller_prob, mean >= _MIN_REJECTION_MEAN) if mean else np.zeros(count, int)
    )
    return int(size) - counts if prob > 0.5 else counts


def draw_binomial(count: int, sizes: np.ndarray | float, probs: np.ndarray | float) -> np.ndarray:
    """Return `count` draws. Each of `sizes` and `probs` is a float, or a float array of length `count`."""
    if isinstance(sizes, float) and isinstance(probs, float):
        return _draw_identical(count, sizes, probs)
    smaller_probs = np.broadcast_to(np.minimum(probs, 1 - probs), count)
    means = sizes * smaller_probs
    random_indices = np.flatnonzero(means)  # a constant draw uses no random word
    uses_rejection = means[random_indices] >= _MIN_REJECTION_MEAN
    run_starts = np.flatnonzero(uses_rejection[1:] != uses_rejection[:-1]) + 1
    counts = np.zeros(count, dtype=np.int64)
    for start, stop in pairwise(
        [0, *run_starts.tolist(), len(random_indices)] if len(random_indices) else []
    ):
        run = random_indices[start:stop]
        run_sizes = sizes if isinstance(sizes, float) else sizes[run]
        counts[run] = _draw_run(len(run), run_sizes, smaller_probs[run], uses_rejection[start])
    return np.where(probs > 0.5, sizes - counts, counts).astype(np.int64)
