"""The stored fields of bagged models, RuleFit, LiblineaR's logistic regression and brulee.

The stored names are frozen. See `RecordSchema` for how to change a class.
"""

from tidymod.serialization.schemas.base import RecordSchema

ENSEMBLE_MODEL_SCHEMAS = [
    RecordSchema("bagged_fit", "models.engines.bagging:BaggedFit", ["members", "class_count"]),
    RecordSchema("rule_fit", "models.engines.rule_fit:RuleFit", ["rules", "lasso"]),
    RecordSchema("liblinear_fit", "models.engines.liblinear_logistic:LiblinearFit", ["weights", "bias"]),
    RecordSchema("brulee_fit", "models.engines.brulee:BruleeFit",
        ["sizes", "activations", "parameters", "losses", "outcome_mean", "outcome_scale"]),
]  # fmt: skip
