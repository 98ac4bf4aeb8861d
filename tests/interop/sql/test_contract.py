"""Every step, formula function, engine and adjustment that lowers gives the values of `predict`."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from tests.interop.sql.databases import (
    NEW_DATA,
    ODD_NAME,
    TRAINING,
    add_missing_values,
    assert_same_predictions,
)
from tidymod import *
from tidymod.interop.sql.column_steps import lower_column
from tidymod.interop.sql.engines import lower_engine
from tidymod.interop.sql.steps import lower_step
from tidymod.workflows.fitting import get_model_fit

pytestmark = pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")

NUMBERS = ["x", ODD_NAME, "positive"]
RIDGE = linear_reg(penalty=0.1, mixture=0) >> set_engine("glmnet")  # no coefficient is 0
DATE_FEATURES = ["year", "doy", "mday", "week", "semester", "quarter", "dow", "month", "decimal"]

# Each case has its predictors, then its steps.
STEPS = {
    "center": (NUMBERS, step_center("x"), step_scale("positive", factor=2), step_normalize(ODD_NAME)),
    "range": (NUMBERS, step_range("x", min=-1), step_range("positive", clipping=False)),
    "robust": (NUMBERS, step_robust("x"), step_maxabs("positive")),
    "log": (
        ["positive", "fraction", "x"],
        step_log("positive"),
        step_log("fraction", base=2, offset=1),
        step_log("x", signed=True),
    ),
    "log_clipped": (["positive"], step_log("positive", base=10), step_range("positive")),
    "sqrt": (["positive", "fraction"], step_sqrt("positive"), step_inverse("fraction", offset=1)),
    "logit": (["fraction", "x"], step_logit("fraction", offset=0.01), step_invlogit("x")),
    **{
        f"hyperbolic_{name}": (
            ["x", "fraction"],
            step_hyperbolic("x", func=name, inverse=False),
            step_hyperbolic("fraction", func=name.replace("cosh", "sinh")),
        )
        for name in ("sinh", "cosh", "tanh")
    },
    "arccosh": (["count"], step_hyperbolic("count", func="cosh")),
    "power": (["positive", "fraction", "x"], step_BoxCox("positive", "fraction"), step_YeoJohnson("x")),
    "impute": (
        ["x", "count", "group"],
        step_impute_mean("x"),
        step_impute_median("count"),
        step_impute_mode("group"),
    ),
    "indicate_na": (["x", "group", "day"], step_indicate_na("x", "group", "day"), step_rm("day")),
    "splines": ([*NUMBERS, "time"], step_ns("x", "time", deg_free=4), step_bs("positive", deg_free=5)),
    "shaped_splines": (
        [*NUMBERS, "fraction"],
        step_spline_b("x", deg_free=4),
        step_spline_natural("positive", deg_free=3),
        step_spline_monotone(ODD_NAME, deg_free=5),
        step_spline_convex("fraction", deg_free=5),
    ),
    "periodic_spline": (
        ["x", "positive"],
        step_spline_b("x", deg_free=5, options={"periodic": True}),
        step_spline_nonnegative("positive", deg_free=3, degree=0),
    ),
    "poly": (
        NUMBERS,
        step_poly("x", degree=4),
        step_poly("positive", options={"raw": True}),
        step_poly_bernstein(ODD_NAME, degree=4),
    ),
    "relu": (NUMBERS, step_relu("x", shift=0.5), step_relu("positive", reverse=True, smooth=True)),
    "harmonic": (["x", "day"], step_harmonic("x", "day", frequency=[1, 2], cycle_size=365.25)),
    "bins": (
        NUMBERS,
        step_discretize("x"),
        step_cut("positive", breaks=[0.5, 1]),
        step_cut(ODD_NAME, breaks=[0], include_outside_range=True),
    ),
    "discretize_cart": (NUMBERS, step_discretize_cart("x", outcome="y")),
    "collapse": (
        ["group", "grade"],
        step_collapse_cart("group", outcome="y"),
        step_collapse_stringdist("grade", distance=3),
    ),
    "pca": (NUMBERS, step_pca(*NUMBERS, num_comp=2, options={"center": True, "scale.": True})),
    "pls": (NUMBERS, step_pls(*NUMBERS, outcome="y", num_comp=2), step_ica(all_predictors(), num_comp=2)),
    "nnmf": (["positive", "fraction", "count"], step_nnmf_sparse(all_predictors(), num_comp=2)),
    "spatialsign": (NUMBERS, step_spatialsign(*NUMBERS)),
    "ratio": (
        ["x", "count", "positive"],
        step_ratio("x", "count", denom=denom_vars("positive", "count")),
        step_intercept(),
    ),
    "interact": (["x", "group", "flag"], step_interact("~ x:group + x:flag")),
    "dummy": (["group", "grade", "code"], step_dummy("group", "grade"), step_dummy("code", one_hot=True)),
    "contrasts": (["group"], step_dummy("group", contrasts="contr.helmert")),
    "other": (["group", "code"], step_other("group", threshold=0.12), step_novel("code")),
    "unknown": (["group", "grade"], step_novel("group"), step_unknown("group", "grade", new_level="n/a")),
    "relevel": (["group", "grade"], step_relevel("group", ref_level="it's"), step_unorder("grade")),
    "strings": (
        ["group"],
        step_factor2string("group"),
        step_string2factor("group", levels=["plain", "it's", "new"]),
    ),
    "to_factor": (
        ["count", "flag"],
        step_num2factor("count", levels=list("abcde"), transform=_ + 1),
        step_bin2factor("flag", ref_first=False),
    ),
    "integer": (
        ["group", "count", "grade", "flag"],
        step_integer("group", "flag"),
        step_integer("count", zero_based=True),
        step_ordinalscore("grade"),
    ),
    "lencode": (
        ["group", "grade", "code"],
        step_lencode_glm("group", outcome="y"),
        step_lencode_mixed("grade", outcome="y"),
        step_lencode("code", outcome="y"),
    ),
    "woe": (["group", "two"], step_woe("group", outcome="two"), step_rm("two")),
    "level_codes": (["group", "code"], step_encoding_binary("group"), step_encoding_frequency("code")),
    "date": (["day"], step_date("day", features=DATE_FEATURES, keep_original_cols=False)),
    "date_numbers": (
        ["time"],
        step_date("time", features=DATE_FEATURES, label=False, keep_original_cols=False),
    ),
    "time": (
        ["time"],
        step_time(
            "time",
            features=["am", "hour", "hour12", "minute", "second", "decimal_day"],
            keep_original_cols=False,
        ),
    ),
    "holiday": (
        ["day"],
        step_holiday("day", holidays=["Easter", "ChristmasDay", "NewYearsDay"]),
        step_mutate(total=_.day_Easter + 2 * _.day_ChristmasDay + _.day.dt.day),
        step_rm("day"),
    ),
    "filters": (
        [*NUMBERS, "count"],
        step_zv(all_predictors()),
        step_corr(*NUMBERS, threshold=0.01),
        step_naomit("count"),
    ),
    "selection": (NUMBERS, step_predictor_best(*NUMBERS, score="cor_pearson", prop_terms=0.7)),
    "rename": (NUMBERS, step_rename(X=_.x, x=_.positive), step_select("y", "x", "X", skip=False)),
    "mutate_at": (
        ["x", "positive"],
        step_mutate_at("x", "positive", fn=np.abs),
        step_mutate(x=_.x - _.x.mean()),
    ),
}

EXPRESSIONS = [
    _["count"] / 2 + 1 / _["count"],
    _.x / _.x,
    _["count"] // 3 + _["count"] % -3,
    _.fraction // 0.1 + _.fraction % 0.1,
    _.positive**0.3 + _.x**3 + 2**_.fraction,
    _.positive**-1,
    np.log1p(_.positive) + np.exp(-_.x) + np.sin(_.fraction),
    np.ceil(_.x) + np.floor(np.log2(_.positive)) + np.maximum(_.fraction, 0.3),
    _.x.round() + np.round(_.positive, 1) + _.fraction.clip(0.2, 0.7),
    (_.x > 0) & ~_.flag | (_.group == "it's"),
    (_.x > 0) ^ (_.code != 20),
    if_else(_.x > 0, "it's", "b"),
    np.where(_.flag, _.x, np.nan),
    case_when((_.x < 0, 1), (_.group == "new", 5), _default=_.fraction),
    coalesce(na_if(_["count"], 2), _.x.fillna(3)),
    _.group.isin(["plain", "new"]) + between(_.x, 0, 1) + _.x.isna() + _.flag.astype(float),
    _.x.where(_.flag, 2) + _.x.mask(_.x > 1) + _.x.abs(),
    _["count"].map({1: 5, 2: 7}),
    (_.time - _.day).dt.days + _.day.dt.day_of_week + _.time.dt.second,
    (_.day > "2024-01-01") + (_.time <= pd.Timestamp("2024-06-01 12:00")),
]

FORMULAS = [
    "y ~ x * group + grade + flag + code + day",
    "y ~ 0 + group:flag + offset(log(positive))",
    "y ~ ns(x, df = 3) * flag + bs(positive, df = 4) + poly(fraction, 2) + poly(count, 2, raw = TRUE)",
    "y ~ scale(x) + I(positive - mean(positive)) + cut(fraction, c(0, 0.5, 1), include.lowest = TRUE)",
    "y ~ factor(count) + relevel(group, 'plain') + factor(flag, labels = c('a', 'b'))",
    "y ~ factor(count, levels = 1:3) + I(group %in% c('plain', 'new')) + I(count %in% c(-3, 1))",
    "y ~ I(x^2) + log(positive, 3) + sqrt(fraction) + I(count %% 2) + I(count %/% 2) + round(x, 1)",
    "y ~ ifelse(x > 0 & !flag, x, -1) + pmin(x, 1) + I(group == 'plain') + as.integer(x) + sin(pi * x)",
    "log(y) ~ ifelse(is.na(x) | x < 0, 'a', 'b') + as.numeric(time) + cut(x, 3, right = FALSE)",
    "y ~ 1",
]

PREDICTORS = [*NUMBERS, "count", "flag", "group", "grade"]
XGBOOST, LIGHTGBM = (
    boost_tree(trees=8),
    boost_tree(trees=8, min_n=5) >> set_engine("lightgbm", min_data_per_group=5),
)
ALL_OUTCOMES = ("y", "two", "three")
# Each case has a model and the outcomes to fit it to.
ENGINES = {
    "lm": (linear_reg(), ["y"]),
    "null": (null_model(), ALL_OUTCOMES),
    "poisson": (poisson_reg(), ["events"]),
    **{
        f"glm_{link}": (logistic_reg() >> set_engine("glm", family=binomial(link)), ["two"])
        for link in ("logit", "probit", "cloglog", "cauchit")
    },
    "glm_gamma": (linear_reg() >> set_engine("glm", family="Gamma"), ["y"]),
    "glm_inverse_gaussian": (linear_reg() >> set_engine("glm", family="inverse.gaussian"), ["y"]),
    "glm_sqrt": (poisson_reg() >> set_engine("glm", family=poisson("sqrt")), ["events"]),
    "glmnet": (linear_reg(penalty=0.2) >> set_engine("glmnet"), ["y"]),
    "glmnet_poisson": (poisson_reg(penalty=0.05) >> set_engine("glmnet"), ["events"]),
    "glmnet_logistic": (logistic_reg(penalty=0.02) >> set_engine("glmnet"), ["two"]),
    "glmnet_probit": (logistic_reg(penalty=0.02) >> set_engine("glmnet", family=binomial("probit")), ["two"]),
    "glmnet_multinomial": (multinom_reg(penalty=0.02) >> set_engine("glmnet"), ["three"]),
    "mars": (mars(prod_degree=2), ALL_OUTCOMES),
    "flexible": (discrim_flexible(), ["three"]),
    "rpart": (decision_tree(cost_complexity=0.001, min_n=8), ALL_OUTCOMES),
    "rpart_no_surrogates": (decision_tree() >> set_engine("rpart", usesurrogate=0), ["y"]),
    "rpart_loss": (decision_tree() >> set_engine("rpart", parms={"loss": [[0, 5], [1, 0]]}), ["two"]),
    "bag_tree": (bag_tree(min_n=15) >> set_engine("rpart", times=3), ["y", "two"]),
    "ranger": (rand_forest(trees=5), ALL_OUTCOMES),
    "ranger_ordered": (
        rand_forest(trees=4) >> set_engine("ranger", respect_unordered_factors="order", probability=False),
        ["two"],
    ),
    "xgboost": (XGBOOST, ALL_OUTCOMES),
    "xgboost_poisson": (XGBOOST >> set_engine("xgboost", objective="count:poisson"), ["events"]),
    "xgboost_dropout": (XGBOOST >> set_engine("xgboost", booster="dart", rate_drop=0.5), ["y"]),
    "xgboost_stopped": (
        boost_tree(trees=30, learn_rate=1, stop_iter=2) >> set_engine("xgboost", validation=0.3),
        ["y"],
    ),
    "lightgbm": (LIGHTGBM, ALL_OUTCOMES),
    "lightgbm_poisson": (boost_tree(trees=4) >> set_engine("lightgbm", objective="poisson"), ["events"]),
    "lightgbm_one_versus_all": (
        boost_tree(trees=3) >> set_engine("lightgbm", objective="multiclassova"),
        ["three"],
    ),
    "lightgbm_stumps": (boost_tree(trees=3, min_n=150) >> set_engine("lightgbm"), ["y"]),
}
TREE_ENGINES = ("rpart", "ranger", "xgboost", "lightgbm")

TAILORS = {
    "range": ("y", adjust_numeric_range(9, 10)),
    **{f"numeric_{method}": ("y", adjust_numeric_calibration(method)) for method in ("linear", "isotonic")},
    "threshold": ("two", adjust_probability_threshold(0.3)),
    "equivocal": ("two", adjust_equivocal_zone(0.1)),
    **{
        method: ("two", adjust_probability_calibration(method))
        for method in ("logistic", "beta", "isotonic_boot")
    },
    "per_class": ("three", adjust_probability_calibration("isotonic")),
    "multinomial": ("three", adjust_probability_calibration("multinomial", smooth=False)),
    "smooth_multinomial": ("three", adjust_probability_calibration("multinomial")),
}
LINEAR_MODELS = {
    "y": linear_reg(),
    "two": logistic_reg(),
    "three": multinom_reg(penalty=0.01) >> set_engine("glmnet"),
}


def fit_steps(predictors, *steps):
    """The last steps make a missing value change the prediction, whereas an infinite one gives none."""
    data = TRAINING[["y", *predictors]]
    preprocessor = recipe("y ~ .", data)
    last_steps = step_impute_mean(all_numeric_predictors()), step_unknown(all_nominal_predictors())
    for step in (*steps, *last_steps):
        preprocessor >>= step
    set_seed(1)
    return workflow(preprocessor, RIDGE) >> fit(data)


@cache
def fit_step_case(name):
    return fit_steps(*STEPS[name])


@cache
def fit_engine(name, outcome, has_missing=False):
    if name.startswith("lightgbm"):
        pytest.importorskip("lightgbm")
    data = (add_missing_values(TRAINING, 4) if has_missing else TRAINING)[[outcome, *PREDICTORS]]
    set_seed(1)
    mode = "regression" if outcome in ("y", "events") else "classification"
    return workflow(f"{outcome} ~ .", ENGINES[name][0] >> set_mode(mode)) >> fit(data)


def get_tolerance(engine_name):
    return 1e-6 if engine_name.startswith("xgboost") else 1e-9


@pytest.mark.parametrize("name", STEPS)
def test_step_matches_predict(database, name):
    assert_same_predictions(fit_step_case(name), database)


@pytest.mark.parametrize("index", range(len(EXPRESSIONS)))
def test_mutate_expression_matches_predict(database, index):
    predictors = ["x", "positive", "fraction", "count", "flag", "group", "code", "day", "time"]
    assert_same_predictions(
        fit_steps(predictors, step_mutate(new=EXPRESSIONS[index]), step_rm(*predictors)), database
    )


@pytest.mark.parametrize("formula", FORMULAS)
def test_formula_matches_predict(database, formula):
    assert_same_predictions(linear_reg() >> fit(formula, TRAINING), database)


def test_blueprint_with_novel_levels_matches_predict(database):
    blueprint = default_formula_blueprint(allow_novel_levels=True)
    unfitted = workflow() >> add_formula("y ~ x + group", blueprint=blueprint) >> add_model(RIDGE)
    assert_same_predictions(unfitted >> fit(TRAINING), database)


@pytest.mark.parametrize(
    ("name", "outcome"), [(name, y) for name, (_spec, ys) in ENGINES.items() for y in ys]
)
def test_engine_matches_predict(database, name, outcome):
    assert_same_predictions(fit_engine(name, outcome), database, tolerance=get_tolerance(name))


@pytest.mark.parametrize("name", TREE_ENGINES)
def test_trees_trained_on_missing_values_match_predict(database, name):
    assert_same_predictions(fit_engine(name, "y", True), database, tolerance=get_tolerance(name))


def list_thresholds(name, engine_fit):
    if name == "rpart":
        return engine_fit.trees_[0].splits["threshold"]
    if name == "ranger":
        return engine_fit.groves_[0].nodes["threshold"]
    if name == "lightgbm":
        return engine_fit.trees_to_dataframe()["threshold"].dropna().to_numpy(float)
    splits = engine_fit.trees_to_dataframe()["Split"].dropna().to_numpy(np.float32)
    return np.append(splits, (splits.astype(float) + np.nextafter(splits, np.float32(-np.inf))) / 2)


@pytest.mark.parametrize("name", TREE_ENGINES)
def test_values_at_and_near_split_points_match_predict(database, name):
    if name == "lightgbm":
        pytest.importorskip("lightgbm")
    fitted = ENGINES[name][0] >> set_mode("regression") >> fit("y ~ x", TRAINING)
    points = np.unique(list_thresholds(name, extract_fit_engine(fitted)))
    x = np.concatenate([points, np.nextafter(points, -np.inf), np.nextafter(points, np.inf)])
    assert_same_predictions(fitted, database, pd.DataFrame({"x": x}), get_tolerance(name))


@pytest.mark.parametrize("name", TAILORS)
def test_tailor_matches_predict(database, name):
    outcome, adjustment = TAILORS[name]
    unfitted = workflow(f"{outcome} ~ x + group + grade", LINEAR_MODELS[outcome]) >> add_tailor(
        tailor() >> adjustment
    )
    calibration = {"data_calibration": TRAINING[100:]} if (tailor() >> adjustment).calibration else {}
    assert_same_predictions(unfitted >> fit(TRAINING[:100], **calibration), database)


@cache
def fit_stack(outcome):
    set_seed(1)
    folds, candidates = vfold_cv(TRAINING, v=3), stacks()
    tree = decision_tree(mode="regression" if outcome == "y" else "classification")
    for name, model in {"linear": LINEAR_MODELS[outcome], "tree": tree}.items():
        unfitted = workflow(f"{outcome} ~ x + `{ODD_NAME}` + group", model)
        candidates >>= add_candidates(
            unfitted >> fit_resamples(folds, control=control_stack_resamples()), name=name
        )
    return candidates >> blend_predictions(penalty=0.001, times=3) >> fit_members()


@pytest.mark.parametrize("outcome", ALL_OUTCOMES)
def test_stack_matches_predict(database, outcome):
    assert_same_predictions(fit_stack(outcome), database)


@pytest.mark.parametrize(
    "model", [logistic_reg(), decision_tree(mode="classification")], ids=["glm", "rpart"]
)
def test_unobserved_and_logical_classes_match_predict(database, model):
    data = TRAINING.assign(two=TRAINING["two"].cat.set_categories(["unobserved", "no", "it's"]))
    assert_same_predictions(model >> fit("two ~ x + group", data), database)
    assert_same_predictions(model >> fit("flag ~ x + group", data), database)


def test_frame_prediction_matches_predict():
    pytest.importorskip("duckdb")
    fitted, data = linear_reg() >> fit(FORMULAS[0], TRAINING), NEW_DATA[::-1]
    pd.testing.assert_frame_equal(predict(orbital(fitted), data), predict(fitted, data), rtol=1e-9)


def test_cases_cover_every_registered_class():
    steps = [stage.node for name in STEPS for stage in get_model_fit(fit_step_case(name)).pipeline.stages]
    engines = [fit_engine(name, outcomes[0]) for name, (_spec, outcomes) in ENGINES.items()]
    components = [*steps, *(get_model_fit(fitted).node.engine for fitted in engines)]
    registered = {*lower_column.registry, *lower_step.registry, *lower_engine.registry}
    assert {cls for cls in registered if not any(isinstance(item, cls) for item in components)} == set()


@pytest.mark.parametrize("name", ["indicate_na", "dummy", "date", "rename", "lencode"])
def test_loaded_model_matches_predict(database, name, tmp_path):
    save_model(fit_step_case(name), tmp_path / "model.tidymod")
    assert_same_predictions(load_model(tmp_path / "model.tidymod"), database)
