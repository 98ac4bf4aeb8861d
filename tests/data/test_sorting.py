import numpy as np
import pytest

from tidymod.data.factor_levels import make_collation_key, sort_levels
from tidymod.data.sorting import argsort_codes, argsort_keys, encode_floats

SPECIAL_FLOATS = [np.nan, -np.nan, 0.0, -0.0, np.inf, -np.inf, 1.0, np.nextafter(1, 2), -1.0, 5e-324, -5e-324]


@pytest.mark.parametrize("row_count", [0, 1, 2, 255, 256, 5000])
@pytest.mark.parametrize("descending", [False, True])
def test_argsort_keys_equals_lexsort(row_count, descending):
    rng = np.random.default_rng(row_count)
    groups, wide_codes = rng.integers(3, size=row_count), rng.choice([0, 1, 2**61], row_count)
    floats = [rng.choice(SPECIAL_FLOATS, row_count), rng.normal(size=row_count).round(1)]
    keys = [(groups, 3), *(encode_floats(values, descending) for values in floats), (wide_codes, 2**62)]
    expected = np.lexsort([wide_codes, *(-x if descending else x for x in reversed(floats)), groups])
    np.testing.assert_array_equal(argsort_keys(keys, row_count), expected)


def test_argsort_keys_keeps_the_order_of_rows_that_tie_on_many_keys():
    assert argsort_keys([encode_floats(np.ones(5))] * 2000, 5).tolist() == [0, 1, 2, 3, 4]
    assert argsort_keys([], 3).tolist() == [0, 1, 2]


@pytest.mark.parametrize("bound", [10, 2**16 + 1, 2**62])
def test_argsort_codes_is_stable(bound):
    codes = np.random.default_rng(0).choice([0, 1, bound - 1], 1000)
    np.testing.assert_array_equal(argsort_codes(codes, bound), np.argsort(codes, kind="stable"))


@pytest.mark.parametrize("extra_texts", [[], ["é"], ["a\0b"]])
def test_sort_levels_equals_sorting_by_each_collation_key(extra_texts):
    texts = ["b", "A", "a", "", "a b", "a_b", "B", "10", "a-", "ab", *extra_texts]
    assert sort_levels(texts) == sorted(texts, key=make_collation_key)
