"""Rules for `$`, `[[` and `[`. R's positions start at 1, and a negative one excludes."""

import ast
import copy
from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from tidymod.formulas.parser import SyntaxNode
from tidymod.resampling.split import Split
from tidymod.translation.context import Context, wrap_value
from tidymod.translation.conversions import (
    add_offset,
    convert_to_array,
    convert_to_frame,
    convert_to_index,
    convert_to_list,
    convert_to_numbers,
    convert_to_series,
    convert_to_unsigned_index,
    fill_template,
    has_random_draw,
    keep_missing_values,
    require_eager,
    require_shape,
    reshape_value,
    restore_groups,
)
from tidymod.translation.r_parser import MISSING
from tidymod.translation.registry import register_rule
from tidymod.translation.statements import get_item
from tidymod.translation.values import RuleMismatchError, Value
from tidymod.workflows.workflow import Workflow

_PLACEHOLDER = ast.Name("_")
# The items of the list columns of resamples and tuning results.
LIST_COLUMNS = {
    **dict.fromkeys((".workflow", "workflow"), Value(_PLACEHOLDER, "object", python_type=Workflow)),
    "splits": Value(_PLACEHOLDER, "object", python_type=Split),
    **dict.fromkeys(
        (".metrics", ".predictions", ".notes", "inner_resamples"),
        Value(_PLACEHOLDER, "frame", python_type=pd.DataFrame),
    ),
}
# The fields of R's fitted objects, which a value of unknown type may be.
_OBJECT_FIELDS = ("fit", "coefficients", "residuals", "fitted.values", "steps", "spec", "pre", "call")


class Positions(NamedTuple):
    """0-based positions, as an argument of `.iloc[]` or of an array's `[]`."""

    code: ast.expr
    is_single: bool = False

    def as_value(self) -> Value:
        return Value(self.code)


def get_column(frame: Value, key: Value, list_items: Mapping[str, Value] = LIST_COLUMNS) -> Value:
    frame = convert_to_frame(frame)
    item = list_items.get(key.constant) if isinstance(key.constant, str) else None
    shape = "series" if frame.shape == "frame" or item else "unknown"
    return Value(ast.Subscript(frame.code, key.code), shape, item=item, origin=frame.text)  # type: ignore[arg-type]


def _is_engine_object(value: Value) -> bool:
    match value.code:
        case ast.Call(ast.Name(name)) | ast.BinOp(_, ast.RShift(), ast.Call(ast.Name(name))):
            return name == "extract_fit_engine"
    return value.export_name == "extract_fit_engine"


def _get_named_item(owner: Value, key: Value) -> Value:
    if owner.shape == "unknown" and (_is_engine_object(owner) or key.constant in _OBJECT_FIELDS):
        raise RuleMismatchError(f"has no translation for the field `{key.constant}` of a fitted object")
    if owner.shape in ("frame", "unknown"):
        return get_column(owner, key)
    return get_item(require_shape(owner, "dict", "series")).with_code(ast.Subscript(owner.code, key.code))


@register_rule("$(x, name)", "[[(x, name)")
def translate_pronoun(context: Context, x: SyntaxNode, name: SyntaxNode) -> Value:
    if context.mask is None or x.kind != "name" or x.value not in (".data", ".env"):
        raise RuleMismatchError("has no translation")
    key = context.with_mask(None).translate(name)
    if x.value == ".env":
        return context.with_mask(None).translate(SyntaxNode("name", str(key.constant)))
    if isinstance(key.constant, str):
        return context.mask.read_column(key.constant)
    if context.mask.frame is not None:
        return get_column(context.mask.frame, key)
    return Value(ast.Subscript(_PLACEHOLDER, key.code), "expression")


def _translate_owner(context: Context, node: SyntaxNode) -> Value:
    """A variable that is indexed by name is not a column, even if a frame has one of that name."""
    is_variable = node.kind == "name" and context.scope.find_variable(node.value) is not None
    return context.with_mask(None).translate(node) if is_variable else context.translate(node)


@register_rule("$(x, name)")
def translate_field(context: Context, x: SyntaxNode, name: SyntaxNode) -> Value:
    owner = context.with_mask(None).translate(x) if x.kind == "name" else context.translate(x)
    if owner.shape == "object":
        raise RuleMismatchError(f"has no translation for the field `{name.value}` of this object")
    if owner.shape == "frame":
        return get_column(owner, context.translate(name), context.document.list_items | LIST_COLUMNS)
    return _get_named_item(owner, context.translate(name))


@register_rule("[[(x, i)")
def translate_item(context: Context, x: SyntaxNode, i: SyntaxNode) -> Value:
    owner, key = _translate_owner(context, x), require_eager(context.with_mask(None).translate(i))
    is_named = owner.shape in ("frame", "dict")
    if key.element == "text" or (is_named and key.element == "unknown"):
        return _get_named_item(owner, key)
    if owner.shape == key.shape == key.element == "unknown":  # a position raises KeyError or TypeError
        return get_column(owner, key.with_code(fill_template("str(x)", x=key)))
    index = convert_to_index(key) if owner.shape == "expression" else convert_to_unsigned_index(key)
    if owner.shape == "frame":
        frame = convert_to_frame(owner)
        return Value(fill_template("x.iloc[:, i]", x=frame, i=index), "series", origin=frame.text)
    if owner.shape == "expression":
        return Value(fill_template("nth(x, i)", x=owner, i=index), "expression", owner.element)
    if owner.shape == "unknown" and key.element == "number":
        # Unlike `pd.Series`, `map_list` also reads the columns of a frame.
        items = "map_list([x] if np.isscalar(x) else x, lambda item: item)"
        owner = Value(fill_template(items, x=context.store_value(owner, "items")), "series")
    if owner.shape == "scalar" and index.constant == 0:
        return owner
    sequence = (
        convert_to_list(owner)
        if owner.shape == "dict"
        else require_shape(owner, "list", "range", "array", "series")
    )
    return get_item(owner).with_code(
        fill_template("x.iloc[i]" if owner.shape == "series" else "x[i]", x=sequence, i=index)
    )


def translate_positions(context: Context, node: SyntaxNode, length: Value) -> Positions:
    """Translate a numeric index, which raises for a position outside an axis of the size `length`."""
    while node.kind == "brackets":
        node = node.args[0]
    if node.kind == "prefix" and node.value == "-":
        return _exclude_positions(require_eager(context.translate(node.args[0])), length)
    index = require_eager(context.translate(node))
    if (
        index.element == "unknown"
        and index.shape in ("unknown", "series")
        and isinstance(index.code, ast.Name)
    ):
        template = (
            "np.flatnonzero(i) if np.asarray(i).dtype == bool else np.atleast_1d(i).astype(np.uint32) - 1"
        )
        return Positions(fill_template(template, i=index))
    positions = convert_to_positions(index, length)
    match positions.code:
        case ast.Slice(start, ast.expr() as stop) if not _is_same_length(stop, length.code):
            return Positions(ast.Call(ast.Name("range"), [start, stop] if start else [stop]))
        case ast.Slice() | ast.List():
            return positions
    if index.is_negative:
        return positions
    return (
        Positions(convert_to_unsigned_index(index).code, True)
        if positions.is_single
        else _make_unsigned(index)
    )


def _is_same_length(code: ast.expr, length: ast.expr) -> bool:
    return ast.unparse(code).replace("nrow(", "len(", 1) == ast.unparse(length)


def _make_unsigned(index: Value) -> Positions:
    """Without a sign, a position below 1 is out of range. Python would count it from the end."""
    return Positions(fill_template("i.astype(np.uint32) - 1", i=convert_to_array(index)))


def _exclude_positions(index: Value, length: Value) -> Positions:
    if index.element in ("text", "logical") or index.is_negative:
        raise RuleMismatchError("has a translation for `-` only before positive positions")
    index = copy.replace(index, element="number")
    if index.shape == "scalar":
        excluded = convert_to_unsigned_index(index)
    elif index.shape == "range" or index.constant is not None:
        excluded = convert_to_positions(index, length).as_value()
    else:
        excluded = _make_unsigned(index).as_value()
    template = f"np.delete(np.arange(n), {'np.s_[i]' if isinstance(excluded.code, ast.Slice) else 'i'})"
    if index.shape != "scalar" and not _is_never_empty(index):
        template += " if np.size(index) else []"  # R's empty index selects nothing, even after `-`
    return Positions(fill_template(template, n=length, i=excluded, index=index))


def _is_never_empty(index: Value) -> bool:
    return (
        bool(Value(index.literal or index.code).constant)
        or index.shape == "range"
        or has_random_draw(index.code)
    )


def convert_to_positions(index: Value, length: Value) -> Positions:
    if index.element != "number":
        raise RuleMismatchError("has no translation for an index of unknown type")
    if index.is_negative:
        template = "np.delete(np.arange(n), -i - 1)"
        return Positions(fill_template(template, n=length, i=convert_to_numbers(index)))
    if index.shape == "scalar":
        return Positions(convert_to_index(index).code, is_single=True)
    if index.shape == "range" and isinstance(index.code, ast.Call) and len(index.code.args) == 2:
        start, stop = (add_offset(Value(bound), -1) for bound in index.code.args)
        if start.constant == -1:  # R skips position 0
            start = add_offset(start, 1)
        return Positions(ast.Slice(None if start.constant == 0 else start.code, stop.code))
    if isinstance(index.constant, list) and all(
        isinstance(item, int) and item > 0 for item in index.constant
    ):
        return Positions(ast.List([ast.Constant(item - 1) for item in index.constant]))
    if isinstance(literal := Value(index.literal or index.code).constant, list) and 0 in literal:
        raise RuleMismatchError("has no translation for the position 0")
    # NumPy raises if it converts a negative Python integer to an unsigned one.
    return Positions(fill_template("np.uint32((i.astype(int) - 1).tolist())", i=convert_to_array(index)))


def _may_be_missing(condition: Value) -> bool:
    if condition.shape in ("series", "unknown") and isinstance(condition.code, ast.Name):
        return True  # the variable may hold a comparison
    return condition.shape in ("series", "expression", "unknown") and any(
        isinstance(node, ast.Compare) or (isinstance(node, ast.Attribute) and node.attr == "str")
        for node in ast.walk(condition.code)
    )


def convert_to_mask(condition: Value) -> Value:
    """Return a Boolean array, which selects by position. A missing condition becomes False."""
    if condition.shape == "unknown" and condition.element == "logical":
        condition = convert_to_series(condition)
    if condition.shape == "series":
        return Value(fill_template("x.to_numpy(bool, na_value=False)", x=condition), "array", "logical")
    return convert_to_array(condition)


def _filter_vector(vector: Value, condition: Value) -> Value:
    if _may_be_missing(condition):  # R gives a missing element where the condition is missing
        vector, condition = convert_to_series(vector), convert_to_series(condition)
        if condition.shape == "series" and (not vector.origin or condition.origin != vector.origin):
            condition = condition.with_code(fill_template("i.set_axis(x.index)", i=condition, x=vector))
        code = fill_template("x.mask(i.isna())[i.fillna(True)]", x=vector, i=condition)
        return copy.replace(vector, code=code, origin=None)
    vector = convert_to_numbers(vector)
    if "expression" not in (vector.shape, condition.shape):
        condition = convert_to_mask(condition)
    else:
        require_shape(vector, "expression")
    return copy.replace(vector, code=fill_template("x[i]", x=vector, i=condition), origin=None)


@register_rule("[(x, i)")
def translate_subset(context: Context, x: SyntaxNode, i: SyntaxNode) -> Value:
    owner = context.translate(x)
    if owner.shape == "frame":
        owner = context.store_value(owner, "grouped") if owner.group_count else owner
        return restore_groups(
            _select_columns(context, convert_to_frame(owner), i), owner, has_all_columns=False
        )
    if owner.shape == "unknown" and context.translate(i).element in ("logical", "number"):
        owner = convert_to_series(owner)  # a function's argument; pandas rejects a frame here
    index = context.translate(i)
    if owner.shape == "unknown" and index.element == "text":  # a frame or a named vector
        return Value(fill_template("x[i]", x=owner, i=convert_to_list(index)))
    require_shape(owner, "list", "range", "dict", "array", "series", "expression")
    if index.element == "logical":
        return _filter_vector(owner, index)
    if index.element == "text":
        if index.shape == "scalar" and owner.item is None:
            return _get_named_item(owner, index)
        template = "{key: x[key] for key in i}" if owner.shape == "dict" else "x[i]"
        require_shape(owner, "dict", "series")
        return copy.replace(
            owner, code=fill_template(template, x=owner, i=convert_to_list(index)), origin=None
        )
    if owner.shape == "dict" and owner.item is None:
        owner = convert_to_series(owner)
    length = Value(fill_template("x.size" if owner.shape == "expression" else "len(x)", x=owner))
    positions = translate_positions(context, i, length)
    if owner.shape == "expression" and (not positions.is_single or index.is_negative):
        raise RuleMismatchError("has no translation for several positions of a column inside a verb")
    if positions.is_single and owner.item is None:
        return translate_item(context, wrap_value(owner), wrap_value(index))
    selector = Value(ast.List([positions.code])) if positions.is_single else positions.as_value()
    if owner.shape in ("list", "range") and not isinstance(selector.code, ast.Slice):
        return copy.replace(
            owner, code=fill_template("[x[index] for index in i]", x=owner, i=selector), shape="list"
        )
    require_shape(owner, "list", "range", "array", "series")
    code = fill_template("x.iloc[i]" if owner.shape == "series" else "x[i]", x=owner, i=selector)
    return copy.replace(owner, code=code, origin=None)


def _select_columns(context: Context, frame: Value, node: SyntaxNode) -> Value:
    index = require_eager(context.translate(node))
    if index.element == "text":
        return frame.with_code(fill_template("x[i]", x=frame, i=convert_to_list(index)))
    if index.element == "logical":
        return frame.with_code(fill_template("x.loc[:, i]", x=frame, i=convert_to_mask(index)))
    if index.element == "unknown" and index.shape in ("unknown", "series", "list"):
        # Names or conditions. A position raises KeyError.
        return frame.with_code(fill_template("x.loc[:, np.atleast_1d(i)]", x=frame, i=index))
    positions = translate_positions(context, node, Value(fill_template("x.shape[1]", x=frame)))
    template = "x.iloc[:, [i]]" if positions.is_single else "x.iloc[:, i]"
    return frame.with_code(fill_template(template, x=frame, i=positions.as_value()))


def _select_rows(context: Context, frame: Value, node: SyntaxNode) -> Value:
    index = require_eager(context.translate(node))
    if index.element == "logical":
        # R gives a row of missing values where the condition is missing, so this conversion raises there.
        index = convert_to_series(index) if index.shape == "unknown" else keep_missing_values(index)
        mask = (
            convert_to_array(index)
            if index.shape != "series"
            else reshape_value(index, "x.to_numpy(bool)", "array")
        )
        return frame.with_code(fill_template("x[i]", x=frame, i=mask))
    positions = translate_positions(context, node, Value(fill_template("len(x)", x=frame)))
    template = "x.iloc[[i]]" if positions.is_single else "x.iloc[i]"
    return frame.with_code(fill_template(template, x=frame, i=positions.as_value()))


@register_rule("[(x, i, j, drop = NULL)")
def translate_table_subset(
    context: Context, x: SyntaxNode, i: SyntaxNode, j: SyntaxNode, drop: SyntaxNode
) -> Value:
    owner = _translate_owner(context, x)
    if owner.shape == "matrix":
        return _subset_matrix(context, owner, i, j)
    # With two indices, a value of unknown type is a frame, or else the Python fails.
    owner = context.store_value(owner, "grouped") if owner.group_count else owner
    frame = copy.replace(convert_to_frame(owner), shape="frame")
    if i != MISSING:
        frame = _select_rows(context, frame, i)
    if j == MISSING:
        return restore_groups(frame, owner)
    frame = _select_columns(context, frame, j)
    columns = context.translate(j)
    if columns.shape == "unknown" and not owner.is_tibble and drop.value is not False:
        raise RuleMismatchError("has no translation for an unknown number of columns; add `drop = FALSE`")
    if columns.shape != "scalar" or columns.is_negative or drop.value is False:
        return restore_groups(frame, owner, has_all_columns=False)
    if drop.value is not True and owner.is_tibble is None:
        raise RuleMismatchError(
            "has no translation for one column, which is a vector for a data.frame but not for a tibble"
        )
    if drop.value is not True and owner.is_tibble:
        return frame
    return Value(fill_template("x.iloc[:, 0]", x=frame), "series", origin=frame.text)


def _subset_matrix(context: Context, matrix: Value, i: SyntaxNode, j: SyntaxNode) -> Value:
    axes = [
        Positions(ast.Slice())
        if node == MISSING
        else translate_positions(context, node, Value(fill_template(length, x=matrix)))
        for node, length in ((i, "len(x)"), (j, "x.shape[1]"))
    ]
    single_count = sum(axis.is_single for axis in axes)
    template = (
        "x[i, j]"
        if single_count or any(isinstance(axis.code, ast.Slice) for axis in axes)
        else "x[np.ix_(i, j)]"
    )
    code = fill_template(template, x=matrix, i=axes[0].as_value(), j=axes[1].as_value())
    return Value(code, ("matrix", "array", "scalar")[single_count], matrix.element)
