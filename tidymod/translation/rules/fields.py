"""Rules for the fields of R's fitted objects, and for the functions that read an engine's own object."""

import ast
import copy
from typing import Any

from tidymod.clustering.prcomp import PrincipalComponents
from tidymod.core.errors import TranslationError
from tidymod.explainers.profiles import ModelProfile
from tidymod.formulas.parser import SyntaxNode
from tidymod.grids.parameter import Parameter
from tidymod.models.cluster_results import KMeansResult
from tidymod.models.model_fit import ModelFit
from tidymod.recipes.recipe import Recipe
from tidymod.resampling.split import Split
from tidymod.scoring.confusion import ConfusionMatrix
from tidymod.translation.arguments import Argument, drop_package, make_call_node
from tidymod.translation.context import Context, wrap_value
from tidymod.translation.conversions import (
    convert_to_integer,
    fill_template,
    register_conversion,
)
from tidymod.translation.library_calls import call_export
from tidymod.translation.library_signatures import METRIC_SET_CALL, read_export
from tidymod.translation.pipes import is_piped
from tidymod.translation.registry import describe_result, register_rule, register_templates, rewrite_call
from tidymod.translation.rules.base_factors import mark_table
from tidymod.translation.rules.dplyr import call_with_values
from tidymod.translation.rules.engine_calls import ENGINE_CALLS
from tidymod.translation.values import RuleMismatchError, Value
from tidymod.workflows.workflow import Workflow

# The Python for `x$field`, and its result, by the class of `x`.
_FIELDS: dict[type, dict[str, tuple[str, str]]] = {
    ModelFit: {
        "coefficients": ("coef(x)", "series number"),
        "fitted.values": ("augment(x)['.fitted']", "series number"),
        "residuals": ("augment(x)['.resid']", "series number"),
    },
    Recipe: {
        "var_info": ("summary(x, original=True).iloc[:, :4]", "frame"),
        "term_info": ("summary(x)", "frame"),
    },
    Split: {"in_id": ("x.in_id + 1", "array number"), "data": ("x.data", "frame")},
    Workflow: {
        f"pre$mold${name}": (f"extract_mold(x).{name}", "frame") for name in ("predictors", "outcomes")
    },
    ConfusionMatrix: {"table": ("x.table", "frame number")},
    Parameter: {"label": ("x.label", "scalar text")},
    ModelProfile: {name: (f"x.{name}", "frame") for name in ("agr_profiles", "cp_profiles")},
    KMeansResult: {
        "centers": ("x.centers", "frame"),
        **{name: (f"np.asarray(x.{name})", "array number") for name in ("cluster", "size", "withinss")},
        **{
            name: (f"x.{name.replace('.', '_')}", "scalar number")
            for name in ("tot.withinss", "betweenss", "totss", "iter")
        },
    },
    PrincipalComponents: {
        "sdev": ("x.sdev", "array number"),
        "rotation": ("x.rotation", "frame"),
        "x": ("x.get_scores()", "frame"),
    },
}
_CONFUSION_TABLE = "conf_mat table"
_EXTRA_FACTS: dict[str, dict[str, Any]] = {
    **{name: {"is_tibble": False} for name in ("rotation", "x", "centers")},
    "table": {"export_name": _CONFUSION_TABLE},
}
# The fields that an extractor function returns.
_EXTRACTORS: dict[type, dict[str, str]] = {
    ModelFit: {"fit": "extract_fit_engine(x)", "spec": "extract_spec_parsnip(x)"},
    Workflow: {
        "fit$fit": "extract_fit_parsnip(x)",
        "fit$fit$fit": "extract_fit_engine(x)",
        "pre$mold": "extract_mold(x)",
    },
}
# Of a value whose class is not known, as after `fit` in a function. The extractors reject any other class.
_UNTYPED_FIELDS = {
    "object": {"fit": "extract_fit_engine(x)"} | _EXTRACTORS[Workflow],
    "unknown": _EXTRACTORS[Workflow],
}
# The fields of an engine's object, as R code in that object.
_ENGINE_FIELDS = {
    "coefficients": "coef(x)",
    "lambda": "unique(tidy(x, return_zeros = TRUE)$lambda)",
}
_ENGINE_ATTRIBUTES = {
    "prediction.error": "prediction_error_",
    "r.squared": "r_squared_",
    "mtry": "mtry_",
}  # ranger's
_KNOWN_PATHS = frozenset[str]().union(*_FIELDS.values(), *_EXTRACTORS.values())
_MAX_PATH_LENGTH = 3


def _list_paths(x: SyntaxNode, name: SyntaxNode) -> list[tuple[SyntaxNode, str]]:
    """Return each way to read `x$name` as an owner and a path of fields, longest path first."""
    paths = [(x, str(name.value))]
    while x.is_call_to("$") and len(x.args) == 2 and len(paths) < _MAX_PATH_LENGTH:
        x, field = x.args
        paths.append((x, f"{field.value}${paths[-1][1]}"))
    return paths[::-1]


def _translate_owner(context: Context, node: SyntaxNode) -> Value:
    if node.kind == "name" and context.scope.find_variable(node.value) is None:
        raise RuleMismatchError("has no translation")
    return (context.with_mask(None) if node.kind == "name" else context).translate(node)


@register_rule("$(x, name)")
def translate_step_field(context: Context, x: SyntaxNode, name: SyntaxNode) -> Value:
    """Read `recipe$steps[[i]]$removals` and `recipe$steps[[i]]$res$sdev` from the step's `tidy` frame."""
    step, path = next(
        (item for item in _list_paths(x, name) if item[0].is_call_to("[[") and len(item[0].args) == 2),
        (x, ""),
    )
    templates = {
        "removals": ("tidy(x, i)['terms'].tolist()", "list text"),
        "res$sdev": (
            "np.sqrt((tidy(x, i, type='variance') >> filter(_.terms == 'variance'))['value'].to_numpy())",
            "array number",
        ),
    }
    if path not in templates or not step.args[0].is_call_to("$") or step.args[0].args[1].value != "steps":
        raise RuleMismatchError("has no translation")
    recipe = _translate_owner(context, step.args[0].args[0])
    template, result = templates[path]
    number = convert_to_integer(context.translate(step.args[1]))
    return describe_result(fill_template(template, x=recipe, i=number), result, [])


@register_rule("$(x, name)")
def translate_object_field(context: Context, x: SyntaxNode, name: SyntaxNode) -> Value:
    for node, path in _list_paths(x, name):
        if path not in _KNOWN_PATHS:
            continue
        owner = _translate_owner(context, node)
        if owner.export_name in ENGINE_CALLS:  # in R it is the engine's object
            break
        if owner.python_type is None and path in _UNTYPED_FIELDS.get(owner.shape, {}):
            return rewrite_call(_UNTYPED_FIELDS[owner.shape][path], context, x=wrap_value(owner))
        for base in (owner.python_type or object).__mro__:
            if path in _EXTRACTORS.get(base, {}):
                return rewrite_call(_EXTRACTORS[base][path], context, x=wrap_value(owner))
            if path in _FIELDS.get(base, {}) and (owner.export_name != "glm" or path == "coefficients"):
                template, result = _FIELDS[base][path]
                value = describe_result(fill_template(template, x=owner), result, [])
                value = mark_table(value) if path == "table" else value
                return copy.replace(value, **_EXTRA_FACTS.get(path, {}))
    raise RuleMismatchError("has no translation")


@register_rule("$(x, name)")
def reject_density_field(context: Context, x: SyntaxNode, name: SyntaxNode) -> Value:
    value = context.scope.find_variable(x.value) if x.kind == "name" else None
    is_density = x.is_call_to("density") or (value is not None and value.export_name == "density")
    if is_density and name.value not in ("x", "y"):
        raise TranslationError("`$` has a translation only for the fields `x` and `y` of a density")
    raise RuleMismatchError("has no translation")


@register_conversion("FIT")
def find_fit(value: Value) -> Value:
    """Return the fit that an engine's object came from, since only the fit knows the predictors' names."""
    match value.code:
        case _ if value.python_type in (ModelFit, Workflow):
            return value
        case ast.Call(ast.Name("extract_fit_engine"), [code]):
            return Value(code, "object")
        case ast.BinOp(code, ast.RShift(), ast.Call(ast.Name("extract_fit_engine"))):
            return Value(code, "object")
    if value.export_name == "extract_fit_engine" and value.origin and value.origin.isidentifier():
        return Value(ast.Name(value.origin), "object")
    raise RuleMismatchError("has a translation only for the engine's object of a known fit")


@register_rule("$(x, name)")
def translate_engine_field(context: Context, x: SyntaxNode, name: SyntaxNode) -> Value:
    if name.value not in (*_ENGINE_FIELDS, *_ENGINE_ATTRIBUTES, "variable.importance"):
        raise RuleMismatchError("has no translation")
    engine = _translate_owner(context, x)
    if engine.export_name in ENGINE_CALLS:
        engine = rewrite_call("extract_fit_engine(x)", context, x=wrap_value(engine))
    if engine.shape != "unknown" or find_fit(engine) is engine:
        raise RuleMismatchError("has no translation")
    if name.value == "variable.importance":
        return _read_importance(engine)
    if name.value in _ENGINE_FIELDS:
        return rewrite_call(_ENGINE_FIELDS[name.value], context, x=wrap_value(engine))
    return Value(ast.Attribute(engine.code, _ENGINE_ATTRIBUTES[name.value]), "scalar", "number")


@register_rule("importance(x)")
def translate_importance(context: Context, x: SyntaxNode) -> Value:
    """Translate ranger's function. randomForest's has the same name, and returns a matrix of measures."""
    if "randomForest" in context.document.attached_packages:
        raise RuleMismatchError("has no translation if the script uses randomForest; use vi()")
    return _read_importance(context.translate(x))


def _read_importance(engine: Value) -> Value:
    if engine.export_name == "randomForest":
        raise RuleMismatchError("has no translation for randomForest's matrix of measures; use vi()")
    template = "vi(x, sort=False).set_index('Variable')['Importance'].rename_axis(None)"
    return Value(fill_template(template, x=find_fit(engine)), "series", "number")


@register_rule("randomForest::importance(...)")
def reject_forest_importance(context: Context, dots: list[Argument]) -> Value:
    raise RuleMismatchError("has no translation for randomForest's matrix of measures; use vi()")


register_templates([
    ("xgb.importance(model)", "xgb_importance(FIT(model))", "frame"),
    ("coef(object, s)",
     "tidy(FIT(object), penalty=NUMBER(s)).set_index('term')['estimate']", "series number"),
])  # fmt: skip


@register_conversion("NUMBER")
def convert_to_number(value: Value) -> Value:
    """Return one number. A value from `select_best` is a column of one row."""
    return (
        value if value.shape == "scalar" else Value(fill_template("np.asarray(x).item()", x=value), "scalar")
    )


@register_rule("conf_mat(data, ...)")
def translate_confusion_matrix(context: Context, data: SyntaxNode, dots: list[Argument]) -> Value:
    """The result is a frame for grouped data, and otherwise an object."""
    frame = context.translate(data)
    result = call_with_values(context, "conf_mat", data if is_piped(data) else wrap_value(frame), *dots)
    if frame.group_count:
        return Value(result.code, "frame", is_tibble=True)
    return Value(result.code, "object", python_type=ConfusionMatrix)


def _peek_value(context: Context, node: SyntaxNode) -> Value:
    """Return the value of a variable, a field or a piped input, for a rule that suits few values."""
    if (
        node.kind in ("name", "value")
        or is_piped(node)
        or (node.is_call_to("$", "[[") and node.args[0].kind != "call")
    ):
        return _translate_owner(context, node)
    raise RuleMismatchError("has no translation")


@register_rule("[[(x, i)")
def translate_confusion_item(context: Context, x: SyntaxNode, i: SyntaxNode) -> Value:
    if (
        i.value not in (1, "table")
        or i.kind != "constant"
        or _peek_value(context, x).python_type is not ConfusionMatrix
    ):
        raise RuleMismatchError("has no translation")
    return rewrite_call("x$table", context, x=x)


def _translate_confusion_table(context: Context, node: SyntaxNode) -> Value:
    table = _peek_value(context, node)
    if table.export_name != _CONFUSION_TABLE:  # unlike a table of factors, it has plain labels
        raise RuleMismatchError("has no translation")
    return table


@register_rule("[(x, ...)", "[[(x, ...)")
def translate_confusion_cell(context: Context, x: SyntaxNode, dots: list[Argument]) -> Value:
    """The rules for a table's cells recognise a translated table, but not the field that holds one."""
    if not x.is_call_to("$", "[[") or len(x.args) != 2 or x.args[1].value not in ("table", 1):
        raise RuleMismatchError("has no translation")
    return context.translate(make_call_node("[", wrap_value(_translate_confusion_table(context, x)), *dots))


def _register_long_table(name: str, template: str) -> None:
    @register_rule(f"{name}(x)")
    def translate_long_table(context: Context, x: SyntaxNode) -> Value:
        code = fill_template(template, x=_translate_confusion_table(context, x))
        return Value(code, "frame", is_tibble=name == "as_tibble")


_LONG_TABLE = "x.unstack().swaplevel().reset_index(name={!r})"
_register_long_table("as_tibble", _LONG_TABLE.format("n") + " >> mutate(across(range(2), as_character))")
for _name in ("as.data.frame", "data.frame"):
    _register_long_table(_name, _LONG_TABLE.format("Freq") + " >> mutate(across(range(2), fct_inorder))")


@register_rule("`()`(f, ...)")
def translate_metric_set_call(context: Context, f: SyntaxNode, dots: list[Argument]) -> Value:
    if not drop_package(f).is_call_to("metric_set"):
        raise RuleMismatchError("has no translation")
    call = make_call_node("metric_set", *dots)
    return call_export(context, read_export(METRIC_SET_CALL), call, context.translate(f))
