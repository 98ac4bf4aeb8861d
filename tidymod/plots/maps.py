"""`autoplot` of spatial splits: the rows at their locations, colored by partition or by fold."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tidymod.dsl.generics import autoplot
from tidymod.dsl.pipe import implements
from tidymod.plots.layout import compute_sparse_breaks
from tidymod.plots.text import escape_label
from tidymod.resampling.locations import Locations, SpatialSplit
from tidymod.resampling.resample_set import ResampleSet

if TYPE_CHECKING:
    from plotnine import ggplot

_PARTITION_COLORS = ("#0072B2", "#E69F00", "#BBBBBB")
_MAX_LEGEND_ENTRIES = 20


def _plot_locations(points: pd.DataFrame, locations: Locations, color: str, title: str | None) -> Any:
    import plotnine as p9

    # A degree of longitude shrinks with the cosine of the latitude.
    ratio = 1 / max(np.cos(np.radians(points["y"].mean())), 0.1) if locations.is_lat_lon else 1
    x_label, y_label = map(escape_label, locations.names)
    return (
        p9.ggplot(points, p9.aes("x", "y", color=color))
        + p9.geom_point(size=1, alpha=0.7)
        + p9.scale_x_continuous(breaks=compute_sparse_breaks)
        + p9.coord_fixed(ratio)
        + p9.labs(x=x_label, y=y_label, title=escape_label(title))
    )


@implements(autoplot, SpatialSplit)
def _plot_spatial_split(object: SpatialSplit) -> ggplot:
    import plotnine as p9

    first, second = object.partition_names
    labels = [first, "Assessment" if second == "Assess" else second, "Buffer"]
    codes = np.full(len(object.data), 2)
    codes[object.in_id], codes[object.out_id] = 0, 1
    points = pd.DataFrame(object.locations.coordinates, columns=["x", "y"])
    points["Data"] = pd.Categorical.from_codes(codes, pd.Index(labels)).remove_unused_categories()
    colors = dict(zip(labels, _PARTITION_COLORS, strict=True))
    return _plot_locations(points, object.locations, "Data", None) + p9.scale_color_manual(values=colors)


def plot_spatial_folds(resamples: ResampleSet) -> ggplot:
    """Map each split's assessment rows, with a panel for each repeat."""
    import plotnine as p9

    locations, rows_by_split = resamples["splits"].iloc[0].locations, [s.out_id for s in resamples["splits"]]
    points = pd.DataFrame(locations.coordinates[np.concatenate(rows_by_split)], columns=["x", "y"])
    *repeat_columns, fold_column = resamples.id_columns
    for label, name in (("Fold", fold_column), *(("Repeat", name) for name in repeat_columns)):
        points[label] = resamples[name].to_numpy().repeat(list(map(len, rows_by_split)))
    plot = _plot_locations(points, locations, "Fold", resamples.description)
    if points["Fold"].nunique() > _MAX_LEGEND_ENTRIES:
        plot += p9.theme(legend_position="none")
    return plot + p9.facet_wrap("Repeat") if repeat_columns else plot
