"""Tuning a threshold, and an applicability domain."""

import numpy as np

import tidymod as tm
from tests.benchmarks.workload import Workload

THRESHOLDS = np.linspace(0.05, 0.95, 19)


def set_up_threshold_tuning():
    tm.set_seed(1)
    folds = tm.vfold_cv(tm.load_data("two_class_dat"))
    model_workflow = tm.workflow(
        "Class ~ .", tm.logistic_reg(), tm.tailor() >> tm.adjust_probability_threshold(tm.tune())
    )
    return lambda: tm.collect_metrics(
        tm.tune_grid(model_workflow, folds, grid={"threshold": THRESHOLDS}, metrics=tm.bal_accuracy)
    )


def set_up_threshold_tuning_peer():
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import TunedThresholdClassifierCV

    data = tm.load_data("two_class_dat")
    search = TunedThresholdClassifierCV(LogisticRegression(alpha=0), thresholds=THRESHOLDS, cv=10, refit=True)
    return lambda: search.fit(data[["A", "B"]], data["Class"] == "Class1")


def set_up_applicability_domain():
    ridership = tm.load_data("Chicago")[tm.load_data("stations")]
    return lambda: tm.score(tm.apd_pca(ridership, threshold=0.99), ridership)


WORKLOADS = [
    Workload(
        "tune a threshold",
        set_up_threshold_tuning,
        set_up_threshold_tuning_peer,
        """library(tailor); set.seed(1); folds <- vfold_cv(two_class_dat)
flow <- workflow(Class ~ ., logistic_reg(), tailor() |> adjust_probability_threshold(tune()))""",
        """collect_metrics(tune_grid(flow, folds, grid = tibble(threshold = seq(0.05, 0.95, 0.05)),
  metrics = metric_set(bal_accuracy)))""",
    ),
    # The applicable package is not installed, so the R code reimplements its computation.
    Workload(
        "apd_pca and score",
        set_up_applicability_domain,
        r_setup="data(Chicago); riders <- Chicago[stations]",
        r="""pca <- prcomp(riders, scale. = TRUE)
sizes <- function(x) cbind(abs(x[, 1:9]), sqrt(rowSums(x[, 1:9]^2)))
known <- apply(sizes(pca$x), 2, quantile, 0:100 / 100); new <- sizes(predict(pca, riders))
sapply(1:10, function(j) approx(known[, j], 0:100, new[, j])$y)""",
    ),
]
