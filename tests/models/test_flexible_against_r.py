"""MARS, neighbours, support vectors, networks, naive Bayes and discriminants, compared with R."""

import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest

from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod import *
from tidymod.formulas.terms import Formula
from tidymod.models.reports import call_engine_report

PROBLEMS = {
    "income": (
        "attrition",
        slice(None),
        "MonthlyIncome ~ Age + TotalWorkingYears + DailyRate + Department + Education + OverTime",
    ),
    "riders": (
        "Chicago",
        slice(3000, 4200),
        "ridership ~ Austin + Belmont + Harlem + temp + humidity + wind",
    ),
    "bills": (
        "penguins",
        slice(None),
        "bill_depth_mm ~ bill_length_mm + island + flipper_length_mm + body_mass_g + sex",
    ),
    "leaves": (
        "attrition",
        slice(600),
        "Attrition ~ Age + MonthlyIncome + MaritalStatus + DailyRate + OverTime",
    ),
    "iris": ("iris", slice(None), "Species ~ Sepal.Length + Sepal.Width + Petal.Length + Petal.Width"),
    "homes": ("Sacramento", slice(None), "type ~ sqft + price + latitude + longitude"),
    "islands": ("penguins", slice(None), "island ~ bill_length_mm + sex + bill_depth_mm + body_mass_g"),
    "rates": (
        "attrition",
        slice(None),
        "HourlyRate ~ JobSatisfaction + MonthlyRate + WorkLifeBalance + OverTime + DailyRate + Gender",
    ),
    "debts": ("credit_data", slice(900), "Amount ~ Price + Time + Job + Age + Records + Income"),
    "widths": (
        "cells",
        slice(700),
        "fiber_width_ch_1 ~ area_ch_1 + perim_ch_1 + length_ch_1 + entropy_inten_ch_1 + class",
    ),
    "loans": (
        "credit_data",
        slice(1000, 1900),
        "Status ~ Seniority + Income + Records + Amount + Price + Job",
    ),
    "roles": (
        "attrition",
        slice(None),
        "JobRole ~ MonthlyIncome + Age + TotalWorkingYears + DailyRate + Gender",
    ),
    "grades": ("attrition", slice(800), "Education ~ MonthlyIncome + Age + DailyRate + MaritalStatus"),
}
KERNELS = [
    "rectangular",
    "triangular",
    "epanechnikov",
    "biweight",
    "triweight",
    "cos",
    "inv",
    "gaussian",
    "rank",
]
FORWARD_PASS_OPTIONS = {
    "nk": 31,
    "thresh": 1e-4,
    "minspan": 9,
    "endspan": 4,
    "penalty": 1,
    "fast_k": 12,
    "fast_beta": 0,
}
SPECS = {
    "mars": mars(),
    "mars_degree_2": mars(prod_degree=2),
    "mars_weighted": mars(),
    "mars_few_terms": mars(num_terms=4, prod_degree=2),
    "mars_none": mars(num_terms=6, prune_method="none"),
    "mars_forward": mars(num_terms=6, prod_degree=2, prune_method="forward"),
    "mars_exhaustive": mars(num_terms=6, prod_degree=2, prune_method="exhaustive"),
    "mars_seqrep": mars(num_terms=6, prod_degree=2, prune_method="seqrep"),
    "mars_options": mars(prod_degree=3) >> set_engine("earth", **FORWARD_PASS_OPTIONS),
    "mars_newvar": mars() >> set_engine("earth", newvar_penalty=0.2),
    "knn": nearest_neighbor(),
    "knn_manhattan": nearest_neighbor(neighbors=12, weight_func="cos", dist_power=1),
    "knn_power": nearest_neighbor(neighbors=9, weight_func="inv", dist_power=1.4),
    "knn_workflow": nearest_neighbor(neighbors=8),
    **{f"knn_{kernel}": nearest_neighbor(neighbors=7, weight_func=kernel) for kernel in KERNELS},
    "svm_linear": svm_linear(engine="kernlab", cost=0.5),
    "svm_poly": svm_poly(cost=2, degree=2, scale_factor=0.1),
    "svm_rbf": svm_rbf(),
    "svm_rbf_given": svm_rbf(cost=4, rbf_sigma=0.05, margin=0.2),
    "svm_workflow": svm_rbf(rbf_sigma=0.1),
    "mlp": mlp(hidden_units=3, penalty=0.1, epochs=15),
    "mlp_skip": mlp(epochs=12) >> set_engine("nnet", skip=True, rang=0.001),
    "mlp_classes": mlp(hidden_units=3, penalty=0.1, epochs=15),
    "mlp_weighted": mlp(hidden_units=2, penalty=0.1, epochs=15),
    "multinom_weighted": multinom_reg(penalty=0.2),
    "svm_cost_of_bad": svm_rbf(rbf_sigma=0.1) >> set_engine("kernlab", class_weights={"good": 1, "bad": 3}),
    "svm_unscaled": svm_poly(degree=2, scale_factor=0.05) >> set_engine("kernlab", scaled=False),
    "fda_weighted": discrim_flexible(),
    "multinom": multinom_reg(),
    "multinom_penalty": multinom_reg(penalty=0.5),
    "naive_bayes": naive_Bayes(),
    "naive_bayes_smooth": naive_Bayes(smoothness=1.5, Laplace=2),
    "naive_bayes_normal": naive_Bayes() >> set_engine("klaR", usekernel=False),
    "naivebayes": naive_Bayes(smoothness=1.2, Laplace=1, engine="naivebayes"),
    "liblinear": svm_linear(),
    "liblinear_cost": svm_linear(cost=0.02, margin=0.5) >> set_engine("LiblineaR", epsilon=1e-10, bias=2),
    "liblinear_classes": svm_linear(),
    "lda": discrim_linear(),
    "lda_prior": discrim_linear() >> set_engine("MASS", prior=[0.2, 0.3, 0.5]),
    "qda": discrim_quad(),
    "rda": discrim_regularized(frac_common_cov=0.4, frac_identity=0.2),
    "fda": discrim_flexible(),
    "fda_degree_2": discrim_flexible(prod_degree=2, num_terms=6),
}
CASES = load_r_results("flexible")["cases"]
TOLERANCE_OVERRIDES = {
    # LIBSVM and kernlab both stop within 0.001 of the optimum, and here at different points.
    ("svm_poly", "homes"): 5e-3,
    ("svm_rbf", "homes"): 1e-3,
    ("svm_rbf", "leaves"): 1e-3,
    # On unscaled columns, BFGS magnifies rounding error at each step.
    ("mlp_classes", "loans"): 1e-5,
    ("multinom", "homes"): 1e-3,
    # Far from a class's rows, R's density is the rounding error of a Fourier transform.
    ("naive_bayes", "iris"): 1e-4,
    ("naive_bayes_smooth", "iris"): 1e-4,
    # One row lies halfway between two points of the density's grid.
    ("naive_bayes", "grades"): 2e-3,
}
CLASS_ONLY_CASES = {
    # The optimal hyperplane has zero slope, so the sigmoids are fitted to the solver's residual error.
    ("svm_linear", "leaves"),
    ("svm_linear", "homes"),
    # kernlab misorders the class pairs when it couples more than three classes.
    *((case, "roles") for case in ("svm_linear", "svm_poly", "svm_rbf")),
}
DIFFERENT_TERM_CASES = {
    # Hinges on two contrasts of an ordered factor tie exactly, and rounding error picks one.
    ("mars_options", "income"),
    # This local search finds the exhaustive optimum here, and R's does not.
    ("mars_seqrep", "rates"),
}


@cache
def load_problem(name):
    dataset, rows, formula = PROBLEMS[name]
    data = load_data(dataset).iloc[rows].dropna(subset=list(Formula.from_text(formula).names))
    if name == "rates":
        data = data.assign(OverTime=data["OverTime"] == "Yes")
    is_holdout = np.arange(1, len(data) + 1) % 4 == 0
    return formula, data[~is_holdout], data[is_holdout].head(40)


def predict_case(case, name):
    formula, train, test = load_problem(name)
    is_regression = ".pred" in CASES[case][name]
    spec = SPECS[case] >> set_mode("regression" if is_regression else "classification")
    weights = np.arange(1, len(train) + 1) % 3 + 1 if case.endswith("weighted") else None
    set_seed(11)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*probabilities of 0 or 1")
        if case.endswith("workflow"):
            fitted = fit(workflow(formula, spec), train)
        else:
            fitted = fit(spec, formula, train, case_weights=weights)
    prediction_types = ["numeric"] if is_regression else ["class", "prob"][: CASES[case][name].shape[1]]
    return pd.concat(
        [predict(fitted, test, type=prediction_type) for prediction_type in prediction_types], axis=1
    )


@pytest.mark.parametrize(("case", "name"), [(case, name) for case in CASES for name in CASES[case]])
def test_predictions_match_r(case, name):
    actual, expected = predict_case(case, name), CASES[case][name]
    if (case, name) in CLASS_ONLY_CASES:
        actual, expected = actual[[".pred_class"]], expected[[".pred_class"]]
    elif case.startswith("knn") and name == "grades":  # R gives an ordered outcome cumulative probabilities
        actual.iloc[:, 1:] = actual.iloc[:, 1:].cumsum(axis=1)
    if (case, name) in DIFFERENT_TERM_CASES:
        formula, _, test = load_problem(name)
        truth = test[formula.split()[0]].to_numpy()
        assert rmse_vec(truth, actual[".pred"]) == pytest.approx(rmse_vec(truth, expected[".pred"]), rel=0.02)
    else:
        assert_matches_r(actual, expected, TOLERANCE_OVERRIDES.get((case, name), 1e-6))


def test_earth_terms_importance_and_repr_match_r():
    formula, train, _ = load_problem("income")
    fitted, expected = (
        fit(mars("regression", prod_degree=2), formula, train),
        load_r_results("flexible")["earth"],
    )
    assert_matches_r(tidy(fitted), expected["coefficients"])
    actual = pd.DataFrame(
        {
            importance_type: call_engine_report(fitted, "importance", type=importance_type)
            for importance_type in expected["importance"]
        }
    )
    assert_matches_r(actual, expected["importance"])
    lines = repr(fitted).splitlines()[2:]
    assert [lines[i] for i in (0, 1, 3)] == [expected["printed"][i] for i in (0, 1, 3)]
    assert expected["printed"][2].startswith(lines[2])


@pytest.mark.parametrize("name", ["riders", "widths"])
def test_median_network_error_is_within_r_quantiles(name):
    (formula, train, test), errors = load_problem(name), []
    for seed in range(60):  # rounding changes where a long fit converges, so many seeds are needed
        set_seed(seed)
        actual = predict(fit(mlp("regression", penalty=0.1), formula, train), test)
        errors.append(rmse_vec(test[formula.split()[0]], actual[".pred"]))
    low, high = np.quantile(load_r_results("flexible")["network_errors"][name], [0.1, 0.9])
    assert low <= np.median(errors) <= high


def test_multinom_tidy_and_glance_match_r():
    fitted = fit(multinom_reg(), "island ~ bill_length_mm + sex", load_problem("islands")[1])
    assert_matches_r(tidy(fitted, conf_int=True), load_r_results("flexible")["multinom"]["tidy"], 1e-6)
    assert_matches_r(glance(fitted), load_r_results("flexible")["multinom"]["glance"])
    assert AIC(fitted) == pytest.approx(glance(fitted)["AIC"][0])


def test_liblinear_weights_match_r():
    fitted = fit(svm_linear("classification"), "Class ~ A + B", load_data("two_class_dat"))
    assert_matches_r(
        tidy(fitted), load_r_results("flexible")["liblinear"], 1e-3
    )  # R stops at a tolerance of 0.01
