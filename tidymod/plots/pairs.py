"""A matrix of plots for every pair of a frame's columns."""

import itertools
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError
from tidymod.data.pandas_interop import check_frame
from tidymod.dataframes.columns import select
from tidymod.dataframes.factors import factor
from tidymod.dataframes.verb_context import frame_verb
from tidymod.dsl.aliases import Frame, Plot, Selection
from tidymod.plots.layout import compute_sparse_breaks, make_size_theme
from tidymod.plots.text import escape_label

_MAX_LEVEL_COUNT = 15
_MAX_COLUMN_COUNT = 30
_BIN_COUNT = 15
_JITTER_WIDTH = 0.6
_IRRATIONAL_STEPS = (0.7548776662, 0.5698402910)  # their multiples fill the unit square evenly


class _Axis(NamedTuple):
    name: str
    positions: pd.Series  # the numbers, or a factor's level indices
    levels: list[str] | None
    limits: tuple[float, float]

    def scale_fraction(self, fraction: Any) -> Any:
        return self.limits[0] + fraction * (self.limits[1] - self.limits[0])

    def jitter_positions(self, step: float) -> pd.Series:
        """Spread a factor's rows around their level, without drawing from a random stream."""
        if self.levels is None:
            return self.positions
        return self.positions + (np.arange(len(self.positions)) * step % 1 - 0.5) * _JITTER_WIDTH


def _make_axis(name: str, column: pd.Series) -> _Axis:
    if column.dtype.kind in "iufM":
        years = column.dt.year + (column.dt.day_of_year - 1) / 366 if column.dtype.kind == "M" else column
        positions = pd.Series(years.to_numpy(float, na_value=np.nan)).replace([np.inf, -np.inf], np.nan)
        lower, upper = positions.min(), positions.max()
        limits = (lower, upper) if lower < upper else (np.nan_to_num(lower) - 1, np.nan_to_num(lower) + 1)
        return _Axis(name, positions, None, limits)
    categories = pd.Categorical(factor(column))
    levels = [escape_label(str(level)) for level in categories.categories]
    if len(levels) > _MAX_LEVEL_COUNT:
        raise ArgumentError(
            f"Column {name!r} has {len(levels):,} levels, but ggpairs() draws at most {_MAX_LEVEL_COUNT}. "
            "Leave it out of `columns`."
        )
    positions = pd.Series(categories.codes + 1.0).replace(0, np.nan)
    return _Axis(name, positions, levels, (0.5, len(levels) + 0.5))


def _make_bars(axis: _Axis, groups: pd.Series) -> pd.DataFrame:
    """Return a stacked histogram, scaled to the limits of the panel's row."""
    edges = np.linspace(*axis.limits, (_BIN_COUNT if axis.levels is None else len(axis.levels)) + 1)
    parts = dict(iter(axis.positions.groupby(groups, observed=False)))
    counts = np.array([np.histogram(part.dropna(), edges)[0] for part in parts.values()])
    heights = counts / max(counts.sum(axis=0).max(), 1)
    tops = heights.cumsum(axis=0)
    return pd.DataFrame({
        "xmin": np.tile(edges[:-1], len(parts)), "xmax": np.tile(edges[1:], len(parts)),
        "ymin": axis.scale_fraction(tops - heights).ravel(), "ymax": axis.scale_fraction(tops).ravel(),
        "group": pd.Categorical(np.repeat(list(parts), len(edges) - 1), dtype=groups.dtype),
    })  # fmt: skip


def _format_correlations(x: _Axis, y: _Axis, groups: pd.Series) -> str:
    pairs = pd.DataFrame({"x": x.positions, "y": y.positions})
    parts = list(pairs.groupby(groups, observed=True)) if groups.nunique() > 1 else []
    return "\n".join(f"{name}: {part.corr().iat[0, 1]:.3f}" for name, part in [("Corr", pairs), *parts])


def _make_layer_data(axes: list[_Axis], groups: pd.Series) -> dict[str, pd.DataFrame]:
    layers: dict[str, list[pd.DataFrame]] = {"points": [], "bars": [], "levels": [], "correlations": []}
    panel_type = pd.CategoricalDtype([axis.name for axis in axes])
    for (row_index, y), (column_index, x) in itertools.product(enumerate(axes), repeat=2):
        parts = {}
        if row_index == column_index:
            parts["bars"] = _make_bars(x, groups)
            if x.levels:
                indices = np.arange(1, len(x.levels) + 1)
                parts["levels"] = pd.DataFrame({"x": indices, "y": y.scale_fraction(0.05), "label": x.levels})
        elif row_index < column_index and x.levels is None and y.levels is None:
            center = {"x": x.scale_fraction(0.5), "y": y.scale_fraction(0.5)}
            parts["correlations"] = pd.DataFrame({**center, "label": [_format_correlations(x, y, groups)]})
        else:
            x_values, y_values = map(_Axis.jitter_positions, (x, y), _IRRATIONAL_STEPS, strict=True)
            parts["points"] = pd.DataFrame({"x": x_values, "y": y_values, "group": groups}).dropna()
        for name, part in parts.items():
            layers[name].append(part.assign(row=y.name, column=x.name))
    return {
        name: pd.concat(frames, ignore_index=True).astype({"row": panel_type, "column": panel_type})
        for name, frames in layers.items()
        if frames
    }


@frame_verb
def ggpairs(data: Frame, /, columns: Selection | None = None, color: Selection | None = None) -> Plot:
    """Plot every pair of columns in a matrix of panels.

    The diagonal has each column's histogram, and the lower triangle has scatter plots. The upper triangle
    has the Pearson correlation of each pair of numeric columns. The levels of a nominal column are at 1, 2
    and so on, are named on the diagonal, and have jittered points. A date is drawn as a year.

    Parameters
    ----------
    data : DataFrame
        The rows to plot.
    columns : selector, optional
        The columns to plot, at most 30. The default is all of them. A nominal one may have 15 levels.
    color : selector, optional
        One nominal column that colours the points and bars. Each level also gets its own correlations.

    Returns
    -------
    ggplot
        The plot.

    See Also
    --------
    correlate, rplot, skim

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> plot = cars >> ggpairs([_.mpg, _.wt, _.hp], color=_.am)
    """
    import plotnine as p9

    frame = pd.DataFrame(check_frame(data)).reset_index(drop=True)
    selected = frame if columns is None else pd.DataFrame(select(frame, columns))
    if not 1 <= selected.shape[1] <= _MAX_COLUMN_COUNT or selected.empty:
        raise ArgumentError(
            f"ggpairs() needs rows and 1 to {_MAX_COLUMN_COUNT} `columns`, but the data has "
            f"{len(selected):,} rows and {selected.shape[1]:,} selected columns."
        )
    colors = pd.DataFrame({"": ""}, frame.index) if color is None else pd.DataFrame(select(frame, color))
    if colors.shape[1] != 1:
        raise ArgumentError(f"`color` must select one column, not {colors.shape[1]}.")
    color_name = escape_label(str(colors.columns[0]))
    color_axis = _make_axis(color_name, pd.Series(factor(colors.iloc[:, 0])))
    labels = dict(enumerate(color_axis.levels or [], 1))
    groups = pd.Series(pd.Categorical(color_axis.positions.map(labels), list(labels.values())))
    if groups.hasnans:
        groups = groups.cat.set_categories(dict.fromkeys([*labels.values(), "NA"]).keys()).fillna("NA")
    axes = [_make_axis(escape_label(str(name)), column) for name, column in selected.items()]
    layers = _make_layer_data(axes, groups)
    point_color, bar_fill = ({}, {}) if color is None else ({"color": "group"}, {"fill": "group"})
    bar_mapping = p9.aes(xmin="xmin", xmax="xmax", ymin="ymin", ymax="ymax", **bar_fill)
    bar_style = {"fill": "darkgray"} if color is None else {}
    plot = p9.ggplot(layers["bars"]) + p9.geom_rect(bar_mapping, color="white", size=0.2, **bar_style)
    if "points" in layers:
        plot += p9.geom_point(p9.aes("x", "y", **point_color), layers["points"], size=0.5, alpha=0.6)
    for name, style in (("correlations", {}), ("levels", {"angle": 90, "va": "bottom"})):
        if name in layers:
            plot += p9.geom_text(p9.aes("x", "y", label="label"), layers[name], size=8, **style)
    layout = [
        p9.facet_grid("row", "column", scales="free"),
        p9.scale_x_continuous(breaks=compute_sparse_breaks),
        p9.scale_y_continuous(breaks=compute_sparse_breaks),
        p9.labs(x="", y="", color=color_name, fill=color_name),
        make_size_theme(1.5 * len(axes) + 1, 1.3 * len(axes)) or p9.theme(),
    ]
    return plot + layout
