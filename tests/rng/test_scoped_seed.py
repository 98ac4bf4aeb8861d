"""`with_seed`."""

import pytest

from tidymod import runif, set_seed, with_seed
from tidymod.core.errors import ArgumentError


def test_with_seed_restores_the_stream_after_an_error():
    set_seed(1)
    expected = runif(1)
    set_seed(1)
    with pytest.raises(ZeroDivisionError):
        with_seed(2, lambda: len(runif(3)) / 0)
    assert runif(1) == expected


def test_with_seed_raises_for_a_value_that_is_already_computed():
    with pytest.raises(ArgumentError, match="lambda"):
        with_seed(1, 0.5)
