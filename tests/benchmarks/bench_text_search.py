"""A tf-idf lasso search over `max_tokens` and `penalty`, on 20,000 documents and 5 folds.

The peers take many minutes on the full grid, so the small grid is the one to time routinely.
"""

import tempfile
import warnings
from functools import partial

import numpy as np

from tests.benchmarks.corpus import R_CORPUS, make_corpus
from tests.benchmarks.workload import Workload
from tidymod import *

DOCUMENT_COUNT, FOLD_COUNT = 20_000, 5
# The values of `max_tokens`, and the number of penalties from 0.001 to 0.1.
GRIDS = {"small": ((500, 1000), 5), "full": ((500, 1000, 2000, 4000), 10)}


def make_r_setup(max_tokens, penalty_count):
    return f"""{R_CORPUS}
corpus <- make_corpus({DOCUMENT_COUNT})
folds <- vfold_cv(corpus, v = {FOLD_COUNT})
rec <- recipe(class ~ text, corpus) |> step_tokenize(text) |> step_tokenfilter(text, max_tokens = tune()) |>
  step_tfidf(text, sparse = "yes")
flow <- workflow(rec, logistic_reg(penalty = tune(), mixture = 1) |> set_engine("glmnet"))
grid <- expand_grid(max_tokens = c{max_tokens}, penalty = 10^seq(-3, -1, length.out = {penalty_count}))
"""


def set_up_tidymod(max_tokens, penalty_count):
    corpus = make_corpus(DOCUMENT_COUNT)
    folds = vfold_cv(corpus, v=FOLD_COUNT)
    rec = (
        recipe("class ~ text", corpus)
        >> step_tokenize(_.text)
        >> step_tokenfilter(_.text, max_tokens=tune())
        >> step_tfidf(_.text)
    )
    flow = workflow(rec, logistic_reg(penalty=tune(), mixture=1) >> set_engine("glmnet"))
    grid = expand_grid(max_tokens=list(max_tokens), penalty=np.logspace(-3, -1, penalty_count))
    return lambda: collect_metrics(tune_grid(flow, folds, grid=grid, metrics=metric_set(roc_auc)))


def set_up_sklearn(max_tokens, penalty_count):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    corpus = make_corpus(DOCUMENT_COUNT)
    texts, classes = corpus["text"].tolist(), corpus["class"].cat.codes.to_numpy()
    # `alpha` is relative to the summed loss, whereas glmnet's penalty is relative to the mean loss.
    training_count = DOCUMENT_COUNT * (1 - 1 / FOLD_COUNT)
    grid = {
        "tfidfvectorizer__max_features": max_tokens,
        "logisticregression__alpha": np.logspace(-3, -1, penalty_count) * training_count,
    }

    def run_search():
        lasso = LogisticRegression(l1_ratio=1, solver="liblinear")
        # scikit-learn has deprecated liblinear, but it is faster here than "newton-cd".
        with tempfile.TemporaryDirectory() as cache_directory, warnings.catch_warnings(action="ignore"):
            # glmnet scales the columns itself.
            steps = TfidfVectorizer(norm="l1"), StandardScaler(with_mean=False), lasso
            pipeline = make_pipeline(*steps, memory=cache_directory)
            search = GridSearchCV(pipeline, grid, scoring="roc_auc", cv=FOLD_COUNT, refit=False)
            return search.fit(texts, classes)

    return run_search


WORKLOADS = [
    Workload(
        f"tfidf_lasso_search_{name}",
        partial(set_up_tidymod, *grid),
        partial(set_up_sklearn, *grid),
        r_setup=make_r_setup(*grid),
        r="collect_metrics(tune_grid(flow, folds, grid = grid, metrics = metric_set(roc_auc)))",
        target=10,
        python_target=4,
        r_environment="latest",
    )
    for name, grid in GRIDS.items()
]
