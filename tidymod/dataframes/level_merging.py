"""Functions that merge the levels of a factor, as in forcats."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, format_list, warn
from tidymod.core.validation import check_choice, check_integer, check_number, check_string
from tidymod.data.factor_levels import format_level
from tidymod.dataframes.factors import FactorBuilder
from tidymod.dataframes.functions import column_function
from tidymod.dsl.aliases import ColumnResult, Expression, Scalar, Vector
from tidymod.dsl.evaluation_operators import as_series, recycle_value

_TIES_METHODS = ("min", "average", "first", "last", "max")


def _merge_other_levels(builder: FactorBuilder, is_kept: Iterable[bool], other_level: str) -> pd.Series:
    """Merge the levels that are not kept into `other_level`, which goes last."""
    check_string("other_level", other_level)
    labels = [level if keep else other_level for level, keep in zip(builder.levels, is_kept, strict=True)]
    if all(is_kept):
        return builder.relabel_levels(labels, labels)
    return builder.relabel_levels(labels, [*(label for label in labels if label != other_level), other_level])


@column_function("batch")
def fct_lump_n(
    f: Expression, n: int, w: Expression = None, other_level: str = "Other", ties_method: str = "min"
) -> ColumnResult:
    """Merge all but the most frequent levels of a factor into one.

    In a recipe use `step_other`, which learns the levels from the training rows.

    Parameters
    ----------
    {dataframes.factor}
    n : int
        The number of most frequent levels to keep. A negative value keeps the least frequent.
    {dataframes.lump_options}
    {dataframes.ties_method}

    Returns
    -------
    {dataframes.returns_factor}

    See Also
    --------
    fct_lump_prop, fct_lump_min, step_other

    Examples
    --------
    >>> fct_lump_n(["a", "a", "b", "c"], 1).tolist()
    ['a', 'a', 'Other', 'Other']
    """
    builder, n = FactorBuilder(f), check_integer("n", n)
    counts = pd.Series(builder.count_levels(w))
    if check_choice("ties_method", ties_method, _TIES_METHODS) == "last":
        ranks = counts[::-1].rank(method="first", ascending=n < 0)[::-1]
    else:
        ranks = counts.rank(method=ties_method, ascending=n < 0)
    return _merge_other_levels(builder, ranks.to_numpy() <= abs(n), other_level)


@column_function("batch")
def fct_lump_prop(
    f: Expression, prop: float, w: Expression = None, other_level: str = "Other"
) -> ColumnResult:
    """Merge the levels of a factor that have at most a given fraction of the rows.

    Rows with a missing value count towards the total. In a recipe use `step_other`.

    Parameters
    ----------
    {dataframes.factor}
    prop : float
        The fraction that a level must exceed to be kept. A negative value keeps the levels with at most that
        fraction.
    {dataframes.lump_options}

    Returns
    -------
    {dataframes.returns_factor}

    See Also
    --------
    fct_lump_n, fct_lump_min, step_other

    Examples
    --------
    >>> fct_lump_prop(["a", "a", "b", "c"], 0.25).tolist()
    ['a', 'a', 'Other', 'Other']

    """
    builder, prop = FactorBuilder(f), check_number("prop", prop)
    total = len(builder.codes) if w is None else recycle_value(w, len(builder.codes)).sum()
    fractions = builder.count_levels(w) / (total or 1)
    return _merge_other_levels(builder, fractions <= -prop if prop < 0 else fractions > prop, other_level)


@column_function("batch")
def fct_lump_min(f: Expression, min: float, w: Expression = None, other_level: str = "Other") -> ColumnResult:
    """Merge the levels of a factor that have fewer than a given number of rows.

    In a recipe use `step_other`.

    Parameters
    ----------
    {dataframes.factor}
    min : float
        The number of rows that a level needs to be kept.
    {dataframes.lump_options}

    Returns
    -------
    {dataframes.returns_factor}

    See Also
    --------
    fct_lump_n, fct_lump_prop, step_other

    Examples
    --------
    >>> fct_lump_min(["a", "a", "b", "c"], 2).tolist()
    ['a', 'a', 'Other', 'Other']

    """
    builder = FactorBuilder(f)
    return _merge_other_levels(builder, builder.count_levels(w) >= check_number("min", min, 0), other_level)


def _find_frequent_levels(counts: np.ndarray) -> np.ndarray:
    """Return a mask of the fewest levels that are each more frequent than all the others together."""
    descending = np.sort(counts)[::-1]
    thresholds = descending[descending > descending.sum() - np.cumsum(descending)]
    return counts >= (thresholds[0] if len(thresholds) else 0)


@column_function("batch")
def fct_lump(
    f: Expression,
    n: int | None = None,
    prop: float | None = None,
    w: Expression = None,
    other_level: str = "Other",
    ties_method: str = "min",
) -> ColumnResult:
    """Merge the rare levels of a factor into one.

    With neither `n` nor `prop`, it merges as many of the rarest levels as it can while the merged level stays
    the smallest. In a recipe use `step_other`.

    Parameters
    ----------
    {dataframes.factor}
    n : int, optional
        The number of levels to keep, as in `fct_lump_n`.
    prop : float, optional
        The fraction of the rows that a level must exceed, as in `fct_lump_prop`, in place of `n`.
    {dataframes.lump_options}
    {dataframes.ties_method}

    Returns
    -------
    {dataframes.returns_factor}

    See Also
    --------
    fct_lump_n, fct_lump_prop, step_other

    Examples
    --------
    >>> fct_lump(["a", "a", "a", "b", "c"]).tolist()
    ['a', 'a', 'a', 'Other', 'Other']

    """
    check_choice("ties_method", ties_method, _TIES_METHODS)
    if n is not None and prop is not None:
        raise ArgumentError("fct_lump(): give `n` or `prop`, not both.")
    if n is not None:
        return fct_lump_n(as_series(f), n, w, other_level, ties_method)
    if prop is not None:
        return fct_lump_prop(as_series(f), prop, w, other_level)
    builder = FactorBuilder(f)
    return _merge_other_levels(builder, _find_frequent_levels(builder.count_levels(w)), other_level)


@column_function("opaque", "ignores_groups", "takes_options")
def fct_other(
    f: Expression,
    keep: Vector | Scalar | None = None,
    drop: Vector | Scalar | None = None,
    other_level: str = "Other",
) -> ColumnResult:
    """Merge chosen levels of a factor into one.

    Give exactly one of `keep` and `drop`. Values in them that are not levels have no effect.

    Parameters
    ----------
    {dataframes.factor}
    keep : scalar or list, optional
        The levels to keep. All others are merged.
    drop : scalar or list, optional
        The levels to merge.
    other_level : str, default "Other"
        The name of the merged level, which goes last.

    Returns
    -------
    {dataframes.returns_factor}

    See Also
    --------
    fct_collapse, fct_lump

    Examples
    --------
    >>> fct_other(["cat", "dog", "oak"], keep="dog").tolist()
    ['Other', 'dog', 'Other']

    """
    if (keep is None) == (drop is None):
        raise ArgumentError("fct_other() needs exactly one of `keep` and `drop`.")
    builder = FactorBuilder(f)
    listed_texts = set(map(format_level, as_series(drop if keep is None else keep)))
    is_kept = [(format_level(level) in listed_texts) == (drop is None) for level in builder.levels]
    return _merge_other_levels(builder, is_kept, other_level)


@column_function("opaque", "ignores_groups", "takes_options", "names_levels")
def fct_collapse(
    f: Expression,
    names: Mapping[str, Any] | None = None,
    /,
    *,
    other_level: str | None = None,
    **named_levels: Vector | Scalar,
) -> ColumnResult:
    """Merge the levels of a factor into named sets.

    Each new level takes the position of its first old level. An old level that does not exist gives a
    warning.

    Parameters
    ----------
    {dataframes.factor}
    names : dict, optional
        Old levels by new name, for names that are not Python identifiers.
    other_level : str, optional
        A last level for all the levels that are not mentioned. By default they are kept.
    **named_levels : scalar or list
        Old levels by new name, as `new=["old", "older"]`.

    Returns
    -------
    {dataframes.returns_factor}

    See Also
    --------
    fct_recode, fct_other

    Examples
    --------
    >>> fct_collapse(["cat", "dog", "oak"], animal=["cat", "dog"], other_level="rest").tolist()
    ['animal', 'animal', 'rest']

    """
    builder = FactorBuilder(f)
    level_by_text = {format_level(level): level for level in builder.levels}
    label_by_text = {
        format_level(level): label
        for label, levels in {**(names or {}), **named_levels}.items()
        for level in as_series(levels)
    }
    if unknown_levels := [text for text in label_by_text if text not in level_by_text]:
        warn(f"fct_collapse(): `f` has no level {format_list(unknown_levels)}.")
    builder.levels = [label_by_text.get(text, level) for text, level in level_by_text.items()]
    if other_level is None:
        return builder.relabel_levels(builder.levels, builder.levels)
    return _merge_other_levels(builder, [text in label_by_text for text in level_by_text], other_level)
