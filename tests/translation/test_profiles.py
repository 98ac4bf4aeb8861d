"""Files, random draws and data profiles, whose results a table frozen from R cannot hold."""

import shutil

import numpy as np
import pytest

from tests.translation.test_base import run_translation
from tidymod import load_data, translate_r


@pytest.mark.parametrize(
    "code",
    [
        'unlink("*.csv")',
        'write.table(mtcars, "a.txt", row.names = TRUE)',
        'set.seed(1, sample.kind = "other")',
        "fivenum(1:3, na.rm = FALSE)",
        'plot_correlation(iris, type = "discrete")',
        "range(rexp(3))",
    ],
)
def test_unsupported_call_is_reported(code):
    assert len(translate_r(code).untranslated) == 1


@pytest.mark.parametrize(
    ("call", "mean", "variance"),
    [
        ("rexp(20000, rate = 1 / 5)", 5, 25),
        ("rpois(20000, 3)", 3, 3),
        ("rgamma(20000, 2, 4)", 0.5, 0.125),
        ("rgamma(20000, 2, scale = 4)", 8, 32),
        ("rbeta(20000, 2, 3)", 0.4, 0.04),
        ("rt(20000, 10) + 1", 1, 1.25),
        ("rchisq(20000, 4)", 4, 8),
        ("tibble(id = 1:20000, y = rpois(20000, 2))$y", 2, 2),
    ],
)
def test_draws_have_the_distribution_of_r(call, mean, variance):
    draws = run_translation(f"set.seed(1)\ndraws <- {call}")["draws"]
    assert [np.mean(draws), np.var(draws)] == pytest.approx([mean, variance], rel=0.06)
    assert "Differs from R" in translate_r(call)


def test_file_operations(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_translation('write.table(d, "a.txt", sep = ";", row.names = FALSE)\nfile.rename("a.txt", "b.txt")')
    assert (tmp_path / "b.txt").read_text().splitlines() == ["x;g", "1.0;a", "2.0;b", "NA;a"]
    shutil.make_archive("archive", "zip", base_dir="b.txt")
    namespace = run_translation(
        'unzip("archive.zip", exdir = "out")\nunlink("b.txt")\nunlink("absent.txt")\n'
        'names <- dir()\npaths <- list.files("out", full.names = TRUE)'
    )
    assert (namespace["names"], namespace["paths"]) == (["archive.zip", "out"], ["out/b.txt"])


def test_elapsed_time_is_read_by_name_and_by_position():
    namespace = run_translation(
        "start <- proc.time()\nSys.sleep(0.02)\nspent <- proc.time() - start\n"
        'by_name <- spent[["elapsed"]]\nby_position <- spent[[3]]'
    )
    assert namespace["by_name"] == namespace["by_position"] >= 0.015


def test_console_calls(capsys):
    run_translation('sapply(c("a", "b"), require, character.only = TRUE)\nbeepr::beep()\nflush.console()')
    assert capsys.readouterr().out == "\a"


def test_missing_value_profiles():
    namespace = run_translation(
        "profile <- profile_missing(d)\nvalues <- c(pct_miss(d), prop_miss(d$x), n_complete(d))\n"
        "flag <- any_na(d)"
    )
    assert namespace["profile"].to_dict("list") == {
        "feature": ["x", "g"],
        "num_missing": [1, 0],
        "pct_missing": [1 / 3, 0],
    }
    assert list(namespace["values"]) == pytest.approx([100 / 6, 1 / 3, 5])
    assert namespace["flag"]


def test_yank_keeps_the_statistics_of_one_type():
    table = run_translation('numbers <- d |> skim() |> yank("numeric")')["numbers"]
    assert list(table)[:5] == ["skim_variable", "n_missing", "complete_rate", "mean", "sd"]
    assert table["mean"].tolist() == [1.5]


@pytest.mark.parametrize(("kind", "column_count"), [("all", 7), ("c", 4)])
def test_correlation_heatmap_encodes_categories(kind, column_count):
    plot = run_translation(f'p <- plot_correlation(iris, type = "{kind}")')["p"]
    assert len(plot.data) == column_count**2


def test_importance_plot_draws_the_predictors_of_a_forest(monkeypatch):
    plots = []
    monkeypatch.setattr("plotnine.ggplot.show", lambda plot: plots.append(plot))
    run_translation("forest <- randomForest(mpg ~ wt + hp, mtcars, ntree = 5)\nvarImpPlot(forest)")
    assert set(plots[0].data["Variable"]) == {"wt", "hp"}


def test_base_reader_accepts_a_decimal_comma(tmp_path):
    (path := tmp_path / "a.csv").write_text("x;y\n1,5;1.5\n2;a,b\n")
    frame = load_data(path, delim=";", reader="read.csv", decimal_mark=",")
    assert frame.to_dict("list") == {"x": [1.5, 2], "y": ["1.5", "a,b"]}
