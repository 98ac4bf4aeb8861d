"""Aliased columns, which are linear combinations of earlier columns. Unpenalised engines omit them."""

import numpy as np

from tidymod.core.errors import DataError, FormulaError, format_list, warn
from tidymod.formulas.design import Design
from tidymod.formulas.design_encoder import FormulaPartInfo
from tidymod.solvers.least_squares import LeastSquaresSolution, solve_least_squares


def report_aliased(
    design: Design, part: FormulaPartInfo, kept: np.ndarray, allow_aliased: bool = True
) -> None:
    if not kept.all():
        names = np.array(part.coefficient_names, dtype=object)[~kept]
        message = f"The terms {format_list(names)} are aliased: they are linear combinations of earlier terms"
        if not allow_aliased:
            raise DataError(f"{message}. Remove them, as with step_zv() or step_lincomb().")
        # A level that is absent from training is common in resampling, and changes no prediction.
        if any(name not in design.columns or design[name].values.any() for name in names):
            warn(f"{message}, so their coefficients are NaN and predictions ignore them.")


def solve_design(
    design: Design, y: np.ndarray, weights: np.ndarray | None = None, tolerance: float = 1e-7
) -> LeastSquaresSolution:
    x = design.iter_blocks if design.sparse is None else design.sparse
    return solve_least_squares(x, y, weights, design.intercept, tolerance)


def build_intercept_matrix(design: Design) -> np.ndarray:
    return np.column_stack([np.ones((len(design), int(design.intercept))), design.x])


def build_full_rank_matrix(design: Design, part: FormulaPartInfo) -> tuple[np.ndarray, np.ndarray]:
    """Return the model matrix without aliased columns, and the mask of the retained columns."""
    kept = solve_design(design, np.zeros(len(design))).kept
    if not kept.any():
        raise FormulaError("This engine needs an intercept or a predictor that is not all zero.")
    report_aliased(design, part, kept)
    x = build_intercept_matrix(design)
    return (x if kept.all() else x[:, kept]), kept


def drop_zero_weight_rows(design: Design) -> Design:
    """Return the rows of `design` whose case weight is positive."""
    weights = design.case_weights
    return design if weights is None or weights.all() else design.take(np.flatnonzero(weights))


def expand_aliased_terms(values: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Expand coefficients or their covariance matrix to all terms, with NaN where `kept` is False."""
    if kept.all():
        return values.astype(float)
    expanded = np.full((len(kept),) * values.ndim, np.nan)
    expanded[np.ix_(*[kept] * values.ndim)] = values
    return expanded
