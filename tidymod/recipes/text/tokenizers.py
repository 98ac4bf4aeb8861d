"""The units that `step_tokenize` splits text into, with the options of R's tokenizers package.

Each tokenizer takes the distinct texts of a column. Its result has a row for each, then one for missing text.
"""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from tidymod.core.errors import ArgumentError
from tidymod.core.patterns import compile_icu_pattern
from tidymod.core.validation import (
    ArgumentCheck,
    allow_none,
    check_bool,
    check_choice,
    check_integer,
    check_options,
    check_string,
    make_argument_error,
)
from tidymod.data.factor_levels import normalize_text
from tidymod.data.token_lists import TokenLists
from tidymod.recipes.text.ngrams import MAX_NGRAM_SIZE, build_ngrams_by_position, list_patterns
from tidymod.recipes.text.treebank import split_treebank_tokens
from tidymod.recipes.text.word_lists import check_stemmer_language, check_words, remove_words, stem_tokens
from tidymod.recipes.text.words import split_words

DEFAULT_LOCALE = "en_US"
_LOCALES = (DEFAULT_LOCALE, "en_US_POSIX")  # R uses the second when its locale is C
_COMBINABLE = re.compile("[^\x00-\x0c\x0e-\u02ff]")  # the listed characters never join their neighbours

type Texts = Sequence[str]
type Words = Sequence[str] | None


def _split_each(texts: Texts, split: Callable[[str], Sequence[str]], lowercase: bool = False) -> TokenLists:
    cased_texts: Iterable[str] = map(str.lower, texts) if lowercase else texts
    return TokenLists.from_lists(map(split, map(normalize_text, cased_texts))).append_missing_row()


def _replace_whitespace(text: str) -> str:
    return compile_icu_pattern(r"[\p{White_Space}--[ ]]").sub(" ", text)


def _build_ngrams(tokens: TokenLists, n: int, n_min: int | None, delimiter: str, k: int = 0) -> TokenLists:
    """Return the n-grams. As in R, a text that is too short for one is missing."""
    if n_min is not None and n_min > n:
        raise ArgumentError(f"The option `n_min` must be at most `n`, which is {n}, not {n_min}.")
    return build_ngrams_by_position(tokens, list_patterns(n_min or n, n, k), delimiter).fill_empty_rows()


def tokenize_words(
    texts: Texts,
    lowercase: bool = True,
    stopwords: Words = None,
    strip_punct: bool = True,
    strip_numeric: bool = False,
    locale: str = DEFAULT_LOCALE,
) -> TokenLists:
    words = split_words(texts, locale, lowercase, strip_punct, strip_numeric)
    if stopwords is not None:
        words = remove_words(words, stopwords).fill_empty_rows()  # as in R, no word left means missing
    return words.append_missing_row()


def tokenize_word_stems(
    texts: Texts, language: str = "english", stopwords: Words = None, locale: str = DEFAULT_LOCALE
) -> TokenLists:
    return stem_tokens(tokenize_words(texts, stopwords=stopwords, locale=locale), language)


def tokenize_ngrams(
    texts: Texts,
    lowercase: bool = True,
    n: int = 3,
    n_min: int | None = None,
    stopwords: Words = None,
    ngram_delim: str = " ",
    locale: str = DEFAULT_LOCALE,
) -> TokenLists:
    words = remove_words(split_words(texts, locale, lowercase), stopwords or ()).append_missing_row()
    return _build_ngrams(words.name_missing_token(), n, n_min, ngram_delim)


def tokenize_skip_ngrams(
    texts: Texts,
    lowercase: bool = True,
    n_min: int | None = 1,
    n: int = 3,
    k: int = 1,
    stopwords: Words = None,
    locale: str = DEFAULT_LOCALE,
) -> TokenLists:
    words = remove_words(split_words(texts, locale, lowercase), stopwords or ())
    return _build_ngrams(words, n, n_min, " ", k).append_missing_row()


def split_graphemes(text: str) -> Sequence[str]:
    """Return the characters as a reader sees them, each with its accents and modifiers."""
    if not _COMBINABLE.search(text):
        return text
    from icu4py.breakers import CharacterBreaker

    return list(CharacterBreaker(text, DEFAULT_LOCALE))


def tokenize_characters(texts: Texts, lowercase: bool = True, strip_non_alphanum: bool = True) -> TokenLists:
    if not strip_non_alphanum:
        return _split_each(texts, split_graphemes, lowercase)
    separators = compile_icu_pattern(r"[\p{P}\p{White_Space}]+")
    return _split_each(texts, lambda text: split_graphemes(separators.sub("", text)), lowercase)


def tokenize_character_shingles(
    texts: Texts,
    n: int = 3,
    n_min: int | None = None,
    lowercase: bool = True,
    strip_non_alphanum: bool = True,
) -> TokenLists:
    characters = tokenize_characters(texts, lowercase, strip_non_alphanum)
    return _build_ngrams(characters.name_missing_token(), n, n_min, "")


def tokenize_sentences(texts: Texts, lowercase: bool = False, strip_punct: bool = False) -> TokenLists:
    from icu4py.breakers import SentenceBreaker

    def split_sentences(text: str) -> list[str]:
        sentences: Iterable[str] = map(str.strip, SentenceBreaker(_replace_whitespace(text), DEFAULT_LOCALE))
        if lowercase:
            sentences = map(str.lower, sentences)
        if strip_punct:
            sentences = map(partial(compile_icu_pattern(r"\p{P}").sub, ""), sentences)
        return list(sentences)

    return _split_each(texts, split_sentences)


def tokenize_regex(texts: Texts, pattern: str = r"\s+") -> TokenLists:
    separator = compile_icu_pattern(pattern)
    stride = separator.groups + 1  # `split` also returns the groups of each match
    return remove_words(_split_each(texts, lambda text: separator.split(text)[::stride]), [""])


def tokenize_lines(texts: Texts) -> TokenLists:
    return tokenize_regex(texts, r"[\n\v\f\r\x85\u2028\u2029]")


def tokenize_paragraphs(texts: Texts, paragraph_break: str = "\n\n") -> TokenLists:
    paragraphs = _split_each(texts, lambda text: list(map(_replace_whitespace, text.split(paragraph_break))))
    return remove_words(paragraphs, [""])


def tokenize_ptb(texts: Texts, lowercase: bool = False) -> TokenLists:
    return _split_each(texts, split_treebank_tokens, lowercase)


TOKENIZERS: Mapping[str, Callable[..., TokenLists]] = {
    "words": tokenize_words,
    "characters": tokenize_characters,
    "character_shingle": tokenize_character_shingles,
    "lines": tokenize_lines,
    "ngrams": tokenize_ngrams,
    "paragraphs": tokenize_paragraphs,
    "ptb": tokenize_ptb,
    "regex": tokenize_regex,
    "sentences": tokenize_sentences,
    "skip_ngrams": tokenize_skip_ngrams,
    "word_stems": tokenize_word_stems,
}


def _check_pattern(name: str, value: Any) -> str:
    compile_icu_pattern(check_string(name, value))
    return value


def _check_separator(name: str, value: Any) -> str:
    if not check_string(name, value):
        raise make_argument_error(name, "a non-empty string", value)
    return value


_OPTION_CHECKS: Mapping[str, ArgumentCheck] = {
    "k": partial(check_integer, low=0, high=MAX_NGRAM_SIZE),
    "language": check_stemmer_language,
    "locale": partial(check_choice, choices=_LOCALES),
    "lowercase": check_bool,
    "n": partial(check_integer, low=1, high=MAX_NGRAM_SIZE),
    "n_min": partial(check_integer, low=1, high=MAX_NGRAM_SIZE),
    "ngram_delim": check_string,
    "paragraph_break": _check_separator,
    "pattern": _check_pattern,
    "stopwords": allow_none(check_words),
    "strip_non_alphanum": check_bool,
    "strip_numeric": check_bool,
    "strip_punct": check_bool,
}


def check_tokenizer_options(token: str, options: Mapping[str, Any] | None) -> dict[str, Any]:
    """Return the validated `options` of the tokenizer for the unit `token`."""
    tokenizer = TOKENIZERS[check_choice("token", token, TOKENIZERS)]
    _, *option_names = inspect.signature(tokenizer).parameters
    known_options = check_options("options", options, option_names)
    return {name: _OPTION_CHECKS[name](name, value) for name, value in known_options.items()}
