import pickle

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tidymod import *
from tidymod.data.pandas_interop import get_frame_schema
from tidymod.dsl.selector_nodes import as_selector

FRAME = tibble(
    {"x1": 1, "x2": 2.5, "X03": 3, "a.b": "t", "f": factor(["u"]), "o": factor(["u"], ordered=True)},
    on=True,
    day=pd.Timestamp("2020-01-01"),
    time=pd.Timestamp("2020-01-01 10:00"),
)
SCHEMA = get_frame_schema(FRAME)
SELECTION_CASES = [
    (starts_with("x"), ["x1", "x2", "X03"]),
    (starts_with("x", ignore_case=False), ["x1", "x2"]),
    (ends_with(["2", "1"]), ["x2", "x1"]),
    (contains("."), ["a.b"]),
    (matches(r"^.\d$"), ["x1", "x2"]),
    (num_range("X", range(5), width=2), ["X03"]),
    (all_of(["on", "f"]), ["on", "f"]),
    (any_of(["gone", "f"]), ["f"]),
    (one_of("on", ["f"]), ["on", "f"]),
    (last_col(1), ["day"]),
    (where(pd.api.types.is_float_dtype), ["x2"]),
    (all_numeric(), ["x1", "x2", "X03"]),
    (all_integer(), ["x1", "X03"]),
    (all_nominal(), ["a.b", "f", "o"]),
    (all_unordered(), ["a.b", "f"]),
    (all_ordered() | all_logical(), ["o", "on"]),
    (has_type(["date", "datetime"]), ["day", "time"]),
    (all_numeric() - "x2", ["x1", "X03"]),
    (all_numeric() & ~starts_with("x0"), ["x1", "x2"]),
    (_.a.b | ends_with("1"), ["a.b", "x1"]),
    (["day", everything(), -all_numeric(), -_["f":"on"]], ["day", "a.b", "time"]),
    (_["X03":"x1"], ["X03", "x2", "x1"]),
    (_["day":], ["day", "time"]),
    (range(1, 3), ["x2", "X03"]),
    (_[:2], ["x1", "x2"]),
    (pd.Series(["f", "f", "x1"]), ["f", "x1"]),
    ([], []),
]


@pytest.mark.parametrize(
    ("selection", "expected"), SELECTION_CASES, ids=[" ".join(names) for _selection, names in SELECTION_CASES]
)
def test_selector_resolves_to_expected_columns(selection, expected):
    assert list(FRAME >> select(selection)) == expected
    selector = as_selector(selection)
    assert {pickle.loads(pickle.dumps(selector))} == {selector}


SELECTORS = st.recursive(
    st.sampled_from([as_selector(selection) for selection, _expected in SELECTION_CASES]),
    lambda inner: st.one_of(
        inner.map(lambda a: ~a),
        st.builds(lambda a, b: a & b, inner, inner),
        st.builds(lambda a, b: a | b, inner, inner),
    ),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(SELECTORS, SELECTORS)
def test_selector_operators_match_set_operations(a, b):
    left, right = set(a.resolve_names(SCHEMA)), set(b.resolve_names(SCHEMA))
    assert set((a & b).resolve_names(SCHEMA)) == left & right
    assert set((a | b).resolve_names(SCHEMA)) == left | right
    assert set((a - b).resolve_names(SCHEMA)) == left - right
    assert all(a.matches_column(name, field) in (None, name in left) for name, field in SCHEMA.items())


@pytest.mark.parametrize(
    "selection",
    [lambda: "tiem", lambda: starts_with("x") | _.tiem, lambda: -_.tiem, lambda: all_of(["f", "tiem"])],
)
def test_unknown_column_raises_with_closest_match(selection):
    with pytest.raises(TidymodError, match="Did you mean 'time'"):
        select(FRAME, selection())


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        (lambda: _.x1 + 1, "computes a value"),
        (lambda: range(20), "past the last column"),
        (lambda: where(len), "must return True or False"),
        (lambda: matches("("), "not a regular expression"),
        (lambda: all_numeric() and all_nominal(), "combine with `&`"),
    ],
)
def test_invalid_selector_raises(selection, message):
    with pytest.raises(TidymodError, match=message):
        select(FRAME, selection())
