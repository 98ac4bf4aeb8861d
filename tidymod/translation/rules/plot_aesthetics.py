"""Rules for `ggplot`, `aes` and facets. plotnine reads a mapping as a column's name, or else as Python."""

import ast
import functools
import re

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, make_call_node
from tidymod.translation.context import Context, Mask, wrap_value
from tidymod.translation.conversions import convert_to_frame, fill_template, require_eager
from tidymod.translation.imports import is_imported_name
from tidymod.translation.pipes import is_piped
from tidymod.translation.r_parser import parse_code
from tidymod.translation.registry import register_rule
from tidymod.translation.rules.plot_options import (
    NULL,
    PlotComponent,
    drop_options,
    get_function_name,
    list_axis_facts,
    make_component,
    match_options,
    read_constant,
    translate_options,
)
from tidymod.translation.values import (
    VECTOR_SHAPES,
    RuleMismatchError,
    Value,
    is_identifier,
    make_call,
    make_constant,
    make_list,
)

_ORIGIN = "the plot's data"
_COMPUTED_VARIABLE = re.compile(r"\.\.(\w+)\.\.")
_STAGE_FUNCTIONS = ("after_stat", "stat")
_SYMBOL_FUNCTIONS = ("sym", "as.name", "as.symbol")
# These place or style text, or are plotly's tooltips.
_IGNORED_AESTHETICS = "hjust vjust face family text"
_LITERAL_NAMES = ("T", "F", "NA", "Inf", "pi")


def _read_column(name: str) -> Value:
    """plotnine evaluates a mapping with the columns as local variables."""
    template = name if is_identifier(name) else "locals()[x]"
    code = ast.Name(name) if template == name else fill_template(template, x=make_constant(name))
    return Value(code, "series", origin=_ORIGIN)


def _read_column_or_variable(context: Context, name: str, variable: Value) -> Value:
    if variable.text == name:
        return _read_column(name) if name in context.document.column_names else variable
    code = fill_template("locals().get(x, y)", x=make_constant(name), y=variable)
    return (
        Value(code, "series", origin=_ORIGIN)
        if name in context.document.column_names
        else variable.with_code(code)
    )


def _find_column_name(context: Context, node: SyntaxNode) -> Value | None:
    """Return the name in `.data$name`, `.data[[name]]`, `get(name)` or `!!sym(name)`."""
    if node.is_call_to("$", "[[") and node.args[0] == SyntaxNode("name", ".data"):
        return make_constant(node.args[1].value) if node.value == "$" else context.translate(node.args[1])
    if node.kind == "prefix" and node.value == "!!" and get_function_name(node.args[0]) in _SYMBOL_FUNCTIONS:
        node = node.args[0]._replace(value="get")
    return context.translate(node.args[0]) if node.is_call_to("get") and len(node.args) == 1 else None


def _resolve_references(context: Context, node: SyntaxNode) -> SyntaxNode:
    """Replace the indirect references to columns, and remove the marks of a statistic's variables."""
    if (name := _find_column_name(context, node)) is not None:
        return wrap_value(Value(fill_template("locals()[x]", x=name), "series", origin=_ORIGIN))
    if node.kind == "name" and (match := _COMPUTED_VARIABLE.fullmatch(node.value)):
        return SyntaxNode("name", match[1])
    if node.is_call_to(*_STAGE_FUNCTIONS) and len(node.args) == 1:
        return SyntaxNode("brackets", args=(_resolve_references(context, node.args[0]),))
    return node._replace(args=tuple(_resolve_references(context, arg) for arg in node.args))


def is_after_stat(node: SyntaxNode) -> bool:
    return any(
        item.is_call_to(*_STAGE_FUNCTIONS)
        or (item.kind == "name" and _COMPUTED_VARIABLE.fullmatch(item.value))
        for item in node.iter_nodes()
    )


def _is_column(context: Context, name: str) -> bool:
    """Whether plotnine, given `name`, finds what R finds: the column, or else a variable of that name."""
    variable = context.scope.find_variable(name)
    if variable is None:
        return name not in _LITERAL_NAMES
    may_be_mapped = variable.shape in ("scalar", "unknown", *VECTOR_SHAPES)
    return variable.text == name or not may_be_mapped or name in context.document.column_names


def translate_mapping(context: Context, node: SyntaxNode) -> Value:
    """Return the string that plotnine evaluates to the values of `node`, or a number."""
    context = context.with_mask(None)
    if node == NULL:
        raise RuleMismatchError("has no translation for a NULL mapping; use `inherit.aes = FALSE`")
    if node.kind == "name" and _is_column(context, node.value) and not is_after_stat(node):
        context.document.column_names.add(node.value)
        return make_constant(node.value)
    if (name := _find_column_name(context, node)) is not None:
        return name
    if node.is_call_to("factor", "as.factor") and len(node.args) == 1 and node.args[0].kind == "constant":
        node = make_call_node("paste0", node.args[0])  # plotnine repeats one string, but not one factor
    mask = Mask(_read_column, functools.partial(_read_column_or_variable, context))
    value = context.with_mask(mask).translate(_resolve_references(context, node))
    if isinstance(require_eager(value).constant, int | float):
        return value
    if value.shape == "series" and value.origin not in (None, _ORIGIN):  # R pairs the rows by position
        value = value.with_code(fill_template("x.array", x=value))
    tree = ast.parse(f"({value.text})", mode="eval")
    for function in (item for item in ast.walk(tree) if isinstance(item, ast.Lambda | ast.GeneratorExp)):
        names = [item for item in ast.walk(function) if isinstance(item, ast.Name | ast.arg)]
        bound = {item.arg for item in names if isinstance(item, ast.arg)}
        if any(isinstance(item, ast.Name) and item.id not in bound for item in names):
            raise RuleMismatchError("has no translation for this calculation; move it to mutate()")
    called_names = (
        child.id
        for item in ast.walk(tree)
        for child in (getattr(item, "func", None), item.value if isinstance(item, ast.Attribute) else None)
        if isinstance(child, ast.Name)
    )
    columns = set(node.get_column_names())
    context.document.used_names.update(
        name for name in called_names if is_imported_name(name) and name not in columns
    )
    return make_constant(ast.unparse(tree))


def _translate_aesthetic(context: Context, node: SyntaxNode) -> Value:
    value = translate_mapping(context, node)
    if is_after_stat(node):
        return Value(make_call("after_stat", value))
    if isinstance(value.constant, str) and re.search(r"\bstat\(|\.\.\w+\.\.", value.constant):
        return Value(make_call("stage", start=value))  # plotnine would read this text as `after_stat`
    return value


def _build_mapping(values: dict[str, Value]) -> Value:
    axes = [values.pop("x"), values.pop("y")] if {"x", "y"} <= values.keys() else []
    return make_component("aes", *axes, **values)


@register_rule("aes(...)")
def translate_aes(context: Context, dots: list[Argument]) -> Value:
    nodes = drop_options(match_options("aes", dots, "x y"), _IGNORED_AESTHETICS)
    return _build_mapping({name: _translate_aesthetic(context, node) for name, node in nodes.items()})


@register_rule("aes_string(...)")
def translate_aes_string(context: Context, dots: list[Argument]) -> Value:
    values = {
        name: context.translate(node) for name, node in match_options("aes_string", dots, "x y").items()
    }
    if any(re.search(r"[^\w.]", str(value.constant)) for value in values.values()):
        raise RuleMismatchError("has a translation only for column names")
    return _build_mapping(values)


@register_rule("ggplot(data = NULL, mapping = NULL, ...)")
def translate_ggplot(context: Context, data: SyntaxNode, mapping: SyntaxNode, dots: list[Argument]) -> Value:
    """ggplot2 ignores `dots`."""
    frame = context.translate(data)
    mappings = [] if mapping == NULL else [context.translate(mapping)]
    code: ast.expr
    if frame.shape == "null" or frame.python_type is PlotComponent:
        code = make_call("ggplot", *([] if frame.shape == "null" else [frame]), *mappings)
    elif is_piped(data) and frame.shape in ("frame", "unknown"):
        code = ast.BinOp(frame.code, ast.RShift(), make_call("ggplot", *mappings))
    else:
        code = make_call("ggplot", convert_to_frame(frame), *mappings)
    return Value(code, "plot", columns=frozenset().union(*map(list_axis_facts, mappings)))


def _list_facet_terms(node: SyntaxNode) -> list[SyntaxNode]:
    if node.is_chain_of("+", "*") or get_function_name(node) == "vars" or node.kind == "brackets":
        return [term for arg in node.args for term in _list_facet_terms(arg)]
    return [] if node in (NULL, SyntaxNode("name", ".")) else [node]


def _is_formula(node: SyntaxNode) -> bool:
    return node.is_chain_of("~") or (node.kind == "prefix" and node.value == "~")


def _translate_facet_terms(context: Context, *nodes: SyntaxNode) -> Value:
    terms = [translate_mapping(context, term) for node in nodes for term in _list_facet_terms(node)]
    is_plain = len(terms) == 1 and "~" not in terms[0].text
    return terms[0] if is_plain else Value(make_list(terms), "list")


def _translate_facets(context: Context, node: SyntaxNode) -> Value:
    if _is_formula(node):
        return _translate_facet_terms(context, *node.args)
    if node.kind == "constant" and "~" in str(node.value):
        return _translate_facets(context, parse_code(node.value))
    if get_function_name(node) == "vars":
        return _translate_facet_terms(context, node)
    value = context.translate(node)
    if value.element != "text" or "~" in value.text:
        raise RuleMismatchError("has a translation only for a formula, vars() or column names")
    return value


def _translate_labeller(context: Context, node: SyntaxNode) -> Value:
    name = node.value if node.kind == "constant" else get_function_name(node)
    if name in ("label_value", "label_both", "label_context"):
        return make_constant(name)
    if name in ("label_wrap_gen", "label_parsed"):  # they only typeset the values
        return make_constant("label_value")
    if name != "labeller" and (labeller := context.translate(node)).python_type is PlotComponent:
        return labeller
    if name == "labeller":
        labels = {
            keyword: context.translate(arg) for keyword, arg in zip(node.keywords, node.args, strict=True)
        }
        if all(keyword and value.shape == "dict" for keyword, value in labels.items()):
            return Value(make_call(name, **labels))
    raise RuleMismatchError("has no translation for this `labeller`")


@register_rule("as_labeller(x)")
def translate_label_table(context: Context, x: SyntaxNode) -> Value:
    return make_component("as_labeller", context.translate(x))


def _translate_scales(context: Context, node: SyntaxNode) -> Value:
    scales = read_constant(context, node, "scales", str)
    return make_constant("fixed" if scales and "fixed".startswith(scales) else scales)


_FACET_OPTIONS = "scales shrink labeller as_table drop"
_FACET_CONVERTERS = {"labeller": _translate_labeller, "scales": _translate_scales}


@register_rule("facet_wrap(facets, ...)")
def translate_facet_wrap(context: Context, facets: SyntaxNode, dots: list[Argument]) -> Value:
    nodes = drop_options(
        match_options("facet_wrap", dots, "nrow ncol scales"), "strip_position axes switch space"
    )
    options = translate_options(
        context, "facet_wrap", nodes, f"nrow ncol dir {_FACET_OPTIONS}", _FACET_CONVERTERS
    )
    return make_component("facet_wrap", _translate_facets(context, facets), **options)


@register_rule("facet_grid(rows = NULL, cols = NULL, scales = NULL, ...)")
def translate_facet_grid(
    context: Context, rows: SyntaxNode, cols: SyntaxNode, scales: SyntaxNode, dots: list[Argument]
) -> Value:
    if _is_formula(rows):
        rows, cols = (make_call_node("vars", side) for side in (NULL, *rows.args)[-2:])
    sides = {"rows": rows, "cols": cols}
    values = {
        name: _translate_facets(context, node) for name, node in sides.items() if _list_facet_terms(node)
    }
    if values.keys() == {"rows"} and values["rows"].shape != "list":  # plotnine reads one string as a formula
        values["rows"] = Value(make_list([values["rows"]]))
    nodes = drop_options(match_options("facet_grid", dots), "switch axes") | (
        {} if scales == NULL else {"scales": scales}
    )
    options = translate_options(
        context, "facet_grid", nodes, f"space margins {_FACET_OPTIONS}", _FACET_CONVERTERS
    )
    return make_component("facet_grid", **values, **options)
