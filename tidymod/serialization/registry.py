"""The codec registry. Stored type names are independent of the names and modules of the classes."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from tidymod.core.frozen import Frozen
from tidymod.core.validation import import_extra


class BinaryPart(NamedTuple):
    """Binary data that is stored as a separate archive member, with the file extension `suffix`."""

    data: bytes
    suffix: str


class Codec(NamedTuple):
    """Converts one type to simpler values (`pack`) and back (`unpack`). `name` is its stored type name."""

    name: str
    pack: Callable[[Any], Any]
    unpack: Callable[[Any], Any]
    # Takes the packed value, and describes any code outside the allowlist that `unpack` would load.
    find_untrusted: Callable[[Any], Iterable[str]]


CODECS_BY_NAME: dict[str, Codec] = {}  # by stored type name
CODECS_BY_CLASS: dict[str, Codec] = {}  # by qualified name, so that registering a class does not import it


def get_qualified_name(definition: Any) -> str:
    """Return "module:name" for a class or a function."""
    return f"{definition.__module__}:{definition.__qualname__}"


def is_tidymod_type(definition: Any) -> bool:
    return definition.__module__.partition(".")[0] == "tidymod"


def register_codec(
    name: str,
    pack: Callable[[Any], Any],
    unpack: Callable[[Any], Any],
    *types: type | str,
    find_untrusted: Callable[[Any], Iterable[str]] = lambda value: (),
) -> Codec:
    """Register and return a codec. `types` are the classes that it stores, or their qualified names."""
    assert name not in CODECS_BY_NAME, f"Two codecs are named {name!r}."
    CODECS_BY_NAME[name] = codec = Codec(name, pack, unpack, find_untrusted)
    for value_type in types:
        CODECS_BY_CLASS[value_type if isinstance(value_type, str) else get_qualified_name(value_type)] = codec
    return codec


def import_class(qualified_name: str) -> Any:
    """Import the class "module:name". `qualified_name` must come from the source, never from a file."""
    module, _, name = qualified_name.partition(":")
    return getattr(import_extra(module, module.partition(".")[0]), name)


def get_record_fields(record: Any) -> dict[str, Any]:
    if isinstance(record, Frozen):
        return record.__getstate__()
    if hasattr(record, "_asdict"):
        return record._asdict()
    return (
        dict(vars(record))
        if hasattr(record, "__dict__")
        else {name: getattr(record, name) for name in record.__slots__}
    )


def build_record(record_type: Any, fields: Mapping[str, Any]) -> Any:
    """Create an instance of a class that has no schema. A Frozen or a NamedTuple fills in its defaults."""
    if issubclass(record_type, Frozen | tuple):
        return record_type(**fields)
    for name in fields:
        if name.startswith("__") or callable(getattr(record_type, name, None)):
            raise ValueError(f"{name!r} is not a field of {record_type.__name__}")
    record = object.__new__(record_type)
    vars(record).update(fields)
    return record
