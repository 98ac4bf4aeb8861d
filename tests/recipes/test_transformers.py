import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler, TargetEncoder
from sklearn.random_projection import GaussianRandomProjection

from tests.recipes.parity import load_step_data
from tidymod import *

TRAIN, NEW = (part[["x1", "x2", "unit", "shop", "y"]] for part in load_step_data())


def prep_steps(steps):
    return prep(recipe("y ~ .", data=TRAIN) >> steps)


def test_outputs_with_input_names_keep_column_order_and_roles():
    scaler = StandardScaler()
    step_recipe = prep_steps(step_sklearn(scaler, "x1", _.y))
    assert not hasattr(scaler, "mean_")
    assert list(bake(step_recipe, NEW).columns) == list(NEW.columns)
    np.testing.assert_allclose(
        bake(step_recipe, NEW)[["x1", "y"]], scaler.fit(TRAIN[["x1", "y"]]).transform(NEW[["x1", "y"]])
    )
    assert list(juice(step_recipe, all_outcomes()).columns) == ["y"]


@pytest.mark.parametrize(
    ("make_step", "names"),
    [
        (lambda: step_sklearn(PCA(1), "x1", "x2"), ["unit", "shop", "pca0"]),
        (
            lambda: step_sklearn(PCA(1), "x1", prefix="z", keep_original_cols=True),
            ["x1", "x2", "unit", "shop", "z1"],
        ),
        (lambda: step_sklearn(SelectKBest(f_regression, k=1), "x1", "unit"), ["x1", "x2", "shop"]),
        (
            lambda: step_sklearn(OneHotEncoder(max_categories=2), "shop"),
            ["x1", "x2", "unit", "shop_north", "shop_infrequent_sklearn"],
        ),
    ],
)
def test_new_columns_are_named_and_need_no_outcome(make_step, names):
    assert list(bake(prep_steps(make_step()), NEW.drop(columns="y")).columns) == names


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_training_rows_get_fit_transform_and_are_not_kept():
    encoder = TargetEncoder(cv=4, shuffle=False)
    step_recipe = prep_steps(step_sklearn(encoder, "shop"))
    np.testing.assert_allclose(
        juice(step_recipe)[["shop"]], encoder.fit_transform(TRAIN[["shop"]], TRAIN["y"])
    )
    np.testing.assert_allclose(bake(step_recipe, TRAIN)[["shop"]], encoder.transform(TRAIN[["shop"]]))
    assert not step_recipe.get_step_state(0).learned.pending_training_output


def test_set_seed_seeds_unseeded_transformer():
    def bake_with_seed(seed):
        set_seed(seed)
        return juice(prep_steps(step_sklearn(GaussianRandomProjection(1), "x1", "x2")))

    pd.testing.assert_frame_equal(bake_with_seed(1), bake_with_seed(1))
    assert not bake_with_seed(1).equals(bake_with_seed(2))


def test_parameters_can_be_tuned():
    step_recipe = recipe("y ~ .", data=TRAIN) >> step_sklearn(
        PCA(n_components=tune("width")), all_numeric_predictors()
    )
    assert [tunable.id for tunable in step_recipe.get_tunables()] == ["width"]
    assert list(juice(prep(step_recipe.substitute_parameters({"width": 2}))).columns) == [
        "shop",
        "y",
        "pca0",
        "pca1",
    ]


@pytest.mark.parametrize(
    ("make_step", "message"),
    [
        (lambda: step_sklearn(StandardScaler, "x1"), "must be a scikit-learn transformer"),
        (lambda: step_sklearn(StandardScaler(), "x1", keep_original_cols=True), "Pass a `prefix`"),
        (lambda: step_sklearn(StandardScaler(), "shop"), r"In step_sklearn\(\).*could not convert"),
        (lambda: step_sklearn(FunctionTransformer(lambda x: x[:3]), "x1"), "turned 80 rows into 3"),
    ],
)
def test_step_sklearn_raises_for_invalid_input(make_step, message):
    with pytest.raises(TidymodError, match=message):
        prep_steps(make_step())
