"""The base class of the lm, glm, lmer, zeroinfl and survival engines."""

import math
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.core.errors import warn
from tidymod.models.coefficients import FitSummary, build_coefficient_table, format_coefficients, label_matrix
from tidymod.models.engine import MAX_GRAM_COLUMNS, REGRESSION, Engine, TrainedModel
from tidymod.models.linear_summary import LinearSummary


class Estimates:
    """The result of `extract_fit_engine`, with the estimates as attributes. It supports every report."""

    def __init__(self, estimates: Mapping[str, Any], text: str) -> None:
        vars(self).update(estimates)
        self._text = text

    def __repr__(self) -> str:
        return self._text


class LikelihoodEngine(Engine):
    """An engine whose state has `coefficients` and `covariance`, with NaN for aliased terms."""

    uses_lm_term_naming = case_weights = True
    needs_predictors = False
    modes: ClassVar[tuple[str, ...]] = REGRESSION
    max_columns = MAX_GRAM_COLUMNS
    statistic_name: ClassVar[str] = ""  # see `FitSummary`
    log_likelihood: ClassVar[Callable[..., tuple[float, float, int]]]

    def get_term_names(self, model: TrainedModel) -> list[str]:
        return model.coefficient_names

    def format_summary_lines(self, model: TrainedModel) -> list[str]:
        """Return the lines that are printed after the coefficients."""
        return []

    def compute_information_criteria(self, model: TrainedModel) -> dict[str, float]:
        """Return the `logLik`, `AIC` and `BIC` columns of `glance`."""
        log_likelihood, parameter_count, row_count = self.log_likelihood(model)
        return {
            "logLik": log_likelihood,
            "AIC": 2 * (parameter_count - log_likelihood),
            "BIC": math.log(row_count) * parameter_count - 2 * log_likelihood,
        }

    def compute_fit_statistics(self, model: TrainedModel) -> dict[str, float]:
        _log_likelihood, parameter_count, row_count = self.log_likelihood(model)
        return self.compute_information_criteria(model) | {
            "df.residual": row_count - parameter_count,
            "nobs": row_count,
        }

    def glance(self, model: TrainedModel) -> pd.DataFrame:
        return pd.DataFrame([self.compute_fit_statistics(model)])

    def tabulate_coefficients(self, model: TrainedModel, **options: Any) -> pd.DataFrame:
        standard_errors = np.sqrt(model.state.covariance.diagonal())
        return build_coefficient_table(
            self.get_term_names(model), model.state.coefficients, standard_errors, **options
        )

    def coef(self, model: TrainedModel) -> pd.Series:
        return pd.Series(model.state.coefficients, self.get_term_names(model), name="estimate")

    def vcov(self, model: TrainedModel) -> pd.DataFrame:
        return label_matrix(model.state.covariance, self.get_term_names(model))

    def importance(self, model: TrainedModel) -> dict[str, float]:
        """Return each column's signed test statistic."""
        table = self.tabulate_coefficients(model).iloc[model.intercept_count :]
        rows = zip(model.predictor_names, table["estimate"], table["statistic"], strict=False)
        return {name: statistic for name, estimate, statistic in rows if not np.isnan(estimate)}

    def summary(self, model: TrainedModel) -> FitSummary | LinearSummary:
        return FitSummary(
            self.tabulate_coefficients(model), self.format_summary_lines(model), self.statistic_name
        )

    def format_fit(self, model: TrainedModel) -> str:
        values = self.coef(model)
        text = format_coefficients(values.index.tolist(), values.to_numpy())
        return "\n".join(["Coefficients:", text, "", *self.format_summary_lines(model)]).removesuffix("\n")

    def extract(self, model: TrainedModel) -> Any:
        return Estimates(
            model.state._asdict() | {"terms": self.get_term_names(model)}, self.format_fit(model)
        )

    def warn_if_not_converged(self, converged: bool) -> None:
        if not converged:
            warn(
                f"The {self.name} fit did not converge. Use fewer terms, or look for one that "
                "separates the outcome."
            )
