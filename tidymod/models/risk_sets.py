"""The training outcome and the linear predictor of the engines for censored times."""

import numpy as np

from tidymod.core.errors import DataError
from tidymod.formulas.design import Design
from tidymod.solvers.hazards import RiskSets
from tidymod.targets.survival import split_right_censored


def read_event_times(design: Design) -> tuple[np.ndarray, np.ndarray]:
    """Return the training times and the mask of the events. Raise if there is no event."""
    time, is_event = split_right_censored(design.y)
    if not is_event.any():
        raise DataError(
            "Every time is censored, so there is nothing to estimate. Check the status in Surv()."
        )
    return time, is_event


def build_risk_sets(design: Design) -> RiskSets:
    """Return the risk sets of the training rows, whose case weights must be positive."""
    stratum_count = max(len(design.layout.strata_levels), 1)
    return RiskSets(*read_event_times(design), design.case_weights, design.strata, stratum_count)


def compute_tie_preserving_predictor(design: Design, coefficients: np.ndarray) -> np.ndarray:
    """Return the linear predictor with the offset, for slopes on the last axis of `coefficients`.

    BLAS rounds a row differently depending on its index. Equal rows would then not be tied, which changes
    the concordance and the area under the ROC curve.
    """
    result = np.empty((*coefficients.shape[:-1], len(design)))
    for rows, block in design.iter_blocks():
        result[..., rows] = np.einsum("ij,...j->...i", block, coefficients)
    return result if design.offset is None else result + design.offset
