"""The stored fields of Cox fits and of the outcome of censored regression."""

from tidymod.serialization.schemas.base import RecordSchema

SURVIVAL_SCHEMAS = (
    RecordSchema("baseline_hazard", "solvers.hazards:BaselineHazard",
        ["times", "cumulative_hazards", "stratum_starts", "center", "end_time"]),
    RecordSchema("censoring_curve", "targets.censoring:CensoringCurve",
        ["times", "probabilities", "end_time"]),
    RecordSchema("cox_fit", "models.engines.cox:CoxFit",
        ["coefficients", "covariance", "naive_covariance", "baseline", "mean_offset", "log_likelihood",
         "null_log_likelihood", "score_statistic", "robust_score_statistic", "rows", "event_count",
         "concordance"]),
    RecordSchema("survival_outcome", "targets.survival:SurvivalOutcome",
        ["name", "censoring", "variables", "status_offset", "censoring_curve"],
        defaults={"censoring_curve": None}),
)  # fmt: skip
