"""The terms of a MARS model: products of hinges."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Hinge(NamedTuple):
    """`max(side * (x - cut), 0)` of one predictor. With side 0 it is the predictor itself."""

    predictor: int
    side: int
    cut: float

    def evaluate(self, x: np.ndarray) -> np.ndarray:
        return np.maximum(x - self.cut if self.side > 0 else self.cut - x, 0) if self.side else x

    def format_label(self, name: str) -> str:
        return (name, f"h({name}-{self.cut:g})", f"h({self.cut:g}-{name})")[self.side]


MarsTerm = tuple[Hinge, ...]  # the intercept is the empty product


def evaluate_mars_terms(terms: Sequence[MarsTerm], x: np.ndarray) -> np.ndarray:
    """Return the values of `terms` at `x`, with one column per term."""
    columns = np.ones((len(terms), len(x)))
    for column, term in zip(columns, terms, strict=True):
        for hinge in term:
            column *= hinge.evaluate(x[:, hinge.predictor])
    return columns.T


def format_mars_term(term: MarsTerm, names: Sequence[str]) -> str:
    """The term as earth writes it, such as "h(218-water)*h(age-28)"."""
    return "*".join(hinge.format_label(names[hinge.predictor]) for hinge in sorted(term)) or "(Intercept)"


def compute_gcv(rss: float, term_count: int, row_count: int, penalty: float) -> float:
    """Generalized cross-validation: each term costs 1 and each knot `penalty`. A negative penalty is none."""
    cost = 0.0 if penalty < 0 else (term_count + penalty * (term_count - 1) / 2) / row_count
    return rss / (row_count * (1 - cost) ** 2) if cost < 1 else np.inf
