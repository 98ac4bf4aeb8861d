"""A checkpoint is reused exactly when the work is the same, and its failures lose no result."""

import errno
import importlib.metadata
import os
import sqlite3
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import sklearn
from sklearn.dummy import DummyRegressor

import tidymod
from tidymod import *
from tidymod.tuning import task_runner

CARS = load_data("mtcars")


class FailingRegressor(DummyRegressor):
    def fit(self, X, y):
        if str(self.constant) == os.environ.get("FAILING_CONSTANT"):
            raise MemoryError("Unable to allocate")
        return super().fit(X, y)


def run_search(directory, **options):
    set_seed(1)
    model = workflow("mpg ~ wt", FailingRegressor(strategy="constant", constant=tune()))
    control = control_grid(checkpoint=directory, allow_par=False, **options)
    return tune_grid(
        model, vfold_cv(CARS, v=5), grid=tibble(constant=[10, 20]), metrics=rmse, control=control
    )


def assert_same_metrics(actual, expected):
    pd.testing.assert_frame_equal(collect_metrics(actual), collect_metrics(expected), check_exact=True)


@pytest.fixture
def computed_indices(monkeypatch):
    """The candidate index of each fit that is run."""
    indices = []

    def record_task(prepared, task, thread_count, run_task=task_runner.run_task):
        indices.extend(results := run_task(prepared, task, thread_count))
        return results

    monkeypatch.setattr(task_runner, "run_task", record_task)
    return indices


def test_only_failed_candidates_are_recomputed(tmp_path, monkeypatch, computed_indices):
    expected = run_search(None)
    monkeypatch.setenv("FAILING_CONSTANT", "20")
    with pytest.warns(TidymodWarning, match="MemoryError"):
        run_search(tmp_path)
    monkeypatch.delenv("FAILING_CONSTANT")
    for expected_indices in ([1] * 5, []):
        computed_indices.clear()
        assert_same_metrics(run_search(tmp_path), expected)
        assert computed_indices == expected_indices


def test_failed_extract_is_recomputed(tmp_path, monkeypatch):
    def extract(fitted):
        return os.environ["EXTRACTED_VALUE"]

    with pytest.warns(TidymodWarning, match="KeyError"):
        run_search(tmp_path, extract=extract)
    monkeypatch.setenv("EXTRACTED_VALUE", "ok")
    assert set(collect_extracts(run_search(tmp_path, extract=extract))[".extracts"]) == {"ok"}


def test_function_that_calls_tidymod_is_reused(tmp_path, computed_indices):
    baseline = fit(workflow("mpg ~ wt", linear_reg()), CARS)
    for _attempt in range(2):
        run_search(tmp_path, extract=lambda fitted: predict(baseline, CARS) >> mutate(offset=1))
    assert len(computed_indices) == 10


def test_damaged_files_are_recomputed(tmp_path, computed_indices):
    expected = run_search(tmp_path)
    empty, flipped, replaced, intact, _ = tmp_path.iterdir()
    empty.write_bytes(b"")
    content = bytearray(flipped.read_bytes())
    content[len(content) // 2] ^= 1
    flipped.write_bytes(content)
    replaced.write_bytes(intact.read_bytes())
    computed_indices.clear()
    assert_same_metrics(run_search(tmp_path), expected)
    assert len(computed_indices) == 6


def test_full_disk_loses_no_result(tmp_path, monkeypatch):
    def raise_no_space(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", raise_no_space)
    with pytest.warns(TidymodWarning, match="No space left") as caught:
        assert_same_metrics(run_search(tmp_path), run_search(None))
    assert len(caught) == 1
    assert not list(tmp_path.iterdir())


def test_directory_that_cannot_be_created_loses_no_result(tmp_path):
    (tmp_path / "file").touch()
    with pytest.warns(TidymodWarning, match="not being saved"):
        assert_same_metrics(run_search(tmp_path / "file" / "checkpoint"), run_search(None))


def test_function_with_unreadable_state_is_not_saved(tmp_path):
    connection = sqlite3.connect(":memory:")
    with pytest.warns(TidymodWarning, match="'Connection'"):
        run_search(tmp_path, extract=lambda fitted: connection.total_changes)
    connection.close()
    assert not list(tmp_path.iterdir())


def test_sklearn_config_and_engine_version_are_in_the_key(tmp_path, monkeypatch, computed_indices):
    run_search(tmp_path)
    with sklearn.config_context(display="text"):
        run_search(tmp_path)
    assert len(computed_indices) == 10
    with sklearn.config_context(transform_output="pandas"):
        run_search(tmp_path)
    assert len(computed_indices) == 20
    get_version = importlib.metadata.version
    monkeypatch.setattr(
        importlib.metadata, "version", lambda name: "0" if name == "scipy" else get_version(name)
    )
    run_search(tmp_path)
    assert len(computed_indices) == 30


def test_version_of_each_optional_engine_library_is_in_the_key(tmp_path, monkeypatch, computed_indices):
    run_search(tmp_path)
    get_version = importlib.metadata.version
    for library in ("catboost", "lightgbm", "cubist"):
        computed_indices.clear()
        monkeypatch.setattr(
            importlib.metadata,
            "version",
            lambda name, changed=library: "0" if name == changed else get_version(name),
        )
        run_search(tmp_path)
        assert len(computed_indices) == 10


def test_new_process_reuses_every_task(tmp_path):
    script = """
import sys
from sklearn.linear_model import Ridge
from tidymod import *
from tidymod import _

NAMES = {"wt", "hp", "disp"}
class Model(Ridge):
    def fit(self, X, y):
        print("fit")
        return super().fit(X, y)
def clip_values(x):
    return x.clip(0, 100 * len(NAMES))

cars = load_data("mtcars").assign(label=lambda frame: frame["cyl"].astype(str) + " cylinders")
steps = (
    recipe("mpg ~ wt + hp + label", cars) >> step_mutate(ratio=_.hp / _.wt)
    >> step_dummy(all_nominal_predictors())
    >> step_mutate_at("hp", fn=clip_values) >> step_normalize(all_numeric_predictors())
)
set_seed(1)
control = control_grid(checkpoint=sys.argv[1], save_pred=True, extract=extract_fit_engine)
folds = vfold_cv(cars, v=2)
results = tune_grid(workflow(steps, Model(tune())), folds, grid=tibble(alpha=[1, 2]), control=control)
print(collect_metrics(results)["mean"].tolist(), len(collect_extracts(results)))
"""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", "\n" * seed + script, tmp_path],
            cwd=Path(tidymod.__file__).parents[1],
            env=os.environ | {"PYTHONHASHSEED": str(seed)},
            text=True,
        ).splitlines()
        for seed in (1, 2)
    )
    assert first == ["fit"] * 4 + second
