"""Rules for tables that are only displayed, from knitr, kableExtra, gt, DT and others, and for slides.

A table becomes its data frame. Options that change its cells or headers are translated, its titles are
printed above it, and its fonts, colors and widths are dropped.
"""

import functools

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, make_call_node
from tidymod.translation.context import Context, add_note, wrap_value
from tidymod.translation.conversions import convert_to_frame, convert_to_list, fill_template, require_shape
from tidymod.translation.registry import register_rewrites, register_rule, rewrite_call
from tidymod.translation.rules.base_factors import is_table
from tidymod.translation.rules.base_summaries import apply_template
from tidymod.translation.rules.plot_options import NULL, drop_options, match_options, print_title
from tidymod.translation.values import RuleMismatchError, Value, make_dict

# Each takes a table first, and changes only its appearance.
_STYLE_FUNCTIONS = (
    "kable_styling kable_classic kable_classic_2 kable_paper kable_minimal kable_material "
    "kable_material_dark column_spec row_spec scroll_box collapse_rows landscape add_indent "
    "tab_options tab_style cols_align cols_width data_color opt_row_striping opt_table_font opt_all_caps "
    "opt_table_lines opt_table_outline opt_stylize opt_interactive opt_align_table_header gt_color_rows "
    "gt_theme_538 gt_theme_espn gt_theme_nytimes gt_theme_guardian gt_theme_excel gt_theme_pff "
    "gt_highlight_rows formatStyle autofit theme_vanilla theme_booktabs theme_zebra theme_box fontsize"
)
# Each adds a header over several rows or columns.
_GROUPING_FUNCTIONS = "add_header_above pack_rows tab_spanner tab_row_group"
_TABLE_OPTIONS = (
    "format align booktabs escape label longtable linesep table_attr format_args row_names rownames "
    "position valign padding vline toprule bottomrule midrule centering options extensions filter class "
    "style width height selection fillContainer searchable filterable sortable striped highlight bordered "
    "compact resizable defaultPageSize pagination split_table split_tables justify theme rows auto_align "
    "rowname_col groupname_col rownames_to_stub"
)
_TABLE_FUNCTIONS = {
    "kable": "format digits row_names col_names align caption",
    "kbl": "format digits row_names col_names align caption",
    "datatable": "options class",
    **dict.fromkeys(("gt", "reactable", "flextable", "qflextable", "paged_table", "formattable"), ""),
    **dict.fromkeys(("pander", "xtable"), "caption"),
}


def _translate_table_data(context: Context, x: SyntaxNode) -> Value:
    value = context.translate(x)
    if value.shape in ("frame", "unknown"):
        return convert_to_frame(value)
    if value.shape == "object":  # such as a summary, which prints as a table
        return value
    if is_table(value):
        return context.translate(make_call_node("as.data.frame", wrap_value(value)))
    require_shape(value, "matrix", "series", "array", "list", "dict")
    return apply_template(
        "pd.DataFrame(x)" if value.shape == "matrix" else "pd.Series(x).to_frame()", "frame", x=value
    )


def _round_columns(table: Value, digits: Value) -> Value:
    if digits.shape == "scalar":
        return table.with_code(fill_template("x.round(y)", x=table, y=digits))
    template = "x.pipe(lambda rows: rows.round(dict(zip(rows.columns, itertools.cycle(y)))))"
    return table.with_code(fill_template(template, x=table, y=convert_to_list(digits)))


def _translate_table(function: str, context: Context, x: SyntaxNode, dots: list[Argument]) -> Value:
    nodes = drop_options(match_options(function, dots, _TABLE_FUNCTIONS[function]), _TABLE_OPTIONS)
    table = _translate_table_data(context, x)
    print_title(context, nodes.pop("caption", NULL))
    if "digits" in nodes:
        table = _round_columns(
            require_shape(table, "frame", "unknown"), context.translate(nodes.pop("digits"))
        )
    if (names := nodes.pop("col_names", nodes.pop("colnames", NULL))) != NULL:
        labels = require_shape(context.translate(names), "list", "scalar", "series", "array")
        table = apply_template("x.set_axis(y, axis=1)", "frame", x=table, y=convert_to_list(labels))
    if nodes:
        raise RuleMismatchError(f"the argument `{next(iter(nodes))}` of {function}() has no translation")
    return table


def _keep_table(context: Context, table: SyntaxNode, dots: list[Argument]) -> Value:
    return context.translate(table)


@register_rule(*(f"{name}(table, ...)" for name in _GROUPING_FUNCTIONS.split()))
def translate_group_header(context: Context, table: SyntaxNode, dots: list[Argument]) -> Value:
    add_note(context, "the table has no headers for groups of rows or columns")
    return context.translate(table)


@register_rule(
    "tab_header(data, title, subtitle = NULL)",
    "tab_caption(data, caption)",
    "set_caption(data, caption)",
    "tab_source_note(data, source_note)",
    "tab_footnote(data, footnote, locations = IGNORED)",
    "footnote(data, general, general_title = IGNORED)",
    "add_footnote(data, label, notation = IGNORED)",
)
def translate_table_titles(context: Context, data: SyntaxNode, **titles: SyntaxNode) -> Value:
    table = context.translate(data)
    for node in titles.values():
        print_title(context, node)
    return table


@register_rule("cols_label(.data, ...)", "set_header_labels(.data, ...)")
def translate_column_labels(context: Context, data: SyntaxNode, dots: list[Argument]) -> Value:
    """Later steps of a chain name the columns as the data does, so the labels are listed and not applied."""
    if not all(keyword for keyword, _node in dots):
        raise RuleMismatchError("has a translation only for `column = label` pairs")
    table = context.translate(data)
    labels = [
        (keyword, context.translate(node.args[0] if node.is_call_to("md", "html") else node))
        for keyword, node in dots
    ]
    print_title(context, wrap_value(Value(make_dict(labels))))
    return table


def _format_columns(replacement: str, context: Context, **nodes: SyntaxNode) -> Value:
    if nodes["columns"].is_call_to("vars"):
        nodes["columns"] = nodes["columns"]._replace(value="c")
    code = f"mutate(data, across(columns & where(is.numeric), function(x) {replacement}))"
    return rewrite_call(code, context, **nodes)


for _function in _TABLE_FUNCTIONS:
    register_rule(f"{_function}(x, ...)")(functools.partial(_translate_table, _function))
register_rule(*(f"{name}(table, ...)" for name in _STYLE_FUNCTIONS.split()))(_keep_table)
for _signature, _replacement in (
    ("fmt_number(data, columns = everything(), decimals = 2, use_seps = IGNORED)", "round(x, decimals)"),
    ("fmt_integer(data, columns = everything(), use_seps = IGNORED)", "round(x)"),
    ("fmt_percent(data, columns = everything(), decimals = 2)", "percent(x, decimals = decimals)"),
    ("fmt_currency(data, columns = everything(), decimals = 2)", "dollar(x, decimals = decimals)"),
    ("fmt_scientific(data, columns = everything(), decimals = 2)", "signif(x, decimals + 1)"),
    ("formatRound(data, columns, digits = 2)", "round(x, digits)"),
    ("formatPercentage(data, columns, digits = 0)", "percent(x, decimals = digits)"),
    ("colformat_double(data, columns = everything(), digits = 1)", "round(x, digits)"),
):
    register_rule(_signature)(functools.partial(_format_columns, _replacement))

register_rewrites([
    ("View(x, title = IGNORED)", "print(x)"),
    ("view(x, title = IGNORED, n = IGNORED)", "print(x)"),
    ("show(object)", "print(object)"),
    ("print.data.frame(x, digits = IGNORED, right = IGNORED, row.names = IGNORED)", "print(x)"),
    ("noquote(obj)", "obj"),
])  # fmt: skip
