"""One chain of PyMC's No-U-Turn sampler, on a density that NumPy computes.

PyTensor only passes the point to the density, so nothing is compiled and no compiler is needed.
"""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt

_config_lock = threading.Lock()  # `change_flags` changes the configuration of the whole process
_PYMC_STAT_NAMES = {
    "diverging": "diverging",
    "energy": "energy",
    "lp": "model_logp",
    "n_steps": "tree_size",
    "acceptance_rate": "mean_tree_accept",
}


class ChainSchedule(NamedTuple):
    warmup: int
    draws: int
    thin: int
    target_accept: float
    refresh: int


class _DensityOp(pytensor.graph.Op):
    """A PyTensor op that returns a log density and its gradient."""

    def __init__(self, density: Callable[[np.ndarray], tuple[float, np.ndarray]]) -> None:
        self.density = density

    def make_node(self, point: Any) -> Any:
        return pytensor.graph.Apply(self, [point], [pt.dscalar(), point.type()])

    def perform(self, node: Any, inputs: Any, outputs: Any) -> None:
        try:
            value, outputs[1][0] = self.density(inputs[0])
        except np.linalg.LinAlgError, ArithmeticError:  # far outside the posterior: PyMC sees a divergence
            value, outputs[1][0] = -np.inf, np.zeros(len(inputs[0]))
        outputs[0][0] = np.asarray(value)

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> list[Any]:
        return [cotangents[0] * outputs[1]]


def run_chain(
    density: Callable[[np.ndarray], tuple[float, np.ndarray]],
    parameter_count: int,
    schedule: ChainSchedule,
    rng: np.random.Generator,
    chain_number: int,
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Return the draws and statistics of one chain. `density` should be near the standard normal."""
    point = {"z": rng.uniform(-2, 2, parameter_count) / max(1, parameter_count / 16) ** 0.5}
    # The other linkers import setuptools, although they would compile nothing.
    mode = pytensor.compile.Mode(linker="py", optimizer="o2")
    with _config_lock, pytensor.config.change_flags(cxx="", floatX="float64"), pm.Model(model=None):
        pm.Potential("density", _DensityOp(density)(pm.Flat("z", shape=parameter_count))[0])
        step = pm.NUTS(
            target_accept=schedule.target_accept,
            step_scale=1.0,
            initial_point=point,
            rng=rng,
            compile_kwargs={"mode": mode, "trust_input": True},
        )
    points, reports, iteration_count = [], [], schedule.warmup + schedule.draws * schedule.thin
    diverged = False
    with np.errstate(all="ignore"):
        while not np.isfinite(density(point["z"])[0]) and point["z"].any():
            point["z"] = (point["z"] / 3).round(6)
        for iteration in range(iteration_count):
            if iteration == schedule.warmup:
                step.stop_tuning()
            point, (report,) = step.step(point)
            if iteration >= schedule.warmup:
                # A divergence in a thinned iteration is reported with the next retained draw.
                report["diverging"] = diverged = diverged or report["diverging"]
                if (iteration + 1 - schedule.warmup) % schedule.thin == 0:
                    points.append(point["z"])
                    reports.append(report)
                    diverged = False
            if schedule.refresh and (iteration + 1) % schedule.refresh == 0:
                print(f"Chain {chain_number}: iteration {iteration + 1} of {iteration_count}")
    stats = {
        arviz_name: np.array([report[pymc_name] for report in reports])
        for arviz_name, pymc_name in _PYMC_STAT_NAMES.items()
    }
    return np.array(points), stats
