"""Variable importance scores, model-specific or by permutation."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.core.errors import UsageError
from tidymod.core.validation import check_bool, check_choice, make_argument_error
from tidymod.dsl.aliases import ColumnName, Selection, Vector
from tidymod.dsl.pipe import verb
from tidymod.ensembles.model_stack import ModelStack
from tidymod.explainers.explainer import Explanation, explain_tidymodels
from tidymod.explainers.permutation import model_parts
from tidymod.models.model_fit import ModelFit
from tidymod.models.reports import call_engine_report
from tidymod.scoring.metric import Metric
from tidymod.workflows.fitting import get_model_fit
from tidymod.workflows.workflow import Workflow

_PERMUTATION_HINT = 'Use method="permute", or model_parts().'


class Importance(Explanation):
    noun: ClassVar[str] = "a result of vi()"
    key_columns = ("Variable", "Importance")

    def format_heading(self) -> str:
        return "# Variable importance"


def _compute_model_importance(object: Any, options: dict[str, Any]) -> pd.DataFrame:
    if isinstance(object, ModelStack):
        raise UsageError(f"A stack has no model-specific importance. {_PERMUTATION_HINT}")
    fit = get_model_fit(object)
    if not hasattr(fit.node.engine, "importance"):
        raise UsageError(
            f"A fit of {fit.node.describe_location()} has no model-specific importance. {_PERMUTATION_HINT}"
        )
    options = {"penalty" if name in ("lambda", "lambda_") else name: value for name, value in options.items()}
    # A value taken from select_best() is a column of one row.
    options = {
        name: value.item() if isinstance(value, pd.Series) and len(value) == 1 else value
        for name, value in options.items()
    }
    scores = call_engine_report(fit, "importance", **options)
    table = pd.DataFrame(
        {"Variable": list(scores), "Importance": np.array(list(scores.values()), dtype=float)}
    )
    is_linear_estimator = fit.spec.engine == "sklearn" and not hasattr(
        call_engine_report(fit, "extract"), "feature_importances_"
    )
    if not (hasattr(fit.node.engine, "vcov") or fit.spec.engine == "glmnet" or is_linear_estimator):
        return table
    values = table["Importance"]
    return table.assign(Importance=values.abs(), Sign=np.where(values > 0, "POS", "NEG"))


@verb(ModelFit, Workflow, ModelStack)
def vi_permute(
    object: ModelFit | Workflow | ModelStack,
    train: pd.DataFrame,
    target: Vector | ColumnName,
    metric: Metric | None = None,
    nsim: int = 1,
    feature_names: Selection | None = None,
    sample_size: int | None = None,
) -> pd.DataFrame:
    """Measure each column's importance by the increase in loss after shuffling it.

    It works with any engine, and scores the columns before preprocessing. Ids and case weights are left
    out, as in `explain_tidymodels`.

    Parameters
    ----------
    object : ModelFit, Workflow or ModelStack
        The fitted model.
    train : DataFrame
        The rows to shuffle and predict.
    target : vector or column
        The outcomes, or their column of `train`.
    metric : Metric, optional
        The metric whose deterioration is measured. The default is the loss that `model_parts` uses.
    nsim : int, default 1
        The number of rounds to average.
    feature_names : selection, optional
        The columns to shuffle. The default is all.
    sample_size : int, optional
        The number of rows to sample in each round. The default is all.

    Returns
    -------
    DataFrame
        `Variable` and `Importance`, and `StDev` if `nsim` is above 1.

    See Also
    --------
    vi, model_parts

    Examples
    --------
    >>> cars = load_data("mtcars")[["mpg", "wt", "hp"]]
    >>> set_seed(1)
    >>> linear_reg() >> fit("mpg ~ .", cars) >> vi_permute(cars, "mpg", metric=rmse, nsim=5)
      Variable  Importance     StDev
    0       wt    2.984972  0.511051
    1       hp    1.296656  0.277378

    """
    if not isinstance(metric, Metric | None):
        raise make_argument_error("metric", "a metric, such as rmse", metric)
    explainer = explain_tidymodels(object, train, target)
    parts = model_parts(explainer, metric, N=sample_size, B=nsim, variables=feature_names)
    rounds = pd.DataFrame(parts).pivot(index="permutation", columns="variable", values="dropout_loss")
    increases = rounds[explainer.select_columns(feature_names)].sub(rounds["_full_model_"], axis=0)
    table = pd.DataFrame({"Variable": increases.columns.tolist(), "Importance": increases.iloc[0].to_numpy()})
    return table.assign(StDev=increases.iloc[1:].std().to_numpy()) if nsim > 1 else table


@verb(ModelFit, Workflow, ModelStack)
def vi(
    object: ModelFit | Workflow | ModelStack,
    method: str = "model",
    *,
    sort: bool = True,
    decreasing: bool = True,
    scale: bool = False,
    rank: bool = False,
    **options: Any,
) -> Importance:
    """Return the importance of each predictor of a fitted model.

    An engine's own scores cost no predictions, and refer to the columns after preprocessing. Examples are
    the size of a test statistic for lm and glm, the size of a coefficient for glmnet, and the gain for
    boosted trees.

    Parameters
    ----------
    object : ModelFit, Workflow or ModelStack
        The fitted model.
    method : {"model", "permute"}, default "model"
        Whether to use the engine's scores, or `vi_permute`, which works with any engine.
    sort : bool, default True
        Whether to sort the rows by importance.
    decreasing : bool, default True
        Whether sorting puts the most important first.
    scale : bool, default False
        Whether to rescale the scores so that the largest is 100.
    rank : bool, default False
        Whether to replace the scores by ranks, with 1 for the most important.
    **options
        For "model", glmnet takes `lambda_` or `penalty`, and earth and nnet take a `type`. For "permute",
        the arguments of `vi_permute`.

    Returns
    -------
    DataFrame
        `Variable` and `Importance`. Linear models add `Sign`, the sign of the coefficient in `tidy`.

    See Also
    --------
    vip, vi_permute, model_parts

    Examples
    --------
    >>> linear_reg() >> fit("mpg ~ wt + hp + qsec", load_data("mtcars")) >> vi()
    # Variable importance
    Variable  Importance Sign
          wt    5.790879  NEG
          hp    1.189645  NEG
        qsec    1.163043  POS

    """
    is_model_specific = check_choice("method", method, ("model", "permute")) == "model"
    table = _compute_model_importance(object, options) if is_model_specific else vi_permute(object, **options)
    if check_bool("sort", sort):
        ascending = not check_bool("decreasing", decreasing)
        table = table.sort_values("Importance", ascending=ascending, kind="stable", ignore_index=True)
    largest = table["Importance"].abs().max()
    if check_bool("scale", scale) and largest > 0:
        table[table.columns.intersection(["Importance", "StDev"])] *= 100 / largest
    if check_bool("rank", rank):
        table["Importance"] = table["Importance"].rank(method="first", ascending=False).astype(int)
    return Importance.build(table, None)
