"""Coverage of perf_mod's 90% intervals: python -m tests.comparison.coverage_study [runs]"""

import sys

import numpy as np
import pandas as pd

from tidymod import contrast_models, mcmc_diagnostics, perf_mod, summary, tidy

SETTINGS = {
    "near 0.8": (np.array([0.83, 0.79, 0.795, 0.8]), 0.02, 0.01),
    "near 29,000": (np.array([27_500, 30_000, 29_000, 29_200]), 3000, 900),
}


def simulate_coverage(seed, means, between_sd, within_sd):
    rng = np.random.default_rng(seed)
    values = means + rng.normal(0, between_sd, (10, 1)) + rng.normal(0, within_sd, (10, 4))
    result = perf_mod(pd.DataFrame(values, columns=list("abcd")).assign(id=range(10)), chains=2, seed=seed)
    model_summary, contrast_summary = (
        summary(tidy(result)),
        summary(contrast_models(result, list("aaa"), list("bcd"))),
    )
    pairs = ((model_summary, means), (contrast_summary, means[0] - means[1:]))
    covered = [((table["lower"] <= truth) & (truth <= table["upper"])).mean() for table, truth in pairs]
    return *covered, mcmc_diagnostics(result)["trusted"].item()


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 300
    for index, (name, setting) in enumerate(SETTINGS.items()):
        means, differences, trusted = np.mean(
            [simulate_coverage(index * runs + run, *setting) for run in range(runs)], axis=0
        )
        print(f"{name}, {runs} runs: means {means:.1%}, differences {differences:.1%}, trusted {trusted:.1%}")
