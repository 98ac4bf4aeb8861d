"""Screens twelve models on the concrete data, as in Tidy Modeling with R, and then stacks them.

    python -m tests.benchmarks.concrete_screen grid
    python -m tests.benchmarks.concrete_screen race --workers 2

In R, the best single model has a test RMSE of 3.33, and the stack of the race's finishers 3.31.
"""

import argparse
import time
from contextlib import contextmanager

import numpy as np

from tidymod import *

OUTCOME = "compressive_strength"


def make_workflow_set(train):
    mode, marker = "regression", tune()

    def make_tunable_spec(model, *names, **fixed):
        return model(mode, **dict.fromkeys(names, marker), **fixed)

    knn = make_tunable_spec(nearest_neighbor, "neighbors", "dist_power", "weight_func")
    network = make_tunable_spec(mlp, "hidden_units", "penalty", "epochs") >> set_engine("nnet", MaxNWts=2600)
    boosted = make_tunable_spec(
        boost_tree, "tree_depth", "learn_rate", "loss_reduction", "min_n", "sample_size", "trees"
    )
    normalized = recipe(f"{OUTCOME} ~ .", train) >> step_normalize(all_predictors())
    quadratic = (
        normalized >> step_poly(all_predictors()) >> step_interact("~ all_predictors():all_predictors()")
    )
    unprocessed_models = {
        "MARS": make_tunable_spec(mars, "prod_degree"),
        "CART": make_tunable_spec(decision_tree, "cost_complexity", "min_n"),
        "CART_bagged": bag_tree(mode) >> set_engine("rpart", times=50),
        "RF": make_tunable_spec(rand_forest, "mtry", "min_n", trees=1000),
        "boosting": boosted,
        "Cubist": make_tunable_spec(cubist_rules, "committees", "neighbors"),
    }
    normalized_models = {
        "SVM_radial": make_tunable_spec(svm_rbf, "cost", "rbf_sigma"),
        "SVM_poly": make_tunable_spec(svm_poly, "cost", "degree"),
        "KNN": knn,
        "neural_network": network,
    }
    quadratic_models = {
        "linear_reg": make_tunable_spec(linear_reg, "penalty", "mixture", engine="glmnet"),
        "KNN": knn,
    }
    workflows = bind_rows(
        workflow_set({"simple": workflow_variables(OUTCOME, everything())}, unprocessed_models),
        workflow_set({"normalized": normalized}, normalized_models),
        workflow_set({"full_quad": quadratic}, quadratic_models),
    ) >> mutate(wflow_id=_.wflow_id.str.replace("simple_|normalized_", "", regex=True))
    ranges = extract_parameter_set_dials(network) >> update(hidden_units=hidden_units([1, 27]))
    return option_add(workflows, param_info=ranges, id="neural_network")


@contextmanager
def report_time(title):
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    elapsed = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{title}: {elapsed[0]:.1f} s, and {elapsed[1]:.1f} CPU s in this process", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("search", choices=["grid", "race"])
    for name, default in {"grid": 25, "folds": 10, "repeats": 5, "workers": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--rows", type=int, help="use only this many mixtures, for a quick check")
    options = parser.parse_args()
    set_workers(options.workers)

    mixtures = load_data("concrete")
    mixtures = mixtures.groupby(mixtures.columns.drop(OUTCOME).tolist(), as_index=False)[OUTCOME].mean()
    if options.rows:
        mixtures = mixtures.sample(options.rows, random_state=1)
    set_seed(1501)
    split = initial_split(mixtures, strata=OUTCOME)
    set_seed(1502)
    folds = vfold_cv(training(split), v=options.folds, repeats=options.repeats, strata=OUTCOME)

    def compute_test_rmse(fitted):
        return rmse_vec(testing(split)[OUTCOME], predict(fitted, testing(split))[".pred"])

    search, control = {"grid": ("tune_grid", control_grid), "race": ("tune_race_anova", control_race)}[
        options.search
    ]
    with report_time(search):
        results = make_workflow_set(training(split)) >> workflow_map(
            search, verbose=True, seed=1503, resamples=folds, grid=options.grid,
            control=control(save_pred=True, save_workflow=True),
        )  # fmt: skip
    ranking = rank_results(results, "rmse", select_best=True) >> filter(_[".metric"] == "rmse")
    print(ranking[["rank", "wflow_id", ".config", "mean", "std_err", "n"]].to_string(index=False))
    print(f"Test RMSE of the best model: {compute_test_rmse(fit_best(results, metric='rmse')):.3f}")

    with report_time("add_candidates"):
        candidates = stacks() >> add_candidates(results)
    set_seed(2002)
    with report_time("blend_predictions"):
        stack = blend_predictions(candidates, penalty=np.logspace(-2, -0.5, 20))
    with report_time("fit_members"):
        stack = fit_members(stack)
    print(f"{stack}\nTest RMSE of the stack: {compute_test_rmse(stack):.3f}")


if __name__ == "__main__":
    main()
