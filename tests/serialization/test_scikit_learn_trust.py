"""Common scikit-learn estimators load without trust=True on the installed libraries."""

import pytest
from pandas.testing import assert_frame_equal
from sklearn import (
    calibration,
    compose,
    decomposition,
    ensemble,
    feature_selection,
    gaussian_process,
    impute,
    linear_model,
    model_selection,
    neighbors,
    neural_network,
    pipeline,
    preprocessing,
    svm,
)
from sklearn.base import is_classifier

import tidymod as tm
from tests.models.test_contract import DATA
from tests.serialization.trips import save_and_load
from tidymod.serialization.errors import UntrustedError

pytestmark = pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")

TRANSFORMERS = [
    preprocessing.SplineTransformer(),
    preprocessing.PolynomialFeatures(),
    preprocessing.PowerTransformer(),
    preprocessing.QuantileTransformer(n_quantiles=9),
    preprocessing.RobustScaler(),
    decomposition.PCA(1),
    impute.KNNImputer(),
    feature_selection.SelectKBest(feature_selection.f_regression, k=1),
]
ESTIMATORS = [
    calibration.CalibratedClassifierCV(linear_model.LogisticRegression(), cv=model_selection.KFold(2)),
    ensemble.GradientBoostingRegressor(n_estimators=2),
    ensemble.HistGradientBoostingClassifier(max_iter=2),
    ensemble.StackingRegressor([("ridge", linear_model.Ridge())]),
    ensemble.VotingClassifier([("linear", linear_model.LogisticRegression())], voting="soft"),
    gaussian_process.GaussianProcessClassifier(optimizer=None),
    linear_model.TweedieRegressor(),
    neighbors.KNeighborsRegressor(metric="chebyshev"),
    neural_network.MLPRegressor(hidden_layer_sizes=2, tol=1),
    svm.SVR(),
    pipeline.make_pipeline(
        compose.make_column_transformer((preprocessing.StandardScaler(), compose.make_column_selector("a"))),
        linear_model.Ridge(),
    ),
]


@pytest.mark.parametrize("transformer", TRANSFORMERS, ids=lambda transformer: type(transformer).__name__)
def test_transformer_loads_without_trust(transformer, tmp_path):
    recipe = tm.prep(tm.recipe("y ~ a + count", DATA) >> tm.step_sklearn(transformer, "a", "count"))
    assert_frame_equal(tm.bake(save_and_load(recipe, tmp_path), DATA), tm.bake(recipe, DATA))


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_estimator_loads_without_trust(estimator, tmp_path):
    formula = "class ~ a + count" if is_classifier(estimator) else "y ~ a + count"
    model = tm.fit(tm.sklearn_model(estimator), formula, DATA)
    assert_frame_equal(tm.augment(save_and_load(model, tmp_path), DATA), tm.augment(model, DATA))


def test_estimator_with_a_scorer_requires_trust(tmp_path):
    search = model_selection.GridSearchCV(linear_model.Ridge(), {"alpha": [1, 2]}, scoring="r2")
    with pytest.raises(UntrustedError, match="_Scorer"):
        save_and_load(tm.fit(tm.sklearn_model(search), "y ~ a", DATA), tmp_path)
