"""The public hypothesis tests. Each takes a frame and a formula, as in infer, or vectors, as in base R."""

from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, format_count
from tidymod.core.validation import check_bool, check_integer, check_number, check_numbers
from tidymod.data.pandas_interop import check_frame
from tidymod.dsl.aliases import ColumnName, Frame, Scalar, Vector
from tidymod.dsl.selector_nodes import pull_column
from tidymod.formulas.terms import Formula
from tidymod.inference import bayesian, classical
from tidymod.inference.arguments import (
    FRAME_TYPES,
    build_contingency_table,
    check_paired,
    check_side_and_level,
    get_second_vector,
    hypothesis_test_verb,
    is_bayesian,
    read_counts,
    read_numeric_vector,
    read_vector,
    reject_arguments,
    specify_test_data,
)
from tidymod.inference.results import to_test_row
from tidymod.inference.specification import (
    InferenceSpec,
    LevelProbabilities,
    SpecifiedFrame,
    check_probabilities,
    resolve_level_probabilities,
    specify,
)
from tidymod.inference.statistics import (
    Moments,
    compute_expected_counts,
    compute_mean_standard_error,
    compute_sample_moments,
)
from tidymod.resampling.resample_set import MAX_RESAMPLES

# A union would make callers narrow every result, whose type depends on the input and on `method`.
type TestResult = Any  # a TestRow, a HypothesisTest or a BayesianTest


_BAYES_REASON = 'with method="bayes"'


def _split_samples(data: SpecifiedFrame, order: Any, requires_order: bool) -> list[np.ndarray]:
    spec, arrays = data.metadata, list(data.to_arrays().values())
    if spec.variable_types not in (("numeric",), ("numeric", "binary")):
        raise ArgumentError(
            f"A t-test needs numbers in one or two groups, but this is {spec.describe_variables()}."
        )
    if not spec.explanatory:
        reject_arguments("with one group", order=order)
        return arrays
    is_first_group = arrays[1] == (
        spec.get_first_group_code(order) if requires_order or order is not None else 0
    )
    return [arrays[0][is_first_group], arrays[0][~is_first_group]]


def _compute_group_moments(samples: list[np.ndarray], pooled: bool) -> list[Moments]:
    samples = [values[~np.isnan(values)] for values in samples]
    if (min_count := min(map(len, samples))) < 2 - pooled or (pooled and sum(map(len, samples)) < 3):
        raise DataError(
            f"A t-test needs two values in each group, but one has {format_count(min_count, 'value')}."
        )
    groups = [Moments(*(moment[0] for moment in compute_sample_moments(values[None]))) for values in samples]
    if not compute_mean_standard_error(groups, pooled)[0] > 10 * np.finfo(float).eps * max(
        abs(group.mean) for group in groups
    ):
        raise DataError("A t-test needs nonzero variance, but the values are constant.")
    return groups


@hypothesis_test_verb
@np.errstate(all="ignore")
def t_test(
    x: Frame | Vector,
    formula: Vector | None = None,
    response: ColumnName | None = None,
    explanatory: ColumnName | None = None,
    order: Vector | None = None,
    alternative: str = "two-sided",
    mu: float = 0,
    conf_int: bool = True,
    conf_level: float = 0.95,
    *,
    y: Vector | None = None,
    paired: bool = False,
    var_equal: bool = False,
    data: Frame | None = None,
    method: str = "classical",
    **bayes: Any,
) -> TestResult:
    """Test one mean, or the difference between two.

    Call it as `t_test(frame, "y ~ group")`, `t_test("y ~ group", data=frame)` or `t_test(x, y)`. Two groups
    get Welch's test, unless `var_equal` or `paired` is set.

    Parameters
    ----------
    x : DataFrame, vector or str
        The data, the first sample, or a formula if `data` is given.
    formula : str or vector, optional
        A formula such as "y ~ group", or the second sample.
    {analysis.variables}
    {analysis.order}
    {analysis.alternative}
    mu : float, default 0
        The mean or the difference under the null hypothesis.
    {analysis.conf_int}
    {analysis.conf_level}
    y : vector, optional
        The second sample, by name.
    paired : bool, default False
        Whether to test the differences between two vectors.
    var_equal : bool, default False
        Whether to pool the variances of two groups.
    data : DataFrame, optional
        The data, if `x` is a formula.
    {analysis.method}
    {analysis.bayes}

    Returns
    -------
    DataFrame, HypothesisTest or BayesianTest
        For a frame as `x`, one row with `statistic`, `t_df`, `p_value`, `alternative`, `estimate`,
        `lower_ci` and `upper_ci`.
        {analysis.test_result}

    See Also
    --------
    prop_test, cor_test, anova

    Examples
    --------
    >>> t_test([5.1, 4.9, 6.2, 5.8], [4.1, 4.6, 3.9, 5.0])
        Welch Two Sample t-test
    <BLANKLINE>
    t = 2.8091, df = 5.7788, p-value = 0.03206
    alternative hypothesis: true difference in means is not equal to 0
    95 percent confidence interval: 0.1328817 2.067118
    estimate: 1.1, estimate1: 5.5, estimate2: 4.4

    """
    side, level = check_side_and_level(alternative, conf_level)
    mu = check_number("mu", mu, inclusive=False)
    paired = check_bool("paired", paired)
    if isinstance(x, FRAME_TYPES) or data is not None:
        reject_arguments("with a formula: pass two vectors, or test their difference", y=y, paired=paired)
        samples = _split_samples(
            specify_test_data(x, data, formula, response, explanatory), order, data is None
        )
    else:
        reject_arguments("with vectors", response=response, explanatory=explanatory, order=order)
        vectors = {"x": x, "y": get_second_vector(formula, y, "y")}
        samples = [
            read_numeric_vector(name, values) for name, values in vectors.items() if values is not None
        ]
    if len(samples) == 1:
        reject_arguments("with one group", paired=paired, var_equal=var_equal)
    elif paired:
        check_paired(*samples)
        samples = [samples[0] - samples[1]]
    pooled = check_bool("var_equal", var_equal) and len(samples) == 2
    groups = _compute_group_moments(samples, pooled)
    if is_bayesian(method, bayes):
        reject_arguments(_BAYES_REASON, conf_int=not conf_int)
        return bayesian.run_bayesian_test(
            bayesian.build_mean_model(groups, mu, paired, pooled), side, level, bayes
        )
    test = classical.run_t_test(groups, mu, paired, pooled, side, level)
    test = test if check_bool("conf_int", conf_int) else test.replace(conf_int=None)
    columns = ("statistic", "t_df", "p_value", "alternative", "estimate", "lower_ci", "upper_ci")
    return to_test_row(test, *columns) if isinstance(x, FRAME_TYPES) else test


def _build_success_table_from_frame(data: SpecifiedFrame, order: Any) -> np.ndarray:
    """Return a table with a row of successes and a row of failures, and one column per group."""
    spec, table = data.metadata, build_contingency_table(data)
    if len(spec.levels[spec.response]) != 2:
        raise ArgumentError(f"Column {spec.response!r} must have two levels. For more, use chisq_test().")
    table = table if spec.explanatory else table.T
    if spec.variable_types[1:] != ("binary",):
        reject_arguments("unless there are two groups", order=order)
    elif spec.get_first_group_code(order):
        table = table[:, ::-1]
    return table[::-1] if spec.success is not None and spec.get_success_code() else table


def _build_success_table_from_counts(x: Any, n: Any) -> np.ndarray:
    successes = read_counts("x", x)
    if n is None and successes.shape[1:] == (2,):
        return successes.T
    if n is None or successes.ndim > 1:
        raise ArgumentError("Give successes `x` and trials `n`, or two columns of successes and failures.")
    trials = read_counts("n", n)
    check_paired(successes, trials)
    if (successes > trials).any():
        raise DataError("`x` counts successes among `n` trials, so it cannot be above `n`.")
    return np.array([successes, trials - successes])


@hypothesis_test_verb
@np.errstate(all="ignore")
def prop_test(
    x: Frame | Vector | float,
    formula: Vector | float | None = None,
    response: ColumnName | None = None,
    explanatory: ColumnName | None = None,
    p: float | Vector | None = None,
    order: Vector | None = None,
    alternative: str = "two-sided",
    conf_int: bool = True,
    conf_level: float = 0.95,
    success: Scalar | None = None,
    correct: bool | None = None,
    z: bool = False,
    *,
    n: float | Vector | None = None,
    method: str = "classical",
    **bayes: Any,
) -> TestResult:
    """Test proportions against given values or against each other.

    Call it as `prop_test(frame, "y ~ group")` or `prop_test(successes, trials)`. It is a chi-squared test,
    and one proportion gets the Wilson interval.

    Parameters
    ----------
    x : DataFrame, int or vector
        The data, each group's number of successes, or two columns of successes and failures.
    formula : str, int or vector, optional
        A formula such as "y ~ group", or each group's number of trials.
    {analysis.variables}
    p : float or list of float, optional
        Each group's null probability. By default one group is tested against 0.5, and several for equality.
    {analysis.order}
    {analysis.alternative}
    {analysis.conf_int}
    {analysis.conf_level}
    success : str or bool, optional
        The level of the response to count. The default is the first, or True.
    correct : bool, optional
        Whether one or two groups get Yates' continuity correction, which they do by default.
    z : bool, default False
        Whether to report the signed root of the statistic, without the correction.
    n : int or vector, optional
        The numbers of trials, by name.
    {analysis.method}
    {analysis.bayes}

    Returns
    -------
    DataFrame, HypothesisTest or BayesianTest
        For a frame and a formula, one row with `statistic`, `chisq_df`, `p_value` and, where they apply,
        `alternative`, `lower_ci` and `upper_ci`.
        {analysis.test_result}

    See Also
    --------
    chisq_test, t_test

    Examples
    --------
    >>> prop_test([15, 25], [50, 50])
        2-sample test for equality of proportions with continuity correction
    <BLANKLINE>
    X-squared = 3.375, df = 1, p-value = 0.06619
    alternative hypothesis: true difference in proportions is not equal to 0
    95 percent confidence interval: -0.4079931 0.007993141
    estimate1: 0.3, estimate2: 0.5

    """
    side, level = check_side_and_level(alternative, conf_level)
    is_frame_input = isinstance(x, FRAME_TYPES) and (formula is not None or response is not None)
    if is_frame_input:
        reject_arguments("with a frame", n=n)
        table = _build_success_table_from_frame(
            specify_test_data(x, None, formula, response, explanatory, success), order
        )
    else:
        reject_arguments(
            "with counts", response=response, explanatory=explanatory, order=order, success=success
        )
        table = _build_success_table_from_counts(x, get_second_vector(formula, n, "n"))
    successes, trials = table[0], table.sum(axis=0)
    if not trials.all():
        raise DataError("Every group needs at least one trial.")
    interval_columns = ("lower_ci", "upper_ci") if p is None else ()
    if p is not None or len(successes) == 1:
        p = np.array(check_numbers("p", 0.5 if p is None else p, 0, 1, inclusive=False))
        if len(p) != len(successes):
            raise ArgumentError(
                f"`p` must have a probability for each of {len(successes)} groups, not {len(p)}."
            )
    if len(successes) > 1 + (p is None):
        reject_arguments("where the test has no direction", alternative=side != "both", z=z)
    if is_bayesian(method, bayes):
        reject_arguments(_BAYES_REASON, correct=correct, z=z, conf_int=not conf_int)
        return bayesian.run_bayesian_test(
            bayesian.build_proportion_model(successes, trials, p), side, level, bayes
        )
    if p is None and not table.sum(axis=1).all():
        raise DataError("The groups cannot be compared: every trial has the same outcome.")
    correct = not check_bool("z", z) and (correct is None or check_bool("correct", correct))
    test = classical.run_proportion_test(successes, trials, p, correct, side, level)
    if z:
        difference = successes[0] / trials[0] - (successes[1] / trials[1] if p is None else p[0])
        test = test.replace(
            symbol="z", statistic=np.sign(difference) * np.sqrt(test.statistic), parameter=None
        )
    test = test if check_bool("conf_int", conf_int) else test.replace(conf_int=None)
    alternative_columns = ("alternative",) if len(successes) <= 2 else ()
    return (
        to_test_row(test, "statistic", "chisq_df", "p_value", *alternative_columns, *interval_columns)
        if is_frame_input
        else test
    )


def _resolve_cell_probabilities(
    p: Any, rescale_p: bool, count: int, spec: InferenceSpec | None
) -> np.ndarray:
    if p is None:
        return np.full(count, 1 / count)
    if check_bool("rescale_p", rescale_p):
        p = pd.Series(p) / pd.Series(p).sum() if isinstance(p, dict | pd.Series) else np.divide(p, np.sum(p))
    return check_probabilities(p, count) if spec is None else resolve_level_probabilities(spec, p)


def _build_table_from_vectors(x: Any, y: Any) -> np.ndarray:
    if y is None:
        table = np.atleast_2d(read_counts("x", x))
        return table.T if table.shape[1] == 1 else table
    columns = {
        name: read_vector(name, values).as_factor().to_array() for name, values in {"x": x, "y": y}.items()
    }
    check_paired(*columns.values())
    return build_contingency_table(specify(pd.DataFrame(columns), "x ~ y"))


@hypothesis_test_verb
@np.errstate(all="ignore")
def chisq_test(
    x: Frame | Vector,
    formula: Vector | None = None,
    response: ColumnName | None = None,
    explanatory: ColumnName | None = None,
    *,
    y: Vector | None = None,
    correct: bool | None = None,
    p: LevelProbabilities | None = None,
    rescale_p: bool = False,
    simulate_p_value: bool = False,
    B: int = 2000,
    method: str = "classical",
    **bayes: Any,
) -> TestResult:
    """Test two factors for independence, or one against given probabilities.

    Pearson's statistic compares each cell's count with the count that the null expects. A warning is given
    where a cell expects fewer than 5 cases; simulate the p-value then.

    Parameters
    ----------
    x : DataFrame, vector or table
        The data, the first of two factors, a vector of counts, or a table of counts.
    formula : str or vector, optional
        A formula such as "a ~ b", or the second factor.
    {analysis.variables}
    y : vector, optional
        The second factor, by name.
    correct : bool, optional
        Whether a 2 x 2 table gets Yates' continuity correction, which it does by default.
    p : list or dict, optional
        The probability of each level of one variable. The default is equal probabilities.
    rescale_p : bool, default False
        Whether to divide `p` by its sum.
    simulate_p_value : bool, default False
        Whether to compute the p-value from random tables.
    B : int, default 2000
        The number of random tables.
    {analysis.method}
    **bayes
        With `method="bayes"`: `conf_level`, `rope`, and sampling options such as `chains`, `iter` and
        `seed`.

    Returns
    -------
    DataFrame, HypothesisTest or BayesianTest
        For a frame and a formula, one row with `statistic`, `chisq_df` and `p_value`.
        {analysis.test_result}

    See Also
    --------
    prop_test

    Examples
    --------
    >>> chisq_test([18, 22, 40], p=[0.25, 0.25, 0.5])
        Chi-squared test for given probabilities
    <BLANKLINE>
    X-squared = 0.4, df = 2, p-value = 0.8187

    """
    is_frame_input = isinstance(x, FRAME_TYPES) and (formula is not None or response is not None)
    spec = None
    if is_frame_input:
        reject_arguments("with a frame", y=y)
        data = specify_test_data(x, None, formula, response, explanatory)
        table, spec = build_contingency_table(data), data.metadata
    else:
        reject_arguments("with counts", response=response, explanatory=explanatory)
        table = _build_table_from_vectors(x, get_second_vector(formula, y, "y"))
    is_one_way = (
        len(table) == 1
        and not (spec and spec.explanatory)
        and (is_frame_input or (formula is None and y is None))
    )
    if table.ndim > 2 or min(table.shape) < 2 - is_one_way or table.size < 2 or not table.any():
        raise DataError(
            f"The test needs cases in two or more levels of each variable; the table is {table.shape}."
        )
    if is_one_way:
        p = _resolve_cell_probabilities(p, rescale_p, table.size, spec)
        expected = table.sum() * np.atleast_2d(p)
    else:
        reject_arguments("with two variables", p=p, rescale_p=rescale_p)
        expected = compute_expected_counts(table)
    if not expected.all():
        raise DataError("A cell expects no cases. Remove empty rows and columns, and levels whose `p` is 0.")
    if is_bayesian(method, bayes):
        reject_arguments(_BAYES_REASON, correct=correct, simulate_p_value=simulate_p_value)
        side, level = check_side_and_level("both", bayes.pop("conf_level", 0.95))
        return bayesian.run_bayesian_test(bayesian.build_association_model(table, p), side, level, bayes)
    simulation_count = (
        check_integer("B", B, 1, MAX_RESAMPLES) if check_bool("simulate_p_value", simulate_p_value) else None
    )
    table = read_counts("x", table, whole=simulation_count is not None)
    test = classical.run_chi_squared_test(
        table, expected, p, correct is None or check_bool("correct", correct), simulation_count
    )
    return to_test_row(test, "statistic", "chisq_df", "p_value") if is_frame_input else test


def _read_paired_vectors(x: Any, y: Any, other: Any, data: Any) -> list[np.ndarray]:
    if not isinstance(x, FRAME_TYPES) and data is None:
        reject_arguments("with vectors", other=other)
        return [read_numeric_vector("x", x), read_numeric_vector("y", y)]
    frame, selectors = (check_frame(x), [y, other]) if data is None else (check_frame(data), [x, y])
    if selectors[1] is None:
        formula = Formula.from_text(selectors[0], two_sided=None)
        right = formula.right.args if formula.right.is_chain_of("+") else (formula.right,)
        terms = [term for term in (formula.response, *right) if term is not None]
        if len(terms) != 2 or any(term.kind != "name" for term in terms):
            raise ArgumentError(f'The formula must name two columns, as in "~ a + b", not {formula.text!r}.')
        selectors = [term.value for term in terms]
    columns = [pull_column(frame, selector, "y") for selector in selectors]
    return [read_numeric_vector(str(column.name), column) for column in columns]


@hypothesis_test_verb
@np.errstate(all="ignore")
def cor_test(
    x: Frame | Vector | ColumnName,
    y: Vector | ColumnName | None = None,
    other: ColumnName | None = None,
    *,
    alternative: str = "two-sided",
    method: str = "pearson",
    exact: bool | None = None,
    conf_level: float = 0.95,
    continuity: bool = False,
    data: Frame | None = None,
    **bayes: Any,
) -> TestResult:
    """Test whether two numeric variables are correlated.

    Call it as `cor_test(x, y)`, `cor_test(frame, "~ a + b")` or `cor_test(frame, _.a, _.b)`. Incomplete
    pairs are omitted. The rank methods measure any monotonic association, and give no interval.

    Parameters
    ----------
    x : DataFrame, vector or str
        The data, the first variable, or a formula or a column if `data` is given.
    y : vector, str or column, optional
        The second variable. After a frame, it is a formula or the first column.
    other : column, optional
        The second column of a frame.
    {analysis.alternative}
    method : {"pearson", "kendall", "spearman", "bayes"}, default "pearson"
        The coefficient. "bayes" samples the posterior of Pearson's.
    exact : bool, optional
        Whether a rank method computes an exact p-value, which needs data without ties. By default it does
        below 50 pairs for "kendall", and up to 1,290 for "spearman".
    {analysis.conf_level}
    continuity : bool, default False
        Whether an approximate rank test uses a continuity correction.
    data : DataFrame, optional
        The data, if `x` is a formula or a column.
    {analysis.bayes}

    Returns
    -------
    HypothesisTest or BayesianTest
        A classical result has the attributes `statistic`, `p_value`, `parameter`, `estimate` and
        `conf_int`. `tidy` converts either result to a row.

    See Also
    --------
    t_test

    Examples
    --------
    >>> load_data("mtcars") >> cor_test(_.mpg, _.wt)
        Pearson's product-moment correlation
    <BLANKLINE>
    t = -9.559, df = 30, p-value = 1.294e-10
    alternative hypothesis: true correlation is not equal to 0
    95 percent confidence interval: -0.9338264 -0.7440872
    estimate: -0.8676594

    """
    side, level = check_side_and_level(alternative, conf_level)
    first, second = _read_paired_vectors(x, y, other, data)
    check_paired(first, second)
    is_complete = ~np.isnan(first + second)
    first, second = first[is_complete], second[is_complete]
    if len(first) < 3 or not (np.ptp(first) and np.ptp(second)):
        raise DataError(
            f"A correlation needs three complete pairs and non-constant variables; "
            f"there are {len(first):,} pairs."
        )
    rank_tests = {"kendall": classical.run_kendall_test, "spearman": classical.run_spearman_test}
    if not is_bayesian(method, bayes, ("pearson", *rank_tests)) and method in rank_tests:
        exact = None if exact is None else check_bool("exact", exact)
        return rank_tests[method](first, second, exact, check_bool("continuity", continuity), side)
    reject_arguments(f"with method={method!r}", exact=exact, continuity=continuity)
    if method == "pearson":
        return classical.run_pearson_test(first, second, side, level)
    return bayesian.run_bayesian_test(
        bayesian.build_correlation_model(classical.compute_vector_correlation(first, second), len(first)),
        side,
        level,
        bayes,
    )


@hypothesis_test_verb
@np.errstate(all="ignore")
def poisson_test(
    x: float | Vector,
    T: float | Vector = 1,
    r: float = 1,
    alternative: str = "two-sided",
    conf_level: float = 0.95,
    *,
    method: str = "classical",
    **bayes: Any,
) -> TestResult:
    """Test one event rate, or the ratio of two.

    The test is exact. Two counts are compared by the binomial distribution of the first, given their total.

    Parameters
    ----------
    x : int or list of int
        One or two counts of events.
    T : float or list of float, default 1
        The time or exposure of each count.
    r : float, default 1
        The rate or the ratio under the null hypothesis.
    {analysis.alternative}
    {analysis.conf_level}
    {analysis.method}
    **bayes
        With `method="bayes"`: `rope`, on the log scale, and sampling options such as `chains`, `iter` and
        `seed`.

    Returns
    -------
    HypothesisTest or BayesianTest
        A classical result has the attributes `statistic`, `p_value`, `parameter`, `estimate` and
        `conf_int`. `tidy` converts either result to a row.

    See Also
    --------
    poisson_reg, prop_test

    Examples
    --------
    >>> poisson_test([930, 619], T=[494, 421])
        Comparison of Poisson rates
    <BLANKLINE>
    count = 930, expected count = 836.29, p-value = 1.823e-06
    alternative hypothesis: true rate ratio is not equal to 1
    95 percent confidence interval: 1.155377 1.419729
    estimate: 1.280405

    """
    side, level = check_side_and_level(alternative, conf_level)
    events = read_counts("x", x, whole=True)
    r = check_number("r", r, 0, inclusive=False)
    exposures = np.array(check_numbers("T", T, 0, inclusive=False))
    if events.shape not in ((1,), (2,)) or len(exposures) not in (1, len(events)):
        raise ArgumentError(
            f"`x` must be one or two counts and `T` as many exposures, not {events.size:,} and "
            f"{len(exposures):,}. For more groups, use poisson_reg()."
        )
    if len(events) == 2 and not events.any():
        raise DataError("Two rates cannot be compared where neither has an event.")
    exposures = np.broadcast_to(exposures, events.shape)
    if is_bayesian(method, bayes):
        return bayesian.run_bayesian_test(bayesian.build_rate_model(events, exposures, r), side, level, bayes)
    return classical.run_poisson_test(events, exposures, r, side, level)
