"""Functions that print a script which tunes one kind of model on the user's data."""

from collections.abc import Callable
from inspect import cleandoc
from typing import NamedTuple

import pandas as pd

from tidymod.core.errors import DataError, format_list
from tidymod.core.validation import check_bool, check_string, make_argument_error
from tidymod.data.pandas_interop import get_frame_schema
from tidymod.recipes.recipe import recipe
from tidymod.rng.stream import draw_seed

_DUMMY_STEP = "step_dummy(all_nominal_predictors())"
_NOVEL_STEP = "step_novel(all_nominal_predictors())"
_ZV_STEP = "step_zv(all_predictors())"
_NORMALIZE_STEP = "step_normalize(all_numeric_predictors())"
_ONE_HOT_STEP = "step_dummy(all_nominal_predictors(), one_hot=True)"
_STEP_COMMENTS = {
    _NOVEL_STEP: "Reserve a level for values that are not in the training rows.",
    _DUMMY_STEP: "This model needs numbers, so each factor becomes indicator columns.",
    _ONE_HOT_STEP: "This model needs numbers, and trees split best on one indicator for every level.",
    _ZV_STEP: "Drop columns that hold a single value.",
    _NORMALIZE_STEP: "This model is sensitive to the predictors' units, so put them on one scale.",
}


class _ScriptTemplate(NamedTuple):
    engine: str
    model: str  # empty where the outcome's type determines the linear model
    tuned: tuple[str, ...]
    factor_steps: tuple[str, ...] = ()
    steps: tuple[str, ...] = (_ZV_STEP,)
    grid: str = "20"
    fixed: tuple[str, ...] = ()
    fixed_if_tuned: tuple[str, ...] = ()
    fixed_unless_tuned: tuple[str, ...] = ()


def _format_pipe(name: str, calls: list[str], verbose: bool = False) -> str:
    lines = [calls[0]]
    for call in calls[1:]:
        lines += [f"# {_STEP_COMMENTS[call]}", f">> {call}"] if verbose else [f">> {call}"]
    return "\n    ".join([f"{name} = (", *lines]) + "\n)"


def _inspect_formula_columns(formula: str, data: pd.DataFrame) -> tuple[int, bool]:
    """Return the outcome's class count (0 if it is numeric) and whether any predictor is a factor."""
    formula_recipe = recipe(check_string("formula", formula), data=data)
    schema, roles = get_frame_schema(formula_recipe.template), formula_recipe.source.roles
    outcomes = [name for name in roles if "outcome" in roles[name]]
    if len(outcomes) != 1:
        raise DataError(f"The formula must name one outcome, not {format_list(outcomes) or 'none'}.")
    outcome = schema[outcomes[0]]
    class_count = 0 if outcome.type.is_numeric else outcome.to_series().nunique()
    return class_count, any(schema[name].type.is_nominal for name in roles.keys() - outcomes)


def _build_script(
    template: _ScriptTemplate,
    formula: str,
    data: pd.DataFrame,
    prefix: str,
    verbose: bool,
    tune: bool,
    data_name: str,
) -> str:
    class_count, has_factors = _inspect_formula_columns(formula, data)
    if class_count and template.model == "cubist_rules":
        raise DataError("Cubist predicts numbers, but the outcome of this formula has classes.")
    steps = [*(template.factor_steps if has_factors else ()), *template.steps]
    model = template.model or {0: "linear_reg", 2: "logistic_reg"}.get(class_count, "multinom_reg")
    tuned_arguments = [*(f"{name}=tune()" for name in template.tuned), *template.fixed_if_tuned]
    arguments = ", ".join([*(tuned_arguments if tune else template.fixed_unless_tuned), *template.fixed])
    mode = "classification" if class_count else "regression"
    spec = [f"{model}({arguments})", f'set_mode("{mode}")', f'set_engine("{template.engine}")']
    parts = [
        _format_pipe(f"{prefix}_recipe", [f"recipe({formula!r}, data={data_name})", *steps], verbose),
        _format_pipe(f"{prefix}_spec", spec),
        f"{prefix}_workflow = workflow() >> add_recipe({prefix}_recipe) >> add_model({prefix}_spec)",
    ]
    if tune:
        parts.append(
            f"set_seed({draw_seed(10**5)})\n"
            f"{prefix}_folds = vfold_cv({data_name})\n"
            f"{prefix}_grid = {template.grid}\n"
            f"{prefix}_tune = tune_grid({prefix}_workflow, resamples={prefix}_folds, grid={prefix}_grid)"
        )
    return "\n\n".join(parts)


def _make_script_printer(name: str, template: _ScriptTemplate, docstring: str) -> Callable[..., None]:
    def print_script(
        formula: str,
        data: pd.DataFrame,
        prefix: str = name,
        verbose: bool = False,
        tune: bool = True,
        data_name: str = "data",
    ) -> None:
        for argument, value in (("prefix", prefix), ("data_name", data_name)):
            if not check_string(argument, value).isidentifier():
                raise make_argument_error(argument, "a valid Python name", value)
        flags = check_bool("verbose", verbose), check_bool("tune", tune)
        print(_build_script(template, formula, data, prefix, *flags, data_name))

    print_script.__name__ = print_script.__qualname__ = f"use_{name}"
    print_script.__doc__ = cleandoc(docstring)
    return print_script


use_glmnet = _make_script_printer(
    "glmnet",
    _ScriptTemplate(
        "glmnet", "", ("penalty", "mixture"), (_NOVEL_STEP, _DUMMY_STEP), (_ZV_STEP, _NORMALIZE_STEP),
        grid="crossing(penalty=value_seq(penalty([-6, -1]), 20), mixture=[0.05, 0.2, 0.4, 0.6, 0.8, 1])",
        fixed_unless_tuned=("penalty=0.01",),
    ),
    """Print a script that tunes a glmnet model, with a recipe that suits the data.

    The model is linear, logistic or multinomial, by the outcome. The recipe encodes factors and normalizes
    the predictors, and the grid crosses `penalty` with `mixture`.

    {tuning.script_parameters}

    Examples
    --------
    >>> use_glmnet("mpg ~ .", load_data("mtcars"), tune=False)
    glmnet_recipe = (
        recipe('mpg ~ .', data=data)
        >> step_zv(all_predictors())
        >> step_normalize(all_numeric_predictors())
    )
    <BLANKLINE>
    glmnet_spec = (
        linear_reg(penalty=0.01)
        >> set_mode("regression")
        >> set_engine("glmnet")
    )
    <BLANKLINE>
    glmnet_workflow = workflow() >> add_recipe(glmnet_recipe) >> add_model(glmnet_spec)
    """,
)  # fmt: skip
use_xgboost = _make_script_printer(
    "xgboost",
    _ScriptTemplate(
        "xgboost",
        "boost_tree",
        ("trees", "min_n", "tree_depth", "learn_rate", "loss_reduction", "sample_size"),
        (_NOVEL_STEP, _ONE_HOT_STEP),
    ),
    """Print a script that tunes an xgboost model, with a recipe that suits the data.

    The recipe gives each factor level an indicator column, and 20 candidates cover six arguments of
    `boost_tree`.

    {tuning.script_parameters}

    Examples
    --------
    >>> use_xgboost("mpg ~ .", load_data("mtcars"), tune=False)
    xgboost_recipe = (
        recipe('mpg ~ .', data=data)
        >> step_zv(all_predictors())
    )
    <BLANKLINE>
    xgboost_spec = (
        boost_tree()
        >> set_mode("regression")
        >> set_engine("xgboost")
    )
    <BLANKLINE>
    xgboost_workflow = workflow() >> add_recipe(xgboost_recipe) >> add_model(xgboost_spec)
    """,
)
use_ranger = _make_script_printer(
    "ranger",
    _ScriptTemplate("ranger", "rand_forest", ("mtry", "min_n"), steps=(), fixed=("trees=1000",)),
    """Print a script that tunes a ranger random forest, with a recipe that suits the data.

    The forest has 1,000 trees and needs no preprocessing. 20 candidates cover `mtry` and `min_n`.

    {tuning.script_parameters}

    Examples
    --------
    >>> use_ranger("mpg ~ .", load_data("mtcars"), tune=False)
    ranger_recipe = (
        recipe('mpg ~ .', data=data)
    )
    <BLANKLINE>
    ranger_spec = (
        rand_forest(trees=1000)
        >> set_mode("regression")
        >> set_engine("ranger")
    )
    <BLANKLINE>
    ranger_workflow = workflow() >> add_recipe(ranger_recipe) >> add_model(ranger_spec)
    """,
)
use_kknn = _make_script_printer(
    "kknn",
    _ScriptTemplate(
        "kknn",
        "nearest_neighbor",
        ("neighbors", "weight_func"),
        (_NOVEL_STEP, _DUMMY_STEP),
        (_ZV_STEP, _NORMALIZE_STEP),
    ),
    """Print a script that tunes a nearest-neighbour model, with a recipe that suits the data.

    The recipe encodes factors and normalizes the predictors, and 20 candidates cover `neighbors` and
    `weight_func`.

    {tuning.script_parameters}

    Examples
    --------
    >>> use_kknn("mpg ~ .", load_data("mtcars"), tune=False)
    kknn_recipe = (
        recipe('mpg ~ .', data=data)
        >> step_zv(all_predictors())
        >> step_normalize(all_numeric_predictors())
    )
    <BLANKLINE>
    kknn_spec = (
        nearest_neighbor()
        >> set_mode("regression")
        >> set_engine("kknn")
    )
    <BLANKLINE>
    kknn_workflow = workflow() >> add_recipe(kknn_recipe) >> add_model(kknn_spec)
    """,
)
use_earth = _make_script_printer(
    "earth",
    _ScriptTemplate(
        "earth", "mars", ("num_terms", "prod_degree"), (_NOVEL_STEP, _DUMMY_STEP),
        grid="crossing(num_terms=[2, 4, 6, 8, 10, 12], prod_degree=[1, 2])",
        fixed_if_tuned=('prune_method="none"',),
    ),
    """Print a script that tunes a MARS model, with a recipe that suits the data.

    The recipe encodes factors, and the grid crosses `num_terms` with `prod_degree`.

    {tuning.script_parameters}

    Examples
    --------
    >>> use_earth("mpg ~ .", load_data("mtcars"), tune=False)
    earth_recipe = (
        recipe('mpg ~ .', data=data)
        >> step_zv(all_predictors())
    )
    <BLANKLINE>
    earth_spec = (
        mars()
        >> set_mode("regression")
        >> set_engine("earth")
    )
    <BLANKLINE>
    earth_workflow = workflow() >> add_recipe(earth_recipe) >> add_model(earth_spec)
    """,
)  # fmt: skip
use_cubist = _make_script_printer(
    "cubist",
    _ScriptTemplate(
        "Cubist", "cubist_rules", ("committees", "neighbors"),
        grid="crossing(committees=[*range(1, 10), 10, 20, 30, 40, 50], neighbors=[0, 3, 6, 9])",
    ),
    """Print a script that tunes a Cubist model, with a recipe that suits the data.

    The outcome must be numeric. The grid crosses `committees` with `neighbors`.

    {tuning.script_parameters}

    Examples
    --------
    >>> use_cubist("mpg ~ .", load_data("mtcars"), tune=False)
    cubist_recipe = (
        recipe('mpg ~ .', data=data)
        >> step_zv(all_predictors())
    )
    <BLANKLINE>
    cubist_spec = (
        cubist_rules()
        >> set_mode("regression")
        >> set_engine("Cubist")
    )
    <BLANKLINE>
    cubist_workflow = workflow() >> add_recipe(cubist_recipe) >> add_model(cubist_spec)
    """,
)  # fmt: skip
