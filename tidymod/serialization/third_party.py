"""Codecs for allowlisted functions and for the models of other libraries."""

import functools
import io
import json
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tidymod.core.tune_marker import TuneMarker
from tidymod.core.validation import import_extra
from tidymod.serialization.allowlist import (
    find_untrusted_in_literal,
    get_allowed_functions,
    get_special_function,
    get_stored_function_names,
    is_special_function,
)
from tidymod.serialization.archive import MAX_JSON_BYTES
from tidymod.serialization.errors import LoadError, SaveError
from tidymod.serialization.registry import (
    BinaryPart,
    Codec,
    build_record,
    get_qualified_name,
    import_class,
    register_codec,
)
from tidymod.serialization.user_code import find_user_code_codec

# Names that skops does not trust by default, by module. Some have unchecked indexes, like tidymod's trees,
# but none runs code from the file. Scorers are excluded because they call a method that the file names.
_ALLOWED_SKOPS_NAMES = {
    "numpy": ["dtype", "mean", "median"],
    "scipy.interpolate._bsplines": ["BSpline", "_BSpline"],
    "sklearn._loss.loss": ["HalfTweedieLossIdentity"],
    "sklearn.calibration": ["_CalibratedClassifier", "_SigmoidCalibration", "_TemperatureScaling"],
    "sklearn.compose._column_transformer": ["make_column_selector"],
    "sklearn.ensemble._hist_gradient_boosting.predictor": ["TreePredictor"],
    "sklearn.feature_selection._mutual_info": ["mutual_info_classif", "mutual_info_regression"],
    "sklearn.feature_selection._univariate_selection": ["chi2", "f_classif", "f_regression", "r_regression"],
    "sklearn.gaussian_process._gpc": ["_BinaryGaussianProcessClassifierLaplace"],
    "sklearn.gaussian_process.kernels": [
        "ConstantKernel", "DotProduct", "Exponentiation", "ExpSineSquared", "Matern", "Product",
        "RationalQuadratic", "RBF", "Sum", "WhiteKernel",
    ],
    "sklearn.impute._iterative": ["_ImputerTriplet"],
    "sklearn.metrics._dist_metrics": [
        "CanberraDistance64", "ChebyshevDistance64", "EuclideanDistance64", "HaversineDistance64",
        "ManhattanDistance64", "MinkowskiDistance64",
    ],
    "sklearn.model_selection._split": ["KFold", "StratifiedKFold", "TimeSeriesSplit"],
    "sklearn.multiclass": ["_ConstantPredictor"],
    "sklearn.neighbors._ball_tree": ["BallTree"],
    "sklearn.neighbors._kd_tree": ["KDTree"],
    "sklearn.neural_network._stochastic_optimizers": ["AdamOptimizer", "SGDOptimizer"],
    "sklearn.tree._tree": ["Tree"],
    "sklearn.utils._bunch": ["Bunch"],
}  # fmt: skip
_ALLOWED_SKOPS_TYPES = {
    f"{module}.{name}" for module, names in _ALLOWED_SKOPS_NAMES.items() for name in names
}
_FILE_READING_MODULE = "sklearn.feature_extraction.text"  # its vectorizers read files with input="filename"


def _unpack_allowed_function(name: str) -> Any:
    if name not in get_allowed_functions():
        raise LoadError(f"it uses {name}, which is not in the installed release of that package.")
    return get_allowed_functions()[name]


def _unpack_special_function(name: str) -> Any:
    if (function := get_special_function(name)) is None:
        raise LoadError(f"it uses scipy.special.{name}, which is not an elementwise function.")
    return function


ALLOWED_FUNCTION_CODEC = register_codec(
    "function", lambda function: get_stored_function_names()[id(function)], _unpack_allowed_function
)
SPECIAL_FUNCTION_CODEC = register_codec(
    "special_function", lambda function: function.__name__, _unpack_special_function
)
register_codec(
    "partial",
    lambda call: [call.func, call.args, call.keywords],
    lambda value: functools.partial(value[0], *value[1], **value[2]),
    functools.partial,
    find_untrusted=lambda value: find_untrusted_in_literal({"value": value}),
)


def find_function_codec(function: Any) -> Codec:
    if id(function) in get_stored_function_names():
        return ALLOWED_FUNCTION_CODEC
    return SPECIAL_FUNCTION_CODEC if is_special_function(function) else find_user_code_codec(function)


def _pack_estimator(estimator: Any) -> BinaryPart:
    from skops.io import dumps

    parameters = estimator.get_params() if hasattr(estimator, "get_params") else {}
    if tuned_names := [name for name, value in parameters.items() if isinstance(value, TuneMarker)]:
        from sklearn.base import clone

        # The tuned values are stored separately, and are substituted at every fit.
        estimator = clone(estimator).set_params(**dict.fromkeys(tuned_names))
    try:
        part = BinaryPart(dumps(estimator), "skops")
        _unpack_estimator(part)  # skops writes a lambda without an error, but cannot read it back
    except Exception as error:
        raise SaveError(
            f"skops cannot save and restore this {get_qualified_name(type(estimator))} "
            f"({type(error).__name__}: {error}). It may contain only plain data and module-level functions "
            "and classes."
        ) from error
    return part


def _unpack_estimator(part: BinaryPart) -> Any:
    from skops.io import get_untrusted_types, loads

    return loads(part.data, trusted=get_untrusted_types(data=part.data))


def _find_untrusted_in_estimator(part: BinaryPart) -> Iterator[str]:
    from skops.io import get_untrusted_types

    modules: set[Any] = set()
    with zipfile.ZipFile(io.BytesIO(part.data)) as archive, archive.open("schema.json") as schema:
        json.loads(
            schema.read(MAX_JSON_BYTES), object_hook=lambda node: modules.add(str(node.get("__module__")))
        )
    yield from modules & {_FILE_READING_MODULE}
    yield from (name for name in get_untrusted_types(data=part.data) if name not in _ALLOWED_SKOPS_TYPES)


ESTIMATOR_CODEC = register_codec(
    "skops", _pack_estimator, _unpack_estimator, find_untrusted=_find_untrusted_in_estimator
)


def _pack_xgboost(booster: Any) -> list[Any]:
    thread_count = json.loads(booster.save_config())["learner"]["generic_param"]["nthread"]
    return [BinaryPart(bytes(booster.save_raw("ubj")), "ubj"), int(thread_count)]


def _unpack_xgboost(value: list[Any]) -> Any:
    from xgboost import Booster

    return Booster({"nthread": int(value[1])}, model_file=bytearray(value[0].data))


def _pack_lightgbm(booster: Any) -> BinaryPart:
    return BinaryPart(booster.model_to_string(num_iteration=-1).encode(), "txt")


def _unpack_lightgbm(part: BinaryPart) -> Any:
    return import_extra("lightgbm", "lightgbm").Booster(model_str=part.data.decode())


def _pack_catboost(booster: Any) -> BinaryPart:
    with tempfile.TemporaryDirectory() as directory:  # catboost saves only to a file
        path = Path(directory) / "model.cbm"
        booster.save_model(str(path))
        return BinaryPart(path.read_bytes(), "cbm")


def _unpack_catboost(part: BinaryPart) -> Any:
    return import_extra("catboost", "catboost").CatBoost().load_model(blob=bytes(part.data))


register_codec("catboost", _pack_catboost, _unpack_catboost, "catboost.core:CatBoost")
register_codec("xgboost", _pack_xgboost, _unpack_xgboost, "xgboost.core:Booster")
register_codec("lightgbm", _pack_lightgbm, _unpack_lightgbm, "lightgbm.basic:Booster")


def _drop_callables(state: Mapping[str, Any]) -> dict[str, Any]:
    """Return `state` without its compiled distance functions, which umap-learn restores by name.

    umap-learn has no format except pickle, so the remaining attributes are stored as data.
    """
    return {name: value for name, value in state.items() if not callable(value)}


def _unpack_umap(fields: Mapping[str, Any]) -> Any:
    model = build_record(import_extra("umap", "umap").UMAP, fields)
    fitted_attributes = dict(vars(model))
    # private, but the only way to restore the distance functions without refitting
    model._validate_parameters()
    vars(model).update(fitted_attributes)
    return model


def _unpack_neighbor_index(fields: Mapping[str, Any]) -> Any:
    index = build_record(import_class(_NEIGHBOR_INDEX_CLASS), fields)
    index.__setstate__(dict(fields))
    return index


_NEIGHBOR_INDEX_CLASS = "pynndescent.pynndescent_:NNDescent"
register_codec("umap", lambda model: _drop_callables(vars(model)), _unpack_umap, "umap.umap_:UMAP")
register_codec(
    "neighbor_index",
    lambda index: _drop_callables(index.__getstate__()),
    _unpack_neighbor_index,
    _NEIGHBOR_INDEX_CLASS,
)
