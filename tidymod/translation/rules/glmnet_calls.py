"""Rules for direct calls of glmnet and cv.glmnet, which become a parsnip fit and a search of its path."""

import copy

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import DOTS, Argument, match_arguments
from tidymod.translation.context import Context, add_note, wrap_value
from tidymod.translation.conversions import convert_to_series, fill_template, require_shape
from tidymod.translation.pipes import is_piped
from tidymod.translation.r_parser import MISSING
from tidymod.translation.registry import register_rule, rewrite_call
from tidymod.translation.rules.base_summaries import apply_template
from tidymod.translation.rules.plot_options import NULL
from tidymod.translation.values import RuleMismatchError, Value, make_constant

# tidymod solves to full precision, so it needs no `thresh`.
_PARAMETERS = "family = 'gaussian', alpha = 1, lambda = NULL, standardize = TRUE, thresh = IGNORED"
_MODELS = {"gaussian": "linear_reg", "binomial": "logistic_reg"}
_METRICS = {
    "gaussian": {"default": "mse", "deviance": "mse", "mse": "mse", "mae": "mae"},
    "binomial": {"default": "mn_log_loss", "deviance": "mn_log_loss", "class": "accuracy", "auc": "roc_auc"},
}
# The predictions for each `type`, by the outcome's element type.
_PREDICTIONS = {
    ("number", "link"): "predict(x, rows, penalty=s)['.pred'].to_numpy()",
    ("number", "response"): "predict(x, rows, penalty=s)['.pred'].to_numpy()",
    ("factor", "response"): "predict(x, rows, 'prob', penalty=s).iloc[:, 1].to_numpy()",
    ("factor", "link"): "special.logit(predict(x, rows, 'prob', penalty=s).iloc[:, 1].to_numpy())",
}
_SELECTED_PENALTIES = ("lambda.min", "lambda.1se")


def _translate_predictors(context: Context, node: SyntaxNode) -> Value:
    """Return a frame. glmnet names the columns of a plain matrix V1, V2 and so on."""
    matrix = require_shape(context.translate(node), "frame", "matrix", "unknown")
    names = "lambda name: name if isinstance(name, str) else f'V{name + 1}'"
    return apply_template(
        f"pd.DataFrame(x).rename(columns={names}).reset_index(drop=True)", "frame", x=matrix
    )


def _prepare_fit(context: Context, nodes: dict[str, SyntaxNode]) -> tuple[Value, Value, str]:
    """Return the specification with a tunable penalty, the rows with their outcome, and the family."""
    family = context.translate(nodes["family"]).constant
    if family not in tuple(_MODELS) or context.mask is not None:
        raise RuleMismatchError(
            "has a translation only for the gaussian and binomial families, outside verbs"
        )
    predictors = _translate_predictors(context, nodes["x"])
    outcome = convert_to_series(context.translate(nodes["y"]))
    column = "y.array" if family == "gaussian" else "factor(y).array"
    rows = apply_template(f"x.assign(**{{'.outcome': {column}}})", "frame", x=predictors, y=outcome)
    values = {name: context.translate(nodes[name]) for name in ("alpha", "standardize", "lambda_")}
    options = "" if values["standardize"].constant is True else ", standardize=standardize"
    options += "" if nodes["lambda_"] == NULL else ", path_values=np.atleast_1d(lambda_).tolist()"
    template = f"{_MODELS[family]}(penalty=tune(), mixture=alpha) >> set_engine('glmnet'{options})"
    spec = Value(fill_template(template, values), "object")
    return context.store_value(spec, "glmnet_spec"), context.store_value(rows, "glmnet_rows"), family


def _fit_path(spec: Value, rows: Value, family: str, penalty: Value) -> Value:
    template = "spec >> set_args(penalty=s) >> fit('.outcome ~ .', rows)"
    code = fill_template(template, spec=spec, rows=rows, s=penalty)
    return Value(code, "object", "number" if family == "gaussian" else "factor", export_name="glmnet")


@register_rule(f"glmnet(x, y, {_PARAMETERS})")
def translate_path_fit(context: Context, **nodes: SyntaxNode) -> Value:
    """`item` marks a fit with one penalty, for which `coef` and `predict` need no `s`."""
    penalties = context.translate(nodes["lambda_"])
    if penalties.shape == "scalar":
        return copy.replace(_fit_path(*_prepare_fit(context, nodes), penalties), item=penalties)
    return _fit_path(*_prepare_fit(context, nodes), make_constant(1))  # any penalty gives the same path


@register_rule(f"cv.glmnet(x, y, ..., {_PARAMETERS}, nfolds = 10, type.measure = 'default')")
def translate_path_search(context: Context, dots: list[Argument], **nodes: SyntaxNode) -> Value:
    if dots:
        raise RuleMismatchError(f"has no translation for the argument `{dots[0].keyword or dots[0].node}`")
    spec, rows, family = _prepare_fit(context, nodes)
    if (metric := _METRICS[family].get(str(context.translate(nodes["type_measure"]).constant))) is None:
        raise RuleMismatchError("has no translation for this `type.measure`")
    add_note(context, "the folds have equal weights, so a near tie may select a neighbouring penalty")
    path = context.store_value(_fit_path(spec, rows, family, make_constant(1)), "glmnet_path")
    search = (
        f"tune_grid(spec, '.outcome ~ .', vfold_cv(rows, v=v), metrics=metric_set({metric}), "
        "grid=tibble(penalty=tidy(extract_fit_engine(path), return_zeros=True)['lambda'].unique()))"
    )
    code = fill_template(search, spec=spec, rows=rows, path=path, v=context.translate(nodes["nfolds"]))
    results = context.store_value(Value(code, "object"), "glmnet_results")
    template = (
        "{'glmnet.fit': path, 'results': x, 'lambda.min': select_best(x, metric=y)['penalty'].item(), "
        "'lambda.1se': select_by_one_std_err(x, desc(_.penalty), metric=y)['penalty'].item()}"
    )
    code = fill_template(template, path=path, x=results, y=make_constant(metric))
    return Value(code, "object", path.element, export_name="cv.glmnet")


def _find_fit(context: Context, node: SyntaxNode, *functions: str) -> Value:
    node = node.args[0] if is_piped(node) else node
    variable = node.value if node.kind == "value" else None
    if node.kind == "name":
        variable = context.scope.find_variable(node.value)
    if variable is None or variable.export_name not in functions:
        raise RuleMismatchError("has no translation")
    return context.with_mask(None).translate(node)


@register_rule("$(x, name)")
def translate_selected_penalty(context: Context, x: SyntaxNode, name: SyntaxNode) -> Value:
    search = _find_fit(context, x, "cv.glmnet")
    if name.value not in _SELECTED_PENALTIES:
        raise TranslationError(f"the field `{name.value}` of cv.glmnet() has no translation")
    return apply_template("x[y]", "scalar number", x=search, y=make_constant(name.value))


def _select_penalty(context: Context, model: Value, s: SyntaxNode) -> dict[str, Value]:
    """Return the fit as `x`, and the penalty as `s`."""
    penalty = context.translate(s)
    if s != NULL and penalty.element != "text":
        add_note(context, "the model is solved at `s`, and not interpolated within its path")
    if model.export_name == "cv.glmnet":
        if s == NULL or penalty.constant in _SELECTED_PENALTIES:
            penalty = apply_template(
                "x[y]", "scalar", x=model, y=make_constant(penalty.constant or "lambda.1se")
            )
        model = apply_template("x['glmnet.fit']", "object", x=model)
    elif s == NULL and model.item is not None:
        penalty = apply_template("x.spec.args['penalty']", "scalar", x=model)
    if penalty.shape != "scalar":
        raise TranslationError("a glmnet fit has a translation only for one penalty, `s`")
    return {"x": model, "s": penalty}


@register_rule("coef(object, s = NULL)")
def translate_coefficients(context: Context, object: SyntaxNode, s: SyntaxNode) -> Value:
    values = _select_penalty(context, _find_fit(context, object, "glmnet", "cv.glmnet"), s)
    template = "tidy(x, penalty=s).set_index('term').rename_axis(None)[['estimate']]"
    return copy.replace(apply_template(template, "frame number", **values), is_tibble=False)


@register_rule("predict(object, ...)")
def translate_prediction(context: Context, object: SyntaxNode, dots: list[Argument]) -> Value:
    model = _find_fit(context, object, "glmnet", "cv.glmnet")
    matched, rest = match_arguments("predict", dots, ("newx", "s", "type", DOTS))
    kind, s = matched["type"].value if "type" in matched else "link", matched.get("s", NULL)
    if kind == "coefficients" and not rest:
        return translate_coefficients(context, object, s)
    if rest or "newx" not in matched or (model.element, kind) not in _PREDICTIONS:
        raise TranslationError("predict() of a glmnet fit has no translation for these arguments")
    values = _select_penalty(context, model, s) | {"rows": _translate_predictors(context, matched["newx"])}
    return apply_template(_PREDICTIONS[model.element, kind], "array number", **values)


@register_rule("[(x, i, j)")
def translate_coefficient_rows(context: Context, x: SyntaxNode, i: SyntaxNode, j: SyntaxNode) -> Value:
    """R drops the one column of the coefficients, which leaves a named vector."""
    if not x.is_call_to("coef", "predict") or not x.args or j != MISSING or i == MISSING:
        raise RuleMismatchError("has no translation")
    _find_fit(context, x.args[0], "glmnet", "cv.glmnet")
    values = context.translate(x)
    if values.shape == "frame":
        values = apply_template("x['estimate']", "series number", x=values)
    return rewrite_call("x[i]", context, x=wrap_value(values), i=i)


@register_rule(*(f"{name}(x, ...)" for name in ("tidy", "glance", "augment", "summary", "vi", "vip")))
def reject_path_summary(context: Context, x: SyntaxNode, dots: list[Argument]) -> Value:
    """These would describe the parsnip fit's one penalty, where R describes the path."""
    _find_fit(context, x, "glmnet", "cv.glmnet")
    raise TranslationError("a summary of a direct glmnet fit has no translation; use coef() with `s`")


@register_rule("plot(x, xvar = IGNORED, label = IGNORED)")
def translate_path_plot(context: Context, x: SyntaxNode) -> Value:
    model = _find_fit(context, x, "glmnet", "cv.glmnet")
    add_note(context, "the x axis is the penalty, and the plot is that of autoplot()")
    template = "autoplot(x)" if model.export_name == "glmnet" else "autoplot(x['results'])"
    return apply_template(f"({template}).show()", "null", x=model)
