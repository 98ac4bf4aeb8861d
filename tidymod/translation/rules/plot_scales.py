"""Rules for ggplot2's scales, limits and coordinates, with the scales package's labels from mizani."""

import ast
import functools
import math
from typing import NamedTuple

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, get_arguments, make_call_node
from tidymod.translation.context import Context, add_note
from tidymod.translation.conversions import convert_to_list, fill_template
from tidymod.translation.functions import translate_callable
from tidymod.translation.registry import register_rule
from tidymod.translation.rules.plot_options import (
    CONVERTERS,
    NULL,
    Converter,
    drop_options,
    get_function_name,
    make_component,
    make_literal,
    match_options,
    read_constant,
    translate_color,
    translate_label,
    translate_limits,
    translate_option,
    translate_options,
    translate_sequence,
)
from tidymod.translation.values import RuleMismatchError, Value, make_constant


class Scale(NamedTuple):
    positional: str  # the names of R's unnamed arguments
    parameters: str  # those that plotnine has besides the common ones


COMMON_PARAMETERS = "name breaks limits labels expand guide na_value"
_CONTINUOUS = "trans minor_breaks oob"
_DISCRETE = "drop na_translate"
_MANUAL = Scale("name", f"values {_DISCRETE}")
_AXIS_SCALES = {
    "continuous": Scale("name breaks", _CONTINUOUS),
    **dict.fromkeys(("log10", "sqrt", "reverse"), Scale("name breaks", "minor_breaks oob")),
    **dict.fromkeys(("date", "datetime"), Scale("name", "date_breaks date_labels date_minor_breaks")),
    "discrete": Scale("name", _DISCRETE),
}
_COLOR_SCALES = {
    "brewer": Scale("name", f"type palette direction {_DISCRETE}"),
    "distiller": Scale("name", f"type palette direction values {_CONTINUOUS}"),
    "gradient": Scale("name", f"low high {_CONTINUOUS}"),
    "gradient2": Scale("name", f"low mid high midpoint {_CONTINUOUS}"),
    "gradientn": Scale("name", f"colors values {_CONTINUOUS}"),
    "grey": Scale("name", f"start end {_DISCRETE}"),
    **dict.fromkeys(("discrete", "hue", "identity"), Scale("name", _DISCRETE)),
    "continuous": Scale("name", _CONTINUOUS),
    "manual": _MANUAL,
}
SCALES = {
    **{f"scale_{axis}_{kind}": scale for axis in "xy" for kind, scale in _AXIS_SCALES.items()},
    **{f"scale_{name}_{kind}": scale for name in ("color", "fill") for kind, scale in _COLOR_SCALES.items()},
    **{f"scale_{name}_manual": _MANUAL for name in ("alpha", "size", "shape", "linetype")},
    **{f"scale_{name}_identity": Scale("name", "") for name in ("alpha", "size", "shape", "linetype")},
    **{
        f"scale_{name}{suffix}": Scale("name", parameters)
        for name in ("alpha", "size")
        for suffix, parameters in (
            ("", "range trans"),
            ("_continuous", "range trans"),
            ("_discrete", "range"),
        )
    },
    **{
        f"scale_{name}{suffix}": Scale("name", _DISCRETE)
        for name in ("shape", "linetype")
        for suffix in ("", "_discrete")
    },
    "scale_size_area": Scale("name", "max_size trans"),
}
_VIRIDIS_MAPS = {"A": "magma", "B": "inferno", "C": "plasma", "D": "viridis", "E": "cividis", "H": "turbo"}
_TRANSFORMS = {
    **{
        name: name
        for name in ("identity", "log", "log2", "log10", "log1p", "sqrt", "reverse", "logit", "probit")
    },
    **{name: name for name in ("exp", "reciprocal", "pseudo_log")},
}
# For each formatter of the scales package, mizani's function and the defaults in which R differs.
_FORMATTERS: dict[str, tuple[str, dict[str, str]]] = {
    "percent": ("label_percent", {}),
    "comma": ("label_number", {"big_mark": ","}),
    "number": ("label_number", {}),
    "unit": ("label_number", {}),
    "dollar": ("label_currency", {"big_mark": ","}),
    "currency": ("label_currency", {"big_mark": ","}),
    "scientific": ("label_scientific", {}),
    "date": ("label_date", {}),
    "ordinal": ("label_ordinal", {}),
}
_NUMBER_OPTIONS = "accuracy scale prefix suffix big_mark decimal_mark"
_FORMATTER_OPTIONS = {"label_scientific": "digits", "label_date": "format", "label_ordinal": ""}
_BREAK_FUNCTIONS = {
    "pretty_breaks": ("breaks_extended", "n"), "breaks_pretty": ("breaks_extended", "n"),
    "breaks_extended": ("breaks_extended", "n"), "breaks_log": ("breaks_log", "n base"),
    "log_breaks": ("breaks_log", "n base"), "breaks_width": ("breaks_width", "width offset"),
    "date_breaks": ("breaks_date_width", "width"),
}  # fmt: skip


def _is_function_literal(node: SyntaxNode) -> bool:
    return node.is_call_to("function") or (node.kind == "prefix" and node.value == "~")


def _translate_formatter(context: Context, name: str, node: SyntaxNode) -> Value:
    function, defaults = _FORMATTERS[name]
    accepted = _FORMATTER_OPTIONS.get(function, _NUMBER_OPTIONS)
    nodes = drop_options(match_options(function, get_arguments(node), accepted), "trim")
    if "unit" in nodes:
        nodes["suffix"] = make_call_node(
            "paste0", nodes.pop("sep", SyntaxNode("constant", " ")), nodes.pop("unit")
        )
    if nodes.pop("scale_cut", None):
        add_note(context, "large numbers on the axis are not abbreviated")
    options = {key: make_constant(text) for key, text in defaults.items()}
    options |= translate_options(context, get_function_name(node), nodes, accepted)
    formats = [options.pop("format")] if "format" in options else []
    return make_component(f"mizani.labels.{function}", *formats, **options)


def _translate_labels(context: Context, node: SyntaxNode) -> Value:
    if node == NULL:
        return make_constant(False)
    function = get_function_name(node)
    name = function.removeprefix("label_").removesuffix("_format")
    is_formatter = (name != function) == (node.kind == "call") and context.scope.find_variable(
        node.value
    ) is None
    if name in ("wrap", "parse") and is_formatter:  # they only typeset the labels
        return make_constant(True)
    if name in _FORMATTERS and is_formatter:
        return _translate_formatter(context, name, node)
    if _is_function_literal(node) or (
        node.kind == "name" and context.scope.find_variable(node.value) is None
    ):
        labels = translate_callable(context, node, [Value(ast.Name("_"), "series")])
        return Value(fill_template("lambda breaks: list(map(str, f(pd.Series(breaks))))", f=labels))
    value = translate_option(context, node)
    if value.shape == "function":
        return Value(fill_template("lambda breaks: list(map(str, f(pd.Series(breaks))))", f=value))
    if value.shape == "dict":
        return value
    value = convert_to_list(value)
    return value if value.element == "text" else Value(fill_template("list(map(str, x))", x=value))


def _translate_breaks(context: Context, node: SyntaxNode) -> Value:
    if node == NULL:
        return make_literal([])
    if node.kind == "call" and (name := get_function_name(node)) in _BREAK_FUNCTIONS:
        function, parameters = _BREAK_FUNCTIONS[name]
        options = translate_options(
            context, name, match_options(name, get_arguments(node), parameters), parameters
        )
        return make_component(f"mizani.breaks.{function}", **options)
    return translate_sequence(context, node)


def _translate_transform(context: Context, node: SyntaxNode) -> Value:
    name = node.value if node.kind == "constant" else get_function_name(node)
    name = str(name).removesuffix("_trans").removeprefix("transform_")
    has_other_shape = node.args and not (name in ("pseudo_log", "log") and node.keywords == ("base",))
    if name not in _TRANSFORMS or has_other_shape:
        raise RuleMismatchError("has no translation for this transformation")
    return make_constant(name)


def _translate_out_of_bounds(context: Context, node: SyntaxNode) -> Value:
    name = get_function_name(node).removeprefix("oob_")
    if name not in ("squish", "censor", "squish_infinite"):
        raise RuleMismatchError("has no translation for this `oob`")
    return Value(fill_template(f"mizani.bounds.{name}"))


def _translate_scale_guide(context: Context, node: SyntaxNode) -> Value:
    guide = "none" if get_function_name(node) == "guide_none" else context.translate(node).constant
    if guide in ("none", False):
        return make_constant(None)
    if guide in ("legend", "colorbar", "colourbar"):
        return make_constant(guide.replace("colour", "color"))
    return context.translate(node)


def _translate_scale_limits(context: Context, node: SyntaxNode) -> Value:
    if node == SyntaxNode("name", "rev"):
        return Value(fill_template("lambda levels: list(reversed(levels))"))
    return translate_limits(context, node)


_SCALE_CONVERTERS: dict[str, Converter] = {
    "name": translate_label,
    "labels": _translate_labels,
    "breaks": _translate_breaks,
    "minor_breaks": _translate_breaks,
    "limits": _translate_scale_limits,
    "trans": _translate_transform,
    "oob": _translate_out_of_bounds,
    "guide": _translate_scale_guide,
}


def _translate_scale_options(
    context: Context, function: str, nodes: dict[str, SyntaxNode], parameters: str
) -> dict[str, Value]:
    aesthetic = function.split("_")[1]
    convert = CONVERTERS.get(aesthetic, translate_option)
    converters = _SCALE_CONVERTERS | {"na_value": convert}
    if function.endswith("_manual"):
        converters["values"] = convert
    nodes = {
        name: node for name, node in drop_options(nodes, "position").items() if not node.is_call_to("waiver")
    }
    if nodes.pop("sec_axis", None):
        add_note(context, "plotnine has no secondary axis")
    if get_function_name(nodes.get("guide", NULL)) == "guide_axis":  # it only rotates or staggers the labels
        del nodes["guide"]
    if "n_breaks" in nodes:
        nodes.setdefault("breaks", make_call_node("breaks_extended", nodes.pop("n_breaks")))
    options = translate_options(context, function, nodes, f"{COMMON_PARAMETERS} {parameters}", converters)
    if "values" in options and options["values"].shape == "scalar":
        options["values"] = convert_to_list(options["values"])
    return options


def _translate_scale(function: str, context: Context, dots: list[Argument]) -> Value:
    scale = SCALES[function]
    nodes = match_options(function, dots, scale.positional)
    parameters = f"{COMMON_PARAMETERS} {scale.parameters}".split()
    for keyword in [
        name for name in nodes if name not in parameters
    ]:  # R completes a unique prefix, such as `limit`
        completions = [name for name in parameters if name.startswith(keyword) and name not in nodes]
        if len(completions) == 1:
            nodes[completions[0]] = nodes.pop(keyword)
    if function.endswith("_hue") and nodes.get("direction", NULL).value == 1:  # the default
        del nodes["direction"]
    if function.endswith("_continuous") and {"low", "high"} & nodes.keys():
        function = function.replace("_continuous", "_gradient")
    options = _translate_scale_options(
        context, function, drop_options(nodes, "space"), SCALES[function].parameters
    )
    if function.endswith(("_brewer", "_distiller")) and "palette" in options:
        palette = options["palette"].constant
        kind = next((kind for kind, names in _BREWER_PALETTES.items() if palette in names.split()), None)
        options |= {"type": make_constant(kind)} if kind else {}
    if function.endswith("_distiller"):
        options.setdefault("direction", make_constant(-1))
    if function.endswith("_gradient2") and {"trans", "midpoint"} <= options.keys():
        raise RuleMismatchError("has no translation for a `midpoint` on a transformed scale")
    if function.endswith("_manual") and "values" not in options:
        raise RuleMismatchError("has no translation without `values`")
    return make_component(function, **options)


_BREWER_PALETTES = {
    "qual": "Accent Dark2 Paired Pastel1 Pastel2 Set1 Set2 Set3",
    "div": "BrBG PiYG PRGn PuOr RdBu RdGy RdYlBu RdYlGn Spectral",
}


def _translate_viridis(aesthetic: str, suffix: str, context: Context, dots: list[Argument]) -> Value:
    """`begin`, `end` and `alpha` only shade the palette, and matplotlib's color maps do not have them."""
    nodes = drop_options(match_options(f"scale_{aesthetic}_viridis", dots, "name"), "begin end alpha")
    option = read_constant(context, nodes.pop("option", NULL), "option") or "D"
    color_map = _VIRIDIS_MAPS.get(option, option)
    if color_map not in _VIRIDIS_MAPS.values():  # matplotlib lacks mako and rocket
        color_map = "viridis"
    if read_constant(context, nodes.pop("direction", NULL), "direction") == -1:
        color_map += "_r"
    is_discrete = read_constant(context, nodes.pop("discrete", NULL), "discrete") or suffix == "_d"
    function = f"scale_{aesthetic}_cmap{'_d' if is_discrete else ''}"
    options = _translate_scale_options(context, function, nodes, _DISCRETE if is_discrete else _CONTINUOUS)
    return make_component(function, make_constant(color_map), **options)


def _translate_reordered(axis: str, context: Context, dots: list[Argument]) -> Value:
    """Remove the suffix that `reorder_within` adds to each label."""
    function = f"scale_{axis}_discrete"
    options = _translate_scale_options(context, function, match_options(function, dots, "name"), _DISCRETE)
    labels = Value(fill_template("lambda labels: [label.split('___')[0] for label in labels]"))
    return make_component(function, **options | {"labels": labels})


@register_rule("expansion(mult = 0, add = 0)", "expand_scale(mult = 0, add = 0)")
def translate_expansion(context: Context, mult: SyntaxNode, add: SyntaxNode) -> Value:
    sides = []
    for name, node in (("mult", mult), ("add", add)):
        amount = read_constant(context, node, name, int | float | list) or 0
        sides.append(amount * 2 if isinstance(amount, list) else [amount] * 2)
    return make_literal((sides[0][0], sides[1][0], sides[0][1], sides[1][1]))


def _translate_axis_limits(function: str, context: Context, dots: list[Argument]) -> Value:
    limits = translate_limits(context, make_call_node("c", *dots))
    is_literal = isinstance(limits.code, ast.List)
    items = limits.code.elts if isinstance(limits.code, ast.List) else []
    return make_component(function, *(map(Value, items) if is_literal else [Value(ast.Starred(limits.code))]))


@register_rule("lims(...)")
def translate_lims(context: Context, dots: list[Argument]) -> Value:
    nodes = match_options("lims", dots)
    return make_component("lims", **{name: translate_limits(context, node) for name, node in nodes.items()})


@register_rule("expand_limits(...)")
def translate_expand_limits(context: Context, dots: list[Argument]) -> Value:
    nodes = match_options("expand_limits", dots)
    return make_component(
        "expand_limits", **{name: translate_sequence(context, node) for name, node in nodes.items()}
    )


COORDINATES = {
    "coord_cartesian": "xlim ylim expand",
    "coord_flip": "xlim ylim expand",
    "coord_fixed": "ratio xlim ylim expand",
    "coord_equal": "ratio xlim ylim expand",
    "coord_trans": "x y xlim ylim expand",
    "annotation_logticks": "base sides color alpha size",
}


def _translate_coordinates(function: str, context: Context, dots: list[Argument]) -> Value:
    nodes = drop_options(match_options(function, dots, COORDINATES[function]), "clip")
    converters = dict.fromkeys("xy", _translate_transform)
    return make_component(
        function, **translate_options(context, function, nodes, COORDINATES[function], converters)
    )


@register_rule("alpha(colour, alpha)", "adjustcolor(colour, alpha.f)")
def translate_transparent_color(context: Context, colour: SyntaxNode, **nodes: SyntaxNode) -> Value:
    (node,) = nodes.values()
    color, opacity = translate_color(context, colour), read_constant(context, node, "alpha")
    if not isinstance(color.constant, str) or not isinstance(opacity, int | float) or math.isnan(opacity):
        raise RuleMismatchError("has a translation only for one constant color")
    code = fill_template(
        "matplotlib.colors.to_hex((x, y), keep_alpha=True)", x=color, y=make_constant(opacity)
    )
    return Value(code, "scalar", "text")


def _translate_scale_function(
    converter: Converter, name: str, context: Context, dots: list[Argument]
) -> Value:
    """Translate a maker of labels or breaks that is assigned or passed on, and not written in a scale."""
    return Value(converter(context, make_call_node(name, *dots)).code, "function")


for _function in _BREAK_FUNCTIONS:
    register_rule(f"{_function}(...)")(
        functools.partial(_translate_scale_function, _translate_breaks, _function)
    )
for _function in (*(f"label_{name}" for name in _FORMATTERS), *(f"{name}_format" for name in _FORMATTERS)):
    register_rule(f"{_function}(...)")(
        functools.partial(_translate_scale_function, _translate_labels, _function)
    )
for _function in SCALES:
    _spellings = {_function, _function.replace("color", "colour"), _function.replace("_size", "_linewidth")}
    register_rule(*(f"{name}(...)" for name in _spellings))(functools.partial(_translate_scale, _function))
for _spelling, _aesthetic in (("color", "color"), ("colour", "color"), ("fill", "fill")):
    for _suffix in ("", "_c", "_d"):
        _rule = functools.partial(_translate_viridis, _aesthetic, _suffix)
        register_rule(f"scale_{_spelling}_viridis{_suffix}(...)")(_rule)
for _axis in "xy":
    register_rule(f"scale_{_axis}_reordered(...)")(functools.partial(_translate_reordered, _axis))
    register_rule(f"{_axis}lim(...)")(functools.partial(_translate_axis_limits, f"{_axis}lim"))
for _function in COORDINATES:
    register_rule(f"{_function}(...)")(functools.partial(_translate_coordinates, _function))
