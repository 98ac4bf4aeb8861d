"""Rules that read and write text files, and that manage files."""

import re

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, make_call_node
from tidymod.translation.context import Context
from tidymod.translation.registry import register_rewrites, register_rule, register_templates
from tidymod.translation.values import RuleMismatchError, Value, make_call, make_constant

_READR_OPTIONS = ("col_names", "na", "skip", "n_max")

register_rewrites(
    [
        ("vroom(file, delim, ...)", "read_delim(file, delim, ...)"),
        ("here(...)", "file.path(...)"),
    ]
)

register_templates(
    [
        ("write_csv(x, file, na = 'NA')", "FRAME(x).to_csv(file, index=False, na_rep=na)", "null"),
        ("write_csv(x, path, na = 'NA')", "FRAME(x).to_csv(path, index=False, na_rep=na)", "null"),
        ("write_tsv(x, file, na = 'NA')", r"FRAME(x).to_csv(file, sep='\t', index=False, na_rep=na)", "null"),
        ("file.exists(path)", "Path(IS_SCALAR(path)).exists()", "scalar logical"),
        ("dir.exists(path)", "Path(IS_SCALAR(path)).is_dir()", "scalar logical"),
        (
            "dir.create(path, showWarnings = IGNORED, recursive = FALSE)",
            "Path(IS_SCALAR(path)).mkdir(parents=recursive, exist_ok=True)",
            "null",
        ),
        ("file.remove(path)", "Path(IS_SCALAR(path)).unlink()", "null"),
        ("tempdir()", "tempfile.gettempdir()", "scalar text"),
        (
            "download.file(url, destfile, mode = IGNORED, quiet = IGNORED)",
            "urlretrieve(url, destfile)",
            "null",
        ),
        ("url(description)", "IS_SCALAR(description)", "same"),
    ]
)


def _register_reader(name: str, parameter: str, default_delimiter: str | None, suffix: str) -> None:
    @register_rule(
        f"{name}(file, {parameter}..., show_col_types = IGNORED, progress = IGNORED, guess_max = IGNORED)"
    )
    def translate_reader(
        context: Context, file: SyntaxNode, dots: list[Argument], **nodes: SyntaxNode
    ) -> Value:
        path = context.translate(file)
        options = {keyword: context.translate(node) for keyword, node in nodes.items()}
        if default_delimiter and not re.search(rf"\.{suffix}(\.gz)?\Z", str(path.constant)):
            options["delim"] = make_constant(default_delimiter)
        for keyword, node in dots:
            if keyword in _READR_OPTIONS:
                options[keyword] = context.translate(node)
            elif not (
                keyword == "col_types" and node == make_call_node("cols")
            ):  # which only silences a message
                raise RuleMismatchError(f"the argument `{keyword or node}` of {name}() has no translation")
        return Value(make_call("load_data", path, **options), "frame", is_tibble=True)


_register_reader("read_csv", "", ",", "csv")
_register_reader("read_tsv", "", "\t", "tsv")
_register_reader("read_delim", "delim, ", None, "")
