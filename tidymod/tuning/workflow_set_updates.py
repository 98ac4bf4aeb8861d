"""Verbs that replace a component of one workflow in a set."""

from collections.abc import Callable

from tidymod.core.errors import UsageError
from tidymod.data.pandas_interop import make_object_array
from tidymod.dsl.argument_types import Estimator
from tidymod.dsl.pipe import verb
from tidymod.models.spec import ModelSpec
from tidymod.recipes.recipe import Recipe
from tidymod.tuning.workflow_sets import WorkflowSet, build_workflow_info
from tidymod.workflows.blueprints import Blueprint
from tidymod.workflows.workflow import Workflow, update_model, update_recipe


def _update_workflow(x: WorkflowSet, id: str, update: Callable[[Workflow], Workflow]) -> WorkflowSet:
    index, infos, results = x.get_row_index(id), x["info"].tolist(), x["result"].tolist()
    updated = update(infos[index]["workflow"].iloc[0])
    infos[index] = build_workflow_info(updated).assign(comment=infos[index]["comment"].iloc[0])
    results[index] = None  # it described the previous workflow
    return x.assign(info=make_object_array(infos), result=make_object_array(results))


@verb(WorkflowSet)
def update_workflow_model(
    x: WorkflowSet, id: str, spec: ModelSpec | Estimator, formula: str | None = None
) -> WorkflowSet:
    """Replace the model of one workflow in a set.

    Use it to give a model its own formula, which `workflow_set` cannot do. Any result of that workflow is
    removed, and its options are kept.

    Parameters
    ----------
    x : WorkflowSet
        The workflow set.
    id : str
        The `wflow_id` of the workflow.
    spec : ModelSpec or estimator
        The new model.
    formula : str, optional
        The model's own formula, as in `add_model`.

    {tuning.returns_set}

    See Also
    --------
    update_workflow_recipe, update_model

    Examples
    --------
    >>> screen = workflow_set({"all": "mpg ~ ."}, {"lm": linear_reg()})
    >>> screen = screen >> update_workflow_model("all_lm", linear_reg(), formula="mpg ~ wt * hp")
    >>> screen >> extract_workflow("all_lm") >> fit(load_data("mtcars")) >> tidy() >> select("term")
              term
    0  (Intercept)
    1           wt
    2           hp
    3        wt:hp

    """
    return _update_workflow(x, id, lambda member: update_model(member, spec, formula))


@verb(WorkflowSet)
def update_workflow_recipe(
    x: WorkflowSet, id: str, recipe: Recipe, blueprint: Blueprint | None = None
) -> WorkflowSet:
    """Replace the recipe of one workflow in a set.

    Use it to change one workflow's steps, or to give its recipe a blueprint. Any result of that workflow is
    removed, and its options are kept.

    Parameters
    ----------
    x : WorkflowSet
        The workflow set.
    id : str
        The `wflow_id` of a workflow that has a recipe.
    recipe : Recipe
        The new recipe, which is not prepped.
    blueprint : Blueprint, optional
        The blueprint, as in `add_recipe`.

    {tuning.returns_set}

    See Also
    --------
    update_workflow_model, update_recipe

    Examples
    --------
    >>> base = recipe("mpg ~ wt", load_data("mtcars"))
    >>> screen = workflow_set({"wt": base}, {"lm": linear_reg()})
    >>> screen >> update_workflow_recipe("wt_lm", base >> step_log("wt"))
    # A workflow set: 1 x 4
      wflow_id             info     option      result
    0    wt_lm  <frame [1 x 4]>  <opts[0]>  <list [0]>

    """

    def replace_recipe(member: Workflow) -> Workflow:
        if not isinstance(member.preprocessor, Recipe | None):
            raise UsageError(
                f"The workflow {id!r} has no recipe to update; its preprocessor is: "
                f"{member.preprocessor_kind}. Pass the recipe to workflow_set() instead."
            )
        return update_recipe(member, recipe, blueprint=blueprint)

    return _update_workflow(x, id, replace_recipe)
