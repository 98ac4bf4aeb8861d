"""The coefficients of a penalised model along its path of penalties."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import pandas as pd

from tidymod.core.frozen import Frozen
from tidymod.core.validation import check_bool
from tidymod.dsl.generics import glance, tidy
from tidymod.dsl.pipe import implements


def melt_coefficients(
    coefficients: np.ndarray, terms: Sequence[str], classes: Sequence[str], return_zeros: bool
) -> pd.DataFrame:
    """Convert an array of shape (penalty, class, term) to a long frame. `step` is the 1-based penalty index,
    and varies fastest.
    """
    ordered = coefficients.transpose(1, 2, 0)
    class_indices, term_indices, steps = np.nonzero((ordered != 0) | check_bool("return_zeros", return_zeros))
    columns = {"class": np.array(classes, dtype=object)[class_indices]} if classes else {}
    columns |= {"term": np.array(terms, dtype=object)[term_indices], "step": steps + 1}
    return pd.DataFrame(columns | {"estimate": ordered[class_indices, term_indices, steps]})


class PenaltyPath(Frozen):
    """The result of `extract_fit_engine` for glmnet. It supports `tidy`, `glance` and `autoplot`."""

    noun: ClassVar[str] = "a glmnet path"

    terms: tuple[str, ...]
    classes: tuple[str, ...]  # empty unless each class has its own coefficients
    penalties: np.ndarray
    coefficients: np.ndarray  # shape (penalty_count, class_count, term_count)
    explained: np.ndarray  # the fraction of the null deviance explained
    null_deviance: float
    passes: int
    rows: int

    def tidy(self, return_zeros: bool = False) -> pd.DataFrame:
        table = melt_coefficients(self.coefficients, self.terms, self.classes, return_zeros)
        indices = table["step"].to_numpy() - 1
        return table.assign(**{"lambda": self.penalties[indices], "dev.ratio": self.explained[indices]})

    def glance(self) -> pd.DataFrame:
        return pd.DataFrame([{"nulldev": self.null_deviance, "npasses": self.passes, "nobs": self.rows}])

    def __repr__(self) -> str:
        nonzero_counts = self.coefficients[..., 1:].any(axis=1).sum(axis=1)
        table = pd.DataFrame(
            {"Df": nonzero_counts, "%Dev": (100 * self.explained).round(2), "Lambda": self.penalties}
        )
        return table.set_axis(table.index + 1).to_string(float_format="{:.4g}".format)


implements(tidy, PenaltyPath)(PenaltyPath.tidy)
implements(glance, PenaltyPath)(PenaltyPath.glance)
