"""Selects the best candidate of tuning results, and fits it."""

from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, UsageError, format_list, warn
from tidymod.core.validation import check_bool, check_integer, check_number
from tidymod.dataframes.rows import arrange
from tidymod.dsl.aliases import Expression
from tidymod.dsl.pipe import generic, implements, verb
from tidymod.grids.parameters import (
    ParameterSet,
    extract_parameter_dials,
    extract_parameter_set_dials,
    get_parameter_by_id,
)
from tidymod.models.reports import extract_fit_engine, extract_spec_parsnip
from tidymod.models.spec import ParameterValues
from tidymod.scoring.metric import Metric
from tidymod.tuning.collecting import compute_mean_metrics
from tidymod.tuning.metric_keys import resolve_metric
from tidymod.tuning.rescoring import rank_means, to_losses
from tidymod.tuning.results import TuneResults
from tidymod.workflows.fitting import (
    extract_fit_parsnip,
    extract_postprocessor,
    extract_preprocessor,
    extract_recipe,
    extract_tailor,
    finalize_workflow,
    fit_with_calibration_split,
)
from tidymod.workflows.mold import extract_mold
from tidymod.workflows.workflow import Workflow


def _rank_candidates(
    x: TuneResults, metric: str | Metric | None, eval_time: float | None
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the candidates, best first, and the losses of the leading ones, which are comparable."""
    ranking_metric = resolve_metric(x.metadata.metrics, metric, eval_time=eval_time)
    table, comparable_count = rank_means(compute_mean_metrics(x), {"": x}, ranking_metric)
    return table, to_losses(ranking_metric, table["mean"].head(comparable_count))


@verb(TuneResults)
def show_best(
    x: TuneResults, metric: str | Metric | None = None, n: int = 5, *, eval_time: float | None = None
) -> pd.DataFrame:
    """Return the best candidates with their mean metric.

    Candidates that were scored on fewer resamples rank last, and a race omits them. Where candidates omit
    different rows, the metric is from the rows that all of them predicted, with a warning.

    Parameters
    ----------
    {tuning.results}
    {tuning.metric}
    {survival.ranking_time}
    n : int, default 5
        The maximum number of candidates. `math.inf` returns all.

    Returns
    -------
    DataFrame
        The rows of `collect_metrics` for `metric`, best first.

    See Also
    --------
    select_best

    Examples
    --------
    >>> set_seed(1)
    >>> folds = vfold_cv(load_data("mtcars"), v=3)
    >>> flow = workflow("mpg ~ wt", nearest_neighbor("regression", neighbors=tune()))
    >>> results = tune_grid(flow, folds, grid=tibble(neighbors=[2, 5, 10]))
    >>> show_best(results, metric="rmse", n=2).round(2)
       neighbors .metric .estimator  mean  n  std_err          .config
    0          5    rmse   standard  3.22  3     0.51  pre0_mod2_post0
    1         10    rmse   standard  3.53  3     0.59  pre0_mod3_post0
    """
    table, losses = _rank_candidates(x, metric, eval_time)
    count = check_integer("n", n, 1) if n != np.inf else len(table)
    return table.head(min(count, len(losses)) if x.metadata.kind == "race" else count)


def _get_first_candidate(x: TuneResults, table: pd.DataFrame) -> pd.DataFrame:
    return table[[*x.metadata.parameter_ids, ".config"]].head(1).reset_index(drop=True)


@verb(TuneResults)
def select_best(
    x: TuneResults, metric: str | Metric | None = None, eval_time: float | None = None
) -> pd.DataFrame:
    """Return the parameters of the candidate with the best mean metric.

    Candidates are compared on the same resamples and the same assessment rows.

    Parameters
    ----------
    {tuning.results}
    {tuning.metric}
    {survival.ranking_time}

    {tuning.returns_candidate}

    See Also
    --------
    select_by_one_std_err, select_by_pct_loss, show_best, fit_best

    Examples
    --------
    >>> set_seed(1)
    >>> folds = vfold_cv(load_data("mtcars"), v=3)
    >>> flow = workflow("mpg ~ wt", nearest_neighbor("regression", neighbors=tune()))
    >>> results = tune_grid(flow, folds, grid=tibble(neighbors=[2, 5, 10]))
    >>> select_best(results, metric="rmse")
       neighbors          .config
    0          5  pre0_mod2_post0
    """
    return _get_first_candidate(x, _rank_candidates(x, metric, eval_time)[0])


def _warn_if_more_complex(
    best: pd.DataFrame, selected: pd.DataFrame, order: tuple[Any, ...], is_lower_simpler: dict[str, bool]
) -> None:
    """Warn if `order` sorts a parameter from complex to simple, and so skips the best candidate."""
    for name, is_ascending in is_lower_simpler.items():
        best_value, selected_value = best[name].iloc[0], selected[name].iloc[0]
        if best[name].dtype.kind not in "fiu" or best_value == selected_value:
            continue
        # Two rows that differ in this parameter alone show whether `order` prefers the selected value.
        pair = best.take([0, 0]).reset_index(drop=True).assign(**{name: [best_value, selected_value]})
        is_preferred = arrange(pair, *order)[name].iloc[0] == selected_value
        if is_preferred and (selected_value > best_value) == is_ascending:
            warn(
                f"The sort order selects {name}={selected_value:g}, which is a more complex model than the "
                f"best candidate's {name}={best_value:g}. Sort from simple to complex, with "
                f"{f'_.{name}' if is_ascending else f'desc(_.{name})'}."
            )


def _select_simplest_candidate(x: TuneResults, table: pd.DataFrame, order: tuple[Any, ...]) -> pd.DataFrame:
    """Return the parameters of the simplest candidate in `table`, whose first row is the best candidate."""
    best, table = table.head(1), table.sort_values(".config", kind="stable")
    objects = {} if x.metadata.parameters is None else x.metadata.parameters.objects
    is_lower_simpler = {
        id: parameter.simpler == "lower"
        for id, parameter in objects.items()
        if parameter is not None and parameter.simpler
    }
    if order:
        selected = _get_first_candidate(x, arrange(table, *order))
        _warn_if_more_complex(best, selected, order, is_lower_simpler)
        return selected
    if not is_lower_simpler:
        raise ArgumentError(
            f"Pass `order` to sort {format_list(x.metadata.parameter_ids)} from simple to complex, as in "
            "desc(_.penalty)."
        )
    return _get_first_candidate(
        x, table.sort_values(list(is_lower_simpler), ascending=list(is_lower_simpler.values()), kind="stable")
    )


@verb(TuneResults)
def select_by_one_std_err(
    x: TuneResults, *order: Expression, metric: str | Metric | None = None, eval_time: float | None = None
) -> pd.DataFrame:
    """Return the simplest candidate within one standard error of the best.

    A difference below the best candidate's standard error may be noise, so this rule prefers a model that is
    less likely to overfit. It needs at least two resamples.

    Parameters
    ----------
    {tuning.results}
    {tuning.order}
    {tuning.metric}
    {survival.ranking_time}

    {tuning.returns_candidate}

    See Also
    --------
    select_best, select_by_pct_loss

    Examples
    --------
    >>> set_seed(1)
    >>> folds = vfold_cv(load_data("mtcars"), v=3)
    >>> flow = workflow("mpg ~ wt", nearest_neighbor("regression", neighbors=tune()))
    >>> results = tune_grid(flow, folds, grid=tibble(neighbors=[2, 5, 10]))
    >>> select_by_one_std_err(results, desc(_.neighbors), metric="rmse")
       neighbors          .config
    0         10  pre0_mod3_post0
    """
    table, losses = _rank_candidates(x, metric, eval_time)
    standard_error = table["std_err"].iloc[0]
    if np.isnan(standard_error):
        raise DataError("A standard error needs two resamples or more. Use select_by_pct_loss().")
    return _select_simplest_candidate(x, table.head(len(losses))[losses <= losses[0] + standard_error], order)


@verb(TuneResults)
def select_by_pct_loss(
    x: TuneResults,
    *order: Expression,
    metric: str | Metric | None = None,
    eval_time: float | None = None,
    limit: float = 2,
) -> pd.DataFrame:
    """Return the simplest candidate whose metric is within a percentage of the best.

    It trades a small, stated loss of performance for a simpler model, and works with a single resample.

    Parameters
    ----------
    {tuning.results}
    {tuning.order}
    {tuning.metric}
    {survival.ranking_time}
    limit : float, default 2
        The loss must be less than this percentage of the best mean.

    {tuning.returns_candidate}

    See Also
    --------
    select_best, select_by_one_std_err

    Examples
    --------
    >>> set_seed(1)
    >>> folds = vfold_cv(load_data("mtcars"), v=3)
    >>> flow = workflow("mpg ~ wt", nearest_neighbor("regression", neighbors=tune()))
    >>> results = tune_grid(flow, folds, grid=tibble(neighbors=[2, 5, 10]))
    >>> select_by_pct_loss(results, desc(_.neighbors), metric="rmse", limit=20)
       neighbors          .config
    0         10  pre0_mod3_post0
    """
    table, losses = _rank_candidates(x, metric, eval_time)
    excess, max_excess = losses - losses[0], abs(losses[0]) * check_number("limit", limit, 0) / 100
    return _select_simplest_candidate(
        x, table.head(len(losses))[(excess < max_excess) | (losses == losses[0])], order
    )


@generic
def extract_workflow(x: Any, *args: str, **options: Any) -> Workflow:
    """Return the workflow of results or of a workflow set.

    After `last_fit` it is the fitted workflow, which can predict and be saved. Otherwise it is the workflow
    as it was given, with any `tune()` markers.

    Parameters
    ----------
    x : TuneResults or WorkflowSet
        The result of `last_fit`, results that were run with `save_workflow=True`, or a workflow set.
    *args : str
        For a workflow set, the `id` of the workflow.
    **options
        For a workflow set, `id` as a keyword.

    Returns
    -------
    Workflow
        The workflow.

    Examples
    --------
    >>> results = last_fit(linear_reg(), "mpg ~ wt", initial_split(load_data("mtcars")))
    >>> is_trained_workflow(extract_workflow(results))
    True
    """


@implements(extract_workflow, TuneResults)
def _extract_result_workflow(x: TuneResults) -> Workflow:
    if ".workflow" in x.columns:
        return x[".workflow"].iloc[0]
    if x.metadata.workflow is None:
        raise UsageError("These results have no workflow. Rerun with control_grid(save_workflow=True).")
    return x.metadata.workflow


def _delegate_to_workflow(extract: Any) -> None:
    implements(extract, TuneResults)(lambda x, **options: extract(_extract_result_workflow(x), **options))


for _verb in (
    extract_fit_engine,
    extract_fit_parsnip,
    extract_preprocessor,
    extract_postprocessor,
    extract_tailor,
    extract_recipe,
    extract_spec_parsnip,
    extract_mold,
):
    _delegate_to_workflow(_verb)


@implements(extract_parameter_set_dials, TuneResults)
def _extract_result_parameters(x: TuneResults) -> ParameterSet:
    if x.metadata.parameters is None:
        raise UsageError("Nothing was tuned in these results.")
    return x.metadata.parameters


implements(extract_parameter_dials, TuneResults)(
    lambda x, parameter: get_parameter_by_id(_extract_result_parameters(x), parameter)
)


@generic
def fit_best(x: Any, **options: Any) -> Workflow:
    """Fit the best candidate on all the rows that were resampled.

    It combines `select_best`, `finalize_workflow` and `fit`.

    Parameters
    ----------
    x : TuneResults or WorkflowSet
        Results that were run with `save_workflow=True`, or a workflow set after `workflow_map`, of which the
        best workflow is fitted.
    **options
        The options below.

    Other Parameters
    ----------------
    metric : str, optional
        The metric to rank by. The default is the first.
    {survival.ranking_time}
    add_validation_set : bool, optional
        For results on a validation set, whether to fit on the validation rows as well. As in R, the default
        is False after `validation_set`, and True after `validation_split`.
    parameters : DataFrame or dict, optional
        For `TuneResults`, the candidate to fit instead of the best.
    verbose : bool, default False
        For `TuneResults`, whether to print the candidate.

    Returns
    -------
    Workflow
        The fitted workflow.

    Examples
    --------
    >>> set_seed(1)
    >>> folds = vfold_cv(load_data("mtcars"), v=3)
    >>> flow = workflow("mpg ~ wt", nearest_neighbor("regression", neighbors=tune()))
    >>> results = tune_grid(flow, folds, grid=3, control=control_grid(save_workflow=True))
    >>> predict(fit_best(results), tibble(wt=[3.0])).round(1)
       .pred
    0   21.0
    """


def get_resampled_data(x: TuneResults, add_validation_set: bool | None = None) -> pd.DataFrame:
    """Return the rows for a final fit, which never include a test set."""
    split = x["splits"].iloc[0]
    if "Validation" not in split.partition_names:
        if add_validation_set is not None:
            raise ArgumentError("`add_validation_set` applies only to results on a validation set.")
        return split.data
    if add_validation_set is None or check_bool("add_validation_set", add_validation_set):
        return split.data.take(np.concatenate([split.in_id, split.out_id]))
    return split.get_analysis_frame()


def fit_candidate(
    x: TuneResults, workflow: Workflow, parameters: Any, add_validation_set: bool | None
) -> Workflow:
    if add_validation_set is None and x.metadata.scheme == "validation_set":
        add_validation_set = False
    data = get_resampled_data(x, add_validation_set)
    return fit_with_calibration_split(
        finalize_workflow(workflow, parameters), data, x["splits"].iloc[0].dependence
    )


@implements(fit_best, TuneResults)
def _fit_best_candidate(
    x: TuneResults,
    *,
    metric: str | Metric | None = None,
    eval_time: float | None = None,
    parameters: ParameterValues | None = None,
    verbose: bool = False,
    add_validation_set: bool | None = None,
) -> Workflow:
    workflow = _extract_result_workflow(x)
    if parameters is None:
        parameters = select_best(x, resolve_metric(x.metadata.metrics, metric, False, eval_time))
    if verbose:
        print(f"Fitting with:\n{parameters}")
    return fit_candidate(x, workflow, parameters, add_validation_set)
