"""Rules for the dplyr and tibble functions that tidymod spells differently."""

import ast

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, make_call_node
from tidymod.translation.context import Context, wrap_value
from tidymod.translation.conversions import (
    convert_to_index,
    convert_to_iterable,
    fill_template,
    require_shape,
)
from tidymod.translation.functions import translate_callable
from tidymod.translation.library_calls import call_export
from tidymod.translation.library_signatures import read_export
from tidymod.translation.registry import (
    register_rewrites,
    register_rule,
    register_templates,
    rewrite_call,
)
from tidymod.translation.rules.indexing import convert_to_positions
from tidymod.translation.values import (
    RuleMismatchError,
    Value,
    make_call,
    make_constant,
    make_dict,
    make_list,
)

_TYPE_SELECTORS = {
    "is.numeric": "all_numeric", "is.double": "all_double", "is.integer": "all_integer",
    "is.character": "all_string", "is.factor": "all_factor", "is.ordered": "all_ordered",
    "is.logical": "all_logical", "is.Date": "all_date", "is.POSIXct": "all_datetime",
}  # fmt: skip

register_rewrites([
    ("add_tally(x, wt = NULL, sort = FALSE, name = NULL)", "add_count(x, wt = wt, sort = sort, name = name)"),
    ("as.tibble(x)", "as_tibble(x)"),
    ("as_data_frame(x)", "as_tibble(x)"),
    ("tbl_df(data)", "as_tibble(data)"),
    ("data_frame(...)", "tibble(...)"),
    ("add_rownames(df, var = 'rowname')", "as_tibble(df, rownames = var)"),
    ("filter_out(.data, condition)", "filter(.data, !coalesce(condition, FALSE))"),
    ("top_frac(x, n, wt)", "filter(x, min_rank(-sign(n) * wt) <= abs(n) * n())"),
    ("consecutive_id(x)", "cumsum(coalesce(x != lag(x), row_number() == 1 | is.na(x) != is.na(lag(x))))"),
    *((f"{kind}_join(x, y, ..., copy)", f"{kind}_join(x, y, ...)") for kind in ("left", "inner")),
    *((f"{name}(x, order_by)", f"{name}(x[order(order_by)])") for name in ("first", "last")),
    ("union_all(x, y)", "bind_rows(x, y)"),
    ("group_size(x)", "pull(tally(x), -1)"),
    ("cume_dist(x)", "rank(x, na.last = 'keep', ties.method = 'max') / sum(!is.na(x))"),
    ("cummean(x)", "cumsum(x) / seq_along(x)"),
    ("near(x, y, tol = 1.4901161193847656e-08)", "abs(x - y) < tol"),
    ("rowid_to_column(.data, var = 'rowid')", "mutate(.data, var := row_number(), .before = 1)"),
    ("rownames_to_column(.data, var = 'rowname')", "as_tibble(.data, rownames = var)"),
    ("skim_without_charts(data, ...)", "skim(data, ...)"),
])  # fmt: skip

register_templates([
    ("deframe(x)", "dict(FRAME(x).iloc[:, :2].itertuples(index=False))", "dict"),
    ("remove_rownames(.data)", "FRAME(data).reset_index(drop=True)", "same"),
    ("column_to_rownames(.data, var = 'rowname')", "FRAME(data).set_index(var).rename_axis(None)", "same"),
    ("bind_rows(x)", "IS_FRAME(x)", "same"),
    ("bind_cols(x)", "IS_FRAME(x)", "same"),
    ("collect(x)", "IS_FRAME(x)", "same"),
])  # fmt: skip


def call_with_values(context: Context, name: str, *arguments: SyntaxNode | Argument) -> Value:
    """Call the export `name` without trying its rules again."""
    return call_export(context, read_export(name), make_call_node(name, *arguments))


@register_rule("where(fn)")
def translate_where(context: Context, fn: SyntaxNode) -> Value:
    name = fn.value.rpartition("::")[2] if fn.kind == "name" else None
    if name in _TYPE_SELECTORS:
        return Value(make_call(_TYPE_SELECTORS[name]), "object")
    return Value(
        make_call("where", translate_callable(context, fn, [Value(ast.Name("_"), "series")])), "object"
    )


@register_rule("slice(.data, ..., .by = NULL)")
def translate_slice(context: Context, data: SyntaxNode, dots: list[Argument], by: SyntaxNode) -> Value:
    if not dots or any(keyword for keyword, _node in dots):
        raise RuleMismatchError("has a translation only for positions")
    rows = dots[0].node if len(dots) == 1 else make_call_node("c", *dots)
    options = [] if by.value == "NULL" else [Argument(".by", by)]
    if rows.is_call_to("which.max", "which.min") and not options:
        verb = f"slice_{rows.value.removeprefix('which.')}"
        return rewrite_call(
            f"{verb}(data, x, with_ties = FALSE, na_rm = TRUE)", context, data=data, x=rows.args[0]
        )
    if any(node.is_call_to("n") for node in rows.iter_nodes()) and rows != make_call_node("n"):
        return _translate_slice_to_end(context, data, rows, options)
    if rows.kind == "prefix" and rows.value == "-":
        return rewrite_call(
            "filter(data, !row_number() %in% x, ...)", context, data=data, x=rows.args[0], dots=options
        )
    positions = (
        make_constant(-1)
        if rows == make_call_node("n")
        else _translate_row_positions(context.translate(rows))
    )
    return call_with_values(context, "slice_rows", data, wrap_value(positions), *options)


def _translate_slice_to_end(
    context: Context, data: SyntaxNode, rows: SyntaxNode, options: list[Argument]
) -> Value:
    """Translate `first:n()`, `-n()` and `c(1, n())`."""
    last = make_call_node("n")
    if rows == SyntaxNode("prefix", "-", (last,)):
        return rewrite_call("filter(data, row_number() < n(), ...)", context, data=data, dots=options)
    if rows.is_chain_of(":") and rows.args[1:] == (last,):
        replacement = "filter(data, row_number() >= x | row_number() == n(), ...)"  # R's range may descend
        return rewrite_call(replacement, context, data=data, x=rows.args[0], dots=options)
    if not rows.is_call_to("c") or not all(node == last or node.kind == "constant" for node in rows.args):
        raise RuleMismatchError("has no translation for these positions, which depend on n()")
    indices = [
        make_constant(-1) if node == last else convert_to_index(context.translate(node)) for node in rows.args
    ]
    return call_with_values(context, "slice_rows", data, wrap_value(Value(make_list(indices))), *options)


def _translate_row_positions(rows: Value) -> Value:
    if rows.is_negative:
        raise RuleMismatchError("has no translation for a variable of negative positions")
    if rows.element == "unknown" and rows.shape != "expression":
        # NumPy takes one position or several, and rejects any other value and a position below 1.
        return Value(fill_template("np.uint32((np.asarray(x, dtype=int) - 1).tolist())", x=rows))
    code = convert_to_positions(rows, rows).code
    if isinstance(code, ast.Slice):
        code = ast.Call(ast.Name("range"), [bound for bound in (code.lower, code.upper) if bound])
    return Value(code)


@register_rule(":(first, last)")
def translate_row_numbers(context: Context, first: SyntaxNode, last: SyntaxNode) -> Value:
    if first.value != 1 or last != make_call_node("n") or context.mask is None:
        raise RuleMismatchError("has no translation")
    if context.mask.frame is not None:
        return Value(fill_template("np.arange(1, len(x) + 1)", x=context.mask.frame), "array", "number")
    return context.translate(make_call_node("row_number"))


@register_rule("pull(.data, var, name)")
def reject_named_row_index(context: Context, data: SyntaxNode, var: SyntaxNode, name: SyntaxNode) -> Value:
    if ".row" in (var.value, name.value):
        raise TranslationError(
            "pull() has no translation with `name` for `.row`, which counts from 0 in tidymod"
        )
    raise RuleMismatchError("has no translation")


@register_rule("pull(.data, var)")
def translate_pull(context: Context, data: SyntaxNode, var: SyntaxNode) -> Value:
    if var.value == ".row":  # which counts from 0 in tidymod
        column = call_with_values(context, "pull", data, var)
        return Value(fill_template("x + 1", x=column), "series", "number")
    if not isinstance((var.args[0] if var.kind == "prefix" else var).value, float):
        raise RuleMismatchError("has no translation")
    position = context.translate(var)
    index = position if position.is_negative else convert_to_index(position)
    return call_with_values(context, "pull", data, wrap_value(Value(index.code)))


@register_rule("join_by(...)")
def translate_join_by(context: Context, dots: list[Argument]) -> Value:
    keys = [
        node.args if node.kind == "chain" and node.value == ("==",) else (node, node)
        for _keyword, node in dots
    ]
    if not all(len(pair) == 2 and all(end.kind in ("name", "constant") for end in pair) for pair in keys):
        raise RuleMismatchError("has a translation only for equal keys")
    return Value(make_dict((left.value, make_constant(right.value)) for left, right in keys), "dict", "text")


@register_rule("tribble(...)")
def translate_tribble(context: Context, dots: list[Argument]) -> Value:
    cells = [
        make_constant(f"~{node.args[0].value}")
        if node.kind == "prefix" and node.value == "~"
        else context.translate(node)
        for _keyword, node in dots
        if node.kind != "missing"
    ]
    return Value(make_call("tribble", *cells), "frame", is_tibble=True)


@register_rule("lst(...)")
def translate_named_list(context: Context, dots: list[Argument]) -> Value:
    arguments = [
        Argument(keyword or (node.value if node.kind == "name" else ""), node) for keyword, node in dots
    ]
    return context.translate(make_call_node("list", *arguments))


@register_rule("vars(...)")
def translate_vars(context: Context, dots: list[Argument]) -> Value:
    """Outside a selection, as in `columns <- vars(a, b)`, only plain names have a value."""
    if not all(node.kind == "name" and not keyword for keyword, node in dots):
        raise RuleMismatchError("has a translation here only for column names")
    return Value(make_list(make_constant(node.value) for _keyword, node in dots), "list", "text")


@register_rule("all_of(x)")
def translate_all_of(context: Context, x: SyntaxNode) -> Value:
    """The argument is a variable, even inside a verb."""
    names = context.with_mask(None).translate(x)
    if names.shape == "dict" or names.element == "number":
        raise RuleMismatchError("has no translation")
    return Value(
        make_call("all_of", convert_to_iterable(names) if names.shape == "series" else names), "object"
    )


def _register_grouping_verb(verb: str, options: tuple[str, ...]) -> None:
    @register_rule(f"{verb}(.data, ...)")
    def translate_computed_groups(context: Context, data: SyntaxNode, dots: list[Argument]) -> Value:
        """Python has no unnamed argument after a named one, so such a column is computed first."""
        columns = [argument for argument in dots if argument.keyword not in options]
        keywords = [argument.keyword for argument in columns]
        if all(keywords[index] or not any(keywords[:index]) for index in range(len(keywords))):
            raise RuleMismatchError("has no translation")
        computed = make_call_node("mutate", data, *(argument for argument in columns if argument.keyword))
        names = [Argument("", SyntaxNode("name", keyword) if keyword else node) for keyword, node in columns]
        rest = [argument for argument in dots if argument.keyword in options]
        return rewrite_call(f"x %>% {verb}(...)", context, x=computed, dots=names + rest)


_register_grouping_verb("group_by", (".add", ".drop"))
_register_grouping_verb("distinct", (".keep_all",))
_register_grouping_verb("count", ("wt", "sort", "name", ".drop"))
_register_grouping_verb("add_count", ("wt", "sort", "name"))


@register_rule("sample_frac(tbl, size = 1, replace = FALSE)")
def translate_sampled_fraction(
    context: Context, tbl: SyntaxNode, size: SyntaxNode, replace: SyntaxNode
) -> Value:
    """Unlike `slice_sample`, this rounds the number of rows to the nearest integer."""
    frame = context.store_value(context.translate(tbl), "rows")
    if frame.group_count:
        raise RuleMismatchError("has no translation for groups; use slice_sample(prop =), which rounds down")
    count = Value(fill_template("round(size * len(x))", size=context.translate(size), x=frame), "scalar")
    options = [] if replace.value is False else [Argument("replace", replace)]
    return call_with_values(context, "sample_n", wrap_value(frame), wrap_value(count), *options)


def _register_set_operation(name: str, replacement: str) -> None:
    @register_rule(f"{name}(x, y)")
    def translate_set_operation(context: Context, x: SyntaxNode, y: SyntaxNode) -> Value:
        frame = require_shape(context.translate(x), "frame")
        return rewrite_call(f"distinct({replacement})", context, x=wrap_value(frame), y=y)


_register_set_operation("union", "bind_rows(x, y)")
_register_set_operation("intersect", "semi_join(x, y)")
_register_set_operation("setdiff", "anti_join(x, y)")


@register_rule("as_tibble(x, ..., .name_repair)", "bind_cols(..., .name_repair)")
def reject_name_repair(context: Context, **nodes: SyntaxNode | list[Argument]) -> Value:
    raise TranslationError("`.name_repair` has no translation; give the columns distinct names")
