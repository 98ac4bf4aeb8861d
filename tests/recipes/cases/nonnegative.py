"""Parity cases for step_nnmf_sparse. Freezing them requires RcppML (conda-forge's r-rcppml)."""

from tests.recipes.parity import Case
from tidymod import *

CASES = [
    Case(
        f"step_nnmf_sparse(x2, pos, unit, count, y, num_comp = {count}, penalty = {penalty}, seed = {seed})",
        lambda count=count, penalty=penalty, seed=seed: step_nnmf_sparse(
            "x2", "pos", "unit", "count", "y", num_comp=count, penalty=penalty, seed=seed
        ),
        formula="class ~ .",
        tolerance=1e-8 if count < 3 else 1e-6,  # from three components, each update is iterative
    )
    for count, penalty, seed in [(2, 0.001, 5), (1, 0.001, 6), (3, 0.001, 7), (4, 0.1, 8)]
]
