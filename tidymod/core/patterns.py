"""Compiles the regular expressions that users give, which may hold POSIX classes such as `[[:digit:]]`.

R's packages use several engines, whose classes match different characters, so each has its own function.
"""

import re
from functools import lru_cache
from typing import Any

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import check_string

_POSIX_CLASSES = {
    "alpha": "A-Za-zÀ-ÖØ-öø-ɏ", "upper": "A-ZÀ-ÖØ-Þ", "lower": "a-zß-öø-ÿ", "digit": "0-9",
    "alnum": "0-9A-Za-zÀ-ÖØ-öø-ɏ", "xdigit": "0-9A-Fa-f", "space": r"\s", "blank": r" \t",
    "punct": r"!-/:-@\[-`{-~", "cntrl": r"\x00-\x1f\x7f", "print": " -~\xa0-\U0010ffff",
    "graph": "!-~\xa1-\U0010ffff",
}  # fmt: skip
# ICU's POSIX classes that have an exact escape in `re`, alone and inside a longer set.
_WHOLE_SETS = {
    "[[:alpha:]]": r"[^\W\d_]", "[^[:alpha:]]": r"[\W\d_]", "[[:alnum:]]": r"[^\W_]",
    "[^[:alnum:]]": r"[\W_]", "[[:digit:]]": r"\d", "[[:space:]]": r"\s",
}  # fmt: skip
_SET_MEMBERS = {"[:digit:]": r"\d", "[:space:]": r"\s"}
# ICU's POSIX classes as Unicode properties, which the `regex` package has and `re` lacks.
_PROPERTIES = {
    "punct": r"\p{P}", "alpha": r"\p{Alphabetic}", "upper": r"\p{Uppercase}", "lower": r"\p{Lowercase}",
    "alnum": r"\p{Alphabetic}\d", "digit": r"\d", "space": r"\s", "blank": r"\p{Zs}\t",
}  # fmt: skip


def convert_classes_to_escapes(pattern: str) -> str:
    """Return a pattern for `re`, with escapes for those of ICU's POSIX classes that have an exact one."""
    for r_class, python_class in _WHOLE_SETS.items():
        pattern = pattern.replace(r_class, python_class)
    for r_class, python_class in _SET_MEMBERS.items():
        pattern = re.sub(rf"(\[[^\]]*){re.escape(r_class)}", rf"\1\{python_class}", pattern)
    return pattern


def convert_classes_to_properties(pattern: str) -> str:
    """Return a pattern for `regex`, in which ICU's POSIX classes are Unicode properties."""
    return _replace_classes(pattern, _PROPERTIES)


def _replace_classes(pattern: str, members: dict[str, str]) -> str:
    return re.sub(r"\[:(\w+):\]", lambda match: members.get(match[1], match[0]), pattern)


def compile_base_pattern(pattern: str, ignore_case: bool = False, fixed: bool = False) -> re.Pattern[str]:
    """Compile a pattern as for base R's `grepl`. Its POSIX letter classes cover only the Latin script."""
    translated = _replace_classes(pattern, _POSIX_CLASSES)
    try:
        return re.compile(
            re.escape(pattern) if fixed else translated, re.IGNORECASE if ignore_case else re.NOFLAG
        )
    except re.error as error:
        raise ArgumentError(f"{pattern!r} is not a regular expression: {error}.") from None


@lru_cache(maxsize=256)
def compile_icu_pattern(pattern: str) -> Any:
    """Compile a pattern as for stringi, with Unicode properties and set operations."""
    import regex

    try:
        return regex.compile(pattern.replace("[:punct:]", r"\p{P}"), regex.VERSION1)  # as in ICU
    except regex.error as error:
        raise ArgumentError(f"{pattern!r} is not a regular expression: {error}.") from None


def compile_separator(sep: str) -> Any:
    """Compile the `sep` of tidyr's verbs. Its POSIX letter classes cover every script."""
    import regex

    try:
        return regex.compile(check_string("sep", sep))
    except regex.error as error:
        raise ArgumentError(f"`sep` must be a regular expression, but {sep!r} is not: {error}.") from None
