"""Rules that join, format, print and edit text."""

import ast
import re

from tidymod.core.errors import RSyntaxError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument
from tidymod.translation.context import Context
from tidymod.translation.conversions import (
    convert_to_iterable,
    fill_template,
    register_conversion,
    require_eager,
)
from tidymod.translation.r_parser import parse_code
from tidymod.translation.registry import (
    describe_result,
    register_rewrites,
    register_rule,
    register_templates,
)
from tidymod.translation.rules.operators import align_operands
from tidymod.translation.rules.text_patterns import convert_to_strings
from tidymod.translation.values import RuleMismatchError, Value, make_call, make_constant

_GLUE_FIELD = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")
# R's function of one text argument, and the method of a Python string.
_STRING_METHODS = {
    "tolower": "lower()", "str_to_lower": "lower()", "toupper": "upper()", "str_to_upper": "upper()",
    "str_trim": "strip()", "trimws": r"strip(' \t\r\n')",
}  # fmt: skip

for _name, _method in _STRING_METHODS.items():
    register_templates(
        [
            (f"{_name}(x)", f"IS_SCALAR(x).{_method}", "scalar text"),
            (f"{_name}(x)", f"STRINGS(x).str.{_method}", "elementwise text"),
        ]
    )

register_templates(
    [
        ("as.character(x)", "TEXT(x)", "same"),
        ("as.character(x)", "as_character(IS_SCALAR(x))", "scalar text"),
        ("as.character(x)", "as_character(SERIES(x))", "elementwise text"),
        ("str_length(x)", "len(TEXT(IS_SCALAR(x)))", "scalar integer"),
        ("str_length(x)", "STRINGS(x).str.len()", "elementwise number"),
        ("startsWith(x, prefix)", "IS_SCALAR(x).startswith(prefix)", "scalar logical"),
        ("startsWith(x, prefix)", "STRINGS(x).str.startswith(IS_SCALAR(prefix))", "elementwise logical"),
        ("endsWith(x, suffix)", "IS_SCALAR(x).endswith(suffix)", "scalar logical"),
        ("endsWith(x, suffix)", "STRINGS(x).str.endswith(IS_SCALAR(suffix))", "elementwise logical"),
        # Python's `title` would also capitalize the letter after an apostrophe.
        (
            "str_to_title(x)",
            r"""re.sub(r"\w+(?:['’.]\w+)*", lambda word: word[0].capitalize(), IS_SCALAR(x))""",
            "scalar text",
        ),
        (
            "str_to_title(x)",
            r"""STRINGS(x).str.replace(r"\w+(?:['’.]\w+)*", lambda word: word[0].capitalize(), regex=True)""",
            "elementwise text",
        ),
        (
            "str_pad(string, width, side = 'left', pad = ' ')",
            "as_character(SERIES(string)).str.pad(INTEGER(width), side, pad)",
            "elementwise text",
        ),
        (
            "parse_number(x)",
            r"pd.to_numeric(STRINGS(x).str.replace(',', '')"
            r".str.extract(r'(-?\d*\.?\d+(?:[eE][-+]?\d+)?)')[0]).astype(float)",
            "elementwise number",
        ),
        ("writeLines(text)", r"print(*ITEMS(text), sep='\n')", "null"),
        ("basename(path)", "Path(IS_SCALAR(path)).name", "scalar text"),
        ("format(x, big.mark = ',')", "f'{COUNT(x):,}'", "scalar text"),
    ]
)

register_rewrites(
    [
        ("nchar(x)", "str_length(x)"),
        ("str_squish(string)", r"str_trim(str_replace_all(string, '\\s+', ' '))"),
        ("substr(x, start, stop)", "str_sub(x, start, stop)"),
        ("substring(text, first, last = -1)", "str_sub(text, first, last)"),
        ("paste0(..., collapse = NULL)", "paste(..., sep = '', collapse = collapse)"),
        ("file.path(...)", "paste(..., sep = '/')"),
        ("toString(x)", "paste(x, collapse = ', ')"),
        ("str_flatten(string, collapse = '')", "paste(string, collapse = collapse)"),
        ("str_glue(...)", "glue(...)"),
    ]
)


@register_rule("str_sub(string, start = 1, end = -1)")
def translate_substring(context: Context, string: SyntaxNode, start: SyntaxNode, end: SyntaxNode) -> Value:
    first, last = context.translate(start).constant, context.translate(end).constant
    if not (isinstance(first, int) and isinstance(last, int)):
        raise RuleMismatchError("has a translation only for constant positions")
    bounds = (first - 1 if first > 0 else first) or None, (last + 1 or None) if last < 0 else last
    positions = Value(ast.Slice(*(None if bound is None else make_constant(bound).code for bound in bounds)))
    text = context.translate(string)
    if text.shape == "scalar":
        return Value(fill_template("x[i]", x=text, i=positions), "scalar", "text")
    text = convert_to_strings(text)
    code = fill_template("x.str.slice(i, j)", x=text, i=make_constant(bounds[0]), j=make_constant(bounds[1]))
    return describe_result(code, "elementwise text", [text])


def _format_scalar(value: Value, number_format: str) -> ast.expr:
    """Return the part of an f-string that shows `value` as R does."""
    if isinstance(value.constant, str):
        return value.code
    if value.element == "number" and value.python_type is not int:
        return ast.FormattedValue(value.code, -1, ast.JoinedStr([ast.Constant(number_format)]))
    is_plain = value.element == "text" or value.python_type is int
    return ast.FormattedValue(value.code if is_plain else fill_template("as_character(x, 'NA')", x=value), -1)


def _join_scalars(values: list[Value], number_format: str = ".15g") -> Value:
    if all(isinstance(value.constant, str) for value in values):
        return make_constant("".join(value.constant for value in values))
    return Value(ast.JoinedStr([_format_scalar(value, number_format) for value in values]), "scalar", "text")


def _join_columns(values: list[Value], keeps_missing: bool) -> Value:
    """Concatenate by element. `paste` writes a missing value as "NA", and `str_c` keeps it missing."""
    template = "as_character(x)" if keeps_missing else "as_character(x, 'NA')"
    parts = []
    for value in values:
        if not (value.shape == "scalar" and value.element == "text"):
            shape = value.shape if value.shape in ("scalar", "expression", "unknown") else "series"
            value = Value(fill_template(template, x=value), shape, "text", origin=value.origin)
        parts.append(value)
    result = parts[0]
    for part in parts[1:]:
        operands = align_operands(result, part)
        result = describe_result(
            fill_template("x + y", x=operands[0], y=operands[1]), "elementwise text", [*operands]
        )
    return result


def _insert_separators(context: Context, dots: list[Argument], sep: SyntaxNode) -> list[Value]:
    separator = context.translate(sep)
    values: list[Value] = []
    for _keyword, node in dots:
        value = context.translate(node)
        if value.shape in ("frame", "plot", "object", "function", "matrix", "null"):
            raise RuleMismatchError("has a translation only for vectors")
        for part in [separator, value] if values else [value]:
            if values and isinstance(values[-1].constant, str) and isinstance(part.constant, str):
                values[-1] = make_constant(values[-1].constant + part.constant)
            elif part.constant != "":
                values.append(part)
    return values


def _join_values(values: list[Value], keeps_missing: bool = False) -> Value:
    if all(value.shape in ("scalar", "formula") for value in values):
        return _join_scalars(values)
    return _join_columns(values, keeps_missing)


@register_rule("paste(..., sep = ' ', collapse = NULL)")
def translate_paste(context: Context, dots: list[Argument], sep: SyntaxNode, collapse: SyntaxNode) -> Value:
    result = _join_values(_insert_separators(context, dots, sep))
    if collapse.value == "NULL" or result.shape == "scalar":
        return result
    items = convert_to_iterable(require_eager(result))
    return Value(fill_template("y.join(x)", x=items, y=context.translate(collapse)), "scalar", "text")


@register_rule("str_c(..., sep = '')")
def translate_strict_paste(context: Context, dots: list[Argument], sep: SyntaxNode) -> Value:
    if any(keyword for keyword, _node in dots):
        raise RuleMismatchError("has no translation for `collapse`; use paste()")
    return _join_values(_insert_separators(context, dots, sep), keeps_missing=True)


register_rewrites([("basename(path)", "sub('^.*/', '', sub('/+$', '', path))")])  # for a vector


def _trim_template(template: str) -> str:
    """Remove what glue does: a blank first and last line, the common indentation, and escaped line breaks."""
    if "\n" not in template:
        return template
    first_line, *lines = template.split("\n")
    indent = min((len(line) - len(text) for line in lines if (text := line.lstrip(" \t"))), default=0)
    lines = [first_line.lstrip(" \t"), *(line[indent:] if len(line) >= indent else line for line in lines)]
    text = "\n".join(lines).removeprefix("\n").replace("\\\n", "")
    return re.sub(r"\n[ \t]*\Z", "", text)


@register_rule("glue(...)")
def translate_glue(context: Context, dots: list[Argument]) -> Value:
    if not all(
        node.kind == "constant" and isinstance(node.value, str) and not keyword for keyword, node in dots
    ):
        raise RuleMismatchError("has a translation only for literal strings")
    template, parts, offset = _trim_template("".join(node.value for _keyword, node in dots)), [], 0
    for field in _GLUE_FIELD.finditer(template):
        try:
            node = SyntaxNode("constant", field[0][0]) if field[1] is None else parse_code(field[1])
        except RSyntaxError:
            raise RuleMismatchError(f"has no translation for the field {field[0]}") from None
        parts += [SyntaxNode("constant", template[offset : field.start()]), node]
        offset = field.end()
    arguments = [Argument("", node) for node in (*parts, SyntaxNode("constant", template[offset:]))]
    return _join_values(_insert_separators(context, arguments, SyntaxNode("constant", "")))


@register_rule("sprintf(fmt, ...)")
def translate_sprintf(context: Context, fmt: SyntaxNode, dots: list[Argument]) -> Value:
    template, values = context.translate(fmt), [context.translate(node) for _keyword, node in dots]
    fields = re.findall(r"%[-+ 0#]*\d*(?:\.\d+)?(.?)", str(template.constant).replace("%%", ""))
    if (
        not isinstance(template.constant, str)
        or len(fields) != len(values)
        or not all(field and field in "dfegs" for field in fields)
    ):
        raise RuleMismatchError("has a translation only for a literal format with %d, %f, %e, %g and %s")
    if any(value.shape != "scalar" for value in values):
        raise RuleMismatchError("has a translation only for single values")
    codes = [
        fill_template("as_character(x, 'NA')", x=value)
        if field == "s" and value.element != "text"
        else value.code
        for field, value in zip(fields, values, strict=True)
    ]
    return Value(ast.BinOp(template.code, ast.Mod(), ast.Tuple(codes)), "scalar", "text")


@register_rule("cat(..., sep = ' ', fill = FALSE)")
def translate_cat(context: Context, dots: list[Argument], sep: SyntaxNode, fill: SyntaxNode) -> Value:
    if any(keyword for keyword, _node in dots):
        raise RuleMismatchError("has a translation only for printing to the console")
    items = []
    for value in (require_eager(context.translate(node)) for _keyword, node in dots):
        if value.shape != "scalar":
            items.append(
                Value(ast.Starred(fill_template("as_character(x, 'NA')", x=convert_to_iterable(value))))
            )
        else:
            items.append(value if value.element == "text" else _join_scalars([value], ".7g"))
    options = {} if sep.value == " " else {"sep": context.translate(sep)}
    options |= {} if context.translate(fill).constant else {"end": make_constant("")}
    return Value(make_call("print", *items, **options), "null")


@register_rule("message(..., appendLF = IGNORED)")
def translate_message(context: Context, dots: list[Argument]) -> Value:
    text = require_eager(
        translate_paste(context, dots, SyntaxNode("constant", ""), SyntaxNode("constant", ""))
    )
    return Value(fill_template("print(x, file=sys.stderr)", x=text), "null")


@register_rule("warning(..., call. = IGNORED)")
def translate_warning(context: Context, dots: list[Argument]) -> Value:
    text = require_eager(
        translate_paste(context, dots, SyntaxNode("constant", ""), SyntaxNode("constant", ""))
    )
    return Value(fill_template("warnings.warn(x)", x=text), "null")


@register_conversion("COUNT")
def require_count(value: Value) -> Value:
    """R formats any other number to seven significant digits."""
    if value.python_type is not int or value.shape != "scalar":
        raise RuleMismatchError("has a translation only for counts and dates")
    return value
