"""Statistics and model coefficients of the observed data or of each replicate."""

from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, FormulaError, UsageError, format_list, warn
from tidymod.core.validation import check_bool, check_choice, check_number, describe_value
from tidymod.data.keyed_frame import KeyedFrame
from tidymod.dsl.aliases import ColumnName, Frame, Scalar, Vector
from tidymod.dsl.generics import fit
from tidymod.dsl.pipe import implements, verb
from tidymod.formulas.terms import Formula
from tidymod.inference.refits import refit_resamples
from tidymod.inference.replicates import ReplicateBlock, Replicates, stack_row_indices
from tidymod.inference.specification import (
    InferenceSpec,
    LevelProbabilities,
    SpecifiedFrame,
    frame_verb,
    hypothesize,
    resolve_level_probabilities,
    specify,
)
from tidymod.inference.statistics import (
    STATISTICS,
    StatisticInputs,
    compute_mean_standard_error,
    compute_moments_by_group,
    count_codes_by_replicate,
)
from tidymod.models.engines.glm import glm
from tidymod.models.model_fit import ModelFit
from tidymod.models.reports import coef
from tidymod.solvers.families import Family, check_family


class StatisticMetadata(NamedTuple):
    spec: InferenceSpec
    stat: str  # "fit" for coefficients
    type: str | None  # The replicate type, or None for the observed data.
    standard_error: float | None = None  # The standard error of an observed mean, proportion or difference.
    df: tuple[float, ...] | None = None  # The degrees of freedom of the statistic's theoretical distribution.


class StatisticFrame(KeyedFrame):
    """A frame with the column "stat"."""

    noun: ClassVar[str] = "the result of calculate() or fit()"
    key_columns: ClassVar[tuple[str, ...]] = ("stat",)
    metadata: StatisticMetadata

    def format_heading(self) -> str:
        return self.metadata.spec.format_heading()


class CoefficientFrame(StatisticFrame):
    key_columns = ("term", "estimate")

    def format_heading(self) -> str:
        spec = self.metadata.spec
        levels = spec.levels.get(spec.response)
        return spec.format_heading() + (
            f"\nModelled level: {levels[_get_modelled_code(spec)]}" if levels else ""
        )


def _get_modelled_code(spec: InferenceSpec) -> int:
    """Return the code of the level that a glm models: `success` for logical and 0/1 responses, else the other
    level.

    R makes `success` the first level, and glm models the second.
    """
    if spec.success is None:
        return 1
    is_flag = spec.levels[spec.response] in (("TRUE", "FALSE"), ("0", "1"))
    return spec.get_success_code() if is_flag else 1 - spec.get_success_code()


def get_observed_block(x: SpecifiedFrame) -> ReplicateBlock:
    return {name: values[None] for name, values in x.to_arrays().items()}


def _build_statistic_inputs(
    spec: InferenceSpec, codes: list[int | None], null: Any, settings: dict[str, Any], block: ReplicateBlock
) -> StatisticInputs:
    """Build the inputs of a statistic. `codes` has each variable's level to encode as 1, or None for no
    encoding.
    """
    pairs = zip(spec.names, codes, strict=True)
    arrays = [block[name] if code is None else (block[name] == code).astype(float) for name, code in pairs]
    levels = tuple(len(spec.levels.get(name, ())) for name in spec.names)
    return StatisticInputs(arrays[0], arrays[1] if spec.explanatory else None, null, levels, **settings)


def compute_degrees_of_freedom(
    x: SpecifiedFrame, distribution: str, var_equal: bool = False
) -> tuple[float, ...]:
    spec = x.metadata
    counts = [len(levels) - 1.0 for levels in x.metadata.levels.values()]
    if distribution == "F":
        return counts[0], len(x) - counts[0] - 1
    if distribution == "t" and (var_equal or spec.variable_types == ("numeric", "numeric")):
        return (len(x) - 2.0,)
    if distribution == "t":
        sample = _build_statistic_inputs(spec, [None, 0][: len(spec.names)], None, {}, get_observed_block(x))
        with np.errstate(all="ignore"):
            return (compute_mean_standard_error(compute_moments_by_group(sample))[1].item(),)
    return (float(np.prod(counts)),) if distribution == "Chisq" else ()


def _compute_standard_error(sample: StatisticInputs, stat: str) -> float | None:
    if sample.trim:
        return None  # the formulas below do not hold for a trimmed mean
    if stat in ("mean", "diff in means"):
        return compute_mean_standard_error(compute_moments_by_group(sample))[0].item()
    if stat in ("prop", "diff in props"):
        return np.sqrt(
            sum(group.mean * (1 - group.mean) / group.count for group in compute_moments_by_group(sample))
        ).item()
    return None


def _resolve_null_value(spec: InferenceSpec, stat: str, explicit_value: Any) -> Any:
    """Return the null value for a one-variable "t", "z" or "Chisq" statistic."""
    parameter = "mu" if stat == "t" else "p"
    if explicit_value is None and spec.parameter == parameter:
        value = spec.value
    elif explicit_value is None:
        level_count = len(spec.levels.get(spec.response, ()))
        value = np.full(level_count, 1 / level_count) if level_count else 0.0
        assumed = "equal probabilities" if level_count else "mu=0"
        warn(f"The statistic {stat!r} needs a null value, and assumes {assumed}. Give it to hypothesize().")
    else:
        value = (
            check_number("mu", explicit_value)
            if stat == "t"
            else resolve_level_probabilities(spec, explicit_value)
        )
    return value[spec.get_success_code()] if stat == "z" else value


def _pop_settings(stat: str, has_two_groups: bool, options: dict[str, Any]) -> dict[str, Any]:
    """Remove the options of `stat` from `options`, and return them as fields of `StatisticInputs`."""
    if stat == "Chisq":
        return {"correct": check_bool("correct", options.pop("correct", True))}
    if stat in ("mean", "diff in means", "ratio of means"):
        return {"trim": check_number("trim", options.pop("trim", 0), 0, 1)}
    if stat == "t" and has_two_groups:
        return {"var_equal": check_bool("var_equal", options.pop("var_equal", False))}
    return {}


def _make_input_builder(
    spec: InferenceSpec, stat: str, order: Any, options: dict[str, Any]
) -> Callable[[ReplicateBlock], StatisticInputs]:
    statistic, has_two_groups = STATISTICS[stat], spec.variable_types[1:] == ("binary",)
    if spec.variable_types not in statistic.variable_types:
        supported_names = [
            name for name, candidate in STATISTICS.items() if spec.variable_types in candidate.variable_types
        ]
        hint = (
            f"Choose from {format_list(supported_names)}."
            if supported_names
            else "Use fit(), or a function as `stat`."
        )
        raise ArgumentError(f"The statistic {stat!r} is not defined for {spec.describe_variables()}. {hint}")
    if spec.explanatory and (right := Formula(spec.formula).right).kind != "name":
        raise FormulaError(
            f"calculate() takes a plain column, not {right}. Compute it with mutate(), or use fit()."
        )
    check_bool("na_rm", options.pop("na_rm", False))  # specify() has already removed the missing values.
    null, settings = None, _pop_settings(stat, has_two_groups, options)
    if stat in ("t", "z", "Chisq") and not spec.explanatory:
        null = _resolve_null_value(spec, stat, options.pop("mu" if stat == "t" else "p", None))
    elif stat == "t":
        null = check_number("mu", options.pop("mu", 0))
    if options:
        raise UsageError(f"The statistic {stat!r} has no argument {format_list(options)} here.")
    codes: list[int | None] = [None] * len(spec.names)
    if not statistic.uses_level_codes:
        if spec.variable_types[0] == "binary":
            codes[0] = spec.get_success_code()
        if has_two_groups:
            codes[1] = spec.get_first_group_code(order)
    if order is not None and not has_two_groups:
        warn(f"`order` is ignored: {stat!r} does not compare two groups here.")
    return partial(_build_statistic_inputs, spec, codes, null, settings)


def _check_scalar_statistic(value: Any) -> float:
    number = np.asarray(value).item() if np.size(value) == 1 else value
    if not isinstance(number, Real):
        raise DataError(f"The function given as `stat` must return one number, not {describe_value(value)}.")
    return float(number)


@verb(SpecifiedFrame, Replicates)
def calculate(
    x: SpecifiedFrame | Replicates,
    stat: str | Callable[..., Any],
    order: Vector | None = None,
    **options: Any,
) -> StatisticFrame:
    """Compute a statistic of the observed data, or of each replicate.

    After `specify`, the result is the observed statistic. After `generate`, it is that statistic's
    bootstrap or null distribution.

    Parameters
    ----------
    x : SpecifiedFrame or Replicates
        The result of `specify`, `hypothesize` or `generate`.
    stat : str or callable
        {analysis.statistics}
    {analysis.order}
    {analysis.statistic_options}

    Returns
    -------
    DataFrame
        The column `stat`, preceded by `replicate` after `generate`.

    See Also
    --------
    observe, get_p_value, get_confidence_interval, visualize

    Examples
    --------
    >>> study = load_data("bioChemists") >> specify("art ~ fem")
    >>> study >> calculate("diff in means", order=["Men", "Women"])
    Response: art (numeric)
    Explanatory: fem (factor)
           stat
    0  0.412282

    """
    spec, replicate_type = (x.spec, x.type) if isinstance(x, Replicates) else (x.metadata, None)
    standard_error = df = None
    if callable(stat):
        frames = (
            (x.to_frame(slice(rep, rep + 1)) for rep in range(x.replicate_count))
            if replicate_type
            else [pd.DataFrame(x).copy()]
        )
        values: Any = [_check_scalar_statistic(stat(frame, order, **options)) for frame in frames]
        stat = "stat"
    else:
        stat = check_choice("stat", {"f": "F", "chisq": "Chisq"}.get(str(stat), stat), STATISTICS)
        build_inputs = _make_input_builder(spec, stat, order, dict(options))
        compute = STATISTICS[stat].compute
        with np.errstate(all="ignore"):
            if isinstance(x, Replicates):
                values = np.concatenate([compute(build_inputs(block)) for block in x.iter_blocks()])
            else:
                sample = build_inputs(get_observed_block(x))
                values = compute(sample)
                standard_error = _compute_standard_error(sample, stat)
        if stat in ("t", "z", "F", "Chisq"):
            df = compute_degrees_of_freedom(
                x.data if isinstance(x, Replicates) else x, stat, options.get("var_equal", False)
            )
    replicate_column = {"replicate": np.arange(1, len(values) + 1)} if replicate_type else {}
    return StatisticFrame.build(
        replicate_column | {"stat": values}, StatisticMetadata(spec, stat, replicate_type, standard_error, df)
    )


@frame_verb
def observe(
    x: Frame,
    formula: str | None = None,
    response: ColumnName | None = None,
    explanatory: ColumnName | None = None,
    success: Scalar | None = None,
    null: str | None = None,
    p: LevelProbabilities | None = None,
    mu: float | None = None,
    med: float | None = None,
    sigma: float | None = None,
    stat: str | Callable[..., Any] | None = None,
    order: Vector | None = None,
    **options: Any,
) -> StatisticFrame:
    """Compute the observed statistic in one call.

    This runs `specify`, then `hypothesize` if a null is given, then `calculate`. Pass the result to
    `get_p_value` as `obs_stat`.

    Parameters
    ----------
    x : DataFrame
        The data.
    formula : str, optional
        Such as "art ~ fem". Give either this or `response`.
    {analysis.variables}
    {analysis.success}
    null : str, optional
        The null hypothesis, as in `hypothesize`. A null value implies "point".
    {analysis.null_values}
    stat : str or callable, optional
        {analysis.statistics}
    {analysis.order}
    {analysis.statistic_options}

    Returns
    -------
    DataFrame
        One row, with the column `stat`.

    See Also
    --------
    calculate, get_p_value

    Examples
    --------
    >>> load_data("mtcars") >> observe("mpg ~ wt", stat="correlation")
    Response: mpg (numeric)
    Explanatory: wt (numeric)
           stat
    0 -0.867659

    """
    data = specify(x, formula, response, explanatory, success)
    if null is not None or any(value is not None for value in (p, mu, med, sigma)):
        data = hypothesize(data, null or "point", p, mu, med, sigma)
    if stat is None:
        raise ArgumentError(f"`stat` is required. Pass a function, or one of {format_list(STATISTICS, 20)}.")
    return calculate(data, stat, order, **options)


def _make_fit_function(
    spec: InferenceSpec, family: Any, arguments: dict[str, Any]
) -> Callable[[pd.DataFrame], ModelFit]:
    if spec.variable_types[0] == "multinomial":
        raise ArgumentError(
            f"fit() needs a numeric or binary response, but this is {spec.describe_variables()}."
        )
    family = check_family(
        "family", family or ("gaussian" if spec.variable_types[0] == "numeric" else "binomial")
    )
    formula = spec.formula if spec.explanatory else f"{Formula(spec.formula).response} ~ 1"

    def fit_frame(frame: pd.DataFrame) -> ModelFit:
        frame = pd.DataFrame(frame)[list(spec.names)]
        if spec.variable_types[0] == "binary":
            frame[spec.response] = _encode_response(spec, frame[spec.response].cat.codes.to_numpy())
        return glm(formula, family, frame, **arguments)

    return fit_frame


def _encode_response(spec: InferenceSpec, y: np.ndarray) -> np.ndarray:
    """Return the response `y` encoded for a glm: numeric, or 1 for the modelled level and otherwise 0."""
    return y if spec.variable_types[0] == "numeric" else (y == _get_modelled_code(spec)).astype(float)


def _format_term_names(names: Any) -> list[str]:
    return ["intercept" if name == "(Intercept)" else name for name in names]


@implements(fit, SpecifiedFrame)
def _fit_data(
    object: SpecifiedFrame, family: Family | str | Callable[[], Family] | None = None, **arguments: Any
) -> CoefficientFrame:
    estimates = coef(_make_fit_function(object.metadata, family, arguments)(object))
    columns = {"term": _format_term_names(estimates.index), "estimate": estimates.to_numpy()}
    return CoefficientFrame.build(columns, StatisticMetadata(object.metadata, "fit", None))


@implements(fit, Replicates)
def _fit_replicates(
    object: Replicates, family: Family | str | Callable[[], Family] | None = None, **arguments: Any
) -> CoefficientFrame:
    x, spec = object, object.spec
    fit_frame = _make_fit_function(spec, family, arguments)

    def get_bootstrap_batch(replicate_slice: slice) -> tuple[Any, Any]:
        y = _encode_response(spec, x.values[spec.response])[None]
        return y, count_codes_by_replicate(
            stack_row_indices(x.indices[spec.response][replicate_slice]), x.row_count
        )

    def get_permutation_batch(replicate_slice: slice) -> tuple[Any, Any]:
        return _encode_response(spec, x.get_block(replicate_slice)[spec.response]), None

    batch = (
        get_bootstrap_batch
        if x.type == "bootstrap"
        else get_permutation_batch
        if list(x.indices) == [spec.response]
        else None
    )
    table = refit_resamples(
        fit_frame(x.data),
        spec.formula,
        x.replicate_count,
        lambda rep: fit_frame(x.to_frame(slice(rep, rep + 1))),
        batch,
    )
    columns = {
        "replicate": table["resample"] + 1,
        "term": _format_term_names(table["term"]),
        "estimate": table["estimate"],
    }
    return CoefficientFrame.build(columns, StatisticMetadata(spec, "fit", x.type))
