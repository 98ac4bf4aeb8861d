"""Steps that apply a fixed function elementwise."""

import math
from functools import partial

import numpy as np

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import check_bool, check_choice, check_number
from tidymod.dsl.aliases import MaybeTune, Selection
from tidymod.recipes.argument_checks import check_fraction, check_positive_number
from tidymod.recipes.column_steps import NumericStep
from tidymod.recipes.recipe import Recipe, step


class Log(NumericStep):
    base: float = math.e
    offset: float = 0
    signed: bool = False
    action = "Log transformation on"
    keeps_sparse = True
    row_wise = True
    checks = {
        "base": check_positive_number,
        "offset": check_number,
        "signed": check_bool,
    }
    tidy_arguments = ("base",)

    def validate(self) -> None:
        if self.base == 1:
            raise ArgumentError("`base` cannot be 1.")
        if self.signed and self.offset:
            raise ArgumentError("`offset` has no meaning with signed=True. Pass only one of them.")

    def apply_block(self, x: np.ndarray, **statistics: np.ndarray) -> np.ndarray:
        if self.signed:
            return np.sign(x) * np.log(np.maximum(np.abs(x), 1)) / math.log(self.base) + 0.0
        x += self.offset
        if self.base in (2, 10):
            return (np.log2 if self.base == 2 else np.log10)(x, out=x)
        return np.divide(np.log(x, out=x), math.log(self.base), out=x)

    def invert_block(self, x: np.ndarray, **statistics: np.ndarray) -> np.ndarray:
        return np.sign(x) * self.base ** np.abs(x) if self.signed else self.base**x - self.offset


@step(Log)
def step_log(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    base: MaybeTune[float] = math.e,
    offset: MaybeTune[float] = 0,
    skip: bool = False,
    signed: bool = False,
    id: str | None = None,
) -> Recipe:
    """Take the logarithm of numeric columns.

    Each value becomes the logarithm of `x + offset`, which makes a right-skewed positive column more
    symmetric. Zero becomes minus infinity, and a negative value becomes NaN with a warning.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.unused_role}
    base : float, default 2.718281828459045
        The base, which is positive and not 1. The default is e, for the natural logarithm.
    offset : float, default 0
        A number to add first, such as 1 for a column of counts that has zeros.
    {recipes.skip}
    signed : bool, default False
        Whether to take `sign(x) * log(abs(x))` instead, with 0 where `abs(x)` is below 1. It cannot be
        combined with `offset`.
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_sqrt, step_BoxCox, step_YeoJohnson

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `base` and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ hp", load_data("mtcars")) >> step_log(_.hp, base=10)
    >>> juice(prep(rec)).head(3)
             hp   mpg
    0  2.041393  21.0
    1  2.041393  21.0
    2  1.968483  22.8
    """


class Sqrt(NumericStep):
    action = "Square root transformation on"
    keeps_sparse = True
    row_wise = True

    def apply_block(self, x: np.ndarray, **statistics: np.ndarray) -> np.ndarray:
        return np.sqrt(x, out=x)

    def invert_block(self, x: np.ndarray, **statistics: np.ndarray) -> np.ndarray:
        return np.maximum(x, 0) ** 2


@step(Sqrt)
def step_sqrt(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Take the square root of numeric columns.

    The root reduces right skew less than a logarithm does, and it is defined at 0, which suits counts. A
    negative value becomes NaN with a warning.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.unused_role}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_log

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("mpg ~ hp", load_data("mtcars")) >> step_sqrt(_.hp)
    >>> juice(prep(rec)).head(3)
              hp   mpg
    0  10.488088  21.0
    1  10.488088  21.0
    2   9.643651  22.8
    """


def compute_logit(x: np.ndarray) -> np.ndarray:
    return np.log(x / (1 - x))


def compute_inverse_logit(x: np.ndarray) -> np.ndarray:
    """Return the logistic function of `x`. As in R, where |x| > 30 it is machine epsilon from 0 or 1."""
    epsilon = np.finfo(float).eps
    odds = np.exp(x)
    odds[x < -30] = epsilon
    odds[x > 30] = 1 / epsilon
    return odds / (1 + odds)


class Logit(NumericStep):
    offset: float = 0
    action = "Logit transformation on"
    row_wise = True
    checks = {"offset": check_fraction}

    def apply_block(self, x: np.ndarray, **statistics: np.ndarray) -> np.ndarray:
        x[x == 1] = 1 - self.offset
        x[x == 0] = self.offset
        return compute_logit(x)

    def invert_block(self, x: np.ndarray, **statistics: np.ndarray) -> np.ndarray:
        return compute_inverse_logit(x)


@step(Logit)
def step_logit(
    recipe: Recipe,
    *columns: Selection,
    offset: MaybeTune[float] = 0,
    role: str | None = None,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Convert proportions to log odds.

    Each value becomes `log(x / (1 - x))`, which maps the interval from 0 to 1 onto the real line. A value
    outside that interval becomes NaN with a warning.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    offset : float, default 0
        Exact 0 and 1, whose log odds are infinite, first become `offset` and `1 - offset`.
    {recipes.unused_role}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_invlogit

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_terms}

    Examples
    --------
    >>> import pandas as pd
    >>> rec = recipe(pd.DataFrame({"rate": [0.0, 0.5, 0.9]})) >> step_logit(_.rate, offset=0.01)
    >>> juice(prep(rec))
           rate
    0 -4.595120
    1  0.000000
    2  2.197225
    """


class InverseLogit(NumericStep):
    action = "Inverse logit on"
    row_wise = True

    def apply_block(self, x: np.ndarray, **statistics: np.ndarray) -> np.ndarray:
        return compute_inverse_logit(x)

    def invert_block(self, x: np.ndarray, **statistics: np.ndarray) -> np.ndarray:
        return compute_logit(x)


@step(InverseLogit)
def step_invlogit(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Convert log odds to proportions.

    Each value becomes `1 / (1 + exp(-x))`. As in R, a value beyond -30 or 30 gives a result that is machine
    epsilon away from 0 or 1.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.unused_role}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_logit

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_terms}

    Examples
    --------
    >>> import pandas as pd
    >>> rec = recipe(pd.DataFrame({"score": [-2.0, 0.0, 2.0]})) >> step_invlogit(_.score)
    >>> juice(prep(rec))
          score
    0  0.119203
    1  0.500000
    2  0.880797
    """


class Inverse(NumericStep):
    offset: float = 0
    action = "Inverse transformation on"
    row_wise = True
    checks = {"offset": check_number}

    def apply_block(self, x: np.ndarray, **statistics: np.ndarray) -> np.ndarray:
        x += self.offset
        return np.reciprocal(x, out=x)

    def invert_block(self, x: np.ndarray, **statistics: np.ndarray) -> np.ndarray:
        return 1 / x - self.offset


@step(Inverse)
def step_inverse(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    offset: MaybeTune[float] = 0,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Take the reciprocal of numeric columns.

    Each value becomes `1 / (x + offset)`, which turns a rate such as miles per gallon into gallons per mile.
    A zero denominator gives infinity.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.unused_role}
    offset : float, default 0
        A number to add first, to keep the denominator away from 0.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_log

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("mpg ~ wt", load_data("mtcars")) >> step_inverse(_.mpg)
    >>> juice(prep(rec)).head(3)
          wt       mpg
    0  2.620  0.047619
    1  2.875  0.047619
    2  2.320  0.043860
    """


_HYPERBOLIC_FUNCTIONS = {
    "sinh": (np.sinh, np.arcsinh),
    "cosh": (np.cosh, np.arccosh),
    "tanh": (np.tanh, np.arctanh),
}


class Hyperbolic(NumericStep):
    func: str = "sinh"
    inverse: bool = True
    action = "Hyperbolic transformation on"
    row_wise = True
    checks = {"func": partial(check_choice, choices=_HYPERBOLIC_FUNCTIONS), "inverse": check_bool}
    tidy_arguments = ("inverse", "func")

    def apply_block(self, x: np.ndarray, **statistics: np.ndarray) -> np.ndarray:
        return _HYPERBOLIC_FUNCTIONS[self.func][self.inverse](x, out=x)

    def invert_block(self, x: np.ndarray, **statistics: np.ndarray) -> np.ndarray | None:
        loses_sign = self.func == "cosh" and not self.inverse
        return None if loses_sign else _HYPERBOLIC_FUNCTIONS[self.func][not self.inverse](x)


@step(Hyperbolic)
def step_hyperbolic(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    func: str = "sinh",
    inverse: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Apply a hyperbolic function or its inverse.

    The default, the inverse hyperbolic sine, behaves like a logarithm for large values but also accepts zeros
    and negative values. A value outside the function's domain becomes NaN with a warning.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.unused_role}
    func : {"sinh", "cosh", "tanh"}, default "sinh"
        The function.
    inverse : bool, default True
        Whether to apply the inverse of `func` instead of `func` itself.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_log, step_YeoJohnson

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `inverse`, `func` and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ hp", load_data("mtcars")) >> step_hyperbolic(_.hp)
    >>> juice(prep(rec)).head(3)
             hp   mpg
    0  5.393648  21.0
    1  5.393648  21.0
    2  5.225776  22.8
    """
