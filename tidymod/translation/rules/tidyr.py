"""Rules for the tidyr functions that tidymod spells differently."""

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, make_call_node
from tidymod.translation.context import Context
from tidymod.translation.conversions import fill_template, require_shape
from tidymod.translation.registry import register_rewrites, register_rule, rewrite_call
from tidymod.translation.rules.base_summaries import get_flag
from tidymod.translation.rules.dplyr import call_with_values
from tidymod.translation.values import RuleMismatchError, Value, make_constant

# The `extra` and `fill` of `separate` for each `too_many` and `too_few`. tidymod warns where R raises.
_EXTRA_OPTIONS = {"error": "warn", "drop": "drop", "merge": "merge"}
_FILL_OPTIONS = {"error": "warn", "align_start": "right", "align_end": "left"}

register_rewrites([
    ("separate_longer_delim(data, cols, delim)", "separate_rows(data, cols, sep = fixed(delim))"),
    ("full_seq(x, period)", "seq(min(x), max(x), by = period)"),
])  # fmt: skip


def quote_name(node: SyntaxNode) -> SyntaxNode:
    return SyntaxNode("constant", node.value) if node.kind == "name" else node


@register_rule("gather(data, key = 'key', value = 'value', ..., na.rm = FALSE, factor_key = FALSE)")
def translate_gather(
    context: Context,
    data: SyntaxNode,
    key: SyntaxNode,
    value: SyntaxNode,
    dots: list[Argument],
    na_rm: SyntaxNode,
    factor_key: SyntaxNode,
) -> Value:
    columns = make_call_node("c", *dots) if dots else make_call_node("everything")
    options = [Argument("names_to", quote_name(key)), Argument("values_to", quote_name(value))]
    options += [] if na_rm.value is False else [Argument("values_drop_na", na_rm)]
    replacement = "pivot_longer(data, x, ..., cols_vary = 'slowest', values_coerce = TRUE)"
    if get_flag(context, factor_key):
        replacement += " %>% mutate(across(all_of(key), fct_inorder))"
    return rewrite_call(replacement, context, data=data, x=columns, key=quote_name(key), dots=options)


@register_rule("spread(data, key, value, fill = NULL)")
def translate_spread(context: Context, fill: SyntaxNode, **nodes: SyntaxNode) -> Value:
    """`spread` sorts the rows and the new columns, and `fill` also replaces explicit missing values."""
    filling = "" if fill.value == "NULL" else "mutate(across(value, ~ coalesce(.x, fill))) %>%"
    # A factor's levels sort text by the locale, as `spread` does.
    replacement = f"""data %>% arrange(across(!c(key, value), as.factor)) %>% {filling}
        pivot_wider(names_from = key, values_from = value, names_sort = TRUE, ...)"""
    options = [Argument("values_fill", fill)] if filling else []
    return rewrite_call(replacement, context, fill=fill, dots=options, **nodes)


@register_rule("unite(data, col, ...)")
def translate_unite(context: Context, data: SyntaxNode, col: SyntaxNode, dots: list[Argument]) -> Value:
    return call_with_values(context, "unite", data, quote_name(col), *dots)


@register_rule("separate_wider_delim(data, cols, delim, names, too_few = 'error', too_many = 'error')")
def translate_wider_separation(
    context: Context, too_few: SyntaxNode, too_many: SyntaxNode, **nodes: SyntaxNode
) -> Value:
    if too_few.value not in _FILL_OPTIONS or too_many.value not in _EXTRA_OPTIONS:
        raise RuleMismatchError("has no translation for this `too_few` or `too_many`")
    choices = {"extra": _EXTRA_OPTIONS[too_many.value], "fill": _FILL_OPTIONS[too_few.value]}
    options = [
        Argument(name, SyntaxNode("constant", text)) for name, text in choices.items() if text != "warn"
    ]
    return rewrite_call(
        "separate(data, cols, names, sep = fixed(delim), ...)", context, dots=options, **nodes
    )


@register_rule("unnest_longer(data, col)")
def translate_longer_unnesting(context: Context, data: SyntaxNode, col: SyntaxNode) -> Value:
    """For named vectors R adds a column of the names, and it keeps a frame as one column."""
    item = context.document.list_items.get(str(col.value))
    if item is not None and item.shape in ("frame", "dict"):
        raise RuleMismatchError("has a translation only for vectors without names")
    return call_with_values(context, "unnest", data, col)


@register_rule("unnest_wider(data, col)")
def translate_wider_unnesting(context: Context, data: SyntaxNode, col: SyntaxNode) -> Value:
    """`**` raises TypeError for an item without names, which R also rejects."""
    frame, name = require_shape(context.translate(data), "frame", "unknown"), quote_name(col)
    if frame.group_count or name.kind != "constant" or not isinstance(name.value, str):
        raise RuleMismatchError("has a translation only for one column of an ungrouped frame")
    fields = "pd.DataFrame([{**item} if np.any(pd.notna(item)) else {} for item in rows[n]], rows.index)"
    parts = f"[rows.loc[:, :n].iloc[:, :-1], {fields}, rows.loc[:, n:].iloc[:, 1:]]"
    template = f"x.pipe(lambda rows: pd.concat({parts}, axis=1, verify_integrity=True))"
    return Value(fill_template(template, x=frame, n=make_constant(name.value)), "frame", is_tibble=True)


@register_rule("extract(data, col, into, regex = '([[:alnum:]]+)', remove = TRUE)")
def translate_extraction(
    context: Context,
    data: SyntaxNode,
    col: SyntaxNode,
    into: SyntaxNode,
    regex: SyntaxNode,
    remove: SyntaxNode,
) -> Value:
    names = context.translate(into).constant
    names, column = [names] if isinstance(names, str) else names, quote_name(col)
    if not isinstance(names, list) or column.kind != "constant" or column.value in names[:-1]:
        raise RuleMismatchError("has a translation only for literal names")
    source = SyntaxNode("name", column.value)
    columns = [
        Argument(name, make_call_node("str_extract", source, regex, SyntaxNode("constant", float(number))))
        for number, name in enumerate(names, 1)
        if name is not None
    ]
    is_removed = get_flag(context, remove) and column.value not in names
    replacement = f"mutate(data, ..., .after = col){' %>% select(-col)' if is_removed else ''}"
    return rewrite_call(replacement, context, data=data, col=source, dots=columns)


@register_rule("uncount(data, weights)")
def translate_repetition(context: Context, data: SyntaxNode, weights: SyntaxNode) -> Value:
    frame = require_shape(context.translate(data), "frame", "unknown")
    if frame.group_count or weights.kind != "name" or context.scope.find_variable(weights.value):
        raise RuleMismatchError("has a translation only for one column of an ungrouped frame")
    repeated = "x.pipe(lambda rows: rows.take(np.arange(len(rows)).repeat(rows[n].astype(int))))"
    template = f"{repeated}.drop(columns=n).reset_index(drop=True)"
    return frame.with_code(fill_template(template, x=frame, n=make_constant(weights.value)))


@register_rule("expand(data, ...)")
def translate_expansion(context: Context, data: SyntaxNode, dots: list[Argument]) -> Value:
    if not all(node.kind == "name" and not keyword for keyword, node in dots):
        raise RuleMismatchError("has a translation only for column names")
    return rewrite_call("distinct(data, ...) %>% complete(...)", context, data=data, dots=dots)
