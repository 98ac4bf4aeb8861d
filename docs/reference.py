"""Prepares the input from which Great Docs generates the reference."""

import inspect
import re
import sys
from itertools import groupby
from typing import Any

import tidymod
from tidymod.core.validation import get_signature
from tools.exports import Export, list_all_exports
from tools.stubs.annotations import format_default_value
from tools.stubs.writer import format_docstring, indent

NOTES_PATTERN = re.compile(r"^Notes\n-+\n.*?(?=^[\w ]+\n-+$|\Z)", re.MULTILINE | re.DOTALL)
TERM_PATTERN = re.compile(r"^(\S.*)\n    (?=\S)", re.MULTILINE)
PARAMETER_TYPE_PATTERN = re.compile(r"^([\w*, ]+ : )(.+?)(?=, default\b|, optional$|$)", re.MULTILINE)
MAX_SINGLE_PAGE_EXPORTS = 25  # a larger section has a page for each module
SECTION_TITLES = {
    "datasets": "Data sets",
    "dataframes": "Data verbs",
    "dsl": "Selectors and generics",
    "rng": "Seeds",
    "simulation": "Simulation",
    "translation": "Translation",
    "resampling": "Splits and resamples",
    "recipes": "Recipes",
    "formulas": "Formulas",
    "models": "Models",
    "solvers": "Families and priors",
    "workflows": "Workflows",
    "scoring": "Metrics",
    "clustering": "Clustering",
    "grids": "Parameters and grids",
    "tuning": "Tuning",
    "comparison": "Model comparison",
    "ensembles": "Stacks",
    "inference": "Inference",
    "explainers": "Explanations",
    "uncertainty": "Calibration and uncertainty",
    "plots": "Plots",
    "serialization": "Saving",
    "deployment": "Deployment",
    "interop": "SQL and scikit-learn",
    "core": "Errors and the tune marker",
    "extend": "Extensions",
}
# Great Docs puts the module of declarations first on the path of the vignettes, which need the real package.
PACKAGE_LOADER = """\
import pathlib as _pathlib

__file__ = {package_path!r}
__path__ = [str(_pathlib.Path(__file__).parent)]
exec(_pathlib.Path(__file__).read_text("utf-8"))
"""


def format_api_module() -> str:
    """Return a module that declares each export with its signature and its expanded docstring.

    Great Docs reads a signature from a `def` statement, which an export made by a factory does not have.
    """
    declarations = map(_format_declaration, list_all_exports())
    return "\n\n".join([*declarations, PACKAGE_LOADER.format(package_path=tidymod.__file__)])


def _format_declaration(export: Export) -> str:
    text = _convert_definition_lists(inspect.cleandoc(export.docstring))
    text = text.replace("<BLANKLINE>", "\N{ZERO WIDTH SPACE}")  # an empty line would end the example
    docstring = format_docstring(PARAMETER_TYPE_PATTERN.sub(_escape_parameter_type, text))
    if export.is_constant:
        return f"{export.name} = {format_default_value(export.value)}\n{docstring}"
    if inspect.isclass(export.value):
        return f"class {export.name}:\n{indent(docstring)}"
    parameters = [_simplify_parameter(each) for each in get_signature(export.value).parameters.values()]
    return f"def {export.name}{inspect.Signature(parameters)}:\n{indent(docstring)}"


def _convert_definition_lists(docstring: str) -> str:
    """Give each term of the Notes section that has an indented definition the syntax that Quarto reads."""
    return NOTES_PATTERN.sub(lambda notes: TERM_PATTERN.sub(r"\n\1\n:   ", notes[0]), docstring)


def _escape_parameter_type(entry: re.Match[str]) -> str:
    """Keep a type such as `{"a", "b"}` from being parsed as Python, which displays it as `(a, b)`."""
    name, type_text = entry.groups()
    if type_text.startswith("{"):
        type_text = "one of " + type_text
    if " " not in type_text:  # `array-like` would be parsed as a subtraction
        return name + type_text.replace("-", "\N{NON-BREAKING HYPHEN}")
    return name + type_text.replace(" ", "\N{NO-BREAK SPACE}", 1)


class _SourceText(str):
    """A string that a signature prints without quotes."""

    __repr__ = str.__str__


def _simplify_parameter(parameter: inspect.Parameter) -> inspect.Parameter:
    """Remove the annotation, since the docstring gives the type."""
    if parameter.default is not parameter.empty:
        parameter = parameter.replace(default=_SourceText(format_default_value(parameter.default)))
    return parameter.replace(annotation=parameter.empty)


def list_sections() -> list[dict[str, Any]]:
    """Return a section for each subpackage that has exports, in the order of `SECTION_TITLES`."""
    exports = sorted(list_all_exports(), key=_get_page_module)
    exports.sort(key=lambda export: list(SECTION_TITLES).index(_get_package(export)))
    return [_describe_section(package, list(members)) for package, members in groupby(exports, _get_package)]


def _get_page_module(export: Export) -> str:
    return export.defining_module if export.public_module == "tidymod" else export.public_module


def _get_package(export: Export) -> str:
    return _get_page_module(export).split(".")[1]


def _describe_section(package: str, exports: list[Export]) -> dict[str, Any]:
    title = SECTION_TITLES[package]
    if len(exports) <= MAX_SINGLE_PAGE_EXPORTS:
        pages = [_describe_page(package, title, exports)]
    else:
        pages = [_describe_module(name, list(group)) for name, group in groupby(exports, _get_page_module)]
    summary = (sys.modules[f"tidymod.{package}"].__doc__ or "").split("\n\n")[0]
    return {"title": title, "desc": " ".join(summary.split()), "contents": pages}


def _describe_module(module: str, exports: list[Export]) -> dict[str, Any]:
    title = module.rpartition(".")[2].replace("_", " ").capitalize()
    path = module.removeprefix("tidymod.").replace(".", "-")
    return _describe_page(path, exports[0].name if len(exports) == 1 else title, exports)


def _describe_page(path: str, title: str, exports: list[Export]) -> dict[str, Any]:
    names = [export.name for export in exports]
    summary = {"name": title, "desc": ", ".join(f"`{name}`" for name in names)}
    return {"kind": "page", "path": path, "summary": summary, "contents": names}
