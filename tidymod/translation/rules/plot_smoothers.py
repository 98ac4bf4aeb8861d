"""Converts the method, the formula and the options of `geom_smooth` to plotnine's."""

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.context import Context, add_note, wrap_value
from tidymod.translation.conversions import convert_to_integer, fill_template
from tidymod.translation.r_parser import parse_code
from tidymod.translation.rules.plot_options import NULL, get_function_name, make_literal
from tidymod.translation.values import RuleMismatchError, Value, make_constant


def _translate_spline_formula(context: Context, term: SyntaxNode) -> Value:
    """Return the formula, which is an f-string if the degrees of freedom are computed."""
    degrees = convert_to_integer(context.translate(term.args[1]))
    is_natural = get_function_name(term) == "ns"
    text = (
        "y ~ cr(x, knots=np.quantile(x, np.arange(1, {n}) / {n})) - 1" if is_natural else "y ~ bs(x, df={n})"
    )
    context.document.used_names.add("np")
    if degrees.constant is not None:
        return make_constant("y ~ x" if degrees.constant < 2 else text.format(n=degrees.constant))
    return Value(fill_template(f"f{text!r} if n > 1 else 'y ~ x'", n=degrees))


def translate_smoothing_formula(context: Context, node: SyntaxNode) -> Value:
    term = node.args[-1] if node.is_chain_of("~") and str(node.args[0]) == "y" else NULL
    if str(term) in ("log(x)", "sqrt(x)", "log10(x)", "exp(x)"):
        context.document.used_names.add("np")
        return make_constant(f"y ~ np.{term}")
    is_basis = len(term.args) > 1 and term.args[0] == SyntaxNode("name", "x")
    if is_basis and get_function_name(term) in ("ns", "bs") and term.keywords[1:] in (("",), ("df",)):
        return _translate_spline_formula(context, term)
    if is_basis and term.is_call_to("poly") and term.args[1].value in range(1, 10):
        powers = (f" + I(x**{power})" for power in range(2, int(term.args[1].value) + 1))
        return make_constant("y ~ x" + "".join(powers))
    raise RuleMismatchError("has no translation for this `formula`")


def translate_method_arguments(context: Context, node: SyntaxNode) -> Value:
    if node.kind == "value":
        return node.value
    is_family = node.is_call_to("list") and node.keywords == ("family",) and not node.args[0].args
    if is_family and node.args[0].value in ("binomial", "poisson", "gaussian"):
        return make_literal({"family": node.args[0].value})
    raise RuleMismatchError("has no translation for these `method.args`")


def select_smoother(context: Context, nodes: dict[str, SyntaxNode]) -> None:
    """plotnine's default fits a straight line to 1,000 rows or more."""
    node = nodes.get("method", NULL)
    method = node.value if node.kind == "constant" else get_function_name(node)
    if method in ("NULL", "auto"):
        add_note(context, "this smoother is always loess; R uses a GAM from 1,000 rows in a group")
        method = "loess"
    formula = nodes.pop("formula", NULL)
    formula = (
        parse_code(formula.value)
        if formula.kind == "constant" and isinstance(formula.value, str)
        else formula
    )
    is_default_gam = method == "gam" and (
        formula == NULL or (formula.is_chain_of("~") and formula.args[1].is_call_to("s"))
    )
    if is_default_gam:
        add_note(context, "this smoother is loess, not a GAM")
        method = "loess"
    elif formula != NULL and str(formula) != "y ~ x":
        nodes["formula"] = formula
    if method not in ("lm", "glm", "rlm", "loess") or (method == "loess" and "formula" in nodes):
        raise RuleMismatchError("has no translation for this smoothing method, which plotnine lacks")
    nodes["method"] = SyntaxNode("constant", method)
    if method == "loess":  # plotnine writes the span into its shared default, which breaks later smoothers
        nodes.setdefault("method_args", wrap_value(make_literal({})))
