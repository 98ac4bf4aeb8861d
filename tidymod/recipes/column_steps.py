"""Base classes for steps that transform each selected column independently.

New data needs only the columns that the requested outputs depend on.
"""

from collections.abc import Mapping, Sequence, Set
from typing import Any, ClassVar

import numpy as np

from tidymod.core.errors import DataError, format_list
from tidymod.data.column import Column, check_categories
from tidymod.data.factor_levels import normalize_text
from tidymod.data.row_sample import split_by_sparsity
from tidymod.data.sparse_block import SparseBlock
from tidymod.data.sparse_column import BlockView, SparseColumn, group_by_block
from tidymod.data.table import MAX_TOTAL_COLUMNS, Table, check_size
from tidymod.plan.nodes import NonFiniteError
from tidymod.recipes.step import Step, StepState

Statistics = Mapping[str, np.ndarray]  # by statistic name, an array with one value per column


def _take_statistics(statistics: Statistics, selection: Any) -> Statistics:
    return {key: values[selection] for key, values in statistics.items()}


class ColumnStep(Step):
    """The base class of steps that replace each selected column independently.

    Write `apply_column`, which returns the new `Column`, and `learn_column` if the step learns. In `tidy`,
    `learned` maps each column name to the result of `learn_column`. New data may omit a selected column that
    no requested result depends on.

    See Also
    --------
    step, Step, NumericStep, ExpandingStep

    Examples
    --------
    >>> import numpy as np
    >>> class Frequency(ColumnStep):
    ...     accepts = ("nominal",)
    ...     def learn_column(self, name, column, table):
    ...         return column.levels, [*column.count_levels(), 0]  # the last is for code -1
    ...     def apply_column(self, name, column, learned):
    ...         levels, counts = learned
    ...         return column.holding(np.take(counts, column.recode(levels)), "integer")
    >>> @step(Frequency)
    ... def step_frequency(recipe, *columns, role=None, skip=False, id=None):
    ...     "Replace each level by its training count."
    >>> rec = recipe("body_mass_g ~ island", load_data("penguins")) >> step_frequency(_.island)
    >>> juice(prep(rec)).head(3)
       island  body_mass_g
    0      52       3750.0
    1      52       3800.0
    2      52       3250.0
    """

    # if True, numbers or dates that were parsed as text raise an error
    learns_categories: ClassVar[bool] = False

    def learn_column(self, name: str, column: Column, table: Table) -> Any:
        return None

    def apply_column(self, name: str, column: Column, learned: Any) -> Any:
        """Return the new column. Preserve the roles of `column` with `column.holding` or `column.replace`."""
        raise NotImplementedError

    def learn(self, table: Table, columns: Sequence[str]) -> dict[str, Any]:
        learned = {}
        for name in columns:
            if self.learns_categories:
                check_categories(name, table[name])
            try:
                learned[name] = self.learn_column(name, table[name], table)
            except DataError as error:
                if repr(name) not in str(error):
                    error.args = (f"Column {name!r}: {error}",)
                raise
        return learned

    def apply(self, table: Table, columns: Sequence[str], learned: Mapping[str, Any]) -> Table:
        present_names = (name for name in columns if name in table)
        return table.set(
            {name: self.apply_column(name, table[name], learned[name]) for name in present_names}
        )

    def get_required_columns(self, state: StepState, required_columns: Set[str]) -> Set[str]:
        return required_columns


class ExpandingStep(ColumnStep):
    """The base class of steps that derive new columns from each selected column.

    Write `output_names`, and `apply_column`, which returns one array or `Column` for each of those names. Add
    `learn_column` if the step learns. The new columns get the field `role`, and the selected columns are
    dropped unless the field `keep_original_cols` is True.

    See Also
    --------
    step, Step, ColumnStep

    Examples
    --------
    >>> class SplitFraction(ExpandingStep):
    ...     def output_names(self, name, learned):
    ...         return [f"{name}_whole", f"{name}_fraction"]
    ...     def apply_column(self, name, column, learned):
    ...         return divmod(column.numbers, 1)
    >>> @step(SplitFraction)
    ... def step_split(recipe, *columns, role="predictor", skip=False, id=None):
    ...     "Split numbers into their whole and fractional parts."
    >>> rec = recipe("mpg ~ wt", load_data("mtcars")) >> step_split(_.wt)
    >>> juice(prep(rec)).head(3)
        mpg  wt_whole  wt_fraction
    0  21.0       2.0        0.620
    1  21.0       2.0        0.875
    2  22.8       2.0        0.320
    """

    role: str | None = "predictor"
    keep_original_cols: bool = False

    def output_names(self, name: str, learned: Any) -> Sequence[str]:
        raise NotImplementedError

    def count_dense_outputs(self, row_count: int, learned: Any, output_count: int) -> int:
        """Return how many of a column's `output_count` outputs are stored densely."""
        return output_count

    def learn(self, table: Table, columns: Sequence[str]) -> dict[str, Any]:
        """Return the learned state and the output names of each column."""
        learned = {
            name: (column_state, tuple(self.output_names(name, column_state)))
            for name, column_state in super().learn(table, columns).items()
        }
        check_size(0, sum(len(outputs) for _, outputs in learned.values()), "The step", MAX_TOTAL_COLUMNS)
        dense_count = sum(
            self.count_dense_outputs(len(table), column_state, len(outputs))
            for column_state, outputs in learned.values()
        )
        check_size(len(table), dense_count, "The step", MAX_TOTAL_COLUMNS)
        used_names = set(table.columns)
        for name, (_, outputs) in learned.items():
            if len(set(outputs)) < len(outputs) or not used_names.isdisjoint(outputs):
                duplicate_names = [
                    output for output in outputs if output in used_names or outputs.count(output) > 1
                ]
                raise DataError(
                    f"Column {name!r} would create {format_list(dict.fromkeys(duplicate_names))}, but each "
                    "name can be used only once. Rename the columns or levels that conflict."
                )
            used_names.update(outputs)
        return learned

    def apply(self, table: Table, columns: Sequence[str], learned: Mapping[str, Any]) -> Table:
        result = table.drop(() if self.keep_original_cols else columns)
        roles = self.new_roles
        result_columns = result.columns
        for name in columns:
            if name in table:
                column_state, outputs = learned[name]
                for output, values in zip(
                    outputs, self.apply_column(name, table[name], column_state), strict=True
                ):
                    if not isinstance(values, Column):
                        result_columns[output] = Column(values, "double", roles)
                    else:
                        result_columns[output] = (
                            values if values.roles == roles else values.replace(roles=roles)
                        )
        return result

    def get_required_columns(self, state: StepState, required_columns: Set[str]) -> Set[str]:
        return required_columns | {
            name for name in state.columns if not required_columns.isdisjoint(state.learned[name][1])
        }


class TextStep(ExpandingStep):
    """Derives columns from the characters of each level, after Unicode normalization."""

    accepts = ("nominal",)
    row_wise = True

    def learn_column(self, name: str, column: Column, table: Table) -> bool:
        """Return whether to normalize texts. A model saved without normalization stores None."""
        return True

    def get_texts(self, texts: Sequence[str], learned: bool | None) -> Sequence[str]:
        return list(map(normalize_text, texts)) if learned else texts


class NumericStep(Step):
    """The base class of steps that replace the selected numeric columns together, as one array.

    The array has the shape (row_count, column_count). Write `apply_block`, and `learn_block` if the step
    learns. That returns a dict of arrays with one value for each column, which `apply_block` receives as
    keyword arguments. Add `invert_block` to support `predict(..., scale="original")`.

    See Also
    --------
    step, Step, ColumnStep

    Examples
    --------
    >>> class ShiftToZero(NumericStep):
    ...     def learn_block(self, x, weights):
    ...         return {"minimum": x.min(axis=0)}
    ...     def apply_block(self, x, minimum):
    ...         return x - minimum
    >>> @step(ShiftToZero)
    ... def step_shift(recipe, *columns, role=None, skip=False, id=None):
    ...     "Subtract each column's training minimum."
    >>> rec = recipe("mpg ~ hp", load_data("mtcars")) >> step_shift(_.hp)
    >>> juice(prep(rec)).head(3)
         hp   mpg
    0  58.0  21.0
    1  58.0  21.0
    2  41.0  22.8
    """

    accepts = ("numeric",)

    def learn_block(self, x: Any, weights: np.ndarray | None) -> Statistics:
        """Return the statistics of the array `x`, which may be a `SparseBlock` if `keeps_sparse` is set."""
        return {}

    def apply_block(self, x: np.ndarray, **statistics: np.ndarray) -> np.ndarray:
        """Return the transformed values. `x` is a copy, and may be overwritten."""
        raise NotImplementedError

    def invert_block(self, x: np.ndarray, **statistics: np.ndarray) -> np.ndarray | None:
        """Return the inverse of `apply_block`, for `scale="original"`, or None if it has no inverse."""
        return None

    def learn(self, table: Table, columns: Sequence[str]) -> Statistics:
        if self.row_wise:
            return {}
        learned = self._learn_statistics(table, columns)
        for values in learned.values():
            for index in np.flatnonzero(~np.isfinite(values)).tolist():
                if table[columns[index]].has_infinite():
                    raise NonFiniteError(f"Column {columns[index]!r} has infinite values.")
        return learned

    def _group_columns(self, table: Table, names: Sequence[str]) -> tuple[Sequence[int], list[BlockView]]:
        """Return the positions of the columns to process densely, and views of those that stay sparse."""
        if not self.keeps_sparse:
            return range(len(names)), []
        return group_by_block(map(table.columns.__getitem__, names))

    def _learn_dense(self, table: Table, names: Sequence[str], weights: np.ndarray | None) -> Statistics:
        return self.learn_block(table.to_matrix(names), weights)

    def _learn_statistics(self, table: Table, columns: Sequence[str]) -> Statistics:
        weights = table.get_case_weights(supervised=False)
        if not self.keeps_sparse:
            return self._learn_dense(table, columns, weights)
        # A statistic that differed by rounding could move a value across a tree's threshold.
        dense_positions, views = split_by_sparsity(table, columns)
        dense = self._learn_dense(table, [columns[i] for i in dense_positions], weights)
        if not views:
            return dense
        parts = [dense, *(self.learn_block(view.to_block(), weights) for view in views)]
        order = np.argsort(np.concatenate([dense_positions, *(view.positions for view in views)]))
        return {key: np.concatenate([part[key] for part in parts])[order] for key in dense}

    def apply(self, table: Table, columns: Sequence[str], learned: Statistics) -> Table:
        names = [name for name in columns if name in table.columns]
        if len(names) < len(columns):
            learned = _take_statistics(learned, np.array([name in table for name in columns]))
        dense_positions, views = self._group_columns(table, names)
        if views:
            dense_names = [names[i] for i in dense_positions]
            new_columns = self._apply_dense(table, dense_names, _take_statistics(learned, dense_positions))
        else:
            new_columns = self._apply_dense(table, names, learned)
        for view in views:
            block = self._apply_sparse(view.to_block(), _take_statistics(learned, view.positions))
            for index, position in enumerate(view.positions.tolist()):
                column = table.columns[names[position]]
                new_columns[names[position]] = SparseColumn(block, index, column.roles, origin=column.origin)
        if self.row_wise:
            self._warn_of_new_missing(table, new_columns)
        return table.set(new_columns)

    def _apply_dense(self, table: Table, names: Sequence[str], statistics: Statistics) -> dict[str, Column]:
        block, inputs = self.apply_block(table.to_matrix(names), **statistics), table.columns
        return {
            name: inputs[name].holding(values, "double") for name, values in zip(names, block.T, strict=True)
        }

    def _apply_sparse(self, block: SparseBlock, statistics: Statistics) -> SparseBlock:
        """Transform the stored entries and the fill values, each as one row, to exactly the dense values."""
        entry_statistics = {key: block.repeat_for_entries(values) for key, values in statistics.items()}
        return block.replace_values(
            self.apply_block(block.matrix.data[None].copy(), **entry_statistics)[0],
            self.apply_block(block.fill_values[None].copy(), **statistics)[0],
        )

    def _warn_of_new_missing(self, table: Table, new_columns: Mapping[str, Column]) -> None:
        if invalid_names := [
            name
            for name, column in new_columns.items()
            if not column.is_finite() and (column.missing & ~table[name].missing).any()
        ]:
            self.emit_warning(f"Values outside its domain became NaN in {format_list(invalid_names)}.")

    def get_required_columns(self, state: StepState, required_columns: Set[str]) -> Set[str]:
        return required_columns

    def invert_column(self, state: StepState, name: str, column: Column) -> Column | None:
        index = state.columns.index(name)
        statistics = {key: values[index : index + 1] for key, values in state.learned.items()}
        block = self.invert_block(column.numbers[:, None].copy(), **statistics)
        return None if block is None else column.holding(block[:, 0])
