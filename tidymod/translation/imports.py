"""Finds the imports that translated code needs, from the names that it uses."""

import ast
import functools
import importlib.util
from collections.abc import Iterable
from pathlib import Path

import tidymod

IMPORT_LINES = {
    "inspect": "import inspect",
    "json": "import json",
    "itertools": "import itertools",
    "math": "import math",
    "os": "import os",
    "re": "import re",
    "regex": "import regex",
    "shutil": "import shutil",
    "textwrap": "import textwrap",
    "sys": "import sys",
    "perf_counter": "from time import perf_counter",
    "sleep": "from time import sleep",
    "tempfile": "import tempfile",
    "urlopen": "from urllib.request import urlopen",
    "urlretrieve": "from urllib.request import urlretrieve",
    "warnings": "import warnings",
    "partial": "from functools import partial",
    "Path": "from pathlib import Path",
    "reduce": "from functools import reduce",
    "Image": "from IPython.display import Image",
    "display": "from IPython.display import display",
    "YouTubeVideo": "from IPython.display import YouTubeVideo",
    "cloudpickle": "import cloudpickle",
    "pins": "import pins",
    "FastAPI": "from fastapi import FastAPI",
    "uvicorn": "import uvicorn",
    "plotnine_data": "from plotnine import data as plotnine_data",
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "hierarchy": "from scipy.cluster import hierarchy",
    "pdist": "from scipy.spatial.distance import pdist",
    "lowess": "from statsmodels.nonparametric.smoothers_lowess import lowess",
    "special": "from scipy import special",
    "stats": "from scipy import stats",
    "plotnine": "import plotnine.composition",
    "matplotlib": "import matplotlib.colors",
    "plt": "import matplotlib.pyplot as plt",
    "mizani": "import mizani.bounds\nimport mizani.breaks\nimport mizani.labels",
}


@functools.cache
def get_plotnine_names() -> frozenset[str]:
    """Return plotnine's exports without importing it, which takes longer than a translation."""
    specification = importlib.util.find_spec("plotnine")
    assert specification is not None and specification.origin is not None
    for statement in ast.parse(Path(specification.origin).read_bytes()).body:
        if isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) == "__all__":
            return frozenset(ast.literal_eval(statement.value))
    raise ImportError("plotnine has no `__all__`.")


@functools.cache
def get_tidymod_names() -> frozenset[str]:
    return frozenset(tidymod.__all__)


def is_imported_name(name: str) -> bool:
    return name in IMPORT_LINES or name in get_tidymod_names() or name in get_plotnine_names()


def format_imports(names: Iterable[str]) -> str:
    """Return the import lines for the library names among `names`."""
    used_names = set(names)
    lines = [line for name, line in IMPORT_LINES.items() if name in used_names]
    for module, exports in (
        ("plotnine", get_plotnine_names() - get_tidymod_names()),
        ("tidymod", get_tidymod_names()),
    ):
        if imported_names := sorted(used_names & exports):
            lines.append(f"from {module} import {', '.join(imported_names)}")
    return "\n".join(lines)
