"""Trained agents on disk: an .npz with a description in JSON and the agent's arrays. Loading one runs no code."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sg_agents.agent import AgentError, Seat, TrueModel, name_of
from sg_agents.learners import LEARNERS, state
from sg_agents.outside.actions import Actions
from sg_agents.outside.agent import OutsideAgent
from sg_agents.outside.replies import ReplyAgent
from sg_agents.outside.states import States
from sg_agents.runner.seating import check_room
from sg_core.archives import read_archive, write_archive
from sg_core.chains import Rows
from sg_core.classes import is_compiled
from sg_core.errors import InputError
from sg_core.resources import available_memory

_KIND, _VERSION = "agent", 1
_SEAT = ("index", "num_states", "action_counts", "discount", "kind")


def save_agent(agent: Any, path: str | os.PathLike[str]) -> None:
    """Write all that an agent knows, its random stream included, atomically.

    Args:
        agent: a built-in learner, a frozen agent or one of a `@compiled` class; from `for_env` or from `Run.agents`.
        path: the file, which by custom ends in .npz.
    """
    inner = agent.agent if isinstance(agent, OutsideAgent) else agent
    if not is_compiled(inner):
        raise AgentError(
            f"save_agent takes one built-in, frozen or @compiled agent, not a {type(inner).__name__}. Save a dict's "
            "agents one by one; for an agent in plain Python, use pickle or save_policy."
        )
    seat, built_in = inner.__seat__, type(inner) in LEARNERS.values()
    description = {
        "learner": type(inner).name if built_in else None,
        "class": type(inner).__name__,
        "name": name_of(inner),
        "parameters": _parameters(inner, built_in),
        "seat": {name: getattr(seat, name) for name in _SEAT},
    }
    arrays = {"legal": seat.legal} | {f"agent.{name}": array for name, array in state.arrays_of(inner).items()}
    if seat.model is not None:
        arrays |= {"model.rewards": seat.model.rewards, "model.legal": seat.model.legal}
        arrays |= {f"model.{name}": array for name, array in seat.model.transitions._asdict().items()}
    if agent is not inner:
        states, players = agent.states, [[name, each.first, each.sizes] for name, each in agent.actions.items()]
        description["outside"] = {"states": [states.form, states.limit, states.direct], "players": players}
        description |= {"turns": agent.turns, "replies": isinstance(agent, ReplyAgent)}
        arrays |= states.arrays(seat.num_actions) | {"lasting": np.array(sorted(agent.lasting), np.int64)}
    text = json.dumps(description, default=_plain)
    write_archive(Path(path).expanduser(), _KIND, _VERSION, arrays | {"description": text}, compress=True)


def load_agent(
    path: str | os.PathLike[str], cls: type | None = None, *, state_of: Callable[[Any], Any] | None = None
) -> Any:
    """The agent that `save_agent` wrote, which goes on exactly as the original would.

    A file holds no code, so give again any that the agent had.

    Args:
        path: the file.
        cls: its `@compiled` class, if it is not built in.
        state_of: the function that `for_env` was given, if any.
    """
    arrays = read_archive(Path(path).expanduser(), _KIND, _VERSION, available_memory(), AgentError)
    try:
        description = json.loads(arrays["description"].item())
        agent = _inner_agent(description, arrays, cls)
        form = description["outside"]["states"][0] if "outside" in description else "ours"
        if (form is None) != (state_of is not None):
            raise AgentError(f"The agent was trained with{'out' if state_of else ''} state_of=, and must be loaded so.")
        return agent if form == "ours" else _outside_agent(agent, description, arrays, state_of)
    except InputError as error:
        raise AgentError(f"{path}: {error}") from error
    except (TypeError, ValueError, LookupError, AttributeError) as error:
        raise AgentError(f"{path} is not a sound agent file: {error!r}.") from error


def _inner_agent(description: dict[str, Any], arrays: Mapping[str, Any], cls: Any) -> Any:
    cls = cls or LEARNERS.get(description["learner"])
    if getattr(cls, "__name__", None) != description["class"]:
        raise AgentError(f"The agent is a {description['class']}; give load_agent that class.")
    model = None
    if "model.rewards" in arrays:
        rows = Rows(*(arrays[f"model.{name}"] for name in Rows._fields))
        model = TrueModel(arrays["model.rewards"], rows, arrays["model.legal"])
    known = description["seat"]
    seat = Seat(**known | {"action_counts": tuple(known["action_counts"])}, legal=arrays["legal"], model=model)
    check_room(cls, seat, seat.num_states)
    agent = cls(seat, np.random.default_rng(0), **description["parameters"])
    state.restore(agent, {name.removeprefix("agent."): arrays[name] for name in arrays if name.startswith("agent.")})
    if name_of(agent) != description["name"]:
        agent.name = description["name"]
    return agent


def _outside_agent(inner: Any, description: dict[str, Any], arrays: Mapping[str, Any], state_of: Any) -> OutsideAgent:
    form, limit, direct = description["outside"]["states"]
    states = States(form, state_of, limit, direct)
    states.restore(arrays, inner.__seat__.legal)
    players = description["outside"]["players"]
    actions = {tuple(name) if isinstance(name, list) else name: Actions(*space) for name, *space in players}
    adapter = ReplyAgent if description["replies"] else OutsideAgent
    agent = adapter(inner, inner.__seat__, states, actions, description["turns"])
    agent.lasting = set(arrays["lasting"].tolist())
    return agent


def _parameters(agent: Any, built_in: bool) -> dict[str, Any]:
    """Tables, and files of them, only say how a built-in learner starts, which its arrays replace."""
    given = state.parameters_of(agent)
    return {name: value for name, value in given.items() if not (built_in and _is_table(value))}


def _is_table(value: Any) -> bool:
    is_file = isinstance(value, str) and not value.isidentifier()
    return is_file or isinstance(value, os.PathLike | list | tuple | np.ndarray)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise AgentError(f"A file cannot hold {value!r}: an agent's parameters and players' names must be numbers or text.")
