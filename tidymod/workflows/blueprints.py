"""Blueprints: the options of a workflow's preprocessor, as in hardhat."""

from typing import Any

from tidymod.core.errors import ArgumentError
from tidymod.core.frozen import Frozen
from tidymod.core.validation import check_bool, check_choice, describe_value
from tidymod.formulas.design_encoder import DesignEncoder
from tidymod.models.engine import Engine

_FUNCTION_NAMES = {
    "recipe": "default_recipe_blueprint",
    "formula": "default_formula_blueprint",
    "variables": "default_xy_blueprint",
}


class Blueprint(Frozen):
    preprocessor_kind: str  # as in `Workflow.preprocessor_kind`
    intercept: bool
    allow_novel_levels: bool
    composition: str
    indicators: str = "none"  # "none" leaves factors to the engine
    strings_as_factors: bool = True

    def configure_encoder(self, encoder: Any, engine: Engine, has_model_formula: bool) -> DesignEncoder:
        """Return the workflow's design `encoder` with these options."""
        encoder = encoder.replace(allows_novel_levels=self.allow_novel_levels)
        if has_model_formula or self.indicators == "none":
            return encoder.replace(indicators=engine.indicators)
        return encoder.replace(indicators=self.indicators, has_intercept_column=self.intercept)

    def __repr__(self) -> str:
        names = ["intercept", "allow_novel_levels", "composition"]
        names += {"recipe": ["strings_as_factors"], "formula": ["indicators"]}.get(self.preprocessor_kind, [])
        arguments = ", ".join(f"{name}={getattr(self, name)!r}" for name in names)
        return f"{_FUNCTION_NAMES[self.preprocessor_kind]}({arguments})"


def check_blueprint(blueprint: Any, preprocessor_kind: str) -> Blueprint | None:
    if blueprint is None or (
        isinstance(blueprint, Blueprint) and blueprint.preprocessor_kind == preprocessor_kind
    ):
        return blueprint
    actual = repr(blueprint) if isinstance(blueprint, Blueprint) else describe_value(blueprint)
    raise ArgumentError(f"`blueprint` must come from {_FUNCTION_NAMES[preprocessor_kind]}(), not {actual}.")


def _make_blueprint(
    preprocessor_kind: str, intercept: bool, allow_novel_levels: bool, composition: str, **options: Any
) -> Blueprint:
    return Blueprint(
        preprocessor_kind,
        check_bool("intercept", intercept),
        check_bool("allow_novel_levels", allow_novel_levels),
        check_choice("composition", composition, ("tibble", "data.frame", "matrix", "dgCMatrix")),
        **options,
    )


def default_recipe_blueprint(
    intercept: bool = False,
    allow_novel_levels: bool = False,
    fresh: bool = True,
    strings_as_factors: bool = True,
    composition: str = "tibble",
) -> Blueprint:
    """Set the options of a workflow's recipe.

    Pass the result to `add_recipe`. A model receives sparse columns without it, and the steps always see a
    new level, so that `step_novel` and `step_other` can encode it.

    Parameters
    ----------
    {sparse.intercept}
    {sparse.allow_novel_levels}
    fresh : bool, default True
        Whether trained steps are trained again. A workflow takes only an untrained recipe, so both values
        train every step.
    strings_as_factors : bool, default True
        False keeps text columns as text in the steps, as the same argument of `recipe` does.
    {sparse.composition}

    {sparse.returns_blueprint}

    See Also
    --------
    add_recipe, extract_mold

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> blueprint = default_recipe_blueprint(composition="dgCMatrix")
    >>> flow = workflow(spec=linear_reg()) >> add_recipe(recipe("mpg ~ am + vs", cars), blueprint=blueprint)
    >>> extract_mold(fit(flow, cars)).predictors.nnz
    27
    """
    check_bool("fresh", fresh)
    strings_as_factors = check_bool("strings_as_factors", strings_as_factors)
    return _make_blueprint(
        "recipe", intercept, allow_novel_levels, composition, strings_as_factors=strings_as_factors
    )


def default_formula_blueprint(
    intercept: bool = False,
    allow_novel_levels: bool = False,
    indicators: str = "traditional",
    composition: str = "tibble",
) -> Blueprint:
    """Set the options of a workflow's formula.

    Pass the result to `add_formula`, to choose how factors are encoded. Without it, the engine chooses. If
    the model has its own formula, that formula encodes the factors.

    Parameters
    ----------
    {sparse.intercept}
    {sparse.allow_novel_levels}
    indicators : {"traditional", "one_hot", "none"}, default "traditional"
        "traditional" gives each factor an indicator for every level but the first; as in R, the first factor
        keeps all its levels if `intercept` is False. "one_hot" gives an indicator for every level, and "none"
        leaves the factors to the engine.
    {sparse.composition}

    {sparse.returns_blueprint}

    See Also
    --------
    add_formula, extract_mold

    Examples
    --------
    >>> blueprint = default_formula_blueprint(indicators="one_hot")
    >>> flow = workflow(spec=decision_tree("regression"))
    >>> flow = flow >> add_formula("`Petal.Width` ~ Species", blueprint=blueprint)
    >>> list(extract_mold(fit(flow, load_data("iris"))).predictors)
    ['Speciessetosa', 'Speciesversicolor', 'Speciesvirginica']
    """
    indicators = check_choice("indicators", indicators, ("traditional", "one_hot", "none"))
    return _make_blueprint("formula", intercept, allow_novel_levels, composition, indicators=indicators)


def default_xy_blueprint(
    intercept: bool = False, allow_novel_levels: bool = False, composition: str = "tibble"
) -> Blueprint:
    """Set the options of a workflow's selected variables.

    Pass the result to `add_variables`. The columns reach the engine as they are, and it encodes any factors.

    Parameters
    ----------
    {sparse.intercept}
    {sparse.allow_novel_levels}
    {sparse.composition}

    {sparse.returns_blueprint}

    See Also
    --------
    add_variables, extract_mold

    Examples
    --------
    >>> blueprint = default_xy_blueprint(composition="matrix")
    >>> flow = workflow(spec=linear_reg()) >> add_variables("mpg", ["wt", "hp"], blueprint=blueprint)
    >>> extract_mold(fit(flow, load_data("mtcars"))).predictors.shape
    (32, 2)
    """
    return _make_blueprint("variables", intercept, allow_novel_levels, composition)
