"""Parity cases for the supervised selection steps of important, with filtro's scores."""

from tests.recipes.parity import Case
from tidymod import *

PACKAGES = ["important", "desirability2"]
NUMERIC = "x1 + x2 + x3 + pos + unit + count + gappy"
NOMINAL = "shop + colour + word"


def make_best_case(score, formula, prop_terms=0.5, data="mixed", note=""):
    return Case(
        f"step_predictor_best(all_predictors(), score = '{score}', prop_terms = {prop_terms})",
        lambda: step_predictor_best(all_predictors(), score=score, prop_terms=prop_terms),
        data,
        formula,
        note=note,
    )


CASES = [
    make_best_case(
        "cor_pearson",
        f"y ~ {NUMERIC}",
        note="a constant column has no association, where R's score is a rounding error",
    ),
    make_best_case("cor_spearman", f"y ~ {NUMERIC} + shop", 0.4),
    make_best_case("cor_pearson", f"y ~ {NUMERIC} + w", 0.1, "importance"),
    make_best_case("cor_spearman", f"y ~ {NUMERIC} + w", 0.7, "importance"),
    make_best_case("aov_fstat", f"y ~ {NOMINAL}"),
    make_best_case("aov_pval", f"class ~ {NUMERIC}", 0.3),
    make_best_case("aov_pval", f"shop ~ {NUMERIC} + w", 0.6, "frequency"),
    make_best_case("roc_auc", f"class ~ {NUMERIC}"),
    make_best_case("roc_auc", f"shop ~ {NUMERIC}"),
    make_best_case("roc_auc", f"count ~ {NOMINAL}"),
    make_best_case("xtab_pval_chisq", f"class ~ {NOMINAL}"),
    make_best_case("xtab_pval_chisq", f"class ~ {NOMINAL} + w", data="frequency"),
    make_best_case("xtab_pval_fisher", f"class ~ {NOMINAL}"),
    make_best_case("xtab_pval_fisher", "colour ~ shop + word + class"),
    Case(None, lambda: step_predictor_best("x1", "x2", "gappy", "shop", "flag", score="info_gain")),
    Case(
        "step_predictor_retain(all_predictors(), score = cor_pearson > 0.3 | cor_spearman > 0.1)",
        lambda: step_predictor_retain(all_predictors(), score=(_.cor_pearson > 0.3) | (_.cor_spearman > 0.1)),
        formula=f"y ~ {NUMERIC}",
    ),
    Case(
        "step_predictor_retain(all_predictors(), score = roc_auc > 0.55 & aov_pval > 1)",
        lambda: step_predictor_retain(all_predictors(), score=(_.roc_auc > 0.55) & (_.aov_pval > 1)),
        formula=f"class ~ {NUMERIC}",
    ),
    Case(
        "step_predictor_desirability(all_predictors(), "
        "score = desirability(maximize(cor_pearson), maximize(aov_pval, low = 0, high = 3)))",
        lambda: step_predictor_desirability(
            all_predictors(), score=desirability(maximize(_.cor_pearson), maximize(_.aov_pval, low=0, high=3))
        ),
        formula=f"y ~ {NUMERIC} + {NOMINAL}",
    ),
    Case(
        "step_predictor_desirability(all_predictors(), prop_terms = 0.3, "
        "score = desirability(maximize(roc_auc, scale = 2), "
        "target(aov_fstat, low = 0, target = 5, high = 90), "
        "constrain(aov_pval, low = 0.1, high = 20)))",
        lambda: step_predictor_desirability(
            all_predictors(),
            prop_terms=0.3,
            score=desirability(
                maximize(roc_auc, scale=2), target("aov_fstat", 0, 5, 90), constrain("aov_pval", 0.1, 20)
            ),
        ),
        formula=f"class ~ {NUMERIC}",
    ),
]
