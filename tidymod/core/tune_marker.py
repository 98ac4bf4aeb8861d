"""`tune()`, which marks an argument whose value a search will choose."""

from typing import Any

from tidymod.core.frozen import Frozen
from tidymod.core.validation import check_string


class TuneMarker(Frozen):
    id: str = ""

    def __repr__(self) -> str:
        return f"tune({self.id!r})" if self.id else "tune()"


class Tunable(Frozen):
    """An argument marked with `tune()`, and the component that it belongs to."""

    name: str  # the argument
    id: str  # its column in a grid
    source: str  # "recipe" or "model_spec"
    component: str  # "step_ns", "linear_reg"
    component_id: str  # a step's id; "main" or "engine" for a model
    parameter: Any = None  # the `Parameter` that the component declares for the argument


def tune(id: str = "") -> TuneMarker:
    """Mark an argument of a model, a step or a tailor for tuning.

    A search such as `tune_grid` tries values for each marked argument. Before a fit, replace the markers with
    `finalize_workflow`, `finalize_model` or `finalize_recipe`.

    Parameters
    ----------
    id : str, default ""
        The parameter's column name in grids and results. The default is the argument's name, so give an id
        where two marked arguments have the same name.

    Returns
    -------
    TuneMarker
        A placeholder for the value.

    See Also
    --------
    tune_grid, extract_parameter_set_dials, finalize_workflow

    Examples
    --------
    >>> spec = decision_tree(tree_depth=tune("depth"), min_n=tune())
    >>> extract_parameter_set_dials(spec)["id"].tolist()
    ['depth', 'min_n']
    """
    return TuneMarker(check_string("id", id))
