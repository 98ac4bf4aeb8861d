"""Rules that format numbers as text, for base R's `format`, `formatC` and `sprintf`, and for scales."""

import ast
import re

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, make_call_node
from tidymod.translation.context import Context, add_note, wrap_value
from tidymod.translation.conversions import (
    convert_to_frame,
    convert_to_numbers,
    convert_to_series,
    fill_template,
    require_eager,
)
from tidymod.translation.registry import describe_result, register_rule
from tidymod.translation.rules.plot_options import NULL, read_constant
from tidymod.translation.values import RuleMismatchError, Value, make_call, make_constant

_DECIMALS_BY_ACCURACY = {10**-decimals: decimals for decimals in range(7)}
# The defaults of `scale`, `prefix`, `suffix` and `big.mark`.
_LABEL_DEFAULTS = {
    "percent": "scale = 100, prefix = '', suffix = '%', big.mark = ' '",
    "comma": "scale = 1, prefix = '', suffix = '', big.mark = ','",
    "number": "scale = 1, prefix = '', suffix = '', big.mark = ' '",
    "dollar": "scale = 1, prefix = '$', suffix = '', big.mark = ','",
}
_SPRINTF_FIELD = re.compile(r"(%[-+ 0#]*\d*(?:\.\d+)?.?)", re.DOTALL)


def _format_elements(label: Value, numbers: Value) -> Value:
    """Apply `label`, which formats one `number`, to each element. A missing value stays missing."""
    column = convert_to_series(numbers)
    code = fill_template("x.map(lambda number: y, na_action='ignore').astype('str')", x=column, y=label)
    return describe_result(code, "elementwise text", [column])


def _get_element(numbers: Value) -> Value:
    return numbers if numbers.shape == "scalar" else Value(ast.Name("number"))


def _apply_label(label: ast.expr, numbers: Value) -> Value:
    text = Value(label, "scalar", "text")
    return text if numbers.shape == "scalar" else _format_elements(text, numbers)


def _make_field(number: Value, decimals: int, big_mark: str, notation: str = "f") -> ast.expr:
    format_spec = f"{',' if big_mark else ''}.{decimals}{notation}"
    field = ast.JoinedStr([ast.FormattedValue(number.code, -1, ast.JoinedStr([ast.Constant(format_spec)]))])
    if big_mark in ("", ","):
        return field
    return fill_template("x.replace(',', y)", x=Value(field), y=make_constant(big_mark))


def _translate_automatic_label(context: Context, numbers: Value, options: dict[str, Value]) -> Value:
    add_note(context, "without `accuracy`, the number of decimals may be different")
    label = Value(
        ast.Call(fill_template("mizani.labels.label_number"), [], make_call("f", **options).keywords)
    )
    if numbers.shape == "scalar":
        return Value(fill_template("f([x])[0]", f=label, x=numbers), "scalar", "text")
    column = require_eager(convert_to_series(numbers))
    code = fill_template("pd.Series(f(x.fillna(x.max())), x.index).mask(x.isna())", f=label, x=column)
    return describe_result(code, "elementwise text", [column])


def _translate_label(
    context: Context, x: SyntaxNode, accuracy: SyntaxNode, decimals: SyntaxNode, **nodes: SyntaxNode
) -> Value:
    """`decimals` is not a parameter in R. The rules for gt pass it in place of `accuracy`."""
    options = {name: read_constant(context, node, name) for name, node in nodes.items()}
    if not all(isinstance(value, int | float if name == "scale" else str) for name, value in options.items()):
        raise RuleMismatchError("has a translation only for a number as `scale`, and text as other options")
    numbers, step = context.translate(x), read_constant(context, accuracy, "accuracy")
    decimal_count = (
        read_constant(context, decimals, "decimals") if step is None else _DECIMALS_BY_ACCURACY.get(step)
    )
    if step is None and decimal_count is None:
        if numbers.shape != "scalar" or options["prefix"]:
            values = {name: make_constant(value) for name, value in options.items() if value not in ("", 1)}
            return _translate_automatic_label(context, numbers, values)
        decimal_count = 0
    if decimal_count is None:
        raise RuleMismatchError("has a translation only for an `accuracy` such as 1, 0.1 or 0.01")
    number = _get_element(numbers)
    if options["scale"] != 1:
        number = Value(fill_template("x * y", x=number, y=make_constant(options["scale"])))
    field = _make_field(number, decimal_count, options["big_mark"])
    parts = field.values if isinstance(field, ast.JoinedStr) else [ast.FormattedValue(field, -1)]
    label: ast.expr = ast.JoinedStr(
        [ast.Constant(options["prefix"]), *parts, ast.Constant(options["suffix"])]
    )
    if prefix := options["prefix"]:  # the sign goes first
        texts = {"y": make_constant(f"{prefix}-"), "z": make_constant(f"-{prefix}")}
        label = fill_template("x.replace(y, z)", texts, x=Value(label))
    return _apply_label(label, numbers)


for _name, _defaults in _LABEL_DEFAULTS.items():
    register_rule(f"{_name}(x, accuracy = NULL, {_defaults}, decimals = NULL)")(_translate_label)


@register_rule(
    "format(x, trim = NULL, digits = NULL, nsmall = NULL, scientific = NULL, big.mark = NULL)",
    "prettyNum(x, big.mark = NULL, digits = NULL, scientific = NULL)",
)
def translate_number_format(context: Context, x: SyntaxNode, **nodes: SyntaxNode) -> Value:
    value = context.translate(x)
    options = {name: context.translate(node) for name, node in nodes.items() if node != NULL}
    if "trim" in options and options["trim"].element != "logical":
        raise RuleMismatchError("has no translation")  # it is the format of a date
    if value.shape == "scalar" and value.element != "text":
        call = make_call("format_number", Value(ast.List([value.code])), **options)
        return Value(fill_template("x[0]", x=Value(call)), "scalar", "text")
    if value.shape == "frame":
        label = Value(make_call("format_number", Value(ast.Name("column")), **options))
        frame = convert_to_frame(value)
        return frame.with_code(fill_template("x.apply(lambda column: y)", x=frame, y=label))
    if "trim" not in nodes:  # `prettyNum` formats each element separately
        call = make_call("format_number", Value(ast.List([ast.Name("number")])), **options)
        return _format_elements(Value(fill_template("x[0]", x=Value(call))), value)
    column = convert_to_series(value)
    return describe_result(make_call("format_number", column, **options), "elementwise text", [column])


@register_rule("formatC(x, width = 0, digits = NULL, format, flag = '', big.mark = '')")
def translate_c_format(context: Context, x: SyntaxNode, **nodes: SyntaxNode) -> Value:
    width, digits, notation, flag, big_mark = (read_constant(context, *item[::-1]) for item in nodes.items())
    if notation not in ("d", "f", "e") or flag not in ("", "0") or (flag and big_mark):
        raise RuleMismatchError("has a translation only for the formats d, f and e, and the flag 0")
    if not (isinstance(width, int) and isinstance(digits, int | None)):
        raise RuleMismatchError("has a translation only for whole numbers as `width` and `digits`")
    numbers = convert_to_numbers(context.translate(x))
    decimals = 0 if notation == "d" else 4 if digits is None else digits
    label = _make_field(_get_element(numbers), decimals, big_mark, notation.replace("d", "f"))
    if width:
        method = "zfill" if flag else "rjust" if width > 0 else "ljust"
        label = fill_template(f"x.{method}(y)", x=Value(label), y=make_constant(abs(width)))
    texts = _apply_label(label, numbers)
    if texts.shape == "scalar":
        return texts
    missing_text = "NA".rjust(width) if width > 0 else "NA".ljust(-width)
    return texts.with_code(fill_template("x.fillna(y)", x=texts, y=make_constant(missing_text)))


def _format_field(context: Context, field: str, node: SyntaxNode) -> SyntaxNode:
    if field == "%s":
        return node
    value = context.translate(make_call_node("as.character", node) if field[-1] == "s" else node)
    return wrap_value(
        _apply_label(fill_template("x % y", x=make_constant(field), y=_get_element(value)), value)
    )


@register_rule("sprintf(fmt, ...)")
def translate_vector_sprintf(context: Context, fmt: SyntaxNode, dots: list[Argument]) -> Value:
    """Format each field separately, and join the parts by element."""
    template = context.translate(fmt)
    text = Value(template.literal or template.code).constant
    pieces = _SPRINTF_FIELD.split(text) if isinstance(text, str) else ["", "%"]
    fields = [piece for piece in pieces[1::2] if piece != "%%"]
    if len(fields) != len(dots) or not all(field[-1] in "difegs" for field in fields):
        raise RuleMismatchError("has a translation only for a literal format with %d, %f, %e, %g and %s")
    nodes = (node for _keyword, node in dots)
    parts = [
        _format_field(context, piece, next(nodes))
        if index % 2 and piece != "%%"
        else SyntaxNode("constant", "%" if index % 2 else piece)
        for index, piece in enumerate(pieces)
    ]
    return context.translate(make_call_node("base::paste0", *parts))
