"""Bagged MARS and networks, RuleFit, randomForest, brulee, and LiblineaR's logistic regression."""

from functools import partial

from tests.benchmarks.bench_flexible import DATA, set_up_tidymod
from tests.benchmarks.workload import Workload
from tidymod import *

# For each engine: the tidymod specification, the R specification and the R package that registers it.
ENGINES = {
    "bag_mars": (bag_mars, "bag_mars('regression')", "baguette"),
    "bag_mlp": (
        partial(bag_mlp, hidden_units=3, penalty=0.1, epochs=50),
        "bag_mlp('regression', hidden_units = 3, penalty = 0.1, epochs = 50)",
        "baguette",
    ),
    "rule_fit": (
        partial(rule_fit, tree_depth=3, penalty=0.005),
        "rule_fit('regression', tree_depth = 3, penalty = 0.005)",
        "rules",
    ),
    "randomForest": (
        partial(rand_forest, engine="randomForest", trees=100),
        "rand_forest('regression', 'randomForest', trees = 100)",
        "randomForest",
    ),
    "brulee_linear": (partial(linear_reg, engine="brulee"), "linear_reg(engine = 'brulee')", "brulee"),
    "brulee_mlp": (
        partial(mlp, engine="brulee", epochs=5),
        "mlp('regression', 'brulee', epochs = 5)",
        "brulee",
    ),
}


def make_workload(name, make_spec, r_spec, package, mode, dataset, r_environment):
    formula, _, r_data = DATA[dataset]
    return Workload(
        f"fit_{name}_{dataset}",
        partial(set_up_tidymod, make_spec, mode, dataset, "fit", 1),
        r_setup=f"library({package}); data <- as.data.frame({r_data})",
        r=f"suppressWarnings(fit({r_spec}, {formula}, data))",
        r_environment=r_environment,
    )


WORKLOADS = [
    make_workload(name, *definition, "regression", dataset, "latest")
    for name, definition in ENGINES.items()
    for dataset in (
        "mtcars",
        "concrete" if name.startswith("brulee") else "ames",
    )  # R's brulee takes no factors
]
WORKLOADS += [
    make_workload(
        "liblinear_logistic",
        partial(logistic_reg, engine="LiblineaR"),
        "logistic_reg(engine = 'LiblineaR')",
        "LiblineaR",
        "classification",
        dataset,
        "current",
    )
    for dataset in ("some_cells", "cells")
]
