"""`RecordSchema`, which separates the names in a file from the names in the source."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tidymod.core.errors import format_list
from tidymod.core.frozen import Frozen
from tidymod.serialization.errors import LoadError, SaveError
from tidymod.serialization.registry import get_record_fields, import_class


class RecordSchema(NamedTuple):
    """How one class is stored.

    To move or rename a class, change `location`. To rename an attribute, map its stored name in `attributes`.
    To add an attribute, add it to `fields`, and put the value that older files imply in `defaults`. Any other
    change needs a new format number and a function in `upgrades`.
    """

    name: str  # the stored type name
    location: str  # "module:Class" within tidymod; imported only when a file contains the type
    fields: Sequence[str]  # stored names
    optional: Sequence[str] = ()  # stored names of attributes that only some fits set
    attributes: Mapping[str, str] = {}  # attribute names by stored name, where the two differ
    defaults: Mapping[str, Any] = {}  # by stored name, for files written before the field existed

    @property
    def qualified_name(self) -> str:
        return f"tidymod.{self.location}"

    def get_attribute_names(self) -> dict[str, str]:
        """Return the attribute name for each stored name."""
        return {name: self.attributes.get(name, name) for name in (*self.fields, *self.optional)}

    def pack(self, record: Any) -> dict[str, Any]:
        """Return the attributes of `record` by stored name."""
        stored_names = {attribute: name for name, attribute in self.get_attribute_names().items()}
        values = {
            stored_names.get(attribute, attribute): value
            for attribute, value in get_record_fields(record).items()
        }
        if mismatch := self._describe_mismatch({**self.defaults, **values}):
            raise SaveError(f"This {type(record).__name__} cannot be saved, because it {mismatch}.")
        return values

    def unpack(self, stored_values: Mapping[str, Any]) -> Any:
        """Build the record from `stored_values`, which are keyed by stored name."""
        values = {**self.defaults, **stored_values}
        if mismatch := self._describe_mismatch(values):
            raise LoadError(
                f"its {self.name!r} record {mismatch}. The file was edited, or a later release wrote it."
            )
        attributes = {self.attributes.get(name, name): value for name, value in values.items()}
        record_type = import_class(self.qualified_name)
        if issubclass(record_type, Frozen | tuple):
            return record_type(**attributes)
        record = object.__new__(record_type)  # bypass __init__, which would refit the model
        for name, value in attributes.items():
            setattr(record, name, value)
        return record

    def _describe_mismatch(self, values: Mapping[str, Any]) -> str:
        if unknown_names := values.keys() - {*self.fields, *self.optional}:
            return f"has the unknown fields {format_list(sorted(unknown_names))}"
        missing_names = [name for name in self.fields if name not in values]
        return f"lacks the fields {format_list(missing_names)}" if missing_names else ""
