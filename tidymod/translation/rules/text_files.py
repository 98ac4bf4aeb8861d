"""Rules of base R that repeat text, write a table as text, and rename a file."""

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.context import Context
from tidymod.translation.conversions import convert_to_frame
from tidymod.translation.registry import register_rewrites, register_rule
from tidymod.translation.rules.base_summaries import apply_template, get_flag
from tidymod.translation.rules.paths import convert_to_path
from tidymod.translation.values import RuleMismatchError, Value

register_rewrites([
    ("strrep(x, times)", "str_dup(x, times)"),
])  # fmt: skip


@register_rule("file.rename(from, to)")
def translate_rename(context: Context, **nodes: SyntaxNode) -> Value:
    source, target = (convert_to_path(context.translate(node)) for node in nodes.values())
    return apply_template("x.replace(y)", "null", x=source, y=target)


@register_rule("write.table(x, file, sep = ' ', row.names, col.names = TRUE, na = 'NA', quote = IGNORED)")
def translate_table_writer(context: Context, row_names: SyntaxNode, **nodes: SyntaxNode) -> Value:
    if get_flag(context, row_names):
        raise RuleMismatchError("has a translation only for `row.names = FALSE`")
    values = {name: context.translate(node) for name, node in nodes.items()}
    values["x"] = convert_to_frame(values["x"])
    template = "x.to_csv(file, sep=sep, header=col_names, index=False, na_rep=na)"
    return apply_template(template, "null", **values)
