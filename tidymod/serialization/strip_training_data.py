"""Remove the training data that prediction does not need from a fitted object."""

import copy
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
import pandas as pd

from tidymod.data.column import Column
from tidymod.data.table import Table
from tidymod.data.type_registry import COLUMN_TYPES
from tidymod.dsl.expressions import Expr, FunctionCall, LiteralValue, Operator
from tidymod.dsl.row_dependence import is_vector
from tidymod.dsl.selector_nodes import PredicateSelector
from tidymod.models.model_fit import ModelFit
from tidymod.plan.fitted_pipeline import FittedPipeline, FittedStage, find_free_text_columns
from tidymod.recipes.expression_binding import BoundExpression
from tidymod.recipes.recipe import Recipe
from tidymod.recipes.step import Step
from tidymod.recipes.training import get_recipe_schema
from tidymod.serialization.allowlist import (
    find_non_data_objects,
    get_stored_function_names,
    raise_omitted_value,
)
from tidymod.serialization.errors import SaveError
from tidymod.uncertainty.applicability import PredictorEncoder


def _drop_levels(column: Column) -> Column:
    # `labels` must stay non-None, so that numbers in new data are still accepted as categories.
    return column.replace(levels=(), labels=None if column.labels is None else [])


def _drop_unneeded_levels(schema: Mapping[str, Column], required_columns: Set[str]) -> dict[str, Column]:
    """Return `schema` with the levels removed from each column that is not in `required_columns`."""
    return {
        name: _drop_levels(column) if column.levels and name not in required_columns else column
        for name, column in schema.items()
    }


def _strip_pipeline(
    pipeline: FittedPipeline, required_columns: Iterable[str], retained_columns: Set[str] = frozenset()
) -> FittedPipeline:
    """Remove the levels that no later stage needs, because the levels of ids and free text are training data.

    The consumer of `pipeline` reads `required_columns`. The columns in `retained_columns` always keep their
    levels.
    """
    source, *steps = pipeline.stages
    read_columns, level_columns = set(required_columns), set(required_columns)
    stripped_stages: list[FittedStage] = []
    for stage in reversed(steps):
        node = stage.node
        read_columns |= node.get_required_columns(stage.state, read_columns)
        if assigned_columns := _get_assigned_columns(stage):
            assert isinstance(node, Step)
            learned = node.strip_levels(stage.state.learned, level_columns | retained_columns)
            stage = stage._replace(state=stage.state._replace(learned=learned))
            read_columns.update(node.also_reads(learned))
            level_columns -= assigned_columns
        if node.consumes_text:  # later steps read the tokens that have taken the text column's name
            level_columns -= stage.written_columns
        if not isinstance(node, Step) or node.uses_levels:
            level_columns |= node.get_required_columns(stage.state, level_columns)
        stripped_stages.append(stage)
    # Expressions receive the declared levels of a categorical column, but not levels inferred from text.
    level_columns |= {
        name
        for name, column in source.state.items()
        if name in read_columns and not column.has_inferred_levels
    } - find_free_text_columns(pipeline.stages)
    level_columns |= retained_columns
    return FittedPipeline(
        [
            source._replace(state=_drop_unneeded_levels(source.state, level_columns)),
            *reversed(stripped_stages),
        ]
    )


def _get_assigned_columns(stage: FittedStage) -> Set[str]:
    if isinstance(stage.node, Step) and stage.state.learned is not None:
        return stage.node.get_assigned_columns(stage.state.learned)
    return frozenset()


def strip_stage(stage: FittedStage) -> FittedStage:
    """Return `stage` with the state that its step declares for saving."""
    if not isinstance(stage.node, Step) or stage.state.learned is None:
        return stage
    learned = stage.node.strip_training_data(stage.state.learned)
    return stage._replace(state=stage.state._replace(learned=learned))


def _strip_engine_state(fit: ModelFit) -> Any:
    engine, model = fit.node.engine, fit.model
    return engine.strip_training_data(model.state if model.training is None else engine.cache_reports(model))


def strip_fit(fit: ModelFit, retained_columns: Set[str] = frozenset()) -> ModelFit:
    """Return `fit` without training data. The columns in `retained_columns` keep their levels."""
    design_info = fit.model.layout
    required_columns = {*design_info.required_columns, *design_info.outcomes}
    model = fit.model._replace(
        state=_strip_engine_state(fit),
        layout=design_info._replace(schema=_drop_unneeded_levels(design_info.schema, required_columns)),
        training=None,
    )
    preprocessing = _strip_pipeline(fit.preprocessing, required_columns, retained_columns)
    return fit.replace_preprocessing(preprocessing).replace_model(model)


def strip_predictor_encoder(encoder: PredictorEncoder) -> PredictorEncoder:
    """Return the encoder of an applicability domain without the levels that it does not read."""
    design_info = encoder.design_info
    required_columns = set(design_info.required_columns)
    return encoder.replace(
        pipeline=_strip_pipeline(encoder.pipeline, required_columns).prune_to_outputs(required_columns),
        design_info=design_info._replace(schema=_drop_unneeded_levels(design_info.schema, required_columns)),
    )


def strip_shared_fits(fits: Mapping[str, ModelFit]) -> dict[str, ModelFit]:
    """Strip `fits` that share equal stages, retaining each level that any of them needs."""
    retained_columns: set[str] = set()
    for fit in fits.values():
        source, *steps = strip_fit(fit).preprocessing.stages
        retained_columns.update(name for name, column in source.state.items() if column.levels)
        for stage in steps:
            retained_columns.update(stage.written_columns & _get_assigned_columns(stage))
    return {name: strip_fit(fit, retained_columns) for name, fit in fits.items()}


def strip_recipe(recipe: Recipe) -> Recipe:
    """Strip `recipe`, and replace its template by the column types, which are all that it still reads."""
    column_types = {name: column.kind for name, column in get_recipe_schema(recipe).items()}
    training = recipe.training
    if training is not None:
        schema = training.output.get_schema()
        non_string_columns = {name for name, column in schema.items() if column.kind != "string"}
        training = training.replace(
            pipeline=_strip_pipeline(training.pipeline, non_string_columns),
            output=Table(_drop_unneeded_levels(schema, non_string_columns), np.arange(0)),
            retained=False,
            index=None,
        )
    return recipe.replace(template=column_types, training=training)


def make_empty_template(column_types: Mapping[str, str]) -> pd.DataFrame:
    """Return a frame with no rows and the given `column_types`."""
    empty_arrays = {
        column_type: pd.Series([], dtype=COLUMN_TYPES[column_type].template_dtype).array
        for column_type in set(column_types.values())
    }
    return pd.DataFrame({name: empty_arrays[column_type] for name, column_type in column_types.items()})


def _replace_vector(node: Any) -> Any:
    """Replace a literal with one value per training row by a placeholder, as new data cannot use it."""
    return FunctionCall(raise_omitted_value, (), {}) if isinstance(node, Expr) and is_vector(node) else node


def strip_operator(node: Operator) -> Expr:
    return node if node.name in ("getitem", "matmul", "tuple") else node.map_children(_replace_vector)


def strip_bound_expression(bound: BoundExpression) -> BoundExpression:
    return bound._replace(expr=_replace_vector(bound.expr)) if _is_per_row_literal(bound.expr) else bound


def strip_step(step: Step) -> Step:
    """Replace the per-row literals in the `per_row_arguments` of `step` by placeholders."""
    changes: dict[str, Any] = {
        name: tuple(
            _replace_vector(expression) if _is_per_row_literal(expression) else expression
            for expression in getattr(step, name)
        )
        for name in step.per_row_arguments
    }
    return copy.replace(step, **changes) if changes else step


def _is_per_row_literal(node: Any) -> bool:
    # Other lists and arrays may be the row indexes of step_slice(), which also apply to new data.
    return isinstance(node, LiteralValue) and (
        isinstance(node.value, pd.Series) or np.asarray(node.value).dtype == bool
    )


def check_literal(node: LiteralValue) -> LiteralValue:
    """Return `node`, or raise if it contains a data frame."""
    if any(isinstance(item, pd.DataFrame) for item in find_non_data_objects(node.value)):
        raise SaveError(
            "An expression contains a whole frame, whose rows would be saved. Pass only the values "
            "that it needs, as in _.x.map(a_dict)."
        )
    return node


def strip_selector(selector: PredicateSelector) -> PredicateSelector:
    """Replace a predicate outside the allowlist by a placeholder. Selectors run only in training."""
    return (
        selector
        if id(selector.predicate) in get_stored_function_names()
        else PredicateSelector(raise_omitted_value)
    )
