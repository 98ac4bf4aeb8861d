"""Elastic-net models with the conventions of R's glmnet, solved exactly at any penalty."""
