"""Parity cases for the steps of themis. Every training row is compared, under the same seed."""

from tests.recipes.parity import Case
from tidymod import *

PACKAGES = ["themis"]
TRAINING_ROW_COUNT = 1000
DATA = {
    "imbalanced": """{
      set.seed(11)
      classes <- sample(rep(c("b", "c", "a"), c(44, 13, 23)))
      halves(tibble(
        x1 = round(rnorm(80) + (classes == "a"), 5), x2 = round(rexp(80), 5), x3 = round(runif(80, -3, 3), 5),
        count = rpois(80, 3), shop = factor(sample(c("p", "q", "r"), 80, TRUE), c("r", "p", "q")),
        three = factor(classes, c("c", "b", "a")),
        class = factor(ifelse(classes == "a", "yes", "no"), c("yes", "no")),
        even = factor(rep(c("u", "v"), 40), c("v", "u"))
      ), 72)
    }""",
}
TWO_CLASSES, THREE_CLASSES = "class ~ x1 + x2 + x3", "three ~ x1 + x2 + x3"
MIXED_TYPES = "class ~ x1 + shop + count + x2"


def make_case(step_function, arguments="", formula=TWO_CLASSES, **keywords):
    """Return the case of one step, with `arguments` in R and the same `keywords` in Python."""
    column = formula.split()[0]
    return Case(
        f"{step_function.__name__}({column}{', ' if arguments else ''}{arguments})",
        lambda: step_function(column, **keywords),
        "imbalanced",
        formula,
    )


CASES = [
    make_case(step_downsample),
    make_case(step_downsample, "under_ratio = 1.3, replacement = TRUE", under_ratio=1.3, replacement=True),
    make_case(step_downsample, "under_ratio = c(b = 2)", THREE_CLASSES, under_ratio={"b": 2}),
    make_case(step_upsample),
    make_case(step_upsample, "over_ratio = c(c = 0.7)", THREE_CLASSES, over_ratio={"c": 0.7}),
    make_case(step_upsample, "indicator_column = 'added'", indicator_column="added"),
    make_case(step_smote),
    make_case(step_smote, "over_ratio = c(a = 1.1)", THREE_CLASSES, over_ratio={"a": 1.1}),
    *(
        make_case(step_smote, f"distance = '{distance}'", distance=distance)
        for distance in ("cosine", "mahalanobis", "manhattan", "chebyshev")
    ),
    make_case(
        step_smote,
        "neighbors = 2, indicator_column = 'added'",
        THREE_CLASSES,
        neighbors=2,
        indicator_column="added",
    ),
    make_case(step_adasyn),
    make_case(step_adasyn, "distance = 'mahalanobis'", distance="mahalanobis"),
    make_case(step_adasyn, "over_ratio = 0.87, neighbors = 2", THREE_CLASSES, over_ratio=0.87, neighbors=2),
    make_case(step_bsmote),
    make_case(step_bsmote, "neighbors = 4, over_ratio = 0.87", neighbors=4, over_ratio=0.87),
    make_case(
        step_bsmote, "neighbors = 6, all_neighbors = TRUE", THREE_CLASSES, neighbors=6, all_neighbors=True
    ),
    make_case(step_smotenc, "", MIXED_TYPES),
    make_case(step_smotenc, "neighbors = 10", MIXED_TYPES, neighbors=10),
    make_case(
        step_smotenc,
        "neighbors = 4, over_ratio = 0.87",
        "three ~ shop + x3 + class",
        neighbors=4,
        over_ratio=0.87,
    ),
    make_case(step_rose),
    make_case(step_rose, "minority_prop = 0.3, over_ratio = 0.87", minority_prop=0.3, over_ratio=0.87),
    make_case(
        step_rose,
        "minority_prop = 0.6, minority_smoothness = 0.2, majority_smoothness = 2, indicator_column = 'added'",
        MIXED_TYPES,
        minority_prop=0.6,
        minority_smoothness=0.2,
        majority_smoothness=2,
        indicator_column="added",
    ),
    make_case(step_nearmiss),
    make_case(step_nearmiss, "version = 2, under_ratio = 1.33", version=2, under_ratio=1.33),
    make_case(step_nearmiss, "version = 3, n_neighbors_ver3 = 2", version=3, n_neighbors_ver3=2),
    make_case(step_nearmiss, "distance = 'cosine'", distance="cosine"),
    make_case(step_nearmiss, "distance = 'mahalanobis'", distance="mahalanobis"),
    make_case(step_nearmiss, "version = 2, distance = 'cosine'", version=2, distance="cosine"),
    make_case(step_nearmiss, "version = 3, distance = 'mahalanobis'", version=3, distance="mahalanobis"),
    make_case(step_nearmiss, "neighbors = 2", THREE_CLASSES, neighbors=2),
    make_case(step_nearmiss, "distance_with = c(x1, x2)", MIXED_TYPES, distance_with=["x1", "x2"]),
    make_case(step_tomek),
    make_case(step_tomek, "distance = 'manhattan'", THREE_CLASSES, distance="manhattan"),
    make_case(step_tomek, "", "even ~ x1 + x2"),
    make_case(step_tomek, "", "three ~ x1 + x2"),
    make_case(step_tomek, "distance_with = c(x1, x2)", MIXED_TYPES, distance_with=["x1", "x2"]),
]
