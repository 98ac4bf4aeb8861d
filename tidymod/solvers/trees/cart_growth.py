"""Grows a CART tree as rpart does (Therneau and Atkinson, 1997), and sends rows down it.

Each column's rows are sorted once. A node is one range of those lists, which a split partitions stably.
Nodes are stored depth first, so a left child follows its parent.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from tidymod.solvers.trees.cart_bounds import (
    BOUND_TOLERANCE,
    bound_surrogate_score,
    can_reach_score,
    compute_node_moments,
)
from tidymod.solvers.trees.cart_splits import (
    LEFT,
    POISSON,
    RIGHT,
    VARIANCE,
    CartOutcome,
    SplitBuffers,
    find_factor_split,
    find_factor_surrogate,
    find_numeric_split,
    find_numeric_surrogate,
)
from tidymod.solvers.trees.jit import (
    compile_in_caller,
    compile_inlined,
    compile_inner_kernel,
    compile_tree_kernel,
)

CART_NODE = np.dtype(
    [
        ("value", "f8"),  # the mean outcome, or the class that costs least
        ("risk", "f8"),  # the sum of squares or the loss, were the node a leaf
        ("complexity", "f8"),  # the cost of a split at which the node is pruned to a leaf
        ("right", "i4"),  # the right child; 0 in a leaf
        ("rows", "i4"),
        ("first_split", "i4"),  # the primary split, which its surrogates follow
        ("splits", "i4"),
    ]
)
# A node that is yet to be grown. `parent` is set for a right child, and is otherwise -1.
STACK_FRAME = np.dtype([("bound", "f8")] + [(name, "i8") for name in ("start", "stop", "depth", "parent")])
_MIN_RELATIVE_GAIN = 1e-10


class CartSample(NamedTuple):
    x: ndarray  # one row for each column
    n_levels: ndarray
    order: ndarray  # each column's rows: sorted by value, or for a factor by position; missing values last
    y: ndarray
    weights: ndarray
    outcome_weights: ndarray  # the weights of the split criterion, whereas surrogates use `weights`
    priors: ndarray
    losses: ndarray  # the cost of a unit of weight in class i that is predicted as class j
    costs: ndarray


class CartControl(NamedTuple):
    rule: int
    cp: float
    minsplit: int
    minbucket: int
    maxdepth: int
    maxsurrogate: int
    usesurrogate: int
    surrogatestyle: int
    # For POISSON, these are added to each node's totals, which shrinks its rate toward the overall rate.
    prior_events: float = 0.0
    prior_exposure: float = 0.0
    may_have_missing: bool = True  # if not, only a factor's split can need surrogates, for an absent level


class CartTree(NamedTuple):
    nodes: ndarray
    totals: ndarray  # each node's weight, by class
    splits: ndarray
    level_sides: ndarray


@compile_inlined
def _get_side(split: Any, level_sides: ndarray, value: float) -> int:
    if np.isnan(value):
        return 0
    if split.levels_at >= 0:
        return level_sides[split.levels_at + int(value)]
    return split.below if value < split.threshold else -split.below


@compile_inlined
def _find_observed_stop(sample: CartSample, feature: int, start: int, stop: int) -> int:
    """Return the index at which a node's missing values begin in the sorted rows of `feature`."""
    while stop > start and np.isnan(sample.x[feature, sample.order[feature, stop - 1]]):
        stop -= 1
    return stop


@compile_inner_kernel
def _summarize_rate(sample: CartSample, rows: ndarray, control: CartControl) -> tuple[float, float]:
    """Return a node's shrunken event rate and its Poisson deviance."""
    y, weights = sample.y, sample.outcome_weights
    events = exposure = deviance = 0.0
    for row in rows:
        events += y[row] * weights[row]
        exposure += weights[row]
    rate = (events + control.prior_events) / (exposure + control.prior_exposure)
    for row in rows:
        if y[row] * weights[row] > 0:
            deviance += y[row] * weights[row] * np.log(y[row] / rate)
    return rate, 2 * (deviance - events + rate * exposure)


@compile_inner_kernel
def _summarize_node(
    sample: CartSample, rows: ndarray, control: CartControl, node: Any, totals: ndarray
) -> None:
    y, weights, rule = sample.y, sample.weights, control.rule
    for k in range(len(totals)):
        totals[k] = 0.0
    node.rows, node.right, node.splits = len(rows), 0, 0
    if rule == POISSON:
        node.value, node.risk = _summarize_rate(sample, rows, control)
        return
    if rule == VARIANCE:
        total = weight = risk = 0.0
        for row in rows:
            total += y[row] * weights[row]
            weight += weights[row]
        mean = total / weight
        for row in rows:
            risk += (y[row] - mean) * (y[row] - mean) * weights[row]
        totals[0], node.value, node.risk = weight, mean, risk
        return
    for row in rows:
        totals[int(y[row])] += weights[row]
    node.risk = np.inf
    for predicted in range(len(totals)):
        risk = 0.0
        for k in range(len(totals)):
            risk += totals[k] * sample.losses[k, predicted]
        if risk < node.risk:
            node.value, node.risk = predicted, risk


@compile_in_caller
def _choose_split(
    sample: CartSample, control: CartControl, start: int, stop: int, risk: float, buffers: SplitBuffers,
    row_buffer: ndarray,
    splits: ndarray, level_sides: ndarray, max_improvement: float,
) -> float:  # fmt: skip
    """Store the best split in `splits[0]`. Return the updated `max_improvement`, which sets the tolerance."""
    best, trial = splits[0], splits[1]
    best.score, outcome = 0.0, CartOutcome(sample.y, sample.outcome_weights, sample.priors, control.rule)
    node, unit = (
        compute_node_moments(sample.order[0, start:stop], outcome),
        risk if control.rule == VARIANCE else 1.0,
    )
    for feature in range(len(sample.x)):
        x, level_count, used = sample.x[feature], sample.n_levels[feature], 0
        rows = sample.order[feature, start : _find_observed_stop(sample, feature, start, stop)]
        cost, is_complete_numeric = sample.costs[feature], level_count == 0 and len(rows) == stop - start
        if is_complete_numeric and not can_reach_score(
            rows, outcome, node, risk, min(best.score * cost, max_improvement) * unit
        ):
            continue
        if node.has_zero_weight:
            for row in rows:
                row_buffer[used] = row
                used += sample.weights[row] > 0
            rows = row_buffer[:used]
        if len(rows) < 2 * control.minbucket or (level_count == 0 and x[rows[0]] == x[rows[-1]]):
            continue
        trial_sides = level_sides[len(buffers.present) :]
        if level_count == 0:
            find_numeric_split(rows, x, outcome, control.minbucket, buffers.sums, trial)
        else:
            find_factor_split(rows, x, outcome, control.minbucket, buffers, trial, trial_sides[:level_count])
        improvement = trial.score / unit
        max_improvement = max(max_improvement, improvement)
        if improvement > max_improvement * _MIN_RELATIVE_GAIN and improvement / cost > best.score:
            best.feature, best.threshold, best.below = feature, trial.threshold, trial.below
            best.score, best.credit = improvement / cost, trial.score / cost
            for level in range(level_count):
                level_sides[level] = trial_sides[level]
    return max_improvement


@compile_in_caller
def _choose_surrogates(
    sample: CartSample, control: CartControl, start: int, stop: int, left: float, right: float,
    sides: ndarray,
    buffers: SplitBuffers, splits: ndarray, level_sides: ndarray,
) -> int:  # fmt: skip
    """Store surrogates that beat the majority rule after `splits[0]`, best first. Return their count."""
    surrogate_count, trial = 0, splits[control.maxsurrogate + 1]
    for feature in range(len(sample.x)):
        if feature == splits[0].feature:
            continue
        x, level_count = sample.x[feature], sample.n_levels[feature]
        rows = sample.order[feature, start : _find_observed_stop(sample, feature, start, stop)]
        if level_count:
            observed_weights = find_factor_surrogate(
                rows, x, sample.weights, sides, buffers, trial, level_sides[:level_count]
            )
        elif len(rows) >= 4 and x[rows[0]] != x[rows[-1]]:
            if surrogate_count == control.maxsurrogate and not control.surrogatestyle:
                upper_bound = bound_surrogate_score(rows, sample.weights, sides, left, right)
                if upper_bound < (splits[surrogate_count].score - BOUND_TOLERANCE) * (left + right):
                    continue
            observed_weights = find_numeric_surrogate(rows, x, sample.weights, sides, trial)
        else:
            continue
        left_weight, right_weight = observed_weights if control.surrogatestyle else (left, right)
        agreement, majority = (
            trial.score / (left_weight + right_weight),
            max(left_weight, right_weight) / (left_weight + right_weight),
        )
        gain = (agreement - majority) / (1 - majority)
        if not gain > _MIN_RELATIVE_GAIN or (
            surrogate_count == control.maxsurrogate and agreement <= splits[surrogate_count].score
        ):
            continue
        index = surrogate_count = min(surrogate_count + 1, control.maxsurrogate)
        while index > 1 and splits[index - 1].score < agreement:
            splits[index] = splits[index - 1]
            index -= 1
        trial.feature, trial.score, trial.credit = feature, agreement, gain * splits[0].credit
        splits[index] = trial
    return surrogate_count


@compile_inner_kernel
def _partition_rows(
    order: ndarray, start: int, stop: int, left_count: int, sides: ndarray, row_buffer: ndarray
) -> None:
    """Reorder a node's rows as its left child's and then its right child's. Rows with no side are dropped."""
    for feature in range(len(order)):
        rows, left, right = order[feature, start:stop], 0, 0
        for row in rows:
            rows[left] = row_buffer[right] = row
            left += sides[row] == LEFT
            right += sides[row] == RIGHT
        for i in range(right):
            rows[left_count + i] = row_buffer[i]


@compile_in_caller
def _apply_split(
    sample: CartSample, control: CartControl, tree: CartTree, node: Any, start: int, stop: int,
    levels_at: int, buffers: SplitBuffers, sides: ndarray, row_buffer: ndarray,
) -> tuple[int, int, int]:  # fmt: skip
    """Add surrogates to a node's primary split and partition its rows.

    Return the row counts of its children and the level table's end.
    """
    splits, rows, weights = tree.splits[node.first_split :], sample.order[0, start:stop], sample.weights
    primary, end = splits[0], levels_at + sample.n_levels[splits[0].feature]
    primary.levels_at = levels_at if end > levels_at else -1
    left = right = 0.0
    for row in rows:
        sides[row] = _get_side(primary, tree.level_sides, sample.x[primary.feature, row])
        left += weights[row] * (sides[row] == LEFT)
        right += weights[row] * (sides[row] == RIGHT)
    node.splits = 1
    if control.maxsurrogate and (control.may_have_missing or end > levels_at):
        unused_sides = tree.level_sides[end:]
        node.splits += _choose_surrogates(
            sample, control, start, stop, left, right, sides, buffers, splits, unused_sides
        )
    for index in range(1, node.splits):
        split, feature = splits[index], np.int64(splits[index].feature)
        x, level_count = sample.x[feature], sample.n_levels[feature]
        split.levels_at = end if level_count else -1
        if level_count:  # only retained surrogates use space in the table
            observed = sample.order[feature, start : _find_observed_stop(sample, feature, start, stop)]
            unused = splits[control.maxsurrogate + 1]
            find_factor_surrogate(
                observed, x, weights, sides, buffers, unused, tree.level_sides[end : end + level_count]
            )
            end += level_count
    majority = 0 if control.usesurrogate < 2 or left == right else LEFT if left > right else RIGHT
    left_count = right_count = 0
    for row in rows:
        if np.isnan(sample.x[primary.feature, row]):
            index = 1
            while sides[row] == 0 and index < node.splits and control.usesurrogate:
                sides[row] = _get_side(splits[index], tree.level_sides, sample.x[splits[index].feature, row])
                index += 1
            if sides[row] == 0:
                sides[row] = majority
        left_count += sides[row] == LEFT
        right_count += sides[row] == RIGHT
    _partition_rows(sample.order, start, stop, np.int64(left_count), sides, row_buffer)
    return left_count, right_count, end


@compile_tree_kernel
def grow_cart_tree(
    sample: CartSample, control: CartControl, tree: CartTree, stack: ndarray, buffers: SplitBuffers,
    sides: ndarray, row_buffer: ndarray,
) -> tuple[int, int, int]:  # fmt: skip
    """Fill `tree` with every node that pruning may visit.

    Return the counts of nodes, splits and level sides, or zeros if `level_sides` is full.
    """
    n_nodes = n_splits = n_sides = 0
    max_improvement, stack_size = 0.0, 1
    stack[0].stop, stack[0].parent, stack[0].bound = sample.order.shape[1], -1, np.inf
    while stack_size:
        stack_size -= 1
        task, node, index = stack[stack_size], tree.nodes[n_nodes], n_nodes
        start, stop, depth = task.start, task.stop, task.depth
        n_nodes += 1
        if task.parent >= 0:
            tree.nodes[task.parent].right = index
        _summarize_node(sample, sample.order[0, start:stop], control, node, tree.totals[index])
        alpha, max_complexity = control.cp * tree.nodes[0].risk, min(node.risk, task.bound)
        if not (node.rows >= control.minsplit and max_complexity > alpha and depth < control.maxdepth):
            continue
        if n_sides + (control.maxsurrogate + 2) * len(buffers.present) > len(tree.level_sides):
            return 0, 0, 0
        splits, unused_sides = tree.splits[n_splits:], tree.level_sides[n_sides:]
        max_improvement = _choose_split(
            sample,
            control,
            start,
            stop,
            node.risk,
            buffers,
            row_buffer,
            splits,
            unused_sides,
            max_improvement,
        )
        if splits[0].score > 0:
            node.first_split = n_splits
            left_count, right_count, n_sides = _apply_split(
                sample, control, tree, node, start, stop, n_sides, buffers, sides, row_buffer
            )
            n_splits += node.splits
            right, left, middle = stack[stack_size], stack[stack_size + 1], start + left_count
            left.start, left.stop, left.parent = start, middle, -1
            right.start, right.stop, right.parent = middle, middle + right_count, index
            left.depth = right.depth = depth + 1
            left.bound = right.bound = max_complexity - alpha
            stack_size += 2
    return n_nodes, n_splits, n_sides


@compile_tree_kernel
def find_terminal_nodes(
    tree: CartTree, x: ndarray, usesurrogate: int, alpha: float, node_indices: ndarray
) -> None:
    """Find the node where each row of `x` stops, in the tree pruned at the complexity `alpha`."""
    nodes, _, splits, level_sides = tree
    for row in range(len(x)):
        index = 0
        while nodes[index].right and nodes[index].complexity > alpha:
            node, side = nodes[index], 0
            for i in range(node.first_split, node.first_split + (node.splits if usesurrogate else 1)):
                side = _get_side(splits[i], level_sides, x[row, splits[i].feature])
                if side:
                    break
            if side == 0 and usesurrogate == 2:
                side = nodes[node.right].rows - nodes[index + 1].rows
            if side == 0:
                break
            index = index + 1 if side < 0 else node.right
        node_indices[row] = index
