"""The plot of a deployed model's metrics over time."""

from typing import Any

import pandas as pd

from tidymod.data.pandas_interop import check_frame
from tidymod.dsl.aliases import ColumnName, Frame
from tidymod.dsl.pipe import verb
from tidymod.dsl.selector_nodes import pull_column
from tidymod.plots.text import escape_label_columns


@verb(pd.DataFrame)
def vetiver_plot_metrics(
    df_metrics: Frame,
    index: ColumnName = ".index",
    estimate: ColumnName = ".estimate",
    metric: ColumnName = ".metric",
    n: ColumnName = ".n",
) -> Any:
    """Plot a model's metrics over time.

    Each metric has a panel, and the size of a point shows the number of rows in its period.

    Parameters
    ----------
    df_metrics : DataFrame
        The result of `vetiver_compute_metrics`.
    index : str or column expression, default ".index"
        The column of dates.
    estimate : str or column expression, default ".estimate"
        The column of the metrics' values.
    metric : str or column expression, default ".metric"
        The column of the metrics' names.
    n : str or column expression, default ".n"
        The column of row counts.

    Returns
    -------
    plotnine.ggplot
        The plot, to which layers can be added.

    See Also
    --------
    vetiver_compute_metrics

    Examples
    --------
    >>> rides = load_data("Chicago").tail(365)
    >>> monthly = vetiver_compute_metrics(rides, "date", "month", "ridership", "Clark_Lake")
    >>> plot = vetiver_plot_metrics(monthly)
    """
    import plotnine as p9

    frame = check_frame(df_metrics, "df_metrics")
    selections = {"index": index, "estimate": estimate, "metric": metric, "n": n}
    table = pd.DataFrame(
        {name: pull_column(frame, column, name).array for name, column in selections.items()}
    )
    return (
        p9.ggplot(escape_label_columns(table, "metric"), p9.aes("index", "estimate", color="metric"))
        + p9.geom_line(alpha=0.7)
        + p9.geom_point(p9.aes(size="n"), alpha=0.9)
        + p9.scale_size(range=(1.5, 4))  # scale_size_area hides the period with the fewest rows
        + p9.facet_wrap("metric", scales="free_y", ncol=1)
        + p9.guides(color="none")
        + p9.labs(x="", y="", size="Rows")
    )
