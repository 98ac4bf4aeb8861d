"""Loads the data sets of R's packages: from tidymod or plotnine, or else from R's library."""

import ast
import copy
import functools
import re

from tidymod.core.errors import TranslationError
from tidymod.datasets.catalog import DATASET_CATALOG
from tidymod.datasets.example_files import read_example_columns
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.context import Context
from tidymod.translation.conversions import fill_template, substitute_names
from tidymod.translation.data_packages import ATTACHED_DEPENDENCIES, IS_TIBBLE_BY_FRAME
from tidymod.translation.registry import RULES
from tidymod.translation.values import Value, make_call, make_constant

# plotnine's `economics` is another edition than ggplot2's.
PLOTNINE_DATA_SETS = ("diamonds", "faithful", "midwest", "mpg", "msleep", "txhousing")
_QUALIFIED_NAME = re.compile(r"(?P<package>[\w.]+)::(?P<name>[\w.]+)")
# These have, or once had, copies of modeldata's sets.
_TIDYMODELS_PACKAGES = ("modeldata", "parsnip", "recipes", "rsample", "tidymodels", "tune", "yardstick")


def list_attached_packages(statement: SyntaxNode) -> list[str]:
    """Return the packages that `statement` attaches, in order."""
    packages: list[str] = []
    for call in statement.iter_nodes():
        if call.is_call_to("library", "require", "p_load", "pacman::p_load"):
            for keyword, node in zip(call.keywords, call.args, strict=True):
                if keyword in ("", "package") and node.kind != "call" and isinstance(node.value, str):
                    packages += [*ATTACHED_DEPENDENCIES.get(node.value, ()), node.value]
    return packages


@functools.cache
def _load_bundled_data_set(name: str) -> Value | None:
    if name in PLOTNINE_DATA_SETS:
        return Value(fill_template(f"plotnine_data.{name}"), "frame", is_tibble=name != "faithful")
    if name not in DATASET_CATALOG:
        return None
    code = make_call("load_data", make_constant(name))
    if name == "stations":
        return Value(code, "list", "text")
    return Value(
        code,
        "frame",
        columns=frozenset(read_example_columns(name)),
        is_tibble=DATASET_CATALOG[name].is_tibble,
    )


def find_example_classes(context: Context, code: SyntaxNode) -> dict[str, str]:
    """Return the R class of each column of the example data sets that `code` reads by their own names."""
    classes: dict[str, str] = {}
    for name in sorted(
        {node.value for node in code.iter_nodes() if node.kind == "name"} & set(DATASET_CATALOG)
    ):
        variable, columns = context.scope.find_variable(name), read_example_columns(name)
        if variable is None or (variable.columns or set()) >= columns.keys():
            classes |= columns
    return classes


def _is_bundled(name: str, package: str) -> bool:
    if name in PLOTNINE_DATA_SETS:
        return package in ("ggplot2", "datasets")
    if name not in DATASET_CATALOG:
        return False
    home = DATASET_CATALOG[name].package_name
    return package == home or {package, home} <= set(_TIDYMODELS_PACKAGES)


def load_package_data(name: str, package: str) -> Value | None:
    """Return the call that loads `package::name`, or None if that is not known to be a data set."""
    name = "palmer_penguins" if (package, name) == ("palmerpenguins", "penguins") else name
    if _is_bundled(name, package):
        return _load_bundled_data_set(name)
    package = "modeldata" if package in _TIDYMODELS_PACKAGES else package
    if (package, name) not in IS_TIBBLE_BY_FRAME:
        return None
    code = make_call("load_data", make_constant(name), package=make_constant(package))
    return Value(code, "frame", is_tibble=IS_TIBBLE_BY_FRAME[package, name])


def _recover_printed_value(context: Context, result: Value) -> Value:
    """R's `print` and `glimpse` return their argument, which is the `item` of their translation."""
    printed = result.item
    if result.shape != "null" or printed is None or printed.code not in ast.walk(result.code):
        return result
    if context.mask is not None:
        raise TranslationError("the result of print() has no translation inside a verb")
    variable = context.store_value(printed, "printed")
    call = substitute_names(result.code, lambda node: variable.code if node is printed.code else None)
    context.document.prelude.append(ast.unparse(call))
    return variable


def translate_input(context: Context, node: SyntaxNode) -> Value:
    """Translate the start of a pipe or an assigned value, where an unknown `package::name` is a data set."""
    try:
        return _recover_printed_value(context, context.translate(node))
    except TranslationError:
        match = _QUALIFIED_NAME.fullmatch(node.value) if node.kind == "name" else None
        if match is None or match["name"] in RULES:
            raise
    name, package = make_constant(match["name"]), make_constant(match["package"])
    return Value(make_call("load_data", name, package=package), "frame")


def load_attached_data(context: Context, name: str) -> Value | None:
    """Return the call that loads the data set `name` from the last attached package that has one."""
    for package in [*reversed(context.document.attached_packages), "datasets"]:
        if data_set := load_package_data(name, package):
            return data_set
    return _load_bundled_data_set(name)


def find_data_set(context: Context, name: str) -> Value | None:
    """Return the data set that `name` or `package::name` refers to. A bare name becomes a variable."""
    if "::" in name:
        package, _colons, name = name.rpartition("::")
        return load_package_data(name, package)
    if context.hides_mask and name not in DATASET_CATALOG:  # `mpg` is more often a column
        return None
    if (data_set := load_attached_data(context, name)) is None:
        return None
    # A variable of that name hides the package's data, and may exist by the time that this code runs.
    if context.document.has_unknown_variables or context.scope.parent is not None:
        python_name = make_constant(context.scope.get_python_name(name))
        code = fill_template(
            "globals()[name] if name in globals() else data", name=python_name, data=data_set
        )
        data_set = copy.replace(data_set, code=code, columns=None)
    if context.scope.parent is not None:
        return data_set
    variable = context.scope.define_variable(name, data_set)
    context.document.implicit_data_names.add(name)
    context.document.data_loads.append(f"{variable.text} = {data_set.text}")
    return variable
