"""Pickles a task's results, with references to the plan's own classes in place of copies.

When cloudpickle loads a class that the process already has, it overwrites the methods with copies whose
globals are frozen. The user's class would then ignore every later change to a global.
"""

import io
import pickle
from collections.abc import Mapping
from typing import Any


def dump_results(results: Any, classes: Mapping[bytes, type]) -> bytes:
    import cloudpickle

    keys = {id(user_class): key for key, user_class in classes.items()}

    class Pickler(cloudpickle.Pickler):
        def persistent_id(self, item: Any) -> bytes | None:
            return keys.get(id(item))

    buffer = io.BytesIO()
    (Pickler if keys else cloudpickle.Pickler)(buffer).dump(results)
    return buffer.getvalue()


def load_results(payload: bytes, classes: Mapping[bytes, type]) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, key: bytes) -> type:
            return classes[key]

    return Unpickler(io.BytesIO(payload)).load()
