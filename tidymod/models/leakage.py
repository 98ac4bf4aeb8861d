"""Rejects a model whose predictors are computed from the outcome of their own row or of a later one."""

from collections.abc import Mapping, Sequence, Set

from tidymod.core.errors import DataError, format_list
from tidymod.data.saved_index import is_index_name
from tidymod.formulas.design_encoder import DesignInfo
from tidymod.plan.fitted_pipeline import FittedPipeline, FittedStage, trace_lags


def check_outcome_leakage(stages: Sequence[FittedStage]) -> None:
    """Raise if the design from the last of `stages` depends on outcomes of the same or later rows."""
    *preprocessing, encoder_stage = stages
    design_info: DesignInfo = encoder_stage.state
    roles = preprocessing[0].node.roles
    if len(preprocessing) == 1:
        predictor_roles = set(map(roles.__getitem__, design_info.required_columns))
        if not any("outcome" in column_roles for column_roles in predictor_roles):
            return
    columns = set(design_info.required_columns)
    columns_by_lag = trace_lags(preprocessing, columns)
    _check_saved_index(roles, set().union(*columns_by_lag.values()) - columns)
    unlagged_columns = {name for lag, names in columns_by_lag.items() if lag <= 0 for name in names}
    outcomes = {
        name for names in columns_by_lag.values() for name in names if "outcome" in roles.get(name, ())
    }
    if not outcomes:
        return
    leaked = {name for name in outcomes & unlagged_columns if "predictor" not in roles[name]}
    for outcome in design_info.outcomes if outcomes & unlagged_columns else ():
        # `I(after - before) ~ before` is valid: only all of a response's columns determine it.
        traced = trace_lags(preprocessing, [outcome]).values()
        sources = {name for names in traced for name in names if "outcome" in roles.get(name, ())}
        if sources <= unlagged_columns:
            leaked |= sources
    if leaked:
        raise DataError(_format_leak(preprocessing, columns, leaked))
    _check_lagged_scale(preprocessing, columns, outcomes - unlagged_columns)


def _check_saved_index(roles: Mapping[str, tuple[str, ...]], step_inputs: Set[str]) -> None:
    """Raise if steps compute predictors from a saved index, which has the role "id" by default."""
    if names := sorted(name for name in step_inputs if roles.get(name) == ("id",) and is_index_name(name)):
        raise DataError(
            f"The recipe computes predictors from the saved index {format_list(names)}, and row numbers can "
            "reveal the outcome. Select with all_numeric_predictors(), read the file with index_col=0, or "
            "rename the column to use it."
        )


def _format_leak(stages: Sequence[FittedStage], columns: Set[str], leaked: Set[str]) -> str:
    source, hint = "The formula", "Remove it from the formula's right-hand side."
    # The responsible step is the last one after which no predictor reads a column that has the outcome.
    outcome_columns = set(leaked)
    for index, stage in enumerate(stages[1:], 1):
        outcome_columns.update(
            name
            for name in stage.written_columns
            if stage.node.get_previous_name(stage.state, name) in outcome_columns
        )
        before, after = (
            {name for lag, names in trace_lags(stages[start:], columns).items() if lag <= 0 for name in names}
            for start in (index, index + 1)
        )
        if outcome_columns & before and not outcome_columns & after:
            source = stage.node.describe_location()
            hint = (
                "Leave the outcome out of that step, as all_predictors() and all_numeric_predictors() do, "
                "or use the outcomes of earlier rows, with step_lag()."
            )
    if windows := [stage.node for stage in stages if stage.node.row_dependence.lookahead]:
        minimum_lag = sum(node.row_dependence.lookahead for node in windows) + 1
        window_hint = f"A centred window reads later rows, so lag it by at least {minimum_lag} rows."
        if any(stage.node.get_lagged_columns(stage.state) for stage in stages):
            source, hint = windows[-1].describe_location(), window_hint  # the lag exists, but is too short
        else:
            hint += f" {window_hint}"
    return (
        f"{source} computes predictors from the outcome {format_list(sorted(leaked))}, so metrics would be "
        f"too optimistic and predict() would need the value that it predicts. {hint}"
    )


def _check_lagged_scale(stages: Sequence[FittedStage], columns: Set[str], lagged_outcomes: Set[str]) -> None:
    """Raise if a skipped step changes an outcome before it is lagged, since new data would not match."""
    for stage in FittedPipeline(stages).prune_to_outputs(columns, include_skipped=True).stages[1:]:
        if not stage.node.skip or not (changed := stage.written_columns & lagged_outcomes):
            continue
        later = stages[next(index for index, other in enumerate(stages) if other is stage) + 1 :]
        if any(changed & names for names in trace_lags(later, columns).values()):
            raise DataError(
                f"{stage.node.describe_location()} has skip=True and changes the outcome "
                f"{format_list(sorted(changed))} before it is lagged, so the lags of new data would differ "
                "from those of the training rows. Use skip=False, which does not make predict() need the "
                "outcome."
            )
