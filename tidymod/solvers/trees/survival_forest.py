"""ranger's random survival forest, which averages the Nelson-Aalen hazards of its leaves."""

from typing import Any, NamedTuple

import numpy as np

from tidymod.core.threads import choose_thread_count, map_in_threads
from tidymod.solvers.trees.base import estimate_growth_cost
from tidymod.solvers.trees.forest_inputs import draw_bags, rank_columns
from tidymod.solvers.trees.forest_prediction import TreeBatch
from tidymod.solvers.trees.leaf_curves import LeafTable, build_membership, find_median_times, map_row_blocks
from tidymod.solvers.trees.logrank_growth import LogRankControl, SurvivalData, grow_survival_trees
from tidymod.solvers.trees.quantile_forest import read_tree_values

_BATCH_ROWS = 2**16  # each thread takes whole batches, so the thread count does not change results


class SurvivalForest(NamedTuple):
    batches: list[TreeBatch]  # a leaf's value is its row in `hazards`
    hazards: LeafTable  # the increments of each leaf's cumulative hazard
    times: np.ndarray  # the distinct event times
    importances: np.ndarray  # each column's sum of log-rank statistics, averaged over the trees

    @property
    def tree_count(self) -> int:
        return sum(len(batch.roots) for batch in self.batches)

    @property
    def leaf_count(self) -> int:
        return sum(len(batch.leaves) for batch in self.batches)

    def _build_membership(self, x: np.ndarray) -> Any:
        if x.shape[1] != len(self.importances):  # the kernel checks no bounds
            raise ValueError(f"The forest needs {len(self.importances)} columns, but there are {x.shape[1]}.")
        leaf_indices = read_tree_values(self.batches, np.array(x, float, order="C")).T.astype(np.intp)
        return build_membership(leaf_indices, self.leaf_count)

    def predict_survival(self, x: np.ndarray, eval_time: np.ndarray) -> np.ndarray:
        """Return the survival probabilities, with shape (row_count, time_count)."""
        points, point_indices = np.unique(eval_time, return_inverse=True)
        # Each increment counts from the first evaluation time at or after it.
        intervals = np.searchsorted(points, self.times)[self.hazards.time_indices]
        hazards = self.hazards._replace(time_indices=intervals).to_matrix(self.leaf_count, len(points) + 1)
        increments = map_row_blocks(
            lambda rows: (self._build_membership(rows) @ hazards).toarray(), x, self.tree_count
        )
        return np.exp(increments.cumsum(axis=1)[:, point_indices] / -self.tree_count)

    def predict_median(self, x: np.ndarray) -> np.ndarray:
        hazards = self.hazards.to_matrix(self.leaf_count, len(self.times))

        def find_medians(rows: np.ndarray) -> np.ndarray:
            membership = self._build_membership(rows)

            def find_block_medians(indices: np.ndarray) -> np.ndarray:
                totals = (membership[indices] @ hazards).toarray().cumsum(axis=1)
                return find_median_times(self.times, np.exp(totals / -self.tree_count))

            return map_row_blocks(find_block_medians, np.arange(len(rows)), len(self.times))

        return map_row_blocks(find_medians, x, self.tree_count)


def fit_survival_forest(
    x: np.ndarray,
    time: np.ndarray,
    is_event: np.ndarray,
    weights: np.ndarray | None,
    control: LogRankControl,
    *,
    tree_count: int,
    sample_fraction: float,
    replace: bool,
    seed: int,
    max_thread_count: int | None = None,
) -> SurvivalForest:
    """Fit a forest to a complete `x`. As in ranger, `weights` are the rows' sampling probabilities."""
    order = np.argsort(time, kind="stable")
    cost = estimate_growth_cost(tree_count, len(x), control.mtry)
    thread_count = choose_thread_count(cost, max_thread_count)
    data = SurvivalData(*rank_columns(x[order], thread_count), time[order], is_event[order])
    weights, times = None if weights is None else weights[order], np.unique(time[is_event])
    time_indices = np.searchsorted(times, data.time).astype(np.int32)
    batch_size = max(_BATCH_ROWS // len(x), 1)

    def fit_batch(first_tree: int) -> tuple[np.ndarray, np.ndarray, LeafTable, np.ndarray]:
        rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[first_tree]))
        bags = draw_bags(
            rng, min(batch_size, tree_count - first_tree), time, weights, sample_fraction, replace
        )
        state, statistics = rng.integers(2**63, size=1, dtype=np.uint64), np.zeros(x.shape[1])
        nodes, roots, leaf_indices, hazards = grow_survival_trees(data, control, bags, state, statistics)
        trees, rows = np.nonzero(hazards)
        table = LeafTable(leaf_indices[trees, rows], time_indices[rows], hazards[trees, rows])
        return nodes, roots, table, statistics

    batches, tables, importances, first_leaf = [], [], np.zeros(x.shape[1]), 0
    results = map_in_threads(fit_batch, range(0, tree_count, batch_size), thread_count)
    for nodes, roots, table, statistics in results:
        leaves = first_leaf + np.arange((len(nodes) + len(roots)) // 2, dtype=float)
        batches.append(TreeBatch(nodes, leaves[:, None].copy(), roots))
        tables.append(table._replace(leaf_indices=table.leaf_indices + first_leaf))
        importances += statistics / tree_count
        first_leaf += len(leaves)
    hazards = LeafTable._make(map(np.concatenate, zip(*tables, strict=True)))
    return SurvivalForest(batches, hazards, times, importances)
