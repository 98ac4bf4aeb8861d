"""Explanations of any fitted model, as in R's DALEX and vip."""
