"""Parity cases for the text steps. Freeze them with the Rscript of the "latest" R environment."""

import pandas as pd

from tests.recipes.parity import Case
from tidymod import *

PACKAGES = ["textrecipes"]
# In the C locale, R would split words at periods and colons.
DATA = {
    "texts": r"""{
      suppressMessages(stringi::stri_locale_set("en_US"))
      list(
        train = tibble(
          x = c(
            "The cat's running; the cats don’t run. Don't they?", NA, "",
            "Café CRÈME, naïve œuvre: Straße ΟΔΟΣ",
            "東京に行きます。カタカナ 北京大学 한국어 ภาษาไทย", "Привет, мой друг! Йод и ёж. مرحبا שלום नमस्ते",
            "3.14 or 1,000 at 5% for $20, the 3rd A4 a_b __",
            "See https://www.example.com/a?b=1 or me@x.org #tag",
            "I ❤️ it 😀👍🏽 🇫🇷 the end",
            "Mr. Jones left.  He said \"go (now)\".\n\nThe cats\r\nran... gonna run",
            "the cat", "the cat"
          ),
          z = c("a b", "b", NA, "", "c a", "a", "b b", "D d", "e", "a", "f", "g"), y = 1:12
        ),
        new = tibble(
          x = c("The unseen CAT runs, the café 😀", NA, "", "東京 don’t 3.14", "unknown", "the cat"),
          z = c("a q", "b", NA, "", "c", "a"), y = 1:6
        )
      )
    }""",
    "labels": r"""list(
      train = tibble(
        x = c("São Paulo", "newYork", "new york", "5% off #2", NA, "HTMLParser",
              "it's \"x\"", "Москва", "東京", "ﬁn Ａ²"),
        `Sale Price` = 1:10, salePrice = 2, `% Größe` = 3, `2nd` = 4, y = 1:10
      ),
      new = tibble(x = c("new york", NA, "ﬁn Ａ²"),
                   `Sale Price` = 1:3, salePrice = 2, `% Größe` = 3, `2nd` = 4, y = 1:3)
    )""",
}  # fmt: skip
EMBEDDINGS = pd.DataFrame(
    {"word": ["the", "cat", "café", "the"], "d1": [1, -2, 3.5, 9], "d2": [0.5, 0.25, -2, 9]}
)
R_EMBEDDINGS = (
    "tibble(word = c('the', 'cat', 'café', 'the'), d1 = c(1, -2, 3.5, 9), d2 = c(0.5, 0.25, -2, 9))"
)
R_COUNTS = "count_functions[1:19]"  # R's other seven compare the whole text with a word list
COUNTS = dict(list(count_functions.items())[:19])
DROP_MISSING = "step_filter(!is.na(x), skip = FALSE, id = 'b')"


def format_r_value(value):
    if isinstance(value, dict):
        return f"list({format_r_arguments(value)})"
    if isinstance(value, list):
        return f"c({', '.join(map(repr, value))})"
    if isinstance(value, bool):
        return str(value).upper()
    return repr(value)


def format_r_arguments(arguments):
    return ", ".join(f"{name} = {format_r_value(value)}" for name, value in arguments.items())


def make_case(*steps, data="texts", **options):
    """Return the case that applies each (step, arguments) pair to the column x."""
    # R draws the id of the last step first, so the earlier steps get fixed ids.
    steps = [*((step, {**arguments, "id": step.__name__}) for step, arguments in steps[:-1]), steps[-1]]

    def build_steps():
        pending = [step("x", **arguments) for step, arguments in steps]
        for later_step in pending[1:]:
            pending[0] = pending[0] >> later_step
        return pending[0]

    calls = (f"{step.__name__}(x, {format_r_arguments(arguments)})" for step, arguments in steps)
    return Case(" |> ".join(calls).replace(", )", ")"), build_steps, data, **options)


def make_token_case(step, **arguments):
    return make_case((step_tokenize, {}), (step, arguments))


def make_tokenizer_case(token, **options):
    return make_case((step_tokenize, {"token": token, "options": options}))


CASES = [
    make_case((step_tokenize, {})),
    make_tokenizer_case("words", lowercase=False, strip_punct=False),
    make_tokenizer_case("words", strip_numeric=True, stopwords=["the", "or"]),
    *map(make_tokenizer_case, ["characters", "character_shingle", "lines", "ngrams", "paragraphs", "ptb"]),
    *map(make_tokenizer_case, ["regex", "sentences", "skip_ngrams", "word_stems"]),
    make_tokenizer_case("word_stems", stopwords=["the", "cat"], language="porter"),
    make_tokenizer_case("characters", lowercase=False, strip_non_alphanum=False),
    make_tokenizer_case("character_shingle", n=2, n_min=1),
    make_tokenizer_case("ngrams", n=2, n_min=1, ngram_delim="+", stopwords=["the"]),
    make_tokenizer_case("skip_ngrams", n=3, n_min=2, k=2),
    make_tokenizer_case("sentences", lowercase=True, strip_punct=True),
    make_tokenizer_case("regex", pattern="([[:punct:]]| )"),
    Case(
        "step_tokenize(z, custom_token = function(x) strsplit(x, ' '))",
        lambda: step_tokenize("z", custom_token=split_at_spaces),
        "texts",
    ),
    make_token_case(step_stopwords),
    make_token_case(step_stopwords, stopword_source="stopwords-iso", keep=True),
    make_token_case(step_stopwords, stopword_source="stopwords-iso", language="ru"),
    make_token_case(step_stopwords, custom_stopword_source=["cat", "東京"]),
    make_token_case(step_stem),
    make_token_case(step_stem, options={"language": "russian"}),
    make_token_case(step_ngram),
    make_token_case(step_ngram, num_tokens=3, min_num_tokens=1, delim=" "),
    make_token_case(step_tokenfilter, max_tokens=10),
    make_token_case(step_tokenfilter, min_times=2, max_times=3, max_tokens=3),
    make_token_case(step_tokenfilter, min_times=0.02, max_times=0.05, percentage=True, max_tokens=2),
    Case(
        "step_tokenize(x, z, id = 'a') |> step_tokenmerge(x, z)",
        lambda: step_tokenize("x", "z", id="a") >> step_tokenmerge("x", "z"),
        "texts",
    ),
    Case(
        f"{DROP_MISSING} |> step_tokenize(x, id = 'a') |> step_untokenize(x, sep = '-')",
        lambda: (
            step_filter(_.x.notna(), skip=False, id="b")
            >> step_tokenize("x", id="a")
            >> step_untokenize("x", sep="-")
        ),
        "texts",
    ),
    make_token_case(step_tf),
    *(
        make_token_case(step_tf, weight_scheme=scheme)
        for scheme in ("binary", "term frequency", "log normalization")
    ),
    make_case(
        (step_tokenize, {"token": "ngrams", "options": {"n": 2}}),
        (step_tokenfilter, {"max_tokens": 8}),
        (step_tf, {}),
    ),
    make_token_case(step_tf, vocabulary=["the", "absent", "cat"], prefix="n", keep_original_cols=True),
    make_token_case(step_tfidf),
    make_token_case(step_tfidf, smooth_idf=False, norm="l2", sublinear_tf=True),
    make_case(
        (step_tokenize, {}),
        (step_stopwords, {}),
        (step_stem, {}),
        (step_ngram, {"num_tokens": 2, "min_num_tokens": 1}),
        (step_tokenfilter, {"max_tokens": 30}),
        (step_tfidf, {"norm": "none"}),
    ),
    make_token_case(step_texthash, num_terms=16),
    make_token_case(step_texthash, num_terms=100, signed=False),
    make_token_case(step_sequence_onehot, sequence_length=10),
    make_token_case(
        step_sequence_onehot, sequence_length=4, padding="post", truncating="post", vocabulary=["the", "cat"]
    ),
    *(
        Case(
            f"step_tokenize(x, id = 'a') |> step_word_embeddings(x, embeddings = {R_EMBEDDINGS}, "
            f"aggregation = '{aggregation}', aggregation_default = 7)",
            lambda aggregation=aggregation: (
                step_tokenize("x", id="a")
                >> step_word_embeddings(
                    "x", embeddings=EMBEDDINGS, aggregation=aggregation, aggregation_default=7
                )
            ),
            "texts",
        )
        for aggregation in ("sum", "mean", "min", "max")
    ),
    Case(
        f"{DROP_MISSING} |> step_textfeature(x, extract_functions = {R_COUNTS})",
        lambda: (
            step_filter(_.x.notna(), skip=False, id="b") >> step_textfeature("x", extract_functions=COUNTS)
        ),
        "texts",
        note="the seven counts of listed words count words, where R compares the whole text",
    ),
    *(
        make_case((step_text_normalization, {"normalization_form": form}), data="labels")
        for form in ("nfkc", "nfd", "nfkc_casefold")
    ),
    make_case((step_clean_levels, {}), data="labels"),
    Case("step_clean_names(all_predictors())", lambda: step_clean_names(all_predictors()), "labels"),
]


def split_at_spaces(texts):
    return texts.str.split()
