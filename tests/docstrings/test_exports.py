"""Every export has a complete docstring, whose examples give the outputs that it shows."""

import inspect

import pytest

from tests.docstrings.checks import find_docstring_errors, run_examples
from tidymod.core.errors import MissingExtraError
from tools.exports import list_all_exports


@pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")
@pytest.mark.parametrize("export", list_all_exports(), ids=lambda export: f"{export.package}.{export.name}")
def test_docstring(export):
    if export.is_constant:
        errors = [] if export.docstring else ["no string follows its assignment"]
    else:
        is_extension_type = export.public_module != "tidymod" and inspect.isclass(export.value)
        errors = find_docstring_errors(export.value, needs_example=not is_extension_type)
    if errors:
        pytest.fail(f"{export.name}: {'; '.join(errors)}", pytrace=False)
    try:
        report = run_examples(export.docstring, export.name)
    except MissingExtraError as error:
        pytest.skip(str(error))
    if report:
        pytest.fail(report, pytrace=False)


def test_every_function_has_an_evaluable_signature():
    # Jupyter's `?` shows no signature if evaluating an annotation raises.
    functions = [export.value for export in list_all_exports() if inspect.isfunction(export.value)]
    assert all(isinstance(inspect.signature(function), inspect.Signature) for function in functions)
