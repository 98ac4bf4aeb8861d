"""Functions that replace values or levels by name."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, format_list, warn
from tidymod.core.validation import check_bool, make_argument_error
from tidymod.data.factor_levels import format_level
from tidymod.dataframes.factors import FactorBuilder
from tidymod.dataframes.functions import column_function
from tidymod.dsl.aliases import ColumnResult, Expression, Scalar
from tidymod.dsl.evaluation_operators import as_series, standardize_dtype, take_series
from tidymod.dsl.matching import is_factor


def _find_new_values(
    old_values: list[Any], replacements: Mapping[Any, Any], default: Any, is_text: bool
) -> list[Any]:
    """Return the replacement of each of `old_values`, which are text or levels if `is_text`."""
    if not isinstance(replacements, Mapping) or not replacements:
        raise make_argument_error("replacements", "a dict from old values to new ones", replacements)
    text_flags = {isinstance(value, str) for value in (*replacements.values(), default) if not pd.isna(value)}
    if len(text_flags) > 1:
        raise ArgumentError("recode(): the new values mix text with other values. Give them one type.")
    new_by_text = {format_level(old): new for old, new in replacements.items()}
    other_values = [old for old in old_values if format_level(old) not in new_by_text]
    if default is None and text_flags <= {is_text}:
        new_by_text |= {format_level(old): format_level(old) if is_text else old for old in other_values}
    elif default is None and other_values:
        warn(
            f"recode(): {format_list(map(format_level, other_values))} became missing, because the new "
            "values have another type. Replace every value, or give `_default`."
        )
    return [new_by_text.get(format_level(old), default) for old in old_values]


@column_function("opaque", "ignores_groups", "takes_options")
def recode(
    x: Expression,
    replacements: Mapping[Any, Scalar | None],
    _default: Scalar | None = None,
    _missing: Scalar | None = None,
) -> ColumnResult:
    """Replace values by name.

    A value that is not named is kept if the new values have its type, text or number. Otherwise it becomes
    missing, with a warning. A factor stays a factor if the new values are text.

    Parameters
    ----------
    {dataframes.column}
    replacements : dict
        The new value for each old one. Old values are matched by their text, so "1" matches 1.
    _default : scalar, optional
        The new value for every value that is not named.
    _missing : scalar, optional
        The new value for missing values.

    Returns
    -------
    {dataframes.returns_column}

    See Also
    --------
    recode_factor, fct_recode, case_when

    Examples
    --------
    >>> tibble(size=["S", "M", "L"]) >> mutate(code=recode(_.size, {"S": 1, "M": 2}, _default=0))
      size  code
    0    S     1
    1    M     2
    2    L     0

    """
    column = as_series(x)
    builder = FactorBuilder(column)
    is_text = is_factor(column) or any(isinstance(level, str) for level in builder.levels)
    labels = _find_new_values(builder.levels, replacements, _default, is_text)
    if _missing is not None:
        builder.codes = np.where(builder.codes < 0, len(labels), builder.codes)
        labels.append(_missing)
    present_labels = [label for label in labels if not pd.isna(label)]
    if is_factor(column) and all(isinstance(label, str) for label in present_labels):
        return builder.relabel_levels(labels, present_labels)
    return standardize_dtype(take_series(as_series(labels), builder.codes, fill=True))


@column_function("batch", "takes_options")
def recode_factor(
    x: Expression, replacements: Mapping[Any, Scalar | None], _ordered: bool = False
) -> ColumnResult:
    """Replace values by name, and make a factor whose levels follow the order of the replacements.

    The values that are not replaced become the last levels.

    Parameters
    ----------
    {dataframes.column}
    replacements : dict
        The new value for each old one, as in `recode`.
    _ordered : bool, default False
        Whether the result is an ordered factor.

    Returns
    -------
    {dataframes.returns_factor}

    See Also
    --------
    recode

    Examples
    --------
    >>> recode_factor([0, 1, 1], {1: "yes", 0: "no"})
    0     no
    1    yes
    2    yes
    dtype: category
    Categories (2, str): ['yes', 'no']

    """
    values = recode(as_series(x), replacements)
    builder = FactorBuilder(values)
    found_levels = builder.levels if is_factor(values) else values.dropna().unique().tolist()
    levels = [level for level in replacements.values() if level in found_levels] + found_levels
    return builder.relabel_levels(builder.levels, levels, check_bool("_ordered", _ordered))


@column_function("opaque", "ignores_groups", "takes_options")
def fct_relabel(f: Expression, _fun: Callable[[pd.Series], Any]) -> ColumnResult:
    """Rename the levels of a factor with a function.

    Levels that get the same name are merged.

    Parameters
    ----------
    {dataframes.factor}
    _fun : callable
        A function from a Series of the levels, as text, to as many new names.

    Returns
    -------
    {dataframes.returns_factor}

    See Also
    --------
    fct_recode

    Examples
    --------
    >>> fct_relabel(["a", "b", "a"], lambda levels: levels.str.upper())
    0    A
    1    B
    2    A
    dtype: category
    Categories (2, str): ['A', 'B']

    """
    builder = FactorBuilder(f)
    labels = as_series(_fun(pd.Series(list(map(format_level, builder.levels)), dtype="str")))
    if len(labels) != len(builder.levels):
        raise ArgumentError(
            f"fct_relabel(): `_fun` gave {len(labels)} names for {len(builder.levels)} levels."
        )
    return builder.relabel_levels(labels.tolist(), labels.dropna().tolist())
