"""Translates a data-masked argument, in which a frame's columns are visible as variables."""

import ast

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.context import Context, make_deferred_mask, make_eager_mask
from tidymod.translation.conversions import parse_template
from tidymod.translation.values import Value


def keep_missing_column(value: Value) -> Value:
    """Return R's NA as the value of a new column. A verb takes None for NULL, and drops the column."""
    is_missing = value.shape == "scalar" and isinstance(value.code, ast.Constant) and value.code.value is None
    return value.with_code(parse_template("np.nan")) if is_missing else value


def translate_masked(context: Context, node: SyntaxNode, columns: frozenset[str] | None) -> Value:
    """Return an expression in `_` or, where a call cannot be deferred, a function of the frame."""
    prelude_length = len(context.document.prelude)
    try:
        return context.with_mask(make_deferred_mask(columns)).translate(node)
    except TranslationError:
        del context.document.prelude[prelude_length:]
    frame = Value(ast.Name(context.scope.get_generated_name("rows")), "frame", columns=columns)
    value = context.with_mask(make_eager_mask(frame)).translate(node)
    if value.shape in ("expression", "object"):
        raise TranslationError("a verb's helper cannot be combined with a function of the frame")
    return Value(ast.Lambda(ast.arguments(args=[ast.arg(frame.text)]), value.code), "function")
