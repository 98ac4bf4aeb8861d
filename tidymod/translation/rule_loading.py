"""Imports the rule modules, and orders the rules of a function that several modules translate."""

import functools
import importlib
import pkgutil

from tidymod.translation import rules
from tidymod.translation.registry import RULES

# The modules that share a function with another, in the order in which their rules are tried. A rule for a
# special case must precede the general rule. Within a module, the order is that of the source.
RULE_PRECEDENCE = (
    "recoding", "glmnet_calls", "object_parts", "package_checks", "base_files", "base_sequences", "dates",
    "engine_calls", "engines", "environments", "files", "rowwise", "session", "text", "text_files",
    "text_numbers", "text_patterns", "text_pieces", "readr", "base_summaries", "companion_packages",
    "data_profiles", "fields", "base_factors", "base_frames", "base_names", "dplyr", "bind_columns",
    "dplyr_groups", "indexing", "base_models", "base_statistics", "base_tests", "expanded_helpers",
    "fitted_objects", "language", "operators", "plot_graphics", "plot_high_level", "plot_composition",
    "purrr", "replacement", "scoped_verbs", "tidyr", "unused_arguments", "workspace",
)  # fmt: skip


@functools.cache
def load_rules() -> None:
    for module in pkgutil.iter_modules(rules.__path__):  # each registers its rules
        importlib.import_module(f"{rules.__name__}.{module.name}")
    ranks = {name: index for index, name in enumerate(RULE_PRECEDENCE)}
    for function_rules in RULES.values():
        function_rules.sort(key=lambda rule: (ranks.get(rule.module, -1), rule.module))
