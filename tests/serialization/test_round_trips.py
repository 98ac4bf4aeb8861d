"""Every step case and every engine predicts the same after saving, from a file without training rows."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from tests.models import test_contract as engines
from tests.recipes.parity import get_all_cases, load_step_data
from tests.serialization.trips import get_max_stored_length, read_members, save_and_load
from tidymod import *
from tidymod.core.errors import MissingExtraError
from tidymod.serialization.errors import UntrustedError

pytestmark = pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")

ENGINES_STORING_ROWS = ("kknn", "kernlab")  # these store neighbours or support vectors
DATA = engines.DATA


def assert_same_output(get_output, original, loaded):
    set_seed(1)
    expected = get_output(original)
    set_seed(1)
    assert_frame_equal(get_output(loaded), expected, check_exact=True)


@pytest.mark.parametrize(
    ("topic", "case"), get_all_cases(), ids=[f"{topic}-{str(case.r)[:24]}" for topic, case in get_all_cases()]
)
def test_loaded_step_bakes_and_tidies_identically(topic, case, tmp_path):
    train, new_data = load_step_data(case.data, topic)
    try:
        trained = prep(case.make_recipe(train))
    except MissingExtraError as error:
        pytest.skip(str(error))
    try:
        loaded = save_and_load(trained, tmp_path)
    except UntrustedError as error:
        assert "the function" in str(error) or "tests." in str(error)  # code that the test case defines
        loaded = save_and_load(trained, tmp_path, trust=True)
    assert_same_output(lambda x: bake(x, new_data), trained, loaded)
    assert_same_output(lambda x: summary(x, original=True), trained, loaded)
    assert repr(tidy(loaded, len(loaded.steps))) == repr(tidy(trained, len(trained.steps)))


@pytest.mark.parametrize("case", engines.ENGINE_CASES, ids="-".join)
def test_loaded_engine_predicts_identically(case, tmp_path):
    model = engines.get_cached_fit(case)
    loaded = save_and_load(model, tmp_path)
    assert_same_output(lambda x: engines.predict_all_types(x, engines.NEW_DATA), model, loaded)
    assert repr(loaded) == repr(model)
    for report in (tidy, glance):
        try:
            expected = report(model)
        except TidymodError:
            continue
        try:
            assert_frame_equal(report(loaded), expected)
        except TidymodError as error:
            assert report is glance and "glmnet" in case and "training rows" in str(error)
    assert_same_output(lambda x: predict(x, engines.NEW_DATA), model, save_and_load(loaded, tmp_path))


# Tree size grows with the row count, and posterior draws and density points exceed the row count.
COMPACT_CASES = [
    case
    for case in engines.ENGINE_CASES
    if case[1] not in (*ENGINES_STORING_ROWS, "ranger", "randomForest", "stan", "stan_glmer", "keras")
    and case[1] != "mgcv"  # the knots of a thin-plate spline are the distinct training values
    and case[0] not in ("bag_tree", "rule_fit", "naive_Bayes")
    and case != ("decision_tree", "rpart", "censored regression")  # a leaf's curve needs its rows' times
    and case[2] != "partition"  # the cluster of each training row is the result of the fit
]


@pytest.mark.parametrize("case", COMPACT_CASES, ids="-".join)
def test_saved_engine_has_no_training_rows(case, tmp_path):
    assert (
        get_max_stored_length(save_model(engines.get_cached_fit(case), tmp_path / "model")) < len(DATA) - 20
    )


def test_file_omits_ids_and_free_text(tmp_path):
    secrets = [f"secret {i}{' dear' * (i % 2)}" for i in range(len(DATA))]
    data = DATA[["a", "kind", "y"]].assign(
        id=secrets, code=pd.Categorical(secrets), note=secrets, spare=secrets
    )
    data.index = secrets
    steps = (
        recipe("y ~ .", data=data)
        >> update_role("id", "code", new_role="id")
        >> step_filter(data["a"] > -2, _.a < data["y"] + 9)
        >> step_mutate(loud=_.note.str.upper(), size=_.loud.str.len())
        >> step_regex("note", pattern="dear", result="dear", keep_original_cols=False)
        >> step_rm("loud", "spare")
    )
    fitted = fit(workflow(steps, linear_reg()), data)
    extract_fit_engine(fitted)
    trained = prep(steps >> step_rm("code"))
    new_data = data.head(9).assign(note=["dear me", None, *secrets[:7]])
    for x, get_output in ((fitted, augment), (trained, bake), (fit(linear_reg(), "y ~ a", data), predict)):
        assert_same_output(
            lambda x, get_output=get_output: get_output(x, new_data), x, save_and_load(x, tmp_path)
        )
        assert b"secret" not in b"".join(read_members(tmp_path / "model.tidymod").values()).lower()
        assert get_max_stored_length(tmp_path / "model.tidymod") < 40


def test_save_model_raises_for_captured_frame(tmp_path):
    def subtract_mean(x, table=None):
        return x - DATA["a"].mean()

    for expression in (_.a.map(subtract_mean), _.a.isin(DATA)):
        with pytest.raises(TidymodError, match=r"step_mutate.*whole frame"):
            steps = recipe("y ~ a", data=DATA) >> step_mutate(z=expression)
            save_model(
                steps.replace(steps=()) >> prep() >> step_mutate(z=expression) >> prep(), tmp_path / "m"
            )
    assert not list(tmp_path.iterdir())


def test_loaded_recipe_raises_when_training_data_is_required(tmp_path):
    steps = recipe("y ~ a + count", data=DATA) >> step_center(where(lambda x: x.dtype == float))
    loaded = save_and_load(prep(steps), tmp_path)
    with pytest.raises(TidymodError, match="not kept"):
        juice(loaded)
    with pytest.raises(TidymodError, match="no rows"):
        prep(loaded, fresh=True)
    with pytest.raises(TidymodError, match="left out when this model was saved"):
        prep(loaded, DATA, fresh=True)


def test_loaded_workflow_supports_extraction_and_refitting(tmp_path):
    steps = recipe("time ~ a + kind", data=DATA) >> step_log("time") >> step_dummy("kind")
    fitted = fit(workflow(steps, linear_reg()), DATA)
    loaded = save_and_load(fitted, tmp_path)
    for get_output in (
        lambda x: predict(x, DATA, "pred_int", scale="original"),
        lambda x: bake(extract_recipe(x), DATA),
        lambda x: predict(extract_fit_parsnip(x), bake(extract_recipe(x), DATA)),
        lambda x: tidy(fit(x, DATA.head(50))),
    ):
        assert_same_output(get_output, fitted, loaded)


@pytest.mark.parametrize(
    "formula",
    [
        "log(time) ~ poly(a, 2) + ns(`b b`, df = 3) * kind + offset(a)",
        "y ~ scale(a) + bs(`b b`, df = 4) + factor(count > 1) + cut(a, 3) + poly(time, 2, raw = TRUE)",
    ],
)
def test_formula_state_is_restored(formula, tmp_path):
    fitted = fit(linear_reg(), formula, DATA)
    assert_same_output(lambda x: augment(x, DATA.head(7)), fitted, save_and_load(fitted, tmp_path))


def test_loaded_stack_predicts_identically(tmp_path):
    set_seed(2)
    folds, control = vfold_cv(DATA, v=3), control_stack_resamples()
    base_recipe = recipe("y ~ a + kind + group", data=DATA)
    results = {
        name: fit_resamples(workflow(base_recipe >> step_rm(name), linear_reg()), folds, control=control)
        for name in ("group", "a")
    }
    candidates = (
        stacks() >> add_candidates(results["group"], name="p") >> add_candidates(results["a"], name="q")
    )
    blend = blend_predictions(candidates, penalty=0.001, times=3)
    with pytest.raises(TidymodError, match="fit_members"):
        save_model(blend, tmp_path / "model")
    stack = fit_members(blend)
    assert len(stack.members) == 2
    assert_same_output(
        lambda x: augment(x, DATA.tail(3), members=True), stack, save_and_load(stack, tmp_path)
    )
    assert get_max_stored_length(tmp_path / "model.tidymod") < 30


@pytest.mark.parametrize(
    "adjustments",
    [
        adjust_numeric_calibration("linear") >> adjust_numeric_range(-1, 1),
        adjust_numeric_calibration("isotonic"),
        adjust_probability_calibration("logistic") >> adjust_probability_threshold(0.3),
        adjust_probability_calibration("beta") >> adjust_equivocal_zone(0.1),
        adjust_probability_calibration("multinomial"),
    ],
)
def test_loaded_tailor_adjusts_identically(adjustments, tmp_path):
    postprocessor = tailor() >> adjustments
    components = (
        ("y ~ a", linear_reg()) if postprocessor.input_type == "numeric" else ("class ~ a", logistic_reg())
    )
    fitted = fit(workflow(*components) >> add_tailor(postprocessor), DATA, data_calibration=DATA)
    assert_same_output(lambda x: augment(x, DATA), fitted, save_and_load(fitted, tmp_path))
    raw_predictions = augment(extract_fit_parsnip(fitted), DATA)
    assert_same_output(
        lambda x: predict(x, raw_predictions),
        extract_tailor(fitted),
        save_and_load(extract_tailor(fitted), tmp_path),
    )


def test_tuned_scikit_learn_estimators_round_trip(tmp_path):
    from sklearn.decomposition import PCA
    from sklearn.ensemble import RandomForestRegressor

    steps = recipe("y ~ a + count", data=DATA) >> step_sklearn(PCA(tune()), all_predictors())
    model_workflow = workflow(steps, RandomForestRegressor(tune(), max_depth=2))
    fitted = fit(finalize_workflow(model_workflow, {"n_components": 2, "n_estimators": 3}), DATA)
    assert_same_output(lambda x: predict(x, DATA), fitted, save_and_load(fitted, tmp_path))


TIMESTAMPS = pd.date_range("2021-03-27", periods=len(DATA), freq="7h", tz="Europe/Paris")
EXPRESSIONS = [
    np.log1p(abs(_.a)) ** 2,
    if_else(_.a > _.a.quantile(0.3), "hi", None),
    case_when((_.a < 0, 1), _default=2.5),
    _.group.map({"1": 1.5, "2": np.nan}).fillna(np.float32(0)),
    _.group.isin(pd.Series(["1", "2"])),
    _.group.str[:1].astype(int),
    _.kind.astype(pd.CategoricalDtype(["u", "w", "None"], ordered=True)),
    factor(_.count, levels=np.arange(3)),
    (_.when - _.when.min()).dt.total_seconds(),
    (_.when + pd.Timedelta(days=1) > TIMESTAMPS[9]),
    _.when.dt.hour,
    _.a.clip(-np.inf, 1),
]


@pytest.mark.parametrize("index", range(len(EXPRESSIONS)))
def test_common_expressions_load_without_trust(index, tmp_path):
    data = DATA.assign(when=TIMESTAMPS)
    trained = prep(recipe("y ~ .", data=data) >> step_mutate(z=EXPRESSIONS[index]))
    assert_same_output(lambda x: bake(x, data.tail(20)), trained, save_and_load(trained, tmp_path))


def test_fit_can_be_saved_after_extract_fit_engine(tmp_path):
    fitted = fit(multinom_reg(), "class ~ a", DATA)
    extract_fit_engine(fitted)
    assert_same_output(lambda model: predict(model, DATA, "prob"), fitted, save_and_load(fitted, tmp_path))


def test_network_without_intercept_predicts_the_same_after_loading(tmp_path):
    fitted = fit(multinom_reg(), "class ~ a - 1", DATA)
    assert_same_output(lambda model: predict(model, DATA, "prob"), fitted, save_and_load(fitted, tmp_path))
