"""The kknn engine."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.errors import format_count, warn
from tidymod.core.validation import check_bool, check_cell_count
from tidymod.formulas.contrasts import check_expandable
from tidymod.formulas.design import Design
from tidymod.models.checks import make_choice_check
from tidymod.models.engine import Engine, TrainedModel, register_engine
from tidymod.models.engines.estimator_base import get_or_compute_cached

_KERNELS = (
    "rectangular", "triangular", "epanechnikov", "biweight", "triweight", "cos", "inv", "gaussian", "rank",
    "optimal",
)  # fmt: skip
_ROW_COUNT_MARGIN = 5  # parsnip limits `neighbors` to the row count minus this margin


class NeighborsFit(NamedTuple):
    estimator: Any
    ordinal: bool  # if True, predict the neighbours' median class instead of the most frequent


def _encode_coordinates(design: Design) -> tuple[np.ndarray, np.ndarray | None]:
    """Return kknn's predictor matrix, and the source predictor index of each column.

    A factor has one indicator per level. An ordered factor has one per threshold between adjacent levels.
    """
    if not any(column.levels for column in design.columns.values()):
        return design.x, None
    blocks = []
    for name, column in design.columns.items():
        values, codes = column.values[:, None], np.arange(len(column.levels))
        if column.levels:
            check_expandable(name, column)
            values = values > codes[:-1] if column.kind == "ordered" else values == codes
        blocks.append(values)
    return np.hstack(blocks, dtype=float), np.repeat(range(len(blocks)), [block.shape[1] for block in blocks])


def _limit_neighbor_count(neighbors: int, row_count: int) -> int:
    return min(neighbors, max(1, row_count - _ROW_COUNT_MARGIN))


@register_engine
class Kknn(Engine):
    model, name = "nearest_neighbor", "kknn"
    call = "tidymod.solvers.neighbors.NeighborsBase"
    checks = {"weight_func": make_choice_check(*_KERNELS), "scale": check_bool}
    indicators, formula_indicators = "none", "traditional"
    serves = "neighbors"

    def fit(
        self,
        design: Design,
        neighbors: int = 5,
        weight_func: str = "optimal",
        dist_power: float = 2,
        scale: bool = True,
    ) -> NeighborsFit:
        from tidymod.solvers.neighbors import NeighborsClassifier, NeighborsRegressor

        if (neighbor_count := _limit_neighbor_count(neighbors, len(design))) < neighbors:
            warn(
                f"`neighbors` is {neighbors}, but with {format_count(len(design), 'training row')} "
                f"{neighbor_count} are used."
            )
        x, variables = _encode_coordinates(design)
        estimator_class = NeighborsClassifier if design.n_classes else NeighborsRegressor
        estimator = estimator_class(neighbor_count, weight_func, dist_power, scale, variables).fit(
            x, design.y
        )
        return NeighborsFit(estimator, design.outcomes[0].kind == "ordered")

    def predict_many(self, state: NeighborsFit, design: Design, type: str, values: Sequence[Any]) -> Any:
        estimator = state.estimator
        neighbor_counts = [_limit_neighbor_count(k, len(estimator.outcomes_)) for k in values]
        check_cell_count(
            len(design) * max(neighbor_counts),
            f"{max(neighbor_counts):,} `neighbors` for each of {len(design):,} rows",
        )
        if type == "numeric":
            return estimator.predict_submodels(_encode_coordinates(design)[0], neighbor_counts)
        probabilities = get_or_compute_cached(
            design,
            state,
            tuple(neighbor_counts),
            lambda: estimator.predict_proba_submodels(_encode_coordinates(design)[0], neighbor_counts),
        )
        if type == "prob":
            return probabilities
        return [(p.cumsum(axis=1) >= 0.5 if state.ordinal else p).argmax(axis=1) for p in probabilities]

    def predict_numeric(self, state: NeighborsFit, design: Design) -> np.ndarray:
        return self.predict_many(state, design, "numeric", [state.estimator.ks])[0]

    def predict_prob(self, state: NeighborsFit, design: Design) -> np.ndarray:
        return self.predict_many(state, design, "prob", [state.estimator.ks])[0]

    def predict_class(self, state: NeighborsFit, design: Design) -> np.ndarray:
        return self.predict_many(state, design, "class", [state.estimator.ks])[0]

    def extract(self, model: TrainedModel) -> Any:
        return model.state.estimator

    def format_fit(self, model: TrainedModel) -> str:
        estimator = model.state.estimator
        response = "ordinal" if model.state.ordinal else "nominal" if model.outcome.levels else "continuous"
        return (
            f"Type of response variable: {response}\nTraining rows: {len(estimator.outcomes_):,}\n"
            f"Kernel: {estimator.kernel}\nk: {estimator.ks}"
        )
