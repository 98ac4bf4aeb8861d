"""Generalised linear models by reweighted least squares, and their profile intervals."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from tidymod.core.errors import DataError
from tidymod.solvers.families import LINKS, Family
from tidymod.solvers.least_squares import LeastSquaresSolution, iterate_row_blocks, solve_least_squares
from tidymod.solvers.sparse import Sparse


class GlmFit(NamedTuple):
    solution: LeastSquaresSolution
    deviance: float
    steps: int
    converged: bool
    eta: np.ndarray
    pearson: float  # the weighted sum of squared working residuals
    working_weights: np.ndarray  # of the last iteration, which `solution` was solved with


class GlmProblem(NamedTuple):
    x: np.ndarray | Sparse  # without the intercept
    y: np.ndarray
    family: Family
    weights: np.ndarray
    offset: np.ndarray | float = 0.0
    intercept: bool = True
    epsilon: float = 1e-8
    max_steps: int = 25

    def compute_linear_predictor(self, coefficients: np.ndarray) -> np.ndarray:
        known = np.where(np.isnan(coefficients), 0, coefficients)
        return self.x @ known[int(self.intercept) :] + (self.offset + (known[0] if self.intercept else 0))

    def compute_deviance(self, mu: np.ndarray) -> float:
        return float(self.weights @ self.family.compute_deviances(self.y, mu))

    def solve(self, eta: np.ndarray | None = None) -> GlmFit:
        """Fit with R's initial values and stopping rule, so that fits with no finite optimum also agree."""
        family, link, previous_coefficients = self.family, LINKS[self.family.link], None
        eta = link.forward(family.compute_initial_means(self.y, self.weights)) if eta is None else eta
        if not np.isfinite(eta).all():
            raise DataError(f"The {family.link} link cannot start from an outcome of zero or less.")
        mu = link.inverse(eta)
        deviance = self.compute_deviance(mu)
        x = partial(iterate_row_blocks, self.x) if isinstance(self.x, np.ndarray) else self.x
        usable: np.ndarray | bool = True
        for steps in range(1, self.max_steps + 1):
            slope = link.slope(eta, mu)
            working_response = eta - self.offset + (self.y - mu) / slope
            weights = self.weights * family.compute_working_weights(slope, mu)
            solution = solve_least_squares(x, working_response, weights, self.intercept, 1e-11, usable)
            usable = solution.kept
            for _ in range(self.max_steps):  # a step that leaves the family's range is halved
                eta = self.compute_linear_predictor(solution.coefficients)
                mu = link.inverse(eta)
                if (
                    math.isfinite(new_deviance := self.compute_deviance(mu))
                    and family.compute_variance(mu).min() > 0
                ):
                    break
                if previous_coefficients is None:
                    raise DataError(f"No coefficients give valid means with {family!r}. Try another link.")
                solution = solution._replace(coefficients=(solution.coefficients + previous_coefficients) / 2)
            converged = abs(new_deviance - deviance) < self.epsilon * (abs(new_deviance) + 0.1)
            if converged or steps == self.max_steps:
                break
            deviance, previous_coefficients = new_deviance, np.where(solution.kept, solution.coefficients, 0)
        pearson = weights @ np.square((self.y - mu) / link.slope(eta, mu))
        return GlmFit(solution, new_deviance, steps, converged, eta, float(pearson), weights)

    def compute_null_deviance(self) -> float:
        if self.intercept and np.ndim(self.offset):
            return self._replace(x=np.empty((len(self.y), 0))).solve().deviance
        rows = np.zeros(len(self.y))
        mean = self.weights @ self.y / self.weights.sum()
        return self.compute_deviance(
            rows + mean if self.intercept else LINKS[self.family.link].inverse(rows + self.offset)
        )

    def compute_profile_interval(
        self,
        solution: LeastSquaresSolution,
        term_index: int,
        dispersion: float,
        cutoff: float,
        max_root: float,
    ) -> np.ndarray:
        """Return where a coefficient's signed root deviance crosses `cutoff`, on R's grid to `max_root`."""
        estimates, first_column = solution.coefficients, int(self.intercept)
        others = solution.kept.copy()
        others[term_index] = False
        column = (
            np.ones(len(self.y))
            if term_index < first_column
            else self.x @ (np.arange(first_column, len(others)) == term_index)
        )
        reduced_problem = self._replace(
            x=self.x[:, others[first_column:]], intercept=self.intercept and term_index > 0
        )
        step = np.sqrt(solution.compute_variances()[term_index] * dispersion) * max_root / 5
        fitted_eta = self.compute_linear_predictor(estimates)
        min_deviance = self.compute_deviance(LINKS[self.family.link].inverse(fitted_eta))
        points = [(estimates[term_index], 0.0)]
        for sign in (-1, 1):
            eta = fitted_eta
            for count in range(1, 10):
                value = estimates[term_index] + sign * count * step
                fit = reduced_problem._replace(offset=self.offset + column * value).solve(eta)
                eta, root = fit.eta, np.sqrt(max(fit.deviance - min_deviance, 0) / dispersion)
                points.append((value, sign * root))
                if root >= max_root:
                    break
        values, roots = np.array(sorted(points)).T
        grid = np.linspace(values[0], values[-1], 3 * len(values))
        curve = _interpolate_spline(roots, len(grid))
        order = np.argsort(curve)
        return np.interp([-cutoff, cutoff], curve[order], grid[order], left=np.nan, right=np.nan)


def _interpolate_spline(y: np.ndarray, count: int) -> np.ndarray:
    """Return `count` evenly spaced values of R's default spline through the evenly spaced `y`."""
    from scipy.interpolate import make_interp_spline

    # The third derivative at each end is that of the cubic through the four nearest points.
    left, right = np.diff(y, 3)[[0, -1]] if len(y) > 3 else (0, 0)
    spline = make_interp_spline(np.arange(len(y)), y, bc_type=([(3, left)], [(3, right)]), check_finite=False)
    return spline(np.linspace(0, len(y) - 1, count))
