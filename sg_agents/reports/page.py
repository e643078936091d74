"""The report: one HTML page that needs no other file, and its figures as PNG and PDF."""

import base64
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sg_agents import plot
from sg_agents.experiments.folder import Folder
from sg_agents.experiments.results import groups
from sg_agents.experiments.summary import UNITS, last_rows, summary_cells
from sg_agents.plot.curves import is_pooled
from sg_agents.plot.phase import has_paths
from sg_agents.plot.states import Shown, after
from sg_agents.plot.style import image
from sg_agents.plot.sweeps import swept
from sg_agents.plot.text import short
from sg_agents.reports.reproduction import reproduction
from sg_agents.runner.options import PLAY_OPTIONS
from sg_agents.runner.yardsticks import mismatch
from sg_core.errors import InputError
from sg_core.files import atomic_write

_DETAILED = 8  # groups that get figures of their own


class Picture(NamedTuple):
    name: str
    caption: str
    png: str  # base64


def write_report(folder: Folder) -> Path:
    settings, history = folder.read_settings(), folder.history()
    if history.empty:
        raise InputError(f"{folder.path} holds no evaluated run yet; go on with --resume.")
    (folder.path / "figures").mkdir(exist_ok=True)
    template = jinja2.Template(Path(__file__).with_name("page.html").read_text("utf-8"), autoescape=True)
    sweeps = (
        _picture(folder, f"sweep-{number}", f"Where the runs ended, against {name}.", plot.sweep(history, name))
        for number, name in enumerate(swept(history))
    )
    page = template.render(
        settings=settings,
        options=("steps", *PLAY_OPTIONS),
        units=UNITS,
        by_game=summary_cells(last_rows(history), settings["metrics"]),
        pooled=is_pooled(history) and summary_cells(last_rows(history, "game"), settings["metrics"]),
        unfinished=folder.count_unfinished(),
        curves=[
            _picture(folder, name, caption, plot.convergence(history, columns))
            for name, caption, columns in _curves(history)
        ],
        sweeps=list(sweeps),
        details=list(itertools.islice(_details(folder), _DETAILED)),
        **reproduction(
            settings, [text or str(folder.game_path(number)) for number, text in enumerate(settings["sources"])]
        ),
    )
    with atomic_write(path := folder.path / "report.html") as file:
        file.write(page.encode("utf-8", "replace"))
    return path


def _curves(history: pd.DataFrame) -> Iterator[tuple[str, str, list[str]]]:
    """The figures against steps: each one's name, caption and columns."""
    yield "gap", "The Nash gap of the policy that each learner reports.", ["nash_gap", "nash_gap_from_start"]
    known = history.dropna(axis=1, how="all")
    if played := [name for name in ("played_gap", "correlated_gap") if name in known]:
        caption = "The Nash gap of the strategies being played at the time."
        caption += " The correlated gap is that of the joint actions played so far." * ("correlated_gap" in played)
        yield "played", caption, [*played, "played_gap_from_start"][:2]
    caption = "What the reported policy is worth from the start, and what was earned since the evaluation before."
    for player in range(2 if "correlated_gap" in known else 1):  # otherwise one player's payoffs give the others'
        yield f"payoffs-{player}", caption, [f"value_{player}", f"mean_reward_{player}"]
    for number, name in enumerate(history.attrs["metrics"]):
        yield f"metric-{number}", f"The metric {name}.", [name]


def _details(folder: Folder) -> Iterator[dict[str, Any]]:
    """Of each group that has results, from the first seed that has."""
    settings, numbers = folder.read_settings(), itertools.count()
    for group in groups(settings):
        results = ((seed, found) for index, seed in group.runs.items() if (found := folder.read_result(index)))
        for seed, result in itertools.islice(results, 1):
            game, number = folder.read_game(group.game_number), next(numbers)
            reports = settings["reports"][group.game_number][settings["agents"].index(group.agents)]
            steps = np.array([row["step"] for row in result.rows])
            when = f"noise {short(group.noise)}, {after(result.steps, reports)}"
            shown = Shown(game, group.game, group.agents, when, result.policy, result.values, result.policies, steps)
            figures = [
                ("values", "Values, state by state.", plot.values(shown)),
                ("strategies", "The learned strategies; a dash is an illegal action.", plot.strategies(shown)),
            ]
            if has_paths(shown):
                figures.append(("paths", "Strategies over time, in the most visited states.", plot.paths(shown)))
            yield {
                "group": group,
                "game": repr(game)[1:-1],
                "seed": seed,
                "steps": result.steps,
                "mismatch": mismatch(game, result.rows[-1]),
                "pictures": [
                    _picture(folder, f"{name}-{number}", caption, figure) for name, caption, figure in figures
                ],
            }


def _picture(folder: Folder, name: str, caption: str, figure: Figure) -> Picture:
    images = {"png": image(figure, "png")}
    figure.set_layout_engine("none")  # the layout takes longer than the drawing, and is done
    images["pdf"] = image(figure, "pdf")
    for kind, content in images.items():
        with atomic_write(folder.path / "figures" / f"{name}.{kind}") as file:
            file.write(content)
    return Picture(name, caption, base64.b64encode(images["png"]).decode())
