"""Wall time and memory of whole processes: `python -m tests.benchmarks.processes`."""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.bench_workflows import R_AMES, set_up_fit_million, set_up_fit_million_peer
from tests.benchmarks.timing import get_rscript_path

ROOT = Path(__file__).parents[2]
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
R_SCRIPT = f"""
suppressMessages(library(tidymodels))
{R_AMES.replace("deg_free = 20", "deg_free = tune()")}
set.seed(502); split <- initial_split(ames, prop = 0.8, strata = Sale_Price)
set.seed(1001)
results <- tune_grid(wflow, vfold_cv(train, v = 10), grid = crossing(deg_free = c(5, 10, 20, 40)))
show_best(results, metric = "rmse")
collect_metrics(last_fit(finalize_workflow(wflow, select_best(results, metric = "rmse")), split))
"""
LONG_SEARCH = """
from tidymod import *
set_workers({workers}); set_seed(1)
cells = load_data("cells").drop(columns="case")
forest = rand_forest("classification", mtry=tune(), trees=300)
grid = tibble(mtry=[5, 10, 20, 30, 40])
print(collect_metrics(tune_grid(forest, "class ~ .", vfold_cv(cells), grid=grid))["mean"].tolist())
"""
FIRST_FIT = """
from tidymod import *
cars = load_data("mtcars")
predict(fit({spec}, "mpg ~ .", cars), cars)
"""
FIRST_FIT_PEER = """
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
x = pd.DataFrame({name: range(32) for name in "abcdefghij"})
RandomForestRegressor(500).fit(x, x["a"]).predict(x)
"""
FIRST_FIT_SPECS = {
    "rpart": 'decision_tree("regression")',
    "ranger": 'rand_forest("regression")',
    "nnet": 'mlp("regression")',
    "glmnet": 'linear_reg(engine="glmnet", penalty=0.1)',
}
# It prints the wall seconds of the work alone, and a digest of the predictions.
LARGE_FIT = """
import hashlib, time
from tidymod import *
set_seed(1)
data, spec = sim_regression({row_count}), {spec}
predict(fit(spec, "outcome ~ .", data[:2000]), data[:2000])
start = time.perf_counter()
predictions = predict(fit(spec, "outcome ~ .", data), data)
print(time.perf_counter() - start, hashlib.sha256(predictions.to_numpy().tobytes()).hexdigest())
"""
LARGE_FITS = {
    "forest": ('rand_forest("regression", trees=50)', 50_000),
    "bagging": ('bag_tree("regression")', 50_000),
    "neighbors": ('nearest_neighbor("regression")', 50_000),
}


def measure_command(command, repeats=1, **environment):
    """Return the wall seconds, peak megabytes and output of the fastest run of `command`."""
    results = []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, cwd=ROOT, env=os.environ | ONE_THREAD | environment
        )
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, command
        results.append((time.perf_counter() - start, usage.ru_maxrss / 1024, output))
    return min(results)


def measure_python(code, repeats=1, **environment):
    return measure_command([sys.executable, "-c", code], repeats, **environment)


def measure_first_run(code):
    """Return the wall seconds of `code` with empty numba and PyTensor caches."""
    with tempfile.TemporaryDirectory() as directory:
        return measure_python(code, NUMBA_CACHE_DIR=directory, PYTENSOR_FLAGS=f"base_compiledir={directory}")[
            0
        ]


def report_first_fits():
    for engine, spec in FIRST_FIT_SPECS.items():
        times = [
            (measure_first_run(FIRST_FIT.format(spec=spec)), measure_python(FIRST_FIT_PEER)[0])
            for _ in range(2)
        ]
        measured, peer = map(min, zip(*times, strict=True))
        print(
            f"first {engine} fit: {measured:.1f} s, scikit-learn's forest {peer:.1f} s, "
            f"{measured / peer:.1f}x of it (target: at most 2x)"
        )
    measured = measure_first_run(FIRST_FIT.format(spec='linear_reg(engine="stan")'))
    print(f"first stan fit: {measured:.1f} s (target: at most 11 s)")


def report_threaded_fits():
    for name, (spec, row_count) in LARGE_FITS.items():
        code = LARGE_FIT.format(spec=spec, row_count=row_count)
        (serial_time, serial_digest), (threaded_time, threaded_digest) = (
            measure_python(code, **dict.fromkeys(ONE_THREAD, thread_count))[2].split()
            for thread_count in "12"
        )
        print(
            f"large {name} fit: {float(serial_time):.1f} s, on two cores {float(threaded_time):.1f} s, "
            f"{float(serial_time) / float(threaded_time):.2f}x (target: 1.7x)"
        )
        print(f"  the same results: {serial_digest == threaded_digest}")


def main():
    compileall.compile_dir(ROOT / "tidymod", quiet=1)  # as pip does when it installs
    # Alternate the two commands, so that system load affects both equally.
    import_times = [
        (measure_python("from tidymod import *")[0], measure_python("import pandas")[0]) for _ in range(20)
    ]
    measured, peer = map(min, zip(*import_times, strict=True))
    print(
        f"import: {measured:.2f} s, pandas {peer:.2f} s, {measured / peer:.2f}x of it (target: at most 1.3x)"
    )

    report_first_fits()
    report_threaded_fits()

    lines = (ROOT / "vignettes" / "quickstart.py").read_text().splitlines()
    script = "\n".join(line for line in lines if "plot" not in line)
    with tempfile.TemporaryDirectory() as directory:
        first_run = measure_python(script, NUMBA_CACHE_DIR=directory)[0]
        (Path(directory) / "script.R").write_text(R_SCRIPT)
        measured, peer = (
            measure_python(script, 3)[0],
            measure_command([get_rscript_path(), Path(directory) / "script.R"])[0],
        )
    print(
        f"quickstart: {measured:.2f} s, first run {first_run:.2f} s, R {peer:.2f} s, "
        f"{peer / measured:.1f}x (target: 3x)"
    )

    measured, peer = (
        measure_python(f"from tests.benchmarks.bench_workflows import *; {setup.__name__}()()")[1]
        for setup in (set_up_fit_million, set_up_fit_million_peer)
    )
    print(f"peak memory of fit_million: {measured:.0f} MB, scikit-learn {peer:.0f} MB (target: no more)")

    serial, parallel = (measure_python(LONG_SEARCH.format(workers=workers)) for workers in (1, 2))
    print(
        f"long search: {serial[0]:.1f} s, on two workers {parallel[0]:.1f} s, "
        f"{serial[0] / parallel[0]:.2f}x (target: 1.8x)"
    )
    print(f"  the same results: {serial[2] == parallel[2]}")


if __name__ == "__main__":
    main()
