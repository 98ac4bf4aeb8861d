"""Files that are missing, corrupt, in another format, newer or untrusted, and saves that fail."""

import json
import os
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import tidymod
from tests.models.test_contract import DATA
from tests.serialization.trips import edit_object_table, read_members, save_and_load
from tidymod import *
from tidymod.serialization import archive
from tidymod.serialization.errors import LoadError, SaveError, UntrustedError

BASE_RECIPE = recipe("y ~ a + kind + group", data=DATA)
STEPS = (
    BASE_RECIPE
    >> step_mutate(z=np.exp(_.a.round(1)) + _.group.str.len(), h=_.group.str[0])
    >> step_dummy("kind")
)
FITTED = fit(workflow(STEPS >> step_rm("h"), linear_reg()), DATA)
HYPOTHESIS_SETTINGS = settings(
    derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck)
)


@pytest.fixture
def path(tmp_path):
    return FITTED >> save_model(tmp_path / "model.tidymod")


def test_the_ames_workflow_is_small_and_predicts_the_same_in_a_new_process(tmp_path):
    ames = load_data("ames")
    steps = (
        recipe(
            "Sale_Price ~ Neighborhood + Gr_Liv_Area + Year_Built + Bldg_Type + Latitude + Longitude", ames
        )
        >> step_log("Sale_Price", "Gr_Liv_Area", base=10)
        >> step_other("Neighborhood", threshold=0.01)
        >> step_dummy(all_nominal_predictors())
        >> step_interact("~ Gr_Liv_Area:starts_with('Bldg_Type_')")
        >> step_ns("Latitude", "Longitude", deg_free=20)
    )
    fitted = fit(workflow(steps, linear_reg()), ames)
    path = save_model(fitted, tmp_path / "ames.tidymod")
    assert path.stat().st_size < 100_000
    script = (
        "import sys, numpy, tidymod as tm\n"
        "numpy.save(sys.argv[2], tm.predict(tm.load_model(sys.argv[1]), tm.load_data('ames')).to_numpy())"
    )
    command = [sys.executable, "-c", script, path, tmp_path / "predicted.npy"]
    subprocess.run(command, check=True, cwd=Path(tidymod.__file__).parents[1])
    np.testing.assert_array_equal(np.load(tmp_path / "predicted.npy"), predict(fitted, ames).to_numpy())


def test_file_is_reproducible_and_has_no_module_names(path, tmp_path):
    assert save_model(FITTED, str(tmp_path / "again")).read_bytes() == path.read_bytes()
    content = b"".join(read_members(path).values())
    assert not any(f"tidymod.{layer}".encode() in content for layer in ("dsl", "plan", "recipes", "models"))


@pytest.mark.parametrize(
    "x",
    [BASE_RECIPE, linear_reg(), workflow(BASE_RECIPE, linear_reg()), prep(BASE_RECIPE) >> step_zv("a")],
    ids=type,
)
def test_save_model_raises_for_untrained_object(x, tmp_path):
    with pytest.raises(TidymodError, match=r"Call (fit|prep)\(\) first"):
        save_model(x, tmp_path / "model")


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()], ids=type)
def test_failed_save_preserves_existing_file(path, monkeypatch, failure):
    def raise_failure(descriptor):
        raise failure

    original_bytes = path.read_bytes()
    monkeypatch.setattr(os, "fsync", raise_failure)
    with pytest.raises((SaveError, KeyboardInterrupt)):
        save_model(prep(BASE_RECIPE), path)
    assert path.read_bytes() == original_bytes and list(path.parent.iterdir()) == [path]


def test_saving_over_a_file_keeps_its_permissions_and_links(path):
    path.chmod(0o600)
    link = path.with_name("latest")
    link.symlink_to(path)
    save_model(prep(BASE_RECIPE), link)
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o600
    assert type(load_model(path)) is type(BASE_RECIPE)


def test_save_and_load_raise_for_invalid_arguments(path, tmp_path):
    for call, message in (
        (lambda: save_model(FITTED, tmp_path / "no" / "model"), "No such file"),
        (lambda: save_model(FITTED, tmp_path), "not a regular file"),
        (lambda: save_model(FITTED, 3), "a file path"),
        (lambda: save_model(DATA, path), "needs a"),
        (lambda: load_model(tmp_path / "absent"), "No such file"),
        (lambda: load_model(path, trust="no"), "True or False"),
    ):
        with pytest.raises(TidymodError, match=message):
            call()


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "it is empty"), (b"a,b\n1,2\n", "another format"), (pickle.dumps([1]), "it is a pickle")],
)
def test_load_model_raises_for_other_file_format(path, content, message):
    path.write_bytes(content)
    with pytest.raises(LoadError, match=message):
        load_model(path)


def test_load_model_raises_for_zip_without_header(tmp_path):
    np.savez(tmp_path / "arrays.npz", a=[1])
    with pytest.raises(LoadError, match="zip file without"):
        load_model(tmp_path / "arrays.npz")


@pytest.mark.parametrize("end", [10, 200, -500, -1])
def test_load_model_raises_for_truncated_file(path, end):
    path.write_bytes(path.read_bytes()[:end])
    with pytest.raises(LoadError, match="truncated"):
        load_model(path)


def test_load_model_raises_for_newer_format_or_type(path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(archive, "FORMAT", 99)
        newer = save_model(FITTED, path.with_name("newer"))
    edit_object_table(path, lambda objects: objects[0].update(type="novelty"))
    for file, message in ((newer, r"format 99.*Upgrade"), (path, r"'novelty'.*Upgrade")):
        with pytest.raises(LoadError, match=message):
            load_model(file)


def test_checksum_detects_modified_content(path):
    with zipfile.ZipFile(path) as file:
        contents = {name: file.read(name) for name in file.namelist()}
    with zipfile.ZipFile(path, "w") as file:
        for name, data in contents.items():
            file.writestr(name, data.replace(b'"numpy.exp"', b'"numpy.log"'))
    with pytest.raises(LoadError, match="does not match"):
        load_model(path)


def test_save_and_load_raise_above_size_limit(path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 1000)
    for call in (lambda: load_model(path), lambda: save_model(FITTED, path)):
        with pytest.raises(TidymodError, match="the limit is 1,000"):
            call()


@HYPOTHESIS_SETTINGS
@given(index=st.integers(0, 10**6), bit=st.integers(0, 7))
def test_flipped_bit_raises_or_preserves_predictions(path, index, bit):
    content, damaged = bytearray(path.read_bytes()), path.with_name("damaged")
    content[index % len(content)] ^= 1 << bit
    damaged.write_bytes(content)
    try:
        loaded = load_model(damaged)
    except LoadError:
        return
    assert_frame_equal(predict(loaded, DATA), predict(FITTED, DATA))


@HYPOTHESIS_SETTINGS
@given(
    index=st.integers(0, 10**6), value=st.sampled_from([None, 3, "x", [], {}, {"object": 0}, {"part": "x"}])
)
def test_malformed_object_raises_only_load_error(tmp_path, index, value):
    path = save_model(FITTED, tmp_path / "model")
    edit_object_table(path, lambda objects: objects[index % len(objects)].update(value=value))
    try:
        assert is_trained_workflow(load_model(path))
    except LoadError as error:
        assert "model" in str(error)


def make_field_setter(type_name, field, value):
    def set_field(objects):
        fields = next(entry["value"] for entry in objects if entry["type"] == type_name)
        fields["values"][fields["keys"].index(field)] = value(objects) if callable(value) else value

    return set_field


@pytest.mark.parametrize(
    ("change", "expected_name"),
    [
        *(
            (make_field_setter("method", "path", {"tuple": [name]}), name)
            for name in ("to_csv", "pipe", "agg", "transform")
        ),
        (make_field_setter("attribute", "path", {"tuple": ["__class__"]}), "__class__"),
        (make_field_setter("column_reference", "name", "a.__dict__"), "__dict__"),
        (make_field_setter("operator", "name", "methodcaller"), "methodcaller"),
        (make_field_setter("literal", "value", [{"object": 0}]), "as a value in an expression"),
        (lambda objects: objects[0].update(type="reference", value="json:dumps"), "json:dumps"),
        (
            lambda objects: objects[0].update(type="own_record", value=["json:JSONEncoder", None]),
            "JSONEncoder",
        ),
    ],
)
def test_operations_outside_allowlist_require_trust(path, change, expected_name):
    edit_object_table(path, change)
    with pytest.raises(UntrustedError, match=expected_name):
        load_model(path)


def test_function_codec_rejects_name_outside_allowlist(path):
    edit_object_table(
        path,
        lambda objects: next(entry for entry in objects if entry["type"] == "function").update(
            value="numpy.save"
        ),
    )
    with pytest.raises(LoadError, match=r"numpy\.save"):
        load_model(path)


def halve_values(x):
    return x / 2


class DoublingStep(ColumnStep):
    action = "Doubling"

    def apply_column(self, name, column, learned):
        return column.holding(column.numbers * 2)


def make_lambda_step():
    shift = np.arange(3)
    return step_mutate(z=lambda rows, k=2: mutate(rows, t=_.a * k)["t"].map(halve_values) + np.sum(shift))


def make_user_estimator_step():
    from sklearn.preprocessing import FunctionTransformer

    return step_sklearn(FunctionTransformer(halve_values), "a")


def make_file_reading_step():
    from sklearn.compose import make_column_transformer
    from sklearn.feature_extraction.text import CountVectorizer

    return step_sklearn(make_column_transformer((CountVectorizer(analyzer="char"), "group")), "group")


@pytest.mark.parametrize(
    ("make_step", "expected_name"),
    [
        (lambda: step_mutate_at("a", fn=halve_values), halve_values.__name__),
        (lambda: step_mutate(z=_.a.apply(abs)), r"\.apply"),
        (lambda: step_mutate_at("a", fn="squeeze"), "squeeze"),
        (make_lambda_step, "<lambda>"),
        (make_user_estimator_step, halve_values.__name__),
        (make_file_reading_step, "feature_extraction"),
    ],
)
def test_user_code_requires_trust(make_step, expected_name, tmp_path):
    trained = prep(BASE_RECIPE >> make_step())
    with pytest.raises(UntrustedError, match=f"{expected_name}.*trust=True"):
        save_and_load(trained, tmp_path)
    assert_frame_equal(bake(save_and_load(trained, tmp_path, trust=True), DATA), bake(trained, DATA))


def test_user_step_requires_trust(tmp_path):
    DoublingStep.name = "step_double"
    trained = prep(BASE_RECIPE.replace(steps=(DoublingStep(column_selector=all_of("a")),)))
    with pytest.raises(UntrustedError, match=DoublingStep.__name__):
        save_and_load(trained, tmp_path)
    pd.testing.assert_series_equal(
        bake(save_and_load(trained, tmp_path, trust=True), DATA)["a"], DATA["a"] * 2
    )


def test_load_model_raises_for_bytecode_of_other_python(tmp_path):
    path = save_model(prep(BASE_RECIPE >> make_lambda_step()), tmp_path / "model")
    edit_object_table(path, make_field_setter("own_function", "python", "cpython-27"))
    with pytest.raises(LoadError, match="compiled for cpython-27"):
        load_model(path, trust=True)


def test_header_records_format_and_root_type(path):
    with zipfile.ZipFile(path) as file:
        header = json.loads(file.read("tidymod.json"))
    assert (header["format"], header["holds"]) == (archive.FORMAT, "workflow")
