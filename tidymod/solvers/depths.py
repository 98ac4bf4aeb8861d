"""Distances and data depths of points relative to a reference sample. The depths match R's ddalpha."""

import math
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.errors import DataError
from tidymod.solvers.embeddings import apply_in_blocks, compute_squared_distances

MAX_SIMPLICES = 1_000_000


def compute_whitening_matrix(covariance: np.ndarray) -> np.ndarray:
    """Return the matrix that converts Mahalanobis distances to Euclidean distances."""
    deviations = np.sqrt(np.diag(covariance))
    if (deviations > 0).all() and np.isfinite(covariance).all():
        values, vectors = np.linalg.eigh(covariance / np.outer(deviations, deviations))
        if values[0] > 1e-14 * values[-1]:
            return vectors / np.sqrt(values) / deviations[:, None]
    raise DataError(
        "the covariance matrix has no inverse. That needs more rows than columns, and no column that is "
        "constant or a combination of others: see step_zv(), step_lincomb() and step_pca()."
    )


def compute_mahalanobis(x: np.ndarray, center: np.ndarray, whitener: np.ndarray) -> np.ndarray:
    """Return the squared Mahalanobis distance of each row of `x`."""
    whitened = whitener.T @ (x - center).T
    return np.einsum("ij,ij->j", whitened, whitened)


class DepthReferenceSample(NamedTuple):
    center: np.ndarray
    transform: np.ndarray  # applied to centred points
    points: np.ndarray  # the transformed training rows, in the form that the metric needs


def fit_depth_reference(
    x: np.ndarray, metric: str, options: dict[str, Any], rng: np.random.Generator
) -> DepthReferenceSample:
    row_count, column_count = x.shape
    if row_count <= column_count:
        raise DataError(f"{row_count} rows are too few for {column_count} columns.")
    center, transform = x.mean(axis=0), np.eye(column_count)
    if metric == "halfspace":
        transform = rng.normal(size=(column_count, options["num_directions"]))
        return DepthReferenceSample(center, transform, np.sort(transform.T @ (x - center).T, axis=1))
    if metric != "zonoid" and options.get("mah_estimate") != "none" and options.get("pretransform", True):
        transform = compute_whitening_matrix(np.atleast_2d(np.cov(x.T)))
    points = (x - center) @ transform
    if metric == "simplicialVolume":
        points = _compute_simplex_faces(points, options["exact"], options["k"], rng)
    return DepthReferenceSample(center, transform, points[:0] if metric == "Mahalanobis" else points)


def _compute_simplex_faces(
    x: np.ndarray, exact: bool, fraction: float, rng: np.random.Generator
) -> np.ndarray:
    """For each subset of `column_count` rows, return the affine map from a point to its simplex volume."""
    row_count, column_count = x.shape
    subset_count = math.comb(row_count, column_count)
    if exact and subset_count > MAX_SIMPLICES:
        raise DataError(f"exact depth would take {subset_count:,} simplices; the limit is {MAX_SIMPLICES:,}.")
    if exact:
        subsets = np.array(list(combinations(range(row_count), column_count)))
    else:
        count = min(
            fraction if fraction >= 1 else math.ceil(min(subset_count, 2**63) * fraction),
            MAX_SIMPLICES // column_count**2,
        )
        # Floyd's algorithm for sampling without replacement, vectorized over the subsets.
        subsets = np.empty((max(int(count), 1), column_count), dtype=np.intp)
        for k, max_index in enumerate(range(row_count - column_count, row_count)):
            samples = rng.integers(max_index + 1, size=len(subsets))
            subsets[:, k] = np.where((subsets[:, :k] == samples[:, None]).any(axis=1), max_index, samples)

    def compute_normals(sets: np.ndarray) -> np.ndarray:
        corners = np.concatenate([x[sets], np.ones((*sets.shape, 1))], axis=2)
        basis, triangle = np.linalg.qr(corners.transpose(0, 2, 1), mode="complete")
        return basis[:, :, -1] * np.diagonal(triangle, axis1=1, axis2=2).prod(axis=1)[:, None]

    return apply_in_blocks(compute_normals, subsets, column_count**2) / math.factorial(column_count)


def compute_depth(
    x: np.ndarray, reference: DepthReferenceSample, metric: str, options: dict[str, Any]
) -> np.ndarray:
    if metric == "Mahalanobis":
        return 1 / (1 + compute_mahalanobis(x, reference.center, reference.transform))
    if metric == "halfspace":
        return _compute_halfspace_depth(
            np.ascontiguousarray((x - reference.center).T), reference.transform, reference.points
        )
    depth_function, values_per_row = _DEPTH_FUNCTIONS[metric], len(reference.points)
    return apply_in_blocks(
        lambda rows: depth_function(
            (rows - reference.center) @ reference.transform, reference.points, options
        ),
        x,
        values_per_row,
    )


def _compute_halfspace_depth(
    columns: np.ndarray, directions: np.ndarray, projections: np.ndarray
) -> np.ndarray:
    from tidymod.solvers.halfspaces import update_min_halfspace_counts

    row_count = projections.shape[1]
    min_counts, batch_size = np.full(columns.shape[1], row_count), max(8, 2**18 // max(columns.shape[1], 1))
    for start in range(0, len(projections), batch_size):
        batch = slice(start, start + batch_size)
        update_min_halfspace_counts(directions[:, batch].T @ columns, projections[batch], min_counts)
    return min_counts / row_count


def _compute_spatial_depth(x: np.ndarray, points: np.ndarray, options: dict[str, Any]) -> np.ndarray:
    from scipy.spatial.distance import cdist

    lengths = cdist(x, points)
    inverse = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 1e-12 * np.abs(points).max())
    return 1 - np.linalg.norm(x * inverse.sum(axis=1)[:, None] - inverse @ points, axis=1) / len(points)


def _compute_potential_depth(x: np.ndarray, points: np.ndarray, options: dict[str, Any]) -> np.ndarray:
    row_count, column_count = points.shape
    bandwidth = options["kernel_bandwidth"] or row_count ** (-2 / (column_count + 4))
    squares = compute_squared_distances(x, points)
    if options["kernel"] == "EDKernel":
        return (1 / (1 + bandwidth * squares)).sum(axis=1)
    if options["kernel"] == "EKernel":
        return np.exp(-bandwidth * np.sqrt(squares)).sum(axis=1)
    # ddalpha rounds the exponent down, which scales every depth alike.
    return np.exp(squares / (-2 * bandwidth)).sum(axis=1) / (2 * np.pi * bandwidth) ** (column_count // 2)


def _compute_simplicial_volume_depth(x: np.ndarray, faces: np.ndarray, options: dict[str, Any]) -> np.ndarray:
    return 1 / (1 + np.abs(x @ faces[:, :-1].T + faces[:, -1]).mean(axis=1))


def _compute_zonoid_depth(x: np.ndarray, points: np.ndarray, options: dict[str, Any]) -> np.ndarray:
    """Return the maximum mean of weights in [0, 1] whose weighted centroid is x (Dyckerhoff, 1996)."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    ranges = np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1)
    constraints = (LinearConstraint(((points - point) / ranges).T, 0, 0) for point in x)
    cost = np.full(len(points), -1.0)
    return np.abs(
        [milp(cost, constraints=constraint, bounds=Bounds(0, 1)).fun for constraint in constraints]
    ) / len(points)


_DEPTH_FUNCTIONS = {
    "spatial": _compute_spatial_depth,
    "potential": _compute_potential_depth,
    "simplicialVolume": _compute_simplicial_volume_depth,
    "zonoid": _compute_zonoid_depth,
}
