"""Rules for other packages that often accompany tidymodels: their palettes, and advice for what is absent."""

import functools

from tidymod.translation.arguments import Argument, make_call_node
from tidymod.translation.context import Context
from tidymod.translation.registry import register_rule
from tidymod.translation.values import RuleMismatchError, Value

# The discrete scales of ggthemes, ggsci, tidyquant and see, by whether `palette` is the first parameter.
_SCALES_WITH_PALETTE = (
    "canva tableau few wsj hc aaas d3 futurama igv jama jco lancet locuszoom nejm npg simpsons startrek "
    "tron uchicago ucscgb okabeito"
)
_SCALES_WITHOUT_PALETTE = "calc colorblind economist excel fivethirtyeight gdocs pander ptol solarized tq"

_ADVICE_BY_FUNCTIONS = {
    "fread import": "read the file with load_data(path), and pass `delim` unless it is a comma",
    "step stepAIC": "select predictors with a glmnet penalty or step_predictor_best()",
    "table1 tbl_summary": "use skim(), after group_by() for a summary of each group",
}


def _translate_palette(aesthetic: str, context: Context, dots: list[Argument]) -> Value:
    """Keep the legend's options, and use plotnine's default colors."""
    if not all(keyword for keyword, _node in dots):
        raise RuleMismatchError("has a translation only for named options")
    return context.translate(make_call_node(f"scale_{aesthetic}_discrete", *dots))


def _reject_with_advice(advice: str, context: Context, dots: list[Argument]) -> Value:
    raise RuleMismatchError(f"has no translation; {advice}")


for _aesthetic in ("color", "colour", "fill"):
    register_rule(
        *(f"scale_{_aesthetic}_{name}(palette = IGNORED, ...)" for name in _SCALES_WITH_PALETTE.split()),
        *(f"scale_{_aesthetic}_{name}(...)" for name in _SCALES_WITHOUT_PALETTE.split()),
    )(functools.partial(_translate_palette, _aesthetic))
for _functions, _advice in _ADVICE_BY_FUNCTIONS.items():
    register_rule(*(f"{name}(...)" for name in _functions.split()))(
        functools.partial(_reject_with_advice, _advice)
    )
