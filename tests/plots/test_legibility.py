"""What the drawn figures show: ticks, text, colors and sizes."""

from functools import cache
from itertools import pairwise

import pytest
from matplotlib.colors import to_hex
from matplotlib.text import Text

from tidymod import *
from tidymod.plots.layout import compute_integer_breaks, compute_sparse_breaks


@cache
def run_workflow_set():
    set_seed(1)
    formulas = {"a": "mpg ~ qsec", "b": "mpg ~ wt + hp", "c": "mpg ~ disp"}
    workflows = workflow_set(formulas, {"lm": linear_reg()})
    return workflow_map(workflows, "fit_resamples", resamples=vfold_cv(load_data("mtcars"), v=5))


@cache
def make_explainer():
    cars = load_data("mtcars")[["mpg", "wt", "hp"]]
    return explain_tidymodels(fit(linear_reg(), "mpg ~ .", cars), cars, "mpg")


def assert_labels_do_not_overlap(labels):
    boxes = [label.get_window_extent() for label in labels if label.get_visible() and label.get_text()]
    assert len(boxes) > 1 and not any(first.overlaps(second) for first, second in pairwise(boxes))


def draw_figure(plot):
    figure = plot.draw()
    figure.draw_without_rendering()
    return figure


@pytest.mark.parametrize(
    ("limits", "expected"), [((1, 1), [1]), ((0.9, 3.1), [1, 2, 3]), ((1, 45), list(range(5, 46, 5)))]
)
def test_integer_breaks_are_round_whole_numbers(limits, expected):
    assert compute_integer_breaks(limits) == expected


def test_sparse_breaks_are_few_and_round():
    assert compute_sparse_breaks((-0.05, 1.05)) == [0, 0.5, 1]


def test_workflow_ranks_have_whole_ticks():
    labels = draw_figure(autoplot(run_workflow_set())).axes[-1].get_xticklabels()
    assert [label.get_text() for label in labels] == ["1", "2", "3"]
    assert_labels_do_not_overlap(labels)


def test_heatmap_counts_are_white_on_dark_cells():
    figure = autoplot(conf_mat(load_data("hpc_cv"), "obs", "pred"), type="heatmap").draw()
    colors = {text.get_text(): to_hex(text.get_color()) for text in figure.axes[0].texts}
    assert (colors["1620"], colors["647"], colors["2"]) == ("#ffffff", "#000000", "#000000")


@pytest.mark.parametrize(
    "make_plot",
    [
        lambda: autoplot(conf_mat(load_data("hpc_cv"), "obs", "pred")),
        lambda: autoplot(bootstraps(load_data("mtcars"), times=50)),
    ],
)
def test_row_labels_do_not_overlap(make_plot):
    assert_labels_do_not_overlap(draw_figure(make_plot()).axes[0].get_yticklabels())


def test_break_down_shows_each_value():
    figure = autoplot(predict_parts(make_explainer(), load_data("mtcars").head(1))).draw()
    texts = sorted(figure.axes[0].texts, key=lambda text: -text.get_position()[1])
    assert [text.get_text() for text in texts] == ["20.09", "+2.32", "+1.17", "23.57"]


def test_importance_boxes_are_unfilled_and_narrower_than_the_bars():
    bars, boxes = (layer.geom for layer in autoplot(model_parts(make_explainer(), B=3)).layers)
    assert boxes.aes_params["fill"] == "none" and boxes.params["width"] < bars.aes_params["width"] / 2


def test_explanation_plots_keep_dollar_signs_as_text():
    cars = load_data("mtcars")[["mpg", "wt"]].rename(columns={"wt": "$a_{$"})
    explainer = explain_tidymodels(fit(linear_reg(), "mpg ~ .", cars), cars, "mpg", label="$b_{$")
    for result in (
        predict_parts(explainer, cars.head(1)),
        model_parts(explainer, B=2),
        model_profile(explainer),
    ):
        texts = draw_figure(autoplot(result)).findobj(Text)
        assert any(r"\$a_{\$" in text.get_text() for text in texts)


def test_each_model_keeps_its_color_across_posterior_plots():
    def get_colors(plot):
        plot.draw()
        scale = plot.scales.get_scales("color")
        return dict(zip(scale.final_limits, scale.map(scale.final_limits), strict=True))

    compared = perf_mod(run_workflow_set(), chains=1, seed=1)
    intervals = autoplot(compared)
    assert intervals.data["workflow"].tolist() != sorted(compared.names)
    expected = get_colors(autoplot(compared, type="posteriors"))
    assert len(set(expected.values())) == 3
    assert get_colors(intervals) == get_colors(autoplot(compared, type="ROPE", size=0.1)) == expected
