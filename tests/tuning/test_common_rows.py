"""Candidates are ranked on the assessment rows that all of them predicted."""

import pickle

import numpy as np
import pandas as pd
import pytest

import tidymod as tm
from tidymod import _
from tidymod.comparison.scores import read_candidate_scores, read_workflow_scores
from tidymod.tuning import search

pytestmark = pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")


@pytest.fixture
def data():
    """`noise` is missing in the rows where `y` has a high variance."""
    rng = np.random.default_rng(1)
    x, is_noisy = rng.normal(size=200), rng.random(200) < 0.4
    y = 3 * x + rng.normal(size=200) * np.where(is_noisy, 6, 0.3)
    names = ["noise", *(f"noise_{index}" for index in range(12))]
    noise = {name: np.where(is_noisy, np.nan, rng.normal(size=200)) for name in names}
    return pd.DataFrame({"y": y, "x": x, **noise})


@pytest.fixture
def folds(data):
    tm.set_seed(1)
    return tm.vfold_cv(data, 5)


def compute_expected_rmse(workflow, folds, is_common=lambda rows: rows["noise"].notna()):
    """Return each fold's RMSE on the common rows, from `fit` and `predict`."""
    values = []
    for split in folds["splits"]:
        rows = split.get_assessment_frame()
        rows = rows[is_common(rows)]
        errors = tm.predict(tm.fit(workflow, split.get_analysis_frame()), rows)[".pred"] - rows["y"]
        values.append(np.sqrt(np.mean(errors**2)))
    return np.array(values)


def map_formulas(folds, **options):
    workflows = tm.workflow_set({"noise": "y ~ noise", "signal": "y ~ x"}, {"lm": tm.linear_reg()})
    return tm.workflow_map(workflows, "fit_resamples", resamples=folds, **options)


def build_filter_workflow(data):
    """A threshold above 0.5 keeps `noise`, which loses the noisy rows and predicts the others no better."""
    steps = tm.recipe("y ~ .", data) >> tm.step_filter_missing(tm.all_predictors(), threshold=tm.tune())
    return tm.workflow(steps, tm.nearest_neighbor(mode="regression", neighbors=15))


def assert_means_use_common_rows(results, workflow, folds):
    best = tm.show_best(results, "rmse", n=100)
    for threshold, mean in zip(best["threshold"], best["mean"], strict=True):
        candidate = tm.finalize_workflow(workflow, {"threshold": threshold})
        assert mean == pytest.approx(compute_expected_rmse(candidate, folds).mean())


@pytest.mark.parametrize("save_pred", [False, True])
def test_workflow_set_is_ranked_on_common_rows(folds, save_pred):
    with pytest.warns(tm.TidymodWarning, match="'noise_lm': The candidates were scored on different rows"):
        results = map_formulas(folds, control=tm.control_grid(save_pred=save_pred))
    results = pickle.loads(pickle.dumps(results))
    missing_count = folds["splits"][0].data["noise"].isna().sum()
    with pytest.warns(tm.TidymodWarning, match=f"'noise_lm' has {missing_count} of 200 .* in 'noise'"):
        ranks = tm.rank_results(results).query("`.metric` == 'rmse'")
    expected = compute_expected_rmse(tm.workflow("y ~ x", tm.linear_reg()), folds)
    assert ranks["wflow_id"].tolist() == ["signal_lm", "noise_lm"]
    assert ranks["mean"].iloc[0] == pytest.approx(expected.mean())
    assert ranks["std_err"].iloc[0] == pytest.approx(expected.std(ddof=1) / np.sqrt(5))
    assert "x" in tm.tidy(tm.fit_best(results))["term"].tolist()
    assert tm.autoplot(results, metric="rmse").data["mean"].iloc[0] == pytest.approx(expected.mean())
    scores = read_workflow_scores(results, "rmse").long_frame
    np.testing.assert_allclose(scores["statistic"][scores["model"] == "signal_lm"], expected)
    assert f"noise_lm: {missing_count} of 200 assessment rows unscored" in repr(results)
    all_rows = compute_expected_rmse(
        tm.workflow("y ~ x", tm.linear_reg()), folds, lambda rows: rows["y"].notna()
    )
    for table in (tm.collect_metrics(results), tm.rank_results(results.iloc[[1]])):
        mean = table.query("`.metric` == 'rmse' and wflow_id == 'signal_lm'")["mean"].item()
        assert mean == pytest.approx(all_rows.mean())


@pytest.mark.parametrize("save_pred", [False, True])
def test_separate_results_need_saved_predictions(folds, save_pred):
    control = tm.control_grid(save_pred=save_pred, save_workflow=True)
    results = tm.as_workflow_set(
        **{
            name: tm.fit_resamples(tm.linear_reg(), f"y ~ {name}", folds, control=control)
            for name in ("noise", "x")
        }
    )
    if save_pred:
        assert tm.rank_results(results)["wflow_id"][0] == "x"
        return
    for compare in (tm.rank_results, tm.fit_best, tm.autoplot, tm.perf_mod):
        with pytest.raises(
            tm.TidymodError, match=r"'noise' has \d+ of 200 .*missing prediction.*save_pred=True"
        ):
            compare(results)


def test_rank_results_raises_for_different_resamples(data):
    results = tm.workflow_set({"a": "y ~ x", "b": "y ~ x"}, {"lm": tm.linear_reg()})
    for workflow_id in results["wflow_id"]:
        results = tm.option_add(results, id=workflow_id, resamples=tm.vfold_cv(data, 3))
    with pytest.raises(tm.TidymodError, match="same resamples"):
        tm.rank_results(tm.workflow_map(results))


def test_grid_is_ranked_on_common_rows_after_checkpoint(data, folds, tmp_path):
    workflow, control = build_filter_workflow(data), tm.control_grid(checkpoint=tmp_path)
    for _run in range(2):
        results = tm.tune_grid(workflow, folds, grid={"threshold": [0.1, 0.9]}, control=control)
        assert_means_use_common_rows(results, workflow, folds)
    assert tm.select_best(results, "rmse")["threshold"].item() == 0.1
    assert tm.collect_metrics(results).query("`.metric` == 'rmse'")["mean"].is_monotonic_decreasing
    expected = compute_expected_rmse(tm.finalize_workflow(workflow, {"threshold": 0.1}), folds)
    np.testing.assert_allclose(
        read_candidate_scores(results, "rmse", None).long_frame["statistic"][:5], expected
    )
    assert_means_use_common_rows(results.iloc[[3, 1]], workflow, folds.iloc[[3, 1]])


def test_grid_is_ranked_on_common_rows_in_workers(data, folds):
    workflow = build_filter_workflow(data)
    tm.set_workers(2)
    try:
        results = tm.tune_grid(workflow, folds, grid={"threshold": [0.1, 0.9]})
    finally:
        tm.set_workers()
    assert_means_use_common_rows(results, workflow, folds)


def test_ranking_raises_above_the_prediction_limit(data, folds, monkeypatch):
    monkeypatch.setattr(search, "MAX_SAVED_PREDICTIONS", 10)
    results = tm.tune_grid(build_filter_workflow(data), folds, grid={"threshold": [0.1, 0.9]})
    with pytest.raises(tm.TidymodError, match="'pre2_mod0_post0' has"):
        tm.select_best(results, "rmse")


@pytest.mark.parametrize("race", [tm.tune_race_anova, tm.tune_race_win_loss])
def test_race_keeps_the_best_candidate_on_common_rows(data, folds, race):
    results = race(build_filter_workflow(data), folds, grid={"threshold": [0.1, 0.9]})
    assert tm.select_best(results, "rmse")["threshold"].item() == 0.1


@pytest.mark.parametrize("tune_iteratively", [tm.tune_bayes, tm.tune_sim_anneal])
@pytest.mark.parametrize("thresholds", [[0.1, 0.9], [0.3, 0.32]])
def test_iterative_search_compares_on_common_rows(data, folds, tune_iteratively, thresholds, capsys):
    workflow = build_filter_workflow(data)
    initial = tm.tune_grid(workflow, folds, grid={"threshold": thresholds})
    control = tm.control_bayes(verbose_iter=True)
    if tune_iteratively is tm.tune_sim_anneal:
        control = tm.control_sim_anneal(radius=(0.3, 0.5))
    results = tune_iteratively(workflow, folds, initial=initial, iter=4, control=control)
    assert "new best" not in capsys.readouterr().out
    assert tm.collect_metrics(results)["threshold"].max() > 0.5
    assert_means_use_common_rows(results, workflow, folds)


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (tm.step_naomit("noise", skip=False), "removed by step_naomit"),
        (tm.step_filter(_.noise > -100, skip=False), "removed by step_filter"),
    ],
)
def test_removed_rows_are_excluded_for_every_candidate(data, folds, step, cause):
    steps = tm.recipe("y ~ x + noise", data) >> step >> tm.step_rm("x")
    workflows = tm.workflow_set({"removed": steps, "signal": "y ~ x"}, {"lm": tm.linear_reg()})
    results = tm.workflow_map(workflows, resamples=folds)
    expected = compute_expected_rmse(tm.workflow("y ~ x", tm.linear_reg()), folds).mean()
    assert tm.rank_results(results)["mean"][0] == pytest.approx(expected)
    assert cause in repr(results)


def test_added_rows_are_excluded(data):
    data["y"] = pd.Categorical(np.where(data["y"] > 1, "high", "low"))
    steps = tm.recipe("y ~ x", data)
    recipes = {skip: steps >> tm.step_upsample("y", seed=1, skip=skip) for skip in (True, False)}
    workflows = tm.workflow_set(recipes, {"glm": tm.logistic_reg()})
    results = tm.workflow_map(workflows, resamples=tm.vfold_cv(data, 3), metrics=tm.accuracy)
    unrestricted_means = tm.collect_metrics(results)["mean"]
    assert unrestricted_means[0] != unrestricted_means[1]
    np.testing.assert_allclose(tm.rank_results(results)["mean"], unrestricted_means[0])


def test_novel_levels_are_excluded_for_every_candidate(data):
    data["label"] = np.where(data["noise"].isna(), "id" + data.index.astype(str), np.resize(["a", "b"], 200))
    folds = tm.vfold_cv(data, 3)
    steps = tm.recipe("y ~ label", data) >> tm.step_dummy("label")
    workflows = tm.workflow_set({"label": steps, "signal": "y ~ x"}, {"lm": tm.linear_reg()})
    expected = compute_expected_rmse(tm.workflow("y ~ x", tm.linear_reg()), folds).mean()
    assert tm.rank_results(tm.workflow_map(workflows, resamples=folds))["mean"][0] == pytest.approx(expected)


@pytest.mark.parametrize("is_calibrated", [False, True])
def test_wider_equivocal_zone_does_not_win_by_omitting_rows(is_calibrated):
    tm.set_seed(1)
    adjustments = tm.tailor() >> tm.adjust_probability_calibration("beta") if is_calibrated else tm.tailor()
    workflow = tm.workflow(
        "Class ~ .", tm.logistic_reg(), adjustments >> tm.adjust_equivocal_zone(tm.tune("buffer"))
    )
    results = tm.tune_grid(
        workflow, tm.vfold_cv(tm.load_data("two_class_dat"), 3), grid={"buffer": [0, 0.1, 0.3]}
    )
    unrestricted = tm.collect_metrics(results, type="wide")
    best = tm.show_best(results, "accuracy")
    assert best["buffer"].tolist() == [0, 0.1, 0.3]
    np.testing.assert_allclose(best["mean"], unrestricted["accuracy"][2])
    np.testing.assert_allclose(tm.show_best(results, "roc_auc")["mean"], unrestricted["roc_auc"])
    assert "(equivocal prediction)" in repr(results)


def test_same_missing_rows_need_no_refit(data, folds, capsys):
    workflow = tm.workflow("y ~ x + noise", tm.nearest_neighbor(mode="regression", neighbors=tm.tune()))
    results = tm.tune_grid(
        workflow, folds, grid={"neighbors": [5, 60]}, control=tm.control_grid(verbose=True)
    )
    assert capsys.readouterr().out.count("candidates scored") == 5
    expected = tm.collect_metrics(results).query("`.metric` == 'rmse'").reset_index(drop=True)
    pd.testing.assert_frame_equal(tm.show_best(results, "rmse"), expected)
    assert f"{data['noise'].isna().sum()} of 200 assessment rows unscored" in repr(results)
    assert tm.collect_notes(results)["note"].str.contains("of 40 assessment rows unscored").sum() == 5


def test_one_row_resamples_without_a_prediction_are_excluded(data):
    rows = data.head(30)
    workflows = tm.workflow_set({"both": "y ~ x + noise", "mean": "y ~ I(x^2)"}, {"lm": tm.linear_reg()})
    results = tm.workflow_map(workflows, resamples=tm.loo_cv(rows), metrics=tm.rmse)
    ranks = tm.rank_results(results)
    assert ranks["wflow_id"].tolist() == ["both_lm", "mean_lm"]
    assert ranks["n"].tolist() == [rows["noise"].notna().sum()] * 2


def test_ranking_raises_without_common_rows(data):
    data["other"] = data["x"].where(data["noise"].isna())
    workflows = tm.workflow_set({"noise": "y ~ noise", "other": "y ~ other"}, {"lm": tm.linear_reg()})
    results = tm.workflow_map(workflows, resamples=tm.vfold_cv(data, 3))
    with pytest.raises(tm.TidymodError, match=r"No resample .*'other_lm' has \d+ of 200"):
        tm.rank_results(results)


def test_candidates_with_different_failures_are_compared_on_common_resamples(folds):
    workflow = tm.workflow("y ~ x", tm.linear_reg(penalty=tm.tune(), engine="glmnet"))
    results = tm.tune_grid(workflow, folds, grid={"penalty": [0.01, 0.5]}, metrics=tm.rmse)
    values = tm.collect_metrics(results, summarize=False)[".estimate"].to_numpy().reshape(2, 5)
    for index in range(2):
        results.at[index, ".metrics"] = results[".metrics"][index].drop(index=index)
    with pytest.warns(tm.TidymodWarning, match="no value on 1 resample"):
        best = tm.show_best(results).sort_values("penalty")
    np.testing.assert_allclose(best["mean"], values[:, 2:].mean(axis=1))


def test_stack_blends_on_common_rows(folds):
    stack = tm.stacks() >> tm.add_candidates(map_formulas(folds, control=tm.control_stack_grid()))
    with pytest.warns(tm.TidymodWarning, match=r"\d+ of the 200 rows lack a value of 'noise_lm"):
        assert "signal_lm_1_1" in tm.blend_predictions(stack, times=3).members


@pytest.mark.parametrize(
    "select", [tm.select_by_one_std_err, lambda *args: tm.select_by_pct_loss(*args, limit=50)]
)
@pytest.mark.filterwarnings("error::tidymod.TidymodWarning")
def test_selection_warns_when_order_starts_with_complex_models(select):
    tm.set_seed(1)
    folds, spec = tm.vfold_cv(tm.load_data("mtcars"), 4), tm.linear_reg(penalty=tm.tune(), engine="glmnet")
    results = tm.tune_grid(spec, "mpg ~ .", folds, grid={"penalty": [0.01, 0.1, 0.5, 1, 2]}, metrics=tm.rmse)
    with pytest.warns(tm.TidymodWarning, match=r"more complex .* desc\(_.penalty\)"):
        assert select(results, _.penalty)["penalty"].item() < 1
    assert select(results, tm.desc(_.penalty))["penalty"].item() >= 1
