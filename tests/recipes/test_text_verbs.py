"""tidytext's verbs."""

import math

import pytest

from tidymod import _, bind_tf_idf, get_stopwords, group_by, group_vars, tibble, unnest_tokens
from tidymod.core.errors import ArgumentError

TEXTS = tibble(id=[1, 2, 3, 4], text=["It's Big. So big!", None, "?", "It's Big. So big!"]).set_axis(
    [9, 8, 7, 6]
)


def test_missing_text_keeps_its_row_and_text_without_words_does_not():
    words = TEXTS >> unnest_tokens("word", _.text)
    assert list(words) == ["id", "word"]
    assert words["id"].tolist() == [1, 1, 1, 1, 2, 4, 4, 4, 4]
    assert words["word"].fillna("NA").tolist()[:5] == ["it's", "big", "so", "big", "NA"]


@pytest.mark.parametrize(
    ("options", "expected_tokens"),
    [
        ({"to_lower": False}, ["It's", "Big", "So", "big"]),
        ({"token": "ngrams", "n": 3}, ["it's big so", "big so big"]),
        ({"token": "sentences"}, ["it's big.", "so big!"]),
        ({"token": "regex", "pattern": "B"}, ["it's ", "ig. so big!"]),
    ],
)
def test_options_choose_the_tokens(options, expected_tokens):
    assert unnest_tokens(TEXTS.head(1), "token", "text", **options)["token"].tolist() == expected_tokens


def test_input_column_and_groups_can_be_kept():
    words = TEXTS >> group_by(_.id) >> unnest_tokens("word", _.text, drop=False)
    assert (list(words.obj), group_vars(words)) == (["id", "text", "word"], ["id"])


@pytest.mark.parametrize(
    "options", [{"input": "id"}, {"input": "text", "token": "tweets"}, {"input": "text", "n": 2}]
)
def test_unnest_tokens_raises_for_invalid_arguments(options):
    with pytest.raises(ArgumentError):
        unnest_tokens(TEXTS, "word", **options)


def test_tf_idf_follows_its_definition():
    counts = tibble(doc=["x", "y", "x", "z"], word=["a", "a", "b", "c"], n=[3, 2, 1, 5]).set_axis(
        [1, 1, 0, 0]
    )
    result = counts >> bind_tf_idf(_.word, _.doc, _.n)
    assert result["tf"].tolist() == [0.75, 1, 0.25, 1]
    assert result["tf_idf"].tolist() == pytest.approx(
        [0.75 * math.log(1.5), math.log(1.5), 0.25 * math.log(3), math.log(3)]
    )


def test_stop_words_follow_the_language():
    assert "und" in get_stopwords("de")["word"].tolist()
    assert "und" not in get_stopwords()["word"].tolist()
