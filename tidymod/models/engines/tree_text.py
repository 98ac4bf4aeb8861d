"""Formats a decision tree as rpart prints it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tidymod.data.number_formatting import format_numbers
from tidymod.models.engine import TrainedModel


class RpartFit(NamedTuple):
    estimator: Any
    levels: tuple[tuple[str, ...], ...]  # the levels of each column; empty for a numeric column


def _round_significant(values: np.ndarray) -> np.ndarray:
    return np.array([float(f"{value:.7g}") for value in values])


def list_split_levels(tree: Any, split: Any, side: int, levels: tuple[str, ...]) -> list[str]:
    """Return the `levels` that `split` sends to `side`, which is -1 for left and 1 for right."""
    if split["levels_at"] >= 0:
        level_mask = tree.level_sides[split["levels_at"] :][: len(levels)] == side
    else:
        level_mask = (np.arange(len(levels)) <= split["threshold"]) == (split["below"] == side)
    return [levels[code] for code in np.flatnonzero(level_mask)]


def _format_split_condition(tree: Any, split: Any, side: int, name: str, levels: tuple[str, ...]) -> str:
    if not levels:
        return f"{name}{'< ' if split['below'] == side else '>='}{split['threshold']:.7g}"
    return f"{name}={','.join(list_split_levels(tree, split, side, levels))}"


def _iterate_branches(
    model: TrainedModel, node_index: int, node_number: int, condition: str
) -> Iterator[tuple[int, str]]:
    """Yield the number and condition of each node in the subtree at `node_index`, in storage order."""
    yield node_number, condition
    tree = model.state.estimator.trees_[0]
    if right := tree.nodes["right"][node_index]:
        split = tree.splits[tree.nodes["first_split"][node_index]]
        column = model.predictor_names[split["feature"]], model.state.levels[split["feature"]]
        yield from _iterate_branches(
            model, node_index + 1, 2 * node_number, _format_split_condition(tree, split, -1, *column)
        )
        yield from _iterate_branches(
            model, right, 2 * node_number + 1, _format_split_condition(tree, split, 1, *column)
        )


def format_tree_lines(model: TrainedModel) -> list[str]:
    estimator = model.state.estimator
    tree = estimator.trees_[0]
    nodes, heading = tree.nodes, "deviance, yval"
    values = format_numbers(_round_significant(nodes["value"]))
    if model.class_names:
        heading = "loss, yval, (yprob)"
        probabilities = estimator.compute_node_estimates(tree)
        texts = np.reshape(format_numbers(probabilities.ravel()), probabilities.shape)
        classes = (model.class_names[int(code)] for code in nodes["value"])
        values = [f"{name} ({' '.join(row)})" for name, row in zip(classes, texts, strict=True)]
    branches = list(_iterate_branches(model, 0, 1, "root"))
    width = len(str(max(node_number for node_number, _ in branches)))
    lines = [
        f"n= {nodes['rows'][0]} ",
        "",
        f"node), split, n, {heading}",
        "      * denotes terminal node",
        "",
    ]
    for (node_number, condition), node, risk, value in zip(
        branches, nodes, format_numbers(_round_significant(nodes["risk"])), values, strict=True
    ):
        indent = "  " * (node_number.bit_length() - 1)
        leaf_marker = " " if node["right"] else "*"
        lines.append(
            f"{indent}{node_number:{width}}) {condition} {node['rows']} {risk} {value} {leaf_marker}"
        )
    return lines
