"""`autoplot` of a model stack."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from tidymod.core.errors import ArgumentError, DataError
from tidymod.core.validation import check_choice, check_integer
from tidymod.dsl.generics import autoplot, tidy
from tidymod.dsl.pipe import implements
from tidymod.ensembles.model_stack import ModelStack
from tidymod.plots.layout import make_bar_size_theme
from tidymod.plots.text import escape_label_columns

if TYPE_CHECKING:
    from plotnine import ggplot


@implements(autoplot, ModelStack)
def plot_stack(object: ModelStack, type: str = "performance", n: int | None = None) -> ggplot:
    """Plot metrics by penalty ("performance") or member count ("members"), or the top `n` "weights"."""
    import plotnine as p9

    if check_choice("type", type, ("performance", "members", "weights")) == "weights":
        return _plot_weights(object, n)
    if n is not None:
        raise ArgumentError('`n` applies only to type="weights".')
    table = object.metrics.assign(mixture=lambda table: table["mixture"].map("{:g}".format))
    table["metric"] = table[".metric"]  # plotnine reads a facet's name as an expression
    color_mapping = {"color": "mixture"} if table["mixture"].nunique() > 1 else {}
    facets = p9.facet_wrap("metric", scales="free_y", ncol=1)
    if type == "members":
        is_member_count = table[".metric"] == "num_members"
        sizes = table.loc[is_member_count, [".config", "mean"]].rename(columns={"mean": "num_members"})
        plot = p9.ggplot(
            table[~is_member_count].merge(sizes, on=".config"), p9.aes("num_members", "mean", **color_mapping)
        )
        return plot + p9.geom_point() + facets + p9.labs(x="Average number of members")
    plot = p9.ggplot(table, p9.aes("penalty", "mean", **color_mapping)) + p9.geom_point() + facets
    plot += p9.geom_vline(xintercept=object.penalty, linetype="dashed")
    if table["penalty"].nunique() > 1:
        plot += p9.geom_path()
    return plot + p9.scale_x_log10() if table["penalty"].min() > 0 else plot


def _plot_weights(stack: ModelStack, n: int | None) -> Any:
    import plotnine as p9

    table = tidy(stack).rename(columns={"member": "terms", "type": "model"})
    if table.empty:
        raise DataError("The stack has no members to draw. Blend it with a smaller `penalty`.")
    table = table if n is None else table.head(check_integer("n", n, 1))
    table = escape_label_columns(table, "terms", "class")
    table["member"] = pd.Categorical(table["terms"], table["terms"].unique()[::-1])
    plot = (
        p9.ggplot(table, p9.aes("weight", "member", fill="model"))
        # Tiles draw horizontal bars without coord_flip(), so added layers have the weight on x.
        + p9.geom_tile(p9.aes(x="weight / 2", width="abs(weight)"), height=0.9)
        + p9.geom_vline(xintercept=0)
        + p9.labs(x="Stacking Coefficient", y="Member", title=f"penalty = {stack.penalty:.3g}")
        + make_bar_size_theme(table["terms"].nunique())
    )
    return plot + p9.facet_wrap("class") if "class" in table else plot
