"""Groups of a table's rows that have equal values in key columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tidymod.data.table import Table


class RowGroups(NamedTuple):
    order: np.ndarray  # the row indices, sorted by group and then by position
    sizes: np.ndarray  # the row count of each group

    @classmethod
    def from_codes(cls, codes: np.ndarray) -> RowGroups:
        """Group the rows by their `codes`, and leave out those with the code -1."""
        sizes = np.bincount(codes + 1, minlength=1)
        return cls(np.argsort(codes, kind="stable")[sizes[0] :], sizes[1:])

    @classmethod
    def from_table(cls, table: Table, key_names: Sequence[str]) -> RowGroups:
        """Group all rows of `table`. A missing key is a value like any other."""
        codes = np.zeros(len(table), dtype=np.int64)
        for name in key_names:
            key = table[name].as_factor()
            codes = pd.factorize(codes * (len(key.levels) + 1) + key.values + 1)[0]
        return cls.from_codes(codes)

    def split_rows(self) -> list[np.ndarray]:
        """Return the row indices of each group."""
        return np.split(self.order, self.sizes.cumsum())[:-1]

    def find_earlier_rows(self, lag: int) -> np.ndarray:
        """Return, for each row, the index of the row `lag` positions earlier in its group, or -1."""
        positions = np.arange(len(self.order)) - min(lag, len(self.order))
        has_earlier = positions >= np.repeat(self.sizes.cumsum() - self.sizes, self.sizes)
        earlier_rows = np.full(len(self.order), -1)
        earlier_rows[self.order[has_earlier]] = self.order[positions[has_earlier]]
        return earlier_rows

    def find_last_rows(self, count: int) -> np.ndarray:
        """Return the sorted indices of the last `count` rows of every group."""
        distances_to_end = np.repeat(self.sizes.cumsum(), self.sizes) - np.arange(len(self.order))
        return np.sort(self.order[distances_to_end <= count])
