"""`fit` and `predict` for a tailor outside a workflow, on frames of predictions."""

from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, UsageError, format_list
from tidymod.data.pandas_interop import check_frame
from tidymod.dataframes.verb_context import VerbContext
from tidymod.dsl.aliases import ColumnName, Selection
from tidymod.dsl.generics import fit, predict
from tidymod.dsl.pipe import implements
from tidymod.dsl.selector_nodes import select_names
from tidymod.models.fitting import check_no_tunables
from tidymod.scoring import equivocal
from tidymod.scoring.class_inputs import sort_columns_by_level
from tidymod.scoring.frame_verbs import MetricFrameReader
from tidymod.scoring.vectors import to_float_array
from tidymod.workflows.adjustments import Target
from tidymod.workflows.custom_adjustment import FRAME_COLUMNS
from tidymod.workflows.tailor import Tailor


def _read_tailor_inputs(reader: MetricFrameReader, target: Target) -> np.ndarray:
    if not target.levels:
        return to_float_array(reader.read_column(target.estimate, "estimate"))
    columns = [reader.read_column(name, "probabilities") for name in target.probabilities]
    return np.column_stack([equivocal.read_probability_vector(column) for column in columns])


@implements(fit, Tailor)
def _fit_tailor(
    object: Tailor,
    data: pd.DataFrame,
    outcome: ColumnName,
    estimate: ColumnName,
    probabilities: Selection | None = None,
) -> Tailor:
    check_no_tunables(object.get_tunables())
    reader = MetricFrameReader(check_frame(data))
    name = reader.read_column(estimate, "estimate").name
    if object.input_type is None:
        return object.replace(target=Target(name))
    has_classes = object.input_type == "prob"
    if object.leading_adjustment.is_generic:
        estimate_kind = reader.read_column(estimate, "estimate").values.dtype.kind
        has_classes = probabilities is not None or estimate_kind not in "fiu"
    inputs = reader.read_inputs("class" if has_classes else "numeric", outcome, estimate, None, None)
    names = [] if probabilities is None else select_names(reader.schema, [probabilities])
    if len(names) != len(inputs.levels):
        expected = (
            f"a column for each of {format_list(inputs.levels)}" if inputs.levels else "nothing in regression"
        )
        error_class = ArgumentError if probabilities is None else DataError
        raise error_class(
            f"`probabilities` must choose {expected}, but it chose {format_list(names) or 'none'}."
        )
    columns = sort_columns_by_level(
        [reader.read_column(column_name, "probabilities") for column_name in names], list(inputs.levels)
    )
    target = Target(name, tuple(column.name for column in columns), tuple(inputs.levels), inputs.event)
    calibration = object.calibration and object.calibration.fit(
        _read_tailor_inputs(reader, target), inputs.truth
    )
    return object.bind_target(target, calibration)


@implements(predict, Tailor)
def _predict_tailor(object: Tailor, new_data: pd.DataFrame) -> pd.DataFrame:
    if (target := object.target) is None:
        raise UsageError("The tailor has not been fitted. Call fit() first, and keep its result.")
    reader = MetricFrameReader(check_frame(new_data, "new_data"))
    inputs: dict[str, Any] = (
        {object.input_type: _read_tailor_inputs(reader, target)} if object.input_type else {}
    )
    if object.custom_adjustments:
        inputs[FRAME_COLUMNS] = dict(VerbContext(reader.frame))
    adjusted = object.apply(inputs)
    columns: dict[str, Any] = {
        name: adjusted[FRAME_COLUMNS][name].array
        for adjustment in object.custom_adjustments
        for name, _ in adjustment.assignments
    }
    if "numeric" in adjusted:
        columns[target.estimate] = adjusted["numeric"]
    if "prob" in object.get_output_types():
        columns.update(zip(target.probabilities, adjusted["prob"].T, strict=True))
    if "class" in adjusted:
        codes, levels = adjusted["class"], list(target.levels)
        has_estimate = target.estimate in reader.schema
        ordered = has_estimate and getattr(
            reader.read_column(target.estimate, "estimate").values, "ordered", False
        )
        columns[target.estimate] = (
            equivocal.make_equivocal_categorical(codes, codes == len(levels), levels, ordered)
            if object.has_equivocal_zone
            else pd.Categorical.from_codes(codes, pd.Index(levels), ordered)
        )
    result = reader.frame.copy()
    for name, values in columns.items():
        result[result.columns[reader.schema[name].column_index] if name in reader.schema else name] = values
    return result
