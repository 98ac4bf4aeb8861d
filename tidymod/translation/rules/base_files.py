"""Rules for base R's readers and writers, for readxl, and for timing."""

import functools
import re

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.context import Context, add_note, wrap_value
from tidymod.translation.conversions import (
    convert_to_frame,
    convert_to_index,
    convert_to_integer,
    fill_template,
)
from tidymod.translation.registry import register_rule, register_templates, rewrite_call
from tidymod.translation.rules.base_frames import convert_strings_to_factors
from tidymod.translation.rules.base_summaries import apply_template, get_flag
from tidymod.translation.statements import OMITTED, BlockTranslator
from tidymod.translation.values import RuleMismatchError, Value, make_call, make_constant

_READER_OPTIONS = (
    "na.strings = NULL, skip = NULL, nrows = NULL, stringsAsFactors = FALSE, row.names = NULL, "
    "col.names = NULL, check.names = TRUE, as.is = NULL, encoding = 'UTF-8', fileEncoding = 'UTF-8'"
)
DETECTED_ENCODINGS = ("utf-8", "utf8", "utf-8-bom", "latin1", "iso-8859-1", "windows-1252")
_HEADER_OPTIONS = {"col_names": "False", "n_max": "1", "na": "[]", "col_types": "{'.default': 'c'}"}
_KEYWORD_BY_PARAMETER = {"na_strings": "na", "skip": "skip", "nrows": "n_max"}


def _translate_reader(reader: str, context: Context, **nodes: SyntaxNode) -> Value:
    path, delimiter = context.translate(nodes["file"]), context.translate(nodes["sep"])
    options = {"reader": make_constant(reader)}
    if reader == "read.table":
        add_note(context, "only double quotes enclose a field, where R also accepts single quotes")
    if delimiter.constant == "":
        options["delim"] = make_constant(" ")
    elif delimiter.constant == " ":
        raise RuleMismatchError("has no translation for a single space as `sep`")
    elif delimiter.constant != "," or not re.search(r"\.csv(\.gz)?\Z", str(path.constant)):
        options["delim"] = delimiter
    if (decimal_mark := context.translate(nodes["dec"])).constant != ".":
        options["decimal_mark"] = decimal_mark
    if not get_flag(context, nodes["header"]):
        options["col_names"] = make_constant(False)
    for parameter, keyword in _KEYWORD_BY_PARAMETER.items():
        if (value := context.translate(nodes[parameter])).shape != "null":
            options[keyword] = value
    frame = Value(make_call("load_data", path, **options), "frame", is_tibble=False)
    if any(str(nodes[name].value).lower() not in DETECTED_ENCODINGS for name in ("encoding", "fileEncoding")):
        raise RuleMismatchError("has no translation for this encoding")
    if nodes["col_names"].value != "NULL":
        names = "make.names(y)" if get_flag(context, nodes["check_names"]) else "y"
        frame = rewrite_call(f"setNames(x, {names})", context, x=wrap_value(frame), y=nodes["col_names"])
    elif not get_flag(context, nodes["check_names"]) and "col_names" not in options:
        frame = _restore_header(frame, path, options)
    frame = _set_row_names(context.translate(nodes["row_names"]), frame)
    has_factors = get_flag(context, nodes["stringsAsFactors"])
    if nodes["as_is"].value != "NULL":
        has_factors = not get_flag(context, nodes["as_is"])
    return convert_strings_to_factors(frame) if has_factors else frame


def _restore_header(frame: Value, path: Value, options: dict[str, Value]) -> Value:
    """Read the header again as a row of text, since `load_data` makes the names syntactic."""
    header_options = {name: value for name, value in options.items() if name in ("delim", "skip")}
    if options["reader"].constant != "read.csv" or options.get("delim", path).constant == " ":
        raise RuleMismatchError("has a translation for `check.names` only with a delimiter")
    for name, code in _HEADER_OPTIONS.items():
        header_options[name] = Value(fill_template(code))
    header = Value(make_call("load_data", path, **header_options))
    return frame.with_code(fill_template("x.set_axis(y.iloc[0].tolist(), axis=1)", x=frame, y=header))


def _set_row_names(column: Value, frame: Value) -> Value:
    if column.shape == "null":
        return frame
    if not isinstance(column.constant, str | int) or isinstance(column.constant, bool):
        raise RuleMismatchError("has a translation for `row.names` only as a literal name or position")
    if isinstance(column.constant, str):
        template = "x.set_index(y)"
    else:  # if the header is one field short, the first field is the index already
        column = convert_to_index(column)
        template = (
            "x.pipe(lambda rows: rows.set_index(rows.columns[y])"
            " if isinstance(rows.index, pd.RangeIndex) else rows)"
        )
    return frame.with_code(
        fill_template(f"{template}.rename(index=str).rename_axis(None)", x=frame, y=column)
    )


for _name, _reader, _parameters in (
    ("read.csv", "read.csv", "header = TRUE, sep = ',', dec = '.'"),
    ("read.csv2", "read.csv", "header = TRUE, sep = ';', dec = ','"),
    ("read.delim", "read.csv", r"header = TRUE, sep = '\t', dec = '.'"),
    ("read.table", "read.table", "header = FALSE, sep = '', dec = '.'"),
):
    register_rule(f"{_name}(file, {_parameters}, {_READER_OPTIONS})")(
        functools.partial(_translate_reader, _reader)
    )


@register_rule("write.csv(x, file, row.names = TRUE, na = 'NA', quote = IGNORED)")
def translate_writer(context: Context, x: SyntaxNode, row_names: SyntaxNode, **nodes: SyntaxNode) -> Value:
    values = {name: context.translate(node) for name, node in nodes.items()}
    data, has_row_names = context.translate(x), get_flag(context, row_names)
    if data.shape in ("list", "array", "series") and data.item is None and not has_row_names:
        data = apply_template("tibble(x=data)", "frame", data=data)  # R's header for a vector
    frame = convert_to_frame(data)
    if not has_row_names:
        return apply_template("x.to_csv(file, index=False, na_rep=na)", "null", x=frame, **values)
    rows = "x.reset_index(drop=True)" if frame.is_tibble is not False else "x"
    template = f"{rows}.rename(index=lambda label: label if isinstance(label, str) else label + 1)"
    return apply_template(f"{template}.to_csv(file, index_label='', na_rep=na)", "null", x=frame, **values)


@register_rule(
    *(f"{name}(path, sheet = 1, na = '', skip = 0)" for name in ("read_excel", "read_xlsx", "read_xls"))
)
def translate_spreadsheet(context: Context, **nodes: SyntaxNode) -> Value:
    """readxl trims the spaces around text, and takes only `na` for a missing value."""
    values = {name: context.translate(node) for name, node in nodes.items()}
    if values["sheet"].element != "text":
        if values["sheet"].element != "number":
            raise RuleMismatchError("has no translation for a `sheet` of unknown type")
        values["sheet"] = convert_to_index(values["sheet"])
    add_note(context, "pandas converts the cells of a column of mixed types, and names blank headers")
    values["skip"] = convert_to_integer(values["skip"])
    missing_texts = (
        "['']"
        if values["na"].constant == ""
        else "['', na]"
        if values["na"].shape == "scalar"
        else "['', *na]"
    )
    template = (
        f"pd.read_excel(path, sheet, skiprows=skip, keep_default_na=False, na_values={missing_texts})"
        r".replace('^[ \t]+|[ \t]+$', '', regex=True).rename(columns=lambda name: str(name).strip())"
    )
    return Value(apply_template(template, "frame", **values).code, "frame", is_tibble=True)


register_templates([("Sys.time()", "pd.Timestamp.now()", "scalar date")])


@register_rule("tic(msg = IGNORED, quiet = IGNORED)")
def translate_timer_start(context: Context) -> Value:
    context.document.prelude.append(f"{context.scope.get_python_name('timer start')} = pd.Timestamp.now()")
    return OMITTED


@register_rule("toc(log = IGNORED)")
def translate_timer_end(context: Context) -> Value:
    return apply_template(
        f"print(pd.Timestamp.now() - {context.scope.get_python_name('timer start')})", "null"
    )


@register_rule("system.time(expr)")
def translate_timed_block(context: Context, expr: SyntaxNode) -> Value:
    if context.mask is not None:
        raise RuleMismatchError("has no translation inside a verb")
    variable_name = context.scope.reserve_name("start_time")
    lines = BlockTranslator(context).translate_block(expr)
    context.document.prelude += [f"{variable_name} = pd.Timestamp.now()", *lines]
    return apply_template(f"pd.Timestamp.now() - {variable_name}", "object")
