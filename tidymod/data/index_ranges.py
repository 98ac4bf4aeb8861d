"""Index arithmetic for values that are stored as consecutive ranges."""

import numpy as np


def concatenate_ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return the concatenation of `range(start, start + length)` for each pair."""
    indices = np.repeat(starts + lengths - np.cumsum(lengths), lengths)
    indices += np.arange(len(indices))
    return indices
