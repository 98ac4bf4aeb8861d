"""The peak memory of a fit and a prediction on 200,000 documents by 50,000 tokens, from raw text.

Run `python -m tests.benchmarks.text_memory [ENGINE...]`. Each engine runs in its own process.
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

from tests.benchmarks.corpus import make_corpus
from tidymod import *

DOCUMENT_COUNT, TOKEN_COUNT, MAX_GIGABYTES = 200_000, 50_000, 2
MODELS = {
    "glmnet": logistic_reg(penalty=0.005, engine="glmnet"),
    "LiblineaR": svm_linear("classification", "LiblineaR"),
    "xgboost": boost_tree("classification", "xgboost", trees=3),
    "lightgbm": boost_tree("classification", "lightgbm", trees=3),
    "lightgbm_bundled": boost_tree("classification", trees=3)
    >> set_engine("lightgbm", is_enable_sparse=False),
}


def measure_engine(engine):
    """Print the process's peak memory, and return whether it is below `MAX_GIGABYTES`."""
    corpus = make_corpus(DOCUMENT_COUNT)
    rec = (
        recipe("class ~ text", corpus)
        >> step_tokenize(_.text)
        >> step_tokenfilter(_.text, max_tokens=TOKEN_COUNT)
        >> step_tfidf(_.text)
    )
    start = time.process_time()
    predictions = predict(fit(workflow(rec, MODELS[engine]), corpus), corpus)
    seconds = time.process_time() - start
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit / 1e9
    correct_fraction = (predictions[".pred_class"] == corpus["class"]).mean()
    print(f"{engine}: {gigabytes:.2f} GB, {seconds:.1f} CPU s, training accuracy {correct_fraction:.3f}")
    return gigabytes < MAX_GIGABYTES


if __name__ == "__main__":
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as executor:
        sys.exit(not all(list(executor.map(measure_engine, sys.argv[1:] or MODELS))))
