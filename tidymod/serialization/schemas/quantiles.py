"""The stored fields of quantile regression. The stored names are frozen."""

from tidymod.serialization.schemas.base import RecordSchema

QUANTILE_SCHEMAS = [
    RecordSchema("quantile_outcome", "targets.quantiles:QuantileOutcome", ["name", "quantile_levels"]),
    RecordSchema("quantreg_fit", "models.engines.quantreg:QuantregFit",
        ["levels", "coefficients", "losses", "row_count"]),
    RecordSchema("quantile_forest_fit", "models.engines.quantile_trees:QuantileForestFit",
        ["forest", "levels"]),
]  # fmt: skip
