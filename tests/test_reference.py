"""The input from which the web reference is generated."""

import ast

import tidymod
import tidymod.extend
from docs.reference import format_api_module, list_sections

PUBLIC_NAMES = sorted({*tidymod.__all__, *tidymod.extend.__all__})


def test_each_export_is_on_one_page():
    pages = [page for section in list_sections() for page in section["contents"]]
    assert sorted(name for page in pages for name in page["contents"]) == PUBLIC_NAMES


def test_declarations_have_signatures_and_expanded_docstrings():
    functions = {
        node.name: node for node in ast.parse(format_api_module()).body if isinstance(node, ast.FunctionDef)
    }
    assert ast.unparse(functions["rmse"].args).startswith("data, truth, estimate, na_rm=True")
    assert "\nskip : bool, default False\n" in ast.get_docstring(functions["step_log"])
    assert '\nEngine "lm"\n:   Modes' in ast.get_docstring(functions["linear_reg"])
    docstring = ast.get_docstring(functions["step_dummy"])
    assert '\nsparse : one\N{NO-BREAK SPACE}of {"auto", "yes", "no"}, default "auto"\n' in docstring
