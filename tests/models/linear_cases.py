"""The data sets of the reference cases that tests/reference/linear_engines.R stored."""

from functools import cache

from tests.reference.frozen import load_r_results
from tidymod import load_data

LINEAR_REFERENCE = load_r_results("linear_engines")
PREDICTED_ROW_INDICES = LINEAR_REFERENCE["shown"]


@cache
def get_linear_case_data(name):
    if name in LINEAR_REFERENCE["data"]:
        stored = LINEAR_REFERENCE["data"][name]
        return LINEAR_REFERENCE["data"]["wide"].assign(y=stored["y"]) if name.startswith("wide_") else stored
    data = load_data(name)
    return {"Chicago": data.iloc[:1500, :49], "cells": data.iloc[:600, 1:32]}.get(name, data)
