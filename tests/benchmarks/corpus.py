"""A synthetic corpus that R and Python generate identically: Zipf-distributed words, and a class."""

import numpy as np
import pandas as pd

from tidymod import set_seed
from tidymod.rng.stream import runif

WORDS_PER_DOCUMENT = 60
DISTINCT_WORD_COUNT = 60_000
SYLLABLES = ["ba", "ce", "di", "fo", "gu", "ha", "ke", "li", "mo", "nu", "pa", "ré", "si", "to", "ving", "ws"]

R_CORPUS = f"""
library(textrecipes)
make_corpus <- function(n) {{
  set.seed(1)
  ranks <- matrix(floor({DISTINCT_WORD_COUNT}^runif(n * {WORDS_PER_DOCUMENT})), n, byrow = TRUE)
  syllables <- c({", ".join(map(repr, SYLLABLES))})
  numbers <- seq_len({DISTINCT_WORD_COUNT})
  words <- do.call(paste0, lapply(16^(0:3), function(base) syllables[numbers %/% base %% 16 + 1]))
  score <- rowSums((ranks >= 20 & ranks < 320) * (ranks %% 3 - 1)) + 6 * (runif(n) - 0.5)
  text <- do.call(paste, as.data.frame(matrix(words[ranks], n)))
  tibble(text = paste0(text, "."), class = factor(ifelse(score > 0, "yes", "no")))
}}
"""


def make_corpus(row_count):
    set_seed(1)
    uniforms = runif(row_count * WORDS_PER_DOCUMENT).reshape(row_count, -1)
    ranks = np.floor(DISTINCT_WORD_COUNT**uniforms).astype(np.int32)
    syllables, numbers = np.array(SYLLABLES, dtype=object), np.arange(DISTINCT_WORD_COUNT)
    words = np.sum([syllables[numbers // 16**power % 16] for power in range(4)], axis=0)
    score = (((ranks >= 20) & (ranks < 320)) * (ranks % 3 - 1)).sum(axis=1) + 6 * (runif(row_count) - 0.5)
    texts = [" ".join(words[row]) + "." for row in ranks]
    return pd.DataFrame({"text": texts, "class": pd.Categorical(np.where(score > 0, "yes", "no"))})
