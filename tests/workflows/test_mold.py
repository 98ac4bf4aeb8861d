"""`extract_mold` returns the preprocessed training rows."""

import numpy as np
import pytest

import tidymod as tm


@pytest.fixture
def cars():
    return tm.load_data("mtcars").astype({"cyl": "category"})


def test_formula_mold_has_the_model_matrix(cars):
    workflow = tm.workflow("log(mpg) ~ cyl + log(disp) + offset(wt)", tm.linear_reg())
    mold = tm.extract_mold(tm.fit(workflow, cars))
    assert list(mold.predictors) == ["(Intercept)", "cyl6", "cyl8", "log(disp)"]
    assert mold.predictors.iloc[0].tolist() == pytest.approx([1, 1, 0, np.log(160)])
    assert mold.outcomes["log(mpg)"].tolist() == pytest.approx(np.log(cars["mpg"]).tolist())
    assert mold.extras["offset"][".offset"].tolist() == cars["wt"].tolist()


def test_formula_mold_keeps_factors_for_a_tree(cars):
    mold = tm.extract_mold(tm.fit(tm.workflow("mpg ~ cyl + wt", tm.decision_tree("regression")), cars))
    assert mold.predictors.dtypes.astype(str).to_dict() == {"cyl": "category", "wt": "float64"}


def test_recipe_mold_has_the_baked_rows_by_role(cars):
    recipe = (
        tm.recipe("mpg ~ cyl + wt + hp", cars)
        >> tm.update_role("hp", new_role="id")
        >> tm.step_slice([3, 1, 4, 2, 7, 8])
    )
    fitted = tm.fit(tm.workflow(recipe, tm.linear_reg()), cars)
    expected = tm.juice(tm.prep(recipe)).reset_index(drop=True)
    mold = tm.extract_mold(fitted)
    assert mold.predictors.equals(expected[["cyl", "wt"]])
    assert mold.outcomes.equals(expected[["mpg"]])
    assert mold.extras["roles"]["id"].equals(expected[["hp"]])


def test_mold_is_unchanged_by_later_edits_to_the_data(cars):
    fitted = tm.fit(tm.workflow("mpg ~ wt", tm.linear_reg()), cars)
    cars.iloc[0, cars.columns.get_loc("wt")] = 100
    assert tm.extract_mold(fitted).predictors["wt"][0] == 2.62


def test_last_fit_has_a_mold(cars):
    result = tm.last_fit(tm.workflow("mpg ~ wt", tm.linear_reg()), tm.initial_time_split(cars))
    assert tm.extract_mold(result).outcomes["mpg"].tolist() == cars["mpg"][:24].tolist()


def test_saved_workflow_has_no_mold(cars, tmp_path):
    tm.save_model(tm.fit(tm.workflow("mpg ~ wt", tm.linear_reg()), cars), tmp_path / "model.tidymod")
    with pytest.raises(tm.TidymodError, match="needs the training rows"):
        tm.extract_mold(tm.load_model(tmp_path / "model.tidymod"))
