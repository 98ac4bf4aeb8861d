"""Frames read from malformed files give the same result as clean data, or a message with column and cause."""

import io

import numpy as np
import pandas as pd
import pytest

import tidymod as tm
from tidymod import TidymodError, TidymodWarning

RNG = np.random.default_rng(4)
CLEAN_DATA = pd.DataFrame(
    {"x": RNG.integers(9, 30, 90) * 100.0, "shop": RNG.choice(["east", "west"], 90), "y": RNG.normal(size=90)}
)
DAYS = pd.Series(pd.Timestamp("2024-03-25 10:00") + pd.to_timedelta(np.arange(90) % 12, "D"))
LM = tm.linear_reg()


def round_trip_csv(frame, index=False, **options):
    return pd.read_csv(io.StringIO(frame.to_csv(index=index)), **options)


def build_dummy_workflow(data, *leading_steps):
    recipe = tm.recipe("y ~ .", data=data)
    for step in (*leading_steps, tm.step_dummy(tm.all_nominal_predictors())):
        recipe = recipe >> step
    return tm.workflow(recipe, LM)


def run_workflow_set(data):
    models = tm.workflow_set(["y ~ ."], [LM])
    return tm.workflow_map(models, resamples=tm.vfold_cv(data, v=2), seed=1)


INTERFACES = {
    "formula": lambda data: tm.fit(LM, "y ~ .", data),
    "xy": lambda data: tm.fit_xy(LM, data.drop(columns="y"), data["y"]),
    "tree": lambda data: tm.fit(tm.decision_tree("regression"), "y ~ .", data),
    "recipe": lambda data: tm.fit(build_dummy_workflow(data), data),
    "pooled": lambda data: tm.fit(
        build_dummy_workflow(data, tm.step_other(tm.all_nominal_predictors())), data
    ),
    "resamples": lambda data: tm.fit_resamples(build_dummy_workflow(data), tm.vfold_cv(data, v=2)),
    "set": run_workflow_set,
}


def read_csv_with_x(values):
    return round_trip_csv(CLEAN_DATA.assign(x=values))


UNPARSED_COLUMN_CASES = {
    "thousands": (
        lambda: read_csv_with_x(CLEAN_DATA["x"].map("{:,.0f}".format)),
        "'x' holds numbers written as text",
    ),
    "decimal comma": (
        lambda: read_csv_with_x(CLEAN_DATA["x"].map(lambda x: f"{x:.1f}".replace(".", ","))),
        "'x' holds numbers",
    ),
    "currency": (lambda: read_csv_with_x(CLEAN_DATA["x"].map("${:.2f}".format)), "'x' holds numbers"),
    "dash": (lambda: read_csv_with_x(["1", "2", "-"] * 30), "'x' holds numbers.*beside '-'"),
    "iso dates": (lambda: read_csv_with_x(DAYS), "'x' holds dates written as text"),
    "local dates": (lambda: read_csv_with_x(DAYS.dt.strftime("%d/%m/%Y")), "'x' holds dates.*to_datetime"),
}


@pytest.mark.parametrize("interface", INTERFACES)
@pytest.mark.parametrize("case", UNPARSED_COLUMN_CASES)
@pytest.mark.filterwarnings("ignore:Workflow")
def test_unparsed_column_raises_with_name_and_cause(case, interface):
    build_data, message = UNPARSED_COLUMN_CASES[case]
    tm.set_seed(1)
    with pytest.raises(TidymodError, match=message):
        INTERFACES[interface](build_data())


@pytest.mark.parametrize("interface", INTERFACES)
@pytest.mark.parametrize("similar_level", ["ab ", "AB", "a b"])
def test_levels_that_differ_in_case_or_spaces_warn(similar_level, interface):
    tm.set_seed(1)
    with pytest.warns(TidymodWarning, match="'x' has both .* differ only in case or spaces"):
        INTERFACES[interface](read_csv_with_x(["ab", similar_level, "c"] * 30))


@pytest.mark.parametrize("interface", ["formula", "tree", "recipe", "pooled"])
@pytest.mark.parametrize("name", ["Unnamed: 0", "Unnamed: 0.1", "__index_level_0__", ""])
def test_dot_omits_saved_index(name, interface):
    fitted = INTERFACES[interface](CLEAN_DATA.assign(**{name: CLEAN_DATA["y"].rank()}))
    expected = tm.predict(INTERFACES[interface](CLEAN_DATA), CLEAN_DATA)
    pd.testing.assert_frame_equal(tm.predict(fitted, CLEAN_DATA), expected)


def test_saved_index_is_usable_by_name():
    data = round_trip_csv(CLEAN_DATA, index=True)
    assert "`Unnamed: 0`" in tm.tidy(tm.fit(LM, "y ~ . + `Unnamed: 0`", data))["term"].tolist()
    assert list(tm.juice(tm.prep(tm.recipe("y ~ .", data) >> tm.step_rm("Unnamed: 0")))) == list(CLEAN_DATA)
    with pytest.raises(TidymodError, match=r"'Unnamed: 0' is a predictor.*index_col=0"):
        INTERFACES["xy"](data)


def test_column_named_index_is_rejected_only_if_it_holds_row_numbers():
    numbered = CLEAN_DATA.sample(60, random_state=1).reset_index()
    with pytest.raises(TidymodError, match=r"'index' is a predictor.*drop=True"):
        INTERFACES["formula"](numbered)
    with pytest.warns(TidymodWarning, match="'index' holds row numbers"):
        assert "index" not in tm.tidy(INTERFACES["recipe"](numbered))["term"].tolist()
    assert (
        "index"
        in tm.tidy(INTERFACES["formula"](CLEAN_DATA.assign(index=CLEAN_DATA.index % 7)))["term"].tolist()
    )


@pytest.mark.parametrize(
    "level_step", [tm.step_novel("x"), tm.step_unknown("x"), tm.step_relevel("x", ref_level="1.5")]
)
def test_numeric_text_raises_after_level_steps_unless_declared(level_step):
    data = CLEAN_DATA.assign(x=["1.5", "2.5", "3.5"] * 30)
    steps = tm.recipe("y ~ x", data) >> level_step
    with pytest.raises(TidymodError, match=r"'x' holds numbers.*step_string2factor"):
        tm.prep(steps >> tm.step_dummy("x"))
    assert "x_X2.5" in tm.juice(tm.prep(steps >> tm.step_string2factor("x") >> tm.step_dummy("x")))


@pytest.mark.parametrize(
    "levels",
    [
        [f"{code:05d}" for code in range(2100, 2115)],
        [*map(str, range(1, 23)), "X", "Y"],
        ["1.2.3", "1.3.0", "2.0.1"],
        ["-1", "0", "1"],
    ],
    ids=["postal_codes", "chromosomes", "versions", "signs"],
)
def test_codes_are_accepted_as_levels(levels):
    assert len(tm.tidy(tm.fit(LM, "y ~ x", CLEAN_DATA.assign(x=np.resize(levels, 90))))) == len(levels)


def test_text_type_is_equal_in_every_resample():
    data = CLEAN_DATA.assign(x=["1.5", "2.5"] * 44 + ["1.5", "electric"])
    steps = tm.recipe("y ~ x", data) >> tm.step_integer("x")
    results = tm.fit_resamples(tm.workflow(steps, LM), tm.vfold_cv(data, v=3))
    assert tm.collect_metrics(results)["n"].tolist() == [3, 3]


@pytest.mark.parametrize(
    ("formula", "x"),
    [
        ("y ~ x", ["1", "2", "3"] * 30),
        ("y ~ x", ["1", "2", "3+"] * 30),
        ("y ~ x", ["0-10", "11-20", "21-30"] * 30),
        ("y ~ x", pd.Categorical(["1.5", "2.5", "3.5"] * 30)),
        ("y ~ factor(x)", ["1.5", "2.5", "3.5"] * 30),
    ],
)
def test_intended_categories_are_accepted(formula, x):
    assert len(tm.tidy(tm.fit(LM, formula, CLEAN_DATA.assign(x=x)))) == 3


@pytest.mark.parametrize("interface", ["formula", "xy", "recipe", "resamples", "set"])
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (
            CLEAN_DATA.assign(note=np.nan, x=CLEAN_DATA["x"].mask(CLEAN_DATA.index == 0)),
            "missing in 'note', in every row",
        ),
        (CLEAN_DATA.assign(x=CLEAN_DATA["x"].mask(CLEAN_DATA.index < 20, np.inf)), "'x' is infinite"),
        (CLEAN_DATA.assign(y=CLEAN_DATA["y"].map("{:.2f}%".format)), "'y' holds numbers written as text"),
        (
            CLEAN_DATA.assign(
                x=pd.Series([pd.Timestamp(f"2024-01-01T10:00+0{hour}") for hour in (1, 2)] * 45)
            ),
            "'x': Its times do not share one time zone",
        ),
    ],
    ids=["empty", "inf", "outcome", "zones"],
)
@pytest.mark.filterwarnings("ignore:Workflow")
def test_unusable_column_raises_with_its_name(data, message, interface):
    with pytest.raises(TidymodError, match=message):
        INTERFACES[interface](data)


@pytest.mark.parametrize("interface", ["formula", "xy", "recipe"])
def test_empty_rows_do_not_change_predictions(interface):
    padded = pd.read_csv(io.StringIO(CLEAN_DATA.to_csv(index=False) + ",,\n,,\n"))
    with pytest.warns(TidymodWarning, match="omitted 2 training rows"):
        fits = [INTERFACES[interface](data) for data in (CLEAN_DATA, padded)]
    predicted = tm.predict(fits[1], padded)[".pred"]
    np.testing.assert_allclose(predicted, [*tm.predict(fits[0], CLEAN_DATA)[".pred"], np.nan, np.nan])


@pytest.mark.parametrize("interface", ["formula", "xy", "tree", "recipe", "pooled"])
def test_predict_diagnoses_malformed_new_data(interface):
    fitted = INTERFACES[interface](CLEAN_DATA)
    expected = tm.predict(fitted, CLEAN_DATA)
    pd.testing.assert_frame_equal(
        tm.predict(fitted, round_trip_csv(CLEAN_DATA.assign(note=np.nan), index=True)), expected
    )
    with pytest.raises(TidymodError, match=r"'x' held numbers.*written as text.*beside '\?'"):
        tm.predict(fitted, read_csv_with_x(["1", "2", "?"] * 30))
    with pytest.raises(TidymodError, match="Did you mean ' x'"):
        tm.predict(fitted, CLEAN_DATA.rename(columns={"x": " x"}))
    with pytest.warns(TidymodWarning, match="'x' is infinite in 90 rows"):
        tm.predict(fitted, read_csv_with_x(np.inf))
    with pytest.warns(TidymodWarning) as caught:
        tm.predict(fitted, CLEAN_DATA.assign(shop=" east"))
    assert "'shop' has both 'east' and ' east'" in str(caught[0].message)


def test_step_error_reports_unparsed_dates():
    recipe = tm.recipe("y ~ .", data=read_csv_with_x(DAYS))
    with pytest.raises(TidymodError, match="'x' holds dates written as text"):
        tm.prep(recipe >> tm.step_date("x"))


def test_outcome_levels_with_trailing_spaces_warn():
    with pytest.warns(TidymodWarning, match="'y' has both 'no' and 'no '"):
        tm.fit(tm.decision_tree("classification"), "y ~ x", CLEAN_DATA.assign(y=["no", "no ", "yes"] * 30))


@pytest.mark.parametrize("pattern", ["%d%b%Y", "%B %d %Y", "%a, %d %b %Y", "%d/%b/%Y"])
def test_dates_with_month_names_are_not_expanded_to_indicators(pattern):
    data = tm.tibble(y=range(60), day=pd.date_range("2020-01-01", periods=60).strftime(pattern))
    with pytest.raises(TidymodError, match="dates"):
        tm.fit(tm.linear_reg(), "y ~ day", data)
