"""Verbs that match the rows of two frames by their keys."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, ColumnError, DataError, warn
from tidymod.core.validation import check_bool, check_choice, make_argument_error
from tidymod.data.index_ranges import concatenate_ranges
from tidymod.dataframes.group_index import GroupIndex
from tidymod.dataframes.verb_context import FRAME_TYPES, VerbContext, build_frame_without_copy
from tidymod.dsl.aliases import ColumnName, Frame, FrameResult, Selection
from tidymod.dsl.evaluation_operators import concatenate_series, take_array
from tidymod.dsl.expressions import ColumnReference, LiteralValue, Operator
from tidymod.dsl.matching import align_columns
from tidymod.dsl.pipe import verb
from tidymod.dsl.selector_nodes import as_selector
from tidymod.dsl.siuba_adapter import Symbolic, to_expression

type JoinKeys = Selection | Mapping[Any, ColumnName]

_RELATIONSHIPS = (None, "one-to-one", "one-to-many", "many-to-one", "many-to-many")


def _has_both_frames(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    return sum(isinstance(side, FRAME_TYPES) for side in (*args[:2], kwargs.get("x"), kwargs.get("y"))) == 2


_join_verb = verb(*FRAME_TYPES, ready=_has_both_frames)


def _parse_join_condition(condition: Any) -> tuple[str, str]:
    expr = to_expression(condition)
    is_equality = isinstance(expr, Operator) and expr.name == "eq"
    names = []
    for side in expr.get_children() if is_equality else (expr, expr):
        match side:
            case ColumnReference(name=name) | LiteralValue(value=str(name)):
                names.append(name)
            case _:
                raise ArgumentError(
                    f"join_by() takes columns and equalities such as `_.a == _.b`, not `{expr!r}`. "
                    "Inequality, rolling and overlap joins are not supported: join on the equal keys, or use "
                    "cross_join(), and then filter()."
                )
    return names[0], names[1]


def join_by(*conditions: str | Symbolic) -> dict[str, str]:
    """Specify the keys of a join.

    Pass the result as a join's `by`. Only equal keys can match, so an inequality is an error.

    Parameters
    ----------
    *conditions : str or expression
        A column that both frames have, or `_.a == _.b` for the column `a` of `x` and the column `b` of `y`.

    Returns
    -------
    dict
        The key columns of `y`, by the key columns of `x`.

    See Also
    --------
    left_join, cross_join

    Examples
    --------
    >>> tibble(id=[1, 2]) >> left_join(tibble(key=[2], b=["r"]), join_by(_.id == _.key))
       id    b
    0   1  NaN
    1   2    r

    """
    pairs = [_parse_join_condition(condition) for condition in conditions]
    if not pairs or len(dict(pairs)) < len(pairs):
        raise ArgumentError("join_by() needs at least one condition, and each column of `x` at most once.")
    return dict(pairs)


def _resolve_key_pairs(x: VerbContext, y: VerbContext, by: Any, verb_name: str) -> dict[str, str]:
    """Return a mapping from each key column of `x` to the matching key column of `y`."""
    if by is None:
        pairs = {name: name for name in x if name in y}
        if not pairs:
            raise ArgumentError(
                f"{verb_name}(): `x` and `y` have no common column. Pass `by`, or use cross_join()."
            )
        return pairs

    def select_keys(verb_context: VerbContext, side: str, selector: Any) -> list[str]:
        try:
            return as_selector(selector).resolve_names(verb_context.get_schema())
        except ColumnError as error:
            raise ColumnError(f"{verb_name}(), in `{side}`: {error}", error.column) from None

    pairs = {}
    for part in by if isinstance(by, list | tuple) else [by]:
        for left, right in part.items() if isinstance(part, Mapping) else [(part, part)]:
            pairs.update(zip(select_keys(x, "x", left), select_keys(y, "y", right), strict=True))
    return pairs


class KeyMatcher:
    """The join keys of two frames, encoded so that equal keys have equal codes."""

    def __init__(self, x: Any, y: Any, by: Any, na_matches: str, verb_name: str) -> None:
        self.x, self.y = VerbContext(x, argument="x"), VerbContext(y, argument="y")
        self.key_pairs = _resolve_key_pairs(self.x, self.y, by, verb_name)
        self.keys = {}  # the keys of x, followed by those of y
        self.converted_keys: set[str] = set()
        for left, right in self.key_pairs.items():
            originals = (self.x[left], self.y[right])
            converted = align_columns(*originals)
            if any(map(operator.is_not, converted, originals, strict=True)):
                self.converted_keys.add(left)
            try:
                self.keys[left] = concatenate_series(converted)
            except DataError as error:
                raise DataError(f"{verb_name}() cannot match {left!r} with {right!r}. {error}") from None
        x_row_count = self.x.row_count
        combined_groups = GroupIndex.from_columns(
            list(self.keys.values()), x_row_count + self.y.row_count, sort=False
        )
        codes = combined_groups.codes[:x_row_count]
        if check_choice("na_matches", na_matches, ("na", "never")) == "never":
            codes = np.where(
                self.x.get_columns(self.key_pairs).isna().any(axis=1), combined_groups.count, codes
            )
        self.x_groups = GroupIndex(codes, combined_groups.count + 1)
        self.y_groups = GroupIndex(combined_groups.codes[x_row_count:], combined_groups.count + 1)

    def check_relationship(self, relationship: str | None, multiple: str, verb_name: str) -> None:
        if check_choice("relationship", relationship, _RELATIONSHIPS) == "many-to-many":
            return
        is_matched = (self.x_groups.sizes > 0) & (self.y_groups.sizes > 0)
        has_x_duplicates = (self.x_groups.sizes[is_matched] > 1).any()
        has_y_duplicates = multiple == "all" and (self.y_groups.sizes[is_matched] > 1).any()
        if relationship is None:
            if has_x_duplicates and has_y_duplicates:
                warn(
                    f"{verb_name}(): keys repeat in both frames, so rows are duplicated. If intended, pass "
                    'relationship="many-to-many".'
                )
            return
        violates_x = has_x_duplicates and relationship.startswith("one")
        if violates_x or (has_y_duplicates and relationship.endswith("one")):
            side = "x" if violates_x else "y"
            raise DataError(
                f"{verb_name}(): the relationship is not {relationship}; keys repeat in `{side}`."
            )

    def match_rows(self, keeps_x: bool, keeps_y: bool, multiple: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the row indices into `x` and into `y` for each result row, with -1 for no match."""
        codes, right = self.x_groups.codes, self.y_groups
        if multiple != "all" or right.sizes.max() <= 1:
            row_by_group = right.last_rows if multiple == "last" else right.first_rows
            y_rows = np.where(right.sizes > 0, row_by_group, -1)[codes]
            x_rows = np.arange(len(codes)) if keeps_x else np.flatnonzero(y_rows >= 0)
            y_rows = y_rows if keeps_x else y_rows[x_rows]
        else:
            counts = np.maximum(right.sizes, int(keeps_x))[codes]
            starts = np.where(right.sizes > 0, right.starts, self.y.row_count)[codes]
            x_rows = np.repeat(np.arange(len(codes)), counts)
            y_rows = np.append(right.order, -1)[concatenate_ranges(starts, counts)]
        if not keeps_y:
            return x_rows, y_rows
        is_unmatched = np.ones(self.y.row_count + 1, dtype=bool)  # index -1 selects the extra entry
        is_unmatched[y_rows] = False
        unmatched_y_rows = np.flatnonzero(is_unmatched[:-1])
        return np.append(x_rows, np.full(len(unmatched_y_rows), -1)), np.append(y_rows, unmatched_y_rows)

    def take_matches(
        self,
        x_rows: np.ndarray,
        y_rows: np.ndarray,
        keeps_x: bool,
        keeps_y: bool,
        merged_keys: dict[str, str],
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the result's columns from `x`, including `merged_keys`, and those from `y`."""
        key_rows = np.where(x_rows < 0, self.x.row_count + y_rows, x_rows) if keeps_y else x_rows
        # If every result row comes from `x`, a key that was converted for matching keeps its values from `x`.
        common_keys = merged_keys.keys() if keeps_y else merged_keys.keys() - self.converted_keys
        has_same_rows = keeps_x and len(x_rows) == self.x.row_count
        left = {}
        for name in self.x:
            if name in common_keys:
                left[name] = take_array(self.keys[name], key_rows)
            else:
                left[name] = self.x[name] if has_same_rows else take_array(self.x[name], x_rows, keeps_y)
        return left, self.y.take_arrays(self.y.get_other_columns(merged_keys.values()), y_rows, fill=keeps_x)


def _combine_columns(
    x: VerbContext, left: dict[str, Any], right: dict[str, Any], suffix: Any, keys: Any, row_count: int
) -> Any:
    if not (isinstance(suffix, list | tuple) and len(suffix) == 2 and suffix[0] != suffix[1]):
        raise make_argument_error("suffix", "two different strings", suffix)
    columns: dict[str, Any] = {}
    for side, other_side, side_suffix in ((left, right, suffix[0]), (right, left, suffix[1])):
        for name, column in side.items():
            if name in other_side and not (side is left and name in keys):
                while side_suffix and (name in left or name in right or name in columns):
                    name += side_suffix
            columns[name] = column
    return x.build_result(build_frame_without_copy(columns, row_count))


def _make_mutating_join(name: str, keeps_x: bool, keeps_y: bool) -> Any:
    def join_frames(
        x: Frame,
        y: Frame,
        by: JoinKeys | None = None,
        *,
        suffix: Sequence[str] = (".x", ".y"),
        keep: bool = False,
        na_matches: str = "na",
        multiple: str = "all",
        unmatched: str = "drop",
        relationship: str | None = None,
        on: JoinKeys | None = None,
    ) -> FrameResult:
        matcher = KeyMatcher(x, y, on if by is None else by, na_matches, name)
        check_choice("multiple", multiple, ("all", "any", "first", "last"))
        matcher.check_relationship(relationship, multiple, name)
        rejects_unmatched = check_choice("unmatched", unmatched, ("drop", "error")) == "error"
        x_rows, y_rows = matcher.match_rows(
            keeps_x or rejects_unmatched, keeps_y or rejects_unmatched, multiple
        )
        for side, keeps_side, rows in (("x", keeps_x, y_rows), ("y", keeps_y, x_rows)):
            if rejects_unmatched and not keeps_side and (rows < 0).any():
                raise DataError(f"{name}(): {np.count_nonzero(rows < 0):,} row(s) of `{side}` have no match.")
        merged_keys = {} if check_bool("keep", keep) else matcher.key_pairs
        left, right = matcher.take_matches(x_rows, y_rows, keeps_x, keeps_y, merged_keys)
        return _combine_columns(matcher.x, left, right, suffix, merged_keys, len(x_rows))

    join_frames.__name__ = join_frames.__qualname__ = name
    return _join_verb(join_frames)


inner_join = _make_mutating_join("inner_join", keeps_x=False, keeps_y=False)
inner_join.__doc__ = """Join two frames, keeping only the rows that have a match in both.

    A row of `x` is repeated for each row of `y` that it matches. Only equal keys match.

    Parameters
    ----------
    {dataframes.join_options}

    Returns
    -------
    {dataframes.returns_join}

    See Also
    --------
    left_join, semi_join

    Examples
    --------
    >>> tibble(id=[1, 2], a=["p", "q"]) >> inner_join(tibble(id=[2, 3], b=["r", "s"]), by="id")
       id  a  b
    0   2  q  r
    """

left_join = _make_mutating_join("left_join", keeps_x=True, keeps_y=False)
left_join.__doc__ = """Add the columns of `y` to the matching rows of `x`, keeping every row of `x`.

    A row with no match gets missing values, and a row with several matches is repeated. Only equal keys
    match.

    Parameters
    ----------
    {dataframes.join_options}

    Returns
    -------
    {dataframes.returns_join}

    See Also
    --------
    inner_join, right_join, full_join

    Examples
    --------
    >>> tibble(id=[1, 2], a=["p", "q"]) >> left_join(tibble(key=[2, 3], b=["r", "s"]), by={"id": "key"})
       id  a    b
    0   1  p  NaN
    1   2  q    r
    """

right_join = _make_mutating_join("right_join", keeps_x=False, keeps_y=True)
right_join.__doc__ = """Join two frames, keeping every row of `y`.

    The rows of `y` that have no match come last, with missing values in the other columns of `x`.

    Parameters
    ----------
    {dataframes.join_options}

    Returns
    -------
    {dataframes.returns_join}

    See Also
    --------
    left_join, full_join

    Examples
    --------
    >>> tibble(id=[1, 2], a=["p", "q"]) >> right_join(tibble(id=[2, 3], b=["r", "s"]), by="id")
       id    a  b
    0   2    q  r
    1   3  NaN  s
    """

full_join = _make_mutating_join("full_join", keeps_x=True, keeps_y=True)
full_join.__doc__ = """Join two frames, keeping every row of both.

    A row with no match gets missing values in the other frame's columns. Such rows of `y` come last.

    Parameters
    ----------
    {dataframes.join_options}

    Returns
    -------
    {dataframes.returns_join}

    See Also
    --------
    left_join, inner_join

    Examples
    --------
    >>> tibble(id=[1, 2], a=["p", "q"]) >> full_join(tibble(id=[2, 3], b=["r", "s"]), by="id")
       id    a    b
    0   1    p  NaN
    1   2    q    r
    2   3  NaN    s
    """


def _make_filtering_join(name: str, keeps_matches: bool) -> Any:
    def join_frames(
        x: Frame,
        y: Frame,
        by: JoinKeys | None = None,
        *,
        na_matches: str = "na",
        on: JoinKeys | None = None,
    ) -> FrameResult:
        matcher = KeyMatcher(x, y, on if by is None else by, na_matches, name)
        return matcher.x.build_subset_result(
            np.flatnonzero(((matcher.y_groups.sizes > 0) == keeps_matches)[matcher.x_groups.codes])
        )

    join_frames.__name__ = join_frames.__qualname__ = name
    return _join_verb(join_frames)


semi_join = _make_filtering_join("semi_join", keeps_matches=True)
semi_join.__doc__ = """Keep the rows of `x` that have a match in `y`.

    It adds no column and never repeats a row.

    Parameters
    ----------
    {dataframes.join_keys}

    Returns
    -------
    {dataframes.returns_rows}

    See Also
    --------
    anti_join, inner_join

    Examples
    --------
    >>> tibble(id=[1, 2], a=["p", "q"]) >> semi_join(tibble(id=[2, 2, 3]), by="id")
       id  a
    1   2  q
    """

anti_join = _make_filtering_join("anti_join", keeps_matches=False)
anti_join.__doc__ = """Keep the rows of `x` that have no match in `y`.

    Use it to find the rows that an inner join would drop.

    Parameters
    ----------
    {dataframes.join_keys}

    Returns
    -------
    {dataframes.returns_rows}

    See Also
    --------
    semi_join

    Examples
    --------
    >>> tibble(id=[1, 2], a=["p", "q"]) >> anti_join(tibble(id=[2, 3]), by="id")
       id  a
    0   1  p
    """


@_join_verb
def cross_join(x: Frame, y: Frame, *, suffix: Sequence[str] = (".x", ".y")) -> pd.DataFrame:
    """Pair every row of `x` with every row of `y`.

    Parameters
    ----------
    x, y : DataFrame
        The left and right frames, pandas or Polars. The result has the grouping of `x`.
    suffix : pair of str, default (".x", ".y")
        The suffixes for a name that is in both frames.

    Returns
    -------
    {dataframes.returns_join}

    See Also
    --------
    expand_grid

    Examples
    --------
    >>> tibble(a=[1, 2]) >> cross_join(tibble(b=["p", "q"]))
       a  b
    0  1  p
    1  1  q
    2  2  p
    3  2  q
    """
    left, right = VerbContext(x, argument="x"), VerbContext(y, argument="y")
    x_rows, y_rows = np.divmod(np.arange(left.row_count * right.row_count), max(right.row_count, 1))
    return _combine_columns(
        left, left.take_arrays(left, x_rows), right.take_arrays(right, y_rows), suffix, (), len(x_rows)
    )
