"""Theoretical distributions of test statistics."""

from typing import Any, ClassVar

import numpy as np

from tidymod.core.errors import ArgumentError, DataError, warn
from tidymod.core.frozen import Frozen, NotCallable
from tidymod.core.validation import check_choice, check_numbers
from tidymod.dsl.aliases import Vector
from tidymod.dsl.pipe import verb
from tidymod.inference.calculate import compute_degrees_of_freedom
from tidymod.inference.specification import SpecifiedFrame
from tidymod.inference.statistics import STATISTICS

_SCIPY_NAMES = {"F": "f", "Chisq": "chi2", "t": "t", "z": "norm"}
_TITLES = {"F": "An F", "Chisq": "A Chi-squared", "t": "A T", "z": "A Z"}


class TheoreticalDistribution(NotCallable, Frozen):
    name: str
    df: tuple[float, ...]
    noun: ClassVar[str] = "the result of assume()"

    def to_scipy(self, centre: float = 0, scale: float = 1) -> Any:
        from scipy import stats

        return getattr(stats, _SCIPY_NAMES[self.name])(*self.df, loc=centre, scale=scale)

    def __repr__(self) -> str:
        df_text = " and ".join(f"{df:.0f}" for df in self.df)
        suffix = f" with {df_text} degrees of freedom" if self.df else ""
        return f"{_TITLES[self.name]} distribution{suffix}."


@verb(SpecifiedFrame)
def assume(x: SpecifiedFrame, distribution: str, df: float | Vector | None = None) -> TheoreticalDistribution:
    """Assume a theoretical distribution for a statistic.

    It replaces `generate` and `calculate` where the classical approximation holds. `get_p_value`,
    `get_confidence_interval` and `visualize` accept the result.

    Parameters
    ----------
    x : SpecifiedFrame
        The result of `specify` or `hypothesize`.
    distribution : {"F", "Chisq", "t", "z"}
        The distribution, which must suit the types of the variables.
    df : float or list of float, optional
        The degrees of freedom, two for "F". The default comes from the data, and is Welch's for two means.
        A value that differs from it gets a warning.

    Returns
    -------
    TheoreticalDistribution
        The distribution, with its degrees of freedom.

    See Also
    --------
    generate, observe

    Examples
    --------
    >>> distribution = load_data("mtcars") >> specify(response=_.mpg) >> assume("t")
    >>> distribution
    A T distribution with 31 degrees of freedom.
    >>> distribution >> get_p_value(obs_stat=2, direction="greater")
        p_value
    0  0.027164

    """
    canonical_name = {name.lower(): name for name in _SCIPY_NAMES}.get(
        str(distribution).lower(), distribution
    )
    name = check_choice("distribution", canonical_name, _SCIPY_NAMES)
    spec = x.metadata
    is_slope_test = name == "t" and spec.variable_types == ("numeric", "numeric")
    if not is_slope_test and spec.variable_types not in STATISTICS[name].variable_types:
        raise ArgumentError(f"The {name} distribution is not defined for {spec.describe_variables()}.")
    default_df = compute_degrees_of_freedom(x, name)
    if df is None:
        if not all(value > 0 for value in default_df):
            raise DataError(f"The {name} distribution needs more rows, with nonzero variance, in each group.")
        return TheoreticalDistribution(name, default_df)
    explicit_df = check_numbers("df", df, 0, inclusive=False)
    if len(explicit_df) != len(default_df):
        raise ArgumentError(
            f"The {name} distribution takes {len(default_df)} values of `df`, not {len(explicit_df)}."
        )
    accepted_dfs = [default_df]
    if name == "t" and spec.variable_types[1:] == ("binary",):
        accepted_dfs += [(len(x) - 2,), (int(np.bincount(x.to_arrays()[spec.explanatory[0]]).min()) - 1,)]
    if not any(np.allclose(explicit_df, value, rtol=0, atol=1) for value in accepted_dfs):
        warn(
            "`df` differs from the value implied by the data, "
            f"{' and '.join(f'{value:.4g}' for value in default_df)}."
        )
    return TheoreticalDistribution(name, explicit_df)
