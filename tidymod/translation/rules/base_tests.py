"""Rules for base R's hypothesis tests, whose positional arguments differ from those of tidymod's."""

import functools

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, make_call_node
from tidymod.translation.context import Context, wrap_value
from tidymod.translation.conversions import convert_to_frame, convert_to_iterable, require_eager
from tidymod.translation.registry import register_rule
from tidymod.translation.rules.base_factors import is_table
from tidymod.translation.rules.base_summaries import apply_template
from tidymod.translation.values import RuleMismatchError, Value, make_call

# R's parameters, in order. The first two are passed by position.
_PARAMETERS_BY_TEST = {
    "t.test": ("x", "y", "alternative", "mu", "paired", "var.equal", "conf.level", "data"),
    "cor.test": ("x", "y", "alternative", "method", "exact", "conf.level", "continuity", "data"),
    "chisq.test": ("x", "y", "correct", "p", "rescale.p"),
    "prop.test": ("x", "n", "p", "alternative", "conf.level", "correct"),
}
_EXPORT_NAMES = tuple(name.replace(".", "_") for name in _PARAMETERS_BY_TEST)
_FIELDS = ("p.value", "statistic", "parameter")


def _prepare_argument(name: str, value: Value) -> Value:
    if value.shape == "dict":
        return convert_to_iterable(value)
    if value.shape != "frame":
        return require_eager(value)
    if name == "data":
        return convert_to_frame(value)
    if not is_table(value):  # tidymod reads a frame as observations, and R as counts
        raise TranslationError("a test of a data frame of counts has no translation")
    return apply_template("x.to_numpy()", "matrix", x=value)


def _translate_test(export_name: str, context: Context, **nodes: SyntaxNode) -> Value:
    values = {
        name: value for name, node in nodes.items() if (value := context.translate(node)).shape != "null"
    }
    if values["x"].shape == "formula" and "y" in values:  # R's method for formulas takes `data` second
        values["data"] = values.pop("y")
    if (
        export_name == "t_test"
        and "data" in values
        and nodes["x"].is_chain_of("~")
        and (group := nodes["x"].args[1]).kind == "name"
    ):
        # R takes any column with two values as the groups, and tidymod only a nominal one.
        conversion = Argument(group.value, make_call_node("base::factor", group))
        values["data"] = context.translate(
            make_call_node("dplyr::mutate", wrap_value(values["data"]), conversion)
        )
    values = {name: _prepare_argument(name, value) for name, value in values.items()}
    samples = [values.pop(name) for name in ("x", "y", "n") if name in values]
    return Value(make_call(export_name, *samples, **values), "object", export_name=export_name)


def _reject_arguments(name: str, context: Context, dots: list[Argument]) -> Value:
    """Keep the call from reaching tidymod's export, which would give its positions other meanings."""
    raise TranslationError(f"{name}() has no translation for these arguments")


for _name, (_first, *_others) in _PARAMETERS_BY_TEST.items():
    _signature = f"{_name}({_first}, {', '.join(f'{name} = NULL' for name in _others)})"
    register_rule(_signature)(functools.partial(_translate_test, _name.replace(".", "_")))
    register_rule(f"{_name}(...)")(functools.partial(_reject_arguments, _name))


@register_rule("$(x, name)")
def translate_test_field(context: Context, x: SyntaxNode, name: SyntaxNode) -> Value:
    if name.value not in (*_FIELDS, "estimate", "conf.int") or x.value in (".data", ".env"):
        raise RuleMismatchError("has no translation")
    test = context.with_mask(None).translate(x) if x.kind == "name" else context.translate(x)
    if test.export_name not in _EXPORT_NAMES or test.shape != "object":
        raise RuleMismatchError("has no translation")
    if name.value == "conf.int":
        return apply_template("tidy(x)[['conf.low', 'conf.high']].to_numpy(float)[0]", "array number", x=test)
    if name.value == "estimate" and test.export_name != "cor_test":
        raise RuleMismatchError("has no translation for `estimate`, whose length depends on the test")
    return apply_template("tidy(x)[name].iloc[0]", "scalar number", x=test, name=context.translate(name))
