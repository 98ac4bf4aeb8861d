"""Rules for purrr, and for base R's functions that apply a function to each item."""

import ast
import copy

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import DOTS, Argument, make_call_node
from tidymod.translation.context import Context, wrap_value
from tidymod.translation.conversions import (
    convert_to_frame,
    convert_to_integer,
    convert_to_iterable,
    convert_to_list,
    fill_template,
    require_eager,
    require_shape,
)
from tidymod.translation.functions import UNKNOWN, translate_callable
from tidymod.translation.r_parser import MISSING
from tidymod.translation.registry import (
    RULES,
    describe_result,
    register_rewrites,
    register_rule,
    register_templates,
    rewrite_call,
)
from tidymod.translation.rules.indexing import LIST_COLUMNS
from tidymod.translation.statements import get_item
from tidymod.translation.values import RuleMismatchError, Value, make_call, make_constant

# R's function: tidymod's, and its result.
_MAP_FUNCTIONS = {
    "map": ("map_list", "series"),
    "map_dbl": ("map_dbl", "series number"),
    "map_int": ("map_int", "series number"),
    "map_chr": ("map_chr", "series text"),
    "map_lgl": ("map_lgl", "series logical"),
    "map2": ("map2", "series"),
    "map2_dbl": ("map2_dbl", "series number"),
}

register_rewrites([
    ("lapply(X, FUN, ...)", "map(X, FUN, ...)"),
    ("map_df(.x, .f, ...)", "map_dfr(.x, .f, ...)"),
    ("map_dfc(.x, .f, ...)", "bind_cols(as.list(map(.x, .f, ...)))"),
    ("map2_chr(.x, .y, .f, ...)", "map_chr(map2(.x, .y, .f, ...), identity)"),
    ("map2_int(.x, .y, .f, ...)", "map_int(map2(.x, .y, .f, ...), identity)"),
    ("map2_lgl(.x, .y, .f, ...)", "map_lgl(map2(.x, .y, .f, ...), identity)"),
    ("map2_df(.x, .y, .f, ...)", "list_rbind(map2(.x, .y, .f, ...))"),
    ("map2_dfr(.x, .y, .f, ...)", "list_rbind(map2(.x, .y, .f, ...))"),
    ("imap(.x, .f, ...)", "map2(.x, names(.x), .f, ...)"),
    ("imap_chr(.x, .f, ...)", "map2_chr(.x, names(.x), .f, ...)"),
    ("imap_dbl(.x, .f, ...)", "map2_dbl(.x, names(.x), .f, ...)"),
    ("iwalk(.x, .f, ...)", "invisible(imap(.x, .f, ...))"),
    *((f"pmap_{kind}(.l, .f)", f"map_{kind}(pmap(.l, .f), identity)")
      for kind in ("dbl", "int", "chr", "lgl")),
    *((f"pmap_{kind}(.l, .f)", "list_rbind(pmap(.l, .f))") for kind in ("df", "dfr")),
    ("pwalk(.l, .f)", "invisible(pmap(.l, .f))"),
    ("Map(f, x, y)", "map2(x, y, f)"),
    ("Reduce(f, x)", "reduce(x, f)"),
    ("Filter(f, x)", "keep(x, f)"),
    ("imap_dfr(.x, .f, ...)", "list_rbind(imap(.x, .f, ...))"),
    ("walk(.x, .f, ...)", "invisible(map(.x, .f, ...))"),
    ("walk2(.x, .y, .f, ...)", "invisible(map2(.x, .y, .f, ...))"),
    ("list_cbind(x)", "bind_cols(x)"),
    ("list_c(x)", "unlist(x)"),
    *((f"flatten_{kind}(.x)", "unlist(.x)") for kind in ("dbl", "int", "chr", "lgl")),
    ("every(.x, .p, ...)", "all(map_lgl(.x, .p, ...))"),
    ("some(.x, .p, ...)", "any(map_lgl(.x, .p, ...))"),
    ("none(.x, .p, ...)", "!any(map_lgl(.x, .p, ...))"),
    ("map_vec(.x, .f, ...)", "sapply(.x, .f, ...)"),
    ("extract2(x, i)", "x[[i]]"),
    *((f"future_{name}(...)", f"{name}(...)") for name in (*_MAP_FUNCTIONS, "map_dfr")),
])  # fmt: skip

register_templates([
    ("identity(x)", "x", "same"),
    ("compact(.x)", "[item for item in IS_LIST(x) if item is not None]", "same"),
])  # fmt: skip


def _translate_sequence(context: Context, node: SyntaxNode) -> tuple[Value, Value]:
    """Return a sequence that `map_list` accepts, and what is known of its items."""
    sequence = context.translate(node)
    if sequence.shape == "frame":
        return convert_to_frame(sequence), Value(UNKNOWN.code, "series")
    if sequence.shape == "scalar":
        sequence = convert_to_iterable(sequence)
    list_items = context.document.list_items | LIST_COLUMNS
    is_column = (
        context.mask is not None and node.kind == "name" and not context.scope.find_variable(node.value)
    )
    if sequence.item is None and is_column and node.value in list_items:
        return sequence, list_items[node.value]
    return sequence, get_item(sequence)


def _translate_map(
    context: Context, name: str, sequences: list[SyntaxNode], function: SyntaxNode, dots: list[Argument]
) -> tuple[ast.Call, list[Value], Value]:
    values, items = zip(*(_translate_sequence(context, node) for node in sequences), strict=True)
    callable_value = translate_callable(context, function, items, dots)
    return make_call(name, *values, callable_value), list(values), callable_value.item or UNKNOWN


def _register_map(r_name: str, name: str, result: str) -> None:
    @register_rule(f"{r_name}(.x, {'.y, ' if '2' in name else ''}.f, ..., .progress = IGNORED)")
    def translate_map(
        context: Context, f: SyntaxNode, dots: list[Argument], **sequences: SyntaxNode
    ) -> Value:
        code, values, item = _translate_map(context, name, list(sequences.values()), f, dots)
        value = describe_result(code, result, values)
        return copy.replace(value, item=item) if value.element == "unknown" else value


for _r_name, (_name, _result) in _MAP_FUNCTIONS.items():
    _register_map(_r_name, _name, _result)


@register_rule("map_dfr(.x, .f, ..., .id = NULL)")
def translate_map_rows(
    context: Context, x: SyntaxNode, f: SyntaxNode, dots: list[Argument], id: SyntaxNode
) -> Value:
    code, values, item = _translate_map(context, "map_dfr", [x], f, dots)
    if item.shape == "scalar":  # one value for each name makes one row
        code.func = ast.Name("map_list")
        return Value(fill_template("tibble(x.to_dict())", x=Value(code)), "frame")
    if id.value != "NULL":
        code.keywords.append(ast.keyword("_id", context.translate(id).code))
    return describe_result(code, "frame", values)


@register_rule("sapply(X, FUN, ..., USE.NAMES = IGNORED)")
def translate_simplified_map(context: Context, X: SyntaxNode, FUN: SyntaxNode, dots: list[Argument]) -> Value:
    """R simplifies by what the function returns. A typed map raises where that would not be a vector."""
    code, values, item = _translate_map(context, "map_list", [X], FUN, dots)
    name = {"number": "map_dbl", "text": "map_chr", "logical": "map_lgl"}.get(item.element)
    if name is None:
        raise RuleMismatchError("has no translation unless the type of the results is known; use map_dbl()")
    code.func = ast.Name(name)
    return describe_result(code, f"series {item.element}", values)


@register_rule("mapply(FUN, ..., SIMPLIFY = TRUE, USE.NAMES = IGNORED)")
def translate_simplified_pair_map(
    context: Context, FUN: SyntaxNode, dots: list[Argument], SIMPLIFY: SyntaxNode
) -> Value:
    is_simplified = context.translate(SIMPLIFY).constant
    if [keyword for keyword, _node in dots] != ["", ""] or not isinstance(is_simplified, bool):
        raise RuleMismatchError("has a translation only for two unnamed vectors and a literal `SIMPLIFY`")
    results = make_call_node("map2", *dots, FUN)
    return context.translate(
        make_call_node("sapply", results, SyntaxNode("name", "identity")) if is_simplified else results
    )


@register_rule("vapply(X, FUN, FUN.VALUE, ..., USE.NAMES = IGNORED)")
def translate_typed_map(
    context: Context, X: SyntaxNode, FUN: SyntaxNode, FUN_VALUE: SyntaxNode, dots: list[Argument]
) -> Value:
    suffixes = {
        "numeric(1)": "dbl",
        "double(1)": "dbl",
        "integer(1)": "int",
        "character(1)": "chr",
        "logical(1)": "lgl",
    }
    if str(FUN_VALUE) not in suffixes:
        raise RuleMismatchError("has a translation only for results of one value")
    return context.translate(make_call_node(f"map_{suffixes[str(FUN_VALUE)]}", X, FUN, *dots))


@register_rule("pluck(.x, ...)", "chuck(.x, ...)")
def translate_pluck(context: Context, x: SyntaxNode, dots: list[Argument]) -> Value:
    if any(keyword for keyword, _node in dots):
        raise RuleMismatchError("has no translation for `.default`")
    for _keyword, key in dots:
        x = make_call_node("$" if key.kind == "constant" and isinstance(key.value, str) else "[[", x, key)
    return context.translate(x)


def _register_filter(name: str, condition: str) -> None:
    @register_rule(f"{name}(.x, .p, ...)")
    def translate_filter(context: Context, x: SyntaxNode, p: SyntaxNode, dots: list[Argument]) -> Value:
        sequence = require_eager(context.translate(x))
        if sequence.shape == "frame":
            selector = make_call_node("where", p)
            negated = SyntaxNode("prefix", "!", (selector,))
            return context.translate(make_call_node("select", x, selector if name == "keep" else negated))
        predicate = translate_callable(context, p, [get_item(sequence)], dots)
        if sequence.shape == "dict":
            template = f"{{key: item for key, item in x.items() if {condition}}}"
            return sequence.with_code(fill_template(template, x=sequence, p=predicate))
        code = fill_template(
            f"[item for item in x if {condition}]", x=convert_to_iterable(sequence), p=predicate
        )
        return copy.replace(sequence, code=code, shape="list")


_register_filter("keep", "p(item)")
_register_filter("discard", "not p(item)")


@register_rule("modify_if(.x, .p, .f, ...)")
def translate_modified_columns(
    context: Context, x: SyntaxNode, dots: list[Argument], **nodes: SyntaxNode
) -> Value:
    frame = require_shape(context.translate(x), "frame")
    if frame.group_count:
        raise RuleMismatchError("has no translation for a grouped frame")
    return rewrite_call("x %>% mutate_if(p, f, ...)", context, x=wrap_value(frame), dots=dots, **nodes)


@register_rule("partial(.f, ...)")
def translate_partial(context: Context, f: SyntaxNode, dots: list[Argument]) -> Value:
    """The pdp package has a function of the same name, whose first argument is a model."""
    function = context.scope.find_variable(f.value) if f.kind == "name" else None
    if function is None or function.parameters is None or DOTS in function.parameters:
        raise RuleMismatchError("has a translation only for a function that the script defines")
    bound_names = [keyword for keyword, _node in dots]
    if not set(bound_names) <= set(function.parameters) or function.masked_parameters:
        raise RuleMismatchError("has a translation only for named arguments that are values")
    call = context.translate(make_call_node(f.value, *dots)).code
    free_names = tuple(name for name in function.parameters if name not in bound_names)
    # Python would pass an unnamed argument to a bound parameter that precedes a free one.
    if function.parameters[: len(free_names)] != free_names or not isinstance(call, ast.Call):
        raise RuleMismatchError("has a translation only for the last parameters of a function")
    code = ast.Call(ast.Name("partial"), [function.code], call.keywords)
    return copy.replace(function, code=code, parameters=free_names)


@register_rule("reduce(.x, .f, ..., .init = NULL)")
def translate_reduce(
    context: Context, x: SyntaxNode, f: SyntaxNode, dots: list[Argument], init: SyntaxNode
) -> Value:
    if any(keyword.startswith(".") for keyword, _node in dots):
        raise RuleMismatchError("has no translation for `.dir`")
    sequence = convert_to_iterable(context.translate(x))
    initial = [] if init.value == "NULL" else [context.translate(init)]
    function = translate_callable(
        context, f, [UNKNOWN if initial else get_item(sequence), get_item(sequence)], dots
    )
    return (function.item or UNKNOWN).with_code(make_call("reduce", function, sequence, *initial))


@register_rule("pmap(.l, .f)")
def translate_parallel_map(context: Context, l: SyntaxNode, f: SyntaxNode) -> Value:  # noqa: E741
    """R passes named sequences by name, which is by position if the parameters have the same order."""
    if not l.is_call_to("list"):
        frame = convert_to_frame(require_shape(context.translate(l), "frame"))
        function = context.translate(f)
        if function.parameters is None or any("." in name.strip(".") for name in function.parameters):
            raise RuleMismatchError("has a translation for a frame only with a function of its columns")
        code = fill_template("[f(**row) for row in x.to_dict('records')]", f=function, x=frame)
        return Value(code, "list", item=function.item)
    parameters = f.keywords[:-1] if f.is_call_to("function") else None
    is_positional = not any(l.keywords) or l.keywords == parameters or f.kind == "prefix"
    if not is_positional or (parameters is None and len(l.args) > 3):
        raise RuleMismatchError("has a translation only for sequences in the order of the parameters")
    sequences = [convert_to_iterable(require_eager(context.translate(node))) for node in l.args]
    function = translate_callable(context, f, list(map(get_item, sequences)))
    code = make_call("map", function, *sequences, strict=make_constant(True))
    return Value(make_call("list", Value(code)), "list", item=function.item)


@register_rule("possibly(.f, otherwise = NULL, quiet = IGNORED)")
def translate_possibly(context: Context, f: SyntaxNode, otherwise: SyntaxNode) -> Value:
    if f.kind != "name":
        raise RuleMismatchError("has a translation only for the name of a function")
    function = context.scope.find_variable(f.value)
    names = function.parameters if function and function.parameters else ("item",)
    if len(names) > 1:
        raise RuleMismatchError("has a translation only for a function of one argument")
    handler = make_call_node("function", Argument(".error", MISSING), otherwise)
    call = make_call_node(f.value, SyntaxNode("name", names[0]))
    body = make_call_node("tryCatch", call, Argument("error", handler))
    return context.translate(make_call_node("function", Argument(names[0], MISSING), body))


@register_rule("negate(.p)", "Negate(.p)")
def translate_negated_function(context: Context, p: SyntaxNode) -> Value:
    if p.kind != "name":
        raise RuleMismatchError("has a translation only for the name of a function")
    return translate_callable(
        context,
        SyntaxNode("prefix", "~", (make_call_node("!", make_call_node(p.value, SyntaxNode("name", ".x"))),)),
        [Value(UNKNOWN.code, "series")],
    )


@register_rule("replicate(n, expr, simplify = TRUE)")
def translate_replicate(context: Context, n: SyntaxNode, expr: SyntaxNode, simplify: SyntaxNode) -> Value:
    function = translate_callable(context, make_call_node("function", expr), [])
    item = function.item or UNKNOWN
    if simplify.value is not False and item.shape != "scalar":
        raise RuleMismatchError("has a translation only for single values, or with `simplify = FALSE`")
    call = function.code.body if isinstance(function.code, ast.Lambda) else ast.Call(function.code, [])
    values = {"x": Value(call), "n": convert_to_integer(context.translate(n))}
    code = fill_template(f"[x for {context.scope.get_generated_name('repetition')} in range(n)]", values)
    return Value(code, "list", item=item) if simplify.value is False else Value(code, "list", item.element)


@register_rule("do.call(what, args)")
def translate_do_call(context: Context, what: SyntaxNode, args: SyntaxNode) -> Value:
    if args.is_call_to("list") and what.kind in ("name", "constant"):
        return context.translate(args._replace(value=what.value))
    frames = context.translate(args)
    if what.value not in ("rbind", "bind_rows") or get_item(frames).shape != "frame":
        raise RuleMismatchError(
            "has a translation only for a literal list, or for binding the rows of frames"
        )
    return Value(make_call("bind_rows", convert_to_list(frames)), "frame")


@register_rule("set_names(x, nm, ...)")
def translate_renaming(context: Context, x: SyntaxNode, nm: SyntaxNode, dots: list[Argument]) -> Value:
    """With a function, `set_names` transforms the names."""
    is_library_function = (
        nm.kind == "name" and nm.value in RULES and not context.scope.find_variable(nm.value)
    )
    if not (is_library_function or nm.is_call_to("function") or (nm.kind == "prefix" and nm.value == "~")):
        raise RuleMismatchError("has no translation")
    frame = wrap_value(require_shape(context.translate(x), "frame"))
    return rewrite_call("x %>% rename_with(f, everything(), ...)", context, x=frame, f=nm, dots=dots)


register_rewrites([("set_names(x, nm)", "setNames(x, nm)"), ("set_names(x)", "setNames(x, x)")])
