"""Converts the graphical parameters of base R's plots, such as `col` and `main`, to pyplot's."""

import ast

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument
from tidymod.translation.context import Context, make_eager_mask
from tidymod.translation.conversions import convert_to_frame, convert_to_series, fill_template, require_shape
from tidymod.translation.rules.plot_colors import PALETTE
from tidymod.translation.rules.plot_options import (
    CONVERTERS,
    NULL,
    drop_options,
    make_literal,
    match_options,
    read_constant,
    translate_label,
    translate_limits,
)
from tidymod.translation.statements import OMITTED
from tidymod.translation.values import VECTOR_SHAPES, RuleMismatchError, Value, make_call, make_constant

type Options = dict[str, SyntaxNode]

LOOK_OPTIONS = (
    "las bty size cex_axis cex_lab cex_main cex_names cex_sub border frame frame_plot font font_main "
    "font_lab col_main col_lab col_axis family mar oma mai mgp xpd pty tck xaxs yaxs "
    "xaxt yaxt"
)
_STYLE_KEYWORDS = {"color": "color", "shape": "marker", "linetype": "linestyle"}
_LABEL_FUNCTIONS = {"xlab": "xlabel", "ylab": "ylabel", "main": "title", "sub": "gcf().supxlabel"}


def match_base_options(function: str, dots: list[Argument], positional: str = "") -> Options:
    nodes = drop_options(match_options(function, dots, positional), LOOK_OPTIONS)
    return {name: node for name, node in nodes.items() if node != NULL or name in _LABEL_FUNCTIONS}


def add_line(context: Context, template: str, /, **values: Value) -> None:
    context.document.prelude.append(ast.unparse(fill_template(template, values)))


def add_call(context: Context, function: str, /, *args: Value, **keywords: Value) -> None:
    """Add a call of `function`, which is Python code, as a statement."""
    call = make_call("f", *args, **keywords)
    context.document.prelude.append(ast.unparse(ast.Call(fill_template(function), call.args, call.keywords)))


def start_figure(context: Context) -> None:
    """Start a figure, or the next panel if `par(mfrow = )` has divided it."""
    context.document.has_base_plot = True
    if context.document.panel_grid is None:
        add_line(context, "plt.figure(layout='constrained')")
        return
    row_count, column_count = context.document.panel_grid
    context.document.prelude += [
        f"if len(plt.gcf().axes) == {row_count * column_count}:\n    plt.figure()",
        f"plt.subplot({row_count}, {column_count}, len(plt.gcf().axes) + 1)",
    ]


def finish_figure(context: Context, function: str, nodes: Options, **default_labels: str) -> Value:
    """Add the titles, limits and log scales in `nodes`, and reject any other option."""
    if axes := read_constant(context, nodes.pop("log", NULL), "log", str):
        context.document.prelude += [f"plt.{axis}scale('log')" for axis in "xy" if axis in axes]
    for name in ("xlim", "ylim"):
        if name in nodes:
            add_call(context, f"plt.{name}", translate_limits(context, nodes.pop(name)))
    for name, label_function in _LABEL_FUNCTIONS.items():
        label = translate_label(
            context, nodes.pop(name, SyntaxNode("constant", default_labels.get(name, "")))
        )
        if label.constant != "":
            add_call(context, f"plt.{label_function}", label)
    if context.document.panel_grid is not None:
        add_line(context, "plt.tight_layout()")
    return finish_drawing(function, nodes)


def finish_drawing(function: str, nodes: Options) -> Value:
    if nodes:
        raise RuleMismatchError(f"the argument `{next(iter(nodes))}` of {function}() has no translation")
    return OMITTED


def translate_base_color(context: Context, node: SyntaxNode) -> Value:
    """A number, or the index of a factor's level, selects a color of R's palette."""
    original, value = context.translate(node), CONVERTERS["color"](context, node)
    if value.constant is not None or value.element == "text":
        return value
    if original.shape == "unknown":
        raise RuleMismatchError("has no translation for a `col` of unknown type")
    template = (
        "y[(int(x) - 1) % 8]" if original.shape == "scalar" else "np.take(y, as_integer(x) - 1, mode='wrap')"
    )
    code = fill_template(template, x=original, y=make_literal(list(PALETTE)))
    return Value(code, "scalar" if original.shape == "scalar" else "array", "text")


def pop_style(context: Context, nodes: Options, names: str) -> dict[str, Value]:
    """Remove the color, the shape and the line type from `nodes`, and return those that `names` lists."""
    style = {}
    for name, keyword in _STYLE_KEYWORDS.items():
        if (node := nodes.pop(name, NULL)) != NULL and name in names.split():
            value = (translate_base_color if name == "color" else CONVERTERS[name])(context, node)
            if name != "color" and not isinstance(value.constant, str):
                raise RuleMismatchError("has a translation only for one constant `pch` and `lty`")
            style[keyword] = value
    return style


def pop_line_style(context: Context, nodes: Options, names: str) -> dict[str, Value]:
    """As `pop_style`, for what has one color. R's default is black, which a legend may rely on."""
    style = {"color": make_constant("black")} | pop_style(context, nodes, names)
    if style["color"].shape != "scalar":
        raise RuleMismatchError("has no translation for several colors")
    return style


def describe_axis(node: SyntaxNode) -> str:
    if node.is_call_to("$"):
        return str(node.args[1].value)
    has_operator_call = any(
        item.kind == "value" or (item.kind == "call" and not item.value[0].isalpha())
        for item in node.iter_nodes()
    )
    return "" if has_operator_call else str(node)


def translate_vector(context: Context, node: SyntaxNode) -> Value:
    """Return a Series. A value of unknown type that is not a vector makes pandas raise."""
    return convert_to_series(require_shape(context.translate(node), "scalar", "unknown", *VECTOR_SHAPES))


def expand_formula(context: Context, nodes: Options) -> Context:
    """Replace `y ~ x` in `nodes` by its sides. Return a context that can read the columns of `data`."""
    if "formula" in nodes:
        nodes["x"] = nodes.pop("formula")
    if "x" not in nodes:
        raise RuleMismatchError("has no translation without `x`")
    if not nodes["x"].is_chain_of("~"):
        return context
    data = nodes.pop("data", nodes.pop("y", NULL))
    nodes["y"], nodes["x"] = nodes["x"].args
    if nodes["x"].is_chain_of("+", "*", ":") or nodes["x"].value == ".":
        raise RuleMismatchError("has a translation only for a formula with one predictor")
    if data == NULL:
        return context
    frame = context.store_value(convert_to_frame(context.translate(data)), "plot_data")
    return context.with_mask(make_eager_mask(Value(frame.code, "frame", columns=frame.columns)))
