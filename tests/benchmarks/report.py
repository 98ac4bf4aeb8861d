"""Draw the manual's plot from a run's times: `python -m tests.benchmarks.report times.csv plot.png`."""

import sys

import pandas as pd
from plotnine import (
    aes,
    geom_point,
    geom_vline,
    ggplot,
    labs,
    scale_color_manual,
    scale_x_log10,
    theme,
    theme_minimal,
)

PEERS = {"python": "Python peer", "r": "R tidymodels"}


def plot_speed_ratios(times):
    ratios = times.melt(["workload", "tidymod"], list(PEERS), "peer", "seconds").dropna()
    ratios["ratio"], ratios["peer"] = ratios["seconds"] / ratios["tidymod"], ratios["peer"].map(PEERS)
    ratios["workload"] = pd.Categorical(ratios["workload"], times.sort_values("ratio")["workload"])
    return (
        ggplot(ratios, aes("ratio", "workload", color="peer", shape="peer"))
        + geom_vline(xintercept=1, color="grey")
        + geom_point(size=3)
        + scale_x_log10(
            breaks=[1, 2, 5, 10, 20, 50, 100, 200], labels=lambda breaks: [f"{x:g}x" for x in breaks]
        )
        + scale_color_manual(["#D55E00", "#0072B2"])
        + labs(x="The peer's time over tidymod's", y="", color="", shape="")
        + theme_minimal()
        + theme(legend_position="top", figure_size=(7, 4))
    )


if __name__ == "__main__":
    plot_speed_ratios(pd.read_csv(sys.argv[1])).save(sys.argv[2], dpi=100, facecolor="white", verbose=False)
