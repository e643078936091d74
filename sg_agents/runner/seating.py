"""Building one independent agent per seat, and refusing a line-up that cannot play before its first step."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces

from sg_agents.agent import Agent, AgentError, Seat, TrueModel, sees_joint_action
from sg_agents.specs import LineUp, Spec, SpecLike, line_up
from sg_core.errors import real_number, unknown
from sg_core.regularisers import COUPLING
from sg_core.resources import available_memory
from sg_core.streams import seed_sequence
from sg_env.envs.names import agent_names
from sg_env.envs.opponents import seat_fault
from sg_env.game import StochasticGame
from sg_env.limits import check_size

Players: TypeAlias = LineUp | Agent | Sequence[SpecLike | Agent] | Mapping[str, SpecLike | Agent]

_BYTES_PER_STATE_AND_ACTION = 64  # strategies, beliefs and the like


def for_env(
    env: Any, agents: LineUp = "mfp", seed: int | None = 0, discount: float | None = None, kind: str | None = None
) -> dict[str, Agent]:
    """One agent for each of the environment's players, by name, for `run` or a loop of your own.

    An environment that is not ours needs Discrete spaces that start at 0, and a `discount`; its `kind` is taken to be
    "general" unless given as "zero-sum" or "team". For ours, the two override the game's.
    """
    if not hasattr(env, "possible_agents"):
        raise AgentError(f"for_env needs a PettingZoo environment, not {env!r}.")
    names, known = list(env.possible_agents), _known(discount, kind)
    specs, game = line_up(agents, len(names)), game_of(env)
    if game is not None:
        check_memory(game, specs)
        seats = [replace(seat, **known) for seat in seats_of(game, specs)]
    elif discount is None:
        raise AgentError("This environment is not one of sgplay's, so for_env needs discount=.")
    else:
        seats = _foreign_seats(env, names, {"kind": "general"} | known)
    return dict(zip(names, build(specs, seats, seed, hides_actions(env)), strict=True))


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


def _as_spec(agent: Any) -> Any:
    return Spec(name_of(agent), lambda seat, rng: agent) if is_built(agent) else agent


def check_seats(game: StochasticGame, agents: Mapping[int, Agent]) -> None:
    for player, agent in agents.items():
        if fault := seat_fault(agent, game, player):
            raise AgentError(f"{name_of(agent)}, as player_{player}, {fault}.")


def game_of(env: Any) -> StochasticGame | None:
    game = getattr(getattr(env, "unwrapped", env), "game", None)
    return game if isinstance(game, StochasticGame) else None


def hides_actions(env: Any) -> bool:
    return bool(getattr(getattr(env, "unwrapped", env), "hide_actions", False))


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
    check_sight(agents, hide_actions)
    for agent, seat in zip(agents, seats, strict=True):
        if not hasattr(agent, "seat"):
            with suppress(AttributeError):  # it has slots, and so goes unchecked in another seat
                agent.seat = seat  # type: ignore[attr-defined]
    return agents


def check_sight(agents: Sequence[Agent], hide_actions: bool) -> None:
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
    return sum(
        getattr(found.factory, "bytes_per_cell", 0) * game.num_cells
        + getattr(found.factory, "bytes_per_transition", 0) * game.transitions.nnz
        + _BYTES_PER_STATE_AND_ACTION * game.num_states * sum(game.action_counts)
        for found in specs
    )


def check_memory(game: StochasticGame, specs: Sequence[Spec]) -> None:
    needed = memory_needed(game, specs)
    if needed > 2**26 and needed > (available := available_memory()):
        raise AgentError(
            f"These learners would need about {needed / 2**30:.1f} GiB for this game, and {available / 2**30:.1f} GiB "
            "is available. Learners that see only their own actions, such as mfp-blind and q, need less."
        )


def _known(discount: float | None, kind: str | None) -> dict[str, Any]:
    if kind is not None and kind not in COUPLING:
        raise AgentError(unknown("kind of game", kind, COUPLING))
    if discount is not None and real_number("discount", discount, 0, 1, AgentError) == 1:
        raise AgentError("The discount must be below 1.")
    known = {"discount": discount if discount is None else float(discount), "kind": kind}
    return {key: value for key, value in known.items() if value is not None}


def _foreign_seats(env: Any, names: list[str], known: dict[str, Any]) -> list[Seat]:
    if known["kind"] == "zero-sum" and len(names) != 2:
        raise AgentError(f"A zero-sum game has two players; this environment has {len(names)}.")
    counts = tuple(discrete_size(name, "action", env.action_space(name)) for name in names)
    sizes = [discrete_size(name, "observation", env.observation_space(name)) for name in names]
    check_size(max(sizes), counts)
    return [
        Seat(index, size, counts, np.ones((size, counts[index]), bool), **known) for index, size in enumerate(sizes)
    ]


def discrete_size(name: str, what: str, space: spaces.Space[Any]) -> int:
    if not isinstance(space, spaces.Discrete) or space.start != 0:
        raise AgentError(f"The {what} space of {name} is {space}; the learners need a Discrete space that starts at 0.")
    return int(space.n)
