"""Word boundaries by Unicode's rules, from ICU."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib.util import find_spec
from itertools import batched, chain

import numpy as np

from tidymod.core.patterns import compile_icu_pattern
from tidymod.data.factor_levels import normalize_text
from tidymod.data.token_lists import TokenLists, encode_tokens, make_vocabulary, to_offsets

# icu4py does not expose ICU's rule status, so these patterns classify a segment as that status does.
_WORD = (
    r"[[\p{WB=ALetter}\p{WB=Hebrew_Letter}\p{WB=Numeric}\p{WB=Katakana}\p{Ideographic}\p{Hiragana}"
    r"[\p{Han}--\p{So}]\p{Line_Break=Complex_Context}]--\p{WB=Extend}]|\p{WB=ExtendNumLet}{2}"
)
_NUMBER = r"\p{WB=Numeric}\p{WB=ExtendNumLet}?[\p{WB=Extend}\p{WB=Format}\p{WB=ZWJ}]*\Z"
_REDUNDANT_SPACE = re.compile("\n (?=[0-z])")  # removing it saves ICU a segment
_PLAIN_LETTER = re.compile("[A-Za-zÀ-ÖØ-öø-ÿ]")  # a run of these is one word in every locale
_CHUNKS_PER_CALL = 50_000  # bounds the text that ICU receives at once
_TEXTS_PER_CALL = 10_000
_MIN_ARROW_TEXT_COUNT = 50


def _split_with_arrow(lines: Iterable[str]) -> TokenLists:
    """Return the text after each space. Every line must start with a space."""
    import pyarrow as pa
    import pyarrow.compute as pc

    chunk_arrays, chunk_counts = [], []
    for batch in batched(lines, _TEXTS_PER_CALL, strict=False):
        _, offset_buffer, data = pa.array(batch, pa.large_string()).buffers()
        line_offsets = np.frombuffer(offset_buffer, np.int64, len(batch) + 1)
        # New offsets into the same bytes are several times faster than `split_pattern`, which copies.
        starts = np.flatnonzero(np.frombuffer(data, np.uint8, line_offsets[-1]) == ord(" "))
        chunk_offsets = pa.py_buffer(np.append(starts, line_offsets[-1]))
        chunk_arrays.append(pa.LargeStringArray.from_buffers(len(starts), chunk_offsets, data))
        chunk_counts.append(np.diff(starts.searchsorted(line_offsets)))
    encoded = pa.chunked_array(chunk_arrays).dictionary_encode().combine_chunks()
    distinct_chunks = pc.binary_replace_slice(encoded.dictionary, 0, 1, "").to_numpy(zero_copy_only=False)
    offsets = to_offsets(np.concatenate(chunk_counts))
    return TokenLists(offsets, encoded.indices.to_numpy(), make_vocabulary(distinct_chunks))


def _split_at_spaces(texts: Sequence[str]) -> TokenLists:
    """Return the chunks of each text. The first chunk of a line starts with a carriage return.

    Every other chunk follows a space, to which a leading accent belongs.
    """
    # `str.split()` would also split at U+202F, which is inside a word by Unicode's rules.
    lines = (" \r" + text.replace("\r", " \r").replace("\n", " \r") for text in texts)
    if len(texts) >= _MIN_ARROW_TEXT_COUNT and find_spec("pyarrow"):
        return _split_with_arrow(lines)  # several times faster, since it creates no string for each token
    return TokenLists.from_lists(line[1:].split(" ") for line in lines)


@cache
def _get_plain_letter_mask() -> np.ndarray:
    return np.array([bool(_PLAIN_LETTER.match(chr(code))) for code in range(256)])


def _find_plain_words(chunks: Sequence[str]) -> np.ndarray:
    """Return a mask of the chunks that consist of plain letters, and so do not need ICU."""
    characters = np.frombuffer("\n".join([*chunks, ""]).encode("latin-1", "replace"), np.uint8)
    other_indices = np.flatnonzero(~_get_plain_letter_mask().take(characters))
    end_ranks = np.flatnonzero(characters[other_indices] == ord("\n"))
    # A plain word's only other character is its terminator, which an empty chunk has too.
    return (np.diff(end_ranks, prepend=-1) == 1) & (np.diff(other_indices[end_ranks], prepend=-1) > 1)


def _segment_chunks(chunks: Sequence[str], lowercase: bool, locale: str) -> TokenLists:
    """Return the segments of each chunk of `_split_at_spaces`, followed by a line break."""
    from icu4py.breakers import WordBreaker

    def segment_batch(batch: Sequence[str]) -> Iterable[str]:
        text = _REDUNDANT_SPACE.sub("\n", "\n ".join(["", *batch]).replace(" \r", ""))[1:] + "\n"
        return WordBreaker(normalize_text(text.lower() if lowercase else text), locale)

    batches = batched(chunks, _CHUNKS_PER_CALL, strict=False)
    # The leading line break gets the code 0, which then marks the end of each chunk.
    codes, vocabulary = encode_tokens(chain("\n", chain.from_iterable(map(segment_batch, batches))))
    return TokenLists(np.flatnonzero(codes == 0), codes[1:], vocabulary)


@cache
def _is_word_character(character: str) -> bool:
    return bool(compile_icu_pattern(_WORD).search(character))


def _is_word(segment: str) -> bool:
    return _is_word_character(segment[:1]) or bool(compile_icu_pattern(_WORD).search(segment))


def _test_segments(segments: TokenLists, test: Callable[[str], object]) -> np.ndarray:
    return np.fromiter(map(bool, map(test, [*segments.vocabulary.tolist(), ""])), bool)


def _keep_word_segments(segments: TokenLists, strip_punct: bool, strip_numeric: bool) -> TokenLists:
    if strip_punct:
        is_kept = _test_segments(segments, _is_word)
    else:
        is_kept = ~_test_segments(segments, compile_icu_pattern(r"\p{White_Space}").search)
    if strip_numeric:
        is_kept &= ~_test_segments(segments, compile_icu_pattern(_NUMBER).search)
    words = segments.filter_tokens(is_kept)
    new_codes = (np.cumsum(is_kept) - 1).astype(np.int32)
    return TokenLists(words.offsets, new_codes[words.codes], words.vocabulary[is_kept[:-1]])


def _append_single_word_rows(words: TokenLists, single_words: Iterable[str]) -> TokenLists:
    codes, vocabulary = encode_tokens(chain(words.vocabulary.tolist(), single_words))
    codes = np.append(words.codes, codes[len(words.vocabulary) :])
    return TokenLists(
        np.append(words.offsets[:-1], np.arange(len(words.codes), len(codes) + 1)), codes, vocabulary
    )


def split_words(
    texts: Sequence[str], locale: str, lowercase: bool, strip_punct: bool = True, strip_numeric: bool = False
) -> TokenLists:
    """Return the words of each text.

    No word spans a space, so the texts are first split at spaces, and ICU segments each distinct chunk once.
    """
    chunks = _split_at_spaces(texts)
    distinct_chunks = chunks.vocabulary.to_numpy()
    is_plain = _find_plain_words(distinct_chunks.tolist())
    segments = _segment_chunks(distinct_chunks[~is_plain].tolist(), lowercase, locale)
    plain_words = distinct_chunks[is_plain].tolist()
    words = _append_single_word_rows(
        _keep_word_segments(segments, strip_punct, strip_numeric),
        map(str.lower, plain_words) if lowercase else plain_words,
    )
    rows = np.where(is_plain, len(segments) + np.cumsum(is_plain), np.cumsum(~is_plain)) - 1
    return chunks.expand_tokens(words.take(rows))
