"""Prunes a grown CART tree as rpart does, with no access to the rows.

rpart prunes while it grows, by estimates that depend on `cp` and on the depth limit. Replaying its recursion
over a tree that was grown with looser limits gives the tree of a separate fit.
"""

from typing import Any

import numpy as np
from numpy import ndarray

from tidymod.solvers.trees.cart_growth import CartControl, CartTree
from tidymod.solvers.trees.jit import compile_inner_kernel, compile_tree_kernel

# A node on the path from the root to the current one. `source` is its index in the grown tree.
_PATH_FRAME = np.dtype(
    [(name, "f8") for name in ("bound", "left_risk")]
    + [(name, "i8") for name in ("source", "node", "stage", "left_splits")]
)


@compile_inner_kernel
def _find_weakest_link(
    node: Any, left: Any, left_risk: float, left_splits: int, right: Any, right_risk: float, right_splits: int
) -> tuple[float, int]:
    """Return a branch's risk and split count, less any child that would be pruned before `node`."""
    left_is_weaker = right.complexity > left.complexity
    for is_left in (left_is_weaker, not left_is_weaker):
        complexity = (node.risk - (left_risk + right_risk)) / (left_splits + right_splits + 1)
        if complexity <= (left.complexity if is_left else right.complexity):
            break
        if is_left:
            left_risk, left_splits = left.risk, 0
        else:
            right_risk, right_splits = right.risk, 0
    return left_risk + right_risk, left_splits + right_splits + 1


@compile_tree_kernel
def _prune_nodes(
    grown: ndarray, cp: float, minsplit: int, maxdepth: int, path: ndarray, nodes: ndarray, sources: ndarray
) -> int:
    """Fill `nodes`, and `sources` with their indices in `grown`. Return their count."""
    node_count = depth = branch_splits = 0
    alpha, risk = cp * grown[0].risk, 0.0  # `risk` and `branch_splits` describe the last finished branch
    path[0].bound = grown[0].risk
    while depth >= 0:
        task, child = path[depth], path[depth + 1]
        if task.stage == 0:
            task.node, nodes[node_count], sources[node_count] = node_count, grown[task.source], task.source
            node_count += 1
        node = nodes[task.node]
        task.stage += 1
        if task.stage == 1:
            # A node's complexity cannot exceed its risk or its bound, so some are pruned before splitting.
            max_complexity = min(node.risk, task.bound)
            if node.right and node.rows >= minsplit and max_complexity > alpha and depth < maxdepth:
                child.stage, child.source, child.bound = 0, task.source + 1, max_complexity - alpha
                depth += 1
                continue
        elif task.stage == 2:
            child.stage, child.source = 0, node.right
            task.left_risk, task.left_splits, node.right = risk, branch_splits, node_count
            max_complexity = max(
                (node.risk - risk) / (branch_splits + 1), node.risk - nodes[task.node + 1].risk
            )
            child.bound = min(max_complexity, task.bound) - alpha
            depth += 1
            continue
        else:
            left, right = nodes[task.node + 1], nodes[node.right]
            risk, branch_splits = _find_weakest_link(
                node, left, task.left_risk, task.left_splits, right, risk, np.int64(branch_splits)
            )
            node.complexity = (node.risk - risk) / branch_splits
            if node.complexity > alpha:
                depth -= 1
                continue
        node.right, node.splits, node.complexity = 0, 0, alpha
        risk, branch_splits, node_count = node.risk, 0, task.node + 1
        depth -= 1
    for index in range(node_count):  # a node is pruned no later than its parent
        node = nodes[index]
        if node.right:
            left, right = nodes[index + 1], nodes[node.right]
            left.complexity = min(left.complexity, node.complexity)
            right.complexity = min(right.complexity, node.complexity)
    return node_count


def prune_tree(grown: CartTree, control: CartControl) -> CartTree:
    """Prune to the `cp`, `minsplit` and `maxdepth` of `control`. The result shares the splits of `grown`."""
    nodes, sources = np.empty_like(grown.nodes), np.empty(len(grown.nodes), np.int64)
    path = np.zeros(control.maxdepth + 2, _PATH_FRAME)
    count = _prune_nodes(grown.nodes, control.cp, control.minsplit, control.maxdepth, path, nodes, sources)
    return grown._replace(nodes=nodes[:count], totals=grown.totals[sources[:count]])


def _pack_ranges(starts: ndarray, sizes: ndarray) -> tuple[ndarray, ndarray]:
    """Return the indices of the ranges, end to end, and each range's start among them."""
    new_starts = sizes.cumsum() - sizes
    return np.repeat(starts - new_starts, sizes) + np.arange(sizes.sum()), new_starts


def drop_unused_splits(tree: CartTree, n_levels: ndarray) -> CartTree:
    """Return a copy of a pruned tree that holds only its own splits and level sides."""
    nodes = tree.nodes.take(np.arange(len(tree.nodes)))  # `copy` would go field by field
    split_indices, nodes["first_split"] = _pack_ranges(nodes["first_split"], nodes["splits"])
    splits = tree.splits.take(split_indices)
    if not n_levels.any():
        return CartTree(nodes, tree.totals, splits, tree.level_sides)
    level_counts = n_levels[splits["feature"]]
    side_indices, level_starts = _pack_ranges(splits["levels_at"], level_counts)
    splits["levels_at"] = np.where(level_counts > 0, level_starts, -1)
    return CartTree(nodes, tree.totals, splits, tree.level_sides[side_indices])
