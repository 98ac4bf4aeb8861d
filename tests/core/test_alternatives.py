import re
import subprocess
import sys

import pytest

import tidymod
from tests.core.alternatives_table import PAGE_PATH, format_page
from tidymod.core.alternatives import ALTERNATIVES
from tidymod.core.missing_names import RENAMED_FUNCTIONS
from tidymod.models.engine import get_registered_engines

FUNCTION_NAMES = [name for item in ALTERNATIVES for name in item.functions.split()] + list(RENAMED_FUNCTIONS)


def test_listed_functions_are_unique_and_not_exported():
    assert len(set(FUNCTION_NAMES)) == len(FUNCTION_NAMES)
    assert not set(FUNCTION_NAMES) & set(tidymod.__all__)


def test_advice_names_only_exports_and_registered_engines():
    registered = get_registered_engines()
    for item in ALTERNATIVES:
        names = re.findall(r"`(.*?)`", item.advice)
        assert set(names) <= set(tidymod.__all__), item.family
        models = [name for name in names if name in registered] or registered
        engines = {engine for model in models for engine in registered[model]}
        assert set(re.findall(r'"(.*?)"', item.advice)) <= engines, item.family


def test_attribute_error_gives_the_advice():
    for item in ALTERNATIVES:
        for name in item.functions.split():
            with pytest.raises(AttributeError, match=re.escape(item.advice)):
                getattr(tidymod, name)


def test_listed_engines_are_not_registered_and_give_the_advice():
    registered = get_registered_engines()
    for item in ALTERNATIVES:
        for entry in item.engines.split():
            model, _, engine = entry.rpartition("/")
            assert not any(engine in registered[name] for name in ([model] if model else registered)), entry
            with pytest.raises(tidymod.TidymodError, match=re.escape(item.advice)):
                getattr(tidymod, model or "decision_tree")() >> tidymod.set_engine(engine)


def test_uncaught_name_error_shows_the_advice():
    code = "from tidymod import *; C5_rules()"
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "tidymod does not have R's C5_rules(). Use `decision_tree`" in process.stderr


def test_manual_table_is_current():
    assert PAGE_PATH.read_text(encoding="utf-8") == format_page(), (
        "Run python -m tests.core.alternatives_table"
    )
