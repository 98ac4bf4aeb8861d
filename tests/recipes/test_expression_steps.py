"""Tests the learned state, required columns and errors of expression steps, and row tracking in row steps."""

import pickle

import numpy as np
import pandas as pd
import pytest

from tidymod import *
from tidymod.data.column import Column
from tidymod.data.table import Table

TRAIN = pd.DataFrame(
    {
        "x": [1.0, 2, 3, 6, np.nan],
        "z": [5, 4, 3, 2, 1],
        "shop": ["a", "b", "a", "c", None],
        "y": [10.0, 100, 10, 1000, 1],
    },
    index=list("vwxyz"),
)
NEW = pd.DataFrame({"x": [13.0, np.nan, 4], "z": [1, 3, 2], "shop": ["c", "a", "d"]}, index=[7, 7, 2])


def prep_steps(steps):
    return recipe("y ~ .", TRAIN) >> steps >> prep()


def test_summaries_are_learned_once():
    fitted = prep_steps(
        step_mutate(x=_.x - _.x.mean(), top=_.x.max(), rows=n(), seen=_.shop.isin(_.shop.unique()))
    )
    baked = bake(pickle.loads(pickle.dumps(fitted)), NEW.iloc[[0, 2]], "x", "top", "rows", "seen")
    assert baked.to_dict("list") == {"x": [10, 1], "top": [3, 3], "rows": [5, 5], "seen": [True, False]}


@pytest.mark.parametrize(
    "centering_step",
    [step_mutate_at("x", "z", fn=_ - _.mean()), step_mutate(across(["x", "z"], _ - _.mean()))],
    ids=["at", "across"],
)
def test_summaries_are_learned_for_each_column(centering_step):
    assert bake(prep_steps(centering_step), NEW.head(1), "x", "z").to_numpy().tolist() == [[10, -2]]


@pytest.mark.parametrize(
    ("make_step", "message"),
    [
        (lambda: step_mutate(a=_.x.shift(1)), "step_lag"),
        (lambda: step_mutate(a=_.x.rank() / 2), "step_percentile"),
        (lambda: step_mutate(a=_.shop.astype("category").cat.codes), "step_integer"),
        (lambda: step_mutate(a=_.x.rolling(3).mean()), "step_window"),
        (lambda: step_mutate(a=_.z.unique()), "other rows"),
        (lambda: step_mutate(a=row_number()), "other rows"),
        (lambda: step_mutate(a=[1, 2, 3, 4, 5]), "other rows"),
        (lambda: step_mutate(across("x", "cumsum")), "other rows"),
        (lambda: step_mutate_at("x", fn=np.cumsum), "other rows"),
        (lambda: step_filter(_.x.rank() > 2, skip=False), "other rows"),
    ],
)
def test_batch_dependent_expression_raises(make_step, message):
    with pytest.raises(TidymodError, match=message):
        prep_steps(make_step())


@pytest.mark.parametrize(
    ("make_step", "message"),
    [
        (lambda: step_mutate(_.x + 1), "needs a name"),
        (lambda: step_mutate(a=_.shoe + 1), "Did you mean 'shop'"),
        (lambda: step_mutate(a=np.log(_.shop)), "Cannot compute"),
        (lambda: step_mutate_at("x", fn=3), "`fn` must be a function"),
        (lambda: step_rename(z="x"), "'z'"),
        (lambda: step_rename("x"), "give its options by keyword"),
        (lambda: step_rename_at("x", fn=len), "must be a string"),
        (lambda: step_filter(_.x + 1), "True or False"),
        (lambda: step_slice(0.5), "must be integers"),
        (lambda: step_slice("x"), "not columns"),
        (lambda: step_lag("x", lag=-1), "`lag`"),
        (lambda: step_lag("x", default="a"), "`default`"),
        (lambda: step_window("x", size=4), "odd"),
        (lambda: step_window("x", size=7), "does not fit in 5 rows"),
        (lambda: step_window("x", "z", names="a"), "must name 2 columns"),
        (lambda: step_profile(all_predictors(), profile="x"), "both fixed and profiled"),
    ],
)
def test_expression_and_row_steps_raise_for_invalid_arguments(make_step, message):
    with pytest.raises(TidymodError, match=message):
        prep_steps(make_step())


@pytest.mark.parametrize(
    "steps",
    [
        step_mutate(y=np.log10(_.y), a=_.x * 2),
        step_mutate(y=_.y / _.z) >> step_mutate(a=_.x * 2),
        step_mutate(a=lambda frame: frame["x"] * 2),
        step_mutate(a=_.x * 2, y=lambda frame: frame["y"] + 1),
        step_mutate_at("y", "x", fn=_ * 2) >> step_rename(a="x"),
        step_rename(price="y") >> step_mutate(a=_.x * 2),
        step_filter(_.y > 5, skip=False) >> step_mutate(a=_.x * 2),
        step_arrange("y") >> step_mutate(a=_.x * 2),
        step_naomit("y", skip=False) >> step_mutate(a=_.x * 2),
    ],
    ids=lambda _steps: "",
)
def test_new_data_need_no_outcome(steps):
    np.testing.assert_array_equal(bake(prep_steps(steps), NEW.head(2))["a"], [26, np.nan])


def test_output_column_requires_only_its_inputs():
    fitted = prep_steps(step_mutate(a=_.x + 1, z=_.a * 2, b=_.z + 1, c=_.shop.str.upper()))
    assert bake(fitted, NEW[["x"]].head(1), "b")["b"].tolist() == [29]
    with pytest.raises(TidymodError, match="that training used: 'shop'"):
        bake(fitted, NEW[["x"]], "c")


def test_results_keep_their_training_type():
    fitted = prep_steps(
        step_mutate(kind=case_when((_.x > 2, "high"), (_.x <= 2, "low"))) >> step_unknown("kind")
    )
    assert bake(fitted, NEW.iloc[[1]], "kind")["kind"].tolist() == ["unknown"]


def test_mutate_and_rename_assign_and_preserve_roles():
    base_recipe = recipe("y ~ .", TRAIN) >> update_role("z", new_role="id")
    steps = step_mutate({"a b": _.x, "id": _.x}, z=-_.z, role="extra") >> step_rename(price="y", key="z")
    roles = (base_recipe >> steps >> prep() >> summary()).set_index("variable")["role"]
    assert roles[["a b", "id", "key", "price"]].tolist() == ["extra", "extra", "id", "outcome"]


@pytest.mark.parametrize(
    "expression",
    [np.log10(_.y), np.log(_.y + 1), (_.y - _.y.mean()) / _.y.std(), 1 / np.sqrt(_.y), 5 - 2 * -_.y],
    ids=lambda _expression: "",
)
def test_invertible_outcome_expression_is_inverted(expression):
    fitted = prep_steps(step_mutate(y=expression))
    transformed = Column.from_array(juice(fitted)["y"])
    np.testing.assert_allclose(fitted.training.pipeline.invert_column("y", transformed).values, TRAIN["y"])


@pytest.mark.parametrize("expression", [_.y / _.z, np.abs(_.y), _.y * _.y], ids=lambda _expression: "")
def test_invert_raises_for_non_invertible_expression(expression):
    with pytest.raises(TidymodError, match="cannot undo"):
        prep_steps(step_mutate(y=expression)).training.pipeline.invert_column("y", Column(np.ones(1)))


@pytest.mark.parametrize(
    ("step", "stateless"),
    [
        (step_mutate(a=np.log(_.x) / _.z, b=_.shop.str.upper()), True),
        (step_mutate_at("x", fn=np.sqrt), True),
        (step_mutate(a=_.x - _.x.mean()), False),
        (step_mutate(a=lambda frame: frame["x"]), False),
        (step_mutate_at("x", fn=lambda column: column), False),
        (step_mutate(a=factor(_.shop)), False),
        (step_mutate(a=fct_relevel(_.shop, "b")), False),
        (step_novel("shop"), False),
        (step_lag("x"), False),
        (step_naomit("x", skip=False), False),
    ],
    ids=lambda _value: "",
)
def test_only_row_wise_steps_are_stateless(step, stateless):
    assert (recipe("y ~ .", TRAIN) >> step).steps[0].is_stateless is stateless


@pytest.mark.parametrize(
    "step",
    [
        step_mutate(shop=_.shop),
        step_mutate(shop=_.shop.replace({"a": "b"})),
        step_mutate(shop=if_else(_.z > 0, _.shop, "none")),
        step_unorder("shop"),
        step_factor2string("shop"),
        step_rename(other="x"),
    ],
    ids=lambda _step: "",
)
def test_stateless_steps_do_not_leak_holdout_levels(step):
    untrained = recipe("y ~ .", TRAIN) >> step
    assert untrained.steps[0].is_stateless
    assert "c" not in prep(untrained).training.output.take_and_drop_unused_levels(np.arange(3))["shop"].levels


def test_rows_keep_their_labels_and_positions():
    fitted = prep_steps(step_arrange("z") >> step_naomit("x", skip=False))
    assert juice(fitted).index.tolist() == list("yxwv")
    new = NEW.assign(shop="a", z=[3, 2, 1])
    assert bake(fitted, new).index.tolist() == [2, 7]
    table = fitted.training.pipeline.prune_to_outputs(["shop"]).transform_table(
        Table.from_frame(new, ["x", "z", "shop"])
    )
    assert table.row_indices.tolist() == [2, 0]


def test_filter_learns_summaries_and_may_rank_training_rows():
    assert bake(prep_steps(step_filter(_.x > _.x.mean(), skip=False)), NEW, "x")["x"].tolist() == [13, 4]
    assert juice(prep_steps(step_filter(~_.shop.duplicated()))).index.tolist() == list("vwyz")


def test_step_slice_accepts_negative_indices_and_slices():
    assert juice(prep_steps(step_slice(-1, slice(0, 2), 99))).index.tolist() == list("zvw")


def test_lag_fills_text_and_dates():
    data = pd.DataFrame({"shop": ["a", "b"], "day": pd.to_datetime(["2020-01-01", "2020-01-02"])})
    start = pd.Timestamp("2019-12-31")
    baked = (
        recipe("~ .", data)
        >> step_lag("shop", default="none")
        >> step_lag("day", default=start)
        >> prep()
        >> juice()
    )
    assert baked["lag_1_shop"].tolist() == ["none", "a"]
    assert baked["lag_1_day"].tolist() == [start, data["day"][0]]
