"""Plots of simulated, theoretical and posterior distributions, and the shading of tails and intervals."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, UsageError, format_count, warn
from tidymod.core.frozen import Frozen
from tidymod.core.validation import check_choice, check_integer, make_argument_error
from tidymod.dsl.aliases import Plot, Vector
from tidymod.dsl.generics import autoplot
from tidymod.dsl.pipe import implements, verb
from tidymod.inference.calculate import StatisticFrame
from tidymod.inference.results import BayesianTest
from tidymod.inference.summaries import (
    ObservedStatistic,
    check_direction,
    get_observed_value,
    get_simulated_values,
)
from tidymod.inference.theoretical_distributions import TheoreticalDistribution
from tidymod.plots.layout import make_size_theme
from tidymod.plots.text import escape_label

_PLOT_QUANTILES = np.array([0.001, 0.999])


class _PlottedDistribution(NamedTuple):
    """The distribution in a plot, which a shading layer reads when it is added."""

    values: dict[str | None, np.ndarray]
    theory: TheoreticalDistribution | None


def _compute_density_curve(
    theory: TheoreticalDistribution, limits: Any = None, center: float = 0, scale: float = 1
) -> pd.DataFrame:
    distribution = theory.to_scipy(center, scale)
    low, high = distribution.ppf(_PLOT_QUANTILES) if limits is None else limits
    x = np.linspace(low, high, 300)
    return pd.DataFrame({"stat": x, "density": distribution.pdf(x)})


def _get_finite_statistics(data: Any) -> dict[str | None, np.ndarray]:
    values = get_simulated_values(data)
    finite = {term: statistics[np.isfinite(statistics)] for term, statistics in values.items()}
    if not all(map(len, finite.values())):
        raise DataError("No replicate has a finite statistic, so there is nothing to draw.")
    if dropped_count := sum(map(len, values.values())) - sum(map(len, finite.values())):
        warn(f"The plot omits {format_count(dropped_count, 'value')} that are missing or infinite.")
    return finite


def _get_theoretical_distribution(data: Any) -> TheoreticalDistribution:
    if not isinstance(data, StatisticFrame) or data.metadata.df is None:
        raise ArgumentError('A theoretical curve requires the statistic "t", "z", "F" or "Chisq".')
    return TheoreticalDistribution(data.metadata.stat, data.metadata.df)


@verb(pd.DataFrame, TheoreticalDistribution, BayesianTest)
def visualize(
    data: pd.DataFrame | TheoreticalDistribution | BayesianTest,
    bins: int = 15,
    method: str = "simulation",
    dens_color: str = "black",
    **options: Any,
) -> Plot:
    """Plot a simulated, theoretical or posterior distribution.

    Add `shade_p_value` or `shade_confidence_interval` to the plot with `+`. Coefficients get one panel
    each. `visualise` is the same function.

    Parameters
    ----------
    data : DataFrame, TheoreticalDistribution or BayesianTest
        The result of `calculate` or `fit` on replicates, of `assume`, or of a test with `method="bayes"`.
    bins : int, default 15
        The number of bins in the histogram.
    method : {"simulation", "theoretical", "both"}, default "simulation"
        Whether to draw a histogram, a density curve or both. The curve needs the statistic "t", "z", "F" or
        "Chisq".
    dens_color : str, default "black"
        The color of the curve.
    **options
        Settings of the histogram, or of the curve if there is no histogram.

    Returns
    -------
    ggplot
        The plot.

    See Also
    --------
    shade_p_value, shade_confidence_interval

    Examples
    --------
    >>> means = load_data("mtcars") >> specify(response=_.mpg) >> generate(reps=200) >> calculate("mean")
    >>> visualize(means, bins=20).labels.title
    'Simulation-Based Bootstrap Distribution'

    """
    import plotnine as p9

    method = check_choice("method", method, ("simulation", "theoretical", "both"))
    bins = check_integer("bins", bins, 1)
    theory: TheoreticalDistribution | None
    if isinstance(data, TheoreticalDistribution):
        theory, values = data, {}
    else:
        theory = None if method == "simulation" else _get_theoretical_distribution(data)
        values = {} if method == "theoretical" else _get_finite_statistics(data)
    if theory is not None and not values:
        plot = p9.ggplot(_compute_density_curve(theory), p9.aes("stat", "density"))
        plot += p9.geom_path(**{"color": dens_color, "size": 1, **options})
        plot += p9.labs(x=f"{theory.name} stat", title=f"Theoretical {theory.name} Distribution")
    else:
        table = pd.concat(
            pd.DataFrame({"term": term or "", "stat": statistics}) for term, statistics in values.items()
        )
        heights = {} if theory is None else {"y": p9.after_stat("density")}
        plot = p9.ggplot(table.reset_index(drop=True), p9.aes("stat"))
        plot += p9.geom_histogram(p9.aes(**heights), **{"bins": bins, "color": "white", **options})
        has_null = isinstance(data, StatisticFrame) and data.metadata.spec.null is not None
        prefix = "Simulation-Based" if theory is None else "Simulation-Based and Theoretical"
        title = f"{prefix} {'Null' if has_null else 'Bootstrap'}"
        if isinstance(data, BayesianTest):
            plot += p9.labs(title="Posterior Distribution", x=data.effect)
        else:
            plot += p9.labs(title=f"{title} Distribution", x="stat")
        if theory is not None:
            plot += p9.geom_path(
                p9.aes("stat", "density"), _compute_density_curve(theory), color=dens_color, size=1
            )
        if None not in values:
            plot += p9.facet_wrap("term", ncol=1, scales="free", labeller=escape_label)
            plot += make_size_theme(min_height=1.3 * len(values))
    plot.tidymod_shown = _PlottedDistribution(values, theory)
    return plot


visualise = visualize
implements(autoplot, StatisticFrame, TheoreticalDistribution, BayesianTest)(
    lambda object, **options: visualize(object, **options)
)


class Shading(Frozen):
    """Layers that depend on the plot to which they are added."""

    location: Any  # The observed statistic, or the endpoints of an interval.
    color: str
    fill: str | None
    options: dict[str, Any]
    side: str | None = None

    def compute_geometry(
        self, plotted: _PlottedDistribution, term: str | None
    ) -> tuple[list[float], list[tuple[float, float]]]:
        """Return the x positions of the vertical lines, and the intervals to shade."""
        raise NotImplementedError

    def build_area_layers(self, plotted: _PlottedDistribution, intervals: pd.DataFrame) -> list[Any]:
        import plotnine as p9

        style = {"fill": self.fill, "alpha": 0.6, "ymin": 0, "ymax": np.inf, "inherit_aes": False}
        return [p9.geom_rect(p9.aes(xmin="low", xmax="high"), intervals, **style)]

    def __radd__(self, plot: Any) -> Any:
        import plotnine as p9

        plotted = getattr(plot, "tidymod_shown", None)
        if plotted is None:
            raise UsageError("Shading is added to the result of visualize().")
        if self.location is None:
            return plot
        lines, intervals = [], []
        for term in plotted.values or [None]:
            positions, spans = self.compute_geometry(plotted, term)
            lines += [(term or "", position) for position in positions]
            intervals += [(term or "", *span) for span in spans]
        if intervals and self.fill is not None:
            plot += self.build_area_layers(plotted, pd.DataFrame(intervals, columns=["term", "low", "high"]))
        plot += p9.geom_vline(
            p9.aes(xintercept="at"),
            pd.DataFrame(lines, columns=["term", "at"]),
            **{"color": self.color, "size": 1.5, **self.options},
        )
        return plot

    def __repr__(self) -> str:
        return "<shading: add it to visualize() with +>"


class _TailShading(Shading):
    def compute_geometry(
        self, plotted: _PlottedDistribution, term: str | None
    ) -> tuple[list[float], list[tuple[float, float]]]:
        position = low = high = get_observed_value(self.location, term, "obs_stat")
        if self.side == "both":  # The opposite tail has the same probability as the observed one.
            if plotted.theory is None:
                mirror = np.quantile(plotted.values[term], np.mean(plotted.values[term] > position))
            else:
                mirror = plotted.theory.to_scipy().ppf(plotted.theory.to_scipy().sf(position))
            low, high = sorted((position, mirror))
        left, right = (-np.inf, low), (high, np.inf)
        return [position], {"left": [left], "right": [right], "both": [left, right]}.get(self.side or "", [])

    def build_area_layers(self, plotted: _PlottedDistribution, intervals: pd.DataFrame) -> list[Any]:
        import plotnine as p9

        if plotted.theory is None:
            return super().build_area_layers(plotted, intervals)
        spans = np.clip(
            intervals[["low", "high"]].to_numpy(), *plotted.theory.to_scipy().ppf(_PLOT_QUANTILES)
        )
        style = {"fill": self.fill, "alpha": 0.6, "inherit_aes": False}
        mapping = p9.aes("stat", ymin=0, ymax="density")
        return [
            p9.geom_ribbon(mapping, _compute_density_curve(plotted.theory, span), **style)
            for span in spans
            if span[0] < span[1]
        ]


class _IntervalShading(Shading):
    def compute_geometry(
        self, plotted: _PlottedDistribution, term: str | None
    ) -> tuple[list[float], list[tuple[float, float]]]:
        endpoints = self.location
        if isinstance(endpoints, pd.DataFrame):
            if term is not None and "term" in endpoints:
                endpoints = endpoints[endpoints["term"] == term]
            names = [name for name in ("lower_ci", "upper_ci", "conf.low", "conf.high") if name in endpoints]
            endpoints = endpoints[names or endpoints.columns].to_numpy()
        if np.size(endpoints) != 2 or np.asarray(endpoints).dtype.kind not in "fiu":
            raise make_argument_error(
                "endpoints", "two numbers, or the result of get_ci() on this distribution", self.location
            )
        low, high = sorted(np.ravel(endpoints).tolist())
        return [low, high], [(low, high)]

    def __radd__(self, plot: Any) -> Any:
        import plotnine as p9

        plotted = getattr(plot, "tidymod_shown", None)
        scale = getattr(self.location, "attrs", {}).get("scale")
        if plotted is not None and scale is not None and not plotted.values:
            plot.data = _compute_density_curve(plotted.theory, None, *scale)
            plot += p9.labs(x="stat", title=f"Rescaled Theoretical {plotted.theory.name} Distribution")
        return super().__radd__(plot)


def shade_p_value(
    obs_stat: ObservedStatistic | None,
    direction: str | None,
    color: str = "#EE0000",
    fill: str | None = "pink",
    **options: Any,
) -> Shading:
    """Return a layer that marks the observed statistic and shades the tails of its p-value.

    For a two-sided test, the opposite tail is shaded with the same probability as the observed one.
    `shade_pvalue` is the same function.

    Parameters
    ----------
    obs_stat : float or DataFrame
        The observed statistic, or the result of `calculate`, `observe` or `fit` on the data.
    direction : {"less", "greater", "two-sided"} or None
        The tail to shade. None draws only the line.
    {analysis.shading}

    Returns
    -------
    Shading
        A layer to add to the result of `visualize` with `+`.

    See Also
    --------
    visualize, get_p_value

    Examples
    --------
    >>> distribution = load_data("mtcars") >> specify(response=_.mpg) >> assume("t")
    >>> plot = visualize(distribution) + shade_p_value(1.9, direction="two-sided")

    """
    return _TailShading(
        obs_stat, color, fill, options, None if direction is None else check_direction(direction)
    )


def shade_confidence_interval(
    endpoints: pd.DataFrame | Vector | None,
    color: str = "mediumaquamarine",
    fill: str | None = "turquoise",
    **options: Any,
) -> Shading:
    """Return a layer that shades a confidence interval.

    A theoretical distribution is rescaled to the estimate and the standard error of its interval.
    `shade_ci` is the same function.

    Parameters
    ----------
    endpoints : DataFrame or list of float
        The result of `get_confidence_interval`, or two numbers.
    {analysis.shading}

    Returns
    -------
    Shading
        A layer to add to the result of `visualize` with `+`.

    See Also
    --------
    visualize, get_confidence_interval

    Examples
    --------
    >>> means = load_data("mtcars") >> specify(response=_.mpg) >> generate(reps=200) >> calculate("mean")
    >>> plot = visualize(means) + shade_confidence_interval(get_confidence_interval(means))

    """
    return _IntervalShading(endpoints, color, fill, options)


shade_pvalue, shade_ci = shade_p_value, shade_confidence_interval
