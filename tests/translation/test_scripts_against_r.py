"""Runs the translation of each script in `scripts/`, and compares what it prints with what R printed."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod.translation.script import ScriptTranslator

SCRIPT_DIRECTORY = Path(__file__).parent / "scripts"


def convert_to_frame(value):
    if isinstance(value, pd.DataFrame):
        return value
    if isinstance(value, np.ndarray):
        value = value.ravel(order="F")
    return pd.DataFrame({"value": pd.Series(value).reset_index(drop=True)})


@pytest.mark.parametrize("path", sorted(SCRIPT_DIRECTORY.glob("*.R")), ids=lambda path: path.stem)
def test_translation_prints_the_values_of_r(path, monkeypatch):
    monkeypatch.chdir(SCRIPT_DIRECTORY)
    translator = ScriptTranslator()
    translations = translator.translate_code(path.read_text(encoding="utf-8"))
    assert [(entry.line, entry.reason) for entry in translations if entry.reason] == []
    expected_values = load_r_results(f"translation_{path.stem}")
    assert expected_values
    printed_values, failures = [], []
    namespace = {"print": printed_values.append}
    exec(translator.format_imports(), namespace)
    for entry in translations:
        printed_values.clear()
        try:
            exec(entry.code, namespace)
            if entry.source and str(entry.line) in expected_values:
                assert_matches_r(convert_to_frame(printed_values[-1]), expected_values[str(entry.line)], 1e-6)
        except Exception as error:
            failures.append(f"line {entry.line}: {entry.code}\n{type(error).__name__}: {str(error)[:300]}")
    assert not failures, "\n\n".join(failures)
