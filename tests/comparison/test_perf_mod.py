import pickle

import numpy as np
import pandas as pd
import pytest

from tests.reference.frozen import load_r_results
from tidymod import *

DATA = load_r_results("posteriors")["data"]
RSQ, ROWS, SAMPLER_OPTIONS = DATA["rsq"], DATA["rows"], {"chains": 1, "iter": 1000, "seed": 1}


def resample_linear_model(formula, seed=1):
    set_seed(seed)
    return fit_resamples(
        linear_reg(), formula, vfold_cv(ROWS, v=6), control=control_resamples(save_workflow=True)
    )


@pytest.fixture(scope="module")
def compared():
    models = as_workflow_set(
        small=resample_linear_model("y ~ t"), large=resample_linear_model("y ~ x + k + g")
    )
    return models >> perf_mod(metric="rmse", **SAMPLER_OPTIONS)


def test_tidy_contrast_models_and_summary_are_consistent(compared):
    draws = tidy(compared, seed=1)
    assert draws["model"].tolist()[:3] == ["small", "large", "small"]
    means = summary(draws).set_index("model")["mean"]
    assert means["small"] == pytest.approx(
        collect_metrics(resample_linear_model("y ~ t"))["mean"][0], rel=0.03
    )
    differences = contrast_models(compared, "small", "large", seed=2)
    assert list(differences) == ["difference", "model_1", "model_2", "contrast"]
    row = summary(differences, size=5).iloc[0]
    assert row["contrast"] == "small vs large"
    assert row["mean"] == pytest.approx(means["small"] - means["large"])
    assert row[["pract_neg", "pract_equiv", "pract_pos"]].sum() == pytest.approx(1)
    assert row["pract_pos"] == (differences["difference"] > 5).mean()
    assert summary(contrast_models(compared))["pract_equiv"].isna().all()
    assert as_arviz(compared)["posterior"]["performance"].shape == (1, 500, 2)
    assert "6-fold" in repr(pickle.loads(pickle.dumps(compared)))
    assert "sd_(Intercept).id" in repr(summary(compared))
    with pytest.raises(TidymodError, match="Did you mean 'large'"):
        contrast_models(compared, "small", "larg")


def test_autoplot_ranks_workflows_and_draws_each_type(compared):
    ranked, rope = autoplot(compared), autoplot(compared, type="ROPE", size=5)
    assert ranked.data["workflow"].tolist() == ["large", "small"]
    assert rope.data["pract_equiv"][0] == 1
    for plot in (ranked, rope, autoplot(compared, "posteriors"), autoplot(contrast_models(compared), size=5)):
        plot.draw()


def test_candidates_of_a_search_can_be_filtered():
    set_seed(1)
    rec = recipe("y ~ x", ROWS) >> step_poly("x", degree=tune())
    results = tune_grid(linear_reg(), rec, vfold_cv(ROWS, v=6), grid=tibble(degree=[1, 2, 3]))
    result = perf_mod(results, filter=_.degree < 3, **SAMPLER_OPTIONS)
    assert list(result.names) == collect_metrics(results)[".config"].unique().tolist()[:2]


def test_perf_mod_raises_for_different_folds():
    with pytest.raises(TidymodError, match="same resamples"):
        perf_mod(as_workflow_set(a=resample_linear_model("y ~ t"), b=resample_linear_model("y ~ x", seed=2)))


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (RSQ.drop(columns="id"), {}, "column `id`"),
        (RSQ.iloc[:, :2], {}, "two or more models"),
        (RSQ.head(1), {}, "two or more resamples"),
        (pd.concat([RSQ, RSQ]), {}, "more than one row"),
        (RSQ.assign(note="a"), {}, "'note' are not numeric"),
        (RSQ[["id", "basic"]].assign(same=RSQ["basic"]), {}, "fits every value exactly"),
        (RSQ.assign(basic=1.0), {"transform": logit_trans}, "'basic' is not finite"),
        (RSQ, {"chain": 2}, "Did you mean 'chains'"),
        (RSQ, {"prior": exponential()}, "negative values"),
    ],
)
def test_perf_mod_raises_for_invalid_input(frame, options, message):
    with pytest.raises(TidymodError, match=message):
        perf_mod(frame, **options)


def test_weighted_fit_with_flat_prior_matches_lm_on_repeated_rows():
    spec = linear_reg() >> set_engine("pymc", prior=None, **SAMPLER_OPTIONS)
    weighted = fit(spec, "y ~ x + k", ROWS, case_weights=frequency_weights(ROWS["w"]))
    expected = tidy(lm("y ~ x + k", ROWS.loc[ROWS.index.repeat(ROWS["w"])]))
    assert weighted.spec.arguments["prior"] is None
    assert (np.abs(coef(weighted).to_numpy() - expected["estimate"]) < 0.25 * expected["std.error"]).all()
    np.testing.assert_allclose(np.sqrt(np.diag(vcov(weighted))), expected["std.error"], rtol=0.12)
    assert extract_fit_engine(weighted)["posterior"]["sigma"].shape == (1, 500)
