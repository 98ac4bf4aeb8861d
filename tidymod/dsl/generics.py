"""Generic verbs, which dispatch on the type of their first argument. `implements` registers a type."""

from typing import Any

import pandas as pd

from tidymod.dsl.aliases import Plot
from tidymod.dsl.pipe import generic


@generic
def fit(object: Any, *args: Any, **options: Any) -> Any:
    """Estimate a model, a workflow or a postprocessor from data.

    The input is not modified, so keep the result.

    Parameters
    ----------
    object : ModelSpec, Workflow or another object
        One of the objects under Notes.
    *args, **options
        The arguments for that kind of object; see Notes.

    Returns
    -------
    ModelFit, Workflow, Tailor or DataFrame
        The fitted counterpart of `object`.

    See Also
    --------
    fit_xy, predict, fit_resamples, last_fit

    Notes
    -----
    These are the accepted objects, with the arguments for each. `name=value` gives a default.

    ModelSpec : a model specification
        `formula` is a string in R's syntax, such as "y ~ x + log(z)", and `data` holds the training rows.
        `case_weights=None` is a column of `data` or one number for each row. The result is a `ModelFit`.

    Workflow : a workflow
        `data` holds the training rows for the preprocessor and the model. `data_calibration=None` holds
        other rows, from which a tailor learns its calibration; without it, some rows of `data` are held out
        for that. The result is a fitted workflow.

    Tailor : a tailor
        `data` holds predictions. `outcome` and `estimate` select the true and predicted values, and
        `probabilities=None` selects a probability column for each class. The result is a fitted tailor.

    SpecifiedFrame, Replicates : the result of `specify` or `generate`
        It fits a generalised linear model to the data or to each replicate. `family=None` is Gaussian for a
        numeric response and binomial for a binary one, and other keywords go to `glm`. The result has the
        columns `term` and `estimate`, after `replicate` for replicates.

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> linear_reg() >> fit("mpg ~ wt", cars)
    parsnip model object
    <BLANKLINE>
    Coefficients:
      (Intercept)           wt
          37.2851     -5.34447
    >>> fitted = workflow("mpg ~ wt", linear_reg()) >> fit(cars)
    >>> coef(fitted).round(3)
    (Intercept)    37.285
    wt             -5.344
    Name: estimate, dtype: float64
    """


@generic
def predict(object: Any, new_data: pd.DataFrame, type: str | None = None, **options: Any) -> pd.DataFrame:
    """Predict the outcome for new rows.

    The result has one row for each row of `new_data`, in its order and with its index. A row with a missing
    predictor gets a missing prediction, unless the engine handles missing values. A workflow applies its
    preprocessor and its tailor.

    Parameters
    ----------
    object : ModelFit, Workflow or another object
        One of the objects under Notes.
    new_data : DataFrame
        The rows to predict. The outcome column is not needed. For a fit, a workflow or a stack, a Dask
        DataFrame gives a lazy one. A model or workflow also takes a SciPy sparse
        matrix whose columns are its training predictors, in order.
    type : str or None, default {default}
        The kind of prediction. With None it is "numeric" for regression, "class" for classification and
        "time" for censored regression. The help of each model type lists the types of its engines.
    **options
        The options for that kind of object; see Notes.

    Returns
    -------
    DataFrame
        The columns depend on `type`:

        - "numeric": `.pred`.
        - "class": `.pred_class`.
        - "prob": `.pred_<level>` for each class.
        - "conf_int" and "pred_int": `.pred_lower` and `.pred_upper`, with a suffix for each class.
        - "time" and "linear_pred": `.pred_time` and `.pred_linear_pred`.
        - "survival" and "hazard": `.pred`, with a nested frame for each row.
        - "quantile": `.pred_quantile`, with a nested frame for each row.
        - "raw": the engine's own values, such as `.pred_link` for glm.

    See Also
    --------
    augment, multi_predict, fit

    Notes
    -----
    These are the accepted objects, with the arguments for each. `name=value` gives a default.

    ModelFit, Workflow : a fit or a fitted workflow
        `scale="transformed"` predicts on the model's scale, and "original" inverts the transformations that
        a recipe or a formula applies to the outcome. `follows_training=False`, if True, says that
        `new_data` starts directly after the last training row, so that lag and window steps read the rows
        before it.

        Intervals take `level=0.95`, and `std_error=False`, which adds `.std_error` if True.
        `interval=None`, if "confidence" or "prediction", gives the columns `fit`, `lwr` and `upr`, as R's
        `predict.lm` does.

        The survival and hazard types need `eval_time`, the quantiles of `survival_reg` take
        `quantile_levels` (by default the deciles), and the linear predictor takes `increasing=True`.
        One value of `penalty`, `trees`, `neighbors`, `num_terms` or `num_comp` predicts from that
        submodel, for the engines of `multi_predict`.

        A cluster model predicts `.pred_cluster`, whose labels start with `prefix="Cluster_"`. `hier_clust`
        also takes `num_clusters` or `cut_height`, to cut its tree elsewhere.

    PrincipalComponents : the result of `prcomp`
        It gives the scores of `new_data`, or without it those of the training rows.

    ModelStack : a stack after `fit_members`
        `members=False`, if True, adds each member's predictions. `scale="transformed"` and
        `follows_training=False` are as for a fit.

    ConformalInference : the result of `int_conformal_split` or `int_conformal_cv`
        `level=0.95` is the coverage of the interval from `.pred_lower` to `.pred_upper`, and
        `scale="transformed"` is as for a fit. There is no `type`.

    QuantileConformal : the result of `int_conformal_quantile`
        The same, except that `level=None` can only be the level that the object was created with.
        `scale="transformed"` is as for a fit.

    VetiverModel : the result of `vetiver_model`
        The options are those of the model that it holds.

    VetiverEndpoint : the result of `vetiver_endpoint`
        It posts the rows to the endpoint, whose server determines the type. `headers=None` is a dict of HTTP
        headers, and `timeout=60` is in seconds.

    Orbital : the result of `orbital`
        `new_data` is a duckdb, sqlite3 or psycopg connection, on which the query runs. `table=None` must
        then name the table, and `keep=()` and `columns=None` are as in `orbital_sql`. The rows are in the
        database's order. A frame needs no options, and is predicted in DuckDB.

    Tailor : a fitted tailor
        `new_data` holds predictions, and the result is a copy with those columns adjusted. There are no
        options.

    Acquisition : an acquisition function, such as `exp_improve()`
        `new_data` has the columns `.mean` and `.sd`. `maximize` is the metric's direction, `iter` the
        iteration number and `best` the best value so far. The result has the column `objective`.

    ModelSpec, DataStack : an unfitted model or stack
        These raise an error that names the calls to make first.

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> fitted = linear_reg() >> fit("mpg ~ wt", cars)
    >>> predict(fitted, cars.head(2)).round(2)
       .pred
    0  23.28
    1  21.92
    >>> predict(fitted, cars.head(2), "pred_int", level=0.9).round(2)
       .pred_lower  .pred_upper
    0        18.00        28.56
    1        16.66        27.18
    """


@generic
def augment(x: Any, *args: Any, **options: Any) -> pd.DataFrame:
    """Add predictions to the data that they belong to.

    The prediction columns come first: `.pred` for regression, with `.resid` if the data have the outcome,
    or `.pred_class` and the probabilities for classification. The result suits metrics and plots.

    Parameters
    ----------
    x : ModelFit, Workflow or another object
        One of the objects under Notes.
    *args, **options
        The arguments for that kind of object; see Notes.

    Returns
    -------
    DataFrame
        The data with the new columns.

    See Also
    --------
    predict, collect_predictions

    Notes
    -----
    These are the accepted objects, with the arguments for each. `name=value` gives a default.

    ModelFit, Workflow : a fit or a fitted workflow
        `new_data` holds the rows to predict. `type=None`, if given, must be one of the types that are
        added. `scale="transformed"` and `follows_training=False` are as in `predict`; the outcome column is
        put on the scale of the predictions.

        Censored regression gives `.pred_time`. With `eval_time`, it also gives `.pred`, whose frames have
        `.eval_time` and `.pred_survival`. If the data have the outcome, those frames add the censoring
        weights: `.weight_time`, `.pred_censored` and `.weight_censored`.

        Without `new_data`, a fit of nls gives the training columns, `.fitted` and `.resid`.

        Without `new_data`, a `ModelFit` of lm or glm gives broom's diagnostics after the training columns:
        `.fitted`, `.resid`, `.hat`, `.sigma`, `.cooksd` and `.std.resid`. `data` supplies the training
        frame, to keep all its columns, and `newdata` supplies other rows. `se_fit=False`, if True, adds
        `.se.fit`.

        For lm, `interval="none"` may be "confidence" or "prediction", which adds `.lower` and `.upper` at
        `conf_level=0.95`. For glm, `type_predict="link"` may be "response", and `type_residuals="deviance"`
        may be "pearson".

    KMeansResult : the result of `kmeans`
        It adds `.cluster` to `data`, the rows that were clustered.

    PrincipalComponents : the result of `prcomp`
        It adds the scores to `data=None`, the training rows, or to other rows in `newdata=None`.

    TuneResults : the result of `fit_resamples`, `last_fit` or a search
        It adds the saved held-out predictions to the original rows. `parameters=None` is one candidate, by
        default the best on the first metric.

    ModelStack : a stack after `fit_members`
        `new_data`, `type=None`, `scale="transformed"` and `follows_training=False` are as for a fit.
        `members=False`, if True, adds each member's predictions.

    VetiverModel : the result of `vetiver_model`
        `new_data` and the options are those of the model that it holds.

    VetiverEndpoint : the result of `vetiver_endpoint`
        `new_data`, `headers=None` and `timeout=60` are as in `predict`.

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> fitted = linear_reg() >> fit("mpg ~ wt", cars)
    >>> augment(fitted, cars[["mpg", "wt"]].head(2)).round(2)
       .pred  .resid   mpg    wt
    0  23.28   -2.28  21.0  2.62
    1  21.92   -0.92  21.0  2.88
    >>> augment(fitted).head(2).round(2)
        mpg    wt  .fitted  .resid  .hat  .sigma  .cooksd  .std.resid
    0  21.0  2.62    23.28   -2.28  0.04    3.07     0.01       -0.77
    1  21.0  2.88    21.92   -0.92  0.04    3.09     0.00       -0.31
    """


@generic
def tidy(x: Any, *args: Any, **options: Any) -> pd.DataFrame:
    """Return an object's components as a frame.

    For a fit, these are usually the coefficients, in the columns `term`, `estimate`, `std.error`,
    `statistic` and `p.value`.

    Parameters
    ----------
    x : ModelFit, Workflow, Recipe or another object
        One of the objects under Notes.
    *args, **options
        The arguments for that kind of object; see Notes.

    Returns
    -------
    DataFrame
        One row for each component.

    See Also
    --------
    glance, augment, summary

    Notes
    -----
    These are the accepted objects, with the arguments for each. `name=value` gives a default.

    ModelFit : a fit
        The options depend on the engine. For lm, glm, zeroinfl and the nnet engine of `multinom_reg`,
        `conf_int=False`, if True, adds `conf.low` and `conf.high` at `conf_level=0.95`, and
        `exponentiate=False`, if True, exponentiates the estimates and bounds. The intervals of glm are
        profile intervals. zeroinfl also takes `type="count"`, "zero" or "all".

        nls and rlm take `conf_int` and `conf_level`. gee also takes `exponentiate`, and glmer takes those
        three and `effects`. mgcv gives a test of each smooth; `parametric=False`, if True, gives the other
        terms instead, with the options of gee. mixOmics gives the loadings.

        The survival engine of `proportional_hazards` takes `exponentiate`, and adds any `robust.se`.
        survival and lmer take `conf_int` and `conf_level`. lmer takes `effects`: any of "fixed",
        "ran_pars", "ran_vals" and "ran_coefs", by default the first two. stan, pymc and stan_glmer take
        `conf_int`, `conf_level=0.9`, `exponentiate` and `effects="fixed"`, or any of "ran_pars", "ran_vals"
        and "auxiliary".

        quantreg gives the coefficients of each level `tau`. `se_type=None`, if "nid", adds standard errors
        and tests, and `conf_int` also adds Wald intervals at `conf_level`.

        glmnet takes `penalty=None`, to report at another penalty than the fit's, and `return_zeros=True`.
        xrf lists its non-zero terms, and takes `penalty=None` and `unit="rules"`, or "columns". The linear
        models of brulee list their coefficients.
        Cubist lists its rules, and takes `committee=None` to select some. earth, LiblineaR and parsnip (the
        null model) have no options. The other engines have no table.

        The stats engines of cluster models give each centroid with `size`, `withinss` and `cluster`.
        `hier_clust` takes `num_clusters=None` or `cut_height=None`, to cut its tree elsewhere.

    KMeansResult : the result of `kmeans`
        It gives each center with `size`, `withinss` and `cluster`. `col_names=None` renames the centers'
        columns.

    PrincipalComponents : the result of `prcomp`
        `matrix="u"` or "scores" gives the columns `row`, `PC` and `value`. "v", "rotation" or "loadings"
        gives `column`, `PC` and `value`. "d", "pcs" or "eigenvalues" gives `PC`, `std.dev`, `percent` and
        `cumulative`.

    Workflow : a workflow
        `what="model"` may also be "recipe" or "tailor". Other options are those of that part.

    Recipe : a recipe
        It lists the steps. With a `number` (from 1) or an `id`, it gives what that step learned; each
        step's help lists the columns and any further options.

    Tailor : a tailor
        It lists the adjustments, or only the one at `number` (from 1).

    PenaltyPath : the `extract_fit_engine` of glmnet
        The columns are `term`, `step`, `estimate`, `lambda` and `dev.ratio`. `return_zeros=False`, if True,
        keeps the coefficients that are zero.

    Split, ResampleSet : a split or a set of resamples
        The columns are `Row`, `Data` ("Analysis" or "Assessment") and any resample labels.
        `unique_ind=True` lists a repeated row once.

    ModelStack : the result of `blend_predictions`
        It lists the members whose `weight` is not zero, the largest first.

    PerfMod : the result of `perf_mod`
        It gives the draws of each model's mean, in `model` and `posterior`. `seed=None` has no effect,
        since nothing new is drawn.

    MetricSet : the result of `metric_set`
        The columns are `metric`, `class` and `direction`.

    SurvFit : the result of `survfit`
        It has a row for each time of each curve: `time`, `n.risk`, `n.event`, `n.censor`, `estimate`,
        `std.error`, `conf.high`, `conf.low` and any `strata`. As in R, `std.error` is of the logarithm of
        the estimate, unless the variance is robust.

    ConfusionMatrix : the result of `conf_mat`
        It has the `name` and `value` of each cell.

    HypothesisTest, TestRow : the result of a classical test
        One row holds the estimates, `statistic`, `p.value`, the interval and `method`.

    BayesianTest : the result of a Bayesian test
        One row summarises the posterior. `conf_level=None` and `size=None`, the half-width of the region of
        practical equivalence, default to those of the test.

    AnovaTable : the result of `anova`
        It is the table with a `term` column and broom's column names.

    Replicates : the result of `generate`
        It has the rows of every replicate, numbered in `replicate`.

    Explanation, ModelProfile : an explanation or an importance table
        It is the plain frame, or the aggregated profiles for `model_profile`.

    PlanView : the result of `show_plan`
        It has one row for each node of the plan.

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> lm("mpg ~ wt", cars) >> tidy(conf_int=True) >> select("term", "estimate", "conf.low", "conf.high")
              term   estimate   conf.low  conf.high
    0  (Intercept)  37.285126  33.450500  41.119753
    1           wt  -5.344472  -6.486308  -4.202635
    >>> trained = recipe("mpg ~ wt + hp", cars) >> step_center("wt", "hp", id="center") >> prep()
    >>> tidy(trained, number=1)
      terms      value      id
    0    wt    3.21725  center
    1    hp  146.68750  center
    """


@generic
def glance(x: Any, **options: Any) -> pd.DataFrame:
    """Return a one-row summary of a fit or a test.

    The statistics describe the training rows. To measure performance on new rows, use `fit_resamples` or
    `last_fit`.

    Parameters
    ----------
    x : ModelFit, Workflow or another object
        One of the objects under Notes.
    **options
        Options for a registered engine's `glance`. The built-in methods take none.

    Returns
    -------
    DataFrame
        One row, with the columns under Notes.

    See Also
    --------
    tidy, summary, AIC

    Notes
    -----
    These are the accepted objects, with the arguments for each. `name=value` gives a default.

    SurvFit : the result of `survfit`
        It has a row for each curve, with its counts, its restricted mean `rmean`, and its `median` between
        `conf.low` and `conf.high`.

    ModelFit, Workflow : a fit or a fitted workflow
        lm gives `r.squared`, `adj.r.squared`, `sigma`, `statistic`, `p.value` and `df`, and glm gives
        `null.deviance` and `df.null`. Both add `logLik`, `AIC`, `BIC`, `deviance`, `df.residual` and
        `nobs`. lmer, zeroinfl and survival give these criteria too, with statistics of their own.

        So do glmer, mgcv, nls and rlm. gee gives `df.residual`, `n.clusters`, `max.cluster.size`, `scale`
        and `nobs`.

        quantreg gives a row for each level, with `tau`, `logLik`, `AIC`, `BIC` and `df.residual`.

        glmnet gives the columns of its path, earth gives `GCV`, `RSS`, `GRSq` and `RSq`, and the nnet
        engine of `multinom_reg` gives `edf`, `deviance` and `AIC`. stan, pymc and stan_glmer give
        `algorithm`, `pss` and `sigma`. Each adds `nobs`. The other engines have no summary row.

        The stats engines of cluster models give `totss`, `tot.withinss` and `betweenss`, and `k_means` adds
        `iter`. `hier_clust` takes `num_clusters=None` or `cut_height=None`.

    KMeansResult : the result of `kmeans`
        It gives `totss`, `tot.withinss`, `betweenss` and `iter`.

    PenaltyPath : the `extract_fit_engine` of glmnet
        The columns are `nulldev`, `npasses` and `nobs`.

    HypothesisTest : the result of a classical test
        It is the same row as `tidy` gives.

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> statistics = lm("mpg ~ wt", cars) >> glance()
    >>> statistics[["r.squared", "sigma", "AIC", "nobs"]].round(3)
       r.squared  sigma      AIC  nobs
    0      0.753  3.046  166.029    32
    """


@generic
def summary(object: Any, *args: Any, **options: Any) -> Any:
    """Summarise a fit, a recipe, a frame or a result.

    Use it to read a result. `tidy` and `glance` give the numbers of a fit as frames.

    Parameters
    ----------
    object : ModelFit, Recipe, DataFrame or another object
        One of the objects under Notes.
    *args, **options
        The arguments for that kind of object; see Notes.

    Returns
    -------
    DataFrame, Series or a printable summary
        The form depends on `object`; see Notes.

    See Also
    --------
    tidy, glance

    Notes
    -----
    These are the accepted objects, with the arguments for each. `name=value` gives a default.

    ModelFit, Workflow : a fit or a fitted workflow
        For lm and glm it prints R's summary, and its attribute `coefficients` is the table of `tidy`. The
        call shows the frame as `data`, and a saved lm fit has no residuals to show.

        gee, glmer, mgcv, nls and rlm print their coefficients and statistics, and mgcv its smooths' tests.

        lmer, zeroinfl, survival, earth and the nnet engine of `multinom_reg` print their coefficients and
        statistics. So do stan, pymc and stan_glmer, with intervals of probability `prob=0.9`. For
        `decision_tree`, rpart gives its table of complexity values as a frame.

    Recipe : a recipe
        The columns are `variable`, `type`, `role` and `source`. `original=False`, if True, describes the
        input of a trained recipe instead of its output, and adds `required_to_bake`, which is True for
        predictors and for the roles that `update_role_requirements` requires.

    DataFrame, DataFrameGroupBy : a frame
        It summarises each column, with up to `maxsum=7` lines for a factor.

    PrincipalComponents : the result of `prcomp`
        It gives each component's standard deviation and its fraction of the variance.

    Series, ndarray : a vector
        It gives the range, quartiles and mean, or up to `maxsum=100` counts of levels.

    SurvFit : the result of `survfit`
        It gives each curve with its standard error and bounds at `times=None`, by default its event times.
        Times after a curve's end are omitted.

    ConfusionMatrix : the result of `conf_mat`
        It gives a frame of class metrics. `prevalence=None`, `beta=1`, `estimator=None` and
        `event_level=None` go to the metrics that take them.

    PerfMod : the result of `perf_mod`
        It summarises the Bayesian model, with intervals of probability `prob=0.9`.

    PosteriorDraws : the `tidy` of `perf_mod`
        It gives each model's `mean`, `lower` and `upper` at `prob=0.9`. `seed=None` has no effect.

    PosteriorDifferences : the result of `contrast_models`
        It gives each contrast's `probability` of being positive, and its `mean`, `lower` and `upper` at
        `prob=0.9`. `size=0`, if positive, adds the probabilities of a practical difference and of
        equivalence.

    BayesianTest : the result of a Bayesian test
        It is the same row as `tidy` gives, with `conf_level=None` and `size=None`.

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> lm("mpg ~ wt", cars) >> summary()
    <BLANKLINE>
    Call:
    lm(formula = mpg ~ wt, data = data)
    <BLANKLINE>
    Residuals:
        Min      1Q  Median      3Q     Max
    -4.5432 -2.3647 -0.1252  1.4096  6.8727
    <BLANKLINE>
    Coefficients:
                Estimate Std. Error t value Pr(>|t|)
    (Intercept)  37.2851     1.8776  19.858  < 2e-16 ***
    wt           -5.3445     0.5591  -9.559 1.29e-10 ***
    ---
    Signif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1
    <BLANKLINE>
    Residual standard error: 3.046 on 30 degrees of freedom
    Multiple R-squared:  0.7528,  Adjusted R-squared:  0.7446
    F-statistic: 91.38 on 1 and 30 DF,  p-value: 1.294e-10
    <BLANKLINE>
    """


@generic
def update(object: Any, *args: Any, **changes: Any) -> Any:
    """Return a copy of a model specification or a parameter set with some values replaced.

    The input is not modified.

    Parameters
    ----------
    object : ModelSpec or ParameterSet
        One of the objects under Notes.
    *args, **changes
        The replacements and the options for that kind of object; see Notes.

    Returns
    -------
    ModelSpec or ParameterSet
        The changed copy.

    See Also
    --------
    set_args, finalize_model, update_model

    Notes
    -----
    These are the accepted objects, with the arguments for each. `name=value` gives a default.

    ModelSpec : a model specification
        Keywords name main or engine arguments. `parameters=None` is a one-row frame or a dict of further
        values, as from `select_best`, which take precedence. `fresh=False`, if True, first resets the main
        arguments.

    ParameterSet : the result of `extract_parameter_set_dials` or `parameters`
        Keywords replace parameters by id, as in `trees=trees([1, 50])`. `changes=None`, a dict that is
        passed by position, serves for ids that are not Python names.

    Examples
    --------
    >>> spec = linear_reg(penalty=0.1, mixture=0.5, engine="glmnet")
    >>> update(spec, penalty=1)
    Linear Regression Model Specification (regression)
    <BLANKLINE>
    Main Arguments:
      penalty = 1
      mixture = 0.5
    <BLANKLINE>
    Computational engine: glmnet
    """


@generic
def autoplot(object: Any, *args: Any, **options: Any) -> Plot:
    """Draw the standard plot of a result.

    The plot is a plotnine object, so layers may follow: `x >> autoplot() + labs(title="...")`. A notebook
    displays it; elsewhere, call its `show` or `save` method.

    Parameters
    ----------
    object : TuneResults, a curve or another object
        One of the objects under Notes.
    *args, **options
        The arguments for that kind of object; see Notes.

    Returns
    -------
    plotnine.ggplot
        The plot.

    See Also
    --------
    visualize, vip, plot_race

    Notes
    -----
    These are the accepted objects, with the arguments for each. `name=value` gives a default.

    TuneResults : the result of a search
        `type="marginals"` draws the metrics against each parameter. For an iterative search, "performance"
        and "parameters" draw them by iteration, and the first takes `width` for its error bars.
        `metric=None` selects metrics by name, and `eval_time=None` their times, by default the first.

    WorkflowSet : a workflow set with results
        It ranks the candidates by the metric named in `rank_metric`, by default the first. `metric=None`
        selects the metrics to show, and `eval_time=None` their times, the first of which ranks.
        `select_best=False`, if True, keeps each workflow's best candidate.
        `std_errs` is the half-width of the bars in standard errors, by default 1.645. `type="class"` marks
        the model and the preprocessor, and "wflow_id" the workflow. `id="workflow_set"` may instead name
        one workflow, whose search is then drawn.

    RocCurve, PrCurve, GainCurve, LiftCurve : a curve
        It draws the result of `roc_curve`, `pr_curve`, `gain_curve`, `lift_curve` or `roc_curve_survival`.

    SurvFit : the result of `survfit`
        It draws the curves, with their bounds if `conf_int=True`, and their censored times if `censor=True`.

    DataFrameGroupBy : curves that were concatenated and grouped
        It draws one curve for each group.

    ConfusionMatrix : the result of `conf_mat`
        `type="mosaic"` may also be "heatmap".

    ModelFit, Workflow, PenaltyPath : a fit, or the `extract_fit_engine` of glmnet
        For `k_means`, it draws the centroids. For `hier_clust`, it draws the dendrogram, colored by the
        model's cut or by `num_clusters` or `cut_height`. `labels` names the training rows.

        For glmnet, it draws the coefficients against the penalties from `min_penalty=0`.
        `best_penalty=None` is marked by a line, and the `top_n=3` largest coefficients are labelled.

    ModelFit, Workflow : a `decision_tree` fit
        It draws the tree in the style of rpart.plot, with numbers rounded to `digits=2`.

    ModelFit, Workflow : an lm fit
        It draws the residual plots that `which=(1, 2, 3, 5)` selects from R's six, and labels the `id_n=3`
        most extreme rows with their positions.

    ModelFit, Workflow : a brulee fit
        It draws the penalised loss after each epoch, and marks the epoch whose weights were kept.

    Split, ThreeWaySplit, ResampleSet : a split or a set of resamples
        It shows the partition of each row. For spatial resamples, it maps the folds.

    SpatialSplit : a split from a spatial scheme
        It maps the rows of each partition and of the buffer.

    ModelStack : the result of `blend_predictions`
        `type="performance"` draws the metrics by penalty, "members" by member count, and "weights" the
        largest weights, whose number `n=None` limits.

    PerfMod : the result of `perf_mod`
        `type=None` is "intervals" for a workflow set and otherwise "posteriors". Intervals have the
        probability `prob=0.9`. "ROPE" draws the probability of practical equivalence to the best model, and
        needs `size`, the smallest practical difference.

    PosteriorDraws : the `tidy` of `perf_mod`
        It draws each model's posterior density.

    PosteriorDifferences : the result of `contrast_models`
        It draws the density of each difference. `size=0`, if positive, marks the region of practical
        equivalence.

    BreakDown, Shap : the result of `predict_parts`
        It draws the `max_features=10` largest contributions. Further positional arguments, `others`, are
        explanations to compare. For Shapley values, `show_boxplots=True` adds their spread.

    ModelParts : the result of `model_parts`
        It draws the importance of each column, with any `others` beside it. `max_vars=None` limits the
        number of columns. `show_boxplots=True` adds the spread over permutations.

    CeterisParibus : the result of `predict_profile`
        It draws the profiles, with those of any `others`. `variable_type=None` may be "numerical" or
        "categorical".

    ModelProfile : the result of `model_profile`
        It draws the mean profiles, with those of any `others`. `geom="aggregates"` may be "profiles", which
        adds each row's profile.

    TreeShap : the result of `tree_shap`
        It draws each row's contributions for the `max_features=10` columns with the largest ones, coloured by
        the rank of the column's value.

    ThresholdMetrics : the result of `threshold_perf`
        It draws each metric against the threshold, with a panel for each group.

    Importance : the result of `vi`
        It takes the options of `vip`.

    StatisticFrame, TheoreticalDistribution, BayesianTest : a distribution
        It draws the result of `calculate`, `assume` or a Bayesian test, and takes the options of
        `visualize`.

    ApplicabilityDomain : the result of `apd_pca` or `apd_hat_values`
        It draws the training percentiles of each measure. The positional `columns` select measures.

    CorrelationFrame : the result of `correlate`
        It draws a tile for each pair, ordered by `rearrange` with `method="PCA"`. `triangular="upper"` may be
        "lower" or "full". `low`, `mid` and `high` are the colours of -1, 0 and 1, and `barheight=20` is the
        length of the colour bar, in units of 10 points.

    PlanView : the result of `show_plan`
        It draws the tree of nodes with their fit counts.

    Examples
    --------
    >>> scores = load_data("two_class_example")
    >>> plot = scores >> roc_curve("truth", "Class1") >> autoplot()
    >>> plot.labels.x
    '1 - specificity'
    """
