"""The data and the frozen answers of tests/reference/statistical_models.R."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from tests.reference.frozen import load_r_results
from tidymod import load_data
from tidymod.rng.stream import rnorm, runif, using_seed

ANSWERS = load_r_results("statistical_models")


@cache
def get_data(name="sim"):
    if name == "sim":
        return ANSWERS["sim"]
    if name == "large":
        with using_seed(8):
            a, d = runif(2500), runif(2500)
            return pd.DataFrame({"a": a, "d": d, "y": np.sin(6 * a) * d + rnorm(2500)})
    return load_data("cells").iloc[:400, 1:30] if name == "cells" else load_data(name)


def get_shown_rows(name="sim"):
    return get_data(name).iloc[ANSWERS["shown"]]


def parametrize_cases(name):
    ids = [f"{index}: {case['formula']}" for index, case in enumerate(ANSWERS[name])]
    return pytest.mark.parametrize("case", ANSWERS[name], ids=ids)
