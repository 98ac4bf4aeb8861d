"""corrr's verbs, which reshape and format the result of `correlate`."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError
from tidymod.core.validation import check_bool, check_choice, check_integer, check_string
from tidymod.data.factor_levels import to_label_list
from tidymod.data.keyed_frame import KeyedFrame
from tidymod.data.pandas_interop import (
    STRING_DTYPE,
    build_frame,
    build_frame_from_blocks,
    check_frame,
    get_column_array,
    get_column_arrays,
    get_frame_schema,
    make_string_array,
)
from tidymod.dataframes.verb_context import frame_verb
from tidymod.dsl.aliases import Frame, Selection
from tidymod.dsl.pipe import verb
from tidymod.dsl.selector_nodes import as_selector


class CorrelationFrame(KeyedFrame):
    """A frame with the column "term", and a column of correlations for each term."""

    noun: ClassVar[str] = "the result of correlate()"
    key_columns: ClassVar[tuple[str, ...]] = ("term",)

    def _has_heading(self) -> bool:
        return False


def _build_term_frame(terms: Sequence[str], names: Sequence[str], matrix: np.ndarray) -> pd.DataFrame:
    """Return a frame with the column "term" and the columns `names`. It keeps `matrix` without copying."""
    blocks = [(make_string_array(terms), np.array([0])), (matrix.T, np.arange(1, len(names) + 1))]
    return build_frame_from_blocks(blocks, pd.RangeIndex(len(terms)), ["term", *names])


def make_correlation_frame(names: Sequence[str], matrix: np.ndarray) -> CorrelationFrame:
    return CorrelationFrame(_build_term_frame(names, names, matrix))


def _read_term_columns(x: Any) -> tuple[dict[str, Any], np.ndarray]:
    """Return the array of each term of a correlation frame, and the index of each term's row."""
    arrays = get_column_arrays(check_frame(x))
    terms = to_label_list(arrays.pop("term")) if "term" in arrays else []
    row_by_term = {str(term): row for row, term in enumerate(terms)}
    is_square = 0 < len(terms) == len(arrays) and row_by_term.keys() == arrays.keys()
    if not is_square or any(array.dtype.kind not in "iuf" for array in arrays.values()):
        raise DataError(
            "Expected the result of correlate(): a column `term` and a numeric column for each term."
        )
    return arrays, np.array([row_by_term[name] for name in arrays])


def _stack_numbers(arrays: Iterable[Any]) -> np.ndarray:
    """Return a new float matrix whose columns are the NumPy or pandas `arrays`, with NaN where missing."""
    columns = [x if isinstance(x, np.ndarray) else x.to_numpy(float, na_value=np.nan) for x in arrays]
    return np.array(columns, dtype=float).T


def read_correlations(x: Any) -> tuple[list[str], np.ndarray]:
    """Return the terms of a correlation frame, and a copy of its matrix with the rows in column order."""
    arrays, rows = _read_term_columns(x)
    return list(arrays), _stack_numbers(arrays.values())[rows]


def complete_correlations(names: Sequence[str], matrix: np.ndarray) -> np.ndarray:
    """Return `matrix` with a unit diagonal, and with a shaved triangle restored from the other."""
    matrix = np.where(np.isnan(matrix), matrix.T, matrix)
    np.fill_diagonal(matrix, 1)
    if (is_missing := np.isnan(matrix)).any():
        raise DataError(
            f"Cannot arrange the terms, because {names[int(is_missing.sum(axis=0).argmax())]!r} has missing "
            "correlations. Remove that column before correlate()."
        )
    return matrix


@frame_verb
def shave(x: Frame, /, upper: bool = True) -> CorrelationFrame:
    """Replace one triangle of a correlation frame, and its diagonal, by missing values.

    Each pair of terms then appears once.

    Parameters
    ----------
    {dataframes.correlations}
    upper : bool, default True
        Whether to remove the upper triangle rather than the lower one.

    Returns
    -------
    DataFrame
        A correlation frame with the columns of `x`.

    See Also
    --------
    correlate, stretch, fashion

    Examples
    --------
    >>> correlate(load_data("mtcars")[["mpg", "hp", "wt"]], quiet=True).round(2) >> shave()
      term   mpg    hp  wt
    0  mpg   NaN   NaN NaN
    1   hp -0.78   NaN NaN
    2   wt -0.87  0.66 NaN

    """
    names, matrix = read_correlations(x)
    is_lower = np.tri(len(names), dtype=bool)
    matrix[is_lower.T if check_bool("upper", upper) else is_lower] = np.nan
    return make_correlation_frame(names, matrix)


@frame_verb
def stretch(x: Frame, /, na_rm: bool = False, remove_dups: bool = False) -> pd.DataFrame:
    """Convert a correlation frame to one row for each pair of terms.

    Parameters
    ----------
    {dataframes.correlations}
    na_rm : bool, default False
        Whether to drop the rows whose correlation is missing.
    remove_dups : bool, default False
        Whether to keep only the lower triangle and the diagonal, so that each pair appears once.

    Returns
    -------
    DataFrame
        The columns `x` (the column's term), `y` (the row's term) and `r`.

    See Also
    --------
    correlate, shave

    Examples
    --------
    >>> correlations = correlate(load_data("mtcars")[["mpg", "hp", "wt"]], quiet=True).round(2)
    >>> correlations >> shave() >> stretch(na_rm=True)
         x   y     r
    0  mpg  hp -0.78
    1  mpg  wt -0.87
    2   hp  wt  0.66

    """
    names, matrix = read_correlations(x)
    is_kept = ~np.isnan(matrix) if check_bool("na_rm", na_rm) else np.ones(matrix.shape, dtype=bool)
    columns, rows = np.nonzero((np.tril(is_kept) if check_bool("remove_dups", remove_dups) else is_kept).T)
    terms = make_string_array(names)
    return build_frame({"x": terms.take(columns), "y": terms.take(rows), "r": matrix[rows, columns]})


@frame_verb
def focus(x: Frame, /, *columns: Selection, mirror: bool = False) -> pd.DataFrame:
    """Keep the correlations of some terms with the others.

    Parameters
    ----------
    {dataframes.correlations}
    *columns : names or selectors
        The terms to keep as columns.
    mirror : bool, default False
        Whether the rows are the selected terms, rather than all the others.

    Returns
    -------
    DataFrame
        The column `term` and the selected columns. With `mirror`, it is a correlation frame, whose rows are
        in the order of its columns.

    See Also
    --------
    correlate

    Examples
    --------
    >>> correlate(load_data("mtcars")[["mpg", "hp", "wt"]], quiet=True).round(2) >> focus(_.mpg)
      term   mpg
    0   hp -0.78
    1   wt -0.87

    """
    arrays, rows = _read_term_columns(x)
    schema = get_frame_schema(check_frame(x))
    del schema["term"]
    if not (selected_names := as_selector(list(columns)).resolve_names(schema)):
        raise ArgumentError("focus() selected no terms. Name at least one column.")
    matrix = _stack_numbers(arrays[name] for name in selected_names)
    row_by_term = dict(zip(arrays, rows.tolist(), strict=True))
    selected_rows = [row_by_term.pop(name) for name in selected_names]
    if check_bool("mirror", mirror):
        return make_correlation_frame(selected_names, matrix[selected_rows])
    return _build_term_frame(list(row_by_term), selected_names, matrix[list(row_by_term.values())])


def _compute_component_scores(matrix: np.ndarray) -> np.ndarray:
    centered = matrix - matrix.mean(axis=0)
    return centered @ np.linalg.svd(centered)[2][:2].T


def _order_by_first_component(matrix: np.ndarray) -> np.ndarray:
    return np.argsort(_compute_component_scores(matrix)[:, 0], kind="stable")


def _order_by_clustering(matrix: np.ndarray) -> np.ndarray:
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import pdist

    return leaves_list(linkage(pdist(matrix), "complete"))


_ORDERINGS = {
    "PCA": _order_by_first_component,
    "HC": _order_by_clustering,
    "Identity": lambda matrix: np.arange(len(matrix)),
    "Reverse": lambda matrix: np.arange(len(matrix))[::-1],
}


@frame_verb
def rearrange(x: Frame, /, method: str = "PCA", absolute: bool = False) -> CorrelationFrame:
    """Reorder a correlation frame so that terms with similar correlations are adjacent.

    Parameters
    ----------
    {dataframes.correlations}
    method : {"PCA", "HC", "Identity", "Reverse"}, default "PCA"
        The order: by the first principal component of the matrix, by complete-linkage clustering of its rows,
        unchanged, or reversed.
    absolute : bool, default False
        Whether to order by the absolute correlations. R ignores this argument, and gives the order of False.

    Returns
    -------
    DataFrame
        A correlation frame with its rows and columns reordered.

    See Also
    --------
    correlate, rplot

    Examples
    --------
    >>> correlate(load_data("mtcars").iloc[:, :4], quiet=True).round(2) >> rearrange()
       term   mpg    hp  disp   cyl
    0   mpg   NaN -0.78 -0.85 -0.85
    1    hp -0.78   NaN  0.79  0.83
    2  disp -0.85  0.79   NaN  0.90
    3   cyl -0.85  0.83  0.90   NaN

    """
    compute_order = _ORDERINGS[check_choice("method", method, _ORDERINGS)]
    check_bool("absolute", absolute)
    names, matrix = read_correlations(x)
    order = np.arange(len(names))
    if method != "Identity" and len(names) > 1:
        complete = complete_correlations(names, matrix)
        order = compute_order(abs(complete) if absolute else complete)
    return make_correlation_frame([names[index] for index in order], matrix[np.ix_(order, order)])


def format_fixed_decimals(values: np.ndarray, decimals: int, leading_zeros: bool, na_print: str) -> list[str]:
    """Return `values` as text with `decimals` digits, padded on the left to equal width."""
    numbers = values.tolist()
    texts = [f"{number:.{decimals}f}" if number == number else "" for number in numbers]
    if decimals and not leading_zeros:
        # As in R, the zero of a positive number becomes a space, which aligns it with a minus sign.
        texts = [" " + text[1:] if text.startswith("0.") else text.replace("-0.", "-.") for text in texts]
    width = max(map(len, texts), default=0)
    return [text.rjust(width) if text else na_print for text in texts]


@verb(pd.DataFrame, pd.Series, np.ndarray)
def fashion(
    x: pd.DataFrame | pd.Series | np.ndarray,
    /,
    decimals: int = 2,
    leading_zeros: bool = False,
    na_print: str = "",
) -> pd.DataFrame:
    """Format correlations as text for printing.

    Numbers are rounded and aligned within each column, and missing values are blank.

    Parameters
    ----------
    x : DataFrame, Series or ndarray
        The values, such as the result of `correlate`, `focus` or `stretch`.
    decimals : int, default 2
        The number of decimal places.
    leading_zeros : bool, default False
        Whether to write 0.5 as "0.50" rather than ".50".
    na_print : str, default ""
        The text for a missing value.

    Returns
    -------
    DataFrame
        The columns of `x`, as text.

    See Also
    --------
    correlate, shave

    Examples
    --------
    >>> correlate(load_data("mtcars")[["mpg", "hp", "wt"]], diagonal=1, quiet=True) >> fashion()
      term   mpg    hp    wt
    0  mpg  1.00  -.78  -.87
    1   hp  -.78  1.00   .66
    2   wt  -.87   .66  1.00

    """
    options = (
        check_integer("decimals", decimals, 0, 20),
        check_bool("leading_zeros", leading_zeros),
        check_string("na_print", na_print),
    )
    frame = pd.DataFrame(x)
    texts = np.empty(frame.shape, dtype=object)
    for index in range(frame.shape[1]):
        array = get_column_array(frame, index)
        if array.dtype.kind in "iuf":
            texts[:, index] = format_fixed_decimals(_stack_numbers([array]).ravel(), *options)
        else:
            array = pd.array(array, dtype=array.dtype, copy=False)
            texts[:, index] = np.where(array.isna(), na_print, array.astype(STRING_DTYPE))
    return pd.DataFrame(texts, frame.index, frame.columns, dtype=STRING_DTYPE)
