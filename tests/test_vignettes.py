"""Every vignette's code runs, and every plot in it draws."""

import ast
import re
import runpy
from pathlib import Path

import pytest

VIGNETTE_DIRECTORY = Path(__file__).parents[1] / "vignettes"


def run_chunk(code, scope, name):
    """Run `code` and render the value of its last expression, as a notebook does."""
    body = ast.parse(code).body
    last_expression = body.pop() if body and isinstance(body[-1], ast.Expr) else None
    exec(compile(ast.Module(body, []), name, "exec"), scope)
    value = last_expression and eval(compile(ast.Expression(last_expression.value), name, "eval"), scope)
    return value.draw() if hasattr(type(value), "draw") else repr(value)


@pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")
@pytest.mark.parametrize("path", sorted(VIGNETTE_DIRECTORY.glob("*.qmd")), ids=lambda path: path.stem)
def test_vignette_runs(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chunks = re.findall(r"^```\{python\}\n(.*?)^```", path.read_text("utf-8"), re.M | re.S)
    scope = {"__name__": "__main__"}
    assert [run_chunk(code, scope, path.name) for code in chunks if "#| eval: false" not in code]


def test_quickstart_output_matches_r(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(VIGNETTE_DIRECTORY / "quickstart.py"))
    printed = capsys.readouterr().out
    for figure in ("0.07840072", "0.07855847", "0.07867293", "0.07933412", "0.07362974", "0.83593999"):
        assert figure in printed
    assert (tmp_path / "spline-terms.png").stat().st_size > 5000
