"""Drawing splits and resamples, on 1,000 and 1,000,000 rows."""

from functools import partial

import numpy as np
import pandas as pd

import tidymod as tm
from tests.benchmarks.workload import Workload

# The call count per timing, by row count, so that the small size is measurable.
CALL_COUNTS = {1_000: 50, 1_000_000: 1}
R_DATA = """set.seed(1); n <- {rows}
d <- tibble(y = rnorm(n), class = factor(sample(c("a", "b", "c"), n, TRUE)), site = sample(100L, n, TRUE),
            day = as.Date("2000-01-01") + sort(sample(1000L, n, TRUE)))"""


def make_data(row_count):
    rng = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "y": rng.normal(size=row_count),
            "class": pd.Categorical.from_codes(rng.integers(3, size=row_count), ["a", "b", "c"]),
            "site": rng.integers(100, size=row_count),
            "day": np.datetime64("2000-01-01") + np.sort(rng.integers(1000, size=row_count)).astype("m8[D]"),
        }
    )


def get_schemes(row_count):
    """Return each workload's function name and arguments, which are the same in Python and R."""
    tenth = row_count // 10
    return {
        "initial_split": ("initial_split", {}),
        "initial_split_strata": ("initial_split", {"strata": "y"}),
        "initial_validation_split": ("initial_validation_split", {"strata": "class"}),
        "vfold_cv": ("vfold_cv", {}),
        "vfold_cv_strata": ("vfold_cv", {"strata": "class"}),
        "mc_cv": ("mc_cv", {"times": 10}),
        "bootstraps": ("bootstraps", {"times": 10}),
        "permutations": ("permutations", {"permute": "y", "times": 10}),
        "group_vfold_cv": ("group_vfold_cv", {"group": "site", "v": 10}),
        "rolling_origin": ("rolling_origin", {"initial": 2 * tenth, "assess": tenth, "skip": tenth}),
        "sliding_period": ("sliding_period", {"index": "day", "period": "month", "lookback": 6}),
    }


def set_up_tidymod(row_count, function, arguments):
    data, draw_splits = make_data(row_count), getattr(tm, function)

    def run_workload():
        tm.set_seed(1)
        return [draw_splits(data, **arguments) for _call in range(CALL_COUNTS[row_count])]

    return run_workload


def format_r_call(row_count, function, arguments):
    argument_text = "".join(f", {name} = {value!r}" for name, value in arguments.items())
    return f"for (i in 1:{CALL_COUNTS[row_count]}) {function}(d{argument_text})"


WORKLOADS = [
    Workload(
        f"{name}_{row_count}",
        partial(set_up_tidymod, row_count, *call),
        r_setup=R_DATA.format(rows=row_count),
        r=format_r_call(row_count, *call),
    )
    for row_count in CALL_COUNTS
    for name, call in get_schemes(row_count).items()
]
