"""Rules for the paths and file operations of fs and base R, and for files of lines or JSON."""

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, drop_package
from tidymod.translation.context import Context, add_note, wrap_value
from tidymod.translation.conversions import convert_to_list, fill_template, register_conversion, require_shape
from tidymod.translation.registry import register_rewrites, register_rule, register_templates, rewrite_call
from tidymod.translation.rules.base_summaries import apply_template, get_flag
from tidymod.translation.rules.plot_options import NULL
from tidymod.translation.values import RuleMismatchError, Value

_URL_PREFIXES = ("http://", "https://")


def _get_known_text(value: Value) -> str:
    """Return the text of a literal or of a variable that holds one, and otherwise ""."""
    return str(Value(value.literal or value.code).constant or "")


@register_conversion("PATH")
def convert_to_path(value: Value) -> Value:
    """Return a `Path`. R expands a leading tilde."""
    text = _get_known_text(require_shape(value, "scalar", "unknown"))
    if text.startswith(_URL_PREFIXES):
        raise RuleMismatchError("has no translation for a URL")
    template = "Path(x)" if text and not text.startswith("~") else "Path(x).expanduser()"
    return Value(fill_template(template, x=value), "object")


register_rewrites([
    ("file_exists(path)", "file.exists(path)"),
    ("dir_exists(path)", "dir.exists(path)"),
    ("dir_create(path, recurse = TRUE)", "dir.create(path, recursive = recurse)"),
    ("file_delete(path)", "file.remove(path)"),
    ("path_file(path)", "basename(path)"),
    ("path_dir(path)", "dirname(path)"),
    ("path_wd(...)", "file.path(getwd(), ...)"),
    ("path_home(...)", "file.path(path.expand('~'), ...)"),
    ("path_expand(path)", "path.expand(path)"),
    ("path_ext_remove(path)", "file_path_sans_ext(path)"),
    ("file_path_sans_ext(x)", r"sub('([^.]+)\\.[A-Za-z0-9]+$', '\\1', x)"),
    ("dir(...)", "list.files(...)"),
])  # fmt: skip

register_templates([
    ("path.expand(path)", "os.path.expanduser(IS_SCALAR(path))", "scalar text"),
    *((f"{name}(x)", "PATH(x).suffix[1:]", "scalar text") for name in ("file_ext", "path_ext")),
    ("file.size(path)", "PATH(path).stat().st_size", "scalar number"),
    ("unzip(zipfile, exdir = '.')", "shutil.unpack_archive(PATH(zipfile), PATH(exdir), 'zip')", "null"),
    ("readLines(con, warn = IGNORED, encoding = 'UTF-8')",
     "[line.decode() for line in PATH(con).read_bytes().splitlines()]", "list text"),
    ("file.choose()", "input('Enter file name: ')", "scalar text"),
])  # fmt: skip


@register_rule("path(..., ext = NULL)")
def translate_joined_path(context: Context, dots: list[Argument], ext: SyntaxNode) -> Value:
    """fs also removes repeated slashes, which name the same file."""
    code = "file.path(...)" if ext == NULL else "paste(file.path(...), ext, sep = '.')"
    return rewrite_call(code, context, dots=dots, ext=ext)


@register_rule("list.files(path = '.', pattern = NULL, full.names = FALSE)")
def translate_file_listing(
    context: Context, path: SyntaxNode, pattern: SyntaxNode, full_names: SyntaxNode
) -> Value:
    """R omits hidden files, matches `pattern` against the names alone, and sorts the result."""
    directory = require_shape(context.translate(path), "scalar", "unknown")
    template = "[entry.name for entry in x.glob('[!.]*')]"
    names = wrap_value(apply_template(template, "list text", x=convert_to_path(directory)))
    if pattern.kind == "constant":  # R ignores the star of a pattern such as "*.csv"
        pattern = pattern._replace(value=str(pattern.value).removeprefix("*"))
    code = "sort(x)" if pattern == NULL else "sort(str_subset(x, pattern))"
    files = convert_to_list(rewrite_call(code, context, x=names, pattern=pattern))
    if not get_flag(context, full_names):
        return files
    return apply_template(
        "list(map('{}/{}'.format, itertools.repeat(y), x))", "list text", x=files, y=directory
    )


@register_rule("unlink(x)")
def translate_deletion(context: Context, x: SyntaxNode) -> Value:
    """R expands wildcards, so only a literal path is known to be one file."""
    path = context.translate(x)
    if not _get_known_text(path) or set(_get_known_text(path)) & set("*?["):
        raise RuleMismatchError("has a translation only for a literal path without wildcards")
    return apply_template("x.unlink(missing_ok=True)", "null", x=convert_to_path(path))


@register_rule("fromJSON(txt)")
def translate_json_records(context: Context, txt: SyntaxNode) -> Value:
    """jsonlite makes a frame of an array of objects. `**` raises TypeError for any other JSON."""
    if {"rjson", "RJSONIO"} & set(context.document.attached_packages):
        raise RuleMismatchError("has a translation only for jsonlite's function")
    source = require_shape(context.translate(txt), "scalar", "unknown")
    text = _get_known_text(source).lstrip()
    if text.startswith(_URL_PREFIXES):
        template = "json.load(urlopen(x))"
    elif text.startswith("[") or drop_package(txt).is_call_to("read_file") or ".read_text(" in source.text:
        template = "json.loads(x)"
    elif ".json" in (text or source.text) and not text.startswith("{"):
        source, template = convert_to_path(source), "json.loads(x.read_bytes())"
    else:
        raise RuleMismatchError("has a translation only for a URL, a .json file or the text of an array")
    add_note(context, "the JSON must be an array of objects, and a nested object stays a dict")
    code = fill_template(f"pd.DataFrame([{{**record}} for record in {template}])", x=source)
    return Value(code, "frame", is_tibble=False)


@register_rule("rjson::fromJSON(...)", "RJSONIO::fromJSON(...)")
def reject_json_list(context: Context, dots: list[Argument]) -> Value:
    raise RuleMismatchError("has a translation only for jsonlite's function")
