"""Rules for base R's functions that add to the current plot, and for its graphics devices."""

import ast
import functools

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, make_call_node
from tidymod.translation.context import Context, add_note
from tidymod.translation.conversions import convert_to_list, fill_template, require_shape
from tidymod.translation.r_parser import parse_code
from tidymod.translation.registry import register_rule, register_templates
from tidymod.translation.rules.base_summaries import apply_template
from tidymod.translation.rules.plot_base_options import (
    add_call,
    add_line,
    expand_formula,
    finish_drawing,
    finish_figure,
    match_base_options,
    pop_line_style,
    translate_base_color,
    translate_vector,
)
from tidymod.translation.rules.plot_composition import find_last_plot
from tidymod.translation.rules.plot_high_level import draw_series
from tidymod.translation.rules.plot_options import (
    CONVERTERS,
    NULL,
    convert_line_type,
    convert_literals,
    drop_options,
    read_constant,
)
from tidymod.translation.statements import OMITTED
from tidymod.translation.values import RuleMismatchError, Value, make_call, make_constant

_LEGEND_LOCATIONS = {
    "topright": "upper right", "topleft": "upper left", "bottomright": "lower right",
    "bottomleft": "lower left", "top": "upper center", "bottom": "lower center", "left": "center left",
    "right": "center right", "center": "center",
}  # fmt: skip
# R never widens the axes for what is added to a plot.
_FIX_LIMITS = "plt.axis(plt.axis())"


def _translate_overlay(function: str, default_type: str, context: Context, dots: list[Argument]) -> Value:
    nodes = match_base_options(function, dots, "x y type")
    context = expand_formula(context, nodes)
    add_line(context, _FIX_LIMITS)
    draw_series(context, nodes, default_type)
    return finish_drawing(function, drop_options(nodes, "xlab ylab main xlim ylim"))


for _function, _type in (("lines", "l"), ("points", "p")):
    register_rule(f"{_function}(...)")(functools.partial(_translate_overlay, _function, _type))


def _draw_sloped_line(context: Context, intercept: Value, slope: Value, style: dict[str, Value]) -> None:
    add_line(context, _FIX_LIMITS)
    add_call(context, "plt.axline", Value(fill_template("(0, x)", x=intercept)), slope=slope, **style)


@register_rule("abline(...)")
def translate_straight_line(context: Context, dots: list[Argument]) -> Value:
    nodes = match_base_options("abline", dots, "a b h v")
    style = pop_line_style(context, nodes, "color linetype")
    if "a" in nodes and "b" in nodes:
        _draw_sloped_line(
            context, context.translate(nodes.pop("a")), context.translate(nodes.pop("b")), style
        )
    elif (model := nodes.pop("a", nodes.pop("reg", NULL))) != NULL:
        if (fit := context.translate(model)).export_name not in ("lm", "glm"):
            raise RuleMismatchError("has a translation only for `a` and `b`, `h`, `v` or an lm fit")
        coefficients = context.store_value(apply_template("coef(x)", "series", x=fit), "coefficients")
        intercept = apply_template("x.get('(Intercept)', 0)", "scalar", x=coefficients)
        slope = apply_template("x.drop('(Intercept)', errors='ignore').iloc[0]", "scalar", x=coefficients)
        _draw_sloped_line(context, intercept, slope, style)
    for name in (name for name in "hv" if name in nodes):
        positions = context.translate(nodes.pop(name))
        if positions.shape == "scalar":
            add_call(context, f"plt.ax{name}line", positions, **style)
        else:
            variable = Value(ast.Name(context.scope.reserve_name("position")))
            call = ast.unparse(make_call(f"plt.ax{name}line", variable, **style))
            context.document.prelude.append(
                f"for {variable.text} in {convert_to_list(positions).text}:\n    {call}"
            )
    return finish_drawing("abline", nodes)


@register_rule("qqline(y, ...)")
def translate_quartile_line(context: Context, y: SyntaxNode, dots: list[Argument]) -> Value:
    nodes = match_base_options("qqline", dots)
    points = fill_template(
        "zip(stats.norm.ppf([0.25, 0.75]), x.quantile([0.25, 0.75]))", x=translate_vector(context, y)
    )
    add_call(
        context, "plt.axline", Value(ast.Starred(points)), **pop_line_style(context, nodes, "color linetype")
    )
    return finish_drawing("qqline", nodes)


@register_rule("text(x, y, labels, ...)")
def translate_text(context: Context, dots: list[Argument], **nodes: SyntaxNode) -> Value:
    options = drop_options(match_base_options("text", dots), "pos adj offset srt")
    style = {"ha": make_constant("center"), "va": make_constant("center")} | pop_line_style(
        context, options, "color"
    )
    nodes["labels"] = make_call_node("as.character", nodes["labels"])
    values = {
        name: require_shape(context.translate(node), "scalar", "list", "range", "array", "series")
        for name, node in nodes.items()
    }
    if all(value.shape == "scalar" for value in values.values()):
        add_call(context, "plt.text", *values.values(), **style)
    else:
        variable = Value(ast.Name(context.scope.reserve_name("label")))
        rows = Value(fill_template("np.broadcast(x, y, labels)", values))
        call = ast.unparse(make_call("plt.text", Value(ast.Starred(variable.code)), **style))
        context.document.prelude.append(f"for {variable.text} in {rows.text}:\n    {call}")
    return finish_drawing("text", options)


def _pop_legend_keys(context: Context, nodes: dict[str, SyntaxNode]) -> dict[str, Value]:
    """Remove the keys' appearance from `nodes`, and return it as arguments of `Line2D`."""
    keys = {} if {"linetype", "has_width"} & nodes.keys() else {"linestyle": make_constant("none")}
    keys["color"] = make_constant("black")
    if "fill" in nodes:
        nodes["color"], keys["marker"] = nodes.pop("fill"), make_constant("s")
    if "color" in nodes:
        keys["color"] = translate_base_color(context, nodes.pop("color"))
    if "shape" in nodes:
        keys["marker"] = CONVERTERS["shape"](context, nodes.pop("shape"))
    if "linetype" in nodes:
        keys["linestyle"] = convert_literals(convert_line_type, context, nodes.pop("linetype"))
    nodes.pop("has_width", None)
    return keys


@register_rule("legend(x, ...)")
def translate_legend(context: Context, x: SyntaxNode, dots: list[Argument]) -> Value:
    """A legend at coordinates goes where it covers the least."""
    location = _LEGEND_LOCATIONS.get(x.value) if x.kind == "constant" else None
    dots = [
        Argument("has_width" if keyword == "lwd" else keyword, node)
        for keyword, node in dots
        if keyword != "bg"
    ]
    nodes = match_base_options("legend", dots, "legend" if location else "y legend")
    nodes = drop_options(nodes, "y inset horiz ncol box_lty box_color box_col text_col pt_cex")
    labels = convert_to_list(context.translate(nodes.pop("legend", NULL)))
    keys = _pop_legend_keys(context, nodes)
    vectors = {name: value for name, value in keys.items() if value.shape != "scalar"}
    cycles = [apply_template("itertools.cycle(x)", "object", x=value) for value in vectors.values()]
    names = {name: Value(ast.Name(name)) for name in ("label", *vectors)}
    handle = make_call("plt.Line2D", Value(ast.List([])), Value(ast.List([])), **keys | names)
    template = f"[x for {', '.join(names)}, in y]"
    handles = Value(fill_template(template, x=Value(handle), y=Value(make_call("zip", labels, *cycles))))
    options = {"title": context.translate(nodes.pop("title"))} if "title" in nodes else {}
    add_call(context, "plt.legend", handles=handles, loc=make_constant(location or "best"), **options)
    return finish_drawing("legend", nodes)


@register_rule("title(...)")
def translate_title(context: Context, dots: list[Argument]) -> Value:
    nodes = match_base_options("title", dots, "main sub xlab ylab")
    return finish_figure(context, "title", drop_options(nodes, "line outer adj"))


@register_rule("par(...)")
def translate_graphics_parameters(context: Context, dots: list[Argument]) -> Value:
    """`mfrow` arranges the later plots. The other parameters that have a translation are only cosmetic."""
    if len(dots) == 1 and not dots[0].keyword and context.translate(dots[0].node).shape == "null":
        dots = [Argument("mfrow", parse_code("c(1, 1)"))]  # it restores the result of an earlier call
    nodes = drop_options(match_base_options("par", dots), "fill color ask no_readonly")
    if "mfrow" in nodes:
        grid = read_constant(context, nodes.pop("mfrow"), "mfrow", list)
        if not (isinstance(grid, list) and len(grid) == 2 and all(isinstance(size, int) for size in grid)):
            raise RuleMismatchError("has a translation only for two numbers in `mfrow`")
        context.document.panel_grid = None if grid == [1, 1] else grid
        context.document.prelude += ["plt.show()", "plt.close('all')"]
    return finish_drawing("par", nodes)


@register_rule(*(f"{name}(filename, ...)" for name in ("png", "jpeg", "tiff", "svg", "agg_png")))
def translate_device(context: Context, filename: SyntaxNode, dots: list[Argument]) -> Value:
    """`dev.off` writes the file, at the figure's own size."""
    context.document.graphics_file = context.store_value(context.translate(filename), "plot_path")
    context.document.has_base_plot = False
    return OMITTED


@register_rule("pdf(file, ...)")
def translate_paged_device(context: Context, file: SyntaxNode, dots: list[Argument]) -> Value:
    if file.value == "NULL":
        return OMITTED
    add_note(context, "the file gets only the last plot, and not a page for each")
    return translate_device(context, file, dots)


@register_rule("dev.new(...)", "x11(...)", "X11(...)", "windows(...)", "quartz(...)")
def translate_new_window(context: Context, dots: list[Argument]) -> Value:
    """Each plot gets its own figure anyway."""
    context.document.panel_grid = None
    return OMITTED


@register_rule("dev.off()")
def translate_device_closing(context: Context) -> Value:
    path, context.document.graphics_file = context.document.graphics_file, None
    if path is None:
        return OMITTED
    if (plot := find_last_plot(context)) is not None:
        return apply_template("x.save(y, verbose=False)", "null", x=plot, y=path)
    if not context.document.has_base_plot:
        raise RuleMismatchError("has no translation, because the plot that it writes is not known")
    return apply_template("plt.savefig(x)", "null", x=path)


register_templates([
    ("segments(x0, y0, x1, y1, col = IGNORED, lty = IGNORED, lwd = IGNORED)",
     "plt.plot(np.broadcast_arrays(x0, x1), np.broadcast_arrays(y0, y1), color='black')", "null"),
    *((f"axis(side = {side}, at{labels}, las = IGNORED, cex.axis = IGNORED)",
       f"plt.{axis}ticks({arguments})", "null")
      for side, axis in ((1, "x"), (2, "y"))
      for labels, arguments in (("", "LIST(at)"), (", labels", "LIST(at), VECTOR(labels)"))),
    ("grid(col = IGNORED, lty = IGNORED, lwd = IGNORED)", "plt.grid(linestyle='dotted')", "null"),
    ("rug(x, col = IGNORED)",
     "plt.plot(ARRAY(x), np.zeros(len(x)), '|', transform=plt.gca().get_xaxis_transform())", "null"),
])  # fmt: skip
