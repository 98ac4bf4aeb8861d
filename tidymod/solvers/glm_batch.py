"""Many generalised linear models on one design, which differ in their outcomes or their rows' counts."""

from typing import Any, NamedTuple

import numpy as np

from tidymod.solvers.families import LINKS, Family

_MAX_CONDITION = 1e7  # beyond it, the normal equations leave fewer than nine digits
_MAX_PRODUCTS = 1 << 23


class BatchFit(NamedTuple):
    """The results of a batch, with one row per fit."""

    coefficients: np.ndarray
    standard_errors: np.ndarray
    is_valid: np.ndarray  # False where a fit is singular, diverges or leaves its family's range


class GlmBatch:
    """Reweighted least squares, with the start and the stopping rule of `GlmProblem`.

    It works on an orthogonal basis of the design `x`, which has full rank and includes any intercept.
    """

    def __init__(self, x: np.ndarray, offset: Any, family: Family, epsilon: float, max_steps: int) -> None:
        self.offset, self.family, self.epsilon, self.max_steps = offset, family, epsilon, max_steps
        self.basis, factor = np.linalg.qr(x)
        self.inverse_factor = np.linalg.inv(factor)
        self.upper = np.triu_indices(x.shape[1])
        small = len(x) * len(self.upper[0]) <= _MAX_PRODUCTS
        self.products = self.basis[:, self.upper[0]] * self.basis[:, self.upper[1]] if small else None

    def _compute_grams(self, weights: np.ndarray) -> np.ndarray:
        if self.products is None:
            return np.stack([(self.basis.T * row) @ self.basis for row in weights])
        grams, (rows, columns) = np.empty((len(weights), *self.inverse_factor.shape)), self.upper
        grams[:, rows, columns] = grams[:, columns, rows] = weights @ self.products
        return grams

    def solve(self, y: np.ndarray, counts: np.ndarray) -> BatchFit:
        """Fit all models. `y` and `counts` each have one row per fit, or a single shared row."""
        family, link, term_count = self.family, LINKS[self.family.link], len(self.inverse_factor)
        fit_count = max(len(y), len(counts))
        is_linear = (family.name, family.link) == ("gaussian", "identity")
        coefficients, standard_errors = np.full((2, fit_count, term_count), np.nan)
        fit = BatchFit(coefficients, standard_errors, np.zeros(fit_count, bool))
        active = np.arange(fit_count)
        eta = link.forward(family.compute_initial_means(y, np.ones(1)))
        mu = link.inverse(eta)
        deviance = np.vecdot(counts, family.compute_deviances(y, mu))
        for _ in range(self.max_steps):
            slope = link.slope(eta, mu)
            weights = counts * family.compute_working_weights(slope, mu)
            inverses, usable = _invert_grams(self._compute_grams(weights))
            right = (weights * (eta - self.offset + (y - mu) / slope)) @ self.basis
            solution = (inverses @ right[..., None])[..., 0]
            eta = solution @ self.basis.T + self.offset
            mu = link.inverse(eta)
            new_deviance = np.vecdot(counts, family.compute_deviances(y, mu))
            # Fits at the edge of the family's range are left to the solver that reports them.
            usable = (
                usable
                & np.isfinite(new_deviance)
                & (is_linear or family.compute_variance(mu).min(axis=1) > 1e-13)
            )
            done = usable & (
                is_linear | (np.abs(new_deviance - deviance) < self.epsilon * (np.abs(new_deviance) + 0.1))
            )
            if done.any():
                variances = np.vecdot(self.inverse_factor @ inverses, self.inverse_factor)
                if not family.fixed_dispersion:
                    pearson = np.vecdot(weights, np.square((y - mu) / link.slope(eta, mu)))
                    variances = variances * (pearson / (counts.sum(axis=1) - term_count))[:, None]
                fit.coefficients[active[done]] = solution[done] @ self.inverse_factor.T
                fit.standard_errors[active[done]] = np.sqrt(np.broadcast_to(variances, solution.shape)[done])
                fit.is_valid[active[done]] = True
            unfinished, deviance = usable & ~done, new_deviance
            if not unfinished.any():
                break
            if not unfinished.all():
                y, counts = (array if len(array) == 1 else array[unfinished] for array in (y, counts))
                active, eta, mu, deviance = (array[unfinished] for array in (active, eta, mu, deviance))
        return fit


def _invert_grams(grams: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the inverses of `grams`, and a mask of the well-conditioned ones."""
    regular: Any = True
    try:
        inverses = np.linalg.inv(grams)
    except np.linalg.LinAlgError:
        regular = np.linalg.slogdet(grams).sign > 0
        grams[~regular] = np.eye(grams.shape[1])
        inverses = np.linalg.inv(grams)
    condition = np.einsum("ijj->i", grams) * np.abs(inverses).max(axis=(1, 2))
    return inverses, regular & (condition < _MAX_CONDITION)
