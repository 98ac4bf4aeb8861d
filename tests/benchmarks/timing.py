"""Measure the CPU seconds of a workload, in this process or in R."""

import gc
import json
import os
import signal
import subprocess
import tempfile
import time
import traceback
from functools import cache
from pathlib import Path

# A fast workload is repeated for this duration, and the minimum time is reported.
TIME_BUDGET_SECONDS = 1.0
MAX_REPEATS = 5
MIN_BATCH_SECONDS = (
    0.03  # shorter workloads are timed in batches, because R's clock has millisecond resolution
)
NUMERICAL_PATHS = ("tidymod/solvers/", "tidymod/rng/stream.py", "tidymod/rng/sampling.py", "/xgboost/")

_R_SERVER_SCRIPT = f"""
suppressMessages(library(tidymodels)); options(warn = -1)
cpu <- function() sum(proc.time()[1:2])
measure <- function(setup, work, once) {{
  scope <- new.env(parent = globalenv())
  eval(parse(text = setup), scope); work <- parse(text = work)
  batch <- function() {{
    start <- cpu(); calls <- 0
    repeat {{ eval(work, scope); calls <- calls + 1
      if (once || cpu() - start >= {MIN_BATCH_SECONDS}) break }}
    (cpu() - start) / calls
  }}
  start <- cpu(); best <- batch(); repeats <- 0
  # The first call loads packages, so repeat it unless the workload is slow.
  while (!once && best < 15 && repeats < {MAX_REPEATS} &&
         (repeats == 0 || cpu() - start < {TIME_BUDGET_SECONDS})) {{
    best <- min(best, batch()); repeats <- repeats + 1
  }}
  best
}}
input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {{
  job <- jsonlite::fromJSON(line)
  answer <- tryCatch(suppressMessages(measure(job[1], job[2], job[3] == "once")), error = conditionMessage)
  cat("\\n@@", gsub("\\n", " ", answer), "\\n"); flush(stdout())
}}
"""


def time_python(setup, once=False):
    run_workload = setup()

    def time_batch():
        gc.collect()
        start, call_count = time.process_time(), 0
        while not call_count or not (once or time.process_time() - start >= MIN_BATCH_SECONDS):
            run_workload()
            call_count += 1
        return (time.process_time() - start) / call_count

    start, min_seconds = time.process_time(), time_batch()
    for repeat in range(0 if once else MAX_REPEATS):
        if repeat and time.process_time() - start > TIME_BUDGET_SECONDS:
            break
        min_seconds = min(min_seconds, time_batch())
    return min_seconds


def measure_numerical_fraction(setup):
    """Estimate by sampling the fraction of CPU time spent in solvers, random draws and xgboost."""
    run_workload, seconds = setup(), {True: 0.0, False: 0.0}
    run_workload()
    last_sample_time = time.process_time()

    def record_sample(_signal, frame):
        # A signal is deferred until compiled code returns, so a sample covers all the time since the last.
        nonlocal last_sample_time
        files = (Path(caller.f_code.co_filename).as_posix() for caller, _line in traceback.walk_stack(frame))
        seconds[any(pattern in file for file in files for pattern in NUMERICAL_PATHS)] += (
            time.process_time() - last_sample_time
        )
        last_sample_time = time.process_time()

    signal.signal(signal.SIGPROF, record_sample)
    signal.setitimer(signal.ITIMER_PROF, 0.004, 0.004)
    while sum(seconds.values()) < 3 * TIME_BUDGET_SECONDS:
        run_workload()
    signal.setitimer(signal.ITIMER_PROF, 0)
    return seconds[True] / sum(seconds.values())


def get_rscript_path(environment="current"):
    """Return the Rscript path. `TIDYMOD_R` is the directory that contains the conda environments."""
    directory = Path(os.environ.get("TIDYMOD_R", Path.home() / ".cache" / "tidymod-r"))
    return directory / environment / "bin" / "Rscript"


@cache
def _start_r_session(environment):
    script = Path(tempfile.mkdtemp()) / "server.R"
    script.write_text(_R_SERVER_SCRIPT)
    return subprocess.Popen(
        [get_rscript_path(environment), script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )


def time_r(workload, once=False):
    session = _start_r_session(workload.r_environment)
    print(json.dumps([workload.r_setup, workload.r, "once" if once else ""]), file=session.stdin, flush=True)
    response = next(line for line in session.stdout if line.startswith("@@"))[2:].strip()
    try:
        return float(response)
    except ValueError:
        raise RuntimeError(f"R failed: {response}") from None
