"""Validation of a hypothesis test's inputs, which are a frame and a formula, or vectors."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, UsageError, format_list
from tidymod.core.validation import check_choice, check_number, make_argument_error
from tidymod.data.column import Column
from tidymod.data.pandas_interop import check_frame
from tidymod.dsl.pipe import verb
from tidymod.formulas.terms import Formula
from tidymod.inference.calculate import get_observed_block
from tidymod.inference.specification import SpecifiedFrame, specify
from tidymod.inference.statistics import build_cross_tables, count_codes_by_replicate
from tidymod.inference.summaries import check_direction

FRAME_TYPES = (pd.DataFrame, pd.api.typing.DataFrameGroupBy)
VECTOR_TYPES = (pd.Series, pd.Index, np.ndarray, pd.api.extensions.ExtensionArray, list, tuple, range)


def _has_data(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    return "data" in kwargs or isinstance(
        args[0] if args else kwargs.get("x"), (*FRAME_TYPES, *VECTOR_TYPES, Real)
    )


hypothesis_test_verb = verb(pd.DataFrame, pd.Series, ready=_has_data)


def is_bayesian(method: str, options: dict[str, Any], choices: tuple[str, ...] = ("classical",)) -> bool:
    if check_choice("method", method, (*choices, "bayes")) != "bayes" and options:
        raise UsageError(
            f'This test has no argument {format_list(options)}. Sampling arguments need method="bayes".'
        )
    return method == "bayes"


def check_side_and_level(alternative: str, conf_level: float) -> tuple[str, float]:
    return check_direction(alternative, "alternative"), check_number(
        "conf_level", conf_level, 0, 1, inclusive=False
    )


def reject_arguments(reason: str, **arguments: Any) -> None:
    """Raise if any of `arguments` is neither None nor False. `reason` completes the error message."""
    if names := [name for name, value in arguments.items() if value is not None and value is not False]:
        raise ArgumentError(f"{', '.join(f'`{name}`' for name in names)} cannot be used {reason}.")


def get_second_vector(positional: Any, named: Any, name: str) -> Any:
    if positional is not None and named is not None:
        raise ArgumentError(f"`{name}` was given twice: by position and by name.")
    return named if positional is None else positional


def specify_test_data(x: Any, data: Any, formula: Any, *columns: Any) -> SpecifiedFrame:
    """Call `specify` with infer's arguments `(frame, formula)` or base R's `(formula, data=frame)`."""
    if data is not None:
        reject_arguments("with a formula and `data`", formula=formula)
    specified = specify(x, formula, *columns) if data is None else specify(check_frame(data), x, *columns)
    if len(specified.metadata.explanatory) > 1 or Formula(specified.metadata.formula).right.kind not in (
        "name",
        "constant",
    ):
        raise ArgumentError(
            f"A test takes at most one untransformed explanatory column, not {specified.metadata.formula!r}."
        )
    return specified


def read_vector(name: str, values: Any) -> Column:
    if np.ndim(values) > 1 or not isinstance(values, (*VECTOR_TYPES, Real)):
        raise make_argument_error(name, "a vector", values)
    return Column.from_array(pd.Series(values))


def read_numeric_vector(name: str, values: Any) -> np.ndarray:
    """Return `values` as a numeric array, with NaN for missing values."""
    column = read_vector(name, values)
    if not column.is_numeric_or_logical:
        raise DataError(f"`{name}` must hold numbers, not values of type {column.kind}.")
    if np.isinf(column.numbers).any():
        raise DataError(f"`{name}` has infinite values. Remove them.")
    return column.numbers


def check_paired(first: Any, second: Any) -> None:
    if len(first) != len(second):
        raise DataError(f"The two vectors must have the same length, not {len(first):,} and {len(second):,}.")


def read_counts(name: str, values: Any, whole: bool = False) -> np.ndarray:
    """Return `values` as an array of non-negative counts of the same shape."""
    if isinstance(values, pd.DataFrame) and not all(dtype.kind in "iuf" for dtype in values.dtypes):
        raise ArgumentError(
            'This frame is not a table of counts. Select its columns with a formula, as in "a ~ b".'
        )
    array = read_numeric_vector(name, np.ravel(values)).reshape(np.shape(values) or 1)
    is_invalid = ~(array >= 0) | (whole & (array != np.round(array)))
    if is_invalid.any() or not array.size:
        raise DataError(
            f"`{name}` must hold counts, but it has "
            f"{format_list(array[is_invalid].tolist(), 3) or 'no values'}."
        )
    return array


def build_contingency_table(data: SpecifiedFrame) -> np.ndarray:
    """Return counts with one row per response level, or a single row if there is no explanatory variable."""
    spec, arrays = data.metadata, list(get_observed_block(data).values())
    if "numeric" in spec.variable_types:
        raise ArgumentError(
            f"This test needs categories, but this is {spec.describe_variables()}. Convert with factor()."
        )
    level_counts = tuple(len(spec.levels[name]) for name in spec.names)
    if spec.explanatory:
        return build_cross_tables(arrays[0], arrays[1], level_counts)[0].astype(float)
    return count_codes_by_replicate(arrays[0], level_counts[0]).astype(float)
