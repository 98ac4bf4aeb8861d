"""Text that the docstrings of the grids area share."""

from tidymod.docstrings.tuning_parameters import PARAMETER_DOCSTRINGS

FRAGMENTS: dict[str, str] = {
    **PARAMETER_DOCSTRINGS,
    "linear_range": """
Parameters
----------
range : pair of float, default {default}
    The lower and upper bound. A bound may be `unknown()`.
trans : Transform or None, default None
    The scale on which `range` is given and searched. None is the parameter's own scale.

Returns
-------
Quantitative
    The parameter, for `parameters`, `update` or a grid function.""",
    "log10_range": """
Parameters
----------
range : pair of float, default {default}
    The lower and upper bound, as base-10 logarithms: 2 stands for 100, and -3 for 0.001. A bound may be
    `unknown()`.
trans : Transform or None, default transform_log10()
    The scale on which `range` is given and searched. None is the parameter's own scale.

Returns
-------
Quantitative
    The parameter, for `parameters`, `update` or a grid function.""",
    "log2_range": """
Parameters
----------
range : pair of float, default {default}
    The lower and upper bound, as base-2 logarithms: 3 stands for 8. A bound may be `unknown()`.
trans : Transform or None, default transform_log2()
    The scale on which `range` is given and searched. None is the parameter's own scale.

Returns
-------
Quantitative
    The parameter, for `parameters`, `update` or a grid function.""",
    "logit_range": """
Parameters
----------
range : pair of float, default {default}
    The lower and upper bound, as log odds: 0 stands for 0.5. A bound may be `unknown()`.
trans : Transform or None, default transform_logit()
    The scale on which `range` is given and searched. None is the parameter's own scale.

Returns
-------
Quantitative
    The parameter, for `parameters`, `update` or a grid function.""",
    "choices": """
Parameters
----------
values : sequence, default {default}
    The values that a search may try.

Returns
-------
Qualitative
    The parameter, for `parameters`, `update` or a grid function.""",
    "not_a_default": """
No built-in model or step has it as a default. Assign it to an argument with `update`, or name it in a
grid function.""",
    "any_parameter": """
object : Parameter
    A parameter, such as `penalty()`.""",
    "numeric_parameter": """
object : Quantitative
    A numeric parameter, such as `penalty()` or `mtry()`.""",
    "predictors": """
x : DataFrame or 2-D array
    The predictors, without the outcome.""",
    "log_vals": """
log_vals : bool, default {default}
    Whether to set the bound to its base-10 logarithm, for a parameter on that scale.""",
    "finalized": """
Quantitative
    A copy with the new range, or `object` itself if its upper bound is already known.""",
    "original": """
original : bool, default {default}
    Whether the values are in the parameter's own units. False leaves them on the transformed scale.""",
    "grid_parameters": """
*x : Parameter, ParameterSet, list or dict
    The parameters to vary, whose ranges must be known and finite. A dict's keys are their ids.""",
    "named_parameters": """
**named : Parameter
    More parameters, each with its keyword as its id.""",
    "grid_size": """
size : int, default {default}
    The number of candidates, at most 10,000,000. Repeated rows are dropped, so there can be fewer.""",
    "grid_filter": """
filter : expression, optional
    A condition on the columns, such as `_.penalty < _.mixture`. Rows that fail it are dropped.""",
    "entropy_options": """
variogram_range : float, default {default}
    The distance in the unit hypercube within which the points of a maximum-entropy design repel each
    other. A larger value makes empty regions less likely.
iter : int, default {default}
    The number of iterations that improve a maximum-entropy design.""",
    "grid": """
DataFrame
    One row for each distinct candidate, and one column for each parameter, named by its id.""",
    "transform": """
Returns
-------
Transform
    The scale, for the `trans` argument of a numeric parameter.""",
    "label": """
label : dict or str, optional
    The parameter's name and the label that plots show, as `{"trees": "# Trees"}`. A string is both. The
    default name is "parameter".
finalize : callable, optional
    A function of the parameter and the predictors, such as `get_p`, which `finalize` calls.""",
    "tunable_object": """
x : Recipe, ModelSpec, Tailor, Workflow, TuneResults or WorkflowSet
    An object with arguments that are marked with `tune()`, or the results of tuning one.""",
}
