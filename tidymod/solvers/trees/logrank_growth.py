"""Grows the trees of a random survival forest (Ishwaran et al., 2008), with ranger's log-rank rule.

A row's contribution to the statistic's numerator is its martingale residual. The variance is a sum over
pairs of rows, which a Fenwick tree updates, so scanning a column takes n log n steps in place of n times the
event count.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from tidymod.core.jit import compile_cached
from tidymod.solvers.trees.forest_growth import FOREST_NODE, draw_uniform
from tidymod.solvers.trees.jit import compile_inner_kernel

_MIN_RELATIVE_VARIANCE = 1e-10  # below this fraction of its positive part, the variance is rounding error

# A row in the bag, with its terms in the current node.
_DRAW = np.dtype(
    [(name, "f8") for name in ("copies", "hazard", "residual", "linear", "quadratic")]
    + [(name, "i8") for name in ("row", "event_rank")]
)


class SurvivalData(NamedTuple):
    """The rows are sorted by time. The first three fields are the result of `rank_columns`."""

    ranks: ndarray
    distinct: ndarray
    starts: ndarray
    time: ndarray
    is_event: ndarray


class LogRankControl(NamedTuple):
    mtry: int
    min_node_size: int
    min_bucket: int
    max_depth: int


@compile_inner_kernel
def _compute_row_terms(data: SurvivalData, draws: ndarray) -> tuple[float, int]:
    """Fill the terms of a node's `draws`. Return the node's size and its count of distinct event times."""
    size = 0.0
    for draw in draws:
        size += draw.copies
    at_risk, hazard, linear, quadratic, event_rank, start = size, 0.0, 0.0, 0.0, 0, 0
    while start < len(draws):
        stop, events, exits = start, 0.0, 0.0
        while stop < len(draws) and data.time[draws[stop].row] == data.time[draws[start].row]:
            events += draws[stop].copies * data.is_event[draws[stop].row]
            exits += draws[stop].copies
            stop += 1
        if events:
            variance = events * (at_risk - events) / max(at_risk - 1, 1.0)
            hazard += events / at_risk
            linear += variance / at_risk
            quadratic += variance / at_risk**2
            event_rank += 1
        for draw in draws[start:stop]:
            draw.hazard = draw.copies * data.is_event[draw.row] / at_risk
            draw.residual = data.is_event[draw.row] - hazard
            draw.linear, draw.quadratic, draw.event_rank = linear, quadratic, event_rank
        at_risk, start = at_risk - exits, stop
    return size, event_rank


@compile_inner_kernel
def _scan_column(
    draws: ndarray, keys: ndarray, size: float, min_bucket: int, fenwick: ndarray
) -> tuple[float, int]:
    """Return the largest squared statistic, and the index of its last left row in the sorted `keys`."""
    for index in range(len(fenwick)):
        fenwick[index, 0] = fenwick[index, 1] = 0.0
    left_size = numerator = linear = quadratic = 0.0
    best, best_index = -1.0, -1
    for key_index in range(len(keys) - 1):
        draw = draws[keys[key_index] & 0xFFFFFFFF]
        # A pair of rows contributes the quadratic term of the earlier one.
        earlier_size, earlier_terms, index = 0.0, 0.0, draw.event_rank + 1
        while index:
            earlier_size += fenwick[index, 0]
            earlier_terms += fenwick[index, 1]
            index &= index - 1
        pair_terms = earlier_terms + (left_size - earlier_size) * draw.quadratic
        quadratic += draw.copies * (2 * pair_terms + draw.copies * draw.quadratic)
        linear += draw.copies * draw.linear
        numerator += draw.copies * draw.residual
        left_size += draw.copies
        index = draw.event_rank + 1
        while index < len(fenwick):
            fenwick[index, 0] += draw.copies
            fenwick[index, 1] += draw.copies * draw.quadratic
            index += index & -index
        variance = linear - quadratic
        if (
            keys[key_index] >> 32 != keys[key_index + 1] >> 32
            and min_bucket <= left_size <= size - min_bucket
            and variance > _MIN_RELATIVE_VARIANCE * linear
            and numerator**2 > best * variance
        ):
            best, best_index = numerator**2 / variance, key_index
    return best, best_index


@compile_inner_kernel
def _partition_draws(draws: ndarray, ranks: ndarray, last_left_rank: int, buffer: ndarray) -> int:
    """Move the left child's draws to the front, keeping both children sorted by time. Return their count."""
    left_count = right_count = 0
    for draw in draws:
        if ranks[draw.row] <= last_left_rank:
            draws[left_count] = draw
            left_count += 1
        else:
            buffer[right_count] = draw
            right_count += 1
    for index in range(right_count):
        draws[left_count + index] = buffer[index]
    return left_count


@compile_cached(nogil=True, error_model="numpy")
def grow_survival_trees(
    data: SurvivalData, control: LogRankControl, bags: ndarray, state: ndarray, importance: ndarray
) -> tuple[ndarray, ndarray, ndarray, ndarray]:
    """Grow a tree for each row of `bags`, which counts copies.

    Return the nodes, the roots, and with the shape of `bags` each row's leaf and its increment of that leaf's
    cumulative hazard.
    """
    row_count, features = bags.shape[1], np.arange(len(data.ranks))
    nodes, roots = np.zeros(2 * np.count_nonzero(bags), FOREST_NODE), np.empty(len(bags), np.int64)
    leaf_indices, hazards = np.zeros(bags.shape, np.int32), np.zeros(bags.shape)
    bag_draws, buffer = np.empty(row_count, _DRAW), np.empty(row_count, _DRAW)
    key_buffer, fenwick = np.empty(row_count, np.int64), np.empty((row_count + 2, 2))
    node_count = leaf_count = 0
    for tree in range(len(bags)):
        rows = np.flatnonzero(bags[tree])
        for index, row in enumerate(rows):
            bag_draws[index].row, bag_draws[index].copies = row, bags[tree, row]
        roots[tree], pending = node_count, [(node_count, 0, len(rows), 0)]
        node_count += 1
        while pending:
            node_index, start, stop, depth = pending.pop()
            node, draws, keys = nodes[node_index], bag_draws[start:stop], key_buffer[: stop - start]
            size, time_count = _compute_row_terms(data, draws)
            best, below, above = -1.0, 0, 0
            is_splittable = size > max(control.min_node_size, 2 * control.min_bucket - 1) and time_count > 0
            for drawn_count in range(control.mtry if is_splittable and depth < control.max_depth else 0):
                index = drawn_count + int(draw_uniform(state) * (len(features) - drawn_count))
                feature = features[index]
                features[index], features[drawn_count] = features[drawn_count], feature
                for index in range(len(draws)):
                    keys[index] = np.int64(data.ranks[feature, draws[index].row]) << 32 | index
                keys.sort()
                score, index = _scan_column(draws, keys, size, control.min_bucket, fenwick[: time_count + 2])
                if score > best:
                    best, node.feature, below, above = (
                        score,
                        feature,
                        keys[index] >> 32,
                        keys[index + 1] >> 32,
                    )
            if best < 0:
                node.left = ~leaf_count
                for draw in draws:
                    leaf_indices[tree, draw.row], hazards[tree, draw.row] = leaf_count, draw.hazard
                leaf_count += 1
                continue
            importance[node.feature] += np.sqrt(best)
            values = data.distinct[data.starts[node.feature] :]
            midpoint = (values[below] + values[above]) / 2
            node.threshold, node.left = midpoint if midpoint < values[above] else values[below], node_count
            middle = start + _partition_draws(draws, data.ranks[node.feature], below, buffer)
            pending.append((node_count, start, middle, depth + 1))
            pending.append((node_count + 1, middle, stop, depth + 1))
            node_count += 2
    return nodes[:node_count].copy(), roots, leaf_indices, hazards
