"""The mode of cluster models, which have no outcome."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd

from tidymod.core.errors import UsageError
from tidymod.core.validation import check_string
from tidymod.targets.modes import Mode, register_mode
from tidymod.targets.outcomes import Outcome, OutcomeColumns
from tidymod.targets.prediction_types import Options, PredictionType
from tidymod.targets.requests import make_request, register_prediction_type

CLUSTER_PREFIX = "Cluster_"


class NoOutcome(Outcome):
    """The outcome of an unsupervised model. A column with the outcome role is not used."""

    is_supervised = False

    @property
    def column_names(self) -> tuple[str, ...]:
        return ()

    @classmethod
    def from_response(cls, column_names: Sequence[str], response: Any = None) -> Self:
        return cls("")

    def encode(self, columns: OutcomeColumns) -> np.ndarray:
        return np.empty(0)

    def encode_truth(self, columns: OutcomeColumns, row_count: int) -> np.ndarray:
        return np.zeros(row_count)


def label_clusters(codes: np.ndarray, cluster_count: int, prefix: str = CLUSTER_PREFIX) -> pd.Categorical:
    """Return `codes` as a factor whose levels are `prefix` and a number from 1. Code -1 is missing."""
    dtype = _get_dtype(cluster_count, check_string("prefix", prefix))
    return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)


@lru_cache(maxsize=64)
def _get_dtype(cluster_count: int, prefix: str) -> pd.CategoricalDtype:
    return pd.CategoricalDtype([f"{prefix}{number}" for number in range(1, cluster_count + 1)])


class ClusterType(PredictionType):
    """A `Clusters` container, of which only the codes are output."""

    outcome_type = NoOutcome
    option_names = ("prefix",)
    is_scored_from_columns = False

    def to_columns(self, values: Any, outcome: Outcome, options: Options) -> dict[str, Any]:
        prefix = options.get("prefix", CLUSTER_PREFIX)
        return {".pred_cluster": label_clusters(values.codes, values.cluster_count, prefix)}

    def from_columns(self, frame: pd.DataFrame, outcome: Outcome, options: Options) -> Any:
        raise UsageError(
            "Cluster labels cannot be pooled across resamples, because each fit numbers its own clusters. "
            "collect_metrics() and compute_metrics() give standard errors."
        )


register_prediction_type(ClusterType("cluster"))
CLUSTER = make_request("cluster")
PARTITION_MODE = register_mode(Mode("partition", NoOutcome, ("cluster",), ("sse_within_total", "sse_total")))
