"""The `tidy` tables of the Bayesian engines: posterior medians, with their spread and intervals."""

from typing import Any

import numpy as np
import pandas as pd

from tidymod.models.engine import TrainedModel
from tidymod.solvers.posterior.draws import Posterior, compute_equal_tailed_interval

_MAD_TO_SD = 1.4826


def _tabulate_medians(draws: np.ndarray, conf_level: float | None, **labels: Any) -> pd.DataFrame:
    """Summarise `draws` as rstanarm does: by the median and the scaled median absolute deviation."""
    medians = np.median(draws, axis=0)
    columns = {"estimate": medians, "std.error": _MAD_TO_SD * np.median(np.abs(draws - medians), axis=0)}
    if conf_level is not None:
        columns["conf.low"], columns["conf.high"] = compute_equal_tailed_interval(
            draws, conf_level, "conf_level"
        )
    return pd.DataFrame(labels | columns)


def tidy_fixed_effects(model: TrainedModel, conf_level: float | None) -> Any:
    table = _tabulate_medians(model.state.coefficients.T, conf_level, term=model.coefficient_names)
    table.iloc[~model.state.kept, 1:] = np.nan
    return table


def tidy_sigma(model: TrainedModel, conf_level: float | None, **labels: Any) -> Any:
    posterior: Posterior = model.state.posterior
    if "sigma" not in posterior.draws:
        return None
    return _tabulate_medians(
        posterior.pool_chains("sigma")[:, None], conf_level, **({"term": "sigma"} | labels)
    )


def tidy_variance_components(model: TrainedModel, conf_level: float | None) -> Any:
    posterior, parts = model.state.posterior, []
    for group in model.state.groups:
        names = posterior.labels[f"b[{group}]"][f"{group}_effect"]
        covariance = posterior.pool_chains(f"Sigma[{group}]")
        deviations = np.sqrt(covariance.diagonal(0, 1, 2))
        (i, j) = np.triu_indices(len(names), 1)
        terms = [f"sd_{name}.{group}" for name in names]
        terms += [f"cor_{names[a]}.{names[b]}.{group}" for a, b in zip(i, j, strict=True)]
        draws = np.hstack([deviations, covariance[:, i, j] / deviations[:, i] / deviations[:, j]])
        parts.append(_tabulate_medians(draws, conf_level, term=terms, group=group))
    residual = tidy_sigma(model, conf_level, term="sd_Observation.Residual", group="Residual")
    return pd.concat([*parts, residual]) if parts else residual


def tidy_group_effects(model: TrainedModel, conf_level: float | None) -> Any:
    posterior, parts = model.state.posterior, []
    for group in model.state.groups:
        (levels, names) = posterior.labels[f"b[{group}]"].values()
        draws = posterior.pool_chains(f"b[{group}]")
        labels = {"level": np.repeat(levels, len(names)), "group": group, "term": np.tile(names, len(levels))}
        parts.append(_tabulate_medians(draws.reshape(len(draws), -1), conf_level, **labels))
    return pd.concat(parts) if parts else None
