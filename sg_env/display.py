"""How games and results look in a notebook: a line of text over the first rows of their table."""

import html
from typing import TYPE_CHECKING

from sg_env.labels import printable

if TYPE_CHECKING:
    import pandas as pd

SHOWN_ROWS = 20
_LABEL_WIDTH = 60


def table_html(caption: str, frame: "pd.DataFrame", total_rows: int | None = None) -> str:
    """What `_repr_html_` returns. Give `total_rows` if `frame` holds only the first rows of a large table."""
    shown = frame.head(SHOWN_ROWS).map(_cell).rename(columns=_cell)
    hidden = (len(frame) if total_rows is None else total_rows) - len(shown)
    more = f"<p>{hidden:,} more row{'s' * (hidden > 1)}; <code>to_frame()</code> gives all.</p>" if hidden else ""
    table = shown.to_html(index=False, border=0, escape=False)
    # The classes keep MathJax from reading the dollars in labels as formulas.
    return f'<div class="tex2jax_ignore mathjax_ignore"><p>{_escaped(caption)}</p>{table}{more}</div>'


def _cell(value: object) -> str:
    text = f"{value + 0.0:.6g}" if isinstance(value, float) else str(value)
    return _escaped(text if len(text) <= _LABEL_WIDTH else f"{text[: _LABEL_WIDTH - 3]}...")


def _escaped(text: str) -> str:
    return html.escape(printable(text))
