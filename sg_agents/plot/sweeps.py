"""Where runs ended, against a swept parameter."""

import math
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sg_agents.experiments.statistics import band
from sg_agents.plot.curves import Curve, band_note, checked_history, chosen_columns, distinct, draw_curves
from sg_agents.plot.style import MAX_LINES, add_key, finished, grid_with_key, line_style
from sg_agents.plot.text import short
from sg_core.errors import InputError, unknown

_LABELS = ("agents", "game", "noise")
_DRAW = "game_seed"  # games that differ only in this are draws of one random game
_USUAL = ("nash_gap", "nash_gap_from_start", "value_0", "mean_reward_0", "value_1", "mean_reward_1")


def sweep(
    history: pd.DataFrame,
    parameter: str | None = None,
    column: str | Sequence[str] | None = None,
    *,
    ax: Axes | None = None,
) -> Figure:
    """The gaps and payoffs with which runs ended, against a parameter of the game, the agents or the noise.

    Runs that differ in anything else get lines of their own, but random games that differ only in their seed are
    pooled. A line-up or game without the parameter is drawn as a level.

    Args:
        history: as `sweep` and `compare` return it.
        parameter: the column of a varied parameter; by default the first.
        column: the column or columns to draw. By default the Nash gaps, the first two players' values and earnings,
            and the metrics; with `ax`, the gap in the worst reachable state.
        ax: axes to draw into, in place of a new figure.
    """
    history = checked_history(history)
    parameter = parameter or next(iter(swept(history)), None)
    if parameter is None or parameter not in history:
        raise InputError(unknown("parameter", parameter, swept(history)) if parameter else "No parameter was varied.")
    usual = [name for name in (*_USUAL, *history.attrs.get("metrics", ())) if name in history]
    columns, numeric = chosen_columns(column, usual, ax), history.select_dtypes("number").columns
    if missing := [name for name in columns if name not in numeric]:
        raise InputError(unknown("numeric column", missing[0], numeric))
    last = history.sort_values("step", kind="stable").groupby([*_LABELS, "seed"]).tail(1).sort_index()
    labels = _without(last, parameter)
    varying = [name for name in _LABELS if labels[name].nunique() > 1] or ["agents"]
    lines = list(last.groupby(labels[varying].agg(lambda row: ", ".join(filter(None, row)), axis=1), sort=False))
    names = distinct([short(name, 90) for name, _ in lines[:MAX_LINES]])
    key = {name: line_style(number) for number, name in enumerate(names)}
    note = band_note(history, "game" if _DRAW in history else "seed") + ", after the last step"
    note += f"; the first {MAX_LINES} of {len(lines)} lines" * (len(lines) > MAX_LINES)
    across = min(len(columns), 2)
    panels = [ax] if ax else list(grid_with_key(math.ceil(len(columns) / across), across, key, note).flat)
    values = last[parameter].dropna().unique().tolist()
    numbers = all(isinstance(value, int | float) and not isinstance(value, bool) for value in values)
    places = {value: value for value in sorted(values)} if numbers else {v: place for place, v in enumerate(values)}
    found = [_bands(line, parameter, places, columns) for _, line in lines[:MAX_LINES]]
    for index, (axes, name) in enumerate(zip(panels, columns, strict=False)):
        curves = [Curve(x, bands[..., index].T, style) for (x, bands), style in zip(found, key.values(), strict=True)]
        draw_curves(axes, curves, name)
        axes.set_xlabel(short(parameter))
        if numbers and 0 < 50 * min(values) < max(values):
            axes.set_xscale("log")
            axes.minorticks_off()
        if not numbers or (axes.get_xscale() == "log" and len(values) <= 8):
            axes.set_xticks(list(places.values()), [short(value, max(6, 56 // len(places))) for value in places])
    for spare in panels[len(columns) :]:
        spare.remove()
    title = ", ".join(filter(None, (labels[name].iloc[0] for name in _LABELS if labels[name].nunique() == 1)))
    panels[0].annotate(short(title, 50 if ax else 100), (0, 1), (0, 22), "axes fraction", "offset points")
    if ax:
        add_key(ax, key)
    return finished(ax or panels[0].figure)


def swept(history: pd.DataFrame) -> list[str]:
    """The parameters that are worth an axis."""
    return [name for name in history.attrs.get("parameters", ()) if name != _DRAW and history[name].nunique() > 1]


def _without(last: pd.DataFrame, parameter: str) -> pd.DataFrame:
    """The runs' labels, less what they say of the parameter and of a random game's seed."""
    labels = last[list(_LABELS)].assign(noise="noise " + last["noise"])
    owner = next((name for name in _LABELS if last.groupby(name)[parameter].nunique(dropna=False).max() == 1), "game")
    stem = re.escape(re.sub(rf"^{owner}_|_\d+$", "", parameter))
    for name, key in [(owner, f"{re.escape(parameter)}|{stem}"), *[("game", "seed")] * (_DRAW in last)]:
        cut = labels[name].str.replace(rf"(?<=[:,])({key})=[^,+]*,?", "", regex=True)
        labels[name] = cut.str.replace(r"[:,](?=\+|$)", "", regex=True)
    if parameter == "noise_scale":
        labels.loc[~last["noise"].str.contains(":"), "noise"] = ""
    return labels


def _bands(
    line: pd.DataFrame, parameter: str, places: dict[object, float], columns: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """A line's places, and its [places, 3, columns] of centres and intervals."""
    stated = line[parameter].notna().any()
    parts = {place: line[line[parameter] == value] if stated else line for value, place in places.items()}
    bands = {
        place: band(*(runs[columns].to_numpy(float) for _, runs in part.groupby("game", sort=False)))
        for place, part in parts.items()
        if len(part)
    }
    return np.array(list(bands)), np.array(list(bands.values()))
