"""Base R calls that the translator rejects, and those whose results a frozen table cannot hold."""

import pandas as pd
import pytest

from tidymod import (
    _,
    as_integer,
    as_numeric,
    bake,
    factor,
    ifelse,
    load_data,
    load_model,
    prep,
    recipe,
    round_decimal,
    save_model,
    step_mutate,
    tibble,
    translate_r,
)
from tidymod.core.errors import ArgumentError, DataError, TidymodWarning
from tidymod.translation.script import ScriptTranslator

FRAME = 'd <- data.frame(x = c(1, 2, NA), g = c("a", "b", "a"))\n'


def run_translation(code):
    translator = ScriptTranslator()
    translations = translator.translate_code(FRAME + code)
    namespace = {}
    exec("\n".join([translator.format_imports(), *(entry.code for entry in translations)]), namespace)
    return namespace


@pytest.mark.parametrize(
    "code",
    [
        "names(quantile(d$x, na.rm = TRUE))",
        'rank(d$x, ties.method = "random")',
        "range(rnorm(3))",
        "draw <- function() runif(3)\nIQR(draw())",
        "all.equal(d$x, d$x)",
        "identical(1L, 1)",
        "slice(d, n():1)",
        '"a" < "B"',
        "d$x[c(0, 2)]",
        "cbind(group_by(d, g), y = 1)",
        "p <- ggplot(d, aes(y = g))\np + geom_bar()",
        "seq(1, 2, by = -0.5)",
        "cbind(a = 1:2, b = 3:4)",
        "as.data.frame(as.matrix(d))",
        "data.frame(a = 1, a = 2)",
        "table(d$x, d$g, d$g)",
        "chisq.test(d)",
        "with(d, t.test(x ~ g))",
        'class(d$x) == "numeric"',
        "summary(d$x)[2]",
        "switch(1, 2, 3)",
        'read.csv("a.csv", fileEncoding = "UTF-16")',
    ],
)
def test_call_without_an_exact_translation_is_rejected(code):
    reasons = [entry.reason for entry in ScriptTranslator().translate_code(FRAME + code) if entry.reason]
    assert len(reasons) == 1


def test_stopifnot_raises_for_a_missing_condition():
    with pytest.raises(AssertionError, match="positive"):
        run_translation("stopifnot(positive = d$x > 0)")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("d[d$x > 1, ]", "missing values"),
        ("rank(d$g)", "could not convert"),
    ],
)
def test_translation_raises_where_it_would_differ_from_r(code, message):
    with pytest.raises(ValueError, match=message):
        run_translation(code)


def test_as_numeric_raises_for_a_duration_of_hours():
    with pytest.raises(DataError, match="whole days"):
        as_numeric(pd.Series(pd.to_timedelta(["2h"])))


def test_recipe_with_base_functions_is_saved_and_loaded(tmp_path):
    data = tibble(x=[0.15, 2.0])
    steps = recipe("~ .", data=data) >> step_mutate(
        size=as_numeric(ifelse(_.x > 1, 1, 0)), rounded=round_decimal(_.x, 1)
    )
    save_model(prep(steps), tmp_path / "steps.tidymod")
    baked = bake(load_model(tmp_path / "steps.tidymod"), data)
    assert baked[["size", "rounded"]].to_numpy().tolist() == [[0, 0.1], [1, 2]]


def test_long_pipe_is_split_at_its_operator():
    code = translate_r(
        "poly_rec <- recipe(mpg ~ hp + wt + disp, data = mtcars) |> step_poly(hp, wt, degree = 2) # curved"
    )
    assert code.endswith(
        'poly_rec = (\n    recipe("mpg ~ hp + wt + disp", data=mtcars) >> step_poly(_.hp, _.wt, degree=2)\n'
        ")  # curved\n"
    )


def test_inspection_and_timing_calls_print(capsys):
    run_translation("tic()\nstr(d)\nsummary(d)\nsummary(factor(d$g))\nclass(d$x)\ntoc()\nSys.time()")
    output = capsys.readouterr().out
    assert all(text in output for text in ("Rows: 3", "mean", "float64", "0 days"))


def test_write_csv_numbers_the_rows_from_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_translation('write.csv(d[2:3, ], "a.csv")\nwrite.csv(d, "b.csv", row.names = FALSE)')
    assert (tmp_path / "a.csv").read_text() == ",x,g\n2,2.0,b\n3,NA,a\n"
    assert (tmp_path / "b.csv").read_text().startswith("x,g\n1.0,a\n")


def test_read_excel_trims_text_and_keeps_na_as_text(tmp_path, monkeypatch):
    pytest.importorskip("openpyxl")
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"text": [" a ", "NA", None], "x": [1, 2, 3]}).to_excel("a.xlsx", index=False)
    frame = run_translation('e <- readxl::read_excel("a.xlsx")')["e"]
    assert frame["text"].fillna("missing").tolist() == ["a", "NA", "missing"]


def test_load_data_raises_for_an_unknown_reader():
    with pytest.raises(ArgumentError, match="reader"):
        load_data("a.csv", reader="vroom")


def test_as_numeric_warns_for_text_that_is_not_a_number():
    with pytest.warns(TidymodWarning, match="'x'"):
        assert as_numeric(["1e2", "x"]).fillna(-1).tolist() == [100, -1]


def test_as_numeric_counts_days_for_dates_and_seconds_for_zoned_times():
    assert as_numeric(pd.Series(pd.to_datetime(["1970-01-03"]))).tolist() == [2]
    assert as_numeric(pd.Series(pd.to_datetime(["1970-01-02"], utc=True))).tolist() == [86_400]


def test_as_integer_in_a_recipe_uses_the_training_levels():
    training = tibble(g=factor(["a", "b", "c"]), text=["1", "2", "3"])
    steps = recipe("~ .", data=training) >> step_mutate(code=as_integer(_.g), number=as_numeric(_.text))
    baked = bake(prep(steps), tibble(g=factor(["c"]), text=["3"]))
    assert baked[["code", "number"]].to_numpy().tolist() == [[3, 3]]


def test_as_numeric_in_a_recipe_parses_text():
    steps = recipe("~ .", data=tibble(text=["10", "20"])) >> step_mutate(number=as_numeric(_.text))
    assert bake(prep(steps), tibble(text=["20", "10"]))["number"].tolist() == [20, 10]
