"""Sending jobs to other processes. A worker opens each game and line-up once, so it keeps what it compiled for them."""

import pickle
import sys
import uuid
from collections import deque
from contextlib import ExitStack
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, Literal
from weakref import WeakValueDictionary

import cloudpickle

from sg_agents.experiments.code_digest import is_users
from sg_agents.experiments.plan import Experiment, Job

_PARTS = ("game", "agents", "noise", "options")


class _Parcel:
    def __init__(self, content: Any) -> None:
        self.content = content


_OPEN: WeakValueDictionary[str, _Parcel] = WeakValueDictionary()  # by token; a forked worker inherits them
_RECENT: dict[str, deque[_Parcel]] = {part: deque(maxlen=1 if part == "game" else 64) for part in _PARTS}


class Packer:
    """For workers that are forked after this is made, spawned on this machine, or on a cluster."""

    def __init__(self, experiment: Experiment, workers: Literal["fork", "spawn", "cluster"]) -> None:
        self._inherited = workers == "fork"
        shared = [*experiment.entrants, *experiment.noises, experiment.options]
        self._parcels = {id(part): (uuid.uuid4().hex, _Parcel(part)) for part in (*experiment.games, *shared)}
        self._pickles: dict[int, bytes] = {}
        self.obstacle: str | None = None  # why the jobs cannot be sent
        if self._inherited:
            _OPEN.update(self._parcels.values())
            return
        with ExitStack() as stack:
            for module in _out_of_reach(experiment, workers):
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
            try:
                self._pickles = {id(part): cloudpickle.dumps(part) for part in shared}
            except Exception as error:  # whatever the user's objects raise
                self.obstacle = f"{type(error).__name__}: {error}"

    def pack(self, job: Job, saved: Any) -> bytes:
        parts = {}
        for name in _PARTS:
            part = getattr(job, name)
            content = None if self._inherited else self._pickles.get(id(part)) or cloudpickle.dumps(part)
            parts[name] = self._parcels[id(part)][0], content
        return cloudpickle.dumps((vars(job) | parts, saved))


def unpack(packed: bytes) -> tuple[Job, Any]:
    fields, saved = pickle.loads(packed)
    for name in _PARTS:
        token, content = fields[name]
        if (parcel := _OPEN.get(token)) is None:
            _RECENT[name].append(parcel := _OPEN.setdefault(token, _Parcel(pickle.loads(content))))
        fields[name] = parcel.content
    return Job(**fields), saved


def _out_of_reach(experiment: Experiment, workers: str) -> list[Any]:
    """The user's modules that a worker could not import: on a cluster, those of this folder; here, any off the path."""
    code = [found.factory for entrant in experiment.entrants for found in entrant.specs]
    names = {getattr(each, "__module__", "") for each in (*code, *experiment.options.metrics.values())}
    names -= {"__main__", *cloudpickle.list_registry_pickle_by_value()}
    modules = [sys.modules[name] for name in names if name in sys.modules and is_users(sys.modules[name])]

    def is_found(module: Any) -> bool:
        if workers == "cluster":
            return Path(getattr(module, "__file__", None) or "/").parent.resolve() != Path.cwd()
        return PathFinder.find_spec(module.__name__.partition(".")[0]) is not None

    return [module for module in modules if not is_found(module)]
