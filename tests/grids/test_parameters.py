import builtins
import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

import tidymod
from tidymod import *
from tidymod.core.tune_marker import Tunable
from tidymod.grids.catalog import PARAMETER_CATALOG
from tidymod.grids.defaults import build_parameter_set

SEARCHABLE = sorted(
    name for name in PARAMETER_CATALOG if not has_unknowns(PARAMETER_CATALOG[name]()) and "_limit" not in name
)


def test_parameter_names_do_not_collide_with_exports_or_builtins():
    for name, constructor in PARAMETER_CATALOG.items():
        assert getattr(tidymod, name) is constructor
        assert not hasattr(builtins, name)
    assert list(inspect.signature(penalty).parameters) == ["range", "trans"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sampled_from(SEARCHABLE), st.integers(0, 1000))
def test_values_are_in_range_and_round_trip_through_unit_scale(name, seed):
    parameter = pickle.loads(pickle.dumps(PARAMETER_CATALOG[name]()))
    set_seed(seed)
    for values in (
        value_sample(parameter, 9, False),
        value_seq(parameter, 4, False),
        parameter.from_unit([0, 0.3, 1], False),
    ):
        assert value_validate(parameter, values).all()
    values = parameter.from_unit(np.linspace(0, 1, 7))
    round_tripped = parameter.from_unit(parameter.to_unit(values))
    assert round_tripped.tolist() == pytest.approx(values.tolist())


def test_range_and_value_accessors_apply_transforms():
    assert range_get(penalty()) == {"lower": 1e-10, "upper": 1}
    assert penalty() >> range_set([-2, -1]) >> range_get(original=False) == {"lower": -2, "upper": -1}
    assert penalty([0.1, 1], trans=None) >> value_seq(2) == pytest.approx([0.1, 1])
    assert value_inverse(cost(), value_transform(cost(), [8])) == pytest.approx(8)
    assert encode_unit(penalty(), [-5, -1], "forward") == pytest.approx([0.5, 0.9])
    assert encode_unit(neighbors(), [0.05, 0.12, 0.5], "backward").tolist() == [1, 2, 6]
    assert value_seq(value_set(weight_func(), ["inv", "cos"]), 5).tolist() == ["inv", "cos"]
    assert repr(dropout()) == "Dropout Rate (quantitative)\nRange: [0, 1)"
    custom = new_quant_param("integer", [1, 9], trans=transform_sqrt(), label={"size": "Size"})
    assert grid_regular(custom)["size"].tolist() == [1, 25, 81]


def test_a_set_is_updated_and_finalized_without_being_changed():
    pca = recipe("mpg ~ .", load_data("mtcars")) >> step_pca(all_predictors(), threshold=tune("pca share"))
    original = extract_parameter_set_dials(workflow(pca, rand_forest("regression", mtry=tune())))
    updated = original >> update({"pca share": threshold([0.8, 1])}) >> finalize(pd.DataFrame(np.eye(4)))
    assert (
        original.get_unknown_ids() == ["mtry"] and "finalize" in repr(original) and not has_unknowns(updated)
    )
    assert (updated >> extract_parameter_dials("mtry")).range == (1, 4)
    assert extract_parameter_dials(updated, "pca share").simpler == "lower"
    assert list(pickle.loads(pickle.dumps(updated)) >> filter(_.source == "recipe") >> grid_regular()) == [
        "pca share"
    ]


def test_grids_take_filters_and_named_levels():
    grid = grid_regular(a=mixture(), b=mixture(), levels={"b": 2, "a": 3}, filter=_.a <= _.b)
    assert grid.to_numpy().tolist() == [[0, 0], [0, 1], [0.5, 1], [1, 1]]
    assert grid.index.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(("size", "dimensions"), [(20, 1), (20, 2), (120, 3), (30, 12)])
def test_max_entropy_has_larger_minimum_distance_than_random_grid(size, dimensions):
    unit_parameters = {f"x{index}": mixture() for index in range(dimensions)}
    set_seed(1)
    design = grid_max_entropy(unit_parameters, size=size, variogram_range=0.5 * dimensions**0.5)
    assert pdist(design).min() > np.quantile(
        [pdist(grid_random(unit_parameters, size=size)).min() for _i in range(20)], 0.9
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: grid_regular(mtry()), "'mtry' depends on the data"),
        (lambda: grid_random(lower_limit()), "infinite"),
        (lambda: grid_regular(penalty), r"Call it: penalty\(\)"),
        (lambda: grid_regular(penalty(), size=3), "Did you mean `levels`"),
        (lambda: grid_regular(penalty(), levels=[2, 3]), "one number, or one for each"),
        (lambda: grid_regular(penalty(), mixture(), levels=10_000), "100,000,000 candidates"),
        (lambda: grid_max_entropy(penalty(), size=10**6), "latin_hypercube"),
        (lambda: grid_random(penalty(), size=0), "`size` must be"),
        (lambda: parameters(penalty(), penalty()), "'penalty' is used more than once"),
        (lambda: update(parameters(penalty()), penalti=penalty()), "Did you mean 'penalty'"),
        (lambda: update(parameters(penalty()), penalty=[0, 1]), "must be a parameter"),
        (lambda: trees([1.5, 3]), "takes integers"),
        (lambda: trees(5), "two numbers"),
        (lambda: penalty([np.nan, 1]), "two numbers"),
        (lambda: value_set(penalty(), [0.1]), "on the log-10 scale"),
        (lambda: range_get(prune()), "qualitative"),
        (lambda: finalize(rbf_sigma(), load_data("iris")), "'Species'"),
        (
            lambda: grid_random(build_parameter_set([Tunable("C", "C", "model_spec", "m", "engine")])),
            "new_quant_param",
        ),
    ],
)
def test_parameter_and_grid_verbs_raise_for_invalid_input(call, message):
    with pytest.raises(TidymodError, match=message):
        call()
