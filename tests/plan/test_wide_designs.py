"""A wide numeric design is encoded before the split, which changes no result."""

import numpy as np
import pandas as pd
import pytest

from tidymod import *
from tidymod.data.table import Table
from tidymod.formulas.design_encoder import DesignEncoder

pytestmark = pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")


def make_wide_data(outcome):
    rng = np.random.default_rng(1)
    data = pd.DataFrame(rng.normal(size=(160, 110))).add_prefix("x ")
    data = data.assign(count=rng.poisson(3, 160), weight=frequency_weights(rng.integers(1, 4, 160)))
    signal = data["x 0"] + rng.normal(size=160)
    labels = np.where(np.arange(160) == 7, "rare", np.where(signal > 0, "high", "low"))
    return data.assign(y=labels if outcome == "text" else np.exp(signal))


def resample_model(spec, formula, data):
    set_seed(1)
    flow = workflow(formula, spec) >> add_case_weights("weight")
    results = fit_resamples(flow, vfold_cv(data, 3), control=control_resamples(save_pred=True))
    return collect_metrics(results, summarize=False), collect_predictions(results)


@pytest.mark.parametrize(
    ("spec", "formula", "outcome", "has_missing"),
    [
        (linear_reg(penalty=0.05, engine="glmnet"), "log(y) ~ .", "number", False),
        (linear_reg(), "y ~ .", "number", True),
        (multinom_reg(penalty=0.05, engine="glmnet"), "y ~ .", "text", False),
        (decision_tree("classification"), "y ~ .", "text", True),
    ],
)
def test_hoisted_encoder_changes_no_result(spec, formula, outcome, has_missing, monkeypatch):
    data = make_wide_data(outcome)
    if has_missing:
        data.loc[[3, 50], "x 5"] = np.nan
    fitted_row_counts, fit_table = [], DesignEncoder.fit_table

    def record_fit(self, table):
        fitted_row_counts.append(len(table))
        return fit_table(self, table)

    monkeypatch.setattr(DesignEncoder, "fit_table", record_fit)
    actual = resample_model(spec, formula, data)
    assert fitted_row_counts == [160]
    monkeypatch.setattr(DesignEncoder, "should_hoist", lambda self, table: False)
    for actual_frame, expected_frame in zip(actual, resample_model(spec, formula, data), strict=True):
        pd.testing.assert_frame_equal(actual_frame, expected_frame)


def test_encoder_with_a_factor_is_fitted_to_each_split():
    data = make_wide_data("text")
    table = Table.from_frame(data, data.columns)
    table = table.set({name: column.with_roles(("predictor",)) for name, column in table.columns.items()})
    assert not DesignEncoder().should_hoist(table)
    assert DesignEncoder().should_hoist(table.drop(["y"]))
