"""Building one independent agent per seat, and refusing a line-up that cannot play before its first step."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from sg_agents.agent import Agent, AgentError, Seat, TrueModel, sees_joint_action
from sg_agents.specs import LineUp, Spec, SpecLike, line_up
from sg_core.resources import available_memory
from sg_core.streams import seed_sequence
from sg_env.envs.names import agent_names
from sg_env.envs.opponents import seat_fault
from sg_env.game import StochasticGame

Players: TypeAlias = LineUp | Agent | Sequence[SpecLike | Agent] | Mapping[str, SpecLike | Agent]

_BYTES_PER_STATE_AND_ACTION = 64  # strategies, beliefs and the like


def seat_agents(
    game: StochasticGame, agents: Players, seed: int | None, hide_actions: bool, **known: Any
) -> list[Agent]:
    """An agent for each seat. One that is already built is checked against its seat, and goes on learning in place."""
    specs = player_specs(agents, agent_names(game))
    check_memory(game, specs)
    seated = build(specs, [replace(seat, **known) for seat in seats_of(game, specs)], seed, hide_actions)
    check_seats(game, dict(enumerate(seated)))
    return seated


def is_built(agent: object) -> bool:
    """Tell an agent from a spec."""
    return not isinstance(agent, type) and hasattr(agent, "act")


def player_specs(agents: Players, names: Sequence[Any]) -> list[Spec]:
    """One spec for each of these players. That of an agent already built returns it."""
    if isinstance(agents, Mapping):
        if set(agents) != set(names):
            raise AgentError(f"A dict of agents needs one for each of {list(names)}, not for {list(agents)}.")
        agents = [agents[name] for name in names]
    given: Any = [_as_spec(agent) for agent in agents] if isinstance(agents, list | tuple) else _as_spec(agents)
    return line_up(given, len(names))


@dataclass(frozen=True)
class Built:
    """The factory of an agent that exists already."""

    agent: Any

    def __call__(self, seat: Seat, rng: np.random.Generator) -> Any:
        return self.agent


def _as_spec(agent: Any) -> Any:
    return Spec(name_of(agent), Built(agent)) if is_built(agent) else agent


def check_seats(game: StochasticGame, agents: Mapping[int, Agent]) -> None:
    for player, agent in agents.items():
        if fault := seat_fault(agent, game, player):
            raise AgentError(f"{name_of(agent)}, as player_{player}, {fault}.")


def seats_of(game: StochasticGame, specs: Sequence[Spec]) -> list[Seat]:
    seats = []
    for index, found in enumerate(specs):
        told = getattr(found.factory, "sees", None) == "model"
        model = TrueModel(game.rewards[..., index].copy(), game.rows, game.legal_cells) if told else None
        seats.append(
            Seat(index, game.num_states, game.action_counts, game.legal[index], game.discount, game.kind, model)
        )
    return seats


def build(specs: Sequence[Spec], seats: Sequence[Seat], seed: int | None, hide_actions: bool) -> list[Agent]:
    """Each agent gets a random stream of its own."""
    rngs = [np.random.default_rng(seed_sequence(seed, 1, seat.index)) for seat in seats]
    agents = [found(seat, rng) for found, seat, rng in zip(specs, seats, rngs, strict=True)]
    check_together(agents, hide_actions)
    for agent, seat in zip(agents, seats, strict=True):
        if not hasattr(agent, "seat"):
            with suppress(AttributeError):  # it has slots, and so goes unchecked in another seat
                agent.seat = seat  # type: ignore[attr-defined]
    return agents


def check_together(agents: Sequence[Agent], hide_actions: bool) -> None:
    if len(set(map(id, agents))) < len(agents):
        raise AgentError("The same agent object was given to two seats; each seat needs one of its own.")
    for agent in agents:
        if hide_actions and sees_joint_action(agent):
            raise AgentError(
                f"{name_of(agent)} needs to see the joint action, which hide_actions withholds. "
                "mfp-blind learns from its own actions and rewards alone."
            )


def name_of(agent: Agent) -> str:
    return getattr(agent, "name", type(agent).__name__)


def memory_needed(game: StochasticGame, specs: Sequence[Spec]) -> int:
    """An estimate in bytes of the learners' peak, once every transition has been seen."""
    return sum(_bytes(found.factory, game.num_states, game.action_counts, game.transitions.nnz) for found in specs)


def check_memory(game: StochasticGame, specs: Sequence[Spec]) -> None:
    _check_bytes(memory_needed(game, specs), "this game")


def check_room(learner: Any, seat: Seat, states: int) -> None:
    """Refuse to give a learner, or its class, more states than fit."""
    _check_bytes(_bytes(learner, states, seat.action_counts, 0), f"{states:,} states")


def _bytes(learner: Any, states: int, counts: tuple[int, ...], transitions: int) -> int:
    per_state = getattr(learner, "bytes_per_cell", 0) * math.prod(counts) + _BYTES_PER_STATE_AND_ACTION * sum(counts)
    return states * per_state + transitions * getattr(learner, "bytes_per_transition", 0)


def _check_bytes(needed: int, what: str) -> None:
    if needed > 2**26 and needed > (available := available_memory()):
        raise AgentError(
            f"These learners would need about {needed / 2**30:.1f} GiB for {what}, and {available / 2**30:.1f} GiB "
            "is available. Learners that see only their own actions, such as mfp-blind and q, need less."
        )
