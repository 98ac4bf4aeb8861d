"""The location and the header of each example's file, which tests/reference/datasets.R exports from R."""

import gzip
import json
from pathlib import Path


def get_example_path(name: str) -> Path:
    return Path(__file__).parent / "data" / f"{name}.gz"


def read_example_columns(name: str) -> dict[str, str]:
    """Return the R class of each column, by name."""
    with gzip.open(get_example_path(name)) as file:
        return {column["name"]: column["type"] for column in json.loads(file.readline())["columns"]}
