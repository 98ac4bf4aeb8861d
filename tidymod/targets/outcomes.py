"""`Outcome`, which validates a model's outcome columns and encodes them as an array."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from tidymod.core.errors import DataError, FormulaError, UsageError, format_list
from tidymod.core.frozen import Frozen
from tidymod.data.column import Column, describe_column_type, warn_similar_levels
from tidymod.data.factor_levels import sort_levels

MAX_CLASSES = 1000
EQUIVOCAL = "[EQ]"
SURV_FUNCTIONS = ("Surv", "survival::Surv")
SURV_MISMATCH_MESSAGE = (
    "An outcome from Surv() needs a censored regression model, such as proportional_hazards() or "
    "survival_reg()."
)

type OutcomeColumns = Mapping[str, Column]


class Outcome(Frozen):
    """What a fit has learned about its outcome.

    A fit calls `from_response`, omits the rows of `find_missing_rows`, and calls `learn` and then `encode`.
    A subclass implements `encode`, and declares what it learns as fields with defaults. The argument
    `columns` maps each of `column_names` to a `Column`.

    Attributes
    ----------
    name : str
        The outcome column, or the text of the formula's response.
    has_scale : bool
        Whether the outcome is one numeric column, whose transformations `scale="original"` inverts.
    """

    name: str
    has_scale: ClassVar[bool] = False
    is_supervised: ClassVar[bool] = True  # if False, a fit needs no outcome column
    # `ClassOutcome` overrides these two, and `levels`.
    observed_codes: ClassVar[tuple[int, ...]] = ()
    event: ClassVar[int] = 0

    @property
    def levels(self) -> tuple[str, ...]:
        return ()

    @property
    def column_names(self) -> tuple[str, ...]:
        return (self.name,)

    @classmethod
    def from_response(cls, column_names: Sequence[str], response: Any = None) -> Self:
        """Return the unlearned outcome. `response` is the parsed left-hand side of any formula."""
        if response is not None and response.is_call_to(*SURV_FUNCTIONS):
            raise FormulaError(SURV_MISMATCH_MESSAGE)
        if len(column_names) != 1:
            raise DataError(
                "A model needs one outcome, but the columns with that role are: "
                f"{format_list(column_names) or 'none'}."
            )
        return cls(column_names[0])

    def find_missing_rows(self, columns: OutcomeColumns) -> dict[str, np.ndarray]:
        """Return a mask of the rows with a missing outcome, for each column."""
        return {name: columns[name].missing for name in self.column_names}

    def learn(self, columns: OutcomeColumns) -> Self:
        """Validate the complete training rows, and return a copy with what was learned from them."""
        return self

    def learn_from_all_rows(self, columns: OutcomeColumns, case_weights: np.ndarray | None) -> Self:
        """Like `learn`, which follows it, but with the rows that the model omits as incomplete."""
        return self

    def get_encoding(self) -> Self:
        """Return the outcome without the learned fields that `encode` does not read."""
        return self

    def encode(self, columns: OutcomeColumns) -> np.ndarray:
        """Return the metrics' truth: an array with a row for each row, and NaN or code -1 where missing."""
        raise NotImplementedError

    def encode_truth(self, columns: OutcomeColumns, row_count: int) -> np.ndarray:
        """Return the result of `encode` for `row_count` rows, which `columns` imply unless they are empty."""
        return self.encode(columns)

    def encode_for_engine(self, columns: OutcomeColumns) -> np.ndarray:
        """Return `design.y` for the training rows."""
        # A copy, because a column may view the caller's frame and an engine may retain `y`.
        return np.array(self.encode(columns))


class NumericOutcome(Outcome):
    """One numeric or logical column, encoded as floats."""

    has_scale = True

    def learn(self, columns: OutcomeColumns) -> Self:
        if not (column := columns[self.name]).is_numeric_or_logical:
            raise DataError(
                f"Regression needs a numeric outcome, but {self.name!r} holds "
                f"{describe_column_type(column)}. Convert it to numbers, or use a classification model."
            )
        return self

    def encode(self, columns: OutcomeColumns) -> np.ndarray:
        return np.asarray(columns[self.name].numbers, dtype=np.float64)


class ClassOutcome(Outcome):
    """One column of classes, encoded as codes into `levels`."""

    classes: Column = Column(np.empty(0, dtype=np.int32), "factor")  # a zero-row column with the levels
    # The codes of the levels observed in training, which engines number from 0.
    observed_codes: tuple[int, ...] = ()  # type: ignore[misc]
    event: int = 0  # type: ignore[misc]  # the code of the default event level

    @property
    def levels(self) -> tuple[str, ...]:
        return self.classes.levels

    def learn(self, columns: OutcomeColumns) -> Self:
        name, factor = self.name, to_class_factor(self.name, columns[self.name])
        observed_codes = np.flatnonzero(factor.count_levels())
        if len(observed_codes) < 2:
            class_list = format_list(factor.levels[code] for code in observed_codes)
            raise DataError(
                f"The outcome {name!r} has only the class {class_list} in training; it needs two or more."
            )
        if len(observed_codes) > MAX_CLASSES:
            raise DataError(
                f"The outcome {name!r} has {len(observed_codes):,} classes (such as {factor.levels[0]!r}); "
                f"the limit is {MAX_CLASSES:,}. If it holds numbers, convert it and use a regression model."
            )
        warn_similar_levels(name, factor.levels)
        classes = factor.holding(np.empty(0, dtype=np.int32))
        return type(self)(name, classes, tuple(observed_codes.tolist()), int(not columns[name].is_nominal))

    def encode(self, columns: OutcomeColumns) -> np.ndarray:
        return to_class_factor(self.name, columns[self.name]).recode(self.levels)

    def encode_for_engine(self, columns: OutcomeColumns) -> np.ndarray:
        return np.searchsorted(self.observed_codes, self.encode(columns))

    def add_levels(self, levels: Sequence[str]) -> Self:
        """Return the outcome with those of `levels` that training lacked, for scoring rows that have them."""
        if not (novel_levels := set(levels) - set(self.levels)):
            return self
        return self.replace(
            classes=self.classes.replace(levels=tuple(sort_levels([*self.levels, *novel_levels])))
        )


class EquivocalOutcome(ClassOutcome):
    """An outcome whose `classes` end with "[EQ]", a predicted class that has no probability column."""

    @classmethod
    def from_outcome(cls, outcome: Outcome) -> EquivocalOutcome:
        assert isinstance(outcome, ClassOutcome)
        classes = outcome.classes
        labels = None if classes.labels is None else [*classes.labels, EQUIVOCAL]
        # `replace` drops the labels along with the levels.
        extended_classes = classes.replace(levels=(*classes.levels, EQUIVOCAL)).replace(labels=labels)
        return cls(outcome.name, extended_classes, outcome.observed_codes, outcome.event)

    @property
    def levels(self) -> tuple[str, ...]:
        return self.classes.levels[:-1]


class _VaryingOutcome(Outcome):
    """Stands for outcomes that learned different encodings, so that no one of them applies to all rows."""

    def encode(self, columns: OutcomeColumns) -> np.ndarray:
        raise UsageError(
            f"The encoding of the outcome {self.name!r} differs between resamples, so saved predictions "
            "cannot be scored again. Rerun with the metrics in `metrics`."
        )


def merge_outcomes(outcomes: Sequence[Outcome | None]) -> Outcome | None:
    """Return one outcome for the saved predictions of several fits, with the union of their levels."""
    if not (present := [outcome for outcome in outcomes if outcome is not None]):
        return None
    first = present[0]
    if not isinstance(first, ClassOutcome):
        encodings = {outcome.get_encoding() for outcome in present}
        return encodings.pop() if len(encodings) == 1 else _VaryingOutcome(first.name)
    level_sets = dict.fromkeys(outcome.levels for outcome in present)
    union = {level for levels in level_sets for level in levels}
    levels = next((levels for levels in level_sets if len(levels) == len(union)), tuple(sort_levels(union)))
    if levels == first.levels:
        return first
    return ClassOutcome(first.name, first.classes.replace(levels=levels), event=first.event)


def to_class_factor(name: str, column: Column) -> Column:
    """Convert a classification outcome to a factor. True and False, or 0 and 1, are two classes."""
    if column.is_nominal or column.kind == "logical":
        factor = column.as_factor()
        return factor if factor.kind == "ordered" else factor.replace(kind="factor")
    if column.is_binary():
        codes = np.where(column.missing, -1, column.values).astype(np.int32)
        return Column(codes, "factor", column.roles, ("0", "1"), [0, 1])
    raise DataError(
        "Classification needs an outcome of categories, text, True and False, or 0 and 1, "
        f"but {name!r} holds {describe_column_type(column)}. Convert it with factor(), or use a regression "
        "model."
    )
