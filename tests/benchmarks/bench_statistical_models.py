"""Additive models, partial least squares, glmer, gee, rlm, nls and binomial counts.

The R peer of rlm, nls and binomial counts is the bare function followed by broom's `tidy`. The other
peers use parsnip.
"""

import numpy as np
import pandas as pd

from tests.benchmarks.workload import Workload
from tidymod import *
from tidymod.rng import stream

R_DATA = """
    options(rgl.useNULL = TRUE)
    suppressPackageStartupMessages(library({package}))
    set.seed(1)
    n <- {row_count}
    data <- data.frame(a = runif(n), b = runif(n), c = runif(n), g = rep(seq_len(n / 10), each = 10))
    signal <- with(data, sin(6 * a) + b^2 + rep(rnorm(n / 10), each = 10) / 2)
    data$y <- signal + rnorm(n)
    data$class <- factor(data$y > 0)
    data$hits <- pmin(pmax(round(data$y + 3), 0), 8)
    data$decay <- 3 * exp(-2 * data$a) + rnorm(n) / 10
"""


def make_data(row_count):
    set_seed(1)
    data = pd.DataFrame({name: stream.runif(row_count) for name in "abc"})
    signal = np.sin(6 * data["a"]) + data["b"] ** 2 + stream.rnorm(row_count // 10).repeat(10) / 2
    y = signal + stream.rnorm(row_count)
    return data.assign(
        g=np.arange(row_count) // 10,
        y=y,
        hits=(y + 3).round().clip(0, 8),
        decay=3 * np.exp(-2 * data["a"]) + stream.rnorm(row_count) / 10,
        **{"class": pd.Categorical(y > 0)},
    )


def make_workloads(name, run, r, large_row_count, package="stats"):
    def make_workload(size, row_count):
        def set_up():
            data = make_data(row_count)
            return lambda: run(data)

        r_setup = R_DATA.format(package=package, row_count=row_count)
        return Workload(f"{name}_{size}", set_up, r_setup=r_setup, r=r, r_environment="latest")

    return [make_workload("small", 300), make_workload("large", large_row_count)]


def make_model_workloads(name, spec, r_spec, formula, large_row_count, package="stats"):
    return make_workloads(
        name,
        lambda data: predict(fit(spec, formula, data), data),
        f"suppressMessages(predict(fit({r_spec}, {formula}, data), data))",
        large_row_count,
        package,
    )


WORKLOADS = [
    *make_model_workloads(
        "gam_gcv",
        gen_additive_mod("regression"),
        'gen_additive_mod("regression")',
        "y ~ s(a) + s(b) + s(c)",
        20_000,
    ),
    *make_model_workloads(
        "gam_surface", gen_additive_mod("regression"), 'gen_additive_mod("regression")', "y ~ s(a, b)", 5000
    ),
    *make_model_workloads(
        "gam_reml_binomial",
        gen_additive_mod("classification") >> set_args(method="REML"),
        'gen_additive_mod("classification") |> set_engine("mgcv", method = "REML")',
        "class ~ s(a, bs = 'cr') + s(b, bs = 'cr') + s(c, bs = 'cr')",
        20_000,
    ),
    *make_model_workloads(
        "pls",
        pls("regression", num_comp=3),
        'parsnip::pls("regression", num_comp = 3)',
        "y ~ a * b * c",
        3000,
        "plsmod",
    ),
    *make_model_workloads(
        "glmer",
        logistic_reg(engine="glmer"),
        'logistic_reg(engine = "glmer")',
        "class ~ a + b + c + (1 | g)",
        10_000,
        "multilevelmod",
    ),
    *make_model_workloads(
        "gee",
        linear_reg() >> set_engine("gee", corstr="exchangeable"),
        'linear_reg() |> set_engine("gee", corstr = "exchangeable")',
        "y ~ a + b + c + id_var(g)",
        100_000,
        "multilevelmod",
    ),
    *make_workloads(
        "rlm",
        lambda data: tidy(fit(linear_reg(engine="rlm"), "y ~ a + b + c", data)),
        "tidy(MASS::rlm(y ~ a + b + c, data))",
        200_000,
    ),
    *make_workloads(
        "nls",
        lambda data: tidy(nls("decay ~ top * exp(-rate * a)", data, {"top": 1, "rate": 1})),
        "tidy(nls(decay ~ top * exp(-rate * a), data, list(top = 1, rate = 1)))",
        200_000,
    ),
    *make_workloads(
        "binomial_counts",
        lambda data: tidy(glm("cbind(hits, 8 - hits) ~ a + b + c", binomial, data)),
        "tidy(glm(cbind(hits, 8 - hits) ~ a + b + c, binomial, data))",
        200_000,
    ),
]
