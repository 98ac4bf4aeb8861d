"""The distribution of the censoring times, whose inverse weights the rows in survival metrics."""

from typing import NamedTuple, Self

import numpy as np

from tidymod.core.errors import warn

_JUST_BEFORE = 1 - 1e-12  # a factor that is further from 1 than the rounding error of a time


class CensoringCurve(NamedTuple):
    """The reverse Kaplan-Meier estimate of the probability that a row is not yet censored."""

    times: np.ndarray  # the distinct censoring times
    probabilities: np.ndarray  # before the first of `times`, and after each
    end_time: float  # the last training time, after which there is no estimate

    @classmethod
    def estimate(cls, time: np.ndarray, is_event: np.ndarray, weights: np.ndarray | None) -> Self:
        """At a tied time, the events precede the censoring, and so are not at risk of it."""
        weights = np.ones(len(time)) if weights is None else weights
        times, groups = np.unique(time[~is_event], return_inverse=True)
        censored = np.bincount(groups, weights[~is_event], len(times))
        order = np.argsort(time)
        later_weights = np.append(np.cumsum(weights[order][::-1])[::-1], 0)
        remaining = later_weights[np.searchsorted(time[order], times, side="right")]
        return cls(times, np.cumprod(np.append(1, remaining / (remaining + censored))), float(time.max()))

    def _evaluate_before(self, times: np.ndarray) -> np.ndarray:
        earlier_times = times * _JUST_BEFORE
        probabilities = self.probabilities[np.searchsorted(self.times, earlier_times)]
        return np.where(earlier_times <= self.end_time, probabilities, np.nan)

    def compute_probabilities(
        self, time: np.ndarray, is_event: np.ndarray, eval_time: np.ndarray
    ) -> np.ndarray:
        """Return the probability of being uncensored before the earlier of `time` and each `eval_time`.

        The shape is (time_count, row_count). A row that is censored by the evaluation time has NaN.
        """
        if eval_time.max() > self.end_time:
            warn(
                f"The `eval_time` {eval_time.max():g} is after the last training time, {self.end_time:g}. "
                "The survival metrics there count only the rows with an earlier event."
            )
        at_event = np.where(is_event, self._evaluate_before(time), np.nan)
        return np.where(time > eval_time[:, None], self._evaluate_before(eval_time)[:, None], at_event)
