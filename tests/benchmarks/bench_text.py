"""Each text step through `prep` and `bake`, on 200 and 5,000 documents. Token steps include tokenizing."""

from functools import partial

import numpy as np
import pandas as pd

from tests.benchmarks.corpus import R_CORPUS, make_corpus
from tests.benchmarks.workload import Workload
from tidymod import *

R_EMBEDDINGS = """
words <- unique(unlist(strsplit(head(corpus$text, 200), " ")))
vectors <- tibble(word = words, as.data.frame(matrix(sin(seq_len(length(words) * 50)), ncol = 50)))
"""
R_TOKENIZE = "step_tokenize(text) |> "
R_FILTER = f"{R_TOKENIZE}step_tokenfilter(text, max_tokens = 500) |> "


def make_embeddings(corpus):
    words = corpus["text"].head(200).str.split().explode().unique()
    vectors = np.sin(np.arange(1, len(words) * 50 + 1)).reshape(50, -1).T
    return pd.DataFrame(vectors, index=words).add_prefix("V").reset_index()


def tokenize_then(*steps):
    pending = step_tokenize("text")
    for later_step in steps:
        pending = pending >> later_step
    return pending


def filter_then(last_step):
    return tokenize_then(step_tokenfilter("text", max_tokens=500), last_step)


# By name: the R steps, and a function of the corpus that returns ours.
STEPS = {
    "tokenize": ("step_tokenize(text)", lambda corpus: tokenize_then()),
    "stopwords": (f"{R_TOKENIZE}step_stopwords(text)", lambda corpus: tokenize_then(step_stopwords("text"))),
    "stem": (f"{R_TOKENIZE}step_stem(text)", lambda corpus: tokenize_then(step_stem("text"))),
    "ngram": (f"{R_TOKENIZE}step_ngram(text)", lambda corpus: tokenize_then(step_ngram("text"))),
    "tokenfilter": (
        f"{R_TOKENIZE}step_tokenfilter(text)",
        lambda corpus: tokenize_then(step_tokenfilter("text")),
    ),
    "tokenmerge": (
        f"{R_TOKENIZE}step_tokenmerge(text)",
        lambda corpus: tokenize_then(step_tokenmerge("text")),
    ),
    "untokenize": (
        f"{R_TOKENIZE}step_untokenize(text)",
        lambda corpus: tokenize_then(step_untokenize("text")),
    ),
    "tf": (f"{R_FILTER}step_tf(text)", lambda corpus: filter_then(step_tf("text"))),
    "tfidf": (f"{R_FILTER}step_tfidf(text)", lambda corpus: filter_then(step_tfidf("text"))),
    "texthash": (f"{R_TOKENIZE}step_texthash(text)", lambda corpus: tokenize_then(step_texthash("text"))),
    "sequence_onehot": (
        f"{R_TOKENIZE}step_sequence_onehot(text)",
        lambda corpus: tokenize_then(step_sequence_onehot("text")),
    ),
    "word_embeddings": (
        f"{R_TOKENIZE}step_word_embeddings(text, embeddings = vectors)",
        lambda corpus: tokenize_then(step_word_embeddings("text", embeddings=make_embeddings(corpus))),
    ),
    "textfeature": ("step_textfeature(text)", lambda corpus: step_textfeature("text")),
    "text_normalization": ("step_text_normalization(text)", lambda corpus: step_text_normalization("text")),
    "clean_levels": ("step_clean_levels(class)", lambda corpus: step_clean_levels("class")),
    "clean_names": ("step_clean_names(text)", lambda corpus: step_clean_names("text")),
}


def set_up_tidymod(make_steps, row_count):
    corpus = make_corpus(row_count)
    rec = recipe("class ~ text", corpus) >> make_steps(corpus)
    return lambda: bake(prep(rec), corpus)


WORKLOADS = [
    Workload(
        f"step_{name}_{row_count}",
        partial(set_up_tidymod, make_steps, row_count),
        r_setup=f"{R_CORPUS}\ncorpus <- make_corpus({row_count})\n{R_EMBEDDINGS}\n"
        f"rec <- recipe(class ~ text, corpus) |> {r_steps}",
        r="bake(prep(rec), corpus)",
        r_environment="latest",
    )
    for name, (r_steps, make_steps) in STEPS.items()
    for row_count in (200, 5000)
]
