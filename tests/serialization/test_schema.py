"""The schema matches the classes, and a file that does not match the schema is rejected."""

import ast
import inspect
import json
from functools import cached_property

import pytest

from tidymod import *
from tidymod.core.frozen import Frozen
from tidymod.recipes.recipe import STEPS
from tidymod.serialization.archive import OBJECTS_MEMBER, encode_json, read_archive, write_archive
from tidymod.serialization.errors import LoadError
from tidymod.serialization.record_codecs import SCHEMAS
from tidymod.serialization.registry import import_class, is_tidymod_type
from tidymod.serialization.schemas.steps import STEP_SCHEMAS


def find_attribute_names(record_type):
    """Return the fields of a record, or the attributes that the source of a plain class assigns."""
    if issubclass(record_type, Frozen):
        return set(record_type.fields)
    if issubclass(record_type, tuple):
        return set(record_type._fields)
    names = set()
    for base in filter(is_tidymod_type, record_type.__mro__):
        names |= {name for name, value in vars(base).items() if isinstance(value, cached_property)}
        for node in ast.walk(ast.parse(inspect.getsource(base))):
            match node:
                case ast.Attribute(value=ast.Name(id="self"), attr=name, ctx=ast.Store()):
                    names.add(name)
                case ast.ClassDef(body=body):
                    names |= {item.target.id for item in body if is_instance_annotation(item)}
    return names


def is_instance_annotation(node):
    return isinstance(node, ast.AnnAssign) and "ClassVar" not in ast.unparse(node.annotation)


@pytest.mark.parametrize("schema", [*SCHEMAS.values(), *STEP_SCHEMAS], ids=lambda schema: schema.name)
def test_class_attributes_equal_schema(schema):
    set_by_sklearn = {"n_features_in_"}
    actual = find_attribute_names(import_class(schema.qualified_name))
    assert actual - set_by_sklearn == set(schema.get_attribute_names().values()) - set_by_sklearn
    assert schema.attributes.keys() | schema.defaults.keys() <= {*schema.fields, *schema.optional}


def test_every_step_has_a_schema():
    assert {schema.name for schema in STEP_SCHEMAS} == {
        name for name, step in STEPS.items() if is_tidymod_type(step)
    }


@pytest.mark.parametrize("type_name", ["cart_regressor", "model_fit", "layout"])
@pytest.mark.parametrize("problem", ["unknown", "lacks"])
def test_record_with_unknown_or_missing_field_is_rejected(type_name, problem, tmp_path):
    model = fit(decision_tree("regression"), "mpg ~ wt", load_data("mtcars"))
    path = save_model(model, tmp_path / "tree.tidymod")
    content = read_archive(path).members
    objects = json.loads(content[OBJECTS_MEMBER])
    fields = next(entry["value"] for entry in objects if entry["type"] == type_name)
    if problem == "unknown":
        fields["keys"].append("surplus")
        fields["values"].append(1)
    else:
        del fields["keys"][0], fields["values"][0]
    write_archive(path, "model_fit", content | {OBJECTS_MEMBER: encode_json(objects)})
    with pytest.raises(LoadError, match=f"'{type_name}' record.* {problem} "):
        load_model(path)
