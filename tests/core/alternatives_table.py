"""Writes the tables in docs/alternatives.md: `python -m tests.core.alternatives_table`."""

from pathlib import Path

from tidymod.core.alternatives import ALTERNATIVES
from tidymod.core.missing_names import RENAMED_FUNCTIONS

PAGE_PATH = Path(__file__).parents[2] / "docs" / "alternatives.md"
TABLE_HEADER = "| Family | In R | What to use |\n|---|---|---|\n"
OLD_NAMES_HEADER = "\n## Old names\n\n| Old name | Current name |\n|---|---|\n"


def format_rows(rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def format_engine(entry):
    model, _, engine = entry.rpartition("/")
    return f'"{engine}" for `{model}`' if model else f'"{engine}"'


def format_page():
    """Return the page's introduction, followed by the current tables."""
    rows = []
    for item in ALTERNATIVES:
        names = [*(f"`{name}`" for name in item.functions.split()), *map(format_engine, item.engines.split())]
        rows.append((item.family, ", ".join(names), item.advice))
    renamed_rows = [(f"`{old}`", f"`{new}`") for old, new in RENAMED_FUNCTIONS.items()]
    introduction = PAGE_PATH.read_text(encoding="utf-8").partition(TABLE_HEADER)[0]
    return introduction + TABLE_HEADER + format_rows(rows) + OLD_NAMES_HEADER + format_rows(renamed_rows)


if __name__ == "__main__":
    PAGE_PATH.write_text(format_page(), encoding="utf-8")
