import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.utils.estimator_checks import check_estimator

from tidymod.solvers import smo
from tidymod.solvers.discriminant import LinearDiscriminant, QuadraticDiscriminant, RegularizedDiscriminant
from tidymod.solvers.mars.estimators import FlexibleDiscriminant, MarsClassifier, MarsRegressor
from tidymod.solvers.mars.terms import evaluate_mars_terms
from tidymod.solvers.naive_bayes import NaiveBayes
from tidymod.solvers.neighbor_search import NeighborIndex
from tidymod.solvers.neighbors import NeighborsClassifier, NeighborsRegressor
from tidymod.solvers.network import Multinomial, NetworkClassifier, NetworkRegressor
from tidymod.solvers.support_vectors import (
    SupportVectorClassifier,
    SupportVectorRegressor,
    couple_pairwise_probabilities,
)

PROPERTY_SETTINGS = settings(derandomize=True, deadline=None, max_examples=20)
SEEDS = st.integers(0, 10_000)


def make_nonlinear_data(seed, row_count=200):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(row_count, 4))
    return x, np.abs(x[:, 0]) + x[:, 1] * np.maximum(x[:, 2], 0) + rng.normal(scale=0.3, size=row_count)


@pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")  # the checks' classes are often separable
@pytest.mark.parametrize(
    "estimator",
    [
        MarsRegressor(), MarsClassifier(), FlexibleDiscriminant(), NeighborsRegressor(),
        NeighborsClassifier(), NetworkRegressor(), NetworkClassifier(), Multinomial(),
        SupportVectorRegressor(), SupportVectorClassifier(),
        LinearDiscriminant(), QuadraticDiscriminant(), RegularizedDiscriminant(fold=2), NaiveBayes(),
    ],
    ids=lambda estimator: type(estimator).__name__,
)  # fmt: skip
def test_estimators_pass_sklearn_checks(estimator):
    expected_failures = {
        "check_sample_weight_equivalence_on_dense_data": "knots and the GCV count rows, not weights"
    }
    check_estimator(
        estimator, expected_failed_checks=expected_failures if hasattr(estimator, "nk") else {}, on_skip=None
    )


@PROPERTY_SETTINGS
@given(SEEDS, st.integers(1, 300), st.sampled_from([1, 2, 3]))
def test_neighbor_search_is_exact_and_breaks_ties_by_row_order(seed, row_count, power):
    rng = np.random.default_rng(seed)
    x = rng.integers(4, size=(row_count, 3)) * 1.0
    queries, k = rng.integers(-1, 5, size=(9, 3)) * 1.0, min(row_count, 7)
    all_distances = cdist(queries, x, "minkowski", p=power)
    distances, indices = NeighborIndex.from_rows(x).find_nearest(queries, k, power)
    np.testing.assert_array_equal(indices, np.argsort(all_distances, kind="stable")[:, :k])
    np.testing.assert_allclose(distances, np.sort(all_distances)[:, :k])


@PROPERTY_SETTINGS
@given(SEEDS, st.sampled_from(["backward", "forward", "seqrep", "none"]), st.integers(1, 12))
def test_mars_is_least_squares_on_its_terms_and_pruning_equals_refitting(seed, method, limit):
    x, y = make_nonlinear_data(seed)
    model = MarsRegressor(2, pmethod=method).fit(x, y).prune_to(limit)
    columns = evaluate_mars_terms(model.terms_, x)[:, model.selected_]
    assert columns.shape[1] <= limit
    np.testing.assert_allclose(model.predict(x), columns @ np.linalg.lstsq(columns, y)[0], atol=1e-9)
    np.testing.assert_array_equal(model.predict(x), MarsRegressor(2, limit, method).fit(x, y).predict(x))


@pytest.mark.parametrize("seed", range(3))
def test_exhaustive_pruning_finds_the_best_subset_of_each_size(seed):
    x, y = make_nonlinear_data(seed, row_count=80)
    model = MarsRegressor(2, pmethod="exhaustive", nk=11, thresh=0).fit(x, y)
    columns = evaluate_mars_terms(model.terms_, x)
    for term_count, actual_rss in enumerate(model.rss_per_subset_):
        subsets = itertools.combinations(range(1, len(model.terms_)), term_count)
        assert actual_rss == pytest.approx(
            min(np.linalg.lstsq(columns[:, [0, *subset]], y)[1][0] for subset in subsets)
        )


def test_cross_validated_pruning_keeps_the_signal_and_drops_noise():
    x, y = make_nonlinear_data(1, row_count=400)
    model = MarsRegressor(2, pmethod="cv", nfold=4, thresh=0).fit(x, y)
    assert 4 <= len(model.selected_) <= len(model.terms_)
    assert model.score(*make_nonlinear_data(2)) > 0.8
    assert model.loss_per_subset_[0] > 5 * model.loss_per_subset_.min()


def test_mars_predicts_constant_outcome():
    x, _ = make_nonlinear_data(0)
    np.testing.assert_allclose(MarsRegressor().fit(x, np.full(len(x), 0.1)).predict(x), 0.1)


@PROPERTY_SETTINGS
@given(SEEDS, st.integers(2, 7))
def test_pairwise_coupling_recovers_class_probabilities(seed, classes):
    truth = np.random.default_rng(seed).dirichlet(np.full(classes, 2), size=3)
    first, second = (truth[:, side] for side in np.triu_indices(classes, 1))
    np.testing.assert_allclose(
        couple_pairwise_probabilities(first / (first + second), classes), truth, atol=1e-9
    )


@pytest.mark.parametrize("kernel", ["vanilladot", "polydot", "rbfdot"])
def test_svm_predictions_match_without_precomputed_kernel(kernel, monkeypatch):
    x, y = make_nonlinear_data(3)
    model = SupportVectorClassifier(kernel, degree=2, scale=0.3, tol=1e-7, random_state=1)
    expected = model.fit(x, y > 1).predict_proba(x)
    monkeypatch.setattr(smo, "_MAX_CACHED_VALUES", 0)
    np.testing.assert_allclose(model.fit(x, y > 1).predict_proba(x), expected, atol=1e-4)


@pytest.mark.parametrize(
    "estimator",
    [MarsClassifier(nprune=8), FlexibleDiscriminant(), NetworkClassifier(maxit=5), Multinomial(),
     SupportVectorClassifier("vanilladot"), LinearDiscriminant(), RegularizedDiscriminant(0.5, 0.5)],
    ids=lambda estimator: type(estimator).__name__,
)  # fmt: skip
def test_fitted_estimator_stores_no_training_rows(estimator):
    x, y = make_nonlinear_data(4, row_count=2000)
    assert len(pickle.dumps(estimator.fit(x, y > 1))) < y.nbytes
