"""Goals, which name a quantity and the desirability function that scores it."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from tidymod.core.errors import ArgumentError, format_list
from tidymod.core.frozen import Frozen
from tidymod.core.validation import check_bool, make_argument_error
from tidymod.dsl.aliases import Expression
from tidymod.dsl.evaluation import evaluate_expression
from tidymod.dsl.expressions import ColumnReference, Expr
from tidymod.dsl.siuba_adapter import is_symbolic, to_expression
from tidymod.scoring.desirability import d_box, d_max, d_min, d_overall, d_target
from tidymod.scoring.metric import Metric

type GoalQuantity = Metric | Expression

_FUNCTIONS: dict[str, Any] = {"max": d_max, "min": d_min, "target": d_target, "box": d_box}


class Goal(Frozen):
    """A quantity, with the name and the arguments of the desirability function that scores it."""

    kind: str
    quantity: Expr
    arguments: Mapping[str, Any]
    use_data: bool = True

    @property
    def column_name(self) -> str:
        return "_".join((f".d_{self.kind}", *self.quantity.get_column_names()))

    def score_values(self, values: Any) -> pd.Series:
        return _FUNCTIONS[self.kind](values, **self.arguments, use_data=self.use_data)


def _make_goal(kind: str, x: Any, **arguments: Any) -> Goal:
    if isinstance(x, str | Metric):
        quantity: Expr = ColumnReference(x if isinstance(x, str) else x.name)
    elif is_symbolic(x):
        quantity = to_expression(x)
    else:
        raise make_argument_error("x", f"a name, a metric or an expression (d_{kind}() scores numbers)", x)
    goal = Goal(kind, quantity, arguments)
    goal.score_values([0.0])  # validates the arguments
    return goal


def check_goals(name: str, value: Any) -> tuple[Goal, ...]:
    goals = tuple(value) if isinstance(value, list | tuple) else (value,)
    if not goals or not all(isinstance(goal, Goal) for goal in goals):
        raise make_argument_error(name, "one or more goals, such as maximize('roc_auc')", value)
    return goals


def get_goal_inputs(goals: Sequence[Goal]) -> list[str]:
    return list(dict.fromkeys(name for goal in goals for name in goal.quantity.get_column_names()))


def compute_desirabilities(goals: Sequence[Goal], table: pd.DataFrame) -> pd.DataFrame:
    """Return a column for each of `goals`, and `.d_overall`. `table` has a default index."""
    if unknown_names := [name for name in get_goal_inputs(goals) if name not in table]:
        raise ArgumentError(
            f"The goals name {format_list(unknown_names)}, but they can use only "
            f"{format_list(table.columns)}."
        )
    columns, result = dict(table.items()), {}
    for number, goal in enumerate(goals, 1):
        name = f"{goal.column_name}_{number}" if goal.column_name in result else goal.column_name
        result[name] = goal.score_values(evaluate_expression(goal.quantity, columns, len(table)))
    return pd.DataFrame({**result, ".d_overall": d_overall(*result.values())})


def maximize(
    x: GoalQuantity,
    low: float | None = None,
    high: float | None = None,
    scale: float = 1,
    missing: float | None = None,
) -> Goal:
    """Declare that larger values of a quantity are better.

    The quantity is scored by `d_max`.

    Parameters
    ----------
    {extensions.goal_x}
    {extensions.rising}
    {extensions.goal_result}

    Examples
    --------
    >>> maximize(roc_auc, low=0.5).column_name
    '.d_max_roc_auc'

    """
    return _make_goal("max", x, low=low, high=high, scale=scale, missing=missing)


def minimize(
    x: GoalQuantity,
    low: float | None = None,
    high: float | None = None,
    scale: float = 1,
    missing: float | None = None,
) -> Goal:
    """Declare that smaller values of a quantity are better.

    The quantity is scored by `d_min`.

    Parameters
    ----------
    {extensions.goal_x}
    {extensions.falling}
    {extensions.goal_result}

    Examples
    --------
    >>> minimize(_.rmse, scale=2).column_name
    '.d_min_rmse'

    """
    return _make_goal("min", x, low=low, high=high, scale=scale, missing=missing)


def target(
    x: GoalQuantity,
    low: float | None = None,
    target: float | None = None,
    high: float | None = None,
    scale_low: float = 1,
    scale_high: float = 1,
    missing: float | None = None,
) -> Goal:
    """Declare that one value of a quantity is best.

    The quantity is scored by `d_target`.

    Parameters
    ----------
    {extensions.goal_x}
    {extensions.peaked}
    {extensions.goal_result}

    Examples
    --------
    >>> target("min_n", low=2, target=10, high=40).column_name
    '.d_target_min_n'

    """
    return _make_goal(
        "target",
        x,
        low=low,
        target=target,
        high=high,
        scale_low=scale_low,
        scale_high=scale_high,
        missing=missing,
    )


def constrain(
    x: GoalQuantity, low: float | None = None, high: float | None = None, missing: float | None = None
) -> Goal:
    """Declare that a quantity must lie in an interval.

    The quantity is scored by `d_box`.

    Parameters
    ----------
    {extensions.goal_x}
    {extensions.box}
    {extensions.goal_result}

    Examples
    --------
    >>> constrain(_.sens + _.spec, low=1.5, high=2).column_name
    '.d_box_sens_spec'

    """
    return _make_goal("box", x, low=low, high=high, missing=missing)


def desirability(*goals: Goal, use_data: bool = True) -> tuple[Goal, ...]:
    """Collect the goals by which `step_predictor_desirability` ranks predictors.

    The overall desirability is the geometric mean of those of the goals.

    Parameters
    ----------
    {scoring.goals}
    use_data : bool, default True
        Whether a goal's omitted limits come from the scores. Otherwise they are required.

    Returns
    -------
    tuple of Goal
        The goals.

    See Also
    --------
    step_predictor_desirability, d_overall

    Examples
    --------
    >>> goals = desirability(maximize(_.cor_pearson, low=0.2), maximize(_.imp_rf))
    >>> [goal.column_name for goal in goals]
    ['.d_max_cor_pearson', '.d_max_imp_rf']

    """
    result = tuple(
        goal.replace(use_data=check_bool("use_data", use_data)) for goal in check_goals("goals", goals)
    )
    for goal in result:
        goal.score_values([0.0])  # raises if a required limit is omitted
    return result
