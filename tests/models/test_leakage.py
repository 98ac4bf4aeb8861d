"""A predictor may not be computed from the outcome of its own row or of a later one."""

import numpy as np
import pandas as pd
import pytest

import tidymod as tm
from tidymod import TidymodError, _

pytestmark = pytest.mark.filterwarnings("ignore:The fit omitted")


@pytest.fixture
def data():
    values = np.random.default_rng(1).uniform(1, 2, size=(60, 3))
    return pd.DataFrame(values, columns=["x", "z", "y"]).assign(group=list("abc") * 20)


def fit_steps(data, steps, model=None):
    recipe = tm.recipe("y ~ .", data)
    for step in steps:
        recipe = recipe >> step
    return tm.fit(tm.workflow(recipe, model or tm.linear_reg()), data)


@pytest.mark.parametrize(
    ("make_steps", "step_name"),
    [
        (lambda: [tm.step_mutate(w=_.y * 2), tm.step_normalize("w")], "step_mutate"),
        (lambda: [tm.step_mutate(w=lambda rows: rows["y"] * 2)], "step_mutate"),
        (lambda: [tm.step_mutate(w=_.y, skip=True)], "step_mutate"),
        (lambda: [tm.step_rename(target="y"), tm.step_mutate(w=_.target)], "step_mutate"),
        (lambda: [tm.step_log("y"), tm.step_pca(tm.all_numeric(), keep_original_cols=True)], "step_pca"),
        (lambda: [tm.step_lag("y", lag=[0, 1])], "step_lag"),
        (lambda: [tm.step_window("y", names="w")], "step_window"),
        (lambda: [tm.step_lag("y"), tm.step_window("lag_1_y")], "step_window"),
        (lambda: [tm.step_impute_roll("y"), tm.step_lag("y")], "lag it by at least 3"),
        (lambda: [tm.step_impute_linear("x", impute_with=tm.imp_vars("y", "z"))], "step_impute_linear"),
        (lambda: [tm.step_impute_knn("x", impute_with=tm.imp_vars("y", "z"))], "step_impute_knn"),
    ],
)
def test_recipe_that_leaks_the_outcome_raises(data, make_steps, step_name):
    with pytest.raises(TidymodError, match="from the outcome 'y'") as raised:
        fit_steps(data, make_steps())
    assert step_name in str(raised.value)


@pytest.mark.parametrize(
    "make_steps",
    [
        lambda: [
            tm.step_normalize(tm.all_numeric()),
            tm.step_zv(tm.all_numeric()),
            tm.step_corr(tm.all_numeric()),
        ],
        lambda: [tm.step_lencode_glm("group", outcome="y")],
        lambda: [tm.step_pls("x", "z", outcome="y")],
        lambda: [tm.step_filter(_.y > 1.1), tm.step_naomit(tm.everything())],
        lambda: [tm.step_mutate(w=_.x**2 - _.y.mean())],
        lambda: [tm.step_mutate(y=_.y - _.x)],
        lambda: [tm.step_mutate(w=_.y), tm.step_rm("w")],
        lambda: [tm.step_lag("y", lag=[0, 1]), tm.step_rm("lag_0_y")],
        lambda: [tm.step_lag("y", lag=2), tm.step_window("lag_2_y")],
        lambda: [tm.step_window("y", names="w"), tm.step_lag("w", lag=2), tm.step_rm("w")],
    ],
)
def test_supervised_steps_predict_without_the_outcome(data, make_steps):
    fitted = fit_steps(data[:59], make_steps())
    assert np.isfinite(tm.predict(fitted, data[59:].drop(columns="y"), follows_training=True)[".pred"].item())


def test_class_steps_predict_without_the_outcome(data):
    data = data.assign(y=np.where(data["y"] > 1.7, "high", "low"))
    steps = [tm.step_rm("group"), tm.step_smote("y"), tm.step_classdist("x", "z", class_="y")]
    fitted = fit_steps(data, steps, tm.decision_tree("classification"))
    assert tm.predict(fitted, data[["x", "z"]])[".pred_class"].notna().all()


@pytest.mark.parametrize(
    "formula", ["y ~ x + log(y)", "log(y) ~ x + y", "y ~ x:y", "y ~ x + offset(y)", "I(y - x) ~ x + y"]
)
def test_formula_with_the_outcome_on_both_sides_raises(data, formula):
    with pytest.raises(TidymodError, match="The formula computes predictors from the outcome"):
        tm.lm(formula, data)
    with pytest.raises(TidymodError, match="The formula computes predictors from the outcome"):
        tm.fit(tm.workflow(formula, tm.linear_reg()), data)


@pytest.mark.parametrize("formula", ["I(y - x) ~ x", "y ~ x + y"])
def test_formula_may_share_a_column_that_does_not_determine_the_response(data, formula):
    assert list(tm.coef(tm.lm(formula, data)).index) == ["(Intercept)", "x"]


def test_lag_of_an_outcome_changed_by_a_skipped_step_raises(data):
    with pytest.raises(TidymodError, match="Use skip=False"):
        fit_steps(data, [tm.step_log("y", skip=True), tm.step_lag("y")])
    fitted = fit_steps(data, [tm.step_lag("y"), tm.step_log("y", skip=True)])
    assert tm.predict(fitted, data)[".pred"].notna().sum() == 59


def test_predictors_computed_from_saved_index_raise(data):
    saved = data.reset_index(names="Unnamed: 0")
    with pytest.raises(TidymodError, match="saved index 'Unnamed: 0'"):
        fit_steps(saved, [tm.step_pca(tm.all_numeric(), -tm.all_outcomes(), num_comp=2)])
    fitted = fit_steps(saved, [tm.step_normalize(tm.all_numeric(), -tm.all_outcomes())])
    assert "Unnamed: 0" not in " ".join(tm.tidy(fitted)["term"])


def test_window_over_short_lag_names_the_window(data):
    with pytest.raises(TidymodError, match=r"^In linear_reg.*step_window\(\).*at least 2 rows"):
        fit_steps(data, [tm.step_lag("y"), tm.step_window("lag_1_y", size=3)])


def test_forecast_beyond_shortest_lag_names_the_row_limit(data):
    fitted = fit_steps(data, [tm.step_lag("y", lag=[2, 3])])
    with pytest.raises(TidymodError, match="at most 2 rows"):
        tm.predict(fitted, data.drop(columns="y").head(3), follows_training=True)
