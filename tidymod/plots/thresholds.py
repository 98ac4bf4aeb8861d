"""The plot of `threshold_perf`."""

from typing import TYPE_CHECKING

import pandas as pd

from tidymod.data.factor_levels import format_level
from tidymod.dsl.generics import autoplot
from tidymod.dsl.pipe import implements
from tidymod.plots.layout import make_panel_size_theme
from tidymod.plots.text import escape_label_columns
from tidymod.uncertainty.thresholds import ThresholdMetrics

if TYPE_CHECKING:
    from plotnine import ggplot


@implements(autoplot, ThresholdMetrics)
def plot_threshold_metrics(object: ThresholdMetrics) -> ggplot:
    import plotnine as p9

    table = pd.DataFrame(object).dropna(subset=".estimate")
    keys = table[[name for name in object.metadata if name in table]].to_numpy("object")
    columns = {
        "threshold": table[".threshold"],
        "estimate": table[".estimate"],
        "metric": table[".metric"],
        "panel": [
            ", ".join("NA" if pd.isna(value) else format_level(value) for value in key) for key in keys
        ],
    }
    lines = escape_label_columns(pd.DataFrame(columns), "metric", "panel")
    plot = p9.ggplot(lines, p9.aes("threshold", "estimate", color="metric"))
    plot += p9.geom_line() if lines["threshold"].nunique() > 1 else p9.geom_point()
    plot += p9.labs(x="Probability threshold", y="Estimate", color="Metric")
    if (panel_count := lines["panel"].nunique()) == 1:
        return plot
    return plot + p9.facet_wrap("panel") + make_panel_size_theme(panel_count)
