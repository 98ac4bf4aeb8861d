"""Calls of other packages, and idioms that are common in analysts' scripts."""

import pytest

from tests.translation.execution import run_translation
from tidymod import glance, lm, load_data, translate_r


@pytest.mark.parametrize(
    "scale",
    [
        "scale_fill_canva(name = 'Gears')",
        "ggthemes::scale_fill_tableau('Tableau 20', name = 'Gears')",
        "scale_fill_economist(name = 'Gears')",
    ],
)
def test_palette_becomes_the_default_scale_with_its_legend_title(scale):
    plot = run_translation(f"p <- ggplot(mtcars, aes(cyl, fill = factor(gear))) + geom_bar() + {scale}")["p"]
    assert plot.scales.get_scales("fill").name == "Gears"


def test_palette_with_an_unnamed_option_is_rejected():
    assert "only for named options" in translate_r("scale_color_economist('Gears')")


@pytest.mark.parametrize(
    ("code", "expected_advice"),
    [
        ("rio::import('a.csv')", "load_data"),
        ("stats::step(lm(mpg ~ ., mtcars))", "glmnet"),
    ],
)
def test_absent_function_is_reported_with_advice(code, expected_advice):
    assert expected_advice in translate_r(code)


def test_vif_gives_the_variance_inflation_factors():
    factors = run_translation("factors <- car::vif(lm(mpg ~ wt + hp + disp, mtcars))")["factors"]
    r_squared = glance(lm("wt ~ hp + disp", load_data("mtcars")))["r.squared"].item()
    assert factors["wt"] == pytest.approx(1 / (1 - r_squared))


def test_user_function_takes_precedence_over_advice():
    assert run_translation("step <- function(x) x + 1\ny <- step(1)")["y"] == 2


def test_pattern_options_accept_abbreviated_logicals():
    namespace = run_translation(
        'x <- gsub("+", "", "10+", fixed = T)\ny <- sub("A", "", "ab", ignore.case = T)'
    )
    assert (namespace["x"], namespace["y"]) == ("10", "b")


def test_write_csv_names_a_vector_x(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_translation('write.csv(c(1.5, NA), "out.csv", row.names = F)')
    assert (tmp_path / "out.csv").read_text().split() == ["x", "1.5", "NA"]


@pytest.mark.parametrize("is_document", [False, True])
def test_long_trailing_comment_does_not_split_a_call(is_document):
    comment = "# " + "a long explanation " * 5 + "ends here"
    code = f"r <- recipe(mpg ~ ., mtcars) %>%\n  step_log(wt) %>% {comment}\n  step_rm('a # b')\n"
    translation = translate_r(f"```{{r}}\n{code}```\n" if is_document else code, document=is_document)
    assert f">> step_log(_.wt)  {comment}\n" in translation
    assert 'step_rm("a # b")' in translation


def test_suppressed_block_of_library_calls_is_omitted():
    code = "suppressPackageStartupMessages({\n library(dplyr)\n library(tidyr)\n})\nx <- suppressWarnings(1)"
    assert translate_r(code).strip() == "x = 1"


def test_suppressed_block_with_an_assignment_is_not_omitted():
    assert "x" in translate_r("suppressMessages({\n library(dplyr)\n x <- 1\n})")
