"""Acquisition functions, which score the candidates of a Bayesian search from their predicted mean and SD."""

import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.core.errors import make_missing_column_error
from tidymod.core.frozen import Frozen
from tidymod.core.validation import check_bool, check_number
from tidymod.data.pandas_interop import check_frame
from tidymod.dsl.generics import predict
from tidymod.dsl.pipe import implements

ExplorationSchedule = float | Callable[[int], float]
_EPSILON = float(np.finfo(float).eps)


class Acquisition(Frozen):
    """Base class. `compute_scores` assumes a maximised metric; the search negates a minimised one."""

    noun: ClassVar[str] = "an acquisition function"
    label: ClassVar[str]
    argument_name: ClassVar[str] = "trade_off"

    exploration: ExplorationSchedule
    eps: float = _EPSILON

    def get_exploration(self, iteration: int) -> float:
        value = self.exploration(iteration) if callable(self.exploration) else self.exploration
        return check_number(self.argument_name, value, 0)

    def compute_scores(self, mean: np.ndarray, sd: np.ndarray, best: float, iteration: int) -> np.ndarray:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"Acquisition function: {self.label} ({self.argument_name}={self.exploration!r})"


class _ProbabilityOfImprovement(Acquisition):
    label = "the probability of improvement"

    def compute_scores(self, mean: np.ndarray, sd: np.ndarray, best: float, iteration: int) -> np.ndarray:
        from scipy.special import ndtr

        return ndtr((mean - best - self.get_exploration(iteration)) / np.maximum(sd, self.eps))


class _ExpectedImprovement(Acquisition):
    label = "the expected improvement"

    def compute_scores(self, mean: np.ndarray, sd: np.ndarray, best: float, iteration: int) -> np.ndarray:
        from scipy.special import ndtr

        gain = mean - best - self.get_exploration(iteration)
        z = gain / np.maximum(sd, self.eps)
        return gain * ndtr(z) + sd * np.exp(-z * z / 2) / math.sqrt(2 * math.pi)


class _ConfidenceBound(Acquisition):
    label = "the confidence bound"
    argument_name = "kappa"

    def compute_scores(self, mean: np.ndarray, sd: np.ndarray, best: float, iteration: int) -> np.ndarray:
        return mean + self.get_exploration(iteration) * sd


def _create_acquisition(
    acquisition_class: type[Acquisition], exploration: ExplorationSchedule, eps: float = _EPSILON
) -> Acquisition:
    acquisition = acquisition_class(exploration, check_number("eps", eps, 0, inclusive=False))
    acquisition.get_exploration(1)
    return acquisition


def exp_improve(trade_off: ExplorationSchedule = 0, eps: float = _EPSILON) -> Acquisition:
    """Score candidates by their expected improvement on the best result.

    The score weighs each possible improvement by its probability, so it is high where the predicted mean is
    good or the uncertainty is large. It is the default objective of `tune_bayes`.

    Parameters
    ----------
    {tuning.trade_off}

    {tuning.returns_acquisition}

    See Also
    --------
    prob_improve, conf_bound

    Examples
    --------
    >>> candidates = tibble(**{".mean": [0.80, 0.80], ".sd": [0.01, 0.10]})
    >>> predict(exp_improve(), candidates, maximize=True, iter=1, best=0.82).round(4)
       objective
    0     0.0001
    1     0.0307
    """
    return _create_acquisition(_ExpectedImprovement, trade_off, eps)


def prob_improve(trade_off: ExplorationSchedule = 0, eps: float = _EPSILON) -> Acquisition:
    """Score candidates by their probability of improving on the best result.

    The size of the improvement does not count, so the search stays closer to the best candidate than it does
    with `exp_improve`.

    Parameters
    ----------
    {tuning.trade_off}

    {tuning.returns_acquisition}

    Examples
    --------
    >>> candidates = tibble(**{".mean": [0.80, 0.80], ".sd": [0.01, 0.10]})
    >>> predict(prob_improve(), candidates, maximize=True, iter=1, best=0.82).round(3)
       objective
    0      0.023
    1      0.421
    """
    return _create_acquisition(_ProbabilityOfImprovement, trade_off, eps)


def conf_bound(kappa: ExplorationSchedule = 0.1) -> Acquisition:
    """Score candidates by an optimistic bound on their performance.

    The score is the predicted mean, shifted toward better values by `kappa` standard deviations.

    Parameters
    ----------
    kappa : float or callable, default 0.1
        The number of standard deviations. Larger values explore more. A function gets the iteration number.

    {tuning.returns_acquisition}

    Examples
    --------
    >>> candidates = tibble(**{".mean": [0.80, 0.80], ".sd": [0.01, 0.10]})
    >>> predict(conf_bound(kappa=1), candidates, maximize=True, iter=1, best=0.82)
       objective
    0       0.81
    1       0.90
    """
    return _create_acquisition(_ConfidenceBound, kappa)


def expo_decay(
    iter: float | Sequence[float] | np.ndarray | pd.Series,
    start_val: float,
    limit_val: float,
    slope: float = 1 / 5,
) -> Any:
    """Compute a value that decays exponentially with the iteration number.

    Use it as a `trade_off` that explores early and refines later, as in
    `exp_improve(lambda i: expo_decay(i, start_val=0.1, limit_val=0))`.

    Parameters
    ----------
    iter : int or array-like
        The iteration number, from 1.
    start_val : float
        The value at iteration 1.
    limit_val : float
        The value that is approached.
    slope : float, default 0.2
        The rate of decay.

    Returns
    -------
    float or ndarray
        `limit_val + (start_val - limit_val) * exp(-slope * (iter - 1))`.

    Examples
    --------
    >>> expo_decay([1, 5, 20], start_val=0.1, limit_val=0).round(3)
    array([0.1  , 0.045, 0.002])
    """
    return limit_val + (start_val - limit_val) * np.exp(-slope * (np.asarray(iter) - 1))


@implements(predict, Acquisition)
def _predict_acquisition_scores(
    object: Acquisition, new_data: pd.DataFrame, maximize: bool, iter: int, best: float
) -> pd.DataFrame:
    frame = check_frame(new_data, "new_data")
    if missing_names := sorted({".mean", ".sd"} - set(frame.columns)):
        raise make_missing_column_error(missing_names[0], frame.columns)
    sign = 1 if check_bool("maximize", maximize) else -1
    mean, sd = frame[[".mean", ".sd"]].to_numpy(dtype=float).T
    return pd.DataFrame(
        {"objective": object.compute_scores(sign * mean, sd, sign * best, iter)}, index=frame.index
    )
