import numpy as np
import pytest

from tests.reference.frozen import load_r_results
from tidymod.solvers.racing_tests import run_anova_test, run_win_loss_test


@pytest.mark.parametrize("case", load_r_results("races")["tables"])
@pytest.mark.parametrize(("name", "run_test"), [("anova", run_anova_test), ("win_loss", run_win_loss_test)])
def test_racing_results_match_finetune(case, name, run_test):
    scores, expected = np.array(case["scores"], dtype=float), case[name]
    order = np.arange(scores.shape[1])
    actual = run_test(scores, case["alpha"], *(divmod(order, 3) if case["repeated"] else (order, order)))
    rows = expected["neighbors"].to_numpy() - 1
    assert np.flatnonzero(actual.is_retained).tolist() == rows[expected["pass"].to_numpy(dtype=bool)].tolist()
    tested = (expected["upper"].notna() & (expected["upper"] != 0)).to_numpy()
    np.testing.assert_allclose(actual.upper[rows][tested], expected["upper"][tested], atol=1e-3)


@pytest.mark.parametrize("run_test", [run_anova_test, run_win_loss_test])
def test_perfect_and_tied_candidates_are_retained(run_test):
    order = np.arange(3)
    scores = np.array([[0.7, 0.72, 0.71], [1, 1, 1], [1, 1, 1]])
    assert run_test(scores, 0.05, order, order).is_retained.tolist() == [False, True, True]
    assert run_test(np.ones((2, 3)), 0.05, order, order).is_retained.all()
    assert run_test(np.array([[0.5] * 3, [0.9] * 3]), 0.05, order, order).is_retained.tolist() == [
        False,
        True,
    ]
