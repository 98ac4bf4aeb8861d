"""Records of earlier formats are converted at load. `tests/stored` checks their predictions."""

import json

import pytest

from tests.models.test_contract import DATA
from tests.serialization.trips import read_members
from tests.stored.codec_models import EXTENSION_TYPE_NAMES, make_extension_references
from tests.stored.make import STORED_DIRECTORY
from tidymod import extend, load_model, predict, save_model
from tidymod.serialization import upgrades
from tidymod.serialization.archive import FORMAT, OBJECTS_MEMBER
from tidymod.serialization.object_graph import CODECS_BY_NAME
from tidymod.serialization.upgrades import StoredObject, upgrade_object
from tidymod.targets.outcomes import ClassOutcome, NumericOutcome
from tidymod.targets.survival import SurvivalOutcome


def load_format_1(name):
    return load_model(STORED_DIRECTORY / "format1" / f"{name}.tidymod")


def test_every_earlier_format_has_upgrades():
    assert list(upgrades.UPGRADES) == list(range(1, FORMAT))


@pytest.mark.parametrize(
    ("file_format", "expected"), [(1, ("third", 20)), (2, ("first", 1)), (3, ("first", 1))]
)
def test_upgrades_apply_in_sequence_from_the_file_format(file_format, expected, monkeypatch):
    functions = {
        1: {"first": lambda value: StoredObject("second", value + 1)},
        2: {"second": lambda value: StoredObject("third", value * 10)},
    }
    monkeypatch.setattr(upgrades, "FORMAT", 3)
    monkeypatch.setattr(upgrades, "UPGRADES", functions)
    assert upgrade_object(StoredObject("first", 1), file_format) == expected


@pytest.mark.parametrize(
    ("name", "outcome_type"),
    [
        ("linear_reg-lm-regression", NumericOutcome),
        ("logistic_reg-glm-classification", ClassOutcome),
        ("survival_reg-survival-censored_regression", SurvivalOutcome),
    ],
)
def test_format_1_outcome_loads_as_its_subclass(name, outcome_type):
    assert type(load_format_1(name).outcome) is outcome_type


@pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")
@pytest.mark.parametrize("name", ["workflow-tailored", "workflow-stack"])
def test_upgraded_model_can_be_saved_again(name, tmp_path):
    upgraded = load_format_1(name)
    reloaded = load_model(save_model(upgraded, tmp_path / "model.tidymod"))
    assert predict(reloaded, DATA).equals(predict(upgraded, DATA))


@pytest.mark.parametrize(
    "import_path",
    [
        "tidymod.dsl.errors:ColumnError",
        "tidymod.models.design:Design",
        "tidymod.models.engine:Interval",
        "tidymod.plan.columns:Column",
        "tidymod.plan.table:Table",
    ],
)
def test_format_1_import_path_resolves_to_extension_type(import_path):
    type_name, value = upgrade_object(StoredObject("reference", import_path), 1)
    assert CODECS_BY_NAME[type_name].unpack(value) is getattr(extend, import_path.partition(":")[2])


def test_extension_types_are_stored_by_public_name(tmp_path):
    path = save_model(make_extension_references()[0], tmp_path / "model.tidymod")
    objects = json.loads(read_members(path)[OBJECTS_MEMBER])
    references = [entry["value"] for entry in objects if entry["type"] == "reference"]
    assert references == [f"tidymod.extend:{name}" for name in EXTENSION_TYPE_NAMES]
