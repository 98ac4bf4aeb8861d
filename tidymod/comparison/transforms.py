"""Normalizing transforms of a metric. Each is a dict of a function ("func") and its inverse ("inv")."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tidymod.core.validation import make_argument_error
from tidymod.solvers.smoothing import inverse_logit

type MetricTransform = Mapping[str, Callable[..., Any]]


def _compute_logit(x: np.ndarray) -> np.ndarray:
    return np.log(x / (1 - x))


no_trans: MetricTransform = {"func": np.positive, "inv": np.positive}
"""The identity transform, which is the default of `perf_mod`.

Pass it as `transform` to `perf_mod`. The key "func" holds the function, and "inv" its inverse.

Examples
--------
>>> float(no_trans["func"](0.8).round(3))
0.8

"""

logit_trans: MetricTransform = {"func": _compute_logit, "inv": inverse_logit}
"""The logit transform, for a metric between 0 and 1 such as accuracy or ROC AUC.

Pass it as `transform` to `perf_mod`. The key "func" holds the function, and "inv" its inverse.

Examples
--------
>>> float(logit_trans["func"](0.8).round(3))
1.386

"""

Fisher_trans: MetricTransform = {"func": np.arctanh, "inv": np.tanh}
"""Fisher's z transform, for a metric between -1 and 1 such as a correlation or kappa.

Pass it as `transform` to `perf_mod`. The key "func" holds the function, and "inv" its inverse.

Examples
--------
>>> float(Fisher_trans["func"](0.8).round(3))
1.099

"""

ln_trans: MetricTransform = {"func": np.log, "inv": np.exp}
"""The natural logarithm, for a positive and right-skewed metric such as RMSE.

Pass it as `transform` to `perf_mod`. The key "func" holds the function, and "inv" its inverse.

Examples
--------
>>> float(ln_trans["func"](2.5).round(3))
0.916

"""

inv_trans: MetricTransform = {"func": np.reciprocal, "inv": np.reciprocal}
"""The reciprocal transform, for a positive and strongly right-skewed metric.

Pass it as `transform` to `perf_mod`. The key "func" holds the function, and "inv" its inverse.

Examples
--------
>>> float(inv_trans["func"](2.5).round(3))
0.4

"""


def check_transform(value: Any) -> Mapping[str, Any]:
    if not (
        isinstance(value, Mapping) and set(value) == {"func", "inv"} and all(map(callable, value.values()))
    ):
        raise make_argument_error(
            "transform", "a dict of the functions 'func' and 'inv', such as logit_trans", value
        )
    return value
