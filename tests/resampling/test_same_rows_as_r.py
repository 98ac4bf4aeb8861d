import math
import warnings

import numpy as np
import pandas as pd
import pytest

import tidymod
from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod import *
from tidymod.resampling.split import Split, ThreeWaySplit
from tidymod.rng.stream import runif

REFERENCE = load_r_results("resampling")
TOY = REFERENCE["toy"]


def load_case_data(name):
    if name == "zoned":
        return TOY.assign(time=TOY["time"].dt.tz_localize("UTC").dt.tz_convert("America/New_York"))
    return {"toy": TOY, "small": TOY[:50]}[name] if name in ("toy", "small") else load_data(name)


def compute_digest(rows):
    return [len(rows), int(rows @ np.arange(1, len(rows) + 1))]


def compute_split_digests(result):
    if isinstance(result, ThreeWaySplit):
        return [compute_digest(result.train_id), compute_digest(result.val_id)]
    splits = [result] if isinstance(result, Split) else result["splits"]
    return [compute_digest(split.in_id) + compute_digest(split.out_id) for split in splits]


def format_case_id(case):
    return "-".join([case["scheme"], case["data"], *map(str, dict(case["arguments"]).values())])


@pytest.mark.parametrize("case", REFERENCE["cases"], ids=format_case_id)
def test_scheme_rows_and_rng_state_match_r(case):
    arguments = {
        name: math.inf if value == "Inf" else value for name, value in dict(case["arguments"]).items()
    }
    set_seed(case["seed"])
    with warnings.catch_warnings(action="ignore", category=TidymodWarning):
        result = getattr(tidymod, case["scheme"])(load_case_data(case["data"]), **arguments)
    assert compute_split_digests(result) == case["rows"]
    assert runif(1)[0] == pytest.approx(case["following"], abs=1e-12)
    if "ids" in case:
        assert [" ".join(ids) for ids in result[result.id_columns].to_numpy()] == case["ids"]
        assert result.description == case["description"]


def test_consecutive_calls_after_one_seed_match_r():
    tiny = TOY[["x", "few"]][:9]

    def to_one_based(table):
        return table.assign(Row=table["Row"] + 1)

    set_seed(1)
    nested = nested_cv(TOY, vfold_cv(v=3), bootstraps(times=2, strata=_.flag))
    assert [compute_split_digests(inner) for inner in nested["inner_resamples"]] == [
        inner["rows"] for inner in REFERENCE["nested"]
    ]
    assert_matches_r(
        validation_set(initial_validation_split(tiny))["splits"][0].data, REFERENCE["validation_data"]
    )
    assert_matches_r(to_one_based(tidy(vfold_cv(tiny, 3, 2))), REFERENCE["tidy_folds"])
    assert_matches_r(to_one_based(tidy(bootstraps(tiny, 2), unique_ind=False)), REFERENCE["tidy_boots"])
    assert_matches_r(to_one_based(tidy(initial_split(tiny))), REFERENCE["tidy_split"])
    assert_matches_r(analysis(permutations(tiny, _.x, 1)["splits"][0]), REFERENCE["permuted"])
    columns = {"x": TOY["x"] * 1000, "gappy": TOY["gappy"], "text": TOY["text"]}
    assert_matches_r(pd.DataFrame({name: make_strata(x) for name, x in columns.items()}), REFERENCE["strata"])
