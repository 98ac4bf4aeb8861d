"""`autoplot` of a glmnet fit: each coefficient against the penalty."""

from typing import TYPE_CHECKING

import pandas as pd

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import check_integer, check_number
from tidymod.dsl.generics import autoplot
from tidymod.dsl.pipe import implements
from tidymod.models.penalty_path import PenaltyPath
from tidymod.plots.text import escape_label_columns

if TYPE_CHECKING:
    from plotnine import ggplot


def _separate_labels(labels: pd.DataFrame, gap: float) -> pd.DataFrame:
    """Lower each label until it is at least `gap` below the previous label in its panel."""
    labels = labels.sort_values("estimate", ascending=False)
    panels = labels["class"] if "class" in labels else pd.Series(0, labels.index)
    offsets = gap * labels.groupby(panels, observed=True).cumcount()
    shifted = (labels["estimate"] + offsets).groupby(panels, observed=True)
    return labels.assign(estimate=shifted.cummin() - offsets)


@implements(autoplot, PenaltyPath)
def plot_path(
    object: PenaltyPath, min_penalty: float = 0, best_penalty: float | None = None, top_n: int = 3
) -> ggplot:
    """Plot the path, labeling the `top_n` largest coefficients at `best_penalty` or the lowest penalty."""
    import plotnine as p9

    table = object.tidy(return_zeros=True).rename(columns={"lambda": "penalty"})
    is_plotted = (table["penalty"] >= check_number("min_penalty", min_penalty, 0)) & (table["penalty"] > 0)
    table = escape_label_columns(table[is_plotted & (table["term"] != "(Intercept)")], "term", "class")
    if table.empty:
        raise ArgumentError(
            f"No penalty of the path is above `min_penalty`; the largest is {object.penalties[0]:g}."
        )
    plot = p9.ggplot(table, p9.aes("penalty", "estimate", color="term")) + p9.geom_line(show_legend=False)
    label_penalty = table["penalty"].min()
    if best_penalty is not None:
        label_penalty = check_number("best_penalty", best_penalty, 0, inclusive=False)
        plot += p9.geom_vline(xintercept=label_penalty, linetype="dotted")
    distance = (table["penalty"] - label_penalty).abs()
    ranked = table[distance == distance.min()].sort_values("estimate", key=abs, ascending=False)
    labels = (ranked.groupby("class") if object.classes else ranked).head(check_integer("top_n", top_n, 0))
    if len(labels):
        labels = _separate_labels(labels, gap=0.07 * (table["estimate"].max() - table["estimate"].min()))
        plot += p9.geom_label(p9.aes(label="term"), labels, ha="left", size=8, show_legend=False)
    plot += p9.scale_x_log10()
    return plot + p9.facet_wrap("class") if object.classes else plot
