"""The stored fields of the mgcv, mixOmics, glmer, gee, rlm and nls engines.

The stored names are frozen. See `RecordSchema` for how to change a class.
"""

from tidymod.serialization.schemas.base import RecordSchema

STATISTICAL_MODEL_SCHEMAS = [
    RecordSchema("smooth_term", "formulas.smooth_terms:SmoothTerm",
        ["variables", "by", "basis", "size", "order", "is_fixed"]),
    RecordSchema("thin_plate_basis", "solvers.additive.bases:ThinPlateBasis",
        ["center", "knots", "order", "loadings"]),
    RecordSchema("cubic_basis", "solvers.additive.bases:CubicBasis", ["knots", "curvatures"]),
    RecordSchema("gam_smooth", "models.engines.additive_terms:Smooth",
        ["label", "term_index", "basis", "constraint", "level_code"]),
    RecordSchema("gam_fit", "models.engines.additive:GamFit",
        ["coefficients", "covariance", "smooths", "smooth_tests", "family", "is_classification", "row_count",
         "degrees", "parameter_count", "dispersion", "deviance", "log_likelihood", "adjusted_r_squared",
         "criterion_name", "criterion"]),
    RecordSchema("pls_fit", "models.engines.partial_least_squares:PlsFit",
        ["center", "directions", "intercepts", "slopes", "centroids", "predictor_loadings",
         "outcome_loadings", "num_comp"]),
    RecordSchema("glmer_fit", "models.engines.mixed_glm:GlmerFit",
        ["coefficients", "covariance", "random", "log_likelihood", "deviance", "rows", "singular"]),
    RecordSchema("gee_fit", "models.engines.gee:GeeFit",
        ["coefficients", "covariance", "naive_covariance", "scale", "working_correlation", "corstr", "family",
         "row_count", "cluster_count", "max_cluster_size"]),
    RecordSchema("rlm_fit", "models.engines.robust:RlmFit",
        ["coefficients", "covariance", "scale", "converged", "deviance", "log_likelihood", "row_count"]),
    RecordSchema("nls_fit", "models.engines.nonlinear:NlsFit",
        ["expression", "function_state", "names", "coefficients", "covariance", "deviance", "log_likelihood",
         "row_count", "iteration_count", "tolerance", "converged"]),
]  # fmt: skip
