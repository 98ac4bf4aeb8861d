"""Writes the engine table in docs/engines.md from the registry: python -m tests.models.engine_table"""

from pathlib import Path

import tidymod
from tidymod.models.engine import get_registered_engines

ENGINES_PAGE_PATH = Path(tidymod.__file__).parents[1] / "docs" / "engines.md"
TABLE_MARKER = "<!-- The table below is generated: python -m tests.models.engine_table -->\n"
HEADINGS = ("Model", "Engine", "Prediction types", "Factors", "Missing", "Weights", "Submodels")
FACTOR_ENCODING_LABELS = {"traditional": "contrasts", "one_hot": "one-hot", "none": "unencoded"}


def build_engine_row(engine):
    types = dict.fromkeys(
        prediction_type for mode in engine.modes for prediction_type in engine.get_prediction_types(mode)
    )
    return (
        f"`{engine.model}`",
        engine.name,
        ", ".join(types),
        FACTOR_ENCODING_LABELS[engine.indicators],
        engine.missing,
        "yes" if engine.case_weights else "no",
        f"`{engine.serves}`" if engine.serves else "",
    )


def render_engines_page():
    engines = [
        engine for engines_by_name in get_registered_engines().values() for engine in engines_by_name.values()
    ]
    rows = sorted(
        build_engine_row(engine) for engine in engines if type(engine).__module__.startswith("tidymod.")
    )
    lines = [f"| {' | '.join(cells)} |\n" for cells in (HEADINGS, ["---"] * len(HEADINGS), *rows)]
    return (
        ENGINES_PAGE_PATH.read_text(encoding="utf-8").split(TABLE_MARKER)[0]
        + TABLE_MARKER
        + "\n"
        + "".join(lines)
    )


if __name__ == "__main__":
    ENGINES_PAGE_PATH.write_text(render_engines_page(), encoding="utf-8")
