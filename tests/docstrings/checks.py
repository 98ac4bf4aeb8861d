"""The rules for the docstring of an export."""

import ast
import doctest
import inspect
import re

from numpydoc.docscrape import NumpyDocString

from tests.docstrings.environment import DOCTEST_FLAGS, isolate_example
from tidymod.core.errors import MissingExtraError
from tidymod.core.validation import get_signature
from tidymod.docstrings.expansion import IMPORT_LINE, format_default

PLACEHOLDER_PATTERN = re.compile(r"^ *\{\w+\.\w+\} *$|\{default\}", re.MULTILINE)
STATED_DEFAULT_PATTERN = re.compile(r"\bdefault[ =:]+(.+)$")


def find_docstring_errors(function, needs_example=True):
    """Return a message for each rule that the docstring of `function` breaks."""
    docstring = inspect.cleandoc(function.__doc__ or "")
    sections = NumpyDocString(docstring)
    errors = [f"unknown placeholder {text.strip()}" for text in PLACEHOLDER_PATTERN.findall(docstring)]
    if not "".join(sections["Summary"]).strip():
        errors.append("no summary")
    if needs_example and not get_examples(docstring)[1:]:
        errors.append("no example")
    if inspect.isclass(function):  # its fields and methods are described under Attributes or Notes
        return errors
    signature = get_signature(function)
    if not (sections["Returns"] or sections["Yields"] or signature.return_annotation is None):
        errors.append("no Returns section")
    return errors + find_parameter_errors(sections, signature.parameters)


def find_parameter_errors(sections, parameters):
    errors, documented_names = [], set()
    has_keywords = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    for section in ("Parameters", "Other Parameters"):
        for entry in sections[section]:
            names = [name.strip().lstrip("\\*") for name in entry.name.split(",")]
            documented_names.update(names)
            if not entry.desc:
                errors.append(f"`{entry.name}` has no description")
            for name in names:
                if name in parameters:
                    errors += find_type_errors(parameters[name], entry.type)
                elif not (has_keywords and section == "Other Parameters"):
                    errors.append(f"`{name}` is not a parameter (those of **kwargs go in Other Parameters)")
    return errors + [f"`{name}` is undocumented" for name in parameters if name not in documented_names]


def find_type_errors(parameter, type_text):
    name, default = parameter.name, parameter.default
    if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        return []
    if not type_text:
        return [f"`{name}` has no type"]
    stated_default = STATED_DEFAULT_PATTERN.search(type_text)
    if default is parameter.empty:
        return [f"`{name}` has no default, but one is stated"] if stated_default else []
    if not is_literal(default):  # a function, an expression or a sentinel is described in words
        return [] if stated_default or "optional" in type_text else [f"`{name}` does not state its default"]
    if stated_default is None:
        is_correct = default is None and "optional" in type_text
    else:
        is_correct = is_same_value(stated_default[1], default)
    return [] if is_correct else [f"`{name}` must state `default {format_default(default)}`"]


def is_literal(value):
    if type(value) in (tuple, list):
        return all(map(is_literal, value))
    return value is None or type(value) in (bool, int, float, str)


def is_same_value(text, value):
    try:
        stated_value = ast.literal_eval(text)
    except ValueError, SyntaxError:
        return text == format_default(value)
    return stated_value == value and isinstance(stated_value, bool) == isinstance(value, bool)


def get_examples(docstring):
    examples = doctest.DocTestParser().get_examples(docstring)
    return [example for example in examples if not example.options.get(doctest.SKIP)]


class ExampleRunner(doctest.DocTestRunner):
    def report_unexpected_exception(self, out, test, example, exc_info):
        if isinstance(exc_info[1], MissingExtraError):
            raise exc_info[1]
        super().report_unexpected_exception(out, test, example, exc_info)


def run_examples(docstring, name):
    """Return doctest's report of the first failure in `docstring`, which is empty if there is none."""
    namespace, report = {"__name__": "__main__"}, []
    if IMPORT_LINE not in docstring:  # the docstring of a constant is not expanded
        docstring = f"{IMPORT_LINE}\n\n{docstring}"
    test = doctest.DocTestParser().get_doctest(docstring, namespace, name, None, None)
    with isolate_example():
        ExampleRunner(verbose=False, optionflags=DOCTEST_FLAGS | doctest.FAIL_FAST).run(
            test, out=report.append
        )
    return "".join(report)
