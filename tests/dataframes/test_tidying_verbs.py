"""Each case ports the line of the same name in tests/reference/tidying_verbs.R."""

import numpy as np
import pandas as pd
import pytest

from tests.dataframes.test_against_dplyr import STORAGE_VARIANTS
from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod import *

pytestmark = pytest.mark.filterwarnings("error")
REFERENCE = load_r_results("tidying_verbs")
DATA = REFERENCE["d"]


def make_cases(d):
    by_g, small = group_by(d, _.g), d.iloc[:8][["g", "f", "k", "x", "id"]]
    quantiles = {"p": [0.1, 0.5], "q": _.y.quantile([0.1, 0.5]), "z": _.q * 2, "n": n()}
    return {
        "separate": lambda: separate(d, _.s, ["p", "q"], extra="drop", fill="right"),
        "separate_merge": lambda: by_g >> separate("s", ["p", "q"], extra="merge", fill="left", remove=False),
        "separate_offsets": lambda: d >> separate(_.s, ["p", None, "k"], sep=[1, -1]),
        "separate_convert": lambda: d >> separate(_.t, ["t1", "t2", "t3", "t4", "t5"], "(_)", convert=True),
        "separate_date": lambda: group_by(d, _.day, _.g)
            >> separate(_.day, ["year", "month", "day"], convert=True),
        "separate_rows": lambda: by_g >> separate_rows(_.s),
        "separate_rows_parallel": lambda: separate_rows(d, _.t, _.f, _.y, sep="_"),
        "unite": lambda: by_g >> unite("z", _.x, _.f, _.b, _.day, _.k),
        "unite_na_rm": lambda: unite(group_by(d, _.g, _.k), "z", _.s, _.g, sep=", ", na_rm=True),
        "unite_keep": lambda: d >> unite("k", _.y, _.k, remove=False),
        "fill": lambda: fill(d, _.x, _.g, _.f, _.b),
        "fill_grouped": lambda: by_g >> fill(_.x, _.s, _direction="updown"),
        "fill_by": lambda: d >> fill("x", _by=_.k, _direction="up"),
        "complete": lambda: complete(small, _.k, _.g, fill={"x": 0, "id": -1}),
        "complete_factor": lambda: small >> complete("f", fill={"x": 0}, explicit=False),
        "complete_nesting": lambda: small >> complete(nesting(_.f, _.g), _.k),
        "complete_values": lambda: small >> complete(k=[5, 2, 2]),
        "complete_grouped": lambda: group_by(small, _.g) >> complete(_.f, k=range(2, 5)),
        "complete_expression": lambda: group_by(small, _.g)
            >> complete(id=lambda rows: range(rows["id"].min(), rows["id"].max() + 1)),
        "complete_nothing": lambda: small >> complete(fill={"x": 0}),
        "crossing": lambda: crossing(g=d["g"], k=[2, 1]),
        "reframe": lambda: reframe(d, **quantiles),
        "reframe_grouped": lambda: by_g >> reframe(quantiles),
        "reframe_rows": lambda: d >> reframe(m=_.y.mean(), centered=_.y - _.m, _by=[_.k, _.g]),
        "reframe_empty_groups": lambda: by_g >> reframe(id=_.id[_.y > 8], n=n()),
        "reframe_frame": lambda: by_g >> reframe(tibble(low=_.y.nsmallest(2), one=1)),
        "reframe_across": lambda: by_g >> reframe(across([_.y, _.id], lambda x: [x.min(), x.max()])),
        "pick_sum": lambda: group_by(d, _.k) >> mutate(z=pick(all_numeric()).sum(axis=1)),
        "pick_count": lambda: d >> count(pick(_.k, starts_with("g"))),
        "pick_arrange": lambda: d >> arrange(pick(_.k, _.y)),
        "pick_rank": lambda: by_g >> transmute(r=dense_rank(pick(_.k, _.b)), n=n_distinct(pick(_.k, _.b))),
        "pick_filter": lambda: by_g >> filter(pick(_.k, _.y).sum(axis=1) > 7),
        "join_by": lambda: small
            >> left_join(tibble(k=[1, 2], key="a", z=[3, 4]), join_by("k", _.g == _.key)),
        "percent_rank": lambda: by_g >> transmute(x=percent_rank(_.x), k=percent_rank(desc(_.k))),
        "enframe": lambda: pd.Series({"a": 1, "b": 2}) >> enframe("term"),
        "enframe_unnamed": lambda: enframe([5, 6], value="v"),
        "add_column": lambda: group_by(small, _.g) >> add_column(z=range(1, 9), w=_.z + 1, _after="f"),
        "add_column_frame": lambda: small >> add_column(tibble(z="a"), _before=0),
        "add_row": lambda: add_row(small, k=[8, 9], f="new", _before=1),
        "add_row_frame": lambda: small >> add_row(small.iloc[:1, :3], _after=0),
        "add_row_empty": lambda: d >> select(_.id, _.f, _.b, _.day) >> add_row(),
        "list_rbind": lambda: [small.iloc[:2, :2], None, small.iloc[2:3, 1:3]] >> list_rbind(names_to="part"),
        "list_rbind_named": lambda: list_rbind({"u": small, "v": small}, names_to="part"),
        "as_factor": lambda: d >> transmute(g=as_factor(_.g), f=as_factor(_.f), k=as_factor(_.k)),
        "as_factor_grouped": lambda: group_by(d, _.k) >> transmute(g=as_factor(_.g)),
        "lump": lambda: d >> transmute(
            a=fct_lump(_.f), b=fct_lump(_.f, 2), c=fct_lump(_.f, prop=0.2), e=fct_lump_prop(_.f, -0.2),
            h=fct_lump_prop(_.g, 0.28, w=_.y), i=fct_lump_min(_.f, 5, other_level="rare"),
            j=fct_lump_n(_.t, 1, ties_method="last"), l=fct_lump_n(_.t, 1, ties_method="first"),
            m=fct_lump(_.f, w=_.y**3),
        ),
        "collapse": lambda: by_g >> transmute(
            a=fct_collapse(_.f, z=["top", "mid"]),
            b=fct_collapse(_.f, {"z": "top"}, y="mid", other_level="O"),
            c=fct_other(_.f, keep=["hi", "lo", "absent"]), e=fct_other(_.f, drop="mid", other_level="lo"),
            h=fct_na_value_to_level(_.f, "unknown"), i=fct_na_value_to_level(_.f, "lo"),
        ),
        "clean_names": lambda: rename(small, {"Größe %": "g", "myID": "id", "2 x": "x", "K": "f"})
            >> group_by(_.myID) >> clean_names(),
    }  # fmt: skip


@pytest.mark.parametrize("storage", STORAGE_VARIANTS)
@pytest.mark.parametrize("name", REFERENCE["frames"])
def test_verb_result_matches_r(name, storage):
    data = STORAGE_VARIANTS[storage](DATA)
    original = data.copy()
    actual = make_cases(data)[name]()
    assert group_vars(actual) == REFERENCE["groups"][name]
    assert_matches_r(ungroup(actual), REFERENCE["frames"][name], 1e-12)
    pd.testing.assert_frame_equal(data, original)


@pytest.mark.parametrize("keys", [[], ["g"]])
@pytest.mark.parametrize(
    "call",
    [
        separate(_.s, ["p", "q"], convert=True),
        separate_rows(_.s),
        unite("z", _.s, _.k),
        fill(_.x),
        complete(_.k, _.s),
        reframe(z=_.y * 2),
        add_column(z=1),
        mutate(z=percent_rank(_.x), w=fct_lump_prop(_.f, 0.1), v=fct_lump(_.s), u=as_factor(_.s)),
    ],
    ids=repr,
)
def test_frame_without_rows_gives_no_rows(call, keys):
    assert DATA.iloc[:0] >> group_by(keys) >> call >> nrow() == 0


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda: join_by(_.a >= _.b), "Inequality, rolling and overlap joins are not supported"),
        (lambda: join_by(_.a == _.b, _.a == _.c), "at most once"),
        (lambda: separate(DATA, _.s, ["p", "q"], sep="("), "`sep` must be a regular expression"),
        (lambda: separate(DATA, _.s, ["p", "q"], sep=[1, 2]), "one fewer than `into`"),
        (lambda: separate_rows(tibble(a="p q", b="p q r"), _.a, _.b), "different numbers of pieces"),
        (lambda: reframe(DATA, a=[1, 2], b=[1, 2, 3]), "column 'b': expected 2 values"),
        (lambda: complete(group_by(DATA, _.g), _.g), "'g', a grouping column"),
        (lambda: complete(DATA, a=range(10**5), b=range(10**5)), "10,000,000,000 combinations"),
        (lambda: add_column(DATA, x=1), "more than one column named 'x'"),
        (lambda: add_row(DATA, unknown=1), "unknown"),
        (lambda: add_row(DATA, x=1, _before=0, _after=0), "not both"),
        (lambda: list_rbind([DATA, 1]), "each item of list_rbind"),
        (lambda: fct_other(["a"]), "exactly one of `keep` and `drop`"),
        (lambda: fct_lump(["a"], n=1, prop=0.5), "not both"),
        (lambda: mutate(DATA, z=row_number(pick(_.x))), "do not take pick"),
        (lambda: nrow(np.zeros(3)), "Use len"),
    ],
)
def test_invalid_call_raises(function, message):
    with pytest.raises(TidymodError, match=message):
        function()


def test_separate_warns_with_row_indices():
    with pytest.warns(TidymodWarning, match=r"dropped in 1 row, at the indices 1"):
        separate(tibble(s=["a b", "a b c"]), _.s, ["p", "q"])
    with pytest.warns(TidymodWarning, match=r"missing in 1 row, at the indices 0"):
        separate(tibble(s=["a", None]), _.s, ["p", "q"])


def test_separate_keeps_accented_letters():
    assert separate(tibble(s=["Zoé-Ann"]), _.s, ["p", "q"]).iloc[0].tolist() == ["Zoé", "Ann"]


def test_fct_collapse_warns_for_unknown_level():
    with pytest.warns(TidymodWarning, match="no level 'z'"):
        assert fct_collapse(["a", "b"], c=["a", "z"]).tolist() == ["c", "b"]


def test_complete_keeps_large_integers_exact():
    data = tibble(k=[1, 3], id=[2**60 + 1, 5])
    assert complete(data, k=[1, 2, 3], fill={"id": 0})["id"].tolist() == [2**60 + 1, 0, 5]


def test_nested_frames_are_independent_and_unnest_restores_the_rows():
    data = tibble(g=np.arange(600) % 300, x=np.arange(600), s=["a", "b"] * 300)
    nested = nest(data, _by=_.g)
    pd.testing.assert_frame_equal(unnest(nested), arrange(data, _.g).reset_index(drop=True))
    nested["data"][0].loc[0, "x"] = -1
    assert (data["x"][0], nested["data"][1]["x"].tolist()) == (0, [1, 301])


def test_modifying_a_join_result_leaves_its_input_unchanged():
    data = tibble(k=[1, 2], x=[1.5, 2.5], s=["a", "b"])
    joined = left_join(data, tibble(k=[1], z=[3]), "k")
    joined.loc[0, ["x", "s"]] = [0.0, "z"]
    data.loc[1, "x"] = 9.0
    assert (data["x"].tolist(), data["s"][0], joined["x"].tolist()) == ([1.5, 9], "a", [0, 2.5])


def test_many_frames_combine_types_as_two_do():
    frames = [tibble(f=factor(["a"]), x=1.5)] * 20
    result = list_rbind([*frames, tibble(f=factor(["b"]), x=True)])
    assert (result["f"].cat.categories.tolist(), result["x"].dtype) == (["a", "b"], float)
    with pytest.raises(TidymodError, match="Text cannot be combined"):
        list_rbind([*frames, tibble(f=factor(["a"]), x="text")])


def test_clean_names_accepts_duplicate_and_integer_labels():
    assert list(clean_names(pd.DataFrame([[1, 2, 3]], columns=["A", "A", 0]))) == ["a", "a_2", "x0"]


def test_nrow_and_ncol_ignore_groups():
    assert (group_by(DATA, _.g) >> nrow(), ncol(group_by(DATA, _.g))) == DATA.shape


def test_level_functions_predict_one_row_after_saving(tmp_path):
    steps = step_mutate(
        a=fct_collapse(_.g, z=["a", "b"]),
        c=fct_other(_.g, keep="a"),
        e=fct_na_value_to_level(_.g, "unknown"),
        h=as_factor(_.g),
    )
    trained = recipe(DATA[["g", "y"]]) >> steps >> prep()
    save_model(trained, tmp_path / "recipe.tidymod")
    actual = bake(load_model(tmp_path / "recipe.tidymod"), DATA[["g", "y"]].iloc[:1])
    pd.testing.assert_frame_equal(actual, juice(trained).iloc[:1])


@pytest.mark.parametrize("storage", STORAGE_VARIANTS)
def test_skim_agrees_with_pandas(storage):
    result = skim(STORAGE_VARIANTS[storage](DATA)).set_index("skim_variable")
    assert list(dict.fromkeys(result["skim_type"])) == ["character", "Date", "factor", "logical", "numeric"]
    assert result["n_missing"].to_dict() == DATA.isna().sum().to_dict()
    names = [f"numeric.{name}" for name in ("mean", "sd", "p0", "p25", "p50", "p75", "p100")]
    np.testing.assert_allclose(result.loc["x", names].astype(float), DATA["x"].describe().iloc[1:])
    assert result.loc["s", "character.min":"character.whitespace"].tolist() == [0, 5, 3, 9, 0]
    assert result.loc["day", "Date.max"] == DATA["day"].max()
    assert result.loc["b", "logical.mean"] == DATA["b"].mean()


def test_skim_summarizes_each_group():
    data = tibble(g=[1, 1, 1, 1, 2, 3], x=[0, 0, 5, 10, 7, None], b=[True, False, True, True, None, True])
    result = data >> group_by(_.g) >> skim()
    assert result["g"].tolist() == [1, 2, 3] * 2
    assert result["numeric.hist"].dropna().tolist() == ["▇▁▃▁▃", "▁▁▇▁▁", " "]
    assert result["logical.count"][0] == "TRU: 3, FAL: 1"
    assert result["complete_rate"].tolist() == [1, 0, 1, 1, 1, 0]


def test_skim_accepts_no_rows_and_other_types():
    assert skim(DATA.iloc[:0])["n_missing"].tolist() == [0] * DATA.shape[1]
    data = tibble(a=[[1, 2]], b=pd.to_timedelta(["1h"]), c=pd.to_datetime(["2020-01-01 10:00Z"]))
    assert skim(data)["skim_type"].tolist() == ["difftime", "list", "POSIXct"]
