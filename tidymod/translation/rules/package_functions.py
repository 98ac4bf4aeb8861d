"""Rules for small statistical helpers, some of whose names have different meanings in different packages."""

import functools

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, make_call_node
from tidymod.translation.context import Context
from tidymod.translation.conversions import (
    convert_to_array,
    convert_to_integer,
    convert_to_iterable,
    convert_to_series,
)
from tidymod.translation.registry import register_rewrites, register_rule, register_templates, rewrite_call
from tidymod.translation.rules.base_summaries import apply_template, get_flag
from tidymod.translation.rules.plot_options import read_constant
from tidymod.translation.values import RuleMismatchError, Value

_MOMENT = "mean((x - mean(x, na.rm = na.rm))^{}, na.rm = na.rm)".format
_RESCALED = "(x - min(x, na.rm = TRUE)) / (max(x, na.rm = TRUE) - min(x, na.rm = TRUE))"
_PACKAGES_BY_FUNCTION = {
    "skewness": ("moments", "e1071"),
    "kurtosis": ("moments", "e1071"),
    "rescale": ("scales",),
}

register_rewrites([
    ("moments::skewness(x, na.rm = FALSE)", f"{_MOMENT(3)} / {_MOMENT(2)}^1.5"),
    ("moments::kurtosis(x, na.rm = FALSE)", f"{_MOMENT(4)} / {_MOMENT(2)}^2"),
    ("e1071::skewness(x, na.rm = FALSE)", f"{_MOMENT(3)} / sd(x, na.rm = na.rm)^3"),
    ("e1071::kurtosis(x, na.rm = FALSE)", f"{_MOMENT(4)} / sd(x, na.rm = na.rm)^4 - 3"),
    ("scales::rescale(x)", f"coalesce({_RESCALED}, x * 0 + 0.5)"),  # a constant becomes 0.5
    ("scales::rescale(x, to)", "scales::rescale(x) * (to[2] - to[1]) + to[1]"),
    *((f"{package}::{name}(actual, predicted)", code)
      for package in ("Metrics", "ModelMetrics")
      for name, code in (("rmse", "sqrt(mean((actual - predicted)^2))"),
                         ("mse", "mean((actual - predicted)^2)"),
                         ("mae", "mean(abs(actual - predicted))"))),
    ("deg2rad(deg)", "deg * pi / 180"),
    ("rad2deg(rad)", "rad * 180 / pi"),
    ("signif_stars(x)",
     "case_when(x <= 0.001 ~ '***', x <= 0.01 ~ '**', x <= 0.05 ~ '*', x <= 0.1 ~ '.', TRUE ~ '')"),
    ("is_empty(x)", "length(x) == 0"),
    ("missing_plot(.data)", "vis_miss(.data)"),
    *((f"{name}(x)", "object.size(x)") for name in ("object_size", "obj_size")),
    ("rollmeanr(x, k, fill)", "rollmean(x, k, fill, align = 'right')"),
    ("selectByDate(mydata, year)", "filter(mydata, lubridate::year(date) %in% !!year)"),
])  # fmt: skip

register_templates([("match.arg(arg, choices)", "LIST(choices)[LIST(choices).index(arg)]", "scalar text")])


def _call_attached_function(name: str, context: Context, dots: list[Argument]) -> Value:
    """R finds the function in the package that was attached last."""
    packages = _PACKAGES_BY_FUNCTION[name]
    attached_packages = [package for package in context.document.attached_packages if package in packages]
    if not attached_packages:
        raise RuleMismatchError(f"has a translation only for the function of {' or '.join(packages)}")
    return context.translate(make_call_node(f"{attached_packages[-1]}::{name}", *dots))


for _name in _PACKAGES_BY_FUNCTION:
    register_rule(f"{_name}(...)")(functools.partial(_call_attached_function, _name))


@register_rule("rollmean(x, k, fill, align = 'center')")
def translate_rolling_mean(
    context: Context, x: SyntaxNode, k: SyntaxNode, fill: SyntaxNode, align: SyntaxNode
) -> Value:
    width = convert_to_integer(context.with_mask(None).translate(k))
    shifts = {"right": "", "center": ".shift(-(k // 2))", "left": ".shift(1 - k)"}
    shift = shifts.get(read_constant(context, align, "align"))
    if fill.value != "NA" or shift is None:
        raise RuleMismatchError("has a translation only for `fill = NA` and a full name as `align`")
    values = convert_to_series(context.translate(x))
    return apply_template(f"x.rolling(k).mean(){shift}", "elementwise number", x=values, k=width)


@register_rule("poly(x, degree = 1, raw = FALSE)")
def translate_polynomials(context: Context, x: SyntaxNode, degree: SyntaxNode, raw: SyntaxNode) -> Value:
    """The orthonormal polynomials are the Q of the centred powers, with positive leading coefficients."""
    values = {"x": convert_to_array(context.translate(x)), "n": convert_to_integer(context.translate(degree))}
    if get_flag(context, raw):
        return apply_template("np.vander(x.astype(float), n + 1, True)[:, 1:]", "matrix number", **values)
    if context.mask is not None:
        raise RuleMismatchError("has no translation inside a verb; use step_poly()")
    template = "np.linalg.qr(np.vander(np.asarray_chkfinite(x) - x.mean(), n + 1, True))"
    factors = context.store_value(apply_template(template, "object", **values), "qr")
    return apply_template("(x.Q * np.sign(np.diag(x.R)))[:, 1:]", "matrix number", x=factors)


@register_rule("combn(x, m, simplify = TRUE)")
def translate_combinations(context: Context, x: SyntaxNode, m: SyntaxNode, simplify: SyntaxNode) -> Value:
    items, size = context.translate(x), convert_to_integer(context.translate(m))
    if items.shape == "scalar" and items.element == "number":
        items = rewrite_call("seq_len(x)", context, x=x)
    if items.element not in ("number", "text") or items.shape == "unknown":
        raise RuleMismatchError("has a translation only for numbers and text")
    values = {"x": convert_to_iterable(items), "m": size}
    if get_flag(context, simplify):
        template = "np.array(list(itertools.combinations(x, m))).T"
        return apply_template(template, f"matrix {items.element}", **values)
    code = apply_template("list(map(list, itertools.combinations(x, m)))", "list", **values).code
    return Value(code, "list", item=Value(code, "list", items.element))
