"""Names, literals, limits and errors of the generated queries."""

import sqlite3

import numpy as np
import pandas as pd
import pytest

from tests.interop.sql.databases import NEW_DATA, ODD_NAME, TRAINING, assert_same_predictions, write_table
from tidymod import *
from tidymod.core.errors import ArgumentError, TidymodError, UsageError
from tidymod.interop.sql.dates import Calendar
from tidymod.interop.sql.dialects import DIALECTS
from tidymod.interop.sql.query import MAX_STAGES, render_query
from tidymod.interop.sql.terms import COLUMN, Term

pytestmark = pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")


def fit_recipe(*steps, model=None):
    preprocessor = recipe("y ~ x + group", TRAINING)
    for step in steps:
        preprocessor >>= step
    return workflow(preprocessor, model or linear_reg()) >> fit(TRAINING)


@pytest.mark.parametrize("literal_count", [1, 10**6])
def test_literals_round_trip_exactly(database, literal_count):
    dialect, connection = database
    rng = np.random.default_rng(1)
    values = [
        *(rng.normal(size=300) * 10.0 ** rng.integers(-300, 300, 300)).tolist(),
        0.1,
        2.0**53,
        5e-324,
        -np.inf,
    ]
    literals = ", ".join(
        DIALECTS[dialect].adapt_to_size(literal_count).format_literal(value, "number") for value in values
    )
    assert list(connection.execute(f"SELECT {literals}").fetchone()) == values


def test_calendar_matches_pandas_over_400_years(database):
    dialect, connection = database
    edges = pd.date_range("1800-01-01", "2200-01-01", freq="YS", unit="s")
    days = pd.date_range("2023-01-01", "2024-12-31", unit="s").append([edges, edges - pd.Timedelta(days=1)])
    write_table(dialect, connection, "days", pd.DataFrame({"seconds": days.as_unit("s").asi8.astype(float)}))
    date = Calendar(Term(COLUMN, kind="date", value="seconds"))
    query = render_query({"y": date.year, "m": date.month, "d": date.day}, ["days"], DIALECTS[dialect], {})
    assert sorted(connection.execute(query).fetchall()) == sorted(
        zip(days.year, days.month, days.day, strict=True)
    )


@pytest.mark.parametrize("table", ["stage_0", "Stage_1", 'a."b"; --'])
def test_table_name_is_quoted(database, table):
    write_table(*database, table, TRAINING[["x"]])
    result = predict(orbital(linear_reg() >> fit("y ~ x", TRAINING)), database[1], table=table)
    assert result.shape == (len(TRAINING), 1)


def test_long_and_case_variant_names(database):
    names = ["x", "X", "é" * 40 + "a", "é" * 40 + "b"]
    data = TRAINING[["x", "positive", "fraction", ODD_NAME]].set_axis(names, axis=1)
    outcome = TRAINING["two"].cat.rename_categories(["z" * 70 + "a", "z" * 70 + "A"])
    fitted = logistic_reg() >> fit("y ~ .", data.assign(y=outcome))
    lowered = orbital(fitted, "prob")
    with pytest.raises(ArgumentError, match="as one column"):
        orbital_sql(lowered, database[0])
    renames = {"X": "upper", names[3]: "second"}
    write_table(*database, "renamed", data.rename(columns=renames))
    actual = predict(lowered, database[1], table="renamed", columns=renames)
    pd.testing.assert_frame_equal(actual, predict(fitted, data, type="prob"), rtol=1e-9)


def test_absent_column_raises_in_sqlite():
    connection = sqlite3.connect(":memory:")
    write_table("sqlite", connection, "new_data", TRAINING[["x"]])
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        predict(orbital(fit_recipe()), connection, table="new_data")
    connection.close()


def test_empty_table_gives_typed_columns(database):
    write_table(*database, "empty", TRAINING[["x"]].head(0))
    fitted = logistic_reg() >> fit("two ~ x", TRAINING)
    actual = predict(orbital(fitted, ["class", "prob"]), database[1], table="empty")
    assert actual.dtypes.tolist() == [TRAINING["two"].dtype, float, float]
    assert actual.empty


def test_query_size_is_linear_in_step_count(database):
    def fit_chain(count):
        return fit_recipe(*[step_mutate(x=np.sin(_.x) + np.cos(_.x) * _.x.abs().clip(0, 1))] * count)

    short, long = fit_chain(8), fit_chain(32)
    assert len(orbital_sql(orbital(long), database[0])) < 4.2 * len(orbital_sql(orbital(short), database[0]))
    assert_same_predictions(long, database)


def test_too_many_stages_raise():
    with pytest.raises(UsageError, match=f"stages, and the limit is {MAX_STAGES}"):
        orbital(fit_recipe(*[step_mutate(x=_.x + _.x * 0)] * MAX_STAGES))


def test_deep_tree_matches_predict(database):
    data = pd.DataFrame({"x": np.arange(1100.0), "y": np.arange(1100) % 2 * 1.0})
    model = rand_forest("regression", trees=1, min_n=1) >> set_engine(
        "ranger", replace=False, sample_fraction=1
    )
    assert_same_predictions(model >> fit("y ~ x", data), database, data[::7])


def test_many_trees_match_predict(database):
    model = rand_forest("regression", trees=1100) >> set_engine("ranger", max_depth=1)
    assert_same_predictions(model >> fit("y ~ x + positive", TRAINING), database)


@pytest.mark.parametrize("database", ["sqlite", "postgres"], indirect=True)  # DuckDB has no column limit
def test_more_indicators_than_the_column_limit_match_predict(database):
    levels = [f"level {index}" for index in range(2100)]
    data = pd.DataFrame({"group": pd.Categorical(levels * 2), "y": np.sin(np.arange(4200))})
    fitted = linear_reg(penalty=0.1, mixture=0) >> set_engine("glmnet") >> fit("y ~ group", data)
    assert_same_predictions(fitted, database, data[::200])


def test_too_many_tree_nodes_raise(monkeypatch):
    monkeypatch.setattr("tidymod.interop.sql.trees.MAX_TREE_NODES", 10)
    with pytest.raises(UsageError, match=r"tree nodes \(the limit is 10\)"):
        orbital(fit_recipe(model=rand_forest("regression", trees=2)))


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (step_lag("x"), "step_lag"),
        (step_percentile("x"), "step_percentile"),
        (step_normalize("x", by="group"), "`by` in .*step_normalize"),
        (step_filter(_.x > 0, skip=False), "step_filter"),
        (check_missing("x"), "check_missing"),
        (step_mutate(x=_.group.str.len()), r"\.str\.len\(\) in .*step_mutate"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unsupported_step_raises_with_its_name(step, message):
    with pytest.raises(UsageError, match=message):
        orbital(fit_recipe(step))


def test_unsupported_engine_and_function_raise_with_their_names():
    with pytest.raises(UsageError, match="kknn"):
        orbital(nearest_neighbor("regression") >> fit("y ~ x", TRAINING))
    with pytest.raises(UsageError, match=r"interaction\(\)"):
        orbital(linear_reg() >> fit("y ~ interaction(grade, flag)", TRAINING))


def test_quantile_mode_raises_with_its_name():
    model = rand_forest(trees=2) >> set_mode("quantile regression", quantile_levels=[0.5])
    with pytest.raises(UsageError, match="quantile regression"):
        orbital(model >> fit("y ~ x", TRAINING))


def test_invalid_arguments_raise():
    fitted = fit_recipe()
    lowered = orbital(fitted)
    for call, message in [
        (lambda: orbital(fitted, "prob"), "type"),
        (lambda: orbital_sql(lowered, "oracle"), "dialect"),
        (lambda: orbital_sql(lowered, "sqlite", ""), "table"),
        (lambda: orbital_sql(lowered, "sqlite", "a\0"), "NUL"),
        (lambda: orbital_sql(lowered, "sqlite", keep=".pred"), "keep"),
        (lambda: orbital_sql(lowered, "sqlite", columns={"absent": "x"}), "columns"),
        (lambda: predict(lowered, TRAINING.assign(x="text")), "Column 'x'"),
        (lambda: predict(lowered, 3, table="a"), "connection"),
        (lambda: predict(lowered, TRAINING, table="a"), "frame"),
    ]:
        with pytest.raises(TidymodError, match=message):
            call()


def test_filter_on_prediction_does_not_inline_stages(database):
    dialect, connection = database
    fitted = fit_recipe(*[step_mutate(x=_.x * 0.5 + _.x * 0.5)] * 14)
    query = f'SELECT count(*) FROM ({orbital_sql(orbital(fitted), dialect)}) AS result WHERE ".pred" > 9'
    plan = connection.execute(f"EXPLAIN {query}").fetchall()
    assert len(str(plan)) < 100_000
    assert connection.execute(query).fetchone()[0] == (predict(fitted, NEW_DATA)[".pred"] > 9).sum()
