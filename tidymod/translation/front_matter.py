"""Converts the YAML header of an R Markdown or Quarto document to that of a Python Quarto document."""

import re
from typing import Any

import yaml

from tidymod.translation.chunk_options import Options, convert_options, format_yaml, load_yaml
from tidymod.translation.results import UntranslatedLine

_EXECUTE_OPTIONS = frozenset({"echo", "error", "eval", "include", "output", "warning"})
_FIGURE_OPTIONS = frozenset({"fig-align", "fig-asp", "fig-dpi", "fig-height", "fig-width"})
_FORMATS = {
    "html_document": "html", "html_notebook": "html", "html_vignette": "html", "html_pretty": "html",
    "distill_article": "html", "html_page": "html", "gitbook": "html", "pdf_document": "pdf",
    "word_document": "docx", "odt_document": "odt", "rtf_document": "rtf", "github_document": "gfm",
    "md_document": "markdown", "ioslides_presentation": "revealjs", "slidy_presentation": "revealjs",
    "revealjs_presentation": "revealjs", "beamer_presentation": "beamer", "powerpoint_presentation": "pptx",
}  # fmt: skip
_FORMAT_OPTIONS = {
    "toc": "toc", "toc_depth": "toc-depth", "number_sections": "number-sections", "css": "css",
    "fig_width": "fig-width", "fig_height": "fig-height", "code_download": "code-tools",
    "self_contained": "embed-resources", "keep_tex": "keep-tex", "keep_md": "keep-md",
    "latex_engine": "pdf-engine", "reference_docx": "reference-doc", "reference_doc": "reference-doc",
    "incremental": "incremental", "slide_level": "slide-level", "citation_package": "cite-method",
}  # fmt: skip
# For these options, only the listed values exist in Quarto.
_HTML_THEMES = (
    "default", "cerulean", "cosmo", "darkly", "flatly", "journal", "lumen", "sandstone", "simplex",
    "spacelab", "united", "yeti",
)  # fmt: skip
_HIGHLIGHT_STYLES = (
    "breezedark",
    "espresso",
    "haddock",
    "kate",
    "monochrome",
    "pygments",
    "tango",
    "zenburn",
)
_CONVERTED_VALUES: dict[str, tuple[str, dict[str, Any]]] = {
    "code_folding": ("code-fold", {"hide": True, "show": "show", "none": False}),
    "highlight": ("highlight-style", {name: name for name in _HIGHLIGHT_STYLES}),
    "theme": ("theme", {name: name for name in _HTML_THEMES} | {"readable": "litera", "paper": "materia"}),
}
_INLINE_CODE = re.compile(r"`(?:r|\{r\}) ")
_CURRENT_DATE = re.compile(r"`r (?:format\()?Sys\.(?:Date|time)\(\)[^`]*`")


class FrontMatter:
    """A header. Entries that need no change keep their text, with its comments."""

    def __init__(self, text: str, first_line: int) -> None:
        self.untranslated: list[UntranslatedLine] = []
        self.original_values = load_yaml(text, first_line)
        self.values = dict(self.original_values)
        self.texts: dict[str, str] = {}
        self.lines = dict.fromkeys(self.values, first_line)
        # The chunk options that the header sets. `format_text` writes those that a header can hold.
        self.defaults: Options = {}
        self.parameters: dict[str, str | float] = {}  # the values of `params`
        self._split_entries(text, first_line)
        self._convert_entries()

    def _split_entries(self, text: str, first_line: int) -> None:
        root = yaml.compose(text, yaml.SafeLoader)
        if not self.values or root.flow_style or root.start_mark.column:
            return
        keys = [key for key, _ in root.value]
        starts = [0, *(key.start_mark.index for key in keys[1:])]
        for key, start, end in zip(keys, starts, [*starts[1:], len(text)], strict=True):
            self.texts[key.value] = text[start:end]
            self.lines[key.value] = first_line + key.start_mark.line

    def _record_untranslated(self, key: str, reason: str) -> None:
        self.untranslated.append(UntranslatedLine(self.lines[key], self.texts.get(key, key).strip(), reason))

    def _convert_entries(self) -> None:
        values = self.values
        if isinstance(values.get("date"), str) and _CURRENT_DATE.fullmatch(values["date"]):
            values["date"] = "today"
        for key in list(values):
            self._check_entry(key)
        if "output" in values and not isinstance(values["output"], bool):
            formats = self._convert_formats(values.pop("output"))
            values["format"] = values.get("format") or formats
        values.pop("engine", None)
        values["jupyter"] = values.get("jupyter") or "python3"
        knitr_options = values.pop("knitr", None)
        if isinstance(knitr_options, dict):
            self._read_defaults("knitr", knitr_options.get("opts_chunk"))
        self._read_defaults("execute", values.pop("execute", None))

    def _check_entry(self, key: str) -> None:
        if key == "params" and (parameters := _read_parameters(self.values[key])) is not None:
            self.parameters = parameters
            del self.values[key]
        elif key in ("params", "runtime", "server"):
            self._record_untranslated(key, f"the header's `{key}` has no equivalent in a Python document")
            del self.values[key]
        elif key not in ("output", "knitr", "execute"):
            try:
                if _INLINE_CODE.search(format_yaml({key: self.values[key]})):
                    self._record_untranslated(key, f"the header's `{key}` holds inline R code")
            except yaml.YAMLError:
                self._record_untranslated(key, f"the header's `{key}` holds R code")
                del self.values[key]

    def _read_defaults(self, key: str, options: Any) -> None:
        if isinstance(options, dict):
            converted, untranslated = convert_options(options, self.lines[key])
            self.untranslated += untranslated
            if key == "execute":  # keeps Quarto's own settings, such as `freeze`
                self.values[key] = converted
                converted = {name: converted[name] for name in converted if name in _EXECUTE_OPTIONS}
            self.defaults |= converted

    def _convert_formats(self, output: Any) -> Options | str:
        if not isinstance(output, dict):
            output = dict.fromkeys(
                map(str, output if isinstance(output, list) else [output or "html_document"])
            )
        formats: Options = {}
        for name, options in output.items():
            quarto_format = _FORMATS.get(str(name).rpartition("::")[2].removesuffix("2"))
            if quarto_format is None:
                self._record_untranslated(
                    "output", f"Quarto has no format like `{name}`; the document renders as HTML"
                )
                formats.setdefault("html", "default")
            else:
                options = options if isinstance(options, dict) else {}
                formats[quarto_format] = self._convert_format_options(options, quarto_format) or "default"
        return next(iter(formats)) if list(formats.values()) == ["default"] else formats

    def _convert_format_options(self, options: Options, quarto_format: str) -> Options:
        converted = {}
        for name, value in options.items():
            is_scalar = isinstance(value, str | int | float)
            quarto_name, choices = _CONVERTED_VALUES.get(name, ("", {}))
            if name in _FORMAT_OPTIONS and (is_scalar or _is_text_list(value)):
                converted[_FORMAT_OPTIONS[name]] = value
            elif is_scalar and value in choices and (name != "theme" or quarto_format == "html"):
                converted[quarto_name] = choices[value]
            elif name == "toc_float":
                converted["toc-location"] = "left" if value else "body"
            elif name not in ("df_print", "fig_caption") and value is not None:
                self._record_untranslated("output", f"the format option `{name}` was not carried over")
        return converted

    def get_cell_defaults(self) -> Options:
        """Return the default chunk options that a header cannot hold, which each cell repeats."""
        header_options = _EXECUTE_OPTIONS | _FIGURE_OPTIONS
        return {name: value for name, value in self.defaults.items() if name not in header_options}

    def format_text(self) -> str:
        values = self.values | {
            name: value for name, value in self.defaults.items() if name in _FIGURE_OPTIONS
        }
        execute = values.pop("execute", {})
        execute |= {name: value for name, value in self.defaults.items() if name in _EXECUTE_OPTIONS}
        if execute:
            values["execute"] = execute
        return "".join(self._format_entry(key, value) for key, value in values.items())

    def _format_entry(self, key: str, value: Any) -> str:
        is_unchanged = key in self.texts and value is self.original_values.get(key)
        # R Markdown's `yes` and `no` are not Booleans to Quarto.
        return self.texts[key] if is_unchanged and not isinstance(value, bool) else format_yaml({key: value})


def _read_parameters(entries: Any) -> dict[str, str | float] | None:
    """Return the default values of a report's parameters, or None if one is not a single value."""
    if not isinstance(entries, dict):
        return None
    values: dict[str, Any] = {
        name: item.get("value") if isinstance(item, dict) else item for name, item in entries.items()
    }
    is_valid = all(
        isinstance(name, str) and isinstance(item, str | int | float) for name, item in values.items()
    )
    return values if is_valid else None


def _is_text_list(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)
