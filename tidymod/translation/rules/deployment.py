"""Rules for pins' boards and for serving a vetiver model."""

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, make_call_node
from tidymod.translation.context import Context
from tidymod.translation.library_calls import call_export
from tidymod.translation.library_signatures import read_export
from tidymod.translation.registry import register_rule, register_templates
from tidymod.translation.values import Value

_EMPTY_ROUTER = "FastAPI()"

# R's local boards are not versioned by default, and Python's are.
register_templates([
    ("board_folder(path, versioned = FALSE)", "pins.board_folder(path, versioned=versioned)", "object"),
    ("board_temp(versioned = FALSE)", "pins.board_temp(versioned=versioned)", "object"),
    ("pr()", _EMPTY_ROUTER, "object"),
    ("pin_list(board)", "board.pin_list()", "list text"),
    ("pin_versions(board, name)", "board.pin_versions(name)", "frame"),
    ("pin_exists(board, name)", "board.pin_exists(name)", "scalar logical"),
    ("pr_run(pr, host = '127.0.0.1', port = 8000)", "uvicorn.run(pr, host=host, port=port)", "null"),
])  # fmt: skip


@register_rule("vetiver_api(pr, vetiver_model, ..., debug = IGNORED)")
def translate_api(context: Context, pr: SyntaxNode, vetiver_model: SyntaxNode, dots: list[Argument]) -> Value:
    """tidymod creates the application itself, so only an empty router can be omitted."""
    if context.translate(pr).text != _EMPTY_ROUTER:
        raise TranslationError(
            "vetiver_api() has a translation only for a new router, as in pr() |> vetiver_api(model)"
        )
    return call_export(
        context, read_export("vetiver_api"), make_call_node("vetiver_api", vetiver_model, *dots)
    )
