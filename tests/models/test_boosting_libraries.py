"""The boosting engines, compared with the installed xgboost and lightgbm themselves."""

import json

import numpy as np
import pandas as pd
import pytest
import xgboost
from numpy.testing import assert_allclose

from tidymod import *
from tidymod.formulas.design import Design
from tidymod.models.engines.boosting import split_validation_rows

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(300, 3)), columns=["a", "b", "c"])
Y = (X["a"] * X["b"] + X["c"] + rng.normal(size=300)).to_numpy()
IS_EVENT = Y > 1
TWO_CLASSES = pd.Categorical(np.where(IS_EVENT, "yes", "no"), ["yes", "no"])
THREE_CLASSES = pd.qcut(Y, 3, labels=["z", "y", "x"])
DROPOUT_CASES = [
    ("xgboost", {"rate_drop": 0.3}),
    ("xgboost", {"one_drop": True}),
    ("lightgbm", {"boosting": "dart"}),
]


def make_spec(engine, mode="regression", main=None, **options):
    pytest.importorskip(engine)
    return boost_tree(mode, **{"trees": 8, **(main or {})}) >> set_engine(engine, seed=1, **options)


def predict_with_xgboost(parameters, y, **matrix_options):
    matrix = xgboost.DMatrix(X.to_numpy(), y, **matrix_options)
    return xgboost.train({"seed": 1, "nthread": 1, **parameters}, matrix, 8).predict(matrix)


def test_xgboost_receives_main_arguments_and_weights():
    main = {
        "mtry": 2,
        "min_n": 5,
        "tree_depth": 3,
        "learn_rate": 0.2,
        "loss_reduction": 1,
        "sample_size": 0.7,
    }
    parameters = {
        "colsample_bynode": 2 / 3, "min_child_weight": 5, "max_depth": 3, "eta": 0.2, "gamma": 1,
        "subsample": 0.7,
    }  # fmt: skip
    weights = np.linspace(0.5, 2, 300)
    expected = predict_with_xgboost(parameters, Y, weight=weights)
    for spec in (make_spec("xgboost", main=main), make_spec("xgboost", **parameters)):
        assert_allclose(predict(fit_xy(spec, X, Y, importance_weights(weights)), X)[".pred"], expected)


@pytest.mark.filterwarnings("ignore:.*is deprecated")
@pytest.mark.parametrize(
    ("options", "parameters"),
    [
        ({}, None),
        ({"interaction_constraints": [["a"], [1, "c"]]}, {"interaction_constraints": "[[0], [1, 2]]"}),
        ({"interaction_constraints": "[[0], [1, 2]]"}, None),
        ({"monotone_constraints": {"c": -1}}, {"monotone_constraints": (0, 0, -1)}),
        ({"monotone_constraints": "(1,0,-1)"}, None),
        ({"learning_rate": 0.1, "min_split_loss": 2}, None),
        ({"booster": "dart", "one_drop": True, "normalize_type": "forest", "sample_type": "weighted"}, None),
        ({"booster": "gblinear", "updater": "coord_descent", "eta": 0.1, "reg_alpha": 0.1}, None),
        ({"updater": "grow_colmaker,prune", "device": "cpu", "verbosity": 1}, None),
    ],
    ids=lambda value: "-".join(value or ()),
)
def test_xgboost_receives_engine_arguments(options, parameters, tmp_path):
    save_model(fit_xy(make_spec("xgboost", **options), X, Y), tmp_path / "model")
    actual = predict(load_model(tmp_path / "model"), X)[".pred"]
    assert_allclose(actual, predict_with_xgboost(parameters or options, Y), atol=1e-6)


def test_xgboost_matrix_receives_feature_weights():
    spec = make_spec("xgboost", main={"mtry": 1}, feature_weights=[1, 1, 20])
    expected = predict_with_xgboost({"colsample_bynode": 1 / 3}, Y, feature_weights=[1, 1, 20])
    assert_allclose(predict(fit_xy(spec, X, Y), X)[".pred"], expected)


def test_xgboost_multiclass_probabilities_are_in_level_order():
    model = fit_xy(make_spec("xgboost", "classification"), X, THREE_CLASSES)
    expected = predict_with_xgboost({"objective": "multi:softprob", "num_class": 3}, THREE_CLASSES.codes)
    assert_allclose(predict(model, X, "prob"), expected)


def test_xgboost_engine_accepts_every_parameter_in_the_library_configuration():
    config = json.loads(xgboost.train({}, xgboost.DMatrix(X, Y), 1).save_config())["learner"]
    sections = config | config["gradient_booster"]
    names = {
        name for key in sections if key.endswith(("train_param", "generic_param")) for name in sections[key]
    }
    internal_names = {"rng_state", "updater_seq"}
    assert names - internal_names - boost_tree().engine_definition.get_parameters().keys() == set()


@pytest.mark.parametrize(
    ("main", "options", "message"),
    [
        ({}, {"interaction_constraint": [[0]]}, "no argument `interaction_constraint`"),
        ({}, {"interaction_constraints": [[0, 3]]}, "column 3"),
        ({}, {"interaction_constraints": [0, 1]}, "list of lists"),
        ({}, {"monotone_constraints": {"d": 1}}, "column 'd'"),
        ({"learn_rate": 0.1}, {"eta": 0.2}, "same argument"),
        ({"tree_depth": 2}, {"booster": "gblinear"}, "grows no trees"),
        ({}, {"num_class": 3}, "num_class"),
        ({}, {"sample_type": "nonsense"}, "nonsense"),
    ],
)
def test_xgboost_rejects_invalid_parameters(main, options, message):
    with pytest.raises(TidymodError, match=message):
        fit_xy(make_spec("xgboost", main=main, **options), X, Y)


@pytest.mark.parametrize("engine", ["xgboost", "lightgbm"])
@pytest.mark.parametrize(
    ("y", "event_level", "column", "label"),
    [
        (TWO_CLASSES, None, ".pred_yes", IS_EVENT),
        (TWO_CLASSES, "second", ".pred_no", ~IS_EVENT),
        (IS_EVENT, None, ".pred_TRUE", IS_EVENT),
        (IS_EVENT * 1, "first", ".pred_0", ~IS_EVENT),
    ],
    ids=["factor", "second", "bool", "first"],
)
def test_scale_pos_weight_applies_to_the_event(engine, y, event_level, column, label):
    spec = make_spec(engine, "classification", scale_pos_weight=5, event_level=event_level)
    if engine == "xgboost":
        expected = predict_with_xgboost({"objective": "binary:logistic", "scale_pos_weight": 5}, label)
    else:
        import lightgbm

        classifier = lightgbm.LGBMClassifier(n_estimators=8, scale_pos_weight=5, n_jobs=1, verbose=-1)
        expected = classifier.fit(X, label).predict_proba(X)[:, 1]
    assert_allclose(predict(fit_xy(spec, X, y), X, "prob")[column], expected, atol=1e-9)


@pytest.mark.parametrize("engine", ["xgboost", "lightgbm"])
def test_scale_pos_weight_raises_for_three_classes(engine):
    with pytest.raises(TidymodError, match="scale_pos_weight"):
        fit_xy(make_spec(engine, "classification", scale_pos_weight=5), X, THREE_CLASSES)


def test_multiclassova_probabilities_are_normalized():
    model = fit_xy(make_spec("lightgbm", "classification", objective="multiclassova"), X, THREE_CLASSES)
    scores = extract_fit_engine(model).predict(X.to_numpy())
    assert_allclose(predict(model, X, "prob"), scores / scores.sum(axis=1, keepdims=True))


@pytest.mark.parametrize(("engine", "options"), DROPOUT_CASES)
def test_dropout_rejects_submodels_and_early_stopping(engine, options):
    model = fit_xy(make_spec(engine, **options), X, Y)
    assert predict(model, X, trees=8).equals(predict(model, X))
    with pytest.raises(TidymodError, match="only at `trees`=8"):
        multi_predict(model, X, trees=[3, 8])
    with pytest.raises(TidymodError, match="Remove `stop_iter`"):
        fit_xy(make_spec(engine, main={"stop_iter": 2}, **options), X, Y)


@pytest.mark.parametrize(("engine", "options"), DROPOUT_CASES)
def test_dropout_tuning_fits_each_tree_count(engine, options):
    set_seed(1)
    folds, metrics = vfold_cv(X.assign(y=Y), v=2), metric_set(rmse)
    boosting_workflow = workflow("y ~ .", make_spec(engine, main={"trees": tune()}, **options))
    results = collect_metrics(
        tune_grid(boosting_workflow, folds, grid=crossing(trees=[5, 30]), metrics=metrics)
    )
    expected = fit_resamples(finalize_workflow(boosting_workflow, {"trees": 5}), folds, metrics=metrics)
    assert results["mean"].iloc[0] == collect_metrics(expected)["mean"].item()


def test_validation_split_keeps_duplicate_rows_in_one_partition():
    source_rows = np.r_[np.arange(30).repeat(3), -1, -1]
    set_seed(1)
    training, validation = split_validation_rows(Design({}, source_rows), 0.3)
    assert sorted([*training, *validation]) == list(range(len(source_rows)))
    assert set(source_rows[training]) & set(source_rows[validation]) <= {-1}
