"""Reads frames from .rds and .RData files. `rdata` parses them; only the requested frame is converted."""

import warnings
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, format_list, suggest_closest_match, warn
from tidymod.data.pandas_interop import make_object_array
from tidymod.dataframes.aggregation import group_by
from tidymod.datasets.sources import read_bytes
from tidymod.dsl.aliases import FrameResult
from tidymod.dsl.evaluation_operators import make_logical_series

if TYPE_CHECKING:
    from rdata.parser import RData, RObject

R_SUFFIXES = (".rds", ".rdata", ".rda")
_ENCODING_BY_FLAG = {4: "cp1252", 8: "utf-8"}  # R reads text marked as Latin-1 as Windows-1252
_ENCODING_FLAGS = sum(_ENCODING_BY_FLAG)
_SECONDS_BY_UNIT = {"secs": 1, "mins": 60, "hours": 3600, "days": 86400, "weeks": 604800}


def _get_altrep_constructors() -> dict[bytes, Any]:
    """Return `rdata`'s expanders of R's compact vectors, with corrections for two of them."""
    from rdata.parser import DEFAULT_ALTREP_MAP

    def expand_integer_sequence(state: RObject) -> tuple[Any, Any]:
        # `rdata` drops the last two values of a descending sequence.
        info, _values = DEFAULT_ALTREP_MAP[b"compact_intseq"](state)
        length, start, step = map(int, state.value)
        return info, start + step * np.arange(length)

    def expand_deferred_strings(state: RObject) -> tuple[Any, Any]:
        # `rdata` formats a missing number as "nan".
        info, strings = DEFAULT_ALTREP_MAP[b"deferred_string"](state)
        for index in np.flatnonzero(np.isnan(_to_floats(state.value[0].value))):
            strings[index].value = None
        return info, strings

    return dict(DEFAULT_ALTREP_MAP) | {
        b"compact_intseq": expand_integer_sequence,
        b"deferred_string": expand_deferred_strings,
        b"wrap_list": DEFAULT_ALTREP_MAP[b"wrap_real"],
    }


def parse_r_bytes(content: bytes, location: str) -> RData:
    from rdata.parser import parse_data

    try:
        with warnings.catch_warnings(action="ignore"):  # they concern the file's suffix
            return parse_data(content, altrep_constructor_dict=_get_altrep_constructors())
    except Exception as error:  # the parser raises many types for invalid input
        raise DataError(
            f"load_data() cannot read {location!r} as an .rds or .RData file ({type(error).__name__}: "
            f"{error}). If R can read it, save the frame alone with saveRDS()."
        ) from None


def _to_floats(values: np.ndarray) -> np.ndarray:
    # R's missing double is a signalling NaN, which would make NumPy's arithmetic warn.
    floats = np.ma.filled(values.astype(float), np.nan)
    return np.where(np.isnan(floats), np.nan, floats)


def _to_durations(values: np.ndarray, seconds_per_unit: int) -> pd.Series:
    microseconds = np.round(_to_floats(values) * (seconds_per_unit * 1e6))
    is_valid = np.abs(microseconds) < 2.0**63
    durations = np.where(is_valid, microseconds, 0).astype("m8[us]")
    return pd.Series(durations).where(is_valid)


def _convert_time_zone(times: pd.Series, zone_name: str | None) -> pd.Series:
    try:
        return times.dt.tz_convert(ZoneInfo(zone_name or "UTC"))
    except ZoneInfoNotFoundError, ValueError:
        warn(f"load_data(): the time zone {zone_name!r} is unknown, so the times are shown in UTC.")
        return times


class _Converter:
    """Converts parsed R objects. `encoding` is the native encoding of the session that wrote them."""

    def __init__(self, encoding: str | None) -> None:
        self.encoding = encoding or "utf-8"

    def decode_string(self, string: RObject) -> str | None:
        if string.value is None:
            return None
        declared_encoding = _ENCODING_BY_FLAG.get(string.info.gp & _ENCODING_FLAGS, self.encoding)
        for encoding in (declared_encoding, "utf-8"):
            with suppress(UnicodeDecodeError, LookupError):
                return string.value.decode(encoding)
        return string.value.decode("latin-1")

    def get_strings(self, vector: RObject | None) -> list[Any]:
        if vector is None or vector.info.type.name != "STR":
            return []
        return list(map(self.decode_string, vector.value))

    def get_tagged_items(self, pairlist: RObject | None) -> dict[str, RObject]:
        """Return the items of a pairlist, which holds attributes or the objects of an .RData file."""
        items = {}
        while pairlist is not None and pairlist.info.type.name == "LIST" and pairlist.tag is not None:
            symbol = pairlist.tag.referenced_object or pairlist.tag
            items[str(self.decode_string(symbol.value))], pairlist = pairlist.value
        return items

    def get_classes(self, r_object: RObject) -> list[str]:
        return self.get_strings(self.get_tagged_items(r_object.attributes).get("class"))

    def is_frame(self, r_object: RObject) -> bool:
        return "data.frame" in self.get_classes(r_object)

    def convert_frame(self, frame: RObject) -> pd.DataFrame:
        attributes = self.get_tagged_items(frame.attributes)
        pairs = [
            pair
            for name, column in zip(self.get_strings(attributes.get("names")), frame.value, strict=True)
            for pair in self.convert_column(str(name), column)
        ]
        result = pd.DataFrame({index: column for index, (_name, column) in enumerate(pairs)})
        result.columns = pd.Index([name for name, _column in pairs], dtype="str")
        if pairs and (row_names := self.get_strings(attributes.get("row.names"))):
            result.index = pd.Index(row_names, dtype="str")
        return result

    def convert_column(self, name: str, column: RObject) -> list[tuple[str, pd.Series]]:
        """Return the named columns for one column of a frame. A matrix or a frame may give several."""
        if self.is_frame(column):
            inner = self.convert_frame(column).reset_index(drop=True)
            return [(f"{name}.{label}", values) for label, values in inner.items()]
        values, attributes = self.convert_vector(name, column), self.get_tagged_items(column.attributes)
        column_count = int(np.prod(attributes["dim"].value[1:])) if "dim" in attributes else 1
        if column_count == 1:
            return [(name, values)]
        labels = self.get_strings(attributes["dimnames"].value[-1]) if "dimnames" in attributes else []
        labels = labels if len(labels) == column_count else list(range(1, column_count + 1))
        row_count = int(attributes["dim"].value[0])
        return [
            (
                f"{name}.{label}",
                values.iloc[index * row_count : (index + 1) * row_count].reset_index(drop=True),
            )
            for index, label in enumerate(labels)
        ]

    def convert_vector(self, name: str, vector: RObject) -> pd.Series:
        r_type, classes = vector.info.type.name, self.get_classes(vector)
        if r_type == "STR":
            return pd.Series(self.get_strings(vector), dtype="str")
        if r_type in ("INT", "REAL"):
            return self.convert_numbers(vector, classes)
        if r_type == "LGL":
            return make_logical_series(np.ma.filled(vector.value, False), np.ma.getmaskarray(vector.value))
        if r_type == "VEC" and (not classes or "list" in classes or classes == ["AsIs"]):
            return pd.Series(make_object_array([self.convert_cell(name, cell) for cell in vector.value]))
        raise DataError(
            f"load_data() cannot convert the column {name!r}, which holds R's {(classes or [r_type])[0]} "
            "objects. Drop or convert it in R."
        )

    def convert_cell(self, name: str, cell: RObject) -> Any:
        if cell.info.type.name == "NILVALUE":
            return None
        return self.convert_frame(cell) if self.is_frame(cell) else self.convert_vector(name, cell).tolist()

    def convert_object(self, name: str, r_object: RObject, location: str) -> Any:
        """Return a frame, a Series for a vector, or a Python value for a vector of length one."""
        if self.is_frame(r_object):
            return self.convert_grouped_frame(r_object)
        attributes = self.get_tagged_items(r_object.attributes)
        if r_object.info.type.name not in ("STR", "INT", "REAL", "LGL") or "dim" in attributes:
            r_class = (self.get_classes(r_object) or ["list, matrix or function"])[0]
            raise DataError(
                f"{name!r} in {location!r} is R's {r_class}, and Python can read only R's frames and "
                "vectors. Run the translation of the script that saves it, or read one frame with "
                "load_data(path, name)."
            )
        values = self.convert_vector(name, r_object)
        if names := self.get_strings(attributes.get("names")):
            return values.set_axis(names)
        return values.tolist()[0] if len(values) == 1 else values

    def convert_grouped_frame(self, r_frame: RObject) -> FrameResult:
        frame, attributes = self.convert_frame(r_frame), self.get_tagged_items(r_frame.attributes)
        if "grouped_df" not in self.get_classes(r_frame) or "groups" not in attributes:
            return frame
        # The last column of a grouped tibble's `groups` holds the row indices.
        group_attributes = self.get_tagged_items(attributes["groups"].attributes)
        return group_by(frame, self.get_strings(group_attributes["names"])[:-1])

    def convert_numbers(self, vector: RObject, classes: list[str]) -> pd.Series:
        values, attributes = vector.value, self.get_tagged_items(vector.attributes)
        if "factor" in classes:
            labels = ["NA" if level is None else level for level in self.get_strings(attributes["levels"])]
            level_codes, levels = pd.factorize(pd.Index(labels, dtype="str"))
            codes = np.append(-1, level_codes)[np.ma.filled(values, 0)]
            return pd.Series(pd.Categorical.from_codes(codes, levels, ordered="ordered" in classes))
        if "Date" in classes:
            return _to_durations(np.floor(_to_floats(values)), _SECONDS_BY_UNIT["days"]) + pd.Timestamp(
                "1970"
            )
        if "POSIXct" in classes:
            times = _to_durations(values, 1) + pd.Timestamp("1970", tz="UTC")
            return _convert_time_zone(times, next(iter(self.get_strings(attributes.get("tzone"))), None))
        if "difftime" in classes:
            return _to_durations(values, _SECONDS_BY_UNIT[self.get_strings(attributes["units"])[0]])
        if "integer64" in classes:
            integers = values.astype(np.float64).view(np.int64)
            return pd.Series(pd.arrays.IntegerArray(integers, integers == np.iinfo(np.int64).min))
        is_whole = values.dtype.kind == "i" and not np.ma.is_masked(values)
        return pd.Series(np.asarray(values, dtype=np.int64) if is_whole else _to_floats(values))


def _select_frame(converter: _Converter, root: RObject, name: str | None, location: str) -> RObject:
    if converter.is_frame(root):
        if name is not None:
            raise ArgumentError(f"load_data(): {location!r} holds one unnamed frame, so omit `name`.")
        return root
    objects = converter.get_tagged_items(root)
    frames = {label: r_object for label, r_object in objects.items() if converter.is_frame(r_object)}
    if not frames:
        classes = converter.get_classes(root)
        contents = (
            format_list(objects) if objects else f"an object of class {classes[0]!r}" if classes else ""
        )
        raise DataError(f"load_data(): {location!r} holds no data frame{contents and ', only '}{contents}.")
    if name is None and len(frames) > 1:
        raise ArgumentError(
            f"load_data(): {location!r} holds the frames {format_list(frames)}. Choose one with `name`, as "
            f"in load_data({location!r}, {next(iter(frames))!r})."
        )
    if name is not None and name not in frames:
        raise ArgumentError(
            f"load_data(): {location!r} has no data frame {name!r}. {suggest_closest_match(name, frames)}"
        )
    return frames[next(iter(frames)) if name is None else name]


def convert_r_frame(parsed: RData, name: str | None, location: str) -> FrameResult:
    converter = _Converter(parsed.extra.encoding)
    return converter.convert_grouped_frame(_select_frame(converter, parsed.object, name, location))


def read_r_file(location: str, name: str | None) -> FrameResult:
    return convert_r_frame(parse_r_bytes(read_bytes(location), location), name, location)


def read_r_objects(location: str) -> Any:
    """Return the object of an .rds file, or a dict of the objects of an .RData file."""
    parsed = parse_r_bytes(read_bytes(location), location)
    converter = _Converter(parsed.extra.encoding)
    if objects := converter.get_tagged_items(parsed.object):
        objects.pop(".Random.seed", None)
        return {name: converter.convert_object(name, item, location) for name, item in objects.items()}
    return converter.convert_object("the object", parsed.object, location)


def read_r_index(location: str) -> tuple[dict[str, tuple[int, int]], int]:
    """Return the offset and length of each entry of a lazy-load database, and its compression code."""
    parsed = parse_r_bytes(read_bytes(location), location)
    converter = _Converter(parsed.extra.encoding)

    def get_items(r_list: RObject) -> dict[str, RObject]:
        names = converter.get_strings(converter.get_tagged_items(r_list.attributes).get("names"))
        return dict(zip(names, r_list.value, strict=True))

    index = get_items(parsed.object)
    entries = {
        name: (int(key.value[0]), int(key.value[1])) for name, key in get_items(index["variables"]).items()
    }
    return entries, int(index["compressed"].value[0])
