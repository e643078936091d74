"""The report: one HTML page that needs no other file, and its figures as PNG and PDF."""

import base64
import json
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from matplotlib.figure import Figure

from sg_agents.experiments.curves import Curves, read_curves, summary_row
from sg_agents.experiments.folder import Folder
from sg_agents.experiments.summary import UNITS, summary_cells
from sg_agents.reports import states
from sg_agents.reports.convergence import convergence_figure
from sg_agents.reports.style import image
from sg_agents.runner.options import PLAY_OPTIONS
from sg_agents.runner.yardsticks import exact_solution
from sg_core.errors import InputError
from sg_core.files import atomic_write

_DETAILED = 8  # groups that get figures of their own


class Picture(NamedTuple):
    name: str
    caption: str
    png: str  # base64


def write_report(folder: Folder) -> Path:
    settings, curves = folder.read_settings(), read_curves(folder)
    if not curves:
        raise InputError(f"{folder.path} holds no evaluated run yet; go on with --resume.")
    (folder.path / "figures").mkdir(exist_ok=True)
    header, rows = summary_cells([summary_row(each) for each in curves])
    template = jinja2.Template(Path(__file__).with_name("page.html").read_text("utf-8"), autoescape=True)
    page = template.render(
        settings=settings,
        units=UNITS,
        header=header,
        rows=rows,
        unfinished=folder.count_unfinished(),
        convergence=_picture(folder, "gap", "The gap against steps, on logarithmic axes.", convergence_figure(curves)),
        details=list(_details(folder, curves[:_DETAILED])),
        groups=len(curves),
        **_reproduction(
            settings, [text or str(folder.game_path(number)) for number, text in enumerate(settings["sources"])]
        ),
    )
    with atomic_write(path := folder.path / "report.html") as file:
        file.write(page.encode("utf-8", "replace"))
    return path


def _reproduction(settings: Mapping[str, Any], games: list[str]) -> dict[str, str]:
    """The command that runs the experiment again, and the sweep file that it reads, if it needs one."""
    if None in settings["line_ups"] or any("<" in noise for noise in settings["noise"]):
        return {"command": "", "sweep_file": ""}
    options = {name: settings[name] for name in ("steps", *PLAY_OPTIONS)}
    options |= {"seed": settings["seeds"][0], "seeds": len(settings["seeds"])}
    if len(settings["noise"]) > 1:
        entries = {"games": games, "agents": settings["line_ups"], "noise": settings["noise"]} | options
        lines = (f"{key} = {json.dumps('none' if x is None else x, ensure_ascii=False)}" for key, x in entries.items())
        return {"command": "sgplay sweep sweep.toml", "sweep_file": "\n".join(lines)}
    single = len(games) == len(settings["agents"]) == 1
    words = [
        "sgplay",
        "train" if single else "compare",
        "--game",
        *games,
        "--agents",
        *settings["line_ups"],
    ]
    words += ["--noise", settings["noise"][0], *["--hide-actions"] * options.pop("hide_actions")]
    for name, value in options.items():
        if value is not None or name == "max_cycles":
            words += [f"--{name.replace('_', '-')}", str(value)]
    return {"command": shlex.join(words), "sweep_file": ""}


def _details(folder: Folder, all_curves: Sequence[Curves]) -> Iterator[dict[str, Any]]:
    for number, curves in enumerate(all_curves):
        group, game = curves.group, folder.read_game(curves.group.game_number)
        seed, result = next((seed, found) for index, seed in group.runs.items() if (found := folder.read_result(index)))
        exact = exact_solution(game)
        figures = [
            ("values", "Values, state by state.", states.values_figure(game, result, exact)),
            (
                "strategies",
                "The learned strategies; a dash is an illegal action.",
                states.strategies_figure(game, result),
            ),
        ]
        if states.has_paths(game, result):
            figures.append(
                ("paths", "Strategies over time, in the most visited states.", states.paths_figure(game, result, exact))
            )
        pictures = [_picture(folder, f"{name}-{number}", caption, figure) for name, caption, figure in figures]
        yield {"group": group, "game": repr(game)[1:-1], "seed": seed, "steps": result.steps, "pictures": pictures}


def _picture(folder: Folder, name: str, caption: str, figure: Figure) -> Picture:
    images = {kind: image(figure, kind) for kind in ("png", "pdf")}
    for kind, content in images.items():
        with atomic_write(folder.path / "figures" / f"{name}.{kind}") as file:
            file.write(content)
    return Picture(name, caption, base64.b64encode(images["png"]).decode())
