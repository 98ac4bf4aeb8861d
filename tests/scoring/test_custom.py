import cloudpickle
import numpy as np
import pandas as pd
import pytest

from tidymod import *

HPC, TWO_CLASS = load_data("hpc_cv"), load_data("two_class_example")


def power_error_vec(truth, estimate, power=2, case_weights=None):
    return np.average(abs(truth - estimate) ** power, weights=case_weights)


def power_error(data, truth, estimate, na_rm=True, case_weights=None):
    return numeric_metric_summarizer(
        "power_error", power_error_vec, data, truth, estimate, na_rm=na_rm, case_weights=case_weights
    )


@pytest.mark.parametrize("function", [power_error_vec, power_error])
def test_a_numeric_metric_gets_groups_weights_and_missing_values(function):
    data, metric = (
        HPC.assign(VF=HPC["VF"].shift()).groupby("Resample"),
        new_numeric_metric(function, "minimize"),
    )
    expected = mse(data, "VF", "F", case_weights="M").assign(**{".metric": "power_error"})
    pd.testing.assert_frame_equal(data >> metric_set(metric)("VF", "F", case_weights="M"), expected)


def test_a_functions_arguments_become_the_metrics():
    metric = metric_tweak("absolute", new_numeric_metric(power_error_vec, "minimize"), power=1)
    assert metric.vec(HPC["VF"], HPC["F"]) == pytest.approx(mae_vec(HPC["VF"], HPC["F"]))


def test_custom_class_and_probability_metrics_match_builtins():
    custom = metric_set(new_class_metric(sens_vec, "maximize"), new_prob_metric(pr_auc_vec, "maximize"))
    for data, columns, options in [
        (TWO_CLASS, ("truth", "Class2"), {"estimate": "predicted", "event_level": "second"}),
        (HPC, ("obs", _["VF":"L"]), {"estimate": "pred", "estimator": "macro_weighted"}),
    ]:
        expected = metric_set(sens, pr_auc)(data, *columns, **options)
        pd.testing.assert_frame_equal(custom(data, *columns, **options), expected)


def test_tweaked_event_level_overrides_call_argument():
    second = metric_tweak("second", sens, event_level="second")
    expected = spec_vec(TWO_CLASS["truth"], TWO_CLASS["predicted"])
    assert (
        metric_set(second)(TWO_CLASS, "truth", "predicted", event_level="first")[".estimate"].item()
        == expected
    )
    codes = [TWO_CLASS[name].cat.codes.to_numpy() for name in ("truth", "predicted")]
    assert second.score(*codes, 2) == ("binary", expected)


def test_custom_metrics_round_trip_through_pickle():
    agreement = new_class_metric(lambda truth, estimate: (truth == estimate).mean(), "maximize", "agreement")
    members = metric_set(agreement, metric_tweak("f2", f_meas, beta=2), equalized_odds("Resample"))
    restored = cloudpickle.loads(cloudpickle.dumps(members))
    assert restored.metrics[1:] == members.metrics[1:]
    pd.testing.assert_frame_equal(restored(HPC, "obs", "pred"), members(HPC, "obs", "pred"))


INVALID_CALLS = {
    "no name": lambda: new_numeric_metric(lambda a, b: 0, "minimize"),
    "`direction` must be": lambda: new_numeric_metric(power_error_vec, "low"),
    "one number": lambda: new_numeric_metric(lambda a, b: a - b, "zero", "x")(HPC, "VF", "F"),
    "cannot use case weights": lambda: new_numeric_metric(lambda a, b: 0, "zero", "x").vec(
        [1], [1], True, [1]
    ),
    "Did you mean 'beta'": lambda: metric_tweak("f2", f_meas, bta=2),
}


@pytest.mark.parametrize("message", INVALID_CALLS)
def test_custom_metric_raises_for_invalid_definition(message):
    with pytest.raises(TidymodError, match=message):
        INVALID_CALLS[message]()
