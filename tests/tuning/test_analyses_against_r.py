"""Complete analyses that set the seed once, compared with tests/reference/workflows.R."""

import pytest

from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod import *
from tidymod.rng.stream import runif


def build_homes_recipe(train):
    return (
        recipe("price ~ city + type + beds + sqft + latitude", train)
        >> step_log(_.sqft)
        >> step_other(_.city, threshold=0.03)
        >> step_dummy(all_nominal_predictors())
        >> step_interact("~ sqft:starts_with('type_')")
        >> step_ns(_.latitude, deg_free=tune())
        >> step_normalize(all_numeric_predictors())
    )


def build_loans_recipe(train):
    return (
        recipe("Status ~ Seniority + Age + Records + Amount + Marital", train)
        >> step_other(_.Marital, threshold=0.1)
        >> step_dummy(all_nominal_predictors())
        >> step_ns(_.Age, _.Amount, deg_free=tune())
    )


def to_one_based_rows(frame):
    return frame.assign(**{".row": frame[".row"] + 1})


@pytest.mark.parametrize(
    ("name", "seed", "metric"),
    [
        ("homes", 31, "rmse"),
        ("homes_text", 32, "rsq"),
        ("loans", 33, "roc_auc"),
        ("loans_text", 34, "brier_class"),
    ],
)
def test_analysis_matches_r(name, seed, metric):
    if name.startswith("homes"):
        data, strata, build_recipe, model = load_data("Sacramento"), "price", build_homes_recipe, linear_reg()
    else:
        data, strata, build_recipe, model = (
            load_data("credit_data") >> drop_na("Marital"),
            "Status",
            build_loans_recipe,
            logistic_reg(),
        )
    if name.endswith("text"):
        data = data.astype(dict.fromkeys(data.select_dtypes("category"), object))
    expected = load_r_results("workflows")[name]

    set_seed(seed)
    split = initial_split(data, prop=0.7, strata=strata)
    model_workflow = workflow(build_recipe(training(split)), model)
    folds = vfold_cv(training(split), v=3, repeats=2)
    tuned = model_workflow >> tune_grid(
        folds, grid=tibble(deg_free=[6, 2, 4]), control=control_grid(save_pred=True)
    )
    best = select_best(tuned, metric=metric)
    final = model_workflow >> finalize_workflow(best) >> last_fit(split)

    assert runif(1)[0] == pytest.approx(expected["next_draw"])
    assert_matches_r(collect_metrics(tuned), expected["metrics"])
    assert_matches_r(collect_metrics(tuned, summarize=False), expected["by_split"])
    assert_matches_r(
        to_one_based_rows(collect_predictions(tuned, summarize=True, parameters=best).head(40)),
        expected["averaged"],
    )
    assert_matches_r(best, expected["best"])
    assert_matches_r(select_by_one_std_err(tuned, _.deg_free, metric=metric), expected["one_std_err"])
    assert_matches_r(select_by_one_std_err(tuned, metric=metric), expected["one_std_err"])
    assert_matches_r(select_by_pct_loss(tuned, _.deg_free, metric=metric, limit=1), expected["pct_loss"])
    assert_matches_r(collect_metrics(final), expected["final"])
    assert_matches_r(to_one_based_rows(collect_predictions(final).head(40)), expected["predictions"])
    assert_matches_r(tidy(extract_workflow(final)), expected["coefficients"], 1e-7)
    assert_matches_r(bake(extract_recipe(final), testing(split)).head(15), expected["baked"])


def test_workflow_set_ranking_matches_r():
    expected, penguins = load_r_results("workflows"), load_data("penguins")
    set_seed(8)
    folds = vfold_cv(drop_na(penguins), v=4)
    formulas = {
        "short": "body_mass_g ~ bill_length_mm",
        "long": "body_mass_g ~ species * sex + log(flipper_length_mm)",
    }
    models = {"lm": linear_reg(), "glm": linear_reg() >> set_engine("glm", family=Gamma("log"))}
    results = workflow_set(formulas, models) >> workflow_map("fit_resamples", resamples=folds)
    assert_matches_r(rank_results(results), expected["ranks"])
    assert_matches_r(collect_metrics(results), expected["set_metrics"])
    assert_matches_r(tidy(fit(extract_workflow(results, "long_lm"), penguins)), expected["formula_terms"])
