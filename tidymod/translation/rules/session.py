"""Rules for the calls that set up an R session, its workers and its reports."""

import functools
import re

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, make_call_node
from tidymod.translation.context import Context, format_comment
from tidymod.translation.conversions import fill_template
from tidymod.translation.library_signatures import find_export
from tidymod.translation.registry import register_rewrites, register_rule, register_templates, rewrite_call
from tidymod.translation.statements import OMITTED
from tidymod.translation.values import RuleMismatchError, Value, make_dict

# These manage R's packages, name conflicts and memory. The translation has its own imports.
_SETUP_FUNCTIONS = (
    "library", "p_load", "install.packages", "install_github", "pak", "pkg_install",
    "tidymodels_prefer", "conflict_prefer", "conflicts_prefer", "conflict_prefer_all", "gc", "rm",
    "registerDoFuture", "clusterEvalQ", "clusterExport", "p_unload", "graphics.off",
    "showtext_auto", "showtext_opts", "font_add_google", "font_add", "loadfonts", "thematic_on",
    "thematic_rmd", "update.packages", "install_version", "install_cran", "install_gitlab", "p_install",
    "BiocManager::install", "renv::restore", "renv::snapshot", "renv::activate", "conflict_scout",
    "remove", "i_am", "flush.console", "tic.clear", "tic.clearlog",
)  # fmt: skip
# These style slides, or open R's help. They compute nothing, so each stays as a comment.
_COMMENTED_FUNCTIONS = (
    "countdown", "style_xaringan", "style_duo", "style_duo_accent", "style_duo_accent_inverse",
    "style_mono_accent", "style_mono_accent_inverse", "style_mono_dark", "style_mono_light",
    "style_solarized_dark", "style_solarized_light", "style_extra_css", "style_panelset_tabs",
    "style_share_again", "use_xaringan_extra", "use_animate_all", "use_animate_css", "use_banner",
    "use_broadcast", "use_clipboard", "use_editable", "use_extra_styles", "use_fit_screen", "use_freezeframe",
    "use_panelset", "use_progress_bar", "use_scribble", "use_search", "use_share_again", "use_slide_tone",
    "use_tachyons", "use_tile_view", "use_webcam", "use_logo", "html_dependency_font_awesome", "klippy",
    "help", "help.search", "vignette", "browseVignettes",
)  # fmt: skip
# These options of R change only how it prints, warns or installs.
_DISPLAY_OPTIONS = re.compile(
    r"(pillar|tibble|cli|readr|knitr|repr|htmltools|ggplot2|crayon|future|reactable)[._].*|digits|width|scipen"
    r"|DT\.options|max\.print|warn|repos|timeout|mc\.cores|Ncpus|dplyr\.(summarise\.inform|print_.*|width)|tidymodels\.dark"
)

register_rewrites(
    [
        ("registerDoMC(cores)", "set_workers(cores)"),
        ("registerDoParallel(cl)", "set_workers(cl)"),
        ("registerDoParallel(cores)", "set_workers(cores)"),
        ("plan(strategy = IGNORED, workers)", "set_workers(workers)"),
        ("registerDoSEQ()", "set_workers(1)"),
        ("stopCluster(cl = IGNORED)", "set_workers(NULL)"),
        ("stopImplicitCluster()", "set_workers(NULL)"),
        *(
            (f"{name}(spec, type = IGNORED)", "spec")
            for name in ("makeCluster", "makePSOCKcluster", "makeForkCluster")
        ),
        ("daemons(n)", "set_workers(max(n, 1))"),
    ]
)

register_templates(
    [
        ("detectCores(all.tests = IGNORED, logical = IGNORED)", "os.cpu_count()", "scalar integer"),
        ("availableCores(logical = IGNORED)", "os.process_cpu_count()", "scalar integer"),
        ("Sys.time()", "pd.Timestamp.now()", "scalar"),
        ("Sys.sleep(time)", "sleep(time)", "null"),
        ("Sys.getenv(x, unset = '')", "os.environ.get(IS_SCALAR(x), unset)", "scalar text"),
        ("interactive()", "hasattr(sys, 'ps1')", "scalar logical"),
        *((f"{name}(save = 'no', status = 0)", "sys.exit(status)", "null") for name in ("q", "quit")),
        ("shortcode(.name = 'youtube', id)", "YouTubeVideo(IS_SCALAR(id))", "object"),
        ("conditionMessage(c)", "str(IS_OBJECT(c))", "scalar text"),
        ("beep(sound = IGNORED)", r"print('\a', end='', flush=True)", "null"),
        (
            "proc.time()",
            "pd.Series({'user.self': os.times().user, 'sys.self': os.times().system, "
            "'elapsed': perf_counter()})",
            "series number",
        ),
        ("dev.cur()", "len(plt.get_fignums()) + 1", "scalar integer"),  # 1 is R's null device
        ("getwd()", "os.getcwd()", "scalar text"),
        ("setwd(dir)", "os.chdir(dir)", "null"),
        *(
            (
                f"{name}(pkgs = IGNORED, info = IGNORED, dependencies = IGNORED)",
                "pd.show_versions()",
                "null",
            )
            for name in ("sessionInfo", "session_info", "package_info")
        ),
        ("include_graphics(path, dpi = IGNORED, error = IGNORED)", "Image(IS_SCALAR(path))", "object"),
    ]
)


# Without a count of workers, tidymod already uses the machine's cores for a long search.
@register_rule(*(f"{name}(...)" for name in _SETUP_FUNCTIONS), "registerDoParallel()", "registerDoMC()")
def omit_call(context: Context, dots: list[Argument] | None = None) -> Value:
    return OMITTED


@register_rule("plan(strategy)")
def translate_plan(context: Context, strategy: SyntaxNode) -> Value:
    return Value(fill_template("set_workers(1)"), "null") if "sequential" in str(strategy) else OMITTED


@register_rule("options(...)")
def translate_options(context: Context, dots: list[Argument]) -> Value:
    for keyword, node in dots:
        is_default = keyword == "stringsAsFactors" and context.translate(node).constant is False
        if not is_default and not _DISPLAY_OPTIONS.fullmatch(keyword):
            raise RuleMismatchError(
                f"has no translation for the option `{keyword}`, which may change results"
            )
    return OMITTED


@register_rule("Sys.setenv(...)")
def translate_environment_update(context: Context, dots: list[Argument]) -> Value:
    if not all(keyword and keyword != "TZ" for keyword, _node in dots):
        raise RuleMismatchError("has a translation only for named variables other than TZ")
    texts = {name: rewrite_call("as.character(x)", context, x=node) for name, node in dots}
    return Value(fill_template("os.environ.update(x)", x=Value(make_dict(texts.items()))), "null")


def _keep_as_comment(name: str, context: Context, dots: list[Argument]) -> Value:
    call = f"?{dots[0].node}" if name == "?" else make_call_node(name, *dots)
    context.document.prelude.append(format_comment(f"# {call}"))
    return OMITTED


def _find_export_name(topic: SyntaxNode) -> str:
    export = find_export(topic.value.rpartition("::")[2]) if isinstance(topic.value, str) else None
    if export is None:
        raise RuleMismatchError("has a translation only for tidymod's functions")
    return export.name


@register_rule("?(topic)", "help(topic)")
def translate_help(context: Context, topic: SyntaxNode) -> Value:
    return Value(fill_template(f"help({_find_export_name(topic)})"), "null")


@register_rule("args(name)")
def translate_signature(context: Context, name: SyntaxNode) -> Value:
    variable = context.scope.find_variable(name.value) if name.kind == "name" else None
    function = variable.text if variable and variable.shape == "function" else _find_export_name(name)
    return Value(fill_template(f"inspect.signature({function})"), "object")


for _name in (*_COMMENTED_FUNCTIONS, "?"):
    register_rule(f"{_name}(...)")(functools.partial(_keep_as_comment, _name))


@register_rule("suppressPackageStartupMessages(expr)", "suppressMessages(expr)", "suppressWarnings(expr)")
def translate_suppression(context: Context, expr: SyntaxNode) -> Value:
    """Translate the operand. A block that only attaches packages is omitted."""
    statements = [entry.args[0] for entry in expr.args if entry.kind == "statement"]
    if expr.is_call_to("{") and all(
        statement.is_call_to("require", *_SETUP_FUNCTIONS) for statement in statements
    ):
        return OMITTED
    return context.translate(expr)
