"""The first argument of a pending call is validated through aliases and literals."""

import inspect
from typing import Literal

import numpy as np
import pandas as pd
import pytest

from tidymod import _, tune
from tidymod.dsl.aliases import Expression, MaybeTune, Selection
from tidymod.dsl.argument_types import accepts_arguments

FRAME = pd.DataFrame({"x": [1.0]})


@pytest.mark.parametrize(
    ("name", "annotation", "valid_values", "invalid_values"),
    [
        ("penalty", MaybeTune[float] | None, [1, 0.5, tune(), None], ["high", FRAME]),
        ("mode", Literal["fast", "exact"], ["fast"], [1, FRAME]),
        ("columns", Selection, ["x", ["x"], np.array(["x"]), _.x], [FRAME, FRAME.x, np.ones((2, 2))]),
        ("condition", Expression, [_.x > 1, FRAME.x, True, len], [FRAME]),
    ],
)
def test_first_argument_must_match_its_annotation(name, annotation, valid_values, invalid_values):
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [inspect.Parameter("data", kind), inspect.Parameter(name, kind, annotation=annotation)]
    signature = inspect.Signature(parameters)
    assert all(accepts_arguments(signature, [value], False) for value in valid_values)
    assert not any(accepts_arguments(signature, [value], False) for value in invalid_values)
