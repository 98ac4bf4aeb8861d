"""Prediction uncertainty: thresholds, calibration, applicability domains and conformal intervals."""
