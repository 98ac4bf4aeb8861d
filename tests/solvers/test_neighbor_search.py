"""Each search method against sorting all distances."""

import numpy as np
import pytest

from tidymod.solvers import neighbor_search
from tidymod.solvers.neighbor_products import ProductIndex
from tidymod.solvers.neighbor_search import NeighborIndex

GENERATORS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "binary": lambda rng, shape: 1.0 * (rng.random(shape) < 0.05),
    "constant": lambda rng, shape: np.ones(shape),
    "near_ties": lambda rng, shape: rng.integers(2, size=shape) + 1e-9 * rng.normal(size=shape),
    "distant_clusters": lambda rng, shape: rng.normal(size=shape) + 1e5 * rng.integers(2, size=(shape[0], 1)),
    "outliers": lambda rng, shape: rng.standard_cauchy(shape) ** 3 % 1e11,
    "tiny": lambda rng, shape: 1e-22 * rng.normal(size=shape),
    "huge": lambda rng, shape: 1e40 * rng.normal(size=shape),
}


def sort_all_distances(x, queries, k, power):
    sums = np.zeros((len(queries), len(x)))
    for column, query_column in zip(x.T, queries.T, strict=True):
        sums += np.abs(column - query_column[:, None]) ** power
    return np.sort(sums)[:, :k], np.argsort(sums, kind="stable")[:, :k]


def make_rows(name, row_count, column_count, query_count=70):
    rows = GENERATORS[name](np.random.default_rng(1), (row_count + query_count, column_count))
    return rows[:row_count], rows[row_count:]


@pytest.mark.parametrize("name", [name for name in GENERATORS if name != "huge"])
@pytest.mark.parametrize("k", [1, 12, 300])
def test_product_search_equals_sorting(name, k):
    x, queries = make_rows(name, 700, 25)
    sums, rows = np.full((len(queries), k), np.inf), np.zeros((len(queries), k), np.int64)
    ProductIndex.from_rows(x).search(queries, sums, rows)
    expected_sums, expected_rows = sort_all_distances(x, queries, k, 2)
    np.testing.assert_array_equal(rows, expected_rows)
    np.testing.assert_array_equal(sums, expected_sums)


@pytest.mark.parametrize("name", GENERATORS)
@pytest.mark.parametrize(("row_count", "column_count"), [(4500, 3), (900, 20)])
@pytest.mark.parametrize("power", [0.1, 1, 1.5, 2, 5])
def test_find_nearest_equals_sorting(name, row_count, column_count, power):
    x, queries = make_rows(name, row_count, column_count)
    distances, rows = NeighborIndex.from_rows(x).find_nearest(queries, 6, power)
    expected_sums, expected_rows = sort_all_distances(x, queries, 6, power)
    np.testing.assert_allclose(distances, expected_sums ** (1 / power), rtol=1e-12)
    if power in (1, 2) or name != "near_ties":  # NumPy's power may round differently
        np.testing.assert_array_equal(rows, expected_rows)


@pytest.mark.parametrize("power", [0.01, 0.7, 3, 9, 50, 5000])
def test_power_table_holds_lower_bounds(power):
    table_edges = (np.arange(1, 0x7F80, dtype=np.int32) << 16).view(np.float32).astype(float)
    differences = np.concatenate([table_edges * (1 - 2**-26), [0, 1e-200, 1e200]])
    with np.errstate(over="ignore"):
        indices, expected = differences.astype(np.float32).view(np.int32) >> 16, differences**power
    assert (neighbor_search._tabulate_powers(power)[indices] <= expected).all()


@pytest.mark.parametrize(("column_count", "expected_count"), [(2, 0), (30, 1)])
def test_products_are_used_only_where_boxes_fail(column_count, expected_count, monkeypatch):
    calls, from_rows = [], ProductIndex.from_rows
    monkeypatch.setattr(ProductIndex, "from_rows", lambda x: calls.append(1) or from_rows(x))
    x, queries = make_rows("normal", 5000, column_count)
    NeighborIndex.from_rows(x).find_nearest(queries, 5, 2)
    assert len(calls) == expected_count


@pytest.mark.parametrize("column_count", [2, 30])
def test_thread_count_does_not_change_neighbors(column_count, monkeypatch):
    x, queries = make_rows("near_ties", 1000, column_count, query_count=900)
    index, results = NeighborIndex.from_rows(x), []
    for thread_count in (1, 3):
        monkeypatch.setattr(neighbor_search, "choose_thread_count", lambda _, count=thread_count: count)
        results.append(index.find_nearest(queries, 5, 2))
    np.testing.assert_array_equal(*results)
