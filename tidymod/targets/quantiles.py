"""The outcome and the prediction type of quantile regression."""

from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError
from tidymod.core.validation import check_numbers, make_argument_error
from tidymod.data.pandas_interop import build_frame_from_blocks
from tidymod.data.quantile_array import QUANTILE_COLUMN, QuantileArray
from tidymod.targets.outcomes import NumericOutcome, Outcome
from tidymod.targets.prediction_types import Inverse, Options, PredictionType

_DECILES = tuple(n / 10 for n in range(1, 10))


def check_quantile_levels(name: str, value: Any) -> tuple[float, ...]:
    """Return one or more increasing probabilities."""
    levels = check_numbers(name, value, 0, 1) if value is not None and np.size(value) else ()
    if not levels or (np.diff(levels) <= 0).any():
        raise make_argument_error(name, "one or more distinct probabilities in increasing order", value)
    return levels


def check_fitted_levels(name: str, value: Any) -> tuple[float, ...]:
    """Return levels that a model can estimate. At 0 and 1, the pinball loss has no unique minimum."""
    levels = check_quantile_levels(name, value)
    if levels[0] == 0 or levels[-1] == 1:
        raise make_argument_error(name, "above 0 and below 1", value)
    return levels


def pair_with_levels(quantiles: QuantileArray) -> np.ndarray:
    """Return the estimate that metrics read: levels and quantiles, with shape (row_count, 2, level_count)."""
    paired = np.empty((2, *quantiles.matrix.shape[::-1]))  # the rows of one level are contiguous
    paired[0], paired[1] = np.array(quantiles.levels)[:, None], quantiles.matrix.T
    return paired.transpose(2, 0, 1)


class QuantileOutcome(NumericOutcome):
    """One numeric column, whose conditional quantiles at `quantile_levels` are predicted."""

    quantile_levels: tuple[float, ...] = ()


class QuantileType(PredictionType):
    """An array of shape (row_count, level_count).

    A quantile regression has the levels of its outcome. A model of a whole distribution, such as
    `survival_reg`, takes them as an option.
    """

    has_one_column = True

    def validate_options(self, options: Options) -> Options:
        name = "quantile_levels"
        if (levels := options.get(name, _DECILES)) is None or not np.size(levels):
            raise ArgumentError(f"This type of prediction needs `{name}`: one number or several.")
        return {**options, name: np.array(check_numbers(name, levels, 0, 1))}

    def invert_scale(self, values: Any, inverse: Inverse) -> Any:
        flat = values.ravel()
        inverted = inverse(flat)
        changes = inverse(flat + 1e-6 * (1 + np.abs(flat))) - inverted
        if (changes < 0).any() and not (changes > 0).any():
            raise DataError(
                'scale="original" needs an increasing transformation of the outcome. This one is decreasing, '
                "so it reverses the quantile levels."
            )
        return inverted.reshape(values.shape)

    def _to_array(self, values: np.ndarray, outcome: Outcome, options: Options) -> QuantileArray:
        if isinstance(outcome, QuantileOutcome):
            return QuantileArray(values, outcome.quantile_levels)
        return QuantileArray(values, options["quantile_levels"])

    def to_columns(self, values: Any, outcome: Outcome, options: Options) -> dict[str, Any]:
        if isinstance(values, dict):
            return values
        return {QUANTILE_COLUMN: self._to_array(values, outcome, options)}

    def to_frame(self, values: Any, outcome: Outcome, options: Options, index: pd.Index) -> pd.DataFrame:
        if isinstance(values, dict):
            return super().to_frame(values, outcome, options, index)
        blocks = [(self._to_array(values, outcome, options), np.arange(1))]
        return build_frame_from_blocks(blocks, index, [QUANTILE_COLUMN])

    def to_estimate(self, values: Any, outcome: Outcome, options: Options) -> np.ndarray:
        return pair_with_levels(self._to_array(values, outcome, options))

    def from_columns(self, frame: pd.DataFrame, outcome: Outcome, options: Options) -> Any:
        return pair_with_levels(QuantileArray.from_cells(frame[QUANTILE_COLUMN].array))
