"""The one way that tidymod samples a posterior: whiten it, run PyMC, check convergence, and retry."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.errors import ArgumentError, DataError, warn
from tidymod.core.validation import allow_none, check_integer, check_number
from tidymod.rng.stream import draw_seed
from tidymod.solvers.newton import invert_positive
from tidymod.solvers.posterior.draws import ESS_PER_CHAIN, Posterior, compute_diagnostics

# The log density at an unconstrained point, Jacobians included and up to a constant, and its gradient.
Density = Callable[[np.ndarray], tuple[float, np.ndarray]]
# Named quantities from points, both with one row per draw. It may sample what was integrated out.
QuantityFunction = Callable[[np.ndarray, np.random.Generator], Mapping[str, np.ndarray]]

MAX_POSTERIOR_VALUES = 300_000_000  # draws times parameters
_SHORT_WARMUP = 200  # enough on a whitened density; a retry takes the whole warm-up
_MAX_WHITENED_PARAMETERS = 1500  # parameters; beyond this only PyMC's diagonal scaling is used
_DEFAULT_ACCEPT, _SAFE_ACCEPT = 0.85, 0.99


SAMPLING_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "chains": partial(check_integer, low=1, high=1000),
    "iter": partial(check_integer, low=20),
    "warmup": allow_none(partial(check_integer, low=1)),
    "thin": partial(check_integer, low=1),
    "seed": allow_none(partial(check_integer, low=0)),
    "adapt_delta": allow_none(partial(check_number, low=0, high=1, inclusive=False)),
    "cores": partial(check_integer, low=1),
    "refresh": partial(check_integer, low=0),
}


class SamplingOptions(NamedTuple):
    """rstanarm's sampling arguments. `iter` includes the warm-up, which by default is half of it."""

    chains: int = 4
    iter: int = 2000
    warmup: int | None = None
    thin: int = 1
    seed: int | None = None  # by default drawn from the stream of `set_seed`
    adapt_delta: float | None = None
    cores: int = 1
    refresh: int = 0  # iterations between lines of progress

    @property
    def full_warmup(self) -> int:
        return self.iter // 2 if self.warmup is None else self.warmup

    @property
    def draws(self) -> int:
        """The number of retained draws per chain."""
        return -((self.full_warmup - self.iter) // self.thin)

    def validate_options(self, parameter_count: int = 1) -> SamplingOptions:
        validated = SamplingOptions(
            *(SAMPLING_CHECKS[name](name, value) for name, value in self._asdict().items())
        )
        if validated.draws < 10:
            raise ArgumentError(
                f"`iter` is {self.iter} and includes the warm-up, which leaves under 10 draws "
                "for each chain. Raise `iter`, or lower `warmup` or `thin`."
            )
        if validated.chains * validated.draws * parameter_count > MAX_POSTERIOR_VALUES:
            raise ArgumentError(
                f"{validated.chains * validated.draws:,} draws of {parameter_count:,} parameters are more "
                f"than the {MAX_POSTERIOR_VALUES:,} values that a posterior may hold. Lower `iter`, or "
                "raise `thin`."
            )
        return validated


class _WhitenedDensity(NamedTuple):
    """A density in the coordinates in which its Laplace approximation is the standard normal."""

    density: Density
    centre: np.ndarray
    root: np.ndarray | None

    def unwhiten_points(self, z: np.ndarray) -> np.ndarray:
        return self.centre + (z if self.root is None else z.dot(self.root))

    def __call__(self, z: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = self.density(self.unwhiten_points(z))
        return value, gradient if self.root is None else self.root.dot(gradient)


def _whiten_density(density: Density, start: np.ndarray) -> _WhitenedDensity:
    from scipy.optimize import minimize

    def compute_loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        try:
            value, gradient = density(point)
        except np.linalg.LinAlgError, ArithmeticError:
            value = np.nan
        return (-value, -gradient) if np.isfinite(value) else (1e30, np.zeros(len(point)))

    with np.errstate(all="ignore"):
        if not np.isfinite(density(start)[0]):
            raise DataError("The posterior has no density at its starting point. Check the data and priors.")
        mode = minimize(
            compute_loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-13, "maxiter": 1000}
        ).x
        if len(mode) > _MAX_WHITENED_PARAMETERS:
            return _WhitenedDensity(density, mode, None)
        shifts = 1e-4 * np.eye(len(mode))
        hessian = (
            np.array([compute_loss(mode + shift)[1] - compute_loss(mode - shift)[1] for shift in shifts])
            / 2e-4
        )
    variances, axes = np.linalg.eigh(invert_positive((hessian + hessian.T) / 2))
    # The symmetric root keeps each coordinate close to its parameter, which suits PyMC's diagonal scaling.
    return _WhitenedDensity(density, mode, (axes * np.sqrt(np.abs(variances))) @ axes.T)


def sample_posterior(
    density: Density, start: Any, compute_quantities: QuantityFunction, sampling: SamplingOptions
) -> Posterior:
    """Draw from a density whose parameters are of about unit scale, near the mode that `start` leads to.

    A run that fails the diagnostics is repeated with safer settings. If that fails too, a warning says so.
    """
    from joblib import Parallel, delayed

    from tidymod.solvers.posterior.nuts import ChainSchedule, run_chain

    start = np.array(start, dtype=float, ndmin=1)
    sampling = sampling.validate_options(len(start))
    rng = np.random.default_rng(draw_seed() if sampling.seed is None else sampling.seed)
    whitened = _whiten_density(density, start)

    def run_chains(schedule: ChainSchedule) -> Posterior:
        chains = Parallel(min(sampling.cores, sampling.chains))(
            delayed(run_chain)(whitened, len(start), schedule, chain_rng, chain_number)
            for chain_number, chain_rng in enumerate(rng.spawn(sampling.chains), 1)
        )
        flat_draws = compute_quantities(
            whitened.unwhiten_points(np.concatenate([points for points, _ in chains])), rng
        )
        shape = (sampling.chains, sampling.draws)
        draws = {name: values.reshape(shape + values.shape[1:]) for name, values in flat_draws.items()}
        stats = {name: np.array([chain_stats[name] for _, chain_stats in chains]) for name in chains[0][1]}
        return Posterior(draws, stats, compute_diagnostics(draws, stats["diverging"]))

    warmup = sampling.warmup or min(sampling.full_warmup, _SHORT_WARMUP)
    schedule = ChainSchedule(
        warmup, sampling.draws, sampling.thin, sampling.adapt_delta or _DEFAULT_ACCEPT, sampling.refresh
    )
    posterior, attempts = run_chains(schedule), 1
    diagnostics = posterior.diagnostics
    # A retry cannot compensate for too few draws.
    should_retry = bool(diagnostics.divergences or (diagnostics.problems and sampling.draws >= ESS_PER_CHAIN))
    while should_retry:
        thinning = (
            min(math.ceil(1.5 * diagnostics.ess_deficit_ratio), 5)
            if diagnostics.ess_deficit_ratio > 1 and attempts == 1
            else 1
        )
        schedule = schedule._replace(
            warmup=max(sampling.full_warmup, _SHORT_WARMUP),
            thin=schedule.thin * thinning,
            target_accept=max(schedule.target_accept, _SAFE_ACCEPT if diagnostics.divergences else 0.9),
        )
        posterior, attempts = run_chains(schedule), attempts + 1
        diagnostics = posterior.diagnostics
        # A longer run can meet divergences that the first did not.
        should_retry = bool(diagnostics.divergences) and schedule.target_accept < _SAFE_ACCEPT
    posterior = posterior._replace(diagnostics=diagnostics._replace(attempts=attempts))
    if posterior.diagnostics.problems:
        warn(posterior.diagnostics.message)
    return posterior
