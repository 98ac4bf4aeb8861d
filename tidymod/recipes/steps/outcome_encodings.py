"""Steps that encode a factor by closed-form statistics of the outcome: likelihood and weight of evidence."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, format_list
from tidymod.core.validation import allow_none, check_bool, check_string, make_argument_error
from tidymod.data.column import Column
from tidymod.data.factor_levels import format_level, make_collation_key
from tidymod.data.table import Table
from tidymod.dsl.aliases import ColumnName, MaybeTune, Selection
from tidymod.dsl.selector_nodes import select_single_name
from tidymod.recipes.argument_checks import check_columns, check_non_negative_number
from tidymod.recipes.column_steps import ExpandingStep
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.steps.encodings import LencodeGlm, LevelEffects, check_outcome_column


def _compute_group_moments(
    codes: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the weighted mean and unbiased variance of `y` for each code. One row has the variance 0."""
    totals = np.bincount(codes, weights)
    means = np.bincount(codes, weights * y) / totals
    divisors = totals - np.bincount(codes, weights**2) / totals
    squares = np.bincount(codes, weights * (y - means[codes]) ** 2)
    return means, np.divide(squares, divisors, out=np.zeros(len(means)), where=np.bincount(codes) > 1)


class Lencode(LencodeGlm):
    smooth: bool = True
    action = "Linear embedding for factors for"
    checks = {**LencodeGlm.checks, "smooth": check_bool}

    def estimate_means(self, codes: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        means, variances = _compute_group_moments(codes, y, weights)
        (overall_mean,), (overall_variance,) = _compute_group_moments(np.zeros_like(codes), y, weights)
        if self.smooth and overall_variance > 0:
            evidence = np.bincount(codes) * variances
            means = overall_mean + (means - overall_mean) * evidence / (evidence + overall_variance)
        return np.append(means, overall_mean)

    def estimate_log_odds(self, codes: np.ndarray, is_event: np.ndarray, weights: np.ndarray) -> np.ndarray:
        if self.smooth:
            raise ArgumentError("`smooth=True` needs a numeric outcome. Pass smooth=False for classes.")
        events, totals = np.bincount(codes, weights * is_event), np.bincount(codes, weights)
        fractions = np.append(events / totals, events.sum() / totals.sum())
        margin = 1 / (2 * len(codes))
        fractions = np.select([fractions == 0, fractions == 1], [margin, 1 - margin], fractions)
        return np.log(fractions / (1 - fractions))

    def learn_effects(
        self, name: str, column: Column, outcome: Column, weights: Any, usable: np.ndarray
    ) -> LevelEffects:
        if not usable.any():
            raise DataError(f"No training row has a value of the outcome with which to encode {name!r}.")
        codes, level_codes = pd.factorize(column.values[usable])
        row_weights = np.ones(len(codes)) if weights is None else weights[usable]
        if outcome.is_nominal:
            values = self.estimate_log_odds(codes, outcome.values[usable] == 0, row_weights)
        else:
            values = self.estimate_means(codes, outcome.numbers[usable], row_weights)
        levels = tuple(column.levels[code] for code in level_codes if code >= 0)
        return LevelEffects(levels, values[np.append(level_codes >= 0, True)])

    def apply_column(self, name: str, column: Column, learned: LevelEffects) -> Column:
        codes = column.recode(learned.levels, novel=len(learned.levels))
        return column.holding(np.append(learned.values, np.nan).take(codes), "double")


@step(Lencode)
def step_lencode(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    outcome: ColumnName,
    smooth: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace each level by the outcome's mean or log odds in that level.

    No model is fitted, so it is the fastest effect encoding. For a class outcome the value is the log odds of
    the first class, and a probability of 0 or 1 is moved inward by half a row of the training set. Case
    weights are used. A new level gets the overall value, and a missing value stays missing.

    Parameters
    ----------
    {extensions.nominal_columns}
    {recipes.unused_role}
    {recipes.outcome}
    smooth : bool, default True
        Whether to shrink each mean toward the overall mean. The level's own mean has the weight
        `n * v / (n * v + V)`, for its `n` rows, its variance `v` and the overall variance `V`, so a level
        with one row gets the overall mean. It must be False for a class outcome.
    {extensions.closing}

    See Also
    --------
    step_lencode_mixed, step_lencode_glm, step_woe

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `level` ("..new" for the overall value), `value`, `terms` and `id`.

    Examples
    --------
    >>> rec = recipe("price ~ type", load_data("Sacramento"))
    >>> tidy(prep(rec >> step_lencode(_.type, outcome=_.price, id="effect")), 1).round()
              level     value terms      id
    0   Residential  252984.0  type  effect
    1         Condo  154093.0  type  effect
    2  Multi_Family  227954.0  type  effect
    3         ..new  246662.0  type  effect

    """


class EvidenceTable(NamedTuple):
    levels: tuple[str, ...]
    values: np.ndarray  # the weight of evidence of each level, then that of a missing value
    counts: np.ndarray  # the row counts of the same entries, with a column for each of `classes`
    classes: tuple[str, ...]
    outcome: str


def _check_dictionary(name: str, value: Any) -> dict[str, dict[str | None, float]]:
    """Return the weights of evidence by column and level, from a frame or from such a dict."""
    if isinstance(value, dict) and all(isinstance(entries, dict) for entries in value.values()):
        rows = [(column, *entry) for column, entries in value.items() for entry in entries.items()]
    elif isinstance(value, pd.DataFrame) and {"variable", "predictor", "woe"} <= set(value.columns):
        rows = list(zip(value["variable"], value["predictor"], value["woe"], strict=True))
    else:
        raise make_argument_error(name, "a frame with the columns 'variable', 'predictor' and 'woe'", value)
    dictionary: dict[str, dict[str | None, float]] = {}
    for column, level, woe in rows:
        dictionary.setdefault(column, {})[None if pd.isna(level) else format_level(level)] = float(woe)
    return dictionary


class WeightOfEvidence(ExpandingStep):
    outcome: Any = None
    dictionary: Any = None
    Laplace: float = 1e-6
    prefix: str = "woe"
    action = "WoE version against the outcome for"
    accepts = ("nominal",)
    learns_categories = True
    checks = {
        "outcome": check_columns,
        "dictionary": allow_none(_check_dictionary),
        "Laplace": check_non_negative_number,
        "prefix": check_string,
    }
    tidy_placeholders = dict.fromkeys(("value", "n_tot", "n_bad", "n_good", "p_bad", "p_good", "woe"), np.nan)

    def learn_column(self, name: str, column: Column, table: Table) -> EvidenceTable:
        outcome_name = select_single_name(table.columns, self.outcome, "outcome")
        outcome = check_outcome_column(table, outcome_name, [name]).as_factor().drop_unused_levels()
        if len(outcome.levels) != 2:
            raise DataError(f"The outcome {outcome_name!r} needs two classes, not {len(outcome.levels)}.")
        column = column.holding(column.values[~outcome.missing]).drop_unused_levels()
        entries = None if self.dictionary is None else self.get_dictionary_entries(name)
        known_levels = column.levels if entries is None else (key for key in entries if key is not None)
        levels = tuple(sorted(known_levels, key=make_collation_key))
        codes = column.recode(levels) % (len(levels) + 1)
        cells = 2 * codes + outcome.values[~outcome.missing]
        counts = np.bincount(cells, minlength=2 * len(levels) + 2).reshape(-1, 2)
        if entries is None:
            values = self.compute_evidence(counts)
        else:
            values = np.array([entries.get(level, np.nan) for level in (*levels, None)])
        return EvidenceTable(levels, values, counts, outcome.levels, outcome_name)

    def get_dictionary_entries(self, name: str) -> Mapping[str | None, float]:
        if name not in self.dictionary:
            raise DataError(f"`dictionary` has no rows for {name!r}, only {format_list(self.dictionary)}.")
        return self.dictionary[name]

    def compute_evidence(self, counts: np.ndarray) -> np.ndarray:
        fractions = (counts + self.Laplace) / (counts.sum(axis=0) + 2 * self.Laplace)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(counts.any(axis=1), np.log(fractions[:, 0] / fractions[:, 1]), np.nan)

    def output_names(self, name: str, learned: EvidenceTable) -> Sequence[str]:
        return [f"{self.prefix}_{name}"]

    def apply_column(self, name: str, column: Column, learned: EvidenceTable) -> Iterator[np.ndarray]:
        if novel_levels := column.find_novel_levels(learned.levels):
            self.emit_warning(
                f"Column {name!r} has levels without a weight of evidence ({format_list(novel_levels)}), "
                "which become missing. Pool rare levels first, as with step_other()."
            )
        level_count = len(learned.levels)
        yield np.insert(learned.values, level_count, np.nan).take(column.recode(learned.levels, level_count))

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        frame = pd.concat([_tidy_evidence(name, learned[name][0]) for name in columns], ignore_index=True)
        return dict(frame.items())


def _tidy_evidence(name: str, evidence: EvidenceTable) -> pd.DataFrame:
    counts = dict(sorted(zip(evidence.classes, evidence.counts.T, strict=True)))
    columns = {
        "terms": name,
        "value": [*evidence.levels, None],
        "n_tot": evidence.counts.sum(axis=1),
        **{f"n_{level}": values for level, values in counts.items()},
        **{f"p_{level}": values / values.sum() for level, values in counts.items()},
        "woe": evidence.values,
        "outcome": evidence.outcome,
    }
    return pd.DataFrame(columns)[~np.isnan(evidence.values)]


@step(WeightOfEvidence)
def step_woe(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    outcome: ColumnName,
    dictionary: pd.DataFrame | None = None,
    Laplace: MaybeTune[float] = 1e-6,
    prefix: str = "woe",
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace each level by its weight of evidence for an outcome with two classes.

    The weight is the logarithm of the level's relative frequency in the first class, divided by that in the
    second. Missing values count as a level of their own. A level that training did not see gives a missing
    result and a warning, so pool rare levels first, as with `step_other`. Case weights are not used.

    Parameters
    ----------
    {extensions.nominal_columns}
    {recipes.role}
    outcome : str or selector
        The column of two classes. New data may omit it.
    dictionary : DataFrame, default None
        Weights to use instead of learned ones, in the columns `variable` (a column's name), `predictor` (a
        level) and `woe`.
    Laplace : float, default 1e-06
        The pseudocount that is added to each count, which keeps the weight of a one-class level finite.
    prefix : str, default "woe"
        The start of the new names, which are like `woe_city`.
    {recipes.keep_original_cols}
    {extensions.closing}

    See Also
    --------
    step_lencode, step_discretize_cart

    Notes
    -----
    The tunable argument, with its default range, is `Laplace` (0 to 3).

    `tidy` returns the columns `terms`, `value` (the level), `n_tot`, a count `n_<class>` and a fraction
    `p_<class>` for each class, `woe`, `outcome` and `id`.

    Examples
    --------
    >>> rec = recipe("sex ~ island", load_data("penguins")) >> step_woe(_.island, outcome=_.sex)
    >>> tidy(prep(rec), 1)[["value", "n_female", "n_male", "woe"]]
           value  n_female  n_male       woe
    0     Biscoe        80      83 -0.018795
    1      Dream        61      62  0.001758
    2  Torgersen        24      23  0.060578

    """
