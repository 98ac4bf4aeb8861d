"""Rules for the exploratory plots of other packages, each as a plotnine plot of the same values."""

import functools

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, get_arguments, make_call_node
from tidymod.translation.context import Context, add_note, wrap_value
from tidymod.translation.conversions import convert_to_frame, fill_template, require_shape
from tidymod.translation.pipes import is_piped
from tidymod.translation.registry import register_rewrites, register_rule, register_templates, rewrite_call
from tidymod.translation.rules.base_summaries import apply_template
from tidymod.translation.rules.plot_chains import flip_plot
from tidymod.translation.rules.plot_composition import combine_plots
from tidymod.translation.rules.plot_options import (
    NULL,
    get_function_name,
    make_component,
    match_options,
    read_constant,
    translate_label,
)
from tidymod.translation.values import RuleMismatchError, Value, make_call, make_constant

type Options = dict[str, SyntaxNode]

_SLANTED_LABELS = "theme(axis_text_x=element_text(rotation=45, ha='right'))"
_CORRELATION_TILES = (
    "x >> stretch(na_rm=True) >> ggplot(aes('x', 'y', fill='r')) + geom_tile(color='white')"
    " + scale_x_discrete(limits=list(terms['term'])) + scale_y_discrete(limits=list(terms['term'])[::-1])"
    " + scale_fill_gradient2(low='#B2182B', high='#2166AC', limits=(-1, 1)) + labs(x='', y='')"
    f" + theme_minimal() + {_SLANTED_LABELS}"
)
# These change which values a correlation plot shows. Its other options select shapes, colors and fonts.
_CORRELATION_CONTENT_OPTIONS = {"p_mat", "is_corr", "add", "plotCI", "addrect", "cor_matrix"}
_TILE_METHODS = ("square", "color", "shade", "tile")
_CELLS = "x.reset_index(drop=True).pipe(f).stack().rename_axis(['row', 'column']).reset_index(name=y)"
_CELL_RASTER = (
    "ggplot(x, aes('fct_inorder(column)', 'row', fill=y)) + geom_raster(show_legend=False)"
    # plotnine cannot draw a raster's legend, so one tile of each color provides it.
    " + geom_tile(data=lambda cells: cells.drop_duplicates(y), width=1, height=1) + scale_y_reverse()"
    f" + labs(x='', y='Observations') + theme_minimal() + {_SLANTED_LABELS}"
)
_MISSING_COUNTS = (
    "ggplot(FRAME(x).isna().{0}.rename_axis('column').reset_index(name='missing'),"
    " aes('reorder(column, missing)', 'missing')) + geom_col() + coord_flip() + labs(x='', y={1!r})"
)
_DISTRIBUTIONS = (
    "ggplot(FRAME(x).select_dtypes({0}).astype({1}).stack().rename_axis(['row', 'column'])"
    ".reset_index(name='value'), aes('value')) + {2} + facet_wrap('column', scales='free')"
)
_FRAME_PLOTS = {
    "gg_miss_var(x, show_pct = FALSE)": _MISSING_COUNTS.format("sum()", "Missing rows"),
    "gg_miss_var(x, show_pct = TRUE)": _MISSING_COUNTS.format("mean().mul(100)", "% missing"),
    "plot_missing(x, ggtheme = IGNORED)": _MISSING_COUNTS.format("mean().mul(100)", "% missing"),
    "plot_histogram(x, ncol = IGNORED, nrow = IGNORED, ggtheme = IGNORED)":
        _DISTRIBUTIONS.format("'number'", "float", "geom_histogram(bins=30)"),
    "plot_density(x, ncol = IGNORED, nrow = IGNORED, ggtheme = IGNORED)":
        _DISTRIBUTIONS.format("'number'", "float", "geom_density()"),
    "plot_bar(x, ncol = IGNORED, nrow = IGNORED, ggtheme = IGNORED)":
        _DISTRIBUTIONS.format("['category', 'str', 'bool']", "'str'", f"geom_bar() + {_SLANTED_LABELS}"),
}  # fmt: skip
_PAIRS_CONTENT_OPTIONS = {"subset", "log", "select", "panel"}


def _add_title(context: Context, plot: Value, nodes: Options) -> Value:
    title = nodes.get("title", nodes.get("main", NULL))
    if title == NULL:
        return plot
    return combine_plots("+", plot, make_component("labs", title=translate_label(context, title)))


def _reject_options(function: str, nodes: Options, names: set[str]) -> None:
    if rejected_names := sorted(names & nodes.keys()):
        raise RuleMismatchError(f"the argument `{rejected_names[0]}` of {function}() has no translation")


def _plot_correlations(
    context: Context, matrix: Value, nodes: Options, has_labels: bool, default_method: str = "square"
) -> Value:
    _reject_options("corrplot", nodes, _CORRELATION_CONTENT_OPTIONS)
    method = nodes.get("method", nodes.get("geom"))
    if (default_method if method is None else method.value) not in _TILE_METHODS:
        add_note(context, "each correlation is drawn as a colored tile")
    constants = {
        name: read_constant(context, nodes.get(name, NULL), name) for name in ("type", "order", "hc_order")
    }
    matrix = require_shape(matrix, "frame", "matrix", "unknown")
    matrix = (
        apply_template("pd.DataFrame(x).rename(str).rename(columns=str)", "frame", x=matrix)
        if matrix.shape == "matrix"
        else matrix
    )
    template = "x.rename_axis('term').reset_index()"
    if constants["hc_order"] or constants["order"] not in (None, "original"):
        add_note(context, "the variables are ordered by their loadings on the first principal components")
        template += " >> rearrange()"
    terms = context.store_value(apply_template(template, "frame", x=matrix), "correlations")
    cells = terms
    if constants["type"] in ("upper", "lower"):
        cells = apply_template(
            "x >> shave(upper=y)", "frame", x=terms, y=make_constant(constants["type"] == "lower")
        )
    plot = Value(fill_template(_CORRELATION_TILES, x=cells, terms=terms), "plot")
    if has_labels:
        labels = Value(fill_template("geom_text(aes(label='r'), format_string='{:.2f}', size=7)"), "object")
        plot = combine_plots("+", plot, labels)
    return _add_title(context, plot, nodes)


def _show_plot(plot: Value) -> Value:
    return Value(fill_template("x.show()", x=plot), "null")


@register_rule("corrplot(corr, ...)")
def translate_corrplot(context: Context, corr: SyntaxNode, dots: list[Argument]) -> Value:
    nodes = match_options("corrplot", dots, "method type")
    has_labels = nodes.get("method", NULL).value == "number" or bool(
        {"addCoef_col", "addCoef_color"} & nodes.keys()
    )
    return _show_plot(_plot_correlations(context, context.translate(corr), nodes, has_labels, "circle"))


@register_rule("ggcorrplot(corr, ...)")
def translate_ggcorrplot(context: Context, corr: SyntaxNode, dots: list[Argument]) -> Value:
    nodes = match_options("ggcorrplot", dots, "method type")
    has_labels = bool(read_constant(context, nodes.get("lab", NULL), "lab"))
    return _plot_correlations(context, context.translate(corr), nodes, has_labels)


@register_rule("ggcorr(data, method = c('pairwise', 'pearson'), ...)")
def translate_ggcorr(context: Context, data: SyntaxNode, method: SyntaxNode, dots: list[Argument]) -> Value:
    nodes = match_options("ggcorr", dots) | {"type": SyntaxNode("constant", "lower")}
    methods = read_constant(context, method, "method", list)
    if not isinstance(methods, list) or len(methods) != 2:
        raise RuleMismatchError("has a translation only for two strings in `method`")
    columns = apply_template(
        "x.select_dtypes('number')", "frame", x=convert_to_frame(context.translate(data))
    )
    use, name = (SyntaxNode("constant", text) for text in methods)
    matrix = rewrite_call("cor(x, use = y, method = z)", context, x=wrap_value(columns), y=use, z=name)
    return _plot_correlations(
        context, matrix, nodes, bool(read_constant(context, nodes.get("label", NULL), "label"))
    )


def _plot_cells(fill: str, function: str, context: Context, x: SyntaxNode) -> Value:
    context.document.used_names.add("fct_inorder")  # the mapping calls it
    values = {
        "x": convert_to_frame(context.translate(x)),
        "f": Value(fill_template(function)),
        "y": make_constant(fill),
    }
    return Value(fill_template(_CELL_RASTER, values, x=Value(fill_template(_CELLS, values))), "plot")


def _find_pair_color(context: Context, nodes: Options) -> Value | None:
    """Return the name of the column in `aes(color = )` or in `color = "name"`."""
    mapping = nodes.get("mapping", NULL)
    aesthetics = match_options("aes", get_arguments(mapping)) if get_function_name(mapping) == "aes" else {}
    node = aesthetics.get("color", aesthetics.get("fill", NULL))
    if node.is_call_to("factor", "as.factor") and len(node.args) == 1:
        node = node.args[0]
    if node.kind not in ("name", "constant"):
        raise RuleMismatchError("has a translation only for a color that is a column")
    return None if node == NULL else make_constant(node.value)


def _plot_pairs(context: Context, data: SyntaxNode, nodes: Options) -> Value:
    _reject_options("pairs", nodes, _PAIRS_CONTENT_OPTIONS)
    frame = context.translate(data)
    frame = (
        apply_template("pd.DataFrame(x)", "frame", x=frame)
        if frame.shape == "matrix"
        else convert_to_frame(frame)
    )
    options = {}
    if "columns" in nodes:
        frame = context.store_value(frame, "plot_data")
        selected = rewrite_call("dplyr::select(x, y)", context, x=wrap_value(frame), y=nodes["columns"])
        options["columns"] = apply_template("list(x)", "list", x=selected)
    if (color := _find_pair_color(context, nodes)) is not None:
        options["color"] = color
    if {"upper", "lower", "diag", "upper_panel", "lower_panel", "diag_panel"} & nodes.keys():
        add_note(context, "the panels are the default ones of tidymod's ggpairs")
    template = "x >> y" if is_piped(data) and "columns" not in nodes else "y"
    call = make_call("ggpairs", *([frame] if template == "y" else []), **options)
    return _add_title(context, Value(fill_template(template, x=frame, y=Value(call)), "plot"), nodes)


@register_rule("ggpairs(data, ...)")
def translate_ggpairs(context: Context, data: SyntaxNode, dots: list[Argument]) -> Value:
    return _plot_pairs(context, data, match_options("ggpairs", dots, "mapping columns title"))


@register_rule("ggscatmat(data, columns = everything(), color = NULL, alpha = IGNORED)")
def translate_numeric_pairs(
    context: Context, data: SyntaxNode, columns: SyntaxNode, color: SyntaxNode
) -> Value:
    numeric_columns = make_call_node("where", SyntaxNode("name", "is.numeric"))
    nodes = {"columns": SyntaxNode("chain", ("&",), (columns, numeric_columns))}
    return _plot_pairs(context, data, nodes | {"mapping": make_call_node("aes", Argument("color", color))})


@register_rule(
    "pairs(x, ...)", "pairs.panels(x, ...)", "chart.Correlation(x, ...)", "scatterplotMatrix(x, ...)"
)
def translate_base_pairs(context: Context, x: SyntaxNode, dots: list[Argument]) -> Value:
    nodes = match_options("pairs", dots, "data")
    if nodes.get("method", NULL).value not in ("NULL", "pearson"):
        raise RuleMismatchError("has a translation only for Pearson's correlation")
    if any(nodes.get(name, NULL).kind not in ("constant", "name") for name in ("color", "fill")):
        add_note(context, "the points have one color; pass a column to ggpairs as `color`")
    if x.is_chain_of("~") or (x.kind == "prefix" and x.value == "~"):
        if any(node.kind == "call" for node in x.iter_nodes()):
            raise RuleMismatchError("has a translation only for a formula of column names")
        if SyntaxNode("name", ".") not in x.iter_nodes():
            nodes["columns"] = make_call_node(
                "c", *(SyntaxNode("constant", name) for name in x.get_column_names())
            )
        x = nodes.get("data", NULL)
    return _show_plot(_plot_pairs(context, x, nodes))


@register_rule("qplot(...)", "quickplot(...)")
def translate_quick_plot(context: Context, dots: list[Argument]) -> Value:
    """Rewrite it as a chain. `I(value)` sets an aesthetic, and any other value maps it."""
    nodes = match_options("qplot", dots, "x y")
    data, facets = nodes.pop("data", NULL), nodes.pop("facets", NULL)
    geoms = read_constant(context, nodes.pop("geom", NULL), "geom", str | list) or (
        "point" if "y" in nodes else "histogram"
    )
    terms = [
        make_call_node(function, nodes.pop(name))
        for name, function in (
            ("main", "ggtitle"),
            *((name, name) for name in ("xlab", "ylab", "xlim", "ylim")),
        )
        if name in nodes
    ]
    if facets != NULL:
        terms.append(make_call_node("facet_wrap" if facets.kind == "prefix" else "facet_grid", facets))
    settings = [Argument(name, node.args[0]) for name, node in nodes.items() if node.is_call_to("I")]
    settings += [
        Argument(name, nodes[name]) for name in ("bins", "binwidth", "method", "se") if name in nodes
    ]
    mapping = [Argument(*item) for item in nodes.items() if item[0] not in dict(settings)]
    if data == NULL:
        data = make_call_node("tibble", *mapping)
        mapping = [Argument(name, SyntaxNode("name", name)) for name, _node in mapping]
    layers = [
        make_call_node(f"geom_{name}", *settings) for name in ([geoms] if isinstance(geoms, str) else geoms)
    ]
    terms = [make_call_node("ggplot", data, make_call_node("aes", *mapping)), *layers, *terms]
    return context.translate(SyntaxNode("chain", ("+",) * (len(terms) - 1), tuple(terms)))


@register_rule("dwplot(x, ..., vline = NULL, show_intercept = FALSE, ci = 0.95)")
def translate_coefficient_plot(
    context: Context, x: SyntaxNode, dots: list[Argument], **nodes: SyntaxNode
) -> Value:
    if not all(keyword in ("dot_args", "whisker_args", "dodge_size") for keyword, _node in dots):
        raise RuleMismatchError("has no translation for these arguments")
    value = context.translate(x)
    estimates = wrap_value(value) if value.shape == "frame" else make_call_node("tidy", wrap_value(value))
    rows = (
        "x"
        if read_constant(context, nodes["show_intercept"], "show_intercept")
        else "filter(x, term != '(Intercept)')"
    )
    data = rewrite_call(
        f"mutate({rows}, margin = std.error * qnorm((1 + ci) / 2))", context, x=estimates, ci=nodes["ci"]
    )
    template = (
        "ggplot(x, aes('fct_rev(fct_inorder(term))', 'estimate', ymin='estimate - margin',"
        " ymax='estimate + margin')) + geom_pointrange() + labs(x='', y='')"
    )
    context.document.used_names.update(("fct_rev", "fct_inorder"))
    plot = Value(fill_template(template, x=data), "plot")
    return flip_plot(context, plot, [] if nodes["vline"] == NULL else [nodes["vline"]])


@register_rule("ggplotly(p, tooltip = IGNORED, width = IGNORED, height = IGNORED, dynamicTicks = IGNORED)")
def translate_interactive_plot(context: Context, p: SyntaxNode) -> Value:
    add_note(context, "the plot is not interactive")
    value = require_shape(context.translate(p), "plot", "unknown")
    return value if value.shape == "plot" else Value(value.code, "plot")


_CELL_OPTIONS = "warn_large_data = IGNORED, large_data_size = IGNORED"
register_rule(f"vis_miss(x, sort_miss = IGNORED, show_perc = IGNORED, {_CELL_OPTIONS})")(
    functools.partial(_plot_cells, "missing", "pd.isna")
)
register_rule(f"vis_dat(x, sort_type = IGNORED, palette = IGNORED, {_CELL_OPTIONS})")(
    functools.partial(
        _plot_cells,
        "type",
        "lambda rows: rows.apply(lambda column: np.where(column.isna(), 'NA', column.dtype.name))",
    )
)
register_templates((signature, template, "plot") for signature, template in _FRAME_PLOTS.items())
register_rewrites([
    ("corrplot.mixed(corr, ...)", "corrplot(corr, method = 'number', ...)"),
    ("corPlot(r, main = NULL)", "corrplot(r, method = 'number', title = main)"),
    ("vis_cor(data, cor_method = 'pearson')", "ggcorrplot(cor(data, use = 'pairwise', method = cor_method))"),
    ("missmap(obj, main = NULL, col = IGNORED, legend = IGNORED)", "print(vis_miss(obj) + ggtitle(main))"),
])  # fmt: skip
