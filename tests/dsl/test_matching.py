"""`==`, `isin` and joins match values by the same rules."""

import datetime

import numpy as np
import pandas as pd
import pytest

import tidymod as tm
from tidymod import _

COMPOSED, DECOMPOSED = "caf\u00e9", "cafe\u0301"
DATES = pd.to_datetime(["2020-01-01", "2020-01-02", None])


@pytest.mark.parametrize(
    ("column", "value", "expected"),
    [
        (pd.Categorical([4, 6, None]), "4", [0]),
        (pd.Categorical(["4", "6", None]), 4.0, [0]),
        (pd.Categorical([True, False]), "TRUE", [0]),
        (pd.Categorical(DATES), "2020-01-02", [1]),
        (pd.Categorical([4, 6]), "5", []),
        (DATES, "2020-01-02", [1]),
        (DATES, datetime.date(2020, 1, 2), [1]),
        (DATES.as_unit("s"), pd.Timestamp("2020-01-02"), [1]),
        (DATES.tz_localize("Asia/Tokyo"), "2020-01-02", [1]),
        (DATES.date, "2020-01-02", [1]),
        (pd.to_timedelta([1, 2], unit="D"), "2 days", [1]),
        ([COMPOSED, DECOMPOSED, "cafe", None], COMPOSED, [0, 1]),
        (pd.Series([COMPOSED, "cafe", None], dtype=object), DECOMPOSED, [0]),
        (pd.Categorical([COMPOSED, DECOMPOSED, "cafe"]), DECOMPOSED, [0, 1]),
        (pd.array([2**60, 2**60 + 1, None], dtype="Int64"), 2**60 + 1, [1]),
        (pd.array([True, False, None]), 1, [0]),
        ([4, 6], "4", []),
    ],
)
def test_isin_agrees_with_equality(column, value, expected):
    data = pd.DataFrame({"x": column})
    for condition in (_.x == value, _.x.isin([value]), _.x.isin(pd.Series([value])), np.isin(_.x, [value])):
        assert tm.filter(data, condition).index.tolist() == expected


@pytest.mark.parametrize("marker", [None, np.nan, pd.NA])
@pytest.mark.parametrize("column", [[1.0, None], ["a", None], pd.Categorical(["a", None]), DATES[1:]])
def test_isin_matches_missing_only_when_listed(column, marker):
    result = tm.mutate(pd.DataFrame({"x": column}), listed=_.x.isin([marker]), unlisted=_.x.isin([]))
    assert result["listed"].tolist() == [False, True]
    assert result["unlisted"].tolist() == [False, False]


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (pd.Categorical([4, 6]), pd.Categorical(["4", "8"])),
        (pd.Categorical([4, 6]), ["4", "8"]),
        ([4.0, 6.0], pd.Categorical(["4", "8"])),
        (DATES[:2], ["2020-01-01", "2021-01-01"]),
        (["2020-01-01", "2021-01-01"], DATES[:2].date),
        ([DECOMPOSED, "a"], [COMPOSED, "b"]),
        (pd.Categorical([DECOMPOSED, "a"]), pd.Categorical([COMPOSED, "b"])),
    ],
)
def test_join_agrees_with_equality(left, right):
    x, y = pd.DataFrame({"key": left}), pd.DataFrame({"key": right, "value": [1, 2]})
    assert tm.mutate(x.assign(other=right), same=_.key == _.other)["same"].tolist() == [True, False]
    joined = tm.left_join(x, y, by="key")
    assert joined["value"].fillna(0).tolist() == [1, 0]
    pd.testing.assert_series_equal(joined["key"], x["key"])
    assert len(tm.full_join(x, y, by="key")) == 3
    assert tm.anti_join(x, y, by="key").index.tolist() == [1]


def test_lookups_match_levels_by_text():
    data = pd.DataFrame({"x": pd.Categorical([4, 6, None], ordered=True)})
    result = tm.mutate(
        data,
        mapped=_.x.map({"4": "a", "6": "b"}),
        filled=tm.coalesce(_.x, "4"),
        low=tm.between(_.x, "4", "4"),
    )
    assert result["mapped"].tolist()[:2] == ["a", "b"]
    assert result["filled"].tolist() == [4, 6, 4]
    assert result["low"].tolist()[:2] == [True, False]


def test_pivot_wider_merges_equal_unicode_spellings():
    long_frame = pd.DataFrame({"id": [1, 2], "name": ["e\u0301", "\u00e9"], "value": [3, 4]})
    assert tm.pivot_wider(long_frame)["\u00e9"].tolist() == [3, 4]
    assert long_frame["name"][0] == "e\u0301"
