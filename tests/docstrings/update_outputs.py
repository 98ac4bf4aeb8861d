"""Run the examples in source files and rewrite their outputs.

python -m tests.docstrings.update_outputs FILE_OR_DIRECTORY...
"""

import ast
import contextlib
import doctest
import io
import sys
import traceback
from pathlib import Path

from tests.docstrings.environment import DOCTEST_FLAGS, isolate_example
from tidymod.docstrings.expansion import IMPORT_LINE

TRACEBACK_HEADER = "Traceback (most recent call last):\n"


def find_example_literals(node):
    """Yield the plain string literals with examples. An f-string's outputs have to be written by hand."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str) and ">>> " in node.value:
        yield node
    elif not isinstance(node, ast.JoinedStr):
        for child in ast.iter_child_nodes(node):
            yield from find_example_literals(child)


def run_statement(example, namespace):
    """Return the output of one statement. An exception propagates unless the example shows one."""
    with contextlib.redirect_stdout(io.StringIO()) as output:
        try:
            exec(compile(example.source, "<example>", "single"), namespace)
        except Exception as error:
            if example.exc_msg is None:
                raise
            return f"{TRACEBACK_HEADER}    ...\n{traceback.format_exception_only(error)[-1]}"
    return output.getvalue()


def update_literal(literal):
    """Return the source text of a triple-quoted `literal`, with the current outputs of its examples."""
    prefix, quotes, body = literal.partition('"""')
    is_raw = "r" in prefix
    if not quotes:
        return literal
    body = body.removesuffix(quotes)
    lines, namespace, replacements = body.split("\n"), {"__name__": "__main__"}, []
    exec(IMPORT_LINE.removeprefix(">>> "), namespace)
    with isolate_example():
        for example in doctest.DocTestParser().get_examples(body):
            if example.options.get(doctest.SKIP):
                continue
            start = example.lineno + example.source.count("\n")
            end = start + example.want.count("\n")
            if not is_raw:
                example.source = example.source.encode("latin-1", "backslashreplace").decode("unicode_escape")
            output = run_statement(example, namespace)
            output = output if is_raw else output.replace("\\", "\\\\")
            if not doctest.OutputChecker().check_output(example.want, output, DOCTEST_FLAGS):
                indentation = " " * example.indent
                new_lines = [indentation + (line.rstrip() or "<BLANKLINE>") for line in output.splitlines()]
                replacements.append((start, end, new_lines))
    for start, end, new_lines in reversed(replacements):
        lines[start:end] = new_lines
    return prefix + quotes + "\n".join(lines) + quotes


def update_file(path):
    """Rewrite the outputs in the file at `path`, and return the number of examples that raised."""
    source, failure_count = path.read_text("utf-8"), 0
    for node in find_example_literals(ast.parse(source)):
        literal = ast.get_source_segment(source, node)
        try:
            updated_literal = update_literal(literal)
        except Exception as error:
            print(f"{path}:{node.lineno}: {type(error).__name__}: {error}", file=sys.stderr)
            failure_count += 1
            continue
        if updated_literal != literal:
            # The file is read again, so that edits made while the example ran are kept.
            path.write_text(path.read_text("utf-8").replace(literal, updated_literal), "utf-8")
    return failure_count


if __name__ == "__main__":
    paths = [Path(argument).resolve() for argument in sys.argv[1:]] or sys.exit(__doc__)
    files = [file for path in paths for file in (sorted(path.rglob("*.py")) if path.is_dir() else [path])]
    sys.exit(sum(map(update_file, files)) > 0)
