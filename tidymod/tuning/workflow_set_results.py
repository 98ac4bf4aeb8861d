"""Collects and ranks the results of a workflow set."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, UsageError, warn
from tidymod.core.validation import check_bool
from tidymod.dsl.pipe import implements, verb
from tidymod.grids.parameters import extract_parameter_dials, extract_parameter_set_dials
from tidymod.models.reports import extract_spec_parsnip
from tidymod.models.spec import ParameterValues
from tidymod.resampling.resample_set import have_same_rows
from tidymod.scoring.metric import Metric
from tidymod.targets.survival import EVAL_TIME_KEY
from tidymod.tuning import selection
from tidymod.tuning.collecting import (
    collect_extracts,
    collect_metrics,
    collect_notes,
    collect_predictions,
    compute_mean_metrics,
)
from tidymod.tuning.metric_keys import get_key_names, get_metric_key, resolve_metric
from tidymod.tuning.rescoring import rank_means, restrict_means
from tidymod.tuning.results import TuneResults, check_same_scale
from tidymod.tuning.selection import extract_workflow, fit_best, fit_candidate
from tidymod.tuning.workflow_sets import WorkflowSet
from tidymod.workflows.fitting import (
    extract_postprocessor,
    extract_preprocessor,
    extract_recipe,
    extract_tailor,
)
from tidymod.workflows.workflow import Workflow


@verb(WorkflowSet)
def extract_workflow_set_result(x: WorkflowSet, id: str) -> TuneResults:
    """Return the results of one workflow in a set.

    Use it to call `select_best`, `show_best` or `autoplot` for that workflow's candidates.

    Parameters
    ----------
    x : WorkflowSet
        A workflow set after `workflow_map`.
    id : str
        The workflow's `wflow_id`.

    Returns
    -------
    TuneResults
        The results, as the tuning function returned them.

    Examples
    --------
    >>> set_seed(1)
    >>> screen = workflow_set({"wt": "mpg ~ wt", "hp": "mpg ~ hp"}, {"lm": linear_reg()})
    >>> screen = screen >> workflow_map(resamples=vfold_cv(load_data("mtcars"), v=3))
    >>> collect_metrics(extract_workflow_set_result(screen, "wt_lm")).round(2)
      .metric .estimator  mean  n  std_err          .config
    0    rmse   standard  3.13  3     0.63  pre0_mod0_post0
    1     rsq   standard  0.78  3     0.05  pre0_mod0_post0
    """
    return x.iloc[[x.get_row_index(id)]].get_results()[id]


@implements(extract_workflow, WorkflowSet)
def _extract_set_workflow(x: WorkflowSet, id: str) -> Workflow:
    return x["info"].iloc[x.get_row_index(id)]["workflow"].iloc[0]


def _delegate_to_workflow(extract: Any, **default_options: Any) -> None:
    implements(extract, WorkflowSet)(
        lambda x, id, *args, **options: extract(
            _extract_set_workflow(x, id), *args, **(default_options | options)
        )
    )


for _verb in (
    extract_preprocessor,
    extract_postprocessor,
    extract_spec_parsnip,
    extract_parameter_set_dials,
    extract_parameter_dials,
):
    _delegate_to_workflow(_verb)
_delegate_to_workflow(extract_recipe, estimated=False)
_delegate_to_workflow(extract_tailor, estimated=False)


def _concat_workflow_frames(
    x: WorkflowSet, results: dict[str, TuneResults], collect_frame: Callable[[TuneResults], pd.DataFrame]
) -> pd.DataFrame:
    """Concatenate each workflow's frame, with the workflow's labels instead of its parameters."""
    frames = []
    for id, result in results.items():
        info, frame = x["info"].iloc[x.get_row_index(id)].iloc[0], collect_frame(result)
        label_columns = {
            "wflow_id": id,
            ".config": frame[".config"],
            "preproc": info["preproc"],
            "model": info["model"],
        }
        values = frame.drop(columns=[*result.metadata.parameter_ids, ".config"])
        frames.append(pd.DataFrame(label_columns | dict(values.items())))
    return pd.concat(frames, ignore_index=True)


@implements(collect_metrics, WorkflowSet)
def _collect_set_metrics(x: WorkflowSet, *, summarize: bool = True) -> pd.DataFrame:
    results = x.get_results()
    check_same_scale(results, "collect_metrics()")
    return _concat_workflow_frames(x, results, lambda result: collect_metrics(result, summarize=summarize))


@implements(collect_predictions, WorkflowSet)
def _collect_set_predictions(
    x: WorkflowSet,
    *,
    summarize: bool = True,
    parameters: ParameterValues | None = None,
    select_best: bool = False,
    metric: str | None = None,
    eval_time: float | None = None,
) -> pd.DataFrame:
    if check_bool("select_best", select_best) and parameters is not None:
        raise ArgumentError("Pass `parameters` or select_best=True, not both.")
    if not select_best and (metric is not None or eval_time is not None):
        warn("`metric` and `eval_time` are ignored, because they apply only with select_best=True.")

    def collect_frame(result: TuneResults) -> pd.DataFrame:
        selected_parameters = parameters
        if select_best:
            selected_parameters = selection.select_best(
                result, resolve_metric(result.metadata.metrics, metric, False, eval_time)
            )
        return collect_predictions(result, summarize=summarize, parameters=selected_parameters)

    results = x.get_results()
    check_same_scale(results, "collect_predictions()")
    return _concat_workflow_frames(x, results, collect_frame)


def _register_set_collector(collect: Any) -> None:
    def collect_by_workflow(x: WorkflowSet) -> pd.DataFrame:
        frames = {
            id: collect(result).drop(columns=list(result.metadata.parameter_ids), errors="ignore")
            for id, result in x.get_results().items()
        }
        return pd.concat(frames, names=["wflow_id"]).reset_index(level=0).reset_index(drop=True)

    implements(collect, WorkflowSet)(collect_by_workflow)


_register_set_collector(collect_extracts)
_register_set_collector(collect_notes)


def check_same_resamples(results: dict[str, TuneResults], function_name: str) -> None:
    """Raise if `results` were not all scored on the same splits."""
    (name, first_splits), *others = (
        (id, result.drop_duplicates(result.id_columns).sort_values(result.id_columns)["splits"].tolist())
        for id, result in results.items()
    )
    for other_name, other_splits in others:
        if not have_same_rows(first_splits, other_splits):
            raise DataError(
                f"{function_name} needs every model scored on the same resamples, but those of {name!r} and "
                f"{other_name!r} differ. Make the resamples once, and rerun each model on them."
            )


def _get_shared_metrics(results: dict[str, TuneResults]) -> tuple[Metric, ...]:
    first, *others = (result.metadata.metrics for result in results.values())
    other_keys = [set(map(get_metric_key, metrics)) for metrics in others]
    return tuple(metric for metric in first if all(get_metric_key(metric) in keys for keys in other_keys))


def resolve_ranking_metric(
    results: dict[str, TuneResults], name: str | None, eval_time: float | None = None
) -> Metric:
    if not (shared := _get_shared_metrics(results)):
        raise UsageError("The workflows have no metric in common. Rerun them with the same `metrics`.")
    return resolve_metric(shared, name, should_warn=False, eval_time=eval_time)


@verb(WorkflowSet)
def rank_results(
    x: WorkflowSet, rank_metric: str | None = None, eval_time: float | None = None, select_best: bool = False
) -> pd.DataFrame:
    """Rank the candidates of every workflow in a set.

    The workflows must share their resamples and the scale of their outcome. Candidates that were scored on
    fewer resamples rank last. Where candidates omit different rows, the metrics are from the rows that all
    of them predicted.

    Parameters
    ----------
    x : WorkflowSet
        A workflow set after `workflow_map`.
    rank_metric : str, optional
        The metric to rank by. The default is the first that all workflows have.
    eval_time : float, optional
        The evaluation time to rank by, for a metric that has a value at each time. If it is given, only
        the rows at that time are returned. By default the first time decides.
    select_best : bool, default False
        Whether to keep only each workflow's best candidate.

    Returns
    -------
    DataFrame
        A row for each candidate and metric, best first, with the columns `wflow_id`, `.config`, `.metric`,
        `mean`, `std_err`, `n`, `preprocessor`, `model` and `rank`.

    Examples
    --------
    >>> set_seed(1)
    >>> screen = workflow_set({"wt": "mpg ~ wt", "hp": "mpg ~ hp"}, {"lm": linear_reg()})
    >>> screen = screen >> workflow_map(resamples=vfold_cv(load_data("mtcars"), v=3))
    >>> rank_results(screen)[["wflow_id", ".metric", "mean", "rank"]].round(2)
      wflow_id .metric  mean  rank
    0    wt_lm    rmse  3.13     1
    1    wt_lm     rsq  0.78     1
    2    hp_lm    rmse  4.22     2
    3    hp_lm     rsq  0.60     2
    """
    results = x.get_results()
    check_same_scale(results, "rank_results()")
    check_same_resamples(results, "rank_results()")
    metric = resolve_ranking_metric(results, rank_metric, eval_time)
    means = _concat_workflow_frames(x, results, collect_metrics).rename(columns={"preproc": "preprocessor"})
    table = rank_means(means, results, metric)[0][["wflow_id", ".config"]]
    table = table.drop_duplicates("wflow_id") if check_bool("select_best", select_best) else table
    means = restrict_means(means, results, _get_shared_metrics(results))
    if eval_time is not None and metric.eval_time is not None:
        means = means[means[EVAL_TIME_KEY] == metric.eval_time]
    ranks = table.assign(rank=np.arange(1, len(table) + 1)).merge(means, on=["wflow_id", ".config"])
    key_names = get_key_names([metric for result in results.values() for metric in result.metadata.metrics])
    columns = [
        "wflow_id",
        ".config",
        ".metric",
        *(name for name in key_names if name != EVAL_TIME_KEY),
        "mean",
        "std_err",
        "n",
        EVAL_TIME_KEY,
        "preprocessor",
        "model",
        "rank",
    ]
    return ranks[[name for name in columns if name in ranks]]


@implements(fit_best, WorkflowSet)
def _fit_best_workflow(
    x: WorkflowSet,
    *,
    metric: str | None = None,
    eval_time: float | None = None,
    add_validation_set: bool | None = None,
) -> Workflow:
    id, config = rank_results(x, metric, eval_time, select_best=True)[["wflow_id", ".config"]].iloc[0]
    result = extract_workflow_set_result(x, id)
    means = compute_mean_metrics(result)
    best = means.loc[means[".config"] == config, [*result.metadata.parameter_ids, ".config"]].head(1)
    return fit_candidate(result, _extract_set_workflow(x, id), best, add_validation_set)
