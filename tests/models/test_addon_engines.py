"""The behaviour and the errors of add-on engines, apart from their comparisons with R."""

import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tidymod import *
from tidymod.core.errors import ArgumentError, UsageError
from tidymod.solvers.optimizers import OPTIMIZERS, GradientLimits
from tidymod.solvers.perceptron import ACTIVATIONS, Batch, PenalizedLoss, Perceptron
from tidymod.solvers.perceptron_training import Trainer

CARS, IRIS, TWO_CLASSES = load_data("mtcars"), load_data("iris"), load_data("two_class_dat")
SCALED_CARS = CARS.assign(wt=lambda frame: frame["wt"] - 3, hp=lambda frame: (frame["hp"] - 150) / 70)


def fit_seeded(spec, formula, data):
    set_seed(1)
    return fit(spec, formula, data)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_perceptron_gradient_equals_finite_differences(activation):
    rng, network = np.random.default_rng(1), Perceptron((2, 3, 2, 3), (activation, "tanh"))
    mask = 2.0 * rng.integers(2, size=(2, 9))
    batch = Batch(3 * rng.normal(size=(2, 9)), np.eye(3)[:, rng.integers(3, size=9)], rng.random(9), mask)
    objective, parameters = PenalizedLoss(network, 0.1, 0.3), network.draw_parameters(rng)
    expected = [
        (objective(parameters + step, batch)[0] - objective(parameters - step, batch)[0]) / 2e-6
        for step in 1e-6 * np.eye(len(parameters))
    ]
    np.testing.assert_allclose(objective(parameters, batch)[1], expected, atol=1e-7)


@pytest.mark.parametrize(
    ("model", "formula", "data"),
    [(linear_reg, "mpg ~ wt + hp", CARS), (logistic_reg, "Class ~ .", TWO_CLASSES)],
)
def test_unpenalized_brulee_equals_maximum_likelihood(model, formula, data):
    fitted = fit_seeded(model(penalty=0) >> set_engine("brulee", validation=0), formula, data)
    np.testing.assert_allclose(tidy(fitted)["estimate"], tidy(fit(model(), formula, data))["estimate"], 1e-4)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_each_optimizer_approaches_least_squares(optimizer):
    learn_rate = {"Adadelta": 5, "Adagrad": 0.3, "LBFGS": 1}.get(optimizer, 0.03)
    spec = linear_reg() >> set_engine(
        "brulee", optimizer=optimizer, learn_rate=learn_rate, epochs=300, stop_iter=50, validation=0
    )
    fitted = fit_seeded(spec, "mpg ~ wt + hp", SCALED_CARS)
    expected = predict(lm("mpg ~ wt + hp", SCALED_CARS), SCALED_CARS)
    np.testing.assert_allclose(predict(fitted, SCALED_CARS), expected, atol=0.5)


@pytest.mark.parametrize("dropout", [0, 0.1])
def test_brulee_mlp_learns_curved_boundary(dropout):
    x = np.random.default_rng(2).normal(size=(400, 2))
    data = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": np.where((x**2).sum(axis=1) > 1.4, "out", "in")})
    fitted = fit_seeded(mlp("classification", "brulee", hidden_units=10, dropout=dropout), "y ~ .", data)
    assert np.mean(predict(fitted, data)[".pred_class"].astype(str) == data["y"]) > 0.9
    losses = extract_fit_engine(fitted).losses
    assert len(losses) <= losses.argmin() + 6


@pytest.mark.parametrize(
    ("max_norm", "max_value", "expected"),
    [(np.inf, np.inf, [6, -8]), (5, np.inf, [3, -4]), (np.inf, 7, [6, -7]), (5, 3.5, [3, -3.5])],
)
def test_gradient_limits_clip_norm_and_entries(max_norm, max_value, expected):
    np.testing.assert_allclose(
        GradientLimits(max_norm, max_value).clip_gradient(np.array([6.0, -8.0])), expected
    )


@pytest.mark.parametrize(("options", "expected_norm"), [({}, 5), ({"grad_norm_clip": 2}, 2)])
def test_brulee_mlp_clips_gradient_norm(options, expected_norm):
    # The unscaled predictors give a large gradient, and the single batch gives one step.
    spec = mlp("regression", epochs=1, hidden_units=10) >> set_engine("brulee", optimizer="SGD", **options)
    first, second = (
        extract_fit_engine(fit_seeded(set_args(spec, learn_rate=rate), "mpg ~ .", CARS)).parameters
        for rate in (0.01, 0.02)
    )
    assert np.linalg.norm(second - first) == pytest.approx(0.01 * expected_norm)


def test_brulee_mlp_validates_gradient_limits():
    spec = mlp("regression", epochs=1) >> set_engine("brulee", optimizer="SGD")
    with pytest.raises(ArgumentError, match="grad_value_clip"):
        fit_seeded(set_args(spec, grad_value_clip=0), "mpg ~ wt", CARS)
    with pytest.warns(UserWarning, match="do not use.*grad_norm_clip"):
        fit_seeded(set_args(spec, optimizer="LBFGS", grad_norm_clip=np.inf), "mpg ~ wt", CARS)


def test_brulee_class_weight_applies_to_least_frequent_class():
    spec = logistic_reg() >> set_engine("brulee", validation=0)
    fits = [
        fit_seeded(set_args(spec, class_weights=weights), "Class ~ .", TWO_CLASSES)
        for weights in (5, {"Class1": 1, "Class2": 5}, 1)
    ]
    single, named, unweighted = (
        predict(fitted, TWO_CLASSES, "prob")[".pred_Class2"].mean() for fitted in fits
    )
    assert single == named > unweighted + 0.1


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [("none", 0.3), ("decay_time", 0.1 / 6), ("decay_expo", 0.1 / np.e**5), ("step", 0.05), ("cyclic", 0.1)],
)
def test_rate_schedule_at_fifth_epoch(schedule, expected):
    assert Trainer(9, 0.3, rate_schedule=schedule).compute_learn_rate(5) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("spec", "name", "expected"),
    [
        (mlp("regression", "brulee"), "momentum", (0, 0.99)),
        (linear_reg(engine="brulee"), "batch_size", (3, 8)),
        (bag_mars("regression"), "num_terms", (2, 5)),
        (rule_fit("regression"), "trees", (5, 100)),
        (rule_fit("regression"), "tree_depth", (1, 10)),
        (rule_fit("regression"), "learn_rate", (-10, 0)),
        (rule_fit("regression"), "sample_size", (0.5, 0.95)),
        (rule_fit("regression") >> set_engine("xrf", counts=False), "mtry", (0.1, 1)),
    ],
)
def test_tuning_range_equals_parsnip(spec, name, expected):
    assert extract_parameter_dials(set_args(spec, **{name: tune()}), name).range == expected


@pytest.mark.parametrize("counts", [True, False])
@pytest.mark.parametrize("spec", [rule_fit("regression", trees=2), boost_tree("regression", trees=2)])
def test_mtry_grid_follows_counts(spec, counts):
    set_seed(1)
    results = tune_grid(set_args(spec, mtry=tune(), counts=counts), "mpg ~ .", vfold_cv(CARS, 2), grid=3)
    values = collect_metrics(results)["mtry"]
    assert (values.min(), values.max()) == pytest.approx((1, 10) if counts else (0.1, 1), rel=0.1)


def test_bag_mlp_defaults_to_100_epochs():
    default, explicit = (
        predict(fit_seeded(set_args(spec, times=2), "mpg ~ wt + hp", SCALED_CARS), SCALED_CARS)
        for spec in (bag_mlp("regression"), bag_mlp("regression", epochs=100))
    )
    pd.testing.assert_frame_equal(default, explicit)


@pytest.mark.parametrize(
    ("activation", "expected"), [("tanh", ("tanh", "tanh")), (["relu", "elu"], ("relu", "elu"))]
)
def test_brulee_fits_and_saves_several_hidden_layers(activation, expected, tmp_path):
    spec = mlp("regression", hidden_units=[6, 4], activation=activation, epochs=10) >> set_engine("brulee")
    fitted = fit_seeded(spec, "mpg ~ wt + hp", SCALED_CARS)
    network = extract_fit_engine(fitted)
    assert (network.sizes, network.activations) == ((2, 6, 4, 1), expected)
    predictions = predict(load_model(save_model(fitted, tmp_path / "model.tidymod")), SCALED_CARS)
    pd.testing.assert_frame_equal(predictions, predict(fitted, SCALED_CARS))
    assert np.corrcoef(predictions[".pred"], CARS["mpg"])[0, 1] > 0.85


@pytest.mark.parametrize(
    ("engine", "arguments", "message"),
    [
        ("nnet", {"hidden_units": [3, 2]}, "one hidden layer"),
        ("keras", {"hidden_units": [3, 2]}, "one hidden layer"),
        ("keras", {"activation": ["relu", "tanh"]}, "`activation` must be one of"),
        ("brulee", {"hidden_units": []}, "`hidden_units` must be"),
        ("brulee", {"hidden_units": [3, 0]}, "`hidden_units` must be"),
        ("brulee", {"activation": ["relu", "tanh"]}, "`activation` has 2 values"),
    ],
)
def test_mlp_rejects_invalid_layers(engine, arguments, message):
    with pytest.raises(ArgumentError, match=message):
        fit(mlp("regression", engine, **arguments), "mpg ~ wt", CARS)


def test_dropout_applies_only_to_last_hidden_layer():
    network = Perceptron((1, 2, 2, 1), ("linear", "linear"))
    inputs = network.propagate(network.split_layers(np.ones(13)), np.ones((1, 1)), np.array([[0], [2]]))[0]
    assert [layer.ravel().tolist() for layer in inputs] == [[1], [2, 2], [0, 10]]


def test_brulee_runs_every_epoch_with_infinite_stop_iter():
    spec = linear_reg() >> set_engine("brulee", epochs=15, validation=0)
    default, unlimited = (
        extract_fit_engine(fit_seeded(set_args(spec, stop_iter=limit), "mpg ~ wt", SCALED_CARS)).losses
        for limit in (5, np.inf)
    )
    assert len(default) < len(unlimited) == 15


@pytest.mark.parametrize("epochs", [1, 8])
def test_autoplot_draws_brulee_loss(epochs):
    fitted = fit_seeded(mlp("regression", "brulee", epochs=epochs), "mpg ~ wt", SCALED_CARS)
    plot, losses = autoplot(fitted), extract_fit_engine(fitted).losses
    assert plot.data.to_dict("list") == {"iteration": list(range(1, len(losses) + 1)), "loss": list(losses)}
    assert plot.draw().axes[0].collections[-1].get_segments()[0][0, 0] == losses.argmin() + 1


def test_brulee_warns_for_unused_option():
    with pytest.warns(TidymodWarning, match="batch_size"):
        fit(mlp("regression", epochs=1) >> set_engine("brulee", batch_size=8), "mpg ~ wt", CARS)


@pytest.mark.parametrize("shift", [0, 0.5])
def test_liblinear_solves_sparse_columns(shift):
    rng = np.random.default_rng(3)
    x = (rng.random((10_000, 400)) < 0.01) + float(shift)
    y = rng.random(len(x)) < expit((x - shift) @ rng.normal(size=400))
    data = pd.DataFrame(x).add_prefix("x").assign(y=np.where(y, "b", "a"))
    weights = -tidy(fit(logistic_reg(engine="LiblineaR", penalty=2), "y ~ .", data))["estimate"].to_numpy()
    terms = np.column_stack([x, np.ones(len(x))])
    np.testing.assert_allclose(terms.T @ (y - expit(terms @ weights)), 2 * weights, atol=1e-3)


def test_catboost_equals_library(tmp_path):
    catboost = pytest.importorskip("catboost")
    spec = boost_tree("classification", trees=20, tree_depth=3) >> set_engine("catboost", random_seed=4)
    fitted = fit(spec, "Species ~ .", IRIS)
    expected = catboost.CatBoostClassifier(
        20, 0.03, 3, 3, random_seed=4, thread_count=1, verbose=False, allow_writing_files=False
    ).fit(IRIS.iloc[:, :4], IRIS["Species"].cat.codes)
    for model in (fitted, load_model(save_model(fitted, tmp_path / "model.tidymod"))):
        np.testing.assert_allclose(predict(model, IRIS, "prob"), expected.predict_proba(IRIS.iloc[:, :4]))


def test_catboost_tuning_equals_separate_fits():
    pytest.importorskip("catboost")
    set_seed(1)
    folds = vfold_cv(TWO_CLASSES.head(100), v=2)
    spec = boost_tree("classification", tree_depth=2) >> set_engine("catboost", random_seed=4)
    options, sizes = {"metrics": metric_set(mn_log_loss)}, [5, 20, 200]
    results = tune_grid(
        workflow("Class ~ .", set_args(spec, trees=tune())), folds, grid=crossing(trees=sizes), **options
    )
    expected = [
        collect_metrics(fit_resamples(workflow("Class ~ .", set_args(spec, trees=size)), folds, **options))[
            "mean"
        ][0]
        for size in sizes
    ]
    np.testing.assert_allclose(collect_metrics(results)["mean"], expected)


def test_catboost_mtry_is_fraction_unless_counts_is_set():
    pytest.importorskip("catboost")
    spec = boost_tree("regression", "catboost", trees=5, mtry=3)
    with pytest.raises(ArgumentError, match="counts=True"):
        fit_seeded(spec, "mpg ~ .", CARS)
    by_count = fit_seeded(set_args(spec, counts=True), "mpg ~ .", CARS)
    by_fraction = fit_seeded(set_args(spec, mtry=0.3), "mpg ~ .", CARS)
    pd.testing.assert_frame_equal(predict(by_count, CARS), predict(by_fraction, CARS))
    grid = grid_regular(extract_parameter_set_dials(set_args(spec, mtry=tune())), levels=2)
    assert grid["mtry"].tolist() == [0.1, 1]


def test_catboost_stops_early():
    pytest.importorskip("catboost")
    spec = boost_tree("regression", learn_rate=0.5, sample_size=0.8, mtry=0.3, min_n=2, stop_iter=3)
    fitted = fit_seeded(spec >> set_engine("catboost", validation=0.3), "mpg ~ .", CARS)
    assert extract_fit_engine(fitted).tree_count_ < 100


def test_rule_fit_table_reproduces_predictions():
    spec = rule_fit("regression", trees=3, tree_depth=2, penalty=0.01)
    data = IRIS.rename(columns=lambda name: name.replace(".", "_"))
    fitted = fit_seeded(spec, "Petal_Length ~ Sepal_Width + Species", data)
    table = tidy(fitted).set_index("rule_id")
    expected = table.loc["(Intercept)", "estimate"] + sum(
        data.eval(rule) * estimate for rule, estimate in table.drop(index="(Intercept)").to_numpy()
    )
    np.testing.assert_allclose(predict(fitted, data)[".pred"], expected)
    assert set(tidy(fitted, unit="columns")["term"]) == {"(Intercept)", "Sepal_Width", "Species"}


def test_bagged_members_may_lack_a_class():
    data = IRIS.head(101)
    fitted = fit_seeded(bag_mlp("classification", hidden_units=2, epochs=20), "Species ~ .", data)
    assert {len(member.classes_) for member in extract_fit_engine(fitted)} == {2, 3}
    np.testing.assert_allclose(predict(fitted, data, "prob").sum(axis=1), 1)


def test_main_argument_replaces_default_of_control():
    spec = decision_tree("regression", tree_depth=2) >> set_engine("rpart", control=rpart_control(minsplit=4))
    expected = fit(decision_tree("regression", tree_depth=2, min_n=4), "mpg ~ .", CARS)
    assert predict(fit(spec, "mpg ~ .", CARS), CARS).equals(predict(expected, CARS))


@pytest.mark.parametrize(
    ("make_spec", "message"),
    [
        (
            lambda: decision_tree("regression", min_n=9) >> set_engine("rpart", control={"minsplit": 4}),
            "min_n",
        ),
        (lambda: logistic_reg(engine="LiblineaR", mixture=0.5), "mixture"),
        (lambda: rand_forest("regression") >> set_engine("randomForest", sampsize=99), "sampsize"),
        (lambda: mlp("regression", "brulee", activation="step"), "activation"),
        (lambda: mlp("regression", "brulee", hidden_units=10**8), "hidden_units"),
    ],
)
def test_invalid_argument_raises(make_spec, message):
    with pytest.raises(ArgumentError, match=message):
        fit(make_spec(), "mpg ~ .", CARS)


def test_tree_plot_has_labels_of_rpart_plot():
    plot = autoplot(fit(decision_tree("classification"), "Species ~ .", IRIS))
    assert plot.data["condition"].tolist() == ["Petal.Length < 2.5", "", "Petal.Width < 1.8", "", ""]
    assert plot.data["label"][3] == "versicolor\n.00  .91  .09\n36%"
    assert plot.data["y"].tolist() == [0, -2, -1, -2, -2]


def test_tree_plot_draws_single_leaf():
    plot = autoplot(fit(decision_tree("regression", cost_complexity=1), "mpg ~ .", CARS))
    assert plot.data["label"].tolist() == ["20\n100%"]
    assert plot.draw().axes


def test_docs_page_examples_run(tmp_path):
    page = Path(__file__).parents[2] / "docs" / "ensembles-and-networks.md"
    chunks = re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    (tmp_path / "page.py").write_text("\n".join(["from tidymod import *", *chunks]), encoding="utf-8")
    assert len(extract_fit_engine(runpy.run_path(str(tmp_path / "page.py"))["bagged"])) == 25


def test_residual_plot_shows_diagnostics_of_augment():
    fitted = lm("mpg ~ wt", CARS)
    points, expected = autoplot(fitted, which=5).data, augment(fitted)
    np.testing.assert_allclose(points[["x", "y"]], expected[[".hat", ".std.resid"]])
    assert points["row"][points["is_labelled"]].tolist() == [16, 17, 19]
    assert autoplot(fitted).data["panel"].nunique() == 4
    with pytest.raises(UsageError, match="bins"):
        autoplot(fitted, bins=3)


def test_residual_plot_labels_are_inside_their_panels():
    figure = autoplot(lm("mpg ~ wt", CARS)).draw()
    figure.draw_without_rendering()
    boxes = [(axes.bbox, text.get_window_extent()) for axes in figure.axes for text in axes.texts]
    assert len(boxes) == 12
    assert all(panel.contains(*label.min) and panel.contains(*label.max) for panel, label in boxes)
