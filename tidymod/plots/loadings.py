"""Plot of the largest loadings of a recipe's components."""

import math
from functools import partial

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, UsageError, format_list
from tidymod.core.validation import check_choice, check_integer
from tidymod.dataframes.rows import filter
from tidymod.dsl.aliases import Expression, Plot
from tidymod.dsl.generics import tidy
from tidymod.dsl.pipe import verb
from tidymod.plots.layout import compute_sparse_breaks, make_size_theme
from tidymod.plots.text import escape_label
from tidymod.recipes.recipe import Recipe

_MAX_PANELS = 60


@verb(Recipe)
def plot_top_loadings(
    x: Recipe, *conditions: Expression, n: int = 4, id: str | None = None, type: str = "pca"
) -> Plot:
    """Plot the largest loadings of each component of a trained recipe.

    Each component gets a panel, in which a bar's length is a predictor's absolute loading and its color is
    the sign.

    Parameters
    ----------
    x : Recipe
        A recipe after `prep`.
    *conditions : expression
        Conditions that select up to 60 components, such as `_.component_number <= 4`.
    n : int, default 4
        The number of predictors in each panel.
    id : str, optional
        The id of the step, if the recipe has several of one `type`.
    type : {"pca", "pls", "ica", "nnmf_sparse"}, default "pca"
        The type of the step.

    Returns
    -------
    ggplot
        The plot.

    See Also
    --------
    step_pca, step_pls

    Examples
    --------
    >>> rec = recipe("mpg ~ .", load_data("mtcars")) >> step_normalize(all_predictors())
    >>> plot = rec >> step_pca(all_predictors()) >> prep() >> plot_top_loadings(_.component_number <= 2)

    """
    import plotnine as p9

    name = f"step_{check_choice('type', type, ('pca', 'pls', 'ica', 'nnmf_sparse'))}"
    ids = [
        step.id
        for step in x.steps[: x.trained_step_count]
        if step.step_name == name and id in (None, step.id)
    ]
    if not ids:
        id_text = "" if id is None else f" with the id {id!r}"
        raise UsageError(f"The recipe has no trained {name}(){id_text}. Call prep(), or give another `type`.")
    if len(ids) > 1:
        raise ArgumentError(f"The recipe has several {name}() steps. Choose an `id` from {format_list(ids)}.")
    loadings = tidy(x, id=ids[0]).dropna(subset="value")
    loadings["component_number"] = pd.factorize(loadings["component"])[0] + 1
    loadings = filter(loadings, *conditions) if conditions else loadings
    if not 0 < (panel_count := loadings["component"].nunique()) <= _MAX_PANELS:
        raise ArgumentError(
            f"{panel_count} components are chosen, but 1 to {_MAX_PANELS} can be drawn. "
            "Give a condition such as `_.component_number <= 4`."
        )
    top = (
        loadings.assign(abs_value=loadings["value"].abs())
        .sort_values(["component_number", "abs_value"], kind="stable")
        .groupby("component_number")
        .tail(check_integer("n", n, 1))
    )
    # Each bar gets a unique category, so that each panel orders its terms independently.
    bar_ids = [str(index) for index in range(len(top))]
    top = top.assign(
        component=pd.Categorical(top["component"], top["component"].unique()),
        bar=pd.Categorical(bar_ids, bar_ids),
        sign=pd.Categorical(np.where(top["value"] < 0, "Negative", "Positive"), ["Negative", "Positive"]),
    )
    column_count = math.ceil(math.sqrt(panel_count))
    panel_height = 0.5 + 0.2 * len(top) / panel_count
    return (
        p9.ggplot(top, p9.aes("bar", "abs_value", fill="sign"))
        + p9.geom_col()
        + p9.scale_x_discrete(labels=dict(zip(bar_ids, map(escape_label, top["terms"]), strict=True)))
        + p9.coord_flip()
        + p9.scale_y_continuous(breaks=partial(compute_sparse_breaks, interval_count=3))
        + p9.facet_wrap("component", scales="free_y", ncol=column_count)
        + make_size_theme(1 + 2 * column_count, 0.5 + panel_height * math.ceil(panel_count / column_count))
        + p9.labs(x="", y="Absolute loading", fill="Sign")
    )
