"""Verbs that select rows by position in each group. Results are in group order and keep index labels."""

from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import (
    check_bool,
    check_cell_count,
    check_integer,
    check_number,
    make_argument_error,
)
from tidymod.data.index_ranges import concatenate_ranges
from tidymod.data.sorting import argsort_keys
from tidymod.dataframes.assignments import evaluate_column_argument, format_error_prefix
from tidymod.dataframes.group_index import GroupIndex, compute_sort_key
from tidymod.dataframes.grouped_evaluation import GroupedEvaluator
from tidymod.dataframes.options import resolve_options
from tidymod.dataframes.verb_context import VerbContext, frame_verb
from tidymod.dsl.aliases import Expression, Frame, FrameResult, Selection, Vector
from tidymod.dsl.evaluation import add_expression_context, resolve_names
from tidymod.dsl.evaluation_operators import as_series, take_series, to_numeric_operand
from tidymod.dsl.siuba_adapter import Symbolic, is_symbolic, to_expression
from tidymod.rng.stream import sample_int


def _compute_slice_sizes(sizes: np.ndarray, n: Any, prop: Any, capped: bool = True) -> np.ndarray:
    """Return the number of rows to take from each group. A negative `n` or `prop` is the amount to omit."""
    if n is not None and prop is not None:
        raise ArgumentError("Give `n` or `prop`, not both.")
    if prop is None:
        amount: Any = 1 if n is None else n if n == np.inf else float(check_integer("n", n))
    else:
        amount = check_number("prop", prop) * sizes
    row_counts = np.where(amount < 0, np.ceil(sizes + amount), np.floor(amount))
    return np.clip(row_counts, 0, sizes if capped else None).astype(np.intp)


def _take_grouped_rows(verb_context: VerbContext, indices: np.ndarray) -> Any:
    """Return the rows at `indices`, which index the rows sorted by group."""
    return verb_context.build_subset_result(
        verb_context.groups.order[indices] if verb_context.group_keys else indices
    )


@frame_verb
def slice_head(
    data: Frame, /, n: int | None = None, prop: float | None = None, by: Selection | None = None
) -> FrameResult:
    """Keep the first rows of each group.

    A group with too few rows is kept whole. The result is in group order.

    Parameters
    ----------
    {dataframes.data}
    {dataframes.slice_size}
    {dataframes.by}

    Returns
    -------
    {dataframes.returns_rows}

    See Also
    --------
    slice_tail, slice_min, head

    Examples
    --------
    >>> tibble(g=["a", "a", "b"], x=[1, 2, 3]) >> slice_head(n=1, by=_.g)
       g  x
    0  a  1
    2  b  3
    """
    verb_context = VerbContext(data, by)
    return _take_grouped_rows(
        verb_context,
        concatenate_ranges(
            verb_context.groups.starts, _compute_slice_sizes(verb_context.groups.sizes, n, prop)
        ),
    )


@frame_verb
def slice_tail(
    data: Frame, /, n: int | None = None, prop: float | None = None, by: Selection | None = None
) -> FrameResult:
    """Keep the last rows of each group.

    A group with too few rows is kept whole. The result is in group order.

    Parameters
    ----------
    {dataframes.data}
    {dataframes.slice_size}
    {dataframes.by}

    Returns
    -------
    {dataframes.returns_rows}

    See Also
    --------
    slice_head, slice_max

    Examples
    --------
    >>> tibble(x=[1, 2, 3, 4]) >> slice_tail(prop=0.5)
       x
    2  3
    3  4
    """
    verb_context = VerbContext(data, by)
    slice_sizes = _compute_slice_sizes(verb_context.groups.sizes, n, prop)
    return _take_grouped_rows(
        verb_context,
        concatenate_ranges(verb_context.groups.starts + verb_context.groups.sizes - slice_sizes, slice_sizes),
    )


@frame_verb
def head(x: Frame, /, n: int = 6) -> FrameResult:
    """Keep the first rows of a frame, ignoring its groups.

    Parameters
    ----------
    {dataframes.x}
    n : int, default 6
        The number of rows. A negative value is the number to omit from the end.

    Returns
    -------
    {dataframes.returns_rows}

    See Also
    --------
    slice_head, glimpse

    Examples
    --------
    >>> load_data("mtcars") >> select(_.mpg, _.cyl) >> head(2)
        mpg  cyl
    0  21.0  6.0
    1  21.0  6.0
    """
    verb_context = VerbContext(x)
    return verb_context.build_subset_result(
        np.arange(_compute_slice_sizes(np.array([verb_context.row_count]), n, None)[0])
    )


def _resolve_positions(verb_context: VerbContext, position: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the group code and the index within the group of each row that `position` selects."""
    groups = verb_context.groups
    if isinstance(position, slice):
        spans = [np.arange(*position.indices(size)) for size in groups.sizes]
        return np.repeat(np.arange(groups.count), [*map(len, spans)]), np.concatenate([[], *spans])
    if is_symbolic(position):
        expr = to_expression(position)
        with add_expression_context(expr, format_error_prefix("slice_rows", None)):
            indices = GroupedEvaluator(verb_context, groups).evaluate_per_group(
                resolve_names(expr, verb_context)
            )
        group_codes = np.arange(groups.count)
    else:
        indices = as_series(position)
        group_codes = np.repeat(np.arange(groups.count), len(indices))
    values = to_numeric_operand(indices).to_numpy()
    if len(values) and (
        indices.dtype.kind == "b" or values.dtype.kind not in "fiu" or (values % 1 != 0).any()
    ):
        raise make_argument_error("positions", "integers, counted from 0", position)
    return group_codes, np.resize(values, len(group_codes))


@resolve_options("by")
@frame_verb
def slice_rows(
    data: Frame, /, *positions: int | slice | Vector | Symbolic, _by: Selection | None = None
) -> FrameResult:
    """Keep each group's rows at the given indices.

    This is dplyr's `slice`, with Python's indices: they start at 0, and a negative one counts from the end
    instead of dropping a row. Indices past the end are skipped.

    Parameters
    ----------
    {dataframes.data}
    *positions : int, list, range, slice or expression
        The indices, in the order of the result. An expression gives one index for each group.
    {dataframes.underscore_by}

    Returns
    -------
    {dataframes.returns_rows}

    See Also
    --------
    slice_head, filter

    Examples
    --------
    >>> tibble(x=[10, 20, 30, 40]) >> slice_rows(range(2), -1)
        x
    0  10
    1  20
    3  40
    """
    verb_context = VerbContext(data, _by)
    parts = [_resolve_positions(verb_context, position) for position in positions or [range(0)]]
    group_codes, indices = (np.concatenate(side).astype(np.intp) for side in zip(*parts, strict=True))
    order = np.argsort(group_codes, kind="stable")
    group_codes, indices = group_codes[order], indices[order]
    sizes = verb_context.groups.sizes[group_codes]
    indices = np.where(indices < 0, indices + sizes, indices)
    return _take_grouped_rows(
        verb_context, (verb_context.groups.starts[group_codes] + indices)[(indices >= 0) & (indices < sizes)]
    )


def _find_candidate_rows(
    values: pd.Series, groups: GroupIndex, slice_sizes: np.ndarray, largest: bool
) -> np.ndarray:
    """Return a superset of the extreme rows. For numeric `values` it is often small, so sorting is cheap."""
    if values.dtype.kind in "fi" and len(values) and not values.hasnans and slice_sizes.min() > 0:
        numbers = values.to_numpy(dtype=float)
        if groups.count == 1:
            signed = -numbers if largest else numbers
            return np.flatnonzero(signed <= np.partition(signed, slice_sizes[0] - 1)[slice_sizes[0] - 1])
        if slice_sizes.max() == 1:
            best = np.full(groups.count, -np.inf if largest else np.inf)
            (np.maximum if largest else np.minimum).at(best, groups.codes, numbers)
            return np.flatnonzero(numbers == best.take(groups.codes))
    return np.arange(len(values))


def _find_extreme_rows(
    values: pd.Series, groups: GroupIndex, slice_sizes: np.ndarray, largest: bool, with_ties: bool
) -> np.ndarray:
    rows = _find_candidate_rows(values, groups, slice_sizes, largest)
    groups = groups.take(rows)
    codes, bound = compute_sort_key(take_series(values, rows), descending=largest)
    order = argsort_keys([(groups.codes, groups.count), (codes, bound)], len(rows))
    if not with_ties or not len(rows):
        return rows[order[concatenate_ranges(groups.starts, slice_sizes)]]
    cutoffs = codes[order[groups.starts + slice_sizes - 1]]
    is_kept = (codes <= cutoffs[groups.codes]) & (slice_sizes > 0)[groups.codes]
    return rows[order[is_kept[order]]]


def _make_extreme_slice_verb(name: str, largest: bool) -> Any:
    def slice_extreme_rows(
        data: Frame,
        /,
        order_by: Expression,
        n: int | None = None,
        prop: float | None = None,
        by: Selection | None = None,
        with_ties: bool = True,
        na_rm: bool = False,
    ) -> FrameResult:
        verb_context = VerbContext(data, by)
        values = evaluate_column_argument(verb_context, order_by, name)
        slice_sizes = _compute_slice_sizes(verb_context.groups.sizes, n, prop)
        rows = _find_extreme_rows(
            values, verb_context.groups, slice_sizes, largest, check_bool("with_ties", with_ties)
        )
        return verb_context.build_subset_result(
            rows[values.notna().to_numpy()[rows]] if check_bool("na_rm", na_rm) else rows
        )

    slice_extreme_rows.__name__ = slice_extreme_rows.__qualname__ = name
    return frame_verb(slice_extreme_rows)


slice_min = _make_extreme_slice_verb("slice_min", largest=False)
slice_min.__doc__ = """Keep the rows with the smallest values in each group.

    The result is in group order, and then in ascending order of `order_by`.

    Parameters
    ----------
    {dataframes.extreme_slice}

    Returns
    -------
    {dataframes.returns_rows}

    See Also
    --------
    slice_max, arrange

    Examples
    --------
    >>> tibble(x=[3, 1, 2, 1]) >> slice_min(_.x)
       x
    1  1
    3  1
    """

slice_max = _make_extreme_slice_verb("slice_max", largest=True)
slice_max.__doc__ = """Keep the rows with the largest values in each group.

    The result is in group order, and then in descending order of `order_by`.

    Parameters
    ----------
    {dataframes.extreme_slice}

    Returns
    -------
    {dataframes.returns_rows}

    See Also
    --------
    slice_min, arrange

    Examples
    --------
    >>> load_data("mtcars") >> select(_.mpg, _.am) >> slice_max(_.mpg, n=2, by=_.am)
         mpg   am
    19  33.9  1.0
    17  32.4  1.0
    7   24.4  0.0
    8   22.8  0.0
    """


@frame_verb
def top_n(x: Frame, /, n: int, wt: Expression = None) -> FrameResult:
    """Keep the rows with the largest values in each group, in their original order.

    Tied rows are kept, and rows with a missing value are dropped. `slice_max` has more options.

    Parameters
    ----------
    {dataframes.x}
    n : int
        The number of rows from each group. A negative value takes the smallest values.
    wt : expression or str, optional
        The column that ranks the rows. The default is the last column.

    Returns
    -------
    {dataframes.returns_rows}

    See Also
    --------
    slice_max, slice_min

    Examples
    --------
    >>> tibble(x=[2, 1, 3]) >> top_n(2, _.x)
       x
    0  2
    2  3
    """
    verb_context = VerbContext(x)
    values = evaluate_column_argument(verb_context, list(verb_context)[-1] if wt is None else wt, "top_n")
    slice_sizes = _compute_slice_sizes(verb_context.groups.sizes, abs(check_integer("n", n)), None)
    rows = _find_extreme_rows(values, verb_context.groups, slice_sizes, n > 0, True)
    return verb_context.build_subset_result(np.sort(rows[values.notna().to_numpy()[rows]]))


@frame_verb
def slice_sample(
    data: Frame,
    /,
    n: int | None = None,
    prop: float | None = None,
    by: Selection | None = None,
    weight_by: Expression = None,
    replace: bool = False,
) -> FrameResult:
    """Draw random rows from each group.

    After `set_seed`, the rows are those that R draws with the same seed. Without replacement, a group with
    too few rows is returned whole, in random order.

    Parameters
    ----------
    {dataframes.data}
    {dataframes.slice_size}
    {dataframes.by}
    weight_by : expression or str, optional
        Non-negative sampling weights, which need not sum to 1.
    replace : bool, default False
        Whether a row may be drawn more than once.

    Returns
    -------
    {dataframes.returns_rows}

    See Also
    --------
    set_seed, initial_split, bootstraps

    Examples
    --------
    >>> set_seed(1)
    >>> tibble(x=range(10)) >> slice_sample(n=3)
       x
    8  8
    3  3
    6  6
    """
    verb_context = VerbContext(data, by)
    slice_sizes = _compute_slice_sizes(
        verb_context.groups.sizes, n, prop, capped=not check_bool("replace", replace)
    )
    if replace:
        check_cell_count(int(np.sum(slice_sizes)) * len(verb_context), "The sample")
    weights = (
        None
        if weight_by is None
        else to_numeric_operand(evaluate_column_argument(verb_context, weight_by, "slice_sample")).to_numpy()
    )
    sampled_rows = [
        rows[sample_int(len(rows), size, replace, None if weights is None else weights[rows])]
        for rows, size in zip(verb_context.groups.get_rows_by_group(), slice_sizes, strict=True)
        if size and len(rows)
    ]
    return verb_context.build_subset_result(np.concatenate([np.empty(0, dtype=np.intp), *sampled_rows]))


@frame_verb
def sample_n(tbl: Frame, /, size: int, replace: bool = False, weight: Expression = None) -> FrameResult:
    """Draw a fixed number of random rows from each group.

    Unlike `slice_sample`, it raises an error if a group has too few rows to draw without replacement.

    Parameters
    ----------
    tbl : DataFrame
        A pandas or Polars frame, or the result of `group_by`.
    size : int
        The number of rows from each group.
    replace : bool, default False
        Whether a row may be drawn more than once.
    weight : expression or str, optional
        Non-negative sampling weights, which need not sum to 1.

    Returns
    -------
    {dataframes.returns_rows}

    See Also
    --------
    slice_sample

    Examples
    --------
    >>> set_seed(1)
    >>> tibble(x=range(10)) >> sample_n(2)
       x
    8  8
    3  3
    """
    min_group_size = VerbContext(tbl).groups.sizes.min(initial=check_integer("size", size, 0))
    check_integer("size", size, 0, np.inf if replace else int(min_group_size))
    return slice_sample(tbl, n=size, weight_by=weight, replace=replace)
