"""A set of resamples: a frame with one split per row."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError
from tidymod.core.frozen import Frozen
from tidymod.data.factor_levels import make_numbered_labels
from tidymod.data.keyed_frame import KeyedFrame, abbreviate_cells
from tidymod.data.pandas_interop import make_object_array
from tidymod.dsl.pipe import verb
from tidymod.dsl.selector_nodes import as_selector
from tidymod.resampling.split import Split

# Every scheme takes a frame. The groups of a grouped frame are ignored.
scheme_verb = verb(pd.DataFrame, pd.api.typing.DataFrameGroupBy)

MAX_RESAMPLES = 10_000_000
MAX_SAMPLED_ROWS = 2_000_000_000
_COLUMN_ARGUMENTS = ("strata", "group", "permute")

type SplitLabel = tuple[Any, ...]  # the values of the id columns


class ResamplingScheme(Frozen):
    """The function and description of the scheme that created a resample set."""

    name: str  # the function, such as "vfold_cv"
    description: str
    resampler: Callable[[pd.DataFrame], ResampleSet] | None = None  # Reruns a random scheme on new data.
    compare_excluded_fields = ("resampler",)

    @classmethod
    def from_call(
        cls, function: Callable[..., Any], description: str, arguments: dict[str, Any]
    ) -> ResamplingScheme:
        """Create a random scheme that can call `function` again with the same `arguments`."""
        # Selectors can be pickled, and `_.name` cannot.
        settings = {
            name: as_selector(value) if name in _COLUMN_ARGUMENTS and value is not None else value
            for name, value in arguments.items()
            if name != "data"
        }
        return cls(function.__name__, description, partial(function, **settings))


class _LazySplitLabel:
    """A display cell that counts a split's rows only when pandas prints it."""

    def __init__(self, split: Split) -> None:
        self.split = split

    def __repr__(self) -> str:
        return self.split.format_cell()


class SplitFrame(KeyedFrame):
    """A frame whose rows each hold a split, which the id columns label."""

    @property
    def id_columns(self) -> list[str]:
        return [name for name in self.columns if re.fullmatch(r"id\d?", str(name))]

    def get_split_labels(self) -> list[SplitLabel]:
        return list(zip(*(self[name].tolist() for name in self.id_columns), strict=True))

    def find_scored_rows(self) -> np.ndarray:
        """Return the mask of the rows that summaries use.

        The apparent split is assessed on its training rows, so it counts only if there is no other split.
        """
        is_apparent = (self["id"] == "Apparent").to_numpy()
        return ~is_apparent | is_apparent.all()


class ResampleSet(SplitFrame):
    """A frame with the columns "splits" and "id", and "id2" where the scheme is repeated."""

    noun: ClassVar[str] = "a set of resamples"
    key_columns = ("splits", "id")

    @property
    def description(self) -> str:
        return self.metadata.description

    def format_heading(self) -> str:
        return "\n".join(f"# {line}" for line in self.description.splitlines())

    def _to_display_frame(self) -> pd.DataFrame:
        tags = [_LazySplitLabel(cell) if isinstance(cell, Split) else cell for cell in self["splits"]]
        return abbreviate_cells(pd.DataFrame(self).assign(splits=make_object_array(tags)))


def build_resample_set(
    splits: Sequence[Split], scheme: ResamplingScheme, ids: list[str], id2: list[str] | None = None
) -> Any:
    """Build a resample set from new `splits`, and set each split's `labels` in place."""
    labels = {"id": ids} if id2 is None else {"id": ids, "id2": id2}
    for position, split in enumerate(splits):
        split.labels = {name: values[position] for name, values in labels.items()}
    return ResampleSet.build({"splits": make_object_array(splits), **labels}, scheme)


def build_repeated_set(repeats: list[list[Split]], scheme: ResamplingScheme, prefix: str) -> ResampleSet:
    """Build a resample set from one list of folds for each repeat."""
    fold_labels = make_numbered_labels(prefix, len(repeats[0]))
    if len(repeats) == 1:
        return build_resample_set(repeats[0], scheme, fold_labels)
    repeat_labels = [label for label in make_numbered_labels("Repeat", len(repeats)) for _ in fold_labels]
    return build_resample_set(
        [split for splits in repeats for split in splits], scheme, repeat_labels, fold_labels * len(repeats)
    )


def check_resample_count(count: int, total_row_count: int = 0) -> None:
    """Raise if `count` resamples, or their `total_row_count` sampled rows, exceed the limits."""
    if total_row_count > MAX_SAMPLED_ROWS:
        raise ArgumentError(
            f"The resamples need {total_row_count:,} rows in total; the limit is {MAX_SAMPLED_ROWS:,}. "
            "Use fewer resamples."
        )
    if count > MAX_RESAMPLES:
        raise ArgumentError(f"The scheme creates {count:,} resamples; the limit is {MAX_RESAMPLES:,}.")


def compute_splits_fingerprint(splits: Iterable[Split]) -> str:
    """Return a short digest that is equal only for splits with the same rows, in the same order."""
    from hashlib import sha1

    digest = sha1(usedforsecurity=False)
    for split in splits:
        analysis_rows, assessment_rows = split.in_id, split.out_id
        sizes = [len(split.data), len(analysis_rows), len(assessment_rows)]
        digest.update(np.concatenate([sizes, analysis_rows, assessment_rows]).astype("<u4").data)
    return digest.hexdigest()[:16]


def have_same_rows(first: list[Split], second: list[Split]) -> bool:
    return first == second or compute_splits_fingerprint(first) == compute_splits_fingerprint(second)
