"""A sweep, written in TOML or as a dict, turned into the arguments of `plan`."""

import itertools
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

import sg_env
from sg_agents.experiments.plan import MAX_RUNS
from sg_agents.runner.options import PLAY_OPTIONS, PlayOptions
from sg_agents.specs import spec
from sg_core import specs
from sg_core.errors import InputError, unknown
from sg_core.imports import is_object_name

SweepLike: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]

_AXES = ("games", "agents", "noise")
_OPTIONS = ("steps", "seeds", "seed", *PLAY_OPTIONS, "metrics")


def read_sweep(sweep: SweepLike, overrides: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """`overrides` are options of play that replace the sweep's own."""
    arguments = _arguments(sweep, Path()) if isinstance(sweep, Mapping) else _read_file(Path(sweep).expanduser())
    options = {name: arguments.pop(name) for name in (*PLAY_OPTIONS, "metrics") if name in arguments}
    return arguments | {"options": PlayOptions(**{**options, **(overrides or {})})}


def _read_file(path: Path) -> dict[str, Any]:
    try:
        return _arguments(tomllib.loads(path.read_text("utf-8-sig")), path.parent)
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{path}: {error}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8, as TOML must be; save it again in that encoding.") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error


def _arguments(written: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    for key, value in written.items():
        name = key.lower().replace("-", "_")
        name = {"game": "games", "agent": "agents"}.get(name, name)
        if name not in (*_AXES, *_OPTIONS):
            raise InputError(unknown("key", key, (*_AXES, *_OPTIONS)))
        if name in arguments:
            raise InputError(f"{name} is given twice.")
        arguments[name] = specs.read_value(value) if isinstance(value, str) and name in _OPTIONS else value
    for axis in _AXES:
        if axis in arguments:
            arguments[axis] = [each for entry in _as_list(arguments[axis]) for each in _expanded(entry, axis)]
        elif axis != "noise":
            raise InputError(f"A sweep needs a list of {axis}.")
    arguments["games"] = [_beside(folder, game) for game in arguments["games"]]
    return arguments


def _expanded(entry: Any, axis: str) -> list[Any]:
    """A table stands for every combination of its parameters' lists, and a list for a line-up with a spec per seat."""
    if isinstance(entry, list):
        return list(map(list, _product([_expanded(seat, axis) for seat in entry])))
    if not isinstance(entry, Mapping):
        return [entry]
    parameters = {"name" if key.lower() == "name" else key: _as_list(value) for key, value in entry.items()}
    if not (names := parameters.pop("name", None)):
        raise InputError(f"The table {dict(entry)} needs a name.")
    combinations = _product([names, *parameters.values()])
    return [_named(name, dict(zip(parameters, values, strict=True)), axis) for name, *values in combinations]


def _named(name: Any, parameters: dict[str, Any], axis: str) -> Any:
    """In a dict, the name may be the user's class or function itself. Only ours have no capitals in parameters."""
    if callable(name) and axis == "agents":
        return spec(name, **parameters)
    if callable(name) and axis == "games":
        return sg_env.load(name(**parameters)).replace(name=specs.write(getattr(name, "__name__", "game"), parameters))
    if not is_object_name(str(name)):
        parameters = {key.lower(): value for key, value in parameters.items()}
    return specs.write(str(name), parameters)


def _product(axes: list[list[Any]]) -> list[tuple[Any, ...]]:
    combinations = list(itertools.islice(itertools.product(*axes), MAX_RUNS + 1))
    if not 0 < len(combinations) <= MAX_RUNS:
        raise InputError(f"An entry must stand for 1 to {MAX_RUNS:,} combinations, so no list in it may be empty.")
    return combinations


def _as_list(value: Any) -> list[Any]:
    if isinstance(value, np.ndarray):
        return value.tolist() if value.ndim == 1 else [value]
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _beside(folder: Path, game: Any) -> Any:
    """A game file is looked for next to the sweep file first."""
    if isinstance(game, str) and os.path.isfile(folder / (specs.parse(game)[0] if ":" in game else game)):  # noqa: PTH113
        return str(folder / game)
    return game
