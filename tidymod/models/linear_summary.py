"""The result of `summary` for lm and glm, which prints in R's layout."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import format_count
from tidymod.data.number_formatting import (
    format_matrix,
    format_named_vector,
    format_numbers,
    format_p_values,
)
from tidymod.formulas.design_encoder import DesignEncoder
from tidymod.formulas.parser import SyntaxNode

_DIGITS = 4
_CALL_WIDTH = 60  # a call continues on a new line after the first operator or comma beyond this width
_MAX_DF_TO_LIST_RESIDUALS = 5
_SIGNIFICANCE_CODES = {0.001: "***", 0.01: "**", 0.05: "*", 0.1: "."}
_LEGEND = "Signif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1"


class LinearSummary(NamedTuple):
    """The coefficient table of an lm or glm fit, in `coefficients`, with the text that surrounds it."""

    coefficients: pd.DataFrame
    statistic_name: str  # "t" or "z"
    residual_lines: Sequence[str]
    lines: Sequence[str]  # the statistics before the count of omitted rows
    closing_lines: Sequence[str]
    family: str | None = None  # None for lm
    # An engine does not know these, so `attach_fit` sets them.
    call: str = ""
    omitted_row_count: int = 0

    def attach_fit(self, encoder: DesignEncoder, outcome_name: str, omitted_row_count: int) -> LinearSummary:
        """Return a copy with the call and the omitted rows. The frame's name is unknown, so it is `data`."""
        formula = encoder.formula or f"{SyntaxNode('name', outcome_name)} ~ ."
        # Weights that were passed as a vector are in the column "(weights)".
        weights = encoder.weights and str(SyntaxNode("name", encoder.weights.replace("(weights)", "weights")))
        arguments = {"formula": formula, "family": self.family, "data": "data", "weights": weights}
        text = ", ".join(f"{name} = {value}" for name, value in arguments.items() if value)
        call = _wrap_call(f"{'glm' if self.family else 'lm'}({text})")
        return self._replace(call=call, omitted_row_count=omitted_row_count)

    def __repr__(self) -> str:
        lines = ["", "Call:", self.call, "", *self.residual_lines]
        lines += [*_format_coefficient_table(self.coefficients, self.statistic_name), "", *self.lines]
        if self.omitted_row_count:
            count = format_count(self.omitted_row_count, "observation").replace(",", "")
            lines.append(f"  ({count} deleted due to missingness)")
        return "\n".join([*lines, *self.closing_lines, ""])


def _wrap_call(call: str) -> str:
    lines = [""]
    for piece in re.split(r"(?<= [-+*~] )|(?<=, )", call):
        if len(lines[-1]) > _CALL_WIDTH:
            lines.append("    ")
        lines[-1] += piece
    return "\n".join(lines)


def _format_coefficient_table(table: pd.DataFrame, statistic_name: str) -> list[str]:
    if table.empty:
        return ["No Coefficients"]
    estimates = table[["estimate", "std.error"]].to_numpy().T
    magnitudes = np.abs(estimates[np.isfinite(estimates) & (estimates != 0)])
    # Both columns have the decimals that the smallest value needs.
    decimals = _DIGITS - 1 - math.floor(math.log10(magnitudes.min())) if len(magnitudes) else _DIGITS
    texts = format_numbers((round(value, max(decimals, 1)) for value in estimates.ravel().tolist()), _DIGITS)
    p_values = table["p.value"].to_numpy()
    columns = {
        "Estimate": texts[: len(table)],
        "Std. Error": texts[len(table) :],
        f"{statistic_name} value": format_numbers(table["statistic"].round(_DIGITS - 1), _DIGITS),
        f"Pr(>|{statistic_name}|)": format_p_values(p_values, _DIGITS - 1),
    }
    heading, legend = "Coefficients:", []
    if len(aliased_indices := np.flatnonzero(np.isnan(estimates[0]))):
        heading += f" ({len(aliased_indices)} not defined because of singularities)"
    for column in columns.values():
        for index in aliased_indices:
            column[index] = "NA"
    codes = [next((code for limit, code in _SIGNIFICANCE_CODES.items() if p < limit), "") for p in p_values]
    if code_width := max(map(len, codes)):
        columns[""] = [code.ljust(code_width) for code in codes]
        legend = ["---", _LEGEND]
    return [heading, *format_matrix(table["term"].tolist(), columns), *legend]


def format_residuals(
    residuals: np.ndarray, weights: np.ndarray, row_indices: np.ndarray, residual_df: int
) -> list[str]:
    """Return the quartiles of the weighted `residuals`, or each of them if `residual_df` is small."""
    residuals = residuals * np.sqrt(weights)
    if not residual_df:
        lines = [f"ALL {np.count_nonzero(weights)} residuals are 0: no residual degrees of freedom!"]
    elif residual_df <= _MAX_DF_TO_LIST_RESIDUALS:
        lines = format_named_vector(
            [str(index + 1) for index in row_indices], format_numbers(residuals, _DIGITS)
        )
    else:
        quartiles = np.quantile(residuals, [0, 0.25, 0.5, 0.75, 1])
        # Rounding relative to the largest keeps a quartile near zero from adding decimals to all.
        decimals = max(round(_DIGITS + 1 - math.log10(np.abs(quartiles).max() or 1)), 0)
        texts = format_numbers((round(value, decimals) for value in quartiles.tolist()), _DIGITS)
        lines = format_named_vector(["Min", "1Q", "Median", "3Q", "Max"], texts)
    return ["Weighted Residuals:" if np.ptp(weights) else "Residuals:", *lines, ""]


def format_lm_statistics(statistics: pd.Series) -> tuple[list[str], list[str]]:
    """Return the `lines` and `closing_lines` of an lm, from the row of `glance`."""
    [sigma] = format_numbers([float(f"{statistics['sigma']:.{_DIGITS}g}")])
    residual_df = int(statistics["df.residual"])
    lines = [f"Residual standard error: {sigma} on {residual_df} degrees of freedom"]
    if math.isnan(statistics["df"]):
        return lines, []
    r_squared, adjusted_r_squared, f_statistic = (
        f"{statistics[name]:5.{_DIGITS}g}".replace("nan", "NaN")
        for name in ("r.squared", "adj.r.squared", "statistic")
    )
    p_value = format_p_values(np.array([statistics["p.value"]]), _DIGITS)[0].replace("NaN", "NA")
    return lines, [
        f"Multiple R-squared:  {r_squared},\tAdjusted R-squared:  {adjusted_r_squared} ",
        f"F-statistic: {f_statistic} on {statistics['df']:.0f} and {residual_df} DF,  p-value: {p_value}",
    ]


def format_glm_statistics(
    statistics: pd.Series, family_name: str, dispersion: float, iteration_count: int
) -> tuple[list[str], list[str]]:
    """Return the `lines` and `closing_lines` of a glm, from the row of `glance`."""
    null_deviance, deviance = format_numbers(statistics[["null.deviance", "deviance"]], _DIGITS + 1)
    width = len(f"{statistics[['df.null', 'df.residual']].max():.0f}")
    aic = format_numbers([statistics["AIC"]], _DIGITS + 1)[0].replace("NaN", "NA")
    lines = [
        f"(Dispersion parameter for {family_name} family taken to be {format_numbers([dispersion])[0]})",
        "",
        f"    Null deviance: {null_deviance}  on {statistics['df.null']:{width}.0f}  degrees of freedom",
        f"Residual deviance: {deviance}  on {statistics['df.residual']:{width}.0f}  degrees of freedom",
    ]
    return lines, [f"AIC: {aic}", "", f"Number of Fisher Scoring iterations: {iteration_count}"]
