"""The tidying verbs against tidyr, dplyr and forcats, on 1,000 and 100,000 rows."""

from functools import partial

import numpy as np

from tests.benchmarks.workload import Workload
from tidymod import *

# The call count per timing, by row count, so that the small size is measurable.
CALL_COUNTS = {1_000: 10, 100_000: 1}
R_DATA = """library(forcats); i <- seq_len({rows}) - 1L
d <- tibble(g = i %/% 10L, k = i %% 13L, x = ifelse(i %% 3L == 0L, NA, i / 2),
            s = paste0("a", i %% 500L, "-", k))"""

VERBS = {
    "separate": (separate(_.s, ["p", "q"]), "separate(d, s, c('p', 'q'))"),
    "separate_rows": (separate_rows(_.s), "separate_rows(d, s)"),
    "unite": (unite("z", _.s, _.k), "unite(d, 'z', s, k)"),
    "fill": (fill(_.x, _by=_.g), "fill(d, x, .by = g)"),
    "complete": (complete(_.g, _.k), "complete(d, g, k)"),
    "reframe": (
        reframe(q=_.x.quantile([0.1, 0.9]), _by=_.k),
        "reframe(d, q = quantile(x, c(0.1, 0.9), TRUE), .by = k)",
    ),
    "fct_lump": (mutate(s=fct_lump(_.s, 5)), "mutate(d, s = fct_lump(s, 5))"),
    "nest_unnest": (nest(_by=_.g) >> unnest(_.data), "unnest(nest(d, .by = g), data)"),
}


def set_up_tidymod(call, row_count):
    rows = np.arange(row_count)
    texts = [f"a{row % 500}-{row % 13}" for row in rows]
    data = tibble(g=rows // 10, k=rows % 13, x=np.where(rows % 3 == 0, np.nan, rows / 2), s=texts)
    return lambda: [data >> call for _call in range(CALL_COUNTS[row_count])]


WORKLOADS = [
    Workload(
        f"{name}_{row_count}",
        partial(set_up_tidymod, call, row_count),
        r_setup=R_DATA.format(rows=row_count),
        r=f"for (i in 1:{CALL_COUNTS[row_count]}) {r}",
        r_environment="latest",
    )
    for row_count in CALL_COUNTS
    for name, (call, r) in VERBS.items()
]
