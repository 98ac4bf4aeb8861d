"""Accessors that return the rows of a split as frames or indices."""

import numpy as np
import pandas as pd

from tidymod.core.errors import UsageError
from tidymod.dsl.pipe import verb
from tidymod.resampling.resample_set import ResampleSet
from tidymod.resampling.split import Split, ThreeWaySplit

# These verbs take only the split, so a call with any argument runs immediately.
_split_verb = verb(Split, ThreeWaySplit, ready=lambda args, kwargs: bool(args or kwargs))


def _check_two_way_split(x: object, verb_name: str) -> Split:
    if isinstance(x, Split):
        return x
    if isinstance(x, ThreeWaySplit):
        raise UsageError(
            f"A three-way split has no {verb_name}(). Use training(), validation() or testing()."
        )
    hint = 'Pick one, as in `folds["splits"][0]`' if isinstance(x, ResampleSet) else "See initial_split()"
    raise UsageError(f"{verb_name}() needs a split, not a {type(x).__name__}. {hint}.")


@_split_verb
def training(x: Split | ThreeWaySplit) -> pd.DataFrame:
    """Return the training rows of a split.

    These are the rows for exploring, resampling and fitting. For a resample, they are the analysis set.

    Parameters
    ----------
    x : Split or ThreeWaySplit
        The split, as from `initial_split` or `initial_validation_split`.

    {resampling.returns_rows}

    See Also
    --------
    testing, validation

    Examples
    --------
    >>> split = initial_split(load_data("mtcars"))
    >>> len(training(split))
    24
    """
    return (
        x.data.take(x.train_id)
        if isinstance(x, ThreeWaySplit)
        else _check_two_way_split(x, "training").get_analysis_frame()
    )


@_split_verb
def testing(x: Split | ThreeWaySplit) -> pd.DataFrame:
    """Return the test rows of a split.

    Reserve these rows for one final estimate of performance, as `last_fit` does. For a resample, they are
    the assessment set.

    Parameters
    ----------
    x : Split or ThreeWaySplit
        The split, as from `initial_split` or `initial_validation_split`.

    {resampling.returns_rows}

    See Also
    --------
    training, validation

    Examples
    --------
    >>> split = initial_split(load_data("mtcars"))
    >>> len(testing(split))
    8
    """
    return (
        x.data.take(x.test_id)
        if isinstance(x, ThreeWaySplit)
        else _check_two_way_split(x, "testing").get_assessment_frame()
    )


# pytest would collect the name as a test in any module that imports it.
vars(testing)["__test__"] = False


@_split_verb
def validation(x: ThreeWaySplit) -> pd.DataFrame:
    """Return the validation rows of a three-way split.

    These rows compare models during development, so that the test rows stay unused.

    Parameters
    ----------
    x : ThreeWaySplit
        The split, as from `initial_validation_split`.

    {resampling.returns_rows}

    See Also
    --------
    validation_set : The same rows as a resample for tuning.

    Examples
    --------
    >>> split = initial_validation_split(load_data("iris"))
    >>> len(validation(split))
    30
    """
    if not isinstance(x, ThreeWaySplit):
        raise UsageError("validation() needs a split made by initial_validation_split().")
    return x.data.take(x.val_id)


@_split_verb
def analysis(x: Split) -> pd.DataFrame:
    """Return the rows of a resample that a model is fitted on.

    A bootstrap's analysis set repeats rows, and a permutation's has its columns shuffled.

    Parameters
    ----------
    {resampling.split}

    {resampling.returns_rows}

    See Also
    --------
    assessment

    Examples
    --------
    >>> folds = vfold_cv(load_data("mtcars"), v=4)
    >>> len(analysis(folds["splits"][0]))
    24
    """
    return _check_two_way_split(x, "analysis").get_analysis_frame()


@_split_verb
def assessment(x: Split) -> pd.DataFrame:
    """Return the rows of a resample that a model is evaluated on.

    For a bootstrap these are the out-of-bag rows. A permutation has no assessment set.

    Parameters
    ----------
    {resampling.split}

    {resampling.returns_rows}

    See Also
    --------
    analysis, complement

    Examples
    --------
    >>> folds = vfold_cv(load_data("mtcars"), v=4)
    >>> len(assessment(folds["splits"][0]))
    8
    """
    return _check_two_way_split(x, "assessment").get_assessment_frame()


@_split_verb
def complement(x: Split) -> np.ndarray:
    """Return the indices of a split's assessment rows.

    Use it to align another array with the held-out rows, without copying the data.

    Parameters
    ----------
    {resampling.split}

    Returns
    -------
    ndarray of int
        Zero-based row indices into the split's data, equal to `x.out_id`.

    Examples
    --------
    >>> complement(initial_time_split(tibble(x=range(8))))
    array([6, 7])
    """
    return _check_two_way_split(x, "complement").out_id
