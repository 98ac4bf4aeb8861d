"""Rules that encode factors as dummy columns outside a recipe."""

import copy

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.context import Context, add_note, wrap_value
from tidymod.translation.conversions import convert_to_frame, convert_to_list, fill_template
from tidymod.translation.registry import register_rule, rewrite_call
from tidymod.translation.rules.base_summaries import LABELED_MATRIX, get_flag
from tidymod.translation.rules.plot_options import NULL
from tidymod.translation.values import RuleMismatchError, Value, make_constant

# A workflow encodes the terms as R does. Its null model estimates nothing from the placeholder outcome.
_ENCODED_TERMS = (
    "extract_mold(workflow() >> add_formula(f, blueprint=default_formula_blueprint(intercept=True))"
    " >> add_model(null_model(mode='regression')) >> fit(x.assign(**{'.outcome': 0.0}))).predictors"
)


def _has_intercept(terms: SyntaxNode) -> bool:
    """Whether the right side of a formula lacks both `+ 0` and `- 1`."""
    is_sum = terms.kind == "chain" and set(terms.value) <= {"+", "-"}
    signed_terms = zip(("+", *terms.value), terms.args, strict=True) if is_sum else [("+", terms)]
    return not any((sign, str(term)) in (("+", "0"), ("-", "1"), ("+", "-1")) for sign, term in signed_terms)


@register_rule("model.matrix(object, data)")
def translate_model_matrix(context: Context, object: SyntaxNode, data: SyntaxNode) -> Value:
    """R omits the rows in which a variable of the formula is missing."""
    if not (object.is_chain_of("~") or (object.kind == "prefix" and object.value == "~")):
        raise RuleMismatchError("has a translation only for a formula that is written in the call")
    *outcomes, terms = object.args
    names = [node.value for node in object.iter_nodes() if node.kind == "name"]
    frame = convert_to_frame(context.translate(data))
    columns = Value(fill_template(repr(list(dict.fromkeys(names)))))
    code = fill_template("x.dropna()" if "." in names else "x.dropna(subset=y)", x=frame, y=columns)
    for outcome in outcomes if "." in names else ():
        for name in outcome.get_column_names():
            code = fill_template("x.drop(columns=y)", x=Value(code), y=make_constant(name))
    formula = context.translate(SyntaxNode("chain", ("~",), (SyntaxNode("name", ".outcome"), terms)))
    template = _ENCODED_TERMS + ("" if _has_intercept(terms) else ".drop(columns='(Intercept)')")
    code = fill_template(template, x=Value(code), f=formula)
    return Value(code, "frame", "number", is_tibble=False, origin=LABELED_MATRIX)


@register_rule(
    *(
        f"{name}(.data, select_columns = NULL, remove_first_dummy = FALSE, remove_selected_columns = FALSE)"
        for name in ("dummy_cols", "dummy_columns")
    )
)
def translate_dummy_columns(
    context: Context, data: SyntaxNode, select_columns: SyntaxNode, **flags: SyntaxNode
) -> Value:
    frame = context.store_value(convert_to_frame(context.translate(data)), "rows")
    if select_columns == NULL:
        selection = "select(x, where(is.factor) | where(is.character))"
        selected = rewrite_call(selection, context, x=wrap_value(frame))
        names = Value(fill_template("[name for name in x if name in y]", x=frame, y=selected))
    else:
        names = convert_to_list(context.translate(select_columns))
    names = context.store_value(names, "dummy_names")
    add_note(context, "a missing value is 0 in every dummy column, and has no column of its own")
    kept = "x.drop(columns=y)" if get_flag(context, flags["remove_selected_columns"]) else "x"
    option = ", drop_first=True" if get_flag(context, flags["remove_first_dummy"]) else ""
    factors = "x[y].apply(lambda column: column if column.dtype == 'category' else factor(column))"
    template = f"pd.concat([{kept}, pd.get_dummies({factors}, dtype=int{option})], axis=1)"
    return copy.replace(frame, code=fill_template(template, x=frame, y=names), shape="frame", columns=None)
