"""`vetiver_model_card`, a Quarto document that describes a model."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import check_bool
from tidymod.deployment.prototype import InputField, list_model_fits
from tidymod.deployment.versioned_model import VetiverModel
from tidymod.dsl.pipe import verb

_MAX_LISTED_LEVELS = 12
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_AUTHOR_SECTIONS = {
    "Intended use": "Say who uses the predictions, for which decisions, and which uses are out of scope.",
    "Training and evaluation data": "Say where the rows came from, their period, and who is absent.",
    "Ethical considerations": "Say whom an error could harm, and how performance differs by group.",
    "Caveats and recommendations": "Say when the model should be fitted again or withdrawn.",
}


def _escape_markdown(value: object) -> str:
    """Return `value` as one line in which no character is Markdown, HTML or a Quarto shortcode."""
    if isinstance(value, float):
        return f"{value:.4g}"
    return _PUNCTUATION.sub(r"\\\g<0>", " ".join(str("" if value is None else value).split()))


def _format_table(header: Sequence[object], rows: Iterable[Iterable[object]]) -> str:
    lines = [f"| {' | '.join(map(_escape_markdown, row))} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def _format_levels(field: InputField) -> str:
    omitted_count = len(field.levels) - _MAX_LISTED_LEVELS
    text = ", ".join(field.levels[:_MAX_LISTED_LEVELS])
    return f"{text} and {omitted_count} more" if omitted_count > 0 else text


def _format_sections(model: VetiverModel) -> dict[str, str]:
    fits = list_model_fits(model.model)
    details = {
        "Description": model.description,
        "Version": model.version or "not pinned",
        "Outcome": ", ".join(dict.fromkeys(fitted.outcome.name for fitted in fits)),
        "Training rows": max((fitted.training_row_count for fitted in fits), default=None),
    }
    metrics = model.metrics
    return {
        "Model details": _format_table(("Item", "Value"), [*details.items(), *model.user_metadata.items()]),
        "Inputs": _format_table(
            ("Column", "Type", "Levels"),
            [(field.name, field.type, _format_levels(field)) for field in model.inputs],
        ),
        "Metrics": _format_table(list(metrics), metrics.to_numpy(object))
        if len(metrics)
        else "No metrics were passed to `vetiver_model`.",
        **{title: f"<!-- {prompt} -->" for title, prompt in _AUTHOR_SECTIONS.items()},
        "Software": _format_table(("Library", "Version"), model.library_versions.items()),
    }


@verb(VetiverModel)
def vetiver_model_card(
    vetiver_model: VetiverModel, path: str | os.PathLike[str] = "model_card.qmd", overwrite: bool = False
) -> Path:
    """Write a model card as a Quarto document.

    The model's details, inputs, metrics and library versions are filled in. The sections on intended use,
    data, ethics and caveats hold a prompt for you to replace. `quarto render` needs no Python for it.

    Parameters
    ----------
    vetiver_model : VetiverModel
        The result of `vetiver_model` or `vetiver_pin_read`.
    path : str or path-like, default "model_card.qmd"
        The file to write.
    overwrite : bool, default False
        Whether to replace an existing file.

    Returns
    -------
    pathlib.Path
        The path of the file.

    Examples
    --------
    >>> fitted = workflow("mpg ~ wt", linear_reg()) >> fit(load_data("mtcars"))
    >>> path = fitted >> vetiver_model("cars") >> vetiver_model_card()
    >>> path.read_text().splitlines()[1]
    'title: "Model card: cars"'
    """
    file_path = Path(path).expanduser()
    if file_path.exists() and not check_bool("overwrite", overwrite):
        raise ArgumentError(f"{str(file_path)!r} exists. Pass overwrite=True to replace it.")
    title = json.dumps(f"Model card: {_escape_markdown(vetiver_model.model_name)}", ensure_ascii=False)
    sections = (f"## {heading}\n\n{text}\n" for heading, text in _format_sections(vetiver_model).items())
    file_path.write_text(
        "\n".join([f"---\ntitle: {title}\nformat: html\n---\n", *sections]), encoding="utf-8"
    )
    return file_path
