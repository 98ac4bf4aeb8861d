"""Random draws, simulated data sets and the correlation verbs, beside base R, modeldata and corrr."""

from functools import partial
from importlib import import_module

from tests.benchmarks.workload import Workload
from tidymod import *

# By function: the large size, and the arguments after it, in R and here.
SIMULATIONS = {
    rnorm: (2_000_000, "", ()),
    runif: (2_000_000, "", ()),
    rbinom: (2_000_000, ", 100, 0.4", (100, 0.4)),
    sample: (2_000_000, "", ()),
    sim_classification: (200_000, "", ()),
    sim_regression: (200_000, "", ()),
    sim_noise: (200_000, ", 20", (20,)),
    sim_logistic: (200_000, ", ~ A + B", ("A + B",)),
    sim_multinomial: (50_000, ", ~ A, ~ B, ~ A * B", ("A", "B", "A * B")),
}
VERBS = {shave: "", stretch: "", rearrange: "", fashion: "", focus: ", 2:3"}


def set_up_draws(function, *arguments):
    import_module("numba")  # without it, the first million values of small draws are interpreted
    return partial(function, *arguments)


def set_up_verb(function, column_count):
    set_seed(1)
    correlations = correlate(sim_noise(500, column_count), quiet=True)
    return partial(function, correlations, *(correlations.columns[1:3] if function is focus else ()))


WORKLOADS = [
    Workload(
        f"{function.__name__}_{size}",
        partial(set_up_draws, function, size, *arguments),
        r=f"{function.__name__}({size}{r_arguments})",
    )
    for function, (large_size, r_arguments, arguments) in SIMULATIONS.items()
    for size in (1000, large_size)
] + [
    Workload(
        f"{function.__name__}_{column_count}",
        partial(set_up_verb, function, column_count),
        r_setup=f"library(corrr); set.seed(1); x <- correlate(sim_noise(500, {column_count}), quiet = TRUE)",
        r=f"{function.__name__}(x{r_arguments})",
    )
    for function, r_arguments in VERBS.items()
    for column_count in (10, 300)
]
