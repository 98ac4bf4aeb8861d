"""R's dotted options are honoured or rejected, and never become columns."""

import pickle

import pandas as pd
import pytest

import tidymod as tm
from tidymod import _

DATA = pd.DataFrame({"g": ["a", "b", "a", "b"], "x": [10, 20, 30, 40], "time": [4, 1, 2, 3]})
VERB_NAMES = ["mutate", "transmute", "select", "rename", "relocate", "summarize", "group_by", "count",
              "add_count", "distinct", "nest"]  # fmt: skip
BUILDER_NAMES = ["tibble", "expand_grid", "crossing", "bind_rows", "bind_cols"]


@pytest.mark.parametrize("option", ["_name_repair", ".name_repair", "_drop", ".preserve"])
@pytest.mark.parametrize("name", [*VERB_NAMES, *BUILDER_NAMES])
def test_verb_rejects_unsupported_option(name, option):
    with pytest.raises(tm.TidymodError, match=f"{name}.*`{option}` is not supported"):
        getattr(tm, name)(DATA, **{option: "x"})


@pytest.mark.parametrize("option", ["_keep", ".by", "_before", ".pkgs"])
@pytest.mark.parametrize("step", [tm.step_mutate, tm.step_rename, tm.step_select])
def test_step_rejects_option(step, option):
    with pytest.raises(tm.TidymodError, match=f"`{option}` is not supported"):
        tm.recipe("x ~ .", DATA) >> step(**{option: "g"})


def test_dotted_spelling_is_honoured():
    result = DATA >> tm.mutate(total=_.x.sum(), **{".by": "g", ".keep": "none", ".before": "g"})
    assert result.to_dict("list") == {"total": [40, 60, 40, 60], "g": ["a", "b", "a", "b"]}
    assert tm.summarize(DATA, n=tm.n(), **{".by": "g"})["n"].tolist() == [2, 2]
    assert tm.distinct(DATA, "g", **{".keep_all": True}).shape == (2, 3)
    assert list(tm.bind_rows(DATA, DATA, **{".id": "source"})) == ["source", *DATA]


def test_option_given_twice_raises():
    with pytest.raises(tm.TidymodError, match="`_by` twice"):
        tm.mutate(DATA, z=1, _by="g", **{".by": "g"})


def test_other_prefixed_names_and_dict_keys_are_columns():
    assert list(tm.transmute(DATA, {"_by": 1}, _id=2, **{".estimate": 3})) == ["_by", "_id", ".estimate"]


@pytest.mark.parametrize(
    ("vary", "expected"), [("slowest", ["1a", "1b", "2a", "2b"]), ("fastest", ["1a", "2a", "1b", "2b"])]
)
def test_expand_grid_row_order_follows_vary(vary, expected):
    grid = tm.expand_grid(x=["1", "2"], y=["a", "b"], **{".vary": vary})
    assert (grid["x"] + grid["y"]).tolist() == expected


@pytest.mark.parametrize("order_by", [_.time, "time"], ids=["expression", "name"])
def test_lag_and_lead_follow_order_by(order_by):
    columns = {
        "before": tm.lag(_.x, default=0, order_by=order_by),
        "after": tm.lead(_.x, 1, 0, order_by),
    }
    ungrouped, grouped = tm.mutate(DATA, **columns), tm.mutate(DATA, **columns, _by="g")
    assert (ungrouped["before"].tolist(), ungrouped["after"].tolist()) == ([40, 0, 20, 30], [0, 30, 40, 10])
    assert (grouped["before"].tolist(), grouped["after"].tolist()) == ([30, 0, 0, 20], [0, 40, 10, 0])


def test_pending_verbs_with_options_can_be_pickled():
    fragment = tm.filter(_.x > 10) >> tm.group_by("g") >> tm.summarize(total=_.x.sum(), **{".groups": "drop"})
    assert (DATA >> pickle.loads(pickle.dumps(fragment)))["total"].tolist() == [30, 60]
