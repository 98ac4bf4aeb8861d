"""Reports the engines that tidymod lacks, which would otherwise fail only when the script runs."""

from tidymod.core.errors import TranslationError
from tidymod.core.missing_names import get_engine_advice
from tidymod.formulas.parser import SyntaxNode
from tidymod.models.engine import get_registered_engines
from tidymod.translation.arguments import Argument
from tidymod.translation.context import Context
from tidymod.translation.registry import register_rule
from tidymod.translation.values import RuleMismatchError, Value


def check_engine(context: Context, engine: SyntaxNode, **arguments: SyntaxNode | list[Argument]) -> Value:
    """Raise for an absent engine. For any other, leave the call to the export's signature."""
    engines_by_model = get_registered_engines()
    if engine.kind == "constant" and not any(
        engine.value in engines for engines in engines_by_model.values()
    ):
        advice = (get_engine_advice(model, engine.value) for model in engines_by_model)
        raise TranslationError(
            f"tidymod lacks the engine `{engine.value}`. {next(filter(None, advice), '')}".strip()
        )
    raise RuleMismatchError("has no translation")


register_rule(
    "set_engine(object, engine, ...)", *(f"{model}(..., engine)" for model in get_registered_engines())
)(check_engine)
