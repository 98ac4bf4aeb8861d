"""The default parameter set of a recipe, a model specification, a tailor or a workflow."""

from collections.abc import Sequence
from typing import Any

from tidymod.core.tune_marker import Tunable
from tidymod.dsl.pipe import implements
from tidymod.grids.catalog import PARAMETER_CATALOG
from tidymod.grids.parameter import Parameter
from tidymod.grids.parameters import (
    ParameterSet,
    extract_parameter_dials,
    extract_parameter_set_dials,
    get_parameter_by_id,
)


def get_default_parameter(tunable: Tunable) -> Parameter | None:
    """Return the parameter that the component declares, else the built-in one of the same name, or None."""
    if tunable.parameter is not None:
        return tunable.parameter
    # The names of engine arguments are not standardized, so a built-in parameter may mean something else.
    if tunable.component_id == "engine" or tunable.name not in PARAMETER_CATALOG:
        return None
    return PARAMETER_CATALOG[tunable.name]()


def build_parameter_set(tunables: Sequence[Tunable]) -> ParameterSet:
    """Return a parameter set with the default parameter of each of `tunables`."""
    return ParameterSet.from_tunables(tunables, [get_default_parameter(tunable) for tunable in tunables])


def _extract_parameter_set(x: Any) -> ParameterSet:
    return build_parameter_set(x.get_tunables())


def _extract_parameter(x: Any, parameter: str) -> Parameter:
    return get_parameter_by_id(_extract_parameter_set(x), parameter)


def register_parameter_extractors[T: type](cls: T) -> T:
    """Decorate a class that has a `get_tunables()` method, so that its parameters can be extracted."""
    implements(extract_parameter_set_dials, cls)(_extract_parameter_set)
    implements(extract_parameter_dials, cls)(_extract_parameter)
    return cls
