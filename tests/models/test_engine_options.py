"""Options that are passed to a library: each must change the fit and keep its predictions accurate."""

from importlib.util import find_spec

import numpy as np
import pytest

from tidymod import *

HOMES = load_data("Sacramento")[["price", "sqft", "beds", "latitude", "longitude", "city"]]
HOMES["price"] /= 1e5
INCREASING_CONSTRAINTS = [1, 1, 1, 1]
XGBOOST, LIGHTGBM = (boost_tree("regression", engine, trees=30) for engine in ("xgboost", "lightgbm"))
DROPOUT_OPTIONS = {"rate_drop": 0.1}
# A model, the options that both fits share, and the option that only the second has.
CASES = [
    (XGBOOST, {}, {"colsample_bylevel": 0.5}),
    (XGBOOST, {}, {"base_score": 1.0}),
    (XGBOOST, {"colsample_bylevel": 0.5}, {"num_parallel_tree": 3}),
    (XGBOOST, {}, {"max_delta_step": 0.5}),
    (XGBOOST, {}, {"reg_alpha": 2}),
    (XGBOOST, {"max_leaves": 6}, {"grow_policy": "lossguide"}),
    (XGBOOST, {"objective": "reg:quantileerror", "quantile_alpha": 0.5}, {"quantile_alpha": 0.6}),
    (XGBOOST, {"objective": "reg:pseudohubererror"}, {"huber_slope": 3}),
    (XGBOOST, {"objective": "reg:tweedie"}, {"tweedie_variance_power": 1.2}),
    (XGBOOST, DROPOUT_OPTIONS, {"rate_drop": 0.2}),
    (XGBOOST, DROPOUT_OPTIONS, {"skip_drop": 0.5}),
    (XGBOOST, {}, {"monotone_constraints": INCREASING_CONSTRAINTS + [0] * HOMES["city"].nunique()}),
    (LIGHTGBM, {}, {"monotone_constraints": [*INCREASING_CONSTRAINTS, 0]}),
    (LIGHTGBM, {"boosting": "dart"}, {"drop_rate": 0.02}),
    (LIGHTGBM, {"boosting": "dart"}, {"skip_drop": 0.9}),
    (LIGHTGBM, {"objective": "tweedie"}, {"tweedie_variance_power": 1.2}),
    *[
        (LIGHTGBM, {"min_data_per_group": 10}, {name: value})
        for name, value in {
            "extra_trees": True, "path_smooth": 5, "max_delta_step": 0.5, "max_cat_to_onehot": 50,
            "min_sum_hessian_in_leaf": 50, "max_cat_threshold": 1, "feature_fraction": 0.6, "cat_l2": 100,
            "min_data_per_group": 200, "linear_tree": True, "lambda_l1": 2, "lambda_l2": 20, "cat_smooth": 30,
            "min_data_in_bin": 30,
        }.items()
    ],
    (mlp("regression", "keras", epochs=40), {}, {"batch_size": 8}),
    (cubist_rules(), {}, {"sample": 60}),
]  # fmt: skip


@pytest.mark.parametrize(
    ("model", "base_options", "option"),
    CASES,
    ids=[f"{case[0].engine}-{next(iter(case[2]))}" for case in CASES],
)
def test_engine_option_changes_predictions_and_keeps_accuracy(model, base_options, option, tmp_path):
    if model.engine in ("lightgbm", "keras", "Cubist") and not find_spec(model.engine.lower()):
        pytest.skip(f"{model.engine} is an extra")
    preprocessor = recipe("price ~ .", HOMES) >> step_normalize(all_numeric_predictors())
    if model.engine == "keras":
        preprocessor >>= step_rm("city")

    def fit_with_options(options):
        set_seed(1)
        return fit(workflow(preprocessor, model >> set_engine(model.engine, **options)), HOMES)

    changed_fit = fit_with_options(base_options | option)
    predicted = predict(changed_fit, HOMES)[".pred"]
    assert not np.array_equal(predicted, predict(fit_with_options(base_options), HOMES)[".pred"])
    assert predicted.corr(HOMES["price"]) > 0.7
    save_model(changed_fit, tmp_path / "model")
    reloaded_predictions = predict(load_model(tmp_path / "model"), HOMES.iloc[::7])[".pred"]
    np.testing.assert_allclose(reloaded_predictions, predicted.iloc[::7], rtol=1e-6)


def test_regularization_usedepth_selects_fewer_predictors():
    def count_used_predictors(use_depth):
        set_seed(1)
        options = {
            "importance": "impurity",
            "regularization_factor": 0.9,
            "regularization_usedepth": use_depth,
        }
        forest = rand_forest("classification", trees=20) >> set_engine("ranger", **options)
        return (vi(fit(forest, "class ~ . - case", load_data("cells").head(500)))["Importance"] > 0).sum()

    assert count_used_predictors(True) < count_used_predictors(False)


def test_rpart_model_keeps_the_model_frame_until_saved(tmp_path):
    cars = load_data("mtcars")
    model = fit(decision_tree("regression") >> set_engine("rpart", model=True), "mpg ~ wt", cars)
    save_model(model, tmp_path / "model")
    np.testing.assert_array_equal(extract_fit_engine(model).model_, cars[["mpg", "wt"]])
    assert not hasattr(extract_fit_engine(load_model(tmp_path / "model")), "model_")


@pytest.mark.parametrize("model", [decision_tree, bag_tree])
def test_rpart_method_must_match_the_mode(model):
    def fit_method(method):
        set_seed(1)
        return fit(model("regression") >> set_engine("rpart", method=method), "price ~ .", HOMES)

    assert predict(fit_method("anova"), HOMES).equals(predict(fit_method(None), HOMES))
    for method in ("class", "poisson"):
        with pytest.raises(TidymodError, match="`method`"):
            fit_method(method)
