"""Parity cases for steps that count patterns, items, choices and missing values."""

from tests.recipes.parity import Case
from tidymod import *

DATA = {
    "lists": """list(
      train = tibble(
        x = c("a,b", NA, "", "b,a b,b,", "xl,a,a", "a-b,C", "b", "C,a"),
        first = c("en", "es", "en", NA, "fr", "en", "de", NA),
        second = c("es", NA, "fr", NA, "en", "en", "it", "es"),
        third = c(NA, NA, "es", NA, NA, "pt", NA, NA), none = NA, y = 1:8
      ),
      new = tibble(
        x = c("z,a,z", NA, "C", "b,b"), first = c("de", NA, "en", "fr"), second = c("en", NA, "it", "fr"),
        third = c("pt", NA, NA, "es"), none = NA, y = 1:4
      )
    )"""
}
CHOICE_COLUMNS = ("first", "second", "third")

CASES = [
    Case("step_count(word, pattern = 'a|p')", lambda: step_count("word", pattern="a|p")),
    Case(
        "step_count(word, pattern = '[[:upper:][:punct:]]', normalize = TRUE, result = 'marks')",
        lambda: step_count("word", pattern="[[:upper:][:punct:]]", normalize=True, result="marks"),
    ),
    Case(
        "step_count(word, pattern = '(b)?a*', options = list(ignore.case = TRUE), "
        "keep_original_cols = FALSE)",
        lambda: step_count("word", pattern="(b)?a*", options={"ignore.case": True}, keep_original_cols=False),
    ),
    Case("step_regex(colour, pattern = '^(r|g)')", lambda: step_regex("colour", pattern="^(r|g)")),
    Case(
        "step_regex(word, options = list(fixed = TRUE), result = 'dot')",
        lambda: step_regex("word", options={"fixed": True}, result="dot"),
    ),
    Case("step_indicate_na(all_predictors())", lambda: step_indicate_na(all_predictors())),
    Case(
        "step_indicate_na(gappy, day, prefix = 'gap', keep_original_cols = FALSE)",
        lambda: step_indicate_na("gappy", "day", prefix="gap", keep_original_cols=False),
    ),
    Case("step_dummy_extract(word, sep = ',? ')", lambda: step_dummy_extract("word", sep=",? ")),
    Case("step_dummy_extract(x, sep = '(,)')", lambda: step_dummy_extract("x", sep="(,)"), "lists"),
    Case("step_dummy_extract(x, sep = '')", lambda: step_dummy_extract("x", sep=""), "lists"),
    Case(
        "step_dummy_extract(x, first, pattern = '([a-z])+', threshold = 0.25, other = 'rest')",
        lambda: step_dummy_extract("x", "first", pattern="([a-z])+", threshold=0.25, other="rest"),
        "lists",
    ),
    Case(
        "step_dummy_extract(word, sep = ' ', threshold = 40)",
        lambda: step_dummy_extract("word", sep=" ", threshold=40),
        "frequency",
    ),
    Case("step_dummy_multi_choice(shop, colour)", lambda: step_dummy_multi_choice("shop", "colour")),
    Case(
        "step_dummy_multi_choice(first, second, third, none)",
        lambda: step_dummy_multi_choice(*CHOICE_COLUMNS, "none"),
        "lists",
    ),
    Case(
        "step_dummy_multi_choice(first, second, third, threshold = 0.15, prefix = 'speaks')",
        lambda: step_dummy_multi_choice(*CHOICE_COLUMNS, threshold=0.15, prefix="speaks"),
        "lists",
    ),
]
