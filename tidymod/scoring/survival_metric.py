"""The classes of the survival metrics, which score predicted times or predicted curves."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, UsageError, format_list
from tidymod.data.curve_array import CurveArray
from tidymod.data.surv_array import SurvArray
from tidymod.dsl.selector_nodes import select_names
from tidymod.scoring.frame_verbs import MetricFrameReader, build_metric_frame, get_probability_selectors
from tidymod.scoring.metric import Metric, MetricKernel, get_output_order, register_metric
from tidymod.scoring.metric_inputs import MetricInputs
from tidymod.scoring.vectors import NamedVector, check_lengths, read_vector, to_float_array
from tidymod.targets.requests import PredictionRequest, make_request
from tidymod.targets.survival import (
    EVAL_TIME_KEY,
    SCORED_CURVE_COLUMNS,
    read_scored_curves,
    split_right_censored,
)

_AUGMENT_HINT = "Use the column '.pred' from augment(fit, data, eval_time=...), where `data` has the outcome."


def _read_curves(estimate: NamedVector) -> CurveArray:
    curves, names = estimate.values, [EVAL_TIME_KEY, *SCORED_CURVE_COLUMNS]
    if not isinstance(curves, CurveArray):
        with suppress(TypeError):
            curves = CurveArray.from_frames(curves, names)
    if not isinstance(curves, CurveArray) or not set(names) <= set(curves.dtype.columns):
        raise DataError(
            f"{estimate} must hold frames with the columns {format_list(names)}, and with the same times. "
            f"{_AUGMENT_HINT}"
        )
    if len(set(curves.dtype.points)) < len(curves.dtype.points):
        raise DataError(f"The frames of {estimate} repeat an evaluation time.")
    return curves


def read_survival_inputs(
    kind: str, truth: NamedVector, estimate: NamedVector, weights: NamedVector | None
) -> tuple[MetricInputs, Sequence[float]]:
    """Return the inputs for the prediction type `kind`, and the evaluation times of any curves."""
    if not isinstance(truth.values, SurvArray):
        raise truth.make_type_error(
            "Surv() times", "Create the column with mutate(y=Surv(_.time, _.status))."
        )
    check_lengths(truth, [estimate] if weights is None else [estimate, weights])
    split_right_censored(truth.values.rows.compress(~truth.values.isna(), axis=0))
    case_weights = None if weights is None else to_float_array(weights)
    if kind == "time":
        times = to_float_array(estimate, "Give the predicted times, such as '.pred_time'.")
        return MetricInputs(truth.values.rows, times, case_weights), ()
    curves = _read_curves(estimate)
    return MetricInputs(truth.values.rows, read_scored_curves(curves), case_weights), curves.dtype.points


def read_survival_columns(
    reader: MetricFrameReader, kind: str, truth: Any, selectors: Sequence[Any], case_weights: Any
) -> tuple[list[MetricInputs], Sequence[float]]:
    """Return the inputs of each group of a frame, and the evaluation times of any curves."""
    if len(names := select_names(reader.schema, selectors)) != 1:
        expected = (
            "predicted times, as in estimate='.pred_time'" if kind == "time" else "curves, such as '.pred'"
        )
        raise UsageError(f"Give one column of {expected}.")
    weights = None if case_weights is None else reader.read_column(case_weights, "case_weights")
    inputs, eval_time = read_survival_inputs(
        kind, reader.read_column(truth, "truth"), reader.read_column(names[0], "estimate"), weights
    )
    return reader.split_by_group(inputs), eval_time


def compute_survival_metrics(
    metrics: Sequence[Metric],
    data: Any,
    truth: Any,
    selectors_by_kind: Mapping[str, Sequence[Any]],
    case_weights: Any,
    options: Mapping[str, Any],
) -> pd.DataFrame:
    """Return a row for each metric, group and evaluation time."""
    reader, rows = MetricFrameReader(data), []
    inputs_by_kind = {
        kind: read_survival_columns(reader, kind, truth, selectors_by_kind[kind], case_weights)
        for kind in dict.fromkeys(metric.kind for metric in metrics)
    }
    for metric in (metrics[index] for index in get_output_order(metrics)):
        groups, eval_time = inputs_by_kind[metric.kind]
        members = sorted(metric.bind_eval_time(eval_time), key=lambda member: member.eval_time or 0)
        for index, group in enumerate(groups):
            rows += [
                (member, index, member.evaluate(group, {**options, **metric.fixed})) for member in members
            ]
    result = build_metric_frame([row[0].name for row in rows], [row[2] for row in rows])
    if any(isinstance(metric, DynamicMetric) for metric in metrics):
        times = np.array([row[0].eval_time for row in rows], dtype=float)
        result.insert(3 if np.isnan(times[:1]).any() else 2, EVAL_TIME_KEY, times)
    return reader.prepend_group_keys(result, [row[1] for row in rows])


class SurvivalMetric(Metric):
    """A metric whose truth is a right-censored `Surv` column."""

    prediction_type_name: ClassVar[str] = "survival"
    title: ClassVar[str]

    @classmethod
    def define(cls, direction: str) -> Callable[[MetricKernel], Metric]:
        def declare_metric(kernel: MetricKernel) -> Metric:
            request, name = PredictionRequest(cls.prediction_type_name), kernel.__name__
            defaults = {"na_rm": True, "case_weights": None}
            metric = cls(
                name, request, direction, kernel, defaults, ("standard",), kernel.__doc__ or "", name
            )
            metric.__module__ = kernel.__module__
            return register_metric(metric)

        return declare_metric

    def format_class(self) -> str:
        return f"{self.title}_survival_metric"

    def format_kind(self) -> str:
        return f"{self.title} survival"

    def _evaluate_frame(
        self, data: Any, truth: Any, estimate: Any = None, columns: Sequence[Any] = (), **options: Any
    ) -> pd.DataFrame:
        selectors = {self.kind: get_probability_selectors(columns, estimate)}
        return compute_survival_metrics([self], data, truth, selectors, options.get("case_weights"), options)

    def _evaluate_vectors(self, truth: Any, estimate: Any, **options: Any) -> Any:
        weights = options.get("case_weights")
        inputs, eval_time = read_survival_inputs(
            self.kind,
            read_vector(truth, "truth"),
            read_vector(estimate, "estimate"),
            None if weights is None else read_vector(weights, "case_weights"),
        )
        values = {
            member.eval_time: member.evaluate(inputs, options)[1] for member in self.bind_eval_time(eval_time)
        }
        if None in values:
            return values[None]
        return pd.DataFrame(sorted(values.items()), columns=[EVAL_TIME_KEY, ".estimate"])


class StaticMetric(SurvivalMetric):
    """Scores the predicted times."""

    prediction_type_name, title = "time", "static"

    @property
    def output_rank(self) -> int:
        return 2


def _bind_curve_metric(base: Metric, request: PredictionRequest, time_index: int | None) -> Metric:
    # The constructor is slower than most metrics, and a bound metric needs no signature of its own.
    metric = object.__new__(type(base))
    vars(metric).update(vars(base), request=request, base=base, time_index=time_index)
    metric.origin = (_bind_curve_metric, (base, request, time_index))
    if time_index is not None:
        metric.keys = {EVAL_TIME_KEY: float(request.options["eval_time"][time_index])}
    return metric


class CurveMetric(SurvivalMetric):
    """Scores the predicted survival probabilities. Its kernel takes `eval_time`, which must be bound first.

    The estimates have shape (row_count, 2, time_count): the probabilities and the censoring weights.
    """

    min_time_count: ClassVar[int]
    time_index: int | None = None

    def _bind_request(
        self, eval_time: Sequence[float], time_indices: Sequence[int | None]
    ) -> tuple[Metric, ...]:
        if len(eval_time) < self.min_time_count:
            required = "one evaluation time" if self.min_time_count == 1 else "two evaluation times"
            raise ArgumentError(f"{self.name}() needs at least {required}. Pass them in `eval_time`.")
        request = make_request(self.kind, {"eval_time": eval_time, "censoring_weights": True})
        return tuple(_bind_curve_metric(self.base or self, request, index) for index in time_indices)


class DynamicMetric(CurveMetric):
    """Has a value for each evaluation time."""

    title, min_time_count, vector_result_type = "dynamic", 1, pd.DataFrame

    def bind_eval_time(self, eval_time: Sequence[float]) -> tuple[Metric, ...]:
        return self._bind_request(eval_time, range(len(eval_time)))

    def evaluate(self, inputs: MetricInputs, options: Mapping[str, Any]) -> tuple[str, float]:
        inputs = replace(inputs, estimate=inputs.estimate[:, :, self.time_index])
        return super().evaluate(inputs, {**options, "eval_time": self.eval_time})


class IntegratedMetric(CurveMetric):
    """Has one value for all evaluation times."""

    title, min_time_count = "integrated", 2

    def bind_eval_time(self, eval_time: Sequence[float]) -> tuple[Metric, ...]:
        return self._bind_request(eval_time, [None])

    def evaluate(self, inputs: MetricInputs, options: Mapping[str, Any]) -> tuple[str, float]:
        return super().evaluate(inputs, {**options, "eval_time": self.request.options["eval_time"]})
