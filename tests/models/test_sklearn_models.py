"""scikit-learn estimators as models and steps, compared with the same estimators fitted directly."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor, VotingRegressor
from sklearn.feature_selection import SelectKBest, mutual_info_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, TargetEncoder

from tidymod import *

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(120, 2)), columns=["a", "b"])
DATA = X.assign(y=X["a"] + X["b"] ** 2 + rng.normal(size=120), group=rng.choice(list("pqrs"), 120))
IS_HIGH = (DATA["y"] > 1).to_numpy()
WEIGHTS = np.arange(120) % 3 + 1


def fit_estimator(estimator, data=DATA, weights=None):
    return fit(sklearn_model(estimator), "y ~ a + b", data, case_weights=weights)


@pytest.mark.parametrize(
    "y",
    [
        pd.Categorical(np.where(IS_HIGH, "yes", "no"), ["yes", "unused", "no"]),
        pd.Categorical(IS_HIGH * 1, [1, 0]),
        pd.Categorical(np.array([10, 2, 7])[np.arange(120) % 3], [7, 10, 2]),
        IS_HIGH,
        IS_HIGH * 1,
    ],
    ids=["text", "reversed", "three", "bool", "integer"],
)
def test_classifier_receives_labels_and_returns_level_order(y, tmp_path):
    labels = np.asarray(y)
    estimator = LogisticRegression(class_weight={labels.tolist()[0]: 5})
    expected = clone(estimator).fit(X, labels)
    save_model(fit_estimator(estimator, X.assign(y=y)), tmp_path / "model")
    model = load_model(tmp_path / "model")
    probabilities = predict(model, X, "prob")
    for label, column in zip(expected.classes_, expected.predict_proba(X).T, strict=True):
        name = str(label).upper() if labels.dtype == bool else label
        assert_allclose(probabilities[f".pred_{name}"], column, atol=1e-8)
    assert predict(model, X)[".pred_class"].tolist() == expected.predict(X).tolist()
    assert extract_fit_engine(model).feature_names_in_.tolist() == ["a", "b"]


def test_interval_labels_are_passed_as_text():
    y = pd.qcut(DATA["y"], 3)
    predicted = predict(fit_estimator(LogisticRegression(), X.assign(y=y)), X, "prob")
    assert_allclose(predicted, LogisticRegression().fit(X, y.cat.codes).predict_proba(X), atol=1e-6)


def test_coefficient_sign_refers_to_second_level():
    y = pd.Categorical(np.where(X["a"] > 0, "high", "low"), ["low", "high"])
    assert vi(fit_estimator(LogisticRegression(), X.assign(y=y))).iloc[0]["Sign"] == "POS"


def test_xgboost_classifier_accepts_text_labels_and_reserved_characters():
    from xgboost import XGBClassifier

    estimator, x = XGBClassifier(n_estimators=3, n_jobs=1), X.rename(columns={"a": "a<b"})
    model = fit_xy(sklearn_model(estimator), x, pd.Categorical(np.where(IS_HIGH, "z", "a"), ["z", "a"]))
    assert_allclose(predict(model, x, "prob"), estimator.fit(X, ~IS_HIGH).predict_proba(X), atol=1e-6)


def test_function_that_indexes_an_array_receives_an_array():
    estimator = make_pipeline(FunctionTransformer(lambda x: x[:, :1]), Ridge())
    expected = Ridge().fit(X[["a"]], DATA["y"]).predict(X[["a"]])
    assert_allclose(predict(fit_estimator(estimator), X)[".pred"], expected)


def test_partly_imputed_rows_do_not_depend_on_batch():
    imputer = make_column_transformer((SimpleImputer(), ["a"]), remainder="passthrough")
    estimator = make_pipeline(imputer, Ridge())
    rows = pd.DataFrame({"a": [1, np.nan, 1, np.nan], "b": [1, 1, np.nan, np.nan]})
    expected = [*clone(estimator).fit(X, DATA["y"]).predict(rows.head(2)), np.nan, np.nan]
    model = fit_estimator(estimator)
    assert_allclose(predict(model, rows)[".pred"], expected)
    assert_allclose([predict(model, rows.iloc[[index]]).iloc[0, 0] for index in range(4)], expected)


@pytest.mark.parametrize(
    ("estimator", "keyword"),
    [
        (make_pipeline(StandardScaler(), Ridge(50)), "ridge__sample_weight"),
        (VotingRegressor([("ridge", Ridge())]), "sample_weight"),
        (GridSearchCV(make_pipeline(Ridge()), {"ridge__alpha": [1, 9]}, cv=2), "ridge__sample_weight"),
        (TransformedTargetRegressor(Ridge()), "sample_weight"),
    ],
)
def test_meta_estimator_receives_importance_weights(estimator, keyword):
    expected = clone(estimator).fit(X, DATA["y"], **{keyword: WEIGHTS}).predict(X)
    model = fit_estimator(estimator, weights=importance_weights(WEIGHTS))
    assert_allclose(predict(model, X)[".pred"], expected)


def test_pipeline_frequency_weights_equal_repeated_rows():
    estimator = make_pipeline(StandardScaler(), Ridge(50))
    expected = predict(fit_estimator(estimator, DATA.loc[DATA.index.repeat(WEIGHTS)]), X)
    model = fit_estimator(estimator, DATA.assign(count=frequency_weights(WEIGHTS)), "count")
    assert_allclose(predict(model, X), expected)


@pytest.mark.parametrize(
    "wrap",
    [lambda model: model, make_pipeline, lambda model: VotingRegressor([("model", model)])],
    ids=["bare", "pipeline", "voting"],
)
def test_unusable_case_weights_raise(wrap):
    with pytest.raises(TidymodError, match=r"cannot use (these )?case weights"):
        fit_estimator(wrap(KNeighborsRegressor()), weights=importance_weights(WEIGHTS))


@pytest.mark.parametrize(
    ("estimator", "get_result"),
    [
        (VotingRegressor([("trees", ExtraTreesRegressor(2))]), lambda model: model.predict(X + 0.1)),
        (GridSearchCV(Ridge(), {"alpha": [1]}, cv=KFold(2, shuffle=True)), lambda model: model.best_score_),
        (
            GridSearchCV(make_pipeline(Ridge()), {"ridge": [ExtraTreesRegressor(2)]}, cv=2),
            lambda model: model.best_score_,
        ),
        (make_pipeline(TargetEncoder(), Ridge()), lambda model: model[-1].coef_),
        (
            make_pipeline(SelectKBest(mutual_info_regression, k=1), Ridge()),
            lambda model: model[0].scores_,
        ),
    ],
    ids=["nested", "splitter", "grid", "TargetEncoder", "mutual_info"],
)
def test_nested_randomness_follows_set_seed(estimator, get_result):
    def compute_result(seed):
        set_seed(seed)
        return get_result(extract_fit_engine(fit_estimator(estimator, DATA.round())))

    assert_array_equal(compute_result(1), compute_result(1))
    assert not np.array_equal(compute_result(1), compute_result(2))


def test_target_encoder_step_follows_set_seed_and_loads(tmp_path):
    def prep_with_seed(seed):
        set_seed(seed)
        return prep(recipe("y ~ group", DATA) >> step_sklearn(TargetEncoder(), "group"))

    assert bake(prep_with_seed(1), None).equals(bake(prep_with_seed(1), None))
    assert not bake(prep_with_seed(1), None).equals(bake(prep_with_seed(2), None))
    save_model(prep_with_seed(1), tmp_path / "recipe")
    expected = TargetEncoder().fit(DATA[["group"]], DATA["y"]).transform(DATA[["group"]])
    assert_allclose(bake(load_model(tmp_path / "recipe"), DATA)[["group"]], expected)


def test_step_accepts_pipeline_without_feature_names():
    transformer = make_pipeline(FunctionTransformer(np.tanh), StandardScaler())
    baked = bake(prep(recipe("y ~ a + b", DATA) >> step_sklearn(transformer, "a", "b")), X)
    assert_allclose(baked[["a", "b"]], transformer.fit_transform(X))


@pytest.mark.parametrize("wrap", [lambda step: step, lambda step: make_pipeline(StandardScaler(), step)])
def test_step_rejects_function_that_reads_other_rows(wrap):
    transformer = wrap(FunctionTransformer(lambda x: x - x.mean(axis=0)))
    with pytest.raises(TidymodError, match="depends on the other rows"):
        prep(recipe("y ~ a", DATA) >> step_sklearn(transformer, "a"))


RANDOM_WORKFLOW = workflow("y ~ a + b", sklearn_model(ExtraTreesRegressor(2)))


def test_as_sklearn_scores_do_not_depend_on_n_jobs():
    def compute_scores(seed, n_jobs):
        set_seed(seed)
        search = GridSearchCV(as_sklearn(RANDOM_WORKFLOW), {}, cv=2)
        return cross_val_score(search, X, DATA["y"], cv=2, n_jobs=n_jobs).tolist()

    assert compute_scores(1, 1) == compute_scores(1, 2) != compute_scores(2, 1)


def test_set_seed_after_clone_determines_fit():
    estimator = clone(as_sklearn(RANDOM_WORKFLOW))
    set_seed(5)
    expected = predict(fit(RANDOM_WORKFLOW, DATA), X + 0.1)[".pred"]
    set_seed(5)
    assert_array_equal(estimator.fit(X, DATA["y"]).predict(X + 0.1), expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "estimator",
    [Ridge(), HistGradientBoostingRegressor(max_iter=3, categorical_features=["b"], monotonic_cst={"a": 1})],
    ids=["Ridge", "HistGradientBoosting"],
)
def test_prediction_keeps_feature_names_and_does_not_warn(estimator):
    x = X.assign(b=WEIGHTS * 1.0)
    model = fit_estimator(estimator, x.assign(y=DATA["y"]))
    assert_allclose(predict(model, x)[".pred"], clone(estimator).fit(x, DATA["y"]).predict(x))
    assert extract_fit_engine(model).feature_names_in_.tolist() == ["a", "b"]
