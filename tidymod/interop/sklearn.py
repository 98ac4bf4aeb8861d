"""`as_sklearn`: adapters from workflows, recipes and resamples to scikit-learn's interfaces."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, UsageError, format_count
from tidymod.dsl.pipe import generic, implements
from tidymod.recipes.recipe import Recipe
from tidymod.resampling.resample_set import ResampleSet
from tidymod.resampling.split import PermutationSplit, Split
from tidymod.workflows.workflow import Workflow

if TYPE_CHECKING:
    from tidymod.interop.sklearn_estimators import RecipeTransformer


@generic
def as_sklearn(x: Any, **parameters: Any) -> Any:
    """Convert a workflow, a recipe or resamples for use in scikit-learn.

    The results work with `clone`, `Pipeline`, `ColumnTransformer`, `cross_val_score` and `GridSearchCV`. A
    fitted workflow or a trained recipe gives an estimator that is already fitted. `tune_grid` is faster than
    scikit-learn's searches, because it shares work between candidates.

    Parameters
    ----------
    x : Workflow, Recipe, ResampleSet or Split
        A workflow for regression or classification, a recipe, or the resamples to use as `cv`.
    **parameters
        For a workflow or a recipe, values for its `tune()` ids, and `random_state`. Without a `random_state`,
        random steps and engines follow `set_seed`.

    Returns
    -------
    WorkflowRegressor, WorkflowClassifier, RecipeTransformer or Splitter
        A workflow gives a regressor or a classifier, whose `workflow_` is the fitted workflow. A recipe gives
        a transformer of the predictors, whose `recipe_` is the trained recipe. Resamples give a `cv` without
        the apparent sample; `X` must then have the rows that were resampled, in their order.

    See Also
    --------
    sklearn_model, step_sklearn : Use scikit-learn's estimators in tidymod.

    Examples
    --------
    >>> from sklearn.model_selection import cross_val_score
    >>> cars = load_data("mtcars")
    >>> set_seed(1)
    >>> estimator = as_sklearn(workflow("mpg ~ wt", linear_reg()))
    >>> cross_val_score(estimator, cars[["wt"]], cars["mpg"], cv=as_sklearn(vfold_cv(cars, v=3))).round(2)
    array([0.53, 0.84, 0.67])
    """


# The class depends on the mode. With a union, type checkers would reject every call of `predict_proba`.
@implements(as_sklearn, Workflow)
def _to_estimator(x: Workflow, **parameters: Any) -> Any:
    from tidymod.interop.sklearn_estimators import WorkflowClassifier, WorkflowRegressor

    x.model.check_fittable()
    estimator_types = {"regressor": WorkflowRegressor, "classifier": WorkflowClassifier}
    mode = x.model.mode_definition
    if mode.sklearn_estimator_type not in estimator_types:
        raise UsageError(f"as_sklearn() takes regression and classification, not {mode.name}.")
    estimator = estimator_types[mode.sklearn_estimator_type](x, **parameters)
    return estimator if x.fitted is None else estimator.adopt(x)


@implements(as_sklearn, Recipe)
def _to_transformer(x: Recipe, **parameters: Any) -> RecipeTransformer:
    from tidymod.interop.sklearn_estimators import RecipeTransformer

    transformer = RecipeTransformer(x, **parameters)
    return transformer if x.training is None or x.trained_step_count < len(x.steps) else transformer.adopt(x)


class Splitter:
    """A scikit-learn `cv` that yields the row indexes of each split in the resampled frame."""

    def __init__(self, splits: Sequence[Split]) -> None:
        if any(isinstance(split, PermutationSplit) for split in splits):
            raise UsageError("Permutations have no assessment rows, so they cannot be a `cv`.")
        self.splits = list(splits)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return len(self.splits)

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        if groups is not None:
            raise UsageError("`groups` cannot change existing resamples. Create them with group_vfold_cv().")
        for split in self.splits:
            _check_same_rows(X, split.data)
            yield split.in_id, split.out_id

    def __repr__(self) -> str:
        return f"Splitter(<{format_count(len(self.splits), 'split')}>)"


def _check_same_rows(data: Any, resampled: pd.DataFrame) -> None:
    row_count = np.shape(data)[0]
    if row_count != len(resampled):
        raise DataError(
            f"The resamples split {format_count(len(resampled), 'row')}, but X has {row_count:,}. "
            "Pass the rows that were resampled, in their order."
        )
    if not isinstance(data, pd.DataFrame | pd.Series) or data.index.equals(resampled.index):
        return
    # A default RangeIndex carries no information about the row order.
    if not data.index.equals(pd.RangeIndex(row_count)) and data.index.isin(resampled.index).all():
        raise DataError("X has the rows that were resampled, but in another order. Keep their order.")


@implements(as_sklearn, ResampleSet)
def _to_splitter(x: ResampleSet) -> Splitter:
    # The apparent sample is assessed on its training rows, which would bias the mean score.
    if not (splits := x["splits"][x["id"] != "Apparent"].tolist()):
        raise UsageError("These resamples hold out no rows, so they cannot be a `cv`. Use vfold_cv().")
    return Splitter(splits)


@implements(as_sklearn, Split)
def _to_single_splitter(x: Split) -> Splitter:
    return Splitter([x])
