"""Converts a design to xgboost's matrices.

xgboost reads an unstored sparse entry as missing, not as zero. If a fit omits zeros, its trees are rewritten,
so that the booster equals one fitted on dense columns. That is possible only for indicators. For other very
large sparse designs, each column's fill value is omitted both in the fit and in every prediction.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from tidymod.formulas.design import Design
from tidymod.solvers.sparse import Sparse

_MAX_BLOCK_VALUES = 2_000_000
_MAX_EXPLICIT_RATIO = 10  # of the values of columns that are stored whole to the nonzero values
_CELLS_PER_TREE = 50_000  # rewriting a tree takes about as long as densifying this many cells
_NODE_FIELDS = (
    "base_weights", "default_left", "left_children", "right_children", "loss_changes", "split_conditions",
    "split_indices", "split_type", "sum_hessian",
)  # fmt: skip


def _iterate_dense_blocks(x: Sparse) -> Iterator[np.ndarray]:
    """Yield dense row blocks of `x` as float32, xgboost's precision."""
    block_size = max(_MAX_BLOCK_VALUES // x.shape[1], 1)
    return (
        x[start : start + block_size].astype(np.float32).toarray()
        for start in range(0, x.shape[0], block_size)
    )


def _needs_dense_matrix(settings: Mapping[str, Any]) -> bool:
    """Return whether `settings` exclude the histogram method, which alone reads binned blocks."""
    return (
        settings.get("tree_method") in ("exact", "approx")
        or settings.get("booster") == "gblinear"
        or "updater" in settings
    )


def find_sparse_indicator_columns(design: Design, settings: Mapping[str, Any]) -> np.ndarray | None:
    """Return a mask of the indicator columns without missing values, or None if a fit cannot omit zeros.

    Omitting zeros swaps some child nodes, so settings that depend on node order prevent it.
    """
    depends_on_node_order = (
        any(settings.get(name, 1) < 1 for name in ("colsample_bynode", "colsample_bylevel"))
        or settings.get("max_leaves")
        or settings.get("monotone_constraints")
        or settings.get("multi_strategy") == "multi_output_tree"  # its nodes hold vectors
    )
    if depends_on_node_order or design.sparse is None or _needs_dense_matrix(settings):
        return None
    x = design.sparse
    indicator_mask = np.bincount(x.indices[x.data != 1], minlength=x.shape[1]) == 0
    explicit_count = np.count_nonzero(~indicator_mask) * len(design)
    if design.is_too_large_for_dense and explicit_count > _MAX_EXPLICIT_RATIO * x.nnz:
        return None
    return indicator_mask if indicator_mask.mean() > 0.5 else None


def find_omitted_values(design: Design, settings: Mapping[str, Any]) -> np.ndarray | None:
    """Return each column's value that xgboost receives as missing, or None if it receives them all.

    A column that is not mostly one value, or that has missing values, gets NaN, which omits nothing.
    """
    if (
        not design.is_too_large_for_dense
        or _needs_dense_matrix(settings)
        or settings.get("monotone_constraints")  # they do not constrain missing values
        or find_sparse_indicator_columns(design, settings) is not None
    ):
        return None
    assert design.fill_values is not None
    is_omitted = design.find_mostly_equal(design.fill_values)
    is_omitted &= [column.is_finite() for column in design.columns.values()]
    return np.where(is_omitted, design.fill_values, np.nan) if is_omitted.mean() > 0.5 else None


def _omit_values(design: Design, omitted_values: np.ndarray) -> Sparse:
    from scipy.sparse import csr_matrix

    return csr_matrix(design.compress(omitted_values).matrix)


def _store_explicit_zeros(x: Sparse, columns: np.ndarray) -> Sparse:
    """Return `x` with explicit zeros in `columns`, as a `csr_matrix`: xgboost rejects `csr_array`."""
    from scipy.sparse import csr_array, csr_matrix, hstack

    order = np.concatenate([np.flatnonzero(columns), np.flatnonzero(~columns)])
    dense = x[:, order[: columns.sum()]].toarray()
    row_count, column_count = dense.shape
    explicit_zeros = csr_array(
        (dense.ravel(), np.tile(np.arange(column_count), row_count), np.arange(row_count + 1) * column_count),
        dense.shape,
    )
    combined = hstack([explicit_zeros, x[:, order[column_count:]]], format="csr")
    return csr_matrix((combined.data, order[combined.indices], combined.indptr), x.shape).sorted_indices()


def build_xgboost_matrix(
    design: Design,
    rows: np.ndarray | slice,
    flip_labels: bool,
    settings: Mapping[str, Any],
    reference: Any = None,
) -> Any:
    """Return a training matrix of `rows`, or an unweighted evaluation matrix if `reference` is given."""
    import xgboost

    y = (1 - design.y if flip_labels else design.y)[rows]
    thread_count, feature_weights = settings["nthread"], settings.get("feature_weights")
    weights = None if design.case_weights is None or reference is not None else design.case_weights[rows]
    make_matrix = partial(
        xgboost.DMatrix, label=y, weight=weights, nthread=thread_count, feature_weights=feature_weights
    )
    if (omitted_values := find_omitted_values(design, settings)) is not None:
        x = _omit_values(design, omitted_values)
        return make_matrix(x if isinstance(rows, slice) and rows == slice(None) else x[rows])
    if design.sparse is None or _needs_dense_matrix(settings):
        return make_matrix(design.x[rows])
    x = design.sparse[rows]
    if (indicator_mask := find_sparse_indicator_columns(design, settings)) is not None:
        return make_matrix(_store_explicit_zeros(x, ~indicator_mask))

    class BlockIterator(xgboost.DataIter):
        """Supplies one dense block at a time for binning, so the full dense matrix is never allocated."""

        def reset(self) -> None:
            self.blocks, self.row_offset = _iterate_dense_blocks(x), 0

        def next(self, input_data: Callable[..., None]) -> bool:
            if (block := next(self.blocks, None)) is None:
                return False
            span = slice(self.row_offset, self.row_offset + len(block))
            input_data(
                data=block,
                label=y[span],
                weight=None if weights is None else weights[span],
                feature_weights=feature_weights,
            )
            self.row_offset = span.stop
            return True

    iterator = BlockIterator()
    iterator.reset()
    return xgboost.QuantileDMatrix(
        iterator, ref=reference, max_bin=settings.get("max_bin"), nthread=thread_count
    )


def _rewrite_trees(booster: Any, edit_tree: Callable[[dict[str, Any]], None]) -> Any:
    """Return a copy of `booster` with `edit_tree` applied to each tree in xgboost's JSON format."""
    import xgboost

    model = json.loads(booster.save_raw("json"))
    trees = model["learner"]["gradient_booster"]
    for tree in trees.get("gbtree", trees)["model"]["trees"]:
        edit_tree(tree)
    copy = xgboost.Booster(model_file=bytearray(json.dumps(model), "ascii"))
    copy.load_config(booster.save_config())
    return copy


def convert_to_dense_splits(booster: Any, indicator_mask: np.ndarray) -> Any:
    """Rewrite splits on the columns in `indicator_mask` so that zeros go left, and ones and missing values go
    right.
    """

    def edit_tree(tree: dict[str, Any]) -> None:
        nodes = {name: np.array(tree[name]) for name in _NODE_FIELDS}
        left, right = nodes["left_children"], nodes["right_children"]
        splits = (left >= 0) & indicator_mask[np.where(left >= 0, nodes["split_indices"], 0)]
        swapped, order = splits & (nodes["default_left"] == 0), np.arange(len(left))
        order[left[swapped]], order[right[swapped]] = right[swapped], left[swapped]
        nodes["split_conditions"][splits], nodes["default_left"][splits] = 1, 0
        tree.update({name: values[order].tolist() for name, values in nodes.items()})
        tree["parents"][1:] = order[tree["parents"][1:]].tolist()

    return _rewrite_trees(booster, edit_tree)


def _route_missing_as_zero(tree: dict[str, Any]) -> None:
    nodes = zip(tree["left_children"], tree["split_conditions"], tree["default_left"], strict=True)
    tree["default_left"] = [
        int(threshold > 0) if left >= 0 else default_left for left, threshold, default_left in nodes
    ]


def predict_linear(booster: Any, design: Design) -> np.ndarray:
    """Predict through a `DMatrix`, because the linear booster has no in-place prediction."""
    import xgboost

    return booster.predict(xgboost.DMatrix(design.x, nthread=1), validate_features=False)


def predict_contributions(
    booster: Any, design: Design, rounds: int, omitted_values: np.ndarray | None
) -> np.ndarray:
    from xgboost import DMatrix

    matrix = DMatrix(design.x if omitted_values is None else _omit_values(design, omitted_values))
    return booster.predict(matrix, pred_contribs=True, iteration_range=(0, rounds), validate_features=False)


def predict_rounds(
    booster: Any, design: Design, rounds: int, omitted_values: np.ndarray | None = None
) -> np.ndarray:
    def predict(model: Any, x: Any) -> np.ndarray:
        return model.inplace_predict(x, iteration_range=(0, rounds), validate_features=False)

    if omitted_values is not None:
        return predict(booster, _omit_values(design, omitted_values))
    x = design.sparse
    if x is None:
        return predict(booster, design.x)
    if x.shape[0] * x.shape[1] < _CELLS_PER_TREE * booster.num_boosted_rounds():
        return np.concatenate([predict(booster, block) for block in _iterate_dense_blocks(x)])
    from scipy.sparse import csr_matrix

    scores = predict(_rewrite_trees(booster, _route_missing_as_zero), csr_matrix(x))
    incomplete_rows = np.unique(np.searchsorted(x.indptr, np.flatnonzero(np.isnan(x.data)), side="right") - 1)
    if len(incomplete_rows):
        scores[incomplete_rows] = np.concatenate(
            [predict(booster, block) for block in _iterate_dense_blocks(x[incomplete_rows])]
        )
    return scores
