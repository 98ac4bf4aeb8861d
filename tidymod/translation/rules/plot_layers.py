"""Rules for ggplot2's geoms, stats and positions."""

import ast
import functools
from typing import NamedTuple

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, get_arguments, make_call_node
from tidymod.translation.context import Context, add_note
from tidymod.translation.conversions import convert_to_frame, fill_template
from tidymod.translation.functions import translate_callable
from tidymod.translation.registry import register_rule
from tidymod.translation.rules.plot_options import (
    NULL,
    POINTS_PER_MILLIMETER,
    Converter,
    drop_options,
    get_function_name,
    make_component,
    match_options,
    read_constant,
    translate_option,
    translate_options,
    translate_text_options,
)
from tidymod.translation.rules.plot_smoothers import (
    select_smoother,
    translate_method_arguments,
    translate_smoothing_formula,
)
from tidymod.translation.statements import OMITTED
from tidymod.translation.values import RuleMismatchError, Shape, Value, make_constant, make_dict


class LayerPart(NamedTuple):
    partner: str  # a geom's default stat, or a stat's default geom
    parameters: str  # those of plotnine that mean what ggplot2's do


_LINE = "alpha color linetype size"
_AREA = f"{_LINE} fill"
_POINT = "alpha color fill shape size stroke"
_TEXT = "alpha angle color size lineheight label nudge_x nudge_y"
_BOUNDS = "xmin xmax ymin ymax"
GEOMS = {
    "abline": LayerPart("identity", f"{_LINE} intercept slope"),
    "area": LayerPart("identity", _AREA),
    "bar": LayerPart("count", f"{_AREA} width just"),
    "bin_2d": LayerPart("bin_2d", _AREA),
    "blank": LayerPart("identity", ""),
    "boxplot": LayerPart(
        "boxplot",
        f"{_AREA} shape width notch varwidth notchwidth fatten "
        "outlier_alpha outlier_color outlier_shape outlier_size outlier_stroke",
    ),
    "col": LayerPart("identity", f"{_AREA} width just"),
    "count": LayerPart("sum", _POINT),
    "crossbar": LayerPart("identity", f"{_AREA} width fatten ymin ymax"),
    "density": LayerPart("density", _AREA),
    "density_2d": LayerPart("density_2d", _LINE),
    "dotplot": LayerPart("bindot", "alpha color fill stackdir stackratio dotsize stackgroups"),
    "errorbar": LayerPart("identity", f"{_LINE} width ymin ymax"),
    "errorbarh": LayerPart("identity", f"{_LINE} height xmin xmax"),
    "freqpoly": LayerPart("bin", _LINE),
    "histogram": LayerPart("bin", _AREA),
    "hline": LayerPart("identity", f"{_LINE} yintercept"),
    "jitter": LayerPart("identity", f"{_POINT} width height"),
    "label": LayerPart("identity", f"{_TEXT} fill label_size"),
    "line": LayerPart("identity", f"{_LINE} arrow"),
    "linerange": LayerPart("identity", f"{_LINE} ymin ymax"),
    "path": LayerPart("identity", f"{_LINE} arrow"),
    "point": LayerPart("identity", _POINT),
    "pointrange": LayerPart("identity", f"{_AREA} shape fatten ymin ymax"),
    "polygon": LayerPart("identity", _AREA),
    "qq": LayerPart("qq", _POINT),
    "qq_line": LayerPart("qq_line", _LINE),
    "quantile": LayerPart("quantile", _LINE),
    "raster": LayerPart("identity", "alpha fill"),
    "rect": LayerPart("identity", f"{_AREA} {_BOUNDS}"),
    "ribbon": LayerPart("identity", f"{_AREA} ymin ymax"),
    "rug": LayerPart("identity", f"{_LINE} sides"),
    "segment": LayerPart("identity", f"{_LINE} arrow xend yend"),
    "sina": LayerPart("sina", _POINT),
    "smooth": LayerPart("smooth", _AREA),
    "spoke": LayerPart("identity", f"{_LINE} angle radius"),
    "step": LayerPart("identity", f"{_LINE} direction"),
    "text": LayerPart("identity", _TEXT),
    "tile": LayerPart("identity", f"{_AREA} width height"),
    "violin": LayerPart("ydensity", f"{_AREA} draw_quantiles width style"),
    "vline": LayerPart("identity", f"{_LINE} xintercept"),
}
STATS = {
    "bin": LayerPart("histogram", "binwidth bins breaks center boundary closed pad"),
    "bin_2d": LayerPart("rect", "bins binwidth drop"),
    "bindot": LayerPart("dotplot", "binwidth binaxis method binpositions"),
    "boxplot": LayerPart("boxplot", "coef"),
    "count": LayerPart("histogram", "width"),
    "density": LayerPart("density", "adjust kernel trim n bw"),
    "density_2d": LayerPart("density_2d", "n"),
    "ecdf": LayerPart("step", "n pad"),
    "ellipse": LayerPart("path", "type level segments"),
    "function": LayerPart("path", "fun n xlim"),
    "identity": LayerPart("point", ""),
    "qq": LayerPart("qq", ""),
    "qq_line": LayerPart("qq_line", "fullrange"),
    "quantile": LayerPart("quantile", "quantiles"),
    "sina": LayerPart("sina", ""),
    "smooth": LayerPart("smooth", "method se n formula fullrange level span method_args"),
    "sum": LayerPart("point", ""),
    "summary": LayerPart("pointrange", "fun_data fun_y fun_ymin fun_ymax"),
    "summary_bin": LayerPart("pointrange", "fun_data fun_y fun_ymin fun_ymax bins binwidth"),
    "unique": LayerPart("point", ""),
    "ydensity": LayerPart("violin", "adjust kernel trim bw scale"),
}
_ALIASES = {
    "geom_bin2d": "geom_bin_2d", "stat_bin2d": "stat_bin_2d", "geom_density2d": "geom_density_2d",
    "stat_density2d": "stat_density_2d", "geom_function": "stat_function",
    "geom_raster": "geom_tile",  # plotnine cannot draw the legend of a raster with a discrete fill
    "geom_text_repel": "geom_text", "geom_label_repel": "geom_label",
}  # fmt: skip
# ggrepel's options, which move a label away from its point.
_REPEL_OPTIONS = (
    "max_overlaps box_padding point_padding min_segment_length segment_color segment_size segment_alpha "
    "force force_pull direction seed max_iter max_time bg_color bg_r"
)
_LOOK_OPTIONS = (
    "lineend linejoin key_glyph label_padding label_r outlier_fill staplewidth outline_type interpolate "
    "length"
)
# ggplot2 ignores these where neither the geom nor the stat has them.
_OPTIONS_OF_OTHER_LAYERS = "bins binwidth se width height label hjust vjust face"
_SUMMARY_KEYWORDS = {"fun": "fun_y", "fun_min": "fun_ymin", "fun_max": "fun_ymax"}
# plotnine's own "mean_se" divides the variance by n, where ggplot2 divides by n - 1.
_MEAN_SE_TEMPLATE = (
    "lambda y: pd.DataFrame({'y': [y.mean()], 'ymin': y.mean() - y.sem(), 'ymax': y.mean() + y.sem()})"
)
_SUMMARY_FUNCTIONS = ("mean_sdl", "mean_cl_normal", "mean_cl_boot", "median_hilow")
_POSITIONS = {
    "dodge": "width preserve", "dodge2": "width preserve padding reverse", "fill": "vjust reverse",
    "identity": "", "jitter": "width height seed", "nudge": "x y", "stack": "vjust reverse",
    "jitterdodge": "jitter_width jitter_height dodge_width seed",
}  # fmt: skip
_UNSUPPORTED_FEATURES = {
    "maps from sf or maps": "geom_sf geom_sf_text geom_map coord_sf borders",
    "filled contours": "geom_contour_filled geom_density_2d_filled",
    "two-dimensional summaries": "stat_summary_2d stat_summary_hex",
}


def _translate_data(context: Context, node: SyntaxNode) -> Value:
    """A function gets the plot's data, as does the `.` that starts a pipe."""
    if node.is_chain_of("%>%") and node.args[0] == SyntaxNode("name", "."):
        node = SyntaxNode("prefix", "~", (node._replace(args=(SyntaxNode("name", ".x"), *node.args[1:])),))
    if node.is_call_to("function") or (node.kind == "prefix" and node.value == "~"):
        return translate_callable(context, node, [Value(ast.Name("_"), "frame")])
    value = context.translate(node)
    return value if value.shape in ("null", "function") else convert_to_frame(value)


def _translate_function(shape: Shape, context: Context, node: SyntaxNode) -> Value:
    return translate_callable(
        context,
        SyntaxNode("name", node.value) if node.kind == "constant" and isinstance(node.value, str) else node,
        [Value(ast.Name("_"), shape, "number")],
    )


def _translate_summary_name(context: Context, node: SyntaxNode) -> Value:
    name = node.value if node.kind == "constant" else get_function_name(node)
    if name == "mean_se":
        return Value(fill_template(_MEAN_SE_TEMPLATE))
    if name not in _SUMMARY_FUNCTIONS:
        raise RuleMismatchError("has no translation for this `fun.data`")
    return make_constant(name)


def _translate_text_size(context: Context, node: SyntaxNode) -> Value:
    """ggplot2 measures text in millimeters, and plotnine in points."""
    size = translate_option(context, node)
    if isinstance(size.constant, int | float):
        return make_constant(round(size.constant * POINTS_PER_MILLIMETER, 1))
    return Value(fill_template("x * y", x=size, y=make_constant(round(POINTS_PER_MILLIMETER, 2))))


def _translate_legend_flag(context: Context, node: SyntaxNode) -> Value:
    value = context.translate(node)
    return value if value.shape != "dict" else Value(make_dict(
        (name, context.translate(flag)) for name, flag in match_options("c", get_arguments(node)).items()
    ))  # fmt: skip


_CONVERTERS: dict[str, Converter] = {
    **dict.fromkeys(_SUMMARY_KEYWORDS.values(), functools.partial(_translate_function, "series")),
    "fun": functools.partial(_translate_function, "array"),
    "data": _translate_data,
    "formula": translate_smoothing_formula,
    "fun_data": _translate_summary_name,
    "method_args": translate_method_arguments,
    "show_legend": _translate_legend_flag,
}


def _find_layer_parts(context: Context, function: str, nodes: dict[str, SyntaxNode]) -> tuple[str, str]:
    """Return the names of the layer's geom and stat."""
    kind, _underscore, name = function.partition("_")
    parts, other_kind = (GEOMS, "stat") if kind == "geom" else (STATS, "geom")
    partner = read_constant(context, nodes.get(other_kind, NULL), other_kind) or parts[name].partner
    geom, stat = (name, partner) if kind == "geom" else (partner, name)
    if geom not in GEOMS or stat not in STATS:
        raise RuleMismatchError(f"has no translation for the {other_kind} {partner!r}")
    return geom, stat


def _adapt_options(context: Context, geom: str, stat: str, nodes: dict[str, SyntaxNode]) -> None:
    """Rename the options that plotnine spells differently, and set the defaults in which it differs."""
    if stat == "smooth":
        select_smoother(context, nodes)
    if stat == "qq_line":
        add_note(context, "plotnine estimates the line's quartiles differently, which shows in small samples")
    if stat.startswith("summary"):
        nodes.update({new: nodes.pop(old) for old, new in _SUMMARY_KEYWORDS.items() if old in nodes})
        if not any(name.startswith("fun") for name in nodes):
            nodes["fun_data"] = SyntaxNode("name", "mean_se")
    if stat == "bin" and not {"bins", "binwidth", "breaks"} & nodes.keys():
        nodes["bins"] = SyntaxNode("constant", 30)
    if geom == "boxplot" and read_constant(context, nodes.pop("outliers", NULL), "outliers") is False:
        nodes["outlier_shape"] = SyntaxNode("name", "NA")
    if read_constant(context, nodes.pop("check_overlap", NULL), "check_overlap"):
        add_note(context, "labels that overlap are drawn too")
    if read_constant(context, nodes.pop("parse", NULL), "parse"):
        add_note(context, "the labels are drawn as plain text, not as mathematics")
    if (
        stat == "function"
        and "args" in nodes
        and nodes["args"].is_call_to("list")
        and nodes.get("fun", NULL).kind == "name"
    ):
        call = make_call_node(nodes["fun"].value, SyntaxNode("name", ".x"), *get_arguments(nodes.pop("args")))
        nodes["fun"] = SyntaxNode("prefix", "~", (call,))


def _translate_layer_options(
    context: Context, function: str, geom: str, stat: str, nodes: dict[str, SyntaxNode]
) -> dict[str, Value]:
    _adapt_options(context, geom, stat, nodes)
    accepted = f"{GEOMS[geom].parameters} {STATS[stat].parameters}"
    # ggplot2 ignores an aesthetic that the geom does not draw.
    unused = set(f"{_AREA} {_POINT} {_OPTIONS_OF_OTHER_LAYERS}".split()) - set(accepted.split())
    if geom in ("text", "label"):
        unused -= {"hjust", "vjust", "face"}
    nodes = drop_options(nodes, " ".join([_LOOK_OPTIONS, *unused]))
    converters, text_options = _CONVERTERS, {}
    if geom in ("text", "label"):
        text_options = translate_text_options(context, nodes, "font")
        converters = converters | {"size": _translate_text_size}
    accepted += " mapping data stat geom position na_rm show_legend inherit_aes group"
    accepted += " x y" * (geom not in ("abline", "hline", "vline", "rug", "blank", "rect"))
    return translate_options(context, function, nodes, accepted, converters) | text_options


def _translate_layer(function: str, context: Context, dots: list[Argument]) -> Value:
    nodes = match_options(function, dots, "mapping data")
    if function.endswith("_repel"):
        nodes = drop_options(nodes, _REPEL_OPTIONS)
    function = _ALIASES.get(function, function)
    geom, stat = _find_layer_parts(context, function, nodes)
    if function == "geom_histogram" and stat == "count":
        nodes = drop_options(nodes, "bins binwidth")
    options = _translate_layer_options(context, function, geom, stat, nodes)
    mappings = [options.pop("mapping")] if "mapping" in options else []
    return make_component(function, *mappings, **options)


@register_rule("geom_contour(...)", "stat_contour(...)")
def translate_contour(context: Context, dots: list[Argument]) -> Value:
    nodes = match_options("geom_contour", dots, "mapping data")
    accepted = f"mapping data breaks bins show_legend inherit_aes {_LINE}"
    options = translate_options(context, "geom_contour", nodes, accepted, _CONVERTERS)
    mappings = [options.pop("mapping")] if "mapping" in options else []
    return make_component("geom_contour", *mappings, **options)


@register_rule("annotate(geom, ...)")
def translate_annotation(context: Context, geom: SyntaxNode, dots: list[Argument]) -> Value:
    name = read_constant(context, geom, "geom")
    if name not in GEOMS:
        raise RuleMismatchError(f"has no translation for the geom {name!r}")
    options = _translate_layer_options(
        context, "annotate", name, "identity", match_options("annotate", dots, "x y")
    )
    return make_component("annotate", make_constant(name), **options)


@register_rule("update_geom_defaults(geom, new)")
def translate_geom_defaults(context: Context, geom: SyntaxNode, new: SyntaxNode) -> Value:
    """Assign a new dict, since `geom_line` shares the old one with `geom_path`."""
    name = read_constant(context, geom, "geom")
    if name not in GEOMS or not new.is_call_to("list", "aes"):
        raise RuleMismatchError("has a translation only for a geom's name and a call of list()")
    nodes = match_options("list", get_arguments(new))
    defaults = Value(make_dict(_translate_layer_options(context, "list", name, "identity", nodes).items()))
    context.document.prelude.append(f"geom_{name}.DEFAULT_AES = geom_{name}.DEFAULT_AES | {defaults.text}")
    return OMITTED


def _translate_position(name: str, context: Context, dots: list[Argument]) -> Value:
    function, parameters = f"position_{name}", _POSITIONS[name]
    options = translate_options(context, function, match_options(function, dots, parameters), parameters)
    if "seed" in options:
        options["random_state"] = options.pop("seed")
    return make_component(function, **options)


@register_rule("arrow(...)")
def translate_arrow(context: Context, dots: list[Argument]) -> Value:
    nodes = match_options("arrow", dots, "angle length ends type")
    return make_component(
        "arrow", **translate_options(context, "arrow", drop_options(nodes, "length"), "angle ends type")
    )


@register_rule("reorder_within(x, by, within, fun = mean)")
def translate_reorder_within(
    context: Context, x: SyntaxNode, by: SyntaxNode, within: SyntaxNode, fun: SyntaxNode
) -> Value:
    labels = make_call_node("paste", x, within, Argument("sep", SyntaxNode("constant", "___")))
    return context.translate(make_call_node("reorder", labels, by, fun))


def _reject_feature(feature: str, context: Context, dots: list[Argument]) -> Value:
    raise RuleMismatchError(f"has no translation, because plotnine has no {feature}")


for _function in {*(f"geom_{name}" for name in GEOMS), *(f"stat_{name}" for name in STATS), *_ALIASES}:
    register_rule(f"{_function}(...)")(functools.partial(_translate_layer, _function))
for _name in _POSITIONS:
    register_rule(f"position_{_name}(...)")(functools.partial(_translate_position, _name))
for _feature, _functions in _UNSUPPORTED_FEATURES.items():
    register_rule(*(f"{name}(...)" for name in _functions.split()))(
        functools.partial(_reject_feature, _feature)
    )
