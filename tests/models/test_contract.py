"""The contract of every registered engine, in each of its modes."""

import pickle
import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import tidymod as tm
from tidymod import TidymodError, TidymodWarning, augment, fit, predict
from tidymod.core.errors import MissingExtraError
from tidymod.models.engine import get_registered_engines

ENGINE_CASES = [
    (model, name, mode)
    for model, engines in get_registered_engines().items()
    for name, engine in engines.items()
    for mode in engine.modes
]
# small values, for the engines that have these arguments
SIZE_ARGUMENTS = {"trees": 10, "epochs": 5, "chains": 1, "iter": 60}
REQUIRED_ARGUMENTS = {
    "glmnet": {"penalty": 0.01},
    "ranger": {"keep_inbag": True},
    "stats": {"num_clusters": 3},
    "nls": {"expression": "k * a + m * `b b` + u * (kind == 'u')", "start": {"k": 1, "m": 1, "u": 1}},
}
SPECIAL_TERMS = {"groups": "(1 | group)", "smooths": "s(a, by = `b b`)", "clusters": "id_var(group)"}
MODE_ARGUMENTS = {"quantile regression": {"quantile_levels": [0.2, 0.5, 0.9]}}
PREDICTION_OPTIONS = {"survival": {"eval_time": [1, 5]}, "hazard": {"eval_time": [1, 5]}}


def make_data():
    rng, row_count = np.random.default_rng(5), 120
    a, b, group = rng.normal(size=row_count), rng.uniform(1, 9, row_count), rng.integers(0, 8, row_count)
    category = pd.Categorical(rng.choice(["u", "None", "w"], row_count), ["w", "u", "None"])
    signal = a - b / 4 + (category == "u") + group / 3 + rng.normal(size=row_count)
    count = rng.poisson(np.exp(1 + signal / 3)) * (rng.uniform(size=row_count) > 0.3)
    return pd.DataFrame(
        {"a": a, "b b": b, "kind": category, "group": group.astype(str), "y": signal, "count": count,
         "class": pd.Categorical(np.where(signal > 0, "up", "down"), ["up", "down"]),
         "time": np.exp(signal), "seen": rng.uniform(size=row_count) > 0.2}
    )  # fmt: skip


DATA = make_data()
NEW_DATA = DATA.head(12)


def make_formula(case):
    model, name, mode = case
    outcome = {"classification": "class", "censored regression": "Surv(time, seen)", "partition": ""}.get(
        mode, "y"
    )
    specials = get_registered_engines()[model][name].specials
    special_terms = "".join(f" + {term}" for special, term in SPECIAL_TERMS.items() if special in specials)
    return f"{'count' if model == 'poisson_reg' else outcome} ~ a + `b b` + kind{special_terms}"


def fit_engine_case(case, data):
    model, name, mode = case
    engine = get_registered_engines()[model][name].get_mode_engine(mode)
    if model == "sklearn_model":
        from sklearn.linear_model import LogisticRegression, Ridge

        spec = tm.sklearn_model(Ridge() if mode == "regression" else LogisticRegression())
    else:
        size_arguments = {
            key: value for key, value in SIZE_ARGUMENTS.items() if key in engine.get_parameters()
        }
        spec = tm.set_mode(getattr(tm, model)(mode=mode, engine=name), mode, **MODE_ARGUMENTS.get(mode, {}))
        required_arguments = REQUIRED_ARGUMENTS.get(name, {}).items()
        spec = tm.set_args(
            spec,
            **size_arguments,
            **{key: value for key, value in required_arguments if key in engine.get_parameters()},
        )
    tm.set_seed(1)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", TidymodWarning)  # fits with so few epochs may not converge
            return fit(spec, make_formula(case), data)
    except MissingExtraError as error:
        pytest.skip(str(error))


@cache
def get_cached_fit(case):
    return fit_engine_case(case, DATA)


@pytest.fixture(params=ENGINE_CASES, ids="-".join)
def case(request):
    return request.param


def predict_all_types(model, data):
    """Return every prediction type as columns of one frame. A nested frame is reduced to its last value."""
    columns = {}
    for prediction_type in model.node.engine.get_prediction_types(model.spec.mode):
        for name, values in predict(
            model, data, prediction_type, **PREDICTION_OPTIONS.get(prediction_type, {})
        ).items():
            is_nested = values.dtype.kind == "O" and values.dtype != "category"
            columns[prediction_type + name] = (
                values.astype(object)
                .map(lambda cell: np.nan if cell is None else cell.iloc[-1, -1])
                .astype(float)
                if is_nested
                else values
            )
    return pd.DataFrame(columns)


def assert_close(actual, expected):
    assert_frame_equal(actual, expected, rtol=1e-5, atol=1e-7)  # some libraries compute in single precision


def test_predictions_are_complete_and_probabilities_sum_to_one(case):
    model = get_cached_fit(case)
    assert not predict_all_types(model, NEW_DATA).isna().any(axis=None)
    if case[2] == "classification":
        assert predict(model, NEW_DATA)[".pred_class"].cat.categories.tolist() == ["up", "down"]
    if "prob" in model.node.engine.get_prediction_types(case[2]):
        probabilities = predict(model, NEW_DATA, "prob")
        assert probabilities.columns.tolist() == [".pred_up", ".pred_down"]
        np.testing.assert_allclose(probabilities.sum(axis=1), 1, 1e-6)


@pytest.mark.parametrize("rows", [[], [3], [7, 2, 2, 9]], ids=["none", "one", "shuffled"])
def test_prediction_is_independent_of_batch(case, rows):
    assert_close(
        predict_all_types(get_cached_fit(case), NEW_DATA.iloc[rows]),
        predict_all_types(get_cached_fit(case), NEW_DATA).iloc[rows],
    )


@pytest.mark.parametrize("column", ["a", "kind"])
def test_missing_value_does_not_affect_other_rows(case, column):
    model = get_cached_fit(case)
    actual = predict_all_types(model, NEW_DATA.assign(**{column: NEW_DATA[column].mask(NEW_DATA.index == 4)}))
    assert_close(actual.drop(index=4), predict_all_types(model, NEW_DATA).drop(index=4))
    assert actual.loc[4].isna().all() or (
        model.node.engine.missing == "handles" and actual.loc[4].notna().all()
    )


def test_prediction_is_independent_of_column_and_level_order(case):
    model = get_cached_fit(case)
    reordered = NEW_DATA[["group", "kind", "b b", "a"]].assign(kind=NEW_DATA["kind"].astype(str), extra="new")
    assert_close(predict_all_types(model, reordered), predict_all_types(model, NEW_DATA))
    with pytest.raises(TidymodError, match="'b b'"):
        predict(model, NEW_DATA.drop(columns="b b"))


def test_fit_ignores_index_and_does_not_modify_input(case):
    index = pd.MultiIndex.from_arrays([np.arange(len(DATA))[::-1] // 3, DATA["group"].to_numpy()])
    data = DATA.set_axis(index).copy()
    model = fit_engine_case(case, data)
    actual = augment(model, data)
    assert_frame_equal(data, DATA.set_axis(index))
    assert_close(actual, augment(get_cached_fit(case), DATA).set_axis(index))
    data.iloc[:, 0] = 0.0
    assert_close(predict_all_types(model, NEW_DATA), predict_all_types(get_cached_fit(case), NEW_DATA))


def test_fit_supports_pickle_and_repr(case):
    model = get_cached_fit(case)
    assert_close(
        predict_all_types(pickle.loads(pickle.dumps(model)), NEW_DATA), predict_all_types(model, NEW_DATA)
    )
    assert repr(model).startswith("parsnip model object")
    assert case[1] in repr(tm.translate(model.spec))


def test_fit_raises_for_empty_data(case):
    with pytest.raises(TidymodError):
        fit_engine_case(case, DATA.head(0))


def test_submodel_prediction_equals_separate_fit(case):
    model = get_cached_fit(case)
    engine = model.node.engine
    if engine.serves is None or not engine.supports_submodels(model.spec.arguments):
        pytest.skip("each value needs its own fit")
    prediction_type = "prob" if case[2] == "classification" else None
    formula = model.encoder.formula.text
    tm.set_seed(2)
    separate_fit = fit(tm.set_args(model.spec, **{engine.serves: 2}), formula, DATA)
    tm.set_seed(2)
    shared_fit = fit(tm.set_args(model.spec, **{engine.serves: 4}), formula, DATA)
    assert_close(
        predict(shared_fit, NEW_DATA, prediction_type, **{engine.serves: 2}),
        predict(separate_fit, NEW_DATA, prediction_type),
    )
