"""Rules for the predictions, residuals and fitted values of base R's models."""

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.models.engine import get_registered_engines
from tidymod.translation.arguments import Argument
from tidymod.translation.context import Context
from tidymod.translation.conversions import fill_template
from tidymod.translation.registry import register_rewrites, register_rule, rewrite_call
from tidymod.translation.rules.dplyr import call_with_values
from tidymod.translation.rules.fields import find_fit
from tidymod.translation.values import RuleMismatchError, Value

register_rewrites([("coefficients(object)", "coef(object)")])


def _translate_base_model(context: Context, node: SyntaxNode) -> Value:
    model = context.translate(node)
    if model.export_name not in ("lm", "glm"):
        raise RuleMismatchError("has no translation")
    return model


@register_rule("predict(object, newdata, type = 'link')")
def translate_base_prediction(
    context: Context, object: SyntaxNode, newdata: SyntaxNode, type: SyntaxNode
) -> Value:
    """Base R's models predict a vector, where a parsnip fit predicts a frame."""
    model = _translate_base_model(context, object)
    if model.export_name == "lm":
        template = "predict(x, y)['.pred']"
    elif type.value in ("link", "response"):
        template = "augment(x, newdata=y, type_predict=z)['.fitted']"
    else:
        raise RuleMismatchError("has no translation for this `type`")
    values = {"x": model, "y": context.translate(newdata), "z": context.translate(type)}
    return Value(fill_template(template, values), "series", "number")


@register_rule("predict(object, ...)")
def translate_prediction(context: Context, object: SyntaxNode, dots: list[Argument]) -> Value:
    if context.translate(object).export_name in ("lm", "glm") or not dots:
        raise TranslationError("predict() of a base R model has a translation only for `newdata` and `type`")
    return call_with_values(context, "predict", object, *dots)


@register_rule("augment(x, data)")
def translate_base_augment(context: Context, x: SyntaxNode, data: SyntaxNode) -> Value:
    model = _translate_base_model(context, x)
    return Value(fill_template("augment(x, data=y)", x=model, y=context.translate(data)), "frame")


def _read_linear_engine(context: Context, node: SyntaxNode, column: str) -> Value | None:
    """Read a column of the lm in a parsnip fit, if linear_reg is the only model that the document has."""
    if context.document.used_names & get_registered_engines().keys() != {"linear_reg"}:
        return None
    engine = context.with_mask(None).translate(node)
    try:
        is_engine = find_fit(engine) is not engine
    except RuleMismatchError:
        return None
    return (
        Value(fill_template(f"augment(x)[{column!r}]", x=engine), "series", "number") if is_engine else None
    )


@register_rule("fitted(object)")
def translate_fitted(context: Context, object: SyntaxNode) -> Value:
    if values := _read_linear_engine(context, object, ".fitted"):
        return values
    return rewrite_call("x$fitted.values", context, x=object)


@register_rule("residuals(object)", "resid(object)")
def translate_residuals(context: Context, object: SyntaxNode) -> Value:
    """For a glm, both R's `residuals` and broom's `.resid` are the deviance residuals."""
    if values := _read_linear_engine(context, object, ".resid"):
        return values
    model = _translate_base_model(context, object)
    return Value(fill_template("augment(x)['.resid']", x=model), "series", "number")
