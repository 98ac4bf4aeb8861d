"""The tailor adjustment that evaluates a user's expressions on the columns of predictions."""

from typing import Any, Self

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, UsageError, format_list
from tidymod.data.factor_levels import format_level
from tidymod.dsl.evaluation import add_expression_context, evaluate_expression, resolve_names
from tidymod.dsl.expressions import Expr
from tidymod.dsl.row_dependence import find_dependences
from tidymod.scoring.vectors import NamedVector, to_float_array
from tidymod.targets.outcomes import EQUIVOCAL
from tidymod.targets.prediction_types import CLASS_COLUMN, NUMERIC_COLUMN
from tidymod.workflows.adjustments import Adjustment, PredictionArrays, Target

# Outside a workflow, this key of `PredictionArrays` holds the frame's columns, as Series by name.
FRAME_COLUMNS = "columns"


class CustomAdjustment(Adjustment):
    assignments: tuple[tuple[str, Expr], ...]
    target: Target | None = None  # once it is fitted
    allows_equivocal: bool = False  # whether the tailor has an equivocal zone
    name = "predictions_custom"
    is_generic = True

    @property
    def input_type(self) -> str:  # type: ignore[override]
        is_numeric = "numeric" in self.output_types if self.target is None else not self.target.levels
        return "numeric" if is_numeric else "prob"

    @property
    def output_types(self) -> tuple[str, ...]:  # type: ignore[override]
        output_types = (self._get_column_type(name) for name, _ in self.assignments)
        return tuple(dict.fromkeys(filter(None, output_types)))

    def _get_column_type(self, name: str) -> str | None:
        """Return the prediction type of the column `name`. Before the fit, assume a workflow's names."""
        if self.target is None:
            return {NUMERIC_COLUMN: "numeric", CLASS_COLUMN: "class"}.get(name, "prob")
        if name == self.target.estimate:
            return "class" if self.target.levels else "numeric"
        return "prob" if name in self.target.probabilities else None

    def validate_arguments(self) -> Self:
        if not self.assignments:
            raise ArgumentError("adjust_predictions_custom() needs at least one `name=expression`.")
        for name, expr in self.assignments:
            if set(find_dependences(expr)) - {"opaque"}:
                raise ArgumentError(
                    f"`{name}={expr!r}` reads other rows, so a prediction would depend on its batch. Compute "
                    "the summary first, and use its value in the expression."
                )
        return self

    def format_description(self) -> str:
        return "Adjust predictions using custom code."

    def check_workflow_columns(self) -> None:
        """Raise if an assignment reads or writes a column other than a workflow's predictions."""
        assert self.target is not None
        names = [self.target.estimate, *self.target.probabilities]
        for name, expr in self.assignments:
            if name not in names:
                raise UsageError(
                    f"In a workflow, adjust_predictions_custom() can change {format_list(names)}, but not "
                    f"{name!r}. Add other columns with mutate() after predict()."
                )
            with add_expression_context(expr):
                resolve_names(expr, names)

    def apply(self, predictions: PredictionArrays, event: int) -> PredictionArrays:
        assert self.target is not None
        columns = predictions.get(FRAME_COLUMNS, {}) | self._build_columns(self.target, predictions)
        row_count = len(predictions[self.input_type])
        for name, expr in self.assignments:
            columns[name] = evaluate_expression(expr, columns, row_count)
        adjusted = {name: self._read_predictions(self.target, columns, name) for name in self.output_types}
        return adjusted | {FRAME_COLUMNS: columns} if FRAME_COLUMNS in predictions else adjusted

    def _get_classes(self, target: Target) -> list[Any]:
        return [*target.levels, EQUIVOCAL] if self.allows_equivocal else list(target.levels)

    def _build_columns(self, target: Target, predictions: PredictionArrays) -> dict[str, pd.Series]:
        if not target.levels:
            return {target.estimate: pd.Series(predictions["numeric"])}
        columns = dict(zip(target.probabilities, map(pd.Series, predictions["prob"].T), strict=True))
        if "class" in predictions:
            classes = pd.Categorical.from_codes(predictions["class"], pd.Index(self._get_classes(target)))
            columns[target.estimate] = pd.Series(classes)
        return columns

    def _read_predictions(self, target: Target, columns: dict[str, pd.Series], type: str) -> np.ndarray:
        def read_numbers(name: str) -> np.ndarray:
            return to_float_array(NamedVector(columns[name].array, "estimate", name))

        if type == "numeric":
            return read_numbers(target.estimate)
        if type == "prob":
            return np.column_stack([read_numbers(name) for name in target.probabilities])
        classes = pd.Index(map(format_level, self._get_classes(target)))
        value_codes, values = pd.factorize(columns[target.estimate])
        class_codes = classes.get_indexer(pd.Index(map(format_level, values)))
        if (class_codes < 0).any():
            raise DataError(
                f"adjust_predictions_custom() set {target.estimate!r} to "
                f"{format_list(values[class_codes < 0])}, but the classes are {format_list(classes)}."
            )
        return np.append(class_codes, -1)[value_codes]
