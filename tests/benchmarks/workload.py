"""The definition of a benchmark workload. Each `bench_*.py` module lists its workloads in `WORKLOADS`."""

from collections.abc import Callable
from dataclasses import dataclass

# Prepares the inputs, untimed, and returns the function to time.
Setup = Callable[[], Callable[[], object]]


@dataclass(frozen=True)
class Workload:
    name: str
    tidymod: Setup
    python: Setup | None = None  # the same job written with scikit-learn, SciPy or statsmodels
    r_setup: str = ""  # R code, with tidymodels attached
    r: str | None = None  # the R code that is timed
    target: float = 2.0  # the required speedup over the faster peer
    # If set, `target` applies only to R, and reaching this ratio to the direct library call also passes.
    bare_call_target: float | None = None
    # If set, the required ratio to the Python peer, in addition to `target` against R.
    python_target: float | None = None
    r_environment: str = "current"  # or "addons" or "latest"; docs/speed.md lists their packages
