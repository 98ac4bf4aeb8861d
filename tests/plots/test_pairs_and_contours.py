"""Checks the values that `ggpairs` and `geom_contour` draw."""

import matplotlib
import numpy as np
import pandas as pd
import plotnine as p9
import pytest

from tidymod import *

matplotlib.use("Agg")


def test_ggpairs_shows_correlations_overall_and_by_color():
    figure = (load_data("mtcars") >> ggpairs([_.mpg, _.wt], color=_.am)).draw()
    # R: cor(mtcars$mpg, mtcars$wt), and the same within each value of am
    assert [text.get_text() for text in figure.axes[1].texts] == ["Corr: -0.868\n0: -0.768\n1: -0.909"]
    assert len(figure.axes[2].collections[0].get_offsets()) == 32


def test_ggpairs_draws_constant_missing_and_date_columns():
    frame = pd.DataFrame(
        {"a$b$": 1.0, "empty": np.nan, "day": pd.date_range("2020", periods=3), "flag": [True, False, True]},
        index=[5, 5, 2],
    )
    assert len(ggpairs(frame).draw().axes) == 16


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "'id' has 16 levels"), ({"columns": _.x, "color": everything()}, "must select one column")],
)
def test_ggpairs_raises_for_invalid_columns(options, message):
    with pytest.raises(TidymodError, match=message):
        ggpairs(tibble(id=list("abcdefghijklmnop"), x=range(16)), **options)


def test_contour_of_a_plane_is_its_level_line():
    grid = crossing(a=range(5), b=range(4)) >> mutate(height=_.a + 2 * _.b)
    figure = (p9.ggplot(grid, p9.aes("a", "b", z="height")) + geom_contour(breaks=4.5)).draw()
    (line,) = figure.axes[0].lines
    np.testing.assert_allclose(line.get_xdata() + 2 * line.get_ydata(), 4.5)
    assert (min(line.get_xdata()), max(line.get_xdata())) == (0, 4)


def test_contour_raises_for_scattered_points():
    with pytest.raises(TidymodError, match="needs a grid"):
        (p9.ggplot(load_data("mtcars"), p9.aes("wt", "qsec", z="mpg")) + geom_contour()).draw()
