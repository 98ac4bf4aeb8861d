"""Functions that create factors (pandas categoricals) and change their levels, as in forcats."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, format_list, suggest_closest_match
from tidymod.core.validation import check_bool, check_number, check_string
from tidymod.data.factor_levels import factorize, format_level
from tidymod.data.pandas_interop import infer_column_type
from tidymod.dataframes.functions import column_function
from tidymod.dataframes.group_index import GroupIndex
from tidymod.dataframes.options import resolve_options
from tidymod.dsl.aliases import ColumnResult, Expression, Scalar, Vector
from tidymod.dsl.evaluation import SeriesByName, add_expression_context, compute_node
from tidymod.dsl.evaluation_operators import as_series, recycle_value, standardize_dtype, to_numeric_operand
from tidymod.dsl.expressions import Expr, FunctionCall, LiteralValue
from tidymod.dsl.row_dependence import makes_levels


class FactorBuilder:
    """The codes and levels of a column, with methods that build a modified factor."""

    def __init__(self, x: Any) -> None:
        column = standardize_dtype(as_series(x))
        self.codes, levels = factorize(column)
        has_integer_levels = all(
            isinstance(level, float) and level.is_integer() and abs(level) < 1e15 for level in levels
        )
        self.levels = [int(level) for level in levels] if has_integer_levels else levels
        self.ordered = bool(getattr(column.dtype, "ordered", False))

    def count_levels(self, weights: Any = None) -> np.ndarray:
        weights = None if weights is None else recycle_value(weights, len(self.codes))
        return np.bincount(self.codes + 1, weights, len(self.levels) + 1)[1:]

    def get_observed_levels(self) -> list[Any]:
        return [self.levels[code] for code in np.flatnonzero(self.count_levels())]

    def find_level_codes(self, levels: Sequence[Any], function_name: str) -> list[int]:
        code_by_text = {format_level(level): code for code, level in enumerate(self.levels)}
        for text in map(format_level, levels):
            if text not in code_by_text:
                raise ArgumentError(
                    f"{function_name}(): there is no level {text!r}. "
                    f"{suggest_closest_match(text, code_by_text)}"
                )
        return [code_by_text[format_level(level)] for level in levels]

    def relabel_levels(
        self, labels: Sequence[Any], levels: Sequence[Any], ordered: bool | None = None
    ) -> pd.Series:
        """Return a factor with `levels`, mapping old level i to `labels[i]`. Other labels become missing."""
        code_by_level = {level: code for code, level in enumerate(dict.fromkeys(levels))}
        codes = np.array([*map(code_by_level.get, labels, itertools.repeat(-1)), -1])[self.codes]
        ordered = self.ordered if ordered is None else check_bool("ordered", ordered)
        return pd.Series(
            pd.Categorical.from_codes(codes, list(code_by_level), ordered=ordered, validate=False)
        )

    def reorder_levels(self, order: Any, ordered: bool | None = None) -> pd.Series:
        return self.relabel_levels(self.levels, [self.levels[code] for code in order], ordered)


@column_function("rowwise", "takes_options", "makes_levels")
def factor(
    x: Expression,
    levels: Vector | Scalar | None = None,
    labels: Vector | Scalar | None = None,
    ordered: bool | None = None,
    drop: bool = True,
) -> ColumnResult:
    """Convert a column to a factor, which is a pandas categorical.

    The order of the levels matters to models: the first is the reference level of dummy variables and, by
    default, the event of a two-class outcome. Values match levels by their text, so 4 matches "4".

    Parameters
    ----------
    {dataframes.column}
    levels : array-like, optional
        The distinct levels, in order. Other values become missing. The default is the values that occur, in
        R's sort order, or in their existing order for a factor.
    labels : array-like, optional
        A new name for each level. Levels with equal labels are merged.
    {dataframes.ordered}
    drop : bool, default True
        Whether the default `levels` omit the unused levels of a factor. False gives R's `as.factor`.

    Returns
    -------
    {dataframes.returns_factor}

    See Also
    --------
    fct_relevel, fct_recode, step_string2factor

    Examples
    --------
    >>> factor([0, 1, 1], levels=[1, 0], labels=["yes", "no"])
    0     no
    1    yes
    2    yes
    dtype: category
    Categories (2, str): ['yes', 'no']
    """
    builder = FactorBuilder(x)
    default_levels = builder.get_observed_levels() if check_bool("drop", drop) else builder.levels
    levels = default_levels if levels is None else [*as_series(levels).dropna()]
    texts = [format_level(level) for level in levels]
    if len(set(texts)) < len(texts):
        raise ArgumentError(f"factor(): `levels` must be distinct, but they are {format_list(levels)}.")
    labels = levels if labels is None else as_series(labels).tolist()
    if len(labels) != len(levels):
        raise ArgumentError(
            f"factor(): there are {len(labels)} `labels` for the levels {format_list(levels)}."
        )
    label_by_text = dict(zip(texts, labels, strict=True))
    return builder.relabel_levels(
        [label_by_text.get(format_level(level)) for level in builder.levels], labels, ordered
    )


@column_function("batch")
def _fct_reorder(f: Any, x: Any, fun: Any, descending: bool) -> Any:
    builder = FactorBuilder(f)
    values = to_numeric_operand(recycle_value(x, len(builder.codes)))
    is_complete = values.notna().to_numpy() & (builder.codes >= 0)
    grouped = GroupIndex(builder.codes[is_complete], len(builder.levels)).group_column(values[is_complete])
    scores = grouped.agg(fun if isinstance(fun, str) else lambda part: fun(part) if len(part) else np.nan)
    scores, has_values = scores.reset_index(drop=True), grouped.size().to_numpy() > 0
    # A level with no value counts as Inf, which only a numeric summary can hold.
    scores = scores.where(has_values)
    scores = (scores if scores.dtype.kind == "f" else scores.rank()).where(has_values, np.inf)
    return builder.reorder_levels(scores.sort_values(ascending=not descending, kind="stable").index)


@resolve_options("fun", "desc")
def fct_reorder(
    f: Expression, x: Expression, _fun: str | Callable[..., Any] = "median", _desc: bool = False
) -> ColumnResult:
    """Sort the levels of a factor by a summary of another column.

    Use it to order the categories of a plot. Missing values of `x` are skipped, and a level with no value
    counts as the largest.

    Parameters
    ----------
    {dataframes.factor}
    x : expression, str or array-like
        The values to summarize within each level.
    _fun : str or callable, default "median"
        The name of a pandas summary, or a function of a Series that returns one value.
    _desc : bool, default False
        Whether to put the largest summary first.

    Returns
    -------
    {dataframes.returns_factor}

    See Also
    --------
    fct_infreq, fct_relevel

    Examples
    --------
    >>> fct_reorder(["a", "b", "c", "a"], [5, 9, 1, 7]).cat.categories.tolist()
    ['c', 'a', 'b']
    """
    return _fct_reorder(f, x, _fun, check_bool("_desc", _desc))


@column_function("batch")
def fct_inorder(f: Expression, ordered: bool | None = None) -> ColumnResult:
    """Order the levels of a factor by first appearance.

    Unused levels go last.

    Parameters
    ----------
    {dataframes.factor}
    {dataframes.ordered}

    Returns
    -------
    {dataframes.returns_factor}

    See Also
    --------
    fct_infreq, fct_reorder

    Examples
    --------
    >>> fct_inorder(["low", "high", "low", "extreme"]).cat.categories.tolist()
    ['low', 'high', 'extreme']
    """
    builder = FactorBuilder(f)
    return builder.reorder_levels(
        [*pd.unique(builder.codes[builder.codes >= 0]), *range(len(builder.levels))], ordered
    )


@column_function("batch")
def fct_infreq(f: Expression, w: Expression = None, ordered: bool | None = None) -> ColumnResult:
    """Order the levels of a factor from the most frequent to the least.

    Tied levels keep their order.

    Parameters
    ----------
    {dataframes.factor}
    w : expression or array-like, optional
        A weight for each row, summed in place of counting rows.
    {dataframes.ordered}

    Returns
    -------
    {dataframes.returns_factor}

    See Also
    --------
    fct_inorder, fct_lump_n

    Examples
    --------
    >>> fct_infreq(["a", "c", "c", "b", "c", "b"]).cat.categories.tolist()
    ['c', 'b', 'a']
    """
    builder = FactorBuilder(f)
    return builder.reorder_levels(np.argsort(-builder.count_levels(w), kind="stable"), ordered)


@column_function("opaque", "ignores_groups", "takes_options", "names_levels")
def fct_relevel(f: Expression, *levels: Vector | Scalar, after: float = 0) -> ColumnResult:
    """Move levels of a factor to the front, or to another position.

    Use it to choose the reference level of a predictor or the event of an outcome.

    Parameters
    ----------
    {dataframes.factor}
    *levels : scalar or list
        The levels to move, in their new order. Each must exist.
    after : int or float, default 0
        The number of other levels to put before them. `np.inf` moves them to the end.

    Returns
    -------
    {dataframes.returns_factor}

    See Also
    --------
    fct_rev, step_relevel

    Examples
    --------
    >>> fct_relevel(["a", "b", "c"], "c").cat.categories.tolist()
    ['c', 'a', 'b']
    """
    builder = FactorBuilder(f)
    moved_codes = builder.find_level_codes(
        [level for argument in levels for level in as_series(argument)], "fct_relevel"
    )
    other_codes = [code for code in range(len(builder.levels)) if code not in moved_codes]
    insert_index = int(min(check_number("after", after, 0), len(other_codes)))
    return builder.reorder_levels([*other_codes[:insert_index], *moved_codes, *other_codes[insert_index:]])


@column_function("opaque", "ignores_groups")
def fct_rev(f: Expression) -> ColumnResult:
    """Reverse the order of the levels of a factor.

    Parameters
    ----------
    {dataframes.factor}

    Returns
    -------
    {dataframes.returns_factor}

    See Also
    --------
    fct_relevel

    Examples
    --------
    >>> fct_rev(["no", "yes"]).cat.categories.tolist()
    ['yes', 'no']
    """
    builder = FactorBuilder(f)
    return builder.reorder_levels(reversed(range(len(builder.levels))))


@column_function("batch")
def fct_drop(f: Expression) -> ColumnResult:
    """Drop the levels of a factor that no row has.

    A factor keeps all its levels when rows are filtered out, so use this after `filter`.

    Parameters
    ----------
    {dataframes.factor}

    Returns
    -------
    {dataframes.returns_factor}

    See Also
    --------
    factor

    Examples
    --------
    >>> fct_drop(factor(["a", "c"], levels=["a", "b", "c"])).cat.categories.tolist()
    ['a', 'c']
    """
    return factor(f)


@column_function("opaque", "ignores_groups", "takes_options", "names_levels")
def fct_recode(
    f: Expression, names: Mapping[str, Any] | None = None, /, **named_levels: Vector | Scalar
) -> ColumnResult:
    """Rename or merge levels of a factor.

    Levels that are not mentioned keep their names.

    Parameters
    ----------
    {dataframes.factor}
    names : dict, optional
        Old levels by new name, for names that are not Python identifiers.
    **named_levels : scalar or list
        Old levels by new name, as `new="old"`. A list of old levels is merged into one. Each must exist.

    Returns
    -------
    {dataframes.returns_factor}

    See Also
    --------
    factor, fct_lump_n

    Examples
    --------
    >>> fct_recode(["cat", "dog", "oak"], animal=["cat", "dog"], tree="oak").tolist()
    ['animal', 'animal', 'tree']
    """
    builder = FactorBuilder(f)
    labels = list(builder.levels)
    for label, levels in {**(names or {}), **named_levels}.items():
        for code in builder.find_level_codes(as_series(levels).tolist(), "fct_recode"):
            labels[code] = label
    return builder.relabel_levels(labels, labels)


@column_function("opaque")
def as_factor(x: Expression) -> ColumnResult:
    """Convert a column to a factor, with text levels in order of first appearance.

    Unlike `factor`, it does not sort text and does not drop the unused levels of a factor. Numbers are
    sorted, and a logical column always gets the levels False and True.

    Parameters
    ----------
    {dataframes.column}

    Returns
    -------
    {dataframes.returns_factor}

    See Also
    --------
    factor, fct_inorder

    Examples
    --------
    >>> as_factor(["low", "high", "low"]).cat.categories.tolist()
    ['low', 'high']

    """
    column = as_series(x)
    kind = infer_column_type(column)
    if kind == "string":
        return fct_inorder(column)
    builder = FactorBuilder(column)
    return builder.relabel_levels(builder.levels, [False, True] if kind == "logical" else builder.levels)


@column_function("opaque", "ignores_groups", "takes_options")
def fct_na_value_to_level(f: Expression, level: str = "NA") -> ColumnResult:
    """Turn the missing values of a factor into a level.

    In a recipe use `step_unknown`.

    Parameters
    ----------
    {dataframes.factor}
    level : str, default "NA"
        The level, which is added last if it is new. The default is text, since a pandas level cannot be
        missing.

    Returns
    -------
    {dataframes.returns_factor}

    See Also
    --------
    replace_na, step_unknown

    Examples
    --------
    >>> fct_na_value_to_level(["a", None], "unknown").tolist()
    ['a', 'unknown']

    """
    builder = FactorBuilder(f)
    builder.codes = np.where(builder.codes < 0, len(builder.levels), builder.codes)
    labels = [*map(format_level, builder.levels), check_string("level", level)]
    return builder.relabel_levels(labels, labels)


@column_function("rowwise", "takes_options")
def _add_levels(f: Any, levels: Sequence[Any]) -> Any:
    """Return the factor with `levels`, followed by its other levels."""
    builder = FactorBuilder(f)
    level_by_text = {format_level(level): level for level in levels}
    labels = [level_by_text.get(format_level(level), level) for level in builder.levels]
    return builder.relabel_levels(labels, [*levels, *labels])


def freeze_levels(node: Expr, columns: SeriesByName, size: int) -> Expr:
    """Embed the levels found in `columns` in calls that refer to levels, as a later batch may lack some."""
    node = node.map_children(lambda child: freeze_levels(child, columns, size))
    if not isinstance(node, FunctionCall) or not node.args:
        return node
    has_labels_without_levels = node.function is factor and makes_levels(node) and "labels" in node.kwargs
    if not (has_labels_without_levels or node.has_trait("names_levels")):
        return node
    with add_expression_context(node):
        builder = FactorBuilder(compute_node(node.args[0], columns, size))
    if has_labels_without_levels:
        return node.replace(kwargs={**node.kwargs, "levels": LiteralValue(builder.get_observed_levels())})
    return node.replace(
        args=(FunctionCall(_add_levels, (node.args[0], LiteralValue(builder.levels)), {}), *node.args[1:])
    )
