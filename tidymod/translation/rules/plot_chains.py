"""Rewrites a whole `ggplot() + ...` chain, where plotnine needs other terms to draw what ggplot2 draws.

ggplot2 infers each layer's orientation, but plotnine always puts the categories on x. A horizontal plot
therefore has its x and y exchanged, and gets `coord_flip()`. A computed mapping gets R's text as its label.
"""

import ast
import re

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, get_arguments, make_call_node
from tidymod.translation.context import Context, add_note, wrap_value
from tidymod.translation.conversions import convert_to_frame, fill_template
from tidymod.translation.data_sets import find_example_classes
from tidymod.translation.functions import is_embraced
from tidymod.translation.pipes import PIPE_OPERATORS
from tidymod.translation.registry import CHAIN_REWRITERS
from tidymod.translation.rules.plot_aesthetics import is_after_stat
from tidymod.translation.rules.plot_composition import combine_plots
from tidymod.translation.rules.plot_options import (
    NULL,
    Y_SCALE,
    Y_SCALE_PREFIXES,
    FlippedPlot,
    get_function_name,
    match_options,
    print_title,
)
from tidymod.translation.rules.plot_palettes import replace_unknown_palette
from tidymod.translation.rules.plot_substitutes import replace_missing_component
from tidymod.translation.rules.plot_themes import LEGEND_AESTHETICS, replace_unknown_theme
from tidymod.translation.values import ComposedPlot, Value, is_identifier, make_constant

type Aesthetics = dict[str, SyntaxNode]

_LAYER_PREFIXES = ("geom_", "stat_")
_COUNTING_LAYERS = ("geom_bar", "geom_histogram", "geom_density", "geom_freqpoly", "stat_count", "stat_bin")
_CATEGORY_LAYERS = ("geom_col", "geom_bar", "geom_boxplot", "geom_violin", "stat_summary")
_INTERVAL_LAYERS = ("geom_pointrange", "geom_linerange", "geom_crossbar", "geom_ribbon")
_VERTICAL_LAYERS = ("geom_abline", "geom_smooth", "stat_smooth", "geom_step", "geom_rug", "stat_function")
_DISCRETE_FUNCTION = re.compile(
    r"fct_\w+|reorder(_within)?|factor|as[._](factor|character)|cut\w*|paste0?|str_to\w+"
)
# The columns that tidymodels, tidytext and dplyr fill with text, and with numbers.
_TEXT_COLUMNS = ("term", "terms", "Variable", "word", "wflow_id", ".metric", ".config", "component")
_NUMBER_COLUMNS = ("n", "estimate", ".estimate", "Importance", "mean", "tf_idf")
_DEFINING_VERBS = ("mutate", "transmute", "summarise", "summarize")
_NUMERIC_SUMMARIES = ("n", "n_distinct", "sum", "mean", "median", "sd")
_BAR_LENGTH_COLUMNS = ("n", "count", "freq", "pct", "percent", "prop", "importance", "estimate", ".estimate")
_TRANSPOSED_PAIRS = (
    *((f"x{suffix}", f"y{suffix}") for suffix in ("", "min", "max", "end", "intercept", "lim", "lab")),
    ("nudge_x", "nudge_y"),
    ("geom_hline", "geom_vline"),
    ("geom_errorbar", "geom_errorbarh"),
)
_TRANSPOSED_NAMES = dict(_TRANSPOSED_PAIRS) | {second: first for first, second in _TRANSPOSED_PAIRS}


def _get_call(term: SyntaxNode) -> SyntaxNode:
    return term.args[-1] if term.is_chain_of(*PIPE_OPERATORS) else term


def _read_aesthetics(term: SyntaxNode) -> Aesthetics:
    call = _get_call(term)
    for node in (call, *call.args):
        if node.kind == "call" and get_function_name(node) == "aes":
            return match_options("aes", get_arguments(node), "x y")
    return {}


def _find_definition(node: SyntaxNode, source: SyntaxNode) -> SyntaxNode | None:
    """Return the last code in `source` that computes the column `node`."""
    definitions = [
        arg for call in source.iter_nodes() if call.is_call_to(*_DEFINING_VERBS)
        for keyword, arg in get_arguments(call) if node.kind == "name" and keyword == node.value
    ]  # fmt: skip
    return definitions[-1] if definitions else None


def _is_summary_by_group(x: SyntaxNode, y: SyntaxNode, source: SyntaxNode) -> bool:
    """Whether `source` summarizes `x` for each value of `y`, which makes `x` the length of the bars."""
    definition = _find_definition(x, source)
    is_summary = definition is not None and any(
        node.is_call_to(*_NUMERIC_SUMMARIES) for node in definition.iter_nodes()
    )
    return is_summary and any(node.is_call_to("group_by") and y in node.args for node in source.iter_nodes())


def _is_discrete(node: SyntaxNode, source: SyntaxNode) -> bool:
    """Whether a mapping is known to be discrete. `source` is the code that makes the plot's data."""
    if node.kind == "name":
        definition = _find_definition(node, source)
        return _is_discrete(definition, NULL) if definition else node.value in _TEXT_COLUMNS
    is_text = node.kind == "constant" and isinstance(node.value, str)
    return is_text or _DISCRETE_FUNCTION.fullmatch(get_function_name(_get_call(node))) is not None


def _is_continuous(node: SyntaxNode) -> bool:
    is_arithmetic = node.is_chain_of("+", "-", "*", "/") or node.is_call_to("abs", "log", "log10", "sqrt")
    return is_arithmetic or is_after_stat(node) or (node.kind == "name" and node.value in _NUMBER_COLUMNS)


def _is_horizontal(
    layer: SyntaxNode, aesthetics: Aesthetics, source: SyntaxNode, column_classes: dict[str, str]
) -> bool | None:
    """Return the layer's orientation, or None if it depends on the type of a column."""
    function, x, y = get_function_name(layer), aesthetics.get("x"), aesthetics.get("y")
    if "orientation" in layer.keywords:
        return layer.args[layer.keywords.index("orientation")].value == "y"
    if function in _INTERVAL_LAYERS:
        return "xmin" in aesthetics and "ymin" not in aesthetics
    if x is None or y is None:
        return (function in _COUNTING_LAYERS and y is not None) or (
            function == "geom_boxplot" and x is not None
        )
    if function not in _CATEGORY_LAYERS or _is_discrete(x, source) or _is_continuous(y):
        return False
    is_length = function == "geom_col" and x.kind == "name" and x.value.lower() in _BAR_LENGTH_COLUMNS
    is_filled_by_y = function in ("geom_boxplot", "geom_violin") and aesthetics.get("fill") == y != x
    x_class, y_class = (
        column_classes.get(node.value) if node.kind == "name" and not _find_definition(node, source) else None
        for node in (x, y)
    )
    is_number_by_level = x_class in ("numeric", "integer") and y_class in ("character", "factor", "ordered")
    is_discrete_y = _is_discrete(y, source) or is_number_by_level or _is_summary_by_group(x, y, source)
    return True if is_discrete_y or is_length or is_filled_by_y else None


def _transpose_call(call: SyntaxNode) -> SyntaxNode:
    """Exchange x and y in one component. Themes and facets name the axes as they are displayed."""
    function = get_function_name(call)
    if call.is_chain_of(*PIPE_OPERATORS):
        return call._replace(args=(*call.args[:-1], _transpose_call(call.args[-1])))
    if call.kind != "call" or function.startswith(("theme", "facet_")):
        return call
    if function in _VERTICAL_LAYERS or (
        function.startswith("coord_") and function not in ("coord_flip", "coord_cartesian")
    ):
        raise TranslationError(f"{function}() has no translation in a plot with horizontal bars or boxes")
    arguments = get_arguments(call)
    if function == "aes":
        arguments = [Argument(*item) for item in match_options("aes", arguments, "x y").items()]
    names = _TRANSPOSED_NAMES
    if function in ("geom_errorbar", "geom_errorbarh", "geom_jitter", "position_jitter", "geom_tile"):
        names = names | {"width": "height", "height": "width"}
    arguments = [
        Argument(names.get(keyword, keyword), _transpose_call(node) if _has_axes(node) else node)
        for keyword, node in arguments
    ]
    if match := re.fullmatch(r"scale_([xy])_(\w+)", function):
        function = f"scale_{names[match[1]]}_{match[2]}"
    return make_call_node(names.get(function, function), *arguments)


def _transpose_terms(context: Context, terms: list[SyntaxNode]) -> list[SyntaxNode]:
    for term in terms[1:]:
        name = get_function_name(term)
        variable = context.scope.find_variable(name) if name else None
        is_opaque = name == "list" or (variable is not None and variable.shape != "plot")
        if is_opaque and "theme" not in name.lower():
            raise TranslationError(f"`{name}` cannot be added to a plot with horizontal bars or boxes")
    return list(map(_transpose_call, terms))


def _has_axes(node: SyntaxNode) -> bool:
    return node.kind == "call" and get_function_name(node) in ("aes", "position_nudge", "position_jitter")


def _adapt_layer(term: SyntaxNode, plot_aesthetics: Aesthetics) -> SyntaxNode:
    """Remove `orientation`, which plotnine lacks, and name a horizontal error bar as plotnine does."""
    function = get_function_name(term)
    if term.kind != "call" or not function.startswith(_LAYER_PREFIXES):
        return term
    arguments = [argument for argument in get_arguments(term) if argument.keyword != "orientation"]
    if function == "geom_errorbar" and "ymin" not in {
        *plot_aesthetics,
        *_read_aesthetics(term),
        *term.keywords,
    }:
        arguments = [
            Argument("height" if keyword == "width" else keyword, node) for keyword, node in arguments
        ]
        return make_call_node("geom_errorbarh", *arguments)
    return term if "orientation" not in term.keywords else make_call_node(function, *arguments)


def _flip_coordinates(terms: list[SyntaxNode]) -> list[SyntaxNode]:
    for index, term in enumerate(terms):
        if term.is_call_to("coord_flip", "coord_cartesian"):
            function = "coord_cartesian" if term.value == "coord_flip" else "coord_flip"
            return [*terms[:index], term._replace(value=function), *terms[index + 1 :]]
    flip = ast.Call(ast.Name("coord_flip"))
    return [*terms, wrap_value(Value(flip, "object", item=Value(flip, python_type=FlippedPlot)))]


def flip_plot(context: Context, plot: Value, components: list[SyntaxNode]) -> Value:
    """Return `plot` with `coord_flip`, and with `components`, which name the axes as they are displayed."""
    for term in _flip_coordinates(list(map(_transpose_call, components))):
        plot = combine_plots("+", plot, context.translate(term))
    return plot


def _make_labels(terms: list[SyntaxNode]) -> list[SyntaxNode]:
    """Return `labs` for the computed mappings that have no label, which would show their Python code."""
    aesthetics: Aesthetics = {}
    for term in reversed(terms):
        aesthetics |= _read_aesthetics(term)
    for term in (term for term in terms if term.kind == "call"):
        function = get_function_name(term)
        labeled = (
            match_options(function, get_arguments(term))
            if function == "labs"
            else [function.removesuffix("lab")]
        )
        aesthetics = {name: node for name, node in aesthetics.items() if name not in labeled}
    labels = [
        Argument(name, SyntaxNode("constant", label))
        for name, node in aesthetics.items()
        if name in f"x y {LEGEND_AESTHETICS}".split() and (label := _format_label(name, node)) is not None
    ]
    return [make_call_node("labs", *labels)] if labels else []


def _format_label(aesthetic: str, node: SyntaxNode) -> str | None:
    """Return ggplot2's label for a mapping, or None if plotnine's is as good."""
    if node.kind == "constant":
        return aesthetic
    if node.is_call_to("after_stat", "stat") and len(node.args) == 1:
        return _format_label(aesthetic, node.args[0])
    is_plain = all(
        item.kind != "call" or is_identifier(item.value.replace(".", "_")) for item in node.iter_nodes()
    )
    if node.kind == "name" or not is_plain or node.is_call_to("get") or node.value == "!!":
        return None
    is_same = node.is_call_to("factor") and len(node.args) == 1 and is_identifier(str(node.args[0]))
    return None if is_same else str(node)


def _protect_facet_names(node: SyntaxNode) -> SyntaxNode:
    """Replace names such as `.metric`, which plotnine evaluates if a layer's data lacks the column.

    It draws that layer in every panel only if the evaluation raises NameError.
    """
    if node.kind != "name":
        is_facet = node.kind != "call" or get_function_name(node) in ("facet_wrap", "facet_grid", "vars")
        return node._replace(args=tuple(map(_protect_facet_names, node.args))) if is_facet else node
    if node.value == "." or "::" in node.value or node.value.isidentifier():
        return node
    template = "locals()[x] if x in locals() else missing_column"
    return wrap_value(Value(fill_template(template, x=make_constant(node.value)), "series"))


def _has_own_data(term: SyntaxNode) -> bool:
    is_reference_line = term.is_call_to("geom_abline", "geom_hline", "geom_vline") and not _read_aesthetics(
        term
    )
    return is_reference_line or term.is_call_to("annotate", "expand_limits") or "data" in term.keywords


def _name_embraced_columns(
    node: SyntaxNode, frame: Value, context: Context, is_mapping: bool = False
) -> SyntaxNode:
    """Replace `{{ column }}` in a mapping by the column's name in `frame`, since plotnine needs a string."""
    if is_mapping and is_embraced(node):
        name = fill_template("select(x, y).columns[0]", x=frame, y=context.translate(node))
        return make_call_node("[[", SyntaxNode("name", ".data"), wrap_value(Value(name, "scalar", "text")))
    is_mapping = is_mapping or node.is_call_to("aes", "vars")
    return node._replace(
        args=tuple(_name_embraced_columns(arg, frame, context, is_mapping) for arg in node.args)
    )


def _resolve_embraced_columns(context: Context, terms: list[SyntaxNode]) -> list[SyntaxNode]:
    source, call = terms[0], _get_call(terms[0])
    components = [call, *terms[1:]]
    if not call.is_call_to("ggplot") or not any(
        is_embraced(node) for term in components for node in term.iter_nodes()
    ):
        return terms
    arguments = get_arguments(call)
    if source is not call:
        data = source._replace(value=source.value[:-1], args=source.args[:-1])
    elif arguments and arguments[0].keyword in ("", "data"):
        data = arguments.pop(0).node
    else:
        return terms
    frame = context.store_value(convert_to_frame(context.translate(data)), "plot_data")
    components[0] = make_call_node("ggplot", wrap_value(frame), *arguments)
    return [_name_embraced_columns(term, frame, context) for term in components]


def _is_flipped_variable(context: Context, node: SyntaxNode) -> bool:
    variable = context.scope.find_variable(node.value) if node.kind == "name" else None
    return variable is not None and variable.python_type is FlippedPlot


def _rewrite_terms(context: Context, terms: list[SyntaxNode]) -> list[SyntaxNode]:
    source = terms[0]
    is_new_plot = get_function_name(_get_call(source)) == "ggplot"
    variable = context.scope.find_variable(source.value) if source.kind == "name" else None
    axis_facts = (variable and variable.shape == "plot" and variable.columns) or frozenset()
    plot_aesthetics = {axis: NULL for axis in "xy" if axis in axis_facts} | _read_aesthetics(source)
    for term in terms:
        plot_aesthetics |= _read_aesthetics(term) if term.is_call_to("aes") else {}
    column_classes = find_example_classes(context, source)
    orientations = [
        _is_horizontal(term, plot_aesthetics | _read_aesthetics(term), source, column_classes)
        for term in terms
        if get_function_name(term).startswith(_LAYER_PREFIXES)
    ]
    terms = [_adapt_layer(term, plot_aesthetics) for term in terms]
    if any(map(_has_own_data, terms[1:])):
        terms = [
            _protect_facet_names(term) if term.is_call_to("facet_wrap", "facet_grid") else term
            for term in terms
        ]
    if _is_flipped_variable(context, source):
        terms = _transpose_terms(context, terms)
        return (
            _flip_coordinates(terms)
            if any(get_function_name(term).startswith("coord_") for term in terms)
            else terms
        )
    functions = [get_function_name(term) for term in terms]
    has_discrete_y = {"scale_y_discrete", "scale_y_reordered"} & set(functions)
    has_y_scale = Y_SCALE in axis_facts or any(name.startswith(Y_SCALE_PREFIXES) for name in functions)
    if True in orientations or (None in orientations and has_discrete_y):
        if not is_new_plot:
            raise TranslationError(
                "a horizontal layer has a translation only in the chain that calls ggplot()"
            )
        terms = _flip_coordinates(_transpose_terms(context, terms))
    elif None in orientations and not has_y_scale:
        # This scale raises for a discrete y, which plotnine would stack.
        terms.append(make_call_node("scale_y_continuous"))
    return terms + _make_labels(terms) if is_new_plot else terms


def _apply_layouts(terms: list[SyntaxNode]) -> list[SyntaxNode]:
    """Rewrite patchwork's `a + b + plot_layout(...)` as `wrap_plots(a, b, ...)`."""
    index = next((index for index, term in enumerate(terms) if get_function_name(term) == "plot_layout"), 0)
    if not index:
        return terms
    if not {"ncol", "nrow"} & set(terms[index].keywords):  # the other options only size the plots
        is_sizing = set(terms[index].keywords) <= {"widths", "heights", "guides", "axes", "axis_titles"}
        return [*terms[:index], *terms[index + 1 :]] if is_sizing else terms
    plots = terms[:index]
    if index == 1 and plots[0].kind == "brackets" and plots[0].args[0].is_chain_of("+", "|"):
        plots = list(plots[0].args[0].args)
    return [make_call_node("wrap_plots", *plots, *get_arguments(terms[index])), *terms[index + 1 :]]


def _remove_annotations(context: Context, terms: list[SyntaxNode]) -> list[SyntaxNode]:
    """Print the titles of patchwork's `plot_annotation`. Its other options select tags and a theme."""
    annotations = [term for term in terms[1:] if get_function_name(term) == "plot_annotation"]
    for keyword, node in (argument for term in annotations for argument in get_arguments(term)):
        if keyword in ("", "title", "subtitle", "caption"):
            print_title(context, node)
        elif keyword == "tag_levels":
            add_note(context, "the plots have no tags")
    return [term for term in terms if term not in annotations]


def _assume_plots(context: Context, node: SyntaxNode) -> SyntaxNode:
    """Mark each variable of unknown type in a patchwork expression as a plot or a composition."""
    if node.kind == "brackets" or node.is_chain_of("+", "/", "|"):
        return node._replace(args=tuple(_assume_plots(context, arg) for arg in node.args))
    variable = context.scope.find_variable(node.value) if node.kind == "name" else None
    if variable is None or variable.shape != "unknown":
        return node
    return wrap_value(Value(context.translate(node).code, "plot", python_type=ComposedPlot))


def rewrite_plot_chain(context: Context, chain: SyntaxNode) -> SyntaxNode:
    if set(chain.value) != {"+"}:
        return chain
    if {"plot_annotation", "plot_layout"} & set(map(get_function_name, chain.args[1:])):
        chain = _assume_plots(context, chain)
    terms = list(chain.args)
    for replace_term in (replace_unknown_theme, replace_unknown_palette, replace_missing_component):
        terms = [replace_term(context, term) for term in terms]
    terms = _remove_annotations(context, terms)
    terms = _rewrite_terms(context, _resolve_embraced_columns(context, _apply_layouts(terms)))
    return chain._replace(value=("+",) * (len(terms) - 1), args=tuple(terms))


CHAIN_REWRITERS.append(rewrite_plot_chain)
