"""Data sets of installed R packages. tests/reference/r_packages.R writes the library."""

from pathlib import Path

import numpy as np
import pytest

from tidymod import TidymodError, load_data


@pytest.fixture(autouse=True)
def set_library(monkeypatch):
    monkeypatch.setenv("R_LIBS", str(Path(__file__).parent / "files" / "library"))


@pytest.mark.parametrize("package", ["plain", "gzip", "bzip", "xz", ["notinstalled", "xz"]])
def test_frame_has_the_values_and_levels_of_r(package):
    scores = load_data("scores", package=package)
    np.testing.assert_array_equal(scores["value"], [1.5, np.nan] * 200)
    assert list(scores["group"]) == ["a", "b"] * 200
    assert list(scores["group"].cat.categories) == ["b", "a"]


def test_bundled_data_set_needs_no_library():
    assert load_data("penguins", package="modeldata").shape == (344, 7)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("scores", {"package": "notinstalled"}, "R_LIBS"),
        ("score", {"package": "gzip"}, "'scores'"),
        ("fit", {"package": "gzip"}, "no data frame"),
        ("scores", {"package": "../gzip"}, "not the name of an R package"),
        ("scores", {"package": "gzip", "skip": 1}, "only the name"),
    ],
)
def test_invalid_request_raises(name, options, message):
    with pytest.raises(TidymodError, match=message):
        load_data(name, **options)
