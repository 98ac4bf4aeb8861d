"""Base classes for steps that derive new columns from all of the selected numeric columns jointly."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import compress
from typing import Any, ClassVar, Self

import numpy as np

from tidymod.core.errors import DataError, format_count, format_list
from tidymod.core.validation import (
    ArgumentCheck,
    check_string,
)
from tidymod.data.factor_levels import make_numbered_labels
from tidymod.data.table import Table, check_size, make_block_columns
from tidymod.grids import catalog
from tidymod.grids.parameter import Parameter
from tidymod.plan.nodes import NonFiniteError
from tidymod.recipes.argument_checks import check_non_negative_integer
from tidymod.recipes.step import Step, StepState

_IMPUTATION_HINT = "Impute them first, as with step_impute_median(), or drop the rows with step_naomit()."


def get_finite_matrix(table: Table, names: Sequence[str], hint: str = _IMPUTATION_HINT) -> np.ndarray:
    """Return the columns `names` as an array. Raise if any value is missing or infinite."""
    x = table.to_matrix(names)
    if not np.isfinite(x.sum()) and not (finite := np.isfinite(x)).all():
        raise NonFiniteError(
            f"There are missing or infinite values in {format_list(compress(names, ~finite.all(axis=0)))} "
            f"({format_count(int((~finite.all(axis=1)).sum()), 'row')}). {hint}"
        )
    return x


def check_training_row_count(row_count: int, min_rows: int = 2, max_rows: float = np.inf) -> None:
    """Raise if `row_count` is out of range. `max_rows` limits methods that store all pairs of rows."""
    if row_count < min_rows:
        raise DataError(f"It needs at least {format_count(min_rows, 'training row')}, but has {row_count:,}.")
    if row_count > max_rows:
        raise DataError(
            f"It compares every pair of training rows, so it takes at most {max_rows:,}, not {row_count:,}. "
            "Train on a sample, as with step_sample()."
        )


def select_single_column(step: Step, table: Table, argument: str, accepts: tuple[str, ...]) -> str:
    """Return the name of the single column that the field `argument` of `step` selects."""
    names = step.select_columns(table, getattr(step, argument), accepts)
    if len(names) != 1:
        raise DataError(
            f"`{argument}` must select one column, but it selects {format_list(names) or 'none'}."
        )
    return names[0]


class JointStep(Step):
    """Appends new columns. If `learn` returns None, the data pass through unchanged."""

    role: str | None = "predictor"
    prefix: str = ""
    keep_original_cols: bool = False
    accepts = ("numeric",)
    checks: ClassVar[Mapping[str, ArgumentCheck]] = {"prefix": check_string}

    def compute_outputs(self, x: np.ndarray, learned: Any) -> np.ndarray:
        """Return the new columns for `x`, which is non-empty, finite, and may be overwritten."""
        raise NotImplementedError

    def output_names(self, learned: Any) -> Sequence[str]:
        raise NotImplementedError

    def apply(self, table: Table, columns: Sequence[str], learned: Any) -> Table:
        if learned is None:
            return table
        x = table.to_matrix(columns)
        names = self.output_names(learned)
        if len(x) and np.isfinite(x.sum()):
            block = self.compute_outputs(x, learned)
        else:
            block = np.full((len(x), len(names)), np.nan)
            is_finite = np.isfinite(x).all(axis=1)
            if is_finite.any():
                block[is_finite] = self.compute_outputs(x[is_finite], learned)
        return self.append_outputs(table, columns, names, block)

    def append_outputs(
        self, table: Table, columns: Sequence[str], names: Sequence[str], block: np.ndarray
    ) -> Table:
        new_columns = make_block_columns(names, np.asfortranarray(block, dtype=np.float64), self.new_roles)
        return table.drop(() if self.keep_original_cols else columns).add(new_columns)


class ComponentStep(JointStep):
    """Creates `num_comp` numbered components. If it is 0, the data pass through unchanged."""

    num_comp: int = 5
    count_argument: ClassVar[str] = "num_comp"  # step_isomap uses another argument name
    checks: ClassVar[Mapping[str, ArgumentCheck]] = {
        **JointStep.checks,
        "num_comp": check_non_negative_integer,
    }
    tuning_parameters: ClassVar[Mapping[str, Parameter]] = {"num_comp": catalog.num_comp((1, 4))}

    @property
    def requested_count(self) -> int:
        return getattr(self, self.count_argument)

    def learn_components(self, x: np.ndarray, table: Table, columns: Sequence[str]) -> Any:
        """Return the state learned from the finite training values `x`, which may be overwritten."""
        raise NotImplementedError

    def count_components(self, learned: Any) -> int:
        """Return the requested component count, capped at the number that the data allow."""
        return min(self.requested_count, learned.loadings.shape[1])

    def learn(self, table: Table, columns: Sequence[str]) -> Any:
        if not self.requested_count:
            return None
        check_training_row_count(len(table))
        return self.learn_components(get_finite_matrix(table, columns), table, columns)

    def output_names(self, learned: Any) -> Sequence[str]:
        return make_numbered_labels(self.prefix, self.count_components(learned))


class NestedComponentStep(ComponentStep):
    """Leading components do not depend on the component count, so all counts can share one fit."""

    def get_shared_fit_key(self) -> Hashable | None:
        return self.replace(**{self.count_argument: 1}) if self.requested_count else None

    def merge_for_shared_fit(self, members: Sequence[Self]) -> Self:
        return max(members, key=lambda member: member.requested_count)

    def derive_submodel_state(self, shared_state: StepState) -> StepState:
        return shared_state


def get_class_codes(table: Table, name: str) -> tuple[np.ndarray, tuple[str, ...]]:
    """Return the codes and the used levels of the class column `name`."""
    column = table[name].as_factor().drop_unused_levels()
    if column.missing.any():
        raise DataError(f"The classes in {name!r} have missing values. Drop those rows with step_naomit().")
    check_size(len(table), len(column.levels), f"The classes in {name!r}")
    return column.values, column.levels
