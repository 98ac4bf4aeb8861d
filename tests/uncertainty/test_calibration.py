"""Standalone calibration, and the comparison with the probably and applicable packages."""

import numpy as np
import pandas as pd
import pytest

import tidymod as tm
from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod import _

R = load_r_results("probably")
BINARY, MULTICLASS, NUMERIC = R["binary"], R["multiclass"], R["numeric"]
TWO_CLASS = tm.load_data("two_class_example")
SAVE_PREDICTIONS = tm.control_resamples(save_pred=True, extract=lambda fitted: fitted)
CONCRETE = [tm.load_data("concrete").iloc[start::3] for start in range(3)]


def resample_logistic_model():
    tm.set_seed(6)
    folds = tm.vfold_cv(tm.load_data("two_class_dat"), v=3)
    return tm.fit_resamples(tm.logistic_reg(), "Class ~ A", folds, control=SAVE_PREDICTIONS)


@pytest.mark.parametrize(
    ("name", "data", "estimate", "tolerance"),
    [
        ("logistic", BINARY, tm.cal_estimate_logistic(_.Class, smooth=False), 1e-6),
        ("logistic_spline", BINARY, tm.cal_estimate_logistic(_.Class), 1e-4),
        ("beta", BINARY, tm.cal_estimate_beta(_.Class), 1e-6),
        ("beta_one_shape", BINARY, tm.cal_estimate_beta(_.Class, shape_params=1), 1e-6),
        ("beta_no_location", BINARY, tm.cal_estimate_beta(_.Class, location_params=0), 1e-6),
        ("beta_multiclass", MULTICLASS, tm.cal_estimate_beta("obs"), 1e-6),
        ("multinomial", MULTICLASS, tm.cal_estimate_multinomial("obs", smooth=False), 1e-5),
        ("linear", NUMERIC, tm.cal_estimate_linear("outcome", smooth=False), 1e-6),
        ("linear_spline", NUMERIC, tm.cal_estimate_linear("outcome"), 1e-4),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_calibration_matches_probably(name, data, estimate, tolerance):
    assert_matches_r(tm.cal_apply(data[300:], data[:300] >> estimate), R[name], tolerance)


def test_grouped_calibration_matches_probably_and_keeps_row_order():
    calibration = tm.cal_estimate_logistic(BINARY[:300], "Class", smooth=False, _by="half")
    actual = tm.cal_apply(BINARY[300:].astype({"half": str}), calibration)
    assert actual["half"].tolist() == ["a", "b"] * 15
    expected = R["grouped"][".pred_poor"]
    np.testing.assert_allclose(actual.sort_values("half", kind="stable")[".pred_poor"], expected, atol=1e-6)


def test_isotonic_calibration_reproduces_the_isoreg_fit():
    ordered = BINARY.sort_values(".pred_poor")
    actual = tm.cal_apply(ordered, tm.cal_estimate_isotonic(BINARY, "Class"))
    np.testing.assert_allclose(actual[".pred_poor"], R["isoreg"], atol=1e-12)


def test_isotonic_calibration_has_no_lag_of_one_step():
    calibration = tm.cal_estimate_isotonic(BINARY[:300], "Class")
    heights = np.unique(tm.cal_apply(BINARY[:300], calibration)[".pred_good"])
    steps = heights.searchsorted(tm.cal_apply(BINARY[300:], calibration)[".pred_good"])
    r_steps = np.abs(R["isotonic"][[".pred_good"]].to_numpy() - heights).argmin(axis=1)
    assert set(steps - r_steps) == {0, 1}  # probably keeps the previous height until a step's last row


@pytest.mark.parametrize("method", ["logistic", "beta", "isotonic", "isotonic_boot", "none"])
def test_calibration_equals_the_tailor_after_saving(method, tmp_path):
    columns = ["Class1", "Class2"]
    data = TWO_CLASS.set_axis(TWO_CLASS.index[::-1] * 2)
    data.loc[4, columns] = np.nan
    calibration = getattr(tm, f"cal_estimate_{method}")(data, "truth", estimate=columns)
    loaded = tm.load_model(tm.save_model(calibration, tmp_path / "calibration.tidymod"))
    fitted = (
        tm.tailor()
        >> tm.adjust_probability_calibration(method)
        >> tm.fit(data, "truth", "predicted", columns)
    )
    pd.testing.assert_frame_equal(tm.cal_apply(data, loaded)[columns], tm.predict(fitted, data)[columns])


def test_one_probability_column_gives_the_result_of_two():
    both = tm.cal_apply(BINARY, tm.cal_estimate_beta(BINARY, "Class"), pred_class="half")
    single = tm.cal_apply(BINARY, tm.cal_estimate_beta(BINARY, "Class", estimate=".pred_good"), "half")
    np.testing.assert_allclose(single[".pred_good"], both[".pred_good"], atol=1e-9)
    assert single["half"].tolist() == np.where(both[".pred_good"] > 0.5, "good", "poor").tolist()


@pytest.mark.parametrize(
    ("name", "data", "validate"),
    [
        ("validate_beta", BINARY, tm.cal_validate_beta("Class")),
        ("validate_linear", NUMERIC, tm.cal_validate_linear("outcome", smooth=False, save_pred=True)),
        (
            "validate_classes",
            BINARY,
            tm.cal_validate_logistic(
                "Class", smooth=False, metrics=tm.metric_set(tm.roc_auc, tm.mn_log_loss)
            ),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_validation_matches_probably(name, data, validate):
    tm.set_seed(5)
    results = tm.vfold_cv(data, v=3) >> validate
    assert list(results.columns) == R[name]["columns"]
    assert_matches_r(tm.collect_metrics(results), R[name]["mean"], 1e-6)
    assert_matches_r(tm.collect_metrics(results, summarize=False), R[name]["each"], 1e-6)
    if (expected := R[name]["predictions"]) is not None:
        expected = expected.assign(**{".row": expected[".row"] - 1})
        assert_matches_r(tm.collect_predictions(results).take(expected[".row"]), expected, 1e-6)


def test_calibration_of_results_matches_probably():
    results, expected = resample_logistic_model(), R["results_applied"]
    actual = tm.cal_apply(results, tm.cal_estimate_logistic(results, smooth=False))
    expected = expected.assign(**{".row": expected[".row"] - 1})
    assert_matches_r(actual.take(expected[".row"])[expected.columns], expected, 1e-6)
    validated = tm.cal_validate_logistic(results, smooth=False)
    assert_matches_r(tm.collect_metrics(validated), R["results_validated"], 1e-6)


def test_each_candidate_gets_its_own_calibration():
    tm.set_seed(1)
    spec, folds = tm.nearest_neighbor("regression", neighbors=tm.tune()), tm.vfold_cv(CONCRETE[0], v=3)
    grid = tm.tibble(neighbors=[1, 9])
    results = tm.tune_grid(spec, "compressive_strength ~ .", folds, grid=grid, control=SAVE_PREDICTIONS)
    selected = tm.filter_parameters(results, _.neighbors == 9)
    actual = tm.cal_apply(results, tm.cal_estimate_linear(results), parameters={"neighbors": 9})
    pd.testing.assert_frame_equal(actual, tm.cal_apply(selected, tm.cal_estimate_linear(selected)))
    with pytest.raises(tm.TidymodError, match="one candidate, not 2"):
        tm.cal_validate_linear(results)
    uncalibrated = tm.collect_metrics(tm.cal_validate_none(selected))["mean"]
    np.testing.assert_allclose(uncalibrated, tm.collect_metrics(selected)["mean"][0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tm.cal_estimate_logistic(MULTICLASS, "obs"), "needs two classes"),
        (lambda: tm.cal_estimate_logistic(BINARY), "as `truth`"),
        (lambda: tm.cal_estimate_linear(BINARY, "Class"), "as `estimate`"),
        (lambda: tm.cal_estimate_linear(NUMERIC, "outcome", [".pred", "outcome"]), "one column"),
        (lambda: tm.cal_estimate_beta(BINARY, "Class", 3), "shape_params"),
        (lambda: tm.cal_estimate_beta(BINARY[:0], "Class"), "No row has"),
        (lambda: tm.cal_estimate_beta(BINARY, "Class", parameters={"a": 1}), "only to tuning results"),
        (lambda: tm.cal_apply(BINARY, tm.cal_estimate_none(BINARY[::2], "Class", _by="half")), "group 'b'"),
        (lambda: tm.cal_apply(NUMERIC, tm.cal_estimate_none(BINARY, "Class")), "not in the data"),
        (lambda: tm.cal_apply(NUMERIC, tm.cal_estimate_none(NUMERIC, "outcome"), "id"), "pred_class"),
        (lambda: tm.collect_predictions(tm.cal_validate_none(tm.vfold_cv(BINARY, 2), "Class")), "save_pred"),
    ],
)
def test_invalid_input_raises(call, message):
    with pytest.raises(tm.TidymodError, match=message):
        call()


def test_threshold_perf_matches_probably_and_plots():
    actual = tm.threshold_perf(TWO_CLASS, "truth", "Class1", [0.2, 0.5, 0.9])
    assert_matches_r(actual, R["thresholds"])
    grouped = BINARY >> tm.group_by("half") >> tm.threshold_perf("Class", ".pred_poor")
    plot = grouped >> tm.filter(_[".metric"] != "distance") >> tm.autoplot()
    assert plot.data.groupby(["panel", "metric"]).size().tolist() == [21] * 6


@pytest.mark.parametrize(
    ("name", "plot"),
    [
        ("breaks", tm.cal_plot_breaks("truth", "Class1")),
        ("windowed", tm.cal_plot_windowed("truth", "Class1")),
        # The band that probably labels 90% has the quantile of a two-sided 80% interval.
        ("curve", tm.cal_plot_logistic("truth", "Class1", conf_level=0.8, smooth=False)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_calibration_plot_tables_match_probably(name, plot):
    assert_matches_r((TWO_CLASS >> plot).data.drop(columns="panel"), R[name], 1e-6)


def test_equivocal_predictions_match_probably():
    two_classes = tm.make_two_class_pred(TWO_CLASS["Class1"], ["Class1", "Class2"], 0.4, buffer=0.15)
    assert two_classes.tolist() == R["two_class_pred"]
    probabilities = [MULTICLASS[name] for name in MULTICLASS.columns[1:]]
    classes = tm.make_class_pred(*probabilities, levels=["VF", "F", "M", "L"], min_prob=0.6)
    assert classes.tolist() == R["class_pred"]


def test_split_conformal_intervals_match_probably():
    fitted = tm.fit(tm.workflow("compressive_strength ~ .", tm.linear_reg()), CONCRETE[0])
    actual = tm.predict(tm.int_conformal_split(fitted, CONCRETE[1]), CONCRETE[2][:10], level=0.9)
    assert_matches_r(actual, R["conformal_split"], 1e-6)


def test_cross_conformal_intervals_match_probably():
    tm.set_seed(7)
    folds = tm.vfold_cv(CONCRETE[0], v=5)
    results = tm.fit_resamples(tm.linear_reg(), "compressive_strength ~ .", folds, control=SAVE_PREDICTIONS)
    actual = tm.predict(tm.int_conformal_cv(results), CONCRETE[2][:10], level=0.9)
    assert_matches_r(actual, R["conformal_cv"], 1e-6)


def test_pca_domain_matches_applicable():
    actual = tm.score(tm.apd_pca("~ .", CONCRETE[0].iloc[:, :8], threshold=0.8), CONCRETE[2][:10])
    assert_matches_r(actual.abs(), R["pca"].abs(), 1e-6)  # a component's sign is arbitrary


def test_hat_value_domain_matches_applicable():
    actual = tm.score(tm.apd_hat_values("~ .", CONCRETE[0].iloc[:, :8]), CONCRETE[2][:10])
    assert_matches_r(actual, R["hat_values"], 1e-6)


def test_validation_keeps_groupwise_metrics_of_one_name_apart():
    rows = np.arange(len(TWO_CLASS))
    data = TWO_CLASS.assign(site=np.where(rows % 2, "a", "b"), batch=np.where(rows < 100, "p", "q"))
    tm.set_seed(1)
    folds = tm.vfold_cv(data, v=3)

    def collect_means(*metrics):
        options = {"metrics": tm.metric_set(*metrics), "smooth": False}
        return tm.collect_metrics(tm.cal_validate_logistic(folds, "truth", ["Class1", "Class2"], **options))

    means = collect_means(tm.demographic_parity("site"), tm.demographic_parity("batch"), tm.accuracy)
    assert means["n"].tolist() == [3] * 6
    for by in ("site", "batch"):
        expected = collect_means(tm.demographic_parity(by))["mean"].tolist()
        assert means.loc[means[".by"] == by, "mean"].tolist() == expected


def test_cross_conformal_rejects_apparent_split_alone():
    resamples = tm.apparent(CONCRETE[0])
    results = tm.fit_resamples(
        tm.linear_reg(), "compressive_strength ~ .", resamples, control=SAVE_PREDICTIONS
    )
    with pytest.raises(tm.TidymodError, match="holds out no rows"):
        tm.int_conformal_cv(results)


@pytest.mark.parametrize(
    ("pred_class", "expected_names"),
    [
        ("predicted", ["truth", "Class1", "Class2", "predicted"]),
        ("revised", ["predicted", "truth", "Class1", "Class2", "revised"]),
        (_.revised, ["predicted", "truth", "Class1", "Class2", "revised"]),
    ],
)
def test_new_or_existing_pred_class_is_the_last_column(pred_class, expected_names):
    scores = TWO_CLASS[["predicted", "truth", "Class1", "Class2"]].iloc[::-2]
    calibration = tm.cal_estimate_beta(scores, "truth", estimate=["Class1", "Class2"])
    result = tm.cal_apply(scores, calibration, pred_class=pred_class)
    assert result.columns.tolist() == expected_names
    assert result.index.equals(scores.index)
    assert result.iloc[:, -1].tolist() == np.where(result["Class1"] > 0.5, "Class1", "Class2").tolist()
