"""Utilities to round-trip a model, and to inspect or edit a saved file."""

import io
import json
import zipfile

import numpy as np

from tidymod import load_model, save_model
from tidymod.serialization.archive import (
    HEADER_MEMBER,
    OBJECTS_MEMBER,
    encode_json,
    read_archive,
    write_archive,
)


def save_and_load(x, directory, trust=False):
    return load_model(save_model(x, directory / "model.tidymod"), trust=trust)


def read_members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name != HEADER_MEMBER}


def get_max_stored_length(path):
    """Return the maximum length of any list or array dimension in the file."""

    def find_max_length(value):
        items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        return max([len(items), *map(find_max_length, items)])

    contents = read_members(path)
    arrays = (np.load(io.BytesIO(data)) for name, data in contents.items() if name.endswith(".npy"))
    return max(
        [
            *map(find_max_length, json.loads(contents[OBJECTS_MEMBER])),
            *(length for array in arrays for length in array.shape),
        ]
    )


def edit_object_table(path, modify_objects):
    """Apply `modify_objects` to the file's object table, and update its checksum."""
    contents = read_archive(path).members
    objects = json.loads(contents[OBJECTS_MEMBER])
    modify_objects(objects)
    write_archive(path, "workflow", contents | {OBJECTS_MEMBER: encode_json(objects)})
