import matplotlib.pyplot as plt
import pandas as pd
import pytest
from plotnine import aes, geom_point, ggplot, labs, scale_x_log10, scale_y_log10

from tidymod import *

HPC, TWO_CLASS = load_data("hpc_cv").iloc[::5], load_data("two_class_example")


def draw_panels(plot):
    figure = plot.draw()
    plt.close(figure)
    return figure.axes


@pytest.mark.parametrize("curve", [roc_curve, pr_curve, gain_curve, lift_curve])
def test_curves_have_a_panel_for_each_level_and_a_line_for_each_group(curve):
    halves = HPC.assign(**{"odd (row)": HPC.index % 2}).groupby("odd (row)")
    plot = halves >> curve("obs", _["VF":"L"]) >> autoplot() + labs(title="Folds")
    assert plot.labels.color == "odd (row)"
    assert [len(panel.lines) for panel in draw_panels(plot)] == [2] * 4


def test_stacked_curves_can_be_grouped():
    curve = roc_curve(TWO_CLASS, "truth", "Class1")
    combined = curve.wrap_result(pd.concat([curve.assign(model="a"), curve.assign(model="b")]))
    assert len(draw_panels(autoplot(combined.groupby("model")))[0].lines) == 2


def test_numeric_groups_are_sorted_in_the_legend():
    curve = roc_curve(TWO_CLASS, "truth", "Class1")
    combined = curve.wrap_result(pd.concat([curve.assign(time=time) for time in (365.0, 90.0, 180.0)]))
    labels = autoplot(combined.groupby("time")).data["curve"]
    assert list(labels.cat.categories) == ["90", "180", "365"]
    assert labels.iloc[0] == "365"


def test_confusion_matrix_plots_show_counts_and_levels():
    matrix = conf_mat(HPC, "obs", "pred")
    (heatmap,), (mosaic,) = draw_panels(autoplot(matrix, type="heatmap")), draw_panels(autoplot(matrix))
    cells = sorted(heatmap.texts, key=lambda text: (-text.get_position()[1], text.get_position()[0]))
    assert [int(text.get_text()) for text in cells] == matrix.counts.ravel().tolist()
    assert [label.get_text() for label in mosaic.get_xticklabels()] == ["VF", "F", "M", "L"]


@pytest.mark.parametrize("scales", [[], [scale_x_log10(), scale_y_log10()]])
def test_observed_and_predicted_share_a_range(scales):
    plot = ggplot(pd.DataFrame({"x": [1, 20], "y": [5, 300]}), aes("x", "y")) + geom_point() + scales
    # Copies of a drawn plot share its figure, so build both plots before drawing.
    (free,), (shared,) = map(draw_panels, [plot, plot + coord_obs_pred()])
    assert shared.get_xlim() == shared.get_ylim()
    assert shared.get_xlim()[0] < free.get_xlim()[0] < free.get_ylim()[1] < shared.get_ylim()[1]
