"""Runs the code of the dimensionality reduction vignette on the dry beans data."""

import re
from pathlib import Path

import pandas as pd
import pytest

import tidymod

ROOT = Path(__file__).parents[2]
BEANS_PATH = ROOT.parent / "shared" / "data" / "dry_beans.csv.gz"


@pytest.mark.skipif(not BEANS_PATH.exists(), reason="the dry beans data file is not available")
def test_vignette_classifies_dry_beans(monkeypatch):
    beans = pd.read_csv(BEANS_PATH, dtype={"class": "category"}).rename(columns={"class": "species"})
    monkeypatch.setattr(tidymod, "load_data", lambda name: beans)
    text = (ROOT / "vignettes" / "dimensionality-reduction.qmd").read_text(encoding="utf-8")
    namespace = {}
    exec("\n".join(re.findall(r"```\{python\}\n(.*?)```", text, re.DOTALL)), namespace)

    assert len(namespace["leaves"]) == 13_611
    assert namespace["explained"]["value"].iloc[3] > 90
    # The first component measures size.
    loadings = (
        tidymod.tidy(namespace["pca"], id="pca").query("component == 'PC1'").set_index("terms")["value"]
    )
    assert {"major_axis_length", "perimeter"} < set(loadings.abs().nlargest(5).index)
    assert tidymod.collect_metrics(namespace["final"])[".estimate"].item() > 0.9
