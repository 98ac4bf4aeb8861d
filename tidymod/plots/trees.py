"""`autoplot` of a decision tree, in the default style of rpart.plot."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tidymod.core.errors import UsageError
from tidymod.core.validation import check_integer
from tidymod.models.engine import TrainedModel
from tidymod.models.engines.tree_text import RpartFit, list_split_levels
from tidymod.models.model_fit import ModelFit
from tidymod.plots.layout import make_size_theme
from tidymod.plots.text import escape_label_columns

if TYPE_CHECKING:
    from plotnine import ggplot

MAX_PLOTTED_LEAVES = 200
_MAX_CONDITION_LENGTH = 40
_BLUE, _GREEN = "#6baed6", "#74c476"
_CLASS_COLORS = ("#fb6a4a", "#999999", _GREEN, _BLUE, "#fd8d3c", "#9e9ac8", "#e7ba52", "#e377c2")
_BRANCH_OFFSET = 0.42  # the distance from a node to its condition, in levels


def _format_significant(value: float, digits: int) -> str:
    """Return `value` with `digits` significant digits, but with every digit of its integer part."""
    value *= 1 + 1e-12  # a midpoint such as 5.85 rounds away from zero, as in rpart.plot
    integer_digit_count = math.floor(math.log10(abs(value))) + 1 if value else 1
    if abs(value) < 1e-4 or integer_digit_count > 9:
        return f"{value:.{digits}g}"
    return f"{value:.{max(digits, integer_digit_count)}g}"


def _format_condition(model: TrainedModel, split: Any, digits: int) -> str:
    """Return the condition that sends a row to the left."""
    name, levels = model.predictor_names[split["feature"]], model.state.levels[split["feature"]]
    if not levels:
        operator = "<" if split["below"] == -1 else ">="
        return f"{name} {operator} {_format_significant(split['threshold'], digits)}"
    text = ",".join(list_split_levels(model.state.estimator.trees_[0], split, -1, levels))
    return f"{name} = {text if len(text) <= _MAX_CONDITION_LENGTH else text[:_MAX_CONDITION_LENGTH] + '...'}"


def _lay_out_nodes(right_children: np.ndarray) -> pd.DataFrame:
    """Return each node's `x`, `y` and `parent`. A node's left child is the next node."""
    x, depths = np.cumsum(right_children == 0) - 1.0, np.zeros(len(right_children))
    parents, split_nodes = np.zeros(len(x), dtype=int), np.flatnonzero(right_children)
    for node in split_nodes:
        children = [node + 1, right_children[node]]
        parents[children], depths[children] = node, depths[node] + 1
    for node in split_nodes[::-1]:
        x[node] = (x[node + 1] + x[right_children[node]]) / 2
    return pd.DataFrame({"x": x, "y": -np.where(right_children, depths, depths.max()), "parent": parents})


def _blend_with_white(color: str, strength: float) -> str:
    from matplotlib.colors import to_hex, to_rgb

    red, green, blue = 1 - (0.15 + 0.85 * strength) * (1 - np.array(to_rgb(color)))
    return to_hex((red, green, blue))


def _describe_nodes(model: TrainedModel, digits: int) -> tuple[list[str], list[str]]:
    """Return the text and the fill colour of each node. A stronger colour is a larger or surer estimate."""
    estimator = model.state.estimator
    values = estimator.trees_[0].nodes["value"]
    if not model.outcome.levels:
        strengths = (values - values.min()) / (np.ptp(values) or 1)
        texts = [_format_significant(value, digits) for value in values]
        return texts, [_blend_with_white(_BLUE, strength) for strength in strengths]
    class_count, texts, colors = len(model.class_names), [], []
    palette = (_BLUE, _GREEN) if class_count == 2 else _CLASS_COLORS
    for code, row in zip(
        values.astype(int), estimator.compute_node_estimates(estimator.trees_[0]), strict=True
    ):
        fractions = [f"{value:.{digits}f}" for value in row]
        text = fractions[1] if class_count == 2 else "  ".join(part.removeprefix("0") for part in fractions)
        strength = max(row[code] * class_count - 1, 0) / max(class_count - 1, 1)
        texts.append(f"{model.class_names[code]}\n{text}")
        colors.append(_blend_with_white(palette[code % len(palette)], strength))
    return texts, colors


def _tabulate_nodes(model: TrainedModel, digits: int) -> pd.DataFrame:
    tree = model.state.estimator.trees_[0]
    nodes, (texts, colors) = tree.nodes, _describe_nodes(model, digits)
    fractions = nodes["rows"] / nodes["rows"][0]
    return _lay_out_nodes(nodes["right"]).assign(
        label=[f"{text}\n{fraction:.0%}" for text, fraction in zip(texts, fractions, strict=True)],
        fill=colors,
        condition=[
            _format_condition(model, tree.splits[node["first_split"]], digits) if node["right"] else ""
            for node in nodes
        ],
    )


def _tabulate_branches(nodes: pd.DataFrame) -> pd.DataFrame:
    """Return three segments for each child: down from its parent, across, and down to the child."""
    children = nodes.iloc[1:]
    parent_x, parent_y = nodes.loc[children["parent"], ["x", "y"]].to_numpy().T
    x, y, branch_y = children["x"].to_numpy(), children["y"].to_numpy(), parent_y - _BRANCH_OFFSET
    segments = [
        (parent_x, parent_y, parent_x, branch_y),
        (parent_x, branch_y, x, branch_y),
        (x, branch_y, x, y),
    ]
    return pd.DataFrame(np.hstack(segments).T, columns=["x", "y", "xend", "yend"])


def plot_tree(fitted: ModelFit, digits: int = 2) -> ggplot:
    import plotnine as p9

    if not isinstance(fitted.model.state, RpartFit):
        raise UsageError("autoplot() draws a regression or classification tree of the rpart engine.")
    nodes = _tabulate_nodes(fitted.model, check_integer("digits", digits, 1, 15))
    if (leaf_count := (len(nodes) + 1) // 2) > MAX_PLOTTED_LEAVES:
        raise UsageError(
            f"autoplot() draws at most {MAX_PLOTTED_LEAVES} leaves, but the tree has {leaf_count:,}. Lower "
            "`tree_depth`, or increase `cost_complexity`."
        )
    nodes = escape_label_columns(nodes, "label", "condition")
    splits = nodes[nodes["condition"] != ""].assign(y=lambda table: table["y"] - _BRANCH_OFFSET)
    plot = p9.ggplot(nodes, p9.aes("x", "y"))
    if len(splits):
        plot += p9.geom_segment(p9.aes(xend="xend", yend="yend"), _tabulate_branches(nodes), size=0.4)
        plot += p9.geom_label(p9.aes(label="condition"), splits, size=8, fontweight="bold", label_size=0)
    label_width = max(len(line) for label in nodes["label"] for line in label.splitlines())
    return (
        plot
        + p9.geom_label(p9.aes(label="label", fill="fill"), size=8, label_padding=0.4, label_r=0.6)
        + p9.scale_fill_identity()
        + p9.scale_x_continuous(expand=(0, 0.8))
        + p9.scale_y_continuous(expand=(0, 0.4))
        + p9.labs(caption="A row goes left if the condition holds.")
        + p9.theme_void()
        + p9.theme(plot_background=p9.element_rect(fill="white", color="white"))
        + make_size_theme(
            (leaf_count + 0.6) * max(0.075 * label_width + 0.25, 0.9), 1.1 * (1 - nodes["y"].min())
        )
    )
