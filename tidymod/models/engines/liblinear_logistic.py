"""The LiblineaR engine of `logistic_reg`.

scikit-learn has deprecated its LIBLINEAR solver for this model, so the elastic net solver fits it.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import make_argument_error
from tidymod.formulas.design import Design
from tidymod.models.coefficients import format_coefficients
from tidymod.models.engine import CLASSIFICATION, Engine, TrainedModel, register_engine
from tidymod.models.engines.estimator_base import order_by_class
from tidymod.models.engines.glmnet import MIN_TOLERANCE
from tidymod.models.engines.liblinear_svm import Liblinear
from tidymod.solvers.elastic_net import losses

# From `epsilon` to the relative change in the objective. LIBLINEAR's own solve is far less exact.
_TOLERANCE_FACTOR = 1e-14


class LiblinearFit(NamedTuple):
    weights: np.ndarray  # for the second class: of each column, and then of the constant column
    bias: float  # the value of the constant column; 0 if there is none


def _build_augmented_matrix(design: Design, bias: float) -> tuple[Any, np.ndarray]:
    """Return a matrix and a shift whose sum is the predictors, a column of `bias`, and a last row of zeros.

    The intercept is the weight of that column, so it is penalised like the others. The row of zeros has a
    constant loss, and keeps the solver from dropping constant columns.
    """
    from scipy import sparse

    constant, block = np.full((len(design), 1), float(bias)), design.sparse_block
    if block is None:
        shift = np.zeros(len(design.columns) + 1)
        return np.block([[design.x, constant], [shift]]), shift
    shift = np.append(block.fill_values, 0)
    x = sparse.hstack([block.subtract_fill_values(), sparse.csc_array(constant)])
    return sparse.vstack([x, sparse.csc_array(-shift[None])], format="csc"), shift


@register_engine
class LogisticLiblinear(Engine):
    model, name, modes, max_classes = "logistic_reg", "LiblineaR", CLASSIFICATION, 2
    call = "tidymod.solvers.elastic_net.problem.ElasticNetProblem"
    missing = "error"
    checks = {name: Liblinear.checks[name] for name in ("epsilon", "bias", "wi")}

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        if arguments.get("mixture", 0) not in (0, 1):
            raise make_argument_error("mixture", "0 (ridge) or 1 (lasso) for LiblineaR", arguments["mixture"])
        if arguments.get("penalty") == 0:
            raise ArgumentError(
                "The LiblineaR engine needs a `penalty` above 0. Use the glm engine for none."
            )

    def fit(
        self,
        design: Design,
        penalty: float = 1,
        mixture: float = 0,
        epsilon: float = 0.01,
        bias: float = 1,
        wi: Any = None,
    ) -> LiblinearFit:
        from tidymod.solvers.elastic_net.problem import ElasticNetProblem

        bias, class_weights = max(bias, 0), order_by_class("wi", wi, design)
        x, shift = _build_augmented_matrix(design, bias)
        y = np.append(design.y, 0)
        problem = ElasticNetProblem(
            x,
            y.astype(float),
            losses.BinomialLoss,
            mixture,
            shift=shift,
            weights=None if class_weights is None else np.array(class_weights)[y],
            standardize=False,
            intercept=False,
            tolerance=max(epsilon * _TOLERANCE_FACTOR, MIN_TOLERANCE),
        )
        return LiblinearFit(problem.solve([penalty / problem.total_weight]).coefficients[0, 0, 1:], bias)

    def predict_prob(self, state: LiblinearFit, design: Design) -> np.ndarray:
        log_odds = design.multiply(state.weights[:-1]) + state.weights[-1] * state.bias
        return losses.compute_class_probabilities(log_odds[None, :, None])[0]

    def tidy(self, model: TrainedModel) -> pd.DataFrame:
        """Return the weights for the first level."""
        table = pd.DataFrame({"term": [*model.predictor_names, "Bias"], "estimate": 0 - model.state.weights})
        return table if model.state.bias else table.iloc[:-1]

    def format_fit(self, model: TrainedModel) -> str:
        table = self.tidy(model)
        return "Weights:\n" + format_coefficients(list(table["term"]), table["estimate"].to_numpy())
