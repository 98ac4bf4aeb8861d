"""Censored regression against R's answers, on data with ties, strata and heavy censoring."""

import pytest

import tidymod as tm
from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod import _

pytestmark = pytest.mark.filterwarnings("ignore:(?s).*after the last training time")

TIMES = [2.5, 0.5, 1, 4.2, 60]
ALL_METRICS = tm.metric_set(
    tm.brier_survival, tm.concordance_survival, tm.brier_survival_integrated, tm.roc_auc_survival
)
COX_CASES = {
    "plain": ("surv ~ dose + z + kind", None, {}),
    "strata": ("surv ~ dose + kind + strata(site)", None, {}),
    "breslow": ("surv ~ dose + z", None, {"ties": "breslow"}),
    "counts": ("surv ~ dose + z + strata(site)", "count", {}),
    "shares": ("surv ~ dose + z + strata(site)", "share", {}),
    "offset": ("surv ~ dose + offset(share)", None, {}),
}


@pytest.fixture(params=["tied", "censored", "distinct"])
def expected(request):
    return load_r_results("survival")[request.param]


@pytest.fixture
def data(expected):
    return tm.mutate(expected["data"], surv=tm.Surv(_.time, _.status))


@pytest.fixture
def scored(data):
    fitted = tm.fit(tm.proportional_hazards(), "surv ~ dose + kind", data.iloc[:-15])
    return tm.augment(fitted, data, eval_time=TIMES)


def flatten_curves(frame):
    return tm.unnest(frame[[".pred"]], ".pred")


def make_folds(data):
    tm.set_seed(4)
    return tm.vfold_cv(data, 3)


@pytest.mark.parametrize("name", COX_CASES)
def test_cox_fit_matches_r(expected, data, name):
    (formula, weights, arguments), answers = COX_CASES[name], expected["cox"][name]
    spec = tm.set_engine(tm.proportional_hazards(), "survival", **arguments)
    fitted, new_data = tm.fit(spec, formula, data, case_weights=weights), data.head(6)
    assert_matches_r(tm.tidy(fitted, conf_int=True), answers["tidy"])
    statistics = tm.glance(fitted).round({"statistic.wald": 2})  # R rounds this column
    assert_matches_r(statistics, answers["glance"].astype(float))
    vectors = tm.predict(fitted, new_data).join(tm.predict(fitted, new_data, "linear_pred"))
    assert_matches_r(vectors, answers["vectors"])
    assert_matches_r(
        flatten_curves(tm.predict(fitted, new_data, "survival", eval_time=TIMES)), answers["survival"]
    )


def test_censoring_weights_match_r(expected, data, scored):
    assert list(scored.columns[:2]) == [".pred", ".pred_time"]
    assert_matches_r(flatten_curves(scored.tail(15)), expected["weights"])
    weighted = tm.fit(tm.proportional_hazards(), "surv ~ dose", data.iloc[:-15], case_weights="count")
    actual = flatten_curves(tm.augment(weighted, data.tail(8), eval_time=TIMES))
    assert_matches_r(actual, expected["frequency_weights"])


def test_metrics_match_r(expected, scored):
    arguments = {"truth": "surv", "estimate": ".pred_time"}
    assert_matches_r(ALL_METRICS(scored, ".pred", **arguments), expected["metrics"])
    assert_matches_r(
        ALL_METRICS(scored, ".pred", **arguments, case_weights="share"), expected["weighted_metrics"]
    )
    assert_matches_r(
        ALL_METRICS(tm.group_by(scored, _.site), ".pred", **arguments), expected["grouped_metrics"]
    )


def test_roc_curve_matches_r(expected, scored):
    curve = tm.roc_curve_survival(scored.tail(25), "surv", ".pred")
    # R lists the thresholds of each time in reverse.
    thresholds = curve.groupby(".eval_time")[".threshold"].transform(lambda values: values.to_numpy()[::-1])
    assert_matches_r(curve.assign(**{".threshold": thresholds}), expected["curve"])


def test_fit_resamples_matches_r(expected, data):
    workflow = (
        tm.workflow()
        >> tm.add_variables("surv", ["dose", "z", "site"])
        >> tm.add_model(tm.proportional_hazards(), formula="surv ~ dose + z + strata(site)")
    )
    control = tm.control_resamples(save_pred=True)
    results = tm.fit_resamples(
        workflow, make_folds(data), metrics=ALL_METRICS, eval_time=TIMES, control=control
    )
    assert_matches_r(tm.collect_metrics(results), expected["resampled"])
    assert_matches_r(tm.compute_metrics(results, ALL_METRICS), expected["resampled"])
    assert_matches_r(tm.collect_metrics(results, summarize=False), expected["resampled_by_fold"])
    assert_matches_r(flatten_curves(tm.collect_predictions(results).head(5)), expected["saved"])


def test_tune_grid_matches_r(expected, data):
    recipe = tm.recipe("surv ~ dose + z", data) >> tm.step_normalize(_.z)
    results = tm.tune_grid(
        tm.workflow(recipe, tm.survival_reg(dist=tm.tune())),
        make_folds(data),
        grid={"dist": ["weibull", "lognormal"]},
        metrics=ALL_METRICS,
        eval_time=TIMES[:2],
    )
    assert_matches_r(tm.collect_metrics(results), expected["tuned"], 1e-6)
    assert_matches_r(tm.collect_metrics(results, type="wide"), expected["tuned_wide"], 1e-6)
    assert_matches_r(tm.show_best(results, metric="brier_survival", eval_time=0.5), expected["best"], 1e-6)


def test_survfit_matches_r(expected, data):
    curves = {
        "groups": tm.survfit("surv ~ site", data),
        "counts": tm.survfit("surv ~ 1", data, weights="count", conf_type="log-log", conf_int=0.9),
        "shares": tm.survfit("Surv(time, status) ~ 1", data, weights=_.share, conf_type="plain"),
    }
    for name, fitted in curves.items():
        assert_matches_r(tm.tidy(fitted), expected["survfit"][name])
    assert_matches_r(tm.glance(tm.survfit("surv ~ 1", data)), expected["survfit_glance"].astype(float))
