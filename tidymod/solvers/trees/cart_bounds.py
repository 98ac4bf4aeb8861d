"""Fast upper bounds that exclude columns, so that few need the search that reproduces rpart's rounding."""

from typing import NamedTuple

from numpy import ndarray

from tidymod.solvers.trees.cart_splits import GINI, VARIANCE, CartOutcome, has_classes
from tidymod.solvers.trees.jit import compile_inlined, compile_inner_kernel

BOUND_TOLERANCE = 1e-6  # the relative margin that keeps rounding error from excluding a column


class NodeMoments(NamedTuple):
    """The total weight and mean of a node's outcome, with classes as their codes."""

    weight: float
    mean: float
    has_zero_weight: bool  # some row has no weight


@compile_inlined
def _get_row_weight(outcome: CartOutcome, row: int) -> float:
    return outcome.weights[row] * outcome.priors[int(outcome.y[row]) if has_classes(outcome.rule) else 0]


@compile_inner_kernel
def compute_node_moments(rows: ndarray, outcome: CartOutcome) -> NodeMoments:
    weight, total, weightless = 0.0, 0.0, False
    for row in rows:
        weight += _get_row_weight(outcome, row)
        total += _get_row_weight(outcome, row) * outcome.y[row]
        weightless |= outcome.weights[row] == 0
    return NodeMoments(weight, total / weight, weightless)


@compile_inner_kernel
def can_reach_score(
    rows: ndarray, outcome: CartOutcome, node: NodeMoments, risk: float, score: float
) -> bool:
    """Return False only if no split of the sorted `rows` reaches `score` in `find_numeric_split`."""
    if outcome.rule == VARIANCE:
        required_gain = (score - BOUND_TOLERANCE * risk) / node.weight
    elif outcome.rule == GINI and len(outcome.priors) == 2:  # twice the variance of the classes' codes
        required_gain = (score / node.weight - BOUND_TOLERANCE) / 2
    else:
        return True
    left_weight = excess = 0.0
    for row in rows[:-1]:
        weight = _get_row_weight(outcome, row)
        left_weight += weight
        excess += weight * (outcome.y[row] - node.mean)
        if not excess * excess < required_gain * left_weight * (node.weight - left_weight):
            return True
    return False


@compile_inner_kernel
def bound_surrogate_score(
    rows: ndarray, weights: ndarray, sides: ndarray, left: float, right: float
) -> float:
    """Return an upper bound on the score of `find_numeric_surrogate`, given each side's weight."""
    balance = highest = lowest = 0.0
    for row in rows:
        balance += sides[row] * weights[row]
        highest, lowest = max(highest, balance), min(lowest, balance)
    return max(left + highest, right - lowest)
