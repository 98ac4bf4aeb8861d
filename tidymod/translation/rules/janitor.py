"""Rules for the small verbs of janitor, naniar, tidytext and magrittr."""

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, make_call_node
from tidymod.translation.context import Context, wrap_value
from tidymod.translation.conversions import convert_to_frame, fill_template
from tidymod.translation.registry import register_rewrites, register_rule, register_templates, rewrite_call
from tidymod.translation.rules.dplyr import call_with_values
from tidymod.translation.rules.tidyr import quote_name
from tidymod.translation.values import RuleMismatchError, Value

_ONE_WAY, _TWO_WAY, _FRACTIONS = "one-way tabyl", "two-way tabyl", "tabyl of fractions"  # as `export_name`

register_rewrites([
    ("get_dupes(dat, ...)",
     "dat %>% add_count(..., name = 'dupe_count') %>% filter(dupe_count > 1) %>% "
     "relocate(..., dupe_count) %>% arrange(desc(dupe_count), ...)"),
    ("n_miss(x)", "sum(is.na(x))"),
    ("set_colnames(x, value)", "setNames(x, value)"),
    ("multiply_by(e1, e2)", "e1 * e2"),
    ("divide_by(e1, e2)", "e1 / e2"),
    ("%$%(lhs, rhs)", "with(lhs, rhs)"),
])  # fmt: skip

register_templates([
    ("remove_empty(dat, which = c('rows', 'cols'))",
     "FRAME(dat).dropna(how='all').dropna(axis=1, how='all')", "same"),
    ("remove_empty(dat, which = 'rows')", "FRAME(dat).dropna(how='all')", "same"),
    ("remove_empty(dat, which = 'cols')", "FRAME(dat).dropna(axis=1, how='all')", "same"),
    ("remove_constant(dat, quiet = IGNORED)",
     "FRAME(dat).loc[:, lambda rows: rows.nunique(dropna=False) > 1]", "same"),
    ("make_clean_names(string)", "list(clean_names(pd.DataFrame(columns=LIST(string))))", "list text"),
    ("miss_var_summary(data)",
     "FRAME(data).isna().agg(['sum', 'mean']).T.rename_axis('variable').reset_index() "
     ">> transmute(_.variable, n_miss=as_integer(_['sum']), pct_miss=100 * _['mean']) "
     ">> arrange(desc(_.n_miss))",
     "frame"),
])  # fmt: skip


@register_rule("clean_names(dat, case)")
def translate_snake_case(context: Context, dat: SyntaxNode, case: SyntaxNode) -> Value:
    if case.value != "snake":
        raise RuleMismatchError('has a translation only for `case = "snake"`')
    return call_with_values(context, "clean_names", dat)


@register_rule("tabyl(dat, var1)")
def translate_frequencies(context: Context, dat: SyntaxNode, var1: SyntaxNode) -> Value:
    """R adds the column `valid_percent` if a value is missing."""
    replacement = "count(dat, var1, .drop = FALSE) %>% mutate(percent = n / sum(n))"
    frame = convert_to_frame(context.translate(dat))
    counts = rewrite_call(replacement, context, dat=wrap_value(frame), var1=var1)
    valid = "rows['n'].where(rows.iloc[:, 0].notna())"
    extended = f"rows.assign(valid_percent={valid} / {valid}.sum())"
    template = f"x.pipe(lambda rows: {extended} if rows.iloc[:, 0].hasnans else rows)"
    return Value(fill_template(template, x=counts), "frame", is_tibble=False, export_name=_ONE_WAY)


@register_rule("tabyl(dat, var1, var2)")
def translate_cross_table(context: Context, **nodes: SyntaxNode) -> Value:
    replacement = """ungroup(dat) %>% count(var1, var2) %>% complete(var1, var2, fill = list(n = 0)) %>%
        pivot_wider(names_from = var2, values_from = n)"""
    counts = rewrite_call(replacement, context, **nodes)
    return Value(
        fill_template("x.rename(columns={'NA': 'NA_'})", x=counts),
        "frame",
        is_tibble=False,
        export_name=_TWO_WAY,
    )


@register_rule("use_series(x, name)")
def translate_field_function(context: Context, x: SyntaxNode, name: SyntaxNode) -> Value:
    return context.translate(make_call_node("$", x, quote_name(name)))


@register_rule("unnest_tokens(tbl, output, input, token = NULL, ...)")
def translate_tokens(
    context: Context,
    tbl: SyntaxNode,
    output: SyntaxNode,
    input: SyntaxNode,
    token: SyntaxNode,
    dots: list[Argument],
) -> Value:
    frame = context.translate(tbl)
    if frame.group_count and token.value not in ("NULL", "words", "characters"):
        raise TranslationError(
            "unnest_tokens() joins the texts of each group for this `token`; call ungroup() first"
        )
    if any(keyword in ("collapse", "format") for keyword, _node in dots) or token.value == "tweets":
        raise TranslationError("unnest_tokens() has no translation for `collapse`, `format` or tweets")
    if isinstance(name := quote_name(output).value, str):
        context.document.column_names.add(name)
    options = [] if token.value == "NULL" else [Argument("token", token)]
    return call_with_values(context, "unnest_tokens", tbl, quote_name(output), input, *options, *dots)


def _register_adornment(
    signature: str, templates: dict[tuple[str, str], str], result_name: str | None
) -> None:
    """Register a function of a table, with a template for each kind of table and value of its option."""

    @register_rule(signature)
    def translate_adornment(context: Context, dat: SyntaxNode, **options: SyntaxNode) -> Value:
        table, option = context.translate(dat), context.translate(*options.values())
        template = templates.get((table.export_name or "", str(option.constant)))
        if template is None:
            raise RuleMismatchError("has no translation for this table or this option")
        code = fill_template(f"x.pipe(lambda rows: {template})", x=table)
        return Value(code, "frame", is_tibble=False, export_name=result_name)


_COUNTS = "rows.iloc[:, 1:]"
_TOTAL_ROW = (
    f"bind_rows(rows >> mutate(across(range(1), as_character)), {_COUNTS}.sum().to_frame().T"
    ".assign(**{rows.columns[0]: 'Total'}))"
)
_register_adornment(
    "adorn_totals(dat, where = 'row')",
    {
        (_ONE_WAY, "row"): _TOTAL_ROW,
        (_TWO_WAY, "row"): _TOTAL_ROW,
        (_TWO_WAY, "col"): f"rows.assign(Total={_COUNTS}.sum(axis=1))",
    },
    None,
)
_register_adornment(
    "adorn_percentages(dat, denominator = 'row')",
    {
        (_TWO_WAY, "row"): f"rows.iloc[:, :1].join({_COUNTS}.div({_COUNTS}.sum(axis=1), axis=0))",
        (_TWO_WAY, "col"): f"rows.iloc[:, :1].join({_COUNTS} / {_COUNTS}.sum())",
        (_TWO_WAY, "all"): f"rows.iloc[:, :1].join({_COUNTS} / {_COUNTS}.sum(axis=None))",
    },
    _FRACTIONS,
)
_register_adornment(
    "adorn_pct_formatting(dat, digits = 1)",
    {
        (kind, str(digits)): f"rows.iloc[:, :{count}].join(rows.iloc[:, {count}:]"
        f".map(lambda value: '-' if pd.isna(value) else f'{{value:.{digits}%}}'))"
        for kind, count in ((_ONE_WAY, 2), (_FRACTIONS, 1))
        for digits in range(4)
    },
    None,
)


@register_rule("tabyl(dat)")
def translate_vector_frequencies(context: Context, dat: SyntaxNode) -> Value:
    """R names the first column after the code of the vector."""
    if not dat.is_call_to("$") or len(dat.args) != 2 or dat.args[0].kind != "name":
        raise RuleMismatchError("has a translation for a vector only in the form data$column")
    name = f"{dat.args[0].value}${dat.args[1].value}"
    frame = make_call_node("tibble", Argument(name, dat))
    return translate_frequencies(context, frame, SyntaxNode("name", name))
