"""Kernels are cached by the source of their callees, and engines need no writable home directory."""

import os
import stat
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest

import tidymod
from tidymod.core import cache_directories, jit
from tidymod.core.cache_directories import get_fallback_directory
from tidymod.core.compile_events import NOTICE

PACKAGE_DIRECTORY = Path(tidymod.__file__).parent


def test_every_cached_kernel_uses_the_shared_decorator():
    paths = [path for path in PACKAGE_DIRECTORY.rglob("*.py") if "cache=True" in path.read_text("utf-8")]
    assert paths == [Path(jit.__file__)]


def test_cache_name_follows_indirect_callees_only(tmp_path, monkeypatch):
    solvers = tmp_path / "tidymod" / "solvers"
    solvers.mkdir(parents=True)
    (solvers / "caller.py").write_text("from tidymod.solvers.middle import step")
    (solvers / "middle.py").write_text("from tidymod.solvers import callee")
    monkeypatch.setattr(jit, "_ROOT", tmp_path)

    def hash_after_writing(name, source):
        (solvers / name).write_text(source)
        jit._read_module.cache_clear()
        return jit._hash_sources.__wrapped__("tidymod.solvers.caller")

    original = hash_after_writing("callee.py", "LIMIT = 1")
    assert hash_after_writing("unrelated.py", "LIMIT = 2") == original
    assert hash_after_writing("callee.py", "LIMIT = 2") != original


@pytest.mark.skipif(os.name != "posix", reason="It uses POSIX permissions.")
def test_fallback_directory_is_not_writable_by_other_users(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    shared = get_fallback_directory.__wrapped__()
    assert get_fallback_directory.__wrapped__() == shared
    shared.chmod(0o777)
    private = get_fallback_directory.__wrapped__()
    assert private != shared
    assert stat.S_IMODE(private.stat().st_mode) == 0o700


@pytest.mark.parametrize(
    ("library", "statement"),
    [
        ("numba", "fit(nearest_neighbor('regression'), 'mpg ~ wt', cars)"),
        ("pymc", "fit(linear_reg() >> set_engine('stan', chains=1, iter=100), 'mpg ~ wt', cars)"),
        ("keras", "fit(mlp('regression', engine='keras', epochs=1), 'mpg ~ wt', cars)"),
        ("numba", "from tidymod.core.validation import import_extra; import_extra('cached_library', 'umap')"),
    ],
)
def test_engine_runs_without_writable_package_or_home(tmp_path, library, statement):
    if not find_spec(library):
        pytest.skip(f"{library} is not installed.")
    # Like umap, which takes a minute to compile, this module asks for numba's cache on import.
    (tmp_path / "cached_library.py").write_text("import numba\nkernel = numba.njit(cache=True)(lambda: 1)")
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {"HOME": os.devnull, "XDG_CACHE_HOME": os.devnull, "TMPDIR": str(tmp_path)}
    # Without the in-tree locator, numba behaves as in a read-only installation, even for root.
    environment["NUMBA_CACHE_LOCATOR_CLASSES"] = "UserProvidedCacheLocator,UserWideCacheLocator"
    environment["PYTHONPATH"] = str(tmp_path)
    script = f"from tidymod import *; cars = load_data('mtcars'); {statement}"
    process = subprocess.run(
        [sys.executable, "-c", script],
        cwd=PACKAGE_DIRECTORY.parent,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr


KERNEL_MODULE = """
from tidymod.core.jit import compile_cached
@compile_cached()
def add_one(x):
    return x + 1
@compile_cached()
def add_two(x):
    return x + 2
"""


@pytest.fixture
def run_with_kernels(tmp_path):
    """Return a function that runs a script beside a module of two kernels, and returns its stderr."""
    (tmp_path / "kernels.py").write_text(KERNEL_MODULE)
    hidden_names = ("NUMBA_CACHE_DIR", "TIDYMOD_COMPILE_NOTICE")
    environment = {name: value for name, value in os.environ.items() if name not in hidden_names}
    environment |= {"PYTHONPATH": str(PACKAGE_DIRECTORY.parent), "XDG_CACHE_HOME": str(tmp_path / "home")}

    def run_script(script, **variables):
        process = subprocess.run(
            [sys.executable, "-c", script],
            cwd=tmp_path,
            env=environment | variables,
            capture_output=True,
            text=True,
        )
        assert (process.returncode, process.stdout) == (0, ""), process.stderr
        return process.stderr

    return run_script


def test_notice_is_printed_once_and_not_for_cache_hits_or_other_code(run_with_kernels):
    script = "import gc, kernels; kernels.add_one(1); kernels.add_two(1); assert gc.isenabled()"
    assert run_with_kernels(script) == NOTICE + "\n"
    assert run_with_kernels(script + "; import numba; numba.njit(lambda: 1)()") == ""


def test_workers_print_no_notice(run_with_kernels):
    script = "import joblib; joblib.Parallel(2)([(lambda: __import__('kernels').add_one(1), (), {})])"
    assert run_with_kernels(script) == ""


@pytest.mark.parametrize("is_configured", [False, True], ids=["installation", "NUMBA_CACHE_DIR"])
def test_read_only_cache_is_copied_to_the_writable_one(tmp_path, monkeypatch, is_configured):
    shared = tmp_path / ("configured/solvers_0a" if is_configured else "source/__pycache__")
    shared.mkdir(parents=True)
    names = ["module.kernel_1f-8.py314.1.nbc", "module.kernel_1f-8.py314.nbi"]
    for name in [*names, "module.other_kernel_1f-20.py314.nbi"]:
        (shared / name).write_text("shared")
    (target := tmp_path / "user").mkdir()
    monkeypatch.setattr(cache_directories, "_CONFIGURED_DIRECTORY", str(tmp_path / "configured"))
    monkeypatch.setattr(cache_directories, "_is_writable", lambda directory: False)  # root can write anywhere
    cache_directories.copy_read_only_cache("kernel_1f", tmp_path / "source", target)
    assert sorted(path.name for path in target.iterdir()) == names
    (target / names[1]).write_text("own")
    cache_directories.copy_read_only_cache("kernel_1f", tmp_path / "source", target)
    assert (target / names[1]).read_text() == "own"
