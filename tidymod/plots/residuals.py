"""`autoplot` of an lm: the diagnostic panels of R's `plot.lm`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError
from tidymod.core.validation import check_integer, check_numbers, make_argument_error
from tidymod.models.model_fit import ModelFit
from tidymod.models.reports import get_training_design
from tidymod.plots.layout import make_size_theme

if TYPE_CHECKING:
    from plotnine import ggplot

# By R's panel number: the title, the x and y columns, and the column that ranks the labelled rows.
_PANELS = {
    1: ("Residuals vs fitted values", ".fitted", ".resid", ".resid"),
    2: ("Std. residuals vs normal quantiles", "quantile", ".std.resid", ".std.resid"),
    3: ("Root of |std. residuals| vs fitted values", ".fitted", "root_residual", ".std.resid"),
    4: ("Cook's distance vs row", "row", ".cooksd", ".cooksd"),
    5: ("Std. residuals vs leverage", ".hat", ".std.resid", ".cooksd"),
    6: ("Cook's distance vs leverage / (1 - leverage)", "leverage_odds", ".cooksd", ".cooksd"),
}
_QQ_PANEL, _COOKS_PANEL = 2, 4


def _compute_diagnostics(fitted: ModelFit) -> pd.DataFrame:
    """Return the plotted columns, for the rows that have a standardized residual."""
    from scipy.special import ndtri

    design = get_training_design(fitted.model, "autoplot()")
    table = pd.DataFrame(fitted.node.engine.augment(fitted.model, design))  # type: ignore[attr-defined]
    table = table.assign(row=design.row_indices)[np.isfinite(table[".std.resid"])]
    if table.empty:
        raise DataError("autoplot() needs residuals, but the model fits every training row exactly.")
    offset = 3 / 8 if len(table) <= 10 else 1 / 2  # as in R's `ppoints`
    ranks = table[".std.resid"].rank(method="first")
    return table.assign(
        quantile=ndtri((ranks - offset) / (len(table) + 1 - 2 * offset)),
        root_residual=np.sqrt(table[".std.resid"].abs()),
        leverage_odds=table[".hat"] / (1 - table[".hat"]),
    )


def _compute_trend(panel_number: int, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the (x, y) rows of the line through the quartiles for the Q-Q panel, or else of a lowess."""
    from scipy.special import ndtri
    from statsmodels.nonparametric.smoothers_lowess import lowess

    if panel_number == _QQ_PANEL:
        lower, upper = np.quantile(y, [0.25, 0.75])
        limits = np.array([x.min(), x.max()])
        return np.column_stack([limits, (lower + upper) / 2 + limits * (upper - lower) / (2 * ndtri(0.75))])
    if panel_number == _COOKS_PANEL or np.ptp(x) <= 1e-10 * np.abs(x).max():
        return np.empty((0, 2))
    with np.errstate(all="ignore"):
        curve = lowess(y, x, delta=0.01 * np.ptp(x))
    return curve[np.isfinite(curve[:, 1])]


def plot_residuals(fitted: ModelFit, which: int | Sequence[int] = (1, 2, 3, 5), id_n: int = 3) -> ggplot:
    import plotnine as p9

    panel_numbers = sorted({check_integer("which", number) for number in check_numbers("which", which, 1, 6)})
    if not panel_numbers:
        raise make_argument_error("which", "at least one panel number from 1 to 6", which)
    label_count, table = check_integer("id_n", id_n, 0), _compute_diagnostics(fitted)
    panel_type = pd.CategoricalDtype([_PANELS[number][0] for number in panel_numbers])
    points, trends = [], []
    for number in panel_numbers:
        title, x_name, y_name, rank_name = _PANELS[number]
        x, y = table[x_name].to_numpy(float), table[y_name].to_numpy()
        is_labelled = table[rank_name].abs().rank(method="first", ascending=False) <= label_count
        points.append(
            pd.DataFrame({"x": x, "y": y, "row": table["row"], "is_labelled": is_labelled, "panel": title})
        )
        trends.append(pd.DataFrame(_compute_trend(number, x, y), columns=["x", "y"]).assign(panel=title))
    point_table, trend_table = (
        pd.concat(parts, ignore_index=True).astype({"panel": panel_type}) for parts in (points, trends)
    )
    plot = p9.ggplot(point_table, p9.aes("x", "y")) + p9.geom_point(alpha=0.5, size=1)
    if len(trend_table):
        plot += p9.geom_line(data=trend_table, color="red")
    if label_count:
        labelled_points = point_table[point_table["is_labelled"]]
        plot += p9.geom_text(p9.aes(label="row"), labelled_points, size=8, ha="right", va="bottom")
        # Labels extend above and to the left of their points, which are often at a panel's limits.
        plot += p9.scale_x_continuous(expand=(0.1, 0, 0.05, 0))
        plot += p9.scale_y_continuous(expand=(0.05, 0, 0.12, 0))
    return (
        plot
        + p9.facet_wrap("panel", ncol=2, scales="free")
        + p9.labs(x="", y="")
        + make_size_theme(7.5, 2.8 * ((len(panel_numbers) + 1) // 2))
    )
