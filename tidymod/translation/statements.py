"""Translates statements to lines of Python: assignments, control flow, and the printing of values."""

import ast
import copy
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, get_arguments, make_call_node
from tidymod.translation.context import Context, format_comment, wrap_value
from tidymod.translation.control_flow import (
    distribute_assignment,
    expand_control_flow,
    replace_name,
    split_assignment,
    split_handler,
)
from tidymod.translation.conversions import (
    convert_to_frame,
    convert_to_iterable,
    fill_template,
    keep_missing_values,
)
from tidymod.translation.data_sets import translate_input
from tidymod.translation.r_parser import Statement
from tidymod.translation.values import ComposedPlot, RuleMismatchError, Value, merge_values

# What a rule returns for a call that Python does not need, such as `library()`.
OMITTED = Value(ast.Constant(None), "null", is_invisible=True)
_PACKAGE_QUERIES = {
    "require",
    "requireNamespace",
    "installed.packages",
    "is_installed",
    "rownames",
    "suppressWarnings",
}


def get_item(sequence: Value) -> Value:
    """Return what is known of one element of `sequence`."""
    if sequence.item is not None:
        return sequence.item
    python_type = int if sequence.shape == "range" else None
    shape = "unknown" if sequence.element == "unknown" else "scalar"
    item = Value(sequence.code, shape, sequence.element, python_type=python_type)  # type: ignore[arg-type]
    match sequence.code:
        case ast.Call(ast.Name("range"), [ast.Constant(int(start)), _]):
            return copy.replace(item, minimum=start)
    return item


def _has_code(lines: list[str]) -> bool:
    return any(line.strip() and not line.lstrip().startswith("#") for line in "\n".join(lines).split("\n"))


def _indent_lines(lines: list[str]) -> str:
    return textwrap.indent("\n".join(lines if _has_code(lines) else [*lines, "pass"]), "    ")


class BlockTranslator:
    """Translates the statements of the top level or of one function."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.results: list[Value] = []  # the values that the function returns

    @contextmanager
    def collect_prelude(self) -> Iterator[list[str]]:
        document = self.context.document
        outer_prelude, document.prelude = document.prelude, []
        try:
            yield document.prelude
        finally:
            document.prelude = outer_prelude

    def translate_block(
        self, block: SyntaxNode, is_result: bool = False, is_printed: bool = False
    ) -> list[str]:
        """Translate a body. With `is_result`, its last statement is the function's result."""
        if not block.is_call_to("{"):
            return self.translate_statement(block, is_result, is_printed)
        statements = [entry for entry in block.args if entry.kind == "statement"]
        lines = []
        for entry in block.args:
            if entry.kind == "statement":
                is_last = entry is statements[-1]
                lines += self.translate_entry(entry, is_result and is_last, is_printed and is_last)
            else:
                lines.append(format_comment(entry.value or ""))
        return [*lines, "return None"] if is_result and not statements else lines

    def translate_entry(self, entry: SyntaxNode, is_result: bool, is_printed: bool) -> list[str]:
        """Translate a "statement" node. Comments that found no position inside it go above it."""
        statement: Statement = entry.value
        lines = self.translate_statement(entry.args[0], is_result, is_printed)
        code, lines_above = "\n".join(lines) + "\n", []
        for comment in statement.comments:
            text = format_comment(comment.text)
            if comment.offset >= statement.end and lines and "\n" not in lines[-1]:
                lines[-1] += f"  {text}"
            elif f"{text}\n" not in code:
                lines_above.append(text)
        return lines_above + lines

    def translate_statement(self, node: SyntaxNode, is_result: bool, is_printed: bool) -> list[str]:
        with self.collect_prelude() as prelude:
            try:
                lines = self.dispatch_statement(node, is_result, is_printed)
            except RuleMismatchError as error:
                subject = "the statement " if str(error).startswith("has ") else ""
                raise TranslationError(f"{subject}{error}") from None
        return prelude + lines

    def dispatch_statement(self, node: SyntaxNode, is_result: bool, is_printed: bool) -> list[str]:
        if node.kind == "brackets" and split_assignment(node.args[0]):
            lines, value = self.translate_assignment(node.args[0])
            return lines + self.finish_statement(value, is_result, is_printed)
        if expanded := expand_control_flow(node):
            return self.dispatch_statement(expanded, is_result, is_printed)
        if not is_result and (expanded := distribute_assignment(node)):
            return self.dispatch_statement(expanded, False, False)
        if split_assignment(node):
            lines, value = self.translate_assignment(node)
            return lines + self.finish_statement(value, True, False) if is_result else lines
        match node:
            case SyntaxNode("name", "break" | "next" as keyword):
                return ["break" if keyword == "break" else "continue"]
            case SyntaxNode("call", "{"):
                return self.translate_block(node, is_result, is_printed)
            case SyntaxNode("call", "if", args) if self.is_package_setup(args):
                return self.finish_statement(OMITTED, is_result, is_printed)
            case SyntaxNode("call", "if", args):
                return [self.translate_condition(args, is_result, is_printed)]
            case SyntaxNode("call", "tryCatch"):
                return [self.translate_handler(node, is_result, is_printed)]
            case SyntaxNode("call", "for" | "while" | "repeat"):
                return [self.translate_loop(node)]
            case SyntaxNode("call", "return", args) if self.context.scope.parent is not None:
                return self.translate_statement(args[0], True, False) if args else ["return None"]
            case SyntaxNode("call", "stop" | "abort" | "rlang::abort", args):
                parts = [argument for argument in get_arguments(node) if argument.keyword != "call."]
                return [f"raise ValueError({self.context.translate(make_call_node('paste0', *parts)).text})"]
        return self.finish_statement(self.context.translate(node), is_result, is_printed)

    def finish_statement(self, value: Value, is_result: bool, is_printed: bool) -> list[str]:
        value = keep_missing_values(value)
        if is_result:
            self.results.append(value)
            return [f"return ({value.text})"]
        if (value.is_invisible or value.shape == "null") and isinstance(value.code, ast.Constant | ast.Name):
            return []
        if is_printed and not value.is_invisible and value.shape != "null":
            return [self.format_output(value)]
        return [_format_expression_statement(value)]

    def format_output(self, value: Value) -> str:
        return make_print_call(value).text

    def translate_assignment(self, node: SyntaxNode) -> tuple[list[str], Value]:
        """Return the lines, and the assigned variable."""
        target, source = split_assignment(node) or (node, node)
        lines: list[str] = []
        if split_assignment(source):
            lines, value = self.translate_assignment(source)
            source = wrap_value(value)
        # As in R, `f(x) <- y` is `x <- "f<-"(x, value = y)`, so no object is modified in place.
        while target.kind == "call" and target.args:
            source = make_call_node(f"{target.value}<-", *get_arguments(target), Argument("value", source))
            target = target.args[0]
        if target.kind not in ("name", "constant") or not isinstance(target.value, str):
            raise TranslationError("the target of the assignment is not a name")
        scope = self.context.scope
        if source.is_call_to("function"):
            variable = scope.define_variable(target.value, Value(ast.Name("_"), "function"))
            source = make_call_node("function<-", *get_arguments(source), SyntaxNode("name", variable.text))
            return lines, scope.define_variable(target.value, self.context.translate(source))
        value = keep_missing_values(translate_input(self.context, source))
        variable = scope.define_variable(target.value, copy.replace(value, is_invisible=False))
        # A Series no longer shares an index with a frame once the frame's variable is assigned again.
        variable_name = variable.text
        for name, other in scope.variables.items():
            if other.origin == variable_name:
                scope.variables[name] = copy.replace(other, origin=f"{other.origin} before {other.text}")
        return [*lines, f"{variable.text} = ({value.text})"], variable

    def translate_condition(self, args: tuple[SyntaxNode, ...], is_result: bool, is_printed: bool) -> str:
        scope = self.context.scope
        test = self.context.translate(args[0])
        initial_variables = dict(scope.variables)
        code = f"if ({test.text}):\n{_indent_lines(self.translate_block(args[1], is_result, is_printed))}"
        true_variables, scope.variables = scope.variables, initial_variables
        if len(args) == 3:
            lines = self.translate_block(args[2], is_result, is_printed)
            is_chained = len(lines) == 1 and args[2].is_call_to("if")
            code += f"\nel{lines[0]}" if is_chained else f"\nelse:\n{_indent_lines(lines)}"
        self.merge_variables(true_variables)
        return code

    def is_package_setup(self, args: tuple[SyntaxNode, ...]) -> bool:
        """Whether an `if` only installs or attaches an R package, depending on which are installed."""
        calls = [node.value.rpartition("::")[2] for node in args[0].iter_nodes() if node.kind == "call"]
        if not calls or not set(calls) <= _PACKAGE_QUERIES:
            return False
        if len(args) == 2 and args[0].kind == "prefix" and args[0].args[0].is_call_to("require"):
            return True  # every package counts as installed, so the branch never runs
        return not any(_has_code(self.translate_block(branch)) for branch in args[1:])

    def translate_handler(self, call: SyntaxNode, is_result: bool, is_printed: bool) -> str:
        scope = self.context.scope
        body, parameter, handler, cleanup = split_handler(call)
        initial_variables = dict(scope.variables)
        code = f"try:\n{_indent_lines(self.translate_block(body, is_result, is_printed))}"
        body_variables = dict(scope.variables)
        self.merge_variables(initial_variables)
        error = Value(ast.Name(scope.get_generated_name("error")), "object", python_type=Exception)
        if handler is not None:
            lines = self.translate_block(replace_name(handler, parameter, error), is_result, is_printed)
            is_used = SyntaxNode("name", parameter) in handler.iter_nodes()
            code += f"\nexcept Exception{f' as {error.text}' * is_used}:\n{_indent_lines(lines)}"
        self.merge_variables(body_variables)
        if cleanup is not None:
            code += f"\nfinally:\n{_indent_lines(self.translate_block(cleanup))}"
        return code

    def merge_variables(self, other_variables: dict[str, Value]) -> None:
        """Keep only the facts that hold whichever branch ran."""
        variables = self.context.scope.variables
        for name, other in other_variables.items():
            if variables.setdefault(name, other) is not other:
                variables[name] = merge_values(variables[name], other)

    def translate_loop(self, node: SyntaxNode) -> str:
        scope = self.context.scope
        header = "while True:"
        if node.value == "for":
            sequence = convert_to_iterable(self.context.translate(node.args[1]))
            variable = scope.define_variable(node.args[0].value, get_item(sequence))
            header = f"for {variable.text} in ({sequence.text}):"
        initial_lines = self.initialize_accumulators(node.args[-1])
        # The second pass sees the variables as a later iteration does.
        for _pass_index in range(2):
            initial_variables = dict(scope.variables)
            if node.value == "while":
                header = f"while ({self.context.translate(node.args[0]).text}):"
            lines = self.translate_block(node.args[-1])
            self.merge_variables(initial_variables)
            if all(scope.variables[name].shape == value.shape for name, value in initial_variables.items()):
                break
        return "\n".join([*initial_lines, header, _indent_lines(lines)])

    def initialize_accumulators(self, body: SyntaxNode) -> list[str]:
        """Give an empty variable the type that the loop's `body` fills it as: a frame, or a dict by name."""
        scope, lines = self.context.scope, []
        for target, source in filter(None, map(split_assignment, body.iter_nodes())):
            is_replacement = target.is_call_to("$", "[[", "[") and len(target.args) == 2
            owner = target.args[0] if is_replacement else target
            variable = scope.variables.get(owner.value) if owner.kind == "name" else None
            if variable is None or not (
                variable.shape == "null" or Value(variable.literal or variable.code).constant == []
            ):
                continue
            if is_replacement and self.is_text_key(target.args[1]):
                empty = Value(ast.Dict([], []), "dict")
            elif source.is_call_to("rbind", "bind_rows") and not is_replacement:
                empty = Value(fill_template("tibble()"), "frame")
            elif is_replacement and variable.shape == "null":
                empty = Value(ast.List([]), "list")
            else:
                continue
            lines.append(f"{scope.define_variable(owner.value, empty).text} = {empty.text}")
        return lines

    def is_text_key(self, node: SyntaxNode) -> bool:
        if node.kind == "name":
            return getattr(self.context.scope.find_variable(node.value), "element", "number") != "number"
        return node.is_call_to("paste", "paste0", "as.character") or (
            node.kind == "constant" and isinstance(node.value, str)
        )


def _format_expression_statement(value: Value) -> str:
    # Without brackets, ruff cannot break a pipe at its operators.
    text = value.text
    is_long = len(text) > 80 or "\n" in text
    return f"({text})" if is_long and isinstance(value.code, ast.BinOp) else text


def make_print_call(value: Value) -> Value:
    if value.shape == "frame":
        value = convert_to_frame(value)
    if value.python_type is ComposedPlot:  # in plotnine 0.15, its `show` fails with Matplotlib 3.11
        return Value(fill_template("plt.figure(x.draw())", x=value), "null")
    template = {"plot": "x.show()", "range": "print(list(x))"}.get(value.shape, "print(x)")
    return Value(fill_template(template, x=value), "null")


class LastChunkTranslator(BlockTranslator):
    """Translates the last statement of a chunk, whose value a notebook displays without `print`."""

    def dispatch_statement(self, node: SyntaxNode, is_result: bool, is_printed: bool) -> list[str]:
        if node.is_call_to("{", "if"):
            return BlockTranslator(self.context).dispatch_statement(node, is_result, is_printed)
        return super().dispatch_statement(node, is_result, is_printed)

    def format_output(self, value: Value) -> str:
        return _format_expression_statement(convert_to_frame(value) if value.shape == "frame" else value)
