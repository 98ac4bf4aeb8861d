"""Invalid `col_types` of `load_data`. The translator's scripts compare valid ones with readr."""

import pytest

from tidymod import load_data
from tidymod.core.errors import ArgumentError, TidymodWarning


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a.csv").write_text("x,day\n1,2020-02-30\nb,2020-02-03\n")
    return tmp_path / "a.csv"


@pytest.mark.parametrize(
    ("name", "column_type"), [("x", "d"), ("x", "i"), ("x", "l"), ("x", ["1"]), ("day", "D")]
)
def test_value_of_another_type_becomes_missing_with_a_warning(path, name, column_type):
    with pytest.warns(TidymodWarning, match=f"column '{name}' has 1 value"):
        assert load_data(path, col_types={name: column_type})[name].isna().sum() == 1


def test_unknown_column_name_warns(path):
    with pytest.warns(TidymodWarning, match="'y', which the file lacks"):
        load_data(path, col_types={"y": "c"})


@pytest.mark.parametrize(
    "options",
    [
        {"col_types": "c"},
        {"col_types": "cq"},
        {"decimal_mark": ";"},
        {"col_types": "cc", "reader": "read.csv"},
    ],
)
def test_invalid_option_raises(path, options):
    with pytest.raises(ArgumentError):
        load_data(path, **options)
