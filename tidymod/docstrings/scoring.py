"""Text that the docstrings of the scoring area share."""

FRAGMENTS: dict[str, str] = {
    "usage_frame": """
This form takes a frame, directly or through `>>`, and can join a `metric_set`. The function of the same
name with `_vec` appended takes vectors and returns a number.""",
    "usage_vector": """
This form takes vectors, which are matched by position, and returns a number. It also accepts `_.name`
inside `summarize`. The function of the same name without `_vec` takes a frame.""",
    "data": """
data : DataFrame or grouped DataFrame
    The true and the predicted values. Each group is scored separately.""",
    "truth_classes": """
truth : str or column expression
    The column of true classes, which are categories, text, True and False, or 0 and 1.""",
    "truth_class_vector": """
truth : array-like
    The true classes, which are categories, text, True and False, or 0 and 1.""",
    "numeric_frame": """
{scoring.data}
truth : str or column expression
    The column of true values.
estimate : str or column expression
    The column of predicted values.""",
    "numeric_vector": """
truth : array-like of float
    The true values.
estimate : array-like of float
    The predicted values.""",
    "class_frame": """
data : DataFrame or grouped DataFrame
    The true and the predicted classes. Each group is scored separately. A square table of counts, with
    the truth in its columns, can be given alone instead.
{scoring.truth_classes}
estimate : str or column expression
    The column of predicted classes. Equivocal predictions count as missing.""",
    "class_vector": """
{scoring.truth_class_vector}
estimate : array-like
    The predicted classes. Equivocal predictions count as missing.""",
    "prob_frame": """
{scoring.data}
{scoring.truth_classes}
*columns : str, column expression or selector
    The probabilities. With two classes, give the event's column. With more, give one column for each
    level, in level order. Columns named `.pred_<level>` are matched to their levels by name.
estimate : str, column expression or selector, optional
    The probability columns, as an alternative to `columns`.""",
    "prob_vector": """
{scoring.truth_class_vector}
estimate : array-like or DataFrame
    The probabilities. With two classes, give the event's. With more, give a matrix or a frame with one
    column for each level, in level order. Columns named `.pred_<level>` are matched by name.""",
    "na_rm": """
na_rm : bool, default True
    Whether to drop the rows with a missing value. With False, such a row makes the result NaN.""",
    "weights_frame": """
case_weights : str or column expression, optional
    The column of weights. Whole numbers count rows, whereas fractional weights and those from
    `importance_weights` give weighted means.""",
    "weights_vector": """
case_weights : array-like of float, optional
    The weight of each row. Whole numbers count rows, whereas fractional weights and those from
    `importance_weights` give weighted means.""",
    "event_level": """
event_level : {"first", "second"}, optional
    Which of two levels is the event. By default it is the first level, but True or 1 for a boolean or 0/1
    truth that is not categorical.""",
    "class_estimator": """
estimator : {"binary", "macro", "macro_weighted", "micro"}, optional
    How the classes are combined. "binary", the default for two classes, scores the event. "macro", the
    default for more, averages the value of each class against the rest, and "macro_weighted" weights that
    average by the classes' sizes. Both omit a class whose value is undefined. "micro" sums the counts of
    all classes first.""",
    "prob_estimator": """
estimator : {"binary", "macro", "macro_weighted"}, optional
    How the classes are combined. "binary", the default for two classes, scores the event. "macro", the
    default for more, averages the value of each class against the rest, and "macro_weighted" weights that
    average by the classes' sizes. Both omit a class whose value is undefined.""",
    "prevalence": """
prevalence : float, optional
    The fraction of events in the population. The default is the fraction in `truth`.""",
    "metric_rows": """
DataFrame
    One row for each metric and group, with any grouping columns, `.metric`, `.estimator` and `.estimate`.""",
    "result_frame": """
DataFrame
    One row for each group, with any grouping columns, the metric's name in `.metric`, the way in which
    classes were combined in `.estimator` ("standard" for a numeric metric), and the value in `.estimate`.""",
    "result_vector": """
float
    The value of the metric.""",
    "all_classes": """
It applies to any number of classes, and `.estimator` is "binary" or "multiclass".""",
    "curve": """
With more than two classes, each class has its own curve against the rest. `autoplot` draws the result.

Parameters
----------
{scoring.prob_frame}
na_rm : bool, default True
    Whether to drop the rows with a missing value. With False, such a row raises an error.
{scoring.event_level}
{scoring.weights_frame}""",
    "curve_keys": """
Any grouping columns come first, and `.level` names the event if there are more than two classes.""",
    "fairness": """
Parameters
----------
by : str or column expression
    The column that defines the groups. Its missing values form one more group.

Returns
-------
Metric
    A class metric to minimize, which takes the arguments of `sens` and can join a `metric_set`. Its
    result has the additional column `.by`.""",
    "custom": """
direction : {"minimize", "maximize", "zero"}
    Which values are best.
name : str, optional
    The value of `.metric`. The default is the name of `fn` without any `_vec` suffix, so a lambda needs
    one.""",
    "custom_notes": """
The metric handles groups and missing values, and can join a `metric_set`. Further arguments of `fn` need
defaults, and become arguments of the metric. As in R, `fn` may instead take `(data, truth, estimate)` and
return a metric's frame.""",
    "summarizer": """
It serves metric functions that are ported from R, whose frame form calls their vector form. It reads the
columns, handles groups and missing values, and builds the result.

Parameters
----------
name : str
    The value of `.metric`.
fn : callable
    The function `fn(truth, estimate)` of vectors, which returns one number.
{scoring.data}
truth : str or column expression
    The column of true values.
*estimate : str, column expression or selector
    The column of predictions, or the columns of probabilities.
fn_options : dict, optional
    Further arguments for `fn`.
**options
    The standard arguments of a metric, such as `na_rm`, `case_weights` and `event_level`. One that is
    None keeps its default.

Returns
-------
{scoring.result_frame}""",
    "class_predictions": """
x : array-like
    Class predictions, as from `make_two_class_pred`, `make_class_pred` or `class_pred`.""",
    "class_pred": """
Series
    A categorical whose categories are "[EQ]" and then the classes.""",
    "ordered": """
ordered : bool, default False
    Whether the categories of the result are ordered.""",
    "goals": """
        *goals : Goal
            Results of `maximize`, `minimize`, `target` and `constrain`.
    """,
}
