"""The step that wraps a scikit-learn transformer."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, format_list
from tidymod.core.validation import allow_none, check_string, make_argument_error
from tidymod.data.column import Column
from tidymod.data.factor_levels import make_numbered_labels
from tidymod.data.table import Table, check_size
from tidymod.dsl.aliases import Selection
from tidymod.dsl.argument_types import Estimator
from tidymod.dsl.batch_dependence import depends_on_batch
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import Step, StepState
from tidymod.solvers.sklearn_seeds import find_seed_setters, is_estimator, seed_estimator


class FittedTransformerState(NamedTuple):
    transformer: Any
    names: tuple[str, ...]
    # The output of `fit_transform`, kept until `apply_training` pops it. It may differ from `transform`'s.
    pending_training_output: list[Any]


def _check_transformer(name: str, value: Any) -> Any:
    if isinstance(value, type) or not all(
        hasattr(value, method) for method in ("fit", "transform", "get_params")
    ):
        raise make_argument_error(name, "a scikit-learn transformer, such as StandardScaler()", value)
    from sklearn.base import clone

    return clone(value)


def _split_output_columns(output: Any) -> list[Any]:
    if isinstance(output, pd.DataFrame):
        return [series for _, series in output.items()]
    if hasattr(output, "toarray"):
        check_size(output.shape[0], output.shape[1], "The transformer")
        output = output.toarray()
    block = np.asfortranarray(output)
    return [block] if block.ndim == 1 else list(block.T)


def _runs_user_code(transformer: Any) -> bool:
    """Return whether `transformer` has a custom class or function, and so may not be row-wise."""
    members = [transformer, *filter(is_estimator, transformer.get_params().values())]
    return any(
        not type(member).__module__.startswith("sklearn.") or getattr(member, "func", None) is not None
        for member in members
    )


class Sklearn(Step):
    transformer: Any = None
    prefix: str | None = None
    keep_original_cols: bool = False
    action = "scikit-learn transformer for"
    checks = {
        "transformer": _check_transformer,
        "prefix": allow_none(check_string),
    }

    @property
    def uses_rng(self) -> bool:
        return any(find_seed_setters(self.transformer))

    def get_tunable_arguments(self) -> Mapping[str, Any]:
        return self.transformer.get_params()

    def replace_tunable_arguments(self, changes: Mapping[str, Any]) -> Self:
        return self.replace(
            transformer=_check_transformer("transformer", self.transformer).set_params(**changes)
        )

    def may_read(self, name: str, column: Column) -> bool:
        return "outcome" in column.roles or super().may_read(name, column)

    def learn(self, table: Table, columns: Sequence[str]) -> FittedTransformerState:
        transformer = _check_transformer("transformer", self.transformer)
        x = table.select(columns).to_standard_frame()
        outcomes = table.select(table.get_names_with_role("outcome")).to_standard_frame()
        y = outcomes.squeeze(axis=1).to_numpy() if outcomes.shape[1] else None
        seed_estimator(transformer, y)
        if hasattr(transformer, "fit_transform"):
            arrays = _split_output_columns(transformer.fit_transform(x, y))
        else:
            arrays = _split_output_columns(transformer.fit(x, y).transform(x))
        keeps_rows = bool(arrays) and len(arrays[0]) == len(table)  # `_attach_outputs` raises on a mismatch
        # `x` is not reused, because a transformer with copy=False modifies it.
        if (
            keeps_rows
            and _runs_user_code(transformer)
            and depends_on_batch(transformer.transform, table.select(columns).to_standard_frame())
        ):
            raise DataError(
                f"The output of {type(transformer).__name__} for one row depends on the other rows that it "
                "transforms, so predictions would change with the batch. Use a transformer that learns its "
                "statistics in fit(), such as StandardScaler(), or a step such as step_normalize()."
            )
        return FittedTransformerState(
            transformer, tuple(self._get_output_names(transformer, columns, len(arrays))), [arrays]
        )

    def _get_output_names(self, transformer: Any, columns: Sequence[str], output_count: int) -> Sequence[str]:
        if self.prefix is not None:
            return make_numbered_labels(self.prefix, output_count)
        try:
            names = [str(name) for name in transformer.get_feature_names_out()]
        except AttributeError:  # a Pipeline has the method even if one of its steps lacks it
            names = (
                list(columns)
                if output_count == len(columns)
                else make_numbered_labels(type(transformer).__name__.lower(), output_count)
            )
        if len(set(names)) < output_count or (self.keep_original_cols and not set(names).isdisjoint(columns)):
            raise DataError(
                f"The names {format_list(names)} clash with each other or with the inputs. Pass a `prefix`."
            )
        return names

    def apply(self, table: Table, columns: Sequence[str], learned: FittedTransformerState) -> Table:
        if not len(table):  # scikit-learn rejects empty input
            return self._attach_outputs(table, columns, learned, [np.empty(0)] * len(learned.names))
        arrays = _split_output_columns(
            learned.transformer.transform(table.select(columns).to_standard_frame())
        )
        return self._attach_outputs(table, columns, learned, arrays)

    def apply_training(self, table: Table, columns: Sequence[str], learned: FittedTransformerState) -> Table:
        if learned.pending_training_output:
            return self._attach_outputs(table, columns, learned, learned.pending_training_output.pop())
        return self.apply(table, columns, learned)

    def strip_training_data(self, learned: FittedTransformerState) -> FittedTransformerState:
        return learned._replace(pending_training_output=[])

    def _attach_outputs(
        self, table: Table, columns: Sequence[str], learned: FittedTransformerState, arrays: list[Any]
    ) -> Table:
        """Add `arrays` to `table`. An output with an input's name replaces it and keeps its roles."""
        if arrays and len(arrays[0]) != len(table):
            raise DataError(f"The transformer turned {len(table):,} rows into {len(arrays[0]):,}.")
        inputs = set(columns)
        replaced = {}
        added = {}
        for name, array in zip(learned.names, arrays, strict=True):
            if name in inputs:
                replaced[name] = Column.from_array(array, table[name].roles, table[name].origin)
            else:
                added[name] = Column.from_array(array, self.new_roles)
        return (
            table.drop(() if self.keep_original_cols else inputs - replaced.keys()).set(replaced).add(added)
        )

    def invert_column(self, state: StepState, name: str, column: Column) -> Column | None:
        transformer, names, _ = state.learned
        if not (state.columns == names == (name,) and hasattr(transformer, "inverse_transform")):
            return None
        return column.holding(np.ravel(transformer.inverse_transform(pd.DataFrame({name: column.numbers}))))


@step(Sklearn)
def step_sklearn(
    recipe: Recipe,
    transformer: Estimator,
    *columns: Selection,
    role: str | None = "predictor",
    prefix: str | None = None,
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Pass columns through a scikit-learn transformer.

    The step fits a copy of the transformer to a frame of the selected columns, with the outcome as `y`.
    Training rows get the result of `fit_transform`, and new rows that of `transform`. An output with an
    input's name replaces that column and keeps its roles. A transformer whose output for a row depends on the
    other rows of the batch raises an error.

    Parameters
    ----------
    {recipes.recipe}
    transformer : scikit-learn transformer
        An instance such as `StandardScaler()`. A `random_state` of None is drawn from the stream that
        `set_seed` starts.
    {recipes.any_columns}
    {recipes.role}
    prefix : str, default None
        The start of numbered names for the results. None uses the transformer's own names.
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step, step_mutate

    Notes
    -----
    `tune()` can mark any parameter of `transformer`, as in `PCA(n_components=tune())`.

    {recipes.tidy_terms}

    Examples
    --------
    >>> from sklearn.preprocessing import RobustScaler
    >>> rec = recipe("mpg ~ hp + wt", load_data("mtcars")) >> step_sklearn(RobustScaler(), all_predictors())
    >>> juice(prep(rec)).head(3)
             hp        wt   mpg
    0 -0.155689 -0.685298  21.0
    1 -0.155689 -0.437424  21.0
    2 -0.359281 -0.976914  22.8
    """
