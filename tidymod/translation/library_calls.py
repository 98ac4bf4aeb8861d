"""Translates a call of a tidymod export. Its signature says which arguments are columns or expressions."""

import ast
import copy
import keyword as python_keywords
from typing import NamedTuple

from tidymod.core.errors import TranslationError
from tidymod.dsl.aliases import ColumnResult
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import DOTS, Argument, get_arguments, match_arguments
from tidymod.translation.context import Context
from tidymod.translation.conversions import convert_to_frame, convert_to_index, convert_to_iterable
from tidymod.translation.functions import PLACEHOLDER, translate_callable, translate_column_function
from tidymod.translation.injection import (
    COMPUTED_NAME_PREFIX,
    insert_computed_names,
    is_splice,
    translate_new_name,
    translate_splice,
)
from tidymod.translation.library_results import describe_export_result
from tidymod.translation.library_signatures import Export, Parameter, Signature
from tidymod.translation.masking import keep_missing_column, translate_masked
from tidymod.translation.pipes import is_piped
from tidymod.translation.r_parser import MISSING
from tidymod.translation.selections import translate_selection
from tidymod.translation.values import RuleMismatchError, Value, make_dict, make_keyword

# The arguments that are positions, which start at 1 in R and at 0 here.
POSITION_PARAMETERS = {("get_rsplit", "index"), ("nth", "n"), ("add_row", "_before"), ("add_row", "_after")}


class _TranslatedArgument(NamedTuple):
    keyword: str
    value: Value
    comments: str = ""


def call_export(context: Context, export: Export, call: SyntaxNode, callee: Value | None = None) -> Value:
    """Translate `call` by the first signature that fits it. `callee` replaces the export's name."""
    computed_names: dict[str, ast.expr] = {}
    result = _call_signatures(context, export, _expand_arguments(context, call, computed_names), callee)
    return insert_computed_names(result, computed_names)


def _call_signatures(
    context: Context, export: Export, arguments: list[Argument], callee: Value | None
) -> Value:
    input_type = None
    if export.pipe_rules and export.pipe_rules.methods and arguments and not arguments[0].keyword:
        input_type = context.translate(arguments[0].node).python_type
    signatures = export.list_signatures(input_type)
    # A method that names an argument knows more than one that only collects it.
    signatures.sort(
        key=lambda item: -sum(_find_parameter(item, name) is not None for name, _node in arguments)
    )
    for signature in signatures[:-1]:
        try:
            return _CallTranslator(context, export, signature, callee).translate_call(arguments, signatures)
        except RuleMismatchError:
            continue
    return _CallTranslator(context, export, signatures[-1], callee).translate_call(arguments, signatures)


def _expand_arguments(
    context: Context, call: SyntaxNode, computed_names: dict[str, ast.expr]
) -> list[Argument]:
    """Drop empty arguments, and read `"name" := value` as a named argument."""
    arguments = []
    for keyword, node in get_arguments(call):
        if node.is_chain_of(":="):
            target, node = node.args
            keyword = translate_new_name(context, target, computed_names)
        if node != MISSING:
            arguments.append(Argument(keyword, node))
    return arguments


def _find_parameter(signature: Signature, keyword: str) -> str | None:
    """Return the parameter for R's argument name, such as `conf_int` for `conf.int` and `_by` for `.by`."""
    parameters = signature.positional | signature.keyword_only
    takes_columns = signature.variadic_keyword is not None and signature.variadic_keyword.kind != "value"
    if keyword.strip(".") in signature.positional_only:  # R's `.data`; a plain `data` is a column
        return None if takes_columns and not keyword.startswith(".") else keyword.strip(".")
    name = keyword.replace(".", "_")
    spellings = [name, f"{name}_"] if takes_columns else [name, f"{name}_", name.strip("_")]
    return next((spelling for spelling in spellings if spelling in parameters), None)


def _may_abbreviate(signature: Signature, keyword: str) -> bool:
    """Whether `keyword` starts the name of a later positional parameter, as `n` does in `tidy(x, n = 1)`."""
    takes_options = signature.variadic_keyword is not None and signature.variadic_keyword.kind == "value"
    return takes_options and any(name.startswith(keyword) for name in list(signature.positional)[1:])


class _CallTranslator:
    def __init__(self, context: Context, export: Export, signature: Signature, callee: Value | None) -> None:
        self.context, self.export, self.signature = context, export, signature
        self.callee = callee.code if callee else ast.Name(export.name)
        # A column function, such as `if_else`, is evaluated in its caller's mask. Any other opens its own.
        self.is_column_function = not export.is_verb and (
            signature.result is ColumnResult
            or any(parameter.accepts("Symbolic") for parameter in signature.positional.values())
        )
        self.columns = frozenset[str]() if export.name == "tibble" else None
        self.input_text: str | None = None

    def translate_call(self, arguments: list[Argument], signatures: list[Signature]) -> Value:
        signature = self.signature
        arguments = [
            Argument(_find_parameter(signature, name) or name, node) if name else Argument(name, node)
            for name, node in arguments
        ]
        splice = arguments.pop().node if arguments and is_splice(arguments[-1].node) else None
        matched, rest = self.match_parameters(arguments)
        parameters = signature.positional | signature.keyword_only
        values = {
            name: self.translate_argument(parameter, name, matched[name])
            for name, parameter in parameters.items()
            if name in matched
        }
        variadic_values = [self.translate_variadic(argument) for argument in rest]
        named_parameters = {argument.keyword for argument in arguments}
        positional, named = self.arrange_arguments(values, variadic_values, named_parameters)
        keyword_order = [argument.keyword for argument in arguments]
        named.sort(
            key=lambda item: (
                keyword_order.index(item.keyword) if item.keyword in keyword_order else len(keyword_order)
            )
        )
        is_pipe = bool(arguments) and is_piped(arguments[0].node) and bool(positional)
        is_pipe = (
            is_pipe
            and matched.get(next(iter(signature.positional), ""), arguments[0].node) is arguments[0].node
        )
        if splice is not None and self.export.name.startswith("bind_"):
            is_pipe = False  # the number of inputs is unknown
        code = self.build_call(positional, named, is_pipe)
        if splice is not None:
            self.append_splice(code, splice)
        described = [("", item.value) for item in positional] + [(item.keyword, item.value) for item in named]
        described += [("", Value(code))] if splice is not None else []  # it may hold any columns
        result = describe_export_result(self.export, signatures, code, described)
        if self.export.name == "nest":
            for name in [item.keyword for item in variadic_values if item.keyword] or ["data"]:
                self.context.document.record_list_column(name, Value(code, "frame", is_tibble=True))
        if result.shape == "object" and described:  # a split keeps its frame's columns
            result = copy.replace(result, columns=described[0][1].columns)
        is_deferred = any(value.shape == "expression" for _keyword, value in described)
        if self.is_column_function and (is_deferred or (not described and self.context.mask is not None)):
            return copy.replace(result, shape="expression")
        return result

    def append_splice(self, code: ast.expr, node: SyntaxNode) -> None:
        call = code.right if isinstance(code, ast.BinOp) else code
        assert isinstance(call, ast.Call)
        variadic = self.signature.variadic
        positional, named = translate_splice(self.context, node)
        # Python would pass the items before the keywords, so a later column would be computed first.
        if (
            positional
            and variadic
            and variadic.kind == "expression"
            and any(not str(item.arg).startswith("_") for item in call.keywords)
        ):
            raise TranslationError("`...` or `!!!` after a named column has no translation")
        call.args += [ast.Starred(item) for item in positional]
        call.keywords += [ast.keyword(None, item) for item in named]

    def match_parameters(self, arguments: list[Argument]) -> tuple[dict[str, SyntaxNode], list[Argument]]:
        signature = self.signature
        # A column may have the name of a parameter, or a prefix of one.
        hidden_keywords = {
            keyword for keyword, _node in arguments
            if keyword and signature.variadic_keyword and _find_parameter(signature, keyword) is None
            and not _may_abbreviate(signature, keyword)
        }  # fmt: skip
        arguments = [
            Argument(f"\0{name}" if name in hidden_keywords else name, node) for name, node in arguments
        ]
        has_dots = signature.variadic or signature.variadic_keyword
        names = [*signature.positional, *([DOTS] if has_dots else []), *signature.keyword_only]
        matched, rest = match_arguments(self.export.name, arguments, names)
        return matched, [Argument(name.removeprefix("\0"), node) for name, node in rest]

    def translate_variadic(self, argument: Argument) -> _TranslatedArgument:
        keyword, node = argument
        parameter = self.signature.variadic_keyword if keyword else self.signature.variadic
        if is_splice(node):
            raise TranslationError("`...` and `!!!` have a translation only as the last argument")
        if parameter is None:
            description = f"the argument `{keyword}`" if keyword else "an unnamed argument"
            raise RuleMismatchError(f"{description} of {self.export.name}() has no translation")
        if keyword and parameter.kind == "value" and parameter.annotation == "typing.Any":
            keyword = keyword.replace(".", "_") + "_" * python_keywords.iskeyword(keyword)
        translated = self.translate_argument(parameter, keyword, node)
        if keyword and parameter.kind != "value":
            translated = translated._replace(value=keep_missing_column(translated.value))
            self.context.document.column_names.add(keyword)
            is_known = self.columns is not None and not keyword.startswith(COMPUTED_NAME_PREFIX)
            self.columns = self.columns | {keyword} if self.columns is not None and is_known else None
            if translated.value.item is not None and translated.value.shape != "function":
                self.context.document.record_list_column(keyword, translated.value.item)
        return translated

    def translate_argument(self, parameter: Parameter, keyword: str, node: SyntaxNode) -> _TranslatedArgument:
        comments = self.context.document.pop_comments(node)
        is_input = parameter.name == next(iter(self.signature.positional), None)
        if parameter.name in ("truth", "estimate") and self.is_input_column(node):
            node = SyntaxNode("name", node.args[1].value)
        value = self.context.translate(node) if is_piped(node) else self.translate_value(parameter, node)
        if is_input and value.shape == "frame":
            self.columns, self.input_text = value.columns, value.text
        if value.group_count and not (parameter.accepts("Frame") or "GroupBy" in parameter.annotation):
            value = convert_to_frame(value)
        if (self.export.name, parameter.name) in POSITION_PARAMETERS:
            is_from_end = isinstance(value.constant, int) and value.constant < 0
            value = value if is_from_end else convert_to_index(value)
        return _TranslatedArgument(keyword, value, comments)

    def is_input_column(self, node: SyntaxNode) -> bool:
        """Whether `node` is `data$name` for the call's own frame, as old versions of yardstick allowed."""
        if not node.is_call_to("$") or len(node.args) != 2 or node.args[0].kind != "name":
            return False
        variable = self.context.scope.find_variable(node.args[0].value)
        return variable is not None and variable.text == self.input_text

    def translate_value(self, parameter: Parameter, node: SyntaxNode) -> Value:
        context = self.context
        match parameter.kind:
            case "expression" if not self.is_column_function:
                if parameter.accepts("Selection") and node.is_chain_of(":"):
                    return translate_selection(context, node)
                return translate_masked(context, node, self.columns)
            case "selection" if not (parameter.accepts("Vector") and node.kind != "name"):
                if parameter.accepts("Mapping") and node.is_call_to("c", "list") and any(node.keywords):
                    return self.translate_mapping(parameter, node)
                return translate_selection(context, node)
            case "column_function" if node.is_call_to("list", "funs"):
                return self.translate_mapping(parameter, node)
            case "column_function":
                return translate_column_function(context, node)
            case "function":
                return translate_callable(context, node)
        if not self.is_column_function:
            value = context.translate(node)
            if value.shape == "expression":
                raise TranslationError(f"{self.export.name}() cannot take a column inside a verb")
            return value
        if parameter.kind == "value" and not parameter.accepts("Symbolic") and not parameter.accepts("Any"):
            context = context.with_mask(None) if node.kind == "name" else context
        value = context.translate(node)
        return (
            convert_to_iterable(value)
            if value.shape == "dict" and not parameter.accepts("Mapping")
            else value
        )

    def translate_mapping(self, parameter: Parameter, node: SyntaxNode) -> Value:
        items = [(keyword, self.translate_value(parameter, item)) for keyword, item in get_arguments(node)]
        if not any(node.keywords):
            return Value(ast.List([value.code for _keyword, value in items]), "list")
        # A join's key without a name is the same in both frames.
        pairs = [(keyword or value.constant, value) for keyword, value in items]
        if not all(isinstance(key, str) for key, _value in pairs):
            raise TranslationError("a partly named list has no translation")
        return Value(make_dict(pairs), "dict")

    def arrange_arguments(
        self,
        values: dict[str, _TranslatedArgument],
        rest: list[_TranslatedArgument],
        named_parameters: set[str],
    ) -> tuple[list[_TranslatedArgument], list[_TranslatedArgument]]:
        """Return the positional and the keyword arguments, in an order that Python allows."""
        keywords = [item.keyword for item in rest]
        variadic = self.signature.variadic
        # Columns are computed in order, so a named one that precedes an unnamed one must be a dict.
        dict_count = max(
            (index + 1 for index, name in enumerate(keywords)
             if not name or name in keywords[index + 1 :]),
            default=0,
        )  # fmt: skip
        unnamed, named = [], rest[dict_count:]
        for item in rest[:dict_count]:
            if not item.keyword:
                unnamed.append(item)
            elif variadic and variadic.accepts("Mapping"):
                unnamed.append(_TranslatedArgument("", Value(make_dict([item[:2]]), "dict"), item.comments))
            elif variadic and variadic.kind != "value":
                raise RuleMismatchError("has no translation for a named column before an unnamed one")
            else:
                named.append(item)
        positional = []
        for index, name in enumerate(self.signature.positional):
            is_input = name in self.signature.positional_only or (index == 0 and self.export.is_verb)
            is_keyword = name in named_parameters and not unnamed and not is_input
            if name not in values or is_keyword:
                if unnamed:
                    raise RuleMismatchError(f"has no translation without `{name}`")
                break
            positional.append(values.pop(name))
        return positional + unnamed, [*values.values(), *named]

    def build_call(
        self, positional: list[_TranslatedArgument], named: list[_TranslatedArgument], is_pipe: bool
    ) -> ast.expr:
        args = [
            ast.Name(item.comments + item.value.text) if item.comments else item.value.code
            for item in positional
        ]
        keywords = [make_keyword(item.keyword, item.value.code) for item in named]
        for item, keyword in zip(named, keywords, strict=True):
            keyword.arg = keyword.arg and item.comments + keyword.arg
        if (
            not is_pipe
            or not self.export.is_verb
            or self.is_column_function
            or positional[0].value.shape == "expression"
        ):
            return ast.Call(self.callee, args, keywords)
        # Verbs that take several inputs of one type would run at once without the placeholder.
        inputs = [item.value for item in (*positional[1:], *named) if item.keyword != "_id"]
        is_ambiguous = self.export.name.startswith("bind_") and (
            len(inputs) > 1 or any(value.shape in ("list", "dict") for value in inputs)
        )
        pending_args = [PLACEHOLDER.code, *args[1:]] if is_ambiguous else args[1:]
        return ast.BinOp(args[0], ast.RShift(), ast.Call(self.callee, pending_args, keywords))
