"""`nls` and its engine: nonlinear least squares. The model is parsed like a formula, never run as code."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import (
    ArgumentError,
    DataError,
    FormulaError,
    UsageError,
    format_list,
    make_missing_column_error,
    warn,
)
from tidymod.core.validation import (
    check_bool,
    check_number,
    check_numbers,
    check_string,
    drop_none_values,
    make_argument_error,
    make_options_check,
)
from tidymod.data.pandas_interop import check_frame, get_column_indices
from tidymod.data.table import Table
from tidymod.dsl.aliases import Frame
from tidymod.formulas.design import Design
from tidymod.formulas.evaluation import evaluate_node, evaluate_variable
from tidymod.formulas.functions import BasisMatrix, as_numbers
from tidymod.formulas.parser import SyntaxNode, parse_formula
from tidymod.formulas.response import get_variable_name
from tidymod.formulas.terms import Formula
from tidymod.models.aliasing import drop_zero_weight_rows
from tidymod.models.checks import (
    check_iteration_limit,
    check_non_negative,
    check_open_fraction,
    check_positive,
    make_choice_check,
)
from tidymod.models.coefficients import compute_critical_value
from tidymod.models.engine import TrainedModel, register_engine
from tidymod.models.fitting import CaseWeights, fit_formula
from tidymod.models.likelihood import LikelihoodEngine
from tidymod.models.model_fit import ModelFit
from tidymod.models.reports import get_training_design
from tidymod.models.spec import ModelSpec
from tidymod.solvers.families import gaussian
from tidymod.solvers.nonlinear import (
    LeastSquaresProblem,
    NonlinearControl,
    find_profile_bound,
    solve_bounded,
    solve_gauss_newton,
)

type Bounds = float | Sequence[float] | Mapping[str, float] | None


class NlsFit(NamedTuple):
    expression: SyntaxNode
    function_state: dict[str, Any]  # of functions such as mean(), at the estimates
    names: tuple[str, ...]
    coefficients: np.ndarray
    covariance: np.ndarray
    deviance: float
    log_likelihood: float
    row_count: int
    iteration_count: int
    tolerance: float
    converged: bool

    @property
    def residual_df(self) -> int:
        return self.row_count - len(self.names)

    @property
    def sigma(self) -> float:
        return math.sqrt(self.deviance / self.residual_df)


def _check_start(name: str, value: Any) -> dict[str, float]:
    if not isinstance(value, Mapping | pd.Series) or not len(value):
        raise make_argument_error(name, 'a dict of starting values, such as {"k": 1}', value)
    return {
        check_string(name, key): check_number(f"{name}[{key!r}]", item, inclusive=False)
        for key, item in value.items()
    }


def _check_bounds(name: str, value: Any) -> Any:
    if isinstance(value, Mapping):
        return {check_string(name, key): check_number(name, item) for key, item in value.items()}
    return check_numbers(name, value)


def _expand_bounds(name: str, bounds: Any, start: Mapping[str, float], default: float) -> np.ndarray:
    """Return one bound for each parameter."""
    if isinstance(bounds, Mapping):
        if unknown_names := bounds.keys() - start.keys():
            raise ArgumentError(f"`{name}` names {format_list(sorted(unknown_names))}, which `start` lacks.")
        return np.array([bounds.get(key, default) for key in start])
    if bounds is not None and len(bounds) not in (1, len(start)):
        raise ArgumentError(f"`{name}` needs 1 or {len(start)} values, not {len(bounds)}.")
    return np.broadcast_to(default if bounds is None else bounds, len(start))


def _substitute_parameters(node: SyntaxNode, values: Mapping[str, float]) -> SyntaxNode:
    if node.kind == "name" and node.value in values:
        return SyntaxNode("constant", values[node.value])
    if not node.args:
        return node
    args = tuple([_substitute_parameters(argument, values) for argument in node.args])
    return SyntaxNode(node.kind, node.value, args, node.keywords)


def _get_columns(design: Design) -> Table:
    """Return the predictors by their own names, which the design quotes if they are not syntactic."""
    terms = design.layout.parts[0].terms
    names = (
        term if isinstance(term, str) else get_variable_name(term.variables[0].variable) for term in terms
    )
    return Table(dict(zip(names, design.columns.values(), strict=False)), design.row_indices)


def _evaluate_model(
    expression: SyntaxNode,
    names: Sequence[str],
    parameters: np.ndarray,
    columns: Table,
    function_state: dict[str, Any],
) -> np.ndarray:
    node = _substitute_parameters(expression, dict(zip(names, parameters.tolist(), strict=True)))
    value = evaluate_variable(node, columns, function_state)
    if isinstance(value, BasisMatrix):
        raise FormulaError(f"`{expression}` must give one number for each row, not several columns.")
    return as_numbers(value)


def _make_problem(expression: SyntaxNode, names: Sequence[str], design: Design) -> LeastSquaresProblem:
    """Return the weighted outcome and model. `expression` is already validated."""
    roots, columns = np.sqrt(design.row_weights), _get_columns(design)
    variables: dict[str, Any] = {
        name: columns[name] for name in expression.get_column_names() if name in columns
    }

    def compute_fitted(parameters: np.ndarray) -> np.ndarray:
        values = variables | dict(zip(names, parameters.tolist(), strict=True))
        return roots * as_numbers(evaluate_node(expression, values, {}))

    return LeastSquaresProblem(roots * design.y, compute_fitted)


@register_engine
class Nls(LikelihoodEngine):
    model, name = "linear_reg", "nls"
    call = "tidymod.solvers.nonlinear.solve_gauss_newton"
    indicators = "none"
    statistic_name = "t"
    keeps_training_data = True
    checks = {
        "expression": check_string,
        "start": _check_start,
        "algorithm": make_choice_check("default", "port"),
        "lower": _check_bounds,
        "upper": _check_bounds,
        "control": make_options_check(
            maxiter=check_iteration_limit,
            tol=check_positive,
            minFactor=check_open_fraction,
            warnOnly=check_bool,
            scaleOffset=check_non_negative,
        ),
    }

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        is_bounded = arguments.get("algorithm") == "port"
        if not is_bounded and arguments.keys() & {"lower", "upper"}:
            raise ArgumentError('`lower` and `upper` need algorithm="port".')
        if is_bounded and (unused_names := arguments.get("control", {}).keys() - {"maxiter", "warnOnly"}):
            raise ArgumentError(f'algorithm="port" does not use `{min(unused_names)}` of `control`.')

    def fit(
        self,
        design: Design,
        expression: str | None = None,
        start: Mapping[str, float] | None = None,
        control: Mapping[str, Any] | None = None,
        algorithm: str = "default",
        lower: Bounds = None,
        upper: Bounds = None,
    ) -> NlsFit:
        if expression is None or start is None:
            raise ArgumentError(
                'The nls engine needs `expression`, such as "k / x + b", and `start`. See nls().'
            )
        design, tree, names = drop_zero_weight_rows(design), parse_formula(expression), tuple(start)
        if unused_names := [name for name in names if name not in tree.get_column_names()]:
            raise ArgumentError(f"`start` has {format_list(unused_names)}, which `{tree}` does not use.")
        if len(design) <= len(names):
            raise DataError(
                f"The model needs more rows than its {len(names)} parameters, but has {len(design)}."
            )
        options, initial = NonlinearControl(**(control or {})), np.array(list(start.values()), dtype=float)
        columns = _get_columns(design)
        _evaluate_model(tree, names, initial, columns, {})  # raises if the expression is invalid
        problem = _make_problem(tree, names, design)
        if algorithm == "port":
            bounds = (
                _expand_bounds("lower", lower, start, -np.inf),
                _expand_bounds("upper", upper, start, np.inf),
            )
            if not ((bounds[0] <= initial) & (initial <= bounds[1]) & (bounds[0] < bounds[1])).all():
                raise ArgumentError("`lower` must be below `upper`, and `start` must be between them.")
            solution = solve_bounded(problem, initial, bounds, options)
        else:
            solution = solve_gauss_newton(problem, initial, options)
        if solution.failure:
            message = f"The nls fit did not converge: {solution.failure}. Try other values in `start`."
            if not options.warnOnly:
                raise DataError(message)
            warn(message)
        function_state: dict[str, Any] = {}
        means = _evaluate_model(tree, names, solution.parameters, columns, function_state)
        inverse, deviance = np.linalg.inv(solution.factor), solution.residual_squares
        return NlsFit(
            tree,
            function_state,
            names,
            solution.parameters,
            inverse @ inverse.T * deviance / (len(design) - len(names)),
            deviance,
            float(gaussian().compute_log_likelihood(design.y, design.row_weights, means, deviance)),
            len(design),
            solution.iteration_count,
            solution.tolerance,
            not solution.failure,
        )

    def predict_numeric(self, state: NlsFit, design: Design) -> np.ndarray:
        columns = _get_columns(design)
        return np.array(
            _evaluate_model(state.expression, state.names, state.coefficients, columns, state.function_state)
        )

    def augment(self, model: TrainedModel, design: Design) -> dict[str, np.ndarray]:
        columns = {".fitted": self.predict_numeric(model.state, design)}
        if hasattr(design, "y"):
            columns[".resid"] = design.y - columns[".fitted"]
        return columns

    def get_term_names(self, model: TrainedModel) -> list[str]:
        return list(model.state.names)

    def tabulate_coefficients(self, model: TrainedModel, **options: Any) -> pd.DataFrame:
        return super().tabulate_coefficients(model, df=model.state.residual_df, **options)

    def tidy(self, model: TrainedModel, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        bounds = self._compute_profile_intervals(model, conf_level) if conf_int else None
        return self.tabulate_coefficients(model, conf_int=conf_int, bounds=bounds)

    def _compute_profile_intervals(self, model: TrainedModel, level: float) -> np.ndarray:
        state: NlsFit = model.state
        if model.arguments.keys() & {"lower", "upper"}:
            raise ArgumentError("A fit with `lower` or `upper` has no profile intervals.")
        design = drop_zero_weight_rows(get_training_design(model, "A profile interval"))
        problem = _make_problem(state.expression, state.names, design)
        cutoff = compute_critical_value(level, state.residual_df)
        max_squares, bounds = state.deviance + (cutoff * state.sigma) ** 2, []
        with np.errstate(all="ignore"):
            for index, covariances in enumerate(state.covariance):
                direction = cutoff * covariances / np.sqrt(covariances[index])
                bounds.append(
                    [
                        find_profile_bound(problem, state.coefficients, index, sign * direction, max_squares)
                        for sign in (-1, 1)
                    ]
                )
        return np.array(bounds)

    def importance(self, model: TrainedModel) -> dict[str, float]:
        raise UsageError(
            "The parameters of an nls fit do not correspond to its predictors. Use permutation importance."
        )

    def log_likelihood(self, model: TrainedModel) -> tuple[float, int, int]:
        return model.state.log_likelihood, len(model.state.names) + 1, model.state.row_count

    def glance(self, model: TrainedModel) -> pd.DataFrame:
        state: NlsFit = model.state
        row = {
            "sigma": state.sigma,
            "isConv": state.converged,
            "finTol": state.tolerance,
            **self.compute_information_criteria(model),
            "deviance": state.deviance,
            "df.residual": state.residual_df,
            "nobs": state.row_count,
        }
        return pd.DataFrame([row])

    def format_summary_lines(self, model: TrainedModel) -> list[str]:
        state: NlsFit = model.state
        return [
            f"Model: {model.outcome.name} ~ {state.expression}",
            f"Residual standard error: {state.sigma:.4g} on {state.residual_df} degrees of freedom",
            f"Number of iterations{' to convergence' if state.converged else ''}: {state.iteration_count}",
        ]


def nls(
    formula: str,
    data: Frame,
    start: Mapping[str, float] | None = None,
    control: Mapping[str, Any] | None = None,
    algorithm: str = "default",
    *,
    weights: CaseWeights = None,
    lower: Bounds = None,
    upper: Bounds = None,
) -> ModelFit:
    """Fit a nonlinear model by least squares.

    The right-hand side of `formula` is arithmetic on columns and parameters, so `*` and `^` multiply and
    raise to a power. Gauss-Newton steps improve the parameters from `start`, and poor starting values can
    make them fail. Rows with a missing value are omitted, with a warning.

    Parameters
    ----------
    formula : str
        The model, such as "mpg ~ k / wt + b". It is parsed and never run as code, so it has the functions
        of other formulas.
    data : DataFrame
        The training rows.
    start : dict or None, default {default}
        The starting value of each parameter. With None, each name that is not a column is a parameter that
        starts at 1, with a warning.
    control : dict or None, default {default}
        The keys are `maxiter=50`; `tol=1e-5`, for the size of the next step relative to the residuals;
        `minFactor=1/1024`, the smallest fraction of a step to try; `scaleOffset=0`, which is added to the
        residual scale in that test; and `warnOnly=False`, which makes a failure to converge a warning.
    algorithm : {"default", "port"}, default {default}
        Gauss-Newton, or a trust-region method that allows bounds.
    {models.weights}
    lower, upper : float, list, dict or None, default None
        The bounds of the parameters, for `algorithm="port"`.

    Returns
    -------
    ModelFit
        The fitted model, for `summary`, `tidy`, `glance`, `augment` and `predict`.

    See Also
    --------
    lm, gen_additive_mod

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> fitted = nls("mpg ~ k / wt + b", cars, start={"k": 1, "b": 0})
    >>> tidy(fitted)[["term", "estimate", "std.error"]].round(3)
      term  estimate  std.error
    0    k    45.829      4.249
    1    b     4.386      1.536

    """
    parsed, frame = Formula.from_text(formula), check_frame(data)
    column_names, names = list(get_column_indices(frame)), parsed.right.get_column_names()
    if start is None:
        start = dict.fromkeys((name for name in names if name not in (*column_names, "pi")), 1.0)
        if start:
            warn(f"There is no `start`, so the parameters {format_list(start)} start at 1.")
    start = _check_start("start", start)
    predictors = [name for name in names if name not in start and (name != "pi" or name in column_names)]
    if missing_names := [name for name in predictors if name not in column_names]:
        raise make_missing_column_error(missing_names[0], [*column_names, *start])
    arguments = {"start": start, "control": control, "algorithm": algorithm, "lower": lower, "upper": upper}
    spec = ModelSpec(
        "linear_reg",
        "regression",
        "nls",
        {},
        {"expression": str(parsed.right)} | drop_none_values(arguments),
    )
    terms = " + ".join(str(SyntaxNode("name", name)) for name in predictors)
    return fit_formula(spec.validate_arguments(), f"{parsed.response} ~ {terms or 1}", frame, weights)
