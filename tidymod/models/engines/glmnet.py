"""The glmnet engine: the lasso, ridge regression and their mixtures, solved exactly at each penalty."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, UsageError, format_count, make_missing_column_error
from tidymod.core.frozen import make_hash_key
from tidymod.core.validation import check_bool, check_integer, check_number, check_numbers
from tidymod.formulas.design import Design
from tidymod.grids import catalog
from tidymod.models.checks import check_iteration_limit, check_non_negative, check_open_fraction
from tidymod.models.engine import CLASSIFICATION, REGRESSION, Engine, TrainedModel, register_engine
from tidymod.models.penalty_path import PenaltyPath, melt_coefficients
from tidymod.solvers.elastic_net import losses
from tidymod.solvers.families import LINKS, Family, binomial, check_family, gaussian, poisson

if TYPE_CHECKING:
    from tidymod.solvers.elastic_net.problem import ElasticNetProblem


_SPECIALIZED_LOSSES = {
    gaussian(): losses.GaussianLoss,
    binomial(): losses.BinomialLoss,
    poisson(): losses.PoissonLoss,
}
MIN_TOLERANCE = 1e-16  # a smaller relative change in the objective is below rounding error


class GlmnetFit(NamedTuple):
    penalties: tuple[float, ...]  # the requested penalties
    coefficients: np.ndarray  # shape (penalty_count, class_count, term_count)
    link: str
    problem: ElasticNetProblem | None  # solves at other penalties; None if the training rows were stripped

    def get_solver(self) -> ElasticNetProblem:
        if self.problem is None:
            raise UsageError(
                f"This saved model holds no training rows, so it supports only its penalty of "
                f"{self.penalties[0]:g}. Fit it again to use another penalty."
            )
        return self.problem

    def get_coefficients_at(self, penalties: Sequence[float]) -> np.ndarray:
        if set(penalties) <= set(self.penalties):
            return self.coefficients[[self.penalties.index(penalty) for penalty in penalties]]
        return self.get_solver().solve(penalties).coefficients


def _check_per_column(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> Any:
    if isinstance(value, Mapping):
        return {str(column): check_number(name, item, low, high) for column, item in value.items()}
    return check_numbers(name, value, low, high)


def _broadcast_to_columns(name: str, value: Any, names: list[str], default: float) -> np.ndarray:
    """Return one value per column from a scalar, a sequence, or a dict that overrides `default`."""
    if isinstance(value, Mapping):
        if missing_names := value.keys() - set(names):
            raise make_missing_column_error(min(missing_names), names)
        return np.array([value.get(column, default) for column in names], dtype=float)
    if np.size(value) not in (1, len(names)):
        raise ArgumentError(
            f"`{name}` has {np.size(value)} values, but the model has {format_count(len(names), 'column')} "
            "once factors are encoded. Pass one value per column, or a dict by column name."
        )
    return np.broadcast_to(np.asarray(value, dtype=float), len(names))


def build_solver_settings(
    design: Design,
    standardize: bool,
    penalty_factor: Any,
    lower_limits: Any,
    upper_limits: Any,
    thresh: float,
    maxit: int,
) -> dict[str, Any]:
    """Convert glmnet's arguments to the keywords of `ElasticNetProblem`."""
    penalty_factors = _broadcast_to_columns("penalty_factor", penalty_factor, design.names, 1)
    if not penalty_factors[np.isfinite(penalty_factors)].any():
        raise ArgumentError("`penalty_factor` must be finite and above zero for at least one column.")
    return {
        "standardize": standardize,
        "penalty_factor": penalty_factors,
        "lower_limits": _broadcast_to_columns("lower_limits", lower_limits, design.names, -math.inf),
        "upper_limits": _broadcast_to_columns("upper_limits", upper_limits, design.names, math.inf),
        "tolerance": max(thresh, MIN_TOLERANCE),
        "max_steps": maxit,
    }


def _check_family(name: str, value: Any) -> Family | str:
    """Keep "gaussian" and "multinomial" as strings: glmnet scales the outcome for "gaussian" but not for
    `gaussian()`.
    """
    return (
        value
        if isinstance(value, str) and value in ("gaussian", "multinomial")
        else check_family(name, value)
    )


@register_engine
class Glmnet(Engine):
    model, name, modes = "linear_reg", "glmnet", REGRESSION
    call = "tidymod.solvers.elastic_net.problem.ElasticNetProblem"
    missing, serves, case_weights = "error", "penalty", True
    specials: ClassVar[tuple[str, ...]] = ("offset",)
    checks = {
        "family": _check_family,
        "standardize": check_bool,
        "intercept": check_bool,
        "penalty_factor": partial(_check_per_column, low=0),
        "lower_limits": partial(_check_per_column, high=0),
        "upper_limits": partial(_check_per_column, low=0),
        "path_values": partial(check_numbers, low=0, high=1e300),
        "nlambda": check_iteration_limit,
        "lambda_min_ratio": check_open_fraction,
        "thresh": check_open_fraction,
        "maxit": partial(check_integer, low=1),
    }
    default_family: ClassVar[Family | str] = "gaussian"
    tuning_parameters = {"mixture": catalog.mixture((0.05, 1))}

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        if "penalty" not in arguments:
            raise ArgumentError(f"{self.model}(): the glmnet engine needs a `penalty`: a number, or tune().")
        family = arguments.get("family", self.default_family)
        family_kind, default_kind = (
            getattr(candidate, "kind", candidate) for candidate in (family, self.default_family)
        )
        if family_kind != default_kind and (mode == "classification" or family_kind == "multinomial"):
            raise ArgumentError(
                f"{self.model}() cannot have the family {family!r}; it requires {default_kind!r}."
            )

    def fit(
        self,
        design: Design,
        penalty: Any = None,
        mixture: float = 1.0,
        family: Family | str | None = None,
        standardize: bool = True,
        intercept: bool = True,
        penalty_factor: Any = 1.0,
        lower_limits: Any = -math.inf,
        upper_limits: Any = math.inf,
        thresh: float = MIN_TOLERANCE,
        maxit: int = 200,
        path_values: Sequence[float] | None = None,
        nlambda: int = 100,
        lambda_min_ratio: float | None = None,
    ) -> GlmnetFit:
        """Fit at `penalty`. `path_values`, `nlambda` and `lambda_min_ratio` define the path for `extract`."""
        family = family or self.default_family
        settings = {"intercept": intercept} | build_solver_settings(
            design, standardize, penalty_factor, lower_limits, upper_limits, thresh, maxit
        )
        key = ("glmnet", family, make_hash_key(settings))
        if key not in design.cache:
            design.cache[key] = _build_elastic_net(design, family, settings)
        problem = design.cache[key].with_mixture(mixture)
        penalties = tuple(np.atleast_1d(penalty).tolist())
        link = family.link if isinstance(family, Family) else "identity"
        return GlmnetFit(penalties, problem.solve(penalties).coefficients, link, problem)

    def fit_many(self, design: Design, values: Sequence[Any], **arguments: Any) -> GlmnetFit:
        return self.fit(design, values, **arguments)

    def strip_training_data(self, state: GlmnetFit) -> GlmnetFit:
        return (
            state if state.problem is None or state.problem.columns is None else state._replace(problem=None)
        )

    def compute_linear_predictors(self, coefficients: np.ndarray, design: Design) -> np.ndarray:
        """Return linear predictors with shape (penalty_count, row_count, class_count)."""
        flat = coefficients.reshape(-1, coefficients.shape[-1])
        eta = np.ascontiguousarray(design.multiply(flat[:, 1:].T).T)
        eta += flat[:, :1] if design.offset is None else flat[:, :1] + design.offset
        return eta.reshape(*coefficients.shape[:2], -1).transpose(0, 2, 1)

    def predict_many(self, state: GlmnetFit, design: Design, type: str, values: Sequence[Any]) -> list[Any]:
        eta = self.compute_linear_predictors(state.get_coefficients_at(values), design)
        if type == "numeric":
            return list(LINKS[state.link].inverse(eta[..., 0]))
        if state.link in ("logit", "identity"):
            return list(losses.compute_class_probabilities(eta))
        return list(LINKS[state.link].inverse(eta) * [-1, 1] + [1, 0])

    def predict_numeric(self, state: GlmnetFit, design: Design) -> np.ndarray:
        return self.predict_many(state, design, "numeric", state.penalties)[0]

    def predict_raw(self, state: GlmnetFit, design: Design) -> dict[str, np.ndarray]:
        eta = self.compute_linear_predictors(state.coefficients, design)[0].T
        names = [".pred_link"] if len(eta) == 1 else [f".pred_link_{n + 1}" for n in range(len(eta))]
        return dict(zip(names, eta, strict=True))

    def tidy(
        self, model: TrainedModel, penalty: float | None = None, return_zeros: bool = True
    ) -> pd.DataFrame:
        state: GlmnetFit = model.state
        penalty = state.penalties[0] if penalty is None else check_non_negative("penalty", penalty)
        table = melt_coefficients(
            state.get_coefficients_at([penalty]), *_get_coefficient_labels(model), return_zeros
        )
        return table.drop(columns="step").assign(penalty=penalty)

    def importance(self, model: TrainedModel, penalty: float | None = None) -> dict[str, float]:
        """Return each signed coefficient. For multiclass models, use the largest in absolute value."""
        state: GlmnetFit = model.state
        penalties = state.penalties if penalty is None else [check_non_negative("penalty", penalty)]
        slopes = state.get_coefficients_at(penalties)[0, :, 1:]
        largest = np.take_along_axis(slopes, np.abs(slopes).argmax(axis=0)[None], axis=0)[0]
        return model.label_predictors(largest)

    def extract(self, model: TrainedModel) -> PenaltyPath:
        problem, arguments = model.state.get_solver(), model.arguments
        if arguments.get("path_values"):
            path = problem.solve(sorted(arguments["path_values"], reverse=True))
        else:
            path = problem.solve_default_path(
                arguments.get("nlambda", 100), arguments.get("lambda_min_ratio")
            )
        return PenaltyPath(*_get_coefficient_labels(model), **path._asdict(), rows=problem.rows)

    def glance(self, model: TrainedModel) -> pd.DataFrame:
        return self.extract(model).glance()

    def format_fit(self, model: TrainedModel) -> str:
        state: GlmnetFit = model.state
        nonzero_count = np.count_nonzero(state.coefficients[0, :, 1:].any(axis=0))
        return (
            f"Elastic net with penalty {state.penalties[0]:.4g} and mixture "
            f"{model.arguments.get('mixture', 1):.4g}: {nonzero_count} of "
            f"{len(model.predictor_names)} columns are used.\n"
            "tidy() gives the coefficients, and extract_fit_engine() the whole path."
        )


def _get_coefficient_labels(model: TrainedModel) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the term names, and the class names if each class has its own coefficients."""
    classes = tuple(model.class_names) if model.state.coefficients.shape[1] > 1 else ()
    return ("(Intercept)", *model.predictor_names), classes


def _build_elastic_net(design: Design, family: Family | str, settings: dict[str, Any]) -> ElasticNetProblem:
    from tidymod.solvers.elastic_net.problem import ElasticNetProblem

    y = design.y.astype(float)
    weights = design.case_weights
    if design.n_classes and weights is not None and not np.bincount(design.y, weights).all():
        raise DataError(
            "Every case weight of one class is zero. Drop those rows, or give them positive weights."
        )
    loss: Any = losses.MultinomialLoss if family == "multinomial" else losses.GaussianLoss
    if isinstance(family, Family):
        family.compute_initial_means(y, np.ones(len(y)))
        if not np.isfinite(LINKS[family.link].forward(np.average(y, weights=weights))):
            raise DataError(f"The outcome's mean is {y.mean():g}, which {family!r} cannot fit.")
        loss = _SPECIALIZED_LOSSES.get(family) or partial(losses.FamilyLoss, family)

    block = design.sparse_block
    return ElasticNetProblem(
        design.x if block is None else block.subtract_fill_values(),
        y,
        loss,
        shift=0.0 if block is None else block.fill_values,
        weights=weights,
        offset=design.offset,
        scale_outcome=family == "gaussian",
        **settings,
    )


@register_engine
class PoissonGlmnet(Glmnet):
    model = "poisson_reg"
    default_family = poisson()
    tuning_parameters = {}  # as in R, `mixture` has its full range


class _GlmnetClassifier(Glmnet):
    modes = CLASSIFICATION

    def predict_prob(self, state: GlmnetFit, design: Design) -> np.ndarray:
        return self.predict_many(state, design, "prob", state.penalties)[0]


@register_engine
class LogisticGlmnet(_GlmnetClassifier):
    model, max_classes = "logistic_reg", 2
    default_family = binomial()


@register_engine
class MultinomialGlmnet(_GlmnetClassifier):
    model = "multinom_reg"
    specials = ()
    default_family = "multinomial"
