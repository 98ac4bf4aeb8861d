"""Translates tidyselect's language, in which a bare name is a column and a number is a position."""

import ast

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import get_arguments, make_call_node
from tidymod.translation.context import Context, read_deferred_column
from tidymod.translation.conversions import add_offset, convert_to_index, convert_to_integer, fill_template
from tidymod.translation.values import Value, make_list


def translate_selection(context: Context, node: SyntaxNode) -> Value:
    context = context.with_mask(None)
    match node:
        case SyntaxNode("brackets", _, (inner,)):
            return translate_selection(context, inner)
        case SyntaxNode("name", "is.numeric" | "is.character" | "is.factor" | "is.logical"):  # an old form
            return context.translate(make_call_node("where", node))
        case SyntaxNode("name", name) if name != "NULL" and not _holds_column_names(context, name):
            context.document.column_names.add(name)
            return read_deferred_column(name)
        case SyntaxNode("call", "$", (SyntaxNode("name", ".data"), key)):
            return read_deferred_column(key.value)
        case SyntaxNode("call", "c" | "vars" | "dplyr::vars") if not any(node.keywords):
            items = [translate_selection(context, item) for _keyword, item in get_arguments(node)]
            return items[0] if len(items) == 1 else Value(make_list(items), "list")
        case SyntaxNode("call", "all_of", (SyntaxNode("name", name) as item,)) if _holds_positions(
            context, name
        ):
            return _select_positions(context.translate(item))
        case SyntaxNode("prefix", "-" | "!" as operator, (operand,)):
            selector = _make_selector(translate_selection(context, operand))
            return Value(fill_template("-x" if operator == "-" else "~x", x=selector), "object")
        case SyntaxNode("chain", (":",), (first, last)):
            return _translate_range(context, first, last)
        case SyntaxNode("chain", ("&" | "|" | "-", *_) as operators, operands) if "+" not in operators:
            selectors = [_make_selector(translate_selection(context, operand)) for operand in operands]
            result = selectors[0]
            for operator, selector in zip(operators, selectors[1:], strict=True):
                result = Value(fill_template(f"a {operator[0]} b", a=result, b=selector), "object")
            return result
    value = context.translate(node)
    if _is_position_vector(value):
        return _select_positions(value)
    if value.element == "number":
        index = convert_to_index(value)
        return Value(fill_template("range(a, b)", a=index, b=add_offset(index, 1)), "range")
    return value


def _holds_positions(context: Context, name: str) -> bool:
    variable = context.scope.find_variable(name)
    return variable is not None and _is_position_vector(variable)


def _is_position_vector(value: Value) -> bool:
    return value.element == "number" and value.shape in ("list", "array", "series") and not value.is_negative


def _select_positions(positions: Value) -> Value:
    """Return a range for each position, since a selection reads a number as a name."""
    template = "[range(position - 1, position) for position in map(int, x)]"
    return Value(fill_template(template, x=positions), "list", "number")


def _holds_column_names(context: Context, name: str) -> bool:
    """Whether the bare `name` is a variable of names. R prefers a column, if the frame has one."""
    variable = context.scope.find_variable(name)
    if variable is None or name in context.document.column_names:
        return False
    return variable.element == "text" or (variable.shape == "unknown" and context.scope.parent is not None)


def _make_selector(value: Value) -> Value:
    """Return a value that has the selectors' operators, which Python's strings, lists and ranges lack."""
    if value.shape in ("expression", "object"):
        return value
    if value.shape == "range" and isinstance(value.code, ast.Call):
        return Value(ast.Subscript(ast.Name("_"), ast.Slice(*value.code.args)), "expression")
    if value.shape == "list" and value.element == "number":  # ranges of positions
        return Value(fill_template("_[tuple(x)]", x=value), "expression")
    if isinstance(value.constant, str):
        return read_deferred_column(value.constant)
    if isinstance(value.code, ast.List):
        return Value(ast.Subscript(ast.Name("_"), ast.Tuple(value.code.elts)), "expression")
    return Value(fill_template("all_of(x)", x=value), "object")


def _translate_range(context: Context, first: SyntaxNode, last: SyntaxNode) -> Value:
    if first.kind == last.kind == "prefix" and first.value == last.value == "-":
        return Value(
            fill_template("-x", x=_make_selector(_translate_range(context, *first.args, *last.args)))
        )
    if all(end.kind in ("name", "constant") and isinstance(end.value, str) for end in (first, last)):
        bounds = ast.Slice(ast.Constant(first.value), ast.Constant(last.value))
        return Value(ast.Subscript(ast.Name("_"), bounds), "expression")
    if first.kind == "name" and last.is_call_to("last_col") and not last.args:
        return Value(ast.Subscript(ast.Name("_"), ast.Slice(ast.Constant(first.value))), "expression")
    if isinstance(first.value, float) and last.is_call_to("last_col") and not last.args:
        bounds = ast.Slice(convert_to_index(context.translate(first)).code)
        return Value(ast.Subscript(ast.Name("_"), bounds), "expression")
    if "name" in (first.kind, last.kind) and any(
        end.kind == "name" and context.scope.find_variable(end.value) is None for end in (first, last)
    ):
        raise TranslationError("a range of columns that mixes a name and a position has no translation")
    start, stop = convert_to_index(context.translate(first)), convert_to_integer(context.translate(last))
    if isinstance(start.constant, int) and isinstance(stop.constant, int) and start.constant >= stop.constant:
        raise TranslationError("a descending range of columns has no translation")
    return Value(fill_template("range(a, b)", a=start, b=stop), "range")
