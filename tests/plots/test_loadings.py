import pytest

from tests.recipes.parity import load_step_data
from tidymod import *

PREDICTORS = ["x1", "x2", "x3", "pos", "count"]
BASE_RECIPE = recipe("y ~ .", data=load_step_data()[0]) >> step_normalize(PREDICTORS, id="scaled")


@pytest.mark.parametrize(
    ("step_type", "make_step"), [("pca", step_pca), ("pls", lambda x: step_pls(x, outcome="y"))]
)
def test_the_largest_loadings_are_drawn(step_type, make_step):
    rec = prep(BASE_RECIPE >> make_step(PREDICTORS))
    plot = rec >> plot_top_loadings(_.component_number <= 2, n=3, type=step_type)
    loadings = tidy(rec, number=2)
    for component, bars in plot.data.groupby("component", observed=True):
        sizes = loadings.loc[loadings["component"] == component, "value"].abs()
        assert bars["abs_value"].tolist() == sorted(sizes)[-3:]
    figure = plot.draw()
    assert len(figure.axes) == 2
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == plot.data["terms"][:3].tolist()


def test_plot_top_loadings_raises_for_missing_or_ambiguous_step():
    with pytest.raises(TidymodError, match="no trained step_pca"):
        plot_top_loadings(BASE_RECIPE >> step_pca(PREDICTORS))
    with pytest.raises(TidymodError, match="Choose an `id` from 'a', 'b'"):
        plot_top_loadings(prep(BASE_RECIPE >> step_pca("x1", id="a") >> step_pca("x2", prefix="Q", id="b")))
