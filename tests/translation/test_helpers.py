"""Set-up calls, file operations and helpers whose results the scripts cannot compare with R's."""

import zipfile

import numpy as np
import pytest
from scipy import stats

from tests.translation.test_companion_packages import run_translation
from tidymod import translate_r


@pytest.mark.parametrize(
    "call", ['use_logo("logo.png")', "style_mono_dark(base_font_size = 2)", "?save", 'vignette("a")']
)
def test_slide_style_and_help_become_comments(call):
    code = translate_r(call)
    assert not code.untranslated
    assert code.strip() == f"# {call}"


def test_function_that_only_installs_a_package_runs():
    code = "load_package <- function(x) if (!require(x)) { install.packages(x); Recall(x) }"
    assert run_translation(f"{code}\nresult <- load_package('a')")["result"] is None


def test_args_prints_the_signature(capsys):
    run_translation("args(decision_tree)")
    assert "cost_complexity" in capsys.readouterr().out


def test_file_operations(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("builtins.input", lambda prompt: "data.zip")
    with zipfile.ZipFile("data.zip", "w") as archive:
        for name in ("a.txt", "b.txt", "c.txt"):
            archive.writestr(name, name)
    namespace = run_translation(
        "dir_create('x/y'); unzip(file.choose(), exdir = 'x/y'); unlink('~/x/y/a.txt')\n"
        "file_delete(path_wd('x/y/b.txt')); files <- list.files(path_home('x', 'y'))\n"
        "found <- dir_exists('x')"
    )
    assert (namespace["files"], namespace["found"]) == (["c.txt"], True)


@pytest.mark.parametrize(
    ("call", "distribution"),
    [
        ("rexp(2000, 2)", stats.expon(scale=0.5)),
        ("rpois(2000, lambda = 3)", stats.poisson(3)),
        ("rgamma(2000, 2, 4)", stats.gamma(2, scale=0.25)),
        ("rbeta(2000, 2, 5)", stats.beta(2, 5)),
        ("rt(2000, 9)", stats.t(9)),
        ("rchisq(2000, 4)", stats.chi2(4)),
    ],
)
def test_draws_have_the_mean_and_spread_of_their_distribution(call, distribution):
    draws = run_translation(f"set.seed(1); draws <- {call}")["draws"]
    assert np.mean(draws) == pytest.approx(distribution.mean(), abs=0.1 * distribution.std())
    assert np.std(draws) == pytest.approx(distribution.std(), rel=0.1)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("moments::skewness(c(1, 2, 7))", stats.skew([1, 2, 7])),
        ("moments::kurtosis(c(1, 2, 7, NA), na.rm = TRUE)", stats.kurtosis([1, 2, 7], fisher=False)),
        ("rad2deg(deg2rad(90) * 2)", 180),
        ("paste(signif_stars(c(0.001, 0.02, 0.1, 0.5, NA)), collapse = '|')", "***|*|.||"),
        ("nrow(selectByDate(tibble(date = as.Date(c('2001-12-31', '2002-01-01'))), year = 2002))", 1),
        ("(proc.time() - proc.time())[['elapsed']] <= 0", True),
        ("object_size(mtcars) |> is.null()", False),
        ("(tibble(a = 0.0012345) |> gt() |> fmt_scientific(a))$a[1]", 0.00123),
    ],
)
def test_helper_value(code, expected):
    assert run_translation(f"result <- {code}")["result"] == pytest.approx(expected)


def test_pdf_gets_the_plot_with_an_abbreviated_scale_option(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    layers = "geom_point() + scale_y_continuous(limit = c(0, 9)) + scale_color_hue(direction = 1)"
    namespace = run_translation(f"pdf('a.pdf')\np <- ggplot(mtcars, aes(mpg, wt)) + {layers}\ndev.off()")
    assert tuple(namespace["p"].scales.get_scales("y").limits) == (0, 9)
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


def test_json_that_is_not_an_array_of_objects_raises(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.json").write_text('{"a": [1, 2]}')
    with pytest.raises(TypeError, match="mapping"):
        run_translation("x <- fromJSON('a.json')")


@pytest.mark.parametrize(
    ("code", "expected_reason"),
    [
        ("skewness(1:3)", "moments or e1071"),
        ("rjson::fromJSON('a.json')", "jsonlite"),
        ("unlink('*.csv')", "wildcards"),
        ("Sys.setenv(TZ = 'UTC')", "other than TZ"),
        ("rollmean(1:5, 2, fill = 0)", "fill = NA"),
        ("f <- function(x) deparse(substitute(x)); f(1 + 2)", "not a variable"),
        ("f <- function(x) { call <- match.call(); call }", "name of an argument"),
        ("f <- function() total <<- 1", "the top level has assigned"),
        ("n <- 0; f <- function() { n <- 1; function() n <<- 2 }", "the top level has assigned"),
        ("fit(linear_reg(), mpg ~ wt, mtcars, control = control_parsnip(catch = TRUE))", "control"),
        ("m <- glmnet(as.matrix(mtcars), mtcars$am, family = 'poisson')", "gaussian and binomial"),
        ("x <- as.matrix(mtcars); m <- glmnet(x, mtcars$am); predict(m, x)", "one penalty"),
        ("m <- glmnet(as.matrix(mtcars), mtcars$am); m |> tidy()", "summary of a direct glmnet fit"),
        ("m <- ranger(mpg ~ ., mtcars); predict(m, mtcars, type = 'se')", "ranger"),
    ],
)
def test_uncertain_call_is_reported(code, expected_reason):
    assert expected_reason in translate_r(code)


def test_dummy_columns_follow_the_levels():
    code = "d <- tibble(t = c('b', 'a'), x = 1:2, f = factor(c('u', 'u'), levels = c('v', 'u')))\n"
    namespace = run_translation(
        f"{code}full <- dummy_cols(d)\n"
        "reduced <- dummy_cols(d, 'f', remove_first_dummy = TRUE, remove_selected_columns = TRUE)"
    )
    expected = {"t_a": [0, 1], "t_b": [1, 0], "f_v": [0, 0], "f_u": [1, 1]}
    assert list(namespace["full"].iloc[:, 3:].to_dict("list").items()) == list(expected.items())
    assert namespace["reduced"].to_dict("list") == {"t": ["b", "a"], "x": [1, 2], "f_u": [1, 1]}
