"""Gaps, payoffs and metrics against steps."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sg_agents.experiments.statistics import interquartile_mean
from sg_agents.experiments.summary import Over, labelled, summarise
from sg_agents.plot.style import MAX_LINES, add_key, finished, grid_with_key, line_style, powers_of_ten
from sg_agents.plot.text import short
from sg_agents.runner.history import DIAGNOSTICS, GAPS
from sg_agents.runner.record import Run
from sg_core.arrays import Floats
from sg_core.errors import InputError

_SEPARATE_ROWS, _MAX_ROWS = 6, 12
_DEPTH = 1e-5  # a gap's axis reaches this far below its top; a gap of 0 is drawn there
_UNIFORM: dict[str, Any] = {"color": "0.45", "linestyle": (0, (1, 2))}
_GAP_NAMES = dict(zip(GAPS, ("Nash gap", "Nash gap as played", "correlated gap"), strict=True))
_PAYOFF_NAMES = {"value": "value of the policy", "learned_value": "learned value", "mean_reward": "earned a step"}


class Curve(NamedTuple):
    x: Floats
    band: Floats  # [3, points]: the centre, and the ends of its interval
    style: dict[str, Any]


def convergence(
    history: pd.DataFrame | Run,
    column: str | Sequence[str] | None = None,
    *,
    over: Over | None = None,
    ax: Axes | None = None,
) -> Figure:
    """The Nash gap against steps: a line per line-up, the interquartile mean in its 95% bootstrap band.

    Args:
        history: as `compare` and `sweep` return it; or a run, or its history.
        column: another column to draw, such as "played_gap", "mean_reward_0" or a metric's; or several side by side.
            By default the gap in the worst reachable state and, unless `ax` is given, from the start.
        over: "seed" gives each game its own row of panels, and "game" pools them, with bands that resample the games
            and then their seeds. By default games are pooled if they would take more than six rows. Noise levels are
            never pooled.
        ax: axes to draw every line into, in place of a new figure.
    """
    history = checked_history(history)
    columns = chosen_columns(column, ["nash_gap", "nash_gap_from_start"], ax)
    over = over or ("game" if is_pooled(history) else "seed")
    setting = ["game", "noise"] if over == "seed" else ["noise"]
    apart = [name for name in setting if ax and history[name].nunique() > 1]
    lines = list(history.groupby([*apart, "agents"], sort=False))
    styles = {labels: line_style(number) for number, (labels, _) in enumerate(lines[:MAX_LINES])}
    key = dict(zip(distinct([_label(apart, *line) for line in lines]), styles.values(), strict=False))
    rows = [history] if ax else [part for _, part in history.groupby(setting, sort=False)]
    if any(_uniform_level(part, name) for part in rows[:_MAX_ROWS] for name in columns) and "game" not in apart:
        key["uniform play"] = _UNIFORM
    notes = [
        band_note(history, over),
        *["in brackets, the policy that each reports"] * any(history["reports"].unique()),
    ]
    left_out = ("line-ups", MAX_LINES, len(lines)), ("games and noise levels", _MAX_ROWS, len(rows))
    more = "; ".join(f"the first {most} of {count} {what}" for what, most, count in left_out if count > most)
    note = f"{'; '.join(notes)}\n{more}".strip()
    panels = [[ax]] if ax else grid_with_key(min(len(rows), _MAX_ROWS), len(columns), key, note)
    for row, part in zip(panels, rows, strict=False):
        for axes, name in zip(row, columns, strict=True):
            curves = [
                Curve(line["step"].to_numpy(), line[["iqm", "low", "high"]].to_numpy().T, styles[labels])
                for labels, line in summarise(part, name, over).groupby([*apart, "agents"], sort=False)
                if labels in styles
            ]
            draw_curves(axes, curves, name, 0.0 if "game" in apart else _uniform_level(part, name))
            first, last = part["step"].min(), part["step"].max()
            axes.set(xscale="log", xlabel="steps", xlim=(min(first, last / 10) / 1.2, last * 1.2))
            powers_of_ten(axes.xaxis)
        row[0].annotate(_title(part, 50 if ax else 100), (0, 1), (0, 22), "axes fraction", "offset points")
    if ax:
        add_key(ax, key)
    return finished(ax or panels[0][0].figure)


def is_pooled(history: pd.DataFrame) -> bool:
    """Whether there are too many games to show one by one."""
    return history["game"].nunique() > 1 and history.groupby(["game", "noise"]).ngroups > _SEPARATE_ROWS


def checked_history(history: pd.DataFrame | Run) -> pd.DataFrame:
    history = history.history if isinstance(history, Run) else history
    if isinstance(history, pd.DataFrame) and {"game", "noise", "agents", "step"} <= set(history := labelled(history)):
        if history.empty:
            raise InputError("The history has no rows to plot.")
        # A history read back from CSV has numbers as noise levels, and NaN for an empty word.
        reports = history["reports"].fillna("") if "reports" in history else ""
        return history.astype(dict.fromkeys(("game", "noise", "agents"), str)).assign(reports=reports)
    raise InputError("To plot, give a run or the history from train, compare or sweep, with its labels and steps.")


def chosen_columns(column: str | Sequence[str] | None, default: list[str], ax: Axes | None) -> list[str]:
    columns = default[: 1 if ax else None] if column is None else [column] if isinstance(column, str) else list(column)
    if not columns or (ax and len(columns) > 1):
        raise InputError(f"Name one column{' for these axes' if ax else ' or more'}, not {column!r}.")
    return columns


def band_note(history: pd.DataFrame, over: str) -> str:
    if over == "game" and history["game"].nunique() > 1:
        return "interquartile means, with 95% bands over games and seeds"
    return "interquartile means, with 95% bands over seeds" if history["seed"].nunique() > 1 else "one run each"


def distinct(labels: Sequence[str]) -> list[str]:
    """Labels that shortening has made alike get their numbers."""
    return [label if labels.count(label) == 1 else f"{label} #{place + 1}" for place, label in enumerate(labels)]


def draw_curves(axes: Axes, curves: Sequence[Curve], column: str, uniform: float = 0.0) -> None:
    """Lines in their bands, under the column's name; gaps and errors on a logarithmic axis."""
    floor, centres = -np.inf, np.concatenate([[], *(curve.band[0] for curve in curves)])
    logarithmic = column.removesuffix("_from_start") in GAPS or column in DIAGNOSTICS
    if logarithmic and np.isfinite(centres).any():
        ends = np.concatenate([curve.band.ravel() for curve in curves])
        top = max(uniform, np.nanmax(ends)) or 1.0
        floor = min(max(top * _DEPTH, np.nanmin(ends)), centres[centres > top * 1e-12].min(initial=np.inf))
        second_tick = 10 ** (np.floor(np.log10(top * 1.5)) - 1)
        axes.set(yscale="log", ylim=(min(floor / 1.5, second_tick), top * 1.5))
        powers_of_ten(axes.yaxis)
        if (centres < floor).any():
            axes.annotate(
                "0 is drawn at this level",
                (0.01, floor),
                (0, 4),
                axes.get_yaxis_transform(),
                "offset points",
                fontsize=8,
            )
    for x, band, style in curves:
        centre, low, high = np.maximum(band, floor)
        axes.plot(x, centre, **style, markersize=4, markevery=-(-len(x) // 14), linewidth=1.5)
        axes.fill_between(x, low, high, color=style["color"], alpha=0.18, linewidth=0)
    if uniform:
        axes.axhline(uniform, **_UNIFORM)
    axes.grid(color="0.9")
    axes.set_title(_in_words(column), fontsize=10, loc="left")
    axes.set_ylabel("reward units" if _in_words(column) != short(column) else "")


def _in_words(column: str) -> str:
    if gap := _GAP_NAMES.get(column.removesuffix("_from_start")):
        return f"{gap}, {'from the start' if column.endswith('_from_start') else 'worst reachable state'}"
    if payoff := re.fullmatch(rf"({'|'.join(_PAYOFF_NAMES)})_(\d+)", column):
        return f"{_PAYOFF_NAMES[payoff[1]]}, player {payoff[2]}"
    return short(column)


def _label(apart: list[str], labels: tuple[Any, ...], line: pd.DataFrame) -> str:
    reports = " or ".join(filter(None, line["reports"].unique()))
    setting = (f"noise {label}" if name == "noise" else label for name, label in zip(apart, labels, strict=False))
    return short(", ".join([labels[-1], *setting]), 40 if apart else 70) + f" ({short(reports, 24)})" * bool(reports)


def _title(part: pd.DataFrame, length: int) -> str:
    games, noises = part["game"].unique(), part["noise"].unique()
    noise = f", noise {short(noises[0], length // 3)}" * (len(noises) == 1)
    if len(games) == 1:
        return short(games[0], length - len(noise)) + noise
    families = ", ".join(dict.fromkeys(game.partition(":")[0] for game in games))
    return f"{len(games)} games ({short(families, length - len(noise) - 12)}){noise}"


def _uniform_level(part: pd.DataFrame, column: str) -> float:
    """Uniform play's Nash gap, where that is what the column is to be held against; else 0."""
    name = re.sub("^(nash|played)_", "uniform_", column)
    known = name != column and name in part
    return float(interquartile_mean(part.groupby("game")[name].first().to_numpy())) if known else 0.0
