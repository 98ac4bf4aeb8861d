"""Turns the `s()` terms of a design into penalised columns, with a smooth for each level of `by`."""

from typing import NamedTuple

import numpy as np

from tidymod.core.errors import DataError
from tidymod.data.column import Column
from tidymod.data.table import check_size
from tidymod.formulas.design import Design
from tidymod.formulas.smooth_terms import SmoothTerm
from tidymod.solvers.additive.bases import (
    CubicBasis,
    PenalizedBasis,
    ThinPlateBasis,
    learn_cubic_basis,
    learn_thin_plate_basis,
)
from tidymod.solvers.additive.model import SmoothBlock, constrain_basis

MAX_SMOOTH_COLUMNS = 2000


class Smooth(NamedTuple):
    label: str
    term_index: int  # into `design.smooths`
    basis: ThinPlateBasis | CubicBasis
    constraint: np.ndarray  # maps the smooth's coefficients to those of `basis`
    level_code: int | None  # of the `by` factor, if there is one


def _split_variables(design: Design, term_index: int) -> tuple[np.ndarray, Column | None]:
    """Return the variables of a smooth term, and its `by` column."""
    term, variables = design.layout.smooths[term_index][0], design.smooths[term_index]
    return variables.x[:, : len(term.variables)], None if term.by is None else variables[variables.names[-1]]


def _apply_by(columns: np.ndarray, by: Column | None, level_code: int | None) -> np.ndarray:
    if by is None:
        return columns
    return columns * (by.numbers if level_code is None else by.values == level_code)[:, None]


def evaluate_smooth(smooth: Smooth, design: Design, coefficients: np.ndarray) -> np.ndarray:
    """Return the value of `smooth` in each row, for each column of `coefficients`."""
    x, by = _split_variables(design, smooth.term_index)
    return _apply_by(smooth.basis.multiply(x, smooth.constraint @ coefficients), by, smooth.level_code)


def _learn_basis(term: SmoothTerm, x: np.ndarray) -> PenalizedBasis:
    try:
        check_size(len(x), term.size or 0, "the basis")
        if term.basis == "cr":
            return learn_cubic_basis(x, term.size)
        return learn_thin_plate_basis(x, term.size, term.order)
    except DataError as error:
        raise DataError(f"In `{term.label}`: {error}") from None


def _label_by_levels(term: SmoothTerm, by: Column | None) -> dict[int | None, str]:
    """Return the label of each smooth of `term`, by level code."""
    if by is None:
        return {None: term.label}
    if not by.is_nominal:
        return {None: f"{term.label}:{term.by}"}
    codes = np.flatnonzero(by.count_levels()).tolist()
    # The first level of an ordered factor is the reference, and has no smooth.
    return {code: f"{term.label}:{term.by}{by.levels[code]}" for code in codes[by.kind == "ordered" :]}


def build_smooth_blocks(design: Design) -> tuple[tuple[Smooth, ...], list[SmoothBlock]]:
    smooths, blocks, column_count = [], [], 0
    for term_index, (term, _part) in enumerate(design.layout.smooths):
        x, by = _split_variables(design, term_index)
        learned, labels = _learn_basis(term, x), _label_by_levels(term, by)
        # A smooth that multiplies a numeric variable does not repeat the intercept.
        is_centered = by is None or by.is_nominal or not np.ptp(by.numbers)
        constraint, rotation, roughness = constrain_basis(learned, is_centered)
        column_count += len(labels) * len(roughness)
        check_size(len(x), column_count, f"The smooths up to `{term.label}`", MAX_SMOOTH_COLUMNS)
        columns = learned.columns @ (constraint @ rotation)
        for code, label in labels.items():
            smooths.append(Smooth(label, term_index, learned.basis, constraint, code))
            blocks.append(
                SmoothBlock(
                    _apply_by(columns, by, code),
                    rotation,
                    roughness,
                    term.is_fixed,
                    x.shape[1],
                    (term.by, code),
                )
            )
    return tuple(smooths), blocks
