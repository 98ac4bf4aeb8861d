"""Inner resamples of bootstraps keep all copies of a row on one side."""

import pickle

import numpy as np
import pandas as pd
import pytest

import tidymod as tm

DATA = pd.DataFrame(
    {"row": np.arange(60), "site": np.arange(60) // 4, "label": ["a", "b"] * 30}, index=[0, 1, 2] * 20
)


def assert_disjoint(resamples):
    for split in resamples["splits"]:
        analysis_rows, assessment_rows = set(tm.analysis(split)["row"]), set(tm.assessment(split)["row"])
        assert analysis_rows and assessment_rows and analysis_rows.isdisjoint(assessment_rows)


@pytest.mark.parametrize("outside", [tm.bootstraps(times=2), tm.group_bootstraps(group="site", times=2)])
@pytest.mark.parametrize(
    "inside",
    [
        tm.vfold_cv(v=3, strata="label"),
        tm.bootstraps(times=3),
        tm.mc_cv(times=2),
        tm.group_vfold_cv(group="site", v=2),
        lambda data: tm.loo_cv(data),
        lambda data: tm.vfold_cv(data.iloc[::-1].iloc[3:], v=2),
    ],
)
def test_inner_splits_share_no_row(outside, inside):
    tm.set_seed(1)
    for inner in tm.nested_cv(DATA, outside, inside)["inner_resamples"]:
        assert_disjoint(inner)
        assert_disjoint(tm.reshuffle_rset(inner))
        assert_disjoint(pickle.loads(pickle.dumps(inner)))


def test_inner_folds_partition_the_outer_analysis_set():
    tm.set_seed(2)
    nested = tm.nested_cv(DATA, tm.bootstraps(times=1), tm.vfold_cv(v=3))
    splits = nested["inner_resamples"][0]["splits"]
    pd.testing.assert_frame_equal(splits[0].data, tm.analysis(nested["splits"][0]))
    assert sorted(np.concatenate([split.out_id for split in splits])) == list(range(60))
    assert all(len(split.in_id) + len(split.out_id) == 60 for split in splits)


def test_second_level_of_nesting_shares_no_row():
    tm.set_seed(3)
    inner = tm.nested_cv(DATA, tm.bootstraps(times=1), tm.vfold_cv(v=3))["inner_resamples"][0]
    for innermost in tm.nested_cv(DATA, inner, tm.vfold_cv(v=2))["inner_resamples"]:
        assert_disjoint(innermost)
