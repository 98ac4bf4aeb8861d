import pytest

from tests.recipes.parity import assert_parity, get_all_cases

PARITY_CASES = [(topic, case) for topic, case in get_all_cases() if case.r]


@pytest.mark.parametrize(
    ("topic", "case"), PARITY_CASES, ids=[f"{topic}: {case.key}" for topic, case in PARITY_CASES]
)
def test_step_columns_values_and_tidy_match_r(topic, case):
    assert_parity(topic, case)
