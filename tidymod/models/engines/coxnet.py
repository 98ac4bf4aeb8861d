"""The glmnet engine of `proportional_hazards`."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.frozen import make_hash_key
from tidymod.core.validation import check_bool
from tidymod.data.table import check_size
from tidymod.formulas.design import Design
from tidymod.models.aliasing import drop_zero_weight_rows
from tidymod.models.checks import make_choice_check
from tidymod.models.engine import CENSORED, TrainedModel, register_engine
from tidymod.models.engines.glmnet import MIN_TOLERANCE, Glmnet, GlmnetFit, build_solver_settings
from tidymod.models.penalty_path import PenaltyPath
from tidymod.models.risk_sets import build_risk_sets, compute_tie_preserving_predictor
from tidymod.solvers.hazards import BaselineHazard, EventTerms


class _TrainingRows(NamedTuple):
    x: np.ndarray
    offset: np.ndarray | None
    terms: EventTerms

    def estimate_baselines(self, coefficients: np.ndarray) -> tuple[BaselineHazard, ...]:
        offset = 0 if self.offset is None else self.offset
        return tuple(self.terms.estimate_baseline(self.x @ row[0, 1:] + offset) for row in coefficients)


class CoxnetFit(NamedTuple):
    path: GlmnetFit  # its intercepts are zero
    baselines: tuple[BaselineHazard, ...]  # one for each of `path.penalties`
    training: _TrainingRows | None = None  # for other penalties; None in a saved model

    def get_baselines(self, penalties: Sequence[float], coefficients: np.ndarray) -> Sequence[BaselineHazard]:
        if self.training is None or set(penalties) <= set(self.path.penalties):
            return [self.baselines[self.path.penalties.index(penalty)] for penalty in penalties]
        return self.training.estimate_baselines(coefficients)


def _build_problem(design: Design, ties: str, settings: Mapping[str, Any]) -> tuple[Any, _TrainingRows]:
    from tidymod.solvers.elastic_net.cox_loss import CoxLoss
    from tidymod.solvers.elastic_net.problem import ElasticNetProblem

    design = drop_zero_weight_rows(design)
    risk_sets = build_risk_sets(design)
    offset = None if design.offset is None else np.array(design.offset)
    # As in R, the baseline hazard uses Efron's rule whatever `ties` is.
    training = _TrainingRows(np.array(design.x), offset, EventTerms(risk_sets, "efron"))
    # The likelihood ignores a shift. Subtracting one row keeps precision, and keeps constant columns zero.
    problem = ElasticNetProblem(
        training.x[risk_sets.order] - training.x[0],
        risk_sets.is_event,
        partial(CoxLoss, EventTerms(risk_sets, ties)),
        weights=risk_sets.weights,
        offset=None if offset is None else offset[risk_sets.order],
        intercept=False,
        **settings,
    )
    return problem, training


def _get_path_model(model: TrainedModel) -> TrainedModel:
    return model._replace(state=model.state.path)


@register_engine
class Coxnet(Glmnet):
    model, modes = "proportional_hazards", CENSORED
    supported_types = ("time", "survival", "linear_pred")
    specials = ("offset", "strata")
    formula_omits_missing = True
    checks = {**Glmnet.checks, "cox_ties": make_choice_check("breslow", "efron")}
    tuning_parameters = {}  # as in R, `mixture` has its full range

    def fit(  # type: ignore[override]
        self,
        design: Design,
        penalty: Any = None,
        mixture: float = 1.0,
        cox_ties: str = "breslow",
        standardize: bool = True,
        penalty_factor: Any = 1.0,
        lower_limits: Any = -math.inf,
        upper_limits: Any = math.inf,
        thresh: float = MIN_TOLERANCE,
        maxit: int = 200,
        path_values: Sequence[float] | None = None,
        nlambda: int = 100,
        lambda_min_ratio: float | None = None,
    ) -> CoxnetFit:
        """Fit at `penalty`. `path_values`, `nlambda` and `lambda_min_ratio` define the path for `extract`."""
        settings = build_solver_settings(
            design, standardize, penalty_factor, lower_limits, upper_limits, thresh, maxit
        )
        key = ("coxnet", cox_ties, make_hash_key(settings))
        if key not in design.cache:
            design.cache[key] = _build_problem(design, cox_ties, settings)
        problem, training = design.cache[key]
        problem, penalties = problem.with_mixture(mixture), tuple(np.atleast_1d(penalty).tolist())
        path = GlmnetFit(penalties, problem.solve(penalties).coefficients, "log", problem)
        return CoxnetFit(path, training.estimate_baselines(path.coefficients), training)

    def strip_training_data(self, state: Any) -> Any:
        return CoxnetFit(super().strip_training_data(state.path), state.baselines)

    def predict_many(
        self,
        state: Any,
        design: Design,
        type: str,
        values: Sequence[Any],
        eval_time: Any = None,
        increasing: bool = True,
    ) -> list[Any]:
        coefficients = state.path.get_coefficients_at(values)
        log_risks = compute_tie_preserving_predictor(design, coefficients[:, 0, 1:])
        if type == "linear_pred":
            return list(-log_risks if check_bool("increasing", increasing) else log_risks)
        pairs = zip(state.get_baselines(values, coefficients), log_risks, strict=True)
        if type == "time":
            return [baseline.compute_mean_time(row, design.strata) for baseline, row in pairs]
        check_size(log_risks.size, len(eval_time), "The survival predictions")
        return [baseline.compute_survival(row, design.strata, eval_time) for baseline, row in pairs]

    def predict_time(self, state: CoxnetFit, design: Design) -> np.ndarray:
        return self.predict_many(state, design, "time", state.path.penalties)[0]

    def predict_survival(self, state: CoxnetFit, design: Design, eval_time: np.ndarray) -> np.ndarray:
        return self.predict_many(state, design, "survival", state.path.penalties, eval_time)[0]

    def predict_linear_pred(self, state: CoxnetFit, design: Design, increasing: bool = True) -> np.ndarray:
        return self.predict_many(state, design, "linear_pred", state.path.penalties, increasing=increasing)[0]

    def tidy(
        self, model: TrainedModel, penalty: float | None = None, return_zeros: bool = True
    ) -> pd.DataFrame:
        table = super().tidy(_get_path_model(model), penalty, return_zeros)
        return table[table["term"] != "(Intercept)"].reset_index(drop=True)

    def importance(self, model: TrainedModel, penalty: float | None = None) -> dict[str, float]:
        return super().importance(_get_path_model(model), penalty)

    def extract(self, model: TrainedModel) -> PenaltyPath:
        return super().extract(_get_path_model(model))

    def format_fit(self, model: TrainedModel) -> str:
        return super().format_fit(_get_path_model(model))
