"""The stored fields of standalone calibrations and custom adjustments. The stored names are frozen."""

from tidymod.serialization.schemas.base import RecordSchema

CALIBRATION_SCHEMAS = [
    RecordSchema("calibration_model", "uncertainty.calibration_model:CalibrationModel",
        ["method", "columns", "group_names", "calibrators", "row_count"]),
    RecordSchema("calibration_columns", "uncertainty.calibration_model:CalibrationColumns",
        ["truth", "estimates", "levels", "event"]),
    RecordSchema("custom_adjustment", "workflows.custom_adjustment:CustomAdjustment",
        ["assignments", "target", "allows_equivocal"]),
]  # fmt: skip
