"""Rules that generate, repeat, sort, search and combine base R's vectors."""

import copy
import functools
import math

import numpy as np

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument
from tidymod.translation.context import Context, wrap_value
from tidymod.translation.conversions import (
    add_offset,
    convert_to_frame,
    convert_to_integer,
    convert_to_iterable,
    convert_to_series,
    fill_template,
    require_eager,
    require_shape,
    restore_groups,
)
from tidymod.translation.registry import register_rewrites, register_rule, register_templates, rewrite_call
from tidymod.translation.rules.base_factors import is_table, mark_table
from tidymod.translation.rules.base_summaries import apply_template, get_flag
from tidymod.translation.rules.indexing import convert_to_mask
from tidymod.translation.values import RuleMismatchError, Value, make_constant, make_dict, make_list

# R adds this to the number of steps, so that rounding error does not lose the last element.
_STEP_TOLERANCE = 1e-10
_MAX_CHECKED_LENGTH = 10_000
_FIRST_POSITIONS = "{item: index for index, item in reversed(list(enumerate(ITEMS(table), 1)))}"


@register_rule("seq_len(x)", "seq(x)")
def translate_row_positions(context: Context, x: SyntaxNode) -> Value:
    if not x.is_call_to("n", "dplyr::n"):
        raise RuleMismatchError("has no translation")
    return rewrite_call("row_number()", context)


def _make_range(first: Value, last: Value, step: int) -> Value:
    stop = add_offset(last, 1 if step > 0 else -1)
    return apply_template(
        "range(x, y, z)" if step != 1 else "range(x, y)",
        "range number",
        x=first,
        y=stop,
        z=make_constant(step),
    )


def _make_literal_sequence(first: float, last: float, step: float) -> Value:
    """Return the simplest code whose values equal R's exactly, because they may be thresholds."""
    if not step or not math.isfinite(step_count := (last - first) / step) or step_count < 0:
        raise RuleMismatchError("has no translation for a `by` that does not lead to `to`")
    count = int(step_count + _STEP_TOLERANCE) + 1
    values = {
        "x": make_constant(first),
        "y": make_constant(last),
        "z": make_constant(step),
        "n": make_constant(count),
    }
    template = "x + z * np.arange(n)"
    if (first + step * (count - 1) - last) * step > 0:
        template = f"np.{'minimum' if step > 0 else 'maximum'}({template}, y)"
    if count <= _MAX_CHECKED_LENGTH:
        expected = np.clip(first + step * np.arange(count), min(first, last), max(first, last))
        template = (
            "np.linspace(x, y, n)" if np.array_equal(np.linspace(first, last, count), expected) else template
        )
    return apply_template(template, "array number", **values)


def _make_stepped_sequence(context: Context, first: Value, last: Value, step: Value) -> Value:
    is_integer = [value.python_type is int or isinstance(value.constant, int) for value in (first, last)]
    if all(is_integer) and isinstance(step.constant, int) and step.constant:
        return _make_range(first, last, step.constant)
    if all(isinstance(value.constant, int | float) for value in (first, last, step)):
        return _make_literal_sequence(first.constant, last.constant, step.constant)
    first, last = context.store_value(first, "start"), context.store_value(last, "stop")
    template = f"np.clip(x + z * np.arange(int((y - x) / z + {_STEP_TOLERANCE}) + 1), min(x, y), max(x, y))"
    return apply_template(template, "array number", x=first, y=last, z=step)


@register_rule(
    *(f"{name}(from = NULL, to = NULL, by = NULL, length.out = NULL)" for name in ("seq", "seq.int"))
)
def translate_sequence(context: Context, **nodes: SyntaxNode) -> Value:
    values = {name: context.translate(node) for name, node in nodes.items()}
    values = {name: value for name, value in values.items() if value.shape != "null"}
    if values.keys() == {"from"}:
        is_count = require_eager(values["from"]).shape == "scalar"
        require_shape(values["from"], "scalar", "list", "range", "dict", "array", "series", "frame")
        return rewrite_call("1:x" if is_count else "seq_along(x)", context, x=wrap_value(values["from"]))
    for value in values.values():
        if require_shape(value, "scalar", "unknown").element in ("date", "text"):
            raise RuleMismatchError("has no translation")
    one = make_constant(1)
    first, last, step = values.get("from", one), values.get("to", one), values.get("by", one)
    if (count := values.get("length_out")) is None:
        if "by" in values:
            return _make_stepped_sequence(context, first, last, step)
        return rewrite_call("x:y", context, x=wrap_value(first), y=wrap_value(last))
    if len(values) == 4:
        raise RuleMismatchError("has no translation for both `by` and `length.out` with both ends")
    if isinstance(count.constant, int | float):
        count = make_constant(math.ceil(count.constant))
    elif count.python_type is not int:
        count = apply_template("math.ceil(x)", "scalar integer", x=count)
    if "to" not in values:
        template = "x + z * np.arange(n)"
    else:
        template = "np.linspace(x, y, n)" if "from" in values else "y - z * np.arange(n)[::-1]"
    return apply_template(template, "array number", x=first, y=last, z=step, n=count)


@register_rule("rep(x, times = NULL, each = NULL, length.out = NULL)")
def translate_repetition(context: Context, x: SyntaxNode, **nodes: SyntaxNode) -> Value:
    value = convert_to_iterable(context.translate(x))
    times, each, length = (require_eager(context.translate(node)) for node in nodes.values())
    is_list = value.shape in ("list", "range") and not (value.element == "number" and value.shape == "list")
    if is_list and (each.shape, times.shape, length.shape) == ("null", "scalar", "null"):
        template = "x * n" if value.shape == "list" else "list(x) * n"
        return copy.replace(
            value, code=fill_template(template, x=value, n=convert_to_integer(times)), shape="list"
        )
    # A Series keeps factors and missing text, which NumPy's functions do not.
    is_number = value.element == "number"
    result = value if is_number else convert_to_series(value)
    steps = [] if each.shape == "null" else [("repeat", convert_to_integer(each))]
    if length.shape != "null":
        steps.append(("resize", convert_to_integer(length)))
    elif times.shape != "null":
        is_count = times.shape in ("scalar", "unknown")
        steps.append(("tile", convert_to_integer(times)) if is_count else ("repeat", times))
    for function, count in steps:
        if is_number:
            result = apply_template(f"np.{function}(x, n)", "array number", x=result, n=count)
        else:
            template = f"x.iloc[lambda items: np.{function}(np.arange(len(items)), n)].reset_index(drop=True)"
            template = "x.repeat(n).reset_index(drop=True)" if function == "repeat" else template
            result = apply_template(template, f"series {value.element}", x=result, n=count)
    return result


def _replace_code(value: Value, template: str, **others: Value) -> Value:
    """Return a reordered or shortened `value`, which no longer shares its index with a frame."""
    result = copy.replace(value, code=fill_template(template, x=value, **others), origin=None)
    return mark_table(result) if is_table(value) else result


def _format_sort_options(values: list[Value], is_decreasing: bool) -> str:
    """R sorts text by the locale, as `factor` does, where pandas sorts it by code point."""
    is_numeric = all(value.element in ("number", "logical", "date", "factor") for value in values)
    key = "" if is_numeric else ", key=lambda items: factor(items) if items.dtype == 'str' else items"
    if all(value.element == "text" for value in values):
        key = ", key=factor"
    return f"{'ascending=False, ' if is_decreasing else ''}kind='stable'{key}"


@register_rule("sort(x, decreasing = FALSE)")
def translate_sort(context: Context, x: SyntaxNode, decreasing: SyntaxNode) -> Value:
    value = convert_to_series(require_eager(context.translate(x)))
    options = _format_sort_options([value], get_flag(context, decreasing))
    return _replace_code(value, f"x{'' if is_table(value) else '.dropna()'}.sort_values({options})")


@register_rule("order(..., decreasing = FALSE)")
def translate_order(context: Context, dots: list[Argument], decreasing: SyntaxNode) -> Value:
    if not dots or any(keyword for keyword, _node in dots):
        raise RuleMismatchError("has no translation for these arguments")
    keys = [convert_to_iterable(context.translate(node)) for _keyword, node in dots]
    options = _format_sort_options(keys, get_flag(context, decreasing))
    if len(keys) == 1:
        template = f"x.reset_index(drop=True).sort_values({options}).index.to_numpy() + 1"
        return apply_template(template, "array number", x=convert_to_series(keys[0]))
    names = [f"key_{index}" for index in range(len(keys))]
    columns, by = Value(make_dict(zip(names, keys, strict=True))), Value(make_list(map(make_constant, names)))
    return apply_template(
        f"tibble(x).sort_values(y, {options}).index.to_numpy() + 1", "array number", x=columns, y=by
    )


@register_rule("rev(x)")
def translate_reversal(context: Context, x: SyntaxNode) -> Value:
    value = require_eager(context.translate(x))
    if value.shape in ("list", "array"):
        return _replace_code(value, "x[::-1]")
    if value.shape == "dict":
        return _replace_code(value, "dict(reversed(x.items()))")
    return _replace_code(convert_to_series(value), "x.iloc[::-1]")


@register_rule("unique(x)")
def translate_unique(context: Context, x: SyntaxNode) -> Value:
    value = context.translate(x)
    if value.group_count:
        return value.with_code(fill_template("x >> distinct()", x=value))
    value = convert_to_frame(value) if value.shape == "frame" else convert_to_series(value)
    return _replace_code(value, "x.drop_duplicates()")


def _translate_end(method: str, context: Context, x: SyntaxNode, n: SyntaxNode) -> Value:
    value, count = context.translate(x), convert_to_integer(context.translate(n))
    if value.shape == "frame" and method == "head" and not count.is_negative and not is_table(value):
        raise RuleMismatchError("has no translation")  # tidymod's verb continues a pipe
    if value.shape in ("list", "array", "matrix") and isinstance(count.constant, int) and count.constant:
        start = make_constant(-count.constant)
        return _replace_code(value, "x[:n]" if method == "head" else "x[start:]", n=count, start=start)
    if value.shape in ("frame", "unknown"):  # a frame and a Series both have the method
        value = context.store_value(value, "grouped") if value.group_count else value
        return restore_groups(_replace_code(convert_to_frame(value), f"x.{method}(n)", n=count), value)
    return _replace_code(convert_to_series(value), f"x.{method}(n)", n=count)


for _name in ("head", "tail"):
    register_rule(f"{_name}(x, n = 6)")(functools.partial(_translate_end, _name))


@register_rule("which(x)")
def translate_which(context: Context, x: SyntaxNode) -> Value:
    return apply_template("np.flatnonzero(x) + 1", "array number", x=convert_to_mask(context.translate(x)))


def _translate_set(template: str, context: Context, x: SyntaxNode, y: SyntaxNode) -> Value:
    first, second = (convert_to_iterable(context.translate(node)) for node in (x, y))
    if {first.element, second.element} == {"text", "number"}:
        raise RuleMismatchError("has no translation for text that is mixed with other values")
    element = "text" if first.element == "factor" else first.element
    return apply_template(template, f"list {element}", x=first, y=second)


for _name, _template in (
    ("setdiff", "pd.Index(list(x)).difference(list(y), sort=False).tolist()"),
    ("intersect", "pd.Index(list(x)).intersection(list(y), sort=False).tolist()"),
    ("union", "pd.Index([*x, *y]).unique().tolist()"),
):
    register_rule(f"{_name}(x, y)")(functools.partial(_translate_set, _template))

register_rewrites([
    ("seq_along(along.with)", "seq_len(length(along.with))"),
    ("seq(along.with)", "seq_along(along.with)"),
    ("rep_len(x, length.out)", "rep(x, length.out = length.out)"),
    ("rep.int(x, times)", "rep(x, times)"),
    ("extendrange(x, f = 0.05)", "range(x, na.rm = TRUE) + c(-f, f) * diff(range(x, na.rm = TRUE))[[1]]"),
    ("append(x, values)", "c(x, values)"),
    ("is.element(el, table)", "el %in% table"),
    ("double(length = 0)", "numeric(length)"),
])  # fmt: skip

register_templates([
    ("seq_len(length.out)", "range(1, INTEGER(length_out) + 1)", "range number"),
    ("which.max(x)", "SERIES(x).argmax() + 1", "scalar integer"),
    ("which.min(x)", "SERIES(x).argmin() + 1", "scalar integer"),
    ("match(x, table)", f"pd.Series([IS_SCALAR(x)]).map({_FIRST_POSITIONS}).iloc[0]", "scalar number"),
    ("match(x, table)", f"SERIES(x).astype(object).map({_FIRST_POSITIONS})", "series number"),
    ("numeric(length = 0)", "np.zeros(INTEGER(length))", "array number"),
    ("integer(length = 0)", "np.zeros(INTEGER(length), dtype=int)", "array number"),
    ("logical(length = 0)", "[False] * INTEGER(length)", "list logical"),
    ("character(length = 0)", "[''] * INTEGER(length)", "list text"),
    ("vector(mode = 'logical', length = 0)", "[False] * INTEGER(length)", "list logical"),
    ("vector(mode = 'list', length = 0)", "[None] * INTEGER(length)", "list"),
    ("vector(mode = 'numeric', length = 0)", "np.zeros(INTEGER(length))", "array number"),
    ("vector(mode = 'double', length = 0)", "np.zeros(INTEGER(length))", "array number"),
    ("vector(mode = 'character', length = 0)", "[''] * INTEGER(length)", "list text"),
])  # fmt: skip
