"""Calibration plots, and the plot of an applicability domain."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, UsageError
from tidymod.core.validation import check_bool, check_integer, check_number
from tidymod.data.factor_levels import format_level
from tidymod.data.pandas_interop import get_frame_schema
from tidymod.dataframes.aggregation import group_by
from tidymod.dsl.aliases import ColumnName, Plot, Selection
from tidymod.dsl.generics import autoplot
from tidymod.dsl.pipe import implements
from tidymod.dsl.selector_nodes import select_names
from tidymod.plots.layout import compute_sparse_breaks, make_panel_size_theme
from tidymod.plots.metrics import coord_obs_pred
from tidymod.plots.text import escape_label_columns
from tidymod.scoring.equivocal import read_probability_vector
from tidymod.scoring.frame_verbs import FrameOrGroupBy, MetricFrameReader, make_scoring_verb
from tidymod.scoring.metric_inputs import MetricInputs
from tidymod.scoring.vectors import NamedVector
from tidymod.solvers.smoothing import fit_curve
from tidymod.targets.prediction_types import CLASS_COLUMN, NUMERIC_COLUMN
from tidymod.tuning.collecting import collect_result_predictions
from tidymod.tuning.results import TuneResults
from tidymod.uncertainty.applicability import ApplicabilityDomain
from tidymod.uncertainty.reliability import (
    compute_rates_by_bin,
    compute_rates_by_curve,
    compute_rates_by_window,
)


def _iterate_panels(
    data: Any, kind: str, truth: Any, estimate: Any, by: Any, event_level: str | None = None
) -> Iterator[tuple[list[str], MetricInputs]]:
    """Yield each group's labels and complete rows. Tuning results supply default columns and groups."""
    if isinstance(data, TuneResults):
        metadata = data.metadata
        data = collect_result_predictions(data, summarize=True)
        truth = metadata.outcome.name if truth is None and metadata.outcome else truth
        event_level = event_level or metadata.event_level
        by = ".config" if by is None and metadata.parameter_ids else by
    if truth is None:
        raise UsageError("Name the column of outcomes as `truth`.")
    reader = MetricFrameReader(data if by is None else group_by(data, by))
    if estimate is None:
        names = [name for name in reader.schema if name.startswith(".pred_") and name != CLASS_COLUMN]
        if kind == "prob" and not names:
            raise UsageError("No column starts with '.pred_'. Name the probabilities as `estimate`.")
        estimate = names if kind == "prob" else NUMERIC_COLUMN
    inputs = reader.read_inputs(kind, truth, [estimate] if kind == "prob" else estimate, None, event_level)
    if not len(inputs.drop_missing().truth):
        raise DataError("No row has both an outcome and a prediction.")
    for index, group in enumerate(reader.split_by_group(inputs)):
        if len((complete := group.drop_missing()).truth):
            yield [] if reader.keys is None else list(map(format_level, reader.keys.iloc[index])), complete


def _concatenate_panels(frames: list[pd.DataFrame]) -> pd.DataFrame:
    joined = escape_label_columns(pd.concat(frames, ignore_index=True), "panel")
    return joined.assign(panel=pd.Categorical(joined["panel"], joined["panel"].unique()))


def _add_common_layers(plot: Any, x: str, y: str) -> Any:
    import plotnine as p9

    plot = plot + p9.geom_abline(linetype="dashed", color="grey") + p9.labs(x=x, y=y) + p9.theme_bw()
    if (panel_count := plot.data["panel"].nunique()) == 1:
        return plot
    return (
        plot
        + p9.facet_wrap("panel")
        + p9.scale_x_continuous(breaks=compute_sparse_breaks)
        + make_panel_size_theme(panel_count)
    )


def _plot_reliability(
    panels: Iterator[tuple[list[str], MetricInputs]],
    compute_rates: Callable[..., pd.DataFrame],
    conf_level: float,
    labels: tuple[str, str],
    **include: bool,
) -> Any:
    import plotnine as p9

    level = check_number("conf_level", conf_level, 0, 1, inclusive=False)
    layers = {name for name, flag in include.items() if check_bool(f"include_{name}", flag)}
    tables, rug_frames = [], []
    for keys, inputs in panels:
        is_multiclass = len(inputs.levels) > 2
        for event in range(len(inputs.levels)) if is_multiclass else [inputs.event]:
            probability = read_probability_vector(NamedVector(inputs.get_probability(event), "estimate"))
            is_event = inputs.truth == event
            panel = ", ".join([*keys, inputs.get_level_name(event)] if is_multiclass else keys)
            tables.append(compute_rates(probability, is_event, level).assign(panel=panel))
            # Round to deduplicate rug marks that would overlap.
            rug_frame = pd.DataFrame({"chance": probability.round(3), "happened": is_event, "panel": panel})
            rug_frames.append(rug_frame.drop_duplicates())
    table, rug = _concatenate_panels(tables), _concatenate_panels(rug_frames)
    plot = p9.ggplot(table, p9.aes(*table.columns[:2])) + p9.coord_equal(xlim=(0, 1), ylim=(0, 1))
    if "ribbon" in layers:
        plot += p9.geom_ribbon(p9.aes(ymin="lower", ymax="upper"), alpha=0.15)
    plot += p9.geom_line()
    if "points" in layers:
        plot += p9.geom_point()
    if "rug" in layers:
        for side, rows in (("t", rug["happened"]), ("b", ~rug["happened"])):
            plot += p9.geom_rug(p9.aes(x="chance"), rug[rows], sides=side, alpha=0.3, inherit_aes=False)
    return _add_common_layers(plot, *labels)


@make_scoring_verb
def cal_plot_breaks(
    data: FrameOrGroupBy,
    truth: ColumnName | None = None,
    estimate: Selection | None = None,
    num_breaks: int = 10,
    conf_level: float = 0.9,
    include_ribbon: bool = True,
    include_rug: bool = True,
    include_points: bool = True,
    event_level: str | None = None,
    by: Selection | None = None,
) -> Plot:
    """Plot the event rate in equal bins of predicted probability.

    A calibrated model lies on the diagonal: of the rows that it gives a probability of 0.3, about 30% are
    events. With more than two classes, each gets a panel.

    Parameters
    ----------
    {analysis.calibration_input}
    num_breaks : int, default 10
        The number of bins.
    {analysis.conf_level}
    {analysis.calibration_layers}
    include_points : bool, default True
        Whether to draw a point for each bin.
    {analysis.event_level}
    {analysis.by}

    Returns
    -------
    ggplot
        {analysis.rate_plot}

    See Also
    --------
    cal_plot_windowed, cal_plot_logistic, adjust_probability_calibration

    Examples
    --------
    >>> plot = load_data("two_class_example") >> cal_plot_breaks(_.truth, _.Class1, num_breaks=4)
    >>> plot.data[["predicted_midpoint", "event_rate", "total"]]
       predicted_midpoint  event_rate  total
    0               0.125    0.075676    185
    1               0.375    0.447368     38
    2               0.625    0.395833     48
    3               0.875    0.908297    229

    """
    return _plot_reliability(
        _iterate_panels(data, "prob", truth, estimate, by, event_level),
        partial(compute_rates_by_bin, count=check_integer("num_breaks", num_breaks, 1, 10_000)),
        conf_level,
        ("Bin Midpoint", "Event Rate"),
        ribbon=include_ribbon,
        rug=include_rug,
        points=include_points,
    )


@make_scoring_verb
def cal_plot_windowed(
    data: FrameOrGroupBy,
    truth: ColumnName | None = None,
    estimate: Selection | None = None,
    window_size: float = 0.1,
    step_size: float | None = None,
    conf_level: float = 0.9,
    include_ribbon: bool = True,
    include_rug: bool = True,
    include_points: bool = True,
    event_level: str | None = None,
    by: Selection | None = None,
) -> Plot:
    """Plot the event rate in overlapping windows of predicted probability.

    A calibrated model lies on the diagonal. Windows give more points than the bins of `cal_plot_breaks`,
    without fewer rows in each.

    Parameters
    ----------
    {analysis.calibration_input}
    window_size : float, default 0.1
        The width of each window.
    step_size : float, optional
        The distance between the centers of windows. The default is half of `window_size`.
    {analysis.conf_level}
    {analysis.calibration_layers}
    include_points : bool, default True
        Whether to draw a point for each window.
    {analysis.event_level}
    {analysis.by}

    Returns
    -------
    ggplot
        {analysis.rate_plot}

    See Also
    --------
    cal_plot_breaks, cal_plot_logistic

    Examples
    --------
    >>> plot = load_data("two_class_example") >> cal_plot_windowed(_.truth, _.Class1, window_size=0.2)

    """
    width = check_number("window_size", window_size, 0.001, 1)
    step = width / 2 if step_size is None else check_number("step_size", step_size, 0.0001, 1)
    return _plot_reliability(
        _iterate_panels(data, "prob", truth, estimate, by, event_level),
        partial(compute_rates_by_window, width=width, step=step),
        conf_level,
        ("Window Midpoint", "Event Rate"),
        ribbon=include_ribbon,
        rug=include_rug,
        points=include_points,
    )


@make_scoring_verb
def cal_plot_logistic(
    data: FrameOrGroupBy,
    truth: ColumnName | None = None,
    estimate: Selection | None = None,
    conf_level: float = 0.9,
    smooth: bool = True,
    include_rug: bool = True,
    include_ribbon: bool = True,
    event_level: str | None = None,
    by: Selection | None = None,
) -> Plot:
    """Plot a logistic regression of the event on its predicted probability.

    A calibrated model lies on the diagonal. Unlike `cal_plot_breaks`, the curve depends on no choice of
    bins.

    Parameters
    ----------
    {analysis.calibration_input}
    {analysis.conf_level}
    smooth : bool, default True
        Whether the regression uses a spline of the probability, or a linear term.
    {analysis.calibration_layers}
    {analysis.event_level}
    {analysis.by}

    Returns
    -------
    ggplot
        The plot. Its `data` has the columns `estimate`, `prob`, `lower`, `upper` and `panel`.

    See Also
    --------
    cal_plot_breaks, cal_plot_windowed

    Examples
    --------
    >>> plot = load_data("two_class_example") >> cal_plot_logistic(_.truth, _.Class1)

    """
    return _plot_reliability(
        _iterate_panels(data, "prob", truth, estimate, by, event_level),
        partial(compute_rates_by_curve, smooth=check_bool("smooth", smooth)),
        conf_level,
        ("Probability", "Predicted Event Rate"),
        ribbon=include_ribbon,
        rug=include_rug,
    )


@make_scoring_verb
def cal_plot_regression(
    data: FrameOrGroupBy,
    truth: ColumnName | None = None,
    estimate: ColumnName | None = None,
    smooth: bool = True,
    by: Selection | None = None,
) -> Plot:
    """Plot predicted against observed numbers, with their trend.

    A trend away from the diagonal shows where the model's predictions are too high or too low.

    Parameters
    ----------
    data : DataFrame or TuneResults
        The predictions, or results with `save_pred=True`.
    truth : column, optional
        The observed numbers. Results supply it.
    estimate : column, optional
        The predicted numbers. The default is `.pred`.
    smooth : bool, default True
        Whether the trend is a spline, or a line.
    {analysis.by}

    Returns
    -------
    ggplot
        The plot. Its `data` has the columns `observed`, `predicted` and `panel`.

    See Also
    --------
    adjust_numeric_calibration, coord_obs_pred

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> plot = linear_reg() >> fit("mpg ~ wt", cars) >> augment(cars) >> cal_plot_regression(_.mpg)

    """
    import plotnine as p9

    points, trends = [], []
    for keys, inputs in _iterate_panels(data, "numeric", truth, estimate, by):
        x, panel = inputs.truth, ", ".join(keys)
        if not (np.isfinite(x).all() and np.isfinite(inputs.estimate).all()):
            raise DataError("`truth` and `estimate` must be finite. Filter out the rows with Inf.")
        curve = fit_curve(x, inputs.estimate, False, check_bool("smooth", smooth))
        grid = np.linspace(x.min(), x.max(), 101)
        points.append(pd.DataFrame({"observed": x, "predicted": inputs.estimate, "panel": panel}))
        trends.append(pd.DataFrame({"observed": grid, "predicted": curve.evaluate(grid), "panel": panel}))
    plot = p9.ggplot(_concatenate_panels(points), p9.aes("observed", "predicted")) + p9.geom_point(alpha=0.4)
    plot = plot + p9.geom_line(data=_concatenate_panels(trends), color="blue") + coord_obs_pred()
    return _add_common_layers(plot, "Observed", "Predicted")


@implements(autoplot, ApplicabilityDomain)
def _plot_domain(object: ApplicabilityDomain, *columns: Any) -> Plot:
    import plotnine as p9

    table = object.pctls
    names = select_names(get_frame_schema(table[object.names]), columns) if columns else object.names
    if not names:
        raise UsageError("The selection has none of the domain's measures. Try 'distance'.")
    melted = table.melt("percentile", names, "component", "value")
    melted["component"] = pd.Categorical(melted["component"], names)
    plot = p9.ggplot(melted, p9.aes("value", "percentile")) + p9.geom_step(direction="hv") + p9.theme_bw()
    return (
        plot
        + p9.facet_wrap("component", scales="free_x")
        + p9.scale_x_continuous(breaks=compute_sparse_breaks)
        + p9.labs(x="abs(value)")
        + p9.theme(panel_spacing_x=0.02)
        + make_panel_size_theme(len(names))
    )
