"""The rule for `<<-`, for a counter or a frame that a function updates at the top level."""

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.context import Context
from tidymod.translation.conversions import fill_template, keep_missing_values
from tidymod.translation.registry import register_rule
from tidymod.translation.values import Value, make_constant


@register_rule("<<-(target, source)")
def translate_outer_assignment(context: Context, target: SyntaxNode, source: SyntaxNode) -> Value:
    """The shape must not change, since the code that reads the variable was translated for that shape.

    Unlike a `global` declaration, `globals()` may follow a statement that reads the variable.
    """
    outer_scopes = list(context.scope.iter_outer_scopes())
    if target.kind != "name" or not outer_scopes or context.mask is not None or context.hides_mask:
        raise TranslationError("`<<-` has a translation only for a variable, in a function outside verbs")
    variable = outer_scopes[-1].variables.get(target.value)
    if variable is None or any(target.value in scope.variables for scope in outer_scopes[:-1]):
        raise TranslationError("`<<-` has a translation only for a variable that the top level has assigned")
    value = keep_missing_values(context.translate(source))
    if variable.shape not in ("scalar", "frame") or value.shape != variable.shape or variable.group_count:
        raise TranslationError("`<<-` has a translation only if both values are single values or frames")
    if value.group_count or (
        variable.shape == "scalar" and value.element not in (variable.element, "unknown")
    ):
        raise TranslationError("`<<-` has no translation if it changes the variable's type or groups")
    name = make_constant(variable.text)
    context.document.prelude.append(Value(fill_template("globals()[x]", x=name)).text + f" = ({value.text})")
    return Value(variable.code, variable.shape, variable.element, is_invisible=True)
