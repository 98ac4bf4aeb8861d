"""The data of the SQL tests, and the comparison of a database's predictions with those of `predict`."""

import numpy as np
import pandas as pd

from tidymod import *

LEVELS = ["plain", "it's", 'say "x"', "back\\slash", "100% {0} ?", "é"]
ODD_NAME = "a \"b\"; 'c' %s {0}"
SQL_TYPES = {"f": "DOUBLE PRECISION", "i": "INTEGER", "b": "BOOLEAN", "M": "TIMESTAMP", "O": "TEXT"}


def make_data(row_count, seed):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "x": rng.normal(size=row_count),
            ODD_NAME: rng.normal(size=row_count).round(1),
            "positive": rng.lognormal(size=row_count),
            "fraction": rng.uniform(size=row_count),
            "count": rng.integers(1, 5, row_count),
            "flag": rng.uniform(size=row_count) < 0.5,
            "group": rng.choice(LEVELS, row_count, p=[0.3, 0.2, 0.2, 0.15, 0.1, 0.05]),
            "grade": pd.Categorical.from_codes(rng.integers(3, size=row_count), ["low", "mid", "high"], True),
            "code": pd.Categorical(rng.choice([10, 20, 30], row_count)),
            "day": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(730, size=row_count), "D"),
            "time": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(10**14, size=row_count), "us"),
        }
    )
    signal = data["x"].abs() + data[ODD_NAME] + data["group"].isin(LEVELS[1:3]) + data["grade"].cat.codes / 2
    data["y"] = signal + rng.normal(size=row_count) + 8
    data["events"] = rng.poisson(data["y"] / 3)
    data["two"] = pd.qcut(data["y"], 2, ["no", "it's"]).cat.as_unordered()
    data["three"] = pd.qcut(data["y"], 3, ["a", "A", 'c"']).cat.as_unordered()
    return data


def add_missing_values(data, seed):
    rng = np.random.default_rng(seed)
    names = data.columns.difference(["y", "events", "two", "three"])
    data = data.astype({"count": "Int64", "flag": "boolean"})
    return data.assign(**{name: data[name].mask(rng.uniform(size=len(data)) < 0.07) for name in names})


def make_new_data():
    """Return rows with missing values, new levels, and values outside the domains of functions."""
    data = add_missing_values(make_data(120, 2), 3)
    extremes = [0, 1, -1, 0.5, 2.5, -2.5, 8, 40, -40, 1e4, -1e4, np.inf, -np.inf]
    for index, name in enumerate(["x", "positive", "fraction"]):
        data.loc[index * 15 : index * 15 + len(extremes) - 1, name] = extremes
    data.loc[45:48, "group"] = ["new", "PLAIN", "e\u0301", ""]
    data.loc[50:52, "count"] = [0, 7, -3]
    data["grade"] = data["grade"].cat.add_categories("new").mask(data.index == 53, "new")
    data["code"] = data["code"].cat.add_categories(40).mask(data.index == 54, 40)
    days = ["2024-02-29", "2024-03-01", "2023-03-01", "2024-12-31", "2025-01-01", "1969-12-31", "2100-03-01"]
    data.loc[60:68, "day"] = pd.to_datetime([*days, "2024-03-31", "2023-12-25"])
    data.loc[70:71, "time"] = pd.to_datetime(["2024-12-31 23:59:59.9999", "1960-06-01 12:00:00.0"])
    return data


TRAINING = make_data(200, 1)
NEW_DATA = make_new_data()


def quote_name(name):
    return '"' + name.replace('"', '""') + '"'


def write_table(dialect, connection, name, data):
    """Create a temporary table of `data`, with each row's position in the column "row"."""
    data = data.assign(row=np.arange(len(data)))
    definitions = ", ".join(f"{quote_name(key)} {SQL_TYPES[data[key].dtype.kind]}" for key in data)
    connection.execute(
        f"DROP TABLE IF EXISTS {'pg_temp.' if dialect == 'postgres' else ''}{quote_name(name)}"
    )
    connection.execute(f"CREATE TEMPORARY TABLE {quote_name(name)} ({definitions})")
    times = {key: data[key].map(str, na_action="ignore") for key in data if data[key].dtype.kind == "M"}
    rows = data.assign(**times).astype(object).where(data.notna(), None).to_numpy().tolist()
    if dialect == "postgres":
        with connection.cursor().copy(f"COPY {quote_name(name)} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
    elif dialect == "duckdb":
        connection.register("input_rows", data)
        connection.execute(f"INSERT INTO {quote_name(name)} SELECT * FROM input_rows")
    else:
        connection.executemany(
            f"INSERT INTO {quote_name(name)} VALUES ({', '.join('?' * data.shape[1])})", rows
        )


def assert_same_predictions(fitted, database, data=None, tolerance=1e-9):
    dialect, connection = database
    if data is not None:
        write_table(dialect, connection, "other_rows", data)
    table, data = ("new_data", NEW_DATA) if data is None else ("other_rows", data)
    types = ["numeric"] if ".pred" in predict(fitted, data.head(1)) else ["class", "prob"]
    expected = pd.concat([predict(fitted, data, type=name) for name in types], axis=1).reset_index(drop=True)
    actual = predict(orbital(fitted, types), connection, table=table, keep="row")
    assert expected.notna().all(axis=1).mean() > 0.3
    actual = actual.sort_values("row", ignore_index=True).drop(columns="row")
    pd.testing.assert_frame_equal(actual, expected, rtol=tolerance, atol=tolerance)
