"""Half the mean deviance of each family, as a function of linear predictors with one row per class."""

import numpy as np

from tidymod.solvers.families import LINKS, Family, softmax
from tidymod.solvers.newton import split_into_spans


class DevianceLoss:
    """An outcome and its weights, which sum to 1."""

    class_count = 1
    is_quadratic = False

    def __init__(self, y: np.ndarray, weights: np.ndarray) -> None:
        self.y, self.weights = y, weights

    def get_initial_intercept(self) -> np.ndarray | float:
        """Return the initial value of the intercept."""
        raise NotImplementedError

    def evaluate(self, eta: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the loss and its derivative in each linear predictor."""
        raise NotImplementedError

    def compute_variance(self, eta: np.ndarray) -> np.ndarray:
        """Return the expected second derivative in each linear predictor."""
        raise NotImplementedError

    def compute_hessian_root(self, eta: np.ndarray, columns: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """Return R such that R R' is the Hessian in the coefficients of `columns` and `classes`."""
        return columns * np.sqrt(self.compute_variance(eta))

    def compute_hessian(self, eta: np.ndarray, columns: np.ndarray, classes: np.ndarray) -> np.ndarray:
        root = self.compute_hessian_root(eta, columns, classes)
        return root @ root.T

    def compute_hessian_rows(
        self, eta: np.ndarray, columns: np.ndarray, classes: np.ndarray, indices: np.ndarray
    ) -> np.ndarray:
        """Return the rows `indices` of `compute_hessian`."""
        covariances = self.compute_variance(eta).reshape(self.class_count, self.class_count, -1)
        selected, selected_classes = columns[indices], classes[indices]
        return np.hstack([
            (selected * covariances[selected_classes, class_index]) @ columns[block].T
            for class_index, block in enumerate(self._split_by_class(classes))
        ])  # fmt: skip

    def _split_by_class(self, classes: np.ndarray) -> list[slice]:
        """Return the slice of each class in the sorted `classes`."""
        return split_into_spans(np.bincount(classes, minlength=self.class_count).tolist())

    def has_path_converged(self, explained: list[float]) -> bool:
        """Return whether glmnet ends its default path, given the fractions of deviance `explained`."""
        return explained[-1] - explained[-2] < 1e-5


def has_small_relative_gain(explained: list[float], steps: int = 1, gain: float = 1e-5) -> bool:
    return explained[-1] - explained[-1 - steps] < gain * explained[-1]


class GaussianLoss(DevianceLoss):
    is_quadratic = True

    def get_initial_intercept(self) -> float:
        return self.weights @ self.y

    def evaluate(self, eta: np.ndarray) -> tuple[float, np.ndarray]:
        error = eta - self.y
        slope = self.weights * error
        return np.vdot(slope, error) / 2, slope

    def compute_variance(self, eta: np.ndarray) -> np.ndarray:
        return self.weights

    def has_path_converged(self, explained: list[float]) -> bool:
        return has_small_relative_gain(explained)


class BinomialLoss(DevianceLoss):
    """`y` is 0 or 1. Using the probability of the unobserved class keeps precision near separation."""

    def __init__(self, y: np.ndarray, weights: np.ndarray) -> None:
        super().__init__(y, weights)
        self.sign = 1.0 - 2 * y
        self.signed_weights = self.sign * weights

    def get_initial_intercept(self) -> float:
        return np.log(self.weights @ self.y / (self.weights @ (1 - self.y)))

    def evaluate(self, eta: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp(self.sign * eta)
        return np.log1p(odds[0]) @ self.weights, odds / (1 + odds) * self.signed_weights

    def compute_variance(self, eta: np.ndarray) -> np.ndarray:
        odds = np.exp(-np.abs(eta))
        return self.weights * odds / (1 + odds) ** 2


class PoissonLoss(DevianceLoss):
    def __init__(self, y: np.ndarray, weights: np.ndarray) -> None:
        super().__init__(y, weights)
        self.log_y = np.log(np.where(y > 0, y, 1))
        self.weighted_y = weights * y

    def get_initial_intercept(self) -> float:
        return np.log(self.weighted_y.sum())

    def evaluate(self, eta: np.ndarray) -> tuple[float, np.ndarray]:
        slope = self.weights * np.exp(eta) - self.weighted_y
        return slope.sum() + self.weighted_y @ (self.log_y - eta[0]), slope

    def compute_variance(self, eta: np.ndarray) -> np.ndarray:
        return self.weights * np.exp(eta)

    def has_path_converged(self, explained: list[float]) -> bool:
        return has_small_relative_gain(explained, steps=4, gain=1e-4)


class FamilyLoss(DevianceLoss):
    """Any family and link of a generalised linear model, by Fisher scoring."""

    def __init__(self, family: Family, y: np.ndarray, weights: np.ndarray) -> None:
        super().__init__(y, weights)
        self.family = family

    def get_initial_intercept(self) -> np.ndarray:
        return LINKS[self.family.link].forward(self.weights @ self.y)

    def _compute_mean(self, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        link = LINKS[self.family.link]
        mean = link.inverse(eta)
        return mean, link.slope(eta, mean)

    def evaluate(self, eta: np.ndarray) -> tuple[float, np.ndarray]:
        mean, slope = self._compute_mean(eta)
        variance = self.family.compute_variance(mean)
        loss = (
            self.weights @ self.family.compute_deviances(self.y, mean[0]) / 2
            if variance.min() > 0
            else np.inf
        )
        return loss, self.weights * (mean - self.y) * slope / variance

    def compute_variance(self, eta: np.ndarray) -> np.ndarray:
        mean, slope = self._compute_mean(eta)
        return self.weights * slope * slope / self.family.compute_variance(mean)


def compute_class_probabilities(eta: np.ndarray) -> np.ndarray:
    """Return probabilities from `eta`, classes last. A single column is the second class's log-odds."""
    if eta.shape[-1] > 1:
        return softmax(eta, axis=-1)
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(eta * [1, -1]))


class MultinomialLoss(DevianceLoss):
    """`y` holds class codes from 0, and every class has rows."""

    def __init__(self, y: np.ndarray, weights: np.ndarray) -> None:
        super().__init__(y.astype(np.intp), weights)
        self.class_count = int(y.max()) + 1
        self.observed_indices = self.y * len(y) + np.arange(len(y))

    def get_initial_intercept(self) -> np.ndarray:
        return np.log(np.bincount(self.y, self.weights))

    def evaluate(self, eta: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.subtract(eta, eta.take(self.observed_indices), order="C")
        flat_odds = np.exp(odds, out=odds).ravel()  # indexing this view is faster than `put`
        flat_odds[self.observed_indices] = 0
        other_odds = odds.sum(axis=0)
        flat_odds[self.observed_indices] = -other_odds
        odds *= self.weights / (1 + other_odds)
        return np.log1p(other_odds) @ self.weights, odds

    def _compute_probabilities(self, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each class's probability and its complement, summed to avoid cancellation in 1 - p."""
        probability = softmax(eta, axis=0)
        return probability, (1 - np.eye(self.class_count)) @ probability

    def compute_variance(self, eta: np.ndarray) -> np.ndarray:
        """Return second derivatives with shape (class_count, class_count, row_count)."""
        probability, complement = self._compute_probabilities(eta)
        return (
            np.where(np.eye(self.class_count, dtype=bool)[:, :, None], complement, -probability)
            * (self.weights * probability)[:, None]
        )

    def compute_hessian_root(self, eta: np.ndarray, columns: np.ndarray, classes: np.ndarray) -> np.ndarray:
        probability, complement = self._compute_probabilities(eta)
        mixing = np.where(np.eye(self.class_count, dtype=bool)[:, :, None], complement, -probability[:, None])
        mixing *= np.sqrt(self.weights * probability)
        return (mixing[classes] * columns[:, None]).reshape(len(columns), -1)

    def compute_hessian(self, eta: np.ndarray, columns: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """`classes` is sorted, so each class has one block on the diagonal."""
        probability, complement = self._compute_probabilities(eta)
        blocks = self._split_by_class(classes)
        scaled = np.empty_like(columns)
        for block, factor in zip(blocks, probability * np.sqrt(self.weights), strict=True):
            np.multiply(columns[block], factor, out=scaled[block])
        hessian = -(scaled @ scaled.T)
        for block, factor in zip(blocks, np.sqrt(self.weights * probability * complement), strict=True):
            weighted_columns = np.multiply(columns[block], factor, out=scaled[block])
            hessian[block, block] = weighted_columns @ weighted_columns.T
        return hessian
