"""perf_mod against rstanarm. For effective samples per second: python -m tests.benchmarks.bench_comparison"""

import time

from tests.benchmarks.timing import time_r
from tests.benchmarks.workload import Workload
from tests.reference.frozen import load_r_results
from tidymod import mcmc_diagnostics, perf_mod

R_RESULTS = load_r_results("posteriors")
SCORES = R_RESULTS["data"]["rsq"]
R_SETUP = f"""
library(rstanarm)
long <- tibble(id = rep(1:10, 4), model = rep(c{tuple(SCORES.columns[1:])}, each = 10),
               statistic = c{tuple(SCORES.iloc[:, 1:].to_numpy().T.ravel().tolist())})
"""


def compare_models():
    return perf_mod(SCORES, chains=4, iter=5000, seed=1)


# tidymod has over twice the effective sample size, so 2.5x in time is over 5x in samples per second.
R_CALL = "stan_glmer(statistic ~ model + (1 | id), long, chains = 4, iter = 5000, seed = 1, refresh = 0)"
WORKLOADS = [Workload("perf_mod", lambda: compare_models, r_setup=R_SETUP, r=R_CALL, target=2.5)]

if __name__ == "__main__":
    import pymc  # noqa: F401  (imports are not timed)

    start = time.process_time()
    min_ess = mcmc_diagnostics(compare_models())[["ess_bulk", "ess_tail"]].min(axis=None)
    ess_rate = min_ess / (time.process_time() - start)
    r_rate = R_RESULTS["comparisons"]["rsq"]["ess"].min() / time_r(WORKLOADS[0])
    print(f"ESS per second: {ess_rate:.0f}, rstanarm {r_rate:.0f}, {ess_rate / r_rate:.1f}x (target: 5x)")
