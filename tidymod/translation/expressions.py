"""Translates one R expression: resolves its names, unrolls its operators and finds the rule for each call."""

import ast
import functools
from collections.abc import Callable

from tidymod.core.errors import TranslationError
from tidymod.core.missing_names import get_name_advice
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import DOTS, make_call_node
from tidymod.translation.context import Context, wrap_value
from tidymod.translation.conversions import fill_template
from tidymod.translation.data_sets import find_data_set
from tidymod.translation.functions import call_user_function, translate_function_name
from tidymod.translation.library_calls import call_export
from tidymod.translation.library_signatures import find_export, read_export
from tidymod.translation.pipes import PIPE_OPERATORS, translate_pipe
from tidymod.translation.registry import CHAIN_REWRITERS, RULES, apply_rule, describe_result
from tidymod.translation.values import RuleMismatchError, Shape, SignatureMismatchError, Value, make_constant

MONTH_NAMES = [
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October",
    "November", "December",
]  # fmt: skip
CONSTANTS = {
    "NULL": ("None", "null"),
    "T": ("True", "scalar logical"),
    "F": ("False", "scalar logical"),
    "NA": ("None", "scalar"),
    "NA_character_": ("None", "scalar text"),
    "NA_integer_": ("np.nan", "scalar number"),
    "NA_real_": ("np.nan", "scalar number"),
    "NaN": ("np.nan", "scalar number"),
    "Inf": ("np.inf", "scalar number"),
    "pi": ("np.pi", "scalar number"),
    "month.abb": (repr([name[:3] for name in MONTH_NAMES]), "list text"),
    "month.name": (repr(MONTH_NAMES), "list text"),
    "letters": ("list('abcdefghijklmnopqrstuvwxyz')", "list text"),
    "LETTERS": ("list('ABCDEFGHIJKLMNOPQRSTUVWXYZ')", "list text"),
}
# A variable of one of these shapes is never the operand of a column's calculation.
_NON_COLUMN_SHAPES = ("frame", "plot", "formula", "function", "object", "matrix")
# These are functions too, but a script that uses one as a value means its own variable.
_COMMON_VARIABLE_NAMES = frozenset(
    {"data", "df", "fit", "formula", "grid", "metrics", "recipe", "split", "table", "testing", "train",
     "training", "validation", "workflow"}
)  # fmt: skip


def translate_node(context: Context, node: SyntaxNode) -> Value:
    match node.kind:
        case "constant":
            return make_constant(node.value)
        case "name":
            return _translate_name(context, node.value)
        case "brackets":
            return context.translate(node.args[0])
        case "prefix":
            return context.translate(make_call_node(node.value, node.args[0]))
        case "chain":
            return _translate_chain(context, node)
        case "call":
            return _translate_call(context, node)
    raise TranslationError("an empty argument has no translation")


def _translate_name(context: Context, name: str) -> Value:
    if name == DOTS:
        raise TranslationError("`...` has a translation only as the last argument of a tidymod function")
    variable = context.scope.find_variable(name)
    if variable is None and name in CONSTANTS:
        template, result = CONSTANTS[name]
        return describe_result(fill_template(template), result, [])
    mask = context.mask
    has_columns = mask is not None and mask.columns != frozenset()  # the first argument of `tibble` has none
    if (
        mask is not None
        and has_columns
        and "::" not in name
        and (variable is None or not name.startswith("."))
    ):
        may_be_column = mask.columns is None or name in mask.columns
        is_known_column = mask.columns is not None or name in context.document.column_names
        if variable is None or (may_be_column and is_known_column and variable.shape in _NON_COLUMN_SHAPES):
            context.document.column_names.add(name)
            return mask.read_column(name)
        if may_be_column and variable.shape not in _NON_COLUMN_SHAPES:
            context.scope.read_variable(name)
            return mask.read_column_or_variable(name, variable)
    return context.scope.read_variable(name) or _translate_free_name(context, name)


def _find_attached_column(context: Context, name: str) -> Value | None:
    frame = context.document.attached_frame
    if frame is None or "::" in name or name in (".", "_") or name in context.document.frame_names:
        return None
    if name not in frame.columns if frame.columns is not None else find_export(name) is not None:
        return None
    if context.scope.parent is not None:
        raise TranslationError(f"a function reads `{name}`, which may be a column of an attached frame")
    return Value(ast.Subscript(frame.code, ast.Constant(name)), "series", origin=frame.text)


def _translate_free_name(context: Context, name: str) -> Value:
    """Translate a name that the script has not assigned: a data set, a function or an unknown variable."""
    if context.hides_mask and name in context.document.column_names:
        raise TranslationError(f"a function inside a verb reads the column `{name}`")
    if column := _find_attached_column(context, name):
        return column
    is_function = has_translation(name) and name not in _COMMON_VARIABLE_NAMES
    may_be_data = not is_function or name in context.document.frame_names  # `trees` is also dials' function
    if may_be_data and (data_set := find_data_set(context, name)):
        return data_set
    if "::" in name and not has_translation(name.rpartition("::")[2]) and name not in RULES:
        raise TranslationError(f"`{name}` has no translation; if it is data, save it with saveRDS()")
    if name in (".", "_") or "::" in name or is_function:
        return translate_function_name(context, name)
    if context.hides_mask:
        raise TranslationError(f"a function inside a verb reads `{name}`, which may be a column")
    if context.scope.parent is not None:  # the script may assign it before the function is called
        context.scope.outer_reads.add(name)
        return Value(ast.Name(context.scope.get_python_name(name)))
    document = context.document
    document.undefined_names.append(name)
    if document.has_unknown_variables:
        context.scope.check_shared_name(name)
    elif name in document.column_names:
        document.ambiguous_names.append(name)
    shape: Shape = "frame" if name in document.frame_names else "unknown"
    return context.scope.define_variable(name, Value(ast.Name(name), shape))


def has_translation(name: str) -> bool:
    return name in RULES or find_export(name) is not None


def _translate_chain(context: Context, chain: SyntaxNode) -> Value:
    """Apply the operators from left to right. A loop, because a pipe may be longer than the stack is deep."""
    for rewrite_chain in CHAIN_REWRITERS:
        chain = rewrite_chain(context, chain)
    left = chain.args[0]
    for operator, right in zip(chain.value, chain.args[1:], strict=True):
        comments = context.document.pop_comments(right)
        if operator in PIPE_OPERATORS:
            value = translate_pipe(context, operator, left, right)
        else:
            value = context.translate(make_call_node(operator, left, right))
        left = wrap_value(_insert_comments(value, comments) if comments else value)
    return context.translate(left)


def _insert_comments(value: Value, comments: str) -> Value:
    """Put `comments` before the last operator. Python's trees hold none, so the left side becomes text."""
    code = value.code
    if not isinstance(code, ast.BinOp):
        return value
    if isinstance(code.op, ast.RShift) and isinstance(code.right, ast.BinOp) and value.shape == "plot":
        layers = _insert_comments(Value(code.right), comments)  # the last operator is the `+` of a layer
        return value.with_code(ast.BinOp(code.left, code.op, layers.code))
    left_text, _operator, _placeholder = ast.unparse(ast.BinOp(code.left, code.op, ast.Name("_"))).rsplit(
        " ", 2
    )
    return value.with_code(ast.BinOp(ast.Name(left_text + comments), code.op, code.right))


def _translate_call(context: Context, call: SyntaxNode) -> Value:
    package, _colons, name = call.value.rpartition("::")
    function = None if package else context.scope.find_variable(name)
    # R skips a variable that is not a function when it resolves a call.
    if function and (
        function.shape == "function" or (function.shape == "unknown" and not has_translation(name))
    ):
        context.scope.read_variable(name)
        if function.export_name:
            return call_export(context, read_export(function.export_name), call, function)
        return call_user_function(context, function, call)
    rules = RULES.get(call.value if call.value in RULES else name, [])
    call = call._replace(value=name)
    attempts: list[Callable[[], Value]] = [
        functools.partial(apply_rule, rule, context, call) for rule in rules
    ]
    if export := find_export(name):
        attempts.append(functools.partial(call_export, context, export, call))
    label = f"{name}()" if name[:1].isalpha() else f"`{name}`"
    errors: list[RuleMismatchError] = []
    for attempt in attempts:
        prelude_length = len(context.document.prelude)
        try:
            return attempt()
        except RuleMismatchError as error:
            del context.document.prelude[prelude_length:]
            errors.append(error.with_traceback(None))  # which would form a cycle with this frame
    # The last rule is the most general, and one whose signature fits has the more useful reason.
    errors = [error for error in errors if str(error) != "has no translation"]
    errors.sort(key=lambda error: not isinstance(error, SignatureMismatchError))
    reason = str(errors[-1]) if errors else get_name_advice(name) or "has no translation"
    raise TranslationError(f"{label} {reason}" if reason.startswith("has ") else reason)
