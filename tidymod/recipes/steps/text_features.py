"""`step_textfeature`, which counts properties of whole texts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import batched
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import check_string, make_argument_error
from tidymod.data.column import Column, describe_column_type
from tidymod.data.factor_levels import normalize_text
from tidymod.dsl.aliases import Selection
from tidymod.recipes.column_steps import ExpandingStep
from tidymod.recipes.expression_binding import check_callable
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import tidy_by_term
from tidymod.recipes.text.counters import BATCH_SIZE, TextBatch, TextCounter, count_functions
from tidymod.recipes.text.distinct_texts import call_on_texts, get_distinct_texts


def _check_functions(name: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
        raise make_argument_error(name, "a dict of functions by name", value)
    return {key: check_callable(f"{name}[{key!r}]", function) for key, function in value.items()}


def _apply_function(key: str, function: Any, batch: TextBatch) -> np.ndarray:
    if isinstance(function, TextCounter):
        return function.count_batch(batch)
    name = f"extract_functions[{key!r}]"
    result = Column.from_array(pd.Series(call_on_texts(name, function, batch.texts)))
    if not result.is_numeric_or_logical:
        raise ArgumentError(f"`{name}` must return numbers, not {describe_column_type(result)}.")
    return result.numbers


class TextFeature(ExpandingStep):
    extract_functions: Any = None
    prefix: str = "textfeature"
    action = "Text feature extraction for"
    accepts = ("nominal",)
    row_wise = True
    uses_levels = False
    consumes_text = True
    checks = {"extract_functions": _check_functions, "prefix": check_string}
    tidy_placeholders = {"functions": None}

    def output_names(self, name: str, learned: None) -> Sequence[str]:
        return [f"{self.prefix}_{name}_{key}" for key in self.extract_functions]

    def apply_column(self, name: str, column: Column, learned: None) -> list[Column]:
        texts, rows = get_distinct_texts(column)
        parts_by_key: dict[str, list[np.ndarray]] = {key: [] for key in self.extract_functions}
        for batch in map(TextBatch, batched(map(normalize_text, texts), BATCH_SIZE, strict=False)):
            for key, function in self.extract_functions.items():
                parts_by_key[key].append(_apply_function(key, function, batch))
        return [
            Column(
                np.concatenate([*parts_by_key[key], [np.nan]])[rows],
                "integer" if isinstance(function, TextCounter) else "double",
            )
            for key, function in self.extract_functions.items()
        ]

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        return tidy_by_term("functions", dict.fromkeys(columns, self.extract_functions))


@step(TextFeature)
def step_textfeature(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    extract_functions: Mapping[str, Callable[[pd.Series], Iterable[float]]] = count_functions,
    prefix: str = "textfeature",
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Count words, characters, hashtags and other properties of each text.

    The step reads text, not tokens, and creates a column for each function, named like
    `textfeature_text_n_words`. Every result is missing for a missing text.

    Parameters
    ----------
    {text.text_columns}
    {recipes.role}
    extract_functions : dict, default count_functions
        The functions by name. Each receives a Series of strings, and returns a number for each, which must
        depend on that string alone.
    {recipes.prefix}
    {text.last_arguments}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_count

    Notes
    -----
    These are the 26 counts of `count_functions`. A name with `uq` counts distinct values.

    - `n_words`, `n_uq_words` (at least 1), `n_hashtags`, `n_uq_hashtags`, `n_mentions` and `n_uq_mentions`.
    - `n_charS` and `n_uq_charS` (characters other than whitespace), `n_digits`, `n_caps` and `n_lowers`.
    - `n_commas`, `n_periods`, `n_exclaims` and `n_puncts` (all other punctuation).
    - `n_extraspaces` (tabs, line feeds and pairs of spaces) and `n_nonasciis` (UTF-8 bytes outside ASCII).
    - `n_urls` and `n_uq_urls` (occurrences of "http" and "https").
    - `first_person`, `first_personp`, `second_person`, `second_personp`, `third_person`, `to_be` and
      `prepositions`, which count listed English words in any case.

    {recipes.not_tunable}

    `tidy` returns the columns `terms`, `functions` and `id`.

    Examples
    --------
    >>> functions = {"words": count_functions["n_words"], "length": lambda texts: texts.str.len()}
    >>> rec = recipe(tibble(x=["Oil on canvas", "Ink"]))
    >>> rec >> step_textfeature(_.x, extract_functions=functions) >> prep() >> juice()
       textfeature_x_words  textfeature_x_length
    0                    3                  13.0
    1                    1                   3.0

    """
