"""Rules for the options of readr's readers, for similar readers and writers, and for TidyTuesday's data."""

import ast
import functools
import re

import pandas as pd

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, drop_package, get_arguments, make_call_node
from tidymod.translation.context import Context, add_note, wrap_value
from tidymod.translation.conversions import fill_template, require_shape
from tidymod.translation.r_parser import MISSING
from tidymod.translation.registry import (
    register_rewrites,
    register_rule,
    register_templates,
    rewrite_call,
)
from tidymod.translation.values import RuleMismatchError, Value, make_call, make_constant, make_dict

_TYPE_LETTERS = {
    "character": "c", "double": "d", "integer": "i", "logical": "l", "factor": "f", "date": "D",
    "datetime": "T", "skip": "_", "guess": "?",
}  # fmt: skip
# These values of readr's options are what `load_data` does.
_DEFAULT_OPTIONS = {
    "trim_ws": True,
    "skip_empty_rows": True,
    "escape_double": True,
    "name_repair": "unique",
    "quote": '"',
    "lazy": False,
}
_FREAD_DEFAULTS = {"header": True, "stringsAsFactors": False, "encoding": "UTF-8"}
_FREAD_OPTIONS = {"sep": "delim", "na.strings": "na", "nrows": "n_max"}
_DETECTED_ENCODINGS = ("utf-8", "utf8", "latin1", "iso-8859-1", "windows-1252")
_TIDYTUESDAY_URL = "https://raw.githubusercontent.com/rfordatascience/tidytuesday/main/data"


class DataTable(pd.DataFrame):
    """The `python_type` of a frame that is a data.table in R."""


register_templates([
    *((f"{name}(x, {path}, delim = {default}, na = 'NA')",
       f"FRAME(x).to_csv({path}, sep=delim, index=False, na_rep=na)", "null")
      for name, default in (("vroom_write", r"'\t'"), ("write_delim", "' '")) for path in ("file", "path")),
    ("fwrite(x, file, sep = ',')", "FRAME(x).to_csv(file, sep=sep, index=False)", "null"),
    ("write_excel_csv(x, file, na = 'NA')",
     "FRAME(x).to_csv(file, index=False, na_rep=na, encoding='utf-8-sig')", "null"),
    ("write_xlsx(x, path)", "FRAME(x).to_excel(path, index=False)", "null"),
    ("write_parquet(x, sink)", "FRAME(x).to_parquet(sink, index=False)", "null"),
    ("read_parquet(file)", "pd.read_parquet(file)", "frame"),
    ("read_feather(file)", "pd.read_feather(file)", "frame"),
    ("read_lines(file)", "Path(IS_SCALAR(file)).read_text(encoding='utf-8').splitlines()", "list text"),
    ("read_file(file)", "Path(IS_SCALAR(file)).read_text(encoding='utf-8')", "scalar text"),
    ("spec(x)", "IS_FRAME(x).dtypes", "object"),  # readr's, since the metric needs more arguments
    ("excel_sheets(path)", "pd.ExcelFile(path).sheet_names", "list text"),
])  # fmt: skip


def _read_column_type(context: Context, node: SyntaxNode) -> Value:
    """Return the letter for a call such as `col_double()`, or the levels for a `col_factor` that has them."""
    if node.kind == "constant" and node.value in _TYPE_LETTERS.values():
        return make_constant(node.value)
    name = str(node.value).rpartition("::")[2].removeprefix("col_")
    if node.kind == "call" and name == "factor" and node.keywords in (("",), ("levels",)):
        levels = context.translate(node.args[0])
        return make_constant("f") if levels.shape == "null" else levels
    if node.kind != "call" or name not in _TYPE_LETTERS or any(arg.value != "" for arg in node.args):
        raise RuleMismatchError(f"has no translation for the column type {node}")
    return make_constant(_TYPE_LETTERS[name])


def _translate_column_types(context: Context, node: SyntaxNode) -> Value:
    node = drop_package(node)
    if node.kind == "constant" and re.fullmatch(r"[cdilfDT_?-]+", str(node.value)):
        return make_constant(node.value.replace("-", "_"))
    if not node.is_call_to("cols", "cols_only", "list", "c") or not all(node.keywords):
        raise RuleMismatchError("has a translation only for `col_types` that are written in the call")
    types = {name: _read_column_type(context, item) for name, item in get_arguments(node)}
    if node.is_call_to("cols_only"):
        types[".default"] = make_constant("_")
    return Value(make_dict(types.items()), "dict")


def _translate_locale(node: SyntaxNode) -> list[ast.keyword]:
    options = (
        {keyword: str(item.value).lower() for keyword, item in get_arguments(node)}
        if drop_package(node).is_call_to("locale")
        else {"": ""}
    )
    decimal_mark = options.pop("decimal_mark", ".")
    is_detected = options.pop("encoding", "utf-8") in _DETECTED_ENCODINGS
    if options not in ({}, {"grouping_mark": "." if decimal_mark == "," else ","}) or not is_detected:
        raise RuleMismatchError("has no translation for this `locale`")
    return [ast.keyword("decimal_mark", ast.Constant(","))] if decimal_mark == "," else []


def _is_default_option(context: Context, keyword: str, node: SyntaxNode) -> bool:
    return keyword in _DEFAULT_OPTIONS and context.translate(node).constant == _DEFAULT_OPTIONS[keyword]


def _translate_reader(name: str, context: Context, dots: list[Argument]) -> Value:
    """Handle the options that the plain rule for the reader `name` lacks."""
    options = {keyword: node for keyword, node in dots if keyword in ("col_types", "col_select", "locale")}
    rest = [item for item in dots if item.keyword not in options and not _is_default_option(context, *item)]
    if any(keyword == "escape_double" for keyword, _node in rest):
        add_note(context, "two quotes inside a quoted field are read as one")
        rest = [item for item in rest if item.keyword != "escape_double"]
    if len(rest) == len(dots):
        raise RuleMismatchError("has no translation")
    frame = context.translate(make_call_node(name, *rest))
    keywords = _translate_locale(options["locale"]) if "locale" in options else []
    if "col_types" in options and drop_package(options["col_types"]) != make_call_node("cols"):
        keywords.append(ast.keyword("col_types", _translate_column_types(context, options["col_types"]).code))
    assert isinstance(frame.code, ast.Call)
    frame = frame.with_code(ast.Call(frame.code.func, frame.code.args, [*frame.code.keywords, *keywords]))
    if "col_select" in options:
        return rewrite_call("x %>% select(y)", context, x=wrap_value(frame), y=options["col_select"])
    return frame


register_rewrites(
    [("read_csv2(file, ...)", "read_delim(file, ';', ..., locale = locale(decimal_mark = ','))")]
)
for _name in ("read_csv", "read_tsv", "read_delim"):
    register_rule(f"{_name}(...)")(functools.partial(_translate_reader, _name))


@register_rule("vroom(file, ...)", "read_delim(file, ...)")
def translate_guessing_reader(context: Context, file: SyntaxNode, dots: list[Argument]) -> Value:
    if any(keyword in ("", "delim") for keyword, _node in dots):
        raise RuleMismatchError("has no translation")
    return rewrite_call("read_delim(file, 'guess', ...)", context, file=file, dots=dots)


@register_rule("fread(input, ...)")
def translate_fast_reader(context: Context, input: SyntaxNode, dots: list[Argument]) -> Value:
    path = context.translate(input)
    options = {keyword: context.translate(node) for keyword, node in dots}
    for keyword, value in _FREAD_DEFAULTS.items():
        if keyword in options and options[keyword].constant == value:
            del options[keyword]
    is_data_table = options.pop("data.table", make_constant(True)).constant is not False
    if not re.search(r"\.[ct]sv(\.gz)?'\)?\Z", path.text) or not options.keys() <= _FREAD_OPTIONS.keys():
        raise RuleMismatchError("has no translation")
    keywords = {"delim": make_constant("guess")} | {
        _FREAD_OPTIONS[name]: value for name, value in options.items()
    }
    code = make_call("load_data", path, **keywords, reader=make_constant("fread"))
    return Value(code, "frame", python_type=DataTable if is_data_table else None, is_tibble=False)


@register_rule("import(file)")
def translate_import(context: Context, file: SyntaxNode) -> Value:
    """rio calls `fread` for a .csv file."""
    return rewrite_call("fread(file, data.table = FALSE)", context, file=file)


@register_rule("[(x, ...)")
def reject_data_table_index(context: Context, x: SyntaxNode, dots: list[Argument]) -> Value:
    """Only `x[rows, ]` means for a data.table what it does for a data.frame."""
    variable = context.scope.find_variable(x.value) if x.kind == "name" else None
    if drop_package(x).is_call_to("fread"):
        variable = context.translate(x)
    if variable and variable.python_type is DataTable and [node for _keyword, node in dots[1:]] != [MISSING]:
        raise TranslationError("`[` of a data.table has a translation only for rows; call as_tibble() first")
    raise RuleMismatchError("has no translation")


@register_rule("copy(x)")
def translate_copy(context: Context, x: SyntaxNode) -> Value:
    frame = require_shape(context.translate(x), "frame", "unknown")
    return frame if frame.group_count else frame.with_code(fill_template("x.copy()", x=frame))


@register_rule("tt_load(x)")
def translate_tidytuesday_week(context: Context, x: SyntaxNode) -> Value:
    """The value is the address of the week's directory, from which `$` reads one file."""
    if x.kind != "constant" or not re.fullmatch(r"\d{4}-\d\d-\d\d", str(x.value)):
        raise RuleMismatchError("has a translation only for a literal date")
    address = make_constant(f"{_TIDYTUESDAY_URL}/{x.value[:4]}/{x.value}/")
    return Value(address.code, "object", export_name="tt_load")


@register_rule("$(x, name)", "[[(x, name)")
def translate_tidytuesday_file(context: Context, x: SyntaxNode, name: SyntaxNode) -> Value:
    is_variable = (
        x.kind == "name"
        and (context.scope.find_variable(x.value) or Value(ast.Name("_"))).export_name == "tt_load"
    )
    if not (is_variable or drop_package(x).is_call_to("tt_load")) or not isinstance(name.value, str):
        raise RuleMismatchError("has no translation")
    directory = context.with_mask(None).translate(x)
    code = fill_template("load_data(x + y)", x=directory, y=make_constant(f"{name.value}.csv"))
    return Value(code, "frame", is_tibble=True)
