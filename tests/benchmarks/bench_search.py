"""Grids, Bayesian search, simulated annealing, and racing over a workflow set."""

from tests.benchmarks.workload import Workload
from tidymod import *

R_CONCRETE = "library(finetune); mixes <- modeldata::concrete; set.seed(1); folds <- vfold_cv(mixes, v = 10)"
R_KNN = (
    "normalized <- recipe(compressive_strength ~ ., mixes) |> step_normalize(all_predictors());"
    "knn <- nearest_neighbor('regression', neighbors = tune(), weight_func = tune())"
)
R_SVM = "svm <- svm_rbf('regression', cost = tune(), rbf_sigma = tune())"
R_SETUP = f"{R_CONCRETE}; {R_KNN}; {R_SVM}"


def prepare_concrete():
    mixes = load_data("concrete")
    set_seed(1)
    return vfold_cv(mixes, v=10), recipe("compressive_strength ~ .", data=mixes) >> step_normalize(
        all_predictors()
    )


def make_search_setup(search, control):
    def set_up_workload():
        folds, normalized = prepare_concrete()
        svm = svm_rbf("regression", cost=tune(), rbf_sigma=tune())

        def run_workload():
            set_seed(2)
            return collect_metrics(search(svm, normalized, folds, iter=15, initial=5, control=control()))

        return run_workload

    return set_up_workload


def set_up_racing():
    folds, normalized = prepare_concrete()
    models = {
        "glmnet": linear_reg(penalty=tune(), mixture=tune()) >> set_engine("glmnet"),
        "cart": decision_tree("regression", cost_complexity=tune(), min_n=tune()),
        "knn": nearest_neighbor("regression", neighbors=tune(), weight_func=tune()),
    }
    workflows = workflow_set({"normalized": normalized}, models)
    return lambda: rank_results(workflow_map(workflows, "tune_race_anova", seed=2, resamples=folds, grid=15))


def set_up_grids():
    parameter_set = parameters(penalty(), mixture(), trees(), weight_func())
    return lambda: [
        grid_regular(parameter_set, levels=9),
        grid_random(parameter_set, size=1000),
        grid_space_filling(parameter_set, size=25),
        grid_space_filling(parameter_set, size=25, type="max_entropy"),
    ]


WORKLOADS = [
    Workload(
        "tune_bayes",
        make_search_setup(tune_bayes, lambda: control_bayes(no_improve=15)),
        r_setup=R_SETUP,
        r="set.seed(2); collect_metrics(tune_bayes(svm, normalized, folds, iter = 15, initial = 5, "
        "control = control_bayes(no_improve = 15)))",
        target=3,
    ),
    Workload(
        "tune_sim_anneal",
        make_search_setup(tune_sim_anneal, lambda: control_sim_anneal(verbose_iter=False)),
        r_setup=R_SETUP,
        r="set.seed(2); collect_metrics(tune_sim_anneal(svm, normalized, folds, iter = 15, initial = 5, "
        "control = control_sim_anneal(verbose_iter = FALSE)))",
    ),
    Workload(
        "race_workflow_set",
        set_up_racing,
        r_setup=f"{R_SETUP}; flows <- workflow_set(list(normalized = normalized), list("
        "glmnet = linear_reg(engine = 'glmnet', penalty = tune(), mixture = tune()), "
        "cart = decision_tree('regression', cost_complexity = tune(), min_n = tune()), knn = knn))",
        r="rank_results(workflow_map(flows, 'tune_race_anova', seed = 2, resamples = folds, grid = 15))",
        target=3,
    ),
    Workload(
        "grids",
        set_up_grids,
        r_setup="chosen <- parameters(penalty(), mixture(), trees(), weight_func())",
        r="grid_regular(chosen, levels = 9); grid_random(chosen, size = 1000); "
        "grid_space_filling(chosen, size = 25); grid_space_filling(chosen, size = 25, type = 'max_entropy')",
    ),
]
