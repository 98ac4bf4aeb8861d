"""Generic code reads the attributes of a `Mode`, and never branches on its name."""

import ast
from pathlib import Path

import pytest

import tidymod

PACKAGE_DIRECTORY = Path(tidymod.__file__).parent
# The `outcome` argument of `sim_noise` has values that are spelt like modes.
EXEMPT_DIRECTORIES = ("targets", "models/engines", "simulation")
MODE_NAMES = {"regression", "classification", "censored regression", "quantile regression", "partition"}


def iter_compared_expressions(node):
    if isinstance(node, ast.Compare):
        yield from (node.left, *node.comparators)
    elif isinstance(node, ast.match_case):
        yield node.pattern
    elif isinstance(node, ast.Dict):  # a lookup table by mode
        yield from filter(None, node.keys)


def find_mode_comparisons(source):
    """Return the line numbers at which a mode's name is compared, matched or used as a key."""
    return [
        part.lineno
        for node in ast.walk(ast.parse(source))
        for expression in iter_compared_expressions(node)
        for part in ast.walk(expression)
        if isinstance(part, ast.Constant) and part.value in MODE_NAMES
    ]


@pytest.mark.parametrize("source", ['mode == "regression"', 'm in ("a", "regression")', '{"regression": 1}'])
def test_scan_detects_comparison(source):
    assert find_mode_comparisons(source) == [1]


def test_no_mode_name_is_compared_outside_targets_and_engines():
    comparisons = [
        f"{path}:{line_number}"
        for path in PACKAGE_DIRECTORY.rglob("*.py")
        if not path.relative_to(PACKAGE_DIRECTORY).as_posix().startswith(EXEMPT_DIRECTORIES)
        for line_number in find_mode_comparisons(path.read_text(encoding="utf-8"))
    ]
    assert comparisons == []
