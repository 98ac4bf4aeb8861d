"""Converts the arguments of ggplot2's functions, such as colors and point shapes, to plotnine's values."""

import ast
import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import DOTS, Argument, match_arguments
from tidymod.translation.context import Context
from tidymod.translation.conversions import convert_to_list, fill_template, require_eager
from tidymod.translation.r_parser import MISSING
from tidymod.translation.rules.plot_colors import PALETTE, convert_color_name
from tidymod.translation.values import RuleMismatchError, Value, make_constant, make_keyword

type Converter = Callable[[Context, SyntaxNode], Value]

NULL = SyntaxNode("name", "NULL")
Y_SCALE = "y scale"
Y_SCALE_PREFIXES = ("scale_y_", "ylim", "coord_flip")
POINTS_PER_MILLIMETER = 72.27 / 25.4
_SPELLINGS = {
    "colour": "color", "col": "color", "fg": "color", "bg": "fill", "lty": "linetype", "lwd": "size",
    "linewidth": "size", "cex": "size", "pch": "shape", "fontface": "face", "transform": "trans",
}  # fmt: skip
_LINE_TYPES = ("None", "solid", "dashed", "dotted", "dashdot", (0, (7, 3)), (0, (2, 2, 6, 2)))
_LINE_TYPE_NAMES = ("blank", "solid", "dashed", "dotted", "dotdash", "longdash", "twodash")
_MARKERS = "so^+xDvX*PPXPXss" + "o^Dooo" + "sD^v"  # the nearest to each of R's point shapes, 0 to 25
_MARKER_NAMES = {"circle": "o", "square": "s", "triangle": "^", "diamond": "D", "plus": "+", "cross": "x"}


class PlotComponent:
    """The `python_type` of a layer, a scale or anything else that is added to a plot."""


class FlippedPlot:
    """The `python_type` of a plot whose x and y were exchanged, to draw horizontal bars by `coord_flip`."""


def make_component(function: str, /, *args: Value, **keywords: Value) -> Value:
    named = [make_keyword(name, value.code) for name, value in keywords.items()]
    return describe_component(ast.Call(fill_template(function), [arg.code for arg in args], named))


def describe_component(code: ast.expr) -> Value:
    return Value(code, "object", python_type=PlotComponent)


def list_axis_facts(component: Value) -> frozenset[str]:
    """Return the axes that `component` maps, and `Y_SCALE` if it sets one. A plot's `columns` holds them."""
    match component.code:
        case ast.Call(ast.Name("aes"), args, keywords):
            return frozenset("xy" if args else {item.arg or "" for item in keywords} & {"x", "y"})
        case ast.Call(ast.Name(name)) if name.startswith(Y_SCALE_PREFIXES):
            return frozenset([Y_SCALE])
    return frozenset()


def print_title(context: Context, node: SyntaxNode) -> None:
    """Print a title before the statement, for a table or an arrangement of plots, which cannot hold one."""
    if get_function_name(node) in ("md", "html", "textGrob") and node.args:
        node = node.args[0]
    line = ast.unparse(fill_template("print(x)", x=context.translate(node)))
    if node != NULL and line not in context.document.prelude:
        context.document.prelude.append(line)


def make_literal(value: Any) -> Value:
    return Value(ast.parse(repr(value), mode="eval").body)


def get_function_name(node: SyntaxNode) -> str:
    """Return the name of a call or a function without its package, or "" for another node."""
    return node.value.rpartition("::")[2] if node.kind in ("call", "name") else ""


def normalize_keyword(keyword: str) -> str:
    name = keyword.replace(".", "_").replace("colour", "color")
    return _SPELLINGS.get(name, name)


def match_options(function: str, dots: Iterable[Argument], positional: str = "") -> dict[str, SyntaxNode]:
    """Return the arguments by plotnine's spelling. Unnamed arguments take the names in `positional`."""
    arguments = [Argument(normalize_keyword(keyword), node) for keyword, node in dots if node != MISSING]
    matched, rest = match_arguments(function, arguments, [*positional.split(), DOTS])
    if not all(keyword for keyword, _node in rest):
        raise RuleMismatchError(f"an unnamed argument of {function}() has no translation")
    return {name: matched[name] for name in positional.split() if name in matched} | dict(rest)


def translate_options(
    context: Context,
    function: str,
    nodes: Mapping[str, SyntaxNode],
    accepted: str,
    converters: Mapping[str, Converter] | None = None,
) -> dict[str, Value]:
    """Translate the arguments that are not NULL. One that `accepted` does not name has no translation."""
    options = {}
    for name, node in nodes.items():
        if name not in accepted.split():
            raise RuleMismatchError(f"the argument `{name}` of {function}() has no translation")
        converter = (converters or {}).get(name)
        if converter or node != NULL:
            options[name] = (converter or CONVERTERS.get(name, translate_option))(context, node)
    return options


def drop_options(nodes: Mapping[str, SyntaxNode], names: str) -> dict[str, SyntaxNode]:
    return {name: node for name, node in nodes.items() if name not in names.split()}


def translate_option(context: Context, node: SyntaxNode) -> Value:
    value = require_eager(context.translate(node))
    return convert_to_list(value) if value.shape in ("range", "array", "series") else value


def translate_sequence(context: Context, node: SyntaxNode) -> Value:
    value = translate_option(context, node)
    return value if value.shape in ("null", "function") else convert_to_list(value)


def translate_limits(context: Context, node: SyntaxNode) -> Value:
    """Return a list of limits, with None where R has NA."""
    value = translate_sequence(context, node)
    if not isinstance(value.code, ast.List):
        return value
    items = [ast.Constant(None) if ast.unparse(item) == "np.nan" else item for item in value.code.elts]
    return value.with_code(ast.List(items))


def read_constant(context: Context, node: SyntaxNode, name: str, types: Any = str | int | float) -> Any:
    """Return a literal of one of `types`, or None for NULL and NA."""
    value = context.translate(node)
    if value.text == "None":
        return None
    if not isinstance(value.constant, types):
        kind = "a computed" if value.constant is None else "this value of"
        raise RuleMismatchError(f"has no translation for {kind} `{name}`")
    return value.constant


def convert_literals(convert: Callable[[Any], Any], context: Context, node: SyntaxNode) -> Value:
    """Apply `convert` to a literal, or to the literals in a vector."""

    def convert_code(code: ast.expr) -> ast.expr:
        match code:
            case ast.Constant(constant):
                return make_literal(convert(constant)).code
            case ast.List(items):
                return ast.List(list(map(convert_code, items)))
            case ast.Dict(keys, items):
                return ast.Dict(keys, list(map(convert_code, items)))
            case ast.IfExp(test, body, orelse):
                return ast.IfExp(test, convert_code(body), convert_code(orelse))
        return code

    value = context.translate(node)
    match value.code:
        case ast.Call(ast.Name("range"), [ast.Constant(int(start)), ast.Constant(int(stop))]) if stop < 100:
            value = Value(make_literal(list(range(start, stop))).code, "list")
        case ast.Name() if value.literal is not None:
            # The variable holds R's spelling, so it can be used only if plotnine's is the same.
            if ast.unparse(convert_code(value.literal)) != ast.unparse(value.literal):
                value = value.with_code(value.literal)
    value = convert_to_list(value) if value.shape in ("range", "array", "series") else require_eager(value)
    return value.with_code(convert_code(value.code))


def _convert_color(color: Any) -> str:
    if isinstance(color, str):
        return convert_color_name(color)
    return PALETTE[(int(color) - 1) % len(PALETTE)] if color else "none"


def convert_line_type(line_type: Any) -> Any:
    if line_type in _LINE_TYPE_NAMES:
        return _LINE_TYPES[_LINE_TYPE_NAMES.index(line_type)]
    if line_type in range(len(_LINE_TYPES)):
        return _LINE_TYPES[int(line_type)]
    if isinstance(line_type, str) and line_type.isdecimal() and len(line_type) % 2 == 0:
        return (0, tuple(map(int, line_type)))
    raise RuleMismatchError(f"has no translation for the line type {line_type!r}")


def _convert_shape(shape: Any) -> str:
    if shape in range(len(_MARKERS)):
        return _MARKERS[int(shape)]
    if isinstance(shape, str) and shape.isdecimal() and int(shape) < len(_MARKERS):
        return _MARKERS[int(shape)]
    if shape is None or shape in (".", "+", "x", "o", "|", "*"):
        return shape or ""
    if str(shape).partition(" ")[0] in _MARKER_NAMES:
        return _MARKER_NAMES[shape.partition(" ")[0]]
    raise RuleMismatchError(f"has no translation for the point shape {shape!r}")


def _translate_line_type(context: Context, node: SyntaxNode) -> Value:
    """A layer would read a dash pattern's tuple as one value for each line, so it gets the nearest name."""
    value = convert_literals(convert_line_type, context, node)
    if isinstance(value.constant, tuple):
        return make_constant("dashed" if len(value.constant[1]) == 2 else "dashdot")
    return value


translate_color = functools.partial(convert_literals, _convert_color)
CONVERTERS: dict[str, Converter] = {
    **dict.fromkeys(("color", "fill", "low", "mid", "high", "colors", "outlier_color"), translate_color),
    **dict.fromkeys(("shape", "outlier_shape"), functools.partial(convert_literals, _convert_shape)),
    **dict.fromkeys(("limits", "xlim", "ylim"), translate_limits),
    **dict.fromkeys(("quantiles", "draw_quantiles"), translate_sequence),
    "linetype": _translate_line_type,
}


def format_plotmath(node: SyntaxNode) -> str:
    """Return a mathematical annotation as plain text, such as "R^2" for `italic(R)^2`."""
    parts = list(map(format_plotmath, node.args))
    if node.is_call_to("paste", "bold", "italic", "plain", "{") or node.is_chain_of("*"):
        return "".join(parts)
    if node.kind == "chain":
        operators = [" " if operator == "~" else operator for operator in node.value]
        return "".join(map("".join, zip(parts, [*operators, ""], strict=True)))
    if node.is_call_to("["):
        return "_".join(parts)
    if node.kind in ("call", "brackets"):
        return f"{node.value if node.kind == 'call' else ''}({', '.join(parts)})"
    if node.kind == "value":
        raise RuleMismatchError("has no translation for a piped value in expression()")
    return node.value + "".join(parts) if isinstance(node.value, str) else str(node)


def translate_label(context: Context, node: SyntaxNode) -> Value:
    """Return a title. plotnine reads None as the default, so NULL becomes an empty string."""
    if node == NULL or node.is_call_to("element_blank"):
        return make_constant("")
    value = translate_option(context, node)
    if isinstance(value.constant, str):  # matplotlib reads the text between two dollar signs as mathematics
        return make_constant(value.constant.replace("$", r"\$")) if value.constant.count("$") > 1 else value
    is_text = value.shape == "scalar" and value.element == "text"
    if value.shape in ("scalar", "unknown"):
        return value if is_text else value.with_code(fill_template("str(x)", x=value))
    return Value(fill_template("str(x[0])", x=convert_to_list(value)), "scalar", "text")


def translate_text_options(context: Context, nodes: dict[str, SyntaxNode], prefix: str) -> dict[str, Value]:
    """Remove the justification and the font face from `nodes`, and return them in matplotlib's terms."""
    options = {}
    for name, keyword, sides in (("hjust", "ha", ("left", "right")), ("vjust", "va", ("bottom", "top"))):
        if (node := nodes.pop(name, NULL)) != NULL:
            position = context.translate(node).constant  # a computed one is centered
            if isinstance(position, int | float):
                position = sides[0] if position < 0.25 else sides[1] if position > 0.75 else "center"
            options[keyword] = make_constant(position if position in sides else "center")
    face = read_constant(context, nodes.pop("face", NULL), "face")
    if face in ("bold", "bold.italic", 2, 4):
        options[f"{prefix}weight"] = make_constant("bold")
    if face in ("italic", "bold.italic", 3, 4):
        options[f"{prefix}style"] = make_constant("italic")
    nodes.pop("family", None)  # R's font names are seldom installed for matplotlib
    return options
