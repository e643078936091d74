"""`run`: agents play and learn in an environment, by whichever loop suits it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from weakref import WeakSet

import numpy as np

from sg_agents.agent import Agent, AgentError, Seat
from sg_agents.outside.actions import Actions
from sg_agents.outside.agent import OutsideAgent
from sg_agents.runner.outside_loops import play_outside
from sg_agents.runner.python_loop import PythonLoop
from sg_agents.runner.readings import read_policy, read_values
from sg_agents.runner.seating import check_seats, check_together, is_built, name_of
from sg_agents.runner.vector_loop import play_copies
from sg_agents.runner.venue import Venue, venue_of
from sg_core.arrays import Bools, Floats, Policy
from sg_core.errors import whole_number
from sg_env.envs.parallel import ParallelGameEnv

_PLAYED_IN: WeakSet[Any] = WeakSet()


@dataclass(frozen=True, eq=False)
class Played:
    """What `run` leaves: per agent, its policy, its own estimate of its values, and its mean reward per step."""

    policy: Policy
    values: list[Floats]
    mean_rewards: Floats


def run(env: Any, agents: Mapping[Any, Agent] | Agent, steps: int = 10**5, seed: int | None = None) -> Played:
    """Let the agents play and learn in an environment, which is reset at the start and after each episode.

    Args:
        env: any that `for_env` takes.
        agents: by name, as `for_env` returns them; or the one agent of a Gymnasium environment.
        steps: of play. Where players take turns a step is one move, and in a `vector_env` every copy's steps count.
        seed: of the first reset. Without one, an environment's first run takes 0, and later ones go on with its
            random stream.
    """
    venue, steps = venue_of(env), whole_number("steps", steps, 1)
    seated = _seated(venue, agents)
    seed = 0 if seed is None and env not in _PLAYED_IN else seed
    _PLAYED_IN.add(env)
    if venue.interface == "vector":
        totals: Any = play_copies(env, list(seated.values()), steps, seed)
    elif isinstance(env, ParallelGameEnv) and _on_game_states(venue, seated):
        loop = PythonLoop(env, seated, seed)
        loop.play(steps)
        totals = loop.total_rewards
    else:
        totals = play_outside(venue, seated, steps, seed)
    policy = [read_policy(agent, name, _legal(venue, name, agent), steps) for name, agent in seated.items()]
    values = [read_values(agent, name, len(table)) for (name, agent), table in zip(seated.items(), policy, strict=True)]
    return Played(policy, values, np.asarray(totals) / steps)


def _on_game_states(venue: Venue, agents: Mapping[Any, Agent]) -> bool:
    return venue.native and not any(isinstance(agent, OutsideAgent) for agent in agents.values())


def _seated(venue: Venue, agents: Any) -> dict[Any, Agent]:
    """The agents in the order of their seats, which they must have been built for."""
    names = list(venue.seats)
    if len(names) == 1 and is_built(agents):
        agents = {names[0]: agents}
    if not isinstance(agents, Mapping) or set(agents) != set(names) or not all(map(is_built, agents.values())):
        raise AgentError(f"run needs a dict with an agent for each of {names}, as for_env returns.")
    check_together(list(agents.values()), venue.hides_actions)
    if venue.game is not None and (venue.interface == "vector" or _on_game_states(venue, agents)):
        check_seats(venue.game, {seat: agents[name] for name, seat in venue.seats.items()})
    else:
        for index, name in enumerate(names):
            if fault := _seat_fault(venue, agents[name], name, index):
                raise AgentError(f"{name_of(agents[name])}, as {name}, {fault}.")
    return {name: agents[name] for name in names}


def _seat_fault(venue: Venue, agent: Any, name: Any, index: int) -> str | None:
    if not isinstance(seat := getattr(agent, "seat", None), Seat):
        return None
    if seat.index != index:
        return f"was built for seat {seat.index}, not for seat {index}"
    if seat.num_actions != (count := Actions.of(name, venue.env.action_space(name)).count):
        return f"was built for {seat.num_actions} actions, not {count}"
    return None


def _legal(venue: Venue, name: Any, agent: Any) -> Bools:
    """What the agent's policy is checked against. The states of an agent that numbers them itself are not known."""
    if isinstance(agent, OutsideAgent):
        return agent.seat.legal[: len(agent.states.masks)]
    if venue.game is not None and venue.native:
        return venue.game.legal[venue.seats[name]]
    rows = np.shape(agent.policy())[:1] or (1,)
    return np.ones((*rows, Actions.of(name, venue.env.action_space(name)).count), bool)
