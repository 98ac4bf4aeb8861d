"""The workflow: a preprocessor, a model and a postprocessor, and the verbs that add and remove them."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, UsageError, format_count, format_list
from tidymod.core.frozen import Frozen, NotCallable
from tidymod.core.html import render_card, render_text
from tidymod.core.tune_marker import Tunable
from tidymod.core.validation import describe_value
from tidymod.data.pandas_interop import get_column_indices, get_frame_schema
from tidymod.dsl.aliases import ColumnName, Selection
from tidymod.dsl.argument_types import Estimator
from tidymod.dsl.pipe import verb
from tidymod.dsl.selector_nodes import Selector, as_selector, select_single_name
from tidymod.formulas.terms import Formula
from tidymod.grids.defaults import register_parameter_extractors
from tidymod.models.engines.sklearn import to_model_spec
from tidymod.models.fitting import build_model_pipeline, get_formula_roles
from tidymod.models.model_fit import ModelFit
from tidymod.models.spec import ModelSpec
from tidymod.plan.nodes import PipelineSpec, SourceNode
from tidymod.recipes.recipe import Recipe
from tidymod.recipes.step import Step
from tidymod.targets.outcomes import ClassOutcome
from tidymod.workflows.blueprints import Blueprint, check_blueprint
from tidymod.workflows.tailor import Tailor
from tidymod.workflows.tailor_node import TailorNode


class Variables(Frozen):
    outcomes: Selector
    predictors: Selector

    def __repr__(self) -> str:
        return f"Outcomes: {self.outcomes!r}\nPredictors: {self.predictors!r}"


Preprocessor = Recipe | Formula | Variables
type PreprocessorInput = str | Recipe | Variables  # as the user passes it; a string is a formula


@register_parameter_extractors
class Workflow(NotCallable, Frozen):
    """A preprocessor, a model and a postprocessor, with their fit once there is one.

    Create one with `workflow`. It is immutable, and every verb returns a new one. A control's `extract`
    function receives a fitted workflow, which the `extract_*` verbs read.
    """

    preprocessor: Preprocessor | None = None
    spec: ModelSpec | None = None
    model_formula: Formula | None = None
    case_weights: Selector | None = None
    postprocessor: Tailor | None = None
    fitted: ModelFit | None = None
    blueprint: Blueprint | None = None  # the options of the preprocessor
    compare_excluded_fields = ("fitted",)
    noun: ClassVar[str] = "a workflow"

    @property
    def model(self) -> ModelSpec:
        if self.spec is None:
            raise UsageError("The workflow has no model. Add one with add_model().")
        return self.spec

    @property
    def preprocessor_kind(self) -> str:
        return "none" if self.preprocessor is None else type(self.preprocessor).__name__.lower()

    @property
    def steps(self) -> tuple[Step, ...]:
        """The recipe's steps. Other preprocessors have none."""
        return self.preprocessor.steps if isinstance(self.preprocessor, Recipe) else ()

    @property
    def has_lookback(self) -> bool:
        """Whether a recipe step reads earlier rows, which implies that the rows are in time order."""
        return any(step.row_dependence.lookback for step in self.steps)

    @property
    def has_calibration(self) -> bool:
        return bool(self.postprocessor and self.postprocessor.calibration)

    def replace_components(self, **changes: Any) -> Workflow:
        """Return an unfitted copy with the fields in `changes` replaced."""
        updated = self.replace(fitted=None, **changes)
        if updated.postprocessor is not None and updated.spec is not None and updated.spec.has_mode:
            updated.postprocessor.check_mode(updated.spec.mode_definition)
        return updated

    def get_tunables(self) -> list[Tunable]:
        parts = (self.spec, self.preprocessor, self.postprocessor)
        return [
            tunable
            for part in parts
            if isinstance(part, ModelSpec | Recipe | Tailor)
            for tunable in part.get_tunables()
        ]

    def substitute_parameters(self, values: Mapping[str, Any]) -> Workflow:
        """Return a copy whose `tune()` markers are replaced with `values`, which is keyed by tuning id."""
        preprocessor = self.preprocessor
        finalized_preprocessor = (
            preprocessor.substitute_parameters(values) if isinstance(preprocessor, Recipe) else preprocessor
        )
        return self.replace_components(
            preprocessor=finalized_preprocessor,
            spec=self.spec and self.spec.substitute_parameters(values),
            postprocessor=self.postprocessor and self.postprocessor.substitute_parameters(values),
        )

    def build_source(self, frame: pd.DataFrame) -> tuple[SourceNode, str | None]:
        """Return the source node with the roles of the columns of `frame`, and the case weights' name."""
        preprocessor, weights = self.preprocessor, None
        if self.case_weights is not None:
            weights = select_single_name(get_frame_schema(frame), self.case_weights, "col")
        if preprocessor is None:
            raise UsageError(
                "The workflow has no preprocessor: use add_formula(), add_recipe() or add_variables()."
            )
        if isinstance(preprocessor, Recipe):
            if self.blueprint is None or self.blueprint.strings_as_factors:
                return preprocessor.source, weights
            return preprocessor.source.replace(strings_as_factors=False), weights
        if isinstance(preprocessor, Formula):
            if self.model_formula is not None:
                preprocessor.check_computed_parts_in(self.model_formula)
            roles = get_formula_roles(preprocessor, list(get_column_indices(frame)), weights)
            return SourceNode(roles=roles), weights
        schema = get_frame_schema(frame)
        outcomes = preprocessor.outcomes.resolve_names(schema)
        predictors = [name for name in preprocessor.predictors.resolve_names(schema) if name not in outcomes]
        roles = dict.fromkeys(predictors, ("predictor",)) | dict.fromkeys(outcomes, ("outcome",))
        return SourceNode(roles=roles), weights

    def to_pipeline(self, source: SourceNode, weights: str | None) -> PipelineSpec:
        """Convert the workflow to the pipeline that the plan compiler takes."""
        preprocessor, spec = self.preprocessor, self.model
        if input_type := self.postprocessor and self.postprocessor.input_type:
            spec.check_fittable()
            if input_type not in (supported_types := spec.engine_definition.get_prediction_types(spec.mode)):
                raise UsageError(
                    f"The tailor adjusts {input_type!r} predictions, but the model makes "
                    f"{format_list(supported_types)}."
                )
        if isinstance(preprocessor, Formula) and self.model_formula is None:
            pipeline = build_model_pipeline(spec, source, (), preprocessor, weights, True)
        else:
            pipeline = build_model_pipeline(spec, source, self.steps, self.model_formula, weights)
        if self.blueprint is not None:
            *steps, encoder = pipeline.steps
            encoder = self.blueprint.configure_encoder(
                encoder, spec.engine_definition, self.model_formula is not None
            )
            pipeline = pipeline.replace(steps=(*steps, encoder))
        if self.postprocessor is None:
            return pipeline
        return pipeline.replace(postprocessor=TailorNode(self.postprocessor))

    def get_class_strata(self, frame: pd.DataFrame) -> np.ndarray | None:
        """Return the outcome's class codes, or None unless it is a classification outcome in `frame`."""
        if not (self.model.has_mode and issubclass(self.model.mode_definition.outcome_type, ClassOutcome)):
            return None
        names = [name for name, roles in self.build_source(frame)[0].roles.items() if "outcome" in roles]
        schema = get_frame_schema(frame)
        return pd.factorize(schema[names[0]].to_series())[0] if names and names[0] in schema else None

    def format_cell(self) -> str:
        return "<workflow>"

    def _format_sections(self) -> dict[str, str]:
        preprocessor: object = self.preprocessor
        if isinstance(preprocessor, Recipe):
            steps = [f"• {step.step_name}()" for step in preprocessor.steps]
            heading = format_count(len(steps), "Recipe Step")
            preprocessor = "\n".join([heading, "", *steps]) if steps else heading
        sections = {
            "Preprocessor": preprocessor,
            "Case Weights": self.case_weights,
            "Model": self.spec if self.fitted is None else self.fitted.format_model(),
            "Postprocessor": self.postprocessor and "\n".join(self.postprocessor.format_lines()),
        }
        return {title: str(content) for title, content in sections.items() if content is not None}

    def _repr_html_(self) -> str:
        sections = {title: render_text(text) for title, text in self._format_sections().items()}
        if isinstance(self.preprocessor, Recipe) and self.preprocessor.steps:
            sections["Preprocessor"] = self.preprocessor.render_steps()
        return render_card("Workflow", "untrained" if self.fitted is None else "trained", sections)

    def __repr__(self) -> str:
        lines = [
            f"══ Workflow{'' if self.fitted is None else ' [trained]'} ".ljust(80, "═"),
            f"Preprocessor: {self.preprocessor_kind.title()}",
            f"Model: {'None' if self.spec is None else self.spec.model + '()'}",
        ]
        if self.postprocessor is not None:
            lines += ["Postprocessor: tailor"]
        for title, text in self._format_sections().items():
            lines += ["", f"── {title} ".ljust(80, "─"), text]
        return "\n".join(lines)


def as_preprocessor(value: Any) -> Preprocessor:
    if isinstance(value, Recipe) and value.training is not None:
        raise UsageError("A workflow trains its recipe itself, so it takes the recipe from before prep().")
    if isinstance(value, Preprocessor):
        return value
    if not isinstance(value, str):
        raise UsageError(
            f"A preprocessor is a formula, a recipe or workflow_variables(), not {describe_value(value)}."
        )
    return Formula.from_text(value, two_sided=None)


def workflow(
    preprocessor: PreprocessorInput | None = None,
    spec: ModelSpec | Estimator | None = None,
    postprocessor: Tailor | None = None,
) -> Workflow:
    """Create a workflow: a preprocessor, a model and a postprocessor that are fitted as one.

    Everything that is learned from data is then learned again in each resample, and applied in the same way
    by `predict`. Creating a workflow computes nothing. Parts may also be added with the `add_*` verbs.

    Parameters
    ----------
    preprocessor : str, Recipe or Variables, optional
        A formula, an untrained recipe, or the result of `workflow_variables`.
    spec : ModelSpec or estimator, optional
        A model specification, or a scikit-learn estimator.
    postprocessor : Tailor, optional
        An unfitted `tailor`, which adjusts the predictions.

    {workflows.returns_workflow}

    See Also
    --------
    add_recipe, add_formula, add_variables, add_model, add_tailor, add_case_weights

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> fitted = workflow("mpg ~ wt", linear_reg()) >> fit(cars)
    >>> predict(fitted, tibble(wt=[2.0, 3.0])).round(1)
       .pred
    0   26.6
    1   21.3
    """
    result = Workflow(
        None if preprocessor is None else as_preprocessor(preprocessor),
        None if spec is None else to_model_spec(spec),
    )
    return result if postprocessor is None else add_tailor(result, postprocessor)


def workflow_variables(outcomes: Selection, predictors: Selection) -> Variables:
    """Create a preprocessor that only selects columns.

    The columns are not transformed. The selections are resolved when the workflow is fitted. Use it in
    `workflow` or `workflow_set`, in place of a formula or a recipe.

    Parameters
    ----------
    outcomes : selection
        The outcome, as a name, `_.name` or a selector.
    predictors : selection
        The predictors. Outcomes are left out, so `everything()` selects all other columns.

    Returns
    -------
    Variables
        The preprocessor.

    Examples
    --------
    >>> columns = workflow_variables(_.mpg, [_.wt, _.hp])
    >>> fitted = workflow(columns, linear_reg()) >> fit(load_data("mtcars"))
    >>> tidy(fitted)["term"].tolist()
    ['(Intercept)', 'wt', 'hp']
    """
    return Variables(as_selector(outcomes), as_selector(predictors))


def _add_preprocessor(x: Workflow, value: Any, preprocessor_class: type, blueprint: Any) -> Workflow:
    preprocessor, name = as_preprocessor(value), preprocessor_class.__name__.lower()
    if not isinstance(preprocessor, preprocessor_class):
        raise UsageError(
            f"add_{name}() was given a {type(preprocessor).__name__.lower()}, "
            "for which there is another verb."
        )
    if x.preprocessor is not None:
        current_kind = x.preprocessor_kind
        raise UsageError(
            f"The workflow already has a preprocessor. Use update_{current_kind}() or "
            f"remove_{current_kind}()."
        )
    return x.replace_components(preprocessor=preprocessor, blueprint=check_blueprint(blueprint, name))


def _remove_preprocessor(x: Workflow, preprocessor_class: type) -> Workflow:
    if not isinstance(x.preprocessor, preprocessor_class | None):
        raise UsageError(
            f"The workflow has no {preprocessor_class.__name__.lower()}. Use remove_{x.preprocessor_kind}()."
        )
    return x.replace_components(preprocessor=None, blueprint=None)


@verb(Workflow)
def add_recipe(x: Workflow, recipe: Recipe, *, blueprint: Blueprint | None = None) -> Workflow:
    """Add a recipe to a workflow, as its preprocessor.

    The workflow trains the recipe whenever it is fitted, and applies it to new data in `predict`.

    Parameters
    ----------
    {workflows.without_preprocessor}
    recipe : Recipe
        A recipe that has not been through `prep`.
    blueprint : Blueprint or None, default None
        Options from `default_recipe_blueprint`.

    {workflows.returns_workflow}

    See Also
    --------
    update_recipe, remove_recipe, extract_recipe

    Examples
    --------
    >>> steps = recipe("mpg ~ hp", load_data("mtcars")) >> step_log(_.hp)
    >>> workflow() >> add_recipe(steps)
    ══ Workflow ════════════════════════════════════════════════════════════════════
    Preprocessor: Recipe
    Model: None
    <BLANKLINE>
    ── Preprocessor ────────────────────────────────────────────────────────────────
    1 Recipe Step
    <BLANKLINE>
    • step_log()
    """
    return _add_preprocessor(x, recipe, Recipe, blueprint)


@verb(Workflow)
def remove_recipe(x: Workflow) -> Workflow:
    """Remove the recipe of a workflow.

    Any fit is dropped. It raises an error if the preprocessor is a formula or a selection of variables.

    Parameters
    ----------
    {workflows.x}

    {workflows.returns_workflow}

    Examples
    --------
    >>> workflow(recipe("mpg ~ hp", load_data("mtcars"))) >> remove_recipe()
    ══ Workflow ════════════════════════════════════════════════════════════════════
    Preprocessor: None
    Model: None
    """
    return _remove_preprocessor(x, Recipe)


@verb(Workflow)
def update_recipe(x: Workflow, recipe: Recipe, *, blueprint: Blueprint | None = None) -> Workflow:
    """Replace the recipe of a workflow.

    The other parts are kept, and any fit is dropped. Use it to try other preprocessing with the same model.

    Parameters
    ----------
    {workflows.x}
    recipe : Recipe
        The new recipe, which has not been through `prep`.
    blueprint : Blueprint or None, default None
        Options from `default_recipe_blueprint`.

    {workflows.returns_workflow}

    Examples
    --------
    >>> steps = recipe("mpg ~ hp", load_data("mtcars"))
    >>> workflow(steps) >> update_recipe(steps >> step_log(_.hp))
    ══ Workflow ════════════════════════════════════════════════════════════════════
    Preprocessor: Recipe
    Model: None
    <BLANKLINE>
    ── Preprocessor ────────────────────────────────────────────────────────────────
    1 Recipe Step
    <BLANKLINE>
    • step_log()
    """
    return add_recipe(remove_recipe(x), recipe, blueprint=blueprint)


@verb(Workflow)
def add_formula(x: Workflow, formula: str, *, blueprint: Blueprint | None = None) -> Workflow:
    """Add a formula to a workflow, as its preprocessor.

    The formula selects and transforms columns, and factors are encoded as the engine needs. Terms that only
    the engine understands, such as random effects, go in the `formula` of `add_model`.

    Parameters
    ----------
    {workflows.without_preprocessor}
    formula : str
        A formula in R's notation, such as "mpg ~ log(hp) + wt".
    blueprint : Blueprint or None, default None
        Options from `default_formula_blueprint`.

    {workflows.returns_workflow}

    See Also
    --------
    update_formula, remove_formula

    Examples
    --------
    >>> workflow() >> add_formula("mpg ~ log(hp) + wt")
    ══ Workflow ════════════════════════════════════════════════════════════════════
    Preprocessor: Formula
    Model: None
    <BLANKLINE>
    ── Preprocessor ────────────────────────────────────────────────────────────────
    mpg ~ log(hp) + wt
    """
    return _add_preprocessor(x, formula, Formula, blueprint)


@verb(Workflow)
def remove_formula(x: Workflow) -> Workflow:
    """Remove the formula of a workflow.

    Any fit is dropped. It raises an error if the preprocessor is a recipe or a selection of variables.

    Parameters
    ----------
    {workflows.x}

    {workflows.returns_workflow}

    Examples
    --------
    >>> workflow("mpg ~ wt") >> remove_formula()
    ══ Workflow ════════════════════════════════════════════════════════════════════
    Preprocessor: None
    Model: None
    """
    return _remove_preprocessor(x, Formula)


@verb(Workflow)
def update_formula(x: Workflow, formula: str, *, blueprint: Blueprint | None = None) -> Workflow:
    """Replace the formula of a workflow.

    The other parts are kept, and any fit is dropped.

    Parameters
    ----------
    {workflows.x}
    formula : str
        The new formula, in full. A dot means all other columns, not the previous terms.
    blueprint : Blueprint or None, default None
        Options from `default_formula_blueprint`.

    {workflows.returns_workflow}

    Examples
    --------
    >>> workflow("mpg ~ wt") >> update_formula("mpg ~ wt + hp") >> extract_preprocessor()
    'mpg ~ wt + hp'
    """
    return add_formula(remove_formula(x), formula, blueprint=blueprint)


@verb(Workflow)
def add_variables(
    x: Workflow,
    outcomes: Selection | None = None,
    predictors: Selection | None = None,
    variables: Variables | None = None,
    *,
    blueprint: Blueprint | None = None,
) -> Workflow:
    """Add a selection of columns to a workflow, as its preprocessor.

    Use it where the columns need no transformation, or where the model has its own formula.

    Parameters
    ----------
    {workflows.without_preprocessor}
    {workflows.variables}
    blueprint : Blueprint or None, default None
        Options from `default_xy_blueprint`.

    {workflows.returns_workflow}

    See Also
    --------
    update_variables, remove_variables

    Examples
    --------
    >>> flow = workflow(spec=linear_reg()) >> add_variables(_.mpg, starts_with("d"))
    >>> tidy(fit(flow, load_data("mtcars")))["term"].tolist()
    ['(Intercept)', 'disp', 'drat']
    """
    supplied_names = [
        name for name, value in (("outcomes", outcomes), ("predictors", predictors)) if value is not None
    ]
    if len(supplied_names) != (2 if variables is None else 0):
        raise ArgumentError(
            "Pass `outcomes` and `predictors`, or else `variables`; got "
            f"{format_list(supplied_names) or 'none'}."
        )
    return _add_preprocessor(x, variables or workflow_variables(outcomes, predictors), Variables, blueprint)


@verb(Workflow)
def remove_variables(x: Workflow) -> Workflow:
    """Remove the selected variables of a workflow.

    Any fit is dropped. It raises an error if the preprocessor is a formula or a recipe.

    Parameters
    ----------
    {workflows.x}

    {workflows.returns_workflow}

    Examples
    --------
    >>> workflow() >> add_variables(_.mpg, _.wt) >> remove_variables()
    ══ Workflow ════════════════════════════════════════════════════════════════════
    Preprocessor: None
    Model: None
    """
    return _remove_preprocessor(x, Variables)


@verb(Workflow)
def update_variables(
    x: Workflow,
    outcomes: Selection | None = None,
    predictors: Selection | None = None,
    variables: Variables | None = None,
    *,
    blueprint: Blueprint | None = None,
) -> Workflow:
    """Replace the selected variables of a workflow.

    Both selections are replaced. The other parts are kept, and any fit is dropped.

    Parameters
    ----------
    {workflows.x}
    {workflows.variables}
    blueprint : Blueprint or None, default None
        Options from `default_xy_blueprint`.

    {workflows.returns_workflow}

    Examples
    --------
    >>> flow = workflow() >> add_variables(_.mpg, _.wt)
    >>> flow >> update_variables(_.mpg, _.hp) >> extract_preprocessor()
    Outcomes: mpg
    Predictors: hp
    """
    return add_variables(remove_variables(x), outcomes, predictors, variables, blueprint=blueprint)


@verb(Workflow)
def add_model(x: Workflow, spec: ModelSpec | Estimator, formula: str | None = None) -> Workflow:
    """Add a model to a workflow.

    The model is fitted to the output of the preprocessor.

    Parameters
    ----------
    x : Workflow
        A workflow without a model.
    {workflows.model}

    {workflows.returns_workflow}

    See Also
    --------
    update_model, remove_model, extract_spec_parsnip

    Examples
    --------
    >>> flow = workflow("mpg ~ wt") >> add_model(linear_reg())
    >>> tidy(fit(flow, load_data("mtcars")))[["term", "estimate"]].round(2)
              term  estimate
    0  (Intercept)     37.29
    1           wt     -5.34
    """
    if x.spec is not None:
        raise UsageError("The workflow already has a model. Use update_model().")
    model_formula = None if formula is None else Formula.from_text(formula, two_sided=None)
    return x.replace_components(spec=to_model_spec(spec), model_formula=model_formula)


@verb(Workflow)
def remove_model(x: Workflow) -> Workflow:
    """Remove the model of a workflow.

    The model's own formula and any fit are dropped with it.

    Parameters
    ----------
    {workflows.x}

    {workflows.returns_workflow}

    Examples
    --------
    >>> workflow(spec=linear_reg()) >> remove_model()
    ══ Workflow ════════════════════════════════════════════════════════════════════
    Preprocessor: None
    Model: None
    """
    return x.replace_components(spec=None, model_formula=None)


@verb(Workflow)
def update_model(x: Workflow, spec: ModelSpec | Estimator, formula: str | None = None) -> Workflow:
    """Replace the model of a workflow.

    The preprocessor is kept. The previous model's own formula and any fit are dropped.

    Parameters
    ----------
    {workflows.x}
    {workflows.model}

    {workflows.returns_workflow}

    Examples
    --------
    >>> flow = workflow("mpg ~ wt", linear_reg())
    >>> flow >> update_model(decision_tree("regression")) >> extract_spec_parsnip()
    Decision Tree Model Specification (regression)
    <BLANKLINE>
    Computational engine: rpart
    """
    return add_model(remove_model(x), spec, formula)


@verb(Workflow)
def add_tailor(x: Workflow, tailor: Tailor) -> Workflow:
    """Add a tailor to a workflow, to adjust the model's predictions.

    The workflow fits the tailor whenever it is fitted. A calibration needs rows that the model has not seen:
    `fit` holds out a quarter of the rows unless it gets `data_calibration`, and resampling holds out a part
    of each analysis set.

    Parameters
    ----------
    x : Workflow
        A workflow without a tailor.
    tailor : Tailor
        An unfitted tailor that suits the model's mode.

    {workflows.returns_workflow}

    See Also
    --------
    tailor, update_tailor, remove_tailor, extract_tailor

    Examples
    --------
    >>> limits = tailor() >> adjust_numeric_range(lower_limit=0)
    >>> fitted = workflow("mpg ~ wt", linear_reg()) >> add_tailor(limits) >> fit(load_data("mtcars"))
    >>> predict(fitted, tibble(wt=[3.0, 9.0])).round(1)
       .pred
    0   21.3
    1    0.0
    """
    if not isinstance(tailor, Tailor):
        raise UsageError(f"A postprocessor is made by tailor(), but this is {describe_value(tailor)}.")
    if tailor.target is not None:
        raise UsageError("A workflow fits its tailor itself, so it takes the tailor from before fit().")
    if x.postprocessor is not None:
        raise UsageError("The workflow already has a tailor. Use update_tailor().")
    return x.replace_components(postprocessor=tailor)


@verb(Workflow)
def remove_tailor(x: Workflow) -> Workflow:
    """Remove the tailor of a workflow.

    Any fit is dropped. For the unadjusted predictions of a fitted workflow, use `extract_fit_parsnip`.

    Parameters
    ----------
    {workflows.x}

    {workflows.returns_workflow}

    Examples
    --------
    >>> workflow(postprocessor=tailor()) >> remove_tailor()
    ══ Workflow ════════════════════════════════════════════════════════════════════
    Preprocessor: None
    Model: None
    """
    return x.replace_components(postprocessor=None)


@verb(Workflow)
def update_tailor(x: Workflow, tailor: Tailor) -> Workflow:
    """Replace the tailor of a workflow.

    The other parts are kept, and any fit is dropped.

    Parameters
    ----------
    {workflows.x}
    tailor : Tailor
        The new, unfitted tailor.

    {workflows.returns_workflow}

    Examples
    --------
    >>> flow = workflow(postprocessor=tailor())
    >>> flow >> update_tailor(tailor() >> adjust_probability_threshold(0.3)) >> extract_postprocessor()
    ── tailor ──────────────────────────────────────────────────────────────────────
    A binary postprocessor with 1 adjustment:
    <BLANKLINE>
    • Adjust probability threshold to 0.3.
    """
    return add_tailor(remove_tailor(x), tailor)


@verb(Workflow)
def add_case_weights(x: Workflow, col: ColumnName) -> Workflow:
    """Use a column as the case weights of a workflow's model.

    The weights set each row's influence on the fit. `predict` does not need the column.

    Parameters
    ----------
    x : Workflow
        A workflow without case weights.
    col : column
        The column, as a name or `_.name`, as made by `importance_weights` or `frequency_weights`.

    {workflows.returns_workflow}

    See Also
    --------
    update_case_weights, remove_case_weights

    Examples
    --------
    >>> cars = load_data("mtcars") >> mutate(weight=importance_weights(_.carb))
    >>> fitted = workflow("mpg ~ wt", linear_reg()) >> add_case_weights(_.weight) >> fit(cars)
    >>> tidy(fitted)[["term", "estimate"]].round(2)
              term  estimate
    0  (Intercept)     34.15
    1           wt     -4.61
    """
    if x.case_weights is not None:
        raise UsageError("The workflow already has case weights. Use update_case_weights().")
    return x.replace_components(case_weights=as_selector(col))


@verb(Workflow)
def remove_case_weights(x: Workflow) -> Workflow:
    """Remove the case weights of a workflow.

    The model is then fitted with equal weights. Any fit is dropped.

    Parameters
    ----------
    {workflows.x}

    {workflows.returns_workflow}

    Examples
    --------
    >>> workflow() >> add_case_weights(_.weight) >> remove_case_weights()
    ══ Workflow ════════════════════════════════════════════════════════════════════
    Preprocessor: None
    Model: None
    """
    return x.replace_components(case_weights=None)


@verb(Workflow)
def update_case_weights(x: Workflow, col: ColumnName) -> Workflow:
    """Replace a workflow's column of case weights.

    The other parts are kept, and any fit is dropped.

    Parameters
    ----------
    {workflows.x}
    col : column
        The new column, as a name or `_.name`.

    {workflows.returns_workflow}

    Examples
    --------
    >>> workflow() >> add_case_weights(_.weight) >> update_case_weights(_.exposure)
    ══ Workflow ════════════════════════════════════════════════════════════════════
    Preprocessor: None
    Model: None
    <BLANKLINE>
    ── Case Weights ────────────────────────────────────────────────────────────────
    exposure
    """
    return add_case_weights(remove_case_weights(x), col)
