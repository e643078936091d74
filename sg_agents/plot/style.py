"""The look of every figure."""

import io
import math
from collections.abc import Mapping
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from numpy.typing import NDArray

from sg_agents.plot.text import keep_as_text, width

# Okabe & Ito's, colour-blind safe
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
EXACT: dict[str, Any] = {"color": "black", "marker": "*", "markersize": 12, "markerfacecolor": "none", "linestyle": ""}
MAX_LINES = 16

_MARKERS = "os^Dv<>P"
_DASHES = ("-", "--", ":", "-.")
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LINE_WIDTH = 105  # letters across a figure


class _Figure(Figure):
    """Shows itself in a notebook, without pyplot."""

    def _repr_png_(self) -> bytes:
        return image(self, "png")


def new_figure(size: tuple[float, float], constrained: bool = True) -> Figure:
    return _Figure(size, layout="constrained" if constrained else None)


def grid_with_key(rows: int, columns: int, key: Mapping[str, dict[str, Any]], note: str) -> NDArray[Any]:
    """[rows, columns] of axes, over a legend with each label's line style. Fixed margins save seconds of layout."""
    across = max(1, min(5, _LINE_WIDTH // (9 + max(map(width, key)))))
    legend = 0.2 + 0.18 * len(note.splitlines()) + 0.22 * math.ceil(len(key) / across)
    height = 3.7 * rows + legend
    figure = new_figure((10, height), constrained=False)
    margins = {"left": 0.09, "right": 0.975, "top": 1 - 0.55 / height, "bottom": (legend + 0.55) / height}
    panels = figure.subplots(rows, columns, squeeze=False, gridspec_kw=margins | {"hspace": 0.45, "wspace": 0.25})
    lines = [Line2D([], [], markersize=4, **style) for style in key.values()]
    options: dict[str, Any] = {
        "loc": "lower center",
        "ncols": across,
        "frameon": False,
        "fontsize": 9,
        "title_fontsize": 9,
    }
    figure.legend(lines, list(key), title=note, **options).get_title().set_multialignment("center")
    return panels


def add_key(axes: Axes, key: Mapping[str, dict[str, Any]]) -> None:
    axes.legend([Line2D([], [], markersize=4, **style) for style in key.values()], list(key), fontsize=8)


def finished(drawn: Figure | SubFigure | Axes) -> Figure:
    """The figure, with the last touches on what we drew: all of it, or a user's axes."""
    if isinstance(drawn, Figure):
        for axes in drawn.axes:
            axes.spines[["top", "right"]].set_visible(False)
    keep_as_text(drawn)
    figure = drawn.get_figure(root=True)
    assert isinstance(figure, Figure)
    return figure


def image(figure: Figure, kind: str) -> bytes:
    """The figure as "png" or "pdf"."""
    with matplotlib.rc_context({"pdf.fonttype": 42}):
        figure.savefig(buffer := io.BytesIO(), format=kind, dpi=130)
    return buffer.getvalue()


def line_style(number: int) -> dict[str, Any]:
    """Lines differ in marker as well as colour."""
    dashes = _DASHES[number // len(COLOURS) % len(_DASHES)]
    return {"color": COLOURS[number % len(COLOURS)], "marker": _MARKERS[number % len(_MARKERS)], "linestyle": dashes}


def powers_of_ten(axis: Axis) -> None:
    """Tick labels for a log axis, without the maths parser."""
    axis.set_major_locator(LogLocator(numticks=12))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"10{_exponent(value)}"))
    axis.set_minor_formatter(NullFormatter())


def _exponent(value: float) -> str:
    return str(round(np.log10(value))).translate(_SUPERSCRIPTS)
