"""The workflow methods of `fit`, `predict`, `augment`, `tidy`, `extract_*` and `finalize_*`."""

from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, UsageError, format_list, warn
from tidymod.core.validation import check_bool, check_choice
from tidymod.data.pandas_interop import check_frame
from tidymod.data.table import Table
from tidymod.dsl.aliases import SparseMatrix, Vector
from tidymod.dsl.generics import augment, fit, predict, tidy
from tidymod.dsl.pipe import generic, implements, verb
from tidymod.formulas.terms import Formula
from tidymod.grids.defaults import register_parameter_extractors
from tidymod.models.augmentation import augment_fit
from tidymod.models.fitting import check_no_tunables
from tidymod.models.model_fit import ModelFit
from tidymod.models.prediction import multi_predict, multi_predict_fit, predict_fit
from tidymod.models.reports import call_engine_report, extract_spec_parsnip, register_reports
from tidymod.models.spec import ModelSpec, ParameterValues, to_parameter_dict
from tidymod.models.training_data import TrainingData
from tidymod.plan.executor import fit_pipeline, fit_postprocessors
from tidymod.plan.fitted_pipeline import FittedPipeline, FittedStage
from tidymod.plan.nodes import CalibrationData, SourceNode
from tidymod.recipes.recipe import Recipe, RecipeFitState
from tidymod.resampling.split import SplitDependence
from tidymod.rng.stream import sample_int
from tidymod.targets.requests import PredictionRequest
from tidymod.workflows.calibration_rows import encode_row_groups, read_outcome_values, select_calibration_rows
from tidymod.workflows.tailor import Tailor
from tidymod.workflows.workflow import PreprocessorInput, Workflow

_RECIPE_SAMPLE_SIZE = 1000
# By engine, the model types for which R samples a recipe's rows to estimate their sparsity.
_RECIPE_SAMPLING_MODELS = {
    "glmnet": ("linear_reg", "logistic_reg", "multinom_reg", "poisson_reg"),
    "ranger": ("rand_forest",),
    "xgboost": ("boost_tree",),
    "lightgbm": ("boost_tree",),
    "LiblineaR": ("logistic_reg", "svm_linear"),
    "parsnip": ("null_model",),
    "stats": ("k_means", "hier_clust"),
}
CALIBRATION_FRACTION = 0.25  # of the rows, when `fit` has no `data_calibration`

register_parameter_extractors(Recipe)
register_parameter_extractors(ModelSpec)


@implements(fit, Workflow)
def fit_workflow(
    object: Workflow, data: pd.DataFrame, *, data_calibration: pd.DataFrame | None = None
) -> Workflow:
    frame = check_frame(data)
    if data_calibration is not None:
        calibration_frame = check_frame(data_calibration, "data_calibration")
        if object.has_calibration:
            return _fit_and_calibrate(object, frame, calibration_frame)
        warn("The workflow has no calibration to learn, so `data_calibration` is not used.")
    return fit_with_calibration_split(object, frame, SplitDependence())


def _skip_recipe_sample(workflow: Workflow) -> None:
    """Discard the sample of a recipe's rows that R draws first, so that later draws equal R's."""
    preprocessor, spec = workflow.preprocessor, workflow.model
    row_count = len(preprocessor.template) if isinstance(preprocessor, Recipe) else 0
    if row_count and spec.model in _RECIPE_SAMPLING_MODELS.get(spec.engine_definition.name, ()):
        sample_int(row_count, min(row_count, _RECIPE_SAMPLE_SIZE))


def _fit_and_calibrate(
    workflow: Workflow,
    frame: pd.DataFrame,
    calibration_frame: pd.DataFrame | None,
    follows_training: bool = False,
) -> Workflow:
    """Fit the model on `frame` and any calibration on `calibration_frame`, which may directly follow it."""
    check_no_tunables(workflow.get_tunables())
    pipeline = workflow.to_pipeline(*workflow.build_source(frame))
    _skip_recipe_sample(workflow)
    output = fit_pipeline(pipeline.replace(postprocessor=None), frame)
    fitted = ModelFit.from_pipeline_output(output)
    if (node := pipeline.postprocessor) is not None:
        # `calibration_frame` is new data, not a partition: it may lack columns that prediction does not read.
        data = None
        if calibration_frame is not None:
            data = _predict_calibration_frame(
                fitted, calibration_frame, node.get_requests(), follows_training
            )
        (stage,) = fit_postprocessors([node], fitted.model, data)
        fitted = fitted.append_postprocessor(node, stage.state)
    assert output.execution_state.preprocessed is not None
    training_data = TrainingData(output.execution_state.preprocessed, frame.copy(deep=False))
    return workflow.replace(fitted=fitted.retain_training_data(training_data))


def _predict_calibration_frame(
    fitted: ModelFit, frame: pd.DataFrame, requests: tuple[PredictionRequest, ...], follows_training: bool
) -> CalibrationData:
    histories = (stage.history for stage in fitted.pipeline.stages if stage.history is not None)
    follows_training = follows_training and all(history.complete for history in histories)
    truth = read_outcome_values(fitted, frame, "data_calibration", follows_training)
    return CalibrationData(fitted.predict_frame(frame, requests, follows_training=follows_training)[0], truth)


def fit_with_calibration_split(
    workflow: Workflow, frame: pd.DataFrame, dependence: SplitDependence
) -> Workflow:
    """Fit `workflow`, holding out rows for any calibration: groups or the last rows, by `dependence`."""
    if not workflow.has_calibration:
        return _fit_and_calibrate(workflow, frame, None)
    if workflow.has_lookback:
        # A random calibration set would leave gaps in the training rows that the steps look back over.
        dependence = dependence._replace(is_time_ordered=True)
    units, strata = encode_row_groups(frame, dependence.group), workflow.get_class_strata(frame)
    is_calibration = select_calibration_rows(
        units, CALIBRATION_FRACTION, strata, last=dependence.is_time_ordered
    )
    training_frame, calibration_frame = frame[~is_calibration], frame[is_calibration]
    is_suffix = bool(is_calibration[len(training_frame) :].all())  # False for interleaved groups
    fitted = get_model_fit(
        _fit_and_calibrate(workflow, training_frame, calibration_frame, workflow.has_lookback and is_suffix)
    )
    if workflow.has_lookback:
        pipeline = fitted.pipeline.advance_history(calibration_frame, is_suffix)
        fitted = fitted.replace(pipeline=pipeline).retain_training_data(fitted.training_data)
    return workflow.replace(fitted=fitted)


def get_model_fit(x: Workflow | ModelFit) -> ModelFit:
    """Return the fit of a workflow, or `x` if it is already a fit."""
    if not isinstance(x, Workflow):
        return x
    if x.fitted is None:
        raise UsageError("The workflow has not been fitted. Call fit() first, and keep its result.")
    return x.fitted


@implements(predict, Workflow)
def _predict_workflow(
    object: Workflow, new_data: pd.DataFrame | SparseMatrix, type: str | None = None, **options: Any
) -> pd.DataFrame:
    return predict_fit(get_model_fit(object), new_data, type, **options)


@implements(augment, Workflow)
def _augment_workflow(
    x: Workflow,
    new_data: pd.DataFrame,
    type: str | None = None,
    *,
    scale: str = "transformed",
    follows_training: bool = False,
    eval_time: float | Vector | None = None,
) -> pd.DataFrame:
    return augment_fit(
        get_model_fit(x), new_data, type, eval_time=eval_time, scale=scale, follows_training=follows_training
    )


@implements(multi_predict, Workflow)
def _multi_predict_workflow(
    object: Workflow, new_data: pd.DataFrame, type: str | None = None, **values: Any
) -> pd.DataFrame:
    return multi_predict_fit(get_model_fit(object), new_data, type, **values)


@implements(predict, ModelSpec)
def _reject_unfitted_spec(object: ModelSpec, *args: Any, **options: Any) -> pd.DataFrame:
    raise UsageError(f"This {object.model}() has not been fitted. Call fit() first, and keep its result.")


register_reports(Workflow, get_model_fit)
implements(extract_spec_parsnip, Workflow)(lambda x: x.model)


@implements(tidy, Workflow)
def _tidy_workflow(x: Workflow, what: str = "model", **options: Any) -> pd.DataFrame:
    if check_choice("what", what, ("model", "recipe", "tailor")) == "model":
        return call_engine_report(get_model_fit(x), "tidy", **options)
    return tidy(_extract_workflow_recipe(x) if what == "recipe" else _extract_workflow_tailor(x), **options)


@verb(Workflow)
def is_trained_workflow(x: Workflow) -> bool:
    """Return whether a workflow has been fitted.

    `fit` returns a fitted copy, and changing any part of it drops the fit.

    Parameters
    ----------
    {workflows.x}

    Returns
    -------
    bool
        True if the workflow can predict.

    Examples
    --------
    >>> flow = workflow("mpg ~ wt", linear_reg())
    >>> is_trained_workflow(flow), is_trained_workflow(fit(flow, load_data("mtcars")))
    (False, True)
    """
    return x.fitted is not None


@generic
def extract_fit_parsnip(x: Any) -> ModelFit:
    """Return the fitted model of a workflow.

    The model has no tailor. After a recipe it predicts from baked data, so predict new data with the
    workflow itself.

    Parameters
    ----------
    x : Workflow or TuneResults
        A fitted workflow, or the result of `last_fit`.

    Returns
    -------
    ModelFit
        The fitted model.

    See Also
    --------
    extract_fit_engine, extract_spec_parsnip

    Examples
    --------
    >>> fitted = workflow("mpg ~ wt", linear_reg()) >> fit(load_data("mtcars"))
    >>> tidy(extract_fit_parsnip(fitted))[["term", "estimate"]].round(2)
              term  estimate
    0  (Intercept)     37.29
    1           wt     -5.34
    """


@generic
def extract_recipe(x: Any, *args: str, estimated: bool = True) -> Recipe:
    """Return the recipe of a workflow.

    Use `tidy` on the trained recipe to see what its steps learned, or `bake` to apply them.

    Parameters
    ----------
    {workflows.extraction_source}
    estimated : bool, default True
        Whether to return the trained recipe, which needs a fitted workflow. For a workflow set, the default
        is False.

    Returns
    -------
    Recipe
        The trained or untrained recipe.

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> fitted = workflow(recipe("mpg ~ wt", cars) >> step_center(_.wt), linear_reg()) >> fit(cars)
    >>> tidy(extract_recipe(fitted), number=1)[["terms", "value"]]
      terms    value
    0    wt  3.21725
    """


@generic
def extract_preprocessor(x: Any, *args: str) -> PreprocessorInput:
    """Return the preprocessor of a workflow, as it was given.

    For the trained recipe of a fitted workflow, use `extract_recipe`.

    Parameters
    ----------
    {workflows.extraction_source}

    Returns
    -------
    str, Recipe or Variables
        The formula, the untrained recipe or the selected variables.

    Examples
    --------
    >>> extract_preprocessor(workflow("mpg ~ wt", linear_reg()))
    'mpg ~ wt'
    """


@generic
def extract_postprocessor(x: Any, *args: str, estimated: bool = False) -> Tailor:
    """Return the tailor of a workflow, by default as it was given.

    It differs from `extract_tailor` only in the default of `estimated`.

    Parameters
    ----------
    {workflows.extraction_source}
    estimated : bool, default False
        Whether to return the fitted tailor, which needs a fitted workflow.

    Returns
    -------
    Tailor
        The unfitted or fitted tailor.

    Examples
    --------
    >>> extract_postprocessor(workflow(postprocessor=tailor() >> adjust_numeric_range(0)))
    ── tailor ──────────────────────────────────────────────────────────────────────
    A regression postprocessor with 1 adjustment:
    <BLANKLINE>
    • Constrain numeric predictions to be between [0, Inf].
    """


@generic
def extract_tailor(x: Any, *args: str, estimated: bool = True) -> Tailor:
    """Return the fitted tailor of a workflow.

    `predict` applies it to a frame of predictions, and `tidy` lists its adjustments.

    Parameters
    ----------
    {workflows.extraction_source}
    estimated : bool, default True
        Whether to return the fitted tailor, which needs a fitted workflow. For a workflow set, the default
        is False.

    Returns
    -------
    Tailor
        The fitted or unfitted tailor.

    Examples
    --------
    >>> flow = workflow("mpg ~ wt", linear_reg(), tailor() >> adjust_numeric_range(0))
    >>> flow >> fit(load_data("mtcars")) >> extract_tailor()
    ── tailor ──────────────────────────────────────────────────────────────────────
    A regression postprocessor with 1 adjustment:
    <BLANKLINE>
    • Constrain numeric predictions to be between [0, Inf]. [trained]
    """


@implements(extract_tailor, Workflow)
def _extract_workflow_tailor(x: Workflow, estimated: bool = True) -> Tailor:
    if x.postprocessor is None:
        raise UsageError("The workflow has no postprocessor. Add one with add_tailor().")
    if not check_bool("estimated", estimated):
        return x.postprocessor
    stage = get_model_fit(x).postprocessor
    assert stage is not None
    return stage.state


implements(extract_postprocessor, Workflow)(lambda x, estimated=False: _extract_workflow_tailor(x, estimated))


def drop_model_columns(x: Workflow, table: Table) -> Table:
    """Drop the columns that the model's own formula computes, which the preprocessor does not output."""
    stages = get_model_fit(x).pipeline.stages[len(x.steps) + 1 :]
    return table.drop({name for stage in stages for name in stage.written_columns})


def _get_baked_schema(x: Workflow) -> Table:
    return drop_model_columns(x, Table(get_model_fit(x).model.layout.schema, np.arange(0)))


@implements(extract_fit_parsnip, Workflow)
def _extract_workflow_model_fit(x: Workflow) -> ModelFit:
    fitted = get_model_fit(x).drop_postprocessor()
    if not isinstance(x.preprocessor, Recipe):
        return fitted
    schema = _get_baked_schema(x).columns
    source = SourceNode(roles={name: column.roles for name, column in schema.items()})
    source_stage = FittedStage(source, schema, frozenset(schema), frozenset())
    return fitted.replace(
        pipeline=FittedPipeline([source_stage, *fitted.pipeline.stages[len(x.steps) + 1 :]])
    )


@implements(extract_recipe, Workflow)
def _extract_workflow_recipe(x: Workflow, estimated: bool = True) -> Recipe:
    if not isinstance(x.preprocessor, Recipe):
        raise UsageError(f"The workflow has no recipe; its preprocessor is: {x.preprocessor_kind}.")
    if not check_bool("estimated", estimated):
        return x.preprocessor
    fitted = get_model_fit(x)
    pipeline = FittedPipeline(fitted.pipeline.stages[: len(x.steps) + 1])
    return x.preprocessor.replace(
        training=RecipeFitState(pipeline, _get_baked_schema(x), False, fitted.training_row_count)
    )


@implements(extract_preprocessor, Workflow)
def _extract_workflow_preprocessor(x: Workflow) -> PreprocessorInput:
    if x.preprocessor is None:
        raise UsageError("The workflow has no preprocessor.")
    return x.preprocessor.text if isinstance(x.preprocessor, Formula) else x.preprocessor


def _finalize_parameters(x: Any, parameters: Any) -> Any:
    values, tuning_ids = to_parameter_dict(parameters), [tunable.id for tunable in x.get_tunables()]
    missing_ids = [id for id in tuning_ids if id not in values]
    unknown_names = [name for name in values if name not in tuning_ids and not str(name).startswith(".")]
    # A partial set of values is valid, unless an unknown name suggests a misspelling.
    if missing_ids and unknown_names:
        raise ArgumentError(
            f"`parameters` has {format_list(unknown_names)}, but no value for {format_list(missing_ids)}."
        )
    return x.substitute_parameters(values)


@verb(Workflow)
def finalize_workflow(x: Workflow, parameters: ParameterValues) -> Workflow:
    """Replace the `tune()` markers of a workflow with values.

    Call it after tuning, and pass the result to `fit` or `last_fit`. It covers the recipe, the model and the
    tailor.

    Parameters
    ----------
    {workflows.x}
    {workflows.parameters}

    {workflows.returns_workflow}

    See Also
    --------
    select_best, fit_best

    Examples
    --------
    >>> flow = workflow("mpg ~ .", decision_tree("regression", min_n=tune()))
    >>> flow >> finalize_workflow({"min_n": 5}) >> extract_spec_parsnip()
    Decision Tree Model Specification (regression)
    <BLANKLINE>
    Main Arguments:
      min_n = 5
    <BLANKLINE>
    Computational engine: rpart
    """
    return _finalize_parameters(x, parameters)


@verb(ModelSpec)
def finalize_model(x: ModelSpec, parameters: ParameterValues) -> ModelSpec:
    """Replace the `tune()` markers of a model with values.

    It covers the main and the engine arguments. For a model in a workflow, use `finalize_workflow`.

    Parameters
    ----------
    x : ModelSpec
        The model specification.
    {workflows.parameters}

    Returns
    -------
    ModelSpec
        A new specification with the values.

    Examples
    --------
    >>> decision_tree("regression", min_n=tune()) >> finalize_model({"min_n": 5})
    Decision Tree Model Specification (regression)
    <BLANKLINE>
    Main Arguments:
      min_n = 5
    <BLANKLINE>
    Computational engine: rpart
    """
    return _finalize_parameters(x, parameters)


@verb(Tailor)
def finalize_tailor(x: Tailor, parameters: ParameterValues) -> Tailor:
    """Replace the `tune()` markers of a tailor with values.

    For a tailor in a workflow, use `finalize_workflow`.

    Parameters
    ----------
    {workflows.tailor}
    {workflows.parameters}

    Returns
    -------
    Tailor
        A new tailor with the values.

    Examples
    --------
    >>> tailor() >> adjust_probability_threshold(tune()) >> finalize_tailor({"threshold": 0.3})
    ── tailor ──────────────────────────────────────────────────────────────────────
    A binary postprocessor with 1 adjustment:
    <BLANKLINE>
    • Adjust probability threshold to 0.3.
    """
    return _finalize_parameters(x, parameters)


@verb(Recipe)
def finalize_recipe(x: Recipe, parameters: ParameterValues) -> Recipe:
    """Replace the `tune()` markers of a recipe with values.

    The result can go to `prep`. For a recipe in a workflow, use `finalize_workflow`.

    Parameters
    ----------
    x : Recipe
        The recipe.
    {workflows.parameters}

    Returns
    -------
    Recipe
        A new recipe with the values.

    Examples
    --------
    >>> steps = recipe("mpg ~ wt", load_data("mtcars")) >> step_poly(_.wt, degree=tune())
    >>> list(steps >> finalize_recipe({"degree": 2}) >> prep() >> juice())
    ['mpg', 'wt_poly_1', 'wt_poly_2']
    """
    return _finalize_parameters(x, parameters)
