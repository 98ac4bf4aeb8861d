"""`rpart_control`, and the `control` argument of the rpart engine."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import check_integer, drop_none_values, make_options_check
from tidymod.models.checks import check_count, check_non_negative, check_non_negative_int32

SPLIT_CHECKS = {
    "minbucket": check_non_negative_int32,
    "maxsurrogate": check_non_negative_int32,
    "usesurrogate": partial(check_integer, low=0, high=2),
    "surrogatestyle": partial(check_integer, low=0, high=1),
}
check_tree_depth = partial(check_integer, low=1, high=30)
check_control = make_options_check(
    minsplit=check_count,
    cp=check_non_negative,
    maxcompete=check_non_negative_int32,
    xval=check_non_negative_int32,
    maxdepth=check_tree_depth,
    **SPLIT_CHECKS,
)
_MAIN_ARGUMENT_NAMES = {"cp": "cost_complexity", "minsplit": "min_n", "maxdepth": "tree_depth"}


def rpart_control(
    minsplit: int | None = None,
    minbucket: int | None = None,
    cp: float = 0.01,
    maxcompete: int = 4,
    maxsurrogate: int = 5,
    usesurrogate: int = 2,
    xval: int = 10,
    surrogatestyle: int = 0,
    maxdepth: int = 30,
) -> dict[str, Any]:
    """Collect the options of a tree, for `set_engine("rpart", control=...)`.

    An argument of `decision_tree` or `set_engine` replaces an option that is left at its default here.
    Setting one option in both ways is an error, whereas R would silently ignore the other argument.

    Parameters
    ----------
    minsplit : int or None, default None
        The minimum number of rows in a node that is split. None is three times `minbucket`, or else 20.
    minbucket : int or None, default None
        The minimum number of rows in a leaf. None is a third of `minsplit`.
    cp : float, default 0.01
        The fraction of the root's error that a split must remove to survive pruning.
    maxcompete : int, default 4
        The number of competing splits in R's summary. It affects no fit, and no report here lists them.
    maxsurrogate : int, default 5
        The maximum number of surrogates of a split, which route rows with a missing value.
    usesurrogate : {0, 1, 2}, default 2
        With 0, a row with a missing value stops at the node. With 1, it follows the surrogates. With 2, it
        also follows the majority if every surrogate is missing.
    xval : int, default 10
        The number of folds for the cross-validated error that `summary` reports, or 0 for none.
    surrogatestyle : {0, 1}, default 0
        Whether surrogates are ranked by the number (0) or the fraction (1) of rows on which they agree.
    maxdepth : int, default 30
        The maximum depth of the tree.

    Returns
    -------
    dict
        The options by name.

    See Also
    --------
    decision_tree

    Examples
    --------
    >>> spec = decision_tree("regression") >> set_engine("rpart", control=rpart_control(5, maxdepth=1))
    >>> cars = load_data("mtcars")
    >>> predict(fit(spec, "mpg ~ wt", cars), cars.head(2)).round(1)
       .pred
    0   17.8
    1   17.8

    """
    options = drop_none_values(locals())
    return check_control("control", options)


def convert_control(control: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options in `control` that affect a fit, under the names of the engine's arguments."""
    return {
        _MAIN_ARGUMENT_NAMES.get(name, name): value for name, value in control.items() if name != "maxcompete"
    }


def check_control_conflicts(arguments: Mapping[str, Any]) -> None:
    defaults = convert_control(rpart_control())
    for name, value in convert_control(arguments.get("control", {})).items():
        if value != defaults.get(name) and arguments.get(name, value) != value:
            raise ArgumentError(
                f"`{name}` is {arguments[name]:g}, but `control` sets it to {value:g}. Remove one of them."
            )
