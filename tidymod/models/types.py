"""The model types, with R's names, arguments and default engines."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from tidymod.core.tune_marker import TuneMarker
from tidymod.core.validation import check_bool, check_integer, check_string
from tidymod.grids import catalog
from tidymod.models.checks import (
    check_count,
    check_fraction,
    check_non_negative,
    check_positive,
    make_per_layer_check,
)
from tidymod.models.engine import CENSORED, CLASSIFICATION, QUANTILE, REGRESSION
from tidymod.models.spec import ModelSpec, model_type

Number = float | TuneMarker | None
Count = int | TuneMarker | None
Text = str | TuneMarker | None

_BOTH_MODES = REGRESSION + CLASSIFICATION


@model_type("Linear Regression", REGRESSION + QUANTILE, penalty=check_non_negative, mixture=check_fraction)
def linear_reg(
    mode: str = "regression", engine: str = "lm", penalty: Number = None, mixture: Number = None
) -> ModelSpec:
    """Specify a linear regression.

    The model predicts a numeric outcome as a weighted sum of the predictors. The engine chooses the
    estimation method: least squares (lm), another family or link (glm), a penalty (glmnet), random effects
    (lmer), Bayesian sampling (stan, stan_glmer) or gradient descent (keras). The quantreg engine predicts
    quantiles of the outcome instead of its mean.

    Parameters
    ----------
    mode : str, default {default}
        "regression". For "quantile regression", use `set_mode` and the quantreg engine.
    {models.engine}
    {models.elastic_net}

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    lm, glm, logistic_reg, poisson_reg

    Notes
    -----
    {models.engines}

    {models.linear_reg_engines}

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> fitted = linear_reg() >> fit("mpg ~ wt + hp", cars)
    >>> tidy(fitted)[["term", "estimate", "std.error"]].round(3)
              term  estimate  std.error
    0  (Intercept)    37.227      1.599
    1           wt    -3.878      0.633
    2           hp    -0.032      0.009
    >>> lasso = linear_reg(penalty=1) >> set_engine("glmnet") >> fit("mpg ~ wt + qsec + drat", cars)
    >>> tidy(lasso).round(3)
              term  estimate  penalty
    0  (Intercept)    23.351      1.0
    1           wt    -3.994      1.0
    2         qsec     0.450      1.0
    3         drat     0.434      1.0
    """


@model_type("Logistic Regression", CLASSIFICATION, penalty=check_non_negative, mixture=check_fraction)
def logistic_reg(
    mode: str = "classification", engine: str = "glm", penalty: Number = None, mixture: Number = None
) -> ModelSpec:
    """Specify a logistic regression, for two classes.

    The log odds of the second level of the outcome are a weighted sum of the predictors, so a positive
    coefficient makes the second level more probable. The glm engine maximises the likelihood, glmnet adds a
    penalty, and the stan engines sample a Bayesian posterior.

    Parameters
    ----------
    {models.one_mode}
    {models.engine}
    {models.elastic_net}

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    multinom_reg, glm

    Notes
    -----
    {models.engines}

    {models.logistic_reg_engines}

    Examples
    --------
    >>> points = load_data("two_class_dat")
    >>> fitted = logistic_reg() >> fit("Class ~ A + B", points)
    >>> predict(fitted, points.head(2), "prob").round(3)
       .pred_Class1  .pred_Class2
    0         0.513         0.487
    1         0.906         0.094
    """


@model_type("Multinomial Regression", CLASSIFICATION, penalty=check_non_negative, mixture=check_fraction)
def multinom_reg(
    mode: str = "classification", engine: str = "nnet", penalty: Number = None, mixture: Number = None
) -> ModelSpec:
    """Specify a multinomial regression, for two or more classes.

    Each class has a weighted sum of the predictors, and the softmax function turns these sums into
    probabilities. The nnet engine reports coefficients relative to the first level, and its penalty is
    weight decay. The glmnet engine has coefficients for every class.

    Parameters
    ----------
    {models.one_mode}
    {models.engine}
    {models.elastic_net}

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    logistic_reg

    Notes
    -----
    {models.engines}

    {models.multinom_reg_engines}

    Examples
    --------
    >>> penguins = load_data("penguins") >> drop_na()
    >>> fitted = multinom_reg() >> fit("species ~ bill_length_mm", penguins)
    >>> predict(fitted, penguins.head(2), "prob").round(2)
       .pred_Adelie  .pred_Chinstrap  .pred_Gentoo
    0          0.99              0.0          0.01
    1          0.98              0.0          0.02
    """


@model_type("Poisson Regression", REGRESSION, penalty=check_non_negative, mixture=check_fraction)
def poisson_reg(
    mode: str = "regression", penalty: Number = None, mixture: Number = None, engine: str = "glm"
) -> ModelSpec:
    """Specify a regression for counts.

    The logarithm of the expected count is a weighted sum of the predictors. Write an exposure as
    `offset(log(time))` in the formula. The zeroinfl engine adds a model of excess zeros, whose terms follow
    a bar, as in "y ~ x | z".

    Parameters
    ----------
    {models.one_mode}
    {models.elastic_net}
    {models.engine}

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    linear_reg, glm

    Notes
    -----
    {models.engines}

    {models.poisson_reg_engines}

    Examples
    --------
    >>> students = load_data("bioChemists")
    >>> fitted = poisson_reg() >> fit("art ~ fem + ment", students)
    >>> tidy(fitted, exponentiate=True)[["term", "estimate"]].round(3)
              term  estimate
    0  (Intercept)     1.418
    1     femWomen     0.832
    2         ment     1.025
    """


@model_type(
    "Parametric Survival Regression",
    CENSORED,
    tuning_parameters={"dist": catalog.surv_dist()},
    dist=check_string,
)
def survival_reg(mode: str = "censored regression", engine: str = "survival", dist: Text = None) -> ModelSpec:
    """Specify a parametric model of the time to an event.

    The predictors shift the location of a distribution of event times, or of their logarithms. The outcome
    is `Surv(time, status)`, in which the status marks the events that were observed and not censored.
    `Surv()` also takes `type = "left"`, `"interval"` or `"interval2"`, and a `strata()` term gives each
    stratum its own scale.

    Parameters
    ----------
    {models.one_mode}
    {models.engine}
    dist : str, tune() or None, default {default}
        The distribution: "weibull", "exponential", "rayleigh", "lognormal", "loggaussian", "loglogistic",
        "extreme", "gaussian", "logistic" or "t".

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    predict

    Notes
    -----
    {models.engines}

    {models.survival_reg_engines}

    Examples
    --------
    >>> ovarian = load_data("ovarian")
    >>> fitted = survival_reg() >> fit("Surv(futime, fustat) ~ age", ovarian)
    >>> predict(fitted, ovarian.head(2), "time").round(1)
       .pred_time
    0       230.0
    1       186.8
    """


@model_type("Proportional Hazards", CENSORED, penalty=check_non_negative, mixture=check_fraction)
def proportional_hazards(
    mode: str = "censored regression",
    engine: str = "survival",
    penalty: Number = None,
    mixture: Number = None,
) -> ModelSpec:
    """Specify Cox's proportional hazards model of the time to an event.

    Each row's hazard is a baseline hazard of any shape, times the exponential of a weighted sum of the
    predictors, so a positive coefficient shortens the time. The outcome is a right-censored `Surv()`, and a
    `strata()` term gives each stratum its own baseline. The predicted time is the area under the row's
    survival curve, up to the last training time.

    Parameters
    ----------
    {models.one_mode}
    {models.engine}
    {models.elastic_net}

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    survival_reg, Surv, survfit

    Notes
    -----
    In the survival engine, `ties` is "efron" or "breslow". `robust=True` gives the sandwich variance, which
    is the default if a case weight is not a whole number. The fit stops after `iter_max` iterations, or when
    the relative change of the log-likelihood is below `eps`.

    {models.engines}

    {models.proportional_hazards_engines}

    Examples
    --------
    >>> ovarian = load_data("ovarian")
    >>> fitted = proportional_hazards() >> fit("Surv(futime, fustat) ~ age + strata(rx)", ovarian)
    >>> tidy(fitted, exponentiate=True).round(3)
      term  estimate  std.error  statistic  p.value
    0  age     1.147      0.047      2.897    0.004

    >>> predict(fitted, ovarian.head(2), "time").round(1)
       .pred_time
    0       201.4
    1       170.4

    """


@model_type("Null", _BOTH_MODES)
def null_model(mode: str = "classification", engine: str = "parsnip") -> ModelSpec:
    """Specify a baseline that ignores the predictors.

    It predicts the mean of a numeric outcome, or the most frequent class with the class frequencies as
    probabilities. A useful model must score better than this.

    Parameters
    ----------
    mode : {"classification", "regression"}, default {default}
        The kind of outcome.
    {models.engine}

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    fit_resamples

    Notes
    -----
    {models.engines}

    {models.null_model_engines}

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> fitted = null_model("regression") >> fit("mpg ~ .", cars)
    >>> predict(fitted, cars.head(2)).round(2)
       .pred
    0  20.09
    1  20.09
    """


@model_type(
    "Decision Tree",
    _BOTH_MODES + CENSORED,
    cost_complexity=check_non_negative,
    tree_depth=check_count,
    min_n=check_count,
)
def decision_tree(
    mode: str = "unknown",
    engine: str = "rpart",
    cost_complexity: Number = None,
    tree_depth: Count = None,
    min_n: Count = None,
) -> ModelSpec:
    """Specify one classification, regression or survival tree.

    The tree splits the rows repeatedly on the predictor that best separates the outcome, and is then
    pruned. Each leaf predicts its rows' mean, class frequencies or Kaplan-Meier curve. Factors need no
    indicators, and surrogate splits handle missing values.

    Parameters
    ----------
    mode : str, default {default}
        "regression", "classification" or "censored regression". Set it here or with `set_mode`.
    {models.engine}
    {models.tree_size}
    min_n : int, tune() or None, default {default}
        The minimum number of rows in a node that is split. With None it is 20, or three times the engine
        argument `minbucket`.

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    bag_tree, rand_forest, boost_tree

    Notes
    -----
    {models.engines}

    {models.decision_tree_engines}

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> decision_tree("regression", tree_depth=1) >> fit("mpg ~ wt + hp", cars)
    parsnip model object
    <BLANKLINE>
    n= 32
    <BLANKLINE>
    node), split, n, deviance, yval
          * denotes terminal node
    <BLANKLINE>
    1) root 32 1126.04700 20.09062
      2) wt>=2.3925 25  320.44640 17.58800 *
      3) wt< 2.3925 7   89.81429 29.02857 *
    """


@model_type(
    "Bagged Decision Tree",
    _BOTH_MODES + CENSORED,
    cost_complexity=check_non_negative,
    tree_depth=check_count,
    min_n=check_count,
    class_cost=check_non_negative,
)
def bag_tree(
    mode: str = "unknown",
    cost_complexity: Number = 0,
    tree_depth: Count = None,
    min_n: Count = 2,
    class_cost: Number = None,
    engine: str = "rpart",
) -> ModelSpec:
    """Specify an average of trees that are grown on bootstrap samples.

    Averaging deep trees reduces the variance of a single tree. The engine argument `times` is the number of
    trees.

    Parameters
    ----------
    mode : str, default {default}
        "regression", "classification" or "censored regression". Set it here or with `set_mode`.
    {models.tree_size}
    min_n : int, tune() or None, default {default}
        The minimum number of rows in a node that is split.
    class_cost : float, tune() or None, default {default}
        For two classes, the cost of misclassifying the first level, relative to a cost of 1 for the second.
    {models.engine}

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    decision_tree, rand_forest

    Notes
    -----
    {models.engines}

    {models.bag_tree_engines}

    Examples
    --------
    >>> set_seed(1)
    >>> cars = load_data("mtcars")
    >>> fitted = bag_tree("regression") >> fit("mpg ~ wt + hp", cars)
    >>> predict(fitted, cars.head(2)).round(1)
       .pred
    0   21.0
    1   21.0
    """


def _check_forest_mtry(name: str, value: Any) -> Any:
    return value if isinstance(value, float) and value == math.inf else check_count(name, value)


@model_type(
    "Random Forest",
    _BOTH_MODES + CENSORED + QUANTILE,
    mtry=_check_forest_mtry,
    trees=check_count,
    min_n=check_count,
)
def rand_forest(
    mode: str = "unknown",
    engine: str = "ranger",
    mtry: Number = None,
    trees: Count = None,
    min_n: Count = None,
) -> ModelSpec:
    """Specify a random forest.

    The forest averages deep trees. Each is grown on a bootstrap sample, and each split chooses among a
    random subset of the predictors. It needs little tuning or preprocessing. For `vi`, set the engine
    argument `importance` to "impurity" or "permutation"; for confidence intervals, set `keep_inbag=True`.
    A large fit or prediction uses the machine's cores, with the results of one thread. ranger's
    `num_threads` sets another maximum.

    Parameters
    ----------
    mode : str, default {default}
        "regression", "classification" or "censored regression". Set it here or with `set_mode`.
        "quantile regression" needs `set_mode`.
    {models.engine}
    mtry : int, tune() or None, default {default}
        The number of predictors that each split chooses among. With None it is the square root of the
        predictor count, rounded down. With infinity it is all of them, like R's `.cols()`, which is bagging.
    trees : int, tune() or None, default {default}
        The number of trees.
    min_n : int, tune() or None, default {default}
        The node size at which splitting stops. With None it is 5 for regression, 3 for censored regression,
        and 10 for classification (1 with `probability=False`).

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    bag_tree, boost_tree, vi

    Notes
    -----
    {models.engines}

    {models.rand_forest_engines}

    Examples
    --------
    >>> set_seed(1)
    >>> cars = load_data("mtcars")
    >>> fitted = rand_forest("regression", trees=100) >> fit("mpg ~ wt + hp", cars)
    >>> predict(fitted, cars.head(2)).round(1)
       .pred
    0   21.1
    1   21.2
    """


@model_type(
    "Boosted Tree",
    _BOTH_MODES + QUANTILE,
    mtry=check_positive,
    trees=check_count,
    min_n=check_count,
    tree_depth=check_count,
    learn_rate=check_positive,
    loss_reduction=check_non_negative,
    sample_size=check_positive,
    stop_iter=check_count,
)
def boost_tree(
    mode: str = "unknown",
    engine: str = "xgboost",
    mtry: Number = None,
    trees: Count = None,
    min_n: Count = None,
    tree_depth: Count = None,
    learn_rate: Number = None,
    loss_reduction: Number = None,
    sample_size: Number = None,
    stop_iter: Count = None,
) -> ModelSpec:
    """Specify gradient-boosted trees.

    Each new tree is fitted to the errors of the earlier trees, and the prediction is their shrunken sum. A
    smaller `learn_rate` needs more `trees`. One fit predicts for any smaller number of trees, which tuning
    and `multi_predict` use.

    Parameters
    ----------
    mode : str, default {default}
        "regression" or "classification". Set it here or with `set_mode`, which "quantile regression" needs.
    {models.engine}
    mtry : float, tune() or None, default {default}
        The number of predictors that each split chooses among, or their fraction with the engine argument
        `counts=False`, which is catboost's default. With None it is all of them.
    trees : int, tune() or None, default {default}
        The number of boosting rounds.
    min_n : int, tune() or None, default {default}
        The minimum size of a leaf: a sum of Hessians in xgboost, and a row count in lightgbm.
    tree_depth : int, tune() or None, default {default}
        The maximum depth of a tree. With None, lightgbm has no limit.
    learn_rate : float, tune() or None, default {default}
        The factor that shrinks each tree's contribution.
    loss_reduction : float, tune() or None, default {default}
        The minimum decrease in the loss that a split needs.
    sample_size : float, tune() or None, default {default}
        The fraction of the rows that each round samples.
    stop_iter : int, tune() or None, default {default}
        The number of rounds without improvement after which training stops. The engine argument
        `validation` is the fraction of rows held out to measure this; with 0, the training rows are used.

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    rand_forest, multi_predict

    Notes
    -----
    {models.engines}

    {models.boost_tree_engines}

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> fitted = boost_tree("regression", trees=20) >> fit("mpg ~ wt + hp", cars)
    >>> predict(fitted, cars.head(2)).round(0)
       .pred
    0   21.0
    1   21.0
    """


@model_type(
    "Cubist",
    REGRESSION,
    tuning_parameters={"neighbors": catalog.neighbors((0, 9)), "max_rules": catalog.max_rules((1, 500))},
    committees=check_count,
    neighbors=partial(check_integer, low=0, high=9),
    max_rules=check_count,
)
def cubist_rules(
    mode: str = "regression",
    committees: Count = None,
    neighbors: Count = None,
    max_rules: Count = None,
    engine: str = "Cubist",
) -> ModelSpec:
    """Specify a Cubist model: rules that each hold a linear regression.

    Cubist turns a tree into rules, and averages the linear models of the rules that cover a row. It can
    then adjust each prediction with the nearest training rows. `tidy` lists the rules.

    Parameters
    ----------
    {models.one_mode}
    committees : int, tune() or None, default {default}
        The number of rule sets, up to 100. Each corrects the errors of the previous one.
    neighbors : int, tune() or None, default {default}
        The number of training rows that adjust a prediction, from 0 to 9.
    max_rules : int, tune() or None, default {default}
        The maximum number of rules in a set.
    {models.engine}

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    decision_tree, mars

    Notes
    -----
    {models.engines}

    {models.cubist_rules_engines}

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> fitted = cubist_rules(committees=2) >> fit("mpg ~ wt + hp", cars)
    >>> predict(fitted, cars.head(2)).round(1)
       .pred
    0   23.4
    1   22.3
    """


@model_type(
    "MARS",
    _BOTH_MODES,
    tuning_parameters={"num_terms": catalog.num_terms((2, 5))},
    num_terms=check_count,
    prod_degree=check_count,
    prune_method=check_string,
)
def mars(
    mode: str = "unknown",
    engine: str = "earth",
    num_terms: Count = None,
    prod_degree: Count = None,
    prune_method: Text = None,
) -> ModelSpec:
    """Specify multivariate adaptive regression splines.

    A forward pass adds pairs of hinge functions, which are linear on one side of a knot and zero on the
    other. Pruning then removes terms, by default using generalised cross-validation. The result is a
    piecewise linear model that selects its own predictors.

    Parameters
    ----------
    {models.both_modes}
    {models.engine}
    {models.mars_terms}

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    discrim_flexible, multi_predict

    Notes
    -----
    {models.engines}

    {models.mars_engines}

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> fitted = mars("regression") >> fit("mpg ~ wt + hp", cars)
    >>> tidy(fitted).round(2)
              term  estimate
    0  (Intercept)     18.10
    1   h(wt-3.52)     -2.18
    2   h(3.52-wt)      4.80
    3    h(hp-105)     -0.02
    4    h(105-hp)      0.11
    """


@model_type(
    "K-Nearest Neighbor",
    _BOTH_MODES,
    tuning_parameters={"neighbors": catalog.neighbors((1, 15)), "dist_power": catalog.dist_power((0.1, 2))},
    neighbors=check_count,
    weight_func=check_string,
    dist_power=check_positive,
)
def nearest_neighbor(
    mode: str = "unknown",
    engine: str = "kknn",
    neighbors: Count = None,
    weight_func: Text = None,
    dist_power: Number = None,
) -> ModelSpec:
    """Specify a weighted average of the nearest training rows.

    The prediction for a row is the weighted mean outcome, or the weighted class frequencies, of its nearest
    training rows. The engine scales each predictor by its standard deviation unless `scale=False`.

    Parameters
    ----------
    {models.both_modes}
    {models.engine}
    neighbors : int, tune() or None, default {default}
        The number of training rows to average. It is lowered to the training row count minus 5 if
        necessary.
    weight_func : str, tune() or None, default {default}
        The kernel that turns distances into weights: "rectangular" (equal weights), "triangular",
        "epanechnikov", "biweight", "triweight", "cos", "inv", "gaussian", "rank" or "optimal".
    dist_power : float, tune() or None, default {default}
        The power of the Minkowski distance: 1 is the Manhattan distance and 2 the Euclidean.

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    multi_predict, step_normalize

    Notes
    -----
    {models.engines}

    {models.nearest_neighbor_engines}

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> fitted = nearest_neighbor("regression", neighbors=3) >> fit("mpg ~ wt + hp", cars)
    >>> predict(fitted, cars.head(2)).round(2)
       .pred
    0  21.19
    1  21.13
    """


@model_type(
    "Linear Support Vector Machine",
    _BOTH_MODES,
    tuning_parameters={"margin": catalog.svm_margin()},
    cost=check_positive,
    margin=check_non_negative,
)
def svm_linear(
    mode: str = "unknown", engine: str = "LiblineaR", cost: Number = None, margin: Number = None
) -> ModelSpec:
    """Specify a support vector machine with a linear boundary.

    For classification it maximises the margin between the classes. For regression it fits a function whose
    loss ignores small residuals. LiblineaR gives no probabilities and does not scale the predictors;
    kernlab does both.

    Parameters
    ----------
    {models.both_modes}
    {models.engine}
    {models.cost}
    {models.margin}

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    svm_poly, svm_rbf

    Notes
    -----
    {models.engines}

    {models.svm_linear_engines}

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> fitted = svm_linear("regression", "kernlab") >> fit("mpg ~ wt + hp", cars)
    >>> predict(fitted, cars.head(2)).round(1)
       .pred
    0   23.1
    1   22.2
    """


@model_type(
    "Polynomial Support Vector Machine",
    _BOTH_MODES,
    tuning_parameters={"margin": catalog.svm_margin(), "degree": catalog.prod_degree((1, 3))},
    cost=check_positive,
    degree=check_count,
    scale_factor=check_positive,
    margin=check_non_negative,
)
def svm_poly(
    mode: str = "unknown",
    engine: str = "kernlab",
    cost: Number = None,
    degree: Count = None,
    scale_factor: Number = None,
    margin: Number = None,
) -> ModelSpec:
    """Specify a support vector machine with a polynomial kernel.

    For classification it maximises the margin between the classes. For regression it fits a function whose
    loss ignores small residuals. The kernel is `(scale_factor * dot(x, z) + offset) ** degree`, on
    predictors that the engine standardises.

    Parameters
    ----------
    {models.both_modes}
    {models.engine}
    {models.cost}
    degree : int, tune() or None, default {default}
        The degree of the polynomial.
    scale_factor : float, tune() or None, default {default}
        The factor that multiplies the dot product in the kernel.
    {models.margin}

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    svm_linear, svm_rbf

    Notes
    -----
    {models.engines}

    {models.svm_poly_engines}

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> fitted = svm_poly("regression", degree=2) >> fit("mpg ~ wt + hp", cars)
    >>> predict(fitted, cars.head(2)).round(1)
       .pred
    0   22.6
    1   21.6
    """


@model_type(
    "Radial Basis Function Support Vector Machine",
    _BOTH_MODES,
    tuning_parameters={"margin": catalog.svm_margin()},
    cost=check_positive,
    rbf_sigma=check_positive,
    margin=check_non_negative,
)
def svm_rbf(
    mode: str = "unknown",
    engine: str = "kernlab",
    cost: Number = None,
    rbf_sigma: Number = None,
    margin: Number = None,
) -> ModelSpec:
    """Specify a support vector machine with a radial basis function kernel.

    For classification it maximises the margin between the classes. For regression it fits a function whose
    loss ignores small residuals. The kernel is `exp(-rbf_sigma * distance ** 2)`, on predictors that the
    engine standardises, so the boundary can take any smooth shape.

    Parameters
    ----------
    {models.both_modes}
    {models.engine}
    {models.cost}
    rbf_sigma : float, tune() or None, default {default}
        The kernel's inverse width; a larger value gives a more flexible fit. With None it is estimated from
        the distances between random pairs of rows.
    {models.margin}

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    svm_linear, svm_poly

    Notes
    -----
    {models.engines}

    {models.svm_rbf_engines}

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> fitted = svm_rbf("regression", cost=4, rbf_sigma=0.5) >> fit("mpg ~ wt + hp", cars)
    >>> predict(fitted, cars.head(2)).round(1)
       .pred
    0   21.4
    1   20.4
    """


@model_type(
    "Single Layer Neural Network",
    _BOTH_MODES,
    hidden_units=make_per_layer_check(check_count),
    penalty=check_non_negative,
    dropout=check_fraction,
    epochs=check_count,
    activation=make_per_layer_check(check_string),
    learn_rate=check_positive,
)
def mlp(
    mode: str = "unknown",
    engine: str = "nnet",
    hidden_units: Count | Sequence[int] = None,
    penalty: Number = None,
    dropout: Number = None,
    epochs: Count = None,
    activation: Text | Sequence[str] = None,
    learn_rate: Number = None,
) -> ModelSpec:
    """Specify a neural network with one hidden layer.

    Each hidden unit applies a nonlinear function to a weighted sum of the predictors, and the output
    combines these units. Put the predictors on one scale first, as with `step_normalize`. The starting
    weights are random, so call `set_seed` for a repeatable fit.

    Parameters
    ----------
    {models.both_modes}
    {models.engine}
    hidden_units : int, list of int, tune() or None, default {default}
        The number of units in the hidden layer. With brulee, a list gives one hidden layer for each number.
    penalty : float, tune() or None, default {default}
        The weight decay, which multiplies the sum of the squared weights.
    dropout : float, tune() or None, default {default}
        The fraction of hidden units that each training step sets to zero. keras takes this or `penalty`.
    epochs : int, tune() or None, default {default}
        The number of passes over the training rows. For nnet it is the iteration limit.
    activation : str, list of str, tune() or None, default {default}
        The function of the hidden units, such as "relu", "tanh" or "sigmoid". The nnet engine always uses
        the sigmoid. With brulee, a list gives the function of each hidden layer.
    learn_rate : float, tune() or None, default {default}
        The optimiser's step size.

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    multinom_reg, step_normalize

    Notes
    -----
    {models.engines}

    {models.mlp_engines}

    Examples
    --------
    >>> set_seed(1)
    >>> points = load_data("two_class_dat")
    >>> fitted = mlp("classification", hidden_units=2, penalty=0.1) >> fit("Class ~ A + B", points)
    >>> predict(fitted, points.head(2), "prob").round(2)
       .pred_Class1  .pred_Class2
    0          0.42          0.58
    1          0.89          0.11
    """


@model_type("Naive Bayes", CLASSIFICATION, smoothness=check_positive, Laplace=check_non_negative)
def naive_Bayes(
    mode: str = "classification", smoothness: Number = None, Laplace: Number = None, engine: str = "klaR"
) -> ModelSpec:
    """Specify a classifier that treats the predictors as independent within each class.

    It multiplies each class's prior probability by a density for each numeric predictor and a frequency for
    each factor. The densities are kernel estimates, or normal with the engine argument `usekernel=False`.

    Parameters
    ----------
    {models.one_mode}
    smoothness : float, tune() or None, default {default}
        The factor that multiplies the bandwidth of the kernel densities.
    Laplace : float, tune() or None, default {default}
        The number that is added to each count of a factor's levels, so that no probability is zero.
    {models.engine}

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    discrim_linear, discrim_quad

    Notes
    -----
    {models.engines}

    {models.naive_Bayes_engines}

    Examples
    --------
    >>> points = load_data("two_class_dat")
    >>> fitted = naive_Bayes() >> fit("Class ~ A + B", points)
    >>> predict(fitted, points.head(2), "prob").round(3)
       .pred_Class1  .pred_Class2
    0         0.306         0.694
    1         0.774         0.226
    """


@model_type(
    "Linear Discriminant", CLASSIFICATION, penalty=check_non_negative, regularization_method=check_string
)
def discrim_linear(
    mode: str = "classification",
    penalty: Number = None,
    regularization_method: Text = None,
    engine: str = "MASS",
) -> ModelSpec:
    """Specify linear discriminant analysis.

    The predictors are multivariate normal in each class, with one covariance matrix for all classes, so the
    class boundaries are linear. The engine argument `prior` gives the class probabilities, which by default
    are the training frequencies.

    Parameters
    ----------
    {models.one_mode}
    penalty : float, tune() or None, default {default}
        The amount of regularisation, for a registered engine. No built-in engine supports it.
    regularization_method : str, tune() or None, default {default}
        The estimator of a regularised covariance, for a registered engine. No built-in engine supports it.
    {models.engine}

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    discrim_quad, discrim_regularized, discrim_flexible

    Notes
    -----
    {models.engines}

    {models.discrim_linear_engines}

    Examples
    --------
    >>> points = load_data("two_class_dat")
    >>> fitted = discrim_linear() >> fit("Class ~ A + B", points)
    >>> predict(fitted, points.head(2), "prob").round(3)
       .pred_Class1  .pred_Class2
    0         0.512         0.488
    1         0.915         0.085
    """


@model_type("Quadratic Discriminant", CLASSIFICATION, regularization_method=check_string)
def discrim_quad(
    mode: str = "classification", regularization_method: Text = None, engine: str = "MASS"
) -> ModelSpec:
    """Specify quadratic discriminant analysis.

    The predictors are multivariate normal with a covariance matrix for each class, so the class boundaries
    are quadratic. Each class needs more rows than there are predictors. The engine argument `prior` gives
    the class probabilities, which by default are the training frequencies.

    Parameters
    ----------
    {models.one_mode}
    regularization_method : str, tune() or None, default {default}
        The estimator of a regularised covariance, for a registered engine. No built-in engine supports it.
    {models.engine}

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    discrim_linear, discrim_regularized

    Notes
    -----
    {models.engines}

    {models.discrim_quad_engines}

    Examples
    --------
    >>> points = load_data("two_class_dat")
    >>> fitted = discrim_quad() >> fit("Class ~ A + B", points)
    >>> predict(fitted, points.head(2), "prob").round(3)
       .pred_Class1  .pred_Class2
    0         0.471         0.529
    1         0.923         0.077
    """


@model_type(
    "Regularized Discriminant", CLASSIFICATION, frac_common_cov=check_fraction, frac_identity=check_fraction
)
def discrim_regularized(
    mode: str = "classification",
    frac_common_cov: Number = None,
    frac_identity: Number = None,
    engine: str = "klaR",
) -> ModelSpec:
    """Specify regularised discriminant analysis.

    Each class's covariance matrix is shrunk toward the pooled one, and then toward a multiple of the
    identity. The model ranges from quadratic to linear discriminant analysis, and suits classes with few
    rows. A fraction that is None is chosen by cross-validation with `fold` folds.

    Parameters
    ----------
    {models.one_mode}
    frac_common_cov : float, tune() or None, default {default}
        The weight of the pooled covariance, from 0 (quadratic) to 1 (linear).
    frac_identity : float, tune() or None, default {default}
        The weight of the scaled identity matrix, from 0 to 1.
    {models.engine}

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    discrim_linear, discrim_quad

    Notes
    -----
    {models.engines}

    {models.discrim_regularized_engines}

    Examples
    --------
    >>> points = load_data("two_class_dat")
    >>> fitted = discrim_regularized(frac_common_cov=0.5, frac_identity=0.1) >> fit("Class ~ A + B", points)
    >>> predict(fitted, points.head(2), "prob").round(3)
       .pred_Class1  .pred_Class2
    0         0.506         0.494
    1         0.870         0.130
    """


@model_type(
    "Flexible Discriminant",
    CLASSIFICATION,
    num_terms=check_count,
    prod_degree=check_count,
    prune_method=check_string,
)
def discrim_flexible(
    mode: str = "classification",
    num_terms: Count = None,
    prod_degree: Count = None,
    prune_method: Text = None,
    engine: str = "earth",
) -> ModelSpec:
    """Specify flexible discriminant analysis.

    It is linear discriminant analysis on the hinge functions that MARS selects, so the class boundaries are
    nonlinear.

    Parameters
    ----------
    {models.one_mode}
    {models.mars_terms}
    {models.engine}

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    mars, discrim_linear

    Notes
    -----
    {models.engines}

    {models.discrim_flexible_engines}

    Examples
    --------
    >>> points = load_data("two_class_dat")
    >>> fitted = discrim_flexible() >> fit("Class ~ A + B", points)
    >>> predict(fitted, points.head(2), "prob").round(3)
       .pred_Class1  .pred_Class2
    0         0.318         0.682
    1         0.901         0.099
    """


@model_type("GAM", _BOTH_MODES, select_features=check_bool, adjust_deg_free=check_positive)
def gen_additive_mod(
    mode: str = "unknown",
    select_features: bool | TuneMarker | None = None,
    adjust_deg_free: Number = None,
    engine: str = "mgcv",
) -> ModelSpec:
    """Specify a generalised additive model.

    The prediction is a sum of smooth functions, which the formula names with `s()`, and of ordinary terms.
    Each smooth is a spline whose roughness is penalised, and the fit chooses each penalty by generalised
    cross-validation or by REML. Classification takes two classes.

    Parameters
    ----------
    {models.both_modes}
    select_features : bool, tune() or None, default None
        Whether to penalise the linear part of each smooth too, so that a smooth can shrink to zero.
    adjust_deg_free : float, tune() or None, default None
        The factor by which the degrees of freedom count in choosing the penalties, which is mgcv's `gamma`.
        A value above 1 gives smoother functions.
    {models.engine}

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    mars, step_spline_natural

    Notes
    -----
    `s(x, ...)` takes one or more numeric variables, and these options. `k` is the size of the basis: by
    default 10 for one variable and 30 for two. `bs` is "tp" for a thin-plate spline or "cr" for a cubic
    spline of one variable. `by` is a factor, for one smooth in each level, or a number that multiplies the
    smooth. `m` is the order of a thin-plate penalty, and `fx = TRUE` removes the penalty. `tidy` tests the
    smooths, and `tidy(parametric=True)` the other terms.

    {models.engines}

    {models.gen_additive_mod_engines}

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> fitted = gen_additive_mod("regression") >> fit("mpg ~ s(wt) + s(hp, k = 5) + am", cars)
    >>> tidy(fitted).round(2)
        term   edf  ref.df  statistic  p.value
    0  s(wt)  2.06    2.50       5.95      0.0
    1  s(hp)  2.27    2.81       5.75      0.0
    """


@model_type(
    "PLS",
    _BOTH_MODES,
    {"num_comp": catalog.num_comp([1, 4])},
    predictor_prop=check_fraction,
    num_comp=check_count,
)
def pls(
    mode: str = "unknown", predictor_prop: Number = None, num_comp: Count = None, engine: str = "mixOmics"
) -> ModelSpec:
    """Specify a partial least squares model.

    The outcome is regressed on a few components, which are the combinations of the standardised predictors
    that covary most with it. This suits many correlated predictors. In classification the outcome is one
    indicator for each class. The probabilities are the softmax of the fitted indicators, and the predicted
    class comes from the Mahalanobis distances to the class centroids, so it need not be the most probable.

    Parameters
    ----------
    {models.both_modes}
    predictor_prop : float, tune() or None, default None
        The largest fraction of the predictors that may have a nonzero loading in each component.
    num_comp : int, tune() or None, default None
        The number of components. By default, and at most, it is as many as the data have.
    {models.engine}

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    step_pls, multi_predict

    Notes
    -----
    {models.engines}

    {models.pls_engines}

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> fitted = pls("regression", num_comp=2) >> fit("mpg ~ .", cars)
    >>> predict(fitted, cars.head(2)).round(1)
       .pred
    0   22.7
    1   22.3
    """
