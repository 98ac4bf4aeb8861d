"""The `tidy` tables of the Bayesian engines."""

import pytest

from tidymod import *


@pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")  # the short chain does not converge
def test_stan_glmer_tidy_lists_the_effect_of_each_group_level():
    cars = load_data("mtcars").astype({"cyl": int}).astype({"cyl": str})
    set_seed(1)
    fitted = fit(linear_reg() >> set_engine("stan_glmer", chains=1, iter=200), "mpg ~ wt + (1 | cyl)", cars)
    effects = tidy(fitted, effects="ran_vals", conf_int=True)
    assert effects["level"].tolist() == ["4", "6", "8"]
    assert (effects["conf.low"] < effects["conf.high"]).all()
