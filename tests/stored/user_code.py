"""User-defined code that stored files import by name. Do not move or rename anything here."""

import datetime
import decimal
import re
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from scipy import sparse

import tidymod as tm
from tidymod.recipes.recipe import STEPS


def make_values():
    """Return one value for each codec of a Python, NumPy, SciPy or pandas type."""
    return {
        "set": {1, 2},
        "slice": slice(1, 9, 2),
        "bytes": b"\x00\xff",
        "decimal": decimal.Decimal("1.10"),
        "regex": re.compile("a+", re.IGNORECASE),
        "date": datetime.date(2021, 3, 28),
        "time": datetime.time(2, 30, 15),
        "csr_array": sparse.csr_array(np.array([[0, 1.5], [2, 0]])),
        "random_state": np.random.RandomState(3),
        "missing": (pd.NA, pd.NaT),
        "timestamp": pd.Timestamp("2021-03-28 04:00:00.000000001", tz="Europe/Paris"),
        "duration": pd.Timedelta(days=1, nanoseconds=5),
        "interval": pd.Interval(0, 2.5, "left"),
        "categorical": pd.Categorical(["b", None], ["b", "a"], ordered=True),
        "series": pd.Series([1.5, np.nan], ["p", "q"], name="x"),
        "frame": pd.DataFrame({"x": [1, 2], "text": ["p", None]}, [7, 5]),
        "numpy_dtype": np.dtype("int16"),
        "time_zone": (ZoneInfo("Asia/Tokyo"), datetime.timezone(datetime.timedelta(hours=-3))),
        "index": pd.Index([3, 1, 2]),
        "pandas_dtype": pd.Int8Dtype(),
        "pandas_array": pd.array([2**62 + 1, None], "Int64"),
    }


class Offset(NamedTuple):
    amount: float
    values: dict


class Subtract(tm.ColumnStep):
    action = "Subtracting the minimum of"

    def learn_column(self, name, column, table):
        return Offset(float(column.numbers.min()), make_values())

    def apply_column(self, name, column, learned):
        return column.holding(column.numbers - learned.amount)


@tm.step(Subtract)
def step_subtract_minimum(recipe, *columns, role=None, skip=False, id=None):
    """Subtract each column's training minimum."""


del STEPS["step_subtract_minimum"]  # other tests iterate over the registered steps


def scale_values(values, factor=2):
    return values * factor
