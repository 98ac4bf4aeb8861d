"""Rules for stringr's and base R's functions of regular expressions."""

import ast
import copy
import functools
import re
import warnings
from typing import NamedTuple

from tidymod.core.patterns import convert_classes_to_escapes, convert_classes_to_properties
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.context import Context, wrap_value
from tidymod.translation.conversions import convert_to_series, fill_template, register_conversion
from tidymod.translation.registry import (
    describe_result,
    register_rewrites,
    register_rule,
    register_templates,
    rewrite_call,
)
from tidymod.translation.rules.base_summaries import get_flag
from tidymod.translation.values import Element, RuleMismatchError, Value, make_constant

# Other POSIX and Unicode classes, set operations, word edges and quoting.
_UNSUPPORTED_SYNTAX = re.compile(r"\[:\w+:\]|\\[pPQ<>hRXz]|&&")


_BARE_CLASS = re.compile(r"(\\.|\[\^?(?!:)(?:\[:\w+:\]|\\.|[^\]\\])*\])|(\[:\w+:\])")


def _get_known_value(code: ast.expr | None) -> object:
    """Return the value of a literal, or of the `join` of literals that `paste(collapse =)` gives."""
    match code:
        case ast.Call(ast.Attribute(ast.Constant(str(separator)), "join"), [ast.Call(_, [items, *_])]):
            texts = Value(items).constant
            is_text = isinstance(texts, list) and all(isinstance(text, str) for text in texts)
            return separator.join(texts) if is_text else None
        case ast.Call(ast.Attribute(ast.Constant(str(separator)), "join"), [ast.List() as items]):
            return separator.join(map(str, Value(items).constant or ())) or None
    return code and Value(code).constant


def _read_literal(value: Value, role: str) -> str:
    text = _get_known_value(value.literal or value.code)
    if not isinstance(text, str):
        raise RuleMismatchError(f"has a translation only for a {role} that is a literal string")
    return text


def translate_pattern(context: Context, node: SyntaxNode) -> Value:
    """Translate a pattern. Inside a verb, a variable that holds a literal is not a column."""
    variable = context.scope.find_variable(node.value) if node.kind == "name" else None
    is_variable = variable is not None and node.value not in context.document.column_names
    return (context.with_mask(None) if is_variable else context).translate(node)


def _enclose_bare_classes(pattern: str) -> str:
    """ICU reads `[:digit:]` outside a set as `[[:digit:]]`."""
    return _BARE_CLASS.sub(lambda match: match[1] or f"[{match[2]}]", pattern)


def _convert_unicode_pattern(value: Value) -> Value:
    """Return a pattern for the `regex` package."""
    import regex

    pattern = _enclose_bare_classes(_read_literal(value, "pattern"))
    pattern = convert_classes_to_properties(pattern)
    try:
        regex.compile(pattern)
    except regex.error, OverflowError:
        pattern = ""
    if not pattern or _UNSUPPORTED_SYNTAX.search(re.sub(r"\\[pP]", "", pattern)) or "--" in pattern:
        raise RuleMismatchError("has no translation for a pattern that Python reads differently")
    return make_constant(pattern)


@register_conversion("PATTERN")
def convert_pattern(value: Value) -> Value:
    pattern = _enclose_bare_classes(_read_literal(value, "pattern"))
    pattern = convert_classes_to_escapes(pattern)
    try:
        with warnings.catch_warnings(action="error"):
            re.compile(pattern)
    except re.error, Warning, OverflowError:
        raise RuleMismatchError("has no translation for a pattern that Python reads differently") from None
    if _UNSUPPORTED_SYNTAX.search(pattern) or not pattern:
        raise RuleMismatchError("has no translation for a pattern that Python reads differently")
    return make_constant(pattern)


@register_conversion("REPLACEMENT")
def convert_replacement(value: Value) -> Value:
    replacement = _read_literal(value, "replacement")
    if re.search(r"\\(?![0-9])|\\\d\d", replacement):
        raise RuleMismatchError("has no translation for this escape in a replacement")
    return make_constant(replacement.replace("\\0", r"\g<0>"))


@register_conversion("STRINGS")
def convert_to_strings(value: Value) -> Value:
    """Return a column that has `.str`. A factor has it too."""
    if value.element in ("number", "logical", "date"):
        return copy.replace(convert_to_series(value), code=fill_template("as_character(x)", x=value))
    return convert_to_series(value)


class _PatternRule(NamedTuple):
    """The templates of one function, in the text `x`, the pattern `p` and the replacement `r`."""

    signature: str
    column_template: str
    scalar_template: str
    element: Element

    def translate_call(
        self, context: Context, string: SyntaxNode, pattern: SyntaxNode, **nodes: SyntaxNode
    ) -> Value:
        text, values = context.translate(string), {"p": translate_pattern(context, pattern)}
        if "replacement" in nodes:
            values["r"] = convert_replacement(translate_pattern(context, nodes["replacement"]))
        try:
            values["p"] = convert_pattern(values["p"])
        except RuleMismatchError:
            return self.translate_unicode_call(text, values | {"p": _convert_unicode_pattern(values["p"])})
        if text.shape == "scalar":
            return Value(fill_template(self.scalar_template, values, x=text), "scalar", self.element)
        text, expression, template = convert_to_strings(text), values["p"].constant, self.column_template
        if re.search(r"\\[wWbBsS]", expression):  # Arrow's classes match only ASCII
            text = text.with_code(fill_template("x.astype(pd.StringDtype('python', np.nan))", x=text))
        if "group" in template and re.search(r"\\\d", expression):
            raise RuleMismatchError("has no translation for a pattern with a backreference")
        if re.compile(expression).groups:  # `contains` warns about groups
            template = template.replace("contains(p)", "count(p) > 0")
        if self.element == "logical" and text.shape == "series":  # outside a verb, pandas gives False for NaN
            template = f"({template}).convert_dtypes().mask(x.isna())"
        code = fill_template(template, values, x=text, group=make_constant(f"({expression})"))
        return Value(code, text.shape, self.element, origin=text.origin)

    def translate_unicode_call(self, text: Value, values: dict[str, Value]) -> Value:
        """Call the `regex` package for each text, because pandas uses `re`."""
        template = self.scalar_template.replace("re.", "regex.")
        if text.shape == "scalar":
            return Value(fill_template(template, values, x=text), "scalar", self.element)
        if template.endswith("[0]"):
            template = "match[0] if (match := regex.search(p, x)) else None"
        function = Value(fill_template(f"lambda text: {template}", values, x=Value(ast.Name("text"))))
        text, dtype = (
            convert_to_strings(text),
            {"logical": "boolean", "number": "float"}.get(self.element, "str"),
        )
        code = fill_template(
            f"x.astype('str').map(f, na_action='ignore').astype({dtype!r})", x=text, f=function
        )
        return Value(code, text.shape, self.element, origin=text.origin)


_REPLACE_PARAMETERS = "(string, pattern, replacement)"
for _rule in (
    _PatternRule(
        "str_detect(string, pattern)", "x.str.contains(p)", "re.search(p, x) is not None", "logical"
    ),
    _PatternRule("str_count(string, pattern)", "x.str.count(p)", "len(re.findall(p, x))", "number"),
    _PatternRule("str_extract(string, pattern)", "x.str.extract(group)[0]", "re.search(p, x)[0]", "text"),
    _PatternRule(
        f"str_replace{_REPLACE_PARAMETERS}",
        "x.str.replace(p, r, n=1, regex=True)",
        "re.sub(p, r, x, count=1)",
        "text",
    ),
    _PatternRule(
        f"str_replace_all{_REPLACE_PARAMETERS}", "x.str.replace(p, r, regex=True)", "re.sub(p, r, x)", "text"
    ),
):
    register_rule(_rule.signature)(_rule.translate_call)


def _modify_pattern(
    context: Context, pattern: SyntaxNode, is_fixed: SyntaxNode, ignores_case: SyntaxNode
) -> Value:
    text = _read_literal(translate_pattern(context, pattern), "pattern")
    if get_flag(context, is_fixed):
        text = re.sub(r"[\\.^$|?*+()\[\]{}]", r"\\\g<0>", text)
    return make_constant(f"(?i:{text})" if get_flag(context, ignores_case) else text)


@register_rule("fixed(pattern, ignore_case = FALSE)", "coll(pattern, ignore_case = FALSE)")
def translate_fixed_pattern(context: Context, pattern: SyntaxNode, ignore_case: SyntaxNode) -> Value:
    return _modify_pattern(context, pattern, SyntaxNode("constant", True), ignore_case)


@register_rule("regex(pattern, ignore_case = FALSE)")
def translate_regular_pattern(context: Context, pattern: SyntaxNode, ignore_case: SyntaxNode) -> Value:
    return _modify_pattern(context, pattern, SyntaxNode("constant", False), ignore_case)


@register_rule("str_starts(string, pattern)", "str_ends(string, pattern, is_end = TRUE)")
def translate_anchored_match(
    context: Context, string: SyntaxNode, pattern: SyntaxNode, is_end: SyntaxNode | None = None
) -> Value:
    text = _read_literal(translate_pattern(context, pattern), "pattern")
    text = f"(?:{text})" if "|" in text else text
    anchored = SyntaxNode("constant", f"{text}$" if is_end else f"^{text}")
    return context.translate(SyntaxNode("call", "str_detect", (string, anchored), ("", "")))


def _translate_base_pattern(
    context: Context, pattern: SyntaxNode, ignore_case: SyntaxNode, fixed: SyntaxNode
) -> Value:
    """Unlike stringr's, base R's punctuation includes symbols such as `$` and `+`."""
    text = _read_literal(translate_pattern(context, pattern), "pattern")
    if not get_flag(context, fixed):
        if _enclose_bare_classes(text) != text:
            raise RuleMismatchError("has no translation for a POSIX class outside a set")
        text = text.replace("[:punct:]", r"\p{P}\p{S}")
    return _modify_pattern(context, SyntaxNode("constant", text), fixed, ignore_case)


_BASE_OPTIONS = "ignore.case = FALSE, perl = IGNORED, fixed = FALSE"


def _apply_base_function(
    replacement_code: str,
    context: Context,
    /,
    pattern: SyntaxNode,
    ignore_case: SyntaxNode,
    fixed: SyntaxNode,
    **nodes: SyntaxNode,
) -> Value:
    """Translate a function of base R as stringr's `replacement_code`."""
    converted = wrap_value(_translate_base_pattern(context, pattern, ignore_case, fixed))
    return rewrite_call(replacement_code, context, pattern=converted, **nodes)


for _name, _function in (("sub", "str_replace"), ("gsub", "str_replace_all")):
    register_rule(f"{_name}(pattern, replacement, x, {_BASE_OPTIONS})")(
        functools.partial(_apply_base_function, f"{_function}(x, pattern, replacement)")
    )


@register_rule(f"grepl(pattern, x, {_BASE_OPTIONS})")
def translate_base_detection(context: Context, **nodes: SyntaxNode) -> Value:
    """Unlike `str_detect`, `grepl` is FALSE for a missing value."""
    matches = _apply_base_function("str_detect(x, pattern)", context, **nodes)
    if matches.shape == "scalar":
        return matches
    return describe_result(fill_template("x.fillna(False)", x=matches), "elementwise logical", [matches])


register_rewrites(
    [
        ("str_remove(string, pattern)", "str_replace(string, pattern, '')"),
        ("str_remove_all(string, pattern)", "str_replace_all(string, pattern, '')"),
        ("str_subset(string, pattern)", "string[grepl(pattern, string)]"),
        ("str_detect(string, pattern, negate)", "str_detect(string, pattern) != negate"),
        (f"grep(pattern, x, {_BASE_OPTIONS})", "which(grepl(pattern, x, ignore.case, fixed = fixed))"),
    ]
)

register_templates(
    [
        ("str_split(string, pattern)", "STRINGS(string).str.split(PATTERN(pattern), regex=True)", "series"),
        (
            "strsplit(x, split)",  # R omits an empty last piece
            "STRINGS(x).str.split(PATTERN(split), regex=True)"
            ".map(lambda pieces: pieces if pieces[-1] else pieces[:-1], na_action='ignore')",
            "series",
        ),
        (
            "str_extract_all(string, pattern)",
            "STRINGS(string).map(lambda text: "
            "[match[0] for match in re.finditer(PATTERN(pattern), text)], na_action='ignore')",
            "series",
        ),
    ]
)
