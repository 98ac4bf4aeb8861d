"""Steps that rename columns."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from typing import Any

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import check_string
from tidymod.data.table import Table
from tidymod.dataframes.options import reject_options
from tidymod.dataframes.verb_context import check_unique_names
from tidymod.dsl.aliases import Selection
from tidymod.dsl.selector_nodes import Selector, as_selector
from tidymod.recipes.expression_binding import (
    check_callable,
)
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import Step, StepState


class RenamingStep(Step):
    """Base class of renaming steps. `learned` maps old names to new names."""

    action = "Variable renaming for"

    def get_new_names(self, table: Table, columns: Sequence[str]) -> dict[str, str]:
        raise NotImplementedError

    def learn(self, table: Table, columns: Sequence[str]) -> dict[str, str]:
        return self.check_new_names(self.get_new_names(table, columns), table.columns)

    def check_new_names(self, new_names: Mapping[str, str], all_names: Iterable[str]) -> dict[str, str]:
        renamed = {old: new for old, new in new_names.items() if old != new}
        check_unique_names([renamed.get(name, name) for name in all_names], self.step_name)
        return renamed

    def apply(self, table: Table, columns: Sequence[str], learned: Mapping[str, str]) -> Table:
        result = {learned.get(name, name): column for name, column in table.columns.items()}
        if self.role is not None:
            for old in learned.keys() & table.columns.keys():
                result[learned[old]] = table[old].replace(roles=self.new_roles)
        return Table(result, table.row_indices)

    def get_required_columns(self, state: StepState, required_columns: Set[str]) -> Set[str]:
        old_names = {new: old for old, new in (state.learned or {}).items()}
        return {old_names.get(name, name) for name in required_columns}

    def get_previous_name(self, state: StepState, name: str) -> str | None:
        return next((old for old, new in (state.learned or {}).items() if new == name), None)


def check_renames(name: str, value: Mapping[Any, Any]) -> dict[str, Selector]:
    return {str(new): as_selector(old) for new, old in value.items()}


def check_renamed_keywords(name: str, value: Mapping[str, Any]) -> dict[str, Selector]:
    reject_options(value)
    return check_renames(name, value)


def resolve_renames(renames: Mapping[str, Selector], table: Table) -> dict[str, str]:
    """Return a mapping from old to new names. Columns that get the same name have a numeric suffix."""
    selections = {new: selector.resolve_names(table.columns) for new, selector in renames.items()}
    return {
        old: new if len(old_names) == 1 else f"{new}{number}"
        for new, old_names in selections.items()
        for number, old in enumerate(old_names, 1)
    }


def _check_mappings(name: str, value: Sequence[Any]) -> tuple[dict[str, Selector], ...]:
    if not all(isinstance(mapping, Mapping) for mapping in value):
        raise ArgumentError("Each column needs a new name, as in step_rename(new=_.old).")
    return tuple(check_renames(name, mapping) for mapping in value)


class Rename(RenamingStep):
    mappings: tuple[Mapping[str, Selector], ...] = ()
    names: Mapping[str, Selector] = {}
    has_selectors = False
    checks = {"mappings": _check_mappings, "names": check_renamed_keywords}

    def get_renames(self) -> dict[str, Selector]:
        return {new: old for mapping in (*self.mappings, self.names) for new, old in mapping.items()}

    def get_new_names(self, table: Table, columns: Sequence[str]) -> dict[str, str]:
        return resolve_renames(self.get_renames(), table)

    @property
    def is_stateless(self) -> bool:
        return not any(selector.reads_values() for selector in self.get_renames().values())

    def format_terms(self) -> list[str]:
        return list(self.get_renames())

    def tidy_untrained(self, terms: Sequence[str]) -> Mapping[str, Any]:
        return {"terms": terms, "value": [repr(selector) for selector in self.get_renames().values()]}


@step(Rename)
def step_rename(
    recipe: Recipe,
    /,
    *mappings: Mapping[str, Selection],
    role: str | None = None,
    skip: bool = False,
    id: str | None = None,
    **names: Selection,
) -> Recipe:
    """Rename columns.

    Later steps refer to the columns by their new names, while new data keep the old ones. If a selector gives
    several columns the same name, they get numeric suffixes.

    Parameters
    ----------
    {recipes.recipe}
    *mappings : dict
        Dicts from new names to columns, for names that are not identifiers.
    {recipes.renamed_role}
    {recipes.skip}
    {recipes.id}
    **names : str or selector
        The column to give each new name, as in `new=_.old`.

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_rename_at, step_select

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the new names), `value` (the selectors as text) and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ hp + wt", load_data("mtcars")) >> step_rename(power=_.hp)
    >>> juice(prep(rec)).head(3)
       power     wt   mpg
    0  110.0  2.620  21.0
    1  110.0  2.875  21.0
    2   93.0  2.320  22.8
    """


class RenameAt(RenamingStep):
    fn: Any = None
    row_wise = True
    checks = {"fn": check_callable}

    def get_new_names(self, table: Table, columns: Sequence[str]) -> dict[str, str]:
        return {name: check_string(f"fn({name!r})", self.fn(name)) for name in columns}


@step(RenameAt)
def step_rename_at(
    recipe: Recipe,
    *columns: Selection,
    fn: Callable[[str], str],
    role: str | None = None,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Rename columns with a function.

    The function is called once for each selected name during training. The resulting names must be unique.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.any_columns}
    fn : callable
        A function from one old name to its new name, such as `str.lower`.
    {recipes.renamed_role}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_rename

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("mpg ~ hp + wt", load_data("mtcars")) >> step_rename_at(all_predictors(), fn=str.upper)
    >>> juice(prep(rec)).head(3)
          HP     WT   mpg
    0  110.0  2.620  21.0
    1  110.0  2.875  21.0
    2   93.0  2.320  22.8
    """
