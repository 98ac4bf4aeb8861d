"""The verbs' work on arrays equals the plain computation, and never changes the input."""

import numpy as np
import pandas as pd
import pytest

from tidymod import *

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("column", ["x", "k", "large"])
def test_grouped_quantiles_equal_those_of_each_group(column):
    rng = np.random.default_rng(0)
    data = tibble(g=rng.integers(60, size=200), x=rng.normal(size=200), k=rng.integers(9, size=200))
    data = data.assign(x=data.x.mask((data.g < 3) | (data.k == 0)), large=data.k + 2**60)
    probabilities = [0, 0.1, 0.5, 0.75, 1]
    expected = [group[column].quantile(probabilities) for _key, group in data.groupby("g", sort=False)]
    actual = reframe(data, q=_[column].quantile(probabilities), _by=_.g)
    np.testing.assert_array_equal(actual["q"], np.concatenate(expected))


@pytest.mark.parametrize("level_count", [3, 500])
def test_groups_are_in_order_of_appearance_for_dense_and_sparse_keys(level_count):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.integers(level_count, size=(300, 3)), columns=list("abc"))
    pd.testing.assert_frame_equal(distinct(data), data.drop_duplicates())


@pytest.mark.parametrize(
    ("true", "false", "dtype"), [(1, 2, "int64"), (_.k, 0.5, "float64"), (_.k, _.k, "int64")]
)
def test_if_else_of_numbers_has_their_common_type(true, false, dtype):
    assert mutate(tibble(k=[1, 2]), z=if_else(_.k > 0, true, false))["z"].dtype == dtype


@pytest.mark.parametrize("index", [None, [5, 3, 3]])
@pytest.mark.parametrize(
    "call",
    [
        mutate(),
        mutate(across(everything(), None, "{col}2")),
        mutate(z=coalesce(_.x)),
        select(everything()),
        filter(),
        distinct(),
        complete(),
        complete(_.g),
        reframe(y=_.x),
        summarize(y=first(_.t), _by=_.g),
        unite("z", _.s, remove=False),
        left_join(tibble(g=[1], w=[2]), by="g"),
        bind_cols(z=1),
        nest(_by=_.g) >> unnest(_.data),
    ],
)
def test_editing_a_result_leaves_the_input_unchanged(call, index):
    times = pd.date_range("2020-01-01", periods=3, tz="UTC")
    data = pd.DataFrame({"g": [1, 2, 3], "x": [1.0, 2.0, 3.0], "s": list("abc"), "t": times}, index=index)
    original = data.copy()
    result = data >> call
    for column_index in range(result.shape[1]):
        result.iloc[0, column_index] = result.iloc[-1, column_index]
    result["new"], result.index.name, result.columns.name = 1, "rows", "columns"
    pd.testing.assert_frame_equal(data, original)
