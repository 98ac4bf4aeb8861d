"""Text that the docstrings of quantile regression share."""

FRAGMENTS: dict[str, str] = {
    "inputs_frame": """
{scoring.data}
truth : str or column expression
    The column of true values.
estimate : str or column expression
    The column of predicted quantiles, such as `.pred_quantile`.""",
    "inputs_vector": """
truth : array-like of float
    The true values.
estimate : Series
    The predicted quantiles, from `predict` or `quantile_pred`.""",
    "levels": """
quantile_levels : float or sequence of float, optional
    The levels to score, by default all that were predicted. Others are estimated by `impute_quantiles`.""",
}
