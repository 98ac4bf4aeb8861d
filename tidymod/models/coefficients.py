"""Coefficient tables in the format of broom and R's `summary`, shared by the engines."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.validation import check_bool, check_choice, check_number
from tidymod.data.pandas_interop import build_frame, make_string_array

_LINE_WIDTH = 88


def compute_critical_value(level: float, df: float | None = None) -> float:
    """Return the two-sided critical value of the t distribution, or of the normal if `df` is None."""
    from scipy.special import ndtri, stdtrit

    upper = (1 + check_number("conf_level", level, 0, 1, inclusive=False)) / 2
    return float(ndtri(upper) if df is None else stdtrit(df, upper))


def build_coefficient_table(
    terms: Sequence[str],
    estimates: np.ndarray,
    standard_errors: np.ndarray,
    df: float | None = None,
    conf_int: bool = False,
    conf_level: float = 0.95,
    exponentiate: bool = False,
    bounds: np.ndarray | None = None,
    has_p_values: bool = True,
) -> pd.DataFrame:
    """Return one row per term with its Wald test. Intervals are Wald's unless `bounds` is given."""
    from scipy.special import ndtr, stdtr

    with np.errstate(all="ignore"):
        statistic = estimates / standard_errors
        transform = np.exp if check_bool("exponentiate", exponentiate) else np.array
        columns = {"estimate": transform(estimates), "std.error": standard_errors, "statistic": statistic}
        if has_p_values:
            negated = -np.abs(statistic)
            columns["p.value"] = 2 * (ndtr(negated) if df is None else stdtr(df, negated))
        if check_bool("conf_int", conf_int):
            if bounds is None:
                bounds = estimates[:, None] + np.outer(standard_errors, [-1, 1]) * compute_critical_value(
                    conf_level, df
                )
            columns |= {"conf.low": transform(bounds[:, 0]), "conf.high": transform(bounds[:, 1])}
    numbers = {name: np.asarray(values, dtype=float) for name, values in columns.items()}
    return build_frame({"term": make_string_array(list(terms)), **numbers})


def label_matrix(matrix: np.ndarray, terms: list[str]) -> pd.DataFrame:
    return pd.DataFrame(matrix, terms, terms)


def format_coefficients(terms: Sequence[str], estimates: np.ndarray) -> str:
    """Format `terms` above `estimates`, wrapped as R prints a named vector."""
    values = ["NA" if np.isnan(value) else f"{value:.6g}" for value in estimates]
    cell_width = max(map(len, [*terms, *values]), default=0) + 2
    cells_per_line = max(_LINE_WIDTH // cell_width, 1)
    rows = (
        texts[start : start + cells_per_line]
        for start in range(0, len(terms), cells_per_line)
        for texts in (terms, values)
    )
    return "\n".join("".join(text.rjust(cell_width) for text in row) for row in rows)


class FitSummary(NamedTuple):
    """The result of `summary` for a fit: its coefficient table and lines of model-level statistics."""

    coefficients: Any
    lines: Sequence[str]
    statistic_name: str = ""  # "t" or "z", if `coef` can return R's coefficient matrix

    def __repr__(self) -> str:
        table = self.coefficients.set_index("term").rename_axis(None).to_string(float_format="{:.5g}".format)
        return "\n".join(["Coefficients:", table, "", *self.lines])


def check_effects(effects: Any, choices: Collection[str]) -> list[str]:
    """Return the kinds of parameter that `effects` of `tidy` requests, in the order of `choices`."""
    requested = [
        check_choice("effects", effect, choices) for effect in np.atleast_1d(effects).tolist() or [None]
    ]
    return [effect for effect in choices if effect in requested]
