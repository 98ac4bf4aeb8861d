"""Lowers the steps that treat each selected column independently."""

import math
from functools import singledispatch
from typing import Any

import numpy as np

from tidymod.interop.sql import bases, functions
from tidymod.interop.sql.conversions import restrict_levels, to_number
from tidymod.interop.sql.dates import FEATURES, Calendar
from tidymod.interop.sql.dispatch import NotLowerableError
from tidymod.interop.sql.expressions import lower_expression
from tidymod.interop.sql.terms import (
    Term,
    choose,
    coalesce,
    compare,
    encode_levels,
    look_up,
    make_condition,
    make_membership_condition,
    make_missing_condition,
    search_edges,
    select_case,
    to_logical,
)
from tidymod.recipes.holidays import HOLIDAYS
from tidymod.recipes.steps.basis_expansions import Bernstein, Harmonic, Poly, Relu
from tidymod.recipes.steps.bins import BinningState, BinningStep
from tidymod.recipes.steps.collapsing import CollapsingStep, DiscretizeCart, LevelMapping
from tidymod.recipes.steps.conversions import (
    Bin2Factor,
    Factor2String,
    Integer,
    Num2Factor,
    OrdinalScore,
    String2Factor,
)
from tidymod.recipes.steps.counts import IndicateNA
from tidymod.recipes.steps.dates import Date, Holiday, Time
from tidymod.recipes.steps.dummies import Dummy, DummyCoding
from tidymod.recipes.steps.elementwise import Hyperbolic, Inverse, InverseLogit, Log, Logit, Sqrt
from tidymod.recipes.steps.encodings import LencodeGlm, LevelEffects
from tidymod.recipes.steps.imputation import ImputeMean, ImputeMedian, ImputeMode
from tidymod.recipes.steps.level_codes import BinaryEncoding, FrequencyEncoding
from tidymod.recipes.steps.levels import Novel, Other, Relevel, Unknown, Unorder
from tidymod.recipes.steps.outcome_encodings import EvidenceTable, Lencode, WeightOfEvidence
from tidymod.recipes.steps.power_transforms import BoxCox, YeoJohnson
from tidymod.recipes.steps.robust_scaling import DividingStep
from tidymod.recipes.steps.scaling import Center, Normalize, Range, Scale
from tidymod.recipes.steps.splines import SplineStep
from tidymod.solvers.bases import PiecewisePolynomial
from tidymod.solvers.power import POWER_TOLERANCE

HOLIDAY_YEARS = range(1900, 2200)


@singledispatch
def lower_column(step: Any, x: Term, learned: Any) -> Term | list[Term]:
    """Return the new column, or those of an `ExpandingStep`. `learned` is the state of this column."""
    raise NotLowerableError


lower_column.register(Center, lambda step, x, learned: x - learned["value"])
lower_column.register(Scale, lambda step, x, learned: x / learned["value"])
lower_column.register(Normalize, lambda step, x, learned: (x - learned["mean"]) / learned["sd"])
lower_column.register(Sqrt, lambda step, x, learned: functions.sqrt(x))
lower_column.register(Inverse, lambda step, x, learned: 1 / (x + step.offset))
lower_column.register(ImputeMean | ImputeMedian, lambda step, x, learned: coalesce(x, learned))
lower_column.register(ImputeMode, lambda step, x, learned: coalesce(x, learned[0][learned[1]]))
lower_column.register(IndicateNA, lambda step, x, learned: [functions.is_missing(x) * 1])
lower_column.register(OrdinalScore, lambda step, x, learned: look_up(x, *learned))
# These change only the order of the levels, which the later steps have learned.
lower_column.register(Relevel | Unorder | Factor2String, lambda step, x, learned: x)


@lower_column.register
def _lower_range(step: Range, x: Term, learned: Any) -> Term:
    divisor = ((learned["max"] - learned["min"]) or 1) / (step.max - step.min)
    scaled = (x - learned["min"]) / divisor + step.min
    return functions.clip(scaled, step.min, step.max) if step.clipping else scaled


@lower_column.register
def _lower_dividing_step(step: DividingStep, x: Term, learned: Any) -> Term:
    center, spread = step.get_center_and_spread(learned)
    return (x - center) / (float(spread) or 1)


@lower_column.register
def _lower_log(step: Log, x: Term, learned: Any) -> Term:
    if step.signed:
        magnitude = functions.maximum(functions.absolute(x), 1)
        return functions.sign(x) * functions.log(magnitude) / math.log(step.base)
    return functions.log_with_base(x + step.offset if step.offset else x, step.base)


@lower_column.register
def _lower_logit(step: Logit, x: Term, learned: Any) -> Term:
    inner = look_up(x, (1, 0), (1 - step.offset, step.offset), x, x)
    return functions.log(inner / (1 - inner))


@lower_column.register
def _lower_inverse_logit(step: InverseLogit, x: Term, learned: Any) -> Term:
    tails = [
        (make_condition(x, "<", -30), functions.EPSILON),
        (make_condition(x, ">", 30), 1 / functions.EPSILON),
    ]
    odds = select_case(tails, functions.exp(x))
    return odds / (1 + odds)


@lower_column.register
def _lower_hyperbolic(step: Hyperbolic, x: Term, learned: Any) -> Term:
    return functions.NUMPY_FUNCTIONS[f"arc{step.func}" if step.inverse else step.func](x)


def _apply_box_cox(x: Term, power: float) -> Term:
    logarithm = functions.log(x)
    return logarithm if abs(power) < POWER_TOLERANCE else (functions.exp(logarithm * power) - 1) / power


@lower_column.register
def _lower_box_cox(step: BoxCox, x: Term, learned: Any) -> Term:
    return x if math.isnan(learned["value"]) else _apply_box_cox(x, learned["value"])


@lower_column.register
def _lower_yeo_johnson(step: YeoJohnson, x: Term, learned: Any) -> Term:
    if math.isnan(power := learned["value"]):
        return x
    return select_case(
        [(make_condition(x, "<", 0), -_apply_box_cox(1 - x, 2 - power))], _apply_box_cox(x + 1, power)
    )


@lower_column.register
def _lower_spline(step: SplineStep, x: Term, learned: PiecewisePolynomial) -> list[Term]:
    return bases.lower_piecewise_polynomial(learned, to_number(x))


@lower_column.register
def _lower_poly(step: Poly, x: Term, learned: Any) -> list[Term]:
    return (
        bases.list_powers(x, step.degree)
        if learned is None
        else bases.lower_orthogonal_polynomials(learned, x)
    )


@lower_column.register
def _lower_bernstein(step: Bernstein, x: Term, learned: tuple[float, float]) -> list[Term]:
    scaled, degree = (x - learned[0]) / (learned[1] - learned[0]), step.degree
    complement = 1 - scaled
    return [
        functions.power(scaled, k) * functions.power(complement, degree - k) * math.comb(degree, k)
        for k in range(0 if step.complete_set else 1, degree + 1)
    ]


@lower_column.register
def _lower_relu(step: Relu, x: Term, learned: None) -> list[Term]:
    excess = step.shift - x if step.reverse else x - step.shift
    hinge = functions.maximum(excess, 0)
    return [hinge + functions.log(1 + functions.exp(-functions.absolute(excess))) if step.smooth else hinge]


@lower_column.register
def _lower_harmonic(step: Harmonic, x: Term, learned: tuple[float, float]) -> list[Term]:
    angle = (to_number(x) - learned[0]) / learned[1] * (2 * math.pi)
    return [
        wave(angle * frequency) for wave in (functions.sin, functions.cos) for frequency in step.frequency
    ]


@lower_column.register
def _lower_bins(step: BinningStep, x: Term, learned: BinningState) -> Term:
    if not learned.levels:
        return x
    edges, levels = learned.edges, learned.levels
    cases: list[tuple[Term, str | None]] = (
        [(make_missing_condition(x), levels[0])] if learned.has_missing_level else []
    )
    if not learned.is_open_ended:
        cases += [(make_condition(x, "<", edges[0]), None), (make_condition(x, ">", edges[-1]), None)]
    return select_case(cases, search_edges(x, "<=", edges[1:-1], levels[learned.has_missing_level :]))


@lower_column.register
def _lower_cart_bins(step: DiscretizeCart, x: Term, learned: BinningState) -> Term:
    return search_edges(x, "<", learned.edges, learned.levels) if learned.levels else x


@lower_column.register
def _lower_collapsed_levels(step: CollapsingStep, x: Term, learned: LevelMapping | None) -> Term:
    if learned is None:
        return x
    new_levels = (*learned.new_levels, None)
    return look_up(x, learned.old_levels, [new_levels[code] for code in learned.codes])


@lower_column.register
def _lower_dummy(step: Dummy, x: Term, learned: DummyCoding) -> list[Term]:
    codes = encode_levels(x, learned.levels)
    return bases.lower_contrasts(codes, len(learned.levels), len(learned.labels), learned.contrasts)


@lower_column.register
def _lower_other(step: Other, x: Term, learned: tuple[tuple[str, ...], bool]) -> Term:
    retained_levels, has_other_level = learned
    return restrict_levels(x, retained_levels, novel=step.other) if has_other_level else x


@lower_column.register
def _lower_novel(step: Novel, x: Term, learned: tuple[str, ...]) -> Term:
    return restrict_levels(x, learned, novel=step.new_level)


@lower_column.register
def _lower_unknown(step: Unknown, x: Term, learned: tuple[str, ...]) -> Term:
    return restrict_levels(x, (*learned, step.new_level), missing=step.new_level)


@lower_column.register(LencodeGlm | FrequencyEncoding)
def _lower_level_effects(step: Any, x: Term, learned: LevelEffects) -> Term:
    default = learned.values[-1]
    return look_up(x, learned.levels, learned.values[:-1], default, default)


@lower_column.register
def _lower_lencode(step: Lencode, x: Term, learned: LevelEffects) -> Term:
    return look_up(x, learned.levels, learned.values[:-1], novel=learned.values[-1])


@lower_column.register
def _lower_weight_of_evidence(step: WeightOfEvidence, x: Term, learned: EvidenceTable) -> list[Term]:
    return [look_up(x, learned.levels, learned.values[:-1], missing=learned.values[-1])]


@lower_column.register
def _lower_binary_encoding(step: BinaryEncoding, x: Term, learned: tuple[str, ...]) -> list[Term]:
    position = coalesce(encode_levels(x, learned) + 1, 0)
    shifted = [functions.floor(position / 2**digit) for digit in range(len(step.output_names("", learned)))]
    return [term - 2 * functions.floor(term / 2) for term in shifted]


@lower_column.register
def _lower_integer(step: Integer, x: Term, learned: Any) -> Term:
    if x.kind not in ("text", "number", "logical"):
        raise NotLowerableError("a date or a duration")
    first = 0 if step.zero_based else 1
    return look_up(
        x, learned, range(first, first + len(learned)), novel=len(learned) if step.zero_based else 0
    )


@lower_column.register
def _lower_string_to_factor(step: String2Factor, x: Term, learned: tuple[str, ...] | None) -> Term:
    return x if learned is None else restrict_levels(x, learned)


@lower_column.register
def _lower_number_to_factor(step: Num2Factor, x: Term, learned: Any) -> Term:
    if step.transform is not None:
        x = lower_expression(learned, dict.fromkeys(learned.get_column_names(), x))
    return look_up(functions.floor(x), range(1, len(step.levels) + 1), step.levels)


@lower_column.register
def _lower_binary_to_factor(step: Bin2Factor, x: Term, learned: None) -> Term:
    return choose(compare(x, "=", 1), step.levels[0], step.levels[1])


@lower_column.register
def _lower_date(step: Date, x: Term, learned: None) -> list[Term]:
    calendar = Calendar(x)
    features = {feature: FEATURES[feature](calendar) for feature in step.features}
    for feature, key in (("dow", "weekday"), ("month", "month")):
        if step.label and feature in features:
            labels = step.locale[f"{key}_abbrev" if step.abbr else key]
            features[feature] = look_up(features[feature], range(1, len(labels) + 1), labels)
    return list(features.values())


@lower_column.register
def _lower_time(step: Time, x: Term, learned: None) -> list[Term]:
    calendar = Calendar(x)
    return [FEATURES[feature](calendar) for feature in step.features]


@lower_column.register
def _lower_holiday(step: Holiday, x: Term, learned: None) -> list[Term]:
    """The query lists each holiday's days, so a date outside `HOLIDAY_YEARS` gives NULL."""
    calendar = Calendar(x)
    days = search_edges(
        calendar.year, "<", (HOLIDAY_YEARS.start, HOLIDAY_YEARS.stop), [None, calendar.days, None]
    )
    day_lists = (HOLIDAYS[name].compute_days(np.array(HOLIDAY_YEARS)).tolist() for name in step.features)
    return [to_logical(make_membership_condition(days, day_list)) * 1 for day_list in day_lists]
