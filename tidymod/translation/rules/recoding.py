"""Rules that replace values by cases, and for the forcats functions that tidymod spells differently."""

import ast

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, make_call_node
from tidymod.translation.context import Context, wrap_value
from tidymod.translation.conversions import convert_to_series, fill_template
from tidymod.translation.functions import translate_callable
from tidymod.translation.r_parser import MISSING
from tidymod.translation.registry import (
    describe_result,
    register_rewrites,
    register_rule,
    register_templates,
    rewrite_call,
)
from tidymod.translation.rules.dplyr import call_with_values
from tidymod.translation.values import RuleMismatchError, Value, make_call, make_constant, make_dict

# R's summary functions, and the names that `fct_reorder` takes for them.
_SUMMARY_METHODS = {
    "median": "median", "mean": "mean", "sum": "sum", "max": "max", "min": "min", "sd": "std",
    "length": "size", "first": "first", "last": "last",
}  # fmt: skip

register_rewrites([
    ("fct_explicit_na(f, na_level = '(Missing)')", "fct_na_value_to_level(f, level = na_level)"),
    ("fct_lump_lowfreq(f, other_level = 'Other')", "fct_lump(f, other_level = other_level)"),
    ("cut_number(x, n, ...)",
     "cut(x, quantile(x, seq(0, 1, length.out = n + 1), na.rm = TRUE), include.lowest = TRUE, ...)"),
    ("cut_interval(x, n, ...)",
     "cut(x, seq(min(x, na.rm = TRUE), max(x, na.rm = TRUE), length.out = n + 1), "
     "include.lowest = TRUE, ...)"),
    ("fct_expand(f, ...)", "factor(f, levels = unique(c(levels(as.factor(f)), ...)))"),
    ("fct(x)", "fct_inorder(x)"),
    ("fct(x, levels)", "factor(x, levels = levels)"),
    ("fct_count(column)", "count(tibble(f = as.factor(column)), f, .drop = FALSE)"),
    ("recode_values(x, ..., default = NULL)", "case_match(x, ..., .default = default)"),
])  # fmt: skip

register_templates([
    ("fct_inseq(f)", "factor(EAGER(SERIES(f)), sorted(factor(f, drop=False).cat.categories, key=float))",
     "series factor"),
])  # fmt: skip


def _split_cases(dots: list[Argument]) -> list[tuple[SyntaxNode, ...]]:
    formulas = [node for _keyword, node in dots if node.kind != "missing"]
    if not all(node.is_chain_of("~") for node in formulas):
        raise RuleMismatchError("has a translation only for cases that are written as formulas")
    return [node.args for node in formulas]


@register_rule("case_when(..., .default = NULL)")
def translate_case_when(context: Context, dots: list[Argument], default: SyntaxNode) -> Value:
    cases = [tuple(map(context.translate, case)) for case in _split_cases(dots)]
    default_value = (
        cases.pop()[1] if len(cases) > 1 and cases[-1][0].constant is True else context.translate(default)
    )
    pairs = [Value(ast.Tuple([value.code for value in case])) for case in cases]
    code = make_call(
        "case_when", *pairs, **({} if default_value.text == "None" else {"_default": default_value})
    )
    return describe_result(code, "series", [value for case in cases for value in case] + [default_value])


@register_rule("case_match(.x, ..., .default = NULL)")
def translate_case_match(context: Context, x: SyntaxNode, dots: list[Argument], default: SyntaxNode) -> Value:
    cases = [
        Argument("", SyntaxNode("chain", ("~",), (make_call_node("%in%", x, case[0]), *case[1:])))
        for case in _split_cases(dots)
    ]
    return translate_case_when(context, cases, default)


def _read_replacements(context: Context, dots: list[Argument]) -> dict[str, Value]:
    replacements = {keyword: context.translate(node) for keyword, node in dots if node != MISSING}
    if not replacements or not all(replacements) or any(key.startswith(".") for key in replacements):
        raise TranslationError("recode() has a translation only for named replacements")
    if any(value.shape != "scalar" for value in replacements.values()):
        raise TranslationError("recode() has a translation only for replacements that are single values")
    return replacements


@register_rule("recode(.x, ..., .default = NULL, .missing = NULL)")
def translate_recode(context: Context, x: SyntaxNode, dots: list[Argument], **options: SyntaxNode) -> Value:
    column = convert_to_series(context.translate(x))
    mapping = Value(make_dict(_read_replacements(context, dots).items()))
    keywords = {f"_{name}": context.translate(node) for name, node in options.items() if node.value != "NULL"}
    return describe_result(make_call("recode", column, mapping, **keywords), "series", [column])


@register_rule("recode_factor(.x, ..., .ordered = FALSE)")
def translate_recoded_factor(
    context: Context, x: SyntaxNode, dots: list[Argument], ordered: SyntaxNode
) -> Value:
    """The new labels are the first levels, in the order in which they are written."""
    column = convert_to_series(context.translate(x))
    mapping = Value(make_dict(_read_replacements(context, dots).items()))
    options = {} if ordered.value is False else {"_ordered": context.translate(ordered)}
    return describe_result(make_call("recode_factor", column, mapping, **options), "series factor", [column])


@register_rule("fct_reorder(.f, .x, .fun = median, na.rm = IGNORED, .na_rm = TRUE, .desc = FALSE)")
def translate_reordering(
    context: Context, f: SyntaxNode, x: SyntaxNode, fun: SyntaxNode, na_rm: SyntaxNode, desc: SyntaxNode
) -> Value:
    """forcats removes missing values before it calls the function, whatever `na.rm` is."""
    if context.translate(na_rm).constant is not True:
        raise RuleMismatchError("has no translation for `.na_rm = FALSE`")
    options = [] if desc.value is False else [Argument(".desc", desc)]
    if isinstance(fun.value, str) and fun.kind != "call" and fun.value in _SUMMARY_METHODS:
        function = make_constant(_SUMMARY_METHODS[fun.value])
    else:
        function = translate_callable(context, fun, [Value(ast.Name("_"), "series")])
    if function.constant != "median":
        options.insert(0, Argument(".fun", wrap_value(function)))
    return call_with_values(context, "fct_reorder", f, x, *options)


@register_rule("fct_relabel(.f, .fun, ...)")
def translate_relabelling(context: Context, f: SyntaxNode, fun: SyntaxNode, dots: list[Argument]) -> Value:
    function = translate_callable(context, fun, [Value(ast.Name("_"), "series", "text")], dots)
    return call_with_values(context, "fct_relabel", f, wrap_value(function))


@register_rule("fct_relevel(.f, level)")
def translate_relevelling(context: Context, f: SyntaxNode, level: SyntaxNode) -> Value:
    """Translate the forms that take a function of the levels."""
    if level.kind != "name" or level.value not in ("rev", "sort") or context.scope.find_variable(level.value):
        raise RuleMismatchError("has no translation")
    replacement = "fct_rev(f)" if level.value == "rev" else "factor(f, levels = sort(levels(as.factor(f))))"
    return rewrite_call(replacement, context, f=f)


@register_rule("replace(x, list, values)")
def translate_replacement(context: Context, x: SyntaxNode, list: SyntaxNode, values: SyntaxNode) -> Value:
    """A missing condition keeps the value."""
    if list.is_call_to("is.na") and context.translate(x).shape == "frame":
        return context.translate(make_call_node("[<-", x, list, Argument("value", values)))
    condition, value = context.translate(list), context.translate(values)
    if condition.element != "logical" or condition.shape not in ("series", "expression"):
        raise RuleMismatchError("has a translation only for a condition on a column")
    if value.shape != "scalar" and not values.is_call_to(*_SUMMARY_METHODS):
        raise RuleMismatchError("has a translation only for one new value")
    column = convert_to_series(context.translate(x))
    if value.element == "text" and column.element != "number":  # `if_else` would turn a factor into text
        code = fill_template("x.mask(i.to_numpy(bool, na_value=False), y)", x=column, i=condition, y=value)
        return describe_result(code, "series", [column, condition])
    return describe_result(
        make_call("if_else", condition, value, column, missing=column), "series", [column, condition]
    )
