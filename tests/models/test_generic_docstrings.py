"""The docstring of each generic lists every type that it accepts, with that type's options."""

import ast
import inspect
import re

import pytest

import tidymod as tm
from tidymod.core.validation import get_signature
from tidymod.models.engine import get_registered_engines

GENERIC_NAMES = ("fit", "predict", "augment", "tidy", "glance", "summary", "update", "autoplot")
ENTRY_PATTERN = re.compile(r"^(\w+(?:, \w+)*) : .*\n((?:    .*\n|\n)+)", re.MULTILINE)
# Read at collection, because `extract_fit_engine` later registers the types of the objects that it returns.
METHODS = {
    name: {
        input_type.__name__: method.function
        for input_type, method in getattr(tm, name).pipe_rules.methods.items()
        if method.function.__module__.startswith("tidymod.")
    }
    for name in GENERIC_NAMES
}


def read_entries(generic_name):
    """Return the text of each type's entry in the Notes section."""
    notes = inspect.getdoc(getattr(tm, generic_name)).split("\nNotes\n")[1]
    return {name: text for names, text in ENTRY_PATTERN.findall(notes) for name in names.split(", ")}


def find_option_errors(function, entry, shared_names=()):
    """Return the options of `function` that `entry` lacks, or states only with other defaults."""
    errors = []
    for name, parameter in list(get_signature(function).parameters.items())[1:]:
        if parameter.kind is parameter.VAR_KEYWORD or name in ("args", *shared_names):
            continue
        mentions = re.findall(rf"`{name}(?:=([^`]+))?`", entry)
        stated_defaults = [ast.literal_eval(text) for text in mentions if text]
        if not mentions or ("" not in mentions and parameter.default not in stated_defaults):
            errors.append(name)
    return errors


@pytest.mark.parametrize("generic_name", GENERIC_NAMES)
def test_generic_lists_exactly_its_input_types(generic_name):
    assert read_entries(generic_name).keys() == METHODS[generic_name].keys()


@pytest.mark.parametrize("generic_name", GENERIC_NAMES)
def test_generic_lists_the_options_of_each_input_type(generic_name):
    entries = read_entries(generic_name)
    declared = get_signature(getattr(tm, generic_name)).parameters
    shared_names = [
        name for name, parameter in declared.items() if parameter.kind is not parameter.VAR_KEYWORD
    ]
    errors = {
        type_name: find_option_errors(function, entries[type_name], shared_names)
        for type_name, function in METHODS[generic_name].items()
    }
    assert {type_name: names for type_name, names in errors.items() if names} == {}


@pytest.mark.parametrize("report_name", ["tidy", "glance", "summary", "augment"])
def test_generic_lists_each_engine_report_and_its_options(report_name):
    entry = read_entries(report_name)["ModelFit"]
    for engines in get_registered_engines().values():
        for engine in engines.values():
            if hasattr(engine, report_name) and type(engine).__module__.startswith("tidymod."):
                assert re.search(rf"\b{engine.name}\b", entry), engine.name
                assert find_option_errors(getattr(engine, report_name), entry, ["design"]) == [], engine.name


def test_predict_lists_the_options_of_each_engine():
    entry = read_entries("predict")["ModelFit"]
    names = {
        name
        for engines in get_registered_engines().values()
        for engine in engines.values()
        if type(engine).__module__.startswith("tidymod.")
        for mode in engine.modes
        for prediction_type in engine.get_prediction_types(mode)
        for name in (*engine.get_prediction_options(prediction_type), engine.serves)
    }
    assert {name for name in names - {None} if not re.search(rf"`{name}[`=]", entry)} == set()


def test_missing_option_and_wrong_default_are_reported():
    def plot_result(x, width=1, height=2, color="red"):
        pass

    assert find_option_errors(plot_result, "`width=1` and `height=3`") == ["height", "color"]
