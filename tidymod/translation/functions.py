"""Translates function definitions, purrr's formula lambdas, and calls of the user's functions."""

import ast
import copy
import textwrap
from collections.abc import Sequence

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import DOTS, Argument, get_arguments, make_call_node, match_arguments
from tidymod.translation.context import Context, add_note, wrap_value
from tidymod.translation.control_flow import get_only_statement
from tidymod.translation.conversions import convert_to_numbers, require_eager, reshape_value
from tidymod.translation.frame_usage import assume_frame, find_frame_names
from tidymod.translation.injection import EMBRACED_NAME, translate_splice
from tidymod.translation.library_signatures import find_export
from tidymod.translation.masking import translate_masked
from tidymod.translation.parameters import LABEL_SUFFIX, rewrite_definition
from tidymod.translation.r_parser import MISSING
from tidymod.translation.scope import OuterAssignmentError, Scope
from tidymod.translation.statements import BlockTranslator
from tidymod.translation.values import RowwiseFrame, RuleMismatchError, Value, make_call, merge_values

UNKNOWN = Value(ast.Name("_"))
PLACEHOLDER = Value(ast.Name("_"), "expression")
_LABEL = Value(ast.Name("_"), "scalar", "text")
_LAMBDA_PARAMETERS = {"x": (".x", ".", "..1"), "y": (".y", "..2"), "z": ("..3",)}


def make_function_context(context: Context) -> Context:
    hides_mask = context.hides_mask or context.mask is not None
    return Context(context.document, Scope(context.scope), hides_mask=hides_mask)


def is_embraced(node: SyntaxNode) -> bool:
    """Whether `node` is rlang's `{{ name }}`."""
    match node:
        case SyntaxNode("call", "{", (SyntaxNode("statement", _, (SyntaxNode("call", "{"),)),)):
            return get_only_statement(node).kind == "name"
    return False


def _masks_dots(node: SyntaxNode) -> bool:
    """Whether `node` passes `...` to a function that reads its arguments as columns."""
    if node.kind != "call" or SyntaxNode("name", DOTS) not in node.args:
        return False
    export = find_export(node.value.rpartition("::")[2])
    signatures = export.list_signatures(None) if export else []
    return any(item.variadic and item.variadic.kind in ("expression", "selection") for item in signatures)


def translate_definition(
    context: Context, definition: SyntaxNode, inputs: Sequence[Value] = (), name: str | None = None
) -> Value:
    """Return a lambda, or the name of a function in the prelude. `inputs` describe its arguments."""
    parameters, body = rewrite_definition(definition)
    for parameter, original in zip(parameters, get_arguments(definition), strict=False):
        if parameter != original:
            add_note(context, f"an explicit NULL for `{parameter.keyword}` counts as an omitted argument")
    inner_context = make_function_context(context)
    masked_parameters = frozenset(
        get_only_statement(node).value for node in body.iter_nodes() if is_embraced(node)
    )
    for node in body.iter_nodes():
        if node.is_chain_of(":=") and isinstance(node.args[0].value, str):
            masked_parameters |= set(EMBRACED_NAME.findall(node.args[0].value))
    if any(_masks_dots(node) for node in body.iter_nodes()):
        masked_parameters |= {DOTS}
    names = tuple(parameter.keyword for parameter in parameters)
    if name is not None:
        inner_context.scope.variables["Recall"] = Value(ast.Name(name), "function", parameters=names)
    elif any(node.is_call_to("Recall") for node in body.iter_nodes()):
        raise TranslationError("Recall() has a translation only in a function that has a name")
    signature = _translate_parameters(context, inner_context.scope, parameters, inputs)
    variables = inner_context.scope.variables
    statements = [entry.args[0] for entry in body.args if entry.kind == "statement"] or [body]
    for frame_name in find_frame_names(statements) & variables.keys() - masked_parameters:
        variables[frame_name] = assume_frame(variables[frame_name])
    function = _finish_function(inner_context, signature, body, name)
    return copy.replace(function, parameters=names, masked_parameters=masked_parameters)


def _translate_parameters(
    context: Context, scope: Scope, parameters: list[Argument], inputs: Sequence[Value]
) -> ast.arguments:
    signature = ast.arguments()
    for index, (name, default) in enumerate(parameters):
        if name == DOTS:
            signature.vararg = ast.arg(scope.get_generated_name("args"))
            signature.kwarg = ast.arg(scope.get_generated_name("kwargs"))
            scope.variables[DOTS] = Value(
                ast.Tuple([ast.Name(signature.vararg.arg), ast.Name(signature.kwarg.arg)])
            )
            continue
        value = None if default == MISSING else _prepare_argument(context.with_mask(None).translate(default))
        facts = _LABEL if name.endswith(LABEL_SUFFIX) else UNKNOWN
        variable = scope.define_variable(name, inputs[index] if index < len(inputs) else facts)
        if signature.vararg:
            signature.kwonlyargs.append(ast.arg(variable.text))
            signature.kw_defaults.append(value.code if value else None)
        else:
            signature.args.append(ast.arg(variable.text))
            if value or signature.defaults:
                signature.defaults.append(value.code if value else ast.Constant(None))
    return signature


def _translate_body(context: Context, body: SyntaxNode) -> tuple[BlockTranslator, list[str]]:
    """A function that reads an outer variable and then assigns it starts from a local copy."""
    scope, copies = context.scope, list[str]()
    variables = dict(scope.variables)
    while True:
        translator = BlockTranslator(context)
        try:
            return translator, copies + translator.translate_block(body, is_result=True)
        except OuterAssignmentError as error:
            if error.scope is not scope:
                raise
            scope.variables, scope.outer_reads = variables, set()
            outer_text = scope.copy_outer_variable(error.name)
            copies.append(f"{scope.variables[error.name].text} = {outer_text}")
            variables = dict(scope.variables)


def _finish_function(context: Context, signature: ast.arguments, body: SyntaxNode, name: str | None) -> Value:
    translator, lines = _translate_body(context, body)
    result = merge_values(*translator.results) if translator.results else UNKNOWN
    if name is None and lines == [f"return ({result.text})"]:
        return Value(ast.Lambda(signature, result.code), "function", item=result)
    name = name or context.scope.reserve_name("compute_item")
    header = f"def {name}({ast.unparse(signature)}):"
    context.document.prelude.append(f"{header}\n{textwrap.indent('\n'.join(lines), '    ')}")
    return Value(ast.Name(name), "function", item=result)


def translate_callable(
    context: Context, node: SyntaxNode, inputs: Sequence[Value] = (UNKNOWN,), extra: Sequence[Argument] = ()
) -> Value:
    """Translate what purrr accepts as a function of `inputs`. `extra` are further arguments for each call."""
    while node.kind == "brackets":
        node = node.args[0]
    if node.is_call_to("function") and not extra:
        return translate_definition(context, node, inputs)
    inner_context = make_function_context(context)
    variables = _define_lambda_parameters(inner_context.scope, inputs)
    signature = ast.arguments(args=[ast.arg(variable.text) for variable in variables])
    function = _finish_function(inner_context, signature, _make_lambda_body(node, variables, extra), None)
    match function.code:
        case ast.Lambda(body=ast.Call(ast.Name() as callee, args, [])) if args == [v.code for v in variables]:
            return function.with_code(callee)
    return function


def translate_column_function(context: Context, node: SyntaxNode, extra: Sequence[Argument] = ()) -> Value:
    """Translate a function of one column. An expression in `_` is preferred: it keeps R's missing values."""
    inner_context = make_function_context(context)
    prelude_length = len(context.document.prelude)
    if node.is_call_to("function") and len(node.args) == 2:
        body, names = get_only_statement(node.args[1]), node.keywords[:1]
    else:
        body, names = _make_lambda_body(node, [PLACEHOLDER], extra), _LAMBDA_PARAMETERS["x"]
    inner_context.scope.variables |= dict.fromkeys(names, PLACEHOLDER)
    try:
        value = inner_context.translate(body)
        if (
            value.shape == "expression"
            and value.text != "_"
            and len(context.document.prelude) == prelude_length
        ):
            return value
    except TranslationError:
        pass  # a function of a Series can do more
    del context.document.prelude[prelude_length:]
    return translate_callable(context, node, [Value(ast.Name("_"), "series")], extra)


def _define_lambda_parameters(scope: Scope, inputs: Sequence[Value]) -> list[Value]:
    variables = []
    for value, (name, r_names) in zip(inputs, _LAMBDA_PARAMETERS.items(), strict=False):
        depth_suffix = "_" * sum(r_names[0] in outer.variables for outer in scope.iter_outer_scopes())
        variables.append(value.with_code(ast.Name(scope.get_generated_name(name + depth_suffix))))
        scope.variables |= dict.fromkeys(r_names, variables[-1])
    return variables


def _make_lambda_body(node: SyntaxNode, variables: Sequence[Value], extra: Sequence[Argument]) -> SyntaxNode:
    if node.kind == "prefix" and node.value == "~":
        return node.args[0]
    arguments: list[SyntaxNode | Argument] = [*map(wrap_value, variables), *extra]
    if node.kind == "constant":
        return make_call_node("[[", wrap_value(variables[0]), node)
    return (
        make_call_node(node.value, *arguments)
        if node.kind == "name"
        else make_call_node("()", node, *arguments)
    )


def translate_function_name(context: Context, name: str) -> Value:
    """Translate a library function that is passed as a value."""
    if export := find_export(name.rpartition("::")[2]):
        return Value(ast.Name(export.name), "function", export_name=export.name)
    if name in (".", "_"):
        raise TranslationError(f"`{name}` has no translation here")
    return translate_callable(context, SyntaxNode("name", name))


def _prepare_argument(value: Value) -> Value:
    """A user's function computes by element and by position, which lists and indexed Series do not."""
    if value.shape in ("list", "range") and value.element == "number":
        return convert_to_numbers(value)
    if value.shape == "series":
        return reshape_value(value, "x.reset_index(drop=True)", "series")
    return require_eager(value)


def _get_argument_labels(parameters: Sequence[str], matched: dict[str, SyntaxNode]) -> dict[str, SyntaxNode]:
    """Return the names of the variables that a call passes, for a function that reads them."""
    labels = {}
    for parameter in parameters:
        if parameter.endswith(LABEL_SUFFIX):
            node = matched.get(parameter.removesuffix(LABEL_SUFFIX), MISSING)
            if node.kind != "name":
                raise RuleMismatchError("the function reads the name of an argument that is not a variable")
            labels[parameter] = SyntaxNode("constant", node.value)
    return labels


def call_user_function(context: Context, function: Value, call: SyntaxNode) -> Value:
    arguments = get_arguments(call)
    splice = arguments.pop().node if arguments and arguments[-1].node == SyntaxNode("name", DOTS) else None
    parameters = function.parameters or (DOTS,)

    def translate_argument(name: str, node: SyntaxNode) -> Value:
        if name in function.masked_parameters:
            return translate_masked(context, node, None)
        return _prepare_argument(context.translate(node))

    undefined_names = context.document.undefined_names
    undefined_count = len(undefined_names)
    try:
        matched, rest = match_arguments(call.value, arguments, parameters)
        matched |= _get_argument_labels(parameters, matched)
        values = {name: translate_argument(name, node) for name, node in matched.items()}
        rest_values = [(keyword, translate_argument(DOTS, node)) for keyword, node in rest]
    except RuleMismatchError as error:
        raise TranslationError(f"the call of {call.value}() has no translation: {error}") from None
    if any(value.python_type is RowwiseFrame for _name, value in (*values.items(), *rest_values)):
        add_note(context, "the frame is not row-wise inside the function, which computes by column")
    if function.parameters is None and function.shape == "function":
        context.document.ambiguous_names += undefined_names[undefined_count:]  # it may take columns
    positional = []
    has_unnamed_rest = any(not keyword for keyword, _value in rest_values)
    for name in parameters:
        if name not in values or (name in call.keywords and not has_unnamed_rest):
            break
        positional.append(values.pop(name))
    positional += [value for keyword, value in rest_values if not keyword]
    keywords = {context.scope.get_python_name(name): value for name, value in values.items()}
    keywords |= {
        keyword if DOTS in function.masked_parameters else keyword.replace(".", "_"): value
        for keyword, value in rest_values
        if keyword
    }
    code = make_call("_", *positional, **keywords)
    code.func = function.code
    if splice is not None:
        if function.masked_parameters - set(matched):
            raise TranslationError(f"`...` has no translation for the columns that {call.value}() takes")
        unnamed, named = translate_splice(context, splice)
        code.args += map(ast.Starred, unnamed)
        code.keywords += [ast.keyword(None, item) for item in named]
    return (function.item or UNKNOWN).with_code(code)
