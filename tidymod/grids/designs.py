"""Space-filling designs in the unit hypercube."""

from pathlib import Path

import numpy as np

from tidymod.rng.stream import runif, sample_int

STORED_DESIGN_TYPES = ("audze_eglais", "max_min_l1", "max_min_l2", "uniform")
MAX_ENTROPY_POINTS = 5_000  # The search allocates two square matrices of this size.


def load_design_ranks(type: str, size: int, dimensions: int) -> np.ndarray | None:
    """Return a published Latin hypercube as 0-based ranks of shape (size, dimensions), or None.

    They come from spacefillingdesigns.nl (Husslage, Rennen, van Dam and den Hertog, 2011) and from Wang
    and Fang's uniform designs, as collected in Max Kuhn's sfd package (MIT licence).
    """
    with np.load(Path(__file__).with_name("designs.npz")) as stored:
        for design_type in STORED_DESIGN_TYPES if type == "any" else (type,):
            # Each array stacks the designs of one type and dimension; its first column is their size.
            if (key := f"{design_type}_{dimensions}") in stored:
                designs = stored[key]
                if len(rows := designs[designs[:, 0].astype(int) == size]):
                    return rows[:, 1:].astype(np.intp)
    return None


def sample_latin_hypercube(size: int, dimensions: int) -> np.ndarray:
    """Return random points, one in each of `size` equal intervals of every dimension."""
    offsets = runif(size * dimensions).reshape(dimensions, size)
    return (np.array([sample_int(size) + 1 for _ in range(dimensions)]) - offsets).T / size


def _compute_spherical_correlation(
    points: np.ndarray, point: np.ndarray, variogram_range: float
) -> np.ndarray:
    """Return the spherical correlation of `point` with each of `points`: 0 beyond `variogram_range`."""
    scaled_distance = np.minimum(np.sqrt(np.square(points - point).sum(axis=1)) / variogram_range, 1)
    return 1 - scaled_distance * (1.5 - 0.5 * scaled_distance**2)


def sample_max_entropy(size: int, dimensions: int, variogram_range: float, iterations: int) -> np.ndarray:
    """Return random points, accepting each proposed move that increases their correlation determinant."""
    points = runif(size * dimensions).reshape(dimensions, size).T.copy()
    precision = np.linalg.inv(
        [_compute_spherical_correlation(points, point, variogram_range) for point in points]
    )
    for _ in range(iterations - 1):
        index, proposal = int(runif(1)[0] * size), runif(dimensions)
        # A point scales the determinant by its conditional variance, so no determinant is computed.
        precision_row = precision[index].copy()
        correlations = _compute_spherical_correlation(points, proposal, variogram_range)
        correlations[index] = 0
        weights = precision @ correlations - precision_row * (
            precision_row @ correlations / precision_row[index]
        )
        variance = 1 - correlations @ weights
        if variance * precision_row[index] > 1:
            points[index], weights[index] = proposal, -1
            precision += np.outer(weights, weights / variance) - np.outer(
                precision_row, precision_row / precision_row[index]
            )
    return points
