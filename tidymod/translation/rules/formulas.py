"""Rules for model formulas, which are strings in tidymod."""

import ast
import re

from tidymod.core.errors import FormulaError, TranslationError
from tidymod.formulas.functions import is_supported_call
from tidymod.formulas.parser import SyntaxNode, parse_formula
from tidymod.translation.arguments import Argument
from tidymod.translation.context import Context
from tidymod.translation.conversions import convert_to_iterable, fill_template, require_shape
from tidymod.translation.functions import translate_callable
from tidymod.translation.registry import register_rule
from tidymod.translation.values import VECTOR_SHAPES, RuleMismatchError, Value

# Models and `step_interact` read these calls themselves.
_SPECIAL_TERMS = re.compile(
    r"s|offset|strata|id_var|cbind|Surv|(all|has)_\w+|(starts|ends)_with|contains|matches|everything|(any|one)_of"
)
# Every argument of these but the first is an option, which is never a column.
_BASIS_FUNCTIONS = ("poly", "ns", "bs", "cut", "scale", "log", "round")
_FIELD_MARKER = "\0"
_DOT = SyntaxNode("name", ".")


def _check_syntax(formula: SyntaxNode) -> None:
    for node in formula.iter_nodes():
        if node.kind not in ("name", "constant", "call", "chain", "prefix", "brackets"):
            raise TranslationError("a formula that holds a block or a piped value has no translation")
        if node.kind == "call" and not (
            is_supported_call(node) or _SPECIAL_TERMS.fullmatch(node.value.rpartition("::")[2])
        ):
            raise TranslationError(
                f"`{node.value}` in a formula has no translation; compute the column first"
            )
    try:
        parse_formula(str(formula))
    except FormulaError:
        raise TranslationError("tidymod's formulas do not have this syntax") from None


def _format_variable(variable: Value, is_option: bool) -> list[ast.expr]:
    """Return the parts of an f-string that writes a variable of numbers. Text raises there."""
    if variable.shape in VECTOR_SHAPES:
        code = fill_template("', '.join(str(float(item)) for item in x)", x=convert_to_iterable(variable))
        return [ast.Constant("c("), ast.FormattedValue(code, -1), ast.Constant(")")]
    field = ast.FormattedValue(variable.code, -1, ast.JoinedStr([ast.Constant(".15g")]))
    return [field] if is_option else [ast.Constant("("), field, ast.Constant(")")]


def _mark_variables(
    context: Context, node: SyntaxNode, fields: list[list[ast.expr]], role: str = "term"
) -> SyntaxNode:
    """Replace the script's variables with markers. `role` is "term", "operand" or "option"."""
    if node.kind == "name" and node != _DOT and role != "term":
        variable = context.scope.find_variable(node.value)
        is_number = variable is not None and variable.shape == "scalar" and variable.element == "number"
        if variable is None or not (is_number or role == "option"):
            return node
        is_column = role == "operand" and node.value in context.document.column_names
        if is_column or variable.element not in ("number", "unknown"):
            raise TranslationError(f"the variable `{node.value}` in a formula has no translation")
        fields.append(_format_variable(context.with_mask(None).translate(node), role == "option"))
        return SyntaxNode("name", _FIELD_MARKER)
    roles = [role] * len(node.args)
    if node.kind == "call" and role != "option":
        is_basis = node.value.rpartition("::")[2] in _BASIS_FUNCTIONS
        roles = [
            "option" if (is_basis and index) or keyword in ("k", "bs") else "operand"
            for index, keyword in enumerate(node.keywords)
        ]
    args = (_mark_variables(context, arg, fields, role) for arg, role in zip(node.args, roles, strict=True))
    return node._replace(args=tuple(args))


@register_rule("~(...)")
def translate_formula(context: Context, dots: list[Argument]) -> Value:
    sides = tuple(argument.node for argument in dots)
    formula = SyntaxNode("prefix", "~", sides) if len(sides) == 1 else SyntaxNode("chain", ("~",), sides)
    names = formula.get_column_names()
    if len(sides) == 1 and (".x" in names or ("." in names and sides[0].kind == "call")):
        return translate_callable(context, formula)
    _check_syntax(formula)
    fields: list[list[ast.expr]] = []
    formula = _mark_variables(context, formula, fields)
    context.document.column_names.update(formula.get_column_names())
    first_text, *texts = str(formula).split(f"`{_FIELD_MARKER}`")
    if len(texts) != len(fields):
        raise TranslationError("a formula that holds a null character has no translation")
    parts: list[ast.expr] = [ast.Constant(first_text)]
    for field, text in zip(fields, texts, strict=True):
        parts += [*field, ast.Constant(text)]
    return Value(ast.JoinedStr(parts) if fields else parts[0], "formula")


@register_rule("reformulate(termlabels, response = NULL)")
def translate_reformulate(context: Context, termlabels: SyntaxNode, response: SyntaxNode) -> Value:
    terms, outcome = convert_to_iterable(context.translate(termlabels)), context.translate(response)
    template = "'~ ' + ' + '.join(x)" if outcome.shape == "null" else "y + ' ~ ' + ' + '.join(x)"
    return Value(fill_template(template, x=terms, y=outcome), "formula")


def _replace_dot(node: SyntaxNode, replacement: SyntaxNode) -> SyntaxNode:
    if node == _DOT:
        return SyntaxNode("brackets", None, (replacement,)) if replacement.kind == "chain" else replacement
    return node._replace(args=tuple(_replace_dot(arg, replacement) for arg in node.args))


@register_rule("update(object, new)")
def translate_formula_update(context: Context, object: SyntaxNode, new: SyntaxNode) -> Value:
    if not (new.is_chain_of("~") or (new.kind == "prefix" and new.value == "~")):
        raise RuleMismatchError("has no translation")
    old = context.translate(object)
    text = Value(old.literal or old.code).constant if old.shape == "formula" else None
    if text is None or not parse_formula(text).is_chain_of("~") or _DOT in parse_formula(text).iter_nodes():
        raise TranslationError("update() has a translation only for a literal two-sided formula without `.`")
    sides = map(_replace_dot, (_DOT, *new.args)[-2:], parse_formula(text).args, strict=True)
    return translate_formula(context, [Argument("", side) for side in sides])


@register_rule("formula(x)")
def translate_known_formula(context: Context, x: SyntaxNode) -> Value:
    """A value of unknown type may be a fit, whose formula R would extract."""
    return Value(require_shape(context.translate(x), "formula", "scalar").code, "formula")


@register_rule("as.formula(object)")
def translate_as_formula(context: Context, object: SyntaxNode) -> Value:
    text = require_shape(context.translate(object), "formula", "scalar", "unknown")
    return Value(text.code, "formula")
