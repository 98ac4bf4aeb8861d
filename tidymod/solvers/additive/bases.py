"""Penalised spline bases: thin-plate regression splines (Wood, 2003) and cubic regression splines."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from tidymod.core.errors import DataError
from tidymod.rng.stream import sample_int, using_seed
from tidymod.solvers.thin_plate import ThinPlateKernel

MAX_KNOTS = 2000
_DEFAULT_PENALIZED_COUNTS = (8, 27, 100)  # for one, two, and more variables


class ThinPlateBasis(NamedTuple):
    """The columns are weighted sums of a radial kernel at the knots, and then the unpenalised monomials."""

    center: np.ndarray
    knots: np.ndarray  # centred, with one row for each knot
    order: int  # of the derivative that is penalised
    loadings: np.ndarray

    def evaluate(self, x: np.ndarray) -> np.ndarray:
        centered = x - self.center
        radial = ThinPlateKernel(self.knots, self.order).multiply(centered, self.loadings)
        return np.hstack([radial, _compute_monomials(centered, self.order)])

    def multiply(self, x: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """Return `evaluate(x) @ coefficients`, without computing every column."""
        centered, count = x - self.center, self.loadings.shape[1]
        kernel = ThinPlateKernel(self.knots, self.order)
        radial = kernel.multiply(centered, self.loadings @ coefficients[:count])
        return radial + _compute_monomials(centered, self.order) @ coefficients[count:]


class CubicBasis(NamedTuple):
    """A natural cubic spline whose coefficients are its values at the knots."""

    knots: np.ndarray
    curvatures: np.ndarray  # maps the values at the knots to the second derivatives there

    def evaluate(self, x: np.ndarray) -> np.ndarray:
        values, knots = x[:, 0], self.knots
        inside = np.clip(values, knots[0], knots[-1])
        left = np.minimum(knots.searchsorted(inside, "right") - 1, len(knots) - 2)
        width = np.diff(knots)[left]
        fraction, excess = (inside - knots[left]) / width, (values - inside) / width
        # Beyond the knots, `excess` is nonzero and continues the spline as its tangent.
        columns = np.zeros((len(values), len(knots)))
        for index, weight, step in ((left, 1 - fraction, -excess), (left + 1, fraction, excess)):
            cubic = (weight * (weight * weight - 1) + step * (3 * weight * weight - 1)) * width**2 / 6
            columns += cubic[:, None] * self.curvatures[index]
            columns[np.arange(len(values)), index] += weight + step
        return columns

    def multiply(self, x: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        return self.evaluate(x) @ coefficients


class PenalizedBasis(NamedTuple):
    basis: ThinPlateBasis | CubicBasis
    columns: np.ndarray  # of the training rows
    scales: np.ndarray  # a coefficient is that of a column divided by its scale
    penalty: np.ndarray  # for the scaled columns
    null_count: int  # the dimension of the unpenalised functions


def _compute_monomials(x: np.ndarray, order: int) -> np.ndarray:
    """Return the products of powers of the columns of `x` whose total degree is below `order`."""
    exponents = [powers[::-1] for powers in product(range(order), repeat=x.shape[1]) if sum(powers) < order]
    monomials = np.ones((len(x), len(exponents)))
    for index, powers in enumerate(exponents):
        for column, power in zip(x.T, powers, strict=True):
            monomials[:, index] *= column**power
    return monomials


def _select_knots(centered: np.ndarray) -> np.ndarray:
    """Return the distinct rows of `centered`, or mgcv's fixed sample of `MAX_KNOTS` of them."""
    is_univariate = centered.shape[1] == 1
    knots = np.unique(centered)[:, None] if is_univariate else np.unique(centered, axis=0)
    if len(knots) <= MAX_KNOTS:
        return knots
    with using_seed(1):
        indices = sample_int(len(knots), MAX_KNOTS)
    if not is_univariate:  # R's sample indexes the rows in the order of their text
        template = "*".join(["%.15g"] * knots.shape[1])
        indices = np.argsort([template % tuple(row) for row in knots.tolist()])[indices]
    return knots[np.sort(indices)]


def _check_size(size: int, min_size: int, distinct_count: int) -> None:
    if size < min_size:
        raise DataError(f"`k` must be at least {min_size}, not {size}.")
    if size > distinct_count:
        hint = f"Set `k` to at most {distinct_count}" if distinct_count >= min_size else "Use a linear term"
        raise DataError(
            f"`k` is {size}, but the training rows have {distinct_count} distinct values. {hint}."
        )


def learn_thin_plate_basis(x: np.ndarray, size: int | None, order: int | None) -> PenalizedBasis:
    dimension = x.shape[1]
    order = (dimension + 1) // 2 + 1 if order is None else order
    if 2 * order <= dimension:
        raise DataError(f"`m` must be more than half of the {dimension} variables, not {order}.")
    null_count = math.comb(order + dimension - 1, dimension)
    size = null_count + _DEFAULT_PENALIZED_COUNTS[min(dimension, 3) - 1] if size is None else size
    center = x.mean(axis=0)
    knots = _select_knots(x - center)
    _check_size(size, null_count + 1, len(knots))
    values, vectors = ThinPlateKernel(knots, order).find_leading_eigenpairs(size)
    # The kernel weights must be orthogonal to the monomials. Reflecting from the last column gives mgcv's
    # coefficients, on which the starting penalties depend.
    constraints = (vectors.T @ _compute_monomials(knots, order))[::-1]
    free = np.linalg.qr(constraints, mode="complete")[0][::-1, : null_count - 1 : -1]
    basis = ThinPlateBasis(center, knots, order, vectors @ free)
    columns = basis.evaluate(x)
    scales = np.sqrt(np.einsum("ij,ij->j", columns, columns) / len(x))
    if not scales.all():
        raise DataError("a variable is constant in the training rows. Leave it out of the smooth.")
    penalty = np.pad(free.T * values @ free, (0, null_count)) / np.outer(scales, scales)
    return PenalizedBasis(basis, columns, scales, penalty, null_count)


def learn_cubic_basis(x: np.ndarray, size: int | None) -> PenalizedBasis:
    size, distinct = 10 if size is None else size, np.unique(x)
    _check_size(size, 3, len(distinct))
    knots = np.interp(np.linspace(0, len(distinct) - 1, size), np.arange(len(distinct)), distinct)
    widths = np.diff(knots)
    slope_changes = np.diff(np.diff(np.eye(size), axis=0) / widths[:, None], axis=0)
    overlaps = (
        np.diag(widths[:-1] + widths[1:]) / 3 + (np.diag(widths[1:-1], 1) + np.diag(widths[1:-1], -1)) / 6
    )
    curvatures = np.linalg.solve(overlaps, slope_changes)
    basis = CubicBasis(knots, np.pad(curvatures, ((1, 1), (0, 0))))
    return PenalizedBasis(basis, basis.evaluate(x), np.ones(size), slope_changes.T @ curvatures, 2)
