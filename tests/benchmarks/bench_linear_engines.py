"""lm, glm, glmnet, lmer, zeroinfl and survival, and the search over glmnet's two arguments."""

from functools import partial

import numpy as np
import pandas as pd

from tests.benchmarks.through_parsnip import make_direct_and_parsnip_workloads
from tests.benchmarks.workload import Workload
from tidymod import *

PENALTIES, MIXTURES = np.logspace(-3, -1, 20), np.arange(6) / 5


def make_chicago_folds():
    chicago = load_data("Chicago")
    return chicago, rolling_origin(chicago, initial=364 * 15, assess=28, skip=28, cumulative=False)


def set_up_tune_glmnet():
    chicago, folds = make_chicago_folds()
    steps = (
        recipe("ridership ~ .", data=chicago)
        >> step_date("date")
        >> step_rm("date")
        >> step_dummy(all_nominal_predictors())
        >> step_zv(all_predictors())
        >> step_normalize(all_predictors())
    )
    model_workflow = workflow(steps, linear_reg(engine="glmnet", penalty=tune(), mixture=tune()))
    return lambda: collect_metrics(
        tune_grid(model_workflow, folds, grid=crossing(penalty=PENALTIES, mixture=MIXTURES))
    )


def set_up_tune_glmnet_peer():
    from sklearn.feature_selection import VarianceThreshold
    from sklearn.linear_model import ElasticNet
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    chicago, folds = make_chicago_folds()
    search = GridSearchCV(
        make_pipeline(VarianceThreshold(), StandardScaler(), ElasticNet(precompute=True)),
        {"elasticnet__alpha": PENALTIES, "elasticnet__l1_ratio": MIXTURES},
        scoring=["neg_root_mean_squared_error", "r2"],
        cv=[(split.in_id, split.out_id) for split in folds["splits"]],
        refit=False,
    )

    def run_workload():
        dates = chicago["date"].dt
        x = chicago.drop(columns=["date", "ridership"]).assign(
            year=dates.year, dow=dates.dayofweek, month=dates.month
        )
        return search.fit(
            pd.get_dummies(x, columns=["dow", "month"], drop_first=True, dtype=float), chicago["ridership"]
        )

    return run_workload


TUNE_GLMNET = Workload(
    "tune_glmnet",
    set_up_tune_glmnet,
    set_up_tune_glmnet_peer,
    r_setup="""
        folds <- rolling_origin(Chicago, initial = 364 * 15, assess = 28, skip = 28, cumulative = FALSE)
        steps <- recipe(ridership ~ ., data = Chicago) |>
          step_date(date) |>
          step_rm(date) |>
          step_dummy(all_nominal_predictors()) |>
          step_zv(all_predictors()) |>
          step_normalize(all_predictors())
        flow <- workflow(steps, linear_reg(engine = "glmnet", penalty = tune(), mixture = tune()))
        grid <- crossing(penalty = 10^seq(-3, -1, length = 20), mixture = (0:5) / 5)
        loadNamespace("glmnet")""",
    r="collect_metrics(tune_grid(flow, folds, grid = grid))",
    target=100,
)

# (row count, call count); a single small fit is too fast to time
SIZES = {"small": (200, 20), "large": (50_000, 1)}
TERMS = " + ".join(f"x{number}" for number in range(1, 11)) + " + kind"
R_DATA = """
    set.seed(1)
    data <- setNames(as.data.frame(matrix(rnorm(n * 10), n)), paste0("x", 1:10))
    data$kind <- factor(sample(5, n, TRUE))
    data$group <- factor(sample(n / 10, n, TRUE))
    signal <- with(data, x1 - x2 / 2 + (kind == 1))
    data$y <- signal + rnorm(n / 10)[data$group] + rnorm(n / 10)[data$group] * data$x1 + rnorm(n)
    data$two <- factor(signal + rlogis(n) > 0)
    data$four <- cut(signal + rlogis(n), c(-Inf, -1, 0, 1, Inf))
    data$count <- rpois(n, exp(1 + signal / 3)) * (data$x3 + rlogis(n) < 1)
    data$time <- rweibull(n, 1.5, exp(signal))
    data$seen <- runif(n) < 0.7
"""


def simulate_data(row_count):
    """Return `row_count` rows from the distribution of `R_DATA`."""
    rng = np.random.default_rng(1)
    data = pd.DataFrame(rng.normal(size=(row_count, 10)), columns=[f"x{number}" for number in range(1, 11)])
    category, group = rng.integers(5, size=row_count), rng.integers(row_count // 10, size=row_count)
    signal, effects = (
        data["x1"] - data["x2"] / 2 + (category == 0),
        rng.normal(size=(2, row_count // 10))[:, group],
    )
    return data.assign(
        kind=pd.Categorical(category),
        group=pd.Categorical(group),
        y=signal + effects[0] + effects[1] * data["x1"] + rng.normal(size=row_count),
        two=pd.Categorical(signal + rng.logistic(size=row_count) > 0),
        four=pd.Categorical(np.digitize(signal + rng.logistic(size=row_count), [-1, 0, 1])),
        count=rng.poisson(np.exp(1 + signal / 3)) * (data["x3"] + rng.logistic(size=row_count) < 1),
        time=rng.weibull(1.5, row_count) * np.exp(signal),
        seen=rng.uniform(size=row_count) < 0.7,
    )


def make_glmnet_case(model, outcome):
    spec = model(engine="glmnet", penalty=0.01, mixture=0.5)
    r_spec = f'{model.__name__}(engine = "glmnet", penalty = 0.01, mixture = 0.5)'
    return spec, f"{outcome} ~ {TERMS}", f"fit({r_spec}, form, data)", ""


# The tidymod specification, the formula, R's fit call, and extra arguments for R's predict. If parsnip's
# extension package is not installed, R calls the engine directly.
ENGINES = {
    "lm": (linear_reg(), f"y ~ {TERMS}", "fit(linear_reg(), form, data)", ""),
    "null": (null_model("regression"), f"y ~ {TERMS}", 'fit(null_model("regression"), form, data)', ""),
    "glm_linear": (
        linear_reg(engine="glm"),
        f"y ~ {TERMS}",
        'fit(linear_reg(engine = "glm"), form, data)',
        "",
    ),
    "glmnet_poisson": (
        poisson_reg(engine="glmnet", penalty=0.01, mixture=0.5),
        f"count ~ {TERMS}",
        'glmnet::glmnet(model.matrix(form, data)[, -1], data$count, "poisson", alpha = 0.5)',
        ', newx = model.matrix(form, data)[, -1], s = 0.01, type = "response"',
    ),
    "glm_logistic": (logistic_reg(), f"two ~ {TERMS}", "fit(logistic_reg(), form, data)", ""),
    "glm_poisson": (poisson_reg(), f"count ~ {TERMS}", "glm(form, poisson, data)", ', type = "response"'),
    "glmnet_linear": make_glmnet_case(linear_reg, "y"),
    "glmnet_logistic": make_glmnet_case(logistic_reg, "two"),
    "glmnet_multinomial": make_glmnet_case(multinom_reg, "four"),
    "lmer": (
        linear_reg(engine="lmer"),
        f"y ~ {TERMS} + (x1 | group)",
        "lme4::lmer(form, data)",
        ", re.form = NA",
    ),
    "zeroinfl": (
        poisson_reg(engine="zeroinfl"),
        f"count ~ {TERMS} | x3 + x4",
        "pscl::zeroinfl(form, data)",
        "",
    ),
    "survival": (survival_reg(), f"Surv(time, seen) ~ {TERMS}", "survreg(form, data, model = TRUE)", ""),
}


def set_up_tidymod(spec, formula, stage, row_count, call_count):
    data = simulate_data(row_count)
    run_stage = partial(fit, spec, formula, data)
    if stage == "predict":
        run_stage = partial(predict, run_stage(), data)
    return lambda: [run_stage() for _ in range(call_count)]


PARSNIP_REGISTRATIONS = {
    "fit_glm_poisson_small": ("poisson_reg", "regression", "stats::glm", "family = quote(poisson)"),
    "fit_survival_small": ("survival_reg", "censored regression", "survival::survreg", "model = TRUE"),
}


def make_workloads(name, spec, formula, r_fit, r_options):
    new_data = "" if "newx" in r_options else ", data"
    for size, (row_count, call_count) in SIZES.items():
        for stage, r_call in (("fit", r_fit), ("predict", f"predict(fitted{new_data}{r_options})")):
            workload = Workload(
                f"{stage}_{name}_{size}",
                partial(set_up_tidymod, spec, formula, stage, row_count, call_count),
                r_setup=f"library(survival); n <- {row_count}{R_DATA}form <- {formula}; fitted <- {r_fit}",
                r=f"for (i in 1:{call_count}) {r_call}",
            )
            engine = PARSNIP_REGISTRATIONS.get(workload.name)
            yield from (
                make_direct_and_parsnip_workloads(workload, "form", call_count, *engine)
                if engine
                else [workload]
            )


WORKLOADS = [TUNE_GLMNET] + [
    workload for name, engine in ENGINES.items() for workload in make_workloads(name, *engine)
]
