import numpy as np
import pandas as pd
import pytest

from tidymod import *

cars, chemists = load_data("mtcars"), load_data("bioChemists")
ignore_few_estimates_warning = pytest.mark.filterwarnings("ignore:.*have fewer")


@ignore_few_estimates_warning
@pytest.mark.parametrize("options", [{}, {"model_fn": "glm", "family": poisson("sqrt")}])
def test_batched_fits_match_individual_fits(options):
    data = cars.assign(wt=cars["wt"].mask(cars["carb"] == 3) + 1e4).set_axis([0] * 32)
    formula, family = "carb ~ wt + factor(am)", options.get("family", "gaussian")
    set_seed(8)
    batched = reg_intervals(formula, data, times=30, filter=None, keep_reps=True, **options)
    set_seed(8)
    boots = bootstraps(data, 30, apparent=True)
    boots = boots >> mutate(
        coefs=map_list(_.splits, lambda split: tidy(glm(formula, family, analysis(split))))
    )
    pd.testing.assert_frame_equal(batched.drop(columns=".replicates"), int_t(boots, _.coefs), rtol=1e-6)
    assert batched[".replicates"][0].shape == (30, 2)


@ignore_few_estimates_warning
def test_resample_warnings_are_aggregated():
    set_seed(1)
    with pytest.warns(TidymodWarning, match=r"In \d+ of 40 resamples") as caught:
        reg_intervals("am ~ wt + hp", cars, "glm", times=40, family="binomial")
    assert len(caught) < 5


@ignore_few_estimates_warning
def test_reg_intervals_supports_survreg_and_filter():
    set_seed(1)
    actual = reg_intervals(
        "Surv(mpg, vs) ~ wt", cars, "survreg", ["percentile", "student-t"], 10, filter=_.term == "wt"
    )
    assert actual[".method"].tolist() == ["percentile", "student-t"]
    assert (actual[".upper"] < 0).all()


def make_bootstrap_means():
    set_seed(1)
    table = pd.DataFrame({"term": "mean", ".of": ["mpg", "wt"]})
    return bootstraps(cars, 20) >> mutate(
        means=map_list(
            _.splits, lambda split: table.assign(estimate=analysis(split)[["mpg", "wt"]].mean().array)
        )
    )


def test_int_pctl_groups_by_dotted_columns_and_warns_of_few_resamples():
    boots = make_bootstrap_means()
    with pytest.warns(TidymodWarning, match="about 1,000 estimates"):
        actual = boots >> int_pctl(_.means)
    assert actual[".estimate"].tolist() == pytest.approx([20.1, 3.2], rel=0.05)


def test_bootstrap_intervals_raise_for_invalid_input():
    boots = make_bootstrap_means()
    for call, message in [
        (lambda: int_t(boots, _.means), "apparent=True"),
        (lambda: int_pctl(boots, _.id), "must be frames"),
        (
            lambda: int_pctl(boots >> mutate(means=map_list(_.means, select("term", "estimate"))), _.means),
            "repeat",
        ),
        (lambda: int_pctl(vfold_cv(cars), _.id), "not of vfold_cv"),
    ]:
        with pytest.raises(TidymodError, match=message):
            call()


def test_anova_takes_workflows_and_other_likelihoods():
    workflows = [fit(workflow(formula, linear_reg()), cars) for formula in ("mpg ~ wt", "mpg ~ wt + hp")]
    assert anova(*workflows)["F"].iloc[1] == pytest.approx(12.38133)
    spec = poisson_reg(engine="zeroinfl")
    small, large = (fit(spec, formula, chemists) for formula in ("art ~ ment | 1", "art ~ ment | ment"))
    row = (small >> anova(_, large) >> tidy()).iloc[1]
    assert (row["df"], row["statistic"]) == pytest.approx((1, 2 * (logLik(large) - logLik(small))))


def test_anova_raises_for_incomparable_fits():
    base, incomplete_cars = lm("mpg ~ wt", cars), cars.assign(hp=cars["hp"].mask(cars["carb"] == 3))
    for other, message in [
        (lm("mpg ~ wt + hp", incomplete_cars), "numbers of rows"),
        (lm("qsec ~ wt + hp", cars), "outcomes"),
        (lm("mpg ~ wt + hp", cars.assign(mpg=np.log(cars["mpg"]))), "rows or weights"),
        (glm("mpg ~ wt + hp", "Gamma", cars), "engines"),
        (fit(null_model("regression"), "mpg ~ wt", cars), "needs a likelihood"),
        (cars, "needs a fit"),
    ]:
        with pytest.raises(TidymodError, match=message):
            anova(base, other)


def test_anova_warns_only_for_non_nested_fits():
    base = lm("mpg ~ wt", cars)
    with pytest.warns(TidymodWarning, match="not nested"):
        anova(base, lm("mpg ~ hp + qsec", cars))
    assert anova(base, lm("mpg ~ poly(wt, 2)", cars))["Df"].iloc[1] == 1
