import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.utils.estimator_checks import check_estimator

from tidymod.core import threads
from tidymod.solvers.trees import base, cart, forest
from tidymod.solvers.trees.cart import CartClassifier, CartRegressor
from tidymod.solvers.trees.cart_order import sort_rows_by_column
from tidymod.solvers.trees.forest import ForestClassifier, ForestRegressor

PROPERTY_SETTINGS = settings(derandomize=True, deadline=None, max_examples=25)
EXPECTED_FAILED_CHECKS = {
    "check_sample_weight_equivalence_on_dense_data": "node sizes count rows, and bags are drawn at random"
}


def make_linear_data(row_count=300, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(row_count, 4))
    return x, 3 * x[:, 0] + x[:, 1] + rng.normal(size=row_count) / 4


@pytest.mark.parametrize(
    "estimator",
    [CartRegressor(), CartClassifier(minsplit=4), ForestRegressor(10), ForestClassifier(10)],
    ids=lambda estimator: type(estimator).__name__,
)
def test_tree_estimators_pass_sklearn_checks(estimator):
    check_estimator(estimator, expected_failed_checks=EXPECTED_FAILED_CHECKS, on_skip=None)


@PROPERTY_SETTINGS
@given(st.lists(st.sampled_from([np.nan, -1.0, 0.0, 2.0]) | st.floats(-9, 9), min_size=1, max_size=200))
def test_rows_are_sorted_with_missing_values_last(values):
    column = np.array(values)
    order = sort_rows_by_column(column[None], np.zeros(1))[0]
    assert sorted(order) == list(range(len(column)))
    np.testing.assert_array_equal(column[order], np.sort(column))


@PROPERTY_SETTINGS
@given(st.sampled_from([2, 3, 63, 64, 65, 300, 4095, 4096, 4097]), st.integers(0, 99))
def test_fully_grown_tree_predicts_training_outcomes(row_count, seed):
    x, y = make_linear_data(row_count, seed)
    forest = ForestRegressor(1, min_node_size=1, replace=False, sample_fraction=1, random_state=seed)
    np.testing.assert_allclose(forest.fit(x, y).predict(x), y)


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_forest_of_one_unsampled_tree_matches_cart(classes):
    x, y = make_linear_data()
    y = np.digitize(y, np.linspace(-3, 3, classes + 1)[1:-1]) if classes else y
    cart_class, forest_class = (
        (CartClassifier, ForestClassifier) if classes else (CartRegressor, ForestRegressor)
    )
    tree = cart_class(cp=-1, minsplit=40, minbucket=20, maxdepth=2).fit(x, y)
    single_tree_forest = forest_class(1, 4, 39, 20, 2, replace=False, sample_fraction=1).fit(x, y)
    method = "predict_proba" if classes else "predict"
    np.testing.assert_allclose(getattr(single_tree_forest, method)(x), getattr(tree, method)(x))


@pytest.mark.parametrize("options", [{"importance": "permutation"}, {"importance": "impurity_corrected"}])
def test_forest_is_independent_of_thread_count(options, monkeypatch):
    monkeypatch.setattr(threads, "_MIN_OPERATIONS_PER_THREAD", 1)
    x, y = make_linear_data(2000)
    serial, threaded = (
        ForestRegressor(70, num_threads=n, random_state=1, **options).fit(x, y) for n in (1, 3)
    )
    np.testing.assert_array_equal(serial.predict(x), threaded.predict(x))
    np.testing.assert_array_equal(serial.feature_importances_, threaded.feature_importances_)
    assert serial.prediction_error_ == threaded.prediction_error_
    assert (
        serial.feature_importances_[0]
        > serial.feature_importances_[1]
        > abs(serial.feature_importances_[2:]).max()
    )


@pytest.mark.parametrize("level", [0.0, 1.0])
def test_forest_learns_split_side_of_missing_values(level):
    x = np.append(np.arange(40.0), [np.nan] * 20)[:, None]
    y = np.repeat([0, 1, level], 20)
    forest = ForestRegressor(1, max_depth=1, replace=False, sample_fraction=1).fit(x, y)
    assert forest.predict([[np.nan], [3], [30]]).tolist() == [level, 0, 1]


@pytest.mark.parametrize("replace", [True, False])
def test_bags_follow_weights_and_class_fractions(replace):
    x, y = make_linear_data(100)
    y, weights = (y > 0).astype(int), np.arange(100) % 4
    forest = ForestClassifier(
        200, replace=replace, sample_fraction=[0.1, 0.2], keep_inbag=True, random_state=1
    )
    bags = forest.fit(x, y, weights).inbag_counts_
    assert set(bags[:, y == 0].sum(axis=1)) == {10} and set(bags[:, y == 1].sum(axis=1)) == {20}
    by_weight = [bags[:, weights == weight].mean() for weight in range(4)]
    assert by_weight[0] == 0 and by_weight == sorted(by_weight)
    assert (bags.max() > 1) == replace


def test_out_of_range_level_code_is_treated_as_missing():
    x, y = make_linear_data()
    x[:, 0] = np.digitize(x[:, 0], [-1, 0, 1])
    tree = CartRegressor(n_levels=[4, 0, 0, 0]).fit(x, y)
    assert len(set(tree.predict([[code, 0, 0, 0] for code in (np.nan, -1, 4, 1e12)]))) == 1


def test_cart_fits_factor_with_thousands_of_levels():
    rng = np.random.default_rng(1)
    y = rng.normal(size=6000)
    x = np.column_stack([np.arange(6000), np.arange(6000) % 3000, rng.permutation(6000)])
    tree = CartRegressor(cp=0.001, n_levels=[6000, 3000, 0]).fit(x, y)
    assert tree.score(x, y) > 0.98


@pytest.mark.parametrize("class_count", [0, 3])
def test_forest_splits_column_with_many_values_as_exhaustive_search_does(class_count):
    """Each split of a tree on one column is compared, from the root down to nodes of a few rows."""
    x, y = make_linear_data(6000)
    x, order = np.sort(x[:, :1].round(4), axis=0), np.argsort(x[:, 0])
    y = np.digitize(y[order], [-1, 1]) if class_count else y[order]
    assert len(np.unique(x)) > 4096
    estimator = ForestClassifier if class_count else ForestRegressor
    nodes = estimator(1, replace=False, sample_fraction=1, random_state=1).fit(x, y).groves_[0].nodes
    outcomes, pending = np.eye(3)[y] if class_count else y[:, None], [(0, 0, len(y))]
    for index, start, stop in pending:
        if nodes["left"][index] < 0:
            continue
        values, sizes = x[start:stop, 0], np.arange(1, stop - start)
        excess = (outcomes[start:stop] - outcomes[start:stop].mean(axis=0)).cumsum(axis=0)[:-1]
        gains = (excess**2).sum(axis=1) / (sizes * sizes[::-1]) * (np.diff(values) > 0)
        left_count = np.searchsorted(values, nodes["threshold"][index], side="right")
        assert gains[left_count - 1] == pytest.approx(gains.max(), rel=1e-9, abs=1e-20)
        left, middle = nodes["left"][index], start + left_count
        pending += [(left, start, middle), (left + 1, middle, stop)]
    assert min(stop - start for _, start, stop in pending) < 5


@pytest.mark.parametrize(
    "estimator", [ForestRegressor(70, random_state=1), CartRegressor(0, 2, times=40, random_state=1)]
)
def test_large_fit_and_prediction_use_threads_and_equal_one_thread(estimator, monkeypatch):
    thread_counts = []

    def record_thread_count(function, items, thread_count):
        thread_counts.append(thread_count)
        return threads.map_in_threads(function, items, thread_count)

    for module in (base, cart, forest):
        monkeypatch.setattr(module, "map_in_threads", record_thread_count)
    x, y = make_linear_data(2000)
    predictions = []
    for core_count in (1, 2):
        monkeypatch.setattr(threads, "get_thread_count", lambda count=core_count: count)
        predictions.append(estimator.fit(x, y).predict(np.tile(x, (5, 1))))
    estimator.fit(x[:30], y[:30]).predict(x[:30])
    assert thread_counts == [1, 1, 2, 2, 1, 1]
    np.testing.assert_array_equal(*predictions)
