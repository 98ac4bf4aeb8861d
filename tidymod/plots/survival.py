"""The plot of Kaplan-Meier curves."""

from typing import TYPE_CHECKING

import pandas as pd

from tidymod.core.validation import check_bool
from tidymod.dsl.generics import autoplot
from tidymod.dsl.pipe import implements
from tidymod.models.kaplan_meier import SurvFit
from tidymod.plots.text import escape_label

if TYPE_CHECKING:
    from plotnine import ggplot


def _build_steps(table: pd.DataFrame) -> pd.DataFrame:
    """Return the corners of one curve and its bounds, from time 0."""
    values = table[["estimate", "conf.low", "conf.high"]].set_axis(["estimate", "lower", "upper"], axis=1)
    before = values.shift(fill_value=1.0).assign(time=table["time"])
    corners = pd.concat([before, values.assign(time=table["time"])]).sort_index(kind="stable")
    return pd.concat([before.head(1).assign(time=0.0), corners])


@implements(autoplot, SurvFit)
def _plot_survfit(object: SurvFit, conf_int: bool = True, censor: bool = True) -> ggplot:
    import plotnine as p9

    tables = {escape_label(label): table for label, table in object.split_by_stratum().items()}

    def concat_curves(frames: list[pd.DataFrame]) -> pd.DataFrame:
        labeled = [frame.assign(strata=label) for label, frame in zip(tables, frames, strict=True)]
        return pd.concat(labeled, ignore_index=True).astype({"strata": pd.CategoricalDtype(list(tables))})

    steps = concat_curves([_build_steps(table) for table in tables.values()])
    plot = p9.ggplot(steps, p9.aes("time", "estimate"))
    if "strata" in object.table:
        plot += [p9.aes(color="strata", fill="strata"), p9.labs(color="", fill="")]
    if check_bool("conf_int", conf_int) and len(bounded := steps.dropna()):
        plot += p9.geom_ribbon(p9.aes(ymin="lower", ymax="upper"), bounded, alpha=0.2, color="none")
    marks = concat_curves([table[table["n.censor"] > 0] for table in tables.values()])
    if check_bool("censor", censor) and len(marks):
        plot += p9.geom_point(data=marks, shape="+", size=2.5, show_legend=False)
    return plot + p9.geom_path() + p9.expand_limits(y=(0, 1)) + p9.labs(x="Time", y="Survival probability")
