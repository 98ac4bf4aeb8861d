"""Invariants of the verbs on any frame, in addition to the comparisons with dplyr."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tidymod import *
from tidymod.dsl.evaluation import evaluate_expression
from tidymod.dsl.siuba_adapter import to_expression
from tidymod.resampling.resample_set import ResampleSet

pytestmark = pytest.mark.filterwarnings("error")
FRAME = pd.DataFrame({"g": ["None", "NA", "None"], "x": [3.0, 1.0, 2.0]}, index=["r", "q", "q"])
VERBS = {
    "mutate": mutate(z=_.x - _.x.mean(), r=row_number(), w=lag(_.x)), "transmute": transmute(x=_.x),
    "select": select(everything()), "rename": rename(y=_.x), "relocate": relocate(_.x),
    "filter": filter(_.x > 0), "arrange": arrange(_.x), "distinct": distinct(), "drop_na": drop_na(),
    "summarize": summarize(x=_.x.max()), "count": count(_.g), "add_count": add_count(),
    "slice_head": slice_head(n=9), "slice_tail": slice_tail(), "slice_rows": slice_rows(0),
    "slice_max": slice_max(_.x), "slice_min": slice_min(_.x, n=2), "slice_sample": slice_sample(prop=1),
    "left_join": left_join(tibble(g="NA", y=1)), "full_join": full_join(tibble(g="?", y=1)),
    "anti_join": anti_join(tibble(g="?")), "bind_rows": bind_rows(tibble(x=1.0)),
    "bind_cols": bind_cols(tibble(y=1)), "pivot_longer": pivot_longer(_.x),
    "pivot_wider": pivot_wider(names_from=_.g, values_from=_.x, values_fn="sum"),
    "nest": nest(data=_.x) >> unnest(_.data), "ungroup": ungroup(),
}  # fmt: skip


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("name", VERBS)
def test_modifying_result_does_not_modify_input(name, grouped):
    frame = FRAME.copy()
    result = (group_by(frame, "g") if grouped else frame) >> VERBS[name]
    result = getattr(result, "obj", result)
    for position in np.flatnonzero(result.dtypes == "float64"):
        result.iloc[0, position] = -1
    pd.testing.assert_frame_equal(frame, FRAME)


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("name", VERBS)
def test_verb_accepts_empty_frame(name, grouped):
    empty = group_by(FRAME[:0], "g") if grouped else FRAME[:0]
    adds_row = name in ("full_join", "bind_rows") or (name == "summarize" and not grouped)
    assert len(empty >> VERBS[name] >> ungroup()) == int(adds_row)


def test_verbs_preserve_index_labels():
    assert (FRAME >> group_by(_.g) >> mutate(z=1) >> ungroup()).index.equals(FRAME.index)
    assert (FRAME >> arrange(_.x) >> filter(_.x > 1)).index.tolist() == ["q", "r"]


def test_na_like_strings_are_not_missing():
    assert (FRAME >> drop_na() >> count(g=factor(_.g))).to_dict("list") == {"g": ["NA", "None"], "n": [1, 2]}


@pytest.mark.parametrize("name", ["a b", ".a.b", "é", 'it\'s "x"', "{x}", 7, "data", "self"])
def test_verbs_accept_any_column_name(name):
    frame = FRAME.rename(columns={"x": name})
    result = frame >> group_by("g") >> summarize(across(name, "sum")) >> arrange(desc(_[name]))
    assert result[name].tolist() == [5, 1]
    assert (frame >> pivot_longer(name))["name"].tolist() == [str(name)] * 3
    assert (frame >> mutate(**{str(name): 0}))[name].tolist() == [0] * 3


GROUPED_EXPRESSIONS = [
    _.x.mean(), _.x.sum(), _.x.std(), _.x.median(), _.x.min(), _.x.quantile(0.2), _.x.count(), _.x.nunique(),
    _.x.size, _.x.iloc[-1], _.x.rank(), _.x.shift(), _.x.cumsum(), _.x.cummax(), _.x.diff(), _.x.ffill(),
    np.std(_.x), np.mean(_.x), np.sum(_.x), (_.x > 0).mean(), (_.x > 0).sum(), (_.x > 0).any(),
    (_.x > 0).all(), _.x[_.x > 0].mean(), _.x / n(), lead(_.x), ntile(_.x, 2), n_distinct(_.x, na_rm=True),
    first(_.x, na_rm=True), if_else(_.x > _.x.mean(), _.x.max(), 0),
]  # fmt: skip


@settings(derandomize=True, max_examples=12, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from([np.nan, -1, 0.5, 2])), min_size=2, max_size=9))
def test_vectorized_evaluation_matches_per_group_evaluation(rows):
    frame = pd.DataFrame(rows, columns=["g", "x"]).astype({"x": float}).sort_values("g", kind="stable")
    groups = [group["x"].reset_index(drop=True) for _key, group in frame.groupby("g")]
    for expression in GROUPED_EXPRESSIONS:
        tree = to_expression(expression)
        expected = [value for x in groups for value in evaluate_expression(tree, {"x": x}, len(x))]
        actual = frame >> mutate(z=expression, _by="g") >> pull()
        numbers = [[np.nan if pd.isna(v) else float(v) for v in values] for values in (actual, expected)]
        np.testing.assert_allclose(*numbers, atol=1e-12, err_msg=repr(tree))


def test_verbs_preserve_resample_set_class_if_key_columns_remain():
    set_seed(1)
    folds = vfold_cv(load_data("mtcars"), v=4)
    preserving_verbs = [
        mutate(rows=map_int(_.splits, analysis() >> _.pipe(len))), arrange(desc(_.id)), relocate(_.id),
        filter(_.id != "Fold1"), left_join(tibble(id="Fold1", z=1)), bind_cols(z=range(4)),
        group_by(_.id) >> slice_head() >> ungroup(),
    ]  # fmt: skip
    assert {type(folds >> step) for step in preserving_verbs} == {ResampleSet}
    assert (folds >> preserving_verbs[0])["rows"].tolist() == [24] * 4
    assert {type(folds >> step) for step in (select(_.id), rename(x=_.id), count(_.id))} == {pd.DataFrame}


def test_metrics_use_groups_retained_by_summarize():
    means = load_data("mtcars") >> group_by(_.am, _.cyl) >> summarize(a=_.mpg.mean(), b=_.mpg.median())
    expected = means >> summarize(error=rmse_vec(_.a, _.b))
    assert rmse(means, _.a, _.b)[["am", ".estimate"]].to_numpy().tolist() == expected.to_numpy().tolist()


def test_summary_of_numbers_returns_quartiles():
    expected = {"Min.": 1, "1st Qu.": 1.75, "Median": 3, "Mean": 4, "3rd Qu.": 5.25, "Max.": 9}
    assert (pd.Series([1, 2, 4, 9]).to_numpy() >> summary()).to_dict() == expected
    assert summary(pd.Series([1, 2, None, 4, 9], dtype="Int64")).to_dict() == {**expected, "NA's": 1}


def test_summary_raises_for_two_dimensional_array():
    with pytest.raises(TidymodError, match="one column or a frame"):
        summary(pd.DataFrame({"a": [1]}).to_numpy())


def test_summary_of_frame_describes_each_column_by_type():
    frame = tibble(
        x=[1.0, 2, 4, 9], level=factor(["a", "b", "a", None]), flag=[True, True, False, True], text="t"
    )
    statistics = summary(frame)
    assert statistics["x"]["3rd Qu."] == 5.25
    assert statistics["level"].to_dict() == {"a": 2, "b": 1, "NA's": 1}
    assert statistics["flag"].to_dict() == {"FALSE": 1, "TRUE": 3}
    assert statistics["text"].to_dict() == {"Length": 4, "Class": "character"}
    assert repr(statistics).splitlines()[1].split() == [
        "Min.",
        ":",
        "1",
        "a",
        ":",
        "2",
        "FALSE:",
        "1",
        "Length:",
        "4",
    ]


def test_summary_of_frame_pools_rare_levels_as_r_does():
    counts = summary(load_data("ames"))["Neighborhood"]
    assert counts.tolist() == [443, 267, 239, 194, 182, 166, 1439]
    assert counts.index[-1] == "(Other)"


def test_glimpse_truncates_lines_to_width(capsys):
    FRAME >> glimpse(width=24)
    expected = ["Rows: 3", "Columns: 2", '$ g <chr> "None", "NA",…', "$ x <dbl> 3, 1, 2"]
    assert capsys.readouterr().out.splitlines() == expected


def test_many_to_many_join_warns():
    with pytest.warns(TidymodWarning, match="keys repeat in both frames"):
        inner_join(FRAME, FRAME, by="g")


def assert_verb_raises(step, message):
    with pytest.raises(TidymodError, match=message):
        FRAME >> step


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (rename(g=_.x), "more than one column named 'g'"),
        (summarize(y=_.x), "one value for each group"),
        (group_by(_.g) >> mutate(y=1, _by=_.x), "already grouped"),
        (mutate(y=map_dbl(_.g, str)), "item 0 gave 'None'"),
        (mutate(y=fct_relevel(_.g, "none")), "Did you mean 'None'"),
    ],
)
def test_column_verb_raises_for_invalid_argument(step, message):
    assert_verb_raises(step, message)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (left_join(tibble(g=1)), "cannot match 'g' with 'g'"),
        (left_join(tibble(h=1), by="g"), "in `y`: Column 'g'"),
        (left_join(tibble(g="None"), relationship="one-to-one"), "keys repeat in `x`"),
        (inner_join(tibble(g="None"), unmatched="error"), "of `x` have no match"),
    ],
)
def test_join_raises_for_invalid_keys(step, message):
    assert_verb_raises(step, message)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (bind_cols(tibble(y=[1, 2])), "found 3 and 2"),
        (bind_rows(tibble(g=1)), "column 'g': Text cannot be combined"),
        (pivot_longer(everything()), "cannot stack 'g', 'x'"),
        (pivot_wider(names_from=_.g, values_from=_.x), "share a cell"),
    ],
)
def test_bind_and_pivot_raise_for_incompatible_columns(step, message):
    assert_verb_raises(step, message)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (slice_head(n=1, prop=0.5), "not both"),
        (slice_rows(0.5), "must be integers"),
        (sample_n(4), "at most 3"),
    ],
)
def test_slice_raises_for_invalid_size_or_position(step, message):
    assert_verb_raises(step, message)


def test_mutate_raises_for_duplicate_column_names():
    with pytest.raises(TidymodError, match="repeat 'x'"):
        FRAME[["x", "x"]] >> mutate(y=1)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([np.nan, np.inf, -np.inf, 0.0, -0.0, 1.5]) | st.floats()), st.booleans())
def test_arrange_is_stable_with_missing_values_last(numbers, ascending):
    data = pd.DataFrame({"x": np.array(numbers, dtype=float), "row": range(len(numbers))})
    expected = data.sort_values("x", ascending=ascending, kind="stable")
    assert arrange(data, _.x if ascending else desc(_.x))["row"].tolist() == expected["row"].tolist()


@pytest.mark.parametrize(("descending", "expected"), [(False, "uwvzqiy"), (True, "zqiyvwu")])
def test_fct_reorder_counts_a_level_without_values_as_infinite(descending, expected):
    f = pd.Categorical(list("wuvqi"), list("wuzvqiy"))
    reordered = fct_reorder(f, [2, 1, 3, np.nan, np.inf], _desc=descending)
    assert "".join(reordered.cat.categories) == expected


def test_fct_reorder_sorts_by_times_with_an_unused_level():
    times = pd.to_datetime(["2021-01-01", "2020-01-01"])
    reordered = fct_reorder(pd.Categorical(list("ab"), list("zab")), times)
    assert reordered.cat.categories.tolist() == list("baz")
