"""Posterior means and interval bounds, within the Monte Carlo error of the two samplers."""

import warnings

import numpy as np
import pytest

from tests.reference.frozen import load_r_results
from tidymod import *

R = load_r_results("posteriors")
DATA, ROWS = R["data"], R["data"]["rows"]
SAMPLER_OPTIONS = {"chains": 2, "iter": 2000, "seed": 1}


def assert_same_posterior(draws, expected, diagnostics):
    """Assert agreement within four standard errors. A bound is compared by the fraction of draws below it."""
    assert diagnostics["trusted"].item()
    error = np.sqrt(1 / expected["ess"] + 1 / diagnostics[["ess_bulk", "ess_tail"]].min(axis=None)).to_numpy()
    assert (np.abs(draws.mean(axis=0) - expected["mean"]) <= 4 * error * expected["sd"]).all()
    for bound, fraction in (("lower", 0.05), ("upper", 0.95)):
        below = (draws <= expected[bound].to_numpy()).mean(axis=0)
        assert (np.abs(below - fraction) <= 4 * error * np.sqrt(0.05 * 0.95)).all()


COMPARISONS = {
    "rsq": (DATA["rsq"], {}),
    "rsq_cauchy": (DATA["rsq"], {"prior_intercept": student_t(df=1)}),
    "rmse": (DATA["rmse"], {}),
    "rmse_cauchy": (DATA["rmse"], {"prior_intercept": student_t(df=1)}),
    "tight": (
        DATA["rsq"],
        {"prior": normal(0, 0.004), "prior_intercept": normal(0.75, 0.02), "prior_aux": exponential(500)},
    ),
    "logit": (DATA["rsq"], {"transform": logit_trans}),
    "gaps": (DATA["gaps"], {}),
    "repeated": (DATA["repeated"], {}),
    "hetero": (DATA["rsq"].iloc[:, :3], {"hetero_var": True}),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", COMPARISONS)
def test_perf_mod_matches_rstanarm(name):
    frame, options = COMPARISONS[name]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*no value on some resamples")
        result = perf_mod(frame, **options, **SAMPLER_OPTIONS)
    means, expected = result.means, R["comparisons"][name]
    assert list(result.names) == expected["term"].tolist()[:-2]
    draws = np.column_stack([means, means[:, 0] - means[:, 1], result.posterior.pool_chains("sigma")])
    assert_same_posterior(draws, expected, mcmc_diagnostics(result))


ENGINES = {
    "linear": (linear_reg, "y ~ x + k", {}),
    "heavy": (linear_reg, "y ~ x + k", {"prior": student_t(3, 0, 2), "prior_aux": cauchy(0, 5)}),
    "logistic": (logistic_reg, "class ~ x + k", {}),
    "poisson": (poisson_reg, "count ~ x + k + offset(log(exposure))", {}),
    "probit": (logistic_reg, "class ~ x + k", {"family": binomial("probit")}),
    "slopes": (linear_reg, "y ~ x + (t | g) + (1 | h)", {}),
    "logistic_groups": (logistic_reg, "class ~ x + (1 | g)", {}),
    "poisson_slopes": (poisson_reg, "count ~ x + (t | g)", {"chains": 1}),
}


def get_named_draws(posterior):
    """Return the draws keyed by rstanarm's parameter names."""
    draws = dict(
        zip(posterior.labels["coefficients"]["term"], posterior.pool_chains("coefficients").T, strict=True)
    )
    for group in [name[2:-1] for name in posterior.draws if name.startswith("b[")]:
        levels, effects = posterior.labels[f"b[{group}]"].values()
        for i, effect in enumerate(effects):
            draws |= {
                f"b[{effect} {group}:{level}]": posterior.pool_chains(f"b[{group}]")[:, k, i]
                for k, level in enumerate(levels)
            }
            draws |= {
                f"Sigma[{group}:{effect},{other_effect}]": posterior.pool_chains(f"Sigma[{group}]")[:, i, j]
                for j, other_effect in enumerate(effects)
            }
    return draws | ({"sigma": posterior.pool_chains("sigma")} if "sigma" in posterior.draws else {})


@pytest.mark.slow
@pytest.mark.parametrize("name", ENGINES)
def test_bayesian_engines_match_rstanarm(name):
    (model, formula, options), reference = ENGINES[name], R["engines"][name]
    spec = model() >> set_engine("stan_glmer" if "|" in formula else "stan", **SAMPLER_OPTIONS | options)
    fitted = fit(spec, formula, ROWS)
    draws, table = get_named_draws(fitted.model.state.posterior), reference["draws"]
    assert_same_posterior(
        np.column_stack([draws[term] for term in table["term"]]), table, mcmc_diagnostics(fitted)
    )

    actual = tidy(fitted)
    expected = table.set_index("term").loc[actual["term"]].reset_index()
    assert (np.abs(actual["estimate"] - expected["median"]) < 0.2 * expected["sd"]).all()
    np.testing.assert_allclose(actual["std.error"], expected["mad"], rtol=0.15)

    new_data = ROWS.head(4)
    if "expected" in reference:
        predicted, expected = (
            predict(fitted, new_data, "conf_int", level=0.9, std_error=True),
            reference["expected"],
        )
        differences = predicted.iloc[:, -3:].to_numpy() - expected[["lower", "upper", "sd"]].to_numpy()
        assert (np.abs(differences) < 0.35 * expected[["sd"]].to_numpy()).all()
        return
    for prediction_type in reference.keys() - {"draws"}:
        is_interval = prediction_type.endswith("int")
        predicted = predict(
            fitted, new_data, prediction_type, **({"level": 0.9, "std_error": True} if is_interval else {})
        )
        assert list(predicted.columns) == list(reference[prediction_type].columns)
        deviations = reference[prediction_type if is_interval else "conf_int"][[".std_error"]].to_numpy()
        assert (
            np.abs(predicted - reference[prediction_type]) < (0.35 if is_interval else 0.15) * deviations
        ).all(axis=None)


@pytest.mark.slow
@pytest.mark.parametrize("outcome", ["y", "class"])
def test_step_lencode_bayes_matches_r(outcome):
    rec = recipe(f"{outcome} ~ g", ROWS) >> step_lencode_bayes("g", outcome=outcome, options=SAMPLER_OPTIONS)
    actual, expected = tidy(prep(rec), number=1), np.array(R["encodings"][outcome])
    assert actual["level"].tolist() == [*"ABCDEFGH", "..new"]
    np.testing.assert_allclose(actual["value"][:-1], expected, atol=0.07 * np.ptp(expected))
