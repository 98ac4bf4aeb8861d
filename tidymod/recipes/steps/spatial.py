"""Steps that treat each row as a point: spatial sign and distance to a reference point."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tidymod.core.errors import DataError
from tidymod.core.validation import check_bool, check_number, check_string
from tidymod.data.column import Column
from tidymod.data.table import Table
from tidymod.dsl.aliases import ColumnName, MaybeTune, Selection
from tidymod.recipes.argument_checks import check_columns
from tidymod.recipes.extraction import select_single_column
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import Step, StepState

EARTH_RADIUS = 6_371_000  # metres


class SpatialSign(Step):
    na_rm: bool = True
    action = "Spatial sign on"
    accepts = ("numeric",)
    checks = {"na_rm": check_bool}
    row_wise = True

    def apply(self, table: Table, columns: Sequence[str], learned: None) -> Table:
        x = table.to_matrix(columns)
        squared_norms = np.einsum("ij,ij->i", x, x)
        if self.na_rm and (has_missing := np.isnan(squared_norms)).any():
            squared_norms[has_missing] = np.nansum(x[has_missing] ** 2, axis=1)
        x /= np.sqrt(np.where(squared_norms == 0, 1, squared_norms))[:, None]
        pairs = zip(columns, x.T, strict=True)
        return table.set({name: table[name].holding(values, "double") for name, values in pairs})


@step(SpatialSign)
def step_spatialsign(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    na_rm: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Project each row onto the unit sphere.

    The selected values of a row are divided by their Euclidean norm, so the row keeps its direction and loses
    its distance from the origin. This limits the influence of outliers. Normalize the columns first. A row of
    zeros stays unchanged.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.unused_role}
    na_rm : bool, default True
        Whether missing values are left out of the norm. If False, one of them makes every selected value of
        its row missing.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_normalize

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("mpg ~ hp + wt", load_data("mtcars")) >> step_normalize(all_predictors())
    >>> juice(prep(rec >> step_spatialsign(all_predictors()))).head(3)
             hp        wt   mpg
    0 -0.659197 -0.751970  21.0
    1 -0.837029 -0.547158  21.0
    2 -0.649373 -0.760470  22.8
    """


class GeoDistance(Step):
    lat: Any = None
    lon: Any = None
    ref_lat: Any = None
    ref_lon: Any = None
    is_lat_lon: bool = True
    log: bool = False
    name: str = "geo_dist"
    keep_original_cols: bool = True
    action = "Geographical distances from"
    has_selectors = False
    checks = {
        "lat": check_columns,
        "lon": check_columns,
        "ref_lat": check_number,
        "ref_lon": check_number,
        "is_lat_lon": check_bool,
        "log": check_bool,
        "name": check_string,
    }

    def validate(self) -> None:
        if self.is_lat_lon:
            check_number("ref_lat", self.ref_lat, -90, 90)
            check_number("ref_lon", self.ref_lon, -180, 180)

    @property
    def is_stateless(self) -> bool:
        return not (self.lat.reads_values() or self.lon.reads_values())

    def fit_table(self, table: Table) -> StepState:
        if not (self.select_columns(table, self.lat) or self.select_columns(table, self.lon)):
            return StepState((), None)
        return StepState(
            tuple(select_single_column(self, table, name, ("numeric",)) for name in ("lat", "lon")), None
        )

    def apply(self, table: Table, columns: Sequence[str], learned: None) -> Table:
        if not columns:
            return table
        lat, lon = (table[name].numbers for name in columns)
        if self.is_lat_lon:
            for name, values, limit in zip(columns, (lat, lon), (90, 180), strict=True):
                if (np.abs(values) > limit).any():
                    raise DataError(
                        f"Column {name!r} must hold degrees from -{limit} to {limit}. Check the order of "
                        "`lat` and `lon`, or for coordinates on a plane pass is_lat_lon=False."
                    )
            sin_half_lat, sin_half_lon = (
                np.sin((degrees - reference) * (np.pi / 360))
                for degrees, reference in ((lat, self.ref_lat), (lon, self.ref_lon))
            )
            haversine = (
                sin_half_lat**2
                + np.cos(lat * (np.pi / 180)) * np.cos(np.radians(self.ref_lat)) * sin_half_lon**2
            )
            distances = 2 * EARTH_RADIUS * np.arcsin(np.sqrt(np.minimum(haversine, 1)))
        else:
            distances = np.sqrt((lat - self.ref_lat) ** 2 + (lon - self.ref_lon) ** 2)
        distance_column = Column(np.log(distances) if self.log else distances, "double", self.new_roles)
        return table.drop(() if self.keep_original_cols else columns).add({self.name: distance_column})

    def format_terms(self) -> list[str]:
        return [
            text
            for selector in (self.lat, self.lon)
            for text in Step.format_terms(self.replace(column_selector=selector))
        ]

    def tidy(self, columns: Sequence[str], learned: None) -> Mapping[str, Any]:
        return self.tidy_untrained(columns)

    def tidy_untrained(self, terms: Sequence[str]) -> Mapping[str, Any]:
        names = ("latitude", "longitude", "ref_latitude", "ref_longitude", "is_lat_lon", "name")
        if len(terms) != 2:
            return {name: [] for name in names}
        row = (*terms, self.ref_lat, self.ref_lon, self.is_lat_lon, self.name)
        return {name: [value] for name, value in zip(names, row, strict=True)}


@step(GeoDistance)
def step_geodist(
    recipe: Recipe,
    lat: ColumnName | None = None,
    lon: ColumnName | None = None,
    role: str | None = "predictor",
    *,
    ref_lat: MaybeTune[float] | None = None,
    ref_lon: MaybeTune[float] | None = None,
    is_lat_lon: bool = True,
    log: bool = False,
    name: str = "geo_dist",
    keep_original_cols: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Add each row's distance to a reference point.

    For latitudes and longitudes in degrees, the distance is in metres along a great circle, by the haversine
    formula with a radius of 6,371 km. For other coordinates it is Euclidean.

    Parameters
    ----------
    {recipes.recipe}
    lat : str or selector, default None
        The numeric column of latitudes, or of y coordinates. It is required.
    lon : str or selector, default None
        The numeric column of longitudes, or of x coordinates. It is required.
    {recipes.role}
    ref_lat : float, default None
        The latitude or y coordinate of the reference point. It is required.
    ref_lon : float, default None
        The longitude or x coordinate of the reference point. It is required.
    is_lat_lon : bool, default True
        Whether the coordinates are degrees on the globe, as opposed to positions on a plane.
    log : bool, default False
        Whether to return the natural logarithm of the distance.
    name : str, default "geo_dist"
        The name of the new column.
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `latitude` and `longitude` (the column names), `ref_latitude`, `ref_longitude`,
    `is_lat_lon`, `name` and `id`.

    Examples
    --------
    >>> rec = recipe("price ~ latitude + longitude", load_data("Sacramento"))
    >>> rec = rec >> step_geodist(lat="latitude", lon="longitude", ref_lat=38.58, ref_lon=-121.49)
    >>> juice(prep(rec)).head(3)
        latitude   longitude  price      geo_dist
    0  38.631913 -121.434879  59222   7500.822364
    1  38.478902 -121.431028  68212  12356.686562
    2  38.618305 -121.443839  68880   5850.971510
    """
