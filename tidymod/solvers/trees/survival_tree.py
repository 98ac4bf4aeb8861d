"""rpart's survival trees (LeBlanc and Crowley, 1992), alone and bagged, with Kaplan-Meier leaves."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy import ndarray

from tidymod.solvers.hazards import evaluate_step_function
from tidymod.solvers.quantiles import compute_sorted_quantiles
from tidymod.solvers.trees.cart import CartBase, grow_bagged_trees, grow_tree
from tidymod.solvers.trees.cart_growth import CartTree
from tidymod.solvers.trees.cart_splits import POISSON
from tidymod.solvers.trees.leaf_curves import LeafTable, build_membership, find_median_times, map_row_blocks

_MAX_INTERVALS = 1000
_MIN_EXPOSURE = 1e-12  # so that an event at time 0 has a finite rate


def compute_exposures(time: ndarray, is_event: ndarray) -> ndarray:
    """Return each row's cumulative hazard, under a pooled rate that is constant between event times.

    On this scale the baseline hazard is 1, so the events of a node follow a Poisson model.
    """
    event_times = np.unique(time[is_event])
    if len(event_times) > _MAX_INTERVALS:
        event_times = compute_sorted_quantiles(event_times, np.arange(_MAX_INTERVALS + 1) / _MAX_INTERVALS)
    edges = np.unique(np.concatenate([[0], event_times[:-1], [time.max()]]))
    if len(edges) == 1:
        return np.ones(len(time))
    intervals = np.maximum(np.searchsorted(edges, time) - 1, 0)
    widths = np.diff(edges)
    later_counts = len(time) - np.bincount(intervals).cumsum()
    person_times = np.bincount(intervals, time - edges[intervals]) + widths * later_counts
    hazards = np.cumsum(np.bincount(intervals, is_event) / person_times * widths)
    return np.maximum(np.interp(time, edges, np.append(0, hazards)), _MIN_EXPOSURE)


@dataclass(eq=False, repr=False)
class CartSurvival(CartBase):
    """A survival tree, or a bag of them that pools the training rows of a new row's leaves.

    `shrink` is the coefficient of variation of the gamma prior on a node's event rate.
    """

    shrink: float = 1.0

    def fit_times(self, x: ndarray, time: ndarray, is_event: ndarray, weights: ndarray | None) -> Self:
        self.n_features_in_, self.n_levels_ = x.shape[1], np.array(self.n_levels, dtype=np.int64)
        x = self._mask_unknown_levels(x)
        weights = np.ones(len(x)) if weights is None else np.array(weights, dtype=float)
        # The mean of `y` with the weights `outcome_weights` is the event rate.
        exposures = compute_exposures(time, is_event)
        sample = self._build_sample(x, is_event / exposures, weights)
        sample = sample._replace(outcome_weights=weights * exposures)
        prior_events = self.shrink**-2 if self.shrink else 0.0
        control = self.build_control()._replace(
            rule=POISSON,
            prior_events=float(prior_events),
            prior_exposure=float(prior_events * (weights @ exposures) / (weights @ is_event)),
        )
        if self.times is None:
            bags = [np.ones(len(x), dtype=np.intp)]
            self.trees_ = [grow_tree(sample, control)]
            self.cptable_ = self._build_cptable(sample, control)
        else:
            bags = list(self._draw_bags(weights))
            self.trees_ = grow_bagged_trees(sample, control, bags, self.times)
        self._compute_importances(x.shape[1])
        self._tabulate_outcomes(x, time, is_event, [bag * weights for bag in bags])
        return self

    def _find_nodes(self, x: ndarray) -> ndarray:
        """Return each row's terminal node in each tree, as an index into the nodes of all trees."""
        x = self._validate_prediction_input(x)
        first_nodes = np.cumsum([0, *(len(tree.nodes) for tree in self.trees_[:-1])])
        return np.column_stack([self._find_terminal_nodes(tree, x) for tree in self.trees_]) + first_nodes

    def _tabulate_outcomes(self, x: ndarray, time: ndarray, is_event: ndarray, bags: list[ndarray]) -> None:
        """Store the weights of the events and of all rows, by terminal node and time."""
        self.event_times_ = np.unique(time[is_event])
        weights = np.column_stack(bags)
        # A row is at risk up to the last event time that it reaches.
        time_indices = np.searchsorted(self.event_times_, time, side="right") - 1
        rows, trees = np.nonzero(weights * (time_indices >= 0)[:, None])
        self.exits_ = LeafTable(self._find_nodes(x)[rows, trees], time_indices[rows], weights[rows, trees])
        self.events_ = LeafTable._make(values[is_event[rows]] for values in self.exits_)

    def _map_curves(self, x: ndarray, summarize: Callable[[ndarray], ndarray]) -> ndarray:
        """Apply `summarize` to the rows' Kaplan-Meier curves at `event_times_`."""
        subtree_sizes = np.concatenate([_count_subtree_nodes(tree) for tree in self.trees_])
        shape = len(subtree_sizes), len(self.event_times_)
        events, exits = self.events_.to_matrix(*shape), self.exits_.to_matrix(*shape)

        def summarize_block(node_indices: ndarray) -> ndarray:
            membership = _include_descendants(build_membership(node_indices, shape[0]), subtree_sizes)
            at_risk = (membership @ exits).toarray()[:, ::-1].cumsum(axis=1)[:, ::-1]
            hazards = (membership @ events).toarray() / np.where(at_risk > 0, at_risk, 1)
            return summarize(np.maximum(1 - hazards, 0).cumprod(axis=1))

        node_indices = self._find_nodes(x)
        if len(self.trees_) > 1:
            return map_row_blocks(summarize_block, node_indices, shape[1])
        distinct, inverse = np.unique(node_indices[:, 0], return_inverse=True)
        return map_row_blocks(summarize_block, distinct[:, None], shape[1])[inverse]

    def predict_survival(self, x: ndarray, eval_time: ndarray) -> ndarray:
        return self._map_curves(
            x, lambda curves: evaluate_step_function(self.event_times_, curves, eval_time, 1)
        )

    def predict_median(self, x: ndarray) -> ndarray:
        return self._map_curves(x, lambda curves: find_median_times(self.event_times_, curves))


def _count_subtree_nodes(tree: CartTree) -> ndarray:
    """Return the size of each node's subtree, which is a range of the nodes that starts at it."""
    right, indices = tree.nodes["right"], np.arange(len(tree.nodes))
    last_nodes = np.where(right > 0, right, indices)
    while (right[last_nodes] > 0).any():
        last_nodes = last_nodes[last_nodes]
    return last_nodes - indices + 1


def _include_descendants(membership: Any, subtree_sizes: ndarray) -> Any:
    """Add the nodes below any inner node, at which a row with missing values can stop."""
    sizes = subtree_sizes[membership.indices]
    if (sizes == 1).all():
        return membership
    starts = np.append(0, sizes.cumsum())
    indices = np.repeat(membership.indices - starts[:-1], sizes) + np.arange(starts[-1])
    return type(membership)((np.ones(len(indices)), indices, starts[membership.indptr]), membership.shape)
