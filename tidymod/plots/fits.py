"""`autoplot` of a fitted model, which depends on its model type or engine."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tidymod.core.errors import UsageError, format_list
from tidymod.core.validation import get_signature
from tidymod.dsl.generics import autoplot
from tidymod.dsl.pipe import implements
from tidymod.models.model_fit import ModelFit
from tidymod.models.reports import extract_fit_engine
from tidymod.plots.clusters import plot_centroids, plot_dendrogram
from tidymod.plots.penalty_path import plot_path
from tidymod.plots.residuals import plot_residuals
from tidymod.plots.training_loss import plot_training_loss
from tidymod.plots.trees import plot_tree
from tidymod.workflows.fitting import get_model_fit
from tidymod.workflows.workflow import Workflow

if TYPE_CHECKING:
    from plotnine import ggplot

# By the name of a model type or of an engine: a function of the fit and the plot's options.
_PLOT_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "glmnet": lambda fitted, **options: plot_path(extract_fit_engine(fitted), **options),
    "hier_clust": plot_dendrogram,
    "k_means": plot_centroids,
    "decision_tree": plot_tree,
    "lm": plot_residuals,
    "brulee": plot_training_loss,
}


@implements(autoplot, ModelFit, Workflow)
def plot_fit(object: ModelFit | Workflow, **options: Any) -> ggplot:
    fitted = get_model_fit(object)
    plot_function = _PLOT_FUNCTIONS.get(fitted.spec.model) or _PLOT_FUNCTIONS.get(fitted.spec.engine)
    if plot_function is None:
        raise UsageError(
            f"autoplot() draws a fit of {format_list(_PLOT_FUNCTIONS)}, not a fit of "
            f"{fitted.node.describe_location()}."
        )
    try:
        get_signature(plot_function).bind(fitted, **options)
    except TypeError as error:
        raise UsageError(f"autoplot() of {fitted.node.describe_location()}: {error}.") from None
    return plot_function(fitted, **options)
