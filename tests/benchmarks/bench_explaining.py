"""Stack blending against R's stacks, and explanations of the Ames workflow against scikit-learn."""

from tests.benchmarks.bench_workflows import (
    PREDICTORS,
    load_ames_training,
    make_ames_pipeline,
    make_ames_workflow,
)
from tests.benchmarks.workload import Workload
from tidymod import *

R_STACK = """
library(stacks); set.seed(1); folds <- vfold_cv({data}, v = 5)
tuned <- function(spec, grid) tune_grid(spec, {formula}, folds, grid = grid, control = control_stack_grid())
stack <- stacks() |>
  add_candidates(tuned(nearest_neighbor("{mode}", neighbors = tune()),
    tibble(neighbors = 1:12 * 2)), "knn") |>
  add_candidates(tuned(decision_tree("{mode}", min_n = tune(), cost_complexity = 0),
    tibble(min_n = 1:6 * 10)), "tree")
"""
BLENDS = {
    "blend_regression": ("concrete", "compressive_strength ~ .", "regression"),
    "blend_two_classes": ("two_class_dat", "Class ~ .", "classification"),
    "blend_many_classes": ("Sacramento", "type ~ sqft + price + latitude", "classification"),
}


def make_blend_setup(data, formula, mode):
    def set_up_workload():
        set_seed(1)
        folds = vfold_cv(load_data(data), v=5)

        def tune_model(spec, **grid):
            return tune_grid(spec, formula, folds, grid=grid, control=control_stack_grid())

        knn, tree = (
            nearest_neighbor(mode, neighbors=tune()),
            decision_tree(mode, min_n=tune(), cost_complexity=0),
        )
        stack = (
            stacks()
            >> add_candidates(tune_model(knn, neighbors=range(2, 26, 2)), "knn")
            >> add_candidates(tune_model(tree, min_n=range(10, 70, 10)), "tree")
        )
        return lambda: blend_predictions(stack)

    return set_up_workload


def make_explainer_setup(explain_model):
    def set_up_workload():
        train = load_ames_training()
        fitted, x, y = fit(make_ames_workflow(train), train), train[PREDICTORS], train["Sale_Price"]
        return lambda: explain_model(explain_tidymodels(fitted, x, y))

    return set_up_workload


def fit_ames_pipeline():
    train = load_ames_training()
    x, y = train[PREDICTORS], train["Sale_Price"]
    return make_ames_pipeline().fit(x, y), x, y


def set_up_permutation_peer():
    from sklearn.inspection import permutation_importance

    pipeline, x, y = fit_ames_pipeline()
    return lambda: permutation_importance(pipeline, x, y, scoring="neg_root_mean_squared_error", n_repeats=10)


def set_up_dependence_peer():
    from sklearn.inspection import partial_dependence

    pipeline, x, _ = fit_ames_pipeline()
    return lambda: partial_dependence(pipeline, x, ["Latitude"], grid_resolution=101, kind="both")


WORKLOADS = [
    *(
        Workload(
            name,
            make_blend_setup(data, formula, mode),
            None,
            R_STACK.format(data=data, formula=formula, mode=mode),
            "blend_predictions(stack)",
            target=3,
            r_environment="addons",
        )
        for name, (data, formula, mode) in BLENDS.items()
    ),
    Workload(
        "permutation_importance",
        make_explainer_setup(lambda explainer: model_parts(explainer, N=None)),
        set_up_permutation_peer,
    ),
    Workload(
        "partial_dependence",
        make_explainer_setup(lambda explainer: model_profile(explainer, "Latitude", N=None)),
        set_up_dependence_peer,
    ),
]
