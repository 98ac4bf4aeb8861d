"""`tidymod compile`, which fills numba's cache by making small calls that reach every kernel."""

import json
import os
import sys
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import tidymod as tm
from tidymod.core.compile_events import listener
from tidymod.core.errors import ArgumentError, TidymodError, UsageError
from tidymod.core.warning_capture import collect_warnings
from tidymod.deployment.records import RecordReader
from tidymod.deployment.versioned_model import VetiverModel
from tidymod.models.spec import ModelSpec
from tidymod.rng.sampling import compute_popped_indices
from tidymod.rng.stream import using_seed

_NUMERIC_FORMULA = "y ~ x1 + x2 + x3 + group"
_CLASS_FORMULA = "group ~ x1 + x2 + x3"
_SURVIVAL_FORMULA = "Surv(time, status) ~ x1 + x2 + group"
_PREDICTORS = ["x1", "x2", "x3"]
_PLACEHOLDER_BY_TYPE = {"logical": True, "date": "2000-01-01", "datetime": "2000-01-01", "duration": "P1D"}


def _make_data(row_count: int = 90) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    data = pd.DataFrame(rng.random((row_count, 3)), columns=_PREDICTORS)
    return data.assign(
        y=data["x1"] + data["x2"] + rng.random(row_count),
        group=pd.Categorical(rng.choice(["a", "b", "c"], row_count, p=[0.5, 0.3, 0.2])),
        time=rng.exponential(size=row_count),
        status=rng.integers(2, size=row_count),
    )


def _fit_and_predict(spec: ModelSpec, formula: str, data: pd.DataFrame | None = None) -> None:
    data = _make_data() if data is None else data
    tm.predict(tm.fit(spec, formula, data), data)


def _fit_in_both_modes(spec: ModelSpec) -> None:
    _fit_and_predict(tm.set_mode(spec, "regression"), _NUMERIC_FORMULA)
    _fit_and_predict(tm.set_mode(spec, "classification"), _CLASS_FORMULA)


def _draw_samples() -> None:
    # Small draws run without numba.
    size = 100_000
    tm.sample(size)
    tm.sample(1000, size, replace=True, prob=np.arange(1000.0))
    tm.rbinom(size, 10, 0.5)
    tm.rbinom(size, 100, 0.5)
    compute_popped_indices(np.zeros(size, dtype=np.intp), size)


def _fit_penalized_models() -> None:
    _fit_and_predict(tm.linear_reg(engine="glmnet", penalty=0.01), _NUMERIC_FORMULA)
    _fit_and_predict(tm.multinom_reg(engine="glmnet", penalty=0.01), _CLASS_FORMULA)
    _fit_and_predict(tm.proportional_hazards(engine="glmnet", penalty=0.01), _SURVIVAL_FORMULA)
    # Many columns select gradient screening if they are dense, and coordinate descent if they are sparse.
    # A design stays sparse only above ten million cells.
    rng = np.random.default_rng(1)
    x = sparse.random_array((20_000, 600), density=0.002, format="csr", rng=rng)
    y = pd.Categorical(rng.choice(["a", "b"], 20_000))
    spec = tm.set_engine(tm.logistic_reg(penalty=0.001, mixture=0.1), "glmnet", path_values=[0.001])
    for predictors in (x, pd.DataFrame(x[:, :60].toarray()).add_prefix("x")):
        tm.predict(tm.fit_xy(spec, predictors, y), predictors)


def _fit_trees() -> None:
    _fit_in_both_modes(tm.decision_tree())
    _fit_and_predict(tm.decision_tree("censored regression"), _SURVIVAL_FORMULA)


def _fit_forests() -> None:
    _fit_in_both_modes(tm.set_engine(tm.rand_forest(trees=2), "ranger", importance="permutation"))
    _fit_and_predict(tm.rand_forest("censored regression", trees=2), _SURVIVAL_FORMULA)


def _fit_networks() -> None:
    _fit_in_both_modes(tm.mlp(epochs=3))


def _fit_mars() -> None:
    _fit_and_predict(tm.mars("regression", prod_degree=2), _NUMERIC_FORMULA)
    _fit_and_predict(tm.mars("regression", prune_method="exhaustive"), _NUMERIC_FORMULA)


def _fit_support_vector_machines() -> None:
    _fit_in_both_modes(tm.svm_rbf())


def _fit_neighbors() -> None:
    _fit_in_both_modes(tm.nearest_neighbor())
    # Many rows and columns select the search by matrix products.
    wide_data = pd.DataFrame(np.random.default_rng(1).random((5000, 30))).add_prefix("x")
    _fit_and_predict(tm.nearest_neighbor("regression"), "x0 ~ .", wide_data)


def _fit_quantile_regression() -> None:
    spec = tm.set_mode(tm.linear_reg(engine="quantreg"), "quantile regression", quantile_levels=[0.5])
    _fit_and_predict(spec, _NUMERIC_FORMULA)


def _find_clusters() -> None:
    data = _make_data()[_PREDICTORS]
    for algorithm in ("Hartigan-Wong", "MacQueen"):
        tm.kmeans(data, 2, algorithm=algorithm)
    _fit_and_predict(tm.hier_clust(num_clusters=2), "~ .", data)


def _prep_steps() -> None:
    data = _make_data()
    data.loc[0, "y"] = np.nan
    recipe = (
        tm.recipe("group ~ x1 + x2 + x3 + y", data)
        >> tm.step_impute_knn("y")
        >> tm.step_depth(_PREDICTORS, class_="group", metric="halfspace")
        >> tm.step_nnmf_sparse(_PREDICTORS)
    )
    tm.prep(recipe)


# By the name that the progress shows. A new kernel needs a call here, which a test checks.
WARM_UPS: dict[str, Callable[[], None]] = {
    "random draws": _draw_samples,
    "penalized regression": _fit_penalized_models,
    "decision trees": _fit_trees,
    "random forests": _fit_forests,
    "neural networks": _fit_networks,
    "MARS": _fit_mars,
    "support vector machines": _fit_support_vector_machines,
    "nearest neighbors": _fit_neighbors,
    "linear quantile models": _fit_quantile_regression,
    "clustering": _find_clusters,
    "recipe steps": _prep_steps,
}


def _predict_placeholder_row(model: VetiverModel, options: Mapping[str, Any]) -> None:
    record = {
        field.name: (*field.levels, "text")[0]
        if field.is_nominal
        else _PLACEHOLDER_BY_TYPE.get(field.type, 1)
        for field in model.inputs
    }
    tm.predict(model, RecordReader(model.inputs).read_frame(json.dumps([record]).encode()), **options)


def _run_warm_ups(warm_ups: Mapping[str, Callable[[], None]]) -> None:
    listener.is_notice_pending = False  # the progress replaces the notice
    for number, (name, warm_up) in enumerate(warm_ups.items(), 1):
        print(f"[{number}/{len(warm_ups)}] Compiling {name}...", end=" ", file=sys.stderr, flush=True)
        start_time = time.perf_counter()
        with using_seed(1), collect_warnings(lambda message: None):  # the fits are too short to converge
            warm_up()
        print(f"{time.perf_counter() - start_time:.1f} s", file=sys.stderr)
    if listener.kernels:
        cache_directories = {kernel.stats.cache_path for kernel in listener.kernels}
        print(f"The compiled code is in {os.path.commonpath(cache_directories)}.", file=sys.stderr)


def compile_all_kernels() -> None:
    """Compile every kernel, and print the progress on stderr."""
    _run_warm_ups(WARM_UPS)
    if not listener.kernels:
        raise UsageError("No cache directory is writable. Set NUMBA_CACHE_DIR to a writable directory.")


def compile_model_kernels(model: VetiverModel, options: Mapping[str, Any]) -> None:
    """Compile the kernels that `predict(model, ..., **options)` calls, or all if it rejects a placeholder."""
    try:
        _run_warm_ups({"the model's prediction": partial(_predict_placeholder_row, model, options)})
    except ArgumentError:
        print(file=sys.stderr)  # ends the line of progress
        raise
    except TidymodError as error:
        print(f"\nThe model cannot predict a placeholder row: {error}", file=sys.stderr)
        compile_all_kernels()
