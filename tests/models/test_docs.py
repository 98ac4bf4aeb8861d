import pytest

import tidymod as tm
from tests.models import engine_docstrings
from tests.models.engine_table import ENGINES_PAGE_PATH, render_engines_page


def test_engine_table_is_up_to_date():
    assert ENGINES_PAGE_PATH.read_text(encoding="utf-8") == render_engines_page(), (
        "Run: python -m tests.models.engine_table"
    )


def test_engine_docstrings_are_up_to_date():
    assert engine_docstrings.MODULE_PATH.read_text(encoding="utf-8") == engine_docstrings.render_module(), (
        "Run: python -m tests.models.engine_docstrings"
    )


@pytest.mark.parametrize("model", engine_docstrings.list_model_types())
def test_model_type_docstring_lists_its_engines(model):
    assert engine_docstrings.render_engine_list(model) in getattr(tm, model).__doc__
