"""Predictions as a function of one column: per row (ceteris paribus) and averaged (partial dependence)."""

from collections.abc import Container, Mapping
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, format_list, warn
from tidymod.core.frozen import Frozen
from tidymod.core.validation import check_choice, check_integer, check_number, make_argument_error
from tidymod.data.column import Column, describe_column_type
from tidymod.data.pandas_interop import get_frame_schema
from tidymod.data.table import Table
from tidymod.dsl.aliases import ColumnName, Selection, Vector
from tidymod.dsl.generics import tidy
from tidymod.dsl.pipe import implements, verb
from tidymod.dsl.selector_nodes import select_single_name
from tidymod.explainers.accumulation import accumulate_changes, compute_kernel_weights
from tidymod.explainers.explainer import Explainer, Explanation, check_prediction_count
from tidymod.explainers.perturbations import Perturbation, build_perturbed_table, extend_column
from tidymod.solvers.quantiles import compute_sorted_quantiles

_SIZE_HINT = "Use fewer rows, `variables` or `grid_points`."


class VariableProfile(NamedTuple):
    grid_indices: np.ndarray  # Indices of the grid values in the source column.
    predicted: np.ndarray  # Shape (row_count, grid_size, label_count).


class ProfileMetadata(NamedTuple):
    observations: pd.DataFrame  # The unperturbed rows with their predictions.
    quantity: str


class RowProfiles(NamedTuple):
    """The profiles of `rows` in compact form. `to_frame` expands them, repeating every column."""

    source_columns: Mapping[str, Column]
    rows: np.ndarray
    labels: list[str]
    quantity: str
    unperturbed_predictions: np.ndarray  # Unperturbed predictions, with shape (row_count, label_count).
    by_variable: Mapping[str, VariableProfile]

    def get_grid(self, name: str) -> Column:
        return self.source_columns[name].take(self.by_variable[name].grid_indices, {})

    def _build_labeled_frame(
        self, perturbations: list[Perturbation], predicted: np.ndarray, extra_columns: dict[str, Any]
    ) -> pd.DataFrame:
        frame = build_perturbed_table(self.source_columns, perturbations * len(self.labels)).to_frame()
        label_count = len(self.labels)
        extra_columns = {name: np.tile(values, label_count) for name, values in extra_columns.items()}
        labels = np.repeat(self.labels, len(predicted))
        return frame.assign(_yhat_=predicted.T.ravel(), **extra_columns, _label_=labels)

    def to_frame(self) -> CeterisParibus:
        sizes = [len(profile.grid_indices) for profile in self.by_variable.values()]
        check_prediction_count(
            len(self.rows) * sum(sizes) * len(self.labels) * (len(self.source_columns) + 4), _SIZE_HINT
        )
        ids = np.arange(1, len(self.rows) + 1)
        perturbations = [
            Perturbation(
                self.rows.repeat(len(profile.grid_indices)),
                {name: np.tile(profile.grid_indices, len(self.rows))},
            )
            for name, profile in self.by_variable.items()
        ]
        predicted = np.vstack(
            [profile.predicted.reshape(-1, len(self.labels)) for profile in self.by_variable.values()]
        )
        extra_columns = {
            "_vname_": np.repeat(list(self.by_variable), np.multiply(sizes, len(self.rows))),
            "_ids_": np.concatenate([ids.repeat(size) for size in sizes]),
        }
        observations = self._build_labeled_frame(
            [Perturbation(self.rows)], self.unperturbed_predictions, {"_ids_": ids}
        )
        return CeterisParibus.build(
            self._build_labeled_frame(perturbations, predicted, extra_columns),
            ProfileMetadata(observations, self.quantity),
        )


class CeterisParibus(Explanation):
    noun: ClassVar[str] = "a result of predict_profile()"
    key_columns = ("_yhat_", "_vname_", "_ids_", "_label_")
    metadata: ProfileMetadata

    def format_heading(self) -> str:
        return f"# Profiles of the {self.metadata.quantity} for single rows"


class ModelProfile(Frozen):
    agr_profiles: pd.DataFrame
    profiles: RowProfiles
    type: str = "partial"
    noun: ClassVar[str] = "a result of model_profile()"

    @cached_property
    def cp_profiles(self) -> pd.DataFrame:
        """The profiles of the single rows that were averaged."""
        return self.profiles.to_frame()

    def __repr__(self) -> str:
        title = "Partial dependence" if self.type == "partial" else "Accumulated local profile"
        return f"# {title} of the {self.profiles.quantity}\n{self.agr_profiles!r}"


implements(tidy, ModelProfile)(lambda x: x.agr_profiles.copy())


def _make_profile_grid(name: str, column: Column, point_count: int, is_uniform: bool) -> Column:
    """Return evenly spaced values or quantiles, or all distinct values of a discrete column with few."""
    missing = column.missing
    if column.is_opaque or missing.all():
        raise DataError(
            f"Column {name!r} has no profile: it holds "
            f"{'no values' if missing.all() else describe_column_type(column)}."
        )
    observed = column.values[~missing]
    fractions = np.linspace(0, 1, point_count)
    if column.kind == "double":
        ordered = np.sort(observed[np.isfinite(observed)].astype(float))
        values = (
            np.linspace(ordered[0], ordered[-1], point_count)
            if is_uniform
            else compute_sorted_quantiles(ordered, fractions)
        )
        return column.holding(np.unique(values))
    distinct = pd.Series(observed).drop_duplicates().sort_values().array
    if not column.levels and len(distinct) > 2 * point_count - 1:
        ordered = pd.Series(observed).sort_values()
        targets = ordered.iloc[0] + (ordered.iloc[-1] - ordered.iloc[0]) * fractions
        indices = (
            ordered.searchsorted(targets)
            if is_uniform
            else np.rint(fractions * (len(ordered) - 1)).astype(int)
        )
        distinct = ordered.take(np.minimum(indices, len(ordered) - 1)).drop_duplicates().array
    return column.holding(distinct if column.is_temporal else np.asarray(distinct))


def _make_profile_grids(
    explainer: Explainer, names: list[str], splits: Any, point_count: Any, splits_type: str
) -> dict[str, Column]:
    is_uniform = check_choice("variable_splits_type", splits_type, ("uniform", "quantiles")) == "uniform"
    point_count = check_integer("grid_points", point_count, 2, 100_000)
    grids = {}
    for name in names:
        if splits is None or name not in splits:
            grids[name] = _make_profile_grid(name, explainer.columns[name], point_count, is_uniform)
        elif np.ndim(splits[name]) == 1 and len(splits[name]):
            grids[name] = Column.from_array(pd.Series(splits[name]).drop_duplicates())
        else:
            raise make_argument_error(
                f"variable_splits[{name!r}]", "a list of one or more values", splits[name]
            )
    return grids


def _get_requested_variables(explainer: Explainer, variables: Any, splits: Any) -> list[str] | None:
    """Return the columns in `variables` and `splits`, or None if there are none."""
    if not isinstance(splits, Mapping | None):
        raise make_argument_error("variable_splits", "a dict of each column's values", splits)
    selections = [
        explainer.select_columns(selection)
        for selection in (variables, list(splits) if splits else None)
        if selection is not None
    ]
    return list(dict.fromkeys(name for names in selections for name in names)) or None


def _get_default_variables(explainer: Explainer, names: Container[str]) -> list[str]:
    """Return the `names` that are profiled by default: those of a supported type, not all missing."""
    columns = {name: explainer.columns[name] for name in explainer.variables if name in names}
    selected = [name for name, column in columns.items() if not (column.is_opaque or column.missing.all())]
    if not selected:
        raise DataError("No column has numbers, categories or dates to profile.")
    return selected


def _compute_profiles(
    explainer: Explainer, source_columns: Mapping[str, Column], rows: np.ndarray, grids: dict[str, Column]
) -> RowProfiles:
    labels, inputs = explainer.labels, set(explainer.adapter.inputs)
    check_prediction_count(
        len(rows) * len(labels) * sum(len(grid.values) for grid in grids.values()), _SIZE_HINT
    )
    start = len(next(iter(source_columns.values())).values)
    table = Table(dict(source_columns), rows)
    source_columns = {
        **source_columns,
        **{name: extend_column(name, table[name], grid) for name, grid in grids.items()},
    }
    grid_indices = {name: start + np.arange(len(grid.values)) for name, grid in grids.items()}
    perturbations = [
        Perturbation(rows, {name: index})
        for name in grids
        if name in inputs
        for index in grid_indices[name].tolist()
    ]
    predictions = explainer.predict_perturbations(source_columns, [Perturbation(rows), *perturbations])
    unperturbed, by_variable = next(predictions), {}
    for name, indices in grid_indices.items():
        grid_predictions = [next(predictions) if name in inputs else unperturbed for _ in indices]
        by_variable[name] = VariableProfile(indices, np.stack(grid_predictions, axis=1))
    return RowProfiles(source_columns, rows, labels, explainer.quantity, unperturbed, by_variable)


@verb(Explainer)
def predict_profile(
    explainer: Explainer,
    new_observation: pd.DataFrame | pd.Series | Mapping[str, Any],
    variables: Selection | None = None,
    *,
    variable_splits: Mapping[str, Vector] | None = None,
    grid_points: int = 101,
    variable_splits_type: str = "uniform",
) -> CeterisParibus:
    """Predict some rows while one column varies and the others stay fixed.

    These ceteris paribus profiles show how a row's prediction would change with each column.

    Parameters
    ----------
    {analysis.explainer}
    new_observation : DataFrame, Series or dict
        The rows to profile.
    variables : selection, optional
        The columns to vary, one at a time. The default is all that the explainer covers.
    {analysis.profile_grid}

    Returns
    -------
    DataFrame
        The altered rows, with the prediction `_yhat_`, the varied column `_vname_`, the row's number
        `_ids_`, and `_label_`. `autoplot` draws it.

    See Also
    --------
    model_profile, predict_parts

    Examples
    --------
    >>> cars = load_data("mtcars")[["mpg", "wt", "hp"]]
    >>> explainer = linear_reg() >> fit("mpg ~ .", cars) >> explain_tidymodels(cars, y="mpg")
    >>> explainer >> predict_profile(cars.head(1), "wt", grid_points=3)
    # Profiles of the prediction for single rows
        wt    hp    _yhat_ _vname_  _ids_    _label_
    1.5130 110.0 27.865088      wt      1 linear_reg
    3.4685 110.0 20.281990      wt      1 linear_reg
    5.4240 110.0 12.698892      wt      1 linear_reg

    """
    source_columns, rows = explainer.append_observations(new_observation, explainer.columns)
    names = _get_requested_variables(explainer, variables, variable_splits) or _get_default_variables(
        explainer, source_columns
    )
    grids = _make_profile_grids(explainer, names, variable_splits, grid_points, variable_splits_type)
    return _compute_profiles(explainer, source_columns, rows, grids).to_frame()


def _filter_variables_by_type(
    explainer: Explainer, requested: list[str] | None, variable_type: str | None
) -> list[str]:
    """Return either the numeric or the other variables, as all their values go in one result column."""
    check_choice("variable_type", variable_type, (None, "numerical", "categorical"))
    names = requested or _get_default_variables(explainer, explainer.columns)
    numeric_names = [name for name in names if explainer.columns[name].is_numeric]
    other_names = [name for name in names if not explainer.columns[name].is_numeric]
    selected = {
        None: numeric_names or other_names,
        "numerical": numeric_names,
        "categorical": requested or other_names,
    }[variable_type]
    if not selected:
        raise ArgumentError(f"None of the columns {format_list(names)} is {variable_type}.")
    if requested and len(selected) < len(requested):
        warn(
            f"{format_list(other_names)} are not numeric, and are excluded. Profile them in a separate call."
        )
    return selected


@verb(Explainer)
def model_profile(
    explainer: Explainer,
    variables: Selection | None = None,
    N: int | None = 100,
    *,
    groups: ColumnName | None = None,
    type: str = "partial",
    variable_type: str | None = None,
    variable_splits: Mapping[str, Vector] | None = None,
    grid_points: int = 101,
    variable_splits_type: str = "quantiles",
    span: float | None = None,
) -> ModelProfile:
    """Compute how the mean prediction changes as one column varies.

    Partial dependence averages the profiles of sampled reference rows. They include rows that may never
    occur, which misleads where columns are strongly related. An accumulated local profile instead averages
    each change between grid values over the rows near them, sums those changes, and is centred on the mean
    prediction. The accumulated profiles of `groups` all start from one value.

    Parameters
    ----------
    {analysis.explainer}
    variables : selection, optional
        The columns to vary, one at a time. The default is all that the explainer covers.
    N : int or None, default 100
        The number of reference rows to sample. None uses all.
    groups : column, optional
        A column for each of whose values a separate mean is computed.
    type : {"partial", "accumulated"}, default "partial"
        Whether to compute partial dependence or accumulated local profiles.
    variable_type : {"numerical", "categorical"}, optional
        The columns to keep, as one result holds one type. The default is the numeric ones, if there are
        any.
    {analysis.profile_grid}
    span : float, optional
        For "accumulated": the standard deviation of the Gaussian weights, as a fraction of the grid's range.
        The default is 0.25. The change to a category is averaged over the rows in that category.

    Returns
    -------
    ModelProfile
        Its `agr_profiles` holds the means, with `_vname_`, `_label_`, `_x_`, any `_groups_`, `_yhat_` and
        `_ids_`. Its `cp_profiles` holds the rows' profiles. `autoplot` draws it.

    See Also
    --------
    predict_profile, model_parts

    Examples
    --------
    >>> cars = load_data("mtcars")[["mpg", "wt", "hp"]]
    >>> explainer = linear_reg() >> fit("mpg ~ .", cars) >> explain_tidymodels(cars, y="mpg")
    >>> explainer >> model_profile("wt", grid_points=3)
    # Partial dependence of the prediction
      _vname_     _label_    _x_     _yhat_  _ids_
    0      wt  linear_reg  1.513  26.699418      0
    1      wt  linear_reg  3.325  19.672789      0
    2      wt  linear_reg  5.424  11.533222      0

    """
    if check_choice("type", type, ("partial", "accumulated")) == "accumulated":
        span = 0.25 if span is None else check_number("span", span, 0, np.inf, inclusive=False)
    elif span is not None:
        raise ArgumentError('`span` applies only to type="accumulated".')
    names = _filter_variables_by_type(
        explainer, _get_requested_variables(explainer, variables, variable_splits), variable_type
    )
    group_column = (
        None if groups is None else select_single_name(get_frame_schema(explainer.data), groups, "groups")
    )
    if group_column in names and variables is None:
        names = [name for name in names if name != group_column] or names
    if group_column in names:
        raise ArgumentError(f"Column {group_column!r} cannot be both profiled and `groups`.")
    grids = _make_profile_grids(explainer, names, variable_splits, grid_points, variable_splits_type)
    profiles = _compute_profiles(explainer, explainer.columns, explainer.sample_rows(N), grids)
    is_numeric = variable_type != "categorical" and explainer.columns[names[0]].is_numeric
    return ModelProfile(_average_profiles(profiles, group_column, is_numeric, span), profiles, type)


def _to_positions(column: Column) -> np.ndarray:
    """Return numbers or dates as floats, with NaN where missing."""
    if not column.is_temporal:
        return column.numbers
    return np.where(column.missing, np.nan, column.to_series().astype("int64"))


def _accumulate_profile(
    profiles: RowProfiles, name: str, row_groups: list[Any], is_numeric: bool, span: float
) -> np.ndarray:
    """Return the accumulated profile of `name`, with shape (group_count, grid_size, label_count)."""
    column, (grid_indices, predicted) = profiles.source_columns[name], profiles.by_variable[name]
    if is_numeric or column.is_temporal:
        positions = _to_positions(column)
        order = np.argsort(positions[grid_indices])  # `variable_splits` may be in any order
        observed, grid = positions[profiles.rows], positions[grid_indices[order]]
        weights = [compute_kernel_weights(observed[rows], grid, span) for rows in row_groups]
    else:
        codes, order = column.as_factor().values, np.arange(len(grid_indices))
        weights = [codes[profiles.rows[rows], None] == codes[grid_indices] for rows in row_groups]
    pairs = zip(row_groups, weights, strict=True)
    curves = np.array([accumulate_changes(predicted[rows][:, order], weight) for rows, weight in pairs])
    shift = profiles.unperturbed_predictions.mean(axis=0) - curves.mean(axis=(0, 1))
    return curves[:, order.argsort()] + shift


def _average_profiles(
    profiles: RowProfiles, group_column: str | None, is_numeric: bool, span: float | None
) -> pd.DataFrame:
    """Return partial dependence, or accumulated profiles if there is a `span`."""
    rows_by_group: dict[str | None, Any] = {None: slice(None)}
    if group_column is not None:
        factor = profiles.source_columns[group_column].as_factor()
        codes = factor.values[profiles.rows]
        rows_by_group = {(*factor.levels, "NA")[code]: codes == code for code in np.unique(codes)}
    values = {name: profiles.get_grid(name) for name in profiles.by_variable}
    keep_type = is_numeric or all(grid.is_temporal for grid in values.values())
    x = pd.concat(
        [grid.to_series() if keep_type else _to_string_series(grid) for grid in values.values()],
        ignore_index=True,
    )
    names = np.repeat(list(values), [len(grid.values) for grid in values.values()])
    axis = pd.DataFrame({"_vname_": names, "_x_": x if keep_type else pd.Categorical(x, x.unique())})
    row_groups, frames = list(rows_by_group.values()), []
    curves = [
        np.array([profile.predicted[rows].mean(axis=0) for rows in row_groups])
        if span is None
        else _accumulate_profile(profiles, name, row_groups, is_numeric, span)
        for name, profile in profiles.by_variable.items()
    ]
    for group, means in zip(rows_by_group, np.concatenate(curves, axis=1), strict=True):
        for label, mean in zip(profiles.labels, means.T, strict=True):
            label_columns = (
                {"_label_": label} if group is None else {"_label_": f"{label}_{group}", "_groups_": group}
            )
            frames.append(axis.assign(**label_columns, _yhat_=mean, _ids_=0))
    order = ["_vname_", "_label_", "_x_", *([] if group_column is None else ["_groups_"]), "_yhat_", "_ids_"]
    return pd.concat(frames, ignore_index=True)[order]


def _to_string_series(column: Column) -> pd.Series:
    return column.as_factor().replace(kind="string").to_series()
