import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tidymod import *

cars = load_data("mtcars") >> mutate(box=if_else(_.am == 1, "manual", "auto"), straight=_.vs == 1)
ORDER = ["manual", "auto"]
specified = specify(cars, "mpg ~ box")
null_hypothesis = hypothesize(specified, "independence")


def compute_permutation_distribution(data, formula, stat, reps=300, **options):
    set_seed(1)
    return (
        data
        >> specify(formula)
        >> hypothesize("independence")
        >> generate(reps)
        >> calculate(stat, **options)
    )


def test_p_value_counts_ties_despite_rounding_error():
    integer_data = pd.DataFrame({"y": [1, 1, 1, 0, 1, 0, 0, 0, 1, 0, 0, 0], "g": list("aaaaabbbbbbb")})
    p_values = []
    for data in (integer_data, integer_data.assign(y=integer_data["y"] * 0.1 + 1000.7)):
        observed = observe(data, "y ~ g", stat="diff in means", order=["a", "b"])
        distribution = compute_permutation_distribution(data, "y ~ g", "diff in means", order=["a", "b"])
        p_values.append(
            [get_p_value(distribution, observed, side)["p_value"].item() for side in ("left", "right")]
        )
    assert p_values[0] == p_values[1]
    assert sum(p_values[0]) > 1.02  # the ties are in both tails


def test_zero_p_value_warns_with_upper_bound():
    with pytest.warns(TidymodWarning, match="not 0: report it as below 0.01"):
        get_p_value(
            compute_permutation_distribution(cars, "mpg ~ wt", "slope"),
            observe(cars, "mpg ~ wt", stat="slope"),
            "less",
        )


@pytest.mark.parametrize("dtype", [object, "string", "category", "string[pyarrow]"])
def test_result_is_independent_of_index_names_and_dtypes(dtype):
    data = pd.DataFrame({"miles `per` gallon": cars["mpg"].astype("Float64"), 7: cars["box"].astype(dtype)})
    data.index = [3] * len(data)
    original = data.copy()
    set_seed(1)
    hypothesized = (
        data >> specify(response="miles `per` gallon", explanatory="7") >> hypothesize("independence")
    )
    actual = hypothesized >> generate(300) >> calculate("t", order=ORDER)
    assert (
        actual["stat"].tolist()
        == compute_permutation_distribution(cars, "mpg ~ box", "t", order=ORDER)["stat"].tolist()
    )
    assert fit(hypothesized)["estimate"].tolist() == pytest.approx(fit(specified)["estimate"].tolist())
    pd.testing.assert_frame_equal(data, original)


@settings(derandomize=True, max_examples=8, deadline=None)
@given(st.integers(1, 10**6), st.sampled_from(["permute", "bootstrap"]))
def test_builtin_and_custom_statistics_match_long_frame(seed, replicate_type):
    def compute_median_difference(frame, order):
        medians = frame.groupby("box", observed=True)["mpg"].median()
        return medians[order[0]] - medians[order[1]]

    set_seed(seed)
    replicates = pickle.loads(
        pickle.dumps(generate(null_hypothesis if replicate_type == "permute" else specified, 5))
    )
    expected = [
        compute_median_difference(frame, ORDER) for _number, frame in tidy(replicates).groupby("replicate")
    ]
    for stat in ("diff in medians", compute_median_difference):
        assert calculate(replicates, stat, ORDER)["stat"].tolist() == pytest.approx(expected)


def test_sigma_null_rescales_response():
    set_seed(2)
    distribution = (
        cars >> specify(response=_.mpg) >> hypothesize("point", sigma=2) >> generate(400) >> calculate("sd")
    )
    assert distribution["stat"].mean() == pytest.approx(2, rel=0.05)


def test_success_level_of_boolean_binary_and_factor_responses():
    assert observe(cars, response="straight", stat="count")["stat"].item() == 14
    assert observe(cars, response="vs", success=0, stat="count")["stat"].item() == 18
    expected = coef(glm("vs ~ wt", "binomial", cars)).tolist()
    assert fit(specify(cars, "straight ~ wt"))["estimate"].tolist() == pytest.approx(expected)
    assert "Modelled level: auto" in repr(fit(specify(cars, "box ~ qsec", success="manual")))


def test_specify_drops_missing_rows_and_calculate_uses_later_filter():
    with pytest.warns(TidymodWarning, match="Removed 14 rows"):
        complete_rows = specify(cars.assign(mpg=cars["mpg"].where(cars["vs"] == 0)), response="mpg")
    actual = complete_rows >> filter(_.mpg > 18) >> calculate("mean")
    assert actual["stat"].item() == pytest.approx(cars.query("vs == 0 and mpg > 18")["mpg"].mean())


def test_undefined_replicates_raise_in_p_value_and_warn_in_interval():
    set_seed(3)
    tiny = pd.DataFrame({"y": [1.0, 2, 4, 8], "g": list("aaab")})
    distribution = tiny >> specify("y ~ g") >> generate(50) >> calculate("diff in means", ["a", "b"])
    with pytest.warns(TidymodWarning, match="undefined in"):
        assert np.isfinite(get_ci(distribution)).all(axis=None)
    with pytest.raises(TidymodError, match="undefined in"):
        get_p_value(pd.DataFrame(distribution), 0, "both")


def assert_call_raises(call, message):
    with pytest.raises(TidymodError, match=message):
        call()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: specify(cars, "mpg ~ bx"), "Did you mean 'box'"),
        (lambda: specify(cars), "either a formula"),
        (lambda: specify(cars, "log(mpg) ~ box"), "must be a column"),
        (lambda: specify(cars, "box ~ NULL", success="manul"), "Did you mean 'manual'"),
        (lambda: specify(cars.iloc[:0], "mpg ~ box"), "No row"),
        (lambda: specify(cars.assign(mpg=np.inf), "mpg ~ box"), "infinite"),
    ],
)
def test_specify_raises_for_invalid_variables(call, message):
    assert_call_raises(call, message)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hypothesize(specified, "point", mu=1), "a response alone"),
        (lambda: hypothesize(specify(cars, "box ~ NULL"), "point", p={"auto": 0.5, "manual": 0.6}), "add up"),
        (lambda: generate(specified, 5, "permute"), "hypothesize"),
        (lambda: generate(specify(pd.concat([cars] * 9), "mpg ~ box"), 10**7), "limit"),
        (lambda: assume(specified, "Chisq"), "is not defined for"),
    ],
)
def test_null_distribution_verbs_raise_for_invalid_arguments(call, message):
    assert_call_raises(call, message)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: observe(cars, "box ~ NULL", stat="prop"), "success"),
        (lambda: calculate(specified, "slope"), "Choose from 'diff in means'"),
        (lambda: calculate(specified, "t", ["auto", "auto"]), "both levels"),
        (lambda: calculate(specified, "t", ORDER, trim=1), "no argument 'trim'"),
        (lambda: observe(cars, "mpg ~ log(wt)", stat="slope"), "plain column"),
        (lambda: specified >> mutate(box="other") >> calculate("t", ORDER), "changed since"),
    ],
)
def test_calculate_raises_for_invalid_arguments(call, message):
    assert_call_raises(call, message)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: get_ci(calculate(specified, "t", ORDER)), "Call generate"),
        (lambda: specified >> generate(5) >> calculate("t", ORDER) >> get_p_value(1, "both"), "hypothesize"),
        (lambda: specified >> generate(5) >> calculate("t", ORDER) >> get_ci(type="se"), "point_estimate"),
        (
            lambda: get_p_value(
                assume(null_hypothesis, "t"), calculate(null_hypothesis, "diff in means", ORDER), "both"
            ),
            "that of 't'",
        ),
    ],
)
def test_p_value_and_interval_raise_for_invalid_distribution(call, message):
    assert_call_raises(call, message)


def test_calculate_warns_without_order():
    with pytest.warns(TidymodWarning, match="'auto' against 'manual'"):
        assert calculate(specified, "diff in means")["stat"].item() < 0


def test_repr_describes_distribution_and_replicates():
    assert repr(assume(null_hypothesis, "t")) == "A T distribution with 18 degrees of freedom."
    assert "Null Hypothesis: independence\n# 3 replicates (permute) of 32 rows" in repr(
        generate(null_hypothesis, 3)
    )


def get_layers(plot):
    plot = plot + []  # noqa: RUF005
    plot.draw()
    return {type(layer.geom).__name__: layer for layer in plot.layers}


def test_shade_p_value_covers_the_tails():
    distribution = compute_permutation_distribution(cars, "mpg ~ box", "t", order=ORDER)
    layers = get_layers(distribution >> visualize() + shade_p_value(1.5, "two-sided"))
    left, right = layers["geom_rect"].geom.data[["low", "high"]].to_numpy()
    assert right.tolist() == [1.5, np.inf]
    assert np.mean(distribution["stat"] <= left[1]) == pytest.approx(
        np.mean(distribution["stat"] >= 1.5), abs=0.01
    )
    assert "geom_ribbon" in get_layers(visualize(distribution, method="both") + shade_p_value(1.5, "right"))


def test_shade_ci_moves_theoretical_distribution_to_the_estimate():
    interval = get_ci(assume(specified, "t"), point_estimate=calculate(specified, "diff in means", ORDER))
    unshaded_plot = visualize(assume(specified, "t"))
    plot = unshaded_plot + shade_ci(interval)
    assert get_layers(plot)["geom_vline"].geom.data["at"].tolist() == interval.iloc[0].tolist()
    assert (plot.data["stat"].mean(), unshaded_plot.data["stat"].mean()) == pytest.approx(
        (interval.iloc[0].mean(), 0), abs=1e-6
    )


def test_shade_ci_draws_an_interval_for_each_term():
    fits = cars >> specify("mpg ~ wt + box") >> generate(40) >> fit()
    lines = get_layers(visualize(fits) + shade_ci(get_ci(fits)))["geom_vline"].geom.data
    assert lines.groupby("term")["at"].min().tolist() == get_ci(fits)["lower_ci"].tolist()


def test_observe_requires_stat():
    with pytest.raises(TidymodError, match="`stat` is required"):
        observe(load_data("mtcars"), "mpg ~ wt")
