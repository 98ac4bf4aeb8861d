"""Translates the top-level statements of one document, and stubs those that have no certain translation."""

import ast
import copy
import re
import symtable
import warnings
from pathlib import Path
from typing import NamedTuple

from tidymod.core.errors import TidymodError, TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.context import MAX_STEPS_PER_CHARACTER, Context, Document, format_comment
from tidymod.translation.control_flow import split_assignment
from tidymod.translation.conversions import RANDOM_FUNCTIONS
from tidymod.translation.data_sets import list_attached_packages
from tidymod.translation.expressions import translate_node
from tidymod.translation.frame_usage import assume_frame, find_frame_names
from tidymod.translation.imports import format_imports
from tidymod.translation.r_parser import ScriptParser, parse_code
from tidymod.translation.row_index import adjust_row_index
from tidymod.translation.rule_loading import load_rules
from tidymod.translation.scope import Scope
from tidymod.translation.source_files import find_sourced_file, read_source
from tidymod.translation.statements import BlockTranslator, LastChunkTranslator
from tidymod.translation.values import Value, make_constant, make_dict, merge_values

# These R functions define variables whose names the script does not show.
_DEFINING_FUNCTIONS = ("load", "source", "attach", "data", "assign", "list2env")
_OBJECT_READERS = ("readRDS", "read_rds", "readr::read_rds")
_MAX_SOURCED_FILES = 50
# These leave the last plot and its variables as they are.
_FILE_WRITERS = ("ggsave", "saveRDS", "write_rds", "write_csv", "write.csv")
_PYPLOT_CALL = re.compile(r"^ *plt\.(figure|subplot)\(", re.MULTILINE)


class Translation(NamedTuple):
    """One top-level statement, or a comment or blank line, for which `source` is empty."""

    line: int
    source: str
    code: str
    reason: str | None = None  # why the statement is not translated
    undefined_names: tuple[str, ...] = ()  # the variables that it expects from the session


class ScriptTranslator:
    """Holds the variables and the imports of one script, or of all chunks of one report."""

    def __init__(self, path: Path | None = None, visited_paths: set[Path | None] | None = None) -> None:
        self.path = path
        self.visited_paths = visited_paths or {path}  # each is read once, so that a cycle of `source` ends
        load_rules()
        self.document = Document(translate_node, self._include_script)
        self.context = Context(self.document, Scope())
        self.random_functions = set(RANDOM_FUNCTIONS)  # and the script's functions that call them

    def translate_code(self, text: str, first_line: int = 1, is_chunk: bool = False) -> list[Translation]:
        text = text.replace("\r\n", "\n")
        self.document.parser = ScriptParser(text, first_line)
        entries = self.document.parser.parse_script().args
        statements = [entry for entry in entries if entry.kind == "statement"]
        self._find_frames([entry.args[0] for entry in statements])
        translations, line, offset = [], first_line, 0
        for entry in entries:
            if entry.kind != "statement":
                translations.append(Translation(line, "", format_comment(entry.value or "")))
                continue
            line, offset = line + text.count("\n", offset, entry.value.start), entry.value.start
            translator = LastChunkTranslator if is_chunk and entry is statements[-1] else BlockTranslator
            source = text[offset : entry.value.end]
            if any(node.is_call_to("{", "for", "while", "function") for node in entry.iter_nodes()):
                self.document.previous_statement = None
            translations.append(self._translate_entry(translator(self.context), entry, source, line))
            if (assignment := split_assignment(entry.args[0])) and assignment[1].is_call_to(*_OBJECT_READERS):
                self._find_frames([later.args[0] for later in statements if later.value.start > offset])
            if not entry.args[0].is_call_to(*_FILE_WRITERS):
                self.document.previous_statement = None if translations[-1].reason else entry.args[0]
        self.document.panel_grid = None  # knitr resets `par` after each chunk
        # R shows base graphics as they are drawn, and pyplot only on request.
        if any(_PYPLOT_CALL.search(item.code) for item in translations):
            translations.append(Translation(line, "", "plt.show()"))
        return translations

    def _find_frames(self, statements: list[SyntaxNode]) -> None:
        self.document.frame_names = find_frame_names(statements)
        variables = self.context.scope.variables
        for name in self.document.frame_names & variables.keys():
            variables[name] = assume_frame(variables[name])

    def _translate_entry(
        self, translator: BlockTranslator, entry: SyntaxNode, source: str, line: int
    ) -> Translation:
        document = self.document
        self._start_statement(entry, source)
        reason = None
        try:
            adjusted_entry = adjust_row_index(entry) if ".row" in source else entry
            lines = translator.translate_entry(adjusted_entry, is_result=False, is_printed=True)
            if self._record_names("\n".join(document.data_loads + lines)) & self.random_functions:
                self._check_draw_count(entry, "\n".join(lines))
        except (TranslationError, RecursionError) as error:
            reason = "the statement is nested too deeply" if isinstance(error, RecursionError) else str(error)
            self._record_names("\n".join(document.data_loads))
            trailing_comments = [item.text for item in entry.value.comments if item.offset >= entry.value.end]
            commented_lines = "  ".join([source, *trailing_comments]).split("\n")
            lines = [*(format_comment(f"# {text}") for text in commented_lines), _format_raise(line, reason)]
        if reason is None and document.ambiguous_names:
            reason = (
                f"`{document.ambiguous_names[0]}` is not defined in this document, and may not be a variable"
            )
            lines.insert(0, _format_raise(line, reason))
        if reason:
            for name in document.undefined_names:  # a later statement may use it as a column
                self.context.scope.variables.pop(name, None)
            self._forget_assigned_variables(entry)
        names = () if reason or document.has_unknown_variables else document.undefined_names
        python_names = list(map(self.context.scope.get_python_name, names))
        notes = [f"# Define `{name}` first: this file does not assign it." for name in python_names]
        code = "\n".join([*document.data_loads, *notes, *lines])
        return Translation(line, source, code, reason, tuple(python_names))

    def _include_script(self, location: str) -> bool:
        """Define the variables of a sourced script, and return whether it exists and is valid R."""
        path = self.path and find_sourced_file(location, self.path)
        if path is None or path in self.visited_paths or len(self.visited_paths) > _MAX_SOURCED_FILES:
            return False
        self.visited_paths.add(path)
        script = ScriptTranslator(path, self.visited_paths)
        try:
            script.translate_code(read_source(path))
        except TidymodError, OSError:
            return False
        document, scope = self.document, self.context.scope
        if names := sorted(
            script.document.implicit_data_names & scope.variables.keys() - document.implicit_data_names
        ):
            raise TranslationError(
                f"the translation of {location} would replace `{names[0]}` with the data set"
            )
        for name, value in script.context.scope.variables.items():
            script.context.scope.check_shared_name(name)
            scope.check_shared_name(name)
            scope.define_variable(name, copy.replace(value, origin=None))
        document.attached_packages += script.document.attached_packages
        document.column_names |= script.document.column_names
        self.random_functions |= script.random_functions
        return not script.document.has_unknown_variables

    def _start_statement(self, tree: SyntaxNode, source: str) -> None:
        self.context.scope.start_statement(
            node.value for node in tree.iter_nodes() if node.kind in ("name", "call")
        )
        self.document.remaining_steps = MAX_STEPS_PER_CHARACTER * len(source)
        self.document.prelude, self.document.data_loads, self.document.undefined_names = [], [], []
        self.document.ambiguous_names = []
        if "rm" in self.context.scope.statement_names and self.context.scope.variables:
            self.document.has_removed_variables = True
        for node in tree.iter_nodes() if "<<-" in source else ():
            if node.is_chain_of("<<-") and node.args[0].kind == "name":
                self.context.scope.mark_mutable(node.args[0].value)
        packages = self.document.attached_packages
        if "library" in source or "require" in source or "p_load" in source:
            packages += [name for name in dict.fromkeys(list_attached_packages(tree)) if name not in packages]

    def _record_names(self, code: str) -> set[str]:
        """Check that Python accepts `code`, which a `next` outside a loop fails, and return its names."""
        try:
            with warnings.catch_warnings(action="error", category=SyntaxWarning):
                compile(code, "<translation>", "exec")
                tables = [symtable.symtable(code, "<translation>", "exec")]
        except (SyntaxError, ValueError) as error:
            raise TranslationError(f"Python does not allow this: {error.args[0]}") from None
        names: set[str] = set()
        for table in tables:
            names.update(table.get_identifiers())
            tables += table.get_children()
        self.document.used_names.update(names)
        return names

    def _check_draw_count(self, entry: SyntaxNode, code: str) -> None:
        """Reject code in which a rule has repeated a random operand, since each copy would draw anew."""
        r_names = [
            str(node.value).rpartition("::")[2]
            for node in entry.iter_nodes()
            if node.kind in ("name", "call")
        ]
        python_names = [node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)]
        r_count = sum(name in self.random_functions for name in r_names)
        if sum(name in self.random_functions for name in python_names) > r_count:
            raise TranslationError("a random draw would be repeated; assign it to a variable first")
        match split_assignment(entry.args[0]):
            case (SyntaxNode("name", name), source) if r_count and source.is_call_to("function"):
                self.random_functions |= {name, self.context.scope.get_python_name(name)}

    def _forget_assigned_variables(self, entry: SyntaxNode) -> None:
        """The user will write this statement, so its variables exist but have no known shape."""
        pending_nodes = [entry]
        while pending_nodes:
            node = pending_nodes.pop()
            if node.is_call_to(*_DEFINING_FUNCTIONS):
                self.document.has_unknown_variables = True
            if assignment := split_assignment(node):
                self._forget_variable(*assignment)
            if not node.is_call_to("function"):
                pending_nodes += node.args

    def _forget_variable(self, target: SyntaxNode, source: SyntaxNode) -> None:
        is_replacement = target.kind == "call"
        while target.kind == "call" and target.args:
            target = target.args[0]
        if target.kind not in ("name", "constant") or not isinstance(target.value, str):
            return
        previous = self.context.scope.find_variable(target.value)
        shape = previous.shape if previous and is_replacement else "unknown"
        value = Value(ast.Name("_"), "function" if source.is_call_to("function") else shape)
        self.context.scope.define_variable(target.value, value)

    def translate_expression(self, text: str, line: int = 1) -> str:
        """Return the Python for a report's inline code."""
        tree = parse_code(text, line)
        self._start_statement(tree, text)
        code = self.context.translate(tree).text
        if self.document.prelude or self.document.data_loads:
            self.context.scope.variables = {
                name: value
                for name, value in self.context.scope.variables.items()
                if not any(load.startswith(f"{value.text} =") for load in self.document.data_loads)
            }
            raise TranslationError("the inline code needs a statement of its own")
        if self.document.undefined_names and not self.document.has_unknown_variables:
            raise TranslationError(f"`{self.document.undefined_names[0]}` is not defined in this document")
        self._record_names(code)
        return code

    def define_parameters(self, parameters: dict[str, str | float]) -> str:
        """Return the assignment of a report's `params`."""
        items = {name: make_constant(value) for name, value in parameters.items()}
        value = Value(make_dict(items.items()), "dict", item=merge_values(*items.values()))
        code = f"{self.context.scope.define_variable('params', value).text} = {value.text}"
        self._record_names(code)
        return code

    def format_imports(self) -> str:
        return format_imports(self.document.used_names)


def _format_raise(line: int, reason: str) -> str:
    return f"raise NotImplementedError({f'R line {line}: {reason}'!r})"
