"""settings.json: all that decides an experiment's results, and whether two experiments are the same."""

import json
import platform
import re
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any, TypeAlias

from sg_agents.runner.options import PLAY_OPTIONS
from sg_core import __version__
from sg_core.errors import InputError
from sg_core.files import atomic_write

Settings: TypeAlias = dict[str, Any]

FORMAT_VERSION = 2  # of the results and checkpoints too

# What must not change on resuming, each with the entry that shows it. A game is known by its content, not its name.
_DECISIVE = {"fingerprints": "games", "outcomes": "games", "agents": "agents", "contents": "agents"} | {
    name: name for name in ("noise", "seeds", *PLAY_OPTIONS, "metrics")
}
_OTHERS = ("games", "sources", "uniform_gaps", "line_ups", "reports", "code", "steps", "versions")


def read_settings(path: Path) -> Settings:
    try:
        stored = json.loads(path.read_bytes())
        if (version := stored["format_version"]) not in range(1, FORMAT_VERSION + 1):
            raise InputError(f"its format version is {version}; this release reads up to {FORMAT_VERSION}")
        stored = _from_version_1(stored) if version == 1 else stored
        return {name: stored[name] for name in (*_DECISIVE, *_OTHERS)}
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path} is corrupt or not sgplay's: {error!r}.") from error


def write_settings(path: Path, settings: Settings) -> None:
    versions = {"sgplay": __version__} | {name: metadata.version(name) for name in ("numpy", "scipy", "numba")}
    versions |= {"python": platform.python_version(), "platform": platform.platform(terse=True)}
    stored = {"format_version": FORMAT_VERSION, **settings, "versions": versions}
    with atomic_write(path) as file:
        file.write(json.dumps(stored, indent=2, default=float).encode())


def difference(stored: Mapping[str, Any], settings: Mapping[str, Any]) -> str | None:
    """In words, why the results of the one are not those of the other."""
    for name, shown in _DECISIVE.items():
        if stored[name] != settings[name] and not (name == "outcomes" and stored[name] is None):
            if stored[shown] == settings[shown]:
                return f"the content of the {shown} has changed"
            return f"{shown} was {_brief(stored[shown])} and is now {_brief(settings[shown])}"
    names, (code,) = [*settings["agents"], *(f"the metric {name}" for name in settings["metrics"])], settings["code"]
    for name, now, *known in zip(names, code, *stored["code"], strict=True):
        if known and now not in known:
            cause = "was edited"
            if stored["versions"]["python"].split(".")[:2] != list(platform.python_version_tuple()[:2]):
                cause += f", or cannot be compared, as it ran under Python {stored['versions']['python']}"
            what = "agents" if name in settings["agents"] else "metrics"
            return f"the content of the {what} has changed, as the code or data behind {name} {cause}"
    return None


def without_digest(content: str) -> str:
    """Version 1 followed the name of a function that builds our learners with a hash of their arrays."""
    return re.sub(r" [0-9a-f]{8}$", "", content)


def _from_version_1(stored: Settings) -> Settings:
    """It recorded no code, and its games paid their mean rewards, which `outcomes` of None goes on saying."""
    added: Settings = {"starts": "initial", "evaluate_at": None, "metrics": [], "code": [], "outcomes": None}
    added |= {"uniform_gaps": None, "reports": [[""] * len(stored["agents"])] * len(stored["games"])}
    return stored | added | {"contents": list(map(without_digest, stored["contents"]))}


def _brief(value: Any) -> str:
    if not isinstance(value, list):
        return str(value)
    return (", ".join(map(str, value[:4])) or "none") + (f" and {len(value) - 4} more" if len(value) > 4 else "")
