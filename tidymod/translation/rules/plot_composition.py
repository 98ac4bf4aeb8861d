"""Adds components to plots, and arranges plots as patchwork, gridExtra and cowplot do."""

import ast
import functools
import itertools
import math
import string

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, get_arguments, make_call_node
from tidymod.translation.context import Context
from tidymod.translation.control_flow import split_assignment
from tidymod.translation.conversions import convert_to_list, fill_template, require_shape
from tidymod.translation.registry import register_rule, register_templates
from tidymod.translation.rules.plot_options import (
    NULL,
    FlippedPlot,
    PlotComponent,
    describe_component,
    list_axis_facts,
    make_component,
    print_title,
    read_constant,
    translate_label,
    translate_options,
)
from tidymod.translation.values import ComposedPlot, RuleMismatchError, Value, make_constant

_NAMED_RESOLUTIONS = {"retina": 320, "print": 300, "screen": 72}


def is_plot_operand(value: Value) -> bool:
    return value.shape == "plot" or value.python_type is PlotComponent


def combine_plots(operator: str, left: Value, right: Value) -> Value:
    if left.python_type is PlotComponent or left.shape == "object":  # the sum of two themes is a theme
        return describe_component(fill_template(f"x {operator} y", x=left, y=right))
    if operator != "+" or right.shape == "plot":  # patchwork's `+` puts plots side by side
        composition = fill_template(f"x {operator.replace('+', '|')} y", x=left, y=right)
        return Value(composition, "plot", python_type=ComposedPlot)
    is_flipped = FlippedPlot in (left.python_type, right.item and right.item.python_type)
    code = ast.BinOp(left.code, ast.Add(), right.code)
    # `>>` binds less tightly than `+`, and a pending plot takes layers, so a pipe needs no brackets.
    if isinstance(left.code, ast.BinOp) and isinstance(left.code.op, ast.RShift):
        code = ast.BinOp(left.code.left, ast.RShift(), ast.BinOp(left.code.right, ast.Add(), right.code))
    facts = (left.columns or frozenset()) | list_axis_facts(right)
    if left.python_type is ComposedPlot:
        return Value(code, "plot", columns=facts, python_type=ComposedPlot)
    return Value(code, "plot", columns=facts, python_type=FlippedPlot if is_flipped else None)


def _join_plots(operator: str, plots: tuple[Value, ...] | list[Value]) -> Value:
    return functools.reduce(functools.partial(combine_plots, operator), plots)


def _arrange_list(plots: Value, column_count: int | None, row_count: int | None) -> Value:
    if column_count == 1 or row_count == 1:
        template = f"plotnine.composition.{'Stack' if column_count == 1 else 'Beside'}(x)"
    else:
        size = column_count or f"math.ceil(len(x) {f'/ {int(row_count)}' if row_count else '** 0.5'})"
        rows = f"[plotnine.composition.Beside(list(row)) for row in itertools.batched(x, {size})]"
        template = f"plotnine.composition.Stack({rows})"
    return Value(fill_template(template, x=plots), "plot", python_type=ComposedPlot)


def _add_tags(context: Context, plots: list[Value], labels: SyntaxNode) -> list[Value]:
    tags = read_constant(context, labels, "labels", str | list) or []
    if isinstance(tags, str):
        tags = {"AUTO": string.ascii_uppercase, "auto": string.ascii_lowercase}.get(tags, [tags])
    components = [
        make_component("labs", tag=translate_label(context, SyntaxNode("constant", tag))) for tag in tags
    ]
    return [
        *map(functools.partial(combine_plots, "+"), plots, components, strict=False),
        *plots[len(components) :],
    ]


def _translate_grid(
    context: Context,
    dots: list[Argument],
    ncol: SyntaxNode,
    nrow: SyntaxNode,
    is_tall: bool,
    labels: SyntaxNode = NULL,
    **titles: SyntaxNode,
) -> Value:
    plots = [context.translate(node) for keyword, node in dots if keyword in ("", "grobs", "plotlist")]
    if len(plots) < len(dots) or not plots:
        raise RuleMismatchError("has a translation only for plots, `ncol` and `nrow`")
    for title in titles.values():
        print_title(context, title)
    column_count, row_count = read_constant(context, ncol, "ncol"), read_constant(context, nrow, "nrow")
    if not all(isinstance(count, int | None) for count in (column_count, row_count)):
        raise RuleMismatchError("has a translation only for whole numbers as `ncol` and `nrow`")
    if len(plots) == 1 and plots[0].shape != "plot" and labels == NULL:
        return _arrange_list(context.store_value(convert_to_list(plots[0]), "plots"), column_count, row_count)
    plots = [Value(require_shape(plot, "plot", "unknown").code, "plot") for plot in plots]
    plots = _add_tags(context, plots, labels)
    if not column_count:
        short_side = 1 if len(plots) <= 3 else math.isqrt(len(plots))
        column_count = (
            short_side if is_tall and not row_count else math.ceil(len(plots) / (row_count or short_side))
        )
    rows = itertools.batched(plots, max(1, int(column_count)), strict=False)
    return _join_plots("/", [_join_plots("|", row) for row in rows])


_GRID_PARAMETERS = "..., ncol = NULL, nrow = NULL, widths = IGNORED, heights = IGNORED"
register_rule(f"grid.arrange({_GRID_PARAMETERS}, top = NULL, bottom = NULL)")(
    functools.partial(_translate_grid, is_tall=True)
)
register_rule(
    f"wrap_plots({_GRID_PARAMETERS}, guides = IGNORED, axes = IGNORED, axis_titles = IGNORED)",
    f"plot_grid({_GRID_PARAMETERS}, labels = NULL, align = IGNORED, rel_widths = IGNORED, "
    "rel_heights = IGNORED, axis = IGNORED, label_size = IGNORED)",
    f"ggarrange({_GRID_PARAMETERS}, labels = NULL, align = IGNORED, common.legend = IGNORED, "
    "legend = IGNORED)",
)(functools.partial(_translate_grid, is_tall=False))


@register_rule("do.call(what, args)")
def translate_grid_of_list(context: Context, what: SyntaxNode, args: SyntaxNode) -> Value:
    """Translate `do.call(grid.arrange, c(plots, ncol = 2))`."""
    function = str(what.value).rpartition("::")[2]
    if function not in ("grid.arrange", "plot_grid", "ggarrange", "wrap_plots"):
        raise RuleMismatchError("has no translation")
    arguments = get_arguments(args) if args.is_call_to("c") else [Argument("", args)]
    return context.translate(make_call_node(function, *arguments))


register_templates([("plot_spacer()", "plotnine.composition.plot_spacer()", "plot")])


@register_rule(
    "ggsave(filename, plot = NULL, ..., path = NULL, width = NULL, height = NULL, units = NULL, dpi = 300, "
    "bg = IGNORED, limitsize = IGNORED, device = IGNORED, scale = IGNORED, scaling = IGNORED, type = IGNORED)"
)
def translate_save(
    context: Context, filename: SyntaxNode, plot: SyntaxNode, dots: list[Argument], **nodes: SyntaxNode
) -> Value:
    is_last = plot == NULL or plot.is_call_to("last_plot")
    if (value := find_last_plot(context) if is_last else context.translate(plot)) is None:
        raise RuleMismatchError("has no translation without `plot`, because plotnine keeps no last plot")
    nodes["dpi"] = (
        SyntaxNode("constant", _NAMED_RESOLUTIONS[nodes["dpi"].value])
        if nodes["dpi"].value in _NAMED_RESOLUTIONS
        else nodes["dpi"]
    )
    nodes |= {"units" if keyword == "unit" else keyword or "...": node for keyword, node in dots}
    options = translate_options(context, "ggsave", nodes, "path width height units dpi")
    if options["dpi"].element == "text":
        raise RuleMismatchError("has no translation for this `dpi`")
    if "units" in options and options["units"].constant == "px":
        del options["units"]
        for name in options.keys() & {"width", "height"}:
            options[name] = Value(fill_template("x / y", x=options[name], y=options["dpi"]))
    call = make_component("save", context.translate(filename), **options, verbose=make_constant(False)).code
    assert isinstance(call, ast.Call)
    method = ast.Attribute(require_shape(value, "plot", "unknown").code, "save")
    return Value(ast.Call(method, call.args, call.keywords), "null")


def find_last_plot(context: Context) -> Value | None:
    """Return the plot that the previous statement shows, assigns or saves."""
    statement = context.document.previous_statement
    if statement is None or statement.is_call_to("if", "for", "while", "{"):
        return None
    node = (split_assignment(statement) or (statement,))[0]
    if node.is_call_to("print", "plot") and len(node.args) == 1:
        node = node.args[0]
    prelude_length = len(context.document.prelude)
    value = context.translate(node)
    if value.shape == "plot":
        return value
    del context.document.prelude[prelude_length:]
    return None
