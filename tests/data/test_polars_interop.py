import datetime

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from tests.models.test_contract import DATA
from tidymod import *

pl = pytest.importorskip("polars")

PANDAS_FRAME = DATA[["a", "kind", "group", "seen", "y"]]
POLARS_FRAME = pl.from_pandas(PANDAS_FRAME.astype({"kind": str})).cast(
    {"kind": pl.Enum(["w", "u", "None"]), "group": pl.Categorical}
)
STEPS = step_normalize("a") >> step_dummy(all_nominal_predictors())
OPERATIONS = {
    "pipe": lambda data: data >> filter(_.a > 0) >> mutate(b=_.a * 2) >> select("b", "kind"),
    "placed": lambda data: data >> bind_rows(_, data) >> count("kind"),
    "list": lambda data: bind_rows([data, data]) >> count("group"),
    "join": lambda data: left_join(data, distinct(data, "kind"), by="kind") >> select("a"),
    "bake": lambda data: recipe("y ~ .", data=data) >> STEPS >> prep(training=data) >> bake(data),
    "piped recipe": lambda data: data >> recipe("y ~ .") >> STEPS >> prep() >> bake(None),
    "fit": lambda data: tidy(fit(linear_reg(), "y ~ .", data)),
    "fit_xy": lambda data: tidy(fit_xy(linear_reg(), data[["a"]], data["y"])),
    "augment": lambda data: augment(fit(workflow("y ~ .", linear_reg()), data), data)[[".pred", ".resid"]],
    "split": lambda data: training(initial_split(data, strata="kind"))[["a"]],
    "resamples": lambda data: collect_metrics(
        fit_resamples(workflow("y ~ a", linear_reg()), vfold_cv(data, v=2))
    ),
    "metric": lambda data: rmse(data, truth="y", estimate="a"),
    "metric set": lambda data: metric_set(rmse, mae)(data, truth="y", estimate="a"),
    "piped metric set": lambda data: data >> metric_set(rmse, mae)(truth="y", estimate="a"),
    "vectors": lambda data: pd.DataFrame(
        [rmse_vec(data["y"], data["a"]), accuracy_vec(data["kind"], data["kind"])]
    ),
    "scikit-learn": lambda data: as_sklearn(recipe("y ~ .", data=data) >> STEPS).fit_transform(
        data, data["y"]
    ),
}


@pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)
def test_polars_input_gives_same_result_as_pandas(operation):
    set_seed(1)
    expected = operation(PANDAS_FRAME)
    set_seed(1)
    assert_frame_equal(operation(POLARS_FRAME), expected)


def test_column_types_are_inferred_with_missing_values():
    frame = pl.DataFrame(
        {"flag": [True, None], "day": [datetime.date(2020, 1, 2), None], "text": ["a", None]}
    )
    assert [types[0] for types in summary(recipe(frame))["type"]] == ["logical", "date", "string"]


def test_lazy_frame_raises():
    with pytest.raises(TidymodError, match=r"collect\(\)"):
        POLARS_FRAME.lazy() >> select("a")
