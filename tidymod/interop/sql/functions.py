"""NumPy's functions on terms. Outside its domain, each gives NumPy's value instead of a database error."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce

from tidymod.interop.sql.terms import (
    LITERAL,
    Operand,
    Term,
    add_terms,
    apply_template,
    choose,
    compare,
    find_greatest,
    make_condition,
    make_missing_condition,
    select_case,
    to_logical,
    to_term,
)

EPSILON = 2.0**-52
_MAX_LOG_ODDS = 300  # smaller probabilities would underflow in products, for which PostgreSQL raises
# In this template and that of `exp`, the limits 709.78 and -744 keep the result within the range of a double.
_POWER_TEMPLATE = (
    "CASE WHEN {1} = 0 OR {0} = 1 THEN {2} "
    "WHEN {0} = 0 THEN CASE WHEN {1} < 0 THEN {inf} WHEN {1} > 0 THEN 0 END "
    "WHEN {0} < 0 AND {1} <> FLOOR({1}) THEN CASE WHEN {0} = -{inf} THEN POWER({inf}, {1}) END "
    "WHEN {1} * LN(ABS({0})) > 709.78 THEN POWER(SIGN({0}), {1}) * {inf} "
    "WHEN {1} * LN(ABS({0})) < -744 THEN 0 ELSE POWER({0}, {1}) END"
)


def _wrap_template(template: str) -> Callable[..., Term]:
    return partial(apply_template, template)


def _wrap_logarithm(name: str) -> Callable[..., Term]:
    return _wrap_template(f"CASE WHEN {{0}} > 0 THEN {name}({{0}}) WHEN {{0}} = 0 THEN -{{inf}} END")


def _wrap_trigonometric(name: str) -> Callable[..., Term]:
    return _wrap_template(f"CASE WHEN ABS({{0}}) < {{inf}} THEN {name}({{0}}) END")


log, log10 = map(_wrap_logarithm, ("LN", "LOG10"))
sin, cos, tan = map(_wrap_trigonometric, ("SIN", "COS", "TAN"))
absolute, floor, arctan, tanh = (
    _wrap_template(f"{name}({{0}})") for name in ("ABS", "FLOOR", "ATAN", "TANH")
)
sign = _wrap_template("CAST(SIGN({0}) AS DOUBLE PRECISION)")
sqrt = _wrap_template("CASE WHEN {0} >= 0 THEN SQRT({0}) END")
exp = _wrap_template("CASE WHEN {0} > 709.78 THEN {inf} WHEN {0} < -744 THEN 0 ELSE EXP({0}) END")
maximum = _wrap_template("CASE WHEN {0} >= {1} THEN {0} WHEN {0} < {1} THEN {1} END")
minimum = _wrap_template("CASE WHEN {0} <= {1} THEN {0} WHEN {0} > {1} THEN {1} END")
clip = _wrap_template("CASE WHEN {0} < {1} THEN {1} WHEN {0} > {2} THEN {2} ELSE {0} END")


def power(x: Term, exponent: Operand) -> Term:
    exponent = to_term(exponent)
    if exponent.template == LITERAL and exponent.value in (1, 2):
        return x if exponent.value == 1 else x * x
    if exponent.template == LITERAL and exponent.value == 0.5:
        return sqrt(x)
    return apply_template(_POWER_TEMPLATE, x, exponent, 1)


def log_with_base(x: Term, base: float) -> Term:
    if base == 10:
        return log10(x)
    if base != 2:
        return log(x) / math.log(base)
    # PostgreSQL has no binary logarithm of doubles, and a quotient is inexact at some powers of 2.
    quotient = log(x) / math.log(2)
    nearest = floor(quotient + 0.5)
    return select_case([(make_condition(power(to_term(2), nearest), "=", x), nearest)], quotient)


def truncate(x: Term) -> Term:
    return sign(x) * floor(absolute(x))


def round_half_even(x: Term, digits: int = 0) -> Term:
    factor = 10.0 ** abs(digits)
    scaled = x * factor if digits >= 0 else x / factor
    is_tie = make_condition(scaled - floor(scaled), "=", 0.5)
    rounded = select_case([(is_tie, 2 * floor(scaled / 2 + 0.5))], floor(scaled + 0.5))
    return rounded / factor if digits >= 0 else rounded * factor


def divide_with_remainder(x: Term, divisor: Term) -> tuple[Term, Term]:
    """Return `divmod`, for which 1 // 0.1 is 9. The divisor is split so that its products are exact."""
    quotient, spread = floor(x / divisor), divisor * (2.0**27 + 1)
    high_part = spread - (spread - divisor)
    remainder = x - quotient * high_part - quotient * (divisor - high_part)
    excess = select_case([(make_condition(remainder * sign(divisor), "<", 0), 1)], 0)
    return quotient - excess, remainder + excess * divisor


def inverse_logit(x: Term) -> Term:
    return 1 / (1 + exp(clip(-x, -_MAX_LOG_ODDS, _MAX_LOG_ODDS)))


def normal_cdf(x: Term) -> Term:
    """The Fourier series of the normal distribution function, which SQLite and PostgreSQL 15 lack."""
    limit = 9  # the tail beyond it is below 1e-18
    angle = clip(x, -limit, limit) * (math.pi / limit)
    waves = (sin(angle * n) * (math.exp(-((n * math.pi / limit) ** 2) / 2) / n) for n in range(1, 27))
    return add_terms([angle / 2, *waves]) / math.pi + 0.5


def divide_by_sum(terms: Sequence[Term]) -> list[Term]:
    total = add_terms(terms)
    return [term / total for term in terms]


def softmax(scores: Sequence[Term]) -> list[Term]:
    largest = find_greatest(scores)
    return divide_by_sum([exp(maximum(score - largest, -_MAX_LOG_ODDS)) for score in scores])


def find_most_probable(probabilities: Sequence[Term]) -> Term:
    """Return the index of the first maximum."""
    largest = find_greatest(probabilities)
    return select_case((make_condition(term, "=", largest), i) for i, term in enumerate(probabilities))


def is_missing(x: Term) -> Term:
    return to_logical(make_missing_condition(x))


def negate(x: Term) -> Term:
    return compare(x, "=", 0)


def _combine_logicals(keyword: str, left: Term, right: Term) -> Term:
    return to_logical(apply_template(f"({{0}} <> 0 {keyword} {{1}} <> 0)", left, right, kind="condition"))


# The functions of numbers, by their names in NumPy.
NUMPY_FUNCTIONS: dict[str, Callable[..., Term]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negative": operator.neg,
    "positive": lambda x: x,
    "power": power,
    "square": lambda x: x * x,
    "floor_divide": lambda x, divisor: divide_with_remainder(x, divisor)[0],
    "remainder": lambda x, divisor: divide_with_remainder(x, divisor)[1],
    "log": log,
    "log10": log10,
    "log2": lambda x: log_with_base(x, 2),
    "log1p": lambda x: log(x + 1),
    "exp": exp,
    "expm1": lambda x: exp(x) - 1,
    "sqrt": sqrt,
    "absolute": absolute,
    "sign": sign,
    "floor": floor,
    "ceil": lambda x: -floor(-x),
    "trunc": truncate,
    "sin": sin,
    "cos": cos,
    "tan": tan,
    "arctan": arctan,
    "tanh": tanh,
    "sinh": lambda x: (exp(x) - exp(-x)) / 2,
    "cosh": lambda x: (exp(x) + exp(-x)) / 2,
    "arcsinh": _wrap_template("ASINH({0})"),
    "arccosh": _wrap_template("CASE WHEN {0} >= 1 THEN ACOSH({0}) END"),
    "arctanh": lambda x: (log(1 + x) - log(1 - x)) / 2,
    "maximum": lambda *terms: reduce(maximum, terms),
    "minimum": lambda *terms: reduce(minimum, terms),
    "logical_and": partial(_combine_logicals, "AND"),
    "logical_or": partial(_combine_logicals, "OR"),
    "logical_not": negate,
    "logical_xor": lambda left, right: choose(left, negate(right), compare(right, "<>", 0)),
    "isnan": is_missing,
}
