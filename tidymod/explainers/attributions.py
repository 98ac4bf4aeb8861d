"""Attribution of one prediction to the columns, for one column order or averaged over random orders."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, chain
from operator import or_
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, format_list
from tidymod.core.validation import check_choice, check_integer
from tidymod.data.column import Column
from tidymod.data.factor_levels import format_level, make_collation_key
from tidymod.dsl.aliases import Selection
from tidymod.dsl.pipe import verb
from tidymod.explainers.explainer import MAX_REPEATS, Explainer, SummarizedExplanation
from tidymod.explainers.perturbations import Perturbation
from tidymod.rng.stream import sample_many


class BreakDown(SummarizedExplanation):
    noun: ClassVar[str] = "a result of predict_parts()"
    key_columns = ("variable", "contribution", "cumulative", "sign", "position", "label")
    metadata: str  # The explained quantity.

    def format_heading(self) -> str:
        return f"# Break-down of one row's {self.metadata}"

    def _to_display_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self)[["label", "variable", "contribution"]]


class Shap(SummarizedExplanation):
    noun: ClassVar[str] = "a result of predict_parts()"
    key_columns = ("variable", "contribution", "label", "B")
    metadata: str  # The explained quantity.

    def format_heading(self) -> str:
        return f"# Contributions to the {self.metadata}, over random orders"

    def _to_display_frame(self) -> pd.DataFrame:
        orders = pd.DataFrame(self)[self["B"] > 0]
        spread = orders.groupby(["label", "variable"])["contribution"].describe()
        spread = spread.rename(columns={"25%": "q1", "50%": "median", "75%": "q3"})
        return spread[["min", "q1", "median", "mean", "q3", "max"]].reset_index()


class _CoalitionValueFunction:
    """The mean prediction over `rows` when a set of columns is fixed at the new row's values."""

    def __init__(self, explainer: Explainer, new_observation: Any, rows: np.ndarray) -> None:
        self.explainer, self.rows = explainer, rows
        self.source_columns, new_rows = explainer.append_observations(new_observation, explainer.variables)
        if len(new_rows) != 1:
            raise ArgumentError(
                f"predict_parts() explains one row, but `new_observation` has {len(new_rows):,}."
            )
        self.new_row_index = int(new_rows[0])
        # A coalition (a set of columns) is a bit mask with one bit per model input.
        self.column_bits = {name: 1 << bit for bit, name in enumerate(explainer.adapter.inputs)}
        (prediction,) = explainer.predict_perturbations(self.source_columns, [Perturbation(new_rows)])
        if not np.isfinite(prediction).all():
            missing_names = [name for name in self.column_bits if self.source_columns[name].missing[-1]]
            cause = f" It has missing values in {format_list(missing_names)}." if missing_names else ""
            raise DataError(f"The model has no prediction for `new_observation`.{cause}")
        assert explainer.y_hat is not None
        mean_prediction = explainer.y_hat[rows].reshape(len(rows), -1).mean(axis=0)
        self.value_cache = {0: mean_prediction, sum(self.column_bits.values()): prediction[0]}

    def evaluate_orders(self, orders: Sequence[Sequence[str]]) -> np.ndarray:
        """Return the mean predictions with shape (order, step, label). Step 0 fixes no column."""
        paths = [
            list(accumulate((self.column_bits.get(name, 0) for name in order), or_, initial=0))
            for order in orders
        ]
        uncached = [
            coalition for coalition in dict.fromkeys(chain(*paths)) if coalition not in self.value_cache
        ]
        variants = (
            Perturbation(
                self.rows,
                {name: self.new_row_index for name, bit in self.column_bits.items() if coalition & bit},
            )
            for coalition in uncached
        )
        for coalition, predicted in zip(
            uncached, self.explainer.predict_perturbations(self.source_columns, variants), strict=True
        ):
            self.value_cache[coalition] = predicted.mean(axis=0)
        return np.array([[self.value_cache[coalition] for coalition in path] for path in paths])

    def format_values(self, names: Sequence[str]) -> list[str]:
        return [_format_last_value(self.source_columns[name]) for name in names]


def _format_last_value(column: Column) -> str:
    last_value = column.take(np.array([-1]), {})
    if last_value.missing[0]:
        return "NA"
    if last_value.is_numeric:
        value = float(last_value.values[0])
        return format_level(value if value.is_integer() else float(f"{value:.4g}"))
    if last_value.is_opaque:
        return str(last_value.to_array()[0])
    factor = last_value.as_factor()
    return factor.levels[factor.values[0]]


@verb(Explainer)
def predict_parts(
    explainer: Explainer,
    new_observation: pd.DataFrame | pd.Series | Mapping[str, Any],
    *,
    N: int | None = None,
    type: str = "break_down",
    order: Selection | None = None,
    B: int | None = None,
) -> BreakDown | Shap:
    """Attribute one row's prediction to its columns.

    Starting from the mean prediction, each column in turn is fixed at the row's value in all reference
    rows. The change in the mean is that column's contribution. With interactions the order matters, so
    Shapley values average over random orders.

    Parameters
    ----------
    {analysis.explainer}
    new_observation : DataFrame, Series or dict
        The one row to explain.
    N : int, optional
        The number of reference rows to sample. The default is all.
    type : {"break_down", "shap"}, default "break_down"
        Whether to use one order, or the mean of random orders.
    order : selection, optional
        For "break_down": the columns to fix first. The others follow, the largest effect first.
    B : int, optional
        For "shap": the number of orders. The default is 25.

    Returns
    -------
    DataFrame
        `variable`, `contribution`, `variable_name`, `variable_value`, `sign` and `label`. A break-down adds
        `cumulative` and `position`; "shap" adds `B`, which is 0 for the means. It prints a summary, and
        `autoplot` draws it.

    See Also
    --------
    predict_profile, model_parts

    Examples
    --------
    >>> cars = load_data("mtcars")[["mpg", "wt", "hp"]]
    >>> explainer = linear_reg() >> fit("mpg ~ .", cars) >> explain_tidymodels(cars, y="mpg")
    >>> explainer >> predict_parts(cars.head(1))
    # Break-down of one row's prediction
         label   variable  contribution
    linear_reg  intercept     20.090625
    linear_reg  wt = 2.62      2.316034
    linear_reg   hp = 110      1.165670
    linear_reg prediction     23.572329

    """
    is_shap = check_choice("type", type, ("break_down", "shap")) == "shap"
    if (order if is_shap else B) is not None:
        raise ArgumentError('`order` applies only to type="break_down", and `B` only to type="shap".')
    value_function = _CoalitionValueFunction(explainer, new_observation, explainer.sample_rows(N))
    if is_shap:
        return _compute_shap(value_function, 25 if B is None else check_integer("B", B, 1, MAX_REPEATS))
    return _compute_break_down(value_function, _complete_column_order(value_function, order))


def _complete_column_order(value_function: _CoalitionValueFunction, order: Any) -> list[str]:
    """Return the columns in `order`, then the others by decreasing individual effect on the mean."""
    named: list[str] = []
    if order is not None:
        if isinstance(order, pd.Series | np.ndarray | list | tuple):
            # An earlier result's `variable_name` also has these two rows.
            summary_names = [name for name in ("intercept", "") if name not in value_function.source_columns]
            order = [name for name in order if not (isinstance(name, str) and name in summary_names)]
        named = [
            name
            for name in value_function.explainer.select_columns(order, "order")
            if name in value_function.source_columns
        ]
    remaining = [name for name in value_function.source_columns if name not in named]
    if len(remaining) < 2:
        return named + remaining
    effects = np.square(np.diff(value_function.evaluate_orders([[name] for name in remaining]), axis=1)).mean(
        axis=(1, 2)
    )
    return named + [remaining[index] for index in np.argsort(-effects, kind="stable")]


def _compute_break_down(value_function: _CoalitionValueFunction, order: list[str]) -> BreakDown:
    labels = value_function.explainer.labels
    values = value_function.format_values(order)
    cumulative = value_function.evaluate_orders([order])[0]
    contribution = np.vstack([cumulative[:1], np.diff(cumulative, axis=0), cumulative[-1:]])
    signs = np.sign(np.nan_to_num(contribution)).astype(int) + 1
    signs[-1] = 3
    variables = ["intercept", *map(" = ".join, zip(order, values, strict=True)), "prediction"]
    columns = {
        "variable": variables * len(labels),
        "contribution": contribution.T.ravel(),
        "variable_name": ["intercept", *order, ""] * len(labels),
        "variable_value": ["1", *values, ""] * len(labels),
        "cumulative": np.vstack([cumulative, cumulative[-1:]]).T.ravel(),
        "sign": pd.Categorical.from_codes(signs.T.ravel(), ["-1", "0", "1", "X"]),
        "position": np.tile(np.arange(len(variables), 0, -1), len(labels)),
        "label": np.repeat(labels, len(variables)),
    }
    return BreakDown.build(columns, value_function.explainer.quantity)


def _compute_shap(value_function: _CoalitionValueFunction, order_count: int) -> Shap:
    names = np.array(list(value_function.source_columns), dtype=object)
    labels = value_function.explainer.labels
    values = np.array(value_function.format_values(names.tolist()), dtype=object)
    variables = names + " = " + values
    orders = sample_many(len(names), len(names), order_count)
    increments = np.diff(value_function.evaluate_orders(names[orders].tolist()), axis=1)
    mean = np.take_along_axis(increments, orders.argsort(axis=1)[:, :, None], axis=1).mean(axis=0)
    sorted_indices = sorted(range(len(names)), key=lambda index: make_collation_key(variables[index]))
    # The means come first, as order 0. Within an order, each label's rows are contiguous.
    contribution = np.concatenate([mean[sorted_indices][None], increments]).transpose(0, 2, 1).ravel()
    column_indices = np.vstack([sorted_indices, orders]).repeat(len(labels), axis=0).ravel()
    columns = {
        "variable": variables[column_indices].tolist(),
        "contribution": contribution,
        "variable_name": names[column_indices].tolist(),
        "variable_value": values[column_indices].tolist(),
        "sign": np.sign(contribution),
        "label": np.tile(np.repeat(labels, len(names)), order_count + 1),
        "B": np.arange(order_count + 1).repeat(len(names) * len(labels)),
    }
    return Shap.build(columns, value_function.explainer.quantity)
