"""The coordinates of the rows, the distances between them, and splits with a buffer."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, format_list
from tidymod.core.validation import check_bool, check_number
from tidymod.data.numeric_matrix import read_numeric_matrix
from tidymod.data.pandas_interop import get_frame_schema
from tidymod.dsl.selector_nodes import select_names
from tidymod.resampling.split import Split, get_complement_rows
from tidymod.resampling.strata import group_rows_by_code
from tidymod.solvers.clusters.distances import check_magnitude, compute_condensed_distances

_EARTH_RADIUS = 6_371_010  # in meters, as in R's sf


class Locations(NamedTuple):
    names: list[str]  # of the two columns
    coordinates: np.ndarray
    is_lat_lon: bool

    @classmethod
    def from_frame(cls, data: pd.DataFrame, coords: Any, is_lat_lon: Any) -> Locations:
        names = select_names(get_frame_schema(data), [coords])
        if len(names) != 2:
            raise ArgumentError(
                f"`coords` must select two columns, x and y, not {format_list(names) or 'none'}."
            )
        coordinates = check_magnitude(read_numeric_matrix(data, "coords", names))
        if check_bool("is_lat_lon", is_lat_lon) and (np.abs(coordinates).max(axis=0) > (360, 90)).any():
            raise DataError(
                f"With is_lat_lon=True, {names[0]!r} must be a longitude from -360 to 360, and {names[1]!r} "
                "a latitude from -90 to 90. Check the order of `coords`."
            )
        return cls(names, coordinates, is_lat_lon)

    def to_points(self) -> np.ndarray:
        """Return points whose Euclidean distances increase with the distances between the locations."""
        if not self.is_lat_lon:
            return self.coordinates
        longitude, latitude = np.radians(self.coordinates.T)
        cosine = np.cos(latitude)
        return np.column_stack([cosine * np.cos(longitude), cosine * np.sin(longitude), np.sin(latitude)])

    def compute_distances(self) -> np.ndarray:
        """Return the condensed distances between all rows."""
        distances = compute_condensed_distances(self.to_points())
        return 2 * _EARTH_RADIUS * np.arcsin(np.minimum(distances / 2, 1)) if self.is_lat_lon else distances

    def add_nearby_rows(self, rows: np.ndarray, distance: float) -> np.ndarray:
        """Return `rows` and every other row at most `distance` from one of them, in ascending order."""
        from scipy.spatial import KDTree

        if self.is_lat_lon:
            distance = 2 * np.sin(min(distance / _EARTH_RADIUS, np.pi) / 2)  # the chord
        points, others = self.to_points(), get_complement_rows(len(self.coordinates), rows)
        # The tree's bound is exclusive and is compared as a square, so it needs a margin.
        nearest = KDTree(points[rows]).query(points[others], distance_upper_bound=distance * 1.01 + 1e-100)[0]
        return get_complement_rows(len(points), others[nearest > distance])


class SpatialSplit(Split):
    """A split whose rows have `locations`, which `autoplot` draws as a map."""

    locations: Locations


def check_margins(radius: Any, buffer: Any) -> tuple[float | None, float | None]:
    return (
        None if radius is None else check_number("radius", radius, 0),
        None if buffer is None else check_number("buffer", buffer, 0),
    )


def make_spatial_splits(
    data: pd.DataFrame, locations: Locations, folds: np.ndarray, radius: float | None, buffer: float | None
) -> list[Split]:
    """Return a split for each fold that has rows, widened by `radius` and surrounded by `buffer`."""
    splits: list[Split] = []
    for rows in filter(len, group_rows_by_code(folds, int(folds.max()) + 1)):
        assessment_rows = rows if radius is None else locations.add_nearby_rows(rows, radius)
        excluded_rows = (
            assessment_rows if buffer is None else locations.add_nearby_rows(assessment_rows, buffer)
        )
        if len(excluded_rows) == len(data):
            raise DataError(
                f"Fold {len(splits) + 1} has no analysis rows. Lower `radius` or `buffer`, or use "
                "larger blocks or more folds."
            )
        analysis_rows = None if buffer is None else partial(get_complement_rows, len(data), excluded_rows)
        split = SpatialSplit(data, analysis_rows, assessment_rows)
        split.locations = locations
        splits.append(split)
    return splits
