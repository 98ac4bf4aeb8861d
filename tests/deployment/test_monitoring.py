import numpy as np
import pandas as pd
import pins
import pytest
from pandas.testing import assert_frame_equal

from tidymod import *

RIDES = load_data("Chicago")[["date", "ridership", "Clark_Lake"]].tail(200)


def compute_monthly_metrics(rows, **options):
    return vetiver_compute_metrics(rows, "date", "month", "ridership", "Clark_Lake", **options)


def test_metrics_of_shuffled_rows_equal_those_of_each_month():
    result = compute_monthly_metrics(RIDES.sample(frac=1, random_state=1))
    assert list(result.columns) == [".index", ".n", ".metric", ".estimator", ".estimate"]
    months = RIDES.assign(error=(RIDES["ridership"] - RIDES["Clark_Lake"]).abs()).resample("MS", on="date")
    errors = result[result[".metric"] == "mae"]
    np.testing.assert_allclose(errors[".estimate"], months["error"].mean())
    assert errors[".n"].tolist() == months.size().tolist()
    assert errors[".index"].iloc[0] == RIDES["date"].min()


def test_complete_windows_include_earlier_periods():
    counts = compute_monthly_metrics(RIDES, metric_set=mae)[".n"].to_numpy()
    windows = compute_monthly_metrics(RIDES, metric_set=metric_set(mae), before=1, complete=True)
    assert windows[".n"].tolist() == (counts[1:] + counts[:-1]).tolist()


def test_class_and_probability_metrics(churn_fit, customers):
    rows, both = augment(churn_fit, customers), metric_set(accuracy, roc_auc)
    result = vetiver_compute_metrics(
        rows, "seen", "year", "churn", ".pred_class", ".pred_no", metric_set=both
    )
    assert_frame_equal(result.iloc[:, 2:], both(rows, "churn", ".pred_no", estimate=".pred_class"))


def test_text_dates_raise():
    with pytest.raises(TidymodError, match="must hold dates or times"):
        compute_monthly_metrics(RIDES.assign(date=RIDES["date"].astype(str)))


def test_pinned_metrics_are_extended_and_overwritten_only_on_request(tmp_path):
    board, monthly = pins.board_folder(str(tmp_path)), compute_monthly_metrics(RIDES)
    vetiver_pin_metrics(board, monthly.iloc[6:], "metrics")
    with pytest.raises(TidymodError, match="overwrite=True"):
        vetiver_pin_metrics(board, monthly, "metrics")
    assert_frame_equal(vetiver_pin_metrics(board, monthly.iloc[:9], "metrics", overwrite=True), monthly)
    assert_frame_equal(board.pin_read("metrics"), monthly)


def test_plot_has_a_panel_for_each_metric():
    panels = vetiver_plot_metrics(compute_monthly_metrics(RIDES)).draw().axes
    assert len(panels) == 3
    assert panels[0].collections[0].get_sizes().min() > 10


def test_training_rows_have_no_drift(churn_model, customers):
    drift = vetiver_compute_drift(churn_model, customers.iloc[::-1])
    assert len(drift) == 7
    assert (drift["psi"] == 0).all()


def test_shifted_inputs_come_first(churn_model, customers):
    changed = customers.assign(
        plan=customers["plan"].replace("basic", "free"),
        joined=customers["joined"] + pd.Timedelta(days=500),
        paperless=True,
        visits=customers["visits"].where(customers.index % 2 == 0),
    )
    drift = vetiver_compute_drift(churn_model, changed).set_index("variable")
    assert (
        set(drift.index[drift["psi"] > 0.25])
        == set(drift.index[:4])
        == {"plan", "joined", "paperless", "visits"}
    )
    assert drift.loc["plan", "novel_new"] == (customers["plan"] == "basic").mean()
    assert drift.loc["visits", "missing_new"] == 0.5


def test_drift_needs_training_distributions(churn_fit, customers):
    with pytest.raises(TidymodError, match="Pass `training_data`"):
        vetiver_compute_drift(vetiver_model(butcher(churn_fit), "churn"), customers)


def test_frame_without_rows_is_reported_as_empty():
    with pytest.raises(TidymodError, match="the frame has no rows"):
        compute_monthly_metrics(RIDES.head(0))
