"""Plots of a correlation frame."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import check_bool, check_choice, check_number, make_argument_error
from tidymod.data.factor_levels import sort_levels
from tidymod.dataframes.correlations import (
    CorrelationFrame,
    complete_correlations,
    format_fixed_decimals,
    read_correlations,
    rearrange,
    shave,
    stretch,
)
from tidymod.dataframes.verb_context import frame_verb
from tidymod.dsl.aliases import Frame, Plot
from tidymod.dsl.generics import autoplot
from tidymod.dsl.pipe import implements
from tidymod.plots.layout import make_size_theme
from tidymod.plots.text import escape_label

_DEFAULT_COLORS = ("#EE6363", "white", "#87CEFF")
_CURVE_POINT_COUNT = 20


def _make_cells(correlations: Any, terms: Sequence[str]) -> pd.DataFrame:
    """Return the non-missing correlations, with factors that put the first of `terms` at the top left."""
    cells = stretch(correlations, na_rm=True)
    if cells.empty:
        raise ArgumentError(
            "There are no correlations to plot. Give correlate() at least two varying columns."
        )
    return cells.assign(x=pd.Categorical(cells["x"], terms), y=pd.Categorical(cells["y"], terms[::-1]))


def _make_matrix_layout(term_count: int) -> list[Any]:
    import plotnine as p9

    def escape_labels(labels: Any) -> list[str]:
        return [escape_label(label) for label in labels]

    size_theme = make_size_theme(2.5 + 0.25 * term_count, 1.5 + 0.25 * term_count)
    return [
        p9.scale_x_discrete(labels=escape_labels),
        p9.scale_y_discrete(labels=escape_labels),
        p9.labs(x="", y=""),
        p9.theme_minimal(),
        p9.theme(axis_text_x=p9.element_text(rotation=45, ha="right"), panel_grid=p9.element_blank()),
        size_theme or p9.theme(),
    ]


def _make_color_scale(colours: Any, colors: Any, limits: tuple[float, float] = (-1, 1)) -> Any:
    import plotnine as p9

    gradient = colours if colors is None else colors
    if isinstance(gradient, str) or not isinstance(gradient, Sequence) or len(gradient) < 2:
        raise make_argument_error("colours", "a list of at least two colours", gradient)
    return p9.scale_color_gradientn(colors=list(gradient), limits=limits)


@implements(autoplot, CorrelationFrame)
def _plot_correlation_tiles(
    object: CorrelationFrame,
    *,
    method: str = "PCA",
    triangular: str = "upper",
    barheight: float = 20,
    low: str = "#B2182B",
    mid: str = "#F1F1F1",
    high: str = "#2166AC",
) -> Plot:
    import plotnine as p9

    correlations = rearrange(object, method)
    if check_choice("triangular", triangular, ("upper", "lower", "full")) != "full":
        correlations = shave(correlations, upper=triangular == "lower")
    terms = correlations["term"].tolist()
    return (
        p9.ggplot(_make_cells(correlations, terms), p9.aes("x", "y", fill="r"))
        + p9.geom_tile(color="white")
        + p9.scale_fill_gradient2(low=low, mid=mid, high=high, limits=(-1, 1), name=" ")
        + p9.coord_fixed()
        + _make_matrix_layout(len(terms))
        + p9.theme(legend_key_height=10 * check_number("barheight", barheight, 0))
    )


@frame_verb
def rplot(
    rdf: Frame,
    /,
    legend: bool = True,
    shape: str = "o",
    colours: Sequence[str] = _DEFAULT_COLORS,
    print_cor: bool = False,
    colors: Sequence[str] | None = None,
    order: str = "default",
) -> Plot:
    """Plot a correlation frame as a grid of points.

    A point's size and opacity show the magnitude of the correlation, and its colour shows the value.

    Parameters
    ----------
    rdf : DataFrame
        The result of `correlate`, perhaps after `rearrange` and `shave`.
    legend : bool, default True
        Whether to show the colour bar.
    shape : str, default "o"
        The Matplotlib marker of the points.
    colours : sequence of str, default ("#EE6363", "white", "#87CEFF")
        The gradient from -1 to 1. The default runs from red through white to blue.
    print_cor : bool, default False
        Whether to write each correlation on its point.
    colors : sequence of str, optional
        Another spelling of `colours`, which takes precedence.
    order : {"default", "alphabet"}, default "default"
        Whether the terms keep their order or are sorted.

    Returns
    -------
    ggplot
        The plot.

    See Also
    --------
    correlate, network_plot, autoplot

    Examples
    --------
    >>> plot = correlate(load_data("mtcars"), quiet=True) >> rearrange() >> shave() >> rplot()

    """
    import plotnine as p9

    terms = read_correlations(rdf)[0]
    if check_choice("order", order, ("default", "alphabet")) == "alphabet":
        terms = list(sort_levels(terms))
    cells = _make_cells(rdf, terms)
    cells = cells.assign(
        size=cells["r"].abs(), label=format_fixed_decimals(cells["r"].to_numpy(), 2, False, "")
    )
    return (
        p9.ggplot(cells, p9.aes("x", "y"))
        + p9.geom_point(p9.aes(color="r", size="size", alpha="size"), shape=shape, stroke=0)
        + (p9.geom_text(p9.aes(label="label"), size=8) if check_bool("print_cor", print_cor) else None)
        + _make_color_scale(colours, colors)
        + p9.scale_size_continuous(range=(1, 10), limits=(0, 1), guide=None)
        + p9.scale_alpha_continuous(range=(0.3, 1), limits=(0, 1), guide=None)
        + _make_matrix_layout(len(terms))
        + p9.theme(legend_position="right" if check_bool("legend", legend) else "none")
    )


def _compute_layout(distances: np.ndarray) -> np.ndarray:
    """Return points in the complex plane, by classical multidimensional scaling of `distances`."""
    squares = distances**2
    centered = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    values, vectors = np.linalg.eigh(-centered / 2)
    coordinates = vectors * np.sqrt(values.clip(0))
    return coordinates[:, -1] + 1j * coordinates[:, -2]


def _make_edges(points: np.ndarray, matrix: np.ndarray, min_cor: float, curved: bool) -> pd.DataFrame:
    """Return the vertices of a path for each pair whose correlation reaches `min_cor` in magnitude."""
    starts, ends = np.nonzero(np.tril(abs(matrix) >= min_cor, -1))
    fractions = np.linspace(0, 1, _CURVE_POINT_COUNT if curved else 2)
    offsets = fractions + 0.6j * fractions * (1 - fractions)  # a parabola over the chord
    paths = (points[starts, None] + (points[ends] - points[starts])[:, None] * offsets).ravel()
    r, edge = matrix[starts, ends].repeat(len(fractions)), np.arange(len(starts)).repeat(len(fractions))
    return pd.DataFrame({"x": paths.real, "y": paths.imag, "r": r, "size": abs(r), "edge": edge})


def _separate_labels(points: np.ndarray, names: list[str], extent: complex) -> np.ndarray:
    """Return label positions above `points`, each raised until it overlaps no earlier label."""
    lengths = np.array([len(name) for name in names])
    half_widths, line_height = 0.011 * extent.real * (lengths + 1), 0.045 * extent.imag
    positions, order = points + 1j * line_height, np.argsort(points.imag)
    for rank, index in enumerate(order):
        earlier = order[:rank]
        is_near = (
            abs(positions[earlier].real - points[index].real) < half_widths[earlier] + half_widths[index]
        )
        for height in np.sort(positions[earlier[is_near]].imag):
            if abs(height - positions[index].imag) < line_height:
                positions[index] = points[index].real + 1j * (height + line_height)
    return positions


@frame_verb
def network_plot(
    rdf: Frame,
    /,
    min_cor: float = 0.3,
    legend: str = "full",
    colours: Sequence[str] = _DEFAULT_COLORS,
    repel: bool = True,
    curved: bool = True,
    colors: Sequence[str] | None = None,
) -> Plot:
    """Plot a correlation frame as a network.

    Strongly correlated terms are near each other, by multidimensional scaling of one minus the absolute
    correlation. An edge's width shows the magnitude of the correlation, and its colour shows the value.

    Parameters
    ----------
    rdf : DataFrame
        The result of `correlate`, with at least two terms.
    min_cor : float, default 0.3
        The smallest absolute correlation that gets an edge.
    legend : {"full", "range", "none"}, default "full"
        Whether the colour bar spans -1 to 1, spans the correlations, or is hidden.
    colours : sequence of str, default ("#EE6363", "white", "#87CEFF")
        The gradient. The default runs from red through white to blue.
    repel : bool, default True
        Whether to move the labels so that they do not overlap.
    curved : bool, default True
        Whether the edges are curved rather than straight.
    colors : sequence of str, optional
        Another spelling of `colours`, which takes precedence.

    Returns
    -------
    ggplot
        The plot.

    See Also
    --------
    correlate, rplot

    Examples
    --------
    >>> plot = correlate(load_data("mtcars"), quiet=True) >> network_plot(min_cor=0.7)

    """
    import plotnine as p9

    check_choice("legend", legend, ("full", "range", "none"))
    names, matrix = read_correlations(rdf)
    if len(names) < 2:
        raise ArgumentError("network_plot() needs at least two terms.")
    matrix = complete_correlations(names, matrix)
    points = _compute_layout(1 - abs(matrix))
    edges = _make_edges(points, matrix, check_number("min_cor", min_cor, 0, 1), check_bool("curved", curved))
    width = np.ptp(points.real) or 1
    extent = complex(width, max(np.ptp(points.imag), width / 4))
    labels = _separate_labels(points, names, extent) if check_bool("repel", repel) else points
    nodes = pd.DataFrame({"x": points.real, "y": points.imag, "label_y": labels.imag})
    nodes["term"] = list(map(escape_label, names))
    pair_values = matrix[np.tril_indices(len(names), -1)]
    limits = (pair_values.min(), pair_values.max()) if legend == "range" else (-1, 1)
    color_scale = _make_color_scale(colours, colors, limits)
    edge_mapping = p9.aes(group="edge", color="r", size="size", alpha="size")
    return (
        p9.ggplot(nodes, p9.aes("x", "y"))
        + (p9.geom_path(edge_mapping, edges, lineend="butt") if len(edges) else None)
        + p9.geom_segment(p9.aes(xend="x", yend="label_y"), color="#BBBBBB", size=0.3)
        + p9.geom_point(size=2, color="#777777")
        + p9.geom_text(p9.aes(y="label_y", label="term"), size=10)
        + (color_scale if len(edges) else None)
        + p9.scale_size_continuous(range=(0.1, 2), limits=(0, 1), guide=None)
        + p9.scale_alpha_continuous(limits=(0, 1), guide=None)
        + p9.scale_x_continuous(expand=(0.15, 0))
        + p9.theme_void()
        + p9.theme(legend_position="none" if legend == "none" else "right")
    )
