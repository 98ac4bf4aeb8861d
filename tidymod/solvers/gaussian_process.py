"""The Gaussian process surrogate for a model's score in Bayesian optimization."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.optimize import minimize
from sklearn import config_context
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

# Log-normal priors as (median, log SD). A few points cannot identify these parameters without priors.
_SIGNAL_PRIOR, _LENGTH_SCALE_PRIOR, _NOISE_PRIOR = (1.0, 1.0), (0.3, 0.8), (1e-4, 3.0)
_KERNEL_BOUNDS = (1e-30, 1e30)  # effectively unbounded; the priors constrain the estimates

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]


def _find_posterior_mode(
    prior_sds: np.ndarray, objective: Objective, start: np.ndarray, bounds: object
) -> tuple[np.ndarray, float]:
    def compute_penalized_objective(theta: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = objective(theta)
        distance = (theta - start) / prior_sds
        return value + distance @ distance / 2, gradient + distance / prior_sds

    limits = np.column_stack([start - 4 * prior_sds, start + 4 * prior_sds])
    result = minimize(
        compute_penalized_objective, start, jac=True, method="L-BFGS-B", bounds=limits, options={"ftol": 1e-5}
    )
    return result.x, result.fun


def _compress_low_scores(scores: np.ndarray) -> np.ndarray:
    """Log-compress the scores below the median, so that outliers do not dominate the fit."""
    median = np.median(scores)
    scale = max(scores.max() - median, scores.std() / 10) or 1.0
    return np.maximum(scores, median) - scale * np.log1p(np.maximum(median - scores, 0) / scale)


def predict_scores(
    evaluated: np.ndarray, scores: np.ndarray, candidates: np.ndarray, smoothness: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and SD of the score at `candidates`. Points lie in the unit cube; higher is better.

    The kernel is Matern's with this `smoothness`, one length for each dimension, and a little noise.
    """
    priors = np.array([_SIGNAL_PRIOR, *[_LENGTH_SCALE_PRIOR] * evaluated.shape[1], _NOISE_PRIOR])
    signal = ConstantKernel(_SIGNAL_PRIOR[0], _KERNEL_BOUNDS) * Matern(
        priors[1:-1, 0], _KERNEL_BOUNDS, nu=smoothness
    )
    process = GaussianProcessRegressor(
        signal + WhiteKernel(_NOISE_PRIOR[0], _KERNEL_BOUNDS),
        alpha=1e-8,
        optimizer=partial(_find_posterior_mode, priors[:, 1]),
    )
    scores = _compress_low_scores(scores)
    centre, score_sd = scores.mean(), scores.std() or 1.0
    with config_context(assume_finite=True, skip_parameter_validation=True):
        process.fit(evaluated, (scores - centre) / score_sd)
        mean, sd = process.predict(candidates, return_std=True)
    # Subtract the noise, so that only uncertainty about the mean drives exploration.
    variance = np.maximum(sd**2 - process.kernel_.k2.noise_level, 0)
    return centre + score_sd * mean, score_sd * np.sqrt(variance)
