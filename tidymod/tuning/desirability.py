"""Selects candidates by several metrics and parameters at once."""

import pandas as pd

from tidymod.core.validation import check_integer, check_number
from tidymod.dsl.pipe import verb
from tidymod.scoring.goals import Goal, check_goals, compute_desirabilities, get_goal_inputs
from tidymod.tuning.collecting import compute_mean_metrics
from tidymod.tuning.metric_keys import match_metric, resolve_metric, select_eval_times
from tidymod.tuning.rescoring import rank_means
from tidymod.tuning.results import TuneResults


def _collect_comparable_means(
    x: TuneResults, goals: tuple[Goal, ...], eval_time: float | None
) -> pd.DataFrame:
    """Return a row for each candidate that is comparable on the goals' metrics, with a column per metric."""
    means, goal_inputs = compute_mean_metrics(x), get_goal_inputs(goals)
    table = means[[*x.metadata.parameter_ids, ".config"]].drop_duplicates(".config")
    metrics = x.metadata.metrics
    if eval_time is not None:
        metrics = select_eval_times(metrics, check_number("eval_time", eval_time, 0))
    for name in sorted({metric.name for metric in metrics}):
        variants = tuple(metric for metric in metrics if metric.name == name)
        is_goal = name in goal_inputs
        if is_goal:
            ranked, comparable_count = rank_means(means, {"": x}, resolve_metric(variants, name))
            rows = ranked.head(comparable_count)
        else:
            rows = means[match_metric(means, variants[0])]
        values = rows[[".config", "mean"]].rename(columns={"mean": name})
        table = table.merge(values, how="inner" if is_goal else "left", on=".config")
    return table.reset_index(drop=True)


@verb(TuneResults)
def show_best_desirability(
    x: TuneResults, *goals: Goal, n: int = 5, eval_time: float | None = None
) -> pd.DataFrame:
    """Return the candidates that are best by several goals together.

    Each goal maps a mean metric or a tuning parameter to a desirability from 0 to 1, and candidates are
    ranked by the geometric mean of those. Candidates that a race eliminated, or that failed on some
    resamples, are left out.

    Parameters
    ----------
    x : TuneResults
        The results of a search.
    {scoring.goals}
    n : int, default 5
        The number of candidates. Those that tie with the last one are included too.
    eval_time : float or None, default None
        The time at which dynamic survival metrics are read. None uses the first.

    Returns
    -------
    DataFrame
        The parameters, `.config`, the mean of each metric, a column for each goal (such as `.d_min_rmse`)
        and `.d_overall`, best first.

    See Also
    --------
    select_best_desirability, show_best, d_overall

    Examples
    --------
    >>> set_seed(1)
    >>> flow = workflow("mpg ~ hp", nearest_neighbor("regression", neighbors=tune()))
    >>> results = tune_grid(flow, vfold_cv(load_data("mtcars"), v=3), grid=4)
    >>> show_best_desirability(results, minimize(rmse), maximize(rsq), n=2)[["neighbors", ".d_overall"]]
       neighbors  .d_overall
    0          1    1.000000
    1          6    0.469073

    """
    goals, count = check_goals("goals", goals), check_integer("n", n, 1)
    table = _collect_comparable_means(x, goals, eval_time)
    table = table.join(compute_desirabilities(goals, table))
    is_shown = table[".d_overall"].rank(method="min", ascending=False, na_option="bottom") <= count
    return table[is_shown].sort_values(".d_overall", ascending=False, kind="stable", ignore_index=True)


@verb(TuneResults)
def select_best_desirability(x: TuneResults, *goals: Goal, eval_time: float | None = None) -> pd.DataFrame:
    """Return the parameters of the candidate that is best by several goals together.

    It is the first candidate of `show_best_desirability`. Pass it to `finalize_workflow`.

    Parameters
    ----------
    x : TuneResults
        The results of a search.
    {scoring.goals}
    eval_time : float or None, default None
        The time at which dynamic survival metrics are read. None uses the first.

    Returns
    -------
    DataFrame
        One row, with the parameters and `.config`.

    See Also
    --------
    show_best_desirability, select_best

    Examples
    --------
    >>> set_seed(1)
    >>> flow = workflow("mpg ~ hp", nearest_neighbor("regression", neighbors=tune()))
    >>> results = tune_grid(flow, vfold_cv(load_data("mtcars"), v=3), grid=4)
    >>> select_best_desirability(results, minimize(rmse, scale=2), maximize(_.neighbors))
       neighbors          .config
    0          6  pre0_mod2_post0

    """
    best = show_best_desirability(x, *goals, n=1, eval_time=eval_time)
    return best[[*x.metadata.parameter_ids, ".config"]].head(1)
