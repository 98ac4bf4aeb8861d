"""R's `prcomp`, with broom's methods."""

from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, UsageError, format_list
from tidymod.core.frozen import Frozen, NotCallable
from tidymod.core.validation import check_bool, check_choice, check_integer, check_number, check_numbers
from tidymod.data.numeric_matrix import read_numeric_matrix, to_numeric_frame
from tidymod.data.pandas_interop import get_column_indices
from tidymod.dsl.aliases import Vector
from tidymod.dsl.generics import augment, predict, summary, tidy
from tidymod.dsl.pipe import implements, verb

_SCORE_NAMES = ("u", "samples", "scores", "x")
_LOADING_NAMES = ("v", "rotation", "loadings", "variables")
_VARIANCE_NAMES = ("d", "pcs", "eigenvalues")


def _name_components(count: int) -> list[str]:
    return [f"PC{number}" for number in range(1, count + 1)]


class PrincipalComponents(NotCallable, Frozen):
    """The result of `prcomp`, with the components of R's object as attributes."""

    sdev: np.ndarray
    rotation: pd.DataFrame
    center: np.ndarray  # zeros without centering
    scale: np.ndarray  # ones without scaling
    x: pd.DataFrame | None  # the scores, if `retx`

    def get_scores(self) -> pd.DataFrame:
        if self.x is None:
            raise UsageError(
                "The scores were not kept, because of retx=False or save_model(). Pass the rows to "
                "predict(), or to augment() as `newdata`."
            )
        return self.x

    def format_cell(self) -> str:
        return "<prcomp>"

    def __repr__(self) -> str:
        deviations, shape = "  ".join(f"{value:.7g}" for value in self.sdev), self.rotation.shape
        return (
            f"Standard deviations (1, .., p={len(self.sdev)}):\n{deviations}\n\n"
            f"Rotation (n x k) = ({shape[0]} x {shape[1]}):\n{self.rotation}"
        )


def _read_column_values(name: str, value: Any, column_count: int) -> np.ndarray:
    values = np.array(check_numbers(name, value))
    if len(values) != column_count:
        raise ArgumentError(
            f"`{name}` must be True, False or {column_count} numbers, not {len(values)} numbers."
        )
    return values


def _resolve_center(center: Any, matrix: np.ndarray) -> np.ndarray:
    if isinstance(center, bool | np.bool_):
        return matrix.mean(axis=0) if center else np.zeros(matrix.shape[1])
    return _read_column_values("center", center, matrix.shape[1])


def _resolve_scale(scale: Any, centered: np.ndarray, center: np.ndarray, names: list[str]) -> np.ndarray:
    if not isinstance(scale, bool | np.bool_):
        scales = _read_column_values("scale", scale, len(names))
    elif scale:
        scales = np.sqrt(np.einsum("ij,ij->j", centered, centered) / max(len(centered) - 1, 1))
        scales[scales <= 1e-14 * np.abs(center)] = 0  # only the rounding error of the mean remains
    else:
        return np.ones(len(names))
    if constant_names := [name for name, value in zip(names, scales, strict=True) if value == 0]:
        raise DataError(f"The columns {format_list(constant_names)} have the scale 0. Drop constant columns.")
    return scales


def _decompose_matrix(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the singular values and the right singular vectors as columns."""
    from scipy.linalg import qr, svd

    # LAPACK factors a matrix this tall in the same way, so the signs are R's, and U is never formed.
    if len(matrix) >= 2 * matrix.shape[1]:
        matrix = qr(matrix, mode="raw", check_finite=False)[1]
    _, singular_values, vectors = svd(matrix, full_matrices=False, check_finite=False)
    return singular_values, vectors.T


@verb(pd.DataFrame, np.ndarray)
def prcomp(
    x: pd.DataFrame | np.ndarray,
    retx: bool = True,
    center: bool | Vector = True,
    scale: bool | Vector = False,
    tol: float | None = None,
    rank: int | None = None,
    *,
    scale_: bool | Vector | None = None,
    rank_: int | None = None,
) -> PrincipalComponents:
    """Compute the principal components of a numeric frame.

    The components are uncorrelated combinations of the columns, in order of decreasing variance. To use them
    as predictors, use `step_pca`, which learns them from the training rows alone.

    Parameters
    ----------
    x : DataFrame or ndarray
        Numbers without missing values.
    retx : bool, default {default}
        Whether to keep the scores of the rows.
    center : bool or sequence of float, default {default}
        Whether to subtract the column means, or the values to subtract.
    scale : bool or sequence of float, default {default}
        Whether to divide the columns by their standard deviations, or the divisors.
    tol : float, optional
        Omit the components whose standard deviation is at most this fraction of the first one's.
    rank : int, optional
        The maximum number of components.
    scale_ : bool or sequence of float, optional
        R's `scale.`, which overrides `scale`. R accepts both spellings.
    rank_ : int, optional
        R's `rank.`, which overrides `rank`.

    Returns
    -------
    PrincipalComponents
        It has the attributes `sdev`, `rotation`, `center`, `scale` and `x`, the scores. `tidy` takes
        `matrix="scores"` (the default), `"loadings"` or `"eigenvalues"`. `augment` adds the scores to `data`
        or `newdata` as `.fittedPC1` and so on, `predict` projects new rows, and `summary` gives a table.

    See Also
    --------
    step_pca

    Examples
    --------
    >>> components = prcomp(load_data("mtcars")[["mpg", "wt", "hp"]], scale=True)
    >>> tidy(components, matrix="eigenvalues").round(3)
       PC  std.dev  percent  cumulative
    0   1    1.593    0.846       0.846
    1   2    0.593    0.117       0.963
    2   3    0.331    0.037       1.000

    """
    frame = to_numeric_frame(x, "x")
    matrix, names = read_numeric_matrix(frame, "x"), list(get_column_indices(frame))
    centers = _resolve_center(center, matrix)
    matrix -= centers
    scales = _resolve_scale(scale if scale_ is None else scale_, matrix, centers, names)
    matrix /= scales
    singular_values, vectors = _decompose_matrix(matrix)
    deviations = singular_values / np.sqrt(max(len(matrix) - 1, 1))
    if (max_rank := rank if rank_ is None else rank_) is not None:
        vectors = vectors[:, : check_integer("rank", max_rank, 1)]
    if tol is not None:
        vectors = vectors[:, : np.count_nonzero(deviations > deviations[0] * check_number("tol", tol, 0))]
    labels = pd.Index(_name_components(vectors.shape[1]))
    scores = (
        pd.DataFrame(matrix @ vectors, frame.index, labels, copy=False) if check_bool("retx", retx) else None
    )
    return PrincipalComponents(deviations, pd.DataFrame(vectors, names, labels), centers, scales, scores)


@implements(predict, PrincipalComponents)
def _predict_components(
    object: PrincipalComponents, new_data: pd.DataFrame | np.ndarray | None = None
) -> pd.DataFrame:
    if new_data is None:
        return object.get_scores().copy()
    frame, names = to_numeric_frame(new_data, "new_data"), list(object.rotation.index)
    if isinstance(new_data, np.ndarray) and frame.shape[1] == len(names):
        frame.columns = names
    matrix = (
        read_numeric_matrix(frame, "new_data", names, allow_missing=True) - object.center
    ) / object.scale
    return pd.DataFrame(matrix @ object.rotation.to_numpy(), frame.index, object.rotation.columns)


def _compute_importance(x: PrincipalComponents) -> dict[str, np.ndarray]:
    """Return the standard deviations and the fractions of the variance, which R rounds to five digits."""
    with np.errstate(invalid="ignore"):
        fractions = x.sdev**2 / np.sum(x.sdev**2)
    return {"std.dev": x.sdev, "percent": fractions.round(5), "cumulative": fractions.cumsum().round(5)}


@implements(summary, PrincipalComponents)
def _summarize_components(object: PrincipalComponents) -> pd.DataFrame:
    labels = ["Standard deviation", "Proportion of Variance", "Cumulative Proportion"]
    return pd.DataFrame([*_compute_importance(object).values()], labels, _name_components(len(object.sdev)))


@implements(tidy, PrincipalComponents)
def _tidy_components(x: PrincipalComponents, matrix: str = "u") -> pd.DataFrame:
    if check_choice("matrix", matrix, _SCORE_NAMES + _LOADING_NAMES + _VARIANCE_NAMES) in _VARIANCE_NAMES:
        return pd.DataFrame({"PC": np.arange(1, len(x.sdev) + 1), **_compute_importance(x)})
    key, wide = ("row", x.get_scores()) if matrix in _SCORE_NAMES else ("column", x.rotation)
    row_count, component_count = wide.shape
    return pd.DataFrame(
        {
            key: wide.index.to_flat_index().repeat(component_count),
            "PC": np.tile(np.arange(1, component_count + 1), row_count),
            "value": wide.to_numpy().ravel(),
        }
    )


@implements(augment, PrincipalComponents)
def _augment_components(
    x: PrincipalComponents, data: pd.DataFrame | None = None, newdata: pd.DataFrame | None = None
) -> pd.DataFrame:
    scores = _predict_components(x, newdata).add_prefix(".fitted")
    if (rows := data if newdata is None else newdata) is None:
        return scores
    frame = pd.DataFrame(to_numeric_frame(rows, "data"))
    if len(frame) != len(scores):
        raise DataError(
            f"`data` must be the {len(scores):,} training rows, but it has {len(frame):,} rows. Pass other "
            "rows as `newdata`."
        )
    retained = frame.drop(columns=scores.columns, errors="ignore").reset_index(drop=True)
    return pd.concat([retained, scores.reset_index(drop=True)], axis=1).set_axis(frame.index)
