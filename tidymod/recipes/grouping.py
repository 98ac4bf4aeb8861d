"""The `by` argument: steps that learn from each group of rows, or that read only a row's own group."""

from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError
from tidymod.core.validation import ArgumentCheck, allow_none
from tidymod.data.column import Column
from tidymod.data.row_groups import RowGroups
from tidymod.data.table import Table
from tidymod.dsl.selector_nodes import Selector
from tidymod.recipes.argument_checks import check_columns
from tidymod.recipes.step import Step, StepState

GROUP_CHECKS: Mapping[str, ArgumentCheck] = {"by": allow_none(check_columns)}


class GroupKey(NamedTuple):
    """One key column, which divides the groups of the preceding keys."""

    name: str
    levels: tuple[str, ...] = ()
    pairs: Any = None  # sorted: the preceding group's index times the level count, plus the level's code


class GroupedState(NamedTuple):
    keys: tuple[GroupKey, ...]
    overall: Any  # what the step learns without `by`
    by_group: Any = None


def _combine_codes(groups: np.ndarray, codes: np.ndarray, level_count: int) -> np.ndarray:
    return np.where((groups < 0) | (codes < 0), -1, groups * level_count + codes)


def _find_pairs(pairs: np.ndarray, known_pairs: np.ndarray) -> np.ndarray:
    indices = known_pairs.searchsorted(pairs)
    return np.where(np.append(known_pairs, -2)[indices] == pairs, indices, -1)


def _learn_keys(table: Table, names: Sequence[str]) -> tuple[tuple[GroupKey, ...], np.ndarray]:
    """Return the keys, and each row's group index, which is -1 if a key is missing."""
    keys, groups = [], np.zeros(len(table), dtype=np.int64)
    for name in names:
        column = table[name].as_factor().drop_unused_levels()
        pairs = _combine_codes(groups, column.values, len(column.levels))
        keys.append(GroupKey(name, column.levels, np.sort(pd.unique(pairs[pairs >= 0]))))
        groups = _find_pairs(pairs, keys[-1].pairs)
    return tuple(keys), groups


def _match_groups(table: Table, keys: Sequence[GroupKey]) -> np.ndarray:
    """Return each row's training group index, or -1 for a new group or a missing key."""
    groups = np.zeros(len(table), dtype=np.int64)
    for key in keys:
        codes = table[key.name].as_factor().recode(key.levels)
        groups = _find_pairs(_combine_codes(groups, codes, len(key.levels)), key.pairs)
    return groups


def _list_key_values(keys: Sequence[GroupKey]) -> dict[str, np.ndarray]:
    """Return each key's value in every group, followed by None for the overall values."""
    values, groups = {}, np.arange(len(keys[-1].pairs))
    for key in reversed(keys):
        groups, codes = np.divmod(key.pairs[groups], max(len(key.levels), 1))
        values[key.name] = np.array([*key.levels, None], dtype=object)[np.append(codes, -1)]
    return dict(reversed(values.items()))


class GroupedStep(Step):
    """Adds `by` to a step. It must precede the step's other base classes, and `checks` need `GROUP_CHECKS`.

    With `by`, the learned state is a `GroupedState`, and `apply_groups` replaces `apply`.
    """

    by: Any = None

    def learn_groups(self, table: Table, state: StepState, key_names: Sequence[str]) -> GroupedState:
        return GroupedState(tuple(map(GroupKey, key_names)), state.learned)

    def apply_groups(self, table: Table, columns: Sequence[str], learned: GroupedState) -> Table:
        raise NotImplementedError

    def select_key_columns(self, table: Table) -> list[str]:
        if self.by is None:
            return []
        names = super().select_columns(table, self.by, ("nominal", "logical", "numeric"))
        if not names:
            raise DataError("`by` selects no column.")
        if outcomes := [name for name in names if "outcome" in table[name].roles]:
            raise DataError(f"`by` cannot select the outcome {outcomes[0]!r}, which new data do not have.")
        return names

    def select_columns(
        self, table: Table, selector: Selector, accepts: tuple[str, ...] | None = None
    ) -> list[str]:
        key_names = self.select_key_columns(table)
        return [name for name in super().select_columns(table, selector, accepts) if name not in key_names]

    def fit_table(self, table: Table) -> StepState:
        state = super().fit_table(table)
        if self.by is None or not state.columns:
            return state
        return state._replace(learned=self.learn_groups(table, state, self.select_key_columns(table)))

    def transform_table(self, state: StepState, table: Table) -> Table:
        if not isinstance(state.learned, GroupedState):
            return super().transform_table(state, table)
        return self.apply_groups(table, *state) if any(name in table for name in state.columns) else table

    def transform_training(self, state: StepState, table: Table) -> Table:
        if isinstance(state.learned, GroupedState):
            return self.transform_table(state, table)
        return super().transform_training(state, table)

    def get_group_columns(self, state: StepState) -> tuple[str, ...]:
        return (
            tuple(key.name for key in state.learned.keys) if isinstance(state.learned, GroupedState) else ()
        )

    def get_required_columns(self, state: StepState, required_columns: Set[str]) -> Set[str]:
        if not isinstance(state.learned, GroupedState):
            return super().get_required_columns(state, required_columns)
        inputs = super().get_required_columns(state._replace(learned=state.learned.overall), required_columns)
        return inputs if inputs.isdisjoint(state.columns) else {*inputs, *self.get_group_columns(state)}

    def build_tidy_frame(self, state: StepState | None, **options: Any) -> pd.DataFrame:
        if state is not None and isinstance(state.learned, GroupedState):
            state = state._replace(learned=state.learned.overall)
        return super().build_tidy_frame(state, **options)


class GroupEstimatingStep(GroupedStep):
    """Learns a value for each group. In `by_group`, the index -1 selects the overall value."""

    checks: ClassVar[Mapping[str, ArgumentCheck]] = GROUP_CHECKS

    def estimate_groups(self, table: Table, state: StepState, groups: RowGroups) -> Any:
        """Return `by_group`, with an entry for each of `groups` and a last one from `state`."""
        raise NotImplementedError

    def apply_estimates(
        self, table: Table, columns: Sequence[str], by_group: Any, groups: np.ndarray
    ) -> Table:
        """Transform each row with the entry of `by_group` at its index in `groups`."""
        raise NotImplementedError

    def get_group_state(self, by_group: Any, index: int) -> Any:
        """Return one group's entry, in the form that `learn` returns."""
        return {name: values[index] for name, values in by_group.items()}

    def learn_groups(self, table: Table, state: StepState, key_names: Sequence[str]) -> GroupedState:
        keys, groups = _learn_keys(table, key_names)
        return GroupedState(
            keys, state.learned, self.estimate_groups(table, state, RowGroups.from_codes(groups))
        )

    def apply_groups(self, table: Table, columns: Sequence[str], learned: GroupedState) -> Table:
        return self.apply_estimates(table, columns, learned.by_group, _match_groups(table, learned.keys))

    def build_tidy_frame(self, state: StepState | None, **options: Any) -> pd.DataFrame:
        overall = super().build_tidy_frame(state, **options)
        if state is None or not isinstance(state.learned, GroupedState):
            return overall
        keys, _, by_group = state.learned
        entries = [
            self.tidy(state.columns, self.get_group_state(by_group, index))
            for index in range(len(keys[-1].pairs) + 1)
        ]
        key_columns = {
            f"by_{name}" if name in overall else name: values.repeat(len(overall))
            for name, values in _list_key_values(keys).items()
        }
        columns = {name: [value for entry in entries for value in entry[name]] for name in entries[0]}
        return pd.DataFrame({**key_columns, **columns, "id": self.id})


def find_row_groups(table: Table, learned: GroupedState) -> RowGroups:
    """Return the groups of the rows in `table`, whether or not training saw them."""
    return RowGroups.from_table(table, [key.name for key in learned.keys])


def map_groups(function: Callable[[np.ndarray], np.ndarray], column: Column, groups: RowGroups) -> np.ndarray:
    """Return the results of `function` on the numbers of each group, in the order of the rows."""
    values = column.numbers
    results = np.empty(len(values))
    for rows in groups.split_rows():
        results[rows] = function(values[rows])
    return results
