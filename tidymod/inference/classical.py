"""Classical hypothesis tests on validated arrays. `side` is "both", "left" or "right"."""

from bisect import bisect_left
from itertools import permutations
from typing import Any

import numpy as np

from tidymod.core.errors import warn
from tidymod.inference.replicates import make_block_slices
from tidymod.inference.results import ALTERNATIVES, HypothesisTest, get_interval_probabilities
from tidymod.inference.statistics import (
    Moments,
    StatisticInputs,
    compute_correlation_statistic,
    compute_mean_standard_error,
    compute_pearson_statistic,
    count_codes_by_replicate,
)
from tidymod.inference.summaries import compute_tail_fractions, select_tail_probability
from tidymod.rng.stream import make_numpy_generator, sample_int
from tidymod.solvers.proportions import compute_wilson_bound


def _build_alternative_fields(
    side: str, effect: str, null: float | None = 0, bounds: Any = None, level: float = 0.95
) -> dict[str, Any]:
    interval = None if bounds is None else tuple(map(float, bounds))
    return {
        "alternative": ALTERNATIVES[side],
        "effect": effect,
        "null_value": null,
        "conf_int": interval,
        "conf_level": level,
    }


def _compute_p_value(distribution: Any, statistic: float, side: str) -> float:
    return select_tail_probability(distribution.cdf(statistic), distribution.sf(statistic), side)


def get_mean_effect_name(groups: list[Moments], paired: bool) -> str:
    return "difference in means" if len(groups) == 2 else "mean difference" if paired else "mean"


def run_t_test(
    groups: list[Moments], mu: float, paired: bool, pooled: bool, side: str, level: float
) -> HypothesisTest:
    from scipy import stats

    standard_error, df = compute_mean_standard_error(groups, pooled)
    estimate = groups[0].mean
    estimates = {"estimate": estimate}
    variant = "Paired" if paired else "One Sample"
    if len(groups) == 2:
        estimate = groups[0].mean - groups[1].mean
        estimates = {"estimate": estimate, "estimate1": groups[0].mean, "estimate2": groups[1].mean}
        variant = "Two Sample" if pooled else "Welch Two Sample"
    statistic = float((estimate - mu) / standard_error)
    bounds = estimate + standard_error * stats.t.ppf(get_interval_probabilities(side, level), df)
    return HypothesisTest(
        f"{variant} t-test",
        "t",
        statistic,
        _compute_p_value(stats.t(df), statistic, side),
        float(df),
        estimates,
        **_build_alternative_fields(side, get_mean_effect_name(groups, paired), mu, bounds, level),
    )


def _warn_if_sparse(expected: np.ndarray) -> None:
    if (min_expected := expected.min()) < 5:
        warn(
            f"A cell expects {min_expected:.3g} cases, so the chi-squared approximation may be poor. "
            "Permute instead, or use chisq_test(simulate_p_value=True)."
        )


def run_proportion_test(
    x: np.ndarray, n: np.ndarray, p: Any, correct: bool, side: str, level: float
) -> HypothesisTest:
    """Test that the groups have the probabilities `p`, or equal probabilities if `p` is None."""
    from scipy import stats

    group_count = len(x)
    sample_proportions = x / n
    z = stats.norm.ppf(get_interval_probabilities(side, level))
    difference, effect, null, bounds = 0.0, "", None, None
    yates = 0.5 if correct and group_count <= 2 else 0.0
    if group_count == 1:
        effect, null = "p", p[0]
        difference = sample_proportions[0] - null
        yates = min(yates, abs(x[0] - n[0] * null))
        bounds = np.concatenate(
            [compute_wilson_bound(sample_proportions, n, quantile, yates) for quantile in z]
        )
    elif group_count == 2 and p is None:
        effect, null = "difference in proportions", 0
        difference = sample_proportions[0] - sample_proportions[1]
        yates = min(yates, abs(difference) / np.sum(1 / n))
        standard_error = max(
            np.sqrt(np.sum(sample_proportions * (1 - sample_proportions) / n)), np.finfo(float).tiny
        )
        bounds = np.clip(difference + z * standard_error + np.sign(z) * yates * np.sum(1 / n), -1, 1)
    null_probability = x.sum() / n.sum() if p is None else p
    expected = np.array([n * null_probability, n * (1 - null_probability)])
    _warn_if_sparse(expected)
    statistic = float(np.sum((np.abs([x, n - x] - expected) - yates) ** 2 / expected))
    df = group_count - (p is None)
    signed_root = np.sign(difference) * np.sqrt(statistic)
    p_value = (
        float(stats.chi2.sf(statistic, df))
        if side == "both"
        else _compute_p_value(stats.norm, signed_root, side)
    )
    variant = (
        "proportions test"
        if group_count == 1
        else f"test for {'equality of' if p is None else 'given'} proportions"
    )
    method = f"{group_count}-sample {variant} {'with' if yates else 'without'} continuity correction"
    estimates = {
        f"estimate{index if group_count > 1 else ''}": proportion
        for index, proportion in enumerate(sample_proportions, 1)
    }
    return HypothesisTest(
        method,
        "X-squared",
        statistic,
        p_value,
        df,
        estimates,
        **_build_alternative_fields(side, effect, null, bounds, level),
    )


def _simulate_null_tables(table: np.ndarray, p: Any, times: int) -> np.ndarray:
    from scipy import stats

    if p is None:
        margins = (table.sum(axis=axis).astype(np.int64) for axis in (1, 0))
        return stats.random_table(*margins).rvs(times, random_state=make_numpy_generator())
    return count_codes_by_replicate(
        sample_int(len(p), times * int(table.sum()), True, p).reshape(times, -1), len(p)
    )[:, None]


def run_chi_squared_test(
    table: np.ndarray, expected: np.ndarray, p: Any, correct: bool, times: int | None
) -> HypothesisTest:
    """Test independence, or one row against the probabilities `p`. `times` is the number of simulations, if
    any.
    """
    from scipy import stats

    correct = correct and table.shape == (2, 2) and times is None and bool((table != expected).any())
    statistic = float(compute_pearson_statistic(table, expected, correct))
    method = "Pearson's Chi-squared test" if p is None else "Chi-squared test for given probabilities"
    if times is None:
        _warn_if_sparse(expected)
        df = max(len(table) - 1, 1) * (table.shape[1] - 1)
        method += " with Yates' continuity correction" if correct else ""
        return HypothesisTest(method, "X-squared", statistic, float(stats.chi2.sf(statistic, df)), df)
    slices = make_block_slices(times, table.size if p is None else int(table.sum()))
    null_statistics = np.concatenate(
        [
            compute_pearson_statistic(
                _simulate_null_tables(table, p, block_slice.stop - block_slice.start), expected
            )
            for block_slice in slices
        ]
    )
    method += f" with simulated p-value\n\t (based on {times} replicates)"
    return HypothesisTest(
        method,
        "X-squared",
        statistic,
        (1 + times * compute_tail_fractions(null_statistics, statistic)[1]) / (1 + times),
        np.nan,
    )


def _compute_poisson_two_sided_p_value(x: int, mean: float) -> float:
    """Return the total probability of the counts that are at most as probable as `x`."""
    from scipy import stats

    distribution = stats.poisson(mean)
    max_log_probability = distribution.logpmf(x) + 1e-7
    if x == mean:
        return 1.0
    if x > mean:
        lower_cutoff = bisect_left(
            range(int(mean) + 1), True, key=lambda count: distribution.logpmf(count) > max_log_probability
        )
        return min(float(distribution.cdf(lower_cutoff - 1) + distribution.sf(x - 1)), 1)
    upper_counts = range(int(np.ceil(mean)), int(4 * mean) + 40)
    upper_cutoff = upper_counts.start + bisect_left(
        upper_counts, True, key=lambda count: distribution.logpmf(count) <= max_log_probability
    )
    return min(float(distribution.cdf(x) + distribution.sf(upper_cutoff - 1)), 1)


def run_poisson_test(
    x: np.ndarray, exposures: np.ndarray, r: float, side: str, level: float
) -> HypothesisTest:
    from scipy import stats

    count, probabilities = int(x[0]), get_interval_probabilities(side, level)
    if len(x) == 1:
        mean = r * exposures[0]
        p_value = select_tail_probability(
            stats.poisson.cdf(count, mean), stats.poisson.sf(count - 1, mean), side
        )
        p_value = _compute_poisson_two_sided_p_value(count, mean) if side == "both" else p_value
        bounds = (
            np.nan_to_num(stats.gamma.ppf(probabilities, [count, count + 1]), posinf=np.inf) / exposures[0]
        )
        method = "Exact Poisson test"
        effect = "event rate"
        estimate = count / exposures[0]
        parameter = exposures[0]
    else:
        # Given the total, the first count is binomial.
        null_probability = r * exposures[0] / (r * exposures[0] + exposures[1])
        test = stats.binomtest(count, int(x.sum()), null_probability, ALTERNATIVES[side].replace(".", "-"))
        limits = stats.beta.ppf(probabilities, [count, count + 1], [x[1] + 1, x[1]])
        limits = np.where(np.isnan(limits), [0, 1], limits)
        bounds = limits / (1 - limits) * exposures[1] / exposures[0]
        estimate = x[0] / exposures[0] / (x[1] / exposures[1])
        method = "Comparison of Poisson rates"
        effect = "rate ratio"
        parameter = x.sum() * null_probability
        p_value = test.pvalue
    return HypothesisTest(
        method,
        "count",
        count,
        float(p_value),
        float(parameter),
        {"estimate": estimate},
        **_build_alternative_fields(side, effect, r, bounds, level),
    )


def compute_vector_correlation(x: np.ndarray, y: np.ndarray) -> np.float64:
    return compute_correlation_statistic(StatisticInputs(y[None], x[None]))[0]


def run_pearson_test(x: np.ndarray, y: np.ndarray, side: str, level: float) -> HypothesisTest:
    from scipy import stats

    r, df, bounds = compute_vector_correlation(x, y), len(x) - 2, None
    statistic = float(r * np.sqrt(df / (1 - r * r)))
    if len(x) > 3:
        z = stats.norm.ppf(get_interval_probabilities(side, level))
        bounds = np.where(np.isinf(z), np.sign(z), np.tanh(np.arctanh(r) + z / np.sqrt(len(x) - 3)))
    return HypothesisTest(
        "Pearson's product-moment correlation",
        "t",
        statistic,
        _compute_p_value(stats.t(df), statistic, side),
        df,
        {"estimate": r},
        **_build_alternative_fields(side, "correlation", 0, bounds, level),
    )


def _can_use_exact_test(x: np.ndarray, y: np.ndarray, is_requested: bool) -> bool:
    has_ties = min(len(np.unique(x)), len(np.unique(y))) < len(x)
    if is_requested and has_ties:
        warn("The data have ties, so the p-value is approximate. Pass exact=False to accept that.")
    return is_requested and not has_ties


def run_kendall_test(
    x: np.ndarray, y: np.ndarray, exact: bool | None, continuity: bool, side: str
) -> HypothesisTest:
    from scipy import stats

    n = len(x)
    exact = _can_use_exact_test(x, y, len(x) < 50 if exact is None else exact)
    alternative = ALTERNATIVES[side].replace(".", "-")
    tau, p_value = stats.kendalltau(x, y, method="exact" if exact else "asymptotic", alternative=alternative)
    pairs = n * (n - 1.0)
    if exact:
        statistic = float(round((tau + 1) * pairs / 4))
    else:
        tie_sizes = [np.unique(values, return_counts=True)[1].astype(float) for values in (x, y)]
        tie_terms = np.array(
            [[np.sum(t * (t - 1) * factor) for factor in (1, t - 2, 2 * t + 5)] for t in tie_sizes]
        )
        variance = (pairs * (2 * n + 5) - tie_terms[:, 2].sum()) / 18
        variance += tie_terms[:, 0].prod() / (2 * pairs) + tie_terms[:, 1].prod() / (9 * pairs * (n - 2))
        score = tau * np.sqrt(np.prod(pairs - tie_terms[:, 0])) / 2
        statistic = float((score - continuity * np.sign(score)) / np.sqrt(variance))
        p_value = _compute_p_value(stats.norm, statistic, side)
    return HypothesisTest(
        "Kendall's rank correlation tau",
        "T" if exact else "z",
        statistic,
        float(p_value),
        estimates={"estimate": float(tau)},
        **_build_alternative_fields(side, "tau"),
    )


def _compute_spearman_tail(total: float, n: int) -> float:
    """Return P(sum of squared rank differences >= `total`) (Best and Roberts, 1975)."""
    from scipy.special import ndtr

    if total <= 0 or total > (n**3 - n) / 3:
        return float(total <= 0)
    if n <= 9:
        orders = np.array(list(permutations(range(n))), dtype=np.int8)
        return float(np.mean(np.square(orders - np.arange(n, dtype=np.int8)).sum(axis=1) >= total))
    b, x = 1 / n, (6 * (total - 1) / (n**3 - n) - 1) * np.sqrt(n - 1)
    series = [
        0.2274 + b * (0.2531 + 0.1745 * b), -0.0758 + b * (0.1033 + 0.3932 * b), -b * (0.0879 + 0.0151 * b),
        b * (0.0072 - 0.0831 * b), 0.0131 * b * b, -0.00046 * b * b,
    ]  # fmt: skip
    return float(np.clip(ndtr(-x) + x * b * np.polyval(series[::-1], x * x) * np.exp(-x * x / 2), 0, 1))


def run_spearman_test(
    x: np.ndarray, y: np.ndarray, exact: bool | None, continuity: bool, side: str
) -> HypothesisTest:
    from scipy import stats

    n = len(x)
    rho = compute_vector_correlation(stats.rankdata(x), stats.rankdata(y))
    expected_total = (n**3 - n) / 6
    total = expected_total * (1 - rho)
    if _can_use_exact_test(x, y, exact is not False and n <= 1290):
        left, right = (
            _compute_spearman_tail(round(distance), n) for distance in (total, 2 * expected_total - total)
        )
        p_value = select_tail_probability(left, right, side)
    else:
        r = 1 - total / (expected_total + continuity)
        p_value = _compute_p_value(stats.t(n - 2), r * np.sqrt((n - 2) / (1 - r * r)), side)
    return HypothesisTest(
        "Spearman's rank correlation rho",
        "S",
        float(total),
        p_value,
        estimates={"estimate": float(rho)},
        **_build_alternative_fields(side, "rho"),
    )
