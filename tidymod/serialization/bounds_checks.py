"""Load-time checks of the indices, shapes and dtypes that compiled kernels read without checking bounds.

Each check takes linear time. State that only NumPy reads needs no check, because NumPy raises an IndexError.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from tidymod.recipes.grouping import GroupedState
from tidymod.recipes.steps.balancing import Smote
from tidymod.recipes.steps.class_distances import Depth
from tidymod.recipes.steps.imputation_models import ImputeKnn
from tidymod.recipes.steps.manifolds import Isomap


class BoundsError(ValueError):
    """A stored array or count is invalid. The message names it."""


def _check_array(name: str, array: Any, dtype: Any, *shape: int | None) -> None:
    """Raise unless `array` has `dtype` and `shape`. None matches any length."""
    if type(array) is not np.ndarray or array.dtype != dtype:
        raise BoundsError(f"`{name}` must be an array of {np.dtype(dtype)}")
    if array.ndim != len(shape) or any(
        expected not in (None, actual) for expected, actual in zip(shape, array.shape, strict=True)
    ):
        raise BoundsError(f"`{name}` must have the shape {shape}, not {array.shape}")


def _check_range(name: str, values: np.ndarray, start: Any, stop: Any) -> None:
    """Raise unless `start <= values < stop`. The bounds may be arrays."""
    if len(invalid_values := values[(values < start) | (values >= stop)]):
        raise BoundsError(f"`{name}` has the out-of-range value {invalid_values[0]}")


def _check_count(name: str, count: Any, minimum: int = 1) -> None:
    if not isinstance(count, int | np.integer) or count < minimum:
        raise BoundsError(f"`{name}` must be an integer of at least {minimum}, not {count!r}")


def _check_column(column: Any) -> None:
    """pandas receives factor codes without validation."""
    if column.is_nominal and column.values is not None:
        if column.values.dtype.kind != "i":
            raise BoundsError(f"the codes in `values` must be integers, not {column.values.dtype}")
        _check_range("values", column.values, -1, len(column.levels))


def _check_cart(model: Any) -> None:
    from tidymod.solvers.trees.cart_growth import CART_NODE
    from tidymod.solvers.trees.cart_splits import SPLIT

    _check_count("n_features_in_", model.n_features_in_)
    _check_array("n_levels_", model.n_levels_, np.int64, model.n_features_in_)
    for nodes, _, splits, level_sides in model.trees_:
        _check_array("nodes", nodes, CART_NODE, None)
        _check_array("splits", splits, SPLIT, None)
        _check_array("level_sides", level_sides, np.int8, None)
        _check_count("len(nodes)", len(nodes))

        # A child must follow its parent, or a traversal might not terminate.
        parent_indices = np.flatnonzero(nodes["right"])
        parents = nodes[parent_indices]
        _check_range("nodes.right", parents["right"], parent_indices + 1, len(nodes))
        _check_range("nodes.first_split", parents["first_split"], 0, len(splits))
        _check_range("nodes.splits", parents["splits"], 1, len(splits) - parents["first_split"] + 1)

        _check_range("splits.feature", splits["feature"], 0, model.n_features_in_)
        factor_splits = splits[splits["levels_at"] >= 0]
        level_counts = model.n_levels_[factor_splits["feature"]]
        _check_range("n_levels_", level_counts, 1, len(level_sides) + 1)
        _check_range("splits.levels_at", factor_splits["levels_at"], 0, len(level_sides) - level_counts + 1)


def _check_forest(model: Any) -> None:
    _check_count("n_features_in_", model.n_features_in_)
    _check_tree_batches(model.groves_, model.n_features_in_ * (2 if model.learned_missing_ else 1))


def _check_survival_forest(forest: Any) -> None:
    _check_array("importances", forest.importances, np.float64, None)
    _check_count("len(importances)", len(forest.importances))
    _check_tree_batches(forest.batches, len(forest.importances))


def _check_tree_batches(batches: Any, feature_count: int) -> None:
    from tidymod.solvers.trees.forest_growth import FOREST_NODE

    for nodes, leaves, roots in batches:
        _check_array("nodes", nodes, FOREST_NODE, None)
        _check_array("leaves", leaves, np.float64, None, None)
        _check_array("roots", roots, np.int64, None)
        _check_range("roots", roots, 0, len(nodes))
        _check_range("nodes.feature", nodes["feature"], 0, feature_count)

        # `left` is the first of two adjacent children, or in a leaf the complement of an index into `leaves`.
        left, is_leaf = nodes["left"], nodes["left"] < 0
        _check_range("nodes.left", left[~is_leaf], np.flatnonzero(~is_leaf) + 1, len(nodes) - 1)
        _check_range("nodes.left", left[is_leaf], -len(leaves), 0)


def _check_neighbors(model: Any) -> None:
    from tidymod.solvers.neighbor_search import LEAF_SIZE

    leaves, rows, row_count, low, high = model.index_
    _check_count("size", row_count)
    _check_count("n_features_in_", model.n_features_in_)
    leaf_count, column_count = -(-row_count // LEAF_SIZE), model.n_features_in_
    _check_array("divisors_", model.divisors_, np.float64, column_count)
    _check_array("leaves", leaves, np.float64, leaf_count, column_count, LEAF_SIZE)
    _check_array("low", low, np.float64, column_count, leaf_count)
    _check_array("high", high, np.float64, column_count, leaf_count)
    _check_array("rows", rows, np.int64, leaf_count, LEAF_SIZE)
    _check_range("rows", rows, 0, row_count)


def _check_network(model: Any) -> None:
    _check_count("size", model.size, 0)
    _check_count("n_outputs_", model.n_outputs_)
    has_intercept = getattr(model, "fit_intercept", True)  # only multinomial regression can omit it
    skip_input_count = model.n_features_in_ if model.skip or not model.size else 0
    hidden_weight_count = model.size * (1 + model.n_features_in_)
    output_weight_count = model.n_outputs_ * (bool(has_intercept) + model.size + skip_input_count)
    _check_array("weights_", model.weights_, np.float64, hidden_weight_count + output_weight_count)


def _check_elastic_net(problem: Any) -> None:
    """A loaded problem is solved again for a new penalty. Only problems without training rows are saved."""
    if problem.columns is not None:
        raise BoundsError("`columns` must be None")
    term_count = len(problem.scale) + 1
    _check_array("gram", problem.gram, np.float64, term_count, term_count)
    _check_array("cross", problem.cross, np.float64, term_count)
    _check_array("penalty", problem.penalty.unit, np.float64, 4, term_count)


def _check_imputation_neighbors(learned: Any) -> None:
    states = learned.by_group if isinstance(learned, GroupedState) else (learned,)
    for state in states:
        _check_array("reference", state.reference, np.float64, None, len(states[-1].predictors))
        for target_values in state.models.values():
            _check_array("models", target_values, np.float64, len(state.reference))
            _check_count("observed values in models", np.count_nonzero(~np.isnan(target_values)))


def _check_stage(stage: Any) -> None:
    """Check the steps whose kernels depend on both their arguments and their learned state."""
    step = stage.node
    if not isinstance(step, Depth | ImputeKnn | Isomap | Smote) or stage.state.learned is None:
        return
    column_count, learned = len(stage.state.columns), stage.state.learned
    if not isinstance(step, Depth):
        _check_count("neighbors", step.neighbors)
    if isinstance(step, Isomap):
        _check_array("rows", learned.embedding.rows, np.float64, None, column_count)
        _check_count("len(rows)", len(learned.embedding.rows))
    elif isinstance(step, ImputeKnn):
        _check_imputation_neighbors(learned)
    elif isinstance(step, Depth) and step.metric == "halfspace":
        for sample in learned.class_states:
            _check_array("points", sample.points, np.float64, None, None)
            _check_count("points.size", sample.points.size)
            _check_array("transform", sample.transform, np.float64, column_count, len(sample.points))


# By stored type name: the function that checks a loaded record.
BOUNDS_CHECKS: dict[str, Callable[[Any], None]] = {
    "column": _check_column,
    "stage": _check_stage,
    "cart_classifier": _check_cart,
    "cart_regressor": _check_cart,
    "cart_survival": _check_cart,
    "survival_forest": _check_survival_forest,
    "forest_classifier": _check_forest,
    "forest_regressor": _check_forest,
    "neighbors_classifier": _check_neighbors,
    "neighbors_regressor": _check_neighbors,
    "multinomial_network": _check_network,
    "network_classifier": _check_network,
    "network_regressor": _check_network,
    "elastic_net": _check_elastic_net,
}
