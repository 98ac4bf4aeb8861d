"""Text that the docstrings of censored regression share."""

FRAGMENTS: dict[str, str] = {
    "dynamic_usage_frame": """
This form takes a frame, directly or through `>>`, and can join a `metric_set`. The function of the same
name with `_vec` appended takes vectors.""",
    "dynamic_usage_vector": """
This form takes vectors, which are matched by position. The function of the same name without `_vec` takes
a frame.""",
    "truth": """
{scoring.data}
truth : str or column expression
    The column of right-censored times, from `Surv`.""",
    "curve_columns": """
{survival.truth}
*columns : str, column expression or selector
    The column of predicted curves: `.pred` from `augment` with `eval_time`, or from `collect_predictions`.
    Its frames have `.eval_time`, `.pred_survival` and `.weight_censored`.
estimate : str, column expression or selector, optional
    That column, as an alternative to `columns`.""",
    "options_frame": """
{scoring.na_rm}
case_weights : str or column expression, optional
    The column of case weights.""",
    "options_vector": """
{scoring.na_rm}
case_weights : array-like of float, optional
    The weight of each row.""",
    "curves_frame": """
{survival.curve_columns}
{survival.options_frame}""",
    "curves_vector": """
truth : array-like
    The right-censored times, from `Surv`.
estimate : array-like of DataFrame
    The predicted curves: `.pred` from `augment` with `eval_time`, or from `collect_predictions`.
{survival.options_vector}""",
    "times_frame": """
{survival.truth}
estimate : str or column expression
    The column of predicted times, or of any numbers that increase with them.
{survival.options_frame}""",
    "times_vector": """
truth : array-like
    The right-censored times, from `Surv`.
estimate : array-like of float
    The predicted times, or any numbers that increase with them.
{survival.options_vector}""",
    "result_frame": """
DataFrame
    Any grouping columns, and `.metric`, `.estimator` and `.estimate`, with a row for each group.""",
    "result_vector": """
float
    The value of the metric.""",
    "dynamic_result_frame": """
DataFrame
    Any grouping columns, and `.metric`, `.estimator`, `.eval_time` and `.estimate`, with a row for each
    group and time.""",
    "dynamic_result_vector": """
DataFrame
    The columns `.eval_time` and `.estimate`.""",
    "eval_time": """
eval_time : float or sequence of float, optional
    For censored regression, the times at which the survival curves are scored. A search optimises its
    first metric at the first of these times.""",
    "ranking_time": """
eval_time : float, optional
    The evaluation time to rank by, for a metric that has a value at each time. The default is the first.""",
    "plotted_times": """
eval_time : float or sequence of float, optional
    The evaluation times to include, for metrics that have a value at each time. The default is the first.""",
}
