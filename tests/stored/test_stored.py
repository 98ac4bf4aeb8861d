"""Files that an earlier release saved still load and produce the same output."""

import json
import sys
import zipfile

import numpy as np
import pytest

from tests.stored.make import STORED_DIRECTORY, compute_output, frame_from_json, frame_to_json
from tests.stored.user_code import make_values
from tidymod import load_model
from tidymod.core.errors import MissingExtraError
from tidymod.serialization.errors import UntrustedError
from tidymod.serialization.object_graph import CODECS_BY_NAME
from tidymod.serialization.upgrades import UPGRADES

FILES = sorted(STORED_DIRECTORY.glob("format*/*.tidymod"))
TRUSTED_FILES = [path for path in FILES if path.stem.startswith("trusted-")]
SINGLE_PRECISION = ("xgboost", "Cubist", "umap")


def read_objects(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("objects.json"))


def skip_incompatible_bytecode(path):
    for entry in read_objects(path):
        if entry["type"] == "own_function" and sys.implementation.cache_tag not in entry["value"]["values"]:
            pytest.skip("The file holds bytecode for another Python version.")


@pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning", "ignore:Trying to unpickle estimator")
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_stored_file_reproduces_recorded_output(path):
    skip_incompatible_bytecode(path)
    record = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    try:
        model = load_model(path, trust=path in TRUSTED_FILES)
        actual = frame_to_json(compute_output(model, frame_from_json(record["new_data"]), record["types"]))
    except MissingExtraError as error:
        pytest.skip(str(error))
    assert list(actual) == list(record["expected"])
    tolerance = 1e-6 if any(name in path.stem for name in SINGLE_PRECISION) else 1e-10
    for name, expected in record["expected"].items():
        if expected["type"] == "float64":
            actual_values, expected_values = (
                np.array(column["values"], dtype=float) for column in (actual[name], expected)
            )
            np.testing.assert_allclose(actual_values, expected_values, tolerance, tolerance, err_msg=name)
        else:
            assert actual[name] == expected, name


def test_every_recorded_output_has_a_model_file():
    output_paths = STORED_DIRECTORY.glob("format*/*.json")
    assert FILES and sorted(path.with_suffix(".tidymod") for path in output_paths) == FILES


def test_every_codec_occurs_in_a_stored_file():
    """For a new codec, add a model to codec_models.py and run make.py."""
    stored_types = {entry["type"] for path in FILES for entry in read_objects(path)}
    upgraded_types = {type_name for upgrades in UPGRADES.values() for type_name in upgrades}
    assert stored_types == set(CODECS_BY_NAME) | upgraded_types


@pytest.mark.parametrize("path", TRUSTED_FILES, ids=lambda path: path.stem)
def test_stored_user_code_requires_trust(path):
    with pytest.raises(UntrustedError):
        load_model(path)


def test_stored_library_values_load_unchanged():
    actual = (
        load_model(STORED_DIRECTORY / "format1" / "trusted-user_step.tidymod", trust=True)
        .get_step_state(0)
        .learned["a"]
        .values
    )
    expected = make_values()
    assert actual.pop("random_state").uniform() == expected.pop("random_state").uniform()
    np.testing.assert_array_equal(actual.pop("csr_array").toarray(), expected.pop("csr_array").toarray())
    assert actual["frame"].dtypes.equals(expected["frame"].dtypes)
    assert repr(actual) == repr(expected)
