"""Base classes of the steps that impute a column by a model of other columns."""

from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, format_count
from tidymod.core.validation import ArgumentCheck
from tidymod.data.column import Column
from tidymod.data.pandas_interop import make_object_array
from tidymod.data.row_groups import RowGroups
from tidymod.data.table import Table
from tidymod.dsl.selectors import all_predictors
from tidymod.plan.nodes import NonFiniteError
from tidymod.recipes.argument_checks import (
    check_columns,
)
from tidymod.recipes.grouping import GROUP_CHECKS, GroupEstimatingStep
from tidymod.recipes.step import StepState
from tidymod.recipes.steps.imputation import Imputer, fill_factor_rows, fill_rows

Schema = Mapping[str, Column]

ALL_PREDICTORS = all_predictors()


class ImputationState(NamedTuple):
    predictors: Schema
    targets: Schema
    models: dict[str, Any]
    reference: np.ndarray | None = None  # encoded training predictors, for nearest-neighbour imputation


def encode_columns(table: Table, schema: Schema) -> np.ndarray:
    """Return a matrix of numbers, days since 1970 and training level codes. New levels get the next code."""
    x = np.empty((len(table), len(schema)), order="F")
    for index, (name, training_column) in enumerate(schema.items()):
        column = table[name]
        if training_column.is_nominal:
            codes = column.recode(training_column.levels, novel=len(training_column.levels))
            x[:, index] = np.where(codes < 0, np.nan, codes)
        elif training_column.is_temporal:
            x[:, index] = (column.values - pd.Timestamp(0, tz=column.values.tz)) / pd.Timedelta(days=1)
        else:
            x[:, index] = column.values
    return x


def get_other_indices(name: str, schema: Schema) -> np.ndarray:
    return np.array(
        [index for index, predictor_name in enumerate(schema) if predictor_name != name], dtype=np.intp
    )


class ModelImputer(Imputer):
    """Base class that fits one model per column. Each model reads its predictors before any imputation."""

    impute_with: Any = ALL_PREDICTORS
    accepts: ClassVar[tuple[str, ...]] = ("numeric", "nominal", "logical")
    checks: ClassVar[Mapping[str, ArgumentCheck]] = {"impute_with": check_columns}
    tidy_placeholders = {"model": None}

    def fit_column_model(
        self, name: str, x: np.ndarray, y: np.ndarray, learned: ImputationState, weights: np.ndarray
    ) -> Any:
        """Return a model of `y` given all predictors `x`. Rows where `y` is NaN must be excluded."""
        raise NotImplementedError

    def predict_column(self, name: str, x: np.ndarray, learned: ImputationState) -> np.ndarray:
        """Return numbers or level codes, with NaN for any row that cannot be predicted."""
        raise NotImplementedError

    def check_predictor(self, name: str, column: Column) -> None:
        """Raise if the model cannot use the training `column` as a predictor."""

    def get_model_weights(self, table: Table) -> np.ndarray:
        """Return the `weights` that `fit_column_model` receives."""
        return np.ones(len(table))

    def get_predictor_schema(self, name: str, learned: ImputationState) -> Schema:
        return {
            predictor_name: column
            for predictor_name, column in learned.predictors.items()
            if predictor_name != name
        }

    def learn(self, table: Table, columns: Sequence[str]) -> ImputationState:
        predictor_names = self.select_columns(
            table, self.impute_with, ("numeric", "nominal", "logical", "date", "datetime")
        )
        for name in predictor_names:
            self.check_predictor(name, table[name])
        learned = ImputationState(
            table.select(predictor_names).get_schema(), table.select(columns).get_schema(), {}
        )
        x = encode_columns(table, learned.predictors)
        if len(infinite_indices := np.flatnonzero(np.isinf(x).any(axis=0))):
            raise NonFiniteError(f"Column {predictor_names[infinite_indices[0]]!r} has infinite values.")
        weights = self.get_model_weights(table)
        for name, target in learned.targets.items():
            y = encode_columns(table, {name: target})[:, 0]
            inputs = self.get_predictor_schema(name, learned)
            if not inputs:
                raise DataError(f"`impute_with` selects no other column from which to predict {name!r}.")
            if np.isnan(y).all():
                raise DataError(f"Column {name!r} has no values to learn from. Remove it, as with step_zv().")
            learned.models[name] = self.fit_column_model(name, x, y, learned, weights)
        return learned

    def apply(self, table: Table, columns: Sequence[str], learned: ImputationState) -> Table:
        return self.impute_columns(
            table, columns, learned, lambda name, x, rows: self.predict_column(name, x, learned)
        )

    def impute_columns(
        self,
        table: Table,
        columns: Sequence[str],
        learned: ImputationState,
        predict_rows: Callable[[str, np.ndarray, np.ndarray], np.ndarray],
    ) -> Table:
        """Fill `columns` by `predict_rows(name, x, rows)`, where `x` encodes the predictors at `rows`."""
        imputed_columns = {}
        for name in filter(table.__contains__, columns):
            column = table[name]
            target = learned.targets[name]
            rows = np.flatnonzero(column.missing)
            values = np.empty(0)
            if len(rows):
                inputs = self.get_predictor_schema(name, learned)
                x = encode_columns(table.select(inputs).take(rows), inputs)
                x[np.isinf(x)] = np.nan
                values = np.full(len(rows), np.nan)
                usable = ~np.isnan(x).all(axis=1)
                if usable.any():
                    values[usable] = predict_rows(name, x[usable], rows[usable])
                if (failed := np.isnan(values)).any():
                    self.emit_warning(
                        f"Column {name!r} stays missing in {format_count(int(failed.sum()), 'row')}, where "
                        "the `impute_with` columns are missing too, or hold new levels. Impute those first."
                    )
                    rows = rows[~failed]
                    values = values[~failed]
            if target.is_nominal:
                imputed_columns[name] = fill_factor_rows(column, rows, target.levels, values)
            else:
                imputed_columns[name] = fill_rows(
                    column, rows, values if target.kind == "double" else np.rint(values)
                )
        return table.set(imputed_columns)

    def get_required_columns(self, state: StepState, required_columns: Set[str]) -> Set[str]:
        return (
            required_columns
            if required_columns.isdisjoint(state.columns)
            else required_columns | state.learned.predictors.keys()
        )

    def get_tidy_model(self, name: str, learned: ImputationState) -> Any:
        return learned.models[name]

    def tidy(self, columns: Sequence[str], learned: ImputationState) -> Mapping[str, Any]:
        return {
            "terms": columns,
            "model": make_object_array([self.get_tidy_model(name, learned) for name in columns]),
        }


class GroupedModelImputer(GroupEstimatingStep, ModelImputer):
    """Adds `by`. A group's state has no schemas, and models only of the columns that have enough rows."""

    impute_with: Any = ALL_PREDICTORS  # fields are inherited only from the first base class
    checks: ClassVar[Mapping[str, ArgumentCheck]] = {**ModelImputer.checks, **GROUP_CHECKS}

    def has_enough_rows(self, x: np.ndarray, inputs: Schema) -> bool:
        """Return whether the predictors `x` of a group's observed target values suffice for a model."""
        raise NotImplementedError

    def estimate_groups(
        self, table: Table, state: StepState, groups: RowGroups
    ) -> tuple[ImputationState, ...]:
        overall: ImputationState = state.learned
        x, y = encode_columns(table, overall.predictors), encode_columns(table, overall.targets)
        weights, reference = self.get_model_weights(table), overall.reference
        by_group = []
        for rows in groups.split_rows():
            rows = rows[weights[rows] > 0]
            group_x, models = x[rows], {}
            for name, group_y in zip(overall.targets, y[rows].T, strict=True):
                observed_x = group_x[np.ix_(~np.isnan(group_y), get_other_indices(name, overall.predictors))]
                if self.has_enough_rows(observed_x, self.get_predictor_schema(name, overall)):
                    models[name] = self.fit_column_model(
                        name, group_x, group_y.copy(), overall, weights[rows]
                    )
            by_group.append(ImputationState({}, {}, models, None if reference is None else reference[rows]))
        return (*by_group, overall)

    def apply_estimates(
        self, table: Table, columns: Sequence[str], by_group: Any, groups: np.ndarray
    ) -> Table:
        overall = by_group[-1]

        def predict_rows(name: str, x: np.ndarray, rows: np.ndarray) -> np.ndarray:
            values = np.full(len(rows), np.nan)
            row_groups = RowGroups.from_codes(groups[rows])
            for group, indices in zip(by_group, row_groups.split_rows(), strict=False):
                if len(indices) and name in group.models:
                    learned = overall._replace(models=group.models, reference=group.reference)
                    values[indices] = self.predict_column(name, x[indices], learned)
            # These rows have no group model, or one that cannot predict them, as for an unseen level.
            if (is_unpredicted := np.isnan(values)).any():
                values[is_unpredicted] = self.predict_column(name, x[is_unpredicted], overall)
            return values

        return self.impute_columns(table, columns, overall, predict_rows)

    def get_group_state(self, by_group: Any, index: int) -> ImputationState:
        overall = by_group[-1]
        return overall._replace(models=overall.models | by_group[index].models)
