"""Plots of the progress of a race or an iterative search."""

from typing import Any

import pandas as pd

from tidymod.core.errors import UsageError
from tidymod.core.validation import check_number
from tidymod.dsl.aliases import Plot
from tidymod.dsl.pipe import verb
from tidymod.plots.layout import compute_integer_breaks, make_size_theme
from tidymod.plots.tuning import SEARCH_PLOTS, to_search_scale
from tidymod.tuning.collecting import concat_cells
from tidymod.tuning.metric_keys import get_metric_label, match_metric
from tidymod.tuning.results import TuneResults


@verb(TuneResults)
def plot_race(x: TuneResults) -> Plot:
    """Plot the progress of a race.

    Each line is one candidate's running mean of the first metric, and ends at the stage of its elimination.

    Parameters
    ----------
    x : TuneResults
        The result of `tune_race_anova` or `tune_race_win_loss`.

    Returns
    -------
    ggplot
        The plot. Its `data` has the columns `.config`, `mean`, `n` and `stage`.

    See Also
    --------
    tune_race_anova, tune_race_win_loss

    Examples
    --------
    >>> set_seed(1)
    >>> folds = vfold_cv(load_data("mtcars"), v=5)
    >>> knn = workflow("mpg ~ wt", nearest_neighbor("regression", neighbors=tune()))
    >>> plot = knn >> tune_race_anova(folds, grid=tibble(neighbors=[1, 5, 20])) >> plot_race()

    """
    import plotnine as p9

    if ".order" not in x.columns:
        raise UsageError("plot_race() needs the results of tune_race_anova() or tune_race_win_loss().")
    metric = x.metadata.metrics[0]
    table = concat_cells(x, ".metrics").assign(
        stage=x[".order"].to_numpy().repeat([len(cell) for cell in x[".metrics"]])
    )
    table = table[match_metric(table, metric)].dropna(subset=".estimate").sort_values(["stage", ".config"])
    estimates = table.groupby(".config")[".estimate"]
    counts = estimates.cumcount() + 1
    path = table.assign(mean=estimates.cumsum() / counts, n=counts)
    return (
        p9.ggplot(path[[".config", "mean", "n", "stage"]].reset_index(drop=True))
        + p9.geom_line(p9.aes("stage", "mean", color=".config"), alpha=0.6, show_legend=False)
        + p9.scale_x_continuous(breaks=compute_integer_breaks)
        + p9.labs(x="Analysis Stage", y=get_metric_label(metric))
    )


def _check_iterative(means: pd.DataFrame, type: str) -> None:
    if ".iter" not in means.columns:
        raise UsageError(f'type="{type}" needs the results of tune_bayes() or tune_sim_anneal().')


def _plot_by_iteration(table: pd.DataFrame, value_column: str, panel_column: str) -> Any:
    import plotnine as p9

    plot = (
        p9.ggplot(table, p9.aes(".iter", value_column))
        + p9.geom_point()
        + p9.scale_x_continuous(breaks=compute_integer_breaks)
    )
    if (panel_count := table[panel_column].nunique()) > 1:
        plot += make_size_theme(min_height=1.3 * panel_count)
        return plot + p9.facet_wrap(panel_column, scales="free_y", ncol=1) + p9.labs(x="Iteration", y="")
    return plot + p9.labs(x="Iteration", y=table[panel_column].iloc[0])


def _plot_performance(results: TuneResults, means: pd.DataFrame, width: float | None = None) -> Any:
    """Plot each iteration's mean metrics, with 95% intervals unless `width` is 0."""
    import plotnine as p9
    from scipy.special import stdtrit

    _check_iterative(means, "performance")
    width = means[".iter"].max() / 75 if width is None else check_number("width", width, 0)
    margin = stdtrit(means["n"].to_numpy() - 1, 0.975) * means["std_err"]
    means = means.assign(metric=means[".metric"], lower=means["mean"] - margin, upper=means["mean"] + margin)
    plot = _plot_by_iteration(means, "mean", "metric")
    bars = means.dropna(subset="lower")
    if width and len(bars):
        plot += p9.geom_errorbar(p9.aes(ymin="lower", ymax="upper"), data=bars, width=width)
    return plot


def _plot_parameters(results: TuneResults, means: pd.DataFrame) -> Any:
    """Plot the value of each numeric parameter at each iteration, on its search scale."""
    _check_iterative(means, "parameters")
    candidates, panels = means.drop_duplicates(".config"), []
    for id in results.metadata.parameter_ids:
        if candidates[id].dtype.kind in "fi":
            name, values = to_search_scale(results, id, candidates[id])
            panels.append(pd.DataFrame({".iter": candidates[".iter"], "name": name, "value": values}))
    if not panels:
        raise UsageError('type="parameters" draws numeric parameters, and these results have none.')
    return _plot_by_iteration(pd.concat(panels, ignore_index=True), "value", "name")


SEARCH_PLOTS.update(performance=_plot_performance, parameters=_plot_parameters)
