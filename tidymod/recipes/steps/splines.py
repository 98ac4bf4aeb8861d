"""Steps that replace a numeric column by a basis of splines."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import (
    allow_none,
    check_bool,
    check_integer,
    check_limits,
    check_number,
    check_numbers,
    make_options_check,
)
from tidymod.data.column import Column
from tidymod.data.factor_levels import make_numbered_labels
from tidymod.data.table import Table, check_size
from tidymod.dsl.aliases import MaybeTune, Selection
from tidymod.grids import catalog
from tidymod.recipes.column_steps import ExpandingStep
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.steps.basis_expansions import get_finite_values, to_numeric_values
from tidymod.solvers import bases
from tidymod.solvers.bases import MAX_BASIS_SIZE, PiecewisePolynomial

Boundary = tuple[float, float]

_MAX_DEGREE = 20  # higher degrees lose too much floating-point precision
_check_deg_free = partial(check_integer, low=1, high=MAX_BASIS_SIZE)
_check_degree = partial(check_integer, low=0, high=_MAX_DEGREE)
_make_knot_options_check = partial(
    make_options_check, knots=allow_none(check_numbers), Boundary_knots=allow_none(check_limits)
)
_make_shape_options_check = partial(_make_knot_options_check, derivs=_check_degree)


class SplineStep(ExpandingStep):
    options: Any = None
    accepts: ClassVar[tuple[str, ...]] = ("numeric", "datetime")
    infix: ClassVar[str] = "_"

    def count_knots(self) -> int:
        raise NotImplementedError

    def resolve_tied_knots(self, knots: np.ndarray, boundary: Boundary) -> np.ndarray:
        """Return the knots to use, given quantiles that may tie with each other or with `boundary`."""
        return knots

    def build_basis(self, knots: np.ndarray, boundary: Boundary) -> PiecewisePolynomial:
        raise NotImplementedError

    def get_boundary(self, x: np.ndarray) -> Sequence[float] | None:
        return self.options.get("Boundary_knots")

    def learn(self, table: Table, columns: Sequence[str]) -> dict[str, Any]:
        check_size(len(table), len(columns) * self.count_knots(), "The splines")
        return super().learn(table, columns)

    def learn_column(self, name: str, column: Column, table: Table) -> PiecewisePolynomial:
        x = get_finite_values(name, column)
        knots = self.options.get("knots")
        boundary = self.get_boundary(x)
        if self.options.get("periodic"):
            boundary = boundary or bases.compute_quantile_knots(x, 0)[1]
            x = bases.wrap_periodic(x, boundary)
        return self.build_basis(
            *bases.select_knots(x, self.count_knots(), knots, boundary, self.resolve_tied_knots)
        )

    def output_names(self, name: str, learned: PiecewisePolynomial) -> Sequence[str]:
        return make_numbered_labels(name + self.infix, learned.coefficients.shape[2])

    def apply_column(self, name: str, column: Column, learned: PiecewisePolynomial) -> np.ndarray:
        return learned(to_numeric_values(column)).T


class NaturalSpline(SplineStep):
    deg_free: int = 2
    action = "Natural splines on"
    infix = "_ns_"
    checks = {
        "deg_free": _check_deg_free,
        "options": _make_knot_options_check(intercept=check_bool),
    }
    tuning_parameters = {"deg_free": catalog.spline_degree((1, 15))}

    def count_knots(self) -> int:
        return self.deg_free - 1 - self.options.get("intercept", False)

    def resolve_tied_knots(self, knots: np.ndarray, boundary: Boundary) -> np.ndarray:
        # R's step keeps knots on the lower boundary, and fails for any on the upper boundary.
        return bases.move_knots_inside_boundary(knots, boundary) if boundary[1] in knots else knots

    def build_basis(self, knots: np.ndarray, boundary: Boundary) -> PiecewisePolynomial:
        return bases.build_natural_spline(knots, boundary, self.options.get("intercept", False))


@step(NaturalSpline)
def step_ns(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    deg_free: MaybeTune[int] = 2,
    options: Mapping[str, Any] | None = None,
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace columns by natural cubic splines, as R's `ns` computes them.

    A natural spline is a chain of cubic polynomials that join smoothly at knots, and it is linear beyond the
    training range. The knots are quantiles of the training values. The new columns are named like `x_ns_1`.

    Parameters
    ----------
    {recipes.recipe}
    *columns : str, selector or list
        The numeric or datetime columns.
        {recipes.selectors}
    {recipes.role}
    deg_free : int, default 2
        The number of new columns for each input, at most 1,000. More columns give a more flexible curve.
    options : dict, default None
        `knots` gives the interior knots and overrides `deg_free`, `Boundary_knots` replaces the training
        range, and `intercept=True` includes the intercept in the basis.
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_spline_natural, step_bs

    Notes
    -----
    The tunable argument, with its default range, is `deg_free` (1 to 15).

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("mpg ~ hp", load_data("mtcars")) >> step_ns(_.hp, deg_free=3)
    >>> juice(prep(rec)).head(3)
        mpg  hp_ns_1   hp_ns_2   hp_ns_3
    0  21.0 -0.14263  0.579452 -0.339057
    1  21.0 -0.14263  0.579452 -0.339057
    2  22.8 -0.16001  0.468934 -0.274389
    """


class BSpline(SplineStep):
    deg_free: int | None = None
    degree: int = 3
    action = "B-splines on"
    infix = "_bs_"
    checks = {
        **NaturalSpline.checks,
        "deg_free": allow_none(_check_deg_free),
        "degree": partial(check_integer, low=1, high=_MAX_DEGREE),
    }
    tuning_parameters = {"deg_free": catalog.spline_degree((1, 15)), "degree": catalog.degree_int((1, 2))}

    def count_knots(self) -> int:
        return (self.deg_free or 0) - self.degree - self.options.get("intercept", False)

    def build_basis(self, knots: np.ndarray, boundary: Boundary) -> PiecewisePolynomial:
        return bases.build_b_spline(knots, boundary, self.degree, self.options.get("intercept", False))


@step(BSpline)
def step_bs(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    deg_free: MaybeTune[int] | None = None,
    degree: MaybeTune[int] = 3,
    options: Mapping[str, Any] | None = None,
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace columns by B-splines, as R's `bs` computes them.

    Each B-spline is a piecewise polynomial that is nonzero over a few adjacent intervals, so a linear model
    can fit a curve locally. The knots between the intervals are quantiles of the training values. The new
    columns are named like `x_bs_1`.

    Parameters
    ----------
    {recipes.recipe}
    *columns : str, selector or list
        The numeric or datetime columns.
        {recipes.selectors}
    {recipes.role}
    deg_free : int or None, default None
        The number of new columns for each input, at most 1,000. None gives `degree` columns, without interior
        knots.
    degree : int, default 3
        The degree of the polynomial pieces, from 1 to 20.
    options : dict, default None
        `knots` gives the interior knots and overrides `deg_free`, `Boundary_knots` replaces the training
        range, and `intercept=True` includes the intercept in the basis.
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_spline_b, step_ns

    Notes
    -----
    The tunable arguments, with their default ranges, are `deg_free` (1 to 15) and `degree` (1 to 2).

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("mpg ~ hp", load_data("mtcars")) >> step_bs(_.hp, deg_free=4)
    >>> juice(prep(rec)).head(3)
        mpg   hp_bs_1   hp_bs_2   hp_bs_3  hp_bs_4
    0  21.0  0.662677  0.296873  0.034313      0.0
    1  21.0  0.662677  0.296873  0.034313      0.0
    2  22.8  0.734011  0.178431  0.012120      0.0
    """


class ShapedSpline(SplineStep):
    """The bases of R's splines2. Each is a B-spline basis, rescaled and integrated by `build_shape`."""

    deg_free: int = 10
    degree: int = 3
    complete_set: bool = False
    accepts = ("numeric",)
    action = "Basis spline expansion"
    checks = {
        "deg_free": _check_deg_free,
        "degree": _check_degree,
        "complete_set": check_bool,
        "options": _make_shape_options_check(integral=check_bool, periodic=check_bool),
    }
    tuning_parameters = {"deg_free": catalog.spline_degree((2, 15)), "degree": catalog.degree_int((1, 4))}

    def validate(self) -> None:
        if self.options.get("periodic") and self.options.get("integral"):
            raise ArgumentError("`options` may set `periodic` or `integral`, but not both.")
        if self.count_knots() < 0:
            min_deg_free = self.deg_free - self.count_knots()
            raise ArgumentError(
                f"`deg_free` must be at least {min_deg_free} with these arguments, not {self.deg_free}."
            )

    def count_knots(self) -> int:
        return self.deg_free - (0 if self.options.get("periodic") else self.degree) - self.complete_set

    def resolve_tied_knots(self, knots: np.ndarray, boundary: Boundary) -> np.ndarray:
        if np.diff(knots, prepend=boundary[0], append=boundary[1]).all():
            return knots
        self.emit_warning("Some quantiles are tied, so the knots are evenly spaced instead.")
        return np.linspace(*boundary, len(knots) + 2)[1:-1]

    def build_shape(self, knots: np.ndarray, boundary: Boundary) -> PiecewisePolynomial:
        build_splines = bases.build_periodic_spline if self.options.get("periodic") else bases.build_b_spline
        return build_splines(knots, boundary, self.degree, self.complete_set)

    def build_basis(self, knots: np.ndarray, boundary: Boundary) -> PiecewisePolynomial:
        splines = self.build_shape(knots, boundary)
        splines = splines.integrate() if self.options.get("integral") else splines
        return splines.differentiate(self.options.get("derivs", 0))


@step(ShapedSpline)
def step_spline_b(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    deg_free: MaybeTune[int] = 10,
    degree: MaybeTune[int] = 3,
    complete_set: bool = False,
    options: Mapping[str, Any] | None = None,
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace numeric columns by B-splines.

    Each B-spline is a piecewise polynomial that is nonzero over a few adjacent intervals, so a linear model
    can fit a curve locally. The complete set sums to 1 at every value in the training range.
    {recipes.spline_knots}

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.role}
    {recipes.deg_free}
    {recipes.degree}
    {recipes.complete_set}
    options : dict, default None
        {recipes.spline_options}
        `integral=True` integrates the basis. Alternatively, `periodic=True` makes it repeat with the boundary
        as its cycle.
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_spline_natural, step_bs

    Notes
    -----
    The tunable arguments, with their default ranges, are `deg_free` (2 to 15) and `degree` (1 to 4).

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("mpg ~ hp", load_data("mtcars")) >> step_spline_b(_.hp, deg_free=4)
    >>> juice(prep(rec)).head(3)
        mpg      hp_1      hp_2      hp_3  hp_4
    0  21.0  0.662677  0.296873  0.034313   0.0
    1  21.0  0.662677  0.296873  0.034313   0.0
    2  22.8  0.734011  0.178431  0.012120   0.0
    """


def _scale_by_upper_boundary(
    splines: PiecewisePolynomial, divisors: PiecewisePolynomial, boundary: Boundary
) -> PiecewisePolynomial:
    return splines._replace(
        coefficients=splines.coefficients / divisors.evaluate_derivative(-1, boundary[1], 0)
    )


class NonnegativeSpline(ShapedSpline):
    action = "Non-negative spline expansion"
    tuning_parameters = {**ShapedSpline.tuning_parameters, "degree": catalog.degree_int((0, 3))}

    def build_shape(self, knots: np.ndarray, boundary: Boundary) -> PiecewisePolynomial:
        splines = super().build_shape(knots, boundary)
        return _scale_by_upper_boundary(splines, splines.integrate(), boundary)


@step(NonnegativeSpline)
def step_spline_nonnegative(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    deg_free: MaybeTune[int] = 10,
    degree: MaybeTune[int] = 3,
    complete_set: bool = False,
    options: Mapping[str, Any] | None = None,
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace numeric columns by M-splines.

    An M-spline is a B-spline that is scaled to have an area of 1, like a density. A combination with
    non-negative coefficients is non-negative over the training range.
    {recipes.spline_knots}

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.role}
    {recipes.deg_free}
    {recipes.degree}
    {recipes.complete_set}
    options : dict, default None
        {recipes.spline_options}
        `integral=True` integrates the basis. Alternatively, `periodic=True` makes it repeat with the boundary
        as its cycle.
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_spline_b, step_spline_monotone

    Notes
    -----
    The tunable arguments, with their default ranges, are `deg_free` (2 to 15) and `degree` (0 to 3).

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("mpg ~ wt", load_data("mtcars")) >> step_spline_nonnegative(_.wt, deg_free=4)
    >>> juice(prep(rec)).head(3)
        mpg      wt_1      wt_2      wt_3  wt_4
    0  21.0  0.590055  0.322406  0.050059   0.0
    1  21.0  0.498398  0.415460  0.093233   0.0
    2  22.8  0.627544  0.201318  0.019394   0.0
    """


class MonotoneSpline(NonnegativeSpline):
    complete_set: bool = True
    action = "Monotone spline expansion"
    checks = {**ShapedSpline.checks, "options": _make_shape_options_check()}
    tuning_parameters = {**ShapedSpline.tuning_parameters, "degree": catalog.degree_int((0, 4))}

    def build_shape(self, knots: np.ndarray, boundary: Boundary) -> PiecewisePolynomial:
        return super().build_shape(knots, boundary).integrate()


@step(MonotoneSpline)
def step_spline_monotone(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    deg_free: MaybeTune[int] = 10,
    degree: MaybeTune[int] = 3,
    complete_set: bool = True,
    options: Mapping[str, Any] | None = None,
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace numeric columns by I-splines, which increase from 0 to 1 over the training range.

    An I-spline is the integral of an M-spline. A model whose coefficients for them all have the same sign
    fits a monotone curve; the step itself does not constrain the coefficients.
    {recipes.spline_knots}

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.role}
    {recipes.deg_free}
    {recipes.degree}
    {recipes.complete_set}
    options : dict, default None
        {recipes.spline_options}
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_spline_nonnegative, step_spline_convex

    Notes
    -----
    The tunable arguments, with their default ranges, are `deg_free` (2 to 15) and `degree` (0 to 4).

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("mpg ~ hp", load_data("mtcars")) >> step_spline_monotone(_.hp, deg_free=4)
    >>> juice(prep(rec)).head(3)
        mpg      hp_1      hp_2      hp_3      hp_4
    0  21.0  0.600438  0.188445  0.029141  0.001764
    1  21.0  0.600438  0.188445  0.029141  0.001764
    2  22.8  0.465293  0.102930  0.010842  0.000441
    """


class ConvexSpline(MonotoneSpline):
    action = "Convex spline expansion"
    checks = {**ShapedSpline.checks, "options": _make_shape_options_check(scale=check_bool)}
    tuning_parameters = {**ShapedSpline.tuning_parameters, "degree": catalog.degree_int((0, 3))}

    def build_shape(self, knots: np.ndarray, boundary: Boundary) -> PiecewisePolynomial:
        splines = super().build_shape(knots, boundary).integrate()
        return (
            _scale_by_upper_boundary(splines, splines, boundary)
            if self.options.get("scale", True)
            else splines
        )


@step(ConvexSpline)
def step_spline_convex(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    deg_free: MaybeTune[int] = 10,
    degree: MaybeTune[int] = 3,
    complete_set: bool = True,
    options: Mapping[str, Any] | None = None,
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace numeric columns by C-splines, which are convex and increasing over the training range.

    A C-spline is the integral of an I-spline. A model whose coefficients for them are non-negative fits a
    convex curve; the step itself does not constrain the coefficients.
    {recipes.spline_knots}

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.role}
    {recipes.deg_free}
    {recipes.degree}
    {recipes.complete_set}
    options : dict, default None
        {recipes.spline_options}
        Each function is scaled to reach 1 at the upper boundary, unless `scale=False`.
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_spline_monotone

    Notes
    -----
    The tunable arguments, with their default ranges, are `deg_free` (2 to 15) and `degree` (0 to 3).

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("mpg ~ hp", load_data("mtcars")) >> step_spline_convex(_.hp, deg_free=4)
    >>> juice(prep(rec)).head(3)
        mpg      hp_1      hp_2      hp_3      hp_4
    0  21.0  0.085602  0.023175  0.003868  0.000362
    1  21.0  0.085602  0.023175  0.003868  0.000362
    2  22.8  0.045406  0.008731  0.001006  0.000064
    """


class NonnegativeNaturalSpline(ShapedSpline):
    action = "Natural spline expansion"
    checks = {
        **ShapedSpline.checks,
        "deg_free": partial(check_integer, low=2, high=MAX_BASIS_SIZE),
        "options": _make_shape_options_check(
            integral=check_bool, trim=partial(check_number, low=0, high=0.5)
        ),
    }

    def count_knots(self) -> int:
        return self.deg_free - 1 - self.complete_set

    def get_boundary(self, x: np.ndarray) -> Sequence[float] | None:
        boundary_knots = super().get_boundary(x)
        trim = self.options.get("trim")
        return (
            np.nanquantile(x, [trim, 1 - trim]).tolist()
            if trim and boundary_knots is None
            else boundary_knots
        )

    def build_shape(self, knots: np.ndarray, boundary: Boundary) -> PiecewisePolynomial:
        return bases.build_nonnegative_natural_spline(knots, boundary, self.complete_set)


@step(NonnegativeNaturalSpline)
def step_spline_natural(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    deg_free: MaybeTune[int] = 10,
    complete_set: bool = False,
    options: Mapping[str, Any] | None = None,
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace numeric columns by natural cubic splines.

    A natural spline is a chain of cubic polynomials that join smoothly at knots. It is linear beyond the
    boundary, so it extrapolates more stably than a B-spline. The functions of this basis are non-negative
    over the training range.
    {recipes.spline_knots}

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.role}
    deg_free : int, default 10
        The number of new columns for each input, from 2 to 1,000. More columns give a more flexible curve.
    {recipes.complete_set}
    options : dict, default None
        {recipes.spline_options}
        `integral=True` integrates the basis, and `trim` moves each boundary inward by that fraction of the
        training values.
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_spline_b, step_ns

    Notes
    -----
    The tunable argument, with its default range, is `deg_free` (2 to 15).

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("mpg ~ hp", load_data("mtcars")) >> step_spline_natural(_.hp, deg_free=3)
    >>> juice(prep(rec)).head(3)
        mpg      hp_1      hp_2      hp_3
    0  21.0  0.541524  0.069098  0.032588
    1  21.0  0.541524  0.069098  0.032588
    2  22.8  0.450206  0.024408  0.011511
    """
