"""Bootstrap confidence intervals: percentile, Student's t and BCa."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, UsageError, format_list, warn
from tidymod.core.validation import (
    check_bool,
    check_choice,
    check_number,
    check_numbers,
    describe_value,
    make_argument_error,
)
from tidymod.data.pandas_interop import check_frame, make_object_array
from tidymod.dataframes.rows import filter as keep_rows
from tidymod.dsl.aliases import ColumnName, Expression, Frame, Vector
from tidymod.dsl.generics import fit, tidy
from tidymod.dsl.pipe import generic, implements, verb
from tidymod.dsl.selector_nodes import pull_column
from tidymod.dsl.siuba_adapter import _
from tidymod.inference.refits import refit_resamples
from tidymod.inference.replicates import stack_row_indices
from tidymod.inference.statistics import count_codes_by_replicate
from tidymod.models.engines.glm import glm
from tidymod.models.model_fit import ModelFit
from tidymod.models.spec import set_engine
from tidymod.models.types import linear_reg, survival_reg
from tidymod.resampling.resample_set import ResampleSet
from tidymod.resampling.schemes import bootstraps, loo_cv
from tidymod.solvers.quantiles import compute_sorted_quantiles
from tidymod.targets.survival import EVAL_TIME_KEY
from tidymod.tuning.results import TuneResults
from tidymod.tuning.saved_predictions import bootstrap_metrics

_MIN_ESTIMATE_COUNTS = {"percentile": 1000, "student-t": 500, "BCa": 1000}


class TermEstimates(NamedTuple):
    """One term's bootstrap estimates."""

    key: tuple[Any, ...]
    estimates: np.ndarray
    standard_errors: np.ndarray
    apparent: np.ndarray  # The estimate and its standard error on the original data.


def _concatenate_estimates(
    tables: Sequence[Any], description: str, with_errors: bool = False
) -> pd.DataFrame:
    """Validate and concatenate `tables` of terms and estimates. The column "resample" is each row's table
    index.
    """
    for position, table in enumerate(tables):
        if not isinstance(table, pd.DataFrame):
            raise DataError(
                f"{description} must be frames with the columns 'term' and 'estimate', as tidy() gives, "
                f"but item {position} is {describe_value(table)}."
            )
    estimate_table = pd.DataFrame(pd.concat(tables, ignore_index=True)).rename(
        columns={"std.err": "std.error"}
    )
    required_columns = ["term", "estimate", "std.error"] if with_errors else ["term", "estimate"]
    if missing_columns := [name for name in required_columns if name not in estimate_table]:
        raise DataError(
            f"{description} lack the columns {format_list(missing_columns)}; "
            f"they have {format_list(estimate_table.columns)}."
        )
    if not pd.api.types.is_numeric_dtype(estimate_table["estimate"]):
        raise DataError(f"{description} must have numbers in the column 'estimate'.")
    estimate_table["resample"] = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    if estimate_table.duplicated(["resample", *_get_key_columns(estimate_table)]).any():
        raise DataError(
            f"{description} repeat a term within one resample. Distinguish the rows by 'term', or by a "
            "column whose name starts with a dot."
        )
    return estimate_table


def _get_key_columns(estimate_table: pd.DataFrame) -> list[str]:
    return ["term", *(name for name in estimate_table.columns if str(name).startswith("."))]


def _split_by_term(estimate_table: pd.DataFrame, apparent: Any, sort: bool = True) -> Iterator[TermEstimates]:
    values = estimate_table.reindex(columns=["estimate", "std.error"]).to_numpy(dtype=float, na_value=np.nan)
    is_apparent = np.isin(estimate_table["resample"], apparent)
    grouped = estimate_table.groupby(_get_key_columns(estimate_table), sort=sort, observed=True, dropna=False)
    group_codes = grouped.ngroup().to_numpy()
    for rows in np.split(np.argsort(group_codes, kind="stable"), np.cumsum(np.bincount(group_codes))[:-1]):
        bootstrap_values, apparent_values = values[rows[~is_apparent[rows]]], values[rows[is_apparent[rows]]]
        key = tuple(estimate_table[name].iloc[rows[0]] for name in _get_key_columns(estimate_table))
        estimates, errors = bootstrap_values[~np.isnan(bootstrap_values[:, 0])].T
        yield TermEstimates(
            key, estimates, errors, apparent_values[0] if len(apparent_values) else np.full(2, np.nan)
        )


def compute_quantiles_or_nan(values: np.ndarray, probabilities: Any) -> np.ndarray:
    """Return the quantiles of `values`, or NaN if `values` is empty or a probability is NaN."""
    if not len(values) or np.isnan(probabilities).any():
        return np.full(len(probabilities), np.nan)
    return compute_sorted_quantiles(np.sort(values), np.asarray(probabilities))


def compute_bias_corrected_bounds(
    values: np.ndarray, fraction_below: float, probabilities: np.ndarray, acceleration: float = 0
) -> np.ndarray:
    """Return BC or BCa bounds. `fraction_below` is the fraction of `values` at or below the observed
    estimate.
    """
    from scipy.special import ndtr, ndtri

    bias = ndtri(fraction_below)
    shifted_z = bias + ndtri(probabilities)
    with np.errstate(all="ignore"):
        return compute_quantiles_or_nan(values, ndtr(bias + shifted_z / (1 - acceleration * shifted_z)))


def _compute_percentile_bounds(draws: TermEstimates, probabilities: np.ndarray) -> np.ndarray:
    return compute_quantiles_or_nan(draws.estimates, probabilities)


def _compute_studentized_bounds(draws: TermEstimates, probabilities: np.ndarray) -> np.ndarray:
    estimate, standard_error = draws.apparent
    pivots = (draws.estimates - estimate) / draws.standard_errors
    return (
        estimate - compute_quantiles_or_nan(pivots[~np.isnan(pivots)], probabilities[::-1]) * standard_error
    )


def _warn_of_few_estimates(method: str, terms: list[Any]) -> None:
    if terms:
        warn(
            f"A {method} interval needs about {_MIN_ESTIMATE_COUNTS[method]:,} estimates, but "
            f"{format_list(terms)} have fewer."
        )


def _build_interval_table(
    estimate_table: pd.DataFrame,
    apparent: Any,
    alpha: Any,
    method: str,
    compute_bounds: Callable[[TermEstimates, np.ndarray], np.ndarray],
) -> pd.DataFrame:
    alphas = check_numbers("alpha", alpha, 0, 1, inclusive=False)
    rows, imprecise_terms, undefined_terms = [], [], []
    for draws in _split_by_term(estimate_table, apparent, sort=method != "BCa"):
        if len(draws.estimates) < _MIN_ESTIMATE_COUNTS[method]:
            imprecise_terms.append(draws.key[0])
        for alpha_value in alphas:
            low = mean = high = np.nan
            if len(draws.estimates):
                with np.errstate(all="ignore"):
                    low, high = compute_bounds(draws, np.array([alpha_value / 2, 1 - alpha_value / 2]))
                mean = draws.estimates.mean()
            if np.isnan(low + high):
                undefined_terms.append(draws.key[0])
            rows.append((*draws.key, low, mean, high, alpha_value, method))
    _warn_of_few_estimates(method, imprecise_terms)
    if undefined_terms:
        warn(
            f"The {method} interval of {format_list(undefined_terms)} is undefined: its estimates are "
            "missing or constant."
        )
    return pd.DataFrame(
        rows,
        columns=[*_get_key_columns(estimate_table), ".lower", ".estimate", ".upper", ".alpha", ".method"],
    )


def _read_estimates(data: ResampleSet, statistics: Any, method: str) -> tuple[pd.DataFrame, np.ndarray]:
    if "bootstraps" not in data.metadata.name or not len(data):
        raise UsageError(
            f"A {method} interval needs the rows of bootstraps(), not of {data.metadata.name}()."
        )
    apparent = np.flatnonzero(data["id"] == "Apparent")
    if method != "percentile" and not len(apparent):
        raise ArgumentError(f"A {method} interval needs the fit to all rows. Use bootstraps(apparent=True).")
    tables = pull_column(data, statistics, "statistics").tolist()
    return _concatenate_estimates(tables, "The cells of `statistics`", method == "student-t"), apparent


@generic
def int_pctl(data: ResampleSet | TuneResults, *args: Any, **options: Any) -> pd.DataFrame:
    """Compute bootstrap percentile intervals, of statistics on bootstraps or of the metrics of results.

    The bounds are quantiles of the bootstrap estimates, of which there should be 1,000 or more. Call it as
    `int_pctl(bootstraps, statistics, alpha)`, or as `int_pctl(results, metrics, eval_time, times,
    parameters, alpha, allow_par, event_level, keep_replicates)`.

    Parameters
    ----------
    data : ResampleSet or TuneResults
        Bootstraps, the result of `last_fit`, or resampling or tuning results with `save_pred=True`.
    *args, **options
        The arguments below. All but `statistics` and `alpha` apply only to results.

    Other Parameters
    ----------------
    statistics : column
        For bootstraps: a column of frames with `term` and `estimate`, as from `tidy`.
    alpha : float, default 0.05
        One minus the confidence level. For bootstraps it may be a list.
    metrics : MetricSet or Metric, optional
        The default is the metrics of the results.
    eval_time : float or sequence of float, optional
        The evaluation times, for metrics that have a value at each time. The default is the first.
    times : int, default 1001
        The number of bootstrap samples of the assessment predictions.
    parameters : DataFrame or dict, optional
        The candidates to include. The default is all.
    allow_par : bool, default True
        Whether threads may share the samples of 50,000 or more predictions. The result is the same.
    event_level : {"first", "second"}, optional
        The default is the event level that the results were scored with.
    keep_replicates : bool, default False
        Whether to add each sample's estimate, in the column `.values`.

    Returns
    -------
    DataFrame
        `.lower`, `.estimate` and `.upper` for each term, or for each metric and candidate.

    See Also
    --------
    int_t, int_bca, reg_intervals

    Examples
    --------
    >>> set_seed(1)
    >>> results = last_fit(workflow("mpg ~ wt", linear_reg()), initial_split(load_data("mtcars")))
    >>> results >> int_pctl(metrics=rmse) >> select(".metric", ".lower", ".estimate", ".upper")
      .metric    .lower  .estimate    .upper
    0    rmse  1.677233   3.260778  4.818902

    """


@implements(int_pctl, ResampleSet)
def _compute_term_intervals(
    data: ResampleSet, statistics: ColumnName, alpha: float | Vector = 0.05
) -> pd.DataFrame:
    return _build_interval_table(
        *_read_estimates(data, statistics, "percentile"), alpha, "percentile", _compute_percentile_bounds
    )


@implements(int_pctl, TuneResults)
def _compute_metric_intervals(
    data: TuneResults,
    metrics: Any = None,
    eval_time: float | Vector | None = None,
    times: int = 1001,
    parameters: Any = None,
    alpha: float = 0.05,
    allow_par: bool = True,
    event_level: str | None = None,
    keep_replicates: bool = False,
) -> pd.DataFrame:
    if eval_time is not None and all(metric.eval_time is None for metric in data.metadata.metrics):
        raise make_argument_error(
            "eval_time", "None, because these results have no time-dependent metric", eval_time
        )
    alpha = check_number("alpha", alpha, 0, 1, inclusive=False)
    keep_replicates = check_bool("keep_replicates", keep_replicates)
    table, replicates = bootstrap_metrics(data, metrics, times, parameters, allow_par, event_level, eval_time)
    estimates = [values[~np.isnan(values)] for values in replicates]
    lower, upper = np.transpose(
        [compute_quantiles_or_nan(values, [alpha / 2, 1 - alpha / 2]) for values in estimates]
    )
    means = [values.mean() if len(values) else np.nan for values in estimates]
    is_imprecise = np.array([len(values) < _MIN_ESTIMATE_COUNTS["percentile"] for values in estimates])
    _warn_of_few_estimates("percentile", table[".metric"][is_imprecise].unique().tolist())
    for name, values in {".lower": lower, ".estimate": means, ".upper": upper}.items():
        table.insert(table.columns.get_loc(".config"), name, values)
    if EVAL_TIME_KEY in table:  # R lists it last
        table[EVAL_TIME_KEY] = table.pop(EVAL_TIME_KEY)
    if keep_replicates:
        table[".values"] = make_object_array([pd.DataFrame({"estimate": values}) for values in replicates])
    return table


@verb(ResampleSet)
def int_t(data: ResampleSet, statistics: ColumnName, alpha: float | Vector = 0.05) -> pd.DataFrame:
    """Compute studentized bootstrap intervals.

    Each resample's estimate is standardized by its own standard error, and the quantiles of those ratios
    replace the t distribution's. Fewer than 500 estimates get a warning.

    Parameters
    ----------
    data : ResampleSet
        The result of `bootstraps` with `apparent=True`.
    statistics : column
        A column of frames with `term`, `estimate` and `std.error`, as from `tidy`.
    {analysis.alpha}

    Returns
    -------
    DataFrame
        {analysis.interval_columns}

    See Also
    --------
    int_pctl, int_bca, reg_intervals

    Examples
    --------
    >>> set_seed(1)
    >>> boots = bootstraps(load_data("mtcars"), times=30, apparent=True)  # use 500 or more in practice
    >>> boots = boots >> mutate(terms=map_list(_.splits, lambda split: tidy(lm("mpg ~ wt", analysis(split)))))
    >>> int_t(boots, _.terms)
              term     .lower  .estimate     .upper  .alpha    .method
    0  (Intercept)  33.559635  37.499330  40.303613    0.05  student-t
    1           wt  -6.212323  -5.407659  -4.364144    0.05  student-t

    """
    return _build_interval_table(
        *_read_estimates(data, statistics, "student-t"), alpha, "student-t", _compute_studentized_bounds
    )


@verb(ResampleSet)
def int_bca(
    data: ResampleSet,
    statistics: ColumnName,
    alpha: float | Vector = 0.05,
    _fn: Callable[..., pd.DataFrame] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Compute bias-corrected and accelerated bootstrap intervals.

    The percentiles are adjusted for the bias and the skewness of the estimates. The skewness comes from a
    jackknife, so `_fn` runs once for each row of the data. Fewer than 1,000 estimates get a warning.

    Parameters
    ----------
    data : ResampleSet
        The result of `bootstraps` with `apparent=True`.
    statistics : column
        A column of frames with `term` and `estimate`, as from `tidy`.
    {analysis.alpha}
    _fn : callable, optional
        The function of a split that computed `statistics`, R's `.fn`. It is required.
    **options
        Further arguments of `_fn`.

    Returns
    -------
    DataFrame
        {analysis.interval_columns}

    See Also
    --------
    int_pctl, int_t

    Examples
    --------
    >>> def estimate_mean(split):
    ...     return tibble(term=["mean"], estimate=[analysis(split)["mpg"].mean()])
    >>> set_seed(1)
    >>> boots = bootstraps(load_data("mtcars"), times=50, apparent=True)  # use 1,000 or more in practice
    >>> boots >> mutate(means=map_list(_.splits, estimate_mean)) >> int_bca(_.means, _fn=estimate_mean)
       term     .lower  .estimate     .upper  .alpha .method
    0  mean  18.408281  20.165312  21.778231    0.05     BCa

    """
    estimate_table, apparent = _read_estimates(data, statistics, "BCa")
    function = options.pop(".fn", _fn)
    if not callable(function):
        raise make_argument_error("_fn", "the function that gives a split's statistics", function)
    splits = loo_cv(data["splits"].iloc[0].data)["splits"]
    jackknife_table = _concatenate_estimates(
        [function(split, **options) for split in splits], "The results of `_fn`"
    )
    jackknife = {draws.key: draws.estimates for draws in _split_by_term(jackknife_table, [])}

    def compute_bounds(draws: TermEstimates, probabilities: np.ndarray) -> np.ndarray:
        if draws.key not in jackknife:
            raise DataError(
                f"`_fn` gives no estimate of {draws.key[0]!r}. Pass the function that made `statistics`."
            )
        influence = jackknife[draws.key].mean() - jackknife[draws.key]
        acceleration = np.sum(influence**3) / (6 * np.sum(influence**2) ** 1.5)
        return compute_bias_corrected_bounds(
            draws.estimates, np.mean(draws.estimates <= draws.apparent[0]), probabilities, acceleration
        )

    return _build_interval_table(estimate_table, apparent, alpha, "BCa", compute_bounds)


def _make_fit_function(
    model_fn: str, formula: str, arguments: dict[str, Any]
) -> Callable[[pd.DataFrame], ModelFit]:
    check_choice("model_fn", model_fn, ("lm", "glm", "survreg"))
    weights = arguments.pop("weights", None)
    if isinstance(weights, list | tuple | np.ndarray | pd.Series):
        raise make_argument_error(
            "weights", "the name of a column, so that it is resampled with the rows", weights
        )
    if model_fn == "glm":
        return lambda frame: glm(formula, data=frame, weights=weights, **arguments)
    spec = set_engine(linear_reg(), "lm", **arguments) if model_fn == "lm" else survival_reg(**arguments)
    return lambda frame: fit(spec, formula, frame, weights)


def _has_data(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    return len(args) > 1 or "data" in kwargs


@verb(ready=_has_data)
def reg_intervals(
    formula: str,
    data: Frame,
    model_fn: str = "lm",
    type: str | Sequence[str] = "student-t",
    times: int | None = None,
    alpha: float = 0.05,
    filter: Expression = _.term != "(Intercept)",
    keep_reps: bool = False,
    **arguments: Any,
) -> pd.DataFrame:
    """Compute bootstrap intervals for the coefficients of a regression.

    The model is refitted to each bootstrap sample. All samples of an lm or a glm are fitted together,
    except with case weights or terms that learn from the rows, such as `ns()`.

    Parameters
    ----------
    formula : str
        The model's formula.
    data : DataFrame
        The data.
    model_fn : {"lm", "glm", "survreg"}, default "lm"
        The model.
    type : str or list of str, default "student-t"
        "student-t", "percentile", or a list of both.
    times : int, optional
        The number of samples. The default is 2,001 if `type` includes "percentile", and otherwise 1,001.
    alpha : float, default 0.05
        One minus the confidence level.
    filter : expression or None, optional
        A condition on `term` that selects coefficients. The default omits the intercept, and None keeps
        all.
    keep_reps : bool, default False
        Whether to add each term's bootstrap estimates, in the column `.replicates`.
    **arguments
        Arguments of the model, such as `family`, or `weights` as the name of a column.

    Returns
    -------
    DataFrame
        {analysis.interval_columns}

    See Also
    --------
    int_pctl, int_t

    Examples
    --------
    >>> set_seed(1)
    >>> reg_intervals("mpg ~ wt + hp", load_data("mtcars"))
      term    .lower  .estimate    .upper  .alpha    .method
    0   hp -0.045841  -0.032814 -0.018343    0.05  student-t
    1   wt -5.133573  -3.898998 -2.402523    0.05  student-t

    """
    methods = {"percentile": _compute_percentile_bounds, "student-t": _compute_studentized_bounds}
    method_names = [
        check_choice("type", requested_type, methods)
        for requested_type in np.atleast_1d(type).tolist() or [None]
    ]
    frame, keep_reps = check_frame(data), check_bool("keep_reps", keep_reps)
    fit_frame = _make_fit_function(model_fn, formula, arguments)
    full_fit = fit_frame(frame)
    times = (2001 if "percentile" in method_names else 1001) if times is None else times
    splits = bootstraps(frame, times)["splits"].tolist()

    def get_bootstrap_batch(resample_slice: slice) -> tuple[None, np.ndarray]:
        return None, count_codes_by_replicate(
            stack_row_indices([split.analysis_rows for split in splits[resample_slice]]), len(frame)
        )

    bootstrap_estimates = refit_resamples(
        full_fit,
        formula,
        len(splits),
        lambda index: fit_frame(splits[index].get_analysis_frame()),
        get_bootstrap_batch,
    )
    estimate_table = pd.concat(
        [bootstrap_estimates, tidy(full_fit).assign(resample=-1)[bootstrap_estimates.columns]],
        ignore_index=True,
    )
    estimate_table = estimate_table if filter is None else keep_rows(estimate_table, filter)
    if not len(estimate_table):
        raise ArgumentError("`filter` leaves no terms. Use filter=None to keep them all.")
    tables = [
        _build_interval_table(estimate_table, [-1], alpha, method_name, compute_bounds)
        for method_name, compute_bounds in methods.items()
        if method_name in method_names
    ]
    result = pd.concat(tables, ignore_index=True)
    if keep_reps:
        replicates = estimate_table[estimate_table["resample"] >= 0].groupby("term")[
            ["estimate", "std.error"]
        ]
        by_term = {term: rows.reset_index(drop=True) for term, rows in replicates}
        result[".replicates"] = make_object_array([by_term.get(term) for term in result["term"]])
    return result
