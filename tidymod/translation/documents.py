"""Translates an R Markdown or Quarto document to a Quarto document with Python cells."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tidymod.core.errors import RSyntaxError, TranslationError
from tidymod.translation.chunk_options import (
    Options,
    convert_options,
    format_yaml,
    parse_comment_options,
    parse_default_options,
    parse_fence_options,
)
from tidymod.translation.formatting import format_cells
from tidymod.translation.front_matter import FrontMatter
from tidymod.translation.r_parser import ScriptParser
from tidymod.translation.results import TranslatedCode, UntranslatedLine
from tidymod.translation.script import ScriptTranslator, Translation

_LINE = re.compile(r"[^\n]*\n|[^\n]+")  # `str.splitlines` also splits at form feeds and Unicode separators
_HEADER = re.compile(r"\s*+---[ \t]*\r?\n(?![ \t]*\r?\n)(?P<yaml>(?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)")
_FENCE = re.compile(r"(?P<indent>[ \t>]*+)(?P<marker>`{3,}+(?=\s*\{|[^`]*\Z)|~{3,}+)(?P<info>.*)", re.DOTALL)
_R_ENGINE = re.compile(r"\s*+\{[rR](?P<options>[ \t,].*)?\}\s*")
_INLINE_CODE = re.compile(r"(?<!`)`(?:r|\{r\})[ \n](?P<code>[^`]++)`")
_CHUNK_REFERENCE = re.compile(r"\s*+<<.+>>\s*")
_OPTION_COMMENT = re.compile(r"[ \t]*#\| ?(?P<option>.*)", re.DOTALL)


class _Block(NamedTuple):
    """Prose, or a fenced block with its fences. `line` is the number of its first line."""

    line: int
    lines: list[str]
    fence: re.Match[str] | None = None
    is_closed: bool = False


@dataclass
class _Cell:
    code: str = ""
    options: Options = field(default_factory=dict)
    indent: str = ""
    marker: str = "```"


def _find_block_end(lines: list[str], start: int, marker: str) -> tuple[int, bool]:
    """Return the index after the block that `marker` opens at `start`, and whether a fence closes it."""
    for index in range(start + 1, len(lines)):
        fence = _FENCE.match(lines[index])
        if fence and fence["marker"].startswith(marker):
            if not fence["info"].strip():
                return index + 1, True
            if _R_ENGINE.fullmatch(fence["info"]):  # as in knitr, a new chunk ends an unclosed one
                return index, False
    return len(lines), False


def _split_blocks(text: str, first_line: int) -> Iterator[_Block]:
    lines, prose_start, index = _LINE.findall(text), 0, 0
    while index < len(lines):
        if fence := _FENCE.match(lines[index]):
            end, is_closed = _find_block_end(lines, index, fence["marker"])
            yield _Block(first_line + prose_start, lines[prose_start:index])
            yield _Block(first_line + index, lines[index:end], fence, is_closed)
            prose_start = index = end
        else:
            index += 1
    yield _Block(first_line + prose_start, lines[prose_start:])


def _format_fenced_block(text: str, info: str, indent: str, marker: str) -> str:
    # The fence outgrows any run of backticks in the text, so that no string or comment can close it.
    marker = max([marker, *(run + "`" for run in re.findall(r"`{3,}", text))], key=len)
    lines = [marker + info, *(text.split("\n") if text else []), marker]
    return "".join((indent + line if line else indent.rstrip()) + "\n" for line in lines)


def _format_cell(cell: _Cell, code: str) -> str:
    if not code:  # the chunk only attached packages or set options
        return cell.indent.rstrip() + "\n"
    option_lines = format_yaml(cell.options).split("\n")[:-1] if cell.options else []
    if re.match(r"#\s*\|", code):  # Quarto would read this comment as an option
        code = "\n" + code
    text = "\n".join([*(f"#| {line}" for line in option_lines), code])
    block = _format_fenced_block(text, "{python}", "", cell.marker)
    # Quarto garbles the output of an indented Python cell, so the cell leaves its list or quotation.
    return f"\n{block}\n" if cell.indent else block


def _format_failure(option: UntranslatedLine) -> str:
    """Return the code that stops a cell whose option or chunk reference has no translation."""
    comment = "".join(f"# {line}\n" for line in option.source.splitlines())
    return f"{comment}raise NotImplementedError({f'R line {option.line}: {option.reason}'!r})\n"


class _DocumentTranslator:
    def __init__(self, header: FrontMatter, newline: str, path: Path | None) -> None:
        self.header, self.newline = header, newline
        self.translator = ScriptTranslator(path)
        self.parts: list[str | _Cell] = []
        self.statements: list[Translation] = []
        self.untranslated = list(header.untranslated)
        self.late_defaults: Options = {}  # set by `opts_chunk$set` after the first chunk
        self.is_first_chunk = True
        self.import_cell: _Cell | None = None  # the first evaluated chunk
        self.has_early_inline_code = False  # whether inline code precedes `import_cell`
        if header.parameters:
            self.add_parameters(header.parameters)

    def add_parameters(self, parameters: dict[str, str | float]) -> None:
        """Start with a hidden cell that assigns `params`, which R takes from the header."""
        code = self.translator.define_parameters(parameters)
        self.import_cell = _Cell(code, {"eval": True, "include": False})
        self.parts += [self.newline, self.import_cell]

    def add_block(self, block: _Block) -> None:
        if block.fence is None:
            self.add_prose("".join(block.lines), block.line)
        elif engine := block.fence["marker"][0] == "`" and _R_ENGINE.fullmatch(block.fence["info"]):
            self.add_chunk(block, block.fence["indent"], block.fence["marker"], engine["options"] or "")
            self.is_first_chunk = False
        else:
            self.parts.append("".join(block.lines))

    def add_prose(self, text: str, line: int) -> None:
        if self.import_cell is None and _INLINE_CODE.search(text):
            self.has_early_inline_code = True
        offset = 0
        for match in _INLINE_CODE.finditer(text):
            line += text.count("\n", offset, match.start())
            self.parts += [text[offset : match.start()], self.translate_inline_code(match, line)]
            line += match[0].count("\n")
            offset = match.end()
        self.parts.append(text[offset:])

    def translate_inline_code(self, match: re.Match[str], line: int) -> str:
        source = match["code"].replace("\r\n", "\n").strip()
        try:
            code = self.translator.translate_expression(source, line)
        except RSyntaxError as error:
            reason = error.problem
        except TranslationError as error:
            reason = str(error)
        else:
            if "`" not in code and "\n" not in code:
                return f"`{{python}} {code}`"
            reason = "the Python code has a backtick or a line break"
        self.untranslated.append(UntranslatedLine(line, source, f"inline code: {reason}"))
        return match[0]

    def add_chunk(self, block: _Block, indent: str, marker: str, fence_options: str) -> None:
        body = block.lines[1 : -1 if block.is_closed else None]
        lines = [line.replace("\r\n", "\n") for line in body]
        lines = [line.removeprefix(indent if line.startswith(indent) else indent.rstrip()) for line in lines]
        option_lines = []
        for line in lines:
            if not (match := _OPTION_COMMENT.match(line)):
                break
            option_lines.append(match["option"])
        options = parse_fence_options(fence_options, block.line)
        options |= parse_comment_options("".join(option_lines), block.line + 1)
        options, untranslated = convert_options(options, block.line)
        self.untranslated += untranslated
        options = self.header.get_cell_defaults() | self.late_defaults | options
        for index, line in enumerate(lines):
            if _CHUNK_REFERENCE.fullmatch(line):
                reason = "a chunk reference has no translation; copy that chunk's code here"
                untranslated.append(UntranslatedLine(block.line + 1 + index, line.strip(), reason))
                self.untranslated.append(untranslated[-1])
                lines[index] = "\n"
        cell = _Cell("".join(map(_format_failure, untranslated)), options, indent, marker)
        self.add_cell(cell, "".join(lines[len(option_lines) :]), block.line + 1 + len(option_lines))

    def add_cell(self, cell: _Cell, source: str, line: int) -> None:
        options = {"eval": True, "error": False} | self.header.defaults | cell.options
        try:
            code = self.extract_defaults(source, line, options["eval"])
            translations = self.translator.translate_code(code, line, is_chunk=True)
        except RSyntaxError as error:
            if options["eval"] and not options["error"]:
                raise RSyntaxError(error.problem, error.line, error.column + len(cell.indent)) from None
            reason = f"the chunk is not valid R ({error.problem}), and stays as a code block"
            self.untranslated.append(UntranslatedLine(error.line, source.strip(), reason))
            text = _format_fenced_block(source.rstrip("\n"), "r", cell.indent, cell.marker)
            self.parts.append(text.replace("\n", self.newline))
            return
        self.statements += [item for item in translations if item.source]
        cell.code += "\n".join(item.code for item in translations)
        self.parts.append(cell)
        if options["eval"] and not self.header.defaults.get("eval", True):
            cell.options["eval"] = True  # `opts_chunk$set(eval = FALSE)` does not apply to its own chunk
        if options["eval"] and self.import_cell is None:
            self.import_cell = cell

    def extract_defaults(self, source: str, line: int, is_evaluated: bool) -> str:
        """Apply the calls of `opts_chunk$set` in `source`, and return it with blank lines in their place."""
        if "opts_chunk" not in source:
            return source
        pieces, offset = [], 0
        for entry in ScriptParser(source, line).parse_script().args:
            if entry.kind != "statement":
                continue
            start, end = entry.value.start, entry.value.end
            if (options := parse_default_options(source[start:end])) is None:
                continue
            line += source.count("\n", offset, start)
            if is_evaluated:
                converted, untranslated = convert_options(options, line)
                (self.header.defaults if self.is_first_chunk else self.late_defaults).update(converted)
                self.untranslated += untranslated
            newline_count = source.count("\n", start, end)
            pieces += [source[offset:start], "\n" * newline_count]
            line, offset = line + newline_count, end
        return "".join([*pieces, source[offset:]])

    def add_imports(self, imports: str) -> None:
        if self.import_cell is None or self.has_early_inline_code:
            self.parts[:0] = [self.newline, _Cell(imports, {"eval": True, "include": False}), self.newline]
        else:
            self.import_cell.code = f"{imports}\n\n{self.import_cell.code}"

    def format_text(self) -> str:
        if imports := self.translator.format_imports():
            self.add_imports(imports)
        codes = iter(format_cells([part.code for part in self.parts if isinstance(part, _Cell)]))
        header = f"---\n{self.header.format_text()}---\n".replace("\n", self.newline)
        return header + "".join(
            _format_cell(part, next(codes)).replace("\n", self.newline) if isinstance(part, _Cell) else part
            for part in self.parts
        )


def translate_document(text: str, path: Path | None = None) -> TranslatedCode:
    """Return the Quarto form of `text`. Generated lines end as the first line of `text` does."""
    newline = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
    match = _HEADER.match(text)
    yaml_text, yaml_start, body_start = (
        (match["yaml"], match.start("yaml"), match.end()) if match else ("", 0, 0)
    )
    header = FrontMatter(yaml_text.replace("\r\n", "\n"), 1 + text.count("\n", 0, yaml_start))
    document = _DocumentTranslator(header, newline, path)
    document.parts.append("" if match else newline)
    for block in _split_blocks(text[body_start:], 1 + text.count("\n", 0, body_start)):
        document.add_block(block)
    return TranslatedCode.from_statements(document.format_text(), document.statements, document.untranslated)
