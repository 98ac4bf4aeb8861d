import datetime
import pickle

import numpy as np
import pandas as pd
import pytest

from tidymod import *
from tidymod.dsl.evaluation import evaluate_expression
from tidymod.dsl.row_dependence import find_dependences, freeze_summaries
from tidymod.dsl.siuba_adapter import to_expression

pytestmark = pytest.mark.filterwarnings("error")
FRAME = pd.DataFrame(
    {"a": [1, 2, 4], "x": [1.5, np.nan, -1], "t": ["p", None, "q"], "Sepal.Length": [7, 8, 9]},
    index=[5, 5, 0],
).assign(day=pd.to_datetime(["2020-01-01", None, "2021-06-01"]))


def evaluate_to_list(expression, frame=FRAME):
    return [None if pd.isna(value) else value for value in frame >> mutate(z=expression) >> pull("z")]


EXPRESSION_CASES = [
    (lambda: 8 / _.a - 1, [7, 3, 1]),
    (lambda: _.a**-1, [1, 0.5, 0.25]),
    (lambda: np.float64(2) < _.a, [False, False, True]),
    (lambda: np.log2(_.a), [0, 1, 2]),
    (lambda: np.log(_.x) > 0, [True, None, None]),
    (lambda: round(_.x / 7, 2), [0.21, None, -0.14]),
    (lambda: ~(_.x > 0), [False, None, True]),
    (lambda: (_.x > 0) | (_.a == 2), [True, True, False]),
    (lambda: (_.x > 0) & (_.a != 2), [True, False, False]),
    (lambda: _.t != "a", [True, None, True]),
    (lambda: _.t.str.startswith("p"), [True, None, False]),
    (lambda: np.where(_.x > 0, "up", "down"), ["up", None, "down"]),
    (lambda: _.x - _.x.mean(), [1.25, None, -1.25]),
    (lambda: _.Sepal.Length - _["Sepal.Length"].min(), [0, 1, 2]),
    (lambda: _.a + pd.Series([30, 20, 10], index=[0, 5, 1]), [31, 22, 14]),
    (lambda: _.a.map(pd.Series(["four", "one"], index=[4, 1])), ["one", None, "four"]),
    (lambda: _.day.dt.year, [2020, None, 2021]),
    (lambda: _.day < datetime.date(2021, 1, 1), [True, None, False]),
    (lambda: "a", ["a"] * 3),
    (lambda: lambda rows: rows["a"].cumsum(), [1, 3, 7]),
    (lambda: n_distinct("a", "t"), [3] * 3),
    (lambda: lag("t", 1, "a"), ["a", "p", None]),
    (lambda: mae_vec(_.a, _.x), [2.75] * 3),
]


@pytest.mark.parametrize(("expression", "expected"), EXPRESSION_CASES)
def test_expression_evaluates_to_expected_values(expression, expected):
    assert evaluate_to_list(expression()) == expected


@pytest.mark.parametrize("name", ["size", "rank", "count", "mean", "index", "values", "T", "shape", "name"])
def test_an_uncalled_name_is_always_a_column(name):
    frame, column = pd.DataFrame({name: [3, 5], "g": 1}), getattr(_, name)
    assert (
        evaluate_to_list(column - column.mean(), frame)
        == evaluate_to_list(column - 4, group_by(frame, "g"))
        == [-1, 1]
    )
    assert list(frame >> select(column)) == [name]


def test_expression_supports_hash_pickle_and_repr():
    def make_expression():
        return to_expression(np.log(_.a + 1) / _["b c"].clip(lower=0))

    assert repr(make_expression()) == "log(_.a + 1) / _['b c'].clip(lower=0)"
    assert {make_expression(), pickle.loads(pickle.dumps(make_expression()))} == {make_expression()}
    assert to_expression(_.a + 1) != to_expression(_.a + 1.0)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (lambda: if_else(_.a.isin([1, 2]), np.exp(_.x), 0), set()),
        (lambda: _.a / _.a.rank().max(), {"summary"}),
        (lambda: _.a.shift(), {"batch"}),
        (lambda: _.a.rolling(2).mean(), {"batch"}),
        (lambda: _.t.cat.codes, {"batch"}),
        (lambda: _.a + np.arange(3), {"batch"}),
        (lambda: _.a.map(str), {"opaque"}),
    ],
)
def test_row_dependence_is_classified(expression, expected):
    assert find_dependences(to_expression(expression())).keys() == expected


def test_frozen_summary_keeps_training_value():
    learned = freeze_summaries(to_expression(_.a - _.a.mean()), {"a": pd.Series([1, 3])}, 2)
    assert evaluate_expression(learned, {"a": pd.Series([10])}, 1).tolist() == [8]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        (lambda: _.a > 1 & _.x < 2, r"\(_.a > 1\) & \(_.b < 2\)"),
        (lambda: _.a > 1 and _.x < 2, r"\(_.a > 1\) & \(_.b < 2\)"),
        (lambda: _.a > 1 | _.x, r"\(_.a > 1\) & \(_.b < 2\)"),
        (lambda: _.a in [1, 2], r"\.isin\(\)"),
        (lambda: _.a ^ 2, r"Use `\*\*`"),
    ],
)
def test_misused_operator_raises_with_correct_syntax(expression, message):
    with pytest.raises(TidymodError, match=message):
        evaluate_to_list(expression())


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        (lambda: _.dya, "column 'z'.*Did you mean 'day'"),
        (lambda: _.a.mean, r"Call it: _.a.mean\(\)"),
    ],
)
def test_unknown_column_raises_with_hint(expression, message):
    with pytest.raises(TidymodError, match=message):
        evaluate_to_list(expression())


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        (lambda: _.t / 2, "Cannot compute `_.t / 2`"),
        (lambda: [1, 2], "Expected 3 values or a single one, but found 2"),
        (lambda: if_else(_.a, 1, 2), "must be True or False"),
        (lambda: if_else(_.a > 1, "a", 2), "Text cannot be combined with numbers"),
    ],
)
def test_invalid_operand_type_or_length_raises(expression, message):
    with pytest.raises(TidymodError, match=message):
        evaluate_to_list(expression())
