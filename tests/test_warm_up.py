"""`tidymod compile` reaches every kernel. These tests share numba's disk cache with the other tests."""

import importlib
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tidymod
from tidymod import *
from tidymod.cli import main
from tidymod.core.compile_events import listener

PACKAGE_DIRECTORY = Path(tidymod.__file__).parent


def import_kernel_modules():
    for path in PACKAGE_DIRECTORY.rglob("*.py"):
        if "jit import" in (source := path.read_text("utf-8")) or "@compile_" in source:
            importlib.import_module(
                ".".join(path.relative_to(PACKAGE_DIRECTORY.parent).with_suffix("").parts)
            )


def count_signatures():
    return Counter(
        {
            f"{kernel.py_func.__module__}.{kernel.__name__}": len(kernel.signatures)
            for kernel in listener.kernels
        }
    )


def list_unreached_kernels():
    """Return the kernels that were not loaded, either directly or as callees of a loaded kernel."""
    import_kernel_modules()
    pending, reached = [kernel for kernel in listener.kernels if kernel.signatures], set()
    while pending:
        reached.add(kernel := pending.pop())
        values = map(kernel.py_func.__globals__.get, kernel.py_func.__code__.co_names)
        pending += [value for value in values if hasattr(value, "py_func") and value not in reached]
    return sorted(f"{kernel.py_func.__module__}.{kernel.__name__}" for kernel in listener.kernels - reached)


def use_kernels_on_other_data():
    """Fit with other dtypes, shapes, options and case weights than the warm-ups have."""
    cars = load_data("mtcars").assign(am=lambda data: data["am"].astype(str).astype("category"))
    weighted = cars.assign(weight=frequency_weights(np.arange(32) % 3 + 1))
    for mode, outcome, create_linear in [
        ("regression", "mpg", linear_reg),
        ("classification", "am", logistic_reg),
    ]:
        weighted_specs = [
            create_linear(engine="glmnet", penalty=1, mixture=0.5),
            decision_tree(mode),
            rand_forest(mode, trees=3),
            bag_tree(mode),
        ]
        other_specs = [
            mlp(mode, penalty=1),
            mars(mode),
            svm_poly(mode),
            nearest_neighbor(mode, dist_power=1),
            nearest_neighbor(mode),
        ]
        for spec in weighted_specs + other_specs:
            for formula in (f"{outcome} ~ .", f"{outcome} ~ hp + cyl"):
                fitted = fit(spec, formula, cars)
                predict(fitted, cars)
                predict(fitted, cars[:1])
        for spec in weighted_specs:
            predict(
                workflow(f"{outcome} ~ wt + hp", spec) >> add_case_weights("weight") >> fit(weighted), cars
            )
    for spec in (
        decision_tree("regression"),
        rand_forest("regression", trees=3),
        mars("regression"),
        nearest_neighbor("regression"),
        mlp("regression"),
    ):
        predict(fit(spec, "mpg ~ wt", cars), cars)
    fit(rand_forest("regression", trees=3) >> set_engine("ranger", importance="permutation"), "mpg ~ .", cars)
    rng = np.random.default_rng(1)
    sites = tibble(site=factor(rng.integers(600, size=20_000).astype(str)), y=rng.random(20_000))
    lasso = set_engine(linear_reg(penalty=1e-5), "glmnet", path_values=[1e-5])
    dummies = recipe("y ~ site", sites) >> step_dummy("site", sparse="yes")
    predict(fit(workflow(dummies, lasso), sites), sites)
    kmeans(cars[["hp"]], 3, nstart=2, algorithm="Lloyd")
    fit(hier_clust(num_clusters=3, linkage_method="ward.D2"), "~ hp + wt", cars)
    missing = cars.assign(hp=cars["hp"].where(cars["cyl"] < 8))
    prep(
        recipe("am ~ .", missing)
        >> step_impute_knn("hp")
        >> step_smote("am")
        >> step_nnmf_sparse(all_numeric())
    )
    prep(recipe("am ~ .", cars.assign(vs=pd.Categorical(cars["vs"].astype(str)))) >> step_smotenc("am"))
    rbinom(60_000, [1, 5], np.linspace(0, 1, 7))
    rbinom(60_000, 1000, [0.3, 0.9])
    sample(70_000, 60_000)


def print_report():
    assert main(["compile"]) == 0
    unreached_names, signature_counts = list_unreached_kernels(), count_signatures()
    use_kernels_on_other_data()
    print(
        json.dumps(
            {"unreached": unreached_names, "recompiled": sorted(count_signatures() - signature_counts)}
        )
    )


@pytest.mark.slow
def test_command_reaches_every_kernel_with_every_signature():
    # In a new process, no other test has loaded a kernel.
    script = "from tests.test_warm_up import print_report; print_report()"
    process = subprocess.run(
        [sys.executable, "-c", script], cwd=Path(__file__).parents[1], capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
    expected = {"unreached": [], "recompiled": []}
    assert json.loads(process.stdout) == expected, "Add a call to WARM_UPS in tidymod/warm_up.py."
    assert process.stderr.startswith("[1/")
    assert "The compiled code is in " in process.stderr


def test_options_require_a_model(capsys):
    assert main(["compile", "--type", "prob"]) == 1
    assert "apply to a model" in capsys.readouterr().err


def test_model_that_rejects_the_placeholder_compiles_everything(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("tidymod.warm_up.WARM_UPS", {"everything": lambda: sample(100_000)})
    cars = load_data("mtcars")
    checked = recipe("mpg ~ hp", cars) >> check_range("hp")
    save_model(fit(workflow(checked, linear_reg()), cars), tmp_path / "model.tidymod")
    assert main(["compile", str(tmp_path / "model.tidymod")]) == 0
    assert "[1/1] Compiling everything" in capsys.readouterr().err
