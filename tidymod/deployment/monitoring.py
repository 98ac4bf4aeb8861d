"""A deployed model's metrics over time."""

import datetime
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, format_list
from tidymod.core.validation import check_bool, check_integer, check_string, import_extra
from tidymod.data.pandas_interop import check_frame
from tidymod.deployment.boards import Board, convert_pins_errors, wait_for_new_version
from tidymod.dsl.aliases import ColumnName, Frame, Selection
from tidymod.dsl.pipe import verb
from tidymod.dsl.selector_nodes import pull_column
from tidymod.resampling.periods import compute_period_numbers
from tidymod.scoring.metric_set import metrics


def _read_timestamps(frame: pd.DataFrame, selection: ColumnName, argument: str) -> pd.DatetimeIndex:
    values = pull_column(frame, selection, argument)
    if not len(values):
        raise DataError(f"`{argument}` has no dates, because the frame has no rows.")
    if pd.api.types.infer_dtype(values) not in ("date", "datetime", "datetime64"):
        raise DataError(
            f"`{argument}` must hold dates or times, but {values.name!r} is {values.dtype}. "
            "See pd.to_datetime()."
        )
    if values.hasnans:
        raise DataError(f"`{argument}` must have a value in every row, but {values.name!r} does not.")
    return pd.DatetimeIndex(values)


@verb(pd.DataFrame)
def vetiver_compute_metrics(
    data: Frame,
    date_var: ColumnName,
    period: str,
    truth: ColumnName,
    estimate: ColumnName,
    *columns: Selection,
    metric_set: Callable[..., pd.DataFrame] = metrics,
    every: int = 1,
    origin: str | datetime.date | None = None,
    before: int = 0,
    after: int = 0,
    complete: bool = False,
) -> pd.DataFrame:
    """Compute a model's metrics for each period of time.

    Use it on predictions whose outcomes have become known, to see whether the model degrades.

    Parameters
    ----------
    data : DataFrame
        The dates, the outcomes and the predictions, in any order of rows.
    date_var : str or column expression
        The column of dates or times.
    period : str
        The unit of a period, such as "day", "week", "month" or "year", as in `sliding_period`.
    truth : str or column expression
        The column of outcomes.
    estimate : str or column expression
        The column of predicted numbers or classes.
    *columns : str, column expression or selector
        The columns of class probabilities, for the metrics that need them.
    metric_set : metric set, default metrics
        The metrics, from `metric_set`.
    every : int, default 1
        The number of units in a period.
    origin : date, str or None, default None
        The start of the first period. With None it is 1970-01-01, so weeks start on a Thursday.
    before : int, default 0
        The number of earlier periods that each window includes.
    after : int, default 0
        The number of later periods that each window includes.
    complete : bool, default False
        Whether to leave out the windows that extend beyond the data.

    Returns
    -------
    DataFrame
        A row for each window and metric, with the columns `.index` (the window's first date), `.n` (its row
        count), `.metric`, `.estimator` and `.estimate`.

    See Also
    --------
    vetiver_pin_metrics, vetiver_plot_metrics, vetiver_compute_drift

    Examples
    --------
    >>> rides = load_data("Chicago").tail(50)
    >>> rides >> vetiver_compute_metrics("date", "month", "ridership", "Clark_Lake", metric_set=mae)
          .index  .n .metric .estimator  .estimate
    0 2016-07-10  22     mae   standard   1.405591
    1 2016-08-01  28     mae   standard   0.830071
    """
    frame = check_frame(data)
    timestamps = _read_timestamps(frame, date_var, "date_var")
    order = np.argsort(timestamps.asi8, kind="stable")
    frame, timestamps = frame.iloc[order], timestamps[order]
    numbers = compute_period_numbers(timestamps, period, check_integer("every", every, 1), origin)
    before, after = check_integer("before", before, 0), check_integer("after", after, 0)
    periods = np.unique(numbers)
    if check_bool("complete", complete):
        periods = periods[(periods - before >= numbers[0]) & (periods + after <= numbers[-1])]
    if not len(periods):
        raise DataError("No window is complete. Pass complete=False, or smaller `before` and `after`.")
    results = []
    for start, stop in zip(
        np.searchsorted(numbers, periods - before),
        np.searchsorted(numbers, periods + after, "right"),
        strict=True,
    ):
        window = frame.iloc[start:stop]
        result = (
            metrics(window, truth, estimate, *columns)
            if metric_set is metrics
            else metric_set(window, truth, *columns, estimate=estimate)
        )
        result.insert(0, ".n", len(window))
        result.insert(0, ".index", timestamps[start])
        results.append(result)
    return pd.concat(results, ignore_index=True)


@verb(Board)
def vetiver_pin_metrics(
    board: Board,
    df_metrics: Frame,
    metrics_pin_name: str,
    index: ColumnName = ".index",
    overwrite: bool = False,
) -> pd.DataFrame:
    """Add metrics to those on a board.

    The pin is a Parquet file, which `board.pin_read` returns as a frame. It is created if it does not exist.

    Parameters
    ----------
    board : pins board
        The board that holds the pin.
    df_metrics : DataFrame
        The result of `vetiver_compute_metrics`.
    metrics_pin_name : str
        The name of the pin.
    index : str or column expression, default ".index"
        The column of dates.
    overwrite : bool, default False
        Whether the new metrics replace pinned ones of the same dates. If False, such dates raise an error.

    Returns
    -------
    DataFrame
        All the pinned metrics, in order of date.

    See Also
    --------
    vetiver_compute_metrics

    Examples
    --------
    >>> import pins
    >>> rides = load_data("Chicago").tail(50)
    >>> monthly = vetiver_compute_metrics(rides, "date", "month", "ridership", "Clark_Lake")
    >>> vetiver_pin_metrics(pins.board_folder("models"), monthly, "ride_metrics").shape
    (6, 5)
    """
    import_extra("pyarrow", "deploy")
    frame, name = check_frame(df_metrics, "df_metrics"), check_string("metrics_pin_name", metrics_pin_name)
    new_dates = _read_timestamps(frame, index, "index")
    if (pinned := _read_pinned_frame(board, name)) is not None:
        is_replaced = _read_timestamps(pinned, index, "index").isin(new_dates)
        if is_replaced.any() and not check_bool("overwrite", overwrite):
            dates = pull_column(pinned, index, "index")[is_replaced].astype(str).unique()
            raise ArgumentError(
                f"The pin {name!r} has metrics for {format_list(dates)}. Pass overwrite=True."
            )
        frame = pd.concat([pinned[~is_replaced], frame])
    frame = frame.iloc[np.argsort(_read_timestamps(frame, index, "index").asi8, kind="stable")]
    frame = frame.reset_index(drop=True)
    _write_pinned_frame(board, name, frame)
    return frame


def _read_pinned_frame(board: Any, name: str) -> pd.DataFrame | None:
    with convert_pins_errors():
        if not board.pin_exists(name):
            return None
        pin_type = board.pin_meta(name).type
    if pin_type not in ("parquet", "arrow"):
        raise DataError(f"The pin {name!r} has the type {pin_type!r}, not 'parquet'. Choose another name.")
    return board.pin_read(name)


def _write_pinned_frame(board: Any, name: str, frame: pd.DataFrame) -> None:
    with convert_pins_errors():
        wait_for_new_version(board, name)
        board.pin_write(frame, name, type="parquet", title=f"{name}: model metrics over time")
