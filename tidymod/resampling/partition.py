"""caret's stratified sample of row indices."""

import math

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError
from tidymod.core.validation import check_number
from tidymod.data.factor_levels import factorize
from tidymod.dsl.aliases import Vector
from tidymod.dsl.evaluation_operators import as_series
from tidymod.rng.stream import sample_int

_QUANTILE_COUNT = 5


def _assign_strata(y: pd.Series) -> np.ndarray:
    if y.dtype.kind not in "iuf":
        return factorize(y)[0]
    edges = np.unique(y.quantile(np.linspace(0, 1, max(min(_QUANTILE_COUNT, len(y)), 2))))
    return np.searchsorted(edges[1:], y.to_numpy(dtype=float))


def create_data_partition(y: Vector, p: float = 0.5) -> np.ndarray:
    """Sample a fraction of the rows of each class, as caret's `createDataPartition` does.

    Numbers are first divided at their quartiles. After `set_seed`, the rows are caret's. In new code, prefer
    `initial_split`.

    Parameters
    ----------
    y : array-like
        The outcome, without missing values.
    p : float, default 0.5
        The fraction of each class to take, rounded up.

    Returns
    -------
    ndarray
        The sorted 0-based indices of the sampled rows.

    See Also
    --------
    initial_split

    Examples
    --------
    >>> set_seed(1)
    >>> create_data_partition(["a", "a", "b", "b"]).tolist()
    [0, 3]

    """
    outcome, fraction = as_series(y), check_number("p", p, 0, 1)
    if len(outcome) < 2 or outcome.hasnans:
        raise DataError("create_data_partition(): `y` must have at least 2 values, and no missing one.")
    strata = _assign_strata(outcome)
    samples = []
    for stratum in np.unique(strata):
        rows = np.flatnonzero(strata == stratum)
        # A class of one row is taken without a draw.
        samples.append(
            rows if len(rows) == 1 else rows[sample_int(len(rows), math.ceil(len(rows) * fraction))]
        )
    return np.sort(np.concatenate(samples))
