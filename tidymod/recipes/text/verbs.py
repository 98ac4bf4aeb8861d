"""tidytext's verbs, which keep text as a frame with one token in each row."""

from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import check_bool, check_choice, check_string
from tidymod.dataframes.group_index import factorize_by_appearance
from tidymod.dataframes.verb_context import VerbContext, build_frame_without_copy, frame_verb
from tidymod.dsl.aliases import ColumnName, Frame, FrameResult
from tidymod.dsl.evaluation_operators import take_series
from tidymod.dsl.selector_nodes import select_single_name
from tidymod.recipes.text.tokenizers import TOKENIZERS, check_tokenizer_options
from tidymod.recipes.text.word_lists import check_stopword_source, load_stopwords

# tidytext's name for each of `step_tokenize`'s units.
_UNITS = {"character_shingles" if unit == "character_shingle" else unit: unit for unit in TOKENIZERS}
_UNITS_THAT_LOWERCASE = ("words", "characters", "character_shingle", "ngrams", "skip_ngrams")


@frame_verb
def unnest_tokens(
    tbl: Frame,
    /,
    output: str,
    input: ColumnName,
    token: str = "words",
    *,
    to_lower: bool = True,
    drop: bool = True,
    **options: Any,
) -> FrameResult:
    """Split a text column into one row for each token.

    The other columns are repeated. A text without tokens gives no row, and a missing text gives one row
    with a missing token. The tokenizers are those of `step_tokenize`.

    Parameters
    ----------
    tbl : DataFrame
        A pandas or Polars frame, or the result of `group_by`. Each row is split on its own.
    output : str
        The name of the column of tokens.
    input : str or selector
        The text column.
    token : str, default "words"
        The unit: "words", "characters", "character_shingles", "ngrams", "skip_ngrams", "sentences", "lines",
        "paragraphs", "regex", "ptb" or "word_stems".
    to_lower : bool, default True
        Whether to convert the tokens to lower case.
    drop : bool, default True
        Whether to drop the column `input`.
    **options
        The tokenizer's options, such as `n` for n-grams and `pattern` for "regex".

    Returns
    -------
    DataFrame
        The expanded rows, indexed from 0, with the input's grouping.

    See Also
    --------
    bind_tf_idf, get_stopwords, step_tokenize

    Examples
    --------
    >>> tibble(id=[1, 2], text=["Hello, world!", "Bye"]) >> unnest_tokens("word", _.text)
       id   word
    0   1  hello
    1   1  world
    2   2    bye

    """
    unit = _UNITS[check_choice("token", token, _UNITS)]
    options = check_tokenizer_options(unit, options)
    if unit in _UNITS_THAT_LOWERCASE:
        options = {"lowercase": check_bool("to_lower", to_lower)} | options
    verb_context = VerbContext(tbl)
    input_name = select_single_name(verb_context.get_schema(), input, "input")
    codes, texts = factorize_by_appearance(verb_context[input_name])
    if not all(isinstance(text, str) for text in texts):
        raise ArgumentError(f"unnest_tokens(): the `input` column {input_name!r} must hold text.")
    tokens = TOKENIZERS[unit](texts.tolist(), **options).take(codes)
    vocabulary = pd.Series(tokens.vocabulary, dtype="str")
    if check_bool("to_lower", to_lower):
        vocabulary = vocabulary.str.lower()
    rows = np.repeat(np.arange(verb_context.row_count), tokens.lengths)
    is_input_dropped = check_bool("drop", drop) and check_string("output", output) != input_name
    columns = verb_context.take_columns(
        verb_context.get_other_columns([input_name] if is_input_dropped else []), rows
    )
    columns[output] = take_series(vocabulary, tokens.codes, fill=True)
    return verb_context.build_result(build_frame_without_copy(columns, len(rows)))


@frame_verb
def bind_tf_idf(tbl: Frame, /, term: ColumnName, document: ColumnName, n: ColumnName) -> FrameResult:
    """Add each term's frequency, its inverse document frequency and their product.

    The product is high for a term that is frequent in one document and absent from most others. The frame
    must have one row for each document and term, as `count` gives. Groups are ignored.

    Parameters
    ----------
    tbl : DataFrame
        A pandas or Polars frame, or the result of `group_by`.
    term, document, n : str or selector
        The columns of the terms, of the documents and of the counts.

    Returns
    -------
    DataFrame
        The input with the columns `tf`, which is the count divided by the document's total, `idf`, which is
        the logarithm of the number of documents divided by the number that have the term, and `tf_idf`.

    See Also
    --------
    unnest_tokens, step_tfidf

    Examples
    --------
    >>> counts = tibble(doc=[1, 1, 2], word=["a", "b", "a"], n=[3, 1, 2])
    >>> (counts >> bind_tf_idf(_.word, _.doc, _.n)).round(3)
       doc word  n    tf    idf  tf_idf
    0    1    a  3  0.75  0.000   0.000
    1    1    b  1  0.25  0.693   0.173
    2    2    a  2  1.00  0.000   0.000

    """
    verb_context = VerbContext(tbl)
    terms, documents, counts = (
        verb_context[select_single_name(verb_context.get_schema(), column, name)]
        for name, column in (("term", term), ("document", document), ("n", n))
    )
    tf = counts / counts.groupby(documents).transform("sum", skipna=False)
    idf = np.log(documents.nunique() / terms.groupby(terms).transform("size"))
    verb_context.update_columns({"tf": tf, "idf": idf, "tf_idf": tf * idf})
    return verb_context.build_aligned_result()


def get_stopwords(language: str = "en", source: str = "snowball") -> pd.DataFrame:
    """List the common words of a language, to remove with `anti_join`.

    Parameters
    ----------
    language : str, default "en"
        A two-letter language code.
    source : {"snowball", "stopwords-iso"}, default "snowball"
        The collection of lists, as in `step_stopwords`.

    Returns
    -------
    DataFrame
        The columns `word` and `lexicon`, which is the `source`.

    See Also
    --------
    unnest_tokens, step_stopwords

    Examples
    --------
    >>> tibble(word=["the", "model"]) >> anti_join(get_stopwords(), by="word")
        word
    1  model

    """
    words = load_stopwords(check_stopword_source("source", source), check_string("language", language))
    return pd.DataFrame({"word": words, "lexicon": source})
