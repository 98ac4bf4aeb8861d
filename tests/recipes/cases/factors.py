"""Parity cases for level, dummy and type conversion steps."""

import numpy as np

from tests.recipes.parity import Case
from tidymod import *

# The new rows contain levels and values that are absent from the training rows.
DATA = {
    "unseen": """local({
      data <- mixed()
      data$new <- mutate(data$new, shop = replace(as.character(shop), 1:3, c("kiosk", NA, "Arcade")),
        word = replace(word, 4:5, c("elder", NA)), count = replace(count, 6:7, c(40L, NA)))
      data
    })"""
}
SCORES = {"small": 1, "medium": 3, "large": 7}
NESTED_TIDY_DIFFERENCE = {"tidy": "a frame in each cell, which a separate test compares"}

CASES = [
    Case("step_other(shop, colour, threshold = 0.2)", lambda: step_other("shop", "colour", threshold=0.2)),
    Case("step_other(all_nominal_predictors())", lambda: step_other(all_nominal_predictors())),
    Case(
        "step_other(shop, word, size, threshold = 25, other = 'rest')",
        lambda: step_other("shop", "word", "size", threshold=25, other="rest"),
        "unseen",
    ),
    Case("step_other(shop, threshold = 0.99)", lambda: step_other("shop", threshold=0.99), "unseen"),
    Case("step_other(shop, threshold = 0)", lambda: step_other("shop", threshold=0), "unseen"),
    Case("step_other(colour, threshold = 0.33)", lambda: step_other("colour", threshold=0.33), "frequency"),
    Case("step_other(colour, threshold = 0.33)", lambda: step_other("colour", threshold=0.33), "importance"),
    Case("step_dummy(all_nominal_predictors())", lambda: step_dummy(all_nominal_predictors())),
    Case("step_dummy(shop, word)", lambda: step_dummy("shop", "word"), "unseen"),
    Case(
        "step_dummy(size, colour, one_hot = TRUE, keep_original_cols = TRUE)",
        lambda: step_dummy("size", "colour", one_hot=True, keep_original_cols=True),
    ),
    *(
        Case(
            f"step_dummy(shop, colour, size, contrasts = '{contrast}')",
            lambda contrast=contrast: step_dummy("shop", "colour", "size", contrasts=contrast),
        )
        for contrast in ("contr.sum", "contr.helmert", "contr.SAS", "contr.poly", "contr.treatment")
    ),
    Case(
        "step_dummy(shop, size, contrasts = list(unordered = 'contr.sum', ordered = 'contr.treatment'))",
        lambda: step_dummy(
            "shop", "size", contrasts={"unordered": "contr.sum", "ordered": "contr.treatment"}
        ),
    ),
    Case(
        "step_dummy(shop, size, naming = function(var, lvl, ordinal) dummy_names(var, lvl, ordinal, '..'))",
        lambda: step_dummy(
            "shop", "size", naming=lambda var, lvl, ordinal: dummy_names(var, lvl, ordinal, "..")
        ),
    ),
    Case("step_unknown(colour, size)", lambda: step_unknown("colour", "size")),
    Case(
        "step_unknown(shop, word, new_level = 'none')",
        lambda: step_unknown("shop", "word", new_level="none"),
        "unseen",
    ),
    Case("step_unknown(word)", lambda: step_unknown("word"), "unseen", strings_as_factors=False),
    Case("step_novel(all_nominal_predictors())", lambda: step_novel(all_nominal_predictors())),
    Case(
        "step_novel(shop, word, new_level = 'later')",
        lambda: step_novel("shop", "word", new_level="later"),
        "unseen",
    ),
    Case(
        "step_novel(shop) |> step_unknown(shop) |> step_dummy(shop, id = 'a')",
        lambda: step_novel("shop") >> step_unknown("shop") >> step_dummy("shop", id="a"),
        "unseen",
    ),
    Case("step_relevel(shop, ref_level = 'west')", lambda: step_relevel("shop", ref_level="west")),
    Case("step_relevel(word, ref_level = 'date')", lambda: step_relevel("word", ref_level="date"), "unseen"),
    Case("step_unorder(size, shop)", lambda: step_unorder("size", "shop")),
    Case("step_ordinalscore(size)", lambda: step_ordinalscore("size")),
    Case(
        "step_ordinalscore(size, convert = function(x) c(1, 3, 7)[as.numeric(x)])",
        lambda: step_ordinalscore("size", convert=lambda x: x.map(SCORES)),
    ),
    Case(
        "step_integer(shop, colour, size)",
        lambda: step_integer("shop", "colour", "size"),
        differs=NESTED_TIDY_DIFFERENCE,
    ),
    Case(
        "step_integer(shop, word, count, flag, day, moment, gappy)",
        lambda: step_integer("shop", "word", "count", "flag", "day", "moment", "gappy"),
        "unseen",
        differs=NESTED_TIDY_DIFFERENCE,
    ),
    Case(
        "step_integer(shop, count, zero_based = TRUE, strict = FALSE)",
        lambda: step_integer("shop", "count", zero_based=True, strict=False),
        "unseen",
        differs=NESTED_TIDY_DIFFERENCE,
    ),
    Case("step_string2factor(word)", lambda: step_string2factor("word"), strings_as_factors=False),
    Case(
        "step_string2factor(word, levels = c('date', 'Banana', 'elder'), ordered = TRUE)",
        lambda: step_string2factor("word", levels=["date", "Banana", "elder"], ordered=True),
        "unseen",
        strings_as_factors=False,
    ),
    Case(
        "step_factor2string(shop, colour, size)",
        lambda: step_factor2string("shop", "colour", "size"),
        strings_as_factors=False,
    ),
    Case(
        "step_num2factor(count, transform = function(x) x + 1, levels = letters[1:5], ordered = TRUE)",
        lambda: step_num2factor("count", transform=_ + 1, levels=list("abcde"), ordered=True),
    ),
    Case(
        "step_num2factor(gappy, transform = ceiling, levels = c('low', 'mid', 'high'))",
        lambda: step_num2factor("gappy", transform=np.ceil, levels=["low", "mid", "high"]),
    ),
    Case("step_bin2factor(flag, count)", lambda: step_bin2factor("flag", "count")),
    Case(
        "step_bin2factor(count, levels = c('one', 'not'), ref_first = FALSE)",
        lambda: step_bin2factor("count", levels=["one", "not"], ref_first=False),
        "unseen",
    ),
]
