"""Stop-word lists and Snowball stemmers. tests/reference/stopwords.R exports the lists."""

import gzip
import json
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import check_choice, check_string, make_argument_error
from tidymod.data.factor_levels import normalize_text
from tidymod.data.token_lists import TokenLists

STOPWORD_SOURCES = ("snowball", "stopwords-iso")
_LANGUAGE_CODES = {
    "danish": "da", "dutch": "nl", "english": "en", "finnish": "fi", "french": "fr", "german": "de",
    "hungarian": "hu", "italian": "it", "norwegian": "no", "portuguese": "pt", "romanian": "ro",
    "russian": "ru", "spanish": "es", "swedish": "sv",
}  # fmt: skip


def check_words(name: str, value: Any) -> tuple[str, ...]:
    """Return the distinct strings of `value`, in the Unicode form that tokens have."""
    words = [value] if isinstance(value, str) else value
    if isinstance(words, pd.DataFrame) or not isinstance(words, Iterable):
        raise make_argument_error(name, "a list of strings", value)
    words = list(words)
    if not all(isinstance(word, str) for word in words):
        raise make_argument_error(name, "a list of strings", value)
    return tuple(dict.fromkeys(map(normalize_text, sorted(words) if isinstance(value, set) else words)))


def check_stopword_source(name: str, value: Any) -> str:
    if isinstance(value, str) and value == "smart":
        raise ArgumentError(
            f'`{name}` cannot be "smart", because that list has no open licence. Use "stopwords-iso", or '
            "pass the words as `custom_stopword_source`."
        )
    return check_choice(name, value, STOPWORD_SOURCES)


@cache
def load_stopwords(source: str, language: str) -> tuple[str, ...]:
    with gzip.open(Path(__file__).parent / "stopwords" / f"{source}.json.gz") as file:
        words_by_language = json.load(file)
    language = _LANGUAGE_CODES.get(language.lower(), language)
    if language not in words_by_language:
        raise ArgumentError(
            f"The {source!r} stop words have no `language` {language!r}. Choose one of "
            f"{', '.join(words_by_language)}, or another `stopword_source`."
        )
    return check_words("stopwords", words_by_language[language])


def remove_words(tokens: TokenLists, words: Sequence[str]) -> TokenLists:
    return tokens.filter_tokens(tokens.match_vocabulary(words) < 0) if words else tokens


def keep_words(tokens: TokenLists, words: Sequence[str | None]) -> TokenLists:
    """Return the tokens that are in `words`. Later steps then work on a vocabulary of at most that size."""
    is_kept = tokens.match_vocabulary(words) >= 0
    kept = tokens.filter_tokens(is_kept)
    lookup = np.append(np.cumsum(is_kept[:-1]) - 1, -1).astype(np.int32)
    return TokenLists(kept.offsets, lookup[kept.codes], tokens.vocabulary[is_kept[:-1]])


def check_stemmer_language(name: str, value: Any) -> str:
    import Stemmer

    try:
        Stemmer.Stemmer(check_string(name, value))  # it also accepts ISO 639 codes
    except KeyError, UnicodeError:
        check_choice(name, value, Stemmer.algorithms())
    return value


def stem_tokens(tokens: TokenLists, language: str) -> TokenLists:
    import Stemmer

    # Snowball 3 gave the name "dutch" to another algorithm than R's.
    stemmer = Stemmer.Stemmer("dutch_porter" if language in ("dutch", "nl", "dut", "nld") else language, 0)
    return tokens.map_vocabulary(stemmer.stemWords(tokens.vocabulary.tolist()))
