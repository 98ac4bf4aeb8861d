"""Properties that hold for every metric."""

import inspect
import pickle
import pydoc
from typing import Any

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tidymod as tm
from tidymod import *
from tidymod.scoring.metric import Metric
from tidymod.targets.quantiles import pair_with_levels

ALL_METRICS = [value for value in vars(tm).values() if type(value) is Metric]
parametrize_metrics = pytest.mark.parametrize("metric", ALL_METRICS, ids=lambda metric: metric.name)
HPC = load_data("hpc_cv").sample(300, random_state=1).assign(w=np.arange(300) % 3 + 1.0)
COLUMNS = {"numeric": ("VF", "F"), "class": ("obs", "pred"), "prob": ("obs", ["VF", "F", "M", "L"])}
HPC["quantiles"] = quantile_pred(HPC[["F", "M"]].cumsum(axis=1), [0.2, 0.7])
COLUMNS["quantile"] = ("VF", "quantiles")


def get_estimate(result):
    return result[".estimate"].item()


@parametrize_metrics
def test_frames_vectors_and_arrays_agree(metric):
    truth, estimate = COLUMNS[metric.kind]
    before = HPC.copy()
    result = HPC >> metric(truth, estimate, case_weights="w")
    assert result[".metric"].tolist() == [metric.name]
    assert getattr(tm, f"{metric.name}_vec")(
        HPC[truth], HPC[estimate], case_weights=HPC["w"]
    ) == get_estimate(result)
    arrays = [np.asarray(x.cat.codes if hasattr(x, "cat") else x) for x in (HPC[truth], HPC[estimate])]
    if metric.kind == "quantile":
        arrays[1] = pair_with_levels(HPC[estimate].array)
    label, score = metric.score(*arrays, 4 if metric.has_classes else 0, HPC["w"].to_numpy())
    assert (label, score) == (result[".estimator"].item(), pytest.approx(get_estimate(result)))
    pd.testing.assert_frame_equal(HPC, before)


@parametrize_metrics
def test_grouped_metric_equals_metric_of_each_group(metric):
    data = HPC.assign(g=np.tile([2, np.nan, 1], 100)).set_axis([0] * 300)
    grouped = metric(data.groupby("g", dropna=False), *COLUMNS[metric.kind])
    expected = [get_estimate(metric(data.iloc[start::3], *COLUMNS[metric.kind])) for start in (2, 0, 1)]
    np.testing.assert_allclose(grouped[".estimate"], expected)
    np.testing.assert_array_equal(grouped["g"], [1, 2, np.nan])


@parametrize_metrics
@pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")
def test_metric_accepts_empty_frame(metric):
    assert np.isnan(get_estimate(metric(HPC.head(0), *COLUMNS[metric.kind]))) or metric in (
        pr_auc,
        average_precision,
    )
    assert metric(HPC.head(0).groupby("Resample"), *COLUMNS[metric.kind]).shape == (0, 4)


@parametrize_metrics
def test_metric_pickles_and_shows_signature_in_help(metric):
    assert pickle.loads(pickle.dumps(metric)) is metric
    assert list(inspect.signature(metric).parameters)[:2] == ["data", "truth"]
    page = pydoc.render_doc(metric, renderer=pydoc.plaintext)
    assert f"{metric.name}(data:Frame,truth:ColumnName" in "".join(page.split())


@parametrize_metrics
def test_frame_and_vector_forms_have_their_own_annotations_and_docstrings(metric):
    assert metric.vec is getattr(tm, f"{metric.name}_vec")
    for function, return_type in ((metric, pd.DataFrame), (metric.vec, float)):
        signature = inspect.signature(function)
        assert signature.return_annotation is return_type
        assert all(p.annotation not in (p.empty, Any) for p in signature.parameters.values())
    assert "\ndata : " in metric.__doc__
    assert "\ndata : " not in metric.vec.__doc__


def test_mutating_a_result_does_not_affect_later_results():
    first = rmse(HPC, "VF", "F")
    first.loc[0, ".metric"], first.columns.name = "changed", "changed"
    second = rmse(HPC, "VF", "F")
    assert (second[".metric"].item(), second.columns.name) == ("rmse", None)


def test_constant_offset_changes_rsq_trad_but_not_rsq():
    truth = np.arange(20.0)
    assert rsq_vec(truth, truth + 10) == pytest.approx(1)
    assert rsq_trad_vec(truth, truth + 10) == pytest.approx(1 - 100 / truth.var())


def test_mse_and_rmsle_match_manual_values():
    assert mse_vec([1, 2, 3], [2, 2, 6], case_weights=[1, 1, 2]) == 19 / 4
    assert rmsle_vec([0, 3], [1, 1]) == pytest.approx(np.log(2))
    with pytest.warns(TidymodWarning, match="above -1"):
        assert np.isnan(rmsle_vec([1, 2], [-3, 2]))


def test_undefined_metric_warns_with_cause():
    with pytest.warns(TidymodWarning, match="`estimate` is constant"):
        assert np.isnan(rsq_vec([1, 2, 3], [0.1] * 3))
    with pytest.warns(TidymodWarning, match="'c', which is absent from `estimate`"):
        assert precision_vec(list("abc"), list("aab")) == 0.25


rows = st.lists(st.tuples(st.booleans(), st.integers(-3, 3), st.integers(1, 3)), max_size=20)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(rows)
def test_roc_auc_is_the_fraction_of_concordant_pairs(rows):
    truth, score, weight = map(np.array, zip((True, 0, 1), (False, 1, 2), *rows, strict=True))
    weighted = roc_auc_vec(truth, score, case_weights=weight)
    truth, score = truth.repeat(weight), score.repeat(weight)
    pairs = np.sign(score[truth][:, None] - score[~truth]).mean() / 2 + 0.5
    assert [weighted, roc_auc_vec(truth, score), roc_auc_vec(truth, score + 3)] == pytest.approx([pairs] * 3)


def test_class_metrics_take_a_table():
    matrix = conf_mat(HPC, "obs", "pred")
    expected = sens(HPC, "obs", "pred", estimator="micro")
    pd.testing.assert_frame_equal(sens(matrix.table, estimator="micro"), expected)
    pd.testing.assert_frame_equal(sens(matrix.counts, estimator="micro"), expected)
    assert repr(conf_mat(matrix.table)) == repr(matrix)


def test_grouped_confusion_matrices_sum_to_total():
    result = HPC.groupby("Resample") >> conf_mat("obs", "pred")
    assert list(result.columns) == ["Resample", "conf_mat"]
    assert (sum(matrix.counts for matrix in result["conf_mat"]) == conf_mat(HPC, "obs", "pred").counts).all()


def test_custom_metric_annotations_need_not_be_importable():
    def compute_max_error(truth: Unimported, estimate: Unimported) -> float:
        return float(abs(truth - estimate).max())

    metric = new_numeric_metric(compute_max_error, "minimize")
    assert metric(HPC, "VF", "F")[".estimate"].item() == (HPC["VF"] - HPC["F"]).abs().max()
