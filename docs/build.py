"""Build the manual into build/site: `python -m docs.build`. Needs Quarto and the `docs` extra."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from docs.reference import format_api_module, list_sections

ROOT = Path(__file__).parents[1]
PROJECT_DIRECTORY, SITE_DIRECTORY = ROOT / "build" / "manual", ROOT / "build" / "site"
SOURCE_DIRECTORY = PROJECT_DIRECTORY / "docs"


def unescape_code_pipes(row: str) -> str:
    return re.sub(r"`[^`]*`", lambda code: code[0].replace("\\|", "|"), row)


def collect_pages() -> None:
    """Copy the pages in the repository's layout, so that links work in the repository and on the site."""
    for directory in ("docs", "vignettes"):
        ignore = shutil.ignore_patterns("__pycache__", "*.yml")
        shutil.copytree(ROOT / directory, SOURCE_DIRECTORY / "user_guide" / directory, ignore=ignore)
    for page in (SOURCE_DIRECTORY / "user_guide" / "docs").glob("*.md"):
        text = page.read_text("utf-8").replace("(../README.md", "(../../index.qmd")
        # In a table's code span, GitHub needs a backslash before `|`, and Quarto would display it.
        text = re.sub(r"(?m)^\|.*", lambda row: unescape_code_pipes(row[0]), text)
        text = text.replace(" `_`", " `_`{.gd-no-link}")  # a link's underline would hide the underscore
        # The sidebar reads a page's title from its front matter.
        page.write_text(re.sub(r"\A# (.*)", r'---\ntitle: "\1"\n---', text), "utf-8")
    # The site has no page for a directory.
    readme = (ROOT / "README.md").read_text("utf-8").replace("](vignettes)", "](vignettes/first-model.qmd)")
    readme = re.sub(r"\]\((?=docs/|vignettes/)", "](user-guide/", readme)
    (PROJECT_DIRECTORY / "README.md").write_text(readme, "utf-8")


def write_project() -> None:
    """Write the input of Great Docs: the pages, the declarations of the exports and the settings."""
    shutil.rmtree(PROJECT_DIRECTORY, ignore_errors=True)
    collect_pages()
    for name in ("pyproject.toml", "LICENSE"):
        (ROOT / name).copy_into(PROJECT_DIRECTORY)
    (PROJECT_DIRECTORY / "tidymod").mkdir()
    (PROJECT_DIRECTORY / "tidymod" / "__init__.py").write_text(format_api_module(), "utf-8")
    settings = yaml.safe_load((ROOT / "docs" / "great-docs.yml").read_text("utf-8"))
    settings["reference"] = list_sections()
    (SOURCE_DIRECTORY / "great-docs.yml").write_text(yaml.safe_dump(settings, sort_keys=False), "utf-8")


def build_site() -> None:
    command = [sys.executable, "-c", "import great_docs; great_docs.main()", "build"]
    environment = {**os.environ, "QUARTO_PYTHON": sys.executable, "PYTHONPATH": str(ROOT)}
    subprocess.run(command, cwd=PROJECT_DIRECTORY, env=environment, check=True)
    shutil.rmtree(SITE_DIRECTORY, ignore_errors=True)
    shutil.move(SOURCE_DIRECTORY / "_site", SITE_DIRECTORY)


if __name__ == "__main__":
    if shutil.which("quarto") is None:
        sys.exit("The manual is rendered by Quarto, which is not on the PATH. See https://quarto.org.")
    write_project()
    build_site()
    print(f"Open {SITE_DIRECTORY / 'index.html'}")
