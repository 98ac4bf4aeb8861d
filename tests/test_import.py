import ast
import builtins
import re
import subprocess
import sys
from pathlib import Path

import tidymod

PACKAGE_DIRECTORY = Path(tidymod.__file__).parent
PACKAGE_TREE = ast.parse((PACKAGE_DIRECTORY / "__init__.py").read_text("utf-8"))
HEAVY_LIBRARIES = [
    "scipy",
    "sklearn",
    "statsmodels",
    "pymc",
    "arviz",
    "plotnine",
    "matplotlib",
    "numba",
    "xgboost",
    "joblib",
]


def get_loaded_heavy_libraries(code):
    report_code = f"import sys; print([name for name in {HEAVY_LIBRARIES} if name in sys.modules])"
    process = subprocess.run(
        [sys.executable, "-W", "error", "-c", f"{code}\n{report_code}"], capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
    return process.stdout.splitlines()[-1]


def test_import_loads_no_heavy_library():
    assert get_loaded_heavy_libraries("from tidymod import *") == "[]"


def test_a_linear_workflow_needs_no_heavy_library():
    code = """
from tidymod import *
cars = load_data("concrete")
steps = recipe("compressive_strength ~ .", cars) >> step_ns("age", deg_free=3)
collect_metrics(fit_resamples(workflow(steps, linear_reg()), vfold_cv(cars, 2)))
"""
    assert get_loaded_heavy_libraries(code) == "[]"


def test_import_restores_the_garbage_collector():
    for setup, expected in (("", "True"), ("gc.disable()", "False")):
        code = f"import gc\n{setup}\nimport tidymod\nprint(gc.isenabled())"
        assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == expected


def test_filter_is_the_only_shadowed_builtin():
    assert set(tidymod.__all__) & set(vars(builtins)) - {"_"} == {"filter"}


def test_each_export_is_imported_once_and_listed_in_all():
    imports = [node for node in PACKAGE_TREE.body if isinstance(node, ast.ImportFrom)]
    names = [alias.name for node in imports for alias in node.names if alias.asname is None]
    assert sorted(names) == sorted(tidymod.__all__)


def test_package_imports_each_module_that_registers_a_method():
    """No method may be registered only because some other module happens to import its module."""
    named_modules = {node.module for node in ast.walk(PACKAGE_TREE) if isinstance(node, ast.ImportFrom)}
    named_modules |= {node.value for node in ast.walk(PACKAGE_TREE) if isinstance(node, ast.Constant)}
    registering_modules = {
        ".".join(path.relative_to(PACKAGE_DIRECTORY.parent).with_suffix("").parts)
        for path in PACKAGE_DIRECTORY.rglob("*.py")
        if re.search(r"^@?implements\(", path.read_text("utf-8"), re.MULTILINE)
    }
    assert registering_modules - named_modules == set()


def test_import_works_without_docstrings():
    process = subprocess.run([sys.executable, "-OO", "-c", "import tidymod.extend"], capture_output=True)
    assert process.returncode == 0, process.stderr
