"""The rule for `bind_cols` of an unnamed column, which R names by its position, as in `...2`."""

from tidymod.translation.arguments import DOTS, Argument
from tidymod.translation.context import Context, wrap_value
from tidymod.translation.conversions import fill_template
from tidymod.translation.pipes import is_piped
from tidymod.translation.registry import register_rule
from tidymod.translation.rules.dplyr import call_with_values
from tidymod.translation.values import RuleMismatchError, Value


def _drop_series_name(context: Context, argument: Argument) -> Argument:
    """A Series keeps the name of its column, whereas an R vector has no name."""
    keyword, node = argument
    if keyword or is_piped(node) or node.kind == "prefix" or node.value == DOTS:
        return argument
    value = context.translate(node)
    if value.shape == "series":
        value = value.with_code(fill_template("x.rename(None)", x=value))
    return Argument("", wrap_value(value))


@register_rule("bind_cols(...)")
def translate_bind_cols(context: Context, dots: list[Argument]) -> Value:
    if len(dots) < 2 or any(keyword == ".name_repair" for keyword, _node in dots):
        raise RuleMismatchError("has no translation")
    return call_with_values(
        context, "bind_cols", *(_drop_series_name(context, argument) for argument in dots)
    )
