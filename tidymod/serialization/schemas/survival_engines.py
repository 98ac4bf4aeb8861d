"""The stored fields of the penalised Cox model and the survival trees. The stored names are frozen."""

from tidymod.serialization.schemas.base import RecordSchema
from tidymod.serialization.schemas.solvers import CART_FIELDS

SURVIVAL_ENGINE_SCHEMAS = [
    RecordSchema("coxnet_fit", "models.engines.coxnet:CoxnetFit", ["path", "baselines", "training"]),
    RecordSchema("survival_forest_fit", "models.engines.survival_trees:SurvivalForestFit",
        ["forest", "fields"]),
    RecordSchema("survival_forest", "solvers.trees.survival_forest:SurvivalForest",
        ["batches", "hazards", "times", "importances"]),
    RecordSchema("leaf_table", "solvers.trees.leaf_curves:LeafTable",
        ["leaf_indices", "time_indices", "values"]),
    RecordSchema("cart_survival", "solvers.trees.survival_tree:CartSurvival",
        [*CART_FIELDS, "shrink", "feature_importances_", "event_times_", "events_", "exits_"],
        optional=["classes_", "cptable_", "prior_ratios_"]),
]  # fmt: skip
