"""Seeds every source of randomness in a scikit-learn estimator from the stream that `set_seed` sets."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from numbers import Integral
from typing import Any

from tidymod.rng.stream import draw_seed

type SeedSetter = Callable[[int, Any], Any]  # takes the seed and the training outcome


def is_estimator(value: Any) -> bool:
    return hasattr(type(value), "get_params")


def _seed_parameter(estimator: Any, name: str, seed: int, y: Any) -> None:
    estimator.set_params(**{name: seed})


def _seed_splitter(splitter: Any, seed: int, y: Any) -> None:
    splitter.random_state = seed


def _seed_score_function(selector: Any, seed: int, y: Any) -> None:
    selector.set_params(score_func=partial(selector.score_func, random_state=seed))


def _seed_target_encoder(encoder: Any, seed: int, y: Any) -> None:
    """Replace an integer `cv` by the splitter that it stands for, which would use NumPy's global state."""
    from sklearn.model_selection import KFold, StratifiedKFold
    from sklearn.utils.multiclass import type_of_target

    target_type = encoder.target_type
    if target_type == "auto" and y is not None:
        target_type = type_of_target(y)
    splitter_class = KFold if target_type == "continuous" else StratifiedKFold
    encoder.set_params(cv=splitter_class(encoder.cv, shuffle=True, random_state=seed))


def find_seed_setters(value: Any) -> Iterator[SeedSetter]:
    """Yield a setter for each unseeded estimator, splitter and score function in `value`, at any depth."""
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from find_seed_setters(item)
    elif is_estimator(value):
        yield from _find_estimator_seed_setters(value)
    elif _is_unseeded_splitter(value):
        yield partial(_seed_splitter, value)


def _is_unseeded_splitter(value: Any) -> bool:
    is_shuffled = hasattr(value, "get_n_splits") and getattr(value, "shuffle", True)
    return is_shuffled and getattr(value, "random_state", 0) is None


def _find_estimator_seed_setters(estimator: Any) -> Iterator[SeedSetter]:
    from sklearn.frozen import FrozenEstimator
    from sklearn.preprocessing import TargetEncoder

    if isinstance(estimator, FrozenEstimator):  # clone() returns the caller's own object
        return
    parameters = estimator.get_params(deep=False)
    if isinstance(estimator, TargetEncoder):
        is_unseeded = parameters.pop("random_state", None) in (None, "deprecated")
        if is_unseeded and parameters.get("shuffle", True) and isinstance(estimator.cv, Integral):
            yield partial(_seed_target_encoder, estimator)
    for name, value in parameters.items():
        if name.endswith("random_state") and value is None:
            yield partial(_seed_parameter, estimator, name)
        elif name == "score_func" and getattr(value, "__name__", "").startswith("mutual_info_"):
            yield partial(_seed_score_function, estimator)
        else:
            yield from find_seed_setters(value)


def seed_estimator(estimator: Any, y: Any) -> None:
    """Seed `estimator` in place, so it must be a clone. `y` is the outcome that it will be fitted on."""
    for set_estimator_seed in list(find_seed_setters(estimator)):
        set_estimator_seed(draw_seed(), y)
