"""Translations that differ from R say so, and file readers and writers keep their values."""

import pandas as pd
import pytest

from tidymod import translate_r

FRAME = 'd <- tibble(x = c(1.5, NA), g = c("a, b", "B"), flag = c(TRUE, NA))\n'


def run_translation(code):
    namespace = {}
    exec(translate_r(FRAME + code), namespace)
    return namespace


@pytest.mark.parametrize(
    ("code", "expected_note"),
    [
        ("f <- function(a, b = a) b", "an explicit NULL for `b`"),
        ("f <- function(a) if (missing(a)) 1 else a", "an explicit NULL for `a`"),
        ("f <- function(rows) mutate(rows, y = sum(x))\nf(rowwise(d))", "the frame is not row-wise"),
        ("as.POSIXct('2020-01-01 10:00:00')", "the time is in UTC"),
        ("d %>% mutate(y = x + months(1))", "a day that the new month lacks"),
        ("d %>% filter(tolower(g) < g)", "text is ordered by code point"),
        ("e <- read.csv('e.csv')\ne$a < e$b", "if both columns hold text"),
        ("apply(d, 2, max)", "if any column is not numeric"),
        ("rbind(mtcars, mtcars)", "the rows are renumbered"),
        ("cbind(mtcars, z = 1)", "the rows are renumbered"),
        ("dist(d)", "a row with a missing value"),
        ("read.table('a.txt')", "only double quotes"),
        ("read_excel('a.xlsx')", "pandas converts the cells"),
        ("corrplot(cor(mtcars))", "each correlation is drawn as a colored tile"),
        ("p <- ggplot(d)\np + p + plot_annotation(tag_levels = 'A')", "the plots have no tags"),
    ],
)
def test_difference_has_a_comment(code, expected_note):
    translation = translate_r(FRAME + code)
    assert not translation.untranslated
    assert f"# Differs from R: {expected_note}" in translation


@pytest.mark.parametrize(
    "code",
    [
        "f <- function(a, b = 2) b",
        "as.POSIXct('2020-01-01 10:00:00', tz = 'UTC')",
        "d %>% mutate(y = x %m+% months(1))",
        "rbind(d, d)",
        "corrplot(cor(mtcars), method = 'color')",
    ],
)
def test_exact_translation_has_no_comment(code):
    translation = translate_r(FRAME + code)
    assert not translation.untranslated
    assert "# Differs from R" not in translation


@pytest.mark.parametrize("code", ["as.POSIXct('2020-01-01', 'Asia/Tokyo')", "density(d$x)$bw"])
def test_call_without_a_translation_is_reported(code):
    assert len(translate_r(FRAME + code).untranslated) == 1


@pytest.mark.parametrize(
    ("writer", "reader"),
    [
        ("write_csv(d, 'a.csv')", "read_csv('a.csv')"),
        ("write_excel_csv(d, 'a.csv')", "read_csv('a.csv')"),
        ("write_tsv(d, 'a.tsv')", "read_tsv('a.tsv')"),
        ("write_delim(d, 'a.txt')", "read_delim('a.txt', ' ')"),
        ("write.csv(d, 'a.csv', row.names = FALSE)", "read.csv('a.csv')"),
        ("fwrite(d, 'a.csv')", "fread('a.csv')"),
        ("write_parquet(d, 'a.parquet')", "read_parquet('a.parquet')"),
        ("d", "read_feather('a.feather')"),
    ],
)
def test_written_file_has_the_same_values(writer, reader, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_translation("")["d"].to_feather("a.feather")
    namespace = run_translation(f"{writer}\nresult <- {reader}")
    pd.testing.assert_frame_equal(namespace["result"], namespace["d"])


def test_tidytuesday_file_is_read_from_its_week():
    code = translate_r("week <- tt_load('2020-07-28')\nbirds <- week$penguins")
    assert "/tidytuesday/main/data/2020/2020-07-28/" in code
    assert 'load_data(week + "penguins.csv")' in code


def test_trees_is_the_data_set_where_a_frame_is_expected():
    assert run_translation("result <- filter(trees, Girth > 20)")["result"]["Volume"].tolist() == [77]


def test_missing_value_summary_is_sorted_by_count():
    result = run_translation("result <- miss_var_summary(d)")["result"]
    expected = {"variable": ["x", "flag", "g"], "n_miss": [1, 1, 0], "pct_miss": [50, 50, 0]}
    assert result.to_dict("list") == expected


def test_variance_inflation_of_two_predictors_follows_from_their_correlation():
    namespace = run_translation("result <- vif(lm(mpg ~ wt + hp, mtcars))\nr <- cor(mtcars$wt, mtcars$hp)")
    assert namespace["result"].tolist() == pytest.approx([1 / (1 - namespace["r"] ** 2)] * 2)
