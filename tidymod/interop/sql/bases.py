"""Lowers the bases that steps and formulas share: splines, polynomials, indicators and contrasts."""

import math
from itertools import accumulate, repeat
from operator import mul

import numpy as np

from tidymod.interop.sql.functions import divide_with_remainder
from tidymod.interop.sql.terms import Term, compare, evaluate_polynomial, look_up, search_edges, to_term
from tidymod.solvers.bases import OrthogonalPolynomials, PiecewisePolynomial


def lower_piecewise_polynomial(basis: PiecewisePolynomial, x: Term) -> list[Term]:
    if basis.cycle is not None:
        low, high = basis.cycle
        x = low + divide_with_remainder(x - low, to_term(high - low))[1]
    distance = x - search_edges(x, "<", basis.breaks, basis.origins.tolist())
    return [
        search_edges(x, "<", basis.breaks, [evaluate_polynomial(distance, piece) for piece in pieces])
        for pieces in basis.coefficients.T
    ]


def lower_orthogonal_polynomials(basis: OrthogonalPolynomials, x: Term) -> list[Term]:
    polynomials: list[Term] = [x - basis.centres[0]]
    for degree in range(1, len(basis.centres)):
        previous = polynomials[-2] if degree > 1 else 1.0
        ratio = basis.norms[degree] / basis.norms[degree - 1]
        polynomials.append((x - basis.centres[degree]) * polynomials[-1] - ratio * previous)
    return [term / math.sqrt(norm) for term, norm in zip(polynomials, basis.norms[1:], strict=True)]


def list_powers(x: Term, degree: int) -> list[Term]:
    """Return the powers of `x` from 1 to `degree`."""
    return list(accumulate(repeat(x, degree), mul))


def lower_contrasts(
    codes: Term, level_count: int, column_count: int, contrasts: np.ndarray | None
) -> list[Term]:
    """Return the columns of `contrasts`, or without it the indicators of the last `column_count` levels."""
    if contrasts is None:
        return [compare(codes, "=", code) for code in range(level_count - column_count, level_count)]
    return [look_up(codes, range(len(contrasts)), values) for values in contrasts.T]
