"""Rules for base R's mathematical functions, distributions and random draws."""

import copy
import functools

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument
from tidymod.translation.context import Context
from tidymod.translation.conversions import (
    convert_to_integer,
    convert_to_iterable,
    convert_to_numbers,
    register_conversion,
    require_eager,
    reshape_value,
)
from tidymod.translation.registry import register_rewrites, register_rule, register_templates
from tidymod.translation.rules.base_summaries import apply_template, get_flag
from tidymod.translation.rules.operators import align_operands
from tidymod.translation.values import RuleMismatchError, Value, make_call

_SAME_NAMES = (
    "log10", "log2", "log1p", "exp", "expm1", "sqrt", "abs", "floor", "trunc", "sign", "sin", "cos", "tan",
    "sinh", "cosh", "tanh", "asin", "acos", "atan", "asinh", "acosh", "atanh",
)  # fmt: skip
_UNARY_FUNCTIONS = {
    **{name: f"np.{name}" for name in _SAME_NAMES},
    "log": "np.log", "ceiling": "np.ceil", "round": "np.round", "gamma": "special.gamma",
    "lgamma": "special.gammaln", "plogis": "special.expit", "qlogis": "special.logit",
}  # fmt: skip
# R's name, its parameters, SciPy's name, and SciPy's arguments.
_DISTRIBUTIONS = (
    ("norm", "mean = 0, sd = 1", "norm", "SCIPY_INPUT(mean), SCIPY_INPUT(sd)"),
    ("t", "df", "t", "SCIPY_INPUT(df)"),
    ("chisq", "df", "chi2", "SCIPY_INPUT(df)"),
    ("f", "df1, df2", "f", "SCIPY_INPUT(df1), SCIPY_INPUT(df2)"),
    ("beta", "shape1, shape2", "beta", "SCIPY_INPUT(shape1), SCIPY_INPUT(shape2)"),
    ("unif", "min = 0, max = 1", "uniform", "SCIPY_INPUT(min), SCIPY_INPUT(max) - SCIPY_INPUT(min)"),
    ("exp", "rate = 1", "expon", "scale=1 / SCIPY_INPUT(rate)"),
    ("gamma", "shape, rate = 1", "gamma", "SCIPY_INPUT(shape), scale=1 / SCIPY_INPUT(rate)"),
    ("gamma", "shape, scale", "gamma", "SCIPY_INPUT(shape), scale=SCIPY_INPUT(scale)"),
    ("lnorm", "meanlog = 0, sdlog = 1", "lognorm", "SCIPY_INPUT(sdlog), scale=np.exp(SCIPY_INPUT(meanlog))"),
    ("weibull", "shape, scale = 1", "weibull_min", "SCIPY_INPUT(shape), scale=SCIPY_INPUT(scale)"),
    ("logis", "location = 0, scale = 1", "logistic", "SCIPY_INPUT(location), SCIPY_INPUT(scale)"),
    ("pois", "lambda", "poisson", "SCIPY_INPUT(lambda_)"),
    ("geom", "prob", "nbinom", "1, SCIPY_INPUT(prob)"),
    ("nbinom", "size, prob", "nbinom", "SCIPY_INPUT(size), SCIPY_INPUT(prob)"),
    ("binom", "size, prob", "binom", "SCIPY_INPUT(size), SCIPY_INPUT(prob)"),
)


@register_conversion("SCIPY_INPUT")
def convert_to_scipy_input(value: Value) -> Value:
    """SciPy cannot defer a call, and returns an array for a Series."""
    value = require_eager(convert_to_numbers(value))
    return reshape_value(value, "x.to_numpy(float)", "array") if value.shape == "series" else value


def _register_distribution(name: str, parameters: str, scipy_name: str, arguments: str) -> None:
    density = "pmf" if name in ("binom", "pois", "geom", "nbinom") else "pdf"
    for prefix, first, option, method in (
        ("d", "x", "log = FALSE", density),
        ("d", "x", "log = TRUE", f"log{density}"),
        ("p", "q", "lower.tail = TRUE", "cdf"),
        ("p", "q", "lower.tail = FALSE", "sf"),
        ("q", "p", "lower.tail = TRUE", "ppf"),
        ("q", "p", "lower.tail = FALSE", "isf"),
    ):
        template = f"stats.{scipy_name}.{method}(SCIPY_INPUT({first}), {arguments})"
        register_templates(
            [(f"{prefix}{name}({first}, {parameters}, {option})", template, "elementwise number")]
        )


register_templates([
    *((f"{name}(x)", f"{function}(NUMBERS(x))", "elementwise number")
      for name, function in _UNARY_FUNCTIONS.items()),
    ("log(x, base = 10)", "np.log10(NUMBERS(x))", "elementwise number"),
    ("log(x, base = 2)", "np.log2(NUMBERS(x))", "elementwise number"),
    ("round(x, digits = 0)", "np.round(NUMBERS(x))", "elementwise number"),
    ("round(x, digits)", "round_decimal(NUMBERS(x), INTEGER(digits))", "elementwise number"),
    ("signif(x, digits = 6)", "float(format(IS_SCALAR(x), f'.{INTEGER(digits)}g'))", "scalar number"),
    ("signif(x, digits = 6)",
     "EAGER(SERIES(x)).map(lambda number: float(f'{number:.{INTEGER(digits)}g}'), na_action='ignore')",
     "series number"),
    ("factorial(x)", "special.gamma(NUMBERS(x) + 1)", "elementwise number"),
    ("choose(n, k)", "special.binom(SCIPY_INPUT(n), SCIPY_INPUT(k))", "elementwise number"),
])  # fmt: skip

for _distribution in _DISTRIBUTIONS:
    _register_distribution(*_distribution)

register_rewrites([
    ("log(x, base)", "log(x) / log(base)"),
    ("sample.int(n, size = n, replace = FALSE)", "sample(n, size, replace = replace)"),
])  # fmt: skip


def _combine_elements(function: str, context: Context, dots: list[Argument]) -> Value:
    if not dots:
        raise RuleMismatchError("has no translation without arguments")
    result, *others = (convert_to_numbers(context.translate(node)) for _keyword, node in dots)
    for other in others:
        left, right = align_operands(result, other)
        result = apply_template(f"np.{function}(x, y)", "elementwise number", x=left, y=right)
    return result


def _translate_extreme(name: str, context: Context, dots: list[Argument], na_rm: SyntaxNode) -> Value:
    return _combine_elements(f"f{name}" if get_flag(context, na_rm) else f"{name}imum", context, dots)


for _name in ("min", "max"):
    register_rule(f"p{_name}(..., na.rm = FALSE)")(functools.partial(_translate_extreme, _name))


@register_rule("atan2(y, x)")
def translate_angle(context: Context, y: SyntaxNode, x: SyntaxNode) -> Value:
    return _combine_elements("atan2", context, [Argument("", y), Argument("", x)])


def _require_draw_per_group(context: Context, is_deferred: bool) -> None:
    """A verb draws in column order and again for each group, which a function of the frame reproduces."""
    if context.mask is not None and context.mask.frame is None and not is_deferred:
        raise TranslationError("a random draw cannot be combined with a verb's helper")


@register_rule("sample(x, size = NULL, replace = FALSE, prob = NULL)")
def translate_sample(context: Context, x: SyntaxNode, **options: SyntaxNode) -> Value:
    population = context.translate(x)
    if population.shape not in ("scalar", "unknown", "expression"):
        population = convert_to_iterable(population)
    values = {name: context.translate(node) for name, node in options.items()}
    values = {name: value for name, value in values.items() if value.text not in ("None", "False")}
    if "size" in values and values["size"].shape != "expression":
        values["size"] = convert_to_integer(values["size"])
    is_deferred = any(value.shape == "expression" for value in (population, *values.values()))
    _require_draw_per_group(context, is_deferred)
    code = make_call("sample", population, **values)
    result = Value(code, "expression" if is_deferred else "array", population.element)
    return copy.replace(result, item=population.item)


def _translate_draw(name: str, context: Context, **nodes: SyntaxNode) -> Value:
    values = {parameter: context.translate(node) for parameter, node in nodes.items() if node.value != "NULL"}
    count = values.pop("n")
    is_deferred = any(value.shape == "expression" for value in (count, *values.values()))
    _require_draw_per_group(context, is_deferred)
    count = count if count.shape == "expression" else convert_to_integer(count)
    return Value(make_call(name, count, **values), "expression" if is_deferred else "array", "number")


for _signature in (
    "rnorm(n, mean = NULL, sd = NULL)",
    "runif(n, min = NULL, max = NULL)",
    "rbinom(n, size, prob)",
):
    register_rule(_signature)(functools.partial(_translate_draw, _signature.partition("(")[0]))
