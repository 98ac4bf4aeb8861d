"""`autoplot` methods for explanations, and `vip`. A plot can show several explanations of one class."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import check_bool, check_choice, check_integer, make_argument_error
from tidymod.data.column import Column
from tidymod.dsl.aliases import Plot
from tidymod.dsl.generics import autoplot, tidy
from tidymod.dsl.pipe import implements, verb
from tidymod.ensembles.model_stack import ModelStack
from tidymod.explainers.attributions import BreakDown, Shap
from tidymod.explainers.importance import Importance, vi
from tidymod.explainers.permutation import BASELINE_LABEL, FULL_MODEL_LABEL, ModelParts
from tidymod.explainers.profiles import CeterisParibus, ModelProfile
from tidymod.models.model_fit import ModelFit
from tidymod.plots.layout import compute_sparse_breaks, make_bar_size_theme, make_panel_size_theme
from tidymod.plots.text import escape_label, escape_label_columns
from tidymod.workflows.workflow import Workflow

_SIGN_COLORS = {"-1": "#d95f02", "0": "#999999", "1": "#1b9e77", "X": "#4d4d99"}
# Boxes are narrow and unfilled, so that the bars behind them stay visible.
_BOXPLOT_STYLE: dict[str, Any] = {"width": 0.3, "fill": "none", "outlier_size": 0.8}
_MAX_HORIZONTAL_CHARACTERS = 45  # The category labels that fit side by side in one figure.


def _concatenate_explanations(
    first: Any, others: tuple[Any, ...], label_column: str = "label"
) -> pd.DataFrame:
    for other in others:
        if type(other) is not type(first):
            raise make_argument_error("each further object", first.noun, other)
    frames = [tidy(explanation) for explanation in (first, *others)]
    labels = [name for frame in frames for name in frame[label_column].unique()]
    if len(set(labels)) < len(labels):
        raise ArgumentError(
            "Explanations in one plot need different labels. Give explain_tidymodels() a `label`."
        )
    return escape_label_columns(pd.concat(frames, ignore_index=True), "variable", "label")


def _format_axis_title(prefix: str, quantities: Iterable[str]) -> str:
    title = prefix + " and ".join(dict.fromkeys(quantities))
    return escape_label(title[0].upper() + title[1:])


def _flip_bars(plot: Any, table: pd.DataFrame, title: str) -> Plot:
    """Make the bars horizontal, with one panel for each label."""
    import plotnine as p9

    panel_count = table["label"].nunique()
    size_theme = make_bar_size_theme(table["variable"].nunique() * panel_count, panel_count)
    return plot + p9.coord_flip() + p9.facet_wrap("label", ncol=1) + p9.labs(x="", y=title) + size_theme


def _select_top_variables(table: pd.DataFrame, sizes: pd.Series, max_count: int | None) -> pd.DataFrame:
    """Keep the `max_count` largest variables, ordered so that a flipped plot has the largest on top."""
    names = sizes.sort_values(kind="stable").index
    names = names if max_count is None else names[-max_count:]
    selected = table[table["variable"].isin(names)]
    return selected.assign(variable=pd.Categorical(selected["variable"], names))


def _compute_waterfall_bars(steps: pd.DataFrame, max_count: int) -> pd.DataFrame:
    """Return the bars of one label. Steps after the first `max_count` are merged into one bar."""
    if len(steps) > max_count + 3:
        remaining = steps.iloc[max_count + 1 : -1]
        total = remaining["contribution"].sum()
        merged = remaining.tail(1).assign(
            variable="all others", contribution=total, sign=str(int(np.sign(total)))
        )
        steps = pd.concat([steps.head(max_count + 1), merged, steps.tail(1)])
    start = (steps["cumulative"] - steps["contribution"]).to_numpy(copy=True)
    start[[0, -1]] = steps["cumulative"].iloc[0]
    # Three significant digits of the largest step, and as many decimals for the other values.
    largest_step = steps["contribution"].iloc[1:-1].abs().max()
    decimals = max(2 - int(np.floor(np.log10(largest_step))), 0) if largest_step > 0 else 2
    first, *changes, last = steps["contribution"]
    texts = [
        f"{first:,.{decimals}f}",
        *(f"{value:+z,.{decimals}f}" for value in changes),
        f"{last:,.{decimals}f}",
    ]
    return steps.assign(start=start, right=np.maximum(start, steps["cumulative"]), text=texts)


@implements(autoplot, BreakDown)
def plot_break_down(object: BreakDown, *others: BreakDown, max_features: int = 10) -> Plot:
    import plotnine as p9

    table = _concatenate_explanations(object, others).astype({"sign": str})
    max_count = check_integer("max_features", max_features, 1)
    bars = pd.concat(
        [_compute_waterfall_bars(steps, max_count) for _, steps in table.groupby("label", sort=False)]
    )
    # Each panel has its own order, so each bar gets a unique y category.
    rows = [str(index) for index in range(len(bars))]
    bars["row"], names = pd.Categorical(rows, rows[::-1]), dict(zip(rows, bars["variable"], strict=True))
    span = np.ptp(bars["cumulative"])
    return (
        p9.ggplot(bars, p9.aes("cumulative", "row"))
        + p9.geom_tile(
            p9.aes(x="(start + cumulative) / 2", width="abs(cumulative - start)", fill="sign"),
            height=0.7,
            show_legend=False,
        )
        + p9.geom_point()
        + p9.geom_text(p9.aes(x="right", label="text"), ha="left", nudge_x=0.02 * span, size=8)
        + p9.scale_fill_manual(_SIGN_COLORS)
        + p9.scale_x_continuous(expand=(0.05, 0, 0.2, 0))  # The values are on the right of the bars.
        + p9.scale_y_discrete(labels=lambda breaks: [names[row] for row in breaks])
        + p9.facet_wrap("label", ncol=1, scales="free_y")
        + p9.labs(x=_format_axis_title("", (parts.metadata for parts in (object, *others))), y="")
        + make_bar_size_theme(len(bars), bars["label"].nunique())
    )


@implements(autoplot, Shap)
def plot_shap(object: Shap, *others: Shap, max_features: int = 10, show_boxplots: bool = True) -> Plot:
    import plotnine as p9

    table = _concatenate_explanations(object, others)
    means = table[table["B"] == 0]
    sizes = means["contribution"].abs().groupby(means["variable"]).mean()
    table = _select_top_variables(table, sizes, check_integer("max_features", max_features, 1))
    means = table[table["B"] == 0].assign(sign=lambda rows: rows["sign"].map("{:.0f}".format))
    plot = p9.ggplot(means, p9.aes("variable", "contribution")) + p9.scale_fill_manual(_SIGN_COLORS)
    plot += p9.geom_col(p9.aes(fill="sign"), show_legend=False)
    if check_bool("show_boxplots", show_boxplots):
        plot += p9.geom_boxplot(data=table[table["B"] > 0], **_BOXPLOT_STYLE)
    title = _format_axis_title("contribution to the ", (shap.metadata for shap in (object, *others)))
    return _flip_bars(plot, table, title)


@implements(autoplot, ModelParts)
def plot_model_parts(
    object: ModelParts, *others: ModelParts, max_vars: int | None = None, show_boxplots: bool = True
) -> Plot:
    import plotnine as p9

    table = _concatenate_explanations(object, others)
    full = table[(table["variable"] == FULL_MODEL_LABEL) & (table["permutation"] == 0)]
    table = table[~table["variable"].isin([FULL_MODEL_LABEL, BASELINE_LABEL])]
    table = table.assign(full=table["label"].map(full.set_index("label")["dropout_loss"]))
    max_count = None if max_vars is None else check_integer("max_vars", max_vars, 1)
    table = _select_top_variables(table, table.groupby("variable")["dropout_loss"].mean(), max_count)
    means, rounds = table[table["permutation"] == 0], table[table["permutation"] > 0]
    plot = p9.ggplot(means, p9.aes("variable", "dropout_loss"))
    bar_mapping = p9.aes(y="(full + dropout_loss) / 2", height="abs(dropout_loss - full)", fill="label")
    plot += p9.geom_tile(bar_mapping, width=0.8, show_legend=False)
    if check_bool("show_boxplots", show_boxplots) and len(rounds):
        plot += p9.geom_boxplot(data=rounds, **_BOXPLOT_STYLE)
    title = _format_axis_title("loss after shuffling: ", (parts.metadata for parts in (object, *others)))
    return _flip_bars(plot, table, title)


def _melt_profiles(table: pd.DataFrame, names: list[str], is_numeric: bool) -> pd.DataFrame:
    """Return profiles or observations in long form, with the profiled column's value in `_x_`."""
    parts = []
    for name in names:
        rows = table[table["_vname_"] == name] if "_vname_" in table else table.assign(_vname_=name)
        x = rows[name] if is_numeric else rows[name].astype(str)
        parts.append(rows[["_vname_", "_label_", "_ids_", "_yhat_"]].assign(_x_=x))
    combined = pd.concat(parts, ignore_index=True)
    return combined.assign(line=combined["_label_"] + ":" + combined["_ids_"].astype(str))


def _build_profile_plot(table: pd.DataFrame, layers: list[Any], title: str) -> Plot:
    import plotnine as p9

    panel_count = table["_vname_"].nunique()
    plot = p9.ggplot(table, p9.aes("_x_", "_yhat_", color="_label_")) + layers
    plot += [
        p9.facet_wrap("_vname_", scales="free_x", labeller=escape_label),
        p9.scale_color_discrete(labels=lambda labels: list(map(escape_label, labels))),
        p9.labs(x="", y=title, color=""),
        p9.theme(legend_position="right" if table["_label_"].nunique() > 1 else "none", panel_spacing_x=0.02),
    ]
    if table["_x_"].dtype.kind in "fi":
        plot += p9.scale_x_continuous(breaks=compute_sparse_breaks)
    elif sum(len(str(value)) for value in table["_x_"].unique()) > _MAX_HORIZONTAL_CHARACTERS:
        plot += p9.theme(axis_text_x=p9.element_text(rotation=60, ha="right"))
    return plot + make_panel_size_theme(panel_count)


@implements(autoplot, CeterisParibus)
def plot_profiles(object: CeterisParibus, *others: CeterisParibus, variable_type: str | None = None) -> Plot:
    import plotnine as p9

    check_choice("variable_type", variable_type, (None, "numerical", "categorical"))
    table = _concatenate_explanations(object, others, "_label_")
    is_numeric_by_name = {
        name: Column.from_array(table[name]).is_numeric for name in table["_vname_"].unique()
    }
    use_numeric = any(is_numeric_by_name.values()) if variable_type is None else variable_type == "numerical"
    if not (names := [name for name, is_numeric in is_numeric_by_name.items() if is_numeric == use_numeric]):
        raise ArgumentError(f"None of the profiled columns is {variable_type}.")
    observations = _melt_profiles(
        pd.concat([explanation.metadata.observations for explanation in (object, *others)]),
        names,
        use_numeric,
    )
    layers = [p9.geom_line(p9.aes(group="line")), p9.geom_point(data=observations, size=2)]
    title = _format_axis_title("", (profile.metadata.quantity for profile in (object, *others)))
    return _build_profile_plot(_melt_profiles(table, names, use_numeric), layers, title)


@implements(autoplot, ModelProfile)
def plot_dependence(object: ModelProfile, *others: ModelProfile, geom: str = "aggregates") -> Plot:
    """Plot mean or accumulated profiles. `geom="profiles"` also draws the per-row profiles."""
    import plotnine as p9

    table = _concatenate_explanations(object, others, "_label_")
    is_numeric = not isinstance(object.agr_profiles["_x_"].dtype, pd.CategoricalDtype)
    layers = [p9.geom_line(size=1.2) if is_numeric else p9.geom_point(size=3)]
    if check_choice("geom", geom, ("aggregates", "profiles")) == "profiles":
        parts = [
            _melt_profiles(
                pd.DataFrame(explanation.cp_profiles), list(explanation.profiles.by_variable), is_numeric
            )
            for explanation in (object, *others)
        ]
        layers.insert(0, p9.geom_line(p9.aes(group="line"), pd.concat(parts), color="gray", alpha=0.15))
    prefix = "mean " if object.type == "partial" else "accumulated "
    title = _format_axis_title(prefix, (profile.profiles.quantity for profile in (object, *others)))
    return _build_profile_plot(table, layers, title)


@verb(ModelFit, Workflow, ModelStack, Importance)
def vip(
    object: ModelFit | Workflow | ModelStack | pd.DataFrame,
    num_features: int = 10,
    geom: str = "col",
    mapping: Mapping[str, Any] | None = None,
    aesthetics: Mapping[str, Any] | None = None,
    horizontal: bool = True,
    **options: Any,
) -> Plot:
    """Plot the most important predictors of a fitted model.

    The scores are those of `vi`, with the largest at the top or on the left.

    Parameters
    ----------
    object : ModelFit, Workflow, ModelStack or DataFrame
        The fitted model, or the result of `vi`.
    num_features : int, default 10
        The number of predictors to draw.
    geom : {"col", "point"}, default "col"
        Whether to draw bars or points.
    mapping : plotnine.aes, optional
        A mapping for that layer, such as `aes(fill="Sign")`.
    aesthetics : dict, optional
        Fixed settings of that layer, such as `{"fill": "grey"}`.
    horizontal : bool, default True
        Whether the predictors are on the vertical axis.
    **options
        Arguments of `vi`.

    Returns
    -------
    ggplot
        The plot.

    See Also
    --------
    vi, model_parts

    Examples
    --------
    >>> plot = linear_reg() >> fit("mpg ~ .", load_data("mtcars")) >> vip(num_features=3)
    >>> plot.data["Variable"].tolist()
    ['wt', 'am', 'qsec']

    """
    import plotnine as p9

    if isinstance(object, Importance) and options:
        raise ArgumentError(f"The scores are computed already, so give `{next(iter(options))}` to vi().")
    table = pd.DataFrame(object if isinstance(object, Importance) else vi(object, **options))
    table = table.sort_values("Importance", ascending=bool(options.get("rank")), kind="stable")
    table = escape_label_columns(table.head(check_integer("num_features", num_features, 1)), "Variable")
    names = table["Variable"].tolist()
    flipped = check_bool("horizontal", horizontal)
    table = table.assign(Variable=pd.Categorical(names, names[::-1] if flipped else names))
    layer = p9.geom_col if check_choice("geom", geom, ("col", "point")) == "col" else p9.geom_point
    plot = p9.ggplot(table, p9.aes("Variable", "Importance")) + layer(mapping, **(aesthetics or {}))
    plot += p9.labs(x="")
    return plot + p9.coord_flip() + make_bar_size_theme(len(table)) if flipped else plot


implements(autoplot, Importance)(lambda object, **options: vip(object, **options))
