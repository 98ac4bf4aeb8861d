"""The state in which every docstring example runs."""

import contextlib
import doctest
import tempfile
from unittest.mock import patch

import numpy as np
import pandas as pd

import tidymod
from tidymod.data.type_registry import COLUMN_TYPES
from tidymod.models.engine import get_registered_engines
from tidymod.models.spec import MODEL_TYPES
from tidymod.recipes.recipe import STEPS

DOCTEST_FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
DISPLAY_OPTIONS = {
    "display.width": 100,
    "display.max_columns": 20,
    "display.max_rows": 60,
    "display.max_colwidth": 50,
    "display.precision": 6,
}


@contextlib.contextmanager
def isolate_example():
    """Use a temporary directory, a fixed seed and fixed display options, and restore the registries."""
    engines = {model: dict(by_name) for model, by_name in get_registered_engines().items()}
    with (
        tempfile.TemporaryDirectory() as directory,
        contextlib.chdir(directory),
        pd.option_context(DISPLAY_OPTIONS),
        np.printoptions(linewidth=100),
        patch.dict(get_registered_engines(), engines),
        patch.dict(COLUMN_TYPES),
        patch.dict(MODEL_TYPES),
        patch.dict(STEPS),
    ):
        tidymod.set_seed(1)
        yield
