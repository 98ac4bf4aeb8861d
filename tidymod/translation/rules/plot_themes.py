"""Rules for ggplot2's labels, guides and themes."""

import functools

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, get_arguments, make_call_node
from tidymod.translation.context import Context, add_note
from tidymod.translation.registry import RULES, register_rewrites, register_rule, register_templates
from tidymod.translation.rules.plot_options import (
    NULL,
    drop_options,
    format_plotmath,
    get_function_name,
    make_component,
    make_literal,
    match_options,
    read_constant,
    translate_label,
    translate_option,
    translate_options,
    translate_text_options,
)
from tidymod.translation.values import RuleMismatchError, Value, make_call, make_constant, make_dict

LEGEND_AESTHETICS = "alpha color fill linetype shape size stroke"
LABELS = f"x y title subtitle caption tag {LEGEND_AESTHETICS}"
_PLOTNINE_THEMES = "bw classic dark gray grey light linedraw minimal void tufte"
# The themes of other packages, by the nearest theme of plotnine.
_OTHER_THEMES = {
    "minimal": "plex roboto ipsum ipsum_rc ipsum_ps ipsum_tw hc pander minimal_grid minimal_hgrid",
    "light": "light_plex",
    "bw": "few base calc test gdocs excel_new stata",
    "classic": "cowplot half_open pubr clean",
    "538": "fivethirtyeight economist wsj solarized",
    "void": "map nothing",
}
THEME_ELEMENTS = (
    "text line rect title axis_title axis_title_x axis_title_y axis_text axis_text_x axis_text_y axis_line "
    "axis_line_x axis_line_y axis_ticks axis_ticks_x axis_ticks_y legend_title legend_text legend_key "
    "legend_background legend_box_background plot_title plot_subtitle plot_caption plot_tag plot_background "
    "strip_text strip_text_x strip_text_y strip_background strip_background_x strip_background_y "
    "panel_background panel_border panel_grid panel_grid_major panel_grid_minor panel_grid_major_x "
    "panel_grid_major_y panel_grid_minor_x panel_grid_minor_y aspect_ratio legend_position legend_direction "
    "legend_position_inside legend_justification legend_box plot_title_position "
    "plot_caption_position panel_ontop"
)
_GUIDE_LOOK_OPTIONS = (
    "title_position title_hjust title_vjust label_position barwidth barheight keywidth keyheight "
    "title_theme label_theme label_hjust label_vjust ticks ticks_color frame_color theme"
)


def _translate_labels(function: str, positional: str, context: Context, dots: list[Argument]) -> Value:
    # ggplot2 draws no label for other names, such as `group`.
    nodes = match_options(function, dots, positional)
    labels = {
        name: translate_label(context, node)
        for name, node in nodes.items()
        if name in f"label {LABELS}".split()
    }
    first_labels = [labels.pop("label")] if "label" in labels and function != "labs" else []
    labels.pop("label", None)
    return make_component(function, *first_labels, **labels)


@register_rule("expression(...)")
def translate_math_labels(context: Context, dots: list[Argument]) -> Value:
    """`eval` has no translation, so an expression can only be a label."""
    add_note(context, "mathematical annotations are written as plain text")
    labels = [Argument(keyword, SyntaxNode("constant", format_plotmath(node))) for keyword, node in dots]
    return context.translate(labels[0].node if len(labels) == 1 else make_call_node("c", *labels))


def _translate_guide(context: Context, node: SyntaxNode) -> Value:
    is_hidden = get_function_name(node) == "guide_none" or context.translate(node).constant in ("none", False)
    return make_constant("none") if is_hidden else context.translate(node)


@register_rule("guides(...)")
def translate_guides(context: Context, dots: list[Argument]) -> Value:
    converters = dict.fromkeys(LEGEND_AESTHETICS.split(), _translate_guide)
    # The other guides are those of the axes, or ones that ggplot2 ignores.
    nodes = {name: node for name, node in match_options("guides", dots).items() if name in converters}
    return make_component(
        "guides", **translate_options(context, "guides", nodes, LEGEND_AESTHETICS, converters)
    )


def _translate_overrides(context: Context, node: SyntaxNode) -> Value:
    if not node.is_call_to("list", "c", "aes"):
        raise RuleMismatchError("has no translation for a computed `override.aes`")
    nodes = match_options("list", get_arguments(node))
    return Value(make_dict(translate_options(context, "guide_legend", nodes, LEGEND_AESTHETICS).items()))


def _translate_guide_call(function: str, parameters: str, context: Context, dots: list[Argument]) -> Value:
    nodes = drop_options(match_options(function, dots, "title"), _GUIDE_LOOK_OPTIONS)
    converters = {"title": translate_label, "override_aes": _translate_overrides}
    accepted = f"title reverse order direction position {parameters}"
    return make_component(function, **translate_options(context, function, nodes, accepted, converters))


def _translate_complete_theme(name: str, context: Context, dots: list[Argument]) -> Value:
    """Keep the font size. The other arguments select fonts and line widths."""
    size = next((node for keyword, node in dots if keyword in ("", "base_size")), NULL)
    is_size = size != NULL and context.translate(size).element != "text"
    return make_component(f"theme_{name}", **({"base_size": context.translate(size)} if is_size else {}))


def _translate_theme(function: str, context: Context, dots: list[Argument]) -> Value:
    # The other elements are mostly spacing in grid units, which plotnine does not have.
    nodes = {
        name: node for name, node in match_options(function, dots).items() if name in THEME_ELEMENTS.split()
    }
    options = translate_options(context, function, nodes, THEME_ELEMENTS)
    for name in ("legend_position", "legend_position_inside", "legend_justification"):
        if name in options and isinstance(position := options[name].constant, list):
            is_numeric = all(isinstance(item, int | float) for item in position)
            options[name] = make_literal(tuple(position) if is_numeric else position[0])
    if "legend_position" in options and options["legend_position"].constant in ("None", "", "off", "null"):
        options["legend_position"] = make_constant("none")
    return make_component(function, **options)


def _translate_size(base_size: float, context: Context, node: SyntaxNode) -> Value:
    if node.is_call_to("rel") and len(node.args) == 1:
        return make_constant(round(base_size * read_constant(context, node.args[0], "rel"), 2))
    return translate_option(context, node)


@register_rule("element_text(...)", "element_markdown(...)", "element_textbox_simple(...)")
def translate_text_element(context: Context, dots: list[Argument]) -> Value:
    nodes = drop_options(
        match_options("element_text", dots, "family face color size"),
        "margin lineheight padding debug halign",
    )
    options = translate_text_options(context, nodes, "")
    converters = {"size": functools.partial(_translate_size, 11)}
    options |= translate_options(context, "element_text", nodes, "color size angle", converters)
    return make_component(
        "element_text", **{"rotation" if name == "angle" else name: value for name, value in options.items()}
    )


def _translate_element(function: str, parameters: str, context: Context, dots: list[Argument]) -> Value:
    nodes = drop_options(match_options(function, dots, parameters), "lineend arrow")
    converters = {"size": functools.partial(_translate_size, 0.5)}
    return make_component(function, **translate_options(context, function, nodes, parameters, converters))


def replace_unknown_theme(context: Context, node: SyntaxNode) -> SyntaxNode:
    """Return `theme_bw()` for a theme that neither a rule nor the document defines."""
    name = get_function_name(node)
    is_unknown = name.startswith("theme_") and name not in RULES and context.scope.find_variable(name) is None
    return make_call_node("theme_bw") if is_unknown and node.kind == "call" else node


@register_rule("theme_set(new)")
def translate_theme_set(context: Context, new: SyntaxNode) -> Value:
    theme = context.translate(replace_unknown_theme(context, new))
    return Value(make_call("theme_set", theme), "object", is_invisible=True)


register_rewrites([
    ("easy_center_title()", "theme(plot.title = element_text(hjust = 0.5))"),
    ("easy_remove_legend()", "theme(legend.position = 'none')"),
    ("rotate_x_text(angle = 90)", "theme(axis.text.x = element_text(angle = angle, hjust = 1))"),
    ("easy_rotate_x_labels(angle = 90)", "rotate_x_text(angle)"),
])  # fmt: skip
register_templates([("theme_get()", "theme_get()", "object")])
for _function, _positional in (
    ("labs", ""),
    ("xlab", "label"),
    ("ylab", "label"),
    ("ggtitle", "label subtitle"),
):
    register_rule(f"{_function}(...)")(functools.partial(_translate_labels, _function, _positional))
register_rule("guide_legend(...)")(
    functools.partial(_translate_guide_call, "guide_legend", "nrow ncol byrow override_aes")
)
register_rule("guide_colorbar(...)", "guide_colourbar(...)")(
    functools.partial(_translate_guide_call, "guide_colorbar", "nbin")
)
register_rule("theme(...)")(functools.partial(_translate_theme, "theme"))
for _function, _parameters in (
    ("element_blank", ""),
    ("element_line", "color size linetype"),
    ("element_rect", "fill color size linetype"),
):
    register_rule(f"{_function}(...)")(functools.partial(_translate_element, _function, _parameters))
for _name in _PLOTNINE_THEMES.split():
    register_rule(f"theme_{_name}(...)")(functools.partial(_translate_complete_theme, _name))
for _name, _others in _OTHER_THEMES.items():
    register_rule(*(f"theme_{other}(...)" for other in _others.split()))(
        functools.partial(_translate_complete_theme, _name)
    )


@register_rule("theme_update(...)")
def translate_theme_update(context: Context, dots: list[Argument]) -> Value:
    return Value(_translate_theme("theme_update", context, dots).code, "null")
