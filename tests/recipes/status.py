"""Writes the tables in docs/steps.md from the registry and the cases: python -m tests.recipes.status"""

from pathlib import Path

from tests.recipes.parity import OUTPUT_NAMES, group_cases_by_step
from tidymod.recipes.recipe import STEPS

STEPS_PAGE_PATH = Path(__file__).parents[2] / "docs" / "steps.md"
GENERATED_MARKER = "<!-- Everything below is written by `python -m tests.recipes.status`. -->\n"
OUTPUT_LABELS = dict(
    zip(OUTPUT_NAMES, ("New rows", "training rows", "`tidy`", "`tidy` before training"), strict=True)
)
DEFAULT_AGREEMENT = "1e-8"
AGREEMENT_INTRODUCTION = f"""\
## Agreement with R

The tests run each step in R and in Python, and compare the baked rows and `tidy`. They agree to
{DEFAULT_AGREEMENT} except as noted below. [Differences from R](differences-from-r.md)
describes further edge cases.
"""


def format_row(*cells):
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def describe_agreement(cases):
    """Return sentences on a step's tolerance and its differences from R, or "" if it has the default."""
    compared_cases = [case for case in cases if case.r and not {"new", "training"} <= case.differs.keys()]
    status = next((case.status for case in cases if case.status), DEFAULT_AGREEMENT)
    if compared_cases:
        status = f"{max(case.tolerance for case in compared_cases):.0e}".replace("e-0", "e-")
        status += ", up to sign" if any(case.signs for case in compared_cases) else ""
    notes = [case.note for case in cases if case.note]
    if status != DEFAULT_AGREEMENT:
        notes.insert(0, f"It agrees {'to ' if compared_cases else ''}{status}")
    elif not compared_cases and not notes:
        notes.append("R's step is not compared")
    for case in cases:
        for reason in dict.fromkeys(case.differs.values()):
            output_labels = " and ".join(
                OUTPUT_LABELS[output_name]
                for output_name in OUTPUT_NAMES
                if case.differs.get(output_name) == reason
            )
            output_labels = output_labels.replace("`tidy` and `tidy` before training", "`tidy`")
            notes.append(f"{output_labels}: {reason}")
    return " ".join(f"{note[0].upper()}{note[1:].removesuffix('.')}." for note in dict.fromkeys(notes))


def render_steps_page():
    cases_by_step = group_cases_by_step()
    summary_rows = ["| Step | What it does |", "|---|---|"]
    names_by_agreement = {}
    for name in sorted(cases_by_step, key=lambda name: (name.startswith("check_"), name.lower())):
        summary = " ".join(STEPS[name].__doc__.split("\n\n")[0].split())
        summary_rows.append(format_row(f"`{name}`", summary))
        if notes := describe_agreement([case for _, case in cases_by_step[name]]):
            names_by_agreement.setdefault(notes, []).append(f"`{name}`")
    agreement_rows = ["| Steps | Notes |", "|---|---|"]
    agreement_rows += [format_row(", ".join(names), notes) for notes, names in names_by_agreement.items()]
    introduction = STEPS_PAGE_PATH.read_text(encoding="utf-8").split(GENERATED_MARKER)[0]
    lines = ["## All steps", "", *summary_rows, "", AGREEMENT_INTRODUCTION, *agreement_rows, ""]
    return introduction + GENERATED_MARKER + "\n" + "\n".join(lines)


if __name__ == "__main__":
    STEPS_PAGE_PATH.write_text(render_steps_page(), encoding="utf-8")
