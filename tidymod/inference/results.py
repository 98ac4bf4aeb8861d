"""The result classes of hypothesis tests."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.core.frozen import Frozen, NotCallable
from tidymod.core.validation import check_number, drop_none_values
from tidymod.data.keyed_frame import KeyedFrame
from tidymod.dsl.generics import glance, summary, tidy
from tidymod.dsl.pipe import implements
from tidymod.solvers.posterior.draws import Posterior, compute_rope_fractions, register_posterior_methods

ALTERNATIVES = {"both": "two.sided", "left": "less", "right": "greater"}
_RELATIONS = {"two.sided": "not equal to", "less": "less than", "greater": "greater than"}


def get_interval_probabilities(side: str, level: float) -> np.ndarray:
    """Return the cumulative probabilities at an interval's bounds. A one-sided interval has a 0 or a 1."""
    probabilities = {"both": [(1 - level) / 2, (1 + level) / 2], "left": [0, level], "right": [1 - level, 1]}
    return np.array(probabilities[side], dtype=float)


class HypothesisTest(NotCallable, Frozen):
    """R's "htest"."""

    method: str
    symbol: str  # The statistic's name, such as "t".
    statistic: float
    p_value: float
    parameter: float | None = None
    estimates: dict[str, float] = {}  # Keyed by broom's column name.
    conf_int: Any = None
    conf_level: float = 0.95
    alternative: str | None = None
    effect: str = ""
    null_value: float | None = None
    noun: ClassVar[str] = "a test's result"

    @property
    def estimate(self) -> Any:
        return self.estimates.get("estimate", list(self.estimates.values()) or None)

    def format_cell(self) -> str:
        return "<htest>"

    def __repr__(self) -> str:
        name = {"event rate": "time base", "rate ratio": "expected count"}.get(self.effect, "df")
        parameter = "" if self.parameter is None else f", {name} = {self.parameter:.5g}"
        lines = [
            f"\t{self.method}",
            "",
            f"{self.symbol} = {self.statistic:.5g}{parameter}, p-value = {self.p_value:.4g}",
        ]
        if self.null_value is not None and self.alternative:
            relation = _RELATIONS[self.alternative]
            lines.append(f"alternative hypothesis: true {self.effect} is {relation} {self.null_value:g}")
        if self.conf_int is not None:
            low, high = self.conf_int
            lines.append(f"{100 * self.conf_level:g} percent confidence interval: {low:.7g} {high:.7g}")
        if self.estimates:
            lines.append(", ".join(f"{name}: {value:.7g}" for name, value in self.estimates.items()))
        return "\n".join(lines)


@implements(tidy, HypothesisTest)
@implements(glance, HypothesisTest)
def tidy_test(x: HypothesisTest) -> pd.DataFrame:
    low, high = x.conf_int or (None, None)
    row = {
        **x.estimates,
        "statistic": x.statistic,
        "p.value": x.p_value,
        "parameter": x.parameter,
        "conf.low": low,
        "conf.high": high,
        "method": x.method,
        "alternative": x.alternative,
    }
    return pd.DataFrame([drop_none_values(row)])


class TestRow(KeyedFrame):
    """A test result as infer's one-row frame. `tidy` returns broom's columns."""

    noun: ClassVar[str] = "a test's result"
    key_columns = ("statistic", "p_value")
    metadata: HypothesisTest

    def format_heading(self) -> str:
        return f"# {self.metadata.method}"


def to_test_row(test: HypothesisTest, *columns: str) -> TestRow:
    low, high = test.conf_int or (None, None)
    values = vars(test) | {
        "t_df": test.parameter,
        "chisq_df": test.parameter,
        "estimate": test.estimate,
        "lower_ci": low,
        "upper_ci": high,
    }
    return TestRow.build({name: [values[name]] for name in columns if values.get(name) is not None}, test)


implements(tidy, TestRow)(lambda x: tidy_test(x.metadata))


class BayesianTest(NotCallable, Frozen):
    """The posterior of one effect."""

    method: str
    effect: str
    posterior: Posterior
    null_value: float
    rope: float  # The half-width of the region of practical equivalence around `null_value`.
    conf_level: float
    side: str
    bounds: tuple[float, float] = (-np.inf, np.inf)  # The effect's support.
    uses_log_scale: bool = False  # whether `rope` is a distance between logarithms
    noun: ClassVar[str] = "a Bayesian test's result"

    @property
    def draws(self) -> np.ndarray:
        return self.posterior.pool_chains("effect")

    def format_cell(self) -> str:
        return "<bayes test>"

    def __repr__(self) -> str:
        row = tidy_posterior(self).iloc[0]
        rope_text = f"a factor of {np.exp(self.rope):.3g}" if self.uses_log_scale else f"{self.rope:.3g}"
        lines = [
            f"\t{self.method}\n",
            f"{self.effect}: {row['estimate']:.4g} (posterior median)",
            f"{100 * self.conf_level:g} percent credible interval: {row['conf.low']:.4g} "
            f"{row['conf.high']:.4g}",
        ]
        if pd.notna(row["pd"]):
            lines.append(f"probability of direction: {row['pd']:.4f}")
        lines.append(
            f"probability of being within {rope_text} of {self.null_value:g}: {row['pract_equiv']:.4f}"
        )
        lines.append(self.posterior.diagnostics.message)
        return "\n".join(lines)


@implements(tidy, BayesianTest)
@implements(summary, BayesianTest)
def tidy_posterior(
    x: BayesianTest, conf_level: float | None = None, size: float | None = None
) -> pd.DataFrame:
    level = check_number(
        "conf_level", x.conf_level if conf_level is None else conf_level, 0, 1, inclusive=False
    )
    size = check_number("size", x.rope if size is None else size, 0)
    draws, probabilities = x.draws, get_interval_probabilities(x.side, level)
    low, high = np.where(probabilities % 1 == 0, x.bounds, np.quantile(draws, probabilities))
    differences = np.log(draws / x.null_value) if x.uses_log_scale else draws - x.null_value
    # An effect that cannot be below its null has no direction.
    direction = (
        max(np.mean(differences > 0), np.mean(differences < 0)) if x.null_value > x.bounds[0] else np.nan
    )
    below, within, above = compute_rope_fractions(differences, size)
    row = {
        "term": x.effect,
        "estimate": np.median(draws),
        "std.error": draws.std(ddof=1),
        "conf.low": low,
        "conf.high": high,
        "pd": direction,
        "size": size,
        "pract_neg": below,
        "pract_equiv": within,
        "pract_pos": above,
        "method": x.method,
        "alternative": ALTERNATIVES[x.side],
    }
    return pd.DataFrame([row])


register_posterior_methods(BayesianTest, lambda x: x.posterior)
