"""The best split of a CART node on one column, and the surrogate split that best agrees with another.

A side is LEFT, RIGHT or, where a split cannot assign a row, 0. Both searches fill a SPLIT record. For a
factor they also fill `level_sides`, with 0 for the levels that the node lacks.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from tidymod.solvers.trees.jit import compile_inlined, compile_inner_kernel

LEFT, RIGHT = -1, 1
# For POISSON, the outcome is an event rate and its weight includes the exposure.
VARIANCE, POISSON, GINI, INFORMATION = range(4)

SPLIT = np.dtype(
    [
        ("threshold", "f8"),
        ("score", "f8"),  # the fall in impurity; for a surrogate, its agreement with the primary split
        ("credit", "f8"),  # what the split adds to its column's importance
        ("levels_at", "i8"),  # where its sides start in the tree's table of levels; -1 for a number
        ("feature", "i4"),
        ("below", "i4"),  # the side of values below the threshold
    ]
)


class CartOutcome(NamedTuple):
    y: ndarray
    weights: ndarray
    priors: ndarray  # what a unit of weight counts for in each class, given its prior and its losses
    rule: int


class SplitBuffers(NamedTuple):
    """Scratch buffers. The last axis of `sums` is the classes, or one sum for a numeric outcome."""

    sums: ndarray  # rows 0 and 1 are the two sides of a split, and row 2 + i is level i
    levels: ndarray  # for each level: its rows, its weight and its sort key
    present: ndarray  # the levels that a node holds


@compile_inner_kernel
def has_classes(rule: int) -> bool:
    return rule >= GINI


@compile_inner_kernel
def _compute_poisson_purity(events: float, exposure: float) -> float:
    """Return the part of twice the maximised log-likelihood that depends on the split."""
    return 2 * events * np.log(events / exposure) if events > 0 and exposure > 0 else 0.0


@compile_inlined
def _compute_impurity(fraction: float, rule: int) -> float:
    if rule == GINI:
        return fraction * (1.0 - fraction)
    return -fraction * np.log(fraction) if fraction > 0 else 0.0


@compile_inlined
def _compute_purity(
    sums: ndarray, first_weight: float, second_weight: float, priors: ndarray, rule: int
) -> float:
    """Return the criterion that a split maximises, given the weights of its two sides."""
    if rule == VARIANCE:
        return sums[0, 0] * sums[0, 0] / first_weight + sums[1, 0] * sums[1, 0] / second_weight
    if rule == POISSON:
        return _compute_poisson_purity(sums[0, 0], first_weight) + _compute_poisson_purity(
            sums[1, 0], second_weight
        )
    total = 0.0
    for k in range(sums.shape[1]):
        total += first_weight * _compute_impurity(priors[k] * sums[0, k] / first_weight, rule)
        total += second_weight * _compute_impurity(priors[k] * sums[1, k] / second_weight, rule)
    return -total


@compile_inlined
def _get_first_side(
    sums: ndarray, first_weight: float, second_weight: float, priors: ndarray, rule: int
) -> int:
    """Return LEFT if the first partition has the lower mean outcome, and otherwise RIGHT."""
    if rule == VARIANCE:
        return LEFT if sums[0, 0] < sums[1, 0] else RIGHT
    if rule == POISSON:
        return LEFT if sums[0, 0] / first_weight < sums[1, 0] / second_weight else RIGHT
    first = second = 0.0
    for k in range(sums.shape[1]):
        first += priors[k] * sums[0, k] / first_weight * k
        second += priors[k] * sums[1, k] / second_weight * k
    return LEFT if first < second else RIGHT


@compile_inner_kernel
def _start_scan(rows: ndarray, outcome: CartOutcome, sums: ndarray) -> tuple[float, float, float]:
    """Assign every row to the second side. Return their weight, their mean and the unsplit purity."""
    y, weights, priors, rule = outcome
    for k in range(sums.shape[1]):
        sums[0, k] = sums[1, k] = 0.0
    weight = total = 0.0
    if not has_classes(rule):
        for row in rows:
            weight += weights[row]
            total += y[row] * weights[row]
        if rule == VARIANCE:
            return weight, total / weight, 0.0
        sums[1, 0] = total
        return weight, 0.0, _compute_poisson_purity(total, weight)
    for row in rows:
        weight += priors[int(y[row])] * weights[row]
        sums[1, int(y[row])] += weights[row]
    for k in range(sums.shape[1]):
        total += weight * _compute_impurity(priors[k] * sums[1, k] / weight, rule)
    return weight, 0.0, -total


@compile_inner_kernel
def find_numeric_split(
    rows: ndarray, x: ndarray, outcome: CartOutcome, min_bucket: int, sums: ndarray, split: Any
) -> None:
    """Search the thresholds between `rows`, which are sorted by `x`."""
    y, weights, priors, rule = outcome
    second_weight, centre, unsplit = _start_scan(rows, outcome, sums)
    first_weight, best = 0.0, unsplit
    for i in range(len(rows) - min_bucket):
        row = rows[i]
        k = int(y[row]) if has_classes(rule) else 0
        first_weight += priors[k] * weights[row]
        second_weight -= priors[k] * weights[row]
        amount = weights[row] if has_classes(rule) else (y[row] - centre) * weights[row]
        sums[0, k] += amount
        sums[1, k] -= amount
        next_value = x[rows[i + 1]]
        if i + 1 >= min_bucket and next_value != x[row]:
            purity = _compute_purity(sums, first_weight, second_weight, priors, rule)
            if purity > best:
                best = purity
                middle = (x[row] + next_value) / 2
                split.threshold = middle if middle > x[row] else next_value
                split.below = _get_first_side(sums, first_weight, second_weight, priors, rule)
    split.score = best - unsplit


@compile_inner_kernel
def _sum_by_level(
    rows: ndarray, x: ndarray, outcome: CartOutcome, centre: float, level_count: int, buffers: SplitBuffers
) -> int:
    """Sum the rows of each level, and list the levels found: by mean outcome, where that is one number."""
    y, weights, priors, rule = outcome
    sums, levels, present = buffers
    for level in range(level_count):
        levels[level, 0] = levels[level, 1] = 0.0
        for k in range(sums.shape[1]):
            sums[2 + level, k] = 0.0
    for row in rows:
        level = int(x[row])
        levels[level, 0] += 1
        k = int(y[row]) if has_classes(rule) else 0
        levels[level, 1] += priors[k] * weights[row]
        sums[2 + level, k] += weights[row] if has_classes(rule) else (y[row] - centre) * weights[row]
    present_count = 0
    for level in range(level_count):
        if levels[level, 0] > 0:
            levels[level, 2] = sums[2 + level, 0] / levels[level, 1] if sums.shape[1] <= 2 else 0.0
            index = present_count
            while index > 0 and levels[present[index - 1], 2] > levels[level, 2]:
                present[index] = present[index - 1]
                index -= 1
            present[index] = level
            present_count += 1
    return present_count


@compile_inner_kernel
def find_factor_split(
    rows: ndarray, x: ndarray, outcome: CartOutcome, min_bucket: int,
    buffers: SplitBuffers, split: Any, level_sides: ndarray,
) -> None:  # fmt: skip
    """Search subsets of levels: in order of mean outcome or, with three classes or more, all of them."""
    priors, rule = outcome.priors, outcome.rule
    sums, levels, present = buffers
    second_weight, centre, unsplit = _start_scan(rows, outcome, sums)
    present_count = _sum_by_level(rows, x, outcome, centre, len(level_sides), buffers)
    exhaustive = sums.shape[1] > 2
    first_weight, moved_rows, best, best_step, side = 0.0, 0.0, unsplit, 0, 0
    # The factor's last level never moves. Where a node lacks it, rpart tries each subset and its mirror.
    movable = present_count - (present[present_count - 1] == len(level_sides) - 1)
    for step in range(1, 1 << movable if exhaustive else present_count):
        index, sign = step - 1, 1.0
        if exhaustive:  # a Gray code reaches every subset by moving one level at a time
            index = 0
            while not step >> index & 1:
                index += 1
            sign = -1.0 if step >> index & 2 else 1.0
        level = present[index]
        moved_rows += sign * levels[level, 0]
        first_weight += sign * levels[level, 1]
        second_weight -= sign * levels[level, 1]
        for k in range(sums.shape[1]):
            sums[0, k] += sign * sums[2 + level, k]
            sums[1, k] -= sign * sums[2 + level, k]
        if min_bucket <= moved_rows <= len(rows) - min_bucket:
            purity = _compute_purity(sums, first_weight, second_weight, priors, rule)
            if purity > best:
                best, best_step, side = (
                    purity,
                    step,
                    _get_first_side(sums, first_weight, second_weight, priors, rule),
                )
    for level in range(len(level_sides)):
        level_sides[level] = 0
    for index in range(present_count):
        first = (best_step ^ best_step >> 1) >> index & 1 == 1 if exhaustive else index < best_step
        level_sides[present[index]] = side if first else -side
    split.score = best - unsplit


@compile_inner_kernel
def find_numeric_surrogate(
    rows: ndarray, x: ndarray, weights: ndarray, sides: ndarray, split: Any
) -> tuple[float, float]:
    """Set `split.score` to the largest weight on which a threshold agrees. Return each side's weight."""
    left = right = 0.0
    assigned_count = 0
    for row in rows:
        left += weights[row] * (sides[row] == LEFT)
        right += weights[row] * (sides[row] == RIGHT)
        assigned_count += sides[row] != 0 and weights[row] > 0
    left_below = right_below = 0.0
    left_above, right_above = left, right
    best, scanned_count, previous = max(left, right), 0, 0.0
    split.score = 0.0
    for row in rows:
        if assigned_count - scanned_count < 2:  # a surrogate must send at least two rows each way
            break
        agreement = max(left_above + right_below, left_below + right_above)
        if agreement > best and scanned_count >= 2 and x[row] != previous:
            split.score = best = agreement
            split.threshold = (previous + x[row]) / 2
            split.below = RIGHT if agreement == left_above + right_below else LEFT
        to_left, to_right = weights[row] * (sides[row] == LEFT), weights[row] * (sides[row] == RIGHT)
        left_below += to_left
        left_above -= to_left
        right_below += to_right
        right_above -= to_right
        scanned_count += to_left + to_right > 0
        previous = x[row]
    return left, right


@compile_inner_kernel
def find_factor_surrogate(
    rows: ndarray,
    x: ndarray,
    weights: ndarray,
    sides: ndarray,
    buffers: SplitBuffers,
    split: Any,
    level_sides: ndarray,
) -> tuple[float, float]:
    """As `find_numeric_surrogate`, assigning each level to the side with most of its weight."""
    levels = buffers.levels  # here: a level's rows on the left and on the right, then their weights
    for level in range(len(level_sides)):
        levels[level, 0] = levels[level, 1] = levels[level, 2] = levels[level, 3] = 0.0
    for row in rows:
        if sides[row] != 0 and weights[row] > 0:
            levels[int(x[row]), int(sides[row] == RIGHT)] += 1
            levels[int(x[row]), 2 + (sides[row] == RIGHT)] += weights[row]
    left = right = agreement = disagreements = 0.0
    for level in range(len(level_sides)):
        left += levels[level, 2]
        right += levels[level, 3]
    for level in range(len(level_sides)):
        balance = levels[level, 2] - levels[level, 3]
        side = LEFT if balance > 0 or (balance == 0 and left > right) else RIGHT
        level_sides[level] = side if levels[level, 0] + levels[level, 1] > 0 else 0
        agreement += max(levels[level, 2], levels[level, 3])
        disagreements += levels[level, int(side == LEFT)]
    split.score = (
        agreement if disagreements > 1 else 0.0
    )  # rpart skips a factor that disagrees on fewer than two rows
    return left, right
