"""Models that use the codecs which the step and engine cases do not cover."""

import datetime
import re
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import tidymod as tm
from tests.models.test_contract import DATA
from tests.stored import user_code
from tidymod import _, extend

COLUMNS = DATA[["a", "b b", "kind", "group", "count", "y"]]
EXTENSION_TYPE_NAMES = [
    "Column", "Table", "Design", "Interval", "TrainedModel", "Recipe", "Workflow", "DataError", "UsageError",
]  # fmt: skip


def prep_steps(steps, data=COLUMNS):
    return tm.prep(tm.recipe("y ~ .", data) >> steps), data, []


def make_selectors():
    return prep_steps(
        tm.step_center(_["a":"b b"], -tm.starts_with("b"))
        >> tm.step_scale(range(2))
        >> tm.step_range(tm.last_col(1))
        >> tm.step_inverse(tm.where(pd.api.types.is_float_dtype) & ~tm.all_outcomes(), offset=9)
    )


def make_expressions():
    data = COLUMNS.assign(when=pd.date_range("2021-03-27", periods=len(DATA), freq="7h", tz="Europe/Paris"))
    steps = tm.step_mutate(
        tm.across(["a", "b b"], np.abs),
        hour=_.when.dt.hour,
        initial=_.kind.astype(str).str[:1],
        probability=_.a.map(expit),
        rounded=_.a.map(partial(round, ndigits=1)),
        is_late=_.when + pd.Timedelta(days=1) > data["when"].iloc[7],
        is_sunday=_.when.dt.date == datetime.date(2021, 3, 28),
        is_even=_.group.astype(str).str.contains(re.compile("[0246]")),
        narrow=_["count"].astype(np.dtype("int32")),
    )
    return prep_steps(steps, data)


def make_grouped_steps():
    return prep_steps(
        tm.step_normalize("a", by=["kind", "group"])
        >> tm.step_impute_mode("group", by="kind")
        >> tm.step_lag("count", by="kind")
    )


def make_raw_polynomial():
    return tm.fit(tm.linear_reg(), "y ~ poly(a, 3, raw = TRUE)", DATA), COLUMNS, ["numeric"]


def make_variables():
    workflow = tm.workflow() >> tm.add_variables("y", ["a", "kind"]) >> tm.add_model(tm.linear_reg())
    return tm.fit(workflow, DATA), COLUMNS, ["numeric"]


def make_blueprint_fit():
    blueprint = tm.default_formula_blueprint(intercept=True, allow_novel_levels=True)
    flow = tm.workflow(spec=tm.linear_reg()) >> tm.add_formula("y ~ a + kind", blueprint=blueprint)
    return tm.fit(flow, DATA), DATA, ["numeric"]


def make_priors():
    options = {"prior": tm.student_t(3, 0, 2), "prior_covariance": tm.decov(2), "chains": 1, "iter": 40}
    spec = tm.linear_reg() >> tm.set_engine("stan_glmer", **options)
    return tm.fit(spec, "y ~ a + (1 | group)", DATA), COLUMNS, ["numeric"]


def make_cubic_smooths():
    formula = "y ~ kind + s(a, bs = 'cr', k = 4, by = kind)"
    return tm.fit(tm.gen_additive_mod("regression"), formula, DATA), COLUMNS, ["numeric", "conf_int"]


def fit_postprocessor(adjustments):
    tailor = tm.tailor() >> adjustments
    if tailor.input_type == "numeric":
        workflow, types = tm.workflow("y ~ a", tm.linear_reg()), ["numeric"]
    else:
        workflow, types = tm.workflow("class ~ a", tm.logistic_reg()), ["class", "prob"]
    return tm.fit(workflow >> tm.add_tailor(tailor), DATA, data_calibration=DATA), COLUMNS, types


def make_multinomial_calibration(smooth=False):
    data = DATA.assign(y=pd.cut(DATA["y"], [-np.inf, -1, 0.5, np.inf], labels=["low", "mid", "high"]))
    tailor = tm.tailor() >> tm.adjust_probability_calibration("multinomial", smooth=smooth)
    workflow = tm.workflow("y ~ a + count", tm.discrim_linear()) >> tm.add_tailor(tailor)
    return tm.fit(workflow, data, data_calibration=data), COLUMNS, ["class", "prob"]


def make_sklearn_fit():
    model = tm.fit(tm.sklearn_model(LogisticRegression()), "class ~ a + kind", DATA)
    return model, COLUMNS, ["class", "prob"]


def make_neighbor_index():
    """umap-learn builds a neighbour index only from 4,096 rows."""
    data = pd.DataFrame(np.random.default_rng(1).normal(size=(4096, 3)), columns=["p", "q", "y"])
    return prep_steps(tm.step_umap("p", "q", neighbors=3, epochs=12, initial="random", num_comp=1), data)


def make_survival_fit():
    data = DATA.assign(status=DATA["seen"] + 1)
    return tm.fit(tm.survival_reg(), "Surv(time, status) ~ a", data), COLUMNS, ["time", "survival"]


def make_cox_fit():
    data = DATA.assign(surv=tm.Surv(DATA["time"], DATA["seen"]))
    return tm.fit(tm.proportional_hazards(), "surv ~ a + strata(kind)", data), COLUMNS, ["time", "survival"]


def make_extension_references():
    """The function references each type as a global, so the file stores the type's import path."""
    scope = {name: getattr(extend, name) for name in EXTENSION_TYPE_NAMES}
    function = eval(f"lambda values: values * len([{', '.join(scope)}])", scope)
    return prep_steps(tm.step_mutate_at("a", fn=function))


MODELS = {
    "codec-grouped_steps": make_grouped_steps,
    "codec-kmeans": lambda: (tm.kmeans(DATA[["a", "b b"]], 3), COLUMNS, []),
    "codec-prcomp": lambda: (tm.prcomp(DATA[["a", "b b", "y"]], scale=True), COLUMNS, []),
    "codec-selectors": make_selectors,
    "codec-expressions": make_expressions,
    "codec-raw_polynomial": make_raw_polynomial,
    "codec-variables": make_variables,
    "codec-priors": make_priors,
    "codec-blueprint": make_blueprint_fit,
    "codec-linear_calibration": lambda: fit_postprocessor(
        tm.adjust_numeric_calibration("linear") >> tm.adjust_numeric_range(-1, 0.5)
    ),
    "codec-isotonic_calibration": lambda: fit_postprocessor(tm.adjust_numeric_calibration("isotonic")),
    "codec-logistic_calibration": lambda: fit_postprocessor(
        tm.adjust_probability_calibration("logistic") >> tm.adjust_probability_threshold(0.3)
    ),
    "codec-multinomial_calibration": make_multinomial_calibration,
    "codec-smooth_multinomial_calibration": lambda: make_multinomial_calibration(smooth=True),
    "codec-cubic_smooths": make_cubic_smooths,
    "codec-sklearn_fit": make_sklearn_fit,
    "codec-lag_history": lambda: prep_steps(tm.step_lag("a", "kind", lag=2)),
    "trusted-user_step": lambda: prep_steps(user_code.step_subtract_minimum("a")),
    "trusted-module_function": lambda: prep_steps(tm.step_mutate_at("a", fn=user_code.scale_values)),
    "codec-umap_neighbor_index": make_neighbor_index,
    "trusted-original_import_paths": make_extension_references,  # written by the first release
    "trusted-extension_references": make_extension_references,
    "codec-survival_outcome": make_survival_fit,
    "codec-surv_column": make_cox_fit,
    "codec-numeric_postprocessor": lambda: fit_postprocessor(tm.adjust_numeric_range(-1, 0.5)),
    "codec-class_postprocessor": lambda: fit_postprocessor(tm.adjust_equivocal_zone(0.1)),
}
