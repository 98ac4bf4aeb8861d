"""Converts a value to the shape that a Python function needs. Templates call these by their short names."""

import ast
import copy
import functools
from collections.abc import Callable, Mapping
from typing import Any

from tidymod.translation.values import VECTOR_SHAPES, RuleMismatchError, Shape, Value, make_constant

Conversion = Callable[[Value], Value]
CONVERSIONS: dict[str, Conversion] = {}
# The R and Python names of the functions that draw vectors or rows, so that a second call gives other values.
RANDOM_FUNCTIONS = frozenset(
    ("sample", "sample.int", "rnorm", "runif", "rbinom", "slice_sample", "sample_n", "sample_frac",
     "rlnorm", "rpois", "rexp", "rchisq", "rt", "rbeta", "rgamma", "rweibull")
)  # fmt: skip

_SHAPE_NOUNS = {
    "scalar": "a single value", "list": "a vector", "range": "a range", "dict": "a named vector",
    "array": "a vector", "matrix": "a matrix", "series": "a column", "expression": "a column inside a verb",
    "frame": "a data frame", "plot": "a plot", "formula": "a formula", "function": "a function",
    "object": "this kind of object", "null": "NULL", "unknown": "a value of unknown type",
}  # fmt: skip


@functools.cache
def parse_template(template: str) -> ast.expr:
    return ast.parse(template, mode="eval").body


def substitute_names(node: Any, replace: Callable[[ast.AST], ast.AST | None]) -> Any:
    """Return a copy of the tree `node`, in which `replace` may exchange each subtree."""
    if isinstance(node, list):
        return [substitute_names(item, replace) for item in node]
    if not isinstance(node, ast.AST):
        return node
    return replace(node) or type(node)(
        **{name: substitute_names(child, replace) for name, child in ast.iter_fields(node)}
    )


def fill_template(template: str, values: Mapping[str, Value] | None = None, /, **named: Value) -> ast.expr:
    """Return the Python expression `template`, with values for its names. Trees are joined, never text."""
    replacements = {name: value.code for name, value in {**(values or {}), **named}.items()}
    return substitute_names(
        parse_template(template),
        lambda node: replacements.get(node.id) if isinstance(node, ast.Name) else None,
    )


def reshape_value(value: Value, template: str, shape: Shape) -> Value:
    return copy.replace(value, code=fill_template(template, x=value), shape=shape, origin=None)


def require_shape(value: Value, *shapes: str) -> Value:
    if value.shape not in shapes:
        raise make_shape_error(value)
    return value


def make_shape_error(value: Value) -> RuleMismatchError:
    return RuleMismatchError(f"has no translation for {_SHAPE_NOUNS[value.shape]}")


def register_conversion(name: str) -> Callable[[Conversion], Conversion]:
    def register_function(function: Conversion) -> Conversion:
        CONVERSIONS[name] = function
        return function

    return register_function


for _shape in _SHAPE_NOUNS:
    CONVERSIONS[f"IS_{_shape.upper()}"] = functools.partial(
        lambda shape, value: require_shape(value, shape), _shape
    )


@register_conversion("EAGER")
def require_eager(value: Value) -> Value:
    """Reject an expression in `_`, for a function that cannot defer its call."""
    if value.shape == "expression":
        raise make_shape_error(value)
    return value


@register_conversion("VECTOR")
def require_vector(value: Value) -> Value:
    return require_shape(value, *VECTOR_SHAPES)


@register_conversion("TEXT")
def require_text(value: Value) -> Value:
    if value.element != "text":
        raise RuleMismatchError("has a translation only for text")
    return value


def _make_nullable_condition(code: ast.expr) -> ast.expr | None:
    """Return comparisons as a Series that is missing where an operand is, for which NumPy gives False."""
    match code:
        case ast.Compare(left, [ast.Is() | ast.IsNot() | ast.In() | ast.NotIn()]):
            return None
        case ast.Compare(left, operators, [right]) if Value(right).constant is not None:
            return ast.Compare(
                fill_template("pd.Series(x).convert_dtypes()", x=Value(left)), operators, [right]
            )
        case ast.Compare(left, _, [right]) if not (has_random_draw(left) or has_random_draw(right)):
            template = "pd.Series(test).convert_dtypes().mask(pd.Series(pd.isna(x) | pd.isna(y)))"
            return fill_template(template, test=Value(code), x=Value(left), y=Value(right))
        case ast.UnaryOp(ast.Invert(), operand) | ast.Call(ast.Attribute(attr="logical_not"), [operand]):
            return (condition := _make_nullable_condition(operand)) and ast.UnaryOp(ast.Invert(), condition)
        case ast.BinOp(left, ast.BitAnd() | ast.BitOr() as operator, right):
            first, second = _make_nullable_condition(left), _make_nullable_condition(right)
            return first and second and ast.BinOp(first, operator, ast.Attribute(second, "array"))
    return None


def _list_compared_operands(code: ast.expr) -> list[ast.expr]:
    """Return the operands of the comparisons that `_make_nullable_condition` accepts."""
    if isinstance(code, ast.Compare):
        return [code.left, *code.comparators]
    parts = code.args if isinstance(code, ast.Call) else ast.iter_child_nodes(code)
    return [item for part in parts if isinstance(part, ast.expr) for item in _list_compared_operands(part)]


def _guard_missing_operands(value: Value) -> Value:
    """Return a comparison of unknown shape that becomes a nullable Series only if an operand is missing."""
    if (nullable_code := _make_nullable_condition(value.code)) is None or has_random_draw(value.code):
        return value
    tests = {
        ast.unparse(code): fill_template("np.any(pd.isna(x))", x=Value(code))
        for code in _list_compared_operands(value.code)
        if not _is_never_missing(code)
    }
    if not tests:
        return value
    test = functools.reduce(lambda first, second: ast.BoolOp(ast.Or(), [first, second]), tests.values())
    return value.with_code(ast.IfExp(test, nullable_code, value.code))


def keep_missing_values(value: Value) -> Value:
    """Return a comparison that is missing where an operand is, for a result that is stored or printed."""
    if value.element != "logical":
        return value
    if value.shape == "array" and _make_nullable_condition(value.code):
        return convert_to_series(value)
    if value.shape == "unknown":
        return _guard_missing_operands(value)
    match value.code:
        case ast.Compare(left, [operator], [right]) if value.shape == "scalar" and not (
            isinstance(operator, ast.Is | ast.IsNot | ast.In | ast.NotIn) or has_random_draw(value.code)
        ):
            operands = [Value(code) for code in (left, right) if not _is_never_missing(code)]
            template = ("x", "pd.NA if pd.isna(a) else x", "pd.NA if pd.isna(a) or pd.isna(b) else x")
            return value.with_code(
                fill_template(template[len(operands)], dict(zip("ab", operands, strict=False)), x=value)
            )
    return value


def _is_never_missing(code: ast.expr) -> bool:
    return Value(code).constant is not None or is_length(code)


def is_length(code: ast.expr) -> bool:
    return (
        isinstance(code, ast.Call)
        and isinstance(code.func, ast.Name)
        and code.func.id in ("len", "nrow", "ncol")
    )


def has_random_draw(code: ast.AST) -> bool:
    return any(isinstance(node, ast.Name) and node.id in RANDOM_FUNCTIONS for node in ast.walk(code))


@register_conversion("SERIES")
def convert_to_series(value: Value) -> Value:
    """Return a Series, or an expression that has its methods."""
    if value.shape in ("series", "expression"):
        return value
    require_shape(value, "scalar", "unknown", *VECTOR_SHAPES)
    if value.shape in ("array", "unknown") and (code := _make_nullable_condition(value.code)):
        return copy.replace(value, code=code, shape="series", origin=None)
    return reshape_value(value, "pd.Series(x)", "series")


@register_conversion("NUMBERS")
def convert_to_numbers(value: Value) -> Value:
    """Return a value on which operators and NumPy's functions work by element."""
    if value.shape == "dict":
        return reshape_value(value, "pd.Series(x)", "series")
    if value.shape == "range" and isinstance(value.code, ast.Call):
        return copy.replace(value, code=ast.Call(parse_template("np.arange"), value.code.args), shape="array")
    if value.shape in ("list", "range"):
        return reshape_value(value, "np.array(x)", "array")
    return require_shape(value, "scalar", "array", "matrix", "series", "expression", "frame", "unknown")


@register_conversion("ARRAY")
def convert_to_array(value: Value) -> Value:
    """Return a NumPy vector, which has no index to align by."""
    if value.shape in ("scalar", "unknown"):
        return reshape_value(value, "np.atleast_1d(x)", "array")
    value = require_shape(convert_to_numbers(value), "array", "series")
    return reshape_value(value, "x.to_numpy()", "array") if value.shape == "series" else value


@register_conversion("ITEMS")
def convert_to_iterable(value: Value) -> Value:
    """Return something whose iteration gives the elements of the R vector."""
    if value.shape == "scalar":
        return reshape_value(value, "[x]", "list")
    if value.shape == "null":
        return reshape_value(value, "[]", "list")
    if value.shape == "dict":
        return reshape_value(value, "list(x.values())", "list")
    if value.shape == "unknown":  # a string must not be split, nor a dict give its keys
        return reshape_value(value, "pd.Series(x)", "series")
    return require_vector(value)


@register_conversion("LIST")
def convert_to_list(value: Value) -> Value:
    value = convert_to_iterable(value)
    return value if value.shape == "list" else reshape_value(value, "list(x)", "list")


@register_conversion("FRAME")
def convert_to_frame(value: Value) -> Value:
    """Return a DataFrame, since a GroupBy has other methods."""
    require_shape(value, "frame", "unknown")
    if value.group_count:
        return copy.replace(value, code=fill_template("x >> ungroup()", x=value), group_count=0)
    return value


def restore_groups(result: Value, source: Value, has_all_columns: bool = True) -> Value:
    """Group `result` as `source` is grouped, since R keeps the groups that `convert_to_frame` removes."""
    if not source.group_count:
        return result
    names = "*group_vars(y)" if has_all_columns else "any_of(group_vars(y))"
    code = fill_template(f"x >> group_by({names})", x=result, y=source)
    return copy.replace(result, code=code, group_count=source.group_count)


@register_conversion("INTEGER")
def convert_to_integer(value: Value) -> Value:
    """Return a Python integer. R accepts any number as a size, and truncates it."""
    require_shape(value, "scalar", "unknown")
    if isinstance(value.constant, int | float):
        return make_constant(int(value.constant))
    if isinstance(value.code, ast.Call) and ast.unparse(value.code.func) in ("len", "nrow", "ncol", "int"):
        return value
    return value if value.python_type is int else reshape_value(value, "int(x)", "scalar")


def add_offset(value: Value, offset: int) -> Value:
    """Return `value + offset`, merged with a constant that `value` already adds."""
    if isinstance(value.constant, int):
        return make_constant(value.constant + offset)
    code = value.code
    match code:
        case ast.BinOp(left, ast.Add() | ast.Sub() as operator, ast.Constant(int(term))):
            code, offset = left, offset + (term if isinstance(operator, ast.Add) else -term)
    if offset:
        code = ast.BinOp(code, ast.Add() if offset > 0 else ast.Sub(), ast.Constant(abs(offset)))
    return value.with_code(code)


def offset_position(value: Value) -> Value:
    """Return the 0-based index for one R position, which is not checked at run time."""
    if value.element in ("text", "logical") or (
        isinstance(value.constant, int | float) and value.constant < 1
    ):
        raise RuleMismatchError("has a translation only for a positive position")
    return add_offset(convert_to_integer(value), -1)


def _may_be_below_one(position: Value) -> bool:
    literal = Value(position.literal or position.code).constant
    minimum = literal if isinstance(literal, int | float) else position.minimum or 0
    return minimum < 1 and not is_length(position.code)


def convert_to_unsigned_index(value: Value) -> Value:
    """Return an index that raises for a position below 1, which Python would count from the end."""
    index = offset_position(value)
    return index.with_code(fill_template("np.uint32(x)", x=index)) if _may_be_below_one(value) else index


@register_conversion("INDEX")
def convert_to_index(value: Value) -> Value:
    """Return the same index as a Python integer, for arithmetic or as an argument."""
    index = convert_to_unsigned_index(value)
    return index.with_code(fill_template("int(x)", x=index)) if _may_be_below_one(value) else index
