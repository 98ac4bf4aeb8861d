"""Rules for the methods of base R's lm, glm and aov fits, and for its hierarchical clusters."""

import copy
import functools

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, make_call_node
from tidymod.translation.context import Context, add_note
from tidymod.translation.conversions import fill_template, register_conversion, require_shape
from tidymod.translation.registry import register_rewrites, register_rule, register_templates
from tidymod.translation.rules.base_summaries import apply_template
from tidymod.translation.rules.plot_base_options import (
    add_call,
    finish_figure,
    match_base_options,
    start_figure,
)
from tidymod.translation.rules.plot_options import NULL, drop_options, read_constant
from tidymod.translation.values import RuleMismatchError, Value, make_constant

_GLANCE_COLUMNS = {
    **{name: name for name in ("r.squared", "adj.r.squared", "sigma", "deviance", "null.deviance")},
    **{name: name for name in ("df.residual", "df.null")},
    "aic": "AIC",
}
_LINKAGE_METHODS = {"complete": "complete", "single": "single", "average": "average", "ward.D2": "ward"}


def _require_result_of(functions: tuple[str, ...], value: Value) -> Value:
    if value.export_name not in functions:
        raise RuleMismatchError(f"has a translation only for the result of {' or '.join(functions)}")
    return value


register_conversion("MODEL")(functools.partial(_require_result_of, ("lm", "glm")))
register_conversion("LM")(functools.partial(_require_result_of, ("lm",)))
register_conversion("HCLUST")(functools.partial(_require_result_of, ("hclust",)))


def _find_summarized_model(context: Context, node: SyntaxNode) -> Value | None:
    """Return the fit in `summary(fit)`, or the one whose summary the variable `node` holds."""
    if node.is_call_to("summary") and len(node.args) == 1:
        value = context.translate(node.args[0])
        return value if value.shape in ("object", "unknown") else None
    variable = context.scope.find_variable(node.value) if node.kind == "name" else None
    if variable is None or variable.export_name != "summary" or not str(variable.origin).isidentifier():
        return None
    return Value(fill_template(str(variable.origin)), "object")


@register_rule("summary(object)")
def translate_model_summary(context: Context, object: SyntaxNode) -> Value:
    """`origin` names the fit until its variable is assigned again."""
    model = context.translate(object)
    if model.export_name == "aov":
        return apply_template("anova(x)", "object", x=model)
    if model.export_name not in ("lm", "glm", "extract_fit_engine"):
        raise RuleMismatchError("has no translation")
    return Value(fill_template("summary(x)", x=model), "object", export_name="summary", origin=model.text)


@register_rule("$(x, name)")
def translate_model_statistic(context: Context, x: SyntaxNode, name: SyntaxNode) -> Value:
    if name.value not in (*_GLANCE_COLUMNS, "coefficients", "coef", "fitted.values") or x.value in (
        ".data",
        ".env",
    ):
        raise RuleMismatchError("has no translation")
    context = context.with_mask(None)
    model = _find_summarized_model(context, x)
    if model is not None and name.value in ("coefficients", "coef"):
        return copy.replace(
            apply_template("coef(x)", "frame number", x=context.translate(x)), is_tibble=False
        )
    if model is None and (model := context.translate(x)).export_name not in ("lm", "glm"):
        raise RuleMismatchError("has no translation")
    if name.value == "fitted.values" and model.export_name == "glm":
        return apply_template("augment(x, type_predict='response')['.fitted']", "series number", x=model)
    if name.value not in _GLANCE_COLUMNS:
        raise RuleMismatchError("has no translation")
    return apply_template(
        "glance(x)[y].iloc[0]", "scalar number", x=model, y=make_constant(_GLANCE_COLUMNS[name.value])
    )


@register_rule("predict(object, newdata = NULL, type = NULL, interval = NULL, level = 0.95)")
def translate_model_prediction(context: Context, object: SyntaxNode, **nodes: SyntaxNode) -> Value:
    """Translate the predictions for the training rows, and those with intervals."""
    model = context.translate(object)
    has_interval = nodes["interval"] != NULL
    if model.export_name == "nls" and nodes["newdata"] == NULL:  # R's method ignores the other arguments
        return apply_template("augment(x)['.fitted']", "series number", x=model)
    if model.export_name not in ("lm", "glm") or (nodes["newdata"] != NULL and not has_interval):
        raise RuleMismatchError("has no translation")
    values = {name: context.translate(node) for name, node in nodes.items()}
    if values["type"].constant not in (None, "link", "response") or (
        has_interval and model.export_name == "glm"
    ):
        raise RuleMismatchError("has no translation")
    if not has_interval:
        option = ", type_predict=type" if model.export_name == "glm" and nodes["type"] != NULL else ""
        return apply_template(f"augment(x{option})['.fitted']", "series number", x=model, **values)
    text = str(read_constant(context, nodes["interval"], "interval"))
    interval = next((name for name in ("confidence", "prediction") if name.startswith(text)), None)
    if interval is None:
        raise RuleMismatchError("has no translation")
    rows = "" if nodes["newdata"] == NULL else " newdata=newdata,"
    template = (
        f"augment(x,{rows} interval={interval!r}, conf_level=level)[['.fitted', '.lower', '.upper']]"
        ".set_axis(['fit', 'lwr', 'upr'], axis=1)"
    )
    return copy.replace(apply_template(template, "frame number", x=model, **values), is_tibble=False)


@register_rule("confint(object, level = 0.95)")
def translate_confidence_intervals(context: Context, object: SyntaxNode, level: SyntaxNode) -> Value:
    model = require_shape(context.translate(object), "object", "unknown")
    tail = 50 * (1 - (read_constant(context, level, "level", float) or 0.95))
    template = (
        "tidy(x, conf_int=True, conf_level=y).set_index('term').rename_axis(None)[['conf.low', 'conf.high']]"
        f".set_axis(['{tail:.3g} %', '{100 - tail:.3g} %'], axis=1)"
    )
    return copy.replace(
        apply_template(template, "frame number", x=model, y=context.translate(level)), is_tibble=False
    )


@register_rule("vif(mod)")
def translate_variance_inflation(context: Context, mod: SyntaxNode) -> Value:
    model = require_shape(context.translate(mod), "object", "unknown")
    add_note(context, "a factor has a value for each of its dummy columns, and not one generalized value")
    template = "vcov(x).drop(index='(Intercept)', columns='(Intercept)')"
    covariances = context.store_value(apply_template(template, "frame", x=model), "covariances")
    template = "pd.Series(np.diag(x) * np.diag(np.linalg.inv(x)), x.columns)"
    return apply_template(template, "series number", x=covariances)


@register_rule("aov(formula, data)")
def translate_analysis_of_variance(context: Context, formula: SyntaxNode, data: SyntaxNode) -> Value:
    """It is an lm whose `summary` is its anova table. It has no `python_type`, so `tidy` needs its rule."""
    return Value(context.translate(make_call_node("lm", formula, data)).code, "object", export_name="aov")


@register_rule("tidy(x)")
def translate_tidy_anova(context: Context, x: SyntaxNode) -> Value:
    if (model := context.translate(x)).export_name != "aov":
        raise RuleMismatchError("has no translation")
    return Value(fill_template("tidy(anova(x))", x=model), "frame", is_tibble=True)


@register_rule("confusionMatrix(data, reference, positive = NULL, mode = IGNORED, dnn = IGNORED)")
def translate_confusion_matrix(context: Context, **nodes: SyntaxNode) -> Value:
    """caret prints the table and its statistics. The result is an "object", since its fields differ."""
    add_note(context, "the statistics are yardstick's, without caret's tests and per-class rows")
    values = {name: context.translate(node) for name, node in nodes.items()}
    template = "conf_mat(tibble(truth=reference, estimate=data), 'truth', 'estimate')"
    table = context.store_value(apply_template(template, "object", **values), "confusion")
    add_call(context, "print", table)
    event_level = (
        ""
        if nodes["positive"] == NULL
        else ", event_level='first' if str(x.table.index[0]) == y else 'second'"
    )
    return apply_template(f"summary(x{event_level})", "object", x=table, y=values["positive"])


@register_rule("dist(x, method = 'euclidean')")
def translate_distances(context: Context, x: SyntaxNode, method: SyntaxNode) -> Value:
    metrics = {"euclidean": "euclidean", "manhattan": "cityblock", "maximum": "chebyshev"}
    if (metric := metrics.get(read_constant(context, method, "method"))) is None:
        raise RuleMismatchError("has a translation only for the euclidean, manhattan and maximum distances")
    rows = require_shape(context.translate(x), "frame", "matrix", "unknown")
    add_note(context, "a row with a missing value has no distances, where R uses its other columns")
    return Value(fill_template("pdist(x, y)", x=rows, y=make_constant(metric)), "object", export_name="dist")


@register_rule("hclust(d, method = 'complete')")
def translate_hierarchical_clusters(context: Context, d: SyntaxNode, method: SyntaxNode) -> Value:
    distances = _require_result_of(("dist",), context.translate(d))
    if (linkage := _LINKAGE_METHODS.get(read_constant(context, method, "method"))) is None:
        raise RuleMismatchError(f"has a translation only for the methods {', '.join(_LINKAGE_METHODS)}")
    code = fill_template("hierarchy.linkage(x, y)", x=distances, y=make_constant(linkage))
    return Value(code, "object", export_name="hclust")


@register_rule("plot(x, ...)")
def translate_dendrogram(context: Context, x: SyntaxNode, dots: list[Argument]) -> Value:
    if (tree := context.translate(x)).export_name != "hclust":
        raise RuleMismatchError("has no translation")
    nodes = drop_options(match_base_options("plot", dots), "hang")
    labels = context.translate(nodes.pop("labels", NULL))
    if labels.shape == "null":
        add_note(context, "the leaves show the rows' positions from 0, and not their names")
    options = {"no_labels": make_constant(True)} if labels.constant is False else {}
    if labels.shape not in ("null", "scalar"):
        options["labels"] = apply_template("list(x)", "list", x=labels)
    start_figure(context)
    add_call(context, "hierarchy.dendrogram", tree, color_threshold=make_constant(0), **options)
    return finish_figure(context, "plot", nodes, ylab="Height")


register_templates([
    ("hatvalues(model)", "augment(MODEL(model))['.hat']", "series number"),
    ("cooks.distance(model)", "augment(MODEL(model))['.cooksd']", "series number"),
    ("rstandard(model)", "augment(MODEL(model))['.std.resid']", "series number"),
    ("nobs(object)", "glance(MODEL(object))['nobs'].iloc[0]", "scalar number"),
    ("sigma(object)", "glance(LM(object))['sigma'].iloc[0]", "scalar number"),
    ("cutree(tree, k)",
     "hierarchy.cut_tree(HCLUST(tree), n_clusters=INTEGER(k)).ravel() + 1", "array number"),
])  # fmt: skip

register_rewrites([
    ("deviance(object)", "object$deviance"),
    ("df.residual(object)", "object$df.residual"),
])  # fmt: skip
