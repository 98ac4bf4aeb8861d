"""The mixOmics engine: partial least squares regression and discriminant analysis."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, format_count
from tidymod.core.validation import check_bool
from tidymod.formulas.design import Design
from tidymod.models.checks import check_iteration_limit, check_positive
from tidymod.models.engine import Engine, TrainedModel, register_engine
from tidymod.solvers.families import softmax
from tidymod.solvers.projections import compute_pls_components


class PlsFit(NamedTuple):
    """Each matrix has a column for each component."""

    center: np.ndarray
    directions: np.ndarray  # from the centred predictors to scores of unit variance
    intercepts: np.ndarray  # the mean of the outcome, or each class's fraction of the rows
    slopes: np.ndarray  # of the outcome or each class indicator
    centroids: np.ndarray  # the mean scores of each class
    predictor_loadings: np.ndarray
    outcome_loadings: np.ndarray
    num_comp: int | None  # as requested; the data may have fewer components


def _standardize_columns(values: np.ndarray, scale: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the standardised `values`, their means and their divisors. A constant column becomes zero."""
    center = np.where(np.ptp(values, axis=0) > 0, values.mean(axis=0), values[0])
    centered = values - center
    deviations = np.sqrt(np.einsum("ij,ij->j", centered, centered) / max(len(values) - 1, 1))
    divisors = np.where(scale & (deviations > 0), deviations, 1)
    centered /= divisors
    return centered, center, divisors


def _assign_classes(scores: np.ndarray, centroids: np.ndarray, class_fractions: np.ndarray) -> np.ndarray:
    """Return the class code of each row of `scores`, by the rule that mixOmics names "mahalanobis.dist".

    With d_k the row's difference from centroid k and W the within-class covariance, the class minimises the
    sum over j of (d_k' W^-1 d_j)^2. With two classes or one component, that is the nearest centroid.
    """
    # The total covariance is the identity. The small excess allows for classes with zero variance.
    within = (1 + 1e-10) * np.eye(scores.shape[1]) - centroids.T * class_fractions @ centroids
    whitener = np.linalg.inv(np.linalg.cholesky(within)).T
    scores, centroids = scores @ whitener, centroids @ whitener
    projections, gram = scores @ centroids.T, centroids @ centroids.T
    if scores.shape[1] == 1 or len(centroids) == 2:
        return (projections - gram.diagonal() / 2).argmax(axis=1).astype(np.int32)
    # d_k' d_j = terms[k] + terms[j] + gram[k, j], so the sum needs no array for each pair of classes.
    terms = np.vecdot(scores, scores)[:, None] / 2 - projections
    linear = terms.sum(axis=1, keepdims=True) + gram.sum(axis=1)
    distances = terms * (len(gram) * terms + 2 * linear) + 2 * terms @ gram + np.vecdot(gram, gram)
    return distances.argmin(axis=1).astype(np.int32)


@register_engine
class MixOmics(Engine):
    model, name = "pls", "mixOmics"
    call = "tidymod.solvers.projections.compute_pls_components"
    checks = {"scale": check_bool, "tol": check_positive, "max_iter": check_iteration_limit}
    serves = "num_comp"

    def fit(
        self,
        design: Design,
        predictor_prop: float = 1.0,
        num_comp: int | None = None,
        scale: bool = True,
        tol: float = 1e-6,
        max_iter: int = 100,
    ) -> PlsFit:
        outcomes = np.eye(design.n_classes)[design.y] if design.n_classes else design.y[:, None]
        x, center, divisors = _standardize_columns(design.x, scale)
        y, intercepts, outcome_divisors = _standardize_columns(outcomes, scale)
        component_count = min(num_comp or x.shape[1], x.shape[1], len(x) - 1)
        nonzero_count = max(1, int(np.ceil(predictor_prop * x.shape[1] - 1e-9)))
        directions, loadings = compute_pls_components(x, y, component_count, nonzero_count, tol, max_iter)
        if not directions.size:
            raise DataError("No predictor varies with the outcome, so there are no components.")
        scores = x @ directions
        deviations = scores.std(axis=0)
        scores /= deviations
        slopes = y.T @ scores / len(x)  # the scores are orthogonal
        centroids = outcomes.T @ scores / outcomes.sum(axis=0)[:, None] if design.n_classes else slopes[:0]
        return PlsFit(
            center,
            directions / deviations / divisors[:, None],
            intercepts,
            slopes * outcome_divisors[:, None],
            centroids,
            loadings,
            slopes / np.linalg.norm(slopes, axis=0),
            num_comp,
        )

    def predict_many(
        self, state: PlsFit, design: Design, type: str, values: Sequence[int]
    ) -> list[np.ndarray]:
        if state.num_comp is not None and max(values) > state.num_comp:
            raise ArgumentError(
                f"The fit has `num_comp`={state.num_comp}, so it cannot predict with {max(values)}."
            )
        scores = np.vstack([(block - state.center) @ state.directions for _, block in design.iter_blocks()])
        return [self._predict_from_scores(state, scores[:, :count], type) for count in values]

    def _predict_from_scores(self, state: PlsFit, scores: np.ndarray, type: str) -> np.ndarray:
        count = scores.shape[1]
        if type == "class":
            return _assign_classes(scores, state.centroids[:, :count], state.intercepts)
        fitted = scores @ state.slopes[:, :count].T + state.intercepts
        if type == "numeric":
            return fitted[:, 0]
        return softmax(fitted, axis=1)

    def predict_numeric(self, state: PlsFit, design: Design) -> np.ndarray:
        return self.predict_many(state, design, "numeric", [state.slopes.shape[1]])[0]

    def predict_class(self, state: PlsFit, design: Design) -> np.ndarray:
        return self.predict_many(state, design, "class", [state.slopes.shape[1]])[0]

    def predict_prob(self, state: PlsFit, design: Design) -> np.ndarray:
        return self.predict_many(state, design, "prob", [state.slopes.shape[1]])[0]

    def tidy(self, model: TrainedModel) -> pd.DataFrame:
        state: PlsFit = model.state
        outcome_names, count = model.class_names or ["Y"], state.slopes.shape[1]
        terms = [*model.predictor_names, *outcome_names]
        types = ["predictors"] * len(model.predictor_names) + ["outcomes"] * len(outcome_names)
        return pd.DataFrame(
            {
                "term": np.repeat(terms, count),
                "value": np.vstack([state.predictor_loadings, state.outcome_loadings]).ravel(),
                "type": np.repeat(types, count),
                "component": np.tile(np.arange(1, count + 1), len(terms)),
            }
        )

    def format_fit(self, model: TrainedModel) -> str:
        predictor_count, component_count = model.state.directions.shape
        components = format_count(component_count, "component")
        return f"Partial least squares with {components} of {format_count(predictor_count, 'predictor')}"
