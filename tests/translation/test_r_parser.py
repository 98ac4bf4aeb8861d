import ast

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tidymod.core.errors import RSyntaxError
from tidymod.translation.r_parser import MAX_SOURCE_LENGTH, ScriptParser, parse_code
from tidymod.translation.script import ScriptTranslator


def translate_script(text):
    translator = ScriptTranslator()
    code = "\n".join(entry.code for entry in translator.translate_code(text))
    return f"{translator.format_imports()}\n{code}"


@pytest.mark.parametrize(
    ("source", "line", "column", "problem"),
    [
        ("x <- 1\ny <- (2 +\n", 3, 1, "ends before"),
        ("x <- 1\n  y z", 2, 5, "expected an operator"),
        ("f(1,\n 2 3)", 2, 4, "expected `,`"),
        ("x <- 'open\n", 1, 6, "is not closed"),
        ("x <- 1 }", 1, 8, "no opening brace"),
        ('"\\d"', 1, 1, "invalid escape"),
        ("x <- \0", 1, 6, "unexpected"),
        ("function(1) 2", 1, 13, "must be a name"),
    ],
)
def test_syntax_error_names_its_line_and_column(source, line, column, problem):
    with pytest.raises(RSyntaxError, match=problem) as raised:
        ScriptParser(source).parse_script()
    assert (raised.value.line, raised.value.column) == (line, column)


@pytest.mark.parametrize(
    "source",
    [
        "(" * 500,
        "-" * 500 + "1",
        "x" + "[1]" * 500,
        "{" * 500,
        "a = " * 500 + "1",
        "if (a) 1 else " * 500 + "2",
    ],
)
def test_deep_nesting_is_rejected(source):
    with pytest.raises(RSyntaxError, match="nested more than"):
        ScriptParser(source).parse_script()


def test_long_source_is_rejected():
    with pytest.raises(RSyntaxError, match="the limit is"):
        ScriptParser(" " * (MAX_SOURCE_LENGTH + 1))


@pytest.mark.parametrize(
    ("source", "bracketed_source"),
    [
        ("-2^2", "-(2^2)"),
        ("-1:3", "(-1):3"),
        ("!a %in% b", "!(a %in% b)"),
        ("a %in% 1:3 + 1", "(a %in% (1:3)) + 1"),
        ("a | b && c", "a | (b && c)"),
        ("!!a > 1", "(!!a) > 1"),
        ("x <- y <- ~ a + b", "x <- (y <- (~ (a + b)))"),
        ("-x$y[1]^2", "-(((x$y)[1])^2)"),
    ],
)
def test_operators_have_the_precedence_of_r(source, bracketed_source):
    def remove_brackets(node):
        if node.kind == "brackets":
            return remove_brackets(node.args[0])
        return node._replace(args=tuple(map(remove_brackets, node.args)))

    assert parse_code(source) == remove_brackets(parse_code(bracketed_source))


def test_line_break_ends_a_statement_only_outside_brackets():
    entries = ScriptParser("a\n-b\nf(a\n-b); c +\n d\n(e)").parse_script().args
    assert [str(entry.args[0]) for entry in entries] == ["a", "-b", "f(a - b)", "c + d", "(e)"]


def quote_text(text, quote):
    return quote + text.replace("\\", "\\\\").replace(quote, f"\\{quote}").replace("\r", "\\r") + quote


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(st.characters(exclude_characters="\0", codec="utf-8"), min_size=1))
def test_strings_and_backticked_names_stay_text(text):
    source = f"tibble({quote_text(f'a {text}', '`')} = {quote_text(text, '"')})"
    tree = ast.parse(translate_script(source))
    assert [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)] == [f"a {text}", text]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(st.characters(exclude_characters="\n", codec="utf-8")))
def test_comments_add_no_code(text):
    template = "#{0}\nx <- tibble( #{0}\n a = 1) %>% #{0}\n#{0}\n head() #{0}\nunknown( #{0}\n)"
    expected = ast.dump(ast.parse(translate_script(template.format(""))))
    assert ast.dump(ast.parse(translate_script(template.format(text)).encode())) == expected
