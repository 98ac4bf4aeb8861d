"""xgboost's own training parameters: their names, their checks and the forms in which xgboost takes them."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from tidymod.core.errors import ArgumentError, format_list
from tidymod.core.validation import (
    ArgumentCheck,
    check_integer,
    check_number,
    check_numbers,
    make_argument_error,
)
from tidymod.models.checks import (
    check_count,
    check_fraction,
    check_non_negative_float32,
    check_non_negative_int32,
    check_positive,
    make_choice_check,
)
from tidymod.models.engines.boosting import check_directions, check_metrics, check_thread_count
from tidymod.models.engines.tree_arguments import check_length

# Maps xgboost's parameter names to their aliases, including the main arguments of boost_tree().
XGBOOST_ALIASES = {
    "eta": ("learn_rate", "learning_rate"),
    "max_depth": ("tree_depth",),
    "gamma": ("loss_reduction", "min_split_loss"),
    "min_child_weight": ("min_n",),
    "subsample": ("sample_size",),
    "colsample_bynode": ("mtry",),
    "lambda": ("lambda_", "reg_lambda"),
    "alpha": ("reg_alpha",),
    "nthread": ("n_jobs",),
    "seed": ("random_state",),
}
_CANONICAL_NAMES = {alias: name for name, aliases in XGBOOST_ALIASES.items() for alias in aliases}

# xgboost checks the values of these itself.
_SCALAR_PARAMETERS = (
    "device", "verbosity", "validate_parameters", "disable_default_eval_metric", "seed_per_iteration",
    "fail_on_invalid_gpu_id", "boost_from_average", "num_class", "num_target", "multi_strategy",
    "multi_projection_ratio", "sampling_method", "updater", "refresh_leaf", "process_type",
    "max_cached_hist_node", "max_cat_to_onehot", "max_cat_threshold", "sparse_threshold", "default_direction",
    "opt_dense_col", "debug_synchronize", "sample_type", "normalize_type", "one_drop", "feature_selector",
    "top_k", "tolerance", "max_row_perbatch", "expectile_alpha", "aft_loss_distribution",
    "aft_loss_distribution_scale", "lambdarank_pair_method", "lambdarank_num_pair_per_sample",
    "lambdarank_normalization", "lambdarank_score_normalization", "lambdarank_unbiased",
    "lambdarank_bias_norm", "ndcg_exp_gain",
)  # fmt: skip


def _check_scalar(name: str, value: Any) -> Any:
    if not isinstance(value, int | float | str):
        raise make_argument_error(name, "a number, a string, True or False", value)
    return value


def _check_monotone_constraints(name: str, value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(zip(map(str, value), check_directions(name, list(value.values())), strict=True))
    if isinstance(value, str) and re.fullmatch(r"[(\[](\s*[-+]?\d\s*(,|(?=[)\]])))+[)\]]", value):
        value = [int(direction) for direction in re.findall(r"[-+]?\d", value)]
    return check_directions(name, value)


def _check_interaction_constraints(name: str, value: Any) -> tuple[tuple[int | str, ...], ...]:
    error = make_argument_error(name, "a list of lists of column names or 0-based column indices", value)
    try:
        groups = json.loads(value) if isinstance(value, str) else value
    except json.JSONDecodeError:
        raise error from None
    if not np.iterable(groups) or any(isinstance(group, str) or not np.iterable(group) for group in groups):
        raise error
    return tuple(
        tuple(column if isinstance(column, str) else check_integer(name, column, 0) for column in group)
        for group in groups
    )


XGBOOST_CHECKS: dict[str, ArgumentCheck] = {
    "booster": make_choice_check("gbtree", "dart", "gblinear"),
    "tree_method": make_choice_check("auto", "exact", "approx", "hist"),
    "grow_policy": make_choice_check("depthwise", "lossguide"),
    "eval_metric": check_metrics,
    "monotone_constraints": _check_monotone_constraints,
    "interaction_constraints": _check_interaction_constraints,
    "feature_weights": partial(check_numbers, low=0, high=1e30),
    "colsample_bytree": check_positive,
    "base_score": check_number,
    "num_parallel_tree": check_count,
    **dict.fromkeys(["nthread", "n_jobs"], check_thread_count),
    **dict.fromkeys(["max_leaves", "max_depth", "random_state"], check_non_negative_int32),
    **dict.fromkeys(
        ["subsample", "colsample_bylevel", "colsample_bynode", "rate_drop", "skip_drop", "quantile_alpha"],
        check_fraction,
    ),
    **dict.fromkeys(
        ["lambda", "lambda_", "reg_lambda", "alpha", "reg_alpha", "huber_slope"], check_non_negative_float32
    ),
    **dict.fromkeys(
        ["eta", "learning_rate", "gamma", "min_split_loss", "min_child_weight"], check_non_negative_float32
    ),
    **dict.fromkeys(_SCALAR_PARAMETERS, _check_scalar),
}


def _get_column_index(name: str, column: int | str, column_names: Sequence[str]) -> int:
    if isinstance(column, str) and column in column_names:
        return column_names.index(column)
    if isinstance(column, str) or column >= len(column_names):
        raise ArgumentError(
            f"`{name}` refers to the column {column!r}, but the {len(column_names)} predictor columns are "
            f"{format_list(column_names)}. Indices start at 0."
        )
    return column


def convert_options(options: Mapping[str, Any], column_names: Sequence[str]) -> dict[str, Any]:
    """Return checked engine arguments under xgboost's names, with column names replaced by indices."""
    converted: dict[str, Any] = {
        _CANONICAL_NAMES.get(name, name): int(value) if isinstance(value, bool) else value
        for name, value in options.items()
    }
    if isinstance(constraints := converted.get(name := "monotone_constraints"), Mapping):
        directions = {_get_column_index(name, key, column_names): sign for key, sign in constraints.items()}
        converted[name] = tuple(directions.get(index, 0) for index in range(len(column_names)))
    if (groups := converted.get(name := "interaction_constraints")) is not None:
        indices = [[_get_column_index(name, column, column_names) for column in group] for group in groups]
        converted[name] = json.dumps(indices)
    for name in ("monotone_constraints", "feature_weights"):
        check_length(name, converted.get(name), len(column_names), "column")
    return converted
