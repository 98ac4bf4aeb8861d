from pathlib import Path

import pytest

from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod import TidymodError, list_data, load_data

FRAMES = load_r_results("datasets")["frames"]


@pytest.mark.parametrize("name", FRAMES)
def test_data_set_matches_r(name):
    data, expected = load_data(name), FRAMES[name]
    assert len(data) == expected["n"]
    assert data.isna().sum().tolist() == expected["missing"]
    assert_matches_r(data.iloc[expected["rows"]], expected["sample"], 1e-14)
    assert data.select_dtypes("number").iloc[2, 0] == float.fromhex(expected["third"])


def test_columns_have_expected_dtypes():
    assert load_data("ames")["Year_Built"].dtype == "int64"
    assert load_data("penguins")["body_mass_g"].dtype == "float64"
    assert load_data("Chicago")["date"].dtype.kind == "M"
    assert load_data("hpc_cv")["Resample"].dtype != "category"
    assert load_data("stations") == load_r_results("datasets")["stations"]


def test_load_data_returns_independent_copies():
    first = load_data("iris")
    first.iloc[0, 0] = -1
    assert load_data("iris").iloc[0, 0] == 5.1


def test_unknown_name_raises_with_closest_match():
    with pytest.raises(TidymodError, match="Did you mean 'Chicago'"):
        load_data("chicago")


def test_the_manual_credits_every_data_set():
    manual = (Path(__file__).parents[2] / "docs" / "datasets.md").read_text(encoding="utf-8")
    assert set(list_data()["name"]) == {*FRAMES, "stations"}
    for row in list_data().itertuples():
        assert f"{row.credit} | {row.package} | {row.licence}" in manual
