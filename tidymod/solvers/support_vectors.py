"""Support vector machines as R's kernlab sets them up.

Kernels are computed by matrix products, and one kernel matrix is used for every cost and calibration fold.
Where pairwise optimization is slow, as with a polynomial kernel and a high cost, an interior method takes
over.
"""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, RegressorMixin

from tidymod.core.validation import check_choice
from tidymod.rng.stream import sample_int
from tidymod.solvers.classifier import (
    ProbabilisticClassifier,
    use_random_state,
    validate_prediction_input,
    validate_regression_data,
)
from tidymod.solvers.interior_point import DualProblem, solve_dual
from tidymod.solvers.smo import DualSolver, KernelCache

_KERNELS = ("vanilladot", "polydot", "rbfdot")
_MAX_INTERIOR_ROWS = 5000  # the interior method needs the kernel matrix in double precision: 200 MB
_BLOCK_SIZE = 2**17  # kernel values computed at a time
_FOLD_COUNT = 3


def estimate_sigma(x: np.ndarray) -> float:
    """kernlab's `sigest`: midway between the inverse outer deciles of squared distances of random pairs."""
    first, second = (sample_int(len(x), len(x) // 2, replace=True) for _ in range(2))
    distances = np.square(x[first] - x[second]).sum(axis=1)
    distances = distances[distances > 0]
    return float(np.mean(1 / np.quantile(distances, [0.1, 0.9]))) if len(distances) else 1.0


def fit_sigmoid(decisions: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """Platt's slope and intercept, by the Newton method of Lin, Lin and Weng (2007)."""
    positive_count = np.count_nonzero(positive)
    negative_count = len(positive) - positive_count
    targets = np.where(positive, (positive_count + 1) / (positive_count + 2), 1 / (negative_count + 2))
    design = np.column_stack([decisions, np.ones(len(decisions))])

    def compute_loss(coefficients: np.ndarray) -> float:
        return float(np.logaddexp(0, design @ coefficients).sum() - targets @ design @ coefficients)

    coefficients = np.array([0, np.log((positive_count + 1) / (negative_count + 1))])
    for _ in range(100):
        probabilities = expit(design @ coefficients)
        gradient = (probabilities - targets) @ design
        if np.abs(gradient).max() < 1e-5:
            break
        step = np.linalg.solve(
            (design.T * (probabilities * (1 - probabilities))) @ design + 1e-12 * np.eye(2), -gradient
        )
        current, step_length = compute_loss(coefficients), 1.0
        while step_length > 1e-10 and compute_loss(
            coefficients + step_length * step
        ) >= current + 1e-4 * step_length * (gradient @ step):
            step_length /= 2
        if step_length <= 1e-10:
            break
        coefficients = coefficients + step_length * step
    return coefficients


def couple_pairwise_probabilities(pairwise: np.ndarray, class_count: int) -> np.ndarray:
    """Return class probabilities from each pair's first-class probability (Wu, Lin and Weng 2004)."""
    if class_count == 2:
        return np.hstack([pairwise, 1 - pairwise])
    first, second = np.triu_indices(class_count, 1)
    win_probabilities = np.zeros((len(pairwise), class_count, class_count))
    win_probabilities[:, first, second], win_probabilities[:, second, first] = pairwise, 1 - pairwise
    system, diagonal = np.ones((len(pairwise), class_count + 1, class_count + 1)), np.arange(class_count)
    system[:, :-1, :-1] = -win_probabilities * win_probabilities.transpose(0, 2, 1)
    system[:, diagonal, diagonal], system[:, -1, -1] = np.square(win_probabilities).sum(axis=1), 0
    return np.maximum(np.linalg.solve(system, np.eye(class_count + 1)[-1])[:, :-1], 0)


@dataclass(eq=False, repr=False)
class SupportVectorBase(BaseEstimator):
    """The arguments are those of kernlab's `ksvm` and its kernels. `scaled` may give a flag for each column.

    Random draws come from R's stream, or from `random_state` as its seed.
    """

    kernel: str = "rbfdot"
    C: float = 1.0
    epsilon: float = 0.1
    sigma: float | None = None
    degree: int = 1
    scale: float = 1.0
    offset: float = 1.0
    scaled: bool | np.ndarray = True
    tol: float = 0.001
    shrinking: bool = True
    class_weights: Sequence[float] | None = None
    random_state: int | None = None

    def _fit_scaling(self, x: np.ndarray) -> np.ndarray:
        check_choice("kernel", self.kernel, _KERNELS)
        self.scaled_ = np.broadcast_to(np.asarray(self.scaled, dtype=bool), x.shape[1]).copy()
        self.constant_ = np.flatnonzero(self.scaled_ & (np.ptp(x, axis=0) == 0))
        self.centres_ = np.where(self.scaled_, x.mean(axis=0), 0)
        self.divisors_ = np.where(self.scaled_, x.std(axis=0, ddof=int(len(x) > 1)), 1)
        self.divisors_[self.constant_] = np.inf  # maps a constant column to 0, in new data too
        x = np.ascontiguousarray((x - self.centres_) / self.divisors_)
        self.sigma_ = (self.sigma or estimate_sigma(x)) if self.kernel == "rbfdot" else None
        return x

    def fit_variants(self, X: Any, y: Any, variants: Sequence[Mapping[str, Any]]) -> list[Self]:
        """Return a fitted copy for each of `variants`, which may set `C`, `epsilon` and `sigma`.

        The copies share the training rows, and those with equal `sigma` share one kernel matrix. Each equals
        a separate fit, provided that `sigma` is None for this estimator and all `variants`, or for none.
        """
        training = self._prepare_training(X, y)
        models = [copy(self).set_params(**variant) for variant in variants]
        models_by_sigma: dict[float | None, list[Self]] = {}
        for model in models:
            model.sigma_ = self.sigma_ and (model.sigma or self.sigma_)
            models_by_sigma.setdefault(model.sigma_, []).append(model)
        for group in models_by_sigma.values():
            group[0]._fit_models(group, *training)
        return models

    def _prepare_training(self, X: Any, y: Any) -> tuple[np.ndarray, Any]:
        """Learn the scaling, make the random draws, and return the scaled predictors and the targets."""
        raise NotImplementedError

    def _fit_models(self, models: Sequence[Self], x: np.ndarray, targets: Any) -> None:
        """Fit `models`, which have the kernel of this estimator."""
        raise NotImplementedError

    def _factor_kernel(self, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return two matrices, from whose product `_transform_products` gives the kernel of `a` and `b`."""
        if self.sigma_ is not None:
            # One product gives the whole exponent. Centring keeps its terms from cancelling.
            centre = b[0] if len(b) else 0
            a, b = a - centre, b - centre
            a = np.column_stack([a, np.einsum("ij,ij->i", a, a), np.ones(len(a))])
            b = np.column_stack([2 * b, -np.ones(len(b)), -np.einsum("ij,ij->i", b, b)]) * self.sigma_
        return a, b.T

    def _transform_products(self, products: np.ndarray) -> np.ndarray:
        """Return the kernel's values, which overwrite `products`."""
        if self.sigma_ is not None:
            np.exp(products, out=products)
        elif self.kernel == "polydot":
            products *= self.scale
            products += self.offset
            base = products.copy()
            for _ in range(int(self.degree) - 1):
                products *= base
        return products

    def _cache_kernel(self, x: np.ndarray) -> KernelCache:
        left, right = self._factor_kernel(x, x)
        products = np.einsum("ij,ij->i", x, x) if self.sigma_ is None else np.zeros(len(x))
        return KernelCache(
            lambda rows: self._transform_products(left[rows] @ right), self._transform_products(products)
        )

    def _solve_dual_problem(
        self, kernel: KernelCache, rows: np.ndarray, dual: DualProblem
    ) -> tuple[np.ndarray, float]:
        """Return the dual coefficient of each of the `rows` of `kernel`, and the intercept."""
        solver = DualSolver(kernel, rows, dual, self.tol, self.shrinking)
        if len(kernel.diagonal) <= _MAX_INTERIOR_ROWS:
            # After this many steps, the interior method is likely to finish first.
            solution = solver.solve(max(20_000, len(rows) ** 2 // 20))
            if solution := solution or solve_dual(kernel.compute_submatrix(rows), dual, self.tol):
                return solution
        solution = solver.solve()
        assert solution is not None
        return solution

    def _store_solution(self, x: np.ndarray, duals: np.ndarray, intercepts: np.ndarray) -> None:
        self.n_support_, self.intercept_ = int(duals.any(axis=1).sum()), intercepts
        self.vectors_, self.dual_coef_ = x, duals
        if self.kernel == "vanilladot":  # a linear kernel needs only the primal weights
            self.vectors_, self.dual_coef_ = duals.T @ x, np.eye(duals.shape[1])

    def _get_support_vectors(self) -> tuple[np.ndarray, np.ndarray]:
        """Return `vectors_` and `dual_coef_` without the rows whose coefficients are all 0."""
        is_used = self.dual_coef_.any(axis=1) if self.n_support_ < len(self.vectors_) else slice(None)
        return self.vectors_[is_used], self.dual_coef_[is_used]

    def _evaluate_kernel_expansion(self, x: np.ndarray, vectors: np.ndarray, duals: np.ndarray) -> np.ndarray:
        left, right = self._factor_kernel(x, vectors)
        step = max(64, _BLOCK_SIZE // max(1, len(vectors)))
        blocks = (left[start : start + step] for start in range(0, len(x), step))
        return np.concatenate([self._transform_products(block @ right) @ duals for block in blocks])

    def compute_decision_values(self, X: Any) -> np.ndarray:
        """Return decision values with shape (row_count, classifier_count)."""
        x = (validate_prediction_input(self, X) - self.centres_) / self.divisors_
        return self._evaluate_kernel_expansion(x, *self._get_support_vectors()) + self.intercept_


class SupportVectorRegressor(RegressorMixin, SupportVectorBase):
    """Epsilon-insensitive regression. The outcome is scaled whenever a predictor is."""

    def fit(self, X: Any, y: Any) -> Self:
        self._fit_models([self], *self._prepare_training(X, y))
        self.vectors_, self.dual_coef_ = self._get_support_vectors()
        return self

    def _prepare_training(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        x, y = validate_regression_data(self, X, y)
        with use_random_state(self.random_state):
            x = self._fit_scaling(x)
        self.y_centre_ = float(y.mean()) if self.scaled_.any() else 0.0
        self.y_scale_ = float(y.std(ddof=1) or 1) if self.scaled_.any() and len(y) > 1 else 1.0
        return x, (y - self.y_centre_) / self.y_scale_

    def _fit_models(self, models: Sequence[Self], x: np.ndarray, y: np.ndarray) -> None:
        kernel, signs = self._cache_kernel(x), np.outer([1.0, -1.0], np.ones(len(y)))
        for model in models:
            dual = DualProblem(signs, model.epsilon - signs * y, np.full(len(y), float(model.C)))
            duals, intercept = model._solve_dual_problem(kernel, np.arange(len(y)), dual)
            model._store_solution(x, duals[:, None], np.array([intercept]))

    def predict(self, X: Any) -> np.ndarray:
        return self.compute_decision_values(X)[:, 0] * self.y_scale_ + self.y_centre_


class _ClassPair(NamedTuple):
    """The training rows of two classes, with those of the first class first."""

    rows: np.ndarray
    is_second: np.ndarray
    weights: np.ndarray  # each row's multiplier of the cost
    folds: list[np.ndarray]  # indices into `rows`, stratified by class

    @classmethod
    def from_codes(cls, codes: np.ndarray, first: int, second: int, class_weights: np.ndarray) -> _ClassPair:
        first_rows, second_rows = np.flatnonzero(codes == first), np.flatnonzero(codes == second)
        rows = np.concatenate([first_rows, second_rows])
        shuffled = np.concatenate(
            [sample_int(len(first_rows)), len(first_rows) + sample_int(len(second_rows))]
        )
        folds = [shuffled[fold::_FOLD_COUNT] for fold in range(_FOLD_COUNT)]
        return cls(rows, codes[rows] == second, class_weights[codes[rows]], folds)


class SupportVectorClassifier(ProbabilisticClassifier, SupportVectorBase):
    """One binary classifier per pair of classes. Votes give the class; sigmoids give probabilities."""

    def fit(self, X: Any, y: Any) -> Self:
        (x, pairs), solutions, sigmoids = self._prepare_training(X, y), [], []
        for pair in pairs:
            kernel = self._cache_kernel(x[pair.rows])
            solutions.append(self._fit_pair(kernel, pair, np.arange(len(pair.rows))))
            sigmoids.append(self._calibrate_pair(kernel, pair, x))
        self._store_pairs(x, pairs, solutions)
        self.vectors_, self.dual_coef_ = self._get_support_vectors()
        self.sigmoids_ = np.array(sigmoids)
        return self

    def _prepare_training(self, X: Any, y: Any) -> tuple[np.ndarray, list[_ClassPair]]:
        x, codes = self._validate_training_data(X, y)
        class_count = len(self.classes_)
        weights = (
            np.ones(class_count) if self.class_weights is None else np.asarray(self.class_weights, float)
        )
        with use_random_state(self.random_state):
            x = self._fit_scaling(x)
            return x, [
                _ClassPair.from_codes(codes, *pair, weights) for pair in combinations(range(class_count), 2)
            ]

    def _fit_models(self, models: Sequence[Self], x: np.ndarray, pairs: list[_ClassPair]) -> None:
        """Sigmoids take three more fits each, so they are deferred until probabilities are requested."""

        def map_pairs(function: Callable[[Self, KernelCache, _ClassPair], Any]) -> list[list[Any]]:
            results: list[list[Any]] = [[] for _ in models]
            for pair in pairs:
                kernel = self._cache_kernel(x[pair.rows])
                for model, model_results in zip(models, results, strict=True):
                    model_results.append(function(model, kernel, pair))
            return results

        @cache
        def fit_sigmoids() -> np.ndarray:
            return np.array(map_pairs(lambda model, kernel, pair: model._calibrate_pair(kernel, pair, x)))

        solutions = map_pairs(
            lambda model, kernel, pair: model._fit_pair(kernel, pair, np.arange(len(pair.rows)))
        )
        for index, model in enumerate(models):
            model._store_pairs(x, pairs, solutions[index])
            model._deferred_sigmoids = (fit_sigmoids, index)

    def _store_pairs(
        self, x: np.ndarray, pairs: list[_ClassPair], solutions: list[tuple[np.ndarray, float]]
    ) -> None:
        duals, intercepts = np.zeros((len(x), len(pairs))), np.empty(len(pairs))
        for index, pair in enumerate(pairs):
            duals[pair.rows, index], intercepts[index] = solutions[index]
        self._store_solution(x, duals, intercepts)

    def _fit_pair(self, kernel: KernelCache, pair: _ClassPair, rows: np.ndarray) -> tuple[np.ndarray, float]:
        """Return the coefficients of `rows` of `pair`, and the intercept. The second class is positive."""
        is_second = pair.is_second[rows]
        if is_second.all() or not is_second.any():
            return np.zeros(len(rows)), 1.0 if is_second.any() else -1.0
        # The solver stops before the optimum. With the second class first, it stops where kernlab does.
        order, duals = np.argsort(~is_second, kind="stable"), np.empty(len(rows))
        signs, costs = 2.0 * is_second[None, order] - 1, self.C * pair.weights[rows[order]]
        duals[order], intercept = self._solve_dual_problem(
            kernel, rows[order], DualProblem(signs, -np.ones(len(rows)), costs)
        )
        return duals, intercept

    def _calibrate_pair(self, kernel: KernelCache, pair: _ClassPair, x: np.ndarray) -> np.ndarray:
        """Return the sigmoid that is fitted to cross-validated decision values."""
        x, decisions = x[pair.rows], np.empty(len(pair.rows))
        for holdout in filter(len, pair.folds):
            training = np.concatenate([fold for fold in pair.folds if fold is not holdout])
            duals, intercept = self._fit_pair(kernel, pair, training)
            decisions[holdout] = (
                self._evaluate_kernel_expansion(x[holdout], x[training[duals != 0]], duals[duals != 0])
                + intercept
            )
        return fit_sigmoid(decisions, pair.is_second)

    def vote_classes(self, decisions: np.ndarray) -> np.ndarray:
        """Return the class with the most pairwise wins, as kernlab does. It may not be the most probable."""
        is_second = decisions > 0
        first, second = (np.eye(len(self.classes_))[side] for side in np.triu_indices(len(self.classes_), 1))
        return self.classes_[(is_second @ second + ~is_second @ first).argmax(axis=1)]

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.compute_probabilities(self.compute_decision_values(X))

    def compute_probabilities(self, decisions: np.ndarray) -> np.ndarray:
        if deferred := self.__dict__.pop("_deferred_sigmoids", None):
            fit_sigmoids, index = deferred
            self.sigmoids_ = fit_sigmoids()[index]
        log_odds = decisions * self.sigmoids_[:, 0] + self.sigmoids_[:, 1]
        return couple_pairwise_probabilities(expit(-log_odds), len(self.classes_))
