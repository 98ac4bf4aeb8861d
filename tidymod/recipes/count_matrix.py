"""Count the items of multi-item levels, with one output column per item."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tidymod.data.sparse_block import Sparse


def build_count_matrix(
    codes: np.ndarray,
    lengths: Sequence[int],
    output_indexes: Sequence[int],
    output_count: int,
    amounts: Any = 1,
) -> Sparse:
    """Return the item totals of each code's level, as a sparse matrix of shape (len(codes), output_count).

    `lengths` has the item count of each level, plus an entry for the missing code. Each item adds its value
    in `amounts` to the output that `output_indexes` assigns to it.
    """
    from scipy.sparse import csr_array

    values = np.full(len(output_indexes), amounts, dtype=np.int32)
    parts = values, np.array(output_indexes, dtype=np.int32), np.cumsum([0, *lengths], dtype=np.int32)
    totals = csr_array(parts, (len(lengths), output_count))
    totals.sum_duplicates()
    return totals[codes]
