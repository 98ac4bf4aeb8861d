"""Convert an object graph to a table of JSON values and binary parts, and back. See docs/saving.md."""

import json
import math
from collections.abc import Mapping
from typing import Any

from tidymod.core.errors import MissingExtraError, format_list
from tidymod.plan.fitted_pipeline import FittedStage
from tidymod.plan.nodes import Node
from tidymod.serialization.archive import OBJECTS_MEMBER, Archive, encode_json
from tidymod.serialization.errors import LoadError, SaveError, UntrustedError
from tidymod.serialization.record_codecs import find_codec
from tidymod.serialization.registry import CODECS_BY_NAME, BinaryPart
from tidymod.serialization.upgrades import StoredObject, upgrade_object

_JSON_PRIMITIVE_TYPES = frozenset({str, int, bool, type(None)})


class _GraphWriter:
    """Encodes values as JSON. An object that needs a codec is stored once in `objects`, and referenced by its
    index.
    """

    def __init__(self) -> None:
        self.objects: list[dict[str, Any]] = []
        self.parts: dict[str, bytes] = {}
        # By id: (object, reference). Retaining the object prevents the reuse of its id.
        self.references: dict[int, tuple[Any, Any]] = {}
        self.node_stack: list[Node] = []  # the enclosing plan nodes, for error messages

    def encode_items(self, values: Any) -> list[Any]:
        return [
            value if type(value) in _JSON_PRIMITIVE_TYPES else self.encode_value(value) for value in values
        ]

    def encode_value(self, value: Any) -> Any:
        """Return the JSON form of `value`: a primitive, a list, or a dict whose keys identify its type."""
        value_type = type(value)
        if value_type in _JSON_PRIMITIVE_TYPES:
            return value
        if value_type is float:
            return value if math.isfinite(value) else {"float": repr(value)}
        if value_type is list:
            return self.encode_items(value)
        if value_type is tuple:
            return {"tuple": self.encode_items(value)}
        if value_type is dict:
            return {"keys": self.encode_items(value), "values": self.encode_items(value.values())}
        if value_type is BinaryPart:
            member_name = f"parts/{len(self.parts)}.{value.suffix}"
            self.parts[member_name] = value.data
            return {"part": member_name}
        if id(value) not in self.references:
            self.references[id(value)] = (value, self.add_object(value))
        return self.references[id(value)][1]

    def add_object(self, value: Any) -> dict[str, int]:
        """Pack `value` with its codec, append it to the object table, and return a reference to it."""
        depth, node = len(self.node_stack), value.node if type(value) is FittedStage else value
        if isinstance(node, Node):
            self.node_stack.append(node)
        codec = find_codec(value)
        packed = self.encode_value(codec.pack(value))
        del self.node_stack[depth:]
        self.objects.append({"type": codec.name, "value": packed})
        return {"object": len(self.objects) - 1}


def encode_graph(root: Any) -> dict[str, bytes]:
    """Return the archive members for `root`. Each object follows its children, so `root` is the last."""
    writer = _GraphWriter()
    try:
        writer.encode_value(root)
    except (SaveError, RecursionError) as error:
        location = f"In {writer.node_stack[-1].describe_location()}: " if writer.node_stack else ""
        reason = (
            error if isinstance(error, SaveError) else "An object contains itself, or is nested too deeply."
        )
        raise SaveError(f"{location}{reason}") from error.__cause__
    return {OBJECTS_MEMBER: encode_json(writer.objects), **writer.parts}


class _GraphReader:
    """Decodes the object table in order, and collects descriptions of the code that needs `trust=True`."""

    def __init__(self, archive: Archive, trust: bool) -> None:
        self.archive, self.trust = archive, trust
        self.objects: list[Any] = []
        self.untrusted_code: dict[str, None] = {}  # an ordered set

    def decode_items(self, values: list[Any]) -> list[Any]:
        return [
            value if type(value) in _JSON_PRIMITIVE_TYPES else self.decode_value(value) for value in values
        ]

    def decode_value(self, value: Any) -> Any:
        """Invert `_GraphWriter.encode_value`."""
        if type(value) is not dict:
            return self.decode_items(value) if type(value) is list else value
        if "object" in value:
            return self.objects[value["object"]]
        if "keys" in value:
            return dict(
                zip(self.decode_items(value["keys"]), self.decode_items(value["values"]), strict=True)
            )
        if "tuple" in value:
            return tuple(self.decode_items(value["tuple"]))
        if "part" in value:
            return BinaryPart(self.archive.members[value["part"]], value["part"].rpartition(".")[2])
        return float(value["float"])

    def add_object(self, entry: Mapping[str, Any]) -> None:
        """Unpack one entry of the object table, unless it contains untrusted code."""
        stored = StoredObject(entry["type"], self.decode_value(entry["value"]))
        type_name, value = upgrade_object(stored, self.archive.format)
        if type_name not in CODECS_BY_NAME:
            raise LoadError(f"it contains the type {type_name!r}, which this release lacks. Upgrade tidymod.")
        codec = CODECS_BY_NAME[type_name]
        untrusted_code = [] if self.trust else list(codec.find_untrusted(value))
        self.untrusted_code.update(dict.fromkeys(untrusted_code))
        # Continue without an untrusted object, so that one error lists all of the untrusted code.
        self.objects.append(None if untrusted_code else codec.unpack(value))


def decode_graph(archive: Archive, trust: bool, quoted_path: str) -> Any:
    """Return the root object stored in `archive`. `quoted_path` names the file in error messages."""
    reader, decode_error = _GraphReader(archive, trust), None
    try:
        for entry in json.loads(archive.members[OBJECTS_MEMBER]):
            reader.add_object(entry)
        root = reader.objects[-1]
    except MissingExtraError:
        raise
    except Exception as error:  # malformed content can raise any error
        decode_error = error
    if reader.untrusted_code:
        raise UntrustedError(
            f"{quoted_path} uses code that tidymod does not list as safe: "
            f"{format_list(reader.untrusted_code, 50)}. If you trust the file's author enough to run their "
            "code, pass trust=True."
        )
    if isinstance(decode_error, LoadError):
        raise LoadError(f"Cannot load {quoted_path}: {decode_error}") from decode_error.__cause__
    if decode_error is not None:
        raise LoadError(
            f"Cannot load {quoted_path}: its content is not what this release of tidymod expects "
            f"({type(decode_error).__name__}: {decode_error}). It was edited, or a later release wrote it."
        ) from decode_error
    return root
