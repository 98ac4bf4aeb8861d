"""Converts the vectors or the table of counts that users pass to the `MetricInputs` of a kind of metric."""

from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError
from tidymod.data.case_weights import is_importance_weights
from tidymod.data.quantile_array import QuantileArray
from tidymod.scoring.class_inputs import read_classes, read_probabilities, resolve_event_index
from tidymod.scoring.metric_inputs import MetricInputs
from tidymod.scoring.vectors import NamedVector, check_lengths, to_float_array
from tidymod.targets.quantiles import pair_with_levels
from tidymod.targets.requests import get_prediction_type


def _read_quantiles(estimate: NamedVector) -> np.ndarray:
    if not isinstance(estimate.values, QuantileArray) and estimate.values.dtype != object:
        raise estimate.make_type_error("predicted quantiles", "Use `.pred_quantile`, or quantile_pred().")
    return pair_with_levels(QuantileArray.from_cells(estimate.values))


def read_metric_inputs(
    kind: str,
    truth: NamedVector,
    estimate: list[NamedVector],
    weights: NamedVector | None,
    event_level: str | None,
) -> MetricInputs:
    """Return the inputs for a metric of `kind`."""
    check_lengths(truth, estimate if weights is None else [*estimate, weights])
    if kind == "class":
        inputs = read_classes(truth, estimate[0], event_level)
    elif kind == "prob":
        inputs = read_probabilities(truth, estimate, event_level)
    elif kind == "quantile":
        inputs = MetricInputs(to_float_array(truth), _read_quantiles(estimate[0]))
    else:
        hint = "Convert it with pd.to_numeric(), or for classes use a metric such as accuracy()."
        truth_values, *columns = (to_float_array(vector, hint) for vector in (truth, *estimate))
        has_one_column = get_prediction_type(kind).has_one_column
        inputs = MetricInputs(truth_values, columns[0] if has_one_column else np.column_stack(columns))
    if weights is not None:
        inputs.weights = to_float_array(weights)
        inputs.importance_weighted = is_importance_weights(weights.values)
    return inputs


def check_single_probability_column(inputs: MetricInputs) -> None:
    if inputs.estimate.ndim == 2 and len(inputs.levels) == 2:
        raise DataError(
            "With two levels, give one column of probabilities and not both: that of the event, "
            f"{inputs.get_level_name(inputs.event)!r}."
        )


def is_count_table(value: Any) -> bool:
    """Return whether `value` could be a table of counts (predictions in rows, truth in columns)."""
    if isinstance(value, pd.DataFrame):
        return value.index.tolist() == value.columns.tolist()
    return isinstance(value, np.ndarray) and value.ndim == 2


def read_count_table(table: pd.DataFrame | np.ndarray, event_level: str | None = None) -> MetricInputs:
    """Convert a table of counts to inputs with one weighted row per cell."""
    level_count = len(table)
    if table.shape != (level_count, level_count) or level_count < 2:
        raise DataError(f"A table of counts must be square, with at least two levels, not {table.shape}.")
    levels = table.columns.tolist() if isinstance(table, pd.DataFrame) else list(map(str, range(level_count)))
    estimate, truth = np.divmod(np.arange(level_count * level_count), level_count)
    weights = to_float_array(NamedVector(np.asarray(table).ravel(), "data"))
    return MetricInputs(
        truth, estimate, weights, levels, resolve_event_index(event_level, int(levels == [0, 1]))
    )
