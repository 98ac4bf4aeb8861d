"""Time workloads against R and the Python peer: `python -m tests.benchmarks [pattern ...]`."""

import os

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"):
    os.environ[variable] = "1"

import argparse
import csv
import math
import warnings
from fnmatch import fnmatchcase
from importlib import import_module
from pathlib import Path
from statistics import geometric_mean

from tests.benchmarks.timing import measure_numerical_fraction, time_python, time_r
from tidymod import set_workers

HEADLINE = [
    "resample_lm", "tune_glmnet", "tune_recipe", "tune_knn", "tune_xgboost", "resample_forest", "permute",
    "boot_glm", "fit_million", "predict_row",
]  # fmt: skip


def select_workloads(patterns):
    """Yield the workloads whose name or `module/name` matches one of `patterns`."""
    for path in sorted(Path(__file__).parent.glob("bench_*.py")):
        for workload in import_module(f"tests.benchmarks.{path.stem}").WORKLOADS:
            names = (workload.name, f"{path.stem.removeprefix('bench_')}/{workload.name}")
            if any(fnmatchcase(name, pattern) for name in names for pattern in patterns):
                yield workload


def evaluate_target(workload, tidymod_time, python_time, r_time):
    """Return the speed ratio that the target applies to, and whether the target is met."""
    if workload.bare_call_target is None and workload.python_target is None:
        ratio = (
            min((peer for peer in (python_time, r_time) if peer is not None), default=math.nan) / tidymod_time
        )
        return ratio, ratio >= workload.target
    ratio = (
        (python_time if r_time is None else r_time or math.nan) / tidymod_time
        if (python_time or r_time)
        else math.nan
    )
    beats_r = r_time is not None and ratio >= workload.target
    if workload.bare_call_target is not None:
        return ratio, beats_r or (
            python_time is not None and python_time / tidymod_time >= workload.bare_call_target
        )
    return ratio, (beats_r or r_time is None) and (
        python_time is None or python_time / tidymod_time >= workload.python_target
    )


def time_workload(workload, options):
    """Return the times of tidymod, the Python peer and R. That of a skipped peer is None."""
    return (
        time_python(workload.tidymod, options.check),
        time_python(workload.python, options.check) if workload.python and not options.no_python else None,
        time_r(workload, options.check) if workload.r and not options.no_r else None,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=HEADLINE, help="such as 'steps/*'; default: HEADLINE")
    parser.add_argument("--no-r", action="store_true", help="skip R")
    parser.add_argument("--no-python", action="store_true", help="skip the Python peer")
    parser.add_argument("--check", action="store_true", help="run each once, and print no times")
    parser.add_argument("--share", action="store_true", help="also print the numerical fraction of the time")
    parser.add_argument("--rounds", type=int, default=1, help="alternate the sides, and keep each least time")
    parser.add_argument("--csv", type=Path, help="also write the times to this file")
    options = parser.parse_args()
    set_workers(1)
    warnings.simplefilter("ignore")
    rows = []
    print(f"{'CPU seconds':44}{'tidymod':>10}{'Python':>10}{'R':>10}{'ratio':>9}{'target':>8}")
    for workload in select_workloads(options.patterns):
        try:
            rounds = [time_workload(workload, options) for _ in range(options.rounds)]
            tidymod_time, python_time, r_time = (
                times[0] and min(times) for times in zip(*rounds, strict=True)
            )
        except Exception as error:
            print(f"{workload.name:44}failed: {type(error).__name__}: {str(error)[:300]}", flush=True)
            continue
        if options.check:
            print(f"{workload.name:44}runs", flush=True)
            continue
        ratio, meets_target = evaluate_target(workload, tidymod_time, python_time, r_time)
        times = "".join(
            f"{'-':>10}" if seconds is None else f"{seconds:10.4g}"
            for seconds in (tidymod_time, python_time, r_time)
        )
        missed_text = "" if meets_target or math.isnan(ratio) else "  MISSED"
        fraction_text = (
            f"  {measure_numerical_fraction(workload.tidymod):.0%} numerical" if options.share else ""
        )
        print(
            f"{workload.name:44}{times}{ratio:8.1f}x{workload.target:7g}x{fraction_text}{missed_text}",
            flush=True,
        )
        rows.append((workload.name, tidymod_time, python_time, r_time, ratio, workload.target, meets_target))
    if ratios := [row[4] for row in rows if row[4] > 0]:
        print(
            f"Geometric mean: {geometric_mean(ratios):.1f}x. Targets met: "
            f"{sum(row[6] for row in rows)} of {len(ratios)}."
        )
    if options.csv:
        with options.csv.open("w", newline="") as file:
            csv.writer(file).writerows(
                [("workload", "tidymod", "python", "r", "ratio", "target", "met"), *rows]
            )


if __name__ == "__main__":
    main()
