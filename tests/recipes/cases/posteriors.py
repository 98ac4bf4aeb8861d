"""The case for step_lencode_bayes. tests/comparison/test_against_rstanarm.py compares it with rstanarm."""

from tests.recipes.parity import Case
from tidymod import *

SHORT_CHAIN_OPTIONS = {"chains": 1, "iter": 1000, "seed": 1}
CASES = [
    Case(
        None,
        lambda: step_lencode_bayes("shop", outcome="y", options=SHORT_CHAIN_OPTIONS),
        note="Random; agrees with rstanarm's `stan_glmer` within Monte Carlo error",
    )
]
