import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest

from tidymod import *
from tidymod.plan.fitted_pipeline import FittedPipeline

STACK_CONTROL = control_stack_grid()


@cache
def load_cars():
    return load_data("mtcars")[["mpg", "wt", "hp", "qsec"]]


@cache
def make_folds(seed=1):
    set_seed(seed)
    return vfold_cv(load_cars(), v=4)


def resample_linear_model(preprocessor, seed=1, control=STACK_CONTROL):
    return fit_resamples(linear_reg(), preprocessor, make_folds(seed), control=control)


def make_normalizing_recipe():
    return recipe("mpg ~ .", load_cars()) >> step_normalize(all_predictors())


@cache
def build_data_stack():
    rec = make_normalizing_recipe()
    preprocessors = {
        "all": rec,
        "pca": rec >> step_pca(all_predictors(), num_comp=tune()),
        "log": "mpg ~ log(hp)",
    }
    models = {"lm": linear_reg(), "knn": nearest_neighbor("regression", neighbors=3)}
    workflows = workflow_set(preprocessors, models)
    for id in ("pca_lm", "pca_knn"):
        workflows = option_add(workflows, grid=tibble(num_comp=[1, 2]), id=id)
    return stacks() >> add_candidates(
        workflow_map(workflows, resamples=make_folds(), control=STACK_CONTROL, seed=1)
    )


@cache
def blend_two_mixtures():
    set_seed(3)
    return blend_predictions(build_data_stack(), mixture=[0.5, 1], times=3)


@cache
def fit_ridge_stack():
    """Return a fitted ridge stack, in which every candidate has a nonzero weight."""
    set_seed(2)
    return build_data_stack() >> blend_predictions(penalty=20, mixture=0, times=3) >> fit_members()


def test_a_prediction_is_the_weighted_sum_of_members_fitted_alone():
    stack, new_data = fit_ridge_stack(), load_cars().iloc[::-3].drop(columns="mpg")
    actual = predict(stack, new_data, members=True)
    assert actual.index.equals(new_data.index) and len(stack.member_fits) == 8
    weights = tidy(stack).set_index("member")["weight"]
    assert (weights > 0).all()
    np.testing.assert_allclose(actual[".pred"], stack.coefficients[0, 0] + actual[weights.index] @ weights)
    for name, member in stack.members.items():
        template = extract_workflow(build_data_stack().metadata.results[member.definition])
        separate_fit = fit(template.substitute_parameters(member.parameters), load_cars())
        np.testing.assert_allclose(actual[name], predict(separate_fit, new_data)[".pred"])


def test_members_learn_and_apply_a_shared_step_once(monkeypatch):
    fits = [fit for name, fit in fit_ridge_stack().member_fits.items() if not name.startswith("log")]
    assert len(fits) == 6 and len({id(fit.pipeline.stages[1].state) for fit in fits}) == 1
    executed_stages, original_run = [], FittedPipeline.transform_table
    monkeypatch.setattr(
        FittedPipeline,
        "transform_table",
        lambda self, *args: executed_stages.extend(self.stages) or original_run(self, *args),
    )
    predict(fit_ridge_stack(), load_cars())
    assert sum("normalize" in stage.node.format_label() for stage in executed_stages) == 1


def test_fitted_stack_discards_training_data_and_pickles():
    stack = pickle.loads(pickle.dumps(fit_ridge_stack()))
    assert stack.member_fit_inputs is None and fit_members(stack) is stack
    pd.testing.assert_frame_equal(predict(stack, load_cars()), predict(fit_ridge_stack(), load_cars()))
    assert len(predict(stack, load_cars().head(0))) == 0
    assert predict(stack, load_cars().head(2).assign(hp=[np.nan, 100]))[".pred"].isna().tolist() == [
        True,
        False,
    ]


def test_repr_reports_candidate_counts_and_fit_state():
    assert "6 model definitions and 8 candidate members" in repr(build_data_stack())
    assert "0 model definitions" in repr(stacks())
    assert "have not yet been fitted" in repr(blend_two_mixtures()) and "not yet" not in repr(
        fit_ridge_stack()
    )


def test_collect_parameters_and_collect_metrics_list_every_configuration():
    assert collect_parameters(build_data_stack(), "pca_lm").to_dict("list") == {
        "member": ["pca_lm_1_1", "pca_lm_2_1"], "num_comp": [1, 2],
    }  # fmt: skip
    assert len(collect_metrics(blend_two_mixtures())) == 6 * 2 * 3


def test_data_stack_without_candidate_columns_is_a_plain_frame():
    assert type(build_data_stack() >> select("mpg")) is pd.DataFrame


def test_autoplot_draws_each_type():
    for plot_type in ("performance", "members", "weights"):
        assert autoplot(blend_two_mixtures(), plot_type).draw()


def test_augment_adds_residuals_of_stack_and_members():
    augmented = augment(fit_ridge_stack(), load_cars(), members=True)
    np.testing.assert_allclose(
        augmented[".resid_log_lm_1_1"], augmented["mpg"] - augmented[".pred_log_lm_1_1"]
    )
    np.testing.assert_allclose(augmented[".resid"], augmented["mpg"] - augmented[".pred"])


def test_weights_plot_maps_weight_to_x():
    from plotnine import aes, geom_text, lims

    labels = geom_text(aes(x="weight + 0.01", label="model"), ha="left")
    assert (autoplot(fit_ridge_stack(), "weights") + labels + lims(x=(-0.01, 0.8))).draw()


def test_a_member_keeps_its_tailor():
    capped = workflow(make_normalizing_recipe(), linear_reg()) >> add_tailor(
        tailor() >> adjust_numeric_range(upper_limit=22)
    )
    stack = add_candidates(
        build_data_stack(), fit_resamples(capped, make_folds(), control=STACK_CONTROL), "capped"
    )
    stack = fit_members(blend_predictions(stack, penalty=20, mixture=0, times=2))
    actual = predict(stack, load_cars(), members=True)
    np.testing.assert_allclose(actual["capped_1_1"], actual["all_lm_1_1"].clip(upper=22))


def test_stack_tracks_the_outcome_scale_of_each_member():
    logged = make_normalizing_recipe() >> step_log("mpg")
    original = control_grid(save_pred=True, save_workflow=True, scale="original")
    plain = stacks() >> add_candidates(resample_linear_model("mpg ~ hp"), "plain")
    with pytest.raises(TidymodError, match="cannot mix scales"):
        add_candidates(plain, resample_linear_model(logged))
    set_seed(1)
    mixed = (
        plain
        >> add_candidates(resample_linear_model(logged, control=original), "log")
        >> blend_predictions()
        >> fit_members()
    )
    separate_fit = fit(workflow(logged, linear_reg()), load_cars())
    np.testing.assert_allclose(
        predict(mixed, load_cars(), members=True)["log_1_1"],
        predict(separate_fit, load_cars(), scale="original")[".pred"],
    )
    both = (
        stacks()
        >> add_candidates(resample_linear_model(logged))
        >> add_candidates(resample_linear_model("log(mpg) ~ hp"))
    )
    stack = both >> blend_predictions() >> fit_members()
    np.testing.assert_allclose(
        predict(stack, load_cars(), scale="original"), np.exp(predict(stack, load_cars()))
    )
    assert augment(stack, load_cars())[".resid"].abs().max() < 1
    assert augment(stack, load_cars(), scale="original")["mpg"].equals(load_cars()["mpg"])


@pytest.mark.parametrize(
    ("results", "message"),
    [
        (
            lambda: resample_linear_model("mpg ~ wt", control=None),
            r"predictions and workflow.*control_stack_resamples\(\)",
        ),
        (
            lambda: resample_linear_model("mpg ~ wt", control=control_grid(save_pred=True)),
            "saving their workflow. Rerun",
        ),
        (lambda: resample_linear_model("mpg ~ wt", seed=2), "same resamples.*rerun"),
        (lambda: resample_linear_model("qsec ~ wt"), "has different values"),
        (lambda: last_fit(linear_reg(), "mpg ~ wt", initial_split(load_cars())), "last_fit"),
        (lambda: fit(linear_reg(), "mpg ~ wt", load_cars()), "must be resampling or tuning results"),
    ],
)
def test_add_candidates_raises_for_unusable_results(results, message):
    with pytest.raises(TidymodError, match=message):
        add_candidates(build_data_stack(), results())


def test_stack_verbs_raise_for_invalid_input():
    stack = stacks() >> add_candidates(resample_linear_model("mpg ~ wt"), "a")
    for call, message in [
        (lambda: add_candidates(stack, resample_linear_model("mpg ~ hp"), "a"), "another `name`"),
        (lambda: blend_predictions(stack), "two or more"),
        (lambda: predict(stack, load_cars()), "blend_predictions"),
        (lambda: predict(blend_predictions(build_data_stack(), times=2), load_cars()), "fit_members"),
        (lambda: blend_predictions(build_data_stack(), penalty=-1), "penalty"),
        (lambda: blend_predictions(build_data_stack(), metric=roc_auc), "do not apply to"),
        (lambda: predict(fit_ridge_stack(), load_cars(), "prob"), "type"),
        (lambda: predict(fit_ridge_stack(), load_cars().drop(columns="hp")), "'hp'"),
        (lambda: collect_parameters(fit_ridge_stack(), "pca_l"), "pca_lm"),
    ]:
        with pytest.raises(TidymodError, match=message):
            call()


def test_add_candidates_drops_duplicate_predictions_with_warning():
    stack = stacks() >> add_candidates(resample_linear_model("mpg ~ wt"), "a")
    with pytest.warns(TidymodWarning, match="duplicate the predictions"):
        assert len(add_candidates(stack, resample_linear_model("mpg ~ wt"), "b").metadata.candidates) == 1


def test_stack_without_members_warns_and_predicts_the_mean():
    with pytest.warns(TidymodWarning, match="constant"):
        empty = fit_members(blend_predictions(build_data_stack(), penalty=1000, times=2))
    np.testing.assert_allclose(predict(empty, load_cars()), load_cars()["mpg"].mean())


def test_add_candidates_accepts_racing_and_iterative_results():
    set_seed(4)
    resamples = vfold_cv(load_cars(), v=4, repeats=2)
    template = workflow("mpg ~ .", linear_reg(penalty=tune(), engine="glmnet"))
    control_options = {"save_pred": True, "save_workflow": True, "verbose_iter": False}
    race = tune_race_anova(
        template,
        resamples,
        grid={"penalty": [0.1, 0.2, 4]},
        control=control_race(save_pred=True, save_workflow=True),
    )
    bayes = tune_bayes(template, resamples, initial=4, iter=1, control=control_stack_bayes())
    anneal = tune_sim_anneal(template, resamples, iter=2, control=control_sim_anneal(**control_options))
    stack = (
        stacks() >> add_candidates(race, "race") >> add_candidates(bayes, "b") >> add_candidates(anneal, "a")
    )
    assert (
        collect_parameters(stack, "race")["penalty"].tolist()
        == show_best(race, metric="rmse").sort_values("penalty")["penalty"].tolist()
    )
    assert 4 not in collect_parameters(stack, "race")["penalty"].tolist()
    assert {"bIter1", "aIter2"} <= set(stack.columns)
    assert predict(fit_members(blend_predictions(stack, times=3)), load_cars()).notna().all(axis=None)


def test_fit_members_excludes_test_rows():
    set_seed(5)
    split = initial_validation_split(load_data("concrete"))
    stack = stacks()
    for formula in ("compressive_strength ~ cement", "compressive_strength ~ age"):
        stack = add_candidates(
            stack, fit_resamples(linear_reg(), formula, validation_set(split), control=STACK_CONTROL)
        )
    fits = fit_members(blend_predictions(stack, times=3)).member_fits
    assert {fit.training_row_count for fit in fits.values()} == {1030 - len(testing(split))}


@pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")
@pytest.mark.parametrize("outcome_type", ["bool", "text", "rare", "unused"])
def test_stack_supports_each_class_outcome_type(outcome_type):
    data = load_data("two_class_dat").head(120)
    text = data["Class"].astype(str)
    outcomes = {
        "bool": text == "Class2",
        "text": text,
        "rare": text.mask(np.arange(120) == 0, "Class1b"),
        "unused": data["Class"].cat.set_categories(["none", "Class1", "Class2"]),
    }
    data = data.assign(Class=outcomes[outcome_type])
    set_seed(6)
    resamples, stack = vfold_cv(data, v=3), stacks()
    for formula in ("Class ~ A", "Class ~ A + B"):
        spec = nearest_neighbor("classification", neighbors=15)
        stack = add_candidates(stack, fit_resamples(spec, formula, resamples, control=STACK_CONTROL))
    stack = fit_members(blend_predictions(stack, penalty=0.01, times=8))
    augmented = augment(stack, data)
    np.testing.assert_allclose(augmented.filter(like=".pred_").iloc[:, 1:].sum(axis=1), 1)
    assert (augmented[".pred_class"].astype(object) == data["Class"].astype(object)).mean() > 0.7
    assert autoplot(stack, "weights").draw()
