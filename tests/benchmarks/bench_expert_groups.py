"""Grouped verbs with 100,000 groups against the best pandas call, on three shapes of data."""

from functools import partial

import numpy as np
import pandas as pd

from tests.benchmarks.workload import Workload
from tidymod import *

GROUP_COUNT = 100_000
# By shape: the row count and a function from group numbers to the key columns.
SHAPES = {
    "integer_key": (1_000_000, lambda groups: {"g": groups}),
    "text_key": (500_000, lambda groups: {"g": np.char.add("id", groups.astype(str))}),
    "two_keys": (300_000, lambda groups: {"g": groups // 100 * 7919, "h": groups % 100}),
}

# Each pair gives equal frames. Where dplyr's order is that of first appearance, pandas need not sort.
VERBS = {
    "summarize": (
        lambda data, keys: summarize(data, m=_.x.mean(), s=_.y.std(), n=n(), _by=keys),
        lambda data, keys: data.groupby(keys, sort=False, as_index=False).agg(
            m=("x", "mean"), s=("y", "std"), n=("x", "size")
        ),
    ),
    "mutate": (
        lambda data, keys: mutate(data, z=_.x - _.x.mean(), _by=keys),
        lambda data, keys: data.assign(z=data.x - data.groupby(keys, sort=False).x.transform("mean")),
    ),
    "filter": (
        lambda data, keys: filter(data, _.x > _.x.mean(), _by=keys),
        lambda data, keys: data[data.x > data.groupby(keys, sort=False).x.transform("mean")],
    ),
    "count": (
        lambda data, keys: count(data, keys),
        lambda data, keys: data.groupby(keys).size().reset_index(name="n"),
    ),
    "slice_max": (
        lambda data, keys: slice_max(data, _.x, by=keys, with_ties=False),
        lambda data, keys: data.take(data.groupby(keys, sort=False).x.idxmax()),
    ),
}


def set_up_call(function, shape):
    row_count, make_keys = SHAPES[shape]
    rng = np.random.default_rng(1)
    keys = make_keys(rng.permutation(row_count) % GROUP_COUNT)
    data = pd.DataFrame(keys | {"x": rng.normal(size=row_count), "y": rng.uniform(size=row_count)})
    return partial(function, data, list(keys))


WORKLOADS = [
    Workload(
        f"{name}_{shape}",
        partial(set_up_call, verb_call, shape),
        python=partial(set_up_call, pandas_call, shape),
        target=1.0,
    )
    for shape in SHAPES
    for name, (verb_call, pandas_call) in VERBS.items()
]
