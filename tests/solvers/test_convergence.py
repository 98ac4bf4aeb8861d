"""The convergence diagnostics equal ArviZ's."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.signal import lfilter

from tidymod.solvers.posterior.convergence import compute_bulk_ess, compute_r_hat, compute_tail_ess


@pytest.mark.parametrize("shape", [(4, 1000), (2, 101), (3, 10), (2, 11), (1, 300)])
@pytest.mark.parametrize("autocorrelation", [-0.8, 0, 0.5, 0.99])
@pytest.mark.parametrize("decimals", [0, 12], ids=["ties", "distinct"])
def test_diagnostics_match_arviz(shape, autocorrelation, decimals):
    import arviz as az

    noise = np.random.default_rng(shape).standard_t(3, shape)
    chains = lfilter([1], [1, -autocorrelation], noise).round(decimals)
    assert compute_bulk_ess(chains) == pytest.approx(az.ess(chains), rel=1e-9)
    expected_tail = az.ess(chains, method="tail", prob=(0.05, 0.95))
    assert compute_tail_ess(chains) == pytest.approx(expected_tail, rel=1e-9)
    if len(chains) > 1:
        assert compute_r_hat(chains) == pytest.approx(az.rhat(chains), rel=1e-9)


def test_stan_fit_imports_no_arviz():
    script = (
        "import sys; from tidymod import *;"
        "fit(linear_reg() >> set_engine('stan', chains=1, iter=40), 'mpg ~ wt', load_data('mtcars'));"
        "print([name for name in sys.modules if name.startswith('arviz')])"
    )
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert process.stdout.strip() == "[]"
