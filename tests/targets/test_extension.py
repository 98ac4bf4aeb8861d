"""A mode, outcome, prediction type, engine and metric that are defined outside the package."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import tidymod as tm
from tests.data.custom_column_types import step_quarter_index
from tidymod import extend


class ShareOutcome(extend.Outcome):
    """Positive numbers, encoded as fractions of the training maximum."""

    maximum: float = 1.0

    def learn(self, columns):
        values = columns[self.name].numbers
        if values.min() <= 0:
            raise extend.DataError(f"The outcome {self.name!r} must be positive.")
        return self.replace(maximum=float(values.max()))

    def encode(self, columns):
        return columns[self.name].numbers / self.maximum


class BandType(extend.PredictionType):
    """The lower and upper bound of the encoded outcome, with shape (row_count, 2)."""

    def validate_options(self, options):
        coverage = options.get("coverage", 0.8)
        if not 0 < coverage < 1:
            raise extend.ArgumentError(f"`coverage` must be between 0 and 1, not {coverage}.")
        return {"coverage": coverage}

    def get_column_names(self, options):
        return [f".pred_{side}_{options['coverage']:.0%}" for side in ("low", "high")]

    def to_columns(self, values, outcome, options):
        return dict(zip(self.get_column_names(options), values.T, strict=True))

    def from_columns(self, frame, outcome, options):
        return frame[self.get_column_names(options)].to_numpy()


ENGINE_CALLS = []


class RidgeBand(tm.Engine):
    model, name, modes = "band_reg", "ridge", ("band regression",)

    def fit(self, design, penalty=0.0):
        x = np.column_stack([np.ones(len(design)), design.x])
        ridge = penalty * np.diag([0.0, *np.ones(len(design.names))])
        coefficients = np.linalg.solve(x.T @ x + ridge, x.T @ design.y)
        return coefficients, design.y - x @ coefficients

    def predict_band(self, state, design, coverage):
        ENGINE_CALLS.append(coverage)
        coefficients, residuals = state
        offsets = np.quantile(residuals, [(1 - coverage) / 2, (1 + coverage) / 2])
        return design.compute_linear_predictor(coefficients)[:, None] + offsets


def band_width(truth, estimate):
    return np.mean(estimate[:, 1] - estimate[:, 0])


def band_coverage(truth, estimate):
    return np.mean((estimate[:, 0] <= truth) & (truth <= estimate[:, 1]))


def make_coverage_metric(coverage):
    options, keys = {"coverage": coverage}, {".coverage": coverage}
    return extend.new_metric("band", band_coverage, "maximize", prediction_options=options, keys=keys)


extend.register_prediction_type(BandType("band"))
WIDTH = extend.register_metric(extend.new_metric("band", band_width, "minimize"))
extend.register_mode(extend.Mode("band regression", ShareOutcome, ("band",), ("band_width",)))

_RNG = np.random.default_rng(0)
DATA = pd.DataFrame({"quarter": pd.period_range("2000Q1", periods=60, freq="Q"), "x": _RNG.normal(size=60)})
DATA["y"] = 20 + 0.2 * np.arange(60) + 3 * DATA["x"] + _RNG.normal(size=60)
RECIPE = tm.recipe("y ~ .", DATA) >> step_quarter_index(tm.has_type("quarter"))
BAND_COLUMNS = [".pred_low_80%", ".pred_high_80%"]
SAVE_PREDICTIONS = tm.control_grid(save_pred=True)


@pytest.fixture
def band_reg(scratch_registries):
    """Register the model type and its engine for one test, because other tests iterate over all engines."""

    @tm.model_type("Band Regression", ("band regression",))
    def band_reg(mode="band regression", engine="ridge", penalty=None):
        """Predict a band around a ridge regression."""

    tm.register_engine(RidgeBand)
    return band_reg


@pytest.fixture
def fitted(band_reg):
    return tm.workflow(RECIPE, band_reg()) >> tm.fit(DATA)


@pytest.fixture
def folds():
    tm.set_seed(1)
    return tm.vfold_cv(DATA, v=3)


def test_predict_uses_the_encoded_outcome_and_the_option(fitted):
    x, y = np.column_stack([np.ones(60), np.arange(60), DATA["x"]]), DATA["y"] / DATA["y"].max()
    center = x @ np.linalg.lstsq(x, y)[0]
    assert list(tm.predict(fitted, DATA)) == BAND_COLUMNS
    predictions = tm.predict(fitted, DATA, "band", coverage=0.5)
    assert list(predictions) == [".pred_low_50%", ".pred_high_50%"]
    assert_allclose(predictions, center[:, None] + np.quantile(y - center, [0.25, 0.75]))


def test_row_with_missing_predictor_has_missing_prediction(fitted):
    predictions = tm.predict(fitted, DATA.head(2).assign(x=[np.nan, 1]))
    assert predictions.isna().to_numpy().tolist() == [[True, True], [False, False]]


def test_invalid_options_and_outcomes_raise(band_reg, fitted):
    with pytest.raises(extend.ArgumentError, match="between 0 and 1"):
        tm.predict(fitted, DATA, coverage=2)
    with pytest.raises(extend.UsageError, match="no argument `level`"):
        tm.predict(fitted, DATA, level=0.5)
    with pytest.raises(extend.DataError, match="must be positive"):
        tm.fit(band_reg(), "y ~ x", DATA.assign(y=-1.0))


def test_augment_adds_the_columns_of_the_mode(fitted):
    pd.testing.assert_frame_equal(tm.augment(fitted, DATA), tm.predict(fitted, DATA).join(DATA))


def test_metric_scores_a_frame(fitted):
    augmented = tm.augment(fitted, DATA)
    expected = (augmented[BAND_COLUMNS[1]] - augmented[BAND_COLUMNS[0]]).mean()
    assert_allclose(WIDTH(augmented, "y", *BAND_COLUMNS)[".estimate"], expected)
    assert_allclose(tm.metric_set(WIDTH)(augmented, "y", BAND_COLUMNS)[".estimate"], expected)


def test_resampling_uses_the_default_metric(band_reg, folds):
    results = tm.fit_resamples(tm.workflow(RECIPE, band_reg()), folds)
    assert tm.collect_metrics(results)[[".metric", "n"]].to_numpy().tolist() == [["band_width", 3]]
    with pytest.raises(extend.ArgumentError, match="do not apply to a band regression"):
        tm.fit_resamples(tm.workflow(RECIPE, band_reg()), folds, metrics=tm.rmse)


def test_resampled_metric_equals_that_of_a_separate_fit(band_reg, folds):
    workflow, split = tm.workflow(RECIPE, band_reg()), folds["splits"].iloc[0]
    results = tm.fit_resamples(workflow, folds, metrics=make_coverage_metric(0.5))
    training, assessment = tm.analysis(split), tm.assessment(split)
    band = tm.predict(tm.fit(workflow, training), assessment, coverage=0.5).to_numpy()
    expected = band_coverage(assessment["y"] / training["y"].max(), band)
    assert tm.collect_metrics(results, summarize=False)[".estimate"].iloc[0] == expected


def test_metrics_with_equal_requests_share_one_prediction(band_reg, folds):
    metrics = tm.metric_set(WIDTH, make_coverage_metric(0.8), make_coverage_metric(0.5))
    ENGINE_CALLS.clear()
    results = tm.fit_resamples(
        tm.workflow(RECIPE, band_reg()), folds, metrics=metrics, control=tm.control_grid(allow_par=False)
    )
    assert sorted(ENGINE_CALLS) == [0.5] * 3 + [0.8] * 3
    assert_allclose(tm.collect_metrics(results)[".coverage"], [0.5, 0.8, np.nan])
    assert "band_coverage(0.5)" in tm.collect_metrics(results, type="wide")


def test_tuning_selects_and_collects(band_reg, folds):
    workflow, grid = tm.workflow(RECIPE, band_reg(penalty=tm.tune())), pd.DataFrame({"penalty": [1e4, 0.01]})
    metrics = tm.metric_set(WIDTH, make_coverage_metric(0.5))
    results = tm.tune_grid(workflow, folds, grid=grid, metrics=metrics, control=SAVE_PREDICTIONS)
    best = tm.select_best(results, metric="band_width")
    assert best["penalty"].tolist() == [0.01]
    predictions = tm.collect_predictions(results, parameters=best)
    assert {*BAND_COLUMNS, ".pred_low_50%", ".pred_high_50%"} < set(predictions)
    assert_allclose(predictions.sort_values(".row")["y"], DATA["y"])
    assert set(BAND_COLUMNS) < set(tm.augment(results))
    assert list(tm.finalize_workflow(workflow, best) >> tm.fit(DATA) >> tm.predict(DATA)) == BAND_COLUMNS


def test_saved_predictions_are_scored_again_only_with_one_encoding(band_reg, folds):
    workflow, metric = tm.workflow(RECIPE, band_reg()), make_coverage_metric(0.5)
    results = tm.fit_resamples(workflow, folds, metrics=metric, control=SAVE_PREDICTIONS)
    with pytest.raises(extend.UsageError, match="differs between resamples"):
        tm.compute_metrics(results, metric)
    # Every training set has the capped maximum.
    capped_folds = tm.vfold_cv(DATA.assign(y=DATA["y"].clip(upper=28)), v=3)
    results = tm.fit_resamples(workflow, capped_folds, metrics=metric, control=SAVE_PREDICTIONS)
    pd.testing.assert_frame_equal(tm.compute_metrics(results, metric), tm.collect_metrics(results))


def test_metric_of_a_built_in_interval_type(folds):
    metric = extend.new_metric("pred_int", band_coverage, "maximize", prediction_options={"level": 0.5})
    results = tm.fit_resamples(
        tm.workflow(RECIPE, tm.linear_reg()), folds, metrics=metric, control=SAVE_PREDICTIONS
    )
    predictions = tm.collect_predictions(results)
    expected = predictions["y"].between(predictions[".pred_lower"], predictions[".pred_upper"]).mean()
    assert_allclose(tm.collect_metrics(results)["mean"], expected)


def test_metric_of_a_survival_curve_receives_event_time_bounds():
    def squared_error(truth, estimate):
        assert truth.shape == estimate.shape == (20, 2)
        return np.mean(((truth[:, 1] > 25) - estimate[:, 0]) ** 2)

    metric = extend.new_metric(
        "survival", squared_error, "minimize", prediction_options={"eval_time": [25, 30]}
    )
    folds = tm.vfold_cv(DATA.assign(status=np.arange(60) % 5 > 0), v=3)
    results = tm.fit_resamples(
        tm.survival_reg(), "Surv(y, status) ~ x", folds, metrics=metric, control=SAVE_PREDICTIONS
    )
    assert 0 < tm.collect_metrics(results)["mean"].item() < 1
    assert {".pred", "y", "status"} < set(tm.collect_predictions(results))


def test_saved_fit_predicts_the_same(fitted, tmp_path):
    tm.save_model(fitted, tmp_path / "band.tidymod")
    loaded = tm.load_model(tmp_path / "band.tidymod", trust=True)
    pd.testing.assert_frame_equal(tm.augment(loaded, DATA), tm.augment(fitted, DATA))


def test_consumers_of_other_modes_raise(band_reg, fitted, folds):
    with pytest.raises(extend.UsageError, match="not band regression"):
        tm.as_sklearn(fitted)
    with pytest.raises(extend.UsageError, match="is for regression, but this is band regression"):
        tm.workflow(RECIPE, band_reg()) >> tm.add_tailor(tm.tailor() >> tm.adjust_numeric_range(0))
    with pytest.raises(extend.UsageError, match="Conformal intervals are for regression"):
        tm.int_conformal_split(fitted, DATA)
    results = tm.fit_resamples(tm.workflow(RECIPE, band_reg()), folds, control=tm.control_stack_resamples())
    with pytest.raises(extend.UsageError, match="A stack blends numeric predictions"):
        tm.add_candidates(tm.stacks(), results, name="band")
