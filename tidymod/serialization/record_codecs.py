"""The codecs of tidymod's own types, and the codec lookup for any value."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from tidymod.core.frozen import Frozen
from tidymod.data.column import Column
from tidymod.data.type_registry import COLUMN_TYPES
from tidymod.dsl.siuba_adapter import _, is_symbolic
from tidymod.models.engine import Engine, get_registered_engines
from tidymod.recipes.recipe import Recipe
from tidymod.recipes.step import Step
from tidymod.serialization import allowlist, strip_training_data, third_party, user_code
from tidymod.serialization.bounds_checks import BOUNDS_CHECKS, BoundsError
from tidymod.serialization.errors import LoadError, SaveError
from tidymod.serialization.registry import (
    CODECS_BY_CLASS,
    Codec,
    get_qualified_name,
    is_tidymod_type,
    register_codec,
)
from tidymod.serialization.schemas.base import RecordSchema
from tidymod.serialization.schemas.calibration import CALIBRATION_SCHEMAS
from tidymod.serialization.schemas.clusters import CLUSTER_SCHEMAS
from tidymod.serialization.schemas.deployment import DEPLOYMENT_SCHEMAS
from tidymod.serialization.schemas.ensemble_models import ENSEMBLE_MODEL_SCHEMAS
from tidymod.serialization.schemas.quantiles import QUANTILE_SCHEMAS
from tidymod.serialization.schemas.records import RECORD_SCHEMAS
from tidymod.serialization.schemas.solvers import SOLVER_SCHEMAS
from tidymod.serialization.schemas.statistical_models import STATISTICAL_MODEL_SCHEMAS
from tidymod.serialization.schemas.steps import FUNCTION_FIELDS, STEP_SCHEMAS
from tidymod.serialization.schemas.survival import SURVIVAL_SCHEMAS
from tidymod.serialization.schemas.survival_engines import SURVIVAL_ENGINE_SCHEMAS
from tidymod.serialization.schemas.text import TEXT_RECORD_SCHEMAS
from tidymod.serialization.value_codecs import CODECS_BY_BASE_CLASS

SCHEMAS = {
    schema.name: schema
    for schema in (
        *RECORD_SCHEMAS,
        *SOLVER_SCHEMAS,
        *TEXT_RECORD_SCHEMAS,
        *STATISTICAL_MODEL_SCHEMAS,
        *CALIBRATION_SCHEMAS,
        *CLUSTER_SCHEMAS,
        *ENSEMBLE_MODEL_SCHEMAS,
        *DEPLOYMENT_SCHEMAS,
        *QUANTILE_SCHEMAS,
        *SURVIVAL_ENGINE_SCHEMAS,
        *SURVIVAL_SCHEMAS,
    )
}
_SCHEMAS_BY_STEP = {schema.name: schema for schema in STEP_SCHEMAS}

# By stored type name: the function that removes training data from a record before it is saved.
_STRIP_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "model_fit": strip_training_data.strip_fit,
    "recipe": strip_training_data.strip_recipe,
    "principal_components": lambda components: components.replace(x=None),  # scores reveal the training rows
    "predictor_encoder": strip_training_data.strip_predictor_encoder,
    "where": strip_training_data.strip_selector,
    "bound_expression": strip_training_data.strip_bound_expression,
    "stage": strip_training_data.strip_stage,
    "literal": strip_training_data.check_literal,
    "operator": strip_training_data.strip_operator,
}
# By stored type name: the function that finds code in the stored values that needs `trust=True`.
_TRUST_CHECKS: dict[str, Callable[[Any], Iterable[str]]] = {
    "column_reference": allowlist.find_untrusted_in_column,
    "literal": allowlist.find_untrusted_in_literal,
    "operator": allowlist.find_untrusted_in_operator,
    "attribute": allowlist.find_untrusted_in_path,
    "method": allowlist.find_untrusted_in_path,
    "across": lambda values: allowlist.find_untrusted_in_functions(values["functions"]),
}


def _pack_column(column: Column) -> dict[str, Any]:
    """Omit default values, because a wide model has many thousands of columns."""
    defaults = SCHEMAS["column"].defaults
    return {
        name: value
        for name, value in SCHEMAS["column"].pack(column).items()
        if not (name in defaults and type(value) is type(defaults[name]) and value == defaults[name])
    }


def _check_column_type(type_name: str) -> None:
    if type_name not in COLUMN_TYPES:
        raise LoadError(
            f"it uses the column type {type_name!r}, which is not registered. "
            "Import the module that passes it to register_column_type()."
        )


def _unpack_column(values: Mapping[str, Any]) -> Column:
    column = SCHEMAS["column"].unpack(values)
    _check_column_type(column.kind)
    return column


def _unpack_recipe(values: Mapping[str, Any]) -> Recipe:
    """The stored `template` maps column names to type names. See `strip_recipe`."""
    for type_name in values["template"].values():
        _check_column_type(type_name)
    template = strip_training_data.make_empty_template(values["template"])
    return SCHEMAS["recipe"].unpack({**values, "template": template})


def _pack_stack(stack: Any) -> dict[str, Any]:
    """Store the members inline, so that their own codec does not strip each of them again."""
    members = {
        name: SCHEMAS["model_fit"].pack(fit)
        for name, fit in strip_training_data.strip_shared_fits(stack.member_fits).items()
    }
    return SCHEMAS["model_stack"].pack(stack) | {"member_fits": members}


def _unpack_stack(values: Mapping[str, Any]) -> Any:
    members = {name: SCHEMAS["model_fit"].unpack(fit) for name, fit in values["member_fits"].items()}
    return SCHEMAS["model_stack"].unpack({**values, "member_fits": members})


# By stored type name: the functions that replace the schema's own `pack` and `unpack`.
_PACKERS: dict[str, Callable[[Any], Any]] = {"column": _pack_column, "model_stack": _pack_stack}
_UNPACKERS: dict[str, Callable[[Any], Any]] = {
    "column": _unpack_column,
    "recipe": _unpack_recipe,
    "model_stack": _unpack_stack,
}


def _pack_record(schema: RecordSchema, record: Any) -> Any:
    if strip_record := _STRIP_FUNCTIONS.get(schema.name):
        record = strip_record(record)
    return _PACKERS.get(schema.name, schema.pack)(record)


def _unpack_record(schema: RecordSchema, values: Mapping[str, Any]) -> Any:
    record = _UNPACKERS.get(schema.name, schema.unpack)(values)
    if check_bounds := BOUNDS_CHECKS.get(schema.name):
        try:
            check_bounds(record)
        except BoundsError as error:
            raise LoadError(f"in its {schema.name!r} record, {error}. The file was edited.") from None
    return record


def _pack_step(step: Step) -> list[Any]:
    return [step.step_name, _SCHEMAS_BY_STEP[step.step_name].pack(strip_training_data.strip_step(step))]


def _unpack_step(value: list[Any]) -> Step:
    name, stored_values = value
    if name not in _SCHEMAS_BY_STEP:
        raise LoadError(f"it uses {name}(), which this release of tidymod does not have. Upgrade tidymod.")
    return _SCHEMAS_BY_STEP[name].unpack(stored_values)


def _find_untrusted_in_step(value: list[Any]) -> Iterator[str]:
    name, stored_values = value
    if name in FUNCTION_FIELDS:
        yield from allowlist.find_untrusted_in_functions(stored_values[FUNCTION_FIELDS[name]])


def _pack_engine(engine: Engine) -> list[str]:
    return [engine.model, engine.name, *(engine.modes[:1] if engine.is_mode_engine else ())]


def _unpack_engine(value: list[str]) -> Engine:
    model, name, *modes = value
    engine = get_registered_engines().get(model, {}).get(name)
    if engine is None or not is_tidymod_type(type(engine)):
        raise LoadError(f"it uses the {name} engine of {model}(), which this release does not have.")
    return engine.get_mode_engine(modes[0]) if modes else engine


for _schema in SCHEMAS.values():
    register_codec(
        _schema.name,
        partial(_pack_record, _schema),
        partial(_unpack_record, _schema),
        _schema.qualified_name,
        find_untrusted=_TRUST_CHECKS.get(_schema.name, lambda values: ()),
    )
# Steps and engines are stored under their public names.
_STEP_CODEC = register_codec("step", _pack_step, _unpack_step, find_untrusted=_find_untrusted_in_step)
_ENGINE_CODEC = register_codec("engine", _pack_engine, _unpack_engine)


def find_codec(value: Any) -> Codec:
    """Return the codec for `value`: by exact class, then by base class, then as user or third-party code."""
    value_type = type(value)
    if codec := CODECS_BY_CLASS.get(get_qualified_name(value_type)):
        return codec
    for base_class, codec in CODECS_BY_BASE_CLASS.items():
        if isinstance(value, base_class):
            return codec
    if value is _ or inspect.ismodule(value):  # a global that a user's function can reference
        return user_code.REFERENCE_CODEC
    if is_symbolic(value):
        raise SaveError("A function uses an expression in `_` that was built outside it. Build it inside.")
    if is_tidymod_type(value_type):
        if isinstance(value, Step | Engine):
            return _STEP_CODEC if isinstance(value, Step) else _ENGINE_CODEC
        raise SaveError(
            f"A {value_type.__name__} ({get_qualified_name(value_type)}) has no codec, so it cannot be saved."
        )
    if isinstance(value, Frozen) or hasattr(value_type, "_asdict"):
        return user_code.RECORD_CODEC
    if callable(value) and (inspect.isroutine(value) or hasattr(value, "__name__")):
        return third_party.find_function_codec(value)
    return third_party.ESTIMATOR_CODEC
