"""Rules for the functions of several packages that profile a data set or a forest's predictors."""

import copy

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.context import Context, add_note, wrap_value
from tidymod.translation.conversions import (
    convert_to_frame,
    convert_to_series,
    fill_template,
    require_eager,
    require_shape,
)
from tidymod.translation.registry import register_rewrites, register_rule, register_templates, rewrite_call
from tidymod.translation.rules.base_summaries import apply_template, get_flag
from tidymod.translation.rules.fields import find_fit
from tidymod.translation.rules.plot_options import read_constant
from tidymod.translation.values import RuleMismatchError, Value, make_constant

_SKIM_TYPES = ("numeric", "character", "factor", "logical", "Date", "POSIXct", "difftime", "list")

register_templates([
    ("profile_missing(data)",
     "FRAME(data).isna().agg(['sum', 'mean']).T.rename_axis('feature').reset_index() "
     ">> transmute(feature=fct_inorder(_.feature), num_missing=as_integer(_['sum']), pct_missing=_['mean'])",
     "frame"),
])  # fmt: skip

register_rewrites([
    ("pct_miss(x)", "100 * mean(is.na(x))"),
    ("prop_miss(x)", "mean(is.na(x))"),
    ("any_na(x)", "any(is.na(x))"),
    ("n_complete(x)", "sum(!is.na(x))"),
])  # fmt: skip


def _compute_hinges(context: Context, numbers: Value) -> Value:
    """Tukey's hinges are the medians of the two halves, which both include a middle value."""
    ordered = apply_template("np.sort(x.dropna())", "array number", x=numbers)
    template = "[np.median(x[: (len(x) + 1) // 2]), np.median(x[len(x) // 2 :])]"
    return apply_template(template, "list number", x=context.store_value(ordered, "ordered"))


def _store_numbers(context: Context, node: SyntaxNode) -> Value:
    return context.store_value(convert_to_series(require_eager(context.translate(node))), "values")


@register_rule("fivenum(x, na.rm = TRUE)")
def translate_five_numbers(context: Context, x: SyntaxNode, na_rm: SyntaxNode) -> Value:
    if not get_flag(context, na_rm):
        raise RuleMismatchError("has no translation for `na.rm = FALSE`")
    numbers = _store_numbers(context, x)
    template = "np.sort([x.min(), x.median(), x.max(), *y])"
    return apply_template(template, "array number", x=numbers, y=_compute_hinges(context, numbers))


@register_rule("$(x, name)")
def translate_outliers(context: Context, x: SyntaxNode, name: SyntaxNode) -> Value:
    """Translate `boxplot.stats(x)$out`."""
    if not x.is_call_to("boxplot.stats") or len(x.args) != 1 or name.value != "out":
        raise RuleMismatchError("has no translation")
    numbers = _store_numbers(context, x.args[0])
    hinges = context.store_value(_compute_hinges(context, numbers), "hinges")
    template = "x[(x < y[0] - 1.5 * (y[1] - y[0])) | (x > y[1] + 1.5 * (y[1] - y[0]))].to_numpy()"
    return apply_template(template, "array number", x=numbers, y=hinges)


@register_rule("nearZeroVar(x, freqCut = 19, uniqueCut = 10, names = FALSE)")
def translate_near_zero_variance(
    context: Context, x: SyntaxNode, names: SyntaxNode, **cutoffs: SyntaxNode
) -> Value:
    frame = context.store_value(convert_to_frame(context.translate(x)), "predictors")
    values = {name: context.translate(node) for name, node in cutoffs.items()}
    flags = (
        "[column.nunique() <= 1 or (100 * column.nunique() / len(column) <= uniqueCut"
        " and np.divide(*column.value_counts().head(2)) > freqCut) for _name, column in x.items()]"
    )
    if get_flag(context, names):
        return apply_template(f"list(x.columns[{flags}])", "list text", x=frame, **values)
    return apply_template(f"np.flatnonzero({flags}) + 1", "array number", x=frame, **values)


@register_rule("sapply(X, FUN)")
def translate_column_profile(context: Context, X: SyntaxNode, FUN: SyntaxNode) -> Value:
    """Translate the functions whose results are not one number, string or flag for each column."""
    if FUN.kind != "name" or FUN.value not in ("is.na", "unique"):
        raise RuleMismatchError("has no translation")
    if (frame := context.translate(X)).shape != "frame":
        raise RuleMismatchError("has no translation")
    if FUN.value == "is.na":
        return rewrite_call("is.na(x)", context, x=wrap_value(frame))
    add_note(context, "the result is a list even if all columns have the same number of distinct values")
    return rewrite_call("lapply(x, unique)", context, x=wrap_value(frame))


@register_rule("contrasts(x)")
def translate_contrasts(context: Context, x: SyntaxNode) -> Value:
    column = context.store_value(require_shape(context.translate(x), "series", "unknown"), "categories")
    if context.mask is not None:
        raise RuleMismatchError("has no translation inside a verb")
    context.document.prelude.append(f"assert not {column.text}.cat.ordered  # R's would be polynomial")
    template = "pd.DataFrame(np.eye(len(x.cat.categories)), x.cat.categories, x.cat.categories).iloc[:, 1:]"
    return copy.replace(apply_template(template, "frame number", x=column), is_tibble=False)


@register_rule("yank(data, skim_type)")
def translate_skim_table(context: Context, data: SyntaxNode, skim_type: SyntaxNode) -> Value:
    """Keep the rows and the statistics of one type, whose names lose their prefix."""
    kind = read_constant(context, skim_type, "skim_type", str)
    template = (
        "pd.DataFrame(x >> filter(_.skim_type == kind) >> select(~matches(others)))"
        ".rename(columns=lambda name: name.removeprefix(prefix))"
    )
    other_types = "|".join(name for name in _SKIM_TYPES if name != kind)
    texts = {"kind": kind, "others": rf"^(skim_type$|({other_types})\.)", "prefix": f"{kind}."}
    values = {name: make_constant(text) for name, text in texts.items()}
    return Value(fill_template(template, values, x=convert_to_frame(context.translate(data))), "frame")


@register_rule("plot_correlation(data, type = 'all', maxcat = 20, title = NULL, ggtheme = IGNORED)")
def translate_correlation_heatmap(
    context: Context, data: SyntaxNode, type: SyntaxNode, maxcat: SyntaxNode, title: SyntaxNode
) -> Value:
    """DataExplorer encodes each discrete column that has at most `maxcat` categories as indicators."""
    kind = read_constant(context, type, "type", str)
    templates = {
        "continuous": "x.select_dtypes('number')",
        "all": "x.pipe(lambda rows: pd.get_dummies(rows.loc[:, rows.dtypes.map(pd.api.types.is_numeric_dtype)"
        " | (rows.nunique() <= y)], dtype=float))",
    }
    template = next((code for name, code in templates.items() if name.startswith(str(kind))), None)
    if template is None:
        raise RuleMismatchError('has a translation only for the types "all" and "continuous"')
    frame, limit = convert_to_frame(context.translate(data)), context.translate(maxcat)
    columns = wrap_value(apply_template(template, "frame", x=frame, y=limit))
    return rewrite_call("ggcorrplot(cor(x), lab = TRUE, title = y)", context, x=columns, y=title)


@register_rule("varImpPlot(x, n.var = 30, main = NULL, sort = TRUE)")
def translate_importance_plot(
    context: Context, x: SyntaxNode, n_var: SyntaxNode, main: SyntaxNode, sort: SyntaxNode
) -> Value:
    if not get_flag(context, sort):
        raise RuleMismatchError("has no translation for `sort = FALSE`")
    add_note(context, "the plot has one measure of importance, where R may draw two")
    replacement = "print(vip(x, num_features = n.var, geom = 'point') + ggtitle(main))"
    return rewrite_call(
        replacement, context, x=wrap_value(find_fit(context.translate(x))), n_var=n_var, main=main
    )
