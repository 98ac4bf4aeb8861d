"""Axis breaks and figure sizes that keep labels from overlapping."""

import math
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from plotnine import theme

_MAX_INCHES = 24  # plotnine refuses to save a figure above 25 inches.


def _compute_breaks(
    limits: tuple[float, float], min_step: float, mantissas: tuple[float, ...]
) -> list[float]:
    """Return the multiples in `limits` of the smallest round step that is at least `min_step`."""
    magnitude = 10 ** math.floor(math.log10(min_step))
    step = next(mantissa * magnitude for mantissa in mantissas if mantissa * magnitude >= min_step)
    return [index * step for index in range(math.ceil(limits[0] / step), math.floor(limits[1] / step) + 1)]


def compute_integer_breaks(limits: tuple[float, float]) -> list[float]:
    """Return at most 11 whole numbers within `limits`."""
    return _compute_breaks(limits, max((limits[1] - limits[0]) / 10, 1), (1, 2, 5, 10))


def compute_sparse_breaks(limits: tuple[float, float], interval_count: int = 4) -> list[float]:
    """Return round numbers that divide `limits` into at most `interval_count` steps, for a narrow panel."""
    return _compute_breaks(limits, (limits[1] - limits[0]) / interval_count or 1, (1, 2, 2.5, 5, 10))


def make_size_theme(min_width: float = 0, min_height: float = 0) -> theme | None:
    """Return a theme that enlarges the figure to these inches, or None if the default size suffices."""
    import plotnine as p9

    width, height = p9.options.figure_size
    if min_width <= width and min_height <= height:
        return None
    size = (max(width, min(min_width, _MAX_INCHES)), max(height, min(min_height, _MAX_INCHES)))
    return p9.theme(figure_size=size)


def make_bar_size_theme(bar_count: int, panel_count: int = 1) -> theme | None:
    """Return a theme with the height for `bar_count` labeled horizontal bars in stacked panels."""
    return make_size_theme(min_height=0.8 + 0.2 * bar_count + 0.4 * panel_count)


def make_panel_size_theme(panel_count: int) -> theme | None:
    """Return a theme with the size for a square arrangement of `panel_count` panels."""
    column_count = math.ceil(math.sqrt(panel_count))
    return make_size_theme(2 * column_count, 1.5 * math.ceil(panel_count / column_count))
