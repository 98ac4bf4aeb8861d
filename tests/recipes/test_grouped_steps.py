"""The `by` argument, compared with pandas' grouped operations."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from tests.recipes.cases.rows import ROW_POSITION_EXEMPTIONS
from tidymod import *


def make_panel(row_count=60, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "store": rng.choice(["north", "south", "east"], row_count),
            "region": rng.integers(1, 3, row_count),
            "x": np.where(rng.random(row_count) < 0.2, np.nan, rng.normal(size=row_count)),
            "color": rng.choice(np.array(["red", "blue", "blue", None]), row_count),
            "y": rng.normal(size=row_count),
        }
    )


REFERENCE_TRANSFORMS = {
    step_center: lambda x: x - x.mean(),
    step_scale: lambda x: x / x.std(),
    step_normalize: lambda x: (x - x.mean()) / x.std(),
    step_range: lambda x: (x - x.min()) / (x.max() - x.min()),
    step_maxabs: lambda x: x / x.abs().max(),
    step_robust: lambda x: (x - x.median()) / (x.quantile(0.75) - x.quantile(0.25)),
    step_impute_mean: lambda x: x.fillna(x.mean()),
    step_impute_median: lambda x: x.fillna(x.median()),
}
SEQUENTIAL_STEPS = [step_lag, step_window, step_impute_roll]


@pytest.mark.parametrize("by", ["store", ["store", "region"]], ids=str)
@pytest.mark.parametrize("step_function", REFERENCE_TRANSFORMS)
def test_step_learns_from_each_group(step_function, by):
    data = make_panel()
    trained = prep(recipe("y ~ .", data) >> step_function("x", by=by))
    expected = data.groupby(by)["x"].transform(REFERENCE_TRANSFORMS[step_function])
    np.testing.assert_allclose(juice(trained)["x"], expected)
    np.testing.assert_allclose(bake(trained, data.iloc[::-3])["x"], expected.iloc[::-3])


@pytest.mark.parametrize("step_function", REFERENCE_TRANSFORMS)
def test_new_missing_and_empty_groups_use_overall_values(step_function):
    data = make_panel()
    data.loc[:1, ["store", "x"]] = "empty", np.nan
    new_data = pd.DataFrame({"store": ["new", None, "empty"] * 2, "x": [0.5] * 3 + [np.nan] * 3})
    base = recipe("y ~ store + x", data, strings_as_factors=False)
    grouped, overall = prep(base >> step_function("x", by="store")), prep(base >> step_function("x"))
    pd.testing.assert_frame_equal(bake(grouped, new_data), bake(overall, new_data))


@pytest.mark.parametrize("step_function", [*REFERENCE_TRANSFORMS, *SEQUENTIAL_STEPS, step_impute_mode])
def test_grouped_step_satisfies_contract_and_survives_saving(step_function, tmp_path):
    data, new_data = make_panel(), make_panel(40, seed=1)
    column = "color" if step_function is step_impute_mode else "x"
    declared = recipe("y ~ .", data) >> step_function(column, by=["store", "region"])
    exempt = ROW_POSITION_EXEMPTIONS if step_function in SEQUENTIAL_STEPS else {}
    assert verify_step(declared, new_data, exempt=exempt)
    save_model(prep(declared), tmp_path / "recipe.tidymod")
    loaded = load_model(tmp_path / "recipe.tidymod")
    pd.testing.assert_frame_equal(bake(loaded, new_data), bake(prep(declared), new_data))


def test_mode_is_learned_by_group_and_ties_go_to_the_commoner_level():
    data = pd.DataFrame(
        {"store": list("aaabbbbccc"), "color": ["red", "red", None, *["tan"] * 3, None, "red", "tan", None]}
    )
    baked = juice(prep(recipe(data) >> step_impute_mode(all_nominal(), by="store")))
    assert baked["color"][data["color"].isna()].tolist() == ["red", "tan", "tan"]


def test_group_without_spread_is_scaled_by_overall_values():
    data = pd.DataFrame({"store": list("aab"), "x": [100.0, 300.0, 500.0]})
    assert juice(prep(recipe(data) >> step_normalize("x", by="store")))["x"][2] == pytest.approx(1)


def test_frequency_weights_apply_within_groups():
    data = pd.DataFrame(
        {"store": list("aaabb"), "x": [1, 5, np.nan, 2, np.nan], "w": frequency_weights([3, 1, 1, 0, 1])}
    )
    assert juice(prep(recipe(data) >> step_impute_mean("x", by="store")))["x"].tolist() == [1, 5, 2, 2, 2]


def test_tidy_lists_each_group_and_then_the_overall_value():
    data = make_panel()
    table = tidy(prep(recipe("y ~ .", data) >> step_center("x", by=["store", "region"])), 1)
    assert list(table.columns) == ["store", "region", "terms", "value", "id"]
    means = data.groupby(["store", "region"])["x"].mean()
    assert list(zip(table["store"][:-1], table["region"][:-1].astype(int), strict=True)) == list(means.index)
    np.testing.assert_allclose(table["value"], [*means, data["x"].mean()])
    assert table.iloc[-1, :2].isna().all()


def test_lag_reads_only_its_own_group():
    data = make_panel()
    data.loc[::7, "store"] = None
    baked = juice(prep(recipe("y ~ .", data) >> step_lag("x", "color", lag=[0, 2, 99], by="store")))
    grouped = data.groupby("store", dropna=False)
    for lag in (0, 2, 99):
        np.testing.assert_array_equal(baked[f"lag_{lag}_x"], grouped["x"].shift(lag))
    assert (
        baked["lag_2_color"].astype(object).fillna("").tolist()
        == grouped["color"].shift(2).fillna("").tolist()
    )


@pytest.mark.parametrize("step_function", SEQUENTIAL_STEPS)
def test_sequential_step_equals_a_run_on_each_group(step_function):
    data = make_panel()[["store", "x"]]
    parts = [juice(prep(recipe(part) >> step_function("x"))) for _, part in data.groupby("store")]
    baked = juice(prep(recipe(data) >> step_function("x", by="store")))
    pd.testing.assert_frame_equal(baked, pd.concat(parts).sort_index(), check_index_type=False)


def test_lag_continues_each_group_from_its_last_training_rows(tmp_path):
    data = make_panel()
    train = data.iloc[:45].sort_values("store", kind="stable")
    save_model(prep(recipe("y ~ .", train) >> step_lag("x", lag=2, by="store")), tmp_path / "lag.tidymod")
    baked = bake(load_model(tmp_path / "lag.tidymod"), data.iloc[45:], follows_training=True)
    np.testing.assert_array_equal(baked["lag_2_x"], data.groupby("store")["x"].shift(2).iloc[45:])


def test_resampling_continues_grouped_lags_into_assessment_rows():
    data = make_panel().assign(x=np.arange(60.0) ** 0.5)
    lagged = data.assign(lag_1_x=data.groupby("store")["x"].shift(1, fill_value=0))
    grouped = recipe("y ~ x + store", data) >> step_lag("x", default=0, by="store") >> step_rm("store")
    metrics = [
        collect_metrics(
            fit_resamples(workflow(preprocessor, linear_reg()), rolling_origin(frame, 40, 10, skip=9))
        )
        for preprocessor, frame in ((grouped, data), ("y ~ x + lag_1_x", lagged))
    ]
    np.testing.assert_allclose(metrics[0]["mean"], metrics[1]["mean"])


def test_prediction_requires_the_key_even_if_it_is_not_a_predictor():
    data = make_panel()
    declared = recipe("y ~ x + store", data) >> update_role("store", new_role="id")
    fitted = fit(workflow(declared >> step_impute_mean("x", by="store"), linear_reg()), data)
    assert predict(fitted, data[["x", "store"]])[".pred"].notna().all()
    with pytest.raises(TidymodError, match="store"):
        predict(fitted, data[["x"]])


@pytest.mark.parametrize(
    ("by", "message"), [("y", "outcome"), (starts_with("z"), "no column"), ("stor", "stor")]
)
def test_invalid_keys_raise(by, message):
    with pytest.raises(TidymodError, match=message):
        prep(recipe("y ~ .", make_panel()) >> step_center("x", by=by))


def test_impute_lower_uses_limit_of_each_group(tmp_path):
    data = tibble(lab=["a", "a", "b", "b", "c"], x=[1.0, 5.0, 10.0, 20.0, np.nan])
    save_model(prep(recipe(data) >> step_impute_lower("x", by="lab")), tmp_path / "model")
    trained = load_model(tmp_path / "model")
    assert tidy(trained, 1)["value"].tolist() == [1, 10, 1, 1]
    new_data = tibble(lab=["a", "b", "c", "a", "b"], x=[10.0, 10.0, 10.0, 1.0, 11.0])
    set_seed(1)  # R's first two uniform draws are 0.2655087 and 0.3721239
    np.testing.assert_allclose(bake(trained, new_data)["x"], [10, 2.655087, 10, 0.3721239, 11], rtol=1e-6)


MODEL_IMPUTERS = {
    "linear": step_impute_linear,
    "knn": step_impute_knn,
    "bag": partial(step_impute_bag, trees=3, seed_val=1),
}
with_model_imputers = pytest.mark.parametrize("step_function", MODEL_IMPUTERS.values(), ids=MODEL_IMPUTERS)


def make_model_panel(row_count=150, seed=0):
    data = make_panel(row_count, seed)
    data["z"] = np.random.default_rng(seed + 1).normal(size=row_count)
    data["x"] += data["z"] * data["store"].map({"north": 3, "south": -3, "east": 0})
    return data


@with_model_imputers
def test_group_model_equals_model_of_the_group_alone(step_function):
    data, new_data = make_model_panel(), make_model_panel(50, seed=5)
    impute = partial(step_function, "x", impute_with=["z", "region"])
    trained = prep(recipe("y ~ .", data) >> impute(by="store"))
    baked = bake(trained, new_data)
    for store, rows in data.groupby("store"):
        separate = prep(recipe("y ~ .", rows) >> impute())
        new_rows = new_data[new_data["store"] == store]
        np.testing.assert_allclose(juice(trained)["x"][rows.index], juice(separate)["x"])
        np.testing.assert_allclose(baked["x"][new_rows.index], bake(separate, new_rows)["x"])
    assert baked["x"].notna().all()


@with_model_imputers
def test_new_missing_and_small_groups_use_overall_model(step_function):
    data = make_model_panel()
    data.loc[:2, ["store", "x"]] = [["small", 50.0], ["small", 60.0], ["empty", np.nan]]
    new_data = pd.DataFrame({"store": ["new", None, "small", "empty"], "x": np.nan, "z": [-1, 0, 1, 2.0]})
    base = recipe("y ~ store + x + z", data, strings_as_factors=False)
    grouped = prep(base >> step_function("x", by="store"))
    overall = prep(base >> step_function("x", impute_with="z"))
    pd.testing.assert_frame_equal(bake(grouped, new_data), bake(overall, new_data))


def test_level_unseen_in_group_uses_overall_linear_model():
    data = make_model_panel().dropna(subset="color")
    data.loc[data["store"] == "north", "color"] = "red"
    new_data = pd.DataFrame({"store": "north", "color": ["blue", "red"], "x": np.nan, "z": 1.0})
    base = recipe("y ~ store + color + x + z", data)
    grouped = bake(prep(base >> step_impute_linear("x", by="store")), new_data)["x"]
    overall = bake(prep(base >> step_impute_linear("x", impute_with=["color", "z"])), new_data)["x"]
    assert grouped[0] == overall[0]
    assert grouped[1] > overall[1] + 1


def test_grouped_linear_model_uses_frequency_weights_and_tidies_each_group():
    data = make_model_panel()[["store", "x", "z"]]
    counts = np.arange(len(data)) % 3
    impute = step_impute_linear("x", impute_with="z", by="store")
    weighted = tidy(prep(recipe(data.assign(count=frequency_weights(counts))) >> impute), 1)
    repeated = tidy(prep(recipe(data.loc[data.index.repeat(counts)]) >> impute), 1)
    assert weighted["store"].fillna("overall").tolist() == ["east", "north", "south", "overall"]
    coefficients = pd.DataFrame(weighted["model"].tolist())
    pd.testing.assert_frame_equal(coefficients, pd.DataFrame(repeated["model"].tolist()))
    np.testing.assert_allclose(coefficients["z"][:3], [0, 3, -3], atol=0.6)


@with_model_imputers
def test_grouped_model_imputer_satisfies_contract_and_survives_saving(step_function, tmp_path):
    data, new_data = make_model_panel(), make_model_panel(40, seed=1)
    columns = ["x"] if step_function is step_impute_linear else ["x", "color"]
    declared = recipe("y ~ .", data) >> step_function(columns, impute_with="z", by=["store", "region"])
    assert verify_step(declared, new_data)
    save_model(prep(declared), tmp_path / "recipe.tidymod")
    loaded = load_model(tmp_path / "recipe.tidymod")
    pd.testing.assert_frame_equal(bake(loaded, new_data), bake(prep(declared), new_data))
    assert len(tidy(loaded, 1)) == 7 * len(columns)
