"""Changing the roles of a recipe's columns."""

from collections.abc import Callable
from typing import Any

from tidymod.core.errors import ArgumentError, UsageError, format_list, warn
from tidymod.core.validation import check_bool, check_choice, check_string
from tidymod.dsl.aliases import Selection
from tidymod.dsl.pipe import verb
from tidymod.dsl.selector_nodes import select_names
from tidymod.recipes.recipe import Recipe
from tidymod.recipes.training import get_recipe_schema

Roles = tuple[str, ...]


def _change_roles(
    recipe: Recipe,
    columns: tuple[Any, ...],
    argument_roles: Roles,
    get_new_roles: Callable[[str, Roles], Roles],
) -> Recipe:
    if recipe.training is not None:
        raise UsageError("Roles cannot change once a recipe is trained. Set them before prep().")
    roles = dict(recipe.source.roles)
    names = select_names(get_recipe_schema(recipe), columns)
    if not names:
        warn("No columns were selected, so no role has changed.")
    if "case_weights" in argument_roles or any("case_weights" in roles[name] for name in names):
        raise ArgumentError("Case weights get their role from importance_weights() or frequency_weights().")
    roles.update((name, get_new_roles(name, roles[name])) for name in names)
    return recipe.replace(source=recipe.source.replace(roles=roles))


@verb(Recipe)
def update_role(
    recipe: Recipe, *columns: Selection, new_role: str = "predictor", old_role: str | None = None
) -> Recipe:
    """Set or replace the role of columns.

    A model receives the columns with the roles "predictor" and "outcome". A column with any other role, such
    as "id", passes through the recipe and can be read by steps, but does not reach the model.

    Parameters
    ----------
    {recipes.role_targets}
    new_role : str, default "predictor"
        The role to assign. It cannot be "case_weights".
    old_role : str or None, default None
        The role to replace, which is needed for a column that has several.

    Returns
    -------
    {recipes.returns_changed_roles}

    See Also
    --------
    add_role, remove_role, has_role

    Examples
    --------
    >>> rec = recipe("mpg ~ hp + wt", load_data("mtcars"))
    >>> summary(rec >> update_role(_.wt, new_role="id"))
      variable               type       role    source
    0       hp  [double, numeric]  predictor  original
    1       wt  [double, numeric]         id  original
    2      mpg  [double, numeric]    outcome  original
    """

    def get_new_roles(name: str, current_roles: Roles) -> Roles:
        if old_role is None and len(current_roles) > 1:
            raise ArgumentError(
                f"Column {name!r} has the roles {format_list(current_roles)}; choose one with `old_role`."
            )
        if old_role is None:
            return (new_role,)
        return tuple(dict.fromkeys(new_role if role == old_role else role for role in current_roles))

    return _change_roles(recipe, columns, (check_string("new_role", new_role),), get_new_roles)


@verb(Recipe)
def add_role(recipe: Recipe, *columns: Selection, new_role: str = "predictor") -> Recipe:
    """Give columns another role, in addition to those that they have.

    Use it to label a group of columns that later steps select with `has_role`. Each column must have a role
    already, and none can be both a predictor and an outcome.

    Parameters
    ----------
    {recipes.role_targets}
    new_role : str, default "predictor"
        The role to add. It cannot be "case_weights".

    Returns
    -------
    {recipes.returns_changed_roles}

    See Also
    --------
    update_role, remove_role, has_role

    Examples
    --------
    >>> rec = recipe("mpg ~ hp + wt", load_data("mtcars"))
    >>> summary(rec >> add_role(_.hp, new_role="engine"))
      variable               type       role    source
    0       hp  [double, numeric]  predictor  original
    1       hp  [double, numeric]     engine  original
    2       wt  [double, numeric]  predictor  original
    3      mpg  [double, numeric]    outcome  original
    """

    def get_new_roles(name: str, current_roles: Roles) -> Roles:
        if not current_roles:
            raise ArgumentError(f"Column {name!r} has no role yet. Set its first role with update_role().")
        if {"predictor", "outcome"} <= {*current_roles, new_role}:
            raise ArgumentError(f"Column {name!r} cannot be both a predictor and an outcome.")
        return tuple(dict.fromkeys([*current_roles, new_role]))

    return _change_roles(recipe, columns, (check_string("new_role", new_role),), get_new_roles)


@verb(Recipe)
def remove_role(recipe: Recipe, *columns: Selection, old_role: str) -> Recipe:
    """Take a role away from columns.

    A column keeps its other roles. One that has no role left stays in the data, but does not reach the
    model. A column that does not have the role gives a warning.

    Parameters
    ----------
    {recipes.role_targets}
    old_role : str
        The role to remove. It cannot be "case_weights".

    Returns
    -------
    {recipes.returns_changed_roles}

    See Also
    --------
    update_role, add_role, has_role

    Examples
    --------
    >>> rec = recipe("mpg ~ hp + wt", load_data("mtcars"))
    >>> summary(rec >> remove_role(_.wt, old_role="predictor"))
      variable               type       role    source
    0       hp  [double, numeric]  predictor  original
    1       wt  [double, numeric]        NaN  original
    2      mpg  [double, numeric]    outcome  original
    """

    def get_new_roles(name: str, current_roles: Roles) -> Roles:
        if old_role not in current_roles:
            warn(f"Column {name!r} does not have the role {old_role!r}.")
        return tuple(role for role in current_roles if role != old_role)

    return _change_roles(recipe, columns, (check_string("old_role", old_role),), get_new_roles)


@verb(Recipe)
def update_role_requirements(recipe: Recipe, role: str, *, bake: bool | None = None) -> Recipe:
    """Set whether new data must have the columns of a role.

    By default, new data need only the columns that the results depend on, so an "id" column may be absent.
    That is R's `bake = FALSE`. With `bake=True`, `bake` and `predict` raise an error without those columns.

    Parameters
    ----------
    recipe : Recipe
        An untrained recipe.
    role : str
        A role of one of the recipe's columns, other than "predictor" and "outcome".
    bake : bool or None, default None
        Whether the columns are required in new data. None changes nothing.

    Returns
    -------
    Recipe
        A copy of `recipe` with the requirement.

    See Also
    --------
    update_role, check_cols

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> rec = recipe("mpg ~ hp + wt", cars) >> update_role(_.wt, new_role="id")
    >>> bake(prep(rec >> update_role_requirements("id", bake=False)), cars[["hp"]].head(2))
          hp
    0  110.0
    1  110.0

    """
    if recipe.training is not None:
        raise UsageError("Role requirements cannot change once a recipe is trained. Set them before prep().")
    if check_string("role", role) in ("predictor", "outcome"):
        raise ArgumentError(
            f"`role` cannot be {role!r}: predictors are required in new data, outcomes are not."
        )
    check_choice(
        "role", role, dict.fromkeys(name for roles in recipe.source.roles.values() for name in roles)
    )
    if bake is None:
        return recipe
    other_roles = set(recipe.source.required_roles) - {role}
    required_roles = sorted(other_roles | {role} if check_bool("bake", bake) else other_roles)
    return recipe.replace(source=recipe.source.replace(required_roles=tuple(required_roles)))
