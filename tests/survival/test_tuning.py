"""`eval_time` in the tuning, selection, workflow set and plotting verbs."""

import pickle

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import tidymod as tm
from tidymod import _
from tidymod.core.errors import TidymodError, TidymodWarning

LUNG = tm.load_data("lung") >> tm.transmute(_.age, _.sex, surv=tm.Surv(_.time, _.status))
tm.set_seed(1)
FOLDS = tm.vfold_cv(LUNG, 4)
METRICS = tm.metric_set(tm.brier_survival, tm.brier_survival_integrated, tm.concordance_survival)
OPTIONS = {"metrics": METRICS, "eval_time": [500, 100]}
SPLINE_COX = tm.workflow(
    tm.recipe("surv ~ .", LUNG) >> tm.step_spline_natural(_.age, deg_free=tm.tune()),
    tm.proportional_hazards(),
)
GRID = {"deg_free": [2, 3, 5]}


@pytest.fixture(scope="module")
def results():
    control = tm.control_grid(save_pred=True, save_workflow=True)
    return tm.tune_grid(SPLINE_COX, FOLDS, grid=GRID, control=control, **OPTIONS)


@pytest.mark.parametrize("eval_time", [100, 500])
def test_selection_ranks_at_eval_time(results, eval_time):
    means = tm.collect_metrics(results)
    expected = means[means[".eval_time"] == eval_time].sort_values("mean", ignore_index=True)
    options = {"metric": "brier_survival", "eval_time": eval_time}
    assert_frame_equal(tm.show_best(results, **options), expected)
    assert tm.select_best(results, **options)[".config"][0] == expected[".config"][0]
    assert (
        tm.select_by_pct_loss(results, _.deg_free, limit=0, **options)[".config"][0] == expected[".config"][0]
    )
    assert tm.select_by_one_std_err(results, _.deg_free, **options)["deg_free"][0] == 2
    assert len(tm.tidy(tm.fit_best(results, **options))) == expected["deg_free"][0] + 1


def test_selection_defaults_to_the_first_time(results):
    with pytest.warns(TidymodWarning, match="the first, 500, is used"):
        assert (tm.show_best(results, metric="brier_survival")[".eval_time"] == 500).all()
    with pytest.warns(TidymodWarning, match="`eval_time` is ignored"):
        tm.show_best(results, metric="concordance_survival", eval_time=100)
    with pytest.raises(TidymodError, match="must be among"):
        tm.select_best(results, metric="brier_survival", eval_time=7)


def test_metrics_check_their_eval_time():
    arguments = tm.proportional_hazards(), "surv ~ age", FOLDS
    with pytest.raises(TidymodError, match=r"brier_survival\(\) needs at least one evaluation time"):
        tm.fit_resamples(*arguments)
    with pytest.raises(TidymodError, match="two evaluation times"):
        tm.fit_resamples(*arguments, metrics=METRICS, eval_time=[5, 5])
    with pytest.warns(TidymodWarning, match="`eval_time` is ignored"):
        results = tm.fit_resamples(*arguments, metrics=tm.concordance_survival, eval_time=5)
    assert ".eval_time" not in tm.collect_metrics(results)


def test_saved_predictions_give_the_metrics_again(results):
    predictions = tm.collect_predictions(results) >> tm.group_by(".config", "id")
    actual = (
        tm.brier_survival(predictions, "surv", ".pred").groupby([".config", ".eval_time"])[".estimate"].mean()
    )
    np.testing.assert_allclose(actual, tm.collect_metrics(results).dropna(subset=".eval_time")["mean"])
    assert len(tm.compute_metrics(pickle.loads(pickle.dumps(results)), tm.roc_auc_survival)) == 6
    assert tm.augment(results)[".pred"].iloc[0][".eval_time"].tolist() == [500, 100]


@pytest.mark.filterwarnings("ignore:(?s).*(after the last training time|1,000)")
def test_summarized_predictions_average_curves_and_take_the_median_time():
    tm.set_seed(2)
    control = tm.control_resamples(save_pred=True)
    results = tm.fit_resamples(
        tm.survival_reg(), "surv ~ age", tm.vfold_cv(LUNG, 2, 3), control=control, **OPTIONS
    )
    rows = tm.collect_predictions(results).query("`.row` == 0")
    summary = tm.collect_predictions(results, summarize=True).iloc[0]
    assert summary[".pred_time"] == rows[".pred_time"].median()
    assert_frame_equal(summary[".pred"], sum(rows[".pred"]) / 3)
    intervals = tm.int_pctl(results, eval_time=100, times=20)
    assert intervals[".eval_time"].dropna().tolist() == [100]
    assert (intervals[".lower"] < intervals[".upper"]).all()


@pytest.mark.parametrize("search", [tm.tune_race_anova, tm.tune_race_win_loss])
def test_race_scores_equal_grid_scores(results, search):
    race = tm.collect_metrics(search(SPLINE_COX, FOLDS, grid=GRID, **OPTIONS))
    assert_frame_equal(race, tm.collect_metrics(results).merge(race[[".config"]].drop_duplicates()))


@pytest.mark.parametrize("search", [tm.tune_bayes, tm.tune_sim_anneal])
@pytest.mark.parametrize(
    "options", [{}, OPTIONS, {"metrics": METRICS}], ids=["inherited", "given", "metrics"]
)
def test_iterative_search_continues_from_initial_results(results, search, options):
    tm.set_seed(3)
    means = tm.collect_metrics(search(SPLINE_COX, FOLDS, initial=results, iter=1, **options))
    assert means[means[".iter"] == 1][".eval_time"].dropna().tolist() == [100, 500]


def test_last_fit_and_nested_search_take_eval_time():
    tm.set_seed(4)
    split = tm.initial_split(LUNG)
    final = tm.last_fit(tm.proportional_hazards(), "surv ~ .", split, eval_time=[100, 500])
    scored = tm.augment(tm.extract_workflow(final), tm.testing(split), eval_time=[100, 500])
    assert_frame_equal(
        tm.collect_metrics(final).drop(columns=".config"), tm.brier_survival(scored, "surv", ".pred")
    )
    nested = tm.nested_cv(LUNG, tm.vfold_cv(v=2), tm.vfold_cv(v=2))
    assert tm.collect_metrics(tm.tune_nested(SPLINE_COX, nested, grid=GRID, eval_time=100))["n"].tolist() == [
        2
    ]


def test_workflow_set_ranks_at_eval_time():
    models = {"cox": tm.proportional_hazards(), "aft": tm.survival_reg(dist=tm.tune())}
    screen = tm.workflow_set({"all": "surv ~ ."}, models) >> tm.workflow_map(
        resamples=FOLDS, grid=2, **OPTIONS
    )
    ranks = tm.rank_results(screen, eval_time=100)
    assert ranks[".eval_time"].tolist() == [100] * 3 and ranks["mean"].is_monotonic_increasing
    assert tm.rank_results(screen).query("`.eval_time` == 500")["mean"].is_monotonic_increasing
    best_model = tm.extract_spec_parsnip(tm.fit_best(screen, eval_time=100)).model
    assert best_model == ranks["model"][0]
    plotted = tm.autoplot(screen, metric="brier_survival", eval_time=100).data
    assert plotted["mean"].tolist() == ranks["mean"].tolist()


def test_autoplot_shows_the_requested_times(results):
    assert set(tm.autoplot(results).data["metric"]) == {
        "brier_survival @500",
        "brier_survival_integrated",
        "concordance_survival",
    }
    assert tm.autoplot(results, metric="brier_survival", eval_time=[100, 500]).data["metric"].nunique() == 2


def test_show_plan_needs_no_eval_time():
    assert "3 candidates" in repr(tm.show_plan(SPLINE_COX, FOLDS, grid=GRID))
