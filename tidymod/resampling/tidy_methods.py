"""`tidy` methods for splits and resample sets, which list the partition of each row."""

import numpy as np
import pandas as pd

from tidymod.core.validation import check_bool
from tidymod.dsl.generics import tidy
from tidymod.dsl.pipe import implements
from tidymod.resampling.resample_set import ResampleSet
from tidymod.resampling.split import Split


def _build_membership_table(splits: list[Split], unique_ind: bool) -> tuple[pd.DataFrame, np.ndarray]:
    """Return all splits' rows, sorted by partition, row and split, and each result row's split index."""
    rows, split_indices = [], []
    for attribute in ("in_id", "out_id"):
        rows_by_split = [getattr(split, attribute) for split in splits]
        split_index = np.repeat(np.arange(len(splits)), [len(indices) for indices in rows_by_split])
        keys = np.sort(
            np.concatenate([*rows_by_split, np.empty(0, dtype=np.intp)]) * len(splits) + split_index
        )
        if check_bool("unique_ind", unique_ind):
            keys = keys[np.diff(keys, prepend=-1) > 0]
        row, split_index = np.divmod(keys, max(len(splits), 1))
        rows.append(row)
        split_indices.append(split_index)
    partitions = pd.Series(["Analysis", "Assessment"]).array.repeat([len(indices) for indices in rows])
    table = pd.DataFrame({"Row": np.concatenate(rows), "Data": partitions})
    return table, np.concatenate(split_indices)


@implements(tidy, Split)
def _tidy_split(x: Split, unique_ind: bool = True) -> pd.DataFrame:
    return _build_membership_table([x], unique_ind)[0]


@implements(tidy, ResampleSet)
def _tidy_set(x: ResampleSet, unique_ind: bool = True) -> pd.DataFrame:
    if "inner_resamples" in x.columns:
        return _tidy_nested(x, unique_ind)
    table, split_indices = _build_membership_table(list(x["splits"]), unique_ind)
    labels = {"Fold" if x.metadata.name.endswith("vfold_cv") else "Resample": x["id"]}
    if "id2" in x.columns:
        labels = {"Repeat": x["id"], "Fold": x["id2"]}
    return table.assign(**{name: column.array.take(split_indices) for name, column in labels.items()})


def _tidy_nested(x: ResampleSet, unique_ind: bool) -> pd.DataFrame:
    """Return the rows of the inner resamples, as indices into each outer analysis set."""
    inner = [_tidy_set(resamples, unique_ind).add_prefix("inner_") for resamples in x["inner_resamples"]]
    sizes = [len(table) for table in inner]
    outer = pd.DataFrame({name: x[name].array.repeat(sizes) for name in x.id_columns})
    return pd.concat([outer, pd.concat(inner, ignore_index=True)], axis=1)
