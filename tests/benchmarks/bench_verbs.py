"""The data verbs against dplyr and tidyr, on 1,000 and 1,000,000 rows."""

from functools import partial

import numpy as np

from tests.benchmarks.workload import Workload
from tidymod import *

# The call count per timing, by row count, so that the small size is measurable.
CALL_COUNTS = {1_000: 50, 1_000_000: 1}
R_DATA = """set.seed(1); n <- {rows}
d <- tibble(id = (seq_len(n) - 1L) %/% 4L, part = rep_len(letters[1:4], n), g = sample(n / 100, n, TRUE),
            x = rnorm(n), y = runif(n))
lookup <- tibble(g = seq_len(n / 100), z = runif(n / 100))"""

VERBS = {
    "mutate": (
        lambda data, lookup: mutate(data, z=np.log(_.y) * _.x, w=if_else(_.x > 0, _.y, 0)),
        "mutate(d, z = log(y) * x, w = if_else(x > 0, y, 0))",
    ),
    "filter": (lambda data, lookup: filter(data, _.x > 0, _.y < 0.5), "filter(d, x > 0, y < 0.5)"),
    "arrange": (lambda data, lookup: arrange(data, _.g, desc(_.x)), "arrange(d, g, desc(x))"),
    "grouped_summarize": (
        lambda data, lookup: data >> group_by(_.g) >> summarize(m=_.x.mean(), s=_.y.std(), n=n()),
        "d |> group_by(g) |> summarize(m = mean(x), s = sd(y), n = n())",
    ),
    "grouped_mutate": (
        lambda data, lookup: data >> group_by(_.g) >> mutate(z=_.x - _.x.mean()),
        "d |> group_by(g) |> mutate(z = x - mean(x))",
    ),
    "count": (lambda data, lookup: count(data, _.g, _.part), "count(d, g, part)"),
    "distinct": (lambda data, lookup: distinct(data, _.g, _.part), "distinct(d, g, part)"),
    "slice_max": (lambda data, lookup: slice_max(data, _.x, by=_.g), "slice_max(d, x, by = g)"),
    "left_join": (lambda data, lookup: left_join(data, lookup, by="g"), "left_join(d, lookup, by = 'g')"),
    "pivot_longer": (lambda data, lookup: pivot_longer(data, [_.x, _.y]), "pivot_longer(d, c(x, y))"),
    "pivot_wider": (
        lambda data, lookup: pivot_wider(data, id_cols=_.id, names_from=_.part, values_from=_.x),
        "pivot_wider(d, id_cols = id, names_from = part, values_from = x)",
    ),
}


def set_up_tidymod(function, row_count):
    rng, group_count = np.random.default_rng(1), row_count // 100
    data = tibble(
        id=np.arange(row_count) // 4,
        part=list("abcd") * (row_count // 4),
        g=rng.integers(group_count, size=row_count),
        x=rng.normal(size=row_count),
        y=rng.uniform(size=row_count),
    )
    lookup = tibble(g=np.arange(group_count), z=rng.uniform(size=group_count))
    return lambda: [function(data, lookup) for _call in range(CALL_COUNTS[row_count])]


WORKLOADS = [
    Workload(
        f"{name}_{row_count}",
        partial(set_up_tidymod, function, row_count),
        r_setup=R_DATA.format(rows=row_count),
        r=f"for (i in 1:{CALL_COUNTS[row_count]}) {r}",
    )
    for row_count in CALL_COUNTS
    for name, (function, r) in VERBS.items()
]
