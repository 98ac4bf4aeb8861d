"""A size above its limit raises before memory is allocated. Below it, memory grows at most linearly."""

import multiprocessing
import sys
import tracemalloc
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache

import numpy as np
import pandas as pd
import pytest

import tidymod as tm

BILLION = 10**9
GLMNET = tm.linear_reg(engine="glmnet", penalty=tm.tune())


@cache
def make_frame(row_count, column_count=2):
    values = np.random.default_rng(0).uniform(1, 2, (row_count, column_count + 1))
    return pd.DataFrame(values, columns=[*(f"x{number}" for number in range(column_count)), "y"])


def make_small_frame():
    return make_frame(100)


def make_long_frame():
    return make_frame(200_000)


def make_wide_frame():
    return make_frame(5, 25_000)


def make_factor_frame(factor_count, level_count):
    codes = pd.Categorical(np.arange(200_000) % level_count)
    return make_long_frame().assign(**{f"g{number}": codes for number in range(factor_count)})


def prep_many_dummies():
    return prep_step(tm.step_dummy(tm.all_nominal()), make_factor_frame(5, 5000))


def prep_step(step, data):
    return tm.prep(tm.recipe("y ~ .", data) >> step)


def tune_penalty(resamples, candidate_count, **options):
    return tm.tune_grid(
        GLMNET, "y ~ .", resamples, grid={"penalty": np.linspace(0, 1, candidate_count)}, **options
    )


def format_sum(term_count):
    return "(" + " + ".join(make_wide_frame().columns[:term_count]) + ")"


# Each call, and a substring of its expected error message.
OVERSIZED_CALLS = {
    "formula length": (
        lambda: tm.lm("y ~ " + "x0 + " * 250_000 + "x1", make_small_frame()),
        "1,000,000 characters",
    ),
    "formula nesting": (lambda: tm.lm("y ~ " + "(" * 999 + "x0" + ")" * 999, make_small_frame()), "50 deep"),
    "one product": (lambda: tm.lm("y ~ .^2", make_wide_frame()), "250,000 terms"),
    "many products": (
        lambda: tm.lm("y ~ " + " + ".join([format_sum(300) + "^2"] * 99), make_wide_frame()),
        "250,000 terms",
    ),
    "order of a term": (
        lambda: tm.lm("y ~ " + "/".join(make_wide_frame().columns[:999]), make_wide_frame()),
        "32 variables",
    ),
    "sequence": (lambda: tm.lm("y ~ I(x0 %in% 1:1e10)", make_small_frame()), "100,000"),
    "basis": (lambda: tm.lm("y ~ ns(x0, df = 1e6)", make_small_frame()), "1,000"),
    "knots": (lambda: tm.lm("y ~ ns(x0, knots = 1:5000)", make_small_frame()), "1,000"),
    "one term": (lambda: tm.lm("y ~ g0:g1", make_factor_frame(2, 1000)), "100,000 columns"),
    "all terms": (lambda: tm.lm("y ~ (g0 + g1 + g2):x0", make_factor_frame(3, 5000)), "2,000,000,000 values"),
    "ids": (
        lambda: tm.lm("y ~ .", make_frame(5000).assign(id=[f"id{i}" for i in range(5000)])),
        "'id' is text",
    ),
    "baked dummies": (lambda: tm.juice(prep_many_dummies(), composition="matrix"), "2,000,000,000"),
    "changed dummies": (
        lambda: tm.prep(prep_many_dummies() >> tm.step_impute_mean(tm.all_numeric())),
        "2,000,000,000",
    ),
    "dense dummies": (
        lambda: tm.fit(tm.mars("regression"), "y ~ .", make_factor_frame(5, 5000)),
        "2,000,000,000",
    ),
    "contrasts": (
        lambda: prep_step(tm.step_dummy("g0", contrasts="contr.sum"), make_factor_frame(1, 30_000).head(9)),
        "10,000 columns",
    ),
    "hashes": (
        lambda: prep_step(tm.step_dummy_hash("g0", num_terms=60_000, sparse="no"), make_factor_frame(1, 9)),
        "values",
    ),
    "lags": (lambda: prep_step(tm.step_lag("x0", lag=range(BILLION)), make_small_frame()), "1,000,000"),
    "names": (lambda: tm.num_range("x", range(BILLION)), "1,000,000"),
    "step_corr": (lambda: prep_step(tm.step_corr(tm.all_predictors()), make_wide_frame()), "20,000 columns"),
    "correlate": (lambda: tm.correlate(make_wide_frame()), "500,000,000"),
    "lm": (lambda: tm.lm("y ~ .", make_wide_frame()), "at most 10,000"),
    "classes": (lambda: tm.fit(tm.multinom_reg(), "g0 ~ x0", make_factor_frame(1, 5000)), "limit is 1,000"),
    "trees": (
        lambda: tm.fit(tm.rand_forest("regression", trees=BILLION), "y ~ .", make_small_frame()),
        "`trees`",
    ),
    "neighbors": (
        lambda: tm.predict(
            tm.fit(tm.nearest_neighbor("regression", neighbors=9000), "y ~ .", make_long_frame()),
            make_long_frame(),
        ),
        "500,000,000",
    ),
    "crossing": (lambda: tm.crossing(a=range(20_000), b=range(20_000)), "500,000,000"),
    "range": (lambda: tm.crossing(a=range(10 * BILLION)), "500,000,000"),
    "sample": (lambda: tm.slice_sample(make_small_frame(), n=BILLION, replace=True), "500,000,000"),
    "times": (lambda: tm.bootstraps(make_small_frame(), times=BILLION), "10,000,000"),
    "draws": (lambda: tm.bootstraps(make_frame(4000), times=10**6), "2,000,000,000"),
    "repeats": (lambda: tm.vfold_cv(make_long_frame(), repeats=100_000), "2,000,000,000"),
    "nested": (
        lambda: tm.nested_cv(make_small_frame(), tm.mc_cv(times=5000), tm.mc_cv(times=5000)),
        "10,000,000",
    ),
    "grid": (lambda: tm.grid_regular(tm.penalty(), tm.mixture(), levels=10**5), "10,000,000"),
    "candidates": (lambda: tune_penalty(tm.vfold_cv(make_small_frame()), 200_000), "100,000 rows"),
    "fits": (lambda: tune_penalty(tm.bootstraps(make_small_frame(), 1000), 50_000), "10,000,000"),
    "predictions": (
        lambda: tune_penalty(tm.vfold_cv(make_long_frame()), 5000, control=tm.control_grid(save_pred=True)),
        "500,000,000",
    ),
    "workflows": (lambda: tm.workflow_set(["y ~ ."] * 400, [tm.linear_reg()] * 400), "100,000"),
}


def collect_errors_under_memory_limit():
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (3 * 2**30, resource.getrlimit(resource.RLIMIT_AS)[1]))
    warnings.simplefilter("ignore")
    messages = {}
    for name, (call, _) in OVERSIZED_CALLS.items():
        try:
            call()
        except (tm.TidymodError, MemoryError) as error:
            messages[name] = f"{type(error).__name__}: {error}"
    return messages


@pytest.fixture(scope="module")
def error_messages():
    if sys.platform != "linux":
        pytest.skip("Only Linux enforces a cap on memory.")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(collect_errors_under_memory_limit).result()


@pytest.mark.parametrize("name", OVERSIZED_CALLS)
def test_oversized_call_raises_within_three_gigabytes(name, error_messages):
    assert OVERSIZED_CALLS[name][1] in error_messages[name]
    assert "MemoryError" not in error_messages[name]


def measure_peak_memory(job, size):
    """Return the peak memory of `job(size)`, after a warm-up run that fills the caches."""
    job(size)
    tracemalloc.start()
    try:
        job(size)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def make_spline_workflow(data):
    recipe = (
        tm.recipe("y ~ .", data) >> tm.step_normalize(tm.all_predictors()) >> tm.step_ns("x0", deg_free=5)
    )
    return tm.workflow(recipe, tm.linear_reg())


def collect_saved_predictions(candidate_count):
    results = tune_penalty(
        tm.vfold_cv(make_frame(500), 3),
        candidate_count,
        metrics=tm.rmse,
        control=tm.control_grid(save_pred=True),
    )
    return tm.collect_predictions(results, summarize=True)


LINEAR_MEMORY_JOBS = {
    "rows fitted": (
        lambda n: tm.augment(tm.fit(make_spline_workflow(make_frame(n)), make_frame(n)), make_frame(n)),
        10_000,
    ),
    "rows resampled": (
        lambda n: tm.fit_resamples(make_spline_workflow(make_frame(n)), tm.vfold_cv(make_frame(n), 3)),
        10_000,
    ),
    "columns": (
        lambda n: tm.juice(prep_step(tm.step_normalize(tm.all_predictors()), make_frame(20, n))),
        300,
    ),
    "terms": (lambda n: tm.recipe(f"y ~ {format_sum(n)}", make_frame(20, n)), 300),
    "replicates": (lambda n: tm.bootstraps(make_frame(1000), n), 200),
    "saved predictions": (collect_saved_predictions, 10),
}


@pytest.mark.parametrize("name", LINEAR_MEMORY_JOBS)
def test_peak_memory_grows_at_most_linearly(name):
    job, base_size = LINEAR_MEMORY_JOBS[name]
    assert measure_peak_memory(job, 10 * base_size) < 12 * measure_peak_memory(job, base_size)


CONSTANT_MEMORY_JOBS = {
    "resamples": lambda n: tm.fit_resamples(
        make_spline_workflow(make_frame(20_000)), tm.vfold_cv(make_frame(20_000), 2 * n)
    ),
    "candidates": lambda n: tm.tune_grid(
        tm.linear_reg(),
        tm.recipe("y ~ .", make_frame(20_000)) >> tm.step_log("x0", offset=tm.tune()) >> tm.step_ns("x0"),
        tm.vfold_cv(make_frame(20_000), 2),
        grid={"offset": range(10 * n)},
    ),
}


@pytest.mark.parametrize("name", CONSTANT_MEMORY_JOBS)
def test_data_are_not_copied_per_resample_or_candidate(name):
    assert measure_peak_memory(CONSTANT_MEMORY_JOBS[name], 10) < 2.5 * measure_peak_memory(
        CONSTANT_MEMORY_JOBS[name], 1
    )
