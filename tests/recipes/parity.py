"""Compares steps with R's. A case is an R expression and its Python equivalent, run on the same data.

Each module in cases/ lists `CASES`. It may add data sets as `DATA = {name: R code}`, where the code gives
`list(train =, new =)`; the shared ones are in tests/reference/steps_data.R. `PACKAGES` names any further R
packages to attach, and `TRAINING_ROW_COUNT` raises the number of training rows compared.
To freeze R's answers for a module:

    python -m tests.recipes.parity <topic> [path to Rscript]
"""

import json
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd

import tidymod as tm
from tests.reference.frozen import assert_matches_r, load_r_results

TOPICS = sorted(path.stem for path in (Path(__file__).parent / "cases").glob("*.py"))
OUTPUT_NAMES = ("new", "training", "tidy", "tidy_untrained")


@dataclass(frozen=True)
class Case:
    r: str | None  # steps joined by |>; None where R cannot run it, so that only the contract is checked
    python: Callable[[], object]  # the same steps joined by >>; the last one is under test
    data: str = "mixed"
    formula: str = "y ~ ."
    strings_as_factors: bool = True
    tolerance: float = 1e-8
    signs: bool = False  # components are compared up to sign
    # reason by entry of OUTPUT_NAMES that differs from R
    differs: dict[str, str] = field(default_factory=dict)
    exempt: dict[str, str] = field(default_factory=dict)  # reason by contract check that is skipped
    note: str = ""  # for the status table in docs/steps.md
    status: str = ""  # that table's result, if another test compares the step with R

    @property
    def key(self):
        return f"{self.r} on {self.data}, {self.formula}{'' if self.strings_as_factors else ', text'}"

    def make_base_recipe(self, train):
        return tm.recipe(self.formula, data=train, strings_as_factors=self.strings_as_factors)

    def make_recipe(self, train):
        tm.set_seed(1)
        return self.make_base_recipe(train) >> self.python()


def import_case_module(topic):
    return import_module(f"tests.recipes.cases.{topic}")


@cache
def get_all_cases():
    """Return every (topic, case) pair."""
    return [(topic, case) for topic in TOPICS for case in import_case_module(topic).CASES]


def load_step_data(name="mixed", topic=None):
    """Return copies of the training data and the new data."""
    shared_data = load_r_results("steps_data")
    partitions = shared_data[name] if name in shared_data else load_r_results(f"steps_{topic}")["data"][name]
    frames = partitions["train"].copy(), partitions["new"].copy()
    if name in ("frequency", "importance"):
        return tuple(frame.assign(w=getattr(tm, f"{name}_weights")(frame["w"])) for frame in frames)
    return frames


@cache
def group_cases_by_step():
    """Return a mapping from step name to the (topic, case) pairs that end with that step."""
    grouped_cases = {}
    for topic, case in get_all_cases():
        name = case.make_recipe(load_step_data(case.data, topic)[0]).steps[-1].step_name
        grouped_cases.setdefault(name, []).append((topic, case))
    return grouped_cases


def _assert_frame_matches(actual, expected, case):
    actual = actual.reset_index(drop=True)
    if case.signs:
        actual, expected = (
            frame.assign(
                **{name: np.abs(frame[name]) for name in expected.select_dtypes(float) if name in frame}
            )
            for frame in (actual, expected)
        )
    assert_matches_r(actual, expected, case.tolerance)


def _assert_baked_matches(actual, baseline, expected, case):
    assert list(actual.columns) == expected["names"]
    assert len(actual) == expected["rows"]
    changed = expected["changed"]
    _assert_frame_matches(actual[list(changed.columns)].head(len(changed)), changed, case)
    for name in actual.columns.difference(changed.columns):
        pd.testing.assert_series_equal(actual[name], baseline[name], check_dtype=False, check_index=False)


def _strip_selector_arguments(frame):
    """Reduce selectors in `terms` to their function names, since R shows their source text."""
    if "terms" not in frame or frame["terms"].isna().all():
        return frame
    return frame.assign(terms=frame["terms"].astype(object).str.replace(r"\(.*", "", regex=True))


def assert_parity(topic, case):
    expected = load_r_results(f"steps_{topic}")["cases"][case.key]
    assert "error" not in expected, expected["error"]
    assert set(case.differs) < set(OUTPUT_NAMES)
    train, new = load_step_data(case.data, topic)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", tm.TidymodWarning)
        untrained = case.make_recipe(train)
        trained, baseline, step_number = (
            tm.prep(untrained),
            tm.prep(case.make_base_recipe(train)),
            len(untrained.steps),
        )
        for output_name, new_data in (("new", new), ("training", None)):
            if output_name not in case.differs:
                _assert_baked_matches(
                    tm.bake(trained, new_data), tm.bake(baseline, new_data), expected[output_name], case
                )
    if "tidy" not in case.differs:
        _assert_frame_matches(tm.tidy(trained, step_number), expected["tidy"], case)
    if "tidy_untrained" not in case.differs:
        _assert_frame_matches(
            _strip_selector_arguments(tm.tidy(untrained, step_number)),
            _strip_selector_arguments(expected["tidy_untrained"]),
            case,
        )


def freeze_r_results(topic, rscript="~/.cache/tidymod-r/current/bin/Rscript"):
    fields = ("r", "data", "formula", "strings_as_factors", "differs")
    request = {
        "topic": topic,
        "packages": getattr(import_case_module(topic), "PACKAGES", []),
        "training_row_count": getattr(import_case_module(topic), "TRAINING_ROW_COUNT", 12),
        "data": getattr(import_case_module(topic), "DATA", {}),
        "cases": {
            case.key: {name: getattr(case, name) for name in fields}
            for case in import_case_module(topic).CASES
            if case.r
        },
    }
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(request, file)
        file.flush()
        command = [Path(rscript).expanduser(), "steps.R", file.name]
        subprocess.run(command, cwd=Path(__file__).parents[1] / "reference", check=True)


if __name__ == "__main__":
    freeze_r_results(*sys.argv[1:])
