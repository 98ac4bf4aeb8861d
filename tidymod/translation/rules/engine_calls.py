"""Rules for direct calls of rpart, randomForest and ranger, which become parsnip fits with those engines."""

import copy

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import DOTS, Argument, drop_package, get_arguments, match_arguments
from tidymod.translation.context import Context, wrap_value
from tidymod.translation.conversions import convert_to_frame, fill_template
from tidymod.translation.r_parser import MISSING
from tidymod.translation.registry import register_rule, rewrite_call
from tidymod.translation.values import RuleMismatchError, Value, make_constant, make_dict

ENGINE_CALLS = ("rpart", "randomForest", "ranger")  # the `export_name` of such a fit
_MODES = {"class": "classification", "anova": "regression"}
# parsnip's name for each argument of the engines. The others are engine arguments.
_MAIN_ARGUMENTS = {
    "cp": "cost_complexity", "maxdepth": "tree_depth", "minsplit": "min_n",
    "mtry": "mtry", "ntree": "trees", "nodesize": "min_n", "num.trees": "trees", "min.node.size": "min_n",
}  # fmt: skip
_ENGINE_ARGUMENTS = {
    "rpart": ("minbucket", "xval"),
    "randomForest": ("importance",),
    "ranger": ("importance", "probability", "seed", "num.threads", "verbose", "max.depth", "splitrule",
               "replace", "sample.fraction", "respect.unordered.factors"),
}  # fmt: skip
_PROBABILITIES = "predict(x, y, 'prob').rename(columns=lambda name: name.removeprefix('.pred_'))"
_MODELS = {"rpart": "decision_tree", "randomForest": "rand_forest", "ranger": "rand_forest"}


def _infer_mode(formula: SyntaxNode, frame: Value) -> Value:
    """Return the mode, which the engines choose by the type of the outcome."""
    if not formula.is_chain_of("~") or formula.args[0].kind != "name":
        raise RuleMismatchError("has a translation only for a literal formula whose outcome is a column")
    template = "'regression' if x[y].dtype.kind in 'iufb' else 'classification'"
    return Value(fill_template(template, x=frame, y=make_constant(formula.args[0].value)), "scalar", "text")


def _translate_fit(
    engine: str,
    context: Context,
    formula: SyntaxNode,
    data: SyntaxNode,
    dots: list[Argument],
    mode: str | None,
) -> Value:
    if not all(keyword in (*_MAIN_ARGUMENTS, *_ENGINE_ARGUMENTS[engine]) for keyword, _node in dots):
        raise RuleMismatchError("has no translation for these arguments; use a parsnip model")
    frame = context.store_value(convert_to_frame(context.translate(data)), "rows")
    mode_node = wrap_value(make_constant(mode) if mode else _infer_mode(formula, frame))
    main_arguments = [Argument(_MAIN_ARGUMENTS[name], node) for name, node in dots if name in _MAIN_ARGUMENTS]
    spec = rewrite_call(f"{_MODELS[engine]}(mode = m, ...)", context, m=mode_node, dots=main_arguments)
    fitted = rewrite_call(
        f"spec %>% set_engine('{engine}', ...) %>% fit(formula, data)",
        context,
        spec=wrap_value(spec),
        formula=formula,
        data=wrap_value(frame),
        dots=[argument for argument in dots if argument.keyword not in _MAIN_ARGUMENTS],
    )
    return copy.replace(fitted, export_name=engine)


@register_rule("rpart(formula, data, ..., method = NULL, control = NULL)")
def translate_tree(
    context: Context, dots: list[Argument], method: SyntaxNode, control: SyntaxNode, **nodes: SyntaxNode
) -> Value:
    if drop_package(control).is_call_to("rpart.control", "list"):
        dots = [*dots, *get_arguments(control)]
    elif control.value != "NULL":
        raise RuleMismatchError("has a translation only for a `control` that is written in the call")
    if method.value not in ("NULL", *_MODES) or (method.value != "NULL" and method.kind != "constant"):
        raise RuleMismatchError("has no translation for this `method`")
    if method.value == "class" and nodes["formula"].is_chain_of("~"):  # rpart also accepts numbers as classes
        outcome = nodes["formula"].args[0]
        frame = rewrite_call("mutate(data, across(y, as.factor))", context, data=nodes["data"], y=outcome)
        nodes["data"] = wrap_value(frame)
    return _translate_fit("rpart", context, dots=dots, mode=_MODES.get(method.value), **nodes)


@register_rule("randomForest(formula, data, ...)")
def translate_forest(context: Context, dots: list[Argument], **nodes: SyntaxNode) -> Value:
    return _translate_fit("randomForest", context, dots=dots, mode=None, **nodes)


@register_rule("ranger(formula, data, ..., probability = FALSE)")
def translate_ranger(
    context: Context, dots: list[Argument], probability: SyntaxNode, **nodes: SyntaxNode
) -> Value:
    """By default ranger's trees vote, and parsnip's estimate probabilities."""
    dots = [
        *(argument for argument in dots if argument.node != MISSING),
        Argument("probability", probability),
    ]
    return _translate_fit("ranger", context, dots=dots, mode=None, **nodes)


@register_rule("predict(object, data)")
def translate_ranger_prediction(context: Context, object: SyntaxNode, data: SyntaxNode) -> Value:
    """R's result is a list, whose `predictions` are a matrix for a probability forest."""
    model = _find_direct_fit(context, object, "ranger")
    template = f"{_PROBABILITIES} if x.spec.engine_args['probability'] else predict(x, y).iloc[:, 0]"
    predictions = Value(fill_template(template, x=model, y=context.translate(data)))
    return Value(make_dict([("predictions", predictions)]), "dict", item=predictions)


@register_rule("predict(object, ...)")
def translate_engine_prediction(context: Context, object: SyntaxNode, dots: list[Argument]) -> Value:
    """The engines predict a vector or a matrix, where a parsnip fit predicts a frame."""
    model = context.translate(object)
    if model.export_name not in ENGINE_CALLS:
        raise RuleMismatchError("has no translation")
    if model.export_name == "ranger":
        raise TranslationError("predict() of ranger() has a translation only for a variable and `data`")
    matched, rest = match_arguments("predict", dots, ("newdata", "type", DOTS))
    kind = matched["type"].value if "type" in matched else None
    if rest or "newdata" not in matched or kind not in (None, "class", "response", "prob"):
        raise TranslationError(f"predict() of {model.export_name}() needs `newdata`, and at most a `type`")
    values = {"x": model, "y": context.translate(matched["newdata"])}
    if kind == "prob":
        return Value(fill_template(_PROBABILITIES, values), "frame", is_tibble=False)
    if kind is None and model.export_name == "rpart":  # a classification tree gives probabilities
        template = f"predict(x, y)['.pred'] if x.spec.mode == 'regression' else {_PROBABILITIES}"
        return Value(fill_template(template, values))
    return Value(fill_template("predict(x, y).iloc[:, 0]", values), "series")


def _find_direct_fit(context: Context, node: SyntaxNode, engine: str) -> Value:
    variable = context.scope.find_variable(node.value) if node.kind == "name" else None
    if variable is None or variable.export_name != engine:
        raise RuleMismatchError("has no translation")
    return context.translate(node)


@register_rule("rpart.plot(x, ...)", "prp(x, ...)", "fancyRpartPlot(x, ...)")
def translate_direct_tree_plot(context: Context, x: SyntaxNode, dots: list[Argument]) -> Value:
    tree = wrap_value(_find_direct_fit(context, x, "rpart"))
    return rewrite_call("rpart.plot(extract_fit_engine(x), ...)", context, x=tree, dots=dots)


@register_rule("plot(x, ...)")
def reject_forest_plot(context: Context, x: SyntaxNode, dots: list[Argument]) -> Value:
    _find_direct_fit(context, x, "randomForest")
    raise TranslationError("plot() has no translation for a forest's error by the number of trees")
