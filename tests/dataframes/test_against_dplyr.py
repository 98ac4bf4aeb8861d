"""Each case ports the line of the same name in tests/reference/verbs.R."""

import numpy as np
import pandas as pd
import pytest

from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod import *

pytestmark = pytest.mark.filterwarnings("error")
REFERENCE = load_r_results("verbs")


def reset_seed(frame):
    set_seed(7)
    return frame


def make_cases(d, other, wide, long):
    by_g, by_two = group_by(d, _.g), d >> group_by("f", "k")
    centered, numbers = _ - _.mean(), select(d, "k", "x", "y")
    return {
        "select": lambda: select(d, _.y, starts_with("d"), "id"),
        "select_minus": lambda: d >> select(-_.x, -_["g", "f"]),
        "select_span": lambda: d >> select(_["f":"y"], -_.k),
        "select_algebra": lambda: d >> select((all_numeric() & ~matches("^i")) | last_col()),
        "select_rename": lambda: d >> select(_.id, why=_.y),
        "select_grouped": lambda: by_two >> select(_.y),
        "rename": lambda: by_g >> rename({"a b": "x"}, key=_.g),
        "rename_with": lambda: d >> rename_with(str.upper, [_.x, _.y]),
        "relocate": lambda: d >> relocate(_.y, _.b),
        "relocate_after": lambda: d >> relocate(_.id, _.g, _after=_.x),
        "relocate_before": lambda: d >> relocate(last_col(), before="g"),
        "mutate": lambda: mutate(d, z=_.x / _.y, y=_.z * 2 + _.k**2, id=None, one="a", r=_.k % 2,
                                 q=_.y // 2),
        "mutate_logic": lambda: d >> transmute(
            a=_.x > 0, o=(_.x > 0) | _.b, n=(_.x > 0) & _.b, i=~(_.g == "a"), s=_.b + _.b,
            m=_.g.isin(["a", "C"]), l=_.f != "lo", na=_.x.isna(),
        ),
        "mutate_keep": lambda: d >> mutate(z=_.x + _.y, _keep="used", _before=_.id),
        "mutate_unused": lambda: d >> mutate(z=_.x + _.y, _keep="unused"),
        "mutate_grouped": lambda: by_g >> mutate(
            c=_.x - _.x.mean(), s=_.y / _.y.std(), n=n(), r=row_number(), t=_.y.cumsum(), m=np.max(_.k)
        ),
        "mutate_by": lambda: d >> mutate(share=_.y / _.y.sum(), _by=[_.k, _.b]),
        "mutate_opaque": lambda: by_two >> mutate(z=lambda rows: rows["y"][::-1]),
        "mutate_windows": lambda: by_g >> transmute(
            a=lag(_.x), b=lead(_.y, 2, default=0), c=min_rank(_.x), d=dense_rank(desc(_.k)), e=ntile(_.y, 3),
            f=row_number(_.x), h=first(_.y), i=last(_.x), j=nth(_.y, 1),
        ),
        "mutate_across": lambda: by_g >> mutate(across([_.x, _.y], centered)),
        "mutate_across_names": lambda: d >> transmute(
            across(["k", "y"], {"log": np.log, "twice": _ * 2}, _names="{.fn}.{.col}")
        ),
        "mutate_dates": lambda: d >> transmute(
            m=_.day.dt.month, late=_.day > "2020-02-10", u=_.g.str.upper()
        ),
        "if_else": lambda: d >> transmute(
            a=if_else(_.x > 0, "up", "down"), b=if_else(_.x > 0, _.y, -_.y, missing=0),
            c=if_else(_.k > 1, _.g, None),
        ),
        "case_when": lambda: d >> transmute(
            a=case_when((_.x < 0, "neg"), (_.y > 5, "big"), _default="rest"),
            b=case_when({_.k == 1: _.y, _.k == 2: _.x}),
        ),
        "case_when_grouped": lambda: by_g >> transmute(a=case_when((_.y > _.y.mean(), 1), (True, 0))),
        "missing_helpers": lambda: d >> transmute(
            a=coalesce(_.x, _.y), b=na_if(_.k, 2), c=between(_.x, -0.5, 0.5), e=replace_na(_.g, "?")
        ),
        "replace_na": lambda: d >> replace_na({"x": 0, "g": "none"}),
        "filter": lambda: filter(d, _.x > 0, _.y < 8),
        "filter_not": lambda: d >> filter(_.g != "a"),
        "filter_grouped": lambda: by_g >> filter(_.y > _.y.mean(), n() > 3),
        "filter_by": lambda: d >> filter(_.y == _.y.max(), _by=_.f),
        "filter_any": lambda: d >> filter(if_any([_.x, _.y], _ > 1.5)),
        "filter_all": lambda: d >> filter(if_all([_.g, _.x], _.notna())),
        "filter_none": lambda: by_g >> filter(_.y > 100),
        "arrange": lambda: d >> arrange(_.g, desc(_.x)),
        "arrange_factor": lambda: d >> arrange(desc("f"), "b", _.day),
        "arrange_text_down": lambda: d >> arrange(-_.g, desc(abs(_.x))),
        "arrange_ignores_groups": lambda: by_g >> arrange(_.y),
        "arrange_by_group": lambda: by_g >> arrange(_.y, _by_group=True),
        "distinct": lambda: d >> distinct(_.k, _.g),
        "distinct_all": lambda: d >> distinct(_.f, _keep_all=True),
        "distinct_grouped": lambda: by_g >> distinct(big=_.y > 5),
        "drop_na": lambda: d >> drop_na(),
        "drop_na_some": lambda: by_g >> drop_na(_.x),
        "summarize": lambda: d >> summarize(
            m=_.x.mean(), n=n(), twice=_.m * 2, u=n_distinct(_.g), s=_.b.sum()
        ),
        "summarize_grouped": lambda: by_g >> summarize(
            m=_.x.mean(), s=_.y.std(), q=_.y.quantile(0.3), n=n(), se=_.s / np.sqrt(_.n),
            u=n_distinct(_.k, _.b), p=_.b.mean(), first=_.day.min(), any=(_.y > 8).any(),
        ),
        "summarize_two": lambda: by_two >> summarize(y=_.y.sum(), half=_.y / 2),
        "summarize_twice": lambda: by_two >> summarize(n=n()) >> summarize(most=_.n.max()),
        "summarize_then_mutate": lambda: by_two >> summarize(n=n()) >> mutate(share=_.n / _.n.sum()),
        "summarize_keep": lambda: by_two >> summarize(n=n(), _groups="keep"),
        "summarize_by": lambda: d >> summarize(m=_.y.median(), _by=_.g),
        "summarize_subset": lambda: by_g >> summarize(m=_.y[_.b].sum(), r=_.y.corr(_.id)),
        "summarize_across": lambda: by_g >> summarize(across([_.k, _.y], {"mean": np.mean, "max": "max"})),
        "summarize_empty": lambda: by_g >> filter(_.y > 100) >> summarize(n=n(), m=_.y.mean()),
        "summarize_frame": lambda: by_g >> summarize(tibble(lo=_.y.min(), hi=_.y.max())),
        "group_across": lambda: d >> select("k", "b", "y") >> group_by(across(-_.y))
        >> summarize(y=_.y.mean(), _groups="drop"),
        "group_computed": lambda: d >> group_by(big=_.y > 5) >> tally(),
        "group_add": lambda: by_g >> group_by(_.b, _add=True) >> tally(),
        "group_keys": lambda: group_keys(by_two),
        "ungroup": lambda: by_two >> ungroup(_.f),
        "count": lambda: d >> count(_.f),
        "count_sorted": lambda: count(d, "g", "b", sort=True),
        "count_weighted": lambda: by_g >> count(_.k, wt=_.x, name="total"),
        "count_nothing": lambda: d >> count(),
        "add_count": lambda: d >> add_count(_.g),
        "slice_head": lambda: by_g >> slice_head(n=2),
        "slice_head_negative": lambda: d >> slice_head(n=-20),
        "slice_tail": lambda: by_g >> slice_tail(prop=0.4),
        "slice_tail_by": lambda: d >> slice_tail(n=1, by=_.k),
        "slice_min": lambda: by_g >> slice_min(_.k, n=2),
        "slice_min_missing": lambda: by_two >> slice_min(_.x, n=2),
        "slice_max": lambda: d >> slice_max("x", n=5, with_ties=False),
        "slice_max_one": lambda: by_g >> slice_max(_.y),
        "slice_max_prop": lambda: by_g >> slice_max(_.x, prop=0.9, na_rm=True),
        "slice_rows": lambda: d >> slice_rows([4, 0, 0, 98]),
        "slice_rows_grouped": lambda: by_g >> slice_rows(range(1, 4)),
        "slice_sample": lambda: reset_seed(d) >> slice_sample(n=5),
        "slice_sample_grouped": lambda: reset_seed(by_g) >> slice_sample(prop=0.5),
        "slice_sample_replace": lambda: reset_seed(by_g) >> slice_sample(n=6, replace=True),
        "slice_sample_weighted": lambda: reset_seed(d) >> slice_sample(n=6, weight_by=_.y),
        "sample_n": lambda: reset_seed(by_g) >> sample_n(2),
        "select_positions": lambda: d >> select(range(1, 4), _[-2:]),
        "top_n": lambda: by_g >> top_n(2, _.y),
        "inner_join": lambda: d >> inner_join(other, by=["g", "k"]),
        "left_join": lambda: left_join(by_g, other, by=_.g, relationship="many-to-many"),
        "left_join_first": lambda: d >> left_join(other, "k", multiple="first", suffix=["", "_other"]),
        "right_join": lambda: d >> right_join(_, other, by=["g", "k"]),
        "full_join": lambda: d >> full_join(other, by=["g", "k"], na_matches="never"),
        "full_join_keep": lambda: d >> full_join(other, by={"id": "k"}, keep=True),
        "natural_join": lambda: d >> select("id", "g", "k") >> left_join(other),
        "semi_join": lambda: d >> semi_join(other, by="g"),
        "anti_join": lambda: d >> anti_join(other, by=["g", "k"]),
        "cross_join": lambda: wide >> cross_join(select(other, id=_.k)),
        "bind_rows": lambda: head(d, 3) >> bind_rows(other),
        "bind_rows_id": lambda: bind_rows({"one": wide, "two": other}, _id="from"),
        "bind_rows_levels": lambda: bind_rows(tibble(f=factor(["b"])), tibble(f=factor(["a", "b"]))),
        "bind_cols": lambda: d >> slice_tail(n=3) >> bind_cols(wide >> select(-_.id)),
        "bind_cols_repeated": lambda: bind_cols(wide, select(wide, "id")),
        "pivot_longer": lambda: wide >> pivot_longer(-_.id),
        "pivot_longer_options": lambda: wide >> pivot_longer(
            starts_with("a"), names_to="n", names_prefix="a_", names_transform=int, values_to="v",
            values_drop_na=True,
        ),
        "pivot_longer_value": lambda: wide >> pivot_longer(
            -_.id, names_to=[".value", "digit"], names_pattern="(.)_(.)", cols_vary="slowest"
        ),
        "pivot_longer_grouped": lambda: by_g >> pivot_longer([_.k, _.x]),
        "pivot_wider": lambda: long >> pivot_wider(names_from=[_.letter, _.digit]),
        "pivot_wider_fill": lambda: count(d, _.g, _.f)
        >> pivot_wider(names_from=_.f, values_from=_.n, values_fill=0, names_prefix="f_"),
        "pivot_wider_fn": lambda: d >> pivot_wider(
            id_cols=_.b, names_from=_.k, values_from=[_.y, _.id], values_fn="mean", names_sort=True
        ),
        "pivot_wider_glue": lambda: long >> pivot_wider(names_from="letter", names_glue="{letter}.{.value}"),
        "nest_unnest": lambda: d >> nest(data=-_.g) >> unnest(_.data),
        "nest_grouped": lambda: by_g >> nest() >> mutate(data=map_int(_.data, len)),
        "nest_by": lambda: d >> nest(_by=_.k) >> mutate(data=map_dbl(_.data, _.y.sum())),
        "group_nest": lambda: d >> group_nest(_.f) >> mutate(data=map_chr(_.data, lambda x: x.columns[2])),
        "unnest_lists": lambda: tibble(i=[1, 2, 3], v=[[1, 2], None, 3]) >> unnest(_.v, keep_empty=True),
        "unnest_sep": lambda: wide >> nest(p=[_.a_1, _.b_1]) >> unnest(_.p, names_sep="."),
        "map_dfr": lambda: map_dfr({"p": 1, "q": 2}, lambda x: tibble(v=[x, 2 * x]), _id="key"),
        "tibble": lambda: tibble(a=range(1, 4), b=_.a * 2, c="z"),
        "tribble": lambda: tribble("~a", "~b", 1, "x", 2, "y"),
        "expand_grid": lambda: expand_grid({"a": [2, 1, 2]}, select(wide, "id"), b=["y", "x"]),
        "crossing": lambda: crossing(a=[2, 1, 2], f=d["f"], b=["y", "x"]),
        "factor": lambda: d >> transmute(
            a=factor(_.g), b=factor(_.k), c=factor(_.f), e=factor(_.g, ["b", "a"], ["B", "A"], ordered=True),
            h=factor(round(_.x)),
        ),
        "forcats": lambda: d >> transmute(
            a=fct_reorder(_.f, _.y), b=fct_reorder(_.g, _.y, np.mean, _desc=True), c=fct_inorder(_.g),
            e=fct_infreq(_.f), h=fct_relevel(_.f, "hi"), i=fct_rev(_.f), j=fct_drop(_.f),
            l=fct_recode(_.f, top=["hi", "mid"]), m=fct_lump_n(_.g, 1),
        ),
        "correlate": lambda: numbers >> correlate(diagonal=1, quiet=True),
        "correlate_ranks": lambda: correlate(numbers, use="complete.obs", method="spearman", diagonal=1),
    }  # fmt: skip


def make_index_setter(make_index):
    return lambda frame: frame.set_axis(make_index(np.arange(len(frame))))


def to_object_dtype(frame):
    return frame.astype({name: object for name, dtype in frame.dtypes.items() if dtype in ("str", bool)})


STORAGE_VARIANTS = {
    "plain": lambda frame: frame.copy(),
    "reversed_index": make_index_setter(lambda rows: rows[::-1] * 3),
    "repeated_index": make_index_setter(
        lambda rows: pd.MultiIndex.from_arrays([rows % 2, rows // 9], names=["g", 0])
    ),
    "objects": to_object_dtype,
    "nullable": lambda frame: frame.convert_dtypes(),
    "arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
}


@pytest.mark.parametrize("storage", STORAGE_VARIANTS)
@pytest.mark.parametrize("name", REFERENCE["frames"])
def test_verb_result_matches_dplyr(name, storage):
    inputs = {key: STORAGE_VARIANTS[storage](frame) for key, frame in REFERENCE["inputs"].items()}
    original = inputs["d"].copy()
    actual = make_cases(**inputs)[name]()
    assert group_vars(actual) == REFERENCE["groups"][name]
    assert_matches_r(ungroup(actual), REFERENCE["frames"][name], 1e-12)
    pd.testing.assert_frame_equal(inputs["d"], original)
