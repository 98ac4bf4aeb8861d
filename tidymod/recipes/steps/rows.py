"""Steps that filter, sort, sample and shuffle rows. `Table.row_indices` tracks each row's source index."""

from collections.abc import Mapping, Sequence, Set
from typing import Any

import numpy as np

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import allow_none, check_bool
from tidymod.data.column import Column
from tidymod.data.table import Table
from tidymod.dataframes.assignments import Across
from tidymod.dataframes.rows import argsort_rows
from tidymod.dataframes.slices import slice_rows
from tidymod.dataframes.verb_context import VerbContext
from tidymod.dsl.aliases import Expression, MaybeTune, Selection
from tidymod.dsl.evaluation import add_expression_context, as_expression, compute_node
from tidymod.dsl.evaluation_operators import get_condition_masks
from tidymod.dsl.expressions import ColumnReference, Expr, LiteralValue
from tidymod.dsl.selector_nodes import Selector, as_selector
from tidymod.dsl.siuba_adapter import is_symbolic, to_expression
from tidymod.plan.nodes import WHOLE_BATCH, RowDependence
from tidymod.recipes.argument_checks import check_non_negative_number
from tidymod.recipes.column_steps import ColumnStep
from tidymod.recipes.expression_binding import (
    BoundExpression,
    ExpressionScope,
    bind_expression,
    check_batch_independent,
    evaluate_rows,
    is_absent_from_new_data,
    learn_expression,
    may_read_column,
)
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import Step, StepState
from tidymod.rng.stream import sample_int, sample_many


class _RowStep(Step):
    """Base class that selects rows by expressions. One that reads the outcome is skipped if it is absent."""

    inputs: tuple[Any, ...] = ()
    changes_rows = True
    has_selectors = False

    def select_rows(self, table: Table, inputs: Sequence[BoundExpression]) -> np.ndarray:
        raise NotImplementedError

    def get_expressions(self, table: Table) -> Sequence[Expr]:
        return self.inputs

    def learn(self, table: Table, columns: Sequence[str]) -> tuple[BoundExpression, ...]:
        return tuple(
            bind_expression(expr, table.columns, len(table), learn=False)
            for expr in self.get_expressions(table)
        )

    def apply(self, table: Table, columns: Sequence[str], learned: Sequence[BoundExpression]) -> Table:
        usable = [
            bound
            for bound in learned
            if not bound.reads_outcome or all(map(table.__contains__, bound.required_columns))
        ]
        return table.take(self.select_rows(table, usable)) if usable else table

    def get_required_columns(self, state: StepState, required_columns: Set[str]) -> Set[str]:
        return {
            *required_columns,
            *(name for bound in state.learned if not bound.reads_outcome for name in bound.required_columns),
        }

    def may_read(self, name: str, column: Column) -> bool:
        return any(not isinstance(expr, Expr) or may_read_column(expr, name) for expr in self.inputs)

    def format_terms(self) -> list[str]:
        return [expr.name if isinstance(expr, ColumnReference) else repr(expr) for expr in self.inputs]


class Filter(_RowStep):
    action = "Row filtering using"
    checks = {"inputs": lambda name, value: tuple(map(as_expression, value))}
    uses_levels = False
    per_row_arguments = ("inputs",)

    def validate(self) -> None:
        if not self.skip:
            for expr in self.inputs:
                check_batch_independent(expr)

    def learn(self, table: Table, columns: Sequence[str]) -> tuple[BoundExpression, ...]:
        if self.skip:
            return tuple(bind_expression(expr, table.columns, len(table)) for expr in self.inputs)
        return tuple(learn_expression(expr, table.columns, len(table))[0] for expr in self.inputs)

    def select_rows(self, table: Table, inputs: Sequence[BoundExpression]) -> np.ndarray:
        keep = np.ones(len(table), dtype=bool)
        for bound in inputs:
            values = evaluate_rows(bound.expr, bound.required_columns, table.columns, len(table), self.skip)
            with add_expression_context(bound.expr):
                keep &= get_condition_masks(values, len(table))[0]
        return np.flatnonzero(keep)


@step(Filter, conditions="inputs")
def step_filter(
    recipe: Recipe, *conditions: Expression, role: str | None = None, skip: bool = True, id: str | None = None
) -> Recipe:
    """Keep the training rows where every condition is true.

    A row whose condition is missing is dropped. Summaries are learned, as in `step_mutate`. With `skip=False`
    the step also filters new data; a condition must then not depend on other rows, and one that reads the
    outcome is left out for data that have none.

    Parameters
    ----------
    {recipes.recipe}
    *conditions : expression or callable
        Logical expressions in `_`, or functions of the frame.
    {recipes.unused_role}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_naomit, step_slice, filter

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the conditions as text) and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ hp", load_data("mtcars")) >> step_filter(_.hp > 250)
    >>> juice(prep(rec))
           hp   mpg
    28  264.0  15.8
    30  335.0  15.0
    """


def _check_sort_keys(name: str, value: Sequence[Any]) -> tuple[Any, ...]:
    def to_sort_key(key: Any) -> Any:
        if isinstance(key, Across):
            return key
        return as_selector(key) if isinstance(key, Selector | str | list | tuple) else as_expression(key)

    return tuple(map(to_sort_key, value))


class Arrange(_RowStep):
    action = "Row arrangement using"
    checks = {"inputs": _check_sort_keys}
    per_row_arguments = ("inputs",)

    def get_expressions(self, table: Table) -> Sequence[Expr]:
        keys: list[Expr] = []
        for key in self.inputs:
            if isinstance(key, Across):
                keys += [expr for _, expr in key.expand(key.columns.resolve_names(table.columns))]
            else:
                keys += (
                    map(ColumnReference, key.resolve_names(table.columns))
                    if isinstance(key, Selector)
                    else [key]
                )
        return keys

    def select_rows(self, table: Table, inputs: Sequence[BoundExpression]) -> np.ndarray:
        frame = table.select(name for bound in inputs for name in bound.required_columns).to_frame()
        return argsort_rows(VerbContext(frame), tuple(bound.expr for bound in inputs))


@step(Arrange, keys="inputs")
def step_arrange(
    recipe: Recipe,
    *keys: Selection | Expression | Across,
    role: str | None = None,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Sort the rows.

    The order is that of `arrange`: by the first key, with ties broken by the next. Use it before steps that
    read neighbouring rows, such as `step_lag`. Baked rows keep their index labels. A key that reads the
    outcome is left out for data that have none.

    Parameters
    ----------
    {recipes.recipe}
    *keys : str, selector, expression or across()
        The values to sort by. Wrap a key in `desc` for descending order.
    {recipes.unused_role}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_lag, arrange

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the keys as text) and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ hp", load_data("mtcars")) >> step_arrange(desc(_.hp))
    >>> juice(prep(rec)).head(3)
           hp   mpg
    30  335.0  15.0
    28  264.0  15.8
    6   245.0  14.3
    """


def _check_positions(name: str, value: Sequence[Any]) -> tuple[Expr, ...]:
    if any(isinstance(position, str | Selector) for position in value):
        raise ArgumentError("`positions` must be zero-based integers, not columns.")
    return tuple(
        to_expression(position)
        if is_symbolic(position) or isinstance(position, Expr)
        else LiteralValue.from_value(position)
        for position in value
    )


class Slice(_RowStep):
    action = "Row filtering via position"
    checks = {"inputs": _check_positions}

    def select_rows(self, table: Table, inputs: Sequence[BoundExpression]) -> np.ndarray:
        positions = [compute_node(bound.expr, ExpressionScope(table.columns), len(table)) for bound in inputs]
        return slice_rows(table.select(()).to_frame(), *positions).index.to_numpy()


@step(Slice, positions="inputs")
def step_slice(
    recipe: Recipe,
    *positions: Expression | slice,
    role: str | None = None,
    skip: bool = True,
    id: str | None = None,
) -> Recipe:
    """Keep the training rows at given positions.

    The positions refer to the rows as they reach this step, not to their index labels. To keep the top rows
    by some column, put `step_arrange` first.

    Parameters
    ----------
    {recipes.recipe}
    *positions : int, list, range or slice
        Zero-based positions. Negative ones count from the end.
    {recipes.unused_role}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_filter, step_sample

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the positions as text) and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ hp", load_data("mtcars")) >> step_slice(range(2), -1)
    >>> juice(prep(rec))
           hp   mpg
    0   110.0  21.0
    1   110.0  21.0
    31  109.0  21.4
    """


class Sample(Step):
    size: float | None = None
    replace: bool = False  # type: ignore[assignment]
    action = "Row sampling"
    changes_rows = True
    has_selectors = False
    checks = {
        "size": allow_none(check_non_negative_number),
        "replace": check_bool,
    }
    uses_rng = True

    def learn(self, table: Table, columns: Sequence[str]) -> float:
        return len(table) if self.size is None else self.size

    def apply(self, table: Table, columns: Sequence[str], learned: float) -> Table:
        count = int(min(learned, len(table))) if learned >= 1 else round(learned * len(table))
        weights = table.get_case_weights(supervised=False) if count else None
        return table.take(sample_int(len(table), count, self.replace, weights))

    def may_read(self, name: str, column: Column) -> bool:
        return "case_weights" in column.roles

    def tidy(self, columns: Sequence[str], learned: float) -> Mapping[str, Any]:
        return {"size": [learned], "replace": self.replace}

    def tidy_untrained(self, terms: Sequence[str]) -> Mapping[str, Any]:
        return {"size": [] if self.size is None else [self.size], "replace": self.replace}


@step(Sample)
def step_sample(
    recipe: Recipe,
    *,
    role: str | None = None,
    size: MaybeTune[float] | None = None,
    replace: bool = False,
    skip: bool = True,
    id: str | None = None,
) -> Recipe:
    """Keep a random sample of the training rows.

    Use it to shorten training on a large data set. The rows are drawn from the stream that `set_seed` starts,
    and frequency weights set their probabilities.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.unused_role}
    size : float or None, default None
        The number of rows, or a fraction of them if below 1. It is capped at the row count. None uses the
        number of training rows.
    replace : bool, default False
        Whether a row can be drawn more than once.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_downsample, step_slice

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `size`, `replace` and `id`.

    Examples
    --------
    >>> set_seed(1)
    >>> rec = recipe("mpg ~ hp", load_data("mtcars")) >> step_sample(size=3)
    >>> juice(prep(rec))
           hp   mpg
    28  264.0  15.8
    22  150.0  15.2
    10  123.0  17.8
    """


class Shuffle(ColumnStep):
    action = "Shuffled"
    uses_rng = True

    @property
    def row_dependence(self) -> RowDependence:
        return WHOLE_BATCH

    def apply(self, table: Table, columns: Sequence[str], learned: Mapping[str, Any]) -> Table:
        if len(table) == 1:
            self.emit_warning("One row cannot be shuffled, so it is unchanged.")
            return table
        present = [name for name in columns if name in table]
        permutations = zip(present, sample_many(len(table), len(table), len(present)), strict=True)
        return table.set({name: table[name].take(permutation, {}) for name, permutation in permutations})


@step(Shuffle)
def step_shuffle(
    recipe: Recipe, *columns: Selection, role: str | None = None, skip: bool = False, id: str | None = None
) -> Recipe:
    """Permute the values of each selected column at random.

    Each column gets its own permutation, which keeps its distribution and removes its association with the
    other columns. Use it as a baseline that shows how a model performs without a predictor's information.
    Each `bake` draws anew from the stream that `set_seed` starts.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.any_columns}
    {recipes.unused_role}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_sample

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_terms}

    Examples
    --------
    >>> set_seed(1)
    >>> rec = recipe("mpg ~ wt", load_data("mtcars").head(4)) >> step_shuffle(_.wt)
    >>> juice(prep(rec))
          wt   mpg
    0  2.620  21.0
    1  2.320  21.0
    2  3.215  22.8
    3  2.875  21.4
    """


class NaOmit(Step):
    """`learned` lists the selected columns that new data must have."""

    action = "Removing rows with NA values in"
    changes_rows = is_read_only = True
    uses_levels = False

    def learn(self, table: Table, columns: Sequence[str]) -> tuple[str, ...]:
        return tuple(name for name in columns if not is_absent_from_new_data(table[name]))

    def apply(self, table: Table, columns: Sequence[str], learned: Sequence[str]) -> Table:
        incomplete = np.zeros(len(table), dtype=bool)
        for name in {*learned, *(table.columns.keys() & columns)}:
            incomplete |= table[name].missing
        return table.take(np.flatnonzero(~incomplete)) if incomplete.any() else table

    def get_required_columns(self, state: StepState, required_columns: Set[str]) -> Set[str]:
        return {*required_columns, *(state.learned or ())}


@step(NaOmit)
def step_naomit(
    recipe: Recipe, *columns: Selection, role: str | None = None, skip: bool = True, id: str | None = None
) -> Recipe:
    """Drop the training rows that have a missing value in any selected column.

    By default new data keep all their rows, so that each gets a prediction. Impute the columns instead if the
    model cannot predict from missing values.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.any_columns}
    {recipes.unused_role}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_impute_median, step_filter_missing, check_missing

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_terms}

    Examples
    --------
    >>> penguins = load_data("penguins")
    >>> rec = recipe("species ~ .", penguins) >> step_naomit(all_predictors())
    >>> len(penguins), len(juice(prep(rec)))
    (344, 333)
    """
