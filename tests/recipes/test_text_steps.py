"""Text steps: bad input, departures from R, the plan, and saving. Parity is in cases/text.py."""

import math
import pickle
import random
import warnings

import numpy as np
import pandas as pd
import pytest
from icu4py.breakers import WordBreaker

from tidymod import *
from tidymod.data.factor_levels import make_collation_key, normalize_text, sort_levels
from tidymod.data.token_lists import TokenLists
from tidymod.recipes.steps import token_filters, tokenizing
from tidymod.recipes.text.ngrams import build_ngrams_by_size
from tidymod.recipes.text.tokenizers import tokenize_words
from tidymod.recipes.text.words import split_words


def tokenize(texts, **arguments):
    return recipe(pd.DataFrame({"x": texts})) >> step_tokenize("x", **arguments)


def make_random_texts(count, max_length):
    generator = random.Random(1)
    alphabet = "abAéΣ12.,:'’_-@   \n\r\t\u202f\u0301\u200d東京にกเ😀🏽"
    return ["".join(generator.choices(alphabet, k=generator.randrange(max_length))) for _ in range(count)]


def make_tate_workflow(max_tokens, dtype="str"):
    data = load_data("tate_text").iloc[::8].astype({"medium": dtype})
    rec = (
        recipe("year ~ medium", data)
        >> step_tokenize("medium")
        >> step_stopwords("medium")
        >> step_stem("medium")
        >> step_ngram("medium", num_tokens=2, min_num_tokens=1)
        >> step_tokenfilter("medium", max_tokens=max_tokens)
        >> step_tfidf("medium")
    )
    return workflow(rec, linear_reg()), data


@pytest.mark.parametrize("text_count", [20, 1000], ids=["python", "arrow"])
def test_chunked_words_equal_segmentation_of_whole_texts(text_count):
    texts = make_random_texts(text_count, 30)
    expected = [
        [word for word in WordBreaker(normalize_text(text), "en_US") if not any(map(str.isspace, word))]
        for text in texts
    ]
    assert tokenize_words(texts, lowercase=False, strip_punct=False).to_lists()[:-1] == expected


@pytest.mark.parametrize("extra_text", ["x" * 31 + "เก", "a\0b" * 20], ids=["leading_vowel", "separator"])
def test_sorting_documents_by_prefix_equals_sorting_by_whole_key(extra_text):
    texts = [extra_text, *make_random_texts(200, 400)]
    texts += [text[:length] + "z" for text in texts for length in (23, 24, 32, 300)]
    assert sort_levels(texts) == sorted(texts, key=make_collation_key)


def test_levels_sort_like_r_outside_ascii():
    expected = ["😀", "1", "d’avignon", "d'or", "do", "ия", "йа", "ไทย", "ภาษา", "カ", "き", "東"]
    assert sort_levels(reversed(expected)) == expected


def test_posix_locale_splits_words_at_periods():
    assert show_tokens(tokenize(["www.a.org 1.5"]), "x") == [["www.a.org", "1.5"]]
    posix_recipe = tokenize(["www.a.org 1.5"], options={"locale": "en_US_POSIX"})
    assert show_tokens(posix_recipe, "x") == [["www", "a", "org", "1.5"]]


def test_canonically_equal_spellings_give_one_token():
    assert show_tokens(tokenize(["cafe\u0301 café"]), "x") == [["café", "café"]]


def test_ambiguous_ngrams_share_a_column():
    rec = tokenize(["a_b c", "a b_c"]) >> step_ngram("x", num_tokens=2) >> step_tf("x")
    assert juice(prep(rec)).to_dict("list") == {"tf_x_a_b_c": [1, 1]}


@pytest.mark.parametrize("size", [1, 2, 12])  # at 12 the combined codes exceed 64 bits
def test_ngrams_equal_joined_windows(size):
    generator = random.Random(1)
    rows = [[f"w{generator.randrange(300)}" for _ in range(length)] for length in range(1, 40)] * 2
    rec = tokenize(list(map(" ".join, rows))) >> step_ngram("x", num_tokens=size, min_num_tokens=size)
    expected = [["_".join(row[start : start + size]) for start in range(len(row) - size + 1)] for row in rows]
    assert juice(prep(rec))["x"].tolist() == expected


def test_stopwords_accept_language_name():
    rec = tokenize(["el gato y the"]) >> step_stopwords("x", language="Spanish")
    assert show_tokens(rec, "x") == [["gato", "the"]]


def test_clean_levels_passes_new_levels_to_step_novel():
    rec = recipe(tibble(x=["A b", "c-D"])) >> step_clean_levels("x") >> step_novel("x")
    assert bake(prep(rec), tibble(x=["New One", "A b", "c_d"]))["x"].tolist() == ["new", "a_b", "c_d"]


def test_zero_variance_filter_compares_token_lists():
    data = tibble(x=["a b", "b a", None], z=["A b", "a B", None])
    assert list(juice(prep(recipe(data) >> step_tokenize("x", "z") >> step_zv("x", "z"))).columns) == ["x"]


def test_double_normalization_gives_weight_for_empty_text():
    rec = tokenize(["a a b", ""]) >> step_tf("x", weight_scheme="double normalization", weight=0.2)
    np.testing.assert_allclose(juice(prep(rec)), [[0.4, 0.3], [0.2, 0.2]])


def test_tfidf_gives_zero_weight_to_token_absent_from_training():
    trained = prep(tokenize(["a", "b"]) >> step_tfidf("x", vocabulary=["a", "new"]))
    np.testing.assert_allclose(bake(trained, tibble(x=["a new"])), [[math.log(3) / 2, 0]])


def test_untokenize_keeps_missing_text_missing():
    assert juice(prep(tokenize(["A b", None]) >> step_untokenize("x")))["x"].isna().tolist() == [False, True]


def test_textfeature_counts_listed_words_and_propagates_missing_text():
    features = juice(prep(recipe(tibble(x=["I am on my way to it", None])) >> step_textfeature("x")))
    names = [f"textfeature_x_{name}" for name in ("first_person", "to_be", "prepositions")]
    assert features.loc[0, names].tolist() == [2, 1, 2]
    assert features.loc[1].isna().all()


def test_user_functions_receive_distinct_tokens():
    rec = (
        tokenize(["cats a dogs", None])
        >> step_tokenfilter("x", filter_fun=lambda tokens: tokens.str.len() > 1)
        >> step_stem("x", custom_stemmer=lambda tokens, end: tokens.str.rstrip(end), options={"end": "s"})
    )
    assert show_tokens(rec, "x") == [["cat", "dog"], None]


def test_tokenfilter_accepts_zero_and_infinite_max_tokens():
    for max_tokens, column_count in ((0, 0), (math.inf, 2)):
        rec = tokenize(["a b"]) >> step_tokenfilter("x", max_tokens=max_tokens) >> step_tfidf("x")
        assert juice(prep(rec)).shape == (1, column_count)


def test_tokenfilter_warns_when_fewer_tokens_than_max_tokens():
    with pytest.warns(TidymodWarning, match="only 2 eligible tokens"):
        prep(tokenize(["a b"]) >> step_tokenfilter("x"))


@pytest.mark.parametrize(
    ("make_recipe", "message"),
    [
        (lambda: recipe(tibble(x=["a"])) >> step_tf("x"), "Add step_tokenize"),
        (lambda: tokenize([1.5]), "needs nominal"),
        (lambda: tokenize(["a"], token="tweets"), "`token` must be"),
        (lambda: tokenize(["a"], options={"n": 2}), "'n'"),
        (lambda: tokenize(["a"], token="regex", options={"pattern": "("}), "not a regular expression"),
        (lambda: tokenize(["a"], token="skip_ngrams", options={"n": 20}), "skip-grams"),
        (lambda: tokenize(["a"], custom_token=str.split), "receives a Series"),
        (lambda: tokenize(["a"], custom_token=lambda texts: texts), "list of strings"),
        (lambda: tokenize(["a"]) >> step_stopwords("x", language="xx"), "no `language` 'xx'"),
        (lambda: tokenize(["a"]) >> step_stopwords("x", stopword_source="smart"), "no open licence"),
        (lambda: tokenize(["a"]) >> step_stem("x", options={"language": "xx"}), "`language` must be"),
        (lambda: tokenize(["a"]) >> step_tokenfilter("x", min_times=5, percentage=True), "between 0 and 1"),
        (lambda: tokenize(["a"]) >> step_word_embeddings("x", embeddings=tibble(a=1, b=2)), "first column"),
    ],
)
def test_invalid_input_raises(make_recipe, message):
    with pytest.raises(TidymodError, match=message):
        prep(make_recipe())


def test_search_tokenizes_once_and_counts_once_per_fold(monkeypatch):
    calls = []
    for module, name in ((tokenizing, "get_distinct_texts"), (token_filters, "_rank_tokens")):
        function = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *args, f=function, n=name: calls.append(n) or f(*args))
    flow, data = make_tate_workflow(tune())
    set_seed(1)
    tune_grid(flow, vfold_cv(data, v=3), grid=tibble(max_tokens=[3, 6, 9]))
    assert calls == ["get_distinct_texts", *["_rank_tokens"] * 3]


def test_search_equals_separate_fits_to_analysis_rows():
    flow, data = make_tate_workflow(tune())
    set_seed(1)
    folds = vfold_cv(data, v=2)
    results = tune_grid(flow, folds, grid=tibble(max_tokens=[4, 8]), metrics=metric_set(rmse))
    for max_tokens, actual in collect_metrics(results)[["max_tokens", "mean"]].to_numpy():
        errors = []
        for split in folds["splits"]:
            fitted = fit(make_tate_workflow(int(max_tokens))[0], analysis(split))
            errors.append(rmse_vec(assessment(split)["year"], predict(fitted, assessment(split))[".pred"]))
        assert actual == pytest.approx(np.mean(errors), rel=1e-10)


def test_documents_that_differ_in_case_do_not_warn():
    data = tibble(x=["Good one", "good one", "bad", "Bad", "BAD one", "one"], y=[1.0, 2, 3, 4, 5, 6])
    flow = workflow(recipe("y ~ x", data) >> step_tokenize("x") >> step_tf("x"), linear_reg())
    with warnings.catch_warnings(action="error"):
        predictions = predict(fit(flow, data), tibble(x=["GOOD ONE", "Good one"]))
    assert predictions[".pred"].nunique() == 1


def test_last_fit_does_not_warn_about_similar_documents():
    flow, data = make_tate_workflow(4)
    data = pd.concat([data, data.assign(medium=data["medium"].str.upper())])
    set_seed(1)
    assert collect_notes(last_fit(flow, initial_split(data))).empty


@pytest.mark.parametrize("dtype", ["str", "category"])
def test_saved_workflow_predicts_alike_and_holds_no_documents(dtype, tmp_path):
    flow, data = make_tate_workflow(8, dtype)
    fitted = fit(flow, data)
    save_model(fitted, tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    pd.testing.assert_frame_equal(predict(loaded, data), predict(fitted, data))
    assert data["medium"].iloc[0].encode() not in pickle.dumps(loaded)


@pytest.mark.parametrize("row_count", [10, 400])
@pytest.mark.parametrize("strip_punct", [True, False])
def test_splitting_at_spaces_first_equals_segmenting_whole_texts(row_count, strip_punct):
    rng = np.random.default_rng(0)
    characters = [*"abZéÿµ×?  \n\r.'_1Σ\u0301😀", "\r\n", " ab "]
    texts = ["".join(rng.choice(characters, rng.integers(9))) for _ in range(row_count)]

    def is_kept(segment):
        if strip_punct:
            return "__" in segment or any(map(str.isalnum, segment))
        return not any(map(str.isspace, segment))

    segments = (WordBreaker(normalize_text(text.lower()), "en_US") for text in texts)
    expected = [list(filter(is_kept, row)) for row in segments]
    assert split_words(texts, "en_US", True, strip_punct).to_lists() == expected


@pytest.mark.parametrize("word", ["é", "\ud800"], ids=["accent", "surrogate"])
def test_ngrams_are_filtered_and_matched_with_any_character(word):
    tokens = TokenLists.from_lists([["a", word, "a", word], ["b", "a"]])
    ngrams = build_ngrams_by_size(tokens, [(1,)], "_")
    assert ngrams.to_lists() == [[f"a_{word}", f"{word}_a", f"a_{word}"], ["b_a"]]
    assert ngrams.match_vocabulary(["b_a", None, "\ud801", f"a_{word}"]).tolist() == [3, -1, 0, 1]
    assert ngrams.match_vocabulary(["b_a", None]).tolist() == [-1, -1, 0, 1]


def test_ngram_tokens_survive_saving(tmp_path):
    data = pd.DataFrame({"text": ["a b é d", None, "b é d e"]})
    trained = prep(
        recipe(data) >> step_tokenize("text") >> step_ngram("text") >> step_ngram("text", num_tokens=2)
    )
    save_model(trained, tmp_path / "recipe.tidymod")
    assert bake(load_model(tmp_path / "recipe.tidymod"), data)["text"].tolist()[0] == ["a_b_é_b_é_d"]


def test_sparse_counts_bake_to_the_same_frame_as_dense_counts():
    data = load_data("tate_text").head(30)
    tokenized = recipe("year ~ medium", data) >> step_tokenize("medium")
    automatic, dense = (juice(prep(tokenized >> step_texthash("medium", sparse=x))) for x in ("auto", "no"))
    pd.testing.assert_frame_equal(automatic, dense)


def test_lightgbm_learns_from_bundled_token_counts():
    pytest.importorskip("lightgbm")
    data = load_data("tate_text").dropna()
    counts = recipe("year ~ medium", data) >> step_tokenize("medium") >> step_tf("medium")
    model = boost_tree("regression", trees=10) >> set_engine("lightgbm", is_enable_sparse=False)
    bundled = fit(workflow(counts, model), data)
    default = fit(workflow(counts, boost_tree("regression", "lightgbm", trees=10)), data)
    assert "[is_enable_sparse: 0]" in extract_fit_engine(bundled).model_to_string()
    assert predict(bundled, data)[".pred"].corr(predict(default, data)[".pred"]) > 0.99
