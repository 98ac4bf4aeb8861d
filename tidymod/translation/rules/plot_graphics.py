"""Rules for plots of models."""

import ast
import functools

from tidymod.formulas.parser import SyntaxNode
from tidymod.models.engine import get_registered_engines
from tidymod.models.model_fit import ModelFit
from tidymod.translation.arguments import Argument, get_arguments, make_call_node
from tidymod.translation.context import Context, add_note, wrap_value
from tidymod.translation.conversions import fill_template
from tidymod.translation.library_calls import call_export
from tidymod.translation.library_signatures import read_export
from tidymod.translation.pipes import is_piped
from tidymod.translation.registry import register_rule
from tidymod.translation.rules.plot_composition import combine_plots
from tidymod.translation.rules.plot_options import (
    CONVERTERS,
    NULL,
    drop_options,
    make_component,
    match_options,
    translate_label,
    translate_limits,
    translate_option,
    translate_options,
)
from tidymod.translation.values import RuleMismatchError, Value, make_call, make_dict

_STYLE_OPTIONS = "alpha color fill shape size stroke linetype width"
# The options of rpart.plot that select colors, fonts, rounding and the details in a node's label.
_TREE_LOOK_OPTIONS = (
    "type extra roundint digits box_palette shadow_col nn size tweak fallen_leaves under varlen faclen "
    "clip_right_labs branch branch_lty yesno split_fun box_col split_col split_font split_cex split_box_col "
    "nn_cex under_cex left uniform compress ycompress leaf_round round space gap branch_col branch_lwd "
    "border_col legend_x legend_y palettes caption color"
)


def _show_plot(plot: Value, *components: Value) -> Value:
    plot = functools.reduce(functools.partial(combine_plots, "+"), components, plot)
    return Value(fill_template("x.show()", x=plot), "null")


def _replace_engine_with_fit(context: Context, node: SyntaxNode) -> SyntaxNode:
    """R computes the same importance from a fit and its engine object, but tidymod needs the fit."""
    value = context.translate(node)
    model = wrap_value(_find_model_fit(value) or value)
    return node._replace(args=(model,)) if is_piped(node) else model


@register_rule("vi(object, ...)")
def translate_importance(context: Context, object: SyntaxNode, dots: list[Argument]) -> Value:
    call = make_call_node("vi", _replace_engine_with_fit(context, object), *dots)
    return call_export(context, read_export("vi"), call)


@register_rule("vip(object, ...)")
def translate_importance_plot(context: Context, object: SyntaxNode, dots: list[Argument]) -> Value:
    def translate_style(node: SyntaxNode) -> SyntaxNode:
        if not node.is_call_to("list"):
            return node
        options = translate_options(
            context, "vip", match_options("list", get_arguments(node)), _STYLE_OPTIONS
        )
        return wrap_value(Value(make_dict(options.items()), "dict"))

    arguments = [
        Argument(name, translate_style(node) if name == "aesthetics" else node) for name, node in dots
    ]
    call = make_call_node("vip", _replace_engine_with_fit(context, object), *arguments)
    return call_export(context, read_export("vip"), call)


@register_rule("rplot(rdf, ..., shape)")
def translate_correlation_plot(
    context: Context, rdf: SyntaxNode, dots: list[Argument], shape: SyntaxNode
) -> Value:
    marker = Argument("shape", wrap_value(CONVERTERS["shape"](context, shape)))
    return call_export(context, read_export("rplot"), make_call_node("rplot", rdf, *dots, marker))


@register_rule("cal_plot_regression(..., alpha = IGNORED, cex = IGNORED, size = IGNORED)")
def translate_calibration_plot(context: Context, dots: list[Argument]) -> Value:
    return call_export(
        context, read_export("cal_plot_regression"), make_call_node("cal_plot_regression", *dots)
    )


def _find_model_fit(engine: Value) -> Value | None:
    """Return the fit whose engine object `engine` extracts, or None if it is not such a call."""
    match engine.code:
        case ast.BinOp(fit, ast.RShift(), ast.Call(ast.Name("extract_fit_engine"))):
            return Value(fit)
        case ast.Call(ast.Name("extract_fit_engine"), [fit]):
            return Value(fit)
        # `origin` stops being a name when the fit's variable is assigned again.
        case ast.Name() if engine.export_name == "extract_fit_engine" and str(engine.origin).isidentifier():
            return Value(ast.Name(engine.origin)) if engine.origin else None
    return None


def _find_plotted_fit(context: Context, x: SyntaxNode) -> Value | None:
    if x.is_call_to("$") and x.args[1].value == "fit" and context.translate(x.args[0]).shape != "frame":
        x = make_call_node("extract_fit_engine", x.args[0])
    return _find_model_fit(context.translate(x))


@register_rule("plot(x, which = NULL, xvar = NULL, label = IGNORED)")
def translate_engine_plot(context: Context, x: SyntaxNode, which: SyntaxNode, xvar: SyntaxNode) -> Value:
    """Plot an lm's diagnostics or a glmnet's path. The options or the document's models must imply one."""
    is_linear = context.document.used_names & get_registered_engines().keys() == {"linear_reg"}
    has_panel_numbers = which.is_call_to("c") or which.kind == "constant" or which.is_chain_of(":")
    is_supported = has_panel_numbers or (which == NULL and (is_linear or xvar.value == "lambda"))
    if not is_supported or (model := _find_plotted_fit(context, x)) is None:
        raise RuleMismatchError("has no translation")
    options = {} if which == NULL else {"which": translate_option(context, which)}
    return _show_plot(Value(make_call("autoplot", model, **options)))


@register_rule("rpart.plot(x, ...)", "prp(x, ...)", "fancyRpartPlot(x, ...)")
def translate_tree_plot(context: Context, x: SyntaxNode, dots: list[Argument]) -> Value:
    nodes = match_options("rpart.plot", dots)
    if "extra" in nodes:
        add_note(context, "`extra` is dropped, so the nodes have the default labels")
    nodes = drop_options(nodes, _TREE_LOOK_OPTIONS)
    labels = _translate_titles(context, nodes, {})
    translate_options(context, "rpart.plot", nodes, "")
    if (model := _find_plotted_fit(context, x)) is None:
        raise RuleMismatchError(
            "has a translation only for a call of extract_fit_engine(); use autoplot() on the fit"
        )
    return _show_plot(Value(fill_template("autoplot(x)", x=model)), *labels)


@register_rule("plot(x, ...)")
def translate_object_plot(context: Context, x: SyntaxNode, dots: list[Argument]) -> Value:
    value = context.translate(x)
    if value.shape == "plot" and not dots:
        return _show_plot(value)
    if value.export_name == "aov":
        value = Value(value.code, "object", python_type=ModelFit, export_name="lm")
    if value.export_name == "lm":
        which = [Argument("which", node) for keyword, node in dots if keyword in ("", "which")]
        dots = which + [argument for argument in dots if argument.keyword == "id.n"]
    export = read_export("autoplot")
    if value.python_type is None or not issubclass(value.python_type, tuple(export.pipe_rules.methods)):
        raise RuleMismatchError("has no translation")
    return _show_plot(call_export(context, export, make_call_node("autoplot", wrap_value(value), *dots)))


def _translate_titles(
    context: Context, nodes: dict[str, SyntaxNode], defaults: dict[str, str]
) -> list[Value]:
    """Remove the titles and the limits from `nodes`, and return them as components."""
    labels = {name: translate_label(context, SyntaxNode("constant", text)) for name, text in defaults.items()}
    for keyword, name in (("xlab", "x"), ("ylab", "y"), ("main", "title"), ("sub", "caption")):
        if keyword in nodes:
            labels[name] = translate_label(context, nodes.pop(keyword))
    limits: dict[str, Value] = {
        name: translate_limits(context, nodes.pop(name)) for name in ("xlim", "ylim") if name in nodes
    }
    components: dict[str, dict[str, Value]] = {"labs": labels, "coord_cartesian": limits}
    return [make_component(function, **options) for function, options in components.items() if options]
