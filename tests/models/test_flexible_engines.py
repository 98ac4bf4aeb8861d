"""MARS, neighbour, support vector, network and discriminant behaviour that has no R reference."""

import pickle
import sys
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest

from tidymod import *
from tidymod.models.engines import neighbors, networks
from tidymod.models.reports import call_engine_report

MASS_FORMULA = "body_mass_g ~ bill_length_mm + bill_depth_mm + island + sex"
ISLAND_FORMULA = "island ~ bill_length_mm + body_mass_g + sex"
SEX_FORMULA = "sex ~ bill_length_mm + flipper_length_mm + island"
needs_keras = pytest.mark.skipif(not find_spec("keras"), reason="keras is an extra")


@pytest.fixture(scope="module")
def penguins():
    return load_data("penguins").dropna()


def predict_all_types(fitted, rows):
    prediction_types = fitted.node.engine.get_prediction_types(fitted.spec.mode)
    return pd.concat(
        [predict(fitted, rows, type=prediction_type) for prediction_type in prediction_types], axis=1
    )


@pytest.mark.parametrize(
    ("spec", "formula"),
    [
        (mars("regression"), MASS_FORMULA),
        (mars("classification"), SEX_FORMULA),
        (discrim_flexible(), ISLAND_FORMULA),
        (nearest_neighbor("regression"), MASS_FORMULA),
        (nearest_neighbor("classification"), ISLAND_FORMULA),
        (svm_rbf("classification"), ISLAND_FORMULA),
        (svm_poly("regression"), MASS_FORMULA),
        (svm_linear("regression", "kernlab"), MASS_FORMULA),
        (svm_linear("regression"), MASS_FORMULA),
        (svm_linear("classification"), ISLAND_FORMULA),
        (mlp("regression", epochs=5), MASS_FORMULA),
        (mlp("classification", epochs=5), SEX_FORMULA),
        (multinom_reg(), ISLAND_FORMULA),
        (naive_Bayes(), ISLAND_FORMULA),
        (discrim_linear(), ISLAND_FORMULA),
        (discrim_quad(), ISLAND_FORMULA),
        (discrim_regularized(), ISLAND_FORMULA),
    ],
    ids=lambda value: getattr(value, "model", value[:3] if isinstance(value, str) else None),
)
def test_fit_is_reproducible_picklable_and_row_independent(penguins, spec, formula):
    fits = []
    for _repetition in range(2):
        set_seed(3)
        fits.append(fit(spec, formula, penguins))
    rows = penguins.iloc[::40]
    expected = predict_all_types(fits[0], rows)
    assert repr(fits[0]).startswith("parsnip model object")
    pd.testing.assert_frame_equal(predict_all_types(pickle.loads(pickle.dumps(fits[1])), rows), expected)
    pd.testing.assert_frame_equal(predict_all_types(fits[0], rows.iloc[[2]]), expected.iloc[[2]])
    assert list(predict_all_types(fits[0], rows.iloc[:0])) == list(expected)
    incomplete_predictions = predict_all_types(
        fits[0], rows.assign(bill_length_mm=rows["bill_length_mm"].mask(rows.index == 0))
    )
    pd.testing.assert_frame_equal(incomplete_predictions.iloc[1:], expected.iloc[1:])
    assert incomplete_predictions.iloc[0].isna().all() == (spec.model != "naive_Bayes")


@pytest.mark.parametrize(
    ("spec", "formula", "name"),
    [
        (nearest_neighbor("regression", weight_func="triangular"), MASS_FORMULA, "neighbors"),
        (nearest_neighbor("classification"), ISLAND_FORMULA, "neighbors"),
        (mars("regression", prod_degree=2, prune_method="none"), MASS_FORMULA, "num_terms"),
        (mars("classification"), SEX_FORMULA, "num_terms"),
        (discrim_flexible(), ISLAND_FORMULA, "num_terms"),
    ],
)
def test_multi_predict_equals_separate_fits(penguins, spec, formula, name):
    values, rows = [1, 2, 4, 9], penguins.iloc[::50]
    prediction_type = "numeric" if spec.mode == "regression" else "prob"
    submodel_predictions = multi_predict(
        fit(set_args(spec, **{name: 9}), formula, penguins), rows, prediction_type, **{name: values}
    )
    for index, value in enumerate(values):
        expected = predict(fit(set_args(spec, **{name: value}), formula, penguins), rows, prediction_type)
        np.testing.assert_allclose(
            [cell.iloc[index, 1:] for cell in submodel_predictions[".pred"]], expected, rtol=1e-10
        )


@pytest.mark.parametrize(
    ("spec", "name"),
    [(nearest_neighbor("classification"), "neighbors"), (discrim_flexible(), "num_terms")],
)
def test_tune_grid_metrics_equal_fit_resamples(penguins, spec, name):
    set_seed(2)
    folds, values = vfold_cv(penguins, v=3), [2, 3, 8]
    tunable_workflow = workflow(ISLAND_FORMULA, set_args(spec, **{name: tune()}))
    tuning_metrics = collect_metrics(tune_grid(tunable_workflow, folds, grid=pd.DataFrame({name: values})))
    for value in values:
        expected = collect_metrics(
            fit_resamples(workflow(ISLAND_FORMULA, set_args(spec, **{name: value})), folds)
        )
        np.testing.assert_allclose(
            tuning_metrics.loc[tuning_metrics[name] == value, "mean"], expected["mean"]
        )


@pytest.mark.parametrize(
    ("build_spec", "message"),
    [
        (lambda: nearest_neighbor("regression", weight_func="flat"), "'optimal'"),
        (lambda: mars("regression", prune_method="some"), "'backward'"),
        (lambda: mars("regression", prune_method="cv"), "nfold"),
        (lambda: mars("regression") >> set_engine("earth", knots=3), "'minspan'"),
        (lambda: mlp("regression", dropout=0.1), "'keras'"),
        (lambda: mlp("regression", "keras", penalty=0.1, dropout=0.1), "not both"),
        (lambda: mlp("regression", "keras", activation="step"), "'relu'"),
        (lambda: mlp("regression") >> set_engine("nnet", MaxNWts=10), "36 weights"),
        (lambda: svm_linear("regression") >> set_engine("LiblineaR", type=1), "11, 12, 13"),
        (lambda: svm_rbf("regression") >> set_engine("kernlab", class_weights=[1, 2]), "regression"),
        (lambda: discrim_linear() >> set_engine("MASS", prior=[0.5, 0.5]), "'Biscoe', 'Dream'"),
        (lambda: discrim_quad() >> set_engine("MASS", prior=[0.5, 0.5, 0.5]), "sum to 1"),
    ],
)
def test_invalid_argument_error_lists_valid_values(penguins, build_spec, message):
    with pytest.raises(TidymodError, match=message):
        spec = build_spec()
        fit(spec, MASS_FORMULA if spec.mode == "regression" else ISLAND_FORMULA, penguins)


def test_qda_error_names_degenerate_class_and_column(penguins):
    with pytest.raises(TidymodError, match=r"class is 'Chinstrap'.*'islandDream'.*discrim_regularized"):
        fit(discrim_quad(), "species ~ island + body_mass_g", penguins)


def test_lda_error_names_constant_column(penguins):
    with pytest.raises(TidymodError, match=r"'flat'.*step_zv"):
        fit(discrim_linear(), "species ~ flat + body_mass_g", penguins.assign(flat=0.1))


def test_lda_warns_for_collinear_predictors(penguins):
    with pytest.warns(TidymodWarning, match="collinear"):
        fit(
            discrim_linear(), "species ~ kg + body_mass_g", penguins.assign(kg=penguins["body_mass_g"] / 1000)
        )


def test_neighbors_is_capped_as_in_parsnip(penguins):
    small_data = penguins.head(12)
    with pytest.warns(TidymodWarning, match="7 are used"):
        capped = fit(nearest_neighbor("regression", neighbors=50), MASS_FORMULA, small_data)
    expected = predict(fit(nearest_neighbor("regression", neighbors=7), MASS_FORMULA, small_data), penguins)
    pd.testing.assert_frame_equal(predict(capped, penguins), expected)


def test_mars_predicts_multiclass_probabilities():
    iris = load_data("iris")
    with pytest.warns(TidymodWarning, match="0 or 1"):
        fitted = fit(mars("classification"), "Species ~ .", iris)
    np.testing.assert_allclose(predict(fitted, iris, "prob").sum(axis=1), 1)
    assert (predict(fitted, iris)[".pred_class"] == iris["Species"]).mean() > 0.95
    assert list(tidy(fitted)["response"].unique()) == list(iris["Species"].cat.categories)


def test_network_importance_ranks_and_signs_predictors():
    x = pd.DataFrame(np.random.default_rng(1).normal(size=(200, 3)), columns=["up", "down", "noise"])
    set_seed(1)
    fitted = fit_xy(mlp("regression", hidden_units=2, penalty=0.1), x, x["up"] - x["down"])
    olden, garson = (
        call_engine_report(fitted, "importance", type=importance_type)
        for importance_type in ("olden", "garson")
    )
    assert olden["up"] > 10 * abs(olden["noise"]) < -olden["down"]
    assert sum(garson.values()) == pytest.approx(1) and min(garson, key=garson.get) == "noise"


def test_multinom_without_an_intercept_spans_the_same_model(penguins):
    with_intercept, without_intercept = (
        fit(multinom_reg(), f"island ~ {intercept} + sex", penguins) for intercept in (1, 0)
    )
    assert list(tidy(without_intercept)["term"][:2]) == ["sexfemale", "sexmale"]
    assert logLik(without_intercept) == pytest.approx(logLik(with_intercept))


def test_naive_bayes_treats_logical_as_factor(penguins):
    flags = penguins.assign(heavy=penguins["body_mass_g"] > 4000)
    actual = predict(fit(naive_Bayes(), "sex ~ heavy", flags), flags, "prob")[".pred_male"]
    np.testing.assert_allclose(actual, (flags["sex"] == "male").groupby(flags["heavy"]).transform("mean"))


def test_trace_prints_optimizer_progress(penguins, capsys):
    fit(multinom_reg() >> set_engine("nnet", trace=0), ISLAND_FORMULA, penguins)
    assert not capsys.readouterr().out
    fit(multinom_reg() >> set_engine("nnet", trace=True), ISLAND_FORMULA, penguins)
    assert "final  value" in capsys.readouterr().out


def test_engine_choices_equal_solver_choices():
    from tidymod.solvers.keras_network import ACTIVATIONS
    from tidymod.solvers.neighbors import _KERNELS

    assert set(networks._ACTIVATIONS) == set(ACTIVATIONS)
    assert set(neighbors._KERNELS) == {*_KERNELS, "rank", "optimal"}


def test_missing_keras_error_includes_install_command(penguins, monkeypatch):
    monkeypatch.setitem(sys.modules, "keras", None)
    with pytest.raises(TidymodError, match=r"tidymod\[keras\]"):
        fit(mlp("regression", "keras"), MASS_FORMULA, penguins)


@needs_keras
def test_linear_keras_converges_to_least_squares():
    x = pd.DataFrame(np.random.default_rng(2).normal(size=(256, 2)), columns=["a", "b"])
    data = x.assign(y=1 + 2 * x["a"] - x["b"])
    set_seed(1)
    fitted = fit(linear_reg() >> set_engine("keras", epochs=25, learn_rate=0.1), "y ~ .", data)
    np.testing.assert_allclose(predict(fitted, data)[".pred"], data["y"], atol=0.05)


@needs_keras
def test_keras_classifier_is_reproducible_and_predicts_without_keras(monkeypatch):
    iris = load_data("iris")
    spec = mlp("classification", "keras", 12, dropout=0.1, epochs=15, activation="tanh", learn_rate=0.05)
    fits = []
    for _repetition in range(2):
        set_seed(4)
        fits.append(fit(spec, "Species ~ .", iris))
    monkeypatch.setitem(sys.modules, "keras", None)
    actual = predict_all_types(pickle.loads(pickle.dumps(fits[0])), iris)
    pd.testing.assert_frame_equal(actual, predict_all_types(fits[1], iris))
    assert (actual[".pred_class"] == iris["Species"]).mean() > 0.85
    assert "4-12-3" in repr(fits[0])


@needs_keras
def test_activations_match_keras():
    from tidymod.solvers.keras_network import ACTIVATIONS, import_keras

    keras, z = import_keras(), np.linspace(-4, 4, 12, dtype=np.float32).reshape(3, 4)
    for name, activation in ACTIVATIONS.items():
        expected = keras.activations.get(name.replace("hardsigmoid", "hard_sigmoid"))(z)
        np.testing.assert_allclose(activation(z), expected, rtol=1e-5, atol=1e-6, err_msg=name)
