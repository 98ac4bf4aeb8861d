"""Run pyright and mypy on the quickstart, the vignettes and `cases.py`.

    python -m tests.type_checking.check

The environment needs the `typing` extra. The files are checked in a temporary directory, as a user's are.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

VIGNETTE_DIRECTORY = Path(__file__).parents[2] / "vignettes"
CHUNK_PATTERN = re.compile(r"^```\{python\}\n(.*?)^```", re.MULTILINE | re.DOTALL)
PYRIGHT_SETTINGS = {
    "typeCheckingMode": "standard",
    "reportUnnecessaryTypeIgnoreComment": "error",
    "reportUnusedExpression": False,  # a notebook displays it
    "reportWildcardImportFromLibrary": False,
}
MYPY_OPTIONS = ["--ignore-missing-imports", "--follow-imports=silent", "--warn-unused-ignores"]


def extract_code(vignette):
    """Return the Python chunks of `vignette`, each line at its original line number."""
    code = ""
    for chunk in CHUNK_PATTERN.finditer(vignette):
        code += "\n" * (vignette.count("\n", 0, chunk.start(1)) - code.count("\n")) + chunk[1]
    return code


def write_sources(directory):
    for path in (VIGNETTE_DIRECTORY / "quickstart.py", Path(__file__).with_name("cases.py")):
        path.copy_into(directory)
    for path in VIGNETTE_DIRECTORY.glob("*.qmd"):
        module_name = f"vignette_{path.stem.replace('-', '_')}"
        (directory / f"{module_name}.py").write_text(extract_code(path.read_text("utf-8")), "utf-8")
    (directory / "pyrightconfig.json").write_text(json.dumps(PYRIGHT_SETTINGS))


def run_checkers(directory):
    """Return whether both checkers accept the files in `directory`."""
    commands = [["pyright", "--pythonpath", sys.executable], ["mypy", *MYPY_OPTIONS, "."]]
    processes = [subprocess.run([sys.executable, "-m", *command], cwd=directory) for command in commands]
    return all(process.returncode == 0 for process in processes)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        write_sources(Path(temporary_directory))
        sys.exit(not run_checkers(temporary_directory))
