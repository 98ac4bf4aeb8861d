"""The baseline that ignores the predictors."""

import numpy as np
import pandas as pd

from tidymod.formulas.design import Design
from tidymod.models.engine import Engine, TrainedModel, register_engine


@register_engine
class Null(Engine):
    model, name = "null_model", "parsnip"
    call = "numpy.average"
    indicators = "none"
    missing = "handles"
    needs_predictors = False

    def fit(self, design: Design) -> np.ndarray:
        return np.bincount(design.y) / len(design) if design.n_classes else design.y.mean(keepdims=True)

    def predict_numeric(self, state: np.ndarray, design: Design) -> np.ndarray:
        return np.repeat(state, len(design))

    def predict_prob(self, state: np.ndarray, design: Design) -> np.ndarray:
        return np.tile(state, (len(design), 1))

    def tidy(self, model: TrainedModel) -> pd.DataFrame:
        value = model.class_names[model.state.argmax()] if model.class_names else model.state[0]
        return pd.DataFrame({"value": [value]})

    def format_fit(self, model: TrainedModel) -> str:
        return f"Predicted value: {self.tidy(model)['value'][0]}"
