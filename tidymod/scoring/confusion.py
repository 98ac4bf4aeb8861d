"""The confusion matrix."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import pandas as pd

from tidymod.core.errors import UsageError
from tidymod.core.frozen import NotCallable
from tidymod.core.validation import make_argument_error
from tidymod.data.factor_levels import format_level
from tidymod.data.pandas_interop import make_object_array
from tidymod.dsl.aliases import ColumnName
from tidymod.dsl.generics import summary, tidy
from tidymod.dsl.pipe import implements
from tidymod.scoring import class_metrics
from tidymod.scoring.class_inputs import resolve_event_index
from tidymod.scoring.events import warn_ambiguous_event
from tidymod.scoring.frame_verbs import (
    FrameOrGroupBy,
    MetricFrameReader,
    build_metric_frame,
    make_scoring_verb,
)
from tidymod.scoring.input_validation import is_count_table, read_count_table
from tidymod.scoring.metric_inputs import MetricInputs

_SUMMARY_METRIC_NAMES = (
    "accuracy", "kap", "sens", "spec", "ppv", "npv", "mcc", "j_index", "bal_accuracy", "detection_prevalence",
    "precision", "recall", "f_meas",
)  # fmt: skip


class ConfusionMatrix(NotCallable):
    """Counts of predicted classes (rows) against true classes (columns). `table` has them as a frame."""

    noun: ClassVar[str] = "a confusion matrix"

    def __init__(self, inputs: MetricInputs, dnn: Sequence[str]) -> None:
        counts = inputs.drop_missing().get_confusion_counts()
        self.counts = counts if inputs.weights is not None else counts.astype(np.int64)
        self.levels, self.event, self.dnn = list(inputs.levels), inputs.event, tuple(dnn)
        self.ambiguous_event = inputs.ambiguous_event

    @property
    def table(self) -> pd.DataFrame:
        rows, columns = (pd.Index(self.levels, name=name) for name in self.dnn)
        return pd.DataFrame(self.counts, rows, columns, copy=True)

    def format_cell(self) -> str:
        return "<conf_mat>"

    def __repr__(self) -> str:
        labels = [format_level(level) for level in self.levels]
        is_integral = (self.counts % 1 == 0).all()
        cells = [[f"{count:.0f}" if is_integral else f"{count:.7g}" for count in row] for row in self.counts]
        label_width, cell_width = max(map(len, labels)), max(len(cell) for row in cells for cell in row)
        margin = max(len(self.dnn[0]), label_width)
        widths = [margin, *(max(cell_width, len(label)) for label in labels)]
        rows = [[label.ljust(label_width), *row] for label, row in zip(labels, cells, strict=True)]
        lines = [
            " ".join(map(str.rjust, row, widths, strict=True)) for row in [[self.dnn[0], *labels], *rows]
        ]
        return "\n".join([" " * margin + self.dnn[1], *lines])

    def _repr_html_(self) -> str:
        return self.table.to_html()


@make_scoring_verb
def conf_mat(
    data: FrameOrGroupBy,
    truth: ColumnName | None = None,
    estimate: ColumnName | None = None,
    dnn: Sequence[str] = ("Prediction", "Truth"),
    case_weights: ColumnName | None = None,
) -> ConfusionMatrix | pd.DataFrame:
    """Count the predicted classes against the true classes.

    The rows of the matrix are the predictions, and its columns are the truth. Rows with a missing value or an
    equivocal prediction are omitted. `tidy` lists the cells, `summary` computes thirteen class metrics, and
    `autoplot` draws the matrix.

    Parameters
    ----------
    data : DataFrame or grouped DataFrame
        The true and the predicted classes. Without `truth` and `estimate`, it is a square frame of counts
        with the truth in its columns.
    truth : str or column expression, optional
        The column of true classes.
    estimate : str or column expression, optional
        The column of predicted classes.
    dnn : pair of str, default ("Prediction", "Truth")
        The titles of the rows and of the columns.
    case_weights : str or column expression, optional
        The column of weights, which are summed in each cell.

    Returns
    -------
    ConfusionMatrix or DataFrame
        The matrix, whose attribute `table` has the counts as a frame. Grouped data give a frame with the
        grouping columns and one matrix for each group in `conf_mat`.

    Examples
    --------
    >>> scored = load_data("two_class_example")
    >>> matrix = scored >> conf_mat(_.truth, _.predicted)
    >>> matrix
              Truth
    Prediction Class1 Class2
        Class1    227     50
        Class2     31    192
    >>> summary(matrix).head(3)
        .metric .estimator  .estimate
    0  accuracy     binary   0.838000
    1       kap     binary   0.674876
    2      sens     binary   0.879845
    """
    if not (isinstance(dnn, list | tuple) and len(dnn) == 2 and all(isinstance(name, str) for name in dnn)):
        raise make_argument_error("dnn", "a list of two strings", dnn)
    if truth is None and estimate is None and case_weights is None and is_count_table(data):
        return ConfusionMatrix(read_count_table(data), dnn)
    if truth is None or estimate is None:
        raise UsageError("Name both the `truth` and the `estimate` column.")
    reader = MetricFrameReader(data)
    groups = reader.split_by_group(reader.read_inputs("class", truth, estimate, case_weights, None))
    matrices = [ConfusionMatrix(inputs, dnn) for inputs in groups]
    return matrices[0] if reader.keys is None else reader.keys.assign(conf_mat=make_object_array(matrices))


@implements(tidy, ConfusionMatrix)
def _tidy_matrix(x: ConfusionMatrix) -> pd.DataFrame:
    ordinals = range(1, len(x.levels) + 1)
    names = [f"cell_{row}_{column}" for column in ordinals for row in ordinals]
    return pd.DataFrame({"name": names, "value": x.counts.flatten("F")})


@implements(summary, ConfusionMatrix)
def _summarize_matrix(
    object: ConfusionMatrix,
    prevalence: float | None = None,
    beta: float = 1,
    estimator: str | None = None,
    event_level: str | None = None,
) -> pd.DataFrame:
    inputs = read_count_table(object.table).with_event(resolve_event_index(event_level, object.event))
    if object.ambiguous_event and event_level is None and estimator in (None, "binary"):
        warn_ambiguous_event(object.levels)
    options = {"prevalence": prevalence, "beta": beta, "estimator": estimator}
    with np.errstate(all="ignore"):
        scores = [
            metric.evaluate(inputs, {name: options[name] for name in options.keys() & metric.defaults.keys()})
            for metric in (getattr(class_metrics, name) for name in _SUMMARY_METRIC_NAMES)
        ]
    return build_metric_frame(_SUMMARY_METRIC_NAMES, scores)
