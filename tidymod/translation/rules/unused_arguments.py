"""Rules for arguments that R accepts and does not use, and for the old names of tidymodels' arguments."""

import functools

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, make_call_node
from tidymod.translation.context import Context, format_comment
from tidymod.translation.library_signatures import read_export
from tidymod.translation.registry import register_rewrites, register_rule
from tidymod.translation.values import RuleMismatchError, Value

# tidymod has every parameter of these functions. R collects any other argument in a `...` that it does not
# use, so a version that runs such a call ignores the argument.
_FUNCTIONS_WITH_UNUSED_DOTS = (
    "initial_split", "initial_time_split", "initial_validation_split", "validation_split", "vfold_cv",
    "bootstraps", "mc_cv", "prep",
)  # fmt: skip
# In these, `...` precedes the options, so R does not complete an abbreviated option either.
_FUNCTIONS_WITH_EXACT_OPTIONS = (
    "tune_grid", "tune_bayes", "fit_resamples", "last_fit", "collect_metrics", "collect_predictions",
)  # fmt: skip
_ABBREVIATED_INPUTS = ("resamples", "preprocessor", "split")
# Old versions of R used these.
_OLD_PARAMETERS = ("model", "formula", "perf", "param", "stringsAsFactors", "wflow_id")

register_rewrites([
    ("select_best(x, metric, maximize)", "select_best(x, metric = metric)"),
    ("show_best(x, metric, n = 5, maximize)", "show_best(x, metric = metric, n = n)"),
    *((f"{name}(object, ..., model)", f"{name}(model, object, ...)")
      for name in ("tune_grid", "fit_resamples", "last_fit")),
    *((f"{name}(data, ..., p)", f"{name}(data, prop = p, ...)") for name in ("initial_split", "mc_cv")),
    ("bake(object, ..., newdata)", "bake(object, new_data = newdata, ...)"),
    ("prep(x, ..., stringsAsFactors)", "prep(x, ..., strings_as_factors = stringsAsFactors)"),
    *((f"step_{name}(recipe, ..., ratio)", f"step_{name}(recipe, ..., {side}_ratio = ratio)")
      for name, side in (("downsample", "under"), ("upsample", "over"))),
    ("step_dummy(recipe, ..., preserve)", "step_dummy(recipe, ..., keep_original_cols = preserve)"),
    ("step_impute_knn(recipe, ..., K)", "step_impute_knn(recipe, ..., neighbors = K)"),
    ("step_knnimpute(recipe, ..., K)", "step_impute_knn(recipe, ..., neighbors = K)"),
    ("step_pca(recipe, ..., num)", "step_pca(recipe, ..., num_comp = num)"),
    ("tidy.rsplit(x)", "tidy(x)"),
    ("predict.model_fit(object, ...)", "predict(object, ...)"),
    ("identity_trans()", "transform_identity()"),
    ("vi_model(object, ...)", "vi(object, ..., sort = FALSE)"),
])  # fmt: skip


@functools.cache
def _list_parameters(name: str) -> frozenset[str]:
    signatures = read_export(name).list_signatures(None)
    return frozenset(parameter for item in signatures for parameter in (*item.positional, *item.keyword_only))


def _call_without(context: Context, name: str, dots: list[Argument], unused_keywords: list[str]) -> Value:
    if not unused_keywords:
        raise RuleMismatchError("has no translation")
    result = context.translate(
        make_call_node(name, *(item for item in dots if item.keyword not in unused_keywords))
    )
    for keyword in unused_keywords:
        context.document.prelude.append(
            format_comment(f"# R's {name}() does not use the argument `{keyword}`.")
        )
    return result


def _translate_call(name: str, context: Context, dots: list[Argument]) -> Value:
    parameters = _list_parameters(name)
    completed_names = _ABBREVIATED_INPUTS if name in _FUNCTIONS_WITH_EXACT_OPTIONS else parameters
    unknown_keywords = [
        keyword for keyword, _node in dots if keyword and keyword not in (*parameters, *_OLD_PARAMETERS)
    ]
    completions = {
        keyword: parameter
        for keyword in unknown_keywords
        for parameter in completed_names
        if parameter.startswith(keyword) and parameter in parameters
    }
    if completions and name in _FUNCTIONS_WITH_EXACT_OPTIONS:
        arguments = (Argument(completions.get(keyword, keyword), node) for keyword, node in dots)
        return context.translate(make_call_node(name, *arguments))
    return _call_without(
        context, name, dots, [keyword for keyword in unknown_keywords if keyword not in completions]
    )


for _name in (*_FUNCTIONS_WITH_UNUSED_DOTS, *_FUNCTIONS_WITH_EXACT_OPTIONS):
    register_rule(f"{_name}(...)")(functools.partial(_translate_call, _name))


@register_rule("select_best(...)")
def translate_best_selection(context: Context, dots: list[Argument]) -> Value:
    """An old version completed an abbreviation of `metric`, so only other names are unused in all."""
    keywords = [keyword for keyword, _node in dots if keyword not in ("x", "eval_time", "maximize")]
    return _call_without(
        context, "select_best", dots, [name for name in keywords if not "metric".startswith(name)]
    )


@register_rule("augment(...)")
def translate_augment(context: Context, dots: list[Argument]) -> Value:
    """Only broom's methods use `type.predict`, and not those for a parsnip fit or a workflow."""
    if not any(keyword == "type.predict" for keyword, _node in dots):
        raise RuleMismatchError("has no translation")
    model = context.translate(dots[0].node)
    is_tidymodel = model.python_type is not None and model.export_name is None
    return _call_without(context, "augment", dots, ["type.predict"] if is_tidymodel else [])


def _translate_control(
    name: str, context: Context, dots: list[Argument], backend_options: SyntaxNode
) -> Value:
    if backend_options.value != "NULL":
        raise RuleMismatchError("has no translation for `backend_options`")
    return context.translate(make_call_node(name, *dots))


for _name in ("control_grid", "control_resamples", "control_bayes", "control_race"):
    register_rule(f"{_name}(..., backend_options)")(functools.partial(_translate_control, _name))


@register_rule("rand_forest(..., mtry)")
def translate_all_predictors(context: Context, dots: list[Argument], mtry: SyntaxNode) -> Value:
    """A forest's engine makes no indicators, so both descriptors make each split consider every predictor."""
    if not mtry.is_call_to(".cols", ".preds"):
        raise RuleMismatchError("has no translation")
    return context.translate(
        make_call_node("rand_forest", *dots, Argument("mtry", SyntaxNode("name", "Inf")))
    )
