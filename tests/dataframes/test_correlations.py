import io

import pandas as pd
import pytest

from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod import *

CARS = correlate(load_data("mtcars"), quiet=True)
CASES = {
    "shave": lambda: CARS >> shave(),
    "shave_lower": lambda: shave(CARS, upper=False),
    "stretch": lambda: CARS >> stretch(),
    "stretch_shaved": lambda: CARS >> shave() >> stretch(na_rm=True),
    "stretch_unique": lambda: CARS >> stretch(remove_dups=True),
    "focus": lambda: CARS >> focus(_.wt, "mpg"),
    "rearrange": lambda: CARS >> rearrange(),
    "fashion": lambda: CARS >> shave() >> fashion(),
    "fashion_options": lambda: CARS >> fashion(decimals=3, leading_zeros=True, na_print="-"),
}


@pytest.mark.parametrize("name", CASES)
def test_verb_matches_r(name):
    assert_matches_r(CASES[name](), load_r_results("correlations")[name], 1e-12)


def test_mirrored_focus_matches_r_with_rows_in_column_order():
    expected = load_r_results("correlations")["focus_mirror"]
    expected = expected.set_index("term").loc[expected.columns[1:]].reset_index(names="term")
    assert_matches_r(CARS >> focus(_.wt, _.mpg, starts_with("d"), mirror=True), expected, 1e-12)


@pytest.mark.parametrize("method", ["PCA", "HC", "Identity", "Reverse"])
@pytest.mark.parametrize("name", ["mtcars", "concrete", "ames"])
def test_rearrange_order_matches_r(name, method):
    result = correlate(load_data(name), quiet=True) >> rearrange(method)
    assert result["term"].tolist() == load_r_results("correlations")["orders"][name]["signed"][method]


def test_absolute_order_is_order_of_absolute_values():
    magnitudes = pd.concat([CARS[["term"]], CARS.iloc[:, 1:].abs()], axis=1)
    assert rearrange(CARS, absolute=True)["term"].tolist() == rearrange(magnitudes)["term"].tolist()


def test_row_order_does_not_affect_result():
    pd.testing.assert_frame_equal(CARS >> arrange(_.mpg) >> shave(), CARS >> shave())


def test_invalid_input_raises():
    with pytest.raises(TidymodError, match="Expected the result of correlate"):
        shave(load_data("iris"))
    with pytest.raises(TidymodError, match="'constant' has missing correlations"):
        rearrange(correlate(load_data("mtcars").assign(constant=1), quiet=True))


def test_autoplot_shows_upper_triangle_in_r_order():
    cells = (correlate(load_data("mtcars").iloc[:, :4], quiet=True) >> autoplot()).data
    assert cells["x"].tolist() == ["hp", "disp", "disp", "cyl", "cyl", "cyl"]
    assert cells["y"].tolist() == ["mpg", "mpg", "hp", "mpg", "hp", "disp"]


def test_network_layout_matches_r_up_to_reflection():
    nodes = network_plot(correlate(load_data("mtcars").iloc[:, :4], quiet=True)).data
    assert nodes["x"].abs().tolist() == pytest.approx([0.076979234, 0.007954167, 0.052608733, 0.137542134])
    assert nodes["y"].abs().tolist() == pytest.approx([0.08266617, 0.03795043, 0.06422276, 0.01950702])


@pytest.mark.parametrize(
    "plot_call",
    [
        autoplot(method="HC", triangular="full"),
        rplot(print_cor=True, order="alphabet", colors=["red", "blue"]),
        network_plot(legend="range"),
        network_plot(min_cor=1, curved=False, repel=False),
    ],
)
def test_plot_renders_names_with_dollar_signs(plot_call):
    data = load_data("mtcars").iloc[:, :3].rename(columns={"mpg": "$a^$"})
    image = io.BytesIO()
    (correlate(data, quiet=True) >> plot_call).save(image, format="png", dpi=30, verbose=False)
    assert image.getvalue().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("leading_zeros", "expected"),
    [
        (True, {"a": ["0.50", "0.25", ""], "b": ["12.00", " 0.10", " 0.30"]}),
        (False, {"a": [" .50", " .25", ""], "b": ["12.00", "  .10", "  .30"]}),
    ],
)
def test_fashion_pads_each_column_to_the_width_of_r(leading_zeros, expected):
    values = tibble(a=[0.5, 0.25, None], b=[12, 0.1, 0.3])
    assert fashion(values, leading_zeros=leading_zeros).to_dict("list") == expected
