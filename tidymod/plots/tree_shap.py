"""The summary plot of `tree_shap`."""

from typing import TYPE_CHECKING

import pandas as pd

from tidymod.core.validation import check_integer
from tidymod.dsl.generics import autoplot
from tidymod.dsl.pipe import implements
from tidymod.explainers.tree_shap import BASELINE_LABEL, TreeShap
from tidymod.plots.layout import make_bar_size_theme
from tidymod.plots.text import escape_label

if TYPE_CHECKING:
    from plotnine import ggplot


@implements(autoplot, TreeShap)
def plot_tree_shap(object: TreeShap, max_features: int = 10) -> ggplot:
    import plotnine as p9

    table = pd.DataFrame(object).astype({"variable": str})
    table = table[table["variable"] != BASELINE_LABEL]
    sizes = table["contribution"].abs().groupby(table["variable"]).mean().sort_values(kind="stable")
    names = sizes.index[-check_integer("max_features", max_features, 1) :]
    table = table[table["variable"].isin(names)]
    ranks = table.groupby("variable")["value"].rank(method="dense") - 1
    table = table.assign(
        rank=ranks / ranks.groupby(table["variable"]).transform("max").clip(lower=1),
        variable=pd.Categorical(table["variable"], names).rename_categories(escape_label),
    )
    plot = (
        p9.ggplot(table, p9.aes("contribution", "variable", color="rank"))
        + p9.geom_vline(xintercept=0, color="grey")
        + p9.geom_jitter(width=0, height=0.25, size=1, alpha=0.7, random_state=0)
        + p9.scale_color_continuous(limits=(0, 1), breaks=[0, 1], labels=["low", "high"])
        + p9.labs(x=escape_label(f"Contribution to the {object.metadata}"), y="", color="Value")
    )
    panel_count = table[".level"].nunique() if ".level" in table else 1
    if panel_count > 1:
        plot += p9.facet_wrap(".level", ncol=1, labeller=escape_label)
    return plot + make_bar_size_theme(len(names) * panel_count, panel_count)
