"""Encodes true and predicted classes with common levels, and matches probability columns to those levels."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, format_list, warn
from tidymod.core.validation import check_choice
from tidymod.data.factor_levels import factorize, format_level, normalize_text, sort_levels, to_label_list
from tidymod.data.pandas_interop import infer_column_type
from tidymod.scoring.events import is_event_ambiguous, warn_ambiguous_event
from tidymod.scoring.metric_inputs import MetricInputs
from tidymod.scoring.vectors import NUMERIC_TYPES, NamedVector, to_float_array
from tidymod.targets.outcomes import EQUIVOCAL


class EncodedClasses(NamedTuple):
    codes: np.ndarray
    levels: list[Any]
    source: str  # "categorical", "text", or "binary" for True and False or 0 and 1


def encode_binary(column: NamedVector) -> np.ndarray | None:
    """Return the codes of a bool or 0/1 column, or None for any other column."""
    values = column.values
    if infer_column_type(values) not in ("logical", *NUMERIC_TYPES):
        return None
    if isinstance(values, np.ndarray) and values.dtype.kind == "b":
        return values.astype(np.int8)
    if not isinstance(values, np.ndarray) or values.dtype.hasobject:
        values = pd.Series(values).to_numpy(dtype=float, na_value=np.nan)
    ones, missing = values == 1, values != values
    return ones.view(np.int8) - missing.view(np.int8) if (ones | missing | (values == 0)).all() else None


def _mask_equivocal(codes: np.ndarray, levels: list[Any], source: str) -> EncodedClasses:
    if EQUIVOCAL not in levels:
        return EncodedClasses(codes, levels, source)
    equivocal_code = levels.index(EQUIVOCAL)
    return EncodedClasses(
        np.where(codes == equivocal_code, -1, codes - (codes > equivocal_code)),
        levels[:equivocal_code] + levels[equivocal_code + 1 :],
        source,
    )


def encode_classes(column: NamedVector) -> EncodedClasses:
    values = column.values
    if isinstance(values, pd.Categorical):
        levels = to_label_list(values.categories)
        if any(isinstance(level, str) and not level.isascii() for level in levels):
            return _mask_equivocal(*factorize(values), "categorical")  # merges canonically equal categories
        return _mask_equivocal(values.codes, levels, "categorical")
    kind = infer_column_type(values)
    if kind == "string":
        return _mask_equivocal(*factorize(values), "text")
    codes = encode_binary(column)
    if codes is None:
        raise column.make_type_error(
            "classes (categories, text, True and False, or 0 and 1)",
            "If these are class labels, convert them with factor(); probabilities need a metric such as "
            "roc_auc(), and measurements one such as rmse().",
        )
    return EncodedClasses(codes, [False, True] if kind == "logical" else [0, 1], "binary")


def _recode_classes(
    encoded: EncodedClasses, levels: list[Any], column: NamedVector, other: NamedVector
) -> np.ndarray:
    if encoded.levels == levels:
        return encoded.codes
    by_text = {format_level(level): index for index, level in enumerate(levels)}
    by_value = {level: index for index, level in enumerate(levels)}
    mapping = [by_text.get(format_level(level), by_value.get(level, -1)) for level in encoded.levels]
    if -1 in mapping and (encoded.codes >= 0).any():
        unknown = [level for level, code in zip(encoded.levels, mapping, strict=True) if code < 0]
        raise DataError(
            f"{column} holds {format_list(unknown)}, but the levels of {other} are {format_list(levels)}. "
            "Give both the same levels, with factor(x, levels=[...])."
        )
    return np.array([*mapping, -1], dtype=np.int32)[encoded.codes]


def _merge_sorted_levels(*lists: Sequence[Any]) -> list[Any]:
    level_by_text = {format_level(level): level for levels in reversed(lists) for level in levels}
    return [level_by_text[text] for text in sort_levels(level_by_text)]


def _resolve_common_levels(
    actual: EncodedClasses, predicted: EncodedClasses, truth: NamedVector, estimate: NamedVector
) -> list[Any]:
    sources = (actual.source, predicted.source)
    is_consistent = True
    if sources == ("categorical", "categorical") and actual.levels != predicted.levels:
        is_consistent = list(map(format_level, actual.levels)) == list(map(format_level, predicted.levels))
    elif sources == ("text", "text"):
        levels = _merge_sorted_levels(actual.levels, predicted.levels)
        sizes = len(actual.levels), len(predicted.levels)
        if len(levels) < sum(sizes) or min(sizes) < 2:
            return levels
        is_consistent = False
    if not is_consistent:
        raise DataError(
            f"{truth} and {estimate} must have the same levels in the same order, but they have "
            f"{format_list(actual.levels)} and {format_list(predicted.levels)}. Use factor(x, levels=[...])."
        )
    return predicted.levels if sources == ("text", "categorical") else actual.levels


def resolve_event_index(event_level: str | None, default: int = 0) -> int:
    if event_level is None:
        return default
    return int(check_choice("event_level", event_level, ("first", "second")) == "second")


def _resolve_truth_event(
    actual: EncodedClasses, levels: list[Any], truth: NamedVector, event_level: str | None
) -> int:
    if len(levels) < 2:
        raise DataError(
            f"{truth} must have at least two levels, but it has {format_list(levels) or 'none'}. "
            "Declare them all with factor(x, levels=[...])."
        )
    return resolve_event_index(event_level, int(actual.source == "binary"))


def _has_ambiguous_event(actual: EncodedClasses, event_level: str | None) -> bool:
    return event_level is None and actual.source == "categorical" and is_event_ambiguous(actual.levels)


def read_classes(truth: NamedVector, estimate: NamedVector, event_level: str | None) -> MetricInputs:
    actual, predicted = encode_classes(truth), encode_classes(estimate)
    levels = _resolve_common_levels(actual, predicted, truth, estimate)
    return MetricInputs(
        _recode_classes(actual, levels, truth, estimate),
        _recode_classes(predicted, levels, estimate, truth),
        levels=levels,
        event=_resolve_truth_event(actual, levels, truth, event_level),
        ambiguous_event=_has_ambiguous_event(actual, event_level),
    )


def _find_level_by_column_name(name: Any, levels: list[Any], prefix: str = ".pred_") -> int | None:
    """Return the index of the level that the column `name` refers to after `prefix`, or None."""
    if not (isinstance(name, str) and name.startswith(prefix)):
        return None
    text = normalize_text(name.removeprefix(prefix))
    return next((i for i, level in enumerate(levels) if text in (format_level(level), str(level))), None)


def _infer_text_levels(observed_levels: list[Any], columns: list[NamedVector]) -> list[Any]:
    """Return the levels of a text truth, completed from the probability column names if possible."""
    names = [str(column.name) for column in columns]
    stems = [name.removeprefix(".pred_") for name in names]
    if len(columns) > 2 and set(map(format_level, observed_levels)) <= set(map(format_level, stems)):
        return stems
    if len(observed_levels) == 1 and all(name.startswith(".pred_") for name in names):
        return _merge_sorted_levels(observed_levels, stems)
    return observed_levels


def sort_columns_by_level(columns: list[NamedVector], levels: list[Any]) -> list[NamedVector]:
    all_codes = list(range(len(levels)))
    prefixed_codes = [_find_level_by_column_name(column.name, levels) for column in columns]
    if set(prefixed_codes) == set(all_codes):
        return [columns[prefixed_codes.index(level)] for level in all_codes]
    if any(level not in (None, index) for index, level in enumerate(prefixed_codes)):
        raise DataError(
            f"The probability columns {format_list(column.name for column in columns)} do not match the "
            f"levels {format_list(levels)}. Give one column for each level, in that order."
        )
    unprefixed_codes = [_find_level_by_column_name(column.name, levels, "") for column in columns]
    if unprefixed_codes != all_codes and set(unprefixed_codes) == set(all_codes):
        warn(
            f"The probability columns {format_list(column.name for column in columns)} are read in the "
            f"order of the levels, which is {format_list(levels)}. Pass them in that order."
        )
    return columns


def read_probabilities(
    truth: NamedVector, columns: list[NamedVector], event_level: str | None
) -> MetricInputs:
    actual = encode_classes(truth)
    hint = "Give columns of probabilities, such as '.pred_yes', and not the predicted class."
    columns = [column._replace(values=to_float_array(column, hint)) for column in columns]
    levels = _infer_text_levels(actual.levels, columns) if actual.source == "text" else actual.levels
    event = _resolve_truth_event(actual, levels, truth, event_level)
    codes = _recode_classes(actual, levels, truth, truth)
    if len(levels) == 2 and len(columns) == 1:
        level = _find_level_by_column_name(columns[0].name, levels)
        inputs = MetricInputs(codes, columns[0].values, None, levels, event if level is None else level)
        if _has_ambiguous_event(actual, event_level):
            if level is None:  # the column is read as the event's probability, which affects every metric
                warn_ambiguous_event(levels)
            else:
                inputs.ambiguous_event = True
        return inputs.with_event(event)
    if len(columns) != len(levels):
        expected = "one column of probabilities" + (", the event's," if len(levels) == 2 else " for each")
        raise DataError(
            f"{truth} has {len(levels)} levels ({format_list(levels)}), so {expected} is needed, but there "
            f"{'is' if len(columns) == 1 else 'are'} {len(columns)}."
        )
    estimate = np.array([column.values for column in sort_columns_by_level(columns, levels)]).T
    return MetricInputs(codes, estimate, None, levels, event)
