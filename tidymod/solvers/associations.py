"""Measures of association between one predictor and an outcome, as in R's filtro.

Each takes two complete, non-constant variables and positive case weights, which not all of them use.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tidymod.core.errors import DataError

_MAX_LEVEL_PAIRS = 25_000_000
_OUTCOME_BIN_COUNT = 5


class Variable(NamedTuple):
    values: np.ndarray  # numbers, or codes from 0 without gaps
    is_nominal: bool

    @property
    def level_count(self) -> int:
        return int(self.values.max()) + 1


def _check_level_pairs(first_count: int, second_count: int) -> None:
    if first_count * second_count > _MAX_LEVEL_PAIRS:
        raise DataError(
            f"The score would compare {first_count:,} by {second_count:,} levels; the limit is "
            f"{_MAX_LEVEL_PAIRS:,} pairs. Pool rare levels first, as with step_other()."
        )


def _cross_tabulate(x: Variable, y: Variable) -> np.ndarray:
    shape = x.level_count, y.level_count
    _check_level_pairs(*shape)
    return np.bincount(x.values * shape[1] + y.values, minlength=shape[0] * shape[1]).reshape(shape)


def compute_pearson(x: Variable, y: Variable, weights: np.ndarray) -> float:
    first, second = (values - weights @ values / weights.sum() for values in (x.values, y.values))
    return float(weights @ (first * second) / np.sqrt(weights @ first**2) / np.sqrt(weights @ second**2))


def compute_average_ranks(values: np.ndarray) -> np.ndarray:
    """Return the ranks of `values`, averaged over ties. A missing value stays missing."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.where(np.isnan(values), np.nan, (counts.cumsum() - (counts - 1) / 2)[codes])


def _split_by_type(x: Variable, y: Variable) -> tuple[Variable, np.ndarray]:
    """Return the nominal variable, and the values of the numeric one."""
    return (x, y.values) if x.is_nominal else (y, x.values)


def compute_f_statistic(x: Variable, y: Variable, weights: np.ndarray) -> float:
    groups, numbers = _split_by_type(x, y)
    numbers = numbers - weights @ numbers / weights.sum()
    totals = np.bincount(groups.values, weights)
    means = np.bincount(groups.values, weights * numbers) / totals
    between, within = totals @ means**2, weights @ (numbers - means[groups.values]) ** 2
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(between * (len(numbers) - len(totals)) / (within * (len(totals) - 1)))


def compute_anova_score(x: Variable, y: Variable, weights: np.ndarray) -> float:
    """Return -log10 of the p-value of the one-way analysis of variance."""
    from scipy.special import fdtrc

    group_count = _split_by_type(x, y)[0].level_count
    p_value = fdtrc(group_count - 1, len(weights) - group_count, compute_f_statistic(x, y, weights))
    with np.errstate(divide="ignore"):
        return float(-np.log10(p_value))


def compute_auc(x: Variable, y: Variable, weights: np.ndarray) -> float:
    """Return the mean AUC over pairs of groups. As in pROC, the group with the higher median is the event."""
    groups, numbers = _split_by_type(x, y)
    sizes = np.bincount(groups.values)
    _check_level_pairs(len(sizes), len(sizes))
    order = np.argsort(numbers)
    numbers, codes = numbers[order], groups.values[order]
    ranks = np.append(0, np.cumsum(numbers[1:] != numbers[:-1]))
    areas, medians = np.empty((len(sizes), len(sizes))), np.empty(len(sizes))
    for group, size in enumerate(sizes):
        members = np.flatnonzero(codes == group)
        tie_counts = np.bincount(ranks[members], minlength=ranks[-1] + 1)
        areas[group] = np.bincount(codes, (tie_counts.cumsum() - tie_counts / 2)[ranks]) / (size * sizes)
        medians[group] = numbers[members[[(size - 1) // 2, size // 2]]].mean()
    oriented = np.where(medians[:, None] <= medians, areas, 1 - areas)
    return float(oriented[np.triu_indices(len(sizes), 1)].mean())


def compute_table_score(
    compute_log_p: Callable[[np.ndarray], float], x: Variable, y: Variable, weights: np.ndarray
) -> float:
    """Return -log10 of the p-value of a test on the table of counts."""
    return abs(compute_log_p(_cross_tabulate(x, y)) / np.log(10))


def _compute_entropy(counts: np.ndarray) -> np.ndarray:
    """Return the entropy in nats of the counts along the last axis."""
    from scipy.special import entr

    return entr(counts / counts.sum(axis=-1, keepdims=True)).sum(axis=-1)


def _find_description_length_cut(counts: np.ndarray) -> int:
    """Return the best cut of the class `counts` by distinct value, or 0 if Fayyad and Irani's rule fails."""
    if len(counts) < 2:
        return 0
    total, left = counts.sum(axis=0), counts.cumsum(axis=0)[:-1]
    row_count, left_sizes = total.sum(), left.sum(axis=1)
    losses = left_sizes * _compute_entropy(left) + (row_count - left_sizes) * _compute_entropy(total - left)
    best = int(losses.argmin())
    parts = np.array([total, left[best], total - left[best]])
    entropies, class_counts = _compute_entropy(parts), np.count_nonzero(parts, axis=1)
    cost = np.log(row_count - 1) + np.log(3.0 ** class_counts[0] - 2) - class_counts * entropies @ [1, -1, -1]
    return best + 1 if row_count * entropies[0] - losses[best] > cost else 0


def _bin_by_description_length(x: Variable, classes: Variable) -> np.ndarray:
    """Return the table of counts by class, for the supervised bins of the numeric variable `x`."""
    pending = [_cross_tabulate(Variable(np.unique(x.values, return_inverse=True)[1], True), classes)]
    bins = []
    while pending:
        counts = pending.pop()
        if cut := _find_description_length_cut(counts):
            pending += [counts[:cut], counts[cut:]]
        else:
            bins.append(counts.sum(axis=0))
    return np.array(bins)


def _bin_by_frequency(y: Variable) -> Variable:
    ranks = np.argsort(np.argsort(y.values, kind="stable"))
    return Variable(np.unique(ranks * _OUTCOME_BIN_COUNT // len(ranks), return_inverse=True)[1], True)


def _compute_information(x: Variable, y: Variable) -> tuple[float, float, float]:
    """Return the mutual information, and the entropies of `x` and `y`, after binning numbers."""
    classes = y if y.is_nominal else _bin_by_frequency(y)
    counts = _cross_tabulate(x, classes) if x.is_nominal else _bin_by_description_length(x, classes)
    x_entropy, y_entropy = float(_compute_entropy(counts.sum(1))), float(_compute_entropy(counts.sum(0)))
    return max(x_entropy + y_entropy - float(_compute_entropy(counts.ravel())), 0), x_entropy, y_entropy


def compute_information_gain(x: Variable, y: Variable, weights: np.ndarray) -> float:
    return _compute_information(x, y)[0]


def compute_gain_ratio(x: Variable, y: Variable, weights: np.ndarray) -> float:
    gain, x_entropy, _ = _compute_information(x, y)
    return gain / x_entropy if x_entropy else 0


def compute_symmetric_uncertainty(x: Variable, y: Variable, weights: np.ndarray) -> float:
    gain, x_entropy, y_entropy = _compute_information(x, y)
    return 2 * gain / (x_entropy + y_entropy)
