"""Every step through `prep` and `bake`, on 1,000 rows, on 200,000 rows and on a wide frame.

Each workload is the step's first parity case, on that case's data enlarged in the same way in both languages.
Besides tidymodels, the R side needs bestNormalize, splines2, fastICA, RcppML and RcppRoll. Where R lacks a
step's package, R's time is a lower bound: that of the recipe without the step. The
Python peer is then a bare library call.
"""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.bare_calls import BARE_CALLS
from tests.benchmarks.workload import Workload
from tests.recipes.parity import group_cases_by_step, import_case_module, load_step_data
from tidymod import *

WIDE_ROWS, WIDE_COLUMNS = 1000, 200
# These compare every row with every other, in R too.
REDUCED_ROW_COUNTS = dict.fromkeys(
    ["step_isomap", "step_kpca", "step_kpca_poly", "step_kpca_rbf", "step_umap"], 3000
)
REDUCED_ROW_COUNTS["step_impute_knn"] = 20_000
# These select one column, so the wide frame's other columns only pass through.
SINGLE_COLUMN_STEPS = {
    "step_count",
    "step_downsample",
    "step_num2factor",
    "step_regex",
    "step_smote",
    "step_upsample",
}
SINGLE_COLUMN_STEPS.add("step_lencode_bayes")  # each additional column would repeat the same sampler run
# These topics need R's "latest" environment. bench_extensions.py times their steps that have no bare call.
EXTENSION_TOPICS = ("balancing", "embedding", "extras", "selection")
R_ADDON_STEPS = ("step_spline_", "step_poly_bernstein", "step_orderNorm", "step_window", "step_nnmf_sparse")
JITTER_SIZES = {
    "step_isomap": 0.9
}  # at the default of 0.01, the copies of a row are each other's only neighbours

# Rows repeat. Fractional values are jittered, so that neither side gains from ties or from equal columns.
R_ENLARGE = """
add_jitter <- function(x, k) {
  if (!is.double(x) || is.object(x) || all(x == round(x), na.rm = TRUE)) return(x)
  x * (1 + jitter_size * sin(seq_along(x) * (k + 0.5)))
}
enlarge <- function(train, rows, copied, copies) {
  big <- train[(seq_len(rows) - 1) %% nrow(train) + 1, ]
  big[] <- Map(add_jitter, big, seq_along(big))
  wide <- lapply(seq_len(copies), function(k) {
    add_jitter(big[[copied[[(k - 1) %% length(copied) + 1]]]][(seq_len(rows) - 1 + k) %% rows + 1], k)
  })
  big[sprintf("wide_%d", seq_len(copies))] <- wide
  big
}
"""


def add_jitter(values, k, jitter_size):
    if values.dtype != float or (values.dropna() % 1 == 0).all():
        return values
    return values * (1 + jitter_size * np.sin(np.arange(1, len(values) + 1) * (k + 0.5)))


def enlarge_frame(train, row_count, copied_columns, jitter_size):
    def take_rows(data, indexes):
        return data.iloc[indexes % len(data)].reset_index(drop=True)

    columns = {
        name: add_jitter(values, k, jitter_size)
        for k, (name, values) in enumerate(take_rows(train, np.arange(row_count)).items(), 1)
    }
    for k in range(1, WIDE_COLUMNS + 1 if copied_columns else 0):
        columns[f"wide_{k}"] = add_jitter(
            take_rows(columns[copied_columns[(k - 1) % len(copied_columns)]], np.arange(row_count) + k),
            k,
            jitter_size,
        )
    return pd.DataFrame(columns)


def accepts_wide_selection(last_step):
    return last_step.has_selectors and last_step.step_name not in SINGLE_COLUMN_STEPS


def make_enlarged_case(name, topic, case, row_count, copied_columns):
    data = enlarge_frame(
        load_step_data(case.data, topic)[0], row_count, copied_columns, JITTER_SIZES.get(name, 0.01)
    )
    case_recipe = case.make_recipe(data)
    *preceding_steps, last_step = case_recipe.steps
    if copied_columns and accepts_wide_selection(last_step):
        case_recipe = case_recipe.replace(
            steps=(*preceding_steps, last_step.replace(column_selector=starts_with("wide_")))
        )
    return case_recipe, data


def set_up_tidymod(*arguments):
    case_recipe, data = make_enlarged_case(*arguments)
    return lambda: bake(prep(case_recipe), data)


def set_up_peer(name, *arguments):
    case_recipe, data = make_enlarged_case(name, *arguments)
    return partial(BARE_CALLS[name], data, list(select(data, case_recipe.steps[-1].column_selector)))


def format_r_setup(last_step, topic, case, row_count, copied_columns):
    source = getattr(import_case_module(topic), "DATA", {}).get(case.data, f"shared${case.data}")
    names = ", ".join(f'"{name}"' for name in copied_columns)
    steps = case.r or "identity()"
    lines = ["library(bestNormalize)"] if last_step.step_name == "step_orderNorm" else []
    if topic in EXTENSION_TOPICS:
        lines += [f"library({package})" for package in import_case_module(topic).PACKAGES]
    lines += [
        (Path(__file__).parents[1] / "reference" / "steps_data.R").read_text(),
        R_ENLARGE,
        f"jitter_size <- {JITTER_SIZES.get(last_step.step_name, 0.01)}",
        f"big <- enlarge(({source})$train, {row_count}, c({names}), {WIDE_COLUMNS if copied_columns else 0})",
        f"factors <- {str(case.strings_as_factors).upper()}",
        f"declared <- recipe({case.formula}, big, strings_as_factors = factors) |> {steps}",
    ]
    if case.r and copied_columns and accepts_wide_selection(last_step):
        lines.append('declared$steps[[length(declared$steps)]]$terms <- rlang::quos(starts_with("wide_"))')
    return "\n".join(lines)


def get_columns_to_copy(train, case_recipe):
    """Return the columns that the last step selects, or the first column if it selects none."""
    last_step = case_recipe.steps[-1]
    step_input = prep(case_recipe.replace(steps=case_recipe.steps[:-1])).training.output
    return [
        name for name in last_step.column_selector.resolve_names(step_input.columns) if name in train
    ] or list(train.columns[:1])


def make_workloads(name, topic, case):
    train = load_step_data(case.data, topic)[0]
    case_recipe, large_row_count = case.make_recipe(train), REDUCED_ROW_COUNTS.get(name, 200_000)
    r_environment = "addons" if name.startswith(R_ADDON_STEPS) else "current"
    shapes = {
        "1000": (1000, []),
        str(large_row_count): (large_row_count, []),
        "wide": (WIDE_ROWS, get_columns_to_copy(train, case_recipe)),
    }
    for label, shape in shapes.items():
        yield Workload(
            f"{name}_{label}",
            partial(set_up_tidymod, name, topic, case, *shape),
            partial(set_up_peer, name, topic, case, *shape) if name in BARE_CALLS else None,
            r_setup=format_r_setup(case_recipe.steps[-1], topic, case, *shape),
            r="suppressWarnings(bake(prep(declared), big))" if case.r or name in BARE_CALLS else None,
            bare_call_target=1 / 1.2 if name in BARE_CALLS else None,
            r_environment="latest" if topic in EXTENSION_TOPICS else r_environment,
        )


WORKLOADS = [
    workload
    for name, cases in sorted(group_cases_by_step().items())
    if cases[0][0] != "text"  # bench_text.py times those on a corpus
    if cases[0][0] not in EXTENSION_TOPICS or name in BARE_CALLS
    for workload in make_workloads(name, *cases[0])
]
