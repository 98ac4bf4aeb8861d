import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tidymod as tm
from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod import TidymodError, TidymodWarning, _
from tidymod.uncertainty.reliability import compute_rates_by_bin

TWO_CLASS = tm.load_data("two_class_example")
LEVELS = ["Class1", "Class2"]
STATIONS = tm.load_data("Chicago")[tm.load_data("stations")]
TRAIN, TEST = STATIONS[:-14], STATIONS[-14:]
PANDEMIC = Path(__file__).parents[3] / "shared" / "data" / "chicago_2020.csv"
EXTRACT_CONTROL = tm.control_resamples(extract=lambda fitted: fitted)


def test_equivocal_predictions_are_counted_separately_and_excluded_from_metrics():
    zoned = TWO_CLASS >> tm.mutate(zoned=tm.make_two_class_pred(_.Class1, LEVELS, buffer=0.15))
    unequivocal = TWO_CLASS[~TWO_CLASS["Class1"].between(0.35, 0.65)]
    assert (zoned >> tm.count(_.zoned))["zoned"].tolist() == ["[EQ]", *LEVELS]
    assert tm.reportable_rate(zoned["zoned"]) == pytest.approx(len(unequivocal) / 500)
    for frame in (zoned, zoned.astype({"zoned": str})):
        assert tm.conf_mat(frame, "truth", "zoned").table.equals(
            tm.conf_mat(unequivocal, "truth", "predicted").table
        )
        assert tm.kap(frame, "truth", "zoned").equals(tm.kap(unequivocal, "truth", "predicted"))


def test_equivocal_zone_is_inclusive_and_excludes_missing_values():
    probability = pd.Series([0.2, 0.25, 0.625, 0.7, None], index=list("edcba"), dtype="Float64")
    predicted = tm.make_two_class_pred(probability, ["y", "n"], buffer=[0.25, 0.125])
    assert predicted[:4].tolist() == ["n", "[EQ]", "[EQ]", "y"] and pd.isna(predicted["a"])
    assert tm.which_equivocal(predicted).tolist() == [1, 2] and tm.any_equivocal(predicted)
    assert tm.make_two_class_pred([0.5], ["y", "n"]).tolist() == ["y"]
    multiclass = tm.make_class_pred([0.2, 0.4], [0.7, 0.3], [0.1, 0.3], levels=list("abc"), min_prob=0.5)
    assert multiclass.tolist() == ["b", "[EQ]"]
    assert tm.class_pred(["a", "b", "a"], which=[2]).tolist() == ["a", "b", "[EQ]"]


@pytest.mark.parametrize("event_level", ["first", "second"])
def test_threshold_perf_is_each_metric_at_each_threshold(event_level):
    data = TWO_CLASS.assign(
        Class1=TWO_CLASS["Class1"].round(1), half=np.arange(500) % 2, w=np.arange(500) % 3
    )
    event, other = LEVELS if event_level == "first" else LEVELS[::-1]
    options = {"event_level": event_level, "case_weights": "w"}
    actual = data >> tm.group_by("half") >> tm.threshold_perf("truth", "Class1", [0.7, 0.2], **options)
    assert actual.columns.tolist() == ["half", ".threshold", ".metric", ".estimator", ".estimate"]
    actual = actual.set_index([".threshold", ".metric"]).sort_index()[".estimate"]
    for threshold in (0.2, 0.7):
        classified = data.assign(guess=np.where(data["Class1"] >= threshold, event, other)) >> tm.group_by(
            "half"
        )
        sens, spec = (
            metric(classified, "truth", "guess", **options)[".estimate"] for metric in (tm.sens, tm.spec)
        )
        np.testing.assert_allclose(actual[threshold, "j_index"], sens + spec - 1)
        np.testing.assert_allclose(actual[threshold, "distance"], (1 - sens) ** 2 + (1 - spec) ** 2)


def test_chicago_keeps_nine_components_and_has_the_published_scores():
    domain = pickle.loads(pickle.dumps(tm.apd_pca("~ .", data=TRAIN, threshold=0.99)))
    scores = tm.score(domain, TEST.iloc[:, ::-1])
    assert domain.num_comp == 9 and "9 components" in repr(domain) and scores.index.equals(TEST.index)
    assert_matches_r(scores.iloc[:, :9], load_r_results("tailor")["components"])
    assert scores["distance"][:4].round(2).tolist() == [4.88, 5.21, 5.19, 5.00]
    assert scores["distance_pctl"][:4].round(1).tolist() == [66.7, 71.4, 71.1, 68.5]
    for other in (tm.apd_pca(TRAIN, 0.99), tm.apd_pca(tm.recipe("~ .", data=TRAIN), TRAIN, threshold=0.99)):
        pd.testing.assert_frame_equal(tm.score(other, TEST), scores)


@pytest.mark.skipif(not PANDEMIC.exists(), reason="the 2020 ridership is not shipped")
def test_the_days_of_2020_are_above_the_99th_percentile():
    scores = tm.score(tm.apd_pca(TRAIN, threshold=0.99), pd.read_csv(PANDEMIC))
    assert scores["distance_pctl"].between(99, 100).all() and scores["distance_pctl"].max() == 100


def test_hat_values_match_r_and_propagate_missing_values():
    domain = tm.apd_hat_values(TRAIN)
    np.testing.assert_allclose(tm.score(domain, TEST)["hat_values"], load_r_results("tailor")["hat_values"])
    assert tm.score(domain, TRAIN)["hat_values_pctls"].mean() == pytest.approx(50, abs=0.5)
    assert tm.score(domain, TEST.assign(Austin=np.nan)).isna().all().all()


def test_a_domain_takes_factors_and_a_recipe_with_an_outcome():
    data = tm.load_data("penguins").dropna()
    hats = tm.score(tm.apd_hat_values("~ species + log(body_mass_g)", data), data)["hat_values"]
    assert hats.sum() == pytest.approx(4)
    steps = tm.recipe("sex ~ .", data=data) >> tm.step_normalize(tm.all_numeric())
    assert tm.score(tm.apd_pca(steps, data), data.drop(columns="sex")).notna().all().all()


def simulate_data(row_count, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 3, row_count)
    return pd.DataFrame({"x": x, "y": np.exp(np.sin(2 * x) + rng.standard_t(4, row_count) * (0.1 + x / 10))})


def compute_coverage(intervals, data):
    return data["y"].between(intervals[".pred_lower"], intervals[".pred_upper"]).mean()


def test_split_intervals_reach_their_level_even_with_few_rows():
    fitted, new_data = (
        tm.fit(tm.workflow("log(y) ~ x", tm.linear_reg()), simulate_data(50, 0)),
        simulate_data(2000, 1),
    )
    calibrations = [tm.int_conformal_split(fitted, simulate_data(19, seed)) for seed in range(2, 202)]
    for level in (0.8, 0.9):
        rates = [
            compute_coverage(tm.predict(calibration, new_data, level=level, scale="original"), new_data)
            for calibration in calibrations
        ]
        assert np.mean(rates) == pytest.approx(level, abs=0.02)
    with pytest.warns(TidymodWarning, match="needs 99 calibration rows"):
        assert np.isinf(tm.predict(calibrations[0], new_data, level=0.99)[".pred_upper"]).all()


def test_cross_validated_intervals_reach_their_level():
    model_workflow, new_data, rates = (
        tm.workflow("y ~ poly(x, 4)", tm.linear_reg()),
        simulate_data(2000, 1),
        [],
    )
    for seed in range(2, 17):
        tm.set_seed(seed)
        results = tm.fit_resamples(
            model_workflow, tm.vfold_cv(simulate_data(300, seed), v=5), control=EXTRACT_CONTROL
        )
        rates.append(
            compute_coverage(tm.predict(tm.int_conformal_cv(results), new_data, level=0.9), new_data)
        )
    assert np.mean(rates) == pytest.approx(0.9, abs=0.015)


def test_cross_validated_intervals_use_the_chosen_candidates_errors():
    data = simulate_data(90, 3)
    model_workflow = tm.workflow(
        tm.recipe("y ~ x", data=data) >> tm.step_ns("x", deg_free=tm.tune()), tm.linear_reg()
    )
    tm.set_seed(1)
    control = tm.control_grid(extract=lambda fitted: fitted, save_pred=True)
    tuned = tm.tune_grid(
        model_workflow, tm.vfold_cv(data, v=3, repeats=2), grid={"deg_free": [1, 5]}, control=control
    )
    saved = tm.collect_predictions(tuned, parameters={"deg_free": 5})
    actual = tm.predict(tm.int_conformal_cv(tuned, {"deg_free": 5}), data, level=0.8)
    np.testing.assert_allclose(
        actual[".pred_upper"] - actual[".pred"], (saved["y"] - saved[".pred"]).abs().quantile(0.8)
    )
    with pytest.raises(TidymodError, match="one candidate, not 2"):
        tm.int_conformal_cv(tuned)


def test_event_rate_intervals_match_prop_test():
    for events, bounds in enumerate(load_r_results("calibrators")["intervals"]):
        table = compute_rates_by_bin(np.full(10, 0.3), np.arange(10) < events, 0.9, 10)
        np.testing.assert_allclose(
            table[["predicted_midpoint", "lower", "upper"]], [[0.25, *bounds]], atol=1e-10
        )


def test_calibration_and_domain_plots_have_expected_data():
    breaks = TWO_CLASS >> tm.cal_plot_breaks(_.truth, _.Class1, num_breaks=5)
    expected = (TWO_CLASS["truth"] == "Class1").groupby(np.ceil(TWO_CLASS["Class1"] * 5)).mean()
    np.testing.assert_allclose(breaks.data["event_rate"], expected)
    windows = tm.cal_plot_windowed(tm.load_data("hpc_cv"), "obs", ["VF", "F", "M", "L"], include_rug=False)
    assert windows.data["panel"].unique().tolist() == ["VF", "F", "M", "L"]
    model_workflow = tm.workflow("Class ~ .", tm.logistic_reg())
    tm.set_seed(1)
    folds = tm.vfold_cv(tm.load_data("two_class_dat"), v=2)
    curve = tm.cal_plot_logistic(
        tm.fit_resamples(model_workflow, folds, control=tm.control_resamples(save_pred=True))
    )
    assert (curve.data["prob"] - curve.data["estimate"]).abs().max() < 0.15
    regression_data = simulate_data(60, 1) >> tm.mutate(side=_.x > 1)
    trend = tm.cal_plot_regression(regression_data, "y", "x", by="side")
    domain = tm.apd_pca(TRAIN) >> tm.autoplot(_.distance)
    assert len(domain.data) == 101 and trend.data["panel"].nunique() == 2
    for plot in (breaks, windows, curve, trend, domain):
        assert plot.draw().axes


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tm.make_two_class_pred([1.2], LEVELS), "from 0 to 1"),
        (lambda: tm.make_two_class_pred([0.2], list("abc")), "2 different classes"),
        (lambda: tm.make_two_class_pred(TWO_CLASS["predicted"], LEVELS), "not the predicted class"),
        (lambda: tm.class_pred(["a"], which=[1]), "positions from 0 to 0"),
        (lambda: tm.threshold_perf(TWO_CLASS, "truth", "Class1", metrics=tm.roc_auc), "'roc_auc'"),
        (lambda: tm.threshold_perf(TWO_CLASS, "truth", "Class1", [2]), "`thresholds` must be"),
        (lambda: tm.apd_pca(TRAIN.assign(flat=1.0)), "'flat' have one value"),
        (lambda: tm.apd_pca(TRAIN.assign(gap=np.nan)), "'gap' have missing"),
        (lambda: tm.apd_pca("~ Austen", TRAIN), "Did you mean 'Austin'"),
        (lambda: tm.apd_hat_values(TRAIN.assign(twin=TRAIN["Austin"])), "'twin'"),
        (lambda: tm.score(tm.apd_pca(TRAIN), TEST.drop(columns="Polk")), "'Polk'"),
        (lambda: tm.int_conformal_split(tm.workflow("y ~ x", tm.linear_reg()), TWO_CLASS), "not been fitted"),
        (
            lambda: tm.int_conformal_split(tm.fit(tm.logistic_reg(), "truth ~ Class1", TWO_CLASS), TWO_CLASS),
            "for regression",
        ),
        (lambda: tm.cal_plot_breaks(TWO_CLASS, "truth"), "Name the probabilities"),
    ],
)
def test_uncertainty_verbs_raise_for_invalid_input(call, message):
    with pytest.raises(TidymodError, match=message):
        call()
