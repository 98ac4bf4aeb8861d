"""Random row indices for the resampling schemes, generated in R's order and stored compactly."""

from functools import partial

import numpy as np

from tidymod.resampling.resample_set import check_resample_count
from tidymod.resampling.split import StoredRows, check_partition_not_empty, to_row_indices
from tidymod.resampling.strata import Strata
from tidymod.rng.stream import RngSnapshot, draw_indices, sample_int, sample_many

# Above this many indices in total, a large sample is stored as an RNG snapshot and regenerated on each use.
_MAX_STORED_INDICES = 2**24
_MIN_REPLAYED_SIZE = 4096

type Samples = list[StoredRows] | np.ndarray  # an array has one row for each sample


def _replay_sample(rng_snapshot: RngSnapshot, n: int, size: int, replace: bool) -> np.ndarray:
    with rng_snapshot.replay_draws():
        return sample_int(n, size, replace)


def _draw_samples(n: int, size: int, times: int, replace: bool, total: int) -> Samples:
    if times > 1 and times * total > _MAX_STORED_INDICES and size >= _MIN_REPLAYED_SIZE:
        samples: list[StoredRows] = []
        for _ in range(times):
            samples.append(partial(_replay_sample, RngSnapshot(), n, size, replace))
            sample_int(n, size, replace)
        return samples
    if replace:
        return draw_indices(n, size * times, np.min_scalar_type(n)).reshape(times, size)
    return sample_many(n, size, times)


def _combine_stratum_samples(strata: list[np.ndarray], samples: tuple[StoredRows, ...]) -> np.ndarray:
    indices_by_stratum = (np.sort(to_row_indices(sample).astype(np.int32)) for sample in samples)
    return np.concatenate(
        [rows.take(indices) for rows, indices in zip(strata, indices_by_stratum, strict=True)]
    )


def sample_rows(
    n: int, strata: Strata | None, prop: float, times: int, replace: bool = False, part: str = "analysis"
) -> Samples:
    """Return `times` samples of the fraction `prop` of the rows, or of each stratum."""
    check_resample_count(times, times * n)
    groups = None if strata is None else strata.draw_rows()
    counts = [n] if groups is None else [len(rows) for rows in groups]
    sizes = [int(count * prop) for count in counts]
    check_partition_not_empty(
        sum(sizes), part, n, "Use more rows." if prop == 1 else "Raise `prop` or use more rows."
    )
    samples_by_stratum = [
        _draw_samples(count, size, times, replace, n) for count, size in zip(counts, sizes, strict=True)
    ]
    if groups is None:
        return samples_by_stratum[0]
    combiners = (
        partial(_combine_stratum_samples, groups, samples)
        for samples in zip(*samples_by_stratum, strict=True)
    )
    return [combine() if times == 1 else combine for combine in combiners]


def assign_random_folds(n: int, v: int) -> np.ndarray:
    """Return a fold for each of `n` items: 0 to `v` - 1 repeated to length `n`, then shuffled."""
    return sample_many(n, n, 1)[0] % v
