"""The xrf engine: a lasso on the predictors and the leaves of boosted trees (Friedman and Popescu 2008)."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.validation import check_choice
from tidymod.formulas.design import Design
from tidymod.formulas.response import get_variable_name
from tidymod.grids import catalog
from tidymod.models.checks import check_non_negative
from tidymod.models.engine import MAX_GRAM_COLUMNS, Engine, TrainedModel, register_engine
from tidymod.models.engines.boosting_xgboost import Xgboost
from tidymod.models.engines.factor_indicators import expand_first_factor, find_factor_terms
from tidymod.models.engines.glmnet import Glmnet, GlmnetFit
from tidymod.solvers.elastic_net import losses

# A column's index, a threshold, and whether the value must be below the threshold.
type Condition = tuple[int, float, bool]
type Rule = tuple[Condition, ...]


class RuleFit(NamedTuple):
    rules: dict[str, Rule]  # by id, which holds the numbers of the tree and of the leaf
    lasso: GlmnetFit  # its terms are the intercept, the linear terms and the rules


def _iterate_leaves(node: Mapping[str, Any], conditions: Rule = ()) -> Iterator[tuple[int, Rule]]:
    """Yield the number and the conditions of each leaf of a tree from xgboost's JSON dump."""
    if "leaf" in node:
        yield node["nodeid"], conditions
        return
    for child in node["children"]:
        condition = (int(node["split"][1:]), float(node["split_condition"]), child["nodeid"] == node["yes"])
        yield from _iterate_leaves(child, (*conditions, condition))


def _find_matching_rows(rule: Rule, x: np.ndarray) -> np.ndarray:
    is_match = np.ones(len(x), dtype=bool)
    for column_index, threshold, is_below in rule:
        is_match &= x[:, column_index] < threshold if is_below else x[:, column_index] >= threshold
    return np.flatnonzero(is_match)


def _extract_rules(booster: Any, x: np.ndarray) -> tuple[dict[str, Rule], list[np.ndarray]]:
    """Return the rules and their rows, without those that are constant or repeat an earlier rule's rows."""
    rules, rows_by_key = {}, {}
    for tree_index, text in enumerate(booster.get_dump(dump_format="json")):
        for leaf_index, rule in _iterate_leaves(json.loads(text)):
            rows = _find_matching_rows(rule, x)
            if 0 < len(rows) < len(x) and (key := rows.tobytes()) not in rows_by_key:
                rules[f"r{tree_index}_{leaf_index}"], rows_by_key[key] = rule, rows
    return rules, list(rows_by_key.values())


def _build_term_matrix(design: Design, rule_rows: Sequence[np.ndarray]) -> Any:
    """Return the linear terms and an indicator of each element of `rule_rows`, as a sparse matrix."""
    from scipy import sparse

    starts = np.cumsum([0, *map(len, rule_rows)])
    row_indices = np.concatenate([np.empty(0, np.intp), *rule_rows])
    indicators = sparse.csc_array((np.ones(starts[-1]), row_indices, starts), (len(design), len(rule_rows)))
    return sparse.hstack([sparse.csc_array(expand_first_factor(design)[0]), indicators], format="csc")


class _ColumnLabel(NamedTuple):
    name: str
    variable: str
    level: str | None = None  # set for an indicator

    def format_term(self) -> str:
        return self.name if self.level is None else f"{self.variable} == '{self.level}'"

    def format_condition(self, threshold: float, is_below: bool) -> str:
        if self.level is not None:
            return f"{self.variable} {'!=' if is_below else '=='} '{self.level}'"
        return f"{self.name} {'< ' if is_below else '>='} {threshold:.9g}"


def _label_columns(model: TrainedModel) -> tuple[list[_ColumnLabel], list[_ColumnLabel]]:
    """Return the labels of the trees' columns, and those of the linear terms."""
    part = model.layout.parts[0]
    labels, factors = [_ColumnLabel(name, name) for name in part.names], find_factor_terms(part)
    for factor, span in factors:
        levels = factor.levels[-len(span) :] if factor.contrasts is None else [None] * len(span)
        for index, level in zip(span, levels, strict=True):
            labels[index] = _ColumnLabel(part.names[index], get_variable_name(factor.variable), level)
    if not (factors and part.intercept):
        return labels, labels
    factor, span = factors[0]
    variable = get_variable_name(factor.variable)
    indicators = [_ColumnLabel(variable + level, variable, level) for level in factor.levels]
    return labels, [*labels[: span.start], *indicators, *labels[span.stop :]]


def _describe_terms(model: TrainedModel) -> pd.DataFrame:
    """Return the `rule_id`, the `rule` and the list of variables (`term`) of each coefficient."""
    labels, linear_labels = _label_columns(model)
    rows = [("(Intercept)", "( TRUE )", ["(Intercept)"])]
    rows += [(label.name, f"( {label.format_term()} )", [label.variable]) for label in linear_labels]
    for rule_id, rule in model.state.rules.items():
        conditions = sorted(f"( {labels[index].format_condition(*limit)} )" for index, *limit in rule)
        rows.append((rule_id, " & ".join(conditions), [labels[index].variable for index, *_ in rule]))
    return pd.DataFrame(rows, columns=["rule_id", "rule", "term"])


@register_engine
class Xrf(Engine):
    model, name = "rule_fit", "xrf"
    call = "xgboost.train and tidymod.solvers.elastic_net.problem.ElasticNetProblem"
    missing, serves, max_columns = "error", "penalty", MAX_GRAM_COLUMNS
    formula_omits_missing = uses_rng = True
    checks = {
        name: Xgboost.checks[name] for name in ("sample_size", "counts", "validation", "colsample_bytree")
    }
    tuning_parameters = {
        "trees": catalog.trees((5, 100)),
        "tree_depth": catalog.tree_depth((1, 10)),
        "learn_rate": catalog.learn_rate((-10, 0)),
        "sample_size": catalog.sample_prop((0.5, 0.95)),
    }

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        Xgboost().validate(arguments, mode)

    def fit(
        self,
        design: Design,
        mtry: float | None = None,
        trees: int = 15,
        min_n: int = 1,
        tree_depth: int = 6,
        learn_rate: float = 0.3,
        loss_reduction: float = 0,
        sample_size: float = 1,
        stop_iter: int | None = None,
        penalty: Any = 0.1,
        validation: float = 0,
        counts: bool = True,
        colsample_bytree: float | None = None,
    ) -> RuleFit:
        from tidymod.solvers.elastic_net.problem import ElasticNetProblem

        # A rule compares values, so the trees must not read a sparse column's fill value as missing.
        dense_design = design.copy_without("cache", "sparse", "sparse_block")
        dense_design.fill_values = None
        tree_arguments = (mtry, trees, min_n, tree_depth, learn_rate, loss_reduction, sample_size, stop_iter)
        options: dict[str, Any] = {} if colsample_bytree is None else {"colsample_bytree": colsample_bytree}
        booster = Xgboost().fit(dense_design, *tree_arguments, validation, counts, **options).booster
        rules, rule_rows = _extract_rules(booster, design.x)
        loss = {0: losses.GaussianLoss, 2: losses.BinomialLoss}.get(design.n_classes, losses.MultinomialLoss)
        problem = ElasticNetProblem(_build_term_matrix(design, rule_rows), design.y.astype(float), loss)
        penalties = tuple(np.atleast_1d(penalty).tolist())
        link = "logit" if design.n_classes == 2 else "identity"
        return RuleFit(rules, GlmnetFit(penalties, problem.solve(penalties).coefficients, link, problem))

    def fit_many(self, design: Design, values: Sequence[Any], **arguments: Any) -> RuleFit:
        return self.fit(design, penalty=values, **arguments)

    def strip_training_data(self, state: RuleFit) -> RuleFit:
        return state._replace(lasso=Glmnet().strip_training_data(state.lasso))

    def predict_many(self, state: RuleFit, design: Design, type: str, values: Sequence[Any]) -> list[Any]:
        coefficients = state.lasso.get_coefficients_at(values)
        is_used = coefficients.any(axis=(0, 1))
        first_rule_index = len(is_used) - len(state.rules)
        is_used[:first_rule_index] = True
        rules = zip(state.rules.values(), is_used[first_rule_index:], strict=True)
        terms = _build_term_matrix(
            design, [_find_matching_rows(rule, design.x) for rule, used in rules if used]
        )
        eta = np.array([terms @ block[:, 1:].T + block[:, 0] for block in coefficients[..., is_used]])
        return list(eta[..., 0] if type == "numeric" else losses.compute_class_probabilities(eta))

    def predict_numeric(self, state: RuleFit, design: Design) -> np.ndarray:
        return self.predict_many(state, design, "numeric", state.lasso.penalties)[0]

    def predict_prob(self, state: RuleFit, design: Design) -> np.ndarray:
        return self.predict_many(state, design, "prob", state.lasso.penalties)[0]

    def tidy(self, model: TrainedModel, penalty: float | None = None, unit: str = "rules") -> pd.DataFrame:
        """Return the terms with a non-zero coefficient: one row for each, or for each of its columns."""
        lasso = model.state.lasso
        penalty = lasso.penalties[0] if penalty is None else check_non_negative("penalty", penalty)
        coefficients = lasso.get_coefficients_at([penalty])[0]
        term_indices, class_indices = np.nonzero(coefficients.T)
        table = _describe_terms(model).iloc[term_indices]
        table = table.assign(estimate=coefficients[class_indices, term_indices])
        if len(coefficients) > 1:
            table.insert(1, "class", np.take(model.class_names, class_indices))
        table = table.sort_values("rule_id", kind="stable", ignore_index=True)
        if check_choice("unit", unit, ("rules", "columns")) == "rules":
            return table.drop(columns="term")
        return table.drop(columns="rule").explode("term", ignore_index=True).astype({"term": str})

    def format_fit(self, model: TrainedModel) -> str:
        lasso, rule_count = model.state.lasso, len(model.state.rules)
        return (
            f"An eXtreme RuleFit model of {rule_count} rules.\n"
            f"At the penalty {lasso.penalties[0]:.4g}, {lasso.coefficients[0, :, 1:].any(axis=0).sum()} "
            "rules and linear terms are used; tidy() lists them."
        )
