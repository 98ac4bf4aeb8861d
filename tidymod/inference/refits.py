"""Refits a model on many resamples: in batches where that gives the same fits, else one at a time."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, redirect_warnings, warn
from tidymod.dsl.generics import tidy
from tidymod.formulas.terms import Formula
from tidymod.inference.replicates import make_block_slices
from tidymod.models.aliasing import build_intercept_matrix
from tidymod.models.engines.linear import LinearFit
from tidymod.models.model_fit import ModelFit
from tidymod.solvers.glm_batch import GlmBatch

# Returns the outcomes and the per-row frequencies of a slice of the resamples. None means unchanged.
BatchGetter = Callable[[slice], tuple[Any, Any]]

# Other functions, such as ns() or scale(), may depend on all rows, and so differ between resamples.
_ROW_WISE_FUNCTIONS = (
    "I",
    "offset",
    "factor",
    "as.factor",
    "log",
    "log2",
    "log10",
    "log1p",
    "exp",
    "sqrt",
    "abs",
)


def _make_batch_solver(full_fit: ModelFit, formula: str) -> GlmBatch | None:
    state = full_fit.model.state
    design = full_fit.model.training
    parsed = Formula(formula)
    nodes = (node for side in (parsed.response, parsed.right) if side for node in side.iter_nodes())
    if design is None or not isinstance(state, LinearFit) or design.case_weights is not None:
        return None
    if not state.solution.kept.all() or any(
        n.kind == "call" and n.value not in _ROW_WISE_FUNCTIONS for n in nodes
    ):
        return None
    arguments = full_fit.model.arguments
    control = {"epsilon": 1e-8, "maxit": 25, **arguments, **(arguments.get("control") or {})}
    offset = 0.0 if design.offset is None else design.offset
    return GlmBatch(
        build_intercept_matrix(design), offset, state.family, control["epsilon"], control["maxit"]
    )


def _fit_in_batches(
    full_fit: ModelFit, solver: GlmBatch, resample_count: int, get_batch: BatchGetter
) -> pd.DataFrame:
    design: Any = full_fit.model.training
    terms = np.array(design.layout.parts[0].coefficient_names, dtype=object)
    fits = []
    for resample_slice in make_block_slices(resample_count, len(design)):
        y, counts = get_batch(resample_slice)
        y = design.y[None] if y is None else y.take(design.row_indices, axis=1)
        counts = (
            np.ones((1, len(design)))
            if counts is None
            else counts.take(design.row_indices, axis=1).astype(float)
        )
        with np.errstate(all="ignore"):
            fits.append(solver.solve(y, counts))
    estimates, standard_errors, is_valid = map(np.concatenate, zip(*fits, strict=True))
    resample_indices = np.flatnonzero(is_valid)
    columns = {"resample": resample_indices.repeat(len(terms)), "term": np.tile(terms, len(resample_indices))}
    return pd.DataFrame(
        columns | {"estimate": estimates[is_valid].ravel(), "std.error": standard_errors[is_valid].ravel()}
    )


def refit_resamples(
    full_fit: ModelFit,
    formula: str,
    resample_count: int,
    fit_resample: Callable[[int], ModelFit],
    get_batch: BatchGetter | None,
) -> pd.DataFrame:
    """Return the columns "resample" (0-based), "term", "estimate" and "std.error" for all resamples.

    `full_fit` is the fit to the original data.
    """
    tables = []
    if get_batch and (solver := _make_batch_solver(full_fit, formula)):
        tables.append(_fit_in_batches(full_fit, solver, resample_count, get_batch))
    messages: list[str] = []
    for index in np.setdiff1d(np.arange(resample_count), tables[0]["resample"] if tables else []).tolist():
        try:
            with redirect_warnings(messages.append):
                table = tidy(fit_resample(index))
        except DataError as error:
            messages.append(f"The fit failed, and is excluded. {error}")
        else:
            tables.append(table[["term", "estimate", "std.error"]].assign(resample=index))
    for message, occurrence_count in Counter(messages).most_common(5):
        warn(f"In {occurrence_count:,} of {resample_count:,} resamples: {message}")
    if not (tables := [table for table in tables if len(table)]):
        raise DataError("The model could not be fitted to any resample.")
    return pd.concat(tables).sort_values("resample", kind="stable", ignore_index=True)
