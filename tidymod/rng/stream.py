"""R's random stream: after `set_seed(n)`, draws are those of R after `set.seed(n)`."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache, cached_property
from typing import Any

import numpy as np

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import check_integer
from tidymod.rng import sampling

MAX_SEED = 2**31 - 1
_MAX_POOL_SIZE = 10_000_000  # above this population size, R samples by rejection of duplicates
_BATCH_WORD_COUNT = 1 << 16  # words per batch, few enough to fit in the CPU cache
_MAX_SMALL_DRAW_WORD_COUNT = 4096
_MAX_PREFETCHED_WORD_COUNT = 1 << 15
_NO_WORDS = np.empty(0, dtype=np.uint32)


# After k + 1 steps of x -> 69069 x + 1, R's state initializer, x is `_SLOPES[k] * x + _OFFSETS[k]`.
_SLOPES = np.cumprod(np.full(675, 69069, dtype=np.uint32), dtype=np.uint32)
_OFFSETS = np.cumsum(_SLOPES, dtype=np.uint32) - _SLOPES + np.uint32(1)


class _Stream:
    """A buffered stream of the Mersenne Twister's 32-bit words. Unused words can be pushed back."""

    def __init__(self, seed: int | None) -> None:
        self.seed, self.buffer, self.position = seed, _NO_WORDS, 0

    @cached_property
    def token(self) -> bytes:
        return os.urandom(16)

    @cached_property
    def key(self) -> np.ndarray:
        """The twister's state at the end of `buffer`."""
        if self.seed is None:
            return np.random.SeedSequence().generate_state(sampling.KEY_LENGTH)
        return (_SLOPES * np.uint32(self.seed % 2**32) + _OFFSETS)[-sampling.KEY_LENGTH :]

    def take_words(self, count: int) -> np.ndarray:
        words = self.buffer[self.position : self.position + count]
        if len(words) < count:
            words = self._refill_buffer(words, count)[:count]
        self.position += count
        return words

    def _refill_buffer(self, unused_words: np.ndarray, count: int) -> np.ndarray:
        new_count = count - len(unused_words)
        if count <= _MAX_SMALL_DRAW_WORD_COUNT:  # successive small draws share the fixed cost of a refill
            new_count = max(new_count, min(2 * len(self.buffer), _MAX_PREFETCHED_WORD_COUNT))
        buffer = np.empty(len(unused_words) + new_count + -new_count % sampling.KEY_LENGTH, dtype=np.uint32)
        buffer[: len(unused_words)] = unused_words
        sampling.generate_words(self.key, buffer[len(unused_words) :])
        self.buffer, self.position = buffer, 0
        return buffer

    def push_back_words(self, count: int) -> None:
        """Return the last `count` words of the latest `take_words` to the stream."""
        self.position = max(self.position - count, 0)  # another thread may have refilled the buffer


# A one-item list, so that `set_seed` affects every thread while `using_seed` affects only the caller's.
_current_stream: ContextVar[list[_Stream]] = ContextVar("random_stream", default=[_Stream(None)])  # noqa: B039


def _get_stream() -> _Stream:
    return _current_stream.get()[0]


def set_seed(seed: int | None) -> None:
    """Seed tidymod's random stream, so that results can be reproduced.

    The stream is R's default generator. Splits, resamples, sampled rows and random grids are then those that
    R draws after `set.seed(seed)`. NumPy's and Python's own generators are not affected.

    Parameters
    ----------
    seed : int or None
        An integer whose magnitude is at most 2**31 - 1. None seeds the stream from system entropy.

    See Also
    --------
    initial_split, slice_sample

    Examples
    --------
    >>> set_seed(123)
    >>> (tibble(x=range(1, 11)) >> slice_sample(n=5) >> pull(_.x)).tolist()
    [3, 10, 2, 8, 6]
    """
    _current_stream.get()[0] = _Stream(
        None if seed is None else check_integer("seed", seed, -MAX_SEED, MAX_SEED)
    )


@contextmanager
def _using_stream(stream: _Stream) -> Iterator[None]:
    with _current_stream.set([stream]):
        yield


def using_seed(seed: int) -> AbstractContextManager[None]:
    """Return a context that draws from a new stream with `seed`, and leaves the outer stream unchanged."""
    return _using_stream(_Stream(int(seed)))


class RngSnapshot:
    """A copy of the stream's current state, from which the subsequent draws can be replayed."""

    def __init__(self) -> None:
        stream = _get_stream()
        self.key, self.unused_words = stream.key.copy(), stream.buffer[stream.position :].copy()

    def replay_draws(self) -> AbstractContextManager[None]:
        stream = _Stream(None)
        stream.key, stream.buffer = self.key.copy(), self.unused_words
        return _using_stream(stream)


def draw_seed(max_seed: int = MAX_SEED) -> int:
    """Draw one seed from the stream, as R's `sample.int(max_seed, 1)` does."""
    return int(sample_int(max_seed, 1)[0]) + 1


class ReservedSeed:
    """A seed drawn now for later use, possibly in another process."""

    def __init__(self, parent: ReservedSeed | None = None) -> None:
        """Derive the seed from `parent` if that is valid, and otherwise draw it from the stream."""
        self.process_id, self.stream_token, self.child_count = os.getpid(), _get_stream().token, 0
        if parent is not None and parent.is_valid():
            parent.child_count += 1
            self.value: int = derive_seed(parent.value, parent.child_count)
        else:
            self.value = draw_seed()

    def is_valid(self) -> bool:
        """False once the process that drew the seed has been seeded again."""
        return self.process_id != os.getpid() or self.stream_token == _get_stream().token


def derive_seed(*identity: int | str) -> int:
    """Return a seed that depends only on `identity`, in every process, without drawing from the stream."""
    from hashlib import blake2b

    text = repr([str(part) if isinstance(part, str) else int(part) for part in identity])
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest()) % MAX_SEED + 1


def make_numpy_generator() -> np.random.Generator:
    """Return a NumPy generator seeded from the stream, for draws that need not match R's."""
    return np.random.default_rng(draw_seed())


def runif(n: int, low: Any = 0.0, high: Any = 1.0) -> np.ndarray:
    """R's `runif`."""
    return low + (high - low) * draw_uniforms(n)


def _draw_in_batches(n: int, words_per_draw: int, convert: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Return `n` floats that `convert` computes from words, in batches that fit in the CPU cache."""
    stream, batch_size = _get_stream(), _BATCH_WORD_COUNT // words_per_draw
    if n <= batch_size:
        return convert(stream.take_words(n * words_per_draw))
    drawn = np.empty(n)
    for start in range(0, n, batch_size):
        batch = drawn[start : start + batch_size]
        batch[:] = convert(stream.take_words(len(batch) * words_per_draw))
    return drawn


def _to_unit_interval(words: np.ndarray) -> np.ndarray:
    uniforms = words.astype(float)
    if np.count_nonzero(words) < len(words):
        uniforms[words == 0] = 0.5  # R replaces zero by half a step, so that the result is positive
    uniforms *= 2**-32
    return uniforms


def draw_uniforms(n: int) -> np.ndarray:
    """R's `runif` on the unit interval."""
    return _draw_in_batches(n, 1, _to_unit_interval)


def _to_normals(words: np.ndarray) -> np.ndarray:
    uniforms = _to_unit_interval(words)[1::2] + (words[::2] >> 5).astype(float)
    uniforms *= 2**-27
    return _import_normal_quantile()(uniforms, out=uniforms)


@cache
def _import_normal_quantile() -> np.ufunc:
    from scipy.special import ndtri

    return ndtri


def rnorm(n: int) -> np.ndarray:
    """R's `rnorm`, which inverts a high-resolution uniform: 27 bits of one word, then the next word."""
    return _draw_in_batches(n, 2, _to_normals)


def fill_from_words(
    kernel: Callable[..., tuple[int, int]], arrays: list[np.ndarray], words_per_draw: int
) -> None:
    """Call `kernel(words, *arrays)` on batches of words, until it has made a draw for each array element.

    `kernel` returns the numbers of draws completed and of words used.
    """
    stream = _get_stream()
    while remaining_count := len(arrays[0]):
        words = stream.take_words(min(_BATCH_WORD_COUNT, remaining_count * words_per_draw))
        filled_count, used_word_count = kernel(words, *arrays)
        stream.push_back_words(len(words) - used_word_count)
        arrays = [array[filled_count:] for array in arrays]


def sample_int(n: int, size: int | None = None, replace: bool = False, prob: Any = None) -> np.ndarray:
    """R's `sample.int`, zero-based: draw `size` indices below `n`."""
    n = int(n)
    size = n if size is None else int(size)
    if size < 0 or (size > n and not (replace and n)):
        raise ArgumentError(
            f"Cannot draw {size:,} of {n:,} items{'' if replace else ' without replacement'}."
        )
    if prob is not None:
        return _sample_weighted(sampling.normalize_weights(prob, n, 1 if replace else size), size, replace)
    if replace or size < 2:
        return draw_indices(n, size)
    if n > _MAX_POOL_SIZE and size <= n / 2:
        return _draw_distinct_indices(n, size)
    return sample_many(n, size, 1)[0].astype(np.intp)


def _combine_words(words: np.ndarray, bits: int, step: int) -> np.ndarray:
    """Return integers of `bits` bits, concatenated from the upper halves of words, one every `step` words."""
    halves, extra_word_count = (words >> 16).astype(np.int64), bits // 16
    values = halves[: len(halves) - extra_word_count : step]
    for part in range(1, extra_word_count + 1):
        values = values << 16 | halves[part : len(halves) - extra_word_count + part : step]
    values &= (1 << bits) - 1
    return values


def draw_indices(n: int, size: int, dtype: Any = np.intp) -> np.ndarray:
    """Draw `size` indices below `n` with replacement, as `dtype`."""
    stream, bits = _get_stream(), (n - 1).bit_length()
    width = bits // 16 + 1
    drawn, filled_count = np.empty(size, dtype=dtype), 0
    while filled_count < size:
        remaining_count = size - filled_count
        words = stream.take_words(
            width * min(_BATCH_WORD_COUNT, (remaining_count << bits) // n + 4 * int(remaining_count**0.5))
        )
        values = _combine_words(words, bits, width)
        accepted = np.flatnonzero(values < n)[:remaining_count]
        drawn[filled_count : filled_count + len(accepted)] = values.take(accepted)
        filled_count += len(accepted)
        if filled_count == size:
            stream.push_back_words(len(words) - width * (int(accepted[-1]) + 1))
    return drawn


def sample_many(n: int, size: int, times: int) -> np.ndarray:
    """Return the results of `times` calls of `sample_int(n, size)` as the rows of an int32 array."""
    if n > _MAX_POOL_SIZE and size <= n / 2:
        return np.array([_draw_distinct_indices(n, size) for _ in range(times)], np.int32).reshape(
            times, size
        )
    stream, total = _get_stream(), size * times
    kernel = sampling.select_kernel(sampling.draw_from_pool, total)
    drawn, pool, filled_count = np.empty(total, dtype=np.int32), np.arange(n, dtype=np.int32), 0
    while filled_count < total:
        words = stream.take_words(
            min(_BATCH_WORD_COUNT, (total - filled_count) * (3 if n > 2**15 else 2) + 8)
        )
        filled_count, used_word_count = kernel(words, pool, size, drawn, filled_count)
        stream.push_back_words(len(words) - used_word_count)
    return drawn.reshape(times, size)


def _draw_distinct_indices(n: int, size: int) -> np.ndarray:
    import pandas as pd

    drawn = np.empty(0, dtype=np.intp)
    while len(drawn) < size:
        drawn = pd.unique(np.concatenate([drawn, draw_indices(n, size - len(drawn))]))
    return drawn


def _sample_weighted(prob: np.ndarray, size: int, replace: bool) -> np.ndarray:
    if replace and np.count_nonzero(len(prob) * prob > 0.1) > 200:
        return sampling.sample_by_alias(prob, *_draw_cells_and_uniforms(len(prob), size))
    return sampling.sample_by_inversion(prob, draw_uniforms(size), replace)


def _draw_cells_and_uniforms(n: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Draw `size` indices below `n`, each followed in the stream by one uniform."""
    stream, bits = _get_stream(), (n - 1).bit_length()
    width = bits // 16 + 1
    cells, uniform_words, filled_count = np.empty(size, dtype=np.intp), np.empty(size, dtype=np.uint32), 0
    kernel = sampling.select_kernel(sampling.find_accepted_indices, size)
    while filled_count < size:
        remaining_count = size - filled_count
        words = stream.take_words(
            min(_BATCH_WORD_COUNT, width * ((remaining_count << bits) // n) + remaining_count + 8 * width)
        )
        values = _combine_words(words, bits, 1)[: len(words) - width]
        starts = np.empty(min(remaining_count, len(values)), dtype=np.intp)
        accepted_count, used_word_count = kernel(values, n, width, starts)
        starts, filled = starts[:accepted_count], slice(filled_count, filled_count + accepted_count)
        cells[filled], uniform_words[filled] = values.take(starts), words.take(starts + width)
        filled_count += accepted_count
        stream.push_back_words(len(words) - used_word_count)
    return cells, _to_unit_interval(uniform_words)
