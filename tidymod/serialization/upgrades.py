"""Functions that convert a record of one format to the next, so that the codecs know only the current format.

To change the structure of a record, increment `archive.FORMAT`, edit the record's schema, and add a function
to `UPGRADES`. Objects are loaded children first, so the values that it receives are already current objects.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from tidymod.plan.fitted_pipeline import FittedPipeline, FittedStage
from tidymod.serialization.archive import FORMAT
from tidymod.targets.outcomes import SURV_FUNCTIONS
from tidymod.targets.survival import SurvivalOutcome
from tidymod.workflows.tailor_node import TailorNode


class StoredObject(NamedTuple):
    """An entry of the object table before it is unpacked. A record's `value` is a dict by stored name."""

    type_name: str
    value: Any


# The modules of format 1 that defined the types which a user's function can reference.
_FORMAT_1_MODULES = {
    "tidymod.dsl.errors": "tidymod.extend",
    "tidymod.models.design": "tidymod.extend",
    "tidymod.models.engine": "tidymod.extend",
    "tidymod.plan.columns": "tidymod.extend",
    "tidymod.plan.table": "tidymod.extend",
    "tidymod.recipes.recipe": "tidymod.extend",
    "tidymod.workflows.workflow": "tidymod.extend",
    "tidymod.workflows.saving.errors": "tidymod.serialization.errors",
}


def _upgrade_reference(import_path: str) -> StoredObject:
    module, _, name = import_path.partition(":")
    return StoredObject("reference", f"{_FORMAT_1_MODULES.get(module, module)}:{name}")


def _upgrade_outcome(values: dict[str, Any]) -> StoredObject:
    """Format 1 has one record for all outcomes, with `classes` set only for classification."""
    if values["classes"] is None:
        return StoredObject("numeric_outcome", {"name": values["name"]})
    values["observed_codes"] = values.pop("present")
    return StoredObject("class_outcome", values)


def _upgrade_trained_model(values: dict[str, Any]) -> StoredObject:
    """In format 1, only the formula identifies a survival outcome."""
    layout = values["layout"]
    if layout.response is not None and layout.response.is_call_to(*SURV_FUNCTIONS):
        values["outcome"] = SurvivalOutcome.from_response(layout.outcomes, layout.response)
    return StoredObject("trained_model", values)


def _upgrade_model_fit(values: dict[str, Any]) -> StoredObject:
    """Format 1 stores the encoder, the model and any tailor beside the pipeline, not as its last stages."""
    model = values.pop("model")
    stages = [
        *values.pop("program").stages,
        FittedStage(values.pop("encoding"), model.layout),
        FittedStage(values.pop("node"), model),
    ]
    if (tailor := values.pop("tailor", None)) is not None:
        stages.append(FittedStage(TailorNode(tailor), tailor))
    values["pipeline"], values["training_row_count"] = FittedPipeline(stages), values.pop("rows")
    return StoredObject("model_fit", values)


def _upgrade_model_stack(values: dict[str, Any]) -> StoredObject:
    """The members are stored inline, so the reader does not upgrade them."""
    members = {name: _upgrade_model_fit(member).value for name, member in values["member_fits"].items()}
    return StoredObject("model_stack", values | {"member_fits": members})


# By format number, then by stored type name: the function that converts a value to the next format.
UPGRADES: dict[int, dict[str, Callable[[Any], StoredObject]]] = {
    1: {
        "model_fit": _upgrade_model_fit,
        "model_stack": _upgrade_model_stack,
        "outcome": _upgrade_outcome,
        "reference": _upgrade_reference,
        "tailored_fit": _upgrade_model_fit,
        "trained_model": _upgrade_trained_model,
    },
}


def upgrade_object(stored: StoredObject, file_format: int) -> StoredObject:
    """Convert `stored` from `file_format` to the current format."""
    for source_format in range(file_format, FORMAT):
        if upgrade := UPGRADES[source_format].get(stored.type_name):
            stored = upgrade(stored.value)
    return stored
