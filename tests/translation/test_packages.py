"""Calls of the tidyverse and other packages that are rejected, or that a frozen table cannot check."""

import pandas as pd
import pytest

from tests.translation.execution import run_translation
from tidymod import coef, extract_fit_parsnip, load_data, translate_r, vi
from tidymod.translation.script import ScriptTranslator

FRAME = 'd <- tibble(x = c(1, 2, NA), g = c("a b", "b", "a"))\n'


@pytest.mark.parametrize(
    "code",
    [
        "d %>% rowwise() %>% summarise(m = mean(x))",
        "d %>% rowwise() %>% mutate(across(x, sqrt))",
        "d %>% mutate(z = sum(c_across(x)))",
        "d %>% group_by(g, .drop = FALSE)",
        "d %>% count(g, x, .drop = FALSE)",
        "d %>% group_by(g) %>% sample_frac(0.5)",
        "d %>% group_by(g) %>% group_modify(~ mutate(.x, k = .y$g))",
        "d %>% mutate(y = x) %>% group_by(g) %>% mutate(across(y, ~ .x / x))",
        "d %>% summarise_all(list(min, max))",
        "d %>% mutate(z = recode(x, 'one', 'two'))",
        "d %>% mutate(z = replace(x, 1, 0))",
        "d %>% mutate(z = gsub('[:digit:]', '', g))",
        "d %>% mutate(z = ceiling_date(x, 'day'))",
        "d %>% as_tibble(.name_repair = 'universal')",
        "d %>% group_by(x) %>% unnest_tokens(pair, g, token = 'ngrams', n = 2)",
        "seq(as.Date('2020-01-31'), as.Date('2020-06-01'), by = 'month')",
        "read_csv('a.csv', col_types = cols(day = col_date('%d/%m/%Y')))",
        "read_csv('a.csv', locale = locale(tz = 'Asia/Tokyo'))",
        "table <- fread('a.csv')\ntable[1:2]",
        "tt_load(2020, week = 3)",
        "control_grid(backend_options = list(1))",
        "importance(readRDS('forest.rds'))",
        "forest <- randomForest(x ~ g, d)\nimportance(forest)",
        "forest <- randomForest(x ~ g, d)\nplot(forest)",
        "forest <- randomForest(x ~ g, d)\npredict(forest)",
        "library(randomForest)\nforest <- fit(rand_forest(), x ~ g, d)\nimportance(forest$fit)",
        "rpart(x ~ g, d, parms = list(split = 'information'))",
        "d %>% tabyl(g, x) %>% adorn_totals() %>% adorn_percentages()",
    ],
)
def test_call_without_an_exact_translation_is_rejected(code):
    assert ScriptTranslator().translate_code(FRAME + code)[-1].reason


def test_unused_argument_is_dropped_with_a_comment():
    translation = translate_r("split <- initial_split(mtcars, prob = 0.5)")
    assert "# R's initial_split() does not use the argument `prob`." in translation
    assert "initial_split(mtcars)" in translation


@pytest.mark.parametrize(
    ("code", "expected_code"),
    [
        ("initial_split(mtcars, p = 0.5)", "prop=0.5"),
        ("vfold_cv(mtcars, rep = 2)", "repeats=2"),
        ("fit_resamples(workflow(), resample = vfold_cv(mtcars))", "resamples=vfold_cv"),
        ("recipe(mtcars) %>% step_downsample(am, ratio = 2)", "under_ratio=2"),
        ("recipe(mtcars) %>% step_pca(wt, num = 2)", "num_comp=2"),
        ("recipe(mtcars) %>% step_knnimpute(wt, K = 2)", "neighbors=2"),
        ("tree <- rpart(Species ~ ., iris)\nrpart.plot(tree)", "autoplot(tree)"),
        ("control_grid(backend_options = NULL)", "control_grid()"),
        ("accuracy(mtcars, truth = mtcars$am, estimate = mtcars$vs)", "truth=_.am"),
    ],
)
def test_call_gets_tidymods_name_for_its_argument_or_function(code, expected_code):
    assert expected_code in translate_r(code)


def test_tidytuesday_field_reads_the_file_of_its_week():
    translation = translate_r("week <- tidytuesdayR::tt_load('2020-01-21')\nsongs <- week$spotify_songs")
    assert "/data/2020/2020-01-21/" in translation
    assert 'load_data(week + "spotify_songs.csv")' in translation


@pytest.mark.parametrize(
    "call",
    ["vroom_write(d, 'out.csv', delim = ',')", "fwrite(d, 'out.csv')", "write_excel_csv(d, 'out.csv')"],
)
def test_written_file_holds_the_frame(call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = run_translation(FRAME + call)["d"]
    pd.testing.assert_frame_equal(load_data("out.csv"), frame)


def test_tokens_are_counted_without_stop_words():
    code = "words <- d %>% unnest_tokens(word, g) %>% anti_join(get_stopwords(), by = 'word') %>% count(word)"
    assert run_translation(FRAME + code)["words"].to_dict("list") == {"word": ["b"], "n": [2]}


def test_missing_values_are_summarized_by_column():
    summary = run_translation(FRAME + "s <- naniar::miss_var_summary(select(d, g, x))")["s"]
    assert summary.round(1).to_dict("list") == {
        "variable": ["x", "g"],
        "n_miss": [1, 0],
        "pct_miss": [33.3, 0],
    }


def test_coefficients_at_a_penalty_are_those_of_a_fit_with_it():
    namespace = run_translation(
        """lasso <- workflow(mpg ~ wt + hp, linear_reg(penalty = 2, engine = "glmnet")) %>% fit(mtcars)
        other <- linear_reg(penalty = 0.1, engine = "glmnet") %>% fit(mpg ~ wt + hp, mtcars)
        estimates <- coef(other$fit, s = 2)"""
    )
    assert namespace["estimates"].tolist() == pytest.approx(
        coef(extract_fit_parsnip(namespace["lasso"])).tolist()
    )


def test_importance_of_a_ranger_forest_is_named_by_predictor():
    namespace = run_translation(
        """spec <- rand_forest("regression", trees = 5) %>% set_engine("ranger", importance = "impurity")
        forest <- fit(spec, mpg ~ wt + hp, mtcars)
        scores <- ranger::importance(forest$fit)"""
    )
    expected = vi(namespace["forest"], sort=False)
    assert namespace["scores"].to_dict() == dict(zip(["wt", "hp"], expected["Importance"], strict=True))


def test_parquet_file_holds_the_frame(tmp_path, monkeypatch):
    pytest.importorskip("pyarrow")
    monkeypatch.chdir(tmp_path)
    namespace = run_translation(FRAME + "write_parquet(d, 'd.parquet')\ncopy <- read_parquet('d.parquet')")
    pd.testing.assert_frame_equal(namespace["copy"], namespace["d"])
