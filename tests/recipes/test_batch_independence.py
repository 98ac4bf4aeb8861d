"""A user's function in a step is row-wise, learned, or rejected."""

import pickle
import random

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tidymod as tm
from tidymod import _
from tidymod.dsl.batch_dependence import depends_on_batch
from tidymod.rng.stream import rnorm, runif


def make_data(row_count=60):
    generator = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "x": generator.normal(10, 2, row_count),
            "k": generator.integers(1, 9, row_count),
            "g": generator.choice(["a", "b", "c"], row_count),
            "y": generator.normal(size=row_count),
        }
    )


def prep_step(step, data=None):
    return tm.prep(tm.recipe("y ~ .", make_data() if data is None else data) >> step)


REJECTED_FUNCTIONS = {
    "rank": lambda rows: rows.x.rank(),
    "cumsum": lambda rows: rows.x.cumsum(),
    "cummax": lambda rows: rows.x.cummax(),
    "shift": lambda rows: rows.x.shift(),
    "diff": lambda rows: rows.x.diff(),
    "rolling": lambda rows: rows.x.rolling(3, min_periods=1).mean(),
    "groupby": lambda rows: rows.groupby("g").x.transform("mean"),
    "group_fill": lambda rows: rows.x.fillna(rows.groupby("k").x.transform("median")),
    "qcut": lambda rows: pd.qcut(rows.x, 4, labels=False),
    "cut": lambda rows: pd.cut(rows.x, 3, labels=["low", "middle", "high"]),
    "factorize": lambda rows: pd.factorize(rows.g)[0],
    "codes": lambda rows: rows.g.astype("category").cat.codes,
    "ffill": lambda rows: rows.x.ffill(),
    "bfill_text": lambda rows: rows.g.bfill(),
    "interpolate": lambda rows: rows.x.interpolate(),
    "zscore": lambda rows: stats.zscore(rows.x),
    "length": lambda rows: rows.x / len(rows),
    "index": lambda rows: rows.index,
    "duplicated": lambda rows: rows.x.duplicated(),
    "sorted": lambda rows: rows.x.sort_values(),
    "gradient": lambda rows: np.gradient(rows.x),
    "random_and_centered": lambda rows: rows.x.to_numpy() - rows.x.mean() + rnorm(len(rows)),
}


@pytest.mark.parametrize("row_count", [60, 3000])
@pytest.mark.parametrize("name", REJECTED_FUNCTIONS)
def test_function_that_reads_other_rows_raises(name, row_count):
    with pytest.raises(tm.TidymodError, match=r"other rows of a batch.*mutate\(\) before the recipe"):
        prep_step(tm.step_mutate(z=REJECTED_FUNCTIONS[name]), make_data(row_count))


@pytest.mark.parametrize(
    "make_step",
    [
        lambda: tm.step_mutate_at("x", fn=stats.zscore),
        lambda: tm.step_mutate(tm.across("x", lambda x: x.rank())),
        lambda: tm.step_mutate(z=_.x.pipe(stats.rankdata)),
        lambda: tm.step_mutate(z=np.add.accumulate(_.x)),
        lambda: tm.step_filter(lambda rows: rows.x.rank() > 5, skip=False),
        lambda: tm.step_num2factor(
            "k", transform=lambda k: pd.qcut(k, 2, labels=False) + 1, levels=["a", "b"]
        ),
    ],
)
def test_each_step_rejects_function_that_reads_other_rows(make_step):
    with pytest.raises(tm.TidymodError, match="other rows of a batch"):
        prep_step(make_step())


@pytest.mark.parametrize(
    ("function", "compute_expected"),
    [
        (lambda x: x - x.mean(), lambda new, x: new - x.mean()),
        (lambda x: x.fillna(x.median()), lambda new, x: new.fillna(x.median())),
        (lambda x: x.clip(upper=x.quantile(0.99)), lambda new, x: new.clip(upper=x.quantile(0.99))),
        (
            lambda x: x.clip(upper=x.mean() + 4 * x.std()),
            lambda new, x: new.clip(upper=x.mean() + 4 * x.std()),
        ),
        (_ - _.agg("mean"), lambda new, x: new - x.mean()),
        (_ / np.linalg.norm(_), lambda new, x: new / np.linalg.norm(x)),
        (lambda x: x.max(), lambda new, x: [x.max()] * 3),
    ],
)
def test_summary_inside_function_is_learned(function, compute_expected):
    new_data = make_data().head(3).assign(x=[1.0, np.nan, 100.0])
    trained = prep_step(tm.step_mutate_at("x", fn=function))
    np.testing.assert_allclose(tm.bake(trained, new_data)["x"], compute_expected(new_data.x, make_data().x))


@pytest.mark.parametrize(
    "function",
    [
        lambda rows: rows.x * rows["k"],
        lambda rows: rows[["x", "k"]] @ np.array([0.3, -0.7]),
        lambda rows: rows[["x", "k"]].max(axis=1),
        lambda rows: rows.apply(lambda row: row.x if row.g == "a" else row.k, axis=1),
        lambda rows: rows.k.astype(int).astype(str) + rows.g,
        lambda rows: rows.g.map({"a": 1, "b": 2, "c": 3}),
        lambda rows: rows.g.astype("category").astype(str),
        lambda rows: pd.cut(rows.x, [0, 10, 20]).astype(str),
        lambda rows: np.where(rows.x > 10, "high", "low"),
        lambda rows: [f"{value:.1f}" for value in rows.x],
        lambda rows: rows.x.fillna(0).clip(8, 12).astype("float32") ** 2,
        lambda rows: pd.Timestamp("2020-01-01") + pd.to_timedelta(rows.k, unit="D"),
        lambda rows: rows.isna().sum(axis=1),
        lambda rows: (rows.g + "-z").str.split("-"),
    ],
)
def test_row_wise_function_is_accepted(function):
    data = make_data()
    trained = prep_step(tm.step_mutate(z=function))
    assert tm.bake(trained, data.drop(columns="y"))["z"].tolist() == pd.Series(function(data)).tolist()


def test_mode_inside_function_is_learned():
    trained = prep_step(tm.step_mutate_at("g", fn=lambda g: g.fillna(g.mode()[0])))
    new_data = make_data().head(2).assign(g=[None, "c"])
    assert tm.bake(trained, new_data)["g"].tolist() == [make_data().g.mode()[0], "c"]


def test_skipped_steps_may_read_other_rows():
    data = make_data()
    steps = tm.step_mutate(x=lambda rows: rows.x.rank(), skip=True) >> tm.step_filter(
        lambda rows: rows.x.cumsum() > 0
    )
    assert tm.bake(prep_step(steps), None)["x"].tolist() == data.x.rank().tolist()


def test_detection_preserves_random_states():
    def add_noise(frame):
        return frame.x + rnorm(len(frame)) + np.random.normal(size=len(frame)) + random.random()

    def draw_after(action):
        tm.set_seed(1)
        np.random.seed(1)
        random.seed(1)
        assert not action()
        return runif(1)[0], np.random.random(), random.random()

    assert draw_after(lambda: depends_on_batch(add_noise, make_data())) == draw_after(lambda: False)


def test_detection_cost_is_bounded():
    batch_sizes = []

    def record_batch_size(frame):
        batch_sizes.append(len(frame))
        return frame.x

    assert not depends_on_batch(record_batch_size, make_data(100_000))
    assert len(batch_sizes) < 30 and sum(batch_sizes) < 2000


@pytest.mark.parametrize(
    "function",
    [
        lambda rows: rows["y"] * 2,
        lambda rows: rows.y + rows.x,
        lambda rows: rows.select_dtypes("number").sum(axis=1),
        lambda rows: rows.apply(lambda row: row["y"], axis=1),
        lambda rows: rows.eval("y * 2"),
        lambda rows: rows.get("y", rows.x),
    ],
)
def test_predictor_computed_from_outcome_raises(function):
    steps = tm.recipe("y ~ .", make_data()) >> tm.step_mutate(z=function)
    with pytest.raises(tm.TidymodError, match="outcome"):
        tm.fit(tm.workflow(steps, tm.linear_reg()), make_data())


def test_frame_function_needs_only_named_columns():
    data = make_data()
    steps = tm.recipe("y ~ .", data) >> tm.step_mutate(z=lambda rows: rows.x**2) >> tm.step_rm("g", "k")
    model = tm.fit(tm.workflow(steps, tm.linear_reg()), data)
    pd.testing.assert_frame_equal(tm.predict(model, data[["x"]]), tm.predict(model, data))


def test_frame_function_does_not_see_unread_outcome():
    trained = prep_step(tm.step_mutate(z=lambda rows: rows.isna().sum(axis=1)))
    assert tm.bake(trained, make_data().head(2).assign(y=np.nan))["z"].tolist() == [0, 0]


@pytest.mark.parametrize(
    "expression",
    [
        tm.fct_recode(_.g, first="a", second="b"),
        tm.fct_relevel(_.g, "c"),
        tm.factor(_.g, labels=["A", "B", "C"]),
    ],
    ids=["fct_recode", "fct_relevel", "factor"],
)
def test_factor_functions_use_training_levels(expression, tmp_path):
    data = make_data()
    tm.save_model(prep_step(tm.step_mutate(z=expression)), tmp_path / "recipe.tidymod")
    trained = pickle.loads(pickle.dumps(tm.load_model(tmp_path / "recipe.tidymod")))
    expected = tm.mutate(data, z=expression)["z"]
    for index in range(6):
        assert tm.bake(trained, data.iloc[[index]])["z"].tolist() == [expected[index]]


@pytest.mark.parametrize(
    "expression",
    [(_.k + 1).astype(str), (_.k % 10).astype(str), tm.if_else(_.x > 0, _.k, 0).astype(str), _.k == 2**60],
    ids=["add", "modulo", "if_else", "equal"],
)
def test_integer_arithmetic_ignores_missing_value_in_other_row(expression):
    trained = prep_step(tm.step_mutate(z=expression))
    new_data = make_data().head(2).assign(k=pd.array([2**60 + 1, None], dtype="Int64"))
    assert tm.bake(trained, new_data)["z"][0] == tm.bake(trained, new_data.head(1))["z"][0]


@pytest.mark.parametrize("other_value", [np.nan, 2.5])
@pytest.mark.parametrize(
    "expression",
    [_.k.astype(str), _.k.map(str), lambda rows: rows.k.apply(lambda k: f"{k}")],
    ids=["astype", "map", "lambda"],
)
def test_integer_type_is_independent_of_other_rows(expression, other_value):
    trained = prep_step(tm.step_mutate(z=expression))
    new_data = make_data().head(3).assign(k=[3, other_value, 4])
    assert tm.bake(trained, new_data)["z"][[0, 2]].tolist() == ["3", "4"]
