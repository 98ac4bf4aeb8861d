"""Rules for assignments to a part of an object. Each returns a changed copy, as R does."""

import ast
import copy

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import get_arguments, make_call_node
from tidymod.translation.context import Context, read_deferred_column, wrap_value
from tidymod.translation.conversions import (
    add_offset,
    convert_to_array,
    convert_to_frame,
    convert_to_integer,
    convert_to_list,
    convert_to_numbers,
    convert_to_series,
    convert_to_unsigned_index,
    fill_template,
    offset_position,
    require_eager,
    require_shape,
    restore_groups,
)
from tidymod.translation.masking import keep_missing_column
from tidymod.translation.r_parser import MISSING
from tidymod.translation.registry import register_rule, rewrite_call
from tidymod.translation.rules.indexing import convert_to_mask, translate_positions
from tidymod.translation.values import VECTOR_SHAPES, RuleMismatchError, Value, make_call, merge_values


def _defer_columns(node: SyntaxNode, frame: SyntaxNode) -> SyntaxNode:
    """Return `node` with `_.name` for each `frame$name`, so that missing values follow R's rules."""
    if node.is_call_to("$") and node.args[0] == frame:
        return node._replace(value="deferred$")
    if node.is_call_to("function") or node.is_chain_of("~") or not node.args:
        return node
    return node._replace(args=tuple(_defer_columns(arg, frame) for arg in node.args))


@register_rule("deferred$(x, name)")
def translate_deferred_column(context: Context, x: SyntaxNode, name: SyntaxNode) -> Value:
    """Inside a nested verb, `_` is that verb's frame, so the column is read from the variable."""
    if context.mask is None:
        return read_deferred_column(name.value)
    return context.translate(make_call_node("$", x, name))


def _assign_column(context: Context, x: SyntaxNode, key: Value, value: SyntaxNode) -> Value:
    frame = context.translate(x)
    try:
        column = context.translate(_defer_columns(value, x))
    except TranslationError:
        column = context.translate(value)
    column = keep_missing_column(column)
    if column.shape == "null":
        verb = fill_template("select(~any_of([key]))", key=key)
    elif isinstance(key.constant, str) and key.constant not in ("data", "_by", "_keep", "_before", "_after"):
        verb = make_call("mutate", **{key.constant: column})
    else:
        verb = fill_template("mutate({key: column})", key=key, column=column)
    is_known = frame.columns is not None and isinstance(key.constant, str)
    columns = frame.columns | {key.constant} if frame.columns is not None and is_known else None
    rows = convert_to_frame(frame) if frame.group_count else frame  # R computes the column without groups
    result = copy.replace(rows, code=ast.BinOp(rows.code, ast.RShift(), verb), columns=columns)
    return restore_groups(result, frame, has_all_columns=column.shape != "null")


def _merge_items(owner: Value, item: Value, code: ast.expr) -> Value:
    is_empty = owner.item is None and owner.element == "unknown"
    if item.shape == "scalar" and (is_empty or owner.element == item.element):
        return Value(code, owner.shape, item.element)
    return Value(code, owner.shape, item=item if is_empty else merge_values(item, owner.item or Value(code)))


@register_rule("[<-(x, i = NULL, j = NULL, value)")
def translate_column_conversion(
    context: Context, x: SyntaxNode, i: SyntaxNode, j: SyntaxNode, value: SyntaxNode
) -> Value:
    """Translate `d[columns] <- lapply(d[columns], f)`, also with an empty index or with `d[, columns]`."""
    indices = [node for node in (i, j) if node != MISSING and node.value != "NULL"]
    if not value.is_call_to("lapply") or len(value.args) < 2 or (j.value != "NULL" and i != MISSING):
        raise RuleMismatchError("has no translation")
    source, function, *extra = get_arguments(value)
    source_parts = source.node.args if source.node.is_call_to("[") else [source.node]
    if [node for node in source_parts if node != MISSING] != [x, *indices] or context.translate(
        x
    ).group_count:
        raise RuleMismatchError("has no translation")
    columns = make_call_node("everything")
    if indices:
        frame = wrap_value(copy.replace(convert_to_frame(context.translate(x)), shape="frame"))
        index = context.translate(indices[0])
        names = (
            index
            if index.element == "text"
            else context.translate(make_call_node("names", make_call_node("[", frame, *indices)))
        )
        columns = make_call_node("all_of", wrap_value(names))
    across = make_call_node("across", columns, function.node, *extra)
    return context.translate(make_call_node("mutate", SyntaxNode("brackets", "piped", (x,)), across))


@register_rule("$<-(x, i, value)", "[[<-(x, i, value)", "[<-(x, i, value)")
def translate_replacement(context: Context, x: SyntaxNode, i: SyntaxNode, value: SyntaxNode) -> Value:
    owner, key = context.translate(x), context.translate(i)
    if owner.shape == "frame" and key.shape in VECTOR_SHAPES:
        return _replace_columns(context, x, i, value)
    if key.element == "logical" or key.shape == "frame":
        if (item := context.translate(value)).shape != "scalar" and key.shape != "frame":
            return _replace_elements(context, owner, convert_to_mask(key), item)
        return _replace_where(owner, key, item)
    is_vector = owner.shape == "series" or (
        key.shape in VECTOR_SHAPES and (owner.element != "unknown" or owner.origin is not None)
    )
    if key.element == "number" and is_vector and owner.item is None:
        vector = convert_to_series(require_eager(owner))
        length = Value(fill_template("len(x)", x=vector))
        positions = translate_positions(context, i, length).as_value()
        if (item := context.translate(value)).shape != "scalar":
            return _replace_elements(context, vector, positions, item)
        # Indexing raises for a position beyond the end, where R would lengthen the vector.
        code = fill_template("np.isin(np.arange(n), np.arange(n)[np.r_[i]])", n=length, i=positions)
        return _replace_where(vector, Value(code, "array", "logical"), context.translate(value))
    require_shape(key, "scalar", "unknown")
    if owner.shape in ("frame", "unknown") and key.element != "number":
        return _assign_column(context, x, key, value)
    item = context.translate(value)
    if item.shape == "null":
        raise RuleMismatchError("has no translation for removing an element")
    if key.element == "number":
        index = offset_position(key)
        template = {  # R fills the positions between the end and `i`
            "list": "[*x[:start], *[missing] * (i - len(x)), item, *x[j:]]",
            "array": "np.r_[x[:start], [np.nan] * (i - len(x)), item, x[j:]]",
        }
        owner = (
            convert_to_list(owner) if owner.shape in ("range", "null") else require_shape(owner, *template)
        )
        missing = Value(fill_template("np.nan" if item.element == "number" else "None"))
        code = fill_template(
            template[owner.shape],
            x=owner,
            start=convert_to_unsigned_index(key),
            i=index,
            j=add_offset(index, 1),
            item=item,
            missing=missing,
        )
        return _merge_items(owner, item, code) if owner.shape == "list" else owner.with_code(code)
    # An empty R list is a Python list until it gets its first name.
    template_text = (
        "{**x, key: item}"
        if require_shape(owner, "dict", "list").shape == "dict"
        else "{**dict(x), key: item}"
    )
    code = fill_template(template_text, x=owner, key=key, item=item)
    return _merge_items(copy.replace(owner, shape="dict"), item, code)


@register_rule("[<-(x, i, j, value)")
def translate_cell_replacement(
    context: Context, x: SyntaxNode, i: SyntaxNode, j: SyntaxNode, value: SyntaxNode
) -> Value:
    if (owner := context.translate(x)).shape == "matrix":
        return _replace_matrix_cells(context, owner, i, j, context.translate(value))
    if j == MISSING:
        return _replace_row(context, owner, context.translate(i), context.translate(value))
    frame, key = convert_to_frame(owner), context.translate(j)
    if key.shape not in ("scalar", "unknown") and i == MISSING:
        return _replace_columns(context, x, j, value)
    require_shape(key, "scalar", "unknown")
    if key.element == "number":
        key = Value(
            fill_template("x.columns[j]", x=frame, j=convert_to_unsigned_index(key)), "scalar", "text"
        )
    if i != MISSING:
        column = make_call_node("[[", wrap_value(copy.replace(frame, shape="frame")), wrap_value(key))
        value = wrap_value(context.translate(make_call_node("[<-", column, i, value)))
    return _assign_column(context, x, key, value)


def _assign_to_copy(
    context: Context, template: str, owner: Value, target: str, values: dict[str, Value]
) -> Value:
    """Return a variable that holds a copy of `owner`, in which `target` is assigned `values["item"]`."""
    if context.mask is not None:
        raise RuleMismatchError("has no translation inside a verb")
    variable = context.store_value(owner.with_code(fill_template(template, x=owner)), "updated")
    context.document.prelude.append(
        f"{Value(fill_template(target, values, x=variable)).text} = {values['item'].text}"
    )
    return variable


def _replace_elements(context: Context, owner: Value, index: Value, item: Value) -> Value:
    """Replace several elements by a vector. pandas raises if that has another length or type."""
    template = "x * 1.0" if item.element == "number" else "x.copy()"
    vector = convert_to_series(require_eager(owner))
    return _assign_to_copy(
        context, template, vector, "x.iloc[i]", {"i": index, "item": convert_to_array(item)}
    )


def _replace_row(context: Context, owner: Value, position: Value, item: Value) -> Value:
    """R adds rows of missing values up to the position."""
    if owner.group_count or item.shape == "dict":
        raise RuleMismatchError("has no translation for a grouped frame or for named values")
    index = convert_to_unsigned_index(require_shape(position, "scalar"))
    code = fill_template(
        "pd.concat([x, pd.DataFrame(index=range(len(x), n))])",
        x=convert_to_frame(owner),
        n=convert_to_integer(position),
    )
    values = {"i": index, "item": require_shape(item, "scalar", "list", "array")}
    return _assign_to_copy(context, "x", owner.with_code(code), "x.iloc[i]", values)


def _replace_columns(context: Context, x: SyntaxNode, j: SyntaxNode, value: SyntaxNode) -> Value:
    """Remove several columns, or replace them by position with those of a frame or a matrix."""
    frame, item = context.translate(x), context.translate(value)
    if frame.group_count:
        raise RuleMismatchError("has no translation for a grouped frame")
    names = context.translate(j)
    if names.element != "text":
        names = rewrite_call("names(x[j])", context, x=wrap_value(copy.replace(frame, shape="frame")), j=j)
    if item.shape == "null":
        return frame.with_code(fill_template("x >> select(~any_of(j))", x=frame, j=convert_to_list(names)))
    pairs = "zip(j, pd.DataFrame(y).items(), strict=True)"
    template = f"x >> mutate({{name: column.array for name, (label, column) in {pairs}}})"
    code = fill_template(
        template, x=frame, j=convert_to_list(names), y=require_shape(item, "frame", "matrix")
    )
    return copy.replace(frame, code=code, columns=None)


def _replace_matrix_cells(
    context: Context, matrix: Value, i: SyntaxNode, j: SyntaxNode, item: Value
) -> Value:
    rows, columns = (
        Value(ast.Slice()) if node == MISSING else convert_to_unsigned_index(context.translate(node))
        for node in (i, j)
    )
    if "text" in (matrix.element, item.element) or i == j == MISSING:
        raise RuleMismatchError("has a translation only for one cell, row or column of a numeric matrix")
    values = {"i": rows, "j": columns, "item": convert_to_numbers(item)}
    return _assign_to_copy(context, "x.astype(float)", matrix, "x[i, j]", values)


def _replace_where(owner: Value, condition: Value, replacement: Value) -> Value:
    require_shape(replacement, "scalar")
    if condition.shape == "frame":
        frame = convert_to_frame(owner)
        return frame.with_code(fill_template("x.mask(i, y)", x=frame, i=condition, y=replacement))
    if owner.shape == "expression":
        return owner.with_code(fill_template("x.mask(i, y)", x=owner, i=condition, y=replacement))
    vector = convert_to_series(require_shape(convert_to_numbers(owner), "array", "series", "unknown"))
    return vector.with_code(
        fill_template("x.mask(i, y)", x=vector, i=convert_to_mask(condition), y=replacement)
    )
