"""Shares the work of rpart trees that differ only in `cp`, `maxdepth` and `minsplit`."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy import ndarray

from tidymod.solvers.trees.cart import CartBase, grow_unpruned_tree
from tidymod.solvers.trees.cart_growth import CartControl, CartTree
from tidymod.solvers.trees.cart_pruning import prune_tree


class CartGrid:
    """The rows are sorted once, and one tree is grown for each minimum leaf size, when it is first needed.

    Each of `candidates` holds parameters that replace those of the unfitted `estimator`.
    """

    def __init__(
        self, estimator: CartBase, candidates: Sequence[Mapping[str, Any]], x: ndarray, y: ndarray,
        weights: ndarray | None,
    ) -> None:  # fmt: skip
        self.estimator = estimator
        self.sample = estimator.prepare_sample(*estimator.validate_training_data(x, y, weights))
        self.has_missing = bool(np.isnan(self.sample.x).any())
        self.loosest_controls: dict[int, CartControl] = {}  # by minbucket
        for control in map(self._build_control, candidates):
            loosest = self.loosest_controls.get(control.minbucket, control)
            self.loosest_controls[control.minbucket] = control._replace(
                cp=min(control.cp, loosest.cp),
                minsplit=min(control.minsplit, loosest.minsplit),
                maxdepth=max(control.maxdepth, loosest.maxdepth),
            )
        self.grown_trees: dict[CartControl, CartTree] = {}

    def _copy_estimator(self, attributes: Mapping[str, Any]) -> CartBase:
        estimator = copy.copy(self.estimator)
        for name, value in attributes.items():
            setattr(estimator, name, value)
        return estimator

    def _build_control(self, candidate: Mapping[str, Any]) -> CartControl:
        return self._copy_estimator(candidate).build_control()

    def build_predictor(self, candidate: Mapping[str, Any], x: ndarray) -> CartBase:
        """Return an estimator that predicts `x` as a separate fit of `candidate` would. It has no reports."""
        estimator = self._copy_estimator(candidate)
        control = estimator.build_control()
        may_have_missing = self.has_missing or bool(np.isnan(x).any())
        loosest = self.loosest_controls[control.minbucket]._replace(may_have_missing=may_have_missing)
        if loosest not in self.grown_trees:
            self.grown_trees[loosest] = grow_unpruned_tree(self.sample, loosest)
        estimator.trees_ = [prune_tree(self.grown_trees[loosest], control)]
        return estimator
