"""Tests beyond parity: edge cases, differences from R, inverses, invalid input and unused columns."""

import time

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.recipes.parity import load_step_data
from tidymod import *
from tidymod.plan.compiler import Plan
from tidymod.plan.execution_state import ASSESSMENT, TRAINING, PartitionRows
from tidymod.plan.nodes import EstimatorNode, PipelineSpec

deterministic_settings = settings(derandomize=True, max_examples=15, deadline=None)


def prep_steps(steps, **columns):
    return prep(recipe("~ .", data=pd.DataFrame(columns)) >> steps)


def bake_steps(steps, new=None, **columns):
    return bake(prep_steps(steps, **columns), None if new is None else pd.DataFrame(new))


def test_novel_level_keeps_its_row_and_warns_once():
    with pytest.warns(TidymodWarning, match=r"shop.*'C'.*2 rows.*step_novel") as caught:
        result = bake_steps(step_dummy("shop"), {"shop": ["B", "C", "C"]}, shop=["A", "B"])
    assert len(caught) == 1
    np.testing.assert_array_equal(result["shop_B"], [1, np.nan, np.nan])


def test_assessment_only_level_gets_no_dummy():
    from tidymod.plan.executor import PreparedPlan

    data = pd.DataFrame({"shop": ["A", "B", "A", "C"]})
    untrained = recipe("~ .", data=data) >> step_dummy("shop")
    results = PreparedPlan(Plan([PipelineSpec(untrained.source, untrained.steps)]), data).run_split(
        {TRAINING: PartitionRows(np.arange(3)), ASSESSMENT: PartitionRows(np.array([3]))}
    )
    assert list(results[0].value.execution_state.partitions[ASSESSMENT].table.columns) == ["shop_B"]


@pytest.mark.parametrize(
    "make_next_step",
    [
        step_normalize,
        step_center,
        step_range,
        step_YeoJohnson,
        step_poly,
        step_ns,
        step_orderNorm,
        step_lincomb,
    ],
)
def test_error_names_step_that_first_produced_inf(make_next_step):
    with pytest.raises(TidymodError, match=r"step_log\(\).*first made Inf, in column 'x'"):
        prep_steps(step_log("x") >> make_next_step("x"), x=np.arange(9.0))


def test_error_names_step_that_removed_column():
    with pytest.raises(TidymodError, match=r"'region'.*step_dummy\(\).*removed it"):
        prep_steps(step_dummy("region") >> step_interact("~ x:region"), x=[1.0, 2], region=["a", "b"])


def test_constant_columns_never_become_nan():
    assert bake_steps(step_normalize(everything()), x=[1, 2, 3], c=[0.1] * 3).to_dict("list") == {
        "x": [-1, 0, 1],
        "c": [0] * 3,
    }
    assert bake_steps(step_range("c", min=2, max=3), c=[0.1] * 3)["c"].tolist() == [2] * 3


def test_step_center_time_is_linear_in_column_count():
    def measure_seconds(column_count):
        frame = pd.DataFrame(np.random.default_rng(1).normal(size=(50, column_count)))
        start = time.process_time()
        result = bake(prep(recipe(frame) >> step_center(everything())), frame)
        elapsed = time.process_time() - start
        np.testing.assert_allclose(result, frame - frame.mean(), atol=1e-12)
        return elapsed

    assert measure_seconds(50_000) < 40 * measure_seconds(5000)


@pytest.mark.parametrize(
    "make_step",
    [
        step_center, step_scale, step_normalize, step_range, step_log, step_sqrt, step_logit, step_invlogit,
        step_inverse, step_hyperbolic, step_BoxCox, step_YeoJohnson, step_orderNorm, step_percentile,
    ],
)  # fmt: skip
def test_inverse_restores_values(make_step):
    values = load_step_data()[0]["unit"]
    fit_state = prep_steps(make_step("x"), x=values).training
    np.testing.assert_allclose(fit_state.pipeline.invert_column("x", fit_state.output["x"]).numbers, values)


@pytest.mark.parametrize("make_step", [step_YeoJohnson, step_orderNorm])
def test_inverse_extrapolates_outside_training_range(make_step):
    program = prep_steps(make_step("x"), x=load_step_data()[0]["x1"]).training.pipeline.prune_to_outputs(
        ["x"]
    )
    values = [-5, -0.3, np.nan, 0, 6]
    np.testing.assert_allclose(
        program.invert_column("x", program.transform_frame(pd.DataFrame({"x": values}))["x"]).numbers,
        values,
        atol=1e-9,
    )


@deterministic_settings
@given(st.integers(0, 10_000))
def test_yeo_johnson_powers_match_per_column_maximum_likelihood(seed):
    from scipy.stats import yeojohnson_normmax

    generator = np.random.default_rng(seed)
    columns = {
        "a": generator.lognormal(size=60),
        "b": generator.normal(size=60),
        "c": 1 - generator.gamma(2, size=60),
    }
    columns["b"][:7] = np.nan
    powers = tidy(prep_steps(step_YeoJohnson(everything()), **columns), 1)["value"]
    np.testing.assert_allclose(
        powers, [yeojohnson_normmax(x[~np.isnan(x)]) for x in columns.values()], atol=2e-4
    )


@deterministic_settings
@given(st.integers(0, 10_000), st.integers(2, 12))
def test_lincomb_keeps_first_linearly_independent_columns(seed, rows):
    generator = np.random.default_rng(seed)
    x = generator.integers(-1, 2, (rows, 4)) @ generator.integers(-1, 2, (4, 9)).astype(float)
    ranks = np.diff([np.linalg.matrix_rank(x[:, : k + 1]) for k in range(9)], prepend=0)
    result = bake_steps(step_lincomb(everything()), **{f"v{k}": x[:, k] for k in range(9)})
    assert list(result) == [f"v{k}" for k in np.flatnonzero(ranks)]


@pytest.mark.parametrize(
    "make_step", [step_ns, step_bs, step_poly, step_percentile, step_BoxCox, step_orderNorm]
)
def test_missing_training_values_are_ignored(make_step):
    values = load_step_data()[0]["gappy"]
    pd.testing.assert_frame_equal(
        bake_steps(make_step("x"), x=values).dropna(), bake_steps(make_step("x"), x=values.dropna())
    )


def test_knots_on_upper_boundary_move_to_interior():
    result = bake_steps(step_ns("x", deg_free=4), x=np.minimum(np.arange(40.0), 25))
    assert np.linalg.matrix_rank(result) == 4


def test_bins_do_not_depend_on_the_batch():
    result = bake_steps(step_discretize("x", num_breaks=2), {"x": [np.nan, 99]}, x=np.arange(40.0))["x"]
    assert (list(result.cat.categories), result.cat.codes.tolist()) == (["bin1", "bin2"], [-1, 1])


def test_filter_missing_removes_single_selected_column():
    assert list(bake_steps(step_filter_missing("x"), x=[1, np.nan], z=[1, 2])) == ["z"]


def test_step_zv_ignores_unused_group_levels():
    group = pd.Categorical(list("aabb"), list("abc"))
    result = bake_steps(step_zv(everything(), group="g"), g=group, x=[1, 2, 3, 4], z=[1, 1, 3, 4])
    assert list(result) == ["g", "x"]


@pytest.mark.parametrize(
    ("steps", "new", "message"),
    [
        (step_logit("x"), 2, "became NaN in 'x'"),
        (step_BoxCox("x"), -1, "not positive"),
        (step_poly_bernstein("x"), 2, "outside 0.1 to 0.9"),
        (check_range("x", warn=True), 2, "beyond the allowed 0.06 to 0.94"),
    ],
)
def test_values_out_of_range_warn(steps, new, message):
    prepped = prep_steps(steps, x=[0.1, 0.2, 0.3, 0.5, 0.9])
    with pytest.warns(TidymodWarning, match=message):
        bake(prepped, pd.DataFrame({"x": [new]}))


@pytest.mark.parametrize(
    ("steps", "new", "message"),
    [
        (check_missing("x"), {"x": [1, None], "g": "a"}, "'x' has 1 missing value"),
        (check_range("x", slack_prop=[0, 1]), {"x": [0], "g": "a"}, "allowed 1 to 3"),
        (check_new_values("g"), {"x": [1], "g": "z"}, "not in training: 'z'"),
        (check_new_values("x", ignore_NA=False), {"x": [1, None], "g": "a"}, "not in training: nan"),
        (check_class("x"), {"x": [1.5], "g": "a"}, "class 'integer', but has 'numeric'"),
        (check_cols("x") >> step_rm("x"), {"g": ["a"]}, "that training used: 'x'"),
    ],
)
def test_checks_raise_for_invalid_rows(steps, new, message):
    prepped = prep_steps(steps, x=[1, 2], g=["a", "b"])
    with pytest.raises(TidymodError, match=message):
        bake(prepped, pd.DataFrame(new))


def test_new_data_need_no_outcome_and_no_removed_column():
    data = pd.DataFrame({"x": [1.0, 2], "same": 1, "note": ["a", "b"], "y": [3.0, 4]})
    steps = step_rm("note") >> step_zv(all_predictors()) >> check_missing(everything())
    assert list(bake(prep(recipe("y ~ .", data=data) >> steps), data[["x"]])) == ["x"]


@pytest.mark.parametrize(
    ("steps", "expected_unused"),
    [
        (step_intercept() >> step_log("x2") >> step_rm("x1", "word"), {"x1", "word"}),
        (step_ratio("x2", denom="x1") >> step_rm("x1", "word"), {"word"}),
        (step_select("y", "x2"), {"x1", "word"}),
        (step_zv("x1", group="word") >> step_rm("x1", "word"), set()),
    ],
)
def test_removed_columns_are_never_read(steps, expected_unused):
    train = load_step_data()[0]
    untrained = recipe("y ~ x1 + x2 + word", data=train) >> steps
    assert (
        Plan([PipelineSpec(untrained.source, untrained.steps, EstimatorNode())]).find_unused_columns(train)
        == expected_unused
    )


@pytest.mark.parametrize(
    ("make_step", "message"),
    [
        (lambda: step_range("x", min=1, max=1), "`min` must be below"),
        (lambda: step_YeoJohnson("x", limits=[1]), "`limits` must be two"),
        (lambda: step_spline_b("x", deg_free=2), "at least 3"),
        (lambda: step_ns("x", options={"knot": 1}), "`options` must be one of"),
        (lambda: step_ns("x", options={"knots": 99}), "knots must lie between"),
        (lambda: step_poly("x", degree=5), "'x'.*more than 3 distinct"),
        (lambda: step_harmonic("x", frequency=1), "`cycle_size` must be a number"),
        (lambda: step_harmonic("x", frequency=1, cycle_size=[1, 2]), "one for each of 1"),
        (lambda: step_cut("x", breaks=[1, 1]), "distinct numbers"),
        (lambda: step_ratio("x"), "`denom` must choose"),
        (lambda: step_intercept(name="x"), "already in the data"),
        (lambda: step_sqrt("g"), "'g' holds text"),
        (lambda: check_class("x", class_nm="float"), "`class_nm` must be one of"),
    ],
)
def test_numeric_steps_raise_for_invalid_input(make_step, message):
    with pytest.raises(TidymodError, match=message):
        prep_steps(make_step(), x=[1.0, 2, 3], g=list("abc"))


def test_maxabs_of_tall_columns_equals_plain_division():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(
        {"x": rng.normal(size=12_000), "count": rng.integers(-128, 9, 12_000, np.int8), "zero": 0.0}
    )
    data.loc[3, "x"] = np.nan
    expected = data / data.astype(float).abs().max().replace(0, 1)
    pd.testing.assert_frame_equal(juice(prep(recipe(data) >> step_maxabs(everything()))), expected)
