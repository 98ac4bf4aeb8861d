"""xgboost's table of importance measures."""

import pandas as pd

from tidymod.core.errors import UsageError
from tidymod.dsl.pipe import verb
from tidymod.models.model_fit import ModelFit
from tidymod.models.reports import call_engine_report
from tidymod.workflows.fitting import get_model_fit
from tidymod.workflows.workflow import Workflow

_MEASURES = {"Gain": "total_gain", "Cover": "total_cover", "Frequency": "weight"}


@verb(ModelFit, Workflow)
def xgb_importance(model: ModelFit | Workflow) -> pd.DataFrame:
    """Return xgboost's three measures of each predictor's importance.

    Unlike R's `xgb.importance`, it takes the fit and not the booster, which lacks the predictors' names.

    Parameters
    ----------
    model : ModelFit or Workflow
        A `boost_tree` that was fitted with the xgboost engine.

    Returns
    -------
    DataFrame
        A row for each predictor that has a split, by decreasing gain. The columns are `Feature` and its
        fractions of the total `Gain`, of the `Cover`, which counts the rows at the splits, and of the
        number of splits, `Frequency`.

    See Also
    --------
    vi

    Examples
    --------
    >>> fitted = boost_tree(mode="regression", trees=5) >> fit("mpg ~ wt + hp", load_data("mtcars"))
    >>> xgb_importance(fitted).round(2)
      Feature  Gain  Cover  Frequency
    0      wt  0.73   0.56       0.56
    1      hp  0.27   0.44       0.44

    """
    fit = get_model_fit(model)
    if fit.spec.engine != "xgboost" or fit.model.state.is_linear:
        raise UsageError(
            f"xgb_importance() needs xgboost's trees, not a fit of {fit.node.describe_location()}. Use vi()."
        )
    booster = call_engine_report(fit, "extract")
    totals = pd.DataFrame(
        {name: booster.get_score(importance_type=measure) for name, measure in _MEASURES.items()}
    )
    # The booster calls its columns f0, f1 and so on.
    features = [fit.model.predictor_names[int(name[1:])] for name in totals.index]
    table = (totals / totals.sum()).assign(Feature=features)[["Feature", *_MEASURES]]
    return table.sort_values("Gain", ascending=False, kind="stable", ignore_index=True)
