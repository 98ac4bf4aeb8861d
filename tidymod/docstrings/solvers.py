"""Text that the docstrings of the solvers area share."""

FRAGMENTS: dict[str, str] = {
    "family_returns": """
        Returns
        -------
        Family
            The value for `family` in `glm`, or in `set_engine` with the "glm" or "glmnet" engine.
        """,
    "prior_parameters": """
        location : float or list of float, default {default}
            The centre of the distribution. A list has one value for each coefficient.
        scale : float, list of float or None, default {default}
            The positive scale of the distribution, or one for each coefficient. None means 2.5.
        autoscale : bool, default {default}
            Whether `scale` is relative to the data. If so, it is multiplied by the outcome's standard
            deviation in a Gaussian model, and a slope's is divided by its predictor's standard deviation.
        """,
    "prior_returns": """
        Returns
        -------
        Prior
            The value for `prior`, `prior_intercept` or `prior_aux` in the "stan" and "stan_glmer" engines
            and in `perf_mod`. As `prior_aux` it is a half distribution, and `location` must be 0.
        """,
    "bayesian_result": """
        x : ModelFit, PerfMod or BayesianTest
            A fit of the "stan" or "stan_glmer" engine, or the result of `perf_mod` or of a Bayesian test.
            For a fitted workflow, call `extract_fit_parsnip` first.
        """,
}
