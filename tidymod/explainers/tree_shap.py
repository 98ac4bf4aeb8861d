"""Exact Shapley values of boosted trees, computed by the library that fitted them."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, UsageError
from tidymod.data.pandas_interop import check_frame
from tidymod.dsl.pipe import verb
from tidymod.explainers.explainer import Explanation, check_prediction_count
from tidymod.models.engine import TrainedModel
from tidymod.models.model_fit import ModelFit
from tidymod.targets.outcomes import ClassOutcome, NumericOutcome
from tidymod.workflows.fitting import get_model_fit
from tidymod.workflows.workflow import Workflow

BASELINE_LABEL = "(Intercept)"


class TreeShap(Explanation):
    noun: ClassVar[str] = "a result of tree_shap()"
    key_columns = (".row", "variable", "value", "contribution")
    metadata: str  # The explained quantity.

    def format_heading(self) -> str:
        return f"# Exact contributions to the {self.metadata}"


def _orient_to_classes(model: TrainedModel, contributions: np.ndarray) -> tuple[np.ndarray, Sequence[str]]:
    """Return `contributions` and the class of each output. Two classes have one output, the event's."""
    levels = model.outcome.levels
    if not levels or contributions.shape[1] > 1:
        return contributions, levels
    event = model.outcome.event
    modeled_level = 0 if model.state.first_is_event else 1
    return (contributions if modeled_level == event else -contributions), [levels[event]]


@verb(ModelFit, Workflow)
def tree_shap(object: ModelFit | Workflow, new_data: pd.DataFrame) -> TreeShap:
    """Compute the exact Shapley values of a boosted tree model, for many rows at once.

    The engine's own TreeSHAP algorithm averages over all column orders without sampling, and takes its
    reference distribution from the training rows in each node. A row's contributions sum to the model's raw
    score: the prediction on the link scale, the event's log-odds for two classes, or each class's score
    before the softmax. They refer to the preprocessed columns, and ignore any tailor.

    Parameters
    ----------
    object : ModelFit or Workflow
        A fitted regression or classification `boost_tree`, with the engine xgboost, lightgbm or catboost.
    new_data : DataFrame
        The rows to explain, before preprocessing.

    Returns
    -------
    DataFrame
        The zero-based `.row` of `new_data`, the class `.level` for a classifier, `variable`, its `value` as
        the engine received it, and `contribution`. The variable "(Intercept)" is the baseline score.
        `autoplot` draws it.

    See Also
    --------
    predict_parts, vi

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> fitted = boost_tree("regression", trees=5) >> fit("mpg ~ wt + hp", cars)
    >>> tree_shap(fitted, cars.head(1)).round(1)
    # Exact contributions to the raw prediction
     .row    variable  value  contribution
        0          wt    2.6          -0.4
        0          hp  110.0           1.2
        0 (Intercept)    NaN          20.1

    """
    fit = get_model_fit(object)
    engine, model = fit.node.engine, fit.model
    is_supported_outcome = fit.spec.mode_definition.outcome_type in (NumericOutcome, ClassOutcome)
    if not (is_supported_outcome and hasattr(engine, "compute_contributions")):
        raise UsageError(
            "tree_shap() needs a regression or classification boosted tree model, not "
            f'{fit.node.describe_location()}. Use predict_parts(type="shap").'
        )
    frame, names = check_frame(new_data, "new_data"), [*model.predictor_names, BASELINE_LABEL]
    class_count = len(model.outcome.levels)
    value_count = len(frame) * len(names) * (class_count if class_count > 2 else 1)
    check_prediction_count(4 * value_count, "Explain fewer rows at a time.")
    if not len(design := fit.build_design(frame)):
        raise DataError("`new_data` has no rows to explain.")
    flat = engine.compute_contributions(model.state, design)
    contributions, levels = _orient_to_classes(model, flat.astype(float).reshape(len(design), -1, len(names)))
    row_codes, level_codes, name_codes = np.indices(contributions.shape, np.int32).reshape(3, -1)
    values = np.column_stack([design.x, np.full(len(design), np.nan)])
    columns = {
        ".row": design.row_indices[row_codes],
        **({".level": pd.Categorical.from_codes(level_codes, pd.Index(levels))} if levels else {}),
        "variable": pd.Categorical.from_codes(name_codes, pd.Index(names)),
        "value": values[row_codes, name_codes],
        "contribution": contributions.ravel(),
    }
    quantity = (
        f"log-odds of {levels[0]}" if len(levels) == 1 else "class score" if levels else "raw prediction"
    )
    return TreeShap.build(columns, quantity)
