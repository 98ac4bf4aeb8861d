"""Reads knitr's chunk options, and converts them to Quarto's cell options."""

import re
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from tidymod.core.errors import RSyntaxError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.r_parser import parse_code
from tidymod.translation.results import UntranslatedLine

type Options = dict[str, Any]

# These control only how knitr caches, saves or prints, and have no effect on a Python cell.
_IGNORED_OPTIONS = frozenset({
    "autodep", "cache", "cache-lazy", "cache-path", "collapse", "comment", "dependson", "dev", "dev-args",
    "fig-path", "fig-retina", "message", "prompt", "purl", "strip-white", "tidy", "tidy-opts",
})  # fmt: skip
# These replace the chunk's code or options, so to ignore them would change the results.
_UNSUPPORTED_OPTIONS = frozenset({"child", "code", "engine", "file", "opts-label", "R-options", "ref-label"})
_BOOLEAN_OPTIONS = frozenset({"echo", "error", "eval", "include", "warning"})
_OUTPUT_BY_RESULTS = {"hide": False, False: False, "asis": "asis"}
_NAMED_CONSTANTS = {"T": True, "F": False, "NA": None, "NULL": None}
_UNQUOTED_LABEL = re.compile(r"(?:label\s*=\s*(?=[\w-]++\s*(?:,|$))|)(?P<label>[^,=\"']*+)(?:,|$)")
_R_ARGUMENT = re.compile(r"\s*[\w.]+\s*=")


@dataclass(frozen=True)
class RCode:
    """An option's value that only R can compute."""

    text: str


class _Loader(yaml.SafeLoader):
    """Loads the `!expr` and `!r` tags as `RCode`."""


for _tag in ("!expr", "!r"):
    _Loader.add_constructor(_tag, lambda loader, node: RCode(str(node.value)))


def load_yaml(text: str, first_line: int) -> Options:
    """Return the mapping in `text`, which starts at `first_line` of its document."""
    try:
        mapping = yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line, column = (mark.line, mark.column) if mark else (0, 0)
        problem = getattr(error, "problem", None) or error
        raise RSyntaxError(f"the YAML is invalid ({problem})", first_line + line, column + 1) from None
    if not isinstance(mapping, dict | None):
        raise RSyntaxError("expected YAML of the form `name: value`", first_line)
    return mapping or {}


class _OptionDumper(yaml.SafeDumper):
    """Writes multiline text on one line with escapes, since the default style doubles each line break."""

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, '"' if "\n" in value else style)


def format_yaml(mapping: Options) -> str:
    return yaml.dump(mapping, Dumper=_OptionDumper, sort_keys=False, allow_unicode=True, width=1_000_000)


def _get_value(node: SyntaxNode) -> Any:
    if node.kind == "constant":
        return int(node.value) if isinstance(node.value, float) and node.value.is_integer() else node.value
    if node.kind == "name" and node.value in _NAMED_CONSTANTS:
        return _NAMED_CONSTANTS[node.value]
    if node.is_call_to("c") and all(arg.kind == "constant" for arg in node.args):
        return [_get_value(arg) for arg in node.args]
    return RCode(str(node))


def _get_arguments(keywords: Sequence[str], args: Sequence[SyntaxNode]) -> Options:
    pairs = zip(keywords, args, strict=True)
    return {keyword or "label": _get_value(arg) for keyword, arg in pairs if arg.kind != "missing"}


def parse_fence_options(text: str, line: int) -> Options:
    """Return the options in the `text` that follows the engine in `{r label, echo = FALSE}`."""
    text, options = text.strip(" \t,"), {}
    if match := _UNQUOTED_LABEL.match(text):
        options, text = {"label": match["label"].strip() or None}, text[match.end() :]
    elif match := re.match(r"([\w-]+)\s+(?=[\w.]+\s*=)", text):  # no comma follows the label
        options, text = {"label": match[1]}, text[match.end() :]
    try:
        call = parse_code(f"list({text}\n)")
    except RSyntaxError as error:
        raise RSyntaxError(f"the chunk options are invalid ({error.problem})", line) from None
    return options | _get_arguments(call.keywords, call.args)


def parse_comment_options(text: str, first_line: int) -> Options:
    """Return the options in a chunk's `#|` lines, which hold YAML or R arguments."""
    return parse_fence_options(text, first_line) if _R_ARGUMENT.match(text) else load_yaml(text, first_line)


def parse_default_options(source: str) -> Options | None:
    """Return the arguments of the statement `source` if it calls `opts_chunk$set`."""
    if not re.match(r"(?:knitr::)?opts_chunk\$set\b", source):
        return None
    call = parse_code(source)
    if not call.is_call_to("()") or not all(call.keywords[1:]):
        return None
    return _get_arguments(call.keywords[1:], call.args[1:])


def _find_problem(name: str, value: Any) -> str | None:
    if name in _UNSUPPORTED_OPTIONS:
        return "has no equivalent for a Python cell"
    if isinstance(value, RCode):
        return "is R code"
    if name in _BOOLEAN_OPTIONS and not isinstance(value, bool) and (name, value) != ("echo", "fenced"):
        return "is not TRUE or FALSE"
    try:
        format_yaml({name: value})
    except yaml.YAMLError:
        return "holds R code"
    return None


def _convert_option(name: str, value: Any) -> Options:
    if name == "results":
        is_mapped = isinstance(value, str | bool) and value in _OUTPUT_BY_RESULTS
        return {"output": _OUTPUT_BY_RESULTS[value]} if is_mapped else {}
    if name == "fig-dim" and isinstance(value, list):
        return dict(zip(("fig-width", "fig-height"), value, strict=False))
    if name == "label":
        return {name: re.sub(r"\s+", "-", str(value))}
    return {"fig-dpi" if name == "dpi" else name: value}


def convert_options(options: Options, line: int) -> tuple[Options, list[UntranslatedLine]]:
    """Return Quarto's form of knitr's `options`, and the options that it omits although they matter."""
    converted: Options = {}
    untranslated = []
    for original_name, value in options.items():
        name = str(original_name).replace(".", "-")
        if name in _IGNORED_OPTIONS or value is None:
            continue
        if problem := _find_problem(name, value):
            source = f"{original_name} = {value.text if isinstance(value, RCode) else reprlib.repr(value)}"
            untranslated.append(UntranslatedLine(line, source, f"the option `{original_name}` {problem}"))
        else:
            converted |= _convert_option(name, value)
    return converted, untranslated
