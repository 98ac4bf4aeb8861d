"""Extends the formula parser to R scripts: statements, control flow, functions, indexing and comments.

As in R, these constructs are calls: of "$", "@", "[", "[[", "{", "if", "for", "while", "repeat" and
"function". A call of anything but a name is a call of "()", whose first argument is the callee.
"""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from tidymod.core.errors import RSyntaxError
from tidymod.formulas.parser import MAX_NESTING, Parser, SyntaxNode

MAX_SOURCE_LENGTH = 2_000_000
MISSING = SyntaxNode("missing")  # an empty argument, as in `x[, 1]`

_GAP = re.compile(r"(?:\s++|#[^\n]*+)*+")
_COMMENT = re.compile(r"#[^\n]*")
_SCRIPT_TOKEN = re.compile(
    r"""(?P<symbol><<-|->>|<-|->|:=|\|>|&&|!!!?|\[\[|%[^%\n]*%|[{}$@;?\\]
        |(?:if|else|for|in|while|repeat|function)(?![\w.]))
    |(?P<name>[\w.]+::`[^`\\]+`)
    |(?P<hexadecimal>0[xX][0-9a-fA-F]{1,16})L?(?![\w.])
    |(?P<complex>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?i)(?![\w.])
    |(?P<raw_text>[rR](?P<quote>["'])(?P<dashes>-*)
        (?:\([\s\S]*?\)|\[[\s\S]*?\]|\{[\s\S]*?\})(?P=dashes)(?P=quote))""",
    re.VERBOSE,
)
_ESCAPE = re.compile(
    r"\\(?:[uU]\{([0-9a-fA-F]{1,8})\}|u([0-9a-fA-F]{1,4})|U([0-9a-fA-F]{1,8})|x([0-9a-fA-F]{1,2})"
    r"|(?P<octal>[0-7]{1,3})|(?P<character>[\s\S]))"
)
_ESCAPED_CHARACTERS = dict(zip("ntrabfv\\\"'` \n", "\n\t\r\a\b\f\v\\\"'` \n", strict=True))


class Comment(NamedTuple):
    offset: int
    text: str
    is_trailing: bool  # whether code precedes it on its line


class Statement(NamedTuple):
    """The `value` of a "statement" node. `comments` are those inside the statement or on its last line."""

    start: int
    end: int
    comments: tuple[Comment, ...]


class ScriptParser(Parser):
    """Parses one script. A block's arguments are "statement", "comment" and "blank" nodes."""

    precedences = Parser.precedences | {
        "<-": 1,
        "<<-": 1,
        ":=": 1,
        "?": 1,
        "->": 2,
        "->>": 2,
        "&&": 5,
        "|>": 10,
    }
    prefix_precedences = Parser.prefix_precedences | {"!!": 13, "!!!": 13, "?": 1}
    right_associative_operators = {"^", "<-", "<<-", ":="}

    def __init__(self, text: str, first_line: int = 1) -> None:
        self.first_line = first_line
        self.previous_end = 0
        self.consumed_tokens: deque[str] = deque(maxlen=2)  # shows the trailing comma of `x[1, ]`
        self.gap = ""  # the white space and comments before the current token
        self.ignores_newlines = False
        self.comments: list[Comment] = []
        self.gap_comments: list[Comment] = []
        self.argument_comments: list[Comment] = []
        # The comments before an operand or an argument, by its `id`. The node is kept so that this is unique.
        self.leading_comments: dict[int, tuple[SyntaxNode, list[Comment]]] = {}
        if len(text) > MAX_SOURCE_LENGTH:
            raise RSyntaxError(f"it has {len(text):,} characters; the limit is {MAX_SOURCE_LENGTH:,}")
        super().__init__(text)

    def match_token(self) -> re.Match[str] | None:
        self.previous_end = self.end
        self.consumed_tokens.append(self.token if self.kind == "symbol" else "")
        gap = _GAP.match(self.text, self.end)
        assert gap is not None
        self.gap, self.end = gap[0], gap.end()
        self.gap_comments = []
        if "#" in self.gap:
            self.gap_comments = [
                Comment(comment.start(), comment[0].rstrip(), self.is_on_previous_line(comment.start()))
                for comment in _COMMENT.finditer(self.text, gap.start(), gap.end())
            ]
            self.comments += self.gap_comments
        return _SCRIPT_TOKEN.match(self.text, self.end) or super().match_token()

    def is_on_previous_line(self, offset: int) -> bool:
        return self.previous_end > 0 and self.text.find("\n", self.previous_end, offset) < 0

    def make_error(self, problem: str) -> RSyntaxError:
        if problem.startswith("cannot read this"):
            character = self.text[self.start]
            problem = f"{character} is not closed" if character in "\"'`" else f"unexpected {character!r}"
        line = self.first_line + self.text.count("\n", 0, self.start)
        return RSyntaxError(problem, line, self.start - self.text.rfind("\n", 0, self.start))

    def is_at_line_break(self) -> bool:
        return not self.ignores_newlines and "\n" in self.gap

    def get_precedence(self) -> int:
        if self.is_at_line_break():
            return 0
        is_special_operator = self.kind == "symbol" and self.token.startswith("%")
        return self.precedences["%in%"] if is_special_operator else super().get_precedence()

    @contextmanager
    def set_newline_mode(self, ignores_newlines: bool) -> Iterator[None]:
        previous_mode, self.ignores_newlines = self.ignores_newlines, ignores_newlines
        yield
        self.ignores_newlines = previous_mode

    def parse_script(self) -> SyntaxNode:
        block = self.parse_block(0)
        if self.kind != "end":
            raise self.make_error("`}` has no opening brace")
        return block

    def parse_block(self, depth: int) -> SyntaxNode:
        entries: list[SyntaxNode] = []
        with self.set_newline_mode(False):
            while True:
                entries += self.read_gap()
                if self.kind == "end" or self.is_at_symbol("}"):
                    return SyntaxNode("call", "{", tuple(entries), ("",) * len(entries))
                if self.is_at_symbol(";"):
                    self.consume_token()
                    continue
                start, comment_index = self.start - (self.kind == "quoted"), len(self.comments)
                self.gap_comments = []
                tree = self.parse_assignment(depth)
                is_terminated = self.kind == "end" or self.is_at_symbol(";") or self.is_at_symbol("}")
                if not (is_terminated or self.is_at_line_break()):
                    raise self.make_error("expected an operator or a new line")
                comments = tuple(
                    comment
                    for comment in self.comments[comment_index:]
                    if comment.offset < self.previous_end or comment.is_trailing
                )
                self.gap = _COMMENT.sub("", self.gap, count=1) if self.has_trailing_comment() else self.gap
                entries.append(
                    SyntaxNode("statement", Statement(start, self.previous_end, comments), (tree,))
                )

    def has_trailing_comment(self) -> bool:
        return bool(self.gap_comments) and self.gap_comments[0].is_trailing

    def read_gap(self) -> Iterator[SyntaxNode]:
        lines = self.gap.split("\n")
        for index, line in enumerate(lines):
            if line.strip():
                yield SyntaxNode("comment", line.strip())
            elif 0 < index < len(lines) - 1:
                yield SyntaxNode("blank")

    def parse_assignment(self, depth: int) -> SyntaxNode:
        """Parse an expression where `=` assigns, which it does not among a call's arguments."""
        tree = self.parse_expression(0, depth)
        if self.is_at_symbol("=") and not self.is_at_line_break():
            self.consume_token()
            return SyntaxNode("chain", ("<-",), (tree, self.parse_assignment(depth + 1)))
        return tree

    def parse_argument(self, depth: int) -> SyntaxNode:
        if self.kind == "symbol" and self.token in ",)]":
            return MISSING
        if self.consumed_tokens[-1] != "=":  # a value gets the comments before its keyword
            self.argument_comments = self.gap_comments
        comments = self.argument_comments
        return self.attach_comments(self.parse_expression(0, depth), comments)

    def attach_comments(self, tree: SyntaxNode, comments: list[Comment]) -> SyntaxNode:
        if comments and tree is not MISSING:
            self.leading_comments[id(tree)] = tree, comments
        return tree

    def parse_call(self, function: str, closing_symbol: str, depth: int) -> SyntaxNode:
        with self.set_newline_mode(True):
            return super().parse_call(function, closing_symbol, depth)

    def parse_operand(self, depth: int) -> SyntaxNode:
        comments, tree = self.gap_comments, self.parse_primary(depth)
        while (
            self.kind == "symbol" and self.token in ("(", "[", "[[", "$", "@") and not self.is_at_line_break()
        ):
            depth += 1
            if depth > MAX_NESTING:
                raise self.make_error(f"it is nested more than {MAX_NESTING} deep")
            tree = self.parse_suffix(tree, depth)
        return self.attach_comments(tree, comments)

    def parse_suffix(self, owner: SyntaxNode, depth: int) -> SyntaxNode:
        symbol = self.token
        if symbol in ("$", "@"):
            self.consume_token()
            if self.kind not in ("name", "quoted", "text"):
                raise self.make_error(f"expected a name after `{symbol}`")
            return SyntaxNode("call", symbol, (owner, SyntaxNode("constant", self.read_text())), ("", ""))
        if symbol == "(" and owner.kind in ("name", "constant") and isinstance(owner.value, str):
            return self.parse_call(owner.value, ")", depth)
        call = self.parse_call("()" if symbol == "(" else symbol, ")" if symbol == "(" else "]", depth)
        args, keywords = (owner, *call.args), ("", *call.keywords)
        if symbol == "[[":
            self.expect_symbol("]")
        elif symbol == "[" and self.consumed_tokens[0] == ",":
            args, keywords = (*args, MISSING), (*keywords, "")
        return call._replace(args=args, keywords=keywords)

    def parse_primary(self, depth: int) -> SyntaxNode:
        if self.kind == "end":
            raise self.make_error("the code ends before the expression is complete")
        if self.kind == "symbol":
            return self.parse_construct(depth)
        if self.kind == "number":
            return SyntaxNode("constant", float(self.consume_token()))
        if self.kind == "hexadecimal":
            return SyntaxNode("constant", float(int(self.consume_token(), 16)))
        if self.kind == "complex":
            return SyntaxNode(
                "call", "complex", (SyntaxNode("constant", float(self.consume_token()[:-1])),), ("imaginary",)
            )
        if self.kind == "name" and self.token in ("TRUE", "FALSE"):
            return SyntaxNode("constant", self.consume_token() == "TRUE")
        return SyntaxNode("name" if self.kind in ("name", "quoted") else "constant", self.read_text())

    def read_text(self) -> str:
        """Consume a name or a string, and return it without quotes or escapes."""
        text = self.token
        if self.kind == "raw_text":
            delimiter_length = len(text) - len(text[2:].lstrip("-")) + 1
            text = text[delimiter_length : 1 - delimiter_length]
        elif self.kind == "name":
            text = text.replace("`", "")
        else:
            text = _ESCAPE.sub(self.decode_escape, text[1:-1] if self.kind == "text" else text)
        self.consume_token()
        return text

    def decode_escape(self, escape: re.Match[str]) -> str:
        if escape.lastgroup == "character":
            if escape["character"] not in _ESCAPED_CHARACTERS:
                raise self.make_error(f"the string has the invalid escape {escape[0]}")
            return _ESCAPED_CHARACTERS[escape["character"]]
        code_point = int(escape[escape.lastindex or 0], 8 if escape.lastgroup == "octal" else 16)
        if code_point > 0x10FFFF:
            raise self.make_error(f"the string has the invalid escape {escape[0]}")
        return chr(code_point)

    def parse_construct(self, depth: int) -> SyntaxNode:
        symbol = self.token
        if symbol in self.prefix_precedences:
            return super().parse_operand(depth)
        if symbol == "(":
            return SyntaxNode("brackets", None, (self.parse_bracketed(depth),))
        if symbol not in ("{", "if", "while", "for", "repeat", "function", "\\"):
            raise self.make_error(f"unexpected `{symbol}`")
        self.consume_token()
        if symbol == "{":
            block = self.parse_block(depth)
            self.expect_symbol("}")
            return block
        if symbol in ("function", "\\"):
            return self.parse_function(depth)
        header = self.parse_loop_header(depth) if symbol == "for" else ()
        if symbol in ("if", "while"):
            header = (self.parse_bracketed(depth),)
        args = (*header, self.parse_assignment(depth))
        if symbol == "if" and self.is_at_symbol("else"):
            self.consume_token()
            args += (self.parse_assignment(depth),)
        return SyntaxNode("call", symbol, args, ("",) * len(args))

    def parse_bracketed(self, depth: int) -> SyntaxNode:
        with self.set_newline_mode(True):
            self.expect_symbol("(")
            tree = self.parse_assignment(depth)
            self.expect_symbol(")")
        return tree

    def parse_loop_header(self, depth: int) -> tuple[SyntaxNode, ...]:
        with self.set_newline_mode(True):
            self.expect_symbol("(")
            if self.kind not in ("name", "quoted"):
                raise self.make_error("expected the name of the loop's variable")
            variable = SyntaxNode("name", self.read_text())
            self.expect_symbol("in")
            sequence = self.parse_expression(0, depth)
            self.expect_symbol(")")
        return variable, sequence

    def parse_function(self, depth: int) -> SyntaxNode:
        """Return a call whose keywords are the parameters, with their defaults, and then the body."""
        if not self.is_at_symbol("("):
            raise self.make_error("expected `(`")
        header = self.parse_call("function", ")", depth)
        parameters = {}
        for keyword, arg in zip(header.keywords, header.args, strict=True):
            if not keyword and arg.kind != "name":
                raise self.make_error("a function's parameter must be a name")
            parameters[keyword or arg.value] = arg if keyword else MISSING
        body = self.parse_assignment(depth)
        return SyntaxNode("call", "function", (*parameters.values(), body), (*parameters, ""))


def parse_code(text: str, first_line: int = 1) -> SyntaxNode:
    """Return the tree of the single R expression in `text`."""
    statements = [
        entry for entry in ScriptParser(text, first_line).parse_script().args if entry.kind == "statement"
    ]
    if len(statements) != 1:
        raise RSyntaxError(f"expected one expression, but found {len(statements)}", first_line)
    return statements[0].args[0]
