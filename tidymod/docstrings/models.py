"""Text that the docstrings of the models area share."""

from tidymod.docstrings import model_engines

FRAGMENTS: dict[str, str] = {
    **model_engines.FRAGMENTS,
    "both_modes": """
mode : {"unknown", "regression", "classification"}, default {default}
    The kind of outcome. Set it here or with `set_mode` before the fit.
""",
    "one_mode": """
mode : str, default {default}
    The kind of outcome. This model type has no other mode.
""",
    "engine": """
engine : str, default {default}
    The implementation, from those under Notes. `set_engine` also passes the engine's own arguments.
""",
    "elastic_net": """
penalty : float, tune() or None, default {default}
    The amount of regularisation, at least 0. The glmnet engine requires it.
mixture : float, tune() or None, default {default}
    The lasso fraction of the penalty: 1 is the lasso, 0 is ridge regression, and a value between them
    is the elastic net.
""",
    "tree_size": """
cost_complexity : float, tune() or None, default {default}
    The fraction of the root's error that a split must remove to survive pruning.
tree_depth : int, tune() or None, default {default}
    The maximum depth of a tree, up to 30.
""",
    "mars_terms": """
num_terms : int, tune() or None, default {default}
    The maximum number of terms that pruning keeps, including the intercept. With None, pruning chooses
    the number.
prod_degree : int, tune() or None, default {default}
    The maximum number of hinge functions that one term multiplies. With 1, the model is additive.
prune_method : str, tune() or None, default {default}
    One of "backward", "none", "exhaustive", "forward", "seqrep" and "cv". "cv" needs the engine
    argument `nfold`.
""",
    "cost": """
cost : float, tune() or None, default {default}
    The cost of a row that violates the margin. A larger value fits the training rows more closely.
""",
    "margin": """
margin : float, tune() or None, default {default}
    The size of the residuals that the regression loss ignores. It applies only to regression.
""",
    "returns_spec": """
ModelSpec
    The specification, for `fit`, `fit_xy` or `workflow`. Nothing is computed until then.
""",
    "engines": """
Each engine is listed with the arguments that it supports and their defaults. A main argument that is
None takes the engine's default, and one that the engine does not support is an error at the fit.
""",
    "fit": """
object : ModelFit or Workflow
    A fit or a fitted workflow. The result of `extract_fit_engine` also works if the engine has `vcov`.
""",
    "likelihood_engines": """
The engines lm, glm, lmer, glmer, mgcv, nls, rlm, zeroinfl and survival have a likelihood, as does nnet in
`multinom_reg`. The gee engine has a covariance matrix, but its likelihood is NaN.
""",
    "formula_data": """
formula : str
    The outcome and the terms in R's syntax, such as "mpg ~ wt + log(hp)".
""",
    "weights": """
weights : str, `_.name`, array-like or None, default {default}
    The case weights: a column of `data`, or one number for each row.
""",
    "spec": """
object : ModelSpec
    A model specification.
""",
    "returns_changed_spec": """
ModelSpec
    A changed copy of `object`.
""",
}
