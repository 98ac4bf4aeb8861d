import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.isotonic import IsotonicRegression

from tests.reference.frozen import load_r_results
from tidymod.core.errors import DataError
from tidymod.solvers.additive.multinomial import MultinomialCriterion
from tidymod.solvers.calibration import fit_calibrator
from tidymod.solvers.smoothing import fit_curve

R_RESULTS = load_r_results("calibrators")
GRID = np.array(R_RESULTS["grid"])


def make_binary_probabilities(p):
    return np.column_stack([p, 1 - p])


@pytest.mark.parametrize("case", R_RESULTS["curves"], ids=lambda case: len(case["x"]))
@pytest.mark.parametrize(("smooth", "suffix", "tolerance"), [(False, "", 1e-7), (True, "_spline", 1e-3)])
def test_curves_match_glm_and_mgcv(case, smooth, suffix, tolerance):
    x, event, y = (np.array(case[name]) for name in ("x", "event", "y"))
    predictions = fit_calibrator("linear", x, y, smooth).apply(GRID)
    np.testing.assert_allclose(predictions, case[f"linear{suffix}"], atol=tolerance)
    probabilities = fit_calibrator("logistic", make_binary_probabilities(x), 1 - event, smooth).apply(
        make_binary_probabilities(GRID)
    )
    np.testing.assert_allclose(probabilities[:, 0], case[f"logistic{suffix}"], atol=tolerance)
    if smooth:
        np.testing.assert_allclose(
            fit_curve(x, event, True, True).compute_std_error(GRID), case["std_error"], rtol=5e-3
        )


def test_multinomial_calibrator_matches_nnet():
    probabilities, codes, expected = (
        np.array(R_RESULTS["multinomial"][name]) for name in ("shares", "class", "fitted")
    )
    np.testing.assert_allclose(
        fit_calibrator("multinomial", probabilities, codes - 1, False).apply(probabilities),
        expected,
        atol=1e-5,
    )


@pytest.mark.parametrize("case", load_r_results("multinomial_calibration"))
def test_smooth_multinomial_calibrator_matches_probably(case):
    predicted = np.array(case["predicted"])
    calibrator = fit_calibrator("multinomial", predicted, np.array(case["class"]) - 1)
    np.testing.assert_allclose(calibrator.apply(predicted), case["calibrated"], atol=1e-4)


def test_multinomial_reml_gradient_matches_finite_differences():
    rng = np.random.default_rng(4)
    masks = np.array([[0, 1, 1, 0, 0], [0, 0, 0, 1, 1]], dtype=bool)
    criterion = MultinomialCriterion(rng.normal(size=(60, 5)), rng.integers(3, size=60), 3, masks)
    point, shifts = rng.normal(size=4), 1e-4 * np.eye(4)
    differences = [criterion.evaluate(point + s).value - criterion.evaluate(point - s).value for s in shifts]
    np.testing.assert_allclose(criterion.evaluate(point).gradient, np.array(differences) / 2e-4, atol=1e-6)


@pytest.mark.parametrize(("class_count", "row_count"), [(7, 400), (3, 37)])
def test_smooth_multinomial_calibrator_is_per_class_for_many_classes_or_few_rows(class_count, row_count):
    rng = np.random.default_rng(5)
    predicted, codes = (
        rng.dirichlet(np.ones(class_count), row_count),
        rng.integers(class_count, size=row_count),
    )
    assert len(fit_calibrator("multinomial", predicted, codes).maps) == class_count


@pytest.mark.parametrize("distinct_count", [1, 4, 60])
def test_additive_multinomial_calibrator_reproduces_separable_classes(distinct_count):
    predicted = np.resize(np.random.default_rng(6).dirichlet(np.ones(3), distinct_count), (60, 3))
    calibrator = fit_calibrator("multinomial", predicted, predicted.argmax(axis=1))
    np.testing.assert_allclose(calibrator.apply(predicted), np.eye(3)[predicted.argmax(axis=1)], atol=0.01)
    assert np.isnan(calibrator.apply(np.full((1, 3), np.nan))).all()


def test_multinomial_calibrator_raises_for_too_many_classes():
    with pytest.raises(DataError, match="at most 30 classes, not 31"):
        fit_calibrator("multinomial", np.eye(31), np.arange(31), smooth=False)


def test_isotonic_calibrator_matches_sklearn_with_ties():
    rng = np.random.default_rng(1)
    x = rng.random(300).round(2)
    y = x + rng.normal(size=300)
    np.testing.assert_allclose(
        fit_calibrator("isotonic", x, y).apply(x), IsotonicRegression().fit_transform(x, y)
    )


@pytest.mark.parametrize("method", ["logistic", "beta", "isotonic", "isotonic_boot"])
def test_calibration_corrects_overconfident_probabilities(method):
    rng = np.random.default_rng(2)
    true_probabilities = rng.random(6000)
    overconfident = make_binary_probabilities(
        true_probabilities**2 / (true_probabilities**2 + (1 - true_probabilities) ** 2)
    )
    calibrated = fit_calibrator(
        method, overconfident, (rng.random(6000) > true_probabilities).astype(int)
    ).apply(overconfident)
    assert (
        np.abs(calibrated[:, 0] - true_probabilities).mean()
        < np.abs(overconfident[:, 0] - true_probabilities).mean() / 3
    )


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.sampled_from(["multinomial", "beta", "isotonic", "isotonic_boot"]),
    st.integers(2, 4),
    st.integers(2, 40),
    st.sampled_from([1, 4, 1000]),
    st.booleans(),
)
def test_calibrated_probabilities_are_nonnegative_and_sum_to_one(
    method, class_count, row_count, distinct_count, smooth
):
    rng = np.random.default_rng(row_count)
    distinct_rows = rng.dirichlet(np.full(class_count, 0.3), distinct_count)
    probabilities = distinct_rows[rng.integers(distinct_count, size=row_count)]
    new_probabilities = np.vstack(
        [np.eye(class_count), rng.dirichlet(np.ones(class_count), 5), np.full(class_count, np.nan)]
    )
    with np.errstate(all="ignore"):
        calibrated = fit_calibrator(method, probabilities, probabilities.argmax(axis=1), smooth).apply(
            new_probabilities
        )
    assert np.isnan(calibrated[-1]).all() and (calibrated[:-1] >= 0).all()
    np.testing.assert_allclose(calibrated[:-1].sum(axis=1), 1)
