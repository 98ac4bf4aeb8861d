"""The base class of steps that read token columns."""

from collections.abc import Sequence

import numpy as np

from tidymod.core.errors import DataError
from tidymod.data.factor_levels import sort_levels
from tidymod.data.table import Table
from tidymod.data.token_lists import TokenLists
from tidymod.dsl.selector_nodes import Selector
from tidymod.recipes.step import Step


class TokenStep(Step):
    accepts = ("tokenlist",)

    def select_columns(
        self, table: Table, selector: Selector, accepts: tuple[str, ...] | None = None
    ) -> list[str]:
        for name in selector.resolve_names(table.columns):
            if table[name].is_nominal:
                raise DataError(
                    f"Column {name!r} holds text, but this step needs tokens. Add step_tokenize() before it."
                )
        return super().select_columns(table, selector, accepts)


def learn_vocabulary(tokens: TokenLists, vocabulary: Sequence[str] | None) -> tuple[str, ...]:
    """Return the given `vocabulary`, or else the tokens that occur, in R's sort order."""
    if vocabulary is not None:
        return tuple(vocabulary)
    return tuple(sort_levels(tokens.vocabulary[np.flatnonzero(tokens.count_tokens()[:-1])].tolist()))
