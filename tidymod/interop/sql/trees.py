"""Lowers decision trees to nested CASE expressions."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tidymod.interop.sql.dispatch import NotLowerableError
from tidymod.interop.sql.terms import (
    Term,
    add_terms,
    apply_template,
    look_up,
    make_condition,
    make_membership_condition,
    select_case,
    to_term,
)

MAX_TREE_NODES = 200_000


def check_node_count(node_count: int) -> None:
    """`node_count` counts a tree once for each output, because the query repeats it."""
    if node_count > MAX_TREE_NODES:
        raise NotLowerableError(f"{node_count:,} tree nodes (the limit is {MAX_TREE_NODES:,})")


def fold_tree(
    root: int,
    get_children: Callable[[int], Sequence[int]],
    lower_node: Callable[..., Term],
) -> Term:
    """Call `lower_node(index, *terms of its children)` from the leaves up, without recursion."""
    indices = [root]
    for index in indices:
        indices.extend(get_children(index))
    terms: dict[int, Term] = {}
    for index in reversed(indices):
        terms[index] = lower_node(index, *map(terms.pop, get_children(index)))
    return terms[root]


def lower_split(
    x: Term, symbol: str, threshold: float, is_missing_left: bool, left: Term, right: Term
) -> Term:
    """Return `left` where `x symbol threshold` holds, for the symbol "<" or "<="."""
    if is_missing_left:
        symbol, left, right = {"<": ">=", "<=": ">"}[symbol], right, left
    return apply_template(
        f"CASE WHEN {{0}} {symbol} {{1}} THEN {{2}} ELSE {{3}} END", x, threshold, left, right
    )


def _lower_cart_split(tree: Any, split: Any, x: Term, level_count: int) -> Term:
    """Return a condition that is true for the left side, and NULL if the split does not decide."""
    if split["levels_at"] < 0:
        return make_condition(x, "<" if split["below"] < 0 else ">=", split["threshold"])
    sides = tree.level_sides[split["levels_at"] :][:level_count]
    left, right = (
        make_membership_condition(x, np.flatnonzero(mask).tolist()) for mask in (sides < 0, sides > 0)
    )
    return apply_template("CASE WHEN {0} THEN TRUE WHEN {1} THEN FALSE END", left, right, kind="condition")


def _lower_cart_tree(estimator: Any, tree: Any, values: np.ndarray, x: Sequence[Term]) -> Term:
    nodes, right_indices = tree.nodes, tree.nodes["right"].tolist()

    def lower_side(index: int, default: str) -> Term:
        splits = tree.splits[nodes["first_split"][index] :][
            : nodes["splits"][index] if estimator.usesurrogate else 1
        ]
        conditions = [
            _lower_cart_split(tree, split, x[split["feature"]], estimator.n_levels_[split["feature"]])
            for split in splits
        ]
        fields = "".join(f"{{{position}}}, " for position in range(len(conditions)))
        return apply_template(f"COALESCE({fields}{default})", *conditions, kind="condition")

    def lower_node(index: int, *children: Term) -> Term:
        if not children:
            return to_term(values[index])
        left, right = children
        left_excess = nodes["rows"][index + 1] - nodes["rows"][right_indices[index]]
        if estimator.usesurrogate == 2 and left_excess:
            return select_case([(lower_side(index, "TRUE" if left_excess > 0 else "FALSE"), left)], right)
        # A row that no split decides stops at this node.
        is_right = apply_template("(NOT {0})", lower_side(index, "TRUE"), kind="condition")
        return select_case([(lower_side(index, "FALSE"), left), (is_right, right)], values[index])

    return fold_tree(
        0, lambda index: (index + 1, right_indices[index]) if right_indices[index] else (), lower_node
    )


def lower_cart(estimator: Any, x: Sequence[Term], get_values: Callable[[Any], np.ndarray]) -> list[Term]:
    """Return the mean over the trees of each column of `get_values(tree)`, which has a row for each node."""
    trees, values = estimator.trees_, list(map(get_values, estimator.trees_))
    check_node_count(
        sum(
            array.shape[1] * (len(tree.nodes) + len(tree.splits))
            for tree, array in zip(trees, values, strict=True)
        )
    )
    # As in the estimator, an ordered level that lies on a threshold goes with the levels below it.
    x = [term - 0.25 if index in estimator.ordered else term for index, term in enumerate(x)]
    return [
        add_terms(
            _lower_cart_tree(estimator, tree, array[:, output], x)
            for tree, array in zip(trees, values, strict=True)
        )
        / len(trees)
        for output in range(values[0].shape[1])
    ]


def _lower_tree_batch(batch: Any, output: int, x: Sequence[Term]) -> Term:
    lefts, features, thresholds = (batch.nodes[name].tolist() for name in ("left", "feature", "threshold"))

    def lower_node(index: int, *children: Term) -> Term:
        if not children:
            return to_term(batch.leaves[~lefts[index], output])
        # A feature index beyond the columns means that a missing value counts as infinite.
        is_missing_left = features[index] < len(x) or thresholds[index] == np.inf
        return lower_split(x[features[index] % len(x)], "<=", thresholds[index], is_missing_left, *children)

    def get_children(index: int) -> Sequence[int]:
        return (lefts[index], lefts[index] + 1) if lefts[index] >= 0 else ()

    return add_terms(fold_tree(root, get_children, lower_node) for root in batch.roots.tolist())


def lower_forest(forest: Any, x: Sequence[Term]) -> list[Term]:
    """Return the mean of each column of the leaves. With two classes, they hold only the second."""
    output_count = forest.groves_[0].leaves.shape[1]
    check_node_count(output_count * sum(len(batch.nodes) for batch in forest.groves_))
    ranked = list(x)
    for index, ranks in forest.level_ranks_.items():
        ranked[index] = look_up(x[index], range(len(ranks)), ranks)
    return [
        add_terms(_lower_tree_batch(batch, output, ranked) for batch in forest.groves_) / forest.num_trees
        for output in range(output_count)
    ]
