"""`load_data` of paths and URLs. tests/reference/data_files.R writes the files and the expected frames."""

import functools
import gzip
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pandas as pd
import pytest

from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod import TidymodError, TidymodWarning, group_vars, load_data

pytestmark = pytest.mark.filterwarnings("error")
REFERENCE = load_r_results("data_files")
FILES = Path(__file__).parent / "files"
CSV_OPTIONS = {
    "default": {},
    "na": {"na": ["", "NA", "None", "2"]},
    "n_max": {"n_max": 1},
    "skip": {"skip": 1, "col_names": False},
    "names": {"skip": 1, "col_names": ["u", "v"]},
}


def write_file(directory, content, name="data.csv"):
    (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return directory / name


@pytest.mark.parametrize("arguments", [["tibble.rds"], ["version_2.rds"], ["several.RData", "frame"]])
def test_r_file_has_r_values(arguments):
    frame = load_data(FILES / arguments[0], *arguments[1:])
    assert str(frame["time"].dt.tz) == "America/New_York"
    assert frame.index.equals(pd.RangeIndex(3))
    assert frame.dtypes[["integer", "descending", "flag"]].tolist() == ["float64", "int64", "boolean"]
    assert_matches_r(frame.assign(time=frame["time"].dt.tz_convert(None)), REFERENCE["frame"], 0)


def test_r_file_keeps_row_names_groups_and_empty_columns():
    assert load_data(str(FILES / "single.rda")).index.tolist() == ["Mazda RX4", "Mazda RX4 Wag", "Datsun 710"]
    assert group_vars(load_data(FILES / "grouped.rds")) == ["ordered"]
    assert load_data(FILES / "empty.rds").shape == (0, 10)


def test_r_file_converts_matrix_duration_and_list_columns():
    frame = load_data(FILES / "special_columns.rds")
    assert list(frame) == ["scaled", "matrix.a", "matrix.b", "duration", "cells", "frames"]
    assert frame["matrix.b"].tolist() == [3, 4]
    assert frame["duration"].tolist() == [pd.Timedelta(minutes=90), pd.NaT]
    assert frame["cells"].tolist() == [[1, 2], None]
    assert frame["frames"][1]["x"].tolist() == [2, 3]


@pytest.mark.parametrize(
    ("file_name", "options", "message"),
    [
        ("several.RData", {}, "holds the frames 'cars'.*'frame'. Choose one with `name`"),
        ("several.RData", {"name": "car"}, "Did you mean 'cars'"),
        ("model.RData", {}, "holds no data frame, only 'model'"),
        ("model.rds", {}, "holds no data frame, only an object of class 'lm'"),
        ("tibble.rds", {"name": "frame"}, "omit `name`"),
        ("tibble.rds", {"skip": 1}, "apply only to text files"),
        ("absent.csv", {}, "cannot read .*absent.csv"),
        ("data.txt", {}, "pass `delim`"),
    ],
)
def test_invalid_source_raises(file_name, options, message):
    with pytest.raises(TidymodError, match=message):
        load_data(FILES / file_name, **options)


@pytest.mark.parametrize("name", ["data.rds", "data.csv", "data.csv.gz", "data.csv.zip"])
def test_malformed_file_raises(tmp_path, name):
    with pytest.raises(TidymodError, match="cannot read"):
        load_data(write_file(tmp_path, "a,b\n1,2,3\n", name))


@pytest.mark.parametrize("name", CSV_OPTIONS)
def test_csv_matches_readr(tmp_path, name):
    frame = load_data(write_file(tmp_path, REFERENCE["text"]), **CSV_OPTIONS[name])
    for label, times in frame.select_dtypes("datetimetz").items():
        frame[label] = times.dt.strftime("%Y-%m-%d %H:%M:%S")
    assert_matches_r(frame, REFERENCE["tables"][name], 0)


def test_csv_has_the_dtypes_of_the_frame_that_readr_saved(tmp_path):
    actual = load_data(write_file(tmp_path, REFERENCE["text"]))
    pd.testing.assert_frame_equal(actual, load_data(FILES / "readr.rds"))


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("data.TSV", "\ufeffa\tb\r\n1\tx\r\n", {}),
        ("data.csv.gz", gzip.compress(b"a,b\n1,x"), {}),
        ("data.txt", "a;b\n1;x\n", {"delim": ";"}),
    ],
)
def test_suffix_or_delim_chooses_the_format(tmp_path, name, content, options):
    assert load_data(write_file(tmp_path, content, name), **options).to_dict("list") == {"a": [1], "b": ["x"]}


def test_csv_edge_cases(tmp_path):
    frame = load_data(write_file(tmp_path, "a,b,c\n2020-13-45,12:30,1\n2020-01-01,1:02:03\n"))
    assert frame["a"].tolist() == ["2020-13-45", "2020-01-01"]
    assert frame["b"].dt.total_seconds().tolist() == [45000, 3723]
    assert frame["c"].isna().tolist() == [False, True]
    assert load_data(write_file(tmp_path, "a,b\n")).shape == (0, 2)
    assert load_data(write_file(tmp_path, "")).shape == (0, 0)
    with pytest.warns(TidymodWarning, match="not UTF-8"):
        assert load_data(write_file(tmp_path, "a\ncafé\n".encode("latin-1")))["a"].tolist() == ["café"]


def test_url_is_downloaded(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    write_file(tmp_path, "a\n1\n")
    write_file(tmp_path, (FILES / "tibble.rds").read_bytes(), "data.rds")
    with HTTPServer(
        ("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        try:
            assert load_data(f"{url}/data.csv?raw=true")["a"].tolist() == [1]
            assert load_data(f"{url}/data.rds").shape == (3, 10)
            with pytest.raises(TidymodError, match="404"):
                load_data(f"{url}/absent.csv")
        finally:
            server.shutdown()


def test_example_may_be_given_by_name():
    assert load_data(name="iris").shape == (150, 5)
