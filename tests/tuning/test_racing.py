import pandas as pd
import pytest

import tidymod
from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod import *

CELLS = load_data("cells").iloc[:300, 1:8]
KNN = workflow("class ~ .", nearest_neighbor("classification", neighbors=tune(), dist_power=tune()))
GRID = crossing(neighbors=[1, 3, 9, 27, 60], dist_power=[1.0, 2.0])


@pytest.fixture
def folds():
    set_seed(1)
    return vfold_cv(CELLS, v=6)


@pytest.mark.parametrize(
    "case", load_r_results("races")["races"], ids=lambda case: f"{case['method']}-{case['seed']}"
)
def test_race_matches_r(case):
    set_seed(case["seed"])
    resamples = vfold_cv(CELLS, case["v"], case["repeats"])
    race = KNN >> getattr(tidymod, case["method"])(
        resamples,
        grid=GRID,
        metrics=metric_set(getattr(tidymod, case["metric"])),
        control=control_race(**case["control"]),
    )
    assert_matches_r(race[[*race.id_columns, ".order"]], case["order"].sort_values(".order"))
    assert_matches_r(collect_metrics(race, all_configs=True), case["all"])
    assert_matches_r(collect_metrics(race), case["finished"])
    assert_matches_r(plot_race(race).data, case["path"].sort_values(["stage", ".config"]))


def test_remaining_candidates_have_full_grid_scores_and_predictions(folds, capsys):
    options = control_race(save_pred=True, save_workflow=True, verbose_elim=True)
    race = tune_race_anova(KNN.model, "class ~ .", folds, grid=GRID, control=options)
    race_means, grid_means = collect_metrics(race), collect_metrics(tune_grid(KNN, folds, grid=GRID))
    pd.testing.assert_frame_equal(
        race_means, semi_join(grid_means, race_means, by=".config").reset_index(drop=True)
    )
    assert 0 < len(race_means) < len(grid_means) and "eliminated" in capsys.readouterr().out
    assert (collect_predictions(race).groupby(".config").size() == len(CELLS)).all()
    assert len(predict(fit_best(race), CELLS)) == len(CELLS)
    plot_race(race).draw()


def test_failing_candidate_is_eliminated(folds):
    steps = recipe("class ~ .", data=CELLS) >> step_pca(all_predictors(), num_comp=tune())
    steps >>= step_rm("PC2")
    with pytest.warns(TidymodWarning, match="PC2"):
        race = tune_race_anova(logistic_reg(), steps, folds, grid=crossing(num_comp=[1, 3, 4]))
    assert 1 not in collect_metrics(race, all_configs=True)["num_comp"].tolist()
    assert len(collect_notes(race)) == 3


def test_workflow_map_runs_race(folds):
    models = {"knn": KNN.model, "plain": logistic_reg()}
    results = workflow_set({"all": "class ~ ."}, models) >> workflow_map(
        "tune_race_anova", resamples=folds, grid=8, seed=1, control=control_race(save_pred=True)
    )
    assert set(rank_results(results, select_best=True)["n"]) == {6}


def test_race_raises_for_invalid_burn_in(folds):
    with pytest.raises(TidymodError, match="burn-in of 6, but there are 6"):
        tune_race_anova(KNN, folds, control=control_race(burn_in=6))
    with pytest.raises(TidymodError, match="`burn_in` must be"):
        control_race(burn_in=1)


def test_race_raises_for_incomplete_grid(folds):
    with pytest.raises(TidymodError, match="lacks 'dist_power'"):
        tune_race_win_loss(KNN, folds, grid=crossing(neighbors=[1, 2]))


def test_race_raises_without_tuning_parameters(folds):
    with pytest.raises(TidymodError, match="Nothing is marked"):
        tune_race_anova(logistic_reg(), "class ~ .", folds)


def test_plot_race_raises_for_grid_results(folds):
    with pytest.raises(TidymodError, match="tune_race_anova"):
        plot_race(tune_grid(KNN, folds, grid=2))
