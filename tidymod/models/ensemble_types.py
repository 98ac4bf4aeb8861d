"""The model types of baguette and rules that combine many small models."""

from tidymod.core.validation import check_string
from tidymod.grids import catalog
from tidymod.models.checks import check_count, check_non_negative, check_positive
from tidymod.models.engine import CLASSIFICATION, REGRESSION
from tidymod.models.spec import ModelSpec, model_type
from tidymod.models.types import Count, Number, Text


@model_type(
    "Bagged MARS",
    REGRESSION + CLASSIFICATION,
    tuning_parameters={"num_terms": catalog.num_terms((2, 5))},
    num_terms=check_count,
    prod_degree=check_count,
    prune_method=check_string,
)
def bag_mars(
    mode: str = "unknown",
    num_terms: Count = None,
    prod_degree: Count = None,
    prune_method: Text = None,
    engine: str = "earth",
) -> ModelSpec:
    """Specify an average of MARS models that are fitted to bootstrap samples.

    Averaging smooths the knots of single models and reduces their variance. The engine argument `times` is
    the number of members. As in baguette, the members are not pruned unless `prune_method` is set.

    Parameters
    ----------
    {models.both_modes}
    num_terms : int, tune() or None, default {default}
        The maximum number of terms of a member, including the intercept.
    prod_degree : int, tune() or None, default {default}
        The maximum number of hinge functions that one term multiplies.
    prune_method : str, tune() or None, default {default}
        One of the methods that `mars` takes.
    {models.engine}

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    mars, bag_tree, bag_mlp

    Notes
    -----
    {models.engines}

    {models.bag_mars_engines}

    Examples
    --------
    >>> set_seed(1)
    >>> cars = load_data("mtcars")
    >>> fitted = bag_mars("regression", prune_method="backward") >> fit("mpg ~ wt + hp", cars)
    >>> predict(fitted, cars.head(2)).round(1)
       .pred
    0   21.9
    1   20.7

    """


@model_type(
    "Bagged Neural Network",
    REGRESSION + CLASSIFICATION,
    hidden_units=check_count,
    penalty=check_non_negative,
    epochs=check_count,
)
def bag_mlp(
    mode: str = "unknown",
    hidden_units: Count = None,
    penalty: Number = None,
    epochs: Count = None,
    engine: str = "nnet",
) -> ModelSpec:
    """Specify an average of neural networks that are fitted to bootstrap samples.

    Each network has one hidden layer and its own starting weights, so the average depends less on any one
    local optimum. The engine argument `times` is the number of members. Put the predictors on one scale.

    Parameters
    ----------
    {models.both_modes}
    hidden_units : int, tune() or None, default {default}
        The number of hidden units of a member.
    penalty : float, tune() or None, default {default}
        The weight decay, which multiplies the sum of squared weights.
    epochs : int, tune() or None, default {default}
        The maximum number of iterations of the optimiser.
    {models.engine}

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    mlp, bag_tree, bag_mars

    Notes
    -----
    {models.engines}

    {models.bag_mlp_engines}

    Examples
    --------
    >>> set_seed(1)
    >>> iris = load_data("iris")
    >>> fitted = bag_mlp("classification", hidden_units=2, penalty=0.1) >> fit("Species ~ .", iris)
    >>> predict(fitted, iris.iloc[[0, 149]])
        .pred_class
    0        setosa
    149   virginica

    """


@model_type(
    "RuleFit",
    REGRESSION + CLASSIFICATION,
    mtry=check_positive,
    trees=check_count,
    min_n=check_count,
    tree_depth=check_count,
    learn_rate=check_positive,
    loss_reduction=check_non_negative,
    sample_size=check_positive,
    stop_iter=check_count,
    penalty=check_non_negative,
)
def rule_fit(
    mode: str = "unknown",
    mtry: Number = None,
    trees: Count = None,
    min_n: Count = None,
    tree_depth: Count = None,
    learn_rate: Number = None,
    loss_reduction: Number = None,
    sample_size: Number = None,
    stop_iter: Count = None,
    penalty: Number = None,
    engine: str = "xrf",
) -> ModelSpec:
    """Specify a lasso on the predictors and on rules that boosted trees find.

    The conditions on the path to each leaf form a rule, which becomes an indicator column. The lasso keeps a
    few rules and linear terms, which `tidy` lists. One fit predicts at any number of penalties.

    Parameters
    ----------
    {models.both_modes}
    mtry : float, tune() or None, default {default}
        The number of predictors that each split samples, or their fraction with `counts=False`.
    trees : int, tune() or None, default {default}
        The number of boosting rounds.
    min_n : int, tune() or None, default {default}
        The minimum sum of second derivatives in a leaf, which is its row count in regression.
    tree_depth : int, tune() or None, default {default}
        The maximum depth of a tree, which is the maximum number of conditions in a rule.
    learn_rate : float, tune() or None, default {default}
        The factor that shrinks each tree.
    loss_reduction : float, tune() or None, default {default}
        The minimum decrease in loss for a split.
    sample_size : float, tune() or None, default {default}
        The fraction of the rows that each tree samples.
    stop_iter : int, tune() or None, default {default}
        The number of rounds without improvement after which boosting stops.
    penalty : float, tune() or None, default {default}
        The lasso penalty. A larger value keeps fewer terms.
    {models.engine}

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    boost_tree, cubist_rules

    Notes
    -----
    {models.engines}

    {models.rule_fit_engines}

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> fitted = rule_fit("regression", trees=1, tree_depth=2, penalty=1) >> fit("mpg ~ cyl + gear", cars)
    >>> tidy(fitted).round(1)
           rule_id                          rule  estimate
    0  (Intercept)                      ( TRUE )      29.7
    1          cyl                       ( cyl )      -1.7
    2         r0_4  ( cyl <  6 ) & ( gear >= 4 )       2.8

    """
