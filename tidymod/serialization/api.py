"""`save_model` and `load_model`. The codecs are imported on first use, to keep `import tidymod` fast."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tidymod.clustering.prcomp import PrincipalComponents
from tidymod.core.errors import UsageError
from tidymod.core.validation import check_bool, make_argument_error
from tidymod.dsl.pipe import generic, implements
from tidymod.ensembles.model_stack import ModelStack
from tidymod.models.cluster_results import KMeansResult
from tidymod.models.model_fit import ModelFit
from tidymod.models.spec import ModelSpec
from tidymod.recipes.recipe import Recipe
from tidymod.serialization.errors import LoadError
from tidymod.uncertainty.applicability import ApplicabilityDomain
from tidymod.uncertainty.calibration_model import CalibrationModel
from tidymod.uncertainty.conformal import ConformalInference
from tidymod.workflows.fitting import get_model_fit
from tidymod.workflows.tailor import Tailor
from tidymod.workflows.workflow import Workflow

_SAVABLE_TYPES: list[type] = []


@generic
def save_model(x: Any, path: str | os.PathLike[str]) -> Path:
    """Write a trained recipe, model, workflow, tailor or stack to one file.

    The file stores the steps and their learned state as data, not as a pickle, and later releases of tidymod
    read it. Training rows are left out, unless prediction needs them, as it does for nearest neighbours.
    Factor levels and tree splits remain, so a saved model is not anonymised.

    Parameters
    ----------
    x : Workflow, ModelFit, Recipe, Tailor or ModelStack
        The object to save. It must be trained: by `fit`, by `prep`, or for a stack by `fit_members`. A
        VetiverModel, a CalibrationModel, a ConformalInference, an ApplicabilityDomain and the results of
        `kmeans` and `prcomp` can be saved too.
    path : str or path-like
        The file to write, in an existing directory. An existing file is replaced, or is unchanged if saving
        fails. The conventional extension is ".tidymod".

    Returns
    -------
    pathlib.Path
        The path of the file.

    See Also
    --------
    load_model : Reads the file.

    Notes
    -----
    Your own functions, steps and engines can be saved, but then the file loads only with `trust=True`. An
    expression such as `_.x / 100` needs no trust.

    Examples
    --------
    >>> fitted = workflow("mpg ~ wt", linear_reg()) >> fit(load_data("mtcars"))
    >>> save_model(fitted, "cars.tidymod").name
    'cars.tidymod'
    """


def load_model(path: str | os.PathLike[str], trust: bool = False) -> Any:
    """Read a file that `save_model` wrote.

    By default no code from the file runs, and it may use only the types and functions on tidymod's allowlist.
    That is not a sandbox: open a file that may be hostile only in an isolated process.

    Parameters
    ----------
    path : str or path-like
        The file to read.
    trust : bool, default False
        Whether to load functions, steps, engines and estimators outside the allowlist. True lets the file
        import and call anything that it names, as a script could.

    Returns
    -------
    Workflow, ModelFit, Recipe, Tailor or ModelStack
        The saved object, which predicts as the original does. Calls that need the training rows, such as
        `juice`, raise an error.

    Raises
    ------
    TidymodError
        If the file is missing, damaged, in another format or from a later release, or if it needs
        `trust=True`. In the last case the message lists the code that the file uses.

    See Also
    --------
    save_model : Writes the file.

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> path = workflow("mpg ~ wt", linear_reg()) >> fit(cars) >> save_model("cars.tidymod")
    >>> predict(load_model(path), cars.head(2)).round(2)
       .pred
    0  23.28
    1  21.92
    """
    from tidymod.serialization import archive, object_graph

    file_path, trust = _to_path(path), check_bool("trust", trust)
    quoted_path = repr(str(file_path))
    content = archive.read_archive(file_path)
    loaded = object_graph.decode_graph(content, trust, quoted_path)
    if not isinstance(loaded, tuple(_SAVABLE_TYPES)):
        raise LoadError(
            f"{quoted_path} contains a {type(loaded).__name__}, which save_model() does not write."
        )
    return loaded


@generic
def butcher(x: Any) -> Any:
    """Return a trained object without its training rows.

    The result is what `save_model` would store. It predicts as `x` does, takes less memory, and is safer to
    pickle or share. Calls that need the training rows, such as `juice`, raise an error.

    Parameters
    ----------
    x : Workflow, ModelFit, Recipe, Tailor or ModelStack
        The trained object. It can also be a VetiverModel, a CalibrationModel, a ConformalInference, an
        ApplicabilityDomain, or the result of `kmeans` or `prcomp`.

    Returns
    -------
    object
        A copy of `x`. Models that predict from their training rows, such as nearest neighbours, keep them.

    See Also
    --------
    save_model, vetiver_model

    Examples
    --------
    >>> fitted = workflow("mpg ~ wt", linear_reg()) >> fit(load_data("mtcars"))
    >>> fitted >> butcher() >> predict(tibble(wt=[3]))
           .pred
    0  21.251711
    """


def _to_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise make_argument_error("path", "a file path", path)
    return Path(path).expanduser()


def register_savable_type(model_type: type, check_trained: Callable[[Any], Any]) -> None:
    """Implement `save_model` and `butcher` for `model_type`. `check_trained` raises if it is not trained."""

    @implements(save_model, model_type)
    def save_instance(x: Any, path: Any) -> Path:
        from tidymod.serialization import archive, object_graph, record_codecs

        file_path = _to_path(path)
        check_trained(x)
        members = object_graph.encode_graph(x)
        archive.write_archive(file_path, record_codecs.find_codec(x).name, members)
        return file_path

    @implements(butcher, model_type)
    def strip_instance[T](x: T) -> T:
        from tidymod.serialization import archive, object_graph

        check_trained(x)
        content = archive.Archive(archive.FORMAT, object_graph.encode_graph(x))
        return object_graph.decode_graph(content, True, "the model")

    _SAVABLE_TYPES.append(model_type)


def _check_recipe_trained(recipe: Recipe) -> None:
    if recipe.training is None or recipe.trained_step_count < len(recipe.steps):
        raise UsageError("save_model() needs a recipe whose steps are all trained. Call prep() first.")


def _check_tailor_fitted(tailor: Tailor) -> None:
    if tailor.target is None:
        raise UsageError("save_model() needs a fitted tailor. Call fit() first.")


@implements(save_model, ModelSpec)
def _reject_unfitted_model(x: ModelSpec, path: Any) -> Path:
    raise UsageError(
        f"save_model() needs a fitted model, but this {x.model}() is not fitted. Call fit() first."
    )


register_savable_type(Workflow, get_model_fit)
register_savable_type(ModelFit, lambda fit: None)
register_savable_type(ConformalInference, lambda intervals: None)
register_savable_type(ApplicabilityDomain, lambda domain: None)
register_savable_type(CalibrationModel, lambda calibration: None)
register_savable_type(KMeansResult, lambda clusters: None)
register_savable_type(PrincipalComponents, lambda components: None)
register_savable_type(Tailor, _check_tailor_fitted)
register_savable_type(Recipe, _check_recipe_trained)
register_savable_type(ModelStack, lambda stack: stack.prediction_pipeline)
