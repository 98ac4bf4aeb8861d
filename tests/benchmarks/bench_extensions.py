"""The steps from themis, embed, important and extrasteps, through `prep` and `bake`, beside R's packages."""

from functools import partial

import numpy as np
import pandas as pd

from tests.benchmarks.workload import Workload
from tidymod import *

R_DATA = """
set.seed(1)
data <- as_tibble(setNames(as.data.frame(matrix(rnorm({rows} * 10), ncol = 10)), paste0("x", 1:10)))
data <- mutate(
  data, y = x1 + rnorm({rows}), class = factor(ifelse(y > 1.2, "a", "b")),
  city = factor(sample(sprintf("city %03d", 1:50 * 17), {rows}, TRUE)),
  day = as.Date("2015-01-01") + sample(3000, {rows}, TRUE)
)
library(almanac)
rules <- list(christmas = hol_christmas(), easter = hol_easter())
"""
PREDICTORS = " + ".join(f"x{number}" for number in range(1, 11))
CLASSES, NUMBERS = f"class ~ {PREDICTORS}", f"y ~ {PREDICTORS}"
RULES = {"christmas": "ChristmasDay", "easter": "Easter"}
ALL = all_predictors()
R_ALL = "all_predictors()"

# By step: the R package, the formula, the large row count, R's arguments and ours.
STEPS = {
    **{
        step_function: ("themis", CLASSES, 10_000, "class", ("class", {}))
        for step_function in (step_adasyn, step_bsmote, step_nearmiss, step_tomek, step_rose)
    },
    step_smotenc: ("themis", f"{CLASSES} + city", 10_000, "class", ("class", {})),
    step_lencode: ("embed", "y ~ city", 200_000, "city, outcome = vars(y)", ("city", {"outcome": "y"})),
    step_woe: (
        "embed",
        "class ~ city",
        200_000,
        "city, outcome = vars(class)",
        ("city", {"outcome": "class"}),
    ),
    step_collapse_cart: ("embed", "y ~ city", 100_000, "city, outcome = vars(y)", ("city", {"outcome": "y"})),
    step_discretize_cart: ("embed", "y ~ x1", 100_000, "x1, outcome = 'y'", ("x1", {"outcome": "y"})),
    step_collapse_stringdist: ("embed", "y ~ city", 200_000, "city, distance = 1", ("city", {"distance": 1})),
    step_pca_truncated: ("embed", NUMBERS, 200_000, f"{R_ALL}, num_comp = 2", (ALL, {"num_comp": 2})),
    step_pca_sparse: (
        "embed",
        NUMBERS,
        200_000,
        f"{R_ALL}, num_comp = 2, predictor_prop = 0.5",
        (ALL, {"num_comp": 2, "predictor_prop": 0.5}),
    ),
    step_predictor_best: (
        "important",
        CLASSES,
        100_000,
        f"{R_ALL}, score = 'roc_auc'",
        (ALL, {"score": "roc_auc"}),
    ),
    step_predictor_retain: (
        "important",
        CLASSES,
        100_000,
        f"{R_ALL}, score = aov_pval > 2",
        (ALL, {"score": _.aov_pval > 2}),
    ),
    step_predictor_desirability: (
        "important",
        NUMBERS,
        100_000,
        f"{R_ALL}, score = desirability2::desirability(maximize(cor_pearson), maximize(cor_spearman))",
        (ALL, {"score": desirability(maximize("cor_pearson"), maximize("cor_spearman"))}),
    ),
    **{
        step_function: ("extrasteps", "y ~ day", 200_000, "day, rules = rules", ("day", {"rules": RULES}))
        for step_function in (step_time_event, step_date_before, step_date_after, step_date_nearest)
    },
    **{
        step_function: ("extrasteps", "y ~ city", 200_000, "city", ("city", {}))
        for step_function in (step_encoding_frequency, step_encoding_binary)
    },
    **{
        step_function: ("extrasteps", NUMBERS, 200_000, R_ALL, (ALL, {}))
        for step_function in (step_maxabs, step_robust)
    },
}


def make_data(row_count):
    rng = np.random.default_rng(1)
    data = pd.DataFrame(rng.normal(size=(row_count, 10)), columns=PREDICTORS.split(" + "))
    data["y"] = data["x1"] + rng.normal(size=row_count)
    data["class"] = pd.Categorical(np.where(data["y"] > 1.2, "a", "b"))
    data["city"] = pd.Categorical(
        rng.choice([f"city {17 * number:03d}" for number in range(1, 51)], row_count)
    )
    data["day"] = pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(1, 3001, row_count), "D")
    return data


def set_up_tidymod(step_function, formula, row_count, columns, keywords):
    data = make_data(row_count)
    declared = recipe(formula, data) >> step_function(columns, **keywords)
    return lambda: bake(prep(declared), data)


WORKLOADS = [
    Workload(
        f"{step_function.__name__}_{row_count}",
        partial(set_up_tidymod, step_function, formula, row_count, *arguments),
        r_setup=f"library({package})\n{R_DATA.format(rows=row_count)}"
        f"declared <- {step_function.__name__}(recipe({formula}, data), {r_arguments})",
        r="suppressWarnings(bake(prep(declared), data))",
        r_environment="latest",
    )
    for step_function, (package, formula, large_row_count, r_arguments, arguments) in STEPS.items()
    for row_count in (1000, large_row_count)
]
