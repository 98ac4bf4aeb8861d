"""MARS as a regression, as a logistic classifier, and as flexible discriminant analysis."""

import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import expit, log_expit
from sklearn.base import BaseEstimator, RegressorMixin

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import check_choice
from tidymod.rng.stream import sample_int
from tidymod.solvers.classifier import (
    ProbabilisticClassifier,
    validate_prediction_input,
    validate_regression_data,
    validate_sample_weight,
)
from tidymod.solvers.families import binomial, softmax
from tidymod.solvers.glm import GlmProblem
from tidymod.solvers.mars.forward import ForwardPassOptions, run_forward_pass
from tidymod.solvers.mars.pruning import PRUNING_METHODS, BestSubsets
from tidymod.solvers.mars.terms import compute_gcv, evaluate_mars_terms

_MAX_LOG_ODDS = 30  # log odds beyond which R rounds a probability to 0 or 1


@dataclass(eq=False, repr=False)
class Mars(BaseEstimator):
    """Grows and prunes the terms. The arguments are earth's.

    `terms_` holds every term of the forward pass, `subsets_` the best positions in it for each size,
    and `selected_` the positions in use. `coef_` has one row for each of those.
    """

    degree: int = 1
    nprune: int | None = None
    pmethod: str = "backward"
    nk: int | None = None
    penalty: float | None = None
    thresh: float = 0.001
    minspan: int = 0
    endspan: int = 0
    newvar_penalty: float = 0.0
    fast_k: int = 20
    fast_beta: float = 1.0
    nfold: int = 0

    def _fit_terms(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        search = PRUNING_METHODS[check_choice("pmethod", self.pmethod, PRUNING_METHODS)]
        options = ForwardPassOptions(
            **{name: getattr(self, name) for name in ForwardPassOptions._fields}
        )._replace(
            nk=self.nk or min(200, max(20, 2 * x.shape[1])) + 1,
            penalty=(3 if self.degree > 1 else 2) if self.penalty is None else self.penalty,
        )
        weights = np.maximum(weights, 1e-8 * weights.mean())
        self.terms_, self.factor_, self.termination_ = run_forward_pass(x, y, weights, options)
        subsets = BestSubsets(self.factor_, len(self.terms_))
        search(subsets)
        self.n_samples_, self.penalty_ = len(x), options.penalty
        self.subsets_, self.rss_per_subset_ = subsets.members, subsets.rss
        self.gcv_per_subset_ = np.array(
            [self._compute_gcv(rss, size_index + 1) for size_index, rss in enumerate(subsets.rss)]
        )
        self.loss_per_subset_ = (
            self._compute_cv_errors(x, y, weights) if self.pmethod == "cv" else self.gcv_per_subset_
        )

    def _compute_gcv(self, rss: float, term_count: int) -> float:
        return compute_gcv(rss, term_count, self.n_samples_, self.penalty_)

    def _compute_cv_errors(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the cross-validated squared error of each subset size."""
        if not 2 <= self.nfold <= len(x):
            raise ArgumentError(
                f'Pruning by "cv" needs `nfold` from 2 to the number of rows ({len(x):,}), not {self.nfold}. '
                'Give it as in set_engine("earth", nfold=5).'
            )
        errors, folds = np.zeros(len(self.terms_)), sample_int(len(x)) % self.nfold
        for fold in range(self.nfold):
            holdout, model = folds == fold, Mars(**self.get_params() | {"pmethod": "backward"})
            model._fit_terms(x[~holdout], y[~holdout], weights[~holdout])
            columns = evaluate_mars_terms(model.terms_, x[holdout])
            for size_index in range(len(errors)):
                subset = model.subsets_[min(size_index, len(model.terms_) - 1)]
                residuals = y[holdout] - columns[:, subset] @ model._solve_subset(subset)[0]
                errors[size_index] += weights[holdout] @ np.square(residuals).sum(axis=1)
        return errors

    def _solve_subset(self, subset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the coefficients of the terms in `subset`, and the residual cross-products."""
        size = len(subset)
        columns = np.hstack([self.factor_[:, subset], self.factor_[:, len(self.terms_) :]])
        factor = np.asarray(np.linalg.qr(columns, mode="r"))
        residual_factor = factor[size:, size:]
        return solve_triangular(
            factor[:size, :size], factor[:size, size:], check_finite=False
        ), residual_factor.T @ residual_factor

    def _find_best_subset(self, nprune: int | None) -> np.ndarray:
        if self.pmethod == "none":
            return np.arange(len(self.terms_))[:nprune]
        return self.subsets_[np.argmin(self.loss_per_subset_[:nprune])]

    def _select_terms(self) -> Self:
        self.selected_ = self._find_best_subset(self.nprune)
        self.coef_, self.residual_products_ = self._solve_subset(self.selected_)
        self.rss_ = float(np.trace(self.residual_products_))
        self.gcv_ = self._compute_gcv(self.rss_, len(self.selected_))
        return self

    def prune_to(self, nprune: int) -> Self:
        """Return the model that a fit with `nprune` would give, without refitting."""
        smaller = copy.copy(self)
        smaller.nprune = nprune
        return smaller._select_terms()

    def _evaluate_selected_terms(self, X: Any) -> np.ndarray:
        x = validate_prediction_input(self, X)
        return evaluate_mars_terms([self.terms_[term_index] for term_index in self.selected_], x)

    def compute_importances(self) -> dict[str, np.ndarray]:
        """earth's `evimp`: the subsets up to the chosen size that use each predictor, and their gains."""
        size = len(self.selected_)
        uses = np.zeros((size - 1, self.n_features_in_))
        for row, subset in zip(uses, self.subsets_[1:size], strict=True):
            row[[hinge.predictor for term_index in subset for hinge in self.terms_[term_index]]] = 1
        importances = {"nsubsets": uses.sum(axis=0)}
        for name, losses in (("gcv", self.gcv_per_subset_), ("rss", self.rss_per_subset_)):
            gains = -np.diff(losses[:size]) @ uses
            importances[name] = 100 * np.sign(gains) * np.sqrt(np.abs(gains) / (np.abs(gains).max() or 1))
        return importances


class MarsRegressor(RegressorMixin, Mars):
    """Least squares on the terms that MARS selects."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        x, y = validate_regression_data(self, X, y)
        self._fit_terms(x, y[:, None], validate_sample_weight(sample_weight, x))
        return self._select_terms()

    def predict(self, X: Any) -> np.ndarray:
        return self._evaluate_selected_terms(X) @ self.coef_[:, 0]


class MarsClassifier(ProbabilisticClassifier, Mars):
    """Logistic regression on the terms that MARS selects for the class indicators.

    With more than two classes each has its own regression, and the probabilities are scaled to sum to 1.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        x, codes = self._validate_training_data(X, y)
        weights = validate_sample_weight(sample_weight, x)
        indicators = np.eye(len(self.classes_))[codes, int(len(self.classes_) == 2) :]
        self._fit_terms(x, indicators, weights)
        # The regressions need the training rows, so fit one now for each size that `prune_to` may select.
        limits = [None] if self.nprune is None else range(1, min(self.nprune, len(self.terms_)) + 1)
        subsets = {len(subset): subset for subset in map(self._find_best_subset, limits)}
        columns = evaluate_mars_terms(self.terms_, x)
        self.logistic_ = {
            size: _fit_logistic(columns[:, subset[1:]], indicators, weights)
            for size, subset in subsets.items()
        }
        return self._select_terms()

    def _select_terms(self) -> Self:
        size = len(super()._select_terms().selected_)
        if size not in self.logistic_:
            raise ArgumentError(
                f"This classifier holds no model of {size} terms. Fit it with `num_terms` set to the largest "
                "required value; every smaller model is then available."
            )
        self.coef_, self.separated_ = self.logistic_[size]
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        log_odds = self._evaluate_selected_terms(X) @ self.coef_
        return expit(log_odds * [-1, 1]) if len(self.classes_) == 2 else softmax(log_expit(log_odds))


def _fit_logistic(columns: np.ndarray, events: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, bool]:
    """Return the coefficients for each column of `events`, and whether any fitted probability is 0 or 1."""
    fits = [GlmProblem(columns, event, binomial(), weights).solve() for event in events.T]
    coefficients = np.nan_to_num(np.column_stack([fit.solution.coefficients for fit in fits]))
    return coefficients, any(np.abs(fit.eta).max() > _MAX_LOG_ODDS for fit in fits)


class FlexibleDiscriminant(ProbabilisticClassifier, Mars):
    """Discriminant analysis by optimal scoring on MARS terms (Hastie, Tibshirani and Buja 1994)."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        x, codes = self._validate_training_data(X, y)
        weights = validate_sample_weight(sample_weight, x)
        weights = np.maximum(weights / weights.mean(), 1e-8)
        self.priors_ = np.bincount(codes) / len(codes)  # mda's priors ignore weights
        # Class scores with mean 0 and variance 1, uncorrelated over the rows.
        root = np.sqrt(np.bincount(codes, weights) / weights.sum())[:, None]
        self.scores_ = np.linalg.qr(root, "complete")[0][:, 1:] / root
        self._fit_terms(x, self.scores_[codes], weights)
        return self._select_terms()

    def compute_discriminants(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the weights and intercepts that map the fitted scores to each class's log score."""
        unexplained, directions = np.linalg.eigh(self.residual_products_ / self.n_samples_)
        unexplained = np.clip(unexplained, np.finfo(float).eps, 1)
        scores = self.scores_ @ directions
        distances = np.square(scores) @ ((1 - unexplained) / unexplained)
        return (directions / unexplained) @ scores.T, np.log(self.priors_) - distances / 2

    def predict_proba(self, X: Any) -> np.ndarray:
        fitted_scores = self._evaluate_selected_terms(X) @ self.coef_
        weights, intercepts = self.compute_discriminants()
        return softmax(fitted_scores @ weights + intercepts)
