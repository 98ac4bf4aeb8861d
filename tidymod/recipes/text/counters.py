"""`count_functions`, the counts that `step_textfeature` computes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from tidymod.core.frozen import Frozen
from tidymod.core.patterns import compile_icu_pattern
from tidymod.data.token_lists import TokenLists, make_vocabulary, to_offsets
from tidymod.recipes.text.matrices import CountMatrix, count_vocabulary
from tidymod.recipes.text.tokenizers import DEFAULT_LOCALE, split_graphemes
from tidymod.recipes.text.words import split_words

BATCH_SIZE = 10_000  # texts; bounds the arrays that have an entry for each character


class TextBatch:
    """Texts with the decompositions that several counts share."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts

    @cached_property
    def words(self) -> TokenLists:
        return split_words(self.texts, DEFAULT_LOCALE, lowercase=False)

    @cached_property
    def characters(self) -> TokenLists:
        code_points = np.frombuffer("".join(self.texts).encode("utf-32-le", "surrogatepass"), "<i4")
        is_present = np.zeros(code_points.max(initial=0) + 1, bool)
        is_present[code_points] = True
        codes = (np.cumsum(is_present, dtype=np.int32) - 1)[code_points]
        alphabet = make_vocabulary(map(chr, np.flatnonzero(is_present)))
        return TokenLists(to_offsets(list(map(len, self.texts))), codes, alphabet)

    @cached_property
    def character_counts(self) -> CountMatrix:
        return count_vocabulary(self.characters, tuple(self.characters.vocabulary))

    def count_characters(self, pattern: str) -> np.ndarray:
        matches = map(compile_icu_pattern(pattern).match, self.characters.vocabulary)
        return self.character_counts @ np.fromiter(map(bool, matches), float)

    def count_distinct_graphemes(self) -> np.ndarray:
        visible_texts = map("".join, map(str.split, self.texts))
        return np.fromiter(map(len, map(set, map(split_graphemes, visible_texts))), np.int64)

    def count_non_ascii_bytes(self) -> np.ndarray:
        sizes = np.array([len(text.encode(errors="replace")) for text in self.characters.vocabulary], float)
        return self.character_counts @ np.where(sizes > 1, sizes, 0)

    def count_matches(self, pattern: str, marker: str, distinct: bool = False) -> np.ndarray:
        """Count the matches of `pattern`. Each contains `marker`, which is much faster to search for."""
        find_matches = compile_icu_pattern(pattern).findall
        matches = (find_matches(text) if marker in text else () for text in self.texts)
        return np.fromiter(map(len, map(set, matches) if distinct else matches), np.int64)

    def count_extra_spaces(self) -> np.ndarray:
        find_matches = compile_icu_pattern(r"\s\s|[\t\n]").findall
        # The space is the only printable whitespace.
        counts = [
            0 if text.isprintable() and "  " not in text else len(find_matches(text)) for text in self.texts
        ]
        return np.array(counts, np.int64)

    def count_distinct_words(self) -> np.ndarray:
        """As in R, a text without words counts as one."""
        counts = count_vocabulary(self.words, tuple(self.words.vocabulary.tolist()))
        return np.maximum(np.bincount(counts.indices, minlength=len(self.texts)), 1)

    @cached_property
    def lowercase_words(self) -> TokenLists:
        return self.words.map_vocabulary(map(str.lower, self.words.vocabulary.tolist()))

    def count_listed_words(self, word_list: str) -> np.ndarray:
        words = self.lowercase_words
        return words.filter_tokens(words.match_vocabulary(word_list.split()) >= 0).lengths


_HASHTAG, _MENTION, _URL = r"#[[:alnum:]_]+", r"@\S+", "https?"
_PREPOSITIONS = (
    "about above across after against along among around at before behind below beneath between beyond but "
    "by concerning despite down during except excepting for from in inside into like near of off on onto out "
    "outside over past regarding since through throughout to toward under underneath until up upon with "
    "within without"
)

_COUNTS: Mapping[str, Callable[[TextBatch], np.ndarray]] = {
    "n_words": lambda batch: batch.words.lengths,
    "n_uq_words": TextBatch.count_distinct_words,
    "n_charS": lambda batch: batch.count_characters(r"\S"),
    "n_uq_charS": TextBatch.count_distinct_graphemes,
    "n_digits": lambda batch: batch.count_characters(r"\d"),
    "n_hashtags": lambda batch: batch.count_matches(_HASHTAG, "#"),
    "n_uq_hashtags": lambda batch: batch.count_matches(_HASHTAG, "#", distinct=True),
    "n_mentions": lambda batch: batch.count_matches(_MENTION, "@"),
    "n_uq_mentions": lambda batch: batch.count_matches(_MENTION, "@", distinct=True),
    "n_commas": lambda batch: batch.count_characters(","),
    "n_periods": lambda batch: batch.count_characters(r"\."),
    "n_exclaims": lambda batch: batch.count_characters("!"),
    "n_extraspaces": TextBatch.count_extra_spaces,
    "n_caps": lambda batch: batch.count_characters(r"\p{Uppercase}"),
    "n_lowers": lambda batch: batch.count_characters(r"\p{Lowercase}"),
    "n_urls": lambda batch: batch.count_matches(_URL, "http"),
    "n_uq_urls": lambda batch: batch.count_matches(_URL, "http", distinct=True),
    "n_nonasciis": TextBatch.count_non_ascii_bytes,
    "n_puncts": lambda batch: batch.count_characters(r"[\p{P}--[!.,]]"),
    "first_person": lambda batch: batch.count_listed_words("i me mine my myself this"),
    "first_personp": lambda batch: batch.count_listed_words("our ours these us we"),
    "second_person": lambda batch: batch.count_listed_words("you your yours yourself"),
    "second_personp": lambda batch: batch.count_listed_words("he hers his it its she"),
    "third_person": lambda batch: batch.count_listed_words(
        "that their their's theirs them they they're those"
    ),
    "to_be": lambda batch: batch.count_listed_words("am are be been being is was were"),
    "prepositions": lambda batch: batch.count_listed_words(_PREPOSITIONS),
}


class TextCounter(Frozen):
    """A built-in count. It is a record, so that a step that holds it can be saved."""

    name: str

    def count_batch(self, batch: TextBatch) -> np.ndarray:
        return _COUNTS[self.name](batch).astype(np.int64)

    def __call__(self, texts: Iterable[str | None]) -> np.ndarray:
        """Return the count for each text, with NaN for a missing one."""
        series = pd.Series([texts] if isinstance(texts, str) else list(texts), dtype="str")
        counts = self.count_batch(TextBatch(series.fillna("").tolist()))
        return np.where(series.isna(), np.nan, counts) if series.hasnans else counts


count_functions: Mapping[str, Callable[[pd.Series], np.ndarray]] = {
    name: TextCounter(name) for name in _COUNTS
}
"""The default functions of `step_textfeature`, by name. Each returns a count for each of several strings."""
