"""Replaces the layers and coordinates that plotnine lacks by the nearest ones that show the same data."""

from typing import NamedTuple

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, get_arguments, make_call_node
from tidymod.translation.context import Context, add_note
from tidymod.translation.r_parser import parse_code
from tidymod.translation.rules.plot_options import get_function_name, normalize_keyword


class Substitute(NamedTuple):
    call: str  # R code, whose arguments go after those of the original call
    dropped_options: str
    difference: str | None  # None if only the appearance differs


_RIDGES = Substitute(
    "geom_violin(style = 'right', width = 1.8, position = 'identity', orientation = 'y')",
    "scale rel_min_height bandwidth jittered_points panel_scaling gradient_lwd",
    None,
)
_SWARM = Substitute("geom_sina()", "method width varwidth groupOnX priority dodge_width", None)
_HEXAGONS = Substitute("geom_bin_2d()", "", "the bins are rectangles, not hexagons")
_MAP = Substitute("coord_equal()", "projection", "longitude and latitude are drawn without a projection")
_POLAR = Substitute(
    "coord_cartesian()",
    "theta start direction",
    "plotnine has no polar coordinates, so a pie chart is drawn as a stacked bar",
)
_SUBSTITUTES = {
    **dict.fromkeys(("geom_density_ridges", "geom_density_ridges2", "geom_joy"), _RIDGES),
    **dict.fromkeys(("geom_quasirandom", "geom_beeswarm"), _SWARM),
    **dict.fromkeys(("geom_hex", "stat_bin_hex", "stat_binhex"), _HEXAGONS),
    **dict.fromkeys(("coord_map", "coord_quickmap"), _MAP),
    "coord_polar": _POLAR,
    "geom_curve": Substitute("geom_segment()", "curvature angle ncp", None),
    "geom_chicklet": Substitute("geom_col()", "radius", None),
    "geom_shadowtext": Substitute("geom_text()", "bg_color bg_r", None),
}
_UNNAMED_OPTION_PREFIX = "coord_"  # a layer's unnamed arguments are its mapping and data


def _substitute_call(function: str, context: Context, dots: list[Argument]) -> SyntaxNode:
    substitute = _SUBSTITUTES[function]
    if substitute.difference:
        add_note(context, substitute.difference)
    call = parse_code(substitute.call)
    dropped_names = [*substitute.dropped_options.split(), *call.keywords]
    if function.startswith(_UNNAMED_OPTION_PREFIX):
        dropped_names.append("")
    arguments = [argument for argument in dots if normalize_keyword(argument.keyword) not in dropped_names]
    return make_call_node(call.value, *arguments, *get_arguments(call))


def replace_missing_component(context: Context, node: SyntaxNode) -> SyntaxNode:
    """Substitute a term of a chain, before the chain's orientation is inferred."""
    name = get_function_name(node)
    if node.kind != "call" or name not in _SUBSTITUTES or context.scope.find_variable(name):
        return node
    return _substitute_call(name, context, get_arguments(node))
