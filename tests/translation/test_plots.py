"""Translates ggplot2 code, and draws the result with plotnine."""

import inspect
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import plotnine as p9
import pytest
from plotnine.composition import Compose

from tidymod.translation.rules.plot_colors import convert_color_name
from tidymod.translation.rules.plot_layers import GEOMS, STATS
from tidymod.translation.rules.plot_scales import COMMON_PARAMETERS, COORDINATES, SCALES
from tidymod.translation.rules.plot_themes import LABELS, THEME_ELEMENTS
from tidymod.translation.script import ScriptTranslator

pytestmark = pytest.mark.filterwarnings(
    "ignore::plotnine.exceptions.PlotnineWarning", "ignore::FutureWarning"
)

DATA = 'd <- tibble(a = c(1, 2, 3), .pred = c(30, 10, 20), g = c("u", "v", "w"), `a..b..` = c(4, 5, 6))\n'


@pytest.fixture
def draw_script(monkeypatch):
    """Return a function that runs the translation of an R script, and returns its figures."""
    figures = []
    matplotlib.use("Agg")
    for plot_type in (p9.ggplot, Compose):
        monkeypatch.setattr(plot_type, "show", lambda plot: figures.append(plot.draw()))

    def collect_figures():
        figures.extend(map(plt.figure, plt.get_fignums()))
        plt.close("all")

    monkeypatch.setattr(plt, "show", collect_figures)
    monkeypatch.setattr(p9.geom_rect, "DEFAULT_AES", p9.geom_rect.DEFAULT_AES)
    initial_theme = p9.theme_get()

    def run_script(text):
        translator = ScriptTranslator()
        translations = translator.translate_code(text)
        assert [(entry.line, entry.reason) for entry in translations if entry.reason] == []
        exec("\n".join([translator.format_imports(), *(entry.code for entry in translations)]), {})
        return figures

    yield run_script
    p9.theme_set(initial_theme)


def list_texts(figure):
    return [text.get_text() for text in figure.findobj(matplotlib.text.Text)]


def read_gallery(name):
    return (Path(__file__).parent / "plots" / f"{name}.R").read_text(encoding="utf-8")


def test_gallery_draws_every_plot(draw_script):
    figures = draw_script(read_gallery("gallery"))
    assert len(figures) == 18
    assert {"log10(a)", ".pred - `in`", "h: p"} <= set(list_texts(figures[0]))


def test_default_smoother_is_loess_with_a_band(draw_script):
    (figure,) = draw_script("ggplot(mtcars, aes(wt, mpg)) + geom_smooth(n = 3)")
    # R: predict(loess(mpg ~ wt, mtcars), data.frame(wt = seq(1.513, 5.424, length.out = 3)))
    np.testing.assert_allclose(figure.axes[0].lines[0].get_ydata(), [32.08897, 17.76237, 11.79784], rtol=1e-5)
    assert len(figure.axes[0].collections) == 1


def test_layer_on_a_stored_plot_raises_for_a_discrete_y(draw_script):
    with pytest.raises(TypeError, match="Discrete value"):
        draw_script(DATA + "p <- ggplot(d, aes(a, g)) + theme_bw()\np + geom_col()")


def test_aes_keeps_names_and_constants_as_text(draw_script):
    (figure,) = draw_script(
        DATA + """ggplot(d, aes(`a..b..`, .pred - a, color = "stat(a)'s")) + geom_point()"""
    )
    np.testing.assert_allclose(figure.axes[0].collections[0].get_offsets(), [[4, 29], [5, 8], [6, 17]])
    assert "stat(a)'s" in list_texts(figure)


def test_horizontal_bars_keep_their_order_lengths_and_labels(draw_script):
    code = 'p <- ggplot(d, aes(.pred, fct_reorder(g, .pred))) + geom_col()\np + xlim(0, 50) + xlab("Length")'
    (axes,) = draw_script(DATA + code)[0].axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["v", "w", "u"]
    assert sorted(path.vertices[:, 0].max() for path in axes.collections[0].get_paths()) == [10, 20, 30]
    assert axes.get_xlim()[1] > 50
    assert next(text for text in axes.figure.texts if text.get_text() == "Length").get_rotation() == 0


def test_bars_of_unknown_orientation_raise_for_discrete_y(draw_script):
    with pytest.raises(TypeError, match="Discrete value"):
        draw_script(DATA + "ggplot(d, aes(a, g)) + geom_col()")


def test_reference_line_is_in_each_panel_of_a_dotted_column(draw_script):
    (figure,) = draw_script(
        DATA + "ggplot(d, aes(a, a)) + geom_point() + geom_hline(yintercept = 2) + facet_wrap(~.pred)"
    )
    assert [len(axes.collections) for axes in figure.axes] == [2, 2, 2]


def test_summary_uses_the_sample_standard_error(draw_script):
    (figure,) = draw_script(DATA + 'ggplot(d, aes("all", .pred)) + stat_summary()')
    (segment,) = figure.axes[0].collections[0].get_segments()
    np.testing.assert_allclose(segment[:, 1], [20 - 10 / np.sqrt(3), 20 + 10 / np.sqrt(3)])


def test_ggsave_writes_the_plot(draw_script, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    draw_script(
        DATA + 'p <- ggplot(d, aes(a, a)) + geom_point()\nggsave("p.png", p, width = 2, height = 1, dpi = 50)'
    )
    assert matplotlib.image.imread("p.png").shape[:2] == (50, 100)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("gray50", "#7F7F7F"),
        ("grey90", "#E5E5E5"),
        ("Tomato3", "#CD4F39"),
        ("green", "#00FF00"),
        ("red", "red"),
    ],
)
def test_color_names_have_the_values_of_r(name, expected):
    assert convert_color_name(name) == expected


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("ggplot(d) + geom_sf()", "no maps"),
        ('ggplot(d) + geom_smooth(method = "nls")', "smoothing method"),
        ("ggplot(d) + geom_point(unknown = 1)", "`unknown` of geom_point()"),
        ("ggplot(d, aes(a, factor(g))) + geom_col() + geom_abline()", "horizontal bars"),
        ('ggsave("p.png")', "no last plot"),
        ("plot(d$a, d$a, axes = FALSE)", "`axes` of plot()"),
        ("par(new = TRUE)", "`new` of par()"),
        ("corrplot(cor(mtcars), p.mat = d)", "`p_mat` of corrplot()"),
        ('png("p.png")\ndev.off()', "is not known"),
    ],
)
def test_unsupported_plot_has_a_reason(code, reason):
    assert reason in ScriptTranslator().translate_code(DATA + code)[-1].reason


def test_tables_name_only_parameters_of_plotnine():
    for prefix, parts in (("geom", GEOMS), ("stat", STATS)):
        for name, part in parts.items():
            layer_type = getattr(p9, f"{prefix}_{name}")
            assert layer_type.DEFAULT_PARAMS["stat" if prefix == "geom" else "geom"] == part.partner
            assert (
                set(part.parameters.split()) <= layer_type.aesthetics() | layer_type.DEFAULT_PARAMS.keys()
            ), name
    parameters = {name: f"{COMMON_PARAMETERS} {scale.parameters}" for name, scale in SCALES.items()}
    for function, names in (parameters | COORDINATES | {"theme": THEME_ELEMENTS, "labs": LABELS}).items():
        assert set(names.split()) <= inspect.signature(getattr(p9, function)).parameters.keys(), function


@pytest.mark.parametrize("prefix", ["", "p <- "])
def test_ggsave_without_plot_writes_the_previous_one(draw_script, tmp_path, monkeypatch, prefix):
    monkeypatch.chdir(tmp_path)
    draw_script(
        DATA
        + f'{prefix}ggplot(d, aes(a, a)) + geom_point()\nggsave("q.png", width = 2, height = 1, dpi = 50)\n'
        + 'ggsave("p.png", width = 99, height = 50, units = "px", dpi = "screen")'
    )
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def test_base_graphics_share_figures_and_panels(draw_script):
    figures = draw_script(read_gallery("base_graphics"))
    assert [len(figure.axes) for figure in figures] == [1] * 6 + [4] + [1] * 11
    axes = figures[0].axes[0]
    assert (axes.get_title(), axes.get_xlim()) == ("Mileage", (1, 6))
    # R: coef(lm(mpg ~ wt, mtcars))
    assert axes.lines[0].get_slope() == pytest.approx(-5.344472)
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["3", "4", "5"]
    # The first car has four gears, so it has the color of the second key.
    point_color = matplotlib.colors.to_hex(axes.collections[0].get_facecolors()[0])
    assert point_color == axes.get_legend().legend_handles[1].get_color().lower()


def test_exploratory_plots_show_the_values(draw_script):
    figures = draw_script(read_gallery("exploration"))
    assert len(figures) == 14
    assert {"-0.87", "0.66", "Cars"} <= set(list_texts(figures[0]))
    assert "Corr: -0.868" in list_texts(figures[4])


def test_substitutes_draw_and_print_titles(draw_script, capsys):
    figures = draw_script(read_gallery("substitutes"))
    assert len(figures) == 13
    assert "R^2 of hat(y)_i" in list_texts(figures[6])
    assert capsys.readouterr().out == "Two plots\n"


@pytest.mark.parametrize(
    "term", ["coord_polar()", "geom_hex()", "geom_text(check_overlap = TRUE)", 'geom_smooth(method = "gam")']
)
def test_substitute_states_its_difference(term):
    assert "# Differs from R:" in ScriptTranslator().translate_code(f"{DATA}ggplot(d) + {term}")[-1].code


@pytest.mark.parametrize("plot", ["hist(d$a)", "print(ggplot(d, aes(a, a)) + geom_point())"])
def test_closing_a_device_writes_its_plot(draw_script, tmp_path, monkeypatch, plot):
    monkeypatch.chdir(tmp_path)
    draw_script(f'{DATA}png("p.png", width = 300)\n{plot}\ndev.off()')
    assert matplotlib.image.imread("p.png").std() > 0.01


def test_constant_factor_and_outer_column_pair_with_every_row(draw_script):
    (figure,) = draw_script(
        DATA + "e <- arrange(d, .pred)\nggplot(d, aes(factor(0), e$a + 1, size = a)) + geom_point()"
    )
    np.testing.assert_allclose(figure.axes[0].collections[0].get_offsets(), [[1, 3], [1, 4], [1, 2]])


def test_boxes_filled_by_y_are_horizontal(draw_script):
    (axes,) = draw_script(DATA + "ggplot(d, aes(a, g, fill = g)) + geom_boxplot()")[0].axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["u", "v", "w"]


@pytest.mark.parametrize(
    ("model", "arguments", "is_translated"),
    [("linear_reg()", "", True), ("svm_rbf()", "", False), ("svm_rbf()", ", d", False)],
)
def test_engine_plot_needs_a_linear_model(model, arguments, is_translated):
    code = f"{DATA}fitted <- fit({model}, a ~ .pred, d)\nplot(extract_fit_engine(fitted){arguments})"
    assert ("autoplot(fitted)" in ScriptTranslator().translate_code(code)[-1].code) == is_translated


@pytest.mark.parametrize(
    "code",
    [
        "ggplot(iris, aes(Sepal.Length, Species)) + geom_boxplot()",
        "flowers <- mutate(iris, kind = Species)\n"
        "flowers %>% group_by(kind) %>% summarise(m = mean(Sepal.Length)) %>%\n"
        "  ggplot(aes(m, kind)) + geom_col()",
    ],
)
def test_orientation_follows_from_the_data(draw_script, code):
    (axes,) = draw_script(code)[0].axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["setosa", "versicolor", "virginica"]


@pytest.mark.parametrize(
    "code",
    [
        "join <- function(a, b) a / b + plot_annotation(title = 'Both')\njoin(p, p)",
        "join <- function(a, b) a + b + plot_layout(guides = 'collect')\njoin(p, p)",
        "join <- function(other) p + other\njoin(p)",
        "both <- if (nrow(d) > 1) p | p else p\nboth",
    ],
)
def test_composition_of_unknown_type_is_drawn(draw_script, code):
    (figure,) = draw_script(f"library(patchwork)\n{DATA}p <- ggplot(d, aes(a, a)) + geom_point()\n{code}")
    assert len(figure.axes) == 2
