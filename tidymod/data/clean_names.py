"""Conversion of names to distinct ASCII names in snake case."""

import re
from collections import Counter
from collections.abc import Iterable

from tidymod.data.factor_levels import normalize_text

_REPLACEMENTS = str.maketrans({"'": "", '"': "", "%": "_percent_", "#": "_number_"})
_WORD_BOUNDARY = re.compile(r"[^A-Za-z0-9]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z0-9])(?=[A-Z][a-z])")


def _transliterate_to_ascii(text: str) -> str:
    """Replace letters and numbers by ASCII. Symbols are left, since `anyascii` would spell out emoji."""
    import regex
    from anyascii import anyascii

    return regex.sub(r"[\p{L}\p{M}\p{N}]+", lambda match: anyascii(match[0]), normalize_text(text))


def _to_snake_case(name: str) -> str:
    text = (name if name.isascii() else _transliterate_to_ascii(name)).translate(_REPLACEMENTS)
    snake_name = "_".join(filter(None, _WORD_BOUNDARY.split(text))).lower()
    return snake_name if snake_name[:1].isalpha() else f"x{snake_name}"


def make_clean_names(names: Iterable[str]) -> list[str]:
    """Return each name in snake case. A repeated name gets the suffix "_2", "_3" and so on."""
    clean_names = list(map(_to_snake_case, names))
    while len(set(clean_names)) < len(clean_names):
        occurrences: Counter[str] = Counter()
        for index, name in enumerate(clean_names):
            occurrences[name] += 1
            if occurrences[name] > 1:
                clean_names[index] = f"{name}_{occurrences[name]}"
    return clean_names
