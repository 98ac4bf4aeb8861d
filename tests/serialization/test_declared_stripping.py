"""A user's own step and engine declare what is removed before saving."""

import zipfile

import numpy as np
import pandas as pd
import pytest

from tidymod import *
from tidymod.models.engine import get_registered_engines

TRAINING = pd.DataFrame(
    {"y": [1.0, 2, 4], "x": [1.0, 2, 6], "note": ["private a", "private b2", "private note"]}
)


class RememberRows(NumericStep):
    def learn(self, table, columns):
        return {"shift": np.ones(len(columns)), "rows": table.to_matrix(columns)}

    def apply_block(self, x, shift, rows=None):
        return x + shift

    def strip_training_data(self, learned):
        return {"shift": learned["shift"]}


class TextLength(ExpandingStep):
    uses_levels = False

    def output_names(self, name, learned):
        return [f"{name}_length"]

    def apply_column(self, name, column, learned):
        return [np.array([len(text) for text in column.to_series()], dtype=float)]


class TextLengthWithLevels(TextLength):
    uses_levels = True


class MeanEngine(Engine):
    model, name, modes = "linear_reg", "mean", ("regression",)

    def fit(self, design):
        return {"mean": design.y.mean(), "y": design.y}

    def predict_numeric(self, state, design):
        return np.full(len(design), state["mean"])

    def strip_training_data(self, state):
        return {"mean": state["mean"]}


def fit_with_step(step_class, column, monkeypatch):
    monkeypatch.setattr(step_class, "step_name", "step_own", raising=False)
    own_step = step_class(column_selector=all_of(column), id="own")
    base_recipe = recipe(f"y ~ {column}", TRAINING)
    return fit(workflow(base_recipe.replace(steps=(own_step,)), linear_reg()), TRAINING)


def save_and_load(fitted, path):
    loaded = load_model(save_model(fitted, path), trust=True)
    pd.testing.assert_frame_equal(predict(loaded, TRAINING), predict(fitted, TRAINING))
    return loaded


def test_step_strips_its_learned_state(tmp_path, monkeypatch):
    fitted = fit_with_step(RememberRows, "x", monkeypatch)
    loaded = save_and_load(fitted, tmp_path / "model.tidymod")
    assert list(extract_recipe(loaded).get_step_state(0).learned) == ["shift"]
    assert list(extract_recipe(fitted).get_step_state(0).learned) == ["shift", "rows"]


@pytest.mark.parametrize("step_class", [TextLength, TextLengthWithLevels])
def test_levels_are_saved_only_if_a_step_uses_them(step_class, tmp_path, monkeypatch):
    path = tmp_path / "model.tidymod"
    save_and_load(fit_with_step(step_class, "note", monkeypatch), path)
    with zipfile.ZipFile(path) as archive:
        has_levels = any(b"private a" in archive.read(name) for name in archive.namelist())
    assert has_levels == step_class.uses_levels


def test_engine_strips_its_state(tmp_path, monkeypatch):
    monkeypatch.setitem(get_registered_engines()["linear_reg"], "mean", MeanEngine())
    loaded = save_and_load(fit(linear_reg(engine="mean"), "y ~ x", TRAINING), tmp_path / "model.tidymod")
    assert list(extract_fit_engine(loaded)) == ["mean"]
