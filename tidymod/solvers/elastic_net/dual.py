"""The problem of `active_set`, solved through its dual where coefficients far outnumber rows."""

import numpy as np

_PROXIMAL_WEIGHT = 1e-8  # minimum relative curvature; the caller's next step removes its effect
_MAX_STEPS = 100


class DualNewtonSolver:
    """Minimises a quadratic with Hessian `root @ root.T`. Each step solves one equation per data row."""

    def __init__(self, root: np.ndarray) -> None:
        self.root = root
        self.min_curvature = _PROXIMAL_WEIGHT * np.einsum("ij,ij->i", root, root) + 1e-300

    def minimize(
        self, start: np.ndarray, gradient: np.ndarray, terms: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """As `ActiveSetSolver.minimize`."""
        lasso, ridge, lower, upper = terms
        curvature = np.maximum(ridge, np.where(ridge > 0, 1e-5, 1) * self.min_curvature)

        def recover_primal(linear_term: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """The coefficients that a dual point implies, and the linear piece on which each lies."""
            point = np.clip((linear_term - np.clip(linear_term, -lasso, lasso)) / curvature, lower, upper)
            free = (np.abs(linear_term) >= lasso) & (point > lower) & (point < upper)
            return point, np.where(free, np.where(lasso > 0, np.copysign(np.inf, linear_term), np.inf), point)

        dual = np.zeros(self.root.shape[1])
        linear_term = (curvature - ridge) * start - gradient
        point, piece = recover_primal(linear_term)
        for _ in range(_MAX_STEPS):
            free = np.isinf(piece)
            scaled = self.root[free]
            scaled /= np.sqrt(curvature[free])[:, None]
            system = scaled.T @ scaled
            system.flat[:: len(dual) + 1] += 1
            direction = np.linalg.solve(system, (point - start) @ self.root - dual)
            change = self.root @ direction
            step_length, (point, new_piece) = 1.0, recover_primal(linear_term - change)
            if np.array_equal(new_piece, piece):
                break
            # The dual is concave, so it increases while its directional derivative is positive.
            while (
                step_length > 1e-12
                and (point - start) @ change < (dual + step_length * direction) @ direction
            ):
                step_length *= 0.7
                point, new_piece = recover_primal(linear_term - step_length * change)
            if step_length <= 1e-12:
                break
            dual = dual + step_length * direction
            linear_term = linear_term - step_length * change
            piece = new_piece
        step = point - start
        fitted = step @ self.root
        return point, float(fitted @ fitted + ridge @ step**2)
