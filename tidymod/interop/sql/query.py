"""Turns a graph of terms into one SELECT with a chain of stages, each of which reads the previous one.

A term becomes a column of a stage if it is used twice or nested deeply, so the size of the query is linear
in that of the graph. Nothing here is recursive.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from tidymod.core.errors import ArgumentError, UsageError
from tidymod.interop.sql.dialects import Dialect
from tidymod.interop.sql.terms import COLUMN, LITERAL, Term

KEPT = "kept"  # the kind of a column that is returned as it is
MAX_STAGE_COLUMNS = 1600  # PostgreSQL allows 1,664 and SQLite 2,000
MAX_STAGES = 250
_MAX_DEPTH = 12  # SQLite before 3.46 has a parser stack of 100 entries


class StagePlan(NamedTuple):
    terms: list[Term]  # each follows its arguments
    stages: list[list[Term]]  # the columns of each stage; the first stage reads the table
    stage_indices: dict[Term, int]  # the stage that computes each column


@lru_cache(1024)
def _count_fields(template: str) -> Counter[int]:
    return Counter(map(int, re.findall(r"\{(\d+)\}", template)))


def _sort_terms(outputs: Sequence[Term]) -> list[Term]:
    """Return the terms other than literals that `outputs` depend on, each after its arguments."""
    ordered: dict[Term, None] = {}
    stack = [(term, False) for term in reversed(outputs)]
    while stack:
        term, is_expanded = stack.pop()
        if is_expanded:
            ordered[term] = None
        elif term.template != LITERAL and term not in ordered:
            stack.append((term, True))
            stack.extend((arg, False) for arg in reversed(term.args))
    return list(ordered)


def _select_stored_terms(terms: Sequence[Term], outputs: Sequence[Term]) -> set[Term]:
    """Return the terms that become columns. The others are written inside the term that uses them."""
    use_counts = Counter(outputs)
    for term in terms:
        field_counts = _count_fields(term.template)
        for index, arg in enumerate(term.args):
            use_counts[arg] += field_counts[index]
    stored, depths = set(), dict[Term, int]()
    for term in terms:
        depth = 1 + max((depths.get(arg, 0) for arg in term.args), default=0)
        if term.template == COLUMN or use_counts[term] > 1 or depth >= _MAX_DEPTH:
            stored.add(term)
        else:
            depths[term] = depth
    return stored


def plan_stages(outputs: Sequence[Term]) -> StagePlan:
    """Compute each column as late as possible, which keeps the stages narrow. Raise past the limits."""
    terms = _sort_terms(outputs)
    stored = _select_stored_terms(terms, outputs)
    # Distances count stages back from the final SELECT, to the first and the last stage that read a term.
    first_use, last_use = dict.fromkeys(outputs, 0), dict.fromkeys(outputs, 0)
    for term in reversed(terms):
        distance = first_use[term] + (term in stored)
        for arg in term.args:
            first_use[arg] = max(first_use.get(arg, 0), distance)
            last_use[arg] = min(last_use.get(arg, distance), distance)
    stage_count = 1 + max((first_use[term] for term in stored), default=0)
    _check_limit(stage_count, MAX_STAGES, "stages")
    stages: list[list[Term]] = [[] for _ in range(stage_count)]
    stage_indices = {}
    for term in filter(stored.__contains__, terms):
        stage_indices[term] = 0 if term.template == COLUMN else stage_count - 1 - first_use[term]
        for stage in stages[stage_indices[term] : stage_count - last_use[term]]:
            stage.append(term)
    _check_limit(max(len(outputs), *map(len, stages)), MAX_STAGE_COLUMNS, "columns in one stage")
    return StagePlan(terms, stages, stage_indices)


def _check_limit(count: int, limit: int, noun: str) -> None:
    if count > limit:
        raise UsageError(
            f"The query would have {count:,} {noun}, and the limit is {limit:,}. Use fewer predictors or "
            "steps, or fewer or shallower trees."
        )


def _check_distinct_names(names: Sequence[str], dialect: Dialect) -> None:
    seen: dict[bytes, str] = {}
    for name in names:
        if (other := seen.setdefault(dialect.normalize_name(name), name)) != name:
            raise ArgumentError(
                f"The dialect {dialect.name!r} reads {other!r} and {name!r} as one column. Give the table's "
                "columns distinct names, and map the model's inputs to them with `columns`."
            )


def render_query(
    outputs: Mapping[str, Term], table: Sequence[str], dialect: Dialect, renames: Mapping[str, str]
) -> str:
    """Return the SELECT of `outputs`. `renames` maps the names of the inputs to those in `table`."""
    plan = plan_stages(list(outputs.values()))
    aliases = {term: f"v{index}" for index, term in enumerate(plan.stage_indices)}
    source_names = {
        term: term.value if term.kind == KEPT else renames.get(term.value, term.value)
        for term in plan.stages[0]
        if term.template == COLUMN
    }
    _check_distinct_names(list(source_names.values()), dialect)
    # SQLite would read an unqualified name that the table lacks as a string.
    texts = {term: f"source.{dialect.quote_name(name)}" for term, name in source_names.items()}
    literals = {arg.value for term in plan.terms for arg in term.args if arg.template == LITERAL}
    format_literal = cache(dialect.adapt_to_size(len(literals)).format_literal)

    def format_reference(term: Term) -> str:
        return (
            format_literal(term.value, term.kind)
            if term.template == LITERAL
            else aliases.get(term) or texts[term]
        )

    for term in plan.terms:
        if term.template != COLUMN:
            template = dialect.templates.get(term.template, term.template)
            texts[term] = template.format(*map(format_reference, term.args), **dialect.keywords)

    prefix = "step_" if table[-1].lower().startswith("stage_") else "stage_"  # a stage would hide the table
    source = ".".join(map(dialect.quote_name, table)) + " AS source"
    definitions = []
    for index, stage in enumerate(plan.stages):
        items = [
            f"{texts[term]} AS {aliases[term]}" if plan.stage_indices[term] == index else aliases[term]
            for term in stage
        ]
        selection = ", ".join(items) or "1 AS v"
        definitions.append(
            f"{prefix}{index} AS (SELECT {selection} FROM {source}{dialect.barrier if index else ''})"
        )
        source = f"{prefix}{index}"
    results = ", ".join(
        f"{format_reference(term)} AS {dialect.quote_name(name)}" for name, term in outputs.items()
    )
    return "WITH " + ",\n".join(definitions) + f"\nSELECT {results} FROM {source}"
