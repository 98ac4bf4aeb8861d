"""`vetiver_compute_drift`, which compares a deployed model's inputs with its training rows."""

from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, UsageError
from tidymod.data.pandas_interop import check_frame
from tidymod.data.table import Table
from tidymod.deployment.distributions import InputDistribution, count_bins
from tidymod.deployment.versioned_model import VetiverModel
from tidymod.dsl.aliases import Frame
from tidymod.dsl.pipe import verb

_PSEUDOCOUNT = 0.5  # keeps the logarithm finite for a bin that one of the samples lacks


def _measure_drift(distribution: InputDistribution, table: Table) -> tuple[Any, ...]:
    field, edges, training_counts = distribution
    counts = np.array([training_counts, count_bins(field, edges, table[field.name])])
    fractions = counts / counts.sum(axis=1, keepdims=True)
    smoothed = counts[:, counts.any(axis=0)] + _PSEUDOCOUNT
    expected, actual = smoothed / smoothed.sum(axis=1, keepdims=True)
    stability_index = np.sum((actual - expected) * np.log(actual / expected))
    return field.name, field.type, stability_index, *fractions[:, -1], fractions[1, -2]


@verb(VetiverModel)
def vetiver_compute_drift(vetiver_model: VetiverModel, new_data: Frame) -> pd.DataFrame:
    """Measure how far each input has moved from its distribution in the training rows.

    The measure is the population stability index over the training deciles or levels, with a bin for
    missing values. By convention, under 0.1 is stable and over 0.25 is a large shift. Sampling noise alone
    gives about the number of bins divided by the number of rows, so use some hundreds of rows.

    Parameters
    ----------
    vetiver_model : VetiverModel
        A model that kept its training distributions; see `training_data` in `vetiver_model`.
    new_data : DataFrame
        Recent inputs. Outcomes are not needed.

    Returns
    -------
    DataFrame
        A row for each input except free text, with the largest drift first. The columns are `variable`,
        `type`, `psi`, and the fractions of rows `missing_training`, `missing_new` and `novel_new`.

    See Also
    --------
    vetiver_compute_metrics, apd_pca

    Examples
    --------
    >>> rides = load_data("Chicago")
    >>> fitted = workflow("ridership ~ Clark_Lake + temp", linear_reg()) >> fit(rides.head(2000))
    >>> (fitted >> vetiver_model("rides") >> vetiver_compute_drift(rides.tail(730))).round(2)
         variable    type   psi  missing_training  missing_new  novel_new
    0  Clark_Lake  double  3.73               0.0          0.0        0.0
    1        temp  double  0.03               0.0          0.0        0.0
    """
    frame, distributions = check_frame(new_data, "new_data"), vetiver_model.distributions
    if not distributions:
        raise UsageError(
            "The model has no training distributions. Pass `training_data` to vetiver_model(). Free text has "
            "no distribution, so at least one input must have another type."
        )
    if not len(frame):
        raise DataError("`new_data` has no rows.")
    table = Table.from_new_data(frame, [distribution.field.name for distribution in distributions])
    rows = [_measure_drift(distribution, table) for distribution in distributions]
    result = pd.DataFrame(
        rows, columns=["variable", "type", "psi", "missing_training", "missing_new", "novel_new"]
    )
    return result.sort_values("psi", ascending=False, kind="stable", ignore_index=True)
