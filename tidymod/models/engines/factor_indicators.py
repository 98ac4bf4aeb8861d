"""Finds the factors of a design, and expands the first one as a formula without an intercept would."""

from typing import Any

import numpy as np

from tidymod.formulas.design import Design


def find_factor_terms(part: Any) -> list[tuple[Any, range]]:
    """Return the encoded variable and the column range of each main effect of a factor in `part`."""
    return [
        (term.variables[0], span)
        for term, span in zip(part.terms, part.get_term_ranges().values(), strict=True)
        if not isinstance(term, str) and len(term.variables) == 1 and term.variables[0].levels
    ]


def expand_first_factor(design: Design) -> tuple[np.ndarray, np.ndarray]:
    """Return the predictor matrix of a formula without an intercept, and a mask of its numeric columns.

    In that matrix, which kernlab and xrf use, the first factor has an indicator for every level.
    """
    part, x = design.layout.parts[0], design.x
    factors = find_factor_terms(part)
    is_numeric = np.ones(x.shape[1], dtype=bool)
    for _, span in factors:
        is_numeric[span] = False
    if not (factors and part.intercept):
        return x, is_numeric
    (factor, span), level_count = factors[0], len(factors[0][0].levels)
    before, block, after = np.hsplit(x, [span.start, span.stop])
    if factor.contrasts is None:
        block = np.column_stack([1 - block.sum(axis=1), block])
    else:  # orthonormal contrasts can be inverted to indicators
        block = np.rint(block @ factor.contrasts[:level_count].T + 1 / level_count)
    return np.hstack([before, block, after]), np.insert(is_numeric, span.start, False)
