"""The published regression problems of `sim_regression`. Each returns its predictors and true outcome."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tidymod.data.factor_levels import make_numbered_labels
from tidymod.rng.stream import rnorm, runif

type Columns = dict[str, np.ndarray]


def draw_normal_columns(column_count: int, row_count: int, sd: float = 1) -> np.ndarray:
    """Return independent normal draws with shape (column_count, row_count)."""
    return sd * rnorm(column_count * row_count).reshape(column_count, row_count)


def _index_from_one(predictors: np.ndarray) -> dict[int, np.ndarray]:
    """Number the predictors as the publications do."""
    return dict(enumerate(predictors, 1))


def _name_predictors(x: dict[int, np.ndarray]) -> Columns:
    return {name: x[number] for number, name in enumerate(make_numbered_labels("predictor_", len(x)), 1)}


def _simulate_sapp_1(row_count: int) -> tuple[Columns, np.ndarray]:
    x = _index_from_one(draw_normal_columns(20, row_count, 3))
    truth = (
        x[1] + np.sin(x[2]) + np.log(abs(x[3])) + x[4] ** 2 + x[5] * x[6] + (x[7] * x[8] * x[9] < 0)
        + (x[10] > 0) + x[11] * (x[11] > 0) + np.sqrt(abs(x[12])) + np.cos(x[13]) + 2 * x[14] + abs(x[15])
        + (x[16] < -1) + x[17] * (x[17] < -1) - 2 * x[18] - x[19] * x[20]
    )  # fmt: skip
    return _name_predictors(x), truth


def _simulate_sapp_2(row_count: int) -> tuple[Columns, np.ndarray]:
    predictors = draw_normal_columns(200, row_count, 4)
    return _name_predictors(_index_from_one(predictors)), np.log(abs(predictors)).sum(axis=0)


def _simulate_van_der_laan_1(row_count: int) -> tuple[Columns, np.ndarray]:
    x = _index_from_one((runif(10 * row_count) >= 0.6).astype(np.int64).reshape(10, row_count))
    truth = (
        2 * x[1] * x[10] + 4 * x[2] * x[7] + 3 * x[4] * x[5] - 5 * x[6] * x[10] + 3 * x[8] * x[9]
        + x[1] * x[2] * x[4] - 2 * x[7] * (1 - x[6]) * x[2] * x[9] - 4 * (1 - x[10]) * x[1] * (1 - x[4])
    )  # fmt: skip
    return _name_predictors(x), truth.astype(float)


def _simulate_van_der_laan_2(row_count: int) -> tuple[Columns, np.ndarray]:
    x = _index_from_one(draw_normal_columns(20, row_count, 4))
    truth = (
        x[1] * x[2] + x[10] ** 2 - x[3] * x[17] - x[15] * x[4] + x[9] * x[5] + x[19]
        - x[20] ** 2 + x[9] * x[8]
    )  # fmt: skip
    return _name_predictors(x), truth


def _simulate_hooker(row_count: int) -> tuple[Columns, np.ndarray]:
    x = {number: runif(row_count) for number in (1, 2, 3, 6, 7, 9)}
    x |= {number: runif(row_count, 0.6, 1) for number in (4, 5, 8, 10)}
    truth = (
        np.pi ** (x[1] * x[2]) * np.sqrt(2 * x[3]) - np.arcsin(x[4]) + np.log(x[3] + x[5])
        - x[9] / x[10] * np.sqrt(x[7] / x[8]) - x[2] * x[7]
    )  # fmt: skip
    return _name_predictors(x), truth


def _simulate_borehole(row_count: int) -> tuple[Columns, np.ndarray]:
    columns = {
        "radius_borehole": runif(row_count, 0.05, 0.15),
        "length_borehole": runif(row_count, 1120, 1680),
        "radius_influence": np.exp(runif(row_count, np.log(100), np.log(50_000))),
        "transmissibility_upper_aq": np.exp(runif(row_count, np.log(63_070), np.log(115_600))),
        "potentiometric_upper_aq": runif(row_count, 990, 1110),
        "transmissibility_lower_aq": runif(row_count, 63.1, 116),
        "potentiometric_lower_aq": runif(row_count, 700, 820),
        "conductivity_borehole": np.exp(runif(row_count, np.log(1500), np.log(15_000))),
    }
    radius, length, influence, upper, upper_head, lower, lower_head, conductivity = columns.values()
    log_ratio = np.log(influence / radius)
    resistance = 1 + 2 * length * upper / (log_ratio * radius**2 * conductivity) + upper / lower
    return columns, 2 * np.pi * upper * (upper_head - lower_head) / (log_ratio * resistance)


class RegressionSystem(NamedTuple):
    simulate: Callable[[int], tuple[Columns, np.ndarray]]
    predictor_count: int
    std_dev: float
    has_multiplicative_error: bool = False
    has_binary_predictors: bool = False
    outcome_offset: float = 0  # added to the outcome but not to `.truth`, as in R


REGRESSION_SYSTEMS = {
    "sapp_2014_1": RegressionSystem(_simulate_sapp_1, 20, 3),
    "sapp_2014_2": RegressionSystem(_simulate_sapp_2, 200, 5, outcome_offset=-1),
    "van_der_laan_2007_1": RegressionSystem(_simulate_van_der_laan_1, 10, 1, has_binary_predictors=True),
    "van_der_laan_2007_2": RegressionSystem(_simulate_van_der_laan_2, 20, 4),
    "hooker_2004": RegressionSystem(_simulate_hooker, 10, 0.25),
    "worley_1987": RegressionSystem(_simulate_borehole, 8, 0.25, has_multiplicative_error=True),
}
