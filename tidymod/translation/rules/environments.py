"""Rules for the functions that look up variables, quote names, or inspect errors and the running script."""

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument
from tidymod.translation.context import Context
from tidymod.translation.conversions import fill_template, require_shape
from tidymod.translation.library_signatures import find_export
from tidymod.translation.registry import (
    RULES,
    register_rewrites,
    register_rule,
    register_templates,
    rewrite_call,
)
from tidymod.translation.values import RuleMismatchError, Value, make_call, make_constant

_EDITOR_FUNCTIONS = tuple(
    f"{package}{name}"
    for package in ("", "rstudioapi::")
    for name in ("getActiveDocumentContext", "getSourceEditorContext")
)
_KNIT_SETTERS = (["opts_knit", "set"], ["knitr::opts_knit", "set"])
_PYTHON_CLASSES = {"data.frame": "pd.DataFrame", "try-error": "Exception", "error": "Exception"}

register_rewrites([("%notin%(x, table)", "!(x %in% table)")])

register_templates(
    [
        ("%||%(x, y)", "EAGER(y) if EAGER(x) is None else x", "unknown"),
        ("dirname(path)", "os.path.dirname(IS_SCALAR(path).rstrip('/') or path) or '.'", "scalar text"),
        ("normalizePath(path, winslash = IGNORED)", "os.path.realpath(IS_SCALAR(path))", "scalar text"),
        (
            "find_rstudio_root_file()",
            "str(next(path for path in (Path.cwd() / '_').parents if any(path.glob('*.Rproj'))))",
            "scalar text",
        ),
        ("data()", "list_data()", "frame"),
    ]
)


def _translate_variable_name(context: Context, node: SyntaxNode) -> Value:
    if context.scope.parent is not None or context.mask is not None:
        raise RuleMismatchError("has no translation inside a function or a verb")
    name = require_shape(context.translate(node), "scalar", "unknown")
    if isinstance(name.constant, str) and (name.constant in RULES or find_export(name.constant)):
        raise RuleMismatchError("has no translation for the name of a function")
    return name


@register_rule("exists(x)")
def translate_existence(context: Context, x: SyntaxNode) -> Value:
    name = _translate_variable_name(context, x).constant
    if not isinstance(name, str):
        raise RuleMismatchError("has a translation only for a literal name")
    if context.document.has_removed_variables:
        raise RuleMismatchError("has no translation after rm(), which the translation omits")
    python_name = make_constant(context.scope.get_python_name(name))
    return Value(fill_template("x in globals()", x=python_name), "scalar", "logical")


@register_rule("get(x)")
def translate_lookup(context: Context, x: SyntaxNode) -> Value:
    """A computed name raises KeyError if Python spells the variable differently."""
    name = _translate_variable_name(context, x)
    if isinstance(name.constant, str):
        return context.translate(SyntaxNode("name", name.constant))
    return Value(fill_template("globals()[x]", x=name))


@register_rule("sym(x)", "as.name(x)", "as.symbol(x)")
def translate_symbol(context: Context, x: SyntaxNode) -> Value:
    if context.mask is not None:
        raise RuleMismatchError("has a translation inside a verb only after `!!`")
    return Value(
        fill_template("_[x]", x=require_shape(context.translate(x), "scalar", "unknown")), "expression"
    )


@register_rule("as_name(x)")
def translate_symbol_name(context: Context, x: SyntaxNode) -> Value:
    return Value(make_call("as_name", context.with_mask(None).translate(x)), "scalar", "text")


@register_rule("inherits(x, what)")
def translate_class_test(context: Context, x: SyntaxNode, what: SyntaxNode) -> Value:
    if what.kind != "constant" or what.value not in _PYTHON_CLASSES:
        raise RuleMismatchError("has a translation only for the classes data.frame, error and try-error")
    value = require_shape(context.translate(x), "frame", "object", "unknown", "scalar", "null")
    if value.shape == "frame":
        return make_constant(what.value == "data.frame")
    return Value(fill_template(f"isinstance(x, {_PYTHON_CLASSES[what.value]})", x=value), "scalar", "logical")


@register_rule("$(x, name)")
def translate_session_field(context: Context, x: SyntaxNode, name: SyntaxNode) -> Value:
    """Translate the message of a caught error, and the path of the document in RStudio's editor."""
    if name.value == "message" and x.kind == "value" and x.value.python_type is Exception:
        return Value(make_call("str", x.value), "scalar", "text")
    if name.value == "path" and x.is_call_to(*_EDITOR_FUNCTIONS):
        # A notebook has no `__file__`, and runs in its own directory.
        return Value(
            fill_template("os.path.abspath(globals().get('__file__', 'notebook'))"), "scalar", "text"
        )
    raise RuleMismatchError("has no translation")


@register_rule("`()`(callee, ..., root.dir)")
def translate_working_directory(
    context: Context, callee: SyntaxNode, dots: list[Argument], root_dir: SyntaxNode
) -> Value:
    """Translate `opts_knit$set(root.dir = )`, which sets the directory in which later chunks run."""
    if dots or not callee.is_call_to("$") or [node.value for node in callee.args] not in _KNIT_SETTERS:
        raise RuleMismatchError("has no translation")
    return rewrite_call("setwd(path)", context, path=root_dir)


@register_rule("Negate(f)", "negate(f)")
def translate_negated_operator(context: Context, f: SyntaxNode) -> Value:
    if f.value != "%in%":
        raise RuleMismatchError("has no translation")
    return rewrite_call("function(x, options) !(x %in% options)", context)
