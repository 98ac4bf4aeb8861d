"""Plots of curves and confusion matrices, and the axes for observed against predicted values."""

from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tidymod.core.errors import UsageError
from tidymod.core.validation import check_bool, check_choice, check_number
from tidymod.data.factor_levels import format_level
from tidymod.dsl.generics import autoplot
from tidymod.dsl.pipe import implements
from tidymod.plots.layout import compute_sparse_breaks
from tidymod.plots.text import escape_label, escape_label_columns
from tidymod.scoring.confusion import ConfusionMatrix
from tidymod.scoring.curves import Curve, GainCurve, LiftCurve, PrCurve, RocCurve

if TYPE_CHECKING:
    from plotnine import coord_fixed, ggplot

type FixedCoordinates = coord_fixed


_MIN_LABELED_HEIGHT = 0.03  # A fraction of the mosaic's height.


def _build_curve_plot(curve: Curve, x: pd.Series, y: pd.Series, labels: tuple[str, str]) -> Any:
    """Return a plot without geoms, with one color per group and one panel per level."""
    import plotnine as p9

    data = pd.DataFrame({"x": x.to_numpy(), "y": y.to_numpy(), "curve": ""})
    keys = [key for key in curve.metadata or () if key in curve.columns]
    if keys:
        codes, groups = pd.MultiIndex.from_frame(pd.DataFrame(curve[keys])).factorize()
        names = np.array([escape_label("_".join(map(format_level, group))) for group in groups])
        is_numeric = all(curve[key].dtype.kind in "fi" for key in keys)  # such as evaluation times
        legend_names = names[groups.argsort()] if is_numeric else names
        data["curve"] = pd.Categorical(names[codes], pd.unique(legend_names))
    if ".level" in curve.columns:
        data["level"] = pd.Categorical(curve[".level"].to_numpy(), curve[".level"].unique())
    plot = (
        p9.ggplot(escape_label_columns(data.dropna(), "level"), p9.aes("x", "y"))
        + p9.labs(x=labels[0], y=labels[1])
        + p9.theme_bw()
    )
    if keys:
        plot += [p9.aes(color="curve"), p9.labs(color=escape_label("_".join(map(str, keys))))]
    if "level" in data:
        plot += [p9.facet_wrap("level"), p9.scale_x_continuous(breaks=compute_sparse_breaks)]
    return plot


@implements(autoplot, RocCurve)
def _plot_roc(object: RocCurve) -> ggplot:
    import plotnine as p9

    plot = _build_curve_plot(
        object, 1 - object["specificity"], object["sensitivity"], ("1 - specificity", "sensitivity")
    )
    return plot + p9.geom_path() + p9.geom_abline(linetype="dotted") + p9.coord_equal()


@implements(autoplot, PrCurve)
def _plot_pr(object: PrCurve) -> ggplot:
    import plotnine as p9

    plot = _build_curve_plot(object, object["recall"], object["precision"], ("recall", "precision"))
    return plot + p9.geom_path() + p9.coord_equal(ylim=(0, 1))


@implements(autoplot, GainCurve)
def _plot_gain(object: GainCurve) -> ggplot:
    import plotnine as p9

    plot = _build_curve_plot(
        object, object[".percent_tested"], object[".percent_found"], ("% Tested", "% Found")
    )
    # The shaded triangle is the gain of a perfect model in the group with the lowest event rate.
    last_points = object[object[".percent_tested"] == 100]
    panels = last_points[".level"].to_numpy() if ".level" in last_points else np.zeros(len(last_points))
    corners = (100 * last_points[".n_events"] / last_points[".n"]).groupby(panels).min()
    points = [(panel, *xy) for panel, x in corners.items() for xy in ((0, 0), (x, 100), (100, 100))]
    ideal = pd.DataFrame(points, columns=["level", "x", "y"])
    if "level" in plot.data:
        ideal["level"] = ideal["level"].map(escape_label).astype(plot.data["level"].dtype)
    return (
        plot
        + p9.geom_polygon(p9.aes("x", "y"), ideal, inherit_aes=False, fill="lightgrey", alpha=0.4)
        + p9.geom_line()
    )


@implements(autoplot, LiftCurve)
def _plot_lift(object: LiftCurve) -> ggplot:
    import plotnine as p9

    plot = _build_curve_plot(object, object[".percent_tested"], object[".lift"], ("% Tested", "Lift"))
    return plot + p9.geom_line() + p9.geom_hline(yintercept=1, color="grey", linetype="dashed")


@implements(autoplot, pd.api.typing.DataFrameGroupBy)
def _plot_grouped(object: pd.api.typing.DataFrameGroupBy) -> ggplot:
    """Plot curves that were concatenated and then grouped, as when comparing models."""
    if not isinstance(object.obj, Curve):
        raise UsageError("autoplot() draws a grouped frame only if it holds curves, such as roc_curve()'s.")
    keys = object.keys if isinstance(object.keys, list) else [object.keys]
    return autoplot(object.obj.build(object.obj, tuple(keys)))


def _plot_heatmap(counts: np.ndarray, labels: list[str]) -> Any:
    import plotnine as p9

    rows, columns = np.divmod(np.arange(counts.size), len(labels))
    # The fill spans the range of the counts, and is mid-grey at 60% of it.
    is_dark = counts - counts.min() > 0.6 * np.ptp(counts)
    cells = pd.DataFrame(
        {
            "Truth": pd.Categorical.from_codes(columns, labels),
            "Prediction": pd.Categorical.from_codes(len(labels) - 1 - rows, labels[::-1]),
            "Freq": counts.ravel(),
            "label": [f"{count:.10g}" for count in counts.ravel().round(2)],
            "text_color": np.where(is_dark.ravel(), "white", "black"),
        }
    )
    return (
        p9.ggplot(cells, p9.aes("Truth", "Prediction", fill="Freq"))
        + p9.geom_tile(show_legend=False)
        + p9.geom_text(p9.aes(label="label", color="text_color"), show_legend=False)
        + p9.scale_color_identity()
        + p9.scale_fill_gradient(low="#e5e5e5", high="#333333")
    )


def _compute_tile_spans(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the start and end offsets along axis 0 of tiles of these `sizes`, with small gaps."""
    totals = sizes.sum(axis=0)
    fractions = sizes / np.where(totals == 0, 1, totals)
    ends = (fractions + 0.005).cumsum(axis=0)
    return ends - fractions, ends


def _plot_mosaic(counts: np.ndarray, labels: list[str]) -> Any:
    import plotnine as p9

    (left, right) = _compute_tile_spans(counts.sum(axis=0))
    (top, bottom) = _compute_tile_spans(counts)
    edges = {"xmin": np.tile(left, len(labels)), "xmax": np.tile(right, len(labels))}
    cells = pd.DataFrame(edges | {"ymin": -bottom.ravel(), "ymax": -top.ravel()})
    cells["Prediction"] = pd.Categorical(np.repeat(labels, len(labels)), labels)
    first_nonempty = counts.any(axis=0).argmax()
    centers = -(top + bottom)[:, first_nonempty] / 2
    # The label of a thin tile would overlap its neighbor's, so only the legend names that class.
    labeled_rows = np.flatnonzero((bottom - top)[:, first_nonempty] >= _MIN_LABELED_HEIGHT)
    return (
        p9.ggplot(cells, p9.aes(xmin="xmin", xmax="xmax", ymin="ymin", ymax="ymax", fill="Prediction"))
        + p9.geom_rect()
        + p9.scale_x_continuous(breaks=list((left + right) / 2), labels=labels)
        + p9.scale_y_continuous(
            breaks=list(centers[labeled_rows]), labels=[labels[row] for row in labeled_rows]
        )
    )


@implements(autoplot, ConfusionMatrix)
def _plot_confusion(object: ConfusionMatrix, type: str = "mosaic") -> ggplot:
    import plotnine as p9

    build_plot = (
        _plot_mosaic if check_choice("type", type, ("mosaic", "heatmap")) == "mosaic" else _plot_heatmap
    )
    plot = build_plot(object.counts, [escape_label(format_level(level)) for level in object.levels])
    blank = p9.element_blank()
    return (
        plot
        + p9.labs(
            x=escape_label(object.dnn[1]), y=escape_label(object.dnn[0]), fill=escape_label(object.dnn[0])
        )
        + p9.theme(panel_background=blank, panel_grid=blank)
    )


@cache
def _get_shared_axes_class() -> type:
    """Return the coordinate class. It is defined lazily, as it needs plotnine to be imported."""
    from plotnine import coord_fixed

    class SharedAxes(coord_fixed):
        def setup_panel_params(self, scale_x: Any, scale_y: Any) -> Any:
            limits = [*scale_x.final_limits, *scale_y.final_limits]
            scale_x, scale_y = scale_x.clone(), scale_y.clone()
            for scale in (scale_x, scale_y):
                scale.reset()
                scale.train(np.array([min(limits), max(limits)]))
            return super().setup_panel_params(scale_x, scale_y)

    return SharedAxes


def coord_obs_pred(
    ratio: float = 1,
    xlim: tuple[float, float] | None = None,
    ylim: tuple[float, float] | None = None,
    expand: bool = True,
) -> FixedCoordinates:
    """Return plot coordinates that have the same range on both axes.

    Use them for observed against predicted values, so that perfect predictions lie on the diagonal.

    Parameters
    ----------
    ratio : float, default 1
        The length of one unit on the y axis, relative to the x axis.
    xlim : tuple of float, optional
        The limits of the x axis. The default is the range of both variables.
    ylim : tuple of float, optional
        The limits of the y axis, with the same default.
    expand : bool, default True
        Whether to add a margin beyond the limits.

    Returns
    -------
    plotnine.coord_fixed
        Coordinates to add to a plot with `+`.

    See Also
    --------
    cal_plot_regression

    Examples
    --------
    >>> from plotnine import aes, geom_point, ggplot
    >>> cars = load_data("mtcars")
    >>> predictions = linear_reg() >> fit("mpg ~ wt", cars) >> augment(cars)
    >>> plot = ggplot(predictions, aes("mpg", ".pred")) + geom_point() + coord_obs_pred()

    """
    ratio = check_number("ratio", ratio, 0, inclusive=False)
    return _get_shared_axes_class()(ratio=ratio, xlim=xlim, ylim=ylim, expand=check_bool("expand", expand))
