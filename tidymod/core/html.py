"""Builds the HTML that notebooks show for an object. Every function escapes the text that it receives."""

from collections.abc import Iterable, Sequence
from html import escape

# The colours are translucent, so they suit light and dark themes. Notebooks strip <style> from saved output.
_BORDER = "1px solid rgba(128,128,128,0.35)"
_CARD_STYLE = f"border:{_BORDER};border-radius:6px;padding:8px 12px;width:fit-content;max-width:100%"
_CELL_STYLE = f"padding:2px 12px 2px 0;vertical-align:top;white-space:pre-wrap;border-bottom:{_BORDER}"
# Jupyter typesets text between dollar signs as mathematics, unless an ancestor has one of these classes.
_NO_MATH_CLASSES = "tex2jax_ignore mathjax_ignore"


def render_text(text: str) -> str:
    """Return `text` as a preformatted block."""
    return f'<pre style="margin:4px 0;overflow-x:auto">{escape(text)}</pre>'


def render_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return a table with right-aligned integers."""

    def render_cell(tag: str, value: object) -> str:
        text, alignment = (f"{value:,}", "right") if isinstance(value, int) else (str(value), "left")
        return f'<{tag} style="{_CELL_STYLE};text-align:{alignment}">{escape(text)}</{tag}>'

    header_cells = "".join(render_cell("th", name) for name in header)
    body = "".join(f"<tr>{''.join(render_cell('td', value) for value in row)}</tr>" for row in rows)
    return f'<table style="margin:4px 0"><thead><tr>{header_cells}</tr></thead><tbody>{body}</tbody></table>'


def render_card(title: str, subtitle: str, sections: dict[str, str]) -> str:
    """Return a box with collapsible `sections`, which map a heading to HTML from the other functions."""
    details = "".join(
        f"<details open><summary>{escape(heading)}</summary>{body}</details>"
        for heading, body in sections.items()
    )
    return (
        f'<div class="{_NO_MATH_CLASSES}" style="{_CARD_STYLE}"><strong>{escape(title)}</strong> '
        f'<span style="opacity:0.7">{escape(subtitle)}</span>{details}</div>'
    )
