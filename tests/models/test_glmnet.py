import pickle

import numpy as np
import pandas as pd
import pytest

import tidymod as tm
from tests.models.linear_cases import LINEAR_REFERENCE, PREDICTED_ROW_INDICES, get_linear_case_data
from tests.reference.frozen import assert_matches_r
from tidymod import TidymodError, extract_fit_engine, fit, glance, multi_predict, predict, set_engine, tidy

CARS = get_linear_case_data("mtcars")


def fit_case(case, penalty, **extra_arguments):
    arguments = {
        name: np.array(value, dtype=float) if isinstance(value, list) else value
        for name, value in dict(case["arguments"]).items()
    }
    if case["link"]:
        arguments["family"] = getattr(tm, case["link"][0])(case["link"][1])
    spec = getattr(tm, case["model"])(engine="glmnet", penalty=penalty, mixture=case["mixture"])
    spec = set_engine(spec, "glmnet", **arguments, **extra_arguments)
    return fit(spec, case["formula"], get_linear_case_data(case["data"]), case_weights=case["weights"])


@pytest.mark.parametrize("name", LINEAR_REFERENCE["glmnet"])
def test_coefficients_and_predictions_match_r_at_small_tolerance(name):
    case = LINEAR_REFERENCE["glmnet"][name]
    model, new_data = (
        fit_case(case, case["penalty"][0]),
        get_linear_case_data(case["data"]).iloc[PREDICTED_ROW_INDICES],
    )
    prediction_type = "prob" if model.spec.mode == "classification" else "numeric"
    for index, penalty in enumerate(case["penalty"]):
        estimates = tidy(model, penalty=penalty)["estimate"]
        if name != "chicago_lasso":  # it has two equal columns, between which the lasso may split in any way
            np.testing.assert_allclose(estimates, case["coefficients"][index], rtol=1e-5, atol=1e-5)
        expected = np.array(case["predicted"])[..., index]
        actual = predict(model, new_data, prediction_type, penalty=penalty).to_numpy()
        np.testing.assert_allclose(
            actual if expected.ndim == 2 else actual[:, -1], expected, atol=1e-6, rtol=1e-6
        )


@pytest.mark.parametrize("name", [name for name, case in LINEAR_REFERENCE["glmnet"].items() if case["path"]])
def test_default_path_matches_r(name):
    case = LINEAR_REFERENCE["glmnet"][name]
    model = fit_case(case, 0.1)
    path = extract_fit_engine(model)
    np.testing.assert_allclose(path.penalties, case["path"]["lambda"], rtol=1e-6)
    np.testing.assert_allclose(path.explained, case["path"]["dev.ratio"], atol=1e-5)
    assert_matches_r(glance(model).drop(columns="npasses"), case["glance"], 1e-6)


def fit_lasso(penalty=0.1, **arguments):
    return fit(set_engine(tm.linear_reg(penalty=penalty), "glmnet", **arguments), "mpg ~ .", CARS)


def test_tidy_path_matches_broom():
    assert_matches_r(tidy(extract_fit_engine(fit_lasso(nlambda=6))), LINEAR_REFERENCE["cars_path"], 1e-6)
    assert extract_fit_engine(fit_lasso(path_values=[0, 1, 0.1])).penalties.tolist() == [1, 0.1, 0]


def test_tidy_and_importance_show_the_same_coefficients():
    model = fit_lasso(1)
    table = tidy(model, return_zeros=False)
    assert table.columns.tolist() == ["term", "estimate", "penalty"]
    assert table["term"].tolist() == ["(Intercept)", "cyl", "hp", "wt"]
    scores = model.node.engine.importance(model.model, penalty=0.2)
    assert scores == tidy(fit_lasso(0.2)).set_index("term")["estimate"].iloc[1:].to_dict()


def test_multi_predict_equals_separate_fits():
    cell = multi_predict(fit_lasso(), CARS.head(2), penalty=[2, 0.01])[".pred"].iloc[1]
    assert cell["penalty"].tolist() == [0.01, 2]
    np.testing.assert_allclose(
        cell[".pred"], [predict(fit_lasso(p), CARS)[".pred"].iloc[1] for p in (0.01, 2)]
    )


def test_none_engine_argument_selects_default():
    pd.testing.assert_frame_equal(tidy(fit_lasso(standardize=None, thresh=None)), tidy(fit_lasso()))


def test_tune_grid_metrics_equal_fit_resamples():
    data, grid = get_linear_case_data("wide"), tm.crossing(penalty=[0.05, 0.5], mixture=[0, 0.3, 1])
    tm.set_seed(1)
    folds, spec = tm.vfold_cv(data, v=2), tm.linear_reg(engine="glmnet", penalty=tm.tune(), mixture=tm.tune())
    tunable_workflow, metrics = tm.workflow("y ~ .", spec), tm.metric_set(tm.rmse)
    for row in tm.collect_metrics(
        tm.tune_grid(tunable_workflow, folds, grid=grid, metrics=metrics)
    ).itertuples():
        candidate_workflow = tm.finalize_workflow(
            tunable_workflow, {"penalty": row.penalty, "mixture": row.mixture}
        )
        expected = tm.collect_metrics(tm.fit_resamples(candidate_workflow, folds, metrics=metrics))["mean"][0]
        assert row.mean == pytest.approx(expected)


def test_penalty_factor_accepts_column_names():
    by_index = fit_lasso(2, penalty_factor=[1, 0, *[1] * 8])
    pd.testing.assert_frame_equal(tidy(fit_lasso(2, penalty_factor={"disp": 0})), tidy(by_index))


def test_stripped_fit_predicts_only_at_fitted_penalty():
    data = get_linear_case_data("cells")
    model = fit(tm.logistic_reg(engine="glmnet", penalty=0.02), "class ~ .", data)
    state = model.node.engine.strip_training_data(model.model.state)
    assert len(pickle.dumps(state)) < 2000
    stripped_model = model.replace_model(model.model._replace(state=state))
    pd.testing.assert_frame_equal(predict(stripped_model, data, "prob"), predict(model, data, "prob"))
    with pytest.raises(TidymodError, match="no training rows"):
        predict(stripped_model, data, penalty=0.5)


@pytest.mark.parametrize(
    ("invalid_call", "message"),
    [
        (lambda: fit_lasso(None), "needs a `penalty`"),
        (lambda: fit_lasso(-1), "`penalty` must be"),
        (lambda: fit_lasso(penalty_factor=[1, 2]), "2 values, but the model has 10 columns"),
        (lambda: fit_lasso(penalty_factor=0), "above zero for at least one"),
        (lambda: fit_lasso(penalty_factor={"dips": 0}), "Did you mean 'disp'"),
        (lambda: fit_lasso(lower_limits=1), "at most 0"),
        (lambda: fit_lasso(family="multinomial"), "cannot have the family"),
        (lambda: fit_lasso(alpha=1), "no argument `alpha`"),
        (lambda: fit(fit_lasso().spec, "mpg ~ .", CARS.assign(hp=CARS["hp"].where(CARS["am"] == 1))), "'hp'"),
        (lambda: fit(tm.poisson_reg(penalty=1, engine="glmnet"), "I(0 * mpg) ~ hp + wt", CARS), "mean is 0"),
        (lambda: tm.autoplot(tm.glm("mpg ~ wt", data=CARS)), "glmnet"),
    ],
)
def test_glmnet_raises_for_invalid_input(invalid_call, message):
    with pytest.raises(TidymodError, match=message):
        invalid_call()


def test_autoplot_draws_penalty_path():
    model = fit(tm.multinom_reg(engine="glmnet", penalty=0.1), "Species ~ .", get_linear_case_data("iris"))
    assert tidy(model).columns.tolist() == ["class", "term", "estimate", "penalty"]
    assert len(tm.autoplot(model, best_penalty=0.1).draw().axes) == 3
    assert (
        tm.autoplot(fit(tm.workflow("mpg ~ .", fit_lasso().spec), CARS), min_penalty=0.5)
        .data["penalty"]
        .min()
        >= 0.5
    )
