"""What differs between the databases: literals, the reading of input columns and a few keywords."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from tidymod.core.errors import DataError
from tidymod.core.validation import import_extra

_MIN_BULK_LITERALS = 2000
_MAX_SHIFT = 62  # SQLite's integers hold 2**62


class Dialect(NamedTuple):
    name: str  # as in sqlglot
    format_finite: Callable[[float], str]
    keywords: Mapping[str, str]  # the named fields of templates
    barrier: str  # a clause that keeps the planner from copying a stage's expressions into the next stage
    normalize_name: Callable[[str], bytes]  # is equal for names that the database does not distinguish
    templates: Mapping[str, str] = {}  # replacements for the templates of terms
    format_finite_in_bulk: Callable[[float], str] | None = None  # for a query with many numbers

    def adapt_to_size(self, literal_count: int) -> Dialect:
        if literal_count < _MIN_BULK_LITERALS or self.format_finite_in_bulk is None:
            return self
        return self._replace(format_finite=self.format_finite_in_bulk)

    def format_literal(self, value: float | str | None, kind: str) -> str:
        if value is None:
            return f"CAST(NULL AS {'TEXT' if kind == 'text' else 'DOUBLE PRECISION'})"
        if isinstance(value, str):
            return self._generate_sql(_import_syntax().Literal.string(_check_text(value)))
        text = self.keywords["inf"] if math.isinf(value) else self.format_finite(abs(value))
        return f"(-{text})" if value < 0 else text

    def quote_name(self, name: str) -> str:
        return self._generate_sql(_import_syntax().Identifier(this=_check_text(name), quoted=True))

    def _generate_sql(self, node: Any) -> str:
        return node.sql(dialect=self.name)


def _import_syntax() -> Any:
    return import_extra("sqlglot", "sql").exp


def _check_text(text: str) -> str:
    if "\0" in text:
        raise DataError(f"The name or level {text!r} has a NUL character, which SQL text cannot hold.")
    return text


def _format_with_exponent(value: float) -> str:
    """DuckDB reads a number without an exponent as an integer or a DECIMAL."""
    return repr(value) if "e" in repr(value) else f"{value!r}e0"


def _format_as_ratio(value: float, integer_template: str = "{}") -> str:
    """Return an integer scaled by powers of 2, because SQLite's decimal parser can be one bit off."""
    if value.is_integer() and value < 1e15:
        return repr(value)
    fraction, exponent = math.frexp(value)
    shift = exponent - 53
    full_shifts, last_shift = divmod(abs(shift), _MAX_SHIFT)
    mantissa = integer_template.format(int(math.ldexp(fraction, 53)))
    factors = [f"{mantissa}*1.0", *[2**_MAX_SHIFT] * full_shifts, 2**last_shift]
    return f"({('/' if shift < 0 else '*').join(map(str, factors))})"


def _format_as_variable_ratio(value: float) -> str:
    """SQLite compiles distinct constants in quadratic time. RANDOM() hides one, and is never called."""
    return _format_as_ratio(value, "COALESCE({}, RANDOM())")


READ_TEXT = "CAST({0} AS TEXT)"
READ_SECONDS = "CAST(EXTRACT(EPOCH FROM {0}) AS DOUBLE PRECISION)"
# SQLite's date functions round to milliseconds, so the fraction of a second is read separately.
_SQLITE_SECONDS = (
    "(CAST(STRFTIME('%s', SUBSTR({0}, 1, 19) || LTRIM(SUBSTR({0}, 20), '.0123456789')) AS REAL)"
    " + CASE WHEN SUBSTR({0}, 20, 1) = '.' THEN CAST(SUBSTR({0}, 20) AS REAL) ELSE 0 END)"
)
_IEEE_KEYWORDS = {"inf": "'Infinity'::float8", "nan": "'NaN'::float8", "greatest": "GREATEST"}


def _fold_case(name: str) -> bytes:
    return name.encode().lower()


DIALECTS = {
    "duckdb": Dialect("duckdb", _format_with_exponent, _IEEE_KEYWORDS, "", _fold_case),
    "sqlite": Dialect(
        "sqlite",
        _format_as_ratio,
        {"inf": "9e999", "nan": "NULL", "greatest": "MAX"},
        " LIMIT -1 OFFSET 0",
        _fold_case,
        {READ_TEXT: "(CAST({0} AS TEXT) COLLATE BINARY)", READ_SECONDS: _SQLITE_SECONDS},
        _format_as_variable_ratio,
    ),
    "postgres": Dialect(
        "postgres", "{!r}::float8".format, _IEEE_KEYWORDS, " OFFSET 0", lambda name: name.encode()[:63]
    ),
}
