"""Conversion of values to factor levels, with R's formatting and sort order."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

# Unicode's default collation puts these before digits, and digits before letters.
_PUNCTUATION = "\t\n\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
_PRIMARY_WEIGHTS = {ord(mark): rank + 1 for rank, mark in enumerate(_PUNCTUATION)}
_UNDECOMPOSED = {"ø": "o\u0338", "ł": "l\u0338", "đ": "d\u0335", "æ": "ae", "œ": "oe"}
# Marks that only break ties: accents, the voicing marks of kana, joiners and variation selectors.
_ACCENT = re.compile("[\u0300-\u036f\u3099\u309a\u200c\u200d\ufe0f]")
# A mark outside ASCII sorts directly after the ASCII mark of its kind, or else of its Unicode category.
_ASCII_MARKS = {"¡": "!", "¿": "?", "、": ",", "。": ".", "·": "."}
_ASCII_MARK_BY_CATEGORY = {
    "Pd": "-", "Pi": '"', "Pf": '"', "Ps": "}", "Pe": "}", "Po": "%", "Sk": "^", "Sm": "~", "So": "~",
    "Sc": "$",
}  # fmt: skip
_NON_ASCII = re.compile(r"[^\w\x00-\x7f]|[ァ-ヶ]")  # the characters that do not sort by code point
_LEADING_VOWEL = re.compile("([เ-ไເ-ໄ])([^\n\0])")  # in Thai and Lao it sorts after its consonant
_PREFIX_LENGTH = 24
_LAST_CHARACTER = "\U0010ffff"
_R_RESERVED_WORDS = {
    "if", "else", "repeat", "while", "function", "for", "next", "break", "in",
    "TRUE", "FALSE", "NULL", "Inf", "NaN", "NA",
}  # fmt: skip


@lru_cache(maxsize=65536)
def _get_primary_weight(character: str) -> str:
    """Return the text by which a character outside ASCII sorts."""
    if character in "‘’“”":  # these differ from the ASCII quotes only in a tie
        return "'" if character in "‘’" else '"'
    if "ァ" <= character <= "ヶ":  # katakana sort with hiragana
        return chr(ord(character) - ord("ァ") + ord("ぁ"))
    mark = _ASCII_MARKS.get(character) or _ASCII_MARK_BY_CATEGORY.get(unicodedata.category(character))
    return character if mark is None else mark + _LAST_CHARACTER + character


def _decompose_text(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    for letter, replacement in _UNDECOMPOSED.items():  # `replace` is much faster than `translate`
        decomposed = decomposed.replace(letter, replacement)
    return decomposed


def _make_primary_key(decomposed: str) -> str:
    """Return the part of the sort key that ignores accents, for a text without case."""
    if not decomposed.isascii():
        decomposed = _ACCENT.sub("", decomposed.replace("и\u0306", "й"))  # й is a letter of its own
    if not decomposed.isascii():
        decomposed = _LEADING_VOWEL.sub(r"\2\1", decomposed)
        decomposed = _NON_ASCII.sub(lambda match: _get_primary_weight(match[0]), decomposed)
    return decomposed.translate(_PRIMARY_WEIGHTS)


def make_collation_key(text: str) -> tuple[str, str, str]:
    """Return a sort key for R's English locale: by letters, then accents, then lower case first."""
    if text.isascii():
        return (text.lower().translate(_PRIMARY_WEIGHTS), "", text.swapcase())
    decomposed = _decompose_text(text)
    return (_make_primary_key(decomposed), decomposed, normalize_text(text).swapcase())


@cache
def _get_base_letter_table() -> bytes:
    """Return the table for `bytes.translate` that removes the accent of each Latin-1 letter."""
    return bytes(ord(unicodedata.normalize("NFD", chr(code))[0]) for code in range(256))


def _make_prefix_keys(texts: Sequence[str]) -> list[str]:
    """Return the start of each primary key. The starts of `texts` are converted together, as one string."""
    starts = "\0".join([text[: _PREFIX_LENGTH + 8] for text in texts])
    if _is_latin_1(starts):  # the key ignores accents, and is much faster to compute for ASCII
        starts = starts.encode("latin-1").translate(_get_base_letter_table()).decode("latin-1")
    keys = _make_primary_key(_decompose_text(starts)).split("\0")
    if len(keys) != len(texts):  # a text contains the separator
        keys = [""] * len(texts)
    return [
        (key if len(key) > _PREFIX_LENGTH else make_collation_key(text)[0])[:_PREFIX_LENGTH]
        for key, text in zip(keys, texts, strict=True)
    ]


def _make_collation_keys(texts: Sequence[str]) -> Sequence[tuple[str, ...]]:
    """Return keys that sort as those of `make_collation_key`. ASCII `texts` are converted as one string."""
    joined = "\0".join(texts)
    if not joined.isascii() or joined.count("\0") != len(texts) - 1:
        return list(map(make_collation_key, texts))
    primary_keys = joined.lower().translate(_PRIMARY_WEIGHTS).split("\0")
    return list(zip(primary_keys, joined.swapcase().split("\0"), strict=True))


def _argsort_texts(texts: Sequence[str]) -> list[int]:
    """Return the indices that sort `texts`. Documents need a whole key only if they start alike."""
    if sum(map(len, texts)) <= 3 * _PREFIX_LENGTH * len(texts):
        return sorted(range(len(texts)), key=_make_collation_keys(texts).__getitem__)
    keys = _make_prefix_keys(texts)
    key_counts = Counter(keys)
    # The second sort is stable, so it keeps the order of the texts that share a prefix.
    order = [index for index, key in enumerate(keys) if key_counts[key] > 1]
    order.sort(key=lambda index: make_collation_key(texts[index]))
    order += [index for index, key in enumerate(keys) if key_counts[key] == 1]
    return sorted(order, key=keys.__getitem__)


def sort_levels(levels: Iterable[str]) -> list[str]:
    texts = list(levels)
    return [texts[index] for index in _argsort_texts(texts)]


def normalize_text(text: str) -> str:
    """Return the form (Unicode NFC) in which canonically equal texts compare equal."""
    return unicodedata.normalize("NFC", text)


def match_levels(levels: Sequence[str], known: Sequence[str], default: int = -1) -> list[int]:
    """Return the index in `known` of each level, or of a canonically equal text, or else `default`."""
    index_by_level = dict(zip(known, range(len(known)), strict=True))
    indices = [index_by_level.get(level, default) for level in levels]
    if default not in indices or (all(map(str.isascii, known)) and all(map(str.isascii, levels))):
        return indices
    index_by_form = {normalize_text(level): index for level, index in index_by_level.items()}
    return [index_by_level.get(level, index_by_form.get(normalize_text(level), default)) for level in levels]


def index_numeric_levels(levels: Sequence[str]) -> dict[str, int]:
    """Return the index of each level such as "01" by its number, "1", unless two levels share it."""
    indices_by_number: dict[str, list[int]] = {}
    for index, level in enumerate(levels):
        if level.isascii() and level.isdigit():
            indices_by_number.setdefault(level.lstrip("0") or "0", []).append(index)
    return {number: indices[0] for number, indices in indices_by_number.items() if len(indices) == 1}


def find_level(value: Any, levels: Sequence[str]) -> int:
    """Return the index of the level that an argument names, or -1."""
    return match_levels([value if isinstance(value, str) else format_level(value)], levels)[0]


def format_level(value: Any) -> str:
    """Format `value` as R does in a level or a column name: 4.0 is "4" and True is "TRUE"."""
    if isinstance(value, str):
        return normalize_text(value)
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    return f"{value:.15g}" if isinstance(value, float | np.floating) else str(value)


def to_label_list(values: Any) -> list[Any]:
    """Return `values.tolist()`. For strings, Arrow is several times faster than pandas."""
    array = values.array if isinstance(values, pd.Index) else values
    if isinstance(array, pd.arrays.ArrowStringArray) and not (strings := array.__arrow_array__()).null_count:
        return strings.to_numpy().tolist()
    return values.tolist()


def _factorize_unsorted(array: Any) -> tuple[np.ndarray, list[Any]]:
    """Return codes and unique values in order of appearance. Arrow's encoding avoids string conversions."""
    if isinstance(array, pd.arrays.ArrowStringArray) and len(array):
        encoded = array.__arrow_array__().dictionary_encode().combine_chunks()
        codes = encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices
        return codes.to_numpy(), encoded.dictionary.to_numpy(zero_copy_only=False).tolist()
    codes, uniques = pd.factorize(array)
    return codes, list(uniques) if uniques.dtype.kind == "M" else uniques.tolist()


def _is_latin_1(text: str) -> bool:
    """Return whether `text` has only Latin-1 characters. This implies NFC, and is faster to test."""
    return text.isascii() or len(text.encode("latin-1", "ignore")) == len(text)


def merge_equal_texts(codes: np.ndarray, values: list[Any]) -> tuple[np.ndarray, list[Any]]:
    """Merge canonically equal texts into their normal form. A text with one spelling keeps it."""
    if set(map(type, values)) == {str} and all(map(str.isascii, values)):
        return codes, values
    if set(map(type, values)) == {str} and _is_latin_1("".join(values)):
        return codes, values
    texts = [value for value in values if isinstance(value, str) and not _is_latin_1(value)]
    if all(map(partial(unicodedata.is_normalized, "NFC"), texts)):
        return codes, values
    forms = [normalize_text(value) if isinstance(value, str) else value for value in values]
    spellings: dict[Any, Any] = {}
    for form, value in zip(forms, values, strict=True):
        spellings[form] = form if form in spellings else value
    new_codes = {form: code for code, form in enumerate(spellings)}
    lookup = np.array([*(new_codes[form] for form in forms), -1], dtype=np.int32)
    return lookup.take(codes), list(spellings.values())


def factorize(values: Any) -> tuple[np.ndarray, list[Any]]:
    """Return codes (-1 where missing) and levels, as R's `factor` does. A categorical keeps its levels.

    Canonically equal texts are one level.
    """
    return merge_equal_texts(*factorize_spellings(values))


def factorize_spellings(values: Any) -> tuple[np.ndarray, list[Any]]:
    """As `factorize`, with a level for each spelling of canonically equal texts."""
    array = values.array if isinstance(values, pd.Series) else values
    if isinstance(array, pd.Categorical):
        return array.codes.astype(np.int32), to_label_list(array.categories)
    codes, unique_values = _factorize_unsorted(array)
    if any(isinstance(value, str) for value in unique_values):
        order = _argsort_texts(
            [value if type(value) is str else format_level(value) for value in unique_values]
        )
    else:
        order = sorted(range(len(unique_values)), key=unique_values.__getitem__)
    new_codes = np.full(len(unique_values) + 1, -1, dtype=np.int32)
    new_codes[order] = np.arange(len(unique_values))
    return new_codes.take(codes), [unique_values[index] for index in order]


def _replace_unless_combining(match: re.Match[str]) -> str:
    return match[0] if unicodedata.category(match[0]).startswith("M") else "."


@lru_cache(maxsize=65536)
def make_syntactic_name(text: str) -> str:
    """Return the syntactic name for `text`, as R's `make.names` does."""
    if not re.match(r"[^\W\d_]|\.(?!\d)", text):
        text = "X" + text
    text = re.sub(r"[^\w.]", _replace_unless_combining, text)
    return text + "." if text in _R_RESERVED_WORDS else text


def make_numbered_labels(prefix: str, count: int) -> list[str]:
    """Return `prefix` followed by 1 to `count`, zero-padded to equal width, as in "Fold01"."""
    width = len(str(count))
    return [f"{prefix}{number:0{width}d}" for number in range(1, count + 1)]
