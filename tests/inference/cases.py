"""Calls that must agree with R. Regenerate the reference with `python -m tests.inference.cases RSCRIPT`."""

import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np

from tests.reference.frozen import load_r_results
from tidymod import *

SEED = 77
R_PREAMBLE = """
source("freeze.R")
suppressMessages(library(lme4))
gss <- infer::gss[1:150, c("age", "sex", "college", "partyid", "hours", "finrela")] |> droplevels()
gss$rich <- gss$finrela %in% c("above average", "far above average")
data(Orthodont, package = "nlme")
data(bioChemists, package = "pscl")
untied <- function(n) sin(seq_len(n) * 1.7) + seq_len(n) / n
coefs <- function(split, ...) tidy(lm(mpg ~ wt + hp, analysis(split)))
boots <- function(...) bootstraps(mtcars, 120, ...) |> mutate(coefs = map(splits, coefs))
answers <- list(gss = gss)
"""
CASES = {}
mtcars, chemists = load_data("mtcars"), load_data("bioChemists")


def load_gss():
    return load_r_results("inference")["gss"]


def make_untied_values(n):
    return np.sin(np.arange(1, n + 1) * 1.7) + np.arange(1, n + 1) / n


def fit_coefficients(split):
    return tidy(lm("mpg ~ wt + hp", analysis(split)))


def make_bootstrap_fits(**options):
    return bootstraps(mtcars, 120, **options) >> mutate(coefs=map_list(_.splits, fit_coefficients))


def format_r_value(value):
    if isinstance(value, list):
        return f"c({', '.join(map(format_r_value, value))})"
    if isinstance(value, dict):
        return f"c({', '.join(f'`{name}` = {format_r_value(item)}' for name, item in value.items())})"
    if isinstance(value, bool):
        return str(value).upper()
    return value if "~" in str(value) else repr(value)


class VerbCall:
    """A verb with its arguments, which can be run in Python or formatted as R code."""

    def __init__(self, verb, *args, dotted=False, **options):
        def format_name(text):
            return text.replace("_", ".") if dotted else text

        r_arguments = [
            *map(format_r_value, args),
            *(f"{format_name(key)} = {format_r_value(value)}" for key, value in options.items()),
        ]
        self.run = lambda *inputs: verb(*inputs, *args, **options)
        self.format_r = lambda *inputs: f"{format_name(verb.__name__)}({', '.join([*inputs, *r_arguments])})"


def add_pipeline_case(*calls):
    def run_pipeline():
        value = load_gss()
        for call in calls:
            value = call.run(value)
        return value

    CASES[" |> ".join(["gss", *(call.format_r() for call in calls)])] = run_pipeline


def add_base_r_case(verb, *args, vectors=None, **options):
    call, vectors = VerbCall(verb, *args, dotted=True, **options), vectors or {}
    CASES[f"tidy({call.format_r(*vectors)})"] = lambda: tidy(
        call.run(*(make_vector() for make_vector in vectors.values()))
    )


def make_column_getters(*names):
    return {f"gss${name}": partial(lambda name: load_gss()[name], name) for name in names}


SEXES, INDEPENDENT = {"order": ["female", "male"]}, VerbCall(hypothesize, "independence")
PARTIES = {"dem": 0.3, "ind": 0.4, "rep": 0.25, "other": 0.05}
PROPORTION_STATISTICS = ["diff in props", "z", "ratio of props", "odds ratio", "Chisq"]
for specify_call, stats, options in [
    (VerbCall(specify, "hours ~ sex"), ["diff in means", "diff in medians", "t", "ratio of means"], SEXES),
    (VerbCall(specify, "hours ~ rich"), ["diff in means"], {"order": [False, True]}),
    (VerbCall(specify, "college ~ sex", success="degree"), PROPORTION_STATISTICS, SEXES),
    (VerbCall(specify, "hours ~ age"), ["slope", "correlation"], {}),
    (VerbCall(specify, "age ~ partyid"), ["F"], {}),
    (VerbCall(specify, "college ~ finrela"), ["Chisq"], {}),
]:
    for stat in stats:
        add_pipeline_case(specify_call, VerbCall(calculate, stat, **options))
        add_pipeline_case(
            specify_call, VerbCall(generate, 7, "bootstrap"), VerbCall(calculate, stat, **options)
        )
        add_pipeline_case(
            specify_call, INDEPENDENT, VerbCall(generate, 7, "permute"), VerbCall(calculate, stat, **options)
        )

HOURS, DEGREE = VerbCall(specify, "hours ~ NULL"), VerbCall(specify, "college ~ NULL", success="degree")
for specify_call, null, type_name, stats in [
    (HOURS, VerbCall(hypothesize, "point", mu=40), "bootstrap", ["mean", "t", "sum"]),
    (HOURS, VerbCall(hypothesize, "point", med=35), "bootstrap", ["median"]),
    (HOURS, VerbCall(hypothesize, "paired independence"), "permute", ["mean", "median"]),
    (DEGREE, VerbCall(hypothesize, "point", p=0.4), "draw", ["prop", "count", "z"]),
    (DEGREE, VerbCall(hypothesize, "point", p=0.5), "draw", ["prop"]),
    (VerbCall(specify, "partyid ~ NULL"), VerbCall(hypothesize, "point", p=PARTIES), "draw", ["Chisq"]),
]:
    for stat in stats:
        add_pipeline_case(specify_call, null, VerbCall(calculate, stat))
        add_pipeline_case(specify_call, null, VerbCall(generate, 7, type_name), VerbCall(calculate, stat))

add_pipeline_case(HOURS, VerbCall(generate, 7, "bootstrap"), VerbCall(calculate, "sd"))
MEANS = HOURS, VerbCall(generate, 200, "bootstrap"), VerbCall(calculate, "mean")
for type_name in ("percentile", "se", "bias-corrected"):
    add_pipeline_case(*MEANS, VerbCall(get_confidence_interval, 0.9, type_name, 41.51))
for direction in ("less", "greater", "two-sided"):
    add_pipeline_case(
        HOURS, VerbCall(hypothesize, "point", mu=40), *MEANS[1:], VerbCall(get_p_value, 41.01, direction)
    )
    for formula, name in {"hours ~ sex": "t", "age ~ partyid": "F", "finrela ~ sex": "Chisq"}.items():
        add_pipeline_case(
            VerbCall(specify, formula),
            INDEPENDENT,
            VerbCall(assume, name),
            VerbCall(get_p_value, 1.3, direction),
        )

for specify_call in (
    VerbCall(specify, "hours ~ age * college"),
    VerbCall(specify, "college ~ age + rich", success="degree"),
):
    add_pipeline_case(specify_call, VerbCall(fit))
    add_pipeline_case(specify_call, VerbCall(generate, 5, "bootstrap"), VerbCall(fit))
    add_pipeline_case(specify_call, INDEPENDENT, VerbCall(generate, 5, "permute"), VerbCall(fit))
SHUFFLED = VerbCall(generate, 4, "permute", variables=["college", "age"])
add_pipeline_case(VerbCall(specify, "hours ~ age + college"), INDEPENDENT, SHUFFLED, VerbCall(fit))
add_pipeline_case(VerbCall(rep_slice_sample, n=3, reps=2, replace=True), VerbCall(ungroup))
add_pipeline_case(VerbCall(rep_sample_n, 3, reps=2), VerbCall(ungroup))


def compute_theoretical_interval(specify_call, name, calculate_call):
    data = specify_call.run(load_gss())
    return get_ci(assume(data, name), point_estimate=calculate_call.run(data))


for specify_call, name, stat, options in [
    (HOURS, "t", "mean", {}),
    (VerbCall(specify, "hours ~ sex"), "t", "diff in means", SEXES),
    (DEGREE, "z", "prop", {}),
    (VerbCall(specify, "college ~ sex", success="degree"), "z", "diff in props", SEXES),
]:
    calculate_call, data = VerbCall(calculate, stat, **options), specify_call.format_r("gss")
    code = f"get_ci(assume({data}, '{name}'), point_estimate = {calculate_call.format_r(data)})"
    CASES[code] = partial(compute_theoretical_interval, specify_call, name, calculate_call)

add_pipeline_case(VerbCall(t_test, "hours ~ sex", **SEXES, mu=-2, conf_level=0.9))
add_pipeline_case(VerbCall(t_test, "hours ~ NULL", mu=40, alternative="less"))
add_pipeline_case(VerbCall(t_test, "hours ~ NULL", conf_int=False))
add_pipeline_case(VerbCall(prop_test, "college ~ sex", **SEXES))
add_pipeline_case(VerbCall(prop_test, "college ~ sex", **SEXES, success="degree", z=True, alternative="less"))
add_pipeline_case(VerbCall(prop_test, "college ~ sex", **SEXES, p=[0.6, 0.7]))
add_pipeline_case(VerbCall(prop_test, "college ~ NULL", p=0.3, success="degree"))
add_pipeline_case(VerbCall(prop_test, "college ~ NULL", z=True))
add_pipeline_case(VerbCall(prop_test, "college ~ partyid"))
add_pipeline_case(VerbCall(chisq_test, "college ~ sex"))
add_pipeline_case(VerbCall(chisq_test, "college ~ finrela"))
add_pipeline_case(VerbCall(chisq_test, "partyid ~ NULL", p=PARTIES))

RATES = [(10, 2, 3), (2, 4, 1.9), (0, 1, 1), (6, 2, 3), ([11, 23], [800, 3011], 1), ([4, 0], 1, 2)]
for side in ("two.sided", "less", "greater"):
    interval_options = {"alternative": side, "conf_level": 0.9}
    for options in ({}, {"paired": True}, {"var_equal": True}):
        add_base_r_case(
            t_test, vectors=make_column_getters("age", "hours"), mu=-1, **interval_options, **options
        )
    for x, n in [(3, 20), (0, 12), (10, 20), ([15, 25], [50, 50]), ([10, 11], [30, 34])]:
        add_base_r_case(prop_test, x, n, **interval_options)
    for x, times, r in RATES:
        add_base_r_case(poisson_test, x, times, r, **interval_options)
    add_base_r_case(cor_test, vectors=make_column_getters("age", "hours"), **interval_options)
    for method in ("kendall", "spearman"):
        rank_options = {"method": method, "alternative": side}
        add_base_r_case(
            cor_test, vectors=make_column_getters("age", "hours"), continuity=side == "less", **rank_options
        )
        for n in (7, 25, 60):
            add_base_r_case(
                cor_test,
                vectors={f"untied({n})": partial(make_untied_values, n), f"1:{n}": partial(np.arange, n)},
                **rank_options,
            )
add_base_r_case(prop_test, [10, 20, 9], [40, 50, 30])
add_base_r_case(prop_test, [10, 20], [40, 50], correct=False)
add_base_r_case(chisq_test, [10, 20, 14], p=[1, 2, 2], rescale_p=True)
add_base_r_case(chisq_test, [3, 9, 4], simulate_p_value=True, B=300)
add_base_r_case(chisq_test, vectors=make_column_getters("sex", "college"))
add_base_r_case(chisq_test, vectors=make_column_getters("sex", "college"), correct=False)


def add_anova_case(fitter, data, formulas, *family, **options):
    fits = ", ".join(
        f"{fitter.__name__}({', '.join([formula, *family, f'data = {data}'])})" for formula in formulas
    )
    frame, call = {"mtcars": mtcars, "bioChemists": chemists}[data], VerbCall(anova, **options)
    CASES[f"tidy({call.format_r(fits)})"] = lambda: tidy(
        call.run(*(fitter(formula, *family, data=frame) for formula in formulas))
    )


NESTED = ["carb ~ 1", "carb ~ wt + factor(cyl)", "carb ~ wt * factor(cyl) + hp"]
for formulas in (NESTED, NESTED[::-1], NESTED[2:]):
    add_anova_case(lm, "mtcars", formulas)
    for family in ("poisson", "quasipoisson", "Gamma"):
        add_anova_case(glm, "mtcars", formulas, family)
add_anova_case(lm, "mtcars", NESTED, test="LRT")
add_anova_case(lm, "mtcars", ["mpg ~ wt + I(2 * wt) + hp"])
add_anova_case(glm, "mtcars", NESTED, "poisson", test="F")
add_anova_case(glm, "bioChemists", ["fem ~ kid5", "fem ~ ."], "binomial", test="LRT")


def fit_mixed_model(formula):
    return fit(linear_reg(engine="lmer"), formula, load_data("Orthodont"))


SMALL, LARGE = "distance ~ age + (1 | Subject)", "distance ~ age * Sex + (1 | Subject)"
CASES |= {
    f"tidy(anova(lmer({LARGE}, Orthodont)))": lambda: tidy(anova(fit_mixed_model(LARGE))),
    f"{{a <- lmer({LARGE}, Orthodont); b <- lmer({SMALL}, Orthodont); tidy(anova(a, b))[-1]}}": lambda: tidy(
        anova(fit_mixed_model(LARGE), fit_mixed_model(SMALL))
    ).iloc[:, 1:],
    "gss |> specify(hours ~ age + sex) |> generate(50, 'bootstrap') |> fit() |> "
    "get_ci(point_estimate = fit(specify(gss, hours ~ age + sex)))": lambda: (
        load_gss() >> specify("hours ~ age + sex") >> generate(50) >> fit() >> get_ci()
    ),
    "int_pctl(boots(), coefs, alpha = 0.2)": lambda: int_pctl(make_bootstrap_fits(), _.coefs, alpha=0.2),
    "int_pctl(boots(apparent = TRUE), coefs)": lambda: int_pctl(make_bootstrap_fits(apparent=True), _.coefs),
    "int_t(boots(apparent = TRUE), coefs)": lambda: int_t(make_bootstrap_fits(apparent=True), _.coefs),
    "int_bca(boots(apparent = TRUE), coefs, .fn = coefs)": lambda: int_bca(
        make_bootstrap_fits(apparent=True), "coefs", _fn=fit_coefficients
    ),
}
for formula, options in [
    ("mpg ~ wt + log(hp)", {}),
    ("mpg ~ wt + factor(carb)", {"type": "percentile"}),
    ("mpg ~ poly(wt, 2)", {"alpha": 0.2}),
    ("carb ~ wt + offset(log(gear))", {"model_fn": "glm", "family": "quasipoisson"}),
    ("mpg ~ wt + hp", {"model_fn": "glm", "family": "Gamma"}),
    ("am ~ qsec", {"model_fn": "glm", "family": "binomial"}),
]:
    r_options = "".join(f", {name} = {format_r_value(value)}" for name, value in options.items())
    code = f"reg_intervals({formula}, mtcars, times = 60{r_options})"
    CASES[code] = partial(reg_intervals, formula, mtcars, times=60, **options)

if __name__ == "__main__":
    lines = [f'set.seed({SEED}); answers[[r"-({code})-"]] <- try(as.data.frame({code}))' for code in CASES]
    freeze_call = 'freeze(Filter(is.data.frame, answers), "inference")'
    script, reference_directory = (
        "\n".join([R_PREAMBLE, *lines, freeze_call]),
        Path(__file__).parents[1] / "reference",
    )
    subprocess.run([sys.argv[1], "-"], input=script, text=True, cwd=reference_directory, check=True)
