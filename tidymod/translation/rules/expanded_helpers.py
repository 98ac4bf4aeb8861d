"""Rules for the helpers of stats, recipes and rsample that are expressed in other functions."""

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.context import Context
from tidymod.translation.conversions import (
    convert_to_integer,
    convert_to_numbers,
    fill_template,
    require_eager,
    reshape_value,
)
from tidymod.translation.registry import (
    describe_result,
    register_rewrites,
    register_rule,
    register_templates,
    rewrite_call,
)
from tidymod.translation.values import RuleMismatchError, Value

register_rewrites([
    ("rep.int(x, times)", "rep(x, times = times)"),
    ("extendrange(x, f = 0.05)",
     "range(x, na.rm = TRUE) + c(-f, f) * (max(x, na.rm = TRUE) - min(x, na.rm = TRUE))"),
    ("prepper(split_obj, recipe, ...)", "prep(recipe, training = analysis(split_obj), ...)"),
    ("as_tibble_col(x, column_name = 'value')", "tibble(!!column_name := x)"),
    ("glue_collapse(x, sep = '')", "paste(x, collapse = sep)"),
])  # fmt: skip

register_templates([
    ("listHolidays(pattern = '.*')", "list_holidays(pattern)", "list text"),
    ("names0(num, prefix = 'x')",
     "[f'{prefix}{index:0{len(str(INTEGER(num)))}}' for index in range(1, INTEGER(num) + 1)]",
     "list text"),
])  # fmt: skip


@register_rule("p.adjust(p, method = 'holm')")
def translate_adjustment(context: Context, p: SyntaxNode, method: SyntaxNode) -> Value:
    if method.value == "bonferroni":
        return rewrite_call("pmin(p * sum(!is.na(p)), 1)", context, p=p)
    if method.value not in ("holm", "BH", "fdr"):
        raise RuleMismatchError("has a translation only for the methods holm, bonferroni and BH")
    values = convert_to_numbers(context.translate(p))
    values = context.store_value(
        reshape_value(require_eager(values), "pd.Series(np.asarray(x))", "series"), "p_values"
    )
    template = (
        "(x * x.rank(method='max', ascending=False))[x.sort_values().index].cummax()"
        if method.value == "holm"
        else "(x * x.count() / x.rank(method='max'))[x.sort_values(ascending=False).index].cummin()"
    )
    return Value(
        fill_template(f"{template}.clip(upper=1).sort_index().to_numpy()", x=values), "array", "number"
    )


_BINOMIAL_FIELDS = {
    "conf.int": ("np.array(x.proportion_ci())", "array number"),
    "p.value": ("x.pvalue", "scalar number"),
    "estimate": ("x.statistic", "scalar number"),
}
_BINOMIAL_ROW = (
    "tibble({'estimate': x.statistic, 'statistic': x.k, 'p.value': x.pvalue, 'parameter': x.n, "
    "'conf.low': x.proportion_ci().low, 'conf.high': x.proportion_ci().high, "
    "'method': 'Exact binomial test', 'alternative': 'two.sided'})"
)


@register_rule("binom.test(x, n, p = 0.5)")
def translate_binomial_test(context: Context, x: SyntaxNode, n: SyntaxNode, p: SyntaxNode) -> Value:
    successes, trials = (convert_to_integer(context.translate(node)) for node in (x, n))
    code = fill_template(
        "stats.binomtest(x, n, p)", x=successes, n=trials, p=require_eager(context.translate(p))
    )
    return Value(code, "object", export_name="binom.test")


def _translate_binomial_result(context: Context, node: SyntaxNode) -> Value:
    is_variable = node.kind == "name" and context.scope.find_variable(node.value) is not None
    if node.kind == "name" and not is_variable:
        raise RuleMismatchError("has no translation")
    test = context.with_mask(None).translate(node) if is_variable else context.translate(node)
    if test.export_name != "binom.test":
        raise RuleMismatchError("has no translation")
    return test


@register_rule("$(x, name)")
def translate_binomial_field(context: Context, x: SyntaxNode, name: SyntaxNode) -> Value:
    if name.value not in _BINOMIAL_FIELDS:
        raise RuleMismatchError("has no translation")
    template, result = _BINOMIAL_FIELDS[name.value]
    return describe_result(fill_template(template, x=_translate_binomial_result(context, x)), result, [])


@register_rule("tidy(x)")
def translate_binomial_row(context: Context, x: SyntaxNode) -> Value:
    test = context.store_value(_translate_binomial_result(context, x), "test")
    return Value(fill_template(_BINOMIAL_ROW, x=test), "frame", is_tibble=True)
