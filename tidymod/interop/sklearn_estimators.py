"""scikit-learn estimators that wrap a workflow or a recipe. Import this lazily: it imports scikit-learn."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin, clone
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from tidymod.core.errors import ArgumentError, DataError, UsageError, format_count, format_list
from tidymod.core.tune_marker import TuneMarker
from tidymod.core.validation import check_integer, describe_value
from tidymod.data.column import Column
from tidymod.data.pandas_interop import get_column_indices
from tidymod.data.polars_interop import from_polars
from tidymod.dataframes.case_weights import importance_weights
from tidymod.dsl.generics import fit, predict
from tidymod.dsl.selector_nodes import NameSelector
from tidymod.formulas.terms import Formula
from tidymod.models.augmentation import assign_column
from tidymod.recipes.recipe import Recipe
from tidymod.recipes.training import bake, prep
from tidymod.rng.stream import ReservedSeed, using_seed
from tidymod.targets.outcomes import ClassOutcome
from tidymod.workflows.fitting import get_model_fit
from tidymod.workflows.workflow import Variables, Workflow, add_case_weights

_WEIGHT_COLUMN = ".sample_weight"


class _Adapter(BaseEstimator):
    """Base estimator. Its parameters are the workflow or recipe, `random_state`, and each `tune()` id."""

    specification_name: ClassVar[str]  # of the wrapped parameter: "workflow" or "recipe"

    def __init__(self, specification: Any, random_state: int | None, values: dict[str, Any]) -> None:
        self._values: dict[str, Any] = {}
        self.random_state = random_state
        self.set_params(**{self.specification_name: specification}, **values)

    @property
    def _wrapped_specification(self) -> Any:
        return vars(self)[self.specification_name]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        tuning_values = {
            tunable.id: self._values.get(tunable.id, TuneMarker())
            for tunable in self._wrapped_specification.get_tunables()
        }
        return {
            self.specification_name: self._wrapped_specification,
            "random_state": self.random_state,
            **tuning_values,
        }

    def set_params(self, **params: Any) -> Self:
        self.__dict__.update(
            {name: params.pop(name) for name in (self.specification_name, "random_state") if name in params}
        )
        tuning_ids = [tunable.id for tunable in self._wrapped_specification.get_tunables()]
        if unknown_names := [name for name in params if name not in tuning_ids]:
            raise ArgumentError(
                f"The {self.specification_name} has no parameter {format_list(unknown_names)}. Its "
                f"parameters are its tune() ids: {format_list(tuning_ids) or 'none'}. Mark an argument with "
                "tune() to make it a parameter."
            )
        self._values = self._values | params
        return self

    def __sklearn_clone__(self) -> Self:
        # Workflows and recipes are immutable, so clones share them and the recipe's template frame.
        copy = type(self)(**self.get_params())
        config_attributes = ("_sklearn_output_config", "_metadata_request")
        copy.__dict__.update(
            {name: clone(vars(self)[name], safe=False) for name in config_attributes if name in vars(self)}
        )
        if self.random_state is None:
            # scikit-learn clones in the calling process, but may fit in a worker with a different RNG state.
            copy.__dict__["_reserved_seed"] = ReservedSeed(vars(self).get("_reserved_seed"))
        return copy

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        parameters = list(self.get_params().items())[1:]
        arguments = [f"{name}={value!r}" for name, value in parameters if value is not None]
        return f"{type(self).__name__}({', '.join([self._wrapped_specification.format_cell(), *arguments])})"

    def _finalize_specification(self) -> Any:
        return self._wrapped_specification.substitute_parameters(
            {name: value for name, value in self._values.items() if not isinstance(value, TuneMarker)}
        )

    def _use_seed(self) -> AbstractContextManager[Any]:
        reserved_seed = self.__dict__.pop("_reserved_seed", None)
        if self.random_state is None:
            return (
                using_seed(reserved_seed.value)
                if reserved_seed and reserved_seed.is_valid()
                else nullcontext()
            )
        return using_seed(check_integer("random_state", self.random_state, 0, 2**31 - 1))

    def _record_inputs(self, names: Sequence[str] | None, feature_count: int) -> None:
        self.n_features_in_ = feature_count
        self.__dict__.pop("feature_names_in_", None)
        if names is not None:
            self.feature_names_in_ = np.array(names, dtype=object)

    def _build_training_frame(self, X: Any) -> pd.DataFrame:
        X = from_polars(X)
        frame = X if isinstance(X, pd.DataFrame) else _array_to_frame(X, None)
        self._record_inputs(list(get_column_indices(frame)) if frame is X else None, frame.shape[1])
        return frame

    def _build_new_frame(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self, f"{self.specification_name}_")
        X = from_polars(X)
        if isinstance(X, pd.DataFrame):
            return X
        frame = _array_to_frame(X, getattr(self, "feature_names_in_", None))
        if frame.shape[1] != self.n_features_in_:
            raise DataError(
                f"X has {format_count(frame.shape[1], 'column')}, but had {self.n_features_in_} in fit()."
            )
        return frame


def _array_to_frame(X: Any, trained_names: Any) -> pd.DataFrame:
    """Convert the array `X` to a frame with the columns x0, x1, and so on."""
    if trained_names is not None:
        raise UsageError(
            f"X must be a frame, as it was in training, not {describe_value(X)}: columns are found by name. "
            'In a Pipeline, call set_output(transform="pandas").'
        )
    array = np.asarray(X.toarray() if hasattr(X, "toarray") else X)
    if array.ndim != 2:
        raise DataError(f"X must be two-dimensional, but has the shape {array.shape}.")
    return pd.DataFrame(array).add_prefix("x").infer_objects()


def _get_outcome_columns(preprocessor: Any) -> list[str]:
    if isinstance(preprocessor, Recipe):
        return [name for name, roles in preprocessor.source.roles.items() if "outcome" in roles]
    if isinstance(preprocessor, Formula) and preprocessor.response is not None:
        return list(preprocessor.response.get_column_names())
    has_named_outcomes = isinstance(preprocessor, Variables) and isinstance(
        preprocessor.outcomes, NameSelector
    )
    return list(preprocessor.outcomes.names) if has_named_outcomes else []


def _to_series(name: str, values: Any, row_count: int) -> pd.Series:
    values = from_polars(values)
    if np.shape(values) not in ((row_count,), (row_count, 1)):
        raise DataError(
            f"`{name}` must have one value for each of {row_count:,} rows, not {np.shape(values)}."
        )
    return pd.DataFrame(values).iloc[:, 0].reset_index(drop=True)


class _WorkflowEstimator(_Adapter):
    specification_name = "workflow"

    def __init__(self, workflow: Workflow, random_state: int | None = None, **values: Any) -> None:
        super().__init__(workflow, random_state, values)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit the workflow. `y` is the untransformed outcome; if it is None, `X` must contain that column."""
        workflow, frame = self._finalize_specification(), self._build_training_frame(X)
        names = _get_outcome_columns(workflow.preprocessor)
        if y is not None and len(names) != 1:
            raise UsageError(
                f"`y` is a single outcome column, but the workflow names {format_list(names) or 'none'}. "
                "Name one outcome, or omit `y` and put the outcome in X."
            )
        if y is not None:
            frame = assign_column(
                frame, names[0], self._prepare_outcome(_to_series("y", y, len(frame))).array
            )
        if sample_weight is not None:
            weights = importance_weights(_to_series("sample_weight", sample_weight, len(frame)))
            frame = assign_column(frame, _WEIGHT_COLUMN, weights.array)
            workflow = add_case_weights(workflow, _WEIGHT_COLUMN)
        with self._use_seed():
            self._store_fit(fit(workflow, frame))
        return self

    def adopt(self, fitted: Workflow) -> Self:
        """Use the workflow `fitted` as this estimator's fitted state."""
        names = list(get_model_fit(fitted).get_input_columns())
        self._record_inputs(names, len(names))
        self._store_fit(fitted)
        return self

    def _prepare_outcome(self, y: pd.Series) -> pd.Series:
        return y

    def _store_fit(self, fitted: Workflow) -> None:
        self.workflow_ = fitted


class WorkflowRegressor(RegressorMixin, _WorkflowEstimator):
    """A regression workflow as a scikit-learn regressor. Create it with `as_sklearn`.

    `y` is the untransformed outcome, and `predict` undoes a transformation such as `log(y)` or `step_log`. A
    row that cannot be predicted gives NaN. `sample_weight` becomes importance weights.

    Parameters
    ----------
    workflow : Workflow
        A workflow whose model has the mode "regression".
    random_state : int or None, default None
        The seed of each fit. With None, random draws follow `set_seed`.
    **values
        A value for each `tune()` id. Each id is a parameter for `set_params` and for searches.

    Attributes
    ----------
    workflow_ : Workflow
        The fitted workflow.
    n_features_in_ : int
        The number of columns of `X` in training.
    feature_names_in_ : ndarray
        Their names, if `X` was a frame. The columns of an array are called x0, x1, and so on.

    Examples
    --------
    >>> from tidymod import *
    >>> cars = load_data("mtcars")
    >>> regressor = as_sklearn(workflow("log(mpg) ~ wt", linear_reg())).fit(cars[["wt"]], cars["mpg"])
    >>> regressor.predict(cars.head(2)).round(1)
    array([22.6, 21.1])
    """

    def predict(self, X: Any) -> np.ndarray:
        """Return predictions on the original scale of `y`, which scorers compare them with."""
        frame = self._build_new_frame(X)
        predictions = predict(self.workflow_, frame, scale="original").to_numpy(copy=True)
        return predictions[:, 0] if predictions.shape[1] == 1 else predictions


def _supports_probabilities(estimator: Any) -> bool:
    spec = estimator.workflow.model
    if "estimator" in spec.engine_args:
        return hasattr(spec.engine_args["estimator"], "predict_proba")
    return "prob" in spec.engine_definition.get_prediction_types(spec.mode)


class WorkflowClassifier(ClassifierMixin, _WorkflowEstimator):
    """A classification workflow as a scikit-learn classifier. Create it with `as_sklearn`.

    It has `predict_proba` if the engine gives probabilities. Whole numbers in `y` are class labels, and
    `sample_weight` becomes importance weights.

    Parameters
    ----------
    workflow : Workflow
        A workflow whose model has the mode "classification".
    random_state : int or None, default None
        The seed of each fit. With None, random draws follow `set_seed`.
    **values
        A value for each `tune()` id. Each id is a parameter for `set_params` and for searches.

    Attributes
    ----------
    workflow_ : Workflow
        The fitted workflow.
    classes_ : ndarray
        The sorted class labels, whatever the order of the levels.
    n_features_in_ : int
        The number of columns of `X` in training.
    feature_names_in_ : ndarray
        Their names, if `X` was a frame. The columns of an array are called x0, x1, and so on.

    Examples
    --------
    >>> from tidymod import *
    >>> cars = load_data("mtcars")
    >>> classifier = as_sklearn(workflow("am ~ wt", logistic_reg())).fit(cars[["wt"]], cars["am"])
    >>> classifier.predict_proba(cars.head(2)).round(2)
    array([[0.18, 0.82],
           [0.38, 0.62]])
    """

    def _prepare_outcome(self, y: pd.Series) -> pd.Series:
        has_numeric_labels = Column.from_array(y).is_numeric and not y.dropna().isin((0, 1)).all()
        if has_numeric_labels and (y.dropna() % 1).any():
            raise DataError("A classifier's `y` must contain class labels, but it contains fractions.")
        return y.astype("category") if has_numeric_labels else y

    def _store_fit(self, fitted: Workflow) -> None:
        model = get_model_fit(fitted)
        outcome = model.outcome
        if step_labels := [
            stage.node.format_label() for stage in model.pipeline.get_stages_modifying(outcome.name)
        ]:
            source = model.pipeline.stages[0].state.get(outcome.name)
            if source is None or not set(outcome.levels) <= set(source.as_factor().levels):
                raise UsageError(
                    f"{step_labels[0]} gives the outcome other classes than `y` has, so scikit-learn "
                    "could not score them. Convert the outcome before the workflow."
                )
        assert isinstance(outcome, ClassOutcome)
        if outcome.classes.levels != outcome.levels:
            raise UsageError(
                "scikit-learn has no label for an equivocal prediction. Remove the equivocal zone."
            )
        present_codes = np.array(outcome.observed_codes)
        labels = np.asarray(outcome.classes.holding(present_codes).to_array())
        order = np.argsort(labels, kind="stable")
        self.workflow_, self.classes_, self._levels = fitted, labels[order], present_codes[order]

    def predict(self, X: Any) -> np.ndarray:
        """Return a label for each row. Raise if a row cannot be predicted, since labels cannot be missing."""
        frame = self._build_new_frame(X)
        codes = predict(self.workflow_, frame, "class")[".pred_class"].cat.codes.to_numpy()
        if missing_count := int((codes < 0).sum()):
            raise DataError(
                f"No class can be predicted for {format_count(missing_count, 'row')}, and scikit-learn's "
                "labels cannot be missing. Impute missing predictors, and handle new levels with "
                "step_novel()."
            )
        class_indexes = np.zeros(self._levels.max() + 1, dtype=np.intp)
        class_indexes[self._levels] = np.arange(len(self._levels))
        return self.classes_[class_indexes[codes]]

    @available_if(_supports_probabilities)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return a column of probabilities for each of `classes_`. A row that cannot be predicted is NaN."""
        frame = self._build_new_frame(X)
        return predict(self.workflow_, frame, "prob").to_numpy()[:, self._levels]


class RecipeTransformer(TransformerMixin, _Adapter):
    """A recipe as a scikit-learn transformer of the predictors. Create it with `as_sklearn`.

    A transformer cannot change `y` or the rows. A step with `skip=True` affects what later steps learn, but
    `fit_transform` does not apply it. Any other step that drops or reorders rows is an error.

    Parameters
    ----------
    recipe : Recipe
        The recipe, which each fit trains from the start.
    random_state : int or None, default None
        The seed of each fit. With None, random draws follow `set_seed`.
    **values
        A value for each `tune()` id. Each id is a parameter for `set_params` and for searches.

    Attributes
    ----------
    recipe_ : Recipe
        The trained recipe.
    n_features_in_ : int
        The number of columns of `X` in training.
    feature_names_in_ : ndarray
        Their names, if `X` was a frame. The columns of an array are called x0, x1, and so on.

    Examples
    --------
    >>> from tidymod import *
    >>> cars = load_data("mtcars")
    >>> transformer = as_sklearn(recipe("mpg ~ wt", cars) >> step_poly("wt", degree=tune()), degree=2)
    >>> transformer.fit_transform(cars[["wt"]]).head(2).round(3)
       wt_poly_1  wt_poly_2
    0     -0.110     -0.043
    1     -0.063     -0.090
    """

    specification_name = "recipe"

    def __init__(self, recipe: Recipe, random_state: int | None = None, **values: Any) -> None:
        super().__init__(recipe, random_state, values)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train the recipe. `y` is the outcome, which only supervised steps need."""
        recipe, frame = self._finalize_specification(), self._build_training_frame(X)
        outcomes = _get_outcome_columns(recipe)
        if y is not None and len(outcomes) == 1:
            frame = assign_column(frame, outcomes[0], _to_series("y", y, len(frame)).array)
        missing_outcomes = set(outcomes).difference(get_column_indices(frame))
        roles = {
            name: column_roles
            for name, column_roles in recipe.source.roles.items()
            if name not in missing_outcomes
        }
        with self._use_seed():
            trained = prep(
                recipe.replace(source=recipe.source.replace(roles=roles)), frame, fresh=True, retain=False
            )
        self._store_fit(trained)
        return self

    def adopt(self, trained: Recipe) -> Self:
        """Use the recipe `trained` as this transformer's fitted state."""
        names = [name for name, roles in trained.source.roles.items() if "outcome" not in roles]
        self._record_inputs(names, len(names))
        self._store_fit(trained)
        return self

    def _store_fit(self, trained: Recipe) -> None:
        for step in trained.steps:
            if step.changes_rows and not step.skip:
                raise UsageError(
                    f"{step.describe_location()} changes the rows, which would misalign them with `y`. "
                    "Pass skip=True, or use as_sklearn() on a whole workflow."
                )
        assert trained.training is not None
        names = trained.training.output.get_names_with_role("predictor")
        if not names:
            raise UsageError("The recipe leaves no predictors. Give it a formula, or use update_role().")
        self.recipe_, self._names = trained, names

    def transform(self, X: Any) -> pd.DataFrame:
        """Apply the trained recipe to `X`, and return a frame of the predictors."""
        frame = self._build_new_frame(X)
        return bake(self.recipe_, frame, self._names)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the names of the columns that `transform` returns."""
        check_is_fitted(self, "recipe_")
        training_names = getattr(self, "feature_names_in_", None)
        if (
            input_features is not None
            and training_names is not None
            and list(input_features) != list(training_names)
        ):
            raise ArgumentError("`input_features` differs from the columns that fit() was given.")
        return np.array(self._names, dtype=object)
