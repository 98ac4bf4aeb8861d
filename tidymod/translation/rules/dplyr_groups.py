"""Rules for empty groups, and for the functions that are applied to each group."""

import ast
import copy
import itertools

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, make_call_node
from tidymod.translation.context import Context, wrap_value
from tidymod.translation.conversions import fill_template, require_shape
from tidymod.translation.functions import translate_callable
from tidymod.translation.registry import CHAIN_REWRITERS, register_rule, rewrite_call
from tidymod.translation.rules.base_summaries import get_flag
from tidymod.translation.values import RuleMismatchError, Value

_ROW_COUNTS = (
    make_call_node("tally"),
    *(make_call_node(name, Argument("n", make_call_node("n"))) for name in ("summarise", "summarize")),
)


@register_rule("count(x, ..., .drop)")
def translate_count_with_drop(
    context: Context, x: SyntaxNode, dots: list[Argument], drop: SyntaxNode
) -> Value:
    """For one column, `complete` adds a row for each unused level of a factor, and for nothing else.

    It sorts text by the locale, so `arrange` restores the order of `count`.
    """
    if get_flag(context, drop):
        return context.translate(make_call_node("count", x, *dots))
    frame = context.translate(x)
    columns = [node for keyword, node in dots if keyword != "sort"]
    if frame.group_count or len(columns) != 1 or columns[0].kind != "name":
        raise TranslationError("count() has a translation with `.drop = FALSE` only for one column")
    replacement = "x %>% count(column) %>% complete(column, fill = list(n = 0)) %>% arrange(column)"
    if any(keyword == "sort" and get_flag(context, node) for keyword, node in dots):
        replacement += " %>% arrange(desc(n))"
    return rewrite_call(replacement, context, x=wrap_value(frame), column=columns[0])


def _merge_grouped_count(context: Context, chain: SyntaxNode) -> SyntaxNode:
    """Rewrite `group_by(x, .drop = FALSE)` and a count of its rows as `count`, which keeps empty groups."""
    for index, (grouping, summary) in enumerate(itertools.pairwise(chain.args[1:]), 1):
        if not grouping.is_call_to("group_by") or grouping.keywords != ("", ".drop"):
            continue
        if chain.value[index] in ("%>%", "|>") and summary in _ROW_COUNTS:
            operands = (*chain.args[:index], grouping._replace(value="count"), *chain.args[index + 2 :])
            return chain._replace(value=chain.value[:index] + chain.value[index + 1 :], args=operands)
    return chain


CHAIN_REWRITERS.append(_merge_grouped_count)


@register_rule("group_by(.data, ..., .drop)")
def translate_grouping_with_drop(
    context: Context, data: SyntaxNode, dots: list[Argument], drop: SyntaxNode
) -> Value:
    if not get_flag(context, drop):
        raise TranslationError("group_by() has no translation for `.drop = FALSE`; use complete() afterwards")
    return context.translate(make_call_node("group_by", data, *dots))


def _map_groups(context: Context, data: SyntaxNode, function: SyntaxNode, keeps_keys: bool) -> Value:
    """Return `function` of each group's rows, in one frame after the grouping columns."""
    frame = context.store_value(require_shape(context.translate(data), "frame"), "groups")
    if not frame.group_count:
        raise RuleMismatchError("has a translation only for a grouped frame")
    callable_value = translate_callable(context, function, [Value(ast.Name("_"), "frame", is_tibble=True)])
    require_shape(callable_value.item or Value(ast.Name("_")), "frame", "unknown")
    results = "map_list(_.data, f)"
    if keeps_keys:
        results = f"map_list({results}, select(-any_of(group_vars(x))))"
    template = (
        f"x >> group_nest({'keep=True' if keeps_keys else ''}) >> mutate(data={results})"
        " >> unnest(_.data) >> group_by(*group_vars(x))"
    )
    code = fill_template(template, x=frame, f=callable_value)
    return Value(code, "frame", group_count=frame.group_count, is_tibble=True)


def _reject_group_key(function: SyntaxNode) -> None:
    if function.kind != "prefix" or SyntaxNode("name", ".y") in function.iter_nodes():
        raise RuleMismatchError("has a translation only for a formula in `.x`")


@register_rule("group_modify(.data, .f)")
def translate_group_modify(context: Context, data: SyntaxNode, f: SyntaxNode) -> Value:
    _reject_group_key(f)
    return _map_groups(context, data, f, keeps_keys=False)


@register_rule("group_map(.data, .f, .keep = FALSE)")
def translate_group_map(context: Context, data: SyntaxNode, f: SyntaxNode, keep: SyntaxNode) -> Value:
    _reject_group_key(f)
    groups = rewrite_call("group_split(data, .keep = keep)", context, data=data, keep=keep)
    groups = copy.replace(groups, item=Value(groups.code, "frame", is_tibble=True))
    return rewrite_call("map(x, f)", context, x=wrap_value(groups), f=f)


@register_rule("do(.data, expression)")
def translate_do(context: Context, data: SyntaxNode, expression: SyntaxNode) -> Value:
    return _map_groups(context, data, SyntaxNode("prefix", "~", (expression,)), keeps_keys=True)
