"""Rules for the calls that define or save a script's variables, such as `data`, `load` and `source`."""

import ast
import copy

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, make_call_node
from tidymod.translation.context import Context, wrap_value
from tidymod.translation.conversions import convert_to_frame, fill_template, require_eager, require_shape
from tidymod.translation.data_packages import DATA_GROUPS
from tidymod.translation.data_sets import load_attached_data, load_package_data
from tidymod.translation.registry import register_rewrites, register_rule
from tidymod.translation.saved_objects import PICKLE_SUFFIX
from tidymod.translation.statements import OMITTED
from tidymod.translation.values import RuleMismatchError, Value, make_call, make_constant, make_dict

_PATH_FUNCTIONS = ("here", "here::here", "file.path")

register_rewrites(
    [
        *((f"read_rds({name})", f"readRDS({name})") for name in ("file", "path")),
        *((f"write_rds(x, {name}, compress = IGNORED)", f"saveRDS(x, {name})") for name in ("file", "path")),
    ]
)


def _list_names(arguments: list[Argument]) -> list[str]:
    """Return the names that `data` and `save` take as symbols or as strings."""
    nodes = [
        item
        for keyword, node in arguments
        for item in (node.args if keyword == "list" and node.is_call_to("c") else [node])
    ]
    is_literal = all(node.kind in ("name", "constant") and isinstance(node.value, str) for node in nodes)
    has_options = any(keyword and (keyword != "list" or node.kind == "name") for keyword, node in arguments)
    if not nodes or not is_literal or has_options:
        raise RuleMismatchError("has a translation only for literal names")
    return [node.value for node in nodes]


def _load_named_data(context: Context, name: str, package: str | None) -> Value:
    if data_set := load_package_data(name, package) if package else load_attached_data(context, name):
        return data_set
    packages = [package] if package else context.document.attached_packages[::-1]
    if not packages:
        raise RuleMismatchError(f"the data set `{name}` is unknown; pass its `package` to data()")
    source = make_constant(packages[0]).code if package else ast.List(list(map(ast.Constant, packages)))
    return Value(make_call("load_data", make_constant(name), package=Value(source)), "frame")


@register_rule("data(..., package = NULL)")
def translate_data(context: Context, dots: list[Argument], package: SyntaxNode) -> Value:
    package_name = context.translate(package).constant
    if not isinstance(package_name, str) and package.value != "NULL":
        raise RuleMismatchError("has a translation only for a literal `package`")
    for name in (name for group in _list_names(dots) for name in DATA_GROUPS.get(group, [group])):
        data_set = _load_named_data(context, name, package_name)
        context.document.prelude.append(
            f"{context.scope.define_variable(name, data_set).text} = {data_set.text}"
        )
    return OMITTED


def _translate_path(context: Context, file: SyntaxNode) -> Value:
    """Return a path. One that is joined from literals becomes a literal."""
    if file.is_call_to(*_PATH_FUNCTIONS) and file.args and not any(file.keywords):
        parts = [node.value for node in file.args if node.kind == "constant" and isinstance(node.value, str)]
        if len(parts) == len(file.args):
            return make_constant("/".join(parts))
    return require_shape(context.translate(file), "scalar", "unknown")


def _write_pickle(value: Value, path: Value) -> Value:
    """Return the call that saves `value` where `load_object(path)` finds it."""
    if isinstance(path.constant, str):
        file = fill_template("Path(x)", x=make_constant(path.constant + PICKLE_SUFFIX))
    else:
        file = fill_template("Path(str(x) + suffix)", x=path, suffix=make_constant(PICKLE_SUFFIX))
    if not isinstance(path.constant, str) or path.constant.startswith("~"):
        file = fill_template("file.expanduser()", file=Value(file))
    return Value(fill_template("file.write_bytes(cloudpickle.dumps(x))", file=Value(file), x=value), "null")


@register_rule("saveRDS(object, file, compress = IGNORED, version = IGNORED)")
def translate_object_save(context: Context, object: SyntaxNode, file: SyntaxNode) -> Value:
    value, path = require_eager(context.translate(object)), _translate_path(context, file)
    if isinstance(path.constant, str):
        context.document.saved_objects[path.constant] = copy.replace(value, origin=None)
    return _write_pickle(value, path)


@register_rule("readRDS(file)")
def translate_object_load(context: Context, file: SyntaxNode) -> Value:
    path = _translate_path(context, file)
    code = fill_template("load_object(x, trust=True)", x=path)
    return context.document.saved_objects.get(str(path.constant), Value(code)).with_code(code)


@register_rule("save(..., file, compress = IGNORED, compression_level = IGNORED, version = IGNORED)")
def translate_save(context: Context, dots: list[Argument], file: SyntaxNode) -> Value:
    values = {name: context.translate(SyntaxNode("name", name)) for name in _list_names(dots)}
    path = _translate_path(context, file)
    if isinstance(path.constant, str):
        context.document.saved_variables[path.constant] = values
    return _write_pickle(Value(make_dict(values.items())), path)


@register_rule("save.image(file = '.RData')")
def translate_workspace_save(context: Context, file: SyntaxNode) -> Value:
    document = context.document
    if document.has_unknown_variables or document.has_removed_variables or context.scope.parent is not None:
        raise RuleMismatchError("has no translation if the script's variables are not all known; use save()")
    return translate_save(
        context, [Argument("", SyntaxNode("name", name)) for name in context.scope.variables], file
    )


def _expect_unknown_variables(context: Context) -> None:
    """Any variable may now exist, and any that existed may have another value."""
    scope = context.scope
    context.document.has_unknown_variables = True
    for name, value in scope.variables.items():
        scope.check_shared_name(name)
        scope.variables[name] = copy.replace(value, columns=None, literal=None, origin=None)


@register_rule("load(file, verbose = IGNORED)")
def translate_load(context: Context, file: SyntaxNode) -> Value:
    if context.scope.parent is not None:
        raise RuleMismatchError("has no translation inside a function; use load_object()")
    path = _translate_path(context, file)
    if values := context.document.saved_variables.get(str(path.constant)):
        for name, value in values.items():
            context.scope.check_shared_name(name)
            context.scope.define_variable(name, copy.replace(value, origin=None))
    else:
        _expect_unknown_variables(context)
    return Value(fill_template("globals().update(load_variables(x, trust=True))", x=path), "null")


@register_rule("attach(what, warn.conflicts = IGNORED)")
def translate_attachment(context: Context, what: SyntaxNode) -> Value:
    """R attaches a copy, so a later assignment to the frame's variable does not change the columns."""
    frame = copy.replace(convert_to_frame(context.translate(what)), shape="frame")
    name = context.scope.get_python_name("attached columns")
    previous, code = context.document.attached_frame, frame.code
    if context.scope.parent is not None:
        raise RuleMismatchError("has no translation inside a function")
    if previous is not None:  # the new columns hide those of the same name
        frame, code = Value(code), fill_template("{**x, **y}", x=previous, y=frame)
    context.document.prelude.append(f"{name} = {Value(code).text}")
    context.document.attached_frame = frame.with_code(ast.Name(name))
    return OMITTED


@register_rule("detach(name)")
def translate_detachment(context: Context, name: SyntaxNode) -> Value:
    frame = context.document.attached_frame
    if frame is None or frame.shape != "frame" or name.kind != "name":
        raise RuleMismatchError("has a translation only after one attach()")
    context.document.attached_frame = None
    return OMITTED


@register_rule("assign(x, value)")
def translate_computed_assignment(context: Context, x: SyntaxNode, value: SyntaxNode) -> Value:
    if context.scope.parent is not None or context.mask is not None:
        raise RuleMismatchError("has no translation inside a function or a verb")
    name, item = require_shape(context.translate(x), "scalar"), context.translate(value)
    if isinstance(name.constant, str):
        context.document.prelude.append(
            f"{context.scope.define_variable(name.constant, item).text} = ({item.text})"
        )
        return OMITTED
    if any("." in variable_name for variable_name in context.scope.variables):
        raise RuleMismatchError("has no translation for a computed name, if a variable's name has a dot")
    _expect_unknown_variables(context)
    return Value(fill_template("globals().update({x: y})", x=name, y=item), "null")


def _register_model(function: str) -> None:
    @register_rule(f"{function}(formula, ..., data = NULL)")
    def translate_model(
        context: Context, formula: SyntaxNode, dots: list[Argument], data: SyntaxNode
    ) -> Value:
        """Without `data`, a model reads the attached columns."""
        frame = context.document.attached_frame
        unnamed_count = sum(not keyword for keyword, _node in dots)
        if (
            data.value != "NULL"
            or unnamed_count > (function == "glm")
            or frame is None
            or frame.shape != "frame"
        ):
            raise RuleMismatchError("has no translation")
        if any(map(context.scope.find_variable, formula.get_column_names())):
            raise TranslationError(f"{function}() has no translation for variables without `data`")
        return context.translate(
            make_call_node(function, formula, *dots, Argument("data", wrap_value(frame)))
        )


_register_model("lm")
_register_model("glm")


@register_rule("source(file, local = IGNORED, echo = IGNORED, encoding = IGNORED, keep.source = IGNORED)")
def translate_source(context: Context, file: SyntaxNode) -> Value:
    """Run the other script's translation, which `tidymod translate` writes at the same relative path."""
    path = _translate_path(context, file).constant
    if not isinstance(path, str) or "://" in path or not path.lower().endswith(".r") or context.scope.parent:
        raise RuleMismatchError("has a translation only for the literal path of a script, outside functions")
    if not context.document.include_script(path):
        _expect_unknown_variables(context)
    # Unlike an import, `exec` lets the functions of both scripts read the variables of both.
    code = fill_template(
        "exec(Path(x).expanduser().read_bytes())" if path[0] == "~" else "exec(Path(x).read_bytes())",
        x=make_constant(f"{path[:-2]}.py"),
    )
    return Value(code, "null")
