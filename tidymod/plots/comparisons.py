"""Plots of the posteriors of resampled metrics, and of their differences."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tidymod.comparison.model import PerfMod
from tidymod.comparison.posteriors import PosteriorDifferences, PosteriorDraws
from tidymod.core.errors import ArgumentError, UsageError
from tidymod.core.validation import check_choice, check_number
from tidymod.dsl.generics import autoplot, tidy
from tidymod.dsl.pipe import implements
from tidymod.plots.layout import compute_integer_breaks, make_panel_size_theme
from tidymod.plots.text import escape_label, escape_label_columns
from tidymod.solvers.posterior.draws import compute_equal_tailed_interval, compute_rope_fractions
from tidymod.tuning.selection import to_losses

if TYPE_CHECKING:
    from plotnine import ggplot


def _rank_models(x: PerfMod, prob: float) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the models' intervals and draws, best first (lowest first if the metric is unknown)."""
    medians = np.median(x.means, axis=0)
    order = np.argsort(medians if x.metric is None else to_losses(x.metric, medians), kind="stable")
    names, draws = [escape_label(x.names[index]) for index in order], x.means[:, order]
    lower, upper = compute_equal_tailed_interval(draws, prob)
    # Plain strings get their colors in sorted order, and so the same ones as in the plot of posteriors.
    columns = {"workflow": names, "rank": np.arange(1, len(names) + 1)}
    return pd.DataFrame(columns | {".lower": lower, ".estimate": medians[order], ".upper": upper}), draws


@implements(autoplot, PerfMod)
def _plot_comparison(object: PerfMod, type: str | None = None, prob: float = 0.9, size: Any = None) -> ggplot:
    import plotnine as p9

    default_type = "intervals" if object.is_from_workflow_set else "posteriors"
    plot_type = check_choice(
        "type", default_type if type is None else type, ("intervals", "posteriors", "ROPE")
    )
    if (plot_type == "ROPE") == (size is None):
        raise ArgumentError('type="ROPE" and `size`, the smallest practical difference, need each other.')
    label = "Metric" if object.metric is None else object.metric.name
    if plot_type == "posteriors":
        return autoplot(tidy(object)) + p9.labs(x=label)
    table, draws = _rank_models(object, prob)
    if plot_type == "intervals":
        plot = p9.ggplot(table, p9.aes("rank", ".estimate", color="workflow"))
        plot += p9.geom_errorbar(p9.aes(ymin=".lower", ymax=".upper"), width=len(table) / 50)
    elif object.metric is None:
        raise UsageError(
            "A frame has no metric direction, so the best model is unknown. Use "
            "contrast_models() >> autoplot(size=)."
        )
    else:
        table["pract_equiv"] = [
            compute_rope_fractions(model_draws - draws[:, 0], size)[1] for model_draws in draws.T
        ]
        plot = p9.ggplot(table, p9.aes("rank", "pract_equiv")) + p9.geom_line(alpha=0.3) + p9.ylim(0, 1)
        label = "Probability of Practical Equivalence"
    return (
        plot
        + p9.geom_point(p9.aes(color="workflow"))
        + p9.scale_x_continuous(breaks=compute_integer_breaks((1, len(table))))
        + p9.labs(x="Workflow Rank" if object.is_from_workflow_set else "Rank", y=label)
    )


@implements(autoplot, PosteriorDraws)
def _plot_posteriors(object: PosteriorDraws) -> ggplot:
    import plotnine as p9

    plot = p9.ggplot(escape_label_columns(pd.DataFrame(object), "model"), p9.aes("posterior", color="model"))
    return plot + p9.geom_line(stat="density", trim=True) + p9.labs(y="Posterior Density")


@implements(autoplot, PosteriorDifferences)
def _plot_differences(object: PosteriorDifferences, size: float = 0) -> ggplot:
    import plotnine as p9

    table = pd.DataFrame(object)
    pairs = (table["model_1"].astype(str) + " - " + table["model_2"].astype(str)).map(escape_label)
    table["pair"] = pd.Categorical(pairs, pairs.unique())
    plot = p9.ggplot(table, p9.aes("difference")) + p9.geom_line(stat="density", trim=True)
    if check_number("size", size, 0):
        plot += p9.geom_vline(xintercept=[-size, size], linetype="dashed", alpha=0.5)
    return (
        plot + p9.facet_wrap("pair") + p9.labs(y="Posterior Density") + make_panel_size_theme(pairs.nunique())
    )
