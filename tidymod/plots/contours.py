"""ggplot2's contour layer, which plotnine lacks. It draws decision boundaries."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError
from tidymod.core.validation import check_integer, check_numbers
from tidymod.plots.layout import compute_sparse_breaks

_MAX_CELLS_PER_ROW = 4  # scattered points would give a grid with the square of their count


def _trace_contours(data: pd.DataFrame, levels: Sequence[float]) -> pd.DataFrame:
    """Return the points of each line, with its `level` and its index as `piece`."""
    from contourpy import contour_generator

    x_count, y_count = data["x"].nunique(), data["y"].nunique()
    if min(x_count, y_count) < 2 or x_count * y_count > _MAX_CELLS_PER_ROW * len(data):
        raise DataError(
            f"geom_contour() needs a grid of `x` and `y`, but {len(data):,} rows have {x_count:,} distinct "
            f"values of `x` and {y_count:,} of `y`."
        )
    grid = data.groupby(["y", "x"])["z"].last().unstack().astype(float)
    generator = contour_generator(grid.columns.to_numpy(float), grid.index.to_numpy(float), grid.to_numpy())
    lines = [(level, np.asarray(line)) for level in levels for line in generator.lines(level)]
    rows = [(x, y, level, piece) for piece, (level, line) in enumerate(lines) for x, y in line]
    return pd.DataFrame(rows, columns=["x", "y", "level", "piece"])


@functools.cache
def _define_stat() -> type:
    """Define the class on first use, because plotnine is slow to import."""
    from plotnine.stats.stat import stat

    class ContourStat(stat):
        REQUIRED_AES = {"x", "y", "z"}
        DEFAULT_PARAMS = {"geom": "path", "position": "identity", "na_rm": False, "breaks": None, "bins": 10}
        CREATES = {"level", "piece"}

        def setup_params(self, data: pd.DataFrame) -> None:
            if self.params["breaks"] is None:
                limits = (data["z"].min(), data["z"].max())
                self.params["breaks"] = compute_sparse_breaks(limits, self.params["bins"])

        def compute_group(self, data: pd.DataFrame, scales: Any) -> pd.DataFrame:
            lines = _trace_contours(data, self.params["breaks"])
            return lines.assign(group=f"{data['group'].iloc[0]}-" + lines["piece"].astype(str))

    return ContourStat


def geom_contour(
    mapping: Any = None,
    data: pd.DataFrame | None = None,
    *,
    breaks: float | Sequence[float] | None = None,
    bins: int = 10,
    **options: Any,
) -> Any:
    """Draw the contour lines of a surface, as a plotnine layer.

    The data needs a row for each combination of the aesthetics `x` and `y`, with the surface's height as
    `z`. For a classifier's decision boundary, map a class probability to `z` and pass `breaks=0.5`.

    Parameters
    ----------
    mapping : aes, optional
        The layer's aesthetics. `after_stat("level")` is each line's height.
    data : DataFrame, optional
        The grid. The default is the plot's data.
    breaks : float or sequence of float, optional
        The heights of the lines. The default is round numbers within the range of `z`.
    bins : int, default 10
        The largest number of intervals between the default `breaks`.
    **options
        Passed to plotnine's `geom_path`, such as `color`.

    Returns
    -------
    layer
        The layer to add to a plot.

    See Also
    --------
    crossing, augment

    Examples
    --------
    >>> from plotnine import aes, ggplot
    >>> grid = crossing(a=range(5), b=range(5)) >> mutate(height=_.a * _.b)
    >>> plot = ggplot(grid, aes("a", "b", z="height")) + geom_contour(breaks=[2, 6])
    """
    import plotnine as p9

    levels = None if breaks is None else list(check_numbers("breaks", breaks))
    return p9.geom_path(
        mapping, data, stat=_define_stat(), breaks=levels, bins=check_integer("bins", bins, 1), **options
    )
