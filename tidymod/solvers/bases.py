"""Spline and polynomial bases, equal to R's `bs`, `ns`, `poly` and `contr.poly`. They need NumPy alone."""

from collections.abc import Callable, Sequence
from math import factorial
from typing import NamedTuple

import numpy as np

from tidymod.core.errors import DataError, format_count
from tidymod.data.sorting import argsort_codes
from tidymod.solvers.quantiles import compute_sorted_quantiles

MAX_BASIS_SIZE = 1000  # maximum number of basis functions for one column
_CHUNK_VALUES = 16_384  # a chunk's work arrays stay in the processor's cache
_MIN_ROWS_PER_PIECE, _CHUNK_ROWS_PER_PIECE = 300, 6000
_MAX_COMPARED_BREAKS = 100  # up to this many, comparing with each is faster than a binary search


def _evaluate_polynomials(coefficients: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Evaluate by Horner's rule. `coefficients` has the power first, and then broadcasts with `x`."""
    total = coefficients[-1] * (x if len(coefficients) > 1 else np.ones_like(x))
    for power in range(len(coefficients) - 2, -1, -1):
        total += coefficients[power]
        if power:
            total *= x
    return total


class PiecewisePolynomial(NamedTuple):
    """Piecewise polynomial basis functions. The end pieces extend beyond the outer `breaks`."""

    breaks: np.ndarray
    origins: np.ndarray  # where each piece's polynomial is centred
    coefficients: np.ndarray  # power x piece x function
    cycle: tuple[float, float] | None = None  # the range that repeats, if the functions are periodic

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """Return the basis at `x`, with shape (row_count, function_count), in column-major order."""
        if self.cycle is not None:
            x = wrap_periodic(x, self.cycle)
        if len(x) < _MIN_ROWS_PER_PIECE * len(self.origins):
            basis = self._evaluate_all_functions(x)
        else:
            basis = self._evaluate_nonzero_functions(x)
            rows = np.flatnonzero(~np.isfinite(x))  # where a zero polynomial is NaN
            basis[rows] = self._evaluate_all_functions(x[rows])
        if len(self.coefficients) == 1:
            basis[np.isnan(x)] = np.nan
        return basis

    def _evaluate_all_functions(self, x: np.ndarray) -> np.ndarray:
        pieces = self.breaks.searchsorted(x, "right")
        distances = x - self.origins.take(pieces)
        basis = np.empty((self.coefficients.shape[2], len(pieces))).T
        chunk_size = max(_CHUNK_VALUES // basis.shape[1], 64)
        for start in range(0, len(pieces), chunk_size):
            rows = slice(start, start + chunk_size)
            coefficients = self.coefficients.take(pieces[rows], axis=1)
            # Broadcasting along a short axis takes longer than this copy.
            repeated = distances[rows, None].repeat(basis.shape[1], axis=1)
            basis[rows] = _evaluate_polynomials(coefficients, repeated)
        return basis

    def _find_pieces(self, x: np.ndarray) -> np.ndarray:
        if len(self.breaks) > _MAX_COMPARED_BREAKS:
            return self.breaks.searchsorted(x, "right")
        pieces = np.zeros(len(x), dtype=np.uint8)
        for value in self.breaks:
            pieces += (x >= value).view(np.uint8)
        return pieces

    def _evaluate_nonzero_functions(self, x: np.ndarray) -> np.ndarray:
        """Evaluate only the functions that are not zero in each piece, which are usually a few."""
        basis = np.zeros((self.coefficients.shape[2], len(x)))
        functions_by_piece = list(map(np.flatnonzero, self.coefficients.any(axis=0)))
        chunk_size = _CHUNK_ROWS_PER_PIECE * len(self.origins)
        for start in range(0, len(x), chunk_size):
            pieces = self._find_pieces(x[start : start + chunk_size])
            order = start + argsort_codes(pieces, len(self.origins))
            ends = np.bincount(pieces, minlength=len(self.origins)).cumsum()
            for piece, rows in enumerate(np.split(order, ends[:-1])):
                functions, distances = functions_by_piece[piece], x.take(rows) - self.origins[piece]
                values = _evaluate_polynomials(self.coefficients[:, piece, functions, None], distances)
                for function, function_values in zip(functions.tolist(), values, strict=True):
                    basis[function][rows] = function_values
        return basis.T

    def evaluate_derivative(self, piece: int, x: float, order: int) -> np.ndarray:
        distance = x - self.origins[piece]
        powers = range(order, len(self.coefficients))
        weights = [factorial(p) / factorial(p - order) * distance ** (p - order) for p in powers]
        return np.array(weights) @ self.coefficients[order:, piece]

    def differentiate(self, order: int) -> PiecewisePolynomial:
        if order >= len(self.coefficients):
            return self._replace(coefficients=self.coefficients[:1] * 0)
        return self._replace(coefficients=np.polynomial.polynomial.polyder(self.coefficients, order))

    def integrate(self) -> PiecewisePolynomial:
        """Return the integrals from the first origin."""
        coefficients = np.polynomial.polynomial.polyint(self.coefficients)
        widths = np.diff(self.origins)[:, None]
        areas = np.polynomial.polynomial.polyval(widths, coefficients[:, :-1], tensor=False)
        coefficients[0, 1:] = np.cumsum(areas, axis=0)
        return self._replace(coefficients=coefficients)

    def extend_linearly(self, boundary: tuple[float, float]) -> PiecewisePolynomial:
        """Return the basis extended linearly outside `boundary`."""
        lines = np.zeros((2, len(self.coefficients), 1, self.coefficients.shape[2]))
        for line, piece, x in zip(lines, (0, -1), boundary, strict=True):
            line[:2, 0] = self.evaluate_derivative(piece, x, 0), self.evaluate_derivative(piece, x, 1)
        breaks = np.append(self.origins, boundary[1])
        coefficients = np.concatenate([lines[0], self.coefficients, lines[1]], axis=1)
        return PiecewisePolynomial(breaks, np.append(boundary[0], breaks), coefficients)


def wrap_periodic(x: np.ndarray, cycle: Sequence[float]) -> np.ndarray:
    return cycle[0] + (x - cycle[0]) % (cycle[1] - cycle[0])


def compute_quantile_knots(
    x: np.ndarray, count: int, boundary: Sequence[float] | None = None
) -> tuple[np.ndarray, tuple[float, float]]:
    """Return `count` interior knots at evenly spaced quantiles, and the boundary knots."""
    values = np.sort(x[np.isfinite(x)])
    if boundary is not None:
        values = values[(values >= min(boundary)) & (values <= max(boundary))]
    if len(values) == 0 or (boundary is None and values[0] == values[-1]):
        raise DataError("A spline needs at least two different values.")
    low, high = (values[0], values[-1]) if boundary is None else (min(boundary), max(boundary))
    knots = compute_sorted_quantiles(values, np.arange(1, count + 1) / (count + 1))
    return knots, (float(low), float(high))


def move_knots_inside_boundary(knots: np.ndarray, boundary: tuple[float, float]) -> np.ndarray:
    """Move knots that tie with a boundary an eighth of the way to the next knot, as R does."""
    for end, inward in ((boundary[0], np.min), (boundary[1], np.max)):
        if (tied := knots == end).any():
            if tied.all():
                raise DataError("Every knot falls on one boundary of the data. Use fewer degrees of freedom.")
            knots = np.where(tied, end + (inward(knots[~tied]) - end) / 8, knots)
    return knots


def build_b_spline(
    knots: np.ndarray, boundary: tuple[float, float], degree: int, intercept: bool
) -> PiecewisePolynomial:
    """Build the B-spline basis by the Cox-de Boor recurrence. The end pieces extend beyond `boundary`."""
    grid = np.sort(np.concatenate([np.repeat(boundary, degree + 1), knots]))
    spans = np.flatnonzero(np.diff(grid) > 0)
    origins = grid[spans]
    basis = np.zeros((degree + 1, len(spans), len(grid) - 1))
    basis[0, np.arange(len(spans)), spans] = 1
    for order in range(1, degree + 1):
        widths = grid[order:] - grid[:-order]
        scaled = basis * np.divide(1, widths, out=np.zeros_like(widths), where=widths > 0)
        rising = scaled * (origins[:, None] - grid[:-order])
        rising[1:] += scaled[:-1]
        basis = rising[:, :, :-1] + (basis - rising)[:, :, 1:]
    return PiecewisePolynomial(
        origins[1:], origins, np.ascontiguousarray(basis[:, :, 0 if intercept else 1 :])
    )


def build_periodic_spline(
    knots: np.ndarray, boundary: tuple[float, float], degree: int, intercept: bool
) -> PiecewisePolynomial:
    """Build periodic B-splines, the first of which starts at the lower boundary."""
    starts = np.append(boundary[0], np.sort(knots))
    count = len(starts)
    if not np.diff(starts, append=boundary[1]).all():
        raise DataError("The knots of a periodic spline must differ from each other and from the boundary.")
    periods, knot_indices = np.divmod(np.arange(-degree, count + degree + 1), count)
    grid = starts[knot_indices] + periods * (boundary[1] - boundary[0])
    unrolled = build_b_spline(grid[1:-1], (grid[0], grid[-1]), degree, True).coefficients
    folding = np.eye(count)[knot_indices[: count + degree], 0 if intercept else 1 :]
    coefficients = unrolled[:, degree : degree + count, degree : count + 2 * degree] @ folding
    return PiecewisePolynomial(starts[1:], starts, coefficients, boundary)


def build_natural_spline(
    knots: np.ndarray, boundary: tuple[float, float], intercept: bool
) -> PiecewisePolynomial:
    """Build cubic B-splines, rotated to have no curvature at `boundary`, and linear outside it."""
    cubic = build_b_spline(knots, boundary, 3, intercept)
    ends = ((0, boundary[0]), (-1, boundary[1]))
    curvature = np.array([cubic.evaluate_derivative(piece, x, 2) for piece, x in ends])
    # The reflections depend on signs, so what should be zero must be neither rounding noise nor -0.0.
    curvature[1, :-3] = 0
    rotation = np.linalg.qr(curvature.T + 0.0, mode="complete").Q[:, 2:]
    return cubic._replace(coefficients=cubic.coefficients @ rotation).extend_linearly(boundary)


def build_nonnegative_natural_spline(
    knots: np.ndarray, boundary: tuple[float, float], intercept: bool
) -> PiecewisePolynomial:
    """The natural cubic splines of R's splines2: weighted averages of neighbouring B-splines.

    An end has no curvature when its three weights are linear in the B-splines' centres.
    """
    grid = np.concatenate([np.repeat(boundary[0], 3), np.sort(knots), np.repeat(boundary[1], 3)])
    centres = (grid[:-2] + grid[1:-1] + grid[2:]) / 3
    rising, falling = centres - boundary[0], boundary[1] - centres
    if len(knots) == 0:
        weights = np.column_stack([falling, rising])
    elif len(knots) == 1:
        peak = np.minimum(rising / rising[2], falling / falling[2])
        weights = np.maximum(np.column_stack([centres[2] - centres, peak, centres - centres[2]]), 0)
    else:
        weights = np.eye(len(centres))[:, 1:-1]
        weights[:3, 0], weights[:3, 1], weights[-3:, -2], weights[-3:, -1] = 1, rising[:3], falling[-3:], 1
    weights = (weights / weights.sum(axis=0))[:, 0 if intercept else 1 :]
    cubic = build_b_spline(knots, boundary, 3, True)
    return cubic._replace(coefficients=cubic.coefficients @ weights).extend_linearly(boundary)


def select_knots(
    x: np.ndarray,
    count: int,
    knots: Sequence[float] | None,
    boundary: Sequence[float] | None,
    resolve_ties: Callable[[np.ndarray, tuple[float, float]], np.ndarray] = move_knots_inside_boundary,
) -> tuple[np.ndarray, tuple[float, float]]:
    """Return the interior knots (`knots`, or `count` quantiles after `resolve_ties`) and the boundary."""
    interior_knots, boundary_knots = compute_quantile_knots(x, max(count, 0), boundary)
    if knots is None:
        return resolve_ties(interior_knots, boundary_knots), boundary_knots
    user_knots = np.atleast_1d(np.asarray(knots, dtype=float))
    if ((user_knots < boundary_knots[0]) | (user_knots > boundary_knots[1])).any():
        raise DataError(
            f"The knots must lie between {boundary_knots[0]:g} and {boundary_knots[1]:g}, "
            "or set `Boundary_knots`."
        )
    return user_knots, boundary_knots


def learn_natural_spline(
    x: np.ndarray,
    df: int = 1,
    knots: Sequence[float] | None = None,
    intercept: bool = False,
    Boundary_knots: Sequence[float] | None = None,
) -> PiecewisePolynomial:
    """R's `ns`."""
    return build_natural_spline(*select_knots(x, int(df) - 1 - intercept, knots, Boundary_knots), intercept)


def learn_b_spline(
    x: np.ndarray,
    df: int = 0,
    knots: Sequence[float] | None = None,
    degree: int = 3,
    intercept: bool = False,
    Boundary_knots: Sequence[float] | None = None,
) -> PiecewisePolynomial:
    """R's `bs`."""
    all_knots = select_knots(x, int(df - degree) - intercept, knots, Boundary_knots)
    return build_b_spline(*all_knots, int(degree), intercept)


class OrthogonalPolynomials(NamedTuple):
    """Polynomials of degree 1 and up that are orthonormal on the training values."""

    centres: np.ndarray
    norms: np.ndarray  # of degree 0 and up, before scaling

    @classmethod
    def learn(cls, x: np.ndarray, degree: int) -> OrthogonalPolynomials:
        if not np.isfinite(x).all():
            raise DataError("An orthogonal polynomial cannot be learned from missing or infinite values.")
        if len(np.unique(x[:1000])) <= degree and (distinct := len(np.unique(x))) <= degree:
            raise DataError(
                f"A polynomial of degree {degree} needs more than {format_count(distinct, 'distinct value')}."
            )
        centres, norms = np.empty(degree), np.full(degree + 1, float(len(x)))
        previous, current = np.zeros_like(x), np.ones_like(x)
        for k in range(degree):
            centres[k] = (x * current) @ current / norms[k]
            previous, current = current, (x - centres[k]) * current - norms[k] / norms[k - 1] * previous
            norms[k + 1] = current @ current
        return cls(centres, norms)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        basis = np.empty((len(self.centres), len(x)))
        previous, current = np.zeros_like(x), np.ones_like(x)
        for k, centre in enumerate(self.centres):
            previous, current = current, (x - centre) * current - self.norms[k] / self.norms[k - 1] * previous
            np.divide(current, np.sqrt(self.norms[k + 1]), out=basis[k])
        return basis.T


def compute_polynomial_contrasts(level_count: int) -> np.ndarray:
    """Return the contrast matrix of an ordered factor, with one row per level."""
    if level_count > 95:
        raise DataError(
            f"Polynomial contrasts are accurate for at most 95 levels, not {level_count}. "
            "Use an unordered factor."
        )
    scores = np.arange(level_count, dtype=float)
    return OrthogonalPolynomials.learn(scores, level_count - 1)(scores)
