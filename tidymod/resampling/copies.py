"""Resamples of an analysis set that repeats rows. All copies of a row stay on one side of each split."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from tidymod.data.pandas_interop import make_object_array
from tidymod.resampling.resample_set import ResampleSet
from tidymod.resampling.split import PermutationSplit, Split

Resampler = Callable[[pd.DataFrame], ResampleSet]


def _expand_rows(split: Split, source_rows: np.ndarray, side: str) -> np.ndarray:
    """Return the indices of all copies of one side's rows, repeated as often as that side repeats the row."""
    repeats = np.bincount(getattr(split, side), minlength=len(split.data))[source_rows]
    return np.arange(len(source_rows)).repeat(repeats)


def resample_keeping_copies_together(
    resample: Resampler, row_ids: np.ndarray, data: pd.DataFrame
) -> ResampleSet:
    """Apply `resample` to the distinct rows of `data`, and give each copy its row's side.

    Rows with equal `row_ids` are copies. Distinct rows are sorted by `row_ids`, which restores time order.
    """
    _, first_rows, source_rows = np.unique(row_ids, return_index=True, return_inverse=True)
    if len(first_rows) == len(data):
        return resample(data)
    distinct = data.take(first_rows)
    resamples = resample(distinct)
    if isinstance(resamples["splits"].iloc[0], PermutationSplit):  # it has no assessment set
        return resample(data)
    frames: dict[int, pd.DataFrame] = {}
    splits = []
    for split in resamples["splits"]:
        if id(split.data) not in frames:
            if not split.data.index.equals(distinct.index):
                return resamples  # a user's function dropped or reordered rows, so copies cannot be matched
            frames[id(split.data)] = split.data.take(source_rows)
        analysis_rows, assessment_rows = (
            partial(_expand_rows, split, source_rows, side) for side in ("in_id", "out_id")
        )
        expanded = Split(
            frames[id(split.data)], analysis_rows, assessment_rows, split.partition_names, split.dependence
        )
        expanded.labels, expanded.source_rows = split.labels, source_rows
        splits.append(expanded)
    scheme = resamples.metadata
    if scheme.resampler is not None:
        scheme = scheme.replace(
            resampler=partial(resample_keeping_copies_together, scheme.resampler, source_rows)
        )
    return ResampleSet.build(pd.DataFrame(resamples).assign(splits=make_object_array(splits)), scheme)
