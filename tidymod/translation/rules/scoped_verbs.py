"""Rules for `across`, and for dplyr's scoped verbs, such as `mutate_if`, which it replaced."""

import ast

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, drop_package, get_arguments, make_call_node
from tidymod.translation.context import Context, make_eager_mask, wrap_value
from tidymod.translation.conversions import convert_to_frame, fill_template
from tidymod.translation.functions import translate_callable
from tidymod.translation.pipes import is_piped
from tidymod.translation.registry import register_rewrites, register_rule, rewrite_call
from tidymod.translation.rules.dplyr import call_with_values
from tidymod.translation.selections import translate_selection
from tidymod.translation.values import RuleMismatchError, Value, make_constant

# Each suffix, its parameter, and the selection that it makes.
_SCOPES = (
    ("all", "", "everything()"),
    ("at", ".vars, ", ".vars"),
    ("if", ".predicate, ", "where(.predicate)"),
)
_CONDITION_FUNCTIONS = {"any_vars": "if_any", "all_vars": "if_all"}


def _bind_arguments(function: SyntaxNode, dots: list[Argument]) -> SyntaxNode:
    """Return `function` with `dots` as its further arguments."""
    if not dots:
        return function
    if function.kind != "name":
        raise RuleMismatchError("has no translation for further arguments of a lambda")
    return SyntaxNode("prefix", "~", (make_call_node(function.value, SyntaxNode("name", ".x"), *dots),))


def _list_functions(node: SyntaxNode, dots: list[Argument]) -> list[Argument]:
    """Return the functions in `node`, with their names. `funs` takes the bodies of lambdas."""
    if not drop_package(node).is_call_to("list", "funs", "c"):
        return [Argument("", _bind_arguments(node, dots))]
    functions = []
    for name, function in get_arguments(node):
        if drop_package(node).is_call_to("funs") and function.kind != "name":
            function = SyntaxNode("prefix", "~", (function,))
        functions.append(Argument(name, _bind_arguments(function, dots)))
    return functions


def _get_single_function(node: SyntaxNode, dots: list[Argument]) -> SyntaxNode:
    functions = _list_functions(node, dots)
    if len(functions) != 1:
        raise RuleMismatchError("has no translation for several functions")
    return functions[0].node


def _name_functions(funs: SyntaxNode, dots: list[Argument]) -> list[Argument]:
    functions = _list_functions(funs, dots)
    if drop_package(funs).is_call_to("funs"):  # which names a function after its call
        functions = [
            Argument(name or str(original.value), function)
            for (name, function), original in zip(functions, funs.args, strict=True)
        ]
    if not all(name for name, _function in functions):
        raise RuleMismatchError("has no translation for several functions without names; use across()")
    return functions


def _translate_column_names(context: Context, selection: str, frame: Value, **nodes: SyntaxNode) -> Value:
    """Return the names that `selection` chooses, which exclude the grouping columns."""
    rows = wrap_value(convert_to_frame(frame))
    selected = rewrite_call(f"select(rows, {selection})", context, rows=rows, **nodes)
    template = "list(select(x, -any_of(group_vars(y))))" if frame.group_count else "list(x)"
    return Value(fill_template(template, x=selected, y=frame), "list", "text")


def _translate_named_functions(
    context: Context,
    verb: str,
    selection: str,
    functions: list[Argument],
    tbl: SyntaxNode,
    **nodes: SyntaxNode,
) -> Value:
    """R applies each function to all the columns in turn, and omits the name of a column that is alone."""
    frame = context.store_value(context.translate(tbl), "rows")
    # A later `across` would also select the results of an earlier one, so the names are fixed first.
    columns = context.store_value(_translate_column_names(context, selection, frame, **nodes), "columns")
    calls = []
    for name, function in functions:
        values = {"long": make_constant(f"{{.col}}_{name}"), "short": make_constant(name), "x": columns}
        names = Value(fill_template("long if len(x) > 1 else short", values), "scalar", "text")
        calls.append(
            make_call_node("across", wrap_value(columns), function, Argument(".names", wrap_value(names)))
        )
    return context.translate(make_call_node(verb, wrap_value(frame), *calls))


def _register_computing_verb(verb: str, suffix: str, parameter: str, selection: str) -> None:
    @register_rule(f"{verb}_{suffix}(.tbl, {parameter}.funs, ...)")
    def translate_scoped_verb(
        context: Context, funs: SyntaxNode, dots: list[Argument], **nodes: SyntaxNode
    ) -> Value:
        functions = _list_functions(funs, dots)
        if len(functions) > 1 or any(name for name, _function in functions):
            return _translate_named_functions(context, verb, selection, _name_functions(funs, dots), **nodes)
        replacement = f"{verb}(.tbl, across({selection}, .funs))"
        return rewrite_call(replacement, context, funs=_get_single_function(funs, dots), **nodes)


def _register_filter(suffix: str, parameter: str, selection: str) -> None:
    @register_rule(f"filter_{suffix}(.tbl, {parameter}.vars_predicate)")
    def translate_scoped_filter(context: Context, vars_predicate: SyntaxNode, **nodes: SyntaxNode) -> Value:
        function, condition = "if_all", vars_predicate
        if vars_predicate.is_call_to(*_CONDITION_FUNCTIONS) and len(vars_predicate.args) == 1:
            function = _CONDITION_FUNCTIONS[vars_predicate.value]
            condition = SyntaxNode("prefix", "~", vars_predicate.args)
        return rewrite_call(f"filter(.tbl, {function}({selection}, f))", context, f=condition, **nodes)


for _suffix, _parameter, _selection in _SCOPES:
    for _verb in ("mutate", "transmute", "summarise", "summarize"):
        _register_computing_verb(_verb, _suffix, _parameter, _selection)
    _register_filter(_suffix, _parameter, _selection)
    _parameters = f".tbl, {_parameter}".rstrip(", ")
    register_rewrites([
        *((f"{verb}_{_suffix}({_parameters})", f"{verb}(.tbl, across({_selection}))")
          for verb in ("group_by", "arrange", "distinct")),
        (f"select_{_suffix}({_parameters})", f"select(.tbl, {_selection})"),
        (f"rename_{_suffix}({_parameters}, .funs, ...)", f"rename_with(.tbl, .funs, {_selection}, ...)"),
    ])  # fmt: skip

register_rewrites([
    ("select_all(.tbl, .funs)", "rename_with(.tbl, .funs)"),
    ("mutate_each(tbl, funs)", "mutate_all(tbl, funs)"),
    ("summarise_each(tbl, funs)", "summarise_all(tbl, funs)"),
])  # fmt: skip


@register_rule("across(.cols = everything(), .fns = NULL, ..., .names = NULL)")
def translate_across(
    context: Context, cols: SyntaxNode, fns: SyntaxNode, dots: list[Argument], names: SyntaxNode
) -> Value:
    if dots and fns.is_call_to("list"):
        fns = make_call_node("list", *_list_functions(fns, dots))
    elif dots:
        fns = _bind_arguments(fns, dots)
    arguments = [Argument("", fns), Argument(".names", names)]
    return call_with_values(
        context, "across", cols, *(item for item in arguments if item.node.value != "NULL")
    )


@register_rule("filter(.data, ...)")
def translate_filter_across(context: Context, data: SyntaxNode, dots: list[Argument]) -> Value:
    """In old versions of dplyr, `across` in `filter` meant `if_all`."""
    if not any(node.is_call_to("across") for _keyword, node in dots):
        raise RuleMismatchError("has no translation")
    conditions = [
        Argument(keyword, node._replace(value="if_all") if node.is_call_to("across") else node)
        for keyword, node in dots
    ]
    return context.translate(make_call_node("filter", data, *conditions))


def _read_other_columns(context: Context, node: SyntaxNode, rows: Value) -> SyntaxNode:
    """Return the formula or function `node` with each column that it names read from the frame `rows`."""
    parameters = {name for part in node.iter_nodes() if part.is_call_to("function") for name in part.keywords}

    def replace_columns(part: SyntaxNode) -> SyntaxNode:
        if part.kind == "name":
            is_column = part.value in context.document.column_names | (rows.columns or frozenset())
            is_hidden = part.value in parameters or context.scope.find_variable(part.value) is not None
            return (
                wrap_value(make_eager_mask(rows).read_column(part.value))
                if is_column and not is_hidden
                else part
            )
        if part.is_call_to("$"):
            return part._replace(args=(replace_columns(part.args[0]), part.args[1]))
        return part._replace(args=tuple(map(replace_columns, part.args)))

    return replace_columns(node) if node.kind == "prefix" or node.is_call_to("function") else node


@register_rule("mutate(.data, ...)")
def translate_across_with_columns(context: Context, data: SyntaxNode, dots: list[Argument]) -> Value:
    """tidymod's `across` passes only one column, so a function that reads others needs the whole frame."""
    if not any(node.is_call_to("across") for _keyword, node in dots):
        raise RuleMismatchError("has no translation")
    frame = context.translate(data)
    rows = Value(ast.Name(context.scope.get_generated_name("rows")), "frame", columns=frame.columns)
    arguments = []
    for keyword, node in dots:
        if node.is_call_to("across") and not keyword:
            call = node._replace(args=tuple(_read_other_columns(context, part, rows) for part in node.args))
            if call != node:
                result = context.translate(make_call_node("transmute", wrap_value(rows), call))
                node = wrap_value(
                    Value(ast.Lambda(ast.arguments(args=[ast.arg(rows.text)]), result.code), "function")
                )
        arguments.append(Argument(keyword, node))
    # Each group's rows would include the grouping columns, which R's `across` leaves out.
    if arguments == dots or frame.group_count or any(keyword == ".by" for keyword, _node in dots):
        raise RuleMismatchError("has no translation")
    return call_with_values(context, "mutate", data if is_piped(data) else wrap_value(frame), *arguments)


def translate_picked_columns(context: Context, selectors: list[SyntaxNode]) -> Value:
    """Return the selected columns of the rows that a verb passes to a function."""
    if context.mask is None or context.mask.frame is None:
        raise RuleMismatchError("has a translation only inside a verb")
    selection = translate_selection(context, make_call_node("c", *selectors))
    return Value(fill_template("select(x, y)", x=context.mask.frame, y=selection), "frame", is_tibble=True)


def _register_row_summary(name: str) -> None:
    @register_rule(f"{name}(x, ...)")
    def translate_row_summary(context: Context, x: SyntaxNode, dots: list[Argument]) -> Value:
        if not (x.is_call_to("pick") or (x.is_call_to("across") and len(x.args) == 1)):
            raise RuleMismatchError("has no translation")
        columns = wrap_value(translate_picked_columns(context, list(x.args)))
        return context.translate(make_call_node(name, columns, *dots))


_register_row_summary("rowSums")
_register_row_summary("rowMeans")


@register_rule("rename_with(.data, .fn, .cols = NULL, ...)")
def translate_rename_with(
    context: Context, data: SyntaxNode, fn: SyntaxNode, cols: SyntaxNode, dots: list[Argument]
) -> Value:
    function = translate_callable(context, _get_single_function(fn, dots), [make_constant("")])
    selection = [] if cols.value == "NULL" or cols == make_call_node("everything") else [cols]
    return call_with_values(context, "rename_with", data, wrap_value(function), *selection)
