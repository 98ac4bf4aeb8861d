"""Quantiles and the names of the intervals between them, as R has them."""

from itertools import pairwise

import numpy as np


def compute_sorted_quantiles(values: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Return R's default quantiles of sorted `values`, bit for bit, since ties decide bins."""
    positions = 1 + (len(values) - 1) * probabilities
    below, above = values[positions.astype(np.intp) - 1], values[np.ceil(positions).astype(np.intp) - 1]
    fraction = positions % 1
    return np.where(below == above, below, (1 - fraction) * below + fraction * above)


def format_bin_edges(edges: np.ndarray) -> list[str]:
    """Format `edges` with three significant digits, or as many more as make them distinct."""
    for digits in range(3, 18):
        texts = [f"{edge + 0.0:.{digits}g}".replace("inf", "Inf") for edge in edges.tolist()]
        if len(set(texts)) == len(texts):
            break
    return [" Inf" if text == "Inf" else text for text in texts]  # R pads it to the width of "-Inf"


def format_interval_names(texts: list[str]) -> list[str]:
    return [f"{'(' if index else '['}{low},{high}]" for index, (low, high) in enumerate(pairwise(texts))]
