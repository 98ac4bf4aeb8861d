"""Rules for the random draws that tidymod has no function for, as transformations of those that it has."""

import functools

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import make_call_node
from tidymod.translation.context import Context, add_note
from tidymod.translation.registry import register_rewrites, register_rule, rewrite_call
from tidymod.translation.values import RuleMismatchError, Value

# R computes these from the same draws, so the values are R's.
register_rewrites([
    ("rlnorm(n, meanlog = 0, sdlog = 1)", "exp(rnorm(n, meanlog, sdlog))"),
    ("rweibull(n, shape, scale = 1)", "scale * (-log(runif(n)))^(1 / shape)"),
])  # fmt: skip

# R has its own algorithm for each of these. The translation inverts the distribution function instead.
_INVERSIONS = (
    ("rexp(n, rate = 1)", "qexp(runif(n), rate)"),
    ("rpois(n, lambda)", "qpois(runif(n), lambda)"),
    ("rgamma(n, shape, rate = 1)", "qgamma(runif(n), shape, rate)"),
    ("rgamma(n, shape, scale)", "qgamma(runif(n), shape, 1 / scale)"),
    ("rbeta(n, shape1, shape2)", "qbeta(runif(n), shape1, shape2)"),
    ("rt(n, df)", "qt(runif(n), df)"),
    ("rchisq(n, df)", "qchisq(runif(n), df)"),
)


def _translate_inversion(replacement: str, context: Context, **nodes: SyntaxNode) -> Value:
    add_note(context, "the distribution is the same, but these draws and all later ones are not R's")
    return rewrite_call(replacement, context, **nodes)


for _signature, _replacement in _INVERSIONS:
    register_rule(_signature)(functools.partial(_translate_inversion, _replacement))


@register_rule("set.seed(seed, sample.kind)")
def translate_seed_with_sampler(context: Context, seed: SyntaxNode, sample_kind: SyntaxNode) -> Value:
    if sample_kind.value not in ("Rejection", "default", "Rounding"):
        raise RuleMismatchError("has no translation for this value of `sample.kind`")
    if sample_kind.value == "Rounding":
        add_note(context, "samples are those of R's default sampler, Rejection, and not those of Rounding")
    return context.translate(make_call_node("set.seed", seed))
