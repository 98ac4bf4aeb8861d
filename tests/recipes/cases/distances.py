"""Parity cases for class distance, depth and spatial steps."""

import numpy as np
from sklearn.preprocessing import StandardScaler

from tests.recipes.parity import Case
from tidymod import *

PREDICTOR_COLUMNS = ["x1", "x2", "pos"]
DATA = {
    "places": "halves(tibble(lat = round(runif(30, -80, 80), 3), lon = round(runif(30, -179, 179), 3), "
    "y = 1:30 / 2), 20)",
    "far_gaps": "local({d <- mixed(); d$new$x2[c(2, 5)] <- NA; lapply(d, select, x1:pos, size, shop, y)})",
}


def _make_class_distance_case(step, r_arguments, data="mixed", **arguments):
    class_column = "size" if step is step_classdist else "shop"
    return Case(
        f"{step.__name__}(x1, x2, pos, class = {class_column}{r_arguments})",
        lambda: step(PREDICTOR_COLUMNS, class_=class_column, **arguments),
        data,
    )


CASES = [
    _make_class_distance_case(step_classdist, ""),
    _make_class_distance_case(step_classdist, "", "far_gaps"),
    _make_class_distance_case(step_classdist, "", "importance"),
    _make_class_distance_case(step_classdist, ", pool = TRUE", "frequency", pool=True),
    _make_class_distance_case(
        step_classdist, ", pool = TRUE, log = FALSE, prefix = 'to'", pool=True, log=False, prefix="to"
    ),
    _make_class_distance_case(
        step_classdist,
        ", mean_func = median, cov_func = cor, keep_original_cols = FALSE",
        mean_func=np.median,
        cov_func=lambda x: np.corrcoef(x.T),
        keep_original_cols=False,
    ),
    _make_class_distance_case(step_classdist_shrunken, ""),
    _make_class_distance_case(step_classdist_shrunken, "", "far_gaps"),
    _make_class_distance_case(step_classdist_shrunken, ", threshold = 0.1", "importance", threshold=0.1),
    _make_class_distance_case(
        step_classdist_shrunken, ", sd_offset = 0.2, log = FALSE", sd_offset=0.2, log=False
    ),
    Case(
        None, lambda: step_depth(PREDICTOR_COLUMNS, class_="class"), note="compared with R's ddalpha directly"
    ),
    Case(None, lambda: step_depth(PREDICTOR_COLUMNS, class_="class", metric="spatial")),
    Case("step_spatialsign(x1, x2, gappy)", lambda: step_spatialsign("x1", "x2", "gappy")),
    Case("step_spatialsign(x1, gappy, na_rm = FALSE)", lambda: step_spatialsign("x1", "gappy", na_rm=False)),
    Case(
        "step_geodist(x1, x3, ref_lat = 1, ref_lon = 2, is_lat_lon = FALSE, log = TRUE, name = 'far')",
        lambda: step_geodist("x1", "x3", ref_lat=1, ref_lon=2, is_lat_lon=False, log=True, name="far"),
        differs={"tidy_untrained": "R gives no rows before training"},
    ),
    Case(
        "step_geodist(lat, lon, ref_lat = 42, ref_lon = -93.6, keep_original_cols = FALSE)",
        lambda: step_geodist("lat", "lon", ref_lat=42, ref_lon=-93.6, keep_original_cols=False),
        data="places",
        differs={"tidy_untrained": "R gives no rows before training"},
    ),
    Case(None, lambda: step_sklearn(StandardScaler(), PREDICTOR_COLUMNS), note="not in R"),
]
