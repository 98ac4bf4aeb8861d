"""The MASS, klaR and naivebayes engines: discriminant analysis and naive Bayes."""

from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, format_list, warn
from tidymod.core.validation import check_bool, check_integer
from tidymod.formulas.design import Design
from tidymod.models.checks import check_open_fraction
from tidymod.models.coefficients import format_coefficients
from tidymod.models.engine import CLASSIFICATION, MAX_GRAM_COLUMNS, TrainedModel, register_engine
from tidymod.models.engines.estimator_base import (
    EstimatorEngine,
    check_class_values,
    get_training_classes,
    order_by_class,
)


class _GenerativeEngine(EstimatorEngine):
    """A model of the predictors within each class."""

    modes = CLASSIFICATION
    checks = {
        "prior": check_class_values,
        "tol": check_open_fraction,
        "fold": partial(check_integer, low=2),
        "usekernel": check_bool,
    }
    degenerate_class_hint: ClassVar[
        str
    ]  # appended to the error for a class with too few rows or a singular covariance

    def fit_estimator(self, estimator: Any, design: Design, prior: Any) -> Any:
        from tidymod.solvers.classifier import DegenerateClassError

        estimator.prior = order_by_class("prior", prior, design)
        try:
            return estimator.fit(design.x, design.y)
        except DegenerateClassError as error:
            names, sentences = design.names, [str(error)]
            if error.group is not None:
                sentences.append(f"The class is {get_training_classes(design)[error.group]!r}.")
            if len(error.columns):
                sentences.append(f"See the columns {format_list(names[j] for j in error.columns)}.")
            raise DataError(" ".join([*sentences, self.degenerate_class_hint])) from None

    def format_fit(self, model: TrainedModel) -> str:
        return "Prior probabilities of groups:\n" + format_coefficients(
            model.class_names, model.state.priors_
        )


class _GaussianDiscriminantEngine(_GenerativeEngine):
    max_columns = MAX_GRAM_COLUMNS
    name = "MASS"

    def format_fit(self, model: TrainedModel) -> str:
        means = pd.DataFrame(model.state.means_, model.class_names, list(model.predictor_names))
        return f"{super().format_fit(model)}\n\nGroup means:\n{means.to_string(line_width=88, max_cols=40)}"


@register_engine
class Lda(_GaussianDiscriminantEngine):
    model = "discrim_linear"
    call = "tidymod.solvers.discriminant.LinearDiscriminant"
    degenerate_class_hint = "Remove them, as with step_zv()."

    def fit(self, design: Design, prior: Any = None, tol: float = 1e-4) -> Any:
        from tidymod.solvers.discriminant import LinearDiscriminant

        estimator = self.fit_estimator(LinearDiscriminant(tol=tol), design, prior)
        if estimator.rank_ < len(design.columns):
            warn(
                f"The predictors are collinear: {len(design.columns)} columns span {estimator.rank_} "
                "directions, and only those are used. step_lincomb() removes the redundant columns."
            )
        return estimator

    def format_fit(self, model: TrainedModel) -> str:
        scalings = model.state.scalings_
        table = pd.DataFrame(
            scalings, list(model.predictor_names), [f"LD{i + 1}" for i in range(scalings.shape[1])]
        )
        text = table.to_string(max_rows=40)
        return f"{super().format_fit(model)}\n\nCoefficients of linear discriminants:\n{text}"


@register_engine
class Qda(_GaussianDiscriminantEngine):
    model = "discrim_quad"
    call = "tidymod.solvers.discriminant.QuadraticDiscriminant"
    degenerate_class_hint = "Use fewer predictors, or discrim_regularized()."

    def fit(self, design: Design, prior: Any = None) -> Any:
        from tidymod.solvers.discriminant import QuadraticDiscriminant

        return self.fit_estimator(QuadraticDiscriminant(), design, prior)


@register_engine
class Rda(_GaussianDiscriminantEngine):
    model, name = "discrim_regularized", "klaR"
    call = "tidymod.solvers.discriminant.RegularizedDiscriminant"
    degenerate_class_hint = "Use fewer predictors, or raise `frac_identity`."
    uses_rng = True  # the folds that choose a fraction which is not given

    def fit(
        self,
        design: Design,
        frac_common_cov: float | None = None,
        frac_identity: float | None = None,
        prior: Any = None,
        fold: int = 10,
    ) -> Any:
        from tidymod.solvers.discriminant import RegularizedDiscriminant

        return self.fit_estimator(
            RegularizedDiscriminant(frac_common_cov, frac_identity, fold=fold), design, prior
        )

    def format_fit(self, model: TrainedModel) -> str:
        fractions = format_coefficients(["frac_common_cov", "frac_identity"], model.state.fractions_)
        return f"Regularization parameters:\n{fractions}\n\n{super().format_fit(model)}"


@register_engine
class KlarBayes(_GenerativeEngine):
    model, name = "naive_Bayes", "klaR"
    call = "tidymod.solvers.naive_bayes.NaiveBayes"
    indicators = "none"
    missing = "handles"
    degenerate_class_hint = "Remove those columns, or merge the class with another."

    def fit(
        self,
        design: Design,
        smoothness: float = 1,
        Laplace: float = 0,
        usekernel: bool = True,
        prior: Any = None,
    ) -> Any:
        from tidymod.solvers.naive_bayes import NaiveBayes

        logical_names = {name for name, column in design.layout.schema.items() if column.kind == "logical"}
        levels = np.array(
            [2 if name in logical_names else len(column.levels) for name, column in design.columns.items()]
        )
        estimator = NaiveBayes(usekernel, smoothness, Laplace, None, levels, interpolate=self.name != "klaR")
        return self.fit_estimator(estimator, design, prior)

    def format_fit(self, model: TrainedModel) -> str:
        state = model.state
        densities = f"{'Kernel' if state.usekernel else 'Normal'} densities: {len(state.numeric_)}"
        return f"{super().format_fit(model)}\n\n{densities}\nTables: {len(state.tables_)}"


@register_engine
class NaiveBayesPackage(KlarBayes):
    name = "naivebayes"
