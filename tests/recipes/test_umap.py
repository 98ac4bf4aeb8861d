"""`step_umap` compared with embed's. The layouts are random, so their quality is compared."""

import numpy as np
import pytest

from tests.reference.frozen import load_r_results
from tidymod import *

pytest.importorskip("umap")

NEIGHBOR_COUNT = 15
SETTINGS = {
    "concrete_default": ("concrete", {}),
    "cells_default": ("cells", {}),
    "cells_three_components": ("cells", {"neighbors": 30, "num_comp": 3, "min_dist": 0.1}),
    "cells_supervised": ("cells", {"outcome": "y"}),
}


def load_table(name):
    data = load_data(name).rename(columns={"compressive_strength": "y", "class": "y"})
    if name == "cells":
        return data.drop(columns="case").head(800)
    return data.drop_duplicates(list(data.columns.drop("y"))).head(800)


def compute_preservation(x, embedding, x_query=None, embedding_query=None):
    """Return the mean fraction of each row's nearest training rows that are also nearest in the embedding."""
    from sklearn.neighbors import NearestNeighbors

    expected, actual = (
        NearestNeighbors(n_neighbors=NEIGHBOR_COUNT).fit(rows).kneighbors(query, return_distance=False)
        for rows, query in [(x, x_query), (embedding, embedding_query)]
    )
    return (expected[:, :, None] == actual[:, None, :]).any(axis=2).mean()


def measure_setting(table_name, arguments, seed):
    data = load_table(table_name)
    is_new = np.arange(len(data)) % 4 == 3
    normalized = (
        recipe("y ~ .", data[~is_new]) >> step_zv(all_predictors()) >> step_normalize(all_predictors())
    )
    embedded = normalized >> step_umap(all_predictors(), seed=seed, **arguments)
    (x, x_new), (embedding, embedding_new) = (
        [bake(trained, rows, all_predictors(), composition="matrix") for rows in (None, data[is_new])]
        for trained in (prep(normalized), prep(embedded))
    )
    return compute_preservation(x, embedding), compute_preservation(x, embedding, x_new, embedding_new)


@pytest.mark.parametrize("name", SETTINGS)
def test_embedding_preserves_neighborhoods_as_in_r(name):
    expected = load_r_results("umap")[name]
    training, new = np.mean([measure_setting(*SETTINGS[name], seed) for seed in (1, 2, 3)], axis=0)
    assert training >= expected["training"].min()
    if name != "cells_supervised":
        assert training <= expected["training"].max()
        # uwot also optimizes the positions of new rows, which makes them depend on their batch.
        assert new >= 2 / 3 * expected["new"].mean()
