"""Detects parsing problems in input data: numbers or dates stored as text, and near-duplicate levels."""

import re
from collections.abc import Sequence
from itertools import filterfalse

from tidymod.data.factor_levels import normalize_text

_DIGITS = r"(?:\d+(?:[,.' \xa0\u202f]\d{2,3})*(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?"
_NUMBER = rf"[-+\u2212(]?[$€£¥]? ?-?{_DIGITS}[ \xa0]?[%$€£)]?"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}\.?"
_WEEKDAY = r"(?i:mon|tue|wed|thu|fri|sat|sun)[A-Za-z]{0,6}"
_ORDINAL = r"(?:st|nd|rd|th)?"
_DATE = (
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d?[ -][A-Za-z]{3,9}[ -]\d{2,4}"
    rf"|[A-Za-z]{{3,9}} \d\d?, \d{{4}}|(?:{_WEEKDAY},? )?(?:\d\d?{_ORDINAL}[ /]?{_MONTH}[ /]?\d{{2,4}}"
    rf"|{_MONTH}[ -]\d\d?{_ORDINAL},?[ -]\d{{4}}))(?:[ T:]\d.*)?"
)
_PATTERNS = {"dates": re.compile(_DATE), "numbers": re.compile(_NUMBER)}
_CONVERTERS = {"dates": "pd.to_datetime()", "numbers": "pd.to_numeric()"}
_INTEGER = re.compile(r"[-+]?\d+")
_ZERO_PADDED = re.compile(r"0\d+")
_MISSING_MARKER = re.compile(r"(?i)[-?.*_\u2013\u2014]*|n\.?/?a\.?|<na>|na[nt]|null|missing|#.*")
_MAX_INTEGER_CODES = 10  # up to this level count, integers stored as text are treated as category codes
# the same limit for integers mixed with words, such as the chromosomes 1 to 22, X and Y
_MAX_MIXED_CODES = 30
_MAX_SAMPLE_SIZE = 500
_MIN_DOCUMENT_COUNT, _MIN_MEAN_WORD_COUNT = 100, 2.5


def _split_sample(levels: Sequence[str], pattern: re.Pattern[str]) -> tuple[list[str], list[str]]:
    """Return the texts in a sample of `levels` that match `pattern`, and those that do not."""
    sample = [level.strip() for level in levels[:: len(levels) // _MAX_SAMPLE_SIZE + 1]]
    return [*filter(pattern.fullmatch, sample)], [*filterfalse(pattern.fullmatch, sample)]


def infer_text_type(levels: Sequence[str]) -> str:
    """Return "numbers" or "dates" if the sorted `levels` parse as such, and "" for labels and codes."""
    median_level = levels[len(levels) // 2].strip() if levels else ""
    for text_type, pattern in _PATTERNS.items():
        if not pattern.fullmatch(median_level):
            continue
        matches, non_matches = _split_sample(levels, pattern)
        sample_size = len(matches) + len(non_matches)
        word_count = sum(not _MISSING_MARKER.fullmatch(text) for text in non_matches)
        if not matches or word_count > (sample_size // 5 if sample_size > _MAX_INTEGER_CODES else 0):
            continue
        if not all(map(_INTEGER.fullmatch, matches)):
            return text_type
        if any(map(_ZERO_PADDED.fullmatch, matches)):
            continue
        if (
            sample_size > _MAX_MIXED_CODES
            if word_count
            else (non_matches or sample_size > _MAX_INTEGER_CODES)
        ):
            return text_type
    return ""


def describe_text_type(levels: Sequence[str], text_type: str) -> str:
    """Describe text that holds "numbers" or "dates", with an example and the function that converts it."""
    matches, non_matches = _split_sample(levels, _PATTERNS[text_type])
    examples = [text for text in matches if not text.isdigit()] or matches
    example_text = (
        f"such as {examples[-1]!r}" + (f", beside {non_matches[0]!r}; " if non_matches else "; ")
        if matches
        else ""
    )
    return f"{text_type} written as text ({example_text}{_CONVERTERS[text_type]} converts them)"


def looks_like_documents(levels: Sequence[str]) -> bool:
    """Return whether `levels` are many phrases or sentences, among which near-duplicates are normal."""
    sample = levels[:: len(levels) // _MAX_SAMPLE_SIZE + 1]
    word_count = sum(level.count(" ") + 1 for level in sample)
    return len(levels) >= _MIN_DOCUMENT_COUNT and word_count >= _MIN_MEAN_WORD_COUNT * len(sample)


def find_similar_levels(levels: Sequence[str], start: int = 0) -> tuple[str, str] | None:
    """Return two levels that differ only in case or whitespace. The second has an index from `start` on."""
    first_levels: dict[str, str] = {}
    for index, level in enumerate(levels):
        first_level = first_levels.setdefault(normalize_text("".join(level.casefold().split())), level)
        if first_level != level and index >= start:
            return first_level, level
    return None
