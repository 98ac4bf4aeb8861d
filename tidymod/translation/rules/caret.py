"""Rules for the helpers of caret and withr that tidymodels scripts borrow."""

import ast

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.context import Context
from tidymod.translation.conversions import convert_to_integer, fill_template
from tidymod.translation.registry import register_rewrites, register_rule
from tidymod.translation.rules.base_summaries import get_flag
from tidymod.translation.values import RuleMismatchError, Value, make_dict

register_rewrites([
    ("RMSE(pred, obs, na.rm = FALSE)", "sqrt(mean((pred - obs)^2, na.rm = na.rm))"),
    ("MAE(pred, obs, na.rm = FALSE)", "mean(abs(pred - obs), na.rm = na.rm)"),
    ("R2(pred, obs)", "cor(pred, obs)^2"),
    ("postResample(pred, obs)",
     "c(RMSE = rmse_vec(obs, pred), Rsquared = rsq_vec(obs, pred), MAE = mae_vec(obs, pred))"),
])  # fmt: skip


@register_rule("with_seed(seed, code)")
def translate_seeded_code(context: Context, seed: SyntaxNode, code: SyntaxNode) -> Value:
    """R evaluates `code` after it sets the seed, even if a pipe supplies it."""
    prelude_length = len(context.document.prelude)
    value = context.translate(code)
    statements = [line for line in context.document.prelude[prelude_length:] if not line.startswith("#")]
    if statements or value.shape == "expression":
        raise RuleMismatchError("has a translation only for a single expression")
    function = Value(ast.Lambda(ast.arguments(), value.code))
    return value.with_code(
        fill_template("with_seed(x, f)", x=convert_to_integer(context.translate(seed)), f=function)
    )


@register_rule("createDataPartition(y, times = 1, p = 0.5, list = TRUE)")
def translate_partition(
    context: Context, y: SyntaxNode, times: SyntaxNode, p: SyntaxNode, list: SyntaxNode
) -> Value:
    if times.value != 1:
        raise RuleMismatchError("has a translation only for `times = 1`")
    outcome, fraction = context.translate(y), context.translate(p)
    positions = Value(
        fill_template("create_data_partition(x, p) + 1", x=outcome, p=fraction), "array", "number"
    )
    if not get_flag(context, list):
        return positions
    return Value(make_dict([("Resample1", positions)]), "dict", item=positions)
