"""Versioned models, conformal intervals and applicability domains for the stored files."""

import tidymod as tm

CARS = tm.load_data("mtcars").assign(cyl=lambda rows: rows["cyl"].map("c{:g}".format))
WORKFLOW = tm.workflow("mpg ~ wt + cyl", tm.linear_reg())
RECIPE = tm.recipe("~ wt + hp + cyl", CARS) >> tm.step_dummy("cyl")
FIRST_ROWS, OTHER_ROWS = CARS.iloc[:12], CARS.iloc[12:]


def make_versioned_model():
    metrics = tm.rmse(tm.augment(tm.fit(WORKFLOW, CARS), CARS), "mpg", ".pred")
    return tm.vetiver_model(tm.fit(WORKFLOW, CARS), "cars", metadata={"owner": "sales"}, metrics=metrics)


def make_cross_conformal():
    control = tm.control_resamples(extract=lambda fitted: fitted)
    return tm.int_conformal_cv(tm.fit_resamples(WORKFLOW, tm.vfold_cv(CARS, 2), control=control))


FACTORIES = {
    "vetiver_model": make_versioned_model,
    "split_conformal": lambda: tm.int_conformal_split(tm.fit(WORKFLOW, FIRST_ROWS), OTHER_ROWS),
    "cross_conformal": make_cross_conformal,
    "quantile_conformal": lambda: tm.int_conformal_quantile(
        tm.fit(WORKFLOW, FIRST_ROWS), FIRST_ROWS, OTHER_ROWS, level=0.8, ntree=5
    ),
    "pca_domain": lambda: tm.apd_pca(RECIPE, CARS),
    "hat_domain": lambda: tm.apd_hat_values(RECIPE, CARS),
}
MODELS = {
    f"deployment-{name}": lambda factory=factory: (factory(), CARS, ["numeric"])
    for name, factory in FACTORIES.items()
}
