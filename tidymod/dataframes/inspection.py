"""Verbs for exploring a frame: its dimensions, `glimpse` and `correlate`."""

import shutil
import sys
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, format_list
from tidymod.core.validation import check_bool, check_cell_count, check_choice, check_integer
from tidymod.data.column_types.base import ColumnType
from tidymod.data.keyed_frame import abbreviate_cells
from tidymod.data.pandas_interop import check_frame, infer_column_type
from tidymod.data.type_registry import COLUMN_TYPES
from tidymod.dataframes.correlations import CorrelationFrame, make_correlation_frame
from tidymod.dataframes.verb_context import FRAME_TYPES, VerbContext, frame_verb
from tidymod.dsl.aliases import Frame
from tidymod.dsl.evaluation_operators import to_numeric_operand
from tidymod.dsl.pipe import verb


def _get_shape(x: Frame | np.ndarray) -> tuple[int, ...]:
    if isinstance(x, np.ndarray) and x.ndim < 2:
        raise DataError(f"`x` must be a frame or a matrix, not an array of shape {x.shape}. Use len().")
    return (x if isinstance(x, np.ndarray) else check_frame(x, "x")).shape


@verb(*FRAME_TYPES, np.ndarray)
def nrow(x: Frame | np.ndarray) -> int:
    """Return the number of rows.

    Unlike `len`, it can end a pipe, and it counts the rows of a grouped frame instead of its groups.

    Parameters
    ----------
    x : DataFrame or ndarray
        A pandas or Polars frame, the result of `group_by`, or a matrix.

    Returns
    -------
    int
        The number of rows.

    See Also
    --------
    ncol, n

    Examples
    --------
    >>> load_data("penguins") >> drop_na() >> nrow()
    333

    """
    return _get_shape(x)[0]


@verb(*FRAME_TYPES, np.ndarray)
def ncol(x: Frame | np.ndarray) -> int:
    """Return the number of columns.

    Grouping columns are counted, and the index is not.

    Parameters
    ----------
    x : DataFrame or ndarray
        A pandas or Polars frame, the result of `group_by`, or a matrix.

    Returns
    -------
    int
        The number of columns.

    See Also
    --------
    nrow

    Examples
    --------
    >>> load_data("penguins") >> drop_na() >> ncol()
    7

    """
    return _get_shape(x)[1]


def _format_cell(value: Any, column_type: ColumnType) -> str:
    return "NA" if pd.api.types.is_scalar(value) and pd.isna(value) else column_type.format_cell(value)


@frame_verb
def glimpse(x: Frame, /, width: int | None = None) -> None:
    """Print each column on one line, with its type and its first values.

    Use it to see all the columns of a wide frame. The types have R's abbreviations.

    Parameters
    ----------
    {dataframes.x}
    width : int, optional
        The maximum line length, at least 10. The default is the terminal's width.

    See Also
    --------
    summary

    Examples
    --------
    >>> load_data("iris") >> glimpse(width=50)
    Rows: 150
    Columns: 5
    $ Sepal.Length <dbl> 5.1, 4.9, 4.7, 4.6, 5, 5.4, …
    $ Sepal.Width  <dbl> 3.5, 3, 3.2, 3.1, 3.6, 3.9, …
    $ Petal.Length <dbl> 1.4, 1.4, 1.3, 1.5, 1.4, 1.7…
    $ Petal.Width  <dbl> 0.2, 0.2, 0.2, 0.2, 0.2, 0.4…
    $ Species      <fct> setosa, setosa, setosa, seto…
    """
    verb_context = VerbContext(x)
    width = shutil.get_terminal_size().columns if width is None else check_integer("width", width, 10)
    lines = [f"Rows: {verb_context.row_count:,}", f"Columns: {len(verb_context):,}"]
    if verb_context.group_keys:
        lines.append(f"Groups: {', '.join(verb_context.group_keys)} [{verb_context.groups.count:,}]")
    name_width = max(map(len, verb_context), default=0)
    for name, column in abbreviate_cells(verb_context.frame.head(width // 3)).items():
        column_type = COLUMN_TYPES[infer_column_type(verb_context[name])]
        cells = ", ".join(_format_cell(value, column_type) for value in column)
        line = f"$ {name:<{name_width}} <{column_type.glimpse_label}> {cells}"
        lines.append(line if len(line) <= width else line[: width - 1] + "…")
    print("\n".join(lines))


@frame_verb
def correlate(
    x: Frame,
    /,
    *,
    use: str = "pairwise.complete.obs",
    method: str = "pearson",
    diagonal: float = np.nan,
    quiet: bool = False,
) -> CorrelationFrame:
    """Compute the correlations of the numeric columns.

    Other columns are skipped, and groups are ignored.

    Parameters
    ----------
    {dataframes.x}
    use : {"pairwise.complete.obs", "complete.obs", "everything"}, default "pairwise.complete.obs"
        The treatment of missing values: use the complete rows of each pair of columns, use the rows that are
        complete in all columns, or give NaN for a column with a missing value.
    method : {"pearson", "spearman", "kendall"}, default "pearson"
        The correlation coefficient.
    diagonal : float, default nan
        The value for a column's correlation with itself.
    quiet : bool, default False
        Whether to omit the message, on standard error, that names the method and the skipped columns.

    Returns
    -------
    DataFrame
        The column `term`, which holds the names, and one column for each numeric column.

    See Also
    --------
    shave, stretch, focus, rearrange, rplot, step_corr

    Examples
    --------
    >>> correlate(load_data("mtcars")[["mpg", "hp", "wt"]], quiet=True).round(2)
      term   mpg    hp    wt
    0  mpg   NaN -0.78 -0.87
    1   hp -0.78   NaN  0.66
    2   wt -0.87  0.66   NaN
    """
    check_choice("use", use, ("pairwise.complete.obs", "complete.obs", "everything"))
    check_choice("method", method, ("pearson", "spearman", "kendall"))
    verb_context = VerbContext(x)
    names = [name for name in verb_context if infer_column_type(verb_context[name]) in ("double", "integer")]
    if not names or "term" in names:
        raise DataError("correlate() needs numeric columns, none of them named 'term'.")
    check_cell_count(len(names) ** 2, "correlate()")
    numbers = pd.DataFrame({name: to_numeric_operand(verb_context[name]) for name in names}, dtype=float)
    numbers = numbers.dropna() if use == "complete.obs" else numbers
    if method == "kendall" or len(numbers) < 2 or (use != "everything" and numbers.isna().any(axis=None)):
        matrix = numbers.corr(method).to_numpy(copy=True)
        if use == "everything":
            incomplete = numbers.isna().any().to_numpy()
            matrix[incomplete] = matrix[:, incomplete] = np.nan
    else:
        with np.errstate(all="ignore"):
            matrix = np.atleast_2d(
                np.corrcoef(numbers.rank() if method == "spearman" else numbers, rowvar=False)
            )
    np.fill_diagonal(matrix, np.nan if diagonal is None else diagonal)
    if not check_bool("quiet", quiet):
        skipped_names = verb_context.get_other_columns(names)
        skipped = f" Skipped non-numeric columns: {format_list(skipped_names)}." if skipped_names else ""
        print(f"Correlation by method {method!r}, missing values by {use!r}.{skipped}", file=sys.stderr)
    return make_correlation_frame(names, matrix)
