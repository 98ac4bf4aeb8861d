"""Parity cases for spline, polynomial, hinge and harmonic basis steps."""

import pandas as pd

from tests.recipes.cases.numeric import EDGE_CASE_DATA
from tests.recipes.parity import Case
from tidymod import *

DATA = {"awkward": EDGE_CASE_DATA}

CASES = [
    Case("step_ns(x1, count, deg_free = 4)", lambda: step_ns("x1", "count", deg_free=4)),
    Case("step_ns(x1, deg_free = 1)", lambda: step_ns("x1", deg_free=1)),
    Case(
        "step_ns(x1, x2, x3, pos, unit, y, deg_free = 2)",
        lambda: step_ns("x1", "x2", "x3", "pos", "unit", "y", deg_free=2),
    ),
    Case(
        "step_ns(x1, x2, x3, pos, unit, y, deg_free = 3)",
        lambda: step_ns("x1", "x2", "x3", "pos", "unit", "y", deg_free=3),
    ),
    Case("step_ns(low, deg_free = 5)", lambda: step_ns("low", deg_free=5), data="awkward"),
    Case("step_ns(low, deg_free = 4)", lambda: step_ns("low", deg_free=4), data="awkward"),
    Case("step_ns(low, deg_free = 6)", lambda: step_ns("low", deg_free=6), data="awkward"),
    Case(
        "step_ns(few, deg_free = 2, keep_original_cols = TRUE)",
        lambda: step_ns("few", deg_free=2, keep_original_cols=True),
        data="awkward",
    ),
    Case(
        "step_ns(x1, options = list(knots = c(0, 1), Boundary.knots = c(-1, 2), intercept = TRUE))",
        lambda: step_ns("x1", options={"knots": [0, 1], "Boundary_knots": [-1, 2], "intercept": True}),
    ),
    Case("step_bs(x1, pos, deg_free = 5)", lambda: step_bs("x1", "pos", deg_free=5)),
    Case("step_bs(x1)", lambda: step_bs("x1")),
    Case(
        "step_bs(low, high, deg_free = 8, degree = 2)",
        lambda: step_bs("low", "high", deg_free=8, degree=2),
        data="awkward",
    ),
    Case(
        "step_bs(x1, deg_free = 4, degree = 1, options = list(intercept = TRUE))",
        lambda: step_bs("x1", deg_free=4, degree=1, options={"intercept": True}),
    ),
    Case("step_poly(x1, count)", lambda: step_poly("x1", "count")),
    Case(
        "step_poly(year, degree = 10, keep_original_cols = TRUE)",
        lambda: step_poly("year", degree=10, keep_original_cols=True),
        data="awkward",
    ),
    Case(
        "step_poly(pos, degree = 3, options = list(raw = TRUE))",
        lambda: step_poly("pos", degree=3, options={"raw": True}),
    ),
    Case("step_poly_bernstein(count)", lambda: step_poly_bernstein("count")),
    Case(
        "step_poly_bernstein(gappy, degree = 3, complete_set = TRUE, "
        "options = list(Boundary.knots = c(0, 40)))",
        lambda: step_poly_bernstein(
            "gappy", degree=3, complete_set=True, options={"Boundary_knots": [0, 40]}
        ),
    ),
    Case("step_spline_b(x1, gappy)", lambda: step_spline_b("x1", "gappy")),
    Case(
        "step_spline_b(low, deg_free = 5, degree = 1, complete_set = TRUE)",
        lambda: step_spline_b("low", deg_free=5, degree=1, complete_set=True),
        data="awkward",
    ),
    Case(
        "step_spline_b(gappy, deg_free = 3, degree = 0)", lambda: step_spline_b("gappy", deg_free=3, degree=0)
    ),
    Case(
        "step_spline_b(x1, deg_free = 4, options = list(integral = TRUE))",
        lambda: step_spline_b("x1", deg_free=4, options={"integral": True}),
    ),
    Case(
        "step_spline_b(x1, deg_free = 5, options = list(periodic = TRUE))",
        lambda: step_spline_b("x1", deg_free=5, options={"periodic": True}),
    ),
    Case("step_spline_nonnegative(x1, gappy)", lambda: step_spline_nonnegative("x1", "gappy")),
    Case(
        "step_spline_nonnegative(gappy, deg_free = 4, complete_set = TRUE, options = list(periodic = TRUE))",
        lambda: step_spline_nonnegative("gappy", deg_free=4, complete_set=True, options={"periodic": True}),
    ),
    Case(
        "step_spline_nonnegative(pos, options = list(periodic = TRUE, Boundary.knots = c(0, 2)))",
        lambda: step_spline_nonnegative("pos", options={"periodic": True, "Boundary_knots": [0, 2]}),
    ),
    Case(
        "step_spline_nonnegative(x1, deg_free = 4, degree = 2, options = list(derivs = 1))",
        lambda: step_spline_nonnegative("x1", deg_free=4, degree=2, options={"derivs": 1}),
    ),
    Case("step_spline_monotone(x1, gappy)", lambda: step_spline_monotone("x1", "gappy")),
    Case(
        "step_spline_monotone(count, deg_free = 4, degree = 2, complete_set = FALSE)",
        lambda: step_spline_monotone("count", deg_free=4, degree=2, complete_set=False),
    ),
    Case("step_spline_convex(x1, gappy)", lambda: step_spline_convex("x1", "gappy")),
    Case(
        "step_spline_convex(x1, deg_free = 4, degree = 1, complete_set = FALSE, "
        "options = list(scale = FALSE))",
        lambda: step_spline_convex("x1", deg_free=4, degree=1, complete_set=False, options={"scale": False}),
    ),
    Case("step_spline_natural(x1, gappy)", lambda: step_spline_natural("x1", "gappy")),
    Case("step_spline_natural(x1, deg_free = 2)", lambda: step_spline_natural("x1", deg_free=2)),
    Case(
        "step_spline_natural(x1, deg_free = 2, complete_set = TRUE)",
        lambda: step_spline_natural("x1", deg_free=2, complete_set=True),
    ),
    Case(
        "step_spline_natural(high, deg_free = 9)",
        lambda: step_spline_natural("high", deg_free=9),
        data="awkward",
    ),
    Case(
        "step_spline_natural(x1, deg_free = 3, options = list(trim = 0.05))",
        lambda: step_spline_natural("x1", deg_free=3, options={"trim": 0.05}),
    ),
    Case("step_relu(x1, gappy, shift = 1)", lambda: step_relu("x1", "gappy", shift=1)),
    Case("step_relu(x1, reverse = TRUE, smooth = TRUE)", lambda: step_relu("x1", reverse=True, smooth=True)),
    Case(
        "step_harmonic(x1, gappy, frequency = c(1, 2), cycle_size = 3)",
        lambda: step_harmonic("x1", "gappy", frequency=[1, 2], cycle_size=3),
    ),
    Case(
        "step_harmonic(x1, gappy, frequency = c(2, 0.5), cycle_size = c(3, 7))",
        lambda: step_harmonic("x1", "gappy", frequency=[2, 0.5], cycle_size=[3, 7]),
    ),
    Case(
        'step_harmonic(day, frequency = 1, cycle_size = 365.25, starting_val = as.Date("2020-03-01"))',
        lambda: step_harmonic("day", frequency=1, cycle_size=365.25, starting_val=pd.Timestamp("2020-03-01")),
    ),
    Case(
        "step_harmonic(moment, frequency = 1, cycle_size = 86400, keep_original_cols = TRUE)",
        lambda: step_harmonic("moment", frequency=1, cycle_size=86400, keep_original_cols=True),
    ),
]
