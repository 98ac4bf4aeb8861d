import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tests.docstrings.checks import find_docstring_errors, run_examples
from tests.models.test_contract import DATA
from tidymod import *
from tidymod.interop.sklearn_estimators import RecipeTransformer, WorkflowClassifier, WorkflowRegressor

X, Y = DATA[["a", "b b", "kind"]], DATA["y"]
TRAINING_DATA = X.assign(y=Y)


def make_recipe():
    return recipe("y ~ .", data=TRAINING_DATA) >> step_dummy("kind")


def make_folds():
    set_seed(3)
    return vfold_cv(TRAINING_DATA, v=3)


def test_cross_val_score_matches_fit_resamples():
    model_workflow = workflow(make_recipe(), linear_reg())
    expected = collect_metrics(
        fit_resamples(model_workflow, make_folds(), metrics=metric_set(rmse)), summarize=False
    )
    scores = cross_val_score(
        as_sklearn(model_workflow), X, Y, cv=as_sklearn(make_folds()), scoring="neg_root_mean_squared_error"
    )
    assert_allclose(-scores, expected[".estimate"])


def test_grid_search_sets_tuning_parameters():
    model_workflow = workflow(make_recipe() >> step_ns("a", deg_free=tune("a df")), linear_reg())
    expected = collect_metrics(
        tune_grid(model_workflow, make_folds(), grid=pd.DataFrame({"a df": [2, 9]}), metrics=metric_set(mae))
    )
    search = GridSearchCV(
        as_sklearn(model_workflow),
        {"a df": [2, 9]},
        cv=as_sklearn(make_folds()),
        scoring="neg_mean_absolute_error",
    )
    assert_allclose(-search.fit(X, Y).cv_results_["mean_test_score"], expected["mean"])
    assert is_trained_workflow(search.best_estimator_.workflow_)
    assert "a df" in search._repr_html_()
    with pytest.raises(TidymodError, match=r"no parameter 'penalty'.*'a df'"):
        as_sklearn(model_workflow).set_params(penalty=1)
    with pytest.raises(TidymodError, match="a df"):
        as_sklearn(model_workflow).fit(X, Y)


def test_clones_are_independent_and_unfitted():
    model_workflow = workflow("y ~ .", linear_reg(penalty=tune(), engine="glmnet"))
    first = as_sklearn(model_workflow, penalty=0.1).fit(X, Y)
    second = clone(first).set_params(penalty=5)
    assert is_regressor(first) and first.get_params()["penalty"] == 0.1
    assert list(first.feature_names_in_) == list(X)
    with pytest.raises(NotFittedError):
        second.predict(X)
    assert_allclose(pickle.loads(pickle.dumps(first)).predict(X), first.predict(X))


@pytest.mark.parametrize(
    "preprocessor", ["log(y) ~ a", recipe("y ~ a", data=TRAINING_DATA) >> step_log("y")], ids=type
)
def test_predictions_are_on_the_scale_of_y(preprocessor):
    expected = np.exp(LinearRegression().fit(X[["a"]], Y).predict(X[["a"]]))
    assert_allclose(as_sklearn(workflow(preprocessor, linear_reg())).fit(X, np.exp(Y)).predict(X), expected)


@pytest.mark.parametrize(
    "preprocessor", ["y ~ .", make_recipe(), workflow_variables("y", everything())], ids=type
)
def test_y_and_weights_align_by_position(preprocessor):
    weights, shuffled = DATA["b b"].to_numpy(), Y.set_axis(Y.index[::-1])
    dummies = pd.get_dummies(X, drop_first=True)
    expected = LinearRegression().fit(dummies, Y, weights).predict(dummies)
    assert_allclose(
        as_sklearn(workflow(preprocessor, linear_reg())).fit(X, shuffled, weights).predict(X), expected
    )
    assert list(X) == ["a", "b b", "kind"]


IS_UP = (DATA["class"] == "up").to_numpy()


@pytest.mark.parametrize(
    "y",
    [
        DATA["class"],
        IS_UP,
        IS_UP * 1,
        IS_UP * 1.0,
        IS_UP * 5 - 2,
        np.where(IS_UP, "a", "B"),
        list(np.where(IS_UP, "x", "y")),
    ],
    ids=["factor", "bool", "0 and 1", "floats", "numbers", "mixed case", "list"],
)
def test_classes_and_probabilities_match_scikit_learn(y):
    x = X[["a", "b b"]]
    actual = as_sklearn(workflow("y ~ .", logistic_reg())).fit(x, y)
    expected = LogisticRegression(alpha=1e-12, tol=1e-10).fit(x, y)
    assert is_classifier(actual) and actual.classes_.tolist() == expected.classes_.tolist()
    assert_allclose(actual.predict_proba(x), expected.predict_proba(x), atol=1e-5)
    assert actual.predict(x).tolist() == expected.predict(x).tolist()
    assert_allclose(
        *(cross_val_score(estimator, x, y, scoring="roc_auc", cv=2) for estimator in (actual, expected))
    )


def test_predict_raises_for_missing_class():
    fitted = as_sklearn(workflow("y ~ .", logistic_reg())).fit(X, IS_UP)
    with pytest.raises(TidymodError, match="No class can be predicted for 120 rows"):
        fitted.predict(X.assign(a=np.nan))


def test_array_input_requires_training_on_an_array():
    x = X[["a", "b b"]]
    pipeline = make_pipeline(StandardScaler(), as_sklearn(workflow("y ~ .", linear_reg()))).fit(x, Y)
    assert_allclose(pipeline.predict(x), LinearRegression().fit(x, Y).predict(x))
    with pytest.raises(TidymodError, match="must be a frame"):
        as_sklearn(workflow("y ~ .", linear_reg())).fit(x, Y).predict(x.to_numpy())
    with pytest.raises(TidymodError, match="one value for each of 120 rows"):
        pipeline.fit(x, Y[:5])


def test_a_recipe_is_a_transformer_with_feature_names():
    steps = make_recipe() >> step_pca(all_numeric_predictors(), num_comp=tune())
    pipeline = make_pipeline(as_sklearn(steps), LinearRegression())
    search = GridSearchCV(pipeline, {"recipetransformer__num_comp": [1, 4]}, cv=3).fit(X, Y)
    best = search.best_estimator_
    assert (
        list(best[:-1].get_feature_names_out())
        == list(best[-1].feature_names_in_)
        == ["PC1", "PC2", "PC3", "PC4"]
    )
    expected = bake(prep(make_recipe()), None, all_predictors())
    pd.testing.assert_frame_equal(as_sklearn(make_recipe()).fit_transform(X), expected)
    pd.testing.assert_frame_equal(as_sklearn(prep(make_recipe())).transform(X), expected)
    column_transformer = ColumnTransformer([("r", as_sklearn(make_recipe()), list(X))]).set_output(
        transform="pandas"
    )
    assert list(clone(column_transformer).fit_transform(X, Y)) == [f"r__{name}" for name in expected]


def test_transformer_keeps_rows_aligned_with_y():
    assert len(as_sklearn(make_recipe() >> step_filter(_.a > 0)).fit_transform(X, Y)) == len(X)
    with pytest.raises(TidymodError, match="changes the rows"):
        as_sklearn(make_recipe() >> step_arrange("a")).fit(X, Y)


def test_a_fitted_workflow_is_a_fitted_estimator():
    fitted = fit(workflow(make_recipe(), linear_reg()), TRAINING_DATA)
    assert_allclose(as_sklearn(fitted).predict(X), predict(fitted, X)[".pred"])
    assert (
        permutation_importance(
            as_sklearn(fitted), X, Y, n_repeats=2, random_state=0
        ).importances_mean.argmax()
        == 0
    )


def test_random_state_makes_fit_reproducible():
    model_workflow = workflow("y ~ .", rand_forest(mode="regression", trees=5))
    first, same_seed, other_seed = (
        as_sklearn(model_workflow, random_state=seed).fit(X, Y).predict(X) for seed in (1, 1, 2)
    )
    assert (first == same_seed).all() and (first != other_seed).any()


def test_splitter_validates_rows_and_omits_apparent_sample():
    cv = as_sklearn(make_folds())
    for rows, message in ((X.head(50), "X has 50"), (X.iloc[::-1], "another order")):
        with pytest.raises(TidymodError, match=message):
            list(cv.split(rows))
    assert as_sklearn(bootstraps(TRAINING_DATA, times=2, apparent=True)).get_n_splits() == 2
    with pytest.raises(TidymodError, match="hold out no rows"):
        as_sklearn(apparent(TRAINING_DATA))
    assert [len(indexes) for indexes in next(as_sklearn(initial_split(TRAINING_DATA)).split(X))] == [90, 30]


def test_tailor_is_applied_and_exposes_tuning_parameters():
    model_workflow = workflow("y ~ .", logistic_reg())
    classifier = as_sklearn(
        model_workflow >> add_tailor(tailor() >> adjust_probability_threshold(tune())), threshold=0.9
    )
    assert (classifier.fit(X, IS_UP).predict(X) == (classifier.predict_proba(X)[:, 1] >= 0.9)).all()
    with pytest.raises(TidymodError, match="equivocal"):
        as_sklearn(model_workflow >> add_tailor(tailor() >> adjust_equivocal_zone(0.1))).fit(X, IS_UP)


@pytest.mark.parametrize("estimator_type", [WorkflowRegressor, WorkflowClassifier, RecipeTransformer])
def test_estimator_docstring_example_runs(estimator_type):
    assert find_docstring_errors(estimator_type) == []
    assert run_examples(estimator_type.__doc__, estimator_type.__name__) == ""
