"""Resampling by cluster and by location."""

import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

import tidymod as tm
from tests.reference.frozen import load_r_results

R = load_r_results("clustering")
POINTS, XY = R["points"], ["x", "y"]
SCHEMES = {
    "kmeans": tm.clustering_cv(XY, v=4, repeats=2),
    "hclust": tm.clustering_cv(XY, v=4, cluster_function="hclust", method="average"),
    "random": tm.spatial_block_cv(XY, v=4, repeats=2),
    "snake": tm.spatial_block_cv(XY, "snake", v=3),
    "snake_all": tm.spatial_block_cv(XY, "snake", v=3, relevant_only=False, n=(5, 7)),
    "continuous": tm.spatial_block_cv(XY, "continuous", v=3, cellsize=0.3),
    "offset": tm.spatial_block_cv(XY, v=None, cellsize=(0.5, 0.4), offset=(-94.2, 41.9)),
    "margins": tm.spatial_block_cv(XY, v=5, n=4, radius=0.05, buffer=0.08),
    "sphere_blocks": tm.spatial_block_cv(XY, v=4, n=3, buffer=9000, is_lat_lon=True),
    "spatial_kmeans": tm.spatial_clustering_cv(XY, v=5, buffer=0.1),
    "sphere_kmeans": tm.spatial_clustering_cv(XY, v=5, radius=4000, buffer=9000, is_lat_lon=True),
    "sphere_hclust": tm.spatial_clustering_cv(XY, v=3, cluster_function="hclust", is_lat_lon=True),
}


def list_rows(resamples):
    return [[split.in_id.tolist(), split.out_id.tolist()] for split in resamples["splits"]]


@pytest.mark.parametrize("name", SCHEMES)
def test_rows_equal_r_from_the_same_seed(name):
    tm.set_seed(6)
    assert list_rows(POINTS >> SCHEMES[name]) == R["schemes"][name]


@pytest.mark.parametrize("buffer", [0, 1, 2.5])
def test_buffer_removes_exactly_the_nearby_rows(buffer):
    points = tm.tibble(x=np.arange(200) % 20, y=np.arange(200) // 20)
    for split in tm.spatial_block_cv(points, XY, v=4, n=2, buffer=buffer)["splits"]:
        nearest = cdist(points, tm.assessment(split)).min(axis=1)
        assert split.in_id.tolist() == np.flatnonzero(nearest > buffer).tolist()


def test_initial_split_is_one_fold_with_its_buffer():
    tm.set_seed(1)
    folds = list_rows(tm.spatial_block_cv(POINTS, XY, v=5, buffer=0.05))
    tm.set_seed(1)
    split = POINTS >> tm.spatial_initial_split(0.2, tm.spatial_block_cv, coords=XY, buffer=0.05)
    assert [tm.training(split).index.tolist(), tm.testing(split).index.tolist()] in folds
    assert tm.autoplot(split).data["Data"].cat.categories.tolist() == ["Training", "Testing", "Buffer"]
    assert len(tm.collect_predictions(tm.last_fit(tm.linear_reg(), "y ~ x", split))) == len(split.out_id)


def test_user_functions_define_the_clusters():
    resamples = tm.clustering_cv(
        POINTS,
        "x",
        2,
        distance_function=pdist,
        cluster_function=lambda dists, v, limit: dists[0] > limit,
        limit=0.3,
    )
    is_near = (POINTS["x"] - POINTS["x"][0]).abs() <= 0.3
    assert resamples["splits"][0].out_id.tolist() == np.flatnonzero(is_near).tolist()


@pytest.mark.parametrize("name", ["hclust", "margins", "sphere_kmeans"])
def test_scheme_can_be_pickled_and_rerun(name):
    tm.set_seed(6)
    resamples = pickle.loads(pickle.dumps(POINTS >> SCHEMES[name]))
    tm.set_seed(6)
    assert list_rows(resamples.metadata.resampler(POINTS)) == list_rows(resamples)


def test_map_shows_each_row_once_in_each_repeat():
    points = tm.autoplot(POINTS >> SCHEMES["random"]).data
    assert points["Repeat"].value_counts().tolist() == [len(POINTS)] * 2


def test_fold_count_is_lowered_to_the_block_count():
    with pytest.warns(tm.TidymodWarning, match="only 4 blocks"):
        assert len(tm.spatial_block_cv(POINTS, XY, n=2)) == 4


INVALID_CALLS = {
    "must select two columns": lambda: tm.spatial_block_cv(POINTS, "x"),
    "missing or infinite values in 'x'": lambda: tm.spatial_block_cv(POINTS.assign(x=np.nan), XY),
    "Check the order": lambda: tm.spatial_block_cv(POINTS, ["y", "x"], is_lat_lon=True),
    "no analysis rows": lambda: tm.spatial_block_cv(POINTS, XY, buffer=5),
    "in one block": lambda: tm.spatial_block_cv(POINTS * 0, XY),
    "The grid misses": lambda: tm.spatial_block_cv(POINTS, XY, n=2, cellsize=0.1),
    "same folds in every repeat": lambda: tm.spatial_block_cv(POINTS, XY, "snake", repeats=2),
    "at most 12,000 rows": lambda: tm.clustering_cv(tm.tibble(x=range(12_001)), "x"),
    "from 1 distinct row": lambda: tm.spatial_clustering_cv(POINTS * 0, XY),
    "fraction for testing": lambda: tm.spatial_initial_split(POINTS, prop=0.8, coords=XY),
}


@pytest.mark.parametrize("message", INVALID_CALLS)
def test_invalid_call_names_the_cause(message):
    with pytest.raises(tm.TidymodError, match=message):
        INVALID_CALLS[message]()
