"""Workers compute what this process would, or the job stays in this process."""

import importlib
import os
import sys
import threading
import warnings

import pytest
from sklearn.dummy import DummyRegressor

from tidymod import *

CARS = load_data("mtcars")
SOURCE = """
import os
LIMIT = {limit}
class Settings:
    scale = 1
def read_limit(fitted):
    from worker_settings import OFFSET
    return LIMIT * Settings.scale + OFFSET, os.getpid()
"""


@pytest.fixture(autouse=True)
def use_two_workers():
    set_workers(2)
    yield
    set_workers(None)


@pytest.fixture
def load_module(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")

    def write_and_import(name, source):
        (tmp_path / f"{name}.py").write_text(source)
        importlib.invalidate_caches()
        return importlib.reload(importlib.import_module(name))

    write_and_import("worker_settings", "OFFSET = 0")
    yield write_and_import
    for path in tmp_path.glob("*.py"):
        sys.modules.pop(path.stem, None)


def run_extract(extract):
    control = control_resamples(extract=extract)
    results = fit_resamples(workflow("mpg ~ wt", linear_reg()), vfold_cv(CARS, v=6), control=control)
    extracts = collect_extracts(results)[".extracts"].tolist()
    assert len(extracts) == 6
    return extracts


def assert_workers_return(extract, expected):
    values, process_ids = zip(*run_extract(extract), strict=True)
    assert set(values) == {expected}
    assert os.getpid() not in process_ids


def test_workers_follow_reloaded_and_mutated_modules(load_module):
    assert_workers_return(load_module("worker_features", SOURCE.format(limit=1)).read_limit, 1)
    module = load_module("worker_features", SOURCE.format(limit=20))
    assert_workers_return(module.read_limit, 20)
    module.LIMIT = 300
    assert_workers_return(module.read_limit, 300)
    sys.modules["worker_settings"].OFFSET = 4
    assert_workers_return(lambda fitted: module.read_limit(fitted), 304)
    module = load_module("worker_features", SOURCE.format(limit=1).replace("+ OFFSET", "- OFFSET"))
    assert_workers_return(module.read_limit, -3)


# The limits differ, because a worker that still held the previous case's equal module could run the job.
@pytest.mark.parametrize(("change", "limit"), [("class_attribute", 5), ("file", 6)])
def test_job_runs_in_process_when_workers_cannot_import_the_same_code(load_module, tmp_path, change, limit):
    module = load_module("worker_features", SOURCE.format(limit=limit).replace("+ OFFSET", "+ 2 * OFFSET"))
    if change == "file":
        (tmp_path / "worker_features.py").write_text(SOURCE.format(limit=7))
    else:
        module.Settings.scale = 1.0
    with pytest.warns(TidymodWarning, match="continues in this process.*worker_features"):
        assert set(run_extract(module.read_limit)) == {(limit, os.getpid())}


def test_reused_workers_follow_directory_and_environment(tmp_path, monkeypatch):
    def read_state(fitted):
        return (os.getcwd(), os.environ.get("DATA_VERSION")), os.getpid()

    original_directory = os.getcwd()
    assert_workers_return(read_state, (original_directory, None))
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path)
        patch.setenv("DATA_VERSION", "2")
        assert_workers_return(read_state, (os.getcwd(), "2"))
    assert_workers_return(read_state, (original_directory, None))


def test_unpicklable_plan_or_result_runs_in_process():
    lock = threading.Lock()
    with pytest.warns(TidymodWarning, match="continues in this process.*pickle"):
        assert run_extract(lambda fitted: lock.locked()) == [False] * 6
    with pytest.warns(TidymodWarning, match="continues in this process.*pickle"):
        assert not any(result.locked() for result in run_extract(lambda fitted: threading.Lock()))


def test_returned_instances_leave_a_notebook_class_unchanged():
    scope = {"__name__": "__main__"}
    exec("LIMIT = 1\nclass Report:\n  def get_limit(self): return LIMIT", scope)
    report_class = scope["Report"]
    reports = run_extract(lambda fitted: report_class())
    scope["LIMIT"] = 2
    assert [report.get_limit() for report in reports] == [2] * 6


@pytest.mark.parametrize(("action", "note_count"), [("ignore", 0), ("default", 2)])
def test_workers_apply_this_process_warning_filters(action, note_count):
    class WarningRegressor(DummyRegressor):
        def fit(self, X, y):
            warnings.warn("slow convergence", RuntimeWarning, stacklevel=1)
            return super().fit(X, y)

    with warnings.catch_warnings(action="ignore", category=TidymodWarning):
        warnings.filterwarnings(action, "slow", RuntimeWarning)
        results = fit_resamples(workflow("mpg ~ wt", WarningRegressor()), vfold_cv(CARS, v=2), metrics=rmse)
    assert collect_notes(results)["note"].tolist() == ["slow convergence"] * note_count


def test_dask_threads_in_this_process_share_its_modules(load_module):
    distributed = pytest.importorskip("distributed")
    module = load_module("worker_features", SOURCE.format(limit=1))
    module.Settings.scale = 3
    options = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.Client(processes=False, protocol="tcp://", **options) as client:
        set_workers(client)
        assert set(run_extract(module.read_limit)) == {(3, os.getpid())}
    assert sys.modules["worker_features"] is module
