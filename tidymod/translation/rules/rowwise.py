"""Rules for dplyr's `rowwise`, after which `mutate` and `filter` compute one row at a time.

The frame itself is unchanged in Python. Its `python_type`, which the verbs pass on, marks it as row-wise.
"""

import ast
import copy

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, drop_package, make_call_node
from tidymod.translation.context import Context, Mask, wrap_value
from tidymod.translation.conversions import convert_to_frame, fill_template
from tidymod.translation.library_calls import call_export
from tidymod.translation.library_signatures import read_export
from tidymod.translation.pipes import is_piped
from tidymod.translation.registry import register_rule
from tidymod.translation.rules.indexing import LIST_COLUMNS
from tidymod.translation.selections import translate_selection
from tidymod.translation.values import RowwiseFrame, RuleMismatchError, Value

# R applies these to each row, or to the groups that `rowwise` names.
_UNSUPPORTED_VERBS = (
    "summarise", "summarize", "reframe", "count", "tally", "add_count", "top_n", "sample_n", "slice",
    "slice_head", "slice_tail", "slice_min", "slice_max", "slice_sample", "nest",
)  # fmt: skip
_UNGROUPING_VERBS = (
    "ungroup", "group_by", "unnest", "as_tibble", "as.data.frame", "pivot_longer", "pivot_wider", "gather",
    "spread", "separate", "unite", "drop_na", "complete", "separate_rows",
)  # fmt: skip


@register_rule("rowwise(data)")
def translate_rowwise(context: Context, data: SyntaxNode) -> Value:
    frame = convert_to_frame(context.translate(data))
    return copy.replace(frame, shape="frame", python_type=RowwiseFrame, is_tibble=True)


def _may_be_rowwise(context: Context, node: SyntaxNode) -> bool:
    """Whether `node` is a source of row-wise frames. This spares other inputs a second translation."""
    value = context.scope.find_variable(node.value) if node.kind == "name" else node.value
    return drop_package(node).is_call_to("rowwise") or (
        isinstance(value, Value) and value.python_type is RowwiseFrame
    )


def _translate_input(context: Context, node: SyntaxNode) -> Value:
    if any(_may_be_rowwise(context, part) for part in node.iter_nodes()):
        frame = context.translate(node)
        if frame.python_type is RowwiseFrame:
            return frame
    raise RuleMismatchError("has no translation")


def _needs_scalars(context: Context, node: SyntaxNode) -> bool:
    """Whether `node` may branch on a value. Otherwise a Series is better, since it keeps missing values."""
    names = [part.value for part in node.iter_nodes() if part.kind == "call"]
    return any(name in ("if", "switch") or context.scope.find_variable(name) for name in names)


def _make_row_mask(context: Context, row: Value, reads_scalars: bool) -> Mask:
    """Return a mask whose columns are the items of `row`, a frame of one row."""
    list_items = context.document.list_items | LIST_COLUMNS

    def read_column(name: str) -> Value:
        column = Value(ast.Subscript(row.code, ast.Constant(name)), "series", origin=row.text)
        item = fill_template("x.item()", x=column)
        if name in list_items:
            return list_items[name].with_code(item)
        return Value(item, "scalar") if reads_scalars else column

    def read_column_or_variable(name: str, variable: Value) -> Value:
        if name in context.document.column_names:
            return read_column(name)
        return Value(fill_template("x.get(name, y)", x=row, name=Value(ast.Constant(name)), y=variable))

    return Mask(read_column, read_column_or_variable, frame=row)


def _translate_row_expression(context: Context, name: str, node: SyntaxNode) -> SyntaxNode:
    row = Value(ast.Name(context.scope.get_generated_name("row")), "frame", python_type=RowwiseFrame)
    is_list = node.is_call_to("list") and node.keywords == ("",)
    mask = _make_row_mask(context, row, _needs_scalars(context, node))
    value = context.with_mask(mask).translate(node.args[0] if is_list else node)
    if value.shape == "expression" or (value.shape in ("object", "frame") and not is_list):
        raise TranslationError("after rowwise(), this kind of value has no translation")
    if is_list:
        context.document.record_list_column(name, value)
    function = Value(ast.Lambda(ast.arguments(args=[ast.arg(row.text)]), value.code))
    template = "by_row(f, as_list=True)" if is_list else "by_row(f)"
    return wrap_value(Value(fill_template(template, f=function), "expression"))


def _register_verb(verb: str) -> None:
    @register_rule(f"{verb}(.data, ...)")
    def translate_rowwise_verb(context: Context, data: SyntaxNode, dots: list[Argument]) -> Value:
        frame = _translate_input(context, data)
        if verb in _UNSUPPORTED_VERBS:
            raise TranslationError(f"{verb}() has no translation after rowwise(); call ungroup() first")
        arguments = [
            Argument(keyword, node)
            if keyword in (".keep", ".before", ".after") or node.kind == "constant" or node.value == "NULL"
            else Argument(keyword, _translate_row_expression(context, keyword, node))
            for keyword, node in dots
        ]
        if verb != "filter" and not all(keyword for keyword, _node in dots):
            raise TranslationError(f"{verb}() has a translation after rowwise() only for named columns")
        input_node = data if is_piped(data) else wrap_value(frame)
        return call_export(context, read_export(verb), make_call_node(verb, input_node, *arguments))


def _register_ungrouping_verb(verb: str) -> None:
    @register_rule(f"{verb}(x, ...)")
    def translate_ungrouping(context: Context, x: SyntaxNode, dots: list[Argument]) -> Value:
        frame = copy.replace(_translate_input(context, x), python_type=None)
        if verb == "ungroup":
            return frame
        piped_frame = SyntaxNode("brackets", "piped", (wrap_value(frame),))
        return context.translate(make_call_node(verb, piped_frame, *dots))


for _verb in ("mutate", "transmute", "filter", *_UNSUPPORTED_VERBS):
    _register_verb(_verb)
for _verb in _UNGROUPING_VERBS:
    _register_ungrouping_verb(_verb)


@register_rule("c_across(cols = everything())")
def translate_row_values(context: Context, cols: SyntaxNode) -> Value:
    row = context.mask.frame if context.mask else None
    if row is None or row.python_type is not RowwiseFrame:
        raise RuleMismatchError("has a translation only after rowwise()")
    return Value(fill_template("select(x, y).iloc[0]", x=row, y=translate_selection(context, cols)), "series")
