"""The result of a translation."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Self

if TYPE_CHECKING:
    from tidymod.translation.script import Translation


class UntranslatedLine(NamedTuple):
    """R source that needs a manual translation. `line` is its line number in the input, from 1."""

    line: int
    source: str
    reason: str


class TranslatedCode(str):
    """The text of a Python script or Quarto document, with the lines that were not translated."""

    untranslated: tuple[UntranslatedLine, ...]
    undefined_names: tuple[str, ...]
    statement_count: int
    translated_count: int

    @classmethod
    def from_statements(
        cls, text: str, statements: Sequence[Translation], other_lines: Iterable[UntranslatedLine] = ()
    ) -> Self:
        """Summarize `statements`. `other_lines` are untranslated options, header entries and inline code."""
        failures = [
            UntranslatedLine(item.line, item.source, item.reason) for item in statements if item.reason
        ]
        code = cls(text)
        code.untranslated = tuple(sorted([*failures, *other_lines]))
        code.undefined_names = tuple(name for item in statements for name in item.undefined_names)
        code.statement_count, code.translated_count = len(statements), len(statements) - len(failures)
        return code

    def __repr__(self) -> str:
        return self.rstrip("\r\n")
