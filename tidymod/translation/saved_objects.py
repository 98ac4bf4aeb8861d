"""The equivalents of R's `readRDS` and `load`, which translated scripts call."""

import os
import pickle
from pathlib import Path
from typing import Any

from tidymod.core.validation import check_bool, check_string
from tidymod.datasets.r_files import read_r_objects
from tidymod.serialization.errors import LoadError, UntrustedError

PICKLE_SUFFIX = ".pkl"  # appended to the name of R's file, which a translated script so never replaces


def _get_location(path: str | os.PathLike[str]) -> str:
    return check_string("path", os.fspath(path) if isinstance(path, os.PathLike) else path)


def load_object(path: str | os.PathLike[str], trust: bool = False) -> Any:
    """Read the object that R or a translated script saved, as R's ``readRDS`` does.

    A translated ``saveRDS`` or ``save`` writes a Python pickle, whose name is `path` followed by ".pkl". If
    that file exists, it is read. Otherwise `path` is an .rds or .RData file of R, which can hold frames and
    vectors, but not R's models.

    Parameters
    ----------
    path : str or path-like
        The path or http(s) URL of R's file.
    trust : bool, default False
        Whether to read a pickle, which can run any code, as a script could.
        R's files need no trust, because nothing in them runs.

    Returns
    -------
    object
        The saved object. R's vector becomes a Series, or a Python value if it has one element, and an .RData
        file becomes a dict of its objects.

    See Also
    --------
    load_variables, load_data, load_model

    Examples
    --------
    >>> import pandas as pd
    >>> pd.to_pickle({"penalty": 0.1}, "best.rds.pkl")
    >>> load_object("best.rds", trust=True)
    {'penalty': 0.1}
    """
    location, trust = _get_location(path), check_bool("trust", trust)
    pickle_path = Path(os.path.expanduser(location + PICKLE_SUFFIX))
    if not os.path.isfile(pickle_path):
        return read_r_objects(location)
    if not trust:
        raise UntrustedError(
            f"{str(pickle_path)!r} is a pickle, which can run any code. To read it, pass trust=True."
        )
    try:
        return pickle.loads(pickle_path.read_bytes())
    except Exception as error:  # a pickle can raise anything
        raise LoadError(
            f"Cannot read {str(pickle_path)!r} ({type(error).__name__}: {error}). "
            "Run the script that saves it again."
        ) from None


def load_variables(path: str | os.PathLike[str], trust: bool = False) -> dict[str, Any]:
    """Read several named objects from one file, as R's ``load`` does.

    ``globals().update(load_variables(path))`` defines the variables. Their names are those that
    `translate_r` gives them: a dot becomes an underscore, and a name that would hide a function gets a
    trailing underscore.

    Parameters
    ----------
    path : str or path-like
        The path or http(s) URL of an .RData file.
    trust : bool, default False
        Whether to read the pickle that `load_object` describes, which can run any code, as a script could.

    Returns
    -------
    dict
        The objects, by their Python names.

    See Also
    --------
    load_object

    Examples
    --------
    >>> import pandas as pd
    >>> pd.to_pickle({"fold.count": 5, "split": 0.8}, "settings.RData.pkl")
    >>> load_variables("settings.RData", trust=True)
    {'fold_count': 5, 'split': 0.8}
    """
    from tidymod.translation.scope import make_python_name

    objects = load_object(path, trust)
    if not isinstance(objects, dict) or not all(isinstance(name, str) for name in objects):
        raise LoadError(f"{os.fspath(path)!r} holds one object without a name. Read it with load_object().")
    variables = {make_python_name(name): value for name, value in objects.items()}
    if len(variables) < len(objects):
        raise LoadError(
            f"Two objects in {os.fspath(path)!r} have one Python name. Read it with load_object()."
        )
    return variables
