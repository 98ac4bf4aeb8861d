import numpy as np
import pytest

import tidymod
from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod import *
from tidymod.grids.defaults import get_default_parameter
from tidymod.models.spec import ModelSpec
from tidymod.rng.stream import runif
from tidymod.workflows.adjustments import Adjustment

R = load_r_results("grids")
SETS = {
    "mixed": parameters(penalty(), neighbors(), weight_func(), batch_size(), prune(), dropout()),
    "narrow": parameters(a=degree_int(), b=prod_degree(), c=cost([-1, 1])),
    "listed": parameters(
        value_set(penalty(), [-1, -5, -3]), value_set(trees(), [50, 10]), regularization_factor()
    ),
    "pair": parameters(conditional_min_criterion(), num_hash()),
}


def assert_same_parameter(actual, reference):
    assert (actual.name, actual.label, actual.type) == (
        reference["name"],
        reference["label"],
        reference["type"],
    )
    assert (actual.trans and actual.trans.name) == reference["trans"]
    assert (actual.values and list(actual.values)) == reference["values"]
    if reference["range"]:
        assert list(actual.inclusive) == reference["inclusive"]
        for bound, expected in zip(actual.range, reference["range"], strict=True):
            assert (
                is_unknown(bound) if expected == "?" else bound == pytest.approx(float(expected), abs=1e-12)
            )


def test_catalog_matches_dials():
    assert len(R["catalog"]) > 100
    for name, expected in R["catalog"].items():
        assert_same_parameter(getattr(tidymod, name)(), expected)


def iterate_subclasses(base):
    for subclass in base.__subclasses__():
        yield subclass
        yield from iterate_subclasses(subclass)


COMPONENT_CLASSES = {
    **{vars(kind).get("step_name"): kind for kind in iterate_subclasses(Step)},
    **{vars(kind).get("name"): kind for kind in iterate_subclasses(Adjustment)},
}


def make_tuned_component(case, arguments):
    """Return the step, adjustment or model specification of `case`, without validating `arguments`."""
    if case["component"] in COMPONENT_CLASSES:
        kind = COMPONENT_CLASSES[case["component"]]
        return kind(**{name: getattr(kind, name, None) for name in kind.fields} | arguments)
    field = "engine_args" if case["component_id"] == "engine" else "args"
    return ModelSpec(case["component"], "unknown", case["engine"], **{field: arguments})


VALUE_DEPARTURES = {
    # R's defaults include values that these steps do not accept, so those candidates would fail.
    ("step_impute_roll", "statistic"): {"values": ["median", "mean", "min", "max"]},
    ("step_umap", "initial"): {"values": ["spectral", "random", "pca"]},
    ("hier_clust", "cut_height"): {"type": "double"},  # a height is continuous
    ("hier_clust", "linkage_method"): {"name": "linkage_method"},  # R names the parameter "activation"
    ("cubist_rules", "max_rules"): {"label": "Maximum Number of Rules"},  # the label in dials
    # The range follows `counts`, whose default is True.
    ("rule_fit", "mtry"): R["catalog"]["mtry"],
}


@pytest.mark.parametrize(
    "case",
    R["defaults"] + load_r_results("tuning_ranges"),
    ids=lambda case: f"{case['component']}-{case['engine']}-{case['name']}",
)
def test_default_parameters_match_r(case):
    # R lists the `value` of an equivocal zone under the name of its parameter.
    name = "value" if case["name"] == "buffer" else case["name"].replace(".", "_")
    component = make_tuned_component(case, {name: tune()})
    (tunable,) = (tunable for tunable in component.get_tunables() if tunable.name == name)
    expected = case["object"] | VALUE_DEPARTURES.get((case["component"], name), {})
    assert_same_parameter(get_default_parameter(tunable), expected)


@pytest.mark.parametrize("name", SETS)
def test_seeded_grids_match_r(name):
    selected, expected = SETS[name], R["grids"][name]
    set_seed(11)
    actual = {
        "regular": grid_regular(selected),
        "uneven": grid_regular(selected, levels=np.resize([4, 2], len(selected))),
        "random": selected >> grid_random(size=25),
        "raw": grid_random(selected, size=4, original=False),
        "single": grid_space_filling(selected, size=1),
        "filled": grid_space_filling(selected, size=20),
        "maximin": grid_space_filling(selected, size=13, type="max_min_l2"),
        "uniform": grid_space_filling(selected, size=100, type="uniform"),
        "latin": grid_latin_hypercube(selected, size=15),
    }
    if name == "listed":  # R's hypercube ignores value_set
        assert set(actual.pop("latin")["trees"]) == {10, 50}
    for grid_name, grid in actual.items():
        assert_matches_r(grid, expected[grid_name], 1e-13)
    grid_max_entropy(selected, size=10, iter=50)
    assert runif(1)[0] == pytest.approx(expected["after"], abs=1e-13)


def test_finalized_ranges_match_r():
    set_seed(3)
    unfinalized = [mtry(), mtry_long(), min_n(), sample_size(), rbf_sigma(), num_comp([1, 4])]
    predictors = load_data("mtcars").select_dtypes("number")
    for actual, expected in zip(finalize(unfinalized, predictors), R["finalized"], strict=True):
        assert_same_parameter(actual, expected)
