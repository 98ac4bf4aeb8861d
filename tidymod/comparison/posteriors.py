"""Posterior draws of each model's metric and of pairwise differences, and their summaries."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.comparison.model import PerfMod
from tidymod.core.errors import ArgumentError, DataError, suggest_closest_match
from tidymod.core.validation import check_number
from tidymod.data.factor_levels import sort_levels
from tidymod.data.keyed_frame import KeyedFrame
from tidymod.dsl.aliases import Vector
from tidymod.dsl.generics import summary, tidy
from tidymod.dsl.pipe import implements, verb
from tidymod.solvers.posterior.draws import compute_equal_tailed_interval, compute_rope_fractions
from tidymod.solvers.posterior.sampling import MAX_POSTERIOR_VALUES, SAMPLING_CHECKS

_ROPE_COLUMNS = ["pract_neg", "pract_equiv", "pract_pos"]


class _DrawsFrame(KeyedFrame):
    """A frame of posterior draws. `metadata` holds the sampler's diagnostics."""

    title: ClassVar[str]

    def format_heading(self) -> str:
        return f"# {self.title}\n# {self.metadata.message}" if self.metadata.problems else f"# {self.title}"

    def iterate_draws_by_label(self) -> Iterator[tuple[str, np.ndarray]]:
        """Yield the label and the draws of each model or model pair, sorted by label."""
        value_column, *keys = self.key_columns
        groups = pd.DataFrame(self).groupby(keys, sort=False, observed=True)[value_column]
        draws_by_label = {" vs ".join(map(str, key)): draws.to_numpy() for key, draws in groups}
        return ((label, draws_by_label[label]) for label in sort_levels(draws_by_label))


class PosteriorDraws(_DrawsFrame):
    noun: ClassVar[str] = "posterior draws"
    title = "Posterior samples of performance"
    key_columns = ("posterior", "model")


class PosteriorDifferences(_DrawsFrame):
    noun: ClassVar[str] = "a result of contrast_models()"
    title = "Posterior samples of performance differences"
    key_columns = ("difference", "model_1", "model_2")


@implements(tidy, PerfMod)
def _tidy_perf_mod(x: PerfMod, seed: int | None = None) -> PosteriorDraws:
    SAMPLING_CHECKS["seed"]("seed", seed)  # Unused, as in R: no new values are drawn.
    models = x.names * len(x.means)
    return PosteriorDraws.build({"model": models, "posterior": x.means.flatten()}, x.posterior.diagnostics)


def _resolve_model_pairs(x: PerfMod, list_1: Any, list_2: Any) -> list[tuple[str, str]]:
    if list_1 is None and list_2 is None:
        return list(combinations(x.names, 2))
    first_names, second_names = (
        np.ravel([] if names is None else names).tolist() for names in (list_1, list_2)
    )
    if len(first_names) != len(second_names) or not first_names:
        raise ArgumentError(
            f"`list_1` and `list_2` have {len(first_names)} and {len(second_names)} models. "
            "Pass non-empty lists of equal length, or neither to compare all pairs."
        )
    for name in (*first_names, *second_names):
        if name not in x.names:
            raise ArgumentError(f"No model is named {name!r}. {suggest_closest_match(name, x.names)}")
    return list(zip(first_names, second_names, strict=True))


@verb(PerfMod)
def contrast_models(
    x: PerfMod,
    list_1: str | Vector | None = None,
    list_2: str | Vector | None = None,
    seed: int | None = None,
) -> PosteriorDifferences:
    """Compute posterior draws of the differences between models.

    Each model in `list_1` is paired with the one at the same index of `list_2`, which is subtracted.
    `summary(size=)` of the result gives each difference's interval, and the probabilities that it is below,
    within and above a practical `size`.

    Parameters
    ----------
    x : PerfMod
        The result of `perf_mod`.
    list_1 : str or list of str, optional
        The first model of each pair. By default all pairs are compared.
    list_2 : str or list of str, optional
        The second model of each pair.
    seed : int, optional
        As in R, it does not affect the result, because all the draws of `perf_mod` are used.

    Returns
    -------
    DataFrame
        One row for each draw and pair, with `difference`, `model_1`, `model_2` and `contrast`.

    See Also
    --------
    perf_mod

    Examples
    --------
    >>> scores = tibble(
    ...     id=["Fold1", "Fold2", "Fold3", "Fold4", "Fold5"],
    ...     forest=[0.84, 0.81, 0.86, 0.79, 0.83],
    ...     linear=[0.81, 0.79, 0.82, 0.77, 0.79],
    ... )
    >>> compared = perf_mod(scores, chains=1, seed=1)
    >>> differences = compared >> contrast_models("forest", "linear") >> summary(size=0.02)
    >>> differences[["contrast", "mean"]].round(2)
               contrast  mean
    0  forest vs linear  0.03

    """
    SAMPLING_CHECKS["seed"]("seed", seed)
    pairs = _resolve_model_pairs(x, list_1, list_2)
    if len(pairs) * len(x.means) > MAX_POSTERIOR_VALUES // 10:
        raise DataError(
            f"{len(pairs):,} contrasts of {len(x.means):,} draws are more than "
            f"{MAX_POSTERIOR_VALUES // 10:,} rows. Choose some with `list_1` and `list_2`."
        )
    draws = dict(zip(x.names, x.means.T, strict=True))
    table = pd.DataFrame(pairs, columns=["model_1", "model_2"]).assign(
        contrast=list(map(" vs. ".join, pairs))
    )
    table = table.take(table.index.repeat(len(x.means))).reset_index(drop=True)
    table.insert(0, "difference", np.concatenate([draws[first] - draws[second] for first, second in pairs]))
    return PosteriorDifferences.build(table, x.posterior.diagnostics)


@implements(summary, PosteriorDraws)
def _summarize_models(object: PosteriorDraws, prob: float = 0.9, seed: int | None = None) -> pd.DataFrame:
    SAMPLING_CHECKS["seed"]("seed", seed)
    rows = [
        (model, draws.mean(), *compute_equal_tailed_interval(draws, prob))
        for model, draws in object.iterate_draws_by_label()
    ]
    return pd.DataFrame(rows, columns=["model", "mean", "lower", "upper"])


@implements(summary, PosteriorDifferences)
def _summarize_differences(object: PosteriorDifferences, prob: float = 0.9, size: float = 0) -> pd.DataFrame:
    size, rows = check_number("size", size, 0), []
    for contrast, draws in object.iterate_draws_by_label():
        fractions = compute_rope_fractions(draws, size) if size else [np.nan] * 3
        rows.append(
            (
                contrast,
                np.mean(draws > 0),
                draws.mean(),
                *compute_equal_tailed_interval(draws, prob),
                size,
                *fractions,
            )
        )
    return pd.DataFrame(
        rows, columns=["contrast", "probability", "mean", "lower", "upper", "size", *_ROPE_COLUMNS]
    )
