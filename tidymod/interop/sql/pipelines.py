"""Lowers a whole fit or a stack, from its input columns to its predictions."""

from collections.abc import Mapping

from tidymod.ensembles.model_stack import ModelStack
from tidymod.interop.sql.conversions import read_column, to_number
from tidymod.interop.sql.dispatch import NotLowerableError, call_lowering, report_component
from tidymod.interop.sql.engines import DesignTerms, PredictionTerms, convert_to_probabilities, lower_engine
from tidymod.interop.sql.formulas import FormulaLowering
from tidymod.interop.sql.steps import lower_stage
from tidymod.interop.sql.tailors import lower_adjustment
from tidymod.interop.sql.terms import Columns, Term, combine_linearly, look_up, mask_invalid_rows, to_term
from tidymod.models.model_fit import ModelFit
from tidymod.models.outcome_scale import get_outcome_transforms
from tidymod.targets.outcomes import ClassOutcome, NumericOutcome, Outcome


def _lower_preprocessing(fitted: ModelFit, sources: Mapping[str, Term]) -> Columns:
    pipeline, columns = fitted.prediction_pipeline, {}
    for name in pipeline.inputs or ():
        with report_component(f"the column {name!r}"):
            columns[name] = read_column(sources[name], fitted.pipeline.stages[0].state[name])
    for stage in pipeline.stages:
        if stage.node is not fitted.pipeline.stages[0].node:
            with report_component(stage.node.describe_location()):
                columns = lower_stage(stage.node, stage.state, columns)
    return columns


def _lower_design(fitted: ModelFit, columns: Columns) -> DesignTerms:
    layout = fitted.model.layout
    formula, part = (
        FormulaLowering(columns, layout.function_state, fitted.encoder.allows_novel_levels),
        layout.parts[0],
    )
    with report_component("the formula"):
        offsets = [to_number(formula.lower_variable(offset)) for offset in part.offsets]
        return DesignTerms(
            formula.lower_part(part), offsets, part.intercept, len(fitted.outcome.observed_codes)
        )


def _add_unobserved_classes(predictions: PredictionTerms, outcome: Outcome) -> PredictionTerms:
    """Give the probability 0 to each level that no training row had."""
    codes = outcome.observed_codes
    if len(codes) == len(outcome.levels):
        return predictions
    by_code = dict(zip(codes, predictions.values, strict=True))
    values = [by_code.get(code, to_term(0)) for code in range(len(outcome.levels))]
    return PredictionTerms(values, look_up(predictions.get_code(), range(len(codes)), codes))


def _lower_model(fitted: ModelFit, design: DesignTerms) -> PredictionTerms:
    engine = fitted.node.engine
    with report_component(fitted.node.describe_location()):
        if type(fitted.model.outcome) not in (NumericOutcome, ClassOutcome):
            raise NotLowerableError(f"the mode {fitted.spec.mode!r}")
        predictions = call_lowering(lower_engine, engine, fitted.model.state, design)
    values, code = _add_unobserved_classes(predictions, fitted.model.outcome)
    outputs = [*values, code] if code else values
    if engine.missing == "handles":
        masked = mask_invalid_rows(outputs, design.offsets, design.x)
    else:
        masked = mask_invalid_rows(outputs, [*design.x, *design.offsets])
    return PredictionTerms(masked[: len(values)], masked[-1] if code else None)


def lower_fit(fitted: ModelFit, sources: Mapping[str, Term]) -> PredictionTerms:
    """`sources` holds the table's column for each input."""
    predictions = _lower_model(fitted, _lower_design(fitted, _lower_preprocessing(fitted, sources)))
    if (stage := fitted.postprocessor) is not None:
        for adjustment in stage.state.adjustments:
            with report_component(f"adjust_{adjustment.name}()"):
                predictions = call_lowering(
                    lower_adjustment, adjustment, predictions, stage.state.target.event
                )
    return predictions


def lower_stack(stack: ModelStack, sources: Mapping[str, Term]) -> PredictionTerms:
    for name, fitted in stack.member_fits.items():
        is_inverted = stack.members[name].definition in stack.original_scale_definitions
        if is_inverted and get_outcome_transforms(fitted.pipeline, fitted.outcome.name):
            with report_component(f"the stack's member {name!r}"):
                raise NotLowerableError('scale="original"')
    by_member = {name: lower_fit(fitted, sources).values for name, fitted in stack.member_fits.items()}
    x = []
    for index in stack.active_term_indices:
        candidate, level = stack.terms[index]
        levels = stack.member_fits[candidate.name].outcome.levels
        x.append(by_member[candidate.name][0 if level is None else levels.index(level)])
    scores = [combine_linearly(x, row[stack.active_term_indices + 1], row[0]) for row in stack.coefficients]
    if not stack.outcome.levels:
        return PredictionTerms(scores)
    probabilities = convert_to_probabilities(mask_invalid_rows(scores, x))
    return _add_unobserved_classes(PredictionTerms(probabilities), stack.outcome)
