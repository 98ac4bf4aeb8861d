"""Collects the metrics, predictions, extracts and notes of all splits into one frame."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, UsageError, format_list, warn
from tidymod.core.validation import check_bool, check_choice
from tidymod.data.curve_array import CurveArray
from tidymod.data.factor_levels import format_level, sort_levels
from tidymod.dsl.generics import augment
from tidymod.dsl.pipe import generic, implements, verb
from tidymod.models.augmentation import assign_column, prepend_columns
from tidymod.models.spec import ParameterValues, to_parameter_dict
from tidymod.scoring.confusion import ConfusionMatrix, conf_mat
from tidymod.targets.outcomes import EQUIVOCAL, Outcome
from tidymod.targets.prediction_types import CLASS_COLUMN, PREDICTION_PREFIX, get_probability_name
from tidymod.targets.survival import EVAL_TIME_KEY
from tidymod.tuning.metric_keys import get_key_names, get_row_labels
from tidymod.tuning.results import TuneResults

_CONTROL_OPTION_BY_COLUMN = {".predictions": "save_pred=True", ".extracts": "extract=function"}


@generic
def collect_metrics(x: Any, *, summarize: bool = True, **options: Any) -> pd.DataFrame:
    """Return the metrics of resampling or tuning as one frame.

    Each candidate's metrics are from the rows that it predicted. The means leave out an apparent resample.

    Parameters
    ----------
    x : TuneResults, WorkflowSet, ModelStack or CalibrationResults
        The results of resampling, tuning or `last_fit`, or a workflow set after `workflow_map`. A blended
        stack takes no options, and gives the metrics of its meta-model's candidates. The result of a
        `cal_validate_*` function gives the metrics before and after calibration, told apart by `.type`.
    summarize : bool, default True
        Whether to average over the resamples. The result of `last_fit` is never averaged.
    **options
        The options below.

    Other Parameters
    ----------------
    type : {"long", "wide"}, default "long"
        For `TuneResults`, whether each metric is a row or a column.
    {tuning.all_configs}

    Returns
    -------
    DataFrame
        The tuning parameters, `.metric`, `.estimator`, `mean`, `n`, `std_err` and `.config`, and `.iter`
        after an iterative search. Without averaging, the resample's ids and `.estimate` replace the
        summaries. A workflow set has `wflow_id`, `preproc` and `model` instead of the parameters.

    See Also
    --------
    show_best, compute_metrics

    Examples
    --------
    >>> set_seed(1)
    >>> folds = vfold_cv(load_data("mtcars"), v=3)
    >>> results = fit_resamples(linear_reg(), "mpg ~ wt", folds)
    >>> collect_metrics(results).round(2)
      .metric .estimator  mean  n  std_err          .config
    0    rmse   standard  3.13  3     0.63  pre0_mod0_post0
    1     rsq   standard  0.78  3     0.05  pre0_mod0_post0
    """


@generic
def collect_predictions(x: Any, *, summarize: bool = False, **options: Any) -> pd.DataFrame:
    """Return the saved assessment predictions as one frame.

    Each prediction is from a model that did not see its row, so the frame suits plots, curves and
    calibration. The results need `save_pred=True` in their control, which `last_fit` always sets. The
    result of a `cal_validate_*` function gives its calibrated predictions, and averages them by default.

    Parameters
    ----------
    {tuning.results_or_set}
    summarize : bool, default False
        Whether to average each row's predictions over the resamples. For a workflow set, the default is True.
    **options
        The options below.

    Other Parameters
    ----------------
    parameters : DataFrame or dict, optional
        The candidates to keep, by their values or their `.config`, as from `select_best`.
    {tuning.all_configs}
    select_best : bool, default False
        For a workflow set, whether to keep only each workflow's best candidate.
    metric : str, optional
        For a workflow set, the metric that `select_best` ranks by. The default is the first.

    Returns
    -------
    DataFrame
        The `.pred` columns, the resample's ids unless they are averaged over, the outcome, the zero-based
        `.row` of the data, the tuning parameters and `.config`. A workflow set has `wflow_id`, `preproc`
        and `model` instead of the parameters.

    Examples
    --------
    >>> set_seed(1)
    >>> folds = vfold_cv(load_data("mtcars"), v=3)
    >>> results = fit_resamples(linear_reg(), "mpg ~ wt", folds, control=control_resamples(save_pred=True))
    >>> collect_predictions(results).head(3).round(1)
       .pred     id   mpg  .row          .config
    0   24.0  Fold1  21.0     0  pre0_mod0_post0
    1   22.6  Fold1  21.0     1  pre0_mod0_post0
    2   25.7  Fold1  22.8     2  pre0_mod0_post0
    """


@generic
def collect_extracts(x: Any) -> pd.DataFrame:
    """Return the values that the control's `extract` function took from each fit.

    Fitted models are discarded after scoring, so this is how to keep coefficients or other details. Where
    the function raised an error, its cell holds the exception.

    Parameters
    ----------
    {tuning.results_or_set}

    Returns
    -------
    DataFrame
        A row for each resample and candidate, with the ids, the tuning parameters, `.extracts` and
        `.config`. A workflow set has `wflow_id` instead of the parameters.

    Examples
    --------
    >>> set_seed(1)
    >>> folds = vfold_cv(load_data("mtcars"), v=3)
    >>> control = control_resamples(extract=lambda fitted: round(tidy(fitted)["estimate"][1], 1))
    >>> fit_resamples(linear_reg(), "mpg ~ wt", folds, control=control) >> collect_extracts()
          id .extracts          .config
    0  Fold1      -5.6  pre0_mod0_post0
    1  Fold2      -5.1  pre0_mod0_post0
    2  Fold3      -5.5  pre0_mod0_post0
    """


@generic
def collect_notes(x: Any) -> pd.DataFrame:
    """Return the errors and warnings of every fit.

    A failed fit does not stop a search, so look here when a candidate has fewer resamples than the others.
    The notes also count the assessment rows that had no prediction.

    Parameters
    ----------
    {tuning.results_or_set}

    Returns
    -------
    DataFrame
        A row for each note, with the resample's ids, `location`, `type` ("error" or "warning") and `note`.
        A workflow set also has `wflow_id`.

    See Also
    --------
    show_notes

    Examples
    --------
    >>> data = tibble(x=[1, 2, None, 4, 5, 6], y=[1, 3, 2, 5, 4, 7])
    >>> results = fit_resamples(linear_reg(), "y ~ x", validation_time_split(data))
    >>> collect_notes(results)[["id", "location", "type"]]
               id        location     type
    0  validation  linear_reg(lm)  warning
    """


def _align_classes(frames: list[pd.DataFrame], outcome: Outcome | None) -> list[pd.DataFrame]:
    """Give all frames the union of the outcome's classes. A class missing from a split has probability 0."""
    if not (outcome and outcome.levels) or not isinstance(frames[0][outcome.name].dtype, pd.CategoricalDtype):
        return frames
    class_sets = {tuple(frame[outcome.name].cat.categories): None for frame in frames}
    if len(class_sets) == 1:
        return frames
    level_names = {format_level(label) for labels in class_sets for label in labels}
    classes = next(
        (list(labels) for labels in class_sets if len(labels) == len(level_names)), sort_levels(level_names)
    )
    labels_by_name = {format_level(label): label for label in classes}
    probability_names = list(map(get_probability_name, labels_by_name))
    factor_names = [name for name in (outcome.name, CLASS_COLUMN) if name in frames[0]]
    names = [name for name in frames[0].columns if name not in probability_names]
    if len(names) < frames[0].shape[1]:
        names[len(factor_names) : len(factor_names)] = probability_names
    aligned = [frame.reindex(columns=names, fill_value=0.0) for frame in frames]
    for frame, name in product(aligned, factor_names):
        renamed = frame[name].cat.rename_categories(lambda label: labels_by_name[format_level(label)])
        frame[name] = renamed.cat.set_categories(classes)
    return aligned


def concat_cells(x: TuneResults, column: str) -> pd.DataFrame:
    """Concatenate the frames in `column`, prefixed with the id columns of their splits."""
    if column not in x.columns:
        raise UsageError(
            f"These results have no {column}. Rerun with control_grid({_CONTROL_OPTION_BY_COLUMN[column]})."
        )
    cells = x[column].tolist()
    present = [cell for cell in cells if cell is not None]
    frames = [cell for cell in present if len(cell)] or present[:1]
    if not frames:
        raise UsageError("These results have no rows left.")
    table = pd.concat(
        _align_classes(frames, x.metadata.outcome) if column == ".predictions" else frames, ignore_index=True
    )
    split_indices = np.repeat(np.arange(len(cells)), [0 if cell is None else len(cell) for cell in cells])
    labels = {name: x[name].array.take(split_indices) for name in x.id_columns}
    iteration_column = {".iter": x[".iter"].to_numpy()[split_indices]} if ".iter" in x.columns else {}
    return pd.DataFrame({**labels, **dict(table.items()), **iteration_column}, copy=False)


def _keep_scored_splits(x: TuneResults, table: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `table`, which was collected from `x`, whose splits count in summaries."""
    is_scored = x.find_scored_rows()
    return table if is_scored.all() else table[~table["id"].isin(x["id"][~is_scored])]


def collect_split_metrics(x: TuneResults) -> pd.DataFrame:
    """Return the metrics of each split that counts in summaries."""
    return _keep_scored_splits(x, concat_cells(x, ".metrics"))


def summarize_groups(values: np.ndarray, groups: np.ndarray) -> dict[str, np.ndarray]:
    """Return the mean, count and standard error of each group's non-missing values."""
    has_value = ~np.isnan(values)
    count = np.bincount(groups, has_value).astype(np.int64)
    with np.errstate(all="ignore"):
        mean = np.bincount(groups, np.where(has_value, values, 0)) / count
        variance = np.bincount(groups, np.where(has_value, values - mean[groups], 0) ** 2) / (count - 1)
        return {"mean": mean, "n": count, "std_err": np.sqrt(variance / count)}


def compute_mean_metrics(x: TuneResults) -> pd.DataFrame:
    table = collect_split_metrics(x)
    config_codes = pd.factorize(table[".config"], sort=".iter" not in table)[0]
    metric_codes = pd.factorize(get_row_labels(table, x.metadata.metrics), sort=True)[0]
    _, first_rows, groups = np.unique(
        config_codes * len(x.metadata.metrics) + metric_codes, return_index=True, return_inverse=True
    )
    summary = summarize_groups(table[".estimate"].to_numpy(), groups)
    if EVAL_TIME_KEY in table:
        order = np.lexsort([table[EVAL_TIME_KEY].to_numpy(float)[first_rows], config_codes[first_rows]])
        first_rows, summary = first_rows[order], {name: values[order] for name, values in summary.items()}
    leading_names = [*x.metadata.parameter_ids, ".metric", ".estimator", *get_key_names(x.metadata.metrics)]
    leading, trailing = (
        {name: table[name].array.take(first_rows) for name in names if name in table}
        for names in (leading_names, [".config", ".iter"])
    )
    return pd.DataFrame(leading | summary | trailing)


@implements(collect_metrics, TuneResults)
def _collect_result_metrics(
    x: TuneResults, *, summarize: bool = True, type: str = "long", all_configs: bool = False
) -> pd.DataFrame:
    if x.metadata.kind == "last_fit":
        table, value_name = concat_cells(x, ".metrics").drop(columns="id"), ".estimate"
    elif check_bool("summarize", summarize):
        table, value_name = compute_mean_metrics(x), "mean"
    else:
        table, value_name = concat_cells(x, ".metrics"), ".estimate"
        if ".iter" not in table:
            names = [name for name in (".config", EVAL_TIME_KEY) if name in table]
            table = table.sort_values(names, kind="stable", ignore_index=True)
    table = _drop_eliminated_candidates(x, table, all_configs)
    if check_choice("type", type, ("long", "wide")) == "long":
        return table
    untimed_metrics = [metric for metric in x.metadata.metrics if metric.eval_time is None]
    table = table.assign(**{".metric": get_row_labels(table, untimed_metrics)})
    table = table.drop(columns=get_key_names(untimed_metrics))
    keys = [
        name for name in table.columns if name not in (".metric", ".estimator", value_name, "n", "std_err")
    ]
    keys.sort(key=lambda name: name == EVAL_TIME_KEY)
    index = [name for name in keys if name not in x.metadata.parameter_ids]
    wide = table.pivot(index=index, columns=".metric", values=value_name)[table[".metric"].unique()]
    return table[keys].drop_duplicates(index).join(wide, on=index).reset_index(drop=True)


def _drop_eliminated_candidates(x: TuneResults, table: pd.DataFrame, all_configs: bool) -> pd.DataFrame:
    """For a race, keep only the candidates that were never eliminated, unless `all_configs` is set."""
    if check_bool("all_configs", all_configs) or x.metadata.kind != "race":
        return table
    counts = concat_cells(x, ".metrics")[".config"].value_counts()
    return table[table[".config"].isin(counts.index[counts == counts.max()])].reset_index(drop=True)


def filter_by_parameters(x: TuneResults, table: pd.DataFrame, parameters: Any) -> pd.DataFrame:
    """Return the rows of `table` whose candidates have the values in `parameters`."""
    if parameters is None:
        return table
    requested = (
        parameters if isinstance(parameters, pd.DataFrame) else pd.DataFrame([to_parameter_dict(parameters)])
    )
    names = [name for name in requested.columns if name in x.metadata.parameter_ids] or [
        name for name in [".config"] if name in requested
    ]
    unknown_names = [
        name
        for name in requested.columns
        if name not in names and name not in table and not name.startswith(".")
    ]
    if not names or (unknown_names and len(names) < len(x.metadata.parameter_ids)):
        raise ArgumentError(
            f"`parameters` may have {format_list([*x.metadata.parameter_ids, '.config'])}, not "
            f"{format_list(unknown_names)}."
        )
    candidates = table.drop_duplicates(".config")
    configs = candidates.merge(requested[names].drop_duplicates(), on=names)[".config"]
    if configs.empty:
        raise ArgumentError("No candidate has the values in `parameters`.")
    return table[table[".config"].isin(configs)].reset_index(drop=True)


@implements(collect_predictions, TuneResults)
def collect_result_predictions(
    x: TuneResults,
    *,
    summarize: bool = False,
    parameters: ParameterValues | None = None,
    all_configs: bool = False,
) -> pd.DataFrame:
    table = _drop_eliminated_candidates(
        x,
        filter_by_parameters(x, concat_cells(x, ".predictions"), parameters),
        all_configs or parameters is not None,
    )
    prediction_names = [name for name in table.columns if name.startswith(PREDICTION_PREFIX)]
    table = table[prediction_names + [name for name in table.columns if name not in prediction_names]]
    if not check_bool("summarize", summarize):
        return table
    table = _keep_scored_splits(x, table)
    config_codes = pd.factorize(table[".config"])[0]
    keys = table[".row"].to_numpy() * (config_codes.max() + 1) + config_codes
    _, first_rows, groups = np.unique(keys, return_index=True, return_inverse=True)
    summary = table.drop(columns=x.id_columns).take(first_rows).reset_index(drop=True)
    if len(summary) == len(table):
        return summary
    curve_names = [name for name in prediction_names if isinstance(table[name].array, CurveArray)]
    for name in curve_names:
        summary[name] = table[name].array.average_groups(groups)
    numeric_names = [name for name in prediction_names if name not in (CLASS_COLUMN, *curve_names)]
    if invalid_names := [name for name in numeric_names if table[name].dtype.kind == "O"]:
        raise UsageError(
            f"The predictions {format_list(invalid_names)} are nested frames or cluster labels, which "
            "cannot be averaged. Use summarize=False."
        )
    summary[numeric_names] = table[numeric_names].groupby(groups).mean().to_numpy()
    for name in {
        name for metric in x.metadata.metrics for name in metric.request.prediction_type.median_columns
    }:
        summary[name] = table[name].groupby(groups).median().to_numpy()
    if CLASS_COLUMN in prediction_names:
        classes = table[CLASS_COLUMN].array
        votes = (
            summary[numeric_names].to_numpy()
            if numeric_names and not x.metadata.has_adjusted_predictions
            else _count_votes(groups, classes)
        )
        codes = np.where(votes.sum(axis=1) > 0, votes.argmax(axis=1), -1)
        summary[CLASS_COLUMN] = pd.Categorical.from_codes(codes, dtype=classes.dtype)
    return summary


def _count_votes(groups: np.ndarray, classes: pd.Categorical) -> np.ndarray:
    votes = np.zeros((groups.max() + 1, len(classes.categories) + 1))
    np.add.at(votes, (groups, classes.codes), 1)
    return votes[:, :-1]


implements(collect_extracts, TuneResults)(lambda x: concat_cells(x, ".extracts"))
implements(collect_notes, TuneResults)(lambda x: concat_cells(x, ".notes"))


@verb(TuneResults)
def show_notes(x: TuneResults, n: int = 10) -> None:
    """Print the distinct errors and warnings of resampling or tuning.

    Each message is printed once, however many fits gave it. `collect_notes` shows where each occurred.

    Parameters
    ----------
    {tuning.results}
    n : int, default 10
        The maximum number of messages.

    Examples
    --------
    >>> fit_resamples(linear_reg(), "mpg ~ wt", vfold_cv(load_data("mtcars"), v=3)) >> show_notes()
    There are no notes.
    """
    notes = concat_cells(x, ".notes")["note"].unique()[:n]
    print("\n\n".join(notes) if len(notes) else "There are no notes.")


def _collect_candidate_predictions(
    x: TuneResults, parameters: Any, summarize: bool, function_name: str
) -> pd.DataFrame:
    table = collect_result_predictions(x, summarize=summarize, parameters=parameters)
    if (candidate_count := table[".config"].nunique()) > 1:
        raise ArgumentError(
            f"{function_name} needs one candidate, not {candidate_count}. "
            "Pass `parameters`, as from select_best()."
        )
    return table


@implements(augment, TuneResults)
def _augment_results(x: TuneResults, *, parameters: ParameterValues | None = None) -> pd.DataFrame:
    from tidymod.tuning.selection import select_best

    if parameters is None and x.metadata.parameter_ids:
        parameters = select_best(x, metric=x.metadata.metrics[0])
    table = _collect_candidate_predictions(x, parameters, True, "augment()").set_index(".row")
    data = x["splits"].iloc[0].data
    rows = table.index.to_numpy() if x.metadata.kind == "last_fit" else np.arange(len(data))
    if len(table) < len(rows):
        warn(
            f"Only {len(table):,} of the {len(rows):,} rows were ever assessed; the others "
            "have no prediction."
        )
    table, frame, outcome = table.reindex(rows), data.take(rows), x.metadata.outcome
    columns = {name: table[name].array for name in table.columns if name.startswith(PREDICTION_PREFIX)}
    assert outcome is not None
    if outcome.has_scale:
        for request in dict.fromkeys(metric.request for metric in x.metadata.metrics):
            columns |= request.prediction_type.compute_residuals(columns, table[outcome.name].array)
    if x.metadata.scale:
        frame = assign_column(frame, outcome.name, table[outcome.name].array)
    return prepend_columns(columns, frame)


@verb(TuneResults)
def conf_mat_resampled(
    x: TuneResults, *, parameters: ParameterValues | None = None, tidy: bool = True
) -> pd.DataFrame | ConfusionMatrix:
    """Return the confusion matrix averaged over the resamples.

    Each cell is the mean count in an assessment set. The results need `save_pred=True` and a class metric.
    Equivocal and missing predictions are not counted.

    Parameters
    ----------
    {tuning.results}
    parameters : DataFrame or dict, optional
        One candidate, as from `select_best`. It is required if there are several.
    tidy : bool, default True
        Whether to return a long frame instead of a `conf_mat`.

    Returns
    -------
    DataFrame or ConfusionMatrix
        The frame has the columns `Prediction`, `Truth` and `Freq`.

    Examples
    --------
    >>> set_seed(1)
    >>> folds = vfold_cv(load_data("two_class_dat"), v=2)
    >>> control = control_resamples(save_pred=True)
    >>> fit_resamples(logistic_reg(), "Class ~ .", folds, control=control) >> conf_mat_resampled()
      Prediction   Truth   Freq
    0     Class1  Class1  184.5
    1     Class1  Class2   40.5
    2     Class2  Class1   34.0
    3     Class2  Class2  136.5
    """
    table = _collect_candidate_predictions(x, parameters, False, "conf_mat_resampled()")
    if CLASS_COLUMN not in table or x.metadata.outcome is None:
        raise UsageError(
            "conf_mat_resampled() needs predicted classes. Rerun with a class metric, such as accuracy."
        )
    classes = table[CLASS_COLUMN].array
    classes = classes.remove_categories(classes.categories.intersection([EQUIVOCAL]))
    truth = pd.Categorical(table[x.metadata.outcome.name].astype(object), dtype=classes.dtype)
    pairs = pd.DataFrame({"Prediction": classes, "Truth": truth})
    counts = pairs.groupby(["Prediction", "Truth"], observed=False).size()
    frequencies = (counts / table.groupby(x.id_columns).ngroups).reset_index(name="Freq")
    return (
        frequencies
        if check_bool("tidy", tidy)
        else conf_mat(frequencies, "Truth", "Prediction", case_weights="Freq")
    )
