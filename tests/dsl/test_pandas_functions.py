import pickle

import numpy as np
import pandas as pd
import pytest

from tidymod import *

DATA = pd.DataFrame(
    {
        "y": np.arange(12.0) ** 1.3,
        "x": np.arange(12.0) ** 2,
        "number": list("123456789012"),
        "day": ["13/02/2020", "01/03/2020", "05/04/2021"] * 4,
    },
    index=list("lkjihgfedcba"),
)
CALLS = {
    "cut": lambda rows: pd.cut(rows.x, 3),
    "cut_labels": lambda rows: pd.cut(rows.x, bins=[-1, 10, 200], labels=["low", "high"]),
    "qcut": lambda rows: pd.qcut(rows.x, 3),
    "to_datetime": lambda rows: pd.to_datetime(rows.day, dayfirst=True).dt.month,
    "to_numeric": lambda rows: pd.to_numeric(rows.number) + 1,
    "to_timedelta": lambda rows: pd.to_timedelta(rows.x, unit="D").dt.days,
}


@pytest.mark.parametrize("name", CALLS)
def test_expression_equals_the_direct_call(name):
    actual = mutate(DATA, new=CALLS[name](_))["new"]
    assert actual.tolist() == CALLS[name](DATA).tolist()


@pytest.mark.parametrize("name", CALLS)
def test_recipe_gives_each_row_its_training_value_after_saving(name, tmp_path):
    trained = prep(recipe("y ~ .", DATA) >> step_mutate(new=CALLS[name](_)))
    expected = CALLS[name](DATA).astype(str).tolist()
    loaded = load_model(save_model(trained, tmp_path / "recipe.tidymod"))
    for model in (trained, loaded):
        assert [str(bake(model, DATA.iloc[[index]])["new"].iloc[0]) for index in range(12)] == expected


@pytest.mark.filterwarnings("ignore:Parsing dates in")
def test_recipe_keeps_the_date_format_of_the_training_rows():
    trained = prep(recipe("y ~ .", DATA) >> step_mutate(month=pd.to_datetime(_.day).dt.month))
    assert bake(trained, DATA.iloc[[1]])["month"].tolist() == [3]


def test_wrapped_and_original_functions_can_be_pickled():
    for function in (pd.cut, pd.cut.__wrapped__):
        assert pickle.loads(pickle.dumps(function)) is function
