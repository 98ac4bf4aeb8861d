"""The code in the README and the manual runs, and their links have targets."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
CODE_BLOCK_PATTERN = re.compile(r"^```python\n(.*?)^```", re.M | re.S)
CODE_PATTERN = re.compile(r"```.*?```|`[^`]*`", re.S)
LINK_PATTERN = re.compile(r"\]\(([\w./-]*)#?([\w-]*)\)")
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    if CODE_BLOCK_PATTERN.search(page.read_text("utf-8"))
]


@pytest.mark.usefixtures("scratch_registries")
@pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_page_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scope = {"__name__": "__main__"}
    exec("from tidymod import *", scope)
    imported_count = len(scope)
    for code in CODE_BLOCK_PATTERN.findall(page.read_text("utf-8")):
        exec(compile(code, page.name, "exec"), scope)
    assert len(scope) > imported_count


def list_anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_relative_links_have_targets():
    broken_links = []
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("vignettes/*.qmd")]:
        for path, anchor in LINK_PATTERN.findall(CODE_PATTERN.sub("", page.read_text("utf-8"))):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in list_anchors(target)):
                broken_links.append(f"{page.name}: {path}#{anchor}")
    assert broken_links == []
