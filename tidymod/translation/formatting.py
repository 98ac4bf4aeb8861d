"""Formats generated Python with ruff."""

import ast
import io
import json
import subprocess
import tokenize
from collections.abc import Iterator, Sequence

from tidymod.core.errors import TranslationError

_LINE_LENGTH = 88
_RUFF_OPTIONS = ("--isolated", "--no-cache", f"--line-length={_LINE_LENGTH}", "--target-version=py314")
_PIPE_MARKER = "# \ue001"  # a comment that makes ruff keep the brackets around a pipe
# ruff does not count a pragma in a line's length. Generated code never contains this private-use character.
_COMMENT_MARKER = "# noqa \ue000"


def _mark_trailing_comments(code: str) -> str:
    """Disguise each trailing comment as a pragma, so that ruff does not split a short call to fit it."""
    code = code.encode(errors="backslashreplace").decode()
    lines = code.split("\n")
    for token in tokenize.generate_tokens(io.StringIO(code).readline):
        row, column = token.start
        if token.type == tokenize.COMMENT and (statement := lines[row - 1][:column]).strip():
            lines[row - 1] = f"{statement}{_COMMENT_MARKER}# {token.string.lstrip('# ')}"
    return "\n".join(lines)


def _run_ruff(text: str, file_name: str) -> str:
    """Format `text`. No file is read: the suffix of `file_name` selects the syntax."""
    from ruff import find_ruff_bin

    command = [find_ruff_bin(), "format", *_RUFF_OPTIONS, f"--stdin-filename={file_name}"]
    process = subprocess.run(command, input=text.encode(errors="backslashreplace"), capture_output=True)
    if process.returncode:
        message = process.stderr.decode(errors="replace").strip()
        raise TranslationError(f"ruff could not format the generated Python: {message}")
    return process.stdout.decode()


def _iter_statements(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for field in ("body", "handlers", "orelse", "finalbody"):
        for statement in getattr(node, field, ()):
            yield from _iter_statements(statement)


def _mark_long_pipes(code: str) -> str:
    """Mark each assigned pipe that exceeds a line, which ruff would split inside its last call."""
    lines = code.encode().split(b"\n")  # column offsets count bytes
    for node in _iter_statements(ast.parse(code)):
        match node:
            case ast.Assign(value=ast.BinOp(op=ast.RShift()) as pipe) if node.lineno == pipe.end_lineno:
                line, start = lines[pipe.lineno - 1], pipe.col_offset
                is_bracketed = line[:start].endswith(b"= (")
                if is_bracketed and len(line[: pipe.end_col_offset].decode()) - 1 > _LINE_LENGTH:
                    lines[pipe.lineno - 1] = line[:start] + f"\n{_PIPE_MARKER}\n".encode() + line[start:]
    return b"\n".join(lines).decode()


def _add_markers(code: str) -> str:
    return _mark_long_pipes(_mark_trailing_comments(code))


def _remove_markers(code: str) -> str:
    lines = code.replace(_COMMENT_MARKER, "").split("\n")
    return "\n".join(line for line in lines if line.strip() != _PIPE_MARKER)


def format_script(code: str) -> str:
    return _remove_markers(_run_ruff(_add_markers(code), "translation.py"))


def format_cells(codes: Sequence[str]) -> list[str]:
    """Format each of `codes` as one cell of a notebook, so that a document needs one subprocess."""
    if not codes:
        return []
    cells: list[dict[str, object]] = [
        {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": [], "source": code}
        for code in map(_add_markers, codes)
    ]
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    formatted = json.loads(_run_ruff(json.dumps(notebook, ensure_ascii=False), "translation.ipynb"))
    return [_remove_markers("".join(cell["source"])).strip("\n") for cell in formatted["cells"]]
