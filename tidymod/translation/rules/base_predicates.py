"""Rules for base R's predicates, type conversions and conditional functions."""

import ast
import functools

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument
from tidymod.translation.context import Context
from tidymod.translation.conversions import (
    convert_to_iterable,
    convert_to_numbers,
    convert_to_series,
    register_conversion,
    require_eager,
    require_shape,
)
from tidymod.translation.r_parser import MISSING
from tidymod.translation.registry import register_rewrites, register_rule, register_templates
from tidymod.translation.rules.base_summaries import apply_template
from tidymod.translation.statements import OMITTED
from tidymod.translation.values import RuleMismatchError, Value, merge_values

_SUMMARY_FUNCTIONS = (
    "mean", "median", "sd", "var", "sum", "prod", "cor", "min", "max", "any", "all", "length", "n_distinct",
    "first", "last",
)  # fmt: skip
_TYPE_TESTS = {
    "is.numeric": "EAGER(SERIES(x)).dtype.kind in 'iuf'",
    "is.logical": "EAGER(SERIES(x)).dtype.kind == 'b'",
    "is.factor": "isinstance(EAGER(SERIES(x)).dtype, pd.CategoricalDtype)",
    "is.character": "pd.api.types.infer_dtype(EAGER(SERIES(x))) == 'string'",
}


@register_rule("is.na(x)")
def translate_missing_summary(context: Context, x: SyntaxNode) -> Value:
    """Inside a verb a summary is a NumPy number, which has no `isna` method."""
    if not x.is_call_to("mean", "median", "sd", "var", "sum", "cor", "min", "max"):
        raise RuleMismatchError("has no translation")
    return apply_template(
        "np.isnan(x)", "scalar logical", x=require_shape(context.translate(x), "expression")
    )


register_templates([
    ("is.na(x)", "IS_EXPRESSION(x).isna()", "elementwise logical"),
    ("is.na(x)", "IS_SERIES(x).isna()", "elementwise logical"),
    ("is.na(x)", "FRAME(IS_FRAME(x)).isna()", "frame logical"),
    ("is.na(x)", "pd.isna(NUMBERS(x))", "elementwise logical"),
    ("is.null(x)", "EAGER(x) is None", "scalar logical"),
    ("is.finite(x)", "np.isfinite(NUMBERS(x))", "elementwise logical"),
    ("is.infinite(x)", "np.isinf(NUMBERS(x))", "elementwise logical"),
    ("is.data.frame(x)", "isinstance(FRAME(x), pd.DataFrame)", "scalar logical"),
    *((f"{name}(x)", test, "scalar logical") for name, test in _TYPE_TESTS.items()),
    ("complete.cases(x)", "FRAME(x).notna().all(axis=1)", "series logical"),
    ("complete.cases(x)", "SERIES(x).notna()", "elementwise logical"),
    ("duplicated(x)", "FRAME(IS_FRAME(x)).duplicated()", "series logical"),
    ("duplicated(x, fromLast = FALSE)", "SERIES(x).duplicated()", "elementwise logical"),
    ("duplicated(x, fromLast = TRUE)", "SERIES(x).duplicated(keep='last')", "elementwise logical"),
    ("identical(x, y)",
     "FRAME(IS_FRAME(x)).reset_index(drop=True).equals(FRAME(IS_FRAME(y)).reset_index(drop=True))",
     "scalar logical"),
    ("identical(x, y)", "list(TEXT(ITEMS(x))) == list(TEXT(ITEMS(y)))", "scalar logical"),
    ("all.equal(target, current, tolerance = 1.5e-8)",
     "math.isclose(IS_SCALAR(target), IS_SCALAR(NUMERIC(current)), "
     "rel_tol=tolerance, abs_tol=tolerance if abs(target) <= tolerance else 0)", "scalar logical"),
    ("isTRUE(x)",
     "pd.Series(EAGER(x)).convert_dtypes().equals(pd.Series([True], dtype='boolean'))", "scalar logical"),
    ("as.logical(x)",
     "SERIES(NUMERIC(x)).ne(0).convert_dtypes().mask(SERIES(x).isna())", "elementwise logical"),
])  # fmt: skip

register_rewrites([
    ("as.double(x)", "as.numeric(x)"),
    ("I(x)", "x"),
    ("xor(x, y)", "x != y"),
    ("isFALSE(x)", "isTRUE(!x)"),
])  # fmt: skip


@register_conversion("NUMERIC")
def require_numbers(value: Value) -> Value:
    if value.element not in ("number", "logical"):
        raise RuleMismatchError("has a translation only for values that are known to be numbers")
    return value


def _convert_type(function: str, context: Context, x: SyntaxNode) -> Value:
    value = context.translate(x)
    is_number = value.element == "number" and value.shape in ("scalar", "list", "range", "array")
    # The extremes of a column of unknown type count as numbers, but they may be dates.
    is_number = is_number and not any(name in value.text for name in ("min_value(", "max_value("))
    if is_number and function == "as_numeric":
        return value
    if is_number:
        return apply_template("np.trunc(x)", "elementwise number", x=convert_to_numbers(value))
    if value.shape == "scalar":
        return apply_template(f"{function}([x]).iloc[0]", "scalar number", x=value)
    if value.shape == "matrix":
        value = apply_template("x.ravel(order='F')", "array", x=value)
    elif value.shape not in ("expression", "unknown"):
        value = convert_to_iterable(value)
    return apply_template(f"{function}(x)", "series number", x=value)


for _name in ("numeric", "integer"):
    register_rule(f"as.{_name}(x)")(functools.partial(_convert_type, f"as_{_name}"))


def _reads_rows(context: Context, node: SyntaxNode) -> bool:
    """Whether `node` may have a value for each row of a verb's group, rather than one for the group."""
    if node.kind in ("name", "value"):
        return context.translate(node).shape != "scalar"
    if node.kind == "call" and not node.args:
        return node.value != "n"
    return not node.is_call_to(*_SUMMARY_FUNCTIONS) and any(_reads_rows(context, arg) for arg in node.args)


@register_rule("ifelse(test, yes, no)")
def translate_ifelse(context: Context, test: SyntaxNode, yes: SyntaxNode, no: SyntaxNode) -> Value:
    """The result has the length of `test`."""
    condition, *branches = (context.translate(node) for node in (test, yes, no))
    elements = {item.element for item in branches if item.text != "None"}
    element = "unknown"
    if elements <= {"number", "factor", "date"} or elements in ({"text"}, {"logical"}):
        element = "number" if elements.isdisjoint({"text", "logical"}) else elements.pop()
    is_scalar = condition.shape == "scalar"
    if is_scalar and all(item.shape == "scalar" or item.shape == "unknown" for item in branches):
        return apply_template(
            "yes if x else no", f"scalar {element}", x=condition, yes=branches[0], no=branches[1]
        )
    if is_scalar or (condition.shape == "expression" and not _reads_rows(context, test)):
        branches = [
            apply_template("first(x)", "scalar", x=item)
            if item.shape == "expression" and _reads_rows(context, node)
            else item
            for item, node in zip(branches, (yes, no), strict=True)
        ]
    elif condition.shape in ("array", "unknown") and condition.element == "logical":
        condition = convert_to_series(condition)
    values = {"x": condition, "yes": branches[0], "no": branches[1]}
    for value in values.values():
        require_shape(value, "scalar", "list", "range", "array", "series", "expression", "unknown")
    return apply_template("ifelse(x, yes, no)", f"series {element}", **values)


@register_rule("switch(EXPR, ...)")
def translate_switch(context: Context, EXPR: SyntaxNode, dots: list[Argument]) -> Value:
    """Conditional expressions evaluate only the chosen branch, as R does."""
    if not dots or not all(keyword for keyword, _node in dots[:-1]) or not dots[0].keyword:
        raise RuleMismatchError("has a translation only for named alternatives")
    key = context.store_value(require_shape(context.translate(EXPR), "scalar", "unknown"), "key")
    branches: list[tuple[list[str], Value]] = []
    names: list[str] = []
    for keyword, node in dots:
        names.append(keyword)
        if node != MISSING:  # an empty alternative falls through to the next
            branches.append((names, require_eager(context.translate(node))))
            names = []
    result = merge_values(*(value for _names, value in branches)) if branches else key
    code = branches.pop()[1].code if branches and not dots[-1].keyword else ast.Constant(None)
    for names, value in reversed(branches):
        options = [ast.Constant(name) for name in names]
        operator, right = (ast.Eq(), options[0]) if len(names) == 1 else (ast.In(), ast.Tuple([*options]))
        code = ast.IfExp(ast.Compare(key.code, [operator], [right]), value.code, code)
    return result.with_code(code)


@register_rule("stopifnot(...)")
def translate_assertions(context: Context, dots: list[Argument]) -> Value:
    if context.mask is not None:
        raise RuleMismatchError("has no translation inside a verb")
    for keyword, node in dots:
        condition = context.translate(node)
        if condition.shape != "scalar":
            condition = apply_template("pd.Series(x).fillna(False).all()", "scalar", x=condition)
        context.document.prelude.append(f"assert ({condition.text})" + (f", {keyword!r}" if keyword else ""))
    return OMITTED
