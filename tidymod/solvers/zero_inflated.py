"""Counts that mix structural zeros with a Poisson or negative binomial variable (Lambert, 1992)."""

import math
from typing import NamedTuple

import numpy as np

from tidymod.solvers.distributions import (
    Distribution,
    ExtremeValueDistribution,
    LogisticDistribution,
    NormalDistribution,
    StudentDistribution,
)
from tidymod.solvers.newton import RowTerms, invert_positive, maximize_likelihood

COUNT_DISTRIBUTIONS = ("poisson", "negbin", "geometric")
LINKS: dict[str, Distribution] = {
    "logit": LogisticDistribution(),
    "probit": NormalDistribution(),
    "cloglog": ExtremeValueDistribution(),
    "cauchit": StudentDistribution(1),
}


class ZeroInflatedFit(NamedTuple):
    coefficients: np.ndarray  # of the counts, and then of the zeros
    theta: float | None  # the negative binomial's size, where it is estimated
    covariance: np.ndarray  # of the count and zero coefficients, and then log theta
    log_likelihood: float
    steps: int
    converged: bool


class _ZeroInflatedLikelihood:
    def __init__(self, y: np.ndarray, dist: str, link: Distribution, offsets: list[np.ndarray]) -> None:
        self.y, self.dist, self.link, self.offsets = y, dist, link, offsets
        self.is_zero = y == 0
        self.counts, self.count_indices = np.unique(y, return_inverse=True)
        self.log_factorial = np.array([math.lgamma(count + 1) for count in self.counts])[self.count_indices]

    def compute_poisson_terms(self, rows: slice, eta: np.ndarray) -> RowTerms:
        eta = eta + self.offsets[0][rows]
        y, mean = self.y[rows], np.exp(eta)
        return y * eta - mean - self.log_factorial[rows], [y - mean], [[-mean]]

    def compute_negative_binomial_terms(self, rows: slice, eta: np.ndarray, log_theta: float) -> RowTerms:
        from scipy.special import digamma, gammaln, zeta

        eta = eta + self.offsets[0][rows]
        y, mean, theta, count_indices = self.y[rows], np.exp(eta), np.exp(log_theta), self.count_indices[rows]
        shifted, log_ratio, probability = self.counts + theta, np.log1p(mean / theta), theta / (theta + mean)
        log_ratios = gammaln(shifted) - gammaln(theta) - self.counts * log_theta
        value = log_ratios[count_indices] - self.log_factorial[rows]
        eta_derivative = probability * (y - mean)
        theta_derivative = (
            theta * ((digamma(shifted) - digamma(theta))[count_indices] - log_ratio) - eta_derivative
        )
        trigamma = (zeta(2, shifted) - zeta(2, theta))[count_indices]
        return (
            value + y * eta - (y + theta) * log_ratio,
            [eta_derivative, theta_derivative],
            [
                [-probability * (1 - probability) * (y + theta)],
                [
                    eta_derivative * (1 - probability),
                    theta_derivative + theta**2 * trigamma + probability * (mean + eta_derivative),
                ],
            ],
        )

    def compute_binary_terms(self, rows: slice, zeta: np.ndarray) -> RowTerms:
        """Return the row terms of the binary model for `y == 0`, which initializes the zero component."""
        zeta = zeta + self.offsets[1][rows]
        value, first, second = np.where(
            self.is_zero[rows],
            self.link.compute_log_tail(zeta, upper=False),
            self.link.compute_log_tail(zeta, upper=True),
        )
        return value, [first], [[second]]

    def __call__(
        self, rows: slice, zeta: np.ndarray, eta: np.ndarray, log_theta: np.ndarray | None = None
    ) -> RowTerms:
        if self.dist == "poisson":
            count_value, first, second = self.compute_poisson_terms(rows, eta)
        else:
            count_value, first, second = self.compute_negative_binomial_terms(
                rows, eta, 0.0 if log_theta is None else log_theta[0]
            )
        zeta = zeta + self.offsets[1][rows]
        value, zeta_derivative, zeta_second = self.link.compute_log_tail(zeta, upper=True)
        value, zeta_derivative, zeta_second = value + count_value, zeta_derivative.copy(), zeta_second.copy()
        # A zero is structural or from the count. `count_probability` is the posterior probability of the
        # latter.
        zero_indices = np.flatnonzero(self.is_zero[rows])
        structural, structural_first, structural_second = self.link.compute_log_tail(
            zeta[zero_indices], upper=False
        )
        from_count = value[zero_indices]
        value[zero_indices] = total = np.logaddexp(structural, from_count)
        count_probability = np.ones(len(value))
        mixture_variance, derivative_gap = np.zeros((2, len(value)))
        count_probability[zero_indices] = np.exp(from_count - total)
        structural_probability = np.exp(structural - total)
        mixture_variance[zero_indices] = count_probability[zero_indices] * structural_probability
        derivative_gap[zero_indices] = zeta_derivative[zero_indices] - structural_first
        zeta_derivative *= count_probability
        zeta_derivative[zero_indices] += structural_probability * structural_first
        zeta_second = count_probability * zeta_second + mixture_variance * derivative_gap**2
        zeta_second[zero_indices] += structural_probability * structural_second
        hessian = [[zeta_second]]
        for slope, curvatures in zip(first, second, strict=True):
            joint = mixture_variance * slope
            hessian.append(
                [
                    joint * derivative_gap,
                    *(
                        count_probability * curvature + joint * first[j]
                        for j, curvature in enumerate(curvatures)
                    ),
                ]
            )
        return value, [zeta_derivative, *(count_probability * slope for slope in first)], hessian


def fit_zero_inflated(
    x: np.ndarray,
    z: np.ndarray,
    y: np.ndarray,
    dist: str = "poisson",
    link: str = "logit",
    *,
    weights: np.ndarray | None = None,
    count_offset: np.ndarray | float = 0.0,
    zero_offset: np.ndarray | float = 0.0,
    max_steps: int = 200,
) -> ZeroInflatedFit:
    """Maximum likelihood. The designs, `x` for counts and `z` for zeros, have full rank and intercepts."""
    offsets = [np.broadcast_to(offset, y.shape) for offset in (count_offset, zero_offset)]
    likelihood = _ZeroInflatedLikelihood(y, dist, LINKS[link], offsets)
    initial_coefficients = invert_positive(x.T @ x) @ (np.log((y + y.mean()) / 2) - count_offset).dot(x)
    starts = [
        maximize_likelihood(likelihood.compute_binary_terms, [z], np.zeros(z.shape[1]), weights, 1e-3).point,
        maximize_likelihood(likelihood.compute_poisson_terms, [x], initial_coefficients, weights, 1e-3).point,
    ]
    designs = [z, x]
    if dist == "negbin":
        designs.append(np.ones((len(y), 1)))
        starts.append(np.zeros(1))
    optimum = maximize_likelihood(likelihood, designs, np.concatenate(starts), weights, 1e-13, max_steps)
    zero_indices, count_indices, theta_indices = np.split(
        np.arange(len(optimum.point)), [z.shape[1], z.shape[1] + x.shape[1]]
    )
    order = np.concatenate([count_indices, zero_indices, theta_indices])
    return ZeroInflatedFit(
        optimum.point[np.append(count_indices, zero_indices)],
        math.exp(optimum.point[-1]) if len(theta_indices) else None,
        invert_positive(optimum.hessian())[np.ix_(order, order)],
        -float(optimum.value),
        optimum.steps,
        optimum.converged,
    )
