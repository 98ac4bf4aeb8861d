"""Code shared by the scoring verbs: argument handling, column and group selection, and the result frame."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np
import pandas as pd
from pandas.api.internals import create_dataframe_from_blocks

from tidymod.core.errors import TidymodError, UsageError
from tidymod.data.pandas_interop import check_frame, get_column_array, get_frame_schema
from tidymod.data.polars_interop import convert_polars_arguments
from tidymod.dataframes.aggregation import group_by
from tidymod.dataframes.verb_context import FRAME_TYPES, FrameOrGroupBy, get_group_keys
from tidymod.dsl.pipe import verb
from tidymod.dsl.selector_nodes import select_names, select_single_name
from tidymod.dsl.siuba_adapter import _
from tidymod.scoring.input_validation import read_metric_inputs
from tidymod.scoring.metric_inputs import MetricInputs, sort_rows_by_group
from tidymod.scoring.vectors import NamedVector
from tidymod.targets.requests import get_prediction_type


def add_error_context(function: Callable[..., Any]) -> Callable[..., Any]:
    """Prefix the errors of `function` with its name, and silence NumPy's floating-point warnings in it."""

    @functools.wraps(function)
    def run_with_error_context(*args: Any, **kwargs: Any) -> Any:
        try:
            with np.errstate(all="ignore"):
                return function(*args, **kwargs)
        except TidymodError as error:
            if not str(error).startswith(f"{function.__name__}()"):
                error.args = (f"{function.__name__}(): {error}",)
            raise

    return run_with_error_context


def make_scoring_verb[F: Callable[..., Any]](function: F) -> F:
    """Make `function(data, truth, ...)` pipeable. As in R, `truth=` may accompany positional columns."""
    piped = verb(*FRAME_TYPES)(add_error_context(function))

    @functools.wraps(piped)
    def call_verb(*args: Any, **kwargs: Any) -> Any:
        args, kwargs = convert_polars_arguments(args, kwargs)
        if args and isinstance(args[0], pd.Series | np.ndarray | pd.Categorical):
            raise UsageError(
                f"{function.__name__}() takes a frame and the names of its columns. For vectors, each metric "
                "has a function that ends in _vec, such as rmse_vec(truth, estimate)."
            )
        if args and "truth" in kwargs:
            truth_index = int(isinstance(args[0], FRAME_TYPES) or args[0] is _)
            args = (*args[:truth_index], kwargs.pop("truth"), *args[truth_index:])
        return piped(*args, **kwargs)

    return cast(F, call_verb)


class MetricFrameReader:
    """Reads metric inputs from the columns of a frame, which may be grouped."""

    def __init__(self, data: FrameOrGroupBy) -> None:
        self.frame = check_frame(data)
        self.schema = get_frame_schema(self.frame)
        self.keys: pd.DataFrame | None = None  # one row for each group
        if names := get_group_keys(data):
            data = group_by(data, names) if isinstance(data, pd.DataFrame) else data
            self._order, self._slices = sort_rows_by_group(data.ngroup().to_numpy(dtype=np.intp, na_value=-1))
            first_rows = self._order[[rows.start for rows in self._slices]]
            keys = data.keys if isinstance(data.keys, list) else [data.keys]
            self.keys = pd.DataFrame({key: self.frame[key].array.take(first_rows) for key in keys})

    def read_column(self, selector: Any, argument: str) -> NamedVector:
        is_column_name = isinstance(selector, str) and selector in self.schema
        name = selector if is_column_name else select_single_name(self.schema, selector, argument)
        return NamedVector(get_column_array(self.frame, self.schema[name].column_index), argument, name)

    def read_inputs(
        self, kind: str, truth: Any, estimate: Any, case_weights: Any, event_level: str | None
    ) -> MetricInputs:
        """Read the metric inputs. `estimate` is one selector, or a sequence if `kind` has many columns."""
        has_one_column = get_prediction_type(kind).has_one_column
        selectors = [estimate] if has_one_column else select_names(self.schema, estimate)
        columns = [self.read_column(selector, "estimate") for selector in selectors]
        weights = None if case_weights is None else self.read_column(case_weights, "case_weights")
        return read_metric_inputs(kind, self.read_column(truth, "truth"), columns, weights, event_level)

    def split_by_group(self, inputs: MetricInputs) -> list[MetricInputs]:
        """Return the inputs of each group."""
        if self.keys is None:
            return [inputs]
        ordered = inputs.take(self._order)
        return [ordered.take(rows) for rows in self._slices]

    def prepend_group_keys(self, result: pd.DataFrame, groups: np.ndarray | list[int]) -> pd.DataFrame:
        """Prepend the grouping columns to `result`. `groups` holds the group index of each row."""
        if self.keys is None:
            return result
        return pd.concat([self.keys.take(groups).reset_index(drop=True), result], axis=1)


def get_probability_selectors(columns: Sequence[Any], estimate: Any) -> Sequence[Any]:
    """Return the probability column selectors, which are positional, as in R, or `estimate=`."""
    return columns if estimate is None else (*columns, estimate)


@functools.lru_cache(maxsize=256)
def _get_label_index(*texts: str) -> pd.Index:
    return pd.Index(texts, dtype="str")


def build_metric_frame(names: Sequence[str], scores: Sequence[tuple[str, float]]) -> pd.DataFrame:
    """Return the result frame of a metric: `.metric`, `.estimator` and `.estimate`."""
    labels = [names, [estimator for estimator, _value in scores]]
    # The DataFrame constructor is slower than most metrics, so use blocks and cache short label arrays.
    make_index = _get_label_index if len(names) <= 64 else _get_label_index.__wrapped__
    arrays = [make_index(*texts).values.copy() for texts in labels]
    arrays.append(np.array([[value for _estimator, value in scores]], dtype=float))
    blocks = [(array, np.array([index])) for index, array in enumerate(arrays)]
    columns = _get_label_index(".metric", ".estimator", ".estimate").view()
    return create_dataframe_from_blocks(blocks, pd.RangeIndex(len(names)), columns)
