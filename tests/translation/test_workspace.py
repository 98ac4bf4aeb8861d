"""Names from outside a script: the session, sourced files, saved objects and R's packages."""

import contextlib
import runpy
from pathlib import Path

import pandas as pd
import pytest

from tests.translation.execution import run_translation
from tidymod import TidymodError, load_object, load_variables, translate_r
from tidymod.translation.files import translate_path

R_FILES = Path(__file__).parents[1] / "datasets" / "files"


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_session_variable_stays_a_name_and_is_listed():
    code = translate_r("folds <- vfold_cv(my.train)\nsplit <- initial_split(data)")
    assert code.untranslated == ()
    assert code.undefined_names == ("my_train", "data")
    assert "# Define `my_train` first" in code


def test_loaded_variable_is_a_frame_if_a_later_verb_takes_it():
    pd.DataFrame({"a": [1.0], "b": [2.0]}).to_pickle("x.rds.pkl")
    namespace = run_translation("d <- readRDS('x.rds'); rest <- d[-1]; d |> filter(a > 0)")
    assert list(namespace["rest"]) == ["b"]


def test_report_parameters_become_a_dict():
    header = "params:\n  alpha: 0.5\n  label:\n    value: first"
    code = translate_r(f"---\n{header}\n---\n`r params$label`\n", document=True)
    assert code.untranslated == ()
    assert 'params = {"alpha": 0.5, "label": "first"}' in code
    assert "`{python} params['label']`" in code


def test_objects_saved_by_one_script_load_in_another():
    run_translation("""
        split <- initial_split(mtcars)
        my.flow <- workflow(mpg ~ wt, linear_reg())
        results <- fit_resamples(my.flow, vfold_cv(mtcars, v = 2))
        mtcars <- head(mtcars, 3)
        save(split, my.flow, mtcars, file = "setup.rda")
        saveRDS(results, paste0(tolower("RESULTS"), ".rds"))
    """)
    namespace = run_translation("""
        load("setup.rda")
        fit <- fit(my.flow, training(split))
        row_count <- nrow(predict(fit, mtcars))
        scores <- readRDS("results.rds") |> collect_metrics()
    """)
    assert namespace["row_count"] == 3
    assert list(namespace["scores"][".metric"]) == ["rmse", "rsq"]
    assert sorted(path.name for path in Path().iterdir()) == ["results.rds.pkl", "setup.rda.pkl"]


def test_pickle_needs_trust():
    pd.to_pickle([1], "x.rds.pkl")
    with pytest.raises(TidymodError, match="trust=True"):
        load_object("x.rds")
    with pytest.raises(TidymodError, match="one object without a name"):
        load_variables("x.rds", trust=True)


def test_damaged_pickle_raises():
    Path("x.pkl").write_bytes(b"text")
    with pytest.raises(TidymodError, match="Run the script that saves it"):
        load_object("x", trust=True)


def test_load_reads_frames_and_vectors_that_r_saved():
    variables = load_variables(R_FILES / "workspace.RData")
    assert list(variables["my_frame"]["group"].cat.categories) == ["b", "a"]
    assert variables["fit_"] == 2.5
    assert variables["weights"].to_dict() == {"a": 1, "b": 2}
    with pytest.raises(TidymodError, match="only R's frames and vectors"):
        load_variables(R_FILES / "model.RData")


def test_sourced_functions_get_their_signatures_and_share_variables():
    Path("project/R").mkdir(parents=True)
    Path("project/R/helpers.R").write_text(
        "average <- function(data, column, trim.at = 99) summarise(filter(data, {{ column }} < trim.at), "
        "m = mean({{ column }}))\nscale.it <- function(x) x * multiplier\n"
    )
    Path("project/main.R").write_text(
        'source(here::here("R", "helpers.R"))\nmultiplier <- 10\n'
        "result <- scale.it(average(tibble(a = c(1, 3, 50)), a, trim = 10)$m)\n"
    )
    report = []
    translate_path(Path("project"), Path("output"), False, report.append)
    assert report[-1].endswith("0 items left to do.")
    with contextlib.chdir("output"):
        namespace = runpy.run_path("main.py")
    assert list(namespace["result"]) == [20]


def test_cycle_of_sourced_files_ends():
    Path("a.R").write_text('source("b.R")\nf(1)')
    Path("b.R").write_text('source("a.R")\nf <- function(x) x')
    report = []
    translate_path(Path("a.R"), None, False, report.append)
    assert report[-1].endswith("0 items left to do.")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("ISLR::Auto", 'load_data("Auto", package="ISLR")'),
        ("library(MASS); library(ISLR2); Boston", 'load_data("Boston", package="ISLR2")'),
        ("library(palmerpenguins); penguins", 'load_data("palmer_penguins")'),
        ("data(penguins, package = 'modeldata')", 'load_data("penguins")'),
        ("library(a); library(b); data(other)", 'load_data("other", package=["b", "a"])'),
    ],
)
def test_data_set_comes_from_its_package(source, expected):
    assert expected in translate_r(source)


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("x <- c(5, 6); for (i in 1:2) y <- x[i - 1]", OverflowError),
        ("x <- c(5, 6); i <- 0:1; x[i]", IndexError),
        ("x <- c(5, 6); x[1:3]", IndexError),
        ("i <- 1:2 - 3; slice(mtcars, i)", OverflowError),
        ("mtcars[30:40, ]", IndexError),
        ("x <- list(); for (i in 1:length(x)) print(i)", AssertionError),
        ("tibble(s = c('a', 'B')) |> filter(s < 'b')", (TypeError, TidymodError)),
    ],
)
def test_difference_from_r_raises_at_run_time(source, error):
    with pytest.raises(error):
        run_translation(source)
