"""Posterior draws, their convergence diagnostics, and conversion to ArviZ."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import format_count
from tidymod.core.validation import check_number
from tidymod.dsl.pipe import generic, implements
from tidymod.solvers.posterior.convergence import compute_bulk_ess, compute_r_hat, compute_tail_ess

if TYPE_CHECKING:
    from xarray import DataTree

type InferenceData = DataTree

MAX_R_HAT = 1.05
ESS_PER_CHAIN = 100
_MAX_CHECKED_ELEMENTS = 30  # evenly spaced elements of one quantity


class Diagnostics(NamedTuple):
    r_hat: float  # the maximum over parameters
    ess_bulk: float  # the minimum over parameters
    ess_tail: float
    divergences: int
    chains: int
    attempts: int = 1

    @property
    def ess_deficit_ratio(self) -> float:
        """The ratio of the required to the actual effective sample size."""
        return ESS_PER_CHAIN * self.chains / min(self.ess_bulk, self.ess_tail)

    @property
    def problems(self) -> list[str]:
        min_ess, required_ess = min(self.ess_bulk, self.ess_tail), ESS_PER_CHAIN * self.chains
        conditions = {
            f"{format_count(self.divergences, 'draw')} diverged": self.divergences > 0,
            f"the chains disagree (R-hat is {self.r_hat:.2f})": not self.r_hat <= MAX_R_HAT,
            f"the effective sample size is {min_ess:.0f}, below {required_ess}": not min_ess >= required_ess,
        }
        return [text for text, has_failed in conditions.items() if has_failed]

    @property
    def message(self) -> str:
        """One sentence for a printed fit, or for a warning."""
        if not self.problems:
            return (
                f"Sampling checks passed: R-hat {self.r_hat:.3f}, effective sample size "
                f"{self.ess_bulk:,.0f}, no divergences."
            )
        retried = ", even with safer settings" if self.attempts > 1 else ""
        hint = "Try tighter priors or a simpler model" if self.divergences else "Raise `iter`"
        return f"This posterior cannot be trusted: {'; '.join(self.problems)}{retried}. {hint}."


def compute_diagnostics(draws: Mapping[str, np.ndarray], diverging: np.ndarray) -> Diagnostics:
    rows = []
    for values in draws.values():
        columns = values.reshape(*diverging.shape, -1)
        element_count = columns.shape[2]
        for index in np.linspace(0, element_count - 1, min(element_count, _MAX_CHECKED_ELEMENTS)).astype(int):
            chains = np.ascontiguousarray(columns[..., index])
            if np.ptp(chains) == 0:
                continue
            if np.isnan(chains).any():
                rows.append((np.nan, np.nan, np.nan))
                continue
            half = chains.shape[1] // 2  # R-hat needs two chains, so the halves of one are compared
            compared = chains if len(chains) > 1 else chains[0, : 2 * half].reshape(2, half)
            with np.errstate(all="ignore"):
                rows.append((compute_r_hat(compared), compute_bulk_ess(chains), compute_tail_ess(chains)))
    r_hat, bulk, tail = np.array(rows or [(np.inf, 1, 1)], dtype=float).T
    min_bulk, min_tail = (float(np.nan_to_num(ess, nan=1).min()) for ess in (bulk, tail))
    return Diagnostics(float(r_hat.max()), min_bulk, min_tail, int(diverging.sum()), len(diverging))


class Posterior(NamedTuple):
    """Plain data. Each array begins with the axes chain and draw."""

    draws: dict[str, np.ndarray]
    stats: dict[str, np.ndarray]  # the sampler's, under ArviZ's names
    diagnostics: Diagnostics
    labels: Mapping[str, Mapping[str, Sequence[str]]] = {}  # by quantity, its further axes and their labels

    def pool_chains(self, name: str) -> np.ndarray:
        """Return the draws of `name` with the chains concatenated."""
        values = self.draws[name]
        return values.reshape(values.shape[0] * values.shape[1], *values.shape[2:])

    def to_arviz(self) -> DataTree:
        import arviz as az

        return az.from_dict(
            {"posterior": self.draws, "sample_stats": self.stats},
            dims={name: list(axes) for name, axes in self.labels.items()},
            coords={axis: list(labels) for axes in self.labels.values() for axis, labels in axes.items()},
        )


def compute_equal_tailed_interval(draws: np.ndarray, level: float, argument: str = "prob") -> np.ndarray:
    """Return the bounds of the equal-tailed interval, along the first axis."""
    tail = (1 - check_number(argument, level, 0, 1, inclusive=False)) / 2
    return np.quantile(draws, [tail, 1 - tail], axis=0)


def compute_rope_fractions(draws: np.ndarray, size: float) -> tuple[float, float, float]:
    """Return the fractions of `draws` below, in and above the region of practical equivalence, +-`size`."""
    size = check_number("size", size, 0)
    return float(np.mean(draws < -size)), float(np.mean(np.abs(draws) <= size)), float(np.mean(draws > size))


@generic
def as_arviz(x: Any) -> InferenceData:
    """Convert the posterior draws of a Bayesian result for ArviZ.

    Use it for ArviZ's trace plots, summaries and further diagnostics. The draws exclude the warm-up.

    Parameters
    ----------
    {solvers.bayesian_result}

    Returns
    -------
    xarray.DataTree
        The groups "posterior" and "sample_stats", whose arrays start with the dimensions chain and draw. A
        regression has "coefficients", "sigma" if it is Gaussian, and "b[name]" and "Sigma[name]" for each
        random term. The statistics are "diverging", "energy", "lp", "n_steps" and "acceptance_rate".

    See Also
    --------
    mcmc_diagnostics : Summarises the convergence checks.

    Examples
    --------
    >>> spec = linear_reg() >> set_engine("stan", chains=2, iter=1000, seed=1)
    >>> model = fit(spec, "mpg ~ wt", load_data("mtcars"))
    >>> as_arviz(model)["posterior"]["coefficients"].shape
    (2, 500, 2)
    """


@generic
def mcmc_diagnostics(x: Any) -> pd.DataFrame:
    """Report whether the sampler of a Bayesian result converged.

    Every fit is checked, on up to 30 elements of each array of parameters. It passes with no divergent draws,
    an R-hat of at most 1.05, and 100 effective draws for each chain. A fit that fails is repeated at most
    twice with safer settings, and the figures are those of the last attempt.

    Parameters
    ----------
    {solvers.bayesian_result}

    Returns
    -------
    DataFrame
        One row. `r_hat` is the largest R-hat, which is near 1 if the chains agree. `ess_bulk` and `ess_tail`
        are the smallest effective sample sizes for the centre and the tails. `divergences`, `chains` and
        `attempts` are counts, and `trusted` says whether every check passed.

    See Also
    --------
    as_arviz : Gives the draws themselves.

    Examples
    --------
    >>> spec = linear_reg() >> set_engine("stan", chains=2, iter=1000, seed=1)
    >>> model = fit(spec, "mpg ~ wt", load_data("mtcars"))
    >>> mcmc_diagnostics(model)[["divergences", "chains", "trusted"]]
       divergences  chains  trusted
    0            0       2     True
    """


def register_posterior_methods(result_type: type, get_posterior: Callable[[Any], Posterior]) -> None:
    """Register `as_arviz` and `mcmc_diagnostics` for `result_type`."""

    @implements(as_arviz, result_type)
    def convert_to_arviz(x: Any) -> DataTree:
        return get_posterior(x).to_arviz()

    @implements(mcmc_diagnostics, result_type)
    def build_diagnostics_frame(x: Any) -> pd.DataFrame:
        diagnostics = get_posterior(x).diagnostics
        return pd.DataFrame([diagnostics._asdict() | {"trusted": not diagnostics.problems}])
