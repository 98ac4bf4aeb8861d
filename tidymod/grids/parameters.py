"""Parameter sets: the parameters that a search varies."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, UsageError, format_count, format_list, suggest_closest_match
from tidymod.core.tune_marker import Tunable
from tidymod.core.validation import check_bool, check_string, describe_value, make_argument_error
from tidymod.data.keyed_frame import KeyedFrame, abbreviate_cells
from tidymod.data.pandas_interop import make_object_array
from tidymod.dsl.generics import update
from tidymod.dsl.pipe import generic, implements, verb
from tidymod.grids.parameter import Parameter


class ParameterSet(KeyedFrame):
    """A frame with one row for each argument to tune. "object" holds its parameter, or None."""

    noun: ClassVar[str] = "a parameter set"
    key_columns = ("name", "id", "source", "component", "component_id", "object")

    @classmethod
    def from_tunables(cls, tunables: Sequence[Tunable], objects: Sequence[Parameter | None]) -> ParameterSet:
        if duplicate_ids := [
            id for id, count in Counter(tunable.id for tunable in tunables).items() if count > 1
        ]:
            raise ArgumentError(
                f"Parameter ids must be unique, but {format_list(duplicate_ids)} is used more than once. "
                'Name them, as in `tune("first")` or `parameters(first=penalty())`.'
            )
        columns = {
            key: pd.array([getattr(tunable, key) for tunable in tunables], dtype="str")
            for key in cls.key_columns[:-1]
        }
        return cls.build({**columns, "object": make_object_array(objects)}, None)

    @property
    def objects(self) -> dict[str, Any]:
        """The parameter of each id, or None for an argument without a default parameter."""
        return dict(zip(self["id"].tolist(), self["object"].tolist(), strict=True))

    def with_objects(self, changes: Mapping[str, Parameter]) -> ParameterSet:
        objects = make_object_array([*{**self.objects, **changes}.values()])
        return self.build(pd.DataFrame(self).assign(object=objects).reset_index(drop=True), None)

    def get_unknown_ids(self) -> list[str]:
        """Return the ids whose range depends on the data."""
        return [
            id for id, parameter in self.objects.items() if parameter is not None and parameter.has_unknowns()
        ]

    def get_finalized_parameters(self) -> dict[str, Parameter]:
        """Return the parameters by id. Raise if there are none, or one is missing or has an unknown range."""
        objects = self.objects
        if not objects:
            raise ArgumentError("There is no parameter to vary. Mark an argument with tune().")
        if missing_ids := [id for id, parameter in objects.items() if parameter is None]:
            raise ArgumentError(
                f"There is no default range for {format_list(missing_ids)}. Supply one, as in "
                f'`update(params, {{"{missing_ids[0]}": new_quant_param("double", [0, 1])}})`, '
                "and pass the set as `param_info`; or pass the grid as a frame."
            )
        if unknown_ids := self.get_unknown_ids():
            raise ArgumentError(
                f"The range of {format_list(unknown_ids)} depends on the data. "
                "Call `finalize(params, predictors)`, or give a range with `update`."
            )
        return objects

    def format_heading(self) -> str:
        lines = [f"Collection of {format_count(len(self), 'parameter')} for tuning"]
        if unknown_ids := self.get_unknown_ids():
            lines.append(f"Needing finalize() or update(): {format_list(unknown_ids)}")
        if missing_ids := [id for id, parameter in self.objects.items() if parameter is None]:
            lines.append(f"Needing a parameter from update(): {format_list(missing_ids)}")
        return "\n".join(lines)

    def _to_display_frame(self) -> pd.DataFrame:
        table = pd.DataFrame(self)[["id", "name", "object"]]
        return abbreviate_cells(table.set_axis(["identifier", "type", "object"], axis=1))


type ParameterCollection = (
    Parameter | ParameterSet | list[Parameter] | tuple[Parameter, ...] | Mapping[str, Parameter]
)


@runtime_checkable
class HasTunables(Protocol):
    """A recipe, a model specification, a tailor or a workflow."""

    def get_tunables(self) -> Sequence[Tunable]: ...


@generic
def extract_parameter_set_dials(x: Any, *args: Any, **options: Any) -> ParameterSet:
    """Return the parameters of all arguments that are marked with `tune()`.

    Each has the default range that its step, model or engine declares. Change ranges with `update` and
    `finalize`, and pass the set to a grid function or as the `param_info` of a search.

    Parameters
    ----------
    {grids.tunable_object}
    *args : str
        For a workflow set, the id of the workflow.
    **options : str
        For a workflow set, that id as the keyword `id`.

    Returns
    -------
    ParameterSet
        A frame with one row for each marked argument and the columns `name`, `id`, `source`, `component`,
        `component_id` and `object`. `object` is None where an argument has no default parameter.

    See Also
    --------
    extract_parameter_dials, parameters, finalize

    Examples
    --------
    >>> forest = rand_forest("regression", mtry=tune(), min_n=tune())
    >>> extract_parameter_set_dials(forest)
    Collection of 2 parameters for tuning
    Needing finalize() or update(): 'mtry'
      identifier   type     object
    0       mtry   mtry  nparam[?]
    1      min_n  min_n  nparam[+]
    """


@generic
def extract_parameter_dials(x: Any, *args: Any, **options: Any) -> Parameter:
    """Return the parameter of one argument that is marked with `tune()`.

    Use it to see the range that a search will use.

    Parameters
    ----------
    x : Recipe, ModelSpec, Tailor, Workflow, ParameterSet, TuneResults or WorkflowSet
        An object with arguments that are marked with `tune()`, its parameter set or its tuning results.
    *args : str
        The parameter's id. For a workflow set, the id of the workflow precedes it.
    **options : str
        The same ids as the keywords `parameter` and, for a workflow set, `id`.

    Returns
    -------
    Parameter
        The parameter with that id.

    See Also
    --------
    extract_parameter_set_dials

    Examples
    --------
    >>> forest = rand_forest("regression", mtry=tune(), min_n=tune())
    >>> extract_parameter_dials(forest, "min_n")
    Minimal Node Size (quantitative)
    Range: [2, 40]
    """


@implements(extract_parameter_dials, ParameterSet)
def get_parameter_by_id(x: ParameterSet, parameter: str) -> Parameter:
    objects = x.objects
    if check_string("parameter", parameter) not in objects:
        raise ArgumentError(
            f"No parameter has the id {parameter!r}. {suggest_closest_match(parameter, objects)}"
        )
    if objects[parameter] is None:
        raise ArgumentError(f"There is no default parameter for {parameter!r}. Supply one with `update`.")
    return objects[parameter]


def has_parameter_arguments(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """Return whether a call has parameter arguments, as opposed to receiving them from a pipe."""
    return bool(args) or any(isinstance(value, Parameter | ParameterSet) for value in kwargs.values())


@verb(Parameter, ParameterSet, ready=has_parameter_arguments)
def parameters(*x: ParameterCollection | HasTunables, **named: ParameterCollection) -> ParameterSet:
    """Collect tuning parameters into a set.

    A parameter's id, which names its column in a grid, is its own name unless a keyword or a dict's key gives
    another. Ids must be unique. Given one recipe, model, tailor or workflow, this is
    `extract_parameter_set_dials`.

    Parameters
    ----------
    *x : Parameter, ParameterSet, list or dict
        The parameters, singly or in collections.
    {grids.named_parameters}

    Returns
    -------
    ParameterSet
        A frame with one row for each parameter and the columns `name`, `id`, `source`, `component`,
        `component_id` and `object`.

    See Also
    --------
    update : Replace parameters in a set.

    Examples
    --------
    >>> parameters(penalty(), lasso_fraction=mixture())
    Collection of 2 parameters for tuning
           identifier     type     object
    0         penalty  penalty  nparam[+]
    1  lasso_fraction  mixture  nparam[+]
    """
    if isinstance(named.get("x"), ParameterSet):
        x = (named.pop("x"), *x)
    if len(x) == 1 and not named:
        if isinstance(x[0], ParameterSet):
            return x[0]
        if hasattr(type(x[0]), "get_tunables"):
            return extract_parameter_set_dials(x[0])
    pairs: list[tuple[Any, Any]] = []
    for argument in (*x, named):
        if isinstance(argument, ParameterSet):
            argument = argument.objects
        if isinstance(argument, Mapping):
            pairs += argument.items()
        else:
            pairs += [
                (None, parameter)
                for parameter in (argument if isinstance(argument, list | tuple) else [argument])
            ]
    objects = [_check_parameter(parameter, id) for id, parameter in pairs]
    tunables = [
        Tunable(parameter.name, str(id or parameter.name), "list", "unknown", "unknown")
        for id, parameter in pairs
    ]
    return ParameterSet.from_tunables(tunables, objects)


def _check_parameter(value: Any, id: str | None = None) -> Parameter:
    if not isinstance(value, Parameter):
        is_constructor = getattr(value, "__module__", "").startswith("tidymod.grids") and hasattr(
            value, "__name__"
        )
        hint = f" Call it: {value.__name__}()." if is_constructor else ""
        label = f"`{id}`" if id else "Each item"
        raise UsageError(f"{label} must be a parameter such as penalty(), not {describe_value(value)}.{hint}")
    return value


@implements(update, ParameterSet)
def _update_set(
    object: ParameterSet, changes: Mapping[str, Parameter] | None = None, /, **named: Parameter
) -> ParameterSet:
    if not (changes is None or isinstance(changes, Mapping)):
        raise make_argument_error("update", "given parameters by id, as keywords or in a dict", changes)
    current, updates = object.objects, {**(changes or {}), **named}
    if not updates:
        raise ArgumentError(
            "update() needs a replacement parameter, as in `update(params, trees=trees([1, 50]))`."
        )
    for id, parameter in updates.items():
        if id not in current:
            raise ArgumentError(f"No parameter has the id {id!r}. {suggest_closest_match(id, current)}")
        _check_parameter(parameter, id)
        if parameter.simpler is None and current[id] is not None:
            updates[id] = parameter.replace(simpler=current[id].simpler)
    return object.with_objects(updates)


def _has_object_and_data(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    return isinstance(args[0] if args else kwargs.get("object"), Parameter | ParameterSet | list | dict)


@verb(Parameter, ParameterSet, ready=_has_object_and_data)
def finalize[T: Parameter | ParameterSet | list[Any] | dict[str, Any]](
    object: T, x: pd.DataFrame | np.ndarray, force: bool = True, **options: Any
) -> T:
    """Fill in the parameter ranges that depend on the data.

    The upper bounds of `mtry`, `num_comp` and `num_terms` become the number of predictors, and the range of
    `sample_size` becomes 10% to 50% of the rows. A parameter without a `finalize` function is unchanged.

    Parameters
    ----------
    object : Parameter, ParameterSet, list or dict
        The parameters.
    {grids.predictors}
    force : bool, default True
        Whether to process parameters without unknown bounds too. With True, `rbf_sigma` takes its range from
        the data although it has one.
    **options
        Arguments for the `finalize` function of each parameter, such as `frac` for `get_n_frac`.

    Returns
    -------
    Parameter, ParameterSet, list or dict
        A copy of `object` with the new ranges.

    See Also
    --------
    has_unknowns, get_p, get_n_frac_range, get_rbf_range

    Examples
    --------
    >>> cars = load_data("mtcars") >> select(-_.mpg)
    >>> finalize(mtry(), cars)
    # Randomly Selected Predictors (quantitative)
    Range: [1, 10]
    """
    return _finalize_ranges(object, x, force, options)


def _finalize_ranges(object: Any, x: pd.DataFrame | np.ndarray, force: bool, options: dict[str, Any]) -> Any:
    if isinstance(object, ParameterSet):
        return object.with_objects(_finalize_ranges(object.objects, x, force, options))
    if isinstance(object, dict):
        return dict(zip(object, _finalize_ranges([*object.values()], x, force, options), strict=True))
    if isinstance(object, list):
        return [
            None if parameter is None else _finalize_ranges(_check_parameter(parameter), x, force, options)
            for parameter in object
        ]
    if object.finalize is None or not (check_bool("force", force) or object.has_unknowns()):
        return object
    return object.finalize(object, x, **options)


@verb(Parameter, ParameterSet)
def has_unknowns(object: Parameter | ParameterSet) -> bool:
    """Return whether a parameter, or any in a set, has a bound that depends on the data.

    Such a parameter needs `finalize` or another range before a grid can be made from it.

    Parameters
    ----------
    object : Parameter or ParameterSet
        The parameters to test.

    Returns
    -------
    bool
        True if any bound is `unknown()`.

    See Also
    --------
    finalize

    Examples
    --------
    >>> has_unknowns(mtry()), has_unknowns(mtry([1, 5]))
    (True, False)
    """
    return bool(object.get_unknown_ids()) if isinstance(object, ParameterSet) else object.has_unknowns()
