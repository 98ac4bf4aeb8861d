"""Rules that read the parts of a workflow or a split, and for the control objects of a single fit."""

from tidymod.formulas.parser import SyntaxNode
from tidymod.resampling.split import Split
from tidymod.translation.arguments import Argument, drop_package, get_arguments, make_call_node
from tidymod.translation.context import Context
from tidymod.translation.registry import register_rule, rewrite_call
from tidymod.translation.values import RuleMismatchError, Value

_EXTRACTORS_BY_PATH = {
    ("pre", "actions", "recipe", "recipe"): "extract_preprocessor",
    ("pre", "actions", "formula", "formula"): "extract_preprocessor",
    ("fit", "actions", "model", "spec"): "extract_spec_parsnip",
    ("pre", "mold", "blueprint", "recipe"): "extract_recipe",
}


def _find_object(context: Context, node: SyntaxNode) -> Value:
    variable = context.scope.find_variable(node.value) if node.kind == "name" else None
    if variable is None or variable.shape != "object":
        raise RuleMismatchError("has no translation")
    return variable


@register_rule("$(x, name)")
def translate_workflow_action(context: Context, x: SyntaxNode, name: SyntaxNode) -> Value:
    fields = [name]
    while x.is_call_to("$") and len(x.args) == 2:
        x, field = x.args
        fields.insert(0, field)
    for path, extractor in _EXTRACTORS_BY_PATH.items():
        if tuple(field.value for field in fields) == path:
            return context.translate(make_call_node(extractor, x))
    raise RuleMismatchError("has no translation")


@register_rule("[[(x, i)")
def translate_named_part(context: Context, x: SyntaxNode, i: SyntaxNode) -> Value:
    if i.kind != "constant" or i.value not in ("fit", "spec"):
        raise RuleMismatchError("has no translation")
    _find_object(context, x)
    return context.translate(make_call_node("$", x, i))


@register_rule("dim(x)")
def translate_split_size(context: Context, x: SyntaxNode) -> Value:
    if _find_object(context, x).python_type is not Split:
        raise RuleMismatchError("has no translation")
    sizes = (
        "analysis = nrow(analysis(x)), assessment = nrow(assessment(x)), n = nrow(x$data), p = ncol(x$data)"
    )
    return rewrite_call(f"c({sizes})", context, x=x)


def _sets_only_verbosity(control: SyntaxNode) -> bool:
    control = drop_package(control)
    if control.is_call_to("control_workflow"):
        return all(map(_sets_only_verbosity, control.args))
    return control.is_call_to("control_parsnip", "fit_control") and all(
        keyword == "verbosity" or (keyword == "catch" and node.value in (False, "F"))
        for keyword, node in get_arguments(control)
    )


@register_rule("fit(..., control)")
def translate_fit_control(context: Context, dots: list[Argument], control: SyntaxNode) -> Value:
    if not _sets_only_verbosity(control):
        raise RuleMismatchError("has a translation only for a `control` that sets the verbosity in the call")
    return context.translate(make_call_node("fit", *dots))
