"""Estimators and numerical kernels that take and return arrays."""
