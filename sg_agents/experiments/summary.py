"""From a tidy history to summaries over its runs, and those in words, for the terminal and the report alike."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from sg_agents.experiments.statistics import band
from sg_agents.runner.history import GAPS, LABELS
from sg_agents.runner.record import Run
from sg_agents.runner.yardsticks import share
from sg_core.arrays import Floats
from sg_core.errors import InputError, unknown

if TYPE_CHECKING:
    import pandas as pd

Over: TypeAlias = Literal["seed", "game"]

UNITS = (
    "Values and gaps are normalised, (1 - discount) x the discounted sum, so they are in reward units; "
    "at discount 1 they are plain sums."
)
_SUMMARISED = re.compile(rf"({'|'.join(GAPS)})(_from_start)?|(value|mean_reward)_\d+")


def is_summary_column(name: str, metrics: Container[str]) -> bool:
    """Whether summary.csv adds a column of this name to those of the history."""
    stem, _, end = name.rpartition("_")
    is_interval = end in ("low", "high") and (stem in metrics or bool(_SUMMARISED.fullmatch(stem)))
    return is_interval or name in ("runs", "steps", "share_of_uniform")


def labelled(history: "pd.DataFrame") -> "pd.DataFrame":
    """A single run's history, with the columns that label an experiment's."""
    missing = {name: history.attrs[name] for name in LABELS if name in history.attrs and name not in history}
    return history.assign(**missing) if missing else history


def summarise(history: "pd.DataFrame | Run", column: str = "nash_gap", over: Over = "seed") -> "pd.DataFrame":
    """The interquartile mean of a column, with its 95% bootstrap interval, at every step of a history.

    Args:
        history: as `compare` and `sweep` return it; or a run, or its history.
        column: any numeric one, such as a metric's.
        over: "seed" gives a row per game, noise, line-up and step. "game" gives one per noise, line-up and step, and
            its interval resamples the games and then each one's seeds.

    A run that stopped early keeps its last value, and stays counted.
    """
    import pandas as pd

    history = history.history if isinstance(history, Run) else history
    if not isinstance(history, pd.DataFrame):
        raise InputError(f"summarise takes a history, as compare and sweep return, not a {type(history).__name__}.")
    if not isinstance(column, str):
        raise InputError(f"summarise takes the name of one column at a time, not {column!r}.")
    if column not in (numeric := history.select_dtypes("number").columns):
        raise InputError(unknown("numeric column", column, numeric))
    tables = []
    for labels, games in _groups(history, ["step", column], over):
        runs = [run for game in games for run in game]
        steps = np.unique(np.concatenate([run[:, 0] for run in runs]))
        steps = steps[steps >= max(run[0, 0] for run in runs)]
        carried = [[run[np.searchsorted(run[:, 0], steps, side="right") - 1, 1] for run in game] for game in games]
        found = dict(zip(("iqm", "low", "high"), band(*map(np.array, carried)), strict=True))
        tables.append(pd.DataFrame(labels | {"step": steps.astype(int), "runs": len(runs)} | found))
    return pd.concat(tables, ignore_index=True)


def last_rows(history: "pd.DataFrame", over: Over = "seed") -> list[dict[str, Any]]:
    """As `summarise`, for the gaps, payoffs and metrics with which the runs ended: the rows of summary.csv."""
    history = labelled(history)
    names = [*filter(_SUMMARISED.fullmatch, history.columns), *history.attrs.get("metrics", ())]
    reports = history.groupby(_keys(over), sort=False)["reports"].unique()
    rows: list[dict[str, Any]] = []
    for labels, games in _groups(history, ["step", "uniform_gap", *names], over):
        last = [np.array([run[-1] for run in game]) for game in games]
        steps, (centre, low, high) = np.concatenate(last)[:, 0], band(*(game[:, 1:] for game in last))
        words = " or ".join(word for word in reports.iloc[len(rows)] if isinstance(word, str) and word)
        row: dict[str, Any] = labels | {"reports": words, "runs": len(steps), "steps": int(np.median(steps))}
        for index, name in enumerate(names, start=1):
            row |= {name: centre[index], f"{name}_low": low[index], f"{name}_high": high[index]}
        rows.append(row | {"share_of_uniform": share(row["nash_gap"], centre[0])})
    return rows


def _keys(over: str) -> list[str]:
    if over not in ("seed", "game"):
        raise InputError(unknown("over", over, ("seed", "game")))
    return ["game", "noise", "agents"] if over == "seed" else ["noise", "agents"]


def _groups(
    history: "pd.DataFrame", columns: list[str], over: str
) -> Iterator[tuple[dict[str, Any], list[list[Floats]]]]:
    """Each group's labels and parameters, and for each of its games and runs the [rows, columns], in order of steps."""
    history, keys = labelled(history), _keys(over)
    if history.empty or not {"game", "seed", *keys} <= set(history):
        raise InputError(
            "A summary needs the rows of a history, with its columns game, noise, agents and seed. `compare` gives "
            "them; to join single runs, add them to each with run.history.assign(...)."
        )
    if history.duplicated(["game", "noise", "agents", "seed", "step"]).any():
        raise InputError("The history holds a run twice; give line-ups from different experiments different names.")
    unfinished = history.attrs.get("unfinished")
    grouped = history.groupby(keys, sort=False)
    parameters = [name for name in history.attrs.get("parameters", ()) if name in history]
    kept = [*keys, *(name for name in parameters if grouped[name].nunique(dropna=False).max() == 1)]
    for _, rows in grouped:
        group = _comparable(rows, rows["run"].isin(unfinished)) if unfinished else rows
        table, games = group[columns].to_numpy(float), dict[str, list[Floats]]()
        for (game, _), positions in group.groupby(["game", "seed"], sort=False).indices.items():
            games.setdefault(game, []).append(table[positions[table[positions, 0].argsort()]])
        yield group[kept].head(1).to_dict("records")[0], list(games.values())


def _comparable(rows: "pd.DataFrame", unfinished: "pd.Series") -> "pd.DataFrame":
    """The finished runs, or else all as far as the last has come. An interrupted run's last row is not its result."""
    if not unfinished.all():
        return rows[~unfinished]
    by_run = rows.groupby("run")["step"]
    return rows[rows["step"] <= max(by_run.max().min(), by_run.min().max())]


def number(value: float) -> str:
    return "-" if np.isnan(value) else f"{value + 0.0:.{4 if abs(value) < 100 else 9}g}"


def percent(share: float) -> str:
    return "-" if np.isnan(share) else f"{100 * share:.{2 if share < 0.1 else 0}f}%"


def summary_cells(rows: Sequence[Mapping[str, Any]], metrics: Sequence[str] = ()) -> tuple[list[str], list[list[str]]]:
    """The header and the cells. The game and the noise get a column only if they vary."""
    labels = [name for name in ("game", "noise") if len({row.get(name) for row in rows}) > 1] + ["agents"]
    columns = {name: [row[name] for row in rows] for name in labels} | {
        "runs": [str(row["runs"]) for row in rows],
        "steps": [f"{row['steps']:,}" for row in rows],
        "gap, worst state": [_with_interval(row, "nash_gap") for row in rows],
        "gap from the start": [_with_interval(row, "nash_gap_from_start") for row in rows],
        "worst / uniform's": [percent(row["share_of_uniform"]) for row in rows],
        "reports": [row.get("reports") or "-" for row in rows],
        "gap as played": [_with_interval(row, "played_gap", interval=False) for row in rows],
        "correlated gap": [_with_interval(row, "correlated_gap", interval=False) for row in rows],
        "value": [_per_player(row, "value") for row in rows],
        "earned a step": [_per_player(row, "mean_reward") for row in rows],
    }
    shown = [(name, cells) for name, cells in columns.items() if name in labels or set(cells) != {"-"}]
    shown += [(name, [_with_interval(row, name) for row in rows]) for name in metrics]
    return [name for name, _ in shown], list(map(list, zip(*(cells for _, cells in shown), strict=True)))


def _with_interval(row: Mapping[str, Any], name: str, interval: bool = True) -> str:
    if np.isnan(row.get(name, np.nan)):
        return "-"
    low, high = row[f"{name}_low"], row[f"{name}_high"]
    return f"{row[name]:.3g}" + (f" [{low:.3g},\N{NO-BREAK SPACE}{high:.3g}]" if interval and low == low else "")


def _per_player(row: Mapping[str, Any], name: str) -> str:
    values = [value for player in range(4) if not np.isnan(value := row.get(f"{name}_{player}", np.nan))]
    return ", ".join([f"{value + 0.0:.3g}" for value in values[:3]] + ["..."] * (len(values) > 3))
