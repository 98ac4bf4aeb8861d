"""Rules for base R's summaries, cumulative functions and ranks. R skips missing values only on request."""

import ast
import copy
import functools

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, make_call_node
from tidymod.translation.context import Context
from tidymod.translation.conversions import (
    convert_to_frame,
    convert_to_series,
    fill_template,
    register_conversion,
    require_shape,
    reshape_value,
)
from tidymod.translation.r_parser import MISSING
from tidymod.translation.registry import describe_result, register_rewrites, register_rule, register_templates
from tidymod.translation.values import RuleMismatchError, Value, make_constant

# The `origin` of a frame that is a matrix in R. Arithmetic keeps that fact.
LABELED_MATRIX = "a labeled matrix"
_METHOD_BY_FUNCTION = {"sd": "std"}
_VARIADIC_FUNCTIONS = ("sum", "prod", "min", "max", "any", "all")
_NEVER_MISSING_METHODS = ("isna", "notna", "isin", "duplicated")


def get_flag(context: Context, node: SyntaxNode) -> bool:
    """Return the value of a logical option, which must be a literal because it selects the translation."""
    flag = context.translate(node).constant
    if not isinstance(flag, bool):
        raise RuleMismatchError("has a translation only for an option that is written as TRUE or FALSE")
    return flag


def apply_template(template: str, result: str, /, **values: Value) -> Value:
    """Return `template` filled with `values`, with the facts that `result` states."""
    return describe_result(fill_template(template, values), result, list(values.values()))


@register_conversion("SKIPNA")
def convert_to_skipna(value: Value) -> Value:
    """Reject a column as an option: a free name in a verb is read as one."""
    if value.shape not in ("scalar", "unknown"):
        raise RuleMismatchError("has no translation for this value of `na.rm`")
    return value


def _is_complete(value: Value) -> bool:
    code = value.code.operand if isinstance(value.code, ast.UnaryOp) else value.code
    return isinstance(code, ast.Call) and getattr(code.func, "attr", None) in _NEVER_MISSING_METHODS


def _translate_summary(
    function: str, context: Context, x: SyntaxNode, na_rm: SyntaxNode, **others: SyntaxNode
) -> Value:
    if any(node.value not in (0, "NULL") for node in others.values()):
        raise RuleMismatchError("has no translation")
    value, skipna = context.translate(x), convert_to_skipna(context.translate(na_rm))
    original = value
    options = [] if skipna.constant is True or _is_complete(value) else ["skipna=skipna"]
    if value.shape == "matrix" and function != "var":
        value = reshape_value(value, "pd.Series(x.ravel())", "series")
    elif value.shape == "frame" and (
        function in _VARIADIC_FUNCTIONS or (function == "mean" and _is_complete(value))
    ):
        value, options = convert_to_frame(value), ["axis=None", *options]
    elif value.shape == "list" and value.element == "logical":
        value = reshape_value(value, "pd.Series(x, dtype='boolean')", "series")
    else:
        value = convert_to_series(value)
    element = "logical" if function in ("any", "all") else "number"
    if function in ("min", "max", "median", "mean") and value.element in ("text", "date", "factor"):
        element = value.element
    if function in ("min", "max") and value.shape != "frame":
        option = "" if skipna.constant is False else ", na_rm=na_rm"
        column = original if original.shape in ("list", "range", "array") else value
        return apply_template(f"{function}_value(x{option})", f"scalar {element}", x=column, na_rm=skipna)
    if function == "prod":  # a product of integers would overflow
        value = value.with_code(fill_template("x.astype(float)", x=value))
    template = f"x.{_METHOD_BY_FUNCTION.get(function, function)}({', '.join(options)})"
    return apply_template(template, f"scalar {element}", x=value, skipna=skipna)


def _translate_combined_summary(
    function: str, context: Context, dots: list[Argument], na_rm: SyntaxNode
) -> Value:
    """`max(a, b)` is the summary of all elements of its arguments."""
    nodes = [node for _keyword, node in dots]
    if any(keyword.startswith("na") for keyword, _node in dots):
        raise RuleMismatchError("has no translation for a misspelt `na.rm`")
    return _translate_summary(
        function, context, nodes[0] if len(nodes) == 1 else make_call_node("c", *nodes), na_rm
    )


# The second positional argument of `mean` is `trim`, and that of `var` is `y`.
for _signature in (
    "mean(x, trim = 0, na.rm = FALSE)",
    "var(x, y = NULL, na.rm = FALSE)",
    "median(x, na.rm = FALSE)",
    "sd(x, na.rm = FALSE)",
):
    register_rule(_signature)(functools.partial(_translate_summary, _signature.partition("(")[0]))
for _function in _VARIADIC_FUNCTIONS:
    register_rule(f"{_function}(..., na.rm = FALSE)")(
        functools.partial(_translate_combined_summary, _function)
    )


@register_rule("length(x)")
def translate_length(context: Context, x: SyntaxNode) -> Value:
    if x.is_call_to("unique") and len(x.args) == 1:
        column = require_shape(context.translate(x.args[0]), "series", "expression")
        return apply_template("n_distinct(x)", "scalar integer", x=column)
    value = context.translate(x)
    if value.shape in ("scalar", "null"):
        return make_constant(int(value.shape == "scalar"))
    raise RuleMismatchError("has no translation")


def _translate_pair_summary(template: str, use: SyntaxNode, **values: Value) -> Value:
    """pandas uses the complete pairs, where R's default gives a missing value if any pair is incomplete."""
    if not isinstance(use.value, str) or use.kind != "constant":
        raise RuleMismatchError("has a translation only for a literal `use`")
    first, second = convert_to_series(values.pop("x")), convert_to_series(values.pop("y"))
    if "expression" not in (first.shape, second.shape) and (
        not first.origin or first.origin != second.origin
    ):
        first, second = (
            reshape_value(item, "x.reset_index(drop=True)", "series") for item in (first, second)
        )
    elif first.shape != second.shape:
        raise RuleMismatchError("has no translation for a column and another vector")
    options = "min_periods=x.size" if "everything".startswith(use.value) else ""
    return apply_template(template.format(options), "scalar number", x=first, y=second, **values)


def _translate_frame_summary(context: Context, template: str, use: SyntaxNode, **values: Value) -> Value:
    frame = values.pop("x")
    if use.kind != "constant":
        raise RuleMismatchError("has a translation only for a literal `use`")
    frame = reshape_value(frame, "pd.DataFrame(x)", "frame") if frame.shape == "matrix" else frame
    frame = convert_to_frame(frame)
    if "everything".startswith(use.value):
        frame = context.store_value(frame, "columns")
        template = template.format("min_periods=len(x)")
    elif not "pairwise.complete.obs".startswith(use.value):
        frame = reshape_value(frame, "x.dropna()", "frame")
    matrix = apply_template(template.format(""), "frame", x=frame, **values)
    return copy.replace(matrix, is_tibble=False, origin=LABELED_MATRIX)


@register_rule("cor(x, y = NULL, use = 'everything', method = 'pearson')")
def translate_correlation(
    context: Context, x: SyntaxNode, y: SyntaxNode, use: SyntaxNode, method: SyntaxNode
) -> Value:
    values = {"x": context.translate(x), "method": context.translate(method)}
    options = "{}" if method.value == "pearson" else "method=method, {}"
    if (other := context.translate(y)).shape == "null":
        return _translate_frame_summary(context, f"x.corr({options})", use, **values)
    if values["x"].shape == "frame" and other.shape == "series":
        pair = {"x": Value(ast.Name("column"), "series"), "y": other, "method": values["method"]}
        correlation = _translate_pair_summary(f"x.corr(y, {options})", use, **pair)
        if not ("everything".startswith(use.value) or "pairwise.complete.obs".startswith(use.value)):
            raise RuleMismatchError("has no translation for this `use` with a frame and a vector")
        return apply_template(
            "x.apply(lambda column: y)", "series number", x=convert_to_frame(values["x"]), y=correlation
        )
    return _translate_pair_summary(f"x.corr(y, {options})", use, y=other, **values)


@register_rule("cov(x, y = NULL, use = 'everything')", "var(x, y = NULL, use = 'everything')")
def translate_covariance(context: Context, x: SyntaxNode, y: SyntaxNode, use: SyntaxNode) -> Value:
    if (other := context.translate(y)).shape == "null":
        return _translate_frame_summary(context, "x.cov({})", use, x=context.translate(x))
    return _translate_pair_summary("x.cov(y, {})", use, x=context.translate(x), y=other)


@register_rule("quantile(x, probs = c(0, 0.25, 0.5, 0.75, 1), na.rm = IGNORED, names = IGNORED)")
def translate_quantile(context: Context, x: SyntaxNode, probs: SyntaxNode) -> Value:
    """R raises for a missing value without `na.rm`, so a script that runs has none to keep."""
    value, probabilities = convert_to_series(context.translate(x)), context.translate(probs)
    shape = {"scalar": "scalar", "unknown": "unknown"}.get(probabilities.shape, "series")
    result = apply_template("x.quantile(p)", f"{shape} number", x=value, p=probabilities)
    # An origin makes `names()` reject the Series, whose labels are not R's percentages.
    return copy.replace(result, origin=result.text) if result.shape == "series" else result


register_rewrites([
    ("range(x, na.rm = FALSE)", "c(min(x, na.rm = na.rm), max(x, na.rm = na.rm))"),
    ("IQR(x, na.rm = IGNORED)", "quantile(x, 0.75) - quantile(x, 0.25)"),
    ("mad(x, constant = 1.4826, na.rm = FALSE)",
     "constant * median(abs(x - median(x, na.rm = na.rm)), na.rm = na.rm)"),
    ("anyNA(x)", "any(is.na(x))"),
])  # fmt: skip

_AXIS_FUNCTIONS = {
    "colSums": ("sum", 0),
    "colMeans": ("mean", 0),
    "rowSums": ("sum", 1),
    "rowMeans": ("mean", 1),
}
_RANK_METHODS = ("average", "first", "min", "max")

register_templates([
    ("mean(x, trim, na.rm = FALSE)", "stats.trim_mean(EAGER(SERIES(x)), IS_SCALAR(trim))", "scalar number"),
    ("mean(x, trim, na.rm = TRUE)",
     "stats.trim_mean(EAGER(SERIES(x)).dropna(), IS_SCALAR(trim))", "scalar number"),
    ("weighted.mean(x, w, na.rm = FALSE)", "np.average(NUMBERS(x), weights=NUMBERS(w))", "scalar number"),
    ("weighted.mean(x, w, na.rm = TRUE)",
     "np.average(IS_EXPRESSION(x).fillna(0), weights=IS_EXPRESSION(w).where(x.notna(), 0))", "scalar number"),
    ("weighted.mean(x, w, na.rm = TRUE)",
     "np.average(np.nan_to_num(ARRAY(x)), weights=np.where(pd.isna(x), 0, ARRAY(w)))", "scalar number"),
    ("length(x)", "IS_EXPRESSION(x).size", "scalar integer"),
    ("length(x)", "ncol(IS_FRAME(x))", "scalar integer"),
    ("length(x)", "IS_MATRIX(x).size", "scalar integer"),
    ("length(x)", "len(VECTOR(x))", "scalar integer"),
    ("length(x)", "len(ITEMS(x))", "scalar integer"),
    *((f"cum{name}(x)", f"SERIES(x).cum{name}(skipna=False)", "elementwise number")
      for name in ("sum", "min", "max")),
    ("cumprod(x)", "SERIES(x).astype(float).cumprod(skipna=False)", "elementwise number"),
    ("diff(x, lag = 1)", "EAGER(SERIES(x)).diff().iloc[1:]", "series number"),
    ("diff(x, lag)", "EAGER(SERIES(x)).diff(INTEGER(lag)).iloc[INTEGER(lag):]", "series number"),
    *((f"{name}(x, na.rm = FALSE)", f"{frame}.{method}(axis={axis}, skipna=SKIPNA(na_rm))", "series number")
      for frame in ("pd.DataFrame(IS_MATRIX(x))", "FRAME(x)")
      for name, (method, axis) in _AXIS_FUNCTIONS.items()),
    ("scale(x, center = TRUE, scale = TRUE)", "(IS_FRAME(x) - x.mean()) / x.std()", "frame"),
    ("scale(x, center = TRUE, scale = TRUE)",
     "(IS_MATRIX(x) - np.nanmean(x, axis=0)) / np.nanstd(x, axis=0, ddof=1)", "matrix number"),
    ("scale(x, center = TRUE, scale = TRUE)",
     "(SERIES(x) - SERIES(x).mean()) / SERIES(x).std()", "elementwise number"),
    ("scale(x, center = TRUE, scale = FALSE)", "IS_FRAME(x) - x.mean()", "frame"),
    ("scale(x, center = TRUE, scale = FALSE)", "SERIES(x) - SERIES(x).mean()", "elementwise number"),
])  # fmt: skip


@register_rule("[(x, i, j)")
def translate_scaled_column(context: Context, x: SyntaxNode, i: SyntaxNode, j: SyntaxNode) -> Value:
    """In `scale(x)[, 1]` R drops to a vector, which the translation of a scaled vector already is."""
    if (
        x.is_call_to("scale")
        and i == MISSING
        and j.value == 1
        and (value := context.translate(x)).shape in ("series", "expression")
    ):
        return value
    raise RuleMismatchError("has no translation")


@register_rule("rank(x, ties.method = 'average')")
def translate_rank(context: Context, x: SyntaxNode, ties_method: SyntaxNode) -> Value:
    """R gives each missing value its own rank after the others."""
    value = convert_to_series(context.translate(x))
    if ties_method.value not in _RANK_METHODS or value.element in ("text", "factor"):
        raise RuleMismatchError("has a translation only for numbers, with ties as average, first, min or max")
    numbers = "x" if value.element == "number" else "x.astype(float)"  # raises for text, which R collates
    template = f"{numbers}.rank(method=method).fillna(x.count() + x.isna().cumsum())"
    return apply_template(template, "elementwise number", x=value, method=context.translate(ties_method))
