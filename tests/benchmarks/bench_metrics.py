"""Every metric's vector form, and the frame verbs, on 1,000 and 1,000,000 rows."""

from functools import partial

import numpy as np
import pandas as pd

import tidymod as tm
from tests.benchmarks.workload import Workload
from tidymod.scoring.metric import Metric

# The call count per timing, by row count, so that the small size is measurable.
CALL_COUNTS = {1_000: 100, 1_000_000: 1}
R_DATA = """set.seed(1); n <- {rows}
classes <- function(k) factor(sample(letters[1:k], n, TRUE))
shares <- matrix(runif(3 * n), n)
numeric <- tibble(truth = rpois(n, 20) + 1, estimate = truth * runif(n, 0.5, 1.5))
class <- tibble(truth = classes(2), estimate = classes(2))
prob <- tibble(truth = classes(2), estimate = runif(n))
multiclass <- list(truth = classes(3), estimate = shares / rowSums(shares))
both <- mutate(class, p = runif(n), fold = sample(10L, n, TRUE))"""
NOT_IN_R = ("mse", "rmsle")
ONLY_MULTICLASS = ("roc_aunu", "roc_aunp")
SKLEARN_FUNCTION_NAMES = {
    "mse": "mean_squared_error", "rmse": "root_mean_squared_error", "rmsle": "root_mean_squared_log_error",
    "mae": "mean_absolute_error", "mape": "mean_absolute_percentage_error", "rsq_trad": "r2_score",
    "accuracy": "accuracy_score", "kap": "cohen_kappa_score", "mcc": "matthews_corrcoef",
    "recall": "recall_score", "precision": "precision_score", "f_meas": "f1_score",
    "bal_accuracy": "balanced_accuracy_score", "roc_auc": "roc_auc_score",
    "average_precision": "average_precision_score", "mn_log_loss": "log_loss",
    "brier_class": "brier_score_loss",
}  # fmt: skip
MULTICLASS_AUC = {
    "roc_auc": {"multi_class": "ovo"},
    "roc_aunu": {"multi_class": "ovr"},
    "roc_aunp": {"multi_class": "ovr", "average": "weighted"},
}


def make_vectors(kind, row_count):
    rng = np.random.default_rng(1)

    def draw_classes(count):
        return pd.Series(pd.Categorical.from_codes(rng.integers(count, size=row_count), list("abc"[:count])))

    if kind == "numeric":
        truth = pd.Series(rng.poisson(20, row_count) + 1.0)
        return truth, truth * rng.uniform(0.5, 1.5, row_count)
    if kind == "multiclass":
        return draw_classes(3), rng.dirichlet(np.ones(3), row_count)
    return draw_classes(2), draw_classes(2) if kind == "class" else pd.Series(rng.uniform(size=row_count))


def repeat_call(row_count, function, *args, **options):
    return lambda: [function(*args, **options) for _call in range(CALL_COUNTS[row_count])]


def set_up_tidymod(name, kind, row_count):
    return repeat_call(row_count, getattr(tm, f"{name}_vec"), *make_vectors(kind, row_count))


def set_up_peer(name, kind, row_count):
    from sklearn import metrics

    # scikit-learn's fastest input: NumPy arrays, with integer class codes.
    arrays = [np.asarray(x.cat.codes if x.dtype == "category" else x) for x in make_vectors(kind, row_count)]
    if kind == "multiclass":
        return repeat_call(row_count, metrics.roc_auc_score, *arrays, **MULTICLASS_AUC[name])
    return repeat_call(row_count, getattr(metrics, SKLEARN_FUNCTION_NAMES[name]), *arrays)


def make_vector_workload(name, kind, row_count):
    has_peer = kind == "multiclass" or name in SKLEARN_FUNCTION_NAMES
    call = f"for (i in 1:{CALL_COUNTS[row_count]}) {name}_vec({kind}$truth, {kind}$estimate)"
    return Workload(
        f"{name}_{kind}_{row_count}",
        partial(set_up_tidymod, name, kind, row_count),
        partial(set_up_peer, name, kind, row_count) if has_peer else None,
        R_DATA.format(rows=row_count),
        None if name in NOT_IN_R else call,
        target=1.0 if name in NOT_IN_R else 2.0,
        python_target=1.0 if has_peer else None,
    )


CLASS_SET = tm.metric_set(tm.accuracy, tm.kap, tm.roc_auc)
FRAME_VERBS = {
    "accuracy_frame": (
        lambda data: tm.accuracy(data, "truth", "estimate"),
        "accuracy(both, truth, estimate)",
    ),
    "conf_mat": (lambda data: tm.conf_mat(data, "truth", "estimate"), "conf_mat(both, truth, estimate)"),
    "roc_curve": (lambda data: tm.roc_curve(data, "truth", "p"), "roc_curve(both, truth, p)"),
    "grouped_set": (
        lambda data: CLASS_SET(tm.group_by(data, "fold"), "truth", "p", estimate="estimate"),
        "metric_set(accuracy, kap, roc_auc)(group_by(both, fold), truth, p, estimate = estimate)",
    ),
}


def set_up_frame_verb(function, row_count):
    (truth, estimate), rng = make_vectors("class", row_count), np.random.default_rng(2)
    data = tm.tibble(
        truth=truth, estimate=estimate, p=rng.uniform(size=row_count), fold=rng.integers(10, size=row_count)
    )
    return repeat_call(row_count, function, data)


METRIC_CASES = [
    (name, metric.kind)
    for name in tm.__all__
    if isinstance(metric := getattr(tm, name), Metric) and name not in ONLY_MULTICLASS
] + [(name, "multiclass") for name in MULTICLASS_AUC]
WORKLOADS = [
    make_vector_workload(name, kind, row_count) for row_count in CALL_COUNTS for name, kind in METRIC_CASES
] + [
    Workload(
        f"{name}_{row_count}",
        partial(set_up_frame_verb, function, row_count),
        r_setup=R_DATA.format(rows=row_count),
        r=f"for (i in 1:{CALL_COUNTS[row_count]}) {r}",
    )
    for row_count in CALL_COUNTS
    for name, (function, r) in FRAME_VERBS.items()
]
