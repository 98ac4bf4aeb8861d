"""The options that every resampling and tuning verb shares."""

import os
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

from tidymod.core.frozen import Frozen
from tidymod.core.validation import check_bool, check_choice, make_argument_error

type Extractor = Callable[[Any], Any]  # takes a fitted workflow
type DirectoryPath = str | os.PathLike[str]


class Control(Frozen):
    verbose: bool = False
    allow_par: bool = True
    extract: Extractor | None = None
    save_pred: bool = False
    pkgs: tuple[str, ...] = ()
    save_workflow: bool = False
    event_level: str | None = None
    parallel_over: str | None = None
    scale: str = "transformed"
    checkpoint: str | None = None
    use_importance_weights: bool = False

    def validate_arguments(self) -> Any:
        for name in ("verbose", "allow_par", "save_pred", "save_workflow", "use_importance_weights"):
            check_bool(name, getattr(self, name))
        if not (self.extract is None or callable(self.extract)):
            raise make_argument_error("extract", "a function of a fitted workflow", self.extract)
        if not isinstance(self.checkpoint, str | os.PathLike | None):
            raise make_argument_error("checkpoint", "the path of a directory", self.checkpoint)
        check_choice("event_level", self.event_level, (None, "first", "second"))
        check_choice("parallel_over", self.parallel_over, (None, "resamples", "everything"))
        check_choice("scale", self.scale, ("transformed", "original"))
        modules = (self.pkgs,) if isinstance(self.pkgs, str) else tuple(self.pkgs or ())
        for module in modules:
            import_module(module)
        return self.replace(pkgs=modules, checkpoint=self.checkpoint and os.fspath(self.checkpoint))


def check_control(control: Any) -> Control:
    if not isinstance(control, Control | None):
        raise make_argument_error(
            "control", "the result of control_grid() or another control_*() function", control
        )
    return control or Control()


def control_grid(
    verbose: bool = False,
    allow_par: bool = True,
    extract: Extractor | None = None,
    save_pred: bool = False,
    pkgs: Sequence[str] | None = None,
    save_workflow: bool = False,
    event_level: str | None = None,
    parallel_over: str | None = None,
    *,
    scale: str = "transformed",
    use_importance_weights: bool = False,
    checkpoint: DirectoryPath | None = None,
) -> Control:
    """Create the options for `tune_grid` and `fit_resamples`.

    By default only metrics and notes are kept, and these options keep more. `control_resamples` and
    `control_grid` are the same function.

    Parameters
    ----------
    {tuning.verbose}
    {tuning.allow_par}
    {tuning.saving}
    {tuning.pkgs}
    {tuning.event_level}
    {tuning.parallel_over}
    {tuning.scale}
    {tuning.use_importance_weights}
    {tuning.checkpoint}

    Returns
    -------
    Control
        The options, for the `control` argument.

    Examples
    --------
    >>> folds = vfold_cv(load_data("mtcars"), v=3)
    >>> list(fit_resamples(linear_reg(), "mpg ~ wt", folds, control=control_grid(save_pred=True)))
    ['splits', 'id', '.metrics', '.notes', '.predictions']
    """
    return Control(**locals()).validate_arguments()


control_resamples = control_grid


def control_last_fit(
    verbose: bool = False,
    event_level: str | None = None,
    *,
    scale: str = "transformed",
    use_importance_weights: bool = False,
) -> Control:
    """Create the options for `last_fit`.

    There are few, because `last_fit` always runs in this process and keeps its predictions and its fit.

    Parameters
    ----------
    {tuning.verbose}
    {tuning.event_level}
    {tuning.scale}
    {tuning.use_importance_weights}

    Returns
    -------
    Control
        The options, for the `control` argument.

    Examples
    --------
    >>> set_seed(1)
    >>> split, control = initial_split(load_data("mtcars")), control_last_fit(scale="original")
    >>> results = last_fit(linear_reg(), "log(mpg) ~ wt", split, control=control)
    >>> collect_metrics(results).round(2)
      .metric .estimator  .estimate          .config
    0    rmse   standard       2.87  pre0_mod0_post0
    1     rsq   standard       0.82  pre0_mod0_post0
    """
    return Control(**locals()).validate_arguments()
