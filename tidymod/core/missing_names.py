"""Advice for R names that tidymod does not export, added to the errors that Python raises for them."""

import sys
from types import TracebackType
from typing import Any

from tidymod.core.alternatives import ALTERNATIVES
from tidymod.core.errors import get_ipython_shell

RENAMED_FUNCTIONS = {
    "extract_model": "extract_fit_engine",
    "gather": "pivot_longer",
    "p_value": "get_p_value",
    "pull_dials_object": "extract_parameter_dials",
    "pull_workflow": "extract_workflow",
    "pull_workflow_fit": "extract_fit_parsnip",
    "pull_workflow_mold": "extract_mold",
    "pull_workflow_prepped_recipe": "extract_recipe",
    "pull_workflow_preprocessor": "extract_preprocessor",
    "pull_workflow_set_result": "extract_workflow_set_result",
    "pull_workflow_spec": "extract_spec_parsnip",
    "spread": "pivot_wider",
    "step_bagimpute": "step_impute_bag",
    "step_feature_hash": "step_dummy_hash",
    "step_knnimpute": "step_impute_knn",
    "step_lowerimpute": "step_impute_lower",
    "step_meanimpute": "step_impute_mean",
    "step_medianimpute": "step_impute_median",
    "step_modeimpute": "step_impute_mode",
    "step_nnmf": "step_nnmf_sparse",
    "step_rollimpute": "step_impute_roll",
    "surv_reg": "survival_reg",
    "varying": "tune",
    "varying_args": "extract_parameter_set_dials",
}


def get_name_advice(name: str | None) -> str | None:
    """Return what to use instead of R's function `name`, or None if there is no advice for it."""
    if name in RENAMED_FUNCTIONS:
        return f"{name}() is an old name in R. Use {RENAMED_FUNCTIONS[name]}(), which replaced it."
    for alternative in ALTERNATIVES:
        if name in alternative.functions.split():
            return f"tidymod does not have R's {name}(). {alternative.advice}"
    return None


def get_engine_advice(model: str, engine: str) -> str | None:
    """Return what to use instead of R's `engine` for the model type `model`, or None."""
    for alternative in ALTERNATIVES:
        if any(entry in (engine, f"{model}/{engine}") for entry in alternative.engines.split()):
            return alternative.advice
    return None


def raise_missing_attribute(name: str) -> Any:
    """Implement the package's `__getattr__`."""
    raise AttributeError(f"module 'tidymod' has no attribute {name!r}. {get_name_advice(name) or ''}".strip())


def _get_error_advice(error: BaseException | None) -> str | None:
    if isinstance(error, ImportError) and error.name == "tidymod":
        return get_name_advice(error.name_from)
    return get_name_advice(error.name) if isinstance(error, NameError) else None


def install_advice_hooks() -> None:
    """Show the advice for an uncaught error too, because a star import bypasses `__getattr__`."""
    previous_hook = sys.excepthook

    def add_advice(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        if advice := _get_error_advice(error):
            error.add_note(advice)
        previous_hook(kind, error, traceback)

    def print_advice(cell_result: Any) -> None:
        if advice := _get_error_advice(getattr(cell_result, "error_in_exec", None)):
            print(advice, file=sys.stderr)

    sys.excepthook = add_advice
    if (shell := get_ipython_shell()) is not None:
        shell.events.register("post_run_cell", print_advice)
