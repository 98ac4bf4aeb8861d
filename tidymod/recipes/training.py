"""Training and applying a recipe: `prep`, `bake`, `juice`, and its `tidy` and `summary` methods."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, UsageError, format_list, suggest_closest_match
from tidymod.core.validation import check_bool, check_choice, check_integer
from tidymod.data.column import Column, describe_column_type
from tidymod.data.pandas_interop import (
    check_frame,
    get_column_indices,
    make_object_array,
)
from tidymod.data.table import Table
from tidymod.dsl.aliases import Selection
from tidymod.dsl.generics import summary, tidy
from tidymod.dsl.pipe import implements, verb
from tidymod.dsl.selector_nodes import select_names
from tidymod.formulas.contrasts import encode_known_levels
from tidymod.plan.executor import fit_pipeline, resume_pipeline_fit
from tidymod.plan.fitted_pipeline import FittedPipeline
from tidymod.plan.nodes import PipelineSpec
from tidymod.recipes.recipe import Recipe, RecipeFitState

_NOT_GIVEN: Any = object()
_NO_ROWS = np.empty(0, dtype=np.intp)


@verb(Recipe)
def prep(
    x: Recipe,
    training: pd.DataFrame | None = None,
    fresh: bool = False,
    verbose: bool = False,
    retain: bool = True,
    log_changes: bool = False,
    strings_as_factors: bool | None = None,
) -> Recipe:
    """Train a recipe's steps.

    Each step estimates what it needs, such as means or levels, from the training rows as the earlier steps
    left them. Call it to inspect a recipe or to `bake` data; a workflow trains its recipe itself. If steps
    were added to a trained recipe, only those are trained. No argument may still be marked with `tune()`.

    Parameters
    ----------
    x : Recipe
        The recipe to train.
    training : DataFrame, default None
        The training rows. None uses the data that were given to `recipe`.
    fresh : bool, default False
        Whether to train every step again. It is needed to give `training` to a trained recipe.
    verbose : bool, default False
        Whether to print a line for each step.
    retain : bool, default True
        Whether to keep the processed training rows, which `juice` and steps added later need.
    log_changes : bool, default False
        Whether to print each step with the columns that it wrote and removed.
    strings_as_factors : bool or None, default None
        A value that overrides the argument of `recipe` with this name.

    Returns
    -------
    Recipe
        The trained recipe.

    See Also
    --------
    bake, juice, tidy

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> rec = recipe("mpg ~ hp", cars) >> step_normalize(_.hp, id="z")
    >>> tidy(prep(rec, training=cars.head(20)), id="z")
      terms statistic       value id
    0    hp      mean  136.200000  z
    1    hp        sd   59.989999  z
    """
    if tunables := x.get_tunables():
        raise UsageError(
            f"prep() needs a value for {format_list(tunable.id for tunable in tunables)}, which tune() "
            "marks. Use finalize_recipe(), or tune the recipe with tune_grid()."
        )
    if strings_as_factors is not None:
        x = x.replace(source=x.source.replace(strings_as_factors=bool(strings_as_factors)))
    pipeline_spec = PipelineSpec(x.source, x.steps)
    previous_state = None if check_bool("fresh", fresh) else x.training
    if previous_state is None:
        if training is None and not len(x.template):
            raise UsageError("The recipe's own data have no rows, as after load_model(). Pass `training`.")
        frame = x.template if training is None else check_frame(training, "training")
        pipeline_output = fit_pipeline(pipeline_spec, frame)
        is_incomplete = np.zeros(len(frame), dtype=bool)
        for column in pipeline_output.execution_state.initial_training.columns.values():
            is_incomplete |= column.missing
        row_counts = len(frame), int(is_incomplete.sum())
        index = frame.index
    elif training is not None:
        raise UsageError("This recipe is trained already. To learn it from other rows, pass fresh=True.")
    elif not previous_state.retained:
        raise UsageError("Steps can be added to a trained recipe only after prep(retain=True).")
    else:
        pipeline_output = resume_pipeline_fit(
            pipeline_spec, previous_state.pipeline.stages, previous_state.output, previous_state.row_count
        )
        row_counts = previous_state.row_count, previous_state.incomplete_row_count or 0
        index = previous_state.index
    pipeline = pipeline_output.build_fitted_pipeline()
    output = pipeline_output.execution_state.training
    if verbose or log_changes:
        _print_stages(pipeline, log_changes)
    if check_bool("retain", retain):
        # Unchanged columns are views of the user's frame. Copy-on-write protects only the recipe's template.
        if training is not None:
            output = _copy_shared_columns(output, pipeline_output.execution_state.initial_training or output)
        fit_state = RecipeFitState(pipeline, output, True, *row_counts, index)
    else:
        fit_state = RecipeFitState(pipeline, output.take(_NO_ROWS), False, *row_counts)
    return x.replace(training=fit_state)


def _copy_shared_columns(table: Table, input_table: Table) -> Table:
    """Return `table` with a copy of each column that may share memory with `input_table`."""
    input_ids = {id(column.values) for column in input_table.columns.values()}

    def may_share_memory(column: Column) -> bool:
        if column.origin != "original" or column.is_nominal:
            return False
        return getattr(column.values, "base", True) is not None or id(column.values) in input_ids

    return table.set(
        {name: column.copy() for name, column in table.columns.items() if may_share_memory(column)}
    )


def _print_stages(pipeline: FittedPipeline, log_changes: bool) -> None:
    for number, stage in enumerate(pipeline.stages[1:], 1):
        print(f"oper {number} {stage.node.format_label()} [training]")
        if log_changes:
            print(f" new or changed: {format_list(sorted(stage.written_columns)) or 'none'}")
            print(f" removed: {format_list(sorted(stage.removed_columns)) or 'none'}")


@verb(Recipe)
def bake(
    object: Recipe,
    new_data: pd.DataFrame | None = _NOT_GIVEN,
    *columns: Selection,
    composition: str = "tibble",
    follows_training: bool = False,
) -> Any:
    """Apply a trained recipe to data.

    The steps use what they learned in `prep`, and those with `skip=True` do not run on new data. New data
    need only the columns that the requested results depend on, so the outcome may be absent.

    Parameters
    ----------
    object : Recipe
        A recipe whose steps are all trained.
    new_data : DataFrame or None, default unset
        The rows to process, which must be given. None returns the processed training rows, to which
        skipped steps were applied too.
    {recipes.output_arguments}
    follows_training : bool, default False
        Whether `new_data` starts directly after the last training row, so that `step_lag`, `step_window`
        and `step_impute_roll` read the training rows that precede it.

    Returns
    -------
    {recipes.baked}

    See Also
    --------
    prep, juice

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> trained = recipe("mpg ~ hp + wt", cars.head(29)) >> step_normalize(all_predictors()) >> prep()
    >>> bake(trained, cars.tail(3))
              hp        wt   mpg
    29  0.557972 -0.456284  19.7
    30  3.146963  0.327732  15.0
    31 -0.509986 -0.446483  21.4
    """
    if check_bool("follows_training", follows_training) and new_data is None:
        raise ArgumentError("follows_training=True needs `new_data`, but None selects the training rows.")
    check_choice("composition", composition, ("tibble", "data.frame", "matrix", "dgCMatrix"))
    training = object.training
    if training is None or object.trained_step_count < len(object.steps):
        raise UsageError("bake() needs a recipe whose steps are all trained. Call prep() first.")
    if new_data is _NOT_GIVEN:
        raise UsageError("bake() needs `new_data`: a frame, or None for the processed training rows.")
    schema = training.output.columns
    names = select_names(schema, columns) if columns else None
    if new_data is not None:
        frame = check_frame(new_data, "new_data")
        table = _bake_new_data(training.pipeline, schema, names, frame, follows_training)
        index = frame.index
    elif training.retained:
        table = training.output.select(schema if names is None else names)
        index = training.index
    else:
        raise UsageError("The training rows were not kept. Use prep(retain=True), or pass `new_data`.")
    return compose_table(table, composition, _get_row_labels(table, index))


def compose_table(table: Table, composition: str, index: pd.Index | None = None) -> Any:
    """Return `table` as the frame or matrix that `composition` names."""
    if composition in ("tibble", "data.frame"):
        return table.to_frame(index)
    for name, column in table.columns.items():
        if not column.is_numeric_or_logical:
            raise UsageError(
                f"A matrix holds only numbers, but column {name!r} holds {describe_column_type(column)}."
            )
    if composition == "matrix":
        return table.to_matrix(list(table.columns))
    return table.to_sparse_matrix()


def _get_row_labels(table: Table, index: Any) -> pd.Index | None:
    if len(table) == len(index) and np.array_equal(table.row_indices, np.arange(len(index))):
        return index
    return None if (table.row_indices < 0).any() else index.take(table.row_indices)


def _bake_new_data(
    pipeline: FittedPipeline,
    schema: Mapping[str, Column],
    names: list[str] | None,
    frame: pd.DataFrame,
    follows_training: bool,
) -> Table:
    available_names = get_column_indices(frame).keys()
    if names is None and available_names >= pipeline.stages[0].state.keys():
        table = FittedPipeline(stage for stage in pipeline.stages if not stage.node.skip).transform_table(
            Table.from_frame(frame, pipeline.stages[0].state), follows_training
        )
        names = list(table.columns)
    else:
        if names is None:
            names = [
                name
                for name, column in schema.items()
                if "predictor" in column.roles
                or available_names >= set(pipeline.prune_to_outputs([name]).inputs or ())
            ]
            names = _add_skipped_removals(pipeline, names, available_names)
        pruned = pipeline.prune_to_outputs(names)
        table = (
            pruned.transform_following_frame(frame, names)
            if follows_training
            else pruned.transform_frame(frame)
        )
        names = [name for name in names if name in table]
    baked = {
        name: _recode_to_training_levels(name, table[name], schema.get(name, table[name])) for name in names
    }
    return Table(baked, table.row_indices)


def _add_skipped_removals(pipeline: FittedPipeline, names: list[str], available_names: Set[str]) -> list[str]:
    """Add the columns that a skipped step removed in training to `names`. New data keep them, as in R."""
    removed = sorted({name for stage in pipeline.stages if stage.node.skip for name in stage.removed_columns})
    restored_names = [
        name for name in removed if available_names >= set(pipeline.prune_to_outputs([name]).inputs or ())
    ]
    if not restored_names:
        return names
    column_indexes = {name: index for index, name in enumerate(pipeline.stages[0].state)}
    return sorted(
        dict.fromkeys(names + restored_names), key=lambda name: column_indexes.get(name, len(column_indexes))
    )


def _recode_to_training_levels(name: str, column: Column, training_column: Column) -> Column:
    """Recode a factor `column` to the levels of `training_column`."""
    if (
        column.kind not in ("factor", "ordered")
        or column.levels == training_column.levels
        or not training_column.levels
    ):
        return column
    return training_column.holding(encode_known_levels(name, column, training_column.levels, "bake()"))


@verb(Recipe)
def juice(object: Recipe, *columns: Selection, composition: str = "tibble") -> Any:
    """Return the processed training rows of a trained recipe.

    It is the same as `bake(object, None)`. The rows were stored by `prep`, so nothing is computed again, and
    they include the effect of steps with `skip=True`.

    Parameters
    ----------
    object : Recipe
        A recipe that was trained with `retain=True`.
    {recipes.output_arguments}

    Returns
    -------
    {recipes.baked}

    See Also
    --------
    prep, bake

    Examples
    --------
    >>> trained = recipe("mpg ~ hp + wt", load_data("mtcars")) >> step_log(_.hp) >> prep()
    >>> juice(trained, all_predictors()).head(3)
             hp     wt
    0  4.700480  2.620
    1  4.700480  2.875
    2  4.532599  2.320
    """
    return bake(object, None, *columns, composition=composition)


@implements(tidy, Recipe)
def _tidy_recipe(x: Recipe, number: int | None = None, id: str | None = None, **options: Any) -> pd.DataFrame:
    ids = [step.id for step in x.steps]
    if number is None and id is None:
        if options:
            raise ArgumentError(f"tidy(): pass `number` or `id` along with {format_list(options)}.")
        return pd.DataFrame(
            {
                "number": np.arange(1, len(ids) + 1),
                "operation": ["check" if step.step_name.startswith("check_") else "step" for step in x.steps],
                "type": [step.step_name.split("_", 1)[-1] for step in x.steps],
                "trained": np.arange(len(ids)) < x.trained_step_count,
                "skip": np.array([step.skip for step in x.steps], dtype=bool),
                "id": ids,
            }
        )
    if number is not None and id is not None:
        raise ArgumentError("tidy() takes `number` or `id`, not both.")
    if id is not None and id not in ids:
        raise ArgumentError(f"No step has the id {id!r}. {suggest_closest_match(id, ids)}")
    index = ids.index(id) if id is not None else check_integer("number", number, 1, len(ids)) - 1
    return x.steps[index].build_tidy_frame(x.get_step_state(index), **options)


def get_recipe_schema(x: Recipe) -> dict[str, Column]:
    """Return the types and roles of the recipe's input columns, without their values."""
    schema_table = Table.from_frame(x.template, x.source.roles, unread=x.source.roles)
    return {name: column.replace(roles=x.source.roles[name]) for name, column in schema_table.columns.items()}


@implements(summary, Recipe)
def _summarize_recipe(object: Recipe, original: bool = False) -> pd.DataFrame:
    schema = (
        get_recipe_schema(object) if original or object.training is None else object.training.output.columns
    )
    rows = [(name, column, role) for name, column in schema.items() for role in column.roles or [None]]
    result = pd.DataFrame(
        {
            "variable": [name for name, _, _ in rows],
            "type": make_object_array([list(column.type.selector_types) for _, column, _ in rows]),
            "role": [role for _, _, role in rows],
            "source": ["original" if name in object.source.roles else "derived" for name, _, _ in rows],
        }
    )
    if original:
        required_roles = {"predictor", *object.source.required_roles}
        result["required_to_bake"] = [role in required_roles for _, _, role in rows]
    return result
