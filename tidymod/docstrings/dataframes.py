"""Text that the docstrings of the data verbs, column functions and selectors share."""

FRAGMENTS: dict[str, str] = {
    "data": """data : DataFrame
    A pandas or Polars frame, or the result of `group_by`. It is not modified.""",
    "x": """x : DataFrame
    A pandas or Polars frame, or the result of `group_by`. It is not modified.""",
    "column": """x : expression or array-like
    The column: an expression such as `_.name` inside a verb, or else a Series, an array or a list.""",
    "named_column": """x : expression, str or array-like
    The column: a name or an expression inside a verb, or else a Series, an array or a list.""",
    "factor": """f : expression or array-like
    The factor. Any other column is first converted, with its sorted distinct values as levels.""",
    "ordered": """ordered : bool or None, default None
    Whether the result is an ordered factor. None keeps the input's setting.""",
    "lump_options": """w : expression or array-like, optional
    A weight for each row, summed in place of counting rows.
other_level : str, default "Other"
    The name of the merged level, which goes last.""",
    "ties_method": """ties_method : {"min", "average", "first", "last", "max"}, default "min"
    How equally frequent levels are ranked for `n`. "min" keeps all that are tied with the last one kept.""",
    "underscore_by": """_by : selection, optional
    Columns to group by for this call only, in order of first appearance. The data must not be grouped.""",
    "by": """by : selection, optional
    Columns to group by for this call only, in order of first appearance. The data must not be grouped.""",
    "slice_size": """n : int, optional
    The number of rows from each group, by default 1. A negative value is the number to omit.
prop : float, optional
    The fraction of each group's rows, rounded down, in place of `n`. A negative value is the fraction
    to omit.""",
    "extreme_slice": """{dataframes.data}
order_by : expression or str
    The column or expression that ranks the rows.
{dataframes.slice_size}
{dataframes.by}
with_ties : bool, default True
    Whether to keep the rows tied with the last one, which may give more than `n` rows.
na_rm : bool, default False
    Whether to drop rows whose `order_by` is missing. Otherwise they rank last.""",
    "count_options": """wt : expression or str, optional
    A numeric column to sum in place of counting rows. Missing values are skipped.
sort : bool, default False
    Whether to put the largest counts first.
name : str, optional
    The name of the count column. The default is "n", or "nn" if a grouping column is named "n".""",
    "position_options": """default : scalar, optional
    The result for a group that has no such row. The default is a missing value.
na_rm : bool, default False
    Whether to skip missing values.""",
    "shift_options": """{dataframes.named_column}
n : int, default 1
    The number of rows to shift by, at least 0.
default : scalar, optional
    The value where the group has no such row. The default is a missing value.
order_by : expression, str or array-like, optional
    A column whose sort order replaces the row order. The rows themselves are not moved.""",
    "join_keys": """x, y : DataFrame
    The left and right frames, pandas or Polars. The result has the grouping of `x`.
by : selection or dict, optional
    The key columns: one column, a list, or a dict from columns of `x` to columns of `y`. The default is
    every column that the frames have in common. Keys match where `==` would be true.
on : selection or dict, optional
    pandas' name for `by`, used if `by` is not given.
na_matches : {"na", "never"}, default "na"
    Whether a missing key matches another missing key ("na") or nothing ("never").""",
    "join_options": """{dataframes.join_keys}
suffix : pair of str, default (".x", ".y")
    The suffixes for a name that is in both frames and is not a merged key.
keep : bool, default False
    Whether to keep the key columns of both frames, instead of merging them into those of `x`.
multiple : {"all", "any", "first", "last"}, default "all"
    Which rows of `y` to use when a row of `x` matches several. "any" takes the first.
unmatched : {"drop", "error"}, default "drop"
    Whether to drop the rows that the join would omit for lack of a match, or to raise an error.
relationship : {"one-to-one", "one-to-many", "many-to-one", "many-to-many"}, optional
    The expected relationship of `x` to `y`. It is an error if a matched key repeats on a "one" side.
    By default, the join warns if matched keys repeat in both frames.""",
    "map_function": """f : callable, pending call, expression, str or int
    A function of one item, a pending verb such as `tidy()`, an expression in which `_` is the item, or a
    key to look up in each item.
*args, **kwargs
    Further arguments for every call of `f`.""",
    "map_options": """x : expression, Series, list, dict or DataFrame
    The items: `_.name` inside a verb, the elements of a vector, the values of a dict, or the columns of
    a frame.
{dataframes.map_function}""",
    "map2_options": """x, y : expression, Series, list or dict
    The items, which are paired by position. A collection of one item is recycled.
f : callable
    A function of an item of `x` and an item of `y`.
*args, **kwargs
    Further arguments for every call of `f`.""",
    "match": """match : str or list of str
    The text to find. With a list, the columns come in the order of the texts that they match.
ignore_case : bool, default True
    Whether upper and lower case match each other.""",
    "returns_selector": """Selector
    A selection for a data verb, a recipe step or a metric. Combine selections with `&`, `|`, `~` and `-`.""",
    "returns_rows": """DataFrame
    The selected rows, with their index labels. A grouped input gives a grouped result.""",
    "returns_columns": """DataFrame
    A frame with the input's rows and index. A grouped input gives a grouped result.""",
    "returns_join": """DataFrame
    The columns of `x` and then those of `y`, indexed from 0. The rows follow the order of `x`.""",
    "returns_column": """Series
    One value for each row. If an argument is an expression, the result is an expression too.""",
    "returns_summary": """scalar
    One value, or one for each group inside a verb.""",
    "returns_factor": """Series
    A categorical. If an argument is an expression, the result is an expression too.""",
    "correlations": """
        x : DataFrame
            The result of `correlate`.
    """,
}
