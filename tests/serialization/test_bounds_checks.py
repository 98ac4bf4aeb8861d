"""A file whose arrays would make a compiled kernel read out of bounds is rejected at load."""

import io
import json
from functools import cache

import numpy as np
import pytest

from tests.models.test_contract import DATA
from tidymod import *
from tidymod.serialization.archive import OBJECTS_MEMBER, encode_json, read_archive, write_archive
from tidymod.serialization.errors import LoadError


def fit_model(spec):
    return fit(spec, "y ~ a + `b b` + kind", DATA)


def prep_step(step):
    return prep(recipe("y ~ a + `b b` + kind + count", DATA) >> step)


MODEL_FACTORIES = {
    "cart": lambda: fit_model(decision_tree("regression", cost_complexity=0, min_n=4)),
    "forest": lambda: fit_model(rand_forest("regression", trees=3)),
    "neighbors": lambda: fit_model(nearest_neighbor("regression")),
    "network": lambda: fit_model(mlp("regression", epochs=2)),
    "glmnet": lambda: fit_model(linear_reg(penalty=0.1, engine="glmnet")),
    "lag": lambda: prep_step(step_lag("kind", lag=2)),
    "gower": lambda: prep_step(step_impute_knn("a")),
    "isomap": lambda: prep_step(step_isomap("a", "b b", num_terms=1, neighbors=20)),
    "depth": lambda: prep_step(step_depth("a", "b b", class_="kind", options={"num_directions": 9})),
}


@cache
def get_model(name):
    set_seed(1)
    return MODEL_FACTORIES[name]()


def edit_field(path, type_name, field, modify_value):
    """Replace `field` in each `type_name` record by `modify_value(value)`, and update the checksum."""
    members = read_archive(path).members
    objects = json.loads(members[OBJECTS_MEMBER])
    for entry in objects:
        if entry["type"] != type_name:
            continue
        record = entry["value"][1] if type_name == "step" else entry["value"]
        index = record["keys"].index(field)
        value = record["values"][index]
        if isinstance(value, dict):
            edit_array(objects[value["object"]], members, modify_value)
        else:
            record["values"][index] = modify_value(value)
    write_archive(path, "workflow", members | {OBJECTS_MEMBER: encode_json(objects)})


def edit_array(entry, members, modify_value):
    if isinstance(entry["value"], dict):
        array = np.load(io.BytesIO(members[entry["value"]["part"]]))
    else:
        dtype, shape, items = entry["value"]
        numbers = [item["float"] if isinstance(item, dict) else item for item in items]
        array = np.array(numbers, dtype).reshape(shape)
    buffer, member_name = io.BytesIO(), f"parts/edited{len(members)}.npy"
    np.save(buffer, modify_value(array))
    members[member_name], entry["value"] = buffer.getvalue(), {"part": member_name}


def set_field(name, value, index=0):
    def modify_array(array):
        array[name][index] = value
        return array

    return modify_array


def drop_last_row(array):
    return array[:-1]


def drop_last_column(array):
    return array[:, :-1]


EDITS = [
    ("cart", "cart_tree", "nodes", set_field("right", 2**31 - 1), "nodes.right"),
    ("cart", "cart_tree", "nodes", set_field("right", 1, index=1), "nodes.right"),  # a cycle
    ("cart", "cart_tree", "nodes", set_field("first_split", -1), "nodes.first_split"),
    ("cart", "cart_tree", "nodes", set_field("splits", 2**31 - 1), "nodes.splits"),
    ("cart", "cart_tree", "nodes", lambda array: array[:0], "len(nodes)"),
    ("cart", "cart_tree", "nodes", lambda array: array["value"], "nodes"),
    ("cart", "cart_tree", "splits", set_field("feature", 3), "splits.feature"),
    ("cart", "cart_tree", "level_sides", drop_last_row, "splits.levels_at"),
    ("cart", "cart_regressor", "n_levels_", np.zeros_like, "n_levels_"),
    ("cart", "cart_regressor", "n_features_in_", lambda count: 1, "n_levels_"),
    ("forest", "grove", "nodes", set_field("left", 0), "nodes.left"),  # a cycle
    ("forest", "grove", "nodes", drop_last_row, "nodes.left"),
    ("forest", "grove", "nodes", set_field("feature", 3, index=-1), "nodes.feature"),  # in a leaf
    ("forest", "grove", "leaves", drop_last_row, "nodes.left"),
    ("forest", "grove", "roots", lambda array: array - 1, "roots"),
    ("forest", "grove", "roots", lambda array: array.astype(float), "roots"),
    ("neighbors", "row_index", "size", lambda count: 129, "leaves"),
    ("neighbors", "row_index", "leaves", drop_last_column, "leaves"),
    ("neighbors", "row_index", "low", drop_last_column, "low"),
    ("neighbors", "row_index", "high", drop_last_row, "high"),
    ("neighbors", "row_index", "rows", lambda array: array + 1, "rows"),
    ("neighbors", "neighbors_regressor", "divisors_", drop_last_row, "divisors_"),
    ("network", "network_regressor", "weights_", drop_last_row, "weights_"),
    ("network", "network_regressor", "n_outputs_", lambda count: 0, "n_outputs_"),
    ("glmnet", "elastic_net", "gram", drop_last_column, "gram"),
    ("glmnet", "elastic_net", "cross", drop_last_row, "cross"),
    ("glmnet", "elastic_net_penalty", "unit", drop_last_row, "penalty"),
    ("lag", "column", "values", lambda values: values if values is None else values + 3, "values"),
    ("gower", "step", "neighbors", lambda count: 0, "neighbors"),
    ("gower", "imputation", "reference", drop_last_column, "reference"),
    ("isomap", "embedding", "rows", drop_last_column, "rows"),
    ("depth", "point_cloud", "points", drop_last_row, "transform"),
    ("depth", "point_cloud", "points", lambda array: array[:, :0], "points.size"),
]


@pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")
@pytest.mark.parametrize(("model_name", "type_name", "field", "modify_value", "invalid_name"), EDITS)
def test_load_model_rejects_invalid_array(model_name, type_name, field, modify_value, invalid_name, tmp_path):
    path = save_model(get_model(model_name), tmp_path / "model.tidymod")
    edit_field(path, type_name, field, lambda value: value)
    load_model(path)
    edit_field(path, type_name, field, modify_value)
    with pytest.raises(LoadError, match="The file was edited") as error:
        load_model(path)
    assert f"`{invalid_name}`" in str(error.value)
