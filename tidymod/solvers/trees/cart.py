"""rpart's decision trees, alone and bagged, as scikit-learn estimators."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy import ndarray
from sklearn.base import is_classifier

from tidymod.core.threads import choose_thread_count, map_in_threads
from tidymod.rng.stream import sample_int
from tidymod.solvers.classifier import use_random_state
from tidymod.solvers.trees.base import (
    TreeClassifier,
    TreeEstimator,
    TreeRegressor,
    average_estimates,
    estimate_growth_cost,
)
from tidymod.solvers.trees.cart_growth import (
    CART_NODE,
    STACK_FRAME,
    CartControl,
    CartSample,
    CartTree,
    find_terminal_nodes,
    grow_cart_tree,
)
from tidymod.solvers.trees.cart_order import sort_rows_by_column
from tidymod.solvers.trees.cart_pruning import drop_unused_splits, prune_tree
from tidymod.solvers.trees.cart_splits import GINI, INFORMATION, SPLIT, VARIANCE, SplitBuffers

# With three classes or more every subset of a factor's levels is tried, so each level doubles the work.
MAX_MULTICLASS_LEVELS = 30


def _to_float_array(values: Any, default: ndarray) -> ndarray:
    """Return `values` in the shape of `default`, or `default` if `values` is None."""
    return default if values is None else np.array(values, float).reshape(default.shape)


def grow_tree(sample: CartSample, control: CartControl, copies: ndarray | None = None) -> CartTree:
    """Grow and prune one tree, on `copies` of each row."""
    return drop_unused_splits(
        prune_tree(grow_unpruned_tree(sample, control, copies), control), sample.n_levels
    )


def grow_bagged_trees(
    sample: CartSample, control: CartControl, bags: Iterable[ndarray], bag_count: int
) -> list[CartTree]:
    thread_count = choose_thread_count(estimate_growth_cost(bag_count, len(sample.y), len(sample.x)))
    return list(map_in_threads(partial(grow_tree, sample, control), bags, thread_count))


def grow_unpruned_tree(sample: CartSample, control: CartControl, copies: ndarray | None = None) -> CartTree:
    column_count, row_count = sample.order.shape
    class_count, max_level_count = len(sample.losses), int(sample.n_levels.max())
    max_splits = min(row_count // control.minbucket, 2**control.maxdepth) + 1
    buffers = SplitBuffers(
        np.empty((2 + max_level_count, class_count)),
        np.empty((max_level_count, 4)),
        np.empty(max_level_count, np.int64),
    )
    level_capacity = min(max_splits, 4096) * (control.maxsurrogate + 2) * max_level_count
    while True:
        order = sample.order.ravel()
        order = order.copy() if copies is None else np.repeat(order, copies[order])
        tree = CartTree(
            np.zeros(2 * max_splits, CART_NODE),
            np.empty((2 * max_splits, class_count)),
            np.zeros(max_splits * (control.maxsurrogate + 2), SPLIT),
            np.empty(level_capacity, np.int8),
        )
        stack = np.zeros(control.maxdepth + 2, STACK_FRAME)
        sides, row_buffer = np.empty(row_count, np.int8), np.empty(row_count + 1, np.uint32)
        resample = sample._replace(order=order.reshape(column_count, -1))
        node_count, split_count, side_count = grow_cart_tree(
            resample, control, tree, stack, buffers, sides, row_buffer
        )
        if node_count:
            used = (node_count, node_count, split_count, side_count)
            return CartTree(*(array[:size] for array, size in zip(tree, used, strict=True)))
        level_capacity *= 4


@dataclass(eq=False, repr=False)
class CartBase(TreeEstimator):
    """The arguments are those of `rpart.control`, with `split`, `prior` and `loss` from rpart's `parms`.

    With `times`, that many trees are grown on bootstrap samples and averaged. With `folds`, which numbers
    each row's fold from 0, the one tree's `cptable_` gains a cross-validated error. `ordered` lists the
    columns that hold an ordered factor's codes.
    """

    cp: float = 0.01
    minsplit: int = 20
    minbucket: int | None = None
    maxdepth: int = 30
    maxsurrogate: int = 5
    usesurrogate: int = 2
    surrogatestyle: int = 0
    split: str = "gini"
    prior: Any = None
    loss: Any = None
    cost: Any = None
    folds: Any = None
    times: int | None = None
    n_levels: Any = None
    ordered: Sequence[int] = ()
    random_state: int | None = None

    def prepare_sample(self, x: ndarray, y: ndarray, weights: ndarray | None) -> CartSample:
        if weights is None:  # rpart keeps a row that has nothing but a weight
            usable = ~np.isnan(x).all(axis=1)
            if usable.any() and not usable.all():
                x, y = x[usable], y[usable]
            weights = np.ones(len(y))
        return self._build_sample(x, y, weights)

    def _fit_trees(self, x: ndarray, y: ndarray, weights: ndarray | None) -> None:
        sample, control = self.prepare_sample(x, y, weights), self.build_control()
        if self.times is None:
            self.trees_ = [grow_tree(sample, control)]
            self.cptable_ = self._build_cptable(sample, control)
        else:
            self.trees_ = grow_bagged_trees(sample, control, self._draw_bags(sample.weights), self.times)
        self._compute_importances(x.shape[1])

    def _draw_bags(self, weights: ndarray) -> Iterator[ndarray]:
        """Yield each bootstrap sample's count of each row. The samples are R's for the same seed."""
        weighted = np.flatnonzero(weights)
        with use_random_state(self.random_state):
            samples = [
                sample_int(len(weighted), replace=True).astype(np.int32) for _ in range(self.times or 0)
            ]
        for sample in samples:
            yield np.bincount(weighted[sample], minlength=len(weights))

    def _compute_importances(self, column_count: int) -> None:
        self.tree_importances_ = np.array(
            [np.bincount(tree.splits["feature"], tree.splits["credit"], column_count) for tree in self.trees_]
        )
        self.feature_importances_ = self.tree_importances_.mean(axis=0)

    def build_control(self) -> CartControl:
        rule = {"gini": GINI, "information": INFORMATION}[self.split] if is_classifier(self) else VARIANCE
        minbucket = round(self.minsplit / 3) if self.minbucket is None else self.minbucket
        limits = (
            self.minsplit,
            max(minbucket, 1),
            self.maxdepth,
            min(self.maxsurrogate, len(self.n_levels_) - 1),
        )
        minsplit, minbucket, maxdepth, maxsurrogate = map(int, limits)
        surrogate_options = maxsurrogate, int(self.usesurrogate), int(self.surrogatestyle)
        return CartControl(rule, float(self.cp), minsplit, minbucket, maxdepth, *surrogate_options)

    def _build_sample(self, x: ndarray, y: ndarray, weights: ndarray) -> CartSample:
        columns = np.ascontiguousarray(x.T)
        order = sort_rows_by_column(columns, self.n_levels_)
        costs = _to_float_array(self.cost, default=np.ones(len(columns)))
        priors, losses = (
            self._compute_class_costs(columns, y, weights) if is_classifier(self) else (np.ones(1), np.eye(1))
        )
        return CartSample(columns, self.n_levels_, order, y, weights, weights, priors, losses, costs)

    def _compute_class_costs(self, columns: ndarray, y: ndarray, weights: ndarray) -> tuple[ndarray, ndarray]:
        """Return Breiman's altered priors divided by the class proportions, and the weighted losses."""
        class_count, codes = len(self.classes_), y.astype(np.intp)
        for column in columns[self.n_levels_ > MAX_MULTICLASS_LEVELS] if class_count > 2 else ():
            if len(np.unique(column[~np.isnan(column)])) > MAX_MULTICLASS_LEVELS:
                raise ValueError(
                    f"With three classes or more, a factor may hold {MAX_MULTICLASS_LEVELS} levels at most."
                )
        totals = np.bincount(codes, weights, class_count)
        proportions = totals / totals.sum()
        prior = _to_float_array(self.prior, default=proportions)
        loss = _to_float_array(self.loss, default=1 - np.eye(class_count))
        proportions = np.where(proportions > 0, proportions, 1.0)
        expected = prior[:, None] * loss
        altered = expected.cumsum(axis=1)[:, -1] / ((expected.cumsum()[-1] or 1.0) * proportions)
        self.prior_ratios_ = prior / proportions
        return altered, loss * self.prior_ratios_[:, None]

    def _build_cptable(self, sample: CartSample, control: CartControl) -> dict[str, ndarray]:
        """rpart's `cptable`: each pruned tree's complexity, splits and risk, relative to the root's."""
        nodes = self.trees_[0].nodes
        parents = np.flatnonzero(nodes["right"])
        parents = parents[np.argsort(-nodes["complexity"][parents], kind="stable")]
        risk, complexity = nodes["risk"], nodes["complexity"][parents]
        scale = risk[0] or 1.0
        gains = risk[parents] - risk[parents + 1] - risk[nodes["right"][parents]]
        splits = np.append(np.flatnonzero(np.diff(complexity, prepend=np.inf)), len(parents))
        table = {
            "CP": np.append(complexity / scale, self.cp)[splits],
            "nsplit": splits,
            "rel error": (risk[0] - np.append(0, gains.cumsum())[splits]) / scale,
        }
        if self.folds is not None:
            midpoints = np.sqrt(table["CP"] * np.append(np.inf, table["CP"][:-1]).clip(max=1e300))
            midpoints[0] = np.inf
            table["xerror"], table["xstd"] = self._cross_validate(sample, control, midpoints * scale) / scale
        return table

    def _cross_validate(self, sample: CartSample, control: CartControl, alphas: ndarray) -> ndarray:
        """Return the holdout risk at each complexity in `alphas`, and its standard error."""
        folds = np.reshape(self.folds, len(sample.y))
        total, sums = sample.weights.sum(), np.zeros((2, len(alphas)))
        for fold in np.unique(folds):
            holdout = folds == fold
            tree = grow_tree(sample, control, (~holdout).astype(np.intp))
            x = np.ascontiguousarray(sample.x.T[holdout])
            y = sample.y[holdout]
            weights = sample.weights[holdout]
            for index, alpha in enumerate(alphas * (1 - weights.sum() / total)):
                value = tree.nodes["value"][self._find_terminal_nodes(tree, x, alpha)]
                errors = sample.losses[y.astype(int), value.astype(int)] if control.rule else (y - value) ** 2
                sums[:, index] += weights @ errors, weights @ errors**2
        return np.array([sums[0], np.sqrt(np.maximum(sums[1] - sums[0] ** 2 / total, 0))])

    def _validate_prediction_input(self, X: Any) -> ndarray:
        x = super()._validate_prediction_input(X)
        for index in self.ordered:
            x[:, index] -= 0.25  # a level that lies on a threshold goes with the levels below it
        return x

    def _find_terminal_nodes(self, tree: CartTree, x: ndarray, alpha: float = -np.inf) -> ndarray:
        node_indices = np.empty(len(x), np.int64)
        find_terminal_nodes(tree, x, int(self.usesurrogate), alpha, node_indices)
        return node_indices

    def compute_node_estimates(self, tree: CartTree) -> ndarray:
        """Return each node's mean, as a column, or its class probabilities."""
        if not is_classifier(self):
            return tree.nodes["value"][:, None]
        scaled = tree.totals * self.prior_ratios_
        return scaled / scaled.sum(axis=1, keepdims=True)

    def _compute_estimates(self, x: ndarray) -> ndarray:
        def predict_tree(tree: CartTree, rows: ndarray) -> ndarray:
            return self.compute_node_estimates(tree)[self._find_terminal_nodes(tree, rows)]

        return average_estimates(predict_tree, self.trees_, x, len(self.trees_))


class CartRegressor(TreeRegressor, CartBase):
    """A regression tree, or a bag of them."""


class CartClassifier(TreeClassifier, CartBase):
    """A classification tree, or a bag of them."""

    def predict(self, X: Any) -> ndarray:
        """Return one tree's class of minimum expected loss, or the most probable class of a bag."""
        if self.times is not None:
            return super().predict(X)
        x, tree = self._validate_prediction_input(X), self.trees_[0]
        return self.classes_[tree.nodes["value"][self._find_terminal_nodes(tree, x)].astype(np.intp)]
