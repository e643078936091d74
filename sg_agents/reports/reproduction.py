"""The command that repeats an experiment."""

import json
import shlex
from collections.abc import Mapping
from typing import Any

from sg_agents.runner.options import PLAY_OPTIONS


def reproduction(settings: Mapping[str, Any], games: list[str]) -> dict[str, str]:
    """The command that runs the experiment again, and the sweep file that it reads, if it needs one."""
    if None in settings["line_ups"] or any("<" in noise for noise in settings["noise"]):
        return {"command": "", "sweep_file": ""}
    options = {name: settings[name] for name in ("steps", *PLAY_OPTIONS)}
    options |= {"seed": settings["seeds"][0], "seeds": len(settings["seeds"])}
    if options["evaluate_at"] == []:  # only the last step, which a flag cannot say by an empty list
        options["evaluate_at"] = [settings["steps"]]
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
            words += [f"--{name.replace('_', '-')}", *map(str, value if isinstance(value, list) else [value])]
    return {"command": shlex.join(words), "sweep_file": ""}
