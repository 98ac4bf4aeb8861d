"""An exception in a metric fails one candidate, also where candidates share a fit."""

import numpy as np
import pytest

import tidymod as tm


@pytest.mark.parametrize("error_type", [ValueError, KeyError, AssertionError])
def test_metric_error_is_a_note_and_other_candidates_keep_their_scores(error_type):
    def compute_spread(truth, estimate):
        if np.ptp(np.asarray(estimate)) < 1e-12:
            raise error_type("constant")
        return float(np.std(estimate))

    workflow = tm.workflow("mpg ~ wt + hp", tm.linear_reg(penalty=tm.tune(), engine="glmnet"))
    folds = tm.vfold_cv(tm.load_data("mtcars"), v=2)
    metrics = tm.metric_set(tm.new_numeric_metric(compute_spread, "maximize"))
    expected = tm.tune_grid(workflow, folds, grid={"penalty": [0.1, 1.0]}, metrics=metrics)
    with pytest.warns(tm.TidymodWarning, match=error_type.__name__):
        results = tm.tune_grid(workflow, folds, grid={"penalty": [100.0, 0.1, 1.0]}, metrics=metrics)
    scores = tm.collect_metrics(results).dropna(subset="mean")
    assert scores["mean"].tolist() == pytest.approx(tm.collect_metrics(expected)["mean"].tolist())
    assert tm.collect_notes(results)["type"].tolist() == ["error", "error"]
