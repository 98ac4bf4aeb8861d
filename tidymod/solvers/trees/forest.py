"""ranger's random forests, as scikit-learn estimators."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray
from sklearn.base import is_classifier

from tidymod.core.threads import choose_thread_count, map_in_threads
from tidymod.solvers.trees.base import (
    TreeClassifier,
    TreeEstimator,
    TreeRegressor,
    average_estimates,
    estimate_growth_cost,
)
from tidymod.solvers.trees.forest_bins import BAG_ENTRY, allocate_bins
from tidymod.solvers.trees.forest_growth import (
    FOREST_NODE,
    NODE_SPAN,
    SPLIT_CANDIDATE,
    ForestBuffers,
    ForestControl,
    RankedData,
    grow_forest_trees,
)
from tidymod.solvers.trees.forest_inputs import draw_bags, order_levels, rank_columns
from tidymod.solvers.trees.forest_prediction import TreeBatch, add_permutation_errors, sum_estimates
from tidymod.solvers.trees.quantile_forest import compute_forest_quantiles, draw_leaf_outcomes

# Trees are grown in batches of about this many rows in total. Each thread takes whole batches, so the
# thread count does not change results.
_BATCH_ROWS, _MAX_BATCH_TREES = 2**16, 128


def _append_missing_as_inf(x: ndarray) -> ndarray:
    """Return `x`, followed by a copy with NaN replaced by Inf for splits that send missing right."""
    return np.hstack([x, np.where(np.isnan(x), np.inf, x)])


@dataclass(eq=False, repr=False)
class _ForestBase(TreeEstimator):
    """The arguments are ranger's. `always_split_variables` holds indices; weights apply to sampling."""

    num_trees: int = 500
    mtry: int | None = None
    min_node_size: int | None = None
    min_bucket: int = 1
    max_depth: int | None = None
    replace: bool = True
    sample_fraction: Any = None
    importance: str = "none"
    scale_permutation_importance: bool = False
    probability: bool = True
    class_weights: Any = None
    splitrule: str | None = None
    num_random_splits: int = 1
    split_select_weights: Any = None
    always_split_variables: Sequence[int] = ()
    respect_unordered_factors: str = "ignore"
    regularization_factor: Any = 1.0
    regularization_usedepth: bool = False
    keep_inbag: bool = False
    oob_error: bool = True
    num_threads: int | None = None  # the maximum; None or 0 is the machine's cores
    n_levels: Any = None
    random_state: int | None = None
    verbose: bool = False

    def _fit_trees(self, x: ndarray, y: ndarray, weights: ndarray | None) -> None:
        row_count, column_count = x.shape
        class_count = len(self.classes_) if is_classifier(self) else 0
        ordered = np.flatnonzero(self.n_levels_) if self.respect_unordered_factors == "order" else ()
        self.level_ranks_ = {
            index: order_levels(x[:, index], self.n_levels_[index], y, class_count) for index in ordered
        }
        self.n_samples_, self.learned_missing_ = row_count, bool(np.isnan(x).any())
        self.mtry_ = self.mtry or max(math.isqrt(column_count), 1)
        self.min_node_size_ = self.min_node_size or (5 if not class_count else 10 if self.probability else 1)
        x = self._encode_features(x)
        entropy = np.random.SeedSequence(self.random_state).entropy
        cost = estimate_growth_cost(self.num_trees, row_count, self.mtry_)
        thread_count = choose_thread_count(cost, self.num_threads)
        grow_batch, regularised = self._make_batch_grower(
            x[:, :column_count], y, class_count, np.random.default_rng(entropy), thread_count
        )
        batch_size = min(max(_BATCH_ROWS // row_count, 1), _MAX_BATCH_TREES)
        fraction = self.sample_fraction if self.sample_fraction is not None else 1 if self.replace else 0.632

        def fit_batch(first_tree: int) -> tuple[TreeBatch, ndarray, ndarray, ndarray | None]:
            rng = np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=[first_tree]))
            bags = draw_bags(
                rng, min(batch_size, self.num_trees - first_tree), y, weights, fraction, self.replace
            )
            state = rng.integers(2**63, size=1, dtype=np.uint64)
            batch, scores = grow_batch(bags, state)
            if self.importance == "permutation":
                scores, row_buffer = np.zeros((len(bags), column_count)), np.empty(row_count, np.uint32)
                add_permutation_errors(
                    batch, x, y, bags, scores, row_buffer, np.zeros(column_count, np.int64), state
                )
            return batch, bags, scores, sum_estimates(batch, x, bags) if self.oob_error else None

        self.groves_, kept_bags, all_scores = [], [], []
        totals, oob_counts = np.zeros((row_count, 1)), np.zeros(row_count)
        batch_starts = range(0, self.num_trees, batch_size)
        # With regularisation, each tree must know the columns used before it.
        batch_results = map_in_threads(fit_batch, batch_starts, 1 if regularised else thread_count)
        if self.verbose:
            from tqdm.auto import tqdm

            batch_results = tqdm(batch_results, "Growing trees", len(batch_starts), unit="batch")
        for batch, bags, scores, estimates in batch_results:
            self.groves_.append(batch)
            all_scores.append(scores)
            if self.keep_inbag:
                kept_bags.append(bags)
            if estimates is not None:
                totals, oob_counts = totals + estimates, oob_counts + (bags == 0).sum(axis=0)
        if self.keep_inbag:
            self.inbag_counts_ = np.concatenate(kept_bags)
        if self.importance != "none":
            self.feature_importances_ = self._compute_importances(np.vstack(all_scores))
        self._score_out_of_bag(totals, oob_counts, y)

    def _encode_features(self, x: ndarray) -> ndarray:
        """Return `x` encoded as the trees read it. Level codes are replaced by their ranks in place."""
        for index, ranks in self.level_ranks_.items():
            x[:, index] = np.append(ranks, np.nan)[np.nan_to_num(x[:, index], nan=-1).astype(np.intp)]
        return _append_missing_as_inf(x) if self.learned_missing_ else x

    def _make_batch_grower(
        self, x: ndarray, y: ndarray, class_count: int, rng: np.random.Generator, thread_count: int
    ) -> tuple[Callable[[ndarray, ndarray], tuple[TreeBatch, ndarray]], bool]:
        """Return a function from bags to trees and column gains, and whether columns are penalised."""
        row_count, column_count = x.shape
        if self.importance == "impurity_corrected":  # the gain of permuted copies estimates the bias
            x = np.hstack([x, x[rng.permutation(row_count)]])
        class_weights = (
            np.ones(class_count) if self.class_weights is None else np.array(self.class_weights, float)
        )
        sum_count, slots, amounts, scale, offset = 1, np.ones(row_count, np.uint32), y, 1.0, 0.0
        if class_count == 2:
            scale, offset = class_weights.sum(), class_weights[0]
        elif class_count > 2:
            sum_count, slots = class_count, slots + y.astype(np.uint32)
            amounts = np.sqrt(class_weights)[slots - 1]
        data = RankedData(*rank_columns(x, thread_count), y, slots, amounts)

        def broadcast_to_columns(values: Any) -> ndarray:
            return np.resize(np.broadcast_to(np.array(values, float), column_count), x.shape[1])

        is_regularised = bool(np.any(np.not_equal(self.regularization_factor, 1)))
        penalties = broadcast_to_columns(self.regularization_factor) if is_regularised else None
        selection_weights = (
            None if self.split_select_weights is None else broadcast_to_columns(self.split_select_weights)
        )
        always = np.resize(np.isin(np.arange(column_count), self.always_split_variables), x.shape[1])
        optional = np.flatnonzero(~always & (selection_weights is None or selection_weights > 0))
        features = np.append(np.flatnonzero(always), optional)
        mtry, depth = min(self.mtry_, len(optional)), self.max_depth or row_count
        limits = map(int, (mtry, always.sum(), self.min_node_size_, self.min_bucket, depth))
        control = ForestControl._make(
            [*limits, float(scale), float(offset), bool(self.regularization_usedepth)]
        )
        rank_count = int(np.diff(data.starts).max())

        def grow_batch(bags: ndarray, state: ndarray) -> tuple[TreeBatch, ndarray]:
            scratch = ForestBuffers(
                np.empty(row_count + 1, BAG_ENTRY),
                np.empty(2 * row_count, NODE_SPAN),
                np.empty((2, sum_count + 1)),
                features.copy(),
                np.zeros(1, SPLIT_CANDIDATE),
                state,
            )
            bins, rank_set = allocate_bins(row_count, rank_count, sum_count)
            cuts = np.empty(self.num_random_splits) if self.splitrule == "extratrees" else None
            max_leaves, gains = np.count_nonzero(bags), np.zeros(x.shape[1])
            nodes = np.empty(2 * max_leaves, FOREST_NODE)
            leaves = np.empty((max_leaves, sum_count))
            roots = np.empty(len(bags), np.int64)
            n_nodes, n_leaves = grow_forest_trees(
                data, control, scratch, bins, rank_set, selection_weights, cuts, penalties, bags,
                column_count, nodes, leaves, roots, gains,
            )  # fmt: skip
            leaves = leaves[:n_leaves] / (np.sqrt(class_weights) if class_count > 2 else 1.0)
            if class_count > 1 and not self.probability:
                leaves = self._convert_to_votes(leaves, class_weights, state)
            return TreeBatch(nodes[:n_nodes].view(np.uint8).copy().view(FOREST_NODE), leaves, roots), gains

        return grow_batch, is_regularised

    def _convert_to_votes(self, leaves: ndarray, class_weights: ndarray, state: ndarray) -> ndarray:
        """Return one-hot leaves for the weighted majority class, with ties broken at random."""
        weighted_fractions = self._expand_classes(leaves) * class_weights
        winners = (
            weighted_fractions + 1e-12 * np.random.default_rng(state).random(weighted_fractions.shape)
        ).argmax(axis=1)
        return np.eye(len(class_weights))[winners, -leaves.shape[1] :]

    def _expand_classes(self, estimates: ndarray) -> ndarray:
        """Add the first class's column, which the trees omit when there are at most two classes."""
        if is_classifier(self) and len(self.classes_) <= 2:
            return np.hstack([1 - estimates, estimates])[:, : len(self.classes_)]
        return estimates

    def _compute_importances(self, scores: ndarray) -> ndarray:
        mean = scores.sum(axis=0) / self.num_trees
        if self.importance == "impurity_corrected":
            return np.subtract(*np.split(mean, 2))
        if self.importance == "permutation" and self.scale_permutation_importance:
            error = scores.std(axis=0) / math.sqrt(self.num_trees)
            return mean / np.where(error > 0, error, 1.0)
        return mean

    def _score_out_of_bag(self, totals: ndarray, oob_counts: ndarray, y: ndarray) -> None:
        self.prediction_error_ = self.r_squared_ = math.nan
        is_oob = oob_counts > 0
        if not is_oob.any():
            return
        estimates, truth = self._expand_classes(totals[is_oob] / oob_counts[is_oob, None]), y[is_oob]
        if not is_classifier(self):
            self.prediction_error_ = float(np.mean((estimates[:, 0] - truth) ** 2))
            if np.ptp(y):
                self.r_squared_ = 1 - self.prediction_error_ / float(np.var(y, ddof=1))
        elif self.probability:
            self.prediction_error_ = float(
                np.mean((1 - estimates[np.arange(len(truth)), truth.astype(int)]) ** 2)
            )
        else:
            self.prediction_error_ = float(np.mean(estimates.argmax(axis=1) != truth))

    def _compute_estimates(self, x: ndarray) -> ndarray:
        x = self._encode_features(x)
        means = average_estimates(sum_estimates, self.groves_, x, self.num_trees, self.num_threads)
        return self._expand_classes(means)

    def compute_standard_errors(self, X: Any) -> ndarray:
        """The infinitesimal jackknife of Wager, Hastie and Efron (2014), for a fit with `keep_inbag`.

        The variance is corrected for the finite number of trees. Where that leaves it near or below zero,
        it is replaced by its posterior mean, given its sampling noise and a constraint to positive values.
        """
        from scipy.special import erfcx

        x, tree_count = self._encode_features(self._validate_prediction_input(X)), self.num_trees
        single_trees = [batch._replace(roots=root) for batch in self.groves_ for root in batch.roots[:, None]]
        bags = self.inbag_counts_ - self.inbag_counts_.mean(axis=0)
        overlap = bags @ bags.T / tree_count**2
        np.fill_diagonal(overlap, 0)  # a tree paired with itself gives the bias
        blocks = []
        for block in np.array_split(x, len(x) // 2048 + 1):
            estimates = np.array([self._expand_classes(sum_estimates(tree, block)) for tree in single_trees])
            centred = (estimates - estimates.mean(axis=0)).reshape(tree_count, -1)
            variance = (overlap @ centred * centred).sum(axis=0)
            noise = np.sqrt(2 * (overlap**2).sum()) * (centred**2).mean(axis=0)
            z = np.divide(variance, noise, out=np.zeros_like(noise), where=noise > 0)
            variance += noise * math.sqrt(2 / math.pi) / erfcx(-z / math.sqrt(2))
            blocks.append(np.sqrt(variance).reshape(estimates.shape[1:]))
        mean_inbag_count = self.inbag_counts_[0].mean()
        return np.vstack(blocks) / (1 if self.replace or mean_inbag_count == 1 else 1 - mean_inbag_count)


class ForestRegressor(TreeRegressor, _ForestBase):
    """A regression forest."""

    def sample_leaf_outcomes(self, X: Any, y: ndarray, sample_weight: ndarray | None = None) -> None:
        """Replace each leaf's mean with one of its training outcomes, for `predict_quantiles`."""
        x, rng = (
            self._encode_features(self._validate_prediction_input(X)),
            np.random.default_rng(self.random_state),
        )
        self.groves_ = [draw_leaf_outcomes(batch, x, y, sample_weight, rng) for batch in self.groves_]

    def predict_quantiles(self, X: Any, levels: Sequence[float]) -> ndarray:
        x = self._encode_features(self._validate_prediction_input(X))
        return compute_forest_quantiles(self.groves_, x, levels)


class ForestClassifier(TreeClassifier, _ForestBase):
    """A probability forest or, with `probability=False`, a forest of votes."""
