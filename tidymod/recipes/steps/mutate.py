"""Steps that compute columns from expressions."""

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.errors import ArgumentError, UsageError
from tidymod.data.column import Column, cast_to_training_type
from tidymod.data.table import Table
from tidymod.dataframes.assignments import Across, apply_to_column
from tidymod.dataframes.options import reject_options
from tidymod.dataframes.verb_context import check_unique_names
from tidymod.dsl.aliases import ColumnFunctions, Expression, Selection
from tidymod.dsl.evaluation import as_expression
from tidymod.dsl.expressions import ColumnReference, Expr, LiteralValue
from tidymod.dsl.selector_nodes import Selector
from tidymod.recipes.expression_binding import (
    check_batch_independent,
    check_function,
    evaluate_rows,
    invert_expression,
    is_row_wise,
    learn_expression,
    may_read_column,
)
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import Step, StepState

AssignmentBatch = list[
    tuple[str, Expr]
]  # assignments that all read the columns as they were before the batch

_NO_ROWS = np.empty(0, dtype=np.intp)


class Assignment(NamedTuple):
    name: str
    expr: Expr  # with aggregates replaced by their training values
    input_columns: tuple[str, ...]
    prototype: Column | None  # zero-row prototype; None if the column is dropped

    def drop_inferred_levels(self) -> Assignment:
        if self.prototype is None or not self.prototype.has_inferred_levels:
            return self
        return self._replace(prototype=self.prototype.replace(levels=()))


LearnedAssignments = tuple[tuple[Assignment, ...], ...]


class _AssignmentStep(Step):
    """Base class that evaluates batches of assignments. New data need only the inputs of required results."""

    uses_levels = False

    def iterate_batches(
        self, current_columns: Mapping[str, Column], columns: Sequence[str]
    ) -> Iterator[AssignmentBatch]:
        """Yield each batch in order. The caller updates `current_columns` between batches."""
        raise NotImplementedError

    def learn(self, table: Table, columns: Sequence[str]) -> LearnedAssignments:
        current_columns = dict(table.columns)
        learned = []
        for batch in self.iterate_batches(current_columns, columns):
            results = [
                self._learn_assignment(name, expr, current_columns, len(table)) for name, expr in batch
            ]
            _update_columns(current_columns, {assignment.name: column for assignment, column in results})
            learned.append(tuple(assignment for assignment, _ in results))
        return tuple(learned)

    def _learn_assignment(
        self, name: str, expr: Expr, current_columns: Mapping[str, Column], row_count: int
    ) -> tuple[Assignment, Column | None]:
        if isinstance(expr, LiteralValue) and expr.value is None:
            return Assignment(name, expr, (), None), None
        (expr, input_columns, _), values = learn_expression(expr, current_columns, row_count, self.skip)
        previous_column = current_columns.get(name)
        roles, origin = (
            (self.new_roles, "derived")
            if previous_column is None
            else (previous_column.roles, previous_column.origin)
        )
        column = Column.from_array(values, roles, origin)
        return Assignment(name, expr, input_columns, column.take(_NO_ROWS, {})), column

    def apply(self, table: Table, columns: Sequence[str], learned: LearnedAssignments) -> Table:
        current_columns = dict(table.columns)
        for batch in learned:
            new_columns: dict[str, Column | None] = {}
            for name, expr, input_columns, result in batch:
                new_columns[name] = None
                if result is not None and all(input_name in current_columns for input_name in input_columns):
                    values = evaluate_rows(expr, input_columns, current_columns, len(table), self.skip)
                    new_columns[name] = cast_to_training_type(name, Column.from_array(values), result)
            _update_columns(current_columns, new_columns)
        return Table(current_columns, table.row_indices)

    def get_required_columns(self, state: StepState, required_columns: Set[str]) -> Set[str]:
        input_names = set(required_columns)
        for batch in reversed(state.learned or ()):
            used_assignments = [assignment for assignment in batch if assignment.name in input_names]
            input_names.difference_update(assignment.name for assignment in used_assignments)
            input_names.update(
                input_name for assignment in used_assignments for input_name in assignment.input_columns
            )
        return input_names

    def also_reads(self, learned: LearnedAssignments) -> Sequence[str]:
        return [name for batch in learned for assignment in batch for name in assignment.input_columns]

    def get_assigned_columns(self, learned: LearnedAssignments) -> Set[str]:
        return {assignment.name for batch in learned for assignment in batch}

    def strip_levels(self, learned: LearnedAssignments, required_columns: Set[str]) -> LearnedAssignments:
        return tuple(
            tuple(
                assignment if assignment.name in required_columns else assignment.drop_inferred_levels()
                for assignment in batch
            )
            for batch in learned
        )

    def invert_column(self, state: StepState, name: str, column: Column) -> Column | None:
        values: Any = column.numbers
        for assignment in (
            assignment for batch in reversed(state.learned) for assignment in batch if assignment.name == name
        ):
            if (values := invert_expression(assignment.expr, name, values)) is None:
                return None
        return column.holding(values)


def _update_columns(current_columns: dict[str, Column], new_columns: Mapping[str, Column | None]) -> None:
    for name, column in new_columns.items():
        if column is None:
            current_columns.pop(name, None)
        else:
            current_columns[name] = column


def _check_expressions(name: str, value: Mapping[Any, Any]) -> dict[str, Expr]:
    if any(isinstance(expression, Selector | Across) for expression in value.values()):
        raise UsageError("Give across(...) without a name, and put a selector inside it.")
    expressions = {str(column): as_expression(expression) for column, expression in value.items()}
    for expr in expressions.values():
        check_batch_independent(expr)
    return expressions


def _check_keywords(name: str, value: Mapping[str, Any]) -> dict[str, Expr]:
    reject_options(value)
    return _check_expressions(name, value)


def _check_unnamed_arguments(name: str, value: Sequence[Any]) -> tuple[Across | dict[str, Expr], ...]:
    if not all(isinstance(entry, Across | Mapping) for entry in value):
        raise ArgumentError("Each new column needs a name, as in step_mutate(ratio=_.a / _.b).")
    return tuple(entry if isinstance(entry, Across) else _check_expressions(name, entry) for entry in value)


class Mutate(_AssignmentStep):
    unnamed: tuple[Any, ...] = ()
    expressions: Mapping[str, Expr] = {}
    action = "Variable mutation for"
    has_selectors = False
    checks = {"unnamed": _check_unnamed_arguments, "expressions": _check_keywords}

    def get_entries(self) -> list[Across | tuple[str, Expr]]:
        groups = (
            [entry] if isinstance(entry, Across) else entry.items()
            for entry in (*self.unnamed, self.expressions)
        )
        return [item for group in groups for item in group]

    def iterate_batches(
        self, current_columns: Mapping[str, Column], columns: Sequence[str]
    ) -> Iterator[AssignmentBatch]:
        for entry in self.get_entries():
            yield (
                entry.expand(entry.columns.resolve_names(current_columns))
                if isinstance(entry, Across)
                else [entry]
            )

    @property
    def is_stateless(self) -> bool:
        return all(
            _are_functions_row_wise(entry.functions) and not entry.columns.reads_values()
            if isinstance(entry, Across)
            else is_row_wise(entry[1])
            for entry in self.get_entries()
        )

    def may_read(self, name: str, column: Column) -> bool:
        return any(
            isinstance(entry, Across) or entry[0] == name or may_read_column(entry[1], name)
            for entry in self.get_entries()
        )

    def format_terms(self) -> list[str]:
        return [
            f"across({entry.columns!r})" if isinstance(entry, Across) else entry[0]
            for entry in self.get_entries()
        ]

    def tidy_untrained(self, terms: Sequence[str]) -> Mapping[str, Any]:
        pairs = zip(terms, self.get_entries(), strict=True)
        return {
            "terms": terms,
            "value": [term if isinstance(entry, Across) else repr(entry[1]) for term, entry in pairs],
        }


def _are_functions_row_wise(functions: Mapping[str, Any]) -> bool:
    return all(
        is_row_wise(apply_to_column(function, ColumnReference("x"))) for function in functions.values()
    )


@step(Mutate)
def step_mutate(
    recipe: Recipe,
    /,
    *unnamed: Across | Mapping[str, Expression],
    role: str | None = "predictor",
    skip: bool = False,
    id: str | None = None,
    **expressions: Expression,
) -> Recipe:
    """Add or replace columns with expressions.

    The expressions run in order, and each can use the earlier results. Summaries such as `_.x.mean()` are
    learned from the training rows and reused for new data. Ranks, shifts and other operations that depend on
    the batch raise an error, also inside your own function. A replaced column keeps its roles.

    Parameters
    ----------
    {recipes.recipe}
    *unnamed : across() or dict
        Calls of `across`, or dicts of expressions whose names are not identifiers. They run before the
        keywords.
    {recipes.role}
    {recipes.skip}
    {recipes.id}
    **expressions : expression, callable or scalar
        The value of each named column: an expression in `_`, a function of the frame, or a constant. None
        drops the column.

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_mutate_at, step_ratio, mutate

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the assigned names), `value` (the expressions as text) and `id`.

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> rec = recipe("mpg ~ hp", cars) >> step_mutate(relative=_.hp / _.hp.mean())
    >>> bake(prep(rec), cars.head(3))
          hp   mpg  relative
    0  110.0  21.0  0.749893
    1  110.0  21.0  0.749893
    2   93.0  22.8  0.634001
    """


def _check_functions(name: str, value: Any) -> dict[str, Any]:
    """Return the functions keyed by output name suffix. An empty suffix replaces the input column."""
    if isinstance(value, list | tuple) and len(value) > 1:
        labels = [
            function if isinstance(function, str) else getattr(check_function(name, function), "__name__", "")
            for function in value
        ]
        labels = [label if label.isidentifier() else f"fn{i}" for i, label in enumerate(labels, 1)]
        check_unique_names(labels, "step_mutate_at")
        value = dict(zip(labels, value, strict=True))
    elif not isinstance(value, Mapping):
        value = {"": value[0] if isinstance(value, list | tuple) and value else value}
    functions = {str(label): check_function(name, function) for label, function in value.items()}
    for function in functions.values():
        check_batch_independent(apply_to_column(function, ColumnReference("x")))
    return functions


class MutateAt(_AssignmentStep):
    fn: Mapping[str, Any] = {}
    action = "Variable mutation for"
    checks = {"fn": _check_functions}

    def iterate_batches(
        self, current_columns: Mapping[str, Column], columns: Sequence[str]
    ) -> Iterator[AssignmentBatch]:
        functions = self.fn.items()
        yield [
            (f"{name}_{suffix}" if suffix else name, apply_to_column(function, ColumnReference(name)))
            for suffix, function in functions
            for name in columns
        ]

    @property
    def is_stateless(self) -> bool:
        return _are_functions_row_wise(self.fn) and not self.column_selector.reads_values()

    def may_read(self, name: str, column: Column) -> bool:
        # An expression may name other columns, and a result may replace one.
        replaces_inputs = self.fn.keys() == {""} and not isinstance(self.fn[""], Expr)
        return not replaces_inputs or super().may_read(name, column)


@step(MutateAt)
def step_mutate_at(
    recipe: Recipe,
    *columns: Selection,
    fn: ColumnFunctions,
    role: str | None = "predictor",
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Apply the same functions to several columns.

    One function replaces each selected column. A dict, or a list of several functions, adds columns named
    `column_key`, in which the key is the dict's key or the function's name. Summaries are learned, as in
    `step_mutate`.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.any_columns}
    fn : callable, str, expression, list or dict
        A function of a Series, the name of a Series method, an expression in which `_` is the column, or
        several of these.
    {recipes.role}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_mutate, across

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("mpg ~ hp + wt", load_data("mtcars"))
    >>> juice(prep(rec >> step_mutate_at(all_predictors(), fn={"scaled": _ / _.max()}))).head(3)
          hp     wt   mpg  hp_scaled  wt_scaled
    0  110.0  2.620  21.0   0.328358   0.483038
    1  110.0  2.875  21.0   0.328358   0.530052
    2   93.0  2.320  22.8   0.277612   0.427729
    """
