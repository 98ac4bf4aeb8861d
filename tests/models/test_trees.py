"""Tree engine behaviour that has no R reference: submodels, seeds, dtypes and invalid input."""

import pickle
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest

from tidymod import *
from tidymod.models.reports import call_engine_report

CARS, IRIS, PENGUINS = load_data("mtcars"), load_data("iris"), load_data("penguins").dropna()
CONCRETE = load_data("concrete").iloc[::3]
STRENGTH_FORMULA = "compressive_strength ~ ."


def skip_param_without(module, *values):
    return pytest.param(*values, marks=pytest.mark.skipif(not find_spec(module), reason=f"needs {module}"))


parametrize_boosters = pytest.mark.parametrize(
    "engine", ["xgboost", skip_param_without("lightgbm", "lightgbm")]
)
parametrize_specs = pytest.mark.parametrize(
    "spec",
    [
        rand_forest("regression", trees=20),
        boost_tree("regression", sample_size=0.8),
        decision_tree("regression"),
        bag_tree("regression"),
        skip_param_without("lightgbm", boost_tree("regression", "lightgbm", trees=20, sample_size=0.8)),
        skip_param_without("cubist", cubist_rules(neighbors=3)),
    ],
    ids=lambda spec: f"{spec.model}-{spec.engine}",
)


def fit_with_seed(spec, formula, data, seed=1):
    set_seed(seed)
    return fit(spec, formula, data)


@parametrize_specs
def test_seeded_fit_is_reproducible_and_picklable(spec):
    first, second = (fit_with_seed(spec, "body_mass_g ~ .", PENGUINS) for _ in range(2))
    pd.testing.assert_frame_equal(
        predict(first, PENGUINS), predict(pickle.loads(pickle.dumps(second)), PENGUINS)
    )
    assert set(call_engine_report(first, "importance") if spec.engine != "ranger" else ()) <= set(
        first.model.layout.parts[0].names
    )
    assert repr(first).startswith("parsnip model object")


@parametrize_specs
@pytest.mark.parametrize("dtype", ["Float64", "float64[pyarrow]", "Sparse[float64, 0]"])
def test_predictions_are_independent_of_dtype(spec, dtype):
    storage_dtype = pd.SparseDtype(float, 0) if dtype.startswith("Sparse") else dtype
    float_data = CONCRETE.astype(float)
    converted_data = float_data.astype(storage_dtype)
    expected = predict(fit_with_seed(spec, STRENGTH_FORMULA, float_data), float_data)
    pd.testing.assert_frame_equal(
        predict(fit_with_seed(spec, STRENGTH_FORMULA, converted_data), converted_data), expected
    )


@parametrize_specs
def test_incomplete_row_is_predicted_without_affecting_other_rows(spec):
    fitted = fit_with_seed(spec, "body_mass_g ~ .", PENGUINS)
    new_data = PENGUINS.head(5).copy()
    new_data.loc[new_data.index[0], ["species", "flipper_length_mm"]] = np.nan
    actual = predict(fitted, new_data)[".pred"]
    assert actual.notna().all()
    np.testing.assert_array_equal(actual[1:], predict(fitted, PENGUINS)[".pred"][1:5])


@parametrize_specs
@pytest.mark.parametrize("rows", [2, 30])
def test_constant_outcome_is_predicted_exactly(spec, rows):
    data = CARS.head(rows).assign(mpg=4.0)
    np.testing.assert_allclose(predict(fit(spec, "mpg ~ .", data), CARS)[".pred"], 4)


@parametrize_boosters
@pytest.mark.parametrize(
    ("mode", "formula"), [("regression", "body_mass_g ~ ."), ("classification", "species ~ .")]
)
def test_trees_submodel_equals_separate_fit(engine, mode, formula):
    spec, prediction_type = (
        boost_tree(mode, engine, mtry=3, sample_size=0.7),
        "numeric" if mode == "regression" else "prob",
    )
    large_fit, small_fit = (
        fit_with_seed(spec >> set_args(trees=trees), formula, PENGUINS) for trees in (20, 7)
    )
    pd.testing.assert_frame_equal(
        predict(large_fit, PENGUINS, prediction_type, trees=7), predict(small_fit, PENGUINS, prediction_type)
    )
    with pytest.raises(TidymodError, match="the model has 7"):
        multi_predict(small_fit, PENGUINS, trees=[5, 8])


@parametrize_boosters
@pytest.mark.parametrize("stop_iter", [None, 2])
def test_tune_grid_metrics_equal_fit_resamples(engine, stop_iter):
    set_seed(1)
    folds = vfold_cv(CONCRETE, v=2)
    spec = boost_tree("regression", trees=tune(), tree_depth=tune(), sample_size=0.7, stop_iter=stop_iter)
    tunable_workflow = workflow(
        STRENGTH_FORMULA, spec >> set_engine(engine, validation=0.2 if stop_iter else 0)
    )
    set_seed(2)
    search = tune_grid(
        tunable_workflow, folds, grid=crossing(trees=[5, 12], tree_depth=[2, 4]), metrics=metric_set(rmse)
    )
    for row in collect_metrics(search).to_dict("records"):
        set_seed(2)
        separate_results = fit_resamples(
            finalize_workflow(tunable_workflow, row), folds, metrics=metric_set(rmse)
        )
        assert collect_metrics(separate_results)["mean"].item() == row["mean"]


@parametrize_boosters
def test_early_stopping_predicts_with_the_best_round(engine):
    spec = boost_tree("regression", trees=500, learn_rate=0.8) >> set_engine(engine, validation=0.3)
    stopped = fit_with_seed(spec >> set_args(stop_iter=3), STRENGTH_FORMULA, CONCRETE)
    best_round = stopped.model.state.rounds
    assert 1 < best_round < 100
    baseline = fit_with_seed(spec >> set_args(trees=best_round), STRENGTH_FORMULA, CONCRETE)
    pd.testing.assert_frame_equal(predict(stopped, CONCRETE), predict(baseline, CONCRETE))


def test_lightgbm_matches_library_with_categorical_features():
    lightgbm = pytest.importorskip("lightgbm")
    x, weights = PENGUINS.drop(columns="species"), np.arange(len(PENGUINS)) % 3 + 1.0
    spec = boost_tree("classification", trees=12, min_n=5, tree_depth=3, learn_rate=0.2, loss_reduction=0.1)
    actual = fit_xy(spec >> set_engine("lightgbm", num_leaves=6), x, PENGUINS["species"], weights)
    expected = lightgbm.LGBMClassifier(
        n_estimators=12, min_child_samples=5, max_depth=3, learning_rate=0.2, min_split_gain=0.1,
        num_leaves=6, n_jobs=1, verbose=-1,
    ).fit(x, PENGUINS["species"], sample_weight=weights)  # fmt: skip
    np.testing.assert_allclose(predict(actual, x, "prob"), expected.predict_proba(x), atol=1e-9)


def test_scale_pos_weight_favours_true_in_a_logical_outcome():
    data = CARS.assign(am=CARS["am"] == 1)
    baseline, weighted = (
        predict(
            fit(
                boost_tree("classification") >> set_engine("xgboost", scale_pos_weight=weight),
                "am ~ hp",
                data,
            ),
            data,
            "prob",
        )
        for weight in (1, 20)
    )
    assert weighted.iloc[:, 1].mean() > baseline.iloc[:, 1].mean() + 0.1


def test_class_cost_favours_the_first_class():
    data = load_data("two_class_dat")
    predictions = [
        predict(
            fit_with_seed(bag_tree("classification", tree_depth=2, class_cost=cost), "Class ~ .", data), data
        )
        for cost in (0.1, 1, 10)
    ]
    low, default, high = ((prediction[".pred_class"] == "Class1").mean() for prediction in predictions)
    assert low < default < high


def test_forest_intervals_are_centred_on_prediction():
    fitted = fit_with_seed(
        rand_forest("regression") >> set_engine("ranger", keep_inbag=True), "mpg ~ .", CARS
    )
    intervals, estimate = predict(fitted, CARS, "conf_int", std_error=True), predict(fitted, CARS)[".pred"]
    np.testing.assert_allclose(
        intervals[".pred_upper"] - estimate, 1.959964 * intervals[".std_error"], rtol=1e-6
    )
    assert 0.3 < intervals[".std_error"].median() < 2
    with pytest.raises(TidymodError, match="keep_inbag"):
        predict(fit(rand_forest("regression", trees=5), "mpg ~ .", CARS), CARS, "conf_int")


def test_cubist_fitted_on_a_sample_predicts_every_row():
    pytest.importorskip("cubist")
    models = [cubist_rules(neighbors=3) >> set_engine("Cubist", sample=60, seed=seed) for seed in (1, 1, 2)]
    first, repeated, reseeded = (
        predict(fit(model, STRENGTH_FORMULA, CONCRETE), CONCRETE)[".pred"] for model in models
    )
    assert first.corr(CONCRETE["compressive_strength"]) > 0.9
    assert first.equals(repeated)
    assert not first.equals(reseeded)


def test_cubist_does_not_depend_on_earlier_fits():
    pytest.importorskip("cubist")
    fits = [fit(cubist_rules(neighbors=5), "mpg ~ .", CARS) for _ in range(10)]
    assert len({extract_fit_engine(fitted).rules.split("\n", 1)[1] for fitted in fits}) == 1


def test_tidy_rules_reproduce_cubist_predictions():
    pytest.importorskip("cubist")
    fitted = fit(cubist_rules(max_rules=2), STRENGTH_FORMULA, CONCRETE)
    rules, total, count = tidy(fitted), 0, 0
    for rule, estimate, statistic in zip(rules["rule"], rules["estimate"], rules["statistic"], strict=True):
        name, relation, threshold = rule.strip("( )").split()
        covered = (CONCRETE[name] > float(threshold)) == (relation == ">")
        assert covered.sum() == statistic["coverage"].item()
        values = CONCRETE.assign(**{"(Intercept)": 1})[estimate["term"]] @ estimate["estimate"].to_numpy()
        total, count = total + values * covered, count + covered
    np.testing.assert_allclose(predict(fitted, CONCRETE)[".pred"], (total / count).clip(lower=0), atol=1e-3)


def test_decision_tree_advances_rng_as_r_does():
    from tidymod.rng.stream import runif, sample_int

    fit_with_seed(decision_tree("regression"), "mpg ~ .", CARS)
    next_draw = runif(1)
    set_seed(1)
    sample_int(len(CARS))
    assert next_draw == runif(1)


@pytest.mark.parametrize("model", [rand_forest, boost_tree])
def test_mtry_above_predictor_count_is_capped_with_warning(model):
    with pytest.warns(TidymodWarning, match="number of predictors is 10"):
        capped_fit = fit_with_seed(model("regression", mtry=50, trees=5), "mpg ~ .", CARS)
    expected_fit = fit_with_seed(model("regression", mtry=10, trees=5), "mpg ~ .", CARS)
    pd.testing.assert_frame_equal(predict(capped_fit, CARS), predict(expected_fit, CARS))


@pytest.mark.parametrize(
    ("model", "main", "options", "message"),
    [
        (rand_forest, {}, {"importanse": "impurity"}, "Valid arguments are .*'importance'"),
        (rand_forest, {}, {"splitrule": "variance"}, "'gini', 'extratrees'"),
        (rand_forest, {}, {"class_weights": [1, 2]}, "needs 3 values"),
        (rand_forest, {}, {"regularization_factor": [1, 0.5]}, "needs 4 values"),
        (rand_forest, {}, {"always_split_variables": "Petal"}, "Did you mean"),
        (rand_forest, {"trees": 10**9}, {}, "Lower `trees`"),
        (boost_tree, {"mtry": 0.5}, {}, "counts=False"),
        (boost_tree, {"mtry": 2}, {"counts": False}, "counts=True"),
        (boost_tree, {"sample_size": 20}, {}, "at most 1"),
        (boost_tree, {}, {"validation": 1}, "below 1"),
        (boost_tree, {}, {"lambda_": 1, "reg_lambda": 2}, "same argument"),
        (boost_tree, {}, {"objective": "binary:logistic"}, "takes 2 classes"),
        (boost_tree, {"stop_iter": 2}, {"eval_metric": "nonsense"}, "nonsense"),
        (decision_tree, {"tree_depth": 31}, {}, "at most 30"),
        (decision_tree, {}, {"parms": {"prior": [0.5, 0.2, 0.1]}}, "sum to 1"),
        (decision_tree, {}, {"parms": {"loss": [[0, 1], [1, 0]]}}, "needs 3 values"),
        (bag_tree, {"class_cost": 2}, {}, "two classes"),
    ],
)
def test_invalid_argument_raises_with_hint(model, main, options, message):
    with pytest.raises(TidymodError, match=message):
        spec = model("classification", **main)
        fit(set_engine(spec, spec.engine, **options), "Species ~ .", IRIS)


def test_multiclass_tree_level_limit_error_names_column():
    data = IRIS.assign(plot=[f"p{row % 40}" for row in range(150)])
    with pytest.raises(TidymodError, match="'plot' has 40 levels"):
        fit(decision_tree("classification"), "Species ~ .", data)


def test_cubist_raises_for_single_row():
    with pytest.raises(TidymodError, match="at least 2 training rows"):
        fit(cubist_rules(), "mpg ~ .", CARS.head(1))


def test_cubist_raises_for_extreme_values():
    pytest.importorskip("cubist")
    with pytest.raises(TidymodError, match="beyond 1e30"):
        fit(cubist_rules(), "mpg ~ .", CARS.assign(wt=CARS["wt"] * 1e200))
