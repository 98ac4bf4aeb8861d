import subprocess
import sys
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.reference.frozen import load_r_results
from tidymod import TidymodError, set_seed
from tidymod.rng import sampling
from tidymod.rng.binomial import draw_binomial
from tidymod.rng.stream import (
    _Stream,
    _to_unit_interval,
    derive_seed,
    make_numpy_generator,
    rnorm,
    runif,
    sample_int,
    sample_many,
    using_seed,
)

R_REFERENCE = load_r_results("random")


@pytest.mark.parametrize(
    "case", R_REFERENCE["cases"], ids=lambda case: f"{case['n']}-{case['size']}-{case['weights']}"
)
def test_samples_match_r(case):
    items = np.arange(1, min(case["n"], 1000) + 1)
    prob = {"none": None, "distinct": np.sqrt(items), "tied": items % 4}[case["weights"]]
    set_seed(case["seed"])
    drawn = sample_int(case["n"], case["size"], case["replace"], prob) + 1
    assert (drawn[:20].tolist(), drawn[-20:].tolist()) == (case["head"], case["tail"])
    assert runif(1)[0] == pytest.approx(case["following"], abs=1e-13)


def test_uniforms_and_normals_match_r():
    set_seed(20)
    np.testing.assert_allclose(runif(5, -1, 3), R_REFERENCE["runif"], rtol=1e-13)
    np.testing.assert_allclose(rnorm(5), R_REFERENCE["rnorm"], rtol=1e-13)


@pytest.mark.parametrize(("n", "size"), [(1, 1), (9, 1), (9, 4), (300, 300), (5, 0)])
def test_many_samples_equal_repeated_calls(n, size):
    set_seed(1)
    expected = [sample_int(n, size).tolist() for _ in range(200)], runif(1)
    set_seed(1)
    assert (sample_many(n, size, 200).tolist(), runif(1)) == expected


def test_using_seed_does_not_advance_outer_stream():
    set_seed(3)
    expected = runif(2).tolist()
    set_seed(3)
    first = runif(1)[0]
    with using_seed(3):
        assert runif(2).tolist() == expected
    assert [first, runif(1)[0]] == expected


def test_generator_follows_the_seed():
    set_seed(3)
    first, second = make_numpy_generator().random(), make_numpy_generator().random()
    set_seed(3)
    assert make_numpy_generator().random() == first != second


def test_derived_seeds_are_stable_and_small_draws_skip_numba():
    code = (
        "import sys; from tidymod.rng.stream import derive_seed, sample_many;"
        "sample_many(3000, 3000, 5); print(derive_seed(1, 'a'), 'numba' in sys.modules)"
    )
    stdout = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert stdout.split() == [str(derive_seed(np.int64(1), "a")), "False"]
    assert derive_seed(1, "a") != derive_seed("1", "a")


@pytest.mark.parametrize(
    "call",
    [
        lambda: set_seed("1"),
        lambda: set_seed(2**31),
        lambda: sample_int(3, 4),
        lambda: sample_int(3, 2, prob=[1, 0, 0]),
        lambda: sample_int(3, 1, prob=[1, -1, 1]),
    ],
)
def test_invalid_seed_or_sample_arguments_raise(call):
    with pytest.raises(TidymodError):
        call()


@pytest.mark.parametrize("draw_count", [0, 10**9], ids=["interpreted", "compiled"])
def test_buffered_words_match_numpy_twister(monkeypatch, draw_count):
    monkeypatch.setattr(sampling, "_interpreted_draw_count", draw_count)
    stream, reference_twister, batches = _Stream(3), np.random.MT19937(), []
    reference_twister.state = {"bit_generator": "MT19937", "state": {"key": stream.key.copy(), "pos": 624}}
    for count in (7, 0, 617, 60_000, 100, 70_001, 5, *[3000] * 20):
        batches.append(stream.take_words(count + 9)[:count])
        stream.push_back_words(9)
    words = np.concatenate(batches)
    np.testing.assert_array_equal(words, reference_twister.random_raw(len(words)))


@pytest.mark.parametrize("draw", [runif, rnorm, lambda count: draw_binomial(count, 7.0, 0.6)])
def test_draws_do_not_depend_on_batch_boundaries(draw):
    with using_seed(5):
        expected = np.concatenate([draw(1000) for _ in range(70)])
    with using_seed(5):
        np.testing.assert_array_equal(draw(70_000), expected)


def test_bernoulli_draws_match_inversion_kernel():
    probs = np.append(np.random.default_rng(1).random(500), [0, 0.5, 1, 0.3])
    with using_seed(2):
        expected = draw_binomial(len(probs), np.append(np.ones(len(probs) - 1), 2), probs)[:-1]
    with using_seed(2):
        np.testing.assert_array_equal(draw_binomial(len(probs) - 1, 1.0, probs[:-1]), expected)


def test_zero_word_gives_positive_uniform():
    assert _to_unit_interval(np.array([0, 1], dtype=np.uint32)).tolist() == [2**-33, 2**-32]


@pytest.mark.parametrize("is_compiled", [True, False], ids=["compiled", "interpreted"])
@settings(derandomize=True, deadline=None)
@given(size=st.integers(0, 200), spare=st.integers(0, 50), seed=st.integers(0, 1000))
def test_popped_indices_match_list_pop(is_compiled, size, spare, seed):
    pool = list(range(size + spare))
    pop_indices = np.random.default_rng(seed).integers(np.arange(len(pool), spare, -1))
    with patch.object(sampling, "_should_compile", lambda: is_compiled):
        assert sampling.compute_popped_indices(pop_indices, len(pool)).tolist() == [
            pool.pop(index) for index in pop_indices
        ]


@pytest.mark.parametrize("n", [300, 70_000])
def test_weighted_draws_are_the_same_compiled_or_not(n):
    def draw_sample(is_compiled):
        with (
            patch.object(sampling, "_should_compile", lambda: is_compiled),
            using_seed(n),
        ):
            return [*sample_int(n, 40_000, True, np.arange(n)), *runif(1)]

    assert draw_sample(True) == draw_sample(False)
