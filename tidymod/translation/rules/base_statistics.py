"""Rules for base R's smoothers, matrix algebra, and tests that SciPy has."""

import functools

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument
from tidymod.translation.context import Context, add_note
from tidymod.translation.conversions import convert_to_array, convert_to_series, fill_template, require_eager
from tidymod.translation.registry import register_rewrites, register_rule, register_templates, rewrite_call
from tidymod.translation.rules.base_summaries import apply_template, get_flag
from tidymod.translation.rules.plot_options import NULL
from tidymod.translation.values import RuleMismatchError, Value

_CURVE_COLUMNS = frozenset("xy")
_QUANTILE_METHODS = (
    "inverted_cdf averaged_inverted_cdf closest_observation interpolated_inverted_cdf hazen weibull linear "
    "median_unbiased normal_unbiased"
)
_RESERVED_WORDS = "if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA"


def _store_numbers(context: Context, node: SyntaxNode, name: str) -> Value:
    column = require_eager(convert_to_series(context.translate(node)))
    return context.store_value(column, name)


@register_rule("density(x, bw = NULL, adjust = 1, na.rm = IGNORED)")
def translate_density(context: Context, x: SyntaxNode, bw: SyntaxNode, adjust: SyntaxNode) -> Value:
    """Return the curve as a frame. The default bandwidth is Silverman's rule of thumb."""
    add_note(context, "the density is exact, and R approximates it on a grid, coarsely if there are outliers")
    values = apply_template("x.dropna()", "series", x=require_eager(convert_to_series(context.translate(x))))
    values, width = context.store_value(values, "values"), context.translate(bw)
    if bw == NULL:
        template = "0.9 * min(x.std(), stats.iqr(x) / 1.34 or np.inf) * len(x) ** -0.2"
        width = apply_template(template, "scalar number", x=values)
    if width.element != "number":
        raise RuleMismatchError("has a translation only for a numeric `bw`")
    if adjust.value != 1:
        width = apply_template("x * y", "scalar number", x=context.translate(adjust), y=width)
    template = (
        "pd.DataFrame({'x': np.linspace(x.min() - 3 * h, x.max() + 3 * h, 512)})"
        ".assign(y=lambda curve: stats.gaussian_kde(x, h / x.std())(curve['x']))"
    )
    code = fill_template(template, x=values, h=context.store_value(width, "bandwidth"))
    return Value(code, "frame", columns=_CURVE_COLUMNS, export_name="density")


@register_rule("lowess(x, y, f = 2 / 3, iter = 3)")
def translate_lowess(context: Context, x: SyntaxNode, **nodes: SyntaxNode) -> Value:
    values = {name: context.translate(node) for name, node in nodes.items()} | {
        "x": _store_numbers(context, x, "x_values")
    }
    values["y"] = convert_to_array(values["y"])
    template = "pd.DataFrame(lowess(y, x, frac=f, it=iter, delta=0.01 * np.ptp(x)), columns=['x', 'y'])"
    return Value(fill_template(template, values), "frame", columns=_CURVE_COLUMNS)


@register_rule("approx(x, y, xout, rule = 1)")
def translate_interpolation(context: Context, rule: SyntaxNode, **nodes: SyntaxNode) -> Value:
    """R omits incomplete pairs, and averages `y` at equal values of `x`."""
    values = {name: convert_to_array(context.translate(node)) for name, node in nodes.items()}
    if rule.kind != "constant" or rule.value not in (1, 2):
        raise RuleMismatchError("has a translation only for a `rule` of 1 or 2")
    knots = context.store_value(
        apply_template("pd.Series(y, x).dropna().groupby(level=0).mean()", "series", **values), "knots"
    )
    limits = ", left=np.nan, right=np.nan" if rule.value == 1 else ""
    template = f"pd.DataFrame({{'x': xout, 'y': np.interp(xout, knots.index, knots{limits})}})"
    return Value(fill_template(template, values, knots=knots), "frame", columns=_CURVE_COLUMNS)


def _translate_scipy_test(template: str, context: Context, **nodes: SyntaxNode) -> Value:
    values = {name: context.translate(node) for name, node in nodes.items()}
    if any(value.shape == "formula" for value in values.values()):
        raise RuleMismatchError("has no translation for a formula")
    columns = {
        name: value if value.shape in ("frame", "matrix") else require_eager(convert_to_series(value))
        for name, value in values.items()
    }
    return Value(fill_template(template, columns), "object", export_name="scipy_test")


_GROUP_SAMPLES = "*[part for _level, part in x.dropna().groupby(g.set_axis(x.index))]"
for _signature, _template in (
    ("shapiro.test(x)", "stats.shapiro(x.dropna())"),
    ("fisher.test(x)", "stats.fisher_exact(np.reshape(x, (2, 2)))"),
    ("kruskal.test(x, g)", f"stats.kruskal({_GROUP_SAMPLES})"),
    ("bartlett.test(x, g)", f"stats.bartlett({_GROUP_SAMPLES})"),
):
    register_rule(_signature)(functools.partial(_translate_scipy_test, _template))


def _translate_formula_test(name: str, context: Context, formula: SyntaxNode, data: SyntaxNode) -> Value:
    if not formula.is_chain_of("~") or formula.args[1].kind == "chain":
        raise RuleMismatchError("has a translation only for `y ~ group`")
    return rewrite_call(
        f"with(data, {name}(x = x, g = g))", context, data=data, x=formula.args[0], g=formula.args[1]
    )


for _name in ("kruskal.test", "bartlett.test"):
    register_rule(f"{_name}(formula, data)")(functools.partial(_translate_formula_test, _name))


@register_rule("$(x, name)")
def translate_scipy_test_field(context: Context, x: SyntaxNode, name: SyntaxNode) -> Value:
    if name.value != "p.value" or x.value in (".data", ".env"):
        raise RuleMismatchError("has no translation")
    test = context.with_mask(None).translate(x) if x.kind == "name" else context.translate(x)
    if test.export_name != "scipy_test":
        raise RuleMismatchError("has no translation")
    return apply_template("x.pvalue", "scalar number", x=test)


@register_rule("grep(pattern, x, ..., value)")
def translate_matching_values(
    context: Context, pattern: SyntaxNode, x: SyntaxNode, dots: list[Argument], value: SyntaxNode
) -> Value:
    replacement = "x[grepl(pattern, x, ...)]" if get_flag(context, value) else "grep(pattern, x, ...)"
    return rewrite_call(replacement, context, pattern=pattern, x=x, dots=dots)


register_templates([
    ("ppoints(n)",
     "(np.arange(1, INTEGER(n) + 1) - (0.375 if n <= 10 else 0.5)) / (n + (0.25 if n <= 10 else 0))",
     "array number"),
    ("solve(a)", "np.linalg.inv(IS_MATRIX(a))", "matrix number"),
    ("solve(a)", "pd.DataFrame(np.linalg.inv(IS_FRAME(a)), a.columns, a.index)", "frame number"),
    ("solve(a, b)", "np.linalg.solve(IS_MATRIX(a), IS_MATRIX(b))", "matrix number"),
    ("solve(a, b)", "np.linalg.solve(IS_MATRIX(a), ARRAY(b))", "array number"),
    ("det(x)", "np.linalg.det(NUMBERS(x))", "scalar number"),
    ("diag(x)", "np.eye(INTEGER(IS_SCALAR(x)))", "matrix number"),
    ("outer(X, Y)", "np.outer(ARRAY(X), ARRAY(Y))", "matrix number"),
    ("upper.tri(x, diag = FALSE)", "~np.tri(*EAGER(NUMBERS(x)).shape, dtype=bool)", "matrix logical"),
    ("lower.tri(x, diag = FALSE)", "np.tri(*EAGER(NUMBERS(x)).shape, k=-1, dtype=bool)", "matrix logical"),
    ("findInterval(x, vec)",
     "pd.Series(np.searchsorted(ARRAY(vec), ARRAY(x), side='right')).mask(pd.isna(ARRAY(x)))",
     "series number"),
    ("describe(x)", "FRAME(IS_FRAME(x)).describe(include='all').T", "object"),
    *((f"quantile(x, probs, na.rm = IGNORED, names = IGNORED, type = {number})",
       f"np.quantile(EAGER(SERIES(x)).dropna(), NUMBERS(probs), method={method!r})", "unknown number")
      for number, method in enumerate(_QUANTILE_METHODS.split(), 1)),
    ("make.names(names)",
     r"STRINGS(names).astype(pd.StringDtype('python', np.nan)).fillna('NA')"
     r".str.replace(r'^(?![^\W\d_]|\.(?!\d))', 'X', regex=True).str.replace(r'[^\w.]', '.', regex=True)"
     rf".str.replace('^({_RESERVED_WORDS})$', r'\1.', regex=True)",
     "series text"),
    ("typeof(x)", "IS_SERIES(x).dtype", "object"),
    ("typeof(x)", "type(EAGER(x))", "object"),
    ("object.size(x)", "IS_FRAME(x).memory_usage(deep=True).sum()", "object"),
    ("tempfile(pattern = 'file', fileext = '')",
     "os.path.join(tempfile.mkdtemp(), IS_SCALAR(pattern) + IS_SCALAR(fileext))", "scalar text"),
])  # fmt: skip

register_rewrites([
    ("crossprod(x, y)", "t(x) %*% y"),
    ("crossprod(x)", "t(x) %*% x"),
    ("margin.table(x, margin)", "apply(x, margin, sum)"),
    ("marginSums(x, margin)", "apply(x, margin, sum)"),
])  # fmt: skip
