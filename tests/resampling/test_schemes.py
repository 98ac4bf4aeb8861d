import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tidymod import *
from tidymod.resampling import random_indices
from tidymod.resampling.resample_set import ResampleSet, compute_splits_fingerprint
from tidymod.rng.stream import runif, sample_int


def make_frame(row_count=120):
    rows = np.arange(row_count)
    return pd.DataFrame(
        {
            "x": np.sin(rows),
            "kind": np.array(["b", "a", "None"])[rows % 3],
            "unit": rows // 4,
            "day": pd.date_range("2020-01-01", periods=row_count),
        }
    )


def get_analysis_rows(resamples):
    return [split.in_id.tolist() for split in resamples["splits"]]


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(80, 200), st.integers(2, 10), st.sampled_from([None, "x", "kind"]), st.integers(0, 999))
def test_folds_hold_out_every_row_once(n, v, strata, seed):
    set_seed(seed)
    splits = vfold_cv(make_frame(n), v, strata=strata)["splits"]
    assert sorted(np.concatenate([split.out_id for split in splits])) == list(range(n))
    assert all(sorted([*split.in_id, *split.out_id]) == list(range(n)) for split in splits)


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.integers(0, 999), st.sampled_from([None, "side"]))
def test_groups_are_not_split_with_pooled_and_missing_strata(seed, strata):
    data = make_frame(400)
    data["side"] = np.array([None, "rare", *"ab" * 9])[data["unit"] % 20]
    set_seed(seed)
    resample_sets = [
        group_vfold_cv(data, "unit", 4, strata=strata),
        group_vfold_cv(data, "unit", 4, balance="observations", strata=strata),
        group_mc_cv(data, _.unit, times=2, strata=strata),
        group_bootstraps(data, _.unit, 2, strata=strata),
    ]
    for split in (split for resamples in resample_sets for split in resamples["splits"]):
        analysis_units, assessment_units = set(analysis(split)["unit"]), set(assessment(split)["unit"])
        assert (
            analysis_units
            and assessment_units
            and not analysis_units & assessment_units
            and len(analysis_units | assessment_units) == 100
        )


def test_distinct_numbers_as_strata_give_even_folds():
    sizes = [len(split.out_id) for split in vfold_cv(make_frame(2000), strata=_.x)["splits"]]
    assert sizes == [200] * 10


@pytest.mark.parametrize("dtype", [int, bool, str, "category"])
def test_rare_class_is_stratified_across_partitions(dtype):
    data = pd.DataFrame({"y": (np.arange(2000) % 50 == 0).astype(int)}).astype(dtype)
    set_seed(1)
    assert [np.sum(split.out_id % 50 == 0) for split in vfold_cv(data, strata="y")["splits"]] == [4] * 10
    assert np.sum(initial_split(data, strata="y").in_id % 50 == 0) == 30
    assert np.sum(initial_validation_split(data, strata="y").val_id % 50 == 0) == 8


def test_small_classes_are_merged_and_unique_values_are_unstratified():
    labels = ["main"] * 180 + [f"odd{number}" for number in range(20)]
    assert np.sum(initial_split(pd.DataFrame({"y": labels}), strata="y").in_id >= 180) == 15
    with pytest.warns(TidymodWarning, match="unstratified"):
        assert len(training(initial_split(pd.DataFrame({"y": labels[180:]}), strata="y"))) == 15


@pytest.mark.parametrize(
    "dtypes",
    [
        {"kind": object, "x": "Float64"},
        {"kind": "category", "x": object},
        {"kind": "string[pyarrow]", "x": "float64[pyarrow]"},
    ],
)
@pytest.mark.parametrize("strata", ["kind", "x"])
def test_rows_are_independent_of_dtypes_and_index(dtypes, strata):
    original = make_frame().mask(make_frame()["unit"] == 3)
    converted = original.astype(dtypes).set_axis(pd.MultiIndex.from_arrays([[7] * 120, [1, 0] * 60]))
    set_seed(2)
    expected = get_analysis_rows(mc_cv(original, times=2, strata=strata))
    set_seed(2)
    resamples = converted >> mc_cv(times=2, strata=strata)
    assert get_analysis_rows(resamples) == expected
    pd.testing.assert_frame_equal(resamples["splits"][0] >> analysis(), converted.iloc[expected[0]])


def test_modifying_data_or_indices_does_not_modify_split():
    data = make_frame()
    split = initial_split(data)
    expected = training(split)
    data["x"] = 0.0
    split.in_id[:] = 0
    pd.testing.assert_frame_equal(training(split), expected)


def test_large_bootstraps_store_no_frame_copies_or_indices():
    data = make_frame(20_000)[["x"]]
    tracemalloc.start()
    boots = bootstraps(data, times=900)
    allocated_bytes = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert allocated_bytes < 900 * 20_000 / 2
    assert np.shares_memory(boots["splits"][899].data["x"].to_numpy(), data["x"].to_numpy())


@pytest.mark.parametrize(
    "scheme", [bootstraps(times=3), bootstraps(times=3, strata="kind"), mc_cv(times=3), permutations("x", 3)]
)
def test_replayed_samples_equal_stored_samples(scheme, monkeypatch):
    set_seed(3)
    expected = get_analysis_rows(make_frame() >> scheme), sample_int(99, 3).tolist()
    monkeypatch.setattr(random_indices, "_MAX_STORED_INDICES", 0)
    monkeypatch.setattr(random_indices, "_MIN_REPLAYED_SIZE", 0)
    set_seed(3)
    replayed = pickle.loads(pickle.dumps(make_frame() >> scheme))
    assert (get_analysis_rows(replayed), sample_int(99, 3).tolist()) == expected


def test_resample_set_repr_and_class_preservation():
    folds = vfold_cv(make_frame(), 3, 2, strata=_.kind)
    assert repr(folds).startswith("# 3-fold cross-validation repeated 2 times using stratification\n")
    assert "<split [78/42]>" in repr(folds) and "split [78/42]" in folds._repr_html_()
    assert repr(folds["splits"][0]) == "<Analysis/Assess/Total>\n<78/42/120>"
    assert repr(initial_split(make_frame())) == "<Training/Testing/Total>\n<90/30/120>"
    assert (
        repr(initial_validation_split(make_frame())) == "<Training/Validation/Testing/Total>\n<72/24/24/120>"
    )
    assert (folds >> mutate(extra=1))[:2].id_columns == ["id", "id2"]
    assert type(folds[["id"]]) is pd.DataFrame


def test_fingerprint_depends_only_on_rows():
    set_seed(4)
    first, second = vfold_cv(make_frame()), vfold_cv(make_frame())
    set_seed(4)
    assert compute_splits_fingerprint(vfold_cv(make_frame())["splits"]) == compute_splits_fingerprint(
        populate(first)["splits"]
    )
    assert compute_splits_fingerprint(first["splits"]) != compute_splits_fingerprint(second["splits"])


def test_make_splits_and_manual_rset_use_given_rows():
    data = make_frame(6)
    by_rows = make_splits({"analysis": [4, 0], "assessment": data["unit"] == 1}, data)
    assert (by_rows.in_id.tolist(), complement(by_rows).tolist()) == ([4, 0], [4, 5])
    train, test = data[:2].astype({"kind": "category"}), data.iloc[2:, ::-1].astype({"kind": "category"})
    by_frames = make_splits(train, test)
    assert testing(by_frames)["kind"].tolist() == ["None", "b", "a", "None"]
    assert isinstance(by_frames.data["kind"].dtype, pd.CategoricalDtype)
    manual = manual_rset([by_rows, by_frames], ["one", "two"])
    assert add_resample_id(data, get_rsplit(manual, 1), dots=True)[".id"].tolist() == ["two"] * 6
    assert get_analysis_rows(reverse_splits(manual)) == [[4, 5], [2, 3, 4, 5]]


def test_reshuffle_rset_reuses_arguments():
    set_seed(5)
    first, second = (mc_cv(make_frame(), 0.6, 2, _.kind) for repeat in range(2))
    set_seed(5)
    assert get_analysis_rows(reshuffle_rset(second)) == get_analysis_rows(first)
    assert get_analysis_rows(reshuffle_rset(reverse_splits(first))) == get_analysis_rows(
        reverse_splits(second)
    )
    with pytest.warns(TidymodWarning, match="rolling_origin"):
        reshuffle_rset(rolling_origin(make_frame()))


def test_nested_sets_resample_only_the_analysis_rows():
    nested = make_frame() >> nested_cv(outside=vfold_cv(v=2), inside=lambda data: vfold_cv(data, 3))
    inner = nested["inner_resamples"][1]
    assert isinstance(inner, ResampleSet) and "inner: 3-fold" in repr(nested)
    assert inner["splits"][0].data.index.tolist() == nested["splits"][1].in_id.tolist()
    assert tidy(nested).shape == (2 * 3 * 60, 4)


def test_sliding_index_accepts_durations_and_does_not_use_rng():
    set_seed(6)
    expected = runif(1)
    set_seed(6)
    weekly = sliding_index(make_frame(), _.day, lookback=pd.Timedelta(weeks=1))
    assert get_analysis_rows(weekly) == get_analysis_rows(sliding_window(make_frame(), lookback=7))
    assert get_analysis_rows(sliding_index(make_frame(), "day", lookback=pd.DateOffset(months=1)))[0] == list(
        range(32)
    )
    assert runif(1) == expected


def assert_scheme_raises(call, message):
    with pytest.raises(TidymodError, match=message):
        make_frame() >> call


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (vfold_cv(v=1), "`v` must be a whole number that is at least 2"),
        (vfold_cv(v=121), "less than the number of rows, 120"),
        (vfold_cv(v=50, strata="kind"), "largest stratum has 40 rows"),
        (vfold_cv(strata="knid"), "Did you mean 'kind'"),
        (vfold_cv(strata=["x", "kind"]), "one column"),
        (vfold_cv(strata=make_frame()["kind"]), "name of a column"),
        (initial_split(prop=80), "above 0 and below 1"),
        (initial_split(prop=0.001), "training set would be empty"),
        (initial_validation_split(prop=0.6), "two fractions"),
        (initial_validation_split(prop=[0.8, 0.2]), "less than 1"),
        (bootstraps(times=10**9), "at most 10,000,000"),
        (permutations(everything()), "some columns but not all"),
        (make_splits({"analysis": [120], "assessment": []}, _), "from 0 to 119"),
        (nested_cv(vfold_cv(), initial_split()), "`inside` must be a resampling scheme"),
    ],
)
def test_scheme_raises_for_invalid_argument(call, message):
    assert_scheme_raises(call, message)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (group_vfold_cv(), "`group` must name"),
        (group_vfold_cv("unit", v=31), "has 30 groups"),
        (group_vfold_cv("unit", repeats=2), "same folds"),
        (group_vfold_cv("unit", v=3, strata="kind"), "constant within each group"),
        (group_initial_split("kind", prop=0.9), "took all 3 groups"),
    ],
)
def test_grouped_scheme_raises_for_invalid_groups(call, message):
    assert_scheme_raises(call, message)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (rolling_origin(initial=120), "need 121 rows"),
        (sliding_window(lookback=119), "No window fits"),
        (sliding_window(assess_start=3), "greater than `assess_stop`"),
        (sliding_index("x"), "ascending"),
        (sliding_index("day", assess_start=0), "above zero"),
        (sliding_period("kind", "month"), "dates or times"),
        (sliding_period("day", "months"), "one of 'year'"),
    ],
)
def test_sliding_scheme_raises_for_invalid_window(call, message):
    assert_scheme_raises(call, message)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (initial_validation_split() >> analysis(), "three-way"),
        (initial_split() >> validation(), "initial_validation_split"),
        (initial_split() >> validation_set(), "initial_validation_split"),
        (vfold_cv() >> training(), "Pick one"),
        (permutations("x") >> get_rsplit(0) >> assessment(), "no assessment set"),
    ],
)
def test_accessor_raises_for_wrong_split_type(call, message):
    assert_scheme_raises(call, message)


def test_timedelta_strata_are_binned_as_numbers():
    def draw_rows(values):
        set_seed(1)
        return initial_split(pd.DataFrame({"wait": values}), strata="wait").in_id.tolist()

    assert draw_rows(pd.to_timedelta(range(100), unit="D")) == draw_rows(range(100))


@pytest.mark.parametrize("make_split", [initial_split, initial_validation_split])
@pytest.mark.parametrize(
    ("rare_count", "pool", "has_note"),
    [(10, None, True), (10, 0.1, False), (10, 0.01, False), (50, None, False)],
)
def test_printed_split_reports_a_rare_class_that_r_would_pool(make_split, rare_count, pool, has_note):
    data = pd.DataFrame({"y": ["no"] * (200 - rare_count) + ["yes"] * rare_count})
    assert ("Pass pool=0.1 for R's rows" in repr(make_split(data, strata="y", pool=pool))) == has_note
