"""Workers, interruptions and checkpoints change no result."""

import os
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from tidymod import *
from tidymod.tuning import task_runner

DATA = load_data("two_class_dat").head(200)


@pytest.fixture(autouse=True)
def reset_workers():
    yield
    set_workers(None)


def run_search(data=DATA, seed=4, shift=0.0, search_seed=None, **options):
    """Tune a workflow that has a random model and a local function in its recipe."""
    set_seed(seed)
    steps = recipe("Class ~ .", data) >> step_mutate(C=lambda frame: frame["A"] * frame["B"] + shift)
    forest = rand_forest("classification", trees=10, min_n=tune())
    control = control_grid(save_pred=True, **options)
    folds = vfold_cv(data, v=4)
    if search_seed is not None:
        set_seed(search_seed)
    return tune_grid(forest, steps, folds, grid=tibble(min_n=[2, 20]), control=control)


def assert_same_results(expected, actual):
    for collect in (collect_metrics, collect_predictions):
        pd.testing.assert_frame_equal(collect(expected), collect(actual), check_exact=True)


@pytest.fixture
def task_counter(monkeypatch):
    """Count the tasks that run, and raise KeyboardInterrupt after `limit` of them."""

    def count_task(prepared, task, thread_count, run_task=task_runner.run_task):
        if count_task.count == count_task.limit:
            raise KeyboardInterrupt
        count_task.count += 1
        return run_task(prepared, task, thread_count)

    count_task.count, count_task.limit = 0, None
    monkeypatch.setattr(task_runner, "run_task", count_task)
    return count_task


def test_parallel_results_equal_serial_results():
    expected = run_search()
    set_workers(2)
    actual = run_search(extract=lambda fitted: os.getpid(), parallel_over="everything")
    assert_same_results(expected, actual)
    assert os.getpid() not in set(collect_extracts(actual)[".extracts"])


def test_long_job_moves_to_local_workers(monkeypatch):
    monkeypatch.setattr(task_runner, "_MIN_PARALLEL_SECONDS", 0)
    monkeypatch.setattr(task_runner, "count_local_cores", lambda: 2)
    for allow_par in (True, False):
        pids = set(
            collect_extracts(run_search(extract=lambda fitted: os.getpid(), allow_par=allow_par))[".extracts"]
        )
        assert os.getpid() in pids and (len(pids) > 1) == allow_par


def make_extract_that_exits_once(marker):
    def extract(fitted):
        with open(marker, "a") as file:
            file.write(".")
            if file.tell() == 5:
                file.flush()
                os._exit(1)

    return extract


def test_killed_worker_returns_partial_results_and_rerun_resumes(tmp_path):
    expected, options = (
        run_search(),
        {"extract": make_extract_that_exits_once(tmp_path / "count"), "checkpoint": tmp_path / "checkpoint"},
    )
    set_workers(2)
    with pytest.warns(TidymodWarning, match="lost a worker"):
        assert len(collect_metrics(run_search(**options), summarize=False)) < 24
    assert_same_results(expected, run_search(**options))


@pytest.mark.filterwarnings("ignore")
def test_dask_gives_the_same_results_even_if_a_worker_dies(tmp_path):
    distributed = pytest.importorskip("distributed")
    expected = run_search()
    with distributed.Client(
        n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1"
    ) as client:
        set_workers(client)
        assert_same_results(expected, run_search(extract=make_extract_that_exits_once(tmp_path / "count")))
    assert (tmp_path / "count").stat().st_size > 8


def test_interrupt_returns_partial_results_and_rerun_resumes(tmp_path, task_counter):
    expected, task_counter.count, task_counter.limit = run_search(), 0, 4
    with pytest.warns(TidymodWarning, match="interrupted"):
        assert collect_metrics(run_search(checkpoint=tmp_path))["n"].eq(2).all()
    task_counter.count, task_counter.limit = 0, None
    assert_same_results(expected, run_search(checkpoint=tmp_path))
    assert task_counter.count == 4


def test_changed_seed_warns_and_does_not_reuse_a_checkpoint(tmp_path, task_counter):
    run_search(checkpoint=tmp_path)
    with pytest.warns(TidymodWarning, match="different random seed") as warnings:
        run_search(checkpoint=tmp_path, search_seed=5)
    assert (len(warnings), task_counter.count) == (1, 16)
    run_search(checkpoint=tmp_path)
    assert task_counter.count == 16


@pytest.mark.parametrize(
    "change",
    [{}, {"seed": 5}, {"shift": 1.0}, {"data": DATA.assign(A=DATA.A + 1e-9)}, {"event_level": "second"}],
)
def test_changed_inputs_never_reuse_a_checkpoint(tmp_path, task_counter, change):
    run_search(checkpoint=tmp_path)
    task_counter.count = 0
    run_search(checkpoint=tmp_path, **change)
    assert task_counter.count == (8 if change else 0)


def test_last_fit_equals_fit_and_predict_under_one_seed():
    split, model_workflow = (
        initial_split(DATA),
        workflow("Class ~ .", rand_forest("classification", trees=10)),
    )
    set_seed(9)
    final = collect_predictions(last_fit(model_workflow, split))
    set_seed(9)
    np.testing.assert_array_equal(
        final[".pred_Class1"],
        predict(fit(model_workflow, training(split)), testing(split), "prob")[".pred_Class1"],
    )


def test_memory_does_not_grow_with_the_grid():
    data = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (20_000, 2)), columns=["x", "y"])
    model_workflow = workflow(
        recipe("y ~ x", data) >> step_log("x", offset=tune()) >> step_poly("x", degree=6), linear_reg()
    )
    peaks = []
    for size in (2, 10, 100):
        tracemalloc.start()
        tune_grid(
            model_workflow, vfold_cv(data, v=2), grid=tibble(offset=np.linspace(0, 1, size)), metrics=rmse
        )
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]
