"""Models trained on unusual data or options, with new data that the saving release predicted correctly."""

import unicodedata
from functools import partial

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import tidymod as tm
from tests.models.test_contract import DATA
from tidymod import _

BASE = DATA[["a", "y"]]
NFC, NFD = (unicodedata.normalize(form, "café") for form in ("NFC", "NFD"))
LEVELS = {
    "nfd_levels": [NFD, "bar", "thé"],
    "nfc_and_nfd_levels": ["bar", "pub", "bar", "inn", "pub", "bar", NFC, NFD],  # 6 new rows hold neither
    "case_variant_levels": ["red", "Red", "red ", "blue"],
    "combining_mark_levels": ["हिन्दी", "ไม้", "தமிழ்", "abc"],
    "numeric_text_levels": ["1.5", "2", "10", "02134"],
    "date_text_levels": ["2021-01-05", "2021-02-05", "2021-03-05"],
}


def add_column(values, dtype=None):
    return BASE.assign(x=pd.Series(np.resize(np.array(values, object), len(BASE)).tolist(), dtype=dtype))


def fit_workflow(data, *steps, formula="y ~ .", spec=None):
    recipe = tm.recipe(formula, data)
    for step in steps:
        recipe = recipe >> step
    return tm.fit(tm.workflow(recipe, spec or tm.linear_reg()), data), data, ["numeric"]


def fit_formula(data, formula="y ~ .", spec=None):
    return tm.fit(spec or tm.linear_reg(), formula, data), data, ["numeric"]


def fit_classifier(spec, types=("class", "prob"), outcome=DATA["class"]):
    data = DATA[["a", "b b", "kind"]].assign(y=outcome)
    return tm.fit(spec, "y ~ .", data), data, list(types)


def fit_estimator(estimator, **options):
    return fit_classifier(tm.sklearn_model(estimator), **options)


def fit_integers(dtype, values):
    data = add_column(values, dtype)
    steps = tm.step_mutate(half=_.x // 2, is_odd=_.x % 2 == 1) >> tm.step_impute_median("x", "half")
    return fit_workflow(data, steps >> tm.step_rm("is_odd"))


def add_datetimes(unit):
    times = pd.date_range("2021-03-27 01:02:03", periods=len(BASE), freq="31h", unit=unit)
    return BASE.assign(x=times)


def fit_datetimes(unit):
    steps = (
        tm.step_date("x", features=["dow", "decimal"])
        >> tm.step_time("x", features="hour")
        >> tm.step_mutate(days=(_.x - _.x.min()).dt.days % 5)
        >> tm.step_rm("x")
    )
    return fit_workflow(add_datetimes(unit), steps)


def fit_lambdas():
    offset = 3
    steps = tm.step_mutate(
        p=_.a.map(lambda value: max(value, 0)),
        q=_.a.apply(lambda value: value**2),
        r=_.a.pipe(lambda column: np.sin(column + offset)),
    )
    return fit_workflow(BASE, steps, tm.step_mutate_at("a", fn=lambda column: column / 4))


def fit_aggregate():
    """The new rows are all the training rows, so the batch mean equals the training mean."""
    return fit_workflow(BASE.head(6), tm.step_mutate(a=(_.a - _.a.agg("mean")) ** 2))


def make_models():
    three_classes = pd.Categorical.from_codes(np.digitize(DATA["y"], [-1, 0.5]), ["low", "mid", "high"])
    with_gaps = BASE.assign(a=BASE["a"].mask(BASE.index % 9 == 3))
    models = {
        "int8": partial(fit_integers, "int8", [1, 7, -4, 100, 22]),
        "int64": partial(fit_integers, "int64", [1, 7, -4, 2**40, 22]),
        "nullable_int64": partial(fit_integers, "Int64", [1, None, -4, 100, 23]),
        "integer_formula": lambda: fit_formula(add_column([1, 2, 5], "int32"), "y ~ factor(x) + x:a"),
        "nullable_integer_formula": lambda: fit_formula(add_column([1, None, 5, 9], "Int16")),
        "nullable_boolean_formula": lambda: fit_formula(add_column([True, None, False], "boolean")),
        "isin": lambda: fit_workflow(
            add_column(["u", "v", "w", "z"]).assign(n=DATA["count"]),
            tm.step_mutate(p=_.x.isin(["u", "w"]), q=_.n.isin({0, 2})) >> tm.step_rm("x"),
        ),
        "lag": lambda: fit_workflow(BASE, tm.step_lag("a", lag=[1, 2]), tm.step_naomit("lag_2_a")),
        "lag_default": lambda: fit_workflow(BASE, tm.step_lag("a", default=0)),
        "outcome_lag": lambda: fit_workflow(BASE, tm.step_lag("y")),
        "window": lambda: fit_workflow(BASE, tm.step_window("a", names="smooth")),
        "impute_roll": lambda: fit_workflow(with_gaps, tm.step_impute_roll("a", window=3)),
        "unnamed_formula": lambda: fit_formula(BASE.assign(**{"Unnamed: 0": BASE.index})),
        "unnamed_recipe": lambda: fit_workflow(BASE.assign(**{"Unnamed: 0": BASE.index})),
        "predictor_from_outcome": lambda: fit_workflow(BASE, tm.step_mutate(ratio=_.y * _.a)),
        "constant_column_svm": lambda: fit_formula(BASE.assign(x=1.0), spec=tm.svm_rbf(mode="regression")),
        "lightgbm_scale_pos_weight": lambda: fit_classifier(
            tm.boost_tree(mode="classification", trees=5) >> tm.set_engine("lightgbm", scale_pos_weight=3)
        ),
        "xgboost_scale_pos_weight": lambda: fit_classifier(
            tm.boost_tree(mode="classification", trees=5) >> tm.set_engine("xgboost", scale_pos_weight=3)
        ),
        "lightgbm_multiclass": lambda: fit_classifier(
            tm.boost_tree(mode="classification", engine="lightgbm", trees=3), outcome=three_classes
        ),
        "sklearn_multiclass": partial(fit_estimator, LogisticRegression(), outcome=three_classes),
        "sklearn_integer_labels": partial(
            fit_estimator, LogisticRegression(), outcome=pd.Categorical((DATA["y"] > 0) * 1, [1, 0])
        ),
        "sklearn_without_probabilities": partial(fit_estimator, LinearSVC(), types=["class"]),
        "sklearn_forest": partial(fit_estimator, RandomForestClassifier(3, max_depth=2, random_state=1)),
        "sklearn_pipeline": partial(fit_estimator, make_pipeline(StandardScaler(), LogisticRegression())),
        "sklearn_column_indexes": lambda: fit_formula(
            DATA[["a", "b b", "y"]],
            spec=tm.sklearn_model(make_pipeline(make_column_transformer((StandardScaler(), [1])), Ridge())),
        ),
        "sklearn_voting": partial(
            fit_estimator,
            VotingClassifier(
                [("linear", LogisticRegression()), ("tree", DecisionTreeClassifier(max_depth=2))],
                voting="soft",
            ),
        ),
        "sklearn_spline_step": lambda: fit_workflow(
            BASE, tm.step_sklearn(SplineTransformer(include_bias=False), "a")
        ),
    }
    for unit in ("s", "ms", "us", "ns"):
        models[f"datetime_{unit}"] = partial(fit_datetimes, unit)
    models["datetime_formula"] = lambda: fit_formula(add_datetimes("s"))
    for name, levels in LEVELS.items():
        models[f"{name}_formula"] = partial(fit_formula, add_column(levels))
        models[f"{name}_dummy"] = partial(fit_workflow, add_column(levels), tm.step_dummy("x"))
    return {f"edge-{name}": make_model for name, make_model in models.items()}


MODELS = make_models() | {"trusted-lambdas": fit_lambdas, "trusted-aggregate": fit_aggregate}
