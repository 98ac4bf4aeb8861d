from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.reference.frozen import load_r_results
from tidymod import *

CONCRETE = load_data("concrete").iloc[::3]
CELLS = load_data("cells").iloc[:400, 1:10]
SVM = workflow("compressive_strength ~ .", svm_rbf("regression", cost=tune(), rbf_sigma=tune()))
KNN = workflow(
    "class ~ .", nearest_neighbor("classification", neighbors=tune(), weight_func=tune(), dist_power=tune())
)
QUIET_CONTROL = control_sim_anneal(verbose_iter=False)
SEARCHES = {
    "bayes": lambda *arguments, **options: tune_bayes(*arguments, **options),
    "anneal": lambda *arguments, control=QUIET_CONTROL, **options: tune_sim_anneal(
        *arguments, control=control, **options
    ),
}
PROBLEMS = {
    "svm": (SVM, CONCRETE, None, rmse, -1),
    "knn": (
        workflow("class ~ .", nearest_neighbor("classification", neighbors=tune(), dist_power=tune())),
        CELLS,
        parameters(neighbors([1, 150]), dist_power([0.1, 2])),
        roc_auc,
        1,
    ),
}
parametrize_search = pytest.mark.parametrize("search", SEARCHES.values(), ids=SEARCHES)


def make_two_folds(data):
    set_seed(100)
    return vfold_cv(data, v=2)


@pytest.mark.parametrize(("method", "iterations"), [("bayes", 10), ("anneal", 20)])
@pytest.mark.parametrize("problem", PROBLEMS)
def test_median_best_score_over_ten_seeds_is_no_worse_than_r(method, iterations, problem):
    model_workflow, data, ranges, metric, sign = PROBLEMS[problem]
    folds, best_means = make_two_folds(data), []
    for seed in range(1, 11):
        set_seed(seed)
        best_means.append(
            show_best(
                SEARCHES[method](
                    model_workflow, folds, iter=iterations, param_info=ranges, metrics=metric_set(metric)
                )
            )["mean"][0]
        )
    runs = load_r_results("search_quality")["runs"]
    assert sign * np.median(best_means) >= sign * runs[runs["problem"] == problem][method].median()


@parametrize_search
def test_scores_equal_grid_scores_and_are_reproducible(search):
    folds = make_two_folds(CELLS)
    runs = []
    for _repeat in range(2):
        set_seed(4)
        runs.append(collect_metrics(search(KNN, folds, iter=4, initial=3, metrics=metric_set(roc_auc))))
    pd.testing.assert_frame_equal(*runs)
    ids = ["neighbors", "weight_func", "dist_power"]
    grid_means = collect_metrics(tune_grid(KNN, folds, grid=runs[0][ids], metrics=metric_set(roc_auc)))
    assert runs[0][".iter"].tolist() == [0, 0, 0, 1, 2, 3, 4]
    assert grid_means.merge(runs[0], on=ids).eval("mean_x == mean_y").sum() == 7


@parametrize_search
def test_initial_results_are_retained_and_extended(search):
    folds, control = make_two_folds(CONCRETE), control_grid(save_pred=True, extract=lambda fitted: 1)
    first = tune_grid(SVM, folds, grid=4, metrics=metric_set(mae, rsq), control=control)
    before = collect_predictions(first)
    second = search(SVM, folds, initial=first, iter=2, control=control)
    third = tune_sim_anneal(SVM, make_two_folds(CONCRETE), initial=second, iter=2, control=control)
    means, predictions = collect_metrics(third), collect_predictions(third)
    assert means[means[".metric"] == "mae"][".iter"].tolist() == [0, 0, 0, 0, 1, 2, 3, 4]
    assert set(predictions[".config"]) == set(means[".config"]) == set(collect_extracts(third)[".config"])
    assert predictions[".pred"][: len(before)].tolist() == before[".pred"].tolist()
    assert len(augment(search(SVM, folds, initial=first, iter=0, control=control))) == len(CONCRETE)
    pd.testing.assert_frame_equal(collect_predictions(first), before)


@parametrize_search
def test_search_stops_when_parameter_space_is_exhausted(search):
    model_workflow = workflow("class ~ .", nearest_neighbor("classification", neighbors=tune()))
    param_info = parameters(neighbors([1, 6]))
    results = search(
        model_workflow,
        make_two_folds(CELLS),
        iter=30,
        initial=2,
        param_info=param_info,
        metrics=metric_set(accuracy),
    )
    assert sorted(collect_metrics(results)["neighbors"]) == [1, 2, 3, 4, 5, 6]


@parametrize_search
def test_failing_candidate_warns_and_has_no_metrics(search):
    steps = recipe("class ~ .", data=CELLS) >> step_pca(all_predictors(), num_comp=tune()) >> step_rm("PC2")
    with pytest.warns(TidymodWarning, match="PC2"):
        results = search(
            logistic_reg(), steps, make_two_folds(CELLS), iter=5, initial=3, metrics=metric_set(roc_auc)
        )
    assert sorted(collect_metrics(results)["num_comp"]) == [2, 3, 4]


@parametrize_search
def test_interrupted_search_returns_partial_results_and_resumes(search, tmp_path, monkeypatch):
    from tidymod.tuning import task_runner

    folds, run_task, calls = make_two_folds(CONCRETE), task_runner.run_task, []

    def count_task(*task):
        calls.append(task)
        if len(calls) == limit:
            raise KeyboardInterrupt
        return run_task(*task)

    def run_search(directory_name):
        set_seed(2)
        calls.clear()
        return collect_metrics(
            search(SVM, folds, iter=4, initial=1, control=control_grid(checkpoint=tmp_path / directory_name))
        )

    monkeypatch.setattr(task_runner, "run_task", count_task)
    limit = 0
    expected = run_search("uninterrupted")
    limit = 7
    with pytest.warns(TidymodWarning, match="interrupted"):
        assert run_search("resumed")[".iter"].max() == 2
    pd.testing.assert_frame_equal(run_search("resumed"), expected)
    assert len(calls) == 4


def test_bayes_stops_early_explores_and_saves_acquisition_scores(capsys):
    options = control_bayes(verbose_iter=True, no_improve=3, uncertain=1, seed=1, save_gp_scoring=True)
    objective = exp_improve(trade_off=lambda step: expo_decay(step, 1, 0))
    results = tune_bayes(
        SVM,
        make_two_folds(CONCRETE),
        iter=50,
        objective=objective,
        control=options,
        corr={"type": "matern", "nu": 2.5},
    )
    log = capsys.readouterr().out
    assert results[".iter"].max() < 50 and "No improvement for 3" in log and "uncertainty sample" in log
    saved = pd.read_csv(Path(log.splitlines()[0].split(" in ", 1)[1]) / "gp_candidates_1.csv")
    selected = collect_metrics(results) >> filter(_[".iter"] == 1)
    assert saved["cost"][saved["objective"].idxmax()] == pytest.approx(selected["cost"].iloc[0])
    with pytest.warns(TidymodWarning, match="time limit"):
        assert (
            tune_bayes(SVM, make_two_folds(CONCRETE), control=control_bayes(time_limit=0))[".iter"].max() == 0
        )


def test_annealing_steps_within_its_radius_from_the_current_point(capsys):
    folds = make_two_folds(CONCRETE)
    start = tune_grid(SVM, folds, grid=tibble(cost=1.0, rbf_sigma=0.001))
    options = control_sim_anneal(radius=[0.04, 0.05], cooling_coef=1e9, restart=3, save_history=True)
    results = tune_sim_anneal(SVM, folds, initial=start, iter=8, control=options)
    history = pd.read_csv(
        Path(capsys.readouterr().out.splitlines()[-1].split(" in ", 1)[1]) / "sa_history.csv"
    )
    current_point = np.array([cost().to_unit(1), rbf_sigma().to_unit(0.001)])
    for step in history.itertuples():
        point = np.array([cost().to_unit(step.cost), rbf_sigma().to_unit(step.rbf_sigma)])
        assert 0.04 <= np.linalg.norm(point - current_point) <= 0.05
        current_point = point if step.results == "new best" else current_point
    assert set(history["results"]) <= {"new best", "discard suboptimal", "restart from best"}
    assert collect_metrics(results)[".config"].unique()[:2].tolist() == ["initial_pre0_mod1_post0", "Iter1"]


def test_acquisition_functions_match_r():
    predicted = pd.DataFrame({".mean": [1.0, 2.0], ".sd": [0.5, 1.0]})
    mirrored = predicted.assign(**{".mean": -predicted[".mean"]})
    expected_by_objective = {
        exp_improve(0.1): [0.0007319402, 0.2667612421],
        prob_improve(0.1): [0.004661188, 0.382088578],
        conf_bound(2): [2, 4],
    }
    for objective, expected in expected_by_objective.items():
        for data, maximize, best in ((predicted, True, 2.2), (mirrored, False, -2.2)):
            actual = predict(objective, data, maximize=maximize, iter=1, best=best)
            np.testing.assert_allclose(actual["objective"], expected, rtol=1e-6)
    assert expo_decay(3, 0.1, 0) == pytest.approx(0.067032, abs=1e-6)


def test_autoplot_draws_performance_and_parameters_by_iteration():
    results = tune_bayes(KNN, make_two_folds(CELLS), iter=2, initial=3)
    performance, parameter_plot = (
        autoplot(results, type="performance", metric="roc_auc"),
        results >> autoplot(type="parameters"),
    )
    assert performance.data[".iter"].tolist() == [0, 0, 0, 1, 2]
    assert set(parameter_plot.data["name"]) == {"# Nearest Neighbors", "Minkowski Distance Order"}
    performance.draw()
    parameter_plot.draw()


@parametrize_search
def test_search_raises_for_incompatible_initial_results(search):
    folds = make_two_folds(CONCRETE)
    initial = tune_grid(SVM, folds, grid=2, metrics=metric_set(rmse))
    with pytest.raises(TidymodError, match="other resamples"):
        search(SVM, vfold_cv(CONCRETE, v=2), initial=initial)
    with pytest.raises(TidymodError, match="lacks the metrics 'mae'"):
        search(SVM, folds, initial=initial, metrics=metric_set(mae))
    with pytest.raises(TidymodError, match="`initial` tuned 'cost'"):
        search(KNN, make_two_folds(CELLS), initial=initial, metrics=metric_set(roc_auc))
    with pytest.raises(TidymodError, match="`initial` must be"):
        search(SVM, folds, initial=collect_metrics(initial))


@parametrize_search
def test_search_raises_for_negative_iter(search):
    with pytest.raises(TidymodError, match="`iter` must be"):
        search(SVM, make_two_folds(CONCRETE), iter=-1)


@parametrize_search
def test_search_raises_without_tuning_parameters(search):
    with pytest.raises(TidymodError, match="Nothing is marked"):
        search(linear_reg(), "compressive_strength ~ .", make_two_folds(CONCRETE))


def test_invalid_search_options_raise():
    with pytest.raises(TidymodError, match="`trade_off` must be"):
        exp_improve(-1)
    with pytest.raises(TidymodError, match="`radius` must be"):
        control_sim_anneal(radius=[0, 2])
    with pytest.raises(TidymodError, match="`corr` must be"):
        tune_bayes(SVM, make_two_folds(CONCRETE), corr={"type": "cubic"})


def test_performance_plot_raises_for_grid_results():
    results = tune_grid(SVM, make_two_folds(CONCRETE), grid=2, metrics=metric_set(rmse))
    with pytest.raises(TidymodError, match="tune_bayes"):
        autoplot(results, type="performance")


@parametrize_search
def test_search_on_apparent_split_alone_has_summaries(search):
    flow = workflow("compressive_strength ~ cement", nearest_neighbor("regression", neighbors=tune()))
    set_seed(1)
    options = {"metrics": metric_set(rmse), "control": control_sim_anneal(verbose_iter=False, save_pred=True)}
    results = search(flow, apparent(CONCRETE), iter=2, initial=3, **options)
    means = collect_metrics(results)
    assert means["n"].tolist() == [1] * 5
    assert len(collect_predictions(results, summarize=True)) == 5 * len(CONCRETE)
    assert show_best(results, "rmse")["mean"][0] == means["mean"].min()
