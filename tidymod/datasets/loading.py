"""`load_data`, and the reader of the example data, which tests/reference/datasets.R exports from R."""

import gzip
import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, suggest_closest_match
from tidymod.core.validation import check_choice, check_string
from tidymod.datasets.catalog import DATASET_CATALOG
from tidymod.datasets.delimited_files import infer_delimiter, read_delimited_file
from tidymod.datasets.example_files import get_example_path
from tidymod.datasets.r_files import R_SUFFIXES, read_r_file
from tidymod.datasets.r_packages import read_package_data
from tidymod.datasets.sources import get_suffixes

_MISSING_TEXTS_BY_READER = {"readr": ("", "NA"), "read.csv": ("NA",), "read.table": ("NA",), "fread": ("NA",)}
_MISSING_INTEGER = np.iinfo(np.int32).min


def _decode_column(stored: np.ndarray, r_type: str, levels: list[str]) -> Any:
    if r_type == "numeric":
        # R marks a missing double with a signalling NaN, which would make NumPy's arithmetic warn.
        return np.where(np.isnan(stored), np.nan, stored)
    missing = stored == _MISSING_INTEGER
    if r_type == "integer":
        return np.where(missing, np.nan, stored) if missing.any() else stored.astype(np.int64)
    if r_type == "Date":
        return np.where(missing, np.datetime64("NaT", "D"), stored.astype("M8[D]")).astype("M8[ns]")
    factor = pd.Categorical.from_codes(np.where(missing, 0, stored) - 1, levels, ordered=r_type == "ordered")
    return np.asarray(factor) if r_type == "character" else factor


def _load_example(name: str) -> Any:
    if name not in DATASET_CATALOG:
        raise ArgumentError(
            f"load_data() has no data set {name!r}. {suggest_closest_match(name, DATASET_CATALOG)} To read a "
            "file, give a name that ends in .csv, .tsv, .rds, .rda or .RData, or pass `delim`."
        )
    columns = {}
    with gzip.open(get_example_path(name)) as file:
        header = json.loads(file.readline())
        for column in header["columns"]:
            dtype = np.dtype("<f8" if column["type"] == "numeric" else "<i4")
            stored = np.frombuffer(file.read(header["rows"] * dtype.itemsize), dtype)
            columns[column["name"]] = _decode_column(stored, column["type"], column["levels"])
    return columns["station"].tolist() if name == "stations" else pd.DataFrame(columns)


def _load_package_data(name: str, package: str | Sequence[str]) -> Any:
    packages = [
        check_string("package", item)
        for item in (package if isinstance(package, list | tuple) else [package])
    ]
    if packages and name in DATASET_CATALOG and DATASET_CATALOG[name].package_name == packages[0]:
        return _load_example(name)
    return read_package_data(name, packages)


def load_data(
    source: str | os.PathLike[str] | None = None,
    name: str | None = None,
    *,
    package: str | Sequence[str] | None = None,
    delim: str | None = None,
    col_names: bool | Sequence[str] = True,
    na: str | Sequence[str] | None = None,
    skip: int = 0,
    n_max: int | None = None,
    reader: str = "readr",
    col_types: str | Mapping[str, str | Sequence[str]] | None = None,
    decimal_mark: str = ".",
) -> Any:
    """Load an example data set, a delimited text file, or a frame that R saved.

    Example data and R's files have R's values. Factors are categoricals with R's level order, an integer
    column with missing values is float64, and date-times keep their zone, or are in UTC if they have none.
    Each call returns a new copy.

    Text files get readr's types, guessed from all rows after spaces are trimmed: TRUE and FALSE are logical,
    numbers are float64, and ISO dates, date-times (in UTC) and times of day are parsed. Anything else is
    text, including numbers with leading zeros.

    Parameters
    ----------
    source : str or path, optional
        The name of an example, such as "ames"; `list_data` lists them. Or the path or http(s) URL of an .rds,
        .rda or .RData file, or of a .csv or .tsv file, which may be compressed as .gz, .bz2, .xz or .zip.
    name : str, optional
        The frame to take from an .RData file that has several. Without `source`, the name of an example.
    package : str or list of str, optional
        The R package whose data set `source` is, as in ``load_data("Auto", package="ISLR")``, or several to
        search in order. Unless tidymod includes that package's data set, it is read from the installed
        package, without running R. The libraries in ``R_LIBS``, ``R_LIBS_USER`` and ``R_LIBS_SITE`` are
        searched first, then a renv project's and those of the standard R installations.
    delim : str, optional
        The character between fields. If given, `source` is read as text whatever its suffix. "guess" takes
        whichever of a comma, a tab, a semicolon and a bar gives the first line the most fields.
    col_names : bool or list of str, default True
        Whether a text file's first row holds the names, or else the names. Missing names are X1, X2 and so
        on. An empty or repeated name gets its column number as a suffix, as in "x...3".
    na : str or list of str, optional
        The fields of a text file that are missing values. The default is "" and "NA" for readr, and "NA" for
        the other readers.
    skip : int, default 0
        The number of lines to skip at the start of a text file.
    n_max : int, optional
        The maximum number of rows to read from a text file.
    reader : {"readr", "read.csv", "read.table", "fread"}, default "readr"
        The R reader whose rules apply to a text file. Base R's two keep blank and padded text, read "007" as
        a number, leave dates as text, and make names syntactic, such as "unit.price", "x.1" and "V1". If the
        header is one field short, the first column is the index. With them, a `delim` of " " is any run of
        white space. "read.table" also skips comments that start with "#". "fread" is data.table's, which
        is like readr's but keeps blank text, reads "007" as a number and names a column without a name "V1".
    col_types : str or dict, optional
        For readr, the types to use instead of guesses: a letter for each column, or a dict of letters by
        column name, in which ".default" stands for the other columns. The letters are "c" for text, "d"
        double, "i" integer, "l" logical, "f" factor, "D" date, "T" date-time, "?" to guess and "_" to skip
        the column. A factor's levels are in order of appearance, or else a list in place of the letter. A
        value that is not of its type becomes missing, with a warning.
    decimal_mark : {".", ","}, default "."
        A text file's decimal mark. For readr, the other of the two characters groups thousands.

    Returns
    -------
    DataFrame or list of str
        The data, indexed from 0, or by the row names of an R file if they are text. A grouped tibble stays
        grouped. The example "stations" is a list of the station columns in "Chicago".

    See Also
    --------
    list_data

    Examples
    --------
    >>> load_data("penguins").shape
    (344, 7)
    """
    if source is None:
        source, name = name, None
    location = check_string("source", os.fspath(source) if isinstance(source, os.PathLike) else source)
    if (col_types is not None or decimal_mark != ".") and (
        package is not None or (delim or infer_delimiter(location)) is None
    ):
        raise ArgumentError("load_data(): `col_types` and `decimal_mark` apply only to text files.")
    if col_types is not None and reader != "readr":
        raise ArgumentError('load_data(): `col_types` applies only with `reader="readr"`.')
    if package is not None:
        if (name, delim, col_names, na, skip, n_max, reader) != (None, None, True, None, 0, None, "readr"):
            raise ArgumentError("load_data(): with `package`, pass only the name of the data set.")
        return _load_package_data(location, package)
    is_r_file = delim is None and "".join(get_suffixes(location)[-1:]) in R_SUFFIXES
    if name is not None and not is_r_file:
        raise ArgumentError(
            f"load_data(): `name` chooses a frame of an .RData file, which {location!r} is not."
        )
    if (delim := infer_delimiter(location) if delim is None else delim) is not None:
        default_na = _MISSING_TEXTS_BY_READER[check_choice("reader", reader, list(_MISSING_TEXTS_BY_READER))]
        missing_texts = default_na if na is None else na
        return read_delimited_file(
            location, delim, col_names, missing_texts, skip, n_max, reader, col_types, decimal_mark
        )
    if col_names is not True or na is not None or skip != 0 or n_max is not None or reader != "readr":
        raise ArgumentError(
            "load_data(): `col_names`, `na`, `skip`, `n_max` and `reader` apply only to text files. If "
            f"{location!r} is one, pass `delim`."
        )
    return read_r_file(location, name) if is_r_file else _load_example(location)


def list_data() -> pd.DataFrame:
    """List the example data sets, with their sources and licences.

    Returns
    -------
    DataFrame
        One row for each data set, with the columns `name`, `about`, `credit`, `package` (the R package and
        version that it comes from) and `licence`.

    See Also
    --------
    load_data

    Examples
    --------
    >>> list_data() >> select(_.name, _.package) >> head(3)
            name          package
    0    ad_data  modeldata 1.5.1
    1       ames  modeldata 1.5.1
    2  attrition  modeldata 1.5.1
    """
    rows = [
        (name, info.about, info.credit, info.package, info.licence) for name, info in DATASET_CATALOG.items()
    ]
    return pd.DataFrame(rows, columns=["name", "about", "credit", "package", "licence"])
