"""`vetiver_model`, a trained model with what its deployment needs to know about it."""

import json
import platform
import sys
from collections.abc import Mapping
from typing import Any, ClassVar

import pandas as pd

from tidymod.core.errors import ArgumentError, format_count
from tidymod.core.frozen import Frozen, NotCallable
from tidymod.core.validation import check_bool, check_string, make_argument_error
from tidymod.data.pandas_interop import check_frame
from tidymod.deployment.distributions import InputDistribution, summarize_inputs
from tidymod.deployment.prototype import (
    DEPLOYABLE_TYPES,
    DeployableModel,
    InputField,
    build_prototype,
    list_model_fits,
)
from tidymod.deployment.records import to_records
from tidymod.dsl.aliases import Frame
from tidymod.dsl.generics import augment, predict
from tidymod.dsl.pipe import implements, verb
from tidymod.ensembles.model_stack import ModelStack
from tidymod.serialization.api import butcher, register_savable_type

# The distributions whose releases can change a prediction. The optional ones count if they were imported.
_REQUIRED_LIBRARIES = ("tidymod", "numpy", "pandas", "scipy", "scikit-learn", "numba")
_OPTIONAL_LIBRARIES_BY_MODULE = {
    "xgboost": "xgboost",
    "lightgbm": "lightgbm",
    "catboost": "catboost",
    "cubist": "cubist",
    "keras": "keras",
    "jax": "jax",
    "umap": "umap-learn",
}


class VetiverModel(NotCallable, Frozen):
    """A model without its training rows, with its input prototype, metrics and library versions."""

    model: DeployableModel
    model_name: str
    description: str
    inputs: tuple[InputField, ...]
    distributions: tuple[InputDistribution, ...]  # of the training rows; empty if they were not available
    metric_records: tuple[dict[str, Any], ...]
    user_metadata: dict[str, Any]
    library_versions: dict[str, str]
    versioned: bool | None = None
    version: str | None = None  # of the pin that it was read from
    noun: ClassVar[str] = "a model from vetiver_model()"

    @property
    def prototype(self) -> pd.DataFrame:
        """The input columns, with the columns `name`, `type`, `levels` and `time_zone`."""
        return pd.DataFrame(self.inputs, columns=list(InputField._fields))

    @property
    def metrics(self) -> pd.DataFrame:
        return pd.DataFrame(list(self.metric_records))

    @property
    def metadata(self) -> dict[str, Any]:
        """Everything that describes the model, as values that JSON can hold."""
        return {
            "model_name": self.model_name,
            "description": self.description,
            "version": self.version,
            "user": self.user_metadata,
            "metrics": list(self.metric_records),
            "library_versions": self.library_versions,
        }

    def __repr__(self) -> str:
        version = f" (version {self.version})" if self.version else ""
        features = format_count(len(self.inputs), "feature")
        return f"── {self.model_name} ─ model for deployment{version}\n{self.description} using {features}"


@verb(*DEPLOYABLE_TYPES)
def vetiver_model(
    model: DeployableModel,
    model_name: str,
    *,
    description: str | None = None,
    metadata: Mapping[str, Any] | None = None,
    save_prototype: bool = True,
    versioned: bool | None = None,
    metrics: Frame | None = None,
    training_data: Frame | None = None,
) -> VetiverModel:
    """Prepare a trained model for versioning, serving and monitoring.

    The result holds the model without its training rows, the name, type and levels of each input column,
    and the versions of the libraries that fitted it. `predict`, `augment` and `save_model` accept it.

    Parameters
    ----------
    model : Workflow, ModelFit, ModelStack or ConformalInference
        The trained model.
    model_name : str
        The name of the model, and of its pin.
    description : str or None, default None
        A short description. With None it names the engine and the mode.
    metadata : dict or None, default None
        Your own values, such as a data version. They must be values that JSON can hold.
    save_prototype : bool, default True
        If False, the prototype has names and types but no levels, and no distributions are kept.
    versioned : bool or None, default None
        If True or False, `vetiver_pin_write` raises unless the board's own setting is the same.
    metrics : DataFrame or None, default None
        The model's measured performance, such as the result of `collect_metrics`.
    training_data : DataFrame or None, default None
        The rows whose distributions `vetiver_compute_drift` compares with. With None they are those of a
        workflow that was fitted in this process. Only deciles and level frequencies are kept.

    Returns
    -------
    VetiverModel
        It has the attributes `model`, `model_name`, `description`, `prototype`, `metrics` and `metadata`.

    See Also
    --------
    vetiver_pin_write, vetiver_api, vetiver_model_card, vetiver_compute_drift

    Examples
    --------
    >>> fitted = workflow("mpg ~ wt + hp", linear_reg()) >> fit(load_data("mtcars"))
    >>> versioned_model = vetiver_model(fitted, "cars")
    >>> versioned_model.prototype
      name    type levels time_zone
    0   hp  double     ()      None
    1   wt  double     ()      None
    """
    fits = list_model_fits(model)
    if training_data is None and len(fits) == 1 and fits[0].training_data is not None:
        training_data = fits[0].training_data.frame
    stripped_model = butcher(model)
    inputs = build_prototype(stripped_model)
    distributions: tuple[InputDistribution, ...] = ()
    if not check_bool("save_prototype", save_prototype):
        inputs = tuple(field._replace(levels=()) for field in inputs)
    elif training_data is not None:
        distributions = summarize_inputs(inputs, check_frame(training_data, "training_data"))
    return VetiverModel(
        model=stripped_model,
        model_name=check_string("model_name", model_name),
        description=_describe_model(model)
        if description is None
        else check_string("description", description),
        inputs=inputs,
        distributions=distributions,
        metric_records=() if metrics is None else _convert_metrics(metrics),
        user_metadata=_check_metadata({} if metadata is None else metadata),
        library_versions=_get_library_versions(),
        versioned=None if versioned is None else check_bool("versioned", versioned),
    )


def _describe_model(model: DeployableModel) -> str:
    if isinstance(model, ModelStack):
        return f"A stack of {format_count(len(model.members), 'member')}"
    spec = list_model_fits(model)[0].spec
    return f"A {spec.mode} model ({spec.model} with the {spec.engine} engine)"


def _convert_metrics(metrics: Frame) -> tuple[dict[str, Any], ...]:
    """Return the rows of `metrics` as JSON values. A cell that JSON cannot hold becomes its text."""
    return tuple(json.loads(json.dumps(to_records(check_frame(metrics, "metrics")), default=str)))


def _check_metadata(metadata: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(metadata, Mapping):
        raise make_argument_error("metadata", "a dict", metadata)
    try:
        return json.loads(json.dumps(dict(metadata), allow_nan=False))
    except (TypeError, ValueError) as error:
        raise ArgumentError(
            f"`metadata` must hold values that JSON can hold: {error}. Pass a frame of metrics as `metrics`."
        ) from None


def _get_library_versions() -> dict[str, str]:
    from importlib.metadata import distributions

    optional_names = (name for module, name in _OPTIONAL_LIBRARIES_BY_MODULE.items() if module in sys.modules)
    return {"python": platform.python_version()} | {
        name: distribution.version
        for name in (*_REQUIRED_LIBRARIES, *optional_names)
        for distribution in list(distributions(name=name))[:1]
    }


@implements(predict, VetiverModel)
def _predict_versioned_model(
    object: VetiverModel, new_data: pd.DataFrame, *args: Any, **options: Any
) -> pd.DataFrame:
    return predict(object.model, new_data, *args, **options)


@implements(augment, VetiverModel)
def _augment_versioned_model(x: VetiverModel, new_data: pd.DataFrame, **options: Any) -> pd.DataFrame:
    return augment(x.model, new_data, **options)


register_savable_type(VetiverModel, lambda versioned_model: None)
