"""The stored fields of versioned models, conformal intervals and applicability domains. They are frozen."""

from tidymod.serialization.schemas.base import RecordSchema

DEPLOYMENT_SCHEMAS = [
    RecordSchema("vetiver_model", "deployment.versioned_model:VetiverModel",
        ["model", "model_name", "description", "inputs", "distributions", "metric_records", "user_metadata",
         "library_versions", "versioned", "version"]),
    RecordSchema("input_field", "deployment.prototype:InputField", ["name", "type", "levels", "time_zone"]),
    RecordSchema("input_distribution", "deployment.distributions:InputDistribution",
        ["field", "edges", "counts"]),
    RecordSchema("split_conformal", "uncertainty.conformal:SplitConformal", ["fits", "errors"]),
    RecordSchema("cross_conformal", "uncertainty.conformal:CrossConformal", ["fits", "errors"]),
    RecordSchema("quantile_conformal", "uncertainty.conformal_quantile:QuantileConformal",
        ["fits", "errors", "quantile_fit", "level"]),
    RecordSchema("predictor_encoder", "uncertainty.applicability:PredictorEncoder",
        ["pipeline", "encoder", "design_info"]),
    RecordSchema("pca_domain", "uncertainty.applicability:PcaDomain",
        ["predictors", "reference", "center", "rotation", "threshold"]),
    RecordSchema("hat_domain", "uncertainty.applicability:HatDomain",
        ["predictors", "reference", "inverse_root"]),
]  # fmt: skip
