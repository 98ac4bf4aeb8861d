import pandas as pd
from plotnine import labs

from tidymod import *

DATA = pd.DataFrame({"x": range(10)})


def test_plot_shows_each_run_of_rows():
    plot = rolling_origin(DATA, initial=8, lag=1) >> autoplot() + labs(title="Slices")
    first = plot.data[plot.data["low"] < 0]
    assert first[["start", "stop", "Data"]].to_numpy().tolist() == [
        [-0.5, 6.5, "Analysis"],
        [6.5, 7.5, "Both"],
        [7.5, 8.5, "Assessment"],
    ]
    assert [label.get_text() for label in plot.draw().axes[0].get_yticklabels()] == ["Slice1", "Slice2"]


def test_plot_of_three_way_split_shows_each_partition():
    plot = autoplot(initial_validation_time_split(DATA))
    assert plot.data["Data"].tolist() == ["Training", "Validation", "Testing"]


def test_plot_of_large_resample_set_is_downsampled():
    plot = autoplot(bootstraps(pd.DataFrame({"x": range(5000)}), 200))
    assert plot.data["low"].nunique() == 50 and len(plot.data) <= 50_000
