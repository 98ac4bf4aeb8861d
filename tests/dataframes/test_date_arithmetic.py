"""Numbers that are combined with times, and text columns that are ordered, inside a verb."""

import pandas as pd
import pytest

from tidymod import TidymodError, _, filter, mutate, tibble


@pytest.mark.parametrize(
    ("time", "expected"), [("2020-02-28", "2020-03-01"), ("2020-02-28 00:00Z", "2020-02-28 00:00:02Z")]
)
def test_number_is_days_for_a_date_and_seconds_for_a_time_with_a_zone(time, expected):
    result = tibble(time=[pd.Timestamp(time), None]) >> mutate(later=_.time + 2)
    assert result["later"].tolist() == [pd.Timestamp(expected), pd.NaT]


def test_number_with_an_ambiguous_unit_is_rejected():
    with pytest.raises(TidymodError):
        tibble(time=[pd.Timestamp("2020-02-28 10:00")]) >> mutate(later=_.time + 2)


def test_text_columns_warn_only_if_r_orders_them_differently():
    texts = tibble(a=["a", "a", None], b=["b", "B", "c"])
    assert len(texts.iloc[[0, 2]] >> filter(_.a < _.b)) == 1
    with pytest.warns(UserWarning, match="code point"):
        texts >> filter(_.a < _.b)
