import pytest

from tidymod import translate_r
from tidymod.translation.script import ScriptTranslator


def get_reasons(text):
    return [entry.reason for entry in ScriptTranslator().translate_code(text) if entry.reason]


def test_pipes_comments_and_imports_are_written_as_a_person_would():
    source = """\
library(tidymodels)
# Prepare the predictors.
rec <- recipe(mpg ~ ., data = mtcars) %>% # all columns
  # Power is skewed.
  step_log(hp, base = 10) |>
  step_meanimpute(all_predictors())
"""
    expected = """\
# Prepare the predictors.
mtcars = load_data("mtcars")
rec = (
    recipe("mpg ~ .", data=mtcars)  # all columns
    # Power is skewed.
    >> step_log(_.hp, base=10)
    >> step_impute_mean(all_predictors())
)
"""
    code = str(translate_r(source))
    assert code.endswith(expected)
    assert code.startswith("from tidymod import") and code.count("import") == 1


def test_only_names_that_would_hide_a_function_get_a_suffix():
    code = str(
        translate_r("fit <- 1; my.data <- 2; my_data <- 3; lambda <- fit; `a b` <- my.data; list <- 4")
    )
    assert code.split("\n")[:6] == [
        "fit_ = 1", "my_data = 2", "my_data_ = 3", "lambda_ = fit_", "a_b = my_data", "list_ = 4",
    ]  # fmt: skip


def test_untranslated_statement_stays_as_a_comment_and_raises():
    code = str(translate_r("x <- 1\ny <- mystery(x,\n  2) # why\nz <- y"))
    assert "# y <- mystery(x,\n#   2)  # why\n" in code
    with pytest.raises(NotImplementedError, match=r"R line 2: mystery\(\) has no translation"):
        exec(code, {})
    assert code.endswith("z = y\n")


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("Model$new(1)", "the methods of `Model`"),
        ("f <- function(a = b, b) a", "depends on a later argument"),
        ("f <- function(a, b = a) { a <- 2; b }", "which the body changes"),
        ("f <- function(x, i) x[i]", "unknown type"),
        ("x <- 1; f <- function() x <<- 1:2", "`<<-` has a translation only if"),
        ("next", "Python does not allow"),
        ("c(1 + 1, 'a')", "text that is mixed"),
        ("linear_reg() %>% set_engine('spark')", "lacks the engine `spark`. Use"),
        ("decision_tree(engine = 'partykit')", "lacks the engine `partykit`"),
        ("C5_rules()", "tidymod does not have"),
        ("mtcars %>% mutate(a = map_dbl(hp, ~ .x + wt))", "`wt`, which may be a column"),
    ],
)
def test_uncertain_code_is_reported(source, reason):
    (actual,) = get_reasons(source)
    assert reason in actual


def test_variable_yields_to_a_column_of_the_same_name():
    code = str(
        translate_r(
            "d <- drop_na(as_tibble(list(a = c(1), k = c(5)))); k <- 2; j <- 3; r <- mutate(d, z = a * k * j)"
        )
    )
    namespace = {}
    exec(code, namespace)
    assert namespace["r"]["z"].tolist() == [15]


def test_only_the_last_value_of_a_chunk_is_displayed_without_print():
    entries = ScriptTranslator().translate_code("1 + 1\n2 + 2", is_chunk=True)
    assert [entry.code for entry in entries] == ["print(1 + 1)", "2 + 2"]


def test_long_pipe_and_long_formula_translate():
    terms = " + ".join(f"x{index}" for index in range(3000))
    assert get_reasons(f"f <- y ~ {terms}\nmtcars" + " %>% head()" * 60) == []


@pytest.mark.parametrize(
    "statement", ["model$fit$tables", "linear_reg() %>% fit(mpg ~ wt, mtcars) %>% pluck('fit', 'tables')"]
)
def test_unknown_field_of_an_engine_object_is_reported(statement):
    [entry] = translate_r(f"model <- fit(linear_reg(), mpg ~ wt, mtcars)\n{statement}").untranslated
    assert "`tables`" in entry.reason


@pytest.mark.filterwarnings("ignore:.*non-interactive")
def test_composed_plot_is_shown_by_a_script():
    code = translate_r("p <- ggplot(mtcars, aes(wt, mpg)) + geom_point()\nboth <- p + p\nboth")
    namespace = {}
    exec(code, namespace)
    assert len(namespace["plt"].gcf().axes) == 2
    namespace["plt"].close("all")
