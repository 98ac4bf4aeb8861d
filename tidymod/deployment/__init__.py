"""Versioned models, the HTTP API, batch prediction and monitoring, as in R's vetiver."""
