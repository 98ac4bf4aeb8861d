from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tidymod import *
from tidymod.explainers import model_adapter

PREDICTORS = ["wt", "hp", "qsec"]


@cache
def load_cars():
    return load_data("mtcars")[["mpg", *PREDICTORS, "drat"]]


@cache
def fit_linear_model():
    return fit(linear_reg(), "mpg ~ wt + hp + qsec", load_cars())


@cache
def make_explainer():
    return explain_tidymodels(fit_linear_model(), load_cars(), "mpg")


@cache
def load_penguins():
    return load_data("penguins").dropna()


@cache
def fit_stack():
    set_seed(1)
    folds, data_stack = vfold_cv(load_penguins(), v=3), stacks()
    for formula in ("species ~ bill_length_mm + sex", "species ~ flipper_length_mm + island"):
        spec = multinom_reg(penalty=0.05, engine="glmnet")
        data_stack = add_candidates(
            data_stack, fit_resamples(spec, formula, folds, control=control_stack_resamples())
        )
    return fit_members(blend_predictions(data_stack, penalty=0.01, times=2))


@settings(derandomize=True, max_examples=8, deadline=None)
@given(st.integers(0, 31), st.permutations([*PREDICTORS, "drat"]))
def test_a_linear_model_has_the_closed_form_in_any_order(row_index, order):
    row = load_cars().iloc[[row_index]]
    expected = ((row.iloc[0] - load_cars().mean()) * coef(fit_linear_model())).fillna(0)[order]
    parts = predict_parts(make_explainer(), row, order=order).set_index("variable_name")["contribution"]
    shap = predict_parts(make_explainer(), row, type="shap", B=3) >> filter(_.B == 0)
    np.testing.assert_allclose(parts[order], expected, atol=1e-10)
    np.testing.assert_allclose(shap.set_index("variable_name")["contribution"][order], expected, atol=1e-10)
    assert parts["drat"] == 0


def test_contributions_sum_to_each_class_probability_of_a_stack():
    explainer, row = explain_tidymodels(fit_stack(), load_penguins(), "species"), load_penguins().iloc[[200]]
    differences = (
        predict(fit_stack(), row, "prob").iloc[0] - predict(fit_stack(), load_penguins(), "prob").mean()
    )
    first = predict_parts(explainer, row)
    reordered = predict_parts(explainer, row, order=first["variable_name"])
    pd.testing.assert_frame_equal(tidy(first), tidy(reordered))
    inner = first[~first["variable_name"].isin(["intercept", ""])]
    shap = predict_parts(explainer, row, type="shap", B=4)
    for table in (inner, shap[shap["B"] == 0], shap[shap["B"] == 3]):
        np.testing.assert_allclose(table.groupby("label")["contribution"].sum(), differences, atol=1e-12)
    parts = model_parts(explainer, type="difference", B=2)
    assert (parts[parts["permutation"] == 0].set_index("variable")["dropout_loss"]["body_mass_g"]) == 0
    profile = model_profile(explainer, "bill_length_mm", groups="sex", grid_points=4)
    np.testing.assert_allclose(profile.agr_profiles.groupby(["_groups_", "_x_"])["_yhat_"].sum(), 1)
    assert set(profile.cp_profiles["_label_"]) == {"stack.Adelie", "stack.Chinstrap", "stack.Gentoo"}
    assert (
        vi(fit_stack(), "permute", train=load_penguins(), target="species", metric=accuracy, nsim=2)[
            "Importance"
        ][0]
        > 0.1
    )
    for result in (first, shap, parts, profile):
        assert repr(result) and autoplot(result).draw()


def test_profiles_are_plain_predictions_of_the_altered_rows():
    homes = load_data("ames")[["Sale_Price", "Neighborhood", "Gr_Liv_Area", "Latitude"]].head(600)
    homes = homes.astype({"Neighborhood": str}).set_axis([7] * 600)
    rec = (
        recipe("Sale_Price ~ .", homes)
        >> step_other("Neighborhood")
        >> step_dummy(all_nominal_predictors())
        >> step_ns("Latitude", deg_free=4)
    )
    fitted = fit(workflow(rec, linear_reg()), homes)
    explainer = explain_tidymodels(fitted, homes, "Sale_Price")
    row_profiles = predict_profile(explainer, homes.iloc[:2, ::-1], grid_points=9)
    np.testing.assert_allclose(row_profiles["_yhat_"], predict(fitted, row_profiles)[".pred"])
    assert set(row_profiles["_vname_"]) == {"Neighborhood", "Gr_Liv_Area", "Latitude"}
    partial = model_profile(explainer, N=None, variable_splits={"Gr_Liv_Area": [1000, 1500.5]})
    expected = [predict(fitted, homes.assign(Gr_Liv_Area=area))[".pred"].mean() for area in (1000, 1500.5)]
    np.testing.assert_allclose(partial.agr_profiles["_yhat_"], expected)
    assert autoplot(row_profiles).draw() and autoplot(row_profiles, variable_type="categorical").draw()
    assert autoplot(model_profile(explainer, "Neighborhood", N=5), geom="profiles").draw()


def test_explanations_support_date_and_bool_columns():
    days = (
        load_data("Chicago")[["ridership", "date", "temp"]]
        .head(400)
        .assign(cold=lambda frame: frame["temp"] < 40)
    )
    rec = recipe("ridership ~ .", days) >> step_date("date", features="dow", keep_original_cols=False)
    fitted = fit(workflow(rec, linear_reg()), days)
    explainer = explain_tidymodels(fitted, days, "ridership")
    assert {"date = 2001-01-22", "cold = TRUE"} <= set(predict_parts(explainer, days.iloc[0])["variable"])
    row_profiles = predict_profile(explainer, days.head(1), ["date", "cold"], grid_points=5)
    np.testing.assert_allclose(row_profiles["_yhat_"], predict(fitted, row_profiles)[".pred"])
    assert model_profile(explainer, "date", grid_points=5).agr_profiles["_x_"].dtype.kind == "M"


@pytest.mark.parametrize("limit", [5, 32, 70])
def test_batches_are_bounded_and_change_no_result(limit, monkeypatch):
    def compute_results(explainer):
        set_seed(3)
        shap = predict_parts(explainer, load_cars().head(1), type="shap", B=3)
        return [*model_parts(explainer, B=2)["dropout_loss"], *shap["contribution"]]

    expected, sizes, original_predict = compute_results(make_explainer()), [], model_adapter._predict_array
    monkeypatch.setattr("tidymod.models.partitions._MAX_BATCH_ROWS", limit)
    monkeypatch.setattr(
        model_adapter, "_predict_array", lambda *args: sizes.append(len(args[-1])) or original_predict(*args)
    )
    np.testing.assert_allclose(
        compute_results(explain_tidymodels(fit_linear_model(), load_cars(), "mpg")), expected
    )
    assert limit / 2 < max(sizes) <= limit


def test_step_lag_does_not_read_across_perturbations():
    fitted = fit(
        workflow(recipe("mpg ~ wt", load_cars()) >> step_lag("wt", default=0), linear_reg()), load_cars()
    )
    actual = model_profile(explain_tidymodels(fitted, load_cars()), N=None, variable_splits={"wt": [2, 5]})
    expected = [predict(fitted, load_cars().assign(wt=wt))[".pred"].mean() for wt in (2, 5)]
    np.testing.assert_allclose(actual.agr_profiles["_yhat_"], expected)


def test_outcomes_must_be_on_the_scale_of_the_predictions():
    fitted = fit(linear_reg(), "log(mpg) ~ wt", load_cars())
    with pytest.raises(TidymodError, match='scale="original"'):
        explain_tidymodels(fitted, load_cars(), "mpg")
    original = explain_tidymodels(fitted, load_cars(), "mpg", scale="original")
    np.testing.assert_allclose(
        original.y_hat, np.exp(explain_tidymodels(fitted, load_cars(), np.log(load_cars()["mpg"])).y_hat)
    )


def test_binary_target_and_losses_match_direct_computation():
    data = load_data("two_class_dat")
    fitted = fit(logistic_reg(), "Class ~ .", data)
    augmented = augment(fitted, data)
    first = explain_tidymodels(fitted, data, "Class", predict_function_target_column="Class1")
    np.testing.assert_allclose(first.y_hat, augmented[".pred_Class1"])
    second = explain_tidymodels(
        fitted, data[["A", "B"]], data["Class"] == "Class2", predict_function_target_column="Class2"
    )
    error_rate = (augmented["Class"] != augmented[".pred_class"]).mean()
    entropy = mn_log_loss_vec(augmented["Class"], augmented[".pred_Class1"]) * len(data)
    for explainer in (first, second):
        for loss, expected in [
            (accuracy, error_rate),
            (loss_one_minus_accuracy, error_rate),
            (loss_cross_entropy, entropy),
        ]:
            assert model_parts(explainer, loss, B=1)["dropout_loss"][0] == pytest.approx(expected)
    squares = (augment(fit_linear_model(), load_cars())[".resid"] ** 2).sum()
    assert model_parts(make_explainer(), loss_sum_of_squares)["dropout_loss"][0] == pytest.approx(squares)


def test_rows_without_a_prediction_are_dropped():
    incomplete = load_cars().assign(wt=load_cars()["wt"].mask(np.arange(32) < 2))
    with pytest.warns(TidymodWarning, match="2 rows"):
        explainer = explain_tidymodels(fit_linear_model(), incomplete, "mpg")
    assert model_parts(explainer)["dropout_loss"].notna().all()
    with pytest.raises(TidymodError, match="missing values in 'wt'"):
        predict_parts(explainer, incomplete.head(1))


def test_survival_explainer_predicts_time_and_skips_missing_column():
    cases = load_data("ovarian")
    fitted = fit(survival_reg(), "Surv(futime, fustat) ~ age", cases)
    explainer = explain_tidymodels(fitted, cases[["age"]].assign(blank=np.nan))
    np.testing.assert_allclose(explainer.y_hat, predict(fitted, cases)[".pred_time"])
    assert set(model_profile(explainer).agr_profiles["_vname_"]) == {"age"}


def test_outcomes_can_have_nullable_dtypes():
    nullable = load_cars().convert_dtypes()
    for y in (_.mpg, nullable["mpg"].array):
        np.testing.assert_array_equal(
            explain_tidymodels(fit_linear_model(), nullable, y).y, load_cars()["mpg"]
        )


def test_a_changed_summary_prints_its_rows():
    shap = predict_parts(make_explainer(), load_cars().head(1), type="shap", B=2)
    changed = shap >> group_by(_.variable) >> mutate(center=_.contribution.mean()) >> ungroup()
    assert "median" in repr(shap) and "center" in repr(changed)


def test_vi_returns_model_specific_importance():
    table, terms = vi(fit_linear_model()), tidy(fit_linear_model()).set_index("term")["statistic"]
    assert table["Variable"][0] == "wt" and table["Sign"][0] == "NEG"
    np.testing.assert_allclose(table["Importance"], terms[table["Variable"]].abs())
    assert vi(fit_linear_model(), scale=True)["Importance"][0] == pytest.approx(100)
    assert vi(fit_linear_model(), rank=True)["Importance"].tolist() == [1, 2, 3]
    lasso = fit(workflow("mpg ~ .", linear_reg(penalty=0.01, engine="glmnet")), load_cars())
    assert (vi(lasso, lambda_=pd.Series([4.5]))["Importance"] > 0).sum() < (vi(lasso)["Importance"] > 0).sum()
    for spec, options in [
        (mars("regression"), {"type": "gcv"}),
        (rand_forest("regression", trees=50) >> set_engine("ranger", importance="permutation"), {}),
        (boost_tree("regression"), {}),
    ]:
        set_seed(1)
        actual = vi(fit(spec, "mpg ~ wt + qsec", load_cars()), **options)
        assert list(actual.columns) == ["Variable", "Importance"] and actual["Variable"][0] == "wt"
    assert len(vip(lasso, num_features=2, geom="point").data) == 2 and autoplot(table).draw()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: explain_tidymodels(workflow("mpg ~ wt", linear_reg()), load_cars()), "not been fitted"),
        (lambda: explain_tidymodels(fit_linear_model(), load_cars()[["wt", "hp"]]), "'qsec'"),
        (lambda: explain_tidymodels(fit_linear_model(), load_cars(), [1, 2]), "each of the 32 rows"),
        (lambda: explain_tidymodels(fit_stack(), load_penguins(), load_penguins()["sex"]), "model's classes"),
        (lambda: predict_parts(make_explainer(), load_cars()), "one row"),
        (lambda: predict_parts(make_explainer(), load_cars().head(1).assign(wt="heavy")), "'wt'"),
        (lambda: predict_parts(make_explainer(), load_cars().head(1), order=["wtt"]), "Did you mean 'wt'"),
        (lambda: predict_parts(make_explainer(), load_cars().head(1), B=5), "only to"),
        (lambda: model_parts(explain_tidymodels(fit_linear_model(), load_cars())), "Give `y`"),
        (lambda: model_parts(make_explainer(), loss_one_minus_auc), "for classes"),
        (lambda: model_profile(make_explainer(), "wt", groups="wt"), "both"),
        (
            lambda: predict_profile(make_explainer(), load_cars().iloc[[0] * 5000], grid_points=50_000),
            "the limit is",
        ),
        (lambda: autoplot(model_parts(make_explainer()), model_parts(make_explainer())), "different labels"),
        (lambda: vi(fit(nearest_neighbor("regression"), "mpg ~ wt", load_cars())), "permute"),
        (lambda: vi(fit_stack()), "permute"),
    ],
)
def test_explainer_verbs_raise_for_invalid_input(call, message):
    with pytest.raises(TidymodError, match=message):
        call()
