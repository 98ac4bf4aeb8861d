"""Lowers xgboost and lightgbm boosters, which are read in the libraries' saved formats."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tidymod.interop.sql import functions
from tidymod.interop.sql.dispatch import NotLowerableError
from tidymod.interop.sql.terms import (
    Term,
    add_terms,
    apply_template,
    make_membership_condition,
    select_case,
    to_term,
)
from tidymod.interop.sql.trees import check_node_count, fold_tree, lower_split
from tidymod.models.engines.boosting import BoosterFit

_LIGHTGBM_ZERO = float(np.float32(1e-35))  # lightgbm reads a value of this magnitude or less as 0
_CATEGORICAL_FLAG, _DEFAULT_LEFT_FLAG, _ZERO_IS_MISSING_FLAG, _NAN_IS_MISSING_FLAG = 1, 2, 4, 8

# The link of each objective, and the inverse of each link.
_XGBOOST_LINKS = {
    **dict.fromkeys(
        ("reg:squarederror", "reg:absoluteerror", "reg:pseudohubererror", "reg:squaredlogerror"), "identity"
    ),
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie"), "log"),
    **dict.fromkeys(("binary:logistic", "reg:logistic"), "logit"),
    "multi:softprob": "softmax",
}
_LIGHTGBM_LINKS = {
    **dict.fromkeys(("regression", "regression_l1", "huber", "fair", "quantile", "mape"), "identity"),
    **dict.fromkeys(("poisson", "gamma", "tweedie"), "log"),
    **dict.fromkeys(("binary", "cross_entropy"), "logit"),
    "multiclass": "softmax",
    "multiclassova": "one_versus_all",
}
_INVERSE_LINKS: dict[str, Callable[[list[Term]], list[Term]]] = {
    "identity": list,
    "log": lambda margins: list(map(functions.exp, margins)),
    "logit": lambda margins: list(map(functions.inverse_logit, margins)),
    "softmax": functions.softmax,
    "one_versus_all": lambda margins: functions.divide_by_sum(list(map(functions.inverse_logit, margins))),
}


def _get_link(links: Mapping[str, str], objective: str) -> str:
    if objective not in links:
        raise NotLowerableError(f"the objective {objective!r}")
    return links[objective]


def find_float32_boundaries(thresholds: Sequence[float]) -> np.ndarray:
    """Return, for each float32 threshold, the smallest double that rounds to it."""
    upper = np.array(thresholds, dtype=np.float32)
    midpoints = (upper.astype(float) + np.nextafter(upper, np.float32(-np.inf))) / 2
    return np.where(midpoints.astype(np.float32) >= upper, midpoints, np.nextafter(midpoints, np.inf))


def _lower_xgboost_tree(tree: Mapping[str, Any], weight: float, x: Sequence[Term]) -> Term:
    if int(tree["tree_param"]["size_leaf_vector"]) > 1:
        raise NotLowerableError('multi_strategy="multi_output_tree"')
    lefts, rights, conditions = tree["left_children"], tree["right_children"], tree["split_conditions"]
    boundaries = find_float32_boundaries(conditions)

    def lower_node(index: int, *children: Term) -> Term:
        if not children:
            return to_term(float(np.float32(conditions[index])) * weight)
        return lower_split(
            x[tree["split_indices"][index]], "<", boundaries[index], tree["default_left"][index], *children
        )

    return fold_tree(0, lambda index: (lefts[index], rights[index]) if lefts[index] >= 0 else (), lower_node)


def _read_base_margins(parameters: Mapping[str, str], link: str) -> np.ndarray:
    scores = np.array(json.loads(parameters["base_score"]), dtype=np.float32).astype(float)
    if link in ("log", "logit"):
        scores = np.log(scores if link == "log" else scores / (1 - scores))
    return np.broadcast_to(scores, max(int(parameters["num_class"]), 1))


def lower_xgboost(state: BoosterFit, x: Sequence[Term]) -> list[Term]:
    """Return the columns that the booster predicts."""
    if state.is_linear:
        raise NotLowerableError('booster="gblinear"')
    if state.fill_values is not None:
        x = [
            apply_template("NULLIF({0}, {1})", term, fill)
            for term, fill in zip(x, state.fill_values, strict=True)
        ]
    learner = json.loads(state.booster.save_raw("json"))["learner"]
    link = _get_link(_XGBOOST_LINKS, learner["objective"]["name"])
    booster = learner["gradient_booster"]
    model = booster.get("gbtree", booster)["model"]
    trees = model["trees"][: model["iteration_indptr"][state.rounds]]
    check_node_count(sum(len(tree["left_children"]) for tree in trees))
    weights = booster.get("weight_drop") or model.get("weight_drop") or [1.0] * len(trees)
    addends = [[to_term(margin)] for margin in _read_base_margins(learner["learner_model_param"], link)]
    for index, tree in enumerate(trees):
        addends[model["tree_info"][index]].append(_lower_xgboost_tree(tree, weights[index], x))
    return _INVERSE_LINKS[link](list(map(add_terms, addends)))


def _parse_fields(block: str) -> dict[str, list[str]]:
    return {key: values.split() for key, _, values in (line.partition("=") for line in block.splitlines())}


def _read_categories(tree: Mapping[str, list[str]], set_index: int) -> list[int]:
    """Return the level codes in one of the tree's bit sets, whose words have 32 bits."""
    start, stop = map(int, tree["cat_boundaries"][set_index : set_index + 2])
    words = list(map(int, tree["cat_threshold"][start:stop]))
    return [code for code in range(32 * len(words)) if words[code // 32] >> code % 32 & 1]


def _lower_lightgbm_tree(tree: Mapping[str, list[str]], x: Sequence[Term]) -> Term:
    if tree["is_linear"] == ["1"]:
        raise NotLowerableError("linear_tree=True")

    def lower_node(index: int, *children: Term) -> Term:
        if not children:
            return to_term(float(tree["leaf_value"][~index]))
        feature, flags = x[int(tree["split_feature"][index])], int(tree["decision_type"][index])
        threshold = float(tree["threshold"][index])
        if flags & _CATEGORICAL_FLAG:
            is_left = make_membership_condition(feature, _read_categories(tree, int(threshold)))
            return select_case([(is_left, children[0])], children[1])
        if flags & _ZERO_IS_MISSING_FLAG:
            raise NotLowerableError("zero_as_missing=True")
        is_missing_left = bool(flags & _DEFAULT_LEFT_FLAG) if flags & _NAN_IS_MISSING_FLAG else threshold >= 0
        return lower_split(
            feature, "<" if threshold == -_LIGHTGBM_ZERO else "<=", threshold, is_missing_left, *children
        )

    def get_children(index: int) -> Sequence[int]:
        return (int(tree["left_child"][index]), int(tree["right_child"][index])) if index >= 0 else ()

    return fold_tree(0 if tree["left_child"] else ~0, get_children, lower_node)


def lower_lightgbm(state: BoosterFit, x: Sequence[Term]) -> list[Term]:
    """Return the columns that the booster predicts."""
    if state.fill_values is not None:
        x = [term - fill for term, fill in zip(x, state.fill_values, strict=True)]
    text = state.booster.model_to_string(num_iteration=state.rounds).partition("\nend of trees")[0]
    header, *trees = map(_parse_fields, text.split("\nTree="))
    check_node_count(sum(2 * len(tree["leaf_value"]) - 1 for tree in trees))
    objective, *options = header["objective"]
    link = _get_link(_LIGHTGBM_LINKS, f"{objective} with reg_sqrt" if "sqrt" in options else objective)
    slope = math.prod(float(option.partition(":")[2]) for option in options if option.startswith("sigmoid:"))
    class_count = int(header["num_tree_per_iteration"][0])
    margins = [
        add_terms(_lower_lightgbm_tree(tree, x) for tree in trees[start::class_count]) * slope
        for start in range(class_count)
    ]
    return _INVERSE_LINKS[link](margins)
