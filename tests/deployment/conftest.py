import numpy as np
import pandas as pd
import pytest

from tidymod import *


@pytest.fixture(scope="session")
def customers():
    generator, row_count = np.random.default_rng(1), 300
    frame = pd.DataFrame(
        {
            "id": [f"secret-{index:03}" for index in range(row_count)],
            "monthly charge": generator.gamma(4, 10, row_count),
            "visits": generator.poisson(3, row_count),
            "plan": generator.choice(["basic", "None", 'pro "plus"'], row_count),
            "zip": generator.choice(["01", "02", "10"], row_count),
            "paperless": generator.random(row_count) < 0.5,
            "joined": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(generator.integers(0, 900, row_count), "D"),
            "seen": pd.date_range("2024-03-01", periods=row_count, freq="7h", tz="Europe/Paris"),
        }
    )
    frame.loc[[2, 5], "monthly charge"] = np.nan
    frame.loc[[3], "plan"] = None
    risk = frame["visits"] / 3 + generator.normal(size=row_count)
    return frame.assign(churn=np.where(risk > 1, "yes", "no"))


@pytest.fixture(scope="session")
def churn_fit(customers):
    steps = (
        recipe("churn ~ .", customers)
        >> update_role("id", new_role="id")
        >> step_date("joined", features=["dow"], keep_original_cols=False)
        >> step_time("seen", features=["hour"], keep_original_cols=False)
        >> step_impute_median("monthly charge")
        >> step_unknown("plan")
        >> step_dummy(all_nominal_predictors())
    )
    return fit(workflow(steps, logistic_reg()), customers)


@pytest.fixture(scope="session")
def churn_model(churn_fit):
    return vetiver_model(churn_fit, "churn", metadata={"owner": "sales"})
