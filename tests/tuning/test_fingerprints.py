"""A fingerprint changes with every change to reachable user code, and with nothing else."""

import importlib
import os
import sqlite3
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tidymod
from tidymod.tuning.fingerprints import Fingerprint

# Each source defines `target`, whose behaviour depends on VALUE.
SOURCES = {
    "global": "LIMIT = VALUE\ndef target(x): return x + LIMIT",
    "helper": "def helper(x): return x + VALUE\ndef target(x): return helper(x)",
    "recursion": "def helper(x): return target(x - VALUE)\ndef target(x): return x and helper(x)",
    "nested_code": "LIMIT = VALUE\ndef target(x): return list(map(lambda v: v + LIMIT, x))",
    "default": "def target(x, *, limit=VALUE): return x + limit",
    "closure": "def make(n): return lambda x: x + n\ntarget = make(VALUE)",
    "partial": "import functools\ndef add(x, n): return x + n\ntarget = functools.partial(add, n=VALUE)",
    "lru_cache": "import functools\n@functools.cache\ndef target(x): return x + VALUE",
    "wrapper": "import contextlib\n@contextlib.contextmanager\ndef target(): yield VALUE",
    "singledispatch": "import functools\n@functools.singledispatch\ndef target(x): return x\n"
    "target.register(int, lambda x: VALUE)",
    "vectorize": "import numpy\ndef add(x): return x + VALUE\ntarget = numpy.vectorize(add)",
    "base_class": "class A:\n  def f(self): return VALUE\nclass B(A): pass\ntarget = B()",
    "class_attribute": "class A:\n  limit = VALUE\ntarget = A()",
    "nested_class": "class A:\n  class B:\n    limit = VALUE\ntarget = A.B()",
    "local_class": "def target():\n  class A:\n    limit = VALUE\n  return A",
    "property": "class A:\n  @property\n  def f(self): return VALUE\ntarget = A()",
    "static_method": "class A:\n  @staticmethod\n  def f(): return VALUE\ntarget = A.f",
    "bound_method": "class A:\n  def f(self): return self.g()\n  def g(self): return VALUE\ntarget = A().f",
    "dataclass": "import dataclasses\n@dataclasses.dataclass(slots=True)\n"
    "class A:\n  n: int = VALUE\ntarget = A()",
    "named_tuple": "import typing\nclass A(typing.NamedTuple):\n  n: int = VALUE\ntarget = A()",
    "enum": "import enum\nclass A(enum.Enum):\n  LOW = VALUE\ndef target(): return A.LOW.value",
    "estimator": "from sklearn.base import *\nclass A(TransformerMixin, BaseEstimator):\n"
    "  def transform(self, X): return X + VALUE\ntarget = A()",
    "frame": "import pandas\nTABLE = pandas.DataFrame({'a': ['x'], 'b': [VALUE]})\n"
    "def target(): return TABLE",
    "distribution": "from scipy.stats import norm\ndef target(x): return norm.cdf(x, VALUE)",
    "set": "NAMES = {'a', 'b', 'c', 'VALUE'}\ndef target(x): return x in NAMES or x in {'p', 'q', 'r'}",
    "query": "LIMIT = VALUE\ndef target(frame): return frame.query('x > @LIMIT')",
    "globals": "LIMIT = VALUE\ndef target(): return globals()['LIM' + 'IT']",
    "lock_and_logger": "import logging, threading\nLOCK, LOG = threading.Lock(), logging.getLogger('a')\n"
    "def target():\n  with LOCK: LOG.info(VALUE)",
}


@pytest.fixture
def load_module(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write_and_import(source, name="user_module"):
        (tmp_path / f"{name}.py").write_text(source)
        sys.modules.pop(name, None)
        importlib.invalidate_caches()
        return importlib.import_module(name)

    yield write_and_import
    for path in tmp_path.glob("*.py"):
        sys.modules.pop(path.stem, None)


def get_digest(value):
    fingerprint = Fingerprint(value)
    assert not fingerprint.opaque_types
    return fingerprint.digest


@pytest.mark.parametrize("is_notebook", [False, True])
@pytest.mark.parametrize("name", SOURCES)
def test_digest_follows_code_and_ignores_its_position(load_module, name, is_notebook):
    def hash_source(value, line_offset):
        source = "\n" * line_offset + SOURCES[name].replace("VALUE", value)
        if not is_notebook:
            return get_digest(load_module(source).target)
        scope = {"__name__": "__main__"}
        exec(compile(source, f"cell_{line_offset}.py", "exec"), scope)
        return get_digest(scope["target"])

    assert hash_source("1", 0) == hash_source("1", 300) != hash_source("2", 0)


@pytest.mark.parametrize(
    "source",
    [
        "import settings\ndef target(): return settings.LIMIT",
        "def target():\n  import settings\n  return settings.LIMIT",
        "def target():\n  from settings import LIMIT\n  return LIMIT",
        "import settings\ndef read(module): return module.LIMIT\ndef target(): return read(settings)",
        "import settings\ndef target(name): return getattr(settings, name)",
        "import importlib\ndef target(): return importlib.import_module('settings').LIMIT",
    ],
)
def test_digest_follows_a_global_of_another_module(load_module, source):
    settings = load_module("LIMIT = [1]", "settings")
    target = load_module(source).target
    before = get_digest(target)
    settings.LIMIT[0] = 2
    assert get_digest(target) != before
    settings.LIMIT = [1]
    assert get_digest(target) == before


def test_digest_ignores_globals_that_are_not_read(load_module):
    module = load_module("CALLS, OTHER = [], 1\ndef target(x): CALLS.append(x)")
    before = get_digest(module.target)
    module.target(1)
    module.OTHER = 2
    assert get_digest(module.target) == before


def test_digest_is_equal_in_processes_with_other_hash_seeds():
    script = f"""
from tidymod.tuning.fingerprints import Fingerprint
for source in {[source for name, source in SOURCES.items() if name != "estimator"]!r}:
    scope = {{"__name__": "__main__"}}
    exec(source.replace("VALUE", "1"), scope)
    print(Fingerprint(scope["target"]).digest.hex())
"""
    outputs = [
        subprocess.check_output(
            [sys.executable, "-c", script],
            cwd=Path(tidymod.__file__).parents[1],
            env=os.environ | {"PYTHONHASHSEED": seed},
            text=True,
        ).split()
        for seed in "12"
    ]
    assert outputs[0] == outputs[1]
    assert len(set(outputs[0])) == len(SOURCES) - 1


def test_distinct_data_have_distinct_digests():
    values = [1, 1.0, True, "1", b"1", [1], (1,), {1}, {1: None}, np.int64(1), np.array([1]), np.array([[1]])]
    values += [pd.array([2**60 + offset, None], dtype="Int64") for offset in (0, 1)]
    values += [pd.array([value, None], dtype="Float64") for value in (0.5, 1.5)]
    values += [pd.Series([1], index=[label]) for label in "ab"]
    values += [pd.Categorical(["a"], levels) for levels in (["a", "b"], ["b", "a"])]
    assert len({get_digest(value) for value in values}) == len(values)


def test_object_with_unreadable_state_is_reported():
    connection = sqlite3.connect(":memory:")
    assert Fingerprint(lambda: connection).opaque_types == {"Connection"}
    connection.close()
