"""Grows the trees of a random forest (Breiman, 2001), with the rules of ranger (Wright and Ziegler, 2017).

Each column is ranked once for the whole forest. A node sums its rows by rank, and scans those bins in order.
An argument that most fits do not need is None in those, so numba compiles none of the code that reads it.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray, uint64

from tidymod.solvers.trees.forest_bins import (
    TABLE_SIZE,
    Bins,
    RankSet,
    fill_bins_by_counting,
    fill_bins_by_table,
)
from tidymod.solvers.trees.jit import (
    compile_in_caller,
    compile_inlined,
    compile_inner_kernel,
    compile_tree_kernel,
)

# Children are neighbours. A leaf's `left` is the complement of its row in the table of values. A split that
# sends missing values right has the number of columns added to its `feature`.
FOREST_NODE = np.dtype([("threshold", "f8"), ("feature", "u4"), ("left", "i4")])
NODE_SPAN = np.dtype([("start", "u4"), ("stop", "u4"), ("depth", "u4")])  # a node's range of the draws
SPLIT_CANDIDATE = np.dtype(
    [(name, "f8") for name in ("score", "gain", "cut")]
    + [(name, "i8") for name in ("feature", "rank", "next_rank", "missing_right")]
)


class RankedData(NamedTuple):
    ranks: ndarray  # one row for each column; a missing value has the rank after the column's last
    distinct: ndarray  # the distinct values of every column, end to end
    starts: ndarray  # where each column's values start
    y: ndarray
    slots: ndarray
    amounts: ndarray


class ForestControl(NamedTuple):
    mtry: int
    always_split_count: int  # how many columns, at the head of `ForestBuffers.features`, every node tries
    min_node_size: int
    min_bucket: int
    max_depth: int
    # With two classes one sum is enough. The Gini criterion is then `scale` times that of the sum, plus
    # `offset` times (rows - 2 x sum).
    scale: float
    offset: float
    penalise_by_depth: bool


class ForestBuffers(NamedTuple):
    draws: ndarray
    spans: ndarray
    sums: ndarray  # laid out as bins: the node, and the bins passed so far
    features: ndarray
    best: ndarray
    state: ndarray


@compile_inlined
def draw_uniform(state: ndarray) -> float:
    """Return the next number in [0, 1) from the SplitMix64 generator."""
    state[0] += uint64(0x9E3779B97F4A7C15)
    z = (state[0] ^ state[0] >> uint64(30)) * uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> uint64(27)) * uint64(0x94D049BB133111EB)
    return np.int64((z ^ z >> uint64(31)) >> uint64(11)) * 2.0**-53


@compile_inlined
def _draw_feature(
    features: ndarray, drawn_count: int, selection_weights: ndarray | None, state: ndarray
) -> None:
    """Swap a randomly drawn remaining column to the index `drawn_count`."""
    target = draw_uniform(state)
    if selection_weights is not None:
        total = 0.0
        for feature in features[drawn_count:]:
            total += selection_weights[feature]
        index, cumulative_weight = drawn_count, selection_weights[features[drawn_count]]
        while cumulative_weight <= target * total and index + 1 < len(features):
            index += 1
            cumulative_weight += selection_weights[features[index]]
    else:
        index = drawn_count + int(target * (len(features) - drawn_count))
    features[drawn_count], features[index] = features[index], features[drawn_count]


@compile_inlined
def _scan_single_sum(
    bins: ndarray, bin_count: int, size: float, total: float, min_bucket: int
) -> tuple[float, int]:
    """Return the largest impurity decrease divided by `size`, and the last bin on its left."""
    mean, left_count, left_sum, best, best_index = total / size, 0.0, 0.0, -1.0, -1
    for index in range(uint64(bin_count - 1)):
        left_count += bins[index, 0]
        left_sum += bins[index, 1]
        excess, right_count = left_sum - left_count * mean, size - left_count
        gain = excess * excess / (left_count * right_count)
        gain = gain if (left_count >= min_bucket) & (right_count >= min_bucket) else -1.0
        best_index = np.int64(index) if gain > best else best_index  # type: ignore[assignment]
        best = gain if gain > best else best
    return best, best_index


@compile_inner_kernel
def _find_cut(cuts: ndarray, below: float, above: float) -> float:
    """Return the last of `cuts` that separates two values, or NaN."""
    result = np.nan
    for cut in cuts:
        if below <= cut < above:
            result = cut
    return result


@compile_inlined
def _scan_splits(
    bins: ndarray, ranks: ndarray, bin_count: int, sums: ndarray, missing_left: int, min_bucket: int,
    values: ndarray, cuts: ndarray | None,
) -> tuple[float, int]:  # fmt: skip
    """As `_scan_single_sum`, for any number of sums. The bin after `bin_count` holds missing values.

    Where there are `cuts`, only the gaps that hold one are tried.
    """
    width, size, best, best_index = uint64(bins.shape[1]), sums[0, 0], -1.0, -1
    for k in range(width):
        sums[1, k] = bins[bin_count, k] if missing_left else 0.0
    for index in range(bin_count - 1):
        left_count = sums[1, 0] = sums[1, 0] + bins[index, 0]
        fraction, gain = left_count / size, 0.0
        for k in range(uint64(1), width):
            sums[1, k] += bins[index, k]
            excess = sums[1, k] - fraction * sums[0, k]
            gain += excess * excess
        gain /= left_count * (size - left_count)
        if not (gain > best and min_bucket <= left_count <= size - min_bucket):
            continue
        if cuts is None or not np.isnan(_find_cut(cuts, values[ranks[index]], values[ranks[index + 1]])):
            best, best_index = gain, index
    return best, best_index


@compile_in_caller
def _try_feature(
    data: RankedData, control: ForestControl, scratch: ForestBuffers, bins: Bins, rank_set: RankSet | None,
    cuts: ndarray | None, penalties: ndarray | None, draws: ndarray, feature: int, depth: int,
) -> None:  # fmt: skip
    """Replace `scratch.best` if this column has a better split.

    An early return, or an array whose last use is in a branch, would make numba count references here.
    """
    sums, best, ranks = scratch.sums, scratch.best[0], bins.ranks
    values = data.distinct[data.starts[feature] : data.starts[feature + 1]]
    if rank_set is None or len(values) < TABLE_SIZE:
        bin_count = fill_bins_by_table(draws, data.ranks[feature], len(values), bins)
    else:
        bin_count = fill_bins_by_counting(draws, data.ranks[feature], bins, rank_set)
    has_missing = ranks[bin_count - 1] == len(values)
    bin_count -= has_missing
    if cuts is not None and bin_count > 1:
        lowest, highest = values[ranks[0]], values[ranks[bin_count - 1]]
        for i in range(len(cuts)):
            cuts[i] = lowest + draw_uniform(scratch.state) * (highest - lowest)
    gain, index, missing_right = -np.inf, -1, False
    for missing_left in range(1 + has_missing if bin_count > 1 else 0):
        if sums.shape[1] == 2 and cuts is None and not missing_left:
            trial = _scan_single_sum(bins.sums, bin_count, sums[0, 0], sums[0, 1], control.min_bucket)
        else:
            trial = _scan_splits(
                bins.sums, ranks, bin_count, sums, missing_left, control.min_bucket, values, cuts
            )
        if trial[0] >= gain:
            (gain, index), missing_right = trial, has_missing and not missing_left
    score = gain = gain * (sums[0, 0] * control.scale)
    if penalties is not None and penalties[feature] != 1:
        score = _penalize_gain(gain, penalties[feature], depth, control, sums)
    rank, next_rank = ranks[index], ranks[index + 1]
    if index >= 0 and score > best.score:
        best.score, best.gain, best.feature, best.missing_right = score, gain, feature, missing_right
        best.rank, best.next_rank = rank, next_rank
        if cuts is not None:
            best.cut = _find_cut(cuts, values[best.rank], values[best.next_rank])


@compile_inner_kernel
def _penalize_gain(gain: float, penalty: float, depth: int, control: ForestControl, sums: ndarray) -> float:
    """Return the score of a column that no tree has used. ranger penalises the whole criterion."""
    unsplit = control.offset * (sums[0, 0] - 2 * sums[0, 1])
    for k in range(1, sums.shape[1]):
        unsplit += control.scale * (sums[0, k] * sums[0, k]) / sums[0, 0]
    return (gain + unsplit) * (penalty ** (depth + 1) if control.penalise_by_depth else penalty) - unsplit


@compile_inlined
def _sum_node(draws: ndarray, sums: ndarray) -> None:
    """Sum the draws into `sums[0]`."""
    size = total = 0.0
    for i in range(uint64(len(draws))):
        size += draws[i].copies
        total += draws[i].amount
    sums[0, 0], sums[0, 1] = size, total
    if sums.shape[1] > 2:
        for k in range(1, sums.shape[1]):
            sums[0, k] = 0.0
        for draw in draws:
            sums[0, draw.slot] += draw.amount


@compile_inlined
def _is_impure(draws: ndarray, y: ndarray) -> bool:
    index = len(draws) - 1
    while index and y[draws[index].row] == y[draws[0].row]:
        index -= 1
    return index > 0


@compile_inlined
def _partition_draws(draws: ndarray, ranks: ndarray, last_left: int, missing_rank: int) -> np.int64:
    """Move the left child's draws to the front, without a branch that could be mispredicted."""
    left_count = uint64(0)
    for i in range(uint64(len(draws))):
        draw, other = draws[i], draws[left_count]
        amount, copies, row, slot = draw.amount, draw.copies, draw.row, draw.slot
        draw.amount, draw.copies, draw.row, draw.slot = other.amount, other.copies, other.row, other.slot
        other.amount, other.copies, other.row, other.slot = amount, copies, row, slot
        left_count += uint64((ranks[row] <= last_left) | (ranks[row] == missing_rank))
    return np.int64(left_count)


@compile_inner_kernel
def _fill_draws(draws: ndarray, bag: ndarray, amounts: ndarray, slots: ndarray) -> np.int64:
    """List the rows that `bag` holds. Return their count."""
    draw_count = uint64(0)
    for row in range(uint64(len(bag))):
        draw = draws[draw_count]
        draw.amount, draw.copies, draw.row, draw.slot = amounts[row] * bag[row], bag[row], row, slots[row]
        draw_count += uint64(bag[row] > 0)
    return np.int64(draw_count)


@compile_inlined
def _compute_midpoint(below: float, above: float) -> float:
    middle = (below + above) / 2
    return middle if middle < above else below


@compile_tree_kernel
def grow_forest_trees(
    data: RankedData, control: ForestControl, scratch: ForestBuffers, bins: Bins, rank_set: RankSet | None,
    selection_weights: ndarray | None, cuts: ndarray | None, penalties: ndarray | None, bags: ndarray,
    column_count: int, nodes: ndarray, leaves: ndarray, roots: ndarray, importance: ndarray,
) -> tuple[int, int]:  # fmt: skip
    """Grow a tree for each row of `bags`, which counts copies. Return the node and leaf counts.

    `selection_weights` are the columns' sampling weights. `cuts` is a buffer for the random thresholds of
    extremely randomised trees. A column's entry of `penalties` becomes 1 once it is used.
    """
    spans, sums, best = scratch.spans, scratch.sums, scratch.best[0]
    n_nodes = n_leaves = 0
    for tree in range(len(bags)):
        root = index = roots[tree] = n_nodes
        spans[0].start, spans[0].depth = 0, 0
        spans[0].stop = _fill_draws(scratch.draws, bags[tree], data.amounts, data.slots)
        n_nodes += 1
        while index < n_nodes:
            node, span = nodes[index], spans[index - root]
            index += 1
            rows, best.feature, best.score = slice(span.start, span.stop), -1, -np.inf
            _sum_node(scratch.draws[rows], sums)
            if (
                sums[0, 0] > control.min_node_size
                and span.depth < control.max_depth
                and _is_impure(scratch.draws[rows], data.y)
            ):
                for drawn_count in range(control.always_split_count + control.mtry):
                    if drawn_count >= control.always_split_count:
                        _draw_feature(scratch.features, drawn_count, selection_weights, scratch.state)
                    draws, column = scratch.draws[rows], scratch.features[drawn_count]
                    _try_feature(
                        data, control, scratch, bins, rank_set, cuts, penalties, draws, column, span.depth
                    )
            feature = best.feature
            if feature < 0:
                node.threshold, node.feature, node.left = 0.0, 0, ~n_leaves
                for k in range(leaves.shape[1]):
                    leaves[n_leaves, k] = sums[0, k + 1] / sums[0, 0]
                n_leaves += 1
                continue
            importance[feature] += best.gain
            if penalties is not None:
                penalties[feature] = 1.0
            first = data.starts[feature]
            middle = _compute_midpoint(
                data.distinct[first + best.rank], data.distinct[first + best.next_rank]
            )
            node.threshold, node.left = middle if cuts is None else best.cut, n_nodes
            node.feature = feature % column_count + column_count * best.missing_right
            missing_rank = -1 if best.missing_right else data.starts[feature + 1] - first
            left, right = spans[n_nodes - root], spans[n_nodes - root + 1]
            left.start, right.stop = span.start, span.stop
            left.stop = right.start = span.start + _partition_draws(
                scratch.draws[rows], data.ranks[feature], best.rank, missing_rank
            )
            left.depth = right.depth = span.depth + 1
            n_nodes += 2
    return n_nodes, n_leaves
