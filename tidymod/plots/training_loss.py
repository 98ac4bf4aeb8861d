"""`autoplot` of a brulee fit: the loss after each epoch."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tidymod.models.model_fit import ModelFit

if TYPE_CHECKING:
    from plotnine import ggplot


def plot_training_loss(fitted: ModelFit) -> ggplot:
    import plotnine as p9

    losses = fitted.model.state.losses
    rows = "validation" if fitted.model.arguments.get("validation", 0.1) else "training"
    table = pd.DataFrame({"iteration": np.arange(1, len(losses) + 1), "loss": losses})
    return (
        p9.ggplot(table, p9.aes("iteration", "loss"))
        + (p9.geom_line() if len(table) > 1 else p9.geom_point())
        + p9.geom_vline(xintercept=losses.argmin() + 1, linetype="dashed", color="green")
        + p9.labs(y=f"loss ({rows} set)")
    )
