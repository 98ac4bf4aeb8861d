"""modeldata's simulated data sets."""

from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, FormulaError, format_list
from tidymod.core.validation import (
    check_bool,
    check_cell_count,
    check_choice,
    check_integer,
    check_number,
    check_string,
)
from tidymod.data.column import Column
from tidymod.data.factor_levels import make_numbered_labels
from tidymod.data.pandas_interop import build_frame_from_blocks
from tidymod.data.table import Table
from tidymod.formulas.evaluation import evaluate_variable
from tidymod.formulas.functions import as_numbers
from tidymod.formulas.parser import SyntaxNode, parse_formula
from tidymod.rng.stream import draw_indices, fill_from_words, rnorm, runif
from tidymod.simulation.regression_systems import REGRESSION_SYSTEMS, draw_normal_columns

_MAX_NOISE_COLUMNS = 5000  # the covariance matrix is decomposed in cubic time


def _check_row_count(num_samples: Any, column_count: int) -> int:
    row_count = check_integer("num_samples", num_samples, 1)
    check_cell_count(row_count * column_count, "`num_samples`")
    return row_count


def _draw_correlated_columns(covariance: Any, row_count: int) -> np.ndarray:
    """Return multivariate normal draws with shape (column_count, row_count), as MASS's `mvrnorm` does."""
    from scipy.linalg import eigh

    # R uses this LAPACK driver, which determines the signs of the eigenvectors.
    values, vectors = eigh(covariance, driver="evr")
    if values[0] < -1e-6 * values[-1]:
        raise ArgumentError("`cov_param` gives a covariance matrix that is not positive semi-definite.")
    return (vectors * np.sqrt(values.clip(0)))[:, ::-1] @ draw_normal_columns(len(values), row_count)


def _draw_two_classes(log_odds: np.ndarray, levels: list[str]) -> tuple[np.ndarray, pd.Categorical]:
    """Return the probability of the first of `levels`, and classes drawn with that probability."""
    from scipy.special import expit

    probability = expit(log_odds)
    return probability, pd.Categorical.from_codes((runif(len(log_odds)) > probability).view(np.int8), levels)


def sim_classification(
    num_samples: int = 100,
    method: str = "caret",
    intercept: float = -5,
    num_linear: int = 10,
    keep_truth: bool = False,
) -> pd.DataFrame:
    """Simulate a problem with two classes and numeric predictors.

    The log-odds of "class_1" depend on two correlated normal predictors with their interaction, and on
    nonlinear functions of three uniform predictors.
    {simulation.stream}

    Parameters
    ----------
    {simulation.num_samples}
    method : {"caret"}, default "caret"
        The simulated system.
    intercept : float, default -5
        The intercept of the log-odds, which sets the class balance.
    num_linear : int, default 10
        The number of standard normal `linear_*` columns. As in R's results, and contrary to its help page,
        they have no effect on the class.
    keep_truth : bool, default False
        Whether to add `.truth`, the probability of "class_1".

    Returns
    -------
    DataFrame
        The columns `class`, `two_factor_1`, `two_factor_2`, `non_linear_1` to `non_linear_3`, and `linear_*`.

    See Also
    --------
    sim_logistic, sim_noise, sim_regression

    Examples
    --------
    >>> set_seed(1)
    >>> sim_classification(500) >> count("class")
         class    n
    0  class_1  222
    1  class_2  278

    """
    check_choice("method", method, ("caret",))
    intercept, keep_truth = check_number("intercept", intercept), check_bool("keep_truth", keep_truth)
    linear_count = check_integer("num_linear", num_linear, 0)
    row_count = _check_row_count(num_samples, linear_count + 6)
    first, second = _draw_correlated_columns([[2, 1.3], [1.3, 2]], row_count)
    x1, x2, x3 = runif(row_count, -1, 1), runif(row_count), runif(row_count)
    linear = zip(
        make_numbered_labels("linear_", linear_count),
        draw_normal_columns(linear_count, row_count),
        strict=True,
    )
    log_odds = intercept - 4 * first + 4 * second + 2 * first * second
    log_odds += x1 * x1 * x1 + 2 * np.exp(-6 * (x1 - 0.3) ** 2) + 2 * np.sin(np.pi * x2 * x3)
    truth, classes = _draw_two_classes(log_odds, ["class_1", "class_2"])
    columns = {"class": classes, "two_factor_1": first, "two_factor_2": second}
    columns |= {"non_linear_1": x1, "non_linear_2": x2, "non_linear_3": x3, **dict(linear)}
    return pd.DataFrame(columns | ({".truth": truth} if keep_truth else {}))


def sim_regression(
    num_samples: int = 100,
    method: str = "sapp_2014_1",
    std_dev: float | None = None,
    factors: bool = False,
    keep_truth: bool = False,
) -> pd.DataFrame:
    """Simulate a regression problem from the literature.

    {simulation.stream}

    Parameters
    ----------
    {simulation.num_samples}
    method : str, default "sapp_2014_1"
        The simulated system; see Notes.
    std_dev : float, optional
        The standard deviation of the normal errors. The default depends on `method`.
    factors : bool, default False
        Whether the binary predictors of "van_der_laan_2007_1" are factors with the levels "yes" and "no".
    keep_truth : bool, default False
        Whether to add `.truth`, the outcome without its error.

    Returns
    -------
    DataFrame
        The column `outcome` and the predictors, which are named `predictor_*` except in "worley_1987".

    See Also
    --------
    sim_classification, sim_noise

    Notes
    -----
    These are the methods, with the default `std_dev` of each.

    - "sapp_2014_1" (3) has 20 normal predictors with nonlinear effects, steps and interactions.
    - "sapp_2014_2" (5) sums the log magnitudes of 200 normal predictors. As in R, the errors have mean -1.
    - "van_der_laan_2007_1" (1) has interactions of 10 binary predictors.
    - "van_der_laan_2007_2" (4) has squares and products among 20 normal predictors.
    - "hooker_2004" (0.25) is a nonlinear function of 10 uniform predictors.
    - "worley_1987" (0.25) is the flow through a borehole, with 8 predictors and errors on the log scale.

    Examples
    --------
    >>> set_seed(1)
    >>> sim_regression(3).iloc[:, :3].round(2)
       outcome  predictor_01  predictor_02
    0    35.46         -1.88          4.79
    1    15.45          0.55          0.99
    2    19.57         -2.51         -2.46

    """
    system = REGRESSION_SYSTEMS[check_choice("method", method, REGRESSION_SYSTEMS)]
    std_dev = system.std_dev if std_dev is None else check_number("std_dev", std_dev, 0)
    if check_bool("factors", factors) and not system.has_binary_predictors:
        raise ArgumentError(f"`factors=True` needs binary predictors, and the method {method!r} has none.")
    keep_truth = check_bool("keep_truth", keep_truth)
    row_count = _check_row_count(num_samples, system.predictor_count)
    predictors, truth = system.simulate(row_count)
    errors = std_dev * rnorm(row_count) if std_dev else np.zeros(row_count)
    truth_column = {".truth": truth} if keep_truth else {}
    if system.has_multiplicative_error:
        return pd.DataFrame({**truth_column, "outcome": truth * np.exp(errors), **predictors})
    if factors:
        predictors = {name: pd.Categorical.from_codes(1 - x, ["yes", "no"]) for name, x in predictors.items()}
    return pd.DataFrame({"outcome": truth + errors + system.outcome_offset, **predictors, **truth_column})


def sim_noise(
    num_samples: int,
    num_vars: int,
    cov_type: str = "exchangeable",
    outcome: str = "none",
    num_classes: int = 2,
    cov_param: float = 0,
) -> pd.DataFrame:
    """Simulate standard normal predictors that are unrelated to any outcome.

    Bind them to a data set to see how a model copes with irrelevant columns.
    {simulation.stream}
    With three or more correlated columns, only the distribution is R's, because the values depend on the
    eigenvectors that the linear algebra library chooses.

    Parameters
    ----------
    num_samples : int
        The number of rows.
    num_vars : int
        The number of predictors, at most 5,000.
    cov_type : {"exchangeable", "toeplitz"}, default "exchangeable"
        Whether every pair has the correlation `cov_param`, or columns `k` apart have `cov_param ** k`.
    outcome : {"none", "classification", "regression"}, default "none"
        Whether to add a factor `class` with equally likely levels, or a standard normal `outcome`.
    num_classes : int, default 2
        The number of levels of `class`.
    cov_param : float, default 0
        The correlation of adjacent columns.

    Returns
    -------
    DataFrame
        The outcome, if any, and the columns `noise_*`.

    See Also
    --------
    sim_classification, sim_regression

    Examples
    --------
    >>> set_seed(1)
    >>> sim_noise(3, 2, outcome="classification").round(2)
         class  noise_1  noise_2
    0  class_1    -1.60    -0.63
    1  class_1    -0.33     0.18
    2  class_1     0.82    -0.84

    """
    column_count = check_integer("num_vars", num_vars, 1, _MAX_NOISE_COLUMNS)
    row_count = _check_row_count(num_samples, column_count)
    check_choice("cov_type", cov_type, ("exchangeable", "toeplitz"))
    check_choice("outcome", outcome, ("none", "classification", "regression"))
    class_count = check_integer("num_classes", num_classes, 2, 1_000_000)
    lags = abs(np.arange(column_count)[:, None] - np.arange(column_count))
    correlation = float(check_number("cov_param", cov_param, -1, 1))
    noise = _draw_correlated_columns(correlation ** (lags if cov_type == "toeplitz" else lags > 0), row_count)
    result = build_frame_from_blocks(
        [(noise, np.arange(column_count))],
        pd.RangeIndex(row_count),
        make_numbered_labels("noise_", column_count),
    )
    if outcome == "classification":
        levels = make_numbered_labels("class_", class_count)
        result.insert(0, "class", pd.Categorical.from_codes(draw_indices(class_count, row_count), levels))
    elif outcome == "regression":
        result.insert(0, "outcome", rnorm(row_count))
    return result


def _parse_equation(name: str, text: Any) -> SyntaxNode:
    equation = parse_formula(check_string(name, text).strip().removeprefix("~"))
    if unknown_names := [item for item in equation.get_column_names() if item not in ("A", "B", "pi")]:
        raise FormulaError(f"`{name}` may use only the variables A and B, not {format_list(unknown_names)}.")
    return equation


def _simulate_equations(
    num_samples: Any, correlation: Any, **texts: Any
) -> tuple[dict[str, Any], list[np.ndarray]]:
    """Draw the predictors `A` and `B`. Return them, and the value of each of the equations `texts`."""
    equations = {name: _parse_equation(name, text) for name, text in texts.items()}
    row_count, correlation = _check_row_count(num_samples, 6), check_number("correlation", correlation, -1, 1)
    a, b = _draw_correlated_columns([[1, correlation], [correlation, 1]], row_count)
    table, results = Table({"A": Column(a), "B": Column(b)}, np.arange(row_count)), []
    for name, equation in equations.items():
        with np.errstate(all="ignore"):
            results.append(as_numbers(evaluate_variable(SyntaxNode("brackets", args=(equation,)), table, {})))
        if invalid_count := np.count_nonzero(~np.isfinite(results[-1])):
            raise FormulaError(f"`{name}` is not finite in {invalid_count:,} of {row_count:,} rows.")
    return {"A": a, "B": b}, results


def sim_logistic(
    num_samples: int, eqn: str, correlation: float = 0, keep_truth: bool = False
) -> pd.DataFrame:
    """Simulate two classes from an equation in two standard normal predictors.

    {simulation.stream}

    Parameters
    ----------
    num_samples : int
        The number of rows.
    eqn : str
        The log-odds of the class "one" in terms of `A` and `B`, such as "~ 1 + 2 * A - B^2". The tilde is
        optional. It is parsed and never run as code, so it has the functions that formulas have.
    {simulation.correlation}
    keep_truth : bool, default False
        Whether to add `.linear_pred`, the log-odds, and `.truth`, the probability of "one".

    Returns
    -------
    DataFrame
        The columns `A`, `B` and `class`, whose levels are "one" and "two".

    See Also
    --------
    sim_multinomial, sim_classification

    Examples
    --------
    >>> set_seed(1)
    >>> sim_logistic(3, "~ 2 * A - B^2", keep_truth=True).round(2)
          A     B  .linear_pred  .truth class
    0 -1.60 -0.63         -3.58    0.03   two
    1 -0.33  0.18         -0.69    0.33   two
    2  0.82 -0.84          0.94    0.72   two

    """
    keep_truth = check_bool("keep_truth", keep_truth)
    predictors, (log_odds,) = _simulate_equations(num_samples, correlation, eqn=eqn)
    truth, classes = _draw_two_classes(log_odds, ["one", "two"])
    truth_columns = {".linear_pred": log_odds, ".truth": truth} if keep_truth else {}
    return pd.DataFrame({**predictors, **truth_columns, "class": classes})


def _draw_class_codes(probabilities: np.ndarray) -> np.ndarray:
    """Draw a class for each row of `probabilities` as R's `rmultinom` does, by one Bernoulli draw a class."""
    last_code = probabilities.shape[1] - 1
    with np.errstate(invalid="ignore"):
        conditionals = probabilities / np.cumsum(probabilities[:, ::-1], axis=1)[:, ::-1]
    codes = np.empty(len(probabilities), dtype=np.int8)

    def fill_codes(words: np.ndarray, rows: np.ndarray, drawn: np.ndarray) -> tuple[int, int]:
        uniforms, used_word_count = (words / 2**32).tolist(), 0
        batch = rows[: len(words) // last_code].tolist()
        for index, row in enumerate(batch):
            drawn[index] = last_code
            for code, probability in enumerate(row[:last_code]):
                uniform = uniforms[used_word_count]
                used_word_count += 0 < probability < 1
                if uniform < probability if probability > 0.5 else uniform >= 1 - probability:
                    drawn[index] = code
                    break
        return len(batch), used_word_count

    fill_from_words(fill_codes, [conditionals, codes], last_code)
    return codes


def sim_multinomial(
    num_samples: int, eqn_1: str, eqn_2: str, eqn_3: str, correlation: float = 0, keep_truth: bool = False
) -> pd.DataFrame:
    """Simulate three classes from equations in two standard normal predictors.

    The class probabilities are the softmax of the three equations.
    {simulation.stream}

    Parameters
    ----------
    num_samples : int
        The number of rows.
    eqn_1, eqn_2, eqn_3 : str
        The linear predictors of the classes "one", "two" and "three", written as for `sim_logistic`.
    {simulation.correlation}
    keep_truth : bool, default False
        Whether to add the probabilities `.truth_one`, `.truth_two` and `.truth_three`.

    Returns
    -------
    DataFrame
        The columns `A`, `B` and `class`.

    See Also
    --------
    sim_logistic

    Examples
    --------
    >>> set_seed(1)
    >>> sim_multinomial(300, "~ A", "~ B", "~ A * B") >> count("class")
       class    n
    0    one  109
    1    two  102
    2  three   89

    """
    from scipy.special import softmax

    keep_truth, levels = check_bool("keep_truth", keep_truth), ["one", "two", "three"]
    columns, scores = _simulate_equations(num_samples, correlation, eqn_1=eqn_1, eqn_2=eqn_2, eqn_3=eqn_3)
    probabilities = softmax(scores, axis=0)
    columns["class"] = pd.Categorical.from_codes(_draw_class_codes(probabilities.T), levels)
    if keep_truth:
        columns |= {f".truth_{level}": values for level, values in zip(levels, probabilities, strict=True)}
    return pd.DataFrame(columns)
