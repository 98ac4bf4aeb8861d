"""Steps that bin numbers or merge levels, by a decision tree or by the similarity of the levels' names."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import (
    ArgumentCheck,
    check_choice,
    check_integer,
    check_number,
    make_options_check,
)
from tidymod.data.column import Column
from tidymod.data.factor_levels import make_numbered_labels
from tidymod.data.table import Table
from tidymod.dsl.aliases import ColumnName, MaybeTune, Selection
from tidymod.dsl.selector_nodes import select_single_name
from tidymod.recipes.argument_checks import check_columns, check_non_negative_number, check_positive_integer
from tidymod.recipes.column_steps import ColumnStep
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.steps.bins import BinningState, BinningStep
from tidymod.recipes.steps.encodings import check_outcome_column
from tidymod.recipes.steps.levels import make_factor_column
from tidymod.solvers.string_distances import OPTIONS_BY_METHOD, cluster_strings

_TREE_CHECKS: Mapping[str, ArgumentCheck] = {
    "outcome": check_columns,
    "cost_complexity": check_non_negative_number,
    "min_n": check_positive_integer,
}


def _grow_single_column_tree(table: Table, name: str, outcome_selector: Any, **settings: Any) -> Any:
    """Return the `CartTree` that predicts the outcome from the column `name`, or None if it has no split."""
    from tidymod.solvers.trees.cart import CartClassifier, CartRegressor

    outcome_name = select_single_name(table.columns, outcome_selector, "outcome")
    column, outcome = table[name], check_outcome_column(table, outcome_name, [name])
    weights = table.get_case_weights()
    usable = ~column.missing & ~outcome.missing & np.isfinite(column.values)
    if not usable.any():
        return None
    is_unordered = column.is_nominal and column.kind != "ordered"
    estimator = (CartClassifier if outcome.is_nominal else CartRegressor)(
        n_levels=[len(column.levels) if is_unordered else 0], **settings
    )
    estimator.fit(
        column.numbers[usable, None], outcome.numbers[usable], None if weights is None else weights[usable]
    )
    tree = estimator.trees_[0]
    return tree if len(tree.nodes) > 1 else None


def _format_left_closed_intervals(thresholds: np.ndarray) -> tuple[str, ...]:
    """Return the labels of R's `cut(right = FALSE)`, with four significant digits or as many as differ."""
    for digit_count in range(4, 18):
        texts = [f"{threshold:.{digit_count}g}" for threshold in thresholds + 0.0]
        if len(set(texts)) == len(texts):
            break
    return (*(f"[{low},{high})" for low, high in pairwise(["-Inf", *texts])), f"[{texts[-1]}, Inf]")


class DiscretizeCart(BinningStep):
    outcome: Any = None
    cost_complexity: float = 0.01
    tree_depth: int = 10
    min_n: int = 20
    action = "Discretizing variables using CART"
    checks = {**_TREE_CHECKS, "tree_depth": partial(check_integer, low=1, high=30)}

    def learn_column(self, name: str, column: Column, table: Table) -> BinningState:
        tree = _grow_single_column_tree(
            table, name, self.outcome, cp=self.cost_complexity, minsplit=self.min_n, maxdepth=self.tree_depth
        )
        if tree is None:
            self.emit_warning(f"The tree found no split of column {name!r}, so it stays numeric.")
            return BinningState(np.empty(0))
        thresholds = np.unique(tree.splits["threshold"][tree.nodes["first_split"][tree.nodes["right"] > 0]])
        return BinningState(thresholds, _format_left_closed_intervals(thresholds))

    def apply_column(self, name: str, column: Column, learned: BinningState) -> Column:
        if not learned.levels:
            return column
        codes = np.where(column.missing, -1, learned.edges.searchsorted(column.numbers, "right"))
        return make_factor_column(column, codes, learned.levels)


@step(DiscretizeCart)
def step_discretize_cart(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    outcome: ColumnName,
    cost_complexity: MaybeTune[float] = 0.01,
    tree_depth: MaybeTune[int] = 10,
    min_n: MaybeTune[int] = 20,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Bin numeric columns at the splits of a decision tree.

    One tree predicts the outcome from each column, and its thresholds become the edges of bins that include
    their lower edge. A column without a split stays numeric, with a warning. Case weights are used.

    Parameters
    ----------
    {extensions.numeric_columns}
    {recipes.unused_role}
    {extensions.tree_outcome}
    cost_complexity : float, default 0.01
        The fraction of the total error that a split must remove.
    tree_depth : int, default 10
        The maximum depth of a tree, at most 30.
    min_n : int, default 20
        The number of rows that a node needs to be split.
    {extensions.closing}

    See Also
    --------
    step_discretize, step_collapse_cart, decision_tree

    Notes
    -----
    `cost_complexity`, `tree_depth` and `min_n` are tunable, with the ranges of `decision_tree`.

    `tidy` returns the columns `terms`, `value` (each threshold) and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ wt", load_data("mtcars")) >> step_discretize_cart(_.wt, outcome=_.mpg)
    >>> juice(prep(rec)).head(3)
                 wt   mpg
    0  [2.393,3.49)  21.0
    1  [2.393,3.49)  21.0
    2  [-Inf,2.393)  22.8

    """


class LevelMapping(NamedTuple):
    old_levels: tuple[str, ...]
    codes: np.ndarray  # the index in `new_levels` of each old level
    new_levels: tuple[str, ...]


class CollapsingStep(ColumnStep):
    """Base class of steps that learn a `LevelMapping`, or None to leave a column unchanged."""

    accepts = ("nominal",)
    learns_categories = True

    def apply_column(self, name: str, column: Column, learned: LevelMapping | None) -> Column:
        if learned is None:
            return column
        codes = np.append(learned.codes, -1).take(column.recode(learned.old_levels))
        return make_factor_column(column, codes, learned.new_levels)

    def tidy_mappings(self, learned: Mapping[str, Any], old_key: str, new_key: str) -> Mapping[str, Any]:
        rows = [
            (name, mapping.old_levels[index], mapping.new_levels[mapping.codes[index]])
            for name, mapping in learned.items()
            if mapping is not None
            for index in np.argsort(mapping.codes, kind="stable")
        ]
        return {key: [row[index] for row in rows] for index, key in enumerate(("terms", old_key, new_key))}


class CollapseCart(CollapsingStep):
    outcome: Any = None
    cost_complexity: float = 1e-4
    min_n: int = 5
    action = "Collapsing factor levels using CART"
    id_prefix = "step_collapse_cart"
    checks = _TREE_CHECKS
    tidy_placeholders = {"value": np.nan}

    def learn_column(self, name: str, column: Column, table: Table) -> LevelMapping | None:
        from tidymod.solvers.trees.cart_growth import find_terminal_nodes

        tree = _grow_single_column_tree(
            table, name, self.outcome, cp=self.cost_complexity, minsplit=self.min_n
        )
        if tree is None:
            return None
        used_codes = np.flatnonzero(column.count_levels())
        leaves = np.empty(len(used_codes), np.int64)
        find_terminal_nodes(tree, used_codes.astype(np.float64).reshape(-1, 1), 2, -np.inf, leaves)
        distinct_leaves, codes = np.unique(leaves, return_inverse=True)
        if len(distinct_leaves) == len(used_codes):
            return None
        new_levels = tuple(make_numbered_labels(f"{name}_", len(distinct_leaves)))
        return LevelMapping(tuple(column.levels[code] for code in used_codes), codes, new_levels)

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        return self.tidy_mappings(learned, "old", "new")


@step(CollapseCart)
def step_collapse_cart(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    outcome: ColumnName,
    cost_complexity: MaybeTune[float] = 1e-4,
    min_n: MaybeTune[int] = 5,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Merge the levels that a decision tree puts in one leaf.

    One tree predicts the outcome from each column, and its leaves become the levels, named like `city_1`.
    A level that training did not see becomes missing. A column is unchanged if its tree has no split or
    separates every level. Case weights are used.

    Parameters
    ----------
    {extensions.nominal_columns}
    {recipes.unused_role}
    {extensions.tree_outcome}
    cost_complexity : float, default 0.0001
        The fraction of the total error that a split must remove. Larger values leave fewer levels.
    min_n : int, default 5
        The number of rows that a node needs to be split.
    {extensions.closing}

    See Also
    --------
    step_other, step_collapse_stringdist, step_discretize_cart

    Notes
    -----
    `cost_complexity` and `min_n` are tunable, with the ranges of `decision_tree`.

    `tidy` returns the columns `terms`, `old` and `new` (each level before and after) and `id`.

    Examples
    --------
    >>> rec = recipe("price ~ city", load_data("Sacramento"))
    >>> rec = rec >> step_collapse_cart(_.city, outcome=_.price, cost_complexity=0.01)
    >>> juice(prep(rec)) >> count(_.city)
         city    n
    0  city_1  550
    1  city_2  244
    2  city_3  103
    3  city_4   35

    """


class CollapseStringDistance(CollapsingStep):
    distance: float = 0
    method: str = "osa"
    options: Any = None
    action = "Collapsing factor levels using stringdist"
    checks = {
        "distance": check_non_negative_number,
        "method": partial(check_choice, choices=tuple(OPTIONS_BY_METHOD)),
        "options": make_options_check(q=check_positive_integer, p=partial(check_number, low=0, high=0.25)),
    }

    def validate(self) -> None:
        if invalid_keys := sorted(self.options.keys() - OPTIONS_BY_METHOD[self.method]):
            raise ArgumentError(f"The option {invalid_keys[0]!r} does not apply to method={self.method!r}.")

    def learn_column(self, name: str, column: Column, table: Table) -> LevelMapping:
        clusters = cluster_strings(column.levels, self.distance, self.method, **self.options)
        _, first_indices, codes = np.unique(clusters, return_index=True, return_inverse=True)
        return LevelMapping(column.levels, codes, tuple(column.levels[index] for index in first_indices))

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        return self.tidy_mappings(learned, "from", "to")


@step(CollapseStringDistance)
def step_collapse_stringdist(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    distance: MaybeTune[float],
    method: str = "osa",
    options: Mapping[str, Any] | None = None,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Merge levels whose names are spelt alike.

    Two levels are merged if they are within `distance` of each other, directly or through other levels. A
    merged level takes the name of its first member, and a level that training did not see becomes missing.
    Every pair is compared, so a column can have at most 20,000 levels.

    Parameters
    ----------
    {extensions.nominal_columns}
    {recipes.unused_role}
    distance : float
        The largest distance at which two levels are merged.
    method : str, default "osa"
        An edit distance: "lv" counts insertions, deletions and substitutions; "osa" and "dl" also count
        swaps of adjacent characters, "dl" without restriction; "lcs" has no substitutions; "hamming" has
        only those. "qgram", "cosine" and "jaccard" compare substrings, and "jw" is the Jaro-Winkler distance.
    options : dict, default None
        `q` is the length of the substrings (1), and `p` is Winkler's prefix weight (0, at most 0.25).
    {extensions.closing}

    See Also
    --------
    step_collapse_cart, step_other

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms`, `from` and `to` (each level before and after) and `id`.

    Examples
    --------
    >>> import pandas as pd
    >>> data = pd.DataFrame({"city": ["Bergen", "Bregen", "Oslo", "Osloo"]})
    >>> juice(prep(recipe("~ city", data) >> step_collapse_stringdist(_.city, distance=1)))
         city
    0  Bergen
    1  Bergen
    2    Oslo
    3    Oslo

    """
