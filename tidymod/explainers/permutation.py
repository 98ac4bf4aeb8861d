"""Permutation importance: the increase in loss when a column is shuffled."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, UsageError
from tidymod.core.validation import check_choice, check_integer, make_argument_error
from tidymod.dsl.aliases import Selection
from tidymod.dsl.pipe import verb
from tidymod.explainers.explainer import MAX_REPEATS, Explainer, SummarizedExplanation
from tidymod.explainers.losses import (
    LossFunction,
    loss_cross_entropy,
    loss_one_minus_auc,
    loss_root_mean_square,
    loss_yardstick,
)
from tidymod.explainers.perturbations import Perturbation
from tidymod.rng.stream import sample_int
from tidymod.scoring.metric import Metric
from tidymod.scoring.survival_metrics import concordance_survival

FULL_MODEL_LABEL, BASELINE_LABEL = "_full_model_", "_baseline_"


class ModelParts(SummarizedExplanation):
    """`permutation` 0 holds the means."""

    noun: ClassVar[str] = "a result of model_parts()"
    key_columns = ("variable", "permutation", "dropout_loss", "label")
    metadata: str  # The name of the loss.

    def format_heading(self) -> str:
        return f"# Loss after shuffling: {self.metadata}"

    def _to_display_frame(self) -> pd.DataFrame:
        means = pd.DataFrame(self)[self["permutation"] == 0].drop(columns="permutation")
        return means.rename(columns={"dropout_loss": "mean_dropout_loss"})


def _resolve_loss_function(explainer: Explainer, loss_function: Any) -> LossFunction:
    if loss_function is None and explainer.y is not None and explainer.y.ndim == 2:  # censored times
        loss_function = concordance_survival
    if loss_function is None:
        if not explainer.adapter.outcome.levels:
            return loss_root_mean_square
        return loss_cross_entropy if explainer.target_index is None else loss_one_minus_auc
    if isinstance(loss_function, Metric):
        return loss_yardstick(loss_function, reverse=loss_function.direction == "maximize")
    if not callable(loss_function):
        raise make_argument_error(
            "loss_function", "a metric, or a function of observed and predicted values", loss_function
        )
    return loss_function


def _resolve_column_sets(explainer: Explainer, variables: Any, groups: Any) -> dict[str, list[str]]:
    if groups is None:
        return {name: [name] for name in explainer.select_columns(variables)}
    if variables is not None:
        raise ArgumentError("Give `variables` or `variable_groups`, not both.")
    if isinstance(groups, str) or not isinstance(groups, Mapping | Sequence) or not groups:
        raise make_argument_error("variable_groups", "a dict of lists of columns", groups)
    if isinstance(groups, Mapping):
        return {
            str(name): explainer.select_columns(group, "variable_groups") for name, group in groups.items()
        }
    column_sets = [explainer.select_columns(columns, "variable_groups") for columns in groups]
    return {"; ".join(names): names for names in column_sets}


def _run_permutation_round(
    explainer: Explainer, column_sets: list[list[str]], loss: LossFunction, N: Any
) -> list[float]:
    """Return the loss unpermuted, with each column set permuted, and with `y` permuted, using R's draws."""
    assert explainer.y is not None and explainer.y_hat is not None
    rows, inputs = explainer.sample_rows(N), set(explainer.adapter.inputs)
    rows = rows[~np.isnan(explainer.y[rows]).reshape(len(rows), -1).any(axis=1)]
    if not len(rows):
        raise DataError("`y` is missing in every row that was drawn.")
    observed, predicted = explainer.y[rows], explainer.y_hat[rows]
    full_loss = loss(observed, predicted)
    baseline_loss = loss(observed[sample_int(len(rows))], predicted)
    input_sets = [[name for name in names if name in inputs] for names in column_sets]

    def generate_perturbations() -> Any:
        for names in input_sets:
            shuffled = rows[sample_int(len(rows))]
            if names:
                yield Perturbation(rows, dict.fromkeys(names, shuffled))

    permuted_losses = [
        loss(observed, permuted.reshape(predicted.shape))
        for permuted in explainer.predict_perturbations(explainer.columns, generate_perturbations())
    ]
    return [
        full_loss,
        *(permuted_losses.pop(0) if names else full_loss for names in input_sets),
        baseline_loss,
    ]


@verb(Explainer)
def model_parts(
    explainer: Explainer,
    loss_function: Metric | LossFunction | None = None,
    *,
    type: str = "variable_importance",
    N: int | None = 1000,
    B: int = 10,
    variables: Selection | None = None,
    variable_groups: Mapping[str, Selection] | Sequence[Selection] | None = None,
) -> ModelParts:
    """Measure each column's importance by the loss after shuffling it.

    Shuffling a column breaks its relation to the outcome, so the loss rises most for the columns on which
    the model depends. Correlated columns can stand in for each other; shuffle them together with
    `variable_groups`.

    Parameters
    ----------
    explainer : Explainer
        The result of `explain_tidymodels`, with `y`.
    loss_function : Metric or callable, optional
        A metric, or a function of the observed and predicted values. A metric that is maximized is
        subtracted from 1. The default is `loss_root_mean_square` for numbers, `loss_one_minus_auc` for one
        class, `loss_cross_entropy` for several, and `concordance_survival` for censored times.
    type : {"variable_importance", "raw", "difference", "ratio"}, default "variable_importance"
        The first two report the loss itself. The others compare it with the loss without shuffling.
    N : int or None, default 1000
        The number of rows to sample in each round. None uses all.
    B : int, default 10
        The number of rounds.
    variables : selection, optional
        The columns to shuffle. The default is all that the explainer covers.
    variable_groups : dict or list of selections, optional
        Sets of columns to shuffle together, instead of `variables`.

    Returns
    -------
    DataFrame
        `variable`, `permutation` (0 for the means), `dropout_loss` and `label`. "_full_model_" shuffles
        nothing, and "_baseline_" shuffles the outcome. It prints the means, and `autoplot` draws it.

    See Also
    --------
    vi, model_profile

    Examples
    --------
    >>> cars = load_data("mtcars")[["mpg", "wt", "hp"]]
    >>> explainer = linear_reg() >> fit("mpg ~ .", cars) >> explain_tidymodels(cars, y="mpg")
    >>> set_seed(1)
    >>> explainer >> model_parts(B=5)
    # Loss after shuffling: root mean square
        variable  mean_dropout_loss      label
    _full_model_           2.468854 linear_reg
              hp           3.765510 linear_reg
              wt           5.453827 linear_reg
      _baseline_           7.814464 linear_reg

    """
    check_choice("type", type, ("variable_importance", "raw", "difference", "ratio"))
    if explainer.y is None:
        raise UsageError("model_parts() needs the outcomes. Give `y` to explain_tidymodels().")
    loss = _resolve_loss_function(explainer, loss_function)
    column_sets = _resolve_column_sets(explainer, variables, variable_groups)
    round_count = check_integer("B", B, 1, MAX_REPEATS)
    rounds = np.array(
        [_run_permutation_round(explainer, list(column_sets.values()), loss, N) for _ in range(round_count)],
        dtype=float,
    )
    names = np.array([FULL_MODEL_LABEL, *column_sets, BASELINE_LABEL])
    means = rounds.mean(axis=0)
    order = [0, *(1 + np.argsort(means[1:-1], kind="stable")), len(names) - 1]
    reported_count = round_count if round_count > 1 else 0
    values = np.concatenate([means[order], rounds[:reported_count].ravel()])
    with np.errstate(all="ignore"):
        if type == "ratio":
            values = values / means[0]
        elif type == "difference":
            values = values - means[0]
    columns = {
        "variable": np.concatenate([names[order], np.tile(names, reported_count)]),
        "permutation": np.arange(reported_count + 1).repeat(len(names)),
        "dropout_loss": values,
        "label": explainer.label if explainer.target_index is None else explainer.labels[0],
    }
    name = getattr(loss, "__name__", "loss").removeprefix("loss_").replace("_", " ")
    return ModelParts.build(columns, f"{name} ({type})" if type in ("ratio", "difference") else name)
