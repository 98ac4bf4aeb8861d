"""Quinlan's Cubist, through the C program that the cubist package and R's Cubist package both wrap.

The package's own estimator cannot mark a column as ordered, fixes `neighbors` when it fits, and writes its
input one cell at a time, so the program is called directly.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from tidymod.core.errors import DataError
from tidymod.core.validation import import_extra

# The program has absolute tolerances, and ignores a column whose standard deviation is far below these.
_MIN_OUTCOME_SD, _MIN_PREDICTOR_SD = 0.05, 0.01


class CubistCondition(NamedTuple):
    column: int
    relation: str  # "<=", ">", "in" or "missing"
    value: str | list[int]  # a threshold as the program wrote it, or the codes of levels


class CubistRule(NamedTuple):
    committee: int
    number: int
    conditions: list[CubistCondition]
    intercept: float
    slopes: dict[int, float]
    statistics: dict[str, float]


_STATISTICS = {
    "conds": "num_conditions",
    "cover": "coverage",
    "mean": "mean",
    "loval": "min",
    "hival": "max",
    "esterr": "error",
}


def _parse_fields(line: str) -> dict[str, str]:
    return dict(re.findall(r'(\w+)="([^"]*)"', line))


def _parse_condition(line: str) -> CubistCondition:
    fields = _parse_fields(line)
    column = int(fields["att"][1:-1])
    if "cut" in fields:
        return CubistCondition(column, fields["result"], fields["cut"])
    codes = [int(code) for code in re.findall(r'"l(\d+)_"', line)]
    return CubistCondition(column, "in" if codes else "missing", codes)


def _unscale_rule(rule: CubistRule, multipliers: ndarray) -> CubistRule:
    """Return `rule` in the units of the caller's columns."""
    outcome, *predictors = multipliers.tolist()
    conditions = [
        condition._replace(value=f"{float(condition.value) / predictors[condition.column]:.8g}")
        if isinstance(condition.value, str) and predictors[condition.column] != 1
        else condition
        for condition in rule.conditions
    ]
    statistics = {name: rule.statistics[name] / outcome for name in ("mean", "min", "max", "error")}
    return rule._replace(
        conditions=conditions,
        intercept=rule.intercept / outcome,
        slopes={column: slope * predictors[column] / outcome for column, slope in rule.slopes.items()},
        statistics=rule.statistics | statistics,
    )


class CubistModel(NamedTuple):
    """In the program's texts, column j is named "v<j>_" and the level with code k is "l<k>_"."""

    names: str
    rules: str
    report: str
    factors: tuple[int, ...]
    weighted: bool
    rows: int
    cases: ndarray | None  # the outcome, the predictors and any weights, in which neighbours are looked up
    multipliers: ndarray | None = None  # of the outcome and each predictor, in the texts and in `cases`

    def read_rules(self) -> Iterator[CubistRule]:
        lines, committee, number = iter(self.rules.splitlines()), 0, 0
        for line in lines:
            if line.startswith("rules="):
                committee, number = committee + 1, 0
            elif line.startswith("conds="):
                number, fields = number + 1, _parse_fields(line)
                conditions = [_parse_condition(next(lines)) for _ in range(int(fields["conds"]))]
                (_, intercept), *terms = re.findall(r'(?:att="v(\d+)_" )?coeff="([^"]*)"', next(lines))
                slopes = {int(column): float(slope) for column, slope in terms}
                statistics = {name: float(fields[key]) for key, name in _STATISTICS.items()}
                rule = CubistRule(committee, number, conditions, float(intercept), slopes, statistics)
                yield rule if self.multipliers is None else _unscale_rule(rule, self.multipliers)

    def keep_committees(self, count: int) -> CubistModel:
        """Return the first `count` committees, which predict as a fit of `count` committees does."""
        header, *committees = self.rules.split("\nrules=")
        header = re.sub(r'entries="\d+"', f'entries="{count}"', header)
        return self._replace(rules="\nrules=".join([header, *committees[:count]]).rstrip("\n") + "\n")

    def parse_column_usage(self) -> dict[int, float]:
        """Return each column's mean of its usage percentages in conditions and in linear models."""
        rows = re.findall(r"^\t((?: *\d+%)+) +v(\d+)_$", self.report, re.MULTILINE)
        return {
            int(column): sum(map(int, re.findall(r"\d+", percentages))) / 2 for percentages, column in rows
        }

    def predict(self, x: ndarray, neighbors: int = 0) -> ndarray:
        unknown = np.full(len(x), np.nan)
        x = x if self.multipliers is None else x * self.multipliers[1:]
        weight_columns = [unknown] if self.weighted else []
        new_cases = np.column_stack([unknown, x, *weight_columns])
        rules = re.sub(r'insts="1" nn="\d+"', f'insts="1" nn="{neighbors}"', self.rules, count=1)
        if not neighbors:
            rules = re.sub(r'insts="1" nn="\d+" maxd="[^"]*"', 'insts="0"', rules, count=1)
        cases = _format_cases(self.cases, self.factors) if neighbors and self.cases is not None else b""
        predictions, report = import_extra("_cubist", "cubist")._predictions(
            _format_cases(new_cases, self.factors),
            self.names.encode(),
            cases,
            rules.encode(),
            np.zeros(len(x)),
            b"",
        )
        _check_report(report.decode())
        return predictions if self.multipliers is None else predictions / self.multipliers[0]


def _format_cases(table: ndarray, factors: Sequence[int]) -> bytes:
    if (np.abs(table) > 1e30).any():  # the program works in single precision
        raise DataError("Cubist cannot use numbers beyond 1e30. Rescale them, as with step_normalize().")
    cells = ["l%.0f_" if column_index - 1 in factors else "%.15g" for column_index in range(table.shape[1])]
    text = (",".join(cells) + "\n") * len(table) % tuple(table.ravel().tolist())
    return text.replace("lnan_", "?").replace("nan", "?").encode()


def _check_report(report: str) -> None:
    if "***" in report or "Error" in report:
        raise DataError(f"Cubist could not use the data. It reported:\n{report.strip()[-500:]}")


def _compute_neighbor_radius(x: ndarray, n_levels: Sequence[int], ordered: Sequence[int]) -> float:
    """Return the program's mean distance between rows. Its own estimate is not reproducible."""
    first = np.arange(5000) * len(x) // 5000
    second = (first + np.random.default_rng(0).integers(1, len(x), len(first))) % len(x)
    total = 0.0
    for column_index, (values, level_count) in enumerate(zip(x.T, n_levels, strict=True)):
        observed = values[~np.isnan(values)]
        if (
            column_index in ordered or not len(observed) or np.ptp(observed) == 0
        ):  # ordered distances are truncated to 0
            continue
        fill_value = np.bincount(observed.astype(int)).argmax() if level_count else observed.mean()
        values = np.where(np.isnan(values), fill_value, values)
        differences = np.abs(values[first] - values[second])
        total += np.mean(
            (differences > 0) * 2 / level_count
            if level_count
            else np.minimum(differences / (5 * observed.std(ddof=1)), 1)
        )
    return round(16 * total) / 16


def _compute_multiplier(values: ndarray, min_sd: float) -> float:
    """Return the power of ten that takes a standard deviation below `min_sd` to between 1 and 10."""
    observed = values[~np.isnan(values)]
    sd = observed.std() if len(observed) else 0
    # A spread that single precision cannot resolve is rounding error.
    if sd >= min_sd or sd <= max(1e-7 * np.abs(observed).max(initial=0), 1e-300):
        return 1.0
    return float(10 ** -np.floor(np.log10(sd)))


def fit_cubist(
    x: ndarray, y: ndarray, weights: ndarray | None, n_levels: Sequence[int], ordered: Sequence[int], *,
    committees: int, rules: int, unbiased: bool, extrapolation: float, sample: float, seed: int,
) -> CubistModel:  # fmt: skip
    """Fit rules. A column with `n_levels` above 0 holds level codes. Fractions are in percent, as in R."""
    lines = ["outcome.", "outcome: continuous."]
    for column_index, level_count in enumerate(n_levels):
        prefix = "[ordered]" if column_index in ordered else ""
        levels = prefix + ",".join(f"l{code}_" for code in range(max(level_count, 2)))
        lines.append(f"v{column_index}_: {levels if level_count else 'continuous'}.")
    if weights is not None:
        lines.append("case weight: continuous.")
    names, factors = "\n".join(lines) + "\n", tuple(np.flatnonzero(n_levels).tolist())
    cases = np.column_stack([y, x] if weights is None else [y, x, weights]).astype(float, copy=False)
    multipliers = np.ones(1 + x.shape[1])
    multipliers[0] = _compute_multiplier(y, _MIN_OUTCOME_SD)
    for index in np.flatnonzero(np.equal(n_levels, 0)):
        multipliers[1 + index] = _compute_multiplier(x[:, index], _MIN_PREDICTOR_SD)
    cases[:, : len(multipliers)] *= multipliers
    if sample:  # the program would seed from the clock, and also sample the rows to predict
        sampled_rows = np.random.default_rng(abs(seed)).permutation(len(y))[: round(len(y) * sample / 100)]
        cases = cases[np.sort(sampled_rows)]
    model, report = import_extra("_cubist", "cubist")._cubist(
        names.encode(), _format_cases(cases, factors), unbiased, b"yes", 1, committees,
        0, 0, rules, extrapolation / 100, 0, b"", b"",
    )  # fmt: skip
    _check_report(report.decode())
    radius = _compute_neighbor_radius(cases[:, 1 : 1 + x.shape[1]], n_levels, ordered)
    text = re.sub(r'maxd="[^"]*"', f'maxd="{radius:.1f}"', model.decode(), count=1)
    return CubistModel(names, text, report.decode(), factors, weights is not None, len(y), cases, multipliers)
