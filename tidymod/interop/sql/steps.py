"""Lowers a trained step, which maps the terms of its input columns to those of its output columns."""

from functools import singledispatch
from typing import Any

from tidymod.interop.sql import functions
from tidymod.interop.sql.column_steps import lower_column
from tidymod.interop.sql.conversions import to_number, to_text
from tidymod.interop.sql.dispatch import NotLowerableError, call_lowering
from tidymod.interop.sql.expressions import lower_expression
from tidymod.interop.sql.formulas import FormulaLowering
from tidymod.interop.sql.terms import (
    Columns,
    Term,
    add_terms,
    coalesce,
    combine_linearly,
    look_up,
    mask_invalid_rows,
    to_term,
)
from tidymod.recipes.column_steps import ColumnStep, ExpandingStep, NumericStep
from tidymod.recipes.grouping import GroupedState
from tidymod.recipes.step import Step, StepState
from tidymod.recipes.steps.decomposition import LinearComponents
from tidymod.recipes.steps.filters import ColumnFilter, Select
from tidymod.recipes.steps.interactions import Interact
from tidymod.recipes.steps.mutate import Assignment, Mutate, MutateAt
from tidymod.recipes.steps.ratios import Intercept, Ratio
from tidymod.recipes.steps.renaming import RenamingStep
from tidymod.recipes.steps.selection import SelectionStep
from tidymod.recipes.steps.spatial import SpatialSign


def lower_stage(step: Any, state: Any, columns: Columns) -> Columns:
    """Return the columns after `step`. Those that it removes may remain, since no later stage reads them."""
    if not isinstance(step, Step):
        raise NotLowerableError
    if step.has_selectors and not state.columns:
        return columns
    if isinstance(state.learned, GroupedState):
        raise NotLowerableError("the argument `by`")
    if isinstance(step, ColumnStep | NumericStep):
        return columns | _lower_each_column(step, state, columns)
    return columns | call_lowering(lower_step, step, state, columns)


def _lower_each_column(step: Step, state: StepState, columns: Columns) -> Columns:
    outputs: Columns = {}
    for index, name in enumerate(state.columns):
        if name not in columns:  # no prediction depends on it
            continue
        x = to_number(columns[name]) if columns[name].kind == "duration" else columns[name]
        if isinstance(step, ExpandingStep):
            learned, names = state.learned[name]
            outputs.update(zip(names, call_lowering(lower_column, step, x, learned), strict=True))
        elif isinstance(step, NumericStep):
            statistics = {key: values[index] for key, values in state.learned.items()}
            outputs[name] = call_lowering(lower_column, step, x, statistics)
        else:
            outputs[name] = call_lowering(lower_column, step, x, state.learned[name])
    return outputs


@singledispatch
def lower_step(step: Any, state: StepState, columns: Columns) -> Columns:
    """Return the columns that `step` adds or replaces."""
    raise NotLowerableError


lower_step.register(ColumnFilter | SelectionStep, lambda step, state, columns: {})
lower_step.register(Intercept, lambda step, state, columns: {step.name: to_term(step.value)})


@lower_step.register(RenamingStep | Select)
def _lower_renaming(step: Any, state: StepState, columns: Columns) -> Columns:
    return {new: columns[old] for old, new in state.learned.items() if old in columns}


@lower_step.register
def _lower_ratio(step: Ratio, state: StepState, columns: Columns) -> Columns:
    return {
        name: to_number(columns[numerator]) / to_number(columns[denominator])
        for name, (numerator, denominator) in state.learned.items()
        if numerator in columns and denominator in columns
    }


@lower_step.register
def _lower_interactions(step: Interact, state: StepState, columns: Columns) -> Columns:
    formula = FormulaLowering(columns, {})
    products = (column for term in state.learned.terms for column in formula.lower_term(term))
    return dict(zip(state.learned.names, products, strict=True))


@lower_step.register
def _lower_components(step: LinearComponents, state: StepState, columns: Columns) -> Columns:
    if (projection := state.learned) is None:
        return {}
    x = [to_number(columns[name]) for name in state.columns]
    if projection.center is not None:
        x = [term - center for term, center in zip(x, projection.center, strict=True)]
    names = step.output_names(projection)
    loadings = projection.loadings.T[: len(names)] / (1 if projection.scale is None else projection.scale)
    return dict(zip(names, mask_invalid_rows([combine_linearly(x, row) for row in loadings], x), strict=True))


@lower_step.register
def _lower_spatial_sign(step: SpatialSign, state: StepState, columns: Columns) -> Columns:
    x = {name: to_number(columns[name]) for name in state.columns}
    total = add_terms(coalesce(term * term, 0) if step.na_rm else term * term for term in x.values())
    norm = look_up(total, [0], [1], functions.sqrt(total))
    return {name: term / norm for name, term in x.items()}


@lower_step.register(Mutate | MutateAt)
def _lower_mutate(step: Any, state: StepState, columns: Columns) -> Columns:
    current = dict(columns)
    for batch in state.learned:
        current |= {
            assignment.name: _lower_assignment(assignment, current)
            for assignment in batch
            if assignment.prototype is not None and current.keys() >= set(assignment.input_columns)
        }
    return current


def _lower_assignment(assignment: Assignment, columns: Columns) -> Term:
    result, trained = lower_expression(assignment.expr, columns), assignment.prototype
    assert trained is not None
    if trained.is_nominal:
        return to_text(result, trained.levels)
    if trained.is_temporal and result.kind != "zoned":
        return Term("{0}", (result,), trained.kind)
    return result
