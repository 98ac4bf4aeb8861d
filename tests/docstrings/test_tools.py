"""The expansion of docstrings, the rules for them, and the command that writes their outputs."""

import pytest

from tests.docstrings.checks import find_docstring_errors, run_examples
from tests.docstrings.update_outputs import update_file
from tidymod.docstrings import expansion

DOCSTRING = """Repeat a text.

Parameters
----------
text : str
    The text.
{demo.options}

Returns
-------
str
    The repeated text.

Examples
--------
>>> len(tibble(x=[1, 2]))
2
"""
OPTIONS = """count : int, default {default}
    The number of copies.
separator : str, default {default}
    The text between copies."""


@pytest.fixture
def create_function(monkeypatch):
    monkeypatch.setitem(expansion.FRAGMENTS, "demo.options", OPTIONS)

    def create_documented_function(docstring):
        def repeat_text(text, count=2, *, separator="-"):
            return separator.join([text] * count)

        repeat_text.__doc__ = expansion.expand_docstring(docstring, repeat_text)
        return repeat_text

    return create_documented_function


def test_expansion_inserts_fragments_defaults_and_the_import(create_function):
    function = create_function(DOCSTRING)
    assert "\ncount : int, default 2\n    The number of copies.\n" in function.__doc__
    assert '\nseparator : str, default "-"\n' in function.__doc__
    assert "--------\n>>> from tidymod import *\n>>> len(tibble" in function.__doc__
    assert expansion.expand_docstring(function.__doc__, function) == function.__doc__
    assert find_docstring_errors(function) == []
    assert run_examples(function.__doc__, "repeat_text") == ""


def test_fragment_takes_the_indentation_of_its_placeholder(create_function):
    docstring = create_function("Summary.\n\n  {demo.options}\n").__doc__
    assert "\n  count : int, default 2\n      The number of copies.\n  separator" in docstring


@pytest.mark.parametrize(
    ("old", "new", "expected_error"),
    [
        ("text : str\n    The text.\n", "", "`text` is undocumented"),
        ("text : str\n", "words : str\n", "`words` is not a parameter"),
        ("text : str\n", "text\n", "`text` has no type"),
        ("text : str\n", "text : str, default 1\n", "`text` has no default"),
        ("text : str\n", "text : str, default {default}\n", "unknown placeholder {default}"),
        ("{demo.options}", OPTIONS.replace("{default}", "3", 1), "`count` must state `default 2`"),
        ("{demo.options}", "{demo.missing}", "unknown placeholder {demo.missing}"),
        ("Returns\n-------", "Notes\n-----", "no Returns section"),
        (">>> len(tibble(x=[1, 2]))\n2\n", "", "no example"),
        ("2]))\n", "2]))  # doctest: +SKIP\n", "no example"),
    ],
)
def test_incomplete_docstring_is_reported(create_function, old, new, expected_error):
    assert expected_error in "; ".join(find_docstring_errors(create_function(DOCSTRING.replace(old, new))))


@pytest.mark.parametrize(
    ("example", "expected_report"), [(">>> 1 + 1\n3", "Got:"), (">>> 1 / 0", "ZeroDivision")]
)
def test_failing_example_is_reported(example, expected_report):
    assert expected_report in run_examples(example, "example")


def test_update_outputs_rewrites_only_the_outputs(tmp_path):
    template = (
        'def f():\n    """Summary.\n\n    >>> x = "a\\\\n\\\\nb"\n    >>> print(x)\n{}    >>> x\n{}    """\n'
    )
    path = tmp_path / "module.py"
    path.write_text(template.format("    stale\n", ""))
    assert update_file(path) == 0
    assert path.read_text() == template.format("    a\n    <BLANKLINE>\n    b\n", "    'a\\\\n\\\\nb'\n")


def test_update_outputs_keeps_an_example_that_raises(tmp_path):
    path, source = tmp_path / "module.py", '"""\n>>> 1 / 0\n"""\n'
    path.write_text(source)
    assert (update_file(path), path.read_text()) == (1, source)
