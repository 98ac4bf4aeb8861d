import pytest

from tests.inference.cases import CASES, SEED
from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod import set_seed


# Small samples keep the cases quick, and both languages warn about those.
@pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")
@pytest.mark.parametrize("code", CASES)
def test_seeded_result_matches_r(code):
    set_seed(SEED)
    actual, expected = CASES[code](), load_r_results("inference")[code]
    if list(expected.columns) == ["stat"] and "generate" in code:  # R loses "replicate" for two statistics
        actual = actual[["stat"]]
    # lme4's optimizer converges to fewer digits.
    assert_matches_r(actual, expected, 1e-5 if "lmer" in code else 1e-8)
