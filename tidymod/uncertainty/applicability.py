"""Applicability domains: measures of a new row's distance from the training rows."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, UsageError, format_count, format_list, make_missing_column_error
from tidymod.core.frozen import Frozen, NotCallable
from tidymod.core.validation import check_choice, check_number
from tidymod.data.column import Column
from tidymod.data.factor_levels import make_numbered_labels
from tidymod.data.pandas_interop import check_frame, get_column_indices
from tidymod.dsl.aliases import Frame
from tidymod.dsl.pipe import verb
from tidymod.formulas.design_encoder import DesignEncoder, DesignInfo
from tidymod.formulas.terms import Formula
from tidymod.models.fitting import check_no_tunables, get_formula_roles
from tidymod.models.model_node import scatter_predictions
from tidymod.plan.executor import fit_pipeline
from tidymod.plan.fitted_pipeline import FittedPipeline
from tidymod.plan.nodes import PipelineSpec, SourceNode
from tidymod.recipes.recipe import Recipe
from tidymod.solvers.projections import compute_principal_axes
from tidymod.workflows.workflow import as_preprocessor

type DomainInput = Frame | np.ndarray | Recipe | str


PERCENTILES = np.arange(101.0)
_PLACEHOLDER_OUTCOME = "..y"  # The design encoder requires an outcome, and a domain has none.
_INPUT_TYPES = (pd.DataFrame, np.ndarray, Recipe, str)


class PredictorEncoder(Frozen):
    """Converts a frame of predictors to a numeric matrix."""

    pipeline: FittedPipeline
    encoder: DesignEncoder
    design_info: DesignInfo

    @property
    def names(self) -> tuple[str, ...]:
        return self.design_info.parts[0].names

    def encode_frame(self, frame: pd.DataFrame) -> np.ndarray:
        with np.errstate(all="ignore"):
            design = self.encoder.encode_predictors(self.design_info, self.pipeline.transform_frame(frame))
        if not any(stage.node.changes_rows for stage in self.pipeline.stages):
            return design.x
        return scatter_predictions(design.x, design.row_indices, len(frame) + 1)[:-1]


def _to_predictor_frame(x: Any, argument: str) -> pd.DataFrame:
    return pd.DataFrame(x) if isinstance(x, np.ndarray) and x.ndim == 2 else check_frame(x, argument)


def _learn_predictors(x: Any, data: Any) -> tuple[PredictorEncoder, np.ndarray]:
    is_specification = isinstance(x, Recipe | str)
    if is_specification == (data is None):
        raise UsageError("Give a frame of predictors alone, or else a formula or a recipe along with `data`.")
    frame = _to_predictor_frame(data, "data") if is_specification else _to_predictor_frame(x, "x")
    right_side = Formula.from_text(x, two_sided=False).text.strip()[1:] if isinstance(x, str) else "."
    formula = Formula.from_text(f"`{_PLACEHOLDER_OUTCOME}` ~ 0 + {right_side}")
    names = list(get_column_indices(frame))
    if isinstance(x, Recipe):
        as_preprocessor(x)
        check_no_tunables(x.get_tunables())
        pipeline = PipelineSpec(x.source, x.steps)
    else:
        if missing_names := formula.names.difference(names, (".", "pi", _PLACEHOLDER_OUTCOME)):
            raise make_missing_column_error(min(missing_names), names)
        roles = get_formula_roles(formula, [*names, _PLACEHOLDER_OUTCOME])
        del roles[_PLACEHOLDER_OUTCOME]
        pipeline = PipelineSpec(SourceNode(roles=roles))
    output = fit_pipeline(pipeline, frame)
    table = output.execution_state.training
    encoding = DesignEncoder(formula=formula, naming="bare", drop_unused=True)
    layout = encoding.fit_table(
        table.set({_PLACEHOLDER_OUTCOME: Column(np.zeros(len(table)), roles=("outcome",))})
    )
    predictors = PredictorEncoder(
        output.build_fitted_pipeline().prune_to_outputs(layout.required_columns), encoding, layout
    )
    with np.errstate(all="ignore"):
        matrix = encoding.encode_predictors(layout, table).x
    if len(matrix) < 2 or not predictors.names:
        size_text = (
            f"{format_count(len(matrix), 'row')} and {format_count(len(predictors.names), 'predictor')}"
        )
        raise DataError(f"A domain needs at least two rows and one predictor, but the data have {size_text}.")
    _reject_invalid_predictors(
        predictors, ~np.isfinite(matrix).all(axis=0), "missing or infinite values. Impute or drop them"
    )
    return predictors, matrix


def _reject_invalid_predictors(predictors: PredictorEncoder, is_invalid: np.ndarray, problem: str) -> None:
    if is_invalid.any():
        names = format_list(predictors.names[index] for index in np.flatnonzero(is_invalid))
        raise DataError(f"The predictors {names} have {problem}.")


class ApplicabilityDomain(NotCallable, Frozen):
    predictors: PredictorEncoder
    reference: np.ndarray  # Each measure's absolute value in training, at each of `PERCENTILES`.
    noun: ClassVar[str] = "an applicability domain"
    suffix: ClassVar[str]

    @property
    def names(self) -> list[str]:
        raise NotImplementedError

    def compute_measures(self, x: np.ndarray) -> np.ndarray:
        """Return the measures of the rows of `x`, with one column per item of `names`."""
        raise NotImplementedError

    def with_reference(self, x: np.ndarray) -> Any:
        magnitudes = np.sort(np.abs(self.compute_measures(x)), axis=0)
        return self.replace(reference=np.percentile(magnitudes, PERCENTILES, axis=0))

    @property
    def pctls(self) -> pd.DataFrame:
        """The percentiles of each measure's absolute value in the training rows."""
        return pd.DataFrame(self.reference, columns=self.names).assign(percentile=PERCENTILES)

    def __repr__(self) -> str:
        return f"# Predictors:\n   {len(self.predictors.names)}"


class PcaDomain(ApplicabilityDomain):
    center: np.ndarray
    rotation: np.ndarray  # Includes the division by the standard deviations.
    threshold: float
    suffix = "_pctl"

    @property
    def num_comp(self) -> int:
        return self.rotation.shape[1]

    @property
    def names(self) -> list[str]:
        return [*make_numbered_labels("PC", self.num_comp), "distance"]

    def compute_measures(self, x: np.ndarray) -> np.ndarray:
        components = (x - self.center) @ self.rotation
        return np.column_stack([components, np.sqrt(np.einsum("ij,ij->i", components, components))])

    def __repr__(self) -> str:
        component_text = (
            f"{format_count(self.num_comp, 'component')} {'captures' if self.num_comp == 1 else 'capture'}"
        )
        return (
            f"{super().__repr__()}\n# Principal Components:\n"
            f"   {component_text} at least {100 * self.threshold:g}% of the predictors' variation."
        )


class HatDomain(ApplicabilityDomain):
    inverse_root: np.ndarray  # A square root of the inverse of X'X.
    suffix = "_pctls"

    @property
    def names(self) -> list[str]:
        return ["hat_values"]

    def compute_measures(self, x: np.ndarray) -> np.ndarray:
        return np.square(x @ self.inverse_root).sum(axis=1, keepdims=True)


@verb(*_INPUT_TYPES)
def apd_pca(
    x: DomainInput, data: Frame | np.ndarray | float | None = None, threshold: float = 0.95
) -> PcaDomain:
    """Learn an applicability domain from the principal components of the predictors.

    The predictors are standardized and projected on their leading components. `score` then shows how far a
    new row lies from the center, relative to the training rows. A prediction for a distant row is an
    extrapolation.

    Parameters
    ----------
    {analysis.domain_input}
    threshold : float, default 0.95
        The fraction of the variance that the retained components capture.

    Returns
    -------
    PcaDomain
        The domain, for `score` and `autoplot`. Its `pctls` holds the training percentiles.

    See Also
    --------
    score, apd_hat_values

    Examples
    --------
    >>> domain = apd_pca("~ wt + hp", load_data("mtcars"))
    >>> score(domain, tibble(wt=[3, 9], hp=[150, 60])) >> select(starts_with("distance"))
       distance  distance_pctl
    0  0.227229            0.0
    1  6.043797          100.0

    """
    if isinstance(data, float | int):  # R's method for frames has no `data`
        threshold = data
        data = None
    threshold = check_number("threshold", threshold, 0, 1)
    predictors, matrix = _learn_predictors(x, data)
    _reject_invalid_predictors(
        predictors, np.ptp(matrix, axis=0) == 0, "one value only. Remove them, as with step_zv()"
    )
    center, std = matrix.mean(axis=0), matrix.std(axis=0, ddof=1)
    variances, axes = compute_principal_axes((matrix - center) / std)
    component_count = np.count_nonzero(variances.cumsum()[:-1] / variances.sum() <= threshold) + 1
    rotation = axes[:, :component_count] / std[:, None]
    return PcaDomain(predictors, PERCENTILES, center, rotation, threshold).with_reference(matrix)


@verb(*_INPUT_TYPES)
def apd_hat_values(x: DomainInput, data: Frame | np.ndarray | None = None) -> HatDomain:
    """Learn an applicability domain from the leverage of the training rows.

    A row's hat value is x'(X'X)^-1 x, where X holds the training predictors without centering or an
    intercept. It is large for an unusual row. The predictors must be linearly independent.

    Parameters
    ----------
    {analysis.domain_input}

    Returns
    -------
    HatDomain
        The domain, for `score` and `autoplot`. Its `pctls` holds the training percentiles.

    See Also
    --------
    score, apd_pca

    Examples
    --------
    >>> domain = apd_hat_values("~ wt + hp", load_data("mtcars"))
    >>> score(domain, tibble(wt=[3, 9], hp=[150, 60]))
       hat_values  hat_values_pctls
    0    0.027011         24.825567
    1    1.715832        100.000000

    """
    predictors, matrix = _learn_predictors(x, data)
    row_count, predictor_count = matrix.shape
    if row_count < predictor_count:
        raise DataError(f"Hat values need at least {predictor_count} rows, not {row_count}. Use apd_pca().")
    r_factor = np.asarray(np.linalg.qr(matrix, mode="r"))
    is_aliased = np.abs(r_factor.diagonal()) <= 1e-7 * np.linalg.norm(r_factor, axis=0)
    _reject_invalid_predictors(
        predictors, is_aliased, "linear dependencies. Remove them, as with step_lincomb()"
    )
    return HatDomain(predictors, PERCENTILES, np.linalg.inv(r_factor)).with_reference(matrix)


def _interpolate_percentiles(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Interpolate the percentiles of `values`. Ties in `reference` get their mean, as in R's `approx`."""
    distinct, indices, counts = np.unique(reference, return_inverse=True, return_counts=True)
    percentiles = np.interp(values, distinct, np.bincount(indices, PERCENTILES) / counts, left=0, right=100)
    return np.where(np.isnan(values), np.nan, percentiles)


@verb(ApplicabilityDomain)
def score(
    object: ApplicabilityDomain, new_data: pd.DataFrame | np.ndarray, type: str = "numeric"
) -> pd.DataFrame:
    """Measure new rows against an applicability domain.

    Each measure comes with the percentile of its absolute value among the training rows, from 0 to 100. A
    percentile near 100 marks a row that is unlike the training data. A row with a missing predictor gets
    NaN.

    Parameters
    ----------
    object : ApplicabilityDomain
        The result of `apd_pca` or `apd_hat_values`.
    new_data : DataFrame or array
        The rows to measure.
    type : {"numeric"}, default "numeric"
        The type of the result.

    Returns
    -------
    DataFrame
        For `apd_pca`, each component and `distance`, then the same names with the suffix `_pctl`. For
        `apd_hat_values`, `hat_values` and `hat_values_pctls`.

    See Also
    --------
    apd_pca, apd_hat_values

    Examples
    --------
    >>> predictors = load_data("mtcars")[["wt", "hp"]]
    >>> apd_hat_values(predictors) >> score(predictors.head(2))
       hat_values  hat_values_pctls
    0    0.020132         19.039168
    1    0.028359         29.014069

    """
    check_choice("type", type, ("numeric",))
    frame = _to_predictor_frame(new_data, "new_data")
    with np.errstate(all="ignore"):
        measures = object.compute_measures(object.predictors.encode_frame(frame))
    ranks = map(_interpolate_percentiles, np.abs(measures).T, object.reference.T, strict=True)
    names = [*object.names, *(name + object.suffix for name in object.names)]
    return pd.DataFrame(np.column_stack([measures, *ranks]), frame.index, names, copy=False)
