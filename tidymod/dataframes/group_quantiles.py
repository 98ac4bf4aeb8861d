"""Several quantiles of every group, computed without a pandas call for each group."""

import itertools

import numpy as np

from tidymod.dataframes.group_index import GroupIndex


def compute_group_quantiles(values: np.ndarray, groups: GroupIndex, probabilities: np.ndarray) -> np.ndarray:
    """Return the quantiles of the float64 `values`, ignoring NaN, with a row for each group.

    The interpolation is that of `np.quantile`, so each row equals `Series.quantile` of its group.
    """
    sorted_values = values[groups.order]
    # Sorting each group's slice in place is faster than an indirect sort by group and value.
    for start, stop in itertools.pairwise([*groups.starts.tolist(), len(values)]):
        sorted_values[start:stop].sort()
    missing_counts = np.add.reduceat(np.isnan(sorted_values), groups.starts, dtype=np.intp)
    # NaN sorts last, so a group with no other value reads its first NaN.
    last_offsets = np.maximum(groups.sizes - missing_counts - 1, 0)[:, None]
    offsets = last_offsets * probabilities
    lower_offsets = offsets.astype(np.intp)
    starts, fractions = groups.starts[:, None], offsets - lower_offsets
    lower = sorted_values[starts + lower_offsets]
    upper = sorted_values[starts + np.minimum(lower_offsets + 1, last_offsets)]
    gaps = upper - lower
    return np.where(fractions < 0.5, lower + gaps * fractions, upper - gaps * (1 - fractions))
