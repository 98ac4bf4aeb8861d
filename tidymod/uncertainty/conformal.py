"""Conformal prediction intervals for any regression model, from its errors on held-out rows."""

import math
from typing import ClassVar

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, UsageError, format_count, warn
from tidymod.core.frozen import Frozen, NotCallable
from tidymod.core.validation import check_choice, check_number
from tidymod.data.pandas_interop import check_frame
from tidymod.dsl.generics import predict
from tidymod.dsl.pipe import implements, verb
from tidymod.models.model_fit import ModelFit
from tidymod.models.outcome_scale import invert_outcome_transforms
from tidymod.models.partitions import accept_dask_frames
from tidymod.models.spec import ParameterValues
from tidymod.targets.prediction_types import LOWER_COLUMN, NUMERIC_COLUMN, UPPER_COLUMN
from tidymod.targets.requests import NUMERIC
from tidymod.tuning.collecting import concat_cells, filter_by_parameters
from tidymod.tuning.results import TuneResults
from tidymod.workflows.calibration_rows import read_outcome_values
from tidymod.workflows.fitting import get_model_fit
from tidymod.workflows.workflow import Workflow


class ConformalInference(NotCallable, Frozen):
    fits: tuple[ModelFit, ...]
    errors: np.ndarray  # absolute and sorted, on the model's scale
    title: ClassVar[str]
    columns: ClassVar[tuple[str, ...]]
    noun: ClassVar[str] = "conformal intervals"

    def compute_margin(self, level: float) -> float:
        raise NotImplementedError

    def __repr__(self) -> str:
        spec = self.fits[0].spec
        return (
            f"{self.title}\nmodel: {spec.model} (engine = {spec.engine})\n"
            f"{format_count(len(self.fits), 'fit')} and "
            f"{format_count(len(self.errors), 'held-out error')}\n\n"
            "predict(object, new_data, level) gives the intervals."
        )


class SplitConformal(ConformalInference):
    title = "Split conformal inference"
    columns = (NUMERIC_COLUMN, LOWER_COLUMN, UPPER_COLUMN)

    def compute_margin(self, level: float) -> float:
        rank = max(math.ceil(level * (len(self.errors) + 1) - 1e-9), 1)
        if rank <= len(self.errors):
            return self.errors[rank - 1]
        warn(
            f"A level of {level:g} needs {math.ceil(level / (1 - level) - 1e-9):,} calibration rows, but "
            f"there are {len(self.errors):,}, so the intervals are infinite."
        )
        return math.inf


class CrossConformal(ConformalInference):
    title = "Conformal inference by cross-validation"
    columns = (LOWER_COLUMN, NUMERIC_COLUMN, UPPER_COLUMN)

    def compute_margin(self, level: float) -> float:
        return float(np.quantile(self.errors, level))


def predict_numeric_values(fitted: ModelFit, frame: pd.DataFrame) -> np.ndarray:
    return fitted.predict_frame(frame, [NUMERIC])[0][NUMERIC]


def check_regression_fit(fitted: ModelFit) -> ModelFit:
    if NUMERIC.type not in fitted.spec.mode_definition.default_prediction_types:
        raise UsageError(f"Conformal intervals are for regression, but this model is for {fitted.spec.mode}.")
    return fitted


def _compute_holdout_errors(fitted: ModelFit, frame: pd.DataFrame) -> np.ndarray:
    check_regression_fit(fitted)
    return np.abs(read_outcome_values(fitted, frame, "cal_data") - predict_numeric_values(fitted, frame))


def sort_complete_errors(errors: np.ndarray) -> np.ndarray:
    observed = np.sort(errors[~np.isnan(errors)])
    if not len(observed):
        raise DataError("No held-out row has both an outcome and a prediction, so no error can be measured.")
    if len(observed) < len(errors):
        warn(
            f"Dropped {format_count(len(errors) - len(observed), 'held-out row')} with no outcome or "
            "prediction."
        )
    return observed


@verb(Workflow, ModelFit)
def int_conformal_split(object: Workflow | ModelFit, cal_data: pd.DataFrame) -> ConformalInference:
    """Prepare prediction intervals from a regression model's errors on held-out rows.

    The half-width of every interval is a quantile of the absolute errors. On average over rows like those
    of `cal_data`, the intervals cover at least the fraction `level` of the outcomes, whatever the model.

    Parameters
    ----------
    object : Workflow or ModelFit
        A fitted regression model.
    cal_data : DataFrame
        Rows with outcomes, from which neither the model nor its tailor has learned.

    Returns
    -------
    ConformalInference
        `predict(result, new_data, level=0.95)` gives `.pred`, `.pred_lower` and `.pred_upper`. It also
        takes `scale="original"`.

    See Also
    --------
    int_conformal_cv, int_conformal_quantile

    Examples
    --------
    >>> set_seed(1)
    >>> split = initial_split(load_data("mtcars"), prop=0.5)
    >>> fitted = workflow("mpg ~ wt", linear_reg()) >> fit(training(split))
    >>> fitted >> int_conformal_split(testing(split)) >> predict(tibble(wt=[2.5, 3.5]), level=0.8)
           .pred  .pred_lower  .pred_upper
    0  24.658448    17.425514    31.891382
    1  16.843400     9.610466    24.076334

    """
    fitted = get_model_fit(object)
    return SplitConformal(
        (fitted,), sort_complete_errors(_compute_holdout_errors(fitted, check_frame(cal_data, "cal_data")))
    )


@verb(TuneResults)
def int_conformal_cv(object: TuneResults, parameters: ParameterValues | None = None) -> ConformalInference:
    """Prepare prediction intervals from the fits and errors of cross-validation.

    Each interval is centered on the mean prediction of the folds' fits, and its half-width is a quantile of
    their absolute assessment errors. It needs no calibration set. Its coverage is near `level`, without a
    guarantee.

    Parameters
    ----------
    object : TuneResults
        Regression results that were run with `control_resamples(extract=lambda x: x)`.
    parameters : DataFrame or dict, optional
        After tuning, the candidate to use, as from `select_best`.

    Returns
    -------
    ConformalInference
        `predict(result, new_data, level=0.95)` gives `.pred_lower`, `.pred` and `.pred_upper`. It also
        takes `scale="original"`.

    See Also
    --------
    int_conformal_split

    Examples
    --------
    >>> set_seed(1)
    >>> folds = vfold_cv(load_data("mtcars"), v=4)
    >>> keep_fits = control_resamples(extract=lambda x: x)
    >>> results = workflow("mpg ~ wt", linear_reg()) >> fit_resamples(folds, control=keep_fits)
    >>> int_conformal_cv(results) >> predict(tibble(wt=[2.5, 3.5]), level=0.8)
       .pred_lower      .pred  .pred_upper
    0    20.208401  23.916804    27.625207
    1    14.842171  18.550573    22.258976

    """
    hint = "Rerun with control_resamples(extract=lambda x: x)."
    if ".extracts" not in object.columns:
        raise UsageError(f"These results kept no fitted workflows. {hint}")
    if (is_apparent := (object["id"] == "Apparent").to_numpy()).all():
        raise UsageError("The apparent split holds out no rows, so it gives no intervals. Use vfold_cv().")
    indexed = object.assign(id=np.arange(len(object)))[~is_apparent]
    extracts = filter_by_parameters(object, concat_cells(indexed, ".extracts"), parameters)
    if (candidate_count := extracts[".config"].nunique()) > 1:
        raise ArgumentError(
            f"Intervals are for one candidate, not {candidate_count}. Pass `parameters` from select_best()."
        )
    if not all(isinstance(extract, Workflow) for extract in extracts[".extracts"]):
        raise UsageError(f"These results' extracts are not the fitted workflows. {hint}")
    if "fold cross-validation" not in object.metadata.description:
        warn(
            "These intervals are meant for v-fold cross-validation. With other resamples, "
            "check their coverage."
        )
    fits = tuple(map(get_model_fit, extracts[".extracts"]))
    splits = object["splits"].iloc[extracts["id"].to_numpy()]
    errors = [
        _compute_holdout_errors(fitted, split.get_assessment_frame())
        for fitted, split in zip(fits, splits, strict=True)
    ]
    return CrossConformal(fits, sort_complete_errors(np.concatenate(errors)))


@implements(predict, ConformalInference)
@accept_dask_frames(lambda intervals: intervals.fits)
def _predict_intervals(
    object: ConformalInference, new_data: pd.DataFrame, level: float = 0.95, *, scale: str = "transformed"
) -> pd.DataFrame:
    frame = check_frame(new_data, "new_data")
    use_original_scale = check_choice("scale", scale, ("transformed", "original")) == "original"
    margin = object.compute_margin(check_number("level", level, 0, 1, inclusive=False))
    total = np.zeros((3, len(frame)))
    for fitted in object.fits:
        values = predict_numeric_values(fitted, frame) + np.array([[0], [-margin], [margin]])
        # Invert per fit, as each fit's outcome steps were trained on different rows.
        total += (
            [invert_outcome_transforms(fitted.pipeline, fitted.outcome.name, row) for row in values]
            if use_original_scale
            else values
        )
    center, *bounds = total / len(object.fits)
    columns = {NUMERIC_COLUMN: center, LOWER_COLUMN: np.minimum(*bounds), UPPER_COLUMN: np.maximum(*bounds)}
    return pd.DataFrame({name: columns[name] for name in object.columns}, frame.index)
