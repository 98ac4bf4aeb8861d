"""Rules for functions that make colors, and for the color scales of other packages."""

import re

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, get_arguments, make_call_node
from tidymod.translation.context import Context
from tidymod.translation.conversions import convert_to_integer, fill_template
from tidymod.translation.registry import RULES, register_rule, register_templates
from tidymod.translation.rules.plot_options import (
    get_function_name,
    match_options,
    read_constant,
    translate_color,
)
from tidymod.translation.values import RuleMismatchError, Value, make_constant

# R's palettes, by the nearest color map of matplotlib.
_COLOR_MAPS = {
    "rainbow": "gist_rainbow", "heat.colors": "autumn", "terrain.colors": "terrain", "topo.colors": "turbo",
    "cm.colors": "cool", "gray.colors": "gray", "grey.colors": "gray", "hcl.colors": "viridis",
    **{name: name for name in ("viridis", "magma", "inferno", "plasma", "cividis")},
}  # fmt: skip
_SAMPLED_COLORS = "list(map(matplotlib.colors.to_hex, {}(np.linspace(0, 1, {}))))"
_PALETTE_SCALE = re.compile(r"scale_(colou?r|fill)_\w+")
_CONTINUOUS_SCALE = re.compile(r"_(c|b)\Z|continuous|gradient|binned|steps|fermenter|scico\Z")
_LEGEND_OPTIONS = ("name", "breaks", "limits", "labels", "guide", "na_value", "trans", "drop")


def replace_unknown_palette(context: Context, node: SyntaxNode) -> SyntaxNode:
    """Return a scale with plotnine's colors for one that neither a rule nor the document defines."""
    name = get_function_name(node)
    if (
        node.kind != "call"
        or not _PALETTE_SCALE.fullmatch(name)
        or name in RULES
        or context.scope.find_variable(name)
    ):
        return node
    nodes = match_options(name, [argument for argument in get_arguments(node) if argument.keyword])
    is_continuous = _CONTINUOUS_SCALE.search(name) or nodes.get("discrete") == SyntaxNode("constant", False)
    function = f"scale_{name.split('_')[1]}_{'continuous' if is_continuous else 'discrete'}"
    return make_call_node(
        function, *(Argument(*item) for item in nodes.items() if item[0] in _LEGEND_OPTIONS)
    )


@register_rule("brewer.pal(n, name)")
def translate_brewer_palette(context: Context, n: SyntaxNode, name: SyntaxNode) -> Value:
    """A qualitative map lists its colors, and any other is a gradient."""
    palette, count = read_constant(context, name, "name"), convert_to_integer(context.translate(n))
    template = _SAMPLED_COLORS.format("plt.get_cmap(x)", "n")
    if re.fullmatch(r"Accent|Dark2|Paired|Pastel\d|Set\d", str(palette)):
        template = "list(map(matplotlib.colors.to_hex, plt.get_cmap(x).colors[:n]))"
    return Value(fill_template(template, x=make_constant(palette), n=count), "list", "text")


@register_rule("colorRampPalette(colors, space = IGNORED)")
def translate_color_ramp(context: Context, colors: SyntaxNode) -> Value:
    template = "lambda count: " + _SAMPLED_COLORS.format(
        "matplotlib.colors.LinearSegmentedColormap.from_list('', x)", "count"
    )
    code = fill_template(template, x=translate_color(context, colors))
    return Value(code, "function", item=Value(code, "list", "text"))


def _translate_color(context: Context, maxColorValue: SyntaxNode, **nodes: SyntaxNode) -> Value:
    maximum = read_constant(context, maxColorValue, "maxColorValue")
    channels = [read_constant(context, node, name) for name, node in nodes.items()]
    if not all(isinstance(channel, int | float | None) for channel in channels):
        raise RuleMismatchError("has a translation only for one constant color")
    return make_constant(
        "#"
        + "".join(f"{int(255 * channel / maximum + 0.5):02X}" for channel in channels if channel is not None)
    )


register_rule("rgb(red, green, blue, alpha = NULL, maxColorValue = 1)")(_translate_color)
register_templates(
    (
        f"{function}(n, palette = IGNORED, alpha = IGNORED)",
        _SAMPLED_COLORS.format(f"plt.get_cmap({name!r})", "INTEGER(n)"),
        "list text",
    )
    for function, name in _COLOR_MAPS.items()
)
