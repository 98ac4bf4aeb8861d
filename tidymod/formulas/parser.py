"""Parses an R formula into a syntax tree, and formats a tree as R does. It evaluates no code."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.errors import FormulaError, TidymodError
from tidymod.data.factor_levels import format_level, make_syntactic_name

MAX_FORMULA_LENGTH = 1_000_000
MAX_NESTING = 50

_TOKEN = re.compile(
    r"""\s*(?:(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)L?(?![\w.])
    |(?P<name>(?:[^\W\d]|\.)[\w.]*(?::::?[\w.]+)?)
    |`(?P<quoted>(?:[^`\\]|\\.)++)`
    |(?P<text>"(?:[^"\\]|\\[\s\S])*+"|'(?:[^'\\]|\\[\s\S])*+')
    |(?P<symbol>%in%|%/%|%%|\*\*|\|\||[<>=!]=|[-+*/^:~|&<>!(),=\[\]])
    |(?P<end>\Z))""",
    re.VERBOSE,
)
_CONSTANTS = {"TRUE": True, "True": True, "FALSE": False, "False": False, "Inf": np.inf}


class SyntaxNode(NamedTuple):
    """A node. `kind` is "name", "constant", "call", "brackets", "prefix" or "chain".

    A chain is operands joined by operators of one precedence, so a long sum is flat. Its `value` is the
    operators. A call's `value` is the function's name, and its `keywords` has "" for a positional argument.
    """

    kind: str
    value: Any = None
    args: tuple[SyntaxNode, ...] = ()
    keywords: tuple[str, ...] = ()

    def iter_nodes(self) -> Iterator[SyntaxNode]:
        """Yield this node and then, from left to right, its descendants."""
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack += node.args[::-1]

    def get_column_names(self) -> list[str]:
        """Return the names of the referenced columns."""
        return list(dict.fromkeys(node.value for node in self.iter_nodes() if node.kind == "name"))

    def is_call_to(self, *functions: str) -> bool:
        return self.kind == "call" and self.value in functions

    def is_chain_of(self, *operators: str) -> bool:
        return self.kind == "chain" and self.value[0] in operators

    def __str__(self) -> str:
        if self.kind == "name":
            return self.value if make_syntactic_name(self.value) == self.value else f"`{self.value}`"
        if self.kind == "constant":
            return f'"{self.value}"' if isinstance(self.value, str) else _format_constant(self.value)
        texts = list(map(str, self.args))
        if self.kind == "call":
            pairs = zip(self.keywords, texts, strict=True)
            return f"{self.value}({', '.join(f'{key} = {text}' if key else text for key, text in pairs)})"
        if self.kind == "chain":
            separators = [op if op in ("/", "^", ":", "%%", "%/%") else f" {op} " for op in self.value]
            return "".join(separator + text for separator, text in zip(["", *separators], texts, strict=True))
        if self.kind in ("brackets", "prefix"):
            return f"({texts[0]})" if self.kind == "brackets" else self.value + texts[0]
        return "".join(texts)  # a script's statement, comment or empty argument


def _format_constant(value: float) -> str:
    """Format a number as R does, in scientific notation if that is shorter: 1e+05, but 10000."""
    if isinstance(value, bool) or not np.isfinite(value):
        return format_level(value).replace("inf", "Inf")
    fixed_notation = np.format_float_positional(value, 15, fractional=False, trim="-")
    return min(fixed_notation, np.format_float_scientific(value, 14, trim="-"), key=len)


@lru_cache(maxsize=16)  # a loop over resamples parses the same text for each fit
def parse_formula(text: str) -> SyntaxNode:
    if len(text) > MAX_FORMULA_LENGTH:
        raise FormulaError(
            f"A formula may have {MAX_FORMULA_LENGTH:,} characters; this one has {len(text):,}."
        )
    parser = Parser(text)
    tree = parser.parse_expression(0, 0)
    if parser.kind != "end":
        raise parser.make_error("expected an operator such as `+`; put a name that has spaces in backticks")
    return tree


class Parser:
    """Parses R's operators and calls. The translator's subclass adds the rest of the language."""

    precedences = {
        "~": 3, "|": 4, "||": 4, "&": 5, "<": 7, "<=": 7, ">": 7, ">=": 7, "==": 7, "!=": 7, "+": 8, "-": 8,
        "*": 9, "/": 9, "%in%": 10, "%%": 10, "%/%": 10, ":": 11, "^": 13,
    }  # fmt: skip
    prefix_precedences = {"~": 3, "!": 6, "-": 12, "+": 12}
    right_associative_operators = {"^"}

    def __init__(self, text: str) -> None:
        self.text, self.start, self.end = text, 0, 0
        self.kind = self.token = ""
        self.consume_token()

    def match_token(self) -> re.Match[str] | None:
        return _TOKEN.match(self.text, self.end)

    def consume_token(self) -> str:
        consumed_token, match = self.token, self.match_token()
        if match is None:
            self.start = len(self.text) - len(self.text[self.end :].lstrip())
            raise self.make_error("cannot read this; put an unusual column name in backticks")
        self.kind = match.lastgroup or ""
        self.token = match[self.kind]
        self.start = match.start(self.kind)
        self.end = match.end()
        if self.is_at_symbol("**"):
            self.token = "^"
        return consumed_token

    def is_at_symbol(self, symbol: str) -> bool:
        return self.kind == "symbol" and self.token == symbol

    def expect_symbol(self, symbol: str) -> None:
        if not self.is_at_symbol(symbol):
            raise self.make_error(f"expected `{symbol}`")
        self.consume_token()

    def make_error(self, problem: str) -> TidymodError:
        first = max(0, self.start - 60)
        excerpt = re.sub(r"\s", " ", self.text[first : self.start + 30])
        return FormulaError(
            f"Cannot read the formula: {problem}.\n  {excerpt}\n  {' ' * (self.start - first)}^"
        )

    def get_precedence(self) -> int:
        return self.precedences.get(self.token, 0) if self.kind == "symbol" else 0

    def parse_expression(self, min_precedence: int, depth: int) -> SyntaxNode:
        if depth > MAX_NESTING:
            raise self.make_error(f"it is nested more than {MAX_NESTING} deep")
        tree = self.parse_operand(depth + 1)
        while (level := self.get_precedence()) > min_precedence:
            operators, operands = [], [tree]
            while self.get_precedence() == level:
                operators.append(self.consume_token())
                is_right_associative = operators[-1] in self.right_associative_operators
                operands.append(self.parse_expression(level - is_right_associative, depth + 1))
            tree = SyntaxNode("chain", tuple(operators), tuple(operands))
        return tree

    def parse_operand(self, depth: int) -> SyntaxNode:
        kind = self.kind
        if kind == "symbol" and self.token in self.prefix_precedences:
            operator = self.consume_token()
            return SyntaxNode(
                "prefix", operator, (self.parse_expression(self.prefix_precedences[operator], depth),)
            )
        if self.is_at_symbol("("):
            self.consume_token()
            inner = self.parse_expression(0, depth)
            self.expect_symbol(")")
            return SyntaxNode("brackets", None, (inner,))
        if self.is_at_symbol("["):
            return self.parse_call("c", "]", depth)
        if kind in ("symbol", "end"):
            raise self.make_error("expected a column, a number or `(`")
        token = self.consume_token()
        if kind == "number":
            return SyntaxNode("constant", float(token))
        if kind == "text":
            return SyntaxNode("constant", re.sub(r"\\([\\'\"])", r"\1", token[1:-1]))
        if kind == "quoted":
            return SyntaxNode("name", re.sub(r"\\([\\`])", r"\1", token))
        if self.is_at_symbol("("):
            return self.parse_call(token, ")", depth)
        return SyntaxNode("constant", _CONSTANTS[token]) if token in _CONSTANTS else SyntaxNode("name", token)

    def parse_call(self, function: str, closing_symbol: str, depth: int) -> SyntaxNode:
        self.consume_token()
        args, keywords = [], []
        while not self.is_at_symbol(closing_symbol):
            keyword, arg = "", self.parse_argument(depth)
            is_name = arg.kind in ("name", "constant") and isinstance(arg.value, str)
            if self.is_at_symbol("=") and is_name:
                self.consume_token()
                keyword, arg = arg.value, self.parse_argument(depth)
            args.append(arg)
            keywords.append(keyword)
            if not self.is_at_symbol(closing_symbol):
                if not self.is_at_symbol(","):
                    raise self.make_error(f"expected `,` or `{closing_symbol}`")
                self.consume_token()
        self.consume_token()
        return SyntaxNode("call", function, tuple(args), tuple(keywords))

    def parse_argument(self, depth: int) -> SyntaxNode:
        return self.parse_expression(0, depth)
