"""Permutation importance of censored regression models."""

import pytest

from tidymod import *
from tidymod import _
from tidymod.core.errors import ArgumentError


@pytest.fixture(scope="module")
def lung():
    return load_data("lung") >> transmute(_.age, _.sex, _.inst, surv=Surv(_.time, _.status))


@pytest.mark.parametrize("spec", [proportional_hazards(), survival_reg()])
def test_default_loss_is_one_minus_concordance(spec, lung):
    fitted = fit(spec, "surv ~ age + sex", lung)
    data = lung.copy()
    data.loc[3, "surv"] = None
    set_seed(1)
    parts = tidy(model_parts(explain_tidymodels(fitted, data, y="surv")))
    losses = parts[parts["permutation"] == 0].set_index("variable")["dropout_loss"]
    expected = 1 - concordance_survival_vec(data["surv"], predict(fitted, data)[".pred_time"])
    assert losses["_full_model_"] == pytest.approx(expected)
    assert losses["inst"] == pytest.approx(expected)
    assert losses["sex"] > expected + 0.03
    assert losses["_baseline_"] == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("metric", [None, concordance_survival])
def test_vi_permute_ranks_by_concordance(metric, lung):
    fitted = fit(proportional_hazards(), "surv ~ age + sex", lung)
    set_seed(1)
    scores = vi(fitted, "permute", train=lung, target="surv", metric=metric, nsim=5)
    assert scores["Variable"].iloc[0] == "sex"
    assert scores["Importance"].iloc[0] > 0.03


@pytest.mark.parametrize("loss", [rmse, loss_root_mean_square, roc_auc, brier_survival])
def test_other_losses_raise_for_censored_times(loss, lung):
    explainer = explain_tidymodels(fit(proportional_hazards(), "surv ~ age", lung), lung, y="surv")
    with pytest.raises(ArgumentError, match="concordance_survival"):
        model_parts(explainer, loss)
