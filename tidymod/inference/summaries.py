"""P-values and intervals from simulated statistics, theoretical distributions or posteriors."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, UsageError, format_count, format_list, warn
from tidymod.core.validation import check_choice, check_number, make_argument_error
from tidymod.dsl.pipe import PendingCall, verb
from tidymod.inference.calculate import CoefficientFrame, StatisticFrame
from tidymod.inference.intervals import compute_bias_corrected_bounds, compute_quantiles_or_nan
from tidymod.inference.results import BayesianTest, HypothesisTest, TestRow, get_interval_probabilities
from tidymod.inference.theoretical_distributions import TheoreticalDistribution

type ObservedStatistic = float | pd.DataFrame | pd.Series | np.ndarray


_DIRECTIONS = {"less": "left", "left": "left", "greater": "right", "right": "right"} | dict.fromkeys(
    ("both", "two-sided", "two_sided", "two sided", "two.sided"), "both"
)
# Statistics that differ by less than this fraction of their standard deviation count as tied.
_TIE_TOLERANCE = 1e-9


def check_direction(direction: Any, argument: str = "direction") -> str:
    """Validate `direction` and return it as "left", "right" or "both"."""
    return _DIRECTIONS[check_choice(argument, direction, _DIRECTIONS)]


def select_tail_probability(left: float, right: float, side: str) -> float:
    return float({"left": left, "right": right, "both": np.minimum(2 * np.minimum(left, right), 1)}[side])


def get_simulated_values(x: Any) -> dict[str | None, np.ndarray]:
    """Return a distribution's values by term, or under the key None if it has no terms."""
    if isinstance(x, BayesianTest):
        return {None: x.draws}
    if isinstance(x, HypothesisTest | TestRow):
        raise UsageError("A classical test has no distribution. tidy() gives its p-value and its interval.")
    if isinstance(x, StatisticFrame) and x.metadata.type is None:
        raise UsageError("This is an observed statistic, not a distribution. Call generate() before it.")
    if isinstance(x, CoefficientFrame):
        return {term: values.to_numpy() for term, values in x["estimate"].groupby(x["term"])}
    if "stat" not in x.columns or not len(x):
        raise UsageError(
            "A distribution needs values in the column 'stat', as calculate() gives after generate()."
        )
    return {None: x["stat"].to_numpy(dtype=float, na_value=np.nan)}


def get_observed_value(value: Any, term: str | None, argument: str) -> float:
    """Return the observed statistic, or the observed coefficient of `term`."""
    if term is not None:
        if not (isinstance(value, pd.DataFrame) and {"term", "estimate"} <= set(value.columns)):
            raise make_argument_error(argument, "the result of fit() on the data", value)
        estimates = value["estimate"][value["term"] == term]
        if len(estimates) != 1:
            raise ArgumentError(f"`{argument}` must have one estimate of {term!r}, not {len(estimates):,}.")
        return float(estimates.iloc[0])
    if isinstance(value, pd.DataFrame) and "stat" in value.columns:
        value = value["stat"]
    number = np.asarray(value).item() if not isinstance(value, PendingCall) and np.size(value) == 1 else value
    if not isinstance(number, Real) or number != number:
        raise make_argument_error(
            argument, "one number, or the statistic that calculate() gives for the data", number
        )
    return float(number)


def _compute_by_term(
    x: Any, columns: list[str], compute: Callable[[str | None, np.ndarray], Any]
) -> pd.DataFrame:
    rows = {term: compute(term, values) for term, values in get_simulated_values(x).items()}
    table = pd.DataFrame(list(rows.values()), columns=columns)
    if None not in rows:
        table.insert(0, "term", list(rows))
    return table


def _describe_undefined_values(values: np.ndarray, term: str | None) -> str:
    label = "The statistic" if term is None else f"The estimate of {term!r}"
    count = format_count(int(np.isnan(values).sum()), "replicate")
    return f"{label} is undefined in {count}, as when a group is empty."


def compute_tail_fractions(values: np.ndarray, observed_value: float) -> tuple[float, float]:
    """Return the fractions of `values` at or below `observed_value`, and at or above it."""
    finite = values[np.isfinite(values)]
    tolerance = _TIE_TOLERANCE * (finite.std() if len(finite) else 0) + 1e-13 * np.nan_to_num(
        abs(observed_value), posinf=0
    )
    return float(np.mean(values <= observed_value + tolerance)), float(
        np.mean(values >= observed_value - tolerance)
    )


def _check_same_statistic(x: Any, other: Any, argument: str) -> None:
    if isinstance(x, StatisticFrame) and isinstance(other, StatisticFrame):
        expected, actual = ((frame.metadata.stat, *frame.metadata.spec.names) for frame in (x, other))
        if expected[1:] != actual[1:] or (
            expected[0] != actual[0] and "stat" not in (expected[0], actual[0])
        ):
            warn(
                f"The distribution is of {expected[0]!r} on {format_list(expected[1:])}, but `{argument}` is "
                f"{actual[0]!r} on {format_list(actual[1:])}."
            )


def _has_distribution(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """Return whether the call includes the distribution. A pending call may start with `obs_stat`, also a
    frame.
    """
    first_argument = args[0] if args else kwargs.get("x")
    is_distribution = isinstance(first_argument, TheoreticalDistribution) or (
        isinstance(first_argument, StatisticFrame) and first_argument.metadata.type is not None
    )
    return is_distribution or len(args) + len(kwargs) > 2


@verb(pd.DataFrame, TheoreticalDistribution, ready=_has_distribution)
def get_p_value(
    x: pd.DataFrame | TheoreticalDistribution, obs_stat: ObservedStatistic, direction: str
) -> pd.DataFrame:
    """Compute a p-value from a null distribution.

    The p-value is the fraction of the distribution that is at least as extreme as `obs_stat`. If no
    replicate is, it is 0 and a warning gives the bound to report. `get_pvalue` is the same function.

    Parameters
    ----------
    x : DataFrame or TheoreticalDistribution
        The result of `calculate` or `fit` on replicates under a null, or of `assume`.
    obs_stat : float or DataFrame
        The observed statistic, or the result of `calculate`, `observe` or `fit` on the data.
    direction : {"less", "greater", "two-sided"}
        The tail. "two-sided" doubles the smaller tail. "left", "right" and "both" mean the same.

    Returns
    -------
    DataFrame
        The column `p_value`, preceded by `term` for coefficients.

    See Also
    --------
    shade_p_value, get_confidence_interval

    Examples
    --------
    >>> set_seed(1)
    >>> study = load_data("mtcars") >> specify("qsec ~ wt")
    >>> null = study >> hypothesize("independence") >> generate(reps=200) >> calculate("slope")
    >>> null >> get_p_value(study >> calculate("slope"), direction="two-sided")
       p_value
    0     0.36

    """
    side = check_direction(direction)
    if isinstance(x, TheoreticalDistribution):
        distribution = x.to_scipy()
        value = get_observed_value(obs_stat, None, "obs_stat")
        if isinstance(obs_stat, StatisticFrame) and obs_stat.metadata.stat not in (x.name, "stat"):
            raise ArgumentError(
                f"This distribution is that of {x.name!r}, but `obs_stat` is {obs_stat.metadata.stat!r}."
            )
        return pd.DataFrame(
            {"p_value": [select_tail_probability(distribution.cdf(value), distribution.sf(value), side)]}
        )
    if not isinstance(x, pd.DataFrame):
        raise make_argument_error("x", "the result of calculate(), fit() or assume()", x)
    if isinstance(x, StatisticFrame) and x.metadata.type and x.metadata.spec.null is None:
        raise UsageError("A p-value needs a null distribution. Call hypothesize() before generate().")
    _check_same_statistic(x, obs_stat, "obs_stat")

    def compute_p_value(term: str | None, values: np.ndarray) -> list[float]:
        if np.isnan(values).any():
            raise DataError(
                f"{_describe_undefined_values(values, term)} Use more rows, or drop those replicates with "
                "filter()."
            )
        probability = select_tail_probability(
            *compute_tail_fractions(values, get_observed_value(obs_stat, term, "obs_stat")), side
        )
        if not probability:
            bound = min((6 if side == "both" else 3) / len(values), 1)
            term_suffix = f" for {term!r}" if term else ""
            warn(
                f"None of the {len(values):,} replicates is as extreme as the data{term_suffix}. "
                f"The p-value is not 0: report it as below {bound:.2g}, or raise `reps`."
            )
        return [probability]

    return _compute_by_term(x, ["p_value"], compute_p_value)


def _compute_theoretical_interval(
    x: TheoreticalDistribution, level: float, interval_type: str | None, estimate: Any
) -> pd.DataFrame:
    check_choice("type", interval_type or "se", ("se",))
    supported_statistics = {"t": ("mean", "diff in means"), "z": ("prop", "diff in props")}.get(x.name)
    if supported_statistics is None:
        raise ArgumentError(f"Intervals come from the t and z distributions, not from {x.name}.")
    if not (
        isinstance(estimate, StatisticFrame)
        and estimate.metadata.stat in supported_statistics
        and not estimate.metadata.type
    ):
        raise ArgumentError(
            f"`point_estimate` must be the observed {supported_statistics[0]!r} or "
            f"{supported_statistics[1]!r} from calculate()."
        )
    center = get_observed_value(estimate, None, "point_estimate")
    standard_error = estimate.metadata.standard_error
    if standard_error is None:
        raise ArgumentError(
            "`point_estimate` is a trimmed mean, whose standard error assume() does not give. "
            'Use generate(type="bootstrap") for its interval, or drop `trim`.'
        )
    bounds = center + np.array([-1, 1]) * x.to_scipy().ppf((1 + level) / 2) * standard_error
    table = pd.DataFrame([bounds], columns=["lower_ci", "upper_ci"])
    # The location and scale at which plots draw the distribution.
    table.attrs["scale"] = (center, standard_error)
    return table


@verb(pd.DataFrame, TheoreticalDistribution, BayesianTest, HypothesisTest)
def get_confidence_interval(
    x: pd.DataFrame | TheoreticalDistribution | BayesianTest,
    level: float = 0.95,
    type: str | None = None,
    point_estimate: ObservedStatistic | None = None,
) -> pd.DataFrame:
    """Compute an interval from a bootstrap, theoretical or posterior distribution.

    Replicates whose statistic is undefined are excluded, with a warning. `get_ci` is the same function.

    Parameters
    ----------
    x : DataFrame, TheoreticalDistribution or BayesianTest
        The result of `calculate` or `fit` on bootstrap replicates, of `assume`, or of a test with
        `method="bayes"`.
    level : float, default 0.95
        The confidence level.
    type : {"percentile", "se", "bias-corrected"}, optional
        "percentile", the default, takes quantiles. "se" takes a multiple of the standard error around
        `point_estimate`, and is the only type for `assume`. "bias-corrected" shifts the quantiles by the
        position of `point_estimate` in the distribution.
    point_estimate : float or DataFrame, optional
        The observed statistic, which "se" and "bias-corrected" need. For `assume` it must be a mean, a
        proportion or a difference of two, from `calculate`.

    Returns
    -------
    DataFrame
        The columns `lower_ci` and `upper_ci`, preceded by `term` for coefficients.

    See Also
    --------
    shade_confidence_interval, int_pctl

    Examples
    --------
    >>> set_seed(1)
    >>> means = load_data("mtcars") >> specify(response=_.mpg) >> generate(reps=500) >> calculate("mean")
    >>> means >> get_confidence_interval(level=0.9)
        lower_ci   upper_ci
    0  18.342031  21.935625

    """
    from scipy.special import ndtri

    level = check_number("level", level, 0, 1, inclusive=False)
    if isinstance(x, TheoreticalDistribution):
        return _compute_theoretical_interval(x, level, type, point_estimate)
    interval_type = check_choice("type", type or "percentile", ("percentile", "se", "bias-corrected"))
    probabilities = get_interval_probabilities("both", level)
    _check_same_statistic(x, point_estimate, "point_estimate")

    def compute_bounds(term: str | None, values: np.ndarray) -> np.ndarray:
        if np.isnan(values).any():
            warn(f"{_describe_undefined_values(values, term)} The interval excludes those replicates.")
            values = values[~np.isnan(values)]
        if interval_type == "percentile":
            return compute_quantiles_or_nan(values, probabilities)
        center = get_observed_value(point_estimate, term, "point_estimate")
        if interval_type == "se":
            return center + ndtri(probabilities) * values.std(ddof=1)
        if (fraction_below := compute_tail_fractions(values, center)[0]) in (0, 1):
            raise DataError(
                "`point_estimate` is at or beyond the edge of the distribution, so its bias is unknown."
            )
        return compute_bias_corrected_bounds(values, fraction_below, probabilities)

    return _compute_by_term(x, ["lower_ci", "upper_ci"], compute_bounds)


get_pvalue, get_ci = get_p_value, get_confidence_interval
