"""Tests the translations that have no value to compare with R's, and the refusals next to them."""

import pytest

from tests.translation.execution import run_translation
from tidymod import translate_r


def test_source_runs_the_translated_script_with_shared_variables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "set-up.py").write_text("offset = base + 1\ndef shift(x):\n    return x + offset\n")
    assert run_translation('base <- 2; source("set-up.R"); result <- offset * 2')["result"] == 6


def test_session_functions_read_the_environment_and_remove_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MODEL_NAME", "cars")
    (tmp_path / "old.txt").touch()
    namespace = run_translation("""
        start <- Sys.time(); Sys.sleep(0.01); elapsed <- Sys.time() - start
        names <- c(Sys.getenv("MODEL_NAME"), Sys.getenv("UNSET_MODEL_NAME"))
        if (!interactive()) file.remove("old.txt")
    """)
    assert namespace["elapsed"].total_seconds() > 0
    assert namespace["names"] == ["cars", ""]
    assert not (tmp_path / "old.txt").exists()


def test_pinned_model_is_served(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = run_translation("""
        model <- workflow(mpg ~ wt, linear_reg()) |> fit(mtcars) |> vetiver_model("cars")
        board <- board_folder("models", versioned = TRUE)
        vetiver_pin_write(board, model)
        names <- pin_list(board)
        app <- pr() |> vetiver_api(model)
    """)
    assert namespace["names"] == ["cars"]
    assert "/predict" in [route.path for route in namespace["app"].routes]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('blogdown::shortcode("youtube", "abc")', 'YouTubeVideo("abc")'),
        ("app <- pr(); pr_run(app, port = 8080)", 'uvicorn.run(app, host="127.0.0.1", port=8080)'),
        (
            "m <- fit(decision_tree(), y ~ ., iris); tree <- extract_fit_engine(m); rpart.plot(tree)",
            "autoplot(m)",
        ),
        ("data(bivariate)", 'bivariate_val = load_data("bivariate_val")'),
    ],
)
def test_call_has_the_python_equivalent(source, expected):
    assert expected in str(translate_r(source))


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("f <- function(...) sum(...)", "`...` has a translation only"),
        ("f <- function(d, ...) mutate(d, a = 1, ...)", "after a named column"),
        ("y ~ te(a, b)", "`te` in a formula"),
        ("hp <- 2; f <- mpg ~ hp; g <- mpg ~ I(wt * hp)", "the variable `hp` in a formula"),
        ("update(mpg ~ ., . ~ . - hp)", "without `.`"),
        ("formula(lm(mpg ~ wt, mtcars))", "formula()"),
        ("tryCatch(1, warning = function(w) 2)", "an `error` handler"),
        ("tryCatch(1, error = function(e) { a <- 2; a })", "without assignments"),
        ("start <- 0.5; start:3", "not a whole number"),
        ('source("https://example.com/a.R")', "literal path"),
        ('blogdown::shortcode("tweet", "1")', "shortcode()"),
        ("select(iris, Species); print(Species)", "`Species` is not defined"),
        ("other::items", "`other::items` has no translation"),
    ],
)
def test_uncertain_code_is_reported(source, reason):
    (item,) = translate_r(source).untranslated
    assert reason in item.reason
