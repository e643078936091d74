"""Building agents for an environment: ours, or anybody's with finitely many observations."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from sg_agents.agent import AgentError, Seat
from sg_agents.outside.actions import Actions
from sg_agents.outside.agent import OutsideAgent
from sg_agents.outside.keys import count_values, form_of
from sg_agents.outside.replies import ReplyAgent, half_discount, needs_replies
from sg_agents.outside.states import States
from sg_agents.runner.seating import Built, Players, build, check_room, player_specs, seat_agents
from sg_agents.runner.venue import Venue, bare_space, venue_of
from sg_agents.specs import Spec
from sg_core.errors import real_number, unknown, whole_number
from sg_core.regularisers import COUPLING
from sg_env.limits import MAX_CELLS, check_size

MAX_STATES = 10**6
_MAX_FIXED_STATES = 10**5  # for an agent that cannot grow, and so holds them all from the start
_FIRST_STATES = 64
_MAX_DIRECT_CELLS = 2**22  # up to this many, a Discrete observation is its own number


def for_env(
    env: Any,
    agents: Players = "mfp",
    seed: int | None = 0,
    discount: float | None = None,
    kind: str | None = None,
    *,
    state_of: Callable[[Any], Any] | None = None,
    max_states: int | None = None,
) -> dict[str, Any]:
    """One agent for each of the environment's players, by name, for `run` or a loop of your own.

    Args:
        env: one of ours, or any PettingZoo or Gymnasium environment with finitely many observations and actions.
        agents: one spec for all players, or a list or a dict with one for each.
        seed: fixes the agents' random streams.
        discount: needed unless the environment is ours. Where players take turns, it applies from one of an agent's
            turns to its next. It may be 1 if every episode ends.
        kind: "zero-sum", "team" or "general"; by default our game's, or "general".
        state_of: from an observation to any numbers or text that stand for its state, as continuous ones need.
        max_states: the most states that an agent may meet in an environment that is not ours; by default 10^6, or
            10^5 for an agent of your own.
    """
    venue = venue_of(env)
    names, known = list(venue.seats), _known(venue, discount, kind)
    if venue.game is not None and venue.native and state_of is None:
        specs = dict(zip(venue.seats.values(), player_specs(agents, names), strict=True))
        everyone = [specs.get(seat, "random") for seat in range(venue.game.num_players)]
        seated = seat_agents(venue.game, everyone, seed, venue.hides_actions, **known)
        return {name: seated[seat] for name, seat in venue.seats.items()}
    if venue.interface == "vector":
        raise AgentError("Agents in a vector_env play on the game's states, so it takes no state_of.")
    limit = None if max_states is None else whole_number("max_states", max_states, 1, AgentError)
    actions = {name: Actions.of(name, venue.env.action_space(name)) for name in names}
    seated = []
    for index, found in enumerate(player_specs(agents, names)):
        if isinstance(found.factory, Built):
            seated.append(found.factory.agent)
            continue
        replies = venue.turns and needs_replies(found.factory)
        if replies and len(names) != 2:
            raise AgentError(f"Where players take turns, {found.name} needs two of them; there are {len(names)}.")
        alone = venue.turns and not replies
        counts = tuple(1 if alone and name != names[index] else actions[name].count for name in names)
        states, room = _states(venue, names[index], found, counts, state_of, limit)
        legal, step = np.ones((room, counts[index]), bool), known["discount"]
        seat = Seat(index, room, counts, legal, half_discount(step) if replies else step, known["kind"])
        check_room(found.factory, seat, room)
        (agent,) = build([found], [seat], seed, venue.hides_actions)
        seated.append((ReplyAgent if replies else OutsideAgent)(agent, seat, states, actions, venue.turns))
    return dict(zip(names, seated, strict=True))


def _known(venue: Venue, discount: float | None, kind: str | None) -> dict[str, Any]:
    """What the agents are told of the game."""
    game = venue.game
    players = game.num_players if game and venue.native else len(venue.seats)
    if kind is None:
        kind = "team" if players == 1 else game.kind if game else "general"
    elif kind not in COUPLING:
        raise AgentError(unknown("kind of game", kind, COUPLING))
    elif kind == "zero-sum" and players != 2:
        raise AgentError(f"A zero-sum game has two players; this environment has {players}.")
    if discount is None:
        if game is None:
            raise AgentError("This environment is not one of sgplay's, so for_env needs discount=.")
        discount = game.discount
    elif real_number("discount", discount, 0, 1, AgentError) == 1 and game and not game.always_ends:
        raise AgentError(f"Discount 1 needs a game that ends whatever is played, and {game.name} can go on for ever.")
    return {"discount": float(discount), "kind": kind}


def _states(
    venue: Venue,
    name: Any,
    found: Spec,
    counts: tuple[int, ...],
    state_of: Callable[[Any], Any] | None,
    max_states: int | None,
) -> tuple[States, int]:
    """An agent's numbering of states, and how many it has room for at first."""
    space, grows = venue.env.observation_space(name), "__compiled__" in getattr(found.factory, "__dict__", ())
    form, values = (None, math.inf) if state_of else (form_of(space), count_values(space))
    # A wrapper may turn finitely many observations into floats.
    finite = values < math.inf or venue.game is not None or count_values(bare_space(venue.env, name)) < math.inf
    if state_of is None and not (form and finite):
        raise AgentError(
            f"The observation space of {name} is {space}, which the learners cannot number. Give for_env state_of=, a "
            "function from an observation to one of finitely many states."
        )
    check_size(1, counts)
    cells = math.prod(counts)
    limit = min(max_states or (MAX_STATES if grows else _MAX_FIXED_STATES), MAX_CELLS // cells)
    direct = bool(form and form[0] == "integer" and form[2] <= min(max_states or math.inf, _MAX_DIRECT_CELLS // cells))
    if direct:
        limit = max(limit, int(values))
    if not grows and max_states is None:
        limit = int(min(limit, values))
    room = limit if not grows else int(values) if direct else min(_FIRST_STATES, limit)
    return States(form, state_of, limit, direct), room
