"""`survfit`, the Kaplan-Meier estimate of survival curves, and its reports."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, FormulaError, warn
from tidymod.core.frozen import Frozen, NotCallable
from tidymod.core.validation import check_choice, check_number, check_numbers
from tidymod.data.case_weights import check_weights
from tidymod.data.column import Column
from tidymod.data.pandas_interop import build_frame, check_frame, get_column_arrays, make_string_array
from tidymod.data.table import Table
from tidymod.dsl.aliases import Frame, Vector
from tidymod.dsl.generics import glance, summary, tidy
from tidymod.dsl.pipe import implements
from tidymod.formulas.model_matrix import VariableEvaluator
from tidymod.formulas.response import get_outcome_variables, get_variable_name
from tidymod.formulas.terms import Formula, make_dot_expander
from tidymod.models.coefficients import compute_critical_value
from tidymod.models.fitting import CaseWeights, attach_case_weights, get_formula_roles
from tidymod.models.omission import format_omission
from tidymod.solvers.hazards import RiskSets, compute_restricted_mean, evaluate_step_function
from tidymod.targets.survival import SurvivalOutcome, split_right_censored

_MEDIAN_TOLERANCE = 1e-8


class SurvFit(NotCallable, Frozen):
    """Kaplan-Meier curves."""

    table: pd.DataFrame  # the result of `tidy`
    record_counts: tuple[int, ...]  # of each curve
    conf_level: float
    is_robust: bool  # whether `std.error` is of the estimate itself, and not of its logarithm
    noun: ClassVar[str] = "the result of survfit()"

    def split_by_stratum(self) -> dict[str, pd.DataFrame]:
        if "strata" not in self.table:
            return {"": self.table}
        return dict(iter(self.table.groupby("strata", sort=False)))

    def __repr__(self) -> str:
        names = {"n.start": "n", "events": "events", "median": "median"}
        names |= {"conf.low": f"{self.conf_level:g}LCL", "conf.high": f"{self.conf_level:g}UCL"}
        table = (
            _glance_survfit(self)[list(names)].rename(columns=names).set_axis(list(self.split_by_stratum()))
        )
        return f"Kaplan-Meier estimate\n\n{table.to_string(float_format='{:.6g}'.format)}"


def _renumber_codes(codes: np.ndarray) -> np.ndarray:
    """Return non-negative `codes` as consecutive numbers from 0, in the same order."""
    if codes.max() > len(codes):  # too sparse to count
        return pd.factorize(codes, sort=True)[0]
    return ((np.bincount(codes) > 0).cumsum() - 1)[codes]


def _cross_groups(groups: dict[str, Column], rows: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Return the codes of the combinations that occur in `rows`, and their labels, as in "sex=1, rx=2"."""
    codes = np.zeros(len(rows), dtype=np.intp)
    for column in groups.values():
        codes = _renumber_codes(codes * len(column.levels) + column.values[rows])
    examples = np.empty(codes.max() + 1, dtype=np.intp)
    examples[codes] = rows
    return codes, [
        ", ".join(f"{name}={column.levels[column.values[row]]}" for name, column in groups.items())
        for row in examples
    ]


def _read_variables(
    formula: Formula, frame: pd.DataFrame, weights: str | None
) -> tuple[np.ndarray, dict[str, Column]]:
    """Return the bounds of the event times, and each grouping variable as a factor."""
    arrays = get_column_arrays(frame)
    roles = get_formula_roles(formula, list(arrays), weights)
    table = Table({name: Column.from_array(arrays[name]) for name in roles}, np.arange(len(frame)))
    evaluator = VariableEvaluator(table, {}, "the formula")
    side, *others = formula.expand_parts(
        make_dot_expander(name for name in roles if "outcome" not in roles[name])
    )
    if others or side.offsets or side.random_effects or any(len(term) > 1 for term in side.terms):
        raise FormulaError("The formula of survfit() takes 1, or grouping variables that are joined by `+`.")
    assert formula.response is not None
    columns = {
        get_variable_name(node): evaluator.get_column(node)
        for node in get_outcome_variables(formula.response)
    }
    outcome = SurvivalOutcome.from_response(list(columns), formula.response).learn(columns)
    variables = [*(term[0] for term in side.terms), *side.strata]
    return outcome.encode(columns), {
        get_variable_name(node): evaluator.get_column(node).as_factor() for node in variables
    }


def _compute_log_variances(
    risk_sets: RiskSets, at_risk: np.ndarray, events: np.ndarray, is_robust: bool
) -> np.ndarray:
    """Return the variance of the log of the estimate: Greenwood's, or the infinitesimal jackknife's."""
    greenwood = risk_sets.accumulate(events / (at_risk * (at_risk - events)))
    if not is_robust:
        return greenwood
    groups, squared_weights = risk_sets.groups, risk_sets.weights**2
    influences = greenwood[groups] - risk_sets.is_event / (at_risk - events)[groups]
    later_squares = risk_sets.sum_at_risk(squared_weights) - risk_sets.sum_by_group(squared_weights)
    return (
        risk_sets.accumulate(risk_sets.sum_by_group(squared_weights * influences**2))
        + greenwood**2 * later_squares
    )


def _compute_bounds(estimate: np.ndarray, log_margin: np.ndarray, conf_type: str) -> np.ndarray:
    """Return the upper and the lower confidence bounds."""
    margins = np.array([log_margin, -log_margin])
    if conf_type == "log-log":
        return np.where(estimate > 0, estimate ** np.exp(margins / np.log(estimate)), np.nan)
    if conf_type == "plain":
        return np.clip(estimate * (1 + margins), 0, 1)
    return np.where(estimate > 0, np.minimum(estimate * np.exp(margins), 1), np.nan)


def _tabulate_curves(risk_sets: RiskSets, is_robust: bool, level: float, conf_type: str) -> dict[str, Any]:
    at_risk, events = risk_sets.sum_at_risk(risk_sets.weights), risk_sets.count_events()
    estimate = risk_sets.compute_kaplan_meier()
    with np.errstate(all="ignore"):  # the variance is infinite where a curve reaches 0
        log_errors = np.sqrt(_compute_log_variances(risk_sets, at_risk, events, is_robust))
        if is_robust:  # no weight changes an estimate of 0
            log_errors[estimate == 0] = 0
        upper, lower = _compute_bounds(estimate, compute_critical_value(level) * log_errors, conf_type)
        standard_errors = estimate * log_errors if is_robust else log_errors
    censored = risk_sets.sum_by_group(risk_sets.weights * ~risk_sets.is_event)
    columns = {"time": risk_sets.times, "n.risk": at_risk, "n.event": events, "n.censor": censored}
    columns |= {"estimate": estimate, "std.error": standard_errors, "conf.high": upper, "conf.low": lower}
    return columns


def survfit(
    formula: str, data: Frame, weights: CaseWeights = None, conf_int: float = 0.95, conf_type: str = "log"
) -> SurvFit:
    """Estimate survival curves by the method of Kaplan and Meier.

    At each event time, a curve is multiplied by the fraction of the rows at risk that survive it. Use it to
    describe right-censored times before you model them. Incomplete rows are omitted, with a warning.

    Parameters
    ----------
    formula : str
        A `Surv` column or a call of `Surv()`, then `~ 1` for one curve, or `~ a + b` for a curve for each
        combination of those variables.
    data : DataFrame
        The data.
    weights : str, `_.name`, array-like or None, default {default}
        The case weights. As in R, whole numbers count rows and give Greenwood's variance, and other weights
        give the robust variance.
    conf_int : float, default {default}
        The level of the pointwise confidence intervals.
    conf_type : {"log", "log-log", "plain"}, default {default}
        The scale on which the intervals are symmetric.

    Returns
    -------
    SurvFit
        The curves, for `tidy`, `glance`, `summary` and `autoplot`. It prints their median times.

    See Also
    --------
    Surv, proportional_hazards

    Examples
    --------
    >>> curves = survfit("Surv(time, status) ~ sex", load_data("lung"))
    >>> curves
    Kaplan-Meier estimate
    <BLANKLINE>
            n  events  median  0.95LCL  0.95UCL
    sex=1 138     112     270      212      310
    sex=2  90      53     426      348      550

    >>> tidy(curves)[["time", "n.risk", "estimate", "strata"]].head(2).round(3)
       time  n.risk  estimate strata
    0  11.0   138.0     0.978  sex=1
    1  12.0   135.0     0.971  sex=1

    """
    level = check_number("conf_int", conf_int, 0, 1, inclusive=False)
    check_choice("conf_type", conf_type, ("log", "log-log", "plain"))
    frame, weights_name = attach_case_weights(check_frame(data), weights)
    bounds, groups = _read_variables(Formula.from_text(formula), frame, weights_name)
    row_weights = np.ones(len(frame)) if weights_name is None else check_weights(frame[weights_name])
    missing_masks = {"Surv()": np.isnan(bounds[:, 0])} | {
        name: column.missing for name, column in groups.items()
    }
    is_missing = np.any([*missing_masks.values()], axis=0)
    if not len(rows := np.flatnonzero(~is_missing & (row_weights > 0))):
        raise DataError("No row of `data` is complete and has a positive weight.")
    if is_missing.any():
        counts = {name: int(mask.sum()) for name, mask in missing_masks.items() if mask.any()}
        warn(format_omission(int(is_missing.sum()), counts))
    codes, labels = _cross_groups(groups, rows)
    risk_sets = RiskSets(
        *split_right_censored(bounds[rows]), row_weights[rows], codes if groups else None, len(labels)
    )
    is_robust = bool((row_weights % 1).any())
    columns = _tabulate_curves(risk_sets, is_robust, level, conf_type)
    if groups:
        columns["strata"] = make_string_array(
            np.array(labels, object).repeat(np.diff(risk_sets.stratum_starts))
        )
    return SurvFit(build_frame(columns), tuple(np.bincount(codes).tolist()), level, is_robust)


@implements(tidy, SurvFit)
def _tidy_survfit(x: SurvFit) -> pd.DataFrame:
    return x.table.copy()


def _find_median_time(times: np.ndarray, curve: np.ndarray) -> float:
    """Return the first time at which `curve` is at most 0.5, or the midpoint of a step at exactly 0.5."""
    times_at_median, times_below_median = (times[curve < 0.5 + sign * _MEDIAN_TOLERANCE] for sign in (1, -1))
    if not len(times_at_median):
        return np.nan
    return (times_at_median[0] + times_below_median[0]) / 2 if len(times_below_median) else times_at_median[0]


def _summarize_curve(table: pd.DataFrame, record_count: int, end_time: float) -> dict[str, float]:
    times, estimate, at_risk, events = (
        table[name].to_numpy() for name in ("time", "estimate", "n.risk", "n.event")
    )
    later_areas = np.cumsum((estimate * np.diff(times, append=end_time))[::-1])[::-1]
    increments = events / (at_risk * np.where(at_risk > events, at_risk - events, np.inf))
    return {
        "records": record_count,
        "n.max": at_risk[0],
        "n.start": at_risk[0],
        "events": events.sum(),
        "rmean": float(compute_restricted_mean(times, estimate, end_time)),
        "rmean.std.error": np.sqrt(later_areas**2 @ increments),
        "median": _find_median_time(times, estimate),
        **{name: _find_median_time(times, table[name].to_numpy()) for name in ("conf.low", "conf.high")},
        "nobs": record_count,
    }


@implements(glance, SurvFit)
def _glance_survfit(x: SurvFit) -> pd.DataFrame:
    tables, end_time = x.split_by_stratum(), x.table["time"].max()
    pairs = zip(tables.values(), x.record_counts, strict=True)
    result = pd.DataFrame([_summarize_curve(table, count, end_time) for table, count in pairs])
    return result.assign(strata=list(tables)) if "strata" in x.table else result


def _evaluate_curve(table: pd.DataFrame, times: np.ndarray) -> pd.DataFrame:
    """Return the rows of one curve at `times`, with the counts of events since the preceding time."""
    curve_times = table["time"].to_numpy()
    times = times[times <= curve_times[-1]]
    columns = {"time": times, "n.risk": table["n.risk"].to_numpy()[np.searchsorted(curve_times, times)]}
    for name in ("n.event", "n.censor"):
        totals = evaluate_step_function(curve_times, table[name].to_numpy().cumsum(), times, 0)
        columns[name] = np.diff(totals, prepend=0)
    for name, initial_value in {"estimate": 1, "std.error": 0, "conf.low": 1, "conf.high": 1}.items():
        columns[name] = evaluate_step_function(curve_times, table[name].to_numpy(), times, initial_value)
    return pd.DataFrame(columns)


@implements(summary, SurvFit)
def _summarize_survfit(object: SurvFit, *, times: float | Vector | None = None) -> pd.DataFrame:
    frames = []
    for label, table in object.split_by_stratum().items():
        points = table["time"][table["n.event"] > 0] if times is None else check_numbers("times", times)
        frame = _evaluate_curve(table, np.unique(points))
        frames.append(frame.assign(strata=label) if label else frame)
    result = pd.concat(frames, ignore_index=True)
    if not object.is_robust:
        result["std.error"] *= result["estimate"]
    return result
