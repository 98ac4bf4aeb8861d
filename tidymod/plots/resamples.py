"""`autoplot` of splits and resample sets: one bar per split, colored by each row's partition."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tidymod.core.errors import UsageError
from tidymod.dsl.generics import autoplot
from tidymod.dsl.pipe import implements
from tidymod.plots.layout import make_bar_size_theme
from tidymod.plots.maps import plot_spatial_folds
from tidymod.plots.text import escape_label
from tidymod.resampling.locations import SpatialSplit
from tidymod.resampling.resample_set import ResampleSet
from tidymod.resampling.split import Split, ThreeWaySplit

if TYPE_CHECKING:
    from plotnine import ggplot


_MAX_BARS = 50
_MAX_ROWS = 1000  # Approximately the plot's width in pixels.
_PARTITION_COLORS = {
    "Analysis": "#0072B2", "Training": "#0072B2", "Validation": "#009E73", "Assessment": "#E69F00",
    "Testing": "#E69F00", "Both": "#CC79A7",
}  # fmt: skip


def _find_partition_runs(row_count: int, partitions: dict[str, np.ndarray]) -> pd.DataFrame:
    """Return the runs of consecutive rows that are in the same partition."""
    names = np.array([*partitions, "Both"])
    codes = np.full(row_count, -1, dtype=np.int8)
    for code, rows in enumerate(partitions.values()):
        codes[rows] = np.where(codes[rows] < 0, code, len(partitions))
    step = -(-row_count // _MAX_ROWS)
    sampled_codes = codes[::step]
    starts = np.flatnonzero(np.diff(sampled_codes, prepend=-2))
    edges = np.append(starts * step, row_count) - 0.5
    runs = pd.DataFrame({"start": edges[:-1], "stop": edges[1:], "Data": names[sampled_codes[starts]]})
    return runs[sampled_codes[starts] >= 0]


def _find_split_runs(split: Split | ThreeWaySplit) -> pd.DataFrame:
    if isinstance(split, ThreeWaySplit):
        partitions = {"Training": split.train_id, "Validation": split.val_id, "Testing": split.test_id}
    else:
        first, second = split.partition_names
        partitions = {first: split.in_id, "Assessment" if second == "Assess" else second: split.out_id}
    return _find_partition_runs(len(split.data), partitions)


def _plot_splits(splits: list[Any], labels: list[str], title: str | None) -> Any:
    import plotnine as p9

    bars = [
        _find_split_runs(split).assign(low=index - 0.4, high=index + 0.4)
        for index, split in enumerate(splits)
    ]
    runs = pd.concat(bars, ignore_index=True)
    runs["Data"] = pd.Categorical(
        runs["Data"], [partition for partition in _PARTITION_COLORS if (runs["Data"] == partition).any()]
    )
    return (
        p9.ggplot(runs, p9.aes(xmin="start", xmax="stop", ymin="low", ymax="high", fill="Data"))
        + p9.geom_rect()
        + p9.scale_y_reverse(
            breaks=list(range(len(labels))), labels=list(map(escape_label, labels)), minor_breaks=[]
        )
        + p9.scale_fill_manual(values=_PARTITION_COLORS)
        + p9.labs(x="Row", y="", title=escape_label(title))
        + make_bar_size_theme(len(splits))
    )


@implements(autoplot, Split, ThreeWaySplit)
def _plot_split(object: Split | ThreeWaySplit) -> ggplot:
    return _plot_splits([object], [""], None)


@implements(autoplot, ResampleSet)
def _plot_resample_set(object: ResampleSet) -> ggplot:
    if not len(object):
        raise UsageError("This set has no resamples to draw.")
    if isinstance(object["splits"].iloc[0], SpatialSplit):
        return plot_spatial_folds(object)
    sampled = object.iloc[np.linspace(0, len(object) - 1, min(len(object), _MAX_BARS)).round().astype(int)]
    labels = [
        " ".join(map(str, ids)) for ids in zip(*(sampled[name] for name in sampled.id_columns), strict=True)
    ]
    note = f" ({len(sampled)} of {len(object):,} shown)" if len(sampled) < len(object) else ""
    return _plot_splits(list(sampled["splits"]), labels, object.description + note)
