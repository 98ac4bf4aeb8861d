"""Permutation tests and bootstrapped count models, on bioChemists."""

import numpy as np
import pandas as pd

from tests.benchmarks.workload import Workload
from tidymod import *

GLM_FORMULA = "art ~ fem + mar + kid5 + ment"
ZIP_FORMULA = f"{GLM_FORMULA} | fem + mar + kid5 + phd + ment"


def set_up_permute():
    chemists, difference = load_data("bioChemists"), calculate("diff in means", order=["Men", "Women"])

    def run_workload():
        set_seed(2102)
        specification = chemists >> specify("art ~ fem")
        null_distribution = (
            specification >> hypothesize("independence") >> generate(2000, "permute") >> difference
        )
        return get_p_value(null_distribution, specification >> difference, "two-sided")

    return run_workload


def set_up_permute_peer():
    from scipy.stats import permutation_test

    chemists = load_data("bioChemists")

    def compute_difference(men, women, axis):
        return men.mean(axis=axis) - women.mean(axis=axis)

    def run_workload():
        groups = [chemists["art"][chemists["fem"] == sex].to_numpy() for sex in ("Men", "Women")]
        return permutation_test(
            groups, compute_difference, n_resamples=2000, vectorized=True, random_state=2102
        ).pvalue

    return run_workload


def set_up_boot_glm():
    chemists = load_data("bioChemists")

    def run_workload():
        set_seed(2103)
        return reg_intervals("art ~ .", data=chemists, model_fn="glm", family=poisson)

    return run_workload


def set_up_boot_glm_peer():
    import statsmodels.api as sm

    chemists = load_data("bioChemists")

    def run_workload():
        x = sm.add_constant(pd.get_dummies(chemists.drop(columns="art"), drop_first=True)).to_numpy(float)
        y, rng = chemists["art"].to_numpy(), np.random.default_rng(2103)
        full_fit = sm.GLM(y, x, family=sm.families.Poisson()).fit()
        samples = rng.integers(len(y), size=(1001, len(y)))
        fits = (sm.GLM(y[rows], x[rows], family=sm.families.Poisson()).fit() for rows in samples)
        pivots = [(bootstrap_fit.params - full_fit.params) / bootstrap_fit.bse for bootstrap_fit in fits]
        return full_fit.params - np.quantile(pivots, [0.975, 0.025], axis=0) * full_fit.bse

    return run_workload


def set_up_boot_count_models():
    chemists, poisson_spec, zero_inflated_spec = (
        load_data("bioChemists"),
        poisson_reg(),
        poisson_reg(engine="zeroinfl"),
    )

    def run_workload():
        set_seed(2104)
        models = (
            bootstraps(chemists, times=2000, apparent=True)
            >> mutate(
                glm=map_list(_.splits, lambda split: fit(poisson_spec, GLM_FORMULA, data=analysis(split))),
                zip=map_list(
                    _.splits, lambda split: fit(zero_inflated_spec, ZIP_FORMULA, data=analysis(split))
                ),
            )
            >> mutate(
                glm_aic=map_dbl(_.glm, AIC),
                zip_aic=map_dbl(_.zip, AIC),
                zero_coefs=map_list(_.zip, tidy, type="zero"),
            )
        )
        return int_pctl(models, _.zero_coefs), int_t(models, _.zero_coefs)

    return run_workload


R_LOAD_CHEMISTS = 'data(bioChemists, package = "pscl")'
WORKLOADS = [
    Workload(
        "permute",
        set_up_permute,
        set_up_permute_peer,
        R_LOAD_CHEMISTS,
        """
        set.seed(2102)
        study <- specify(bioChemists, art ~ fem)
        study |> hypothesize("independence") |> generate(2000, "permute") |>
          calculate("diff in means", order = c("Men", "Women")) |>
          get_p_value(calculate(study, "diff in means", order = c("Men", "Women")), "two-sided")
        """,
        target=3,
    ),
    Workload(
        "boot_glm",
        set_up_boot_glm,
        set_up_boot_glm_peer,
        R_LOAD_CHEMISTS,
        'set.seed(2103); reg_intervals(art ~ ., data = bioChemists, model_fn = "glm", family = poisson)',
        target=20,
    ),
    # R calls glm() and zeroinfl() directly, without parsnip's overhead.
    Workload(
        "boot_count_models",
        set_up_boot_count_models,
        r_setup=f"{R_LOAD_CHEMISTS}; loadNamespace('pscl')",
        r=f"""
        set.seed(2104)
        zero_part <- function(model) {{
          table <- summary(model)$coefficients$zero
          tibble(term = rownames(table), estimate = table[, 1], std.error = table[, 2])
        }}
        models <- bootstraps(bioChemists, times = 2000, apparent = TRUE) |>
          mutate(
            glm = map(splits, function(split) glm({GLM_FORMULA}, poisson, analysis(split))),
            zip = map(splits, function(split) pscl::zeroinfl({ZIP_FORMULA}, analysis(split))),
            glm_aic = map_dbl(glm, AIC), zip_aic = map_dbl(zip, AIC), zero_coefs = map(zip, zero_part)
          )
        list(int_pctl(models, zero_coefs), int_t(models, zero_coefs))
        """,
        target=5,
    ),
]
