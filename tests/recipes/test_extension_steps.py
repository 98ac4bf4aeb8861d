"""Compares effect encoding, hashing and class balancing with the R functions that R's steps call."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod import *

R_RESULTS = load_r_results("step_extensions")
DATA = R_RESULTS["data"]


@pytest.mark.parametrize("outcome", ["y", "two"])
@pytest.mark.parametrize("weighted", [False, True])
def test_lencode_effects_match_glm_coefficients(outcome, weighted):
    data = DATA.assign(w=frequency_weights(DATA["w"])) if weighted else DATA
    trained = recipe(f"{outcome} ~ .", data) >> step_lencode_glm("group", outcome=outcome) >> prep()
    expected = R_RESULTS["weighted_effects" if weighted else "effects"][outcome]
    assert outcome == "y" or expected["value"].abs().max() > 10  # some level has one class
    assert_matches_r(tidy(trained, 1)[["level", "value"]], expected)

    new = pd.DataFrame({"group": ["g02", "g25", "never", None]})
    values = expected.set_index("level")["value"]
    np.testing.assert_allclose(bake(trained, new, "group")["group"], values[["g02", *["..new"] * 3]])


@pytest.mark.parametrize(("key", "size"), [("signed", 16), ("unsigned", 7)])
@pytest.mark.filterwarnings("ignore:Column .x. has both")
def test_hashed_columns_match_text2vec(key, size):
    texts = pd.DataFrame({"x": R_RESULTS["texts"]})
    hash_step = step_dummy_hash("x", num_terms=size, signed=key == "signed")
    baked = recipe("~ x", texts.head(2)) >> hash_step >> prep() >> bake(texts)
    assert baked.columns[0] == ("dummyhash_x_01" if size > 9 else "dummyhash_x_1")
    assert baked.to_numpy().tolist() == R_RESULTS[key]


def test_collapsed_hashing_concatenates_strings():
    parts = pd.DataFrame({"a": ["x", "y", None, "x"], "b": ["p", "p", "q", "p"]})
    concatenated = pd.DataFrame({"a_b": ["xp", "yp", "NAq", "xp"]})
    pd.testing.assert_frame_equal(
        recipe("~ .", parts) >> step_dummy_hash("a", "b", collapse=True) >> prep() >> juice(),
        recipe("~ .", concatenated) >> step_dummy_hash("a_b") >> prep() >> juice(),
    )


def test_synthetic_rows_have_weights_but_no_ids():
    data = DATA.assign(w=importance_weights(DATA["w"]), day=pd.Timestamp("2020-01-01"), row=range(len(DATA)))
    base_recipe = recipe("class ~ x1 + group + day + row + w", data) >> update_role(
        "group", "day", "row", new_role="id"
    )
    synthetic_rows = (base_recipe >> step_smote("class") >> prep() >> juice()).iloc[len(data) :]
    assert synthetic_rows[["group", "day", "row"]].isna().all(axis=None)
    assert synthetic_rows[["x1", "class", "w"]].notna().all(axis=None)


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.lists(st.integers(3, 30), min_size=2, max_size=4), st.integers(0, 1000))
def test_classes_are_balanced_with_duplicate_rows_and_unused_levels(sizes, seed):
    classes = pd.Categorical(np.repeat(np.arange(len(sizes)), sizes), range(6))
    data = pd.DataFrame({"y": classes, "x": classes.codes * 10.0 + np.arange(len(classes)) % 2})
    for balancing_step, size in [
        (step_downsample("y", seed=seed), min(sizes)),
        (step_upsample("y", seed=seed), max(sizes)),
        (step_smote("y", neighbors=2, seed=seed), max(sizes)),
    ]:
        baked = recipe("y ~ x", data) >> balancing_step >> prep() >> juice()
        assert np.bincount(baked["y"].cat.codes).tolist() == [size] * len(sizes)
        assert (baked["x"] - baked["y"].cat.codes * 10).between(0, 1).all()


@pytest.mark.parametrize(
    ("formula", "step", "message"),
    [
        ("class ~ .", step_downsample("class", "two"), "the one column"),
        ("class ~ .", step_downsample("group"), "'group' is missing in 9 rows"),
        ("class ~ .", step_upsample("x1"), "needs nominal"),
        ("class ~ .", step_upsample("class", over_ratio=1e6), "too many"),
        ("class ~ .", step_upsample("class", over_ratio=0), "over_ratio"),
        ("class ~ .", step_smote("class"), "'group' holds categories.*step_dummy"),
        ("class ~ y", step_smote("class"), "missing or infinite values in 'y'"),
        ("class ~ x1", step_smote("class", neighbors=200), "Class 'c' has .* too few"),
        ("y ~ .", step_lencode_glm("group", outcome="nope"), "'nope' is not in the data"),
        ("two ~ .", step_lencode_glm(all_nominal(), outcome="two"), "is the outcome"),
        ("y ~ .", step_dummy_hash("group", num_terms=10**9), "num_terms"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_balancing_and_encoding_steps_raise_for_invalid_input(formula, step, message):
    with pytest.raises(TidymodError, match=message):
        recipe(formula, DATA) >> step >> prep()
