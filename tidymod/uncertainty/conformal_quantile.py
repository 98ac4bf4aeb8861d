"""Conformalized quantile regression (Romano, Patterson and Candes, 2019): intervals of varying width."""

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, UsageError, format_count
from tidymod.core.validation import check_choice, check_number
from tidymod.data.pandas_interop import check_frame
from tidymod.dsl.generics import predict
from tidymod.dsl.pipe import implements, verb
from tidymod.formulas.design import combine_invalid_masks
from tidymod.models.checks import check_count
from tidymod.models.engine import QUANTILE, TrainedModel
from tidymod.models.model_fit import ModelFit
from tidymod.models.model_node import ModelNode
from tidymod.models.outcome_scale import invert_outcome_transforms
from tidymod.models.partitions import accept_dask_frames
from tidymod.models.spec import ModelSpec, set_mode
from tidymod.models.types import rand_forest
from tidymod.plan.fitted_pipeline import FittedPipeline, FittedStage
from tidymod.targets.quantiles import QuantileOutcome
from tidymod.targets.requests import make_request
from tidymod.uncertainty.conformal import (
    SplitConformal,
    check_regression_fit,
    predict_numeric_values,
    sort_complete_errors,
)
from tidymod.workflows.calibration_rows import read_outcome_values
from tidymod.workflows.fitting import get_model_fit
from tidymod.workflows.workflow import Workflow


class QuantileConformal(SplitConformal):
    """`errors` are the distances of outcomes outside the forest's intervals, and are negative inside them."""

    quantile_fit: ModelFit
    level: float

    def __repr__(self) -> str:
        spec = self.fits[0].spec
        return (
            "Split conformal inference via quantile regression\n"
            f"model: {spec.model} (engine = {spec.engine})\n"
            f"{format_count(len(self.errors), 'calibration row')} and a level of {self.level:g}\n\n"
            "predict(object, new_data) gives the intervals."
        )


def _fit_after_preprocessing(fitted: ModelFit, spec: ModelSpec, frame: pd.DataFrame) -> ModelFit:
    """Return a fit of the quantile regression `spec` that shares the trained preprocessing of `fitted`."""
    design = fitted.build_design(frame)
    y = np.append(read_outcome_values(fitted, frame, "train_data"), np.nan)[design.row_indices]
    invalid_masks = {**design.find_invalid_rows(allow_missing=True), fitted.outcome.name: ~np.isfinite(y)}
    rows = np.flatnonzero(~combine_invalid_masks(invalid_masks))
    if not len(rows) or not design.columns:
        raise DataError("`train_data` needs at least one predictor, and one row with an outcome.")
    design = design.take(rows)
    design.y = y[rows]
    node = ModelNode(spec, spec.engine_definition)
    outcome = QuantileOutcome(fitted.outcome.name, **spec.mode_args)
    model = TrainedModel(node.engine.fit(design, **spec.arguments), spec.arguments, design.layout, outcome)
    stages = [*fitted.drop_postprocessor().pipeline.stages[:-1], FittedStage(node, model)]
    return ModelFit(FittedPipeline(stages), len(rows))


def _predict_bounds(quantile_fit: ModelFit, frame: pd.DataFrame) -> np.ndarray:
    request = make_request("quantile")
    return quantile_fit.predict_frame(frame, [request])[0][request].T


@verb(Workflow, ModelFit)
def int_conformal_quantile(
    object: Workflow | ModelFit,
    train_data: pd.DataFrame,
    cal_data: pd.DataFrame,
    level: float = 0.95,
    *,
    ntree: int = 500,
    mtry: int | None = None,
    nodesize: int = 5,
) -> QuantileConformal:
    """Prepare prediction intervals whose width depends on the predictors.

    A quantile regression forest is fitted to the preprocessed `train_data`. Its intervals are widened or
    narrowed by one margin, so that on average over rows like those of `cal_data` they cover at least the
    fraction `level` of the outcomes. An interval need not contain the model's own prediction.

    Parameters
    ----------
    object : Workflow or ModelFit
        A fitted regression model.
    train_data : DataFrame
        The rows that `object` was fitted to, before preprocessing.
    cal_data : DataFrame
        Other rows with outcomes, from which the model has not learned.
    level : float, default 0.95
        The coverage. It is set here, and not in `predict`.
    ntree : int, default 500
        The number of trees in the forest.
    mtry : int, optional
        The number of predictors that each split tries. The default is a third of them.
    nodesize : int, default 5
        The size at or below which a node is not split.

    Returns
    -------
    QuantileConformal
        `predict(result, new_data)` gives `.pred`, `.pred_lower` and `.pred_upper`. It also takes
        `scale="original"`.

    See Also
    --------
    int_conformal_split, int_conformal_cv

    Examples
    --------
    >>> set_seed(1)
    >>> split = initial_split(load_data("mtcars"), prop=0.5)
    >>> fitted = workflow("mpg ~ wt", linear_reg()) >> fit(training(split))
    >>> intervals = int_conformal_quantile(fitted, training(split), testing(split), level=0.8)
    >>> predict(intervals, tibble(wt=[2.5, 3.5])).round(1)
       .pred  .pred_lower  .pred_upper
    0   24.7         16.6         33.5
    1   16.8         12.1         22.3

    """
    fitted = check_regression_fit(get_model_fit(object))
    train_data, cal_data = check_frame(train_data, "train_data"), check_frame(cal_data, "cal_data")
    level = check_number("level", level, 0, 1, inclusive=False)
    forest = rand_forest(
        mtry=max(len(fitted.model.predictor_names) // 3, 1) if mtry is None else mtry,
        trees=check_count("ntree", ntree),
        min_n=check_count("nodesize", nodesize),
    )
    spec = set_mode(forest, QUANTILE[0], quantile_levels=[(1 - level) / 2, (1 + level) / 2])
    quantile_fit = _fit_after_preprocessing(fitted, spec, train_data)
    lower, upper = _predict_bounds(quantile_fit, cal_data)
    y = read_outcome_values(fitted, cal_data, "cal_data")
    return QuantileConformal(
        (fitted,), sort_complete_errors(np.maximum(lower - y, y - upper)), quantile_fit, level
    )


@implements(predict, QuantileConformal)
@accept_dask_frames(lambda intervals: intervals.fits)
def _predict_quantile_intervals(
    object: QuantileConformal,
    new_data: pd.DataFrame,
    level: float | None = None,
    *,
    scale: str = "transformed",
) -> pd.DataFrame:
    if level not in (None, object.level):
        raise UsageError(
            f"These intervals have the level {object.level:g}. Set it in int_conformal_quantile()."
        )
    frame, fitted = check_frame(new_data, "new_data"), object.fits[0]
    lower, upper = _predict_bounds(object.quantile_fit, frame)
    # A negative margin can narrow an interval to its midpoint, but no further.
    margin = np.maximum(object.compute_margin(object.level), (lower - upper) / 2)
    values = [predict_numeric_values(fitted, frame), lower - margin, upper + margin]
    if check_choice("scale", scale, ("transformed", "original")) == "original":
        values = [invert_outcome_transforms(fitted.pipeline, fitted.outcome.name, row) for row in values]
    center, *bounds = values
    columns = (center, np.minimum(*bounds), np.maximum(*bounds))
    return pd.DataFrame(dict(zip(object.columns, columns, strict=True)), frame.index)
