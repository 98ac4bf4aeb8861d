"""Rules for the stringr and readr functions that cut text into pieces, shorten it or parse it."""

import re

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, drop_package, get_arguments, make_call_node
from tidymod.translation.context import Context, add_note, wrap_value
from tidymod.translation.conversions import (
    convert_to_index,
    convert_to_integer,
    convert_to_iterable,
    fill_template,
    require_eager,
)
from tidymod.translation.r_parser import MISSING
from tidymod.translation.registry import (
    register_rewrites,
    register_rule,
    register_templates,
    rewrite_call,
)
from tidymod.translation.rules.base_summaries import apply_template
from tidymod.translation.rules.text_patterns import convert_pattern, convert_to_strings, translate_pattern
from tidymod.translation.values import RuleMismatchError, Value, make_constant

_STRIP_METHODS = {"both": "strip", "left": "lstrip", "right": "rstrip"}

register_templates([
    *((f"str_trim(string, side = '{side}')", f"STRINGS(string).str.{method}()", "elementwise text")
      for side, method in _STRIP_METHODS.items()),
    ("str_dup(string, times)", "STRINGS(string).str.repeat(INTEGER(times))", "elementwise text"),
    ("str_replace_na(string, replacement = 'NA')", "as_character(string, replacement)", "elementwise text"),
    ("str_to_sentence(string)", "STRINGS(string).str.capitalize()", "elementwise text"),
    ("str_trunc(string, width)",
     "STRINGS(string).map(lambda text: text if len(text) <= INTEGER(width) "
     "else text[: INTEGER(width) - 3] + '...', na_action='ignore')", "elementwise text"),
    ("parse_double(x)", "as_numeric(SERIES(x))", "elementwise number"),
])  # fmt: skip

register_rewrites([
    ("str_which(string, pattern)", "which(str_detect(string, pattern))"),
    ("str_sort(x, decreasing = FALSE)", "sort(x, decreasing = decreasing)"),
    ("str_unique(string)", "unique(string)"),
    ("str_flatten_comma(string)", "str_c(string, collapse = ', ')"),
    ("word(string, start = 1)", "str_split_i(string, ' ', start)"),
    ("parse_date(x, format)", "as.Date(x, format)"),
])  # fmt: skip


@register_rule("str_c(..., sep = '', collapse)")
def translate_collapsed_text(
    context: Context, dots: list[Argument], sep: SyntaxNode, collapse: SyntaxNode
) -> Value:
    """One missing value makes the whole result missing."""
    items = rewrite_call("str_c(..., sep = sep)", context, dots=dots, sep=sep)
    if items.shape == "scalar":
        return items
    items = convert_to_iterable(require_eager(items))
    template = "None if pd.isna(x).any() else y.join(x)"
    return Value(fill_template(template, x=items, y=context.translate(collapse)), "scalar", "text")


@register_rule("str_wrap(string, width = 80)")
def translate_wrapping(context: Context, string: SyntaxNode, width: SyntaxNode) -> Value:
    text, limit = context.translate(string), convert_to_integer(context.translate(width))
    add_note(context, "each line is filled in turn, where R evens out their lengths")
    if text.shape == "scalar":
        return apply_template("textwrap.fill(x, n, break_long_words=False)", "scalar text", x=text, n=limit)
    template = "x.str.wrap(n, break_long_words=False)"
    return apply_template(template, "elementwise text", x=convert_to_strings(text), n=limit)


def _read_split(context: Context, string: SyntaxNode, pattern: SyntaxNode) -> tuple[Value, Value]:
    separator = convert_pattern(translate_pattern(context, pattern))
    if re.compile(separator.constant).groups:
        raise RuleMismatchError("has no translation for a separator with groups")
    return convert_to_strings(context.translate(string)), separator


@register_rule("str_split_i(string, pattern, i)")
def translate_piece(context: Context, string: SyntaxNode, pattern: SyntaxNode, i: SyntaxNode) -> Value:
    text, separator = _read_split(context, string, pattern)
    position = context.translate(i)
    index = position if position.is_negative else convert_to_index(position)
    return apply_template(
        "x.str.split(p, regex=True).str.get(i)", "elementwise text", x=text, p=separator, i=index
    )


@register_rule("str_extract(string, pattern, group)")
def translate_group(context: Context, string: SyntaxNode, pattern: SyntaxNode, group: SyntaxNode) -> Value:
    text = convert_to_strings(context.translate(string))
    expression, index = (
        convert_pattern(translate_pattern(context, pattern)),
        convert_to_index(context.translate(group)),
    )
    return apply_template("x.str.extract(p)[i]", "elementwise text", x=text, p=expression, i=index)


@register_rule("[(x, i, j)")
def translate_match_position(context: Context, x: SyntaxNode, i: SyntaxNode, j: SyntaxNode) -> Value:
    """Translate the column "start" or "end" of `str_locate`, from the length of the text up to there."""
    if not drop_package(x).is_call_to("str_locate") or x.keywords != ("", "") or i != MISSING:
        raise RuleMismatchError("has no translation")
    if j.kind != "constant" or j.value not in (1, 2, "start", "end"):
        raise RuleMismatchError("has a translation for str_locate() only for one literal column")
    text, pattern = _read_split(context, *x.args)
    group, offset = ("((?s:.*?))(?:{})", " + 1") if j.value in (1, "start") else ("((?s:.*?)(?:{}))", "")
    prefix = make_constant("^" + group.format(pattern.constant))
    return apply_template(f"x.str.extract(p)[0].str.len(){offset}", "elementwise number", x=text, p=prefix)


@register_rule("[(x, i, j = NULL)")
def translate_matrix_column(context: Context, x: SyntaxNode, i: SyntaxNode, j: SyntaxNode) -> Value:
    """Translate one column of the matrix that `str_match` or `str_split` makes."""
    x = drop_package(x)
    is_split = (
        x.is_call_to("str_split") and x.keywords[2:] == ("simplify",) and x.args[2].value in (True, "T")
    )
    if not (is_split or x.is_call_to("str_match", "str_split_fixed")) or x.keywords[:2] != ("", ""):
        raise RuleMismatchError("has no translation")
    string, pattern, *_options = x.args
    if j.value == "NULL" and is_split and context.translate(string).shape != "series":
        return _translate_scalar_piece(context, string, pattern, i)
    if i != MISSING or not isinstance(j.value, float):
        raise RuleMismatchError("has a translation only for one column of the pieces")
    if x.is_call_to("str_match"):
        group = [] if j.value == 1 else [SyntaxNode("constant", j.value - 1)]
        return context.translate(make_call_node("str_extract", string, pattern, *group))
    if len(x.args) != 3:
        raise RuleMismatchError("has a translation for str_split_fixed() only with `n`")
    text, separator = _read_split(context, string, pattern)
    count = make_constant(-1) if is_split else convert_to_index(context.translate(x.args[2]))
    # R pads a short row with empty text.
    template = "x.str.split(p, n=count, regex=True).str.get(i).fillna('').where(x.notna())"
    template = template if j.value == 1 else template.removesuffix(".where(x.notna())")
    values = {"x": text, "p": separator, "count": count, "i": convert_to_index(context.translate(j))}
    return apply_template(template, "elementwise text", **values)


def _translate_scalar_piece(
    context: Context, string: SyntaxNode, pattern: SyntaxNode, i: SyntaxNode
) -> Value:
    """`re.split` raises unless the value is one text."""
    values = {
        "x": require_eager(context.translate(string)),
        "p": _read_split(context, string, pattern)[1],
        "i": convert_to_index(context.translate(i)),
    }
    return Value(fill_template("re.split(p, x)[i]", values), "scalar", "text")


@register_rule("str_replace_all(string, pattern)")
def translate_named_replacements(context: Context, string: SyntaxNode, pattern: SyntaxNode) -> Value:
    if not pattern.is_call_to("c") or not all(pattern.keywords):
        raise RuleMismatchError("has a translation without `replacement` only for a literal named vector")
    for old, new in get_arguments(pattern):
        call = make_call_node("str_replace_all", string, SyntaxNode("constant", old), new)
        string = wrap_value(context.translate(call))
    return context.translate(string)


@register_rule("str_sub(string, start = 1, end = -1)")
def translate_substring_from_end(
    context: Context, string: SyntaxNode, start: SyntaxNode, end: SyntaxNode
) -> Value:
    """Read a position such as `nchar(string) - 1` as one that counts from the end."""

    def convert_position(node: SyntaxNode) -> SyntaxNode:
        is_difference = (
            node.kind == "chain" and node.value == ("-",) and isinstance(node.args[1].value, float)
        )
        length, offset = (node.args[0], node.args[1].value) if is_difference else (node, 0)
        is_length = length.is_call_to("nchar", "str_length") and length.args == (string,)
        return SyntaxNode("constant", -1.0 - offset) if is_length else node

    positions = convert_position(start), convert_position(end)
    if positions == (start, end):
        raise RuleMismatchError("has no translation")
    return context.translate(make_call_node("str_sub", string, *positions))
