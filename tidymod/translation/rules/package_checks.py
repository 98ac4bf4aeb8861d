"""Rules for the tests of which R packages are installed. The translation needs none of them."""

import copy

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, drop_package
from tidymod.translation.context import Context
from tidymod.translation.conversions import convert_to_iterable, fill_template
from tidymod.translation.registry import register_rule
from tidymod.translation.values import RuleMismatchError, Value, make_constant


@register_rule("require(...)", "requireNamespace(...)")
def translate_package_test(context: Context, dots: list[Argument]) -> Value:
    """Every package counts as installed. A call of one that has no translation is reported by itself."""
    return copy.replace(make_constant(True), is_invisible=True)


def _require_package_list(node: SyntaxNode) -> None:
    """Accept `installed.packages()`, its row names or one of its columns."""
    source = node.args[0] if node.is_call_to("rownames", "row.names", "[") and node.args else node
    if not drop_package(source).is_call_to("installed.packages"):
        raise RuleMismatchError("has no translation")


@register_rule("%in%(x, table)")
def translate_installation_test(context: Context, x: SyntaxNode, table: SyntaxNode) -> Value:
    _require_package_list(table)
    names = context.translate(x)
    if names.shape == "scalar":
        return make_constant(True)
    return Value(fill_template("np.full(len(x), True)", x=convert_to_iterable(names)), "array", "logical")


@register_rule("setdiff(x, y)")
def translate_missing_packages(context: Context, x: SyntaxNode, y: SyntaxNode) -> Value:
    _require_package_list(y)
    return Value(fill_template("[]"), "list", "text")


@register_rule("sapply(X, FUN, ...)", "lapply(X, FUN, ...)")
def translate_package_loop(context: Context, X: SyntaxNode, FUN: SyntaxNode, dots: list[Argument]) -> Value:
    if FUN.value not in ("library", "require"):
        raise RuleMismatchError("has no translation")
    return copy.replace(make_constant(True), is_invisible=True)
