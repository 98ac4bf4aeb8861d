"""Rules for R's arithmetic, comparison and logical operators."""

import ast
import copy
import functools
import re

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import drop_package
from tidymod.translation.context import Context, add_note
from tidymod.translation.conversions import (
    add_offset,
    convert_to_integer,
    convert_to_iterable,
    convert_to_numbers,
    convert_to_series,
    fill_template,
    is_length,
    parse_template,
    require_eager,
    reshape_value,
)
from tidymod.translation.registry import describe_result, register_rule
from tidymod.translation.rules.plot_composition import combine_plots, is_plot_operand
from tidymod.translation.values import ComposedPlot, RuleMismatchError, Value, make_constant

_ARITHMETIC_OPERATORS = {
    "+": "+",
    "-": "-",
    "*": "*",
    "/": "/",
    "^": "**",
    "%%": "%",
    "%/%": "//",
    "%*%": "@",
}
_COMPARISON_OPERATORS = ("<", "<=", ">", ">=", "==", "!=")
_NUMBER_TEXT = re.compile(r"-?\d+(\.\d+)?|TRUE|FALSE")
_MAX_INTEGER_EXPONENT = 2
_PLOT_OPERATORS = ("+", "/", "|", "&", "*")


def _convert_to_column(value: Value) -> Value:
    """R recycles a vector down the columns of a frame or matrix, and NumPy along its rows."""
    is_vector = value.shape in ("array", "series")
    return reshape_value(value, "np.asarray(x)[:, None]", "matrix") if is_vector else value


def _convert_to_condition(value: Value) -> Value:
    """Python's `&`, `|` and `~` work on the bits of a number."""
    if value.element != "number" or value.shape == "scalar":
        return value
    template = "x.convert_dtypes() != 0" if value.shape == "series" else "x != 0"
    return copy.replace(value, code=fill_template(template, x=value), element="logical")


def align_operands(left: Value, right: Value) -> tuple[Value, Value]:
    """Return operands that combine by position. pandas would align two Series by their indexes."""
    left, right = convert_to_numbers(left), convert_to_numbers(right)
    if left.shape == right.shape == "frame":
        return left, reshape_value(right, "x.to_numpy()", "matrix")
    if {left.shape, right.shape} & {"frame", "matrix"}:
        return _convert_to_column(left), _convert_to_column(right)
    may_have_index = [value.shape == "series" or value.origin is not None for value in (left, right)]
    if all(may_have_index) and (left.origin is None or left.origin != right.origin):
        right = reshape_value(right, "x.to_numpy()" if right.shape == "series" else "np.asarray(x)", "array")
    return left, right


def _convert_logical(value: Value) -> Value:
    """NumPy adds Boolean arrays as `or`, and rejects their difference."""
    is_boolean_vector = value.element == "logical" and value.shape in ("series", "array")
    return value.with_code(fill_template("x * 1", x=value)) if is_boolean_vector else value


def _is_unsafe_exponent(exponent: Value) -> bool:
    """Whether this power of NumPy's integers may overflow or raise."""
    return isinstance(exponent.constant, int) and not 0 <= exponent.constant <= _MAX_INTEGER_EXPONENT


def _may_be_second_plot(context: Context, left: Value, right: Value) -> bool:
    """Whether patchwork's `+` has a variable of unknown type on its right, which may also be a layer."""
    is_unknown_variable = right.shape == "unknown" and isinstance(right.code, ast.Name)
    return left.shape == "plot" and is_unknown_variable and "patchwork" in context.document.attached_packages


def _translate_arithmetic(operator: str, context: Context, x: SyntaxNode, y: SyntaxNode) -> Value:
    left, right = context.translate(x), context.translate(y)
    template = f"x {_ARITHMETIC_OPERATORS[operator]} y"
    if operator == "+" and _may_be_second_plot(context, left, right):
        template = "x | y if hasattr(y, 'draw') else x + y"
        return Value(fill_template(template, x=left, y=right), "plot", python_type=ComposedPlot)
    if operator in _PLOT_OPERATORS and (is_plot_operand(left) or is_plot_operand(right)):
        return combine_plots(operator, left, right)
    if any(drop_package(node).is_call_to("months", "years") for node in (x, y)):
        add_note(context, "a day that the new month lacks becomes its last day, where R gives NA")
    if "date" in (left.element, right.element):
        return _combine_dates(template, left, right)
    left, right = map(_convert_logical, align_operands(left, right))
    if operator == "+" and all(
        value.shape == "series" and value.element == "unknown" for value in (left, right)
    ):
        left = left.with_code(fill_template("x * 1", x=left))  # the columns may be logical
    if operator == "^" and left.shape in ("scalar", "array") and right.shape != "scalar":
        left = left.with_code(fill_template("x * 1.0", x=left))  # NumPy rejects negative powers of integers
        if isinstance(base := Value(left.code.left).constant, int):  # type: ignore[attr-defined]
            left = left.with_code(ast.Constant(float(base)))
    elif operator == "^" and left.shape != "expression" and _is_unsafe_exponent(right):
        right = right.with_code(parse_template(repr(float(right.constant))))
    result = describe_result(fill_template(template, x=left, y=right), "elementwise number", [left, right])
    if operator in ("+", "-") and left.minimum is not None and isinstance(right.constant, int):
        result = copy.replace(result, minimum=left.minimum + right.constant * (1 if operator == "+" else -1))
    is_integer = all(value.python_type is int or isinstance(value.constant, int) for value in (left, right))
    return copy.replace(result, python_type=int) if is_integer and operator not in ("/", "^") else result


def _combine_dates(template: str, left: Value, right: Value) -> Value:
    """R adds a number to a date as days. pandas rejects one whose type the translator does not know."""
    left, right = (
        value.with_code(fill_template("pd.to_timedelta(x, unit='D')", x=value))
        if value.element == "number"
        else value
        for value in align_operands(left, right)
    )
    is_date = template == "x + y" or "number" in (left.element, right.element)
    code = fill_template(template, x=left, y=right)
    return describe_result(code, "elementwise date" if is_date else "elementwise", [left, right])


def _list_literals(value: Value) -> list[object]:
    constant = Value(value.literal or value.code).constant
    return constant if isinstance(constant, list) else [constant]


def _has_letter(value: Value) -> bool:
    return any(isinstance(item, str) and re.search("[A-Za-z]", item) for item in _list_literals(value))


def _convert_for_text(value: Value, other: Value) -> Value:
    """R compares a number with text as text, so that 4 equals "4". pandas finds them unequal."""
    has_number_text = any(
        isinstance(item, str) and _NUMBER_TEXT.fullmatch(item) for item in _list_literals(other)
    )
    if (
        not has_number_text
        or value.element in ("text", "factor")
        or value.shape in ("frame", "matrix", "null")
    ):
        return value
    shape = value.shape if value.shape in ("scalar", "expression", "unknown") else "series"
    source = convert_to_iterable(value) if value.shape == "dict" else value
    return copy.replace(value, code=fill_template("as_character(x)", x=source), shape=shape, element="text")


def _convert_incomplete_list(value: Value) -> Value:
    """Return a Series for a list that may have a missing value, which NumPy would compare as False."""
    return convert_to_series(value) if value.shape == "list" and None in _list_literals(value) else value


def _require_order(value: Value, other: Value) -> Value:
    """Make `<` raise for a text column, which R orders by the locale. An ordered factor is unchanged."""
    if value.shape in ("series", "expression") and value.element == "unknown" and _has_letter(other):
        return value.with_code(fill_template("x.astype('category')", x=value))
    return value


def _build_comparison(operator: str, left: Value, right: Value) -> ast.expr:
    """A column of text or a factor equals a whole number in R if its label does, as "1" equals 1."""
    is_column = left.shape == "series" or (left.shape == "unknown" and left.origin is not None)
    may_be_text = is_column and left.element in ("unknown", "text", "factor")
    if operator not in ("==", "!=") or not may_be_text or type(right.constant) is not int:
        return fill_template(f"x {operator} y", x=left, y=right)
    if left.shape == "series":
        template = "x.isin([y, label])" if operator == "==" else "~x.isin([y, label])"
    else:
        template = "(x == y) | (x == label)" if operator == "==" else "(x != y) & (x != label)"
    return fill_template(template, x=left, y=right, label=make_constant(str(right.constant)))


def _translate_comparison(operator: str, context: Context, x: SyntaxNode, y: SyntaxNode) -> Value:
    left, right = context.translate(x), context.translate(y)
    if operator in ("==", "!="):
        left, right = _convert_for_text(left, right), _convert_for_text(right, left)
    elif "text" in {left.element} & {right.element} and any(map(_has_letter, (left, right))):
        raise RuleMismatchError("has no translation for text, which R orders by the locale")
    else:
        if "text" in (left.element, right.element) and left.constant is None is right.constant:
            add_note(context, "text is ordered by code point, where R uses the locale")
        elif left.shape == right.shape == "series" and left.element == right.element == "unknown":
            add_note(context, "if both columns hold text, it is ordered by code point, not by the locale")
        left, right = _require_order(left, right), _require_order(right, left)
    left, right = align_operands(*map(_convert_incomplete_list, (left, right)))
    result = describe_result(_build_comparison(operator, left, right), "elementwise logical", [left, right])
    if result.shape != "series":
        return result
    if operator not in ("==", "!=") and left.shape == "series" and isinstance(right.constant, int | float):
        return result.with_code(fill_template(f"x.convert_dtypes() {operator} y", x=left, y=right))
    # Outside a verb, pandas makes a comparison with a missing value False.
    columns = [value for value in (left, right) if value.shape != "scalar"]
    template = "pd.isna(x)" if len(columns) == 1 else "pd.isna(x) | pd.isna(y)"
    missing = Value(fill_template(template, x=columns[0], y=columns[-1]))
    return result.with_code(fill_template("x.convert_dtypes().mask(y)", x=result, y=missing))


def _translate_logical(operator: str, context: Context, x: SyntaxNode, y: SyntaxNode) -> Value:
    left, right = context.translate(x), context.translate(y)
    if is_plot_operand(left) or is_plot_operand(right):
        return combine_plots(operator, left, right)
    is_scalar = left.shape == right.shape == "scalar"
    if is_scalar or (len(operator) == 2 and "expression" not in (left.shape, right.shape)):
        template = "x and y" if operator[0] == "&" else "x or y"
        return Value(fill_template(template, x=left, y=right), "scalar", "logical")
    left, right = map(_convert_to_condition, align_operands(left, right))
    return describe_result(
        fill_template(f"x {operator[0]} y", x=left, y=right), "elementwise logical", [left, right]
    )


for _operator in _ARITHMETIC_OPERATORS:
    register_rule(f"{_operator}(x, y)")(functools.partial(_translate_arithmetic, _operator))
for _operator in _COMPARISON_OPERATORS:
    register_rule(f"{_operator}(x, y)")(functools.partial(_translate_comparison, _operator))
for _operator in ("&", "&&", "|", "||"):
    register_rule(f"{_operator}(x, y)")(functools.partial(_translate_logical, _operator))


@register_rule("-(x)")
def translate_negation(context: Context, x: SyntaxNode) -> Value:
    value = _convert_logical(convert_to_numbers(context.translate(x)))
    result = describe_result(fill_template("-x", x=value), "elementwise number", [value])
    return copy.replace(result, is_negative=not value.is_negative)


@register_rule("+(x)")
def translate_plus(context: Context, x: SyntaxNode) -> Value:
    return context.translate(x)


@register_rule("!(x)")
def translate_not(context: Context, x: SyntaxNode) -> Value:
    value = _convert_to_condition(convert_to_numbers(context.translate(x)))
    template = {"scalar": "not x", "unknown": "np.logical_not(x)"}.get(value.shape, "~x")
    return describe_result(fill_template(template, x=value), "elementwise logical", [value])


@register_rule("%in%(x, table)")
def translate_membership(context: Context, x: SyntaxNode, table: SyntaxNode) -> Value:
    value, options = context.translate(x), context.translate(table)
    value, options = _convert_for_text(value, options), _convert_for_text(options, value)
    if options.shape != "expression":
        options = convert_to_iterable(options)
    if options.text == "[None]" and value.shape == "series":
        return describe_result(fill_template("x.isna()", x=value), "elementwise logical", [value])
    if value.shape == "scalar" and options.shape != "expression":
        template = "x in list(y)" if options.shape == "series" else "x in y"
        return Value(fill_template(template, x=value, y=options), "scalar", "logical")
    if value.shape == "scalar":
        return Value(fill_template("y.isin([x]).any()", x=value, y=options), "expression", "logical")
    if value.shape != "expression":
        require_eager(options)
    value = convert_to_series(value)
    return describe_result(fill_template("x.isin(y)", x=value, y=options), "elementwise logical", [value])


def _assert_ascending(context: Context, start: Value, stop: Value) -> None:
    """The author of `1:n` means it to ascend, but R counts down if `n` is 0."""
    is_certain = (
        stop.minimum if stop.minimum is not None else 0 if is_length(stop.code) else -1
    ) >= start.constant
    check = f"assert {Value(fill_template('y >= x', x=start, y=stop)).text}"
    if not is_certain and check not in context.document.prelude:
        context.document.prelude.append(check)


@register_rule(":(first, last)")
def translate_range(context: Context, first: SyntaxNode, last: SyntaxNode) -> Value:
    if any(node.is_call_to("n") for bound in (first, last) for node in bound.iter_nodes()):
        raise RuleMismatchError("has no translation for a range that depends on n()")
    start, stop = context.translate(first), context.translate(last)
    if isinstance(Value(start.literal or start.code).constant, float):
        raise RuleMismatchError("has no translation for a start that is not a whole number")
    start, stop = convert_to_integer(start), convert_to_integer(stop)
    if isinstance(literal := Value(stop.literal or stop.code).constant, int):
        stop = copy.replace(stop, minimum=literal)
    is_constant = isinstance(start.constant, int) and isinstance(stop.constant, int)
    if is_constant and start.constant > stop.constant:
        return Value(fill_template("range(x, y, -1)", x=start, y=add_offset(stop, -1)), "range", "number")
    is_ascending = start.constant in (0, 1) and context.mask is None
    if is_ascending and not is_constant:
        _assert_ascending(context, start, stop)
    if is_constant or is_ascending:
        return Value(fill_template("range(x, y)", x=start, y=add_offset(stop, 1)), "range", "number")
    template = "range(x, y + 1) if x <= y else range(x, y - 1, -1)"
    return Value(fill_template(template, x=start, y=stop), "range", "number")
