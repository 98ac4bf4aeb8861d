"""Selects calibration rows and reads their outcomes."""

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, format_count, format_list
from tidymod.dsl.selector_nodes import pull_column
from tidymod.models.model_fit import ModelFit
from tidymod.resampling.strata import group_rows_by_code
from tidymod.rng.stream import sample_int
from tidymod.targets.predictions import scatter_predictions


def read_outcome_values(
    fitted: ModelFit, frame: pd.DataFrame, argument: str, follows_training: bool = False
) -> np.ndarray:
    """Return each row's outcome on the model's scale, as a number or class code; NaN or -1 if missing."""
    outcome = fitted.model.outcome
    pipeline = fitted.pipeline.prune_to_outputs([outcome.name], include_skipped=True)
    if missing_names := set(pipeline.inputs or ()) - set(map(str, frame.columns)):
        raise DataError(
            f"`{argument}` must include the outcome, but it lacks {format_list(sorted(missing_names))}."
        )
    table = pipeline.transform_frame(frame, follows_training)
    values = outcome.encode(table.columns)
    # Synthetic rows have the index -1, so they are written to an extra last element, which is dropped.
    return scatter_predictions(values, table.row_indices, len(frame) + 1)[:-1]


def encode_row_groups(frame: pd.DataFrame, group: str | None) -> np.ndarray:
    """Return an integer code for each row's group. Without `group`, each row is its own group."""
    if group is None:
        return np.arange(len(frame))
    return pd.factorize(pull_column(frame, group, "group"), use_na_sentinel=False)[0]


def select_calibration_rows(
    units: np.ndarray, fraction: float, strata: np.ndarray | None = None, last: bool = False
) -> np.ndarray:
    """Return the mask of calibration rows: about `fraction` of the `units`, from every stratum.

    A unit is a group, or a row with its bootstrap copies, and is never divided. With `last`, the units with
    the highest codes are selected.
    """
    _, first_rows, unit_indices = np.unique(units, return_index=True, return_inverse=True)
    if (unit_count := len(first_rows)) < 2:
        raise DataError(
            "Calibration needs rows that the model does not see, but there is "
            f"{format_count(unit_count, 'row')} or group to divide between training and calibration. "
            "Use more data."
        )
    selected_count = max(round(fraction * unit_count), 1)
    if last:
        return unit_indices >= unit_count - selected_count
    order = sample_int(unit_count)
    if strata is not None:
        codes = strata[first_rows][order] + 1
        order = order[np.concatenate(group_rows_by_code(codes, codes.max() + 1))]
    # Evenly spaced indices into the shuffled strata sample each stratum proportionally.
    selected_units = order[((np.arange(selected_count) + 0.5) * unit_count / selected_count).astype(int)]
    return np.isin(unit_indices, selected_units)
