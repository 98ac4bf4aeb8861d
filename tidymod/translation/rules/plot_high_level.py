"""Rules for base R's functions that start a plot. They become pyplot calls, which also share a figure."""

import ast

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, make_call_node
from tidymod.translation.context import Context, add_note, wrap_value
from tidymod.translation.conversions import convert_to_frame, convert_to_list, fill_template, require_shape
from tidymod.translation.registry import register_rule
from tidymod.translation.rules.base_factors import is_table, require_table
from tidymod.translation.rules.base_summaries import apply_template, get_flag
from tidymod.translation.rules.plot_base_options import (
    Options,
    add_call,
    add_line,
    describe_axis,
    expand_formula,
    finish_drawing,
    finish_figure,
    match_base_options,
    pop_line_style,
    pop_style,
    start_figure,
    translate_vector,
)
from tidymod.translation.rules.plot_options import NULL, drop_options, read_constant
from tidymod.translation.values import RuleMismatchError, Value, make_constant, make_dict

_FALSE, _TRUE = SyntaxNode("constant", False), SyntaxNode("constant", True)
_LINE_OPTIONS_BY_TYPE = {
    "l": {}, "b": {"marker": "o"}, "o": {"marker": "o"}, "s": {"drawstyle": "steps-post"},
    "S": {"drawstyle": "steps-pre"}, "n": {"linestyle": "none"},
}  # fmt: skip


def _pop_coordinates(context: Context, nodes: Options) -> tuple[Value, Value]:
    """Remove `x` and `y` from `nodes`. One vector is drawn against its positions."""
    x_node = nodes.pop("x")
    if "y" in nodes:
        return translate_vector(context, x_node), translate_vector(context, nodes.pop("y"))
    value = context.translate(x_node)
    if value.shape == "frame":
        frame = context.store_value(convert_to_frame(value), "curve")
        first, second = (apply_template(f"x.iloc[:, {index}]", "series", x=frame) for index in range(2))
        return first, second
    if value.shape == "unknown" or value.element in ("text", "factor") or is_table(value):
        raise RuleMismatchError("has no translation for one argument of this type")
    values = context.store_value(translate_vector(context, wrap_value(value)), "values")
    return apply_template("range(1, len(x) + 1)", "range", x=values), values


def draw_series(context: Context, nodes: Options, default_type: str) -> None:
    """Draw the points or the line of `plot`, `points` and `lines`, and remove their options from `nodes`."""
    x, y = _pop_coordinates(context, nodes)
    plot_type = read_constant(context, nodes.pop("type", NULL), "type") or default_type
    if plot_type == "p":
        add_call(
            context,
            "plt.scatter",
            x,
            y,
            **{"color": make_constant("black")} | pop_style(context, nodes, "color shape"),
        )
    elif plot_type == "h":
        add_call(context, "plt.vlines", x, make_constant(0), y, **pop_style(context, nodes, "color linetype"))
    elif plot_type in _LINE_OPTIONS_BY_TYPE:
        options = {name: make_constant(text) for name, text in _LINE_OPTIONS_BY_TYPE[plot_type].items()}
        style = pop_line_style(context, nodes, "color linetype" + (" shape" if "marker" in options else ""))
        add_call(context, "plt.plot", x, y, **options | style)
    else:
        raise RuleMismatchError("has no translation for this `type`")


def _translate_object_plot(context: Context, value: Value, dots: list[Argument]) -> Value | None:
    """Return the plot that R's method draws for a table, a factor or a frame."""
    arguments = [argument for argument in dots[1:] if argument.keyword]
    if value.element == "factor":
        value = context.translate(make_call_node("base::table", wrap_value(value)))
    if is_table(value):
        return context.translate(make_call_node("graphics::barplot", wrap_value(value), *arguments))
    if value.shape == "frame" and value.export_name != "density":
        return context.translate(make_call_node("graphics::pairs", wrap_value(value), *arguments))
    return None


def _draw_column(context: Context, nodes: Options, column: Value, label: str) -> Value:
    """R draws the counts of a factor and the values of any other column, so the code tests its type."""
    column = context.store_value(column, "values")
    start_figure(context)
    context.document.prelude.append(
        f"if {column.text}.dtype.name == 'category':\n    {column.text}.value_counts(sort=False).plot.bar()\n"
        f"else:\n    plt.scatter(range(1, len({column.text}) + 1), {column.text})"
    )
    return finish_figure(context, "plot", drop_options(nodes, "x shape color"), main=label)


@register_rule("plot(...)")
def translate_scatter_plot(context: Context, dots: list[Argument]) -> Value:
    nodes = match_base_options("plot", dots, "x y type")
    context = expand_formula(context, nodes)
    labels = {"xlab": describe_axis(nodes["x"]), "ylab": describe_axis(nodes.get("y", nodes["x"]))}
    default_type = "p"
    if "y" not in nodes:
        value = context.translate(nodes["x"])
        if (result := _translate_object_plot(context, value, dots)) is not None:
            return result
        if value.shape in ("object", "unknown"):
            raise RuleMismatchError(
                "has a translation only for vectors, a formula, a frame or a tidymod object"
            )
        if (
            value.shape == "series"
            and value.element == "unknown"
            and "type" not in nodes
            and nodes.get("color", NULL).kind != "call"
        ):
            return _draw_column(context, nodes, value, labels["ylab"])
        nodes["x"], labels["xlab"] = wrap_value(value), "Index"
        if value.export_name == "density":
            default_type, labels = "l", {"ylab": "Density"}
    elif context.translate(nodes["x"]).element == "factor":
        return _draw_boxes(context, drop_options(nodes, "type"))
    start_figure(context)
    draw_series(context, nodes, default_type)
    return finish_figure(context, "plot", nodes, **labels)


@register_rule("hist(...)")
def translate_histogram(context: Context, dots: list[Argument]) -> Value:
    """R takes a number of `breaks` as a suggestion, and by default uses Sturges' rule."""
    nodes = match_base_options("hist", dots, "x breaks freq")
    context = expand_formula(context, nodes)
    label, values = describe_axis(nodes["x"]), translate_vector(context, nodes.pop("x"))
    bins = context.translate(nodes.pop("breaks", nodes.pop("nclass", SyntaxNode("constant", "Sturges"))))
    if bins.element == "text":
        if str(bins.constant).lower() not in ("sturges", "fd", "scott"):
            raise RuleMismatchError("has no translation for this rule of `breaks`")
        bins = make_constant(bins.constant.lower())
    if bins.shape == "scalar":
        add_note(context, "R moves the boundaries of the bins to round numbers")
    else:
        add_note(context, "a value on a boundary is counted in the bin to its right")
    has_counts = get_flag(context, nodes.pop("labels", _FALSE))
    density_node = next((nodes.pop(name) for name in ("probability", "prob") if name in nodes), _FALSE)
    is_density = get_flag(context, density_node) or not get_flag(context, nodes.pop("freq", _TRUE))
    options = {"density": make_constant(True)} if is_density else {}
    options |= {"edgecolor": make_constant("black")} | pop_style(context, nodes, "color")
    if "color" in options and options["color"].shape != "scalar":
        options.pop("color")  # pyplot has one color for all bins
    if not get_flag(context, nodes.pop("add", _FALSE)):
        start_figure(context)
    add_call(context, "plt.hist", apply_template("x.dropna()", "series", x=values), bins=bins, **options)
    if has_counts:
        add_line(context, "plt.bar_label(plt.gca().containers[-1])")
    labels = {"xlab": label, "ylab": "Density" if is_density else "Frequency"}
    return finish_figure(context, "hist", nodes, main=label and f"Histogram of {label}", **labels)


def _translate_samples(context: Context, nodes: Options) -> Value:
    """Remove the data of a box plot from `nodes`, and return it as a dict of samples."""
    if "y" in nodes:
        values = {
            "x": translate_vector(context, nodes.pop("x")),
            "y": translate_vector(context, nodes.pop("y")),
        }
        template = "{str(level): part.dropna() for level, part in y.groupby(factor(x).array)}"
        return Value(fill_template(template, values))
    node = nodes.pop("x")
    value = context.translate(node)
    if value.shape == "frame":
        template = "{name: as_numeric(column).dropna() for name, column in x.items()}"
        return Value(fill_template(template, x=convert_to_frame(value)))
    values = {"x": translate_vector(context, wrap_value(value)), "y": make_constant(describe_axis(node))}
    return Value(fill_template("{y: x.dropna()}", values))


def _draw_boxes(context: Context, nodes: Options) -> Value:
    labels = {"xlab": describe_axis(nodes["x"]), "ylab": describe_axis(nodes["y"])} if "y" in nodes else {}
    samples = context.with_mask(None).store_value(_translate_samples(context, nodes), "samples")
    options = {"tick_labels": apply_template("list(x)", "list", x=samples)}
    if "names" in nodes:
        options["tick_labels"] = convert_to_list(context.translate(nodes.pop("names")))
    if get_flag(context, nodes.pop("horizontal", _FALSE)):
        options["orientation"] = make_constant("horizontal")
        labels = dict(zip(("ylab", "xlab"), labels.values(), strict=False))
    for name, keyword in (("notch", "notch"), ("outline", "showfliers")):
        if name in nodes:
            options[keyword] = context.translate(nodes.pop(name))
    start_figure(context)
    add_call(context, "plt.boxplot", apply_template("list(x.values())", "list", x=samples), **options)
    return finish_figure(context, "boxplot", drop_options(nodes, "color shape boxwex varwidth"), **labels)


def _bind_samples(context: Context, nodes: list[SyntaxNode]) -> Value:
    """Return a frame of the vectors, in which the shorter ones end with missing values."""
    columns = [
        apply_template("x.reset_index(drop=True)", "series", x=translate_vector(context, node))
        for node in nodes
    ]
    samples = make_dict((str(index), column) for index, column in enumerate(columns, 1))
    return apply_template("pd.DataFrame(x)", "frame", x=Value(samples))


@register_rule("boxplot(...)")
def translate_boxplot(context: Context, dots: list[Argument]) -> Value:
    vectors = [argument for argument in dots if not argument.keyword]
    if len(vectors) > 1 and not vectors[0].node.is_chain_of("~"):
        frame = _bind_samples(context, [node for _keyword, node in vectors])
        dots = [Argument("", wrap_value(frame)), *(argument for argument in dots if argument.keyword)]
    nodes = match_base_options("boxplot", dots, "x y")
    if "y" in nodes and not nodes.get("x", NULL).is_chain_of("~"):
        raise RuleMismatchError("has a translation only for one vector, a frame or `y ~ group`")
    return _draw_boxes(expand_formula(context, nodes), nodes)


def _pop_labeled_heights(context: Context, nodes: Options, name: str, label_name: str) -> Value:
    value = context.translate(nodes.pop(name, NULL))
    if value.shape == "frame" or value.shape == "matrix":  # R draws a bar for each column
        value = apply_template("pd.DataFrame(x).T", "frame", x=value)
    else:
        value = translate_vector(context, wrap_value(value))
    if label_name in nodes:
        labels = convert_to_list(context.translate(nodes.pop(label_name)))
        value = value.with_code(fill_template("x.set_axis(y)", x=value, y=labels))
    return value


@register_rule("barplot(...)")
def translate_barplot(context: Context, dots: list[Argument]) -> Value:
    nodes = drop_options(
        match_base_options("barplot", dots, "height"), "space legend legend_text args_legend"
    )
    if "names" in nodes:
        nodes["names_arg"] = nodes.pop("names")
    heights = _pop_labeled_heights(context, nodes, "height", "names_arg")
    options = {
        "ax": Value(fill_template("plt.gca()")),
        "xlabel": make_constant(""),
        "ylabel": make_constant(""),
    } | pop_style(context, nodes, "color")
    if not get_flag(context, nodes.pop("beside", _FALSE)) and heights.shape == "frame":
        options["stacked"] = make_constant(True)
    method = "barh" if get_flag(context, nodes.pop("horiz", _FALSE)) else "bar"
    start_figure(context)
    keywords = [ast.keyword(name, value.code) for name, value in options.items()]
    call = ast.Call(fill_template(f"x.plot.{method}", x=heights), [], keywords)
    context.document.prelude.append(ast.unparse(call))
    return finish_figure(context, "barplot", nodes)


@register_rule("mosaicplot(x, ...)")
def translate_mosaic_plot(context: Context, x: SyntaxNode, dots: list[Argument]) -> Value:
    counts = require_shape(require_table(context.translate(x)), "frame")
    add_note(context, "the bars have equal widths, and their heights show the counts")
    start_figure(context)
    add_line(context, "x.plot.bar(stacked=True, ax=plt.gca())", x=counts)
    return finish_figure(context, "mosaicplot", drop_options(match_base_options("mosaicplot", dots), "color"))


@register_rule("pie(...)")
def translate_pie(context: Context, dots: list[Argument]) -> Value:
    nodes = drop_options(match_base_options("pie", dots, "x labels"), "radius clockwise init_angle")
    sizes = require_shape(_pop_labeled_heights(context, nodes, "x", "labels"), "series")
    sizes = context.store_value(sizes, "sizes")
    style = pop_style(context, nodes, "color")
    options = {"colors": convert_to_list(style["color"])} if style else {}
    start_figure(context)
    add_call(context, "plt.pie", sizes, labels=apply_template("x.index", "array", x=sizes), **options)
    return finish_figure(context, "pie", nodes)


@register_rule("qqnorm(...)")
def translate_normal_quantile_plot(context: Context, dots: list[Argument]) -> Value:
    nodes = match_base_options("qqnorm", dots, "y")
    values = apply_template("np.sort(x.dropna())", "array", x=translate_vector(context, nodes.pop("y", NULL)))
    values = context.store_value(values, "sorted_values")
    quantiles = context.translate(
        make_call_node("qnorm", make_call_node("ppoints", make_call_node("length", wrap_value(values))))
    )
    start_figure(context)
    add_call(context, "plt.scatter", quantiles, values, **pop_style(context, nodes, "color shape"))
    labels = {"xlab": "Theoretical Quantiles", "ylab": "Sample Quantiles", "main": "Normal Q-Q Plot"}
    return finish_figure(context, "qqnorm", nodes, **labels)


def _substitute_argument(node: SyntaxNode, argument: SyntaxNode) -> SyntaxNode:
    if node == SyntaxNode("name", "x"):
        return argument
    return node._replace(args=tuple(_substitute_argument(arg, argument) for arg in node.args))


@register_rule("curve(expr, ...)")
def translate_curve(context: Context, expr: SyntaxNode, dots: list[Argument]) -> Value:
    nodes = match_base_options("curve", dots, "from to n add")
    is_added = get_flag(context, nodes.pop("add", _FALSE))
    if "from" in nodes and "to" in nodes:
        limits = context.translate(make_call_node("c", nodes.pop("from"), nodes.pop("to")))
    else:
        default = wrap_value(Value(fill_template("plt.xlim()" if is_added else "(0, 1)")))
        limits = context.translate(nodes.get("xlim", default))
    count = context.translate(nodes.pop("n", SyntaxNode("constant", 101)))
    grid = context.store_value(
        apply_template("np.linspace(*x, n)", "array number", x=limits, n=count), "x_grid"
    )
    body = make_call_node(expr.value, SyntaxNode("name", "x")) if expr.kind == "name" else expr
    nodes |= {"x": wrap_value(grid), "y": _substitute_argument(body, wrap_value(grid))}
    if is_added:
        draw_series(context, nodes, "l")
        return finish_drawing("curve", drop_options(nodes, "xlim ylim xlab ylab main"))
    start_figure(context)
    draw_series(context, nodes, "l")
    return finish_figure(context, "curve", nodes, xlab="x", ylab=describe_axis(body))


@register_rule("heatmap(x, ..., scale = 'row', symm = FALSE)")
def translate_heatmap(
    context: Context, x: SyntaxNode, dots: list[Argument], scale: SyntaxNode, symm: SyntaxNode
) -> Value:
    nodes = drop_options(match_base_options("heatmap", dots), "color Rowv Colv margins cexRow cexCol")
    add_note(context, "the rows and columns keep their order, and have no dendrograms")
    value = require_shape(context.translate(x), "frame", "matrix", "unknown")
    cells = context.store_value(apply_template("pd.DataFrame(x)", "frame", x=value), "cells")
    template = {
        "row": "stats.zscore(x.to_numpy(float), axis=1, ddof=1)",
        "column": "stats.zscore(x.to_numpy(float), ddof=1)",
    }.get("none" if get_flag(context, symm) else read_constant(context, scale, "scale"), "x.to_numpy(float)")
    start_figure(context)
    add_line(context, f"plt.imshow({template}, aspect='auto', origin='lower', cmap='YlOrRd')", x=cells)
    add_line(context, "plt.xticks(range(x.shape[1]), x.columns, rotation=90)", x=cells)
    add_line(context, "plt.yticks(range(len(x)), x.index)", x=cells)
    return finish_figure(context, "heatmap", nodes)
